"""Seeded random formulas: well-formed ones have their value in every spelling, and no others raise a stray error."""

import contextlib
import random
from fractions import Fraction

import pytest
from sympy import Rational

from symest.algebra.expr.writing import write_out
from symest.errors import InputError
from symest.model.variables import unfold
from symest.notation import Builder, Scope, parse_formula, read_problem


def arithmetic(rng, depth):
    """A value, its plain and TeX spellings with no needless brackets, and how tightly they bind."""
    if not depth or rng.random() < 0.15:
        number = rng.randint(1, 30)
        return Fraction(number), str(number), str(number), 3

    def operand(tightness):
        value, plain, tex, binds = arithmetic(rng, depth - 1)
        return (value, plain, tex) if binds >= tightness else (value, f"({plain})", rf"\left[{tex}\right]")

    sign = rng.choice("+-*/^|s")
    (a, plain_a, tex_a), (b, plain_b, tex_b) = operand({"*": 1, "/": 1, "^": 3}.get(sign, 0)), operand(2)
    if sign == "^":
        return a**2, f"{plain_a}^2", f"{tex_a}^2", 2
    if sign == "|":
        return abs(a), f"|({plain_a})|", rf"\lvert ({tex_a}) \rvert", 3
    if sign == "s":
        return 3 * b, f"sum_{{k=0}}^2 {plain_b}", rf"\sum_{{k=0}}^2 {tex_b}", 0
    if sign == "/" and b:
        return a / b, f"{plain_a} / {plain_b}", rf"\frac{{{tex_a}}}{{{tex_b}}}", 1
    if sign == "*":
        return a * b, f"{plain_a} * {plain_b}", rf"{tex_a} \cdot {tex_b}", 1
    sign = "+" if sign == "+" else "-"
    return a + b if sign == "+" else a - b, f"{plain_a} {sign} {plain_b}", f"{tex_a} {sign} {tex_b}", 0


@pytest.mark.parametrize("seed", range(4))
def test_precedence(seed):
    rng = random.Random(seed)
    for _ in range(60):
        value, plain, tex, _ = arithmetic(rng, 4)
        read = [request.subject for request in read_problem(f"find {plain}, {tex}").requests]
        read.append(Builder(Scope())(parse_formula(tex)))
        assert [write_out(unfold(expr)) for expr in read] == [Rational(value)] * 3, plain


SETTING = "X_1, ..., X_n ~ N(mu, s^2); Y ~ Poisson(t); x = (1, 2, 4); T = max(X); prior t ~ Beta(1, 2)\n"
MATRICES = "A in R^{n x n}; b in R^n; u in R^n ~ Moments(0, A)\n"
LEAVES = r"""
    X X_i X_1 X_n X_(2) Y T x x_i w w_j A b u I n t mu i 0 1 2 -1 1/2 oo e ... \bar{X} Likelihood integers
"""
CALLS = r"""
    E Var Cov P I Bias MLE OLS Bayes CRLB Limit Solve Argmin Cumulant Distribution CDF Compare max mean sum svar
    median log sqrt abs gamma binomial floor tr det diag factorial digamma Beta N g
"""
SHAPES = r"""
    @+@ @-@ @\,@ @/@ (@)^{@} @_{@} (@,@) (@=@) (@<@) @>@\cup@<@ |@| \|@\| (@)! (@)' (@)^T @:@ @\in\{@,...,@\}
    @+...+@ @\cdots@ \sum_{i=@}^{@}@ \prod_{j\ne@}@ \sum@ \max_i@ \int_{@}^{@}@\,dt \frac{d}{d@}@ [@]_{@}^{@}
    \lim_{n\to@}@ \binom{@}{@} \sqrt[@]{@} \overline{@} \begin{pmatrix}@&@\end{pmatrix}
    \begin{cases}@&@\\@&@\end{cases} \bigcup_{i=1}^n@
"""
LAWS = ["N", "Population", "Mass", "Density", "Multinomial", "Binomial", "Uniform", "Moments"]
STATEMENTS = [
    *(
        "find @",
        "find @ at @ = @",
        "prove @ = @",
        "prove @ <= @ for @",
        "assume @",
        "assume @ for @",
        "assume @, @ iid",
    ),
    *(
        "assume @ symmetric",
        "U = @; find U",
        "U_i = @; find mean(U)",
        "g(t) = @; find g(@)",
        "observe @ = @",
        "random @",
    ),
    *("vary @ in {@}", "@ ~ N(0, 1)", "@ = @", "C in R^{@}", "prior @ ~ N(@, @)", "v in R^n ~ Moments(@, @)"),
    *(f"Z_1, ..., Z_m ~ {law}({arguments})" for law in LAWS for arguments in ("@", "@, @", "@: @", "@, x = @, ...")),
]


def filled(rng, shape, depth):
    first, *rest = shape.split("@")
    return first + "".join(f" {nonsense(rng, depth)} {part}" for part in rest)


def nonsense(rng, depth):
    roll = rng.random()
    if not depth or roll < 0.3:
        return rng.choice(LEAVES.split())
    call = rng.choice(CALLS.split()) + rng.choice(["(@)", "(@)", "(@, @)", "(@ | @)", "(@, ..., @)"])
    return filled(rng, call if roll < 0.6 else rng.choice(SHAPES.split()), depth - 1)


class Loose(Scope):
    loose = True


def read_nonsense(rng):
    statement = filled(rng, rng.choice(STATEMENTS[: rng.choice([4, 19, 99])]), rng.randint(0, 2))
    with contextlib.suppress(InputError):
        read_problem(SETTING + rng.choice(["", MATRICES]) + statement)
    with contextlib.suppress(InputError):
        Builder(Loose())(parse_formula(nonsense(rng, 3), CALLS.split()))


@pytest.mark.parametrize("seed", range(4))
def test_only_input_errors_escape(seed):
    rng = random.Random(seed)
    for _ in range(120):
        read_nonsense(rng)
