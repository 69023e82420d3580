"""A statistic as a function of n and of a few parts whose behaviour is known: means, quantiles, extremes and MLEs."""

from dataclasses import field, replace

from sympy import Basic, Dummy, Expr, Integer, Product, S, Sum, Symbol, Tuple, ceiling, exp, floor, log
from sympy.logic.boolalg import Boolean

from symest.algebra.expr import bases
from symest.algebra.expr.binders import bind, free_names, fresh_name, outermost, rebuild, rewrite, substitute
from symest.algebra.expr.reductions import Maximum, Median, Minimum, OrderStatistic, Reduction
from symest.errors import DoesNotExist, InvalidQuestion, NotUnique, Undecided
from symest.frozen import frozen
from symest.model.families import Multinomial
from symest.model.quantities import MLE, Quantity, is_random
from symest.model.variables import (
    POSITION,
    Variable,
    draws_in,
    label_of,
    names_within,
    subscripts_of,
    unfold,
    variable_of,
    variables_in,
)
from symest.sampling.limits.dependent_terms import has_running_totals
from symest.sampling.limits.growth import Growth

NOT_COVERED = "the statistic is not a function of means, quantiles and extremes of independent, identical draws"


class Slot(bases.Function):
    """Slot(n, k): the place of the k-th part in a function. It holds n, as the part changes with n."""

    is_number = False


@frozen
class Mean:
    """The mean of `size` independent copies of `term`."""

    statistic: Expr = field(compare=False)
    term: Expr
    size: Expr


@frozen
class DependentMean:
    """A total over n, whose terms are not independent and identical. It has a `total` if they come from a recursion."""

    statistic: Expr
    total: Sum | None = None


@frozen
class SampleQuantile:
    """The order statistic of a `share` of `size` copies of `term`."""

    statistic: Expr
    term: Expr
    size: Expr
    share: Expr


@frozen
class Extreme:
    """The `rank`-th largest of `size` copies of `term` if `side` is 1, and the `rank`-th smallest if it is -1."""

    statistic: Expr
    term: Expr
    size: Expr
    side: int
    rank: Expr


@frozen
class LikelihoodRoot:
    """The MLE of one parameter, where it has no closed form."""

    statistic: MLE


Part = Mean | DependentMean | SampleQuantile | Extreme | LikelihoodRoot


class LimitParts:
    """The parts that are met in some statistics. Each has a slot, and a name for its scaled deviation."""

    def __init__(self, growth: Growth) -> None:
        self.growth, self.n = growth, growth.n
        self.slots: dict[Expr, Part] = {}
        self.deviations: dict[Part, Symbol] = {}
        # What the draws must satisfy for the formulas of estimators to hold, with slots in it.
        self.conditions: list[Boolean] = []
        self._taken = {name.name for name in names_within(growth.question.written)}

    def name(self, letter: str) -> str:
        """A name that the problem does not use."""
        name = fresh_name([letter], self._taken)
        self._taken.add(name)
        return name

    def slot(self, part: Part) -> Expr:
        if part not in self.deviations:
            self._check_joint_law(part)
            self.slots[Slot(self.n, Integer(len(self.slots)))] = part
            is_one_of_many = len({node.args[0] for node in unfold(self.growth.question.quantity).atoms(Sum)}) > 1
            self._taken |= {"Z"} if is_one_of_many else set()
            self.deviations[part] = Dummy(self.name("V" if isinstance(part, Extreme) else "Z"))
        return next(slot for slot, own in self.slots.items() if own == part)

    def function_of(self, statistic: Basic) -> Basic:
        """The statistic with slots for its parts. Draws that do not change with n stay as they are."""
        return rewrite(self._with_slots(statistic), _without_inverse_pairs)

    def _with_slots(self, node: Basic) -> Basic:
        if isinstance(node, Quantity):
            return self._of_quantity(node)
        if not is_random(node) or (not node.has(Quantity) and self.n not in names_within(node)):
            return rebuild(node, map(self._with_slots, node.args)) if node.has(Quantity) else node
        if label_of(node) is not None:
            return self._of_draw(node)
        if isinstance(node, Sum | Product | Reduction) and self.n in free_names(Tuple(*node.args[1:])):
            return self._of_binder(node)
        return rebuild(node, map(self._with_slots, node.args))

    def _of_binder(self, node: Expr) -> Expr:
        if node.has(Quantity):
            node = rewrite(node, lambda part: self._formula(part) if isinstance(part, Quantity) else part)
        if isinstance(node, Reduction):
            return self.slot(self._order_statistic(node))
        if isinstance(node, Sum) and has_running_totals(node) and not isinstance(outermost(node)[0], Sum):
            return self.n * self.slot(DependentMean(node / self.n, node))
        if isinstance(node, Sum):
            return self._of_totals(self.growth.case.normal(node))
        if not self.growth.case.domain.is_positive(node.args[0]):
            raise Undecided("a product of terms that may not be positive is not covered")
        return exp(self._of_binder(bind(Sum, log(node.args[0]), *node.args[1:])))

    def _of_totals(self, node: Basic) -> Basic:
        """A normal form, in which each sum is of one monomial, with its slots."""
        if not isinstance(node, Sum) or not is_random(node):
            plain = label_of(node) is None and not isinstance(node, Reduction | Product) and is_random(node)
            return rebuild(node, map(self._of_totals, node.args)) if plain else self._with_slots(node)
        size = outermost(node)[1][2]
        if self.n not in free_names(Tuple(*node.args[1:])):
            return self._with_slots(node)
        term = self._first_term(node)
        return size * self.slot(DependentMean(node / size) if term is None else Mean(node / size, term, size))

    def _first_term(self, node: Expr) -> Expr | None:
        """The first term of a sum or a reduction, if its terms are independent and identical."""
        term, (index, low, size) = (node.term, node.args[1]) if isinstance(node, Reduction) else outermost(node)
        draws = draws_in(term)
        local = all(subscripts_of(draw) == (index,) and self._is_identical(variable_of(draw)) for draw in draws)
        plain = substitute(term, {draw: Dummy() for draw in draws})
        if low != 1 or not local or free_names(plain) & {index, self.n} or not self._is_proportional(size):
            return None
        return substitute(term, {index: S.One})

    def _is_identical(self, variable: Variable) -> bool:
        law = variable.joint_law
        fixed = law is not None and not law.joint and not free_names(law) & {self.n, POSITION}
        return fixed and variable.has_stated_dependence and variable.replace_draws and not variable.parents

    def _is_proportional(self, size: Expr) -> bool:
        slope = size.diff(self.n)
        return self.n not in free_names(slope) and self.growth.case.domain.is_positive(slope)

    def _order_statistic(self, node: Reduction) -> Part:
        term, size = self._first_term(node), node.size
        if term is None or not isinstance(node, Maximum | Minimum | Median | OrderStatistic):
            raise Undecided(NOT_COVERED)
        if isinstance(node, Median):
            return SampleQuantile(node, term, size, S.Half)
        rank = node.rank if isinstance(node, OrderStatistic) else size if isinstance(node, Maximum) else S.One
        for side, place in ((-1, rank), (1, size + 1 - rank)):
            if place.is_Integer:
                return Extreme(node, term, size, side, place)
        unrounded = rewrite(rank, lambda part: part.args[0] if isinstance(part, floor | ceiling) else part)
        share = unrounded.diff(self.n) / size.diff(self.n)
        if self.n in free_names(share) or not self.growth.case.positive(share * (1 - share)):
            raise Undecided(NOT_COVERED)
        return SampleQuantile(node, term, size, share)

    def _of_draw(self, draw: Expr) -> Expr:
        """A draw that stays the same, or one such as a binomial count that is the total of n independent ones."""
        variable = variable_of(draw)
        law = variable.joint_law
        if law is None or variable.parents or not variable.replace_draws or self.n in free_names(draw):
            raise Undecided(NOT_COVERED)
        if self.n not in free_names(law):
            return draw
        try:
            unit = substitute(law, {self.n: S.One})
        except InvalidQuestion:
            raise Undecided(NOT_COVERED) from None
        of_trials = (
            isinstance(law, Multinomial) and law.trials == self.n and self.n not in free_names(Tuple(*law.args[1:]))
        )
        if not of_trials and (variable.shape or not variable.independent or unit.sum_of(self.n) != law):
            raise Undecided(NOT_COVERED)
        term = variable.with_law(unit, f"{variable.name}'").at(*subscripts_of(draw))
        return self.n * self.slot(Mean(draw / self.n, term, self.n))

    def _of_quantity(self, quantity: Quantity) -> Basic:
        if not is_random(quantity):
            return self.growth.value_of(quantity, shown=True)
        try:
            return self._with_slots(self._formula(quantity))
        except Undecided:
            if not isinstance(quantity, MLE) or isinstance(quantity.target, Tuple):
                raise
        names = sorted(quantity.unknowns() & free_names(quantity.target), key=str)
        roots = {name: self.slot(LikelihoodRoot(MLE(quantity.args[0], name, *quantity.args[2:]))) for name in names}
        return substitute(quantity.target, roots)

    def _formula(self, estimator: Quantity) -> Basic:
        """The formula of an estimator. Its conditions on the draws are noted."""
        try:
            result = self.growth.question.ask(estimator)
        except (DoesNotExist, NotUnique) as error:
            raise Undecided(f"a part of it has no one value: {error.message}") from error
        for condition in result.conditions:
            if is_random(condition):
                self.conditions.append(self._with_slots(unfold(condition)))
            else:
                self.growth.require(condition)
        self.growth.tell(replace(result, notes=()))
        return unfold(result.value)

    def _check_joint_law(self, part: Part) -> None:
        """Parts of one sample must run over the same draws, and its extremes must be at opposite ends of one term."""
        for other in self.deviations:
            if isinstance(part, DependentMean | LikelihoodRoot) or isinstance(other, DependentMean | LikelihoodRoot):
                continue
            first, second = ({variable.block for variable in variables_in(each.term)} for each in (part, other))
            if first.isdisjoint(second):
                continue
            extremes = isinstance(part, Extreme) and isinstance(other, Extreme)
            if part.size != other.size or (extremes and (part.term != other.term or part.side == other.side)):  # type: ignore[union-attr]
                raise Undecided("the joint limit of these parts of one sample is not covered")


def _without_inverse_pairs(node: Basic) -> Basic:
    if node.is_Pow and isinstance(node.base, exp):
        return exp(node.base.args[0] * node.exp)
    return node.args[0].args[0] if isinstance(node, log) and isinstance(node.args[0], exp) else node
