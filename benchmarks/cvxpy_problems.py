"""CVXPY problems of many kinds, written as its users write them. Each function makes a new one."""

import cvxpy as cp
import numpy as np

KINDS = {}


def kind(make):
    KINDS[make.__name__] = lambda: make(np.random.default_rng(7))
    return make


def regression_data(rng, rows, width):
    X = rng.normal(size=(rows, width))
    return X, X @ rng.normal(size=width) + rng.standard_t(3, rows)


def covariance(rng, size):
    root = rng.normal(size=(size, 2 * size))
    return root @ root.T / (2 * size)


def svm(X, y):
    w, b = cp.Variable(X.shape[1]), cp.Variable()
    loss = cp.sum(cp.pos(1 - cp.multiply(np.sign(y), X @ w + b)))
    return cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + loss))


def svm_with_slacks(X, y):
    w, b, slack = cp.Variable(X.shape[1]), cp.Variable(), cp.Variable(y.size)
    rows = [cp.multiply(np.sign(y), X @ w + b) >= 1 - slack, slack >= 0]
    return cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + cp.sum(slack)), rows)


def sparse_svm(X, y):
    w, b = cp.Variable(X.shape[1]), cp.Variable()
    loss = cp.sum(cp.pos(1 - cp.multiply(np.sign(y), X @ w - b))) / y.size
    return cp.Problem(cp.Minimize(loss + 0.02 * cp.norm1(w)))


def svr(X, y):
    w, b = cp.Variable(X.shape[1]), cp.Variable()
    loss = cp.sum(cp.pos(cp.abs(y - X @ w - b) - 0.1))
    return cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + loss))


def svr_with_slacks(X, y):
    w, b, (over, under) = cp.Variable(X.shape[1]), cp.Variable(), cp.Variable((2, y.size))
    rows = [y - X @ w - b <= 0.1 + over, X @ w + b - y <= 0.1 + under, over >= 0, under >= 0]
    return cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + cp.sum(over + under)), rows)


def quantile_regression(X, y):
    residual = y - X @ cp.Variable(X.shape[1]) - cp.Variable()
    return cp.Problem(cp.Minimize(cp.sum(cp.maximum(0.8 * residual, -0.2 * residual))))


def tilted_quantile_regression(X, y):
    residual = y - X @ cp.Variable(X.shape[1]) - cp.Variable()
    return cp.Problem(cp.Minimize(cp.sum(0.5 * cp.abs(residual) + 0.3 * residual)))


def split_quantile_regression(X, y):
    w, over, under = cp.Variable(X.shape[1]), *(cp.Variable(y.size, nonneg=True) for _ in "ab")
    cost = 0.8 * cp.sum(over) + 0.2 * cp.sum(under)
    return cp.Problem(cp.Minimize(cost), [X @ w + over - under == y])


def minimax_regression(X, y):
    return cp.Problem(cp.Minimize(cp.norm_inf(X @ cp.Variable(X.shape[1]) - y)))


def least_shortfall(X, y):
    """The portfolio with the least conditional value at risk, over the scenarios X."""
    x, threshold = cp.Variable(X.shape[1]), cp.Variable()
    risk = threshold + cp.sum(cp.pos(-X @ x - threshold)) / (0.05 * y.size)
    return cp.Problem(cp.Minimize(risk), [cp.sum(x) == 1, x >= 0])


ON_SAMPLES = [
    *(svm, svm_with_slacks, sparse_svm, svr, svr_with_slacks, quantile_regression),
    *(tilted_quantile_regression, split_quantile_regression, minimax_regression, least_shortfall),
]


@kind
def diet(rng):
    x, contents = cp.Variable(12), rng.random((6, 12))
    return cp.Problem(cp.Minimize((1 + rng.random(12)) @ x), [contents @ x >= 1, x >= 0])


@kind
def production(rng):
    x, uses = cp.Variable(8, nonneg=True), rng.random((5, 8))
    return cp.Problem(cp.Maximize(rng.random(8) @ x + 3), [uses @ x <= 1, x <= np.inf])


@kind
def transport(rng):
    flow = cp.Variable((4, 5), nonneg=True)
    rows = [cp.sum(flow, axis=1) <= 2 + rng.random(4), cp.sum(flow, axis=0) == 1 + rng.random(5)]
    return cp.Problem(cp.Minimize(cp.sum(cp.multiply(rng.random((4, 5)), flow))), rows)


@kind
def chebyshev_centre(rng):
    A, centre, radius = rng.normal(size=(20, 3)), cp.Variable(3), cp.Variable()
    inside = A @ centre + radius * np.linalg.norm(A, axis=1) <= 1 + rng.random(20)
    return cp.Problem(cp.Maximize(radius), [inside])


@kind
def basis_pursuit(rng):
    x = cp.Variable(30)
    return cp.Problem(cp.Minimize(cp.norm1(x)), [rng.normal(size=(8, 30)) @ x == rng.random(8)])


@kind
def least_squares(rng):
    X, y = regression_data(rng, 30, 6)
    return cp.Problem(cp.Minimize(cp.sum_squares(X @ cp.Variable(6) - y)))


@kind
def bounded_least_squares(rng):
    (X, y), x = regression_data(rng, 30, 10), cp.Variable(10, bounds=[-0.5, None])
    return cp.Problem(cp.Minimize(cp.sum_squares(X @ x - y)), [x <= 0.5])


@kind
def lasso(rng):
    (X, y), x, price = regression_data(rng, 40, 15), cp.Variable(15), cp.Parameter(nonneg=True)
    price.value = 20.0
    return cp.Problem(cp.Minimize(cp.sum_squares(X @ x - y) + price * cp.norm1(x)))


@kind
def huber_regression(rng):
    X, y = regression_data(rng, 40, 5)
    return cp.Problem(cp.Minimize(cp.sum(cp.huber(X @ cp.Variable(5) - y))))


@kind
def isotonic_regression(rng):
    x, y = cp.Variable(15), np.arange(15) / 5 + rng.normal(size=15)
    return cp.Problem(cp.Minimize(cp.sum_squares(x - y)), [cp.diff(x) >= 0])


@kind
def denoising(rng):
    x, y = cp.Variable(30), np.repeat([0.0, 2.0, 1.0], 10) + 0.3 * rng.normal(size=30)
    return cp.Problem(cp.Minimize(cp.sum_squares(x - y) + cp.tv(x)))


@kind
def portfolio(rng):
    x = cp.Variable(8)
    gain = rng.random(8) @ x - cp.quad_form(x, covariance(rng, 8))
    return cp.Problem(cp.Maximize(gain), [cp.sum(x) == 1, x >= 0])


@kind
def control(rng):
    A, B = np.eye(3) + 0.1 * rng.normal(size=(3, 3)), rng.normal(size=(3, 2))
    x, u = cp.Variable((3, 9)), cp.Variable((2, 8))
    rows = [x[:, 1:] == A @ x[:, :-1] + B @ u, x[:, 0] == 2, cp.abs(u) <= 0.4]
    return cp.Problem(cp.Minimize(cp.sum_squares(x) + cp.sum_squares(u)), rows)


@kind
def robust_lp(rng):
    x = cp.Variable(4)
    rows = [cp.SOC(1 - rng.normal(size=4) @ x, rng.normal(size=(4, 4)) @ x) for _ in range(4)]
    return cp.Problem(cp.Minimize(rng.normal(size=4) @ x), rows)


@kind
def enclosing_ball(rng):
    centre, radius = cp.Variable(3), cp.Variable()
    rows = [cp.norm(point - centre) <= radius for point in rng.normal(size=(8, 3))]
    return cp.Problem(cp.Minimize(radius), rows)


@kind
def group_lasso(rng):
    X, Y, W = rng.normal(size=(20, 5)), rng.normal(size=(20, 3)), cp.Variable((5, 3))
    return cp.Problem(cp.Minimize(cp.sum_squares(X @ W - Y) + 5 * cp.sum(cp.norm(W, axis=1))))


@kind
def complex_least_norm(rng):
    x, A = cp.Variable(6, complex=True), rng.normal(size=(3, 6)) + 1j * rng.normal(size=(3, 6))
    return cp.Problem(cp.Minimize(cp.sum_squares(x)), [A @ x == 1])


@kind
def logistic_regression(rng):
    (X, y), w = regression_data(rng, 40, 4), cp.Variable(4)
    loss = cp.sum(cp.logistic(-cp.multiply(np.sign(y), X @ w)))
    return cp.Problem(cp.Minimize(loss / 40 + 0.05 * cp.norm1(w)))


@kind
def most_entropy(rng):
    p = cp.Variable(8)
    return cp.Problem(cp.Maximize(cp.sum(cp.entr(p))), [cp.sum(p) == 1, rng.random(8) @ p <= 0.4])


@kind
def water_filling(rng):
    x = cp.Variable(6)
    return cp.Problem(cp.Maximize(cp.sum(cp.log(rng.random(6) + x))), [cp.sum(x) == 1, x >= 0])


@kind
def geometric_program(rng):
    x = cp.Variable(3)
    rows = [cp.log_sum_exp(rng.normal(size=(20, 3)) @ x) <= 4]
    return cp.Problem(cp.Minimize(rng.normal(size=3) @ x), rows)


@kind
def production_function(rng):
    x, z = cp.Variable(2), cp.Variable()
    rows = [cp.PowCone3D(x[0], x[1], z, 0.3), (1 + rng.random(2)) @ x <= 1]
    return cp.Problem(cp.Maximize(z), rows)


@kind
def max_cut(rng):
    X = cp.Variable((5, 5), symmetric=True)
    return cp.Problem(cp.Maximize(cp.trace(covariance(rng, 5) @ X)), [X >> 0, cp.diag(X) == 1])


@kind
def nearest_correlation(rng):
    X, noise = cp.Variable((4, 4), PSD=True), rng.normal(size=(4, 4))
    return cp.Problem(cp.Minimize(cp.sum_squares(X - noise - noise.T)), [cp.diag(X) == 1])


@kind
def least_eigenvalue(rng):
    x = cp.Variable(4)
    return cp.Problem(cp.Minimize(cp.lambda_max(covariance(rng, 4) + cp.diag(x))), [cp.sum(x) == 0])


@kind
def sparse_precision(rng):
    X = cp.Variable((3, 3), symmetric=True)
    fit = cp.log_det(X) - cp.trace(covariance(rng, 3) @ X)
    return cp.Problem(cp.Maximize(fit), [cp.sum(cp.abs(X)) <= 3])


@kind
def infeasible_lp(rng):
    x = cp.Variable(3)
    return cp.Problem(cp.Minimize(x[0]), [x >= 1, x[0] <= 9, cp.sum(x) == 2])


@kind
def infeasible_ball(rng):
    x = cp.Variable(3)
    return cp.Problem(cp.Maximize(x[0]), [cp.norm(x) <= 1, x[1] <= 5, cp.sum(x) >= 3])


@kind
def infeasible_matrix(rng):
    X = cp.Variable((2, 2), symmetric=True)
    return cp.Problem(cp.Minimize(X[0, 0]), [X >> 0, X[0, 0] <= 9, cp.trace(X) == -1])


@kind
def unbounded_lp(rng):
    x = cp.Variable(2)
    return cp.Problem(cp.Maximize(cp.sum(x)), [x[0] - x[1] <= 1, x >= 0])


@kind
def unbounded_cone(rng):
    x = cp.Variable(3)
    return cp.Problem(cp.Minimize(x[0] - 2 * x[2]), [cp.norm(x[:2]) <= x[2]])


@kind
def unbounded_qp(rng):
    x = cp.Variable(2)
    return cp.Problem(cp.Minimize(cp.square(x[0]) + x[1]), [x[0] >= 1])
