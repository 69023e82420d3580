"""The families of counts."""

from collections.abc import Sequence
from math import comb
from typing import Any, Self

from sympy import Add, And, Eq, Expr, Integer, Max, Min, Mul, S, bernoulli, binomial, exp, factorial, log
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.conditions import Whole
from symest.algebra.expr.sympy_internals import chosen, raised
from symest.errors import InvalidQuestion
from symest.model.families.family import (
    Conditions,
    Family,
    count,
    falling,
    from_factorial,
    positive,
    probability,
    rising,
)
from symest.model.law import Law
from symest.model.populations import MAX_OUTCOMES


class Counts(Family):
    """A law on the integers of its support, with its moments given by the factorial ones."""

    discrete = True

    def support(self) -> tuple[Expr, Expr]:
        return S.Zero, S.Infinity

    def factorial_moment(self, order: int) -> Expr:
        raise NotImplementedError

    def moment(self, order: int) -> Expr:
        return from_factorial(self.factorial_moment, order)

    def outcomes(self) -> tuple[tuple[Expr, Expr], ...] | None:
        low, high = self.support()
        if not (low.is_Integer and high.is_Integer) or high - low >= MAX_OUTCOMES:
            return None
        return tuple((x, self.density(x)) for x in map(Integer, range(low, high + 1)))


class Binomial(Counts):
    """The successes in m independent trials.

    >>> se.expectation(se.Sample("X", se.Binomial(10, p)))
    10*p
    """

    parameters = ("m", "p")
    needs = "a whole number of trials and a probability between 0 and 1"

    @property
    def trials(self) -> Expr:
        return self.args[0]

    @property
    def p(self) -> Expr:
        return self.args[-1]

    def space(self) -> Conditions:
        return *count(self.trials, 0 if self.trials == 0 else 1), *probability(self.p)

    def counts(self) -> tuple[Expr, ...]:
        return (self.trials,)

    def support(self) -> tuple[Expr, Expr]:
        return S.Zero, self.trials

    def density(self, x: Expr) -> Expr:
        return chosen(self.trials, x) * self.p**x * raised(1 - self.p, self.trials - x)

    def log_density(self, x: Expr) -> Expr:
        return log(chosen(self.trials, x)) + x * log(self.p) + (self.trials - x) * log(1 - self.p)

    def factorial_moment(self, order: int) -> Expr:
        return falling(self.trials, order) * self.p**order

    def sum_of(self, count: Expr) -> Law:
        return self if count == 1 else Binomial.of(count * self.trials, self.p)

    def plus(self, other: Law) -> Law | None:
        return _total_successes(self, other)


class Bernoulli(Counts):
    """One trial: 1 with probability p, and 0 otherwise.

    >>> se.expectation(se.Sample("X", se.Bernoulli(p)))
    p
    """

    parameters = ("p",)
    needs = "a probability between 0 and 1"
    trials = S.One

    @property
    def p(self) -> Expr:
        return self.args[0]

    def space(self) -> Conditions:
        return probability(self.p)

    def support(self) -> tuple[Expr, Expr]:
        return S.Zero, S.One

    def density(self, x: Expr) -> Expr:
        return self.p**x * (1 - self.p) ** (1 - x)

    def log_density(self, x: Expr) -> Expr:
        return x * log(self.p) + (1 - x) * log(1 - self.p)

    def factorial_moment(self, order: int) -> Expr:
        return self.p if order == 1 else S.Zero

    def sum_of(self, count: Expr) -> Law:
        return self if count == 1 else Binomial.of(count, self.p)

    def plus(self, other: Law) -> Law | None:
        return _total_successes(self, other)


def _total_successes(first: Bernoulli | Binomial, second: Law) -> Law | None:
    if isinstance(second, Bernoulli | Binomial) and second.p == first.p:
        return Binomial.of(first.trials + second.trials, first.p)
    return None


class Poisson(Counts):
    """A count with mass exp(-mean) mean^x / x! on 0, 1, ...

    >>> se.variance(se.Sample("X", se.Poisson(mu)))
    mu
    """

    parameters = ("mean",)
    needs = "a mean that is at least 0"

    def space(self) -> Conditions:
        return positive(self.args[0], strict=False)

    def density(self, x: Expr) -> Expr:
        return exp(-self.args[0]) * self.args[0] ** x / factorial(x)

    def log_density(self, x: Expr) -> Expr:
        return x * log(self.args[0]) - self.args[0] - log(factorial(x))

    def factorial_moment(self, order: int) -> Expr:
        return self.args[0] ** order

    def sum_of(self, count: Expr) -> Law:
        return Poisson.of(count * self.args[0])

    def plus(self, other: Law) -> Law | None:
        return Poisson.of(self.args[0] + other.args[0]) if isinstance(other, Poisson) else None


class Geometric(Counts):
    """The trials up to the first success: 1, 2, ...

    >>> se.expectation(se.Sample("X", se.Geometric(p)))
    1/p
    """

    parameters = ("p",)
    needs = "a probability with 0 < p <= 1"

    def space(self) -> Conditions:
        return *positive(self.args[0]), self.args[0] <= 1

    def support(self) -> tuple[Expr, Expr]:
        return S.One, S.Infinity

    def density(self, x: Expr) -> Expr:
        return self.args[0] * (1 - self.args[0]) ** (x - 1)

    def log_density(self, x: Expr) -> Expr:
        return log(self.args[0]) + (x - 1) * log(1 - self.args[0])

    def cdf(self, x: Expr) -> Expr:
        return 1 - (1 - self.args[0]) ** x

    def factorial_moment(self, order: int) -> Expr:
        return factorial(order) * (1 - self.args[0]) ** (order - 1) / self.args[0] ** order


class NegativeBinomial(Counts):
    """The failures before the r-th success: 0, 1, ... The number r need not be whole.

    >>> se.expectation(se.Sample("X", se.NegativeBinomial(3, S.Half)))
    3
    """

    parameters = ("r", "p")
    needs = "r > 0 and a probability with 0 < p <= 1"

    def space(self) -> Conditions:
        r, p = self.args
        return *positive(r), *positive(p), p <= 1

    def counts(self) -> tuple[Expr, ...]:
        return self.args[:1]

    def density(self, x: Expr) -> Expr:
        r, p = self.args
        return binomial(x + r - 1, x) * p**r * (1 - p) ** x

    def log_density(self, x: Expr) -> Expr:
        r, p = self.args
        return log(binomial(x + r - 1, x)) + r * log(p) + x * log(1 - p)

    def factorial_moment(self, order: int) -> Expr:
        r, p = self.args
        return rising(r, order) * (1 - p) ** order / p**order

    def sum_of(self, count: Expr) -> Law:
        return NegativeBinomial.of(count * self.args[0], self.args[1])

    def plus(self, other: Law) -> Law | None:
        if isinstance(other, NegativeBinomial) and other.args[1] == self.args[1]:
            return NegativeBinomial.of(self.args[0] + other.args[0], self.args[1])
        return None


def _choose(size: Expr, taken: Expr) -> Expr:
    """The binomial coefficient. Of whole numbers, SymPy's own takes ten times as long."""
    is_plain = size.is_Integer and taken.is_Integer and size.p >= 0 and taken.p >= 0
    return Integer(comb(size.p, taken.p)) if is_plain else binomial(size, taken)


class Hypergeometric(Counts):
    """The marked items among m drawn without replacement from N, of which K are marked.

    >>> se.expectation(se.Sample("X", se.Hypergeometric(10, 7, 5)))
    7/2
    """

    parameters = ("N", "K", "m")
    needs = "whole numbers with 0 <= K <= N and 0 <= m <= N"

    def space(self) -> Conditions:
        size, marked, drawn = self.args
        return *count(size), *count(marked, 0), *count(drawn, 0 if drawn == 0 else 1), marked <= size, drawn <= size

    def counts(self) -> tuple[Expr, ...]:
        return self.args

    def support(self) -> tuple[Expr, Expr]:
        size, marked, drawn = self.args
        return Max(0, drawn + marked - size), Min(marked, drawn)

    def contains(self, x: Expr) -> Boolean:
        size, marked, drawn = self.args
        if all(count.is_Integer for count in self.args):
            return super().contains(x)
        return And(Whole(x), x >= 0, x >= drawn + marked - size, x <= marked, x <= drawn)

    def density(self, x: Expr) -> Expr:
        size, marked, drawn = self.args
        return _choose(marked, x) * _choose(size - marked, drawn - x) / _choose(size, drawn)

    def log_density(self, x: Expr) -> Expr:
        size, marked, drawn = self.args
        return log(binomial(marked, x)) + log(binomial(size - marked, drawn - x)) - log(binomial(size, drawn))

    def factorial_moment(self, order: int) -> Expr:
        size, marked, drawn = self.args
        ways = falling(marked, order) * falling(drawn, order)
        return ways if ways == 0 else ways / falling(size, order)

    def has_moment(self, order: int) -> Boolean:
        """Where the formula holds. Every moment is finite, but it divides by N (N - 1) ... (N - order + 1)."""
        return S.true if self.args[0].is_number else self.args[0] >= order


class DiscreteUniform(Counts):
    """Each of a, a + 1, ..., b equally likely.

    >>> se.variance(se.Sample("X", se.DiscreteUniform(1, 6)))
    35/12
    """

    parameters = ("a", "b")
    needs = "whole numbers with a <= b"

    def space(self) -> Conditions:
        low, high = self.args
        return Whole(low), Whole(high), high >= low

    def support(self) -> tuple[Expr, Expr]:
        return self.args

    def density(self, x: Expr) -> Expr:
        return 1 / (self.args[1] - self.args[0] + 1)

    def log_density(self, x: Expr) -> Expr:
        return -log(self.args[1] - self.args[0] + 1)

    def centre(self) -> Expr:
        return (self.args[0] + self.args[1]) / 2

    def cdf(self, x: Expr) -> Expr:
        return (x - self.args[0] + 1) * self.density(x)

    def moment(self, order: int) -> Expr:
        low, high = self.args
        power_sum = (bernoulli(order + 1, high + 1) - bernoulli(order + 1, low)) / (order + 1)
        return (power_sum / (high - low + 1)).cancel()


class Multinomial(Family):
    """The counts in the cells after m independent trials. It is the law of a whole sample, one entry to a cell.

    >>> X = se.Sample("X", se.Multinomial(n, S.Half, S.One / 3, S.One / 6), size=3)
    >>> se.covariance(X[1], X[2])
    -n/6
    """

    discrete = True
    joint = True
    needs = "a whole number of trials and probabilities that total 1"

    def __new__(cls, trials: Any = None, *probabilities: Any) -> Self:
        if len(probabilities) == 1 and isinstance(probabilities[0], list | tuple):
            probabilities = tuple(probabilities[0])
        if len(probabilities) < 2:
            raise InvalidQuestion("write Multinomial(m, p_1, p_2, ...), with a probability for each cell")
        return cls.of(trials, *probabilities)

    @property
    def trials(self) -> Expr:
        return self.args[0]

    @property
    def probabilities(self) -> tuple[Expr, ...]:
        return self.args[1:]

    @property
    def cells(self) -> Integer:
        return Integer(len(self.probabilities))

    def space(self) -> Conditions:
        total = Add(*self.probabilities)
        total = total if all(term.is_Atom for term in Add.make_args(total)) else total.cancel()
        ranges = (condition for p in self.probabilities for condition in probability(p))
        return *count(self.trials), *ranges, Eq(total, 1, evaluate=total.is_number)

    def counts(self) -> tuple[Expr, ...]:
        return (self.trials,)

    def support(self) -> tuple[Expr, Expr]:
        return S.Zero, self.trials

    def marginal(self, *cells: int) -> Law:
        """The law of the total count in these cells, which are numbered from 1."""
        return Binomial.of(self.trials, Add(*(self.probabilities[cell - 1] for cell in cells)))

    def joint_density(self, counts: Sequence[Expr]) -> Expr:
        """The mass at counts that total the number of trials."""
        cells = zip(self.probabilities, counts, strict=True)
        return self._orderings() * Mul(*(p**x / factorial(x) for p, x in cells))

    def joint_log_density(self, counts: Sequence[Expr]) -> Expr:
        cells = zip(self.probabilities, counts, strict=True)
        return log(self._orderings()) + Add(*(x * log(p) - log(factorial(x)) for p, x in cells if x != 0))

    def _orderings(self) -> Expr:
        """A long factorial is left as it is written."""
        return factorial(self.trials, evaluate=not (self.trials.is_Integer and self.trials > 20))

    def joint_factorial_moment(self, orders: Sequence[int]) -> Expr:
        """The mean of the product of the cells' falling factorials of these orders."""
        cells = zip(self.probabilities, orders, strict=True)
        return falling(self.trials, sum(orders)) * Mul(*(p**order for p, order in cells))
