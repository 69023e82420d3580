"""What a test of a hypothesis and an analysis of variance give."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Self

from sympy import Abs, And, Basic, Eq, Expr, Ge, Le, Or, S, Symbol, Tuple
from sympy.logic.boolalg import Boolean

from symest.algebra.expr import bases
from symest.algebra.univariate.comparison import compare
from symest.errors import Undecided
from symest.model.law import Law, PrintedAsCall

NULL = Symbol("H_0")


class Compound(PrintedAsCall, bases.Basic):
    """An answer that is made of several formulas, into each of which values and data are put."""

    def numbers(self) -> Tuple:
        """Its finite formulas, apart from those of a law, in a fixed order."""

        def within(parts: tuple[Basic, ...]) -> Iterator[Expr]:
            for part in parts:
                if isinstance(part, Tuple):
                    yield from within(part.args)
                elif isinstance(part, Expr) and not part.is_infinite:
                    yield part

        return Tuple(*within(self.args))

    def map(self, function: Callable[[Basic], Basic]) -> Self:
        """The same record, with `function` applied to each formula in it."""

        def mapped(part: Basic) -> Basic:
            if isinstance(part, Tuple):
                return Tuple(*map(mapped, part))
            return function(part) if isinstance(part, Expr | Law) else part

        return self.func(*map(mapped, self.args))


class TestOutcome(Compound):
    """TestOutcome(Str(name), statistic, law, intervals, level, p_value, estimates).

    The test rejects where the statistic, which has `law` under the null hypothesis, lies in one of the closed
    `intervals`. With no data, the statistic and the p-value are formulas in the draws.
    """

    __test__ = False  # pytest would collect it from any module that imports it

    @property
    def name(self) -> Symbol:
        """The letter of the statistic."""
        return Symbol(self.args[0].name)

    @property
    def statistic(self) -> Expr:
        return self.args[1]

    @property
    def law(self) -> Law:
        return self.args[2]

    @property
    def intervals(self) -> Tuple:
        return self.args[3]

    @property
    def level(self) -> Expr:
        return self.args[4]

    @property
    def p_value(self) -> Expr:
        return self.args[5]

    @property
    def estimates(self) -> Tuple:
        """For a large-sample test, the MLEs with and without the null, each as pairs of a name and a value.

        One that the statistic does not use is empty.
        """
        return self.args[6]

    @property
    def region(self) -> Boolean:
        """The condition on `name` under which the test rejects."""
        return region_of(self.name, self.intervals, self.law)

    @property
    def rejects(self) -> bool | None:
        """Whether the null hypothesis is rejected; None unless the p-value and the level are numbers."""
        if not (self.p_value.is_number and self.level.is_number):
            return None
        try:
            return compare(self.p_value, self.level) <= 0
        except Undecided:
            return None


def region_of(statistic: Expr, intervals: Any, law: Law) -> Boolean:
    """The condition that a statistic lies in one of the intervals, without what its law rules out if it is discrete."""
    first, last = law.support() if law.discrete else (S.NegativeInfinity, S.Infinity)
    intervals = [(a, b) for a, b in intervals if not any((gap.is_negative) for gap in (b - first, last - a))]
    if len(intervals) == 2 and intervals[0] == (S.NegativeInfinity, -intervals[1][0]) and intervals[1][1].is_infinite:
        return Ge(Abs(statistic), intervals[1][0], evaluate=False)
    return Or(*(_within(statistic, low, high) for low, high in intervals))


def _within(statistic: Expr, low: Expr, high: Expr) -> Boolean:
    if low == high:
        return Eq(statistic, low, evaluate=False)
    if high is S.Infinity:
        return Ge(statistic, low, evaluate=False)
    above = True if low is S.NegativeInfinity else Le(low, statistic, evaluate=False)
    return And(above, Le(statistic, high, evaluate=False))


class AnovaRow(NamedTuple):
    """One line of an analysis of variance. The residual has no `f` and no `p_value`, and the total no mean square."""

    source: str
    degrees: Expr
    squares: Expr
    mean_square: Expr | None = None
    f: Expr | None = None
    p_value: Expr | None = None


class AnovaTable(Compound):
    """Its args are a Tuple for each of the `rows`, which end with the residual and the total."""

    @property
    def rows(self) -> list[AnovaRow]:
        return [AnovaRow(source.name, *numbers) for source, *numbers in self.args]
