"""Moments of arrays, joint laws and conditional laws, against their values by definition."""

from random import Random

import pytest
from sympy import Rational, Tuple, symbols

from symest.errors import DoesNotExist, Undecided
from symest.evaluate import evaluate_at
from symest.evaluate.bare import value_of
from symest.model import families as f
from symest.model.context import Context
from symest.model.populations import MassTable, Population
from symest.model.quantities import Covariance, Expectation, Variance
from symest.model.sequences import Constants, Sample, as_values
from symest.model.specialise import specialise
from symest.reference import InstanceSearch, Requirements, Schedule

a, m, p, mu, tau, sigma = symbols("a m p mu tau sigma")
n = Constants("n", size=a)
skewed = MassTable({0: Rational(1, 2), 1: Rational(1, 3), 3: Rational(1, 6)})
VALUES, DATA = {a: Rational(2), m: Rational(2)}, {"n": as_values([1, 3])}


def ragged_effects():
    return Sample("A", skewed, a)[:, None] + Sample("u", f.Poisson(2), (a, n))


def crossed_effects():
    return Sample("A", skewed, a)[:, None] * Sample("B", f.Poisson(1), m)[None, :] + Sample("u", skewed, (a, m))


def strata():
    return Sample("Y", Population([0, 1, 1, 5]), (a, n), replace=False)


def pairs_in_strata():
    x, y = Sample(("X", "Y"), Population([(0, 1), (1, 3), (2, 0), (2, 2)]), (a, m), replace=False)
    return x * y - x


def clusters():
    return Sample("Y", f.Binomial(2, Sample("Q", f.Beta(2, 3), a)), (a, n))


def three_levels():
    rates = Sample("L", f.Gamma(Sample("K", MassTable({1: Rational(1, 2), 2: Rational(1, 2)})), rate=2), a)
    return Sample("Y", f.Poisson(rates), (a, m))


def statistics(y):
    rows = y.mean(axis=1)
    return [y.mean(), rows.sum(), y[1, 1], y[2, 2], rows[2], (rows**2).sum(), y.var(axis=1).sum()]


@pytest.mark.parametrize("model", [ragged_effects, crossed_effects, strata, pairs_in_strata, clusters, three_levels])
def test_a_general_formula_agrees_with_the_definition(model):
    *linear, squares, spread = statistics(model())
    random = Random(model.__name__)
    covariances = [Covariance(random.choice(linear), other) for other in (*random.sample(linear, 2), squares)]
    for quantity in (Expectation(spread), Variance(linear[0]), *covariances):
        found = evaluate_at(quantity, Context(data=DATA), VALUES)
        particular = specialise(quantity, VALUES, DATA)
        (instance, *_) = InstanceSearch(Requirements(Tuple(particular), ()), Schedule(1, 100_000))
        assert found.general is not None
        assert found.final.value == instance.value(particular), quantity


def test_expected_mean_squares():
    y = mu + Sample("A", f.Normal(0, variance=tau**2), a)[:, None] + Sample("u", f.Normal(0, variance=sigma**2), (a, m))
    context = Context().assuming(a >= 2, m >= 2)
    assert value_of(Expectation(m * y.mean(axis=1).var(1)), context) == sigma**2 + m * tau**2
    assert value_of(Variance(y.var(1, axis=1).mean()), context) == 2 * sigma**4 / (a * (m - 1))


def test_a_random_sum():
    count = Sample("N", f.Poisson(p))
    total = Sample("X", f.Moments(mu, sigma**2), count).sum()
    assert value_of(Variance(total)) == p * (mu**2 + sigma**2)
    assert value_of(Covariance(total, count)) == p * mu


def test_a_conditional_moment_is_a_statistic():
    chance = Sample("Q", f.Beta(a, m))
    assert (
        value_of(Variance(Sample("Y", f.Bernoulli(chance), 3).sum(), given=chance)).expand()
        == 3 * chance - 3 * chance**2
    )


def test_the_tower_rule_gives_no_value_where_the_size_may_be_zero():
    with pytest.raises(Undecided):
        value_of(Expectation(Sample("X", f.Poisson(1), Sample("N", f.Poisson(p))).mean()))


def test_the_tower_rule_gives_no_value_where_the_mean_does_not_exist():
    with pytest.raises(DoesNotExist):
        value_of(Expectation(Sample("X", f.Normal(0, variance=Sample("V", f.Pareto(1, Rational(1, 4)))))))
