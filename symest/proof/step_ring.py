"""The steps of one worked solution in one ring, so that a side which two steps share is put in normal form once."""

from contextlib import suppress

from sympy import Basic, Derivative, Expr, Integral, Piecewise, Subs, binomial, log
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import has_nodes
from symest.algebra.matrices.nodes import has_matrices
from symest.algebra.normal_form.normal import Form, Ring
from symest.errors import SymestError
from symest.model.context import Context
from symest.model.definedness import is_short
from symest.model.quantities import Likelihood, LogLikelihood, Quantity
from symest.model.variables import unfold
from symest.proof.sides import work
from symest.results.records import Claim


class StepRing(Ring):
    """The normal form under the conditions of a solution. Binomial coefficients, slow to open, stay whole."""

    def __init__(self, context: Context, conditions: tuple[Boolean, ...]) -> None:
        self.facts, self.where = context.facts, tuple(filter(is_short, conditions))
        super().__init__(context.domain().given(*self.where), splits_powers=True)

    def proves(self, claim: Claim) -> bool:
        """Whether it is an equation whose sides, once worked out, have one form."""
        sides = claim.left, claim.right
        if claim.relation != "=" or not all(_is_ordinary(unfold(side)) for side in sides):
            return False
        with suppress(SymestError):
            left, right = map(self._worked, sides)
            return left is not None and right is not None and self.form(left) == self.form(right)
        return False

    def _worked(self, side: Basic) -> Basic | None:
        """The value of the side, unless that needs a condition which the solution does not state."""
        if not has_nodes(expr := unfold(side), Quantity, Derivative, Integral, Subs):
            return expr
        is_closed = has_nodes(expr, Integral)
        worked = work(side, self.facts, self.where if is_closed else (), is_closed)
        value = self.domain.refine(worked.value) if has_nodes(worked.value, Piecewise) else worked.value
        return value if _is_ordinary(value) and all(map(self.domain.holds, worked.conditions)) else None

    def _convert(self, expr: Expr) -> Form:
        is_coefficient = isinstance(expr.args[0] if isinstance(expr, log) else expr, binomial)
        return self.atom(expr) if is_coefficient else super()._convert(expr)


def _is_ordinary(side: Basic) -> bool:
    """Whether it is a scalar with no likelihood, which is also a function of parameters outside the domain."""
    return isinstance(side, Expr) and not has_matrices(side) and not has_nodes(side, Likelihood, LogLikelihood)
