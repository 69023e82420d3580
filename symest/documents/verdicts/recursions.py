"""Series that a text gives by a recursion, such as x_t = φ x_{t-1} + w_t.

A step that uses one is an identity once each term is written in the earliest terms that the step has.
"""

from collections.abc import Sequence

from symest.documents.context.knowledge import Knowledge
from symest.documents.context.statements import Nature, Premise, Property, StatedLaw, Theme
from symest.documents.meaning.interpretation import WrittenStep
from symest.documents.times import Time, time_of
from symest.documents.trees import (
    has_moment,
    is_mean,
    is_term,
    letter,
    names_in,
    rewritten,
    subscript_letters,
    subscripted,
    template,
    unsubscripted,
)
from symest.documents.verdicts.parts import variables_of
from symest.frozen import frozen
from symest.notation import Name, Node, name_of
from symest.notation.syntax.tree import items_of, joined

MAX_PERIODS = 6


@frozen
class Recursion:
    """The `head` x_t is the `body`, which reaches back by `order` periods."""

    head: Name
    body: Node
    time: Time
    order: int

    def at(self, time: Time) -> Node:
        """The formula for the term at another time."""

        def moved(node: Node) -> Node | None:
            if node.kind == "subscript" and (name := name_of(node)):
                return self._moved_term(name, time)
            later = Time((), time.base, time.offset - self.time.offset).node
            return Node("group", (later,), "()") if node.is_name(self.time.base[0].text) else None

        return Node("group", (rewritten(self.body, moved),), "()")

    def _moved_term(self, name: Name, time: Time) -> Node:
        own = time_of(name)
        if own is None or own.base[:1] != self.time.base:
            return name.node
        later = Time((), (*time.base, *own.base[1:]), own.offset + time.offset - self.time.offset)
        is_same_time = later.node == own.node
        subscript = name.subscript if is_same_time else joined("list", (*own.units, later.node))
        return name.node.with_children(name.node.children[0], subscript or later.node)


def recursion(left: Node, right: Node) -> Recursion | None:
    """The recursion that an equation is: a term as a formula in earlier terms of its series. None for any other."""
    head = name_of(left)
    time = time_of(head) if head and not is_mean(head) else None
    if head is None or time is None or [part.kind for part in time.base] != ["name"] or has_moment(right):
        return None
    times = [time_of(name) for name in names_in(right) if name.stem == head.stem]
    lags = [time.offset - each.offset for each in times if each and (each.units, each.base) == (time.units, time.base)]
    if not lags or len(lags) < len(times) or min(lags) < 1 or not _moves_plainly(right, time.base[0].text):
        return None
    return Recursion(head, right, time, max(lags))


def _moves_plainly(body: Node, index: str) -> bool:
    """Whether the time stands only as a value, or at the start of a last subscript, and binds nothing."""
    if any(node.kind in ("opaque", "dots") or variables_of(node) for node in body.walk()):
        return False
    timed = (name for name in names_in(body) if index in subscript_letters(name))
    times = ((time_of(name), subscript_letters(name).count(index)) for name in timed)
    return all(time and time.base and time.base[0].is_name(index) and count == 1 for time, count in times)


def recursion_of(name: Name, knowledge: Knowledge) -> tuple[Recursion, Premise] | None:
    """The latest recursion for the series that a name is a term of, with the statement that gives it."""
    stated = (each for each in reversed(knowledge.every(Premise)) if each.is_equation and name.stem in each.mentions)
    found = ((recursion(*each.relation.children), each) for each in stated if len(each.relation.children) == 2)
    return next(((rule, each) for rule, each in found if rule and rule.head.stem == name.stem), None)


def unrolled(step: WrittenStep, knowledge: Knowledge) -> tuple[WrittenStep, list[Premise]]:
    """The step with each term of a recursion written in the earliest ones, and the recursions that were used."""
    used: dict[Premise, None] = {}
    for _ in range(MAX_PERIODS):
        terms = [name for side in step.sides for name in names_in(side) if name.subscript]
        formulas = {name.node: found for name in terms if (found := _one_period_back(name, terms, knowledge))}
        if not formulas:
            break
        used |= dict.fromkeys(premise for _, premise in formulas.values())
        values = {node: formula for node, (formula, _) in formulas.items()}
        step = WrittenStep(rewritten(step.left, values.get), rewritten(step.right, values.get), step.relation)
    return step, [*used]


def innovations(step: WrittenStep, knowledge: Knowledge) -> list[Premise]:
    """That the noise of an autoregression is uncorrelated with the past of its series, where the step has moments."""
    if not (knowledge.get(Theme, "autoregression") and any(map(has_moment, step.sides))):
        return []
    facts = []
    found = (recursion_of(name, knowledge) for side in step.sides for name in names_in(side))
    for rule, stated in dict.fromkeys(filter(None, found)):
        for noise in (name for name in _noise_of(rule, knowledge) if not rule.time.units):
            terms = subscripted(unsubscripted(noise), letter("i")), subscripted(unsubscripted(rule.head), letter("j"))
            formula = template(r"\operatorname{Cov}(e, y) = 0", e=terms[0], y=terms[1])
            facts.append(Premise(formula, (template("j < i"),), source=stated.source))
    return facts


def coefficients(recursions: Sequence[Premise], knowledge: Knowledge) -> set[str]:
    """The names that do not move with the time, in recursions that are driven by noise."""
    rules = filter(None, (recursion(*each.relation.children) for each in recursions))
    names = (name for rule in rules if _noise_of(rule, knowledge) for name in names_in(rule.body))
    fixed = (name for name in names if not is_term(name) and not name.accents)
    return {name.spelling for name in fixed if not any(knowledge.about(kind, name) for kind in (Nature, StatedLaw))}


def _noise_of(rule: Recursion, knowledge: Knowledge) -> list[Name]:
    """The terms that are added at the time of the head, and that the text calls uncorrelated or independent."""
    said = [each for each in knowledge.every(Property) if each.word in ("uncorrelated", "independent")]
    white = {each.members[0] for each in said if len(each.members) == 1 and not each.given}
    added = (name for term in items_of(rule.body, "add") if (name := name_of(term)) and time_of(name) == rule.time)
    return [name for name in added if any(name.stem == other.stem for tree in white for other in names_in(tree))]


def _one_period_back(name: Name, terms: list[Name], knowledge: Knowledge) -> tuple[Node, Premise] | None:
    """The formula for a term, if the step has a term of its series as early as any in that formula."""
    found, time = recursion_of(name, knowledge), time_of(name)
    if found is None or time is None or found[1].where or time.units != found[0].time.units:
        return None
    others = filter(None, (time_of(other) for other in terms if other.stem == name.stem))
    earliest = min(other.offset for other in others if (other.units, other.base) == (time.units, time.base))
    return (found[0].at(time), found[1]) if time.offset - found[0].order >= earliest else None
