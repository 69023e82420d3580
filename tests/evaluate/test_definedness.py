"""What is undefined as it is written stays undefined, whatever algebra could cancel."""

import pytest
from sympy import Integral, Ne, Piecewise, Rational, S, Sum, exp, gamma, oo, symbols

import symest as se
from symest.algebra.expr.binders import substitute
from symest.algebra.expr.conditions import Whole
from symest.algebra.expr.writing import write_out
from symest.algebra.signs.domain import Domain
from symest.evaluate.divisors import without_zero_divisors

a, k, m, n, p = symbols("a k m n p")


def answer(problem):
    (found,) = se.solve(problem).answers
    return found


@pytest.mark.parametrize(
    "problem, status",
    [
        ("X ~ Pareto(1, 1); find E(X) - E(X)", "none"),
        ("X ~ Pareto(1, 1); find E(X) - 2 E(X)", "none"),
        ("X ~ Pareto(1, 1); D = Var(X); find D/D", "none"),
        ("X ~ Pareto(1, 1); find 0 E(X)", "none"),
        ("X ~ Pareto(1, a); find E(X) - E(X) at a = 1/2", "none"),
        ("X ~ Normal(m, 1); find E(X)/E(X) at m = 0", "error"),
        ("find Solve(c^2/c = 0, c)", "none"),
        ("find Solve(exp(log(c)) = -1, c)", "none"),
        ("X ~ Normal(0, 1); find E(sqrt(X)^2 | X < 1)", "error"),
        ("X ~ Poisson(2); find E(X/X | X < 3)", "error"),
        ("X ~ Binomial(2, 1/2); find E(X/X + 1/(X + 1))", "error"),
        ("X_1, ..., X_1 ~ Binomial(2, 1/2); find E(I(X_1/sum(X) >= 1))", "error"),
        ("X_1, ..., X_1 ~ Binomial(2, 1/2); find Cov(X_1, X_1/X_(1))", "error"),
        ("X_1, ..., X_1 ~ Binomial(2, 1/2); find Cov(X_1 I(X_1 < 2), X_1/X_(1))", "undecided"),
        ("X_1, ..., X_1 ~ Binomial(2, 1/2); find E(X_1/X_(1) / sum(I(X = max(X))))", "undecided"),
        ("X_1, ..., X_1 ~ Binomial(2, 1/2); find E(max(X_1/X_(1), X_1 I(X_1 < 2)))", "undecided"),
        ("X ~ Binomial(2, 1/2); find E(X/X) + E(X | X > 0)", "undecided"),
        ("X ~ Binomial(2, 1/2); find P(1/(1/X) > 1 or X = 1)", "undecided"),
        ("X ~ Binomial(2, 1/2); find P(1/X < 1 and X > 0)", "undecided"),
        ("X ~ Binomial(2, 1/2); find E(X | X/X = 1 and X > 0)", "undecided"),
        ("X_1, ..., X_n ~ Normal(0, 1); find Var(sum_{i=1}^{n/2} X_i) at n = 3", "error"),
        ("X_1, ..., X_n ~ Population(-1, 0, 2); find CDF(1/(sum(X) + 1), 3) at n = 2", "error"),
    ],
)
def test_there_is_no_value(problem, status):
    assert answer(problem).status == status


@pytest.mark.parametrize(
    "problem, value, conditions",
    [
        ("X ~ Pareto(1, a); find E(X) - E(X)", 0, (a > 1,)),
        ("X ~ Normal(m, 1); find E(X)/E(X)", 1, (Ne(m, 0),)),
        ("find (n - 1)/(n - 1)", 1, (Ne(n, 1),)),
        ("find Solve(c^2/c = 2, c)", 2, ()),
        ("find Argmin((c + 1)^2 + sqrt(c)^2, c)", 0, ()),
        ("X ~ Poisson(2); find E(X/X | X > 0)", 1, ()),
        ("X ~ Binomial(2, 1/2); find P(X > 0 and 1/(2 X) < 1/3)", Rational(1, 4), ()),
        ("X ~ Binomial(2, 1/2); find P(1/X < 1 or X > 2 | X > 0)", Rational(1, 3), ()),
        ("X ~ Poisson(1); find E(k^X) at k = -1/2", exp(Rational(-3, 2)), ()),
        ("X ~ Uniform(-1, 2); find P(X^3 > k | X < 1) at k = -1/8", Rational(3, 4), ()),
        ("u_1, ..., u_3 ~ N(0, 4); find Var(sum_{i=1}^3 r^(3-i) u_i) at r = 0", 4, ()),
    ],
)
def test_the_value_keeps_its_conditions(problem, value, conditions):
    found = answer(problem)
    assert (found.final, found.conditions) == (value, conditions)


def test_a_case_is_not_merged_into_a_formula_that_is_0_over_0_there():
    found = answer("X ~ Laplace(m, 2); find E(exp(-a abs(X)))")
    assert found.final.subs({m: 0, a: Rational(1, 2)}) == Rational(1, 2)


def test_a_case_where_a_root_is_not_real_is_kept():
    assert answer("X ~ Uniform(0, m); find P(X^2 - X > a)").status == "exact"
    assert answer("X ~ Uniform(0, m); find P(X^2 - X > a) at m = 1, a = -2").final == 1


def test_a_number_whose_terms_nearly_cancel_is_not_withheld():
    found = answer("X ~ Binomial(16, m); prior m ~ Beta(2, 3); observe X = 8; find Bayes(exp(-m^2))")
    assert found.decimal.startswith("0.79222743")


def test_a_value_for_a_random_column_is_put_in():
    model = "X in R^{n x p}; b in R^p; u in R^n ~ Normal(0, s^2 I); Y = X b + u"
    found = answer(f"{model}; find MLE(s^2) at X = ((1, 0), (1, 1), (1, 3)), Y = (1, 2, 5)")
    assert (found.final, found.check) == (Rational(1, 42), "quadrature")


def test_a_gamma_function_of_half_a_size_is_not_lowered_onto_a_pole():
    found = answer("X_1, ..., X_n ~ Population(1, ..., m) without replacement; find MSE(median(X), 7/2)")
    assert found.final.subs({m: 4, n: 2}).doit() == Rational(17, 12)


def test_the_one_value_at_which_an_integral_converges_is_put_in():
    found = answer("X ~ Cauchy(0, 1); find MGF(X, a)").final
    assert [found.subs(a, point) for point in (-1, 0, 1)] == [oo, 1, oo]


def test_a_series_with_no_closed_form_is_not_called_undefined():
    assert "no closed form" in answer("X ~ Poisson(m); find E(1/X | X > 0)").message


@pytest.mark.parametrize(
    "problem, at_0, at_1",
    [
        ("X_1, ..., X_n ~ Binomial(2, p); find CDF(I(sum(X) = 1), 2)", 1, 1),
        ("X ~ Binomial(n, p); find Var(sqrt(X))", 0, 0),
        ("X ~ Binomial(n, p); find E(X I(X <= k))", 0, 0),
        ("X ~ Binomial(n, p); Y ~ Binomial(n, 1/2); find P(X = Y)", Rational(1, 8), Rational(1, 8)),
        ("X_1, ..., X_m ~ Binomial(n, p); find P(max(X) <= k)", 1, 0),
        ("X ~ Geometric(p); find E(I(X <= k)/X)", 0, 1),
        ("X ~ Binomial(n - 2, p); find Var(I(X <= 2))", 0, 0),
    ],
)
def test_a_formula_with_an_open_sum_holds_at_both_ends_of_a_probability(problem, at_0, at_1):
    found = answer(problem)
    terms = write_out(substitute(found.final, {n: S(3), m: S(2), k: S(2)}), 9)
    assert (found.conditions, terms.subs(p, 0), terms.subs(p, 1)) == ((), at_0, at_1)


def test_an_indicator_of_one_value_is_seen_inside_an_event():
    found = answer("X ~ Binomial(n, p); find P(I(X = 1) <= 1/2)")
    assert found.final.subs({n: 3, p: Rational(1, 2)}) == Rational(5, 8)


@pytest.mark.parametrize(
    "formula, conditions",
    [
        ((1 - p) ** n * Sum((1 - p) ** -k, (k, 1, n)), [Ne(1 - p, 0)]),
        (Integral(a / p, (a, 0, 1)), [Ne(p, 0)]),
        ((n - 1) * p ** (n - 2), [Ne(p, 0) | (n - 2 >= 0)]),
        (gamma(3 - n) / gamma(2 - n), [n < 3]),
        (Sum((1 - p) ** (n - k), (k, 0, n)), []),
        (Piecewise((1, n <= 1), (1 / (n - 1), True)), []),
    ],
)
def test_a_divisor_that_is_0_at_an_edge_becomes_a_condition(formula, conditions):
    assert list(without_zero_divisors(formula, Domain([p >= 0, p <= 1, Whole(n), n >= 1]))) == conditions


def test_reciprocals_of_gamma_functions_at_poles_are_not_put_over_one_denominator():
    found = answer("X_1, ..., X_n ~ Population(1, ..., m) without replacement; find E(range(X) I(max(X) <= 2))")
    assert (found.conditions, write_out(substitute(found.final, {m: S(4), n: S(2)}), 9)) == ((), Rational(1, 6))


def test_a_claim_presupposes_that_its_given_event_can_happen():
    found = answer("X ~ Geometric(p); prove P(X > 5 | X > 2) = P(X > 3)")
    assert (found.status, found.conditions) == ("proved", (p < 1,))
    assert answer("X ~ Geometric(p); prove P(X > 5 | X > 2) = P(X > 2)").status == "refuted"
