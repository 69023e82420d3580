"""The minimiser of a convex quadratic in a vector, such as a least-squares or a ridge objective."""

from sympy import Basic, Expr, Ge, Identity, MatAdd, MatMul, MatrixSymbol, S, Tuple, ZeroMatrix
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import substitute
from symest.algebra.matrices import build as matrices
from symest.algebra.matrices.nodes import PositiveDefinite, PositiveSemidefinite
from symest.algebra.matrices.normal import matrix_normalise, same
from symest.algebra.signs.domain import Domain
from symest.frozen import frozen
from symest.model.quantities import Argmin


@frozen
class Minimiser:
    """The only stationary `point`. The objective is convex where the `signs` hold."""

    point: Expr
    signs: tuple[Boolean, ...]


def minimiser_of(question: Argmin, domain: Domain) -> Minimiser | None:
    """None unless the gradient is A x + b, where A is a sum of multiples of matrices such as W'W."""
    objective, unknown = question.args
    if not isinstance(unknown, MatrixSymbol) or unknown.cols != 1:
        return None
    gradient = matrix_normalise(matrices.gradient(objective, unknown), domain).value
    terms = [(scale, factors) for scale, factors in _terms(gradient) if Tuple(scale, *factors).has(unknown)]
    if not terms or any(
        factors[-1] != unknown or MatMul(scale, *factors[:-1]).has(unknown) for scale, factors in terms
    ):
        return None
    parts = [(scale, factors[:-1] or [Identity(unknown.rows)]) for scale, factors in terms]
    if not all(_is_semidefinite(factors, domain) for _, factors in parts):
        return None
    signs = tuple(Ge(scale.as_content_primitive()[1], 0) for scale, _ in parts if not domain.is_nonnegative(scale))
    curvature = matrices.plus(*(matrices.times(scale, *factors) for scale, factors in parts))
    slope = substitute(gradient, {unknown: ZeroMatrix(*unknown.shape)})
    point = matrices.times(S.NegativeOne, matrices.inverse(curvature), slope)
    return None if S.false in signs else Minimiser(point, signs)


def _terms(matrix: Basic) -> list[tuple[Expr, list[Expr]]]:
    """The scalar and the matrices of each term, with all brackets opened."""
    if isinstance(matrix, MatAdd):
        return [term for part in matrix.args for term in _terms(part)]
    if not isinstance(matrix, MatMul):
        return [(S.One, [] if isinstance(matrix, Identity) else [matrix])]
    scale, factors = matrix.as_coeff_matrices()
    terms: list[tuple[Expr, list[Expr]]] = [(scale, [])]
    for factor in factors:
        terms = [(a * b, [*first, *second]) for a, first in terms for b, second in _terms(factor)]
    return terms


def _is_semidefinite(factors: list[Expr], domain: Domain) -> bool:
    """Whether the product is W'W, or W'PW where P or its inverse is known to be positive semidefinite."""
    if len(factors) == 1:
        inner = factors[0].args[0] if factors[0].is_Inverse else factors[0]
        known = (kind(inner) in domain.conditions for kind in (PositiveDefinite, PositiveSemidefinite))
        return isinstance(inner, Identity) or any(known)
    is_mirrored = not factors or same(matrices.transpose(factors[0]), factors[-1], domain) is not None
    return is_mirrored and (not factors or _is_semidefinite(factors[1:-1], domain))
