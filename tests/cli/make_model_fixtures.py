"""Store one model of each kind that the current version added, with what it predicts.

Run `python tests/cli/make_model_fixtures.py` when a kind or a format version is added. Existing
files are left alone: they stand for the files that users already have.
"""

import contextlib
import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import conicsvm
from conicsvm.cli.main import main
from conicsvm.storage.archive import VERSION

# The data file of each model that needs the current version, and its options or its fit in Python.
CASES = {
    "shop": ("shop.csv", "--standardize"),
    "shop-pipeline": ("shop.csv", lambda table: shop_pipeline().fit(table, table.pop("label"))),
    "proportions": (
        "three.csv",
        "--drop id --drop site --method maximin --set proportions=[1,2,1]",
    ),
    "two-ellipsoids": ("two.csv", "--model ellipsoidal --set n_ellipsoids=2 --set inside=1 -C 100"),
    "binary-polyhedron": (
        "two.csv",
        "--model polyhedral --set formulation=binary --set feature_price=0.1",
    ),
    "conic-max-min": ("two.csv", "--model max-min --set init=conic"),
}


def shop_pipeline():
    steps = make_column_transformer((SimpleImputer(), ["height"]), (OneHotEncoder(), ["site"]))
    return make_pipeline(steps, conicsvm.GeometricMarginSVC())


def data_files():
    random = np.random.default_rng(0)
    codes = np.tile([0, 1, 2], 6)
    X = np.round(random.normal(size=(18, 2)) + np.array([[0, 0], [3, 0], [0, 3]])[codes], 2)
    rows = list(enumerate(zip(X.tolist(), codes.tolist(), strict=True)))
    header = "width,height,label\n"
    return {
        "two.csv": header + "".join(f"{a},{b},{min(c, 1)}\n" for _, ((a, b), c) in rows),
        "unlabelled.csv": header
        + "".join(f"{a},{b},{min(c, 1) if n % 4 else ''}\n" for n, ((a, b), c) in rows),
        "three.csv": f"id,site,{header}"
        + "".join(f"{n},{'NS'[n % 2]},{a},{b},{'ABC'[c]}\n" for n, ((a, b), c) in rows),
        "shop.csv": "price,site,height,label\n"
        + "".join(
            f"${a + 9:.2f},{['N', 'S', 'S', ''][n % 4]},{b if n % 5 else ''},{'ABC'[c]}\n"
            for n, ((a, b), c) in rows
        ),
        "sparse.txt": "".join(f"{c} 1:{a} 4:{b}\n" for _, ((a, b), c) in rows),
    }


def run(*arguments):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        assert main([*arguments, "--json"]) == 0
    return json.loads(output.getvalue())


def make():
    for name in {data for data, _ in CASES.values()}:
        if not Path(name).exists():
            Path(name).write_text(data_files()[name])
    record = Path("expected.json")
    expected = json.loads(record.read_text()) if record.exists() else {}
    for name, (data, options) in CASES.items():
        if name not in expected:
            if callable(options):
                conicsvm.save(options(pd.read_csv(data)), f"{name}.model")
            else:
                run("fit", data, *options.split(), "--out", f"{name}.model")
            report = run("predict", f"{name}.model", data, "--scores")
            expected[name] = {"data": data} | {
                key: report[key] for key in ("predictions", "scores")
            }
    lines = (f"{json.dumps(name)}: {json.dumps(entry)}" for name, entry in expected.items())
    record.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    folder = Path(__file__).resolve().parent / "models" / f"version-{VERSION}"
    folder.mkdir(parents=True, exist_ok=True)
    with contextlib.chdir(folder):
        make()
