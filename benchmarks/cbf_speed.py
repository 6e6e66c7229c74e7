"""Writing and reading CBF files of a million non-zeros, beside `numpy.loadtxt` on as many lines."""

from functools import partial
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy import sparse
from timing import side_by_side

from conicsvm import ConeProgram, Cones, read_cbf, write_cbf

NONZEROS = 10**6
CASES = {
    "linear": (Cones(nonneg=100_000), 10_000),
    "second-order": (Cones(soc=(3,) * 200_000), 100_000),
    "semidefinite": (Cones(psd=(500,)), 1000),
    "power": (Cones(power=tuple(np.linspace(0.1, 0.9, 100_000))), 100_000),
}


def main(folder):
    file, plain = folder / "program.cbf", folder / "numbers.txt"
    for name, (cones, variables) in CASES.items():
        shape = cones.size, variables
        A = sparse.random_array(shape, density=NONZEROS / np.prod(shape), rng=0)
        program = ConeProgram(A, np.zeros(cones.size), np.ones(variables), cones)
        write_cbf(program, file)
        lines = file.read_text().splitlines()
        plain.write_text("\n".join(islice(cycle(lines[-NONZEROS:]), len(lines))))
        jobs = (
            partial(write_cbf, program, file),
            partial(read_cbf, file),
            partial(np.loadtxt, plain),
        )
        write, read, loadtxt = side_by_side(*jobs, budget=8.0)
        print(
            f"{name}: {len(lines):,} lines, written in {write:.2f} s, "
            f"read in {read:.2f} s, {read / loadtxt:.2f} times loadtxt"
        )


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
