"""Sums, products and extremes of sequences in the normal form.

A summand is expanded, what is free of the index comes out, and each monomial that remains is an atom summed from 1.
Other limits peel off their end terms, which may bring in a term such as x[n + 1] that cancels again.
"""

from itertools import permutations
from typing import TYPE_CHECKING

from flint import fmpq_poly
from sympy import (
    Add,
    Eq,
    Expr,
    Ge,
    Indexed,
    Integer,
    Integral,
    Mul,
    Pow,
    Product,
    S,
    Sum,
    Symbol,
    default_sort_key,
    exp,
)

from symest.algebra.expr.binders import bind, free_names, nodes_of, outermost, substitute, sum_over
from symest.algebra.expr.conditions import Indicator
from symest.algebra.expr.reductions import Distinct, Maximum, Median, Minimum, OrderStatistic, Reduction
from symest.algebra.expr.values import OutOfRange
from symest.algebra.normal_form import cases, powers
from symest.algebra.normal_form.forms import Form, Undefined
from symest.algebra.normal_form.indices import Index, canonical_indices

if TYPE_CHECKING:
    from symest.algebra.normal_form.ring import Ring

MAX_PEELED = 12


def opened(ring: "Ring", binder: Expr, *beside: Expr) -> tuple[Form, Index]:
    """The body of a sum, product or reduction as a form in an Index that knows its range, and is not in `beside`."""
    body, (written, low, high) = outermost(binder)
    index = Index.over(low, high, binder, *beside)
    return ring.form(substitute(body, {written: index})), index


def sum_form(ring: "Ring", expr: Expr) -> Form:
    if not ring.splits_powers and _has_a_power_to_keep(ring, expr):
        term, (written, *ends) = outermost(expr)
        if all(end.is_Integer for end in ends) and 0 <= ends[1] - ends[0] < MAX_PEELED:
            return ring.total(ring.form(substitute(term, {written: S(k)})) for k in range(ends[0], ends[1] + 1))
        # The written index may be a canonical one, which must not count as taken.
        (name,) = canonical_indices(substitute(term, {written: Index.over(*ends, term)}))
        return ring.atom(bind(Sum, substitute(term, {written: name}), (name, *ends)))
    body, index = opened(ring, expr)
    if index.low.is_infinite or index.high.is_infinite:
        # Parts of a convergent series may diverge, so it is not split.
        content = body.top.leading_coefficient() if not body.is_zero else 0
        return _as_written(ring, Sum, body / content, index) * content if content else body
    try:
        return summed(ring, body, index, ring.form(index.low), ring.form(index.high))
    except (Undefined, OutOfRange):
        return _as_written(ring, Sum, body, index)


def _has_a_power_to_keep(ring: "Ring", total: Expr) -> bool:
    """Whether it is a sum over no sequence with a power such as r^(n - i), which split would divide by an r of 0."""
    term, (index, *_) = outermost(total)
    if term.has(Indexed):
        return False
    powers = (node for node in nodes_of(term, Pow) if index in free_names(node.exp) and not node.base.is_number)
    signs = ((node.base, {part.could_extract_minus_sign() for part in Add.make_args(node.exp)}) for node in powers)
    return any(len(seen) == 2 and not ring.domain.is_nonzero(base) for base, seen in signs)


def summed(ring: "Ring", body: Form, index: Index, low: Form, high: Form) -> Form:
    """The sum of `body` from `low` to `high`, which lie within the index's range. An empty range gives 0."""
    for position in body.depending_on(index):
        if isinstance(ring.atoms[position], Indicator):
            restricted = _restricted(ring, body, position, index, low, high)
            if restricted is not None:
                return restricted
    plain = low.constant in (0, 1) and _is_size(ring, high, index)
    reaches = ring.number(1) if plain else cases.nonnegative(ring, high - low + 1)
    if reaches.is_zero:
        return reaches
    terms = (
        coefficient * _monomial_sum(ring, monomial, index, low, high)
        for coefficient, monomial in separated(ring, body, index)
    )
    return ring.total(terms) * reaches


def _is_size(ring: "Ring", end: Form, index: Index) -> bool:
    """A name that is written as the upper limit of a sum is a size, unless the domain bounds it otherwise."""
    name = end.as_atom()
    written = name is not None and not isinstance(name, Index) and index.high.as_coeff_Add()[1] == name
    return written and (not ring.domain.is_integer(name) or ring.domain.is_nonnegative(name))


def separated(ring: "Ring", body: Form, index: Symbol) -> list[tuple[Form, Form]]:
    """The body as a sum of (coefficient free of the index) x (monomial in it, over any denominator that has it)."""
    positions = body.depending_on(index)
    parts = [(body, ring.number(1))]
    if body.denominator.depending_on(index):
        bottom = ring.product(f**times for f, times in body.denominator.factors()[1] if f.depending_on(index))
        scale = bottom / body.denominator
        quotient, remainder = (Form(ring, part) * scale for part in divmod(body.top, bottom.top))
        parts = [(quotient, ring.number(1)), (remainder, bottom)]
    return [
        (coefficient, ring.monomial(zip(positions, exponents, strict=True)) / bottom)
        for top, bottom in parts
        if not top.is_zero
        for exponents, coefficient in top.collect(positions).items()
    ]


def _restricted(ring: "Ring", body: Form, position: int, index: Index, low: Form, high: Form) -> Form | None:
    """Let an indicator such as [i = j] or [i <= k] narrow the range. None if it is not about the index alone."""
    condition = ring.atoms[position].condition
    if not isinstance(condition, Eq | Ge) or position in body.denominator.positions():
        return None
    gap, generator = ring.form(condition.lhs), ring.atom(index)
    slope = next((sign for sign in (1, -1) if not (gap - generator * sign).depending_on(index)), None)
    if slope is None or not ring.domain.is_integer(condition.lhs):
        return None
    edge = generator - gap * slope
    always, within = body.coefficients(position)
    if isinstance(condition, Eq):
        inside = cases.nonnegative(ring, edge - low) * cases.nonnegative(ring, high - edge)
        part = inside if inside.is_zero else inside * ring.put(within, {index: ring.expr(edge)})
        return summed(ring, always, index, low, high) + part
    if slope > 0:
        always, within, edge = always + within, -within, edge - 1
    if ring.domain.is_nonnegative(ring.expr(high - edge)):
        part = summed(ring, within, index, low, edge)
    else:
        covers = cases.nonnegative(ring, edge - high)
        part = covers * summed(ring, within, index, low, high) + (1 - covers) * summed(ring, within, index, low, edge)
    return summed(ring, always, index, low, high) + part


def _monomial_sum(ring: "Ring", monomial: Form, index: Index, low: Form, high: Form) -> Form:
    if monomial.is_polynomial and all(atom == index for atom in monomial.atoms()):
        degree = int(monomial.top.total_degree()) + 1
        bernoulli = fmpq_poly.bernoulli_poly(degree).coeffs()
        return ring.total(((high + 1) ** k - low**k) * c for k, c in enumerate(bernoulli)) / degree
    term = ring.expr(monomial)
    subscripts = [k for indexed in nodes_of(term, Indexed) for k in indexed.indices if index in free_names(k)]
    offsets = [k - index for k in subscripts]
    if offsets and all(offset.is_Integer for offset in offsets) and (least := min(offsets)):
        moved = Index.over(ring.expr(low) + least, ring.expr(high) + least, term)
        return summed(ring, ring.put(monomial, {index: moved - least}), moved, low + int(least), high + int(least))
    if low == 1 and high.as_atom() is not None:
        return _sum_atom(ring, term, index, ring.expr(high))
    if low.constant is not None or subscripts:
        upper, lower = _prefix(ring, monomial, index, high, 1), _prefix(ring, monomial, index, low - 1, MAX_PEELED)
        if upper is not None and lower is not None:
            return upper - lower
    return _as_written(ring, Sum, monomial, index, low, high)


def _prefix(ring: "Ring", monomial: Form, index: Index, end: Form, written_out: int) -> Form | None:
    """The sum from 1 to `end`, where a sum to -1 is minus the term at 0."""
    shift = end.constant_term
    base = end - shift
    peels = shift.q == 1 and -MAX_PEELED <= shift <= (written_out if base.is_zero else MAX_PEELED)
    if not (peels and (base.is_zero or _is_size(ring, base, index) or ring.domain.is_nonnegative(ring.expr(base)))):
        last = ring.expr(end)
        return _sum_atom(ring, ring.expr(monomial), index, last) if ring.domain.is_nonnegative(last) else None
    last, count = ring.expr(base), int(shift)
    ends = ring.total(ring.put(monomial, {index: last + k}) for k in range(min(count, 0) + 1, max(count, 0) + 1))
    whole = base if base.is_zero else _sum_atom(ring, ring.expr(monomial), index, last)
    return whole + ends if count > 0 else whole - ends


def _sum_atom(ring: "Ring", term: Expr, index: Index, high: Expr) -> Form:
    """Inner sums that depend on the index join it in one multiple sum, with its indices in a canonical order."""
    limits, factors = [(index, S.One, high)], []
    for factor in term.as_ordered_factors() if term.has(Sum) else [term]:
        inner, times = factor.as_base_exp()
        if not (isinstance(inner, Sum) and times.is_Integer and 0 < times < 4):
            factors.append(factor)
        elif any(index in free_names(end) for _, *ends in inner.args[1:] for end in ends):
            return _triangle(ring, term, inner, index, high)
        else:
            for _ in range(times):
                renamed = {}
                for name, low, top in inner.args[1:]:
                    renamed[name] = Index.over(low, top, term, *(limit[0] for limit in limits))
                    limits.append((renamed[name], low, top))
                factors.append(substitute(inner.args[0], renamed))
    term = Mul(*factors)
    orders = permutations(limits) if len(limits) <= 4 else [tuple(limits)]
    ways = [_bound(ring, Sum, term, order) for order in orders]
    coefficient, atom = min(ways, key=lambda way: default_sort_key(way[1])) if ways[1:] else ways[0]
    return ring.atom(atom) * ring.form(coefficient)


def _triangle(ring: "Ring", term: Expr, inner: Expr, index: Index, high: Expr) -> Form:
    """A sum over j <= i and its mirror image make the whole square and the diagonal, so one of them is the atom."""
    coefficient, atom = _bound(ring, Sum, term, ((index, S.One, high),))
    outer, (name, *ends) = term / inner, inner.args[-1]
    if len(inner.args) > 2 or ends != [1, index] or outer.has(Sum):
        return ring.atom(atom) * ring.form(coefficient)
    other = Index.over(S.One, high, term)
    pair = outer * substitute(inner.args[0], {name: other})
    mirror = substitute(pair, {index: other, other: index})
    pair, mirror = ring.normal(pair), ring.normal(mirror)
    square = ring.form(bind(Sum, pair, (other, 1, high), (index, 1, high)))
    both = square + ring.form(sum_over(substitute(pair, {other: index}), index, 1, high))
    if pair == mirror:
        return both / 2
    if default_sort_key(pair) < default_sort_key(mirror) or len(ring.form(mirror).top) > 1:
        return ring.atom(atom) * ring.form(coefficient)
    return both - ring.form(sum_over(sum_over(mirror, other, 1, index), index, 1, high))


def _bound(ring: "Ring", kind: type, term: Expr, limits: tuple[tuple[Expr, ...], ...]) -> tuple[Expr, Expr]:
    """A rational coefficient, and the node with canonical indices."""
    names = canonical_indices(term, len(limits))
    term = substitute(term, {limit[0]: name for limit, name in zip(limits, names, strict=True)})
    if not all(isinstance(base, Indexed | Symbol) for base in term.as_powers_dict()):
        term = ring.normal(term)
    coefficient, term = term.as_coeff_Mul() if kind is not Product else (S.One, term)
    return coefficient, bind(kind, term, *((name, *limit[1:]) for limit, name in zip(limits, names, strict=True)))


def _as_written(ring: "Ring", kind: type, body: Form, index: Index, *ends: Form) -> Form:
    written = [end if end.is_infinite else ring.normal(end) for end in (index.low, index.high)]
    coefficient, atom = _bound(ring, kind, ring.expr(body), ((index, *(map(ring.expr, ends) if ends else written)),))
    return ring.atom(atom) * ring.form(coefficient)


def integral_form(ring: "Ring", expr: Expr) -> Form:
    """An atom, but for its name for the variable and a rational factor."""
    body, limits = outermost(expr)
    if len(limits) != 3:
        return ring.atom(expr)
    coefficient, atom = _bound(ring, Integral, body, (limits,))
    return ring.atom(atom) * ring.form(coefficient)


def product_form(ring: "Ring", expr: Expr) -> Form:
    body, index = opened(ring, expr)
    count = index.high - index.low + 1
    if count.is_infinite or body.is_zero or not (count.is_Symbol or ring.domain.is_nonnegative(count)):
        return _as_written(ring, Product, body, index)
    content, factors = body.factors()
    fixed = ring.product(factor**times for factor, times in factors if not factor.depending_on(index)) * content
    varying = (_factor_product(ring, factor, index) ** times for factor, times in factors if factor.depending_on(index))
    return powers.power(ring, fixed, ring.form(count)) * ring.product(varying)


def _factor_product(ring: "Ring", factor: Form, index: Index) -> Form:
    term, limits = ring.expr(factor), (index, index.low, index.high)
    if isinstance(term, Pow | exp):
        base, exponent = term.as_base_exp()
        if index not in free_names(base):
            return powers.power(ring, ring.form(base), ring.form(bind(Sum, exponent, limits)))
        if index not in free_names(exponent) and ring.domain.is_nonnegative(base):
            return powers.power(ring, ring.form(bind(Product, base, limits)), ring.form(exponent))
    count = index.high - index.low + 1
    if count.is_Integer and count <= 1:
        return ring.put(factor, {index: index.low}) ** count
    if ring.domain.is_nonpositive(term):
        return powers.power(ring, ring.number(-1), ring.form(count)) * _as_written(ring, Product, -factor, index)
    return _as_written(ring, Product, factor, index)


def reduction_form(ring: "Ring", expr: Reduction) -> Form:
    """An extreme of a x_i + b is that of x_i, scaled and shifted. A negative a reverses the order."""
    body, index = opened(ring, expr)
    kind, rest = type(expr), [ring.normal(arg) for arg in expr.args[2:]]
    if kind is OrderStatistic and rest[0] in (1, expr.size):
        kind, rest = Minimum if rest[0] == 1 else Maximum, []
    parts = separated(ring, body, index)
    shift = ring.total(coefficient for coefficient, monomial in parts if monomial == 1)
    varying = [part for part in parts if part[1] != 1]
    if not varying or expr.size == 1:
        return ring.number(1) if kind is Distinct else ring.put(body, {index: Integer(1)})
    scale, body = varying[0][0], body - shift
    sign = ring.domain.sign(ring.expr(scale))
    if not sign:
        scale, sign = ring.number(1), 1
    if sign < 0 and kind not in (Median, Distinct):
        kind = {Maximum: Minimum, Minimum: Maximum}.get(kind, kind)
        rest = [ring.normal(expr.size + 1 - rank) for rank in rest]
    term = ring.expr(body / scale)
    (name,) = canonical_indices(term)
    atom = ring.atom(kind(substitute(term, {index: name}), (name, 1, ring.normal(expr.size)), *rest))
    return atom if kind is Distinct else atom * scale + shift
