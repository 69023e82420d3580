"""The readings of one derivation, from the step alone out to the whole document."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import cache, cached_property
from typing import TypeGuard

from symest.documents.context import letters
from symest.documents.context.knowledge import Knowledge
from symest.documents.context.statements import (
    Distance,
    Formula,
    FunctionMeaning,
    Meaning,
    Nature,
    Premise,
    Property,
    Shape,
    StatedLaw,
    Statement,
    Theme,
    Unread,
)
from symest.documents.meaning.arrays import shows_matrices
from symest.documents.meaning.dotted_matrices import as_table, is_dotted
from symest.documents.meaning.interpretation import Interpretation, WrittenStep
from symest.documents.meaning.resolution import Background, has_quantity, resolve
from symest.documents.meaning.symbol_table import Reading, SymbolTable
from symest.documents.trees import (
    called,
    free_index_letters,
    is_mean,
    is_term,
    is_transpose,
    key_of,
    moment_call,
    names_in,
    nodes_in,
)
from symest.documents.verdicts.parts import variables_of
from symest.model.quantities import Quantity
from symest.model.variables import unfold
from symest.notation import Node, name_of
from symest.notation.statements.facts import OF_MATRICES

# These narrow what the names may be. Every other statement only says how to read them, and is kept on each rung.
_FACTS = (Formula, StatedLaw, Premise, Property)
GENERAL, GUESSING = Reading(), Reading(guesses=True)
_CUSTOMS = Theme("customs")


class Ladder:
    """A step is tried alone, then with the facts of its paragraph, of its passage, and of the document.

    So a stale fact cannot spoil a step that does not need it. `rows` are earlier equations, which share the names.
    """

    def __init__(self, trees: Sequence[Node], background: Background, rows: Sequence[WrittenStep] = ()) -> None:
        self.background, self.rows = background, tuple(rows)
        pairs = [*(row.sides for row in rows), tuple(trees)]
        self.trees = tuple(Node("relation", pair, "=") for pair in pairs) if rows else tuple(trees)
        self._asked: dict[tuple, Interpretation] = {}
        self._alike: dict[tuple, Interpretation] = {}
        self._facts = cache(self._facts_within)

    def rungs(self, step: WrittenStep, reading: Reading = GENERAL) -> Iterator[Interpretation]:
        """The different readings under which the step is well formed, innermost first."""
        seen = []
        # Only the commonest reading is worth a rung for the paragraph, whose facts are among the passage's.
        is_common = not self.rows and reading == GENERAL
        distances = Distance if is_common else (Distance.STEP, Distance.PASSAGE, Distance.DOCUMENT)
        rungs = [(distance, reading) for distance in distances]
        if is_common and (changed := self._defined_on_one_side(step)):
            rungs.insert(1, (Distance.DOCUMENT, replace(reading, expanded=changed)))
        for distance, way in rungs:
            found = self.at(step, distance, reading=way)
            if found is not None and found not in seen:
                seen.append(found)
                if found.symbols.large_sizes():
                    yield from filter(None, [self.at(step, distance, reading=replace(way, any_size=True))])
                yield found
        if is_common and seen and self._is_about_scalars(step, seen[-1]):
            alone = Ladder(step.sides, self.background)
            yield from filter(None, [alone.widest(step, limit=Distance.PASSAGE)])

    def _is_about_scalars(self, step: WrittenStep, interpretation: Interpretation) -> bool:
        """Whether the step has none of the matrices of its chain."""
        scope, has_others = interpretation.scope, {*self.trees} > {*step.sides}
        names = (name.node for side in step.sides for name in names_in(side))
        return has_others and bool(scope.shapes) and not any(map(scope.arrays.may_be_matrix, names))

    def _defined_on_one_side(self, step: WrittenStep) -> frozenset[str]:
        """The names that the step brings in or takes out, if another definition would be put in besides theirs.

        Most steps use one definition, and the others only make the formulas long.
        """
        left, right = ({key_of(name) for name in names_in(side)} for side in step.sides)
        formulas = [*self._earlier_definitions, *self.background.knowledge]
        defined = {each.subject: each for each in formulas if isinstance(each, Formula)}
        changed = (left ^ right) & defined.keys()
        reached = (left | right).union(*(defined[key].mentions for key in changed))
        return frozenset(changed) if (reached - changed) & defined.keys() else frozenset()

    def widest(
        self,
        step: WrittenStep,
        extra: Sequence[Statement] = (),
        reading: Reading = GENERAL,
        limit: Distance = Distance.DOCUMENT,
    ) -> Interpretation | None:
        """The reading with the most facts, up to the `limit`, under which the step is well formed."""
        found = (self.at(step, distance, extra, reading) for distance in reversed(Distance) if distance <= limit)
        return next(filter(None, found), None)

    def at(
        self, step: WrittenStep, distance: Distance, extra: Sequence[Statement] = (), reading: Reading = GENERAL
    ) -> Interpretation | None:
        """The reading with the facts within `distance`, and the `extra` ones. None if the step is then ill formed.

        Where shapes do not fit, those from far away are dropped; then those that the other sides of the chain imply;
        and at last each product of matrices is an atom.
        """
        if distance is Distance.STEP and not self.rows and not has_quantity(step.sides):
            reading = replace(reading, chance=False)
        # A part of a side may not show that its names are matrices.
        alone = self.trees if self.rows or set(step.sides).isdisjoint(self.trees) else step.sides
        attempts = [(self.trees, False, reading), (self.trees, True, reading), (alone, True, reading)]
        if reading.matrices:
            attempts.append((self.trees, True, replace(reading, matrices=False)))
        for trees, local_shapes, way in attempts:
            interpretation = self.interpretation(distance, tuple(extra), way, trees, local_shapes)
            errors = filter(None, map(interpretation.error_in, (step, *self.rows)))
            if (error := next(errors, None)) is None:
                if way.chance and self._is_algebra_of_matrices(step, interpretation):
                    return self.at(step, distance, extra, replace(reading, chance=False))
                return interpretation
            if not error.misfit:
                return None
        return None

    def _is_algebra_of_matrices(self, step: WrittenStep, interpretation: Interpretation) -> bool:
        """Whether it is an identity between random matrices, which is far quicker to decide as one between any."""
        if not (interpretation.symbols.chance and interpretation.scope.shapes):
            return False
        claim = interpretation.claim(step)
        return not any(unfold(side).has(Quantity) for side in (claim.left, claim.right))

    def interpretation(
        self,
        distance: Distance,
        extra: tuple[Statement, ...] = (),
        reading: Reading = GENERAL,
        trees: tuple[Node, ...] | None = None,
        local_shapes: bool = False,
    ) -> Interpretation:
        """One reading, whether or not a step is well formed under it. Rungs with the same facts share it."""
        asked = distance, extra, reading, trees or self.trees, local_shapes
        if asked not in self._asked:
            background, facts = self.background, self._facts(distance)
            if (expanded := reading.expanded) is not None:
                facts = facts.without(lambda each: self._may_stay_unexpanded(each) and each.subject not in expanded)
            if local_shapes:
                facts = facts.without(self._is_far_shape)
                background = replace(background, usage=copy(background.usage))
                background.usage.transposed = set()
            if extra:
                facts, background = facts.plus(extra), replace(background, knowledge=background.knowledge.plus(extra))
            table = resolve(trees or self.trees, facts, background, reading)
            self._asked[asked] = self._alike.setdefault(_content(table), Interpretation(table))
        return self._asked[asked]

    def _facts_within(self, distance: Distance) -> Knowledge:
        here = self.background.here

        def is_left_out(statement: Statement) -> bool:
            if isinstance(statement, Unread):
                return True
            if isinstance(statement, Premise) and statement.source.distance(here) is Distance.DOCUMENT:
                return distance is not Distance.DOCUMENT or not _may_last(statement)
            far = isinstance(statement, _FACTS) and statement.source.distance(here) > distance
            return far and statement not in self._essential

        facts = self.background.knowledge.without(is_left_out)
        if distance is Distance.DOCUMENT:
            facts = Knowledge([*self._earlier_definitions, *facts])
        return facts if distance is Distance.STEP else facts.plus([_CUSTOMS])

    @cached_property
    def _earlier_definitions(self) -> list[Statement]:
        """Formulas from parts that have ended, for names that nothing has been said of since."""
        known = self.background.knowledge
        formulas = [each for each in self.background.earlier if isinstance(each, Formula) and not each.provisional]
        general = [each for each in formulas if names_in(each.body) and each.source.part != self.background.here.part]
        unsaid = (each for each in general if not any(known.about(kind, each.name) for kind in (StatedLaw, Nature)))
        return [each for each in unsaid if not _is_density_of_other_law(each, known)]

    @cached_property
    def _essential(self) -> list[Statement]:
        """The facts without which a name would seem simpler than it is: to commute, or not to move with a variable."""
        knowledge, here = self.background.knowledge, self.background.here
        nodes = [node for tree in self.trees for node in tree.walk()]
        written = {key for tree in self.trees for name in names_in(tree) for key in (name.stem, name.spelling)}
        held = {part for node in nodes if (call := called(node)) for part in (*call.arguments, *call.given)}
        formulas = [*knowledge.every(Meaning), *knowledge.every(FunctionMeaning)]
        near = [each for each in formulas if each.source.distance(here) <= Distance.PASSAGE and each.head not in held]
        essential: list[Statement] = [*_moving_definitions(near, _variables(nodes))]
        essential += _moving_definitions(knowledge.every(Meaning), _replaced_parameters(nodes, knowledge))
        essential += _moving_laws(knowledge, _variables(nodes)) if has_quantity(self.trees) else []
        essential += [each for each in formulas if each.name.stem in written and _is_matrix(each)]
        return [*essential, *(each for each in knowledge.every(Property) if each.word in OF_MATRICES)]

    def _may_stay_unexpanded(self, statement: Statement) -> TypeGuard[Formula]:
        """Whether it is a definition that can be left out. A mean or a density would get its usual meaning instead."""
        if not isinstance(statement, Formula) or statement in self._essential:
            return False
        name = statement.name
        return not (is_mean(name) if isinstance(statement, Meaning) else name.letter in letters.CUSTOMARY_FUNCTIONS)

    def _is_far_shape(self, statement: Statement) -> bool:
        if statement.source.distance(self.background.here) is not Distance.DOCUMENT:
            return False
        of_matrices = isinstance(statement, Property) and statement.word in OF_MATRICES
        return isinstance(statement, Shape) or of_matrices or any(map(shows_matrices, statement.trees))


def _is_density_of_other_law(formula: Formula, known: Knowledge) -> bool:
    """Whether it is an f_X, and X has been given a law since."""
    owner = name_of(formula.name.subscript) if formula.name.subscript else None
    law = known.about(StatedLaw, owner) if owner and formula.name.letter in letters.DENSITIES else None
    return law is not None and law.line > formula.line


def readings_of_matrices(step: WrittenStep, widest: Interpretation | None) -> Iterator[Reading]:
    """The other ways to read the matrices of a step, for where its `widest` reading falls short."""
    formulas = step.sides if widest is None else widest.symbols.formulas
    is_listed = any(is_transpose(node) and as_table(node.children[0]) for node in nodes_in(formulas))
    is_written_out = any(node.kind in ("matrix", "operator", "dots") for node in nodes_in(step.sides))
    if is_written_out and (is_listed or any(map(is_dotted, nodes_in(formulas)))):
        yield Reading(matrices=False, dotted=True)
    if _needs_entries(step, widest):
        yield Reading(matrices=False, entries=True)


def _needs_entries(step: WrittenStep, widest: Interpretation | None) -> bool:
    """Whether a step may be about matrices that its `widest` reading does not give shapes to, or has no use for."""
    if widest is None:
        return any(map(shows_matrices, step.sides))
    if not widest.symbols.reading.matrices:
        return True
    trace, symbols = widest.trace(step), widest.symbols
    # What is known once a vector is given shows only in its entries.
    is_given = any(call.given for side in step.sides for node in side.walk() if (call := moment_call(node)))
    whole = {name.stem.lower() for name in symbols.names.values() if name.spelling in widest.scope.shapes}
    has_entries = any(is_term(name) and name.stem.lower() in whole for side in step.sides for name in names_in(side))
    return bool(trace.opaque or trace.unknown or is_given or has_entries) and any(
        shows_matrices(t, symbols.functions) for t in symbols.formulas
    )


def _may_last(premise: Premise) -> bool:
    """Whether a premise can be meant beyond its passage: it gives a value or a sign, and is understood."""
    relation = premise.relation
    if any(node.kind in ("opaque", "derivative", "integral") for node in relation.walk()):
        return False
    return (
        premise.is_equation
        or premise.is_law
        or relation.kind != "relation"
        or not all(map(names_in, relation.children))
    )


def _variables(nodes: Sequence[Node]) -> set[str]:
    """What the formulas differentiate by, integrate over or sum over."""
    return {name.spelling for node in nodes for place in variables_of(node) for name in names_in(place)}


def _replaced_parameters(nodes: Sequence[Node], knowledge: Knowledge) -> set[str]:
    """The parameters of the text's functions for which some call has another value."""
    replaced: list[Node] = []
    for call in filter(None, map(called, nodes)):
        for function in knowledge.functions(call.name):
            pairs = zip(function.parameters, (*call.arguments, *call.given), strict=False)
            replaced += [parameter for parameter, argument in pairs if parameter != argument]
    return {name.spelling for parameter in replaced for name in names_in(parameter)}


def _moving_definitions(formulas: Sequence[Formula], moving: set[str]) -> list[Formula]:
    """The definitions that hide one of the `moving` names, at any depth."""
    hiding: list[Formula] = []
    while found := [each for each in formulas if each not in hiding and _moves_with(each, moving)]:
        hiding += found
        moving = moving | {each.name.spelling for each in found} | {each.name.stem for each in found}
    return hiding


def _moving_laws(knowledge: Knowledge, variables: set[str]) -> list[Statement]:
    """The laws, and the values of moments, that a variable of a derivative is written in."""
    stated = [*knowledge.every(StatedLaw), *(each for each in knowledge.every(Premise) if has_quantity(each.trees))]
    return [each for each in stated if not variables.isdisjoint(each.mentions)]


def _moves_with(formula: Formula, moving: set[str]) -> bool:
    """Whether a definition hides one of the `moving` names: it is in the body, and the head does not show it."""
    if not moving or formula.name.spelling in moving:
        return False
    inside = {name.spelling for name in names_in(formula.body)} - _variables(
        [node for node in formula.body.walk() if node.kind in ("operator", "integral")]
    )
    shown = {name.spelling for name in names_in(formula.head)} | set(free_index_letters(formula.head))
    return not moving.isdisjoint((inside | set(free_index_letters(formula.body))) - shown)


def _is_matrix(formula: Formula) -> bool:
    """Whether a name may be defined as a matrix. A square or an acronym is none."""
    name = formula.name
    return (
        isinstance(formula, Meaning)
        and shows_matrices(formula.body)
        and formula.head == name.node
        and not (name.letter.isupper() and len(name.letter) > 1)
    )


def _content(table: SymbolTable) -> tuple:
    """What two tables have in common when they read the formulas alike."""
    facts = frozenset((type(each), each.key, each.trees) for each in table.knowledge if isinstance(each, _FACTS))
    rest = frozenset(each for each in table.knowledge if not isinstance(each, (*_FACTS, Theme)))
    reading = replace(table.reading, chance=table.chance, guesses=False, expanded=None)
    shapes = frozenset(table.shapes.arrays.items())
    return table.trees, reading, facts, rest, shapes, frozenset(table.roles.items())
