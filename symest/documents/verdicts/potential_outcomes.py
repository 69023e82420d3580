"""The observed outcome of the treated is Y(1), and that of the untreated Y(0)."""

import re
from unicodedata import normalize

from symest.documents.context import letters
from symest.documents.context.knowledge import Knowledge
from symest.documents.context.statements import Theme, Treatment
from symest.documents.meaning.interpretation import WrittenStep
from symest.documents.trees import moment_call, names_in, rewritten
from symest.notation import Name, Node, name_of


def with_outcomes_by_arm(step: WrittenStep, knowledge: Knowledge) -> WrittenStep | None:
    """The step with E(Y(1) | D = 1) for E(Y | D = 1), where the text calls D its treatment. None if it has no such."""
    if not knowledge.get(Theme, "potential outcomes"):
        return None
    outcomes = [name for side in step.sides for name in names_in(side) if name.letter[0] == letters.RESPONSES[1]]

    def in_arm(node: Node) -> Node | None:
        call = moment_call(node)
        events = (part.children for part in (call.given if call else ()) if (part.kind, part.text) == ("relation", "="))
        arms = [value.text for side, value in events if (name := name_of(side)) and knowledge.about(Treatment, name)]
        if len(arms) != 1 or arms[0] not in ("0", "1"):
            return None
        potential = {y.node: p.node for y in outcomes for p in outcomes if _is_potential(p, y, arms[0])}
        bracket = rewritten(node.children[1], lambda part: potential.get(part, part) if name_of(part) else None)
        return node.with_children(node.children[0], bracket)

    sides = [rewritten(side, in_arm) for side in step.sides]
    return WrittenStep(sides[0], sides[1], step.relation) if sides != [*step.sides] else None


def is_potential_outcome(name: Name) -> bool:
    """Whether it is written as Y_i(1) or Y^0 is."""
    return re.match(r"Y(?:\([01,]+\)|[⁰¹])", name.stem) is not None


def _is_potential(name: Name, observed: Name, arm: str) -> bool:
    """Whether the name is the observed one but for the mark of this arm, as Y_1, Y_{1i}, Y^1 and Y_i(1) are."""
    own, plain = (re.sub(r"[\W_]", "", normalize("NFKC", each.spelling)) for each in (name, observed))
    return not re.search(r"\d", plain) and own.count(arm) == 1 and own.replace(arm, "") == plain
