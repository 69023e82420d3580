import pytest
from sympy import Eq, EulerGamma, Rational, exp, factorial, gamma, harmonic, log, oo, pi, sqrt, symbols

import symest as se

n, a, c, p, theta = symbols("n a c p theta")


@pytest.mark.parametrize(
    ("expr", "limit"),
    [
        ((1 + 2 / n) ** n, exp(2)),
        (n * (exp(1 / n) - 1 - 1 / n) * n, Rational(1, 2)),
        (harmonic(n) - log(n), EulerGamma),
        (factorial(n) * exp(n) / n ** (n + Rational(1, 2)), sqrt(2 * pi)),
        (n * (1 - 2 / (n - 1) * (gamma(n / 2) / gamma((n - 1) / 2)) ** 2), Rational(1, 2)),
        (sqrt(n**2 + n) - n, Rational(1, 2)),
        (n**5 * (1 - p) ** n, 0),
        (log(n) - n, -oo),
    ],
)
def test_limits(expr, limit):
    assert se.limit(expr, n, assume=[p > 0, p <= 1]) == limit


def test_a_leading_coefficient_may_vanish():
    limit = se.limit((a * n + 1) / (a * n + 2), n)
    assert [limit.subs(a, value) for value in (-1, 0, 3)] == [1, Rational(1, 2), 1]


def test_an_oscillation_has_no_value():
    with pytest.raises(se.Undecided):
        se.limit((-1) ** n, n)


def test_a_sample_cannot_outgrow_its_population():
    X = se.Sample("X", se.Population(range(10)), size=n, replace=False)
    with pytest.raises(se.InvalidQuestion):
        se.limit(se.Variance(X.mean()), n)


def test_a_stationary_point_is_not_a_minimum():
    assert se.argmin((c - 2) ** 2, c, assume=c <= 1) == 1
    for risk in (-((c - 2) ** 2), c**3 - 3 * c):
        with pytest.raises(se.SymestError):
            se.argmin(risk, c)


def test_solutions_are_counted():
    assert se.solve_for(Eq(c**2, 4), c, assume=c > 0) == 2
    with pytest.raises(se.NotUnique):
        se.solve_for(Eq(c**2, 4), c)
    with pytest.raises(se.DoesNotExist):
        se.solve_for(Eq(sqrt(c), -1), c)


def test_a_comparison_says_where_each_estimator_wins():
    X = se.Sample("X", se.Uniform(0, theta), size=n)
    comparison = se.compare(X.max(), 2 * X.mean(), theta)
    assert comparison.value[1] == (0, theta**2 / (3 * n), theta**2 / (3 * n))
    assert (n >= 3) in comparison.notes[0].parts
    assert "never" in comparison.notes[1].parts[-1]
