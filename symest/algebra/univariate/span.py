"""An open interval of one variable."""

from typing import NamedTuple

from sympy import And, Basic, Expr, Symbol
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import free_names
from symest.algebra.expr.extended import INFINITIES


class Span(NamedTuple):
    """The open interval low < x < high, which is not empty."""

    x: Symbol
    low: Expr
    high: Expr

    def between(self, low: Expr, high: Expr) -> "Span":
        return Span(self.x, low, high)

    @property
    def condition(self) -> Boolean:
        return And(*(a < b for a, b in ((self.low, self.x), (self.x, self.high)) if not {a, b} & set(INFINITIES)))

    def varies(self, expr: Basic) -> bool:
        return self.x in free_names(expr)
