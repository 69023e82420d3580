"""What a verdict says beside its status, and the checks on worked solutions."""

import pytest
from sympy import Derivative, Eq, Function, IndexedBase, Integral, Ne, Product, Symbol, exp, log, oo, symbols

from symest.algebra.expr.binders import bind, sum_over
from symest.model.context import Context, Fact, Independent, Occurs
from symest.model.quantities import Expectation, Probability
from symest.model.variables import Variable
from symest.notation import read_problem
from symest.proof import confirm, contradiction, decide, proves, survives, what_differs
from symest.results.records import Claim
from symest.results.steps import Equation, say

n, a, b, i, j = symbols("n a b i j")
x = IndexedBase(Symbol("x"))


def read(text):
    problem = read_problem(text)
    return problem.requests[0].subject, problem.context


def test_a_proof_names_only_the_facts_it_needs():
    lines = ["random X, Y", "assume E(X) = m", "assume Var(X) = v", "assume E(Y) = 2", "assume m > 0", "assume c > 0"]
    assert {fact.line for fact in decide(*read("\n".join([*lines, "prove E(c X) = c m"]))).uses} == {2}
    assert {fact.line for fact in decide(*read("\n".join([*lines, "prove abs(c E(Y)) = 2 c"]))).uses} == {4, 6}


def test_a_proof_says_where_both_sides_are_defined():
    assert decide(*read("X_1, ..., X_n ~ Moments(0, 1); prove E(svar(X)) = 1")).conditions == (n >= 2,)
    assert decide(*read("prove a b / b = a")).conditions == (Ne(b, 0),)


def test_the_counterexample_is_the_smallest_and_is_exact():
    found = decide(*read("prove sum_{i=1}^n x_i = n x_1")).counterexample
    first, second = found.values[x.label]
    assert (found.values[n], found.left, found.right) == (2, first + second, 2 * first)


def test_a_counterexample_gives_the_joint_law():
    claim, context = read("random X, Y; prove E(X Y) = E(X) E(Y)")
    found = decide(claim, context).counterexample
    (law,) = found.values.values()
    assert found.left == sum(p * row[0] * row[1] for row, p in law.outcomes()) != found.right


def test_a_conditional_verdict_is_proved_once_its_hypothesis_is_stated():
    claim, context = read("random X, Y; prove Var(X + Y) = Var(X) + Var(Y)")
    verdict = decide(claim, context, suggest=True)
    assert [fact.statement for fact in verdict.missing] == [Independent(Variable("X"), Variable("Y"))]
    assert decide(claim, Context(verdict.missing))


def test_a_fact_that_cannot_be_checked_rules_out_a_counterexample():
    f = Function("f")
    unknowable = Fact(Eq(sum_over(f(i), i, 1, oo), a, evaluate=False))
    assert decide(Claim(a, 2 * a), Context((unknowable,))).status == "undecided"


def test_unknown_functions():
    f, g = Function("f"), Function("g")
    assert decide(Claim(log(bind(Product, f(x[i]), (i, 1, n))), sum_over(log(f(x[i])), i, 1, n)), Context())
    slope = Derivative(f(a) * g(a), a)
    assert decide(Claim(slope, Derivative(f(a), a) * g(a) + f(a) * Derivative(g(a), a)), Context())
    assert decide(Claim(Derivative(log(f(a)), a), Derivative(f(a), a) / f(a)), Context())
    assert decide(Claim(slope, Derivative(f(a), a) * Derivative(g(a), a)), Context()).status == "refuted"
    assert decide(Claim(f(a + b), f(a) + f(b)), Context()).status == "refuted"


def test_the_derivative_of_a_bare_name_is_not_taken_for_zero():
    assert decide(Claim(Derivative(Symbol("L"), a), a - a), Context()).status == "undecided"


def test_a_name_that_a_fact_ties_to_the_variable_moves_with_it():
    context, slope = Context().assuming(Eq(b, 1 - a)), Derivative(a * b, a)
    assert [decide(Claim(slope, right), context).status for right in (b - a, b)] == ["proved", "refuted"]


def test_antiderivatives_are_equal_up_to_a_constant():
    area = 2 * Integral(a * exp(-(a**2)), a)
    assert [decide(Claim(area, sign * exp(-(a**2)) + 7), Context()).status for sign in (-1, 1)] == ["proved", "refuted"]


def test_named_events():
    A, B = Occurs(Variable("A")), Occurs(Variable("B"))
    P = Probability
    assert decide(Claim(P(~(A | B)), P(~A) - P(B) + P(A & B)), Context())
    assert decide(Claim(P(A | B), P(A) + P(B)), Context()).status == "refuted"
    assert decide(Claim(P(A, given=B), P(A)), Context().assuming(Independent(A, B)))
    known = Context().assuming(*(Eq(P(e), v, evaluate=False) for e, v in ((A, a), (B, b), (A & B, 0))))
    assert decide(Claim(P(A | B), a + b), known)
    assert decide(Claim(P(A | B), a * b), known).status == "refuted"


def test_regression_given_the_design():
    X, U = Variable("X", size=n), Variable("U", size=n)
    xs, us = IndexedBase(X), IndexedBase(U)
    squares = sum_over(xs[j] ** 2, j, 1, n)
    slope = sum_over(xs[i] * (b * xs[i] + us[i]), i, 1, n) / squares
    context = Context((Fact(Eq(Expectation(us[i], given=X), 0, evaluate=False), (i,)),))
    assert decide(Claim(Expectation(slope, given=X), b), context)
    assert decide(Claim(Expectation(slope), b), context)
    assert decide(Claim(Expectation(slope, given=X), b / n), context).status == "refuted"
    assert not decide(Claim(Expectation(slope), b), Context())


def test_the_quick_modes():
    true, false = Claim((a + 1) ** 2, a**2 + 2 * a + 1), Claim((a + 1) ** 2, a**2 + 1)
    assert [proves(claim, Context()).status for claim in (true, false)] == ["proved", "undecided"]
    assert [survives(claim, Context()) for claim in (true, false)] == [True, False]


@pytest.mark.parametrize(
    ("right", "words"),
    [
        (-a * (b + 1), "the two sides differ in sign"),
        (n * a * (b + 1), say("the right side is {} times the left", n)),
        (a * b, say("the left side minus the right is {}", a)),
    ],
)
def test_what_differs(right, words):
    assert what_differs(Claim(a * (b + 1), right), Context()) == words


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("assume a > 1\nassume b > 0\nassume a < 0", {1, 3}),
        ("random X\nassume E(X) = 1\nassume Var(X) = 2\nassume E(X) = 2", {2, 4}),
        ("random X\nassume Var(X) = -1", {2}),
        ("assume a + b = 1\nassume a > 0\nassume b > 0", set()),
    ],
)
def test_contradictions(text, lines):
    assert {fact.line for fact in contradiction(read_problem(text).context)} == lines


def test_steps_are_confirmed_under_their_definitions():
    ell = Function("ell")
    steps = [
        Equation(ell(a), sum_over(log(a) - a * x[i], i, 1, n), role="definition"),
        Equation(None, n * log(a) - a * sum_over(x[i], i, 1, n)),
        Equation(Derivative(ell(a), a), n / a - sum_over(x[i], i, 1, n)),
        Equation(ell(2 * b) - ell(b), n * log(2) - b * sum_over(x[i], i, 1, n)),
        Equation(a, b, role="supposition"),
        Equation(Derivative(ell(a), a, 2), n / a**2),
    ]
    assert [verdict.status for _, verdict in confirm(steps, Context())] == ["proved", "proved", "proved", "refuted"]
