import pickle

import pytest
from sympy import Rational, S, log, pi, sqrt, symbols

from symest.results.table import Table

a, p = symbols("a p")


def test_it_is_a_mapping_in_increasing_order():
    table = Table.of([(2, 0.25), (0.5, Rational(1, 3)), (2, 0.25), (7, 0), (-1, Rational(1, 6))])
    assert list(table) == [-1, S.Half, 2]
    assert (table.weights, table.total) == ((1, 2, 3), 6)
    assert table[0.5] == Rational(1, 3)
    assert table == {-1: Rational(1, 6), S.Half: Rational(1, 3), 2: S.Half}
    assert not any(key in table for key in (7, 1, Rational(1, 3), "a", a))
    assert pickle.loads(pickle.dumps(table)) == table
    with pytest.raises(TypeError):
        table[1] = 1


def test_irrational_values_are_ordered_and_merged():
    table = Table.of({pi: 0.25, log(6): 0.25, sqrt(2): 0.25, log(2) + log(3): 0.25})
    assert list(table.values()) == [S(1) / 4, S.Half, S(1) / 4]
    assert (table.value(0), table.value(2)) == (sqrt(2), pi)


def test_a_substitution_merges_values_and_drops_impossible_ones():
    table = Table.of({a: p / 2, 1: p / 2, 3: 1 - p})
    assert table.map(lambda part: part.subs({a: 1, p: 1})) == {1: 1}
    assert table.map(lambda part: part.subs(a, 3)) == {1: p / 2, 3: 1 - p / 2}
