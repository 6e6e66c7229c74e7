"""The cone of positive semidefinite matrices. Projection sets the negative eigenvalues to 0."""

import numpy as np

from ..arrays import Floats, Indices
from .cone import ConeKind


def triangle(side: int) -> tuple[Indices, Indices, Floats]:
    """The row, column and factor (1 or √2) of each entry of a packed semidefinite block."""
    columns, rows = np.triu_indices(side)
    return rows, columns, np.where(rows == columns, 1.0, np.sqrt(2.0))


class Semidefinite(ConeKind):
    @staticmethod
    def row_counts(dimensions: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(side * (side + 1) // 2 for side in dimensions)

    @staticmethod
    def packed_size(shape: tuple[int, ...]) -> int:
        return shape[0] * (shape[0] + 1) // 2

    @staticmethod
    def unpack(packed: Floats, shape: tuple[int, ...]) -> Floats:
        matrix, (rows, columns, factors) = np.empty(shape), triangle(shape[0])
        matrix[rows, columns] = matrix[columns, rows] = packed / factors
        return matrix

    def project(self, vector: Floats, out: Floats) -> None:
        for side, block in self.blocks():
            matrix = np.zeros((side, side))
            rows, columns, factors = triangle(side)
            matrix[rows, columns] = vector[block] / factors
            values, vectors = np.linalg.eigh(matrix, UPLO="L")
            if values[0] >= 0:
                out[block] = vector[block]
            else:
                out[block] = ((vectors * values.clip(min=0.0)) @ vectors.T)[rows, columns] * factors

    def diagonals(self) -> Indices:
        parts = []
        for side, block in self.blocks():
            rows, columns, _ = triangle(side)
            parts.append(block.start + np.flatnonzero(rows == columns)[np.stack([rows, columns])])
        return np.hstack(parts)
