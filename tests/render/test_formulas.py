import pickle
import sys

import pytest
from sympy import (
    And,
    Derivative,
    Eq,
    Function,
    IndexedBase,
    Integer,
    Piecewise,
    Rational,
    Sum,
    Symbol,
    Tuple,
    binomial,
    exp,
    gamma,
    log,
    oo,
    pi,
    sqrt,
    symbols,
    sympify,
)

import symest as se
from symest.algebra.expr.binders import sum_over
from symest.algebra.expr.conditions import Indicator, OnGrid, Whole
from symest.model.families import Exponential, Normal
from symest.model.pickling import dumps
from symest.model.quantities import Expectation, Variance
from symest.model.sequences import Constants, Sample
from symest.render.formula.breaking import broken
from symest.render.formula.latex import MEASURE, latex_of, prose, width
from symest.render.formula.layout import lay_out
from symest.render.formula.source import source_of
from symest.render.formula.text import text_of
from symest.render.writers.html import mathml
from symest.results.steps import say
from symest.results.table import Table
from symest.results.unevaluated import Factors, Over, Terms

n, N, p, i, mu, sigma, rate, theta, b0, b1 = symbols("n N p i mu sigma lambda theta beta_0 beta_1")
X = Sample("X", Normal(mu, variance=sigma**2), size=n)
x = Constants("x", size=n)

FORMULAS = [
    (X.mean(), "X̄", r"\bar{X}"),
    (n / X.sum(), "1/X̄", r"\frac{1}{\bar{X}}"),
    (sum_over(X[i], i, 2, n) / n, "(Σᵢ₌₂ⁿ Xᵢ)/n", r"\frac{1}{n} \sum_{i = 2}^n X_i"),
    (sigma**2 / ((x - x.mean()) ** 2).sum(), "σ² / Σ(xᵢ − x̄)²", r"\frac{\sigma^2}{\sum_{i = 1}^n (x_i - \bar{x})^2}"),
    (n * p * (1 - p), "np(1 − p)", "n p (1 - p)"),
    ((n - 1) * sigma**2 / n, "(n − 1)σ²/n", r"\frac{(n - 1) \sigma^2}{n}"),
    (sigma**2 / n * (1 - n / N), "(σ²/n)(1 − n/N)", r"\frac{\sigma^2}{n} \left(1 - \frac{n}{N}\right)"),
    (n * log(rate) - rate * x.sum(), "n ln λ − λ Σxᵢ", r"n \ln \lambda - \lambda \sum_{i = 1}^n x_i"),
    (X[i] - b0 - b1 * x[i], "Xᵢ − β₀ − β₁xᵢ", r"X_i - \beta_0 - \beta_1 x_i"),
    (Expectation(X[1] ** 2) - Expectation(X[1]) ** 2, "E(X₁²) − [E(X₁)]²", "E(X_1^2) - [E(X_1)]^2"),
    (Variance(X.order(2)), "Var(X₍₂₎)", r"\operatorname{Var}(X_{(2)})"),
    (Terms(Factors(9, Over(2, 16)), Factors(-2, Over(4, 16))),
     "9·2/16 − 2·4/16", r"9 \cdot \frac{2}{16} - 2 \cdot \frac{4}{16}"),
    (1 / sqrt(2 * pi), "1/√(2π)", r"\frac{1}{\sqrt{2 \pi}}"),
    (gamma((n - 1) / 2), "Γ((n − 1)/2)", r"\Gamma\left(\frac{n - 1}{2}\right)"),
    (binomial(n, 2) * p**2, "C(n, 2) p²", r"\binom{n}{2} p^2"),
    (exp(-rate), "exp(−λ)", r"e^{-\lambda}"),
    (log(p) / n, "(ln p)/n", r"\frac{\ln p}{n}"),
    (Integer(-1) ** n, "(−1)ⁿ", "(-1)^n"),
    (Symbol("thetahat_1") ** 2, "θ̂₁²", r"\hat{\theta}_1^2"),
    (Derivative(Function("ell")(rate), rate, 2), "ℓ″(λ)", r"\ell''(\lambda)"),
    (Exponential(mean=theta), "Exponential(mean = θ)", r"\operatorname{Exponential}(\mathrm{mean} = \theta)"),
]  # fmt: skip


@pytest.mark.parametrize(("formula", "text", "latex"), FORMULAS, ids=[row[2] for row in FORMULAS])
def test_a_formula_reads_as_in_a_textbook(formula, text, latex):
    assert (text_of(formula), latex_of(formula)) == (text, latex)
    assert "error" not in mathml(latex)


def test_conditions_are_words_outside_the_mathematics():
    words = say("where {}", And(p > 0, p < 1, Whole(n)))
    assert text_of(words) == "where 0 < p < 1 and n is an integer"
    assert prose(words) == "where $0 < p < 1$ and $n$ is an integer"


def test_a_long_formula_is_broken_into_lines_that_fit():
    long = ((p + theta + mu) ** 6).expand() / (n + 1) + Rational(3**400, 7**200)
    lines = broken(lay_out(long), 30, MEASURE)
    assert len(lines) > 5
    assert max(map(width, lines)) <= 30


def test_sympify_reads_expressions_back():
    plain = IndexedBase("X")
    taken = rate + N + Symbol("gamma") * Symbol("E") + Symbol("S") + Symbol("max") + Symbol("θ'")
    cases = Piecewise((oo, Eq(n, 1)), (rate / (n - 1), True))
    assert sympify(source_of(taken)) == taken
    assert sympify(source_of(cases)) == cases
    assert sympify(source_of(X.mean())) == Sum(plain[i], (i, 1, n)) / n
    assert sympify(source_of(Tuple(p))) == (p,)
    assert sympify(source_of(Table.of({1: Rational(1, 3), 2: Rational(2, 3)}))) == {
        1: Rational(1, 3),
        2: Rational(2, 3),
    }
    assert sympify(source_of(Indicator(And(p > 0, Whole(n))))).subs({p: 1, n: 2}) == 1
    on_grid = sympify(source_of(OnGrid(p, Integer(0), Rational(1, 4), Integer(1))))
    assert [on_grid.subs(p, Rational(k, 8)) for k in (2, 3, 10)] == [True, False, False]
    assert str(sympify(source_of(X.max())).func) == "Maximum"


def test_a_number_past_pythons_limit_on_digits_prints():
    limit = sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(4300)
    try:
        number = Rational(10**5000, 3)
        assert source_of(number) == text_of(number) == f"1{'0' * 5000}/3"
    finally:
        sys.set_int_max_str_digits(limit)


def test_a_parcel_keeps_an_expression_as_written():
    written = Tuple(Eq(p, p, evaluate=False), sum_over(Piecewise((x[i], p > 0), (0, True)), i, 1, n), X.var(1))
    assert pickle.loads(dumps(written)) == written


def test_an_inner_sum_keeps_a_limit_that_is_not_the_size():
    (answer,) = se.solve("prove sum_{i=1}^n sum_{j=1}^i x_j = sum_{j=1}^n (n - j + 1) x_j").answers
    assert "ⱼ₌₁ⁱ" in str(answer)
