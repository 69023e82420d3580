"""The null law of a test with its rejection region and the observed value, and a power curve."""

from collections.abc import Callable
from math import ceil, floor, inf, isclose, isfinite

from sympy import Dummy, Eq, Expr, Rational, S, Symbol, Tuple

from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.numeric.numbers import as_typed
from symest.algebra.signs.domain import Domain
from symest.inference.parameters import eliminated
from symest.inference.testing.procedures import tails_of
from symest.model import families as f
from symest.model.law import Law
from symest.model.quantities import is_random
from symest.model.quantities.testing import Power, PValue, Test, Testing
from symest.model.tails import RatioTail, outcomes_of, where_ratio_reaches
from symest.model.variables import unfold
from symest.problems.pictures.points import STEPS, evaluated, function_of, graph, number, reach, spaced
from symest.results.figures import Curve, Dot, Figure, Mark, Point, ShadedRegion, Spikes, VerticalLine
from symest.results.problem import Problem, Request
from symest.results.steps import Text, approximately, say
from symest.results.testing import NULL, TestOutcome
from symest.sampling.quantiles.laws import quantile_of

# Some intervals of a statistic, with what they show.
Shading = tuple[list[tuple[Expr, Expr]], Text]
# So much of each tail of a null law is left out of its picture.
UNSEEN = Rational(1, 2000)
# An observed value further from the law than so many of its widths is named, and not drawn.
MAX_WIDTHS = 1.5


def null_law(request: Request, requests: list[Request], problem: Problem) -> Figure | None:
    """The figure of a test, or of a p-value whose test is not asked for too."""
    subject = request.subject
    if not isinstance(subject, Test | PValue):
        return None
    if isinstance(subject, PValue):
        if any(isinstance(other.subject, Test) and _is_one_test(other.subject, subject) for other in requests):
            return None
        known = tuple(subject.args[2])
        test = Test(subject.samples, subject.target, subject.alternative, method=subject.method, known=known)
        outcome = evaluated(test, request, problem).final.value
        general = evaluated(subject, request, problem).general
        return outcome_figure(outcome, _as_extreme(outcome, general.value if general else S.Zero))
    return outcome_figure(evaluated(subject, request, problem).final.value)


def _as_extreme(outcome: TestOutcome, formula: Expr) -> Shading:
    """The values whose chance is the p-value, or half of it. `formula` is the p-value for any data."""
    law, seen, label = outcome.law, outcome.statistic, "the p-value"
    if free_names(Tuple(law, seen)):
        return [], label
    if isinstance(formula, RatioTail) and not law.discrete:
        return where_ratio_reaches(law, formula.args[1], formula.args[1].density(seen), law.density(seen)), label
    tail, above, below = tails_of(law, Domain()), (seen, S.Infinity), (S.NegativeInfinity, seen)
    for side, interval in ((1, above), (-1, below)):
        share = number(tail(seen, side)) / (number(outcome.p_value) or inf)
        if isclose(share, 1):
            return [interval], label
        if isclose(share, 0.5) and isinstance(law, f.Family) and law.centre() == 0:
            return [interval, (-interval[1], -interval[0])], label
        if isclose(share, 0.5):
            return [interval], "half of the p-value"
    return [], label


def _is_one_test(first: Testing, second: Testing) -> bool:
    return all(getattr(first, part) == getattr(second, part) for part in ("target", "alternative", "method"))


def outcome_figure(outcome: TestOutcome, shading: Shading | None = None) -> Figure | None:
    """The figure of a test's outcome; None where its law or its region still depends on a symbol.

    The rejection region is shaded, unless other intervals are given.
    """
    law, seen = outcome.law, number(outcome.statistic)
    if free_names(law) or free_names(outcome.intervals):
        return None
    shaded, label = shading or (outcome.intervals, say("rejection region at level {}", as_typed(outcome.level)))
    intervals = [(_end(low), _end(high)) for low, high in shaded]
    low, high = _window(law, [_end(end) for interval in outcome.intervals for end in interval])
    is_near = isfinite(seen) and max(low - seen, seen - high) <= MAX_WIDTHS * (high - low)
    if is_near:
        margin = (high - low) / 20
        low, high = (
            min(low, max(seen - margin, _end(law.support()[0]))),
            max(high, min(seen + margin, _end(law.support()[1]))),
        )
    marks = (_masses if law.discrete else _density)(law, low, high, intervals, label)
    caption = say("the law of {} under {}", outcome.name, NULL)
    if is_near:
        marks.append(
            VerticalLine(seen, say("observed {}", approximately(outcome.name, outcome.statistic)), dashed=True)
        )
    elif isfinite(seen):
        caption = say(
            "{}; the observed {} is far off the scale", caption, approximately(outcome.name, outcome.statistic)
        )
    return Figure(caption, tuple(marks), say("{}", outcome.name), "probability" if law.discrete else "density")


def _end(end: Expr) -> float:
    return float(end) if end.is_infinite else number(end)


def _window(law: Law, critical: list[float]) -> tuple[float, float]:
    """Nearly all of the law, and a little beyond each critical value. Heavy tails are cut sooner."""
    first, last = map(_end, law.support())
    if isfinite(last - first) and (not isinstance(law, f.Binomial) or last <= 30):
        return first, last
    low, lower, upper, high = (
        number(quantile_of(law, q, Domain())) for q in (UNSEEN, S.One / 10, S(9) / 10, 1 - UNSEEN)
    )
    spread = max(upper - lower, 1 if law.discrete else 0)
    inside = [end for end in critical if first <= end <= last and isfinite(end)]
    low = min([max(low, lower - 1.5 * spread), *(end - spread / 3 for end in inside)])
    high = max([min(high, upper + 1.5 * spread), *(end + spread / 3 for end in inside)])
    return first if low - first < (high - low) / 10 else low, min(high, last)


def _density(law: Law, low: float, high: float, intervals: list[tuple[float, float]], label: Text) -> list[Mark]:
    height = function_of(law.density(x := Dummy("x")), x)
    # A density that is infinite at an end would flatten the rest of the picture.
    start = low if isfinite(height(low)) else low + (high - low) / 60
    curve = graph(height, spaced(start, high))
    marks: list[Mark] = []
    for first, last in ((max(a, start), min(b, high)) for a, b in intervals):
        top = graph(height, [first, *(x for x, _ in curve if first < x < last), last]) if first < last else ()
        if top:
            marks.append(ShadedRegion(((first, 0), *top, (last, 0)), "" if marks else label, rejected=True))
    return [*marks, Curve(((low, 0), (high, 0)), faint=True), Curve(curve)]


def _masses(law: Law, low: float, high: float, intervals: list[tuple[float, float]], label: Text) -> list[Mark]:
    if isinstance(law, f.Binomial | f.Poisson | f.NegativeBinomial):
        values = range(ceil(low), floor(high) + 1, max(round((high - low) / STEPS), 1))
        points = graph(function_of(law.density(x := Dummy("x")), x), values)
    else:
        points = tuple((number(value), number(chance)) for value, chance in outcomes_of(law))
    rejected = tuple(point for point in points if any(a <= point[0] <= b for a, b in intervals))
    kept = tuple(point for point in points if point not in rejected)
    return [spikes for spikes in (Spikes(kept), Spikes(rejected, label)) if spikes.points]


def power_curve(request: Request, requests: list[Request], problem: Problem) -> Figure | None:
    """The power against one parameter of the hypothesis, after the last request for it. The others need values."""
    subject = request.subject
    if not isinstance(subject, Power) or not subject.target.is_Relational:
        return None
    if request is not [other for other in requests if other.subject == subject][-1]:
        return None
    names = sorted(
        free_names(subject.target) & subject.unknowns(), key=lambda name: (name in request.values, str(name))
    )
    if not names:
        return None
    others = {name: value for name, value in request.values.items() if name != names[0]}
    found, domain = evaluated(subject, request, problem, others).final, problem.context.domain(unfold(subject))
    equation = substitute(Eq(*subject.target.args, evaluate=False), others)
    edge = eliminated([equation], frozenset(names[:1]), S.Zero, domain).get(names[0])
    if edge is None or free_names(found.value) != {names[0]} or not edge.is_number or not subject.level.is_number:
        return None
    limits = (substitute(c, others) for c in (*domain.conditions, *found.conditions) if not is_random(c))
    height = function_of(found.value, names[0], (c for c in limits if free_names(c) == {names[0]}))
    asked = [
        r.values[names[0]]
        for r in requests
        if r.subject == subject and r.values == others | {names[0]: r.values.get(names[0])}
    ]
    return _power_figure(height, names[0], edge, subject.level, asked)


def _power_figure(
    height: Callable[[float], float], name: Symbol, edge: Expr, level: Expr, asked: list[Expr]
) -> Figure | None:
    centre, size = number(edge), number(level)
    least = min(size, height(centre)) / 20
    step = (abs(centre) or 1) / 200
    ends = [reach(lambda x: least < height(x) < 0.995, centre, side * step, halvings=6) for side in (-1, 1)]
    dots: list[Point] = [(x, y) for x in map(number, asked) if isfinite(x) and isfinite(y := height(x))]
    low, high = min([ends[0], *(x for x, _ in dots)]), max([ends[1], *(x for x, _ in dots)])
    curve = graph(height, spaced(low, high)[::2])
    if len({y for _, y in curve}) < 2:
        return None
    marks: list[Mark] = [
        Curve(curve, "power"),
        Curve(((low, size), (high, size)), say("level {}", as_typed(level)), faint=True),
        VerticalLine(centre, say("{} = {}", name, as_typed(edge))),
        *(Dot(dot, f"{dot[1]:.3g} at {dot[0]:.6g}") for dot in dots),
    ]
    return Figure(say("the power of the test, against {}", name), tuple(marks), say("{}", name), "power")
