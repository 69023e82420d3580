"""Data and values mean what a user of NumPy, pandas or SymPy takes them to mean, or are refused."""

import inspect

import numpy as np
import pandas as pd
import pytest
from sympy import Rational, Symbol, exp, symbols

import symest as se

n, mu, p = symbols("n mu p")
X = se.Sample("X", se.Normal(mu, variance=1), size=n)


@pytest.mark.parametrize(
    "data",
    [
        [0.1, 0.3, 0.3],
        np.array([0.1, 0.3, 0.3]),
        np.array([0.1, 0.3, 0.3], dtype="float32"),
        np.array([[0.1], [0.3], [0.3]]),
        pd.Series([0.1, 0.3, 0.3], index=[7, 8, 9], dtype="float32"),
        pd.DataFrame([0.1, 0.3, 0.3]),
        pd.DataFrame({"name": list("abc"), "X": [0.1, 0.3, 0.3]}),
        {0.1: 1, 0.3: 2},
        {"X": [0.1, 0.3, 0.3]},
        {X: (0.1, 0.3, 0.3)},
    ],
    ids=lambda data: type(data).__name__,
)
def test_each_form_of_the_same_data(data):
    assert se.mle(X, mu, data=data) == Rational(7, 30)


def test_booleans_count_as_successes():
    assert se.mle(se.Sample("B", se.Bernoulli(p), size=n), p, data=np.array([True, False, True])) == Rational(2, 3)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ([1, float("nan")], "value 2"),
        (pd.Series([1, None], dtype="Int64"), "value 2"),
        (np.ma.array([1, 2], mask=[0, 1]), "value 2"),
        ([1, "2"], "value 2"),
        ([1, float("inf")], "value 2"),
        ({1, 2}, "list"),
        ({1: -1}, "counts"),
        ({"Y": [1]}, "nothing"),
        (pd.DataFrame({"a": [1], "b": [2]}), "which"),
    ],
    ids=str,
)
def test_data_with_no_one_meaning_are_refused(data, cause):
    with pytest.raises(se.InvalidQuestion, match=cause):
        se.mle(X, mu, data=data)


def test_a_value_goes_by_the_spelling_of_its_name():
    assert se.variance(X.mean(), at={Symbol("n", integer=True): 5}) == se.variance(X.mean(), at={"n": 5})
    assert se.variance(X.mean(), at={"n": 5}) == Rational(1, 5)
    with pytest.raises(se.InvalidQuestion, match="nothing in the question is called m"):
        se.variance(X.mean(), at={Symbol("m"): 5})


def test_a_signature_is_held_to():
    assert list(inspect.signature(se.bias).parameters)[:2] == ["statistic", "target"]
    assert se.bias(target=0, statistic=X.mean()) == mu
    for call in (lambda: se.bias(X.mean()), lambda: se.bias(X.mean(), mu, 1), lambda: se.mle(X, mu, prior=1)):
        with pytest.raises(TypeError, match="argument"):
            call()


def test_a_timeout_keeps_the_answer_and_its_steps():
    assert se.variance(X.mean(), timeout=60) == 1 / n
    assert str(se.derive(se.Variance(X.mean()), timeout=60)) == str(se.derive(se.Variance(X.mean())))
    assert se.prove(se.Variance(X[1]), 1, timeout=60).status == "proved"
    with pytest.raises(se.DoesNotExist):
        se.expectation(se.Sample("C", se.Cauchy(0, 1)), timeout=60)


def test_a_timeout_stops_a_long_call():
    resample = se.Sample("B", se.Population([k**3 for k in range(15)]), size=15)
    with pytest.raises(se.Undecided):
        se.sd(resample.std(ddof=1), timeout=0.2)


def test_a_returned_law_has_its_mean_variance_density_and_distribution_function():
    law = se.distribution(se.Sample("T", se.Exponential(rate=2), size=3).min())
    assert (se.expectation(law), se.variance(law)) == (Rational(1, 6), Rational(1, 36))
    assert (se.pdf(law, 1), se.cdf(law, 1)) == (6 * exp(-6), 1 - exp(-6))
    table = se.distribution(se.Sample("D", se.Population([1, 2, 3, 4]), size=2).max())
    assert (se.variance(table), se.cdf(table, 2)) == (Rational(55, 64), Rational(1, 4))
