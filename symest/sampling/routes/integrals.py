"""One integral or sum, worked as a student would work it."""

from sympy import Add, Expr, Integral, S, Sum, Symbol, exp, expand, powsimp

from symest.algebra.calculus import add_up, differentiate, integrate
from symest.algebra.calculus.integrals import IntegrationRule
from symest.algebra.expr.binders import bind, free_names, substitute
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.present.tidy import length, tidy
from symest.algebra.signs.domain import Domain
from symest.results.steps import Text
from symest.results.unevaluated import Between, Terms

MAX_TERMS = 5
MAX_LENGTH = 60
Lines = list[tuple[Expr, Text]]


def worked_integral(integrand: Expr, x: Symbol, low: Expr, high: Expr, how: Text, domain: Domain) -> Lines:
    """The integral for the reason `how`, then its antiderivative or the rule that gives it, and last its value."""
    inside = domain.given(*(c for c, end in ((x > low, low), (x < high, high)) if not end.is_infinite))
    integrand = tidy(integrand, inside)
    total = integrate(integrand, x, low, high, domain)
    lines: Lines = [(bind(Integral, integrand, (x, low, high)), how)]
    if total.value in INFINITIES:
        return [*lines, (total.value, "the integral diverges")]
    primitive = _antiderivative(integrand, x, domain)
    if primitive is not None and not total.value.has(*INFINITIES):
        between = Between(primitive, x, low, high)
        if not between.value().has(S.NaN, S.ComplexInfinity, *INFINITIES):
            return [*lines, (between, "finding an antiderivative"), (total.value, "")]
    trail = total.trails[0] if total.trails else ()
    rules = dict.fromkeys(entry.name for entry in trail if isinstance(entry, IntegrationRule))
    reason = f"by {' and '.join(rules)}" if rules else "working out the integral"
    return [*lines, (total.value, reason + (", where it converges" if total.value.has(*INFINITIES) else ""))]


def worked_sum(term: Expr, x: Symbol, low: Expr, high: Expr, how: Text, domain: Domain) -> Lines:
    """The sum for the reason `how`, then its terms if they are few, and last its value."""
    total = bind(Sum, term, (x, low, high))
    if (high - low).is_Integer and high - low < MAX_TERMS:
        terms = [tidy(substitute(term, {x: low + k}), domain) for k in range(high - low + 1)]
        written: Lines = [(total, how), (Terms(*terms), "term by term")] if terms[1:] else [(terms[0], how)]
        return [*written, (Add(*terms), "")]
    reason = "summing the series" if high.is_infinite else "adding up the terms"
    return [(total, how), (add_up(term, x, low, high, domain).value, reason)]


def _antiderivative(integrand: Expr, x: Symbol, domain: Domain) -> Expr | None:
    """An antiderivative of a few powers or exponentials of x, or of one power of a linear function; else None."""
    for terms in ([integrand], Add.make_args(expand(integrand))):
        parts = [_of_term(powsimp(term), x, domain) for term in terms[:MAX_TERMS]]
        if len(terms) <= MAX_TERMS and None not in parts:
            primitive = Add(*parts)
            return primitive if length(primitive) <= MAX_LENGTH else None
    return None


def _of_term(term: Expr, x: Symbol, domain: Domain) -> Expr | None:
    factor, rest = term.as_independent(x, as_Add=False)
    base, power = (x, S.Zero) if rest == 1 else rest.as_base_exp()
    if isinstance(rest, exp):
        slope = differentiate(power, x)
        return None if x in free_names(slope) or not domain.is_nonzero(slope) else factor * rest / slope
    slope = differentiate(base, x)
    if x in free_names(slope) | free_names(power) or not domain.is_nonzero(slope * (power + 1)):
        return None
    return tidy(factor / (slope * (power + 1)), domain) * base ** (power + 1)
