"""Equations among the facts that say what a name is, so that it can be replaced even inside a function or a sum."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sympy import Basic, Derivative, Eq, Indexed, MatrixSymbol, Not, S, Symbol, Tuple

from symest.algebra.expr.binders import free_names, nodes_of, rewrite, substitute
from symest.algebra.expr.values import Label
from symest.model.context import Fact
from symest.model.quantities import Probability, Quantity, is_random
from symest.model.specialise import specialise
from symest.model.variables import Variable, label_of, unfold
from symest.proof.relevance import is_equation, names_in


def solved(fact: Fact, kept: frozenset[Symbol] = frozenset()) -> tuple[Basic, Basic] | None:
    """The name that the fact gives, and its value. A name on the left is taken before one on the right."""
    if not is_equation(fact) or fact.where is not S.true:
        return None
    left, right = map(unfold, fact.statement.args)
    for name, value in ((left, right), (right, left)):
        label = label_of(name)
        if label is None or label in kept or label in names_in(value, sizes=True) or value.has(Quantity):
            continue
        if is_random(value) and not is_random(name):
            continue
        whole = isinstance(name, Symbol | MatrixSymbol) and not fact.indices
        general = isinstance(name, Indexed) and sorted(name.indices, key=str) == sorted(fact.indices, key=str)
        open_to_it = not isinstance(label, Label) or (isinstance(label, Variable) and label.law is None)
        if (whole or general) and open_to_it:
            return name, value
    return None


def put_in(expr: Basic, name: Basic, value: Basic) -> Basic:
    if isinstance(name, Symbol):
        return specialise(expr, {name: value})
    if isinstance(name, MatrixSymbol):
        return substitute(expr, {name: value})

    def term(node: Basic) -> Basic:
        if isinstance(node, Indexed) and node.base == name.base and len(node.indices) == len(name.indices):
            return substitute(value, dict(zip(name.indices, node.indices, strict=True)))
        return node

    captured = {name for name in free_names(value) - set(name.indices) if expr.has(name)} - free_names(expr)
    return expr if captured else rewrite(expr, term)


def eliminate(exprs: Sequence[Basic], facts: Sequence[Fact]) -> tuple[list[Basic], tuple[Fact, ...], list[Fact]]:
    """The expressions and the other facts with each such name replaced, and the facts that were used for it."""
    exprs, rest = list(exprs), dict(zip(facts, facts, strict=True))
    used: list[Fact] = []
    while True:
        names = names_in(Tuple(*exprs), sizes=True)
        kept = differentiated_by(Tuple(*exprs, *(fact.statement for fact in rest.values())))
        pairs = ((fact, solved(now, kept)) for fact, now in rest.items())
        found = next(((fact, pair) for fact, pair in pairs if pair and label_of(pair[0]) in names), None)
        if found is None:
            return exprs, tuple(rest.values()), used
        fact, (name, value) = found
        del rest[fact]
        exprs = [put_in(expr, name, value) for expr in exprs]
        rest = {old: _fact_with(now, name, value) for old, now in rest.items()}
        used.append(fact)


def with_stated_moments(exprs: Sequence[Basic], facts: Sequence[Fact]) -> tuple[list[Basic], list[Fact]]:
    """The expressions with the stated number in place of each moment that has one, and the facts that gave those."""
    written = nodes_of(Tuple(*exprs), Quantity)
    found = [(fact, moment, value) for fact in facts for moment, value in _numbers_given(fact) if moment in written]
    values = {moment: value for _, moment, value in found}
    return [substitute(expr, values) for expr in exprs], list(dict.fromkeys(fact for fact, _, _ in found))


def _numbers_given(fact: Fact) -> Iterator[tuple[Basic, Basic]]:
    """The moment that a fact gives a number to, with that number. A probability gives that of its complement too."""
    if not isinstance(fact.statement, Eq) or fact.indices:
        return
    moment, value = map(unfold, fact.statement.args)
    if value.is_number:
        yield moment, value
        if isinstance(moment, Probability):
            yield Probability(Not(moment.args[0]), *moment.args[1:]), 1 - value


def differentiated_by(expr: Basic) -> frozenset[Symbol]:
    return free_names(Tuple(*(by for node in nodes_of(expr, Derivative) for by, _ in node.args[1:])))


def moves_names(expr: Basic, facts: Sequence[Fact]) -> bool:
    """Whether a fact gives a name under a derivative in terms of the variable of that derivative."""
    variables = differentiated_by(expr)
    given = filter(None, (solved(fact, variables) for fact in facts)) if variables else ()
    inside = Tuple(*nodes_of(expr, Derivative))
    return any(variables & free_names(value) and inside.has(label_of(name)) for name, value in given)


def _fact_with(fact: Fact, name: Basic, value: Basic) -> Fact:
    if label_of(name) not in names_in(fact.statement, sizes=True):
        return fact
    statement = fact.statement
    if isinstance(statement, Eq):
        return replace(fact, statement=Eq(*(put_in(unfold(a), name, value) for a in statement.args), evaluate=False))
    return replace(fact, statement=put_in(unfold(statement), name, value))
