"""A worked solution takes the textbook's route, and keeps its reader's forms."""

import re
from pathlib import Path

import pytest
from sympy import Integer, Rational, Symbol

import symest as se
from symest.evaluate.routes import textbook
from symest.problems.batch import solve
from symest.problems.checking import _wrong_arithmetic
from symest.problems.figures import figures_for
from symest.render.formula.boxes import Glyph
from symest.render.formula.latex import escaped, written
from symest.results.figures import Curve, Dot
from symest.results.steps import equations
from symest.results.unevaluated import Over

LINE = "u_1, ..., u_4 ~ N(0, s^2); Y_i = a + b x_i + u_i; observe x = (1, 2, 3, 4); observe Y = (2.1, 3.9, 6.2, 7.8)"
GROUPS = "A_1, ..., A_a ~ N(0, 1); u_{ij} ~ N(0, 2) for i = 1, ..., a, j = 1, ..., m; Y_{ij} = mu + A_i + u_{ij}"
SAMPLE = "X_1, ..., X_n ~ "

# Each problem, what its solution must say, and what it must not.
CASES = [
    ("X ~ N(100, 15^2); find P(X > 120)", ["(120 − 100)/15", "1 − Φ(4/3) ≈ 0.0912"], ["erf"]),
    ("X ~ N(0, 1); find P(X < -1.645)", ["Φ(−1.645)", "by symmetry"], ["329"]),
    ("T ~ StudentT(5); find P(T > 2)", ["1 − P(t(5) ≤ 2)"], ["∫"]),
    ("X ~ Poisson(l); find P(X >= 2)", ["the complement", "1 − exp(−l) − l exp(−l)"], []),
    ("X ~ Binomial(400, 0.45); find P(X <= 170)", ["Σₖ₌₀¹⁷⁰", "≈ 0.1698"], ["000000"]),
    ("X ~ Density(2 x/t^2, 0 < x < t); find E(X)", ["∫₀^t 2x²/t² dx", "[2x³/(3t²)]₀^t"], []),
    ("X ~ Exponential(rate=1); find E(X I(X > 2))", ["∫₂^∞ x exp(−x) dx"], []),
    ("D ~ Poisson(6.5); find Quantile(D, 0.99)", ["P(D ≤ 12) ≈ 0.98397"], []),
    ("U ~ Uniform(0, 1); find Distribution(-log(U))", ["u = exp(−y)", "change-of-variable"], []),
    (SAMPLE + "Poisson(l); find Distribution(sum(X))", ["exp(nl(exp(t) − 1))", "generating function"], []),
    (SAMPLE + "Poisson(l); find Sufficient(l)", ["is free of l", "only if t = t′"], []),
    (SAMPLE + "Bernoulli(p); find P(X_1 = 1 | sum(X) = s)", ["C(n − 1, s − 1)", "C(n, s)"], ["Γ"]),
    (SAMPLE + "Bernoulli(p); find Fisher(p)", ["ℓ″(p)", "since E(ΣXᵢ) = np"], []),
    (SAMPLE + "Uniform(t - 1, t + 1); find P(min(X) < t < max(X))", ["two disjoint"], ["I("]),
    (SAMPLE + "Uniform(t, t + 1); find MLE(t)", ["max(X) − 1 ≤ t ≤ min(X)"], ["Maximum"]),
    (SAMPLE + "DiscreteUniform(1, m); find MLE(m)", ["1/mⁿ", "falls as m grows"], ["ℓ′"]),
    (SAMPLE + "N(mu, 4); prior mu ~ N(0, 1); find Posterior(mu)", ["completing the square"], []),
    (SAMPLE + "N(mu, s^2); find E(svar(X)), Var(svar(X))", ["ΣXᵢ² − nX̄²", "χ²(n − 1)"], []),
    (SAMPLE + "Moments(mu, s^2); assume sum_i w_i = 1; find E(sum_i w_i X_i)", ["= μ since Σwᵢ = 1"], []),
    (SAMPLE + "Exponential(rate=l); observe X = (2.1, 3.7); find MLE(l)", ["l̂ = 1/X̄", "= 2/(2.1 + 3.7)"], ["MLE"]),
    (SAMPLE + "Uniform(0, 1); find Cov(I(X_1 > X_2), I(X_2 > X_3))", ["1 of the 6 orderings"], ["= 0)"]),
    (GROUPS + "; find Var(Ybar_{..})", ["putting in the model", "A and u are independent"], []),
    (SAMPLE + "Poisson(l); observe X = (3, 1); find CI(l, 0.9)", ["= 0.05"], ["1024"]),
    (SAMPLE + "Uniform(0, 2); find P(max(X) > 1)", ["1 − [P(X₁ ≤ 1)]ⁿ"], []),
    (SAMPLE + "Poisson(l); find AsymptoticVar(exp(-mean(X)))", ["g′(u) = −exp(−u)"], []),
    (
        LINE + "; find OLS(b), UMVUE(s^2)",
        ["S_xx = 5", "59.7 − 10·20/4 = 9.7", "residuals", "RSS/2"],
        ["Y₁", "withheld"],
    ),
    ("u_1, ..., u_n ~ N(0, s^2); Y_i = a + b x_i + u_i; find E(MLE(b))", ["since Σ(xᵢ − x̄) = 0 and"], ["withheld"]),
    ("random X, Y; prove Var(Y) = E(Var(Y | X)) + Var(E(Y | X))", ["the tower rule", "collecting"], ["= Var(Y) simp"]),
    ("prove (sum_{i=1}^n x_i)^2 <= n sum_{i=1}^n x_i^2", ["a sum of squares is not negative"], []),
    (
        "X_1, ..., X_3 ~ Multinomial(m, p, q, r); find P(X_1 = 0 and X_2 = 0)",
        ["the multinomial mass function"],
        ["Averaging", "E[", "m + 1"],
    ),
    ("K ~ Mass(1/(k (k + 1)), k = 1, 2, ...); find E(K/(1 + log(K)))", ["positive constant"], ["no smaller"]),
    ("X ~ Pareto(1, 11/10); find E(X/(1 + log(X)))", ["Ei(", "exponential"], ["gamma"]),
    (
        "V_1, ..., V_3 ~ Multinomial(9, p, q, r); observe V = (2, 3, 4); find MLE(p, q, r)",
        ["Lagrange multiplier"],
        ["the q"],
    ),
    (
        "X_1, ..., X_n ~ Uniform(0, 1); assume c > 0; find Limit(P(sum_i I(n X_i < c) = k), n)",
        ["Let W have the law Poisson(c)"],
        [],
    ),
    (SAMPLE + "Moments(mu, s^2, a, b); find Series(E(sqrt(svar(X))), n, 1)", ["where Z₁ has mean 0"], []),
    (
        "X in R^{n x p}; b in R^p; u in R^n ~ Moments(0, s^2 I); Y = X b + u; R = Y - X OLS(b); find E(R^T R)",
        ["= (Iₙ − X(XᵀX)⁻¹Xᵀ)u", "symmetric and idempotent", "RᵀR = uᵀ(Iₙ − X(XᵀX)⁻¹Xᵀ)ᵀ(Iₙ − X(XᵀX)⁻¹Xᵀ)u"],
        [],
    ),
    (
        SAMPLE + "N(mu, 1); assume mu >= 0; find AsymptoticVar(MLE(mu))",
        ["provided that μ > 0, the probability that μ̂ equals X̄ tends to 1"],
        [],
    ),
    (SAMPLE + "Exponential(rate=l); assume l <= 2; find AsymptoticVar(MLE(l))", ["l < 2, the probability"], []),
    (SAMPLE + "N(mu, 4); find Power(mu >= 5, mu < 5)", ["as μ falls", "μ = 5. That is the least favourable"], []),
    (SAMPLE + "N(mu, s^2); find Power(s <= 1, s > 1)", ["as s² rises", "least favourable"], []),
    (SAMPLE + "N(mu, 4); find Power(mu = 5, mu < 5)", [], ["least favourable"]),
    (SAMPLE + "Exponential(mean=t); find E(log(sum(X)))", ["ψ is the digamma function", "Euler's constant"], []),
    (
        SAMPLE + "Exponential(mean=t); assume r <= n; Y_j = X_(j) for j = 1, ..., r; observe Y; find MLE(t)",
        ["ΣYᵢ)/r"],
        ["r ≠ 0"],
    ),
]


@pytest.mark.parametrize(("problem", "wanted", "unwanted"), CASES)
def test_the_route_and_the_forms(problem, wanted, unwanted, monkeypatch):
    monkeypatch.setattr(textbook, "FAULTS", ())
    text = re.sub(r"\s+", " ", solve(problem, check=False).render())
    assert [part for part in wanted if part not in text] == [], text
    assert [part for part in unwanted if part in text] == [], text


def test_steps_stay_short_at_any_size_of_data():
    def lines(size):
        data = ", ".join(f"{k % 7}.{k % 9 + 1}" for k in range(size))
        return len(solve(f"{SAMPLE}N(mu, s^2); observe X = ({data}); find MLE(s^2)", check=False).render().splitlines())

    assert lines(600) <= lines(30) < 50


def test_the_forms_of_one_problem_do_not_reach_the_next():
    assert "0.5" in solve("X ~ Bernoulli(0.5); find E(X)", check=False).render()
    assert "E(X) = 1/2" in solve("X ~ Bernoulli(1/2); find E(X)", check=False).render()


def test_wrong_arithmetic_is_noticed():
    right, wrong = (equations(Symbol("t"), (Over(6, 4), ""), (end, "")) for end in (Rational(3, 2), Integer(2)))
    assert (list(_wrong_arithmetic(right)), list(_wrong_arithmetic(wrong))) == ([], wrong[1:])


def test_a_line_is_drawn_through_its_data():
    (figure,) = figures_for(solve(LINE + "; find OLS(b)", check=False).problem, 0)
    (curve,) = (mark for mark in figure.marks if isinstance(mark, Curve))
    assert next(mark.point for mark in figure.marks if isinstance(mark, Dot)) == pytest.approx((1, 2.1))
    assert curve.points[-1] == pytest.approx((4, 7.91))


def test_the_example_week_ends_with_a_test():
    week = se.sheet(sorted(Path(__file__).parents[2].glob("examples/week/*.est")), seed=1)
    assert "reject" in week.moodle()


def test_bold_letters_are_typeset():
    assert written(Glyph("𝐞")) == r"\mathbf{e}"
    assert escaped("𝐞 𝟏") == r"\ensuremath{\mathbf{e}} \ensuremath{\mathbf{1}}"
