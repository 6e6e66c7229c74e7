import io
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

import conicsvm
from conicsvm import GeometricMarginSVC, SphericalClassifier
from conicsvm.cli.kinds import KINDS
from conicsvm.cli.model_file import ModelFileError
from conicsvm.cli.model_file.layouts import ESTIMATORS, RECORDS

STORED = sorted((Path(__file__).parent / "models").glob("version-*/*.model"))


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewrite(path, name, change):
    contents = members(path)
    contents[name] = change(contents[name])
    with zipfile.ZipFile(path, "w") as archive:
        for member, content in contents.items():
            archive.writestr(member, content)


@pytest.fixture
def saved(blobs):
    conicsvm.save(GeometricMarginSVC().fit(*blobs()), "m")
    return Path("m")


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.stem)
def test_stored_files_predict_as_they_did(cli, path):
    expected = json.loads((path.parent / "expected.json").read_text())[path.stem]
    report = cli(f"predict '{path}' '{path.parent / expected['data']}' --scores --json").json
    assert report["predictions"] == expected["predictions"]
    np.testing.assert_allclose(report["scores"], expected["scores"], rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.stem)
def test_a_file_gets_the_oldest_version_that_holds_it(path):
    conicsvm.save(conicsvm.load(path), "m")
    version = json.loads(members("m")["model.json"])["version"]
    assert f"version-{version}" == path.parent.name


def test_every_kind_has_a_stored_file():
    documents = b"".join(members(path)["model.json"] for path in STORED)
    assert [
        kind for kind in ESTIMATORS | RECORDS if f'"kind": "{kind}"'.encode() not in documents
    ] == []


@pytest.mark.parametrize("name", KINDS)
def test_nothing_of_a_fitted_estimator_is_lost(blobs, name):
    X, labels = blobs(("ash", "birch"), blank_every=5 * KINDS[name].semisupervised)
    frame = pd.DataFrame(X, columns=["width", "height"])
    fitted = KINDS[name].estimator_class().fit(frame, np.where(labels == "", -1, labels))
    conicsvm.save(fitted, "m")
    loaded = conicsvm.load("m")
    assert type(loaded) is type(fitted) and vars(loaded).keys() == vars(fitted).keys()
    assert (loaded.kkt_, loaded.get_params()) == (fitted.kkt_, fitted.get_params())
    np.testing.assert_array_equal(loaded.decision_function(frame), fitted.decision_function(frame))
    conicsvm.save(loaded, "again")
    assert Path("again").read_bytes() == Path("m").read_bytes()


@pytest.mark.parametrize(
    "estimator",
    [
        GeometricMarginSVC(
            C=np.inf, pair_weights={("ash", "birch"): 2}, min_margins=np.zeros(3), kernel="poly"
        ),
        GeometricMarginSVC(kernel="rbf", n_components=9, random_state=np.random.RandomState(0)),
        OneVsRestClassifier(make_pipeline(StandardScaler(), SphericalClassifier())),
        make_pipeline(StandardScaler(), OneVsRestClassifier(SphericalClassifier(center="inside"))),
    ],
    ids=["mapping", "generator", "scaled inside", "scaled outside"],
)
def test_wrappers_and_parameters_survive(blobs, estimator):
    X, labels = blobs()
    fitted = clone(estimator).fit(X, labels)
    conicsvm.save(fitted, "m")
    loaded = conicsvm.load("m")
    np.testing.assert_array_equal(loaded.decision_function(X), fitted.decision_function(X))
    assert clone(loaded).fit(X, labels).score(X, labels) > 0.5


def test_what_cannot_be_stored_is_refused(blobs):
    for estimator in [
        GeometricMarginSVC(kernel=lambda X, Z: X @ Z.T),
        make_pipeline(MinMaxScaler(), GeometricMarginSVC()),
    ]:
        with pytest.raises(ValueError, match="holds no code"):
            conicsvm.save(estimator.fit(*blobs()), "m")
    with pytest.raises(NotFittedError):
        conicsvm.save(GeometricMarginSVC(), "m")
    with pytest.raises(ValueError, match=r"save\(estimator, path\)"):
        conicsvm.save("m", GeometricMarginSVC())
    assert not Path("m").exists()


def test_a_file_cut_short_or_altered_is_refused(saved):
    whole = saved.read_bytes()
    altered = whole.replace(b"\x93NUMPY", b"\x93NUMPZ", 1)
    for content in [altered, *(whole[:size] for size in range(50, len(whole), 211))]:
        saved.write_bytes(content)
        with pytest.raises(ModelFileError, match="cut short or damaged"):
            conicsvm.load(saved)


def test_foreign_files_are_refused():
    np.savez("arrays.npz", coef=np.ones(3))
    Path("pickled").write_bytes(pickle.dumps(GeometricMarginSVC()))
    Path("empty").touch()
    for path in ["arrays.npz", "pickled", "empty"]:
        with pytest.raises(ModelFileError, match="not a conicsvm model"):
            conicsvm.load(path)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'"version": 1', b'"version": 3', "version 3.*Upgrade"),
        (b'"kind": "geometric"', b'"kind": "collections.Counter"', "unknown"),
        (b'"support":', b'"predict":', "damaged"),
        (b'"n_features": 2', b'"n_features": 3', "damaged"),
    ],
)
def test_only_known_content_is_built(saved, old, new, message):
    rewrite(saved, "model.json", lambda text: text.replace(old, new))
    with pytest.raises(ModelFileError, match=message):
        conicsvm.load(saved)


def test_a_pickled_array_is_not_read(saved):
    pickled = io.BytesIO()
    np.save(pickled, np.array(["ash", "birch", "cedar"], dtype=object))
    rewrite(saved, "arrays/0.npy", lambda _: pickled.getvalue())
    with pytest.raises(ModelFileError, match="allow_pickle"):
        conicsvm.load(saved)
