"""The outcomes of one draw, with whole numbers for weights.

A symbolic probability is a whole weight times powers of factors such as p and 1 - p. The exponents are packed into
one integer, its tally. Tallies add as probabilities multiply, so their total is carried like any other statistic, and
every method works with integers alone.
"""

from collections.abc import Hashable, Sequence
from math import lcm

import numpy as np
from sympy import Expr, Mul, Rational

from symest.algebra.expr.binders import substitute
from symest.algebra.expr.values import Values
from symest.algebra.expr.writing import write_out
from symest.errors import TooLarge, Undecided
from symest.frozen import frozen_by_identity
from symest.model.families import Binomial
from symest.model.law import Law
from symest.model.populations import Weighted
from symest.model.variables import POSITION, Variable
from symest.sampling.finite.budget import refusal
from symest.sampling.finite.columns import Column, Ratios, column_of
from symest.sampling.finite.integers import Groups, Ints, array, is_increasing, plus, times
from symest.sampling.finite.reach import MAX_DRAWS, as_run
from symest.sampling.finite.scalars import Scalars

MAX_KINDS, MAX_EXPONENT = 10**7, 2000
MAX_BITS = 4 * 10**9  # in all the weights of one law
TALLY = "tally"
_RADIX = 1 << (MAX_DRAWS * MAX_EXPONENT).bit_length()


@frozen_by_identity
class Urn:
    """Each row, or kind, has a value in every column, and comes with probability `weights / total`."""

    columns: dict[Hashable, Column]
    weights: Ints
    total: int

    def __len__(self) -> int:
        return len(self.weights)

    def take(self, rows: Ints, weights: Ints | None = None, total: int | None = None) -> "Urn":
        columns = {key: column.take(rows) for key, column in self.columns.items()}
        return Urn(columns, self.weights[rows] if weights is None else weights, total or self.total)

    def merged(self) -> "Urn":
        """The urn with equal rows as one, in increasing order where the first column has a common denominator."""
        keys = [key for column in self.columns.values() for key in column.keys()]  # noqa: SIM118
        if keys and is_increasing(keys[0]):
            return self
        groups = Groups(keys, len(self))
        return self.take(groups.examples(), groups.totals(self.weights))

    def paired(self, other: "Urn") -> "Urn":
        """The urn of two independent draws together."""
        if len(self) * len(other) > MAX_KINDS:
            raise refusal(len(self) * len(other))
        mine, theirs = np.divmod(np.arange(len(self) * len(other)), len(other))
        left, right = self.take(mine), other.take(theirs)
        columns = left.columns | right.columns
        if tallies := [urn.tallies for urn in (left, right) if TALLY in urn.columns]:
            columns[TALLY] = Ratios(plus(*tallies) if len(tallies) == 2 else tallies[0])
        return Urn(columns, times(left.weights, right.weights), self.total * other.total)

    @property
    def tallies(self) -> Ints:
        column = self.columns[TALLY]
        assert isinstance(column, Ratios)
        return column.top


class ProbabilityFactors:
    """The irrational and symbolic factors of the probabilities, in the order that tallies use."""

    def __init__(self) -> None:
        self.places: dict[Expr, int] = {}

    def weigh(self, probabilities: Sequence[Expr], columns: dict[Hashable, Column]) -> Urn:
        coefficients, tallies = zip(*map(self._split, probabilities), strict=True)
        total = lcm(*(coefficient.q for coefficient in coefficients))
        weights = array(coefficient.p * (total // coefficient.q) for coefficient in coefficients)
        return Urn(columns | ({TALLY: Ratios(array(tallies))} if any(tallies) else {}), weights, total)

    def product(self, tally: int) -> Expr:
        return Mul(*(factor ** (tally // _RADIX**place % _RADIX) for factor, place in self.places.items()))

    def _split(self, probability: Expr) -> tuple[Rational, int]:
        coefficient, rest = probability.as_content_primitive(clear=False)
        tally = 0
        for factor in () if rest == 1 else Mul.make_args(rest):
            plain = factor.is_Pow and factor.exp.is_Integer and 0 < factor.exp <= MAX_EXPONENT
            base, exponent = factor.args if plain else (factor, 1)
            tally += int(exponent) * _RADIX ** self.places.setdefault(base, len(self.places))
        return coefficient, tally


def law_at(variable: Variable, position: Expr) -> Law:
    """The law of the draw at this position."""
    assert variable.law is not None
    return write_out(substitute(variable.law, {POSITION: position})) if variable.varies else variable.law


def urn_of(law: Law, key: Hashable, factors: ProbabilityFactors, scalars: Scalars) -> Urn:
    """The outcomes of the law, in the column `key`. A population's weights are its counts."""
    if (run := as_run(law)) and all(arg.is_Rational for arg in run.args):
        (first, _, step), size = run.args, int(run.population_size())
        if size > MAX_KINDS:
            raise TooLarge(f"each draw has {size:,} possible values")
        bottom = lcm(first.q, step.q)
        values = Ratios(plus(times(np.arange(size, dtype=np.int64), int(step * bottom)), int(first * bottom)), bottom)
        return Urn({key: values}, np.ones(size, np.int64), size)
    if isinstance(law, Weighted) and isinstance(law.weights, Values):
        counts = law.weights.numerators or ()
        return Urn({key: _column(law.values, scalars)}, array(counts), sum(counts))
    if isinstance(law, Binomial) and law.trials.is_Integer and law.p.is_Rational and 0 < law.p < 1:
        return _binomial_urn(int(law.trials), law.p, key)
    outcomes = [outcome for outcome in law.outcomes() or () if outcome[1] != 0]
    if not outcomes:
        raise Undecided(f"the values of {law} cannot be listed")
    listed, probabilities = zip(*outcomes, strict=True)
    return factors.weigh(probabilities, {key: _column(listed, scalars)})


def _binomial_urn(trials: int, chance: Rational, key: Hashable) -> Urn:
    """Each weight comes from the one before, so that no fraction of thousands of digits is ever reduced."""
    if trials * trials * chance.q.bit_length() > MAX_BITS:
        raise TooLarge(f"the probabilities of {trials:,} trials have too many digits")
    success, failure = chance.p, chance.q - chance.p
    weights = [failure**trials]
    for count in range(trials):
        weights.append(weights[-1] * ((trials - count) * success) // ((count + 1) * failure))
    return Urn({key: Ratios(np.arange(trials + 1, dtype=np.int64))}, array(weights), chance.q**trials)


def _column(values: Values | Sequence[Expr], scalars: Scalars) -> Column:
    if isinstance(values, Values):
        return Ratios(array(values.numerators or ()), values.denominator)
    return column_of(list(map(scalars.constant, values)))
