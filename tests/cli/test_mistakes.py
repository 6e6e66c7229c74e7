"""Mistakes give one message, and neither they nor Ctrl-C cost the user a file."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from joblib import Parallel, delayed

from conicsvm import ConeProgram, Cones
from conicsvm.cli.mistakes import is_mistake
from conicsvm.conic import Solver


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "COMMAND"),
        ("fit absent.csv", "no such file"),
        ("fit .", "folder"),
        ("fit data.csv --label colour", "width, height, label"),
        ("fit data.csv --model forest", "polyhedral"),
        ("fit data.csv -C 0", "not a positive number"),
        ("fit data.csv --backend simplex", "Choose from"),
        ("fit data.csv --method fast", "maximin"),
        ("fit data.csv --model spherical --kernel rbf", "no parameter kernel"),
        ("fit data.csv --model spherical --inside ash", "two classes"),
        ("fit data.csv --set gamma", "NAME=VALUE"),
        ("fit data.csv --set tol=small", "tol"),
        ("fit data.csv --set pair_weights=heavy", "pair_weights"),
        ("fit data.csv --encoding klingon", "unknown"),
        ("fit data.csv --out absent/m", "no folder"),
        ("fit data.csv --out same.png --plot same.png", "two outputs"),
        ("fit data.csv --plot picture.txt", ".png"),
        ("fit iris --model spherical --plot picture.png", "2 features"),
        ("predict absent.model data.csv", "absent.model"),
        ("predict data.csv data.csv", "not a conicsvm model"),
        ("cv data.csv --folds 13", "12 rows"),
        ("compare data.csv --pair ash oak", "ash, birch, cedar"),
        ("compare data.csv --backend simplex", "Choose from"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(refusal, blobs, line, cause):
    blobs()
    assert cause in refusal(line)
    assert os.listdir() == ["data.csv"]


@pytest.mark.parametrize(
    "line",
    [
        "fit data.csv --out data.csv",
        "fit wine --out data.csv",
        "predict m data.csv --out ./data.csv",
        "predict m data.csv --out link.csv",
        "predict m data.csv --out m",
        "compare data.csv --csv data.csv",
        "front data.csv --csv data.csv",
    ],
)
def test_no_input_is_overwritten(cli, refusal, blobs, line):
    blobs()
    cli("fit data.csv --out m")
    os.link("data.csv", "link.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    refusal(line)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_ctrl_c_while_writing_keeps_the_old_file(cli, blobs, monkeypatch):
    blobs()
    cli("fit data.csv --out m")
    before = Path("m").read_bytes()
    monkeypatch.setattr(os, "fsync", lambda _: signal.raise_signal(signal.SIGINT))
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        assert cli("fit data.csv -C 5 --out m", status=130).err == "Interrupted.\n"
    finally:
        signal.signal(signal.SIGINT, previous)
    assert sorted(os.listdir()) == ["data.csv", "m"] and Path("m").read_bytes() == before


@pytest.mark.parametrize(
    ("fault", "error"),
    [
        (lambda *_: np.ones(2) + np.ones(3), ValueError),
        (lambda *_: np.stack([np.ones(2), np.ones(3)]), ValueError),
        (lambda *_: (), ValueError),  # too few values to unpack, in conicsvm's own code
        (lambda *_: (_ for _ in ()).throw(TimeoutError()), TimeoutError),
    ],
)
def test_a_bug_keeps_its_traceback(cli, blobs, monkeypatch, fault, error):
    blobs()
    monkeypatch.setattr("conicsvm_backends.native.interior_point.central_start", fault)
    with pytest.raises(error):
        cli("fit data.csv --backend native")


def test_a_mistake_is_told_from_a_bug_in_a_worker_process():
    with Parallel(2) as workers:
        with pytest.raises(ValueError, match="tol") as mistake:
            workers([delayed(Solver)(tol=2)])
        with pytest.raises(ValueError) as bug:
            workers([delayed(ConeProgram([[1]], [1], [1], Cones(1)).times)(np.ones(3))])
    assert is_mistake(mistake.value) and not is_mistake(bug.value)


def test_help_imports_no_library():
    command = [sys.executable, "-X", "importtime", "-m", "conicsvm", "fit", "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--standardize" in run.stdout
    assert "argparse" in run.stderr and "numpy" not in run.stderr
