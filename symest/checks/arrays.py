"""The draws of a variable, numbered from 1 in one list whatever its shape, and laid out again by their subscripts."""

import numpy as np

from symest.checks.findings import Array, Uncheckable
from symest.checks.formulas import value
from symest.checks.points import Point
from symest.model.variables import Shaped

MAX_DRAWS = 20_000


def _at(label: Shaped, cells: Array, point: Point) -> Point:
    bound = {name: column[:, None].astype(float) for name, column in zip(label.positions, cells.T, strict=False)}
    return Point(point.computation, point.constants, point.draws, bound, 1, point.known)


def cells_of(label: Shaped, point: Point) -> Array:
    """The subscripts of each draw, one draw to a line. A random size counts as the largest that it has in any row."""
    cells = np.ones((1, 0), np.int64)
    for size in label.shape:
        sizes = np.broadcast_to(value(size, _at(label, cells, point)).max(axis=-1), len(cells))
        if not np.all(sizes >= 0) or not sizes.sum() <= MAX_DRAWS:
            raise Uncheckable("a sample is too long")
        counts = np.maximum(np.rint(sizes), 1).astype(np.int64)
        last = np.arange(1, counts.sum() + 1) - np.repeat(np.cumsum(counts) - counts, counts)
        cells = np.column_stack([np.repeat(cells, counts, axis=0), last])
    return cells


def positions_of(label: Shaped, places: Array, point: Point) -> Point:
    """The point at which a general term or its law is that of the draws at these places, along the first axis."""
    if not label.shape:
        return Point(point.computation, point.constants, point.draws, known=point.known)
    return _at(label, places[:, None] if len(label.shape) == 1 else cells_of(label, point)[places - 1], point)


def laid_out(label: Shaped, terms: Array, point: Point) -> Array:
    """The draws with an axis for each subscript, as a point holds them. Beyond the end of a row they are NaN."""
    if len(label.shape) < 2:
        return terms if label.shape else terms[0]
    cells = cells_of(label, point)
    array = np.full((*cells.max(axis=0), terms.shape[-1]), np.nan)
    array[tuple(cells.T - 1)] = terms
    return array
