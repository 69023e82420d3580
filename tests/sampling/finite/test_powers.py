"""Each way to raise a polynomial to a power, against FLINT's."""

import pickle
import random
from math import comb

import pytest
from sympy import Rational

import symest as se
from symest.sampling.finite.powers import by_shifted_copies, dense_polynomial, of_equal_weights, over_multisets


def terms_of_power(exponents, weights, size):
    coefficients = (dense_polynomial(exponents, weights) ** size).coeffs()
    return [(exponent, int(weight)) for exponent, weight in enumerate(coefficients) if weight]


def listed(exponents, weights):
    return list(zip(exponents.tolist(), weights.tolist(), strict=True))


@pytest.mark.parametrize(("kinds", "weight", "size"), [(2, 1, 3), (2, 1, 70), (3, 2, 5), (6, 1, 41), (40, 7, 3)])
def test_equal_weights(kinds, weight, size):
    expected = terms_of_power(list(range(kinds)), [weight] * kinds, size)
    assert list(enumerate(of_equal_weights(kinds, weight, size))) == expected


@pytest.mark.parametrize("heaviest", [1, 3, 2000])
def test_shifted_copies_carry_between_digits(heaviest):
    rng = random.Random(heaviest)
    for size in (3, 5, 11, 24, 31, 62):
        exponents = [0, *sorted(rng.sample(range(1, 30), rng.randint(1, 7)))]
        weights = [rng.randint(1, heaviest) for _ in exponents]
        assert listed(*by_shifted_copies(exponents, weights, size)) == terms_of_power(exponents, weights, size)


def test_multisets_with_equal_totals_are_merged():
    rng = random.Random(1)
    for size in range(1, 9):
        exponents = sorted(rng.sample(range(-40, 40), rng.randint(2, 7)))
        weights = [rng.randint(1, 9) for _ in exponents]
        assert listed(*over_multisets(exponents, weights, size)) == terms_of_power(exponents, weights, size)


@pytest.mark.parametrize("members", [1, 2, 3, 4, 7, 16, 17, 9001])
def test_the_greatest_of_equally_likely_values(members):
    table = se.solve(f"X_1, ..., X_5 ~ DiscreteUniform(1, {members}); find Distribution(max(X))").answers[0].value
    assert list(table.points) == list(range(1, members + 1))
    assert list(table.weights) == [x**5 - (x - 1) ** 5 for x in range(1, members + 1)]


def test_a_long_table_of_scattered_totals_finds_and_pickles_its_rows():
    table = se.solve("X_1, ..., X_50 ~ Population(0, 1, 1000); find Distribution(sum(X))").answers[0].value
    assert len(table) == comb(52, 2)
    assert table[2001] == Rational(comb(50, 2) * 48, 3**50)
    assert pickle.loads(pickle.dumps(table))[2001] == table[2001]
