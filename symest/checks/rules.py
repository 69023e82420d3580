"""Quadrature rules: nodes, with the weights that make a sum over them an integral."""

import math
from functools import lru_cache

import numpy as np

from symest.checks.findings import Array, UnsuitableInstance

# The range of the variable that a double-exponential rule steps through evenly.
REACH = 4.0


def double_exponential(
    low: float, high: float, count: int, centre: float = 0.0, scale: float = 1.0
) -> tuple[Array, Array]:
    """Nodes in increasing order, and their weights, for an integral that may be singular or endless at its ends.

    `centre` and `scale` say roughly where an integrand over an infinite range has its mass.
    """
    inner, slope = _steps(count)
    if math.isfinite(low) and math.isfinite(high):
        above, below = 1 / (1 + np.exp(-2 * inner)), 1 / (1 + np.exp(2 * inner))
        nodes = np.where(inner < 0, low + (high - low) * above, high - (high - low) * below)
        weights = 2 * (high - low) * above * below * slope
    elif math.isfinite(low) or math.isfinite(high):
        distance = scale * np.exp(inner)
        nodes, weights = (low + distance, distance * slope)
        if math.isfinite(high):
            nodes, weights = (high - distance)[::-1], weights[::-1]
    else:
        nodes, weights = centre + scale * np.sinh(inner), scale * np.cosh(inner) * slope
    # Closer to an end than this, a node could not be told from it.
    kept = (np.abs(nodes - low) > 1e-10 * np.abs(nodes)) & (np.abs(nodes - high) > 1e-10 * np.abs(nodes))
    return nodes[kept], weights[kept]


@lru_cache(maxsize=16)
def _steps(count: int) -> tuple[Array, Array]:
    # The offset keeps the nodes off round numbers, where a statistic is apt to be undefined.
    step = 2 * REACH / count
    t = -REACH + step * (np.arange(count) + 0.382)
    return np.pi / 2 * np.sinh(t), step * np.pi / 2 * np.cosh(t)


def gauss(nodes: Array, weights: Array, count: int) -> tuple[Array, Array]:
    """A law on `count` points with the first 2 count - 1 moments of the law on `nodes`, by Stieltjes's recurrence."""
    weights = weights / weights.sum()
    mean = weights @ nodes
    centred = nodes - mean
    diagonal, beside = [], [0.0]
    before, current = np.zeros_like(nodes), np.ones_like(nodes)
    for _ in range(count):
        diagonal.append(weights @ (centred * current**2))
        following = (centred - diagonal[-1]) * current - beside[-1] * before
        beside.append(math.sqrt(weights @ following**2))
        before, current = current, following / beside[-1]
    points, vectors = np.linalg.eigh(np.diag(diagonal) + np.diag(beside[1:-1], -1))
    return mean + points, vectors[0] ** 2


def with_moments(central: list[float], count: int) -> tuple[Array, Array]:
    """A law on at most `count` points with mean 0 and these central moments, from the second on.

    The moments that are left open are chosen so that the law is skewed, since symmetry would hide mistakes.
    """
    if central[0] == 0:
        return np.zeros(1), np.ones(1)
    scale = math.sqrt(central[0])
    moments = [1.0, 0.0, *(moment / scale**order for order, moment in enumerate(central, 2))]
    stated = len(moments)
    size = 1
    while True:
        size += 1
        known = _hankel(moments, size - 1)
        last = np.array(moments[size - 1 : 2 * size - 2])
        least = last @ np.linalg.solve(known, last)
        if len(moments) == 2 * size - 2:
            moments.append(least + 1.25 * size)
        if moments[2 * size - 2] < least * (1 + 1e-9):
            size -= 1
            break
        if len(moments) == 2 * size - 1:
            moments.append(np.array(moments[size : 2 * size - 1]) @ np.linalg.solve(known, last) + 0.6)
        if size >= count and 2 * size >= stated:
            break
    nodes = np.sort(np.linalg.eigvals(np.linalg.solve(_hankel(moments, size), _hankel(moments[1:], size))).real)
    weights = np.linalg.solve(np.vander(nodes, increasing=True).T, moments[:size])
    matched = [weights @ nodes**order for order in range(stated)]
    if weights.min() <= 0 or not np.allclose(matched, moments[:stated], rtol=1e-11, atol=1e-11):
        raise UnsuitableInstance("no law has these moments")
    return scale * nodes, weights


def _hankel(moments: list[float], size: int) -> Array:
    return np.array([moments[row : row + size] for row in range(size)])


def in_order(values: Array) -> Array | slice:
    """An index that sorts the values. It copies nothing if they are sorted already, as those of a table are."""
    return slice(None) if np.all(values[:-1] <= values[1:]) else np.argsort(values)


def quantiles(values: Array, weights: Array, levels: list[float] | Array) -> Array:
    """The least of the values at which their cumulative weight reaches each of these shares of the whole."""
    order = in_order(values)
    return values[order][np.searchsorted(np.cumsum(weights[order])[:-1], np.multiply(levels, weights.sum()))]
