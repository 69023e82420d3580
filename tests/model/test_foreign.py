"""A law from sympy.stats or SciPy keeps its meaning, whatever order and convention its parameters come in."""

import pytest
import scipy.stats as scipy
from sympy import Function, Interval, Q, Rational, Symbol, stats

import symest as se
from symest.model.foreign import as_law

THIRD = Rational(1, 3)
SAME_LAWS = [
    (stats.Bernoulli("X", Rational(1, 4)), scipy.bernoulli(0.25)),
    (stats.Beta("X", 2, 5), scipy.beta(2, b=5)),
    (stats.Binomial("X", 7, Rational(1, 4)), scipy.binom(7, 0.25)),
    (stats.Cauchy("X", 2, 3), scipy.cauchy(2, 3)),
    (stats.ChiSquared("X", 5), scipy.chi2(5)),
    (stats.Die("X", 6), scipy.randint(1, 7)),
    (stats.Exponential("X", 4), scipy.expon(scale=0.25)),
    (stats.FDistribution("X", 3, 8), scipy.f(3, 8)),
    (stats.Gamma("X", 3, 2), scipy.gamma(3, scale=2)),
    (stats.GaussianInverse("X", 6, 2), scipy.invgauss(3, scale=2)),
    (stats.Geometric("X", Rational(1, 4)), scipy.geom(0.25)),
    (stats.Hypergeometric("X", 12, 5, 4), scipy.hypergeom(12, 5, 4)),
    (stats.Laplace("X", 2, 3), scipy.laplace(2, 3)),
    (stats.Logistic("X", 2, 3), scipy.logistic(loc=2, scale=3)),
    (stats.LogNormal("X", 0, 2), scipy.lognorm(2)),
    (stats.NegativeBinomial("X", 3, Rational(1, 4)), scipy.nbinom(3, 0.25)),
    (stats.Normal("X", 2, 3), scipy.norm(2, 3)),
    (stats.Pareto("X", Rational(1, 4), 3), scipy.pareto(3, scale=0.25)),
    (stats.Poisson("X", 3), scipy.poisson(3)),
    (stats.Rayleigh("X", 3), scipy.rayleigh(scale=3)),
    (stats.StudentT("X", 5), scipy.t(5)),
    (stats.Uniform("X", -2, 3), scipy.uniform(-2, 5)),
    (stats.Weibull("X", 2, 3), scipy.weibull_min(3, scale=2)),
]


@pytest.mark.parametrize(("variable", "frozen"), SAME_LAWS, ids=[frozen.dist.name for _, frozen in SAME_LAWS])
def test_the_density_is_scipys(variable, frozen):
    discrete = hasattr(frozen, "pmf")
    point = Rational(1) if discrete else THIRD
    expected = (frozen.pmf if discrete else frozen.pdf)(float(point))
    assert float(as_law(variable).density(point)) == pytest.approx(expected)
    assert float(as_law(frozen).density(point)) == pytest.approx(expected)


def test_variables_of_sympy_stats_stand_in_a_question():
    x = Symbol("x")
    normal, die = stats.Normal("Z", 1, 2), stats.Die("D", 6)
    assert se.variance(normal + die) == 4 + Rational(35, 12)
    assert se.Variance(normal).doit() == 4
    assert se.expectation(die, given=die > 4) == Rational(11, 2)
    assert se.expectation(stats.FiniteRV("T", {1: THIRD, 4: 2 * THIRD})) == 3
    assert se.expectation(stats.ContinuousRV(x, 2 * x, Interval(0, 1))) == 2 * THIRD


@pytest.mark.parametrize("law", [scipy.gamma(2, 1), scipy.zipf(2), scipy.norm, stats.Zeta("Z", 3), "Normal"])
def test_a_law_with_no_family_here_is_refused(law):
    with pytest.raises(se.InvalidQuestion):
        as_law(law)


def test_predicates_are_used_or_refused():
    mu = Symbol("mu")
    X = se.Sample("X", se.Normal(mu, variance=1), size=2)
    assert se.mle(X, mu, data=[1, 3], assume=Q.nonpositive(mu)) == 0
    with pytest.raises(se.InvalidQuestion, match="relation"):
        se.mle(X, mu, data=[1, 3], assume=Q.prime(mu))


def test_an_undefined_function_is_left_alone():
    X, f = se.Random("X"), Function("f")
    assert se.Probability(f(X) > 0).statistic == (f(X) > 0)
