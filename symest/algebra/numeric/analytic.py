"""A real formula as a function of complex balls that can vouch for being analytic, as FLINT's quadrature needs."""

from collections.abc import Callable, Sequence
from functools import reduce
from operator import add, mul
from typing import Any, TypeAlias

import sympy as sp
from flint import acb, arb, ctx
from sympy import Basic, Expr, Symbol

from symest.algebra.calculus.regions import switch_of
from symest.algebra.expr.binders import free_names
from symest.algebra.expr.conditions import Indicator
from symest.algebra.numeric.numbers import ball
from symest.errors import Undecided

# Takes a ball for each variable. With the flag set, the value is finite only if the function is analytic on them.
Analytic: TypeAlias = Callable[[Sequence[acb], bool], acb]
NOT_FINITE = acb(arb.nan(), arb.nan())


class Magnitude(sp.Function):
    """The absolute value of a real formula. Abs would rewrite it through its real and imaginary parts."""

    on_balls = abs


def _off_the_negative_axis(z: acb) -> bool:
    return bool(z.real > 0 or not z.imag.contains(0))


def _within_one(along: arb, across: arb) -> bool:
    return bool(abs(along) < 1 or not across.contains(0))


def _exponential_integral(z: acb) -> acb:
    return z.ei() if z.real > 0 else -(-z).expint(1)


# These have poles at worst, and a ball round a pole gives a value that is not finite.
_MEROMORPHIC: dict[Any, Callable[..., acb]] = {
    **{getattr(sp, name): getattr(acb, name) for name in ["exp", "sin", "cos", "tan", "sinh", "cosh", "tanh"]},
    **{getattr(sp, name): getattr(acb, name) for name in ["erf", "erfc", "gamma"]},
    sp.factorial: lambda z: (z + 1).gamma(),
    sp.binomial: lambda n, k: (n + 1).gamma() * (k + 1).rgamma() * (n - k + 1).rgamma(),
    sp.RisingFactorial: acb.rising,
    sp.beta: lambda a, b: a.gamma() * b.gamma() * (a + b).rgamma(),
    sp.harmonic: lambda z: (z + 1).digamma() + arb.const_euler(),
}
# Each with the test that its last argument is clear of the branch cuts.
_WITH_CUTS: dict[Any, tuple[Callable[..., acb], Callable[[acb], bool]]] = {
    sp.log: (acb.log, _off_the_negative_axis),
    sp.loggamma: (acb.lgamma, _off_the_negative_axis),
    sp.polygamma: (lambda order, z: z.polygamma(order), _off_the_negative_axis),
    sp.lowergamma: (lambda order, z: z.gamma_lower(order), _off_the_negative_axis),
    sp.uppergamma: (lambda order, z: z.gamma_upper(order), _off_the_negative_axis),
    sp.expint: (lambda order, z: z.expint(order), _off_the_negative_axis),
    sp.besseli: (lambda order, z: z.bessel_i(order), _off_the_negative_axis),
    sp.besselk: (lambda order, z: z.bessel_k(order), _off_the_negative_axis),
    sp.Ei: (_exponential_integral, lambda z: not z.real.contains(0)),
    sp.atan: (acb.atan, lambda z: _within_one(z.imag, z.real)),
    **{
        getattr(sp, name): (getattr(acb, name), lambda z: _within_one(z.real, z.imag))
        for name in ["asin", "acos", "atanh"]
    },
}
_BY_PIECES: dict[Any, Callable[..., acb]] = {
    sp.Abs: acb.real_abs,
    Magnitude: acb.real_abs,
    sp.sign: acb.real_sgn,
    sp.floor: acb.real_floor,
    sp.ceiling: acb.real_ceil,
}


def analytic_function(expr: Expr, names: Sequence[Symbol]) -> Analytic:
    """`expr` as a function of `names`, with its constants at FLINT's current precision.

    >>> x = Symbol("x")
    >>> root = analytic_function(sp.sqrt(x), [x])
    >>> root([acb(4)], True).is_finite(), root([acb(arb(0, 1))], True).is_finite()
    (True, False)
    """
    if not free_names(expr):
        constant = acb(ball(expr, ctx.prec))
        return lambda point, analytic: constant
    if expr in names:
        place = names.index(expr)
        return lambda point, analytic: point[place]
    if isinstance(expr, Indicator | sp.Piecewise | sp.Max | sp.Min):
        return _switch(expr, names)
    if (near_one := _without_cancelling(expr, names)) is not None:
        return near_one
    if expr.is_Mul or expr.is_Add:
        parts = [analytic_function(part, names) for part in _gathered(expr)]
        operation = mul if expr.is_Mul else add
        return lambda point, analytic: reduce(operation, [part(point, analytic) for part in parts])
    if expr.is_Pow:
        return _power(expr, names)
    return _call(expr, names)


def _without_cancelling(expr: Expr, names: Sequence[Symbol]) -> Analytic | None:
    """1 - exp(a) and log(1 + a) keep their digits where a is tiny."""
    constant, rest = (expr.args[0] if isinstance(expr, sp.log) else expr).as_coeff_Add()
    if isinstance(expr, sp.log) and constant == 1:
        small = analytic_function(rest, names)

        def logarithm(point: Sequence[acb], analytic: bool) -> acb:
            value = small(point, analytic)
            return value.log1p() if _off_the_negative_axis(1 + value) else NOT_FINITE

        return logarithm
    if expr.is_Add and constant != 0 and isinstance(power := -rest / constant, sp.exp):
        exponent, factor = analytic_function(power.exp, names), ball(-constant, ctx.prec)
        return lambda point, analytic: exponent(point, analytic).expm1() * factor
    return None


def _gathered(expr: Expr) -> list[Expr]:
    """The terms or factors, with the constant ones as one."""
    constants = [arg for arg in expr.args if not free_names(arg)]
    varying = [arg for arg in expr.args if free_names(arg)]
    return [expr.func(*constants), *varying] if constants else varying


def _power(expr: Expr, names: Sequence[Symbol]) -> Analytic:
    base = analytic_function(expr.base, names)
    if expr.exp.is_Integer:
        times = int(expr.exp)
        if times < 0:
            # The reciprocal first: a power of a wide ball would reach round to 0.
            return lambda point, analytic: (1 / base(point, analytic)) ** -times
        return lambda point, analytic: base(point, analytic) ** times
    exponent = analytic_function(expr.exp, names)
    return lambda point, analytic: base(point, analytic).pow(exponent(point, analytic), analytic=analytic)


def _call(expr: Expr, names: Sequence[Symbol]) -> Analytic:
    known = expr.func in _MEROMORPHIC or expr.func in _WITH_CUTS or expr.func in _BY_PIECES
    if not known or (isinstance(expr, sp.harmonic) and len(expr.args) > 1):
        raise Undecided(f"{expr.func.__name__} cannot be integrated numerically here")
    parts = [analytic_function(arg, names) for arg in expr.args]
    if expr.func in _BY_PIECES:
        by_pieces = _BY_PIECES[expr.func]
        return lambda point, analytic: by_pieces(parts[0](point, analytic), analytic=analytic)
    function, is_clear = _WITH_CUTS.get(expr.func) or (_MEROMORPHIC[expr.func], None)

    def value(point: Sequence[acb], analytic: bool) -> acb:
        args = [part(point, analytic) for part in parts]
        return function(*args) if is_clear is None or is_clear(args[-1]) else NOT_FINITE

    return value


def _switch(expr: Expr, names: Sequence[Symbol]) -> Analytic:
    condition, *branches = switch_of(expr)
    test, (yes, no) = _test(condition, names), (analytic_function(branch, names) for branch in branches)

    def value(point: Sequence[acb], analytic: bool) -> acb:
        truth = test(point, analytic)
        if truth is None:
            return NOT_FINITE if analytic else yes(point, False).union(no(point, False))
        return (yes if truth else no)(point, analytic)

    return value


def _test(condition: Basic, names: Sequence[Symbol]) -> Callable[[Sequence[acb], bool], bool | None]:
    """Whether a condition holds on the whole of the balls, or fails on the whole; else None."""
    if isinstance(condition, sp.And | sp.Or):
        tests, decisive = [_test(part, names) for part in condition.args], isinstance(condition, sp.Or)

        def joined(point: Sequence[acb], analytic: bool) -> bool | None:
            truths = {test(point, analytic) for test in tests}
            return decisive if decisive in truths else None if None in truths else not decisive

        return joined
    if not condition.is_Relational:
        raise Undecided("a condition in it cannot be tested numerically")
    gap = analytic_function(condition.lhs - condition.rhs, names)
    below, on, above = (bool(condition.func(side, 0)) for side in (-1, 0, 1))

    def compared(point: Sequence[acb], analytic: bool) -> bool | None:
        value = gap(point, analytic)
        if not value.is_finite() or not (analytic or value.imag.contains(0)):
            return None
        return above if value.real > 0 else below if value.real < 0 else on if value.is_zero() else None

    return compared
