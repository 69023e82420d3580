"""The boundary between Python's, FLINT's and SymPy's numbers. No float and no text passes it."""

from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from numbers import Integral, Real
from numbers import Rational as AnyRational
from typing import Any

from flint import fmpq, fmpz
from sympy import Basic, Float, Integer, Rational, S, Tuple

from symest.algebra.expr import bases
from symest.errors import InvalidQuestion

# The most digits of a float that was typed, and the greatest divisor that is recognised in one with more.
MAX_TYPED, MAX_DIVISOR = 15, 1000


class Wrapper(bases.Expr):
    """Stands for its first arg while a caller holds it. `exact` takes it off, so the engine never meets one."""


def exact(value: Any) -> Basic:
    """A caller's value as an exact SymPy object. A float means the decimal that was typed: 0.35 is 7/20.

    >>> exact([0.35, 2, 1 / 3])
    (7/20, 2, 1/3)
    """
    if isinstance(value, Basic):
        if _is_exact(value):
            return value
        floats = {number: exact(float(number)) for number in value.atoms(Float)}
        return value.xreplace(floats | {wrapper: exact(wrapper.args[0]) for wrapper in value.atoms(Wrapper)})
    if isinstance(value, bool):
        return S.true if value else S.false
    if isinstance(value, Integral | fmpz):
        return Integer(int(value))
    if isinstance(value, AnyRational | fmpq):
        return Rational(int(value.numerator), int(value.denominator))
    if isinstance(value, Real | Decimal):
        decimal = Decimal(str(value))
        if decimal.is_nan():
            raise InvalidQuestion("a value is missing (nan)")
        if isinstance(value, float) and len(decimal.as_tuple().digits) > MAX_TYPED:
            # Nobody typed these digits: they are Python's for a quotient such as 1/3.
            quotient = Fraction(value).limit_denominator(MAX_DIVISOR)
            if float(quotient) == value and abs(quotient.numerator) < MAX_DIVISOR**2:
                return exact(quotient)
        return exact(Fraction(decimal)) if decimal.is_finite() else S.Infinity * (1 if decimal > 0 else -1)
    if isinstance(value, tuple | list):
        return Tuple(*map(exact, value))
    raise InvalidQuestion(f"expected a number or a SymPy expression, not the {type(value).__name__} {value!r:.60}")


@lru_cache(maxsize=1 << 12)
def _is_exact(expr: Basic) -> bool:
    return not isinstance(expr, Float | Wrapper) and all(map(_is_exact, expr.args))


def to_fmpq(number: Rational) -> fmpq:
    """A SymPy fraction as FLINT's.

    >>> to_fmpq(S.Half) + fmpq(1, 3)
    5/6
    """
    return fmpq(number.p, number.q)


def from_fmpq(number: fmpq) -> Rational:
    """A FLINT fraction as SymPy's.

    >>> from_fmpq(fmpq(2, 4)) * p
    p/2
    """
    return Rational.from_coprime_ints(int(number.p), int(number.q))
