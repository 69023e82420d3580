import pytest
import sympy as sp
from sympy import Rational as R
from sympy import exp, log, sqrt

import symest as se
from symest.algebra.numeric.numbers import decimal_of
from symest.results.steps import Equation

SAMPLE = "X_1, ..., X_n ~ "
TRUNCATED = SAMPLE + "Density(a exp(-a x)/(1 - exp(-10 a)), 0 < x < 10); assume a > 0"
MIXTURE = SAMPLE + "Density((exp(-x^2/2) + exp(-(x - a)^2/(2 b^2))/b)/(2 sqrt(2 pi)), -oo < x < oo); assume b > 0"
LOGIT = "X_1, ..., X_n ~ Bernoulli(1/(1 + exp(-a - b t_i)))"
THREE = "X ~ Binomial(10, a); Y ~ Binomial(20, b); Z ~ Binomial(10, c); assume a <= b <= c"
CELLS = "X_1, ..., X_4 ~ Multinomial(20, a, b, c, d); assume a >= 2 b; assume c + d >= 1/2"


def answer(setting, request):
    (found,) = se.solve(f"{setting}\nfind {request}").answers
    return found


@pytest.mark.parametrize(
    ("setting", "target", "data", "value"),
    [
        (SAMPLE + "Density(exp(-(x - a)/b)/b, x > a); assume b > 0", "a, b", "3, 5, 4", (3, 1)),
        (SAMPLE + "Uniform(-a, a)", "a", "1, -4, 2", 4),
        (SAMPLE + "Uniform(a - b, a + b)", "a, b", "1, -4, 2", (-1, 3)),
        (SAMPLE + "Uniform(0, 1/a); assume a > 0", "a", "3, 4, 7", R(1, 7)),
        (SAMPLE + "Uniform(0, i a)", "a", "2, 3, 9", 3),
        (SAMPLE + "N(a, 1); assume a >= 0", "a", "-1, -2", 0),
        (SAMPLE + "N(a, b^2); assume 0 <= a <= 1", "a, b^2", "2, 8", (1, 25)),
        (SAMPLE + "N(a + c, b^2)", "a + c", "2, 8", 5),
        (SAMPLE + "InverseGaussian(a, b)", "a, b", "1, 2, 4", (R(7, 3), R(84, 13))),
        (SAMPLE + "Population(1, ..., N) without replacement", "N", "4, 19, 7", 19),
        (SAMPLE + "Density(2 a I(x <= 1/2) + 2 (1 - a) I(x > 1/2), 0 < x < 1)", "a", "0.1, 0.2, 0.9", R(2, 3)),
        (SAMPLE + "Binomial(8, 1 - (1 - a)^5); assume 0 <= a <= 1", "a", "8, 8, 8, 7", R(1, 2)),
    ],
)
def test_general_formulas(setting, target, data, value):
    found = answer(setting, f"MLE({target}) at X = ({data})")
    assert found.value is not None
    assert sp.simplify(sp.Matrix([found.at]) - sp.Matrix([value])).is_zero_matrix


@pytest.mark.parametrize(
    ("setting", "asked", "value"),
    [
        (SAMPLE + "Uniform(a, a + 1)", "MLE(a) at X = (3, 3.5, 4)", 3),
        (SAMPLE + "Uniform(a, a^2); assume a > 1", "MLE(a) at X = (3, 4, 7)", sqrt(7)),
        (SAMPLE + "N(a, 1); assume abs(a) >= 1", "MLE(a) at X = (0.1, 0.3)", 1),
        (SAMPLE + "N(a, b^2); assume a in integers", "MLE(a, b^2) at X = (1, 2, 4)", (2, R(5, 3))),
        (SAMPLE + "N(a^2, 1)", "MLE(a^2) at X = (1, 3)", 2),
        (SAMPLE + "Poisson(a); assume a in {1, 2, 5}", "MLE(a) at X = (3, 4, 3)", 5),
        (SAMPLE + "Binomial(k, 1/2)", "MLE(k) at X = (3, 5, 4)", 8),
        (SAMPLE + "Gamma(a, rate=b)", "MLE(a/b) at X = (1, 2, 4, 7)", R(7, 2)),
        (SAMPLE + "Cauchy(a, b)", "MLE(a, b) at X = (0, 1, 3)", (R(6, 7), 3 * sqrt(3) / 7)),
        (SAMPLE + "Beta(a, b); assume a >= 1; assume b >= 1", "MLE(a, b) at X = (0.01, 0.99, 0.5)", (1, 1)),
        (SAMPLE + "Population(a, ..., b) without replacement", "MLE(a, b) at X = (7, 3, 12)", (3, 12)),
        (SAMPLE + "Logistic(a, b)", "MLE(a) at X = (1, 2, 3)", 2),
        (SAMPLE + "Laplace(a t_i, 1)", "MLE(a) at t = (1, 2, 4), X = (2, 3, 9)", R(9, 4)),
        (SAMPLE + "Density((1 + a x)/2, -1 <= x <= 1)", "MLE(a) at X = (0.5, 0.4)", 1),
        (SAMPLE + "Density(2 (a - x)/a^2, 0 < x < a)", "MLE(a) at X = (1, 3)", 3 + sqrt(3)),
        (TRUNCATED, "MLE(1/a - 10/(exp(10 a) - 1)) at X = (1, 2, 4)", R(7, 3)),
        (LOGIT, "MLE(a, b) at t = (0, 0, 0, 1, 1, 1), X = (0, 0, 1, 1, 1, 0)", (-log(2), log(4))),
        (THREE, "MLE(a, b, c) at X = 0, Y = 16, Z = 2", (0, R(3, 5), R(3, 5))),
        (CELLS, "MLE(a, b, c, d) at X = (7, 7, 2, 4)", (R(1, 3), R(1, 6), R(1, 6), R(1, 3))),
        (CELLS, "MLE(a) at X = (10, 10, 0, 0)", R(1, 3)),
        ("X ~ N(a, 1); Y ~ N(b, 1); assume a^2 + b^2 = 1", "MLE(a, b) at X = 3, Y = 4", (R(3, 5), R(4, 5))),
        ("X ~ N(a, 1); Y ~ N(b, 1); assume a <= b", "MLE(a, b) at X = 5, Y = 1", (3, 3)),
        ("X ~ Binomial(20, a); assume a in {0, 0.25, ..., 1}", "MLE(a) at X = 1", R(1, 4)),
        ("X ~ Hypergeometric(20, K, 6)", "MLE(K) at X = 3", 10),
        ("X_1, ..., X_4 ~ Population(0: 10 - K, 1: K) without replacement", "MLE(K) at X = (1, 0, 1, 1)", 8),
        ("X_1, X_2 ~ Mass(a - 1: 1/2, a + 1: 1/2)", "MLE(a) at X = (3, 5)", 4),
        (SAMPLE + "Uniform(0, a)", "Likelihood at X = (1, 3), a = 2", 0),
        (SAMPLE + "Uniform(0, a)", "LogLikelihood at X = (1, 3), a = 2", -sp.oo),
        (SAMPLE + "Bernoulli(a)", "LogLikelihood at X = (0, 0), a = 0", 0),
        (SAMPLE + "Bernoulli(a)", "LogLikelihood at X = (0, 1), a = 0", -sp.oo),
        (SAMPLE + "Poisson(a)", "Likelihood at X = (1, 3), a = 2", 8 * exp(-4) / 3),
        (SAMPLE + "N(a, b^2)", "Score(b^2) at X = (1, 3), a = 0, b = 1", 4),
    ],
)
def test_values_on_data(setting, asked, value):
    found = answer(setting, asked)
    assert (found.status, found.at) == ("exact", value)


@pytest.mark.parametrize(
    ("setting", "asked", "status", "words"),
    [
        (SAMPLE + "Uniform(a, a + 1)", "MLE(a) at X = (3.2, 4)", "not-unique", "3 <= a <= 16/5"),
        (SAMPLE + "Uniform(a, a + 1)", "MLE(a) at X = (3, 4.5)", "error", "impossible"),
        (SAMPLE + "Uniform(a, b)", "MLE(a) at X = (2, 2)", "none", "unbounded"),
        (SAMPLE + "N(a, 1); assume a > 0", "MLE(a) at X = (-1, -2)", "none", "approaches 0"),
        (SAMPLE + "N(a, 1); assume a in integers", "MLE(a) at X = (1, 2)", "not-unique", "a = 1 and at a = 2"),
        (SAMPLE + "Bernoulli(a)", "MLE(a/(1 - a)) at X = (1, 1)", "none", "no value"),
        (SAMPLE + "Cauchy(a, 1)", "MLE(a) at X = (-7, -6, 6, 7)", "not-unique", "about -6."),
        (SAMPLE + "Gamma(a, rate=b)", "MLE(a) at X = (2, 2)", "none", "infinity"),
        (SAMPLE + "NegativeBinomial(r, a)", "MLE(r, a) at X = (2, 3, 2, 3)", "none", "infinity"),
        (SAMPLE + "Density(1/(2 sqrt(x - a)), a < x < a + 1)", "MLE(a) at X = (1, 1.5)", "none", "unbounded"),
        (SAMPLE + "Gamma(a, rate=b)", "MLE(a)", "undecided", "observed data"),
        (SAMPLE + "Poisson(a)", "MLE(b)", "error", "not a function of the unknown"),
        (SAMPLE + "Density(3 x^2/(2 a^3), -a < x < a)", "MLE(a) at X = (0, 2)", "error", "impossible"),
        ("X_1, X_2 ~ Laplace(a, 1); Y ~ Poisson(b)", "MLE(a) at X = (1, 3)", "not-unique", "1 <= a <= 3"),
        ("X_1, X_2 ~ Laplace(a, 1); Y ~ Poisson(a)", "MLE(a) at X = (1, 3)", "undecided", "Y is not observed"),
        (MIXTURE, "MLE(a, b) at X = (0, 1, 3)", "none", "unbounded"),
        (TRUNCATED, "MLE(a) at X = (4, 6)", "none", "approaches 0"),
        (LOGIT, "MLE(b) at t = (1, 2, 3, 4), X = (0, 0, 1, 1)", "none", "infinity"),
        (CELLS, "MLE(c) at X = (10, 10, 0, 0)", "not-unique", "1/2"),
        ("X ~ Hypergeometric(20, K, 6)", "MLE(K) at X = 2", "not-unique", "K = 6 and K = 7"),
        ("X_1, ..., X_3 ~ Multinomial(10, a, b, c); assume a < b", "MLE(a) at X = (5, 3, 2)", "none", "not allowed"),
    ],
)
def test_no_single_answer(setting, asked, status, words):
    found = answer(setting, asked)
    assert found.status == status
    assert words in found.message


@pytest.mark.parametrize(
    ("setting", "target", "data", "equation", "start"),
    [
        ("Gamma(a, rate=b)", "a", "1, 2, 4", lambda mp, a: mp.log(a) - mp.digamma(a) - mp.log(mp.mpf(7) / 6), 3),
        ("Beta(a, a)", "a", "1/4, 1/2", lambda mp, a: 4 * (mp.digamma(2 * a) - mp.digamma(a)) + mp.log(3 / 64), 3),
        (
            "Mass(w I(x = 0) + (1 - w) exp(-a) a^x/factorial(x), x = 0, 1, ...); assume 0 <= w <= 1; assume a > 0",
            *("a", "0, 0, 0, 0, 3, 4, 2", lambda mp, a: a - 3 * (1 - mp.exp(-a)), 3),
        ),
    ],
)
def test_thirty_digits_of_a_root(setting, target, data, equation, start):
    import mpmath

    found = answer(SAMPLE + setting, f"MLE({target}) at X = ({data})")
    with mpmath.workdps(50):
        wanted = mpmath.findroot(lambda a: equation(mpmath, a), start)
        assert found.status == "root"
        assert abs(mpmath.mpf(decimal_of(found.at)) / wanted - 1) < 1e-29


def test_conditions_are_kept():
    n = sp.Symbol("n")
    enough, spread = answer(SAMPLE + "N(a, b^2)", "MLE(a)").conditions
    assert enough == (n >= 2)
    assert spread.lhs.has(sp.Sum) and spread == (spread.lhs > 0)
    assert answer(SAMPLE + "Laplace(a, 1)", "MLE(a)").conditions
    assert answer("X_1, X_2 ~ Uniform(0, a); observe X = (1, 4)", "LogLikelihood").at.subs("a", 3) == -sp.oo


def test_the_steps_derive_the_score_once_and_end_at_the_answer():
    first, second = se.solve(SAMPLE + "Bernoulli(p); find MLE(p), MLE(p^2)").answers
    derivatives = [
        sum(isinstance(step, Equation) and isinstance(step.left, sp.Derivative) for step in found.steps)
        for found in (first, second)
    ]
    assert derivatives == [1, 0]
    assert [step for step in first.steps if isinstance(step, Equation)][-1].right == first.value


@pytest.mark.parametrize(
    "lines",
    [
        "X_1, ..., X_n ~ Normal(mu, sigma^2); assume sigma = 2; find Score(sigma)",
        "X_1, ..., X_n ~ Mass(0: q, 1: p); find Score(p, q)",
        "X_1, ..., X_n ~ Mass(0: q, 1: p, 2: r); find Score(p)",
    ],
)
def test_no_score_is_given_in_a_direction_that_an_equation_rules_out(lines):
    (answer,) = se.solve(lines.replace("; ", "\n")).answers
    assert answer.status == "undecided"
