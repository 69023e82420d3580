"""Products of sums over independent draws. Their cumulants add: k(Σ f(X_i), Σ g(X_i)) = Σ k(f(X_i), g(X_i))."""

from collections.abc import Hashable
from functools import lru_cache
from itertools import product
from math import comb, prod
from typing import TYPE_CHECKING

from sympy import Expr, Sum

from symest.algebra.expr.binders import substitute
from symest.algebra.normal_form import cases
from symest.algebra.normal_form.forms import Form
from symest.algebra.normal_form.indices import Index
from symest.algebra.normal_form.sums import summed
from symest.errors import TooLarge
from symest.model.variables import draws_in, variables_in

if TYPE_CHECKING:
    from symest.sampling.moments.ring import MomentRing

MAX_DEGREE = 200
Monomial = tuple[tuple[int, int], ...]  # (an atom's position, its power), in order


class IndependentSums:
    """Each atom is a sum of a function of one draw, or that function at one position."""

    def __init__(self, ring: "MomentRing") -> None:
        self.ring = ring
        self._moments: dict[Monomial, Form] = {}
        self._cumulants: dict[Monomial, Form] = {}
        self._draws: dict[Expr, _OneDraw] = {}
        self._shared: dict[Hashable, tuple[_OneDraw, Form, Form | None]] = {}

    def covers(self, atoms: list[Expr]) -> bool:
        variables = frozenset().union(*map(variables_in, atoms))
        if not all(variable.has_independent_draws for variable in variables):
            return False
        return all(_subscript(atom) is not None for atom in atoms)

    def moment(self, monomial: Monomial) -> Form:
        if monomial not in self._moments:
            self._moments[monomial] = self._new_moment(monomial) if monomial else self.ring.number(1)
        return self._moments[monomial]

    def _new_moment(self, monomial: Monomial) -> Form:
        atoms = [self.ring.atoms[position] for position, _ in monomial]
        if not any(isinstance(atom, Sum) for atom in atoms) and len(set(map(_subscript, atoms))) == 1:
            return self._shared_draws(atoms)[0].moment(monomial)
        if sum(power for _, power in monomial) > MAX_DEGREE:
            raise TooLarge(f"a moment of several draws is found up to order {MAX_DEGREE}")
        return self.ring.dot((self._cumulant(part), self.moment(rest), ways) for part, rest, ways in splits(monomial))

    def _cumulant(self, monomial: Monomial) -> Form:
        if monomial not in self._cumulants:
            self._cumulants[monomial] = self._over_shared_draws(monomial)
        return self._cumulants[monomial]

    def _over_shared_draws(self, monomial: Monomial) -> Form:
        positions = tuple(position for position, _ in monomial)
        if positions not in self._shared:
            self._shared[positions] = self._shared_draws([self.ring.atoms[position] for position in positions])
        draw, shared, count = self._shared[positions]
        if shared.is_zero:
            return shared
        term, place = draw.cumulant(monomial), draw.place
        if count is None:
            return term * shared
        if term.constant is not None or not term.depending_on(place):
            return term * count
        return summed(self.ring, term * shared, place, self.ring.form(place.low), self.ring.form(place.high))

    def _shared_draws(self, atoms: list[Expr]) -> tuple["_OneDraw", Form, Form | None]:
        """A place, the indicator that every atom has the draw there, and for an index how many such places it has."""
        ring = self.ring
        ranges = list(dict.fromkeys(atom.args[1][1:] for atom in atoms if isinstance(atom, Sum)))
        points = list(dict.fromkeys(_subscript(atom) for atom in atoms if not isinstance(atom, Sum)))
        running = not points
        place: Expr = Index.over(*ranges.pop(0), *atoms) if running else points.pop(0)
        key = place, tuple(points), tuple(ranges)
        if key not in self._shared:
            here = ring.form(place)
            shared = ring.product(cases.vanishes(ring, here - ring.form(point)) for point in points)
            for low, high in ranges:
                shared *= cases.nonnegative(ring, here - ring.form(low)) * cases.nonnegative(
                    ring, ring.form(high) - here
                )
            count = summed(ring, shared, place, ring.form(place.low), ring.form(place.high)) if running else None
            self._shared[key] = self._draws.setdefault(place, _OneDraw(ring, place)), shared, count
        return self._shared[key]


class _OneDraw:
    """The joint cumulants of the atoms' terms at one position."""

    def __init__(self, ring: "MomentRing", place: Expr) -> None:
        self.ring, self.place = ring, place
        self._terms: dict[int, Form] = {}
        self._means: dict[str, Form] = {}
        self._moments: dict[Monomial, Form] = {}
        self._cumulants: dict[Monomial, Form] = {}

    def cumulant(self, monomial: Monomial) -> Form:
        if monomial not in self._cumulants:
            lower = ((self.cumulant(part), self.moment(rest), ways) for part, rest, ways in splits(monomial) if rest)
            self._cumulants[monomial] = self.moment(monomial) - self.ring.dot(lower)
        return self._cumulants[monomial]

    def moment(self, monomial: Monomial) -> Form:
        if monomial not in self._moments:
            terms = self.ring.product(self._term(position) ** power for position, power in monomial)
            if terms.key not in self._means:
                self._means[terms.key] = self.ring.draws.expectation(terms)
            self._moments[monomial] = self._means[terms.key]
        return self._moments[monomial]

    def _term(self, position: int) -> Form:
        if position not in self._terms:
            atom = self.ring.atoms[position]
            if isinstance(atom, Sum):
                term = substitute(atom.args[0], {atom.args[1][0]: self.place})
            else:
                term = substitute(atom, {draw: draw.base[self.place] for draw in draws_in(atom)})
            self._terms[position] = self.ring.form(term)
        return self._terms[position]


@lru_cache(maxsize=1 << 12)
def splits(monomial: Monomial) -> list[tuple[Monomial, Monomial, int]]:
    """Each part that holds one chosen factor, the rest, and the number of ways to choose that part."""
    if not monomial:
        return []
    found = []
    chosen = min(monomial, key=lambda factor: factor[1])[0]
    free = [(position, power - (position == chosen)) for position, power in monomial]
    for taken in product(*(range(power + 1) for _, power in free)):
        pairs = list(zip(free, taken, strict=True))
        part = tuple([(position, k + (position == chosen)) for (position, _), k in pairs if k or position == chosen])
        rest = tuple([(position, power - k) for (position, power), k in pairs if k < power])
        found.append((part, rest, prod([comb(power, k) for (_, power), k in pairs])))
    return found


def _subscript(atom: Expr) -> Expr | None:
    """The one subscript of all the draws in an atom; in a sum, that must be its index."""
    subscripts = {draw.indices[0] for draw in draws_in(atom)}
    if len(subscripts) > 1 or (isinstance(atom, Sum) and (len(atom.args) > 2 or atom.args[1][0] not in subscripts)):
        return None
    return subscripts.pop()
