"""Every use of SymPy's private names. When SymPy is upgraded, the tests of this module say what broke."""

from collections.abc import Iterable
from functools import cmp_to_key, lru_cache
from typing import Any

from sympy import Add, Basic, Expr, Indexed, Mul, Pow, S, Symbol, binomial, log
from sympy.core.assumptions import StdFactKB, _assume_defined

_NOTHING_KNOWN = StdFactKB({"commutative": True})
_NOTHING_KNOWN.update((fact, None) for fact in _assume_defined if fact not in _NOTHING_KNOWN)


def without_assumptions(kind: type, *args: Basic) -> Expr:
    """A commutative node with these args, of which SymPy knows nothing else and tries to find out nothing.

    SymPy asks whether a sum is zero or infinite each time that it builds on one, and takes a millisecond not to know.

    >>> from sympy import Sum, Tuple
    >>> without_assumptions(Sum, p**2, Tuple(p, 1, 3)).is_positive is None
    True
    """
    node = Expr.__new__(kind, *args)
    node.is_commutative = True
    node._assumptions = _NOTHING_KNOWN
    return node


def with_subscripts(term: Indexed, subscripts: Iterable[Expr]) -> Indexed:
    """Another term of the same sequence. It shares what SymPy has found out about this one, which is slow to find.

    >>> from sympy import IndexedBase
    >>> with_subscripts(IndexedBase("x")[1], [n])
    x[n]
    """
    other = Expr.__new__(type(term), term.base, *subscripts)
    other._assumptions = term._assumptions
    return other


@lru_cache(maxsize=1 << 12, typed=True)
def raised(base: Expr, exponent: Expr) -> Expr:
    """`base**exponent`. SymPy factorises a long exponent in search of a logarithm, even where there is none.

    >>> raised(2 * p, n - 1) == (2 * p) ** (n - 1), raised(p**2, n + 1) == (p**2) ** (n + 1)
    (True, True)
    """
    if base is S.One and _is_polynomial(exponent):
        return base
    is_plain = isinstance(base, Expr) and isinstance(exponent, Add | Mul) and base is not S.One and base is not S.NaN
    if not is_plain or exponent.has(log):
        return Pow(base, exponent)
    found = base._eval_power(exponent)
    return Pow(base, exponent, evaluate=False) if found is None else found


def chosen(total: Expr, taken: Expr) -> Expr:
    """`binomial(total, taken)`. SymPy is slow to find that it cannot work out a number choose an unknown.

    >>> from sympy import Integer
    >>> chosen(Integer(5), n) == binomial(5, n), chosen(n, n - 1) == binomial(n, n - 1)
    (True, True)
    """
    is_unknown = getattr(taken, "is_symbol", False) and taken.is_integer is None and taken.is_zero is None
    return binomial(total, taken, evaluate=not (is_unknown and total.is_Integer and total > 0))


def _is_polynomial(expr: Basic) -> bool:
    """Whether it is plainly finite, which SymPy is slow to find out."""
    return all(map(_is_polynomial, expr.args)) if expr.is_Add or expr.is_Mul else expr.is_Rational or expr.is_Symbol


def uncached_symbol(kind: type, name: str) -> Any:
    """A new instance of a subclass of Symbol. SymPy's own constructor returns one shared object for each name.

    >>> uncached_symbol(Symbol, "x") is uncached_symbol(Symbol, "x")
    False
    """
    return Symbol.__xnew__(kind, name)


def with_args_sorted(kind: Any, args: Iterable[Expr]) -> Expr:
    """The Add or the Mul that SymPy makes of commutative args which it would not collect, or otherwise change.

    >>> from sympy import Mul, S
    >>> with_args_sorted(Mul, (p, S(2), n)) == 2 * n * p
    True
    """
    ordered = sorted(args, key=cmp_to_key(Basic.compare))
    return with_args_in_order(kind, sorted(ordered, key=lambda arg: not arg.is_Number))


def with_args_in_order(kind: Any, args: Iterable[Expr]) -> Expr:
    """An Add or a Mul of exactly these args, neither sorted nor collected.

    >>> from sympy import Add
    >>> with_args_in_order(Add, (p, n, p)).args
    (p, n, p)
    """
    return kind._from_args(tuple(args))
