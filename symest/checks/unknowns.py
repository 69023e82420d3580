"""Several constants as one vector of numbers, for moving them all at once."""

from collections.abc import Callable, Sequence

import numpy as np
from sympy import MatrixSymbol

from symest.checks.constants import Constant, key_of
from symest.checks.findings import Array, UnsuitableInstance
from symest.checks.points import Point

_STEP = 1e-7


def packed(names: Sequence[Constant], point: Point) -> Array:
    """The numbers in these constants, one constant after another."""
    return np.concatenate([point.constants[key_of(name)].ravel() for name in names])


def unpacked(names: Sequence[Constant], columns: Array, point: Point) -> Point:
    """The point that has a row for each column of numbers, which are in the order that `packed` gives."""
    changed, start = {}, 0
    for name in names:
        before = point.constants[key_of(name)]
        piece, start = columns[start : start + before.size], start + before.size
        is_matrix = isinstance(name, MatrixSymbol)
        changed[key_of(name)] = (
            piece.T.reshape(-1, *before.shape[1:]) if is_matrix else piece.reshape(*before.shape[:-1], -1)
        )
    return point.with_constants(changed)


def with_slopes(function: Callable[[Array], Array], x: Array) -> tuple[Array, Array]:
    """The value and the Jacobian at x of a function that takes, and gives, a column for each point."""
    values = function(x[:, None] + _STEP * np.eye(len(x), len(x) + 1, 1))
    return values[:, 0], (values[:, 1:] - values[:, :1]) / _STEP


def zero_near(function: Callable[[Array], Array], x: Array, tolerance: float | Array) -> Array:
    """A zero of such a function, by the shortest steps of Newton's method from x."""
    for _ in range(25):
        excess, slopes = with_slopes(function, x)
        if not np.isfinite(slopes).all():
            break
        if np.all(np.abs(excess) <= tolerance):
            return x
        x = x - np.linalg.lstsq(slopes, excess, rcond=1e-6)[0]
    raise UnsuitableInstance("some equations were not solved")
