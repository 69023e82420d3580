"""Inequalities between inner products, such as Cauchy and Schwarz's, by regressing each element on those before it.

Every Gram matrix is L D L^T with D >= 0, singular or not. In the entries of L and D, which are slopes and residual
sums of squares, such an inequality is a plain sum of squares.
"""

from collections.abc import Iterator
from itertools import combinations, combinations_with_replacement, islice, permutations

from sympy import Dummy, Eq, Expr, Mul, S, Symbol, preorder_traversal

from symest.algebra.expr.binders import free_names, fresh_name, substitute
from symest.algebra.expr.conditions import EVERY
from symest.algebra.inequalities.averages import InnerProductSpace
from symest.algebra.inequalities.certificate import CertificateLine, concluded
from symest.algebra.inequalities.squares import Squares
from symest.algebra.matrices.build import divide, plus, times
from symest.algebra.matrices.nodes import has_matrices, is_matrix
from symest.algebra.normal_form.forms import Form
from symest.algebra.normal_form.ring import Ring, is_finite_scalar
from symest.algebra.present.tidy import textbook
from symest.algebra.signs.domain import Domain

MAX_CANDIDATES, MAX_BASIS = 10, 5
MAX_BASES, MAX_ORDERS = 4, 8


def by_projection(ring: Ring, space: InnerProductSpace, gap: Form, taken: set[str]) -> list[CertificateLine] | None:
    """The lines that show `gap` to be a sum of squares of residuals; or None.

    `taken` are the names in use. Those that the lines define are added to it.

    >>> from sympy import IndexedBase, Sum
    >>> from symest.algebra.inequalities.averages import totals
    >>> k, x, ring = Symbol("k"), IndexedBase("x"), Ring(Domain([n >= 1]))
    >>> gap = ring.form(n * Sum(x[k] ** 2, (k, 1, n)) - Sum(x[k], (k, 1, n)) ** 2)
    >>> by_projection(ring, next(totals(ring, gap.atoms())), gap, set())[-1].reason
    'squares are not negative'
    """
    equations = list(_equations(ring, space, gap))
    atoms = list(dict.fromkeys(atom for form in (gap, *equations) for atom in form.atoms() if space.owns(atom)))
    # What is known of the sums themselves is of no use once they are replaced.
    plain = Domain(c for c in ring.domain.conditions if not any(map(space.owns, preorder_traversal(c))))
    for basis in islice(_bases(ring, space, atoms), MAX_BASES):
        for order in islice(permutations(basis), MAX_ORDERS):
            regression = Orthogonalised(ring, space, order, equations)
            squares = Squares(ring, plain.given(*(d >= 0 for d in regression.residuals)))
            if (found := squares.of(regression.put(gap))) is not None:
                return regression.lines(textbook(ring, gap), found, taken)
    return None


def _equations(ring: Ring, space: InnerProductSpace, gap: Form) -> Iterator[Form]:
    """What the domain says is 0, of inner products."""
    for fact in ring.domain.conditions:
        plain = isinstance(fact, Eq) and all(map(is_finite_scalar, fact.args)) and not has_matrices(fact)
        if plain and EVERY not in free_names(fact) and free_names(fact) & free_names(ring.expr(gap)):
            zero = ring.form(fact.lhs - fact.rhs).numerator
            if any(map(space.owns, zero.atoms())):
                yield zero


def _bases(ring: Ring, space: InnerProductSpace, atoms: list[Expr]) -> list[tuple[Expr, ...]]:
    """The smallest sets of elements whose inner products give the most atoms."""
    candidates = space.candidates(ring, atoms)[:MAX_CANDIDATES]
    gives = {pair: set(space.inner(ring, *pair).atoms()) for pair in combinations_with_replacement(candidates, 2)}
    ranked: list[tuple[int, int, int, int, tuple[Expr, ...]]] = []
    for size in range(1, MAX_BASIS + 1):
        for basis in combinations(candidates, size):
            given = set().union(*map(gives.__getitem__, combinations_with_replacement(basis, 2)))
            ranked.append((len(set(atoms) - given), size, len(given), len(ranked), basis))
    return [basis for missed, *_, basis in sorted(ranked) if missed < len(atoms)]


class Orthogonalised:
    """Element k is the sum over j <= k of slopes[k][j] times residual j, whose squared length is residuals[j]."""

    def __init__(self, ring: Ring, space: InnerProductSpace, basis: tuple[Expr, ...], equations: list[Form]) -> None:
        self.ring, self.space, self.basis = ring, space, basis
        self.residuals = [Dummy(f"d{k}", dummy_index=1000 + k) for k in range(len(basis))]
        self.slopes = [
            [*(Dummy(f"l{k}{j}", dummy_index=1100 + 10 * k + j) for j in range(k)), S.One] for k in range(len(basis))
        ]
        self._images: dict[int, Form] = {}
        ties = []
        for j, k in combinations_with_replacement(range(len(basis)), 2):
            parts = (ring.form(self.slopes[j][m] * self.slopes[k][m] * self.residuals[m]) for m in range(j + 1))
            zero = space.inner(ring, basis[j], basis[k]) - ring.total(parts)
            owned = sorted(filter(space.owns, zero.atoms()), key=lambda atom: atom.count_ops(), reverse=True)
            if not self._solve(zero, [*owned, self.residuals[0]] if k == 0 else owned):
                ties.append(zero)
        for zero in (*ties, *equations):
            self._solve(zero, [slope for row in reversed(self.slopes) for slope in reversed(row[:-1])])

    def put(self, form: Form) -> Form:
        return form.replace(self._images)

    def _solve(self, zero: Form, unknowns: list[Expr]) -> bool:
        """Solve for the first unknown that allows it. In a x + b = 0, a is not 0 if b is not."""
        ring, zero = self.ring, self.put(zero).numerator
        for position in (ring.atom(unknown).positions()[0] for unknown in unknowns):
            if zero.degree(position) == 1:
                rest, slope = zero.coefficients(position)
                if ring.domain.is_nonzero(ring.expr(slope)) or ring.domain.is_nonzero(ring.expr(rest)):
                    image = {position: -rest / slope}
                    self._images = {k: old.replace(image) for k, old in self._images.items()} | image
                    return True
        return False

    def lines(self, gap: Expr, squares: Expr, taken: set[str]) -> list[CertificateLine]:
        """Name the slopes and the residual sums of squares that are needed, but for a plain mean or sum."""
        first, space = self.basis[0], self.space
        powers = () if is_matrix(first) else first.as_powers_dict().items()
        root = Mul(*(base**power for base, power in powers if not power.is_Integer))
        weight, elements = root**2, [divide(element, root) for element in self.basis]
        meanings: dict[Expr, Expr] = {}
        definitions: list[CertificateLine] = []
        residuals: list[Expr] = []
        expansions: dict[Expr, list[CertificateLine]] = {}

        def define(blank: Expr, stem: str, value: Expr, reason: str, inline: bool) -> None:
            if not inline:
                name = fresh_name([stem], {stem, *taken})
                taken.add(name)
                definitions.append(CertificateLine(Symbol(name), "=", value, reason, "definition"))
            meanings[blank] = value if inline else definitions[-1].left

        for k, element in enumerate(elements):
            for j in range(k):
                slope = divide(space.written(residuals[j], element, weight), meanings[self.residuals[j]])
                mean = j == 0 and first == 1
                define(self.slopes[k][j], "b", slope, "a least-squares slope; take 0 if its denominator is 0", mean)
            residuals.append(plus(element, *(times(-meanings[self.slopes[k][j]], residuals[j]) for j in range(k))))
            squared = space.written(residuals[k], residuals[k], weight)
            define(self.residuals[k], "D", squared, "made of squares, so not negative", k <= (first == 1))
            if k == 1 + (first == 1) and not has_matrices(squared):
                slope, own = meanings[self.slopes[k][k - 1]], meanings[self.residuals[k]]
                centred = element - meanings[self.slopes[k][0]] if first == 1 else element
                expansions[own] = self._expanded(own, slope, residuals[k - 1], centred, weight)
        written = substitute(squares, meanings)
        needed = set(free_names(written))
        for line in reversed(definitions):
            needed |= free_names(line.right) if line.left in needed else set()
        expanded = [line for name, own in expansions.items() if name in needed for line in own]
        is_all = expanded and not self.basis[2 + (first == 1) :]
        how = "by the line above, and the definition of the slope" if is_all else "expanding the squares"
        return [
            *(line for line in definitions if line.left in needed),
            *expanded,
            *concluded(gap, written, how, "squares are not negative"),
        ]

    def _expanded(self, name: Expr, slope: Expr, x: Expr, y: Expr, weight: Expr) -> list[CertificateLine]:
        """The lines that multiply out the squared residual of y on x. They hold where x is 0 too."""
        xx, xy, yy = (self.space.written(a, b, weight) for a, b in ((x, x), (x, y), (y, y)))
        return [
            CertificateLine(name, "=", yy - 2 * slope * xy + slope**2 * xx, "expanding the square"),
            CertificateLine(None, "=", yy - slope * xy, "the slope times its denominator is its numerator"),
        ]
