"""Derivations about sequences of vectors."""

import pytest

from symest.documents import check_file

SUM = r"\sum_{i=1}^n"


def verdicts(*sides):
    text = "\\[" + " = ".join(sides).replace("SUM", SUM) + "\\]"
    return [step.verdict for step in check_file("notes.tex", text=text).steps if step.displayed]


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (r"SUM (Y_i - X_i'\beta)^2", r"SUM Y_i^2 - 2\beta' SUM X_i Y_i + \beta' SUM X_i X_i' \beta"),
        (r"(SUM \bm x_i' \bm x_i)^{-1} SUM \bm x_i' \bm x_i \bm\beta", r"\bm\beta + 0"),
        (r"SUM \|\bm x_i - \bm m\|^2", r"SUM \|\bm x_i - \bar{\bm x}\|^2 + n \|\bar{\bm x} - \bm m\|^2"),
        (r"\frac{\partial}{\partial w_j} SUM (w^T x_i - y_i)^2", r"2 SUM (w^T x_i - y_i) x_{ij}"),
    ],
)
def test_a_true_step_is_proved(left, right):
    assert verdicts(left, right) == ["proved"]


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (r"SUM X_i' X_i A", r"A SUM X_i' X_i"),
        (r"A_i' B_i", r"B_i' A_i"),
        (r"SUM f(\bm x_i)", r"n f(\bm x_i)"),
    ],
)
def test_a_false_step_is_not_proved(left, right):
    assert verdicts(left, right) != ["proved"]


def test_a_slip_is_refuted():
    sides = r"SUM (y_i - z_i^T w) z_i", r"SUM y_i z_i - SUM z_i z_i^T w", r"SUM z_i y_i + (SUM z_i z_i^T) w"
    assert verdicts(*sides) == ["proved", "refuted"]
