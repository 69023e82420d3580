"""The factors of a likelihood or a density that hold its parameters."""

from sympy import Add, Expr, Mul, exp, log

from symest.algebra.normal_form.ring import Ring
from symest.algebra.present.tidy import textbook


def kernel_of(logarithm: Expr, names: tuple[Expr, ...], ring: Ring) -> Expr:
    """exp(`logarithm`) without the factors that are free of the names."""
    form = ring.form(logarithm)
    varying = sorted({position for name in names for position in form.depending_on(name)})
    terms = (c * ring.monomial(zip(varying, e, strict=True)) for e, c in form.collect(varying).items())
    factors = [_exponentiated(textbook(ring, term)) for term in terms if any(map(term.depending_on, names))]
    exponent = Add(*(factor.args[0] for factor in factors if isinstance(factor, exp)))
    return Mul(*(factor for factor in factors if not isinstance(factor, exp)), exp(textbook(ring, ring.form(exponent))))


def _exponentiated(term: Expr) -> Expr:
    logs = [factor for factor in Mul.make_args(term) if isinstance(factor, log)]
    return logs[0].args[0] ** (term / logs[0]) if len(logs) == 1 else exp(term)
