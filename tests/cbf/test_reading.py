"""Files as they are saved, broken, and made to look huge."""

import gzip
import re
import tracemalloc
from contextlib import suppress

import numpy as np
import pytest

from conicsvm import solve
from conicsvm.cbf import CbfError, read_cbf

# Maximise z + 1 with √(xy) ≥ z, x = 2 and y ≤ X₀₀ ≤ 8, where the last is a PSD constraint.
TEXT = """# Größe
VER
3

POWCONES
1 2
2
1.0
1.0

OBJSENSE
MAX

PSDVAR
1
2

VAR
3 1
@0:POW 3

PSDCON
1
1

CON
2 2
L= 1
L+ 1

OBJACOORD
1
2 1.0

OBJBCOORD
1

FCOORD
1
1 0 0 0 1

ACOORD
2
0 0 1.0
1 1 -1.0

BCOORD
1
0 -2e0

HCOORD
1
0 1 0 0 -1

DCOORD
1
0 0 0 8
"""


@pytest.fixture
def read(tmp_path):
    def read_content(content, **options):
        (path := tmp_path / "file.cbf").write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        return read_cbf(path, **options)

    return read_content


@pytest.mark.parametrize(
    "content",
    [
        TEXT,
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        "\ufeff" + TEXT,
        TEXT.replace("\n", " \t\n"),
        TEXT.replace("\n", "\n  ").replace(" ", "\t"),
        TEXT.rstrip(),
        TEXT.replace("\n\n", "\n") + "\n\n# the end",
        TEXT.encode("latin1"),
        gzip.compress(TEXT.encode(), mtime=0),
    ],
    ids=range(10),
)
def test_a_file_reads_the_same_however_it_was_saved(read, content):
    assert solve(read(content)).objective == pytest.approx(5)


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("VER\n3", "VER\n9", 3, "versions 1 to 4"),
        ("VER\n3", "\n", 5, "starts with VER"),
        ("OBJSENSE\nMAX", "\n", 57, "without the OBJSENSE"),
        ("MAX", "max", 12, "MIN or MAX"),
        ("2\n1.0\n1.0", "2\n1.0\n-1.0", 9, "positive"),
        ("2\n1.0\n1.0", "3\n1.0\n1.0", 6, "do not hold"),
        ("2\n1.0\n1.0", "2\n1.0\n1e-30", 20, "differ too much"),
        ("@0:POW 3", "@1:POW 3", 20, "no entry 1"),
        ("@0:POW 3", "@0:POW* 3", 20, "POW*CONES has no entry"),
        ("@0:POW 3", "ONENORM 3", 20, "'ONENORM' is not one of"),
        ("3 1\n@0:POW 3", "1 1\n@0:POW 1", 20, "2 weights"),
        ("L+ 1", "EXP 1", 29, "must be 3"),
        ("L+ 1", "QR 1", 29, "2 or more"),
        ("L+ 1", "L+ 2", 27, "its cones have 3"),
        ("PSDVAR\n1\n2", "PSDVAR\n1\n0", 16, "1 or more"),
        ("1 0 0 0 1", "1 0 2 0 1", 40, "no row 2"),
        ("1 0 0 0 1", "1 1 0 0 1", 40, "no PSD variable 1"),
        ("1\n1 0 0 0 1\n", "2\n1 0 0 1 1\n1 0 1 0 1", 41, "already, on line 40"),
        ("1 1 -1.0", "0 0 -1.0", 45, "already, on line 44"),
        ("1 1 -1.0", "1 3 -1.0", 45, "no variable 3"),
        ("1 1 -1.0", "-1 1 -1.0", 45, "not -1"),
        ("1 1 -1.0", "1 1.5 -1.0", 45, "whole number"),
        ("1 1 -1.0", "1 1 -1,0", 45, "'1 1 -1,0'"),
        ("1 1 -1.0", "1 1", 45, "constraint, variable, value"),
        ("1 1 -1.0", "1 1 nan", 45, "finite"),
        ("1 1 -1.0", "1 1 1e20", 45, "finite"),
        ("\nACOORD\n2", "\nACOORD\n3", 46, "a blank line"),
        ("\nACOORD\n2", "\nACOORD\n1", 45, "ACOORD, that block announces too few"),
        ("\nBCOORD", "\nACOORD", 47, "already, on line 42"),
        ("\nBCOORD", "\nINT", 47, "before the coefficients"),
        ("1\n0 0 0 8", "2\n0 0 0 8", 57, "ends here"),
    ],
)
def test_a_fault_is_refused_with_its_line(read, old, new, line, cause):
    text = TEXT.replace(old, new)
    with pytest.raises(CbfError, match=rf"file.cbf, line {line}: .*{re.escape(cause)}"):
        read(text)


def test_a_fault_deep_in_a_long_block_has_its_line(read):
    lines = [f"{n} 1" for n in range(10_000)]
    lines[9000] += " 1"
    head = "VER\n1\nOBJSENSE\nMIN\nVAR\n10000 1\nF 10000\nOBJACOORD\n10000\n"
    with pytest.raises(CbfError, match="line 9010: "):
        read(head + "\n".join(lines))


def test_integers_are_refused_unless_relaxed(read):
    text = TEXT.replace("\nPSDCON", "\nINT\n2\n0\n2\nPSDCON")
    with pytest.raises(CbfError, match=r"line 22: .*relax_integers"):
        read(text)
    assert read(text, relax_integers=True).integers == (0, 2)
    assert read(TEXT.replace("\nPSDCON", "\nINT\n0\nPSDCON")).integers == ()


def test_later_instances_are_not_dropped_in_silence(read):
    with pytest.warns(UserWarning, match="line 58: the instances after CHANGE"):
        assert solve(read(TEXT + "CHANGE\nOBJBCOORD\n2\n")).objective == pytest.approx(5)


def test_a_file_needs_no_variables_and_an_unbounded_maximum_is_infinite(read):
    assert solve(read("VER\n1\nOBJSENSE\nMAX\nOBJBCOORD\n3")).objective == 3
    rising = solve(read("VER\n1\nOBJSENSE\nMAX\nVAR\n1 1\nL+ 1\nOBJACOORD\n1\n0 1"))
    assert (rising.status, rising.objective) == ("unbounded", np.inf) and "rises" in rising.reason


@pytest.mark.parametrize(
    "block",
    [
        "VAR\n2000000 1\nF 2000000",
        "CON\n99999999999 1\nL+ 99999999999",
        "VAR\n1 99999999999\nF 1",
        "PSDVAR\n1\n100000",
        "PSDCON\n3\n1000\n1000\n1000",
        "PSDCON\n1\n1e17",
        "ACOORD\n99999999999\n0 0 1",
        "POWCONES\n1 99999999999\n2",
    ],
)
def test_a_huge_claim_is_refused_before_anything_is_built(read, block):
    tracemalloc.start()
    with pytest.raises(CbfError, match=r"line \d+: .*(too large|more than the file has)"):
        read(f"VER\n1\nOBJSENSE\nMIN\n{block}\n")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3e6


def test_gzip_that_is_damaged_or_expands_hugely_is_refused(read):
    with pytest.raises(CbfError, match=r"line \d+: the gzip data are damaged"):
        read(gzip.compress(TEXT.encode())[:-20])
    with pytest.raises(CbfError, match="line 1: the text is too large"):
        read(gzip.compress(b" " * 10**6) * 5000)


def mutated(text, random):
    words = re.split(rb"(\s)", text)
    odd = [b"", b"0", b"-1", b"2", b"1e17", b"1e-320", b"inf", b"\0", b"\xa0", b"\x1c", b"\n", b"#"]
    for place in random.integers(len(words), size=random.integers(1, 4)):
        source = odd if random.random() < 0.5 else words
        words[place] = source[random.integers(len(source))]
    text = b"".join(words)
    return text[: random.integers(len(text))] if random.random() < 0.1 else text


@pytest.mark.filterwarnings("error")
def test_no_mutation_of_a_file_crashes_the_reader(read):
    random, accepted = np.random.default_rng(0), 0
    for _ in range(1000):
        with suppress(CbfError):
            program = read(mutated(TEXT.encode(), random)).program
            assert program.A.shape == (program.cones.size, program.c.size)
            accepted += 1
    assert 20 < accepted < 500
