"""An expectation beside an integral over a whole space, written as such an integral against a given density."""

from symest.documents.context import letters
from symest.documents.context.statements import FunctionMeaning
from symest.documents.meaning.interpretation import WrittenStep
from symest.documents.meaning.regular_model import is_whole_line
from symest.documents.meaning.resolution import Background
from symest.documents.trees import called, has_moment, letter, moment_call, names_in, nodes_in, rewritten, template
from symest.notation import Node, name_of
from symest.notation.syntax.tree import bare


def with_expectations_integrated(step: WrittenStep, background: Background) -> WrittenStep | None:
    """The step with E g(X) as the integral of g(x) p(x). None unless its integrals are all over one whole space."""
    integrals = [node for node in nodes_in(step.sides) if node.kind == "integral"]
    if len({(*node.children[:2], node.children[3]) for node in integrals}) != 1 or not _is_over_space(integrals[0]):
        return None
    points = names_in(integrals[0].children[3])[-1:]
    density = _density_at(points[0].node, background) if points and points[0].spelling.islower() else None
    if density is None:
        return None
    point, parameters = points[0].node, names_in(density.head.children[1])[1:]
    variable, labels = letter(point.text.upper()), {None, density.name.subscript, *(name.node for name in parameters)}

    def integrated(node: Node) -> Node | None:
        call = moment_call(node)
        if call is None or call.name.letter != "E" or call.given or call.power or call.name.subscript not in labels:
            return None
        if not _is_function_of(call.arguments[0], variable, point, density):
            return None
        body = template("g p", g=rewritten(call.arguments[0], {variable: point}.get), p=density.body)
        return Node("group", (integrals[0].with_children(lower, upper, body, differential),), "()")

    lower, upper, _, differential = integrals[0].children
    sides = rewritten(step.left, integrated), rewritten(step.right, integrated)
    return None if any(map(has_moment, sides)) or sides == step.sides else WrittenStep(*sides, step.relation)


def _is_over_space(integral: Node) -> bool:
    """Whether an integral has no limits, or is over the line or over a space in script type."""
    lower, upper = integral.children[:2]
    space = name_of(bare(lower))
    is_named = lower.kind == "empty" or (space is not None and (space.font == "script" or "cal" in space.accents))
    return (is_named and upper.kind == "empty") or is_whole_line(integral)


def _density_at(point: Node, background: Background) -> FunctionMeaning | None:
    """The latest density with a formula in this variable, unless it holds only on a range."""
    for function in reversed(background.knowledge.every(FunctionMeaning)):
        call = called(function.head)
        if call and call.name.letter in letters.DENSITIES and call.arguments == (point,):
            is_family = bool(call.given or call.name.subscript)
            return function if is_family and not function.support and not call.name.accents else None
    return None


def _is_function_of(statistic: Node, variable: Node, point: Node, density: FunctionMeaning) -> bool:
    """Whether only the variable can be random in a statistic: its other names are small letters, or functions."""
    heads = {call.name for node in statistic.walk() if (call := called(node)) and variable in node.walk()}
    others = [name for name in names_in(statistic) if name.node != variable and name not in heads]
    is_plain = all(name.letter[0].islower() and not name.accents and name.node != point for name in others)
    return is_plain and not has_moment(statistic) and not any(name.accents for name in heads)
