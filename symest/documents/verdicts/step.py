"""Deciding one step: a proof under some reading that the text allows, a hypothesis that it lacks, or neither."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile
from typing import Any, TypeVar

from symest import effort
from symest.documents import faults
from symest.documents.context.conventions import least_squares_estimates, readings_of_law
from symest.documents.context.knowledge import Knowledge
from symest.documents.context.statements import (
    ChosenConvention,
    Distance,
    Meaning,
    StatedLaw,
    Statement,
    Theme,
    meaning_of_term,
)
from symest.documents.meaning.axes import shapes_by_axes
from symest.documents.meaning.decompositions import facts_of_factors
from symest.documents.meaning.interpretation import Interpretation, WrittenStep
from symest.documents.meaning.joint_variables import may_be_joint
from symest.documents.meaning.parameter_spaces import ranges_from_zero
from symest.documents.meaning.regular_model import parameters_of_family
from symest.documents.meaning.symbol_table import Reading, SymbolTable
from symest.documents.trees import has_moment, is_estimate, key_of, letter, moment_call, name_in, names_in, template
from symest.documents.verdicts import numbers, parts
from symest.documents.verdicts.conditional import conditional_result
from symest.documents.verdicts.earlier_equations import Revision, revisions
from symest.documents.verdicts.fingerprint import fingerprint
from symest.documents.verdicts.ladder import GUESSING, readings_of_matrices
from symest.documents.verdicts.prover import StepProver
from symest.documents.verdicts.readings import obstacle
from symest.documents.verdicts.step_result import StepResult
from symest.documents.verdicts.unknown_matrices import with_parts_named
from symest.errors import SymestError
from symest.evaluate import evaluate
from symest.model.quantities import Quantity
from symest.proof import holds_typically, repairs
from symest.proof.rounding import number_of
from symest.results.records import Verdict

MAX_EFFORT_OF_STEP = 24_000

_GIVEN_UP = StepResult("undecided", "the search for a proof was given up", remedy="write it in smaller steps")
_OTHER_BRACKETS = ((1, 0), (0, 1), (1, 1))
T = TypeVar("T")


@dataclass
class StepChecker(StepProver):
    """Decides the steps among `trees`, under every reading. `cache(key, compute)` may give an earlier run's answer."""

    cache: Callable[[str, Callable[[], Any]], Any] | None = None
    _proofs: dict[WrittenStep, StepResult | None] = field(default_factory=dict)
    _alone: dict[WrittenStep, bool] = field(default_factory=dict)

    def among(self, knowledge: Knowledge) -> "StepChecker":
        """A checker of the same steps, with other facts."""
        background = replace(self.background, knowledge=knowledge)
        return StepChecker(self.trees, background, self.rows, self.variables, self.cache)

    @cached_property
    def _key(self) -> str | None:
        return fingerprint((self.trees, self.rows, sorted(self.variables)), self.background)

    def remembered(self, task: tuple, compute: Callable[[], T], otherwise: Callable[[], T]) -> T:
        """What an earlier run found for this task among the same facts; or `compute()`; or, if too long, `otherwise()`.

        All slow work goes through here, so that a document which starts again after a time-out repeats none of it.
        """
        if self.cache is None or self._key is None:
            return effort.within(MAX_EFFORT_OF_STEP, compute, otherwise)

        def with_faults() -> tuple[T, list[str]]:
            with faults.gathered() as met:
                return effort.within(MAX_EFFORT_OF_STEP, compute, otherwise), met

        value, met = self.cache(repr((self._key, task)), with_faults)
        faults.note_again(met)
        return value

    def proof(self, step: WrittenStep) -> StepResult | None:
        """The result on a step that the text's own facts prove. It is conditional if a side has a narrower domain."""
        return self.remembered(("proof", step), lambda: self._proof(step), lambda: self._give_up(step))

    def _proof(self, step: WrittenStep) -> StepResult | None:
        if step not in self._proofs:
            results = filter(None, (self.proof_under(step, *reading) for reading in self._readings(step)))
            first = next(results, None) or self._in_parts(step) or self._by_differing_parts(step)
            is_narrow = first is not None and first.verdict != "proved"
            self._proofs[step] = next((r for r in results if r.verdict == "proved"), first) if is_narrow else first
        return self._proofs[step]

    def _in_parts(self, step: WrittenStep) -> StepResult | None:
        """The result on a step whose sides agree part by part, as far as the digits shown."""
        rounded = [] if self.rows else numbers.parts_compared(step)
        if not rounded or (step.right.kind == "matrix" and self.ladder.widest(step) is None):
            return None
        if not all(map(self.is_proved, rounded)) or self._magnifies_rounding(step):
            return None
        uses = {line for part in rounded if (result := self.proof(part)) for line in result.uses}
        return StepResult("proved", "each part is right to the digits shown", uses=tuple(sorted(uses)))

    def _by_differing_parts(self, step: WrittenStep) -> StepResult | None:
        """The result on a step that is too long, or is not fully read, if the parts in which it differs are equal."""
        ways = [] if self.rows else parts.smaller_steps(step)
        widest = self.ladder.widest(step) if ways else None
        if widest is None or not (self._given_up[step] or widest.trace(step).opaque):
            return None
        checker = StepChecker(self.trees, parts.for_parts(step, self.background))
        for smaller in ways:
            results = [*takewhile(lambda each: each and each.verdict == "proved", map(checker._proof, smaller))]
            proofs = [*filter(None, results)]
            conditions = tuple(dict.fromkeys(each for proof in proofs for each in proof.conditions))
            if len(proofs) == len(smaller) and not parts.narrows_range(conditions, step):
                uses = tuple(sorted({line for proof in proofs for line in proof.uses}))
                return StepResult("proved", "the parts that differ are equal", widest.claim(step), conditions, uses)
        return None

    def _magnifies_rounding(self, step: WrittenStep) -> bool:
        """Whether the sides are two numbers that lie far apart, however near their parts are."""
        is_several = any(node.kind in ("list", "matrix", "plusminus") for side in step.sides for node in side.walk())
        if is_several or any(map(names_in, step.sides)) or (reading := self.ladder.at(step, Distance.STEP)) is None:
            return False
        left, right = (number_of(reading.side(side).value, reading.context) for side in step.sides)
        return not (left and right) or left.is_beyond(abs(left.high) * numbers.APPROXIMATION_ERROR, right)

    def is_proved(self, step: WrittenStep) -> bool:
        result = self.proof(step)
        return result is not None and result.verdict == "proved"

    def derivation(self, step: WrittenStep) -> StepResult | None:
        """The result on a step that is proved with no hypothesis, from the facts or from earlier equations."""
        result = self._proof(step) or self._by_earlier_equations(step)
        return result if result and result.verdict == "proved" else None

    def is_fixed(self, step: WrittenStep) -> bool:
        """Whether the facts of the passage already give the value of the moment on the left."""
        return has_moment(step.left) and self.remembered(("fixed", step), lambda: self._is_fixed(step), bool)

    def _is_fixed(self, step: WrittenStep) -> bool:
        interpretation = self.ladder.widest(step, limit=Distance.PASSAGE)
        if interpretation is None or interpretation.side(step.left).trace.opaque:
            return False
        if number_of(interpretation.side(step.left).value, interpretation.context):
            return True
        try:
            value = evaluate(interpretation.side(step.left).value, interpretation.context).value
        except SymestError:
            return False
        if value.is_Symbol and not names_in(step.right):
            # The step may say what that name is worth, if the number lies inside its range.
            stated, domain = interpretation.side(step.right).value, interpretation.context.domain(value)
            return bool(stated.is_Rational) and any(map(domain.is_nonnegative, (value - stated, stated - value)))
        return not value.has(Quantity)

    def rule(self, step: WrittenStep) -> StepResult:
        """The result on a step, which is never `refuted`: that takes evidence from its chain."""
        result = self.remembered(("rule", step), lambda: self._rule(step), lambda: _GIVEN_UP)
        return result or self._ill_formed(step)

    def _rule(self, step: WrittenStep) -> StepResult | None:
        if result := self._proof(step):
            return self._with_conventions_settled(step, result)
        if result := self._in_regular_model(step) or self._by_earlier_equations(step):
            return result
        interpretation = self.ladder.widest(step, limit=Distance.PASSAGE)
        if interpretation is None:
            return None
        is_exact = step.relation != "approx" and _is_comparable(step, interpretation)
        if is_exact and (result := conditional_result(self, step)):
            return result
        # A search is long where the step seems true, so a counterexample under another reading would mislead.
        return _GIVEN_UP if self._given_up[step] else self._open(step, interpretation)

    def _readings(self, step: WrittenStep) -> Iterator[tuple[Interpretation, tuple[int, int]]]:
        """Each reading that the text allows, innermost and commonest first."""
        seen: list[Interpretation] = []
        for interpretation in self._interpretations(step):
            if interpretation is None or interpretation in seen:
                continue
            seen.append(interpretation)
            yield interpretation, (0, 0)
            ambiguous = [any(c.code == "ambiguous" for c in interpretation.side(tree).cautions) for tree in step.sides]
            yield from ((interpretation, other) for other in _OTHER_BRACKETS if all(map(int.__le__, other, ambiguous)))

    def _interpretations(self, step: WrittenStep) -> Iterator[Interpretation | None]:
        if step.relation != "=" and not self.rows and may_be_joint(step.sides):
            # Under any other reading a density may be negative, and the search for an inequality is long and in vain.
            yield self.ladder.at(step, Distance.STEP, reading=self._joint_reading())
        yield from self.ladder.rungs(step)
        if self.rows:
            return
        widest = self.ladder.widest(step)
        if widest is not None and not widest.symbols.reading.matrices and (shapes := shapes_by_axes(widest.symbols)):
            shaped = self.ladder.widest(step, [each.at(self.background.here) for each in shapes])
            yield shaped if shaped and shaped.symbols.reading.matrices else None
        for reading in self._rival_readings(step, widest):
            yield from self.ladder.rungs(step, reading)
        if widest is not None:
            rivals = [(choice,) for choice in self._open_conventions(step, widest)]
            for extra in filter(None, [*rivals, *self._further_facts(widest)]):
                yield self.ladder.widest(step, extra)

    def _rival_readings(self, step: WrittenStep, widest: Interpretation | None) -> Iterator[Reading]:
        nodes = [node for side in step.sides for node in side.walk()]
        if widest and any(map(widest.symbols.functions.may_multiply, nodes)):
            yield Reading(products=True)
        yield from readings_of_matrices(step, widest)
        probabilities = [call for node in nodes if (call := moment_call(node)) and call.name.letter == "P"]
        summed = any(node.kind in ("operator", "integral") and node.children[1].kind == "empty" for node in nodes)
        if probabilities and (summed or widest is None or widest.trace(step).opaque or widest.trace(step).unknown):
            yield Reading(densities=True)
        if summed:
            yield Reading(any_sets=True)
        if may_be_joint(step.sides):
            yield self._joint_reading()

    def _joint_reading(self) -> Reading:
        return Reading(joint=True, ranges=ranges_from_zero(self.background.knowledge))

    def _in_regular_model(self, step: WrittenStep) -> StepResult | None:
        """The result on an identity that holds for any regular family of densities."""
        widest = self.ladder.widest(step, limit=Distance.PASSAGE)
        if widest is None or self.rows or not parameters_of_family(widest.symbols):
            return None
        if any(isinstance(each, StatedLaw) for each in widest.trace(step).statements):
            return None
        results = (self.proof_under(step, rung) for rung in self.ladder.rungs(step, Reading(regular=True)))
        result = next(filter(None, results), None)
        if result is None or not widest.symbols.variables or self.background.knowledge.get(Theme, "regularity"):
            return result
        hypothesis = "derivatives may be taken under the integral"
        return replace(result, verdict="conditional", reason=f"it holds if {hypothesis}", hypotheses=(hypothesis,))

    def _by_earlier_equations(self, step: WrittenStep) -> StepResult | None:
        """The result on a step that follows from what the passage has already arrived at."""
        for revision in () if self.rows else self._revisions(step):
            new = dict(zip(step.sides, revision.step.sides, strict=True))
            trees = [new.get(tree, tree) for tree in self.trees]
            checker = StepChecker(trees, revision.background, variables=self.variables)
            checker._given_up[revision.step] = before = 0 if revision.is_simpler else self._given_up[step]
            result = checker._proof(revision.step)
            self._given_up[step] += checker._given_up[revision.step] - before
            if result is not None and result.verdict == "proved":
                uses = tuple(sorted({*result.uses, *revision.lines}))
                return replace(result, reason=revision.reason, uses=uses, settles=())
        return None

    def _revisions(self, step: WrittenStep) -> Iterator[Revision]:
        yield from revisions(step, self.background)
        widest = self.ladder.widest(step)
        if widest is not None and (widest.trace(step).opaque or widest.trace(step).unknown):
            yield from with_parts_named(step, widest, self.background)

    def _open_conventions(self, step: WrittenStep, interpretation: Interpretation) -> list[ChosenConvention]:
        """The other choice, for each convention in the step that the text has not yet settled."""
        used = interpretation.trace(step).statements
        subjects = [each.subject for each in used if isinstance(each, StatedLaw) and readings_of_law(each)[1:]]
        if any(isinstance(each, Meaning) and each.origin == "divisor" for each in used):
            subjects.append("divisor")
        return [
            ChosenConvention(subject, 1)
            for subject in subjects
            if not self.background.knowledge.get(ChosenConvention, subject)
        ]

    def _with_conventions_settled(self, step: WrittenStep, result: StepResult) -> StepResult:
        """The result, with the choices that the step needs. The first step that tells two conventions apart settles."""
        widest = self.ladder.widest(step) if result.uses and not result.settles else None
        rivals = self._open_conventions(step, widest) if widest else []
        failing = [rival for rival in rivals if not self.proof_under(step, self.ladder.widest(step, (rival,)))]
        return replace(result, settles=tuple(replace(rival, option=0) for rival in failing)) if failing else result

    def _further_facts(self, interpretation: Interpretation) -> Iterator[tuple[Statement, ...]]:
        """The data of an annotation; x_i for X_i; the definitions that come later; the equations being solved."""
        symbols, background = interpretation.symbols, self.background
        if (problem := background.knowledge.problem) and problem.reader.context().data:
            yield (replace(problem, observed=True),)
        if not symbols.chance:
            yield _capitals_as_data(symbols)
        yield least_squares_estimates(background.knowledge, background.here, symbols.names, background.usage)
        yield facts_of_factors(background.knowledge, background.here, symbols.formulas, symbols.names)
        keys = {key for name in symbols.names.values() for key in (name.spelling, key_of(name))}
        later = [each for each in background.forthcoming if each.subject in keys]
        yield tuple(each for each in later if not symbols.knowledge.get(type(each), each.key))
        if not symbols.variables:
            is_averaged = any(map(has_moment, self.trees))
            supposed = (each for each in background.supposed if each.mentions & keys)
            yield tuple(each for each in supposed if not is_averaged or _holds_of_every_sample(each, symbols))

    def trusted(self, step: WrittenStep) -> Interpretation | None:
        """The reading under which a step may be refuted. It is the step alone if no instance of the facts is found."""
        near = self.near(step)
        posed = self.posed(near.claim(step), near) if near and not self.rows else None
        if near is None or posed is None or self.agreement(step, near) or holds_typically(*posed) is not None:
            return near
        if step not in self._alone:
            self._alone[step] = not _is_comparable(step, near) or self.counterexample(step, near) is None
        return self.ladder.at(step, Distance.STEP, reading=GUESSING) or near if self._alone[step] else near

    def near(self, step: WrittenStep) -> Interpretation | None:
        """The reading with the facts of the passage, and with definitions from anywhere.

        A counterexample in which a doubtful name is constant is one in which it is random too.
        """
        here = self.background.here
        meanings = self.background.knowledge.every(Meaning)
        far = tuple(m for m in meanings if m.source.distance(here) is Distance.DOCUMENT and not m.is_number)
        far = tuple(m for m in far if not m.name.accents)  # an estimate is defined anew for each model, often in words
        with_definitions = self.ladder.at(step, Distance.PASSAGE, far, GUESSING) if far else None
        if with_definitions and with_definitions.symbols.reading.matrices:
            return with_definitions
        return self.ladder.widest(step, reading=GUESSING, limit=Distance.PASSAGE)

    def repair_test(self, step: WrittenStep, interpretation: Interpretation) -> Callable[[WrittenStep], bool]:
        """A test of whether an edited step is proved, which first tries it where `step` fails."""
        posed = None if interpretation.error_in(step) else self.posed(interpretation.claim(step), interpretation)
        holds = repairs(*posed, [*map(interpretation.claim, self.rows)]) if posed else None

        def is_proved(edited: WrittenStep) -> bool:
            if interpretation.error_in(edited):
                return False
            if holds and not numbers.may_be_rounded(edited):
                other = self.posed(interpretation.claim(edited), interpretation)
                if other is None or not holds(other[0]):
                    return False
            return self.proof_under(edited, interpretation) is not None

        return is_proved

    def _open(self, step: WrittenStep, interpretation: Interpretation) -> StepResult:
        """The result on a step with no proof."""
        interpretation = self.trusted(step) or interpretation
        claim, nearness = interpretation.claim(step), self.agreement(step, interpretation)
        result = self.result(Verdict(claim, "undecided"), step, interpretation)
        if nearness == "close":
            return replace(result, reason="the sides are close, but not equal to the digits shown")
        is_exact = (nearness or step.relation != "approx") and _is_comparable(step, interpretation)
        found = self.counterexample(step, interpretation) if is_exact else None
        if found and found.left == found.right:
            return replace(result, reason="the sides are equal in a special case, which the text may set aside")
        cause, remedy = obstacle(step, interpretation, self.foreign_names(step, interpretation)) or ("", "")
        if found:
            lines = {*result.uses, *(fact.line for fact in interpretation.context.facts)}
            result = replace(result, uses=tuple(sorted(line for line in lines if line)))
            reason = "it is false in general, but may hold here" + (f": {cause}" if cause else "")
            cause, remedy = cause or reason, remedy or "state what it relies on in a `symest:` comment"
        else:
            reason = cause = cause or "no proof was found, and no counterexample"
        return replace(result, reason=reason, cause=cause, remedy=remedy, counterexample=found)

    def _ill_formed(self, step: WrittenStep) -> StepResult:
        error = self.ladder.interpretation(Distance.PASSAGE).error_in(step)
        if error is None:
            return StepResult("undecided", "the row before cannot be read")
        return StepResult("unreadable", error.message, error=error)


def _holds_of_every_sample(equation: Statement, symbols: SymbolTable) -> bool:
    """Whether an equation being solved may be used under a moment: it ties constants, or defines an estimate.

    One between data and a parameter holds only at the solution. As a fact it would make the data constant.
    """
    names = [name for tree in equation.trees for name in names_in(tree)]
    return (
        any(map(has_moment, equation.trees)) or any(map(is_estimate, names)) or not any(map(symbols.is_random, names))
    )


def _is_comparable(step: WrittenStep, interpretation: Interpretation) -> bool:
    """Whether each part that is not understood stands on both sides, or in a fact. Otherwise no instance tells."""
    left, right = (interpretation.side(side).trace.opaque for side in step.sides)
    stated = {node for premise in interpretation.symbols.premises for tree in premise.trees for node in tree.walk()}
    return left.keys() ^ right.keys() <= stated


def _capitals_as_data(symbols: SymbolTable) -> tuple[Statement, ...]:
    """That X_i is x_i, for each sequence that is written both ways."""
    capitals = [stem for stem in symbols.sizes if stem.isupper() and stem.lower() in symbols.sizes]
    pairs = [(name_in(template("X_i", X=letter(stem))), template("x_i", x=letter(stem.lower()))) for stem in capitals]
    plain = [(name, data) for name, data in pairs if not (symbols.meaning(name) or symbols.meaning(name_in(data)))]
    return tuple(meaning_of_term(name, data) for name, data in plain)
