"""The many ways in which authors type one construct, each with a slip of the same kind."""

import pytest

from symest.documents import check_file

# The left side, a true right side and a false one.
STEPS = [
    (r"{\displaystyle \sum_{i=1}^n} (x_i + 1)", r"n + \sum_{i=1}^n x_i", r"1 + \sum_{i=1}^n x_i"),
    (r"\overset{n}{\underset{i=1}{\sum}} 2", "2n", "2"),
    (r"\sum_{i=1..n} 2 + \sum_{i=1}^{i=n} 1", "3n", "3"),
    (r"\sum_{i=1}^n (x_i - \bar x)^2", r"\sum_{i=1}^n{x_i^2 - n \bar x^2}", r"\sum_{i=1}^n{x_i^2 + n \bar x^2}"),
    (r"X_1 + X_2 + \cdots X_n", r"\sum_{i=1}^n X_i", r"\sum_{i=2}^n X_i"),
    (r"\int_{[0,1]} x \, dx + \int_{x > 0} e^{-x} dx", "3/2", "2"),
    (r"\int_{\mathbb{R}} e^{-x^2/2} dx", r"\sqrt{2 \pi}", r"\sqrt{\pi}"),
    (r"\int_0^1 x^2 dx", r"\frac{x^3}{3} \mid_0^1", r"\frac{x^3}{2} \mid_0^1"),
    (r"d/dx (x^2)", "2x", "x"),
    (r"\frac{d}{dx} x^2 + x", "2x + 1", "2x - 1"),
    (r"\frac{\partial}{\partial exper} exper^2", "2 exper", "exper"),
    (r"ln\ a + ln\ b", r"\ln(ab)", r"\ln(a + b)"),
    (r"\tanh x", r"\frac{e^{2x} - 1}{e^{2x} + 1}", r"\frac{e^x - 1}{e^x + 1}"),
    ("C_5^2 + C(4, 2)", r"\frac{5!}{2! 3!} + 6", r"\frac{5!}{3!} + 6"),
    (r"P(A \bigcup B)", r"P(A) + P(B) - P(A \& B)", r"P(A) + P(B) + P(A \& B)"),
    ("P(D+ | T-) P(T-)", "P(T- | D+) P(D+)", "P(T+ | D+) P(D+)"),
    (r"(0 \; 1) \pmatrix{1 & 2 \cr 3 & 4}", r"(3 \quad 4)", r"(2 \quad 4)"),
    (r"\beta_0 + \beta_1 (0) + \beta_2 (1)", r"\beta_0 + \beta_2", r"\beta_0 + \beta_1"),
    (r"\beta_1 \text{income} + \beta_2 \text{income}", r"(\beta_1 + \beta_2) \text{income}", r"\beta_1 + \beta_2"),
    (r"\widehat{se}(b)^2", r"\widehat{se}(b) \widehat{se}(b)", r"\widehat{se}(b) b"),
    ("f^2(x) + f(x)", "f(x) (f(x) + 1)", "2 f(x)"),
    ("(LL')'", "LL'", "L'L"),
    (r"\sum \frac{(O - E) E}{E}", r"\sum O - \sum E", r"\sum O + \sum E"),
    (r"\sum\sum (y_{ij} + 1)", r"\sum\sum y_{ij} + \sum\sum 1", r"\sum\sum y_{ij} + 1"),
    (r"\sum_{(x,y) \in D} 2xy", r"2 \sum_{(x,y) \in D} xy", r"2x \sum_{(x,y) \in D} y"),
    (r"\sum_{y_i = 1} 2 x_i", r"2 \sum_{\{i | y_i = 1\}} x_i", r"2 \sum_{y_i = 0} x_i"),
    (r"\sum_{y \in \{0, 1\}} y p^y", "p", "1 + p"),
    ("2^10 + 3 x 4", r"1\ 036 \ cm", r"1\ 037 \ cm"),
]


def verdicts(formula):
    return [step.verdict for step in check_file("notes.tex", text=rf"\[ {formula} \]").steps]


@pytest.mark.parametrize(("left", "true", "false"), STEPS)
def test_a_true_step_is_proved_and_its_slip_is_not(left, true, false):
    assert verdicts(f"{left} = {true}") == ["proved"]
    assert "proved" not in verdicts(f"{left} = {false}")


@pytest.mark.parametrize(
    "formula",
    [
        r"(2 \times 3)(3 \times 4) = (2 \times 4)",
        r"10 \pm 2 = 8 - 12",
        r"0.5^{10} = 9.77e^{-4}",
        r"\sum_{i=1}^n -x_i + \mu = n \mu - n \bar x",
        r"\lim_{n \to \infty} \frac{n + 1}{n} = \frac{n}{n} + \frac1n = 1",
    ],
)
def test_what_the_reader_is_left_to_supply_is_neither_proved_nor_refuted(formula):
    assert set(verdicts(formula)) == {"undecided"}


def test_a_sum_ends_at_its_term_for_an_author_who_uses_brackets():
    assert verdicts(r"\sum_{i=1}^n (x_i - \mu) = \sum_{i=1}^n x_i - \mu") == ["refuted"]


def test_an_acronym_that_stands_alone_is_one_name():
    assert verdicts(r"OR = \frac{e^{a + b}}{e^a} = e^b") == ["assumed", "proved"]


@pytest.mark.parametrize(
    ("words", "left", "true", "false"),
    [
        (r"Let $X_i \sim NID(\mu, \sigma^2)$.", r"Var(\bar X)", r"\sigma^2 / n", r"\sigma^2"),
        (r"Let $X_i \sim_{iid} N(\mu; \sigma^2)$.", r"Var(\bar X)", r"\sigma^2 / n", r"\sigma^2"),
        (r"Let $(X_i)_{1 \le i \le n}$ be i.i.d. $\mathcal{P}(\lambda)$.", r"Var(\bar X)", r"\lambda / n", r"\lambda"),
        (r"Let $X \thicksim \mathcal{B}(n, p)$.", "E(X)", "np", "p"),
        (r"Let $X \sim \mathcal{U}_{[a, b]}$.", "E(X)", "(a + b) / 2", "(b - a) / 2"),
        (r"Let $x \sim \mathcal{N}(x | \mu, \sigma^2)$.", "E(x^2)", r"\mu^2 + \sigma^2", r"\sigma^2"),
        (r"Let $A$ be an $n$ x $n$ matrix.", r"\det(2A)", r"2^n \det A", r"2 \det A"),
        ("If a and b are constants,", "Var(aX + b)", "a^2 Var(X)", "a Var(X)"),
        ("Let X have mean μ and variance σ².", "E(X^2)", r"\mu^2 + \sigma^2", r"\sigma^2"),
    ],
)
def test_a_hypothesis_is_read_in_any_spelling(words, left, true, false):
    def last_verdict(right):
        return check_file("notes.tex", text=rf"{words} \[ {left} = {right} \]").steps[-1].verdict

    assert last_verdict(true) == "proved"
    assert last_verdict(false) != "proved"
