"""Real arithmetic on exact values, which refuses what is undefined where SymPy would go complex."""

import operator
from collections.abc import Sequence
from functools import reduce

from sympy import Add, Basic, Expr, Mul, S, binomial, expand, factorial, gamma, log, loggamma

from symest.algebra.numeric.numbers import sign_of

# The largest exponent, and the largest argument of a factorial, that is worked out.
LARGEST = 3000


class NoValue(Exception):
    """The expression has no value on this instance."""


class OutOfReach(Exception):
    """The value cannot be computed by definition. It says nothing about whether there is one."""


def total(values: Sequence[Expr]) -> Expr:
    if all(value.is_Rational for value in values):
        return reduce(operator.add, values) if values else S.Zero
    return real(Add(*values))


def product(values: Sequence[Expr]) -> Expr:
    if all(value.is_Rational for value in values):
        return reduce(operator.mul, values) if values else S.One
    return real(Mul(*values))


def cost(value: Basic) -> int:
    """Roughly the work of making a value. SymPy is far slower on symbols than on rationals."""
    return 1 if value.is_Atom else 4 + 2 * len(value.args)


def sign(value: Expr) -> int:
    if value.is_Rational:
        return (value.p > 0) - (value.p < 0)
    if value in (S.Infinity, S.NegativeInfinity):
        return 1 if value is S.Infinity else -1
    found = sign_of(value) if not value.free_symbols else None
    if found is None and expand(value) != 0:
        raise OutOfReach("a sign is not certain")
    return found or 0


def compare(left: Expr, right: Expr) -> int:
    if left.is_Rational and right.is_Rational:
        gap = left.p * right.q - right.p * left.q
        return (gap > 0) - (gap < 0)
    return 0 if left == right else sign(left - right)


def satisfies(order: int, relation: str) -> bool:
    """Whether two values whose difference has the sign `order` stand in `relation`."""
    return order in {"=": (0,), "==": (0,), "!=": (-1, 1), "<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (0, 1)}[relation]


def power(base: Expr, exponent: Expr) -> Expr:
    if exponent.is_Rational and abs(exponent.p) > LARGEST * exponent.q:
        raise OutOfReach("the power is too large")
    if base.is_Rational and exponent.is_Rational and max(abs(base.p), base.q).bit_length() > LARGEST // exponent.q:
        raise OutOfReach("the base is too large")
    if (exponent.is_Integer and exponent.p >= 0) or base.free_symbols:
        return base**exponent
    if not exponent.is_Integer and sign(base) < 0:
        raise NoValue("a root of a negative number")
    if sign(base) == 0:
        if sign(exponent) < 0:
            raise NoValue("a division by zero")
        return S.One if sign(exponent) == 0 else S.Zero
    return real(base**exponent)


def apply(function: type, args: Sequence[Expr]) -> Expr:
    if not any(arg.free_symbols for arg in args):
        if function in (log, loggamma) and any(sign(arg) <= 0 for arg in args):
            raise NoValue("the logarithm of a number that is not positive")
        if function in (factorial, gamma, loggamma, binomial) and any(sign(abs(arg) - LARGEST) > 0 for arg in args):
            raise OutOfReach("the factorial is too large")
        if function in (factorial, binomial) and not args[-1].is_Integer:
            raise NoValue("a count that is not whole")
    return real(function(*args))


def real(value: Basic) -> Expr:
    if not value.is_Rational and value.has(S.NaN, S.ComplexInfinity, S.ImaginaryUnit):
        raise NoValue("not a real number")
    return value
