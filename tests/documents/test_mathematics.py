"""The mathematics of notes on regression, machine learning and time series, each step with a slip of its kind."""

import pytest

from symest.documents import check_file


def last_verdict(text):
    report = check_file("notes.tex", text=text)
    return [step.verdict for step in report.steps if step.displayed][-1]


def square(a, b, c, d):
    return rf"\begin{{pmatrix}} {a} & {b} \\ {c} & {d} \end{{pmatrix}}"


SAMPLE = r"Let $Y_1, \ldots, Y_n$ be a random sample with sample standard deviation $S$."
SOFTMAX = r"Let $p_k = e^{z_k} / \sum_{j=1}^K e^{z_j}$."
LAG = "Let $L$ be the lag operator."
NOISE = r"Let $w_t$ be iid $N(0, \sigma^2)$."
COUNTS = r"Let $X_1, \ldots, X_n$ be iid Poisson($\theta$) and $T = \sum_{i=1}^n X_i$."
POISSON = r"\sum_{t=0}^\infty g(t) e^{-M} (M)^t / t!"

# The words before, the left side, a true right side and a false one.
STEPS = [
    ("", "X'y", "(y'X)'", "y'X"),
    ("", "A^T b", "(b^T A)^T", "b^T A"),
    ("", r"\nabla_w g(w^T x)", "g'(w^T x) x", "g(w^T x) x"),
    (r"Let $W = \operatorname{diag}(w_1, \ldots, w_n)$.", "y^T W X b", "b^T X^T W y", "b^T X^T y"),
    (r"Let $a = \begin{bmatrix} 1 & 1 & -2 \end{bmatrix}$.", "a a^T", "6", "0"),
    ("", "(AB)_{ij}", r"\sum_{k=1}^m A_{ik} B_{kj}", r"\sum_{k=1}^m A_{ik} B_{jk}"),
    ("", square("I", 0, "-C", "I") + square(*"IBCD"), *(square("I", "B", 0, f"D - {m}") for m in ("CB", "BC"))),
    ("", r"\|X b\|^2 + \|b\|_1", r"b^T X^T X b + \sum_{j=1}^p |b_j|", r"b^T X^T X b + \sum_{j=1}^p b_j"),
    ("", r"\|X\|_F^4", r"\mathrm{tr}(X X^T)^2", r"\|X^T X\|_F^2"),
    ("", r"\sum_{i'} x_{i'}^2", r"\sum_i x_i^2", r"\sum_{i'} x_i x_{i'}"),
    ("", r"\sum_{i, i' \in C} (x_i + x_{i'})", r"2 |C| \sum_{i \in C} x_i", r"2 \sum_{i \in C} x_i"),
    (SAMPLE, r"P(|\bar Y - m| \le 2 S)", r"P(-2 S \le \bar Y - m \le 2 S)", r"P(\bar Y - m \le 2 S)"),
    ("", r"I(a / b \le k)", r"I(\log a - \log b \le \log k)", r"I(\log a + \log b \le \log k)"),
    (LAG, r"(1 - \phi L)(y_t - c)", r"y_t - c - \phi (y_{t-1} - c)", r"y_t - c - \phi y_{t-1}"),
    (LAG, "L(x_t L y_t)", "x_{t-1} y_{t-2}", "x_t L^2 y_t"),
    ("", r"\Delta^2 y_t", "y_t - 2 y_{t-1} + y_{t-2}", "y_t - y_{t-2}"),
    (NOISE, r"Var(\sum_{j=0}^\infty a_j w_{t-j})", *(rf"\sigma^2 \sum_{{j=0}}^\infty a_j^{k}" for k in "23")),
    ("Let $X = U D V^T$ be the SVD.", "X^T X", "V D^2 V^T", "U D^2 U^T"),
    ("Let $X = U D V^T$ be the truncated SVD.", "V V^T V V^T y", "V V^T y", "y"),
    (r"Let $\|u\| = 1$.", r"\|x - (u^T x) u\|^2", r"\|x\|^2 - (u^T x)^2", r"\|x\|^2 + (u^T x)^2"),
    ("", r"\|x - y\|^2", r"\|x\|^2 - 2 x \cdot y + \|y\|^2", r"\|x\|^2 - 2 x \times y + \|y\|^2"),
    ("", square(1, 2, 3, 4) + r"- t I", square("1 - t", 2, 3, "4 - t"), square("1 - t", "2 - t", "3 - t", "4 - t")),
    ("", r"\frac{\partial}{\partial A^{-1}} \mathrm{tr}(A^{-1} S)", "S^T", "S"),
    ("", r"\sum_{i=1}^n \nabla_b \exp(x_i^T b)", *(rf"\sum_{{i=1}}^n \exp(x_i^T b) {v}" for v in ("x_i", "b"))),
    ("", r"\nabla_\eta (\eta^T T(x) - A(\eta))", r"T(x) - \nabla A(\eta)", r"T(x) + \nabla A(\eta)"),
    ("", r"E[\mathbf{x} u]", r"E[\mathbf{x} E[u | \mathbf{x}]]", r"E[\mathbf{x} E[u | \mathbf{z}]]"),
    ("", r"\sup_a L(a)", r"\sup_b L(b)", r"\sup_b L(a)"),
    (r"Let $\hat a = \arg\max_a L(a)$.", r"L(\hat a)", r"\max_a L(a)", r"\min_a L(a)"),
    ("", r"\max_{\|u\| = 1} \|X u\|^2", r"\max_{\|u\| = 1} u^T X^T X u", r"\max_{\|u\| = 2} u^T X^T X u"),
    (r"Let $y \in \{0, 1\}$.", r"\binom{1}{y} p^y", "y p + 1 - y", "y p"),
    ("Let $c > 0$.", r"\arg\min_b \|y - X b\|^2 + c \|b\|^2", *(f"(X^T X {s} c I)^{{-1}} X^T y" for s in "+-")),
    ("Let $f_k(x) = e^{a_k x}$.", "f_k(x) / f_l(x)", "e^{(a_k - a_l) x}", "f_k(x) / f_k(x)"),
    (r"\[\hat y = X (X^T X)^{-1} X^T y = H y\] Then", "H H X", "X", "2 X"),
    ("", "E[(X'X)^{-1} X'u]", "E[(X'X)^{-1} X' E[u | X]]", "E[(X'X)^{-1} X' E[u | Z]]"),
    (r"The $Y_{ij}$ are iid with variance $v^2$.", r"Var(\sum_{j=1}^{n_i} Y_{ij})", "n_i v^2", "v^2"),
    (NOISE, r"E[(\sum_{j=0}^\infty a^j w_{t-j})^2]", *(rf"\sigma^2 \sum_{{j=0}}^\infty a^{{{k} j}}" for k in "23")),
    (SOFTMAX, r"\frac{\partial p_k}{\partial z_l}", r"p_k (\delta_{kl} - p_l)", r"p_k (1 - p_l)"),
    (COUNTS, "E[g(T)]", POISSON.replace("M", r"n \theta"), POISSON.replace("M", r"\theta")),
]


@pytest.mark.parametrize(("words", "left", "true", "false"), STEPS)
def test_a_true_step_is_proved_and_its_slip_is_not(words, left, true, false):
    assert last_verdict(rf"{words} \[{left} = {true}\]") == "proved"
    assert last_verdict(rf"{words} \[{left} = {false}\]") != "proved"


def test_a_stationary_point_is_no_minimiser_without_convexity():
    assert last_verdict(r"\[\arg\min_b \|y - X b\|^2 - \|b\|^2 = (X^T X - I)^{-1} X^T y\]") != "proved"
    assert last_verdict(r"\[\arg\min_b \|y - X b\|^2 + c \|b\|^2 = (X^T X + c I)^{-1} X^T y\]") == "conditional"


def test_a_bound_on_each_term_bounds_the_sum():
    step = r"Suppose $Var(X_i) \le B$ for all $i$. \[\sum_{i=1}^n Var(X_i) \le "
    assert last_verdict(step + r"n B\]") == "proved"
    assert last_verdict(step + r"(n - 1) B\]") != "proved"


def test_the_posterior_of_a_normal_vector_is_its_likelihood_times_its_prior():
    model = r"Let $y \mid b \sim N(X b, \sigma^2 I)$ and $b \sim N(0, I)$. \[p(b \mid y) \propto "
    kernel = r"\exp(-\frac{1}{2 \sigma^2} \|y - X b\|^2 - C b^T b)\]"
    assert last_verdict(model + kernel.replace("C", r"\frac12")) == "proved"
    assert last_verdict(model + kernel.replace("C", "")) != "proved"


def test_the_factors_of_a_decomposition_lapse_with_its_passage():
    assert last_verdict(r"Let $Y = U D V^T$ be the SVD. \section{Next} Take any $U$. \[U^T U x = x\]") != "proved"
