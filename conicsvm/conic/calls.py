"""One call of a backend, which may lack a quadratic term, and may break or lie."""

from dataclasses import replace

import numpy as np

from .backend import Answer, Backend, BackendError, Claim, Settings
from .epigraph import Epigraph
from .factored import FactoredProgram
from .memory import TooLargeError
from .program import Program


def call(backend: Backend, program: Program, settings: Settings) -> Answer:
    """The backend's answer, with all three vectors finite and of the right size, or with none."""
    if "quadratic" in backend.capabilities or program.P is None:
        return _guarded(backend, program, settings)
    near = program.guess if isinstance(program, FactoredProgram) else None
    if settings.start and settings.start.claim == Claim.SOLVED:
        near = settings.start.x
    epigraph = Epigraph(program, near)
    return epigraph.restore(_guarded(backend, epigraph.program, replace(settings, start=None)))


def _guarded(backend: Backend, program: Program, settings: Settings) -> Answer:
    try:
        answer = backend.solve(program, settings)
        claim = Claim(answer.claim)
        vectors = {"x": np.zeros(program.c.size), "y": np.zeros(program.b.size)}
        vectors["s"] = vectors["y"]
        for name in {Claim.INFEASIBLE: "y", Claim.UNBOUNDED: "x"}.get(claim, "xys"):
            vector = np.asarray(getattr(answer, name), dtype=float)
            if vector.shape != vectors[name].shape or not (np.abs(vector) < 1e100).all():
                claim = claim if claim == Claim.LIMIT else Claim.FAILED
                return Answer(claim, iterations=int(answer.iterations), message=answer.message)
            vectors[name] = vector
        return Answer(claim, **vectors, iterations=int(answer.iterations), message=answer.message)
    except (KeyboardInterrupt, SystemExit, BackendError, TooLargeError):
        raise
    except BaseException as error:  # a Rust panic is not an Exception
        return Answer(Claim.FAILED, message=f"{type(error).__name__}: {error}")
