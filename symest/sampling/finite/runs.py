"""Moments of order statistics from a run of equally spaced values, such as 1, ..., 10^12.

The number of samples whose k-th smallest is at most the x-th value is a polynomial in x. So a moment is the sum of a
polynomial over the run, which costs the same however long the run is.
"""

from collections.abc import Iterator
from math import prod
from typing import Any

from flint import fmpq, fmpq_poly, fmpz_poly
from sympy import Add, Basic, Dummy, Expr, Symbol, expand

from symest.algebra.binders import rebuild
from symest.algebra.exact import from_fmpq, to_fmpq
from symest.algebra.reductions import Maximum, Median, Minimum, OrderStatistic, Reduction
from symest.algebra.tidy import tidy
from symest.model.populations import Run
from symest.model.quantities import MSE, Expectation, Variance
from symest.model.records import Question, Result
from symest.model.sequences import Sequence
from symest.model.steps import Equation, Remark, Step, say
from symest.model.variables import Variable, variables_in
from symest.sampling.finite.counting import of_one_rank
from symest.sampling.finite.ranks import Sampling
from symest.sampling.finite.reach import as_run

# A shorter run has a table that costs no more, and reads better.
LEAST_MEMBERS, MOST_DRAWS, MOST_DEGREE = 1000, 2000, 20


def from_power_sums(question: Question) -> Result | None:
    quantity: Any = question.quantity
    variable, *others = variables_in(quantity)
    run = as_run(variable.law)
    if others or run is None or variable.varies or not all(arg.is_Rational for arg in run.args):
        return None
    if variable.size is None or not variable.size.is_Integer or getattr(quantity, "given", None) is not None:
        return None
    if variable.size > MOST_DRAWS or run.population_size() < max(LEAST_MEMBERS, variable.size):
        return None
    moments = RankMoments(variable, run)
    args = [moments.in_ranks(arg) for arg in quantity.args]
    if any(arg is None for arg in args) or (value := _moment(quantity, args, moments)) is None:
        return None
    value = tidy(value, question.domain) if not value.is_Rational else value
    return Result(value, explain=lambda: _steps(question, moments, value))


def _moment(quantity: Any, args: list[Any], moments: "RankMoments") -> Expr | None:
    if isinstance(quantity, Expectation | MSE):
        return moments.mean((args[0] - args[1]) ** 2 if isinstance(quantity, MSE) else args[0])
    left, right = args * 2 if isinstance(quantity, Variance) else args
    product, first, second = map(moments.mean, (left * right, left, right))
    return None if product is None or first is None or second is None else expand(product - first * second)


class RankMoments:
    def __init__(self, variable: Variable, run: Run) -> None:
        self.variable, self.run = variable, run
        self.sampling = Sampling(int(run.population_size()), int(variable.size or 1), variable.replace_draws)
        self.ranks: dict[Dummy, int] = {}
        self.found: dict[tuple[int, int], Expr] = {}

    def in_ranks(self, expr: Basic) -> Expr | None:
        """The statistic with a symbol for each order statistic; None if it is not a polynomial in them."""
        if not variables_in(expr):
            return expr
        if isinstance(expr, Reduction):
            ranks = _ranks_of(expr, self.sampling.size) if expr.term == self.variable.draw(expr.index) else ()
            return Add(*map(self._symbol, ranks)) / len(ranks) if ranks else None
        whole_power = expr.is_Pow and expr.exp.is_Integer and 0 < expr.exp <= MOST_DEGREE
        args = list(map(self.in_ranks, expr.args)) if expr.is_Add or expr.is_Mul or whole_power else [None]
        return None if any(arg is None for arg in args) else rebuild(expr, args)

    def mean(self, polynomial: Expr) -> Expr | None:
        """None if a term has two different order statistics."""
        terms = []
        for term in Add.make_args(expand(polynomial)):
            constant, random = term.as_independent(*self.ranks, as_Add=False)
            symbol, power = random.as_base_exp()
            if random != 1 and symbol not in self.ranks:
                return None
            terms.append(constant * (self._power(self.ranks[symbol], int(power)) if random != 1 else 1))
        return Add(*terms)

    def _symbol(self, rank: int) -> Dummy:
        symbol = next((symbol for symbol, known in self.ranks.items() if known == rank), Dummy())
        self.ranks[symbol] = rank
        return symbol

    def _power(self, rank: int, power: int) -> Expr:
        if (rank, power) not in self.found:
            sampling, (first, _, step) = self.sampling, map(to_fmpq, self.run.args)
            lowest = prod((fmpz_poly([0 if sampling.replace else -k, 1]) for k in range(rank)), start=fmpz_poly([1]))
            at_most = lowest * sampling.tail(rank)
            counts = at_most - at_most(fmpz_poly([-1, 1]))
            total = _summed(fmpq_poly([first - step, step]) ** power * counts, sampling.members)
            self.found[rank, power] = from_fmpq(total / at_most(sampling.members))
        return self.found[rank, power]


def _ranks_of(reduction: Reduction, size: int) -> tuple[int, ...]:
    if reduction.args[1][1:] != (1, size):
        return ()
    if isinstance(reduction, OrderStatistic):
        return (int(reduction.rank),) if reduction.rank.is_Integer and 1 <= reduction.rank <= size else ()
    return {Maximum: (size,), Minimum: (1,), Median: ((size + 1) // 2, size // 2 + 1)}.get(type(reduction), ())


def _summed(polynomial: fmpq_poly, last: int) -> fmpq:
    """The sum of the values at 1, ..., last. For a polynomial, the Euler-Maclaurin formula is exact."""
    rises = (polynomial(fmpq_poly([last, 1])) - polynomial).coeffs()
    bernoulli = (fmpq(1, 2) if k == 1 else fmpq.bernoulli(k) for k in range(1, len(rises) + 1))
    return sum(
        (b * rise / k for k, (b, rise) in enumerate(zip(bernoulli, rises, strict=True), 1)), polynomial.integral()(last)
    )


def _steps(question: Question, moments: RankMoments, value: Expr) -> Iterator[Step]:
    variable = moments.variable
    sample = Sequence(variable.draw(), variable.size)
    for rank in sorted({rank for rank, _ in moments.found}):
        yield of_one_rank(sample.order(rank), rank, moments.sampling.size, variable.replace_draws)
    yield Remark(
        say(
            "The values are equally spaced, so that is a polynomial in {}. A moment is then a sum of powers over the {}"
            " values, which Faulhaber's formula gives without listing them.",
            Symbol("t"),
            moments.sampling.members,
        )
    )
    for (rank, power), moment in sorted(moments.found.items()):
        yield Equation(Expectation(sample.order(rank) ** power), moment, "Faulhaber's formula")
    if len(moments.found) > 1 or value not in moments.found.values() or not isinstance(question.quantity, Expectation):
        yield Equation(question.written, value, "multiplying out, and using the moments above")
