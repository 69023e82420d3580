"""Tests of hypotheses against SciPy on seeded data, and their sizes by enumeration or simulation."""

import numpy as np
import pytest
from scipy import stats
from sympy import And, Eq, Ne, Rational, lambdify, symbols

import symest as se
from symest.algebra.expr.writing import write_out

mu, nu, sigma, p, theta = symbols("mu nu sigma p theta")
SIDES = {"two-sided": Ne, "less": lambda a, b: a < b, "greater": lambda a, b: a > b}


def drawn(seed, *sizes):
    rng = np.random.default_rng(seed)
    return [np.round(rng.normal(1, 2, size), 1) for size in sizes]


def near(value, expected):
    return float(value) == pytest.approx(expected, rel=1e-9)


def only(problem, check=False):
    (answer,) = se.solve(problem, check=check).answers
    return answer


@pytest.mark.parametrize("side", SIDES)
def test_t_tests_agree_with_scipy(side):
    x, y = drawn(len(side), 7, 5)
    X, Y = (se.Sample(name, se.Normal(mean, sd=sigma), size=k) for name, mean, k in (("X", mu, 7), ("Y", nu, 5)))
    one = se.test(X, Eq(mu, 1), SIDES[side](mu, 1), data=x, check=False)
    theirs = stats.ttest_1samp(x, 1, alternative=side)
    assert near(one.statistic, theirs.statistic) and near(one.p_value, theirs.pvalue)
    assert one.rejects == (theirs.pvalue <= 0.05)
    two = se.p_value([X, Y], Eq(mu, nu), SIDES[side](mu, nu), data={X: x, Y: y}, check=False)
    assert near(two, stats.ttest_ind(x, y, alternative=side).pvalue)


def test_a_regression_and_its_table_agree_with_scipy():
    x, y = drawn(3, 8, 8)
    Y = mu + theta * se.Constants("x", x) + se.Sample("u", se.Normal(0, sd=sigma), size=8)
    theirs = stats.linregress(x, y)
    assert near(se.p_value(Y, Eq(theta, 0), data=y, check=False), theirs.pvalue)
    regression, _, total = se.anova(Y, data=y).rows
    assert near(regression.p_value, theirs.pvalue) and near(regression.squares / total.squares, theirs.rvalue**2)


def test_a_one_way_layout_agrees_with_scipy():
    groups = drawn(4, 4, 2, 5)
    rows = ", ".join(str(tuple(group.tolist())) for group in groups)
    model = f"Y_{{ij}} ~ N(mu_i, sigma^2) for i = 1, ..., 3, j = 1, ..., n_i; observe Y = ({rows})"
    theirs = stats.f_oneway(*groups)
    assert near(only(f"{model}; find PValue(mu_1 = mu_2 = mu_3)").final, theirs.pvalue)
    table = only(f"{model}; find ANOVA(Y)", check=True)
    assert near(table.final.rows[0].f, theirs.statistic) and table.check != "none"
    assert "mean square" in str(table)


@pytest.mark.parametrize("method, power", [("Pearson", 1), ("LR", 0)])
def test_independence_agrees_with_scipy(method, power):
    counts = np.random.default_rng(5).integers(3, 30, (2, 3))
    cells = a, b, c, d, e, f = symbols("a:f")
    X = se.Sample("X", se.Multinomial(int(counts.sum()), *cells), size=6)
    null = And(Eq(a * e, b * d), Eq(a * f, c * d))
    ours = se.p_value(X, null, method=method, data=counts.ravel(), check=False)
    assert near(ours, stats.chi2_contingency(counts, correction=False, lambda_=power).pvalue)


@pytest.mark.parametrize("side", SIDES)
@pytest.mark.parametrize(
    "law, null, theirs", [(se.Binomial(17, p), 0.3, stats.binom(17, 0.3)), (se.Poisson(p), 6.5, stats.poisson(6.5))]
)
def test_the_region_of_a_count_is_the_largest_within_the_level(law, null, theirs, side):
    X, counts = se.Sample("X", law), np.arange(18)
    tails = {"less": theirs.cdf(counts), "greater": theirs.sf(counts - 1)}
    p_values = tails.get(side, np.minimum(1, 2 * np.minimum(*tails.values())))
    outcome = se.test(X, Eq(p, null), SIDES[side](p, null), 0.1, data=[3], check=False)
    assert [bool(outcome.region.subs(outcome.name, k)) for k in counts] == list(p_values <= 0.1)
    assert near(outcome.p_value, p_values[3])
    assert se.power(X, Eq(p, null), SIDES[side](p, null), 0.1, at={p: null}, check=False) <= Rational(1, 10)


@pytest.mark.parametrize(
    "law, null, edge, beyond, draw",
    [
        (se.Normal(theta, sd=sigma), theta <= 1, 1, 2, lambda rng, t, size: rng.normal(t, 2, size)),
        (se.Normal(mu, variance=theta), Eq(theta, 4), 4, 9, lambda rng, t, size: rng.normal(3, t**0.5, size)),
        (se.Exponential(rate=theta), theta >= 2, 2, 1, lambda rng, t, size: rng.exponential(1 / t, size)),
        (se.Uniform(0, theta), theta >= 3, 3, 2, lambda rng, t, size: rng.uniform(0, t, size)),
        (se.Beta(theta, 1), theta <= 2, 2, 4, lambda rng, t, size: rng.beta(t, 1, size)),
    ],
)
def test_size_and_power_by_simulation(law, null, edge, beyond, draw):
    X, rng, draws = se.Sample("X", law, size=4), np.random.default_rng(6), symbols("x:4")
    outcome = se.test(X, null, level=0.1, check=False)
    written = write_out(outcome.statistic).xreplace({X[k + 1]: x for k, x in enumerate(draws)})
    power = se.power(
        X, null, level=0.1, at={theta: beyond} | {sigma: 2} if law.has(sigma) else {theta: beyond}, check=False
    )
    for true, expected in ((edge, 0.1), (beyond, float(power))):
        seen = lambdify(draws, written)(*draw(rng, true, (4, 40_000)))
        rejected = sum((float(low) <= seen) & (seen <= float(high)) for low, high in outcome.intervals)
        assert rejected.mean() == pytest.approx(expected, abs=0.01)


def test_the_power_of_a_score_test_is_its_exact_chance():
    counts = np.arange(21)
    rejected = (counts - 10) ** 2 / 5 >= stats.chi2.ppf(0.95, 1)
    ours = se.power(se.Sample("X", se.Binomial(20, p)), Eq(p, 0.5), method="score", at={p: 0.7}, check=False)
    assert near(ours, stats.binom.pmf(counts[rejected], 20, 0.7).sum())


def test_the_least_size_of_a_discrete_test():
    theirs = next(k for k in range(1, 99) if stats.binom.sf(stats.binom.ppf(0.95, k, 0.5), k, 0.7) >= 0.8)
    assert only("X_1, ..., X_n ~ Bernoulli(p); find Least(n, Power(p <= 0.5) >= 0.8) at p = 0.7").final == theirs


def test_a_tail_too_small_for_floating_point_keeps_its_digits():
    answer = only("X_1, ..., X_100 ~ N(mu, sigma^2); observe svar(X) = 1; find PValue(sigma = 0.3)")
    assert near(answer.decimal, 2 * stats.chi2.sf(1100, 99))


@pytest.mark.parametrize(
    "problem, status, words",
    [
        ("X ~ N(mu, 1); find Test(mu <= 1, mu > 0)", "error", "overlap"),
        ("X ~ N(mu, 1); find Test(mu = 0, level=5)", "error", "between 0 and 1"),
        ("X ~ Binomial(9, p); find Test(p = 2)", "error", "impossible"),
        ("X ~ N(mu, 1); find Test(X > 0)", "error", "on the parameters"),
        ("X ~ N(mu, 1); find Test(mu = a, mu = b)", "undecided", "which side"),
        ("X ~ N(mu, 1); find Test(mu^2 = 0, method=Wald)", "undecided", "not regular"),
        ("X ~ N(mu, 1); assume mu >= 0; find Test(mu = 0, method=LR)", "undecided", "edge"),
        ("X ~ Cauchy(mu, 1); find Test(mu <= 0)", "undecided", "method=Wald"),
        ("X ~ DiscreteUniform(1, N); find Test(N < 20)", "undecided", "last one"),
        ("X_1, X_2 ~ N(a, s^2); Y_1, Y_2 ~ N(b, t^2); find Test(a = b)", "undecided", "method=Wald"),
    ],
)
def test_what_has_no_test_says_why(problem, status, words):
    answer = only(problem)
    assert answer.status == status and words in str(answer)


def test_the_steps_say_why_a_test_is_best():
    model = "T_1, ..., T_n ~ Exponential(rate=a)"
    assert "Neyman-Pearson" in str(only(f"{model}; find Test(a = 2, a = 1)"))
    assert "Karlin-Rubin" in str(only(f"{model}; find Test(a >= 2)"))
    assert "most powerful" not in str(only(f"{model}; find Test(a = 2)"))


def test_a_wrong_null_law_is_withheld(monkeypatch):
    from symest.inference.intervals.normal_model import NormalLinearModel

    monkeypatch.setattr(NormalLinearModel, "_degrees_left", lambda model: model.degrees + 9)
    answer = only("W_1, ..., W_3 ~ N(m, s^2); observe W = (1, 2, 4); find PValue(s <= 1)", check=True)
    assert answer.status == "undecided" and "check failed" in str(answer)


@pytest.mark.parametrize(
    "said, status",
    [("Reject H0.", "correct"), ("we fail to reject the null", "incorrect"), ("reject H1", "undecided")],
)
def test_a_decision_is_marked(said, status):
    assert se.mark("X ~ Binomial(12, p); observe X = 8; find Test(p <= 1/3)", said).status == status


def test_the_pictures_show_the_region_and_the_power():
    from symest.problems.figures import figures_of

    solution = se.solve("X ~ Binomial(12, p); observe X = 7; find Test(p <= 1/3); find Power(p <= 1/3)", check=False)
    (kept, rejected, seen), (curve, *_) = (figure.marks for figure in figures_of(solution))
    assert [x for x, _ in rejected.points] == [8, 9, 10, 11, 12] and len(kept.points) == 8 and seen.x == 7
    assert all(y == pytest.approx(stats.binom.sf(7, 12, x)) for x, y in curve.points)


@pytest.mark.parametrize(
    "problem, expected",
    [
        ("X ~ Cauchy(t, 1); find Power(t = 0, t = 1) at t = 0", 0.05),
        ("X ~ Cauchy(t, 1); find PValue(t = 0, t = 1) at X = 3", stats.cauchy.cdf(3) - stats.cauchy.cdf(1)),
        ("X ~ Mass(1: 0.1 + t/5, 2: 0.8 - t/2, 3: 0.1 + 0.3 t); find Power(t = 0, t = 1, level=0.1) at t = 1", 0.4),
        ("X ~ Hypergeometric(50, K, 10); find PValue(K <= 5) at X = 3", stats.hypergeom.sf(2, 50, 5, 10)),
        ("X_1, ..., X_3 ~ Poisson(m^2); find PValue(m = 1, m = -2) at X = (2, 3, 4)", stats.poisson.sf(8, 3)),
        (
            "A ~ Poisson(a); X ~ Poisson(p); Y ~ Poisson(q); find PValue(p = q, method=score) at A = 1, X = 30, Y = 18",
            stats.chi2.sf(3, 1),
        ),
    ],
)
def test_unusual_models_pass_their_check(problem, expected):
    answer = only(problem, check=True)
    assert near(answer.decimal, expected) and answer.check != "none"


def test_a_likelihood_ratio_statistic_in_symbols_is_one_logarithm():
    solution = se.solve("X_1, ..., X_n ~ N(mu, sigma^2); find Test(mu = 0, mu != 0, method=LR)")
    assert "G = n ln(ΣXᵢ² / Σ(Xᵢ − X̄)²)" in solution.render("text")
