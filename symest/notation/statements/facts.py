"""What an `assume` statement says."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

from sympy import And, Basic, Eq, Indexed, Ne, S, Symbol, Tuple
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import free_names
from symest.algebra.expr.conditions import Whole, clauses_of
from symest.algebra.matrices import build as matrices
from symest.algebra.matrices import nodes
from symest.model.context import Fact, Identical, Independent
from symest.model.quantities import Covariance, is_random
from symest.model.sequences import Sequence
from symest.model.variables import POSITION, is_whole_sequence, label_of
from symest.model.vectors import shaped
from symest.notation.formulas import ellipses, events, operators, regions
from symest.notation.formulas.builder import Builder, placed
from symest.notation.statements.arrays import ranges_in
from symest.notation.statements.forms import Assume
from symest.notation.statements.names import ProblemScope
from symest.notation.statements.survey import names_in
from symest.notation.syntax.tree import Node, items_of, joined, literal, mistake, name_of, spanning

OF_MATRICES = {
    "symmetric": nodes.Symmetric,
    "positive definite": nodes.PositiveDefinite,
    "positive semidefinite": nodes.PositiveSemidefinite,
    "invertible": nodes.Invertible,
    "nonsingular": nodes.Invertible,
    "idempotent": nodes.Idempotent,
    "orthogonal": nodes.Orthogonal,
    "full column rank": nodes.FullColumnRank,
}


def facts_of(statement: Assume, scope: ProblemScope, line: int) -> list[Fact]:
    build = Builder(scope)
    with placed(statement.subject):
        if statement.qualities:
            facts = [fact for quality in statement.qualities for fact in _having(quality, statement.subject, build)]
        else:
            facts = [fact for node in _conditions(statement.subject, build) for fact in _stated(node, statement, scope)]
    if any(fact.statement is S.false for fact in facts):
        raise mistake(statement.subject, "this is false, so it cannot be assumed")
    return [replace(fact, line=line) for fact in facts if fact.statement is not S.true]


def _conditions(subject: Node, build: Builder) -> Iterator[Node]:
    """In a, b > 0 the condition is said of each."""
    waiting: list[Node] = []
    for item in regions.with_both_bounds(items_of(subject)):
        if waiting and item.kind == "relation":
            first, *rest = item.children
            listing = joined("list", [*waiting, first])
            if any(part.kind == "dots" for part in waiting) and not build.scope.writes_out(listing):
                sequence = ellipses.sequence_of(listing, build)
                if sequence and not sequence.size.is_Integer:
                    yield item.with_children(literal(sequence.general_term, listing), *rest)
                    waiting = []
                    continue
            yield from (item.with_children(literal(value, listing), *rest) for value in ellipses.listed(listing, build))
            waiting = []
        elif item.kind in ("relation", "and", "or", "not") or len(items_of(subject)) == 1:
            yield item
        else:
            waiting.append(item)
    if waiting:
        raise mistake(joined("list", waiting), "a condition is needed here, such as theta > 0")


def _stated(node: Node, statement: Assume, scope: ProblemScope) -> Iterator[Fact]:
    build = Builder(scope)
    over = statement.over
    ranged = {name.spelling for name in (names_in(over) if over else ())} & {*"ijklst", *scope.arrays.letters}
    sizes = {name.name for sequence in scope.sequences.values() for name in _names_of_sizes(sequence)}
    summed = {index for sums in scope.survey.summed.values() for _, index, _, _ in sums}
    letters = ({"i", "j"} | ranged | ({*"klt", *summed, *scope.arrays.letters} - scope.survey.plain)) - sizes
    free = sorted({*operators.free_indices(node, letters), *(ranged - sizes)})
    if free and scope.writes_out(node):
        yield from _for_each_number(node, free, statement, scope)
        return
    with build.binding({letter: Symbol(letter) for letter in free}):
        condition, spread = (build.event(node), ()) if scope.has_matrices else _termwise(node, build)
        where = _where(over, build) if over else S.true
    if over and not free:
        raise mistake(over, "the statement has no index for this to range over")
    for part in clauses_of(condition):
        in_terms = {index for term in part.atoms(Indexed) for index in term.indices if index.is_Symbol}
        general = {*map(Symbol, free), *spread, *(in_terms & {Symbol("i"), POSITION})}
        indices = general & free_names(Tuple(part, where))
        yield Fact(part, tuple(sorted(indices, key=str)), where)


def _names_of_sizes(sequence: Sequence) -> frozenset[Symbol]:
    return free_names(Tuple(*sequence.shape)).difference(sequence.indices)


def _termwise(node: Node, build: Builder) -> tuple[Boolean, tuple[Symbol, ...]]:
    """A condition, and the indices that it holds for: x > 0 is said of each term of x."""
    if node.kind not in ("relation", "and", "or", "not"):
        return build.event(node), ()
    condition, spread = build.termwise(node)
    return condition, spread.indices if spread.sizes else ()


def _for_each_number(node: Node, free: list[str], statement: Assume, scope: ProblemScope) -> Iterator[Fact]:
    stems = [name.stem for name in names_in(node) if name.subscript is not None and scope.numbers_of(name.stem)]
    if len(free) > 1 or not stems:
        raise mistake(node, "say this of the separately named terms one by one")
    build = Builder(scope)
    for number in scope.numbers_of(stems[0]):
        with build.binding({free[0]: S(number)}):
            where = _where(statement.over, build) if statement.over else S.true
            if where is not S.false:
                yield from (Fact(part, (), where) for part in clauses_of(build.event(node)))


def _where(over: Node, build: Builder) -> Boolean:
    """The restriction after "for". A bare index restricts nothing."""
    condition = And(*(build.event(item) for item in map(_as_condition, ranges_in(over)) if item.kind != "name"))
    sizes = {size for sequence in getattr(build.scope, "sequences", {}).values() for size in sequence.shape} or {
        Symbol("n")
    }
    indices = list(build.bound.values())
    given = {*map(Whole, indices), *(events.related(S.One, "<=", index) for index in indices)}
    given |= {events.related(index, "<=", size) for index in indices for size in sizes if len(sizes) == 1}
    return And(*(part for part in And.make_args(condition) if part not in given))


def _as_condition(written: Node) -> Node:
    """i = 1, ..., n as the condition that i is in that set."""
    first, *rest = items_of(written)
    if not rest or first.text != "=":
        return written
    members = spanning("group", spanning("list", first.children[1], *rest), text="set")
    return spanning("relation", first.children[0], members, text="in")


def _having(quality: str, subject: Node, build: Builder) -> Iterator[Fact]:
    if quality in OF_MATRICES:
        yield from (Fact(matrices.having(OF_MATRICES[quality], build.expr(item))) for item in items_of(subject))
        return
    if quality in ("positive", "integer"):
        values = map(build.scalar, items_of(subject))
        yield from (
            Fact(Whole(value) if quality == "integer" else events.related(value, ">", S.Zero)) for value in values
        )
        return
    parts = list(_variables(subject, build))
    labels = [label_of(part.term) if isinstance(part, Sequence) else part for part in parts]
    if len(parts) == 1 and not isinstance(parts[0], Sequence):
        raise mistake(subject, f"at least two variables are needed to be {quality}")
    if quality == "uncorrelated":
        if any(isinstance(part, Sequence) and part.shape[1:] for part in parts):
            raise mistake(subject, "say which terms of an array are uncorrelated", "write Cov(...) = 0 for ...")
        yield from _uncorrelated(parts)
    if quality.startswith("independent") or quality == "iid":
        yield Fact(Independent(*labels))
    if quality.endswith("distributed") or quality == "iid":
        yield Fact(Identical(*labels))


def independence_in(subject: Node, qualities: tuple[str, ...], build: Builder) -> Independent:
    """What "prove X, Y independent" claims."""
    if qualities != ("independent",):
        raise mistake(subject, f"being {qualities[-1]} cannot be asked of prove", "state it as an equation")
    claim = Independent(*_variables(subject, build))
    # X_i, X_j are two different draws of one sample.
    return Independent(claim.args[0]) if len(set(claim.args)) == 1 and is_whole_sequence(claim.args[0]) else claim


def _variables(subject: Node, build: Builder) -> Iterator[Basic | Sequence]:
    """Each variable or whole sample in a list."""
    items = list(items_of(subject))
    while items:
        name = name_of(items[0])
        sequence = build.scope.sequence(replace(name, subscript=None)) if name else None
        count = _length_of_run(items)
        dotted = count > 1
        listing, items = joined("list", items[:count]), items[count:]
        whole = ellipses.sequence_of(listing, build) if dotted else None
        general = name and (name.subscript is None or all(k.is_name("i", "j") for k in items_of(name.subscript)))
        if sequence is not None and (
            general or (whole and (whole.general_term, whole.size) == (sequence.general_term, sequence.size))
        ):
            found: list = [sequence]
        else:
            found = ellipses.listed(listing, build)
        if not all(is_random(part.term if isinstance(part, Sequence) else part) for part in found):
            raise mistake(listing, "this is not random", "declare it first, as in: random X, Y")
        yield from found


def _length_of_run(items: list[Node]) -> int:
    """How many of the first items make up X_1, ..., X_n; 1 where they do not begin so."""
    dots = next((k for k, item in enumerate(items) if item.kind == "dots"), 0)
    stems = {name and name.stem for name in map(name_of, items[:dots])}
    return dots + 2 if len(stems) == 1 and None not in stems else 1


def _uncorrelated(parts: list[Basic | Sequence]) -> Iterator[Fact]:
    i, j = Symbol("i"), Symbol("j")
    for part in parts:
        if isinstance(part, Sequence) and len(parts) == 1:
            yield Fact(Eq(Covariance(part[i], part[j]), 0, evaluate=False), (i, j), Ne(i, j))
    for pair in combinations(parts, 2):
        terms = [part[index] if isinstance(part, Sequence) else part for part, index in zip(pair, (i, j), strict=True)]
        indices = tuple(index for part, index in zip(pair, (i, j), strict=True) if isinstance(part, Sequence))
        yield Fact(matrices.relate(shaped(Covariance(*terms)), "=", S.Zero), indices)
