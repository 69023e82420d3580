"""Random points of a domain, in floats. No proof need be sought that a polynomial lacks a sign that it has at one.

Most questions about a sign have no answer, and a search that fails costs far more than one that succeeds. The points
only ever end a search, so a wrong one could lose a proof but never give one.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache, reduce
from itertools import count
from typing import Any

import numpy as np
from sympy import Abs, Add, And, Basic, Eq, Expr, Indexed, Max, Min, Mul, Not, Or, Pow, Symbol, exp, log
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import free_names, nodes_of, substitute
from symest.algebra.expr.conditions import EVERY, EVERY_AXIS, Whole
from symest.algebra.expr.values import Listed
from symest.algebra.normal_form.forms import Form
from symest.algebra.normal_form.indices import Index
from symest.algebra.signs.sign_sets import NEGATIVE, OF_RELATION, POSITIVE, ZERO

TRIED, KEPT = 512, 96
MAX_TERMS = 60
MAX_BITS = 200
MAX_PLACES = 40
# One point in so many has round values, many of them on their bounds. Low powers of those are exact.
PERIOD, MAX_EXACT_POWER = 4, 8
# A difference that is a smaller share than this of the size of its terms may be rounding.
MARGIN = 1e-9
Floats = Any
_OF_ONE: dict[type, Callable[..., Floats]] = {Abs: np.abs, exp: np.exp, log: np.log}
_OF_SEVERAL: dict[type, Callable[..., Floats]] = {
    Add: np.add,
    Mul: np.multiply,
    Pow: np.power,
    Max: np.maximum,
    Min: np.minimum,
}


class NotInFloats(Exception):
    """A formula holds something that cannot be given random values, such as a sum."""


class Witnesses:
    """Points at which every condition holds exactly, or with room to spare. There may be none.

    >>> from symest.algebra.normal_form.forms import Atoms
    >>> points, x = Witnesses((p > 0, p < mu)), Atoms().atom(p)
    >>> points.signs_of(x - 1) == NEGATIVE | ZERO | POSITIVE, points.signs_of(x + 1) == POSITIVE
    (True, True)
    """

    def __init__(self, conditions: tuple[Boolean, ...]) -> None:
        self._stated = conditions
        self._values: dict[Basic, Floats] = {}
        self._being_drawn: set[Basic] = set()
        self._draws = count()

    @property
    def exist(self) -> bool:
        """Whether a point was found, so that there is no contradiction to look for."""
        return len(self._inside) > 0

    def signs_of(self, polynomial: Form) -> int:
        """The signs that the polynomial is seen to take, as bits of `sign_sets`."""
        coefficients, rows = polynomial.top.coeffs(), self._inside
        if len(rows) < 2 or len(coefficients) > MAX_TERMS or any(c.height_bits() > MAX_BITS for c in coefficients):
            return 0
        positions = polynomial.positions()
        powers = np.array([[int(monomial[k]) for k in positions] for monomial in polynomial.top.monoms()], float)
        with np.errstate(all="ignore"):
            try:
                columns = np.array([self._value(atom)[rows] for atom in polynomial.atoms()])
            except NotInFloats:
                return 0
            terms = np.array(list(map(float, coefficients)))[:, None] * (columns ** powers[..., None]).prod(axis=1)
            total, margin = terms.sum(axis=0), MARGIN * np.abs(terms).sum(axis=0)
        is_exact = powers.max() <= MAX_EXACT_POWER and all(map(self._is_free, polynomial.atoms()))
        vanishes = is_exact and (total[rows % PERIOD == 0] == 0).any()
        return int((total > margin).any() * POSITIVE | (total < -margin).any() * NEGATIVE | vanishes * ZERO)

    @cached_property
    def _places(self) -> frozenset[tuple[Expr, ...]]:
        """The subscripts of the single terms, such as x[2], that the conditions speak of."""
        terms = (term for condition in self._stated for term in nodes_of(condition, Indexed))
        places = frozenset(term.indices for term in terms if len(term.indices) == 1 and term.indices[0].is_Integer)
        return places if len(places) <= MAX_PLACES else frozenset()

    @cached_property
    def _conditions(self) -> tuple[Boolean, ...]:
        """Those that are stated, and what those on every term say of the single terms."""
        general = [condition for condition in self._stated if EVERY in free_names(condition)] if self._places else []
        return *self._stated, *(substitute(c, {EVERY: k}) for (k,) in sorted(self._places) for c in general)

    @cached_property
    def _whole(self) -> set[Basic]:
        return {condition.args[0] for condition in self._conditions if isinstance(condition, Whole)}

    @cached_property
    def _comparisons(self) -> dict[Basic, list[Boolean]]:
        """The inequalities that have each expression as a side."""
        found = defaultdict(list)
        for condition in self._conditions:
            for side in set(condition.args) if condition.is_Relational and condition.rel_op[0] in "<>" else ():
                found[side].append(condition)
        return found

    @cached_property
    def _fixed(self) -> dict[Basic, Eq]:
        """For each stated total, such as p + q = 1, one of its terms. That is given whatever the others leave."""
        fixed: dict[Basic, Eq] = {}
        for total in self._conditions:
            terms = total.lhs.args if isinstance(total, Eq) and total.lhs.is_Add else ()
            if names := sorted(filter(self._is_free, terms), key=lambda name: name not in self._whole):
                fixed.setdefault(names[-1], total)
        return fixed

    @cached_property
    def _inside(self) -> Floats:
        """The numbers of some of the points that are in the domain."""
        try:
            with np.errstate(all="ignore"):
                return np.flatnonzero(reduce(np.logical_and, map(self._meet, self._conditions), np.ones(TRIED)))[:KEPT]
        except NotInFloats:
            return ()

    def _meet(self, condition: Basic, holds: bool = True) -> Floats:
        """Where the condition plainly holds, or with `holds` false plainly fails."""
        if isinstance(condition, And | Or):
            join = np.logical_and if isinstance(condition, And) == holds else np.logical_or
            return reduce(join, (self._meet(part, holds) for part in condition.args))
        if isinstance(condition, Not):
            return self._meet(condition.args[0], not holds)
        if isinstance(condition, Whole):
            return (self._value(condition.args[0]) % 1 == 0) == holds
        if not condition.is_Relational:
            raise NotInFloats
        left, right = map(self._value, condition.args)
        if condition in self._fixed.values():
            return np.isfinite(left) & holds
        gap, margin = left - right, MARGIN * (1 + np.abs(left) + np.abs(right))
        signs = (gap > margin) * POSITIVE | (gap < -margin) * NEGATIVE | (gap == 0) * ZERO
        wanted = OF_RELATION[condition.rel_op]
        return signs & (wanted if holds else ~wanted) > 0

    def _value(self, expr: Basic) -> Floats:
        if (found := self._values.get(expr)) is None:
            found = self._values[expr] = self._computed(expr)
        return found

    def _computed(self, expr: Basic) -> Floats:
        if expr.is_Rational and max(abs(expr.p), expr.q).bit_length() <= MAX_BITS:
            return np.full(TRIED, expr.p / expr.q)
        if type(expr) in _OF_ONE:
            return _OF_ONE[type(expr)](self._value(expr.args[0]))
        if type(expr) in _OF_SEVERAL:
            return reduce(_OF_SEVERAL[type(expr)], map(self._value, expr.args))
        if expr in self._being_drawn or not self._is_free(expr):
            raise NotInFloats
        self._being_drawn.add(expr)
        if (total := self._fixed.get(expr)) is not None:
            return self._value(total.rhs) - sum(self._value(term) for term in total.lhs.args if term != expr)
        return self._drawn(expr)

    def _drawn(self, name: Expr) -> Floats:
        """Values of all sizes for a name, between the bounds that can be worked out without it."""
        highs, lows = list(self._ends(name, "<")), list(self._ends(name, ">"))
        sizes, shares, signs = _random_numbers(next(self._draws))
        low, high = reduce(np.maximum, lows, -np.inf), reduce(np.minimum, highs, np.inf)
        if lows and highs:
            values = low + (high - low) * shares
        elif lows or highs:
            values = low + sizes if lows else high - sizes
        else:
            values = sizes * signs
        return np.ceil(values) if name in self._whole else values

    def _ends(self, name: Expr, relation: str) -> Iterator[Floats]:
        """The values of what the name is said to be above, or below, where all their names have values already."""
        for condition in self._comparisons.get(name, ()):
            is_left = condition.lhs == name
            other = condition.rhs if is_left else condition.lhs
            if (condition.rel_op[0] == relation) == is_left and self._can_come_first(other, is_left):
                yield self._value(other)

    def _can_come_first(self, bound: Basic, is_on_the_right: bool) -> bool:
        """Whether the bound's names have values, or may be given them now: in x <= c + a, x is the one to adapt."""
        waiting = {name for name in nodes_of(bound, Symbol, Indexed) if name not in self._values}
        return not waiting or (is_on_the_right and waiting.isdisjoint((*self._being_drawn, *self._fixed)))

    def _is_free(self, expr: Basic) -> bool:
        """Whether it is a name, or a term of a sequence, of which only the conditions say anything."""
        is_term = isinstance(expr, Indexed) and (
            expr.indices == EVERY_AXIS[: len(expr.indices)] or expr.indices in self._places
        )
        name = expr.base.label if is_term else expr
        return isinstance(name, Symbol) and not isinstance(name, Index | Listed) and expr.is_extended_real is None


@lru_cache(maxsize=64)
def _random_numbers(seed: int) -> tuple[Floats, Floats, Floats]:
    """Sizes of all orders, shares between 0 and 1, and signs.

    At some points they are small or 0 whatever the seed, so that many names can have a bounded total.
    """
    random, row = np.random.default_rng(seed), np.arange(TRIED)
    sizes, shares = random.lognormal(0, 1.5, TRIED), random.random(TRIED)
    smallness = 2.0 ** -(row // PERIOD % 5)
    is_small, is_round = row % PERIOD == 1, row % PERIOD == 0
    sizes, shares = (np.where(is_small, values * smallness / 2, values) for values in (sizes, shares))
    quarters = random.integers(1, 5, TRIED) * (random.random(TRIED) < 0.8 * smallness)
    signs = random.choice([-1.0, 1.0], TRIED)
    return np.where(is_round, quarters, sizes), np.where(is_round, quarters / 4, shares), signs
