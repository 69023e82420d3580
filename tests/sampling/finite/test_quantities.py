"""What a user sees: conditions, errors, refusals, progress and worked steps."""

from math import comb

import numpy as np
import pytest
from sympy import Ne, Rational, S, log, sqrt, symbols

import symest as se
from symest import progress
from symest.errors import TooLarge
from symest.problems import solve_text
from symest.results.steps import Equation, Tabulation
from symest.results.unevaluated import Over
from symest.sampling.finite import integers

a, b, p, t = symbols("a b p t")


def answers(text):
    solution = solve_text(text)
    assert solution.error is None, solution.error.message
    return solution.answers


def value(text):
    (found,) = answers(text)
    assert found.status == "exact", found.message
    return found.final


@pytest.mark.parametrize(
    ("statistic", "chance"),
    [
        ("1 / sum(X)", "1/27"),
        ("X_1 / X_2", "1/3"),
        ("sum_{i=1}^3 log(X_i)", "19/27"),
        ("sqrt(X_1 - X_2)", "1/3"),
        ("mean(X) / sqrt(svar(X))", "1/9"),
        ("sum_{i=1}^3 (X_i - mean(X)) / max(X)", "1/27"),
        ("I(X_1 > 0) / X_1", "1/3"),
    ],
)
def test_an_undefined_statistic_has_no_distribution(statistic, chance):
    (found,) = answers(f"X_1, X_2, X_3 ~ Population(0, 1, 2); find Distribution({statistic})")
    assert (found.status, found.message) == ("error", f"the statistic is undefined with probability {chance}")


def test_a_condition_may_rule_out_the_undefined_samples():
    law = "X_1, X_2 ~ Population(0, 1, 2); find "
    assert value(law + "E(1 / sum(X) | sum(X) > 0)") == Rational(53, 96)
    assert value(law + "E(sum_{i=1}^2 log(X_i) | min(X) > 0)") == log(2)
    assert value(law + "P(X_2 > 0 and X_1 / X_2 < 1)") == Rational(1, 3)


def test_an_impossible_condition_is_an_error():
    (found,) = answers("X_1, X_2 ~ Population(1, 2); find E(X_1 | sum(X) = 7)")
    assert (found.status, found.message) == ("error", "the event that is given has probability 0")


def test_values_that_may_coincide():
    law = "X_1, X_2 ~ Population(a, b); find Distribution(mean(X))"
    (condition,) = answers(law)[0].conditions
    assert [condition.subs({a: 1, b: other}) for other in (0, 1, 2)] == [True, False, True]
    assert value(law + " at a = 2, b = 2") == {2: 1}
    (ordered,) = answers("assume b < a; " + law)
    assert (list(ordered.value), ordered.conditions) == ([b, a / 2 + b / 2, a], ())
    assert value("X_1, X_2 ~ Population(a, b); find P(X_1 = X_2) at a = 1, b = 1") == 1


def test_cases_on_symbolic_values_are_not_taken_for_undefined():
    assert value("X_1, X_2 ~ Population(a, b, 0); find Var(E(X_1 | max(X))) at a = 1, b = 2") == Rational(32, 135)


def test_a_symbolic_divisor_is_a_condition():
    (found,) = answers("X_1, X_2 ~ Population(a, 1); find E(X_1 / X_2)")
    assert found.conditions == (Ne(a, 0),)


def test_equal_irrational_values_share_a_row():
    assert (
        value("X_1, X_2 ~ Population(1, 2, 3, 6); find Distribution(log(X_1) + log(X_2))")[log(2) + log(3)] == S(1) / 4
    )
    table = value("X ~ Population(1 / (1 + sqrt(2)), sqrt(2) - 1, 1); find Distribution(X)")
    assert list(table.values()) == [Rational(2, 3), Rational(1, 3)]


def test_order_is_not_left_to_floats():
    law = "X ~ Population(sqrt(10^40 + 1), 10^20, 10^20 + 10^(-25)); find "
    assert list(value(law + "Distribution(X)")) == [10**20, 10**20 + Rational(1, 10**25), sqrt(10**40 + 1)]
    assert value(law + "E(floor(10^20 - X))") == Rational(-2, 3)


def test_symbolic_probabilities_read_as_in_a_textbook():
    law = "X_1, ..., X_{60} ~ Mass(0: 1 - p, 1: p); S = sum(X); find "
    assert value(law + "E(max(X))") == 1 - (1 - p) ** 60
    assert value(law + "PDF(S, 2)") == 1770 * p**2 * (1 - p) ** 58
    assert value(law + "E(X_1 X_2 | S) at S = 12") == Rational(12 * 11, 60 * 59)


def test_functions_of_a_symbolic_point():
    law = "X_1, X_2 ~ Population(1, 2, 4); find "
    cdf, mass = value(law + "CDF(max(X), t)"), value(law + "PDF(max(X), t)")
    assert [9 * cdf.subs(t, point) for point in (0, 1, 3, 4)] == [0, 1, 4, 9]
    assert [9 * mass.subs(t, point) for point in (0, 1, 3, 4)] == [0, 1, 0, 5]


def test_a_huge_run_is_never_listed():
    law = "X_1, ..., X_4 ~ Population(1, ..., 10^12) without replacement; find "
    assert value(law + "E(max(X))") == Rational(4 * (10**12 + 1), 5)
    assert value(law + "Cov(min(X), max(X))") == Rational((10**12 + 1) * (10**12 - 4), 25 * 6)
    assert value(law + "P(2 max(X) < 1000)") == Rational(comb(499, 4), comb(10**12, 4))
    assert value(law + "P(7 - min(X) = 0)") == Rational(comb(10**12 - 7, 3), comb(10**12, 4))


@pytest.mark.parametrize("size", [1, 2, 5])
def test_the_range_of_a_long_run_agrees_with_its_table(size):
    x = se.Sample("X", se.Population(range(-100, 500, 2)), size)
    statistic = x.max() - 3 * x.min()
    assert se.mse(statistic, 0) == sum(point**2 * chance for point, chance in se.distribution(statistic).items())


@pytest.mark.parametrize(
    ("statistic", "size"),
    [
        (lambda x: x.sum(), 10**6),
        (lambda x: x.var(1), 5000),
        (lambda x: abs(x - x.mean()).sum(), 100),
        (lambda x: sum(100**k * x[k] for k in range(1, 13)), 12),
    ],
)
def test_a_hopeless_table_is_refused(statistic, size):
    with pytest.raises(TooLarge, match=r"there are about 10\^\d+ samples.*What can be computed instead"):
        se.distribution(statistic(se.Sample("X", se.Population(range(20)), size)))


def test_a_long_run_reports_progress():
    x, heard = se.Sample("X", se.Population(range(11)), 7), []
    token = progress.listener.set(lambda task, done, total: heard.append(done / total))
    se.distribution(abs(x - x.mean()).sum())
    progress.listener.reset(token)
    assert len(set(heard)) > 5
    assert all(0 <= share <= 1 for share in heard)


def test_few_samples_are_listed_once():
    mse, variance = answers("X_1, X_2 ~ Population(1, 2, 3, 4); T = max(X); find MSE(T, 4), Var(T)")
    samples, table = (step for step in mse.steps if isinstance(step, Tabulation))
    assert len(samples.rows) == 16
    assert table.rows[1] == tuple(Over(count, 16) for count in (1, 3, 5, 7))
    assert [step.right for step in mse.steps if isinstance(step, Equation)][-2:] == [Over(26, 16), Rational(13, 8)]
    assert not any(isinstance(step, Tabulation) for step in variance.steps)
    assert variance.steps[-2].right == Rational(55, 64)


@pytest.mark.parametrize("replace", ["", "without replacement"])
@pytest.mark.parametrize(
    "quantity",
    [
        "P(sum(X) > 500)",
        "Var(median(X))",
        "E(distinct(X))",
        "Cov(min(X), max(X))",
        "Distribution(svar(X))",
        "E(min(X) | max(X))",
        "P(X_1 = 3 | max(X) = 20)",
    ],
)
def test_steps_stay_short(quantity, replace):
    (found,) = answers(f"X_1, ..., X_{{12}} ~ Population(1, ..., 22) {replace}; find {quantity}")
    assert found.status == "exact"
    assert 2 <= len(found.steps) <= 13
    assert all(len(step.rows) <= 30 for step in found.steps if isinstance(step, Tabulation))


def test_short_machine_integers_do_not_overflow():
    short = np.array([2**31 - 1], np.int32)
    assert integers.plus(short, short).tolist() == [2**32 - 2]
    assert integers.times(short, 4).tolist() == [2**33 - 4]
    assert integers.power(np.array([2**20], np.int32), 2).tolist() == [2**40]
