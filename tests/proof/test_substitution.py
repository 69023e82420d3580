"""Changes of variable and of objective, in formulas with unknown functions."""

import pytest
from sympy import Function, IndexedBase, Integral, Product, S, Sum, exp, log, oo, symbols

from symest.algebra.signs.domain import Domain
from symest.model.quantities import Argmin
from symest.proof.equality import equal

a, b, c, s, k, n, t, x, y = symbols("a b c s k n t x y")
f, u, v = Function("f"), IndexedBase("u"), IndexedBase("v")
DOMAIN = Domain([s > 0, n >= 1])


def integral(body, low, high):
    return Integral(body, (x, low, high))


TRUE = [
    (integral(x * f(x - c), -oo, oo), integral((x + c) * f(x), -oo, oo)),
    (integral(f(x), -oo, 0), integral(f(-x), 0, oo)),
    (integral(f(s * x), 0, oo), integral(f(x), 0, oo) / s),
    (integral(f(-s * x), 0, oo), integral(f(x), -oo, 0) / s),
    (integral(x * f(x**2), 0, oo), integral(f(x), 0, oo) / 2),
    (integral(f(1 / x) / x**2, 1, oo), integral(f(x), 0, 1)),
    (integral(f(x), a, b) + integral(f(x), b, c), integral(f(x), a, c)),
    (integral(f(x), -oo, oo), integral(f(x), -oo, c) + integral(f(x), c, oo)),
    (integral(f(x), a, b), -integral(f(x), b, a)),
    (integral(exp(-(((x - c) / s) ** 2)) / s, -oo, a), integral(exp(-(x**2)), -oo, (a - c) / s)),
    (Sum(u[k - 1], (k, 1, oo)), Sum(u[k], (k, 0, oo))),
    (Sum(u[k], (k, 0, oo)), u[0] + Sum(u[k], (k, 1, oo))),
    (Sum(f(k + 1), (k, 0, oo)), Sum(f(k), (k, 1, oo))),
    (Sum(u[k] * v[n - k], (k, 0, n)), Sum(u[n - k] * v[k], (k, 0, n))),
]


@pytest.mark.parametrize(("left", "right"), TRUE, ids=range(len(TRUE)))
def test_a_change_of_variable_is_proved_and_a_wrong_one_is_not(left, right):
    assert equal(left, right, DOMAIN) is not None
    assert equal(left, -right, DOMAIN) is None


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (integral(f(c * x), 0, oo), integral(f(x), 0, oo) / c),
        (integral(f(s * x), 0, 1), integral(f(x), 0, 1) / s),
        (integral(x * f(x**2), -1, oo), integral(f(x), -1, oo) / 2),
        (integral(f(x**2), -oo, oo), integral(f(x) / x**S.Half, 0, oo) / 2),
        (Sum(f(2 * k), (k, 0, oo)), Sum(f(k), (k, 0, oo))),
        (Sum(f(k + S.Half), (k, -oo, oo)), Sum(f(k), (k, -oo, oo))),
        (Sum(f(k + c), (k, -oo, oo)), Sum(f(k), (k, -oo, oo))),
        (integral(f(x), a, b) * x, integral(f(x - x), a, b) * x + integral(f(x), x, x + 1)),
    ],
    ids=range(8),
)
def test_a_change_that_is_not_allowed_proves_nothing(left, right):
    assert equal(left, right, DOMAIN) is None


def test_objectives_with_one_minimiser():
    def same(first, second):
        return equal(Argmin(first, t), Argmin(second, t), DOMAIN) is not None

    squares = Sum((u[k] - f(t, k)) ** 2, (k, 1, n))
    assert same(squares / (2 * s**2) + n * log(s), squares)
    assert same(-Product(exp(-((u[k] - f(t, k)) ** 2)) / s, (k, 1, n)), squares / n)
    assert same(1 / f(t) + f(c), s / f(t))
    assert not same(f(t) + c, f(t))  # c may be short for a function of t
    assert not same(-squares, squares)
    assert not same(c * squares, squares)
    assert not same(squares + t, squares)
    assert not same(f(t) ** 2, f(t))
