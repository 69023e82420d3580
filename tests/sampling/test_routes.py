"""The steps for a property of a sampling distribution take the textbook's route."""

import re

import pytest

from symest.evaluate.routes import textbook
from symest.model.context import Context
from symest.problems.batch import solve
from symest.proof import confirm

SAMPLE = "X_1, ..., X_n ~ "
GROUPS = "A_1, ..., A_a ~ N(0, t^2); u_{ij} ~ N(0, s^2) for i = 1, ..., a, j = 1, ..., m; Y_{ij} = mu + A_i + u_{ij}; "
BETWEEN = "B = m sum_{i=1}^a (Ybar_{i.} - Ybar_{..})^2 / (a - 1); assume a >= 2; "
WITHOUT = SAMPLE + "Population(size=N, mean=mu, variance=v) without replacement; "
NEVER = ["withheld", "which draws coincide", "the statistic is"]
LAKE = "Y_0 ~ N(0, 1/(1 - r^2)); e_1, ..., e_n ~ N(0, 1); Y_t = r Y_{t-1} + e_t for t = 1, ..., n; assume -1 < r < 1; "
DESIGN = (
    "X = ((1, 0), (1, 1), (1, 2), (1, 2), (1, 4), (1, 3)); b in R^2; u in R^6 ~ Normal(0, s^2 I); Y = X b + u; "
    "r = Y - X OLS(b); "
)
CASES = [
    ("X ~ Mass(c/2^x, x = 1, 2, ...); find c; find P(X > 3)", ["(c/2)/(1 − 1/2)", "P(X > 3) = 1/8"], ["c/8"]),
    ("(X, Y) ~ Density(c x y, 0 < x < y < 2); find c", ["cxy dx dy", "0 < x < y < 2"], []),
    ("X_1, ..., X_10 ~ N(5, 4); find Distribution((mean(X) - 5)/sqrt(svar(X)/10))", ["(X̄ − 5)/S ~ t(9)"], []),
    ("X ~ LogNormal(m, s^2); find Quantile(X, 1/2)", ["is increasing"], ["otherwise"]),
    ("X, Y ~ Exponential(rate = 1); find PDF(X - Y, t)", ["convolution", "For t < 0"], []),
    ("X ~ NegativeBinomial(r, p); find Var(X)", ["E[X(X − 1)]", "NegativeBinomial(r + 2, p)"], []),
    (SAMPLE + "N(m, 1); assume n >= 2; find P(n mean(X)^2 > c svar(X))", ["if c > 0"], ["c ≠ 0"]),
    (LAKE + "find Var(Y_1)", ["The recursion Yᵢ = rYᵢ₋₁ + eᵢ"], []),
    ("random X_1, ..., X_n; assume Cov(X_i, X_j) = g^abs(i - j); find Var(sum(X))", ["by lag", "(n − k)gᵏ"], []),
    ("X ~ Uniform(a, b); find MGF(X, t)", ["For t ≠ 0", "antiderivative"], ["gamma"]),
    ("X ~ Geometric(p); find MGF(X, t)", ["For (1 − p) exp(t) < 1", "Otherwise it diverges"], []),
    ("D ~ Bernoulli(0.01); T ~ Bernoulli(0.05 + 0.9 D); find P(D = 1 | T = 1)", ["0.01·0.95/0.059 "], []),
    ("X ~ Mass(0: 0.2, 1: 0.5, 4: 0.3); find P(X > 0)", ["in this table", "0.5 + 0.3"], ["Mass("]),
    (SAMPLE + "Population(1, ..., m) without replacement; find E(max(X))", ["n C(m + 1, n + 1)/C(m, n)"], []),
    (LAKE + "find Corr(Y_1, Y_n)", ["= rⁿ⁻¹"], ["≠ 0"]),
    (LAKE + "find Var(Y_n/r)", ["r ≠ 0"], []),
    ("X ~ Binomial(9, p); observe X = 7; find min(1, 3 PValue(p = 1/2, p > 1/2))", ["min(1, 3P_exact)"], ["3 p-value"]),
    ("X, Y ~ N(0, 1); find MGF(X Y, t)", ["if t² < 1", "∞ otherwise"], ["≤ 1", "provided", "completing"]),
    (SAMPLE + "Moments(m, s^2); find Limit(P(sum(X) <= n m + t sqrt(n)), n)", ["standardising", "Φ(t/s)"], ["Slutsky"]),
    (SAMPLE + "Moments(m, s^2); find Limit(P(sum(X) <= n m + t sqrt(n) + 1), n)", ["Slutsky"], []),
    (SAMPLE + "Uniform(0, b); find Series(Var(max(X)), n, 3)", ["(1 + 1/n)⁻²(1 + 2/n)⁻¹", "(1 − 2/n)(1 − 2/n)"], []),
    ("X ~ Binomial(8, 1/4); find P(X >= 2 | X >= 1)", ["C(8, 1) (1/4)¹(3/4)⁷"], ["counting", "4⁻¹"]),
    ("X ~ Binomial(8, 1/4); find E(2^X)", ["(3/4 + 1/4·2)⁸"], []),
    ("X ~ Poisson(3); Y ~ Poisson(2); find P(X = 1 | X + Y = 4)", ["96/625"], ["provided"]),
    ("(X, Y) ~ Density(1/pi, x^2 + y^2 < 1); find E(X Y)", ["√(1−y²)", "xy/π dx dy"], ["I("]),
    ("X ~ Poisson(m); find E(X^3)", ["x(x − 1)(x − 2) + 3x(x − 1) + x"], []),
    ("X, Y ~ Geometric(p); find Distribution(min(X, Y))", ["P(X > k) P(Y > k)", "Taking differences"], []),
    (SAMPLE + "N(m, s^2); find P(sum_i X_i^2 <= t)", ["noncentral chi-squared", "For t ≤ 0"], ["Cochran"]),
    ("X_1, X_2, X_3 ~ Moments(m, s^2, m_3, m_4); find UMVUE(m_4)", ["p − 4p² + 6p³ − 3p⁴", "degree 3 at most"], []),
    (SAMPLE + "N(m, 4); find UMVUE(m^2)", ["(8π)"], []),
    (SAMPLE + "Uniform(0, b); find Power(b <= 2, b > 2, level=0.05)", ["greatest at b = 2", "bⁿ)"], ["Under H₀ it"]),
    ("X, Y ~ Uniform(0, 1); find P(X > Y)", ["it holds in 1 of the 2 orderings"], ["since 1"]),
    (SAMPLE + "Uniform(a, b); assume a = 0; find UMVUE(b)", ["(t/b)ⁿ"], ["(−1)ⁿ"]),
    (SAMPLE + "N(m, s^2); assume n >= 2; assume c > 0; find P(svar(X) <= c)", ["rescaling"], ["∫"]),
    ("X, Y ~ N(0, 1); prove P(a X + b Y > 0) = 1/2", ["Suppose first that a² + b² > 0"], []),
    ("D_1, ..., D_9 ~ DiscreteUniform(0, 4); find P(sum(D) > 12)", ["1 − P(ΣDᵢ ≤ 12)", "C(21 − 5j, 9)"], []),
    ("D_1, ..., D_9 ~ DiscreteUniform(1, 5); find P(median(D) >= 3)", ["fewer than 5 of the 9", "binomial"], []),
    ("D_1, ..., D_9 ~ DiscreteUniform(1, 5); find P(distinct(D) = 3)", ["C(5, 3)", "inclusion and exclusion"], []),
    ("D_1, ..., D_9 ~ DiscreteUniform(1, 5); find P(max(D) - min(D) = 2)", ["3⁹ − 2·2⁹ + 1⁹"], []),
    (SAMPLE + "Poisson(m); find E(mean(X)^3)", ["W(W − 1)(W − 2)", "factorial moments"], ["subscripts"]),
    (SAMPLE + "Exponential(rate = r); assume n > 1; find E(1/sum(X)); find E(3/mean(X))", ["found above"], []),
    ("X ~ Geometric(p); find E(floor(X/3))", ["P(X ≥ 3k)"], []),
    ("X ~ Geometric(p); find E(1/X)", ["the series for −ln(1 − r)"], []),
    ("X ~ Cauchy(0, 2); find E(1/(X^2 + 4))", ["x = 2 tan(u)"], []),
    ("X ~ Cauchy(0, 2); find E(cos(3 X))", ["exp(−s|t|)"], []),
    (SAMPLE + "Uniform(0, b); find E(max(X))", ["P(max(X) ≤ t) = [F(t)]ⁿ = (t/b)ⁿ", "Differentiating"], []),
    (SAMPLE + "Uniform(a, b); assume n >= 2; find Cov(min(X), max(X))", ["Beta(r, n − r + 1)", "joint density"], []),
    (SAMPLE + "Uniform(0, b); assume t > 0; find Limit(P(n (b - max(X)) > t), n)", ["(1 − t/(nb))ⁿ"], ["drop any"]),
    (SAMPLE + "Poisson(m); find E(mean(X)^2)", ["Var(X̄) + [E(X̄)]²"], ["subscripts"]),
    (SAMPLE + "Poisson(m); find Var(svar(X))", ["fourth central moment"], ["subscripts"]),
    (SAMPLE + "Gamma(a, scale = b); find Limit(svar(X)/mean(X), n)", ["the limit is Var(X₁)"], ["E(X₁²)"]),
    (SAMPLE + "N(mu, s^2); assume n > 3; find E(1/svar(X))", ["Cochran"], ["Z ="]),
    (WITHOUT + "find Var(mean(X))", ["their total would be fixed", "counting the pairs"], []),
    (GROUPS + BETWEEN + "find E(B)", ["summing the cross terms", "= t² + s²/m", "their squares contribute"], []),
    (GROUPS + BETWEEN + "find Var(B)", ["(a − 1)B/(mt² + s²) ~ χ²(a − 1)"], []),
    ("(X, Y) ~ Mass((0, 1): 1/4, (1, 1): 1/4, (1, 2): 1/2); find Var(X/Y)", ["X/Y probability", "shortcut"], []),
    ("X ~ Binomial(8, 0.3); find P(X = 2)", ["C(8, 2)·0.3²·0.7⁶"], []),
    (SAMPLE + "N(m, 25); find Least(n, P(abs(mean(X) - m) > 1) < 0.01)", ["√n/5 > z₀.₉₉₅", "165.872"], []),
    ("X ~ Binomial(m, p); find E(1/(X + 1))", ["the masses of", "Binomial(m + 1, p)"], []),
    ("X ~ Poisson(3); find E(X | X >= 1)", ["adds nothing"], ["independence"]),
    ("X ~ Exponential(rate = r); find Distribution(floor(X))", ["P(k ≤ X < k + 1)"], []),
    ("X ~ Poisson(m); find Var(X)", ["cancelling x(x − 1)", "add up to 1"], []),
    ("X ~ N(m, s^2); find MGF(X, t)", ["completing the square"], []),
    ("X ~ Density(2 x, 0 < x < 1); find P(X > 1/2 | X > 1/4)", ["∫_(1/2)¹ 2x dx"], ["I("]),
    ("X ~ Exponential(rate = a); Y ~ Exponential(rate = b); find P(X < Y)", ["conditioning on X = x"], ["Jacobian"]),
    ("X ~ Poisson(a); Y ~ Poisson(b); find E(X | X + Y = 4)", ["Binomial(4, a/(a + b))", "P(Y = 4 − x)"], ["Γ"]),
    ("Q ~ Beta(a, b); Y ~ Binomial(m, Q); find E(Q | Y = k)", ["the kernel of Beta"], ["∫"]),
    ("X_1, ..., X_20 ~ Mass(0: 0.7, 1: 0.3); find P(svar(X) = 0)", ["the total is 0 or 20"], []),
    ("X ~ Uniform(-1, 2); find Distribution(X^2)", ["x = −√y and x = √y", "For 1 ≤ y ≤ 4"], []),
    ("X ~ Uniform(1, 2); Y ~ Uniform(1, 2); find PDF(X/Y, t)", ["Jacobian y", "For 1/2 < t < 1", "For 1 ≤ t < 2"], []),
    ("X ~ Uniform(0, 1); Y ~ Uniform(0, 1); find P(X Y < 1/2)", ["splitting the range at 1/2"], ["left out"]),
    ("X ~ Exponential(rate = 1); find P(floor(X) = 0 | X < 2)", ["is the event 0 < X < 1"], ["from its law"]),
    ("X ~ Density(x I(x < 1) + (2 - x) I(x >= 1), 0 < x < 2); find CDF(X, t)", ["∫₁^t (2 − x) dx"], []),
    ("X ~ Binomial(3, 1/2); Y ~ Poisson(1); find P(X + Y = 1)", ["P(X = 0) P(Y = 1) + P(X = 1) P(Y = 0)"], []),
    ("X ~ Mass(4/(x (x + 1) (x + 2)), x = 1, 2, ...); find E(X), E(X^2)", ["telescopes", "about 4/x"], []),
    ("L ~ Gamma(a, rate = b); Y_1, ..., Y_n ~ Poisson(L); find Var(mean(Y))", ["has the mean L "], []),
    (SAMPLE + "Bernoulli(p); find P(mean(X) > p + 0.1) at n = 10, p = 0.5", ["Binomial(10, 0.5)"], ["Suppose"]),
    (SAMPLE + "Moments(m, v); prove Var(mean(X)) = v", ["Refuted"], ["Mass("]),
    ("X ~ Beta(a, b); find P(X < 1/2) at a = 2, b = 3", ["= 11/16"], []),
    ("X ~ Uniform(-1, 2); find CDF(X^2, t)", ["P(−√t < X < √t)", "P(−1 < X < √t)", "1 if t ≥ 4"], ["√t < 2"]),
    (SAMPLE + "Exponential(rate = 1); find P(min(X) > 1 and max(X) < 2)", ["[P(1 < X₁ < 2)]ⁿ"], ["I("]),
    (
        "L_1, ..., L_n ~ Exponential(mean = t); Y_i | L_i ~ Poisson(L_i) for i = 1, ..., n; find Var(mean(Y))",
        ["the Lᵢ are independent and identically distributed"],
        ["constants out"],
    ),
    ("(U, V) ~ Density(exp(-v), 0 < u < v); find PDF(U + V, t)", ["u < t − u, so u runs from 0 to t/2"], []),
    ("X ~ Binomial(m, 1/2); find E(factorial(m - X))", ["the factorials cancel", "1/x!"], ["simplifying"]),
    ("prove (sum_i x_i y_i)^2 <= (sum_i x_i^2) (sum_i y_i^2)", ["= Σyᵢ² − b₁ Σxᵢyᵢ"], []),
    ("random X; random Y; prove Cov(X, Y)^2 <= Var(X) Var(Y)", ["expanding the square ", "= Var(Y) − b₁"], []),
    ("prove (sum_{i=1}^n x_i)^2 <= n sum_{i=1}^n x_i^2", ["n(Σxᵢ² − 2x̄ Σxᵢ + nx̄²)"], []),
    (
        "random X_1, ..., X_n; random Y_1, ..., Y_n; prove Cov(sum(X), sum(Y)) = sum_{i=1}^n Cov(X_i, Y_i)",
        ["the right side leaves out the terms of the double sum with i ≠ j"],
        ["Cov(Xⱼ, Yᵢ)"],
    ),
    (
        SAMPLE + "Poisson(m); find Series(Var(sqrt(mean(X))), n, 2)",
        ["Taylor's theorem", "Cov(T₁, T₂) ≈ −1/(16mn²)", "2 Cov(T₁, T₃) + Var(T₂)"],
        [],
    ),
    (
        "Y_{hk} ~ N(0, 5) for h = 1, ..., 3, k = 1, ..., 4; find P(4 sum_{h=1}^3 (Ybar_{h.} - Ybar_{..})^2 > 1)",
        ["each mean is of 4 draws, and we divide by the variance of a draw, 5"],
        [],
    ),
    ("Q ~ ChiSquared(5); find Quantile(Q, 1 - 10^(-30))", ["by computer"], ["from tables"]),
    (
        "X_1, ..., X_n ~ Exponential(mean=3); find Limit(Distribution(sign(Xbar - 3)), n)",
        ["tends in law to sign(Z)"],
        [],
    ),
    ("X_1, ..., X_9 ~ DiscreteUniform(1, 5); find Cov(min(X), max(X))", ["ab((b − a + 1)⁹"], ["joint table"]),
    ("X_1, ..., X_5 ~ Population(1, ..., 30) without replacement; find Var(median(X))", ["C(32, 7)"], ["table"]),
    ("U, V ~ Uniform(0, 3); find E(sqrt(U^2 + V^2))", ["polar coordinates", "two halves"], []),
    (SAMPLE + "N(m, s^2); assume n > 3; find E(mean(X)/sqrt(svar(X)))", ["E(X̄) E(1/S)"], ["In these terms"]),
    ("X_1, ..., X_9 ~ N(0, 4); Y_1, ..., Y_7 ~ N(0, 9); find P(svar(X)/svar(Y) > 1)", ["F(8, 6) ≤ 9/4"], ["density"]),
    ("X ~ Density(1/(log(3/2) x (x + 1)), 1 < x < 3); find E(1/X)", ["1/x² + 1/(x + 1) − 1/x"], []),
    ("X ~ Geometric(p); find P(X = 2 or X = 3)", ["the events are disjoint"], []),
    (SAMPLE + "Rayleigh(s); find E(1/sum(X^2))", ["one-to-one", "That is the density of Exponential"], []),
    (SAMPLE + "Moments(m, v); B_1, ..., B_n ~ Population(X); find Var(mean(B) | X)", ["Var(Bᵢ | X) ="], ["Var(Bᵢ) ="]),
    ("prove binomial(m, r) + binomial(m, r + 1) = (m + 1)!/((r + 1)! (m - r)!)", ["Proved", "one denominator"], ["≠"]),
    ("random X_1, ..., X_n; assume X_i identically distributed; prove Var(mean(X)) <= Var(X_1)", ["Proved"], []),
    ("random X_1, ..., X_n; prove Var(mean(X)) <= Var(X_1)", [], ["Proved"]),
    (DESIGN + "find E(OLS(b)' OLS(b)/(r' r))", ["they are independent", "(b₁² + b₂²)/(2s²) + 1/3"], []),
    (DESIGN + "find E(Y' Y/(r' r))", [], ["they are independent"]),
    (SAMPLE + "N(m, 1); find Var(sum_{i=1}^n I(X_i > 0))", ["so it is binomial"], ["X₁ = 0"]),
    ("X, Y ~ N(0, 1); find E(X | X + Y = s)", ["the regression formula"], ["each normal part"]),
    ("X, Y, Z ~ Uniform(0, 1); find E(max(X, Y, Z))", ["all must be at most t"], ["dx dy"]),
    (
        "X_1, ..., X_4 ~ Population(1, 1, 1, 0, 0, 0, 0) without replacement; find P(sum(X) = 2)",
        ["C(3, 2) C(4, 2)"],
        [],
    ),
    ("X_1, ..., X_9 ~ N(m, s^2); find P(abs(mean(X) - m) < sqrt(svar(X)))", ["function of t(8)"], ["∫"]),
    (
        "X_1, ..., X_n ~ Bernoulli(p); Y_1, ..., Y_m ~ Bernoulli(q); find Var(mean(X) - mean(Y))",
        ["p)/n + q(1 − q)/m"],
        [],
    ),
    (SAMPLE + "Uniform(0, a); find E(max(X))/(2n) at n = 7, a = 5", ["5/(2(7 + 1))"], ["2·7 + 2"]),
    ("X ~ N(0, 1); Y ~ N(0, 1); find E(max(X, Y))", ["plus half their distance", "= 1/√π"], ["over y"]),
    ("X ~ Geometric(1/2); Y ~ Geometric(1/3); find E(max(X, Y))", ["Geometric(2/3)", "2 + 3 − 3/2"], ["tower"]),
    ("X ~ Gamma(3, rate = 2); Y ~ Gamma(5, rate = 2); find E(X/(X + Y))", ["3/(3 + 5)"], ["by parts"]),
    ("N ~ Poisson(a); X | N ~ Binomial(N, p); find Cov(X, N)", ["the mean of Binomial(N, p)"], []),
    (SAMPLE + "Binomial(2, p); find P(max(X) <= 1)", ["= (1 − p²)ⁿ"], ["Σ"]),
]


def solution(problem):
    return re.sub(r"\s+", " ", solve(problem, check=False).render())


@pytest.mark.parametrize(("problem", "wanted", "unwanted"), CASES)
def test_the_route(problem, wanted, unwanted, monkeypatch):
    monkeypatch.setattr(textbook, "FAULTS", ())
    text = solution(problem)
    assert [part for part in wanted if part not in text] == [], text
    assert [part for part in (*unwanted, *NEVER) if part in text] == [], text


def test_a_sum_of_squares_with_unequal_eigenvalues_is_not_called_chi_squared():
    total = "T = sum_{i=1}^a sum_{j=1}^m (Y_{ij} - Ybar_{..})^2; assume a >= 2; assume m >= 2; "
    assert "ChiSquared" not in solution(GROUPS + total + "find Var(T)")


@pytest.mark.parametrize(
    "problem",
    [
        "X_1, ..., X_n ~ Gamma(3, rate = beta); assume n > 2; T = n/sum_i X_i; find Var(T)",
        "X_1, X_2 ~ Population(1, 4, 6) without replacement; T = (X_1 + 2 X_2)/3; find E(T^2)",
    ],
)
def test_a_variance_and_the_mean_of_a_square_do_not_rest_on_each_other(problem):
    text = " ".join(solve(problem, check=False).render().split())
    assert "E(T²) = " in text
    assert "E(T²) = Var(" not in text


@pytest.mark.parametrize("law", ["Binomial(1000, 0.37)", "Poisson(350)"])
def test_a_long_tail_sum_is_proved_line_by_line(law):
    steps = solve(f"X ~ {law}; find P(300 < X < 400)", check=False).answers[0].steps
    verdicts = [verdict.status for _, verdict in confirm(steps, Context())]
    assert verdicts == ["proved"] * len(steps)
