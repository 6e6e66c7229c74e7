"""From a model or a program to a file. The format's Ax + b ∈ K is our s, so A changes its sign."""

import gzip
import os
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..conic import BinaryProgram, Cones, FactoredProgram, Program
from ..conic.arrays import Floats, Indices, Matrix
from ..conic.cones import triangle
from ..conic.cvxpy_problem import as_model
from ..conic.quadratic import square_root
from ..conic.working_set.estimate import can_estimate
from ..conic.working_set.rounds import rough_solution
from ..storage.files import PathLike, write_atomically

_CHUNK_LINES = 2**16  # as Python objects, lines take ten times the memory of their text
_GZIP_LEVEL = 6  # the highest, which is Python's default, takes several times as long
_LEAST_NORM = 1e-8  # a smaller ‖Rx‖ is noise, and says nothing of the scale


def write_cbf(model_or_program: Any, path: PathLike) -> None:
    """Write a program, a model or a `cvxpy.Problem` in the Conic Benchmark Format.

    The file is gzipped if `path` ends in .gz.
    Its optimum is the program's, or the model's own: that times `objective_scale`. Its first
    variables are the program's, so the model's `decode` reads any solver's answer. The format has
    no quadratic objective, so that becomes one more variable and a rotated cone. A binary
    becomes an integer variable between 0 and 1.

    Parameters
    ----------
    model_or_program
        A program, a `cvxpy.Problem`, or a model that is one program.
    path
        The file, which appears whole or not at all.

    Raises
    ------
    TypeError
        For a model that chooses its programs as it goes.

    Examples
    --------
    >>> write_cbf(AllTogether([[0], [2]], [0, 1]), "svm.cbf")
    >>> round(solve(read_cbf("svm.cbf")).objective, 4)
    1.0
    """
    content = cbf_text(model_or_program)
    if os.fspath(path).lower().endswith(".gz"):
        content = gzip.compress(content, _GZIP_LEVEL, mtime=0)
    write_atomically(path, content)


def cbf_text(model_or_program: Any) -> bytes:
    """The text that `write_cbf` writes."""
    model_or_program = as_model(model_or_program)
    program, integers = model_or_program, []
    if not isinstance(program, BinaryProgram):
        program = getattr(program, "program", program)
    if isinstance(program, BinaryProgram):
        integers, program = program.binaries.tolist(), program.relaxation
    if not isinstance(program, Program):
        raise TypeError(
            "write_cbf takes a program, or a model that is one program and has it as `program`. "
            f"A {type(model_or_program).__name__} is neither."
        )
    scale = getattr(model_or_program, "objective_scale", 1.0)
    return b"".join(text.encode() for text in _blocks(program, scale, integers))


def _blocks(program: Program, scale: float, integers: list[int]) -> Iterator[str]:
    cones = program.cones
    A, b, c = -program.A.tocsr(), program.b, program.c
    order, in_matrices = _row_order(cones)
    listed = [f"{name} {size}" for name, size in _named(cones) if size]
    if program.P is not None:
        rotated, constants, cost = _epigraph(program)
        order = np.append(order, b.size + np.arange(constants.size))
        A.resize(b.size, c.size + 1)
        A, b, c = sparse.vstack([A, rotated]), np.append(b, constants), np.append(c, cost)
        listed.append(f"QR {constants.size}")

    yield f"VER\n{3 if cones.power else 2 if cones.exp else 1}\n"
    if count := len(cones.power):
        weights = (f"2\n{alpha!r}\n{1 - alpha!r}" for alpha in cones.power)
        yield _block("POWCONES", f"{count} {2 * count}", weights)
    yield _block("OBJSENSE", "MAX" if scale < 0 else "MIN")
    yield _block("VAR", f"{c.size} 1", [f"F {c.size}"])
    if integers:
        yield _block("INT", len(integers), map(str, integers))
    if cones.psd:
        yield _block("PSDCON", len(cones.psd), map(str, cones.psd))
    if listed:
        yield _block("CON", f"{order.size} {len(listed)}", listed)

    yield from _coefficients("OBJACOORD", np.arange(c.size), scale * c)
    if program.objective_constant:
        yield _block("OBJBCOORD", float(scale * program.objective_constant))
    entries = A[order].tocoo()
    yield from _coefficients("ACOORD", entries.row, entries.col, entries.data)
    yield from _coefficients("BCOORD", np.arange(order.size), b[order])
    if cones.psd:
        yield from _matrix_coefficients(cones, A[in_matrices].tocoo(), b[in_matrices])


def _row_order(cones: Cones) -> tuple[Indices, slice]:
    """Our row for each scalar constraint of the file, and the rows that are matrices instead."""
    order = np.arange(cones.size)
    if cones.exp:
        rows = cones.parts["exp"].rows
        order[rows] = order[rows].reshape(-1, 3)[:, ::-1].ravel()
    in_matrices = cones.parts["psd"].rows if cones.psd else slice(0)
    return np.delete(order, in_matrices), in_matrices


def _named(cones: Cones) -> list[tuple[str, int]]:
    return [
        ("L=", cones.zero),
        ("L+", cones.nonneg),
        *(("Q", size) for size in cones.soc),
        *[("EXP", 3)] * cones.exp,
        *((f"@{entry}:POW", 3) for entry in range(len(cones.power))),
    ]


def _epigraph(program: Program) -> tuple[Matrix, Floats, float]:
    """The rows (t, ρ, Rx) of the cone 2tρ ≥ ‖Rx‖², their constants, and t's cost ρ.

    With RᵀR = P, the least ρt is ½xᵀPx. That holds for any ρ, but a solver loses digits unless the
    cone's entries are of one size, so ρ is a guess at ‖Rx‖.
    """
    root, factored = square_root(program.P), FactoredProgram.of(program)
    if program.is_plain:
        rho = program.equilibration.objective**-0.5
    else:
        near = rough_solution(factored)[0].u if can_estimate(factored) else factored.guess
        rho = 1.0 if near is None else np.linalg.norm(root[:, : near.size] @ near)
    # A power of two keeps the file the same where the guess differs in its last digits.
    rho = 2.0 ** round(np.log2(rho)) if rho > _LEAST_NORM else 1.0
    rows = sparse.block_array([[None, np.array([[1.0], [0.0]])], [root, None]], format="csr")
    return rows, np.append([0.0, rho], np.zeros(root.shape[0])), rho


def _matrix_coefficients(cones: Cones, A: Matrix, b: Floats) -> Iterator[str]:
    matrix = np.repeat(np.arange(len(cones.psd)), cones.parts["psd"].sizes)
    row, column, factor = map(np.concatenate, zip(*map(triangle, cones.psd), strict=True))
    at = A.row
    yield from _coefficients("HCOORD", matrix[at], A.col, row[at], column[at], A.data / factor[at])
    yield from _coefficients("DCOORD", matrix, row, column, b / factor)


def _coefficients(keyword: str, *columns: NDArray[Any]) -> Iterator[str]:
    """A block of the lines whose value, in the last column, is not 0. No digit is lost."""
    kept, line = np.flatnonzero(columns[-1]), "%d " * (len(columns) - 1) + "%r\n"
    if kept.size:
        yield _block(keyword, kept.size)
    for start in range(0, kept.size, _CHUNK_LINES):
        chunk = [column[kept[start : start + _CHUNK_LINES]].tolist() for column in columns]
        yield "".join(map(line.__mod__, zip(*chunk, strict=True)))


def _block(keyword: str, heading: object, lines: Iterable[str] = ()) -> str:
    return "\n".join(["", keyword, str(heading), *lines, ""])
