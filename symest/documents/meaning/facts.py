"""The premises and the properties of a derivation, as facts that the prover can use."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import combinations, permutations

from sympy import And, Basic, Eq, Expr, Indexed, IndexedBase, Mul, Ne, S, Symbol, Tuple
from sympy.core.relational import Relational

from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.expr.conditions import Whole
from symest.algebra.matrices import build as matrices
from symest.algebra.matrices.nodes import PositiveSemidefinite, is_matrix
from symest.documents.context import letters
from symest.documents.context.statements import Declared, Premise, Property, StatedLaw, Statement, Theme
from symest.documents.meaning import calls, draws, stationarity
from symest.documents.meaning.scope import PLUS_OR_MINUS, DocumentScope
from symest.documents.meaning.symbol_table import SymbolTable
from symest.documents.meaning.trace import Trace
from symest.documents.trees import (
    applied,
    called,
    free_index_letters,
    index_letters,
    is_estimate,
    is_numbered,
    is_term,
    is_zero,
    letter,
    moment_call,
    names_in,
    nodes_in,
    number,
    relation,
    rewritten,
    squared_name,
    subscript_letters,
    subscript_parts,
    subscripted,
    template,
    unsubscripted,
)
from symest.errors import SymestError, Undecided
from symest.model.context import Fact, Identical, Independent, implied_conditions
from symest.model.quantities import Covariance, is_random
from symest.model.variables import POSITION, Variable, draws_in, label_of, unfold
from symest.model.vectors import shaped
from symest.notation import Name, Node, free_indices, name_of
from symest.notation.statements.facts import OF_MATRICES

MAX_POSITIONS = 4
_I, _J = Symbol("i"), Symbol("j")
_OF_ENTRY = Symbol("any row"), Symbol("any column")


def facts_of(scope: DocumentScope) -> tuple[list[Fact], list[Statement]]:
    """The facts, and the premises that could not be made into any."""
    facts: list[Fact] = []
    unused: list[Statement] = []
    for premise in scope.symbols.premises:
        scope.trace = Trace()
        try:
            found = list(_stated(premise, scope) if isinstance(premise, Premise) else _property(premise, scope))
        except SymestError:
            unused.append(premise)
        else:
            facts += [replace(fact, line=premise.line) for fact in found]
    in_sight = {Symbol(spelling) for spelling in scope.symbols.names}
    for declared in scope.knowledge.every(Declared):
        implied = implied_conditions(getattr(declared.value, "term", declared.value))
        facts += [Fact(condition, line=declared.line) for condition in implied if free_names(condition) <= in_sight]
    for law in scope.knowledge.every(StatedLaw):
        facts += [replace(fact, line=law.line) for fact in _in_support(law, scope.supports.get(law, []), scope)]
    facts += [*_by_convention(scope), *_within_sums(scope), *(scope.entries.facts() if scope.entries else ())]
    return list(dict.fromkeys(fact for fact in facts if fact.statement is not S.true)), unused


def _by_convention(scope: DocumentScope) -> Iterator[Fact]:
    """That a standard deviation and the size of a sample are positive, and what ± stands for."""
    symbols = scope.symbols
    has_events = any(node.kind == "relation" and {"<", ">"} & {*node.text} for node in _nodes(symbols.trees))
    for name in _positive_names(symbols, has_events):
        if symbols.meaning(name) or name.spelling in scope.shapes:
            continue
        if symbols.is_random(name):
            if name.stem not in symbols.sizes and not symbols.law(name) and has_events:
                yield Fact(draws.variable(name, None, scope) > 0)
        elif is_term(name):
            yield Fact(IndexedBase(Symbol(name.stem))[_I] > 0, (_I,))
        elif name.stem not in symbols.sizes:
            yield Fact(Symbol(name.spelling) > 0)
    if any(node.kind in ("plusminus", "minusplus") for node in _nodes(symbols.formulas)):
        yield Fact(Eq(PLUS_OR_MINUS**2, 1, evaluate=False))


def _positive_names(symbols: SymbolTable, has_events: bool) -> Iterator[Name]:
    """The size, each σ, and the letters that are squared or stand in a pivot where the text speaks of deviations."""
    squared = {squared_name(node) for node in _nodes(symbols.formulas)}
    spreads = squared if symbols.knowledge.get(Theme, "standard deviation") else set()
    of_sample = has_events and symbols.knowledge.get(Theme, "sample variance")
    for name in symbols.names.values():
        is_deviation = name.letter in letters.POSITIVE or (name.letter in letters.DEVIATIONS and name in spreads)
        is_in_pivot = of_sample and name.letter in ("s", "S") and not is_numbered(name)
        is_of_squares = has_events and letters.OF_SQUARES.fullmatch(name.stem) and not is_numbered(name)
        is_size = name.spelling == letters.SIZE
        if (is_deviation and len(subscript_letters(name)) < 2) or is_in_pivot or is_of_squares or is_size:
            yield name


def _nodes(trees: Iterable[Node]) -> Iterator[Node]:
    return (node for tree in trees for node in tree.walk())


def _within_sums(scope: DocumentScope) -> Iterator[Fact]:
    """That the x_k of a derivative is one of the terms which a sum under it runs over."""
    sums = [node for tree in scope.symbols.formulas for node in tree.walk() if node.kind == "operator"]
    yield from _left_out_of_sums(sums, scope)
    for variable in filter(is_term, scope.symbols.variables):
        for axis, index in enumerate(subscript_parts(variable)):
            ranges = (_limits(total, variable, axis, scope) for total in sums if index.kind == "name")
            if limits := next(filter(None, ranges), None):
                yield from (Fact(Symbol(index.text) >= limits[0]), Fact(Symbol(index.text) <= limits[1]))


def _left_out_of_sums(sums: list[Node], scope: DocumentScope) -> Iterator[Fact]:
    """That the i of a sum over j != i is one of the positions."""
    free = {index for tree in scope.symbols.trees for index in free_index_letters(tree)}
    for lower, upper, body in (total.children for total in sums):
        if lower.text == "!=" and upper.kind == "empty" and lower.children[1].is_name(*free):
            index, other = Symbol(lower.children[0].text), Symbol(lower.children[1].text)
            yield from map(Fact, (Whole(other), other >= 1, other <= scope.size_near(body, index)))


def _limits(total: Node, variable: Name, axis: int, scope: DocumentScope) -> tuple[Expr, Expr] | None:
    """The limits of a sum, if it runs over this subscript of the sequence that `variable` is a term of."""
    lower, upper, body = total.children
    index, low = lower.children if lower.text == "=" else (lower, number("1"))
    terms = (subscript_parts(name) for name in names_in(body) if name.stem == variable.stem)
    if not any(parts[axis : axis + 1] == (index,) for parts in terms):
        return None
    high = scope.symbols.size(variable.stem) if upper.kind == "empty" else upper
    try:
        return scope.builder().position(low), scope.builder().position(high)
    except SymestError:
        return None


def _stated(premise: Premise, scope: DocumentScope) -> Iterator[Fact]:
    statement = premise.relation
    if premise.is_law:
        raise Undecided("a conditional law gives the values of moments, and no fact")
    if premise.is_equation and statement.children[1].kind == "cases":
        yield from _in_cases(premise, scope)
        return
    if not any(part.kind == "call" for part in statement.walk()):
        statement = draws.termwise(statement, scope.symbols.sizes.keys() - {*scope.shapes, letters.SIZE})
    if _is_of_single_vectors(premise, scope):
        yield from _at_written_positions(premise, scope)
        return
    running = [text for text in free_indices(statement, "ts") if _runs(text, statement, scope)]
    indices = {text: Symbol(text) for text in (*free_index_letters(statement), *running)}
    if scope.entries and premise.is_equation:
        scope.entries.axes.alike(statement.children)
        indices |= {index.name: index for index in _OF_ENTRY}
        statement = statement.with_children(*(scope.entries.general(side, _OF_ENTRY) for side in statement.children))
    build = scope.builder()
    with build.binding(indices):
        condition = build.event(statement)
        about = [part for part in premise.where if {name.spelling for name in names_in(part)} <= {*indices}]
        where = And(*map(build.event, about))
    if statement in scope.trace.opaque:
        raise Undecided("this premise is not understood")
    yield from (_for_all(part, {*indices.values()}, where) for part in And.make_args(condition))


def _is_of_single_vectors(premise: Premise, scope: DocumentScope) -> bool:
    """Whether it is about the terms of a sequence of vectors that no sum runs over, each of which is a name."""
    terms = scope.symbols.shapes.terms
    stems = {name.stem for name in names_in(premise.relation) if is_term(name)} - terms.summed
    return any(terms.key(name) in scope.shapes for name in _written_terms(stems, scope))


def _written_terms(stems: Collection[str], scope: DocumentScope) -> list[Name]:
    names = (name for tree in scope.symbols.formulas for name in names_in(tree))
    return [name for name in names if name.stem in stems and is_numbered(name)]


def _at_written_positions(premise: Premise, scope: DocumentScope) -> Iterator[Fact]:
    """The premise at each position that the formulas have. With two indices, it is at each pair that surely differ."""
    indices, build = [*dict.fromkeys(free_indices(premise.relation, letters.POSITIONS))], scope.builder()
    where = [each for each in premise.where if {name.spelling for name in names_in(each)} <= {*indices}]
    if len(indices) > 2 or any(each.text != "!=" or len(indices) < 2 for each in where):
        raise Undecided("the positions at which this premise holds cannot be told")
    stems = {name.stem for name in names_in(premise.relation) if is_term(name)}
    positions = dict.fromkeys(name.subscript for name in _written_terms(stems, scope) if name.subscript)
    for chosen in permutations([*positions][:MAX_POSITIONS], len(indices)):
        gap = build.position(chosen[0]) - build.position(chosen[-1])
        if len(indices) == 1 or (gap.is_number and gap != 0):
            yield Fact(build.event(_at_positions(premise.relation, dict(zip(indices, chosen, strict=True)))))


def _at_positions(tree: Node, positions: dict[str, Node]) -> Node:
    """The formula with these positions for the indices that are whole subscripts."""

    def moved(node: Node) -> Node | None:
        if node.kind == "subscript" and node.children[1].is_name(*positions):
            return subscripted(node.children[0], positions[node.children[1].text])
        if node.is_name(*positions):
            raise Undecided("an index of this premise is not a whole subscript")
        return None

    return rewritten(tree, moved)


def _for_all(part: Basic, indices: set[Symbol], where: Basic) -> Fact:
    """The fact for every value of its indices. A covariance of two terms is said of different ones."""
    in_terms = {index for term in part.atoms(Indexed) for index in term.indices if index in (POSITION, _I)}
    general = sorted({*indices, *in_terms} & free_names(Tuple(part, where)), key=str)
    of_pairs = len(general) == 2 and all(len(getattr(term, "indices", ())) < 2 for term in draws_in(unfold(part)))
    of_pairs = of_pairs and set(general).isdisjoint(_OF_ENTRY)
    distinct = of_pairs and where is S.true and part.has(Covariance, Mul) and not _has_both(part, general)
    return Fact(part, tuple(general), Ne(*general) if distinct else where)


def _runs(index: str, statement: Node, scope: DocumentScope) -> bool:
    return any(subscript_letters(name) == [index] and name.stem in scope.symbols.sizes for name in names_in(statement))


def _has_both(equation: Basic, indices: list[Symbol]) -> bool:
    """Cov(X_i, X_j) = c_ij covers i = j, while Cov(X_i, X_j) = 0 is meant of different draws."""
    return (
        not isinstance(equation, Eq)
        or set(indices) <= free_names(equation.rhs)
        or len({label_of(d) for d in draws_in(unfold(equation.lhs))}) > 1
    )


def _in_cases(premise: Premise, scope: DocumentScope) -> Iterator[Fact]:
    left, cases = premise.relation.children
    earlier: list[Node] = []
    for value, *condition in (row.children for row in cases.children):
        stated = tuple(part for part in condition if part.kind != "name")
        where = stated or tuple(Node("not", (part,)) for part in earlier)
        if not all(
            part.text in free_index_letters(left) for each in where for part in each.walk() if part.kind == "name"
        ):
            raise Undecided("the cases of this premise are not about its indices")
        yield from _stated(Premise(relation(left, "=", value), where), scope)
        earlier += stated


def _property(said: Property, scope: DocumentScope) -> Iterator[Fact]:
    if said.word in (*OF_MATRICES, "covariance"):
        values = [scope.builder().expr(tree) for tree in said.members]
        quality = OF_MATRICES.get(said.word, PositiveSemidefinite)
        yield from (Fact(matrices.having(quality, value)) for value in values if is_matrix(value))
    elif said.word == "stationary":
        yield from stationarity.facts_of(said, scope)
    elif said.word in ("uncorrelated", "independent") and (pairs := _of_pairs_of_vectors(said, scope)):
        yield from _at_written_positions(pairs, scope)
    elif said.word not in ("dependent", "continuous") and scope.symbols.chance:
        yield from _joint_law(said, scope) if said.given is None else _given(said, said.given, scope)


def _of_pairs_of_vectors(said: Property, scope: DocumentScope) -> Premise | None:
    """That two terms of a sequence of single vectors have no covariance. None if it is said of anything else."""
    name = name_of(said.members[0]) if len(said.members) == 1 and said.given is None else None
    if name is None or not (is_term(name) and scope.symbols.chance):
        return None
    premise = Premise(template(r"\operatorname{Cov}(X_i, X_j) = 0", X=unsubscripted(name)))
    return premise if _is_of_single_vectors(premise, scope) else None


def _joint_law(said: Property, scope: DocumentScope) -> Iterator[Fact]:
    word, members = said.word, _members(said, scope)
    samples = [member for member in members if isinstance(member, Indexed)]
    labels = [label_of(member) if isinstance(member, Indexed) else member for member in members]
    if not (samples or labels[1:]):
        return
    if word == "identical":
        yield from (Fact(Identical(*group)) for group in ([[label_of(s)] for s in samples] or [labels]))
    elif word == "independent" and not said.members and samples:
        yield from (Fact(Independent(label_of(sample))) for sample in samples)
    elif word == "independent" or (
        word == "independent of" and labels[1:] and all(_is_independent(sample, scope) for sample in samples)
    ):
        yield Fact(Independent(*labels))
    else:
        yield from _no_covariance(word, members)


def _no_covariance(word: str, members: list[Basic]) -> Iterator[Fact]:
    samples = [member for member in members if isinstance(member, Indexed)]
    if any(len(sample.indices) > 1 for sample in samples):
        raise Undecided("this is not read of an array")
    if word == "uncorrelated" and samples:
        yield from (Fact(Eq(Covariance(s, s.base[_J]), 0, evaluate=False), (_I, _J), Ne(_I, _J)) for s in samples)
    else:
        yield from _uncorrelated(members)


def _given(said: Property, given: Node, scope: DocumentScope) -> Iterator[Fact]:
    """What is independent given Z is uncorrelated given Z."""
    names = [name for tree in said.members for name in names_in(tree)]
    if not all(map(scope.symbols.is_random, names_in(given))):
        raise Undecided("what this is given is not known to be random")
    pairs: list[tuple[Node, Node, tuple[Node, ...]]] = []
    if said.word.startswith(("independent", "uncorrelated")):
        pairs += [(first.node, second.node, ()) for first, second in combinations(names, 2)]
    if said.word in ("independent", "uncorrelated"):
        samples = [unsubscripted(name) for name in names if is_term(name)]
        differ = (relation(letter("i"), "!=", letter("j")),)
        pairs += [(subscripted(each, letter("i")), subscripted(each, letter("j")), differ) for each in samples]
    for first, second, where in pairs:
        covariance = applied("Cov", Node("given", (Node("list", (first, second)), given), "|"))
        yield from _stated(Premise(relation(covariance, "=", number("0")), where), scope)


def _is_independent(sample: Indexed, scope: DocumentScope) -> bool:
    """Whether the draws of a sample are independent of each other anyway."""
    stated = [each for each in draws.properties(scope) if each.word == "independent"]
    return any(not each.members or sample.base.name in each.mentions for each in stated)


def _gives_covariance(premise: Premise) -> bool:
    """Whether it gives two variables a covariance, which outweighs a passing word about independence."""
    call, value = moment_call(premise.relation.children[0]), premise.relation.children[-1]
    is_covariance = call is not None and call.name.letter == "Cov" and len(call.arguments) == 2
    return is_covariance and not is_zero(value) and value.kind != "cases"


def _members(said: Property, scope: DocumentScope) -> list[Basic]:
    """The variables that a property is said of. A sample comes as its general term."""
    symbols = scope.symbols
    names = [name for tree in said.members for name in names_in(tree)]
    names = names or _random_names(scope)
    members = []
    for name in names:
        whole = name.stem in symbols.sizes and (name.subscript is None or is_term(name) or not said.members)
        if is_term(name) and not whole:
            continue
        build = scope.builder()
        is_array = len(subscript_parts(name)) > 1
        with build.binding({text: Symbol(text) for text in ("i", *index_letters(name))}):
            value = build.expr(subscripted(unsubscripted(name), letter("i")) if whole and not is_array else name.node)
        is_function = any((call := called(node)) and call.name == name for node in nodes_in(symbols.formulas))
        members.append(calls.random_function(name) if is_function and is_estimate(name) else _error_in(value))
    return list(dict.fromkeys(member for member in members if is_random(member)))


def _random_names(scope: DocumentScope) -> list[Name]:
    """What a property with no subject is said of. It is nothing if a covariance is given."""
    symbols = scope.symbols
    if any(map(_gives_covariance, scope.knowledge.every(Premise))):
        return []
    plain = (name for name in symbols.names.values() if not symbols.meaning(name) and not name.accents)
    return [name for name in plain if symbols.is_random(name) and (role := symbols.role(name)) and role.evidence]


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


def _in_support(stated: StatedLaw, values: list[Basic], scope: DocumentScope) -> Iterator[Fact]:
    if (law := draws.stated_law(stated, scope)) is None:
        return
    of_constants = (part for each in law.conditions() for part in And.make_args(each) if not is_random(part))
    for condition in (*of_constants, *map(law.contains, dict.fromkeys(values))):
        for part in (each for conjunct in And.make_args(condition) for each in _factorwise(conjunct)):
            yield Fact(part, (POSITION,) * (POSITION in free_names(part)))


def _factorwise(condition: Basic) -> list[Basic]:
    """A rate that is written as a product, such as lambda t_i, has positive factors."""
    product = (
        isinstance(condition, Relational) and ">" in condition.rel_op and condition.rhs == 0 and condition.lhs.is_Mul
    )
    plain = product and all(isinstance(factor, Symbol | Indexed) for factor in condition.lhs.args)
    return [factor > 0 for factor in condition.lhs.args] if plain else [condition]
