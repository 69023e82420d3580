"""Derivations from courses in probability and inference, and false variants of the rules that prove them."""

import pytest

from symest.documents import check_file


def verdicts(text):
    report = check_file("notes.tex", text=text)
    assert report.error is None, report.error.message
    return [step.verdict for step in report.steps if step.displayed]


@pytest.mark.parametrize(
    "text",
    [
        r"The score is $$\ell'(\theta) = \frac{n}{\theta} - s.$$ Hence $$\ell''(\theta) = -\frac{n}{\theta^2}$$",
        r"If $A$ and $B$ are mutually exclusive, then $$P(A \text{ or } B) = P(A) + P(B)$$",
        r"Suppose $A \subseteq B$. Then $$P(B) = P(A) + P(B \setminus A) \geq P(A)$$",
        r"Let $B_1, \ldots, B_n$ be a partition of the sample space. $$P(A) = \sum_{i=1}^n P(A \cap B_i) = "
        r"\sum_{i=1}^n P(A \mid B_i) P(B_i)$$",
        r"$$P(a < X \le b) = P(X \le b) - P(X \le a)$$",
        r"Let $Y = aX + b$ with $a > 0$. $$F_Y(y) = P(Y \le y) = P(aX + b \le y) = P\left(X \le "
        r"\frac{y-b}{a}\right) = F_X\left(\frac{y-b}{a}\right)$$",
        r"$$P\left(-z \le \frac{\bar X - \mu}{\sigma/\sqrt n} \le z\right) = P\left(\bar X - z \frac{\sigma}{\sqrt"
        r" n} \le \mu \le \bar X + z \frac{\sigma}{\sqrt n}\right)$$",
        r"For $t > 0$, $$P(X \ge a) = P(e^{tX} \ge e^{ta}) \le e^{-ta} E[e^{tX}]$$",
        r"Let $X_1, \ldots, X_n$ be iid. $$P(X_{(1)} > x) = P(X_1 > x, \ldots, X_n > x) = P(X_1 > x) \cdots P(X_n "
        r"> x) = [P(X_1 > x)]^n$$",
        r"$$E[E[Y|X]] = \int E[Y|X=x] f_X(x) dx = \int \int y f_{Y|X}(y|x) dy f_X(x) dx = \int\int y f_{X,Y}(x,y) "
        r"dy dx = \int y f_Y(y) dy = E[Y]$$",
        r"Let $X$ and $Y$ be independent. $$E[XY] = \int\int xy f(x,y) dx dy = \int \int xy f_X(x) f_Y(y) dx dy = "
        r"\int x f_X(x) dx \int y f_Y(y) dy = E[X]E[Y]$$",
        r"$$E[1\{X \in A\}] = \int 1\{x \in A\} f_X(x) dx = \int_A f_X(x) dx = P(X \in A)$$",
        r"$$\log p(x) = \log \sum_z p(x,z) = \log \sum_z q(z) \frac{p(x,z)}{q(z)} \ge \sum_z q(z) \log "
        r"\frac{p(x,z)}{q(z)}$$",
        r"$$\pi(\lambda \mid x) \propto \prod_{i=1}^n \frac{e^{-\lambda}\lambda^{x_i}}{x_i!} \cdot "
        r"\frac{\beta^\alpha}{\Gamma(\alpha)} \lambda^{\alpha-1} e^{-\beta\lambda} \propto \lambda^{\sum x_i + "
        r"\alpha - 1} e^{-(n+\beta)\lambda}$$",
        r"$$\arg\max_{\theta \in \Theta} \prod_{i=1}^n f(x_i;\theta) = \arg\max_{\theta \in \Theta} \sum_{i=1}^n "
        r"\log f(x_i;\theta)$$",
        r"$$f_Y(y) = \frac{d}{dy} F_X(\sqrt y) = f_X(\sqrt y) \frac{1}{2\sqrt y}$$",
        r"Let $w_t$ be white noise with variance $\sigma^2$ and $x_t = w_t + \theta w_{t-1}$. $$\text{Cov}(x_t, "
        r"x_{t-1}) = \text{Cov}(w_t + \theta w_{t-1}, w_{t-1} + \theta w_{t-2}) = \theta \sigma^2$$",
        r"$$\ell(\mu) = -\frac n2 \log(2\pi\sigma^2) - \frac{1}{2\sigma^2}\sum_{i=1}^n (x_i-\mu)^2 = "
        r"-\frac{1}{2\sigma^2}\sum_{i=1}^n (x_i-\mu)^2 + \text{const}$$",
        r"For entropy, $$I(X;Y) = H(X) - H(X|Y) = H(Y) - H(Y|X) = H(X)+H(Y)-H(X,Y)$$",
        r"$$\frac{d}{dx} f(g(x)) = f'(g(x)) g'(x)$$",
        r"$$p + 2qp + 3q^2p + \cdots = p(1 + 2q + 3q^2 + \cdots) = \frac{p}{(1-q)^2}$$",
        r"Let $X$ be the number of heads. $$P(X < 3) = P(X=0)+P(X=1)+P(X=2)$$",
        r"Assume $Y(1) \perp D \mid X$. $$E[Y(1)] = E[E[Y(1)|X]] = E[E[Y(1)|X, D=1]]$$",
        r"Let $m(x) = E[Y|X=x]$ and $e = Y - m(X)$. $$E[e|X] = E[Y - m(X)|X] = E[Y|X] - m(X) = 0$$",
        r"$$\frac{d}{d\alpha}\text{Var}(\alpha X + (1-\alpha) Y) = 2\alpha\text{Var}(X) - 2(1-\alpha)\text{Var}(Y)"
        r" + (2-4\alpha)\text{Cov}(X,Y)$$",
        r"Let $Z_i \in \{0,1\}$. $$\frac{\text{Cov}(Y_i,Z_i)}{\text{Cov}(D_i,Z_i)} = "
        r"\frac{E(Y_i|Z_i=1)-E(Y_i|Z_i=0)}{E(D_i|Z_i=1)-E(D_i|Z_i=0)}$$",
    ],
)
def test_each_claim_is_proved(text):
    found = verdicts(text)
    assert found[-1] == "proved"
    assert set(found) <= {"proved", "assumed"}


@pytest.mark.parametrize(
    "text",
    [
        r"The score is $$\ell'(\theta) = \frac{n}{\theta} - s.$$ Hence $$\ell''(\theta) = \frac{n}{\theta^2}$$",
        r"Then $$\operatorname{Var}(X+Y) = \operatorname{Var}(X) + \operatorname{Var}(Y).$$ Hence "
        r"$$2\operatorname{Var}(X+Y) = 2\operatorname{Var}(X) + 2\operatorname{Var}(Y)$$",
        r"So $$E(X) = 3.$$ Now let $X \sim N(0,1)$. Then $$2 E(X) = 6$$",
        r"$$E[XY] = \int x f_X(x) dx \int y f_Y(y) dy$$",
        r"$$\sum_y p(x|y) = 1$$",
        r"$$E[X] = \int_0^\infty x f(x) dx$$",
        r"$$P(A) = \sum_{i=1}^n P(A|B_i) P(B_i)$$",
        r"$$\sum_{x \le a} P(X = x) = P(X < a)$$",
        r"$$\int p(x|\theta) d\theta = 1$$",
        r"Let $\theta \sim N(0,1)$. $$\int_0^\infty p(x|\theta)p(\theta)d\theta = p(x)$$",
        r"Let $\theta$ have a gamma prior. $$\int_0^1 p(x|\theta)p(\theta)d\theta = p(x)$$",
        r"Let $X$ be a sum of binary variables. $$E[X^2] = E[X]$$",
        r"Let $X \sim \mathrm{Foo}(a)$. $$\int p(x|\theta) d\theta = 1$$",
        r"For $a<0$, $$P(aX \le y) = P(X \le y/a)$$",
        r"For $y>0$, $$P(X^2 \le y) = P(X \le \sqrt y)$$",
        r"$$P(\max_i X_i > x) = P(X_1 > x, \ldots, X_n > x)$$",
        r"$$P(a \le X \le b) = P(X \le b) - P(X \le a)$$",
        r"Assume $X \perp Y \mid Z$. $$E[X|Y,Z,W] = E[X|Z,W]$$",
        r"Let $m(x) = E[Y|X=x]$. $$m(X) = E[Y]$$",
        r"$$\frac{d}{d\theta} E_\theta[(X-\theta)^2] = -2E_\theta[X-\theta]$$",
        r"$$1 + 2x + 4x^2 + \cdots = \frac{1}{(1-x)^2}$$",
        r"$$E[Y|X,D=1] = E[Y|X]$$",
        r"Let $E(X) = \mu$. $$\frac{d}{d\mu} E[\mu X] = E[X]$$",
        r"Let $X$ be a continuous random variable. Then $$P(X \le c \mid X = c) = P(X < c \mid X = c)$$",
        r"Let $X$ be a discrete or continuous random variable. Then $$P(X \le c) = P(X < c)$$",
    ],
)
def test_a_false_variant_is_not_proved(text):
    assert verdicts(text)[-1] != "proved"


@pytest.mark.parametrize(
    "subject, has_ties",
    [("X", False), ("|2X - 1|", False), (r"\lfloor X \rfloor", True), ("|X| - X", True), ("t X", True)],
)
def test_a_function_of_a_continuous_variable_may_have_ties(subject, has_ties):
    text = rf"Let $X$ be a continuous random variable. Then $$P({subject} \le c) = P({subject} < c)$$"
    assert (verdicts(text) == ["proved"]) != has_ties


@pytest.mark.parametrize(
    "annotation, text",
    [
        (
            "u_{ij} ~ Moments(0, sigma^2) for i = 1, ..., n, j = 1, ..., m",
            r"$$\operatorname{Var}(u_{ij}) + \operatorname{Var}(\bar u_{i\cdot}) = \sigma^2 + \sigma^2 / m$$",
        ),
        ("X_1, ..., X_n ~ Moments(mu, sigma^2); B_1, ..., B_n ~ Population(X)", r"$$E(\bar B \mid X) = \bar X$$"),
    ],
)
def test_an_annotation_means_what_it_does_in_a_problem(annotation, text):
    assert verdicts(f"% symest: {annotation}\n\n{text}") == ["proved"]


def test_a_mean_that_may_be_that_of_a_column_refutes_nothing():
    array = "% symest: Y_{ij} ~ Moments(0, sigma^2) for i = 1, ..., n, j = 1, ..., m\n\n"
    assert verdicts(array + r"We have $$\operatorname{Var}(\bar Y_j) = \sigma^2 / n$$") != ["refuted"]


def test_an_observed_response_is_held_fixed_in_a_likelihood():
    model = "% symest: u ~ N(0, 1); A = a + u\n\n" r"Let $$\ell(a) = -(A - a)^2 / 2$$ "
    assert verdicts(model + r"Then $$\frac{\partial}{\partial a} \ell(a) = A - a$$")[-1] == "proved"


def test_beta_in_an_event_is_not_the_beta_function():
    assert verdicts(r"$$P(\operatorname{Beta}(2, 1) \le 1/2) = 1/4$$") != ["refuted"]
    assert verdicts(r"$$P(\operatorname{Beta}(2, 1) \le 1/2) = 1$$") != ["proved"]
