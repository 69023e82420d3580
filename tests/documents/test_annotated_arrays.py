"""Terms and dotted means of an array that `symest:` comments draw or define."""

import pytest

from symest.documents import check_file

MODEL = r"""
% symest: A_1, ..., A_a ~ N(0, τ²)
% symest: u_{ij} ~ N(0, σ²) for i = 1, ..., a, j = 1, ..., m
% symest: Y_{ij} = μ + A_i + u_{ij}
% symest: w_{ijk} ~ N(0, 1) for i = 1, ..., a, j = 1, ..., m, k = 1, ..., r
"""


@pytest.mark.parametrize(
    ("left", "true", "false"),
    [
        (r"\bar{Y}_{1\cdot} - \mu", r"A_1 + \bar{u}_{1\cdot}", r"A_1 + \bar{u}_{\cdot 1}"),
        (r"\mathrm{Var}(\bar{u}_{\cdot j})", r"\sigma^2 / a", r"\sigma^2 / m"),
        (r"\mathrm{Var}(\bar{Y}_{..})", r"\tau^2 / a + \sigma^2 / (a m)", r"(\tau^2 + \sigma^2) / (a m)"),
        (r"\mathrm{Var}(\bar{w}_{i \cdot k})", "1 / m", "1 / r"),
        (r"\mathrm{Var}(Y_{11})", r"\tau^2 + \sigma^2", r"\sigma^2"),
    ],
)
def test_a_mean_runs_over_the_subscripts_that_are_dots(left, true, false):
    def verdict(right):
        return check_file("notes.tex", text=rf"{MODEL}\[ {left} = {right} \]").steps[-1].verdict

    assert verdict(true) == "proved"
    assert verdict(false) not in ("proved", "conditional")
