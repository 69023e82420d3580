"""The law of a statistic as a named law that is shifted and scaled, and the tails and quantiles of a law."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from sympy import Basic, Dummy, Expr, Integer, S, Symbol, Tuple, erf, erfc, exp, log, pi, sqrt, tan

from symest.algebra.calculus import integrate
from symest.algebra.calculus.branching import Case, Fork, NoClosedForm, inequality
from symest.algebra.calculus.regions import plain_pieces
from symest.algebra.calculus.splitting import by_cases
from symest.algebra.expr.binders import free_names, sum_over
from symest.algebra.expr.writing import write_out
from symest.algebra.numeric import distributions as d
from symest.algebra.numeric.numbers import ball
from symest.algebra.polynomials.coefficients import linear
from symest.algebra.present.tidy import tidy
from symest.algebra.signs.domain import Domain
from symest.algebra.univariate.comparison import compare
from symest.algebra.univariate.ends import value_at
from symest.algebra.univariate.equations import solutions
from symest.algebra.univariate.inverses import undo
from symest.algebra.univariate.span import Span
from symest.algebra.univariate.zeros import lone_zero
from symest.errors import InvalidQuestion, NotCovered, TooLarge, Undecided
from symest.model import families as f
from symest.model.families.discrete import Counts
from symest.model.law import Law
from symest.model.variables import names_within, variables_in
from symest.results.records import Question, Result
from symest.results.steps import Step
from symest.sampling.laws.distributions import placed_law
from symest.sampling.laws.explain import laws_of_terms, told
from symest.sampling.laws.identify_family import Placed, named_density, tidied
from symest.sampling.laws.parts import LawSetting
from symest.sampling.laws.recognition import represented

MAX_DOUBLINGS = 200
MAX_SUMMED = 20_000
_QUANTILES = {kind.cdf: kind for kind in (d.StudentQuantile, d.ChiSquaredQuantile, d.FisherQuantile, d.BetaQuantile)}


def law_setting(question: Question, case: Case, *about: Basic) -> LawSetting:
    """A setting whose new names differ from every name in the question."""
    everything = Tuple(question.quantity, question.written, *case.domain.conditions, *about)
    return LawSetting(case, question.ask, {name.name for name in everything.atoms(Symbol) | names_within(everything)})


def have_stated_laws(statistic: Basic) -> bool:
    """Whether its draws are independent, each with a law that is fully stated."""
    variables = variables_in(statistic)
    stated = (v.independent and v.is_plain and not isinstance(v.law, f.Moments) for v in variables)
    return bool(variables) and all(stated)


def law_of_statistic(statistic: Expr, question: Question) -> Result:
    """A Result whose value is a Placed law: that of a named family wherever the density shows one."""
    if not have_stated_laws(statistic):
        raise NotCovered("the law of the statistic is not determined")

    def compute(case: Case) -> Tuple:
        placed = placed_law(*represented(statistic, law_setting(question, case, statistic)))
        if isinstance(placed.law, f.Density):
            x = Dummy("x")
            named = named_density(placed.law.density(x), Span(x, *placed.law.support()), case)
            if not isinstance(named.law, f.Density):
                placed = Placed(named.law, placed.of(named.shift), placed.scale * named.scale)
        return Tuple(tidied(placed.law, case), *(tidy(part, case.domain) for part in placed[1:]))

    total = by_cases(compute, question.domain)

    def explain() -> Iterator[Step]:
        yield from laws_of_terms(total.trails[0], question)
        yield from told(total.trails[0], Case(question.domain.given(*total.conditions)))

    return Result(Placed(*total.value), total.conditions, explain)


def check_chance(chance: Expr, name: str, domain: Domain) -> tuple[Any, ...]:
    """The conditions that put a level or an order strictly between 0 and 1. One that fails is an error."""
    gaps = (chance, 1 - chance)
    if any(domain.is_nonpositive(gap) for gap in gaps):
        hint = f"; write {chance}% or {float(chance / 100):g}" if chance.is_Integer and 1 < chance < 100 else ""
        raise InvalidQuestion(f"{name} lies strictly between 0 and 1, and {chance} does not{hint}")
    return tuple(inequality(gap, domain) for gap in gaps if not domain.is_positive(gap))


def tabulated_cdf(law: Law, x: Expr) -> Expr | None:
    """P(X <= x) at any x, for a law of the standard tables. Its digits are quick at any size of the parameters."""
    if isinstance(law, f.Normal):
        return d.normal_cdf((x - law.mean) / sqrt(law.variance))
    if isinstance(law, f.Family) and isinstance(own := law.cdf(x), d.StandardCDF):
        return own
    if isinstance(law, f.GammaKind):
        return d.ChiSquaredCDF(2 * law.rate * x, 2 * law.shape)
    if isinstance(law, f.Bernoulli):
        return d.BinomialCDF(x, 1, *law.args)
    kinds = {
        f.StudentT: d.StudentCDF,
        f.FisherF: d.FisherCDF,
        f.Beta: d.BetaCDF,
        f.Binomial: d.BinomialCDF,
        f.Poisson: d.PoissonCDF,
    }
    return kinds[type(law)](x, *law.args) if type(law) in kinds else None


def cdf_of(law: Law, x: Symbol, domain: Domain) -> Expr:
    """P(X <= x) for a continuous law, where x is inside its support."""
    if (known := law.cdf(x)) is not None or (known := tabulated_cdf(law, x)) is not None:
        return known
    t, (low, high) = Dummy("t"), law.support()
    total = integrate(law.density(t), t, low, x, Case(domain).within(x, low, high).domain)
    if total.conditions:
        raise NoClosedForm("its distribution function has a formula only for some values")
    return total.value


def quantile_of(law: Law, order: Expr, domain: Domain) -> Expr:
    """The least x with P(X <= x) >= order, where 0 < order < 1."""
    if law.discrete:
        return _of_discrete(law, order)
    if (known := _of_family(law, order, domain)) is not None:
        return known
    x = Symbol("t") if Symbol("t") not in free_names(Tuple(law, order)) else Dummy("t")
    pieces = by_cases(lambda case: _piece_that_reaches(law, x, order, case), domain)
    if pieces.conditions:
        raise Undecided("the piece of the distribution function that holds the quantile depends on the constants")
    formula, low, high = pieces.value
    return high if formula == order else where_increasing_is(formula, Span(x, low, high), order, domain)


def _of_family(law: Law, order: Expr, domain: Domain) -> Expr | None:
    if isinstance(law, f.Normal | f.LogNormal):
        normal = law.args[0] + domain.refine(sqrt(law.args[1])) * d.NormalQuantile(order)
        return normal if isinstance(law, f.Normal) else exp(normal)
    if isinstance(law, f.Beta) and 1 in law.args:
        a, b = law.args
        return order ** (1 / a) if b == 1 else 1 - (1 - order) ** (1 / b)
    if isinstance(law, f.Cauchy):
        return law.args[0] + law.args[1] * tan(pi * (order - S.Half))
    if isinstance(law, f.Logistic):
        return law.args[0] + law.args[1] * log(order / (1 - order))
    x = Dummy("x")
    if type(cdf := tabulated_cdf(law, x)) in _QUANTILES and cdf is not None:
        return _QUANTILES[type(cdf)](order, *cdf.args[1:]) * x / cdf.args[0]
    return None


def _piece_that_reaches(law: Law, x: Symbol, order: Expr, case: Case) -> Tuple:
    """The first formula of the distribution function that gets to `order`, with the ends of its interval."""
    *earlier, last = plain_pieces(cdf_of(law, x, case.domain), Span(x, *law.support()), case)
    for span, formula in earlier:
        gap = case.normal(value_at(formula, x, span.high, -1) - order)
        if case.positive(gap, strict=False):
            return Tuple(formula if case.positive(gap) else order, span.low, span.high)
    return Tuple(last[1], last[0].low, last[0].high)


def where_increasing_is(formula: Expr, span: Span, value: Expr, domain: Domain) -> Expr:
    """The one point inside the span where a smooth increasing formula has a value that it is known to take."""
    x, case = span.x, Case(domain)
    formula, value = without_erf(formula, x, value) or (formula, value)
    candidates: list[Expr] = []
    with suppress(Undecided, Fork):
        candidates = solutions(formula - value, x, case)
    if not candidates and (undone := _undone(formula, x, value, case.within(*span).domain)) is not None:
        return tidy(undone, domain)
    for root in candidates:
        inside = (
            end.is_infinite or domain.is_positive(side * (end - root))
            for end, side in zip(span[1:], (-1, 1), strict=True)
        )
        if len(candidates) == 1 or all(inside):
            return tidy(root, domain)
    if free_names(Tuple(formula, value, span.low, span.high)) != {x}:
        raise Undecided("the distribution function has no inverse in closed form, so its constants need values")
    if (root := lone_zero(formula - value, x, span.low, span.high, 1)) is None:
        raise Undecided("the distribution function could not be inverted")
    return root


def _undone(formula: Expr, x: Symbol, value: Expr, inside: Domain) -> Expr | None:
    """The solution, where x occurs once and the base of every power of it is not negative."""
    while formula != x:
        signed = (
            formula.is_Pow and formula.base.has(x) and formula.exp != -1 and not inside.is_nonnegative(formula.base)
        )
        if signed or (sides := undo(formula, x, value)) is None:
            return None
        formula, value = sides
    return value


def without_erf(formula: Expr, x: Symbol, value: Expr) -> tuple[Expr, Expr] | None:
    """The equation formula = value, solved for the argument of the one error function through which x enters it.

    The caller sees to it that the error function can take the value that is needed.
    """
    calls = [call for call in formula.atoms(erf, erfc) if x in free_names(call)]
    if len(calls) != 1:
        return None
    stand_in = Dummy()
    plain = formula.xreplace({calls[0]: stand_in if isinstance(calls[0], erf) else 1 - stand_in})
    if x in free_names(plain) or (line := linear(plain, stand_in)) is None:
        return None
    order = ((1 + (value - line[0]) / line[1]) / 2).expand()
    return sqrt(2) * calls[0].args[0], d.NormalQuantile(order)


def _of_discrete(law: Law, order: Expr) -> Expr:
    if free_names(Tuple(law, order)):
        raise Undecided("a quantile of a discrete law needs a value for each constant")
    if not isinstance(law, Counts) and (outcomes := law.outcomes()) is not None:
        return of_outcomes(iter(sorted(outcomes, key=lambda row: row[0])), order)
    low, high = law.support()
    if low.is_infinite or getattr(law, "step", 1) != 1:
        raise Undecided("the values of the law cannot be counted from its least one")

    def reaches(steps: int) -> bool:
        return bool(low + steps >= high) or compared_with_order(law, low + steps, order) >= 0

    return low + _first_true(reaches)


def of_outcomes(outcomes: Iterator[tuple[Expr, Expr]], order: Expr) -> Expr:
    """The quantile of values that come in increasing order, each with its probability."""
    total = S.Zero
    for value, chance in outcomes:
        total += chance
        if compare(total, order) >= 0:
            return value
    raise Undecided("the probabilities do not add up to 1")


def compared_with_order(law: Law, point: Expr, order: Expr) -> int:
    """The sign of P(X <= point) - order, for a discrete law. Balls decide, unless the two may be equal."""
    if (quick := tabulated_cdf(law, point)) is not None:
        gap = ball(quick - order)
        if gap > 0 or gap < 0:
            return 1 if gap > 0 else -1
    if (exact := law.cdf(point)) is None:
        if point - law.support()[0] > MAX_SUMMED:
            raise TooLarge(f"the quantile lies beyond the first {MAX_SUMMED:,} values")
        k = Dummy("k")
        exact = write_out(sum_over(law.density(k), k, law.support()[0], point), MAX_SUMMED + 1)
    return compare(exact, order)


def _first_true(reaches: Callable[[int], bool]) -> Integer:
    """Of a test on 0, 1, 2, ... that stays true once it is."""
    above = next((2**k - 1 for k in range(MAX_DOUBLINGS) if reaches(2**k - 1)), None)
    if above is None:
        raise TooLarge("the quantile is too large to find")
    below = (above - 1) // 2
    while above - below > 1:
        middle = (above + below) // 2
        below, above = (below, middle) if reaches(middle) else (middle, above)
    return Integer(above)
