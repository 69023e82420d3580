"""Judging the steps of one chain together, since a slip in one line breaks the step into it and the step out."""

import re
from collections.abc import Callable
from copy import copy
from dataclasses import replace
from itertools import count
from typing import TypeVar

from sympy import S, Tuple

from symest.algebra.expr.binders import free_names
from symest.documents import faults
from symest.documents.chains import Chain
from symest.documents.context.declarations import is_simple
from symest.documents.context.knowledge import Knowledge
from symest.documents.context.sentence_role import cites
from symest.documents.context.statements import Distance, Formula, FunctionMeaning, Premise, Property, Shape, StatedLaw
from symest.documents.meaning.interpretation import Interpretation, Unbuilt, WrittenStep
from symest.documents.reading.decorations import gives_value
from symest.documents.trees import (
    BUILT_IN,
    called,
    free_index_letters,
    is_zero,
    key_of,
    moment_call,
    names_in,
    nodes_in,
    number,
    parameter_name,
)
from symest.documents.verdicts.evidence import Evidence
from symest.documents.verdicts.fixes import EditKind, all_edits, fix_of, index_edits, likely_edits
from symest.documents.verdicts.ladder import GUESSING
from symest.documents.verdicts.patterns import MAX_EDITS_OF_PATTERN, broken_side, restores_pattern
from symest.documents.verdicts.proved_mends import MAX_NODES_REREAD, against_mend
from symest.documents.verdicts.run import CheckRun, has_slope, step_at
from symest.documents.verdicts.step import StepChecker
from symest.documents.verdicts.step_result import SignOfMistake, StepResult
from symest.errors import FAULTS, InputError
from symest.notation import Node
from symest.proof import what_differs
from symest.results.findings import Fix
from symest.results.steps import Text, listing

JUDGED = ("=", ":=", "=:", "<", "<=", ">", ">=", "!=", "approx", "propto")
_BRACE_OPENING = 20  # characters: a side that opens with a brace starts inside it
_UNDER_HYPOTHESIS = re.compile(r"\bH\}?_\{?[01aA]\b|\bnull\b")
_CONFIRMABLE = (Formula, Premise, Property, Shape, StatedLaw)
T = TypeVar("T")


class ChainChecker:
    """`results` has the result at each position, from `first` on. A `cited` chain leans on something else."""

    def __init__(self, chain: Chain, first: int, checker: StepChecker, run: CheckRun, cited: bool = False) -> None:
        self.chain, self.checker, self.run, self.cited = chain, checker, run, cited
        self.sides, self.signs = chain.clause.sides, chain.clause.signs
        positions = [k for k in range(first, len(self.signs)) if chain.relations[k] in JUDGED]
        self.results = {position: self._rule(position) for position in positions}
        self.blamed_by_neighbours: set[int] = set()
        for position in positions:
            if position + 1 in self.results and position not in self.blamed_by_neighbours:
                self._compare_neighbours(position)

    def _rule(self, position: int) -> StepResult:
        step = step_at(self.chain, position)
        if step is None:
            side = position if self.chain.tree(position) is None else position + 1
            return self._unreadable(position, side, self.chain.parsed[side])
        if reason := self.run.attempt(self.signs[position].typed, "rule"):
            return StepResult("undecided", reason)
        result = _surviving_faults(lambda: self.checker.rule(step))
        if result.verdict == "undecided" and (misfit := self._misfit(step)):
            error, line = misfit
            side = position if error.side == step.left else position + 1
            error = Unbuilt(
                error.side, InputError(f"{error.message}, by line {line}", 1, error.column, error.length), True
            )
            if side > position or position == 0:
                self.run.manuscript.warn(self.sides[side].origins[0], "shape", error.message)
            return replace(self._unreadable(position, side, error), misfit=True)
        if result.error:
            side = position if result.error.side == step.left else position + 1
            result = self._unreadable(position, side, result.error)
            return self._remembered("pattern", position, lambda: self._on_pattern(position, result)) or result
        return result

    def _remembered(self, task: str, position: int, judge: Callable[[], T]) -> T | None:
        """What an earlier run made of the evidence on this chain, as it is typed, or else `judge()` if it is quick."""
        origins, span = {sign.typed.origins[0] for sign in self.signs}, self.run.manuscript.sources.span
        lost = sorted(key for key in self.run.lost if isinstance(key, tuple) and key[0] in origins)
        written = [(side.text, span(side) if side else None) for side in self.sides]
        signs = [(sign.relation, sign.remark) for sign in self.signs]
        setting = self.cited, self.chain.clause.cut, self._is_labelled(position), lost
        return self.checker.remembered((task, position, written, signs, setting), judge, lambda: None)

    def _misfit(self, step: WrittenStep) -> tuple[Unbuilt, int] | None:
        """The error in a step that does not fit the sizes which its passage states, with the line of one of those."""
        interpretation = self.checker.ladder.interpretation(Distance.PASSAGE, local_shapes=True)
        symbols = interpretation.symbols
        names = {name.spelling for side in step.sides for name in names_in(side)}
        stated = [shape for shape in symbols.knowledge.every(Shape) if shape.sizes and shape.subject in names]
        error = interpretation.error_in(step) if stated else None
        if error is None or any(map(interpretation.scope.arrays.is_vector_term, symbols.names.values())):
            return None
        nodes = [node for side in step.sides for node in side.walk()]
        plain = all(node.kind not in ("operator", "integral", "derivative", "opaque", "dots") for node in nodes)
        plain = plain and not any(map(symbols.functions, nodes)) and not symbols.knowledge.every(FunctionMeaning)
        return (error, stated[-1].line) if error.misfit and plain else None

    def _unreadable(self, position: int, side: int, error: Node | InputError) -> StepResult:
        assert isinstance(error, InputError)
        reason = f"{error.message}; {error.hint}" if error.hint else error.message
        blame = self.run.place_of(self.sides[side], error) if self.sides[side] else None
        echo = side == position and position > 0
        return StepResult("unreadable", reason, blame=blame, echo=echo, cause=error.message, remedy=error.hint)

    def _evidence(self, position: int) -> Evidence | None:
        step = step_at(self.chain, position)
        interpretation = self.checker.trusted(step) if step else None
        is_cut = self.chain.clause.cut and position == len(self.signs) - 1
        if step is None or interpretation is None or is_cut or self.chain.clause.doubtful & {position, position + 1}:
            return None
        if _UNDER_HYPOTHESIS.search(self.signs[position].remark):
            return None
        cited = self.cited or cites(self.signs[position].remark)
        lone = len(self.signs) == 1 and not self.chain.clause.resumes
        labelled, used = self._is_labelled(position), self.run.first_lines.keys()
        evidence = Evidence(step, self.checker, interpretation, cited, labelled, lone=lone, spellings=used)
        return None if evidence.takes_outcome_for_fact or evidence.takes_posterior_for_prior else evidence

    def _is_labelled(self, position: int) -> bool:
        """Whether a brace in the side before the sign gives the value of a part."""
        side, sign = self.sides[position], self.signs[position].typed
        if not (side and sign):
            return False
        first = min(side.origins) - _BRACE_OPENING
        return gives_value(self.run.manuscript.sources.typed(first, sign.origins[0]))

    def _compare_neighbours(self, position: int) -> None:
        """Blame the line after `position` if the lines on either side of it are fully read, and agree."""
        into, out = self.results[position], self.results[position + 1]
        before, after = self.chain.tree(position), self.chain.tree(position + 2)
        failing = all(each.misfit or each.verdict in ("conditional", "undecided") for each in (into, out))
        if not (failing and before and after) or {*self.chain.relations[position : position + 2]} != {"="}:
            return
        if (
            self.run.attempt(self.signs[position].typed, "neighbours")
            or before == after
            or _may_be_condition(before, after)
        ):
            return
        link = WrittenStep(before, after)
        if self.checker.is_proved(link) and (
            pair := self._remembered("blame", position, lambda: self._blame_line(position, link))
        ):
            self.results[position], self.results[position + 1] = pair
            self.blamed_by_neighbours |= {position, position + 1}

    def _blame_line(self, position: int, link: WrittenStep) -> tuple[StepResult, StepResult] | None:
        """The results on the steps into and out of a line whose neighbours agree by the `link`, if it is at fault."""
        into, out = (self._with_counterexample(k) for k in (position, position + 1))
        evidence = self._evidence(position)
        if evidence is None or not (into.counterexample or out.counterexample or (into.misfit and out.misfit)):
            return None
        # Facts that the counterexample ignores may make the line true as well, but they turn no sign.
        needs_more = not (into.misfit and out.misfit) and self._needs_other_facts(link, evidence)

        def mend_towards(neighbours: list[int], side: Evidence) -> Fix | None:
            any_edit = not (side.foreign or needs_more)
            return self.mend(position + 1, neighbours, replace(side, signs_only=needs_more), any_edit)

        mend = mend_towards([position, position + 2], evidence)
        if mend is None and out.counterexample and (onward := self._evidence(position + 1)):
            mend = mend_towards([position + 2, position], onward)
        if mend is None and (needs_more or not (into.counterexample and evidence.is_beyond_misreading)):
            return None
        reason = "this line differs from the lines before and after it, which agree with each other"
        echo = replace(self._refuted(position, out, reason, mend, "neighbours"), echo=True, difference="")
        return self._refuted(position, into, reason, mend, "neighbours"), echo

    def _needs_other_facts(self, link: WrittenStep, evidence: Evidence) -> bool:
        """Whether the `link` rests on facts, and is not proved by those under which its line was found to differ."""
        proof = self.checker.proof(link)
        return bool(proof and proof.uses) and self.checker.proof_under(link, evidence.interpretation) is None

    def _with_counterexample(self, position: int) -> StepResult:
        """The result, with a counterexample if it lacks a hypothesis about laws that its neighbours do without."""
        result, step = self.results[position], step_at(self.chain, position)
        of_laws = any(not fact.statement.is_Relational or fact.statement.rel_op == "==" for fact in result.missing)
        interpretation = self.checker.trusted(step) if step and result.verdict == "conditional" and of_laws else None
        if step is None or interpretation is None:
            return result
        return replace(result, counterexample=self.checker.counterexample(step, interpretation))

    def mend(self, side: int, neighbours: list[int], evidence: Evidence, any_edit: bool = False) -> Fix | None:
        """An edit of one side that makes it agree with the first of its neighbours, and that shows a slip."""
        other, written = self.chain.tree(neighbours[0]), self.chain.tree(side)
        sign = self.signs[min(side, neighbours[0])]
        if other is None or written is None or self.run.attempt(sign.typed, f"mend {side}"):
            return None

        def step_with(tree: Node) -> WrittenStep:
            return WrittenStep(*((other, tree) if neighbours[0] < side else (tree, other)), sign.comparison)

        is_proved = self.checker.repair_test(step_with(written), self._for_mends(evidence))

        def holds(tree: Node, kind: EditKind) -> bool:
            is_slip = _is_alike(written, tree) and (any_edit or evidence.accepts(kind, written, tree))
            edited = step_with(tree)
            needs_sense = not any_edit and len(neighbours) == 1
            return is_slip and (not needs_sense or evidence.is_telling(kind, edited)) and is_proved(edited)

        others = [self.sides[k] for k in neighbours]
        return fix_of(self.sides[side], others, self.run.parse, holds, self.run.manuscript.sources)

    def _for_mends(self, evidence: Evidence) -> Interpretation:
        """The reading to try edits under. Sides with the same names seldom need facts, and are far quicker without."""
        left, right = ({name.stem for name in names_in(side)} for side in evidence.step.sides)
        if not evidence.interpretation.symbols.reading.matrices:
            return (
                self.checker.ladder.interpretation(Distance.PASSAGE, local_shapes=True)
                if any(r.misfit for r in self.results.values())
                else evidence.interpretation
            )
        symbols = evidence.interpretation.symbols
        needless = left == right and not (self.checker.rows or symbols.chance or symbols.shapes.arrays)
        alone = self.checker.ladder.at(evidence.step, Distance.STEP, reading=GUESSING) if needless else None
        return alone or evidence.interpretation

    def final_result(self, position: int, edit_suffices: bool = True) -> StepResult:
        """The result on a step that is put forward as true. It is refuted if it is false and there is evidence.

        Unless an `edit_suffices` as that evidence, one is looked for only to mend a step that is refuted anyway.
        """
        result = self.results[position]
        if result.missing and all(fact.statement.is_Equality for fact in result.missing) and edit_suffices:
            return self._remembered("sign", position, lambda: self._on_sign(position)) or result
        if result.verdict != "undecided":
            return result
        final = self._by_counterexample(position, edit_suffices) if result.counterexample else None
        if not result.counterexample:
            final = self._remembered("pattern", position, lambda: self._on_pattern(position, result))
        if edit_suffices and not (final and final.verdict == "refuted"):
            final = self._remembered("mend", position, lambda: self._on_proved_mend(position)) or final
        return final or result

    def _on_proved_mend(self, position: int) -> StepResult | None:
        """The result on a step that a slip of the pen parts from one that is proved, under any reading."""
        step, side = step_at(self.chain, position), self.sides[position + 1]
        if step is None or step.relation != "=" or self.checker.rows or not names_in(step.left):
            return None
        evidence = self._evidence(position)
        if evidence is None or self._is_scaled_zero(step) or self.run.attempt(self.signs[position].typed, "slip"):
            return None
        may_name = self._may_name(position, evidence)
        if (may_name and not moment_call(step.left)) or evidence.has_redescribed_name:
            return None
        evidence, leads_on = replace(evidence, signs_only=may_name), self._onward_test(position)
        found: list[StepResult] = []
        tries, most_tries = count(), MAX_NODES_REREAD // len(nodes_in(self.checker.trees))

        def holds(tree: Node, kind: EditKind) -> bool:
            is_slip = leads_on(tree) if leads_on else evidence.is_slip_of_pen(kind, tree)
            if is_slip and next(tries) < most_tries and (result := against_mend(step, tree, self.checker)):
                found.append(result)
            return bool(found)

        others = [self.sides[k] for k in (position, position + 2) if k < len(self.sides)]
        edits = all_edits if leads_on else index_edits if evidence.has_stray_index else likely_edits
        mend = fix_of(side, others, self.run.parse, holds, self.run.manuscript.sources, edits=edits)
        if mend is None:
            return None
        result = replace(self.results[position], counterexample=found[0].counterexample, uses=found[0].uses)
        return replace(self._refuted(position, result, "this step is false", mend, "edit"), difference="")

    def _onward_test(self, position: int) -> Callable[[Node], bool] | None:
        """A test of whether an edited line is equal to the next, if it is not but the line before it is."""
        out, before = self.results.get(position + 1), self.chain.tree(position)
        onward = self._evidence(position + 1) if out and out.counterexample else None
        if onward is None or before is None or onward.step.relation != "=" or before == onward.step.right:
            return None
        if _may_be_condition(before, onward.step.right):
            return None
        if not self.checker.derivation(WrittenStep(before, onward.step.right)):
            return None
        is_proved, written = self.checker.repair_test(onward.step, onward.interpretation), onward.step.left
        return lambda tree: _is_alike(written, tree) and is_proved(WrittenStep(tree, onward.step.right))

    def _by_counterexample(self, position: int, edit_suffices: bool) -> StepResult:
        judge = self._with_facts_confirmed(position) or self
        if (result := judge.results[position]).verdict != "undecided" or not result.counterexample:
            return self.results[position]
        task = "evidence" if edit_suffices else "certainty"
        return judge._remembered(task, position, lambda: judge._on_evidence(position, edit_suffices)) or result

    def _on_sign(self, position: int) -> StepResult | None:
        """The result on a step that needs a special value, if a change of sign makes it true for every value."""
        result, evidence = self._with_counterexample(position), self._evidence(position)
        if evidence is None or not (result.counterexample and evidence.may_be_mended) or self.checker.rows:
            return None
        mend = self.mend(position + 1, [position], replace(evidence, signs_only=True))
        return self._refuted(position, result, "this step is false", mend, "edit") if mend else None

    def _on_pattern(self, position: int, result: StepResult) -> StepResult | None:
        """The result on a step whose dots have no pattern, if one edit gives them one that makes it true."""
        step = step_at(self.chain, position)
        written = step and not self.checker.rows and not self.chain.clause.cut and broken_side(step, self.checker)
        if not step or not written or self.run.attempt(self.signs[position].typed, "pattern"):
            return None
        own, other = (position, position + 1) if written == step.left else (position + 1, position)
        side, sources, holds = (
            self.sides[own],
            self.run.manuscript.sources,
            restores_pattern(step, written, self.checker),
        )
        mend = fix_of(side, [self.sides[other]], self.run.parse, holds, sources, MAX_EDITS_OF_PATTERN)
        if mend is None:
            return None
        result = self._refuted(position, result, "one of these terms breaks the pattern", mend, "edit")
        return replace(result, blame=sources.span(side), echo=own == position > 0)

    def _with_facts_confirmed(self, position: int) -> "ChainChecker | None":
        """This checker with the far facts that its proved steps use taken as near, since they are still in force."""
        step, background = step_at(self.chain, position), self.checker.background
        lines = {line for result in self.results.values() if result.verdict == "proved" for line in result.uses}
        facts = (each for each in (*background.earlier, *background.knowledge) if isinstance(each, _CONFIRMABLE))
        far = [f for f in facts if f.line in lines and f.source.distance(background.here) > Distance.PARAGRAPH]
        written = {key_of(name) for side in step.sides for name in names_in(side)} if step else set()
        if step is None or not any(each.mentions & written for each in far):
            return None
        if self.run.attempt(self.signs[position].typed, "confirmed"):
            return None
        near = [each.at(replace(background.here, line=each.line)) for each in far]
        confirmed = copy(self)
        confirmed.checker = self.checker.among(Knowledge([*background.knowledge, *near]))
        confirmed.results = self.results | {position: _surviving_faults(lambda: confirmed.checker.rule(step))}
        return confirmed

    def _on_evidence(self, position: int, edit_suffices: bool) -> StepResult:
        result, evidence = self.results[position], self._evidence(position)
        if evidence is None or self._may_name(position, evidence) or self._is_scaled_zero(evidence.step):
            return result
        certain = evidence.certainty
        mend = None
        if evidence.step.relation != "approx" and (
            certain or (edit_suffices and evidence.may_be_mended and not evidence.rests_on_far_law())
        ):
            mend = self.mend(position + 1, [position], evidence, bool(certain) or evidence.works_out_derivative)
            left_is_new = position - 1 not in self.results or self.results[position - 1].verdict != "proved"
            if mend is None and left_is_new and not _is_only_named(evidence.step.left) and not certain:
                mend = self.mend(position, [position + 1], evidence)
        if not (certain or mend):
            return result
        reason = "this does not follow from the row before" if self.checker.rows else "this step is false"
        return self._refuted(position, result, reason, mend, certain or "edit")

    def _may_name(self, position: int, evidence: Evidence) -> bool:
        """Whether the step may say what its left side is: a name that the chain has not worked its way to."""
        before = self.results.get(position - 1)
        is_loose = before is not None and before.verdict != "proved" and parameter_name(evidence.step.left) is not None
        return is_loose or evidence.may_define_left()

    def _is_scaled_zero(self, step: WrittenStep) -> bool:
        """Whether the chain is set to zero, and the step only drops a factor on the way."""
        ends = self.chain.tree(0), self.chain.tree(len(self.signs))
        if not any(end and is_zero(end) and end not in step.sides for end in ends) or self.checker.rows:
            return False
        zero = number("0")
        checker = StepChecker([step.right, zero], self.checker.background, [WrittenStep(step.left, zero)])
        return checker.proof(WrittenStep(step.right, zero)) is not None

    def _refuted(
        self, position: int, result: StepResult, reason: str, mend: Fix | None, evidence: SignOfMistake
    ) -> StepResult:
        if _may_name_eulers_constant(result):
            return result
        blame = self.run.manuscript.sources.span(self.sides[position + 1])
        difference = self._difference(position) if result.counterexample else ""
        return replace(
            result,
            verdict="refuted",
            reason=reason,
            mend=mend,
            blame=blame,
            difference=difference,
            missing=(),
            echo=False,
            evidence=evidence,
        )

    def _difference(self, position: int) -> Text:
        evidence = self._evidence(position)
        if evidence is None or self.checker.rows or evidence.step.relation != "=":
            return ""
        claim = evidence.interpretation.claim(evidence.step)
        if not free_names(Tuple(claim.left, claim.right)):
            return ""  # the two values say it better
        if evidence.interpretation.symbols.shapes.terms.layouts:
            return ""  # it would be written with a matrix of all the terms, which the text does not have
        return what_differs(claim, evidence.interpretation.context) or ""


def _surviving_faults(judge: Callable[[], StepResult]) -> StepResult:
    """The result of `judge`. A defect of the checker costs only the step that meets it."""
    try:
        return judge()
    except FAULTS as error:
        return StepResult("undecided", faults.note(error))


def _is_only_named(side: Node) -> bool:
    """Whether a side is a name or one call of a function, which an edit would only turn into something else."""
    return is_simple(side) or (called(side) is not None and not moment_call(side))


def _may_be_condition(first: Node, last: Node) -> bool:
    """Whether a line between these two may be a formula that is set to a value, as in g(θ) = ... = 1."""
    is_function = _is_only_named(first) and len(names_in(first)) > 1
    return is_simple(last) and (is_simple(first) or has_slope(first) or is_function)


def _may_name_eulers_constant(result: StepResult) -> bool:
    """Whether a counterexample gives some γ a value of its own, while a side has Euler's constant."""
    found = result.counterexample
    if found is None or not Tuple(found.left, found.right).has(S.EulerGamma):
        return False
    return any(str(name).startswith("gamma") for name in found.values)


def _is_alike(written: Node, edited: Node) -> bool:
    """Whether an edit keeps the unknown functions, the integrals, and each index under its sum."""
    is_kept = _unknowns(edited) == _unknowns(written) and _integrals(edited) == _integrals(written)
    return is_kept and not _unbinds_index(written, edited)


def _unknowns(tree: Node) -> set[str]:
    """The author's functions and the parts not understood. An edit of these shows only that they are unknown."""
    calls = (call for node in tree.walk() if (call := called(node)) and not moment_call(node))
    functions = {
        call.name.spelling for call in calls if call.name.letter not in BUILT_IN and call.arguments[0].kind != "add"
    }
    return functions | {node.text for node in tree.walk() if node.kind == "opaque"}


def _integrals(tree: Node) -> int:
    return sum(node.kind == "integral" for node in tree.walk())


def with_one_hypothesis(results: dict[int, StepResult]) -> dict[int, StepResult]:
    """The results, with all that their conditional steps lack named once, on the first of those."""
    conditional = [position for position, result in results.items() if result.verdict == "conditional"]
    hypotheses = dict.fromkeys(each for position in conditional for each in results[position].hypotheses)
    missing = tuple(dict.fromkeys(fact for position in conditional for fact in results[position].missing))
    shared = {"hypothesis": listing(hypotheses, " and "), "missing": missing}
    return results | {k: replace(results[k], echo=k != conditional[0], **shared) for k in conditional}  # type: ignore[arg-type]


def _unbinds_index(before: Node, after: Node) -> bool:
    """Whether an edit sets free an index that a sum had bound, which no author means."""
    freed = set(free_index_letters(after)) - set(free_index_letters(before))
    return any(node.is_name(*freed) for node in before.walk())
