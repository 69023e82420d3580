"""Conditions that SymPy's relations do not cover, and the indicator of a condition."""

from typing import Any

from sympy import And, Basic, Dummy, Expr, S
from sympy.logic.boolalg import Boolean

from symest.algebra.expr import bases
from symest.algebra.expr.exact import exact

# A condition on x[EVERY] holds for each term of x.
EVERY = Dummy("i")
# The same for each subscript of an array, as in x[EVERY, EVERY_AXIS[1]].
EVERY_AXIS = (EVERY, Dummy("j"), Dummy("k"))


def bounded(kind: type, name: Expr, end: Expr | int) -> Boolean:
    """`kind(name, end)`, such as n >= 1, without SymPy's slow search for a truth that a bare name cannot have.

    >>> from sympy import Ge
    >>> bounded(Ge, n, 1), bounded(Ge, S(3), 1)
    (n >= 1, True)
    """
    end = S(end)
    is_bare = bool(name.is_Symbol or name.is_Indexed) and name.assumptions0 == {"commutative": True}
    is_open = is_bare and name != end and bool(end.is_Rational or end.is_Symbol)
    return kind(name, end, evaluate=not is_open)


class Predicate(bases.Boolean):
    """A named condition on its args. A subclass decides what it can at once, in `eval`."""

    def __new__(cls, *args: Basic) -> Boolean:
        args = tuple(map(exact, args))
        truth = cls.eval(*args)
        return Basic.__new__(cls, *args) if truth is None else S.true if truth else S.false

    @classmethod
    def eval(cls, *args: Basic) -> bool | None:
        return None

    def _sympystr(self, printer: Any) -> str:
        return printer._print_Basic(self)

    def _latex(self, printer: Any) -> str:
        return printer._print_Basic(self)

    @property
    def binary_symbols(self) -> set[Basic]:
        return set()


class Whole(Predicate):
    """Whole(n): n is an integer.

    >>> Whole(3), Whole(2.5), Whole(n)
    (True, False, Whole(n))
    """

    @classmethod
    def eval(cls, *args: Basic) -> bool | None:
        return args[0].is_integer if args[0].is_number else None


class OnGrid(Predicate):
    """OnGrid(p, start, step, stop): p is one of start, start + step, ..., stop.

    >>> OnGrid(0.3, 0, 0.1, 1), OnGrid(0.35, 0, 0.1, 1)
    (True, False)
    """

    @classmethod
    def eval(cls, *args: Basic) -> bool | None:
        value, start, step, stop = args
        if not all(arg.is_Rational for arg in args):
            return None
        return bool(start <= value <= stop) and ((value - start) / step).is_Integer


class Finite(Predicate):
    """Finite(mu_4): a moment that is named, but not stated to exist, does exist."""

    @classmethod
    def eval(cls, *args: Basic) -> bool | None:
        return args[0].is_finite if args[0].is_number else None


class Indicator(bases.Expr):
    """1 where the condition holds, and 0 elsewhere.

    >>> Indicator(p > 1), Indicator(p > 1).subs(p, 2)
    (Indicator(p > 1), 1)
    """

    is_commutative = True
    is_integer = True
    is_nonnegative = True
    is_number = False

    def __new__(cls, condition: Boolean) -> Expr:
        if condition in (S.true, S.false):
            return S.One if condition else S.Zero
        return Expr.__new__(cls, condition)

    @property
    def condition(self) -> Boolean:
        return self.args[0]


def clauses_of(condition: Basic) -> tuple[Boolean, ...]:
    """The parts of a conjunction, in the same order on every run. `And.make_args` gives them as a set."""
    return condition.args if isinstance(condition, And) else (condition,)
