"""Reading each quantity from a joint table."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from flint import fmpq_poly
from sympy import Add, And, Basic, Dummy, Eq, Expr, Piecewise, S, Tuple, factor

from symest.algebra.expr.binders import substitute
from symest.algebra.expr.conditions import Indicator
from symest.algebra.expr.exact import from_fmpq, to_fmpq
from symest.errors import TooLarge, Undecided
from symest.model.quantities import (
    CDF,
    MSE,
    PDF,
    Conditionable,
    Covariance,
    Distribution,
    Expectation,
    Probability,
    Quantity,
    Variance,
    is_random,
)
from symest.results.records import Question, Result
from symest.results.table import Table
from symest.sampling.finite import explain
from symest.sampling.finite.joint import Joint, joint
from symest.sampling.finite.runs import from_power_sums
from symest.sampling.finite.sizes import in_words

# The most cases in a formula, and the highest degree of a polynomial that is tried in their place.
MAX_CASES, MAX_DEGREE = 2000, 6
INSTEAD = (
    "What can be computed instead: the moments of a polynomial in sums at any size, the table of a sum, an order"
    " statistic or a range at far larger sizes, or this quantity with fewer draws or fewer different values"
)


def at_any_size(question: Question) -> Result | None:
    """An MSE is left to be split into variance and bias, which may need no table."""
    return from_power_sums(question) or (None if isinstance(question.quantity, MSE) else from_a_table(question))


def from_a_table(question: Question) -> Result | None:
    quantity = question.quantity
    if isinstance(quantity, MSE | CDF | PDF) and is_random(quantity.args[1]):
        return None
    if isinstance(quantity, CDF | PDF) and quantity.args[1].is_number:
        return _at_a_point(question) if isinstance(quantity, PDF) else None
    given = quantity.given if isinstance(quantity, Conditionable) else None
    statistics = statistics_of(quantity)
    others = () if given is None else given.args if isinstance(given, Tuple) else (given,)
    try:
        rows = joint((*statistics, *others), question.context.facts)
        if isinstance(given, Tuple):
            result = _given_statistics(question, rows, len(statistics))
        else:
            rows = rows if given is None else rows.where(len(statistics))
            result = _read(question, rows.defined(*range(len(statistics))))
    except TooLarge as refusal:
        raise TooLarge(f"too large: there are {in_words(*quantity.args)}, and {refusal.message}. {INSTEAD}") from None
    conditions = (*rows.conditions(), *result.conditions)
    return replace(result, conditions=conditions, uses=rows.uses(question.context.facts, quantity))


def statistics_of(quantity: Quantity) -> tuple[Basic, ...]:
    """The statistics that the quantity is about: two for a covariance, and otherwise one."""
    if isinstance(quantity, Expectation):
        return (explain.as_power(quantity.statistic)[0],)
    return quantity.args[:2] if isinstance(quantity, Covariance) else quantity.args[:1]


def _read(question: Question, rows: Joint) -> Result:
    quantity = question.quantity
    if not isinstance(quantity, Distribution | CDF | PDF):
        value = _moment(quantity, rows)
        return Result(value, explain=partial(explain.moment, question, rows, value))
    table, conditions = rows.table(0)
    if isinstance(quantity, Distribution):
        return Result(table, conditions, partial(explain.distribution, question, rows, table))
    value = _in_cases(table, quantity, rows)
    return Result(value, explain=partial(explain.in_cases, question, rows, value))


def _moment(quantity: Any, rows: Joint) -> Expr:
    if isinstance(quantity, Probability):
        return rows.mean(0)
    if isinstance(quantity, Expectation):
        return rows.mean(*[0] * explain.as_power(quantity.statistic)[1])
    if isinstance(quantity, MSE):
        target = quantity.args[1]
        return rows.tidied(rows.mean(0, 0) - 2 * target * rows.mean(0) + target**2)
    other = 0 if isinstance(quantity, Variance) else 1
    return rows.tidied(rows.mean(0, other) - rows.mean(0) * rows.mean(other))


def _at_a_point(question: Question) -> Result:
    named = question.named or question.quantity
    event = Probability(Eq(*named.args, evaluate=False))
    part = question.ask(event)
    return replace(part, explain=partial(explain.through, question, event, part))


def _in_cases(table: Table, quantity: Quantity, rows: Joint) -> Expr:
    """The mass function or the distribution function, at a symbolic point."""
    point = quantity.args[1]
    if len(table) > MAX_CASES // 10:
        raise Undecided(f"a formula would have {len(table):,} cases; ask for the Distribution, or give the point")
    if not all(value.is_number for value in table):
        truth: Callable[[Expr], Basic] = (lambda v: Eq(point, v)) if isinstance(quantity, PDF) else point.__ge__
        return Add(*(probability * Indicator(truth(value)) for value, probability in table.items()))
    if isinstance(quantity, PDF):
        return Piecewise(*((probability, Eq(point, value)) for value, probability in table.items()), (0, True))
    cases, below = [], S.Zero
    for value, probability in table.items():
        cases.append((below, point < value))
        below = rows.tidied(below + probability)
    return Piecewise(*cases, (1, True))


def _given_statistics(question: Question, rows: Joint, count: int) -> Result:
    """A function of the statistics that are given, with a value for each that they can take."""
    quantity: Any = question.quantity
    if isinstance(quantity, Distribution):
        raise Undecided("a distribution is found given an event, such as S = 3, and not given a statistic")
    places = range(count, count + len(quantity.given))
    rows.defined(*range(places.stop))
    cases: dict[tuple[Expr, ...], Expr] = {}
    for point, part in rows.split(*places):
        if len(cases) == MAX_CASES:
            raise Undecided(f"what is given takes over {MAX_CASES:,} values; give its value, as in E(T | S = 3)")
        cases[point] = _moment(quantity, part)
    conditions = [c for k in places for c in _differ(rows, k, {point[k - count] for point in cases})]
    value = _as_formula((question.named or quantity).given, cases)
    return Result(value, tuple(conditions), partial(explain.given_statistics, question, rows, cases, value))


def _differ(rows: Joint, statistic: int, values: set[Expr]) -> tuple[Basic, ...]:
    """The conditions under which values that are written differently are different."""
    if all(value.is_Rational for value in values):
        return ()
    table, conditions = rows.table(statistic)
    if len(table) != len(values):
        raise Undecided("what is given has values that are equal but written differently")
    return conditions


def _as_formula(given: Tuple, cases: dict[tuple[Expr, ...], Expr]) -> Expr:
    if len(set(cases.values())) == 1:
        return next(iter(cases.values()))
    if len(given) == 1 and (polynomial := _through_points(cases)) is not None:
        letter = Dummy()
        formula = Add(*(from_fmpq(c) * letter**k for k, c in enumerate(polynomial.coeffs())))
        return substitute(factor(formula), {letter: given[0]})
    branches = (
        (value, And(*(Eq(*pair, evaluate=False) for pair in zip(given, point, strict=True))))
        for point, value in cases.items()
    )
    return Piecewise(*branches, evaluate=False)


def _through_points(cases: dict[tuple[Expr, ...], Expr]) -> fmpq_poly | None:
    """A polynomial through every point, if it is a line or has fewer coefficients than there are points."""
    if not all(x.is_Rational and y.is_Rational for (x,), y in cases.items()):
        return None
    fitted, vanishing = fmpq_poly(), fmpq_poly([1])
    for x, y in ((to_fmpq(x), to_fmpq(y)) for (x,), y in cases.items()):
        if miss := y - fitted(x):
            if vanishing.degree() > max(min(MAX_DEGREE, len(cases) - 2), 1):
                return None
            fitted += vanishing * (miss / vanishing(x))
        if vanishing.degree() <= MAX_DEGREE:
            vanishing *= fmpq_poly([-x, 1])
    return fitted
