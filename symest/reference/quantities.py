"""Moments and probabilities, as averages over the outcomes."""

import operator
from collections.abc import Callable, Iterator, Mapping
from functools import partial, reduce
from math import comb
from typing import TYPE_CHECKING, Any

from sympy import Basic, Expr, MatrixBase, S, Tuple

from symest.model import quantities as q
from symest.model.variables import variables_in
from symest.reference.arithmetic import NoValue, OutOfReach, power, sign, total
from symest.reference.matrices import times
from symest.reference.sources import MAX_OUTCOMES, Noise, NotPolynomialInSource, mean

if TYPE_CHECKING:
    from symest.reference.evaluator import Bound, Evaluator

Statistic = Callable[["Evaluator"], Any]
Average = Callable[[Statistic], Any]


def over_outcomes(
    evaluator: "Evaluator",
    statistic: Statistic,
    outcome: Mapping[Noise, Expr] | None = None,
    weight: Expr = S.One,
    count: int = 1,
) -> Iterator[tuple[Expr, Any]]:
    """Each probability with the value of the statistic, which may still be a polynomial in some of the sources."""
    outcome = outcome or {}
    try:
        found = statistic(evaluator.under(outcome))
    except NotPolynomialInSource as branch:
        source = branch.source
    else:
        yield weight, found
        return
    count *= len(source.outcomes)
    if count > MAX_OUTCOMES:
        raise OutOfReach("there are too many outcomes")
    for values, probability in source.outcomes:
        chosen = {**outcome, **dict(zip(source.symbols, values, strict=True))}
        yield from over_outcomes(evaluator, statistic, chosen, weight * probability, count)


def expectation(evaluator: "Evaluator", statistic: Statistic) -> Any:
    rows = [(p, value) for p, value in over_outcomes(evaluator, statistic) if value is not S.Zero]
    averaged = partial(mean, spend=evaluator.instance.spend)
    if rows and isinstance(rows[0][1], MatrixBase):
        return reduce(operator.add, (p * value.applyfunc(averaged) for p, value in rows))
    return total([p * averaged(value) for p, value in rows])


def value(evaluator: "Evaluator", node: q.Quantity, bound: "Bound") -> Any:
    if not isinstance(node, q.SamplingQuantity):
        raise OutOfReach(f"no definition of {type(node).__name__}")
    if any(not evaluator.instance.laws.fixed_under(variable, bound) for variable in variables_in(node)):
        raise OutOfReach("a law depends on a bound name")
    average = _average(evaluator, node.given if isinstance(node, q.Conditionable) else None, bound)
    first, second = node.args[0], node.args[min(1, len(node.args) - 1)]
    match node:
        case q.Expectation():
            return average(lambda at: at.value(first, bound))
        case q.Probability():
            return average(lambda at: S(int(at.truth(first, bound))))
        case q.CDF():
            point = evaluator.number(second, bound)
            return average(lambda at: S(int(sign(at.number(first, bound) - point) <= 0)))
        case q.PDF() if all(variable.law is not None for variable in variables_in(first)):
            point = evaluator.number(second, bound)
            return average(lambda at: S(int(sign(at.number(first, bound) - point) == 0)))
        case q.Variance() | q.Covariance():
            return _covariance(average, first, second if isinstance(node, q.Covariance) else first, bound)
        case q.SD():
            return power(evaluator.settled(_covariance(average, first, first, bound)), S.Half)
        case q.Correlation():
            spread = _covariance(average, first, first, bound) * _covariance(average, second, second, bound)
            return _covariance(average, first, second, bound) * power(evaluator.settled(spread), -S.Half)
        case q.Bias():
            return average(lambda at: at.value(first, bound) - at.value(second, bound))
        case q.MSE() if not (first.is_Matrix or second.is_Matrix):
            return average(lambda at: (at.value(first, bound) - at.value(second, bound)) ** 2)
        case q.Cumulant():
            return _cumulant(average, first, evaluator.integer(second, bound), bound)
    raise OutOfReach(f"no definition of {type(node).__name__}")


def _average(evaluator: "Evaluator", given: Basic | None, bound: "Bound") -> Average:
    """E(T | A) is E(T 1_A)/P(A). Given statistics, A is the event that they have their present values."""
    if given is None:
        return lambda statistic: expectation(evaluator, statistic)
    if isinstance(given, Tuple):
        parts = [term for part in given if q.is_random(part) for term in evaluator.instance.terms_of(part)]
        present = [evaluator.smooth(part, bound) for part in parts]

        def happens(at: "Evaluator") -> bool:
            return all(_same(at.smooth(part, bound), seen) for part, seen in zip(parts, present, strict=True))
    else:

        def happens(at: "Evaluator") -> bool:
            return at.truth(given, bound)

    chance = evaluator.settled(expectation(evaluator, lambda at: S(int(happens(at)))))
    if sign(chance) == 0:
        raise NoValue("the condition has probability 0")
    return lambda statistic: expectation(evaluator, lambda at: statistic(at) if happens(at) else S.Zero) / chance


def _same(first: Any, second: Any) -> bool:
    gap = first - second
    return not any(map(sign, gap if isinstance(gap, MatrixBase) else [gap]))


def _covariance(average: Average, first: Expr, second: Expr, bound: "Bound") -> Any:
    means = [average(lambda at, side=side: at.value(side, bound)) for side in (first, second)]  # type: ignore[misc]

    def cross_product(at: "Evaluator") -> Any:
        left, right = at.value(first, bound) - means[0], at.value(second, bound) - means[1]
        return times(left, right.T if isinstance(right, MatrixBase) else right)

    return average(cross_product)


def _cumulant(average: Average, statistic: Expr, order: int, bound: "Bound") -> Expr:
    moments = [average(lambda at, r=r: at.value(statistic, bound) ** r) for r in range(order + 1)]  # type: ignore[misc]
    cumulants = [S.Zero]
    for r in range(1, order + 1):
        cumulants.append(moments[r] - total([comb(r - 1, k - 1) * cumulants[k] * moments[r - k] for k in range(1, r)]))
    return cumulants[order]
