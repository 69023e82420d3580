"""Intervals against SciPy on seeded data, and their coverage by enumeration or simulation."""

import numpy as np
import pytest
import sympy
from scipy import optimize, stats

import symest
from symest.algebra.expr.writing import write_out
from symest.algebra.numeric.distributions import Tabulated
from symest.inference.intervals.pivots import Tails

RNG = np.random.default_rng(17)
X, Y = np.round(RNG.normal(10, 2, 9), 2), np.round(RNG.normal(8, 2, 6), 2)
T = np.round(RNG.exponential(3, 7), 2) + 0.01
DESIGN = np.round(RNG.uniform(0, 9, (2, 9)), 1)


def listed(values):
    return f"({', '.join(f'{value:g}' for value in values)})"


def answer(text):
    (found,) = symest.solve(text).answers
    return found


def ends(text):
    found = answer(text)
    assert found.decimal, found.message
    return [float(part.replace("oo", "inf")) for part in found.decimal.strip("()").split(", ")]


def close(expected):
    return pytest.approx([float(end) for end in expected], rel=1e-8)


ONE = f"X_1, ..., X_n ~ N(mu, sigma^2); observe X = {listed(X)}\n"
TWO = f"X_1, ..., X_9 ~ N(a, s^2); Y_1, ..., Y_6 ~ N(b, {{}}); observe X = {listed(X)}; observe Y = {listed(Y)}\n"


def test_one_normal_sample():
    assert ends(ONE + "find CI(mu, 0.9)") == close(stats.ttest_1samp(X, 0).confidence_interval(0.9))
    bound = stats.ttest_1samp(X, 0, alternative="greater").confidence_interval(0.99)
    assert ends(ONE + "find CI(mu, 0.99, side=lower)") == close(bound)
    assert ends(ONE + "find CI(sigma)") == close(np.sqrt(8 * X.var(ddof=1) / stats.chi2.ppf([0.975, 0.025], 8)))
    spread = X.std(ddof=1) * np.sqrt(1 + 1 / 9)
    assert ends(ONE + "W ~ N(mu, sigma^2); find Prediction(W, 0.8)") == close(
        stats.t.interval(0.8, 8, X.mean(), spread)
    )


def test_a_variable_that_is_to_be_predicted_stays_out_of_an_interval():
    assert ends(ONE + "W ~ N(mu, sigma^2); find CI(mu)") == ends(ONE + "find CI(mu)")


def test_two_normal_samples():
    assert ends(TWO.format("s^2") + "find CI(a - b)") == close(stats.ttest_ind(X, Y).confidence_interval())
    ratio = X.var(ddof=1) / Y.var(ddof=1) / stats.f.ppf([0.95, 0.05], 8, 5)
    assert ends(TWO.format("t^2") + "find CI(t/s, 0.9)") == close(1 / np.sqrt(ratio[::-1]))


def test_regression():
    x, z = DESIGN
    model = f"x = {listed(x)}; z = {listed(z)}; u_1, ..., u_9 ~ N(0, v); observe Y = {listed(X)}\n"
    fit = stats.linregress(x, X)
    assert ends(model + "Y_i = a + b x_i + u_i; find CI(b)") == close(stats.t.interval(0.95, 7, fit.slope, fit.stderr))
    matrix, weights = np.column_stack([np.ones(9), x, z]), np.array([1, 2, -3])
    estimates, (residual,), *_ = np.linalg.lstsq(matrix, X, rcond=None)
    error = np.sqrt(residual / 6 * weights @ np.linalg.inv(matrix.T @ matrix) @ weights)
    found = ends(model + "Y_i = a + b x_i + c z_i + u_i; find CI(a + 2b - 3c, 0.9)")
    assert found == close(stats.t.interval(0.9, 6, weights @ estimates, error))


@pytest.mark.parametrize("count", [0, 4, 19])
def test_a_binomial_count(count):
    model, test = f"K ~ Binomial(19, p); observe K = {count}\n", stats.binomtest(count, 19)
    assert ends(model + "find CI(p)") == close(test.proportion_ci())
    assert ends(model + "find CI(p, method=score)") == close(test.proportion_ci(method="wilson"))


def test_the_likelihood_ratio_interval():
    def excess(rate):
        best = stats.expon.logpdf(T, scale=T.mean()).sum()
        return 2 * (best - stats.expon.logpdf(T, scale=1 / rate).sum()) - stats.chi2.ppf(0.9, 1)

    expected = [optimize.brentq(excess, *bracket) for bracket in ((1e-3, 1 / T.mean()), (1 / T.mean(), 50))]
    model = f"T_1, ..., T_n ~ Exponential(rate=r); observe T = {listed(T)}\n"
    assert ends(model + "find CI(r, 0.9, method=LR)") == close(expected)
    assert ends(model + "find CI(1/r, 0.9, method=Wald)") == close(
        stats.norm.interval(0.9, T.mean(), T.mean() / 7**0.5)
    )


@pytest.mark.parametrize(
    ("law", "target", "true", "peer"),
    [
        ("N(t, s^2)", "t", 3, stats.norm(3, 2)),
        ("N(m, t)", "1/t", 1 / 4, stats.norm(3, 2)),
        ("LogNormal(t, s^2)", "exp(t)", np.e, stats.lognorm(0.5, scale=np.e)),
        ("Gamma(3, scale=t)", "t", 2, stats.gamma(3, scale=2)),
        ("Uniform(0, t)", "t", 5, stats.uniform(0, 5)),
        ("Uniform(t, 1)", "t", -2, stats.uniform(-2, 3)),
        ("Pareto(t, 3)", "t", 2, stats.pareto(3, scale=2)),
        ("Beta(t, 1)", "t/(1 + t)", 3 / 4, stats.beta(3, 1)),
        ("Laplace(0, t)", "t", 2, stats.laplace(0, 2)),
        ("Density(exp(t - x), x > t)", "t", -1, stats.expon(-1)),
    ],
)
def test_each_end_misses_as_often_as_it_should(law, target, true, peer):
    formula = write_out(answer(f"X_1, ..., X_4 ~ {law}; find CI({target}, 0.8)").value)
    formula = formula.xreplace({point: point.evalf() for point in formula.atoms(Tabulated)})
    draws = sorted(formula.atoms(sympy.Indexed), key=str)
    names = sympy.symbols("x:4")
    function = sympy.lambdify(names, list(formula.xreplace(dict(zip(draws, names, strict=True)))))
    low, high = function(*peer.rvs((4, 40_000), random_state=1))
    assert [np.mean(low > true), np.mean(high < true)] == pytest.approx([0.1, 0.1], abs=0.006)


@pytest.mark.parametrize(
    ("law", "counts", "peer", "parameters"),
    [
        ("Binomial(7, t)", range(8), lambda t: stats.binom(7, t), np.linspace(0.01, 0.99, 50)),
        ("Poisson(t)", range(15), stats.poisson, np.linspace(0.05, 4, 50)),
        ("NegativeBinomial(2, t)", range(15), lambda t: stats.nbinom(2, t), np.linspace(0.1, 0.99, 200)),
    ],
)
def test_an_interval_for_a_count_misses_at_most_as_often_as_it_may(law, counts, peer, parameters):
    formula = answer(f"K ~ {law}; find CI(t, 0.8)").value
    (count,) = formula.free_symbols
    low, high = np.array([[float(end.evalf()) for end in formula.xreplace({count: sympy.S(k)})] for k in counts]).T
    masses = peer(parameters[:, None]).pmf(np.array(counts))
    for misses in (low > parameters[:, None], high < parameters[:, None]):
        assert 0.08 < (masses * misses).sum(axis=1).max() <= 0.1


def test_an_interval_is_cut_to_the_assumed_range():
    model = "X_1, ..., X_4 ~ N(t, 9); assume t > 0; observe X = (1, -1, 0.5, 2)\n"
    high = stats.norm.ppf(0.975, 0.625, 1.5)
    assert ends(model + "find CI(t)") == close([0, high])
    assert ends(model + "find CI(log(t))") == close([-np.inf, np.log(high)])
    assert ends(TWO.format("s^2") + "assume a >= b; find CI(a - b, side=upper)")[0] == 0


@pytest.mark.parametrize(
    ("text", "status", "words"),
    [
        (ONE + "find CI(mu, 95)", "error", "write 95%"),
        (ONE + "find CI(mu^2)", "undecided", "monotone"),
        (ONE + "find CI(1/mu)", "undecided", "monotone"),
        (TWO.format("t^2") + "find CI(a - b)", "undecided", "method=Wald"),
        ("X_1, ..., X_n ~ N(mu, v); find CI(mu) at X = 2", "error", "too few"),
        ("X_1, ..., X_n ~ N(a + b, v); find CI(a)", "error", "cannot be estimated"),
        ("X_1, ..., X_n ~ Uniform(0, t); find CI(t, method=Wald)", "undecided", "not regular"),
    ],
)
def test_a_refusal_says_why(text, status, words):
    found = answer(text)
    assert found.status == status
    assert words in str(found.message)


def test_the_steps_name_the_pivot_and_give_the_numbers():
    steps = str(answer("X_1, ..., X_6 ~ N(mu, sigma^2); observe Xbar = 12.2; observe svar(X) = 0.25; find CI(mu)"))
    for part in ("(X̄ − μ)/(S/√6)", "is a pivot", "X̄ = 12.2", "√0.25 = 0.5", "12.2 − 2.5706·0.5/√6"):
        assert part in steps
    assert "∞" in str(answer(ONE + "find CI(mu, side=lower)"))


def test_the_check_stops_an_interval_with_the_wrong_level(monkeypatch):
    monkeypatch.setattr(Tails, "of", lambda level, side: Tails(1 - level, 1 - level))
    found = answer("R_1, ..., R_n ~ N(c, w); find CI(c, 0.9)")
    assert found.status == "undecided"
    assert "check failed" in str(found.message)


@pytest.mark.parametrize("data", [(1, 2), (1, 2, 3, 4, 5)])
def test_a_score_interval_has_a_formula_that_stops_at_the_edge_of_the_range(data):
    (found,) = symest.solve(
        f"X_1, ..., X_n ~ Exponential(rate=r); find CI(r, 0.95, method=score) at X = {data}"
    ).answers
    margin = stats.norm.ppf(0.975) * len(data) ** 0.5
    expected = [max(0, len(data) - margin) / sum(data), (len(data) + margin) / sum(data)]
    assert found.value.has(sympy.Max)
    assert [float(end) for end in found.final] == pytest.approx(expected)
