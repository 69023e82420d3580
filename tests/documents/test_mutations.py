"""Slips are planted in true derivations. Each line is Python, so that its truth is settled by plain arithmetic."""

import ast
import copy
import random
from fractions import Fraction
from itertools import product
from math import prod

import pytest

from symest.documents import check_file

OPENING = r"""
The $x_i$ and $w_i$ are constants, as are $a$ and $b$. Write $\bar x = \frac{1}{n} \sum_{i=1}^n x_i$.
Let $Y_1, \ldots, Y_n$ be i.i.d. with mean $\mu$ and variance $\sigma^2$.
"""
DERIVATIONS = [
    [
        "S(i, (x[i] - a)**2)",
        "S(i, x[i]**2) - 2*a*S(i, x[i]) + n*a**2",
        "S(i, (x[i] - xbar)**2) + n*(xbar - a)**2",
    ],
    [
        "S(i, S(j, w[i]*w[j]*(x[i] - x[j])**2))",
        "2*S(j, w[j])*S(i, w[i]*x[i]**2) - 2*S(i, w[i]*x[i])**2",
    ],
    [
        "Var(S(i, w[i]*Y[i]) + b)",
        "S(i, S(j, w[i]*w[j]*Cov(Y[i], Y[j])))",
        "S(i, w[i]**2*Var(Y[i]))",
        "sigma**2*S(i, w[i]**2)",
    ],
    [
        "E((a*Ybar - mu)**2)",
        "a**2*Var(Ybar) + (a*E(Ybar) - mu)**2",
        "a**2*sigma**2/n + (a - 1)**2*mu**2",
    ],
    [
        "E(S(i, (Y[i] - Ybar)**2))",
        "S(i, E(Y[i]**2)) - n*E(Ybar**2)",
        "n*(sigma**2 + mu**2) - n*(sigma**2/n + mu**2)",
        "(n - 1)*sigma**2",
    ],
]
SPELLINGS = {"xbar": r"\bar x", "Ybar": r"\bar Y", "mu": r"\mu", "sigma": r"\sigma"}


def latex(node):
    if isinstance(node, ast.Constant):
        return str(node.value)
    if isinstance(node, ast.Name):
        return SPELLINGS.get(node.id, node.id)
    if isinstance(node, ast.Subscript):
        return f"{node.value.id}_{node.slice.id}"
    if isinstance(node, ast.Call) and node.func.id == "S":
        return rf"\sum_{{{node.args[0].id}=1}}^n {bracketed(node.args[1])}"
    if isinstance(node, ast.Call):
        return rf"\operatorname{{{node.func.id}}}\left[{', '.join(map(latex, node.args))}\right]"
    if isinstance(node.op, ast.Div):
        return rf"\frac{{{latex(node.left)}}}{{{latex(node.right)}}}"
    if isinstance(node.op, ast.Pow):
        return f"{bracketed(node.left)}^{node.right.value}"
    if isinstance(node.op, ast.Mult):
        return rf"{bracketed(node.left)} \cdot {bracketed(node.right)}"
    return f"{latex(node.left)} {'+' if isinstance(node.op, ast.Add) else '-'} {bracketed(node.right)}"


def bracketed(node):
    return rf"\left({latex(node)}\right)" if isinstance(node, ast.BinOp | ast.Call) else latex(node)


def value(node, names):
    def at(part, **more):
        return value(part, names | more)

    def mean(function):
        return sum(weight * function({"Y": draws, "Ybar": sum(draws) / len(draws)}) for draws, weight in names["law"])

    if isinstance(node, ast.Constant):
        return Fraction(node.value)
    if isinstance(node, ast.Name):
        return names[node.id]
    if isinstance(node, ast.Subscript):
        return names[node.value.id][names[node.slice.id]]
    if isinstance(node, ast.BinOp):
        left, right = at(node.left), at(node.right)
        operations = {
            ast.Add: "__add__",
            ast.Sub: "__sub__",
            ast.Mult: "__mul__",
            ast.Div: "__truediv__",
            ast.Pow: "__pow__",
        }
        return getattr(Fraction(left), operations[type(node.op)])(right)
    first, last = node.args[0], node.args[-1]
    if node.func.id == "S":
        return sum(at(last, **{first.id: k}) for k in range(names["n"]))
    if node.func.id == "E":
        return mean(lambda sample: at(first, **sample))
    products = mean(lambda sample: at(first, **sample) * at(last, **sample))
    return products - mean(lambda sample: at(first, **sample)) * mean(lambda sample: at(last, **sample))


def instances():
    """Y is 0 or 5, with probabilities 4/5 and 1/5: its mean is 1 and its standard deviation 2.

    A shift makes the mean 3.
    """
    outcomes = [(Fraction(2), Fraction(4, 5)), (Fraction(7), Fraction(1, 5))]
    for n in (2, 3):
        law = [([y for y, _ in rows], prod(p for _, p in rows)) for rows in product(outcomes, repeat=n)]
        x, w = [Fraction(k) for k in (2, 7, -3)[:n]], [5, -2, 11][:n]
        yield {
            "n": n,
            "law": law,
            "x": x,
            "w": w,
            "xbar": sum(x) / n,
            "a": 13,
            "b": -4,
            "mu": 3,
            "sigma": 2,
            "i": 0,
            "j": 1,
        }


def slips(node):
    """Each way to get this node wrong: a sign, a square, a factor, an index, or n - 1 for n."""
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
        yield ast.BinOp(node.left, ast.Sub() if isinstance(node.op, ast.Add) else ast.Add(), node.right)
    elif isinstance(node, ast.BinOp):
        yield node.right if isinstance(node.op, ast.Mult) else node.left
    elif isinstance(node, ast.Subscript):
        yield ast.Subscript(node.value, ast.Name("j" if node.slice.id == "i" else "i"))
    elif isinstance(node, ast.Name) and node.id == "n":
        yield ast.parse("n - 1", mode="eval").body


def mutated(tree, chance):
    tree = copy.deepcopy(tree)
    place, slip = chance.choice([(node, slip) for node in ast.walk(tree) for slip in slips(node)])

    class Plant(ast.NodeTransformer):
        def visit(self, node):
            return slip if node is place else self.generic_visit(node)

    return Plant().visit(tree)


def verdicts(sides):
    rows = " \\\\\n&= ".join(map(latex, sides))
    report = check_file("mutant.tex", text=f"{OPENING}\\begin{{align*}}\n{rows}\n\\end{{align*}}")
    return [step.verdict for step in report.steps if step.displayed]


@pytest.mark.parametrize("lines", DERIVATIONS)
def test_no_false_step_is_proved_and_no_true_one_refuted(lines):
    sides = [ast.parse(line, mode="eval").body for line in lines]
    assert verdicts(sides) == ["proved"] * (len(sides) - 1)
    chance, false, refuted = random.Random(lines[0]), 0, 0
    for _ in range(5):
        place = chance.randrange(1, len(sides))
        mutant = [*sides[:place], mutated(sides[place], chance), *sides[place + 1 :]]
        for left, right, verdict in zip(mutant, mutant[1:], verdicts(mutant), strict=False):
            true = all(value(left, names) == value(right, names) for names in instances())
            assert verdict != ("refuted" if true else "proved"), f"{latex(left)} = {latex(right)}"
            false, refuted = false + (not true), refuted + (verdict == "refuted")
    assert refuted >= 0.8 * false > 0
