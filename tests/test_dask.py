"""Whatever runs through joblib gives the same results on a cluster of other processes."""

import json

import joblib
import numpy as np
import pytest
from sklearn.datasets import make_moons

from conicsvm import PolyhedralClassifier, pareto_front
from conicsvm.cli.main import main

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster():
    with distributed.Client(
        n_workers=2, threads_per_worker=1, dashboard_address="127.0.0.1:0"
    ) as client:
        yield client


def here_and_there(cluster, job):
    here = job(1)
    with joblib.parallel_config("dask"), distributed.get_task_stream(cluster) as stream:
        there = job(2)
    assert stream.data, "nothing ran on the cluster"
    return here, there


def test_fronts(cluster, wine):
    fronts = here_and_there(cluster, lambda jobs: pareto_front(*wine, n_points=6, n_jobs=jobs))
    assert np.array_equal(*(front.margins for front in fronts))


def test_restarts(cluster):
    X, y = make_moons(100, noise=0.2, random_state=0)
    here, there = here_and_there(
        cluster,
        lambda jobs: PolyhedralClassifier(3, n_init=6, random_state=0, n_jobs=jobs).fit(X, y),
    )
    assert here.objective_ == there.objective_


@pytest.mark.parametrize(
    "command", ["cv wine --folds 2 --method functional", "compare wine --backend native"]
)
def test_folds_and_comparisons(cluster, capsys, command):
    def untimed(record):
        return {key: value for key, value in record.items() if "seconds" not in key}

    def run(jobs):
        main([*command.split(), "--json", "--jobs", str(jobs)])
        return json.loads(capsys.readouterr().out, object_hook=untimed)

    here, there = here_and_there(cluster, run)
    assert here == there
