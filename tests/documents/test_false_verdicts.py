"""Near misses of the checker's rules: false steps that must not pass, and true steps that must not be refuted."""

import pytest

from symest.documents import check_file

NULL = r"We test $H_0: \mu = 0$."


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
        # A fact that reaches further than it was stated.
        r"Let $w_t$ be iid noise and $E(x_t) = \mu$ at the last time $t$. $$E(x_{t-1}) = \mu$$",
        r"Let $Y \mid X = k \sim N(k, 1)$ for $k \ge 1$. Then $$E(Y \mid X = 0) = 0$$",
        r"Let $Y \mid X = k \sim N(k, 1)$ for $k = 1, 2, \ldots$. Then $$E(Y \mid X = 0) = 0$$",
        r"Let $f(x) = e^{-x}/2$ for $x>0$, with $f$ even. $$\int_{-\infty}^\infty f(x) dx = 1/2$$",
        r"Let $f(x) = x^2$ on $[0,1]$. $$\int_{-\infty}^\infty f(x) dx = 1/3$$",
        r"Let $X_t$ be stationary. By stationarity, $$E(Y_t) = E(Y_{t+1})$$",
        r"Let $y_i = b x_i + u_i$ and $x_i = z_i + m_i$. The errors have variance $v$. So $$Var(u_i) = v$$",
        r"Let $y_i = b x_i + u_i$ and $x_i = z_i + e_i$. The errors have variance $v$. So $$Var(e_i) = v$$",
        r"\begin{example} Let $E(X)=0$. \begin{theorem} For every random variable $X$,"
        r" $$Var(X) = E(X^2)$$ \end{theorem} \end{example}",
        r"\begin{example} Let $E(X)=0$. \begin{theorem} Let $X$ be a random variable."
        r" $$Var(X) = E(X^2)$$ \end{theorem} \end{example}",
        r"$$Var(\text{Exp}(2)) = 0$$",
        r"Let $X \sim \text{Poisson}(\lambda)$ and let $f$ be any function. $$\sum_{x} f(x) = 1$$",
        r"Let $X \sim \text{Bernoulli}(p)$. For any function $f$, $$\sum_{x} f(x) = f(0) + f(1)$$",
        r"Let $X \sim \text{Bernoulli}(p)$. For any function $f$, $$2 f(1) = 2 p$$",
        r"Let $E(X)=0$. \begin{theorem} For every random variable $X$, $$Var(X) = E(X^2)$$ \end{theorem}",
        r"$$(-1)^{2m} = 1$$",
    ],
)
def test_a_false_step_does_not_pass(verdicts, text):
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
        r"Let $X \sim \text{Bin}(10, 0.5)$. The two-sided p-value is $$P(X \ge 8) = 0.11$$",
        r"Let $X \sim \text{Bin}(10, 0.5)$. The power against a rate of 80\% is $$P(X \ge 8) = 0.678$$",
        r"Let $X \sim \text{Bin}(10, 0.5)$. The power is $$P(X \ge 8) = 0.678$$",
        r"Let $X \sim \text{Bin}(10, 0.5)$. The p-value is $$P(X \ge 8) = 0.11$$",
        r"$$E(\text{Exp}(2)) = 2$$",
        r"$$E(\text{Exp}(\lambda)) = \lambda$$",
        r"$$P(\text{Exp}(2) > 1) = e^{-2}$$",
        r"Here is a density. Let $f(x) = 3x^2$ on $[0,1]$. $$\int_{-\infty}^\infty f(x) dx = 1$$",
        r"Let $X_t \mid X_s \sim N(X_s, t-s)$ for $t > s$. $$E(X_{t+1} \mid X_s) = X_s$$",
        r"Let $X$ be a random variable. It is the sum of $n$ Bernoulli trials with success probability $p$."
        r" Then $$E(X) = \sum_{i=1}^n p$$",
        r"Let $X$ be a random variable. We run $n$ Bernoulli trials with success probability $p$. Then $$E(X) = n p$$",
        r"Let $X_t \mid X_s \sim N(X_s, t-s)$ for $t > s$. $$E(X_1 \mid X_s) = X_s$$",
        r"Let $X_t \mid X_s \sim N(X_s, t-s)$ for $t > s$. $$E(X_u \mid X_s) = X_s$$",
    ],
)
def test_a_true_step_is_not_refuted(verdicts, text):
    assert "refuted" not in verdicts(text)


def test_an_inequality_that_is_cited_is_no_condition(verdicts):
    text = r"By Jensen's inequality, $$E(X^2) \le (E X)^2 \implies \operatorname{Var}(X) \le 0$$"
    assert verdicts(text)[0] not in ("proved", "assumed")


@pytest.mark.parametrize("method", ["Gathering.enter", "Walk._reconcile"])
def test_a_defect_in_taking_in_a_sentence_is_reported_and_the_check_goes_on(method, monkeypatch):
    def fail(*_):
        raise ValueError("a defect")

    monkeypatch.setattr(f"symest.documents.verdicts.walk.{method}", fail)
    report = check_file("notes.tex", text=r"Let $X \sim N(1, 1)$. $$2 E(X) = 2$$ Next, $$(a + 1)^2 = a^2 + 2a + 1$$")
    assert "internal-error" in [caution.code for caution in report.warnings]
    first, last = (step.verdict for step in report.steps if step.displayed)
    assert first != "refuted"
    assert last == "proved"


@pytest.mark.parametrize(("mean", "verdict"), [(r"\frac{n\theta}{n+1}", "proved"), (r"\theta", "refuted")])
def test_the_range_of_a_density_does_not_confine_an_estimator(verdicts, mean, verdict):
    model = "% symest: U_1, ..., U_n ~ Uniform(0, θ)\n\n% symest: \\hat{\\theta} = MLE(\\theta)\n\n"
    density = r"The maximum has the density $n t^{n-1} / \theta^n$ where $0 < t \le \theta$. "
    assert verdicts(model + density + rf"$$E(\hat\theta) = {mean}$$") == [verdict]


def test_the_remarks_on_a_skipped_display_are_skipped_too():
    general = "\\begin{align*} E(X) &= n p \\end{align*}\n"
    particular = r"\begin{align*} E(X) &= 5 p \tag*{for $n = 5$} \end{align*}"
    report = check_file("notes.tex", text=f"% symest: X ~ Binomial(n, p)\n{general}% symest: skip\n{particular}")
    assert [(step.line, step.verdict) for step in report.steps] == [(2, "proved")]


def test_three_dots_that_end_a_subscript_are_no_ellipsis(verdicts):
    model = "% symest: Y_{ijk} ~ N(mu, 1) for i = 1, ..., a, j = 1, ..., b, k = 1, ..., r\n\n"
    assert verdicts(model + r"$$E(\bar{Y}_{\cdot\cdot\cdot}) = \mu$$") == ["proved"]


def test_an_equation_for_a_parameter_does_not_make_the_data_constant():
    lines = [
        r"The design matrix $X$ is $40 \times 3$. $$y = X\beta + \epsilon$$",
        r"Set the derivative to zero: $$\Longrightarrow X^Ty = X^TX\beta$$",
        r"$$m = \operatorname{Var}((X^TX)^{-1}X^Ty) = \operatorname{Var}(X^TXX^T(X\beta + \epsilon))$$",
    ]
    assert check_file("notes.tex", text="\n".join(lines)).steps[-1].verdict != "proved"
