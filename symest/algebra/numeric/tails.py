"""Both tails of the standard laws, as balls. Each tail keeps its own digits, however small it is.

Every function here works at FLINT's current precision, and gives balls that are not finite for parameters out of range.
"""

from collections.abc import Callable
from functools import wraps
from itertools import accumulate
from math import sqrt
from typing import NamedTuple

from flint import arb, ctx

LARGE_SHAPE = 20
MAX_TERMS = 200_000
# A tail that has lost more bits than this by subtraction from 1 is worked out by itself.
MAX_LOST_BITS = 24


class TailProbabilities(NamedTuple):
    """P(X <= x) and P(X > x)."""

    lower: arb
    upper: arb

    def swapped(self) -> "TailProbabilities":
        return TailProbabilities(self.upper, self.lower)


BELOW, ABOVE, UNKNOWN = (
    TailProbabilities(arb(0), arb(1)),
    TailProbabilities(arb(1), arb(0)),
    TailProbabilities(arb.nan(), arb.nan()),
)


def _at_both_ends(tails: Callable[..., TailProbabilities]) -> Callable[..., TailProbabilities]:
    """A tail is monotone in x, so its values at the ends of a ball bound it far better than ball arithmetic does."""

    @wraps(tails)
    def bounded(x: arb, *parameters: arb) -> TailProbabilities:
        if not all(value.is_finite() for value in (x, *parameters)):
            return UNKNOWN
        if x.is_exact():
            return tails(x, *parameters)
        return TailProbabilities(*map(arb.union, tails(x.lower(), *parameters), tails(x.upper(), *parameters)))

    return bounded


def normal_tails(x: arb) -> TailProbabilities:
    """The tails of N(0, 1).

    >>> normal_tails(arb(21)).upper.str(5, radius=False)
    '3.2793e-98'
    """
    scaled = x / arb(2).sqrt()
    return TailProbabilities((-scaled).erfc() / 2, scaled.erfc() / 2)


@_at_both_ends
def gamma_tails(x: arb, shape: arb) -> TailProbabilities:
    """The tails of the gamma law with rate 1.

    >>> round(float(gamma_tails(arb(1), arb(1)).upper), 4)
    0.3679
    """
    if not shape > 0:
        return UNKNOWN
    return BELOW if x <= 0 else _gamma(x, shape)


@_at_both_ends
def beta_tails(x: arb, a: arb, b: arb) -> TailProbabilities:
    """The tails of Beta(a, b).

    >>> round(float(beta_tails(arb(0.5), arb(2), arb(1)).lower), 4)
    0.25
    """
    if not (a > 0 and b > 0):
        return UNKNOWN
    return BELOW if x <= 0 else ABOVE if x >= 1 else _beta(x, 1 - x, a, b)


@_at_both_ends
def chi_squared_tails(x: arb, degrees: arb, noncentrality: arb | None = None) -> TailProbabilities:
    """The tails of the chi-squared law. The noncentrality is the sum of the squared means.

    >>> round(float(chi_squared_tails(arb(2), arb(2)).upper), 4)
    0.3679
    """
    if noncentrality is None or noncentrality.is_zero() or x <= 0:
        return gamma_tails(x / 2, degrees / 2)
    if not degrees > 0:
        return UNKNOWN
    half = x / 2
    shapes = _Shapes(
        lambda a: _gamma(half, a), lambda a: (a * half.log() - half - (a + 1).lgamma()).exp(), lambda a: half / (a + 1)
    )
    return _poisson_mixture(shapes, degrees / 2, noncentrality / 2, arb(0), arb(1))


@_at_both_ends
def fisher_tails(x: arb, top: arb, bottom: arb, noncentrality: arb | None = None) -> TailProbabilities:
    """The tails of the F law with `top` and `bottom` degrees of freedom.

    >>> round(float(fisher_tails(arb(1), arb(5), arb(5)).upper), 4)
    0.5
    """
    if not (top > 0 and bottom > 0):
        return UNKNOWN
    if x <= 0:
        return BELOW
    share, rest = top * x / (top * x + bottom), bottom / (top * x + bottom)
    if noncentrality is None or noncentrality.is_zero():
        return _beta(share, rest, top / 2, bottom / 2)
    return _poisson_mixture(_beta_shapes(share, rest, bottom / 2), top / 2, noncentrality / 2, arb(0), arb(1))


@_at_both_ends
def student_tails(x: arb, degrees: arb, noncentrality: arb | None = None) -> TailProbabilities:
    """The tails of Student's law. The noncentrality is the mean of the numerator.

    >>> round(float(student_tails(arb(1), arb(1)).upper), 4)
    0.25
    """
    shift = arb(0) if noncentrality is None else noncentrality
    if not degrees > 0:
        return UNKNOWN
    if x < 0:
        return student_tails(-x, degrees, -shift).swapped()
    if x.is_zero():
        return normal_tails(-shift)
    share, rest, half = x * x / (x * x + degrees), degrees / (x * x + degrees), arb(0.5)
    if shift.is_zero():
        square = _beta(share, rest, half, degrees / 2)
        return TailProbabilities((1 + square.lower) / 2, square.upper / 2)
    # The even and the odd terms of the series in the noncentrality are each a mixture of beta laws.
    shapes, mean = _beta_shapes(share, rest, degrees / 2), shift * shift / 2
    even = _poisson_mixture(shapes, half, mean, arb(0), arb(1))
    odd = _poisson_mixture(shapes, arb(1), mean, half, mean.sqrt().erf())
    lower = normal_tails(-shift).lower + (even.lower + shift.sgn() * odd.lower) / 2
    return TailProbabilities(lower, (even.upper + shift.sgn() * odd.upper) / 2)


def binomial_tails(x: arb, trials: arb, chance: arb) -> TailProbabilities:
    """The tails of Binomial(trials, chance).

    >>> round(float(binomial_tails(arb(0), arb(3), arb(0.5)).lower), 4)
    0.125
    """
    count = x.floor()
    if count < 0 or count >= trials:
        return BELOW if count < 0 else ABOVE
    return beta_tails(chance, count + 1, trials - count).swapped()


def poisson_tails(x: arb, mean: arb) -> TailProbabilities:
    """The tails of Poisson(mean).

    >>> round(float(poisson_tails(arb(0), arb(1)).lower), 4)
    0.3679
    """
    return BELOW if x < 0 else gamma_tails(mean, x.floor() + 1).swapped()


def _has_its_digits(value: arb) -> bool:
    return bool(value.rel_accuracy_bits() >= ctx.prec - MAX_LOST_BITS)


def _gamma(x: arb, shape: arb) -> TailProbabilities:
    """FLINT's lower function loses all its digits at a large shape, so that tail has a series here."""
    upper = x.gamma_upper(shape, regularized=1)
    if _has_its_digits(1 - upper) or not x < shape:
        return TailProbabilities(1 - upper, upper)
    term = total = arb(1)
    negligible = arb(2) ** -ctx.prec
    for k in range(1, MAX_TERMS):
        term *= x / (shape + k)
        total += term
        if term < negligible:
            break
    ratio = x / (shape + k + 1)
    total += (term * ratio / (1 - ratio)).union(arb(0))
    lower = total * (shape * x.log() - x - (shape + 1).lgamma()).exp()
    return TailProbabilities(lower, upper if _has_its_digits(upper) else 1 - lower)


def _beta(share: arb, rest: arb, a: arb, b: arb) -> TailProbabilities:
    """`rest` is 1 - `share`, given apart so that it keeps its digits."""
    if a > LARGE_SHAPE and b > LARGE_SHAPE:
        # FLINT is a hundred times slower at large shapes that are exactly whole than in a ball about them.
        a, b = (shape + arb(0, arb(2) ** -ctx.prec) for shape in (a, b))
    if share * (a + b + 2) > a + 1:
        upper = rest.beta_lower(b, a, regularized=True)
        return TailProbabilities(1 - upper if upper < 0.999 else share.beta_lower(a, b, regularized=True), upper)
    lower = share.beta_lower(a, b, regularized=True)
    return TailProbabilities(lower, 1 - lower if lower < 0.999 else rest.beta_lower(b, a, regularized=True))


class _Shapes(NamedTuple):
    """A family's tails at one point, as its shape a varies."""

    tails: Callable[[arb], TailProbabilities]
    step: Callable[[arb], arb]  # what passes from the lower tail to the upper as a becomes a + 1
    ratio: Callable[[arb], arb]  # step(a + 1)/step(a)


def _beta_shapes(share: arb, rest: arb, b: arb) -> _Shapes:
    def step(a: arb) -> arb:
        return (a * share.log() + b * rest.log() + (a + b).lgamma() - (a + 1).lgamma() - b.lgamma()).exp()

    return _Shapes(lambda a: _beta(share, rest, a, b), step, lambda a: share * (a + b) / (a + 1))


def _poisson_mixture(shapes: _Shapes, shape: arb, mean: arb, offset: arb, total: arb) -> TailProbabilities:
    """The tails at `shape` + j, weighted by the Poisson mass at j + `offset`. All those weights add up to `total`."""
    if not 0 < mean < 10**9:
        return UNKNOWN
    centre = float(mean.mid())
    reach = int(sqrt(2 * centre * ctx.prec)) + ctx.prec // 2
    first, last = max(0, int(centre) - reach), int(centre) + reach
    if last - first > MAX_TERMS:
        return UNKNOWN
    weights = [((first + offset) * mean.log() - mean - (first + offset + 1).lgamma()).exp()]
    steps = [shapes.step(shape + first)]
    for j in range(first, last):
        weights.append(weights[-1] * mean / (j + offset + 1))
        steps.append(steps[-1] * shapes.ratio(shape + j))
    # Each tail is built up from the end where it is least, so nothing is subtracted.
    uppers = accumulate(steps[:-1], initial=shapes.tails(shape + first).upper)
    lowers = list(accumulate(reversed(steps[:-1]), initial=shapes.tails(shape + last).lower))[::-1]
    left_out = (total - sum(weights)).union(arb(0))
    lower, upper = (sum(map(arb.__mul__, weights, tails), left_out) for tails in (lowers, uppers))
    return TailProbabilities(lower, upper)
