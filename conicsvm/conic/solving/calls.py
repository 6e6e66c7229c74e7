"""One call of a backend, which may lack a quadratic term, and may break or lie."""

from contextlib import nullcontext
from dataclasses import replace

import numpy as np

from ..backend import Answer, Backend, BackendError, Claim, Settings, is_panic
from ..certificates import certificate_program, ray_program
from ..checking.residuals import DIVERGED
from ..cones import Cones
from ..epigraph import Epigraph
from ..factored.program import FactoredProgram
from ..program import ConeProgram, Program
from ..registry import is_built_in
from ..runtime.memory import TooLargeError
from ..runtime.progress import working


def call(backend: Backend, program: Program, settings: Settings) -> Answer:
    """The backend's answer, with all three vectors finite and of the right size, or with none."""
    run = _run_built_in if is_built_in(backend) else _run_third_party
    if "no_certificates" in backend.capabilities:
        backend = _Certifying(backend)
    with nullcontext() if settings.verbose else working(f"Solving with {backend.name}"):
        if "quadratic" in backend.capabilities or not program.is_quadratic:
            return run(backend, program, settings)
        near = program.guess if isinstance(program, FactoredProgram) else None
        if settings.start and settings.start.claim == Claim.SOLVED:
            near = settings.start.x
        epigraph = Epigraph(program, near)
        return epigraph.restore(run(backend, epigraph.program, replace(settings, start=None)))


class _Certifying:
    """A backend that has no certificates, with each found as the solution of another program."""

    def __init__(self, backend: Backend) -> None:
        self._backend, self.name, self.capabilities = backend, backend.name, backend.capabilities

    def solve(self, program: Program, settings: Settings) -> Answer:
        answer, afresh = self._backend.solve(program, settings), replace(settings, start=None)
        if answer.claim not in (Claim.INFEASIBLE, Claim.UNBOUNDED):
            return answer
        # Many solvers cannot tell the two apart, so either claim may mean the other.
        if program.b.size:
            found = self._backend.solve(certificate_program(program), afresh)
            if found.claim in (Claim.SOLVED, Claim.STALLED) and found.x is not None:
                return replace(answer, claim=Claim.INFEASIBLE, y=found.x)
        ray = self._backend.solve(ray_program(program), afresh).x
        return replace(answer, claim=Claim.UNBOUNDED, x=ray)


def _run_built_in(backend: Backend, program: Program, settings: Settings) -> Answer:
    """Our adapters report their solvers' failures, so an exception is a bug or the caller's own."""
    answer = backend.solve(program, settings)
    if answer.claim == Claim.FAILED and settings.options:
        # Solvers raise the same errors for a bad option as for a hard program.
        trivial = ConeProgram([[-1.0]], [-1.0], [1.0], Cones(nonneg=1))
        if backend.solve(trivial, Settings(options=settings.options)).claim == Claim.FAILED:
            raise BackendError(
                f"The {backend.name} backend refused the options {dict(settings.options)}: "
                f"{answer.message}"
            )
    return _well_formed(answer, program)


def _run_third_party(backend: Backend, program: Program, settings: Settings) -> Answer:
    """Nothing is known of this backend's errors, so any ordinary one counts as its failure."""
    try:
        return _well_formed(backend.solve(program, settings), program)
    except BackendError, TooLargeError, TimeoutError:
        raise
    except BaseException as error:
        if isinstance(error, Exception) or is_panic(error):
            return Answer.of_error(error)
        raise


def _well_formed(answer: Answer, program: Program) -> Answer:
    claim = Claim(answer.claim)
    vectors = {"x": np.zeros(program.c.size), "y": np.zeros(program.b.size)}
    vectors["s"] = vectors["y"]
    for name in {Claim.INFEASIBLE: "y", Claim.UNBOUNDED: "x"}.get(claim, "xys"):
        vector = np.asarray(getattr(answer, name), dtype=float)
        if vector.shape != vectors[name].shape or not (np.abs(vector) < DIVERGED).all():
            claim = claim if claim == Claim.LIMIT else Claim.FAILED
            return Answer(claim, iterations=int(answer.iterations), message=answer.message)
        vectors[name] = vector
    x, y, s = (vectors[name] for name in "xys")
    return Answer(claim, x, y, s, int(answer.iterations), answer.message)
