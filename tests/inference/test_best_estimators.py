"""Estimators, information and posterior means against enumeration and quadrature."""

import random
from itertools import product

import pytest
from mpmath import mp
from sympy import Rational, binomial, prod, sympify

import symest as se

MASSES = {
    "Bernoulli(p)": lambda p: {0: 1 - p, 1: p},
    "Binomial(2, p)": lambda p: {k: binomial(2, k) * p**k * (1 - p) ** (2 - k) for k in range(3)},
    "Mass(0: p / 3, 1: 2 p / 3, 4: 1 - p)": lambda p: {0: p / 3, 1: 2 * p / 3, 4: 1 - p},
}
DENSITIES = {
    "Exponential(rate=t)": (lambda x, t: t * mp.exp(-t * x), mp.inf),
    "Gamma(3, scale=t)": (lambda x, t: x**2 * mp.exp(-x / t) / (2 * t**3), mp.inf),
    "Rayleigh(t)": (lambda x, t: x / t**2 * mp.exp(-(x**2) / (2 * t**2)), mp.inf),
    "Beta(t, 2)": (lambda x, t: t * (t + 1) * x ** (t - 1) * (1 - x), 1),
}


def answers(*lines):
    solution = se.solve("\n".join(lines))
    assert solution.error is None
    return solution.answers


def check_unbiased(seed):
    """A polynomial of degree n has an estimator whose mean over all samples is that polynomial, also at p = 0 and 1."""
    rng = random.Random(seed)
    law, n = rng.choice(list(MASSES)), rng.randint(1, 3)
    target = " + ".join(f"({rng.choice([-3, -1, 2, 5])}) * p**{k}" for k in range(1, n + 1))
    samples = list(product(MASSES[law](0), repeat=n))
    asked = (f"find UMVUE({target.replace('**', '^')}) at X = ({', '.join(map(str, sample))})" for sample in samples)
    estimates = [answer.final for answer in answers(f"X_1, ..., X_n ~ {law}", *asked)]
    for p in (Rational(0), Rational(rng.randint(1, 8), 9), Rational(1)):
        mass = MASSES[law](p)
        mean = sum(value * prod(mass[x] for x in sample) for value, sample in zip(estimates, samples, strict=True))
        assert mean == sympify(target).subs("p", p)


def check_information(seed):
    rng = random.Random(seed)
    law, n, t = rng.choice(list(DENSITIES)), rng.randint(1, 5), Rational(rng.randint(3, 9), 2)
    (answer,) = answers(f"X_1, ..., X_n ~ {law}", f"find Fisher(t) at n = {n}, t = {t}")
    (density, end), at = DENSITIES[law], mp.mpf(float(t))
    one = mp.quad(lambda x: mp.diff(lambda u: mp.log(density(x, u)), at) ** 2 * density(x, at), [0, 0.5, end])
    assert float(answer.final) == pytest.approx(float(n * one), rel=1e-8)


def check_posterior_mean(seed):
    rng = random.Random(seed)
    law, a, b, power = rng.choice(list(MASSES)), rng.randint(1, 4), rng.randint(1, 4), rng.randint(1, 3)
    data = rng.choices(list(MASSES[law](0)), k=rng.randint(1, 4))
    asked = f"find Bayes(p^{power}) at X = ({', '.join(map(str, data))})"
    (answer,) = answers(f"X_1, ..., X_n ~ {law}", f"prior p ~ Beta({a}, {b})", asked)

    def moment(k):
        return mp.quad(lambda p: p ** (a - 1 + k) * (1 - p) ** (b - 1) * prod(MASSES[law](p)[x] for x in data), [0, 1])

    assert float(answer.final) == pytest.approx(float(moment(power) / moment(0)), rel=1e-8)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("check", [check_unbiased, check_information, check_posterior_mean])
def test_against_direct_computation(check, seed):
    check(seed)


def test_a_support_that_grows_in_steps_of_two_is_not_complete():
    (answer,) = answers("X ~ DiscreteUniform(1, 2 m)", "assume m in integers", "find UMVUE(m)")
    assert answer.status == "undecided"
