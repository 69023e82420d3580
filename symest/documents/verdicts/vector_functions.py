"""Calls of a function whose formula is about vectors or their entries, written out.

The engine can call only functions of scalars.
"""

from symest.documents.context.knowledge import Knowledge
from symest.documents.context.statements import FunctionMeaning
from symest.documents.meaning.arguments import has_bar
from symest.documents.meaning.arrays import shows_matrices
from symest.documents.meaning.interpretation import WrittenStep
from symest.documents.trees import called, names_in, nodes_in, rewritten, subscripted, unsubscripted
from symest.documents.verdicts.parts import variables_of
from symest.notation import Call, Node, name_of


def with_functions_put_in(step: WrittenStep, knowledge: Knowledge) -> WrittenStep | None:
    """The step with the formula of each such call that stands on one side only. None if it has none."""
    left, right = ({node for node in side.walk() if called(node)} for side in step.sides)
    if any(node.kind == "derivative" for node in nodes_in(step.sides)):
        return None  # its variable may be a parameter that the call has another value for

    def written_out(node: Node) -> Node | None:
        call = called(node) if node in left ^ right else None
        functions = knowledge.functions(call.name) if call and not (call.primes or call.power) else []
        body = _at_arguments(functions[0], call, knowledge) if call and len(functions) == 1 else None
        return body and Node("group", (body,), "()", node.start, node.end)

    sides = rewritten(step.left, written_out), rewritten(step.right, written_out)
    return None if sides == step.sides else WrittenStep(*sides, step.relation)


def _at_arguments(function: FunctionMeaning, call: Call, knowledge: Knowledge) -> Node | None:
    """The formula at the arguments of the call. None where one of those would be bound in it, or hidden in it."""
    body, arguments = function.body, (*call.arguments, *call.given)
    head = called(function.head)
    if function.support or len(arguments) != len(function.parameters) or (has_bar(call) and not (head and head.given)):
        return None
    values = {old: new for old, new in zip(function.parameters, arguments, strict=True) if old != new}
    bound = {name for node in body.walk() for place in variables_of(node) for name in names_in(place)}
    moving = {name for tree in (*values, *values.values()) for name in names_in(tree)}
    labels = nodes_in(node.children[1] for node in body.walk() if node.kind == "subscript")
    if bound & moving or any(node.kind == "opaque" for node in body.walk()) or not values.keys().isdisjoint(labels):
        return None
    if not all(name_of(old) and old in body.walk() for old in values):
        return None
    if values and any(knowledge.meaning(name) for name in names_in(body) if name.node not in values):
        return None
    stems = {name.stem for old in values for name in names_in(old)}
    if any(name.stem in stems and name.node not in values for name in names_in(body)):
        return _with_entries_renamed(body, values)
    if not shows_matrices(body):
        return None
    held = {old: new if name_of(new) else Node("group", (new,), "()") for old, new in values.items()}
    return rewritten(body, lambda node: held.get(node, node) if name_of(node) else None)


def _with_entries_renamed(body: Node, values: dict[Node, Node]) -> Node | None:
    """The formula with the entries of each argument for those of its parameter. None unless all are plain names."""
    names = [name_of(node) for pair in values.items() for node in pair]
    if not all(name and name.subscript is None for name in names):
        return None
    olds = {name.letter for old in values for name in names_in(old)}
    if any(name.letter in olds and unsubscripted(name) not in values for name in names_in(body)):
        return None  # it has an estimate or the mean of a parameter

    def renamed(node: Node) -> Node | None:
        if (name := name_of(node)) is None:
            return None
        new = values.get(unsubscripted(name))
        return node if new is None else subscripted(new, name.subscript) if name.subscript else new

    return rewritten(body, renamed)
