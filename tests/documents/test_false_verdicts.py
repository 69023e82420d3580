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
    ],
)
def test_a_false_step_does_not_pass(text):
    assert verdicts(text)[-1] not in ("proved", "assumed")


@pytest.mark.parametrize(
    "text",
    [
        r"For a single success, $$m = \frac{k}{n} = \frac{1}{n}$$",
    ],
)
def test_a_true_step_is_not_refuted(text):
    assert "refuted" not in verdicts(text)


def test_an_inequality_that_is_cited_is_no_condition():
    text = r"By Jensen's inequality, $$E(X^2) \le (E X)^2 \implies \operatorname{Var}(X) \le 0$$"
    assert verdicts(text)[0] not in ("proved", "assumed")
