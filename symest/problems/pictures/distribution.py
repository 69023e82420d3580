"""A sampling distribution, with its mean and the target of the estimator."""

from contextlib import suppress
from math import ceil, floor, isfinite
from typing import Any

from sympy import Dummy, Expr, Integer, Rational

from symest.algebra.expr.binders import free_names
from symest.errors import SymestError
from symest.model.law import Law
from symest.model.quantities import MSE, Bias, Distribution
from symest.problems.pictures.points import STEPS, evaluated, function_of, graph, labelled, number, spaced
from symest.results.figures import Curve, Figure, Mark, Point, Spikes, VerticalLine
from symest.results.problem import Problem, Request
from symest.results.steps import say
from symest.results.table import Table

_MAX_SPIKES = 300


def sampling_distribution(request: Request, requests: list[Request], problem: Problem) -> Figure | None:
    """The figure of a distribution, after the request for it, or else after the last one for the bias or MSE."""
    kinds = Distribution | Bias | MSE
    subject = request.subject
    if not isinstance(subject, kinds) or getattr(subject, "given", None) is not None:
        return None
    about = [r for r in requests if isinstance(r.subject, kinds) and r.subject.statistic == subject.statistic]
    shown = [r for r in about if isinstance(r.subject, Distribution)]
    if request is not (about[-1] if not shown else next((r for r in shown if r is request), None)):
        return None
    targets = [other.subject.args[1] for other in about if isinstance(other.subject, Bias | MSE)]
    if not shown and not request.values and free_names(targets[0]):
        return None
    target = evaluated(targets[0], request, problem).final.value if targets else None
    law = evaluated(Distribution(subject.statistic), request, problem).final.value
    return distribution_figure(law, subject.statistic, target)


def distribution_figure(law: Table | Law, statistic: Expr | None, target: Any) -> Figure | None:
    """The figure of a table or a law; None where it still depends on a symbol."""
    if isinstance(law, Table):
        points, mean, discrete = _table_points(law), _table_mean(law), True
    elif isinstance(law, Law) and not free_names(law):
        points, mean, discrete = _law_points(law), _law_mean(law), law.discrete
    else:
        return None
    if not points or not all(isfinite(coordinate) for point in points for coordinate in point):
        return None
    marks: list[Mark] = [Spikes(points) if discrete else Curve(points)]
    for words, value in (("mean", mean), ("target", target)):
        if value is not None and isfinite(number(value)):
            marks.append(VerticalLine(number(value), labelled(words, value), dashed=words == "target"))
    caption = "the distribution" if statistic is None else say("the sampling distribution of {}", statistic)
    return Figure(
        caption,
        tuple(marks),
        "value" if statistic is None else say("{}", statistic),
        "probability" if discrete else "density",
    )


def _table_points(table: Table) -> tuple[Point, ...]:
    if not (table.rational and type(table.total) is int and all(type(weight) is int for weight in table.weights)):
        return tuple((number(value), number(probability)) for value, probability in table.items())
    if max(abs(table.points[0]), abs(table.points[-1])) // table.denominator > 10**300:
        return ()
    rows = [
        (point / table.denominator, weight / table.total)
        for point, weight in zip(table.points, table.weights, strict=True)
    ]
    if len(rows) <= _MAX_SPIKES:
        return tuple(rows)
    # Of spikes too close to tell apart only the tallest shows, and tails too low to see are cut off.
    least = max(height for _, height in rows) / 2000
    rows = [row for row in rows if row[1] >= least]
    run = ceil(len(rows) / _MAX_SPIKES)
    return tuple(max(rows[start : start + run], key=lambda row: row[1]) for start in range(0, len(rows), run))


def _table_mean(table: Table) -> Expr:
    if table.rational and type(table.total) is int and all(type(weight) is int for weight in table.weights):
        total = sum(point * weight for point, weight in zip(table.points, table.weights, strict=True))
        return Rational(total, table.total * table.denominator)
    return sum((value * probability for value, probability in table.items()), Integer(0))


def _law_mean(law: Law, order: int = 1) -> Expr | None:
    with suppress(SymestError):
        return law.moment(order) if law.has_moment(order) == True else None  # noqa: E712
    return None


def _law_points(law: Law) -> tuple[Point, ...]:
    """The support, or four standard deviations either side of the mean where that is less."""
    low, high = map(number, law.support())
    first, second = (
        number(moment) if moment is not None else float("nan") for moment in (_law_mean(law), _law_mean(law, 2))
    )
    centre = first if isfinite(first) else low if isfinite(low) else 0.0
    spread = 4 * max(second - first * first, 0) ** 0.5 if isfinite(second) else 6 + abs(centre)
    low, high = (max(centre - spread, low), min(centre + spread, high))
    xs = range(ceil(low), floor(high) + 1, max(round((high - low) / STEPS), 1)) if law.discrete else spaced(low, high)
    x = Dummy("x")
    return graph(function_of(law.density(x), x), xs)
