"""The joint table of some statistics, and the probabilities, moments and distributions that are read from it."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, lru_cache, reduce
from itertools import combinations, pairwise
from typing import Any

import numpy as np
from flint import fmpq
from sympy import Add, Basic, Eq, Expr, Mul, Ne, S, default_sort_key, expand
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import free_names
from symest.algebra.expr.exact import from_fmpq
from symest.algebra.expr.reductions import CountDistinct
from symest.algebra.normal_form.forms import Undefined
from symest.algebra.normal_form.ring import Ring
from symest.algebra.present.tidy import length, textbook
from symest.errors import InvalidQuestion, TooLarge, Undecided
from symest.frozen import frozen_by_identity
from symest.model.context import Context, Fact
from symest.model.quantities import is_random
from symest.results.table import Table
from symest.sampling.finite.arithmetic import ColumnArithmetic
from symest.sampling.finite.budget import SYMBOLIC_SECONDS, Budget
from symest.sampling.finite.columns import Coded, Partial, Ratios, column_of, has_short_bottom
from symest.sampling.finite.integers import Groups, Ints, array, as_sequence, times
from symest.sampling.finite.plan import Plan, Sample
from symest.sampling.finite.scalars import Scalars
from symest.sampling.finite.survey import in_plain_sums
from symest.sampling.finite.sweep import sweep
from symest.sampling.finite.urns import TALLY, ProbabilityFactors, Urn

# Longer formulas are left as they come.
MAX_TIDIED = 6000


@frozen_by_identity
class Joint:
    """Column k of `rows` is the k-th statistic. The rows may be only those of an event, and `part_of` all of them."""

    rows: Urn
    factors: ProbabilityFactors
    scalars: Scalars
    samples: tuple[Sample, ...]
    part_of: "Joint | None" = None

    @property
    def whole(self) -> bool:
        return self.part_of is None

    def take(self, rows: Ints) -> "Joint":
        if len(rows) == len(self.rows):
            return self
        return replace(self, rows=self.rows.take(rows), part_of=self.part_of or self)

    def where(self, event: int) -> "Joint":
        """The rows in which this column, the truth of an event, is 1."""
        truth = self.defined(event).rows.columns[event]
        if not isinstance(truth, Ratios):
            raise Undecided("whether the event that is given happens depends on the symbols")
        if not truth.top.any():
            raise InvalidQuestion("the event that is given has probability 0")
        return self.take(np.flatnonzero(truth.top))

    def defined(self, *statistics: int) -> "Joint":
        for column in map(self.rows.columns.__getitem__, statistics):
            if isinstance(column, Partial):
                chance = self.take(np.flatnonzero(column.undefined)).mean_over(self)
                stated = f"probability {chance}" if length(chance) < 20 else "positive probability"
                raise InvalidQuestion(f"the statistic is undefined with {stated}")
        return self

    def split(self, *statistics: int) -> Iterator[tuple[tuple[Expr, ...], "Joint"]]:
        """Each set of values that these statistics take, with the rows that have it."""
        columns = [self.rows.columns[k] for k in statistics]
        groups = Groups([key for column in columns for key in column.keys()], len(self.rows))  # noqa: SIM118
        values = zip(*(column.take(groups.examples()).values() for column in columns), strict=True)
        return zip(values, map(self.take, _parts(groups.number)), strict=True)

    @cached_property
    def chance(self) -> Expr:
        """The probability of the rows."""
        return S.One if self.whole else self.total()

    def mean(self, *statistics: int) -> Expr:
        """The expectation of the product of these statistics, given the rows."""
        return self.mean_over(self, *statistics)

    def mean_over(self, given: "Joint", *statistics: int) -> Expr:
        total = self.total(*statistics)
        return total if given.whole else self.tidied(total / given.chance)

    def total(self, *statistics: int) -> Expr:
        """The sum over the rows of their probability times the product of these statistics."""
        columns: list[Any] = [self.rows.columns[k] for k in statistics]
        if all(isinstance(column, Ratios) for column in columns):
            tops = reduce(times, (column.top for column in columns), np.ones(len(self.rows), np.int64))
            return self._rational_total(Ratios(tops, reduce(times, (column.bottom for column in columns), 1)))
        Budget().spend(len(self.rows) * 3 * SYMBOLIC_SECONDS, len(self.rows))
        products = (expand(Mul(*row)) for row in zip(*(column.values() for column in columns), strict=True))
        weighted = (value * weight for value, weight in zip(products, self._weights(), strict=True))
        return self.tidied(Add(*weighted) / self.rows.total)

    def _rational_total(self, values: Ratios) -> Expr:
        terms = self._by_tally(values)
        if TALLY not in self.rows.columns:
            return from_fmpq(terms[0])
        # All the probabilities total 1, so a multiple of them can be taken out: 1 - (1 - p)^n, and not n terms.
        everything, usual = (self.part_of or self)._everything, fmpq()
        if 2 * len(terms) > len(everything):
            shares = Counter(terms.get(tally, usual) / chance for tally, chance in everything.items() if chance)
            usual = next((share for share, count in shares.items() if 2 * count > len(everything) + 1), usual)
        if usual:
            terms = {tally: terms.get(tally, 0) - usual * chance for tally, chance in everything.items()}
        Budget().spend(len(terms) * 5 * SYMBOLIC_SECONDS, len(terms))
        products = (from_fmpq(term) * self.factors.product(tally) for tally, term in terms.items() if term)
        return self.tidied(Add(from_fmpq(usual), *products))

    @cached_property
    def _everything(self) -> dict[int, fmpq]:
        return self._by_tally(Ratios(np.ones(len(self.rows), np.int64)))

    def _by_tally(self, values: Ratios) -> dict[int, fmpq]:
        """The coefficient of each product of symbolic factors, in the sum of the values times their probabilities."""
        rows = self.rows
        tallies = rows.tallies if TALLY in rows.columns else np.zeros(len(rows), np.int64)
        groups = Groups([tallies, *values.keys()[1:]], len(rows))
        tops, examples = groups.totals(times(values.top, rows.weights)), groups.examples()
        fractions = Ratios(tops, values.bottom if values.common else values.bottom[examples]).pairs()
        terms = defaultdict(list)
        for tally, pair in zip(tallies[examples].tolist(), fractions, strict=True):
            terms[tally].append(fmpq(*pair))
        return {tally: _sum(parts) / rows.total for tally, parts in terms.items()}

    def _weights(self) -> list[Any]:
        weights = self.rows.weights.tolist()
        if TALLY not in self.rows.columns:
            return weights
        Budget().spend(len(weights) * 5 * SYMBOLIC_SECONDS, len(weights))
        return [self.factors.product(tally) * w for tally, w in zip(self.rows.tallies.tolist(), weights, strict=True)]

    def tidied(self, value: Expr) -> Expr:
        bases = [part.as_base_exp()[0] for part in Mul.make_args(value)]
        if all(base.is_Atom or base in self.factors.places for base in bases):
            return value
        if value.is_number:
            return expand(value) if len(value.args) < 40 else value
        if length(value) > MAX_TIDIED:
            return value
        ring = Ring(self.scalars.domain)
        try:
            return min(textbook(ring, ring.form(value)), value, key=length)
        except (Undefined, TooLarge):
            return value

    def table(self, statistic: int) -> tuple[Table, tuple[Boolean, ...]]:
        """The distribution of one statistic given the rows, and the conditions for its values to differ."""
        rows = self.rows
        if rows.columns.keys() - {statistic, TALLY}:
            rows = replace(rows, columns={k: c for k, c in rows.columns.items() if k in (statistic, TALLY)}).merged()
        column = rows.columns[statistic]
        if TALLY in rows.columns:
            points, denominator, places, conditions = self._in_order(column)
            Budget().spend(len(points) * 10 * SYMBOLIC_SECONDS, len(points))
            parts = (replace(self, rows=rows.take(part), part_of=self.part_of or self) for part in _parts(places))
            return Table(points, [part.total() for part in parts], self.chance, denominator), conditions
        total = rows.total if self.whole else sum(rows.weights.tolist())
        if isinstance(column, Ratios) and column.common:
            return Table(as_sequence(column.top), rows.weights.tolist(), total, column.bottom), ()
        points, denominator, places, conditions = self._in_order(column)
        return Table(
            points, Groups([places], len(places)).totals(rows.weights).tolist(), total, denominator
        ), conditions

    def _in_order(self, column: Any) -> tuple[list[Any], int, Ints, tuple[Boolean, ...]]:
        """The points and denominator of a Table, the place in it of each row, and the conditions."""
        groups = Groups(column.keys(), len(column))
        column = column.take(groups.examples())
        if not isinstance(column, Ratios):
            Budget().spend(len(column) * 3 * SYMBOLIC_SECONDS, len(column))
            values = column.values()
            column = column_of(values) if all(value.is_Rational for value in values) else column
        order = ColumnArithmetic(self.scalars, Budget()).order(column)
        rows = (
            order if order is not None else array(sorted(range(len(column)), key=lambda k: default_sort_key(values[k])))
        )
        column, fresh = column.take(rows), np.ones(len(rows), bool)
        if order is not None and isinstance(column, Coded):
            fresh[1:] = [self.scalars.sign(high - low) != 0 for low, high in pairwise(column.values())]
        places = np.empty(len(rows), np.int64)
        places[rows] = np.cumsum(fresh) - 1
        column = column.take(np.flatnonzero(fresh))
        if isinstance(column, Ratios) and has_short_bottom(column):
            column = column.over_one_bottom()
            return column.top.tolist(), column.bottom, places[groups.number], ()
        return column.values(), 1, places[groups.number], self.distinct(column.values()) if order is None else ()

    def distinct(self, values: list[Expr]) -> tuple[Boolean, ...]:
        """The conditions for symbolic values to differ."""
        gaps: dict[Expr, None] = {}
        for left, right in combinations(values, 2):
            gap = (left - right).as_content_primitive()[1]
            gap = -gap if gap.could_extract_minus_sign() else gap
            if gap not in gaps and not self.scalars.domain.is_nonzero(gap):
                gaps[gap] = None
            if len(gaps) > 6:
                return (Eq(CountDistinct(*values), len(values), evaluate=False),)
        return tuple(Ne(*_sides(gap)) for gap in gaps)

    def conditions(self) -> tuple[Boolean, ...]:
        """What the symbols must satisfy for the statistics to be defined, and for the rows to be possible."""
        possible = [] if self.chance.is_number else [part.as_base_exp()[0] for part in Mul.make_args(self.chance)]
        open_parts = (part for part in possible if not self.scalars.domain.is_nonzero(part))
        return (*self.scalars.conditions, *(Ne(*_sides(part)) for part in open_parts))

    def uses(self, facts: tuple[Fact, ...], *statistics: Basic) -> frozenset[Fact]:
        """The restrictions that may have decided an order or a sign."""
        if not self.scalars.consulted:
            return frozenset()
        names = frozenset().union(
            *map(free_names, Context().domain(*statistics).conditions), *map(free_names, statistics)
        )
        return frozenset(fact for fact in facts if free_names(fact.statement) & names and not is_random(fact.statement))


def joint(statistics: tuple[Basic, ...], facts: tuple[Fact, ...]) -> Joint:
    """An event counts as the statistic that is 1 when it happens."""
    found = _joint_or_refusal(statistics, facts)
    if isinstance(found, str):
        raise TooLarge(found)
    return found


@lru_cache(maxsize=8)
def _joint_or_refusal(statistics: tuple[Basic, ...], facts: tuple[Fact, ...]) -> Joint | str:
    scalars = Scalars(lambda: Context(facts).domain(*statistics))
    try:
        plan = Plan(tuple(map(in_plain_sums, statistics)), ColumnArithmetic(scalars, Budget()))
        outputs: dict[Any, int] = dict(enumerate(plan.outputs))
        if tallies := plan.tallies():
            outputs[TALLY] = plan.program.chain(Add, tallies)
        return Joint(sweep(plan.program, outputs, plan.steps), plan.factors, scalars, tuple(plan.samples))
    except TooLarge as refusal:
        return refusal.message


def _parts(numbers: Ints) -> list[Ints]:
    """The rows that have the number 0, those that have 1, and so on."""
    return np.split(np.argsort(numbers, kind="stable"), np.cumsum(np.bincount(numbers))[:-1])


def _sum(fractions: list[fmpq]) -> fmpq:
    """The total, added by halves so that few of the additions are of long fractions."""
    half = len(fractions) // 2
    return _sum(fractions[:half]) + _sum(fractions[half:]) if half else fractions[0]


def _sides(gap: Expr) -> tuple[Expr, Expr]:
    """a - b as a and b, with any number on the right."""
    right = -Add(*(term for term in Add.make_args(gap) if term.could_extract_minus_sign()))
    return (right, gap + right) if (gap + right).is_number else (gap + right, right)
