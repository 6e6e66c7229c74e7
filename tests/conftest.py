import gc
import os

import pytest
from hypothesis import HealthCheck, settings
from sklearn.datasets import load_iris, load_wine
from sklearn.preprocessing import scale

from conicsvm import available_backends

# For the workers, which start later. They fill the cores already, so threads would only wait.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# The tests start dozens of processes, and without bytecode each would compile the package again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=10,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    # Two workers start at the beginning and in the middle. With the surfaces in the middle, the
    # first has compiled the loops of `coordinate` before the second needs them.
    items.sort(key=lambda item: item.path.parent.name in ("estimators", "multiclass"))


def pytest_collection_finish():
    gc.freeze()  # the libraries and the tests live to the end, so no collection need visit them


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
