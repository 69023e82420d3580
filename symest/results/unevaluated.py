"""Forms that a worked step shows unevaluated, such as 26/16 or 9·1/16 + 4·3/16. `plain` gives their value."""

from decimal import Decimal
from functools import lru_cache
from typing import Any

from sympy import Add, Basic, Expr, Float, Mul, Pow, Rational, erf, sqrt

from symest.algebra.expr import bases
from symest.algebra.expr.binders import rewrite, substitute
from symest.algebra.expr.exact import exact

MAX_EXPONENT = 300


class Unevaluated(bases.Expr):
    is_commutative = True
    is_number = False

    def __new__(cls, *args: Any) -> "Unevaluated":
        # A formula is kept as it is, since it may hold a decimal that is only to be shown.
        return Expr.__new__(cls, *(arg if isinstance(arg, Basic) else exact(arg) for arg in args))

    def value(self) -> Expr:
        raise NotImplementedError


class Over(Unevaluated):
    """Over(26, 16): a fraction that is not reduced."""

    def value(self) -> Expr:
        return self.args[0] / self.args[1]


class Terms(Unevaluated):
    """A sum with its terms in this order. A term with a minus sign prints as a subtraction."""

    def value(self) -> Expr:
        return Add(*self.args)


class Factors(Unevaluated):
    """A product with its factors in this order."""

    def value(self) -> Expr:
        return Mul(*self.args)


class Bracketed(Unevaluated):
    """A part of a sum that is kept together, as in (X − μ) + (μ − θ)."""

    def value(self) -> Expr:
        return self.args[0]


class Raised(Unevaluated):
    """Raised(base, exponent)."""

    def value(self) -> Expr:
        return Pow(*self.args)


class Between(Unevaluated):
    """Between(antiderivative, x, low, high): its value at `high` less that at `low`."""

    def value(self) -> Expr:
        antiderivative, x, low, high = self.args
        return substitute(antiderivative, {x: high}) - substitute(antiderivative, {x: low})


class StandardNormalCDF(Unevaluated):
    """Φ at a point, which may be negative."""

    def value(self) -> Expr:
        return (1 + erf(self.args[0] / sqrt(2))) / 2


class InDecimals(Unevaluated):
    """InDecimals(Str("2.275")): a number as these digits. No arithmetic is done on it, as would be on a Float."""

    @property
    def digits(self) -> str:
        return self.args[0].name

    def value(self) -> Expr:
        # The fraction for a chance such as 1e-900000 would be too long to make.
        return Rational(self.digits) if abs(Decimal(self.digits).adjusted()) < MAX_EXPONENT else Float(self.digits)


@lru_cache(maxsize=1 << 10, typed=True)
def plain(expr: Basic) -> Basic:
    return rewrite(expr, lambda node: node.value() if isinstance(node, Unevaluated) else node, (Unevaluated,))
