"""Equations that are set up and then solved, row by row."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

from symest.documents.chains import Chain
from symest.documents.context.declarations import is_simple
from symest.documents.context.knowledge import Knowledge
from symest.documents.context.sentence_role import SentenceRole
from symest.documents.context.statements import Formula, FunctionMeaning, Meaning, Premise, Source, Statement, Unread
from symest.documents.meaning.interpretation import WrittenStep
from symest.documents.meaning.resolution import Background
from symest.documents.trees import (
    is_estimate,
    is_mean,
    is_term,
    is_zero,
    names_in,
    parameter_name,
    relation,
    unsubscripted,
    without_accent,
)
from symest.documents.verdicts.chain import ChainChecker
from symest.documents.verdicts.run import CheckRun, is_slope
from symest.documents.verdicts.step import StepChecker
from symest.documents.verdicts.step_result import StepResult
from symest.frozen import frozen
from symest.notation import Name, Node

MAX_ROWS = 6
MAX_SENTENCES_SUPPOSED = 6

_FOR_ALL = re.compile(r"\bfor (?:any|all|every|arbitrary) (?:\w+ ){0,2}§(\d+)")
_IN_GENERAL = re.compile(r"\b(?:in general|always|identically|the identity(?! matrix))\b")

Origin = Literal["slope", "set up", "stated", "derived", "faulty"]


@frozen
class EquationRow:
    """The `origin` of a row is one of these:

    slope: a derivative that the text has worked out, and may go on to set to zero;
    set up: an equation that the text supposes; stated: one that it gives with no sign of why;
    derived: one that follows from those before it; faulty: one that does not.
    """

    equation: WrittenStep
    line: int
    display: int | None
    sentence: int
    origin: Origin

    @property
    def opens(self) -> bool:
        return self.origin in ("slope", "set up", "stated")


def sets_to_zero(equation: WrittenStep) -> bool:
    left, right = equation.left, equation.right
    return (is_slope(left) and is_zero(right)) or (is_slope(right) and is_zero(left))


class Solving:
    """The rows that a later row may follow from."""

    def __init__(self, run: CheckRun) -> None:
        self.run = run
        self.rows: list[EquationRow] = []

    def add(self, row: EquationRow) -> None:
        """A derived row takes the place of the one that it came from, unless that one gave a name its value."""
        last = self.rows[-1] if self.rows else None
        replaced = last and row.origin == "derived" and not last.opens and not _solved(last.equation)
        self.rows = [*self.rows[: -1 if replaced else None], row][-MAX_ROWS:]

    def end_if_general(self, text: str, chains: Sequence[Chain]) -> None:
        """Drop the rows if a sentence speaks of all values, and so not of their solution."""
        letters = _letters(*(row.equation for row in self.rows))
        quantified = (chains[int(number)].trees[:1] for number in _FOR_ALL.findall(text) if int(number) < len(chains))
        if _IN_GENERAL.search(text) or any(n.letter in letters for ts in quantified for t in ts for n in names_in(t)):
            self.rows = []

    def premises(self, sentence: int) -> tuple[Premise, ...]:
        """What has lately been supposed, for a chain in this `sentence` that leans on it."""
        optimising = any(row.origin == "slope" or sets_to_zero(row.equation) for row in self.rows)
        origins = ("set up",) if optimising else ("set up", "derived")
        rows = [row for row in self.rows if row.origin in origins and not sets_to_zero(row.equation)]
        rows = [row for row in rows if sentence - row.sentence <= MAX_SENTENCES_SUPPOSED]
        return tuple(Premise(relation(r.equation.left, "=", r.equation.right), source=Source(r.line)) for r in rows)

    def letters(self, knowledge: Knowledge) -> set[str]:
        """The letters that the rows could be solved for."""
        heads = [function.head for function in knowledge.every(FunctionMeaning)]
        sides = [tree for row in self.rows for tree in (row.equation.left, row.equation.right)]
        return {name.letter for tree in (*sides, *heads) for name in names_in(tree)}

    def is_linked(self, chain: Chain, role: SentenceRole, sentence: int) -> bool:
        if not self.rows:
            return False
        last = self.rows[-1]
        adjacent = (chain.clause.after_arrow or self._in_same_display(chain)) and sentence - last.sentence <= 1
        near = last.origin != "slope" and sentence - last.sentence <= 2 and not role.defines
        return adjacent or near or role.solves

    def awaits_consequence(self, chain: Chain) -> bool:
        """Whether the row above, in the same display, has set a derivative to zero or is itself derived."""
        last = self.rows[-1] if self.rows and self._in_same_display(chain) else None
        return last is not None and (sets_to_zero(last.equation) or not last.opens)

    def _in_same_display(self, chain: Chain) -> bool:
        return chain.clause.display is not None and chain.clause.display == self.rows[-1].display

    def rule(
        self, chain: Chain, equation: WrittenStep, background: Background, role: SentenceRole
    ) -> StepResult | None:
        """The result on a row that follows, or that is plainly meant to and does not. None leaves it open."""
        checkers = {rows: _checker(equation, rows, background, self.run) for rows in self._choices(equation)}
        if not checkers:
            return None
        for rows, checker in checkers.items():
            if result := checker.proof(equation):
                return self._accepted(equation, _resting_on(rows, result), rows, next(iter(checkers.values())))
        nearest, whole = next(iter(checkers)), max(checkers, key=len)
        meant = self._is_meant(chain, equation, role)
        if not meant and chain.clause.display is None:
            return None
        results = [_resting_on(rows, checkers[rows].rule(equation)) for rows in dict.fromkeys([nearest, whole])]
        if spared := next((result for result in results if not result.counterexample), None):
            return spared if meant or spared.verdict == "conditional" else None
        step = Chain(replace(chain.clause, signs=chain.clause.signs[:1]), chain.parsed[:2])
        result = ChainChecker(step, 0, checkers[nearest], self.run).final_result(0)
        return _resting_on(nearest, result) if meant or (result.mend and not is_simple(equation.right)) else None

    def _accepted(
        self, equation: WrittenStep, result: StepResult, rows: Sequence[EquationRow], nearest: StepChecker
    ) -> StepResult:
        if self.rows[-1].origin == "faulty" and self.rows[-1] not in rows:
            step_out = nearest.rule(equation)
            if step_out.counterexample:
                reason = "the row before differs from the rows round it, which agree with each other"
                return replace(step_out, verdict="refuted", reason=reason, echo=True)
        if rows[-1].origin == "slope" and (is_zero(equation.left) or is_zero(equation.right)):
            return replace(result, verdict="assumed", reason="it sets the derivative to zero")
        return replace(result, reason="it follows from the row before") if result.verdict == "proved" else result

    def _is_meant(self, chain: Chain, equation: WrittenStep, role: SentenceRole) -> bool:
        """Whether the row can only be read as a consequence, and not as one more equation of a system."""
        last, after_arrow = self.rows[-1], chain.clause.after_arrow
        if solved := _solved(equation):
            letters = {name.letter for name in (*names_in(last.equation.left), *names_in(last.equation.right))}
            led_to = after_arrow or role.solves or role.mood == "so" or self._in_same_display(chain)
            return solved.letter in letters and led_to and not (last.opens and _solved(last.equation))
        zeroed = [row for row in self.rows if row.display == last.display and row.origin == "set up"]
        if zeroed == [last] and self.awaits_consequence(chain) and is_zero(equation.left):
            return True
        single = sum(row.opens for row in self.rows if row.sentence >= last.sentence - 1) <= 2
        return after_arrow or (single and not last.opens and self._in_same_display(chain))

    def _choices(self, equation: WrittenStep) -> Iterator[tuple[EquationRow, ...]]:
        """The row before; the one before that; each equation that was set up; and the whole system.

        Rows that share no letter with the `equation` are passed over.
        """
        sound = [row for row in self.rows if row.origin != "faulty"]
        singles = [(row,) for row in reversed(sound) if row.opens or self.rows[-1].origin == "faulty"]
        choices = dict.fromkeys(((self.rows[-1],), *singles, tuple(sound)))
        return (rows for rows in choices if _letters(equation) & _letters(*(row.equation for row in rows)))


def _letters(*equations: WrittenStep) -> set[str]:
    return {name.letter for equation in equations for side in equation.sides for name in names_in(side)}


def _resting_on(rows: Sequence[EquationRow], result: StepResult) -> StepResult:
    return replace(result, uses=tuple(sorted({*result.uses, *(row.line for row in rows)})))


def _checker(equation: WrittenStep, rows: Sequence[EquationRow], background: Background, run: CheckRun) -> StepChecker:
    """A parameter and its estimate are one unknown, and what a theorem says of it is not yet known."""
    earlier = [row.equation for row in rows]
    names = dict.fromkeys(
        n for each in (equation, *earlier) for tree in (each.left, each.right) for n in names_in(tree)
    )
    parameters = [name for function in background.knowledge.every(FunctionMeaning) for name in names_in(function.head)]
    plain = {name.spelling for name in (*names, *parameters) if not name.accents}
    target = _solved(equation)
    estimates = {name.spelling: name for name in names if is_estimate(name)}

    def is_unknown(statement: Statement) -> bool:
        if isinstance(statement, Unread):
            return statement.subject in estimates
        sought = isinstance(statement, Meaning) and target is not None and statement.subject == target.spelling
        return sought or (isinstance(statement, Formula) and statement.provisional)

    knowledge, pinned = background.knowledge.without(is_unknown), replace(background.here, line=0, pinned=True)
    for spelling, name in estimates.items():
        if parameter := _estimated(name, plain):
            meaning = knowledge.get(Meaning, spelling)
            if meaning and rows[1:] and meaning.head == name.node:
                earlier.append(WrittenStep(parameter, meaning.body))
            knowledge = Knowledge([*knowledge, Meaning(name.node, parameter, source=pinned)])
    return StepChecker(
        equation.sides, Background(knowledge, background.usage, background.here), earlier, cache=run.cache
    )


def _estimated(estimate: Name, parameters: set[str]) -> Node | None:
    """The parameter under the accent, with or without a label such as MLE."""
    base = without_accent(estimate)
    if base.spelling in parameters:
        return base.node
    labelled = base.subscript is not None and base.subscript.kind != "number" and not is_term(base)
    return unsubscripted(base) if labelled and base.stem in parameters else None


def _solved(equation: WrittenStep) -> Name | None:
    """The name that the row gives a value for."""
    name = parameter_name(equation.left)
    return name if name and name not in names_in(equation.right) and not is_mean(name) else None
