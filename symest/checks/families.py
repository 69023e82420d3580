"""The check's own density and sampler for each named family, so that a mistake in the engine's record is caught too."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from numpy import inf, log, pi, sqrt

from symest.checks.findings import Uncheckable
from symest.checks.functions import log_binomial, log_gamma, x_log_y
from symest.frozen import frozen

MAX_NONCENTRALITY = 100


@frozen
class NumericFamily:
    """Each function takes the law's args last. `spread` gives a centre and a scale, which only place the nodes."""

    log_density: Callable[..., Any]  # of x within the support
    sample: Callable[..., Any]  # of a generator and a shape
    support: Callable[..., tuple[Any, Any]]
    spread: Callable[..., tuple[Any, Any]] = lambda *args: (0.0, 1.0)
    discrete: bool = False


def _line(*args: Any) -> tuple[float, float]:
    return -inf, inf


def _half_line(*args: Any) -> tuple[float, float]:
    return 0.0, inf


def _as_given(first: Any, second: Any) -> tuple[Any, Any]:
    return first, second


def _log_beta(a: Any, b: Any) -> Any:
    return log_gamma(a) + log_gamma(b) - log_gamma(a + b)


def _log_normal(x: Any, mean: Any, variance: Any) -> Any:
    return -((x - mean) ** 2) / (2 * variance) - log(2 * pi * variance) / 2


def _log_gamma_density(x: Any, shape: Any, rate: Any) -> Any:
    return shape * log(rate) + x_log_y(shape - 1, x) - rate * x - log_gamma(shape)


def _log_beta_prime(x: Any, a: Any, b: Any) -> Any:
    return x_log_y(a - 1, x) - (a + b) * np.log1p(x) - _log_beta(a, b)


def _poisson_mixture(log_density: Callable[[int], Any], mean: Any) -> Any:
    if not np.max(mean) < MAX_NONCENTRALITY:
        raise Uncheckable("the noncentrality is too large")
    steps = range(round(40 + 3 * float(np.max(mean))))
    return reduce(np.logaddexp, (x_log_y(j, mean) - mean - log_gamma(j + 1.0) + log_density(j) for j in steps))


def _log_noncentral_t(x: Any, k: Any, d: Any) -> Any:
    """The integral over the denominator s, by the trapezium rule in the logarithm of s sqrt(k + x^2)."""
    if not np.max(k + d**2) < MAX_NONCENTRALITY:
        raise Uncheckable("the law is too narrow for the rule")
    step, root = 0.05, np.hypot(sqrt(k), x)
    terms = (
        _log_normal(x * s, d, 1.0) + _log_gamma_density(s**2, k / 2, k / 2) + 3 * log(s) + log(2 * step)
        for s in (np.exp(u) / root for u in np.arange(-14, 3.5, step))
    )
    return reduce(np.logaddexp, terms)


def _whole(count: Any) -> Any:
    return np.rint(count).astype(np.int64)


FAMILIES: dict[str, NumericFamily] = {
    "Bernoulli": NumericFamily(
        lambda x, p: x_log_y(x, p) + x_log_y(1 - x, 1 - p),
        lambda rng, shape, p: rng.random(shape) < p,
        lambda p: (0.0, 1.0),
        discrete=True,
    ),
    "Binomial": NumericFamily(
        lambda x, m, p: log_binomial(m, x) + x_log_y(x, p) + x_log_y(m - x, 1 - p),
        lambda rng, shape, m, p: rng.binomial(_whole(m), p, shape),
        lambda m, p: (0.0, m),
        lambda m, p: (m * p, sqrt(m * p * (1 - p))),
        discrete=True,
    ),
    "Poisson": NumericFamily(
        lambda x, mean: x_log_y(x, mean) - mean - log_gamma(x + 1),
        lambda rng, shape, mean: rng.poisson(mean, shape),
        _half_line,
        lambda mean: (mean, sqrt(mean)),
        discrete=True,
    ),
    "Geometric": NumericFamily(
        lambda x, p: log(p) + x_log_y(x - 1, 1 - p),
        lambda rng, shape, p: rng.geometric(p, shape),
        lambda p: (1.0, inf),
        lambda p: (1 / p, 2 / p),
        discrete=True,
    ),
    "NegativeBinomial": NumericFamily(
        lambda x, r, p: log_gamma(x + r) - log_gamma(r) - log_gamma(x + 1) + r * log(p) + x_log_y(x, 1 - p),
        lambda rng, shape, r, p: rng.negative_binomial(r, p, shape),
        _half_line,
        lambda r, p: (r / p, sqrt(r + 3) / p),
        discrete=True,
    ),
    "Hypergeometric": NumericFamily(
        lambda x, size, marked, m: log_binomial(marked, x) + log_binomial(size - marked, m - x) - log_binomial(size, m),
        lambda rng, shape, size, marked, m: rng.hypergeometric(_whole(marked), _whole(size - marked), _whole(m), shape),
        lambda size, marked, m: (np.maximum(0, m + marked - size), np.minimum(marked, m)),
        lambda size, marked, m: (m * marked / size, sqrt(m)),
        discrete=True,
    ),
    "DiscreteUniform": NumericFamily(
        lambda x, a, b: -log(b - a + 1),
        lambda rng, shape, a, b: a + np.floor((b - a + 1) * rng.random(shape)),
        _as_given,
        lambda a, b: (a, b - a),
        discrete=True,
    ),
    "Uniform": NumericFamily(
        lambda x, a, b: -log(b - a), lambda rng, shape, a, b: a + (b - a) * rng.random(shape), _as_given
    ),
    "Beta": NumericFamily(
        lambda x, a, b: x_log_y(a - 1, x) + x_log_y(b - 1, 1 - x) - _log_beta(a, b),
        lambda rng, shape, a, b: rng.beta(a, b, shape),
        lambda a, b: (0.0, 1.0),
    ),
    "Normal": NumericFamily(
        _log_normal,
        lambda rng, shape, mean, variance: mean + sqrt(variance) * rng.standard_normal(shape),
        _line,
        lambda mean, variance: (mean, 2 * sqrt(variance)),
    ),
    "Laplace": NumericFamily(
        lambda x, centre, scale: -np.abs(x - centre) / scale - log(2 * scale),
        lambda rng, shape, centre, scale: rng.laplace(centre, scale, shape),
        _line,
        _as_given,
    ),
    "Logistic": NumericFamily(
        lambda x, centre, scale: -2 * np.logaddexp((x - centre) / (2 * scale), (centre - x) / (2 * scale)) - log(scale),
        lambda rng, shape, centre, scale: rng.logistic(centre, scale, shape),
        _line,
        _as_given,
    ),
    "Cauchy": NumericFamily(
        lambda x, centre, scale: log(scale / pi) - log(scale**2 + (x - centre) ** 2),
        lambda rng, shape, centre, scale: centre + scale * rng.standard_cauchy(shape),
        _line,
        _as_given,
    ),
    "StudentT": NumericFamily(
        lambda x, k: -(k + 1) / 2 * np.log1p(x**2 / k) - log(k) / 2 - _log_beta(0.5, k / 2),
        lambda rng, shape, k: rng.standard_t(k, shape),
        _line,
    ),
    "Gamma": NumericFamily(
        _log_gamma_density,
        lambda rng, shape, alpha, rate: rng.standard_gamma(alpha, shape) / rate,
        _half_line,
        lambda alpha, rate: (0.0, alpha / rate),
    ),
    "Exponential": NumericFamily(
        lambda x, rate: log(rate) - rate * x,
        lambda rng, shape, rate: rng.standard_exponential(shape) / rate,
        _half_line,
        lambda rate: (0.0, 1 / rate),
    ),
    "ChiSquared": NumericFamily(
        lambda x, k: _log_gamma_density(x, k / 2, 0.5),
        lambda rng, shape, k: rng.chisquare(k, shape),
        _half_line,
        lambda k: (0.0, k),
    ),
    "LogNormal": NumericFamily(
        lambda x, mean, variance: _log_normal(log(x), mean, variance) - log(x),
        lambda rng, shape, mean, variance: rng.lognormal(mean, sqrt(variance), shape),
        _half_line,
        lambda mean, variance: (0.0, np.exp(mean)),
    ),
    "Weibull": NumericFamily(
        lambda x, k, scale: log(k / scale) + x_log_y(k - 1, x / scale) - (x / scale) ** k,
        lambda rng, shape, k, scale: scale * rng.weibull(k, shape),
        _half_line,
        lambda k, scale: (0.0, scale),
    ),
    "Rayleigh": NumericFamily(
        lambda x, scale: log(x / scale**2) - (x / scale) ** 2 / 2,
        lambda rng, shape, scale: rng.rayleigh(scale, shape),
        _half_line,
        lambda scale: (0.0, scale),
    ),
    "InverseGaussian": NumericFamily(
        lambda x, mean, k: log(k / (2 * pi * x**3)) / 2 - k * (x - mean) ** 2 / (2 * mean**2 * x),
        lambda rng, shape, mean, k: rng.wald(mean, k, shape),
        _half_line,
        lambda mean, k: (0.0, mean),
    ),
    "FisherF": NumericFamily(
        lambda x, j, k: (
            j / 2 * log(j / k) + x_log_y(j / 2 - 1, x) - (j + k) / 2 * np.log1p(j * x / k) - _log_beta(j / 2, k / 2)
        ),
        lambda rng, shape, j, k: rng.f(j, k, shape),
        _half_line,
    ),
    "NoncentralChiSquared": NumericFamily(
        lambda x, k, d: _poisson_mixture(lambda j: _log_gamma_density(x, k / 2 + j, 0.5), d / 2),
        lambda rng, shape, k, d: rng.noncentral_chisquare(k, d, shape),
        _half_line,
        lambda k, d: (0.0, k + d),
    ),
    "NoncentralF": NumericFamily(
        lambda x, j, k, d: _poisson_mixture(lambda m: _log_beta_prime(j * x / k, j / 2 + m, k / 2), d / 2) + log(j / k),
        lambda rng, shape, j, k, d: rng.noncentral_f(j, k, d, shape),
        _half_line,
    ),
    "NoncentralT": NumericFamily(
        _log_noncentral_t,
        lambda rng, shape, k, d: (d + rng.standard_normal(shape)) / sqrt(rng.chisquare(k, shape) / k),
        _line,
        lambda k, d: (d, 1.0),
    ),
    "Pareto": NumericFamily(
        lambda x, least, alpha: log(alpha / x) + alpha * log(least / x),
        lambda rng, shape, least, alpha: least * (1 + rng.pareto(alpha, shape)),
        lambda least, alpha: (least, inf),
        lambda least, alpha: (least, least / alpha),
    ),
}
# Those whose first arg is their mean, where they have one.
CENTRED = ("Normal", "Laplace", "Logistic", "Poisson", "Bernoulli", "InverseGaussian", "Moments", "Cumulants")
