"""Totals of a few values that lie far apart, against a direct convolution."""

import random
from collections import Counter

import pytest
from sympy import Rational

import symest as se


@pytest.mark.parametrize("seed", range(4))
def test_totals_of_scattered_values(seed):
    rng = random.Random(seed)
    values = [rng.randrange(-(10**9), 10**9) for _ in range(3)]
    # Repeats give weights, and a midpoint gives different samples one total.
    values += [values[0], 2 * values[1] - values[2], values[2], values[2]]
    size, counts = rng.randint(3, 9), Counter([0])
    for _ in range(size):
        counts = sum((Counter({total + value: ways for total, ways in counts.items()}) for value in values), Counter())
    problem = f"X_1, ..., X_{size} ~ Population{tuple(values)}; find Distribution(sum(X))"
    (answer,) = se.solve(problem).answers
    assert dict(answer.value) == {total: Rational(ways, len(values) ** size) for total, ways in counts.items()}
