"""The rules of the checker's design: what may prove a step, and what may refute one."""

import pytest

from symest.documents import check_file

ADDITIVE = r"$$\operatorname{Var}(X + Y) = \operatorname{Var}(X) + \operatorname{Var}(Y)$$"


def steps(text):
    report = check_file("notes.tex", text=text)
    assert report.error is None, report.error.message
    assert not [caution.message for caution in report.warnings if caution.code == "internal-error"]
    return [step for step in report.steps if step.displayed]


@pytest.mark.parametrize(
    "text",
    [
        r"Let $x = 1$ and $x > 3$. $$(x + 1)^2 = x^2 + 2x + 1$$",
        r"$$2 (\unknown{y} + x) = 2x + 2 \unknown{y}$$",
        r"$$\frac{2}{3} = 0.667$$",
        r"$$\sqrt{2} \approx 1.41$$",
        r"Let $P(A) = 0.1$ and $P(B \mid A^c) = 0.3$. Then $$P(B \mid A^c) P(A^c) = 0.3 \times 0.9$$",
        r"$$2 (a \pm b) = 2a \pm 2b$$",
        r"$$p(x) \propto e^{-(x - m)^2} \propto e^{-x^2 + 2mx}$$",
        r"$$p(y \mid x) = \frac{p(x \mid y) p(y)}{\int_{-\infty}^{\infty} p(x \mid y') p(y') dy'}$$",
        r"Let $M(t) = E(e^{tX})$. Then $$M^{(2)}(0) = E(X^2)$$",
        r"$$\log \prod_{i=1}^n g(x_i) = \sum_{i=1}^n \log g(x_i)$$",
    ],
)
def test_proved(text):
    assert steps(text)[-1].verdict == "proved"


@pytest.mark.parametrize(
    "text",
    [
        r"$$\sum_{i=1}^n \unknown{x_i} = n \unknown{x_i}$$",
        r"Let $X$ be a random variable. $$E(X \unknown{X}) = \unknown{X} E(X)$$",
        r"When $\operatorname{Cov}(X, Y) = 0$, we say that $X$ and $Y$ are uncorrelated. In general " + ADDITIVE,
        r"\begin{frame} Let $X$ and $Y$ be independent. \end{frame} \begin{frame} " + ADDITIVE + r"\end{frame}",
        r"We do not assume that $X$ and $Y$ are independent. " + ADDITIVE,
        "Let $X$ and $Y$ be independent.\n% symest: forget X, Y\n" + ADDITIVE,
        r"$$\frac{2}{3} = 0.668$$",
    ],
)
def test_not_proved(text):
    assert steps(text)[-1].verdict not in ("proved", "assumed")


@pytest.mark.parametrize(
    "text",
    [
        r"Recall the trick from last week. $$\frac{1}{2} + \frac{1}{3} = \frac{2}{5}$$",
        r"The data are described elsewhere. $$(a - b)^2 = a^2 + 2ab + b^2$$",
        r"Let $X \sim \operatorname{Poisson}(\lambda)$. Then $$E(X^2) = \lambda^2$$",
    ],
)
def test_refuted_on_evidence_whatever_else_is_said(text):
    assert steps(text)[-1].verdict == "refuted"


@pytest.mark.parametrize(
    "text",
    [
        r"By the constraint above, $$\sum_{i=1}^n w_i (x_i - m) = \sum_{i=1}^n w_i x_i - m$$",
        r"$$SE(\bar x_{25}) = \frac{10}{\sqrt{25}} = 2$$ and so $$SE(\bar x_{100}) = \frac{10}{\sqrt{100}} = 1$$",
        r"$$V A^{-1} V^T V A V^T b = V A^{-1} A V^T b$$",
        r"Letting $u^2 = z$, the mean is $$\mu = E(z) = \int_0^\infty z e^{-z} dz$$",
        r"Let $X_i$ be iid Bernoulli$(p)$, such that $X = \sum_i X_i$ is Binomial$(n, p)$."
        r" Then $$\operatorname{Var}(X / n) = \frac{p (1 - p)}{n}$$",
    ],
)
def test_a_counterexample_alone_refutes_nothing(text):
    assert "refuted" not in [step.verdict for step in steps(text)]


def test_a_chain_names_its_hypothesis_once():
    first, second = steps(
        r"Let $X$, $Y$ and $Z$ be random variables. $$\operatorname{Var}(X + Y + Z)"
        r" = \operatorname{Var}(X + Y) + \operatorname{Var}(Z)"
        r" = \operatorname{Var}(X) + \operatorname{Var}(Y) + \operatorname{Var}(Z)$$"
    )
    assert (first.verdict, first.echo, second.verdict, second.echo) == ("conditional", False, "conditional", True)
    assert first.hypothesis == second.hypothesis
    assert first.missing


@pytest.mark.parametrize(("factor", "is_proved"), [("f_i", True), ("f_j", False), (r"f_\mu", False)])
def test_a_joint_density_does_not_take_any_factor_from_the_step(factor, is_proved):
    (step,) = steps(
        r"Let $L(\theta) = f(y; \theta)$. The $y_i$ are independent, so "
        rf"$$L(\theta) = \prod_{{i=1}}^n {factor}(y_i; \theta)$$"
    )
    assert (step.verdict == "proved") == is_proved


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        (
            r"We find $$E(\hat\theta) = \frac{25}{8}$$ $$\operatorname{Bias}(\hat\theta) = \frac{25}{8} - 4$$",
            "undecided",
        ),
        (
            r"Let $X \sim \operatorname{Poisson}(\lambda)$ and $\hat\lambda = 2X$."
            r" Then $$\operatorname{Bias}(\hat\lambda) = 0$$",
            "refuted",
        ),
    ],
)
def test_a_bias_may_put_in_the_value_of_its_target(text, verdict):
    assert steps(text)[-1].verdict == verdict


@pytest.mark.parametrize(("label", "is_refuted"), [("{=0}", False), ("0", False), (r"{\text{cross term}}", True)])
def test_a_brace_may_give_the_value_of_a_term(label, is_refuted):
    (step,) = steps(rf"Then $$\underbrace{{a b}}_{label} - a b c + a b = a b - a b c$$")
    assert (step.verdict == "refuted") == is_refuted


def test_a_definition_that_is_not_understood_may_confine_its_values():
    found = steps(
        r"Let $$X_i = \sum_{k=1}^n \mathbb{I}_i(k), \quad \text{with} \quad \mathbb{I}_i(k) = \begin{cases}"
        r" 1 & \text{if $k$-th draw was of category $i$}, \\ 0 & \text{otherwise} \end{cases}$$"
        r" where $\mathbb{I}_i$ is a random variable. Then $$\sum_{k=1}^n (E(\mathbb{I}_i(k) \mathbb{I}_j(k))"
        r" - E(\mathbb{I}_i(k)) E(\mathbb{I}_j(k))) = -\sum_{k=1}^n E(\mathbb{I}_i(k)) E(\mathbb{I}_j(k))$$"
    )
    assert found[-1].verdict == "undecided"


def test_a_line_whose_shapes_do_not_fit_is_refuted_by_its_neighbours():
    into, out = steps(
        r"Let $X \in \mathbb{R}^{n \times p}$, $y \in \mathbb{R}^n$ and $b \in \mathbb{R}^p$."
        r" Then $$X^T (y - X b) = X^T y - X b = -X^T X b + X^T y$$"
    )
    assert (into.verdict, out.verdict) == ("refuted", "refuted")
