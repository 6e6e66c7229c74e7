"""Cases small enough that their global optima are known exactly, on every backend."""

import numpy as np
import pytest
from pytest import approx

from conicsvm import BackendError, available_backends, solve
from conicsvm.surfaces import (
    ConeC,
    ConicMaxMin,
    EllipsoidE,
    HardCone,
    IllPosedError,
    LiftedQuadric,
    MarginPolyhedra,
    MinimumVolumeEllipsoid,
    PolyhedronP,
    QuadricUnion,
    Samples,
    Search,
    SemiSupervisedPolyhedron,
    SemiSupervisedSphere,
    SphereS1,
    SphereS2,
    SphereS3,
)

WITH_PSD = ("native", "clarabel", "scs", "auto")


def samples(inside, outside, unlabelled=()):
    points = np.array([*inside, *outside, *unlabelled], dtype=float)
    signs = [1] * len(inside) + [-1] * len(outside) + [0] * len(unlabelled)
    return Samples.of(points.reshape(len(points), -1), signs)


SQUARE = samples([(1, 1), (1, -1), (-1, 1), (-1, -1)], [(3, 0), (-3, 0), (0, 3), (0, -3)])
STRIPES = samples([-2, 2], [-4, 0, 4])
TRIANGLE = samples([(1, 0), (-1, 0)], [(0, 0.5)])
NESTED = samples([-1, 1], [-3, 3])


@pytest.fixture(params=[*available_backends(), "auto"])
def backend(request):
    return request.param


@pytest.fixture
def reaches(backend):
    def check(model, value):
        result = solve(model, backend)
        assert result.status == "optimal"
        assert result.objective == approx(value, rel=1e-5, abs=1e-6)
        return result.surface

    return check


@pytest.mark.parametrize(("planes", "value"), [(1, 2), (2, 0)])
def test_z_p_around_a_square(reaches, planes, value):
    reaches(PolyhedronP(SQUARE, n_planes=planes), value)


@pytest.mark.parametrize(("planes", "value"), [(1, 80), (2, 8), (3, 5), (4, 2)])
def test_margin_polyhedron_around_a_square(reaches, planes, value):
    reaches(MarginPolyhedra(SQUARE, n_planes=planes, C=10), value)


def test_max_min_takes_two_intervals(reaches):
    surface = reaches(MarginPolyhedra(STRIPES, n_polyhedra=2, C=10), 2)
    x = np.linspace(-5, 5, 21)
    assert surface.level(x[:, None]) == approx(np.minimum(abs(x + 2), abs(x - 2)) - 1, abs=1e-4)


def test_one_polyhedron_cannot_take_two_intervals(reaches):
    reaches(PolyhedronP(STRIPES, n_planes=2), 10 / 9)
    reaches(PolyhedronP(STRIPES, n_planes=3), 2 / 3)


def test_s1(reaches):
    sphere = reaches(SphereS1(TRIANGLE, C=10), 25 / 16)
    assert [*sphere.center, sphere.r] == approx([0, -0.75, 25 / 16], abs=1e-4)
    sphere = reaches(SphereS1(TRIANGLE, C=1), 1.5)
    assert sphere.center == approx([0, -0.5], abs=1e-3)
    assert 1 - 1e-3 <= sphere.r <= 1.25 + 1e-3


def test_trivial_s1_is_refused_with_the_range_of_c(backend):
    with pytest.raises(IllPosedError, match=r"C > 1/m = 0\.5") as refusal:
        solve(SphereS1(TRIANGLE, C=0.25), backend)
    assert refusal.value.C_range == (0.5, np.inf)


@pytest.mark.parametrize("center", [None, 0.0])
def test_s2_and_s3(reaches, backend, center):
    assert reaches(SphereS2(NESTED, C=1, center=center), 2 / 3).r == approx(2 / 3, abs=1e-4)
    sphere = reaches(SphereS3(NESTED, C=1, center=center), -4)
    found = [*sphere.center, sphere.r, sphere.q, sphere.radius, sphere.margin]
    assert found == approx([0, 5, 4, 2, 1], abs=1e-4)
    with pytest.raises(IllPosedError, match="unbounded") as refusal:
        solve(SphereS3(NESTED, C=0.2, center=center), backend)
    assert refusal.value.C_range[0] == approx(0.25)


@pytest.mark.parametrize("diagonal", [False, True])
def test_lifted_quadric(reaches, diagonal):
    quadric = reaches(LiftedQuadric(NESTED, C=1, diagonal=diagonal), 1 / 32)
    assert quadric.level(np.array([[0.0], [1], [3]])) == approx([-1.25, -1, 1], abs=1e-4)
    assert quadric.semi_axes == approx([5**0.5], abs=1e-4)


def test_s3_on_separable_data_needs_the_radius_penalty(reaches, backend):
    separable = samples([-1, 1], [3])
    with pytest.raises(IllPosedError, match="unbounded for every C") as refusal:
        solve(SphereS3(separable, C=1), backend)
    assert refusal.value.C_range is None
    sphere = reaches(SphereS3(separable, C=1, radius_penalty=0.5), -1.5)
    assert [*sphere.center, sphere.r, sphere.q] == approx([0, 5, 4], abs=1e-3)


@pytest.mark.parametrize("diagonal", [False, True])
def test_z_e_is_zero_only_at_a_singular_matrix(reaches, backend, diagonal):
    data = samples([(1, 1), (1, -1)], [(1, 0)])
    if not (diagonal or backend in WITH_PSD):
        with pytest.raises(BackendError, match="psd"):
            solve(EllipsoidE(data, center=0), backend)
        return
    singular = reaches(EllipsoidE(data, center=0, diagonal=diagonal), 0)
    assert singular.matrix == approx(np.diag([1, 0]), abs=1e-4)
    floored = reaches(EllipsoidE(data, center=0, diagonal=diagonal, min_eigenvalue=0.1), 0.1)
    assert floored.matrix[1] == approx([0, 0.1], abs=1e-4)
    assert 0.9 - 1e-4 <= floored.matrix[0, 0] <= 1 + 1e-4


def test_smallest_ellipse_around_a_rectangle(reaches):
    data = samples([(7, 1), (7, -1), (3, 1), (3, -1), (5, 0.5)], [(0, 0)])
    ellipse = reaches(MinimumVolumeEllipsoid(data), np.log(4))
    assert [*ellipse.center, *ellipse.semi_axes] == approx([5, 0, 8**0.5, 2**0.5], abs=1e-3)


@pytest.mark.parametrize("padding", [(), (0,)])
def test_cone_ignores_a_zero_coordinate(reaches, padding):
    data = samples([(4, 3, *padding), (4, -3, *padding)], [(3, 4, *padding), (3, -4, *padding)])
    cone = reaches(ConeC(data, apex=0), 0.6)
    assert [*cone.axis, cone.aperture] == approx([1, 0, *padding, 0.6], abs=1e-4)


@pytest.mark.parametrize("backend", [*available_backends(linear=True), "auto"])
def test_hard_cone(reaches):
    data = samples([(1, 0), (1, 0.2)], [(1, 1), (1, -(3**0.5))])
    cone = reaches(HardCone(data, apex=0), np.cos(np.radians(52.5)))
    assert cone.axis == approx([0.991445, -0.130526], abs=1e-5)
    assert (data.signs * cone.level(data.X) < 0).all()


@pytest.mark.parametrize(("count", "value"), [(1, 26.680556), (2, 4.25)])
def test_quadrics_around_two_points_on_a_line(reaches, count, value):
    reaches(QuadricUnion(STRIPES, n_quadrics=count, C=10, curvature_penalty=1), value)


@pytest.mark.parametrize(("count", "value"), [(1, 28.680556), (2, 8.25)])
def test_quadrics_around_two_points_in_the_plane(reaches, backend, count, value):
    around = [(0, 0), (4, 0), (-4, 0), (2, 1), (2, -1), (-2, 1), (-2, -1)]
    data, settings = samples([(2, 0), (-2, 0)], around), {"C": 10, "curvature_penalty": 1}
    model = QuadricUnion(data, n_quadrics=count, diagonal=backend not in WITH_PSD, **settings)
    union = reaches(model, value)
    if count == 2:
        assert union.matrix == approx(np.array([np.diag([0.5, 2])] * 2), abs=1e-4)
        assert np.sort(union.linear, axis=0).ravel() == approx([-2, 0, 2, 0], abs=1e-4)


def test_max_min_from_conic_functions(reaches):
    data = samples([-3, -2.5, -2, 2, 2.5, 3], [-7, -6, -5, 0, 5, 6, 7])
    reaches(ConicMaxMin(data, C=10), 2)


def test_tsvm_needs_restarts(reaches):
    data, settings = samples([3], [-3], [-1, 0.5]), {"n_planes": 1, "C": 10, "C_unlabelled": 10}
    reaches(SemiSupervisedPolyhedron(data, **settings), 8 / 9)
    plane = reaches(SemiSupervisedPolyhedron(data, **settings, search=Search(n_init=4)), 8 / 25)
    assert [-plane.coef.item(), -plane.intercept.item()] == approx([0.8, -1.4], abs=1e-4)


def test_semisupervised_polyhedron(reaches):
    model = SemiSupervisedPolyhedron(samples([0], [-4, 4], [-1, 1]), C=10, C_unlabelled=10)
    planes = reaches(model, 4 / 9)
    assert np.sort(planes.coef.ravel()) == approx([-2 / 3, 2 / 3], abs=1e-4)
    assert planes.intercept.ravel() == approx([-5 / 3, -5 / 3], abs=1e-4)


def test_semisupervised_sphere_as_printed(reaches):
    data = samples([-1, 1], [-4, 4], [-2, 2])
    sphere = reaches(SemiSupervisedSphere(data, C=1, C_unlabelled=1, radius_penalty=0), -6)
    assert [*sphere.center, sphere.r, sphere.q] == approx([0, 10, 6], abs=1e-4)
