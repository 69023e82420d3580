"""Moments and probabilities, as averages over the outcomes of the stated model."""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from math import comb
from typing import Any

import numpy as np
from sympy import Add, Basic, Eq, Symbol, Tuple, exp

from symest.algebra.expr.binders import free_names
from symest.checks.constants import constants_in
from symest.checks.findings import Array, Estimate, Uncheckable, UnsuitableInstance
from symest.checks.formulas import number, truth, value
from symest.checks.functions import related, tied
from symest.checks.matrices import as_matrix, transposed
from symest.checks.outcomes import Outcomes, outcomes_for
from symest.checks.points import Definitions, Point
from symest.checks.statistics import is_discrete, terms_in
from symest.model import quantities as q
from symest.model.quantities import has_quantity, is_random
from symest.model.quantities.generating import MGF

MAX_INDEX_VALUES = 150
# The values to average, from the point of the outcomes and a way to take means over them.
Averaged = Callable[[Point, Callable[[Array], Array]], Array]


def average(
    key: Any, statistics: Basic, averaged: Averaged, point: Point, power: int | None = 1, given: Basic | None = None
) -> Array:
    """The mean over the outcomes of `averaged`, a polynomial of degree `power` in `statistics`, or else an event."""
    about = statistics if given is None else Tuple(statistics, given)
    varying = {name for name, found in point.constants.items() if isinstance(name, Symbol) and found.size != 1}
    if not varying.isdisjoint(constants_in(about)):
        raise Uncheckable("a mean is wanted at many values of a constant")
    constants = {name: found for name, found in point.constants.items() if name not in varying}
    start = Point(point.computation, constants, bound=point.bound)

    def estimate() -> Estimate:
        outcomes = outcomes_for(about, start, power if given is None else None)
        at, computation = start.with_draws(outcomes.draws), point.computation
        before = computation.hazards.copy()
        within = condition_in(given, at, point)
        values = averaged(at, lambda terms: outcomes.mean(in_rows(terms, outcomes), within).value)
        if values.dtype == bool:
            found = outcomes.chance(in_rows(values, outcomes), within)
        else:
            found = outcomes.mean(in_rows(values, outcomes), within)
            if outcomes.may_miss(computation.hazards - before):
                found = replace(found, reliable=False)
        return replace(found, value=found.value[None], error=found.error[None])

    return point.computation.estimated((key, start.key), estimate, nested=has_quantity(statistics))


def in_rows(values: Array, outcomes: Outcomes) -> Array:
    """With a value in each row, even if it is the same in all."""
    return np.broadcast_to(values, (len(outcomes.weights), *values.shape[1:]))


def condition_in(given: Basic | None, at: Point, observed: Point) -> Array | None:
    """The rows of `at` in which the event `given` happens, or the statistics `given` have their observed values."""
    if given is None:
        return None
    if not isinstance(given, Tuple):
        return truth(given, at)
    return np.all(tied(terms_in(given, at), terms_in(given, observed)), axis=0)


def for_each_index(define: Callable[[Any, Point], Array]) -> Callable[[Any, Point], Array]:
    """A definition that takes one value at a time of the indices that sums around the quantity bind."""

    def defined(quantity: Any, point: Point) -> Array:
        names = [name for name in point.bound if name in free_names(quantity)]
        plain = Point(point.computation, point.constants, point.draws)
        if not names:
            return define(quantity, plain)
        columns = np.broadcast_arrays(*(point.bound[name] for name in names))
        if columns[0].size > MAX_INDEX_VALUES or columns[0].shape[-1] != 1:
            raise Uncheckable("a sum has too many quantities")
        values = [
            define(quantity, plain.with_bound({name: np.array([k]) for name, k in zip(names, row, strict=True)}))
            for row in zip(*(column.ravel() for column in columns), strict=True)
        ]
        return np.concatenate(values).reshape(*columns[0].shape, *values[0].shape[1:])

    return defined


def _given(quantity: q.Quantity) -> Basic | None:
    return quantity.given if isinstance(quantity, q.Conditionable) else None


def _mean(statistic: Basic, point: Point, given: Basic | None = None) -> Array:
    return average(("mean", statistic, given), statistic, lambda at, mean: value(statistic, at), point, 1, given)


def _covariance(first: Basic, second: Basic, point: Point, given: Basic | None = None) -> Array:
    def cross_products(at: Point, mean: Callable[[Array], Array]) -> Array:
        left, right = (_deviations(value(side, at), mean) for side in (first, second))
        if not first.is_Matrix and not second.is_Matrix:
            return left * right
        return as_matrix(first, left) @ transposed(as_matrix(second, right))

    return average(("covariance", first, second, given), Tuple(first, second), cross_products, point, 2, given)


def _deviations(values: Array, mean: Callable[[Array], Array]) -> Array:
    centre = mean(values)
    return np.where(np.abs(values - centre) < 1e-13 * np.abs(centre), 0.0, values - centre)


def _variance(quantity: q.Conditionable, point: Point) -> Array:
    return _covariance(quantity.statistic, quantity.statistic, point, quantity.given)


def _correlation(quantity: q.Conditionable, point: Point) -> Array:
    first, second = quantity.args[:2]
    spread = np.sqrt(np.prod([_covariance(side, side, point, quantity.given) for side in (first, second)]))
    if not spread > 0:
        raise UnsuitableInstance("a variance is 0")
    return _covariance(first, second, point, quantity.given) / spread


def _bias(statistic: Basic, target: Basic, point: Point) -> Array:
    def errors(at: Point, mean: Any) -> Array:
        return value(statistic, at) - value(target, at)

    if is_random(target):
        return average(("bias", statistic, target), Tuple(statistic, target), errors, point)
    return _mean(statistic, point) - value(target, point)


def _mse(statistic: Basic, target: Basic, point: Point) -> Array:
    if statistic.is_Matrix:
        raise Uncheckable("the MSE of a vector")

    def squares(at: Point, mean: Any) -> Array:
        return (value(statistic, at) - value(target, at)) ** 2

    return average(("mse", statistic, target), Tuple(statistic, target), squares, point, 2)


def _cumulant(quantity: q.Cumulant, point: Point) -> Array:
    statistic, order = quantity.statistic, round(number(quantity.args[1], point))
    if order == 1:
        return _mean(statistic, point)

    def central(k: int) -> Array:
        return average(
            (k, statistic), statistic, lambda at, mean: _deviations(value(statistic, at), mean) ** k, point, order
        )

    moments = {k: central(k) for k in range(2, order + 1)}
    cumulants: dict[int, Array] = {}
    for r in moments:
        cumulants[r] = moments[r] - sum(comb(r - 1, k - 1) * cumulants[k] * moments[r - k] for k in range(2, r - 1))
    return cumulants[order]


def _probability(quantity: q.Probability, point: Point) -> Array:
    event = quantity.statistic
    if not is_random(event):
        return truth(event, point).astype(float)
    return average(quantity, event, lambda at, mean: truth(event, at), point, None, quantity.given)


def _at_a_value(quantity: q.SamplingQuantity, point: Point) -> Array:
    relation = "<=" if isinstance(quantity, q.CDF) else "="

    def happens(at: Point, mean: Any) -> Array:
        pairs = zip(*map(q.components, quantity.args), strict=True)
        return reduce(np.logical_and, (related(value(part, at), relation, value(end, at)) for part, end in pairs))

    return average(quantity, Tuple(*quantity.args), happens, point, None)


def _generating_function(quantity: MGF, point: Point) -> Array:
    pairs = zip(*map(q.components, quantity.args), strict=True)
    return _mean(exp(Add(*(t * statistic for statistic, t in pairs))), point)


def _comparison(quantity: q.Compare, point: Point) -> Array:
    *estimators, target = quantity.args
    rows = [(_bias(T, target, point), _covariance(T, T, point), _mse(T, target, point)) for T in estimators]
    return np.ravel(rows)


def has_rows(quantity: q.Quantity) -> bool:
    """Whether its condition, if it has one, is an event that some of the outcomes can be expected to meet."""
    given = _given(quantity)
    if given is None:
        return not isinstance(quantity, q.PDF) or is_discrete(quantity.statistic)
    return not isinstance(given, Tuple) and all(is_discrete(part) for part in given.atoms(Eq))


_DEFINITIONS: Definitions = {
    q.Expectation: lambda quantity, point: _mean(quantity.statistic, point, quantity.given),
    q.Variance: _variance,
    q.SD: lambda quantity, point: np.sqrt(_variance(quantity, point)),
    q.Covariance: lambda quantity, point: _covariance(quantity.args[0], quantity.args[1], point, quantity.given),
    q.Correlation: _correlation,
    q.Bias: lambda quantity, point: _bias(quantity.args[0], quantity.args[1], point),
    q.MSE: lambda quantity, point: _mse(quantity.args[0], quantity.args[1], point),
    q.Cumulant: _cumulant,
    q.Probability: _probability,
    q.CDF: _at_a_value,
    q.PDF: _at_a_value,
    q.Compare: _comparison,
    MGF: _generating_function,
}
DEFINITIONS = {kind: for_each_index(define) for kind, define in _DEFINITIONS.items()}
