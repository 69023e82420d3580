import pytest
from sympy import Abs, IndexedBase, Product, Rational, Sum, binomial, exp, factorial, floor, gamma, log, symbols

from symest.algebra.calculus import differentiate
from symest.algebra.expr.binders import bind, substitute, sum_over
from symest.algebra.expr.conditions import Indicator
from symest.errors import Undecided

t, n, i, j = symbols("t n i j")
x = IndexedBase("x")


def at(expr, value):
    written = substitute(expr, {n: Rational(3)}).replace(lambda e: isinstance(e, Sum | Product), lambda e: e.doit())
    return written.subs({x[1]: 2, x[2]: 3, x[3]: 7}).subs(t, value).evalf(40)


@pytest.mark.parametrize(
    "expr",
    [
        sum_over((x[i] - t) ** 2 / t, i, 1, n),
        bind(Product, t * x[i] ** (t - 1), (i, 1, n)),
        log(t * bind(Product, t ** x[i] * x[i] ** t * exp(-t * x[i]), (i, 1, n))),
        sum_over(log(gamma(x[i] + t)) + Abs(x[i] - t), i, 1, n) * exp(-n * t),
        sum_over(x[i] * sum_over(t ** x[j], j, 1, n), i, 1, n),
        binomial(t + 3, t) + factorial(t) + binomial(7, t),
    ],
)
def test_a_derivative_is_the_limit_of_a_difference(expr):
    point, step = Rational(5, 2), Rational(1, 10**10)
    slope = (at(expr, point + step) - at(expr, point - step)) / (2 * step)
    assert float(at(differentiate(expr, t), point)) == pytest.approx(float(slope))


def test_by_a_square():
    assert differentiate(-n * log(t) - 1 / t**2, t**2) == -n / (2 * t**2) + t**-4


def test_a_free_index_is_not_captured():
    slope = differentiate(sum_over(x[i] ** 2, i, 1, n), x[i])
    assert at(substitute(slope, {i: Rational(2)}), 0) == pytest.approx(6)


@pytest.mark.parametrize("expr", [floor(t), Indicator(t > 1), sum_over(x[i], i, 1, t)])
def test_a_jump_is_refused(expr):
    with pytest.raises(Undecided):
        differentiate(expr, t)
