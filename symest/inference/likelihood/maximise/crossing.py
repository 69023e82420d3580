"""Where a formula changes sign as one parameter grows, found from its factors."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import reduce
from math import gcd, lcm
from typing import NamedTuple

from sympy import (
    Abs,
    Add,
    Eq,
    Expr,
    Ge,
    Gt,
    Max,
    Min,
    Mul,
    Ne,
    Piecewise,
    Pow,
    Rational,
    S,
    Sum,
    Symbol,
    exp,
    expand_mul,
    log,
    sqrt,
)
from sympy.logic.boolalg import Boolean

from symest.algebra.calculus import differentiate
from symest.algebra.expr.binders import free_names, readable_indices, substitute
from symest.algebra.expr.conditions import Indicator
from symest.algebra.expr.exact import from_fmpq, to_fmpq
from symest.algebra.normal_form.forms import Atoms, Form
from symest.algebra.normal_form.normal import is_zero
from symest.algebra.numeric.numbers import sign_of
from symest.algebra.present.tidy import length, tidy
from symest.algebra.signs import sign_sets as s
from symest.algebra.signs.domain import Domain
from symest.model.quantities import is_random

_RELATIONS = {s.ZERO: Eq, s.NONZERO: Ne, s.POSITIVE: Gt, s.NONNEGATIVE: Ge}


class Constraint(NamedTuple):
    """`gap` has one of `signs`: it is zero, not zero, positive, or not negative."""

    gap: Expr
    signs: int = s.NONNEGATIVE

    @property
    def strict(self) -> bool:
        return not self.signs & s.ZERO

    @property
    def condition(self) -> Boolean:
        right = -Add(*(term for term in Add.make_args(self.gap) if term.could_extract_minus_sign()))
        left, relation = self.gap + right, _RELATIONS[self.signs]
        if left.is_number and not right.is_number:
            return relation(left, right, evaluate=False).reversed
        return relation(left, right, evaluate=False)


def at_least(high: Expr, low: Expr, strict: bool = False) -> Constraint:
    return Constraint(high - low, s.POSITIVE if strict else s.NONNEGATIVE)


@dataclass(frozen=True)
class KnownSigns:
    """A domain, and what some names stand for: an estimate, or the count that the others leave of a total."""

    domain: Domain
    meanings: Mapping[Expr, Expr] = field(default_factory=dict)

    def signs(self, expr: Expr) -> int:
        if expr.is_number:
            signs = s.OF_SIGN[sign_of(expr)]
            return s.ZERO if signs == s.ANY and is_zero(expr, Domain()) else signs
        if (signs := self._of_squares(expr)) & s.NONZERO != s.NONZERO:
            return signs
        signs, other = self.domain.signs(expr), substitute(expr, self.meanings)
        if other == expr or signs in (s.POSITIVE, s.NEGATIVE) or other.has(Max, Min):
            return signs
        return signs & self.domain.signs(other)

    def _of_squares(self, expr: Expr) -> int:
        """A sum of squared or absolute deviations can be 0, and the search for a proof that it cannot is long."""
        if isinstance(expr, Sum):
            factors = Mul.make_args(expr.args[0])
            deviations = [f for f in factors if (isinstance(f, Abs) or (f.is_Pow and f.exp == 2)) and f.args[0].is_Add]
            others = Mul(*(factor for factor in factors if factor not in deviations))
            return s.NONNEGATIVE if deviations and self.domain.is_nonnegative(others) else s.ANY
        if not (expr.is_Add or expr.is_Mul) or not expr.has(Sum):
            return s.ANY
        found = [self._of_squares(part) if part.has(Sum) else self.domain.signs(part) for part in expr.args]
        return reduce(s.plus if expr.is_Add else s.times, found)

    def leaning(self, expr: Expr) -> int:
        """1 if it is never negative, -1 if it is never positive, and 0 if neither is known or it is zero."""
        return {s.POSITIVE: 1, s.NEGATIVE: -1}.get(self.signs(expr) & s.NONZERO, 0)

    def shortest(self, expr: Expr, simplified: Callable[[Expr], Expr] = lambda expr: expr) -> Expr:
        return min(expr, simplified(substitute(expr, self.meanings)), key=length) if self.meanings else expr


def presentable(value: Expr, domain: Domain) -> Expr:
    """Monomials, roots, extremes and deviations from estimates are as a textbook has them, and slow to tidy."""
    rooted = any(not power.exp.is_Integer for power in value.atoms(Pow) if power.base.has(Sum) or power.base.is_Add)
    nested = any(total.args[0].has(Sum) for total in value.atoms(Sum))
    return (
        readable_indices(value)
        if rooted or nested or not value.has(Add) or value.has(Max, Min, Piecewise, Indicator)
        else tidy(value, domain)
    )


class PowerRing(Atoms):
    """A formula as a quotient of polynomials, where the powers of one base in `name` are powers of one atom.

    Nothing else is normalised, so a sum of squares stays an atom whose sign can be seen.
    """

    def __init__(self, expr: Expr, name: Symbol, *others: Expr, kept: Expr | None = None) -> None:
        """The sum `kept` is not multiplied out where it is a base."""
        super().__init__()
        self.name, self._kept = name, kept
        self._units: dict[tuple[Expr, Expr], Fraction] = {}
        for each in (expr, *others):
            self._find_units(each)
        self.whole = self.form(expr)

    def _find_units(self, expr: Expr) -> None:
        if self.name not in free_names(expr):
            return
        if expr.is_Add or expr.is_Mul or (expr.is_Pow and expr.exp.is_Integer):
            for arg in expr.args:
                self._find_units(arg)
        elif isinstance(expr, Pow | exp) or expr == self.name:
            for key, times in self._exponents(expr):
                unit = self._units.get(key, times)
                self._units[key] = Fraction(
                    gcd(unit.numerator, times.numerator), lcm(unit.denominator, times.denominator)
                )

    @staticmethod
    def _exponents(power: Expr) -> list[tuple[tuple[Expr, Expr], Fraction]]:
        base, exponent = power.as_base_exp()
        parts = (term.as_coeff_Mul() for term in Add.make_args(exponent.expand() if exponent.args else exponent))
        return [((base, rest), Fraction(times.p, times.q)) for times, rest in parts]

    def form(self, expr: Expr) -> Form:
        if expr.is_Rational:
            return self.number(to_fmpq(expr))
        if expr.is_Add and not expr.is_number and expr != self._kept:
            return self.total(map(self.form, expr.args))
        if expr.is_Mul:
            return self.product(map(self.form, expr.args))
        if expr.is_Pow and expr.exp.is_Integer:
            return self.form(expr.base) ** int(expr.exp)
        if self.name in free_names(expr) and (isinstance(expr, Pow | exp) or expr == self.name):
            return self.product(self._power(key, times) for key, times in self._exponents(expr))
        return self.atom(expr)

    def _power(self, key: tuple[Expr, Expr], times: Fraction) -> Form:
        (base, rest), unit = key, self._units[key]
        atom = base ** (rest * Rational(unit.numerator, unit.denominator))
        whole = rest is S.One and unit.denominator == 1 and base != self.name
        return self.form(base) ** int(times) if whole else self.atom(atom) ** int(times / unit)

    def factored(self, form: Form) -> Expr:
        content, factors = form.factors()
        return Mul(from_fmpq(content), *(self.expr(factor) ** times for factor, times in factors))

    def oriented(self, known: KnownSigns) -> Expr:
        """Factored, with each factor that keeps its sign made positive, and any minus sign taken into the other."""
        content, factors = self.whole.factors()
        parts: list[list[Expr]] = [[self.expr(factor), times] for factor, times in factors]
        sums = [part for part in parts if part[0].is_Add and part[1] % 2]
        turning = next((part for part in sums if part[1] > 0 and self.name in free_names(part[0])), None)
        for part in (*(part for part in sums if part is not turning), *filter(None, [turning])):
            if content < 0 if part is turning else known.leaning(part[0]) < 0:
                part[0], content = -part[0], -content
        return Mul(from_fmpq(content), *(known.shortest(part, expand_mul) ** times for part, times in parts))

    def in_one_atom(self, factor: Form) -> tuple[Expr, list[Form]] | None:
        """A polynomial as one in u, where only u holds the name, and u is as high a power as it can be."""
        moving = factor.depending_on(self.name)
        if len(moving) != 1:
            return None
        coefficients = factor.coefficients(moving[0])
        stride = gcd(*(power for power, coefficient in enumerate(coefficients) if not coefficient.is_zero))
        return self.atoms[moving[0]] ** stride, coefficients[::stride]


@dataclass(frozen=True)
class Crossing:
    """The formula has `sign` beyond `root`, and the other sign before it. With no root it always has `sign`.

    `beyond(b)` has the sign of root - b. The formula is not 0 throughout, provided that `needs` hold. `edges` say
    that the root is not at the end of its range, where it is only a limit.
    """

    sign: int
    root: Expr | None = None
    beyond: Callable[[Expr], Expr] | None = None
    needs: tuple[Constraint, ...] = ()
    edges: tuple[Constraint, ...] = ()


def find_crossing(expr: Expr, name: Symbol, known: KnownSigns) -> Crossing | None:
    """The one change of sign of `expr`, or its constant sign. None when the factors show neither."""
    high = {
        p.base for p in expr.atoms(Pow) if p.base.is_Add and p.exp.is_Integer and p.exp > 2 and name in free_names(p)
    }
    found = (_crossing(PowerRing(expr, name, kept=base), known) for base in [*high, None][-2:])
    return next(filter(None, found), None)


def _crossing(ring: PowerRing, known: KnownSigns) -> Crossing | None:
    name, loose = ring.name, ring.number(1)
    if ring.whole.is_zero:
        return Crossing(0)
    content, factors = ring.whole.factors()
    turning = [f for f, times in factors if times > 0 and times % 2 and f.depending_on(name) and len(f.top) > 1]
    if len(turning) > 1:
        turning = [factor for factor in turning if not _keeps_sign(ring.expr(factor), name, known)]
    if len(turning) > 1:
        return None
    sign, needs = 1 if content > 0 else -1, []
    for factor, times in factors:
        part = ring.expr(factor)
        moving, leaning = name in free_names(part), 0 if factor in turning else known.leaning(part)
        if times > 0 and not moving and known.signs(part) & s.ZERO:
            needs.append(Constraint(part * (leaning or 1), s.POSITIVE if leaning else s.NONZERO))
        if leaning or (not times % 2 and (times > 0 or not moving)):
            sign *= leaning if times % 2 else 1
        elif moving and times > 0 and (not turning or factor in turning):
            turning = [factor]
        elif not moving and turning:
            # Its sign may cancel that of the slope.
            loose *= factor
        else:
            return None
    found = _factor_crossing(ring, turning[0] * loose, known) if turning else Crossing(1)
    return found and Crossing(found.sign * sign, found.root, found.beyond, (*needs, *found.needs), found.edges)


def _keeps_sign(factor: Expr, name: Symbol, known: KnownSigns) -> bool:
    """A factor in `name` alone is 0 at single points at most."""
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
    """A parabola that is below 0 at one end of the range, and opens upwards, has one root beyond that end."""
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
            root = (side * sqrt(short_b**2 + Mul(4, short_a, short_c)) - short_b) / (2 * short_a)
            if atom != name:
                found = _inverted(atom, name, root, root, known)
                return found and Crossing(sign * side * found.sign, found.root, found.beyond, needs, found.edges)

            def beyond(bound: Expr, end: Expr = end, side: int = side, root: Expr = root) -> Expr:
                # At the end itself the parabola may be 0 with the root beyond it, which only sends for the data.
                there = parabola(bound)
                if (bound == end and is_random(there)) or known.signs(side * (bound - end)) == s.POSITIVE:
                    return -side * there
                return -side * there if known.signs(there) == s.NEGATIVE else root - bound

            return Crossing(sign * side, root, beyond, needs)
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


def inverse(atom: Expr, name: Symbol, value: Expr, outer: bool = True) -> Expr | None:
    """The value of `name` at which `atom` is `value`. The base of an outer power is taken to be positive."""
    if atom == name:
        return value
    moving = [arg for arg in atom.args if name in free_names(arg)]
    if len(moving) != 1:
        return None
    (inner,) = moving
    if atom.is_Add or atom.is_Mul:
        rest = atom.func(*(arg for arg in atom.args if arg != inner))
        value = value - rest if atom.is_Add else value / rest
    elif isinstance(atom, exp | log):
        value = log(value) if isinstance(atom, exp) else exp(value)
    elif atom.is_Pow and inner == atom.exp:
        value = log(value) / log(atom.base)
    elif atom.is_Pow and (outer or atom.exp == -1):
        value = value ** (1 / atom.exp)
    else:
        return None
    return inverse(inner, name, value, outer=False)
