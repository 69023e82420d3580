"""Powers, logarithms and factorials that check their size before SymPy works them out, and say where they exist."""

from collections.abc import Callable
from fractions import Fraction

import sympy
from sympy import Add, Expr, Ge, Gt, Mul, Ne, Rational, S, log
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import has_nodes
from symest.algebra.matrices import build as matrices
from symest.algebra.matrices.nodes import is_matrix
from symest.algebra.numeric.numbers import sign_of
from symest.errors import InvalidQuestion, TooLarge
from symest.model.variables import unfold

MAX_BITS = 3_400_000  # a million digits
MAX_ROOT_BITS = 2_000
MAX_EXPONENT = 10**7
MAX_FACTORIAL = 100_000
MAX_ORDER = 1_000

_INFINITE = tuple(map(type, (sympy.oo, -sympy.oo, sympy.zoo)))
Require = Callable[[Boolean], None]


def nonzero(value: Expr, require: Require) -> None:
    _signed(Ne, value, require, (-1, 1), "division by zero")


def positive(value: Expr, require: Require) -> None:
    _signed(Gt, value, require, (1,), "a logarithm needs a positive number")


def nonnegative(value: Expr, require: Require) -> None:
    _signed(Ge, value, require, (0, 1), "a root or a fractional power of a negative number is not real")


def _signed(relation: type, value: Expr, require: Require, signs: tuple[int, ...], failure: str) -> None:
    # SymPy is slow to find that it cannot tell whether a formula in names is infinite.
    if is_matrix(value) or (has_nodes(value, *_INFINITE) and value.is_infinite):
        return
    if value.is_Rational or (not has_nodes(value, sympy.Sum, sympy.Product, sympy.Integral) and value.is_number):
        if sign_of(value) not in (*signs, None):
            raise InvalidQuestion(failure)
    elif relation is Ne and (value.is_Mul or (value.is_Pow and value.exp.is_positive)):
        for factor in value.args if value.is_Mul else (value.base,):
            nonzero(factor, require)
    elif not value.as_base_exp()[0].is_positive:
        require(relation(value, 0, evaluate=False))


def power(base: Expr, exponent: Expr, require: Require) -> Expr:
    if base is S.Exp1 and not is_matrix(exponent):
        return exponential(exponent)
    _check_power(unfold(base), unfold(exponent))
    if exponent.is_Rational and not exponent.is_Integer:
        nonnegative(base, require)
    if exponent.is_Rational and exponent.p < 0:
        nonzero(base, require)
    return matrices.power(base, exponent)


def _check_power(base: Expr, exponent: Expr) -> None:
    if not exponent.is_Rational or base in (0, 1, -1):
        return
    parts = () if is_matrix(base) else (factor.as_base_exp()[0] for factor in Mul.make_args(base))
    bits = sum(max(abs(part.p), part.q).bit_length() for part in parts if part.is_Rational)
    size = Fraction(abs(exponent.p), exponent.q)
    if (bits - 1) * size > MAX_BITS or (bits == 0 and size > MAX_EXPONENT):
        raise TooLarge("this power is too large: a number may have a million digits, and an exponent may be 10^7")
    if not exponent.is_Integer and bits * min(exponent.q, abs(exponent.p)) > MAX_ROOT_BITS * MAX_ORDER:
        raise TooLarge("this fractional power is too large to be taken exactly")
    if not exponent.is_Integer and bits > MAX_ROOT_BITS:
        raise TooLarge("a root may be taken of a number of at most 600 digits")


def exponential(exponent: Expr) -> Expr:
    """SymPy turns exp(c log a) into a power at once."""
    for term in Add.make_args(exponent):
        coefficient, rest = term.as_coeff_Mul()
        if isinstance(rest, log):
            _check_power(rest.args[0], coefficient)
    return sympy.exp(exponent)


def logarithm(value: Expr, require: Require) -> Expr:
    positive(value, require)
    return log(value)


def factorial(value: Expr) -> Expr:
    _check_count(value)
    if value.is_Integer and value < 0:
        raise InvalidQuestion("a negative integer has no factorial")
    return sympy.gamma(value + 1) if value.is_Rational and not value.is_Integer else sympy.factorial(value)


def gamma(value: Expr) -> Expr:
    _check_count(value)
    if value.is_Integer and value <= 0:
        raise InvalidQuestion(f"the gamma function has a pole at {value}")
    return sympy.gamma(value)


def polygamma(order: int, value: Expr) -> Expr:
    _check_count(value * (MAX_FACTORIAL // MAX_ORDER))
    return sympy.polygamma(order, value)


def binomial(top: Expr, bottom: Expr) -> Expr:
    whole = top.is_Integer and bottom.is_Integer and top >= 0
    terms = max(min(bottom, top - bottom), S.Zero) if whole else bottom
    _check_count(terms if whole or not top.is_number else terms * (MAX_FACTORIAL // MAX_ORDER))
    if not bottom.is_Integer:
        _check_count(top)
    if top.is_Rational and terms.is_Integer and terms * max(abs(top.p), top.q).bit_length() > MAX_BITS:
        raise TooLarge("this binomial coefficient has more than a million digits")
    return sympy.binomial(top, bottom)


def _check_count(value: Expr) -> None:
    value = unfold(value)
    if isinstance(value, Rational) and abs(value) > MAX_FACTORIAL:
        raise TooLarge(f"this number is too large: a factorial may be taken of at most {MAX_FACTORIAL:,}")


def exactly(function: type) -> Callable[[Expr], Expr]:
    """SymPy works out the floor or the sign of an irrational number in floats, and takes a symbol to be complex."""
    return lambda value: function(value, evaluate=bool(value.is_Rational))
