"""Sequences of vectors, and sums of matrices over an index.

The vectors x_1, ..., x_n are the rows of one matrix X, so that the sum of w_i x_i x_i^T is X^T diag(w) X. A sum then
needs no node of its own, and its inverse and its facts are those of a product.
"""

from itertools import product
from math import prod

from sympy import Expr, Identity, MatAdd, MatMul, MatPow, Mul, OneMatrix, S, Symbol, Transpose

from symest.algebra.expr.binders import free_names, sum_over
from symest.algebra.matrices.build import collapse, plus
from symest.algebra.matrices.nodes import Column, Diagonal, Scalar, Unit, is_matrix
from symest.errors import TooLarge, Undecided

MAX_PRODUCTS = 256
MAX_POWER = 4

Summand = tuple[Expr, list[Expr]]  # a scalar, and the matrices that it multiplies


def vector_at(rows: Expr, position: Expr) -> Expr:
    """The vector x_i, as a column, of the sequence that has the matrix `rows`.

    >>> from symest.algebra.matrices.build import matrix
    >>> vector_at(matrix("X", n, 3), 1).shape
    (3, 1)
    """
    return MatMul(Transpose(rows), Unit(rows.rows, S(position)))


def matrix_sum(term: Expr, index: Symbol, size: Expr) -> Expr:
    """The sum of a matrix for `index` = 1, ..., `size`. It is Undecided if the index is inside an inverse, say.

    >>> from symest.algebra.matrices.build import matrix
    >>> x = vector_at(matrix("X", n, 3), Symbol("i"))
    >>> matrix_sum(MatMul(x, Transpose(x)), Symbol("i"), n)
    X.T*X
    """
    return plus(*(_summed(*summand, index, size) for summand in _expanded(term, index)))


def _expanded(expr: Expr, index: Symbol) -> list[Summand]:
    """`expr` as a sum of products, in which each matrix is free of the index, or is a unit vector or its transpose."""
    if not is_matrix(expr):
        return [(expr, [])]
    if index not in free_names(expr) or isinstance(expr, Unit):
        return [(S.One, [expr])]
    if isinstance(expr, MatAdd):
        return [summand for term in expr.args for summand in _expanded(term, index)]
    if isinstance(expr, Transpose):
        return [(scale, list(map(_flipped, reversed(factors)))) for scale, factors in _expanded(expr.arg, index)]
    if isinstance(expr, MatPow) and expr.exp.is_Integer and 0 < expr.exp <= MAX_POWER:
        return _expanded(MatMul(*[expr.base] * int(expr.exp)), index)
    if not isinstance(expr, MatMul):
        raise Undecided("this sum of matrices is not a sum of products of its vectors")
    choices = [_expanded(factor, index) for factor in expr.args]
    if prod(map(len, choices)) > MAX_PRODUCTS:
        raise TooLarge(f"a sum of matrices may expand to at most {MAX_PRODUCTS} products")
    return [
        (Mul(*(scale for scale, _ in chosen)), [factor for _, factors in chosen for factor in factors])
        for chosen in product(*choices)
    ]


def _flipped(factor: Expr) -> Expr:
    return factor.arg if isinstance(factor, Transpose) else Transpose(factor)


def _without_scalars(factors: list[Expr]) -> Summand:
    """Each run from a row to a column is a scalar. Of the unit vectors, at most a column and then a row are left."""
    scale, kept = S.One, []
    run: list[Expr] = []
    for factor in factors:
        if run or factor.rows == 1:
            run.append(factor)
        else:
            kept.append(factor)
        if run and factor.cols == 1:
            scale, run = scale * (Scalar(MatMul(*run)) if run[1:] else collapse(run[0])), []
    return scale, [*kept, *run]


def _summed(scale: Expr, factors: list[Expr], index: Symbol, size: Expr) -> Expr:
    inner, factors = _without_scalars(factors)
    parts = Mul.make_args(scale * inner)
    weight = Mul(*(part for part in parts if index in free_names(part)))
    constant = Mul(*(part for part in parts if index not in free_names(part)))
    places = [place for place, factor in enumerate(factors) if index in free_names(factor)]
    if not places:
        return MatMul(constant * (size if weight == 1 else sum_over(weight, index, 1, size)), *factors)
    units = [factors[place] for place in places]
    if any(unit not in (Unit(size, index), Transpose(Unit(size, index))) for unit in units):
        raise Undecided("a sum of vectors must run over all of them, in their order")
    column = OneMatrix(size, 1) if weight == 1 else Column(weight, (index, 1, size))
    if len(units) == 1:
        middle = [column if isinstance(units[0], Unit) else Transpose(column)]
    else:
        middle = [] if weight == 1 else [Diagonal(column)]
    whole = [*factors[: places[0]], *middle, *factors[places[-1] + 1 :]] or [Identity(size)]
    return whole[0] if constant == 1 and not whole[1:] else MatMul(*([] if constant == 1 else [constant]), *whole)
