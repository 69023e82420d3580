"""Proving a step, or finding a counterexample to it, under one reading."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from sympy import Basic, GreaterThan, StrictGreaterThan, Tuple

from symest import effort
from symest.documents import faults
from symest.documents.context.statements import ChosenConvention, Distance
from symest.documents.meaning.interpretation import Interpretation, Unbuilt, WrittenStep
from symest.documents.meaning.resolution import Background
from symest.documents.trees import key_of, names_in
from symest.documents.verdicts import numbers
from symest.documents.verdicts.ladder import Ladder
from symest.documents.verdicts.readings import name_readings
from symest.documents.verdicts.sign_conditions import WHERE_DEFINED, proof_where_defined
from symest.documents.verdicts.step_result import StepResult
from symest.errors import FAULTS
from symest.model.context import Context
from symest.notation import Name, Node
from symest.proof import counterexample_to, proves
from symest.proof.convergence import converges_where
from symest.proof.proportion import as_equation, has_unknown_variable, holds_up_to_constant
from symest.proof.rounding import number_of
from symest.results.records import Claim, Counterexample, Verdict
from symest.results.steps import listing

# In operations, of which some ten thousand take a second. A proof that exists is mostly found within a few hundred.
MAX_EFFORT_OF_READING = 6_000
MAX_READINGS_GIVEN_UP = 2


@dataclass
class StepProver:
    """Tries the steps among `trees`. With earlier `rows`, a step need only follow from those.

    Two sides are proportional as functions of the `variables`.
    """

    trees: Sequence[Node]
    background: Background
    rows: Sequence[WrittenStep] = ()
    variables: frozenset[str] = frozenset()
    _given_up: Counter[WrittenStep] = field(default_factory=Counter, init=False)

    @cached_property
    def ladder(self) -> Ladder:
        return Ladder(self.trees, self.background, self.rows)

    def _give_up(self, step: WrittenStep, readings: int = MAX_READINGS_GIVEN_UP) -> None:
        self._given_up[step] += readings

    def attempt(self, step: WrittenStep, search: Callable[[], Verdict | None]) -> Verdict | None:
        """What a search under one reading finds. Neither a defect nor a long search costs the other readings."""
        if self._given_up[step] >= MAX_READINGS_GIVEN_UP:
            return None
        try:
            return effort.within(MAX_EFFORT_OF_READING, search, lambda: self._give_up(step, 1))
        except FAULTS as error:
            faults.note(error)
            return None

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
        verdict = self.attempt(step, lambda: proof_where_defined(*posed, rows))
        if verdict is not None and verdict.reason == WHERE_DEFINED and self._denies(step, verdict.conditions):
            return None
        if verdict is not None and verdict.status in ("proved", "conditional"):
            return self.result(replace(verdict, claim=claim), step, interpretation)
        if self.agreement(step, interpretation) == "rounded":
            values = filter(None, (number_of(side, posed[1]) for side in (claim.left, claim.right)))
            uses = frozenset(fact for value in values for fact in value.uses)
            rounded = Verdict(claim, "proved", "it is right to the digits shown", uses=uses)
            return self.result(rounded, step, interpretation)
        return None

    def _denies(self, step: WrittenStep, conditions: Sequence[Basic]) -> bool:
        """Whether the passage says that something is negative whose logarithm or root the step takes."""
        context = self.ladder.interpretation(Distance.PASSAGE).context
        if not any(fact.statement.is_Relational and not fact.statement.is_Equality for fact in context.facts):
            return False
        signs = (each for each in conditions if isinstance(each, StrictGreaterThan | GreaterThan))
        verdicts = (self.attempt(step, partial(proves, Claim(each.lhs, each.rhs, "<"), context)) for each in signs)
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

    def counterexample(self, step: WrittenStep, interpretation: Interpretation) -> Counterexample | None:
        if has_unknown_variable(interpretation.claim(step), self.variables):
            return None
        posed = self.posed(interpretation.claim(step), interpretation)
        if posed and self.agreement(step, interpretation) == "apart":
            left, right = (number_of(side, posed[1]) for side in (posed[0].left, posed[0].right))
            if left and right:
                return Counterexample({}, left.exact, right.exact)
        return posed and counterexample_to(*posed, [*map(interpretation.claim, self.rows)])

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

    def result(self, verdict: Verdict, step: WrittenStep, interpretation: Interpretation) -> StepResult:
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
