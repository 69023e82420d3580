"""Matrices whose entries are all rational, worked out in FLINT and not entry by entry."""

from functools import reduce
from operator import add, mul
from typing import Any

from flint import fmpq, fmpq_mat
from sympy import Determinant, Expr, Identity, ImmutableMatrix, Integer, MatAdd, MatMul, MatPow, Trace, Transpose

from symest.algebra.expr.exact import from_fmpq, to_fmpq
from symest.algebra.matrices.nodes import Rank, Scalar, is_matrix
from symest.algebra.normal_form.forms import Undefined

MAX_POWER = 64


def rational_value(expr: Expr) -> Expr | None:
    """The value of a matrix, or of its trace, determinant or rank, that is made of rational entries alone; else None.

    >>> A = ImmutableMatrix([[1, 2], [3, 4]])
    >>> rational_value(Trace(MatPow(A, -1))), rational_value(MatMul(p, A))
    (-5/2, None)
    """
    if is_matrix(expr):
        value = _in_flint(expr)
        return None if value is None else ImmutableMatrix(*expr.shape, list(map(from_fmpq, value.entries())))
    value = _in_flint(expr.args[0]) if isinstance(expr, Trace | Scalar | Determinant | Rank) else None
    if value is None:
        return None
    if isinstance(expr, Rank):
        return Integer(value.rank())
    return from_fmpq(value.det() if isinstance(expr, Determinant) else _trace(value))


def _trace(matrix: fmpq_mat) -> fmpq:
    return sum((matrix[k, k] for k in range(matrix.nrows())), fmpq(0))


def _in_flint(expr: Expr) -> fmpq_mat | None:
    if isinstance(expr, ImmutableMatrix):
        entries = expr.flat()
        return (
            fmpq_mat(expr.rows, expr.cols, list(map(to_fmpq, entries))) if all(x.is_Rational for x in entries) else None
        )
    if isinstance(expr, MatPow):
        return _power(expr.base, expr.exp)
    if isinstance(expr, Transpose):
        inner = _in_flint(expr.arg)
        return None if inner is None else inner.transpose()
    if not isinstance(expr, MatAdd | MatMul) or not expr.has(ImmutableMatrix):
        return None
    parts: list[Any] = []
    for arg in expr.args:
        part = to_fmpq(arg) if arg.is_Rational else _identity(arg) if isinstance(arg, Identity) else _in_flint(arg)
        if part is None:
            return None
        parts.append(part)
    return reduce(add if isinstance(expr, MatAdd) else mul, parts)


def _identity(identity: Identity) -> fmpq_mat | None:
    if not identity.rows.is_Integer:
        return None
    places = range(identity.rows)
    return fmpq_mat([[1 if j == k else 0 for k in places] for j in places])


def _power(base: Expr, exponent: Expr) -> fmpq_mat | None:
    factor = _in_flint(base) if exponent.is_Integer and 0 < abs(exponent) <= MAX_POWER else None
    if factor is None:
        return None
    try:
        return reduce(mul, [factor.inv() if exponent < 0 else factor] * abs(int(exponent)))
    except ZeroDivisionError:
        raise Undefined("it inverts a singular matrix") from None
