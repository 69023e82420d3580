"""Which of the author's functions a call is of, and the value that it gives to each parameter."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from sympy import Basic, MatrixSymbol, Symbol, Tuple, sqrt
from sympy.core.function import AppliedUndef

from symest.documents.context import letters
from symest.documents.context.statements import FunctionMeaning
from symest.documents.trees import (
    called,
    is_estimate,
    is_mean,
    is_term,
    is_zero,
    listed_terms,
    moment_call,
    names_in,
    parameter_name,
    squared_name,
    subscript_letters,
    unsubscripted,
)
from symest.model.variables import unfold
from symest.notation import Builder, Call, Name, Node, name_of
from symest.notation.syntax.tree import bare, joined, mistake

if TYPE_CHECKING:
    from symest.documents.meaning.scope import DocumentScope


def parts_of(call: Call) -> list[Node]:
    """The arguments, with a list of data such as x_1, ..., x_n as one."""
    parts: list[Node] = []
    for group in filter(None, (call.arguments, call.given)):
        whole = joined("list", group)
        listed = listed_terms(whole)
        is_sample = listed and len(listed[0].letter) == 1 and (len(group) > 2 or listed[0].letter in letters.DATA)
        parts += [whole] if is_sample else group
    return parts


def is_data(part: Node, body: Node | None = None) -> bool:
    """Whether a parameter or an argument is a whole sample, whose terms the function's body names."""
    name = name_of(part)
    if name is None or name.subscript:
        return part.kind == "list"
    spellings = {inner.spelling for inner in names_in(body)} if body else set()
    return name.spelling not in spellings and (name.letter in letters.DATA or f"{name.stem}_i" in spellings)


def _pairs(function: FunctionMeaning, call: Call) -> list[tuple[Node, Node]] | None:
    """Each parameter of the function with its argument, if the call is one of this function.

    The data, or the parameters after a bar, may be left out. The p of one variable is not that of another.
    """
    head, body = called(function.head), function.body
    assert head is not None
    parameters, arguments = parts_of(head), parts_of(call)
    if call.name.letter in letters.GENERIC_DENSITIES and parameters[1:] and not _same_kind(parameters[0], arguments[0]):
        return None
    if any(part.kind == "relation" for part in (*parameters, *arguments)):
        return _pairs_in_events(parameters, arguments)
    if len(parameters) != len(arguments) and len(head.arguments) == len(arguments) and not call.given:
        parameters = parameters[: len(arguments)]
    elif len(parameters) != len(arguments):
        parameters = [parameter for parameter in parameters if not is_data(parameter, body)]
        arguments = [argument for argument in arguments if not is_data(argument)]
    pairs = list(zip(parameters, arguments, strict=False))
    fits = all(_fits(*pair, body) and not (_misses_parts(*pair, body) or _is_misplaced(*pair, body)) for pair in pairs)
    return pairs if fits and len(parameters) == len(arguments) else None


def _pairs_in_events(parameters: list[Node], arguments: list[Node]) -> list[tuple[Node, Node]] | None:
    """The pairs of a function such as m(Y | X = x), whose only parameter is x."""
    if len(parameters) != len(arguments):
        return None
    pairs = [(parameter, argument) for parameter, argument in zip(parameters, arguments, strict=True)]
    differing = [pair for pair in pairs if pair[0] != pair[1]]
    if not all(p.text == a.text == "=" and p.children[0] == a.children[0] for p, a in differing):
        return None
    return [(parameter.children[1], argument.children[1]) for parameter, argument in differing]


def _same_kind(parameter: Node, argument: Node) -> bool:
    first, second = name_of(parameter), name_of(argument)
    return bool(first and second and (first.stem, not first.subscript) == (second.stem, not second.subscript))


def _fits(parameter: Node, argument: Node, body: Node) -> bool:
    sizes = [listed[1] for part in (parameter, argument) if (listed := listed_terms(part))]
    if sizes[1:] and sizes[0].kind == "number" and sizes[0] != sizes[1]:
        return False
    name = name_of(argument)
    whole = argument.kind == "list" or (name is not None and name.subscript is None)
    return whole if is_data(parameter, body) else argument.kind != "list"


def _misses_parts(parameter: Node, argument: Node, body: Node) -> bool:
    """Whether the formula has the parameter in a form that no value replaces: in its terms, its mean, or as a function.

    A sample is the same in small letters and in capitals. A θ that is not written may stand for other letters.
    """
    own, other = (_whole_name(part) for part in (parameter, argument))
    if own is None or (other is not None and other.stem.lower() == own.stem.lower() and not other.subscript):
        return False
    written = [name for name in names_in(body) if name.letter == own.letter]
    heads = {call.name for node in body.walk() if (call := called(node))}
    if own.letter == "theta" and not written:
        return other is not None and is_estimate(other) and any(letters.is_greek(n.letter) for n in names_in(body))
    if own in written:
        return own in heads and own.letter in "fgpq" and not _is_factor(own, body)
    return not own.subscript and any(is_mean(name) or (name.stem == own.stem) for name in written)


def _is_factor(name: Name, body: Node) -> bool:
    """Whether it also stands with no bracket after it, as the p of p(1 - p) does."""
    nodes = list(body.walk())
    return nodes.count(name.node) > sum(node.kind == "call" and node.children[0] == name.node for node in nodes)


def _is_misplaced(parameter: Node, argument: Node, body: Node) -> bool:
    """Whether a sum or an integral would bind the argument, or a moment would not take it as given or as its law."""
    if parameter == argument:
        return False
    for node in body.walk():
        if node.kind in ("operator", "integral") and parameter in node.children[2].walk():
            bound = names_in(node.children[3 if node.kind == "integral" else 0])
            if bound and bound[0] in names_in(argument):
                return True
        if (call := moment_call(node)) and parameter in call.given and not name_of(argument):
            return True
        if call and call.name.subscript == parameter and parameter.text != "theta":
            return True  # a law under a moment is not put in
    return False


def is_argument_lost(value: Basic, arguments: Iterable[Node], build: Builder) -> bool:
    """Whether a call's value lacks a name that it is taken at, so that it would be the same at any other.

    A plain θ may stand for the parameters of a law. A sample is the same in small letters and in capitals.
    """
    reached = _symbols_in(value)
    for name in filter(None, map(name_of, arguments)):
        if name.spelling == "theta" or (name.letter in letters.DATA and name.letter.lower() in reached):
            continue
        with build.gathering():
            own = _symbols_in(build.expr(name.node))
        if own and own.isdisjoint(reached):
            return True
    return False


def _symbols_in(value: Basic) -> set[str]:
    named = Tuple(value, unfold(value)).atoms(Symbol, MatrixSymbol, AppliedUndef)
    return {str(each.name).lower() for each in named}


def _whole_name(part: Node) -> Name | None:
    """The name that a parameter or an argument is, or that of the sample which it lists."""
    listed = listed_terms(part)
    return name_of(unsubscripted(listed[0])) if listed else name_of(part)


def has_bar(call: Call) -> bool:
    """Whether a bar, and no semicolon, parts its arguments."""
    return bool(call.given) and "|" in call.node.children[1].children[0].text


def _is_of_another(function: FunctionMeaning, call: Call) -> bool:
    """A formula for p(a) says nothing of p(y | a)."""
    head = called(function.head)
    if head is None or call.name.letter not in letters.GENERIC_DENSITIES:
        return False
    own = {name.letter for name in names_in(head.arguments[0])}
    if has_bar(call) and not head.given:
        return True
    return any(name.letter in own for part in call.given for name in names_in(part))


def defined_function(call: Call, scope: DocumentScope) -> tuple[FunctionMeaning, list[tuple[Node, Node]]] | None:
    functions = [function for function in scope.knowledge.functions(call.name) if not _is_of_another(function, call)]
    # With no range, g(θ) = 0 is a constraint or an equation to solve.
    found = ((each, _pairs(each, call)) for each in functions if each.support or not is_zero(each.body))
    return next(((function, pairs) for function, pairs in found if pairs is not None), None)


def bindings(pairs: Sequence[tuple[Node, Node]], scope: DocumentScope, build: Builder) -> Iterator[tuple[str, Basic]]:
    for parameter, argument in pairs:
        name = parameter_name(parameter)
        if name is None:
            yield from _other_length(parameter, argument, build)
        elif argument.kind == "list" or (parameter == argument and not _is_bound(name, build)):
            continue
        elif is_term(name):
            other = name_of(argument)
            if not (other and other.subscript and other.stem == name.stem):
                raise mistake(argument, f"the function is defined for the terms of {name.stem} only")
            yield subscript_letters(name)[0], build.position(other.subscript)
        elif (
            (other := name_of(argument))
            and other.spelling.lower() == name.spelling.lower()
            and other.stem in scope.symbols.sizes
            and other.spelling not in build.bound
        ):
            continue
        elif squared_name(bare(parameter)):
            root = squared_name(bare(argument))
            yield name.spelling, build.scalar(root.node) if root else sqrt(build.scalar(argument))
        else:
            yield name.spelling, build.expr(argument)


def _is_bound(name: Name, build: Builder) -> bool:
    return not build.bound.keys().isdisjoint((name.spelling, *subscript_letters(name)))


def _other_length(parameter: Node, argument: Node, build: Builder) -> Iterator[tuple[str, Basic]]:
    """The value of n, where f(x_1, ..., x_n) is called with a list of another length."""
    sizes = [listed[1] for part in (parameter, argument) if (listed := listed_terms(part))]
    if sizes[1:] and sizes[0] != sizes[1] and sizes[0].kind == "name":
        yield sizes[0].text, build.position(sizes[1])
