"""A trace worked by moving a factor round, so that an inverse meets its matrix."""

from sympy import Basic, Expr, Identity, Inverse, MatAdd, MatMul, Trace

from symest.algebra.matrices.normal import matrix_normalise
from symest.algebra.signs.domain import Domain
from symest.results.steps import Text
from symest.results.unevaluated import Terms


def through_the_cycle(formula: Basic, domain: Domain) -> list[tuple[Expr, Text]]:
    """The lines from a multiple of a trace to traces of identities, if one turn of each product gives that."""
    if not isinstance(formula, Expr) or formula.is_Matrix or len(traces := formula.atoms(Trace)) != 1:
        return []
    (whole,) = traces
    inside, weight = matrix_normalise(whole.arg, domain).value, formula / whole
    if weight.has(Trace):
        return []
    common, inside = _scalar_and_rest(inside, MatAdd)
    terms = [_scalar_and_rest(term, MatMul) for term in (inside.args if isinstance(inside, MatAdd) else [inside])]
    terms.sort(key=lambda term: not isinstance(term[1], Identity))
    words = [word for _, word in terms]
    turned = [MatMul(*word.args[1:], word.args[0]) if isinstance(word, MatMul) else word for word in words]
    reduced = [matrix_normalise(word, domain).value for word in turned]
    if not whole.has(Inverse) or not all(isinstance(word, Identity) for word in reduced):
        return []

    def line(matrices: list[Expr]) -> Expr:
        parts = [weight * common * c * Trace(word) for (c, _), word in zip(terms, matrices, strict=True)]
        return Terms(*parts) if parts[1:] else parts[0]

    return [
        (line(words), "the trace is linear" if terms[1:] else "multiplying out"),
        (line(turned), "the trace is cyclic: the first factor may be moved to the end"),
        (line(reduced), "cancelling the inverse"),
    ]


def _scalar_and_rest(matrix: Expr, kind: type) -> tuple[Expr, Expr]:
    """The scalar factor of a product and the rest. For the `kind` MatAdd, only where the rest is one sum."""
    scalar, factors = matrix.as_coeff_matrices() if isinstance(matrix, MatMul) else (1, [matrix])
    if kind is MatAdd and not (len(factors) == 1 and isinstance(factors[0], MatAdd)):
        return 1, matrix
    return scalar, MatMul(*factors) if factors[1:] else factors[0]
