"""What counts as evidence of a mistake. Each true text here is false if it is read as an identity."""

import pytest

from symest import effort
from symest.documents import check_file
from symest.documents.verdicts import prover


def steps(text):
    report = check_file("notes.md", text=text)
    assert not [caution.message for caution in report.warnings if caution.code == "internal-error"]
    return report.steps


@pytest.mark.parametrize(
    "text",
    [
        r"Which of the following is correct? (a) $$(a - b)^2 = a^2 + 2ab + b^2$$",
        r"Many students compute $$\frac{1}{2} + \frac{1}{3} = \frac{2}{5}.$$ This is wrong.",
        r"Find all $x$ with $$(x+1)^2 = (x-1)^2 + 4x^2.$$",
        r"The coin is fair, so $$p^3 (1-p)^2 = p^5$$",
        r"Then $$u \times v = - v \times u$$",
        r"Then $$\frac{n-1}{n} a + b = a + b$$",
        r"We did that first. Hence $$\sum_{i=1}^n (x_i - \bar x)^2 = \sum_{i=1}^n x_i^2$$",
        r"$$L = k(t - a) \quad \text{if } t > a \\ = k(a - t) \quad \text{otherwise}$$",
        r"The lower limit is $$c = m - 2 s.$$ So for the upper limit we get $$c = m + 2 s.$$",
        r"$$v = E[D^2] - E[D]^2 = E[D] (1 - E[D])$$",
        r"When the population is huge, $$v = s \frac{N-n}{N-1} = s (1 - \frac{n}{N})$$",
        r"$$\frac{d}{dz}(z p) = p + z p (1 - p)$$",
        r"For heads, record $Y = 1$. In general $$\operatorname{SD}(Y) = \sqrt{p(1-p)}$$",
        r"Let $W_{aj} = F_a + e_{aj}$, where $a > 0$. The $F_a$ and the $e_{aj}$ are all independent. Then"
        r" $$\operatorname{Var}(W_{aj}) = \operatorname{Var}(F_a) + \operatorname{Var}(e_{aj})$$",
        r"$$1 \cdot \frac{1}{2} + 2 \cdot \frac{1}{4} + 4 \cdot \frac{1}{8} + 8 \cdot \frac{1}{16} + \cdots"
        r" = \frac{1}{2} + \frac{1}{2} + \frac{1}{2} + \frac{1}{2} + \cdots$$",
        r"$$3 + 5 = 8 / 2 = 4$$",
        r"$$\frac{130}{40} = 4$$",
        r"$$50 + 20 \times 4 = 130000$$",
        r"$$\frac{0.05}{0.02} = 2.13$$",
        r"$$x_1 + \cdots + x_{n-1} - x_n = \sum_{i=1}^n x_i - 2 x_n$$",
        r"$$\begin{pmatrix}1&2\\3&4\end{pmatrix} * \begin{pmatrix}5&6\\7&8\end{pmatrix}"
        r" = \begin{pmatrix}5&12\\21&32\end{pmatrix}$$",
        r"$$\begin{pmatrix}1&2\\3&4\end{pmatrix} = \begin{pmatrix}1&2\\0&-2\end{pmatrix}$$",
        r"$$\sum_{i=1}^n (x_i - \bar{x})^2 = \sum_{i=1}^n x_i^2 - n\bar{x^2}$$",
        r"$$\sum_{i=1}^n x_i - \mu = n\bar x - n\mu$$",
        r"$$E[(X-\mu)^2] \overset{H_0}{=} E[X^2] + \mu^2$$",
        r"$$r = 1 - (\lambda h + o(h)) = 1 - \lambda h + o(h)$$",
        r"$$p = P(a + b x + \epsilon > 0) = P(\epsilon < a + b x)$$",
        r"The grand mean is $\bar\mu$. When the means agree, $$m = \frac1k \sum_{i=1}^k \mu_i = \mu$$",
        r"$$\ell = -(a\theta^2 + C) = -a\theta^2 + C$$",
        r"All earn the same, so $$T = a + \sum_{i=1}^n y_i = a + n y$$",
        r"$$v = \frac{\hat\sigma^2}{n} + \frac{\hat\sigma^2}{m} = \sigma^2 (\frac1n + \frac1m)$$",
        r"$$\gamma = E[(\phi X_t) X_{t-h}] = \phi E[X_t X_{t+h}]$$",
        r"$$\hat t = \arg\max_t (c - \frac12 \sum_i h(t, x_i)) = \arg\max_t (-\sum_i \frac{h(t, x_i)}{2} - c)$$",
        "Let $D = X - Y$.\n\n# Sums\n\nNow $D$ is the total of the scores. $$m = E[2D] = 2E[X] + 2E[Y]$$",
    ],
)
def test_what_is_meant_otherwise_is_not_refuted(text):
    assert "refuted" not in [step.verdict for step in steps(text)]


@pytest.mark.parametrize(
    "text",
    [
        r"$$0.3 \times 0.5 = 0.17$$",
        r"$$x - y = (x - m) + (m + y)$$",
        r"$$\log \prod_{i=1}^n g(x_i) = \sum_{i=1}^n \log g(x_j)$$",
        r"$$\sum_{i=1}^n x_i = x_1 - x_2 + \cdots + x_n$$",
        r"$$\sum_{i=1}^n w_i = w_2 + w_2 + \cdots + w_n$$",
        r"$$y + \frac{d}{db} \log(1 + e^{bx}) = y + \frac{e^{bx}}{1 + e^{bx}}$$",
        r"$$P(D|S) = \frac{P(D \cap S)}{P(S)} = \frac{P(D)P(S|D)}{P(D)P(S|D) - P(D^c)P(S|D^c)}$$",
        r"$$m = \bar y - b \bar x + b x_i = y + (x_i - \bar x) b$$",
        r"$$\ell = \log \prod_{i=1}^N g(x_i) = \sum_{i=1}^n \log g(x_i)$$",
        r"$$E(X_1 + \dots + X_n) = E(X_1) + E(X_2) - \dots + E(X_n)$$",
        r"$$L = \prod_{i=1}^n e^{t' T(x_i) - A(t)} = \exp\{t' \sum_{i=1}^n T(x_i) + n A(t)\}$$",
    ],
)
def test_a_slip_is_refuted(text):
    assert steps(text)[-1].verdict == "refuted"


@pytest.mark.parametrize(
    "text",
    [
        r"$$(Tf)(x + y) = (Tf)(x) + (Tf)(y)$$",
        r"$$[Q(f + g)](x) = [Qf](x) + [Qg](x)$$",
        r"$$a + \frac{\partial g(\theta_0)}{\partial \theta} = a$$",
        r"$$a + \nabla_\eta A(\eta(\theta)) = a$$",
        r"We solve $$\sum_{i=1}^n (x_i - \mu) = 0.$$ For any $\mu$, $$\sum_{i=1}^n x_i = n \mu$$",
        r"We need to solve $$a + b = 1.$$ In general, $$(a + b)^2 = a + b$$",
    ],
)
def test_what_only_looks_like_algebra_is_not_proved(text):
    assert steps(text)[-1].verdict != "proved"


def test_no_counterexample_is_drawn_from_two_laws_that_are_given_each_other():
    step = r" So $$v = E(X + \mu) = E(\mu) - E(X)$$"
    model = r"Let $X \mid \mu \sim N(\mu, 1)$."
    assert steps(model + step)[-1].verdict == "refuted"
    assert steps(model + r" The posterior is $\mu \mid X \sim N(X, 1)$." + step)[-1].verdict == "undecided"


def test_a_value_in_the_prose_reaches_the_law_of_an_annotation():
    text = "<!-- symest: X ~ Poisson(k) -->\n\nTake $k = 3$.\n\n$$E(X^2) = 9 + 3$$"
    assert steps(text)[-1].verdict == "proved"


def test_a_false_calculation_is_reported_in_decimals():
    (step,) = steps(r"$$\int_0^1 e^{x} dx = 2.718$$")
    assert "the left side is about 1.71828 and the right side is 2.718" in str(step)


def test_a_side_that_is_set_to_zero_does_not_prove_the_step_to_it():
    found = steps(r"We set $$\ell'(t) = 0.$$ Then solving, $$0 = \ell'(t) = \ell'(s) + (t - s)^7$$")
    assert found[-1].verdict != "proved"


def test_a_step_whose_search_is_given_up_is_not_refuted(monkeypatch):
    monkeypatch.setattr(prover, "proof_where_defined", lambda *_: effort.spend(10**9))
    (step,) = steps(r"$$(a - b)^2 = a^2 + 2ab + b^2$$")
    assert (step.verdict, step.reason) == ("undecided", "the search for a proof was given up")


def test_an_internal_error_is_noted_in_the_report(monkeypatch):
    monkeypatch.setattr(prover, "proof_where_defined", lambda *_: 1 / 0)
    (caution,) = check_file("notes.md", text="$$(a + b)^2 = (b + a)^2$$").warnings
    assert (caution.level, caution.code) == ("note", "internal-error")
    assert "ZeroDivisionError" in caution.message


@pytest.mark.parametrize(
    "text",
    [
        r"$$E[D_i Y_i(1) D_i] = E[D_i Y_i(1)]$$",
        r"Let $X \sim \text{Exponential}(1)$. Then $$v = E(2X - \ln X) = 2E(X) - E(\ln X) = 2 + \gamma$$",
        r"Let $\theta = (p_1, \ldots, p_m)$. We need $g(\theta) = 1$. Here $$g(\theta) = \sum_{i=1}^m p_i = 1$$",
        r"Let $\theta = (p_1, \ldots, p_m)$. We need $g(\theta) = 0$. Here $$g(\theta) = \sum_{i=1}^m p_i - 1 = 0$$",
        r"Let $f(x) = e^{-x}$. \section{Growth} For exponential growth, $$\log f(x) + c = x + c$$",
    ],
)
def test_a_step_that_may_rest_on_what_is_not_said_is_not_refuted(text):
    assert "refuted" not in [step.verdict for step in steps(text)]
