import random

import pytest
import sympy as sp
from sympy import Eq, Identity, IndexedBase, MatrixSymbol, S, log, symbols

from symest.algebra.expr.binders import rewrite, substitute, sum_over
from symest.algebra.expr.conditions import Whole
from symest.algebra.matrices import build as b
from symest.algebra.matrices import nodes
from symest.algebra.matrices.build import determinant as det
from symest.algebra.matrices.build import entry, gradient, minus, ones, plus, power, written_out
from symest.algebra.matrices.build import inverse as inv
from symest.algebra.matrices.build import trace as tr
from symest.algebra.matrices.build import transpose as t
from symest.algebra.matrices.nodes import IDENTITY, Column, Invertible
from symest.algebra.matrices.normal import matrix_normalise, same
from symest.algebra.signs.domain import Domain

n, p, q, c, lam, i, j = symbols("n p q c lambda i j")
A, B, C, V = (b.matrix(name, n, n) for name in "ABCV")
X, Z, L, K = b.matrix("X", n, p), b.matrix("Z", n, q), b.matrix("L", p, n), b.matrix("K", p, p)
u, v, y, beta = b.matrix("u", n), b.matrix("v", n), b.matrix("y", n), b.matrix("beta", p)
x = IndexedBase("x")
xs = Column(x[i], (i, 1, n))
SIZES = Domain([*(Whole(size) for size in (n, p, q)), n >= 1, p >= 1, q >= 1, lam > 0])


def m(*factors):
    return b.times(*map(S, factors))


def gram(design):
    return inv(m(t(design), design))


def hat(design):
    return m(design, gram(design), t(design))


H, MZ = hat(X), minus(IDENTITY, hat(Z))
RESIDUAL = minus(y, m(X, beta))
CENTRING = minus(IDENTITY, m(1 / n, ones(n, n)))
RIDGE = inv(plus(m(t(X), X), m(lam, IDENTITY)))
DEFINITE = [nodes.PositiveDefinite(V)]
LINE = written_out([[ones(n), xs]])
SXX = sum_over(x[i] ** 2, i, 1, n) - sum_over(x[i], i, 1, n) ** 2 / n

IDENTITIES = {
    "idempotent hat": (m(H, H), H),
    "degrees of freedom": (tr(minus(IDENTITY, H)), n - p),
    "rank of the annihilator": (b.rank(minus(IDENTITY, H)), n - p),
    "cyclic trace": (tr(m(A, B, C)), tr(m(t(A), t(C), t(B)))),
    "inverse of a product": (inv(m(A, plus(B, C))), m(inv(plus(B, C)), inv(A))),
    "recoded design": (hat(m(X, K)), H),
    "push through": (m(RIDGE, t(X)), m(t(X), inv(plus(m(X, t(X)), m(lam, IDENTITY))))),
    "ridge shrinks": (m(RIDGE, t(X), X), minus(IDENTITY, m(lam, RIDGE))),
    "ridge and least squares": (m(RIDGE, t(X), X), inv(plus(IDENTITY, m(lam, gram(X))))),
    "resolvent": (minus(inv(A), inv(B)), m(inv(A), minus(B, A), inv(B))),
    "harmonic sum": (inv(plus(inv(A), inv(B))), m(A, inv(plus(A, B)), B)),
    "Woodbury": (
        inv(plus(A, m(X, K, L))),
        minus(inv(A), m(inv(A), X, inv(plus(inv(K), m(L, inv(A), X))), L, inv(A))),
    ),
    "Sherman-Morrison": (
        inv(plus(A, m(u, t(v)))),
        minus(inv(A), m(1 / (1 + m(t(v), inv(A), u)), inv(A), u, t(v), inv(A))),
    ),
    "determinant lemma": (det(plus(IDENTITY, m(u, t(v)))), 1 + m(t(u), v)),
    "Sylvester": (det(plus(IDENTITY, m(c, X, L))), det(plus(IDENTITY, m(c, L, X)))),
    "equicorrelation": (m(t(ones(n)), inv(plus(IDENTITY, m(c, ones(n, n)))), ones(n)), n / (1 + n * c)),
    "determinants": (det(m(c, A, inv(t(B)))), c**n * det(A) / det(B)),
    "log-determinant": (log(det(m(lam**2, V))), 2 * n * log(lam) + log(det(V)), *DEFINITE),
    "whitening": (m(power(V, -S.Half), V, power(V, -S.Half)), Identity(n), *DEFINITE),
    "root of the inverse": (m(power(inv(V), S.Half), power(inv(V), S.Half), V), Identity(n), *DEFINITE),
    "left inverse": (m(L, H), m(gram(X), t(X)), b.relate(m(L, X), "=", IDENTITY)),
    "named precision": (m(A, V), Identity(n), b.relate(A, "=", inv(V))),
    "whitener": (m(t(A), A), inv(V), *DEFINITE, b.relate(m(A, V, t(A)), "=", IDENTITY)),
    "whitened fit": (gram(m(A, X)), inv(m(t(X), inv(V), X)), b.relate(m(A, V, t(A)), "=", IDENTITY)),
    "normal equations": (beta, m(gram(X), t(X), y), b.relate(m(lam, t(X), RESIDUAL), "=", S.Zero)),
    "cancelling an inverse": (m(B, C), A, b.relate(m(minus(m(B, C), A), inv(V)), "=", S.Zero)),
    "cancelling on both sides": (V, m(1 / n, A), b.relate(inv(V), "=", m(1 / n, inv(V), A, inv(V)))),
    "orthogonal": (inv(A), t(A), nodes.Orthogonal(A)),
    "orthogonal vectors": (b.norm(plus(u, v)) ** 2, m(t(u), u) + m(t(v), v), Eq(m(t(v), u), 0)),
    "stated idempotent": (power(minus(IDENTITY, A), 3), minus(IDENTITY, A), nodes.Idempotent(A)),
    "centring": (m(t(xs), CENTRING, xs), SXX),
    "sum of squares": (sum_over(entry(RESIDUAL, i) ** 2, i, 1, n), m(t(RESIDUAL), RESIDUAL)),
    "product by entries": (sum_over(entry(X, i, j) * entry(beta, j), j, 1, p), entry(m(X, beta), i)),
    "quadratic form": (sum_over(sum_over(entry(u, i) * entry(A, i, j) * entry(v, j), j, 1, n), i, 1, n), m(t(u), A, v)),
    "leverages": (sum_over(entry(H, i, i), i, 1, n), p),
    "weights": (m(t(y), b.diagonal(u), y), sum_over(entry(u, i) * entry(y, i) ** 2, i, 1, n)),
    "simple line": (entry(gram(LINE), 2, 2), 1 / SXX),
    "two by two": (inv(written_out([[c, 1], [p, q]])), m(1 / (c * q - p), written_out([[q, -1], [-p, c]]))),
    "partitioned projection": (hat(written_out([[Z, X]])), plus(hat(Z), hat(m(MZ, X)))),
    "projection in either order": (hat(written_out([[X, Z]])), hat(written_out([[Z, X]]))),
    "gradient of squares": (gradient(m(t(RESIDUAL), RESIDUAL), beta), m(-2, t(X), RESIDUAL)),
    "gradient of a log-determinant": (gradient(log(det(A)), A), t(inv(A))),
    "gradient of a trace": (gradient(tr(m(inv(A), B)), A), m(-1, t(m(inv(A), B, inv(A))))),
    "gradient of a length": (gradient(b.norm(u), u), m(1 / b.norm(u), u)),
}


@pytest.mark.parametrize("name", IDENTITIES)
def test_identity(name):
    left, right, *facts = IDENTITIES[name]
    assert same(left, right, SIZES.given(*facts)) is not None
    assert same(left, m(2, right), SIZES.given(*facts)) is None


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (m(A, B), m(B, A)),
        (tr(m(A, B, C)), tr(m(B, A, C))),
        (H, Identity(n)),
        (inv(plus(A, B)), plus(inv(A), inv(B))),
        (det(plus(A, B)), det(A) + det(B)),
        (m(t(u), A, v), m(t(v), A, u)),
        (gradient(m(t(u), A, u), u), m(2, A, u)),
        (m(inv(minus(IDENTITY, H)), X), m(2, X)),
    ],
)
def test_false_or_meaningless_claims_are_not_proved(left, right):
    assert same(left, right, SIZES) is None


def test_inverses_that_were_taken_to_exist_are_reported():
    assert same(m(H, X), X, SIZES) == (Invertible(m(t(X), X)),)
    assert same(m(H, X), X, SIZES.given(nodes.FullColumnRank(X))) == ()
    assert matrix_normalise(RIDGE, SIZES).conditions == ()


def test_the_normal_form_keeps_common_factors_outside():
    value = matrix_normalise(m(c, minus(IDENTITY, H), t(minus(IDENTITY, H))), SIZES).value
    assert value == m(c, minus(IDENTITY, H))


def random_square(rng, depth):
    if not depth:
        return rng.choice([A, B, m(X, L), m(u, t(v)), H, Identity(n), m(c, Identity(n)), ones(n, n)])
    first, second = random_square(rng, depth - 1), random_square(rng, rng.randrange(depth))
    return rng.choice(
        [
            lambda: m(first, second),
            lambda: plus(first, second),
            lambda: minus(first, t(second)),
            lambda: inv(plus(first, rng.choice([A, m(lam, IDENTITY)]))),
            lambda: m(tr(first), second),
            lambda: m(det(first), second),
            lambda: m(m(t(u), first, y), second),
        ]
    )()


def by_definition(expr, values):
    def rule(node):
        if isinstance(node, sp.Inverse):
            return node.arg.inv()
        if isinstance(node, nodes.Scalar):
            return node.arg[0, 0]
        if isinstance(node, Identity | sp.OneMatrix | sp.ZeroMatrix):
            return node.as_explicit()
        return node.doit() if isinstance(node, sp.MatrixExpr | sp.Trace | sp.Determinant) else node

    sized = substitute(expr, {n: S(3), p: S(2), c: S(5) / 3, lam: S(7) / 2})
    return rewrite(sized, lambda node: values[node.name] if isinstance(node, MatrixSymbol) else rule(node))


@pytest.mark.parametrize("seed", range(40))
def test_normal_form_keeps_the_value(seed):
    rng = random.Random(seed)
    shapes = {"A": (3, 3), "B": (3, 3), "X": (3, 2), "L": (2, 3), "u": (3, 1), "v": (3, 1), "y": (3, 1)}
    values = {name: sp.ImmutableMatrix(*shape, lambda *_: rng.randint(-99, 99)) for name, shape in shapes.items()}
    expr = random_square(rng, 3)
    assert by_definition(matrix_normalise(expr, SIZES).value, values) == by_definition(expr, values)
