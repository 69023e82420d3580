"""Matrices written out entry by entry."""

import operator
from functools import reduce
from typing import TYPE_CHECKING, Any

from flint import fmpq_mat
from sympy import (
    Basic,
    BlockMatrix,
    Determinant,
    Identity,
    ImmutableMatrix,
    Inverse,
    MatAdd,
    MatMul,
    MatPow,
    MatrixBase,
    MatrixSymbol,
    OneMatrix,
    S,
    Trace,
    Transpose,
    ZeroMatrix,
)

from symest.algebra.expr.exact import from_fmpq, to_fmpq
from symest.algebra.matrices import nodes
from symest.model.variables import label_of
from symest.model.vectors import MatrixValued
from symest.reference.arithmetic import NoValue, OutOfReach, sign, total
from symest.reference.calculus import partial

if TYPE_CHECKING:
    from symest.reference.evaluator import Bound, Evaluator

LONGEST_SIDE = 12


def value(evaluator: "Evaluator", node: Basic, bound: "Bound") -> Any:
    """A matrix, or a scalar that is made from one."""
    match node:
        case MatrixBase():
            return node.applyfunc(lambda entry: evaluator.value(entry, bound))
        case nodes.Column():
            return _filled(evaluator, node, bound, lambda at: evaluator.value(node.term, {**bound, node.index: S(*at)}))
        case MatrixSymbol():
            label = label_of(node)
            return _filled(evaluator, node, bound, lambda position: evaluator.term(label, position, bound))
        case nodes.Unit():
            return _unit(evaluator, node, bound)
        case Identity():
            return ImmutableMatrix.eye(shape(evaluator, node, bound)[0])
        case ZeroMatrix() | OneMatrix():
            return _filled(evaluator, node, bound, lambda _: S.One if isinstance(node, OneMatrix) else S.Zero)
        case nodes.Gradient():
            function, label = node.args[0], label_of(node.args[1])
            if evaluator.instance.constants.is_symmetric(label):
                raise OutOfReach("texts differ on the gradient by a symmetric matrix")
            return _filled(
                evaluator, node, bound, lambda position: partial(evaluator, function, label, position, bound)
            )
        case MatrixValued():
            found = evaluator.value(node.args[0], bound)
            return found if isinstance(found, MatrixBase) else ImmutableMatrix([[found]])
        case MatAdd() | MatMul():
            parts = [evaluator.value(arg, bound) for arg in node.args]
            evaluator.instance.spend(10 * len(parts))
            return reduce(operator.add if isinstance(node, MatAdd) else times, parts)
        case BlockMatrix():
            rows = [[evaluator.value(block, bound) for block in row] for row in node.blocks.tolist()]
            return ImmutableMatrix.vstack(*(ImmutableMatrix.hstack(*row) for row in rows))
        case Inverse() | MatPow():
            return _power(evaluator, node, bound)
    return _of_matrix(evaluator, node, evaluator.value(node.args[0], bound), bound)


def times(left: Any, right: Any) -> Any:
    """SymPy's own product is quick only on rational matrices."""
    matrices = isinstance(left, MatrixBase) and isinstance(right, MatrixBase)
    if not matrices or all(entry.is_Rational for side in (left, right) for entry in side.flat()):
        return left * right
    rows, columns = left.tolist(), right.T.tolist()
    return ImmutableMatrix([[total([a * b for a, b in zip(r, c, strict=True)]) for c in columns] for r in rows])


def shape(evaluator: "Evaluator", node: Basic, bound: "Bound") -> tuple[int, int]:
    rows, columns = (evaluator.integer(side, bound) for side in nodes.shape_of(node))
    if min(rows, columns) < 1:
        raise NoValue("a matrix with no entries")
    if max(rows, columns) > LONGEST_SIDE:
        raise OutOfReach("the matrix is too large")
    return rows, columns


def truth(evaluator: "Evaluator", condition: nodes.MatrixPredicate, bound: "Bound") -> bool:
    matrix = evaluator.smooth(condition.args[0], bound)
    if isinstance(condition, nodes.Invertible | nodes.FullColumnRank):
        return is_positive(matrix.T * matrix, strict=True)
    if any(sign(evaluator.settled(entry)) for entry in residual(evaluator, condition, bound)):
        return False
    if isinstance(condition, nodes.PositiveSemidefinite | nodes.PositiveDefinite):
        return is_positive(matrix, strict=isinstance(condition, nodes.PositiveDefinite))
    return True


def residual(evaluator: "Evaluator", condition: nodes.MatrixPredicate, bound: "Bound") -> list[Any]:
    """The entries that the condition says are zero."""
    matrix = evaluator.value(condition.args[0], bound)
    match condition:
        case nodes.SameMatrix():
            return list(matrix - evaluator.value(condition.args[1], bound))
        case nodes.Symmetric() | nodes.PositiveSemidefinite() | nodes.PositiveDefinite():
            return list(matrix - matrix.T)
        case nodes.Idempotent():
            return list(matrix * matrix - matrix)
        case nodes.Orthogonal():
            return list(matrix.T * matrix - matrix.eye(matrix.cols))
        case nodes.Invertible() | nodes.FullColumnRank():
            return []
    raise OutOfReach(f"cannot check {type(condition).__name__}")


def is_positive(matrix: ImmutableMatrix, strict: bool) -> bool:
    """Whether a symmetric matrix is positive semidefinite, or definite, by completing one square after another."""
    rows = matrix.tolist()
    while rows:
        (pivot, *first), *rows = rows
        if sign(pivot) < strict or (sign(pivot) == 0 and any(map(sign, first))):
            return False
        scale = 1 / pivot if sign(pivot) else S.Zero
        rows = [[x - lead * y * scale for x, y in zip(rest, first, strict=True)] for lead, *rest in rows]
    return True


def _filled(evaluator: "Evaluator", node: Basic, bound: "Bound", entry: Any) -> ImmutableMatrix:
    """An entry of a column has one index, as a term of a sequence does."""
    rows, columns = shape(evaluator, node, bound)
    single = node.shape[1] == 1
    positions = [(r,) if single else (r, c) for r in range(1, rows + 1) for c in range(1, columns + 1)]
    return ImmutableMatrix(rows, columns, [entry(position) for position in positions])


def _inverse(matrix: ImmutableMatrix) -> ImmutableMatrix:
    if all(entry.is_Rational for entry in matrix.flat()):
        exact = fmpq_mat([list(map(to_fmpq, row)) for row in matrix.tolist()])
        if not matrix.is_square or exact.det() == 0:
            raise NoValue("a singular matrix")
        return ImmutableMatrix([list(map(from_fmpq, row)) for row in exact.inv().tolist()])
    determinant = matrix.det(method="berkowitz")
    if not determinant.free_symbols and sign(determinant) == 0:
        raise NoValue("a singular matrix")
    return matrix.adjugate() / determinant


def _unit(evaluator: "Evaluator", node: Basic, bound: "Bound") -> Any:
    position = evaluator.integer(node.args[1], bound)
    if not 1 <= position <= shape(evaluator, node, bound)[0]:
        raise NoValue("there is no such vector")
    return _filled(evaluator, node, bound, lambda at: S.One if at == (position,) else S.Zero)


def _power(evaluator: "Evaluator", node: Basic, bound: "Bound") -> Any:
    exponent = evaluator.number(node.args[1], bound)
    if not exponent.is_Integer or abs(exponent) > 20:
        raise OutOfReach("a root or a high power of a matrix")
    if exponent < 0:
        return _inverse(evaluator.smooth(node.args[0], bound)) ** -exponent
    return evaluator.value(node.args[0], bound) ** exponent


def _of_matrix(evaluator: "Evaluator", node: Basic, matrix: ImmutableMatrix, bound: "Bound") -> Any:
    match node:
        case Transpose():
            return matrix.T
        case nodes.Diagonal():
            return ImmutableMatrix.diag(*matrix)
        case Trace() | nodes.Scalar():
            return matrix.trace()
        case Determinant():
            return matrix.det(method="berkowitz")
        case nodes.Entry():
            row, column = (evaluator.integer(index, bound) for index in node.args[1:])
            if not (1 <= row <= matrix.rows and 1 <= column <= matrix.cols):
                raise NoValue("there is no such entry")
            return matrix[row - 1, column - 1]
        case nodes.Rank() if all(entry.is_Rational for entry in evaluator.settled(matrix)):
            return S(evaluator.settled(matrix).rank())
    raise OutOfReach(f"no definition of {type(node).__name__}")
