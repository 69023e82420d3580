"""One side of a claim, with its quantities, derivatives and integrals worked out as far as they go."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from sympy import Add, Basic, Derivative, Determinant, Expr, Indexed, Integral, Ne, Product, S, Subs, Sum, Tuple
from sympy.logic.boolalg import Boolean

from symest.algebra.calculus import Total, add_up, differentiate, integrate
from symest.algebra.expr.binders import bind, free_names, has_nodes, nodes_of, outermost, rebuild, substitute
from symest.algebra.expr.conditions import EVERY
from symest.algebra.matrices.diagonals import with_diagonals_merged
from symest.algebra.matrices.nodes import Diagonal, has_matrices, is_matrix
from symest.algebra.matrices.normal import matrix_normalise
from symest.algebra.signs.domain import Domain
from symest.errors import DoesNotExist, SymestError, Undecided
from symest.evaluate import evaluate
from symest.frozen import frozen
from symest.model.context import Context, Fact
from symest.model.law import Law
from symest.model.quantities import (
    Conditionable,
    Distribution,
    Estimation,
    Probability,
    Quantity,
    SamplingQuantity,
    is_event,
)
from symest.model.variables import unfold
from symest.proof import densities
from symest.proof.arrays import CellMoments
from symest.proof.linear_processes import with_series_of_weights
from symest.proof.linearity import is_analytic, parts_of
from symest.proof.series import with_series_aligned
from symest.results.records import Result
from symest.results.steps import Step, Text
from symest.sampling.rules import Rules, needs_rules, without_events


@frozen
class WorkedSide:
    """`value` equals the side wherever the `conditions` hold. Those in `presupposed` only say that it is defined."""

    value: Basic
    conditions: tuple[Boolean, ...] = ()
    presupposed: tuple[Boolean, ...] = ()
    uses: frozenset[Fact] = frozenset()
    results: tuple[Result, ...] = ()
    rules: tuple[Text, ...] = ()
    obstacle: str = ""

    def steps(self) -> Iterable[Step]:
        return (step for result in self.results for step in result.explain())


@lru_cache(maxsize=1 << 10)
def work(side: Basic, facts: tuple[Fact, ...], where: tuple[Boolean, ...] = (), closed: bool = False) -> WorkedSide:
    """With `closed`, integrals and series are evaluated too, on the domain that `where` narrows.

    What is beyond the engine stays as it is. What is proved to have no value raises the error that says so.
    """
    worker = Worker(Context(facts), where, closed)
    cells = CellMoments(facts)
    value = cells.put_in(worker.side(side))
    if cells.uses:
        worker.note("what is stated of each term", cells.uses)
    return replace(worker.found, value=value)


class Worker:
    def __init__(self, context: Context, where: tuple[Boolean, ...], closed: bool) -> None:
        self.context, self.where, self.closed = context, where, closed
        self.found = WorkedSide(Tuple())
        self._unchanged: set[Basic] = set()  # a long formula holds the same few sums many times

    def side(self, written: Basic) -> Basic:
        expr = without_events(unfold(written))
        self._about = expr
        if has_nodes(expr, Quantity) and expr.has(S.Infinity):
            expr = with_series_of_weights(expr, self.ask, self.domain)
        if expr.has(S.Infinity) and has_nodes(expr, Indexed):
            expr = with_series_aligned(expr)
        if has_nodes(expr, Diagonal):
            expr = with_diagonals_merged(expr)
        written = written if expr == unfold(written) else expr
        if (
            has_nodes(expr, Quantity)
            and not has_nodes(expr, Derivative, Integral, Subs)
            and not self._needs_rules(expr)
        ):
            try:
                return self._calculus(self._evaluated(written))
            except Undecided as error:
                self.found = replace(self.found, obstacle=error.message)
        return self._calculus(expr)

    def note(self, rule: Text = "", uses: Iterable[Fact] = ()) -> None:
        rules = self.found.rules if not rule or rule in self.found.rules else (*self.found.rules, rule)
        self.found = replace(self.found, rules=rules, uses=self.found.uses.union(uses))

    @property
    def domain(self) -> Domain:
        return self.context.domain(self._about).given(*self.where)

    def ask(self, quantity: Basic) -> Basic | None:
        """What the engine makes of a quantity, or None if it is beyond it."""
        try:
            return self._evaluated(quantity)
        except Undecided as error:
            self.found = replace(self.found, obstacle=self.found.obstacle or error.message)
            return None

    def law_of(self, statistic: Expr) -> Law | None:
        """The law that the engine finds for a statistic, if that needs no condition."""
        try:
            result = evaluate(Distribution(statistic), self.context)
        except Undecided:
            return None
        domain = self.context.domain(statistic)
        if not isinstance(result.value, Law) or not all(map(domain.holds, (*result.conditions, *result.generic))):
            return None
        self.note(uses=result.uses)
        return result.value

    def _needs_rules(self, expr: Basic) -> bool:
        return needs_rules(expr, self.context.facts) or densities.sums_over_all(expr)

    def _evaluated(self, expr: Basic) -> Basic:
        result = evaluate(expr, self.context)
        if not isinstance(result.value, Basic):
            raise Undecided("a distribution is not a number")
        estimators = [evaluate(part, self.context) for part in nodes_of(unfold(expr), Estimation)]
        presupposed = [*result.generic, *(c for found in estimators for c in (*found.conditions, *found.generic))]
        if result.conditions:
            presupposed += [c for c in self._that_the_given_can_happen(unfold(expr)) if c in result.conditions]
        self.found = replace(
            self.found,
            conditions=_joined(self.found.conditions, (c for c in result.conditions if c not in presupposed)),
            presupposed=_joined(self.found.presupposed, presupposed),
            uses=self.found.uses | result.uses,
            results=(*self.found.results, result),
        )
        return unfold(result.value)

    def _that_the_given_can_happen(self, expr: Basic) -> Iterator[Boolean]:
        """That the chance of each event after a bar is not 0, without which the side has no meaning."""
        for quantity in nodes_of(expr, Conditionable):
            if is_event(quantity.given):
                with suppress(SymestError):
                    chance = evaluate(Probability(quantity.given), self.context)
                    yield from () if chance.conditions else (Ne(chance.value, 0),)

    def _calculus(self, expr: Basic) -> Basic:
        """Innermost first."""
        if expr in self._unchanged or isinstance(expr, Indexed):
            return expr
        if not nodes_of(expr, Quantity, Derivative, Integral, Subs, Sum):
            return expr
        value = self._with_calculus(expr)
        if value == expr and not nodes_of(expr, Quantity, Derivative, Integral, Subs):
            self._unchanged.add(expr)
        return value

    def _with_calculus(self, expr: Basic) -> Basic:
        if isinstance(expr, Derivative):
            return self._derivative(expr)
        if isinstance(expr, Subs):
            inside = self._calculus(expr.expr)
            point = dict(zip(expr.variables, map(self._calculus, expr.point), strict=True))
            return Subs(inside, expr.variables, expr.point) if inside.has(Derivative) else substitute(inside, point)
        if isinstance(expr, Sum | Integral | Product):
            return self._binder(expr)
        if isinstance(expr, Quantity):
            return self._quantity(expr)
        return rebuild(expr, map(self._calculus, expr.args))

    def _quantity(self, node: Quantity) -> Basic:
        if self.found.results and self.found.results[-1].value.has(node):
            return node
        if isinstance(node, SamplingQuantity):
            if not self._needs_rules(node) and not node.has(Derivative, Subs) and (found := self.ask(node)) is not None:
                return found
            return self._by_rules(rebuild(node, map(self._calculus, node.args)))
        found = self.ask(node)
        return node if found is None else found

    def _by_rules(self, node: SamplingQuantity) -> Basic:
        rules = Rules(self.context.facts, self.domain, self.ask)
        value = rules.reduced(node)
        for name in rules.names:
            self.note(name, rules.uses)
        self.found = replace(self.found, conditions=_joined(self.found.conditions, rules.conditions))
        return value

    def _derivative(self, node: Derivative) -> Basic:
        value = self._calculus(node.args[0])
        for by, order in node.args[1:]:
            # A name that is written alone may stand for a function that the text describes elsewhere.
            hidden = value.is_Symbol and not free_names(by) & free_names(value)
            if hidden or not order.is_Integer or value.has(Quantity):
                return node
            try:
                if has_matrices(value) and not is_matrix(value) and value.has(Determinant):
                    value = matrix_normalise(value, self.domain).value
                for _ in range(order):
                    value = differentiate(value, by)
            except Undecided as error:
                self.found = replace(self.found, obstacle=error.message)
                return node
        self.note("differentiating")
        return value

    def _binder(self, node: Expr) -> Basic:
        body, limits = outermost(node)
        if (
            not isinstance(node, Product)
            and (average := densities.as_average(node, self._calculus, self.domain)) is not None
        ):
            self.note("the definition of expectation")
            return self._calculus(average)
        before = self.found.conditions
        body = self._calculus(body)
        self._for_each(limits[0], before)
        node = bind(type(node), body, (limits[0], *map(self._calculus, limits[1:])))
        if not self.closed or not _may_close(node):
            return node
        if (total := self._total(node)) is not None:
            self.found = replace(self.found, conditions=_joined(self.found.conditions, total.conditions))
            return total.value
        parts = parts_of(node, self.domain) if is_analytic(node) else []
        return Add(*(factor * self._if_finite(part) for factor, part in parts)) if len(parts) > 1 else node

    def _total(self, node: Expr) -> Total | None:
        total = _closed(node, self.domain.bearing_on(node))
        if isinstance(total, str):
            self.found = replace(self.found, obstacle=self.found.obstacle or total * is_analytic(node))
            return None
        self.note("adding up the terms" if isinstance(node, Sum) else "integrating")
        return total

    def _if_finite(self, part: Expr) -> Expr:
        """A part of an integral is evaluated only where it surely converges."""
        try:
            total = self._total(part)
        except DoesNotExist:
            return part
        sure = total is not None and not total.conditions and not total.value.has(S.Infinity, S.NegativeInfinity)
        return total.value if total is not None and sure else part

    def _for_each(self, index: Basic, before: tuple[Boolean, ...]) -> None:
        """A condition that arose inside a sum is needed of each of its terms."""
        inside = (c if c in before else substitute(c, {index: EVERY}) for c in self.found.conditions)
        self.found = replace(self.found, conditions=_joined((), inside))


@lru_cache(maxsize=256)
def _closed(node: Expr, domain: Domain) -> Total | str:
    """The value of a sum or an integral, or why none is found. It recurs under each reading of each step."""
    body, (variable, low, high) = outermost(node)
    try:
        return (add_up if isinstance(node, Sum) else integrate)(body, variable, low, high, domain)
    except Undecided as error:
        return error.message


def _may_close(node: Expr) -> bool:
    """A sum of a sequence's terms has no closed form."""
    body, (index, *ends) = outermost(node)
    of_terms = any(index in free_names(term) for term in body.atoms(Indexed))
    return bool(ends) and not (isinstance(node, Product) or of_terms or has_matrices(node))


def _joined(first: Iterable[Boolean], second: Iterable[Boolean]) -> tuple[Boolean, ...]:
    return tuple(dict.fromkeys((*first, *second)))
