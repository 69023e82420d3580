"""SymPy never takes an unevaluated quantity for a constant."""

import pickle

import pytest
import sympy
from sympy import Rational, symbols

import symest as se

n, p, c = symbols("n p c")
COINS = se.Sample("B", se.Bernoulli(p), size=n)
MEAN = se.Expectation(COINS.sum())


@pytest.mark.parametrize(
    "compute",
    [
        lambda: sympy.solve(MEAN - 2, p),
        lambda: sympy.solve(MEAN - p, p),
        lambda: sympy.solve([MEAN - 2], [p]),
        lambda: sympy.solve(se.Fisher(COINS, p) - 2, n),
        lambda: sympy.solve(se.Expectation(c * se.Random("X")) - 2, c),
        lambda: sympy.limit(2 * MEAN, p, 0),
        lambda: sympy.series(2 * MEAN, p),
    ],
)
def test_what_needs_the_value_is_refused(compute):
    with pytest.raises((NotImplementedError, se.Undecided)):
        compute()


def test_calculus_reaches_the_parameters():
    assert sympy.integrate(2 * MEAN, (p, 0, 1)).doit() == n
    assert sympy.diff(MEAN**2, p).doit() == 2 * n**2 * p
    assert MEAN.xreplace({p: Rational(1, 2)}).doit() == MEAN.subs(p, Rational(1, 2)).doit() == n / 2


def test_a_twin_is_still_its_quantity():
    assert isinstance(MEAN, se.Expectation)
    assert not isinstance(MEAN, se.Variance)
    assert MEAN.statistic == COINS.sum()
    assert str(MEAN) == "Expectation(Sum(B[i], (i, 1, n)))"
    assert pickle.loads(pickle.dumps(MEAN)) == MEAN
    assert se.value(se.named("T", MEAN) + se.Variance((COINS - MEAN).sum())).factor() == -n * p * (p - 2)


def test_a_quantity_that_is_left_open_equals_its_twin():
    X = se.Sample("X", se.Moments(p, c))
    assert se.expectation(2 * abs(X)) == 2 * se.Expectation(abs(X))
