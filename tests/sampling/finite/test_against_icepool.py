"""Tables at sizes past enumeration, against an outside library."""

import random
from math import gcd

import pytest

import symest as se

icepool = pytest.importorskip("icepool")


def in_lowest_terms(weights):
    weights = [weight for weight in weights if weight]
    return [weight // gcd(*weights) for weight in weights]


STATISTICS = {
    "sum": (lambda x: x.sum(), lambda pool: pool.sum()),
    "max": (lambda x: x.max(), lambda pool: pool.highest(1).sum()),
    "third": (lambda x: x.order(3), lambda pool: pool[2]),
    "range": (lambda x: x.range(), lambda pool: pool[-1, ..., 1].sum()),
    "quartiles": (lambda x: x.order(9) - x.order(4), lambda pool: pool[0, 0, 0, -1, 0, 0, 0, 0, 1, 0, 0, 0].sum()),
    "best three": (lambda x: x.order(10) + x.order(11) + x.max(), lambda pool: pool.highest(3).sum()),
    "distinct": (lambda x: x.distinct(), lambda pool: pool.unique().size()),
}


@pytest.mark.parametrize("replace", [True, False])
@pytest.mark.parametrize("name", STATISTICS)
def test_table(name, replace):
    rng = random.Random(name)
    counts = {value: rng.randint(1, 4) for value in rng.sample(range(-20, 40), 10)}
    ours, theirs = STATISTICS[name]
    table = se.distribution(ours(se.Sample("X", se.Population(counts), 12, replace)))
    die = theirs(icepool.Die(counts).pool(12) if replace else icepool.Deck(counts).deal(12))
    assert list(table) == [value for value, weight in die.items() if weight]
    assert in_lowest_terms(table.weights) == in_lowest_terms(die.quantities())


def test_difference_of_two_long_sums():
    x, y = (se.Sample(name, se.Population(range(1, sides + 1)), 30) for name, sides in (("X", 6), ("Y", 8)))
    table, die = se.distribution(x.sum() - 2 * y.sum()), 30 @ icepool.d6 - 2 * (30 @ icepool.d8)
    assert (list(table), list(table.weights)) == (list(die.outcomes()), list(die.quantities()))
