from functools import partial

import pytest
from sympy import Symbol, Tuple

from symest.algebra.expr.binders import substitute
from symest.algebra.inequalities import certify
from symest.algebra.matrices.build import minus
from symest.algebra.matrices.normal import same
from symest.evaluate import evaluate
from symest.model.variables import unfold
from symest.notation import read_problem
from symest.sampling.averages import MeanByMoments

POSITIVE = "assume x_i > 0; assume w_i > 0; assume a > 0; assume b > 0"
MATRICES = """X in R^{n x p}; Z in R^{n x q}; V in R^{n x n}; A in R^{n x n}; B in R^{n x n}; u in R^n; y in R^n
assume V positive definite; assume lambda > 0; H = X (X' X)^-1 X'; G = (X' X + lambda I)^-1"""
ORDERED = "A in R^{n x n}; B in R^{n x n}; C in R^{n x n}; assume A positive definite; assume A <= B; assume B <= C"
LINE = "u_1, ..., u_n ~ Moments(0, sigma^2); Y_i = a + b x_i + u_i"
SXX, SYY = "(sum_{i=1}^n (x_i - mean(x))^2)", "(sum_{i=1}^n (y_i - mean(y))^2)"

# Each is strict somewhere, so its reverse is false.
INEQUALITIES = [
    ("", "(sum_{i=1}^n x_i y_i)^2 <= (sum_{i=1}^n x_i^2) (sum_{i=1}^n y_i^2)"),
    ("", f"(sum_{{i=1}}^n (x_i - mean(x)) y_i)^2 <= {SXX} {SYY}"),
    ("", "abs(sum_{i=1}^n x_i y_i) <= sqrt(sum_{i=1}^n x_i^2) sqrt(sum_{i=1}^n y_i^2)"),
    ("", "(sum_{i=1}^n abs(x_i))^2 <= n sum_{i=1}^n x_i^2"),
    ("", f"{SXX}^2 <= n sum_{{i=1}}^n (x_i - mean(x))^4"),
    ("", f"1/n + (x_1 - mean(x))^2 / {SXX} <= 1"),
    ("", f"{SXX} / n <= (max(x) - min(x))^2 / 4"),
    ("", "exp(mean(x)) <= (sum_{i=1}^n exp(x_i)) / n"),
    ("", "(a c + b d)^2 <= (a^2 + b^2) (c^2 + d^2)"),
    (POSITIVE, "n^2 <= sum(x) sum_{i=1}^n 1/x_i"),
    (POSITIVE, "n / (sum_{i=1}^n 1/x_i) <= (prod_{i=1}^n x_i)^(1/n)"),
    (POSITIVE, "(sum_{i=1}^n log(x_i)) / n <= log(mean(x))"),
    (POSITIVE, "(sum_{i=1}^n w_i y_i)^2 <= sum(w) sum_{i=1}^n w_i y_i^2"),
    (POSITIVE, "sum_{i=1}^n x_i^2 <= sum(x)^2"),
    (POSITIVE, "1 + (b + 1) a <= (1 + a)^(b + 1)"),
    (
        LINE + "; assume sum_{i=1}^n c_i = 0; assume sum_{i=1}^n c_i x_i = 1",
        "Var(OLS(b)) <= Var(sum_{i=1}^n c_i Y_i)",
    ),
    ("random X, Y", "Cov(X, Y)^2 <= Var(X) Var(Y)"),
    ("random X, Y", "SD(X + Y) <= SD(X) + SD(Y)"),
    ("random X", "Var(X)^2 <= E((X - E(X))^4)"),
    ("random X", "abs(E(X)) <= E(abs(X))"),
    (MATRICES, "H <= I"),
    (MATRICES, "y' H y <= y' y"),
    (MATRICES, "(X' X)^-1 <= (X' (I - Z (Z' Z)^-1 Z') X)^-1"),
    (MATRICES, "G X' X G <= (X' X)^-1"),
    (MATRICES, "(X' V^-1 X)^-1 <= (X' X)^-1 X' V X (X' X)^-1"),
    (MATRICES, "(u' y)^2 <= (u' V u) (y' V^-1 y)"),
    (MATRICES, "tr(A' B)^2 <= tr(A' A) tr(B' B)"),
    (MATRICES, "A' B + B' A <= A' A + B' B"),
    (MATRICES, "2 I <= V + V^-1"),
    (MATRICES, "0 < X' X + lambda I"),
    (ORDERED, "B^-1 <= A^-1"),
    (ORDERED, "A <= C"),
]
FALSE = [
    ("", "n^2 <= sum(x) sum_{i=1}^n 1/x_i"),
    ("", "sum_{i=1}^n x_i^2 <= sum(x)^2"),
    ("", "1/mean(x)^2 <= (sum_{i=1}^n 1/x_i^2) / n"),
    ("", "(sum_{i=1}^n x_i y_i)^2 < (sum_{i=1}^n x_i^2) (sum_{i=1}^n y_i^2)"),
    ("random X", "E(X) <= X"),
    ("random X, Y", "Cov(X, Y) <= Var(X) Var(Y)"),
    (MATRICES, "0 <= A A"),
    (MATRICES, "0 < H"),
    (MATRICES, "0 <= X (X' V X)^-1 X' V"),
    (MATRICES, "V^-1 <= c^2 I"),
    (ORDERED, "A A <= B B"),
]


class Case:
    def __init__(self, setting, claim):
        problem = read_problem(f"{setting}\nprove {claim}", None)
        self.context, self.claim = problem.context, problem.requests[0].subject
        self.lesser, self.greater = map(self.value, (self.claim.left, self.claim.right))
        self.domain = self.context.domain(unfold(Tuple(self.claim.left, self.claim.right)))

    def value(self, expr):
        return evaluate(expr, self.context).value

    def certificate(self, lesser, greater):
        mean = MeanByMoments(partial(evaluate, context=self.context))
        return certify(minus(greater, lesser), self.domain, self.claim.relation == "<", [mean])


@pytest.mark.parametrize(("setting", "claim"), INEQUALITIES)
def test_an_inequality_has_a_certificate_and_its_reverse_has_none(setting, claim):
    case = Case(setting, claim)
    certificate = case.certificate(case.lesser, case.greater)
    assert certificate is not None and certificate.lines
    assert case.certificate(case.greater, case.lesser) is None
    names, left = {}, None
    for line in certificate.lines:
        left = left if line.left is None else substitute(line.left, names)
        if line.role == "definition":
            assert isinstance(line.left, Symbol)
            names[line.left] = substitute(line.right, names)
        elif line.relation == "=" and "assume sum" not in setting:
            assert same(case.value(left), case.value(substitute(line.right, names)), case.domain) is not None


@pytest.mark.parametrize(("setting", "claim"), FALSE)
def test_a_false_inequality_has_no_certificate_even_with_no_glance(setting, claim, monkeypatch):
    monkeypatch.setattr("symest.algebra.inequalities.scalars.points_within", lambda domain: [])
    case = Case(setting, claim)
    assert case.certificate(case.lesser, case.greater) is None
