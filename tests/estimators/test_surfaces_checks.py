"""scikit-learn's own estimator checks, for every surface's default."""

import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from conicsvm.estimators import surfaces

# The checks fit noise, where the optimum may well be trivial.
pytestmark = pytest.mark.filterwarnings("ignore::conicsvm.surfaces.DegenerateSurfaceWarning")


def expected_failures(estimator):
    if hasattr(estimator, "C_unlabelled"):
        return {"check_classifiers_classes": "-1 means unlabelled"}
    return {}


@parametrize_with_checks(
    [getattr(surfaces, name)() for name in dir(surfaces) if name[0].isupper()],
    expected_failed_checks=expected_failures,
)
def test_estimator_check(estimator, check):
    check(estimator)
