"""The check reaches each kind of answer, names what it did, and withholds none that is right."""

import json
import pickle

import pytest
import sympy

import symest as se
from symest.algebra.expr.exact import exact
from symest.checks import Check
from symest.model.context import Context
from symest.render.writers.json import solution_json
from symest.results.records import Result

n, a = sympy.symbols("n a")


def answer(problem):
    (found,) = se.solve(problem).answers
    return found


@pytest.mark.parametrize(
    "problem, check",
    [
        ("X_1, X_2 ~ Population(1, 2, 4) without replacement; find Distribution(mean(X))", "enumeration"),
        ("X_1, ..., X_n ~ Moments(m, s^2); find Var(svar(X))", "enumeration"),
        (
            "X_1, ..., X_n ~ Population(size=N, mean=m, variance=v) without replacement; find Var(mean(X))",
            "enumeration",
        ),
        ("X_1, ..., X_3 ~ Multinomial(m, p, q, r); find Cov(X_1, X_2)", "enumeration"),
        ("X in R^{n x p}; H = X (X' X)^-1 X'; prove tr(H) = p", "enumeration"),
        ("random X, Y; prove Var(X + Y) = Var(X) + Var(Y)", "enumeration"),
        ("X ~ Gamma(a, rate=b); find E(log(X))", "quadrature"),
        ("X ~ Pareto(1, 1); find E(X)", "quadrature"),
        ("X_1, ..., X_n ~ Gamma(a, rate=b); find MLE(b) at X = (1, 2, 5)", "quadrature"),
        ("X_1, ..., X_n ~ Poisson(a); prior a ~ Gamma(2, rate=1); find Posterior(a)", "quadrature"),
        ("X_1, ..., X_n ~ Poisson(a); find E(X_1 | sum(X))", "quadrature"),
        ("X_1, ..., X_n ~ Uniform(0, b); find PDF(max(X), t)", "quadrature"),
        ("X_1, ..., X_9 ~ Uniform(0, 1); find E(median(X))", "simulation"),
        ("X_1, ..., X_4 ~ Exponential(1); find E(X_1 | sum(X) = 2)", "simulation"),
    ],
)
def test_the_check_is_named(problem, check):
    assert answer(problem).check == check


@pytest.mark.parametrize(
    "problem",
    [
        # Heavy tails, and outcomes that are too rare to be drawn.
        "X_1, ..., X_50 ~ Pareto(1, 1.01); find E(mean(X))",
        "X_1, ..., X_30 ~ LogNormal(0, 25); find Var(mean(X))",
        "X_1, ..., X_5 ~ Normal(0, 1); find E(mean(X) + exp(20 (X_1 - 6)))",
        "X_1, ..., X_15 ~ Bernoulli(1/2); find E(sum(X) + 100000 min(X))",
        "X_1, ..., X_30 ~ Population(1, ..., 6); find E((min(X) - 1)^9)",
        "X ~ Poisson(2); find E(X + X! I(X = 70))",
        # Ties, and differences that floating point loses.
        "X_1, X_2, X_3 ~ Population(0.1, 0.2, -0.3); find P(sum(X) = 0)",
        "X ~ Population(10^15, 10^15 + 1); find Var(X)",
        "X_1, X_2 ~ Beta(1/100, 1/100); find P(max(X) < 1)",
        "X_1, ..., X_n ~ Normal(m, s^2); find MLE(s^2) at X = (1000000000.1, 1000000000.2, 1000000000.4)",
        "X_1, ..., X_n ~ Gamma(a, rate=1); Y ~ Normal(m, 1); find E(mean(X) - a + Y)",
        # A crease along X = Y, a kink in a density, and a huge sample.
        "X_1, X_2 ~ Normal(0, 1); find E(sqrt(svar(X)))",
        "X ~ Laplace(m, 1); find Fisher(m) at m = 5000",
        "X_1, ..., X_n ~ Bernoulli(1/3); find Var(mean(X)) at n = 10^9",
        "b in R^2; u in R^2 ~ Normal(0, I); find P(b' u > 1) at b = (3, 4)",
        # An equation among the parameters, and data for a statistic alone.
        "X_1, ..., X_n ~ Uniform(a, b); assume a = -b; find MoM(b)",
        "X_1, ..., X_n ~ Gamma(a, rate=b); assume a = 2; find CRLB(b)",
        "X_1, ..., X_9 ~ Bernoulli(p); S = sum(X); find E(X_1 X_2 | S) at S = 4",
    ],
)
def test_a_right_answer_is_not_withheld(problem):
    found = answer(problem)
    assert found.status == "exact", found.message


def finding(subject, value):
    return Check(solve=None).of_value(exact(subject), Result(sympy.S(value)), None, Context(), {})


def test_a_formula_is_tried_at_the_smallest_size_and_at_zero_and_negative_parameters():
    X = se.Sample("X", se.Normal(a, variance=1), size=n)
    assert finding(se.Expectation(X.sum()), n * a).confirmed
    assert finding(se.Expectation(X.sum()), n * abs(a)).failure
    assert finding(se.Expectation(X.sum()), sympy.Piecewise((1, sympy.Eq(a, 0)), (n * a, True))).failure
    assert finding(se.Variance(X.sum()), sympy.Max(n, 2)).failure


def test_dependent_draws_are_not_taken_for_independent_ones():
    Q = se.Sample("Q", se.Uniform(0, 1))
    Y = se.Sample("Y", se.Bernoulli(Q), size=4)
    assert finding(se.Variance(Y.sum()), 2).confirmed
    assert finding(se.Variance(Y.sum()), 1).failure
    X = se.Sample("X", se.Exponential(rate=1), size=se.Sample("N", se.Poisson(3)))
    assert finding(se.Variance(X.sum()), 6).confirmed
    assert finding(se.Variance(X.sum()), 3).failure


def test_the_same_problem_has_the_same_finding():
    X = se.Sample("X", se.Uniform(0, 1), size=9)
    first, second = (finding(se.Expectation(X.median()), 1) for _ in range(2))
    assert first == second and first.failure.startswith("simulation gives 0.")


def test_the_record_and_the_json_say_what_was_done():
    problem = "X_1, X_2 ~ Population(1, 2, 4); find E(max(X))"
    assert json.loads(solution_json(se.solve(problem)))["answers"][0]["check"] == "enumeration"
    assert "Checked independently by enumeration" in str(se.solve(problem))
    unchecked = se.solve(problem, check=False)
    assert unchecked.answers[0].check == "none" and "Checked" not in str(unchecked)


def test_records_keep_their_steps_through_pickle():
    X = se.Sample("X", se.Beta(a, 3), size=n)
    problem = "X ~ Beta(a, b); find P(X < 1/2); prove E(X) = a/(a + b)"
    records = [se.solve(problem), se.solve(problem).answers[0], se.derive(se.Variance(X.mean()))]
    for record in (*records, se.prove(se.Expectation(X.mean()), a / (a + 3))):
        copy = pickle.loads(pickle.dumps(record))
        assert str(copy) == str(record)
        assert all(each.steps for each in getattr(copy, "answers", [copy]))


@pytest.mark.parametrize(
    "problem",
    [
        "X ~ Poisson(2); Y ~ Poisson(3); find Distribution(max(X, Y))",
        "X_1, ..., X_n ~ Population(1, ..., m) without replacement; find E(X_1 | sum(X) = s)",
        "Y_{ij} ~ Normal(mu_i, s^2) for i = 1, ..., 2, j = 1, ..., m; find MLE(mu_1 - mu_2)",
    ],
)
def test_the_check_reaches(problem):
    assert se.solve(problem).answers[0].check != "none"


def test_a_check_that_breaks_down_says_so(monkeypatch):
    monkeypatch.setattr("symest.checks.answers.FAULTS", (ZeroDivisionError,))
    monkeypatch.setattr("symest.checks.answers.compare_formulas", lambda *_: 1 / 0)
    answers = se.solve("X ~ Poisson(3); find E(X); prove E(X) = 3").answers
    assert [(a.check, "check broke down" in str(a.message)) for a in answers] == [("none", True)] * 2
    with pytest.warns(RuntimeWarning, match="check broke down"):
        se.expectation(se.Sample("X", se.Poisson(3)))


@pytest.mark.parametrize(
    "statistic, check",
    [
        ("sum_{i=1}^{10} (X_i - mean(X))^4", "quadrature"),
        ("sum_{i=1}^{10} i X_i^4", "simulation"),
        ("sum_{i=1}^{9} X_i^4 + X_{10}", "simulation"),
    ],
)
def test_only_a_symmetric_polynomial_is_averaged_over_multisets(statistic, check):
    assert answer(f"X_1, ..., X_{{10}} ~ Exponential(1); find Var({statistic})").check == check


def test_the_steps_of_a_score_hold_a_response_fixed():
    found = answer("x = (1, 2, 4); u_1, ..., u_3 ~ N(0, s^2); Y_i = a + b x_i + u_i; find Score(a)")
    assert any(isinstance(getattr(step, "left", None), sympy.Derivative) for step in found.steps)


def test_gauss_rules_see_a_bias_too_small_for_a_simulation():
    assert answer("X_1, ..., X_n ~ Gamma(90, rate=a); assume n > 2; find Bias(1/mean(X), a/90)").check == "quadrature"
