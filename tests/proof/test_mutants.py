"""Slips in true steps. The judge is a floating-point evaluator that shares nothing with the engine."""

import math
from collections import Counter
from itertools import product
from random import Random

import pytest
from sympy import Derivative, Indexed, Integer, Product, S, Sum, Symbol, Tuple

from symest.algebra.expr.binders import free_names, rebuild
from symest.model.quantities import MSE, Bias, Covariance, Expectation, Variance
from symest.model.variables import Variable, unfold
from symest.notation import read_problem
from symest.proof import decide
from symest.results.records import Claim

DERIVATIONS = {
    "constants": r"""
        prove sum_{i=1}^n (x_i - mean(x))^2 = sum_{i=1}^n x_i^2 - 2 mean(x) sum_{i=1}^n x_i + n mean(x)^2
        prove sum_{i=1}^n (x_i - a) (y_i - b) = sum_{i=1}^n x_i y_i - b sum_{i=1}^n x_i - a sum_{i=1}^n y_i + n a b
        prove 2 n sum_{i=1}^n (x_i - mean(x))^2 = sum_{i=1}^n sum_{j=1}^n (x_i^2 - 2 x_i x_j + x_j^2)
        prove (sum_{i=1}^n x_i) (sum_{i=1}^n y_i) = sum_{i=1}^n sum_{j=1}^n x_i y_j
        prove sum_{i=1}^n (a + b i) = n a + b n (n + 1) / 2
        prove log(prod_{i=1}^n (a exp(-a x_i))) = n log(a) - a sum_{i=1}^n x_i
        prove prod_{i=1}^n exp(-(x_i - a)^2 / (2 b^2)) = exp(-(sum_{i=1}^n (x_i - a)^2) / (2 b^2))
        prove \frac{d}{d b} sum_{i=1}^n (y_i - a - b x_i)^2 = -2 sum_{i=1}^n x_i (y_i - a - b x_i)
        prove \frac{d}{d b} sum_{i=1}^n log(1 + exp(b x_i)) = sum_{i=1}^n x_i exp(b x_i) / (1 + exp(b x_i))
    """,
    "any joint law": """
        random X, Y; random U_1, ..., U_n
        prove Var(a X - b Y) = a^2 Var(X) + b^2 Var(Y) - 2 a b Cov(X, Y)
        prove Cov(X + a, b Y) = b E(X Y) - b E(X) E(Y)
        prove MSE(X, a) = E((X - E(X))^2) + (E(X) - a)^2
        prove E((X - E(X))^3) = E(X^3) - 3 E(X) E(X^2) + 2 E(X)^3
        prove Var(sum_{i=1}^n x_i U_i) = sum_{i=1}^n sum_{j=1}^n x_i x_j Cov(U_i, U_j)
        prove Cov(mean(U), X) = (sum_{i=1}^n Cov(U_i, X)) / n
    """,
    "a sample": """
        Z_1, ..., Z_n ~ Moments(mu, sigma^2)
        prove E(mean(Z)^2) = sigma^2 / n + mu^2
        prove E(sum_{i=1}^n (Z_i - mean(Z))^2) = n (sigma^2 + mu^2) - n (sigma^2 / n + mu^2)
        prove Var(sum_{i=1}^n x_i Z_i) = sum_{i=1}^n x_i^2 Var(Z_i)
        prove MSE(a mean(Z), mu) = a^2 sigma^2 / n + (a - 1)^2 mu^2
        prove Cov(mean(Z), sum_{i=1}^n x_i Z_i) = sigma^2 (sum_{i=1}^n x_i) / n
    """,
    "moment facts": """
        random Z_1, ..., Z_n
        assume E(Z_i) = mu; assume Var(Z_i) = sigma^2; assume Cov(Z_i, Z_j) = 0 for i != j
        prove Var(mean(Z)) = (sum_{i=1}^n sum_{j=1}^n Cov(Z_i, Z_j)) / n^2
        prove E(sum_{i=1}^n (a + b Z_i)^2) = n (a + b mu)^2 + n b^2 sigma^2
        prove Var(sum_{i=1}^n (x_i - mean(x)) Z_i) = sigma^2 sum_{i=1}^n (x_i - mean(x))^2
    """,
}


class World:
    """Random constants, a random joint table for X, Y and U, and independent draws Z from a random two-point law."""

    def __init__(self, random, n):
        low, high, p = random.uniform(-2, 0), random.uniform(1, 2), random.uniform(0.2, 0.8)
        self.values = {name: random.uniform(0.3, 2) * random.choice([1, 1, -1]) for name in ("a", "b")}
        self.values |= {(name, k): random.uniform(-2, 2) for name in "xy" for k in range(n + 2)}
        self.values |= {"n": n, "mu": p * low + (1 - p) * high, "sigma": (high - low) * math.sqrt(p * (1 - p))}
        names = ["X", "Y", *(("U", k + 1) for k in range(n))]
        self.table = [(1 / 3, {name: random.uniform(-2, 2) for name in names}) for _ in range(3)]
        self.samples = [
            (math.prod(p if z == low else 1 - p for z in draws), {("Z", k + 1): z for k, z in enumerate(draws)})
            for draws in product((low, high), repeat=n)
        ]

    def mean(self, expr, at):
        rows = self.samples if any(variable.name == "Z" for variable in expr.atoms(Variable)) else self.table
        return sum(p * self.value(expr, {**at, **row}) for p, row in rows)

    def value(self, expr, at):
        if expr.is_number:
            return float(expr)
        if isinstance(expr, Symbol | Indexed):
            return at[expr.name if expr.is_Symbol else (expr.base.name, round(self.value(expr.indices[0], at)))]
        if isinstance(expr, Sum | Product):
            body, (index, low, high) = expr.args
            positions = range(round(self.value(low, at)), round(self.value(high, at)) + 1)
            return (sum if isinstance(expr, Sum) else math.prod)(
                self.value(body, {**at, index.name: k}) for k in positions
            )
        if isinstance(expr, Derivative):
            name = expr.variables[0].name
            up, down = (self.value(expr.expr, {**at, name: at[name] + step}) for step in (1e-5, -1e-5))
            return (up - down) / 2e-5
        first, second = expr.args[0], expr.args[-1]
        if isinstance(expr, Variance | Covariance):
            return self.mean(first * second, at) - self.mean(first, at) * self.mean(second, at)
        if isinstance(expr, Expectation | Bias | MSE):
            return self.mean({Expectation: first, Bias: first - second, MSE: (first - second) ** 2}[type(expr)], at)
        args = [self.value(arg, at) for arg in expr.args]
        if expr.is_Add or expr.is_Mul:
            return sum(args) if expr.is_Add else math.prod(args)
        return math.pow(*args) if expr.is_Pow else getattr(math, type(expr).__name__)(*args)


def is_true(claim, worlds):
    """None if no world gives both sides a value."""
    agree = []
    for world in worlds:
        try:
            left, right = (world.value(unfold(side), world.values) for side in (claim.left, claim.right))
        except (ValueError, ZeroDivisionError, OverflowError, KeyError):
            continue
        agree.append(math.isclose(left, right, rel_tol=1e-6, abs_tol=1e-6))
    return all(agree) if agree else None


def slips(expr):
    """Flip a sign, drop or add a square, drop a factor or a term, change an index, or write n - 1 for n."""
    if expr.is_Add or expr.is_Mul:
        for k, arg in enumerate(expr.args):
            rest = expr.func(*expr.args[:k], *expr.args[k + 1 :])
            yield from (rest, expr.func(rest, -arg))
    elif expr.is_Pow:
        yield expr.base if expr.exp == 2 else expr.base ** (2 * expr.exp)
    elif isinstance(expr, Indexed):
        yield from (expr.base[other] for other in (Symbol("i"), Symbol("j"), Integer(1)))
        return
    elif expr == Symbol("n"):
        yield expr - 1
    elif type(expr) is Symbol and expr.name not in "ij":
        yield expr**2
    for k, arg in enumerate(expr.args):
        if isinstance(arg, Tuple):
            changed = [Tuple(arg[0], arg[1], arg[2] - 1), Tuple(arg[0], S(2), arg[2])] if len(arg) == 3 else []
        else:
            changed = slips(arg)
        yield from (rebuild(expr, (*expr.args[:k], new, *expr.args[k + 1 :])) for new in changed)


def tally(text, most):
    random, problem = Random(text), read_problem(text)
    worlds = [World(random, n) for n in (1, 2, 2, 3, 3, 3)]
    counts = Counter()
    for claim in (request.subject for request in problem.requests):
        assert decide(claim, problem.context).status == "proved", claim
        rights = [right for right in dict.fromkeys(slips(claim.right)) if free_names(right) <= free_names(claim.right)]
        for right in random.sample(rights, min(most, len(rights))):
            mutant = Claim(claim.left, right)
            counts[is_true(mutant, worlds), decide(mutant, problem.context).status] += 1
    return counts


@pytest.mark.parametrize("text", DERIVATIONS.values(), ids=DERIVATIONS)
def test_no_false_mutant_is_proved_and_nearly_all_are_refuted(text):
    counts = tally(text, 7)
    assert counts[False, "proved"] == counts[True, "refuted"] == 0
    assert counts[False, "refuted"] >= 18
    assert counts[False, "refuted"] >= 19 * counts[False, "undecided"]
