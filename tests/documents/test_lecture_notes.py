"""Steps as lecture notes write them: those that are proved, those that must not be, and those that are slips."""

import pytest

from symest.documents import check_file


@pytest.mark.parametrize(
    "text",
    [
        r"$$\binom{52}{5} = 2,598,960$$",
        r"$$\exp(0.3 \pm 1.96 \times 0.1) = (1.11, 1.64)$$",
        r"$$2 (a + \underbrace{(b + c)}_\text{rest}) = 2a + 2b + 2c$$",
        r"\begin{align*} 2 \frac{\sigma}{\sqrt n} &\le 0.5 \\ \sqrt n &\ge 4 \sigma \\ n &\ge 16 \sigma^2"
        r" \end{align*}",
        r"$$e^{-2 x} \le k \Leftrightarrow -2x \le \log k \Leftrightarrow x \ge -\frac{\log k}{2}$$",
        r"$$2x > 4 \implies x > 1$$",
        r"$$E[\hat\theta - \theta]^2 = \operatorname{Var}(\hat\theta) + (E\hat\theta - \theta)^2$$",
        r"$$E[\hat\theta - \theta]^2 = (E\hat\theta - \theta)^2$$",
        r"$$\frac{2/3}{1/7} = \frac{0.667}{0.143}$$",
        r"Let $X \sim N(1, 4)$. $$P(X \le 3) = P(N(0, 1) \le 1) = 0.8413$$",
        r"$$p = P(t_{9} > 2.262) = 0.025$$",
        r"$$p = P(\chi^2_{4} > 9.49) = 0.05$$",
        r"$$P(\text{Bin}(10, 0.5) \ge 8) = 0.0547$$",
        r"$$P(\text{Poisson}(2) = 0) = e^{-2}$$",
        r"$$P(\text{Beta}(2, 1) \le 0.5) = 1/4$$",
        r"$$E[\chi^2_{n-1}] = n - 1$$",
        r"$$\operatorname{Var}(\frac{\sigma^2}{n} \chi^2(n)) = 2 \sigma^4 / n$$",
        r"Let $S_{tt} = \sum_{i=1}^n (t_i - \bar t)^2$. $$\frac{1}{S_{tt}} \sum_{i=1}^n t_i (t_i - \bar t) = 1$$",
        r"The matrix $P$ satisfies $$P^2 = P \quad \text{and} \quad P^T = P.$$ Hence $$(I-P)^T (I-P) = I - P$$",
        r"Take $Q$, where $Q^T Q = Q Q^T = I$. Then $$Q Q^T y = y$$",
        r"\begin{align*} E[XY] &= E[X]E[Y] && \text{(independence)} \end{align*}",
        r"$$\operatorname{Var}(\sum_i X_i) \overset{iid}{=} n \operatorname{Var}(X_1)$$",
        r"$$v = \operatorname{Var}(X) + \underbrace{2\operatorname{Cov}(X,Y)}_{=0} = \operatorname{Var}(X)$$",
        r"$$s = \underbrace{\sum_i e_i}_{0} \bar y + \sum_i e_i^2 = \sum_i e_i^2$$",
        r"$$m = E[X Y] + \cancelto{0}{E[Z]} = E[XY]$$",
        r"$$v = \underbrace{\operatorname{Var}(\epsilon)}_{\sigma^2} + b^2 = \sigma^2 + b^2$$",
        r"$$m = \frac{1}{n} \underbrace{\sum_i x_i}_{= T} = \frac{T}{n}$$",
        r"$$\hat\beta = \underbrace{(X^TX)^{-1} X^T}_{A} y = A y$$",
        r"$$W = \underbrace{\frac{a}{a + b}}_{w} y + \frac{b}{a + b} m = w y + (1 - w) m$$",
        r"Under $H_0: \beta_1 = 0$, $$t = \frac{b - \beta_1}{s} = \frac{b}{s}$$",
        r"We test $H_0: p = q$. Under the null, $$v = p (1 - p) + q (1 - q) = 2 p (1 - p)$$",
        r"$$\int_{0}^{\infty}y \frac{d}{dy} [ -e^{-k y} ] dy = [ -ye^{-k y} ]_{y=0}^{y=\infty}- \int_{0}^{\infty}"
        r" \frac{d}{dy} [ y ] ( - e^{-k y} ) dy$$",
        r"$$[ \frac{1}{k}e^{-k y} ]^{y=0}_{y=\infty} = \frac{1}{k}$$",
        r"$$\int_0^\infty \frac{k^{n-1}}{\Gamma(n-1)} y^{n-2} e^{-k y} dy = 1$$",
        r"$$\int_0^1 t^{a+x-1} (1-t)^{b-1} dt = \frac{\Gamma(a+x) \Gamma(b)}{\Gamma(a+b+x)}$$",
        r"$$\int_{-\infty}^\infty \exp(-\frac{(u-b)^2 Q}{2}) du = \sqrt{2\pi/Q}$$",
        r"$$\frac{d}{db} \sum_{i = 1}^n y_i b - \log(b a_i) = \sum_{i = 1}^n y_i - \frac{n}{b}$$",
        r"$$\frac{1}{N} \sum_{i=1}^N a + b x_i = a + b \frac{1}{N} \sum_{i=1}^N x_i$$",
        r"$$-\sum_{i=1}^n y_i u_i + (1 - y_i) v_i = -\sum_{i=1}^n v_i - \sum_{i=1}^n y_i (u_i - v_i)$$",
        r"$$L(t) = \prod_{i = 1}^n \frac{1}{s} \exp(-(x_i - t)^2) = C \exp(-\sum_{i = 1}^n(x_i - t)^2),$$ where $C$"
        r" is some constant.",
        r"$$\ell(t) = \sum_{i=1}^n (x_i \log t - t - \log x_i!) = \log t \sum_{i=1}^n x_i - nt + c,$$ where $c$ is a"
        r" constant.",
        r"$$\prod_{i=1}^{n} \frac{1}{t} \mathbf{1}_{[0 \leq y_i \leq t]} = t^{-n} \mathbf{1}_{[\max(y_1,\ldots,y_n)"
        r" \leq t]} \cdot \mathbf{1}_{[y_1,\ldots, y_n \geq 0]}$$",
        r"$$\{ -1 \leq Y - m \leq 1 \} = \{ Y - 1 \leq m \leq Y + 1 \}$$",
        r"$$\int_{-\infty}^\infty t^2 e^{-t^2/2} dt = ... = \sqrt{2\pi}$$",
        r"The AR(1) is $x_t=\phi x_{t-1}+w_t$. Iterating backwards, \[ x_t = \phi x_{t-1}+w_t = \phi(\phi"
        r" x_{t-2}+w_{t-1})+w_t \]",
        r"The AR(1) is $x_t=\phi x_{t-1}+w_t$. Iterating backwards, \[ x_t = \phi^3 x_{t-3}+\phi^2w_{t-2}+\phi"
        r" w_{t-1}+w_t \]",
        r"The model is \[ y_t = \phi y_{t-1}+\varepsilon_t. \] ¶ The OLS estimator is \[ \hat\phi ="
        r" \frac{\sum_{t=2}^Ty_{t-1}y_t}{\sum_{t=2}^Ty_{t-1}^2} ="
        r" \phi+\frac{\sum_{t=2}^Ty_{t-1}\varepsilon_t}{\sum_{t=2}^Ty_{t-1}^2} \]",
        r"Let $y_t = c + \delta t + \phi_1 y_{t-1}+\phi_2y_{t-2}+e_t$. Then \[ y_{t+1} = c + \delta(t+1) + \phi_1(c"
        r" + \delta t + \phi_1 y_{t-1}+\phi_2y_{t-2}+e_t)+\phi_2y_{t-1}+e_{t+1} \]",
        r"For the VAR(1) $y_t=Ay_{t-1}+u_t$, \[ E[y_ty_{t-h}'] = E[(Ay_{t-1}+u_t)y_{t-h}'] \]",
        r"The panel model is $y_{it}=\rho y_{i,t-1}+\alpha_i+e_{it}$. Differencing, \[ y_{it}-y_{i,t-1} ="
        r" \rho(y_{i,t-1}-y_{i,t-2})+e_{it}-e_{i,t-1} \]",
        r"The AR(1) is $x_t=\phi x_{t-1}+w_t$. \[ \text{Cov}(x_{t+h},x_t) = \text{Cov}(\phi x_{t+h-1}+w_{t+h},x_t)"
        r" \]",
        r"A random walk is $x_t=x_{t-1}+w_t$. \[ x_t-x_{t-1} = w_t \]",
        r"Exponential smoothing has $\ell_t=\alpha y_t+(1-\alpha)\ell_{t-1}$. \[ \ell_t = \alpha"
        r" y_t+\alpha(1-\alpha)y_{t-1}+(1-\alpha)^2\ell_{t-2} \]",
        r"\[ \sup_{f \in \mathcal F} (a+b)^2 \otimes C + \sup_{f\in\mathcal F}\left| (f(x)+1)^2 \right| = \sup_{f"
        r" \in \mathcal F} (a+b)^2 \otimes C + \sup_{f\in\mathcal F} \left| f(x)^2+2f(x)+1 \right| \]",
        r"$$Q = E[X^2]+2E[XY] = E[X^2]+2E[X]E[Y].$$ In the last step we used the independence of $X$ and $Y$.",
        r"Take the model $Y_i=\beta_0+\beta_1X_i+\epsilon_i$. Then $$c = \operatorname{Cov}(Z,Y) ="
        r" \operatorname{Cov}(Z,\beta_0+\beta_1X_i+\epsilon_i)$$",
        r"Here $b_i\sim N(0,\tau^2)$ and $e_{ij}\sim N(0,\sigma^2)$ are independent. For $j \ne k$, $$c ="
        r" \operatorname{Cov}(b_i+e_{ij},b_i+e_{ik}) = \tau^2$$",
        r"$$m = E_t[y_t+u_{t+1}] = y_t+E_t[u_{t+1}]$$",
        r"$$m = E_{t-1}[E_t[y_{t+1}]] = E_{t-1}[y_{t+1}]$$",
        r"$$m = E[E_t[y_{t+1}]] = E[y_{t+1}]$$",
        r"The model is $y_t = \phi y_{t-1} + \epsilon_t$ with a constant $\phi$. $$m = E_t[y_{t+1}] = \phi y_t +"
        r" E_t[\epsilon_{t+1}]$$",
        r"Let $\epsilon_t \overset{iid}{\sim} N(0, 1)$. $$m = E_t[\epsilon_{t+1} + \epsilon_t] = \epsilon_t$$",
        r"$$m = E[X_nZ\mid X_1,\dots,X_n] = X_nE[Z\mid X_1,\dots,X_n]$$",
        r"$$m = E[X_{n+1} + X_n\mid X_1,\dots,X_n] = X_n + E[X_{n+1}\mid X_1,\dots,X_n]$$",
        r"$$m = E[y_{t+1}+2 y_t\mid y_t,y_{t-1},\dots] = E[y_{t+1}\mid y_t,y_{t-1},\dots]+2 y_t$$",
        r"$$m = E[\sum_{i=1}^n u_iX_i\mid X_1,\dots,X_n] = \sum_{i=1}^n X_iE[u_i\mid X_1,\dots,X_n]$$",
        r"$$m = E[\sum_{i=1}^n u_ix_i\mid x_1,\dots,x_n] = \sum_{i=1}^n x_iE[u_i\mid x_1,\dots,x_n]$$",
        r"$$m = E_{x,y,D}[(h_D(x)-g(x))^2+(g(x)-y)^2] = E_{x,D}[(h_D(x)-g(x))^2] + E_{x,y}[(g(x)-y)^2]$$",
        r"$$m = E_x[E_D[h_D(x)]] = E_{x,D}[h_D(x)]$$",
        r"$$m = E_X[E_{Y|X}[XY]] = E_X[X E_{Y|X}[Y]]$$",
        r"$$m = (I_m-A)(I_m+A) = I_m-A^2$$",
        r"$$m = (I_K+A)\nu = \nu+A\nu$$",
        r"$$m = \mathbf N^{-T}\mathbf N^T\mathbf a = \mathbf a$$",
        r"$$m = y_t-\phi_1y_{t-1}-\dots-\phi_py_{t-p} = y_t-\sum_{j=1}^p\phi_jy_{t-j}$$",
        r"$$m = \int_{[0,1]}x\,dx + \int_{\mathbb R_+}e^{-x}dx + \int_{x>1}x^{-2}dx = \frac52$$",
        r"$$\sigma'(a) = \sigma(a)(1-\sigma(a))$$ where $\sigma$ is the logistic sigmoid function.",
        r"$$m = \beta_1x_1+\dots+\beta_px_p = \sum_{j=1}^p\beta_jx_j$$",
        r"$$m = \sum_{j=1}^K a_j = a_K + \sum_{j=1}^{K-1}a_j$$",
        r"Let $D=\text{diag}(d_1,\dots,d_p)$. $$m = z^TD^{-1}z = \sum_{j=1}^p\frac{z_j^2}{d_j}$$",
        r"$$m = E(X-EX)^2 = EX^2-2EX\cdot EX+(EX)^2$$",
        r"$$m = \operatorname{Cov}(X, Y) + E[Z] = EXY - EXEY + EZ$$",
        r"$$m = E_t[y_t+u_{t+1}] = y_t+E_tu_{t+1}$$",
        r"$$m = E[\|b\|^2] = E\,\text{tr}[bb^T] = \text{tr}\,E[bb^T]$$",
        r"With $Y = XB + E$ and $E[Z] = 0$, $$m = (A + E)C = AC + EC$$",
        r"$$m = \sum_{j=0}^\infty\phi^j\varepsilon_{t-j} ="
        r" \varepsilon_t+\phi\sum_{j=0}^\infty\phi^j\varepsilon_{t-1-j}$$",
        r"$$m = E[\sum_{k=0}^\infty\gamma^kR_{t+k+1}] = E[R_{t+1}+\gamma\sum_{k=0}^\infty\gamma^kR_{t+k+2}]$$",
        r"$$m = \sum_{k=1}^\infty \frac{a_{k+1}}{k} = \sum_{k=2}^\infty \frac{a_k}{k-1}$$",
        r"Suppose $Y=\beta_0+\beta_1X+\beta_2D+u$ with $E[u|X,D]=0$. $$E[Y|X,D=1] = \beta_0+\beta_2+\beta_1X$$",
        r"Consider the AR(1) $y_t=\phi y_{t-1}+\varepsilon_t$, $\varepsilon_t\sim WN(0,\sigma^2)$. $$v ="
        r" \text{Var}(y_t) = \phi^2\text{Var}(y_{t-1})+\sigma^2$$",
        r"Consider the AR(1) $y_t=\phi y_{t-1}+\varepsilon_t$, $\varepsilon_t\sim WN(0,\sigma^2)$. For $k > 0$,"
        r" $$E[y_t y_{t-k}] = \phi E[y_{t-1} y_{t-k}]$$",
        r"Let $X=QR$ be the QR decomposition. $$b = (X^TX)^{-1}X^Ty = (R^TR)^{-1}R^TQ^Ty$$",
        r"Let $X_t=\mu+Z_t+\theta Z_{t-1}$. $$c = \text{Cov}(X_t,X_{t+1}) = \text{Cov}(Z_t+\theta"
        r" Z_{t-1},Z_{t+1}+\theta Z_t)$$",
        r"$$d = \text{tr}((X'X)^{-1}X'X) = \text{tr}(I_p)$$",
        r"$$m = p(z_t|x_{1:t}) = \frac{p(x_t|z_t,x_{1:t-1})p(z_t|x_{1:t-1})}{p(x_t|x_{1:t-1})}$$",
        r"$$m = e^{\beta_0+\beta_1(x_1+1)+\dots+\beta_px_p} = e^{\beta_1}e^{\beta_0+\beta_1x_1+\dots+\beta_px_p}$$",
        r"$$m = (\beta_1x_1+\dots+\beta_j(x_j+1)+\dots+\beta_px_p)-(\beta_1x_1+\dots+\beta_jx_j+\dots+\beta_px_p) ="
        r" \beta_j$$",
        r"$$\ell = \sum_{i=1}^N (y_i - w x_i)^2 + 1 = R(w) + 1$$ The sum of squares is defined by $$R(w) \triangleq"
        r" \sum_{i=1}^N (y_i - w x_i)^2$$ So $$\ell - 1 = R(w)$$",
        r"$$m = \binom{1}{y} p^y(1-p)^{1-y} = p^y(1-p)^{1-y}\quad \textrm{for}\quad y = 0, 1,$$",
        r"$$x - y = \begin{bmatrix} 1 & -1 \end{bmatrix} \begin{bmatrix} x \\ y \end{bmatrix} = \mathbf{A}"
        r" \mathbf{u}$$ So $$v = \operatorname{Var}(x - y) = \operatorname{Var}(\mathbf{A} \mathbf{u})$$",
        r"For $t = 1, \dots, m$, $$a = \min(t, m) = t$$",
        r"Let $t \in \{1, 2, \dots, m\}$. Then $$a = |t - 1| = t - 1$$",
        r"$$s = \underbrace{a^2+b}_{\displaystyle SSE}+\underbrace{c d}_{\displaystyle SSTR}$$ $$t = s = SSE +"
        r" SSTR$$",
        r"Let $X=UDV^T$ be the SVD. $$m = VD^2V^T = \sum_{j=1}^pd_j^2v_jv_j^T$$",
        r"Let $\mathbf X=\mathbf U \mathbf D \mathbf V^T$ be the SVD. $$m = \mathbf X = \sum_{k=1}^rd_k\mathbf"
        r" u_k\mathbf v_k^T$$",
        r"Let $S=V \Lambda V^T$ be the spectral decomposition. $$m = S = \sum_{k=1}^p\lambda_kv_kv_k^T$$",
        r"$$m = UU^Ty = \sum_{j=1}^p u_ju_j^Ty$$",
        r"$$m = \mathbf X\beta = \sum_{j=1}^p\beta_j\mathbf x_j$$",
        r"Let $W$ be the diagonal matrix with entries $w_i$. $$m = X^TWX = \sum_{i=1}^nw_ix_ix_i^T$$",
        r"Here $W$ is a diagonal matrix with $i$th diagonal element $p_i(1-p_i)$. $$m = X^TWX ="
        r" \sum_{i=1}^np_i(1-p_i)x_ix_i^T$$",
        r"Let $D=\text{diag}(d_1,\dots,d_p)$. $$m = \text{tr}(D^2(D^2+\lambda I)^{-1}) ="
        r" \sum_{j=1}^p\frac{d_j^2}{d_j^2+\lambda}$$",
        r"Let $b = u + v$. \section{Next} \begin{align} b &= \arg\min_c \sum_{i=1}^n (y_i - c)^2 \\ \mapsto b &="
        r" \frac{1}{n}\sum_{i=1}^n y_i\end{align}",
        r"Let $b = u + v$. \section{Next} $$b = p^2 - q^2 \to b = (p - q)(p + q)$$",
        r"$$\begin{aligned} \frac{n}{p} - \frac{m}{1-p} &= 0 \\ \leadsto p &= \frac{n}{n+m} \end{aligned}$$",
        r"$$m = \log\left(\pi_k \frac{1}{\sqrt{2\pi}}\right) - \log \pi_k + \sum_{l=1}^K \pi_l = \sum_{l=1}^K \pi_l"
        r" - \frac{1}{2}\log(2\pi)$$",
        r"Let $X$ and $Y$ be discrete. $$E(XY) = \sum_{(x, y) \in A \times B} xy P(X = x, Y = y)$$",
        r"It is the sum of $r$ gaps, which are independent, with the law $\operatorname{Exponential}(1)$. Let $X"
        r" \sim N(0, 1)$. $$\operatorname{Var}(rX) = r^2$$",
        r"The distribution of $y$ follows $N(0, 4)$. $$\operatorname{Var}(y) = 4$$",
        r"Each of $x_1, \dots, x_n$ follows $N(0, 4)$. $$\operatorname{Var}(x_1) = 4$$",
    ],
)
def test_a_true_step_is_proved(verdicts, text):
    assert verdicts(text)[-1] == "proved"


@pytest.mark.parametrize(
    "text",
    [
        r"$$\exp(0.3 \pm 1.96 \times 0.1) = (1.15, 1.55)$$",
        r"\begin{align*} 2 \frac{\sigma}{\sqrt n} &\le 0.5 \\ \sqrt n &\le 4 \sigma \end{align*}",
        r"$$e^{-2 x} \le k \Leftrightarrow -2x \le \log k \Leftrightarrow x \le -\frac{\log k}{2}$$",
        r"$$2x > 4 \iff x > 1$$",
        r"$$a x > 1 \implies x > 1/a$$",
        r"$$x^2 > 4 \implies x > 2$$",
        r"$$\ell = \log \prod_{i = 1}^N f(x_i) = \sum_{i = 1}^n \log f(x_i)$$",
        r"$$\frac{1}{0.333 - 1/3} = \frac{1}{0.333 - 0.333}$$",
        r"$$1000 (1/3 - 0.33) = 1000 (0.33 - 0.33)$$",
        r"$$(1 + 1/300)^{1000} = (1.0)^{1000}$$",
        r"$$P(N(0, 1) - N(0, 1) = 0) = 1$$",
        r"\begin{align*} E[XY] &= E[X]E[Y] && \text{(linearity)} \end{align*}",
        r"$$\operatorname{Var}(\sum_i X_i) \overset{ind}{=} n \operatorname{Var}(X_1)$$",
        r"$$W = \underbrace{\frac{a}{a + b}}_{w} y + \frac{b}{a + b} m = w y + (1 + w) m$$",
        r"$$s = \underbrace{a b}_{1} + \underbrace{c d}_{2} = 3$$",
        r"$$s = \underbrace{p \cdot p \cdots p}_{k} = k$$",
        r"$$s = \underbrace{(a + 1)^2 - a^2 - 2a}_{=0} + b = b$$",
        r"Let $X \sim N(1, 1)$. $$s = \underbrace{E(X)}_{=0} + b = b$$",
        r"$$s = \underbrace{a}_{\to 0} + b = b$$",
        r"We test $H_0: p = q$. In general $$v = p (1 - p) + q (1 - q) = 2 p (1 - p)$$",
        r"We test $H_0: p = q$. Under $H_1$, $$v = p (1 - p) + q (1 - q) = 2 p (1 - p)$$",
        r"Under $H_0: p = q$ all is well. And $$v = p (1 - p) + q (1 - q) = 2 p (1 - p)$$",
        r"The $Y_{ij}$ are random variables. $$\operatorname{Var}(\bar Y_{i\cdot}) + E[\sum_{j=1}^n Y_{ij}] ="
        r" E[\sum_{j=1}^n Y_{ij}]$$",
        r"$$L(t) = \prod_{i = 1}^n \frac{1}{t} \exp(-(x_i - t)^2) = C \exp(-\sum_{i = 1}^n(x_i - t)^2),$$ where $C$"
        r" is some constant.",
        r"$$L(t) = \prod_{i = 1}^n \frac{1}{s} \exp(-(x_i - t)^2) = C \exp(-\sum_{i = 1}^n(x_i - t)^2).$$",
        r"$$\ell(t) = \sum_{i=1}^n (x_i \log t - t - \log x_i!) = \log t \sum_{i=1}^n x_i + c,$$ where $c$ is a"
        r" constant.",
        r"Let $c = 3$ be a constant. $$g(t) = 2 t + 2 = c (t + 1)$$",
        r"Let $a$ and $b$ be constants. $$g(t) = a t + 1 = a t + b$$",
        r"$$\prod_{i=1}^{n} \mathbf{1}_{[0 \leq y_i \leq t]} = \mathbf{1}_{[\max(y_1,\ldots,y_n) \leq t]}$$",
        r"$$\{ -1 \leq Y - m \leq 2 \} = \{ Y - 1 \leq m \leq Y + 2 \}$$",
        r"The AR(1) is $x_t=\phi x_{t-1}+w_t$. Iterating backwards, \[ x_t = \phi^2 x_{t-2}+ w_{t-1}+w_t \]",
        r"The AR(1) is $x_t=\phi x_{t-1}+w_t$. Iterating backwards, \[ x_t = \phi x_{t-1}+w_t = \phi(\phi"
        r" x_{t-2}+w_{t})+w_t \]",
        r"Let $y_t = c + \delta t + \phi_1 y_{t-1}+\phi_2y_{t-2}+e_t$. Then \[ y_{t+1} = c + \delta t + \phi_1(c +"
        r" \delta t + \phi_1 y_{t-1}+\phi_2y_{t-2}+e_t)+\phi_2y_{t-1}+e_{t+1} \]",
        r"It is not true that $x_t=x_{t-1}+w_t$. \[ x_t-x_{t-2} = w_t+w_{t-1} \]",
        r"If $x_t=x_{t-1}+w_t$, the series wanders. ¶ In general, \[ x_t-x_{t-2} = w_t+w_{t-1} \]",
        r"A walk is $x_t=x_{t-1}+w_t$. An autoregression is $x_t=\phi x_{t-1}+w_t$. For it, \[ x_t-x_{t-2} ="
        r" w_t+w_{t-1} \]",
        r"\[ \operatorname{vec}(X^TABC \otimes D) + \operatorname{vec}(X^TAB) = \operatorname{vec}(X^TABC \otimes D)"
        r" + \operatorname{vec}(X^TBA) \]",
        r"Let $X$ be exponential with rate $\lambda$ and density $f$. \[ \int_{-\infty}^\infty (A \otimes B) f(x) dx"
        r" = \int_{-\infty}^\infty (A\otimes B)\lambda e^{-\lambda x} dx \]",
        r"Let $x=3$. \[ \int_0^1 (A\otimes B)x\,dx = \int_0^1 (A\otimes B) 3\,dx \]",
        r"Take the model $Y_i=\beta_0+\beta_1X_i+\epsilon_i$. Then $$c = \operatorname{Var}(Y) ="
        r" \operatorname{Var}(\beta_0+\beta_1X_j+\epsilon_i)$$",
        r"Here $b_i\sim N(0,\tau^2)$ and $e_{ij}\sim N(0,\sigma^2)$ are not independent. For $j \ne k$, $$c ="
        r" \operatorname{Cov}(b_i+e_{ij},b_i+e_{ik}) = \tau^2$$",
        r"$$m = E_t[y_{t+1}+u_{t+1}] = y_{t+1}+E_t[u_{t+1}]$$",
        r"$$m = E_{t-1}[E_t[y_{t+1}]] = E_t[y_{t+1}]$$",
        r"Let the $\epsilon_t$ be i.i.d. $N(0, 1)$. $$m = E_t[\epsilon_{t-h}] + E_t[\epsilon_t] = \epsilon_t$$",
        r"$$m = E[X_{n+1}Z\mid X_1,\dots,X_n] = X_{n+1}E[Z\mid X_1,\dots,X_n]$$",
        r"$$m = E[y_{t+1}+2 y_t\mid y_{t-1},y_{t-2},\dots] = E[y_{t+1}\mid y_{t-1},y_{t-2},\dots]+2 y_t$$",
        r"$$E[u_i\mid x_1,\dots,x_n] = E[u_i]$$",
        r"Let $X_1, \dots, X_n$ be i.i.d. $N(0, 1)$. $$m = E[X_1\mid X_1,\dots,X_n] = 0$$",
        r"Let $X_1, X_2, \dots$ be i.i.d. $N(0, 1)$. $$m = E[X_1 + X_{n+1} \mid X_1,\dots,X_n] = 0$$",
        r"$$m = E_x[xy] = xE_x[y]$$",
        r"$$m = E_{x,y,D}[(h_D(x)-y)^2] = E_{x,y}[(h_D(x)-y)^2]$$",
        r"$$m = E_x[E_D[h_D(x)]] = E_x[h_D(x)]$$",
        r"$$m = E_X[E_{Y|X}[XY]] = E_X[X] E_Y[Y]$$",
        r"$$m = E_p[E_q[f(X)]] = E_p[f(X)]$$",
        r"$$m = E_{\theta_0}[X] = E_{\theta_1}[X]$$",
        r"$$m = E_F[X] = E_G[X]$$",
        r"$$m = E_A[X] = E_B[X]$$",
        r"$$m = E_{\mathcal D}[X] = E_{\mathcal S}[X]$$",
        r"$$m = y_t-\phi_1y_{t-1}-\dots-\phi_py_{t-p} = y_t+\sum_{j=1}^p\phi_jy_{t-j}$$",
        r"Let $D=\text{unknown}(d) \otimes e$. $$m = \operatorname{tr}(D A) = D \operatorname{tr}(A)$$",
        r"$$m = E[XY] = EXEY$$",
        r"$$m = \sum_{j=0}^\infty\phi^j\varepsilon_{t-j} ="
        r" \varepsilon_t+\sum_{j=0}^\infty\phi^j\varepsilon_{t-1-j}$$",
        r"$$m = \sum_{k=1}^\infty a_{k+1} = \sum_{k=1}^\infty a_k$$",
        r"Suppose $Y=\beta_0+\beta_1X+\beta_2D+u$ with $E[u|X,D]=0$. $$E[Y|X,D=0] = \beta_0+\beta_2+\beta_1X$$",
        r"Suppose $Y=\beta_0+\beta_1X+\beta_2D+u$ with $E[u|X]=0$. $$E[Y|X,D=1] = \beta_0+\beta_2+\beta_1X$$",
        r"Consider the AR(1) $y_t=\phi y_{t-1}+\varepsilon_t$, $\varepsilon_t\sim WN(0,\sigma^2)$. $$v ="
        r" \text{Var}(y_t) = \phi\text{Var}(y_{t-1})+\sigma^2$$",
        r"Consider the AR(1) $y_t=\phi y_{t-1}+\varepsilon_t$, $\varepsilon_t\sim WN(0,\sigma^2)$. $$\text{Cov}(y_t,"
        r" \varepsilon_t) + 1 = 1$$",
        r"Let $X=QR$ be the QR decomposition. $$b = Q Q^T y = y$$",
        r"Let $X_t=\mu+Z_t+\theta Z_{t-1}$, with $\mu \sim N(0, 1)$. $$c = \text{Cov}(X_t,X_{t+1}) ="
        r" \text{Cov}(Z_t+\theta Z_{t-1},Z_{t+1}+\theta Z_t)$$",
        r"$$d = \text{tr}((X'X)^{-1}X'X) = \text{tr}(I_n)$$",
        r"$$m = p(z_t|x_{1:t}) = \frac{p(x_t|z_t)p(z_t|x_{1:t-1})}{p(x_t|x_{1:t-1})}$$",
        r"$$m = p(x_{1:T}) = p(x_{1:t}) p(x_{t+2:T}|x_{1:t})$$",
        r"$$m = e^{\beta_0+\beta_1(x_1+1)+\dots+\beta_px_p} = e^{\beta_0}e^{\beta_0+\beta_1x_1+\dots+\beta_px_p}$$",
        r"$$m = (\beta_1(x_1+1)+\dots+\beta_p(x_p+1))-(\beta_1x_1+\dots+\beta_px_p) = \beta_1 + \beta_p$$",
        r"$$m = \binom{2}{y} p^y = p^y \quad \textrm{for}\quad y = 0, 1, 2$$",
        r"For $t = 0, 1, \dots, m$, $$a = |t - 1| = t - 1$$",
        r"Let $X=UDV^T$ be the SVD. $$m = VD^2V^T = \sum_{j=1}^pd_jv_jv_j^T$$",
        r"$$m = XX^T = \sum_{i=1}^n x_ix_i^T$$",
        r"Let $W$ be the diagonal matrix with entries $1/w_i$. $$m = X^TWX = \sum_{i=1}^nw_ix_ix_i^T$$",
        r"Let $X=UDV^T$ be the SVD. $$m = UD(D^2+\lambda I)^{-1}DU^Ty ="
        r" \sum_{j=1}^pu_j\frac{d_j}{d_j^2+\lambda}u_j^Ty$$",
    ],
)
def test_a_false_step_is_not_proved(verdicts, text):
    assert verdicts(text)[-1:] != ["proved"]


@pytest.mark.parametrize(
    "text",
    [
        r"We define $$\ell = \ln(f(x_1) \cdots f(x_n)) = \sum_{i=1}^{n}\ln(f(x_j))$$",
        r"$$x_1 \ln(p) + (1-x_1)\ln(1-p) + \cdots + x_n \ln(p) + (1-x_n)\ln(1-p) = \ln(p) \sum_{i=1}^{n} x_j +"
        r" \ln(1-p) \sum_{i=1}^{n} (1-x_i)$$",
        r"$$u = \sum_{i = 1}^n \frac{\partial}{\partial a} \log(1 + a x_i^*) = \sum_{i = 1}^n \frac{1}{1 + a"
        r" x^*_i}$$",
        r"$$q = P(3 - X \le c) = P(X \le 3 - c)$$",
        r"$$P(\text{Bin}(10, 0.5) \ge 8) = 0.1719$$",
        r"With probability $q$ each, $K$ is a Binomial$(n, q)$ random variable. $$v = Var(K)/n^2 = q(1 - q)/n^2$$",
        r"$$\int_0^\infty y^{n-1} e^{-k y} dy = \frac{\Gamma(n)}{k^{n+1}}$$",
        r"$$\alpha = P(\frac{1}{1+SSA/SSE}\le c) = P(\frac{SSA}{SSE} \le 1/c-1)$$ for $0 < c < 1$.",
        r"$$m = E[X (Y + E[Z])] - E[X] = E[XY] - E[X] E[Z] - E[X]$$",
        r"$$\begin{aligned} \frac{n}{p} - \frac{m}{1-p} &= 0 \\ \to p &= \frac{n}{n-m} \end{aligned}$$",
    ],
)
def test_a_slip_is_refuted(verdicts, text):
    assert "refuted" in verdicts(text)


@pytest.mark.parametrize(
    "text",
    [
        r"By symmetry, $$q = P(Z \le -c) = P(Z \ge c)$$",
        r"$$q = P(T > -t) = P(T < t)$$",
        r"$$P(X - Y > 0) = P(X - Y < 0) = 1/2$$",
        r"$$H^T H = H H = H$$",
        r"$$y^T (H - H^2) y = y^T (H - H) y = 0$$",
        r"$$V = \sigma^2 H H = \sigma^2 H$$",
        r"$$s = \sum_{i}\sum_{j} w_{ij} (f_i^2 + f_j^2) = 2 \sum_i \sum_j w_{ij} f_i^2$$",
        r"$$V = \operatorname{Var}(X) + \operatorname{Var}(Y) - 2 \operatorname{Cov}(X,Y) = 2 \operatorname{Var}(X)"
        r" - 2 \operatorname{Cov}(X, Y)$$",
        r"$$d = \sum_i u_i^2 + \sum_i v_i^2 - 2\sum_i u_i v_i = 2 \sum_i u_i^2 - 2 \sum_i u_i v_i$$",
        r"$$m = \bar{\hat y} + \bar e = \bar y + \bar e$$",
        r"$$P(r^T r \le t) = P(\chi^2(n - p) \le t/\sigma^2)$$",
        r"$$P(t_1 > 5) = 0.4$$",
        r"Let $X_1, \ldots, X_n$ be a random sample. First observe that $$\mu := E[X_i] = .5$$",
        r"$$v^{n}\int_{-\infty}^\infty \exp(-\frac{(u-b)^2 Q}{2} v)\, du \propto v^{n - 1/2}$$",
        r"The AR(1) is $x_t=\phi x_{t-1}+w_t$. \[ x_t = \phi^kx_{t-k}+\sum_{j=0}^{k-1}\phi^jw_{t-j} \]",
        r"The errors have no mean. $$m = E[(a + Z) Y] = a E[Y] + \operatorname{Cov}(Z, Y)$$",
        r"Suppose that $e^a + a = 1$. \section{Next} Then $$e^a + a + c = e^a + 2a + c = 1 + c.$$",
        r"$$(a+b)^2 \overset{H_0}{=} a^2 - 2ab + b^2$$",
        r"$$m = (\mu_1 + \mu_2)^2 = (\mu_1 - \mu_2)^2 \quad \text{under the null}$$",
    ],
)
def test_a_step_that_a_usual_hypothesis_makes_true_is_not_refuted(verdicts, text):
    assert "refuted" not in verdicts(text)


def test_a_claim_within_an_example_has_the_facts_of_the_example(verdicts):
    example = (
        r"\begin{example} Let $X$ and $Y$ be independent. \begin{claim} It adds up. \end{claim}"
        r" \begin{proof} ADDITIVE \end{proof} Again ADDITIVE \end{example} \section{Next} ADDITIVE"
    )
    additive = r"$$\operatorname{Var}(X + Y) = \operatorname{Var}(X) + \operatorname{Var}(Y)$$"
    assert verdicts(example.replace("ADDITIVE", additive)) == ["proved", "proved", "conditional"]


def test_a_defect_costs_only_its_own_chain(monkeypatch):
    monkeypatch.setattr("symest.documents.verdicts.step.StepChecker.is_fixed", lambda *_: 1 / 0)
    report = check_file("notes.tex", text=r"Let $$E(X) = 3.$$ Then $$(a + b)^2 = (b + a)^2$$")
    assert [step.verdict for step in report.steps] == ["undecided", "proved"]
    assert [caution.code for caution in report.warnings] == ["internal-error"]
