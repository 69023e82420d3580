"""The mathematics of notes on regression, machine learning and time series, each step with a slip of its kind."""

import pytest

from symest.documents import check_file


def last_verdict(text):
    report = check_file("notes.tex", text=text)
    return [step.verdict for step in report.steps if step.displayed][-1]


def square(a, b, c, d):
    return rf"\begin{{pmatrix}} {a} & {b} \\ {c} & {d} \end{{pmatrix}}"


SAMPLE = r"Let $Y_1, \ldots, Y_n$ be a random sample with sample standard deviation $S$."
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
    (COUNTS, "E[g(T)]", POISSON.replace("M", r"n \theta"), POISSON.replace("M", r"\theta")),
]


@pytest.mark.parametrize(("words", "left", "true", "false"), STEPS)
def test_a_true_step_is_proved_and_its_slip_is_not(words, left, true, false):
    assert last_verdict(rf"{words} \[{left} = {true}\]") == "proved"
    assert last_verdict(rf"{words} \[{left} = {false}\]") != "proved"


def test_a_bound_on_each_term_bounds_the_sum():
    step = r"Suppose $Var(X_i) \le B$ for all $i$. \[\sum_{i=1}^n Var(X_i) \le "
    assert last_verdict(step + r"n B\]") == "proved"
    assert last_verdict(step + r"(n - 1) B\]") != "proved"
