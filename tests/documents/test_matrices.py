"""Steps about matrices whose parts have no formula, are blocks or entries, or are Kronecker products."""

import pytest


@pytest.mark.parametrize(
    "text",
    [
        r"\begin{eqnarray} \sum_{i=1}^N l_i(x_0) &=& b(x_0)^T(\mathbf{B}^T\mathbf{W}(x_0)\mathbf{B})^{-1}\mathbf{B"
        r"}^T\mathbf{W}(x_0)\mathbf{B} \\ &=& b(x_0)^T\end{eqnarray}",
        r"\begin{align*} \mathbf{P}_V &= \mathbf{V}\frac{1}{\mathbf{V}^T\mathbf{Q}\mathbf{V}}\mathbf{V}^T\mathbf{Q"
        r"} \\ &= \mathbf{V}(\mathbf{V}^T\mathbf{Q}\mathbf{V})^{-1}\mathbf{V}^T\mathbf{Q}\end{align*}",
        r"\begin{align*} \frac{\partial}{\partial\mathbf{b}}(\mathbf{y}-\mathbf{X}\mathbf{b})^\intercal(\mathbf{y"
        r"}-\mathbf{X}\mathbf{b}) &= \frac{\partial}{\partial\mathbf{b}}\mathbf{y}^\intercal\mathbf{y} - \frac"
        r"{\partial}{\partial\mathbf{b}}2\mathbf{b}^\intercal\mathbf{X}^\intercal\mathbf{y} + \frac{\partial}"
        r"{\partial\mathbf{b}}\mathbf{b}^\intercal\mathbf{X}^\intercal\mathbf{X}\mathbf{b} \\ &= 0 - 2\mathbf{X"
        r"}^\intercal\mathbf{y}+2\mathbf{X}^\intercal\mathbf{X}\mathbf{b}\end{align*}",
        r"Let $Y = BZ+U$ and $\widehat B = YZ'(ZZ')^{-1}$. Then \begin{align*} \widehat B &= (BZ+U)Z'(ZZ')^{-1} "
        r"\\ &= B + UZ'(ZZ')^{-1} \\ &= B + \frac{UZ'}{T}\left(\frac{ZZ'}{T}\right)^{-1}\end{align*}",
        r"\begin{align*} \begin{pmatrix}y_t\\y_{t-1}\end{pmatrix} - \begin{pmatrix}A_1&A_2\\I_K&0\end{pmatrix"
        r"}\begin{pmatrix}y_{t-1}\\y_{t-2}\end{pmatrix} &= \begin{pmatrix}y_t-A_1y_{t-1}-A_2y_{t-2}\\0\end{pmatrix"
        r"}\end{align*}",
        r"\begin{align*} N_1\hat\mu_1\hat\mu_1^T+N_2\hat\mu_2\hat\mu_2^T-\frac1{N_1+N_2}(N_1\hat\mu_1"
        r"+N_2\hat\mu_2)(N_1\hat\mu_1+N_2\hat\mu_2)^T &= \frac{N_1N_2}{N_1+N_2}(\hat\mu_2-\hat\mu_1)"
        r"(\hat\mu_2-\hat\mu_1)^T\end{align*}",
        r"\begin{align*} \left(\sum_{i=1}^n\ddot X_i'\ddot X_i\right)^{-1}\sum_{i=1}^n\ddot X_i'(\ddot X_i\beta"
        r"+\ddot u_i) &= \beta+\left(\sum_{i=1}^n\ddot X_i'\ddot X_i\right)^{-1}\sum_{i=1}^n\ddot X_i'\ddot"
        r" u_i\end{align*}",
        r"\begin{align*} \vec\theta^T\vec x^{(i)}-y^{(i)} &= \sum_{j=0}^n\theta_jx_j^{(i)}-y^{(i)}\end{align*}",
        r"Let $u_t$ be a $K\times 1$ vector with $E[u_t] = 0$, $E[u_tu_t'] = \Sigma_u$ and $E[u_tu_s'] = 0$ for $s"
        r" \neq t$. Then \begin{align*} E[(u_t+A_1u_{t-1})(u_t+A_1u_{t-1})'] &= E[u_tu_t'] + A_1E[u_{t-1}u_t'] +"
        r" E[u_tu_{t-1}']A_1' + A_1E[u_{t-1}u_{t-1}']A_1' \\ &= \Sigma_u + A_1\Sigma_uA_1'\end{align*}",
        r"\begin{align*} \text{tr}(\text{Var}(\mathbf{y})) &= \sum_{i=1}^n\text{Var}(y_i)\end{align*}",
        r"Let $\hat\mathbf{y} = \mathbf{H}\mathbf{y}$. Then \begin{align*} \hat y_i &= \sum_{j=1}^nh_{ij}y_j \\ &="
        r" h_{ii}y_i+\sum_{j\ne i}h_{ij}y_j\end{align*}",
        r"Let $\mathbf{x}_i = (1,x_{i1},\ldots,x_{ip})^T$ and $\beta = (\beta_0,\beta_1,\ldots,\beta_p)^T$. Then"
        r" \begin{align*} \mathbf{x}_i^T\beta &= \beta_0+\sum_{j=1}^p\beta_jx_{ij}\end{align*}",
        r"Suppose $\mathbf{S}\mathbf{v}_j = \lambda_j\mathbf{v}_j$ and $\mathbf{v}_j^T\mathbf{v}_j = 1$. Then"
        r" \begin{align*} \mathbf{v}_1^T\mathbf{S}\mathbf{v}_1 &= \lambda_1\mathbf{v}_1^T\mathbf{v}_1 \\ &="
        r" \lambda_1\end{align*}",
        r"Let $\mathbf{J} = \mathbf{1}\mathbf{1}^T$. Then \begin{align*} \sum_{i=1}^n(Y_i-\bar Y)^2 &= \mathbf{Y"
        r"}^T\mathbf{Y}-\frac1n\mathbf{Y}^T\mathbf{J}\mathbf{Y} \\ &= \mathbf{Y}^T\left(\mathbf{I}-\frac1n\mathbf"
        r"{J}\right)\mathbf{Y}\end{align*}",
        r"\begin{align*} (\sigma^2\mathbf{I}_n+\tau^2\mathbf{1}_n\mathbf{1}_n^T)^{-1} &= \frac1{\sigma^2}\left"
        r"(\mathbf{I}_n-\frac{\tau^2}{\sigma^2+n\tau^2}\mathbf{1}_n\mathbf{1}_n^T\right)\end{align*}",
        r"\begin{align*} \begin{pmatrix}x_a-\mu_a\\x_b-\mu_b\end{pmatrix}^T\begin{pmatrix}\Lambda_{aa}&\Lambda_{ab"
        r"}\\\Lambda_{ba}&\Lambda_{bb}\end{pmatrix}\begin{pmatrix}x_a-\mu_a\\x_b-\mu_b\end{pmatrix} &= "
        r"(x_a-\mu_a)^T\Lambda_{aa}(x_a-\mu_a)+(x_a-\mu_a)^T\Lambda_{ab}(x_b-\mu_b)+(x_b-\mu_b)^T\Lambda_{ba}"
        r"(x_a-\mu_a)+(x_b-\mu_b)^T\Lambda_{bb}(x_b-\mu_b)\end{align*}",
        r"\begin{align*} \left\|\begin{pmatrix}\mathbf{y}\\\mathbf{0}\end{pmatrix}-\begin{pmatrix}\mathbf{X"
        r"}\\\sqrt\lambda\mathbf{I}\end{pmatrix}\beta\right\|_2^2 &= \left\|\begin{pmatrix}\mathbf{y}-\mathbf{X"
        r"}\beta\\-\sqrt\lambda\beta\end{pmatrix}\right\|_2^2 \\ &= \|\mathbf{y}-\mathbf{X}\beta\|_2^2"
        r"+\lambda\|\beta\|_2^2\end{align*}",
        r"Let $K_{ij} = k(x_i,x_j)$. Then \begin{align*} \sum_{i=1}^n\sum_{j=1}^n\alpha_i\alpha_jk(x_i,x_j) &="
        r" \alpha^TK\alpha\end{align*}",
        r"\begin{align*} A^{h}(Ay_{t-1}+u_t) &= A^{h+1}y_{t-1}+A^hu_t\end{align*} where $A$ is a $K\times K$"
        r" matrix.",
        r"$$\operatorname{vec}(ABC) = (C^T\otimes A)\operatorname{vec}(B)$$",
        r"$$(A\otimes B)^T = A^T\otimes B^T$$",
        r"$$[(I_M\otimes X)'(\Sigma^{-1}\otimes I_n)(I_M\otimes X)]^{-1}(I_M\otimes X)'(\Sigma^{-1}\otimes I_n)y ="
        r" (I_M\otimes(X'X)^{-1}X')y$$",
        r"$$vec(U)'(I_T\otimes\Sigma^{-1})vec(U) = tr(U'\Sigma^{-1}U)$$",
        r"$$(I_{K^2}-A\otimes A)vec(\Gamma) = vec(\Gamma-A\Gamma A')$$",
        r"Let $P$ and $A$ be matrices. Then $$x^T P(A+B)^{-1}(A+B) = x^T P$$",
        r"$$E\begin{bmatrix}\epsilon_1^2&\epsilon_1"
        r"\epsilon_2&\cdots&\epsilon_1\epsilon_n"
        r"\\\epsilon_2\epsilon_1&\epsilon_2^2&\cdot"
        r"s&\epsilon_2\epsilon_n\\\vdots&\vdots&\dd"
        r"ots&\vdots\\\epsilon_n\epsilon_1&\epsilon_n\epsilon_2&\cdots&\epsilon_n^2\end{bmatrix} = \begin{bmatrix"
        r"}E[\epsilon_1^2]&E[\epsilon_1\epsilon_2]&"
        r"\cdots&E[\epsilon_1\epsilon_n]\\E[\epsilo"
        r"n_2\epsilon_1]&E[\epsilon_2^2]&\cdots&E["
        r"\epsilon_2\epsilon_n]\\\vdots&\vdots&\ddo"
        r"ts&\vdots\\E[\epsilon_n\epsilon_1]&E[\epsilon_n\epsilon_2]&\cdots&E[\epsilon_n^2]\end{bmatrix}$$",
        r"$$\begin{bmatrix}\sigma^2&\rho\sigma^2&\c"
        r"dots&\rho\sigma^2\\\rho\sigma^2&\sigma^2&"
        r"\cdots&\rho\sigma^2\\\vdots&\vdots&\ddots&\vdots\\\rho\sigma^2&\rho\sigma^2&\cdots&\sigma^2\end{bmatrix}"
        r" = \sigma^2\begin{bmatrix}1&\rho&\cdots&"
        r"\rho\\\rho&1&\cdots&\rho\\\vdots&\vdots&\ddots&\vdots\\\rho&\rho&\cdots&1\end{bmatrix}$$",
        r"$$\begin{bmatrix}\sigma^2/w_1&0&\cdots&0"
        r"\\0&\sigma^2/w_2&\cdots&0\\\vdots&\vdots&\ddots&\vdots\\0&0&\cdots&\sigma^2/w_n\end{bmatrix} ="
        r" \sigma^2\begin{bmatrix}1/w_1&0&\cdots&0"
        r"\\0&1/w_2&\cdots&0\\\vdots&\vdots&\ddots&\vdots\\0&0&\cdots&1/w_n\end{bmatrix}$$",
    ],
)
def test_a_true_step_is_proved(text, verdicts):
    assert verdicts(text)[-1] == "proved"


@pytest.mark.parametrize(
    "text",
    [
        r"$$x^TA_{ij}y = y^TA_{ij}x$$",
        r"$$x^TA_iB_iy = x^TB_iA_iy$$",
        r"$$x^TW(t)V(t)y = x^TV(t)W(t)y$$",
        r"$$b(x)^T(B^TW(x)B)^{-1}B^TW(z)B = b(x)^T$$",
        r"$$B(B^TW(x)B)^{-1}B^TW(x) = I$$",
        r"$$\left(\sum_{i=1}^nX_i'X_i\right)^{-1}\sum_{i=1}^mX_i'X_i\beta = \beta$$",
        r"$$\left(\sum_{i=1}^nX_i'X_i\right)^{-1}\sum_{i=1}^nX_i'X_i\beta_i = \beta_i$$",
        r"$$\sum_{i=1}^nX_i'AX_i = A\sum_{i=1}^nX_i'X_i$$",
        r"The observations are independent. Then $$E[g(X)^Th(X)] = E[g(X)]^TE[h(X)]$$",
        r"$$E[g(x)^T]A = AE[g(x)^T]$$",
        r"$$\nabla f(x)^T\nabla g(x) = \nabla f(x)^T\nabla f(x)$$",
        r"$$\nabla^2f(x)A^T = A^T\nabla^2f(x)$$",
        r"Let $A$ be a matrix. Then $$A^{n}A^T = A^TA^n$$",
        r"Let $A$ be a matrix. Then $$A^{n+1}x^Tx = A^nA^2x^Tx$$",
        r"$$\mathbf{x}^T\mathbf{A}\mathbf{y} = \sum_{i=1}^n\sum_{j=1}^na_{ji}x_iy_j$$",
        r"$$\mathbf{a}^T\mathbf{b} = \sum_{i=2}^na_ib_i$$",
        r"Let $\mathbf{a}, \mathbf{b}\in\mathbb{R}^n$. Then $$\mathbf{a}^T\mathbf{b} = \sum_{i=1}^ma_ib_i$$",
        r"Let $u_t$ be a $K\times 1$ vector with $E[u_tu_t'] = \Sigma$ and $E[u_tu_s'] = 0$ for $s\ne t$. Then"
        r" $$E[u_tu_{t-h}'] = 0$$",
        r"$$\frac{\partial}{\partial b}y^Ty = 0$$",
        r"$$\begin{pmatrix}A&B\\0&I_K\end{pmatrix}\begin{pmatrix}C\\D\end{pmatrix} = \begin{pmatrix}CA+BD\\D\end"
        r"{pmatrix}$$",
        r"$$\operatorname{vec}(ABC) = (C\otimes A)\operatorname{vec}(B)$$",
        r"$$(A\otimes B)(C\otimes D) = CA\otimes BD$$",
        r"$$C(A\otimes B) = CA\otimes B$$",
        r"$$vec(AB) = vec(BA)$$",
        r"$$C(A\otimes B) = (A\otimes B)C$$",
        r"Let $\epsilon_1,\ldots,\epsilon_n$ be iid $N(1,\sigma^2)$. Then $$\begin{bmatrix"
        r"}E[\epsilon_1^2]&E[\epsilon_1\epsilon_2]&"
        r"\cdots&E[\epsilon_1\epsilon_n]\\E[\epsilo"
        r"n_2\epsilon_1]&E[\epsilon_2^2]&\cdots&E["
        r"\epsilon_2\epsilon_n]\\\vdots&\vdots&\ddo"
        r"ts&\vdots\\E[\epsilon_n\epsilon_1]&E[\epsilon_n\epsilon_2]&\cdots&E[\epsilon_n^2]\end{bmatrix} = \begin"
        r"{bmatrix}\sigma^2&0&\cdots&0\\0&\sigma^2&\cdots&0\\\vdots&\vdots&\ddots&\vdots\\0&0&\cdots&\sigma^2\end"
        r"{bmatrix}$$",
        r"$$\begin{bmatrix}w_1&0&\cdots&0\\0&w_2&\cdots&0\\\vdots&\vdots&\ddots&\vdots\\0&0&\cdots&w_n\end{bmatrix"
        r"}\begin{bmatrix}y_1\\y_2\\\vdots\\y_n\end{bmatrix} = \begin{bmatrix}0\\0\\\vdots\\0\end{bmatrix}$$",
        r"$$\begin{bmatrix}w_1&1&\cdots&1\\1&w_2&\cdots&1\\\vdots&\vdots&\ddots&\vdots\\1&1&\cdots&w_n\end{bmatrix"
        r"}\begin{bmatrix}y_1\\y_2\\\vdots\\y_n\end{bmatrix} = \begin{bmatrix}w_1y_1\\w_2y_2\\\vdots\\w_ny_n\end"
        r"{bmatrix}$$",
        r"$$\begin{bmatrix}\sigma^2&\rho&\cdots&\rh"
        r"o\\\rho&\sigma^2&\cdots&\rho\\\vdots&\vdots&\ddots&\vdots\\\rho&\rho&\cdots&\sigma^2\end{bmatrix} ="
        r" \sigma^2\begin{bmatrix}1&\rho&\cdots&\rh"
        r"o\\\rho&1&\cdots&\rho\\\vdots&\vdots&\ddots&\vdots\\\rho&\rho&\cdots&1\end{bmatrix}$$",
        r"$$\begin{bmatrix}\sigma^2&1&\cdots&1\\1&"
        r"\sigma^2&\cdots&1\\\vdots&\vdots&\ddots&\vdots\\1&1&\cdots&\sigma^2\end{bmatrix} = \sigma^2 I$$",
        r"$$\begin{bmatrix}w_1&0&\cdots&0\\0&w_2&\cdots&0\\\vdots&\vdots&\ddots&\vdots\\0&0&\cdots&w_n\end{bmatrix"
        r"} = w_1 I$$",
        r"$$\begin{bmatrix}2&0&\cdots&0\\0&1&\cdots&0\\\vdots&\vdots&\ddots&\vdots\\0&0&\cdots&1\end{bmatrix} = I$$",
        r"$$E\begin{bmatrix}Y_1^2\\Y_2^2\\\vdots\\Y_n^2\end{bmatrix} = \begin{bmatrix}E[Y_1]^2"
        r"\\(E[Y_2])^2\\\vdots\\(E[Y_n])^2\end{bmatrix}$$",
        r"$$E\begin{bmatrix}Y_1\\Y_2\\\vdots\\Y_n\end{bmatrix} = \begin{bmatrix}Y_1\\Y_2\\\vdots\\Y_n\end{bmatrix"
        r"}$$",
        r"$$\mathbf{a}^T\mathbf{b} = \sum_{i=1}^n a_i b_i = \sum_{i=1}^m b_i a_i$$",
    ],
)
def test_a_false_step_is_not_proved(text, verdicts):
    assert verdicts(text)[-1] != "proved"
