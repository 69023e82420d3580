"""Ruling on the steps of one chain together, since a slip in one line breaks the step into it and the step out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from sympy.core.relational import Relational

from symest.documents.chains import Chain, ChainParser
from symest.documents.context.declarations import is_simple
from symest.documents.context.knowledge import EVERYTHING, TextEntry, doubt
from symest.documents.context.sentence_role import cites
from symest.documents.meaning.interpretation import WrittenStep
from symest.documents.reading.files import Manuscript
from symest.documents.reading.located import Located
from symest.documents.trees import key_of, names_in
from symest.documents.verdicts.caveats import explained
from symest.documents.verdicts.fixes import fix_of
from symest.documents.verdicts.step import StepChecker
from symest.documents.verdicts.step_result import StepResult
from symest.errors import InputError
from symest.model.quantities import Quantity
from symest.notation import Node, name_of
from symest.proof import decide, what_differs
from symest.results.findings import Fix, Place
from symest.results.steps import Text

JUDGED = ("=", ":=", "=:", "<", "<=", ">", ">=", "!=")


@dataclass
class CheckRun:
    """What the results on a document share. `lost` has the reason for each task that must not be tried again."""

    manuscript: Manuscript
    parser: ChainParser
    lost: Mapping[object, str] = field(default_factory=dict)
    begin: Callable[[object], None] = lambda key: None

    def attempt(self, sign: Located, task: str) -> str | None:
        """Start the clock for a task. The answer is the reason, if it is to be left out."""
        key = sign.origins[0], task
        if key not in self.lost:
            self.begin(key)
        return self.lost.get(key)

    def place_of(self, side: Located, error: InputError) -> Place:
        start = min((error.column or 1) - 1, len(side) - 1)
        return self.manuscript.sources.span(side[start : start + error.length])


def equation_at(chain: Chain, position: int) -> WrittenStep | None:
    left, right = chain.tree(position), chain.tree(position + 1)
    return WrittenStep(left, right, chain.clause.signs[position].comparison) if left and right else None


class ChainChecker:
    """`results` has the result on the step at each position, from `first` on."""

    def __init__(self, chain: Chain, first: int, checker: StepChecker, run: CheckRun, citation: str | None) -> None:
        self.chain, self.checker, self.run = chain, checker, run
        self.sides, self.signs = chain.clause.sides, chain.clause.signs
        positions = [k for k in range(first, len(self.signs)) if chain.relations[k] in JUDGED]
        self.results = {position: self._rule(position, citation) for position in positions}
        self.blamed_by_neighbours: set[int] = set()
        for position in positions:
            if position + 1 in self.results and position not in self.blamed_by_neighbours:
                self._compare_neighbours(position)

    def _rule(self, position: int, citation: str | None) -> StepResult:
        sign = self.signs[position]
        equation = equation_at(self.chain, position)
        if equation is None:
            side = position if self.chain.tree(position) is None else position + 1
            return self._unreadable(position, side, self.chain.parsed[side])
        if reason := self.run.attempt(sign.typed, "rule"):
            return StepResult("undecided", reason)
        result = self.checker.rule(equation)
        if result.error:
            side = position if result.error.side == equation.left else position + 1
            if result.misfit and (side > position or position == 0):
                self.run.manuscript.warn(self.sides[side].origins[0], "shape", result.error.message)
            if result.verdict == "unreadable":
                return self._unreadable(position, side, result.error)
        doubts = [
            doubt(EVERYTHING, f"the step leans on {words}", "faint")
            for words in (cites(sign.remark), citation)
            if words
        ]
        if self.chain.clause.cut and position == len(self.signs) - 1:
            doubts.append(doubt(EVERYTHING, "the next row may go on with this side"))
        return replace(result, doubts=(*result.doubts, *doubts)) if result.verdict == "refuted" else result

    def _unreadable(self, position: int, side: int, error: Node | InputError) -> StepResult:
        assert isinstance(error, InputError)
        reason = f"{error.message}; {error.hint}" if error.hint else error.message
        blame = self.run.place_of(self.sides[side], error) if self.sides[side] else None
        return StepResult("unreadable", reason, blame=blame, echo=side == position and position > 0)

    def _compare_neighbours(self, position: int) -> None:
        """When the lines on either side agree, the line between them is the slip."""
        into, out = self.results[position], self.results[position + 1]
        before, after = self.chain.tree(position), self.chain.tree(position + 2)
        failing = {into.verdict, out.verdict} <= {"refuted", "conditional", "undecided"}
        if not (failing and before and after) or {*self.chain.relations[position : position + 2]} != {"="}:
            return
        if self.run.attempt(self.signs[position].typed, "neighbours") or not self.checker.proof(
            WrittenStep(before, after)
        ):
            return
        into, out = (self._with_counterexample(result) for result in (into, out))
        if not (into.counterexample or out.counterexample):
            return
        mend = self.mend(position + 1, [position, position + 2])
        only_here = self._names(position + 1) - self._names(position) - self._names(position + 2)
        if mend is None and any(entry.subject in only_here for entry in into.doubts):
            return
        reason = "this line differs from the lines before and after it, which agree with each other"
        blame = self.run.manuscript.sources.span(self.sides[position + 1])
        shared = {"verdict": "refuted", "reason": reason, "blame": blame, "mend": mend, "doubts": (), "missing": ()}
        self.results[position] = replace(into, difference=self._difference(into), **shared)  # type: ignore[arg-type]
        self.results[position + 1] = replace(out, echo=True, **shared)  # type: ignore[arg-type]
        self.blamed_by_neighbours |= {position, position + 1}

    def _with_counterexample(self, result: StepResult) -> StepResult:
        """A missing hypothesis, other than a sign, is no excuse for a line that its neighbours do without."""
        statements = [fact.statement for fact in result.missing]
        signs_only = all(isinstance(each, Relational) and not each.has(Quantity) for each in statements)
        if result.verdict != "conditional" or result.claim is None or (statements and signs_only):
            return result
        return replace(result, counterexample=decide(result.claim, self.checker.interpretation.context).counterexample)

    def _names(self, side: int) -> set[str]:
        tree = self.chain.tree(side)
        return {key for name in (names_in(tree) if tree else ()) for key in (name.spelling, key_of(name))}

    def mend(self, side: int, neighbours: list[int], doubts: Sequence[TextEntry] = ()) -> Fix | None:
        """An edit of one side that makes it equal to the first of its neighbours.

        To put in or take out a name that is in doubt is no mend: the text may mean it to equal what it replaces.
        """
        other = self.chain.tree(neighbours[0])
        sign = self.signs[min(side, neighbours[0])]
        if other is None or self.run.attempt(sign.typed, f"mend {side}"):
            return None

        def in_doubt(tree: Node | None) -> int:
            names = filter(None, map(name_of, tree.walk() if tree else ()))
            return sum(key_of(name) in {entry.subject for entry in doubts} for name in names)

        def holds(tree: Node) -> bool:
            if in_doubt(tree) != in_doubt(self.chain.tree(side)):
                return False
            left, right = (other, tree) if neighbours[0] < side else (tree, other)
            return self.checker.holds(WrittenStep(left, right, sign.comparison))

        others = [self.sides[k] for k in neighbours]
        return fix_of(self.sides[side], others, self.run.parser, holds, self.run.manuscript.sources)

    def _difference(self, result: StepResult) -> Text:
        if result.claim is None or self.checker.earlier:
            return ""
        return what_differs(result.claim, self.checker.interpretation.context) or ""

    def final_result(self, position: int) -> StepResult:
        """The final verdict. A refuted step becomes conditional if unread text may justify it and no edit fixes it."""
        result = self.results[position]
        if result.verdict != "refuted" or position in self.blamed_by_neighbours:
            return result
        firm = [entry for entry in result.doubts if entry.value != "faint"]
        mend = (
            None
            if firm or self.signs[position].comparison != "="
            else self.mend(position + 1, [position], result.doubts)
        )
        left = self.chain.tree(position)
        if not (mend or firm) and self.checker.earlier and left and not is_simple(left):
            mend = self.mend(position, [position + 1], result.doubts)
        if result.doubts and mend is None:
            return replace(result, verdict="conditional", reason=explained((firm or result.doubts)[0]))
        reason = "this does not follow from the row before" if self.checker.earlier else "this step is false"
        blame = self.run.manuscript.sources.span(self.sides[position + 1])
        return replace(result, reason=reason, mend=mend, blame=blame, difference=self._difference(result), doubts=())
