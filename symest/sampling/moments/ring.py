"""The normal form with the expectation operator in it."""

from collections.abc import Callable, Iterable
from math import comb

from sympy import Basic, Dummy, Expr, Piecewise, Pow, Product, Sum, Tuple
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import BINDERS, free_names, substitute
from symest.algebra.normal_form.forms import Form
from symest.algebra.normal_form.ring import Ring
from symest.algebra.signs.domain import Domain
from symest.errors import NotCovered
from symest.model.context import Fact
from symest.model.dependence import Item, is_plain
from symest.model.quantities import Covariance, Expectation, Quantity, Variance, is_random
from symest.model.variables import draws_in, variable_of, variables_in
from symest.results.finite import has_an_infinite_case, where_finite
from symest.results.records import Result
from symest.sampling.moments.blocks import over_last_block
from symest.sampling.moments.cumulants import IndependentSums, Monomial
from symest.sampling.moments.draws import Draws, InfiniteMoment
from symest.sampling.moments.facts import MomentFacts
from symest.sampling.moments.patterns import by_coincidences


class NotPolynomial(NotCovered):
    """The statistic is not a polynomial in sums of functions of a few draws."""


class MomentRing(Ring):
    """With `outsourcing`, the expectation of what is not a polynomial is asked of the other methods."""

    def __init__(
        self, domain: Domain, facts: MomentFacts, ask: Callable[[Basic], Result], outsourcing: bool = False
    ) -> None:
        super().__init__(domain)
        self.facts, self._ask, self.outsourcing = facts, ask, outsourcing
        self.conditions: dict[Boolean, None] = {}
        self.uses: set[Fact] = set()
        self.asked: list[Result] = []
        self.asked_for: list[Quantity] = []
        self.draws = Draws(self)
        self._sums = IndependentSums(self)
        self._moments: dict[Monomial, Form] = {}

    def opaque(self, expr: Expr) -> Form:
        if isinstance(expr, Expectation | Variance | Covariance) and expr.given is None:
            first, second = self.form(expr.args[0]), self.form(expr.args[-1])
            return self.expectation(first) if isinstance(expr, Expectation) else self.covariance(first, second)
        return super().opaque(expr)

    def expectation(self, statistic: Form) -> Form:
        terms, denominator = self.expanded(statistic)
        return self.total(coefficient * self.moment(monomial) for monomial, coefficient in terms) / denominator

    def covariance(self, first: Form, second: Form) -> Form:
        return self.expectation(first * second) - self.expectation(first) * self.expectation(second)

    def cumulant(self, statistic: Form, order: int) -> Form:
        moments = [self.expectation(statistic**k) for k in range(order + 1)]
        cumulants = [self.number(0)]
        for r in range(1, order + 1):
            lower = self.total(cumulants[k] * moments[r - k] * comb(r - 1, k - 1) for k in range(1, r))
            cumulants.append(moments[r] - lower)
        return cumulants[order]

    def expanded(self, statistic: Form) -> tuple[list[tuple[Monomial, Form]], Form]:
        """Each product of random atoms with its coefficient, and the constant denominator of them all."""
        top, bottom = statistic.numerator, statistic.denominator
        if self.random_positions(bottom):
            random = self.product(f**times for f, times in bottom.factors()[1] if self.random_positions(f))
            top, bottom = self._over(top, random), bottom / random
        positions = self.random_positions(top)
        terms = [
            (tuple((k, power) for k, power in zip(positions, powers, strict=True) if power), coefficient)
            for powers, coefficient in top.collect(positions).items()
        ]
        return terms, bottom

    def _over(self, top: Form, random: Form) -> Form:
        """A quotient as a polynomial with reciprocals among its atoms, so that (X + Y)/(X Y) is 1/Y + 1/X."""
        positions = self.random_positions(top)
        terms = []
        for powers, coefficient in top.collect(positions).items():
            content, factors = (self.monomial(zip(positions, powers, strict=True)) / random).factors()
            parts = (f**k if k > 0 else self.atom(Pow(self.expr(f), -1, evaluate=False)) ** -k for f, k in factors)
            terms.append(self.product(parts) * coefficient * content)
        return self.total(terms)

    def is_polynomial(self, statistic: Form) -> bool:
        terms, _ = self.expanded(statistic)
        return all(_is_of_few_draws(self.atoms[position]) for monomial, _ in terms for position, _ in monomial)

    def random_positions(self, form: Form) -> list[int]:
        return [position for position in form.positions() if is_random(self.atoms[position])]

    def moment(self, monomial: Monomial) -> Form:
        """The expectation of a product of random atoms."""
        if monomial not in self._moments:
            groups = self.independent_groups(monomial, lambda factor: self.atoms[factor[0]])
            if len(groups) == 1:
                self._moments[monomial] = self._joint_moment(monomial)
            else:
                self._moments[monomial] = self.product(self.moment(tuple(sorted(group))) for group in groups)
        return self._moments[monomial]

    def ask(self, quantity: Quantity) -> Form:
        """The form of a quantity that the other methods give, in the case where it is finite."""
        result = where_finite(self._ask(quantity))
        if has_an_infinite_case(result.value):
            raise InfiniteMoment("it needs an expectation that may be infinite")
        self.asked.append(result)
        self.asked_for.append(quantity)
        return self.atom(result.value) if self._needs_its_cases(result.value) else self.form(result.value)

    def _needs_its_cases(self, value: Expr) -> bool:
        """Whether a case has a sum, or a power of what may be 0, which can be undefined outside that case."""
        if not isinstance(value, Piecewise):
            return False
        bases = (power.base for power in value.atoms(Pow) if power.exp.is_Add)
        return value.has(Sum) or not all(map(self.domain.is_nonzero, bases))

    def require(self, conditions: Iterable[Boolean]) -> None:
        self.conditions.update(dict.fromkeys(conditions))

    def independent_groups(
        self, items: Iterable[Item], statistic: Callable[[Item], Basic], by_draw: bool = False
    ) -> list[list[Item]]:
        """The items in mutually independent groups, as `Dependence.blocks` gives them. The facts used are noted."""
        groups, uses = self.facts.dependence.blocks(items, statistic, by_draw)
        self.uses |= uses
        return groups

    def _joint_moment(self, monomial: Monomial) -> Form:
        atoms = [self.atoms[position] for position, _ in monomial]
        if not is_plain(Tuple(*atoms)):
            return over_last_block(self, monomial)
        if all(map(_is_of_few_draws, atoms)):
            return self._sums.moment(monomial) if self._sums.covers(atoms) else by_coincidences(self, monomial)
        if (factored := self._of_products(monomial)) is not None:
            return factored
        product = self.expr(self.monomial(monomial))
        if not all(variable.independent for variable in variables_in(product)):
            return self.draws.of_unknown_law(product)
        if not self.outsourcing:
            raise NotPolynomial("the statistic is not a polynomial in sums")
        return self.ask(Expectation(product))

    def _of_products(self, monomial: Monomial) -> Form | None:
        """Products over one range of independent, identical draws: the mean of one factor, raised to their number."""
        atoms = [self.atoms[position] for position, _ in monomial]
        if not all(map(_is_identical_product, atoms)) or len({atom.args[1][1:] for atom in atoms}) > 1:
            return None
        _, low, high = atoms[0].args[1]
        if not self.domain.is_nonnegative(high - low):
            return None
        factors = (self.form(substitute(atom.args[0], {atom.args[1][0]: low})) for atom in atoms)
        first = self.product(factor**power for factor, (_, power) in zip(factors, monomial, strict=True))
        return self.form(self.expr(self.expectation(first)) ** (high - low + 1))


def _is_identical_product(atom: Expr) -> bool:
    if not isinstance(atom, Product) or len(atom.args) > 2 or not _is_of_few_draws(atom.args[0]):
        return False
    term, (index, *ends) = atom.args
    draws = draws_in(term)
    own = all(variable_of(draw).iid and getattr(draw, "indices", ()) == (index,) for draw in draws)
    fixed = not any(end.is_infinite or is_random(end) for end in ends)
    return own and fixed and index not in free_names(substitute(term, {draw: Dummy() for draw in draws}))


def _is_of_few_draws(atom: Expr) -> bool:
    """A function of some draws, or a finite sum of such."""
    term = atom
    if isinstance(atom, Sum):
        if any(end.is_infinite or is_random(end) for limits in atom.args[1:] for end in limits[1:]):
            return False
        term = atom.args[0]
    whole_sample = any(is_random(node) for node in term.atoms(*BINDERS, Quantity))
    return not whole_sample and not any(is_random(k) for draw in draws_in(term) for k in getattr(draw, "indices", ()))
