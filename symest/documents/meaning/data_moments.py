"""The var(x) and the cov(x, y) of a text on data, which are sums over the x_i and no moments of a law."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from symest.documents.context.conventions import moment_of_data
from symest.documents.context.knowledge import Knowledge
from symest.documents.context.statements import Nature, StatedLaw, Theme
from symest.documents.trees import is_term, moment_call, names_in, rewritten
from symest.notation import Call, Node, name_of

if TYPE_CHECKING:
    from symest.documents.meaning.scope import DocumentScope

_ARGUMENTS = {"Var": 1, "SD": 1, "Cov": 2, "Corr": 2}


def are_of_data(formulas: Sequence[Node], knowledge: Knowledge) -> bool:
    """Whether each moment is one of small letters whose terms the formulas add up, and that nothing calls random."""
    nodes = [node for tree in formulas for node in tree.walk()]
    calls = [call for node in nodes if (call := moment_call(node))]
    if not calls or not all(map(_has_form_of_data, calls)):
        return False
    summed = {name.stem for node in nodes if node.kind == "operator" for name in names_in(node) if is_term(name)}
    stems = {name.stem for call in calls for name in names_in(call.node)}
    natures = (knowledge.get(Nature, stem) for stem in stems)
    is_random = any(each and each.random for each in natures) or any(knowledge.get(StatedLaw, s) for s in stems)
    return stems <= summed and not is_random


def _has_form_of_data(call: Call) -> bool:
    names = [name_of(part) for part in call.arguments]
    is_plain = all(name and name.spelling == name.letter and name.letter in "xyz" and not name.font for name in names)
    return is_plain and len(names) == _ARGUMENTS.get(call.name.letter) and not (call.given or call.name.subscript)


def of_data(call: Call, scope: DocumentScope) -> Node | None:
    """The sum that such a moment stands for. None for the moment of a law."""
    symbols = scope.symbols
    if (
        symbols.chance
        or not symbols.knowledge.get(Theme, "customs")
        or not are_of_data(symbols.formulas, scope.knowledge)
    ):
        return None
    meaning = moment_of_data(call, scope.knowledge)
    scope.use(meaning)
    scope.suspect(names_in(call.node)[0], "is taken for data, and not for a random variable")
    size = symbols.size(names_in(call.node)[0].stem)
    body = rewritten(meaning.body, lambda node: size if node.is_name("n") else None)
    return body if call.power is None else Node("power", (Node("group", (body,), "()"), call.power))
