"""Laws, moments and definitions that a text gives in words, and wordings that come close to them and give none."""

import pytest

from symest.documents import check_file


def verdicts(words, step):
    return [each.verdict for each in check_file("notes.tex", text=f"{words} Then $${step}$$").steps]


MASS = r"$$p(x) = \begin{cases} 1/4 & x = 0, 2 \\ 1/2 & x = 1 \\ 0 & \text{otherwise} \end{cases}$$"
SIGN = r"$$X = \begin{cases} 1 & \text{with probability } p \\ -1 & \text{with probability } 1 - p \end{cases}$$"
CHAIN = r"Let $X_t \mid X_{t-1} \sim \text{Binomial}(N, X_{t-1}/N)$."
LABELLED = r"\begin{example} Assume \begin{equation}\label{a} E(XY) = 3 \end{equation} \end{example} \section{Next}"
IID = r"Let $Y_1, \dots, Y_n$ be iid with density $f(y)$."

# The words before, the left side, a true right side and a false one.
STEPS = [
    ("Assume that $E(X_n) = n$ for all $n$.", r"E(X_1 + \dots + X_n)", "n (n + 1) / 2", "n^2"),
    (r"Let $w_t$ be white noise with variance $v$.", r"\operatorname{Var}(\sum_{i=1}^t w_i)", "t v", "v"),
    ("Let $X$ be the outcome of a roll of a fair die.", r"\sum_x x P(X = x)", "7/2", "3"),
    ("Let $X$ count the number of heads in two flips of a fair coin.", "E(X^2)", "3/2", "1"),
    ("Suppose $X$ takes the values $-1, 0, 1$ with equal probability.", "E(X^2)", "2/3", "1/3"),
    ("Let $X = 2$ with probability $p$ and $0$ otherwise.", "E(X^2)", "4 p", "2 p"),
    ("Suppose $P(X = 1) = P(X = -1) = 1/2$.", "E(X^4)", "1", "0"),
    (f"Let $X$ have mass function {MASS}", "E(X^2)", "3/2", "1"),
    (f"Let {SIGN}", "E(X)", "2 p - 1", "p"),
    ("Let $f_X(x) = 2x$ on $[0, 1]$, and $0$ elsewhere.", r"\int_{-\infty}^\infty x f_X(x) dx", "2/3", "1"),
    ("$X$ is binomial with $p = 0.5$ and $n = 10$.", "E(X)", "5", "2.5"),
    ("$X$ is normal with a mean of 100 and a standard deviation of 15.", "P(X > 130)", "0.0228", "0.0456"),
    (r"Let $X \sim N(\mu = 1, \sigma = 2)$.", "E(X^2)", "5", "3"),
    (CHAIN, r"E(X_{t+1} \mid X_t)", "X_t", "X_{t-1}"),
    (r"Let $Y \mid X = x, Z = z \sim N(x + z, 1)$.", r"E(Y \mid X = 1, Z = z)", "1 + z", "x + z"),
    (r"Let $A = \{X \ge a\}$.", "E(1_A)", r"P(X \ge a)", "P(X > a)"),
    ("Let $F$ be the distribution function of $X$.", r"F(\infty) - F(a)", "1 - F(a)", "- F(a)"),
    (r"Let $S^2$ be an unbiased estimator of the variance $\sigma^2$.", r"2 \sigma^2", "2 E(S^2)", "2 E(S)"),
    (r"Let $S$ be the sum of $X_1, \dots, X_n$.", "E(S)", r"\sum_{i=1}^n E(X_i)", "n E(X_1)"),
    (r"Let $y_i = \beta x_i + e_i$. The errors have mean zero.", "2 E(y_i)", r"2 \beta x_i", "0"),
    (r"Let $v$ be an eigenvector of $A$ with eigenvalue $\lambda$.", "v^T A v", r"\lambda v^T v", r"\lambda"),
    ("Let $x_t$ be stationary.", "Cov(x_{t+h}, x_t)", "Cov(x_t, x_{t-h})", "Cov(x_{t+h}, x_{t-h})"),
    ("Let $x_t$ be stationary.", "Var(x_t - x_{t-1})", "2 Var(x_t) - 2 Cov(x_t, x_{t+1})", "2 Var(x_t)"),
    (LABELLED, "E(2 X Y)", r"6 \quad \text{by \eqref{a}}", "6"),
    ("The $X_i$ are Poisson.", r"x_i! p(x_i; \lambda)", r"\lambda^{x_i} e^{-\lambda}", r"\lambda^{x_i}"),
    (IID, r"f(y_1, \dots, y_{n-1})", r"f(y_1) \cdots f(y_{n-1})", r"f(y_1) \cdots f(y_n)"),
    ("", r"\frac{\sum (x_i - \bar x) y_i}{\sum (x_i - \bar x)^2}", *(rf"\frac{{cov(x, y)}}{{var({v})}}" for v in "xy")),
]
# The words before, and a step that they do not make true.
NOT_SAID = [
    (r"Assume that $E(X_n) = 0$ for all $n \ge 5$.", r"E(X_1 + \dots + X_n) = 0"),
    ("Assume that $E(X_n) = 0$ for all $n$ that are even.", r"E(X_1 + \dots + X_n) = 0"),
    ("Take the least squares regression of $x$ on $y$.", r"b_1 \sum (x_i - \bar x)^2 = \sum (x_i - \bar x) y_i"),
    ("The distribution of the random matrix $A$ is symmetric.", "A^T B = A B"),
    ("Let $m$ be half an integer.", r"\lfloor m \rfloor = m"),
    ("Let $X$ be the outcome of a fair die, doubled.", "2 E(X) = 7"),
    ("The square of $X$ takes the values $1, 4$ with equal probability.", "2 E(X) = 5"),
    ("Let $X$ be negative binomial with parameters $r$ and $p$.", "2 E(X) = 2 r p"),
    ("Let $X$ be the sum of ten variables with mean 2.", "2 E(X) = 4"),
    (r"Let $T$ be an estimator of the mean $\mu$.", r"2 E(T) = 2 \mu"),
    (r"Let $X$ be normal with unknown mean $\mu$ and known variance $v$.", r"E(X^2) = \mu^2"),
    ("Suppose $x^2$ is positive.", "|x| = x"),
    ("Suppose $U$ is orthogonal to $V$.", "U^T U V = V"),
    (r"The rolls are independent. \section{Next} Let $X$ and $Y$ be random variables.", "E(X Y) = E(X) E(Y)"),
    ("What does it mean for random variables to be independent?", "E(X Y) = E(X) E(Y)"),
    (r"Let $A$ be symmetric. \section{Next} Let $A$ be an $m \times n$ matrix.", "(A B)^T = B^T A"),
    ("Let $X_1, X_2$ be iid. Now we sample without replacement.", "E(X_1 X_2) = E(X_1) E(X_2)"),
    (r"Let $Var(e_i) = v$. \section{Next} The errors are heteroskedastic.", "Var(e_1) = Var(e_2)"),
    ("", r"E(2 z + u \mid x) = 2 z + E(u \mid x)"),
    ("Among smokers, the mean of $X$ is 3.", "2 E(X) = 6"),
    (r"Let $S$ be the sum of $X_1, X_3, \ldots, X_n$.", r"2 S = 2 \sum_{i=1}^n X_i"),
    ("If the coin lands heads, $X$ takes the values 0 and 1 with equal probability.", "2 E(X) = 1"),
    (r"Let $\lambda$ be an eigenvalue of $A$ with left eigenvector $v$.", r"v^T A v = \lambda v^T v"),
    ("Let $x_t$ be piecewise stationary.", "E(x_{t+1}) = E(x_t)"),
    ("The chain converges to stationarity.", "E(x_{t+1}) = E(x_t)"),
    (r"Let $X$ be normal with parameters $\mu$ and $\sigma$.", r"2 Var(X) = 2 \sigma"),
    ("Let $X$ be a scaled chi-squared with $k$ degrees of freedom.", "2 E(X) = 2 k"),
    (r"Let $X_n \mid X_1 \sim N(X_1, 1)$.", r"2 Var(X_1 \mid X_1) = 2"),
    (r"Let $Y \mid A \sim N(0, 1)$.", r"2 E(Y^2 \mid A = 0) = 2"),
    (r"Approximately, $Y \mid X \sim N(0, 1)$.", r"2 E(Y^4 \mid X) = 6"),
    ("Let $y_i = a + b x_i + e_i$. The errors have mean zero given $x > 0$.", "2 E(e_i) = 0"),
    ("This holds regardless of independence.", "E(X Y) = E(X) E(Y)"),
    (r"Let $Y \mid X = x, Z = z \sim N(x + z, 1)$.", "2 E(Z) = 2 x + 2 z"),
    ("Let $x_t$ be stationary around a trend.", "E(x_{t+1}) = E(x_t)"),
    ("Let $x_t$ be stationary. Now take a random walk.", "Var(x_{t+1}) = Var(x_t)"),
]
# The words before, and a step that is true by what they leave unread.
NOT_FALSE = [
    ("Let $X$ be the outcome of a fair die. Take two dice.", "E(X) = 7"),
    ("$X$ is normal with a mean of 100 and a standard deviation of 15. Use the empirical rule.", "P(X > 130) = 0.025"),
    ("Let $X$ be the number of calls in two hours. Calls are Poisson with a rate of 3 per hour.", "E(X) = 6"),
    ("Let $X$ be normal with mean 1.8 metres and standard deviation 10 centimetres.", "P(X > 1.9) = 0.1587"),
    (r"Let $X_t \mid X_{t-1} \sim N(X_{t-1}/2, 1)$.", r"E(X_t \mid X_{t-2}) = X_{t-2}/4"),
]


@pytest.mark.parametrize(("words", "left", "true", "false"), STEPS)
def test_what_the_words_say_is_used(words, left, true, false):
    assert verdicts(words, f"{left} = {true}")[-1] == "proved"
    assert verdicts(words, f"{left} = {false}")[-1] != "proved"


@pytest.mark.parametrize(("words", "step"), NOT_SAID)
def test_a_near_wording_proves_nothing(words, step):
    assert verdicts(words, step)[-1] != "proved"


@pytest.mark.parametrize(("words", "step"), NOT_FALSE)
def test_words_that_are_not_read_refute_nothing(words, step):
    assert "refuted" not in verdicts(words, step)


def test_a_law_of_a_formula_is_not_given_to_the_name_last_spoken_of(verdicts):
    text = (
        r"Let $X_1, \ldots, X_m$ be iid $N(0, 1)$, and let $V = X_1 + X_2$. "
        r"Now $\sum_{i=1}^m (X_i - \bar{X})^2$ has the law $\chi^2(m - 1)$. Then $$\operatorname{Var}(V) = 2$$"
    )
    assert verdicts(text) == ["proved"]


def test_the_coefficients_of_a_stated_conditional_mean_are_constants(verdicts):
    text = (
        "% symest: random X, Y\n% symest: assume E(Y | X) = a + b X\n" r"$$\operatorname{Var}(b X + a) = b^2 Var(X)$$"
    )
    assert verdicts(text) == ["proved"]


def test_words_that_repeat_an_annotated_size_do_not_let_it_lapse(verdicts):
    text = (
        "% symest: Y_1, ..., Y_n ~ Normal(mu, sigma^2)\n% symest: A = (sum_{i=1}^m Y_i) / m\n"
        "% symest: assume m in integers\n% symest: assume 1 <= m < n\n"
        r"$Y_1, \ldots, Y_n$ are drawn from a population. \section{Means} "
        r"$$\operatorname{Cov}(A, \bar{Y}) = \frac{\sigma^2}{n}$$"
    )
    assert verdicts(text) == ["proved"]
