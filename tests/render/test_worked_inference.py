"""The worked steps of tests, intervals, regression and proofs: their routes, and that their arithmetic is right."""

from itertools import pairwise
from unicodedata import normalize

import pytest
from sympy import Expr, Rational, Tuple

import symest as se
from symest.algebra.numeric.numbers import decimal_of
from symest.results.arithmetic import figure
from symest.results.steps import Equation
from symest.results.unevaluated import plain

SAMPLE = "X_1, ..., X_4 ~ N(mu, sigma^2); observe X = (2, 3, 5, 9)\n"
LINE = "u_1, ..., u_n ~ N(0, sigma^2); Y_i = a + b x_i + u_i\n"
FITTED = "x = (1, 2, 4, 5); u_1, ..., u_4 ~ N(0, sigma^2); Y_i = a + b x_i + u_i; observe Y = (2, 3, 7, 8.5)\n"
GROUPS = "A_1, A_2 ~ N(a, s^2); B_1, ..., B_3 ~ N(b, s^2); C_1, C_2 ~ N(c, s^2)\n"
GROUPS += "observe A = (1, 3); observe B = (5, 6, 10); observe C = (2, 4)\n"
CASES = [
    ("find Least(n, 1.96 sqrt(1/(4 n)) <= 0.03)", ["(0.98/0.03)²", "1067.1"]),
    ("X ~ Binomial(9, p); find Power(p <= 1/2, p > 1/2)", ["The coefficient of X is", "When p = 1/2, P(X ≥ 8)"]),
    (
        "X_1, ..., X_3 ~ Multinomial(9, a, b, c); assume a, b, c in {0, 0.25, ..., 1}; observe X = (5, 3, 1)\n"
        "find MLE(a, b, c)",
        ["Only 15 points"],
    ),
    ("X_1, ..., X_n ~ Poisson(m); find Limit(Distribution((Xbar - m)/sqrt(Xbar/n)), n)", ["√n (X̄ − m)·1/√X̄"]),
    ("X_1, ..., X_n ~ N(0, 1); find Limit(P(n Xbar^2 < 1), n)", ["Zₙ tends in law to Z ∼", "is Zₙ² < 1"]),
    (SAMPLE + "find PValue(mu = 1)", ["(119 − 19²/4)/3", "2 P(T ≥ 2.4227)"]),
    (SAMPLE + "find CI(sigma^2)", ["9.5833/9.3484"]),
    ("X ~ Binomial(10, p); observe X = 9; find PValue(p = 1/2, p > 1/2)", ["C(10, k)", "adding the masses"]),
    ("X_1, ..., X_n ~ N(mu, 4); find Power(mu = 0, mu > 0) at n = 16, mu = 1", ["1 − Φ(−0.35515)"]),
    (
        "X_1, ..., X_n ~ N(mu, 4); find Least(n, Power(mu = 0, mu > 0) >= 0.9) at mu = 1",
        ["≈ 34.255", "the power is about", "at n = 35"],
    ),
    ("X ~ Cauchy(t, 1); observe X = 3; find PValue(t = 0, t = 1)", ["Λ(3) = 2", "1 ≤ X ≤ 3", "∫"]),
    (FITTED + "find CI(b)", ["78.5 − ", "S_YY − S_xY²/S_xx"]),
    (GROUPS + "find ANOVA(A, B, C)", ["have the means 2, 7, 3", "191 − 31²/7"]),
    (GROUPS + "find PValue(a = b and b = c)", ["within the groups", "RSS₀"]),
    (LINE + "find E(OLS(b)^2)", ["Var(b̂) + [E(b̂)]²"]),
    (LINE + "find Cov(OLS(a), OLS(b))", ["Cov(Ȳ, b̂)", "since â = Ȳ − x̄b̂"]),
    (LINE + "prove sum_i x_i (Y_i - OLS(a) - OLS(b) x_i) = 0", ["S_xY − S_xx b̂"]),
    (SAMPLE + "find Test(mu = 1, mu > 1)", ["significant evidence against H₀ and in favour of μ > 1"]),
    (SAMPLE + "find Test(mu = 4, mu > 4)", ["no significant evidence against H₀"]),
    (SAMPLE + "find CI(mu, 95)", ["Error. A confidence level lies strictly between 0 and 1"]),
    ("X_1, ..., X_n ~ Gamma(a, scale=t); find CRLB(t)", ["−∂²/∂a∂t ℓ(a, t)", "inverting the matrix"]),
    ("X_1, ..., X_n ~ Gamma(a, scale=t); find MoM(a)", ["at² = Σ(Xᵢ − X̄)² / n"]),
    ("X_1, ..., X_n ~ Density(exp(t - x), x > t); find Sufficient(t)", ["g = I(min(X) ≥ t) exp(nt) times"]),
    ("X_1, ..., X_n ~ Uniform(0, b); find UMVUE(b^2)", ["differentiating with respect to b"]),
    ("X_1, ..., X_n ~ Uniform(0, b); prove max(X) is complete for b", ["u(b) nbⁿ⁻¹ = 0"]),
    ("X_1, ..., X_n ~ Uniform(a, b); assume a = 0; find UMVUE(b)", ["Put a = 0 throughout", "(n + 1) max(X)/n"]),
    ("X_1, ..., X_n ~ N(t, t); find MLE(t)", ["0 = nt² + nt − ΣXᵢ²", "the quadratic formula"]),
    ("X ~ Binomial(5, p); assume p in {1/4, 1/2, 3/4}; find MLE(p) at X = 4", ["0.25 0.01465", "0.75 0.3955"]),
    ("X ~ Binomial(8, p); assume p >= 3/5; find MLE(p)", ["rises up to this point and falls beyond it"]),
    ("X_1, ..., X_n ~ N(0, s^2); find Fisher(s^2)", ["(2n/s²)/(2s)²"]),
    ("X ~ Poisson(m); observe X = 9; find CI(exp(-m), method=Wald)", ["(−exp(−m))²m the delta method"]),
    (FITTED + "find OLS(a) + 3 OLS(b)", ["b̂ = 17/10 = 1.7", "= 0.025 + 3·1.7"]),
    ("X_1, ..., X_n ~ Poisson(m); find MLE(exp(-m))", ["L(m) = Π", "exp(−m̂)"]),
    ("Y_1, ..., Y_n ~ N(a + b x_i, s^2); find MLE(b)", ["normal equations", "S_xY/S_xx"]),
    (
        "X ~ Binomial(9, p); prior p ~ Jeffreys; find Credible(p) at X = 2",
        ["posterior Beta(5/2, 15/2)", "order 0.025 and 0.975"],
    ),
    ("X ~ Binomial(2, p); prior p ~ Mass(0.2: 0.5, 0.6: 0.5); find Bayes(p) at X = 2", ["0.6 0.5 0.36 0.18 0.9"]),
    ("X_1, ..., X_3 ~ Poisson(m); observe X = (0, 0, 0); find CI(m)", ["so the lower end is 0"]),
    (
        "X ~ Multinomial(59, p, q, r, s); assume p >= q, p >= r, p >= s; observe X = (10, 19, 14, 16); find MLE(p)",
        ["(10 + 19 + 16)/3 = 15"],
    ),
    ("X_1, ..., X_12 ~ N(mu, sigma^2); find Power(sigma^2 = 1, sigma^2 > 1) at sigma = 2", ["when σ² = 1"]),
    (
        "X_1, ..., X_3 ~ Binomial(k, p); assume k integer; observe X = (1, 2, 9); find MLE(k)",
        ["In powers of k − 9", "It is therefore positive"],
    ),
    ("X ~ N(a + b, s^2); Y ~ N(a, s^2); Z ~ N(b, s^2); find MLE(a, b)", ["2â + b̂ = X + Y"]),
    ("X_1, ..., X_n ~ Cauchy(t, 1); find Fisher(t)", ["the mean of the squared score"]),
    ('X_1, ..., X_n ~ Poisson(m)\nask "Estimate it."\nfind MLE(exp(-m))', ["Here τ̂ is the maximum likelihood"]),
    ("prove sum_i (y_i - c)^2 = sum_i (y_i - ybar)^2 + n (ybar - c)^2", ["the cross term is 0"]),
    ("random T; prove MSE(T, theta) = Var(T) + Bias(T, theta)^2", ["(T − E(T)) + (E(T) − θ)"]),
    ("random X, Y; prove Var(X - Y) = Var(X) + Var(Y) - 2 Cov(X, Y)", ["the definition of variance"]),
    ("X_1, ..., X_n ~ N(mu, 1); assume n >= 2; prove Xbar, svar(X) independent", ["Cov(X̄, Xᵢ − X̄)"]),
    ("X_1, X_2 ~ Uniform(t - 1, t + 1); prior t ~ Uniform(0, 1); find Bayes(t)", ["that product is constant in t"]),
    (
        "X ~ Binomial(3, p); prior p ~ Beta(3, 2); find BayesRisk(p)",
        ["p under squared-error loss", "the Bayes estimator is the posterior mean"],
    ),
    (SAMPLE + "find 3 PValue(mu = 1, method=Wald)", ["Find 3P_Wald, where P_Wald is the p-value for testing"]),
    (
        "X_1, ..., X_n ~ N(m, s^2); find Fisher(m); find CRLB(m^2 | s)",
        ["I(m) = n/s² found above", "CRLB(m²; s known)"],
    ),
    ("X ~ Exponential(rate=r); Y = min(X, 8); observe Y; find MLE(r) at Y = 8", ["ℓ(r) = −8r putting in the data ℓ′"]),
    ("X ~ N(m, 1); assume c >= 0; find Argmin(MSE(X/(1 + c), m), c)", ["negative for smaller c and positive for"]),
    (
        "X in R^{n x p}; b in R^p; u in R^n ~ N(0, I); Y = X b + u; r = Y - X OLS(b); assume n > p\n"
        "find Distribution(r' r); find Var(r' r)",
        ["X is a constant matrix of size n × p", "M² = M", "tr(Iₙ) − tr(Iₚ)", "2 tr(Iₙ) − 2 tr(Iₚ)"],
    ),
]


def numbers_in(side):
    """The side as floats, if it is a number or an interval of numbers."""
    parts = plain(side).args if isinstance(side, Tuple) else [plain(side)]
    decimals = [decimal_of(part, 10) if isinstance(part, Expr) and part.is_number else None for part in parts]
    return None if None in decimals else [float(decimal) for decimal in decimals]


@pytest.mark.parametrize(("problem", "wanted"), CASES)
def test_the_route_is_shown_and_each_line_of_numbers_follows_from_the_last(problem, wanted):
    solution = se.solve(problem, check=False)
    text = normalize("NFC", " ".join(str(solution).split()))
    assert [part for part in wanted if normalize("NFC", part) not in text] == [], text
    for before, line in pairwise(solution.answers[0].steps):
        if isinstance(before, Equation) and isinstance(line, Equation) and line.left is None:
            first, second = numbers_in(before.right), numbers_in(line.right)
            if first and second and line.relation in ("=", "approx"):
                assert first == pytest.approx(second, rel=1e-3)


def test_a_difference_of_close_numbers_is_given_more_digits():
    text = str(se.solve("X_1, ..., X_3 ~ N(mu, 1); observe X = (5000.1, 5000.2, 5000.4); find PValue(mu = 5000)"))
    assert "5000.233333 − 5000" in text


@pytest.mark.parametrize(
    ("number", "digits"),
    [(Rational(1, 3), "0.33333"), (Rational(1403175, 100), "14031.75"), (Rational(10**7, 3), "3333333.33")],
)
def test_a_figure_keeps_its_whole_part_and_any_short_decimal(number, digits):
    assert figure(number).digits == digits


def test_a_question_that_cancels_is_headed_as_it_was_typed():
    assert "c²/c = 0" in str(se.solve("find Solve(c^2/c = 0, c)"))


def test_one_test_is_not_worked_with_the_statistic_of_another():
    text = str(se.solve("X_1, X_2 ~ N(m, 2); observe X = (4, 6); find PValue(m = 4)/PValue(m = 3)", check=False))
    assert text.count("P(Z ≥ 1)") <= 1
    assert any("P₁" in line and "0.0455" in line for line in text.splitlines())


def test_an_interval_is_written_about_its_centre():
    text = str(se.solve("X_1, ..., X_n ~ Poisson(lambda); find CI(lambda, 0.95, method=Wald)"))
    assert normalize("NFC", "(X̄ − z₀.₉₇₅√(X̄/n), X̄ + z₀.₉₇₅√(X̄/n))") in normalize("NFC", text)


@pytest.mark.parametrize(
    ("problem", "wanted"),
    [
        (r"prove \frac{d}{dx} (x / (1 + x^2)) = (1 - x^2) / (1 + x^2)^2", ["refute d/dx", "the quotient rule"]),
        (r"find \frac{d}{dx} (x exp(-3x)) at x = 0", ["Find d/dx", "the product rule", "the chain rule"]),
        ("X_1, ..., X_n ~ Mass(0: q, 1: p); find MoM(q)", ["The probabilities add to 1, so p = 1 − q"]),
        ("X_1, ..., X_n ~ Mass(0: q, 1: p); assume q = 1 - p; find E(Score(p))", ["= 0 since q = 1 − p"]),
    ],
)
def test_what_was_asked_and_what_was_given_are_told_as_they_were(problem, wanted):
    text = " ".join(str(se.solve(problem, check=False)).split())
    assert [part for part in wanted if part not in text] == [], text
