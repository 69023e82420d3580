"""What every test offers, and the test that rejects in the tails of a statistic."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Protocol

from sympy import Abs, Add, Dummy, Expr, Ge, Le, Min, Piecewise, S, Symbol, Tuple

from symest.algebra.expr.binders import substitute
from symest.algebra.numeric.numbers import as_typed, rounded
from symest.algebra.signs.domain import Domain
from symest.model import families as f
from symest.model.law import Law
from symest.model.quantities import Probability
from symest.model.tails import CriticalValue, Smallest, TailChance
from symest.results.records import Result
from symest.results.steps import Equation, Remark, Step, Text, Words, say
from symest.results.testing import NULL, region_of
from symest.sampling.quantiles.laws import cdf_of, quantile_of, tabulated_cdf

Intervals = list[tuple[Expr, Expr]]
# The chance of the tail that starts at a point, upwards (1) or downwards (-1).
Tail = Callable[[Expr, int], Expr]


class Procedure(Protocol):
    """A test at any level. `statistic`, whose letter is `name`, has `law` at the edge of the null hypothesis.

    `basis` has the conditions, the ingredients of the statistic, and the steps that lead to its law.
    """

    @property
    def name(self) -> Symbol: ...

    @property
    def statistic(self) -> Expr: ...

    @property
    def law(self) -> Law: ...

    @property
    def basis(self) -> Result: ...

    @property
    def estimates(self) -> Tuple: ...

    def region(self, level: Expr) -> Result:
        """A Result whose value is the closed intervals of the statistic on which it rejects."""

    def p_value(self) -> Result: ...

    def power(self, level: Expr) -> Result: ...


def tails_of(law: Law, domain: Domain) -> Tail:
    """The tails of a law, at any point of the line."""
    if law.discrete:
        return lambda point, side: TailChance(law, point, side)
    return tails_from(lambda point: _at_most(law, point, domain))


def tails_from(cdf: Callable[[Expr], Expr]) -> Tail:
    """The tails of a continuous law with this distribution function."""
    return lambda point, side: cdf(point) if side < 0 else 1 - cdf(point)


def _at_most(law: Law, point: Expr, domain: Domain) -> Expr:
    if law == f.ChiSquared.of(2):
        law = f.Exponential(rate=S.Half)
    is_elementary = (isinstance(law, f.Beta) and 1 in law.args) or isinstance(law, f.Exponential)
    if not is_elementary and (known := tabulated_cdf(law, point)) is not None:
        return known
    x, (low, high) = Dummy("x"), law.support()
    inside = substitute(cdf_of(law, x, domain), {x: point})
    outside = [(S.Zero, point <= low)] if low.is_finite is not False else []
    outside += [(S.One, point >= high)] if high.is_finite is not False else []
    return domain.refine(Piecewise(*outside, (inside, True)))


@dataclass(frozen=True)
class TailTest:
    """It rejects for large values of the statistic (`side` 1), for small ones (-1), or in two equal tails (0).

    `true_chance` gives the chance of its region at the true parameters. `merit` says how good the test is.
    """

    name: Symbol
    statistic: Expr
    law: Law
    side: int
    basis: Result
    domain: Domain
    true_chance: Callable[["TailTest", Expr], Result]
    merit: Text = ""
    estimates: Tuple = field(default_factory=Tuple)
    # A plainer statistic that is shift + scale * statistic, with that shift and that scale.
    unscaled: tuple[Expr, Expr, Expr] | None = None

    @property
    def _is_symmetric(self) -> bool:
        return isinstance(self.law, f.Family) and not self.law.discrete and self.law.centre() == 0

    def critical_values(self, level: Expr) -> dict[int, Expr]:
        """Where each tail of the region starts, by its side."""
        sides = [self.side] if self.side else [-1, 1]
        return {side: self._critical(level / len(sides), side) for side in sides}

    def _critical(self, share: Expr, side: int) -> Expr:
        if self.law.discrete:
            return CriticalValue(self.law, share, side)
        if side > 0 or self._is_symmetric:
            return side * quantile_of(self.law, 1 - share, self.domain)
        return quantile_of(self.law, share, self.domain)

    def region(self, level: Expr) -> Result:
        critical = self.critical_values(level)
        intervals = [(c, S.Infinity) if side > 0 else (S.NegativeInfinity, c) for side, c in critical.items()]

        def explain() -> Iterator[Step]:
            which = {1: "Large values", -1: "Small values", 0: "Values in either tail"}[self.side]
            share = "" if self.side else say(", with {} for each tail", as_typed(level / 2))
            region = region_of(self.name, intervals, self.law)
            if region is S.false:
                yield Remark(
                    say("No value of {} is unlikely enough under {}, so the test never rejects.", self.name, NULL)
                )
                return
            yield Remark(
                say("{} of {} favour the alternative, so reject {} if {}{}.", which, self.name, NULL, region, share)
            )
            yield from self._in_plain_terms(intervals)
            if self.law.discrete:
                yield from self._size(critical, level)
            if self.merit:
                yield Remark(self.merit)

        return Result(intervals, explain=explain)

    def _in_plain_terms(self, intervals: Intervals) -> Iterator[Step]:
        if self.unscaled is None or self.unscaled[1:] == (0, 1) or self.law.discrete:
            return
        plain, shift, scale = self.unscaled
        if direction := self.domain.sign(scale):

            def moved(end: Expr) -> Expr:
                return direction * end if end.is_infinite else rounded(shift + scale * end)

            ends = [tuple(map(moved, interval))[::direction] for interval in intervals[::direction]]
            yield Remark(say("That is, reject it if {}.", Words((region_of(plain, ends, self.law),))))

    def _size(self, critical: dict[int, Expr], level: Expr) -> Iterator[Step]:
        size = Add(*(TailChance(self.law, point, side) for side, point in critical.items()))
        reason = say("the size: one more value in a tail would take it above {}", as_typed(level / len(critical)))
        if size.is_number:
            yield Equation(self._chance(critical), size, reason, role="supposition")

    def _chance(self, starts: dict[int, Expr]) -> Expr:
        return sum(Probability((Ge if side > 0 else Le)(self.name, at, evaluate=False)) for side, at in starts.items())

    def p_value(self) -> Result:
        tail, observed = tails_of(self.law, self.domain), self.statistic
        if self.side:
            value, reason = tail(observed, self.side), "the tail beyond what was observed"
        elif self._is_symmetric:
            value, reason = 2 * tail(Abs(observed, evaluate=False), 1), "the two tails are alike"
        else:
            tails = (2 * tail(observed, side) for side in (-1, 1))
            value, reason = Smallest(*tails, *([1] if self.law.discrete else [])), "twice the smaller tail"
        return Result(value, explain=lambda: [self._p_value_in_words(reason)])

    def _p_value_in_words(self, reason: str) -> Step:
        seen = Symbol(f"{self.name.name[0].lower()}_obs")
        if self.side:
            shown = self._chance({self.side: seen})
        elif self._is_symmetric:
            shown = 2 * self._chance({1: Abs(seen)})
        else:
            shown = 2 * Min(*(self._chance({side: seen}) for side in (-1, 1)), evaluate=False)
        capped = ", at most 1" if self.law.discrete and not self.side else ""
        return Remark(
            say(
                "With {} the observed {}, the p-value is {} under {}: {}{}.",
                seen,
                self.name,
                shown,
                NULL,
                reason,
                capped,
            )
        )

    def power(self, level: Expr) -> Result:
        region, found = self.region(level), self.true_chance(self, level)
        return Result.resting_on([found], found.value, lambda: (*region.explain(), *found.explain()))


def by_true_law(tail: Tail, described: Text) -> Callable[[TailTest, Expr], Result]:
    """The power of a test whose statistic has these tails at the true parameters."""

    def power(test: TailTest, level: Expr) -> Result:
        value = sum(tail(point, side) for side, point in test.critical_values(level).items())
        told = Remark(
            say("At the true parameters, {}. The power is the chance of the region under that law.", described)
        )
        return Result(value, explain=lambda: [told])

    return power
