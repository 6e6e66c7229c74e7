import pytest
from hypothesis import HealthCheck, settings
from sklearn.datasets import load_iris, load_wine
from sklearn.preprocessing import scale

from conicsvm import available_backends

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=20,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(params=available_backends())
def backend(request):
    return request.param


@pytest.fixture(scope="session")
def wine():
    return load_wine(return_X_y=True)


@pytest.fixture(scope="session")
def standardised_iris():
    X, y = load_iris(return_X_y=True)
    return scale(X), y
