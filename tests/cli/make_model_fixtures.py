"""Store one model of each kind that the current version added, with what it predicts.

Run `python tests/cli/make_model_fixtures.py` when a kind or a format version is added. Existing
files are left alone: they stand for the files that users already have.
"""

import contextlib
import io
import json
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
from sklearn.metrics.pairwise import rbf_kernel

from conicsvm.cli.main import main
from conicsvm.storage.archive import VERSION

# The data file of each model that needs the current version, and its options.
CASES = {
    "percentages": ("cover.xlsx", "--standardize"),
    "precomputed": ("gram.csv", "--set kernel=precomputed"),
}


def write_cover(name):
    random, book = np.random.default_rng(0), openpyxl.Workbook()
    book.active.append(["height", "cover", "label"])
    for row in range(18):
        height, cover = random.normal([10, 0.2 + 0.2 * (row % 2)], [2, 0.1]).round(2)
        book.active.append([height, cover, "AB"[row % 2]])
        book.active.cell(row + 2, 2).number_format = "0%"
    book.save(name)


def write_gram(name):
    labels = np.arange(12) % 3
    points = np.random.default_rng(0).normal(labels[:, None], 0.7, (12, 2))
    table = pd.DataFrame(rbf_kernel(points).round(6)).add_prefix("row")
    table.assign(label=np.array(list("ABC"))[labels]).to_csv(name, index=False)


DATA_WRITERS = {"cover.xlsx": write_cover, "gram.csv": write_gram}


def run(*arguments):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        assert main([*arguments, "--json"]) == 0
    return json.loads(output.getvalue())


def make():
    for name in {data for data, _ in CASES.values()}:
        if not Path(name).exists():
            DATA_WRITERS[name](name)
    record = Path("expected.json")
    expected = json.loads(record.read_text()) if record.exists() else {}
    for name, (data, options) in CASES.items():
        if name not in expected:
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
