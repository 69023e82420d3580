"""Proofs that a likelihood has no maximum, for when its stationary points cannot all be found."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import product

from flint import arb
from sympy import Add, Dummy, Expr, Rational, S, Symbol, Tuple

from symest.algebra.calculus import differentiate
from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.expr.data_sums import MAX_WRITTEN, count_rows
from symest.algebra.expr.values import Listed
from symest.algebra.numeric.enclosures import enclose
from symest.algebra.numeric.numbers import ball
from symest.algebra.signs import sign_sets as s
from symest.algebra.signs.constraints import KnownSigns
from symest.algebra.signs.domain import Domain
from symest.algebra.univariate.comparison import compare
from symest.algebra.univariate.ends import value_at
from symest.errors import Undecided
from symest.inference.likelihood.maximise.problem import Maximisation, put
from symest.inference.likelihood.maximise.region import inner_point, numeric_ends, range_of
from symest.results.steps import Remark, listing, say


def unbounded(problem: Maximisation) -> Maximisation | None:
    """A path on which the likelihood grows without limit, as when part of a mixture shrinks onto one datum."""
    if not problem.is_numeric or count_rows(problem.objective) > MAX_WRITTEN:
        return None
    for name, side in product(problem.unknowns, (1, -1)):
        for others in _trial_points(problem, name):
            with suppress(Undecided):
                end = _end_of(problem, name, side, others)
                if end is not None and _grows(substitute(problem.objective, others), name, end, side):
                    return _infinite_at(problem, name, end, others)
    return None


def _trial_points(problem: Maximisation, name: Symbol) -> Iterator[dict[Symbol, Expr]]:
    """The other unknowns inside their ranges, and then each of them in turn at a datum, or halved."""
    centre = {
        other: value for other, value in inner_point(problem.constraints, problem.unknowns).items() if other != name
    }
    data = [label.values[0] for label in sorted(free_names(problem.objective), key=str) if isinstance(label, Listed)]
    yield centre
    yield from ({**centre, other: value} for other in centre for value in (*data, centre[other] / 2))


def _end_of(problem: Maximisation, name: Symbol, side: int, others: dict[Symbol, Expr]) -> Expr | None:
    """The finite end of the range of `name` at these values of the others, if that range is an interval."""
    constraints, known = put(problem.constraints, others), KnownSigns(Domain())
    span = range_of(name, constraints, known)
    if span is None or any(known.signs(gap) & ~signs for gap, signs in constraints if gap.is_number):
        return None
    low, high = (end.value for end in numeric_ends(span))
    end = low if side > 0 else high
    return end if compare(low, high) < 0 and not end.is_infinite else None


def _grows(objective: Expr, name: Symbol, end: Expr, side: int) -> bool:
    """Whether the objective tends to infinity at the end. Two values near it suggest that, and the limit proves it."""
    near, nearer = (enclose([objective], {name: ball(end + side * S.Half**k, 512)}, 512)[0] for k in (100, 200))
    return bool(nearer > near + 1) and value_at(objective, name, end, side) is S.Infinity


def _infinite_at(problem: Maximisation, name: Symbol, end: Expr, others: dict[Symbol, Expr]) -> Maximisation:
    held = listing((say("{} = {}", *pair) for pair in others.items()), " and ")
    grows = say("the likelihood grows without limit as {} approaches {}.", name, end)
    remark = Remark(say("With {}, {}", held, grows) if others else say("Here {}", grows))
    point = {**others, name: end}
    return problem.at(point, attained=False, deferred=lambda: S.Infinity, stages=problem.telling(lambda _: [remark]))


def receding(problem: Maximisation, hints: list[list[arb]], start: dict[Symbol, Expr]) -> Maximisation | None:
    """A direction in which the likelihood rises from every point, or grows without limit from `start`."""
    if count_rows(problem.objective) > 4 * MAX_WRITTEN:
        return None
    for hint, largest in product(hints, (10, 1000)):
        scale = min((abs(x) for x in hint if abs(x) * 1000 > max(map(abs, hint))), default=None)
        direction = [Rational(float(x / scale)).limit_denominator(largest) for x in hint] if scale else []
        if direction and not problem.constraints and _rises(direction, problem):
            why = "The derivative in the direction {} is positive everywhere, so no point is a maximum."
            return _far_away(problem, direction, why, _unknown_height)
        if direction and _grows_along(direction, start, problem):
            return _far_away(
                problem, direction, "In the direction {} the likelihood grows without limit.", lambda: S.Infinity
            )
    return None


def _far_away(problem: Maximisation, direction: list[Expr], why: str, height: Callable[[], Expr]) -> Maximisation:
    far = {name: S.Infinity * rate for name, rate in zip(problem.unknowns, direction, strict=True)}
    stages = problem.telling(lambda _: [Remark(say(why, Tuple(*direction)))])
    return problem.at(far, attained=False, deferred=height, stages=stages)


def _grows_along(direction: list[Expr], start: dict[Symbol, Expr], problem: Maximisation) -> bool:
    distance = Dummy("distance")
    ray = {name: start[name] + rate * distance for name, rate in zip(problem.unknowns, direction, strict=True)}
    known = KnownSigns(Domain([distance > 0]))
    if any(known.signs(gap) & ~signs for gap, signs in put(problem.constraints, ray)):
        return False
    with suppress(Undecided):
        return value_at(substitute(problem.objective, ray), distance, S.Infinity, -1) is S.Infinity
    return False


def _rises(direction: list[Expr], problem: Maximisation) -> bool:
    """Whether no draw's log-density ever falls in this direction, and that of some draw always rises."""
    signs = s.ZERO
    for term in problem.by_draw() if problem.by_draw else ():
        slope = Add(*(rate * differentiate(term, name) for rate, name in zip(direction, problem.unknowns, strict=True)))
        signs = s.plus(signs, Domain().signs(slope))
        if signs & s.NEGATIVE:
            break
    return signs == s.POSITIVE


def _unknown_height() -> Expr:
    raise Undecided("the supremum of the likelihood is not known")
