"""The order of exact real numbers, decided by certified balls and by the normal form."""

from functools import cmp_to_key

from sympy import Expr, Rational, S, Symbol

from symest.algebra.expr.binders import substitute
from symest.algebra.expr.writing import write_out
from symest.algebra.normal_form.normal import is_zero
from symest.algebra.numeric.enclosures import enclose, exactly
from symest.algebra.numeric.numbers import ball, sign_of
from symest.algebra.signs.domain import Domain
from symest.errors import Undecided


def compare(first: Expr, second: Expr) -> int:
    """The sign of first - second, for numbers that may be infinite. Raises Undecided if it is not proved.

    >>> from sympy import log, oo
    >>> compare(log(6), log(2) + log(3)), compare(log(3), S.One), compare(S.One, oo)
    (0, 1, -1)
    """
    if {first, second} & {S.NaN, S.ComplexInfinity}:
        raise Undecided("a value that is undefined cannot be compared")
    if first == second:
        return 0
    if first.is_infinite or second.is_infinite:
        return 1 if first is S.Infinity or second is S.NegativeInfinity else -1
    sign = sign_of(first - second)
    if sign is None and not is_zero(first - second, Domain()):
        raise Undecided("two numbers are too close to be told apart")
    return sign or 0


def ordered(points: list[Expr], low: Expr, high: Expr) -> list[Expr]:
    """The different points that lie strictly between `low` and `high`, in order.

    >>> ordered([S(3), S.Half, S(9), S(3)], S.Zero, S(9))
    [1/2, 3]
    """
    inside = sorted((x for x in set(points) if compare(low, x) < 0 and compare(x, high) < 0), key=cmp_to_key(compare))
    return [x for k, x in enumerate(inside) if not k or compare(inside[k - 1], x)]


def between(low: Expr, high: Expr) -> Rational:
    """A short fraction strictly between two numbers, near their middle.

    >>> between(S.One, S(2)), between(S.Pi, S.Infinity)
    (3/2, 5)
    """
    if low.is_infinite and high.is_infinite:
        return S.Zero
    if low.is_infinite or high.is_infinite:
        return exactly(ball(high).floor()) - 1 if low.is_infinite else exactly(ball(low).ceil()) + 1
    if low.is_Rational and high.is_Rational:
        return (low + high) / 2
    start, end = exactly(ball(low, 1024)), exactly(ball(high, 1024))
    unit = S(2) ** ((end - start).p.bit_length() - (end - start).q.bit_length() - 4)
    return (start + end) / 2 // unit * unit


def sign_at(function: Expr, name: Symbol, point: Expr) -> int | None:
    """The sign of `function` where `name` is the number `point`; None if it is not proved, or has no real value.

    >>> sign_at(p**2 - 2, p, S.One), sign_at(p**2 - 4, p, S(2))
    (-1, 0)
    """
    for bits in (128, 1024):
        (value,) = enclose([function], {name: ball(point, bits)}, bits)
        if value > 0 or value < 0:
            return 1 if value > 0 else -1
    return 0 if is_zero(write_out(substitute(function, {name: point})), Domain()) else None
