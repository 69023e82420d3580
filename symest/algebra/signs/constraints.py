"""Constraints on the sign of an expression, and signs that rest on what some names stand for."""

from collections.abc import Callable, Mapping
from dataclasses import field
from functools import reduce
from typing import NamedTuple

from sympy import (
    Abs,
    Add,
    Eq,
    Expr,
    Ge,
    Gt,
    Max,
    Min,
    Mul,
    Ne,
    Sum,
)
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import substitute
from symest.algebra.normal_form.normal import is_zero
from symest.algebra.numeric.numbers import sign_of
from symest.algebra.present.tidy import length
from symest.algebra.signs import sign_sets as s
from symest.algebra.signs.domain import Domain
from symest.frozen import frozen

_RELATIONS = {s.ZERO: Eq, s.NONZERO: Ne, s.POSITIVE: Gt, s.NONNEGATIVE: Ge}


class Constraint(NamedTuple):
    """`gap` has one of `signs`: it is zero, not zero, positive, or not negative."""

    gap: Expr
    signs: int = s.NONNEGATIVE

    @property
    def strict(self) -> bool:
        return not self.signs & s.ZERO

    @property
    def condition(self) -> Boolean:
        right = -Add(*(term for term in Add.make_args(self.gap) if term.could_extract_minus_sign()))
        left, relation = self.gap + right, _RELATIONS[self.signs]
        if left.is_number and not right.is_number:
            return relation(left, right, evaluate=False).reversed
        return relation(left, right, evaluate=False)


def at_least(high: Expr, low: Expr, strict: bool = False) -> Constraint:
    """The constraint high >= low, or with `strict`, high > low.

    >>> from sympy import S
    >>> at_least(p, S.Half, strict=True).condition
    p > 1/2
    """
    return Constraint(high - low, s.POSITIVE if strict else s.NONNEGATIVE)


@frozen
class KnownSigns:
    """A domain, and what some names stand for: an estimate, or the count that the others leave of a total."""

    domain: Domain
    meanings: Mapping[Expr, Expr] = field(default_factory=dict)
    # Whether an expression is a statistic, whose sign the data will settle.
    holds_data: Callable[[Expr], bool] = field(default=lambda _: False)

    def signs(self, expr: Expr) -> int:
        if expr.is_number:
            signs = s.OF_SIGN[sign_of(expr)]
            return s.ZERO if signs == s.ANY and is_zero(expr, Domain()) else signs
        if (signs := self._of_squares(expr)) & s.NONZERO != s.NONZERO:
            return signs
        signs, other = self.domain.signs(expr), substitute(expr, self.meanings)
        if other == expr or signs in (s.POSITIVE, s.NEGATIVE) or other.has(Max, Min):
            return signs
        return signs & self.domain.signs(other)

    def _of_squares(self, expr: Expr) -> int:
        """The signs of sums of squared or absolute deviations, which can be 0. `Domain` is slow to give up on them."""
        if isinstance(expr, Sum):
            factors = Mul.make_args(expr.args[0])
            deviations = [f for f in factors if (isinstance(f, Abs) or (f.is_Pow and f.exp == 2)) and f.args[0].is_Add]
            others = Mul(*(factor for factor in factors if factor not in deviations))
            return s.NONNEGATIVE if deviations and self.domain.is_nonnegative(others) else s.ANY
        if not (expr.is_Add or expr.is_Mul) or not expr.has(Sum):
            return s.ANY
        found = [self._of_squares(part) if part.has(Sum) else self.domain.signs(part) for part in expr.args]
        return reduce(s.plus if expr.is_Add else s.times, found)

    def leaning(self, expr: Expr) -> int:
        """1 if it is never negative, -1 if it is never positive, and 0 if neither is known or it is zero."""
        return {s.POSITIVE: 1, s.NEGATIVE: -1}.get(self.signs(expr) & s.NONZERO, 0)

    def shortest(self, expr: Expr, simplified: Callable[[Expr], Expr] = lambda expr: expr) -> Expr:
        return min(expr, simplified(substitute(expr, self.meanings)), key=length) if self.meanings else expr
