import pytest

from symest.course.marker import Marker
from symest.course.marking import UnreadableAnswer, mark
from symest.course.tolerance import Tolerance
from symest.course.variants import ProblemAsSet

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


COINS = "X_1, ..., X_n ~ Bernoulli(p); "
COUNTS = "X_1, ..., X_n ~ Poisson(l); "


@pytest.mark.parametrize(
    ("problem", "statuses"),
    [
        (
            COINS + "observe X = (1, 0, 1, 1); find MLE(p)",
            {"3/4": "correct", "0,75": "correct", "sum(X)/4": "correct", "3/n": "correct", "1/2": "incorrect"},
        ),
        (
            COINS + "find Var(mean(X)) at n = 4, p = 1/2",
            {"1/(4 n)": "correct", "V = 1/16 ≈ 0.06": "correct", "p (1-p)/5": "incorrect", "p^2/n": "undecided"},
        ),
        (
            COUNTS + "find Sufficient(l)",
            {"mean(X)": "correct", "exp(sum(X))": "correct", "7": "incorrect", "max(X)": "undecided"}
            | {"l sum(X)": "undecided", "(sum(X) - 3)^2": "undecided", "floor(mean(X))": "undecided"},
        ),
        (NORMAL + "Sufficient(mu)", {"(svar(X), mean(X))": "correct", "(sum(X), sum(X)^2)": "undecided"}),
        (
            MEAN + "E(mean(X))",
            {"sqrt(mu)^2": "incorrect", "exp(log(mu))": "incorrect", "1 + sqrt(1 - n)": "incorrect"}
            | {"mu^2/mu": "undecided", r"E(\bar X) = \mu": "correct"},
        ),
        (NORMAL + "svar(X) at X = (1, 3, 8)", {"13": "correct", "svar(X)": "incorrect"}),
        (NORMAL + "MLE(mu, sigma^2) at X = (1, 3)", {"m = 2, v = 1": "correct", "v = 1, m = 2": "undecided"}),
    ],
)
def test_right_answers_get_credit_and_no_others(problem, statuses):
    marker = Marker(ProblemAsSet(problem), 0)
    assert {answer: marker.mark(answer).status for answer in statuses} == statuses


@pytest.mark.parametrize(
    ("answer", "tolerance", "status"),
    [
        ("0.859", None, "incorrect"),
        ("0.859", 0.001, "correct"),
        ("0.86", "0.01%", "incorrect"),
        ("0.86", "1%", "correct"),
    ],
)
def test_a_rounded_decimal_needs_a_stated_tolerance(answer, tolerance, status):
    assert mark(TANKS + "Var(max(X))", answer, tolerance=tolerance).status == status


@pytest.mark.parametrize("answer", ['max("d.csv" column "grade")', "max(“d.csv” column “x”)"])
def test_an_answer_reads_no_file_not_even_the_problems_own(tmp_path, answer):
    (tmp_path / "d.csv").write_text("x,grade\n1,7153\n2,8846\n")
    (tmp_path / "p.est").write_text('x = "d.csv" column "x"; find max(x)')
    assert mark(tmp_path / "p.est", "2").status == "correct"
    with pytest.raises(UnreadableAnswer, match="no file can be read"):
        mark(tmp_path / "p.est", answer)


@pytest.mark.parametrize(
    ("asked", "statuses"),
    [
        (
            "find CI(mu, 0.95)",
            dict.fromkeys(["(1.04, 4.96)", "[1.04, 4.96]", "3 ± 1.96", "1.04 < mu < 4.96"], "correct")
            | {"3 ± 2.2": "incorrect", "(4.96, 1.04)": "incorrect"},
        ),
        ("find CI(mu, 0.95, side=upper)", {"(-oo, 4.645]": "correct", "4.645": "correct", "4.96": "incorrect"}),
        ("find MLE(mu)", {"X_2 + 1": "undecided", "M": "undecided", "X_5": "incorrect"}),
    ],
)
def test_intervals_and_answers_that_need_the_teacher(asked, statuses):
    problem = ProblemAsSet(f"X_1, ..., X_n ~ Normal(mu, 4); observe X = (1, 2, 4, 5); {asked}")
    marker = Marker(problem, 0, Tolerance.of("1%"))
    assert {answer: marker.mark(answer).status for answer in statuses} == statuses


def test_a_formula_is_marked_on_summary_data():
    marker = Marker(ProblemAsSet("X_1, ..., X_n ~ Exponential(rate=l); observe sum(X) = 20; find MLE(l) at n = 5"), 0)
    statuses = {"1/4": "correct", "1/Xbar": "correct", "5/sum(X)": "correct", "Xbar": "incorrect", "1/X_1": "undecided"}
    assert {answer: marker.mark(answer).status for answer in statuses} == statuses


def test_a_long_exact_answer_is_told_as_a_decimal():
    assert "The answer is about 0.0182071." in str(mark("X ~ Binomial(30, 1/8); find P(X = 0)", "1/2")).replace(
        "\n", " "
    )
