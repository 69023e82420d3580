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
    r"\def\ba#1\ea{\begin{align}#1\end{align}} \ba LEFT &= RIGHT \ea",
    r"\begin{align} x &= y \\ + LEFT &= RIGHT \end{align}",
    r"\begin{align} s &= LEFT \quad b > 0 \\ &= RIGHT \end{align}",
    r"\beq LEFT = RIGHT \eeq",
    r"\begin{rows} LEFT &= RIGHT \end{rows}",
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
        r"\begin{align} & a + a = 2a \\ & -b - b = -2b \end{align}",
        r"\[ 2 \cdot 3 = 6 \quad -2 \cdot 4 = -8 \]",
        r"\begin{align} F(x) &= 0 \quad x < 0 \\ &= x^2 \quad 0 \le x < 1 \\ &= 1 \quad x \ge 1 \end{align}",
        r"\[ 5 - 2 < \mu < 5 + 2 = 3 < \mu < 7 \]",
        rf"\[ {SQUARE} \cancel{{=}} {FALSE} \]",
        r"\[ \{1, 2\} = \{2, 1\} \]",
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


@pytest.mark.parametrize(
    "definition",
    [
        r"\NewDocumentCommand{\mean}{s o m}{E\IfValueT{#2}{_{#2}}\IfBooleanTF{#1}{(#3)}{[#3]}}",
        r"\newcommand{\mean}[2][]{\ifthenelse{\equal{#1}{}}{E[#2]}{E_{#1}[#2]}}",
        r"\newcommand{\mean}[1]{\ifmmode E[#1] \else $E[#1]$ \fi}",
        r"\newcommand{\mean}[1]{E\mathopen{}\left[#1\right]\mathclose{}}",
        r"\def\({\left(} \def\){\right)} \newcommand{\mean}[1]{E\(#1\)}",
    ],
)
def test_a_macro_with_a_test_or_with_spacing_is_followed(definition):
    assert verdicts(definition + r"\[ \mean{2X + 1} = 2 \mean{X} + 1 \]") == ["proved"]
    assert "proved" not in verdicts(definition + r"\[ \mean{2X + 1} = 2 \mean{X} \]")


def test_an_undefined_operator_that_always_has_braces_takes_an_argument():
    assert verdicts(r"\[ \Var{X} = \E{X^2} - \E{X}^2 \] \[ \Cov{X}{Y} = \E{XY} - \E{X} \E{Y} \]") == ["proved"] * 2


@pytest.mark.parametrize("formula", [r"\\frac{2}{4} = \\frac{1}{2}", r"E\\{2X\\} = 2\\,E\[X\]", "0.5 * 0.5 = 25%"])
def test_what_markdown_makes_an_author_escape_is_read(formula):
    assert [step.verdict for step in check_file("notes.md", text=f"$$ {formula} $$").steps] == ["proved"]


def test_a_sign_in_the_prose_makes_a_step_only_where_it_is_proved():
    assert verdicts(f"So ${SQUARE}$ = ${TRUE}$.") == ["proved"]
    assert verdicts(f"So ${SQUARE}$ = ${FALSE}$.") == []


@pytest.mark.parametrize(
    "rest",
    [
        r"2 Cov(X, Y) \\ &= RIGHT \tag{since $Cov(X, Y) = 0$}",
        r"2 Cov(X, Y) \\ &= RIGHT && (X \perp\!\!\!\perp Y)",
        r"2 Cov(X, Y) \\ &\overset{Cov(X, Y) = 0}{=} RIGHT",
        r"2 \underset{=0}{\underbrace{Cov(X, Y)}} \\ &= RIGHT",
        r"2 \underbrace{Cov(X, Y)}_{=0 \text{ by design}} \\ &= RIGHT",
        r"2 \cancel{Cov(X, Y)}^{0} \\ \dots &= RIGHT",
    ],
)
def test_a_reason_beside_a_step_is_a_fact(rest):
    text = rf"\begin{{align}} Var(X + Y) &= Var(X) + Var(Y) + {rest} \end{{align}}"
    assert verdicts(text.replace("RIGHT", "Var(X) + Var(Y)")) == ["proved", "proved"]
    assert verdicts(text.replace("RIGHT", "Var(X) - Var(Y)"))[-1] != "proved"


@pytest.mark.parametrize(
    "text", [r"\[ STEP, \quad w = a / n \]", r"\[ STEP \] where: \begin{itemize} \item $w = a / n$ \end{itemize}"]
)
def test_a_new_name_may_be_explained_after_its_use(text):
    assert verdicts(text.replace("STEP", r"\frac{a x + n}{n} = w x + 1")) == ["proved"]
    assert "proved" not in verdicts(text.replace("STEP", r"\frac{a x + n}{n} = w x + n"))


def test_the_limits_of_a_bracket_go_to_a_variable_with_a_subscript():
    chain = r"Take $(x_1, x_2, x_3)$. \[ \int_0^1 2 x_3\, dx_3 = \left[x_3^2\right]_0^1 = END \]"
    assert verdicts(chain.replace("END", "1")) == ["proved", "proved"]
    assert verdicts(chain.replace("END", "0"))[-1] != "proved"
