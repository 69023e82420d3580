"""The expectation of a function of independent parts. Whether it exists is decided along with its value."""

from dataclasses import replace
from functools import partial, reduce
from typing import NamedTuple

from sympy import (
    Add,
    And,
    Basic,
    Dummy,
    Eq,
    Expr,
    Function,
    Integral,
    Mul,
    Piecewise,
    S,
    Sum,
    Symbol,
    ceiling,
    default_sort_key,
    floor,
)

from symest.algebra.calculus.branching import Alternating, Convergent, NoClosedForm, NotReal
from symest.algebra.calculus.integrals import IntegrationRule, integral
from symest.algebra.calculus.regions import pieces, resolved
from symest.algebra.calculus.series import series, term_at
from symest.algebra.calculus.splitting import cases_of
from symest.algebra.expr.binders import bind, free_names, substitute
from symest.algebra.expr.conditions import Indicator, Whole
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.polynomials.coefficients import coefficients, linear
from symest.algebra.univariate.span import Span
from symest.algebra.univariate.symbolic_signs import signs
from symest.errors import DoesNotExist
from symest.model import families as f
from symest.model.dependence import connected
from symest.model.law import Law
from symest.sampling.laws.closure import merged
from symest.sampling.laws.counting import UNDEFINED, by_cdf, summed, weighted_total
from symest.sampling.laws.parts import Parts
from symest.sampling.laws.rounding import without_compared_roundings
from symest.sampling.laws.transforms import law_of_function

NOT_KNOWN = "no closed form is known for the expectation"
BOTH_WAYS = "its positive and its negative part both have an infinite expectation"
MAX_ITERATED = 3
# The most values of a part that are put in one by one.
MAX_VALUES = 8
# In a trail, says that the next integral or sum is the whole expectation.
WHOLE = "whole"
# Marks the values of the outer parts at which an inner integral is not known.
Unknown = Function("unknown")


class Rewritten(NamedTuple):
    """For the steps: `statistic` is this `function` of several independent parts. None has no name."""

    statistic: Basic | None
    function: Expr


class WorkedMean(NamedTuple):
    """For the steps: the expectation of `function` of a part is `written`, an integral or a sum. None diverges."""

    function: Expr
    written: Expr
    value: Expr | None
    weighted: bool  # whether the law is a joint or a conditional one that was told before
    rules: tuple[str, ...] = ()  # by which the integral was worked out
    stand_in: bool = False  # whether the law is not the part's own, so that `written` is no expectation of `function`


def mean(expr: Expr, parts: Parts) -> Expr:
    """The mean of a function of the parts: oo or -oo where it diverges one way. Both ways raises DoesNotExist."""
    parts = replace(parts, subject=expr)
    if len(parts.among(expr)) == 1 and parts.has_true_laws:
        parts.case.trail.append(WHOLE)
    elif parts.has_true_laws and parts.among(expr):
        parts.case.trail.append(Rewritten(parts.stands_for.get(expr), expr))
    return _mean(expr * parts.weight, parts)


def _mean(expr: Expr, parts: Parts) -> Expr:
    names = parts.among(expr)
    if len(names) <= 1:
        return _of_one(expr, names[0], parts) if names else resolved(expr, parts.case)
    ways = (
        (_iterated,)
        if parts.weight.has(Indicator) and expr.has(Indicator)
        else (_separated, _merged, _value_by_value, _iterated)
    )
    return parts.setting.first_of(*(partial(way, expr, parts) for way in ways))


def _of_one(expr: Expr, x: Symbol, parts: Parts) -> Expr:
    law = parts.laws[x]
    if not law.discrete and expr.has(floor, ceiling):
        expr = without_compared_roundings(expr, x, parts.case.domain)
    roundings = sorted((node for node in expr.atoms(floor, ceiling) if node.has(x)), key=default_sort_key)
    if roundings and not law.discrete:
        ways = (_through_the_rounding, _interval_by_interval)
        return parts.setting.first_of(*(partial(way, expr, x, roundings[0], parts) for way in ways))
    return _summed_or_integrated(expr, x, parts)


def _summed_or_integrated(expr: Expr, x: Symbol, parts: Parts) -> Expr:
    """The mean of a function of x, with a note in the trail of how it was found."""
    law = parts.laws[x]
    written = (
        bind(Sum if law.discrete else Integral, expr * law.density(x), (x, *law.support()))
        if isinstance(law, f.Family)
        else expr
    )
    weighted = parts.among(parts.weight * parts.subject) == [x] and parts.weight != 1
    stand_in = not (weighted or parts.has_true_laws)
    function = parts.subject if weighted else expr
    if isinstance(function, Indicator) and isinstance(function.condition, Eq):
        written = function
    working = replace(parts.case, trail=[])
    try:
        if (value := by_cdf(expr, x, parts)) is not None:
            written = expr
        elif law.discrete:
            value = summed(expr, x, parts)
        else:
            value = integral(expr * law.density(x), Span(x, *law.support()), working)
    except Convergent:
        if (
            not parts.setting.open_ended
            or not isinstance(written, Sum | Integral)
            or (isinstance(law, f.Mass) and law.step != 1)
        ):
            raise
        constant, varying = written.args[0].as_independent(x, as_Add=False)
        return constant * bind(type(written), varying, *written.args[1:])
    except NotReal:
        raise NotReal(UNDEFINED) from None
    except (DoesNotExist, Alternating):
        parts.case.trail.append(WorkedMean(function, written, None, weighted, stand_in=stand_in))
        raise DoesNotExist(BOTH_WAYS) from None
    rules = dict.fromkeys(entry.name for entry in working.trail if isinstance(entry, IntegrationRule))
    parts.case.trail.append(WorkedMean(function, written, value, weighted, tuple(rules), stand_in))
    return value


def _through_the_rounding(expr: Expr, x: Symbol, rounding: Expr, parts: Parts) -> Expr:
    """The mean of a function of floor(X) or ceiling(X) alone, from the law of that."""
    if x in free_names(substitute(expr, {rounding: Dummy()})):
        raise NoClosedForm("the joint law of a variable and its whole part is not known")
    placed = law_of_function(rounding, x, parts.laws[x], parts.case)
    meaning = (rounding - placed.shift) / placed.scale
    counts = parts.add(placed.law, meaning, "each value takes the mass of one interval")
    return _of_one(substitute(expr, {rounding: placed.of(counts)}), counts, parts)


def _interval_by_interval(expr: Expr, x: Symbol, rounding: Expr, parts: Parts) -> Expr:
    """The sum over k of the integrals over the intervals on which the rounding of a line in x is k."""
    case = parts.case
    law, line, k, u = parts.laws[x], linear(rounding.args[0], x), Dummy("k"), Dummy("u")
    if line is None or not (direction := case.sign(line[1])):
        raise NoClosedForm(NOT_KNOWN)
    ends = [direction * end if end in INFINITIES else floor(line[0] + line[1] * end) for end in law.support()]
    first, last = ends[::direction]
    density = law.density(x) * Indicator(Span(x, *law.support()).condition) * direction / line[1]

    def total(function: Expr) -> Expr:
        function = substitute(function, {rounding: k if isinstance(rounding, floor) else k + 1})
        if any(node.has(x) for node in function.atoms(floor, ceiling)):
            raise NoClosedForm(NOT_KNOWN)
        integrand = substitute(function * density, {x: (k + u - line[0]) / line[1]})
        each = cases_of(
            lambda inner: integral(integrand, Span(u, S.Zero, S.One), inner), case.given(Whole(k)), frozenset([k])
        )
        if each.conditions or each.value.has(*INFINITIES):
            raise NoClosedForm(NOT_KNOWN)
        return series(each.value, k, first, last, case)

    # The integrals could hide that the positive and the negative part both diverge.
    if not parts.inside([x]).domain.is_nonnegative(expr) and total(expr**2) in INFINITIES:
        raise NoClosedForm("the expectation may not converge absolutely")
    parts.setting.remark("Integrate over each interval on which {} is constant, and add up.", rounding)
    return total(expr)


def _separated(expr: Expr, parts: Parts) -> Expr:
    """The mean as a product over independent factors, or as a sum over terms."""
    if (expanded := _in_powers(expr, parts)) is not None:
        return expanded
    constant, rest = parts.simplified(expr).as_independent(*parts.among(expr), as_Add=False)
    factors = [Mul(*group) for group in connected(list(Mul.make_args(rest)), lambda factor: set(parts.among(factor)))]
    if len(factors) > 1 or len(parts.among(rest)) < 2:
        return _product(constant, factors, parts)
    for factor in Mul.make_args(rest):
        base, power = factor.as_base_exp()
        if base.is_Add and power.is_Integer and power > 0 and len(parts.among(base)) > 1:
            terms = Add.make_args(factor if power == 1 else parts.inside(parts.among(base)).normal(factor))
            others = constant * rest / factor
            if len(terms) > 1:
                return weighted_total([(S.One, partial(_mean, term * others, parts)) for term in terms], parts.case)
    raise NoClosedForm(NOT_KNOWN)


def _in_powers(expr: Expr, parts: Parts) -> Expr | None:
    """The mean of a polynomial in beta variables, from the moments of each. None for anything else."""
    names = parts.among(expr)
    if not all(isinstance(parts.laws[x], f.Beta) and coefficients(expr, x) for x in names):
        return None

    def averaged(polynomial: Expr, x: Symbol) -> Expr:
        terms = enumerate(coefficients(polynomial, x) or ())
        return Add(*(c * _mean(x**power, parts) for power, c in terms if c != 0))

    parts.setting.remark("Multiplied out, its expectation needs only the moments of each.")
    return reduce(averaged, names, expr)


def _product(constant: Expr, factors: list[Expr], parts: Parts) -> Expr:
    values: list[Expr | None] = []
    for factor in factors:
        try:
            values.append(_mean(factor, parts))
        except DoesNotExist:
            values.append(None)
    if not any(value is None or value in INFINITIES for value in values):
        return constant * Mul(*values)
    directions = [_directions(factor, parts) for factor in factors]
    parts.case.require(parts.case.sign(constant) != 0 and all(directions))
    diverging = [k for k, value in enumerate(values) if value is None or value in INFINITIES]
    if None in values or any(len(directions[j]) > 1 for k in diverging for j in range(len(factors)) if j != k):
        raise DoesNotExist(BOTH_WAYS)
    return parts.case.sign(constant) * Mul(*(values[k] if k in diverging else min(d) for k, d in enumerate(directions)))


def _directions(expr: Expr, parts: Parts) -> set[int]:
    """The signs that a function of parts takes with positive probability."""
    x, *others = parts.among(expr)
    if sign := parts.inside([x, *others]).domain.sign(expr):
        return {sign}
    law = parts.laws[x]
    if others or law.discrete:
        raise NoClosedForm("the sign of a factor is not known")
    rows = pieces(expr * law.density(x), Span(x, *law.support()), parts.case)
    return {found for span, formula in rows for _, found in signs(formula, span, parts.case)} - {0}


def _merged(expr: Expr, parts: Parts) -> Expr:
    fewer = merged(expr, parts)
    if len(parts.among(fewer)) == len(parts.among(expr)):
        raise NoClosedForm(NOT_KNOWN)
    return _mean(fewer, parts)


def _value_by_value(expr: Expr, parts: Parts) -> Expr:
    """The mean as a weighted total over the few values of one part, with each put in its place."""
    discrete = (x for x in parts.among(expr) if _has_few_values(parts.laws[x]))
    if (x := next(discrete, None)) is None:
        raise NoClosedForm(NOT_KNOWN)
    try:
        terms = [(chance, term_at(expr, x, value)) for value, chance in parts.laws[x].outcomes() or () if chance != 0]
    except (TypeError, ValueError):
        # SymPy refuses to compare 1/0 or a complex number.
        raise NoClosedForm(NOT_KNOWN) from None
    if any(term.has(S.NaN, S.ComplexInfinity, S.ImaginaryUnit) for _, term in terms):
        raise NoClosedForm(NOT_KNOWN)
    parts.setting.remark("Take each value of {} in turn, and weight it by its probability.", x, random=True)
    return weighted_total([(chance, partial(_mean, term, parts)) for chance, term in terms], parts.case)


def _has_few_values(law: Law) -> bool:
    if isinstance(law, f.Family):
        low, high = law.support()
        if not (law.discrete and (high - low).is_Integer and high - low < MAX_VALUES):
            return False
    return 0 < len(law.outcomes() or ()) <= MAX_VALUES


def _iterated(expr: Expr, parts: Parts) -> Expr:
    """The mean over one part at a time, which Fubini's theorem allows for one sign, or below an integrable bound."""
    names = parts.among(expr)
    if len(names) > MAX_ITERATED or not parts.iterable or parts.setting.open_ended:
        raise NoClosedForm(NOT_KNOWN)
    unsigned = _of_unknown_sign(expr, parts)
    loose, signed = Mul(*unsigned), Mul(*(g for g in Mul.make_args(expr) if g not in unsigned))
    finite = all(parts.laws[x].discrete and not {*parts.laws[x].support()} & set(INFINITIES) for x in names)

    def in_turn(function: Expr) -> Expr:
        return parts.setting.first_of(*(partial(_with_inner, function, x, parts) for x in names))

    if loose == 1 or finite:
        return in_turn(expr)
    length = len(parts.case.trail)
    bounded = in_turn(signed * (1 + loose**2)) not in INFINITIES
    del parts.case.trail[length:]
    if bounded:
        return in_turn(expr)
    if len(free_names(loose)) > len(names) + 1:
        # Its sign would need a case for each order of the constants.
        raise NoClosedForm("the expectation may not converge absolutely")
    parts.setting.remark("Take the positive and the negative part in turn.")
    halves = [in_turn(expr * Indicator(side * loose > 0)) for side in (1, -1)]
    if set(halves) == set(INFINITIES):
        raise DoesNotExist(BOTH_WAYS)
    return next((half for half in halves if half in INFINITIES), Add(*halves))


def _of_unknown_sign(expr: Expr, parts: Parts) -> list[Expr]:
    """The factors that may take both signs where the indicators among the factors hold."""
    names, weights = parts.among(expr), Mul.make_args(parts.weight)
    factors = Mul.make_args(expr.as_independent(*names, as_Add=False)[1])
    known = parts.inside(names).given(*(g.condition for g in factors if isinstance(g, Indicator))).domain
    return [g for g in factors if g not in weights and not (known.is_nonnegative(g) or known.is_nonpositive(g))]


def _with_inner(expr: Expr, x: Symbol, parts: Parts) -> Expr:
    others = [name for name in parts.among(expr) if name != x]
    outside, within = expr.as_independent(x, as_Add=False)
    narrowed = parts.inside(others)
    inner = cases_of(lambda case: _of_one(within, x, parts.under(case)), narrowed, frozenset(others))
    if inner.value in INFINITIES and not inner.conditions and (sign := narrowed.domain.sign(outside)):
        return sign * inner.value
    if inner.value.has(*INFINITIES):
        raise NoClosedForm("the inner expectation is infinite for some values")
    value = Piecewise((inner.value, And(*inner.conditions)), (Unknown(*others), True))
    parts.tell_inner(within, x, inner.value)
    value = _mean(outside * value, parts)
    if value.has(Unknown):
        raise NoClosedForm("the inner expectation is not known for some values")
    return value
