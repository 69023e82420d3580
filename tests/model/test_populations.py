import pickle
from decimal import Decimal

import numpy as np
import pytest
from sympy import Rational, S, log, sqrt, symbols

from symest.algebra.expr.binders import substitute
from symest.algebra.expr.conditions import Finite
from symest.errors import InvalidQuestion
from symest.model.populations import MassTable, Population, Run
from symest.model.variables import Variable

a, m, p, x = symbols("a m p x")
LAWS = [
    Population([3, 1, 1, 0.5]),
    Population({0: 2, sqrt(2): 1}),
    Population(range(9, 0, -2)),
    Run(S.Half, 2, S.Half),
    MassTable({-1: Rational(1, 3), 4: Rational(2, 3)}),
]


@pytest.mark.parametrize("law", LAWS, ids=str)
def test_a_law_agrees_with_its_outcomes(law):
    outcomes = dict(law.outcomes())
    assert sum(outcomes.values()) == 1
    assert law.support() == (min(outcomes), max(outcomes))
    for order in range(1, 5):
        assert law.moment(order).expand() == sum(value**order * chance for value, chance in outcomes.items())
    for value, chance in outcomes.items():
        assert substitute(law.density(x), {x: value}) == chance
        assert law.cdf(value) == sum(other for point, other in outcomes.items() if point <= value)
        assert law.contains(value) is S.true
    assert law.func(*law.args) == law == pickle.loads(pickle.dumps(law))


def test_members_may_come_in_any_container():
    law = Population({Rational(7, 20): 2, 1: 1})
    assert Population([0.35, 1, Decimal("0.35")]) == Population(np.array([0.35, 0.35, 1], np.float32)) == law
    assert Population(np.arange(10**5) % 2).outcomes() == ((0, S.Half), (1, S.Half))
    assert law.contains(S.Half) is S.false


def test_values_can_be_put_in():
    assert substitute(Population([a, 1, 2]), {a: S.One}) == Population([1, 1, 2])
    assert substitute(MassTable({0: 1 - p, 1: p}), {p: S.One}).outcomes() == ((1, 1),)
    assert substitute(Run(1, m), {m: S(10**15)}).moment(1) == Rational(10**15 + 1, 2)
    assert Run(1, m).outcomes() is Run(1, 10**15).outcomes() is None


def test_a_table_has_a_log_likelihood():
    assert substitute(MassTable({0: 1 - p, 1: p}).log_density(x), {x: S.One}) == log(p)


def test_an_unnamed_moment_belongs_to_one_sample():
    law = Population(size=m, mean=0, variance=a)
    first, second = (Variable(name, law, 3).law for name in "XY")
    assert first.moment(4) != second.moment(4)
    assert (first.has_moment(2), first.has_moment(4)) == (S.true, Finite(first.moment(4)))


@pytest.mark.parametrize(
    "build",
    [
        lambda: Population([]),
        lambda: Population(4),
        lambda: Population({1: -1, 2: 3}),
        lambda: Population({1: 0.5}),
        lambda: Population([1, sqrt(-1)]),
        lambda: Population(size=m, mean=a),
        lambda: Population(size=5, mean=0, variance=-1),
        lambda: Run(1, 6, 2),
        lambda: Run(3, 1),
        lambda: MassTable({0: 0.5, 1: 0.4}),
        lambda: MassTable({0: 1.5, 1: -0.5}),
    ],
)
def test_what_is_no_law_is_refused(build):
    with pytest.raises(InvalidQuestion):
        build()
