"""The expectation of a product of functions of draws, where different subscripts mean different draws."""

from itertools import product
from math import prod
from typing import TYPE_CHECKING

from sympy import Expr, Indexed, Mul, S, default_sort_key
from sympy.functions.combinatorial.numbers import stirling

from symest.algebra.expr.binders import substitute
from symest.algebra.expr.conditions import Finite
from symest.algebra.normal_form.forms import Form
from symest.errors import Undecided
from symest.model.dependence import connected
from symest.model.families import Moments, Multinomial
from symest.model.quantities import Covariance, Expectation
from symest.model.variables import Variable, draws_in, label_of, stated_law, variable_of, variables_in
from symest.sampling.moments.patterns import moebius, patterns

if TYPE_CHECKING:
    from symest.sampling.moments.cumulants import Monomial
    from symest.sampling.moments.ring import MomentRing


class InfiniteMoment(Undecided):
    """The algebra needs a moment that the law does not have."""


class Draws:
    def __init__(self, ring: "MomentRing") -> None:
        self.ring = ring
        # The highest moment of each variable that was needed.
        self.orders: dict[Variable, int] = {}
        self._means: dict[Monomial, Form] = {}

    def expectation(self, term: Form) -> Form:
        ring = self.ring
        terms, denominator = ring.expanded(term)
        for monomial, _ in terms:
            if monomial not in self._means:
                self._means[monomial] = self._mean([ring.atoms[position] ** power for position, power in monomial])
        return ring.total(coefficient * self._means[monomial] for monomial, coefficient in terms) / denominator

    def of_unknown_law(self, statistic: Expr) -> Form:
        """A moment that only the stated facts can settle. Products of two draws go through their covariance."""
        ring = self.ring
        statistic = ring.facts.relabelled(ring, statistic)
        powers = statistic.as_powers_dict()
        draws = [base for base, power in powers.items() if power in (1, 2) for _ in range(power)]
        if len(draws) == 2 == sum(powers.values()) and set(draws) == draws_in(statistic):
            means = ring.product(self._mean([draw]) for draw in draws)
            return ring.facts.value(ring, Covariance(*draws).canonical()) + means
        return ring.facts.value(ring, Expectation(statistic))

    def _mean(self, factors: list[Expr]) -> Form:
        ring = self.ring
        groups = ring.independent_groups(factors, lambda factor: factor, by_draw=True)
        if len(groups) != 1:
            return ring.product(map(self._mean, groups))
        statistic = Mul(*factors)
        draws, variables = draws_in(statistic), variables_in(statistic)
        if not draws:
            return ring.form(statistic)
        (variable, *others) = variables
        if len(draws) == 1 and variable.law is not None and not stated_law(variable).joint:
            return self._of_one_draw(statistic, *draws)
        if not all(v.independent for v in variables):
            return self.of_unknown_law(statistic)
        if not others and stated_law(variable).joint and all(factor.as_base_exp()[0] in draws for factor in factors):
            return self._of_cells(statistic, variable)
        by_draw = connected(factors, draws_in)
        if not others and not variable.replace_draws and len(by_draw) == len(draws):
            return self._without_replacement([Mul(*group) for group in by_draw], variable)
        return self._asked(statistic)

    def _of_one_draw(self, statistic: Expr, draw: Expr) -> Form:
        base, order = statistic.as_base_exp()
        law = stated_law(draw)
        if base != draw or not (order.is_Integer and order > 0):
            return self._asked(statistic)
        exists = law.has_moment(int(order))
        truth = self.ring.domain.holds(exists)
        if truth is False:
            raise InfiniteMoment(f"it needs moment {order} of {label_of(draw)}, which is not finite")
        moment = law.moment(int(order))
        if moment is None:
            return self._asked(statistic)
        variable = variable_of(draw)
        self.orders[variable] = max(self.orders.get(variable, 0), int(order))
        self.ring.require([] if truth or isinstance(exists, Finite) else [exists])
        return self.ring.form(moment)

    def _asked(self, statistic: Expr) -> Form:
        """Put to the other methods, with the draws of an exchangeable sample numbered from 1."""
        draws = sorted((draw for draw in draws_in(statistic) if isinstance(draw, Indexed)), key=default_sort_key)
        variables = variables_in(statistic)
        if not any(variable.varies or stated_law(variable).joint for variable in variables):
            subscripts = list(dict.fromkeys(draw.indices[0] for draw in draws))
            if any(v.size is not None and (len(subscripts) - v.size).is_positive for v in variables):
                raise Undecided("the sample is too small for this product of draws")
            statistic = substitute(statistic, {d: d.base[subscripts.index(d.indices[0]) + 1] for d in draws})
        if any(isinstance(variable.law, Moments) for variable in variables):
            return self.ring.facts.value(self.ring, Expectation(statistic))
        return self.ring.ask(Expectation(statistic))

    def _without_replacement(self, functions: list[Expr], variable: Variable) -> Form:
        """A sum over distinct members of the population, from sums over all members, by inclusion and exclusion."""
        ring, count = self.ring, len(functions)
        population = stated_law(variable).population_size()
        assert population is not None
        if population.is_Integer and population < count:
            return ring.number(0)
        ring.require([population >= count])
        size = ring.form(population)
        first = [ring.form(substitute(f, dict.fromkeys(draws_in(f), variable.draw(1)))) for f in functions]

        def total(block: tuple[int, ...]) -> Form:
            return self.expectation(ring.product(first[k] for k in block)) * size * moebius(len(block))

        distinct = ring.total(ring.product(map(total, pattern)) for pattern in patterns(count))
        return distinct / ring.product(size - k for k in range(count))

    def _of_cells(self, statistic: Expr, variable: Variable) -> Form:
        """Powers of a multinomial's counts, through its factorial moments."""
        law, powers = stated_law(variable), statistic.as_powers_dict()
        assert isinstance(law, Multinomial)
        orders = [powers.get(variable.draw(cell), S.Zero) for cell in range(1, law.cells + 1)]
        if sum(orders) != sum(powers.values()) or not all(order.is_Integer and order >= 0 for order in orders):
            return self._asked(statistic)
        return self.ring.total(
            self.ring.form(law.joint_factorial_moment(falling)) * int(prod(map(stirling, orders, falling)))
            for falling in product(*(range(min(order, 1), order + 1) for order in orders))
        )
