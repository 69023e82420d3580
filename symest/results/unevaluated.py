"""Forms that a worked step shows unevaluated, such as 26/16 or 9·1/16 + 4·3/16. `plain` gives their value."""

from typing import Any

from sympy import Add, Basic, Expr, Mul, Pow, erf, sqrt

from symest.algebra.expr import bases
from symest.algebra.expr.binders import rewrite, substitute
from symest.algebra.expr.exact import exact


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


def plain(expr: Basic) -> Basic:
    return rewrite(expr, lambda node: node.value() if isinstance(node, Unevaluated) else node)
