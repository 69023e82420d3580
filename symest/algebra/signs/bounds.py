"""What is known of each atom: the bounds that the domain states, and those that follow from what the atom is."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import chain, pairwise
from typing import TYPE_CHECKING

from flint import fmpq
from sympy import (
    Abs,
    Basic,
    Expr,
    Indexed,
    Max,
    Min,
    Pow,
    Product,
    S,
    Sum,
    Symbol,
    binomial,
    ceiling,
    exp,
    floor,
    gamma,
    harmonic,
    log,
    polygamma,
)
from sympy.core.relational import Relational

from symest.algebra.expr.binders import BINDERS, free_names, outermost, substitute
from symest.algebra.expr.conditions import EVERY, EVERY_AXIS, Indicator
from symest.algebra.expr.reductions import Distinct, Maximum, Minimum, Reduction
from symest.algebra.expr.values import Listed
from symest.algebra.normal_form.forms import Form, Undefined
from symest.algebra.normal_form.indices import Index
from symest.algebra.normal_form.sums import opened
from symest.algebra.numeric.numbers import rational_enclosure
from symest.algebra.signs import sign_sets as s

if TYPE_CHECKING:
    from symest.algebra.normal_form.ring import Ring

Side = tuple[Form, bool]  # a bound, and whether it is strict
Comparison = tuple[Expr | Form | int | fmpq, int]  # a value, and the signs of the atom less that value


@lru_cache(maxsize=1 << 12)
def _on_the_surface(expr: Basic) -> frozenset[Symbol]:
    """The names that a condition may bound: not those that occur only as sizes or subscripts."""
    if isinstance(expr, Symbol):
        return frozenset([expr])
    if isinstance(expr, Indexed) or getattr(expr, "is_Matrix", False):
        return frozenset()
    return frozenset().union(*map(_on_the_surface, expr.args[:1] if isinstance(expr, BINDERS) else expr.args))


@lru_cache(maxsize=1 << 12)
def _content(atom: Expr) -> frozenset[Symbol]:
    """The names that a condition on the atom must mention."""
    labels = {term.base.label for term in atom.atoms(Indexed)}
    return (_on_the_surface(atom) & free_names(atom)) | labels or free_names(atom) or frozenset([EVERY, atom])


class Bounds:
    def __init__(self, ring: "Ring", signs: Callable[[Form], int]) -> None:
        self.ring, self._signs = ring, signs
        relations = (condition for condition in ring.domain.conditions if isinstance(condition, Relational))
        self._relations = [(relation, free_names(relation), _on_the_surface(relation)) for relation in relations]
        self._bounds: dict[int, tuple[list[Side], list[Side]]] = {}
        self._met: dict[int, int] = {}
        self._about: dict[int, list[Relational]] = {}
        self._about_all: dict[tuple[int, ...], list[list[tuple[Form, int]]]] = {}
        self._stated: dict[Relational, list[tuple[Form, int]]] = {}

    def of(self, position: int) -> tuple[list[Side], list[Side]]:
        """The atom's lower and upper bounds, with the best numeric one first."""
        atom = self.ring.atoms[position]
        if position not in self._bounds:
            # While they are being gathered, questions about this atom see those found so far.
            sides = self._bounds[position] = [], []
            for value, signs in self._comparisons(atom, position):
                self._add(sides, atom, value, signs)
        if not (isinstance(atom, Indexed | Reduction | Sum)):
            return self._bounds[position]
        # These depend on which other atoms have been met.
        start, self._met[position] = self._met.get(position, 0), len(self.ring.atoms)
        for value, signs in self._by_other_atoms(atom, self.ring.atoms[start:]):
            self._add(self._bounds[position], atom, value, signs)
        return self._bounds[position]

    def stated_signs(self, form: Form) -> int:
        """What a condition on a multiple of this very form says."""
        signs, positions = s.ANY, form.positions()
        for stated, known in self._statements(positions):
            if stated.positions() == positions and (ratio := form.multiple_of(stated)) is not None:
                signs &= s.times(s.of_number(ratio), known)
        return signs

    def _add(
        self, sides: tuple[list[Side], list[Side]], atom: Expr, value: Expr | Form | int | fmpq, signs: int
    ) -> None:
        ring = self.ring
        bound = (
            value if isinstance(value, Form) else ring.form(value) if isinstance(value, Expr) else ring.number(value)
        )
        for side, direction, excluded in ((sides[0], 1, s.NEGATIVE), (sides[1], -1, s.POSITIVE)):
            if signs & excluded:
                continue
            edge, strict = bound, not signs & self.stated_signs(ring.atom(atom) - bound) & s.ZERO
            if ring.domain.is_integer(atom):
                if edge.constant is not None and edge.constant.q != 1:
                    edge, strict = ring.number((edge.constant * direction).ceil() * direction), False
                elif strict and ring.domain.is_integer(ring.expr(edge)):
                    edge, strict = edge + direction, False
            if edge.constant is None:
                side += [] if (edge, strict) in side else [(edge, strict)]
            elif not side or side[0][0].constant is None:
                side.insert(0, (edge, strict))
            elif (edge.constant * direction, strict) > (side[0][0].constant * direction, side[0][1]):
                side[0] = edge, strict

    def _statements(self, positions: list[int]) -> Iterator[tuple[Form, int]]:
        """The forms whose signs the conditions state, as far as they mention these atoms."""
        if (key := tuple(positions)) not in self._about_all:
            for position in positions:
                if position not in self._about:
                    self._about[position] = list(self._relations_about(self.ring.atoms[position]))
            relations = dict.fromkeys(relation for position in positions for relation in self._about[position])
            self._about_all[key] = list(map(self._statement, relations))
        return chain.from_iterable(self._about_all[key])

    def _relations_about(self, atom: Expr) -> Iterator[Relational]:
        for relation, mentioned, surface in self._relations:
            if not (atom in surface if atom.is_Symbol else _content(atom) <= mentioned):
                continue
            if EVERY not in mentioned:
                yield relation
            elif not isinstance(atom, Sum | Reduction):
                for subscripts in {term.indices for term in atom.atoms(Indexed) if term.base.label in mentioned}:
                    here = dict(zip(EVERY_AXIS, subscripts, strict=False))
                    yield relation.func(*(substitute(side, here) for side in relation.args), evaluate=False)

    def _statement(self, relation: Relational) -> list[tuple[Form, int]]:
        """The difference of the sides, and each of its factors whose sign then follows."""
        if relation not in self._stated:
            found = self._stated[relation] = []
            try:
                form = self.ring.form(relation.lhs) - self.ring.form(relation.rhs)
            except Undefined:
                return found
            if form.constant is not None:
                return found
            signs = s.OF_RELATION[relation.rel_op]
            found.append((form, signs))
            content, factors = form.factors()
            if len(factors) > 1 or factors[0][1] != 1:
                found += [(factor, s.NONZERO) for factor, times in factors if times < 0 or not signs & s.ZERO]
                for factor, times in factors:
                    rest = self._signs(form / factor**times) if len(factors) > 1 else s.of_number(content)
                    if rest in (s.POSITIVE, s.NEGATIVE) and (times % 2 or signs == s.ZERO):
                        found.append((factor, s.times(signs, rest)))
        return self._stated[relation]

    def _comparisons(self, atom: Expr, position: int) -> Iterator[Comparison]:
        yield from self._by_kind(atom)
        statements = sorted(self._statements([position]), key=lambda statement: len(statement[0].positions()))
        for form, signs in statements:
            if not form.is_polynomial or not form.degree(position) or signs == s.NONZERO:
                continue
            if form.degree(position) == 1:
                rest, slope = form.coefficients(position)
                direction = self._signs(slope)
                if direction in (s.POSITIVE, s.NEGATIVE):
                    yield -rest / slope, s.times(signs, direction)
            elif form.positions() == [position]:
                yield from self._hull(form, signs, position)

    def _hull(self, form: Form, signs: int, position: int) -> Iterator[Comparison]:
        """The ends of the set where a polynomial with rational roots has these signs: p (1 - p) >= 0 gives [0, 1]."""
        factors = [factor.coefficients(position) for factor, _ in form.factors()[1]]
        if any(len(factor) != 2 for factor in factors):
            return
        roots = sorted(-rest.constant_term / slope.constant_term for rest, slope in factors)
        gaps = [roots[0] - 1, *((a + b) / 2 for a, b in pairwise(roots)), roots[-1] + 1]
        allowed = [s.of_number(form.replace({position: self.ring.number(x)}).constant) & signs for x in gaps]
        for outer, root, side in ((allowed[0], roots[0], s.POSITIVE), (allowed[-1], roots[-1], s.NEGATIVE)):
            if not outer:
                yield root, side | signs & s.ZERO

    def _by_kind(self, atom: Expr) -> Iterator[Comparison]:
        domain = self.ring.domain
        if isinstance(atom, Index):
            ends = ((atom.low, s.NONNEGATIVE), (atom.high, s.NONPOSITIVE))
            yield from (end for end in ends if not end[0].is_infinite)
        elif atom.is_number and (enclosure := rational_enclosure(atom)):
            yield from zip(enclosure, (s.NONNEGATIVE, s.NONPOSITIVE), strict=True)
        elif isinstance(atom, Indexed) and isinstance(atom.base.label, Listed):
            values = atom.base.label.values
            if values.numerators is not None:
                yield fmpq(min(values.numerators), values.denominator), s.NONNEGATIVE
                yield fmpq(max(values.numerators), values.denominator), s.NONPOSITIVE
        elif isinstance(atom, Pow | exp | log | Abs):
            yield from self._of_function(atom)
        elif isinstance(atom, Indicator | Distinct):
            low, high = (0, 1) if isinstance(atom, Indicator) else (1, atom.size)
            yield from ((low, s.NONNEGATIVE), (high, s.NONPOSITIVE))
        elif isinstance(atom, floor | ceiling):
            below = isinstance(atom, floor)
            yield atom.args[0], s.NONPOSITIVE if below else s.NONNEGATIVE
            yield (atom.args[0] - 1, s.POSITIVE) if below else (atom.args[0] + 1, s.NEGATIVE)
        elif isinstance(atom, Max | Min):
            yield from self._extreme(atom)
        elif isinstance(atom, Sum | Reduction):
            yield from self._by_terms(atom)
        elif isinstance(atom, Product):
            yield 0, domain.signs_as_written(atom)
        else:
            yield 0, self._special_signs(atom)

    def _of_function(self, atom: Expr) -> Iterator[Comparison]:
        """Bounds on a power, a logarithm or an absolute value, from its argument and from tangents."""
        domain = self.ring.domain
        if isinstance(atom, Pow | exp):
            base, exponent = atom.as_base_exp()
            yield 0, domain.signs_as_written(atom)
            if exponent.is_Rational or domain.is_nonnegative(base):
                yield 1, s.times(domain.signs(base - 1), domain.signs(exponent))
            if base is S.Exp1:
                yield 1 + exponent, s.raised(domain.signs(exponent), 2)
        elif isinstance(atom, log):
            inside = atom.args[0]
            apart = s.raised(domain.signs(inside - 1), 2)
            yield from ((0, domain.signs(inside - 1)), (inside - 1, s.negated(apart)), (1 - 1 / inside, apart))
        elif isinstance(atom, Abs):
            yield from (
                (0, domain.signs_as_written(atom)),
                (atom.args[0], s.NONNEGATIVE),
                (-atom.args[0], s.NONNEGATIVE),
            )

    def _special_signs(self, atom: Expr) -> int:
        domain = self.ring.domain
        if isinstance(atom, gamma):
            return s.POSITIVE if domain.is_positive(atom.args[0]) else s.NONZERO
        if isinstance(atom, harmonic) and domain.is_nonnegative(atom.args[0]):
            return domain.signs(atom.args[0])
        if isinstance(atom, polygamma) and atom.args[0].is_positive and atom.args[0].is_Integer:
            return (s.POSITIVE if atom.args[0] % 2 else s.NEGATIVE) if domain.is_positive(atom.args[1]) else s.ANY
        if isinstance(atom, binomial) and all(map(domain.is_integer, atom.args)):
            return s.NONNEGATIVE if domain.is_nonnegative(atom.args[0]) else s.ANY
        if not atom.is_Symbol:
            return domain.signs_as_written(atom)
        stated = {s.POSITIVE: atom.is_positive, s.NEGATIVE: atom.is_negative, s.ZERO: atom.is_zero}
        return sum(signs for signs, truth in stated.items() if truth is not False)

    def _extreme(self, atom: Expr) -> Iterator[Comparison]:
        signs = 0
        for arg in atom.args:
            yield arg, s.NONNEGATIVE if isinstance(atom, Max) else s.NONPOSITIVE
            signs |= self.ring.domain.signs(arg)
        yield 0, signs

    def _by_terms(self, atom: Expr) -> Iterator[Comparison]:
        """The bounds on a sum or an order statistic that follow from any bound that its terms share."""
        body, index = opened(self.ring, atom)
        count, signs = index.high - index.low + 1, self._signs(body)
        if isinstance(atom, Sum):
            yield 0, self.ring.domain.signs_as_written(atom)
            if count.is_infinite or not self.ring.domain.is_positive(count):
                return
        else:
            yield 0, s.plus(signs, signs)
        scale = self.ring.form(count) if isinstance(atom, Sum) else 1
        if (term := body.as_atom()) is not None:
            for side, direction in zip(self.of(self.ring.positions[term]), (s.POSITIVE, s.NEGATIVE), strict=True):
                for bound, strict in side:
                    if not bound.depending_on(index) and atom not in bound.atoms():
                        yield bound * scale, direction | (0 if strict else s.ZERO)

    def _by_other_atoms(self, atom: Expr, others: list[Expr]) -> Iterator[Comparison]:
        """Bounds by other atoms: terms lie between the extremes, and a mean square is at least the squared mean."""
        for other in others:
            if other == atom:
                continue
            if isinstance(other, Maximum | Minimum) and self._is_among(atom, other):
                yield other, s.NONPOSITIVE if isinstance(other, Maximum) else s.NONNEGATIVE
            elif isinstance(atom, Sum) and isinstance(other, Sum) and atom.args == (other.args[0] ** 2, other.args[1]):
                _, low, high = outermost(atom)[1]
                if not high.is_infinite and self.ring.domain.is_nonnegative(high - low):
                    yield other**2 / (high - low + 1), s.NONNEGATIVE

    def _is_among(self, atom: Expr, extreme: Reduction) -> bool:
        if isinstance(atom, Reduction):
            return not isinstance(atom, Distinct) and atom.args[:2] == extreme.args[:2]
        if not isinstance(atom, Indexed) or substitute(extreme.term, {extreme.index: atom.indices[0]}) != atom:
            return False
        domain, position = self.ring.domain, atom.indices[0]
        return domain.is_nonnegative(position - 1) and domain.is_nonnegative(extreme.size - position)
