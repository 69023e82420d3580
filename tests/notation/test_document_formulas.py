"""Formulas with TeX's tokens, in a scope that knows only a sample X and some matrices."""

import pytest
import sympy as sp
from sympy import Derivative, Eq, IndexedBase, Integral, MatrixSymbol, Ne, Product, Rational, Sum, exp, log, oo, symbols

from symest.algebra.expr.binders import bind
from symest.algebra.expr.conditions import Indicator, Whole
from symest.algebra.expr.writing import write_out
from symest.errors import InputError
from symest.model.families import ChiSquared, Normal
from symest.model.quantities import Bias, Expectation, Limit, Probability, Variance
from symest.model.sequences import Random
from symest.notation import Builder, Scope, law_of_node, name_of, parse_formula

a, b, c, i, j, k, n, p, x, y, mu, sigma, theta = symbols("a b c i j k n p x y mu sigma theta")
X, Z = Random("X", n), Random("Z")
A, w = MatrixSymbol("A", n, n), IndexedBase("w")


class Text(Scope):
    loose = True

    def name(self, name, build):
        return {"Z": Z, "A": A}.get(name.spelling)

    def sequence(self, name):
        return X if name.stem == "X" else None

    def target(self, estimator, build):
        return theta


def read(text):
    return Builder(Text())(parse_formula(text))


def total(term, index=i, low=1, high=n):
    return bind(Sum, term, (index, low, high))


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        (r"x^12", 2 * x),
        (r"\frac12 + \dfrac{a}2b", Rational(1, 2) + a * b / 2),
        (r"1{,}000 + 0{,}5", Rational(2001, 2)),
        (r"\left( a + b \right)^2 \, \big[ c \big] \; .", (a + b) ** 2 * c),
        (r"a \cdot -2", -2 * a),
        (r"a / -b \cdot c", -a * c / b),
        (r"p(1-p)^2", p * (1 - p) ** 2),
        (r"\sqrt[3]{x} \sqrt2", x ** Rational(1, 3) * sp.sqrt(2)),
        (r"\log x \log y", log(x) * log(y)),
        (r"\ln 2\pi\sigma^2", log(2 * sp.pi * sigma**2)),
        (r"\log x^2 + \log^2 x", log(x**2) + log(x) ** 2),
        (r"\log (1-p)^{n-k}", log((1 - p) ** (n - k))),
        (r"\exp\left\{ -x \right\} \mathrm{e}^{y}", exp(-x) * exp(y)),
        (r"{n \choose k} + \binom{n}{2} k!", sp.binomial(n, k) + sp.binomial(n, 2) * sp.factorial(k)),
        (r"B(a, b) \Gamma(a + b)", sp.gamma(a) * sp.gamma(b)),
        (r"\underbrace{a + b}_{=0} c", (a + b) * c),
        (r"1/n \Sigma_{i=1}^n X_i", X.mean()),
        (r"\mathop{\sum\sum}_{i<j} X_i X_j", total(total(X[i] * X[j] * Indicator(i < j), j))),
        (r"\mathbb{V}ar(Z) + \mathbb{V}\mathrm{ar}(Z)", 2 * Variance(Z)),
        (r"\partial x^2 / \partial x + \partial_y y^3", Derivative(x**2, x) + Derivative(y**3, y)),
        (r"\int_0^1 \dd x \, x^2", bind(Integral, x**2, (x, 0, 1))),
        (r"\underset{n \to \infty}{\lim} 1\{n > 2\}", Limit(Indicator(n > 2), n)),
        (r"\overline{X}_n", X.mean()),
        (r"X_{(n)} - \min_i X_i", X.max() - X.min()),
        (r"\sum X_i^2", total(X[i] ** 2)),
        (r"\sum_{i=1}^n X_i - w_i + c", total(X[i] - w[i]) + c),
        (r"\sum_i X_i / \sum_i w_i", total(X[i]) / total(w[i])),
        (r"\sum_{j \neq i} X_j", total(X[j] * Indicator(Ne(j, i)), j)),
        (r"\sum_{\substack{j=1 \\ j \ne i}}^n X_j", total(X[j] * Indicator(Ne(j, i)), j)),
        (r"\sum_{1 \le i < j \le n} X_i X_j", total(total(X[i] * X[j] * Indicator(i < j), j))),
        (r"c e^{-X_1} \cdot c e^{-X_2} \cdots c e^{-X_n}", bind(Product, c * exp(-X[i]), (i, 1, n))),
        (r"\mathbb{E}_\theta[Z]^2", Expectation(Z) ** 2),
        (r"E(Z - \mu)^2", Expectation((Z - mu) ** 2)),
        (r"\operatorname{E} Z^2", Expectation(Z**2)),
        (r"2Var(Z \mid X_1)", 2 * Variance(Z, given=X[1])),
        (r"\text{Bias}^2(Z)", Bias(Z, theta) ** 2),
        (r"\Pr(|Z| > 1 | |X_1| < 2)", Probability(abs(Z) > 1, given=abs(X[1]) < 2)),
        (r"P(\{Z = 1\} \cup \{Z = 2\})", Probability(Eq(Z, 1) | Eq(Z, 2))),
        (r"\mathbf{1}_{\{Z > 0\}} + \mathbb{1}(Z > 1)", Indicator(Z > 0) + Indicator(Z > 1)),
        (r"\int_0^\infty x + 1 \, \mathrm{d}x + c", bind(Integral, x + 1, (x, 0, oo)) + c),
        (r"\int_1^a \frac{dx}{x}", bind(Integral, 1 / x, (x, 1, a))),
        (r"\int_0^1 \int_0^y x y \, dx \, dy", bind(Integral, bind(Integral, x * y, (x, 0, y)), (y, 0, 1))),
        (r"\left[ c x^2 \right]_a^b", c * b**2 - c * a**2),
        (r"\left. \frac{d}{dx} x^3 \right|_{x=2}", 12),
        (r"\frac{\partial^2}{\partial x^2} x^3", Derivative(x**3, x, x)),
        (r"\frac{d}{d\sigma^2} \log \sigma", Derivative(log(sigma), sigma) / (2 * sigma)),
        (r"\lim_{n \to \infty} \frac{1}{n}", Limit(1 / n, n)),
        (
            r"\begin{cases} 1, & \text{if } x > 0 \\ 0 & \text{otherwise} \end{cases}",
            sp.Piecewise((1, x > 0), (0, True)),
        ),
        (r"\begin{pmatrix} a & b \\ c & 0 \end{pmatrix}", sp.ImmutableMatrix([[a, b], [c, 0]])),
        (r"E \sum_{i=1}^n X_i^2", Expectation(bind(Sum, X[i] ** 2, (i, 1, n)))),
        (r"I(n \text{ is odd})", Indicator(Whole((n + 1) / 2))),
        (r"I(\text{$n$ is even})", Indicator(Whole(n / 2))),
        (r"I(n \text{ is an integer})", Indicator(Whole(n))),
        (r"|A| \operatorname{tr}(A^\top)", sp.Determinant(A) * sp.Trace(A.T)),
    ],
)
def test_meaning(text, meaning):
    assert read(text) == meaning


@pytest.mark.parametrize(
    ("text", "same"),
    [
        (r"\hat{\beta_1}", r"\widehat\beta_{1}"),
        (r"\hat\sigma^2_i", r"{\hat{\sigma}_i}^{2}"),
        (r"A^{\prime}", "A'"),
        (r"X^\mathrm{T}", r"X^{\top}"),
        (r"a \overset{\text{def}}{=} b", "a = b"),
    ],
)
def test_spellings_give_one_tree(text, same):
    assert parse_formula(text) == parse_formula(same)


def test_nodes_know_their_place():
    text = r"a + \frac{\hat\theta_1}{n}"
    (node,) = [node for node in parse_formula(text).walk() if node.kind == "subscript"]
    assert text[node.start : node.end].strip("{}") == r"\hat\theta_1"
    assert name_of(node).spelling == "thetahat_1"


@pytest.mark.parametrize(
    ("text", "column", "message"),
    [
        (r"\sum_{=1}^n x_j", 7, "this sum has no index"),
        (r"a + (b", 5, "never closed"),
        (r"a + b)", 6, "closes no bracket"),
        (r"(a]", 3, "does not match"),
        (r"a + \fracc{1}{2}", 5, "unknown command"),
        (r"x^T", 1, "not known to be a matrix"),
        (r"\theta^*", 8, "no value"),
        (r"\int_0^1 x", 1, "no differential"),
    ],
)
def test_mistakes_are_placed(text, column, message):
    with pytest.raises(InputError, match=message) as raised:
        read(text)
    assert raised.value.column == column


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        (r"\sum_{i=1}^n X_i X_j", ["free-index"]),
        (r"\sum_{i=1}^n (X_i - \sum_{i=1}^n X_i)", ["shadowed-index"]),
        (r"\sum_{i=1}^n X_i \sum_{i=1}^n X_i", []),
        ("a/b c", ["ambiguous"]),
    ],
)
def test_warnings(text, codes):
    build = Builder(Text())
    build(parse_formula(text))
    assert [warning.code for warning in build.warnings] == codes


@pytest.mark.parametrize(
    ("text", "at_five"),
    [
        (r"1 + 2 + \dots + n", 15),
        (r"1 + 3 + \dots + (2n - 1)", 25),
        (r"1 + 4 + \dots + n^2", 55),
        (r"1 + 2 + 4 + \dots + 2^n", 63),
        (r"1 + \frac12 + \cdots + \frac1n", Rational(137, 60)),
        (r"n + (n - 1) + \dots + 1", 15),
        (r"n(n-1) \cdots 3", 60),
        (r"1 \cdot 2 + 2 \cdot 3 + \dots + n(n + 1)", 70),
        (r"2 + 4 + \dots + 100", 2550),
    ],
)
def test_dots(text, at_five):
    assert write_out(read(text).subs(n, 5)) == at_five


@pytest.mark.parametrize(
    "text",
    [
        r"1 + 2 + 5 + \dots + n",
        r"1 - 2 + \dots + n",
        r"1 + 4 + 9 + \dots + 100",
        r"1 + \frac14 + \dots + \frac1n",
        r"a + \dots + b",
        r"X_1 + X_3 + \dots + X_n",
        r"p(1-p) \cdots p(1-p)",
    ],
)
def test_dots_are_not_guessed(text):
    with pytest.raises(InputError, match="cannot be told"):
        read(text)


def test_laws():
    build = Builder(Text())
    assert law_of_node(parse_formula(r"\mathcal{N}(\mu, \sigma^2)"), build) == Normal(mu, variance=sigma**2)
    assert law_of_node(parse_formula(r"\chi^2_{n-1}"), build) == ChiSquared(n - 1)
