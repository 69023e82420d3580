"""A step between moments that are given a variable and an event, as E(Y | X, D = 1), at one value of the variable."""

from symest.documents.meaning.conditions import given_only
from symest.documents.meaning.interpretation import WrittenStep
from symest.documents.trees import letter, moment_call, relation, rewritten
from symest.notation import Node, name_of


def at_any_value(step: WrittenStep) -> WrittenStep | None:
    """The step with X = x for each X that every moment is given. It holds for any x if, and only if, the step does.

    None unless a moment is given an event too.
    """
    calls = [call for side in step.sides for node in side.walk() if (call := moment_call(node))]
    common = [part for call in calls[:1] for part in call.given if all(part in other.given for other in calls)]
    values = {part: letter(f"value of {name.spelling}") for part in common if (name := name_of(part))}
    if not values or not any(part.kind == "relation" for call in calls for part in call.given):
        return None

    def at_value(node: Node) -> Node | None:
        if call := moment_call(node):
            return given_only(call, [relation(k, "=", values[k]) if k in values else k for k in call.given])
        return values.get(node, node) if name_of(node) else None

    return WrittenStep(rewritten(step.left, at_value), rewritten(step.right, at_value), step.relation)
