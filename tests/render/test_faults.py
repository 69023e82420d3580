"""A formula that cannot be printed costs nothing but its own looks."""

import json
from dataclasses import replace

from sympy import Eq, MatAdd, MatMul, MatrixSymbol, Mod, Ne, Symbol, Transpose, cosh, sympify
from sympy.printing.str import StrPrinter

import symest as se
from symest.render.formula.layout.core import box_of
from symest.render.formula.source import source_of
from symest.render.formula.text import text_of
from symest.render.writers.json import solution_json
from symest.results.steps import Equation, Tabulation


class Awkward(cosh):
    def _sympystr(self, printer: StrPrinter):
        raise TypeError


@box_of.register
def _awkward(node: Awkward):
    raise TypeError


def with_steps(*steps):
    solution = se.solve("X ~ Poisson(3); find E(X), Var(2 X)")
    first, second = solution.answers
    return replace(solution, answers=(replace(first, explain=lambda: steps), second))


def test_a_node_that_fails_is_written_as_a_call():
    x = Symbol("x")
    assert source_of(Awkward(x / 2) + 1) == "Awkward(x/2) + 1"
    solution = with_steps(Equation(x, Awkward(x / 2)))
    assert "Awkward(x/2)" in str(solution)
    assert json.loads(solution_json(solution))["answers"][1]["value"] == "12"


def test_steps_that_fail_spare_the_answers():
    solution = with_steps(Tabulation(("a", "b"), (), headings_across=False))
    text = str(solution)
    assert "could not be printed" in text and "E(X) = 3" in text and "Var(2X) = 12" in text
    first, second = json.loads(solution_json(solution))["answers"]
    assert (first["value"], second["value"]) == ("3", "12")
    assert "could not be printed" in first["steps"][-1]["reason"]


def test_matrix_products_are_printed_as_they_stand():
    n = Symbol("n")
    a, b = MatrixSymbol("A", n, n), MatrixSymbol("B", n, n)
    for formula in (MatMul(n + 1, a, MatAdd(a, MatMul(-1, b))), Transpose(MatMul(1 / n, a, b)), MatMul(a, b) ** 2):
        assert sympify(source_of(formula)).doit().expand() == formula.doit().expand()


def test_parity_is_put_in_words():
    parity = Mod(Symbol("n"), 2)
    assert [text_of(c) for c in (Eq(parity, 1), Ne(parity, 1), Eq(parity, 0))] == ["n is odd", "n is even", "n is even"]
