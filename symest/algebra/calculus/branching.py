"""One case of a computation. It asks about its parameters, and forks where the domain has no answer."""

from collections.abc import Iterator
from dataclasses import field, replace
from functools import lru_cache
from itertools import combinations
from typing import Any

from sympy import (
    Add,
    And,
    Expr,
    Ge,
    Gt,
    Mul,
    Ne,
    Or,
    S,
    Symbol,
    ceiling,
    floor,
    log,
)
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.conditions import Whole
from symest.algebra.expr.exact import from_fmpq
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.normal_form.normal import Ring, Undefined, is_zero
from symest.algebra.signs.domain import Domain
from symest.errors import InvalidQuestion, Undecided
from symest.frozen import frozen

# How many integrals and series one question may try, over all its cases.
MAX_EFFORT = 600


class NoClosedForm(Undecided):
    """No rule covers this integral or series."""


class Convergent(NoClosedForm):
    """The integral or series has no known closed form, but it converges absolutely."""


class Alternating(NoClosedForm):
    """The positive and the negative terms each have an infinite sum, though the series may converge in its order."""


class Unmet(Undecided):
    """A formula does not reach this case, which is left out by a condition."""


class Degenerate(Unmet):
    """A formula divides by something that is 0 in this case."""


class NotReal(InvalidQuestion):
    """A function has no real value on part of its range."""


class Fork(Exception):
    def __init__(self, condition: Boolean) -> None:
        self.condition = condition


@frozen
class Case:
    """A domain, narrowed by the answers so far. `trail` collects whatever the computation wants to explain."""

    domain: Domain
    answers: dict[Boolean, bool] = field(default_factory=dict)
    trail: list[Any] = field(default_factory=list)
    effort: Iterator[int] = field(default_factory=lambda: iter(range(MAX_EFFORT)))

    def given(self, *conditions: Boolean) -> "Case":
        return replace(self, domain=self.domain.given(*conditions))

    def within(self, x: Symbol, low: Expr, high: Expr) -> "Case":
        """With x strictly between the ends."""
        return self.given(*(Gt(a, b, evaluate=False) for a, b in ((x, low), (high, x)) if not {a, b} & set(INFINITIES)))

    def holds(self, condition: Boolean) -> bool:
        if isinstance(condition, And | Or):
            return (all if isinstance(condition, And) else any)(map(self.holds, condition.args))
        truth = self.answers[condition] if condition in self.answers else self.domain.holds(condition)
        if truth is None:
            raise Fork(condition)
        return truth

    def positive(self, gap: Expr, strict: bool = True) -> bool:
        signs = (self.domain.is_positive, self.domain.is_nonpositive)
        yes, no = signs if strict else (self.domain.is_nonnegative, self.domain.is_negative)
        if yes(gap) or no(gap):
            return yes(gap)
        if gap.is_number and is_zero(gap, self.domain):
            return not strict
        if gap.is_number:
            raise Undecided(f"the sign of {gap} is not settled")
        if (product := self._under_one_logarithm(gap)) is not None:
            return self.positive(product - 1, strict)
        if (rounded := _rounding_error(gap)) is not None:
            value, is_above = rounded
            return not strict if self.holds(Whole(value)) else is_above
        return self.holds(inequality(gap, self.domain, strict))

    def _under_one_logarithm(self, expr: Expr) -> Expr | None:
        """What a sum of whole multiples of logarithms is the logarithm of."""
        terms = [term.as_coeff_Mul() for term in Add.make_args(expr)]
        plain = all(c.is_Integer and isinstance(f, log) and self.domain.is_positive(f.args[0]) for c, f in terms)
        return Mul(*(f.args[0] ** c for c, f in terms)) if plain else None

    def less(self, left: Expr, right: Expr) -> bool:
        """Either may be infinite."""
        if left == right or left is S.Infinity or right is S.NegativeInfinity:
            return False
        return left is S.NegativeInfinity or right is S.Infinity or self.positive(right - left)

    def sign(self, expr: Expr) -> int:
        return 1 if self.positive(expr) else -1 if self.positive(-expr) else 0

    def spend(self) -> None:
        if next(self.effort, None) is None:
            raise NoClosedForm("no closed form was found within the limit on effort")

    def require(self, truth: bool) -> None:
        if not truth:
            raise Unmet("no formula is known for these values")

    def nonzero(self, expr: Expr) -> None:
        if self.domain.is_nonzero(expr):
            return
        if is_zero(expr, self.domain) or not self.holds(unequal(expr, self.domain)):
            raise Degenerate("the formula divides by zero for these values")

    def normal(self, expr: Expr) -> Expr:
        try:
            return expr if expr.is_Atom else self.ring.normal(expr)
        except Undefined:
            return expr

    def factored(self, expr: Expr) -> Expr:
        """The product of the irreducible factors of the normal form."""
        try:
            form = self.ring.form(expr)
        except Undefined:
            return expr
        if form.is_zero:
            return S.Zero
        content, factors = form.factors()
        return Mul(from_fmpq(content), *(self.ring.expr(factor) ** times for factor, times in factors))

    def same(self, left: Expr, right: Expr) -> bool:
        return left == right or (not {left, right} & set(INFINITIES) and self.normal(left - right) == 0)

    @property
    def ring(self) -> Ring:
        return _ring_of(self.domain)


_ring_of = lru_cache(maxsize=64)(Ring)


def _rounding_error(gap: Expr) -> tuple[Expr, bool] | None:
    """The x of a difference of two of ⌊x⌋, x and ⌈x⌉, and whether it is positive where x is not whole."""
    for x in {node.args[0] for node in gap.atoms(floor, ceiling)}:
        for lower, upper in combinations((floor(x), x, ceiling(x)), 2):
            if gap in (upper - lower, lower - upper):
                return x, gap == upper - lower
    return None


def inequality(gap: Expr, domain: Domain, strict: bool = True) -> Boolean:
    """gap > 0, or gap >= 0, as a person would write it: n > 2.

    >>> inequality(2 * n - 4, Domain())
    n > 2
    """
    left, right = _sides(gap, domain, True)
    relation = Gt if strict else Ge
    if left.is_number and right.is_number:
        return relation(left, right)
    if not left.is_number:
        if right.is_Rational and domain.is_integer(left):
            right = floor(right) if strict else ceiling(right)
        return relation(left, right, evaluate=False)
    return relation(left, right, evaluate=False).reversed


def unequal(gap: Expr, domain: Domain) -> Boolean:
    """gap != 0, without its factors that are never 0.

    >>> unequal(n * (p - 1), Domain([n > 0]))
    Ne(p, 1)
    """
    left, right = _sides(gap, domain, False)
    return Ne(*((right, left) if left.is_number else (left, right)), evaluate=False)


def _sides(gap: Expr, domain: Domain, signed: bool) -> tuple[Expr, Expr]:
    """The positive and the negative terms of what is left of `gap` without its factors of known sign."""
    ring = _ring_of(domain)
    content, factors = ring.form(gap).factors()
    rest = ring.number(1 if content > 0 else -1)
    for factor, times in factors:
        sign = domain.sign(ring.expr(factor))
        rest *= sign ** (times % 2) if sign else factor ** (2 - times % 2 if signed else 1)
    terms = Add.make_args(ring.expr(rest))
    left = Add(*(term for term in terms if not term.could_extract_minus_sign()))
    right = left - Add(*terms)
    if right == 0 or left == 0:
        constant, varying = (left + right).as_coeff_Add()
        left, right = (varying, -constant) if right == 0 else (-constant, varying)
    scale = abs((right if left.is_number else left).as_coeff_Mul()[0])
    return (left / scale, right / scale) if scale and (left.is_number or right.is_number) else (left, right)
