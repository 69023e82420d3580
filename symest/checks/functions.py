"""Functions of floating-point arrays. A value that is undefined is NaN."""

import math
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
import sympy

from symest.algebra.expr.reductions import CountDistinct, KthSmallest
from symest.algebra.numeric.numbers import ball
from symest.checks.findings import Array, Uncheckable

# Numbers this close, in relative terms, are taken to be equal: 0.1 + 0.2 is 0.3.
TIE = 1e-11
MAX_SLOW_VALUES = 200


def tied(left: Any, right: Any) -> Array:
    """Where two numbers are equal but for rounding."""
    return (left == right) | (np.abs(left - right) < TIE * np.minimum(np.abs(left), np.abs(right)))


def ties_of(x: Array) -> tuple[Array, Array]:
    """The least and the greatest number that is tied with x. Many values are compared with these far sooner."""
    ends = x * (1 - TIE), x * (1 + TIE)
    return np.minimum(*ends), np.maximum(*ends)


def related(left: Any, relation: str, right: Any) -> Array:
    """Where `left relation right` holds, with rounding taken for a tie. It never holds of NaN."""
    equal = tied(left, right)
    if relation in ("=", "=="):
        return equal
    if relation == "!=":
        return ~equal & ((left < right) | (left > right))
    strictly = left < right if relation[0] == "<" else left > right
    return strictly | equal if relation[1:] else strictly & ~equal


def is_whole(x: Any) -> Array:
    return tied(x, np.rint(x))


def snapped(x: Any) -> Array:
    """x, as a whole number wherever it is one but for rounding."""
    return np.where(is_whole(x), np.rint(x), x)


def _each(function: Callable[[float], float]) -> Callable[[Any], Array]:
    def guarded(x: float) -> float:
        try:
            return function(x)
        except ValueError:
            return math.nan

    def apply(x: Any) -> Array:
        x = np.asarray(x, float)
        if x.size > 64 and np.all(x == np.rint(x)):
            distinct, places = np.unique(x, return_inverse=True)
            return np.array([guarded(each) for each in distinct.tolist()])[places].reshape(x.shape)
        return np.array([guarded(each) for each in x.ravel().tolist()]).reshape(x.shape)

    return apply


log_gamma, erf, erfc = _each(math.lgamma), _each(math.erf), _each(math.erfc)


def x_log_y(x: Any, y: Any) -> Array:
    """x log(y), which is 0 where x is."""
    return np.where(x == 0, 0.0, x * np.log(y))


def log_binomial(n: Any, k: Any) -> Array:
    """For 0 <= k <= n; elsewhere it is the logarithm of 0."""
    inside = (k >= 0) & (k <= n)
    return np.where(inside, log_gamma(n + 1) - log_gamma(k + 1) - log_gamma(n - k + 1), -np.inf)


def gamma(x: Any) -> Array:
    x = snapped(x)
    return np.where((x < 0) & (np.floor(x) % 2 == 1), -1, 1) * np.exp(log_gamma(x))


def _binomial(n: Any, k: Any) -> Array:
    n, k = snapped(n), snapped(k)
    counting = is_whole(n) & is_whole(k) & (n >= 0)
    if np.all(counting):
        return np.exp(log_binomial(n, k))
    return np.where(counting, np.exp(log_binomial(n, k)), gamma(n + 1) / (gamma(k + 1) * gamma(n - k + 1)))


def _log(x: Any) -> Array:
    return np.log(np.where(np.abs(x - 1) < 1e-15, 1.0, x))


def kth_smallest(ordered: Array, rank: Any) -> Array:
    """The entry of this rank, counted from 1, along the first axis of a sorted array."""
    rank = np.asarray(rank)
    if rank.size != 1:
        shape = np.broadcast_shapes(ordered.shape[1:], rank.shape)
        places = np.clip(np.nan_to_num(np.rint(rank)), 1, len(ordered)).astype(np.int64) - 1
        terms = np.broadcast_to(ordered, (len(ordered), *shape))
        found = np.take_along_axis(terms, np.broadcast_to(places, shape)[None], axis=0)[0]
        return np.where(tied(places + 1, rank), found, np.nan)
    place = round(rank.item()) if np.isfinite(rank) else 0
    return ordered[place - 1] if 1 <= place <= len(ordered) and is_whole(rank) else ordered[0] * np.nan


def count_distinct(ordered: Array) -> Array:
    """How many different values there are along the first axis of a sorted array."""
    return 1.0 + np.sum(~tied(ordered[1:], ordered[:-1]), axis=0)


def _in_order(*items: Any) -> Array:
    return np.sort(np.stack(np.broadcast_arrays(*items)), axis=0)


FUNCTIONS: dict[Any, Callable[..., Array]] = {
    sympy.exp: np.exp,
    sympy.log: _log,
    sympy.Abs: np.abs,
    sympy.sign: np.sign,
    sympy.floor: lambda x: np.floor(snapped(x)),
    sympy.ceiling: lambda x: np.ceil(snapped(x)),
    sympy.Mod: lambda x, m: np.mod(snapped(x), m),
    sympy.sin: np.sin,
    sympy.cos: np.cos,
    sympy.tan: np.tan,
    sympy.sinh: np.sinh,
    sympy.cosh: np.cosh,
    sympy.tanh: np.tanh,
    sympy.asin: np.arcsin,
    sympy.acos: np.arccos,
    sympy.atan: np.arctan,
    sympy.erf: erf,
    sympy.erfc: erfc,
    sympy.gamma: gamma,
    sympy.loggamma: log_gamma,
    sympy.factorial: lambda x: gamma(x + 1),
    sympy.binomial: _binomial,
    sympy.beta: lambda a, b=None: gamma(a) * gamma(a if b is None else b) / gamma(a + (a if b is None else b)),
    sympy.Max: lambda *items: reduce(np.maximum, items),
    sympy.Min: lambda *items: reduce(np.minimum, items),
    sympy.KroneckerDelta: lambda i, j: tied(i, j).astype(float),
    KthSmallest: lambda rank, *items: kth_smallest(_in_order(*items), rank),
    CountDistinct: lambda *items: count_distinct(_in_order(*items)),
}
# Those with a jump or a corner, across which quadrature converges slowly.
NOT_SMOOTH = (sympy.Abs, sympy.sign, sympy.floor, sympy.ceiling, sympy.Mod, sympy.Max, sympy.Min, sympy.KroneckerDelta)


def by_sympy(function: Any, args: list[Array]) -> Array:
    """A special function that NumPy lacks, one value at a time."""
    columns = np.broadcast_arrays(*args)
    rows = list(zip(*(column.ravel().tolist() for column in columns), strict=True))
    if len(set(rows)) > MAX_SLOW_VALUES:
        raise Uncheckable(f"too many values of {function.__name__}")
    values = {row: _one_value(function, row) for row in set(rows)}
    return np.array([values[row] for row in rows]).reshape(columns[0].shape)


def _one_value(function: Any, row: tuple[float, ...]) -> float:
    if any(map(math.isnan, row)):
        return math.nan
    if hasattr(function, "ball"):
        call = function(*map(sympy.Rational, row), evaluate=False)
        found = ball(call, 56)
        return float(found if found.rel_accuracy_bits() > 50 else ball(call))
    # A small whole number stays one, since it may be the order of the function.
    args = (sympy.Integer(int(x)) if x.is_integer() and abs(x) < 30 else sympy.Float(x, 20) for x in row)
    value = function(*args).evalf(20)
    return float(value) if value.is_Number else math.nan
