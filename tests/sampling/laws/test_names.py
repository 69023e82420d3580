"""A name's spelling changes no result, and `prove` agrees with `find`."""

import random

import pytest
import sympy

import symest as se

# Each has the parameters {a} and {b}, and the variables {X} and {Y}. The value is at a = 1/2, b = 2, n = 2.
PROBLEMS = [
    ("{X} ~ Normal({a}, {b})", "P({X} > 0)", "(1 + erf(1/4))/2"),
    ("{X} ~ Normal({a}, {b})", "E(exp({X}))", "exp(3/2)"),
    ("{X}_1, ..., {X}_n ~ Normal({a}, {b})", "P(mean({X}) > 0)", "(1 + erf(sqrt(2)/4))/2"),
    ("{X}_1, ..., {X}_n ~ Poisson({a} {b})", "E(exp(-sum({X})))", "exp(2/E - 2)"),
    ("{X}_1, ..., {X}_n ~ Poisson({a} {b})", "E(prod_{{r=1}}^n (1 + {X}_r))", "4"),
    ("{X}_1, ..., {X}_n ~ Poisson({a} {b})", "P(sum_{{r=1}}^n {X}_r = 0)", "exp(-2)"),
    ("{X}_1, ..., {X}_n ~ Uniform({a}, {b})", "E(max({X}))", "3/2"),
    ("{X}_1, ..., {X}_n ~ Uniform({a}, {b})", "E(max({X}) min({X}))", "25/16"),
    ("{X}_1, ..., {X}_n ~ Uniform({a}, {b})", "E({X}_1 | max({X}) = 1)", "7/8"),
    ("{X}_1, ..., {X}_n ~ Gamma({b}, rate={a})", "E(1/sum({X}))", "1/6"),
    ("{X}_1, ..., {X}_n ~ Exponential(rate={a} {b})", "Var(max({X}))", "5/4"),
    ("{X}_1, ..., {X}_n ~ Exponential(rate={a} {b})", "AsymptoticVar(1/mean({X}))", "1"),
    ("{X} ~ Exponential(rate={a}); {Y} ~ Exponential(rate={b})", "P({X} < {Y})", "1/5"),
    ("{X} ~ Poisson({a}); {Y} ~ Poisson({b})", "E({X} | {X} + {Y} = 5)", "1"),
    ("{X} ~ Exponential(rate={a} {b})", "E(floor({X}))", "1/(E - 1)"),
]
PARAMETERS = "xytuwkjvzsq"
VARIABLES = "XYWVUTDZ"


def spellings(seed, count):
    chance = random.Random(seed)
    for _ in range(count):
        yield dict(zip("abXY", [*chance.sample(PARAMETERS, 2), *chance.sample(VARIABLES, 2)], strict=True))


def answer(text):
    solution = se.solve(text.replace("; ", "\n"))
    assert solution.error is None, text
    return solution.answers[0]


@pytest.mark.parametrize("seed", range(len(PROBLEMS)))
def test_renaming_changes_no_value(seed):
    model, query, expected = PROBLEMS[seed]
    values = "{a} = 1/2, {b} = 2" + (", n = 2" if "_n" in model and "Asymptotic" not in query else "")
    for names in spellings(seed, 3):
        text = f"{model}; find {query} at {values}".format(**names)
        assert abs((answer(text).final - sympy.sympify(expected)).evalf(30)) < 1e-25, text


@pytest.mark.parametrize(
    ("model", "query", "value"),
    [
        ("{X} ~ Normal({a}, 1)", "E(exp({X}))", "exp({a} + 1/2)"),
        ("{X}_1, ..., {X}_n ~ Binomial(2, {a})", "P(max({X}) <= 1)", "(1 - {a}^2)^n"),
        ("{X}_1, ..., {X}_n ~ Uniform(0, {a})", "E(max({X}))", "n {a}/(n + 1)"),
        ("{X} ~ Exponential(rate={a}); {Y} ~ Exponential(rate={b})", "P({X} < {Y})", "{a}/({a} + {b})"),
    ],
)
def test_the_value_that_is_found_is_proved_and_no_other(model, query, value):
    for names in spellings(query, 2):
        assert answer(f"{model}; prove {query} = {value}".format(**names)).status == "proved"
        assert answer(f"{model}; prove {query} = 2 ({value})".format(**names)).status == "refuted"
