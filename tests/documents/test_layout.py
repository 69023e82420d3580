"""However a derivation is laid out, its true steps are proved and its slips are found."""

import pytest

from symest.documents import check_file

SQUARE, TRUE, FALSE = "(a_i + b)^2", "a_i^2 + 2 a_i b + b^2", "a_i^2 - 2 a_i b + b^2"

# LEFT and RIGHT stand for the two sides.
LAYOUTS = [
    r"\begin{align} x &= y \\ \displaybreak[0] LEFT &= RIGHT \end{align}",
    r"\begin{align} x &= y \\[0.5\baselineskip] LEFT &= RIGHT \end{align}",
    r"\[ {\displaystyle {\begin{aligned} LEFT &= RIGHT \end{aligned}}} \]",
    r"\[ \color{blue}{LEFT = RIGHT} \]",
    r"\[ \eqalign{ LEFT &= RIGHT \cr } \]",
    r"\[ LEFT {=} RIGHT \]",
    r"\[ \begin{array}[t]{r@{\;}c@{\;}l} LEFT &=& RIGHT \end{array} \]",
    r"\[ \left\{ \begin{aligned} LEFT &= RIGHT \end{aligned} \right. \]",
    r"\[ (2) \quad LEFT = RIGHT \]",
    r"\[ LEFT = RIGHT \quad ---(1) \]",
    r"\[ LEFT = RIGHT \; i = 1, \dots, n \]",
    r"\[ LEFT = RIGHT, \quad -1 < b < 1 \]",
    r"\[ LEFT = RIGHT \ where \ b > 0 \]",
    r"\[ \forall b:\ LEFT = RIGHT \]",
    r"\[ LEFT = \] \[ = RIGHT \]",
    r"\[ LEFT = 0 + \] \[ + RIGHT \]",
    r"So $LEFT$ = $RIGHT$.",
]


def verdicts(text):
    return [step.verdict for step in check_file("notes.tex", text=text).steps if step.verdict != "assumed"]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_layout_changes_no_verdict(layout):
    assert verdicts(layout.replace("LEFT", SQUARE).replace("RIGHT", TRUE)) == ["proved"]
    assert verdicts(layout.replace("LEFT", SQUARE).replace("RIGHT", FALSE)) == ["refuted"]


@pytest.mark.parametrize(
    "text",
    [
        rf"\[ {SQUARE} = {TRUE} \ (2) \]",
        rf"\[ {SQUARE} = {TRUE} \; b > 0 \]",
        r"\[ 2 = \frac12 \; (4) \]",
        r"\[ x + x = 2 \; x \ge 0 \]",
        r"We have 2 + $3 \cdot 4 = 14$.",
        r"We have $2 + 3 \cdot 4 = 2$ + 12.",
        r"Here $\bar x =$ $\bar y =$",
        r"\[ X \mid \Theta = \theta \sim \text{Poisson}(\theta) \]",
    ],
)
def test_a_side_whose_end_is_in_doubt_is_not_faulted(text):
    assert not {"refuted", "unreadable"} & set(verdicts(text))


def test_the_name_of_a_function_may_stand_outside_its_formula():
    assert verdicts(r"Let $X$ be a random variable. Then Var$(2X)$ = $4$ Var$(X)$.") == ["proved"]


def test_a_prior_moment_is_not_refuted_by_the_posterior():
    text = r"""Let $\mu(\Theta) = E[X_t | \Theta]$.
        \begin{align*} X | \Theta = \theta &\sim \text{Poisson}(\theta) \\ \Theta &\sim \text{Gamma}(a, b). \end{align*}
        The posterior is \[ \Theta | X_1, \dots, X_n \sim \text{Gamma}(a + \sum_{t=1}^n X_t, b + n). \]
        Therefore \[ m = E[\mu(\Theta)] = E[\Theta] = a / b. \]"""
    assert "refuted" not in verdicts(text)
