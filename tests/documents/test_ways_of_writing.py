"""What authors of regression, machine learning and refresher courses write, each with a slip of the same kind."""

import pytest

from symest.documents import check_file


def last_verdict(text):
    return [step.verdict for step in check_file("notes.tex", text=text).steps if step.displayed][-1]


def column(*cells):
    return r"\begin{pmatrix}" + r" \\ ".join(cells) + r"\end{pmatrix}"


DESIGN = column("1 & x_1", r"\vdots & \vdots", "1 & x_n")
SQUARE = column(r"a_{11} & \cdots & a_{1n}", r"\vdots & & \vdots", r"a_{n1} & \cdots & a_{nn}")
FLIPPED = column(r"a_{11} & \cdots & a_{n1}", r"\vdots & & \vdots", r"a_{1n} & \cdots & a_{nn}")
INTERCEPT = r"\hat\beta_0 + \hat\beta_1 \bar x = \bar y"

# The words before, the left side, a true right side and a false one.
STEPS = [
    ("", r"\phi(x)^T A \phi(z)", r"\phi(z)^T A^T \phi(x)", r"\phi(z)^T A \phi(x)"),
    ("", r"\eta^T T(x) + u^T T(x) - A(\eta)", r"(\eta + u)^T T(x) - A(\eta)", r"\eta^T T(x + u) - A(\eta)"),
    ("", "E[(Y - X'b)^2]", "E[Y^2] - 2 b' E[X Y] + b' E[X X'] b", "E[Y^2] - 2 b' E[X Y] + b' E[X] E[X'] b"),
    ("", r"\frac{\partial^2 x^T A x}{\partial x \partial x^T}", "A + A^T", "2 A"),
    ("", r"\nabla_w (w^T g(x))", "g(x)", r"g(x) + w"),
    ("", r"\|A\|_F^2", r"\mathrm{tr}(A^T A)", r"\mathrm{tr}(A A)"),
    ("", "(K_t H_t^T)^T", "H_t K_t^T", "K_t^T H_t"),
    ("", r"\bm u \cdot (\bm u + \bm v)", r"\|\bm u\|^2 + \bm v \cdot \bm u", r"\|\bm u\| (\|\bm u\| + \|\bm v\|)"),
    ("", r"A^{-1} B^{-1} B", r"A^{-1} + 0", r"B^{-1} A^{-1} B"),
    (f"Let $X = {DESIGN}$.", "X^T X", *(column(rf"{n} & \sum x_i", r"\sum x_i & \sum x_i^2") for n in "n1")),
    ("", f"{SQUARE}^T", FLIPPED, SQUARE),
    (r"Let $I$ be the $n \times n$ identity matrix.", "X^T I X", "X^T X", "X^T X X^T X"),
    (r"Let $\iota$ be an $n \times 1$ vector of ones.", r"\iota \iota' \iota", r"n \iota", r"1 \iota"),
    (r"We fit by least squares.", r"X^T (y - X \hat\beta)", "X^T y - X^T y", "X^T y"),
    ("", r"\sum_i (x_{1i} - \bar x_1) x_{1i}", r"\sum_i (x_{1i} - \bar x_1)^2", r"\sum_i (x_i - \bar x_1)^2"),
    ("", r"E[Y^1 - Y^0]", "E[Y^1] - E[Y^0]", "E[Y^1] - 1"),
    ("", r"\sum_{t=1}^m 2 \theta^{(t)}", r"2 \sum_{t=1}^m \theta^{(t)}", r"2 m \theta^{(t)}"),
    ("", r"\frac{\partial}{\partial x_k} \sum_{i=1}^n b_i x_i", "b_k", "b_i"),
    ("", r"\log p^k (1 - p)^m", r"k \log p + m \log(1 - p)", r"k \log p + \log(1 - p)"),
    ("", r"\log(x^2 y)", r"\log x^2 + \log y", r"2 \log x + \log y"),
    ("", r"0.45 \pm 0.0975", "(0.35, 0.55)", "(0.35, 0.56)"),
    ("", r"\frac{98.2 - 98.6}{0.73 / \sqrt{130}}", r"\frac{-0.4}{0.064}", r"\frac{-0.4}{0.074}"),
    ("", r"\frac16", r"0.1\overline{6}", r"0.\overline{16}"),
    (r"We write $\frac{d}{dx}$ or a prime.", r"(x^2 \ln x)'", r"2 x \ln x + x", r"2 x \ln x"),
    (r"\[3x + 5 = 20\] \[3x = 15\]", "x", "5", "6"),
]


@pytest.mark.parametrize(("words", "left", "true", "false"), STEPS)
def test_a_true_step_is_proved_and_its_slip_is_not(words, left, true, false):
    assert last_verdict(rf"{words} \[{left} = {true}\]") == "proved"
    assert last_verdict(rf"{words} \[{left} = {false}\]") != "proved"


@pytest.mark.parametrize(
    ("words", "step"),
    [
        (r"Let $X$ be an $n \times p$ matrix with a column of ones.", r"\mathrm{tr}(X^T X) + 1 = n + 1"),
        (r"Let $d$ be an $n \times 1$ vector of ones and zeros.", "d^T d + 1 = n + 1"),
        (r"Let $A$ be an $n \times n$ triangular matrix of ones.", "A^T x = A x"),
        ("Let $A$ be skew-symmetric.", "A^T x = A x"),
        ("Let $A$ be the Cholesky factor of the covariance matrix.", "A^T x = A x"),
        ("Let $c$ be the difference of two positive numbers.", "|c| = c"),
        ("Let $Y$ be the yield at a fixed temperature.", "E(Y^2) = E(Y)^2"),
        ("Let $X$ and $Y$ be sums of independent variables.", "E(XY) = E(X) E(Y)"),
        ("Suppose $A$ is diagonalizable.", "A^T x = A x"),
        ("Let $X$ be an orthogonal design matrix.", "X^T X b = b"),
        ("Let $x < 0$ and $y < 0$.", r"\log(xy) = \log x + \log y"),
        ("We use total least squares.", r"X^T X \hat\beta = X^T y"),
        ("We fit a quadratic regression by least squares.", INTERCEPT),
        (r"We fit $\log y_i = \beta_0 + \beta_1 x_i + u_i$ by least squares.", INTERCEPT),
        (r"We fit $y_i = \beta_0 + \beta_1 (x_i - \bar x) + u_i$ by least squares.", INTERCEPT),
    ],
)
def test_words_that_only_resemble_a_hypothesis_prove_nothing(words, step):
    assert last_verdict(rf"{words} \[{step}\]") != "proved"


def test_the_usual_line_has_the_usual_estimates():
    words = r"We fit $y_i = \beta_0 + \beta_1 x_i + u_i$ by least squares."
    assert last_verdict(rf"{words} \[{INTERCEPT}\]") == "proved"


def test_an_estimate_that_is_described_otherwise_is_not_that_of_least_squares():
    words = r"Least squares is not robust. Let $\hat\beta$ be the median regression estimate."
    assert last_verdict(rf"{words} \[X^T (y - X \hat\beta) = X^T y - X^T y\]") != "proved"


@pytest.mark.parametrize(
    ("numbers", "verdict"),
    [(r"0.42 \times 0.58", "assumed"), (r"0.42 \times 0.42", "undecided"), (r"0.24 \times 0.76", "undecided")],
)
def test_numbers_are_put_in_only_from_the_text_and_consistently(numbers, verdict):
    step = rf"\frac{{\hat p (1 - \hat p)}}{{n}} = \frac{{{numbers}}}{{1000}}"
    assert last_verdict(rf"Of 1,000 voters, 42\% agree. \[v = {step}\]") == verdict


def test_the_heading_of_a_table_does_not_end_its_example():
    table = r"\begin{tabular}{cc} $x$ & $P(X = x)$ \\ 1 & $\frac12$ \\ 3 & $\frac12$ \end{tabular}"
    assert last_verdict(rf"\begin{{example}} Let $Y = 2X$. {table} Then \[E(Y) = 4\] \end{{example}}") == "proved"


@pytest.mark.parametrize(
    ("words", "step", "verdict"),
    [
        (r"$X \sim \mathrm{LogNormal}(\mu, \sigma)$", r"E(X) = e^{\mu + \sigma^2/2}", "proved"),
        (r"$X \sim N(\mu, \tau)$, where $\tau$ is the precision", r"\mathrm{Var}(X) = 1/\tau", "proved"),
        (r"$X \sim N(\mu, 1/\tau)$, where $\tau$ is the precision", r"\mathrm{Var}(X) = \tau", "refuted"),
        (r"$X \sim \mathrm{Gamma}(\lambda, \alpha)$", r"E(X) = \frac{\alpha}{\lambda}", "undecided"),
        (r"$X \sim \mathrm{Laplace}(0, \lambda)$", r"\mathrm{Var}(X) = \frac{2}{\lambda^2}", "undecided"),
        (r"$X \sim \mathrm{Bin}(p, n)$", r"\mathrm{Var}(X) = np(1-p)", "undecided"),
        (r"$X \sim \mathrm{Rayleigh}(\theta)$", r"E(X^2) = \theta", "undecided"),
        (r"$X \sim \mathrm{Beta}(\mu, \phi)$ in the mean parametrisation", r"E(X) = \mu", "undecided"),
        (r"$X \sim \mathrm{Unif}(1, n)$ on the integers", r"\mathrm{Var}(X) = \frac{n^2-1}{12}", "proved"),
        ("us multiply", r"2\frac{1}{2} \times 4 = 10", "proved"),
    ],
)
def test_another_convention_is_no_mistake(words, step, verdict):
    assert last_verdict(rf"Let {words}. Then \[{step}\]") == verdict


def test_a_sum_with_no_brackets_is_not_refuted_by_renaming_its_index():
    step = r"\frac{1}{N} \sum_{i=1}^N b_0 + b_1 x_i = b_0 + b_1 \frac{1}{N} \sum_{i=1}^N x_i"
    assert last_verdict(rf"So we get \[\frac{{1}}{{N}} \sum_{{i=1}}^N \hat y_i = {step}\]") != "refuted"
