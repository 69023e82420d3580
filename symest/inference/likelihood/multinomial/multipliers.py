"""Lagrange multipliers for a constrained multinomial, in floating point. They guide a search, and prove nothing."""

from collections.abc import Sequence
from typing import NamedTuple

MAX_STEPS = 80


class CellConstraint(NamedTuple):
    """The sum of weights[j] x[j] is at least `least`."""

    weights: tuple[int, ...]
    least: int = 0


class Multipliers(NamedTuple):
    of_total: float
    of_rows: list[float]
    chances: list[float]
    slacks: list[float]


def find_multipliers(
    counts: Sequence[int], rows: Sequence[CellConstraint], total: int, tolerance: float
) -> Multipliers:
    """A primal-dual interior-point method, in which each row's slack is one more cell with no count.

    However far it gets, the multipliers of the rows are positive, and so is the price that they put on each cell.
    """
    import numpy as np

    cells, size = len(counts), len(rows)
    system = np.zeros((size + 1, cells + size))
    system[0, :cells], system[1:, cells:] = 1, np.eye(size)
    system[1:, :cells] = -np.array([row.weights for row in rows], dtype=float).reshape(size, cells)
    wanted, weights = (
        np.array([total, *(-row.least for row in rows)], dtype=float),
        np.array([*counts, *[0] * size], dtype=float),
    )
    duals = np.full(size + 1, max(sum(counts), 1) / total)
    duals[1:] /= 2 * max(1.0, np.abs(system[1:, :cells]).sum(axis=0).max())
    amounts, empty = np.full(cells + size, total / cells), weights == 0
    with np.errstate(all="ignore"):
        for _ in range(MAX_STEPS):
            prices = duals @ system
            gap = (amounts * prices)[empty].mean() if empty.any() else 0
            ideal = (weights + gap / 10 * empty) / prices
            if gap < tolerance and np.abs((ideal - amounts) * prices).max() < tolerance:
                break
            try:
                turn = np.linalg.solve((system * (amounts / prices)) @ system.T, system @ ideal - wanted)
            except np.linalg.LinAlgError:
                break
            rise = (turn @ system) / prices
            change = ideal - amounts * (1 + rise)
            stride = 1 / max(1, -1.02 * min(rise.min(), (change / amounts).min()))
            if not np.isfinite(stride * change).all() or not ((duals + stride * turn) @ system > 0).all():
                break
            duals, amounts = duals + stride * turn, amounts + stride * change
    return Multipliers(float(duals[0]), duals[1:].tolist(), amounts[:cells].tolist(), amounts[cells:].tolist())
