"""Which facts speak of the names in a claim, and what kind of fact each is."""

from collections.abc import Iterable
from functools import lru_cache

from sympy import Basic, Eq, MatrixSymbol, Product, S, Sum, Symbol

from symest.algebra.expr.binders import free_names, outermost
from symest.algebra.expr.reductions import Reduction
from symest.algebra.matrices.nodes import SameMatrix
from symest.model.context import Fact, Identical, Independent
from symest.model.quantities import Quantity
from symest.model.variables import Definition, Variable


def relevant(facts: Iterable[Fact], about: Basic) -> tuple[Fact, ...]:
    """The facts that share a name with `about`, or with another such fact. Sharing a size is not enough."""
    facts = tuple(facts)
    names, chosen = set(names_in(about, sizes=True)), set()
    while True:
        found = [fact for fact in facts if fact not in chosen and _concerns(fact, names)]
        if not found:
            return tuple(fact for fact in facts if fact in chosen)
        chosen.update(found)
        names.update(name for fact in found for name in names_in(fact.statement, sizes=True) - {*fact.indices})


def _concerns(fact: Fact, names: set[Symbol]) -> bool:
    return fact.statement is S.false or not names.isdisjoint(names_in(fact.statement, sizes=False) - {*fact.indices})


@lru_cache(maxsize=1 << 14)
def names_in(expr: Basic, sizes: bool) -> frozenset[Symbol]:
    """The free names, also those in laws and definitions. Without `sizes`, not those that only count."""
    if isinstance(expr, Variable | Definition):
        meaning = expr.content[:2] if sizes else expr.content[:1]
        inside = frozenset().union(*(names_in(part, sizes) for part in meaning))
        return inside.difference(expr.positions) | (set(expr.components) if isinstance(expr, Variable) else set())
    if isinstance(expr, Symbol):
        return frozenset([expr])
    if isinstance(expr, Sum | Product | Reduction):
        body, (index, *ends) = outermost(expr)
        return (names_in(body, sizes) - {index}).union(*(free_names(end) for end in ends if sizes))
    args = expr.args[:1] if isinstance(expr, MatrixSymbol) and not sizes else expr.args
    return frozenset().union(*(names_in(arg, sizes) for arg in args))


def is_equation(fact: Fact) -> bool:
    return isinstance(fact.statement, Eq | SameMatrix)


def is_about_laws(fact: Fact) -> bool:
    return fact.statement.has(Quantity, Independent, Identical)
