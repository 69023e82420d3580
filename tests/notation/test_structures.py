"""Arrays, joint laws and conditional laws as a problem states them, and assumptions beside laws."""

import pytest
from sympy import Rational

from symest.errors import InputError
from symest.notation import read_problem
from symest.problems import solve_text

ARRAY = "Y_{ij} ~ Poisson(c_i) for i = 1, ..., a, j = 1, ..., n_i\n"
DATA = " at Y = ((1, 2), (3, 5, 10))"


def answer(text):
    (found,) = solve_text(text).answers
    return found


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (ARRAY + "find Y_{23} + Y_{1,2}" + DATA, 12),
        (ARRAY + r"find Ybar_{1.} + \bar Y_{2\cdot}" + DATA, Rational(15, 2)),
        (ARRAY + "find Ybar_{..} + mean(Y) + Ybar" + DATA, Rational(63, 5)),
        (ARRAY + "M_i = Ybar_{i.}\nfind max(M) + sum(n)" + DATA, 11),
        (ARRAY + "find sum_i sum_j Y_{ij}^2" + DATA, 139),
        (ARRAY + "find Var(sum_i Ybar_{i.}) at n = (2, 4), c = (1, 3)", Rational(5, 4)),
        (
            "u_{gtk} ~ N(0, 1) for g = 1, 2, t = 1, 2, 3, k = 1, ..., 4\nfind Cov(ubar_{1..}, ubar_{.2.})",
            Rational(1, 24),
        ),
        ("u_{it} ~ N(x_{it}, 1) for i = 1, 2, t = 1, 2\nfind E(ubar_{.2}) at x = ((1, 2), (3, 6))", 4),
        ("(X_1, Y_1), ..., (X_4, Y_4) ~ Mass((0, 0): 1/2, (1, 2): 1/2)\nfind E(scov(X, Y))", Rational(1, 2)),
        (
            "(X_i, Y_i) ~ Population((0, 0): 2, (3, 1): 1) for i = 1, 2 without replacement\nfind Cov(X_1, Y_2)",
            Rational(-1, 3),
        ),
        ("Y_1, ..., Y_3 | Q ~ Bernoulli(Q)\nQ ~ Uniform(0, 1)\nfind Cov(Y_1, Y_2)", Rational(1, 12)),
        ("L ~ Gamma(2, rate=1)\nY_i | L ~ Poisson(L t_i) for i = 1, 2\nfind Cov(Y_1, Y_2) at t = (1, 3)", 6),
        ("N ~ Poisson(3)\nX_1, ..., X_N ~ Exponential(rate=1)\nfind Var(sum(X))", 6),
        ("random X, Y\nassume E(X) = 2; assume E(Y | X) = 1 + 3 X\nfind E(Y)", 7),
        ("random X, Y\nassume E(X) = 2\nfind E(E(X | Y))", 2),
        ("random X, Y\nassume E(X | Y) = Y\nfind E(X Y | Y = 3)", 9),
        ("X ~ Uniform(a, b)\nassume X >= 0\nfind E(abs(X)) at a = 1, b = 3", 2),
    ],
)
def test_a_value(text, value):
    found = answer(text)
    assert (found.value if found.at is None else found.at) == value, found.message


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("X | Y ~ N(Y, 1)\nY | X ~ N(X, 1)", 2, "depends on"),
        ("Y | Q ~ Bernoulli(Q)", 1, "must be random"),
        ("Q, R ~ Uniform(0, 1)\nY | Q ~ Bernoulli(R)", 2, "after the bar"),
        ("M ~ N(0, 1)\nY | M ~ Poisson(M)", 2, "does not ensure"),
        ("T ~ Exponential(rate=1)\nX_1, ..., X_T ~ N(0, 1)", 2, "whole"),
        ("(X, Y) ~ Mass((0, 0): 1/2, (1, 1): 1/3)", 1, "total"),
        ("(X, Y) ~ Mass((0, 0): 1/2, (1, 1, 1): 1/2)", 1, "each component"),
        ("(X, Y, Z) ~ Population((0, 0), (1, 1))", 1, "2 component"),
        ("u_{ij} ~ N(i, 1)", 1, "ranges"),
        ("u_{ij} ~ N(0, 1) for i = 1, ..., n_j, j = 1, ..., m", 1, "before its own"),
        ("Y_{ij} ~ N(0, 1) for i = 1, 2, j = 1, 2, 3\nobserve Y = ((4, 7, 5), (5, 9))", 2, "row 2"),
        (ARRAY + "observe Y = (1, 2, 3)", 2, "row by row"),
        (ARRAY + "observe Y = ((1, 2), (3)), n = (2, 2)", 2, "lengths"),
        (ARRAY + "assume E(Ybar_{.1}) > 1", 2, "differ in length"),
        (ARRAY + "T = Ybar_1", 2, "2 subscript"),
    ],
)
def test_a_model_with_no_meaning_is_refused_at_its_line(text, line, words):
    with pytest.raises(InputError, match=words) as raised:
        read_problem(text)
    assert raised.value.line == line


@pytest.mark.parametrize(
    "text",
    [
        "X, Y ~ N(0, 1)\nassume Cov(X, Y) = 1/2\nfind Var(X + Y)",
        "X, Y ~ N(0, 1)\nassume Cov(X, Y) = r\nprove Var(X + Y) = 2",
        "X_1, ..., X_n ~ N(0, 1)\nassume Cov(X_i, X_j) = r for i != j\nfind Var(Xbar)",
        "X ~ Uniform(-1, 1)\nassume X >= 0\nfind E(abs(X))",
        "X ~ N(0, 1)\nassume E(X^2) = 2\nfind Var(X)",
        "X ~ N(0, 1); Y ~ N(1, 1)\nassume X, Y iid\nfind E(X - Y)",
        "X_1, X_2 ~ Population(1, 2, 3) without replacement\nassume X independent\nfind Var(Xbar)",
        "\nassume x_i < x_j for i < j\nfind sum(x) at x = (1, 3, 2)",
    ],
)
def test_an_assumption_that_cannot_hold_is_named(text):
    found = answer(text)
    assert found.status == "error"
    assert "line 2" in found.message


@pytest.mark.parametrize(
    "text",
    [
        "X_1, ..., X_n ~ N(0, 1)\nfind Var(sum_{i=1}^{n/2} X_i) at n = 3",
        "X_1, ..., X_n ~ N(0, 1)\nfind Var(X_{(n+1)/2}) at n = 4",
        "X ~ Gamma(a, rate=b)\nassume E(X) = 2\nfind Var(X) at a = 1, b = 1",
        ARRAY + "find mean(Y) at Y = ((1, 2), (3, -5))",
        "N ~ Poisson(2)\nX_1, ..., X_N ~ N(1, 1)\nfind E(N Xbar)",
    ],
)
def test_values_that_the_model_rules_out_are_refused(text):
    assert answer(text).status == "error"
