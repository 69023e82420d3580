"""Variances and covariances of infinite moving averages of white noise, which converge in mean square."""

from collections.abc import Callable
from dataclasses import dataclass

from sympy import Add, Basic, Eq, Expr, Indexed, Mul, S, Sum

from symest.algebra.expr.binders import bind, free_names, fresh_index, outermost, rewrite, substitute
from symest.algebra.expr.conditions import Indicator
from symest.algebra.normal_form.normal import is_zero
from symest.algebra.signs.domain import Domain
from symest.model.quantities import Covariance, Quantity, Variance, is_random

Ask = Callable[[Basic], Basic | None]


@dataclass(frozen=True)
class MovingAverage:
    """The sum of `weight` times the `noise` at `time` less `index`, over `index` from 0 on."""

    weight: Expr
    index: Expr
    noise: Indexed
    time: Expr


def with_series_of_weights(expr: Basic, ask: Ask, domain: Domain) -> Basic:
    """`expr` with each such variance or covariance as a series in the weights. `ask` evaluates a moment."""

    def reduced(node: Basic) -> Basic:
        if not isinstance(node, Variance | Covariance) or node.given is not None:
            return node
        first, second = map(_moving_average, node.args[:2] if isinstance(node, Covariance) else node.args[:1] * 2)
        value = _covariance(first, second, ask, domain) if first and second else None
        return node if value is None else value

    return rewrite(expr, reduced) if expr.has(S.Infinity) and expr.has(Variance, Covariance) else expr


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
    return None if index in free_names(time) else MovingAverage(body / noise, index, noise, time)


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
