"""Generated problems on large samples, censoring and symmetric estimators, judged by enumeration or quadrature.

SYMEST_ROUNDS sets how many of each kind are made.
"""

import os
import random
from fractions import Fraction
from math import comb, prod

import mpmath
import pytest
from sympy import Rational, Symbol

import symest as se

SEEDS = range(int(os.environ.get("SYMEST_ROUNDS", "3")))
FUNCTIONS = {
    "log({a} + Xbar)": lambda x, a: mpmath.log(a + x),
    "Xbar/({a} + Xbar)": lambda x, a: x / (a + x),
    "sqrt({a} + Xbar^2)": lambda x, a: mpmath.sqrt(a + x**2),
    "exp(-{a} Xbar)": lambda x, a: mpmath.exp(-a * x),
}


def answer_to(problem):
    (answer,) = se.solve(problem, check=False).answers
    assert answer.final is not None, (problem, answer.message)
    return answer.final


def real(number):
    return mpmath.mpf(str(number.evalf(40)))


def smooth_statistic(rng):
    """A function of the mean of Binomial(2, p) draws, with its law at any size."""
    (written, function), a, p = rng.choice(list(FUNCTIONS.items())), rng.randint(1, 4), rng.randint(2, 8)

    def law(n):
        chance = mpmath.mpf(p) / 10
        masses = (comb(2 * n, k) * chance**k * (1 - chance) ** (2 * n - k) for k in range(2 * n + 1))
        return [(function(mpmath.mpf(k) / n, a), mass) for k, mass in enumerate(masses)]

    return f"X_1, ..., X_n ~ Binomial(2, {p}/10); T = {written.format(a=a)}", law


@pytest.mark.parametrize("seed", SEEDS)
def test_what_a_series_leaves_out_is_of_the_next_order(seed):
    rng = random.Random(seed)
    (model, law), moment = smooth_statistic(rng), rng.choice(["E", "Var"])
    series = answer_to(f"{model}; find Series({moment}(T), n, 2)")

    def rest(n):
        outcomes = law(n)
        mean = sum(value * mass for value, mass in outcomes)
        exact = mean if moment == "E" else sum((value - mean) ** 2 * mass for value, mass in outcomes)
        return (exact - real(series.subs(Symbol("n"), n))) * n**2

    with mpmath.workdps(40):
        # Extrapolation removes the terms in 1/n and 1/n^2, and leaves any error in the series itself.
        rests = [rest(n) for n in (100, 200, 400)]
        assert abs(rests[0] - 6 * rests[1] + 8 * rests[2]) / 3 <= 0.02 * max(map(abs, rests)) + 1e-12


@pytest.mark.parametrize("seed", SEEDS)
def test_a_limit_law_is_near_the_exact_law_of_a_large_sample(seed):
    rng = random.Random(seed)
    (model, law), n = smooth_statistic(rng), 900
    centre = answer_to(f"{model}; find Limit(T, n)")
    outcomes = law(n)
    mean = sum(value * mass for value, mass in outcomes)
    spread = mpmath.sqrt(sum((value - mean) ** 2 * mass for value, mass in outcomes))
    assert abs(mean - real(centre)) < spread / 5
    cut = Rational(f"{float(rng.uniform(-1.5, 1.5) * spread * 30):.6f}")
    limit = answer_to(f"{model}; find Limit(P(sqrt(n) (T - ({str(centre).replace('**', '^')})) <= {cut}), n)")
    at_most = real(centre) + real(cut) / 30
    assert abs(sum(mass for value, mass in outcomes if value <= at_most) - real(limit)) < 0.03


@pytest.mark.parametrize("seed", SEEDS)
def test_a_polykay_has_its_target_as_its_mean(seed):
    rng = random.Random(seed)
    orders = rng.choice([(2,), (3,), (4,), (1, 2), (2, 2), (1, 3), (1, 1, 2)])
    n, values, p = sum(orders) + rng.randint(0, 2), rng.sample(range(-4, 6), 2), Fraction(rng.randint(1, 6), 7)
    gap, variance = values[1] - values[0], p * (1 - p)
    cumulants = [values[0] + gap * p, gap**2 * variance, gap**3 * variance * (1 - 2 * p)]
    cumulants.append(gap**4 * variance * (1 - 6 * variance))
    model = f"X_1, ..., X_n ~ Cumulants(k_1, k_2, k_3, k_4); find UMVUE({' '.join(f'k_{r}' for r in orders)})"
    mean = 0
    for ones in range(n + 1):
        estimate = answer_to(f"{model} at X = {tuple([values[1]] * ones + [values[0]] * (n - ones))}")
        mean += comb(n, ones) * p**ones * (1 - p) ** (n - ones) * Fraction(estimate.p, estimate.q)
    assert mean == prod(cumulants[r - 1] for r in orders)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_censored_likelihood_is_a_product_of_densities_and_tails(seed):
    rng = random.Random(seed)
    written, density = rng.choice(
        [
            ("Exponential(rate=a)", lambda x, a: a * mpmath.exp(-a * x)),
            ("Weibull(2, a)", lambda x, a: 2 * x / a**2 * mpmath.exp(-((x / a) ** 2))),
            ("N(a, 4)", lambda x, a: mpmath.npdf(x, a, 2)),
            ("Logistic(a, 1)", lambda x, a: 1 / (4 * mpmath.cosh((x - a) / 2) ** 2)),
        ]
    )
    right, limit, a = rng.random() < 0.5, rng.randint(2, 5), rng.randint(1, 3)
    draws = [rng.choice([x for x in range(1, 8) if x != limit]) for _ in range(4)]
    seen = [int((x < limit) == right) for x in draws]
    recorded = tuple(x if shown else limit for x, shown in zip(draws, seen, strict=True))
    names = "min(X_i, {0}); D_i = I(X_i <= {0})" if right else "max(X_i, {0}); D_i = I(X_i > {0})"
    problem = (
        f"X_1, ..., X_4 ~ {written}; Y_i = {names.format(limit)}; observe Y = {recorded}; observe D = {tuple(seen)}"
    )
    beyond = mpmath.quad(lambda x: density(x, a), [limit, limit + 5, limit + 60])
    exact = prod(
        density(x, a) if shown else beyond if right else 1 - beyond for x, shown in zip(draws, seen, strict=True)
    )
    assert abs(real(answer_to(f"{problem}; find Likelihood at a = {a}")) / exact - 1) < 1e-7


def test_a_limiting_law_keeps_the_sign_of_its_scale():
    law = answer_to("X_1, ..., X_n ~ Uniform(0, b); find Limit(Distribution(n (b - max(X))), n)")
    assert law == se.Exponential(mean=Symbol("b"))


def test_no_estimator_holds_an_error_term():
    model = "u_1, u_2 ~ N(0, s^2); A = m + u_1; B = m + u_2"
    assert {name.name for name in answer_to(f"{model}; find MLE(s^2)").free_symbols} == {"A", "B"}


def test_a_mean_of_dependent_terms_has_a_limit_only_if_their_covariances_fall():
    series = "u_1, ..., u_n ~ N(0, 9); Y_0 = 0; Y_t = {} Y_{{t-1}} + u_t for t = 1, ..., n\n"
    question = "find Limit((sum_{t=1}^n Y_t^2)/n, n)"
    assert answer_to(series.format("0.5") + question) == 12
    assert se.solve(series.format("1") + question, check=False).answers[0].status == "undecided"
