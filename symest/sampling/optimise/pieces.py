"""The least or the greatest value of a formula in one name that has cases, or whose name takes separate values."""

from collections.abc import Iterator
from typing import NamedTuple

from sympy import Eq, Expr, Or, S, Symbol, floor

from symest.algebra.calculus.branching import Case
from symest.algebra.calculus.regions import plain_pieces
from symest.algebra.calculus.switching import switching_points
from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.expr.conditions import OnGrid, Whole
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.expr.writing import write_out
from symest.algebra.present.tidy import tidy
from symest.algebra.signs.domain import Domain
from symest.algebra.univariate.comparison import between, compare
from symest.algebra.univariate.span import Span
from symest.errors import DoesNotExist, NotUnique, Undecided
from symest.model.quantities import Argmin, is_random
from symest.results.records import Question, Result
from symest.results.steps import Equation, Remark, Step, Tabulation, say
from symest.sampling.optimise.suprema import candidates, span_of

MAX_POINTS, MAX_SHOWN = 1000, 12


class _Candidate(NamedTuple):
    """A value of the formula at a point. Unless it `is_reached`, it is only the limit there."""

    point: Expr
    value: Expr
    is_reached: bool = True


def best_of_the_candidates(question: Question) -> Result | None:
    """An Argmin or a Sup, by comparing every point at which it could lie."""
    formula, name = question.quantity.args
    if not isinstance(name, Symbol) or not isinstance(formula, Expr) or free_names(formula) != {name}:
        return None
    own = [c for c in question.domain.conditions if name in free_names(c) and not is_random(c)]
    if any(free_names(condition) != {name} for condition in own):
        return None
    domain, side = Domain(own), -1 if isinstance(question.quantity, Argmin) else 1
    listed = few_points(name, domain)
    found = list(_by_pieces(formula, name, domain) if listed is None else _at(listed, formula, name, domain))
    if not found:
        return None
    best = found[0].value
    for each in found:
        best = each.value if compare(each.value, best) == side else best
    value = _only_point(found, best, name) if side < 0 else tidy(best, Domain())

    def explain() -> Iterator[Step]:
        which = "only the ends, the changes of formula and the turning points matter"
        if listed is None and domain.is_integer(name):
            which = "only the whole numbers next to an end, a change of formula or a turning point matter"
        yield Remark(say("As {} varies, {}.", name, which if listed is None else "each of its values is tried"))
        rows = sorted({each[:2] for each in found}, key=lambda row: row[0].evalf())
        if len(rows) <= MAX_SHOWN:
            yield Tabulation((name, "value or limit"), tuple((point, tidy(own, Domain())) for point, own in rows))
        yield Equation(question.written, value, "where it is least" if side < 0 else "the greatest of these")

    return Result(value, explain=explain)


def _only_point(found: list[_Candidate], least: Expr, name: Symbol) -> Expr:
    points: list[Expr] = []
    for each in found:
        if each.is_reached and compare(each.value, least) == 0 and all(compare(each.point, p) for p in points):
            points.append(each.point)
    if not points:
        raise DoesNotExist(f"its least value is only approached, and no {name} gives it")
    if points[1:]:
        raise NotUnique(f"the least value is reached at {name} = {points[0]} and at {name} = {points[1]}")
    return points[0]


def few_points(name: Symbol, domain: Domain) -> list[Expr] | None:
    """A short list that holds every value of the name; None if there is none."""
    for condition in domain.conditions:
        if isinstance(condition, OnGrid) and condition.args[0] == name:
            _, first, step, last = condition.args
            count = (last - first) / step
            return [first + k * step for k in range(floor(count) + 1)] if count < MAX_POINTS else None
        if isinstance(condition, Or) and all(isinstance(c, Eq) and c.lhs == name for c in condition.args):
            return [c.rhs for c in condition.args] if all(c.rhs.is_number for c in condition.args) else None
    lows, highs = ([bound.value for bound in side] for side in domain.bounds(name))
    if domain.is_integer(name) and lows and highs and min(highs) - max(lows) < MAX_POINTS:
        return [S(k) for k in range(floor(max(lows)), floor(min(highs)) + 1)]
    return None


def _at(points: list[Expr], formula: Expr, name: Symbol, domain: Domain) -> Iterator[_Candidate]:
    """The value at each of the points that the domain allows."""
    for point in dict.fromkeys(points):
        truths = {Domain().holds(substitute(condition, {name: point})) for condition in domain.conditions}
        if False in truths:
            continue
        value = write_out(substitute(formula, {name: point}))
        if None in truths or not value.is_number or value.has(S.NaN, S.ComplexInfinity, S.ImaginaryUnit):
            raise Undecided(f"its value at {name} = {point} is not known")
        yield _Candidate(point, value)


def _by_pieces(formula: Expr, name: Symbol, domain: Domain) -> Iterator[_Candidate]:
    """The candidates on an interval, or among its whole numbers. Between two of them the formula is monotone."""
    whole = span_of(name, Domain(c for c in domain.conditions if c != Whole(name)))
    points = switching_points(formula, whole)
    limits: list[_Candidate] = []
    for span, piece in plain_pieces(formula, whole, Case(Domain())):
        if name in free_names(piece):
            first, *turns, last = candidates(piece, span, Domain())
        else:
            (first, last), turns = ((end, piece) for end in span[1:]), [(point, piece) for point in _two_inside(span)]
        limits += [_Candidate(*end, is_reached=False) for end in (first, last)]
        points += [point for point, _ in (first, *turns, last) if point not in INFINITIES]
    if domain.is_integer(name):
        limits = [limit for limit in limits if limit.point in INFINITIES]
        points = [floor(point.evalf(40)) + step for point in points for step in (-1, 0, 1, 2)]
    yield from (*_at(points, formula, name, domain), *limits)


def _two_inside(span: Span) -> tuple[Expr, Expr]:
    """Points of a stretch on which the formula is constant, which show that it has no one best point there."""
    first = between(span.low, span.high)
    return first, between(first, span.high)
