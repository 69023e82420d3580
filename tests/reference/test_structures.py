"""Arrays, strata, components, conditional laws and random sizes, by definition."""

import pytest
from sympy import Eq, Rational, Tuple, symbols

from symest.model import families as f
from symest.model.populations import MassTable, Population
from symest.model.quantities import Covariance, Expectation, Probability, Variance
from symest.model.sequences import Constants, Sample
from symest.reference import InstanceSearch, Requirements, Schedule

half = Rational(1, 2)
a, m, mu, tau, sigma = symbols("a m mu tau sigma")
ragged = Sample("u", f.Bernoulli(half), size=(2, Constants("n", [1, 3])))
strata = Sample("Y", Population([1, 2, 3, 4]), size=(2, 2), replace=False)
cars, drivers = Sample(("C", "D"), MassTable({(0, 1): 0.25, (1, 1): 0.25, (3, 2): 0.5}))
trees, crop = Sample(("X", "Y"), Population([(2, 5), (3, 7), (5, 9), (6, 14), (4, 10)]), 2, replace=False)
coin = Sample("Q", MassTable({half: half, Rational(1, 4): half}))
tosses = Sample("T", f.Bernoulli(coin), 2)
rate = Sample("Q", f.Beta(3, 2))
count = Sample("N", MassTable({0: half, 2: half}))


def instances(*exprs):
    return list(InstanceSearch(Requirements(Tuple(*exprs), ()), Schedule(8, 40_000)))


@pytest.mark.parametrize(
    ("expr", "value"),
    [
        (Variance(ragged.mean()), Rational(1, 16)),
        (Variance(ragged.mean(axis=1).sum()), Rational(1, 3)),
        (Probability(Eq(ragged.max(), 0)), Rational(1, 16)),
        (Covariance(strata[1, 1], strata[1, 2]), Rational(-5, 12)),
        (Covariance(strata[1, 1], strata[2, 1]), 0),
        (Covariance(cars, drivers), Rational(5, 8)),
        (Expectation(cars, given=Eq(drivers, 1)), half),
        (Expectation(trees.cov(crop, ddof=1)), 5),
        (Covariance(tosses[1], tosses[2]), Rational(1, 64)),
        (Expectation(coin, given=Eq(tosses[1], 1)), Rational(5, 12)),
        (Variance(Sample("Y", f.Binomial(8, rate))), Rational(104, 25)),
        (Covariance(Sample("Y", f.Binomial(8, rate)), rate), Rational(8, 25)),
        (Variance(Sample("X", f.Bernoulli(half), count).sum()), half),
        (Variance(Sample("H", f.Binomial(count, half))), half),
    ],
)
def test_a_value_by_definition(expr, value):
    assert instances(expr)[0].value(expr) == value


def test_random_effects_with_rows_of_different_lengths():
    n = Constants("n", size=a)
    effects, errors = Sample("A", f.Moments(0, tau**2), a), Sample("u", f.Moments(0, sigma**2), (a, n))
    variance = Variance((mu + effects[:, None] + errors).mean())
    formula = tau**2 * (n**2).sum() / n.sum() ** 2 + sigma**2 / n.sum()
    found = instances(variance, formula)
    assert any(len({instance.value(n[k + 1]) for k in range(instance.value(a))}) > 1 for instance in found)
    assert all(instance.value(variance) == instance.value(formula) for instance in found)
