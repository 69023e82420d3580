"""The last guard on a formula: it states a condition wherever it divides by 0 at values that the problem allows."""

from collections.abc import Iterator
from itertools import islice, product

from sympy import (
    Basic,
    Expr,
    Indexed,
    Integral,
    Mul,
    Ne,
    Not,
    Or,
    Piecewise,
    Pow,
    Product,
    S,
    Sum,
    Symbol,
    Tuple,
    gamma,
)
from sympy.logic.boolalg import Boolean

from symest.algebra.calculus.branching import inequality
from symest.algebra.expr.binders import free_names, nodes_of, outermost, substitute
from symest.algebra.expr.conditions import Indicator, Whole
from symest.algebra.matrices.nodes import has_matrices
from symest.algebra.signs.domain import Domain
from symest.model.quantities import has_quantity, is_random

# The most points at which one divisor is tried.
MAX_POINTS = 16


def without_zero_divisors(value: Basic, domain: Domain, bound: frozenset[Symbol] = frozenset()) -> Iterator[Boolean]:
    """A condition for each divisor, also within a sum or an integral, that is 0 at an edge of the domain.

    The edges of a name are the ends of its range that belong to it, and 0. A pole of a gamma function counts too. A
    case that rules the edge out is enough, but an indicator factor is not, since 0/0 has no value. The names in `bound`
    are those of the sums and integrals round `value`.

    >>> list(without_zero_divisors(p * Sum(p**-mu, (mu, 1, n)), Domain([p >= 0, p <= 1])))
    [Ne(p, 0)]
    """
    if isinstance(value, Indexed) or not (nodes_of(value, gamma) or any(map(_may_divide, nodes_of(value, Pow)))):
        return
    if isinstance(value, gamma) and _may_be_at_a_pole(value.args[0], domain, bound):
        yield inequality(value.args[0], domain)
    if isinstance(value, Pow) and isinstance(value.base, gamma) and value.exp.is_negative:
        return  # 1/Γ is 0 at a pole
    if isinstance(value, Pow) and _may_divide(value):
        yield from _of_a_power(value, domain, bound)
    if isinstance(value, Sum | Product | Integral):
        bound |= {value.args[-1][0]}
    for part, known in _parts(value):
        yield from without_zero_divisors(part, domain.given(*known), bound)


def _may_divide(power: Pow) -> bool:
    return not power.base.is_number and not (power.exp.is_Rational and power.exp > 0)


def _may_be_at_a_pole(argument: Expr, domain: Domain, bound: frozenset[Symbol]) -> bool:
    """Whether the argument of a gamma function is a whole constant that is not shown to be positive."""
    is_constant = not (bound & free_names(argument) or argument.has(Indexed) or is_random(argument))
    return is_constant and domain.is_integer(argument) and not domain.is_positive(argument)


def _parts(value: Basic) -> Iterator[tuple[Basic, list[Boolean]]]:
    """Each part of a formula, with what holds wherever its value matters."""
    if isinstance(value, Piecewise):
        for place, (formula, condition) in enumerate(value.args):
            yield formula, [condition, *(Not(earlier) for _, earlier in value.args[:place])]
    elif isinstance(value, Sum | Product | Integral):
        body, (index, *ends) = outermost(value)
        within = [gap >= 0 for gap in (index - ends[0], ends[1] - index) if not gap.is_infinite] if ends[1:] else []
        yield body, within if isinstance(value, Integral) else [Whole(index), *within]
    elif isinstance(value, Expr | Tuple) and not isinstance(value, Indicator):
        yield from ((part, []) for part in value.args)


def _of_a_power(power: Pow, domain: Domain, bound: frozenset[Symbol]) -> Iterator[Boolean]:
    for base in (factor.base if factor.is_Pow else factor for factor in Mul.make_args(power.base)):
        if base.has(Indexed) or has_matrices(base) or has_quantity(base) or is_random(base):
            continue
        if not bound & free_names(base) and _divides_by_zero(base, power.exp, domain):
            is_fixed = power.exp.is_number or bound & free_names(power.exp) or is_random(power.exp)
            nonzero = Ne(base, 0, evaluate=False)
            yield nonzero if is_fixed else Or(nonzero, power.exp >= 0)


def _divides_by_zero(base: Expr, exponent: Expr, domain: Domain) -> bool:
    """Whether the base is 0 at an edge that is not ruled out, and the exponent may be negative there."""
    if base.is_number or domain.is_nonzero(base) or domain.is_nonnegative(exponent):
        return False
    names = sorted(free_names(base), key=str)
    for point in islice(product(*(_edges(name, domain) for name in names)), MAX_POINTS):
        values = dict(zip(names, point, strict=True))
        if substitute(base, values) != 0:
            continue
        try:
            there = [substitute(condition, values) for condition in domain.conditions]
        except (TypeError, ValueError):
            # SymPy refuses to compare 1/0, so a condition does not hold there.
            continue
        if S.false not in there and not Domain(there).is_nonnegative(substitute(exponent, values)):
            return True
    return False


def _edges(name: Symbol, domain: Domain) -> list[Expr]:
    ends = (end.value for side in domain.bounds(name) for end in side if not end.strict and end.value.is_Rational)
    return list(dict.fromkeys([*ends, S.Zero]))
