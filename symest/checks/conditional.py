"""Conditional moments that are functions of what is given.

h(S) is E(T | S) only if T - h(S) has mean 0 against every function of S. That needs no outcome at which S has any one
value, so it serves continuous statistics too.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from sympy import And, Basic, Dummy, Eq, Gt, Lt, Ne, Symbol, Tuple, sign

from symest.algebra.expr.conditions import Indicator
from symest.checks.cases import ClaimedValue, Properties
from symest.checks.comparison import compare, flat
from symest.checks.distributions import distance_holding, quantiles, share_at
from symest.checks.findings import Array, Estimate, Finding, Uncheckable, UnsuitableInstance
from symest.checks.formulas import number, value
from symest.checks.moments import DEFINITIONS, average, in_rows
from symest.checks.outcomes import outcomes_for
from symest.checks.points import Point
from symest.checks.statistics import has_only_densities, is_discrete, terms_in
from symest.model import quantities as q
from symest.model.quantities import is_random
from symest.model.variables import names_within


def conditional_moment(case: ClaimedValue) -> Finding:
    quantity = case.subject
    given = quantity.given
    if isinstance(given, Tuple):
        if any(name.name in case.context.data for name in names_within(given) if is_random(name)):
            return _at_the_data(case)
        return _orthogonal(case, given, None)
    if not isinstance(given, Eq) or is_random(given.lhs) == is_random(given.rhs):
        raise Uncheckable("the condition has probability 0")
    statistic, level = given.args if is_random(given.lhs) else given.args[::-1]
    others = Tuple(*quantity.args[:-1], statistic)
    if isinstance(level, Symbol) and level not in case.values and level not in names_within(others):
        return _orthogonal(case, Tuple(statistic), level)
    return _in_windows(case, statistic, level)


def _in_windows(case: ClaimedValue, statistic: Basic, level: Basic) -> Finding:
    """The finding on a moment given S = s, against those given that S is just below s, just above it, or near it."""
    if Tuple(*case.subject.args[:-1]).has(Eq, Ne, sign):
        raise Uncheckable("what happens only at the given value is not seen beside it")
    low, high = Dummy("low"), Dummy("high")
    event = And(Gt(statistic, low, evaluate=False), Lt(statistic, high, evaluate=False))
    nearby, case = case.with_formulas(case.subject.func(*case.subject.args[:-1], event))

    def test(point: Point) -> Finding:
        centre = number(level, point)
        if share_at(centre, statistic, point) > 0:
            return _by_its_event(case, point)
        width = distance_holding(0.1, statistic, centre, point)

        def sides(at: Point) -> tuple[Array, Array]:
            if share_at(centre, statistic, at) > 0:
                raise UnsuitableInstance("the level has a probability of its own")
            windows = ({low: centre + a * width, high: centre + b * width} for a, b in ((-1, 0), (0, 1), (-3, 3)))
            below, above, wide = (value(nearby, at.with_constants(window)) for window in windows)
            near = (below + above) / 2
            bend = np.abs(near - wide) + np.abs(above - below) / 2
            bias = Estimate(
                0 * bend,
                bend,
                "quadrature",
                reliable=bool(bend < 0.15 * np.abs(near)) and has_only_densities(statistic),
            )
            return near + at.computation.estimated("windows", lambda: bias), value(case.value, at)

        return compare(sides, point)

    return case.at_instances(test, case.instances())


def _at_the_data(case: ClaimedValue) -> Finding:
    if not is_discrete(case.subject.given):
        raise Uncheckable("the condition has probability 0")
    return case.at_instances(lambda point: _by_its_event(case, point), case.instances())


def _by_its_event(case: ClaimedValue, point: Point) -> Finding:
    """The finding from the outcomes that meet the condition exactly."""
    define = DEFINITIONS[type(case.subject)]
    return compare(lambda at: (define(case.subject, at), flat(case.value, at)), point)


def _averaged(case: ClaimedValue) -> tuple[Basic, ClaimedValue]:
    """What the quantity is the conditional mean of."""
    quantity = case.subject
    if isinstance(quantity, q.Probability):
        return case.with_formulas(Indicator(quantity.statistic), averaged=True)
    if isinstance(quantity, q.Expectation):
        return case.with_formulas(quantity.statistic, averaged=True)
    first, second = quantity.args[0], quantity.args[quantity.arity - 1]
    if first.is_Matrix or second.is_Matrix:
        raise Uncheckable("a conditional covariance matrix")
    centred = [side - q.Expectation(side, quantity.given) for side in (first, second)]
    return case.with_formulas(centred[0] * centred[1], averaged=True)


def _orthogonal(case: ClaimedValue, given: Tuple, level: Symbol | None) -> Finding:
    """`level` is the name in the answer for the value of the one statistic that is given."""
    statistic, case = _averaged(case)
    given, case = case.with_formulas(given, averaged=True)
    if statistic.is_Matrix:
        raise Uncheckable("a conditional mean of a matrix")
    claimed = case.value**2 if isinstance(case.subject, q.SD) else case.value
    instances, about = case.instances(statistic, given), Tuple(statistic, given, claimed)
    stated = (*case.conditions, *case.generic, *instances.conditions)
    varying = [condition for condition in stated if is_random(condition) or level in names_within(condition)]

    def weighted(part: Callable[[Array, Array], Array], at: Point, cuts: Array) -> Array:
        """A function of the statistic and the answer, where the answer applies, against three functions of S."""
        terms = terms_in(given, at)
        at = at if level is None else at.with_constants({level: terms[0]})
        values = np.where(instances.meets(varying, at), part(value(statistic, at), value(claimed, at)), 0.0)
        return values[:, None] * (_summary(terms)[:, None] <= cuts)

    def test(point: Point) -> Finding:
        outcomes = outcomes_for(about, point, None)
        rows = point.with_draws(outcomes.draws)
        summary = in_rows(_summary(terms_in(given, rows)), outcomes)
        middle = quantiles(summary, outcomes.weights, [0.3, 0.7])
        cuts = np.append(middle + 1e-7 * (1 + np.abs(middle)), np.inf)
        size = outcomes.weights @ in_rows(weighted(lambda t, h: np.abs(t), rows, cuts), outcomes)

        def residuals(at: Point, mean: Any) -> Array:
            return weighted(np.subtract, at, cuts)

        return compare(lambda at: (size + average("residuals", about, residuals, at, None), size), point)

    return case.at_instances(test, instances)


def _summary(terms: Array) -> Array:
    """One function of all that is given, which each term moves."""
    return np.sqrt(np.arange(1, len(terms) + 1)) @ terms


PROPERTIES: Properties = dict.fromkeys(
    (q.Expectation, q.Probability, q.Variance, q.SD, q.Covariance), conditional_moment
)
