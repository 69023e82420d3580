"""Near misses of the checker's rules: false steps that must not pass, and true steps that must not be refuted."""

import pytest

from symest.documents import check_file

NULL = r"We test $H_0: \mu = 0$."


def verdicts(text):
    report = check_file("notes.tex", text=text)
    assert not [caution.message for caution in report.warnings if caution.code == "internal-error"]
    return [step.verdict for step in report.steps if step.displayed]


@pytest.mark.parametrize(
    "text",
    [
        # Convergence is presupposed only where no sign has been lost.
        r"Let $a > 0$. $$\int_0^\infty e^{a x} dx = -\frac{1}{a}$$",
        r"$$\int_0^\infty \lambda e^{\lambda x} dx = -1$$",
        r"Let $t > \lambda$. $$\int_0^\infty e^{(t - \lambda) x} dx = \frac{1}{\lambda - t}$$",
        r"$$\lim_{n \to \infty} e^{-n (x - \theta)} = 0$$",
        # A remark that says less than independence.
        r"$$E(XYZ) \overset{\text{pairwise indep}}{=} E(X) E(Y) E(Z)$$",
        r"$$E(XYZ) = E(X) E(Y) E(Z) \quad \text{(X and Y independent)}$$",
        r"$$E(XY) \overset{\text{non-iid}}{=} E(X) E(Y)$$",
        r"Suppose $X$ and $Y$ are dependent. $$E(XY) \overset{\text{ind}}{=} E(X) E(Y)$$",
        # A brace that makes a claim.
        r"$$s = a + \underbrace{\sum_{i=1}^n (x_i - \mu)}_{=0} = a$$",
        r"$$(a + b)^2 = a^2 + \underbrace{2ab}_{=0} + b^2 = a^2 + b^2$$",
        r"$$s = 1 + \cancelto{0}{\frac{1}{n}} = 1$$",
        r"$$s = \underbrace{\sum_i x_i}_{1} + \underbrace{\sum_i y_i}_{2} = 1 + \sum_i y_i$$",
        r"$$s = \underbrace{\sum_i u_i}_{=0} + a.$$ Next, $$b + \sum_i u_i = b$$",
        # A null hypothesis that another has replaced.
        rf"{NULL} Now take the null hypothesis $\sigma = 1$. Under the null, $$(\mu + 1)^2 = 1$$",
        rf"{NULL} Next we test whether the variance is one. Under the null, $$(\mu + 1)^2 = 1$$",
        r"$$L(t) = x e^{-t} = C e^{-t},$$ where $C$ is a constant that does not depend on $x$.",
        # How far an operator reaches.
        r"$$\frac{d}{dp} (1 - p) p = -p$$",
        r"$$\Delta x_t y_t = x_t y_t - x_{t-1} y_{t-1}$$",
        r"Let $L$ be the lag operator and $B$ a coefficient. $$B x_t = x_{t-1}$$",
        r"Let $\Delta$ be the forward difference. $$\Delta x_t = x_t - x_{t-1}$$",
        r"Let $B$ be the backshift operator. $$\phi(B) x_t = \phi x_{t-1}$$",
        r"$$\frac{d}{dx} [x + 1] [x + 2] = x + 2$$",
        r"$$E|X| = |X| E$$",
        # Customs that the words do not bear out.
        r"$X$ has a variance of 3 or less. $$\operatorname{Var}(X) + 1 = 4$$",
        r"Let $\hat\beta_1$ be unbiased, where $\beta$ is the whole vector. $$E(\hat\beta_1) - \beta = 0$$",
        r"Let $x$ be a $d$-dimensional vector. $$n \log |\sigma^2 I| = n^2 \log \sigma^2$$",
        r"By the spectral theorem there is a root. Let $C = W \Sigma W^T$. $$W^T W = I$$",
        r"Let $X = U D V^T$ be the SVD of a matrix of rank $r$. $$V V^T = I$$",
        r"$$2 \operatorname{Cov}(N(0, 1), N(0, 1)) = 2$$",
        r"Let $X$ be normal with parameters $m$ and $s$. $$\operatorname{Var}(X) = s$$",
        r"Let $m$ be the mean of $X_1, \ldots, X_n$. $$2 E[(\bar X - m)^2] = 0$$",
        r"Let $w_t$ be white noise with variance $\sigma^2$. $$E(\sum_{j=0}^\infty 2^j w_{t-j}) = 0$$",
    ],
)
def test_a_false_step_does_not_pass(text):
    assert verdicts(text)[-1] not in ("proved", "assumed")


@pytest.mark.parametrize(
    "text",
    [
        r"For a single success, $$m = \frac{k}{n} = \frac{1}{n}$$",
        r"Let $X \sim N(100, 225)$. $$P(X > 130) = 0.025$$",
        r"Let $X \sim N(100, 225)$. For the mean of 9 scores, $$P(X > 110) = 0.023$$",
        r"Let $X \sim Bin(100, 0.5)$. $$P(X \le 45) = P((X - 50)/5 \le -1) = \Phi(-1)$$",
        r"Let $X \sim Bin(100, 0.5)$. The CLT gives $$P(X \le 45) = 0.1587$$",
        r"The count satisfies $$P(N(0, 1) = 0) = e^{-1}$$",
        r"$$P(\text{Normal}(100, 15) > 130) = 0.0228$$",
        r"$$P(\text{Bin}(100, 0.5) \le 45) = \Phi(-1)$$",
        r"Let $X \sim N(0, 1)$. $$P(X > 4) = 0$$",
        r"Let $X$ be binomial with parameters $q$ and $m$. $$\operatorname{Var}(X) = m q (1 - q)$$",
        r"Let $w_t$ be white noise with variance $\sigma^2$. For $s \ne t$, $$E(w_s w_t) = 0$$",
        r"Let $w_t$ be white noise with variance $\sigma^2$. $$E(w_s w_t) = 0 \qquad (s \ne t)$$",
    ],
)
def test_a_true_step_is_not_refuted(text):
    assert "refuted" not in verdicts(text)


def test_an_inequality_that_is_cited_is_no_condition():
    text = r"By Jensen's inequality, $$E(X^2) \le (E X)^2 \implies \operatorname{Var}(X) \le 0$$"
    assert verdicts(text)[0] not in ("proved", "assumed")
