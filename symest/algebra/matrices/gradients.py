"""Derivatives of a scalar by a matrix, by the chain rule from the outside in. The entries vary one at a time."""

from collections.abc import Iterator

from sympy import (
    Basic,
    Determinant,
    Dummy,
    Expr,
    Identity,
    MatAdd,
    MatMul,
    MatPow,
    MatrixSymbol,
    S,
    Sum,
    Trace,
    Transpose,
    ZeroMatrix,
)

from symest.algebra.calculus.derivatives import differentiate, named_derivative
from symest.algebra.expr.binders import BINDERS, outermost, rewrite, substitute
from symest.algebra.matrices.build import inverse
from symest.algebra.matrices.nodes import Entry, OfMatrix, Scalar, Unit, is_matrix
from symest.algebra.matrices.sums import matrix_sum
from symest.errors import Undecided


def gradient_of(function: Expr, by: MatrixSymbol) -> Expr:
    """The gradient of a scalar by a matrix, not yet simplified.

    >>> from symest.algebra.signs.domain import Domain
    >>> from symest.algebra.matrices.build import matrix
    >>> from symest.algebra.matrices.normal import matrix_normalise
    >>> A = matrix("A", n, n)
    >>> matrix_normalise(gradient_of(Trace(A * A), A), Domain()).value
    2*A.T
    """
    return MatAdd(ZeroMatrix(*by.shape), *_through_scalar(function, S.One, by))


def _through_scalar(function: Expr, weight: Expr, by: MatrixSymbol) -> Iterator[Expr]:
    """The terms of `weight` times the gradient of a scalar."""
    blanks = {part: Dummy() for part in _made_from_matrices(function, by)}
    masked = substitute(function, blanks)
    for part, blank in blanks.items():
        partial = rewrite(differentiate(masked, blank), named_derivative)
        slope = weight * substitute(partial, {b: a for a, b in blanks.items()})
        matrix = part.args[0]
        if isinstance(part, Sum):
            body, (index, _, size) = outermost(part)
            yield MatMul(slope, matrix_sum(gradient_of(body, by), index, size))
        elif isinstance(part, Determinant):
            yield from _through_matrix(matrix, MatMul(slope * part, Transpose(inverse(matrix))), by)
        elif isinstance(part, Entry):
            pick = MatMul(slope, Unit(matrix.rows, part.args[1]), Transpose(Unit(matrix.cols, part.args[2])))
            yield from _through_matrix(matrix, pick, by)
        elif isinstance(part, Trace | Scalar):
            yield from _through_matrix(matrix, MatMul(slope, Identity(matrix.rows)), by)
        else:
            raise Undecided(f"{part} has no derivative")


def _made_from_matrices(expr: Basic, by: MatrixSymbol) -> Iterator[Expr]:
    if not expr.has(by):
        return
    if isinstance(expr, Trace | Determinant | OfMatrix) or _is_finite_sum(expr):
        yield expr
    elif isinstance(expr, BINDERS) or is_matrix(expr):
        raise Undecided(f"{expr} is not differentiated by a matrix")
    else:
        for arg in expr.args:
            yield from _made_from_matrices(arg, by)


def _is_finite_sum(expr: Basic) -> bool:
    return isinstance(expr, Sum) and outermost(expr)[1][1] == 1 and outermost(expr)[1][2].is_finite is not False


def _through_matrix(matrix: Expr, weight: Expr, by: MatrixSymbol) -> Iterator[Expr]:
    """The terms of the gradient of tr(weight^T matrix), with `weight` held fixed."""
    if matrix == by:
        yield weight
    elif not matrix.has(by):
        return
    elif isinstance(matrix, MatAdd):
        for term in matrix.args:
            yield from _through_matrix(term, weight, by)
    elif isinstance(matrix, Transpose):
        yield from _through_matrix(matrix.arg, Transpose(weight), by)
    elif isinstance(matrix, MatMul):
        yield from _through_product(matrix, weight, by)
    elif isinstance(matrix, MatPow) and matrix.exp == -1:
        yield from _through_matrix(matrix.base, MatMul(-1, Transpose(matrix), weight, Transpose(matrix)), by)
    elif isinstance(matrix, MatPow) and matrix.exp.is_Integer and matrix.exp:
        factor = matrix.base if matrix.exp > 0 else inverse(matrix.base)
        yield from _through_product(MatMul(*[factor] * abs(int(matrix.exp))), weight, by)
    else:
        raise Undecided(f"{matrix} is not differentiated by a matrix")


def _through_product(product: MatMul, weight: Expr, by: MatrixSymbol) -> Iterator[Expr]:
    coefficient, factors = product.as_coeff_matrices()
    yield from _through_scalar(coefficient, Trace(MatMul(Transpose(weight), *factors)), by)
    flipped = [Transpose(factor) for factor in factors]
    for k, factor in enumerate(factors):
        yield from _through_matrix(factor, MatMul(coefficient, *flipped[:k][::-1], weight, *flipped[:k:-1]), by)
