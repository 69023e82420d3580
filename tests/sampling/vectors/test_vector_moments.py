import pytest
import sympy as sp
from sympy import ImmutableMatrix, symbols

from symest.algebra.expr.binders import substitute
from symest.algebra.matrices.build import entry, matrix, minus, times, transpose
from symest.algebra.matrices.normal import matrix_normalise
from symest.algebra.signs.domain import Domain
from symest.evaluate.bare import value_of
from symest.model.quantities import Covariance, Expectation, Variance
from symest.model.vectors import RandomVector, shaped
from symest.problems import solve_text

n, s, t = symbols("n s t")
A, B, V, mu = matrix("A", n, n), matrix("B", n, n), matrix("V", n, n), matrix("mu", n)
Z = RandomVector("Z", n, mu, V, normal=True)
ROOT = ImmutableMatrix([[2, 0], [-1, 3]])
VALUES = {A: ImmutableMatrix([[1, 4], [-2, 3]]), B: ImmutableMatrix([[0, 5], [7, -1]]), V: ROOT * ROOT.T}
VALUES |= {mu: ImmutableMatrix([3, -2]), n: sp.Integer(2)}


def written_out(expr, values):
    value = matrix_normalise(substitute(expr, values), Domain()).value
    return value if value.is_Matrix else ImmutableMatrix([value])


def normal_mean(polynomial):
    """In the independent standard normals s and t."""
    terms = sp.Poly(polynomial, s, t).terms()
    return sum(c * sp.prod(0 if k % 2 else sp.factorial2(k - 1) for k in powers) for powers, c in terms)


def by_definition(statistic):
    return written_out(statistic, VALUES | {Z: VALUES[mu] + ROOT * ImmutableMatrix([s, t])}).applyfunc(normal_mean)


def form(middle):
    return times(transpose(Z), middle, Z)


@pytest.mark.parametrize(
    "statistic",
    [
        times(A, Z, transpose(Z), B),
        form(A) * form(B),
        form(A) ** 3,
        times(form(A), B, Z),
        times(form(A), B),
        times(Z, transpose(Z), A, Z, transpose(Z)),
        times(transpose(Z), form(B), A),
        entry(Z, 1) * entry(times(A, Z), 2) ** 2,
    ],
)
def test_expectations_agree_with_the_entries(statistic):
    assert written_out(value_of(shaped(Expectation(statistic))), VALUES) == by_definition(statistic)


@pytest.mark.parametrize(("first", "second"), [(times(A, Z), times(B, Z)), (Z, form(A)), (form(A), form(B))])
def test_covariances_agree_with_the_entries(first, second):
    left, right = (minus(side, value_of(shaped(Expectation(side)))) for side in (first, second))
    found = value_of(shaped(Variance(first) if first == second else Covariance(first, second)))
    assert written_out(found, VALUES) == by_definition(times(left, transpose(right)))


def test_the_variance_of_a_quadratic_form_needs_more_than_two_moments():
    assert solve_text("u in R^n ~ Moments(0, I); find Var(u' u)").answers[0].status == "undecided"


@pytest.mark.parametrize(
    ("setting", "claim"),
    [
        ("V in R^{n x n}; U in R^n ~ Moments(0, V); W in R^n ~ Moments(0, I)", "Var(U' W) = tr(V)"),
        ("a in R^n; u in R^n ~ Moments(0, I); U ~ Moments(1, 4)", "E((U - a' u)^2) = 5 + a' a"),
        ("A in R^{m x n}; random x in R^n", "Var(A x) = A E(x x') A' - A E(x) E(x)' A'"),
        ("A in R^{n x n}; random M in R^{n x n}", "E(tr(A M)) = tr(E(M) A)"),
        (
            "random X in R^{n x p}; random u in R^n; assume E(u | X) = 0; assume Var(u | X) = s I",
            "Var((X' X)^-1 X' u) = s E((X' X)^-1)",
        ),
    ],
)
def test_claim(setting, claim):
    solution = solve_text(f"{setting}; prove {claim}")
    assert solution.error is None and solution.answers[0].status == "proved"
