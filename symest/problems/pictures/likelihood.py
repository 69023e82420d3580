"""The log-likelihood, with its maximum and the region that the assumptions allow."""

from collections.abc import Callable, Iterator
from itertools import groupby
from math import cos, inf, isfinite, log, pi, sqrt

from sympy import And, Eq, Expr, Or, Symbol, Tuple
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean, to_dnf

from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.expr.conditions import OnGrid, Whole
from symest.model.context import Context
from symest.model.families import Multinomial
from symest.model.quantities import MLE, LogLikelihood
from symest.model.variables import Variable, unfold, variables_in
from symest.problems.pictures.points import (
    STEPS,
    evaluated,
    function_of,
    graph,
    holds,
    labelled,
    last_where,
    number,
    rational,
    reach,
    spaced,
)
from symest.results.figures import Curve, Dot, Figure, Mark, Point, ShadedRegion, Tag, VerticalLine
from symest.results.problem import Problem, Request
from symest.results.steps import say

Shares = tuple[float, ...]
_DROP = 4.0  # how far below its maximum the curve is followed
_MAX_DOTS = 60
_CORNERS: tuple[Shares, ...] = ((1, 0, 0), (0, 1, 0), (0, 0, 1))


def log_likelihood(request: Request, requests: list[Request], problem: Problem) -> Figure | None:
    """The figure of the log-likelihood, if this is the first request for an MLE with these data."""
    subject = request.subject
    data = {**problem.context.data, **request.data}
    if not isinstance(subject, MLE) or not all(label.name in data for label in subject.samples):
        return None
    if request is not next(r for r in requests if isinstance(r.subject, MLE) and r.data == request.data):
        return None
    unknowns = sorted(subject.unknowns(), key=lambda name: (not subject.target.has(name), name.name))
    (sample, *others), restrictions = subject.samples, _restrictions(problem.context, unknowns)
    law = sample.law if isinstance(sample, Variable) and not others else None
    cells = law.probabilities if isinstance(law, Multinomial) else ()
    joint = len(cells) == 3 and len(unknowns) > 1
    wanted = Tuple(*(cells if joint else unknowns))
    estimate = evaluated(MLE(subject.samples, *wanted, known=tuple(subject.known)), request, problem).final.value
    estimates = dict(zip(wanted, estimate if isinstance(estimate, Tuple) else [estimate], strict=True))
    if not all(isfinite(number(value)) for value in estimates.values()):
        return None
    if joint:
        cells_are_free = len(unknowns) == sum(cell.is_Symbol for cell in wanted)
        return (
            _triangle(estimates, [number(count) for count in data[sample.name]], restrictions)
            if cells_are_free
            else None
        )
    value, possible = _at_the_data(subject, request, problem, unknowns)
    whole = problem.context.domain(subject).is_integer(unknowns[0])
    separate = _separate_values(problem.context, unknowns[0], number(estimates[unknowns[0]]))
    return _curve(value, estimates, possible, restrictions, whole, separate)


def _separate_values(context: Context, name: Symbol, best: float) -> list[float]:
    """The values near `best`, in order, of a list or a grid to which the unknown is confined. Empty if it is not."""
    for part in (part for fact in context.facts for part in And.make_args(unfold(fact.statement))):
        if isinstance(part, OnGrid) and part.args[0] == name and all(arg.is_Rational for arg in part.args[1:]):
            start, step, stop = part.args[1:]
            middle = round((best - float(start)) / float(step))
            near = (start + k * step for k in range(middle - _MAX_DOTS, middle + _MAX_DOTS + 1))
            return sorted(float(point) for point in near if start <= point <= stop)
        if isinstance(part, Or) and all(isinstance(c, Eq) and c.lhs == name and c.rhs.is_number for c in part.args):
            return sorted(number(choice.rhs) for choice in part.args)
    return []


def _separate_marks(height: Callable[[float], float], xs: list[float]) -> Iterator[Mark]:
    """A dot at each allowed value, or a line where the likelihood is 0 and its logarithm cannot be drawn."""
    points = graph(height, xs)
    for k, point in enumerate(points):
        yield Dot(point, "" if k else "allowed values", hollow=True)
    for k, x in enumerate(x for x in xs if x not in dict(points)):
        yield VerticalLine(x, "" if k else "likelihood 0", dashed=True)


def _at_the_data(
    subject: MLE, request: Request, problem: Problem, unknowns: list[Symbol]
) -> tuple[Expr, list[Boolean]]:
    """The log-likelihood as a function of the unknowns, and the conditions under which the data are possible."""
    data = {**problem.context.data, **request.data}
    known = {name: value for name, value in request.values.items() if name not in unknowns}
    result = evaluated(
        LogLikelihood(subject.samples), request, Problem((), Context((), problem.context.data)), known
    ).final
    possible = (
        *result.conditions,
        *(c for c in Context().domain(subject).conditions if free_names(c) <= set(unknowns)),
    )
    laws = [(label.law, data[label.name]) for label in variables_in(subject) if label.iid and label.name in data]
    possible += tuple(substitute(law.contains(end(column)), known) for law, column in laws if law for end in (min, max))
    return result.value, _continuous(possible)


def _restrictions(context: Context, unknowns: list[Symbol]) -> list[Boolean]:
    statements = (unfold(fact.statement) for fact in context.facts)
    return _continuous(statement for statement in statements if free_names(statement) <= set(unknowns))


def _continuous(conditions: Iterator[Boolean] | tuple[Boolean, ...]) -> list[Boolean]:
    """The conditions but those of a grid, which is no region."""
    return [part for condition in conditions for part in And.make_args(condition) if not part.has(OnGrid, Whole)]


def _allowed(xs: list[float], name: Symbol, fixed: dict[Symbol, Expr], restrictions: list[Boolean]) -> list[Point]:
    """The first and the last of each run of the points that the restrictions allow."""
    runs = groupby(xs, lambda x: holds(restrictions, {**fixed, name: rational(x)}))
    return [(run[0], run[-1]) for run in (list(run) for inside, run in runs if inside)]


def _curve(
    value: Expr,
    estimates: dict[Symbol, Expr],
    possible: list[Boolean],
    restrictions: list[Boolean],
    whole: bool,
    separate: list[float],
) -> Figure | None:
    """The curve along the first unknown, with the others at their estimates."""
    (name, estimate), *others = estimates.items()
    fixed = {other: rational(number(at)) for other, at in others}
    height = function_of(substitute(value, fixed), name, (substitute(condition, fixed) for condition in possible))
    best = number(estimate)
    step = abs(best) / 50 or 0.01
    # Rounding may put an estimate that is on the edge of the support just outside it.
    peak = next((y for x in (best, best + step * 1e-8, best - step * 1e-8) if isfinite(y := height(x))), None)
    if peak is None:
        return None
    low, high = (reach(lambda x: height(x) > peak - _DROP, best, side * step) for side in (-1, 1))
    separate = [x for x in separate if holds(restrictions, {**fixed, name: rational(x)})]
    neighbours = [x for x in separate if x < best - step * 1e-8][-1:] + [x for x in separate if x > best + step * 1e-8][
        :1
    ]
    low, high = min([low, *neighbours]), max([high, *neighbours])
    xs = (
        list(map(float, range(round(low), round(high) + 2, max(round((high - low) / STEPS), 1))))
        if whole
        else spaced(low, high)
    )
    points = graph(height, xs)
    if len(points) < 2:
        return None
    marks: list[Mark] = [*(Dot(point, hollow=True) for point in points if whole and len(points) <= _MAX_DOTS)] or [
        Curve(points)
    ]
    if 0 < len(shown := [x for x in separate if low <= x <= high]) <= _MAX_DOTS:
        marks = [Curve(points, faint=True), *_separate_marks(height, shown)]
        restrictions = []
    bottom, top = Figure("", tuple(marks), " ").frame()[1]
    allowed = _allowed(sorted([*xs, best]), name, fixed, restrictions) if restrictions else []
    if allowed == [(min(*xs, best), max(*xs, best))]:
        allowed = []
    regions = (
        ShadedRegion(((a, bottom), (b, bottom), (b, top), (a, top)), "" if k else "allowed")
        for k, (a, b) in enumerate(allowed)
    )
    caption = "the log-likelihood" + (", with the other parameters at their estimates" if others else "")
    if whole and len(points) > _MAX_DOTS:
        caption += "; the line joins its values at whole numbers"
    return Figure(
        caption,
        (
            *regions,
            *marks,
            Dot((best, peak), labelled("best allowed value is" if separate else "maximum at", estimate)),
        ),
        say("{}", name),
        "log-likelihood",
    )


def _triangle(estimates: dict[Expr, Expr], counts: list[float], restrictions: list[Boolean]) -> Figure:
    """The figure of the log-likelihood over a triangle, each point of which is three probabilities that total 1."""
    cells, shares = list(estimates), tuple(count / sum(counts) for count in counts)
    polygons = list(_allowed_polygons(restrictions, cells))
    marks: list[Mark] = [
        ShadedRegion(tuple(map(_place, polygon)), "" if k else "allowed") for k, polygon in enumerate(polygons)
    ]
    marks.append(Curve(tuple(map(_place, (*_CORNERS, _CORNERS[0])))))
    scale = max(sum(counts) / 60, 0.5)
    marks += [
        Curve(_contour(counts, shares, scale * k * k), "" if k > 1 else "contours", faint=True) for k in (1, 2, 3, 4)
    ]
    marks += [
        Tag(_place(corner), say("{} = 1", cell), corner == _CORNERS[2])
        for cell, corner in zip(cells, _CORNERS, strict=True)
    ]
    best = tuple(map(number, estimates.values()))
    if max(abs(a - b) for a, b in zip(best, shares, strict=True)) > 1e-9:
        marks.append(Dot(_place(shares), "observed shares", hollow=True))
    marks.append(Dot(_place(best), labelled("maximum at", Tuple(*estimates.values()))))
    return Figure(say("the log-likelihood of {}", Tuple(*cells)), tuple(marks))


def _place(shares: Shares) -> Point:
    return shares[1] + shares[2] / 2, shares[2] * sqrt(3) / 2


def _contour(counts: list[float], centre: Shares, drop: float) -> tuple[Point, ...]:
    """The points of a contour. The log-likelihood is concave, so each ray from its maximum meets it once."""

    def height(shares: Shares) -> float:
        if min(shares) < 0:
            return -inf
        return sum(count * log(share) if share else -inf for count, share in zip(counts, shares, strict=True) if count)

    def edge(angle: float) -> Point:
        def along(distance: float) -> Shares:
            return tuple(share + distance * cos(angle + 2 * pi * k / 3) for k, share in enumerate(centre))

        return _place(along(last_where(lambda distance: height(along(distance)) >= height(centre) - drop, 0, 2)))

    return tuple(edge(angle) for angle in spaced(0, 2 * pi))


def _allowed_polygons(restrictions: list[Boolean], cells: list[Expr]) -> Iterator[list[Shares]]:
    """The triangle cut by the linear inequalities of each alternative. Nothing is shaded if one is of another kind."""
    branches = [And.make_args(branch) for branch in Or.make_args(to_dnf(And(*restrictions)))] if restrictions else []
    parts = [part for branch in branches for part in branch]
    if not all(
        isinstance(part, Relational) and "<" in part.rel_op + part.reversed.rel_op and _is_linear(part.gts - part.lts)
        for part in parts
    ):
        return
    for branch in branches:
        polygon = list(_CORNERS)
        for part in branch:
            at_corners = [
                {c: rational(s) for c, s in zip(cells, corner, strict=True) if c.is_Symbol} for corner in _CORNERS
            ]
            polygon = _cut(polygon, [number(substitute(part.gts - part.lts, values)) for values in at_corners])
        if len(polygon) > 2:
            yield polygon


def _is_linear(gap: Expr) -> bool:
    names = free_names(gap)
    return gap.is_polynomial(*names) and gap.as_poly(*names).total_degree() <= 1


def _cut(polygon: list[Shares], weights: list[float]) -> list[Shares]:
    """The part where the weighted sum of the shares is not negative."""
    kept = []
    for here, there in zip(polygon, [*polygon[1:], *polygon[:1]], strict=True):
        a, b = (sum(weight * share for weight, share in zip(weights, point, strict=True)) for point in (here, there))
        if a >= 0:
            kept.append(here)
        if a * b < 0:
            kept.append(tuple((x * b - y * a) / (b - a) for x, y in zip(here, there, strict=True)))
    return kept
