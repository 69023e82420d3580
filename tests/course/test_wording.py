import pytest

from symest.course.variants import instance
from symest.errors import InputError
from symest.notation import read_problem
from symest.render.formula.latex import prose
from symest.render.formula.text import text_of
from symest.render.wording import parts_of, question_of

MODEL = "X_1, ..., X_n ~ Normal(mu, v); prior mu ~ Normal(0, 1); "


@pytest.mark.parametrize(
    ("asked", "words"),
    [
        ("find Bayes(mu | v)", "Find the posterior mean of μ, with v known"),
        ("observe X = (1, 2); find MLE(mu, v)", "Find the maximum likelihood estimates of μ and v"),
        ("find Var(MLE(mu)) at v = 0.3", "Find the variance of the maximum likelihood estimator of μ when v = 0.3"),
        ("find n Var(MoM(mu))", "Find n Var(μ̂), where μ̂ is the method of moments estimator of μ"),
        ("find CI(mu, 0.975, side=upper)", "Find a 97.5% upper confidence bound for μ"),
        (
            "D in R^{n x p}; b in R^p; u in R^n ~ Moments(0, I); Y = D b + u; find tr(Var(OLS(b)))",
            "Find tr(Var(b̂)), where",
        ),
        ("find E(X_1 | X_1 > 0)", "Find the expected value of X₁, given that X₁ > 0"),
        ("prove E(UMVUE(mu)) = mu", "Prove or refute E(μ̂) = μ, where μ̂ is the uniformly minimum variance unbiased"),
    ],
)
def test_default_wording(asked, words):
    problem = read_problem(MODEL + asked)
    assert text_of(question_of(problem, parts_of(problem)[0])).startswith(words)


@pytest.mark.parametrize(
    ("story", "latex"),
    [
        ("$X_1, ..., X_n ~ N(mu, sigma^2)$", r"$X_1, \dots, X_n \sim N(\mu, \sigma^2)$"),
        (r"$\hat\theta = \frac{2}{4}$ and $b + a$", r"$\hat{\theta} = \frac{2}{4}$ and $b + a$"),
        ("$2 {c}$, $X_{c}$", r"$2 \times 3$, $X_c$"),
        (r"$a +$ and $\input{x}$", r"\$a +\$ and \$\textbackslash{}input\{x\}\$"),
        ("$5 or $10", r"\$5 or \$10"),
    ],
)
def test_a_formula_in_a_story_keeps_its_form_or_stays_text(story, latex):
    problem = read_problem(f'vary c in {{3}}; text "{story}"')
    assert prose(instance(problem, {name: values[0] for name, values in problem.varied.items()}).story[0]) == latex


@pytest.mark.parametrize("text", ['find 1; ask "Why?"', 'ask "A"; ask "B"; find 1', 'ask "A" [x]; find 1'])
def test_an_ask_that_words_nothing_is_a_mistake(text):
    with pytest.raises(InputError):
        read_problem(text)


def test_ask_and_hide_are_still_free_as_names():
    assert [name.name for name in read_problem("ask = 3; hide = 2; find ask - hide").definitions] == ["ask", "hide"]
