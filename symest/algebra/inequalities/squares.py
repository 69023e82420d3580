"""Writing a polynomial as a sum of squares with coefficients that are not negative."""

from math import gcd
from random import Random

from flint import fmpq
from sympy import Add, Expr, Mul

from symest.algebra.expr.exact import from_fmpq, to_fmpq
from symest.algebra.normal_form.forms import Form
from symest.algebra.normal_form.ring import Ring
from symest.algebra.present.tidy import textbook
from symest.algebra.signs.domain import Domain

MAX_EFFORT = 60
MAX_POINTS = 40
MAX_TERMS = 600


class Squares:
    """The expressions that it finds show their sign as they are written."""

    def __init__(self, ring: Ring, domain: Domain) -> None:
        self.ring, self.domain = ring, domain
        self._effort = MAX_EFFORT

    def of(self, form: Form) -> Expr | None:
        if self._is_sometimes_negative(form):
            return None
        content, factors = form.factors()
        parts = []
        for factor, times in factors:
            part = textbook(self.ring, factor) if times % 2 == 0 else self._irreducible(factor)
            if part is None:
                part, content = self._irreducible(-factor), -content
            if part is None:
                return None
            parts.append(part**times)
        return None if content < 0 else Mul(from_fmpq(content), *parts)

    def _is_sometimes_negative(self, form: Form) -> bool:
        """A quick look at a few points. It only ends a search, so the points need not be exactly in the domain."""
        ranges = {k: self._range(self.ring.atoms[k]) for k in form.positions()}
        if None in ranges.values():
            return False
        random, product = Random(0), form.top * form.bottom
        point = [fmpq(0)] * self.ring.context.nvars()
        for _ in range(MAX_POINTS):
            for position, (low, high) in ranges.items():  # type: ignore[misc]
                step = fmpq(random.randint(1, 9)) ** random.choice((-2, -1, 1, 1, 2)) / 2
                distance = fmpq(step.ceil()) if self.domain.is_integer(self.ring.atoms[position]) else step
                if low is not None and high is not None:
                    point[position] = low + (high - low) * step / (1 + step)
                elif low is not None:
                    point[position] = low + distance
                elif high is not None:
                    point[position] = high - distance
                else:
                    point[position] = step * random.choice((-1, 1))
            if product(*point) < 0:
                return True
        return False

    def _range(self, atom: Expr) -> tuple[fmpq | None, fmpq | None] | None:
        """An atom's least and greatest values, where it has any. None if they depend on other atoms."""
        lows, highs = ([bound.value for bound in side] for side in self.domain.bounds(atom))
        if not all(value.is_Rational for value in lows + highs):
            return None
        return to_fmpq(max(lows)) if lows else None, to_fmpq(min(highs)) if highs else None

    def _irreducible(self, polynomial: Form) -> Expr | None:
        if self._is_sometimes_negative(polynomial):
            return None
        self._effort -= 1
        positions = polynomial.positions()
        signed = [k for k in positions if self.domain.is_nonnegative(self.ring.atoms[k])]
        if len(polynomial.top) == 1 or len(signed) == len(positions):
            written = textbook(self.ring, polynomial)
            if self.domain.is_nonnegative(self.ring.expr(polynomial)):
                return written
        if self._effort < 0 or not 1 < len(polynomial.top) <= MAX_TERMS:
            return None
        sizes = [k for k in signed if self.domain.is_integer(self.ring.atoms[k])]
        grouped = self._by_groups(polynomial, [k for k in signed if k not in sizes])
        if grouped is not None:
            return grouped
        order = sorted(positions, key=lambda k: k in signed)
        return next((found for k in order if (found := self._completed(polynomial, k)) is not None), None)

    def _by_groups(self, polynomial: Form, positions: list[int]) -> Expr | None:
        """Gather by the atoms that are not negative, and take each coefficient alone."""
        groups = polynomial.collect(positions)
        if len(groups) == 1:
            return None
        terms = []
        for powers, coefficient in groups.items():
            if (part := self.of(coefficient)) is None:
                return None
            terms.append(part * self.ring.expr(self.ring.monomial(zip(positions, powers, strict=True))))
        return Add(*terms)

    def _completed(self, polynomial: Form, position: int) -> Expr | None:
        """Complete the square in an atom, or in a power of it."""
        coefficients = polynomial.coefficients(position)
        step = gcd(*(k for k, c in enumerate(coefficients) if not c.is_zero))
        if len(coefficients) == step + 1 and step % 2 == 0:
            step //= 2
        if len(coefficients) != 2 * step + 1:
            return None
        constant, linear, leading = coefficients[::step]
        shift = linear / leading / 2
        if not self.domain.is_nonzero(self.ring.expr(shift.denominator)) or (scale := self.of(leading)) is None:
            return None
        rest = self.of(constant - leading * shift**2)
        return (
            None
            if rest is None
            else scale * textbook(self.ring, self.ring.generator(position) ** step + shift) ** 2 + rest
        )
