"""Where a formula changes sign as one variable grows, found from its factors."""

from collections.abc import Callable
from dataclasses import replace

from sympy import (
    Expr,
    Mul,
    Pow,
    S,
    Symbol,
    log,
)

from symest.algebra.calculus import differentiate
from symest.algebra.expr.binders import free_names
from symest.algebra.normal_form.forms import Form
from symest.algebra.polynomials.power_ring import PowerRing
from symest.algebra.signs import sign_sets as s
from symest.algebra.signs.constraints import Constraint, KnownSigns
from symest.algebra.univariate.inverses import inverse
from symest.algebra.univariate.polynomial_roots import quadratic_root
from symest.frozen import frozen


@frozen
class Crossing:
    """The formula has `sign` beyond `root`, and the other sign before it. With no root it always has `sign`.

    `beyond(b)` has the sign of root - b. The formula is not 0 throughout, provided that `needs` hold. `edges` say
    that the root is not at the end of its range, where it is only a limit. Where the root is one of a quadratic's two,
    `parabola` has its coefficients, from that of the square down.
    """

    sign: int
    root: Expr | None = None
    beyond: Callable[[Expr], Expr] | None = None
    needs: tuple[Constraint, ...] = ()
    edges: tuple[Constraint, ...] = ()
    parabola: tuple[Expr, ...] = ()


def find_crossing(expr: Expr, name: Symbol, known: KnownSigns) -> Crossing | None:
    """The one change of sign of `expr`, or its constant sign. None when the factors show neither.

    >>> from symest.algebra.signs.domain import Domain
    >>> crossing = find_crossing(n / theta - mu, theta, KnownSigns(Domain([n > 0, mu > 0, theta > 0])))
    >>> crossing.root, crossing.sign
    (n/mu, -1)
    """
    high = {
        p.base for p in expr.atoms(Pow) if p.base.is_Add and p.exp.is_Integer and p.exp > 2 and name in free_names(p)
    }
    found = (_crossing(PowerRing(expr, name, kept=base), known) for base in [*high, None][-2:])
    return next(filter(None, found), None)


def _crossing(ring: PowerRing, known: KnownSigns) -> Crossing | None:
    """The crossing of the one factor that may change sign, turned by the signs of the others."""
    if ring.whole.is_zero:
        return Crossing(0)
    content, factors = ring.whole.factors()
    turning = _turning_factors(ring, factors, known)
    if len(turning) > 1:
        return None
    sign, needs, unsigned = 1 if content > 0 else -1, [], ring.number(1)
    for factor, times in factors:
        part = ring.expr(factor)
        moving = ring.name in free_names(part)
        leaning = 0 if factor in turning else known.leaning(part)
        if times > 0 and not moving:
            needs += _not_zero(part, leaning, known)
        if leaning:
            sign *= leaning ** (times % 2)
        elif times % 2 == 0 and (times > 0 or not moving):
            continue
        elif moving and times > 0 and turning in ([], [factor]):
            turning = [factor]
        elif not moving and turning:
            # Its sign may cancel that of the slope.
            unsigned *= factor
        else:
            return None
    found = _factor_crossing(ring, turning[0] * unsigned, known) if turning else Crossing(1)
    return found and replace(found, sign=found.sign * sign, needs=(*needs, *found.needs))


def _turning_factors(ring: PowerRing, factors: list[tuple[Form, int]], known: KnownSigns) -> list[Form]:
    """The sums in the numerator that hold the variable, have an odd power, and may change sign."""
    odd = (factor for factor, times in factors if times > 0 and times % 2)
    sums = [factor for factor in odd if factor.depending_on(ring.name) and len(factor.top) > 1]
    if len(sums) < 2:
        return sums
    return [factor for factor in sums if not _keeps_sign(ring.expr(factor), ring.name, known)]


def _not_zero(constant: Expr, leaning: int, known: KnownSigns) -> list[Constraint]:
    """The constraint that a constant factor is not 0, unless that is known."""
    if not known.signs(constant) & s.ZERO:
        return []
    return [Constraint(constant * leaning, s.POSITIVE) if leaning else Constraint(constant, s.NONZERO)]


def _keeps_sign(factor: Expr, name: Symbol, known: KnownSigns) -> bool:
    """Whether the factor never changes sign and is 0 at single points at most, as one in `name` alone is."""
    return bool(known.leaning(factor)) and (free_names(factor) == {name} or not known.signs(factor) & s.ZERO)


def _factor_crossing(ring: PowerRing, factor: Form, known: KnownSigns) -> Crossing | None:
    if polynomial := ring.in_one_atom(factor):
        atom, coefficients = polynomial[0], list(map(ring.expr, polynomial[1]))
        solve = {2: _linear, 3: _quadratic}.get(len(coefficients))
        if solve and (found := solve(atom, ring.name, coefficients, known)):
            return found
    part = ring.expr(factor)
    return Crossing(known.leaning(part)) if _keeps_sign(part, ring.name, known) else None


def _linear(atom: Expr, name: Symbol, coefficients: list[Expr], known: KnownSigns) -> Crossing | None:
    sign = known.leaning(coefficients[1])
    top, bottom = -sign * coefficients[0], sign * coefficients[1]
    needs = (Constraint(bottom, s.POSITIVE),) if known.signs(coefficients[1]) & s.ZERO else ()
    if not sign:
        return None
    value = known.shortest(top) / known.shortest(bottom)
    if atom == name:
        return Crossing(sign, value, lambda bound: top - bottom * bound, needs)
    found = _inverted(atom, name, value, top, known)
    return found and Crossing(sign * found.sign, found.root, found.beyond, needs, found.edges)


def _quadratic(atom: Expr, name: Symbol, coefficients: list[Expr], known: KnownSigns) -> Crossing | None:
    """The crossing of a parabola that opens upwards and is below 0 at one end: it has one root beyond that end."""
    sign = known.leaning(coefficients[2])
    if not sign:
        return None
    c, b, a = (sign * coefficient for coefficient in coefficients)
    needs = (Constraint(a, s.POSITIVE),) if known.signs(coefficients[2]) & s.ZERO else ()

    def parabola(u: Expr) -> Expr:
        return a * u**2 + b * u + c

    lows, highs = known.domain.bounds(name) if atom == name else ([], [])
    ends = [(S.Zero, known.leaning(atom)), *((end.value, 1) for end in lows), *((end.value, -1) for end in highs)]
    for end, side in ends:
        if side and not known.signs(parabola(end)) & s.POSITIVE:
            short_a, short_b, short_c = map(known.shortest, (a, b, -c))
            root = quadratic_root(short_a, short_b, short_b**2 + Mul(4, short_a, short_c), side)
            if atom != name:
                found = _inverted(atom, name, root, root, known)
                return found and Crossing(sign * side * found.sign, found.root, found.beyond, needs, found.edges)

            def beyond(bound: Expr, end: Expr = end, side: int = side, root: Expr = root) -> Expr:
                # At the end itself the parabola may be 0 with the root beyond it, which the data will settle.
                there = parabola(bound)
                if (bound == end and known.holds_data(there)) or known.signs(side * (bound - end)) == s.POSITIVE:
                    return -side * there
                return -side * there if known.signs(there) == s.NEGATIVE else root - bound

            return Crossing(sign * side, root, beyond, needs, parabola=(short_a, short_b, -short_c))
    return None


def _inverted(atom: Expr, name: Symbol, value: Expr, like_value: Expr, known: KnownSigns) -> Crossing | None:
    """Where a monotone `atom` passes `value`, which has the sign of `like_value`."""
    root = inverse(atom, name, value)
    if root is None or not (rate := known.leaning(differentiate(atom, name))):
        return None
    if isinstance(atom, log):
        return Crossing(rate, root, lambda bound: root - bound)
    base, _ = atom.as_base_exp()
    if known.signs(base) & s.NEGATIVE or known.signs(like_value) & s.NEGATIVE:
        return None
    edges = (Constraint(like_value, s.POSITIVE),) if name not in free_names(base) or rate < 0 else ()

    def beyond(bound: Expr) -> Expr:
        return like_value if base == name and bound == 0 else root - bound

    return Crossing(rate, root, beyond, (), edges)
