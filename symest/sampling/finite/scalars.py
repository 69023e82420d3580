"""One operation on irrational or symbolic values. Order is decided by certified balls or by the domain."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import sympy as sp
from sympy import Abs, Add, Eq, Expr, Integer, Le, Lt, Max, Min, Mul, Ne, Pow, S, expand
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.conditions import Indicator
from symest.algebra.normal_form.normal import is_zero
from symest.algebra.numeric.numbers import PRECISIONS, ball, sign_of
from symest.algebra.present.tidy import length
from symest.algebra.signs.domain import Domain
from symest.errors import TooLarge, Undecided

MAX_BITS, MAX_FACTORIAL, MAX_CONDITIONS, MAX_LENGTH = 10**7, 10**5, 40, 3000
_DEFINED_EVERYWHERE = (
    sp.exp,
    sp.sin,
    sp.cos,
    sp.atan,
    sp.sinh,
    sp.cosh,
    sp.tanh,
    sp.erf,
    sp.floor,
    sp.ceiling,
    sp.sign,
)
_DEFINED_ABOVE = {sp.log: 0, sp.gamma: 0, sp.factorial: -1}


class Scalars:
    """A truth is 1 or 0, or an Indicator where the domain leaves it open. NaN stands for an undefined value.

    `conditions` gathers what the symbols must satisfy for the values to be defined.
    """

    def __init__(self, domain: Callable[[], Domain]) -> None:
        self._domain = domain
        self.conditions: dict[Boolean, None] = {}

    @cached_property
    def domain(self) -> Domain:
        return self._domain()

    @property
    def consulted(self) -> bool:
        return "domain" in self.__dict__

    def apply(self, operation: Any, *values: Expr) -> Expr:
        if operation is Add:
            return Add(*values)
        if operation is Mul:
            return expand(Mul(*values))
        if operation in (Lt, Le, Eq):
            return self._compare(operation, *values)
        if operation in (Max, Min):
            return self._extreme(operation, *values)
        if operation is Pow:
            return self._power(*values)
        if all(value.is_number for value in values):
            return self._on_numbers(operation, *values)
        return self._on_symbols(operation, *values)

    def constant(self, value: Expr) -> Expr:
        if value.has(S.NaN, S.ComplexInfinity, S.ImaginaryUnit):
            return S.NaN
        if value.has(S.Infinity, S.NegativeInfinity):
            raise Undecided("a table cannot hold infinite values")
        return value if value.is_Atom else expand(self.domain.refine(value) if value.has(Indicator) else value)

    def sign(self, value: Expr) -> int | None:
        """None only for a symbolic value."""
        if not value.is_number:
            return self.domain.sign(value)
        if (sign := sign_of(value)) is None and not is_zero(value, Domain()):
            raise Undecided(f"cannot tell whether {value} is zero")
        return sign or 0

    def _holds(self, condition: Boolean) -> bool:
        """Whether the condition may hold. One that stays open becomes a condition on the answer."""
        if (truth := self.domain.holds(condition)) is None:
            self.conditions[condition] = None
            if len(self.conditions) > MAX_CONDITIONS:
                raise Undecided("whether the statistic is defined depends on too many conditions on the symbols")
        return truth is not False

    def _compare(self, relation: Any, left: Expr, right: Expr) -> Expr:
        gap = left - right
        if gap.is_number:
            return Integer(bool(relation(self.sign(gap), 0)))
        return self.domain.refine(Indicator(relation(left, right)))

    def _extreme(self, extreme: Any, left: Expr, right: Expr) -> Expr:
        if (sign := self.sign(left - right)) is not None:
            return left if (sign > 0) == (extreme is Max) else right
        if length(left) + length(right) > MAX_LENGTH:
            raise TooLarge("the order of the values is not known, and the formula that allows for each is too long")
        rivals = {part for value in (left, right) for part in (value.args if value.func is extreme else [value])}
        return self.domain.refine(extreme(*sorted(rivals, key=sp.default_sort_key), evaluate=False))

    def _power(self, base: Expr, exponent: Expr) -> Expr:
        if exponent.is_Rational and abs(exponent) * (length(base) * 16 if base.is_Rational else 10**4) > MAX_BITS:
            raise TooLarge(f"a power with exponent {exponent} is too long to work out")
        if base.is_number and exponent.is_number:
            return self._power_of_numbers(base, exponent)
        if exponent.is_Integer:
            if exponent >= 0:
                return expand(base**exponent)
            return base**exponent if self._holds(Ne(base, 0)) else S.NaN
        if self.domain.is_integer(exponent):
            defined = self.domain.is_nonnegative(exponent) or self._holds(sp.Or(Ne(base, 0), exponent >= 0))
            return base**exponent if defined else S.NaN
        base = sp.factor(base)
        if not self._holds(base >= 0 if self.domain.is_nonnegative(exponent) else base > 0):
            raise Undecided(f"cannot tell whether the power {exponent} of {base} is defined")
        return expand(self.domain.refine(base**exponent), multinomial=False)

    def _power_of_numbers(self, base: Expr, exponent: Expr) -> Expr:
        sign = self.sign(base)
        if sign == 0:
            return {-1: S.NaN, 0: S.One, 1: S.Zero}[self.sign(exponent) or 0]
        if sign == -1 and not exponent.is_Integer:
            if exponent.is_Rational and exponent.q % 2 == 0:
                return S.NaN
            raise Undecided(f"the power {exponent} of the negative number {base} has more than one meaning")
        return expand(base**exponent)

    def _on_numbers(self, function: Any, value: Expr, *others: Expr) -> Expr:
        if function in (Abs, sp.sign):
            return self.sign(value) * (value if function is Abs else S.One)
        if function is sp.floor:
            return self._floor(value)
        if function is sp.ceiling:
            return -self._floor(-value)
        if function is sp.log:
            return _logarithm(value) if self.sign(value) == 1 else S.NaN
        if function in (sp.gamma, sp.factorial) and abs(value) > MAX_FACTORIAL:
            raise TooLarge(f"the factorial of {value} is too long to work out")
        result = function(value, *others)
        if result.has(S.NaN, S.ComplexInfinity, S.Infinity, S.NegativeInfinity, S.ImaginaryUnit):
            return S.NaN
        if not ball(result).is_finite():
            raise Undecided(f"cannot tell whether {result} is a real number")
        return expand(result)

    def _floor(self, value: Expr) -> Expr:
        for bits in PRECISIONS:
            enclosure = ball(value, bits)
            if enclosure.rad() < 0.25:
                mantissa, shift = map(int, enclosure.mid().man_exp())
                nearest = mantissa << shift if shift >= 0 else (mantissa + (1 << -shift - 1)) >> -shift
                return Integer(nearest - 1 if self.sign(value - nearest) == -1 else nearest)
        raise Undecided(f"cannot round {value}")

    def _on_symbols(self, function: Any, *values: Expr) -> Expr:
        if function in _DEFINED_ABOVE:
            if not self._holds(values[0] > _DEFINED_ABOVE[function]):
                raise Undecided(f"cannot tell whether {function(*values)} is defined")
        elif function not in (Abs, sp.binomial, *_DEFINED_EVERYWHERE):
            raise Undecided(f"cannot tell where {function(*values)} is defined")
        return expand(self.domain.refine(function(*values)))


def _logarithm(value: Expr) -> Expr:
    """The logarithm in those of primes, so that log 6 and log 2 + log 3 are the same value as written."""
    if not value.is_Rational or max(value.p, value.q) > 10**18:
        return expand(sp.log(value))
    return Add(*(times * sp.log(prime) for prime, times in sp.factorrat(value).items()))
