"""The joint table of some statistics, and the probabilities, moments and distributions that are read from it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, reduce
from itertools import combinations, pairwise
from typing import Any

import numpy as np
from flint import fmpq
from sympy import Add, Basic, Eq, Expr, Mul, Ne, S, default_sort_key, expand
from sympy.logic.boolalg import Boolean

from symest.algebra.binders import free_names
from symest.algebra.exact import from_fmpq
from symest.algebra.forms import Undefined
from symest.algebra.reductions import CountDistinct
from symest.algebra.ring import Ring
from symest.algebra.tidy import length, textbook
from symest.errors import InvalidQuestion, TooLarge, Undecided
from symest.model.context import Context, Fact
from symest.model.quantities import is_random
from symest.model.table import Table
from symest.sampling.finite.arithmetic import Arithmetic
from symest.sampling.finite.budget import SYMBOLIC_SECONDS, Budget
from symest.sampling.finite.columns import Coded, Partial, Ratios, column_of, has_short_bottom
from symest.sampling.finite.integers import Groups, Ints, array, plus, times
from symest.sampling.finite.plan import Plan, Sample
from symest.sampling.finite.scalars import Scalars
from symest.sampling.finite.survey import in_plain_sums
from symest.sampling.finite.sweep import sweep
from symest.sampling.finite.urns import TALLY, Factors, Urn

# Longer formulas are left as they come.
MOST_TIDIED = 6000


@dataclass(frozen=True, eq=False)
class Joint:
    """Column k of `rows` is the k-th statistic. Once it is not `whole`, the rows are those of an event."""

    rows: Urn
    factors: Factors
    scalars: Scalars
    samples: tuple[Sample, ...]
    whole: bool = True

    def take(self, rows: Ints) -> "Joint":
        return replace(self, rows=self.rows.take(rows), whole=self.whole and len(rows) == len(self.rows))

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
        order = np.argsort(groups.number, kind="stable")
        parts = np.split(order, np.cumsum(np.bincount(groups.number))[:-1])
        values = zip(*(column.take(groups.examples()).values() for column in columns), strict=True)
        return zip(values, map(self.take, parts), strict=True)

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
        direct = self._weighted(values)
        if TALLY not in self.rows.columns:
            return direct
        if not self.whole or not values.common:
            return self.tidied(direct)
        # The probabilities total 1, so the commonest value can be taken out: 1 - (1 - p)^n, and not n terms.
        groups = Groups([values.top], len(values))
        usual = int(values.top[groups.examples()[np.bincount(groups.number).argmax()]])
        rest = self._weighted(Ratios(plus(values.top, -usual), values.bottom))
        return self.tidied(min(direct, S(usual) / values.bottom + rest, key=length))

    def _weighted(self, values: Ratios) -> Expr:
        rows, symbolic = self.rows, TALLY in self.rows.columns
        groups = Groups([*([rows.tallies] if symbolic else []), *values.keys()[1:]], len(rows))
        tops, examples = groups.totals(times(values.top, rows.weights)), groups.examples()
        fractions = Ratios(tops, values.bottom if values.common else values.bottom[examples]).pairs()
        terms: dict[int, list[fmpq]] = {}
        for tally, pair in zip(
            rows.tallies[examples].tolist() if symbolic else [0] * len(tops), fractions, strict=True
        ):
            terms.setdefault(tally, []).append(fmpq(*pair))
        Budget().spend(len(terms) * 5 * SYMBOLIC_SECONDS, len(terms))
        return Add(*(from_fmpq(_sum(parts) / rows.total) * self.factors.product(t) for t, parts in terms.items()))

    def _weights(self) -> list[Any]:
        weights = self.rows.weights.tolist()
        if TALLY not in self.rows.columns:
            return weights
        Budget().spend(len(weights) * 5 * SYMBOLIC_SECONDS, len(weights))
        return [self.factors.product(tally) * w for tally, w in zip(self.rows.tallies.tolist(), weights, strict=True)]

    def tidied(self, value: Expr) -> Expr:
        if value.is_Atom:
            return value
        if value.is_number:
            return expand(value) if len(value.args) < 40 else value
        if length(value) > MOST_TIDIED:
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
        column, weights = rows.columns[statistic], replace(self, rows=rows)._weights()
        total = rows.total if self.whole else sum(weights) if TALLY not in rows.columns else self.chance * rows.total
        if isinstance(column, Ratios) and column.common and TALLY not in rows.columns:
            return Table(column.top.tolist(), weights, total, column.bottom), ()
        points, denominator, places, conditions = self._in_order(column)
        parts: list[list[Any]] = [[] for _ in points]
        for place, weight in zip(places.tolist(), weights, strict=True):
            parts[place].append(weight)
        if TALLY not in rows.columns:
            return Table(points, list(map(sum, parts)), total, denominator), conditions
        merged = [self.tidied(Add(*part)) if len(part) > 1 and len(parts) <= 100 else Add(*part) for part in parts]
        return Table(points, merged, total, denominator), conditions

    def _in_order(self, column: Any) -> tuple[list[Any], int, Ints, tuple[Boolean, ...]]:
        """The points and denominator of a Table, the place in it of each row, and the conditions."""
        groups = Groups(column.keys(), len(column))
        column = column.take(groups.examples())
        if not isinstance(column, Ratios):
            Budget().spend(len(column) * 3 * SYMBOLIC_SECONDS, len(column))
            values = column.values()
            column = column_of(values) if all(value.is_Rational for value in values) else column
        order = Arithmetic(self.scalars, Budget()).order(column)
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
        plan = Plan(tuple(map(in_plain_sums, statistics)), Arithmetic(scalars, Budget()))
        outputs: dict[Any, int] = dict(enumerate(plan.outputs))
        if tallies := plan.tallies():
            outputs[TALLY] = plan.program.chain(Add, tallies)
        return Joint(sweep(plan.program, outputs, plan.steps), plan.factors, scalars, tuple(plan.samples))
    except TooLarge as refusal:
        return refusal.message


def _sum(fractions: list[fmpq]) -> fmpq:
    """By halves, so that few of the additions are of long fractions."""
    half = len(fractions) // 2
    return _sum(fractions[:half]) + _sum(fractions[half:]) if half else fractions[0]


def _sides(gap: Expr) -> tuple[Expr, Expr]:
    """a - b as a and b, with any number on the right."""
    right = -Add(*(term for term in Add.make_args(gap) if term.could_extract_minus_sign()))
    return (right, gap + right) if (gap + right).is_number else (gap + right, right)
