"""Long binomial tails and tables are exact."""

from fractions import Fraction
from math import comb

import pytest
from sympy import Rational

import symest as se


def masses(trials, chance):
    return [comb(trials, k) * chance**k * (1 - chance) ** (trials - k) for k in range(trials + 1)]


@pytest.mark.parametrize(
    ("event", "counts"), [("K <= 230", range(231)), ("K > 250.5", range(251, 601)), ("201 > K - 9", range(210))]
)
def test_a_long_tail_is_the_sum_of_its_terms(event, counts):
    (answer,) = se.solve(f"K ~ Binomial(600, 0.37); find P({event})").answers
    table = masses(600, Fraction(37, 100))
    assert (answer.status, answer.value) == ("exact", Rational(sum(table[k] for k in counts)))


def test_the_table_by_recurrence():
    table = se.distribution(se.Sample("K", se.Binomial(30, Rational(2, 7))) ** 2)
    assert list(table.values()) == list(map(Rational, masses(30, Fraction(2, 7))))
