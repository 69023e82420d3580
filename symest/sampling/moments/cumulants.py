"""Products of sums over independent draws. Their cumulants add: k(Σ f(X_i), Σ g(X_i)) = Σ k(f(X_i), g(X_i))."""

from collections.abc import Iterator
from itertools import product
from math import comb, prod
from typing import TYPE_CHECKING, Any

from sympy import Expr, Sum

from symest.algebra import cases
from symest.algebra.binders import substitute
from symest.algebra.forms import Form
from symest.algebra.indices import Index
from symest.algebra.sums import summed
from symest.model.variables import draws_in, variables_in

if TYPE_CHECKING:
    from symest.sampling.moments.ring import MomentRing

Monomial = tuple[tuple[int, int], ...]  # (an atom's position, its power), in order


class IndependentSums:
    """Each atom is a sum of a function of one draw, or that function at one position."""

    def __init__(self, ring: "MomentRing") -> None:
        self.ring = ring
        self._moments: dict[Monomial, Form] = {}
        self._cumulants: dict[Monomial, Form] = {}
        self._draws: dict[Expr, _OneDraw] = {}

    def covers(self, atoms: list[Expr]) -> bool:
        variables = frozenset().union(*map(variables_in, atoms))
        if not all(variable.has_independent_draws for variable in variables):
            return False
        return all(_subscript(atom) is not None for atom in atoms)

    def moment(self, monomial: Monomial) -> Form:
        if monomial not in self._moments:
            terms = (self._cumulant(part) * self.moment(rest) * ways for part, rest, ways in splits(monomial))
            self._moments[monomial] = self.ring.total(terms) if monomial else self.ring.number(1)
        return self._moments[monomial]

    def _cumulant(self, monomial: Monomial) -> Form:
        if monomial not in self._cumulants:
            self._cumulants[monomial] = self._over_shared_draws(monomial)
        return self._cumulants[monomial]

    def _over_shared_draws(self, monomial: Monomial) -> Form:
        ring = self.ring
        atoms = [ring.atoms[position] for position, _ in monomial]
        ranges = list(dict.fromkeys(atom.args[1][1:] for atom in atoms if isinstance(atom, Sum)))
        points = list(dict.fromkeys(_subscript(atom) for atom in atoms if not isinstance(atom, Sum)))
        place: Any = points.pop(0) if points else Index.over(*ranges.pop(0), *atoms)
        here = ring.form(place)
        shared = ring.product(cases.vanishes(ring, here - ring.form(point)) for point in points)
        for low, high in ranges:
            shared *= cases.nonnegative(ring, here - ring.form(low)) * cases.nonnegative(ring, ring.form(high) - here)
        if shared.is_zero:
            return shared
        if place not in self._draws:
            self._draws[place] = _OneDraw(ring, place)
        term = self._draws[place].cumulant(monomial) * shared
        if not all(isinstance(atom, Sum) for atom in atoms):
            return term
        return summed(ring, term, place, ring.form(place.low), ring.form(place.high))


class _OneDraw:
    """The joint cumulants of the atoms' terms at one position."""

    def __init__(self, ring: "MomentRing", place: Expr) -> None:
        self.ring, self.place = ring, place
        self._terms: dict[int, Form] = {}
        self._moments: dict[Monomial, Form] = {}
        self._cumulants: dict[Monomial, Form] = {}

    def cumulant(self, monomial: Monomial) -> Form:
        if monomial not in self._cumulants:
            lower = (self.cumulant(part) * self._moment(rest) * ways for part, rest, ways in splits(monomial) if rest)
            self._cumulants[monomial] = self._moment(monomial) - self.ring.total(lower)
        return self._cumulants[monomial]

    def _moment(self, monomial: Monomial) -> Form:
        if monomial not in self._moments:
            terms = self.ring.product(self._term(position) ** power for position, power in monomial)
            self._moments[monomial] = self.ring.draws.expectation(terms)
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


def splits(monomial: Monomial) -> Iterator[tuple[Monomial, Monomial, int]]:
    """Each part that holds one chosen factor, the rest, and the number of ways to choose that part."""
    if not monomial:
        return
    chosen = min(monomial, key=lambda factor: factor[1])[0]
    free = [(position, power - (position == chosen)) for position, power in monomial]
    for taken in product(*(range(power + 1) for _, power in free)):
        pairs = list(zip(free, taken, strict=True))
        part = tuple([(position, k + (position == chosen)) for (position, _), k in pairs if k or position == chosen])
        rest = tuple([(position, power - k) for (position, power), k in pairs if k < power])
        yield part, rest, prod([comb(power, k) for (_, power), k in pairs])


def _subscript(atom: Expr) -> Expr | None:
    """The one subscript of all the draws in an atom; in a sum, that must be its index."""
    subscripts = {draw.indices[0] for draw in draws_in(atom)}
    if len(subscripts) > 1 or (isinstance(atom, Sum) and (len(atom.args) > 2 or atom.args[1][0] not in subscripts)):
        return None
    return subscripts.pop()
