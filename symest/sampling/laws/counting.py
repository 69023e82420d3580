"""The expectation of a function of one part by its distribution function, or as a sum over its values."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from sympy import Add, And, Dummy, Expr, Mul, S, Sum, Symbol, binomial

from symest.algebra.calculus.branching import Case, Convergent, NoClosedForm, NotReal
from symest.algebra.calculus.growth import End
from symest.algebra.calculus.products import binomial_terms
from symest.algebra.calculus.regions import resolved, truths
from symest.algebra.calculus.series import FEW_TERMS, runs, series, settled, term_at
from symest.algebra.calculus.splitting import cases_of
from symest.algebra.expr.binders import substitute, sum_over
from symest.algebra.expr.conditions import Indicator
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.expr.writing import write_out
from symest.algebra.polynomials.coefficients import coefficients
from symest.algebra.univariate.span import Span
from symest.errors import DoesNotExist
from symest.model import families as f
from symest.sampling.laws.parts import Parts

UNDEFINED = "the statistic is undefined with positive probability"


class ByDistribution(NamedTuple):
    """For the steps: a probability comes from the distribution function of this order statistic."""

    symbol: Symbol


def by_cdf(expr: Expr, x: Symbol, parts: Parts) -> Expr | None:
    """The probability of an event, where the distribution function is at hand."""
    law, (scale, rest) = parts.laws[x], expr.as_independent(x, as_Add=False)
    if not all(isinstance(factor, Indicator) for factor in Mul.make_args(rest)) or not isinstance(law, f.Family):
        return None
    cdf = parts.cdfs[x]() if x in parts.cdfs else law.cdf(x)
    if cdf is None and isinstance(law, f.Binomial | f.Poisson | f.NegativeBinomial):
        k = Dummy("k")
        cdf = sum_over(law.density(k), k, 0, x)
    if cdf is None:
        return None
    if x in parts.cdfs:
        parts.case.trail.append(ByDistribution(x))
    event, (low, high) = And(*(factor.condition for factor in Mul.make_args(rest))), law.support()

    def reached(point: Expr, start: Expr) -> Expr:
        if point in (start, high):
            return S.Zero if point == start else S.One
        return resolved(write_out(substitute(cdf, {x: point}), FEW_TERMS), parts.case)

    if law.discrete:
        found = runs(event, x, (low, high), parts.case)
        rows, others = ([part for part, truth in found if truth == side] for side in (True, False))
        if all(a == b for a, b in others) and not all(a == b for a, b in rows):
            return scale * (1 - Add(*(law.density(a) for a, _ in others)))
        masses = (law.density(a) if a == b else reached(b, low - 1) - reached(a - 1, low - 1) for a, b in rows)
        return scale * Add(*masses)
    rows = [span[1:] for span, truth in truths(event, Span(x, low, high), parts.case) if truth]
    return scale * Add(*(reached(b, low) - reached(a, low) for a, b in rows))


def summed(expr: Expr, x: Symbol, parts: Parts) -> Expr:
    """The expectation of a function of a discrete part, as a sum over its values."""
    law, case = parts.laws[x], parts.case
    if not isinstance(law, f.Family):
        return _over_outcomes(expr, x, law.outcomes() or (), case)
    if (certain := _certain_value(law)) is not None:
        return _over_outcomes(expr, x, [(certain, S.One)], case)
    # A hypergeometric mass is 0 of itself outside its support, whose ends would need cases.
    ends = (S.Zero, law.args[2]) if isinstance(law, f.Hypergeometric) else law.support()
    low, high = (settled(end, case) for end in ends)
    for end, side in ((low, 1), (high, -1)):
        if end not in INFINITIES and term_at(expr, x, end).has(S.NaN, S.ComplexInfinity):
            case.require(case.positive(law.density(end)))
            if not parts.setting.by_limit:
                raise NotReal(UNDEFINED)
            limit = End(x, end, side, case).limit(expr)
            rest = partial(summed, expr * Indicator(side * (x - end) > 0), x, parts)
            try:
                return weighted_total([(S.One, rest), (law.density(end), partial(S, limit))], case)
            except Convergent as error:
                if limit in INFINITIES:
                    return limit
                # The series as it is written has no term at this end.
                raise NoClosedForm(error.message) from None
    by_parts = x in parts.cdfs and coefficients(expr, x) is not None
    if by_parts and high is S.Infinity and (value := _over_the_tail(expr, x, low, parts)) is not None:
        return value
    value = law.mean_of(expr, x, case) if isinstance(law, f.Mass) else series(expr * law.density(x), x, low, high, case)
    if by_parts and value.has(Sum) and high is not S.Infinity:
        # Summing by parts leaves one short sum.
        return substitute(expr, {x: high}) - series(_step(expr, x) * parts.cdfs[x](), x, low, high - 1, case)
    return value


def _over_outcomes(expr: Expr, x: Symbol, outcomes: Iterable[tuple[Expr, Expr]], case: Case) -> Expr:
    terms = [resolved(term_at(expr, x, value), case) * chance for value, chance in outcomes]
    if any(term.has(S.NaN, S.ComplexInfinity, S.ImaginaryUnit) for term in terms):
        raise NotReal(UNDEFINED)
    return Add(*terms)


def _certain_value(law: f.Family) -> Expr | None:
    """The one value of a count whose parameter is on the edge of its range, where its mass would hold 0^x."""
    never = isinstance(law, f.Poisson) and law.args[0] == 0
    at_once = isinstance(law, f.Geometric | f.NegativeBinomial) and law.args[-1] == 1
    return law.support()[0] if never or at_once else None


def _step(polynomial: Expr, x: Symbol) -> Expr:
    return (substitute(polynomial, {x: x + 1}) - polynomial).expand()


def _over_the_tail(polynomial: Expr, x: Symbol, low: Expr, parts: Parts) -> Expr | None:
    """The mean as n series, summed by parts over P(X > x), for a maximum with P(X <= x) = (1 - tail)^n."""
    base, size = parts.cdfs[x]().as_base_exp()
    two_terms = len(Add.make_args(base)) == 2 and S.One in base.args
    if not two_terms or low in INFINITIES or (expansion := binomial_terms(base, size, parts.case)) is None:
        return None
    j, term, case = expansion
    ways = binomial(size, j)
    try:
        found = cases_of(
            lambda inner: series(-term / ways * _step(polynomial, x), x, low, S.Infinity, inner),
            case.given(j >= 1),
            frozenset([j]),
        )
    except NoClosedForm:
        return None
    if found.conditions or found.value.has(*INFINITIES):
        return None
    return substitute(polynomial, {x: low}) + sum_over(ways * found.value, j, 1, size)


def weighted_total(terms: list[tuple[Expr, Callable[[], Expr]]], case: Case) -> Expr:
    """The expectation of a linear combination from those of its terms, unless their faults may cancel."""
    values, errors = [], []
    for weight, term in terms:
        try:
            value = term()
            if value not in INFINITIES:
                values.append(weight * value)
            elif sign := case.sign(weight):
                values.append(sign * value)
        except DoesNotExist as error:
            if case.sign(weight):
                errors.append(error)
        except NotReal:
            if len(terms) == 1:
                raise
            raise NoClosedForm("a term is undefined with positive probability") from None
    infinite = {value for value in values if value in INFINITIES}
    if len(errors) + len(infinite) > 1:
        raise NoClosedForm("the expectations of its terms diverge, and may cancel")
    if errors:
        raise errors[0]
    return infinite.pop() if infinite else Add(*values)
