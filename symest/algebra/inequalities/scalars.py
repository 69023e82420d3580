"""The search for a certificate that a scalar is not negative."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from sympy import Mul, Product, S, Symbol, Tuple, exp, log

from symest.algebra.expr.binders import free_names, fresh_index, substitute
from symest.algebra.expr.exact import from_fmpq
from symest.algebra.inequalities.averages import Average, InnerProductSpace, PartialSum, totals
from symest.algebra.inequalities.certificate import CertificateLine, concluded
from symest.algebra.inequalities.numeric_filter import SamplePoint, points_within
from symest.algebra.inequalities.projections import by_projection
from symest.algebra.inequalities.squares import Squares
from symest.algebra.inequalities.standard_bounds import BELOW, estimates
from symest.algebra.normal_form.forms import Form, Undefined
from symest.algebra.normal_form.indices import Index
from symest.algebra.normal_form.ring import Ring
from symest.algebra.present.tidy import textbook

# How many polynomials one search may look at, and how many bounds or squarings it may chain.
MAX_EFFORT = 16
MAX_DEPTH = 4


class Prover:
    """Each method gives the lines that show its form is not negative, or None."""

    def __init__(self, ring: Ring, spaces: Sequence[InnerProductSpace] = ()) -> None:
        self.ring, self.domain, self.spaces = ring, ring.domain, spaces
        self._effort = MAX_EFFORT
        self._found: dict[str, list[CertificateLine] | None] = {}
        self._taken: set[str] = set()

    @cached_property
    def _cases(self) -> list[SamplePoint]:
        return list(points_within(self.domain))

    def _looks_false(self, form: Form) -> bool:
        product = form.numerator * form.denominator
        return any(case.is_negative(product) for case in self._cases)

    def show(self, form: Form, strict: bool = False, depth: int = MAX_DEPTH) -> list[CertificateLine] | None:
        """The lines that show the form is not negative, or with `strict` is positive; None if none are found."""
        if self._looks_false(form):
            return None
        ring, expr = self.ring, self.ring.expr(form)
        self._taken |= {name.name for name in Tuple(expr, *self.domain.conditions).atoms(Symbol)}
        if self.domain.is_positive(expr) if strict else self.domain.is_nonnegative(expr):
            return [CertificateLine(textbook(ring, form), ">" if strict else ">=", S.Zero, "by the signs of its parts")]
        if strict and not self._never_vanishes(form):
            return None
        return self._factor_by_factor(form, strict, depth)

    def _never_vanishes(self, form: Form) -> bool:
        above = (factor for factor, times in form.factors()[1] if times > 0)
        return not form.is_zero and all(self.domain.is_nonzero(self.ring.expr(factor)) for factor in above)

    def _factor_by_factor(self, form: Form, strict: bool, depth: int) -> list[CertificateLine] | None:
        """The lines that give each factor a sign. Those that have none are taken together."""
        ring, (content, factors) = self.ring, form.factors()
        lines: list[CertificateLine] = []
        parts, unsigned = [], ring.number(1)
        signs = (1, -1) if len(factors) > 1 else (1 if content > 0 else -1,)
        for factor, times in factors:
            sign, shown = (1, []) if times % 2 == 0 else self._signed(factor, signs, depth)
            if sign is None:
                unsigned, times, sign = unsigned * factor, times - 1, 1
            content, lines = content * sign, lines + shown
            parts.append(textbook(ring, factor * sign) ** times)
        if unsigned != 1 or content < 0:
            if len(unsigned.factors()[1]) < 2 or (rest := self._polynomial(unsigned * content, depth)) is None:
                return None
            lines, parts, content = lines + rest, [*parts, textbook(ring, unsigned * content)], content**0
        if len(factors) == 1 and abs(content) == 1 and not strict:
            return lines
        product = Mul(from_fmpq(content), *parts)
        return [*lines, CertificateLine(product, ">" if strict else ">=", S.Zero, "by the sign of each factor")]

    def _signed(self, factor: Form, signs: tuple[int, ...], depth: int) -> tuple[int | None, list[CertificateLine]]:
        """Which of these signs an irreducible factor has, and the lines that show it."""
        signs = tuple(sign for sign in signs if not self._looks_false(factor * sign))
        for sign in signs:
            if self.domain.is_nonnegative(self.ring.expr(factor * sign)):
                return sign, []
        for sign in signs:
            if (lines := self._polynomial(factor * sign, depth)) is not None:
                return sign, lines
        return None, []

    def _polynomial(self, polynomial: Form, depth: int) -> list[CertificateLine] | None:
        if polynomial.key not in self._found:
            self._found[polynomial.key] = None
            self._effort -= 1
            if self._effort >= 0:
                attempts = self._attempts(polynomial, depth)
                self._found[polynomial.key] = next((lines for lines in attempts if lines is not None), None)
        return self._found[polynomial.key]

    def _attempts(self, polynomial: Form, depth: int) -> Iterator[list[CertificateLine] | None]:
        ring, atoms = self.ring, polynomial.atoms()
        if (squares := Squares(ring, self.domain).of(polynomial)) is not None:
            yield concluded(textbook(ring, polynomial), squares, "completing the square", "squares are not negative")
        spaces = [space for space in (*totals(ring, atoms), *self.spaces) if any(map(space.owns, atoms))]
        roots = [k for k in reversed(polynomial.positions()) if ring.relations.get(k, (0,))[0] == 2]
        projections = (by_projection(ring, space, polynomial, self._taken) for space in spaces if not roots)
        if not any(atom.has(log, exp, Product) for atom in atoms):
            yield from projections
        if depth:
            yield from self._through_others(polynomial, spaces, roots, depth)
        yield from projections if depth == MAX_DEPTH else ()

    def _through_others(
        self, polynomial: Form, spaces: list[InnerProductSpace], roots: list[int], depth: int
    ) -> Iterator[list[CertificateLine] | None]:
        averages = [space for space in spaces if isinstance(space, Average) and not getattr(space, "without", ())]
        yield from (self._by_squaring(polynomial, position, depth - 1) for position in roots[:1])
        yield from (self._term_by_term(polynomial, average, depth - 1) for average in averages)
        yield from (self._pair_by_pair(polynomial, a) for a in averages if isinstance(a, PartialSum))
        for position in polynomial.positions():
            yield from self._by_estimates(polynomial, position, averages, depth - 1)

    def _by_squaring(self, polynomial: Form, position: int, depth: int) -> list[CertificateLine] | None:
        """Of a + b r, for a square root r: one term is not negative, and has the larger square."""
        ring, root = self.ring, self.ring.generator(position)
        if not self.domain.is_nonnegative(ring.atoms[position]):
            return None
        rest, multiple = polynomial.coefficients(position)
        for larger, smaller in ((multiple * root, rest), (rest, multiple * root)):
            if (sign := self.show(larger, depth=depth)) is None:
                continue
            obvious = self.domain.is_nonnegative(ring.expr(larger))
            if (squares := self.show(larger**2 - smaller**2, depth=depth)) is not None:
                sides = textbook(ring, larger), textbook(ring, -smaller)
                reason = "the left side is not negative, and has the larger square"
                return [*([] if obvious else sign), *squares, CertificateLine(sides[0], ">=", sides[1], reason)]
        return None

    def _term_by_term(self, polynomial: Form, average: Average, depth: int) -> list[CertificateLine] | None:
        """What is linear in averages is itself the average of something, which may never be negative."""
        ring, size = self.ring, average.of(S.One)
        terms = {k: term for k in polynomial.positions() if (term := average.term(ring.atoms[k])) is not None}
        if any(map(average.varies, polynomial.atoms())) or any(sum(p) > 1 for p in polynomial.collect(list(terms))):
            return None
        if any(average.value(ring, term).as_atom() != ring.atoms[k] for k, term in terms.items()):
            return None
        summand = polynomial.replace({k: ring.form(term * size) for k, term in terms.items()}) / ring.form(size)
        if any(map(average.owns, summand.atoms())) and not isinstance(average, PartialSum):
            return None
        if (lines := self.show(summand, depth=depth)) is None:
            return None
        total = average.of(textbook(ring, summand))
        if isinstance(average, PartialSum):
            name = {average.index: fresh_index(*(part for line in lines for part in (line.left or S.One, line.right)))}
            lines = [line.substituted(name) for line in lines]
        return [
            *lines,
            *concluded(textbook(ring, polynomial), total, "taking the terms together", "no term is negative"),
        ]

    def _pair_by_pair(self, polynomial: Form, total: PartialSum) -> list[CertificateLine] | None:
        """What is quadratic in sums is a double sum. Its terms at (i, j) and (j, i) together may never be negative."""
        ring, first, size = self.ring, total.index, total.of(S.One)
        terms = {k: term for k in polynomial.positions() if (term := total.term(ring.atoms[k])) is not None}
        groups = polynomial.collect(list(terms))
        if any(map(total.varies, polynomial.atoms())) or max(map(sum, groups)) != 2:
            return None
        second, products = Index.over(first.low, first.high, first, *polynomial.atoms()), []
        for powers, coefficient in groups.items():
            pair = [term for term, times in zip(terms.values(), powers, strict=True) for _ in range(times)]
            pair = [*pair, 1 / size, 1 / size][:2]
            products += [coefficient * ring.form(a * substitute(b, {first: second}) / 2) for a, b in (pair, pair[::-1])]
        summand = ring.total(products)
        if any(map(total.owns, summand.atoms())) or (lines := self.show(summand, depth=0)) is None:
            return None
        taken = [*free_names(ring.expr(summand))]
        names = {first: (i := fresh_index(*taken)), second: fresh_index(i, *taken)}
        both = total.of(PartialSum(second).of(textbook(ring, summand)))
        return [
            *(line.substituted(names) for line in lines),
            *concluded(textbook(ring, polynomial), both, "taking the terms in pairs", "no term is negative"),
        ]

    def _by_estimates(
        self, polynomial: Form, position: int, averages: list[Average], depth: int
    ) -> Iterator[list[CertificateLine] | None]:
        """Put a bound in place of an atom, on the side that can only make the whole smaller."""
        ring, atom = self.ring, self.ring.atoms[position]
        if polynomial.degree(position) != 1:
            return
        slope = ring.expr(polynomial.coefficients(position)[1])
        for value, side, reason in estimates(ring, atom, averages, polynomial.atoms()):
            if not self.domain.is_nonnegative(side * slope):
                continue
            try:
                smaller = polynomial.replace({position: ring.form(value)})
            except Undefined:
                continue
            bound = CertificateLine(atom, ">=" if side == BELOW else "<=", value, reason)
            if smaller.is_zero:
                yield [bound]
            elif (lines := self.show(smaller, depth=depth)) is not None:
                yield [
                    bound,
                    CertificateLine(textbook(ring, polynomial), ">=", textbook(ring, smaller), "by that bound"),
                    *lines,
                ]
