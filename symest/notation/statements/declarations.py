"""The statements that give a name its meaning: samples, matrices, definitions and priors."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby

from sympy import Basic, Expr, Indexed, IndexedBase, S, Symbol, Tuple

from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.expr.values import Listed, Values
from symest.algebra.matrices import build as matrices
from symest.algebra.matrices.nodes import is_matrix
from symest.model.quantities import is_event, is_random
from symest.model.sequences import Sequence
from symest.model.variables import POSITION, Definition, Variable, label_of, variables_in
from symest.model.vectors import RandomVector, named
from symest.notation.formulas import arithmetic, ellipses, operators
from symest.notation.formulas.builder import Builder, placed
from symest.notation.formulas.laws import family_of, law_call, law_of_node, parameters
from symest.notation.statements.forms import Believe, Define, Draw, Shape, Statement, head_name
from symest.notation.statements.names import Pending, ProblemScope
from symest.notation.statements.settings import is_listing, is_matrix_listing, matrix_of, values_of
from symest.notation.statements.survey import names_in
from symest.notation.syntax.spelling import FUNCTIONS
from symest.notation.syntax.tree import Name, Node, bare, items_of, joined, mistake, name_of

_INDICES = ("i", "j")


def declarations(statement: Statement, scope: ProblemScope) -> Iterator[tuple[str, Node, Pending]]:
    """Each name that a statement declares: its key, where it is written, and how to work it out."""
    if isinstance(statement, Draw):
        for name, size in _drawn(statement):
            key = name.spelling if size is None else name.stem
            written = None if size is None or size.kind == "empty" else size
            yield key, name.node, Pending(statement, partial(_draw, statement, key, size, scope), written)
    elif isinstance(statement, Shape):
        scope.has_matrices = True
        for head in items_of(statement.heads):
            key = head_name(head).spelling
            yield key, head, Pending(statement, partial(_shape, statement, key, scope))
    elif isinstance(statement, Believe):
        key = " ".join(["prior", *(name.spelling for name in names_in(statement.parameter))][:2])
        yield key, statement.parameter, Pending(statement, partial(_prior, statement, scope))
    elif isinstance(statement, Define) and statement.head.kind == "call":
        head, arguments = statement.head.children
        key = head_name(head).spelling
        if key in ("E", "P") or (len(key) > 1 and key in FUNCTIONS.values()):
            raise mistake(statement.head, "only a name can be defined", "start the line with assume or prove")
        for argument in items_of(bare(arguments)):
            head_name(argument)
        scope.functions[key] = statement
        yield f"{key}(", head, Pending(statement, lambda: None)
    elif isinstance(statement, Define) and statement.head.kind == "power" and statement.head.children[1].text == "2":
        name = head_name(statement.head.children[0])
        if _is_indexed(name, statement):
            raise mistake(statement.head, "only the square of a single name can be defined")
        yield name.spelling, name.node, Pending(statement, partial(_define_root, statement, name.spelling, scope))
    elif isinstance(statement, Define):
        if name_of(statement.head) is None:
            raise mistake(statement.head, "only a name can be defined", "start the line with assume or prove")
        name = head_name(statement.head)
        scope.has_matrices |= is_matrix_listing(statement.body)
        indexed = _is_indexed(name, statement)
        key = name.stem if indexed else name.spelling
        yield key, name.node, Pending(statement, partial(_define_terms if indexed else _define, statement, name, scope))


def _drawn(statement: Draw) -> Iterator[tuple[Name, Node | None]]:
    """Each variable with its written size: none for a single one, and an empty node where it is left unsaid."""
    items = items_of(statement.heads)
    if items[0].kind == "dots" or items[-1].kind == "dots":
        raise mistake(statement.heads, "a sample needs its first and its last term, as in X_1, ..., X_n")
    stems = [head_name(items[k - 1] if item.kind == "dots" else item).stem for k, item in enumerate(items)]
    for _, group in groupby(zip(stems, items, strict=True), key=lambda pair: pair[0]):
        heads = [item for _, item in group]
        first, last = head_name(heads[0]), heads[-1]
        if len(heads) == 1 and first.subscript is not None and (first.subscript.is_name(*_INDICES) or statement.over):
            yield first, _size_over(statement.over, first.subscript.text) if statement.over else Node("empty")
        elif len(heads) == 1:
            yield first, None
        else:
            _check_numbering(heads)
            yield first, head_name(last).subscript


def _check_numbering(heads: list[Node]) -> None:
    for count, head in enumerate(heads, 1):
        if head.kind == "dots":
            if any(head_name(later).subscript is None for later in heads[count:]) or count == len(heads):
                raise mistake(head, "the last term of the sample is missing, as in X_1, ..., X_n")
            return
        name = head_name(head)
        if name.subscript is None or name.subscript.text != str(count):
            raise mistake(head, "the terms of a sample are numbered 1, 2, 3 and so on", f"write {name.stem}_{count}")


def _size_over(over: Node, index: str) -> Node:
    """The n of "for i = 1, ..., n", "for i in {1, ..., n}" or "for 1 <= i <= n"."""
    first, *rest = items_of(over)
    sides = first.children if first.kind == "relation" else ()
    if first.text == "<= <=" and sides[0].text == "1" and sides[1].is_name(index):
        return sides[2]
    if first.text in ("=", "in") and sides and sides[0].is_name(index):
        start, *rest = items_of(sides[1].children[0]) if sides[1].is_group("{}", "set") else (sides[1], *rest)
        if start.text == "1" and rest and rest[-1].kind != "dots":
            shown = [item.text for item in rest[:-1] if item.kind != "dots"]
            dotted = len(shown) < len(rest) - 1 or rest[-1].text == str(len(rest) + 1)
            if dotted and shown == [str(k + 2) for k in range(len(shown))]:
                return rest[-1]
    raise mistake(over, "this range cannot be read", f"write: for {index or 'i'} = 1, ..., n")


def _size(node: Node, scope: ProblemScope) -> Expr:
    size = Builder(scope).position(node)
    if is_random(size) or (size.is_number and not (size.is_Integer and size.p > 0)) or Symbol("i") in free_names(size):
        raise mistake(node, "a size must be a positive integer, or a name for one")
    return size


def _draw(statement: Draw, key: str, written: Node | None, scope: ProblemScope) -> None:
    size = (
        None
        if written is None
        else scope.size_of(key, statement.heads)
        if written.kind == "empty"
        else _size(written, scope)
    )
    _check_apart(key, statement.heads, scope)
    if statement.law is None:
        variable = Variable(key, None, size)
        return _store(scope, key, variable if size is None else Sequence(variable.draw(), size))
    build = Builder(scope)
    own = [name.subscript.text for name in names_in(statement.heads) if name.subscript] if statement.over else []
    indices = {*own, *operators.free_indices(statement.law, _INDICES)} - {
        name.name for name in free_names(S(size or 1))
    }
    if len(indices) > 1 or (indices and size is None):
        raise mistake(statement.law, "this law has an index that is not the position of a draw")
    if size is not None and not indices:
        indices = {"i"}
    with build.binding(dict.fromkeys(indices, POSITION)):
        law = law_of_node(statement.law, build, head_name(items_of(statement.heads)[0]).letter)
    with placed(statement.law):
        if law.joint and size not in (None, law.cells):
            raise mistake(statement.heads, f"this law has {law.cells} cells, so it needs {law.cells} counts")
        if not statement.replace and size and (members := law.population_size()) and (size - members).is_positive:
            raise mistake(statement.heads, f"{size} cannot be drawn from {members} without replacement")
        _store(scope, key, Sequence.of(Variable(key, law, law.cells if law.joint else size, statement.replace)))
    return None


def _check_apart(key: str, place: Node, scope: ProblemScope) -> None:
    """X_3 cannot be declared by itself beside a sequence X."""
    stem, _, number = key.rpartition("_")
    if number.isdigit() and number != "0" and stem in scope.declared and scope.is_sequence(stem):
        raise mistake(place, f"{key} would be a term of {stem}", "give it another letter; data are given by observe")


def _store(scope: ProblemScope, key: str, meaning: Basic | Sequence) -> None:
    scope.values.pop(key, None)
    scope.sequences.pop(key, None)
    (scope.sequences if isinstance(meaning, Sequence) else scope.values)[key] = meaning


def _shape(statement: Shape, key: str, scope: ProblemScope) -> None:
    sizes = [_size(size, scope) for size in statement.sizes]
    if statement.law is None:
        return _store(scope, key, matrices.matrix(Variable(key) if statement.line.keyword == "random" else key, *sizes))
    call = law_call(statement.law)
    moments, keywords = parameters(joined("list", call.arguments), Builder(scope))
    if family_of(call) not in ("Normal", "Moments") or len(moments) != 2 or keywords or sizes[1:] not in ([], [1]):
        raise mistake(
            statement.law, "a random column has the law Moments(mean, covariance) or Normal(mean, covariance)"
        )
    with placed(statement.law):
        return _store(
            scope, key, RandomVector(key, sizes[0], moments[0], moments[1], normal=family_of(call) == "Normal")
        )


def _prior(statement: Believe, scope: ProblemScope) -> None:
    build = Builder(scope)
    parameter = build.scalar(statement.parameter)
    if type(parameter) is not Symbol:
        raise mistake(statement.parameter, "a prior is for a parameter, given by its name")
    law = law_of_node(statement.law, build, parameter.name)
    if parameter in free_names(law):
        raise mistake(statement.law, f"the prior of {parameter} cannot depend on {parameter}")
    scope.beliefs[parameter] = law


def _is_indexed(name: Name, statement: Define) -> bool:
    """Y_i = ... defines a sequence. T_n = ... defines one name, and so does M_k unless k subscripts a term."""
    index = name.subscript
    if index is None or index.kind != "name":
        return False
    running = index.is_name("k", "t") and any(other.subscript == index for other in names_in(statement.body))
    return running or index.is_name(*_INDICES) or statement.over is not None


def _define(statement: Define, name: Name, scope: ProblemScope) -> None:
    key, build = name.spelling, Builder(scope)
    if statement.over is not None:
        raise mistake(statement.over, f"{key} has no index to run over this range")
    _check_apart(key, name.node, scope)
    if is_listing(statement.body):
        return _store(scope, key, _known(key, statement.body, build))
    body, spread = (build(statement.body), None) if scope.has_matrices else build.termwise(statement.body)
    if not (isinstance(body, Expr) or is_matrix(body) or is_event(body)):
        raise mistake(statement.body, "a name can stand for a formula, an event or a list of constants")
    stray = {
        index for term in body.atoms(Indexed) for index in term.indices if index.is_Symbol and index.name in _INDICES
    }
    scope.domains[key] = build.defined_where
    if spread and spread.sizes:
        return _store(scope, key, Sequence(body, spread.sizes[0], spread.index).named(key))
    if stray := stray & free_names(body) - {label.size for label in variables_in(body)}:
        index = stray.pop()
        raise mistake(
            statement.body, f"no sum binds the index {index}", f"to define a sequence, write {name.stem}_{index} ="
        )
    return _store(scope, key, body if is_event(body) else named(key, body))


def _define_root(statement: Define, key: str, scope: ProblemScope) -> None:
    """S^2 = ... makes S the root that is not negative. The square may itself be negative, as an estimate can be."""
    build = Builder(scope)
    square = build.scalar(statement.body)
    scope.domains[key] = build.defined_where
    with placed(statement.body):
        _store(scope, key, Definition(key, arithmetic.power(square, S.Half, lambda condition: None)))


def _known(key: str, listing: Node, build: Builder) -> Basic | Sequence:
    if (matrix := matrix_of(listing, build)) is not None:
        return named(key, matrix)
    items = None if isinstance(bare(listing).value, Values) or bare(listing).kind != "list" else bare(listing)
    if (
        items
        and all(item.kind != "pair" for item in items.children)
        and any(is_random(value) for item in items.children if item.kind != "dots" for value in [build(item)])
    ):
        return Tuple(*ellipses.listed(items, build))
    values = values_of(listing, build)
    return Sequence(IndexedBase(Listed(key, values))[POSITION], len(values))


def _define_terms(statement: Define, name: Name, scope: ProblemScope) -> None:
    assert name.subscript is not None
    build, index = Builder(scope), Symbol(name.subscript.text)
    with build.binding({index.name: index}):
        body = build.scalar(statement.body)
    if index.name != "i" and Symbol("i") in free_names(body):
        raise mistake(statement.body, "no sum binds the index i")
    size = (
        _size(_size_over(statement.over, index.name), scope)
        if statement.over
        else _length(body, index, statement, scope)
    )
    scope.domains[name.stem] = [substitute(condition, {index: POSITION}) for condition in build.defined_where]
    _store(scope, name.stem, Sequence(body, size, index).named(name.stem))


def _length(body: Expr, index: Symbol, statement: Define, scope: ProblemScope) -> Expr:
    """As many terms as there are in the sequences that it is made from. X_{i+1} leaves one fewer."""
    terms = sorted((term for term in operators.free_terms(body) if (term.indices[0] - index).is_Integer), key=str)
    sized = {term: size for term in terms if (size := operators.size_of(term)) is not None}
    if not sized:
        sizes = {variable.size for variable in variables_in(body) if variable.size is not None}
        return sizes.pop() if len(sizes) == 1 else scope.size_of(terms[0].base.name if terms else "", statement.head)
    lengths = {term: size - max(term.indices[0] - index, 0) for term, size in sized.items()}
    # Listed constants go with a sample of any symbolic size, which they then fix.
    candidates = [lengths[term] for term in sized if not isinstance(label_of(term), Listed)] or list(lengths.values())
    shortest = [length for length in candidates if all((other - length).is_nonnegative for other in candidates)]
    if not shortest or len({size for term, size in sized.items() if size.is_Integer and term.indices == (index,)}) > 1:
        sizes_shown = " and ".join(dict.fromkeys(map(str, sized.values())))
        raise mistake(statement.body, f"sequences of sizes {sizes_shown} cannot be combined")
    return shortest[0]
