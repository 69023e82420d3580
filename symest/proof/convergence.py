"""Where the gamma, beta and normal integrals converge. One who writes such an integral has that much in mind."""

from collections.abc import Iterator
from functools import lru_cache

from sympy import Add, Basic, Derivative, Expr, Integral, Mul, S, Symbol, exp, expand_mul, log
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import free_names, nodes_of, outermost
from symest.algebra.normal_form.normal import Ring
from symest.algebra.signs.domain import Domain
from symest.errors import Undecided
from symest.model.quantities import Limit
from symest.model.quantities.base import is_random


@lru_cache(maxsize=256)
def converges_where(expr: Basic, limits_too: bool = False) -> tuple[Boolean, ...]:
    """The conditions on its constants under which each such integral, or limit, in `expr` is finite.

    A condition that no positive constants meet shows a lost sign and is left out.

    >>> converges_where(Integral(p ** (n - 1) * exp(-theta * p), (p, 0, S.Infinity)))
    (theta > 0, n > 0)
    """
    ranges = [outermost(node) for node in nodes_of(expr, Integral)]
    ranges += [(node.args[0], (node.args[1], S.One, S.Infinity)) for node in nodes_of(expr, Limit) if limits_too]
    values = [value for body, limits in ranges if len(limits) == 3 for value in _positive_constants(body, *limits)]
    known = free_names(expr) if values else frozenset()
    open_values = (value for value in values if not value.is_number and not is_random(value))
    meant = (value for value in open_values if free_names(value) <= known and _may_be_positive(value))
    return tuple(dict.fromkeys(value > 0 for value in meant))


def _may_be_positive(value: Expr) -> bool:
    return not all(term.as_coeff_Mul()[0] < 0 for term in Add.make_args(expand_mul(value)))


def _positive_constants(body: Expr, x: Symbol, low: Expr, high: Expr) -> Iterator[Expr]:
    """What must be positive, if the integrand is made of powers, polynomials and an exponential."""
    factors = [factor for factor in _factors(body) if x in free_names(factor)]
    exponent = Add(*(factor.args[0] for factor in factors if isinstance(factor, exp)))
    powers = [factor.as_base_exp() for factor in factors if not isinstance(factor, exp)]
    others = [(base, power) for base, power in powers if base not in (x, 1 - x)]
    if not exponent.is_polynomial(x) or any(x in free_names(power) for _, power in powers):
        return
    if not all(power.is_Integer and power > 0 and (base == log(x) or base.is_polynomial(x)) for base, power in others):
        return
    if high is S.Infinity:
        yield from _rate_of_decay(exponent, x, (2,) if low.is_infinite else (1, 2))
    for base, is_at_end in ((x, low == 0), (1 - x, high == 1)):
        if is_at_end and not others and not body.has(Derivative):
            yield Add(*(power for own, power in powers if own == base)) + 1


def _rate_of_decay(exponent: Expr, x: Symbol, degrees: tuple[int, ...]) -> Iterator[Expr]:
    """Minus the leading coefficient of a polynomial in `x`, if it has one of these degrees."""
    ring = Ring(Domain())
    ring.atom(x)
    try:
        *lower, leading = ring.form(exponent).coefficients(ring.positions[x])
    except Undecided:
        return
    if len(lower) in degrees:
        yield ring.expr(-leading)


def _factors(body: Expr) -> Iterator[Expr]:
    """The factors, with those under a derivative, which leaves an exponential as it is."""
    for factor in Mul.make_args(body):
        yield from _factors(factor.expr) if isinstance(factor, Derivative) else (factor,)
