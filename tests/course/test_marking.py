import pytest

from symest.course.marking import UnreadableAnswer, mark

MEAN = "X_1, ..., X_n ~ Moments(mu, sigma^2); find "
SURVEY = "X_1, ..., X_n ~ Population(size=N, mean=mu, variance=sigma^2) without replacement; find Var(mean(X))"
TANKS = "X_1, X_2 ~ Population(1, 2, 3, 4); find "
NORMAL = "X_1, ..., X_n ~ Normal(mu, sigma^2); find "
WAITS = "X_1, ..., X_n ~ Exponential(rate=lambda); find "


@pytest.mark.parametrize(
    ("problem", "answer"),
    [
        (MEAN + "Var(mean(X))", r"$\left(\frac{\sigma}{\sqrt n}\right)^2$"),
        (MEAN + "SD(mean(X))", "σ/√n"),
        (MEAN + "Var(mean(X)) at n = 4, sigma = 3", "2.25"),
        (MEAN + "Var(mean(X)) at n = 4, sigma = 3", "sigma^2/n"),
        (SURVEY, "sigma^2/n * (1 - (n - 1)/(N - 1))"),
        (WAITS + "MLE(lambda)", r"1/\bar x"),
        (WAITS + "Distribution(sum(X))", "Gamma(n, scale=1/lambda)"),
        (NORMAL + "MLE(mu, sigma^2)", r"(\bar X, sum_{i=1}^n X_i^2 / n - \bar X^2)"),
        (TANKS + "Distribution(max(X))", "{4: 7/16, 1: 0.0625, 2: 3/16, 3: 5/16}"),
        ("X ~ Cauchy(0, 1); find E(X)", "Does not exist."),
        ("X ~ Bernoulli(p); prove Var(X) = p", "false"),
    ],
)
def test_an_equivalent_answer_is_correct(problem, answer):
    assert mark(problem, answer).status == "correct"


@pytest.mark.parametrize(
    ("problem", "answer", "slip"),
    [
        (NORMAL + "Var(svar(X))", "2 sigma^4 / n", "n-for-n-minus-1"),
        (NORMAL + "MLE(sigma^2)", "svar(X)", "n-minus-1-for-n"),
        (TANKS + "MSE(max(X), 4)", "55/64", "variance-for-mse"),
        (TANKS + "Bias(max(X), 4)", "7/8", "sign"),
        (TANKS + "Var(max(X))", "0.859", "rounded"),
        (SURVEY, "sigma^2/n", "no-finite-population-correction"),
        (MEAN + "Var(mean(X))", "sigma/sqrt(n)", "sd-for-variance"),
        (MEAN + "Var(mean(X))", "Var(mean(X))", "not-worked-out"),
        (WAITS + "Var(mean(X))", "lambda^2/n", "rate-for-scale"),
        (MEAN + "Var(mean(X))", "sigma^2 + n", None),
        (TANKS + "Distribution(max(X))", "{1: 1/4, 2: 1/4, 3: 1/4, 4: 1/4}", None),
    ],
)
def test_a_wrong_answer_is_incorrect_and_its_slip_is_named(problem, answer, slip):
    marking = mark(problem, answer)
    assert (marking.status, marking.slip) == ("incorrect", slip)


def test_the_counterexample_tells_the_formulas_apart():
    marking = mark(SURVEY, "sigma^2/n * (1 - n/N)", timeout=60)
    example = marking.counterexample
    assert marking.given.subs(example.values) == example.left != example.right == marking.expected.subs(example.values)


@pytest.mark.parametrize("answer", ["", "1; assume sigma = 1", "sigma^2/n at n = 1", "sigma^2 /"])
def test_an_answer_is_one_readable_formula(answer):
    with pytest.raises(UnreadableAnswer):
        mark(MEAN + "Var(mean(X))", answer)
