"""The statements that declare random variables: samples, arrays, joint laws and conditional laws."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import groupby

from sympy import Expr, S, Symbol, Tuple

from symest.algebra.expr.binders import free_names
from symest.errors import Undecided
from symest.model.consistency import check_random_parameters
from symest.model.context import Context
from symest.model.families import Multinomial
from symest.model.law import Law
from symest.model.quantities import has_quantity, is_random
from symest.model.sequences import Sequence
from symest.model.variables import MAX_AXES, POSITION, POSITIONS, Variable, variables_in
from symest.notation.formulas import operators
from symest.notation.formulas.builder import Builder, placed
from symest.notation.formulas.laws import law_of_node
from symest.notation.statements.arrays import letters_of, sizes_over
from symest.notation.statements.forms import Draw, head_name
from symest.notation.statements.names import Pending, ProblemScope
from symest.notation.statements.survey import INDICES, names_in
from symest.notation.syntax.tree import Name, Node, bare, items_of, joined, meaningless, mistake, name_of

# A variable, with the written size of each axis. An empty node is a size that is left unsaid.
Head = tuple[Name, tuple[Node, ...]]


def declared_draws(statement: Draw, scope: ProblemScope) -> Iterator[tuple[str, Node, Pending]]:
    """Each variable that a statement declares: its key, where it is written, and how to work it out."""
    columns = [list(_heads(heads, statement.over, scope)) for heads in _by_component(statement.heads)]
    if len({len(column) for column in columns}) > 1:
        raise mistake(statement.heads, "the components of a draw need the same subscripts")
    for block in zip(*columns, strict=True):
        first, sizes = block[0]
        if any((name.subscript, own) != (first.subscript, sizes) for name, own in block if own or sizes):
            raise mistake(statement.heads, "the components of a draw need the same subscripts")
        keys = [name.stem if sizes else name.spelling for name, _ in block]
        written = sizes[0] if len(sizes) == 1 and sizes[0].kind != "empty" else None
        pending = Pending(statement, partial(_declare, statement, keys, block[0], scope), written)
        yield from ((key, name.node, pending) for key, (name, _) in zip(keys, block, strict=True))


def _by_component(heads: Node) -> list[Node]:
    """(X_1, Y_1), ..., (X_n, Y_n) as X_1, ..., X_n and Y_1, ..., Y_n."""
    items = items_of(heads)
    rows = [items_of(bare(item)) for item in items]
    widths = {len(row) for item, row in zip(items, rows, strict=True) if item.kind != "dots"}
    if widths <= {1}:
        return [heads]
    if len(widths) > 1 or any(part.kind == "dots" for row in rows if row[1:] for part in row):
        raise mistake(heads, "each draw has the same few components, as in (X_i, Y_i)")
    return [joined("list", [row[k] if row[1:] else row[0] for row in rows]) for k in range(widths.pop())]


def _heads(heads: Node, over: Node | None, scope: ProblemScope) -> Iterator[Head]:
    items = items_of(heads)
    if items[0].kind == "dots" or items[-1].kind == "dots":
        raise mistake(heads, "a sample needs its first and its last term, as in X_1, ..., X_n")
    stems = [head_name(items[k - 1] if item.kind == "dots" else item).stem for k, item in enumerate(items)]
    for _, group in groupby(zip(stems, items, strict=True), key=lambda pair: pair[0]):
        terms = [item for _, item in group]
        first = head_name(terms[0])
        if terms[1:]:
            _check_numbering(terms)
            size = head_name(terms[-1]).subscript or Node("empty")
            if over is not None and size not in over.walk():
                raise mistake(over, "this range is not that of the sample")
            yield first, (size,)
        else:
            yield first, _general_sizes(first, over, scope)


def _general_sizes(name: Name, over: Node | None, scope: ProblemScope) -> tuple[Node, ...]:
    """The written sizes of a variable that is declared by one term: none, unless that is a general term."""
    if name.subscript is None:
        if over is not None:
            raise mistake(over, f"{name.spelling} has no index to run over this range", f"write {name.spelling}_i")
        return ()
    if name.stem in scope.arrays.ranks:
        if over is None:
            raise mistake(name.node, "an array needs its ranges", "add: for i = 1, ..., a, j = 1, ..., m")
        return tuple(sizes_over(over, letters_of(name)))
    if over is not None:
        return tuple(sizes_over(over, [name.subscript.text]))
    return (Node("empty"),) if name.subscript.is_name(*INDICES) else ()


def _check_numbering(heads: list[Node]) -> None:
    for count, head in enumerate(heads, 1):
        if head.kind == "dots":
            if any(head_name(later).subscript is None for later in heads[count:]) or count == len(heads):
                raise mistake(head, "the last term of the sample is missing, as in X_1, ..., X_n")
            return
        name = head_name(head)
        if name.subscript is None or name.subscript.text != str(count):
            raise mistake(head, "the terms of a sample are numbered 1, 2, 3 and so on", f"write {name.stem}_{count}")


def size_of(node: Node, build: Builder, random: bool = False) -> Expr:
    """A written size. With `random`, it may be a random variable."""
    size = build.position(node)
    whole = not size.is_number or (size.is_Integer and size.p > 0)
    if not whole or Symbol("i") in free_names(size) or (is_random(size) and (has_quantity(size) or not random)):
        raise mistake(node, "a size must be a positive integer, or a name for one")
    return size


def shape_of(sizes: tuple[Node, ...], letters: list[str], scope: ProblemScope, random: bool = False) -> Tuple:
    """The written sizes of an array, each of which may depend on the subscripts before its own."""
    if len(sizes) > MAX_AXES:
        raise mistake(sizes[MAX_AXES], f"an array has at most {MAX_AXES} subscripts")
    build, shape = Builder(scope), []
    for axis, written in enumerate(sizes):
        if any(part.is_name(*letters[axis:]) for part in written.walk()):
            raise mistake(written, "a size can depend only on the subscripts before its own")
        with build.binding(dict(zip(letters[:axis], POSITIONS, strict=False))):
            shape.append(size_of(written, build, random))
    return Tuple(*shape)


def _declare(statement: Draw, keys: list[str], head: Head, scope: ProblemScope) -> None:
    name, sizes = head
    if not statement.replace and sum(p.statement is statement for p in set(scope.declared.values())) > 1:
        advice = "for draws from one population, declare one sample; for separate populations, use separate lines"
        raise meaningless(statement.heads, f"it is unclear whether these share their population: {advice}")
    letters = letters_of(name) if sizes[1:] else []
    if sizes and sizes[0].kind == "empty":
        shape = Tuple(scope.size_of(keys[0], statement.heads))
    else:
        shape = shape_of(sizes, letters, scope, random=True)
    for key in keys:
        scope.check_apart(key, statement.heads)
    if statement.law is None:
        variables = [Variable(key, None, shape) for key in keys]
    else:
        law = _law(statement, statement.law, _positions(statement, statement.law, letters, shape), scope)
        with placed(statement.law):
            shape = _fitted(shape, law, statement)
            names = keys if keys[1:] else ()
            # What an assumption relates to a variable with no law is not independent of that variable.
            is_apart = bool(shape or names or is_random(law)) or not scope.survey.is_tied_to_a_lawless(keys[0])
            variables = list(Variable(keys[0], law, shape, statement.replace, is_apart, components=names).components)
    with placed(statement.law or statement.heads), suppress(Undecided):
        # An assumption may settle what is undecided here, so the question asks again.
        check_random_parameters(variables[0], Context())
    for key, variable in zip(keys, variables, strict=True):
        scope.store(key, Sequence.of(variable))


def _positions(statement: Draw, law: Node, letters: list[str], shape: Tuple) -> dict[str, Symbol]:
    """The position that each index letter of the law stands for. After X_1, ..., X_n it is i."""
    used = set(operators.free_indices(law, INDICES)) - {name.name for name in free_names(shape) - set(POSITIONS)}
    if letters:
        positions = dict(zip(letters, POSITIONS, strict=False))
    else:
        own = [name.subscript.text for name in names_in(statement.heads) if name.subscript and statement.over]
        positions = {min(own or used or "i"): POSITION} if shape else {}
    if not used <= positions.keys():
        raise mistake(law, "this law has an index that is not the position of a draw")
    return positions


def _law(statement: Draw, written: Node, positions: dict[str, Symbol], scope: ProblemScope) -> Law:
    """The law of the general draw. Its random parameters must be among those after a bar, if there is one."""
    build = Builder(scope)
    with build.binding(positions):
        law = law_of_node(written, build, _letters(statement), conditional=True)
        if statement.given is None:
            return law
        given = frozenset().union(*(_given(item, build) for item in items_of(statement.given) if item.kind != "dots"))
    if unlisted := sorted(variable.name for variable in variables_in(law) - given):
        raise mistake(statement.given, f"the law depends on {unlisted[0]} too, so {unlisted[0]} belongs after the bar")
    return law


def _letters(statement: Draw) -> str | tuple[str, ...]:
    """The letter of the variable, or the names of the components of a joint law."""
    first = items_of(bare(items_of(statement.heads)[0]))
    if not first[1:]:
        return next(names_in(statement.heads)).letter
    names = [head_name(part) for part in first]
    stems = tuple(name.stem for name in names)
    return stems if len(set(stems)) == len(stems) else tuple(name.spelling for name in names)


def _given(node: Node, build: Builder) -> frozenset[Variable]:
    name = name_of(node)
    sequence = build.scope.sequence(name) if name else None
    variables = variables_in(sequence.term if sequence else build.scalar(node))
    # A parameter is given in any case, and a Bayesian text says so: X | p ~ Binomial(n, p).
    if not variables and not (name and name.letter.islower()):
        raise mistake(node, "what follows the bar must be random", "give it a law of its own")
    return variables


def _fitted(shape: Tuple, law: Law, statement: Draw) -> Tuple:
    """The shape, which a multinomial law fixes, once it is known not to exceed the population."""
    if isinstance(law, Multinomial):
        if shape[-1:] not in ((), (law.cells,)):
            raise mistake(statement.heads, f"this law has {law.cells} cells, so it needs {law.cells} counts")
        return shape or Tuple(law.cells)
    members = law.population_size()
    if not statement.replace and shape and members and S(shape[-1] - members).is_positive:
        raise mistake(statement.heads, f"{shape[-1]} cannot be drawn from {members} without replacement")
    return shape
