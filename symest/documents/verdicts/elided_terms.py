"""A sum whose dots follow no pattern, and stand for the terms that the next line writes out."""

from symest.documents.context.statements import Distance
from symest.documents.meaning.interpretation import WrittenStep
from symest.documents.trees import has_dots
from symest.documents.verdicts.chain_context import ChainContext
from symest.documents.verdicts.step_result import StepResult
from symest.notation import Node


def with_elided_terms(at: ChainContext, position: int, step: WrittenStep) -> StepResult | None:
    """The result on the step into such a sum, or on the step out of it."""
    if step.relation != "=":
        return None
    if _in_full(at, step.left, step.right):
        return StepResult("assumed", "it writes out the terms that the dots stand for")
    after = at.chain.tree(position + 2) if at.chain.relations[position + 1 : position + 2] == ["="] else None
    full = after and _in_full(at, step.right, after)
    result = at.checker().proof(WrittenStep(step.left, full)) if full else None
    return result if result and result.verdict == "proved" else None


def _in_full(at: ChainContext, short: Node, long: Node) -> Node | None:
    """`short` with the middle terms of `long` in place of its dots, if that makes the two equal."""
    if not (short.kind == long.kind == "add" and has_dots(short)) or has_dots(long):
        return None
    dots = next(k for k, term in enumerate(short.children) if term.kind == "dots")
    before, after = short.children[:dots], short.children[dots + 1 :]
    middle = long.children[dots : len(long.children) - len(after)]
    reading = at.checker().ladder.widest(WrittenStep(short, long), limit=Distance.PASSAGE)
    if not (after and middle and reading and short in reading.side(short).trace.opaque):
        return None
    full = short.with_children(*before, *middle, *after)
    return full if at.checker().is_proved(WrittenStep(full, long)) else None
