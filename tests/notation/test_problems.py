import re
from pathlib import Path

import pytest
from sympy import Eq, IndexedBase, Ne, Rational, S, Tuple, symbols

from symest.algebra.expr.conditions import EVERY, OnGrid, Whole
from symest.algebra.expr.writing import write_out
from symest.errors import InputError
from symest.model import families
from symest.model.context import Identical, Independent
from symest.model.populations import MassTable, Population, Run
from symest.model.quantities import Covariance, Expectation
from symest.model.sequences import Sequence
from symest.model.variables import Variable, unfold
from symest.notation import Reader, read_problem
from symest.problems import solve_text
from symest.results.problem import Mistake

ROOT = Path(__file__).parents[2]
a, b, i, j, k, m, n, p, mu, sigma, theta, x = symbols("a b i j k m n p mu sigma theta x")
X = Sequence.of(Variable("X", families.Normal(mu, variance=sigma**2), n))
SAMPLE = "X_1, ..., X_n ~ N(mu, sigma^2)\n"


def request(text):
    (only,) = read_problem(text).requests
    if isinstance(only, Mistake):
        raise only.error
    return only


def found(formula, setting=SAMPLE):
    return unfold(request(f"{setting}\nfind {formula}").subject)


@pytest.mark.parametrize(
    ("meaning", "spellings"),
    [
        (sigma**2 / n, ["sigma^2 / n", r"\frac{\sigma^2}{n}", "σ²/n", "sigma**2 ÷ n", r"$\sigma^{2} n^{-1}$"]),
        (X.mean() ** 2, ["mean(X)^2", r"\bar X^2", "X̄²", "Xbar^2", "MEAN(X)^2", "((X_1 + ... + X_n)/n)^2"]),
        ((X**2).sum(), ["sum_{i=1}^n X_i^2", "sum(X^2)", "sum(X_i^2)", "∑ Xᵢ²", "sum_i X_i^2", "Σ_{i=1}^n X_i^2"]),
        (X.max(), ["max(X)", "X_(n)", "X_{(n)}", "max(X_1, …, X_n)", r"\max_{1 \le i \le n} X_i"]),
        (X[10] - 1, ["X_10 - 1", "X10 − 1", "X₁₀\u00a0–\u00a01"]),
        (Rational(7, 20), ["0.35", ".35", "35%", "3.5e-1", "7/20"]),
        (S(512), ["2^3^2", "2^9", "10^12 / 5^9 / 1000"]),
        (2 * mu, [r"\frac{d}{d mu} mu^2", r"\frac{\partial \mu^2}{\partial \mu}"]),
        (p ** X[1], ["p^X_1", "p^{X_1}"]),
        (Expectation(X[1]), ["E(X_1)", "E[X_1]", r"\mathbb{E}[X_1]", "𝔼(X₁)", r"E_\mu(X_1)"]),
    ],
)
def test_spellings_agree(meaning, spellings):
    assert [found(spelling) for spelling in spellings] == [meaning] * len(spellings)


def test_letters_multiply_only_when_each_is_used():
    assert found("np^2", "Y ~ Binomial(n, p)") == n * p**2
    with pytest.raises(InputError, match="unknown word np"):
        found("np")


def test_a_listed_whole_sample_is_the_sample():
    assert found("max(X_2, X_1)", "X_1, X_2 ~ Uniform(4)") == found("max(X)", "X_1, X_2 ~ Uniform(4)")


def test_a_sum_does_not_capture_a_constant_inside_a_name():
    assert write_out(found("sum_{k=1}^3 k T", "T = k + 1")).expand() == 6 * k + 6


def test_order_does_not_matter_and_constants_enter_laws():
    (variable,) = read_problem("Y_1, ..., Y_n ~ Bernoulli(p); p = 1/4; n = 6").variables
    assert (variable.law, variable.size) == (families.Bernoulli(Rational(1, 4)), 6)


@pytest.mark.parametrize(
    ("written", "law"),
    [
        ("Population(1, ..., m)", Run(1, m)),
        ("population(0, 2, ..., 10)", Run(0, 10, 2)),
        ("Population(0: 2, 5: 1)", Population([0, 0, 5])),
        (f"Population({', '.join(map(str, range(0, 900, 3)))})", Population(list(range(0, 900, 3)))),
        ("Population(size=m, mean=mu, variance=b)", Population(size=m, mean=mu, variance=b)),
        ("Mass(0: 1 - p, 1: p)", MassTable({0: 1 - p, 1: p})),
        ("Mass(y/4, y in {1, 3})", MassTable({1: Rational(1, 4), 3: Rational(3, 4)})),
        ("Density(2 y, 0 < y < 1)", families.Density(2 * x, (x, 0, 1))),
        ("Exp(mean=theta)", families.Exponential(mean=theta)),
    ],
)
def test_laws(written, law):
    assert read_problem(f"Y ~ {written}").variables[0].law == law.of_sample("Y")


def test_facts():
    problem = read_problem(
        "random X_1, ..., X_n; assume X iid; assume Cov(X_i, X_j) = 0 for i != j\n"
        "assume a, b in integers; assume p in {0, 0.25, ..., 1}; assume 0 < theta < 1"
    )
    (label,) = problem.variables
    facts = {fact.statement: fact for fact in problem.context.facts}
    uncorrelated = Eq(Covariance(label.draw(i), label.draw(j)), 0)
    grid = OnGrid(p, S.Zero, Rational(1, 4), S.One)
    assert {Independent(label), Identical(label), uncorrelated, Whole(a), Whole(b), grid, theta < 1} < set(facts)
    assert (facts[uncorrelated].indices, facts[uncorrelated].where) == ((i, j), Ne(i, j))


def test_data_fix_the_size():
    assert request(SAMPLE + "find mean(X) at X = (1, 2, 6)").values == {n: 3}
    assert request(SAMPLE + "observe X = (0: 3, 1: 2); find mean(X)").values == {n: 5}
    assert request("Y_1, ..., Y_{2m+1} ~ N(0, 1); find median(Y) at Y = (1, 2, 6)").values == {m: 1}
    assert request("x = (1, 2); Y_1, ..., Y_n ~ N(b x_i, 1); find OLS(b)").values == {n: 2}


@pytest.mark.parametrize("written", ["(1.5, -2)", "1.5, -2", "(1,5; −2)", "(3/2,\n  -2\n)", "[1.5, -2]"])
def test_ways_to_list_data(written):
    assert list(read_problem(f"{SAMPLE}observe X = {written}").context.data["X"]) == [Rational(3, 2), -2]


@pytest.mark.parametrize("value", [lambda k: f"{k}.5", lambda k: f"{2 * k + 1}/2", lambda k: f"{10 * k + 5}e-1"])
def test_a_long_list(value):
    data = read_problem(f"{SAMPLE}observe X = ({', '.join(map(value, range(300)))})").context.data["X"]
    assert list(data) == [k + S.Half for k in range(300)]


def test_the_length_of_an_undeclared_sequence():
    t = IndexedBase("t")
    assert found("sum(t)", "Y_1, ..., Y_m ~ Poisson(t_i); Z_1, Z_2 ~ N(0, 1)").args == (t[i], (i, 1, m))
    assert found("sum(t)", "A = sum_{i=1}^k t_i").args == (t[i], (i, 1, k))


def test_numbered_parameters_are_summed_term_by_term():
    setting = "V_1, ..., V_3 ~ Multinomial(m, p_1, ..., p_3)"
    assert found("sum_{i=1}^3 i p_i - sum(p)", setting) == symbols("p_2") + 2 * symbols("p_3")


@pytest.mark.parametrize("terms", ["x_{1i} x_{2i}", "x_{i1} x_{i2}", "x_{i,1} x_{2,i}"])
def test_numbered_regressors(terms):
    assert found(f"sum_{{i=1}}^n {terms}").args[0] == IndexedBase("x_1")[i] * IndexedBase("x_2")[i]


def test_an_even_term_is_not_a_regressor():
    assert found("sum_{i=1}^m X_{2i}").args[0] == X[2 * i]


def test_a_square_can_be_defined():
    assert found("(S^2, S)", SAMPLE + "S^2 = svar(X)") == (X.var(1), X.std(1))


def test_a_density_is_in_the_letter_that_its_support_bounds():
    law = read_problem("T ~ Density(2 x / t^2, 0 < x < t)").variables[0].law
    assert law.support() == (0, symbols("t"))


def test_what_is_cancelled_is_remembered():
    assert request("prove (n - 1)/(n - 1) = 1").subject.defined_where == (Ne(n - 1, 0),)
    assert request("T = sqrt(a)^2; find T").defined_where == (a >= 0,)
    assert request("find sum_{i=1}^n w_i / w_i").defined_where == (Ne(IndexedBase("w")[EVERY], 0),)
    assert request(SAMPLE + "find sum_{i=1}^m X_i").defined_where == (m <= n,)


@pytest.mark.parametrize(
    ("text", "samples"),
    [
        (SAMPLE + "Y ~ N(mu, 1); find MLE(mu)", ["X", "Y"]),
        (SAMPLE + "Y ~ N(mu + d, sigma^2); W ~ N(b, sigma^2); find OLS(d)", ["X", "Y"]),
        ("u ~ N(0, 1); v ~ N(0, 1); Y = a + u; Z = a + d + v; find OLS(d)", ["Y", "Z"]),
        ("u_1, u_2 ~ N(0, 1); Y_1 = a + b + u_1; Y_2 = b + u_2; D = Y_1 - Y_2; find OLS(a)", ["Y_1", "Y_2"]),
        (SAMPLE + "Z_i = X_i - mu; find MLE(mu)", ["X"]),
        (SAMPLE + "Z_i = exp(X_i); find MLE(mu) at Z = (1, 2)", ["Z"]),
        ("u_1, ..., u_n ~ N(0, s^2); Y_i = a + b x_i + u_i; find MLE(s)", ["Y"]),
        ("u_1, ..., u_n ~ N(0, 1); Y_i = b x_i + u_i; R_i = Y_i - OLS(b) x_i; D_i = 2 Y_i; find OLS(b)", ["Y"]),
    ],
)
def test_the_samples_of_an_estimator(text, samples):
    assert [label.name for label in request(text).subject.samples] == samples


def test_a_story_shows_only_varied_and_defined_names():
    problem = read_problem('title “A # b”; vary n in {2, ..., 4}; text "{n} of {q} \\frac{n}{2}"')
    assert problem.title == "A # b"
    assert problem.story[0].parts == (n, " of {q} \\frac{n}{2}")
    assert list(problem.varied[n]) == [2, 3, 4]


def test_a_bad_question_spoils_only_itself():
    first, second, third, fourth = read_problem(SAMPLE + "find Vr(X_1), E(X_1)\nfind (1 +\nfind 1, ").requests[:4]
    assert (first.error.line, first.error.column, first.error.length) == (2, 6, 2)
    assert first.error.hint == "did you mean Var?"
    assert second.subject == Expectation(X[1])
    assert (type(third), fourth.subject) == (Mistake, 1)


@pytest.mark.parametrize(
    ("formula", "said"),
    [
        ("a/b c", r"write a/\(b c\) or a/b \* c"),
        ("log a b", r"write log\(a b\) or log\(a\) b"),
        ("sum(X_i - mu)^2", "unclear"),
        ("gamma(2) + gamma", "ambiguous"),
        ("E(X)", "whole sequence"),
        ("D(X_1)", "did you mean Var"),
        ("Var(T)", "T is not declared"),
        ("Var(mean(x))", "did you mean X"),
        ("E X_1", "needs an argument"),
        ("X_{n+1}", "no term"),
        ("sum_{i=1}^n X_{i-1}", "no X_"),
        ("1/0", "division by zero"),
        ("(-8)^(1/3)", "not real"),
        ("1 000", "side by side"),
        ("mean(X) at n = 2, X = (1, 2, 3)", "3 values"),
        ("mean(X) at sigme = 2", "sigma"),
        ("Bayes(mu)", "needs a prior"),
        ("9^9^9", "too large"),
        ("(2 mu)^(10^9)", "too large"),
        ("exp(10^9 log(9))", "too large"),
        ("factorial(10^9)", "too large"),
        ("binomial(10^9, 10^8)", "too large"),
        ("sqrt(7^4000 + 2)", "600 digits"),
        ("1e999999999", "digits"),
        ("(" * 10_000 + "1" + ")" * 10_000, "deep"),
        ("-" * 3000 + "1", "deep"),
        ("2^" * 3000 + "2", "deep"),
    ],
    ids=lambda value: value[:20],
)
def test_refused_formulas(formula, said):
    with pytest.raises(InputError) as raised:
        found(formula)
    assert re.search(said, f"{raised.value.message} {raised.value.hint}")


def test_a_number_of_5000_digits():
    assert found("9" * 5000 + " + 1") == 10**5000


@pytest.mark.parametrize(
    ("text", "place", "said"),
    [
        ("T = U\nU = T + 1", (2, 5), "in terms of itself"),
        ("g(t) = g(t)\nT = g(1)", (1, 8), "in terms of itself"),
        ("T = 1\nT = 2", (2, 1), "already declared on line 1"),
        ("Y ~ Normol(0, 1)", (1, 5), "Normal"),
        ("Y ~ N(0, 1)\nT = Ybar", (2, 5), "not a sample"),
        ("Y_1, Y_2 ~ N(0, 1)\nY_3 ~ N(0, 1)", (2, 1), "would be a term"),
        ("Y ~ Gamma(2, 3)", (1, 5), "keyword"),
        ("Y_1, Y_3 ~ N(0, 1)", (1, 6), "numbered"),
        ("Y_1, ..., Y_5 ~ Population(1, 2) without replacement", (1, 1), "cannot be drawn"),
        ("Y ~ Population(1,000, 2)", (1, 18), "starts with 0"),
        ("Y ~ N(0, 1)\nprior m ~ N(Y, 1)", (2, 11), "cannot be random"),
        (SAMPLE + "T = X_i", (2, 5), "no sum binds"),
        ("Y_1, Y_2 ~ N(0, 1)\nobserve Y = (1, 2, 3)", (2, 13), "3 values"),
        ("\n fnid 1", (2, 2), "find"),
        ("p > 0", (1, 1), "assume"),
        ("assume 2 < 1", (1, 8), "false"),
    ],
)
def test_mistakes_in_the_setting(text, place, said):
    with pytest.raises(InputError) as raised:
        read_problem(text)
    assert (raised.value.line, raised.value.column) == place
    assert said in f"{raised.value.message} {raised.value.hint}"


def test_a_reader_takes_statements_a_few_at_a_time():
    reader = Reader()
    reader.read("T = 1; y = (1, 2)")
    reader.read("T = 2; U = (T, T)")
    assert Tuple(*map(write_out, reader.scope.sequences["U"])) == (2, 2)


@pytest.mark.parametrize("text", re.findall(r"```est\n(.*?)```", (ROOT / "docs/notation.md").read_text("utf-8"), re.S))
def test_the_examples_of_the_manual(text):
    solution = solve_text(text, "example", None)
    assert solution.answers
    assert {answer.status for answer in solution.answers} <= {"exact", "proved"}


@pytest.mark.parametrize("bank", sorted((ROOT.parent / "shared/bank").glob("*.txt")), ids=lambda path: path.stem)
def test_the_shared_problems_are_read(bank):
    for case in re.split(r"(?m)^## .*", bank.read_text("utf-8"))[1:]:
        assert not [request for request in read_problem(case).requests if isinstance(request, Mistake)]


def test_a_shifted_index_shortens_the_constants_beside_it():
    setting = "e_1, ..., e_{n+1} ~ N(0, 1); Y_i = b x_i + e_{i+1} + e_i"
    assert request(f"{setting}; find sum(Y) at x = (1, 2, 2)").values == {n: 3}


@pytest.mark.parametrize(
    ("text", "slope"),
    [
        (r"assume q = 1 - p; find \frac{d}{dp}(p q)", 1 - 2 * p),
        (r"D = \frac{d}{dp} r; assume r = q^2; assume 1 - p = q; find D", 2 * p - 2),
        (r"assume a = 2 b; find \frac{d}{dp}(a p)", a),
        (r"assume a + p = 1; find \frac{\partial}{\partial p}(a p)", a),
    ],
)
def test_a_name_moves_with_what_it_is_assumed_to_equal(text, slope):
    assert (unfold(request(text).subject) - slope).expand() == 0


@pytest.mark.parametrize("text", [r"assume q + p = 1; find \frac{d}{dp} q", r"assume q_i = p x_i; find ∂q_1/∂p"])
def test_a_derivative_along_a_constraint_is_not_guessed(text):
    with pytest.raises(InputError, match="ties q"):
        request(text)
