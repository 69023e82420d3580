"""Moments of arrays, of the components of a joint law, and of draws from conditional laws.

The variables that are declared together form a block. One block is averaged at a time, given all the others, starting
with one that no other depends on. Its draws are then independent wherever their subscripts differ on some axis.
"""

from collections.abc import Callable, Hashable
from itertools import combinations
from typing import TYPE_CHECKING

from sympy import Basic, Expr, Mul, S, Tuple, default_sort_key
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import BINDERS, free_names, substitute
from symest.algebra.expr.conditions import Finite
from symest.algebra.normal_form import cases
from symest.algebra.normal_form.forms import Form
from symest.algebra.normal_form.indices import Index
from symest.errors import NotCovered, Undecided
from symest.model.context import for_every_term
from symest.model.families import Moments
from symest.model.law import Law, MultivariateLaw
from symest.model.quantities import Quantity, components, is_random
from symest.model.variables import (
    Variable,
    at_subscripts,
    draws_in,
    stated_law,
    subscripts_of,
    variable_of,
    variables_in,
    with_ancestors,
)
from symest.sampling.moments.centring import is_polynomial
from symest.sampling.moments.patterns import Pattern, moebius, opened, over_patterns, patterns, summed_over

if TYPE_CHECKING:
    from symest.sampling.moments.cumulants import Monomial
    from symest.sampling.moments.ring import MomentRing

# The most rows of a table that a function of one draw is averaged over.
MAX_ROWS = 200
# A law that surely has the moment of this order is taken to have all that a product of a few draws can need.
HIGH_ORDER = 64
Subscripts = tuple[Expr, ...]
# A function of one draw of the block, with the subscripts of that draw.
Factor = tuple[Subscripts, Expr]


def over_last_block(ring: "MomentRing", monomial: "Monomial") -> Form:
    """The expectation of a product of random atoms, by the tower rule."""
    term, indices = opened(ring, monomial)
    ranges = Tuple(*(end for index in indices for end in (index.low, index.high)))
    if ranges.has(S.Infinity, S.NegativeInfinity) or any(map(is_random, term.atoms(*BINDERS, Quantity))):
        raise NotCovered("the statistic is not a polynomial in sums")
    block = _Block(ring, _last_variable(term, ranges))
    rest = Mul(*(factor for factor in Mul.make_args(term) if not block.has_draws_in(factor)))
    if is_random(others := Tuple(rest, ranges)) and not (_is_tame(rest, ranges) and _has_light_tails(others)):
        # A mean of 0 would hide that the rest has no mean. Finding that mean records what it needs.
        ring.expectation(summed_over(ring, ring.form(rest), indices))
    return ring.expectation(summed_over(ring, block.mean(term), indices))


def _is_tame(rest: Expr, ranges: Tuple) -> bool:
    """Whether it is a polynomial in the draws, and in the indices too where their ranges are random."""
    return is_polynomial(Tuple(rest, ranges)) and not (is_random(ranges) and rest.has(Index))


def _has_light_tails(expr: Basic) -> bool:
    laws = (variable.law for variable in with_ancestors(variables_in(expr)) if variable.law is not None)
    exists = (law.has_moment(HIGH_ORDER) for law in laws if not isinstance(law, Moments))
    return all(condition is S.true for condition in exists)


def _last_variable(term: Expr, ranges: Tuple) -> Variable:
    """A variable of the term on whose block no other variable, subscript or range depends."""
    draws = draws_in(term)
    present = {variable_of(draw) for draw in draws}
    if any(is_random(k) for draw in draws for k in subscripts_of(draw)):
        raise NotCovered("a subscript is random")
    in_ranges = {variable_of(draw) for draw in draws_in(ranges)}
    earlier = {each.block for each in with_ancestors(in_ranges.union(*(variable.parents for variable in present)))}
    last = [v for v in present if v.block not in earlier and v.has_stated_dependence and not stated_law(v).joint]
    if not last:
        raise NotCovered("no variable can be averaged first")
    return min(last, key=default_sort_key)


class _Block:
    """Expectations over the draws of one variable and its fellow components, given all other variables."""

    def __init__(self, ring: "MomentRing", variable: Variable) -> None:
        self.ring, self.variable = ring, variable
        self._means: dict[Hashable, Form] = {}

    def has_draws_in(self, factor: Expr) -> bool:
        return any(variable_of(draw).block == self.variable.block for draw in draws_in(factor))

    def mean(self, term: Expr) -> Form:
        own: dict[Subscripts, Expr] = {}
        rest = []
        for factor in Mul.make_args(term):
            places = {
                subscripts_of(draw) for draw in draws_in(factor) if variable_of(draw).block == self.variable.block
            }
            if len(places) > 1:
                raise NotCovered("a factor is a function of several draws")
            for place in places:
                own[place] = own.get(place, S.One) * factor
            rest += [] if places else [factor]
        factors = sorted(own.items(), key=lambda factor: (Tuple(*factor[0]).has(Index), default_sort_key(factor[0])))
        return self.ring.form(Mul(*rest)) * self._by_pattern(factors, len(self.variable.shape), self._of_same_draws)

    def _by_pattern(self, factors: list[Factor], depth: int, of_groups: Callable[[list[list[Factor]]], Form]) -> Form:
        """The value of `of_groups` on the factors, grouped by whether their first `depth` subscripts are equal."""
        ring = self.ring
        equal = {
            (a, b): ring.product(
                cases.vanishes(ring, ring.form(factors[a][0][axis] - factors[b][0][axis])) for axis in range(depth)
            )
            for a, b in combinations(range(len(factors)), 2)
        }

        def when_exactly(pattern: Pattern) -> Form:
            return of_groups(
                [[self._moved(factors[k], factors[group[0]][0][:depth]) for k in group] for group in pattern]
            )

        terms = over_patterns(ring, equal, len(factors), when_exactly, is_a_product=self.variable.replace_draws)
        return ring.total(indicator * addition for _, indicator, addition in terms)

    def _moved(self, factor: Factor, start: Subscripts) -> Factor:
        """The same function of the draw whose subscripts begin with `start`."""
        old, function = factor
        new = (*start, *old[len(start) :])
        return new, substitute(function, {each.draw(*old): each.draw(*new) for each in self.variable.components})

    def _of_same_draws(self, groups: list[list[Factor]]) -> Form:
        """The mean of a product in which each group holds the functions of one draw, and the draws differ."""
        draws = [(group[0][0], Mul(*(function for _, function in group))) for group in groups]
        if self.variable.replace_draws or not self.variable.shape:
            return self.ring.product(map(self._of_one_draw, draws))
        strata = len(self.variable.shape) - 1
        return self._by_pattern(draws, strata, lambda groups: self.ring.product(map(self._of_one_stratum, groups)))

    def _of_one_stratum(self, draws: list[Factor]) -> Form:
        """The mean over distinct members of a population, from means over all members, by inclusion and exclusion."""
        ring, first, count = self.ring, draws[0][0], len(draws)
        population = self._law(first).population_size()
        assert population is not None
        if population.is_Integer and population < count:
            return ring.number(0)
        self._require(population >= count)
        size, functions = ring.form(population), [self._moved(draw, first)[1] for draw in draws]

        def total(group: tuple[int, ...]) -> Form:
            return self._of_one_draw((first, Mul(*(functions[k] for k in group)))) * size * moebius(len(group))

        distinct = ring.total(ring.product(map(total, pattern)) for pattern in patterns(count))
        return distinct / ring.product(size - k for k in range(count))

    def _law(self, subscripts: Subscripts) -> Law:
        return at_subscripts(self.variable.joint_law, subscripts)

    def _of_one_draw(self, factor: Factor) -> Form:
        if factor not in self._means:
            self._means[factor] = self.ring.form(self._mean_of_function(*factor))
        return self._means[factor]

    def _mean_of_function(self, subscripts: Subscripts, function: Expr) -> Expr:
        law, draws = self._law(subscripts), [each.draw(*subscripts) for each in self.variable.components]
        powers = function.as_powers_dict()
        orders = [S(powers.get(draw, 0)) for draw in draws]
        if powers.keys() <= set(draws) and all(order.is_Integer and order >= 0 for order in orders):
            moment = self._moment(law, tuple(map(int, orders)))
            if moment is not None:
                return moment
        rows = None if is_random(law) else law.outcomes()
        if rows is None or len(rows) > MAX_ROWS or draws_in(function) - set(draws):
            raise NotCovered(f"the mean of a function of {self.variable.name} is not known")
        terms = (p * substitute(function, dict(zip(draws, components(row), strict=True))) for row, p in rows)
        return sum(terms, S.Zero)

    def _moment(self, law: Law, orders: tuple[int, ...]) -> Expr | None:
        degree = sum(orders)
        if isinstance(law, MultivariateLaw):
            moment, laws = law.mixed_moment(orders), [law.marginal(k) for k, order in enumerate(orders) if order]
        else:
            moment, laws = law.moment(degree), [law]
        for each in laws:
            self._require(each.has_moment(degree))
            if is_random(each):
                self._check_tower(each, degree)
        return moment

    def _check_tower(self, law: Law, degree: int) -> None:
        """Averaging in turn needs absolute convergence, which polynomial moments of light-tailed variables ensure."""
        bound = law.moment(2 * degree)
        ancestors = [variable.law for variable in with_ancestors(self.variable.parents) if variable.law is not None]
        tails = (each.has_moment(HIGH_ORDER) for each in (law, *ancestors))
        if bound is None or not is_polynomial(bound) or not all(t is S.true or isinstance(t, Finite) for t in tails):
            raise Undecided("the expectation may not converge absolutely")

    def _require(self, condition: Boolean) -> None:
        ring = self.ring
        truth = ring.domain.holds(condition)
        if truth:
            return
        unnamed = isinstance(condition, Finite) and (self.variable.varies or self.variable.parents)
        if truth is False or is_random(condition) or unnamed:
            raise Undecided(f"it needs a moment of {self.variable.name} that is not stated, or may not be finite")
        indices = sorted((name for name in free_names(condition) if isinstance(name, Index)), key=str)
        ring.require([for_every_term(condition, indices)])
