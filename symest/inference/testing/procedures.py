"""What every test offers, and the test that rejects in the tails of a statistic."""

from collections.abc import Callable, Iterator
from dataclasses import field, replace
from typing import Protocol

from sympy import Abs, Add, Basic, Dummy, Expr, Integral, Piecewise, S, Symbol, Tuple

from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.numeric.distributions import StandardQuantile, Tabulated
from symest.algebra.numeric.numbers import as_typed, rounded, sign_of
from symest.algebra.present.tidy import tidy
from symest.algebra.signs.domain import Domain
from symest.algebra.univariate.comparison import compare
from symest.frozen import frozen
from symest.inference.intervals.normal_model import STANDARD_NORMAL
from symest.inference.intervals.pivots import distribution_function, letter
from symest.inference.testing.chances import P_VALUE, POWER, TailEvent, total_of
from symest.model import families as f
from symest.model.families.formulas import LawByFormula
from symest.model.law import Law
from symest.model.tails import CriticalValue, Smallest, TailChance, outcomes_of
from symest.results.arithmetic import Arithmetic, figure, relation_to, shown_line, stated
from symest.results.records import Result
from symest.results.steps import Equation, Remark, Step, Text, Words, listing, say
from symest.results.testing import NULL, region_of
from symest.results.unevaluated import InDecimals, Over, Terms, plain
from symest.sampling.laws.identify_family import Placed
from symest.sampling.quantiles.laws import cdf_of, quantile_of, tabulated_cdf
from symest.sampling.worked_integrals import of_one_total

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


def _is_elementary(law: Law) -> bool:
    return (isinstance(law, f.Beta) and 1 in law.args) or isinstance(law, f.Exponential)


def _power_function(event: TailEvent, domain: Domain) -> Expr | None:
    """The chance of the tails of an elementary law, if they start within its support; None for any other law."""
    if not _is_elementary(event.law):
        return None
    cdf = cdf_of(event.law, x := Dummy("x"), domain)
    tail = tails_from(lambda point: substitute(cdf, {x: point}))
    return tidy(Add(*(tail(plain(point), side) for side, point in event.starts.items())), domain)


def _at_most(law: Law, point: Expr, domain: Domain) -> Expr:
    if law == f.ChiSquared.of(2):
        law = f.Exponential(rate=S.Half)
    if not _is_elementary(law) and (known := tabulated_cdf(law, point)) is not None:
        return known
    x, (low, high) = Dummy("x"), law.support()
    inside = substitute(cdf_of(law, x, domain), {x: point})
    outside = [(S.Zero, point <= low)] if low.is_finite is not False else []
    outside += [(S.One, point >= high)] if high.is_finite is not False else []
    return domain.refine(Piecewise(*outside, (inside, True)))


@frozen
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
    # Why the level is set at the edge of a composite null, for a solution that leaves out the merit.
    at_the_edge: Text = ""
    # The words for where the statistic has `law`, which for a composite null is only at its edge.
    under_null: Text = field(default_factory=lambda: say("Under {}", NULL))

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
                yield from self._last_tails(critical)
                yield Remark(
                    say(
                        "No value of {} is unlikely enough under {}, so a test that does not randomise never rejects.",
                        self.name,
                        NULL,
                    )
                )
                return
            yield Remark(
                say("{} of {} favour the alternative, so reject {} if {}{}.", which, self.name, NULL, region, share),
                again=say("As above, reject {} if {}.", NULL, region),
            )
            if not self.law.discrete and not Tuple(*critical.values()).has(Tabulated):
                yield Remark(self._where_from(critical, level), again="")
            yield from self._in_plain_terms(intervals)
            if self.law.discrete:
                yield from self._size(critical, level)
            if self.merit:
                yield Remark(self.merit, again="")

        return Result(intervals, explain=explain)

    def _where_from(self, critical: dict[int, Expr], level: Expr) -> Text:
        """The equation for the critical values of a law that has no tables."""
        cdf = distribution_function(self.law, self.name, self.domain)
        orders = (as_typed(1 - level / len(critical) if side > 0 else level / len(critical)) for side in critical)
        words = "{} has the distribution function {}, which must be {} where the region starts."
        return say(words, "That law" if isinstance(self.law, LawByFormula) else self.law, cdf, listing(orders, " and "))

    def _last_tails(self, critical: dict[int, Expr]) -> Iterator[Step]:
        """The chance of the last value on each side, where even that is above the level."""
        for side, point in critical.items():
            last = _next_inwards(self.law, point, side)
            if (chance := TailChance(self.law, last, side)).is_number:
                event = TailEvent(self.name, self.law, {side: last})
                yield Remark(say("{}, even {} is too large.", self.under_null, stated(event.chance(), chance)))

    def _in_plain_terms(self, intervals: Intervals) -> Iterator[Step]:
        if self.unscaled is None or self.unscaled[1:] == (0, 1) or self.law.discrete:
            return
        simpler, shift, scale = self.unscaled
        if direction := self.domain.sign(scale):

            def moved(end: Expr) -> Expr:
                return direction * end if end.is_infinite else rounded(shift + scale * end)

            ends = [tuple(map(moved, interval))[::direction] for interval in intervals[::direction]]
            yield Remark(say("That is, reject it if {}.", Words((region_of(simpler, ends, self.law),))), again="")

    def _size(self, critical: dict[int, Expr], level: Expr) -> Iterator[Step]:
        """Each tail beside the next larger one, which is too likely, and then the size."""
        share, sizes = as_typed(level / len(critical)), []
        for side, point in sorted(critical.items(), reverse=True):
            if not (size := TailChance(self.law, point, side)).is_number:
                return
            pairs = ((at, TailChance(self.law, at, side)) for at in (point, _next_inwards(self.law, point, side)))
            within, beyond = (stated(TailEvent(self.name, self.law, {side: at}).chance(), p) for at, p in pairs)
            yield Remark(say("{}, {} is at most {}, but {} is not.", self.under_null, within, share, beyond), again="")
            sizes.append(size)
        about = "" if relation_to(Add(*sizes)) == "=" else "about "
        yield Remark(say("The test is not randomised, so its size is {}{}.", about, figure(Add(*sizes))), again="")

    def p_value(self) -> Result:
        tail, observed = tails_of(self.law, self.domain), self.statistic
        if self.side:
            value = tail(observed, self.side)
            meaning = f"at least as {'large' if self.side > 0 else 'small'} as the one observed"
        elif self._is_symmetric:
            value, meaning = 2 * tail(Abs(observed, evaluate=False), 1), "at least as far from 0 as the one observed"
        else:
            tails = (2 * tail(observed, side) for side in (-1, 1))
            value = Smallest(*tails, *([1] if self.law.discrete else []))
            meaning = "as far into its tail as the one observed, doubled"
        told = Remark(say("The p-value is the chance under {} of a value of {} {}.", NULL, self.name, meaning))
        return Result(value, explain=lambda: [told], arithmetic=(self._p_value_in_numbers,))

    def _p_value_in_numbers(self, numbers: Arithmetic) -> Iterator[Step]:
        yield from numbers.named_parts()
        law, seen = numbers.value(self.law), numbers.value(self.name)
        if not numbers.knows(self.name) or free_names(law):
            return
        tail, reason = tails_of(law, Domain()), ""
        side = self.side or (1 if self._is_symmetric else compare(tail(seen, -1), tail(seen, 1)) or 1)
        if self._is_symmetric and not self.side:
            seen, reason = (-seen if sign_of(seen) == -1 else seen), "the two tails are alike"
        elif not self.side:
            reason = "twice the smaller tail"
        chance, event = tail(seen, side), TailEvent(self.name, law, {side: seen})
        if self.side or compare(chance, S.Half) <= 0:
            yield from event.in_numbers(P_VALUE, reason, [chance], 1 if self.side else 2)
        else:
            yield Remark(
                say("Even the smaller tail, {}, is above 1/2, so the p-value is 1.", stated(event.chance(), chance))
            )

    def power(self, level: Expr) -> Result:
        # How good the test is has no bearing on its power.
        region, found = replace(self, merit=self.at_the_edge).region(level), self.true_chance(self, level)
        if found.value == 0:
            return replace(found, explain=region.explain, arithmetic=())
        return Result.resting_on([found], found.value, lambda: (*region.explain(), *found.explain()))


def _next_inwards(law: Law, point: Expr, side: int) -> Expr:
    """The value of a discrete law that is next to a tail."""
    if isinstance(law, f.Binomial | f.Poisson | f.NegativeBinomial):
        return point - side
    return [value for value, _ in outcomes_of(law) if side * compare(value, point) < 0][::side][-1]


def by_true_law(true: Placed, domain: Domain) -> Callable[[TailTest, Expr], Result]:
    """The power of a test whose statistic, at the true parameters, is a known law shifted and scaled."""
    orientation = -1 if domain.is_negative(true.scale) else 1

    def power(test: TailTest, level: Expr) -> Result:
        critical, tail = test.critical_values(level), tails_of(true.law, domain)
        value = sum(tail((point - true.shift) / true.scale, orientation * side) for side, point in critical.items())
        is_long = true.law == STANDARD_NORMAL and not true.shift.is_Atom
        shift = letter(["delta", "d"], test.statistic, *true) if is_long else true.shift

        def standard(point: Expr) -> Expr:
            gap = point if shift == 0 else Terms(point, -shift)
            return gap if true.scale == 1 else point / true.scale if shift == 0 else Over(gap, true.scale)

        starts = {orientation * side: standard(point) for side, point in critical.items()}
        moved = TailEvent(standard(test.name), true.law, starts)

        def explain() -> Iterator[Step]:
            has = "has the" if isinstance(true.law, LawByFormula) else "has the law"
            where = say(", where {} = {}", shift, true.shift) if is_long else ""
            yield Remark(say("At the true parameters, {} {} {}{}.", moved.variable, has, true.law, where))
            yield shown_line(POWER, TailEvent(test.name, test.law, critical).chance(), "the chance of rejecting")
            if moved.variable != test.name:
                yield shown_line(None, moved.chance(), "standardising" if true.law == STANDARD_NORMAL else "rescaling")
            if (written := moved.written_out()) is not None:
                yield shown_line(None, *written)
                if isinstance(written[0], Integral) and not written[0].has(InDecimals):
                    yield from (shown_line(None, *line) for line in of_one_total(written[0], value, domain))
            elif (formula := _power_function(moved, domain)) is not None:
                yield shown_line(None, formula, "from its distribution function, while the point is in its support")

        def in_numbers(numbers: Arithmetic) -> Iterator[Step]:
            if free_names(numbers.value(true.law)) or not numbers.knows(*critical.values(), true.shift, true.scale):
                return
            formula = None if moved.written_out() else _power_function(moved, domain)
            if formula is not None and compare(numbers.value(formula), numbers.value(value)) == 0:
                yield from numbers.lines(POWER, formula, reason="at the values given")
                return
            yield from numbers.given(*sorted(Tuple(*critical.values()).atoms(StandardQuantile), key=str))
            yield from numbers.define(shift, true.shift) if is_long else []
            yield from _power_in_numbers(moved, numbers)

        return Result(value, explain=explain, arithmetic=(in_numbers,))

    return power


def _power_in_numbers(event: TailEvent, numbers: Arithmetic) -> list[Equation]:
    """The chance of the event at the values. It starts from the sum or from Φ, where the steps have reached those."""
    law, is_written = numbers.value(event.law), event.written_out() is not None
    if is_written and not law.discrete and law != STANDARD_NORMAL:
        return []  # the integral is the general formula, into which the values go
    points = {side: numbers.value(point) for side, point in sorted(event.starts.items(), reverse=True)}
    chances = [tails_of(law, Domain())(point, side) for side, point in points.items()]
    first, *rest = TailEvent(event.variable, law, points).in_numbers(POWER, "at the values given", chances)
    return [replace(first, right=rest[0].right), *rest[1:]] if is_written and len(rest) > 1 else [first, *rest]


def by_noncentral_law(
    cdf: Callable[..., Expr], noncentrality: Expr, about: Basic, meaning: Text
) -> Callable[[TailTest, Expr], Result]:
    """The power of a t, chi-squared or F test. `cdf` takes a point, the degrees of freedom and the noncentrality."""
    name = letter(["delta", "lambda", "phi"], about)

    def power(test: TailTest, level: Expr) -> Result:
        critical = dict(sorted(test.critical_values(level).items(), reverse=True))
        tail = tails_from(lambda point: cdf(point, *test.law.args, noncentrality))
        chances = [tail(point, side) for side, point in critical.items()]

        def explain() -> Iterator[Step]:
            yield shown_line(name, noncentrality, say("the noncentrality: {}", meaning))
            yield Remark(
                say("At the true parameters, {} has the law {} with noncentrality {}.", test.name, test.law, name)
            )
            yield shown_line(POWER, TailEvent(test.name, test.law, critical).chance(), "the chance of rejecting")

        def in_numbers(numbers: Arithmetic) -> Iterator[Step]:
            if not numbers.knows(noncentrality, *critical.values()):
                return
            yield from numbers.given(*sorted(Tuple(*critical.values()).atoms(StandardQuantile), key=str))
            yield from numbers.lines(name, noncentrality)
            event = TailEvent(test.name, test.law, {side: figure(numbers.value(at)) for side, at in critical.items()})
            yield shown_line(POWER, event.chance(), "", "approx")
            terms = total_of([figure(numbers.value(chance)) for chance in chances])
            yield shown_line(None, terms, "from the noncentral distribution function", "approx")

        return Result(Add(*chances), explain=explain, arithmetic=(in_numbers,))

    return power
