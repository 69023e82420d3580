"""Cutting the range of an integral or a series down to finite stretches, with a bound on what is left out."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from flint import acb, arb, ctx
from sympy import Add, Basic, Dummy, Expr, Integer, Mul, S, Symbol, exp, expand_log, expand_mul, expand_multinomial, log

from symest.algebra.expr.binders import rewrite, substitute
from symest.algebra.numeric.analytic import analytic_function
from symest.algebra.numeric.majorants import Beyond, Unbounded
from symest.algebra.numeric.numbers import ball, sign_of

# A tail is cut off at a power of 2, up to this one.
MAX_DOUBLINGS = 44
MAX_TERMS = 1 << 17
FAR, ALONG = Dummy("u", positive=True), Dummy("t", real=True)
# A change of variable: the point as a function of FAR, its derivative, and where FAR starts.
Change = tuple[Expr, Expr, Expr]


class MappedRange(NamedTuple):
    """The variable is `point`, a function of FAR, as that runs from `low` to `high`."""

    point: Expr
    jacobian: Expr
    low: Expr
    high: Expr

    def integrand(self, expr: Expr, x: Symbol, new: Symbol) -> Expr:
        """`expr` times the Jacobian, in the new variable, which may have either sign."""
        if self.point == FAR:
            # This stretch may reach below 0, so SymPy must not take its variable to be positive.
            return expr if new == x else substitute(expr, {x: new})
        return substitute(_changed(expr, x, self.point, self.jacobian), {FAR: new})


class Cover(NamedTuple):
    """Over the rest of the range, the absolute value of the function has a total of at most `left_out`."""

    stretches: list[MappedRange]
    left_out: arb


def cover_interval(expr: Expr, x: Symbol, low: Expr, high: Expr, tolerance: arb) -> Cover:
    """Stretches on which `expr` has no singular end. Finding them proves that its integral converges at both ends.

    A singular end, or a tail that falls like a power, is drawn out by an exponential change of variable.

    >>> cover_interval(exp(-p), p, S.Zero, S.Infinity, arb(1e-9)).stretches[0][2:]
    (0, 32)
    """
    if low.is_infinite or high.is_infinite:
        inner = [min(high, S.Zero) - 1 if low.is_infinite else low, max(low, S.Zero) + 1 if high.is_infinite else high]
    else:
        inner = [low, high]
    reach, stretches, left_out = (inner[1] - inner[0]) / 2, [], arb(0)
    for place, (end, side) in enumerate(((low, -1), (high, 1))):
        if end.is_infinite:
            changes = _towards_infinity(side, abs(inner[place]))
        elif _is_analytic_at(expr, x, end):
            continue
        else:
            inner[place] = end - side * reach
            changes = _towards_an_end(end, side, reach)
        stretch, rest = _first_that_decays(expr, x, changes, tolerance)
        left_out += rest
        if stretch.jacobian == 1:
            inner[place] = side * stretch.high
        else:
            stretches.append(stretch)
    if inner[0] != inner[1]:
        stretches.append(MappedRange(FAR, S.One, *inner))
    return Cover(stretches, left_out)


def _towards_infinity(side: int, start: Expr) -> Iterator[Change]:
    """Ever faster ways from `start` out to infinity on one side."""
    yield side * FAR, S.One, start
    yield side * exp(FAR), exp(FAR), log(start)
    yield side * start * exp(exp(FAR) - 1), start * exp(exp(FAR) - 1) * exp(FAR), S.Zero


def _towards_an_end(end: Expr, side: int, reach: Expr) -> Iterator[Change]:
    """Ever faster ways to a singular end, from `reach` inside it."""
    yield end - side * reach * exp(-FAR), reach * exp(-FAR), S.Zero
    yield end - side * reach * exp(1 - exp(FAR)), reach * exp(1 - exp(FAR)) * exp(FAR), S.Zero


def cover_integers(expr: Expr, k: Symbol, low: Expr, high: Expr, tolerance: arb) -> Cover:
    """One run of whole numbers. Raises Unbounded unless the terms fall fast enough for it to be short.

    >>> cover_integers(2**-n, n, S.One, S.Infinity, arb(1e-9)).stretches[0][2:]
    (1, 64)
    """
    ends, left_out = [low, high], arb(0)
    for place, side in enumerate((-1, 1)):
        if ends[place].is_infinite:
            start = max(S.Zero, side * (high if side < 0 else low))
            stretch, rest = _first_that_decays(expr, k, [(side * FAR, S.One, start)], tolerance)
            ends[place], left_out = side * stretch.high, left_out + rest
    if ends[1] - ends[0] > MAX_TERMS:
        raise Unbounded
    return Cover([MappedRange(FAR, S.One, *ends)], left_out)


def _is_analytic_at(expr: Expr, x: Symbol, point: Expr) -> bool:
    centre = ball(point, ctx.prec)
    around = arb(0, (abs(centre) + arb(2) ** -200) * arb(2) ** -40)
    return bool(analytic_function(expr, [x])([acb(centre + around, around)], True).is_finite())


def _first_that_decays(expr: Expr, x: Symbol, changes: Iterable[Change], tolerance: arb) -> tuple[MappedRange, arb]:
    """The first change of variable under which `expr` falls exponentially, cut off where its tail is negligible."""
    for point, jacobian, start in changes:
        integrand = _changed(expr, x, point, jacobian)
        for end in _cuts(start):
            with suppress(Unbounded):
                if (rest := _exponential_tail(integrand, end)) is None:
                    break
                if rest < tolerance:
                    return MappedRange(point, jacobian, start, Integer(end)), rest
    raise Unbounded


def _exponential_tail(integrand: Expr, start: int) -> arb | None:
    """A bound on the tail, or None if it falls too slowly. Derivatives are slow to take, so they come second."""
    with suppress(Unbounded):
        if (rest := Beyond(FAR, start, derivatives=0).exponential_tail(integrand)) is not None:
            return rest
    return Beyond(FAR, start).exponential_tail(integrand)


def _cuts(start: Expr) -> Iterator[int]:
    return (2**k for k in range(4, MAX_DOUBLINGS) if sign_of(2**k - start) == 1)


@lru_cache(maxsize=128)
def _changed(expr: Expr, x: Symbol, point: Expr, jacobian: Expr) -> Expr:
    """At a finite end the polynomials are multiplied out, so that 1 - x^2 does not lose its digits near x = 1."""
    if not point.is_Add:
        return _simplified(substitute(expr, {x: point}), jacobian)
    end, step = point.as_independent(FAR, as_Add=True)
    gap = Dummy("y", real=True)

    def opened(node: Basic) -> Basic:
        if node.is_Add and node.has(gap) and node.is_polynomial(gap) and substitute(node, {gap: S.Zero}).expand() == 0:
            return gap * expand_mul(expand_mul(expand_multinomial(node)) / gap)
        return node

    return _simplified(substitute(rewrite(substitute(expr, {x: end + gap}), opened), {gap: step}), jacobian)


def _simplified(expr: Expr, jacobian: Expr) -> Expr:
    """The product, with its logarithms apart and its exponentials as one, so that what is huge may cancel."""
    product = rewrite(expr, lambda node: expand_log(node) if isinstance(node, log) else node) * jacobian
    factors = Mul.make_args(product)
    exponent = Add(*(factor.exp for factor in factors if isinstance(factor, exp)))
    return Mul(*(factor for factor in factors if not isinstance(factor, exp)), exp(exponent))
