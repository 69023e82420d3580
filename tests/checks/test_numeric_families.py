"""The check's own densities and samplers agree with each other, and with the families' records."""

import numpy as np
import pytest
from sympy import Rational

import symest as se
from symest.checks.families import FAMILIES
from symest.checks.laws import law_at
from symest.checks.points import Computation, Point
from symest.checks.rules import with_moments

LAWS = [
    se.Bernoulli(0.3), se.Binomial(7, 0.4), se.Poisson(2.5), se.Geometric(0.3), se.NegativeBinomial(2.5, 0.4),
    se.Hypergeometric(12, 7, 8), se.DiscreteUniform(-2, 5), se.Uniform(-1, 3), se.Beta(2, 3.5),
    se.Normal(1, variance=4), se.Laplace(1, 2), se.Logistic(1, 2), se.Cauchy(1, 2), se.StudentT(5),
    se.Gamma(2.5, rate=3), se.Exponential(rate=3), se.ChiSquared(5), se.LogNormal(1, variance=0.5), se.Weibull(1.5, 2),
    se.Rayleigh(2), se.InverseGaussian(2, 3), se.FisherF(4, 9), se.Pareto(2, 3), se.ChiSquared(5, noncentrality=2),
    se.FisherF(4, 9, noncentrality=2), se.StudentT(5, noncentrality=1),
]  # fmt: skip


def test_every_family_is_tested():
    assert {type(law).__name__ for law in LAWS} == set(FAMILIES)


@pytest.mark.parametrize("law", LAWS, ids=str)
@np.errstate(all="ignore")
def test_density_and_sampler(law):
    numeric = law_at(law, Point(Computation(None), {}))
    draws, nodes = numeric.sample(np.random.default_rng(0), (20_000,)), numeric.nodes(3000)
    for x in np.quantile(draws, [0.2, 0.5, 0.8], method="lower"):
        assert np.exp(numeric.log_density(np.array([x]))) == pytest.approx(float(law.density(Rational(x))))
        assert nodes.weights[nodes.values <= x].sum() == pytest.approx(np.mean(draws <= x), abs=0.015)


@pytest.mark.parametrize("central", [[4.0], [4.0, 5.0], [4.0, 5.0, 61.0], [1.0, 0.0, 1.0], [1.0, 0.0, 3.0, 0.0, 15.0]])
def test_a_stand_in_has_the_stated_moments(central):
    values, weights = with_moments(central, 3)
    assert [weights @ values**k for k in range(len(central) + 2)] == pytest.approx([1, 0, *central], abs=1e-9)
