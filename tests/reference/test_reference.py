"""Values by definition, and instances that satisfy their hypotheses."""

import pytest
from sympy import (
    Derivative,
    Eq,
    IndexedBase,
    Integral,
    Ne,
    Or,
    Rational,
    S,
    Symbol,
    Tuple,
    atan,
    exp,
    log,
    sqrt,
    symbols,
)

from symest.algebra.expr.binders import sum_over
from symest.algebra.matrices import build
from symest.algebra.matrices.nodes import IDENTITY, Idempotent, Orthogonal, PositiveDefinite
from symest.model import families as f
from symest.model.context import Fact, Identical, Independent
from symest.model.populations import Population
from symest.model.quantities import MSE, Covariance, Cumulant, Expectation, Probability, Variance
from symest.model.sequences import Random, Sample
from symest.model.vectors import RandomVector, shaped
from symest.reference import InstanceSearch, NoValue, OutOfReach, Requirements, Schedule, describe

n, p, a, b, c, i, j = symbols("n p a b c i j")
x = IndexedBase(Symbol("x"))


def instances(*exprs, facts=(), plans=14):
    facts = tuple(fact if isinstance(fact, Fact) else Fact(fact) for fact in facts)
    return list(InstanceSearch(Requirements(Tuple(*exprs), facts), Schedule(plans, 20_000)))


def equal(left, right):
    return Eq(left, right, evaluate=False)


tanks = Sample("X", Population([1, 2, 3, 4]), 2)
pair = Sample("X", Population([1, 2, 3, 4]), 2, replace=False)
cells = Sample("X", f.Multinomial(4, Rational(1, 2), Rational(1, 4), Rational(1, 4)))
normal = Sample("Z", f.Normal(0, variance=1), 3)
skewed = Sample("W", f.Moments(1, 2, 1, 9))


@pytest.mark.parametrize(
    ("expr", "value"),
    [
        (MSE(tanks.max(), 4), Rational(13, 8)),
        (Variance(tanks.max()), Rational(55, 64)),
        (Variance(pair.mean()), Rational(5, 12)),
        (Probability(Eq(tanks[1], 4), given=tanks.sum() > 6), Rational(2, 3)),
        (Variance(Expectation(tanks[1], given=tanks.sum())), Rational(5, 8)),
        (Covariance(cells[1], cells[2]), Rational(-1, 2)),
        (Variance(normal.var(1)), 1),
        (Cumulant(Sample("N", f.Poisson(3)), 4), 3),
        (Expectation((skewed - 1) ** 4) + Expectation((skewed - 1) ** 3), 10),
        (Integral(a**2, (a, 0, 3)), 9),
    ],
)
def test_known_values(expr, value):
    assert instances(expr, plans=1)[0].value(expr) == value


def test_a_derivative_is_taken_at_the_instance():
    slope = Derivative(sum_over(log(a * x[i]), i, 1, n), a)
    (instance,) = instances(slope, facts=[Eq(a, 2), Eq(n, 3)], plans=1)
    assert instance.value(slope) == Rational(3, 2)


@pytest.mark.parametrize("expr", [1 / (a - 1), log(a - 1), sqrt(a - 2), sum_over(x[i], i, 3, a)])
def test_what_is_undefined_has_no_value(expr):
    with pytest.raises(NoValue):
        instances(expr, facts=[Eq(a, 1)], plans=1)[0].value(expr)


@pytest.mark.parametrize("expr", [Expectation(normal.max()), Expectation(Sample("C", f.Cauchy(0, 1)))])
def test_what_cannot_be_enumerated_is_out_of_reach(expr):
    with pytest.raises(OutOfReach):
        instances(expr, plans=1)[0].value(expr)


X, Y, errors = Random("X"), Random("Y"), Random("e", n)
A, C, D = build.matrix("A", n, n), build.matrix("C", p, n), build.matrix("D", n, p)
noise = RandomVector("u", n, 0, A)
HYPOTHESES = [
    ([a > 5, a < Rational(51, 10)], (a - 5) * (Rational(51, 10) - a) > 0),
    ([Or(Eq(a, 17), Eq(a, 19))], equal((a - 18) ** 2, 1)),
    ([equal(sum_over(x[i], i, 1, n), 1), Fact(x[i] > 0, (i,))], x[n] <= 1),
    ([equal(sum_over(x[i] ** 2, i, 1, n), 1)], x[1] ** 2 <= 1),
    ([equal(Variance(X), a), equal(Variance(Y), b), equal(Covariance(X, Y), c)], equal(Variance(X + Y), a + b + 2 * c)),
    ([Independent(X, Y)], equal(Expectation(X**2 * Y), Expectation(X**2) * Expectation(Y))),
    ([Identical(X, Y)], equal(Expectation(X**3), Expectation(Y**3))),
    ([equal(Expectation(Y, given=X), a + b * X)], equal(Covariance(X, Y), b * Variance(X))),
    (
        [
            Fact(equal(Variance(errors[i]), a**2), (i,)),
            Fact(equal(Covariance(errors[i], errors[j]), c), (i, j), Ne(i, j)),
        ],
        equal(Variance(errors.sum()), n * a**2 + n * (n - 1) * c),
    ),
    ([build.relate(build.times(C, D), "=", IDENTITY)], equal(build.trace(build.times(D, C)), p)),
    ([Idempotent(A)], equal(build.trace(A), build.rank(A))),
    ([Orthogonal(A)], equal(build.determinant(A) ** 2, 1)),
    ([PositiveDefinite(A)], equal(build.trace(shaped(Variance(noise))), build.trace(A))),
]


@pytest.mark.parametrize(("facts", "consequence"), HYPOTHESES, ids=str)
def test_instances_satisfy_their_hypotheses(facts, consequence):
    found = instances(consequence, facts=facts)
    assert len(found) >= 4
    assert all(instance.holds(consequence) for instance in found)


@pytest.mark.parametrize(
    "facts",
    [
        [a > 1, a < 0],
        [equal(Variance(X), -1)],
        [equal(Variance(X), 1), equal(Variance(Y), 1), equal(Covariance(X, Y), 2)],
    ],
)
def test_contradictory_hypotheses_have_no_instance(facts):
    assert not instances(a * X * Y, facts=facts)


def test_uncorrelated_variables_need_not_be_independent():
    product = Covariance(X**2, Y)
    assert any(found.value(product) != 0 for found in instances(product, facts=[equal(Covariance(X, Y), 0)]))


def test_the_search_is_reproducible_and_starts_small():
    total = sum_over(a * x[i], i, 1, n)

    def described():
        return [(instance.value(total), describe(instance)) for instance in instances(total)]

    assert described() == described()
    value, values = described()[0]
    assert values[n] == S.One
    assert value == values[a] * values[x.label][0]


@pytest.mark.parametrize("variables", [(a,), (a, b), (a, a, a)])
def test_a_derivative_has_the_value_of_its_formula(variables):
    body = a**2 * exp(a * b) / sqrt(1 + a**2) + b * log(1 + a**2) + atan(a * b) + 2**a
    slope = Derivative(body, *variables)
    (instance,) = instances(slope, plans=1)
    assert abs((instance.value(slope) - instance.value(slope.doit())).n(30)) < 1e-20
