"""Everything that is assumed or observed, beside the laws that the variables carry."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from sympy import Basic, Expr, Indexed, MatrixSymbol, Product, S, Sum, Symbol, Tuple
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.expr.conditions import EVERY, Predicate, Whole
from symest.algebra.expr.reductions import OrderStatistic, Reduction
from symest.algebra.expr.values import Values
from symest.algebra.signs.domain import Domain
from symest.model.quantities import Prior, Quantity
from symest.model.sequences import Sequence
from symest.model.variables import POSITION, Definition, Variable, label_of, law_of, unfold


class OfVariables(Predicate):
    def __new__(cls, *args: Any) -> Boolean:
        return super().__new__(cls, *(label_of(arg.term) or arg if isinstance(arg, Sequence) else arg for arg in args))


class Independent(OfVariables):
    """The args are mutually independent. A sequence's label alone says that its draws are."""


class Identical(OfVariables):
    """The args have one law. A sequence's label alone says that its draws do."""


class Occurs(Predicate):
    """Occurs(Variable("A")): the event called A. And, Or and Not give intersections, unions and complements."""


@dataclass(frozen=True)
class Fact:
    """A restriction such as theta > 1, or a fact about moments such as Cov(X[i], X[j]) = 0 where i != j.

    It holds for all values of `indices` that satisfy `where`. Build an equation with `Eq(..., evaluate=False)`.
    """

    statement: Boolean
    indices: tuple[Symbol, ...] = ()
    where: Boolean = S.true
    line: int | None = None


@dataclass(frozen=True)
class Context:
    """`data` holds observations by the name of their sequence; a single variable has one value."""

    facts: tuple[Fact, ...] = ()
    data: Mapping[str, Values] = field(default_factory=dict)

    def assuming(self, *statements: Boolean) -> "Context":
        return replace(self, facts=self.facts + tuple(map(Fact, statements)))

    def domain(self, *about: Basic) -> Domain:
        """What the facts, and the laws and sums in `about`, say of the constants and of the values of the draws."""
        return _domain(self.facts, about)


@lru_cache(maxsize=256)
def _domain(facts: tuple[Fact, ...], about: tuple[Basic, ...]) -> Domain:
    conditions = list(implied_conditions(Tuple(*about)))
    for fact in facts:
        statement = unfold(fact.statement)
        if statement.has(Quantity, Independent, Identical) or fact.where is not S.true or len(fact.indices) > 1:
            continue
        conditions.append(substitute(statement, dict.fromkeys(fact.indices, EVERY)))
    return shared_domain(tuple(dict.fromkeys(conditions)))


# Questions with the same conditions share what has been worked out about signs.
shared_domain = lru_cache(maxsize=128)(Domain)


@lru_cache(maxsize=1 << 12)
def implied_conditions(expr: Basic) -> tuple[Boolean, ...]:
    """What must hold for `expr` to mean anything: sizes are whole, parameters are in range, draws in the support."""
    inner = expr.content if isinstance(expr, Variable | Definition) else expr.args
    found = [*_implied_here(expr), *(condition for part in inner for condition in implied_conditions(part))]
    if isinstance(expr, Sum | Product | Reduction | Definition):
        bound = _bound_indices(expr)
        found = [condition for condition in found if not bound & free_names(condition)]
    return tuple(dict.fromkeys(condition for condition in found if condition is not S.true))


def _implied_here(expr: Basic) -> Iterator[Boolean]:
    if isinstance(expr, Variable):
        yield from _implied_by_variable(expr)
    elif isinstance(expr, Prior):
        yield from expr.args[1].conditions()
    elif isinstance(expr, Indexed):
        label = label_of(expr)
        size = label.size if isinstance(label, Variable | Definition) else None
        for position in expr.indices:
            yield from map(Whole, free_names(position) if position.is_Symbol else ())
            if size is not None and position.is_Symbol and position != size:
                yield from (position >= 1, position <= size)
    elif isinstance(expr, MatrixSymbol):
        yield from (condition for size in expr.shape for condition in (Whole(size), size >= 1))
    elif isinstance(expr, OrderStatistic):
        yield from (Whole(expr.rank), expr.rank >= 1, expr.rank <= expr.size)
    elif isinstance(expr, Sum | Product):
        for _, low, high in expr.args[1:]:
            yield from (Whole(size) for end in (low, high) if (size := end.as_coeff_Add()[1]).is_Symbol)
            size = high.as_coeff_Add()[1]
            if size.is_Symbol and low.is_Integer and low >= 0:
                yield size >= min(low, 1)


def _implied_by_variable(variable: Variable) -> Iterator[Boolean]:
    size = variable.size
    if size is not None:
        yield from (Whole(size), size >= 1)
    if variable.law is None:
        return
    draw = variable.draw(EVERY)
    law = law_of(draw)
    assert law is not None
    yield from law.conditions()
    if size is not None and not variable.replace_draws:
        yield size <= law.population_size()
    yield law.contains(draw)


def _bound_indices(expr: Expr) -> set[Symbol]:
    if isinstance(expr, Definition):
        return set() if expr.size is None else {POSITION}
    return {expr.index} if isinstance(expr, Reduction) else {limits[0] for limits in expr.args[1:]}
