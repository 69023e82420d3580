"""A step that gathers what does not move into a new constant, as in L(t) = ... = C exp(-t^2)."""

import re
from dataclasses import replace

from symest.documents.context.statements import Distance, Nature
from symest.documents.meaning.interpretation import WrittenStep
from symest.documents.trees import called, letter, names_in
from symest.documents.verdicts.chain_context import ChainContext
from symest.documents.verdicts.step import StepChecker
from symest.documents.verdicts.step_result import StepResult
from symest.notation import Name, Node, name_of
from symest.notation.syntax.tree import items_of, joined
from symest.proof.proportion import UNNAMED_CONSTANTS

_FREE_OF = re.compile(r"(?:not depend\w* (?:up)?on|independent of|free of|not involv\w+)((?: §\d+| ?,| n?or| and)+)")


def with_new_constant(at: ChainContext, position: int, step: WrittenStep) -> StepResult | None:
    """The result where one term or one factor of the right side is a constant that the step brings in."""
    if step.relation != "=" or step.right.kind not in ("add", "juxtaposed", "product") or not at.variables:
        return None
    if not _said_to_be_absent(at) <= at.variables:
        return None
    parts = step.right.children
    found = [(part, name) for part in parts if (name := _new_constant(at, position, part))]
    rest = [part for part in parts if all(part is not other for other, _ in found)]
    if len(found) != 1 or any(found[0][1] in names_in(part) for part in rest):
        return None
    if step.right.kind == "add":
        loose = WrittenStep(step.left, Node("add", (*rest, letter(UNNAMED_CONSTANTS[0]))))
    else:
        loose = WrittenStep(step.left, joined(step.right.kind, rest), "propto")
    result = StepChecker(loose.sides, at.background, (), at.variables, at.run.cache).proof(loose)
    if result is None or result.verdict != "proved":
        return None
    reason = f"{found[0][1].spelling} can stand for what does not depend on {', '.join(sorted(at.variables))}"
    return replace(result, reason=reason, claim=at.as_claim(position))


def _said_to_be_absent(at: ChainContext) -> set[str]:
    """The names on which the sentence says that something does not depend."""
    listed = " ".join(_FREE_OF.findall(at.text))
    trees = (tree for number in re.findall(r"\d+", listed) for tree in at.fellows[int(number)].trees)
    return {name.spelling for tree in trees for name in names_in(tree)}


def _new_constant(at: ChainContext, position: int, part: Node) -> Name | None:
    """The name that `part` is or calls, if it is new, and its sentence or the next calls it a constant."""
    (plain,) = items_of(part, "negative")
    name = call.name if (call := called(plain)) else name_of(plain)
    if name is None or not at.variables.isdisjoint(each.spelling for each in names_in(plain)):
        return None
    nature = at.knowledge.get(Nature, name.spelling)
    if nature is None or nature.random or not at.is_near(nature, Distance.PARAGRAPH):
        return None
    if nature.source.sentence != at.scopes.here.sentence and nature.line <= at.line:
        return None
    before = (tree for tree in at.chain.parsed[: position + 1] if isinstance(tree, Node))
    is_used = any(name in names_in(tree) for tree in before) or any(name.spelling in s.mentions for s in at.knowledge)
    return None if is_used else name
