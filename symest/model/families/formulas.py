"""Laws given by a formula: the user's own density or mass function, and those that the engine derives."""

from collections.abc import Mapping
from typing import Any

from sympy import And, AtomicExpr, Basic, Dummy, Expr, Integer, Pow, S, Symbol, Tuple, log
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from symest.algebra.binders import free_names, substitute
from symest.algebra.conditions import Whole
from symest.algebra.exact import exact
from symest.errors import InvalidQuestion
from symest.model.families.family import Conditions, Family, parameter
from symest.model.populations import MOST_OUTCOMES, MassTable


class Argument(AtomicExpr):
    """Where the value goes in a stored formula. It is no Symbol, so it is never taken for a parameter."""

    is_commutative = True
    is_number = False

    def _sympystr(self, printer: Any) -> str:
        return "x"

    _latex = _sympystr


ARGUMENT = Argument()


class Formula(Family):
    """The args are the formula in ARGUMENT, and the two ends of the support."""

    @classmethod
    def on(cls, formula: Expr, x: Symbol, low: Expr, high: Expr) -> Any:
        """A formula that is known to be a law, so that it is not checked."""
        return cls.of(substitute(formula, {x: ARGUMENT}), low, high)

    @classmethod
    def _stated(cls, formula: Any, support: Any, variable: Symbol | None) -> Any:
        x, low, high = _limits(exact(support), variable, cls.discrete)
        if x in free_names(Tuple(low, high)):
            raise InvalidQuestion(f"the ends of the support cannot depend on {x}")
        law = cls.on(parameter(formula), x, low, high)
        law.conditions()
        return law

    def _check(self) -> None:
        low, high = self.support()
        if (high < low if self.discrete else high <= low) is S.true:
            raise InvalidQuestion(f"the support from {low} to {high} is empty")
        if self.discrete and any(end.is_finite and Whole(end) is S.false for end in (low, high)):
            raise InvalidQuestion("a mass function given by a formula needs whole values; list the others in a table")

    def support(self) -> tuple[Expr, Expr]:
        return self.args[1:]

    def density(self, x: Expr) -> Expr:
        return substitute(self.args[0], {ARGUMENT: x})

    def log_density(self, x: Expr) -> Expr:
        return log(self.density(x))

    def space(self) -> Conditions:
        low, high = self.support()
        return (
            (high >= low if self.discrete else high > low,)
            if low.is_finite is not False and high.is_finite is not False
            else ()
        )

    def letter(self) -> Symbol:
        """A name for the value that no parameter has."""
        taken = {name.name for name in free_names(self)}
        return next((Symbol(name) for name in "xtyuvw" if name not in taken), Dummy("x"))

    def written(self) -> tuple[tuple[str, Basic], ...]:
        x = self.letter()
        return ("", self.density(x)), ("", Tuple(x, *self.support()))


class Density(Formula):
    """`Density(f, (x, low, high))`, or `Density(f, (0 < x) & (x < 1))` with the `variable` x unless it is named."""

    def __new__(cls, formula: Any, support: Any = True, variable: Symbol | None = None) -> "Density":
        return cls._stated(formula, support, variable)

    def contains(self, x: Expr) -> Boolean:
        low, high = self.support()
        above = True if low.is_infinite else x >= low if self._has_logarithm(low) else x > low
        below = True if high.is_infinite else x <= high if self._has_logarithm(high) else x < high
        return And(above, below)

    def _has_logarithm(self, end: Expr) -> bool:
        value = self.density(end)
        vanishing = value.is_zero or any(part.base == 0 for part in value.atoms(Pow))
        return not vanishing and not value.has(S.NaN, S.ComplexInfinity, S.Infinity, S.NegativeInfinity)


class Mass(Formula):
    """`Mass(f, (x, low, high))` on the integers from low to high, or `Mass({value: probability})`."""

    discrete = True

    def __new__(cls, formula: Any, support: Any = None, variable: Symbol | None = None) -> Any:
        if isinstance(formula, Mapping):
            return MassTable(formula)
        if support is None:
            raise InvalidQuestion("a mass function needs its values, as in Mass(f, (x, 0, oo))")
        return cls._stated(formula, support, variable)

    def outcomes(self) -> tuple[tuple[Expr, Expr], ...] | None:
        low, high = self.support()
        if not (low.is_Integer and high.is_Integer) or high - low >= MOST_OUTCOMES:
            return None
        return tuple((x, self.density(x)) for x in map(Integer, range(low, high + 1)))


def _limits(support: Basic, x: Symbol | None, discrete: bool) -> tuple[Symbol, Expr, Expr]:
    """The variable and the ends of its range, from (x, low, high) or from inequalities in x."""
    if isinstance(support, Tuple) and len(support) == 3 and support[0].is_Symbol:
        return support.args
    if x is None:
        x = next((name for name in free_names(support) if name.name == "x"), Symbol("x"))
    ends = {"<": S.Infinity, ">": S.NegativeInfinity}
    for part in () if support is S.true else And.make_args(support):
        part = part.reversed if isinstance(part, Relational) and part.rhs == x else part
        side = part.rel_op[0] if isinstance(part, Relational) and part.lhs == x else ""
        if side not in ends or not ends[side].is_infinite:
            raise InvalidQuestion(f"give the support as one interval of {x}, such as 0 < {x} < theta")
        inward = (1 if side == ">" else -1) if discrete and len(part.rel_op) == 1 else 0
        ends[side] = part.rhs + inward
    return x, ends[">"], ends["<"]
