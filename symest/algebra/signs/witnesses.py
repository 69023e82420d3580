"""Random points of a domain, in floats. Where a polynomial takes both signs at them, no proof of a sign need be sought.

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

from symest.algebra.expr.binders import nodes_of
from symest.algebra.expr.conditions import EVERY_AXIS, Whole
from symest.algebra.expr.values import Listed
from symest.algebra.normal_form.forms import Form
from symest.algebra.normal_form.indices import Index
from symest.algebra.signs.sign_sets import NEGATIVE, OF_RELATION, POSITIVE, ZERO

TRIED, KEPT = 512, 96
MAX_TERMS = 60
MAX_BITS = 200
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
    >>> points.show_both_signs(x - 1), points.show_both_signs(x + 1)
    (True, False)
    """

    def __init__(self, conditions: tuple[Boolean, ...]) -> None:
        self._conditions = conditions
        self._whole = {condition.args[0] for condition in conditions if isinstance(condition, Whole)}
        self._values: dict[Basic, Floats] = {}
        self._being_drawn: set[Basic] = set()
        self._draws = count()

    @property
    def exist(self) -> bool:
        """Whether a point was found, so that there is no contradiction to look for."""
        return len(self._inside) > 0

    def show_both_signs(self, polynomial: Form) -> bool:
        """Whether the polynomial is positive at one point and negative at another."""
        coefficients, rows = polynomial.top.coeffs(), self._inside
        if len(rows) < 2 or len(coefficients) > MAX_TERMS or any(c.height_bits() > MAX_BITS for c in coefficients):
            return False
        positions = polynomial.positions()
        powers = np.array([[int(monomial[k]) for k in positions] for monomial in polynomial.top.monoms()], float)
        with np.errstate(all="ignore"):
            try:
                columns = np.array([self._value(atom)[rows] for atom in polynomial.atoms()])
            except NotInFloats:
                return False
            terms = np.array(list(map(float, coefficients)))[:, None] * (columns ** powers[..., None]).prod(axis=1)
            total, margin = terms.sum(axis=0), MARGIN * np.abs(terms).sum(axis=0)
        return bool((total > margin).any() and (total < -margin).any())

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
            names = [t for t in terms if t.is_Symbol and _is_free(t) and t not in self._whole]
            if names:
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
        if expr in self._being_drawn or not _is_free(expr):
            raise NotInFloats
        self._being_drawn.add(expr)
        if (total := self._fixed.get(expr)) is not None:
            return self._value(total.rhs) - sum(self._value(term) for term in total.lhs.args if term != expr)
        return self._drawn(expr)

    def _drawn(self, name: Expr) -> Floats:
        """Values of all sizes for a name, between the bounds that can be worked out without it."""
        highs, lows = list(self._ends(name, "<")), list(self._ends(name, ">"))
        sizes, shares = _random_numbers(next(self._draws))
        low, high = reduce(np.maximum, lows, -np.inf), reduce(np.minimum, highs, np.inf)
        if lows and highs:
            values = low + (high - low) * shares
        elif lows or highs:
            values = low + sizes if lows else high - sizes
        else:
            values = sizes * np.sign(shares - 0.5)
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


@lru_cache(maxsize=64)
def _random_numbers(seed: int) -> tuple[Floats, Floats]:
    """Sizes of all orders, and shares between 0 and 1."""
    random = np.random.default_rng(seed)
    return random.lognormal(0, 1.5, TRIED), random.random(TRIED)


def _is_free(expr: Basic) -> bool:
    """Whether it is a name, or the general term of a sequence, of which only the conditions say anything."""
    is_general_term = isinstance(expr, Indexed) and expr.indices == EVERY_AXIS[: len(expr.indices)]
    name = expr.base.label if is_general_term else expr
    return isinstance(name, Symbol) and not isinstance(name, Index | Listed) and expr.is_extended_real is None
