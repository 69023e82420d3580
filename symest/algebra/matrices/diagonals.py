"""Sums, products and powers of diagonal matrices, as one diagonal matrix."""

from itertools import groupby

from sympy import Add, Basic, Expr, MatAdd, MatMul, MatPow, Mul, S, Transpose

from symest.algebra.expr.binders import fresh_index, rewrite
from symest.algebra.matrices.build import entry
from symest.algebra.matrices.nodes import Column, Diagonal, is_matrix


def with_diagonals_merged(expr: Basic) -> Basic:
    """`expr` with one diagonal matrix for each inverse of a formula in diagonal ones, and for the factors beside it.

    >>> from sympy import Identity, IndexedBase, Symbol
    >>> i = Symbol("i")
    >>> D = Diagonal(Column(IndexedBase("d")[i], (i, 1, n)))
    >>> with_diagonals_merged(MatPow(D + Identity(n), -1)).args[0].args[0]
    1/(d[j] + 1)
    """
    index = fresh_index(expr)
    inverses = (power for power in expr.atoms(MatPow) if power.exp.is_negative and power.has(Diagonal))
    if not any(_entry_at(power, index) is not None and not isinstance(power.base, Diagonal) for power in inverses):
        return expr

    def merged(node: Basic) -> Basic:
        if isinstance(node, MatMul):
            runs = groupby(node.args, lambda factor: is_matrix(factor) and _entry_at(factor, index) is not None)
            parts = [[_as_diagonal(MatMul(*run), index)] if is_diagonal else [*run] for is_diagonal, run in runs]
            return MatMul(*(factor for part in parts for factor in part))
        return _as_diagonal(node, index) if isinstance(node, MatPow) else node

    return rewrite(expr, merged)


def _as_diagonal(matrix: Expr, index: Expr) -> Expr:
    value = _entry_at(matrix, index) if matrix.has(Diagonal) else None
    return matrix if value is None else Diagonal(Column(value, (index, 1, matrix.rows)))


def _entry_at(matrix: Expr, index: Expr) -> Expr | None:
    """The entry on the diagonal, if the matrix is plainly diagonal. A scalar is its own."""
    if not is_matrix(matrix):
        return matrix
    if isinstance(matrix, Diagonal):
        return entry(matrix.args[0], index)
    if matrix.is_Identity:
        return S.One
    if not isinstance(matrix, MatAdd | MatMul | MatPow | Transpose):
        return None
    parts = [_entry_at(part, index) for part in matrix.args]
    if any(part is None for part in parts) or (isinstance(matrix, MatPow) and not matrix.exp.is_Integer):
        return None
    if isinstance(matrix, MatPow):
        return Mul(parts[0]) ** matrix.exp
    return Add(*parts) if isinstance(matrix, MatAdd) else Mul(*parts)
