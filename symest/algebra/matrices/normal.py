"""The normal form of anything that holds a matrix, and deciding that two such things are equal."""

from typing import NamedTuple

from sympy import Determinant, Expr, S, Trace
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import readable_indices
from symest.algebra.matrices.build import collapse, minus
from symest.algebra.matrices.nodes import is_matrix
from symest.algebra.matrices.reading import MatrixAlgebra
from symest.algebra.normal_form.normal import is_zero
from symest.algebra.normal_form.ring import is_finite_scalar
from symest.algebra.present.tidy import tidy
from symest.algebra.signs.domain import Domain
from symest.errors import Undecided


class Reduced(NamedTuple):
    """`conditions` say which inverses were taken to exist, beyond those that the domain vouches for."""

    value: Expr
    conditions: tuple[Boolean, ...]


def matrix_normalise(expr: Expr, domain: Domain) -> Reduced:
    """`expr` expanded, with inverses cancelled, facts used and common factors taken out, and the inverses assumed.

    Raises Undecided if that cannot be done.

    >>> from sympy import MatMul
    >>> from symest.algebra.matrices.build import matrix
    >>> A = matrix("A", n, n)
    >>> matrix_normalise(MatMul(A, A, A.I), Domain())
    Reduced(value=A, conditions=(Invertible(A),))
    """
    algebra = MatrixAlgebra(domain, expr)
    value = algebra.canonical(collapse(expr))
    return Reduced(
        tidy(value, algebra.domain) if is_finite_scalar(value) else readable_indices(value), algebra.conditions
    )


def same(left: Expr, right: Expr, domain: Domain) -> tuple[Boolean, ...] | None:
    """The conditions under which two matrices, or two scalars, are proved equal. None proves nothing.

    >>> from symest.algebra.matrices.nodes import Symmetric
    >>> from symest.algebra.matrices.build import matrix
    >>> A = matrix("A", n, n)
    >>> same(A, A.T, Domain([Symmetric(A)])), same(A, A.T, Domain())
    ((), None)
    """
    difference = minus(left, right)
    try:
        algebra = MatrixAlgebra(domain, difference)
        efforts = [algebra.complete, *([algebra.relate_traces] if difference.has(Trace) else [])]
        while not _vanishes(algebra, difference):
            if not efforts:
                return None
            efforts.pop(0)()
    except Undecided:
        return None
    return algebra.conditions


def _vanishes(algebra: MatrixAlgebra, expr: Expr) -> bool:
    if not is_matrix(expr):
        scalars = [algebra.canonical(expr)]
        # Only the algebra's own ring knows that the square of an orthogonal matrix's determinant is 1.
        if expr.has(Determinant) and algebra.ring.form(scalars[0]).is_zero:
            return True
    else:
        scalars = [algebra.ring.expr(c) for row in algebra.read(expr) for block in row for _, c in block]
    return all(scalar is S.Zero or is_zero(scalar, algebra.domain) for scalar in scalars)
