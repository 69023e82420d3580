"""The examples in the docstrings run. They may use `se`, `symbols`, `Eq` and the usual letters without importing."""

import doctest
import importlib
from pathlib import Path

import pytest
import sympy

import symest as se

PACKAGE = Path(se.__file__).parent
MODULES = [
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(PACKAGE.rglob("*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]
LETTERS = {letter.name: letter for letter in sympy.symbols("n p mu sigma theta")}


@pytest.mark.parametrize("name", MODULES)
def test_examples(name, monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[1])
    module = importlib.import_module(name)
    names = {"se": se, "symbols": sympy.symbols, "Eq": sympy.Eq, **LETTERS, **vars(module)}
    assert not doctest.testmod(module, globs=names, optionflags=doctest.NORMALIZE_WHITESPACE).failed
