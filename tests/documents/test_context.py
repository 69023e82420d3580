"""What the words round a formula do to its verdict."""

import pytest

from symest.documents import check_file

ADDITIVE = r"$$\operatorname{Var}(X + Y) = \operatorname{Var}(X) + \operatorname{Var}(Y)$$"


def last(text, **options):
    report = check_file("notes.tex", text=text, **options)
    assert report.error is None, report.error.message
    return [step for step in report.steps if step.displayed][-1]


@pytest.mark.parametrize(
    ("words", "verdict"),
    [
        ("Let $X$ and $Y$ be independent.", "proved"),
        ("Suppose $X$ is independent of $Y$.", "proved"),
        (r"Here $X \perp Y$.", "proved"),
        ("$X$ and $Y$ are uncorrelated.", "proved"),
        ("If $X$ and $Y$ are independent, then", "proved"),
        ("% symest: assume X, Y independent\n", "proved"),
        ("Let $X$ and $Y$ be random variables.", "conditional"),
        ("$X$ and $Y$ are not necessarily independent.", "conditional"),
        ("If $X$ and $Y$ are independent, all is easy.\n\nIn any case", "conditional"),
        ("Show that $X$ and $Y$ are independent.", "conditional"),
        (r"\begin{example} Let $X$ and $Y$ be independent. \end{example} \section{Sums}", "conditional"),
        ("% symest: suppose X, Y independent\n\\section{Sums}", "conditional"),
        (r"Suppose that $\operatorname{Cov}(X, Y) = c$.", "refuted"),
    ],
)
def test_independence(words, verdict):
    assert last(f"{words}\n{ADDITIVE}").verdict == verdict


@pytest.mark.parametrize(
    "text",
    [
        ADDITIVE,
        r"$$\log x^2 = 2 \log x$$",
        r"Let $X_1, \ldots, X_n$ have variance $\sigma^2$. $$\operatorname{Var}(\bar X) = \frac{\sigma^2}{n}$$",
        r"Let $X$ be a random variable. $$\operatorname{Var}(X) = E(X^2)$$",
        r"Let $A$ be an $n \times n$ matrix. $$x^T A y = y^T A x$$",
    ],
)
def test_the_line_to_paste_settles_a_conditional_step(text):
    step = last(text)
    assert step.verdict == "conditional"
    assert last(text, given="; ".join(step.missing)).verdict == "proved"


def test_a_verdict_lists_the_lines_that_it_rests_on():
    text = "Let $E(X) = m$.\nLet $E(Y) = k$.\nPut $T = 2X$.\n$$E(T) = 2m$$"
    assert last(text).uses == (1, 3)


def test_a_name_may_be_defined_after_its_use():
    assert last(r"$$\sum_{i=1}^n (x_i - a) = T - na.$$ Here $T = \sum_{i=1}^n x_i$.").verdict == "proved"


def test_a_theorem_is_no_fact_for_its_own_proof():
    statement = r"\begin{theorem} Let $X$ be random. Then $E(X^2) = E(X)$. \end{theorem}"
    assert last(statement + r"\begin{proof} $$E(X^2) + 1 = E(X) + 1$$ \end{proof}").verdict != "proved"


def test_a_refuted_result_is_no_fact():
    text = r"Let $X \sim N(0, 1)$. Then $$E(X^2) = 2.$$ Hence $$E(3X^2) = 6.$$"
    assert last(text).verdict == "refuted"


def test_facts_that_contradict_each_other_prove_nothing():
    report = check_file("notes.tex", text="Let $a > 1$ and $a < 0$. Then $$|a| + 1 = a + 1.$$")
    assert [caution.code for caution in report.warnings] == ["contradiction"]
    assert report.steps[-1].verdict != "proved"


@pytest.mark.parametrize(
    "text",
    [
        r"Unbiasedness requires $$\sum_{i=1}^n a_i = 1.$$",
        r"The estimate satisfies $$X^T X b = X^T y.$$",
        r"Let $m$ be the median. Then $$\sum_{i=1}^n (x_i - m) = n(\bar x - \bar x).$$",
        r"$$\frac{50}{3} = 16.67$$",
        r"$$\log(1 + x) \approx x = x + 0$$",
        r"By Lemma 3, $$E(X^3) + E(X) = E(X).$$",
    ],
)
def test_what_may_be_true_is_not_accused(text):
    assert last(text).verdict != "refuted"


def test_neighbours_convict_a_line_that_a_description_would_spare():
    rows = r"\sum_i (x_i - m)^2 &= \sum_i x_i^2 - m \sum_i x_i + n m^2 \\ &= \sum_i x_i^2 - 2 m n \bar x + n m^2"
    step = last(rf"Let $m$ be the median. \begin{{align}} {rows} \end{{align}}")
    assert (step.verdict, step.echo, step.mend.new) == ("refuted", True, "- 2m")


@pytest.mark.parametrize(
    ("formula", "code"),
    [
        (r"\sum_{i=1}^n \sum_{j=1}^n x_j = \sum_{i=1}^n \sum_{i=1}^n x_i", "shadowed-index"),
        (r"\sum_{i=1}^n 0 = \sum_{i=1}^n (x_i - \bar x) y_j", "free-index"),
        (r"X^T (y - X b) = X^T y - X b", "shape"),
    ],
)
def test_warnings(formula, code):
    text = rf"Let $X$ be an $n \times p$ matrix. $${formula}$$"
    assert [caution.code for caution in check_file("notes.tex", text=text).warnings] == [code]


def test_annotations_mean_what_they_do_in_a_problem():
    text = "% symest: X_1, X_2 ~ Population(1, 2, 3, 4); T = max(X)\n$$E(T) = \\frac{25}{8}$$"
    assert last(text).verdict == "proved"
    assert last(text.replace("25", "26")).verdict == "refuted"


def test_an_annotation_outlasts_words_that_repeat_it():
    text = r"""
% symest: assume a < b
% symest: X_1, X_2 ~ Population(a, b)
Assume $a < b$.

\subsection*{Find the mean when $a = -2$ and $b = 3$}
\[ E[\max(X_1, X_2)] = \frac{a + 3 b}{4} \]
"""
    assert last(text).verdict == "proved"
