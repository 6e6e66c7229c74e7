import io
import json
import pickle
import struct
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

import conicsvm
from conicsvm import GeometricMarginSVC, SphericalClassifier
from conicsvm.cli.model_file import ModelFileError
from conicsvm.estimators.kinds import KINDS
from conicsvm.storage.archive import VERSION
from conicsvm.storage.transformers import TRANSFORMERS
from conicsvm.storage.vocabulary import ESTIMATORS, RECORDS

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
def test_a_stored_file_is_saved_again_in_the_newest_version(path):
    loaded = conicsvm.load(path)
    conicsvm.save(loaded, "m")
    assert json.loads(members("m")["model.json"])["version"] == VERSION
    assert repr(conicsvm.load("m")) == repr(loaded)


def test_every_kind_has_a_stored_file():
    documents = b"".join(members(path)["model.json"] for path in STORED)
    kinds = set(ESTIMATORS | RECORDS | TRANSFORMERS)
    assert {kind for kind in kinds if f'"kind": "{kind}"'.encode() in documents} == kinds


@pytest.mark.parametrize("classes", [("ash", "birch"), ("ash", "birch", "cedar")], ids=len)
@pytest.mark.parametrize("name", KINDS)
def test_nothing_of_a_fitted_estimator_is_lost(blobs, name, classes):
    X, labels = blobs(classes, blank_every=5 * KINDS[name].semisupervised)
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
        (b'"version": %d' % VERSION, b'"version": 9', "version 9.*Upgrade"),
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


def npy(array):
    content = io.BytesIO()
    np.save(content, array)
    return content.getvalue()


def stored_arrays(node, name=""):
    """The name and the member of each array in a document."""
    if isinstance(node, dict) and node.get("kind") == "array":
        yield name, node["file"]
    elif isinstance(node, dict):
        for key, item in node.items():
            yield from stored_arrays(item, key)
    elif isinstance(node, list):
        for item in node:
            yield from stored_arrays(item, name)


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.stem)
def test_every_array_is_checked(path):
    contents, copy = members(path), Path("m")

    def load_with(member, array):
        copy.write_bytes(path.read_bytes())
        rewrite(copy, member, lambda _: npy(array))
        return conicsvm.load(copy)

    for name, member in stored_arrays(json.loads(contents["model.json"])):
        array = np.load(io.BytesIO(contents[member]))
        wrong = [array[None]]
        if name not in ("history", "support", "root", "parts") and len(array):
            wrong.append(np.concatenate([array, array[:1]]))
        if name in ("margins", "baseline_margins", "levels", "history"):
            load_with(member, np.full(array.shape, np.inf))
            load_with(member, np.full(array.shape, np.nan))
        elif array.size and (array.dtype.kind == "f" or name.startswith("decimal")):
            wrong += [np.full(array.shape, bad).astype(array.dtype) for bad in (np.nan, np.inf)]
        for each in wrong:
            with pytest.raises(ModelFileError, match="damaged"):
                load_with(member, each)


def changed(stem, keys, value):
    """A copy of a stored file with one value of its document replaced."""

    def change(text):
        node = document = json.loads(text)
        *parents, last = (int(key) if key.isdigit() else key for key in keys.split())
        for key in parents:
            node = node[key]
        node[last] = value
        return json.dumps(document)

    Path("m").write_bytes(next(path for path in STORED if path.stem == stem).read_bytes())
    rewrite("m", "model.json", change)
    return "m"


@pytest.mark.parametrize(
    ("stem", "keys", "value", "message"),
    [
        ("geometric", "model state n_features", 2 * 10**7, "shape"),
        ("geometric", "model state n_features", 10**12, "1 to 100,000,000 features"),
        ("geometric", "model state status", "splendid", "status"),
        ("geometric", "model state coef", None, "not numeric"),
        ("geometric", "model state levels", {"kind": "array", "file": "arrays/0.npy"}, "KeyError"),
        ("geometric", "columns features 0 position", 9, "positions"),
        ("geometric", "columns classes", ["x", "y"], "other classes"),
        ("shop", "columns features 0 fill", None, "fills"),
        ("shop", "columns features 1 categories", [1, 2, 3], "text"),
        ("shop", "columns decimal", "x", "decimal mark"),
        ("sparse-poly", "columns indices last", 10**12, "features for the model's 4"),
        ("spherical", "model state surface state lift", {"kind": "float", "value": "nan"}, "NaN"),
        ("conical", "model state surface state slope", float("inf"), "infinity"),
        ("conical", "model state inside", 7, "inside"),
        ("one-against-rest", "model state estimators 1 state n_features", 3, "shape"),
        ("three-spheres", "model state estimators", [], "0 models for 3 classes"),
        ("precise-poly", "model state expansion state digits", 10**9, "digits"),
    ],
)
def test_values_that_disagree_are_refused(stem, keys, value, message):
    with pytest.raises(ModelFileError, match=message):
        conicsvm.load(changed(stem, keys, value))


def test_a_report_without_a_bound_loads():
    path = changed("geometric", "model state kkt state bound", {"kind": "float", "value": "-inf"})
    assert conicsvm.load(path).kkt_.bound == -np.inf


@pytest.mark.parametrize("declared", [None, 200], ids=["true size", "false size"])
def test_a_member_that_unpacks_hugely_is_refused_unread(saved, declared):
    with zipfile.ZipFile(saved, "a") as archive:
        archive.writestr("arrays/99.npy", bytes(3 * 10**7), zipfile.ZIP_DEFLATED)
    if declared:
        size, false_size = struct.pack("<I", 3 * 10**7), struct.pack("<I", declared)
        saved.write_bytes(saved.read_bytes().replace(size, false_size))
    tracemalloc.start()
    with pytest.raises(ModelFileError, match="CRC" if declared else "claim to unpack"):
        conicsvm.load(saved)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**7


def test_an_array_that_claims_a_huge_shape_is_refused(saved):
    header = io.BytesIO()
    claim = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
    np.lib.format.write_array_header_1_0(header, claim)
    rewrite(saved, "arrays/1.npy", lambda _: header.getvalue())
    with pytest.raises(ModelFileError, match="damaged"):
        conicsvm.load(saved)


def test_a_small_file_may_truly_have_millions_of_features(cli, blobs):
    X, labels = blobs()
    wide = sparse.hstack([sparse.csr_array(X), sparse.csr_array((len(X), 2 * 10**6))], format="csr")
    model = GeometricMarginSVC(kernel="rbf", gamma=0.5).fit(wide, labels)
    conicsvm.save(model, "m")
    Path("new.txt").write_text("".join(f"0 1:{a} 2:{b}\n" for a, b in X))
    assert cli("predict m new.txt --json").json["predictions"] == model.predict(wide).tolist()
