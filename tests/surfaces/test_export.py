"""The convex surfaces as programs for other solvers."""

import numpy as np
import pytest

from conicsvm import ConeProgram, compare_solvers, read_cbf, solve, write_cbf
from conicsvm.surfaces import (
    EllipsoidE,
    LiftedQuadric,
    MarginSphere,
    MinimumVolumeEllipsoid,
    PolyhedronP,
    Samples,
    SphereS2,
    SphereS3,
)

X = np.random.default_rng(0).normal(size=(60, 2)) * [1, 3] + 10
RADII = np.hypot(*((X - 10) / [1, 3]).T)
SAMPLES = Samples.of(X, np.sign(1 + 0.3 * np.sin(50 * X[:, 0]) - RADII))
CONVEX = [SphereS2, SphereS3, MarginSphere, EllipsoidE, LiftedQuadric, MinimumVolumeEllipsoid]


@pytest.mark.parametrize("kind", CONVEX)
def test_another_solvers_answer_is_the_models_surface(kind, tmp_path):
    model = kind(SAMPLES)
    own, outside = solve(model), solve(ConeProgram(*model.compile()), "clarabel", tol=1e-8)
    values = own.surface.level(X)
    decoded = model.decode(outside.x).level(X)
    np.testing.assert_allclose(decoded, values, atol=1e-2 * np.abs(values).max())
    if kind is not MinimumVolumeEllipsoid:
        write_cbf(model, tmp_path / "surface.cbf")
        optimum = solve(read_cbf(tmp_path / "surface.cbf")).objective
        assert optimum == pytest.approx(own.objective, rel=1e-5)
    assert compare_solvers([model], ["native", "clarabel"], repeats=1)["success"].all()


def test_a_local_method_has_no_one_program():
    with pytest.raises(TypeError, match="a sequence of programs"):
        PolyhedronP(SAMPLES).compile()
