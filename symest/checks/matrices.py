"""Matrix expressions in floating point. The last two axes of a value are its rows and columns."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from sympy import (
    Basic,
    BlockMatrix,
    Determinant,
    Identity,
    MatAdd,
    MatMul,
    MatPow,
    MatrixBase,
    MatrixExpr,
    MatrixSymbol,
    OneMatrix,
    Trace,
    Transpose,
    ZeroMatrix,
)

from symest.algebra.matrices import nodes
from symest.checks.findings import Array, Uncheckable, UnsuitableInstance
from symest.checks.points import Point
from symest.model.variables import Definition, Variable
from symest.model.vectors import MatrixValued

NODES = (MatrixExpr, nodes.OfMatrix, Trace, Determinant)
MAX_SIDE = 300
# Past this, an inverse has too few correct digits.
MAX_CONDITION = 1e7

Value = Callable[[Basic, Point], Array]


def value(node: Any, point: Point, value_of: Value, terms_of: Callable[[Basic, Point], Any]) -> Array:
    """The value of a matrix, or of a number that is made from one. The last two arguments evaluate its parts."""
    if isinstance(node, MatrixSymbol):
        return _named(node, point, value_of)
    if isinstance(node, Identity | ZeroMatrix | OneMatrix):
        rows, columns = shape_at(node, point, value_of)
        return (
            np.eye(rows) if isinstance(node, Identity) else np.full((rows, columns), float(not node.is_ZeroMatrix))
        )[None]
    if isinstance(node, nodes.Column):
        return np.moveaxis(terms_of(node, point)[0], 0, -1)[..., None]
    if isinstance(node, MatrixBase):
        entries = np.stack(np.broadcast_arrays(*(value_of(entry, point) for entry in node)), axis=-1)
        return entries.reshape(*entries.shape[:-1], *node.shape)
    if isinstance(node, BlockMatrix):
        return _joined([[as_matrix(block, value_of(block, point)) for block in row] for row in node.blocks.tolist()])
    if isinstance(node, MatrixValued):
        return value_of(node.args[0], point)
    return _operation(node, [value_of(arg, point) for arg in node.args], point)


def as_matrix(node: Basic, found: Array) -> Array:
    """A value with the two axes of a matrix, which a scalar lacks."""
    return found if nodes.is_matrix(node) else found[..., None, None]


def transposed(matrix: Array) -> Array:
    return np.swapaxes(matrix, -1, -2)


def shape_at(node: Any, point: Point, value_of: Value) -> tuple[int, int]:
    rows, columns = (round(value_of(size, point).item()) for size in nodes.shape_of(node))
    if max(rows, columns) > MAX_SIDE:
        raise Uncheckable("a matrix is too large")
    return rows, columns


def inverse(matrix: Array) -> Array:
    """Raises UnsuitableInstance where the matrix is singular, or nearly so."""
    if not np.all(np.isfinite(matrix)) or not np.all(np.linalg.cond(matrix) < MAX_CONDITION):
        raise UnsuitableInstance("a matrix has no inverse")
    return np.linalg.inv(matrix)


def _named(node: MatrixSymbol, point: Point, value_of: Value) -> Array:
    label = node.args[0]
    stored = point.draws if isinstance(label, Variable | Definition) else point.constants
    if label.name in stored:
        found = stored[label.name]
        # Data for a column come as a sequence.
        return found if found.ndim == 3 else found.T[..., None]
    if isinstance(label, Definition):
        return value_of(label.body, point.with_bound({}))
    raise Uncheckable(f"{label} has no value")


def _joined(blocks: list[list[Array]]) -> Array:
    rows = np.broadcast_shapes(*(block.shape[:-2] for row in blocks for block in row))
    return np.block([[np.broadcast_to(block, (*rows, *block.shape[-2:])) for block in row] for row in blocks])


def _entry(matrix: Array, row: int, column: int) -> Array:
    if row > matrix.shape[-2] or column > matrix.shape[-1]:
        raise UnsuitableInstance("the matrix has no such entry")
    return matrix[..., row - 1, column - 1]


def _operation(node: Any, args: list[Array], point: Point) -> Array:
    first = args[0]
    match node:
        case MatAdd():
            return reduce(np.add, map(point.computation.disturbed, args))
        case MatMul():
            pairs = list(zip(node.args, args, strict=True))
            product = reduce(np.matmul, (point.computation.disturbed(x) for arg, x in pairs if nodes.is_matrix(arg)))
            return reduce(np.multiply, (x[..., None, None] for arg, x in pairs if not nodes.is_matrix(arg)), product)
        case MatPow() if node.exp.is_Integer:
            return np.linalg.matrix_power(inverse(first) if node.exp < 0 else first, abs(int(node.exp)))
        case Transpose():
            return transposed(first)
        case Trace() | nodes.Scalar():
            return np.trace(first, axis1=-2, axis2=-1)
        case Determinant():
            return np.linalg.det(first)
        case nodes.Rank():
            return _rank(first).astype(float)
        case nodes.Entry() if args[1].size == args[2].size == 1:
            return _entry(first, round(args[1].item()), round(args[2].item()))
        case nodes.Diagonal():
            return first * np.eye(first.shape[-2])
    raise Uncheckable(f"no definition of {type(node).__name__}")


def _rank(matrix: Array) -> Array:
    singular_values = np.linalg.svd(matrix, compute_uv=False)
    return np.sum(singular_values > 1e-9 * np.maximum(1.0, singular_values[..., :1]), axis=-1)


def _same(left: Array, right: Array) -> Array:
    return np.all(np.abs(left - right) <= 1e-11 * (1 + np.abs(left)), axis=(-2, -1))


def has_property(condition: nodes.MatrixPredicate, args: list[Array]) -> Array:
    """Where a fact about the matrix `args[0]` holds."""
    matrix, *others = (as_matrix(arg, found) for arg, found in zip(condition.args, args, strict=True))
    match condition:
        case nodes.SameMatrix():
            return _same(matrix, others[0])
        case nodes.Symmetric():
            return _same(matrix, transposed(matrix))
        case nodes.PositiveDefinite() | nodes.PositiveSemidefinite():
            least = 1e-9 if isinstance(condition, nodes.PositiveDefinite) else -1e-12
            return _same(matrix, transposed(matrix)) & (np.linalg.eigvalsh(matrix)[..., 0] > least)
        case nodes.Invertible() | nodes.FullColumnRank():
            return _rank(matrix) == matrix.shape[-1]
        case nodes.Idempotent():
            return _same(matrix @ matrix, matrix)
        case nodes.Orthogonal():
            return _same(transposed(matrix) @ matrix, np.eye(matrix.shape[-1]))
    raise Uncheckable(f"no definition of {type(condition).__name__}")
