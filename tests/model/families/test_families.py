import inspect
import math
import pickle

import pytest
from scipy import stats
from sympy import Add, IndexedBase, Ne, Rational, S, Sum, Symbol, symbols

from symest.algebra.expr.conditions import Finite
from symest.errors import InvalidQuestion
from symest.model import families as f

R = Rational
mu, sigma, theta, i = symbols("mu sigma theta i")

TWINS = [
    (f.Bernoulli(0.3), stats.bernoulli(0.3)),
    (f.Binomial(7, 0.3), stats.binom(7, 0.3)),
    (f.Poisson(2.5), stats.poisson(2.5)),
    (f.Geometric(0.3), stats.geom(0.3)),
    (f.NegativeBinomial(3, 0.4), stats.nbinom(3, 0.4)),
    (f.Hypergeometric(10, 7, 5), stats.hypergeom(10, 7, 5)),
    (f.DiscreteUniform(-2, 5), stats.randint(-2, 6)),
    (f.Uniform(4), stats.randint(1, 5)),
    (f.Normal(1, sd=3), stats.norm(1, 3)),
    (f.LogNormal(0.5, variance=0.25), stats.lognorm(0.5, scale=math.exp(0.5))),
    (f.Uniform(2, 7), stats.uniform(2, 5)),
    (f.Exponential(2), stats.expon(scale=0.5)),
    (f.Exponential(mean=2), stats.expon(scale=2)),
    (f.Gamma(2.5, rate=2), stats.gamma(2.5, scale=0.5)),
    (f.Gamma(3, scale=2), stats.gamma(3, scale=2)),
    (f.Beta(2.5, 1.5), stats.beta(2.5, 1.5)),
    (f.Beta(2.5, 1), stats.beta(2.5, 1)),
    (f.ChiSquared(5), stats.chi2(5)),
    (f.StudentT(7), stats.t(7)),
    (f.FisherF(5, 11), stats.f(5, 11)),
    (f.Truncated(f.Normal(1, sd=2), 0, 5), stats.truncnorm(-0.5, 2, 1, 2)),
    (f.Cauchy(1, 2), stats.cauchy(1, 2)),
    (f.Laplace(1, 2), stats.laplace(1, 2)),
    (f.Logistic(1, 2), stats.logistic(1, 2)),
    (f.Pareto(2, 5.5), stats.pareto(5.5, scale=2)),
    (f.Weibull(1.5, 2), stats.weibull_min(1.5, scale=2)),
    (f.Rayleigh(2), stats.rayleigh(scale=2)),
    (f.InverseGaussian(2, 3), stats.invgauss(2 / 3, scale=3)),
]


@pytest.mark.parametrize(("law", "twin"), TWINS, ids=[str(law) for law, _ in TWINS])
def test_a_family_agrees_with_scipy(law, twin):
    assert tuple(map(float, law.support())) == twin.support()
    for level in (0.2, 0.8):
        x = R(str(round(twin.ppf(level), 3)))
        density = twin.pmf(int(x)) if law.discrete else twin.pdf(float(x))
        assert law.contains(x) is S.true
        assert float(law.density(x)) == pytest.approx(density)
        assert float(law.log_density(x)) == pytest.approx(math.log(density))
        assert law.cdf(x) is None or float(law.cdf(x)) == pytest.approx(twin.cdf(float(x)))
    for order in range(1, 5):
        if law.has_moment(order):
            assert float(law.moment(order)) == pytest.approx(twin.moment(order), rel=1e-6, abs=1e-9)
    assert law.func(*law.args) == law == pickle.loads(pickle.dumps(law))


@pytest.mark.parametrize(("law", "twin"), TWINS, ids=[str(law) for law, _ in TWINS])
def test_a_total_has_the_mean_and_variance_that_it_should(law, twin):
    for total in (law.sum_of(S(2)), law.plus(law)):
        if total is not None and law.has_moment(2):
            assert (float(total.moment(1)), float(total.central_moment(2))) == pytest.approx(
                (2 * twin.mean(), 2 * twin.var())
            )


def test_the_multinomial_agrees_with_scipy():
    law, counts = f.Multinomial(6, 0.2, 0.3, 0.5), [S(1), S(2), S(3)]
    mass = stats.multinomial(6, [0.2, 0.3, 0.5]).pmf([1, 2, 3])
    assert float(law.joint_density(counts)) == pytest.approx(mass)
    assert float(law.joint_log_density(counts)) == pytest.approx(math.log(mass))


@pytest.mark.parametrize(
    "make",
    [
        lambda: f.Normal(0, 1),
        lambda: f.Normal(0, variance=0),
        lambda: f.Normal(0, sd=-1),
        lambda: f.Gamma(2, 3),
        lambda: f.Gamma(2, rate=1, scale=1),
        lambda: f.Exponential(mean=0),
        lambda: f.Binomial(2.5, 0.5),
        lambda: f.Binomial(3),
        lambda: f.Bernoulli(1.2),
        lambda: f.Geometric(0),
        lambda: f.Poisson(S.Infinity),
        lambda: f.Uniform(3, 3),
        lambda: f.Hypergeometric(5, 6, 2),
        lambda: f.Multinomial(5, 0.5, 0.6),
        lambda: f.Moments(0, -1),
        lambda: f.Moments(0, 4, 0, 15),
    ],
)
def test_impossible_parameters_are_refused(make):
    with pytest.raises(InvalidQuestion):
        make()


def test_a_variance_makes_its_root_positive_unless_that_is_also_the_mean():
    w = IndexedBase("w")[i]
    assert f.FAMILIES["N"](mu, sigma**2).conditions() == (sigma > 0,)
    assert f.Normal(theta, variance=theta**2).conditions() == (Ne(theta, 0),)
    assert f.Normal(mu, variance=sigma**2 / w).conditions() == (sigma > 0, w > 0)
    assert f.Exponential(mean=theta).conditions() == (theta > 0,)


def test_an_unnamed_moment_belongs_to_one_population():
    first, second = (f.Moments(mu, sigma**2).of_sample(name) for name in "XY")
    assert first.central_moment(4) == Symbol("mu_4_X") != second.central_moment(4)
    assert (first.has_moment(2), first.has_moment(4)) == (True, Finite(Symbol("mu_4_X")))
    assert first.func(*first.args) == first
    assert f.Moments(3, 4, 5, 61, 230, 2500).central_moment(6) == 2500


def test_a_family_names_its_arguments():
    assert str(inspect.signature(f.Poisson)) == "(mean)"
    assert str(inspect.signature(f.Gamma)) == "(shape=None, *, rate=None, scale=None)"
    assert all(">>> " in getattr(f, name).__doc__ for name in f.FAMILIES if hasattr(f, name))


@pytest.mark.parametrize(
    ("law", "twin"),
    [
        (f.ChiSquared(3, noncentrality=2), stats.ncx2(3, 2)),
        (f.StudentT(9, noncentrality=-1.5), stats.nct(9, -1.5)),
        (f.FisherF(3, 11, noncentrality=2), stats.ncf(3, 11, 2)),
    ],
    ids=["chi-squared", "t", "F"],
)
def test_a_noncentral_law_agrees_with_scipy(law, twin):
    density = law.density(S(2)).replace(Sum, lambda term, limits: Add(*(term.subs(limits[0], j) for j in range(60))))
    assert float(density) == pytest.approx(twin.pdf(2))
    assert float(law.cdf(S(2))) == pytest.approx(twin.cdf(2))
    assert [float(law.moment(order)) for order in (1, 2, 3)] == pytest.approx([twin.moment(k) for k in (1, 2, 3)])
    assert law == pickle.loads(pickle.dumps(law))
