"""Values that a search finds. Each stays a formula until its constants have numbers, and then becomes its number."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from flint import arb
from sympy import And, AtomicExpr, Basic, Expr, Integer, Or, Product, S, Sum, Symbol
from sympy.logic.boolalg import Boolean

from symest.algebra.expr import bases
from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.expr.writing import write_out
from symest.algebra.numeric.distributions import Tabulated
from symest.algebra.numeric.enclosures import enclose
from symest.algebra.numeric.numbers import PRECISIONS
from symest.algebra.signs.domain import Domain
from symest.algebra.univariate.ends import value_at
from symest.algebra.univariate.sign_chart import solve_inequality
from symest.algebra.univariate.span import Span
from symest.errors import DoesNotExist, TooLarge, Undecided

MAX_TRIALS = 5000
MAX_WHOLE = 10**18


class Sought(AtomicExpr):
    """The variable of a search. It is no Symbol, so no value is ever put in for it."""

    __slots__ = ("name",)
    name: str
    is_commutative = True
    is_number = False

    def __new__(cls, name: str) -> Any:
        self = AtomicExpr.__new__(cls)
        self.name = name
        return self

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return Sought, (self.name,)

    def _hashable_content(self) -> tuple[str]:
        return (self.name,)

    def _sympystr(self, printer: Any) -> str:
        return str(printer._print(Symbol(self.name)))

    _latex = _sympystr


class Search(bases.Expr):
    """Its args are a formula, the Sought variable in it, and then what `found` takes."""

    is_commutative = True
    is_number = False

    def __new__(cls, formula: Basic, variable: Sought, *rest: Expr) -> Any:
        node = Expr.__new__(cls, formula, variable, *map(S, rest))
        if free_names(node) or any(part.has(Search) for part in node.args):
            return node
        name = Symbol(variable.name)
        return _found_once(cls.found, formula.xreplace({variable: name}), name, *node.args[2:])

    @staticmethod
    def found(formula: Any, name: Symbol, *rest: Any) -> Expr:
        raise NotImplementedError


@lru_cache(maxsize=32)
def _found_once(find: Callable[..., Expr], formula: Basic, name: Symbol, *rest: Expr) -> Expr:
    """An answer and its steps each put the values into the same search."""
    return find(formula, name, *rest)


class ValueAt(Search):
    """ValueAt(formula, variable, point, high): the value at a point of a range that ends at `high`, or the limit there.

    >>> x = Sought("x")
    >>> ValueAt((1 - x**2) / (1 - x), x, 1, 1)
    2
    """

    @staticmethod
    def found(formula: Any, name: Symbol, *rest: Any) -> Expr:
        point, high = rest
        return value_at(formula, name, point, -1 if point == high else 1)


class SolutionEnd(Search):
    """SolutionEnd(gap, variable, low, high, side): the lower (-1) or upper (1) end of the interval where gap <= 0.

    >>> x = Sought("x")
    >>> SolutionEnd(x**2 - p, x, -9, 9, 1).subs(p, 2)
    sqrt(2)
    """

    @staticmethod
    def found(formula: Any, name: Symbol, *rest: Any) -> Expr:
        low, high, side = rest
        try:
            intervals = solve_inequality(formula <= 0, Span(name, low, high)) if formula.has(name) else []
        except Undecided as error:
            raise Undecided(f"the values of {name} that are not rejected could not all be found") from error
        if not formula.has(name) and Domain().is_nonpositive(formula):
            return high if side > 0 else low
        if len(intervals) != 1:
            raise Undecided("the values that are not rejected do not form one interval")
        return intervals[0][1 if side > 0 else 0].value


class LeastWhole(Search):
    """LeastWhole(condition, variable, low, high): the least whole number in a range that meets the condition.

    >>> k = Sought("k")
    >>> LeastWhole(k**2 > 10**9, k, 1, S.Infinity)
    31623
    """

    @staticmethod
    def found(formula: Any, name: Symbol, *rest: Any) -> Expr:
        def exactly_at(value: int) -> bool | None:
            try:
                return Domain().holds(write_out(substitute(formula, {name: Integer(value)})))
            except TypeError:
                return None  # SymPy refuses to compare 1/0, even in a case that this value does not reach

        low, high = rest
        if formula in (S.true, S.false) or formula.has(Sum, Product):
            return least_whole(exactly_at, low, high)

        def meets(value: int) -> bool | None:
            quick = _truth(formula, name, arb(value))
            return exactly_at(value) if quick is None else quick

        def all_fail(first: int, last: int) -> bool:
            return _truth(formula, name, arb(first).union(arb(last))) is False

        tabulated = any(call.has(name) for call in formula.atoms(Tabulated))
        return least_whole(meets, low, high, None if tabulated else all_fail)


def least_whole(
    meets: Callable[[int], bool | None],
    low: Expr,
    high: Expr,
    all_fail: Callable[[int, int], bool] | None = None,
    trials: int = MAX_TRIALS,
) -> Integer:
    """The first number from `low` on that meets a test. `all_fail` lets a whole run be passed over at once.

    >>> least_whole(lambda k: k * k > 50, S.One, S.Infinity)
    8
    """
    value, stride = int(low), 1
    for _ in range(trials):
        if value > high:
            raise DoesNotExist("no whole number in its range meets the condition")
        if value > MAX_WHOLE:
            break
        if all_fail is not None and stride > 1:
            passed = all_fail(value, value + stride - 1)
            value, stride = (value + stride, 2 * stride) if passed else (value, stride // 4 or 1)
            continue
        if (truth := meets(value)) is None:
            raise Undecided(f"whether {value} meets the condition could not be decided")
        if truth:
            return Integer(value)
        value, stride = value + 1, 2
    raise TooLarge(f"no whole number below {value:,} meets the condition, and the search stops there")


def _truth(condition: Boolean, name: Symbol, values: arb) -> bool | None:
    """Whether the condition holds for all the values or for none, where balls show that."""
    if isinstance(condition, And | Or):
        truths, decisive = {_truth(part, name, values) for part in condition.args}, isinstance(condition, Or)
        return decisive if decisive in truths else None if None in truths else not decisive
    if not condition.is_Relational:
        return None
    try:
        (gap,) = enclose([condition.lhs - condition.rhs], {name: values}, PRECISIONS[0])
    except Undecided:
        return None
    return bool(condition.func(1 if gap > 0 else -1, 0)) if gap > 0 or gap < 0 else None
