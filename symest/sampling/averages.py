"""Expectation as an average, so that what holds for sums is shown for moments by the same certificates."""

from collections.abc import Callable

from sympy import Basic, Expr, Mul, Piecewise
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.extended import INFINITIES
from symest.algebra.inequalities import Average
from symest.algebra.normal_form.forms import Form
from symest.algebra.normal_form.ring import Ring
from symest.errors import Undecided
from symest.model.quantities import Covariance, Expectation, Variance, is_random
from symest.results.records import Result


class MeanByMoments(Average):
    """`ask` works out an expectation in the moments that are left open."""

    def __init__(self, ask: Callable[[Basic], Result]) -> None:
        self._ask = ask

    def term(self, atom: Expr) -> Expr | None:
        if not isinstance(atom, Expectation | Variance | Covariance) or atom.given is not None:
            return None
        return atom.statistic**2 if isinstance(atom, Variance) else Mul(*atom.args)

    def of(self, term: Expr) -> Expr:
        base, power = term.as_base_exp()
        centred = [atom.statistic for atom in base.atoms(Expectation) if base == atom.statistic - atom]
        if power == 2 and centred:
            return Variance(centred[0])
        return Expectation(term) if is_random(term) else term

    def varies(self, expr: Expr) -> bool:
        return is_random(expr)

    def signs(self, expr: Expr) -> list[Boolean]:
        return [atom >= 0 for atom in sorted(expr.atoms(Variance), key=str)]

    def value(self, ring: Ring, term: Expr) -> Form:
        if not is_random(term):
            return ring.form(term)
        result = self._ask(Expectation(term))
        if not all(map(ring.domain.holds, result.conditions)) or result.value.has(Piecewise, *INFINITIES):
            raise Undecided("a moment that the argument needs may not be finite")
        return ring.form(result.value)
