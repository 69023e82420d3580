"""The sign of a polynomial over atoms, from the bounds on each atom.

The main step writes an atom as its bound plus something non-negative, and asks the same of each coefficient.
"""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import islice, product
from math import comb
from typing import TYPE_CHECKING, Any

from flint import arb, fmpq, fmpq_poly
from sympy import Sum, log

from symest.algebra.expr.binders import free_names
from symest.algebra.normal_form.forms import Form
from symest.algebra.normal_form.sums import opened
from symest.algebra.numeric.numbers import sign_of
from symest.algebra.signs import sign_sets as s
from symest.algebra.signs.bounds import Bounds, Side
from symest.algebra.signs.memory import SETTLED, note_cut_short, remembered
from symest.algebra.univariate.polynomial_roots import real_root_balls
from symest.effort import spend

if TYPE_CHECKING:
    from symest.algebra.normal_form.ring import Ring
    from symest.algebra.signs.witnesses import Witnesses

# How many polynomials one question may look at.
MAX_EFFORT = 120


class Positivity:
    def __init__(self, ring: "Ring") -> None:
        self.ring = ring
        self._known = Bounds(ring, self._nested)
        self.bounds = self._known.of
        self._found: dict[tuple[str, frozenset[int]], int] = {}
        self._effort = 0

    @cached_property
    def _witnesses(self) -> "Witnesses":
        from symest.algebra.signs.witnesses import Witnesses  # NumPy is slow to load, and many runs need no point

        return Witnesses(self.ring.domain.conditions)

    def signs(self, form: Form) -> int:
        saved, self._effort = self._effort, MAX_EFFORT
        signs = self._nested(form)
        self._effort = saved
        return signs

    def _nested(self, form: Form, used: frozenset[int] = frozenset()) -> int:
        """The signs, within the effort left. `used` are the atoms already replaced by a bound, which may not return."""
        if (constant := form.constant) is not None:
            return s.of_number(constant)
        return remembered(self._found, (form.key, used), lambda: self._by_factors(form, used))

    def _by_factors(self, form: Form, used: frozenset[int]) -> int:
        content, factors = form.factors()
        signs = s.of_number(content)
        for factor, times in factors:
            signs = s.times(signs, s.raised(self._irreducible(factor, used), times))
        if signs not in SETTLED and len(factors) > 1:
            signs &= self._known.stated_signs(form) & self._at_whole_values(factors, content, used)
        return signs

    def _is_exhausted(self, factor: Form) -> bool:
        """Whether the search must stop here. A single term costs nothing, and is always looked at."""
        exhausted = self._effort < 0 and len(factor.top) > 1
        if exhausted:
            note_cut_short()
        return exhausted

    def _irreducible(self, factor: Form, used: frozenset[int]) -> int:
        if all(not free_names(atom) and atom.is_number for atom in factor.atoms()):
            return s.OF_SIGN[sign_of(self.ring.expr(factor))]
        signs = self._known.stated_signs(factor)
        self._effort -= 1
        spend(5)
        if self._is_exhausted(factor) or self._is_unbounded(factor):
            return signs
        seen = 0
        for tried, attempt in enumerate(self._attempts(factor, used)):
            if signs in SETTLED or self._is_exhausted(factor):
                break
            if tried == 1:
                seen = self._signs_seen(factor)
            if seen & s.NONZERO == s.NONZERO or seen == signs:
                break
            signs &= attempt()
            if signs != s.ANY and not used:
                # What is left to find is only whether it can be 0.
                self._effort = min(self._effort, MAX_EFFORT // 4)
        return signs

    def _signs_seen(self, factor: Form) -> int:
        """The signs that it has at random points. Numbers alone soon settle a name that only numbers bound."""
        position, *others = factor.positions()
        is_tied = bool(others) or any(bound.constant is None for side in self.bounds(position) for bound, _ in side)
        return self._witnesses.signs_of(factor) if is_tied else 0

    def _is_unbounded(self, factor: Form) -> bool:
        """Whether it has an odd power of a name that nothing limits, and so takes both signs."""
        for position in factor.positions():
            atom = self.ring.atoms[position]
            name = atom.base.label if atom.is_Indexed else atom
            alone = name.is_Symbol and factor.degree(position) % 2 and factor.depending_on(name) == [position]
            if alone and not any(self.bounds(position)):
                return True
        return False

    def _attempts(self, factor: Form, used: frozenset[int]) -> Iterator[Callable[[], int]]:
        positions = factor.positions()
        if len(positions) == 1 and factor.degree(positions[0]) > 1:
            yield partial(self._univariate, factor, positions[0])
        elif len(positions) > 1:
            yield partial(self._termwise, factor)
        yield partial(self._logarithms, factor, used)
        if not used and len(positions) > 1:
            yield partial(self._as_one_sum, factor, used)
        for position in sorted(positions, key=lambda k: (self.ring.atoms[k].is_Symbol, factor.degree(k))):
            sides = [[b for b in side if used.isdisjoint(b[0].positions())] for side in self.bounds(position)]
            coefficients, inner = factor.coefficients(position), used | {position}
            ends = [(*end, direction) for direction, side in zip((1, -1), sides, strict=True) for end in side]
            # A bound in terms of the other atoms here is likely the one that matters.
            for end in sorted(ends, key=lambda end: -len(set(end[0].positions()) & set(positions))):
                yield partial(self._beyond, coefficients, *end, inner)
            for low, high in islice(product(*sides), 1 if len(coefficients) > 2 else None):
                yield partial(self._between, coefficients, low, high, inner)
            if len(coefficients) == 3:
                yield partial(self._quadratic, coefficients, inner)
            if self.ring.relations.get(position, (0,))[0] == 2 and len(coefficients) == 2:
                yield partial(self._with_root, coefficients, position, inner)

    def _termwise(self, polynomial: Form) -> int:
        atoms = {position: self._nested(self.ring.generator(position)) for position in polynomial.positions()}
        total = s.ZERO
        for powers, coefficient in polynomial.top.terms():
            signs = s.of_number(coefficient)
            for position, known in atoms.items():
                if powers[position]:
                    signs = s.times(signs, s.raised(known, int(powers[position])))
            total = s.plus(total, signs)
            if total == s.ANY:
                break
        return total

    def _at_whole_values(self, factors: list[tuple[Form, int]], content: fmpq, used: frozenset[int]) -> int:
        """The signs at whole values, where (n - 1)(n - 2) is never negative though each factor changes sign."""
        signs = s.of_number(content)
        groups: dict[int, list[Form]] = {}
        for factor, times in factors:
            (position, *others) = factor.positions()
            if not others and self.ring.domain.is_integer(self.ring.atoms[position]):
                groups.setdefault(position, []).append(factor ** abs(times))
            else:
                signs = s.times(signs, s.raised(self._nested(factor, used), times))
        if signs == s.ANY or all(len(group) == 1 for group in groups.values()):
            return s.ANY
        for position, group in groups.items():
            signs = s.times(signs, self._univariate(self.ring.product(group), position))
        return signs

    def _univariate(self, form: Form, position: int) -> int:
        """The signs of a polynomial in one atom. They are constant between its roots, so a few points show them all."""
        polynomial = fmpq_poly([coefficient.constant_term for coefficient in form.coefficients(position)])
        low, high = self._rational_ends(position)
        roots = [root for root in real_root_balls(polynomial) if _may_lie_between(root, low, high)]
        if roots and not (self.ring.domain.is_integer(self.ring.atoms[position]) and all(r.rad() < 1 for r in roots)):
            return s.ANY
        near = [_floor(root) + step for root in roots for step in range(-2, 4)]
        if any(abs(point) > 2**40 for point in near):
            return s.ANY
        ends = [end for end in (low, high) if end is not None] or [fmpq(0)]
        signs = 0
        for point in (*(fmpq(k) for k in near if _may_lie_between(k, low, high)), *ends):
            signs |= s.of_number(polynomial(point))
        return signs

    def _rational_ends(self, position: int) -> tuple[fmpq | None, fmpq | None]:
        lower, upper = ([b.constant for b, _ in side if b.constant is not None] for side in self.bounds(position))
        return max(lower, default=None), min(upper, default=None)

    def _beyond(self, coefficients: list[Form], bound: Form, strict: bool, direction: int, used: frozenset[int]) -> int:
        """The signs of the polynomial at bound + direction * u, for u >= 0, from its coefficients in u."""
        total, step = s.ZERO, s.times(s.of_number(direction), s.POSITIVE if strict else s.NONNEGATIVE)
        for power in reversed(range(len(coefficients))):
            higher = (c * bound ** (k - power) * comb(k, power) for k, c in enumerate(coefficients) if k > power)
            shifted = (coefficients[power], *higher)
            signs = self._nested(self.ring.total(shifted), used)
            total = s.plus(total, s.times(signs, s.raised(step, power)) if power else signs)
            if total == s.ANY:
                break
        return total

    def _between(self, coefficients: list[Form], low: Side, high: Side, used: frozenset[int]) -> int:
        """The signs between two bounds, where the polynomial is a weighted mean of its Bernstein coefficients."""
        degree, width = len(coefficients) - 1, high[0] - low[0]
        scaled = [
            self.ring.total(c * low[0] ** (k - j) * comb(k, j) for k, c in enumerate(coefficients) if k >= j) * width**j
            for j in range(degree + 1)
        ]
        found = []
        for k in range(degree + 1):
            mean = self.ring.total(scaled[j] * fmpq(comb(k, j), comb(degree, j)) for j in range(k + 1))
            found.append(self._nested(mean, used))
            if found[-1] == s.ANY:
                return s.ANY
        inside = s.ZERO
        for signs in found:
            inside = s.plus(inside, signs)
        return inside | (0 if low[1] else found[0]) | (0 if high[1] else found[-1])

    def _quadratic(self, coefficients: list[Form], used: frozenset[int]) -> int:
        constant, linear, square = coefficients
        leading = self._nested(square, used)
        if leading not in SETTLED:
            return s.ANY
        discriminant = self._nested(linear * linear - square * constant * 4, used)
        return s.ANY if discriminant & s.POSITIVE else leading | discriminant & s.ZERO

    def _with_root(self, coefficients: list[Form], position: int, used: frozenset[int]) -> int:
        """The signs of a + b r, for a square root r: those of whichever term has the larger square."""
        first, second = coefficients
        square = self.ring.relations[position][1]
        if position in square.positions() or self._nested(self.ring.generator(position)) & s.NEGATIVE:
            return s.ANY
        excess = self._nested(first * first - second * second * square, used)
        if excess & s.NONZERO == s.NONZERO:
            return s.ANY
        larger = self._nested(first if excess & s.POSITIVE else second, used)
        return s.ANY if larger == s.ANY else larger | excess & s.ZERO

    def _logarithms(self, factor: Form, used: frozenset[int]) -> int:
        """The signs of a sum of logarithms, which are those of the product less 1."""
        if not all(isinstance(atom, log) for atom in factor.atoms()):
            return s.ANY
        terms = list(factor.top.terms())
        if factor.top.total_degree() != 1 or factor.constant_term or any(abs(c) > 20 for _, c in terms):
            return s.ANY
        arguments = (self.ring.form(self.ring.atoms[powers.index(1)].args[0]) ** int(c) for powers, c in terms)
        return self._nested(self.ring.product(arguments) - 1, used)

    def _as_one_sum(self, factor: Form, used: frozenset[int]) -> int:
        """The signs of what is linear in sums over one range: it is one sum, with any sign that its terms share."""
        ring = self.ring
        positions = [k for k in factor.positions() if isinstance(ring.atoms[k], Sum) and len(ring.atoms[k].args) == 2]
        ranges = {ring.atoms[k].args[1][1:] for k in positions}
        if len(ranges) != 1 or any(sum(powers) > 1 for powers in factor.collect(positions)):
            return s.ANY
        ((low, high),) = ranges
        if high.is_infinite or not ring.domain.is_nonnegative(high - low):
            return s.ANY
        bodies = {k: opened(ring, ring.atoms[k], *factor.atoms()) for k in positions}
        if len({index for _, index in bodies.values()}) > 1:
            return s.ANY
        count = ring.form(high - low + 1)
        # It gets half of the effort, and leaves the rest to the bounds.
        kept, self._effort = self._effort // 2, self._effort // 2
        signs = self._nested(factor.replace({k: body * count for k, (body, _) in bodies.items()}), used)
        self._effort += kept
        return s.plus(signs, signs)


def _may_lie_between(value: Any, low: fmpq | None, high: fmpq | None) -> bool:
    """Whether a ball or an integer is not certainly outside the ends."""
    return not (low is not None and value < low) and not (high is not None and value > high)


def _floor(value: arb) -> int:
    """The whole part of a ball's midpoint."""
    mantissa, power = map(int, value.mid().man_exp())
    return mantissa << power if power >= 0 else mantissa >> -power
