"""Deciding one step: a proof under some reading that the text allows, a hypothesis that it lacks, or neither."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, TypeVar

from sympy import Abs, Basic, GreaterThan, Indexed, Pow, Product, StrictGreaterThan, Sum, Tuple, log
from sympy.core.function import AppliedUndef

from symest import effort
from symest.algebra.expr.binders import free_names
from symest.algebra.expr.conditions import Whole
from symest.documents import faults
from symest.documents.context import letters
from symest.documents.context.conventions import least_squares_estimates, readings_of_law
from symest.documents.context.knowledge import Knowledge
from symest.documents.context.statements import (
    ChosenConvention,
    Distance,
    Meaning,
    Nature,
    StatedLaw,
    Statement,
    Theme,
    meaning_of_term,
)
from symest.documents.meaning.decompositions import facts_of_factors
from symest.documents.meaning.interpretation import Interpretation, Unbuilt, WrittenStep
from symest.documents.meaning.joint_variables import may_be_joint
from symest.documents.meaning.parameter_spaces import ranges_from_zero
from symest.documents.meaning.regular_model import parameters_of_family
from symest.documents.meaning.resolution import Background
from symest.documents.meaning.symbol_table import Reading, SymbolTable
from symest.documents.trees import has_moment, key_of, letter, moment_call, name_in, names_in, template
from symest.documents.verdicts import numbers
from symest.documents.verdicts.earlier_equations import revisions
from symest.documents.verdicts.fingerprint import fingerprint
from symest.documents.verdicts.ladder import Ladder, readings_of_matrices
from symest.documents.verdicts.readings import name_readings, obstacle
from symest.documents.verdicts.standard_hypotheses import Hypothesis, hypotheses_for, with_symmetric_arrays
from symest.documents.verdicts.step_result import StepResult
from symest.errors import FAULTS, SymestError
from symest.evaluate import evaluate
from symest.model.context import Context, Fact
from symest.model.quantities import Quantity
from symest.notation import Name, Node
from symest.proof import counterexample_to, follows, holds_typically, proves, repairs, with_hypotheses
from symest.proof.convergence import converges_where
from symest.proof.proportion import as_equation, has_unknown_variable, holds_up_to_constant
from symest.proof.rounding import number_of
from symest.results.records import Claim, Counterexample, Verdict
from symest.results.steps import listing, say

# In operations, of which some ten thousand take a second. A proof that exists is mostly found within a few hundred.
MAX_EFFORT_OF_READING, MAX_EFFORT_OF_STEP = 6_000, 24_000
MAX_READINGS_GIVEN_UP = 2

_GIVEN_UP = StepResult("undecided", "the search for a proof was given up", remedy="write it in smaller steps")
_OTHER_BRACKETS = ((1, 0), (0, 1), (1, 1))
_WHERE_DEFINED = "by algebra, where both sides are defined"
GUESSING = Reading(guesses=True)
T = TypeVar("T")


@dataclass
class StepChecker:
    """Decides the steps among `trees`. With earlier `rows`, a step need only follow from those.

    Two sides are proportional as functions of the `variables`. `cache(key, compute)` may give an earlier run's answer.
    """

    trees: Sequence[Node]
    background: Background
    rows: Sequence[WrittenStep] = ()
    variables: frozenset[str] = frozenset()
    cache: Callable[[str, Callable[[], Any]], Any] | None = None
    _proofs: dict[WrittenStep, StepResult | None] = field(default_factory=dict)
    _alone: dict[WrittenStep, bool] = field(default_factory=dict)
    _given_up: Counter[WrittenStep] = field(default_factory=Counter)

    @cached_property
    def ladder(self) -> Ladder:
        return Ladder(self.trees, self.background, self.rows)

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

    def _give_up(self, step: WrittenStep, readings: int = MAX_READINGS_GIVEN_UP) -> None:
        self._given_up[step] += readings

    def _attempt(self, step: WrittenStep, search: Callable[[], Verdict | None]) -> Verdict | None:
        """What a search under one reading finds. Neither a defect nor a long search costs the other readings."""
        if self._given_up[step] >= MAX_READINGS_GIVEN_UP:
            return None
        try:
            return effort.within(MAX_EFFORT_OF_READING, search, lambda: self._give_up(step, 1))
        except FAULTS as error:
            faults.note(error)
            return None

    def _proof(self, step: WrittenStep) -> StepResult | None:
        if step not in self._proofs:
            results = filter(None, (self.proof_under(step, *reading) for reading in self._readings(step)))
            first = next(results, None) or self._in_parts(step)
            is_narrow = first is not None and first.verdict != "proved"
            self._proofs[step] = next((r for r in results if r.verdict == "proved"), first) if is_narrow else first
        return self._proofs[step]

    def _in_parts(self, step: WrittenStep) -> StepResult | None:
        """The result on a step whose sides agree part by part, as far as the digits shown."""
        parts = [] if self.rows else numbers.parts_compared(step)
        if not parts or (step.right.kind == "matrix" and self.ladder.widest(step) is None):
            return None
        if not all(map(self.is_proved, parts)) or self._magnifies_rounding(step):
            return None
        uses = {line for part in parts if (result := self.proof(part)) for line in result.uses}
        return StepResult("proved", "each part is right to the digits shown", uses=tuple(sorted(uses)))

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
        if step.relation != "approx" and _is_comparable(step, interpretation) and (result := self._conditional(step)):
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
        for revision in () if self.rows else revisions(step, self.background):
            new = dict(zip(step.sides, revision.step.sides, strict=True))
            trees = [new.get(tree, tree) for tree in self.trees]
            checker = StepChecker(trees, revision.background, variables=self.variables)
            checker._given_up[revision.step] = self._given_up[step]
            result = checker._proof(revision.step)
            self._given_up[step] = checker._given_up[revision.step]
            if result is not None and result.verdict == "proved":
                uses = tuple(sorted({*result.uses, *revision.lines}))
                return replace(result, reason="it follows from what the text has stated before", uses=uses, settles=())
        return None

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
        yield tuple(each for each in later if not symbols.knowledge.get(Meaning, each.key))
        if not symbols.variables:
            yield tuple(each for each in background.supposed if each.mentions & keys)

    def proof_under(
        self, step: WrittenStep, interpretation: Interpretation | None, brackets: tuple[int, int] = (0, 0)
    ) -> StepResult | None:
        """The result on a step that is proved under this one reading."""
        if interpretation is None:
            return None
        try:
            claim = interpretation.claim(step, brackets)
            posed = self.posed(claim, interpretation)
            rows = [*map(interpretation.claim, self.rows)]
        except Unbuilt:
            return None
        if posed is None:
            return None
        verdict = self._attempt(step, lambda: _verdict(*posed, rows))
        if verdict is not None and verdict.reason == _WHERE_DEFINED and self._denies(step, verdict.conditions):
            return None
        if verdict is not None and verdict.status in ("proved", "conditional"):
            return self._result(replace(verdict, claim=claim), step, interpretation)
        if self.agreement(step, interpretation) == "rounded":
            values = filter(None, (number_of(side, posed[1]) for side in (claim.left, claim.right)))
            uses = frozenset(fact for value in values for fact in value.uses)
            rounded = Verdict(claim, "proved", "it is right to the digits shown", uses=uses)
            return self._result(rounded, step, interpretation)
        return None

    def _denies(self, step: WrittenStep, conditions: Sequence[Basic]) -> bool:
        """Whether the passage says that something is negative whose logarithm or root the step takes."""
        context = self.ladder.interpretation(Distance.PASSAGE).context
        if not any(fact.statement.is_Relational and not fact.statement.is_Equality for fact in context.facts):
            return False
        signs = (each for each in conditions if isinstance(each, StrictGreaterThan | GreaterThan))
        verdicts = (self._attempt(step, partial(proves, Claim(each.lhs, each.rhs, "<"), context)) for each in signs)
        return any(verdict is not None and verdict.status == "proved" for verdict in verdicts)

    def posed(self, claim: Claim, interpretation: Interpretation) -> tuple[Claim, Context] | None:
        """The claim as an equation or an inequality, with its facts. None for rows between lists."""
        if self.rows and any(isinstance(each.left, Tuple) for each in (claim, *map(interpretation.claim, self.rows))):
            return None
        if finite := self._converges_where(claim):
            claim = replace(claim, defined_where=(*claim.defined_where, *finite))
        if claim.relation == "propto" or (self.variables and holds_up_to_constant(claim)):
            return as_equation(claim, interpretation.context, self.variables)
        return replace(claim, relation="=") if claim.relation == "approx" else claim, interpretation.context

    def _converges_where(self, claim: Claim) -> list[Basic]:
        """What the integrals of a claim need in order to be finite, unless the passage denies it."""
        # The end of an evaluation bracket is taken to be finite. A limit that is written out is itself the question.
        only_ends = not any(node.text == "lim" for tree in self.trees for node in tree.walk())
        needs = converges_where(Tuple(claim.left, claim.right), only_ends)
        context = self.ladder.interpretation(Distance.PASSAGE).context if needs else Context()
        return [need for need in needs if not context.domain(need).holds(~need)]

    def agreement(self, step: WrittenStep, interpretation: Interpretation) -> numbers.Agreement | None:
        """How near the sides are, if both are numbers and one may be rounded."""
        step = numbers.differing_numbers(step) or step
        if step.relation not in ("=", "approx") or self.rows or not numbers.may_be_rounded(step):
            return None
        if interpretation.error_in(step):
            return None
        claim = interpretation.claim(step)
        right = number_of(claim.right, interpretation.context)
        left = right and number_of(claim.left, interpretation.context)
        return numbers.agreement(step, left, right) if left and right and left.exact != right.exact else None

    def _conditional(self, step: WrittenStep) -> StepResult | None:
        """A proof from the weakest standard hypotheses that the text leaves out."""
        general, guessed = self.ladder.widest(step), self.ladder.widest(step, reading=GUESSING)
        if general is None or guessed is None:
            return None
        foreign = {key_of(name) for name in self.foreign_names(step, general)} - letters.USUAL_MOMENTS.keys()
        if foreign - {key for each in self.background.earlier for key in each.mentions}:
            return None
        if guessed is not general and (result := self.proof_under(step, guessed)):
            return self._supposing(result, Hypothesis(), general, guessed)
        further = [] if self.rows else [*self._constants(general), *hypotheses_for(step, guessed, self.background)]
        for hypothesis in [Hypothesis(), *further]:
            interpretation = self.ladder.widest(step, hypothesis.statements, GUESSING)
            result = self.proof_under(step, interpretation) if hypothesis.statements else None
            if interpretation and (result := result or self._rescued(step, interpretation, hypothesis)):
                needed = self.ladder.widest(step, hypothesis.statements)
                if needed and needed is not interpretation and (weaker := self._either(step, needed, hypothesis)):
                    result, interpretation = weaker, needed
                return self._supposing(result, hypothesis, general, interpretation)
        for symmetric, words in with_symmetric_arrays(step):
            if result := self.proof_under(symmetric, general):
                return self._supposing(
                    replace(result, claim=general.claim(step)), Hypothesis((), words), general, general
                )
        return None

    def _either(self, step: WrittenStep, interpretation: Interpretation, hypothesis: Hypothesis) -> StepResult | None:
        return self.proof_under(step, interpretation) or self._rescued(step, interpretation, hypothesis)

    def _constants(self, interpretation: Interpretation) -> Iterator[Hypothesis]:
        """That a name is constant, where only its standing alone under E or Var made it random."""
        symbols = interpretation.symbols
        outside = symbols.local.outside | symbols.usage.outside | symbols.usage.parameters
        doubtful = [key for key, role in symbols.roles.items() if role.random and role.evidence != "stated"]
        for key in [key for key in doubtful if symbols.roles[key].evidence is None or key in outside][:3]:
            yield Hypothesis((Nature(key, random=False, source=self.background.here),), f"{key} is not random")

    def _rescued(self, step: WrittenStep, interpretation: Interpretation, hypothesis: Hypothesis) -> StepResult | None:
        """The step under such hypotheses as independence, which the prover suggests."""
        claim = interpretation.claim(step)
        if hypothesis.words or (posed := self.posed(claim, interpretation)) is None:
            return None
        rows = [*map(interpretation.claim, self.rows)]
        search = partial(follows, posed[0], rows, posed[1], refute=False, suggest=True)
        verdict = self._attempt(step, search if rows else partial(with_hypotheses, *posed))
        found = verdict is not None and verdict.status in ("proved", "conditional")
        return (
            self._result(replace(verdict, claim=claim), step, interpretation) if verdict is not None and found else None
        )

    def _supposing(
        self, result: StepResult, hypothesis: Hypothesis, general: Interpretation, used: Interpretation
    ) -> StepResult:
        """The result as conditional on all that `used` has beyond the `general` reading."""
        guessed = [key for key, role in used.symbols.roles.items() if role.evidence == "convention"]
        words: list = [f"{', '.join(guessed)} {'are' if guessed[1:] else 'is'} not random"] if guessed else []
        added = [fact for fact in used.context.facts if fact not in general.context.facts and not fact.line]
        missing = () if hypothesis.words or not hypothesis.statements else tuple(added)
        words += [hypothesis.words] if hypothesis.words else [listing([fact.statement]) for fact in missing]
        hypotheses = (*words, *result.hypotheses)
        if not hypotheses:
            return result
        reason = say("it holds if {}", listing(hypotheses, " and "))
        return replace(
            result, verdict="conditional", reason=reason, hypotheses=hypotheses, missing=(*missing, *result.missing)
        )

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

    def counterexample(self, step: WrittenStep, interpretation: Interpretation) -> Counterexample | None:
        if has_unknown_variable(interpretation.claim(step), self.variables):
            return None
        posed = self.posed(interpretation.claim(step), interpretation)
        if posed and self.agreement(step, interpretation) == "apart":
            left, right = (number_of(side, posed[1]) for side in (posed[0].left, posed[0].right))
            if left and right:
                return Counterexample({}, left.exact, right.exact)
        return posed and counterexample_to(*posed, [*map(interpretation.claim, self.rows)])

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
        result = self._result(Verdict(claim, "undecided"), step, interpretation)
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

    def foreign_names(self, step: WrittenStep, interpretation: Interpretation) -> list[Name]:
        """The names that the right side brings in, and of which the facts say nothing."""
        symbols = interpretation.symbols
        before = [step.left, *(side for row in self.rows for side in row.sides)]
        met = [name for tree in before for name in (*interpretation.side(tree).trace.names, *names_in(tree))]
        known = {re.sub("bar$", "", name.stem if name.stem in symbols.sizes else key_of(name)) for name in met}
        known |= {key for statement in symbols.knowledge for key in statement.mentions}
        known |= {name.spelling for tree in (*symbols.sizes.values(), symbols.usual_size) for name in names_in(tree)}
        known |= {*symbols.numbers, *symbols.knowledge.declared_parameters, "I"}
        written = interpretation.side(step.right).trace.names
        new = (
            name
            for name in names_in(step.right)
            if name in written or name.spelling in interpretation.side(step.right).trace.unknown
        )
        return [n for n in new if known.isdisjoint([key_of(n), n.stem.removesuffix("bar")]) and not symbols.declared(n)]

    def _ill_formed(self, step: WrittenStep) -> StepResult:
        error = self.ladder.interpretation(Distance.PASSAGE).error_in(step)
        if error is None:
            return StepResult("undecided", "the row before cannot be read")
        return StepResult("unreadable", error.message, error=error)

    def _result(self, verdict: Verdict, step: WrittenStep, interpretation: Interpretation) -> StepResult:
        used = interpretation.trace(step).statements
        lines = {statement.line for statement in used} | {fact.line for fact in verdict.uses}
        chosen = tuple(
            each for each in interpretation.symbols.knowledge.every(ChosenConvention) if not each.source.sentence
        )
        return StepResult(
            verdict.status,
            verdict.reason,
            verdict.claim,
            verdict.conditions,
            uses=tuple(sorted(line for line in lines if line)),
            missing=verdict.missing,
            hypotheses=tuple(listing([fact.statement]) for fact in verdict.missing),
            settles=chosen,
            names=name_readings(step, interpretation),
        )


def _verdict(claim: Claim, context: Context, rows: Sequence[Claim]) -> Verdict:
    """A proof, if one is found.

    That the factors of a product are positive where their logarithms are written is a condition, and no hypothesis.
    That x is positive in log x^2 = 2 log x is one, since the left side makes as much sense for -x.
    """
    verdict = follows(claim, rows, context, refute=False) if rows else proves(claim, context, narrowing=True)
    if verdict.status == "proved" and (whole := [c for c in verdict.conditions if _narrows_power(c, claim)]):
        others = tuple(each for each in verdict.conditions if each not in whole)
        return replace(verdict, status="conditional", conditions=others, missing=tuple(map(Fact, whole)))
    signs = [fact.statement for fact in verdict.missing]
    if signs and all(sign.is_Relational and not _hides_sign(claim.left, sign.lhs - sign.rhs) for sign in signs):
        conditions = (*verdict.conditions, *signs)
        return replace(verdict, status="proved", reason=_WHERE_DEFINED, conditions=conditions, missing=())
    return verdict


def _narrows_power(condition: Basic, claim: Claim) -> bool:
    """Whether it asks for a whole m, though a power such as (-1)^(2m) makes sense for other values too."""
    if not isinstance(condition, Whole):
        return False
    powers = (power for side in (claim.left, claim.right) for power in side.atoms(Pow) if power.base.is_negative)
    return any(power.exp.coeff(condition.args[0]) not in (0, 1, -1) for power in powers)


def _hides_sign(side: Basic, value: Basic) -> bool:
    """Whether a logarithm or a root in `side` is of an even power, or of the size, of what `value` is made of."""
    partial = [*side.atoms(log), *(power for power in side.atoms(Pow) if not power.exp.is_Integer)]
    unsigned = [base for part in partial for base in _unsigned_parts(part.args[0])]
    return not isinstance(value, AppliedUndef) and any(_unknowns(each) & _unknowns(value) for each in unsigned)


def _unsigned_parts(value: Basic) -> list[Basic]:
    """What has an even power or a size taken among the terms and the factors of `value`."""
    if isinstance(value, Abs) or (isinstance(value, Pow) and value.exp.is_even):
        return [value.args[0]]
    if isinstance(value, Pow | Sum | Product):
        return _unsigned_parts(value.args[0])
    return [each for part in value.args for each in _unsigned_parts(part)] if value.is_Add or value.is_Mul else []


def _unknowns(value: Basic) -> frozenset[Basic]:
    return free_names(value) - {name for term in value.atoms(Indexed) for k in term.indices for name in free_names(k)}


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
