"""Bound indices: building sums, finding free names, and substituting without capture.

SymPy's `subs` and `xreplace` both let a sum capture a free index, so the engine uses `substitute`.
"""

from collections.abc import Callable, Container, Iterable, Mapping
from functools import lru_cache
from itertools import chain, count
from operator import is_
from typing import Any

from sympy import (
    Abs,
    Add,
    And,
    AtomicExpr,
    Basic,
    Dummy,
    Expr,
    Indexed,
    Integral,
    Max,
    Min,
    Mul,
    Or,
    Piecewise,
    Pow,
    Product,
    S,
    Sum,
    Symbol,
    Tuple,
    binomial,
    ceiling,
    erf,
    erfc,
    exp,
    factorial,
    floor,
    gamma,
    log,
    sign,
)
from sympy.core.relational import Relational
from sympy.functions.elementary.piecewise import ExprCondPair

from symest.algebra.expr.reductions import Reduction
from symest.algebra.expr.sympy_internals import chosen, raised, with_args_sorted, with_subscripts, without_assumptions

BINDERS = (Sum, Product, Integral, Reduction)
# SymPy is slow to evaluate these, and a new name for a symbol gives it nothing more to evaluate.
_ALIKE_IN_ANY_LETTERS = (Add, Mul, Pow, binomial, exp, factorial, gamma, log)
# With several letters, their order decides which sign is taken out of these.
_ALIKE_IN_ANY_ONE_LETTER = (erf, erfc)
# SymPy decides these for a sum of numbers by its evalf, which takes the sum of k C(100, k)/2^100 to be 0.
_DECIDED_IN_FLOATS = (Relational, Max, Min, Abs, sign, floor, ceiling)
_NOT_CACHED_BY_SYMPY = (Relational, And, Or, Max, Min, Piecewise, ExprCondPair)
MAX_REMEMBERED = 1 << 15
# Each entry holds its expression, so that no other takes that identity.
_TYPES: dict[int, tuple[frozenset[type], Basic]] = {}


def bind(kind: type, term: Expr, *limits: tuple[Basic, ...]) -> Expr:
    """A Sum, Product or Integral as written, innermost limits first. SymPy's constructors are slow and rearrange.

    >>> bind(Product, p, (p, 1, n))
    Product(p, (p, 1, n))
    """
    return _bound(kind, term, *map(tuple, limits))


@lru_cache(maxsize=1 << 13, typed=True)
def _bound(kind: type, term: Expr, *limits: tuple[Basic, ...]) -> Expr:
    """One object for equal sums, which are then compared at once."""
    return without_assumptions(kind, term, *(Tuple(*limit) for limit in limits))


def sum_over(term: Expr, index: Symbol, low: Expr | int, high: Expr | int) -> Expr:
    """The sum of `term` from `low` to `high`, unevaluated.

    >>> sum_over(p**2, p, 1, n)
    Sum(p**2, (p, 1, n))
    """
    return bind(Sum, term, (index, low, high))


def rebuild(node: Basic, args: Iterable[Basic]) -> Basic:
    """`node` with other args; the node itself when they are the same.

    >>> rebuild(p + n, [mu, sigma])
    mu + sigma
    """
    args = tuple(args)
    if len(args) == len(own := node.args) and all(map(is_, args, own)):
        return node
    if type(node) is Indexed and args[0] is node.base and all(isinstance(arg, Expr) for arg in args):
        return with_subscripts(node, args[1:])
    if type(node) is Pow:
        return raised(*args)
    if type(node) is binomial:
        return chosen(*args)
    if isinstance(node, _DECIDED_IN_FLOATS) and any(map(is_a_sum_of_numbers, args)):
        return node.func(*args, evaluate=False)
    if isinstance(node, _NOT_CACHED_BY_SYMPY):
        return _built(node.func, *args)
    return bind(type(node), *args) if isinstance(node, (Sum, Product, Integral)) else node.func(*args)


def is_a_sum_of_numbers(expr: Basic) -> bool:
    """Whether it has a sum, a product or an integral, and no free name, so that SymPy would compare it in floats.

    >>> is_a_sum_of_numbers(sum_over(p, p, 1, 3)), is_a_sum_of_numbers(sum_over(p, p, 1, n))
    (True, False)
    """
    return bool(expr.args) and has_binders(expr) and not free_names(expr)


@lru_cache(maxsize=1 << 12, typed=True)
def _built(kind: Any, *args: Basic) -> Basic:
    return kind(*args)


def rewrite(expr: Basic, rule: Callable[[Basic], Basic], kinds: tuple[type, ...] = ()) -> Basic:
    """`expr` with `rule` applied to every node, innermost first. Given `kinds`, parts with none of them are skipped.

    >>> rewrite(p**2 + n, lambda node: node.base if node.is_Pow else node)
    n + p
    """
    if kinds and not has_nodes(expr, *kinds):
        return expr
    args = expr.args
    return rule(rebuild(expr, [rewrite(arg, rule, kinds) for arg in args]) if args else expr)


def outermost(expr: Basic) -> tuple[Expr, Tuple]:
    """A binder's body and its outermost limits. The body keeps any inner limits.

    >>> outermost(sum_over(p**2, p, 1, n))
    (p**2, (p, 1, n))
    """
    if isinstance(expr, Reduction) or len(expr.args) == 2:
        return expr.args[0], expr.args[1]
    return bind(type(expr), *expr.args[:-1]), expr.args[-1]


@lru_cache(maxsize=1 << 16)
def free_names(expr: Basic) -> frozenset[Symbol]:
    """The symbols that no sum binds. A sequence counts by its label.

    >>> free_names(sum_over(p**2, p, 1, n))
    frozenset({n})
    """
    if isinstance(expr, Symbol):
        return frozenset([expr])
    if _binds(expr):
        body, (index, *ends) = outermost(expr)
        rest = expr.args[2:] if isinstance(expr, Reduction) else ()
        return (free_names(body) - {index}).union(*map(free_names, (*ends, *rest)))
    return frozenset().union(*map(free_names, expr.args))


def nodes_of(expr: Basic, *kinds: type) -> list[Any]:
    """The different nodes of these kinds, as `expr.atoms` gives them, but without going through any part twice.

    >>> nodes_of(p * (1 - p), Symbol)
    [p]
    """
    if not (wanted := _among(_types_in(expr), kinds)):
        return []
    met: dict[int, Basic] = {}
    waiting = [expr]
    while waiting:
        node = waiting.pop()
        if id(node) not in met and not wanted.isdisjoint(_types_in(node)):
            met[id(node)] = node
            waiting += node.args
    return list({node: None for node in met.values() if type(node) in wanted})


def has_nodes(expr: Basic, *kinds: type) -> bool:
    """Whether it has a node of one of these kinds, as `expr.has` says more slowly.

    >>> has_nodes(p * (1 - p), Add, log), has_nodes(p * n, Add)
    (True, False)
    """
    return bool(_among(_types_in(expr), kinds))


def _types_in(expr: Basic) -> frozenset[type]:
    """The types of all its nodes. They are kept by identity, since SymPy's hash and equality cost more than this."""
    if (known := _TYPES.get(id(expr))) is None:
        if len(_TYPES) > MAX_REMEMBERED:
            _TYPES.clear()
        known = _TYPES[id(expr)] = _union(expr.__class__, *map(_types_in, expr.args)), expr
    return known[0]


@lru_cache(maxsize=1 << 13)
def _union(own: type, *others: frozenset[type]) -> frozenset[type]:
    return frozenset([own]).union(*others)


@lru_cache(maxsize=1 << 14)
def _among(types: frozenset[type], kinds: tuple[type, ...]) -> frozenset[type]:
    return frozenset(each for each in types if issubclass(each, kinds))


def mentions(expr: Basic, names: Iterable[Symbol]) -> bool:
    """Whether any of `names` is free in `expr`.

    >>> mentions(n * p, [p, mu]), mentions(sum_over(p, p, 1, n), [p])
    (True, False)
    """
    return not free_names(expr).isdisjoint(names)


def fresh_name(candidates: Iterable[str], taken: Container[str]) -> str:
    """The first of `candidates` that is not taken, or else the first candidate with a number: t_1, t_2, ...

    >>> fresh_name("tu", {"t"}), fresh_name("tu", {"t", "u", "t_1"})
    ('u', 't_2')
    """
    names = list(candidates)
    numbered = (f"{names[0]}_{k}" for k in count(1))
    return next(name for name in chain(names, numbered) if name not in taken)


def fresh_index(*avoid: Basic) -> Symbol:
    """The first of i, j, k, ... whose name occurs nowhere in `avoid`, nor in a law or a definition that it names.

    >>> fresh_index(Symbol("i") + n)
    j
    """
    symbols = {symbol for expr in avoid for symbol in nodes_of(expr, Symbol)}
    return _first_index({name.name for symbol in symbols for name in (symbol, *getattr(symbol, "hidden_names", ()))})


def substitute(expr: Basic, values: Mapping[Basic, Basic]) -> Basic:
    """`expr` with all the values put in at once. The keys are symbols, or terms such as x[1].

    A bound index is left alone, and is renamed where it would capture a name in a value.

    >>> substitute(sum_over(mu * p, p, 1, n), {mu: p})
    Sum(i*p, (i, 1, n))
    """
    if expr in values:
        return values[expr]
    if not expr.args:
        return expr
    if len(values) == 1:
        return _with_one(expr, *next(iter(values.items())))
    return _substituted(expr, values)


@lru_cache(maxsize=1 << 12, typed=True)
def _with_one(expr: Basic, name: Basic, value: Basic) -> Basic:
    """The same sums have their index renamed again and again."""
    return _substituted(expr, {name: value})


def _substituted(expr: Basic, values: Mapping[Basic, Basic]) -> Basic:
    names = free_names(expr)
    if not any(key in names if isinstance(key, Symbol) else free_names(key) <= names for key in values):
        return expr
    if not _binds(expr):
        args = [substitute(arg, values) for arg in expr.args]
        # A function may have given up a sign, which the node around it must then take in.
        is_alike = all(new.func is old.func for new, old in zip(args, expr.args, strict=True) if old.args)
        if is_alike and not all(map(is_, args, expr.args)) and _is_only_renamed(expr, values):
            is_sorted = expr.is_Add or expr.is_Mul
            return with_args_sorted(type(expr), args) if is_sorted else expr.func(*args, evaluate=False)
        return rebuild(expr, args)
    body, (index, *ends) = outermost(expr)
    inner = {key: value for key, value in values.items() if index not in free_names(key)}
    if any(index in free_names(value) for value in inner.values()):
        inner[index] = index = fresh_index(expr, *inner.values())
    return _rebind(expr, substitute(body, inner), (index, *(substitute(end, values) for end in ends)), values)


def _is_only_renamed(expr: Basic, values: Mapping[Basic, Basic]) -> bool:
    """Whether `values` gives its letters new and different names, after which SymPy has nothing more to evaluate."""
    if type(expr) not in (*_ALIKE_IN_ANY_LETTERS, *_ALIKE_IN_ANY_ONE_LETTER) or not expr.is_commutative:
        return False
    if not all(_is_letter(old) and _is_letter(new) and _facts(old) == _facts(new) for old, new in values.items()):
        return False
    letters = nodes_of(expr, AtomicExpr)
    if len({*values.values()}) < len(values) or not {*letters}.isdisjoint(values.values()):
        return False
    return type(expr) in _ALIKE_IN_ANY_LETTERS or sum(map(_is_letter, letters)) == 1


def _is_letter(node: Basic) -> bool:
    """Whether it is a symbol, or the like of one, such as the place for the value in the formula of a law."""
    return isinstance(node, AtomicExpr) and not node.is_number


def _facts(letter: Basic) -> dict[str, bool]:
    return {"commutative": True} | letter.assumptions0


def readable_indices(expr: Basic, taken: frozenset[str] | None = None) -> Basic:
    """`expr` with the engine's own bound indices called i, j, k, so that none hides a free name or an outer index.

    >>> k = Dummy()
    >>> readable_indices(sum_over(p**k, k, 1, n))
    Sum(p**i, (i, 1, n))
    """
    if not expr.args or isinstance(expr, Indexed):
        return expr
    if not has_binders(expr):
        return expr
    return _with_readable_indices(expr, frozenset(name.name for name in free_names(expr)) if taken is None else taken)


def has_binders(expr: Basic) -> bool:
    """Whether it holds a sum, a product, an integral or a reduction.

    >>> has_binders(1 + sum_over(p, p, 1, n)), has_binders(n * p)
    (True, False)
    """
    return bool(_among(_types_in(expr), BINDERS))


@lru_cache(maxsize=1 << 12)
def _with_readable_indices(expr: Basic, taken: frozenset[str]) -> Basic:
    if not _binds(expr):
        return rebuild(expr, [readable_indices(arg, taken) for arg in expr.args])
    body, (index, *ends) = outermost(expr)
    if isinstance(index, Dummy) or index.name in taken:
        new = _first_index(taken | {name.name for name in free_names(body) - {index}})
        body, index = substitute(body, {index: new}), new
    return _rebind(expr, readable_indices(body, taken | {index.name}), (index, *ends), {})


def _binds(expr: Basic) -> bool:
    """An indefinite integral leaves its variable free."""
    return isinstance(expr, BINDERS) and len(outermost(expr)[1]) == 3


def _rebind(node: Basic, body: Expr, limits: tuple[Basic, ...], values: Mapping[Basic, Basic]) -> Expr:
    if isinstance(node, Reduction):
        return node.func(body, limits, *(substitute(arg, values) for arg in node.args[2:]))
    if body is S.Zero and not isinstance(node, Product):
        return body
    return bind(type(node), body, limits)


def _first_index(taken: Container[str]) -> Symbol:
    return Symbol(fresh_name("ijklrs", taken))
