"""The LaTeX of a formula must mean that formula: the notation reads it back, and the two agree at a point."""

from random import Random

import pytest
from sympy import Abs, I, Integer, Pow, Rational, Symbol, binomial, exp, factorial, gamma, log, pi, sqrt

from symest.algebra.expr.binders import substitute
from symest.algebra.expr.values import Values
from symest.algebra.expr.writing import write_out
from symest.algebra.numeric.numbers import ball
from symest.errors import Undecided
from symest.model.sequences import Constants
from symest.model.specialise import specialise
from symest.notation import read_problem
from symest.render.formula.breaking import broken
from symest.render.formula.latex import MEASURE, written
from symest.render.formula.layout import lay_out
from symest.results.unevaluated import Factors, Over, Raised, Terms, plain

n, i = Symbol("n"), Symbol("i")
NAMES = {
    Symbol(name): Rational(k + 3, 7) for k, name in enumerate(["p", "theta", "sigma", "beta_1", "thetahat", "S_xx"])
}
x = Constants("x", size=n)
LEAVES = [
    *NAMES,
    n,
    n - 1,
    pi,
    x[1],
    x.sum(),
    x.mean(),
    x.var(1),
    x.max(),
    x.map(log).sum(),
    x.prod(),
    factorial(n),
    binomial(n, 2),
]
OPERATIONS = [
    lambda a, b: a + b,
    lambda a, b: a - b,
    lambda a, b: a * b,
    lambda a, b: a / b,
    lambda a, b: -a * b**2,
    lambda a, b: a / 2 - b / 2,
    lambda a, b: sqrt(a) / sqrt(2 * b),
    lambda a, b: a ** (n - 1) * b**-n,
    lambda a, b: log(a) * b,
    lambda a, b: exp(-a) / b ** Rational(3, 2),
    lambda a, b: Abs(a - b, evaluate=False) * gamma(n / 2),
    lambda a, b: (x * a - b).sum() * b,
]
AS_WRITTEN = [Terms, Factors, Over, lambda a, b: Raised(a, 2), lambda a, b: Factors(-1, a, b)]


def formula(random, depth):
    if depth == 0:
        return (
            random.choice(LEAVES)
            if random.random() < 0.7
            else Rational(random.choice([-3, -1, 2, 5]), random.choice([1, 2, 3]))
        )
    parts = formula(random, depth - 1), formula(random, random.randrange(depth))
    return random.choice(OPERATIONS if depth < 3 and random.random() < 0.8 else AS_WRITTEN)(*parts)


def value(expr):
    numbers = specialise(plain(expr), {n: Integer(3)}, {"x": Values([2, 3, 7])})
    return ball(substitute(write_out(numbers), NAMES))


@pytest.mark.parametrize("seed", range(6))
def test_latex_reads_back_to_the_same_value(seed):
    random, compared = Random(seed), 0
    for _ in range(40):
        expr = formula(random, random.choice([1, 2, 2, 3]))
        try:
            wanted = value(expr)
            if not all(value(part.base) > 0 for part in expr.atoms(Pow) if not part.exp.is_Integer and not part.has(i)):
                continue
        except (Undecided, ValueError):  # not a real number
            continue
        if not wanted.is_finite() or expr.has(I):
            continue
        latex = " ".join(map(written, broken(lay_out(expr), random.choice([12, 100]), MEASURE)))
        _, request = read_problem(f"find sum_{{i=1}}^n x_i\nfind {latex}").requests
        assert hasattr(request, "subject"), (latex, request.error)
        assert value(request.subject).overlaps(wanted), latex
        compared += 1
    assert compared > 15
