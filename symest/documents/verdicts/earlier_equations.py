"""Using what an earlier derivation arrived at, as an author does who puts in a value from a few lines before.

The step is then proved from that line, which has a verdict of its own.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from symest.documents.context import declarations
from symest.documents.context.knowledge import Knowledge
from symest.documents.context.statements import (
    Distance,
    EarlierEquation,
    Formula,
    Meaning,
    Nature,
    Premise,
    StatedLaw,
    Statement,
    Unread,
)
from symest.documents.meaning.interpretation import WrittenStep
from symest.documents.meaning.resolution import Background
from symest.documents.trees import called, has_moment, is_index, is_term, is_zero, moment_call, names_in, relation
from symest.documents.verdicts.given_densities import with_expectations_integrated
from symest.documents.verdicts.given_values import at_any_value
from symest.documents.verdicts.inner_products import without_name_of_space
from symest.documents.verdicts.kronecker import without_kronecker_products
from symest.documents.verdicts.parts import variables_of
from symest.documents.verdicts.potential_outcomes import with_outcomes_by_arm
from symest.documents.verdicts.recursions import coefficients, innovations, unrolled
from symest.documents.verdicts.slices import with_slices_split
from symest.documents.verdicts.unshown_terms import with_unshown_terms_named
from symest.documents.verdicts.vector_functions import with_functions_put_in
from symest.frozen import frozen
from symest.notation import Node, name_of
from symest.notation.syntax.tree import spanning

MAX_EQUATIONS, MAX_DEPTH = 12, 3


@frozen
class Revision:
    """A step and its background with earlier equations put in, and the `lines` of those.

    One that `is_simpler` is worth a search even where that for the step itself was given up.
    """

    step: WrittenStep
    background: Background
    lines: tuple[int, ...]
    is_simpler: bool = False
    reason: str = "it follows from what the text has stated before"


def revisions(step: WrittenStep, background: Background) -> Iterator[Revision]:
    """The step in other notation; with its recursions put in; with earlier results in place of what they are the values
    of; and then with the unproved ones as facts.
    """
    rewritings = at_any_value, with_slices_split, with_unshown_terms_named, without_name_of_space
    others = [rewriting(step) for rewriting in rewritings]
    others += [rewriting(step, background.knowledge) for rewriting in (with_outcomes_by_arm, with_functions_put_in)]
    yield from (Revision(other, background, ()) for other in others if other)
    if integrated := with_expectations_integrated(step, background):
        yield Revision(integrated, background, (), reason="by the definition of expectation")
    if plain := without_kronecker_products(step, background.knowledge):
        yield Revision(plain, background, (), reason="by the rules of Kronecker products")
    earliest, recursions = unrolled(step, background.knowledge)
    noise = innovations(step, background.knowledge)
    if recursions or noise:
        knowledge = background.knowledge.without(recursions.__contains__).plus(noise)
        constants = [Nature(key, random=False, source=background.here) for key in coefficients(recursions, knowledge)]
        lines = tuple(each.line for each in recursions)
        yield Revision(earliest, replace(background, knowledge=knowledge.plus(constants)), lines)
    equations = [each for each in _in_force(background) if each.derived or {*each.trees} != {*step.sides}]
    if not equations:
        return
    substitution = _Substitution({each.left: each for each in equations if _is_replaced(each, background)})
    revised = WrittenStep(substitution.applied(step.left), substitution.applied(step.right), step.relation)
    if substitution.lines:
        yield Revision(revised, background, tuple(substitution.lines))
    reached = _names_reached(step, background.knowledge)
    facts = [fact for each in equations if not each.derived and (fact := _as_fact(each, reached))]
    if facts:
        yield Revision(step, replace(background, knowledge=background.knowledge.plus(facts)), ())


def _is_replaced(equation: EarlierEquation, background: Background) -> bool:
    """A name keeps to its definition, unless that is a moment that the equation works out.

    A term that a recursion gives has no definition, and is replaced as a formula is.
    """
    name = name_of(equation.left)
    if name is None or not equation.derived:
        return name is None
    meaning = background.knowledge.meaning(name)
    return is_term(name) if meaning is None else has_moment(meaning.body) and not has_moment(equation.right)


def _in_force(background: Background) -> list[EarlierEquation]:
    knowledge = background.knowledge
    near = [
        each for each in knowledge.every(EarlierEquation) if each.source.distance(background.here) <= Distance.PASSAGE
    ]
    return [each for each in near[-MAX_EQUATIONS:] if not _is_stale(each, knowledge)]


def _is_stale(equation: EarlierEquation, knowledge: Knowledge) -> bool:
    """Whether one of its names, or a name that those depend on, has since been given a new meaning or law."""
    reached = _names_reached(WrittenStep(*equation.trees), knowledge)
    later = (each for each in knowledge if each.source.sentence > equation.source.sentence)
    return any(_subject(each) in reached or _describes_anew(each, equation) for each in later)


def _describes_anew(statement: Statement, equation: EarlierEquation) -> bool:
    """Whether a later topic says in words what one of the equation's names is."""
    is_later = statement.source.topic != equation.source.topic
    return is_later and isinstance(statement, Unread | Nature) and statement.subject in equation.mentions


def _subject(statement: Statement) -> str | None:
    """The name that a statement gives a meaning to."""
    if isinstance(statement, Meaning | StatedLaw) or (isinstance(statement, Nature) and statement.afresh):
        return statement.subject
    return statement.name.spelling if isinstance(statement, Formula) else None


def _names_reached(step: WrittenStep, knowledge: Knowledge) -> set[str]:
    """The names of the step, and those in their definitions and laws."""
    reached = {key for side in step.sides for name in names_in(side) for key in (name.stem, name.spelling)}
    waiting = [each for each in knowledge if isinstance(each, Formula | StatedLaw)]
    while found := [each for each in waiting if _subject(each) in reached]:
        waiting = [each for each in waiting if each not in found]
        reached.update(*(each.mentions for each in found))
    return reached


def _as_fact(equation: EarlierEquation, reached: set[str]) -> Statement | None:
    """The equation as a premise about a moment, or as a new formula for a name or a function."""
    left = equation.left
    if not any(name.stem in reached for name in names_in(left)):
        return None
    if moment_call(left):
        return Premise(relation(left, "=", equation.right), source=equation.source)
    formula = declarations.definition(left, equation.right)
    return formula.at(equation.source) if formula else None


@dataclass
class _Substitution:
    """Replaces each left side of the `equations` by its right side. `lines` gathers those that were used."""

    equations: dict[Node, EarlierEquation]
    lines: dict[int, None] = field(default_factory=dict)

    def applied(self, node: Node, bound: frozenset[str] = frozenset(), depth: int = 0) -> Node:
        if depth < MAX_DEPTH and (value := self._value(node, bound) or self._higher_derivative(node)):
            return Node("group", (self.applied(value, bound, depth + 1),), "()", node.start, node.end)
        if name_of(node) or node.kind == "opaque" or not node.children:
            return node
        bound = bound.union(name.spelling for place in variables_of(node) for name in names_in(place))
        return node.with_children(*(self.applied(child, bound, depth) for child in node.children))

    def _value(self, node: Node, bound: frozenset[str]) -> Node | None:
        equation = self.equations.get(node)
        if equation is None or not _holds_for_all(equation, bound):
            return None
        self.lines[equation.line] = None
        return equation.right

    def _higher_derivative(self, node: Node) -> Node | None:
        """A second derivative as the derivative of what the first was found to be."""
        for first, by, rest in _first_derivatives(node):
            if value := self._value(first, frozenset(name.spelling for name in names_in(by))):
                return spanning("derivative", spanning("group", value, text="()"), *rest, text="partial")
        return None


def _first_derivatives(node: Node) -> Iterator[tuple[Node, Node, Sequence[Node]]]:
    """Each first derivative that a higher one is taken of, with its variable and the variables that remain."""
    if node.kind == "derivative" and len(node.children) > 2:
        body, *variables = node.children
        for place, by in enumerate(variables):
            yield node.with_children(body, by), by, (*variables[:place], *variables[place + 1 :])
    elif (call := called(node)) and call.primes > 1 and len(call.arguments) == 1 and name_of(call.arguments[0]):
        head = node.children[0]
        if head.kind == "prime":
            yield node.with_children(head.children[0], node.children[1]), call.arguments[0], call.arguments


def _holds_for_all(equation: EarlierEquation, bound: frozenset[str]) -> bool:
    """Whether it is meant for each value of the `bound` names, as f(x) = 2x is. f(x) = 0 may be meant of one x."""
    left, right = ({node.text for node in side.walk() if node.kind == "name"} & bound for side in equation.trees)
    indices = {node.text for node in equation.left.walk() if is_index(node)}
    is_of_a_point = any(name.accents for name in names_in(equation.left) if name.letter in bound)
    return (
        right <= left
        and left - indices <= right
        and not (bound and (is_of_a_point or is_zero(equation.right)) and not indices)
    )
