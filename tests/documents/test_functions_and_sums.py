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
        r"$$\pi^*(1-\pi^*) = \pi^*-\pi^{*2}$$",
        r"$$f^2(1-f) = f^2-f^3$$",
        r"$$x^{(i)}(y^{(i)}-a) = x^{(i)}y^{(i)}-ax^{(i)}$$",
        r"$$f^2(x)-f(x) = f(x)(f(x)-1)$$",
        r"$$\sigma^2(x)/\sigma(x) = \sigma(x)$$",
        r"$$\frac1B\sum_{b=1}^B 2\hat f^{*b}(x) = \frac2B\sum_{b=1}^B \hat f^{*b}(x)$$",
        r"$$\int f^2(x)dx = \int (f(x))^2dx$$",
        r"$$\int (af+g)\,d\mu = a\int f\,d\mu+\int g\,d\mu$$",
        r"$$\int_A f(x)dx+\int_A g(x)dx = \int_A (f(x)+g(x))dx$$",
        r"$$f(y_1)f(y_2)\cdots f(y_n) = \theta^{-n} e^{-\sum y_i/\theta}$$ where $f(y_i) = \frac1\theta e^"
        r"{-y_i/\theta}$.",
        r"$$f(y_1\mid\theta)f(y_2\mid\theta)\cdots f(y_n\mid\theta) = \theta^{-n} e^{-\sum y_i/\theta}$$ where $f"
        r"(y\mid\theta) = \frac1\theta e^{-y/\theta}$.",
        r"$$(y-Xb)^{'}(y-Xb) = y^{'} y-2b^{'} X^{'} y+b^{'} X^{'} Xb$$",
        r"$$(y-Xb)^{^T}(y-Xb) = y^{^T} y-2b^{^T} X^{^T} y+b^{^T} X^{^T} Xb$$",
        r"$$(y-Xb)^\mathsf{t}(y-Xb) = y^\mathsf{t} y-2b^\mathsf{t} X^\mathsf{t} y+b^\mathsf{t} X^\mathsf{t} Xb$$",
        r"$$(y-Xb)^{\text{'}}(y-Xb) = y^{\text{'}} y-2b^{\text{'}} X^{\text{'}} y+b^{\text{'}} X^{\text{'}} Xb$$",
        r"$$(y-Xb)^\textbf{T}(y-Xb) = y^\textbf{T} y-2b^\textbf{T} X^\textbf{T} y+b^\textbf{T} X^\textbf{T} Xb$$",
        r"$$(y-Xb)^{\boldsymbol\top}(y-Xb) = y^{\boldsymbol\top} y-2b^{\boldsymbol\top} X^{\boldsymbol\top} y+b^"
        r"{\boldsymbol\top} X^{\boldsymbol\top} Xb$$",
        r"$$\phi^ky_{t-k}+\phi^{k-1}\varepsilon_{t-k+1}+\ldots+\phi\varepsilon_{t-1}+\varepsilon_t = \phi^ky_{t-k}"
        r"+\sum_{j=0}^{k-1}\phi^j\varepsilon_{t-j}$$",
        r"$$\beta_0+\beta_1X_1+\ldots+\beta_j(X_j+1)+\ldots+\beta_kX_k-(\beta_0+\beta_1X_1+\ldots+\beta_jX_j"
        r"+\ldots+\beta_kX_k) = \beta_j$$",
        r"Define $H(p,q) = -\sum_k p_k\log q_k$. Then $$H(a,b) = -\sum_k a_k\log b_k$$",
        r"Define $L(\beta) = \sum_i(y_i-\beta_0-\beta_1x_i)^2$. Then $$L(\hat\beta) = \sum_i"
        r"(y_i-\hat\beta_0-\hat\beta_1x_i)^2$$",
        r"Define $v(p) = p(1-p)$. Then $$v(a) = a(1-a)$$",
        r"Define $T(x) = \sum_i x_i^2$. Then $$T(X) = \sum_iX_i^2$$",
        r"Define $T(x) = \sum_i x_i^2$. Then $$T(y) = \sum_iy_i^2$$",
        r"Let $\gamma(h) = Cov(X_t,X_{t+h})$. Then $$2\gamma(k) = 2Cov(X_t,X_{t+k})$$",
        r"$$\frac{\partial}{\partial\theta}\int\hat\theta f(x;\theta)dx = \int\hat\theta\frac{\partial}"
        r"{\partial\theta}f(x;\theta)dx$$",
        r"$$\int(\hat\theta-\theta)f(x;\theta)dx = \int\hat\theta f(x;\theta)dx-\theta\int f(x;\theta)dx$$",
        r"$$\frac1B\sum_{b=1}^B(\hat\theta^{(b)}-\theta) = \frac1B\sum_{b=1}^B\hat\theta^{(b)}-\theta$$",
        r"$$\int x_iK(x-x_i)dx = x_i\int K(x-x_i)dx$$",
        r"$$\sum_{i=1}^n(x_i-x_{min}) = n\bar x-nx_{min}$$",
        r"Let $X \sim \text{Uniform}(0, m)$. For $0 < x_1 < m$ and $0 < x_2 < m$, $$f_X(x_1)f_X(x_2) = 1/m^2$$",
        r"\section{A} Let $f_X(x) = 2x$. \section{B} Let $X \sim \text{Uniform}(0, m)$. For $0 < x < m$, $$2f_X(x)"
        r" = 2/m$$",
        r"Let $X \sim \text{Exponential}(1)$. Then $$E(\ln X) + 1 = 1 - \gamma_{\mathrm{E}}$$",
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
        r"$$p_\theta^{*}(x+y) = p_\theta^{*}(x)+p_\theta^{*}(y)$$",
        r"$$f^*(x+y) = f^*(x)+f^*(y)$$",
        r"$$\log p^{(1)}(x+y) = \log p^{(1)}(x)+\log p^{(1)}(y)$$",
        r"$$\log f^{(t)}(x+y) = \log f^{(t)}(x)+\log f^{(t)}(y)$$",
        r"$$f^{\text{new}}(x+y) = f^{\text{new}}(x)+f^{\text{new}}(y)$$",
        r"$$f^{-1}(x+y) = f^{-1}(x)+f^{-1}(y)$$",
        r"$$f^{2}(x+y) = f^{2}(x)+f^{2}(y)$$",
        r"$$\hat f^{*b}(x+y) = \hat f^{*b}(x)+\hat f^{*b}(y)$$",
        r"$$\delta^{\pi}(2x) = 2\delta^{\pi}(x)$$",
        r"$$\log f_X^{2}(2x) = 2\log f_X^2(x)$$",
        r"$$\frac1B\sum_{b=1}^B \hat f^{*b}(x) = \hat f^{*b}(x)$$",
        r"$$\rho\left\{x+y\right\} = \rho\left\{x\right\}+\rho\left\{y\right\}$$",
        r"$$g\{x+y\} = g\{x\}+g\{y\}$$",
        r"$$f^{-1}[x+y] = f^{-1}[x]+f^{-1}[y]$$",
        r"$$F^{-1}\{u+v\} = F^{-1}\{u\}+F^{-1}\{v\}$$",
        r"$$F^{-1}(1-\alpha/2) = 2F^{-1}(1/2-\alpha/4)$$",
        r"$$(f\circ g)(x+y) = (f\circ g)(x)+(f\circ g)(y)$$",
        r"$$(f+g)(2x) = 2(f+g)(x)$$",
        r"$$(Tf)(x+y) = (Tf)(x)+(Tf)(y)$$",
        r"$$\text{med}\,(x_i+y_i) = \text{med}\,x_i+\text{med}\,y_i$$",
        r"$$s^2\{b_0+b_1\} = s^2\{b_0\}+s^2\{b_1\}$$",
        r"$$\mathbb{V}2X = 2\mathbb{V}X$$",
        r"$$\rho(k-1)+\rho(1-k) = 0$$",
        r"$$K_h(x-x_i) = -K_h(x_i-x)$$",
        r"$$\Lambda(a+bx) = -\Lambda(-a-bx)$$",
        r"$$\sigma(a+bx) = -\sigma(-a-bx)$$",
        r"$$\rho(x-\theta) = -\rho(\theta-x)$$",
        r"$$e^{A+B} = e^Ae^B$$ where $A$ and $B$ are matrices.",
        r"$$\mathbb{P}_n fg = f\mathbb{P}_ng$$",
        r"$$dx^2 = x\,dx$$",
        r"$$d(xy) = x\,dy$$",
        r"$$\frac{TP}{TP+FP} = \frac T{T+F}$$",
        r"$$\nabla(fg) = f\nabla g$$",
        r"$$\int_A f(x)dx = \int_B f(x)dx$$",
        r"$$\int_A f\,d\mu = \int_A f\,d\nu$$",
        r"$$\int f\,dP = f\int dP$$",
        r"$$\int fg\,d\mu = f\int g\,d\mu$$",
        r"$$\frac{\partial}{\partial\beta}\sum_i(y_i-\mu_i)^2 = 0$$",
        r"$$E[\epsilon_1+\epsilon_2] = \epsilon_1+\epsilon_2$$",
        r"Define $H(p,q) = -\sum_k p_k\log q_k$. Then $$H(X|Y) = H(X,Y)$$",
        r"Define $H(p,q) = -\sum_k p_k\log q_k$. Then $$H(a,b) = H(b,a)$$",
        r"Define $H(p,q) = -\sum_k p_k\log q_k$. Then $$H(q,p) = H(p,q)$$",
        r"Define $H(p,q) = -\sum_x p(x)\log q(x)$. Then $$H(q,p) = H(p,q)$$",
        r"Define $H(p,q) = -\sum_x p(x)\log q(x)$. Then $$H(X|Y) = H(Y|X)$$",
        r"Define $T(x) = \sum_i x_i^2$. Then $$T(y) = T(x)$$",
        r"Define $T(x) = \bar x$. Then $$T(y) = T(x)$$",
        r"Define $J(\theta) = \theta_0+\theta_1^2$. Then $$J(\theta') = J(\theta)$$",
        r"Define $I(f) = \int f(x)^2dx$. Then $$I(g) = I(f)$$",
        r"Define $L(\beta) = \sum_i(y_i-\beta_0-\beta_1x_i)^2$. Then $$L(\hat\beta) = L(\beta)$$",
        r"Define $L(\theta) = \lambda^ne^{-\lambda s}$. Then $$L(\hat\theta) = L(\theta)$$",
        r"Define $T(x_1,\ldots,x_n) = \sum_i x_i^2$. Then $$T(y_1,\ldots,y_n) = T(x_1,\ldots,x_n)$$",
        r"Let $g(x) = \int_0^1 xy\,dy$. Then $$g(y)+1 = 1+\int_0^1 y\cdot y\,dy$$",
        r"Let $g(x) = \sum_{i=1}^n xi$. Then $$g(i)+1 = 1+\sum_{i=1}^n i\cdot i$$",
        r"Let $X\sim\text{Exp}(\theta)$. Then $$2f(x;\theta_1) = 2f(x;\theta_0)$$",
        r"Let $X_1,\ldots,X_n\sim N(\mu,1)$ be iid. Then $$2L(\theta_1) = 2L(\theta_0)$$",
        r"Let $X_1,\ldots,X_n\sim N(\mu,1)$ be iid. Then $$2L(\hat\theta) = 2L(\theta)$$",
        r"Let $X_1,\ldots,X_n\sim N(\theta,1)$ be iid. Then $$2\ell(\theta;y) = 2\ell(\theta;x)$$",
        r"Let $\beta(\theta) = P(T>c)$. Then $$2\beta(\theta_1) = 2\beta(\theta_0)$$",
        r"Let $R(\theta,\delta) = E[(\delta(X)-\theta)^2]$. Then $$2R(\theta,\delta_1) = 2R(\theta,\delta_2)$$",
        r"Let $e_i = y_i-bx_i$ and $Q(b) = \sum e_i^2$. Then $$2Q(b) = 2Q(c)$$",
        r"Let $Q(\theta,\theta') = E_{\theta'}[\log p(X,Z|\theta)]$. Then $$2Q(\theta,\theta') = 2Q"
        r"(\theta,\theta)$$",
        r"Let $\mathcal L(q) = E_q[\log p(x,z)]-E_q[\log q(z)]$. Then $$2\mathcal L(q) = 2\mathcal L(r)$$",
        r"Let $H(X) = -\sum_xp(x)\log p(x)$. Then $$2H(Y) = 2H(X)$$",
        r"Let $\gamma(h) = Cov(X_t,X_{t+h})$. Then $$2\gamma(h) = 2\gamma(k)$$",
        r"Let $h(x,n) = \bar x$. Then $$2h(x,n) = 2h(x,m)$$",
        r"Let $m(X) = E[Y|X]$. Then $$2m(1) = 2E[Y]$$",
        r"Let $\hat\theta = \bar x$. Then $$2\hat\theta(y) = 2\hat\theta(x)$$",
        r"Let $\hat\beta = s/(1+\lambda)$. Then $$2\hat\beta(\lambda) = 2\hat\beta(\kappa)$$",
        r"$$\int\theta_1p(\theta)d\theta = \theta_1\int p(\theta)d\theta$$",
        r"$$\int x_jf(x)dx = x_j\int f(x)dx$$",
        r"$$\int\hat\theta f(x)dx = \hat\theta\int f(x)dx$$",
        r"Let $T$ be a statistic. Then $$\int Tf(x;\theta)dx = T\int f(x;\theta)dx$$",
        r"$$\int\bar xf(x)dx = \bar x\int f(x)dx$$",
        r"$$\sum_zz_kp(z) = z_k\sum_zp(z)$$",
        r"$$\sum_{b=1}^B\hat\theta^{(b)} = B\hat\theta^{(b)}$$",
        r"$$\sum_{g=1}^G\theta^{(g)} = G\theta^{(g)}$$",
        r"$$\sum_{a=1}^Ay_{abc} = Ay_{abc}$$",
    ],
)
def test_a_false_step_is_not_proved(text, verdicts):
    assert verdicts(text)[-1] != "proved"


def test_a_derivative_by_another_term_of_its_sequence_is_no_internal_error(verdicts):
    assert verdicts(r"$$1 + \frac{\partial}{\partial\beta_j}\beta_k = 2$$") == ["undecided"]
