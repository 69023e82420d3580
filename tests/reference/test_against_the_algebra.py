"""The normal form and the moment algebra agree with direct computation, on random expressions."""

from random import Random

import pytest
from sympy import Abs, Add, Eq, IndexedBase, Mul, Ne, Product, Rational, Symbol, Tuple, exp, log, sqrt, symbols

from symest.algebra.expr.binders import bind, sum_over
from symest.algebra.expr.conditions import Indicator
from symest.algebra.normal_form.normal import normalise
from symest.algebra.present.tidy import tidy
from symest.errors import Undecided
from symest.evaluate import evaluate
from symest.model import families as f
from symest.model.context import Context, Fact, Identical, Independent
from symest.model.populations import Population
from symest.model.quantities import Covariance, Cumulant, Expectation, Variance
from symest.model.variables import Variable
from symest.reference import InstanceSearch, NoValue, OutOfReach, Requirements, Schedule
from symest.reference.arithmetic import compare

n, N, a, b, p, mu, sigma, i, j = symbols("n N a b p mu sigma i j")
x, y = IndexedBase(Symbol("x")), IndexedBase(Symbol("y"))
INDICES = symbols("i j k")


def agreements(left, right, facts=(), conditions=(), plans=7):
    """How many instances both sides were computed on. They must agree on each."""
    count = 0
    for instance in InstanceSearch(Requirements(Tuple(left, right), facts, conditions), Schedule(plans, 8_000)):
        try:
            values = instance.value(left), instance.value(right)
            assert compare(*values) == 0, (left, right, instance.constants.values, values)
        except (NoValue, OutOfReach):
            continue
        count += 1
    return count


def expression(random, depth, bound=()):
    if depth == 0:
        terms = [sequence[index] for sequence in (x, y) for index in bound]
        return random.choice([a, b, n, x[1], x[n], Rational(random.randint(1, 3)), *bound, *terms, *terms])
    first, second = (expression(random, depth - 1, bound) for _ in range(2))
    kind = random.randrange(10)
    if kind < 4 and len(bound) < 3:
        index = INDICES[len(bound)]
        term = expression(random, depth - 1, (*bound, index))
        if bound and kind == 0:
            term *= Indicator(random.choice([Ne(index, bound[-1]), Eq(index, bound[-1]), index < bound[-1]]))
        low, high = random.choice([(1, n), (1, n), (2, n), (1, n - 1), (0, n), *((1, outer) for outer in bound)])
        return bind(Product, term, (index, 1, n)) if kind == 1 and depth < 3 else sum_over(term, index, low, high)
    if kind == 4:
        return random.choice([log, sqrt, Abs, lambda z: exp(z / 9) if depth == 1 else z**2])(first * second)
    return [first + second, first - second, first * second, (first - second) ** 2, first / (second**2 + 1)][kind % 5]


@pytest.mark.parametrize("seed", range(2))
def test_the_normal_form_keeps_the_value(seed):
    random, count = Random(seed), 0
    for _ in range(25):
        expr = expression(random, 3)
        domain = Context().domain(expr)
        count += agreements(expr, normalise(expr, domain)) + agreements(expr, tidy(expr, domain), plans=4)
    assert count > 120


def statistic(random, draws, degree):
    """A polynomial of this degree in sums, weighted sums and single draws."""
    if degree == 0:
        return random.choice([1, 2, a])
    power = random.randint(1, min(degree, 2))
    weight = random.choice([1, 1, x[i]])
    parts = [sum_over(weight * draws[i] ** power, i, 1, n), sum_over(draws[i] ** power, i, 1, n), draws[1] ** power]
    parts.append(sum_over((draws[i] - sum_over(draws[j], j, 1, n) / n) ** power, i, 1, n))
    parts.append(draws[n] ** power)
    return Mul(Add(random.choice(parts), random.choice([0, 0, b])), statistic(random, draws, degree - power))


def about(label):
    draws = IndexedBase(label)
    return {
        "mean": Fact(Eq(Expectation(draws[i]), mu, evaluate=False), (i,)),
        "variance": Fact(Eq(Variance(draws[i]), sigma**2, evaluate=False), (i,)),
        "uncorrelated": Fact(Eq(Covariance(draws[i], draws[j]), 0, evaluate=False), (i, j), Ne(i, j)),
        "correlated": Fact(Eq(Covariance(draws[i], draws[j]), p, evaluate=False), (i, j), Ne(i, j)),
        "independent": Fact(Independent(label)),
        "identical": Fact(Identical(label)),
    }


MODELS = [
    (f.Moments(mu, sigma**2), True, ""),
    (f.Bernoulli(p), True, ""),
    (f.Poisson(mu * y[i]), True, ""),
    (f.Normal(mu, variance=sigma**2), True, ""),
    (f.Exponential(rate=mu), True, ""),
    (Population([1, 2, 2, 7, 9]), False, ""),
    (Population(size=N, mean=mu, variance=sigma**2), False, ""),
    (None, True, ""),
    (None, True, "mean variance uncorrelated"),
    (None, True, "mean variance correlated"),
    (None, True, "independent identical mean"),
    (None, True, "independent variance"),
]


@pytest.mark.parametrize(("law", "replace", "stated"), MODELS, ids=str)
def test_the_moment_algebra_agrees_with_enumeration(law, replace, stated, rounds=3):
    random, count = Random(f"{law}{stated}"), 0
    label = Variable("X", law, n, replace)
    draws, facts = IndexedBase(label), tuple(about(label)[word] for word in stated.split())
    for _ in range(rounds):
        first, second = (statistic(random, draws, random.randint(1, 2)) for _ in range(2))
        linear = statistic(random, draws, 1)
        quantity = random.choice(
            [Expectation(first * linear), Variance(first), Covariance(first, second), Cumulant(linear, 3)]
        )
        try:
            result = evaluate(quantity, Context(facts))
        except Undecided:
            continue
        count += agreements(quantity, result.value, facts, result.conditions)
    assert count >= rounds
