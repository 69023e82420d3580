"""Where an expression is defined, as conditions on its names."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache

from sympy import (
    Add,
    And,
    Basic,
    Expr,
    Ge,
    Gt,
    Indexed,
    Integral,
    Mul,
    Ne,
    Piecewise,
    Pow,
    Product,
    S,
    Subs,
    Sum,
    Symbol,
    Tuple,
    factorial,
    log,
)
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import free_names, has_nodes, nodes_of, outermost, substitute
from symest.algebra.expr.conditions import EVERY, Finite, Indicator, Predicate, Whole
from symest.algebra.expr.reductions import Reduction
from symest.algebra.present.tidy import length
from symest.algebra.signs.domain import Domain
from symest.errors import Undecided
from symest.model.context import Context, for_every_term, implied_conditions
from symest.model.families import Truncated
from symest.model.quantities import Estimation, OverSymbol, has_quantity, is_random
from symest.model.variables import Variable, label_of, variables_in, with_ancestors

MAX_LENGTH = 30
Rule = Callable[[Basic, Basic], Iterator[Boolean]]


class HoldsGiven(Predicate):
    """HoldsGiven(condition, event): the draws surely meet the condition wherever the event happens."""


@lru_cache(maxsize=1 << 12)
def defined_where(expr: Basic) -> tuple[Boolean, ...]:
    """The conditions of the denominators, logarithms and roots of an unfolded expression.

    It may leave some out, but adds none.

    >>> defined_where(1 / (n - 1))
    (Ne(n - 1, 0),)
    """
    return tuple(filter(free_names, dict.fromkeys(_conditions(expr, expr, _as_a_real))))


@lru_cache(maxsize=1 << 12)
def counted_where(expr: Basic) -> tuple[Boolean, ...]:
    """The conditions under which its factorials and powers of -1 are those of counts, and no range runs backwards.

    >>> counted_where(factorial(n))
    (Whole(n), n >= 0)
    """
    return tuple(filter(free_names, dict.fromkeys(_conditions(expr, expr, _as_a_count))))


@lru_cache(maxsize=1 << 12)
def is_short(condition: Boolean) -> bool:
    """Whether a condition is short enough to show.

    >>> is_short(n > 1)
    True
    """
    return length(condition) <= MAX_LENGTH


def with_whole_exponents(expr: Basic, values: Mapping[Symbol, Expr], domain: Callable[[], Domain]) -> Basic:
    """An expression that is defined where `expr` is, given that a whole power of a negative number has a value.

    >>> defined_where(mu**p), defined_where(with_whole_exponents(mu**p, {p: S(4)}, Domain))
    ((mu >= 0,), ())
    """
    exponents = {power: substitute(power.exp, values) for power in nodes_of(expr, Pow) if not power.exp.is_number}
    whole = {power: exponent for power, exponent in exponents.items() if domain().is_integer(exponent)}
    return expr.xreplace({power: power.base ** (k if k.is_Integer else 2) for power, k in whole.items()})


def finite_where(operation: type[Add] | type[Mul], operands: Iterable[Expr]) -> Iterator[Boolean]:
    """That each quantity which an Add or a Mul of the operands would cancel is finite: oo - oo is not 0.

    >>> mean = se.Expectation(se.Random("X"))
    >>> list(finite_where(Add, [mean, -2 * mean])), list(finite_where(Add, [mean, mean]))
    ([Finite(Expectation(X))], [])
    """
    parts = [part for operand in operands for part in operation.make_args(operand)]
    signs: dict[Expr, set[bool]] = {}
    for part in parts:
        if has_quantity(part) and not is_random(part):
            core, amount = part.as_coeff_Mul()[::-1] if operation is Add else part.as_base_exp()
            signs.setdefault(core, set()).add(amount.could_extract_minus_sign())
    times_zero = operation is Mul and S.Zero in parts
    return (Finite(core) for core, seen in signs.items() if len(seen) > 1 or times_zero)


def _conditions(expr: Basic, whole: Basic, rule: Rule) -> Iterator[Boolean]:
    if not expr.args or isinstance(expr, Indexed | Piecewise | Integral | Subs | Estimation | OverSymbol):
        return
    if isinstance(expr, Sum | Product | Reduction):
        yield from _for_each_term(expr, whole, rule)
    else:
        yield from (condition for arg in expr.args for condition in _conditions(arg, whole, rule))
    yield from rule(expr, whole)


def _as_a_count(expr: Basic, whole: Basic) -> Iterator[Boolean]:
    if isinstance(expr, factorial):
        yield from (Whole(expr.args[0]), Ge(expr.args[0], 0, evaluate=False))
    elif isinstance(expr, Pow) and expr.base.is_Rational and expr.base < 0 and not expr.exp.has(Indexed):
        yield from map(Whole, sorted(free_names(expr.exp), key=str))
    elif isinstance(expr, Sum | Product):
        _, low, high = expr.args[-1]
        if not (low.is_infinite or high.is_infinite or (high.is_Symbol and low in (0, 1))):
            yield Ge(high, low - 1, evaluate=False)


def _as_a_real(expr: Basic, whole: Basic) -> Iterator[Boolean]:
    if isinstance(expr, log):
        yield Gt(expr.args[0], 0, evaluate=False)
    elif isinstance(expr, Expr) and expr.is_Pow and not expr.is_Matrix:
        if not _is_whole(expr.exp, whole):
            yield Ge(expr.base, 0, evaluate=False)
        if expr.exp.is_Rational and expr.exp < 0:
            yield Ne(expr.base, 0, evaluate=False)


def _for_each_term(binder: Expr, whole: Basic, rule: Rule) -> Iterator[Boolean]:
    body, (index, low, high) = outermost(binder)
    if body.has(Indicator):
        return
    for condition in _conditions(body, whole, rule):
        if index not in free_names(condition):
            yield condition
        elif low is S.One and EVERY not in free_names(condition) and _covers(condition, index, high, whole):
            yield substitute(condition, {index: EVERY})


def _covers(condition: Boolean, index: Expr, high: Expr, whole: Basic) -> bool:
    """Whether a sum up to `high` meets every term that `whole` uses of the sequences in the condition."""
    terms = [term for term in nodes_of(condition, Indexed) if index in free_names(term)]
    labels = {label_of(term) for term in terms}
    if not terms or not (high.is_Symbol or high.is_Integer) or any(term.indices != (index,) for term in terms):
        return False
    sums = [part for part in nodes_of(whole, Sum, Product, Reduction) if part.has(*labels)]
    others = [part for part in nodes_of(whole, Indexed) if label_of(part) in labels]
    same_range = all(limits[1:] == (1, high) for part in sums for limits in part.args[1:] if isinstance(limits, Tuple))
    return same_range and all(k.is_Symbol or k == 1 for term in others for k in term.indices)


def _is_whole(exponent: Expr, whole: Basic) -> bool:
    if exponent.is_Number:
        return exponent.is_Integer
    if exponent.is_Add or exponent.is_Mul:
        return all(_is_whole(arg, whole) for arg in exponent.args)
    bound = exponent.is_Symbol and exponent not in free_names(whole)
    general = exponent.base[EVERY] if isinstance(exponent, Indexed) else exponent
    return bound or any(Whole(general) in And.make_args(condition) for condition in implied_conditions(whole))


def draws_exist(expr: Basic) -> Iterator[Boolean]:
    """The conditions under which each draw in `expr` is in its sample, and each sum has whole ends.

    >>> list(draws_exist(se.Random("X", n)[3]))
    [n >= 3]
    """
    yield from _within_samples(expr, ())


def needed_by_truncations(expr: Basic, context: Context, conditional: bool) -> tuple[Boolean, ...]:
    """The conditions, beyond the facts, that keep the ends of each truncation within the support.

    Raises Undecided if there are any and the answer may not be `conditional`, as one over all the parameters may not.
    """
    ends = [
        for_every_term(condition, variable.positions)
        for variable in with_ancestors(variables_in(expr))
        for law in nodes_of(variable.content[0], Truncated)
        for condition in law.ends_within_support()
        if not is_random(condition)
    ]
    truths = [context.domain(expr).holds(condition) for condition in ends]
    needed = tuple(condition for condition, truth in zip(ends, truths, strict=True) if not truth)
    if any(truth is False for truth in truths):
        raise Undecided("an end of the truncation is outside the support; write the end of the support in its place")
    if needed and not conditional:
        raise Undecided(f"an end of the truncation may be outside the support; assume {needed[0]}")
    return needed


def _within_samples(expr: Basic, ranges: tuple[Tuple, ...]) -> Iterator[Boolean]:
    label = label_of(expr)
    if isinstance(expr, Indexed) and isinstance(label, Variable):
        for position, size in zip(expr.indices, label.shape_at(*expr.indices), strict=False):
            if not position.has(Indexed) and not is_random(size):
                yield from (condition for condition in _within(position, size, ranges) if condition is not S.true)
    elif isinstance(expr, Sum | Product):
        body, limits = outermost(expr)
        yield from (Whole(end) for end in limits[1:] if _may_be_a_fraction(end, ranges))
        extra = limits[2] - limits[1]
        if not has_nodes(body, Indicator, Piecewise) and not (extra.p < 0 if extra.is_Integer else extra.is_negative):
            yield from _within_samples(body, (*ranges, limits))
    elif not isinstance(expr, Reduction | Indexed) and variables_in(expr):
        for arg in expr.args:
            yield from _within_samples(arg, ranges)


def _may_be_a_fraction(end: Expr, ranges: tuple[Tuple, ...]) -> bool:
    bound = {limits[0] for limits in ranges}
    return end.as_numer_denom()[1] != 1 and not is_random(end) and bound.isdisjoint(free_names(end))


def _within(position: Expr, size: Expr, ranges: tuple[Tuple, ...]) -> tuple[Boolean, Boolean]:
    """That a subscript stays from 1 to `size` as the sums round it run. A row's length is said of every row."""
    first = last = position
    for index, low, high in reversed(ranges):
        if index in free_names(size):
            first, last, size = (substitute(part, {index: EVERY}) for part in (first, last, size))
        first, last = _at_end(first, index, (low, high)), _at_end(last, index, (high, low))
    return first >= 1, S.true if size == last else size >= last


def _at_end(position: Expr, index: Symbol, ends: tuple[Expr, Expr]) -> Expr:
    falling = position.is_Add and position.as_coefficients_dict().get(index, 0) < 0
    return substitute(position, {index: ends[bool(falling)]})
