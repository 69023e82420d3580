"""A few small cases in floats, which spare the search what is plainly false. They never decide anything."""

import math
from collections.abc import Callable, Iterator
from itertools import islice
from random import Random

from sympy import Abs, Basic, Expr, Indexed, Pow, Product, Sum, Symbol, exp, log
from sympy.core.relational import Relational

from symest.algebra.expr.binders import free_names, outermost
from symest.algebra.expr.conditions import EVERY, Whole
from symest.algebra.expr.reductions import Maximum, Minimum
from symest.algebra.expr.values import Listed
from symest.algebra.normal_form.forms import Form
from symest.algebra.normal_form.indices import Index
from symest.algebra.signs.domain import Domain

TRIES, CASES, LARGEST = 120, 30, 6
_FUNCTIONS: dict[type, Callable[..., float]] = {Abs: abs, exp: math.exp, Pow: math.pow, log: math.log}
_OVER_TERMS: dict[type, Callable[..., float]] = {Sum: math.fsum, Product: math.prod, Maximum: max, Minimum: min}
_RELATIONS = {
    "<": float.__lt__,
    "<=": float.__le__,
    ">": float.__gt__,
    ">=": float.__ge__,
    "==": float.__eq__,
    "!=": float.__ne__,
}
# A case has no value for this.
_FAILURES = (ArithmeticError, LookupError, ValueError)


class SamplePoint:
    """Values for every name and term, drawn when they are first needed."""

    def __init__(self, domain: Domain, seed: int) -> None:
        self.domain, self._random = domain, Random(seed)
        self._values: dict[object, float] = {}

    def value(self, expr: Basic, bound: dict[Symbol, float]) -> float:
        if expr in bound:
            return bound[expr]
        if bound and not free_names(expr).isdisjoint(bound):
            return self._computed(expr, bound)
        if expr not in self._values:
            self._values[expr] = self._computed(expr, {})
        return self._values[expr]

    def _computed(self, expr: Basic, bound: dict[Symbol, float]) -> float:
        if expr.is_Rational or expr.is_NumberSymbol:
            return float(expr)
        if isinstance(expr, Index):
            return self.value(expr.low, bound)
        if isinstance(expr, Symbol):
            return self._drawn(expr)
        if isinstance(expr, Indexed) and len(expr.indices) == 1 and not isinstance(expr.base.label, Listed):
            key = expr.base, self.value(expr.indices[0], bound)
            return (
                self._values[key]
                if key in self._values
                else self._values.setdefault(key, self._drawn(expr.base[EVERY]))
            )
        if type(expr) in _OVER_TERMS:
            body, (index, low, high) = outermost(expr)
            places = range(int(self.value(low, bound)), int(self.value(high, bound)) + 1)
            if len(places) > 10 * LARGEST:
                raise ValueError(expr)
            return _OVER_TERMS[type(expr)](self.value(body, {**bound, index: float(k)}) for k in places)
        if not (expr.is_Add or expr.is_Mul or type(expr) in _FUNCTIONS):
            raise LookupError(expr)
        args = [self.value(arg, bound) for arg in expr.args]
        return math.fsum(args) if expr.is_Add else math.prod(args) if expr.is_Mul else _FUNCTIONS[type(expr)](*args)

    def _drawn(self, name: Expr) -> float:
        if self.domain.is_integer(name):
            return float(self._random.randint(1, LARGEST))
        size = self._random.lognormvariate(0, 1)
        return size if self.domain.is_nonnegative(name) else size * self._random.choice((-1, 1, 1))

    def satisfies(self, condition: Basic) -> bool:
        if isinstance(condition, Whole):
            return True
        if not isinstance(condition, Relational):
            return False
        places = [{EVERY: float(k + 1)} for k in range(LARGEST)] if EVERY in free_names(condition) else [{}]
        try:
            return all(
                _RELATIONS[condition.rel_op](*(float(self.value(side, at)) for side in condition.args)) for at in places
            )
        except _FAILURES:
            return False

    def is_negative(self, polynomial: Form) -> bool:
        """Clearly so, beside the size of its terms."""
        try:
            values = {k: self.value(polynomial.ring.atoms[k], {}) for k in polynomial.positions()}
            terms = [
                float(c) * math.prod(v ** int(powers[k]) for k, v in values.items())
                for powers, c in polynomial.top.terms()
            ]
            return math.fsum(terms) < -1e-9 * math.fsum(map(abs, terms))
        except _FAILURES:
            return False


def points_within(domain: Domain) -> Iterator[SamplePoint]:
    """Seeded random points of the domain. A condition that they rarely meet, such as an equation, leaves none.

    >>> all(point.value(p, {}) > 1 for point in points_within(Domain([p > 1])))
    True
    """
    cases = (SamplePoint(domain, seed) for seed in range(TRIES))
    return islice((case for case in cases if all(map(case.satisfies, domain.conditions))), CASES)
