"""The worked examples of the three source texts, through the Python interface."""

import pytest
from sympy import Eq, IndexedBase, Ne, Or, Piecewise, Rational, Sum, log, oo, sqrt, symbols

import symest as se

n, m, p, a, b, i, j, mu, sigma, theta, lam, b0, b1 = symbols("n m p a b i j mu sigma theta lambda beta_0 beta_1")


def ninths(*weights):
    return [Rational(weight, 9) for weight in weights]


def test_three_ages():
    ages = se.Population([12, 16, 22])
    X = se.Sample("X", ages, size=2)
    assert se.distribution(X.mean()) == dict(zip([12, 14, 16, 17, 19, 22], ninths(1, 2, 1, 2, 2, 1), strict=True))
    assert se.expectation(X.mean()) == Rational(50, 3)
    assert se.bias(X.mean(), se.Expectation(X[1])) == 0
    assert se.value(X.mean(), data=[12, 22]) == 17
    Y = se.Sample("Y", ages, size=2, replace=False)
    assert se.distribution(Y.mean()) == dict.fromkeys([14, 17, 19], Rational(1, 3))
    assert se.variance(Y.mean()) == Rational(38, 9)


def test_shoe_sizes():
    X = se.Sample("X", se.Population([7, 10, 11, 11]), size=2)
    assert se.probability(Eq(X[2], 11)) == se.probability(Eq(X[2], 11), given=Eq(X[1], 10)) == Rational(1, 2)


def test_four_tanks():
    X = se.Sample("X", se.Population([1, 2, 3, 4]), size=2)
    table = se.distribution(X.max())
    assert (list(table), list(table.weights), table.total) == ([1, 2, 3, 4], [1, 3, 5, 7], 16)
    assert se.expectation(X.max()) == Rational(25, 8)
    risks = se.bias(X.max(), 4), se.mse(X.max(), 4), se.variance(X.max())
    assert risks == (Rational(-7, 8), Rational(13, 8), Rational(55, 64))
    T = 2 * X.mean() - 1
    assert list(se.distribution(T).weights) == [1, 2, 3, 4, 3, 2, 1]
    assert (se.bias(T, 4), se.MSE(T, 4).doit()) == (0, Rational(5, 2))
    assert se.prove(se.MSE(X.max(), 4), se.MSE(T, 4), relation="<").status == "proved"
    derivation = se.derive(se.MSE(X.max(), 4))
    assert derivation.value == Rational(13, 8)
    assert "26/16" in str(derivation)


def test_captured_tanks():
    X = se.Sample("X", se.Uniform(m), size=n)
    assert se.mle(X, m) == X.max()
    assert se.mle(X, m, data=[121, 53, 246]) == 246
    assert se.mle(X, (m + 1) / 2, data=[121, 53, 246]) == Rational(247, 2)
    assert se.value(2 * X.mean() - 1, data={X: [121, 53, 246]}) == 279
    assert se.probability(Eq(X.max(), m), at={n: 5, m: 4}) == Rational(781, 1024)
    assert se.limit(se.Bias(X.max(), m), n) == 0


def test_the_mean_of_any_population():
    X = se.Sample("X", se.Moments(mu, sigma**2), size=n)
    assert (se.expectation(X.mean()), se.variance(X.mean())) == (mu, sigma**2 / n)
    verdict = se.prove(se.Variance(X.mean()), sigma**2 / n**2)
    assert verdict.status == "refuted"
    assert verdict.counterexample.left != verdict.counterexample.right


def test_rules_of_variance():
    T, X, Y = se.Random("T"), se.Random("X"), se.Random("Y")
    Var, Cov, E = se.Variance, se.Covariance, se.Expectation
    U, V = se.Random("U", size=n), se.Random("V", size=n)
    true = [
        (se.MSE(T, theta), se.Bias(T, theta) ** 2 + Var(T)),
        (Var(-X), Var(X)),
        (Var(X + Y), Var(X) + Var(Y) + 2 * Cov(X, Y)),
        (Cov(a * X, b * Y), a * b * Cov(X, Y)),
        (Cov(U.sum(), V.sum()), Sum(Cov(U[i], V[j]), (j, 1, n), (i, 1, n))),
    ]
    false = [
        (se.MSE(T, theta), se.Bias(T, theta) + Var(T)),
        (Var(X + Y), Var(X) + Var(Y)),
        (E((-1 - X + E(X)) ** 2), Var(X)),
        (Cov(U.sum(), V.sum()), Sum(Cov(U[i], V[i]), (i, 1, n))),
    ]
    assert [se.prove(*claim).status for claim in true + false] == ["proved"] * 5 + ["refuted"] * 4
    assert se.prove(*false[1], assume=se.Independent(X, Y)).status == "proved"


def test_exponential_rate():
    X = se.Sample("X", se.Exponential(rate=lam), size=n)
    T = se.mle(X, lam)
    assert n / Sum(X[i], (i, 1, n)) == T
    assert T.subs(n, 3).doit().subs({X[1]: 1, X[2]: 3, X[3]: 4}) == Rational(3, 8)
    assert se.log_likelihood(X, data=[1, 3, 4], at={lam: 2}) == 3 * log(2) - 16
    assert se.bias(T, lam, assume=n > 1) == lam / (n - 1)
    bias = se.bias(T, lam)
    assert isinstance(bias, Piecewise)
    assert (bias.subs({n: 1, lam: 2}), bias.subs({n: 3, lam: 2})) == (oo, 1)


def test_bernoulli_and_binomial():
    assert se.mle(se.Sample("X", se.Binomial(50, p)), p, data=40) == Rational(4, 5)
    X = se.Sample("X", se.Bernoulli(p), size=n)
    assert se.mle(X, p) == X.mean()
    assert se.variance(se.MLE(X, p)) == p * (1 - p) / n
    assert se.mle(X, sqrt(p * (1 - p)), data=[1, 0, 0, 1, 0]) == sqrt(6) / 5
    assert (se.mle(X, p, data=[0, 0, 0]), se.mle(X, p, data={1: 2})) == (0, 1)
    with pytest.raises(se.InvalidQuestion):
        se.mle(X, p, data=[0, 2])


def test_least_squares_line():
    x = se.Constants("x", size=n)
    Y = b0 + b1 * x + se.Sample("epsilon", se.Moments(0, sigma**2), size=n)
    Sxx = ((x - x.mean()) ** 2).sum()
    B1 = ((x - x.mean()) * (Y - Y.mean())).sum() / Sxx
    B0 = Y.mean() - B1 * x.mean()
    assert (se.expectation(B0), se.expectation(B1), se.covariance(Y.mean(), B1)) == (b0, b1, 0)
    for claim in [
        (se.ols(Y, b1), B1),
        (se.OLS(Y, b0), B0),
        (se.Variance(se.ols(Y, b1)), sigma**2 / Sxx),
        (se.Variance(B0), sigma**2 * (x**2).sum() / (n * Sxx)),
    ]:
        assert se.prove(*claim).status == "proved"
    assert se.prove(se.Variance(B0), sigma**2 / n).status == "refuted"
    assert se.variance(B0, at={x: [1, 2, 4], sigma: 2}) == 6
    assert se.ols(Y, b1, data={x: [1, 2, 4], Y: [1, 2.5, 4]}) == Rational(27, 28)


def test_least_squares_with_uncorrelated_errors():
    x, e = se.Constants("x", size=n), se.Random("epsilon", size=n)
    facts = [
        Eq(se.Expectation(e[i]), 0),
        Eq(se.Variance(e[i]), sigma**2),
        se.given_that(Eq(se.Covariance(e[i], e[j]), 0), where=Ne(i, j)),
    ]
    slope = se.OLS(b0 + b1 * x + e, b1)
    assert se.prove(se.Variance(slope), sigma**2 / ((x - x.mean()) ** 2).sum(), assume=facts).status == "proved"


def test_election():
    shares = symbols("p_1:4")
    X = se.Sample("X", se.Multinomial(705, *shares))
    behind, votes = Or(shares[0] <= shares[1], shares[0] <= shares[2]), [270, 225, 210]
    assert se.mle(X, *shares, assume=behind, data=votes) == (Rational(33, 94), Rational(33, 94), Rational(14, 47))
    grid = [se.OnGrid(share, 0, 0.01, 1) for share in shares]
    assert se.mle(X, *shares, assume=[behind, *grid], data=votes) == (Rational(7, 20), Rational(7, 20), Rational(3, 10))


def test_a_condition_stays_with_a_bare_value():
    X = se.Sample("X", se.Moments(mu, sigma**2), size=n)
    assert se.variance(X[1] - X[n]) == Piecewise((2 * sigma**2, n >= 2))
    assert se.expectation(X.var(ddof=1)) == sigma**2
    assert se.derive(se.Expectation(X.var(ddof=1))).conditions == (n >= 2,)


def test_two_samples_may_share_a_name():
    first, second = (se.Sample("X", se.Poisson(rate), size=n) for rate in (a, b))
    assert se.variance(first.sum() - second.sum()) == n * (a + b)
    assert first[1] != second[1] != IndexedBase("X")[1]


def test_text_is_not_a_formula():
    with pytest.raises(se.InvalidQuestion):
        se.expectation("__import__('os').getcwd()")
