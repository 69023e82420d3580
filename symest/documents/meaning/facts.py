"""The premises and the properties of a symbols, as facts that the prover can use."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

from sympy import And, Basic, Eq, Indexed, Mul, Ne, S, Symbol, Tuple
from sympy.core.relational import Relational

from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.matrices import build as matrices
from symest.algebra.matrices.nodes import PositiveSemidefinite, is_matrix
from symest.documents.context.knowledge import TextEntry
from symest.documents.meaning import draws
from symest.documents.meaning.scope import DocumentScope
from symest.documents.meaning.trace import Trace
from symest.documents.trees import (
    INDICES,
    is_term,
    is_zero,
    letter,
    moment_call,
    names_in,
    subscript_letters,
    subscripted,
    unsubscripted,
)
from symest.errors import SymestError
from symest.model.context import Fact, Identical, Independent, implied_conditions
from symest.model.quantities import Covariance, is_random
from symest.model.variables import POSITION, Variable, draws_in, label_of, unfold
from symest.model.vectors import shaped
from symest.notation import Builder, Node, free_indices
from symest.notation.statements.facts import OF_MATRICES

_ALWAYS_POSITIVE = ("sigma", "n")
_I, _J = Symbol("i"), Symbol("j")


def facts_of(scope: DocumentScope) -> tuple[list[Fact], list[TextEntry]]:
    """The facts, and the entries that could not be made into any."""
    facts: list[Fact] = []
    unread = []
    for entry in scope.symbols.premises:
        scope.trace = Trace()
        try:
            found = list(_stated(entry, scope) if entry.kind == "premise" else _property(entry, scope))
        except SymestError:
            unread.append(entry)
        else:
            facts += [replace(fact, line=entry.line) for fact in found]
    in_sight = {Symbol(spelling) for spelling in scope.symbols.names}
    for entry in scope.knowledge.every("law"):
        if any(name.spelling in scope.symbols.names for name in names_in(entry.trees[1])):
            scope.supports.setdefault(entry, [])
    for entry in scope.knowledge.every("declared"):
        implied = implied_conditions(getattr(entry.value, "term", entry.value)) if entry.subject else ()
        facts += [Fact(condition, line=entry.line) for condition in implied if free_names(condition) <= in_sight]
    for entry, values in list(scope.supports.items()):
        facts += [replace(fact, line=entry.line) for fact in _in_support(entry, values, scope)]
    for spelling in _ALWAYS_POSITIVE:
        if (
            (name := scope.symbols.names.get(spelling))
            and not scope.symbols.meaning(name)
            and not scope.symbols.is_random(name)
        ):
            facts.append(Fact(Symbol(spelling) > 0))
    return list(dict.fromkeys(fact for fact in facts if fact.statement is not S.true)), unread


def _stated(entry: TextEntry, scope: DocumentScope) -> Iterator[Fact]:
    statement, *conditions = entry.trees
    if statement.text == "=" and statement.children[1].kind == "cases":
        yield from _in_cases(entry, scope)
        return
    sequences = scope.symbols.sequences - scope.symbols.shapes.arrays.keys()
    if not any(part.kind == "call" for part in statement.walk()):
        statement = draws.termwise(statement, sequences - {"n"})
    indices = {
        index: Symbol(index)
        for index in free_indices(statement, INDICES | {"t", "s"})
        if index in INDICES or _runs(index, statement, scope)
    }
    build = Builder(scope)
    with build.binding(indices):
        condition = build.event(statement)
        where = And(
            *(build.event(part) for part in conditions if {*indices} >= {name.spelling for name in names_in(part)})
        )
    for part in And.make_args(condition):
        in_terms = {index for term in part.atoms(Indexed) for index in term.indices if index in (POSITION, _I)}
        general = sorted({*indices.values(), *in_terms} & free_names(Tuple(part, where)), key=str)
        distinct = len(general) == 2 and where is S.true and part.has(Covariance, Mul) and not _has_both(part, general)
        yield Fact(part, tuple(general), Ne(*general) if distinct else where)


def _runs(index: str, statement: Node, scope: DocumentScope) -> bool:
    return any(
        subscript_letters(name) == [index] and name.stem in scope.symbols.sequences for name in names_in(statement)
    )


def _has_both(equation: Basic, indices: list[Symbol]) -> bool:
    """Cov(X_i, X_j) = c_ij covers i = j, while Cov(X_i, X_j) = 0 is meant of different draws."""
    return (
        not isinstance(equation, Eq)
        or set(indices) <= free_names(equation.rhs)
        or len({label_of(d) for d in draws_in(unfold(equation.lhs))}) > 1
    )


def _in_cases(entry: TextEntry, scope: DocumentScope) -> Iterator[Fact]:
    left, cases = entry.trees[0].children
    earlier: list[Node] = []
    for value, *condition in (row.children for row in cases.children):
        stated = [part for part in condition if part.kind != "name"]
        trees = (Node("relation", (left, value), "="), *(stated or (Node("not", (part,)) for part in earlier)))
        yield from _stated(replace(entry, trees=trees), scope)
        earlier += stated


def _property(entry: TextEntry, scope: DocumentScope) -> Iterator[Fact]:
    word = entry.detail
    if word in (*OF_MATRICES, "covariance"):
        values = [Builder(scope).expr(tree) for tree in entry.trees]
        yield from (
            Fact(matrices.having(OF_MATRICES.get(word, PositiveSemidefinite), value))
            for value in values
            if is_matrix(value)
        )
        return
    if word == "dependent" or not scope.symbols.chance:
        return
    members = _members(entry, scope)
    samples = [member for member in members if isinstance(member, Indexed)]
    labels = [label_of(member) if isinstance(member, Indexed) else member for member in members]
    if word == "identical" and (samples or labels[1:]):
        yield from (Fact(Identical(*group)) for group in ([[label_of(s)] for s in samples] or [labels]))
    elif word == "independent" and not entry.trees and samples:
        yield from (Fact(Independent(label_of(sample))) for sample in samples)
    elif word == "independent" and (samples or labels[1:]):
        yield Fact(Independent(*labels))
    elif word == "independent of" and labels[1:]:
        yield from (
            [Fact(Independent(*labels))]
            if all(_is_independent(sample, scope) for sample in samples)
            else _uncorrelated(members)
        )
    elif word.startswith("uncorrelated"):
        yield from _uncorrelated(members) if word.endswith("of") or not samples else ()
        for sample in samples if word == "uncorrelated" else ():
            yield Fact(Eq(Covariance(sample, sample.base[_J]), 0, evaluate=False), (_I, _J), Ne(_I, _J))


def _is_independent(sample: Indexed, scope: DocumentScope) -> bool:
    """Whether the draws of a sample are independent of each other anyway."""
    stated = [entry for entry in scope.symbols.premises if entry.detail == "independent"]
    return any(not entry.trees or sample.base.name in entry.mentions() for entry in stated)


def _gives_covariance(entry: TextEntry) -> bool:
    """Such a fact outweighs a passing word about independence."""
    if entry.kind != "premise" or (call := moment_call(entry.trees[0].children[0])) is None:
        return False
    value = entry.trees[0].children[-1]
    return call.name.letter == "Cov" and len(call.arguments) == 2 and not is_zero(value) and value.kind != "cases"


def _members(entry: TextEntry, scope: DocumentScope) -> list[Basic]:
    """The variables that a property is said of. A sample comes as its general term."""
    symbols = scope.symbols
    names = [name for tree in entry.trees for name in names_in(tree)]
    if not names:
        if any(map(_gives_covariance, symbols.premises)):
            return []
        names = [
            name
            for name in symbols.names.values()
            if not symbols.meaning(name) and not name.accents and symbols.is_random(name)
        ]
    members = []
    for name in names:
        whole = name.stem in symbols.sequences and (name.subscript is None or is_term(name) or not entry.trees)
        if is_term(name) and not whole:
            continue
        build = Builder(scope)
        with build.binding({"i": _I}):
            value = build.expr(subscripted(unsubscripted(name), letter("i")) if whole else name.node)
        members.append(_error_in(value))
    return list(dict.fromkeys(member for member in members if is_random(member)))


def _error_in(value: Basic) -> Basic:
    """A response that is its error plus a constant is independent when its error is."""
    opened = unfold(value)
    random = [term for term in opened.args if is_random(term)] if opened.is_Add else [opened]
    return random[0] if len(random) == 1 and isinstance(label_of(random[0]), Variable) else value


def _uncorrelated(members: list[Basic]) -> Iterator[Fact]:
    for first, second in combinations(members, 2):
        second = substitute(second, {_I: _J})
        indices = tuple(index for index in (_I, _J) if index in free_names(Tuple(first, second)))
        yield Fact(matrices.relate(shaped(Covariance(first, second)), "=", S.Zero), indices)


def _in_support(entry: TextEntry, values: list[Basic], scope: DocumentScope) -> Iterator[Fact]:
    if (law := draws.stated_law(entry, scope)) is None:
        return
    for condition in (*law.conditions(), *map(law.contains, dict.fromkeys(values))):
        for part in (each for conjunct in And.make_args(condition) for each in _factorwise(conjunct)):
            yield Fact(part, (POSITION,) * (POSITION in free_names(part)))


def _factorwise(condition: Basic) -> list[Basic]:
    """A rate that is written as a product, such as lambda t_i, has positive factors."""
    product = (
        isinstance(condition, Relational) and ">" in condition.rel_op and condition.rhs == 0 and condition.lhs.is_Mul
    )
    plain = product and all(isinstance(factor, Symbol | Indexed) for factor in condition.lhs.args)
    return [factor > 0 for factor in condition.lhs.args] if plain else [condition]
