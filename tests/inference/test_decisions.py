"""Posteriors and decisions, against SciPy and against sums done by hand."""

import random

import pytest
import sympy
from scipy import integrate, optimize, stats

import symest as se
from symest.problems.figures import figures_of
from symest.results.figures import Curve, ShadedRegion


def answer(problem):
    (found,) = se.solve(problem).answers
    return found


def floats(found):
    assert found.check != "none", found.message
    return [float(part) for part in found.final] if isinstance(found.final, sympy.Tuple) else float(found.final)


@pytest.mark.parametrize("seed", range(1))
def test_the_reference_prior_gives_the_t_interval(seed):
    rng = random.Random(seed)
    data = [rng.randint(0, 60) for _ in range(5 + seed)]
    model = f"X_1, ..., X_n ~ N(m, s^2); observe X = {tuple(data)}; prior m ~ Flat; prior s ~ Jeffreys"
    expected = stats.t.interval(0.9, len(data) - 1, sum(data) / len(data), stats.sem(data))
    assert floats(answer(f"{model}; find Credible(m, 0.9)")) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("written", "loss"),
    [
        ("abs(d - r)/r", lambda d, r: abs(d - r) / r),
        ("4 (r - d) I(d < r) + (d - r) I(d >= r)", lambda d, r: max(4 * (r - d), d - r)),
        ("(d/r - 1)^2", lambda d, r: (d / r - 1) ** 2),
    ],
)
def test_a_decision_has_the_least_mean_loss(written, loss):
    density = stats.gamma(9, scale=1 / 3).pdf

    def risk(d):
        return sum(
            integrate.fixed_quad(lambda rs: [loss(d, r) * density(r) for r in rs], *part, n=40)[0]
            for part in ((0, d), (d, 15))
        )

    best = optimize.minimize_scalar(risk, bounds=(1, 6)).x
    found = answer(f"K ~ Poisson(r); observe K = 6; prior r ~ Gamma(3, rate=2); find Bayes(r, loss={written})")
    assert floats(found) == pytest.approx(best, rel=1e-4)


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        ("X ~ N(a, 1); Y ~ N(b, 1); prior a, b | m ~ N(m, 1); prior m ~ Flat; find Bayes(a) at X = 1, Y = 4", "7/4"),
        ("X ~ Binomial(5, p); prior p ~ Beta(1, 1); find MAP(p) at X = 0", "0"),
        ("X ~ Binomial(3, p); prior p ~ Beta(9/4, 3/20); find Bayes(p) at X = 3", "35/36"),
        ("X ~ N(m, 1); assume m >= 0; prior m ~ Flat; find MAP(m) at X = -1", "0"),
        ("X_1, X_2, X_3 ~ N(m, v); prior m, v ~ Jeffreys; find MAP(v) at X = (1, 2, 6)", "14/5"),
        ("X ~ Binomial(n, p); prior p ~ Beta(1, 1); find BayesRisk(p)", "1/(6*(n + 2))"),
        ("X ~ Binomial(10, p); prior p ~ Proportional(1/(p (1 - p))); find Bayes(p) at X = 3", "3/10"),
        (
            "V_1, V_2, V_3 ~ Multinomial(4, a, b, c); prior a, b, c ~ Dirichlet(1, 1, 1)\n"
            "find Bayes(a b) at V = (2, 1, 1)",
            "3/28",
        ),
        ("X ~ Binomial(16, p); find Sup(MSE((X + 1)/19, p), p)", "32/2527"),
        ("X ~ Binomial(4, p); assume 0 <= w <= 1; find Argmin(Sup(MSE(w X/4 + (1 - w)/2, p), p), w)", "2/3"),
        ("assume 0 <= p <= 1; find Sup(p + 2 I(p = 0), p)", "2"),
        ("X ~ N(m, 1); find Sup(MSE(X/2, m), m)", "oo"),
    ],
)
def test_exact_answers(problem, expected):
    found = answer(problem)
    assert found.final == sympy.S(expected) or sympy.cancel(found.final - sympy.S(expected)) == 0


@pytest.mark.parametrize(
    ("problem", "status"),
    [
        ("X ~ Binomial(10, p); prior p ~ Proportional(1/(p (1 - p))); find Bayes(p) at X = 0", "none"),
        ("X ~ N(m, v); prior m ~ Flat; prior v ~ Jeffreys; find Bayes(m) at X = 1", "none"),
        ("X ~ Binomial(5, p); prior p ~ Beta(1/2, 1); find MAP(p) at X = 0", "none"),
        ("X_1, X_2 ~ Cauchy(t, 1); prior t ~ Flat; find MAP(t) at X = (0, 5)", "not-unique"),
        ("X ~ N(m, 1); prior m ~ Flat; find Bayes(m, loss=-(d - m)^2)", "undecided"),
        ("X ~ N(m, 1); prior m ~ Flat; find BayesRisk(m)", "undecided"),
        ("X ~ N(m, 1); prior m ~ Flat; find Credible(m, 1.5)", "error"),
        ("X ~ N(m, 1); prior m ~ Flat; find Bayes(m, loss=m^2)", "error"),
        ("X ~ N(m, 1); prior m ~ Proportional(-1); find Bayes(m)", "error"),
        ("X ~ N(a, 1); prior a ~ N(b, 1); prior b ~ N(a, 1); find Bayes(a)", "error"),
    ],
)
def test_questions_with_no_value(problem, status):
    assert answer(problem).status == status


def test_the_picture_shades_the_interval_under_the_posterior():
    (figure,) = figures_of(se.solve("X ~ Binomial(9, p); observe X = 3; prior p ~ Beta(2, 2); find Credible(p, 0.8)"))
    (region,) = (mark for mark in figure.marks if isinstance(mark, ShadedRegion))
    assert (region.points[0][0], region.points[-1][0]) == pytest.approx(stats.beta(5, 8).interval(0.8))
    curves = {mark.label: mark.points for mark in figure.marks if isinstance(mark, Curve)}
    for label, law in (("prior", stats.beta(2, 2)), ("posterior", stats.beta(5, 8))):
        xs, heights = zip(*curves[label], strict=True)
        assert heights == pytest.approx(law.pdf(xs), abs=1e-8)


def test_absolute_loss_under_a_posterior_with_no_mean():
    found = answer("X ~ Cauchy(t, 1); prior t ~ Flat; observe X = 1; find Bayes(t, loss=abs(d - t))")
    assert found.status == "undecided" and "mean loss" in str(found.message)


@pytest.mark.parametrize("moment, expected", [("E", 11 / 5), ("Var", 11 / 25), ("SD", 11**0.5 / 5)])
def test_a_moment_of_a_posterior(moment, expected):
    model = "X_1, ..., X_n ~ Poisson(m); prior m ~ Gamma(2, rate=1); observe X = (3, 0, 2, 4)"
    assert floats(answer(f"{model}; find {moment}(Posterior(m))")) == pytest.approx(expected)
