"""Means, variances and covariances of infinite moving averages of white noise, which converge in mean square."""

from collections.abc import Callable

from sympy import Add, Basic, Eq, Expr, Indexed, Mul, S, Sum

from symest.algebra.expr.binders import bind, free_names, fresh_index, outermost, rewrite, substitute
from symest.algebra.expr.conditions import Indicator
from symest.algebra.normal_form.normal import is_zero
from symest.algebra.signs.domain import Domain
from symest.frozen import frozen
from symest.model.quantities import Covariance, Expectation, Quantity, Variance, is_random

Ask = Callable[[Basic], Basic | None]


@frozen
class MovingAverage:
    """The sum of `weight` times the `noise` at `time` less `index`, over `index` from 0 on."""

    weight: Expr
    index: Expr
    noise: Indexed
    time: Expr


def with_series_of_weights(expr: Basic, ask: Ask, domain: Domain) -> Basic:
    """`expr` with each such moment as a series in the weights. `ask` evaluates a moment."""

    def reduced(node: Basic) -> Basic:
        if not isinstance(node, Expectation | Variance | Covariance) or node.given is not None:
            return node
        if isinstance(node, Expectation):
            return mean if (mean := _mean(node.statistic, ask, domain)) is not None else node
        first, second = map(_moving_average, node.args[:2] if isinstance(node, Covariance) else node.args[:1] * 2)
        value = _covariance(first, second, ask, domain) if first and second else None
        return node if value is None else value

    return rewrite(expr, reduced) if expr.has(S.Infinity) and expr.has(Quantity) else expr


def _moving_average(statistic: Expr) -> MovingAverage | None:
    terms = [term for term in Add.make_args(statistic) if is_random(term)]
    series = [factor for term in terms for factor in Mul.make_args(term) if is_random(factor)]
    if len(series) != 1 or not isinstance(series[0], Sum) or statistic.has(Quantity):
        return None
    body, (written, low, high) = outermost(series[0])
    index = fresh_index(statistic, written)
    body = terms[0] / series[0] * substitute(body, {written: index + low})
    noise, *others = [factor for factor in Mul.make_args(body) if is_random(factor)] or [None]
    if high is not S.Infinity or not low.is_Integer or others or not isinstance(noise, Indexed) or noise.indices[1:]:
        return None
    time = noise.indices[0] + index
    if index in free_names(time) or _plainly_diverges(body / noise, index):
        return None
    return MovingAverage(body / noise, index, noise, time)


def _plainly_diverges(weight: Expr, index: Expr) -> bool:
    """Whether the weights are a polynomial, times powers of numbers that together do not shrink."""
    parts = [factor.as_base_exp() for factor in Mul.make_args(weight) if not factor.is_polynomial(index)]
    ratio = Mul(*(base ** (substitute(power, {index: index + 1}) - power).expand() for base, power in parts))
    return all(base.is_number for base, _ in parts) and bool(ratio.is_number and abs(ratio) >= 1)


def _mean(statistic: Expr, ask: Ask, domain: Domain) -> Expr | None:
    """The mean of a moving average, or of the product of two, where the noise has mean 0."""
    factors = (statistic.base,) * 2 if statistic.is_Pow and statistic.exp == 2 else Mul.make_args(statistic)
    factors = factors if len(factors) == 2 and all(map(is_random, factors)) else (statistic,)
    averages = [each for each in map(_moving_average, factors) if each]
    if len(averages) < len(factors) or any(ask(Expectation(each.noise)) != 0 for each in averages):
        return None
    covariance = _covariance(averages[0], averages[-1], ask, domain)
    level = Mul(*(Add(*(term for term in Add.make_args(factor) if not is_random(term))) for factor in factors))
    return None if covariance is None else level + (covariance if factors[1:] else 0)


def _covariance(first: MovingAverage, second: MovingAverage, ask: Ask, domain: Domain) -> Expr | None:
    if not domain.is_nonnegative(first.time - second.time):
        first, second = second, first
    lead = first.time - second.time
    if first.noise.base != second.noise.base or not domain.is_nonnegative(lead):
        return None
    if (variance := _variance_of_white_noise(first.noise, ask, domain)) is None:
        return None
    index = fresh_index(first.weight, second.weight, lead)
    weights = substitute(first.weight, {first.index: index + lead}) * substitute(second.weight, {second.index: index})
    return variance * bind(Sum, weights, (index, S.Zero, S.Infinity))


def _variance_of_white_noise(term: Indexed, ask: Ask, domain: Domain) -> Basic | None:
    """The variance that all the terms of the sequence share, if they are uncorrelated."""
    one = fresh_index(term)
    other = fresh_index(term, one)
    variance, covariance = ask(Variance(term.base[one])), ask(Covariance(term.base[one], term.base[other]))
    if variance is None or covariance is None or one in free_names(variance):
        return None
    return variance if is_zero(covariance - variance * Indicator(Eq(one, other)), domain) else None
