"""The stub and the reference page are those that the public names give, and the stub lets mypy see them."""

import ast
from pathlib import Path

import pytest
import sympy

import symest as se
from symest.api import reference

ROOT = Path(__file__).parents[2]
AGAIN = "run python -m symest.api.reference"


def test_the_written_files_are_current():
    assert (ROOT / reference.STUB).read_text(encoding="utf-8") == reference.stub(), AGAIN
    assert (ROOT / reference.PAGE).read_text(encoding="utf-8") == reference.page(), AGAIN


def test_every_public_name_has_an_example():
    assert [name for name in se.__all__ if ">>> " not in (getattr(se, name).__doc__ or "")] == []


def test_the_stub_has_each_public_name_and_its_required_arguments():
    body = ast.parse(reference.stub()).body
    defined = {node.name: node for node in body if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    imported = {alias.asname for node in body if isinstance(node, ast.ImportFrom) for alias in node.names}
    assert set(se.__all__) <= {*defined, *imported}
    assert "__getattr__" not in defined, "with it, mypy would accept a misspelt name"
    assert [each.arg for each in defined["bias"].args.args] == ["statistic", "target"]


def test_lambdify_refuses_terms_that_count_from_one():
    X = se.Sample("X", se.Poisson(1), size=3)
    with pytest.raises(se.InvalidQuestion, match="counts from 1"):
        sympy.lambdify([X[1].base], X[1] + X[2])
    assert sympy.lambdify([X[1], X[2]], X[1] + 2 * X[2])(10, 20) == 50
    y = sympy.IndexedBase("y")
    assert sympy.lambdify([y], y[1])([10, 20]) == 20


def test_a_quantity_is_pretty_printed_as_a_call():
    n = sympy.Symbol("n")
    assert sympy.pretty(se.Limit(n, n)) == "Limit(n, n)"
