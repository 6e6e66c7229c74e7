import json
import shlex
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from conicsvm.cli.main import main


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=pytest.fail)


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cli(capsys):
    """Run a command line in this process, and require its exit status."""

    def run(line, status=0):
        try:
            code = main(shlex.split(line))
        except SystemExit as stop:
            code = stop.code
        result = Run(code, *capsys.readouterr())
        assert result.status == status, result.err
        return result

    return run


@pytest.fixture
def refusal(cli):
    """The message for a command line that is a user's mistake."""

    def run(line):
        result = cli(line, status=2)
        assert result.err.count("error:") == 1
        return result.err

    return run


@pytest.fixture
def blobs():
    """Write data.csv with 12 rows of each class, and return its X and labels."""

    def write(classes=("ash", "birch", "cedar"), spread=0.5, blank_every=None):
        codes = np.tile(np.arange(len(classes)), 12)
        angles = 2 * np.pi * codes / len(classes)
        noise = np.random.default_rng(0).normal(0, spread, (len(codes), 2))
        X = np.round(3 * np.c_[np.cos(angles), np.sin(angles)] + noise, 3)
        labels = np.array(classes, dtype=object)[codes]
        if blank_every:
            labels[::blank_every] = ""
        rows = [f"{a},{b},{label}\n" for (a, b), label in zip(X, labels, strict=True)]
        Path("data.csv").write_text("width,height,label\n" + "".join(rows), encoding="utf-8")
        return X, labels

    return write
