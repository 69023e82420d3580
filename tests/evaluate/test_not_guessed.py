"""Questions beyond the methods, to which a method that overlooked a statement would give a wrong answer."""

import pytest
from sympy import Ne, Piecewise, symbols

import symest as se

NORMAL = "X_1, ..., X_n ~ Normal(mu, sigma^2); "
BINOMIAL = "X ~ Binomial(10, p); prior p ~ Beta(1, 1); "
QUESTIONS = [
    # I(Xbar > 0) has the same mean for every mu, so the claim is false.
    NORMAL + "assume mu = sigma; prove Xbar complete for mu",
    "X_1, ..., X_n ~ Normal(t, t^2); assume t > 0; prove Xbar complete for t",
    NORMAL + "assume mu >= 1; assume mu <= 1; prove Xbar complete for mu | sigma",
    BINOMIAL + "assume d > 1/2; find Bayes(p, loss=(d - p)^2) at X = 0",
    BINOMIAL + "assume d in {0, 1}; find Bayes(p, loss=abs(d - p)) at X = 0",
    "X ~ Binomial(n, p); assume n p = 3; find Limit(P(X = 0), n)",
    "X_1, ..., X_n ~ Uniform(0, 1); find E(Xbar^1000)",
    "X ~ Mass(0: 1 - p - q, 1: p, 2: q); find Quantile(X, 1/2)",
    "X_1, ..., X_n ~ Population(size=N, mean=m, variance=v) without replacement; find UMVUE(v)",
    NORMAL + "W_i = floor(X_i); find E(X_1 | W)",
    NORMAL + "assume E(X_1 | X_1 > 0) = 1; find MLE(mu) at X = (1, 3)",
    # It is 1, where the formula for larger samples gives 0.
    "X_1, ..., X_n ~ Population(1, ..., m) without replacement; find UMVUE(1/m) at X = (1)",
    # The total has no mean, since the root of its size has none.
    "K ~ Mass(x^(-1/4) - (x + 1)^(-1/4), x = 1, 2, ...); X_1, ..., X_K ~ Normal(0, 1); find E(sum(X))",
    # It is n/3, where the general formula is 0/0.
    "X_1, ..., X_n ~ Density((1 + a x)/2, -1 < x < 1); find Fisher(a) at a = 0",
    "X_1, ..., X_n ~ Truncated(Normal(mu^2, 1), 0, oo); find AsymptoticVar(MLE(mu))",
]


@pytest.mark.parametrize("problem", QUESTIONS)
def test_it_is_undecided(problem):
    (answer,) = se.solve(problem, check=False).answers
    assert answer.status == "undecided"


def test_a_bare_value_keeps_a_condition_without_which_the_question_still_has_an_answer():
    c, j, k = symbols("c j k")
    X = se.Sample("X", se.Normal(0, sd=1), size=5)
    assert se.expectation(X[1], given=c * X[1]) == Piecewise((X[1], Ne(c, 0)))
    with pytest.raises(se.Undecided, match="holds only where"):
        se.distribution(X[j] - X[k])


@pytest.mark.parametrize("question", ["E(X) - E(Y)", "E(X - E(X))", "Bias(X, E(Y))", "E(X) P(X < 0)"])
def test_infinite_means_do_not_cancel(question):
    (answer,) = se.solve(f"X, Y ~ Pareto(1, a); find {question}").answers
    assert (answer.value, answer.conditions) == (0, (symbols("a") > 1,))


def test_least_squares_is_not_formed_from_what_is_censored():
    solution = se.solve("X_1, X_2 ~ Normal(m, 1); Y_i = max(X_i, 0); observe Y = (0, 1); find OLS(m)")
    assert solution.error.message == "least squares needs X, and only Y is observed"


def test_a_slice_is_not_its_whole_sample():
    rate = symbols("rate")
    X = se.Sample("X", se.Exponential(rate=rate), size=5)
    assert se.fisher(X[1:2], rate) == 2 / rate**2
    assert se.mle(X[1], rate) == 1 / X[1]
    with pytest.raises(se.InvalidQuestion, match="data belong to a sample"):
        se.value(X.mean(), data={X[2:3]: [1, 2]})


def test_a_comparison_that_python_has_settled_is_no_event():
    with pytest.raises(se.InvalidQuestion, match="write Eq"):
        se.probability(se.Sample("X", se.Poisson(1)) == 1)


def test_too_many_draws_without_replacement_are_refused():
    with pytest.raises(se.InvalidQuestion, match="cannot be drawn"):
        se.Sample("X", se.Population([1, 2, 3]), size=4, replace=False)


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ("f(x) = P(X_1 = x); find E(f(X_1))", "a random argument cannot stand inside a quantity"),
        ("find sum_{n=1}^3 Var(Xbar)", "n is a parameter of the model"),
        ("Y ~ Normal(a, b); find MLE(l | a/b)", "to know a/b is not to know each name in it"),
        ("Y ~ Mass(1/2^y, y in N); find E(Y)", "this set cannot be read"),
        ("find sum(X_i - Xbar)^2", "it is unclear where this sum ends"),
    ],
)
def test_a_second_reading_is_not_guessed_at(question, message):
    assert se.solve(f"X_1, ..., X_n ~ Poisson(l); {question}").error.message.startswith(message)


@pytest.mark.parametrize("named", ["MLE(a | a/b)", "f(X_1)", "sum_{n=1}^3 Var(Xbar)"])
def test_a_refused_value_spoils_only_the_lines_that_use_its_name(named):
    model = "X_1, ..., X_n ~ Gamma(a, rate=b); f(x) = P(X_1 < x)"
    answers = se.solve(f"{model}; T = {named}; find T; find E(X_1)").answers
    assert [answer.status for answer in answers] == ["error", "exact"]


def test_two_subscripts_that_never_run_are_part_of_a_name():
    assert se.solve("X_{ij} ~ Poisson(3); find Var(X_{ij})").answers[0].final == 3
    assert "needs its ranges" in se.solve("X_{ij} ~ Poisson(3); find Var(sum_i X_{ij})").error.message
