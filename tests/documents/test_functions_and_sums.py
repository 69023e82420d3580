"""Steps with defined functions, given densities, complex exponentials, and sums over two indices."""

import pytest


@pytest.mark.parametrize(
    "text",
    [
        r"Let $f(x) = x^TAx + b^Tx$. Then $$f(x+h) = x^TAx+x^TAh+h^TAx+h^TAh+b^Tx+b^Th$$",
        r"Let $K(u,v) = (1+\phi(u)^T\phi(v))^2$. Then $$K(a,b) = 1+2\phi(a)^T\phi(b)+(\phi(b)^T\phi(a))^2$$",
        r"Let $r = y-xb$ and $S(b) = r^2$. Then $$S(c) = (y-xc)^2$$",
        r"Let $p_\eta(x) = e^{\eta T(x)-A(\eta)}h(x)$. Then $$E_\eta[T(X)] = \int T(x)e^{\eta T(x)-A(\eta)}h"
        r"(x)d\mu(x)$$",
        r"$$|1+\theta e^{-j\omega}|^2 = 1+\theta^2+2\theta\cos\omega$$",
        r"$$\frac{e^{it}-e^{-it}}{2it} = \frac{\sin t}{t}$$",
        r"$$|e^{itx}| = 1$$",
        r"$$\text{Var}\left(\sum_{t=1}^nx_t\right) = \sum_{t=1}^n\text{Var}(x_t)+\sum_{s\ne t}\text{Cov}(x_s,x_t)$$",
        r"$$\text{Var}\left(\sum_{i=1}^nX_i\right) = \sum_{i=1}^n\text{Var}(X_i)+\sum_{i\ne i'}\text{Cov}(X_i,X_"
        r"{i'})$$",
        r"$$\text{Var}\left(\sum_{i=1}^nX_i\right) = \sum_{i=1}^n\text{Var}(X_i)+2\sum_{j<i}\text{Cov}(X_i,X_j)$$",
        r"Let $Y = f(x_0)+\epsilon$ with $E[\epsilon] = 0$, $Var(\epsilon) = \sigma^2$, and $\epsilon$ independent"
        r" of $\hat f$. Then \begin{align*} E[(Y-\hat f(x_0))^2] &= E[(Y-f(x_0))^2]+E[(f(x_0)-\hat f(x_0))^2]+2E["
        r"(Y-f(x_0))(f(x_0)-\hat f(x_0))] \\ &= \sigma^2+(E\hat f(x_0)-f(x_0))^2+E[\hat f(x_0)-E\hat f(x_0)]^2 "
        r"\\ &= \sigma^2+\text{Bias}^2(\hat f(x_0))+\text{Var}(\hat f(x_0))\end{align*}",
    ],
)
def test_a_true_step_is_proved(text, verdicts):
    assert verdicts(text)[-1] == "proved"


@pytest.mark.parametrize(
    "text",
    [
        r"Let $r = y-Xb$ and $S(b) = r^Tr$. Then $$S(c) = r^Tr$$",
        r"Let $r = y-Xb$ and $S(b) = r^Tr+b^Tb$. Then $$S(c) = r^Tr+c^Tc$$",
        r"Let $r = y-xb$ and $S(b) = r^2+b^2$. Then $$S(c) = r^2+c^2$$",
        r"The score is zero at the maximum, $S(\hat\theta) = 0$."
        "\n\n"
        r"Then $$E[S(\theta)^2] = 0$$",
        r"Let $p_\eta(x) = e^{\eta T(x)-A(\eta)}h(x)$. Then $$E_\eta[T(X)] = \int T(x)e^{\eta T(x)}h(x)d\mu(x)$$",
        r"Let $p_\eta(x) = e^{\eta T(x)-A(\eta)}h(x)$. Then $$E_\zeta[T(X)] = \int T(x)e^{\eta T(x)-A(\eta)}h"
        r"(x)d\mu(x)$$",
        r"Let $p_\eta(x) = e^{\eta T(x)-A(\eta)}h(x)$. Then $$E_\eta[T(X)] = \int_A T(x)e^{\eta T(x)-A(\eta)}h"
        r"(x)d\mu(x)$$",
        r"Let $p_\eta(x) = e^{\eta T(x)-A(\eta)}h(x)$. Then $$E_\eta[YT(X)] = Y\int T(x)e^{\eta T(x)-A(\eta)}h"
        r"(x)d\mu(x)$$",
        r"$$|e^{itx}| = e^{itx}$$",
        r"$$|1+\theta e^{i\omega}|^2 = (1+\theta e^{i\omega})^2$$",
        r"$$|E[e^{itX}]|^2 = (E[e^{itX}])^2$$",
    ],
)
def test_a_false_step_is_not_proved(text, verdicts):
    assert verdicts(text)[-1] != "proved"
