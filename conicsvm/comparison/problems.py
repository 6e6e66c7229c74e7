"""What can be compared: models, programs, CBF files, and functions such as `imb`."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import joblib
import numpy as np

from ..cbf import read_cbf
from ..conic import BackendError, BinaryProgram, Outcome, Program, Settings, solve
from ..conic.cones import KINDS
from ..conic.cvxpy_problem import is_cvxpy_problem
from ..surfaces.model import SurfaceModel


@dataclass(frozen=True, eq=False)
class Problem:
    """Something to solve, with the size of its first program and a digest of that one's numbers."""

    name: str
    source: Any
    rows: int = 0
    variables: int = 0
    is_linear: bool = False
    fingerprint: str = ""

    @classmethod
    def of(cls, name: str, source: Any) -> Problem:
        """Builds the first program, so a model that refuses its input does so before any run."""
        witness = _Witness()
        continuous = source.relaxation if isinstance(source, BinaryProgram) else source
        with suppress(BackendError):
            cls(name, continuous).solve(backend=witness, one_call=True)
        if (program := witness.program) is None:
            return cls(name, source)
        cones, probe = program.cones, np.cos(np.arange(program.c.size))
        numbers = program.b, program.c, program.times(probe), program.quadratic_times(probe)
        digest = joblib.hash([repr(cones), *numbers])[:12]
        is_linear = program.P is None and cones.linear == cones.size
        return cls(name, source, program.b.size, program.c.size, is_linear, digest)

    def solve(self, **settings: Any) -> Outcome:
        """Solve a copy, since a model keeps what it has built, and the next run would be faster."""
        source = self.source
        if settings.get("one_call") and isinstance(source, SurfaceModel):
            with suppress(TypeError):  # its first program may be a mere preliminary
                source = source.program
        source = deepcopy(source)
        outcome: Outcome = solve(source, **settings) if _is_model(source) else source(**settings)
        return outcome


class _Witness:
    """A backend that notes the program and ends the solve."""

    name = "witness"
    capabilities = frozenset({*KINDS, "quadratic"})
    program: Program | None = None

    def solve(self, program: Program, settings: Settings) -> NoReturn:
        self.program = program
        raise BackendError("The witness solves nothing.")


def load_problems(given: Any, relax_integers: bool) -> list[Problem]:
    """The problems, from one of them, a list, or a mapping from their names."""
    if not isinstance(given, Mapping):
        sources = list(given) if isinstance(given, Iterable) and not _is_path(given) else [given]
        given = dict(zip(_names(sources), sources, strict=True))
    problems = []
    for name, source in given.items():
        if _is_path(source):
            source = read_cbf(source, relax_integers)
        elif not (_is_model(source) or callable(source)):
            raise TypeError(
                "A problem is a model, a program, the path of a CBF file, or a function that takes "
                f"the settings of `solve`, not a {type(source).__name__}."
            )
        problems.append(Problem.of(str(name), source))
    return problems


def _names(sources: list[Any]) -> list[str]:
    """A file's name or a model's class, numbered where several share it."""
    names = [
        Path(each).name.removesuffix(".gz").removesuffix(".cbf")
        if _is_path(each)
        else type(each).__name__
        for each in sources
    ]
    uses = Counter(names)
    return [name if uses[name] == 1 else f"{name} ({n})" for n, name in enumerate(names, start=1)]


def _is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def _is_model(source: Any) -> bool:
    return isinstance(source, Program) or is_cvxpy_problem(source) or hasattr(source, "solve_with")
