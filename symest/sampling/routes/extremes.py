"""Chances for the greatest and the least of independent draws, as powers of the chance for one draw."""

from sympy import (
    And,
    Eq,
    Expr,
    Ge,
    Gt,
    Le,
    Lt,
    Not,
    Piecewise,
    S,
)
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import substitute
from symest.algebra.expr.reductions import Maximum, Minimum
from symest.algebra.signs.domain import Domain
from symest.model.families.formulas import LawByFormula
from symest.model.quantities import Probability, is_random
from symest.model.variables import draws_in, stated_law, variable_of, variables_in
from symest.results.steps import Remark, Text, equations, say
from symest.results.unevaluated import Raised, Terms
from symest.sampling.routes.bounds import Interval, interval_of
from symest.sampling.routes.route import Goal, Working, main_case, only_draw
from symest.sampling.worked_kernels import Lines


def of_an_extreme(goal: Goal) -> Working | None:
    """The chance that the greatest or the least of independent draws is on one side of a point: a power of one's."""
    quantity = goal.question.quantity
    if not isinstance(quantity, Probability) or quantity.given is not None:
        return None
    interval = interval_of(quantity.statistic, goal.domain)
    if interval is None or not isinstance(extreme := interval.statistic, Maximum | Minimum):
        return None
    draw = substitute(extreme.term, {extreme.index: S.One})
    if not only_draw(draw) or not variable_of(first := min(draws_in(draw), key=str)).iid:
        return None
    if interval.low.is_infinite == interval.high.is_infinite:
        return None
    event = interval.about(draw, interval.low, interval.high)
    is_of_all = bool(interval.low.is_infinite) == isinstance(extreme, Maximum)
    single = Probability(event if is_of_all else Not(event))
    (value, where), chance = main_case(goal.result.value), goal.question.ask(single)
    domain = goal.domain.given(where)
    powers: list[Expr] = [Raised(base, extreme.size) for base in (single, domain.refine(chance.value))]
    if not is_of_all:
        powers = [Terms(1, -power) for power in powers]
    if powers[1].has(Piecewise) or not goal.agrees(powers[1], value, domain):
        return None
    reason = say("{}every draw must be {}", "" if is_of_all else "for the complement, ", _side(single.statistic))
    lines: Lines = [
        (powers[0], say("{}, and they are independent", reason)),
        (powers[1], "from the distribution function of one draw"),
        (value, ""),
    ]
    is_quoted = not isinstance(stated_law(first), LawByFormula) and not (stated_law(first).discrete and where is S.true)
    return goal.in_the_main_case([] if is_quoted else [chance], lines, where)


def _side(bound: Boolean) -> Text:
    """A bound on a draw in words, such as "at most t"."""
    words = {Le: "at most", Lt: "below", Ge: "at least", Gt: "above"}
    return say("{} {}", words[type(bound)], bound.rhs)


def at_one_value_of_an_extreme(goal: Goal) -> Working | None:
    """The chance that the greatest or the least of independent counts has one value: a difference of two powers."""
    quantity = goal.question.quantity
    if not isinstance(quantity, Probability) or quantity.given is not None or not isinstance(quantity.statistic, Eq):
        return None
    extreme, point = quantity.statistic.args
    if not isinstance(extreme, Maximum | Minimum) or is_random(point):
        return None
    draw = substitute(extreme.term, {extreme.index: S.One})
    if not (found := only_draw(draw)) or found[0] != draw or not found[1].discrete or not variable_of(draw).iid:
        return None
    kinds, (value, where) = (Le, Lt) if isinstance(extreme, Maximum) else (Ge, Gt), main_case(goal.result.value)
    domain, singles = goal.domain.given(where), [Probability(kind(draw, point)) for kind in kinds]
    chances = [domain.refine(goal.question.ask(single).value) for single in singles]
    events = [Probability(kind(extreme, point, evaluate=False)) for kind in kinds]
    general, numbers = (Terms(Raised(a, extreme.size), -Raised(b, extreme.size)) for a, b in (singles, chances))
    if numbers.has(Piecewise) or not goal.agrees(numbers, value, domain):
        return None
    lines: Lines = [
        (Terms(events[0], -events[1]), "a difference of two events"),
        (general, "every draw must meet the same bound, and they are independent"),
        (numbers, "from the distribution function of one draw"),
        (value, ""),
    ]
    return goal.in_the_main_case([], lines, where)


def within_two_bounds(goal: Goal) -> Working | None:
    """P(a < min and max < b): every draw lies between the bounds."""
    quantity = goal.question.quantity
    if not isinstance(quantity, Probability) or quantity.given is not None or not isinstance(quantity.statistic, And):
        return None
    bounds = {type(b.statistic): b for clause in quantity.statistic.args if (b := interval_of(clause, goal.domain))}
    if len(quantity.statistic.args) != 2 or set(bounds) != {Minimum, Maximum}:
        return None
    (least, most), (value, where) = (bounds[Minimum], bounds[Maximum]), main_case(goal.result.value)
    extreme, domain = least.statistic, goal.domain.given(where)
    draw = substitute(extreme.term, {extreme.index: S.One})
    if not (least.high.is_infinite and most.low.is_infinite) or not all(v.iid for v in variables_in(quantity)):
        return None
    inside = Interval(draw, least.low, most.high, (least.strict[0], most.strict[1])).about(draw, least.low, most.high)
    chance = goal.question.ask(Probability(inside))
    power = Raised(domain.refine(chance.value), extreme.size)
    if power.has(Piecewise) or not goal.agrees(power, value, domain):
        return None
    why = "every draw must lie between the bounds, and they are independent"
    lines: Lines = [(Raised(Probability(inside), extreme.size), why), (power, "substituting"), (value, "")]
    return goal.in_the_main_case([chance], lines, where)


def _on_either_side(event: And) -> tuple[Interval, Interval] | None:
    """The two parts of the event that the least and the greatest of a sample lie on either side of one point."""
    bounds = {type(bound.statistic): bound for clause in event.args if (bound := interval_of(clause, Domain()))}
    if len(event.args) != 2 or set(bounds) != {Minimum, Maximum}:
        return None
    least, most = bounds[Minimum], bounds[Maximum]
    is_around = least.low.is_infinite and most.high.is_infinite and least.high == most.low
    return (least, most) if is_around and least.statistic.args == most.statistic.args else None


def between_the_extremes(goal: Goal) -> Working | None:
    """P(min < c < max), by the complement: all the draws lie above c, or all lie below it."""
    quantity, written = goal.question.quantity, goal.question.written
    if not isinstance(quantity, Probability) or quantity.given is not None or not isinstance(quantity.statistic, And):
        return None
    if (bounds := _on_either_side(quantity.statistic)) is None or not all(v.iid for v in variables_in(quantity)):
        return None
    least, most = bounds
    extreme, point = least.statistic, least.high
    draw = substitute(extreme.term, {extreme.index: S.One})
    if not (found := only_draw(draw)) or found[1].discrete:
        return None
    singles = [Probability(kind(draw, point, evaluate=False)) for kind in (Ge, Le)]
    chances = [goal.question.ask(single) for single in singles]
    powers = [Raised(chance.value, extreme.size) for chance in chances]
    if not goal.agrees(Terms(1, -powers[0], -powers[1]), goal.result.value):
        return None
    misses = [Probability(Ge(extreme, point)), Probability(Le(most.statistic, point))]
    return [
        Remark(say("The event fails if every draw lies above {}, or if every draw lies below it.", point)),
        *chances,
        *equations(
            written,
            (Terms(1, -misses[0], -misses[1]), "the complement of two disjoint events"),
            (Terms(1, *(-Raised(single, extreme.size) for single in singles)), "the draws are independent"),
            (Terms(1, -powers[0], -powers[1]), "substituting"),
            (goal.result.value, ""),
        ),
    ]
