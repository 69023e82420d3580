import pytest
from sympy import Symbol

import symest as se


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("(X, Y) ~ Density(x + y, 0 < x < 1, 0 < y < 2)", "its total is 3"),
        ("(X, Y) ~ Density(6 (x - y) + 1, 0 < x < 1, 0 < y < 1)", "it is negative"),
        ("(X, Y) ~ Density(1, 0 < x < 1, y > 0)", "its total is oo"),
        ("(X, Y) ~ Normal((0, 0), ((1, 2), (2, 1)))", "positive definite"),
        ("(X, Y) ~ Moments((0, 0), ((1, 2), (1, 9)))", "symmetric"),
        ("(X, Y, W) ~ Normal((0, 0), ((1, 0), (0, 1)))", "2 component"),
        ("(X, Y) ~ Population((1, 2), (3))", "one value for each component"),
        ("X | Y ~ N(Y, 1); Y | X ~ N(X, 1)", "depends on X"),
        ("X ~ Mixture(0.5: N(0, 1), 0.6: N(1, 1))", "total 11/10"),
        ("X ~ Mixture(1.5: N(0, 1), -0.5: N(1, 1))", "not negative"),
        ("X ~ Truncated(Uniform(0, 1), 2, 3)", "positive probability"),
        ("X ~ Truncated(Mixture(0.5: Uniform(0, 1), 0.5: Uniform(3, 4)), 1.5, 2)", "no value"),
        ("X ~ Cumulants(0, -1)", "that some distribution has"),
        ("X ~ ChiSquared(3, noncentrality=-1)", "negative noncentrality"),
        ("X_t = X_{t-1}/2 + 1 for t = 1, ..., n", "starting value"),
        ("X_0 = 1; X_t = X_{t-1}^2 for t = 1, ..., n", "must be linear"),
    ],
)
def test_the_error_is_at_its_line(statement, message):
    error = se.solve(f"Z ~ N(0, 1)\n{statement}\nfind E(Z)").error
    assert (error.line, message in error.message) == (2, True), error.message


def test_a_truncation_states_that_its_end_is_within_the_support():
    (answer,) = se.solve("X ~ Truncated(Uniform(0, t), 1, 2); find E(X)").answers
    assert answer.conditions == (Symbol("t") >= 2,)


def test_a_null_event_with_no_one_meaning_is_undecided():
    (answer,) = se.solve("(X, Y) ~ Density(x + y, 0 < x < 1, 0 < y < 1); find E(X | X = Y)").answers
    assert answer.status == "undecided"


def test_a_law_with_an_atom_is_given_no_density():
    text = "(X, Y) ~ Density(exp(-abs(x) - y)/2, y > 0); find Distribution(max(X, 0))"
    assert se.solve(text, check=False).answers[0].status == "undecided"


@pytest.mark.parametrize(
    "request_",
    ["prove E(X) = 1/2", "prove X ancillary for t", "find MLE(t) at X = 1/4", "find Sup(E(X), t)"],
)
def test_nothing_is_claimed_for_parameters_that_put_a_truncation_outside_the_support(request_):
    (answer,) = se.solve(f"X ~ Truncated(Uniform(0, t), 0, 1); {request_}").answers
    assert answer.status == "undecided"


def test_a_second_range_is_not_taken_for_the_names_of_a_joint_density():
    x, y = Symbol("x"), Symbol("y")
    with pytest.raises(se.SymestError):
        se.Density(x + y, (x, 0, 1), (y, 0, 1))
