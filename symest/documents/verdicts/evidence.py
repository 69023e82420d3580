"""The evidence that a step with a counterexample is a mistake, and not true for a reason that was not read.

It is plain arithmetic; or one small edit mends it; or every name in it has a known meaning; or the lines on either
side of it agree. Without one of these the step stays undecided.
"""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

from symest.documents.context import letters
from symest.documents.context.declarations import is_simple
from symest.documents.context.statements import (
    EVERYTHING,
    Distance,
    FunctionMeaning,
    Meaning,
    Nature,
    Premise,
    Shape,
    StatedLaw,
    Statement,
    Unread,
)
from symest.documents.meaning.draws import UNKNOWN_PARAMETERS
from symest.documents.meaning.interpretation import Interpretation, WrittenStep
from symest.documents.meaning.moments import target_of
from symest.documents.meaning.opaque import has_atom
from symest.documents.trees import (
    called,
    free_index_letters,
    has_moment,
    is_estimate,
    is_mean,
    is_numbered,
    is_term,
    is_transpose,
    key_of,
    moment_call,
    names_in,
    parameter_name,
)
from symest.documents.verdicts import numbers
from symest.documents.verdicts.fixes import EditKind
from symest.documents.verdicts.parts import differing_parts
from symest.documents.verdicts.potential_outcomes import is_potential_outcome
from symest.documents.verdicts.step import StepChecker
from symest.documents.verdicts.step_result import SignOfMistake
from symest.errors import InputError
from symest.notation import Name, Node, name_of
from symest.notation.syntax.tree import bare, items_of
from symest.proof.rounding import number_of

_PLAIN = frozenset(
    ["name", "number", "subscript", "accent", "add", "negative", "juxtaposed", "product", "over", "fraction", "power"]
) | {"root", "group", "call", "operator", "relation", "empty", "factorial", "binomial", "prime"}

_OF_A_PRODUCT = {"name", "number", "subscript", "accent", "juxtaposed", "product", "power", "prime"}


def _is_plain(tree: Node) -> bool:
    """Whether a formula has only arithmetic and sums, with no moment, no invisible bracket and no label."""
    nodes = list(tree.walk())
    invisible = any(factor.is_group("{}") for node in nodes for factor in items_of(node, "juxtaposed")[1:])
    labelled = any(name.subscript and not is_numbered(name) for name in names_in(tree))
    return all(node.kind in _PLAIN for node in nodes) and not (invisible or labelled or has_moment(tree))


def _occurrences(tree: Node) -> Counter[Name]:
    return Counter(filter(None, map(name_of, tree.walk())))


def _written_names(tree: Node) -> Counter[Name]:
    """How often each whole name is written. The x under a bar is none."""
    if name := name_of(tree):
        return Counter([name])
    return sum(map(_written_names, tree.children), Counter())


def _is_misspelling(written: Name, meant: Name) -> bool:
    """Whether one name is the other without its accent, or they are n and N."""
    is_size = {written.spelling, meant.spelling} == {letters.SIZE, letters.SIZE.upper()}
    lost, added = (Counter(one.accents) - Counter(other.accents) for one, other in ((meant, written), (written, meant)))
    return is_size or (lost.total() == 1 and not added and replace(meant, accents=written.accents) == written)


def _respelling(before: Node, after: Node) -> tuple[Name, Name] | None:
    """The written name and the one that was meant, if an edit only mends one misspelling."""
    old, new = map(_written_names, (before, after))
    changed = [*(old - new).elements()], [*(new - old).elements()]
    pair = (changed[0][0], changed[1][0]) if len(changed[0]) == len(changed[1]) == 1 else None
    return pair if pair and _is_misspelling(*pair) else None


def _edits_objective(before: Node, after: Node) -> bool:
    """Whether an edit lies within an arg max, which many edits leave as it is."""
    optima = [{node for node in tree.walk() if node.text in ("argmax", "argmin")} for tree in (before, after)]
    return optima[0] != optima[1]


def _inverts_transpose(before: Node, after: Node) -> bool:
    """Whether an edit puts an inverse for the transpose of a name, which is no slip if that matrix is orthogonal."""
    transposes = [
        sum(is_transpose(node) and bare(node.children[0]).kind != "juxtaposed" for node in tree.walk())
        for tree in (before, after)
    ]
    signs = [sum(node.kind == "negative" for node in tree.walk()) for tree in (before, after)]
    return transposes[1] < transposes[0] and signs[1] > signs[0]


def _moments_given_themselves(tree: Node) -> int:
    """How many moments are such as E(X | X), from which any E(Y | X) = X is one edit away."""
    calls = (call for node in tree.walk() if (call := moment_call(node)))
    return sum(call.arguments[0] in call.given for call in calls)


@dataclass
class Evidence:
    """What bears on one `step`, under the reading that it may be refuted by. A `cited` step leans on something else.

    In a `labelled` step a brace gives the value of a part of the left side. With `signs_only`, no other edit counts.
    A `lone` step is the only one of its chain. `spellings` has each name that the document uses.
    """

    step: WrittenStep
    checker: StepChecker
    interpretation: Interpretation
    cited: bool = False
    labelled: bool = False
    signs_only: bool = False
    lone: bool = True
    spellings: Collection[str] = ()

    @property
    def takes_outcome_for_fact(self) -> bool:
        """Whether an event under P was read as a fact, or a name alone under a moment as one of its values."""
        calls = [call for side in self.step.sides for node in side.walk() if (call := moment_call(node))]
        stated = {premise.relation for premise in self.interpretation.symbols.knowledge.every(Premise)}
        if any(call.arguments[0] in stated for call in calls):
            return True
        alone = (names[0] for call in calls if len(names := names_in(call.arguments[0])) == 1)
        return any(map(self._has_fixed_value, alone))

    @property
    def takes_posterior_for_prior(self) -> bool:
        """Whether a moment with no condition was worked from two laws that each are given the other's variable."""
        knowledge = self.checker.background.knowledge
        laws = [each.trees for each in knowledge.every(StatedLaw)]
        laws += [(each.relation, each.relation) for each in knowledge.every(Premise) if each.is_law]
        calls = (call for side in self.step.sides for node in side.walk() if (call := moment_call(node)))
        stems = [(names_in(head)[0].stem, {name.stem for name in names_in(law)}) for head, law in laws]
        is_circular = any(one != other and one in its and other in own for one, own in stems for other, its in stems)
        return is_circular and not all(call.given for call in calls)

    def _has_fixed_value(self, name: Name) -> bool:
        """Whether a number defines the name, or a premise equates it with what is not known to be random."""
        symbols = self.interpretation.symbols
        if meaning := symbols.meaning(name):
            return meaning.is_number
        equations = (each.relation.children for each in symbols.knowledge.every(Premise) if each.is_equation)
        values = (side for sides in equations if name.node in sides for side in sides if side != name.node)
        return any(not any(map(symbols.is_random, names_in(value))) for value in values)

    @property
    def certainty(self) -> SignOfMistake | None:
        """The evidence that needs no edit, if there is any."""
        if numbers.is_shorthand(self.step, self.interpretation):
            return None
        if self.is_arithmetic:
            return "calculation"
        return "meaning" if self.has_known_meaning else None

    @property
    def works_out_derivative(self) -> bool:
        """Whether the sides differ only where the left has the derivative of an explicit formula.

        No hypothesis changes its value, so any edit that mends the step shows a slip.
        """
        before, after = differing_parts(self.step).sides
        derivatives = [node for node in before.walk() if node.kind == "derivative"]
        if self.step.relation != "=" or not derivatives or is_simple(after) or self.checker.rows or self.is_tied:
            return False
        if not self.is_fully_read or self.interpretation.scope.shapes or has_moment(before) or self.cited:
            return False
        symbols = self.interpretation.symbols
        shown = all(set(names_in(by)) <= set(names_in(d.children[0])) for d in derivatives for by in d.children[1:])
        explicit = shown and not symbols.dependents and not any(map(symbols.meaning, names_in(before)))
        return explicit and set(names_in(after)) == set(names_in(before)) and before.kind in ("derivative", "negative")

    @property
    def is_arithmetic(self) -> bool:
        """Whether the sides differ only in a calculation with numbers. "1 = 0" is none."""
        names = {name.spelling for side in self.step.sides for name in self.interpretation.side(side).trace.names}
        if self._has_rival_arithmetic:
            return False
        if numbers.differing_numbers(self.step) not in (None, self.step):
            return not self.is_tied and self.is_read_alike
        compound = any(side.children for side in self.step.sides)
        return compound and names <= self.interpretation.symbols.numbers and self.is_fully_read

    @property
    def _has_rival_arithmetic(self) -> bool:
        """Whether a logarithm may be to another base, an angle in degrees, or the sums taken modulo something."""
        nodes = (node for side in self.step.sides for node in side.walk())
        here = self.checker.background.here
        said = [each for each in self.unread([]) if each.ties and here.sentence - each.source.sentence <= 1]
        return bool(said) or any(node.is_name("log", "sin", "cos", "tan") for node in nodes)

    @cached_property
    def is_fully_read(self) -> bool:
        trace = self.interpretation.trace(self.step, *self.checker.rows)
        # The label of a subscript that is not understood is an atom too, though no trace has it.
        labelled = any(has_atom(self.interpretation.side(side).value) for side in self.step.sides)
        return not (trace.opaque or trace.unknown or labelled)

    @cached_property
    def is_read_alike(self) -> bool:
        """Whether each part that is not understood, and each unknown function, stands on both sides."""
        if self.checker.rows:
            left, right = self.interpretation.trace(*self.checker.rows), self.interpretation.trace(self.step)
            return (left.opaque.keys(), left.unknown.keys()) == (right.opaque.keys(), right.unknown.keys())
        left, right = (self.interpretation.side(side).trace for side in self.step.sides)
        macros = [{n.letter for n in names_in(side) if n.letter.startswith("\\")} for side in self.step.sides]
        return (
            left.opaque.keys() == right.opaque.keys()
            and right.unknown.keys() <= left.unknown.keys()
            and macros[0] >= macros[1]
        )

    @property
    def is_beyond_misreading(self) -> bool:
        """Whether the chain is plain algebra, with only one way to bracket it, and the step brings in no name."""
        symbols = self.interpretation.symbols
        inferred = [key for key in self.interpretation.scope.shapes if not symbols.knowledge.get(Shape, key)]
        if (
            not self.is_fully_read
            or self.foreign
            or self.is_tied
            or any(not symbols.knowledge.get(Meaning, k) for k in inferred)
        ):
            return False
        cautions = [caution for side in self.step.sides for caution in self.interpretation.side(side).cautions]
        return not cautions and not self._omits_index() and all(map(_is_plain, self.checker.trees))

    def _omits_index(self) -> bool:
        """Whether a letter stands both with an index and without, where it may be short for the term."""
        symbols = self.interpretation.symbols
        written = (name for side in self.step.sides for name in names_in(side) if name.subscript is None)
        return any(name.stem in symbols.sizes or symbols.knowledge.general_meaning(name) for name in written)

    @cached_property
    def names(self) -> list[Name]:
        return list(self.interpretation.trace(self.step, *self.checker.rows).names)

    @cached_property
    def foreign(self) -> list[Name]:
        return self.checker.foreign_names(self.step, self.interpretation)

    def unread(self, names: list[Name]) -> list[Unread]:
        """The words that no statement was made of: about these names in the passage, or about none in the paragraph."""
        keys = {key for name in names for key in (name.spelling, key_of(name), name.stem.removesuffix("bar"))}
        return [
            each
            for each in self.checker.background.knowledge.every(Unread)
            if (each.subject in keys and self._is_within(each, Distance.PASSAGE))
            or (each.subject == EVERYTHING and self._is_within(each, Distance.PARAGRAPH))
        ]

    def _is_within(self, statement: Statement, distance: Distance) -> bool:
        return statement.source.distance(self.checker.background.here) <= distance

    @cached_property
    def is_tied(self) -> bool:
        """Whether the text confines the names to special values, or asks less of the sides than equality."""
        if UNKNOWN_PARAMETERS in self.interpretation.trace(self.step).unknown.values():
            return True
        is_unread = self._has_unread_cases() or self._has_unused_premise()
        return self.labelled or is_unread or any(each.ties for each in self.unread(self.names))

    def _has_unused_premise(self) -> bool:
        """Whether the paragraph supposes something of the step's names alone that no fact could be made of."""
        stems = {name.stem for side in self.step.sides for name in names_in(side)}
        near = (each for each in self.interpretation.unused if self._is_within(each, Distance.PARAGRAPH))
        return any({name.stem for tree in each.trees for name in names_in(tree)} <= {*stems, "I"} for each in near)

    def _has_unread_cases(self) -> bool:
        """Whether it uses a function whose cases are not understood, and so may exclude each other."""
        trace = self.interpretation.trace(self.step)
        functions = (each for each in trace.statements if isinstance(each, FunctionMeaning))
        return bool(trace.opaque) and any(each.body.kind == "cases" for each in functions)

    @cached_property
    def has_known_meaning(self) -> bool:
        """Whether the paragraph says in full what each name is, so that the counterexample satisfies all of it."""
        if not self.is_fully_read or self.interpretation.unused or self.checker.rows:
            return False
        if self.interpretation is not self.checker.near(self.step) or self._has_rival_arithmetic:
            return False
        symbols = self.interpretation.symbols
        if any(map(symbols.declared, self.names)) and all(map(self._is_pinned, self.names)):
            return True
        if self.cited or self.is_tied or self._uses_stale_fact() or self._has_unread_words():
            return False
        written = {key_of(name) for side in self.step.sides for name in names_in(side)}
        telling = [name for name in self.names if key_of(name) in written or symbols.is_random(name)]
        is_open = self._may_put_in_law() or self._may_be_total() or self._may_put_in_target()
        return all(map(self._is_known, telling)) and not is_open and not self._may_be_to_solve()

    def _may_be_to_solve(self) -> bool:
        """Whether it sets a formula in an unknown parameter equal to a decimal, such as the level of a test."""
        if names_in(self.step.right) or not numbers.decimals_in(self.step.right):
            return False
        return number_of(self.interpretation.side(self.step.left).value, self.interpretation.context) is None

    def _may_put_in_target(self) -> bool:
        """Whether Bias or MSE measures from a parameter that neither the step nor any formula of the facts names."""
        scope, knowledge = self.interpretation.scope, self.interpretation.symbols.knowledge
        calls = (call for side in self.step.sides for node in side.walk() if (call := moment_call(node)))
        estimators = [call.arguments[0] for call in calls if call.name.letter in ("Bias", "MSE")]
        named = {key_of(name) for side in self.step.sides for name in names_in(side)}
        named |= {key for each in knowledge if isinstance(each, StatedLaw | Premise | Meaning) for key in each.mentions}
        try:
            return any(key_of(name) not in named for each in estimators for name in names_in(target_of(each, scope)))
        except InputError:
            return False  # the call gives its target itself

    def _may_be_total(self) -> bool:
        """Whether a random X with no definition stands beside terms X_i, of which it may be made."""
        symbols = self.interpretation.symbols
        stems = {name.stem for name in self.names if name.subscript}
        whole = (name for name in self.names if name.subscript is None and name.stem in stems)
        return any(symbols.is_random(name) and not symbols.meaning(name) for name in whole)

    def _may_put_in_law(self) -> bool:
        """Whether the step gives a moment that the facts leave open as a value, or by moments of other variables."""
        step = self.step
        left, right = map(self._variables_of, step.sides)
        is_value = step.relation == "=" and has_moment(step.left) and (not has_moment(step.right) or left != right)
        return is_value and not self.checker.is_fixed(step)

    def _variables_of(self, side: Node) -> set[str]:
        """The stems of the random names that a side is made of, through its definitions."""
        symbols, names = self.interpretation.symbols, self.interpretation.side(side).trace.names
        return {n.stem.removesuffix("bar") for n in names if symbols.is_random(n) and not symbols.meaning(n)}

    def _uses_stale_fact(self) -> bool:
        """Whether it needs more from outside its paragraph than the definitions of its passage."""
        used = self.interpretation.trace(self.step).statements
        stale = [each for each in used if not self._is_within(each, Distance.PARAGRAPH)]
        if any(not isinstance(each, Meaning) or each.is_number for each in stale):
            return True
        return not all(self._is_within(each, Distance.PASSAGE) for each in stale if each.line)

    def _has_unread_words(self) -> bool:
        """Whether words that were not read speak of a name. They add nothing to a definition, a law or a value."""
        if not names_in(self.step.right) and self.checker.is_fixed(self.step):
            return False
        symbols = self.interpretation.symbols
        in_laws = {key for law in symbols.knowledge.every(StatedLaw) for key in law.mentions}
        open_names = [
            name for name in self.names if not (symbols.meaning(name) or {name.stem, name.spelling} & in_laws)
        ]
        open_names = [name for name in open_names if not is_mean(name) and name.spelling != letters.SIZE]
        return bool(open_names and self.unread(open_names))

    def _is_pinned(self, name: Name) -> bool:
        symbols = self.interpretation.symbols
        return bool(symbols.declared(name) or symbols.meaning(name)) or not symbols.is_random(name)

    def _is_known(self, name: Name) -> bool:
        symbols, known = self.interpretation.symbols, self.checker.background.knowledge
        if name.spelling in (*symbols.numbers, letters.SIZE, *known.declared_parameters):
            return True
        if name.spelling in letters.INDICES and name not in self.foreign and self._is_used_as_index(name):
            return True
        if symbols.meaning(name) or symbols.declared(name) or (name.accents == ("bar",) and not is_term(name)):
            return True
        if any(name in names_in(size) for size in symbols.sizes.values()):
            return True
        keys = {key_of(name), name.stem} if is_numbered(name) else {name.spelling}
        said = [each for each in symbols.knowledge if isinstance(each, StatedLaw | Premise) and keys & each.mentions]
        return any(each and self._is_within(each, Distance.PARAGRAPH) for each in (*said, known.about(Nature, name)))

    def _is_used_as_index(self, name: Name) -> bool:
        """Whether it stands in a subscript or under a sum. Elsewhere a k may be any count, whose value words give."""
        nodes = [node for tree in self.interpretation.symbols.formulas for node in tree.walk()]
        places = (node.children[node.kind == "subscript"] for node in nodes if node.kind in ("subscript", "operator"))
        return any(part.is_name(name.spelling) for place in places for part in place.walk())

    @property
    def may_be_mended(self) -> bool:
        """Whether an edit could count as evidence. Any value is one edit from a bare number, or from a bound."""
        constant = [not names_in(side) for side in self.step.sides]
        if (any(constant) and not self.checker.rows) or self.step.relation not in ("=", "propto"):
            return False
        if self._may_say_idempotent() or self.has_redescribed_name:
            return False
        # A name that is added and taken away again needs no meaning.
        written = _occurrences(self.step.right)
        cancel = all(written[name] > 1 or self._may_be_misspelt(name) for name in self.foreign)
        return self.is_read_alike and cancel and not numbers.is_shorthand(self.step, self.interpretation)

    def _may_be_misspelt(self, name: Name) -> bool:
        """Whether the step has the same letter with an accent, or the size of a sample in the other case."""
        written = [other for side in self.step.sides for other in names_in(side)]
        return any(_is_misspelling(name, other) for other in (*written, *self.names))

    def _may_say_idempotent(self) -> bool:
        """Whether it equates a name with a product of that name alone, as holds of a projection or an indicator.

        Beside potential outcomes, any name that is repeated more often on one side may be the treatment.
        """
        left, right = map(_written_names, self.step.sides)
        if left != right and left.keys() == right.keys() and any(map(is_potential_outcome, left)):
            return True
        names = [names_in(side) for side in self.step.sides]
        is_product = [{node.kind for node in side.walk()} <= _OF_A_PRODUCT for side in self.step.sides]
        return names[0] == names[1] and len(names[0]) == 1 and all(is_product) and any(map(name_of, self.step.sides))

    def is_telling(self, kind: EditKind, edited: WrittenStep) -> bool:
        """Whether the edited step is one that the author could have meant.

        Nobody writes a lone equation between two sides that are the same. An edit of the left side is not to the
        point if it only simplifies, as D for D^2 does, or if the right side has lost a name or a term: hypotheses
        do those.
        """
        if self.checker.rows:
            return True
        if self._is_to_the_point(kind, edited) and not (self.lone and self._says_nothing(edited)):
            return True
        return self.interpretation.error_in(edited) is not None

    def _is_to_the_point(self, kind: EditKind, edited: WrittenStep) -> bool:
        free = [{index for side in step.sides for index in free_index_letters(side)} for step in (self.step, edited)]
        left, right = ({key_of(name) for name in names_in(side)} for side in edited.sides)
        sizes = [len([*step.left.walk()]) for step in (self.step, edited)]
        merges_terms = kind == "name" and len(items_of(self.step.right, "add")) < len(items_of(self.step.left, "add"))
        is_special_case = not left <= right or sizes[1] < sizes[0] or merges_terms
        return free[1] <= free[0] and (edited.left == self.step.left or kind == "sign" or not is_special_case)

    def _says_nothing(self, step: WrittenStep) -> bool:
        """Whether the sides are one formula but for its order and its brackets."""
        left, right = map(_occurrences, step.sides)
        if left != right or self.interpretation.error_in(step):
            return False
        claim = self.interpretation.claim(step)
        return claim.left == claim.right

    def accepts(self, kind: EditKind, before: Node, after: Node) -> bool:
        """Whether an edit that makes the step true shows a slip.

        No hypothesis turns a sign. Special values can explain a power or a number. To put in or take out a name is
        what any hypothesis does, so the name must be one whose meaning is known.
        """
        if self.signs_only and kind != "sign":
            return False
        if self._respells(before, after):
            return not self.is_tied
        if _moments_given_themselves(after) > _moments_given_themselves(before):
            return False
        if self._binds_index(before, after):
            return True
        if self.foreign and _occurrences(before) != _occurrences(after):
            return False
        if self._calls_of_unknowns(before) != self._calls_of_unknowns(after) or _inverts_transpose(before, after):
            return False
        old, new = ({key_of(name): name for name in names_in(tree)} for tree in (before, after))
        changed = [(old | new)[key] for key in old.keys() ^ new.keys() if key != letters.SIZE]
        if kind == "sign" and not changed:
            return not any(each.ties and re.search("symmetr|sign", each.words) for each in self.unread(self.names))
        if self.is_tied:
            return False
        if not changed:
            return kind != "name" or not (self.cited or self._is_described(before, after))
        return self._may_change(changed)

    @property
    def has_stray_index(self) -> bool:
        """Whether the right side has an index that no sum binds, and that the left does not have."""
        left, right = (set(free_index_letters(side)) for side in self.step.sides)
        return bool(right - left)

    @property
    def has_redescribed_name(self) -> bool:
        """Whether the step puts in a far definition or law, which a heading or unread words may have replaced."""
        left, right = (set(names_in(side)) for side in self.step.sides)
        known = self.checker.background.knowledge
        given = (
            each for n in left ^ right for each in (known.meaning(n), known.about(StatedLaw, n), *known.functions(n))
        )
        far = [each for each in given if each and not self._is_within(each, Distance.PASSAGE)]
        if any(each.source.part != self.checker.background.here.part for each in far):
            return True
        return any(said.subject != EVERYTHING for each in far for said in self.unread([each.name]))

    def is_slip_of_pen(self, kind: EditKind, mended: Node) -> bool:
        """Whether an edit of the right side shows a slip, and changes no name but one that was mistyped."""
        written = self.step.right
        is_kept = _written_names(written) == _written_names(mended)
        if not (is_kept or _respelling(written, mended) or self._binds_index(written, mended)):
            return False
        is_telling = names_in(written) and self.is_telling(kind, WrittenStep(self.step.left, mended))
        return bool(is_telling) and not _edits_objective(written, mended) and self.accepts(kind, written, mended)

    def _respells(self, before: Node, after: Node) -> bool:
        """Whether the edit mends the spelling of a name of the right side, to one that is in use.

        To put a parameter for its estimate throughout may be meant as a limit, and is no slip.
        """
        pair = _respelling(before, after) if before == self.step.right else None
        if pair is None or pair[1].spelling not in self.spellings:
            return False
        (written, meant), left = pair, _written_names(self.step.left)
        if written in left:
            return meant in left and is_estimate(meant)
        if is_mean(meant) and (written.letter not in letters.DATA or self._is_spoken_of(written)):
            return False  # it may be the value that all the terms have
        others = [name for name in names_in(before) if is_estimate(name)]
        return not is_estimate(meant) or meant in others or (bool(others) and meant not in left)

    def _is_spoken_of(self, name: Name) -> bool:
        said = (each for each in self.unread([name]) if each.subject == name.spelling)
        return any(self._is_within(each, Distance.PARAGRAPH) for each in said)

    def _binds_index(self, before: Node, after: Node) -> bool:
        """Whether the edit replaces an index that no sum binds, and that the other side does not have."""
        other = self.step.left if before == self.step.right else self.step.right
        stray = set(free_index_letters(before)) - set(free_index_letters(other))
        old, new = ({name.stem for name in names_in(tree)} - letters.INDICES for tree in (before, after))
        return bool(stray) and old == new and set(free_index_letters(after)) <= set(free_index_letters(other))

    def _may_change(self, changed: list[Name]) -> bool:
        """Whether an edit that puts in or takes out these names shows a slip."""
        symbols = self.interpretation.symbols
        estimates = [symbols.meaning(name) for name in names_in(self.step.left) if is_estimate(name)]
        if not self.is_fully_read or not all(each and each.origin == "text" for each in estimates):
            return False  # the step may only be saying what a name stands for
        open_names = [name for name in changed if not (symbols.meaning(name) or symbols.law(name))]
        return not self.cited and not (open_names and self.unread(open_names)) and all(map(self._is_known, changed))

    def _calls_of_unknowns(self, tree: Node) -> set[Node]:
        """The calls of functions with no formula. Their arguments are not mended: f(-x) may well be f(x)."""
        unknown = self.interpretation.trace(self.step).unknown
        return {node for node in tree.walk() if (call := called(node)) and call.name.spelling in unknown}

    def _is_described(self, before: Node, after: Node) -> bool:
        """Whether unread words speak of a name that the edit writes once more or once less, such as a weight."""
        old, new = map(_occurrences, (before, after))
        if old.total() == new.total():
            return False
        symbols = self.interpretation.symbols
        moved = [name for name in (old - new) + (new - old) if not (symbols.meaning(name) or symbols.law(name))]
        return any(each.subject != EVERYTHING for each in self.unread(moved))

    def may_define_left(self) -> bool:
        """Whether the step spells out a name such as s^2, whose divisor the checker knows only by custom."""
        left, right = (self.interpretation.side(side).trace.statements for side in self.step.sides)
        is_name = bool(parameter_name(self.step.left) or moment_call(self.step.left))
        return is_name and any(isinstance(each, Meaning) and each.origin == "divisor" for each in {*left} - {*right})

    def rests_on_far_law(self) -> bool:
        """Whether the step uses a law, a function or a value that its paragraph does not give."""
        used = self.interpretation.trace(self.step).statements
        passing = [each for each in used if not isinstance(each, Meaning) or each.is_number]
        topic = self.checker.background.here.topic
        return any(each.source.topic != topic and not self._is_within(each, Distance.PARAGRAPH) for each in passing)
