"""General formulas against enumeration and quadrature, at the least sizes and at larger ones."""

import math
from fractions import Fraction
from itertools import permutations, product
from statistics import median

import pytest
from scipy import integrate, stats
from sympy import S, Symbol

from symest.algebra.expr.binders import substitute
from symest.algebra.expr.writing import write_out
from symest.algebra.numeric.numbers import ball
from symest.problems import solve_text


def general(text):
    answer = solve_text(text, "test.est", None).answers[0]
    assert answer.status == "exact"

    def at(**values):
        point = {Symbol(name): S(value) for name, value in values.items()}
        assert all(substitute(condition, point) for condition in answer.conditions)
        return float(ball(write_out(substitute(answer.value, point))))

    return at


@pytest.mark.parametrize("replace", [True, False])
@pytest.mark.parametrize(
    ("written", "statistic"),
    [("max(X)^2", lambda x: max(x) ** 2), ("min(X)", min), ("min(X) max(X)", lambda x: min(x) * max(x))],
)
def test_tanks_agree_with_enumeration(written, statistic, replace):
    formula = general(
        f"X_1, ..., X_n ~ Population(1, ..., m) {'' if replace else 'without replacement'}; find E({written})"
    )
    for m, n in [(1, 1), (4, 1), (2, 2), (5, 3), (4, 4)]:
        samples = list(product(range(1, m + 1), repeat=n) if replace else permutations(range(1, m + 1), n))
        assert formula(m=m, n=n) == pytest.approx(sum(map(statistic, samples)) / len(samples))


def test_the_median_tank_agrees_with_enumeration():
    formula = general("X_1, ..., X_n ~ Population(1, ..., m) without replacement; find E(median(X))")
    for m, n in [(3, 1), (5, 2), (5, 3), (4, 4)]:
        samples = list(permutations(range(1, m + 1), n))
        assert formula(m=m, n=n) == pytest.approx(sum(map(median, samples)) / len(samples))


@pytest.mark.parametrize(
    ("law", "mass"),
    [
        ("Poisson(2)", lambda x: Fraction(2**x, math.factorial(x))),
        ("Bernoulli(1/3)", lambda x: Fraction(2 - x) * (x < 2)),
        ("NegativeBinomial(2, 1/3)", lambda x: Fraction(x + 1)),
    ],
)
def test_conditioning_on_the_total_agrees_with_enumeration(law, mass):
    formula = general(f"X_1, ..., X_n ~ {law}; assume n >= 2; find E(X_1^2 + I(X_1 = 0) | sum(X) = s)")
    for n, s in [(2, 0), (2, 2), (3, 1), (4, 3)]:
        rows = [(x[0], math.prod(map(mass, x))) for x in product(range(s + 1), repeat=n) if sum(x) == s]
        mean = sum((x**2 + (x == 0)) * weight for x, weight in rows) / sum(weight for _, weight in rows)
        assert formula(n=n, s=s) == pytest.approx(float(mean))


@pytest.mark.parametrize(
    ("law", "twin"),
    [
        ("Exponential(2)", stats.expon(scale=0.5)),
        ("Uniform(1, 4)", stats.uniform(1, 3)),
        ("Pareto(2, 7/2)", stats.pareto(3.5, scale=2)),
        ("Logistic(1, 2)", stats.logistic(1, 2)),
        ("Beta(5/2, 1)", stats.beta(2.5, 1)),
    ],
)
def test_an_order_statistic_agrees_with_quadrature(law, twin):
    formula = general(f"X_1, ..., X_n ~ {law}; find E(X_(k)^2)")
    for n, k in [(1, 1), (5, 1), (5, 3), (4, 4)]:
        ways = k * math.comb(n, k)
        mean = integrate.quad(lambda u: twin.ppf(u) ** 2 * ways * u ** (k - 1) * (1 - u) ** (n - k), 0, 1)[0]  # noqa: B023
        assert formula(n=n, k=k) == pytest.approx(mean, rel=1e-6)


def test_the_density_of_a_difference_has_every_piece():
    formula = general("X ~ Uniform(0, 2); Y ~ Exponential(1); find PDF(X - Y, t)")
    for t in (-1, 1, 3):
        density = integrate.quad(lambda x: stats.expon.pdf(x - t) / 2, 0, 2, points=[1])[0]  # noqa: B023
        assert formula(t=t) == pytest.approx(density)
