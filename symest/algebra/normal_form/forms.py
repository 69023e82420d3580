"""Quotients of polynomials over atoms, on FLINT. This is the arithmetic beneath the normal form."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache, lru_cache
from itertools import compress, count
from typing import Any

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx, fmpz
from sympy import Add, Expr, Mul, S, Symbol

from symest.algebra.expr.binders import free_names
from symest.algebra.expr.exact import from_fmpq
from symest.effort import spend
from symest.errors import TooLarge, Undecided

MAX_TERMS = 2_000_000
# FLINT gives up on an exponent that does not fit in a machine word.
MAX_FACTORED_DEGREE = 2**62
MAX_PLAINLY_FACTORED = 100  # terms
MAX_REMEMBERED = 30  # terms
MAX_HORNER_DEGREE = 12


class Undefined(Undecided):
    """An expression has no finite value, as with a division by zero."""


@cache
def _context(size: int) -> fmpq_mpoly_ctx:
    return fmpq_mpoly_ctx.get(("a", size), "lex")


class Atoms:
    """The generators of a polynomial ring, which grows as atoms are met. Atoms are known by their position."""

    def __init__(self) -> None:
        self.atoms: list[Expr] = []
        self.positions: dict[Expr, int] = {}
        # position -> (q, whole): the q-th power of that atom is the polynomial `whole`
        self.relations: dict[int, tuple[int, Form]] = {}
        self.context = _context(16)
        self._generators: dict[int, Form] = {}

    def atom(self, expr: Expr) -> "Form":
        if (position := self.positions.get(expr)) is None:
            if len(self.atoms) == self.context.nvars():
                self.context, self._generators = _context(2 * len(self.atoms)), {}
            self.positions[expr] = position = len(self.atoms)
            self.atoms.append(expr)
        return self.generator(position)

    def root(self, expr: Expr, order: int, whole: "Form") -> "Form":
        """The atom `expr`, whose `order`-th power is the polynomial `whole`."""
        atom = self.atom(expr)
        self.relations[self.positions[expr]] = order, whole
        return atom

    def generator(self, position: int) -> "Form":
        if (form := self._generators.get(position)) is None:
            form = self._generators[position] = Form(self, self.context.gen(position))
            form._positions, form.written = [position], self.atoms[position]
        return form

    def irreducible(self, factor: fmpq_mpoly) -> "Form":
        """The form of a factor. One of a single term is an atom."""
        return self.generator(factor.degrees().index(1)) if len(factor) == 1 else Form(self, factor)

    def number(self, value: int | fmpz | fmpq) -> "Form":
        return Form(self, self.context.constant(value))

    def monomial(self, powers: Iterable[tuple[int, int]]) -> "Form":
        exponents = [0] * self.context.nvars()
        for position, power in powers:
            exponents[position] = power
        return Form(self, self.context.term(exp_vec=tuple(exponents)))

    def total(self, forms: Iterable["Form"]) -> "Form":
        """Adds those with one denominator first, which saves most of the gcds."""
        forms = list(forms)
        if len(forms) > 1 and all(form._bottom is None for form in forms):
            return Form(self, _reduced(self, sum([form.top for form in forms[1:]], forms[0].top)))
        groups: dict[str, list[Form]] = {}
        for form in forms:
            groups.setdefault("" if form.is_polynomial else str(form.bottom), []).append(form)
        totals = [
            _cancelled(self, sum((form.top for form in rest), first.top), first.bottom)
            if rest or self.relations
            else first
            for first, *rest in groups.values()
        ]
        return sum(totals[1:], totals[0]) if totals else self.number(0)

    def dot(self, terms: Iterable[tuple["Form", "Form", int]]) -> "Form":
        """The total of first * second * weight. Polynomials go straight to FLINT."""
        terms = list(terms)
        if not all(first.is_polynomial and second.is_polynomial for first, second, _ in terms):
            return self.total(first * second * weight for first, second, weight in terms)
        products = [first.top * second.top * weight for first, second, weight in terms]
        return Form(self, _reduced(self, sum(products, self.context.constant(0))))

    def product(self, forms: Iterable["Form"]) -> "Form":
        result = None
        for form in forms:
            if result is None:
                # A product lowers the powers of roots, so the first factor is then multiplied too.
                result = self.number(1) * form if self.relations else form
            else:
                result *= form
        return self.number(1) if result is None else result

    def expr(self, form: "Form") -> Expr:
        """The form as an expression, expanded."""
        if form.written is None:
            top = self._expanded(form.top)
            form.written = top if form.is_polynomial else top / self._expanded(form.bottom)
        return form.written

    def _expanded(self, polynomial: fmpq_mpoly) -> Expr:
        if polynomial.is_constant():
            return S.Zero if polynomial.is_zero() else from_fmpq(polynomial.leading_coefficient())
        used = tuple(compress(self.atoms, polynomial.degrees()))
        if len(polynomial) > MAX_REMEMBERED:
            return _written_out(polynomial, used)
        return _written_once(_ShortPolynomial(polynomial), used)


class _ShortPolynomial(str):
    """A polynomial as the key of a cache. FLINT's cannot be hashed, and the same few come up again and again."""

    polynomial: fmpq_mpoly

    def __new__(cls, polynomial: fmpq_mpoly) -> "_ShortPolynomial":
        key = super().__new__(cls, f"{polynomial.context().nvars()}:{polynomial.str()}")
        key.polynomial = polynomial
        return key


def _written_out(polynomial: fmpq_mpoly, used: tuple[Expr, ...]) -> Expr:
    """A polynomial that is not constant, as an expression in `used`, which are the atoms that occur in it."""
    occurs = polynomial.degrees()
    terms = []
    for powers, coefficient in polynomial.terms():
        factors = zip(used, compress(powers, occurs), strict=True)
        terms.append(Mul(from_fmpq(coefficient), *(atom ** int(power) for atom, power in factors if power)))
    return Add(*terms)


@lru_cache(maxsize=1 << 13)
def _written_once(short: _ShortPolynomial, used: tuple[Expr, ...]) -> Expr:
    return _written_out(short.polynomial, used)


class Form:
    """`top / bottom` in lowest terms, with a monic bottom. It takes +, -, *, / and integer powers."""

    __slots__ = ("_bottom", "_context", "_degrees", "_positions", "_top", "ring", "written")

    def __init__(self, ring: Atoms, top: fmpq_mpoly, bottom: fmpq_mpoly | None = None) -> None:
        self.ring, self._context, self._top = ring, top.context(), top
        self._positions: list[int] | None = None
        self._degrees: tuple[Any, ...] | None = None
        self.written: Expr | None = None  # what `Atoms.expr` gave
        self._bottom = None if bottom is None or bottom.is_one() else bottom

    @property
    def top(self) -> fmpq_mpoly:
        if self._context is not self.ring.context:
            context = self.ring.context
            # All at once, since the effort may run out on the way.
            widened = context, _widened(self._top, context), self._bottom and _widened(self._bottom, context)
            self._context, self._top, self._bottom = widened
        return self._top

    @property
    def bottom(self) -> fmpq_mpoly:
        return self.top.context().constant(1) if self._bottom is None else (self.top, self._bottom)[1]

    @property
    def numerator(self) -> "Form":
        return self if self._bottom is None else Form(self.ring, self.top)

    @property
    def denominator(self) -> "Form":
        return Form(self.ring, self.bottom)

    @property
    def is_zero(self) -> bool:
        return self._top.is_zero()

    @property
    def is_polynomial(self) -> bool:
        return self._bottom is None

    @property
    def constant(self) -> fmpq | None:
        """The value, if it is a rational number."""
        if self._bottom is not None or not self._top.is_constant():
            return None
        return fmpq(0) if self.is_zero else self._top.leading_coefficient()

    @property
    def constant_term(self) -> fmpq:
        return self.top[(0,) * self.ring.context.nvars()] if self.is_polynomial else fmpq(0)

    @property
    def key(self) -> str:
        return str(self._top) if self._bottom is None else f"{self._top}|{self._bottom}"

    def positions(self) -> list[int]:
        """The atoms that occur."""
        if self._positions is None:
            self._positions = _occurring(self._top)
            if self._bottom is not None:
                self._positions = sorted({*self._positions, *_occurring(self._bottom)})
        return list(self._positions)

    def atoms(self) -> list[Expr]:
        return [self.ring.atoms[position] for position in self.positions()]

    def depending_on(self, name: Symbol) -> list[int]:
        return [position for position in self.positions() if name in free_names(self.ring.atoms[position])]

    def multiple_of(self, other: "Form") -> fmpq | None:
        """The number by which `other`, which is not 0, must be multiplied to give this form, if there is one."""
        if len(self._top) != len(other._top):
            return None
        if self.ring.relations or not (self.is_polynomial and other.is_polynomial):
            return (self / other).constant
        ratio = self._top.leading_coefficient() / other._top.leading_coefficient()
        return ratio if self.top == other.top * ratio else None

    def as_atom(self) -> Expr | None:
        """The atom that this form is, if it is just one."""
        top = self._top
        single = self.is_polynomial and len(top) == 1 and top.total_degree() == 1 and top.leading_coefficient() == 1
        return self.atoms()[0] if single else None

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Form):
            return self.constant == other
        return self.top == other.top and self.bottom == other.bottom

    __hash__ = None  # type: ignore[assignment]

    def __repr__(self) -> str:
        return str(self.ring.expr(self))

    def __neg__(self) -> "Form":
        return Form(self.ring, -self._top, self._bottom)

    def __add__(self, other: Any) -> "Form":
        other = other if isinstance(other, Form) else self.ring.number(other)
        if self._bottom is None and other._bottom is None:
            return Form(self.ring, self.top + other.top)
        bottom, others = self.bottom, other.bottom
        if bottom == others:
            return _cancelled(self.ring, self.top + other.top, bottom)
        common = bottom.gcd(others)
        mine, theirs = bottom / common, others / common
        return _cancelled(self.ring, self.top * theirs + other.top * mine, bottom * theirs)

    def __mul__(self, other: Any) -> "Form":
        if not isinstance(other, Form):
            return self if other == 1 else Form(self.ring, self._top * other, self._bottom if other else None)
        if (products := len(self._top) * len(other._top)) >= 50:
            if products > 50 * MAX_TERMS:
                raise TooLarge(f"the algebra needs more than {MAX_TERMS:,} terms")
            spend(products // 50)
        if self._bottom is None and other._bottom is None:
            return Form(self.ring, _reduced(self.ring, self.top * other.top))
        return _cancelled(self.ring, self.top * other.top, self.bottom * other.bottom)

    __radd__, __rmul__ = __add__, __mul__

    def __sub__(self, other: Any) -> "Form":
        return self + -other

    def __rsub__(self, other: Any) -> "Form":
        return -self + other

    def __truediv__(self, other: Any) -> "Form":
        other = other if isinstance(other, Form) else self.ring.number(other)
        return _cancelled(self.ring, self.top * other.bottom, self.bottom * other.top)

    def __rtruediv__(self, other: Any) -> "Form":
        return self.ring.number(other) / self

    def __pow__(self, power: int | fmpz) -> "Form":
        power = int(power)
        if power < 0:
            return (1 / self) ** -power
        if power < 2:
            return self if power else self.ring.number(1)
        if power > 20_000 and len(self._top) + len(self.bottom) > 2:
            raise TooLarge(f"a power {power} of a sum is too large to expand")
        half = self ** (power // 2)
        return half * half * self if power % 2 else half * half

    def collect(self, positions: list[int]) -> dict[tuple[int, ...], "Form"]:
        """The coefficient of each monomial in these atoms of the numerator, by its exponents."""
        if not positions:
            return {(): self}
        groups: dict[tuple[int, ...], dict[tuple[int, ...], fmpq]] = {}
        for powers, coefficient in self.top.terms():
            rest = list(powers)
            for position in positions:
                rest[position] = 0
            groups.setdefault(tuple([int(powers[k]) for k in positions]), {})[tuple(rest)] = coefficient
        return {powers: self._with_top(self.ring.context.from_dict(terms)) for powers, terms in groups.items()}

    def _with_top(self, top: fmpq_mpoly) -> "Form":
        """Another numerator over the same denominator."""
        if self._bottom is None:
            return Form(self.ring, _reduced(self.ring, top))
        return _cancelled(self.ring, top, self.bottom)

    def split(self, varies: Callable[[Expr], bool]) -> list[tuple["Form", "Form"]]:
        """The terms as (coefficient, monomial in the atoms that `varies` accepts). The denominator is in the first.

        >>> ring = Atoms()
        >>> ((ring.atom(p) + 1) * ring.atom(p) / ring.atom(n)).split(lambda atom: atom == p)
        [(1/n, p**2), (1/n, p)]
        """
        positions = [position for position in self.positions() if varies(self.ring.atoms[position])]
        return [
            (coefficient, self.ring.monomial(zip(positions, powers, strict=True)))
            for powers, coefficient in self.collect(positions).items()
        ]

    def solved_for(self, position: int, is_nonzero: Callable[[Expr], bool]) -> "Form | None":
        """The value of an atom at which the form is 0, if it is linear in that atom with a slope that is never 0.

        >>> ring = Atoms()
        >>> (ring.atom(p) * 2 - ring.atom(n)).solved_for(ring.positions[p], lambda slope: slope.is_nonzero)
        n/2
        """
        if self.degree(position) != 1:
            return None
        rest, slope = self.numerator.coefficients(position)
        return -rest / slope if slope.constant is not None or is_nonzero(self.ring.expr(slope)) else None

    def coefficients(self, position: int) -> list["Form"]:
        """The coefficients of 1, a, a², ... in the numerator, for the atom a."""
        generator, rest, found = self.ring.context.gen(position), self.top, []
        while not rest.is_zero():
            rest, coefficient = divmod(rest, generator)
            found.append(self._with_top(coefficient))
        return found or [self]

    def degree(self, position: int) -> int:
        """The numerator's degree in an atom."""
        if self._degrees is None or len(self._degrees) <= position:
            self._degrees = self.top.degrees()
        return max(int(self._degrees[position]), 0)

    def factors(self) -> tuple[fmpq, list[tuple["Form", int]]]:
        """A rational number, and irreducible polynomials with their powers, which are negative in the denominator."""
        if self._positions and self is self.ring._generators.get(self._positions[0]):
            return fmpq(1), [(self, 1)]
        content, factors = _factorised(self.top)
        found = [(self.ring.irreducible(factor), int(power)) for factor, power in factors]
        if self._bottom is None:
            return content, found
        divisor, factors = _factorised(self._bottom)
        return content / divisor, found + [(self.ring.irreducible(factor), -int(power)) for factor, power in factors]

    def replace(self, images: Mapping[int, "Form"]) -> "Form":
        """Put a form in place of each of these atoms, all at once."""
        if not images:
            return self
        ring = self.ring
        if all(image.is_polynomial for image in images.values()):
            return _cancelled(ring, _composed(self.top, images), _composed(self.bottom, images))
        positions = list(images)

        def replaced(polynomial: Form) -> Form:
            return ring.total(
                coefficient * ring.product(images[k] ** power for k, power in zip(positions, powers, strict=True))
                for powers, coefficient in polynomial.collect(positions).items()
            )

        return replaced(self.numerator) / replaced(self.denominator)


def _widened(polynomial: fmpq_mpoly, context: fmpq_mpoly_ctx) -> fmpq_mpoly:
    """The polynomial in a ring with more atoms. FLINT's way takes the square of their number, even for one term."""
    size = context.nvars()
    spend(len(polynomial) * size // 500)
    if len(polynomial) > size // 8:
        return polynomial.project_to_context(context)
    zeros = (0,) * (size - polynomial.context().nvars())
    return context.from_dict({powers + zeros: coefficient for powers, coefficient in polynomial.terms()})


def _composed(polynomial: fmpq_mpoly, images: Mapping[int, Form]) -> fmpq_mpoly:
    """The polynomial with others for some atoms. FLINT's `compose` is slow in a ring of many, so few go by Horner."""
    context, degrees = polynomial.context(), polynomial.degrees()
    images = {position: image for position, image in images.items() if degrees[position] > 0}
    are_apart = all(images.keys() & image.positions() <= {position} for position, image in images.items())
    if not are_apart or sum(degrees[position] for position in images) > MAX_HORNER_DEGREE:
        return polynomial.compose(*(images[k].top if k in images else each for k, each in enumerate(context.gens())))
    for position, image in images.items():
        coefficients = []
        while not polynomial.is_zero():
            polynomial, coefficient = divmod(polynomial, context.gen(position))
            coefficients.append(coefficient)
        for coefficient in reversed(coefficients):
            polynomial = polynomial * image.top + coefficient
    return polynomial


def _occurring(polynomial: fmpq_mpoly) -> list[int]:
    """The positions of the atoms that occur in the polynomial."""
    return [] if polynomial.is_constant() else list(compress(count(), polynomial.degrees()))


@lru_cache(maxsize=1 << 13)
def _factorised_once(short: _ShortPolynomial) -> tuple[fmpq, list[tuple[fmpq_mpoly, int]]]:
    return short.polynomial.factor()


def _factorised(polynomial: fmpq_mpoly) -> tuple[fmpq, list[tuple[fmpq_mpoly, int]]]:
    """What FLINT's `factor` gives. That can take minutes to find that a long polynomial has no factor."""
    if len(polynomial) > 1 and polynomial.total_degree() > MAX_FACTORED_DEGREE:
        raise TooLarge("a power is too high to factorise")
    if 0 < len(polynomial) <= MAX_REMEMBERED:
        return _factorised_once(_ShortPolynomial(polynomial))
    if len(polynomial) <= MAX_PLAINLY_FACTORED:
        return polynomial.factor()
    content, parts = polynomial.factor_squarefree()
    found = []
    for part, power in parts:
        constant, factors = (fmpq(1), [(part, 1)]) if _is_irreducible_at_a_point(part) else part.factor()
        content *= constant**power
        found += [(factor, times * power) for factor, times in factors]
    return content, found


def _is_irreducible_at_a_point(part: fmpq_mpoly) -> bool:
    """Whether it keeps its degree, and has no factor, with numbers for all its variables but one.

    That proves it irreducible, since each factor of a part that `factor_squarefree` gives has all of its variables.
    """
    degrees = part.degrees()
    kept = max(range(len(degrees)), key=lambda position: degrees[position])
    special = part.subs({position: 101 + 6 * position for position in range(len(degrees)) if position != kept})
    return special.degrees()[kept] == degrees[kept] and [power for _, power in special.factor()[1]] == [1]


def _cancelled(ring: Atoms, top: fmpq_mpoly, bottom: fmpq_mpoly) -> Form:
    top, bottom = _reduced(ring, top), _reduced(ring, bottom)
    if bottom.is_one():
        return Form(ring, top)
    if bottom.is_zero():
        raise Undefined("it divides by zero")
    if bottom.is_constant():
        return Form(ring, top / bottom.leading_coefficient())
    common = top.gcd(bottom)
    common *= bottom.leading_coefficient() / common.leading_coefficient()
    return Form(ring, top / common, bottom / common)


def _reduced(ring: Atoms, polynomial: fmpq_mpoly) -> fmpq_mpoly:
    """Lower the powers of roots by their relations, latest first: a later root may be of an earlier one."""
    if not ring.relations or polynomial.total_degree() < 2:
        return polynomial
    degrees = polynomial.degrees()
    for position in sorted(ring.relations, reverse=True):
        order, whole = ring.relations[position]
        while degrees[position] >= order:
            spend(len(polynomial) // 100)
            quotient, remainder = divmod(polynomial, ring.context.gen(position) ** order)
            polynomial = remainder + quotient * whole.top
            degrees = polynomial.degrees()
    return polynomial
