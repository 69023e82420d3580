"""Moments and probabilities of order statistics from a run of equally spaced values, such as 1, ..., 10^12.

The number of samples whose k-th smallest is at most the x-th value is a polynomial in x. So a moment is the sum of a
polynomial over the run, which costs the same however long the run is.
"""

from collections.abc import Iterator
from functools import reduce
from itertools import pairwise
from math import prod
from typing import Any

from flint import fmpq, fmpq_poly, fmpz_poly
from sympy import Add, Basic, Expr, Mul, Rational, S, Symbol
from sympy.core.relational import Relational

from symest.algebra.expr.exact import from_fmpq, to_fmpq
from symest.algebra.expr.reductions import Maximum, Median, Minimum, OrderStatistic, Reduction
from symest.algebra.present.tidy import tidy
from symest.model.populations import Run
from symest.model.quantities import MSE, Covariance, Expectation, Probability, Variance
from symest.model.sequences import Sequence
from symest.model.variables import Variable, variables_in
from symest.results.records import Question, Result
from symest.results.steps import Equation, Remark, Step, say
from symest.sampling.finite.counting import of_one_rank
from symest.sampling.finite.ranks import Sampling
from symest.sampling.finite.reach import as_run

# A shorter run has a table that costs no more, and reads better.
LEAST_MEMBERS, MAX_DRAWS, MAX_DEGREE = 300, 2000, 20
LEAST_FOR_AN_EVENT = 10_000

# A polynomial in order statistics: the coefficient of each product, which is given by its ranks in order.
Polynomial = dict[tuple[int, ...], Expr]


def from_power_sums(question: Question) -> Result | None:
    quantity: Any = question.quantity
    if (
        not isinstance(quantity, Expectation | Variance | Covariance | MSE | Probability)
        or getattr(quantity, "given", None) is not None
    ):
        return None
    variable, *others = variables_in(quantity)
    run, size = as_run(variable.law), variable.size
    if others or run is None or variable.varies or not all(arg.is_Rational for arg in run.args):
        return None
    if size is None or not size.is_Integer or size > MAX_DRAWS or run.population_size() < max(LEAST_MEMBERS, size):
        return None
    moments = RankMoments(variable, run)
    try:
        if isinstance(quantity, Probability):
            return _probability(question, moments)
        value = _moment(quantity, list(map(moments.in_ranks, quantity.args)), moments)
    except _NeedsTable:
        return None
    value = value if value.is_Rational else tidy(value, question.domain)
    return Result(value, explain=lambda: _steps(question, moments, value))


class _NeedsTable(Exception):
    pass


def _moment(quantity: Any, args: list[Polynomial], moments: "RankMoments") -> Expr:
    left, right = args[0], args[-1]
    if isinstance(quantity, Expectation):
        return moments.mean(left)
    if isinstance(quantity, MSE):
        error = _plus(left, _times(right, {(): S.NegativeOne}))
        return moments.mean(_times(error, error))
    return moments.mean(_times(left, right)) - moments.mean(left) * moments.mean(right)


def _probability(question: Question, moments: "RankMoments") -> Result:
    """The probability of one comparison that is linear in one order statistic."""
    event = question.quantity.args[0]
    if not isinstance(event, Relational) or moments.sampling.members < LEAST_FOR_AN_EVENT:
        raise _NeedsTable
    gap = moments.in_ranks(event.lhs - event.rhs)
    constant = gap.pop((), S.Zero)
    ((ranks, slope), *others) = gap.items() or [((), S.Zero)]
    if others or len(ranks) != 1 or slope == 0 or not (slope.is_Rational and constant.is_Rational):
        raise _NeedsTable
    place = (to_fmpq(-constant / slope) - moments.value[0]) / moments.value[1]
    below, at_most = (moments.at_most(ranks[0], int(last)) for last in (place.ceil() - 1, place.floor()))
    parts = {-slope: below, S.Zero: at_most - below, slope: 1 - at_most}
    value = Add(*(chance for side, chance in parts.items() if event.func(side, 0)))
    argument = _of_rank(moments, ranks[0])
    return Result(value, explain=lambda: (argument, Equation(question.written, value, "by that formula")))


def _plus(left: Polynomial, right: Polynomial) -> Polynomial:
    return left | {ranks: left.get(ranks, 0) + coefficient for ranks, coefficient in right.items()}


def _times(left: Polynomial, right: Polynomial) -> Polynomial:
    if len(left) * len(right) > MAX_DEGREE**2:
        raise _NeedsTable
    return reduce(_plus, ({tuple(sorted(a + b)): left[a] * right[b] for b in right} for a in left))


class RankMoments:
    """`found` holds the expectation of each product of order statistics that was needed."""

    def __init__(self, variable: Variable, run: Run) -> None:
        self.variable, self.sample = variable, Sequence(variable.draw(), variable.size)
        self.sampling = Sampling(int(run.population_size()), int(variable.size or 1), variable.replace_draws)
        first, _, step = map(to_fmpq, run.args)
        self.value = fmpq_poly([first - step, step])  # of the x-th individual
        self.found: dict[tuple[int, ...], Expr] = {(): S.One}

    def in_ranks(self, expr: Basic) -> Polynomial:
        if not variables_in(expr):
            return {(): expr}
        if isinstance(expr, Reduction) and expr.term == self.variable.draw(expr.index):
            ranks = _ranks_of(expr, self.sampling.size)
            return {(rank,): Rational(ranks.count(rank), len(ranks)) for rank in ranks}
        if expr.is_Add or expr.is_Mul:
            return reduce(_plus if expr.is_Add else _times, map(self.in_ranks, expr.args))
        if expr.is_Pow and expr.exp.is_Integer and 0 < expr.exp <= MAX_DEGREE:
            return reduce(_times, [self.in_ranks(expr.base)] * int(expr.exp))
        raise _NeedsTable

    def mean(self, polynomial: Polynomial) -> Expr:
        for ranks in polynomial.keys() - self.found.keys():
            if len(set(ranks)) == 1:
                total = self._of_one(ranks[0], len(ranks))
            elif set(ranks) == {1, self.sampling.size}:
                total = self._of_extremes(ranks.count(1), len(ranks) - ranks.count(1))
            else:
                raise _NeedsTable
            self.found[ranks] = from_fmpq(total / self._within(self.sampling.size)(self.sampling.members))
        return Add(*(coefficient * self.found[ranks] for ranks, coefficient in polynomial.items()))

    def at_most(self, rank: int, place: int) -> Expr:
        """The probability that the rank-th smallest is among so many lowest individuals."""
        samples, members = self._within(rank) * self.sampling.tail(rank), self.sampling.members
        return from_fmpq(fmpq(samples(min(max(place, 0), members)), samples(members)))

    def _within(self, draws: int) -> fmpz_poly:
        """The ordered ways to make so many draws from x individuals."""
        if self.sampling.replace:
            return fmpz_poly([1]).left_shift(draws)
        return prod((fmpz_poly([-k, 1]) for k in range(draws)), start=fmpz_poly([1]))

    def _of_one(self, rank: int, power: int) -> fmpq:
        at_most = self._within(rank) * self.sampling.tail(rank)
        return _summed(self.value**power * (at_most - _shifted(at_most, -1)), self.sampling.members)

    def _of_extremes(self, low: int, high: int) -> fmpq:
        """The total of min^low max^high over the samples, by the gap between the places of the two."""
        within, members = self._within(self.sampling.size), self.sampling.members
        with_gap = _shifted(within, 1) - 2 * within + _shifted(within, -1)

        def over_places(gap: int) -> fmpq:
            return _summed(self.value**low * _shifted(self.value, gap) ** high, members - gap)

        # It is a polynomial in the gap, so a few values give it, by Newton's differences.
        values, products, basis = list(map(over_places, range(low + high + 2))), fmpq_poly(), fmpq_poly([1])
        for k in range(len(values)):
            products += basis * values[0]
            values, basis = [b - a for a, b in pairwise(values)], basis * fmpq_poly([-k, 1]) / (k + 1)
        return products(0) * within(1) + _summed(products * with_gap, members - 1)


def _shifted(polynomial: Any, by: int) -> Any:
    return polynomial(type(polynomial)([by, 1]))


def _ranks_of(reduction: Reduction, size: int) -> tuple[int, ...]:
    """The order statistics that it is the mean of."""
    ranks = {Maximum: (size,), Minimum: (1,), Median: ((size + 1) // 2, size // 2 + 1)}.get(type(reduction))
    if isinstance(reduction, OrderStatistic) and reduction.rank.is_Integer and 1 <= reduction.rank <= size:
        ranks = (int(reduction.rank),)
    if ranks is None or reduction.args[1][1:] != (1, size):
        raise _NeedsTable
    return ranks


def _summed(polynomial: fmpq_poly, last: int) -> fmpq:
    """The sum of the values at 1, ..., last. For a polynomial, the Euler-Maclaurin formula is exact."""
    rises = (_shifted(polynomial, last) - polynomial).coeffs()
    bernoulli = (fmpq(1, 2) if k == 1 else fmpq.bernoulli(k) for k in range(1, len(rises) + 1))
    return sum(
        (b * rise / k for k, (b, rise) in enumerate(zip(bernoulli, rises, strict=True), 1)), polynomial.integral()(last)
    )


def _of_rank(moments: RankMoments, rank: int) -> Remark:
    sampling = moments.sampling
    return of_one_rank(moments.sample.order(rank), rank, sampling.size, None if sampling.replace else sampling.members)


def _steps(question: Question, moments: RankMoments, value: Expr) -> Iterator[Step]:
    yield from (_of_rank(moments, rank) for rank in sorted({rank for ranks in moments.found for rank in ranks}))
    yield Remark(
        say(
            "The values are equally spaced, so that is a polynomial in {}. A moment is then a sum of powers over the {}"
            " values, which Faulhaber's formula gives without listing them.",
            Symbol("t"),
            moments.sampling.members,
        )
    )
    lines = {
        Expectation(Mul(*map(moments.sample.order, ranks))): mean
        for ranks, mean in sorted(moments.found.items())
        if ranks
    }
    yield from (Equation(left, mean, "Faulhaber's formula") for left, mean in lines.items())
    if question.written not in lines:
        yield Equation(question.written, value, "from the moments above")
