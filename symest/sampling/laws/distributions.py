"""The law of a function of independent parts."""

from functools import partial, reduce
from itertools import pairwise, product

from sympy import And, Dummy, Eq, Expr, Max, Min, Mul, Not, S, Symbol, ceiling, default_sort_key, floor, sign

from symest.algebra.calculus import differentiate
from symest.algebra.calculus.branching import Case, NoClosedForm, Unmet
from symest.algebra.calculus.growth import End
from symest.algebra.calculus.regions import SWITCHES, plain_pieces
from symest.algebra.calculus.series import runs
from symest.algebra.calculus.splitting import cases_of
from symest.algebra.expr.binders import substitute
from symest.algebra.expr.conditions import Indicator
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.polynomials.coefficients import linear
from symest.algebra.present.tidy import tidy
from symest.algebra.univariate.span import Span
from symest.model import families as f
from symest.results.steps import say
from symest.sampling.laws.closure import merged
from symest.sampling.laws.identify_family import Placed, named_mass, piecewise_density, with_gammas
from symest.sampling.laws.means import mean
from symest.sampling.laws.parts import Parts, Understood
from symest.sampling.laws.transforms import law_of_function

MAX_EVENTS = 3
MIXED = "the law may be neither discrete nor continuous; ask for its CDF instead"
# A function, as its formula on each of some adjoining intervals.
Rows = list[tuple[Span, Expr]]


class MixedLaw(Understood):
    """The law has the density `slopes` between the `jumps`, which are values that may have positive probability."""

    def __init__(self, slopes: Rows, jumps: list[Expr]) -> None:
        super().__init__(MIXED)
        self.slopes, self.jumps = slopes, jumps

    def density_at(self, point: Expr, case: Case) -> Expr:
        """The derivative of the distribution function, which has none at a jump."""
        for jump in self.jumps:
            case.nonzero(point - jump)
        span, slope = next(row for row in self.slopes if case.less(point, row[0].high))
        return substitute(slope, {span.x: point})


def placed_law(expr: Expr, parts: Parts) -> Placed:
    """The law of a function of the parts, as a named family where it is one."""
    case = parts.case
    expr = expr.replace(sign, lambda value: Indicator(value > 0) - Indicator(value < 0))
    events = [node for node in expr.atoms(Indicator) if parts.among(node)]
    if 0 < len(events) <= MAX_EVENTS and not parts.among(substitute(expr, dict.fromkeys(events, S.One))):
        return _of_events(expr, events, parts)
    expr = merged(expr, parts)
    names = parts.among(expr * parts.weight)
    if not parts.among(expr):
        raise Unmet("the statistic is a constant")
    if len(names) > 1:
        if all(parts.laws[x].discrete for x in names):
            return _by_masses(expr, parts)
        return parts.setting.first_of(partial(_by_convolution, expr, parts), partial(_by_cdf, expr, parts))
    law, x = parts.laws[names[0]], names[0]
    if parts.weight != 1:
        law = _weighted(x, parts)
    ways = [partial(law_of_function, expr, x, law, case)]
    if not law.discrete and expr.has(*SWITCHES):
        ways.append(partial(_by_cdf, expr, parts))
    return parts.setting.first_of(*ways)


def _of_events(expr: Expr, events: list[Expr], parts: Parts) -> Placed:
    """A function of a few indicators that takes two values."""
    chances: dict[Expr, Expr] = {}
    for truths in product((S.Zero, S.One), repeat=len(events)):
        pattern = And(*(e.condition if truth else Not(e.condition) for e, truth in zip(events, truths, strict=True)))
        if (chance := mean(Indicator(pattern), parts)) != 0:
            value = parts.case.normal(substitute(expr, dict(zip(events, truths, strict=True))))
            chances[value] = chances.get(value, S.Zero) + chance
    if len(chances) != 2:
        raise NoClosedForm("it does not take two values")
    miss, hit = sorted(chances, key=lambda value: (value != 0, default_sort_key(value)))
    return Placed(f.Bernoulli.of(parts.case.factored(chances[hit])), miss, hit - miss)


def _weighted(x: Symbol, parts: Parts) -> f.Family:
    law = parts.laws[x]
    formula = with_gammas(law.density(x) * parts.weight)
    if not law.discrete:
        return f.Density.on(formula, x, *law.support())
    if not isinstance(law, f.Family):
        raise NoClosedForm("its law is a table")
    low, high = law.support()
    events = [factor for factor in Mul.make_args(formula) if isinstance(factor, Indicator)]
    kept = [run for run, truth in runs(And(*(e.condition for e in events)), x, (low, high), parts.case) if truth]
    if len(kept) != 1:
        return f.Mass.on(formula, x, low, high)
    return f.Mass.on(formula / Mul(*events), x, *kept[0])


def in_cases(function: Expr, t: Symbol, parts: Parts, case: Case) -> Expr:
    """The mean of the function for every value of t, as one formula with cases."""
    found = cases_of(lambda inner: mean(function, parts.under(inner)), case, frozenset([t]))
    if found.conditions:
        raise Unmet("the distribution has no closed form for some values")
    return found.value


def _by_cdf(expr: Expr, parts: Parts) -> Placed:
    """The law whose density is the derivative of the distribution function. Raises MixedLaw where that jumps."""
    t, case = Dummy("t"), parts.case
    if expr.has(floor, ceiling):
        raise NoClosedForm(MIXED)
    cdf = in_cases(Indicator(expr <= t), t, parts, case)
    parts.setting.remark(
        "Integrating over the independent parts gives the distribution function {}, whose derivative is the density.",
        substitute(cdf, {t: parts.setting.symbol("tsx")}),
    )
    rows = on_the_line(cdf, t, case)
    slopes = [(span, case.within(*span).factored(differentiate(piece, t))) for span, piece in rows]
    # A smooth function of continuous variables takes no value with positive probability, unless it is constant.
    smooth = not expr.has(*SWITCHES) and not any(parts.laws[x].discrete for x in parts.among(expr))
    if all(slope == 0 for _, slope in slopes):
        raise Unmet("the statistic is a constant") if smooth else NoClosedForm(MIXED)
    if not smooth and (jumps := jumps_of(rows, case)):
        raise MixedLaw(slopes, jumps)
    return piecewise_density(slopes, case)


def on_the_line(formula: Expr, t: Symbol, case: Case) -> Rows:
    """The formula in t, interval by interval over the whole line."""
    return list(plain_pieces(formula, Span(t, S.NegativeInfinity, S.Infinity), case))


def jumps_of(rows: Rows, case: Case) -> list[Expr]:
    """The points between the intervals at which the formulas on the two sides are not known to meet."""
    return [
        span.high
        for (span, before), (_, after) in pairwise(rows)
        if not case.same(value_near(before, span.x, span.high, -1, case), value_near(after, span.x, span.high, 1, case))
    ]


def value_near(formula: Expr, t: Symbol, point: Expr, side: int, case: Case) -> Expr:
    """The limit of a plain formula as t comes to the point from above (side 1) or from below (side -1)."""
    value = substitute(formula, {t: point})
    return End(t, point, side, case).limit(formula) if value.has(S.NaN, S.ComplexInfinity) else value


def _by_convolution(expr: Expr, parts: Parts) -> Placed:
    """A statistic of two continuous parts that is linear in one takes its place, and the other is integrated out."""
    names, t, case = parts.among(expr * parts.weight), Dummy("t"), parts.case
    if len(names) != 2 or any(parts.laws[x].discrete for x in names) or not parts.iterable:
        raise NoClosedForm("the law of the statistic is not known")
    for x, other in (names, names[::-1]):
        if (line := linear(expr, x)) is not None and (direction := parts.inside([other]).domain.sign(line[1])):
            law, point = parts.laws[x], (t - line[0]) / line[1]
            joint = law.density(x) * parts.weight * Indicator(Span(x, *law.support()).condition)
            joint = substitute(joint, {x: point}) * direction / line[1]
            density = in_cases(joint, t, parts.without_weight(), parts.case)
            name = parts.setting.symbol("tsx")
            scaling = "" if (jacobian := direction / line[1]) == 1 else say(" multiply by the Jacobian {},", jacobian)
            parts.setting.remark(
                "{} is {} where {} = {}. Put that in the joint density,{} and integrate over {}.",
                *(parts.stands_for.get(expr, expr), name, x, substitute(point, {t: name}), scaling, other),
            )
            rows = on_the_line(density, t, case)
            return piecewise_density([(span, case.within(*span).factored(piece)) for span, piece in rows], case)
    raise NoClosedForm("the statistic is not linear in either of its parts")


def _by_masses(expr: Expr, parts: Parts) -> Placed:
    """The law of a combination of counts with whole coefficients, or of the least or the greatest of several."""
    t, case = Dummy("t"), parts.case
    low, high = _ends_of_counts(expr, parts)
    support = f.Mass.on(S.One, t, low, high).contains(t)
    mass = in_cases(_is_at(expr, t), t, parts, case.given(support))
    if isinstance(expr, Min | Max):
        k, beyond = parts.setting.symbol("kts"), "at least" if isinstance(expr, Min) else "at most"
        parts.setting.remark(
            "{} is " + beyond + " {} when each of its terms is. Subtracting the same probability for {} "
            "leaves the mass {}.",
            *(parts.stands_for.get(expr, expr), k, k + 1 if isinstance(expr, Min) else k - 1),
            tidy(substitute(mass, {t: k}), case.given(substitute(support, {t: k})).domain),
        )
    return named_mass(f.Mass.on(mass, t, low, high), t, case)


def _is_at(count: Expr, t: Symbol) -> Expr:
    """The indicator that a count is t. For an extreme it is a difference of products, whose means multiply."""
    if not isinstance(count, Min | Max):
        return Indicator(Eq(count, t))
    side = 1 if isinstance(count, Min) else -1
    reached, passed = (Mul(*(Indicator(side * (each - t) >= step) for each in count.args)) for step in (0, 1))
    return reached - passed


def _ends_of_counts(expr: Expr, parts: Parts) -> tuple[Expr, Expr]:
    """Bounds on a function of counts, which is shown to take whole values."""
    case, ends = parts.case, [expr, expr]
    if isinstance(expr, Min | Max):
        pick = partial(reduce, lambda a, b: a if case.less(a, b) == isinstance(expr, Min) else b)
        lows, highs = zip(*(_ends_of_counts(each, parts) for each in expr.args), strict=True)
        return pick(lows), pick(highs)
    for x in parts.among(expr):
        line, law = linear(expr, x), parts.laws[x]
        if line is None or not line[1].is_Integer or not case.given(law.contains(x)).domain.is_integer(x):
            raise NoClosedForm("its values do not lie on a lattice")
        ends = [
            substitute(end, {x: point})
            for end, point in zip(ends, law.support()[:: 1 if line[1] > 0 else -1], strict=True)
        ]
    low, high = (next((infinity for infinity in INFINITIES if end.has(infinity)), end) for end in ends)
    if not parts.inside(parts.among(expr)).domain.is_integer(expr):
        raise NoClosedForm("its values are not whole numbers")
    return low, high
