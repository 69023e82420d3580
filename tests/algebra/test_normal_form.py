import pytest
from sympy import (
    Abs,
    Derivative,
    Eq,
    Function,
    IndexedBase,
    Max,
    Min,
    Ne,
    Piecewise,
    Product,
    Rational,
    binomial,
    exp,
    factorial,
    gamma,
    harmonic,
    log,
    pi,
    sqrt,
    symbols,
)

from symest.algebra.expr.binders import bind, sum_over
from symest.algebra.expr.conditions import EVERY, Indicator, Whole
from symest.algebra.expr.reductions import Maximum, Minimum
from symest.algebra.normal_form.normal import is_zero
from symest.algebra.signs.domain import Domain

n, m, i, j, k, a, b, p, t, u = symbols("n m i j k a b p t u")
x, y, w, c = map(IndexedBase, "xywc")
DOMAIN = Domain(
    [Whole(n), n >= 1, Whole(m), m >= 1, m < n, a > 0, b > 0, p > 0, p < 1, w[EVERY] > 0, Whole(k), k >= 1, k <= n]
)


def total(term, index=i, low=1, high=n):
    return sum_over(term, index, low, high)


def product(term):
    return bind(Product, term, (i, 1, n))


mean = total(x[j], j) / n
TRUE = [
    (total((x[i] - mean) ** 2), total(x[i] ** 2) - n * mean**2),
    (total(total((x[i] - x[j]) ** 2, j)), 2 * n * total((x[i] - mean) ** 2)),
    (total(x[i + 1] - x[i], high=n - 1), x[n] - x[1]),
    (total(x[i] * x[i - 1], low=2), total(x[i] * x[i + 1], high=n - 1)),
    (total(x[i], high=m) + total(x[i], low=m + 1), total(x[i])),
    (total(i**2), n * (n + 1) * (2 * n + 1) / 6),
    (total(total(Indicator(Ne(i, j)) * x[i] * x[j], j)), total(x[i]) ** 2 - total(x[i] ** 2)),
    (2 * total(total(x[i] * x[j], j, i + 1)), total(x[i]) ** 2 - total(x[i] ** 2)),
    (total(total(Indicator(i < j) * x[i] * y[j], j)), total(total(x[j] * y[i], j, 1, i - 1))),
    (total(total(c[i, j] * x[i], j)), total(total(c[j, i] * x[j], j))),
    (total(Indicator(Eq(i, k)) * x[i]), x[k]),
    (total(x[i], high=3), x[1] + x[2] + x[3]),
    (total(x[i] / (1 + exp(t * x[i]))), total(x[i]) - total(x[i] * exp(t * x[i]) / (1 + exp(t * x[i])))),
    (log(product(a * b**a / w[i] ** (a + 1))), n * log(a) - a * total(log(w[i] / b)) - total(log(w[i]))),
    (
        product(exp(-((x[i] - t) ** 2) / (2 * a**2)) / sqrt(2 * pi * a**2)),
        exp(-total((x[i] - t) ** 2) / (2 * a**2)) / sqrt((2 * pi * a**2) ** n),
    ),
    (product(p ** x[i] * (1 - p) ** (1 - x[i])), p ** total(x[i]) * (1 - p) ** (n - total(x[i]))),
    (exp(total(log(w[i])) / n), product(w[i]) ** (1 / n)),
    (((1 - p) / p) ** t * p**t, (1 - p) ** t),
    (exp(t / 2) ** 2 * exp(u), exp(t + u)),
    (sqrt(t**2), Abs(t)),
    (log(gamma(a + b + 105)) - log(gamma(a + b + 104)), log(a + b + 104)),
    ((-1) ** (2 * n), 1),
    (1 / (sqrt(a) + 1) * (a - 1), sqrt(a) - 1),
    (gamma(a + 2), a * (a + 1) * gamma(a)),
    (k * binomial(n, k), n * binomial(n - 1, k - 1)),
    (factorial(n), n * factorial(n - 1)),
    (harmonic(n + 1) - harmonic(n - 1), 1 / n + 1 / (n + 1)),
    (log(12), 2 * log(2) + log(3)),
    (Max(t, u) + Min(t, u), t + u),
    (Piecewise((t, t > 0), (-t, True)), Abs(t)),
    (Maximum(3 - 2 * x[i], (i, 1, n)), 3 - 2 * Minimum(x[j], (j, 1, n))),
    (Indicator(Eq(t, u)) * t, Indicator(Eq(u, t)) * u),
]
FALSE = [
    (x[i] * total(y[i]) + total(x[i]), total((y[i] + 1) * x[i])),
    (total(x[i]) * total(y[i]), total(x[i] * y[i])),
    (total(1 + 0 * i + a, low=5), (n - 4) * (1 + a)),
    (total(total(c[i, j] * x[i], j)), total(total(c[i, j] * x[j], j))),
    (log(t**2), 2 * log(t)),
    (sqrt(t**2), t),
    (sqrt(t * u), sqrt(-t) * sqrt(u)),
    ((t**2) ** Rational(3, 2), t**3),
    (Piecewise((1 / t, Ne(t, 0)), (0, True)), Piecewise((1 / t, Ne(t, 0)), (1, True))),
    (Maximum(t * x[i], (i, 1, n)), t * Maximum(x[i], (i, 1, n))),
]


@pytest.mark.parametrize(("left", "right"), TRUE)
def test_identities_are_proved(left, right):
    assert is_zero(left - right, DOMAIN)


@pytest.mark.parametrize(("left", "right"), FALSE)
def test_false_identities_are_not(left, right):
    assert not is_zero(left - right, DOMAIN)


@pytest.mark.parametrize(
    ("claim", "truth"),
    [
        (p * (1 - p) > 0, True),
        (p * (1 - p) <= Rational(1, 4), True),
        (p * (1 - p) < Rational(1, 4), None),
        (n**2 - 3 * n + 3 > 0, True),
        (n - m >= 1, True),
        (n >= 2, True),
        (n >= 3, None),
        (n - k + 1 <= 0, False),
        (total(w[i]) > 0, True),
        (total(x[i] ** 2) > 0, None),
        (n * total(x[i] ** 2) >= total(x[i]) ** 2, True),
        (total(w[i]) <= n * Maximum(w[i], (i, 1, n)), True),
        (total(log(w[i] / Minimum(w[j], (j, 1, n)))) >= 0, True),
        (total(Abs(y[i] - total(y[j], j) / n)) <= total(Abs(y[i] - t)), None),
        (total(x[i] * y[i]) * n >= total(x[i]) * total(y[i]), None),
        (log(p) < 0, True),
        (a * (k - 1) * (k - 2) / (k + 1) >= 0, True),
        ((k - 1) * (k - 3) >= 0, None),
        ((t - 1) * (t - 2) >= 0, None),
        (log(k) <= log(n), True),
        ((1 - p) ** n < 1, True),
        (sqrt(1 + 4 * a) > 1, True),
        (sqrt(t**2 + a) + t > 0, True),
        (t**2 - t * u + u**2 >= 0, True),
        (t * u > 0, None),
        (exp(a) > 1 + a, True),
        (Ne(binomial(m, k), 0), None),
    ],
)
def test_the_domain_decides_signs(claim, truth):
    assert DOMAIN.holds(claim) is truth


def test_roots_of_one_base_are_related():
    t = symbols("t")
    half, third, sixth = (t ** Rational(1, k) for k in (2, 3, 6))
    assert is_zero((sixth + 1) ** 3 - half - 3 * third - 3 * sixth - 1, Domain([t > 0]))
    assert not is_zero((sixth + 1) ** 3 - half - 3 * third - 2 * sixth - 1, Domain([t > 0]))


def test_an_equation_is_not_put_in_under_a_derivative():
    s, t = symbols("s t")
    slope = Derivative(Function("f")(s), s)
    assert not is_zero(slope - 1, Domain([Eq(s, 2 * t + 1)]))
