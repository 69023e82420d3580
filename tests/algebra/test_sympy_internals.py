"""The private parts of SymPy that are relied on still behave, and no other module reaches for them."""

import re
from pathlib import Path

from sympy import Add, Mul, Sum, Symbol, Tuple, symbols

import symest
from symest.algebra.expr import sympy_internals
from symest.algebra.expr.sympy_internals import uncached_symbol, with_args_in_order, without_assumptions

k, n = symbols("k n", positive=True, integer=True)


def test_a_sum_without_assumptions_is_still_a_sum():
    total = without_assumptions(Sum, k, Tuple(k, 1, n))
    assert total == Sum(k, (k, 1, n))
    assert (total.is_positive, total.is_zero, total.is_commutative) == (None, None, True)
    assert (2 * total).doit().subs(n, 3) == 12


def test_symbols_of_one_name_are_equal_but_not_shared():
    first, second = uncached_symbol(Symbol, "x"), uncached_symbol(Symbol, "x")
    assert first == second
    assert first is not second


def test_args_stay_as_given():
    assert with_args_in_order(Add, (n, k, n)).args == (n, k, n)
    assert with_args_in_order(Mul, (n, k)).args == (n, k)


def test_no_other_module_uses_them():
    private = re.compile(r"__xnew__|\._from_args|\._assumptions|_assume_defined|StdFactKB")
    users = [path for path in Path(symest.__file__).parent.rglob("*.py") if private.search(path.read_text("utf-8"))]
    assert users == [Path(sympy_internals.__file__)]
