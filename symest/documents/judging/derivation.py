"""Ruling on the steps of one chain together, since a slip in one line breaks the step into it and the step out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from sympy.core.relational import Relational

from symest.documents.chains import Chain, Parser
from symest.documents.context.declarations import is_simple
from symest.documents.context.knowledge import EVERYTHING, Entry, doubt
from symest.documents.context.voice import cites
from symest.documents.judging.bench import Bench
from symest.documents.judging.doubts import explained
from symest.documents.judging.mends import mend_of
from symest.documents.judging.rulings import Ruling
from symest.documents.judging.trial import Equation
from symest.documents.reading.files import Manuscript
from symest.documents.reading.located import Located
from symest.documents.trees import key_of, names_in
from symest.errors import InputError
from symest.model.findings import Mend, Place
from symest.model.quantities import Quantity
from symest.model.steps import Text
from symest.notation import Node, name_of
from symest.proof import decide, what_differs

JUDGED = ("=", ":=", "=:", "<", "<=", ">", ">=", "!=")


@dataclass
class Court:
    """What the rulings on a document share. `lost` has the reason for each task that must not be tried again."""

    manuscript: Manuscript
    parser: Parser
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


def equation_at(chain: Chain, position: int) -> Equation | None:
    left, right = chain.tree(position), chain.tree(position + 1)
    return Equation(left, right, chain.clause.signs[position].comparison) if left and right else None


class Derivation:
    """`rulings` has the ruling on the step at each position, from `first` on."""

    def __init__(self, chain: Chain, first: int, bench: Bench, court: Court, citation: str | None) -> None:
        self.chain, self.bench, self.court = chain, bench, court
        self.sides, self.signs = chain.clause.sides, chain.clause.signs
        positions = [k for k in range(first, len(self.signs)) if chain.relations[k] in JUDGED]
        self.rulings = {position: self._rule(position, citation) for position in positions}
        self.convicted: set[int] = set()
        for position in positions:
            if position + 1 in self.rulings and position not in self.convicted:
                self._compare_neighbours(position)

    def _rule(self, position: int, citation: str | None) -> Ruling:
        sign = self.signs[position]
        equation = equation_at(self.chain, position)
        if equation is None:
            side = position if self.chain.tree(position) is None else position + 1
            return self._unreadable(position, side, self.chain.parsed[side])
        if reason := self.court.attempt(sign.typed, "rule"):
            return Ruling("undecided", reason)
        ruling = self.bench.rule(equation)
        if ruling.error:
            side = position if ruling.error.side == equation.left else position + 1
            if ruling.misfit and (side > position or position == 0):
                self.court.manuscript.warn(self.sides[side].origins[0], "shape", ruling.error.message)
            if ruling.verdict == "unreadable":
                return self._unreadable(position, side, ruling.error)
        doubts = [
            doubt(EVERYTHING, f"the step leans on {words}", "faint")
            for words in (cites(sign.remark), citation)
            if words
        ]
        if self.chain.clause.cut and position == len(self.signs) - 1:
            doubts.append(doubt(EVERYTHING, "the next row may go on with this side"))
        return replace(ruling, doubts=(*ruling.doubts, *doubts)) if ruling.verdict == "refuted" else ruling

    def _unreadable(self, position: int, side: int, error: Node | InputError) -> Ruling:
        assert isinstance(error, InputError)
        reason = f"{error.message}; {error.hint}" if error.hint else error.message
        blame = self.court.place_of(self.sides[side], error) if self.sides[side] else None
        return Ruling("unreadable", reason, blame=blame, echo=side == position and position > 0)

    def _compare_neighbours(self, position: int) -> None:
        """When the lines on either side agree, the line between them is the slip."""
        into, out = self.rulings[position], self.rulings[position + 1]
        before, after = self.chain.tree(position), self.chain.tree(position + 2)
        failing = {into.verdict, out.verdict} <= {"refuted", "conditional", "undecided"}
        if not (failing and before and after) or {*self.chain.relations[position : position + 2]} != {"="}:
            return
        if self.court.attempt(self.signs[position].typed, "neighbours") or not self.bench.proof(
            Equation(before, after)
        ):
            return
        into, out = (self._with_counterexample(ruling) for ruling in (into, out))
        if not (into.counterexample or out.counterexample):
            return
        mend = self.mend(position + 1, [position, position + 2])
        only_here = self._names(position + 1) - self._names(position) - self._names(position + 2)
        if mend is None and any(entry.subject in only_here for entry in into.doubts):
            return
        reason = "this line differs from the lines before and after it, which agree with each other"
        blame = self.court.manuscript.sources.span(self.sides[position + 1])
        shared = {"verdict": "refuted", "reason": reason, "blame": blame, "mend": mend, "doubts": (), "missing": ()}
        self.rulings[position] = replace(into, difference=self._difference(into), **shared)  # type: ignore[arg-type]
        self.rulings[position + 1] = replace(out, echo=True, **shared)  # type: ignore[arg-type]
        self.convicted |= {position, position + 1}

    def _with_counterexample(self, ruling: Ruling) -> Ruling:
        """A missing hypothesis, other than a sign, is no excuse for a line that its neighbours do without."""
        statements = [fact.statement for fact in ruling.missing]
        signs_only = all(isinstance(each, Relational) and not each.has(Quantity) for each in statements)
        if ruling.verdict != "conditional" or ruling.claim is None or (statements and signs_only):
            return ruling
        return replace(ruling, counterexample=decide(ruling.claim, self.bench.trial.context).counterexample)

    def _names(self, side: int) -> set[str]:
        tree = self.chain.tree(side)
        return {key for name in (names_in(tree) if tree else ()) for key in (name.spelling, key_of(name))}

    def mend(self, side: int, neighbours: list[int], doubts: Sequence[Entry] = ()) -> Mend | None:
        """An edit of one side that makes it equal to the first of its neighbours.

        To put in or take out a name that is in doubt is no mend: the text may mean it to equal what it replaces.
        """
        other = self.chain.tree(neighbours[0])
        sign = self.signs[min(side, neighbours[0])]
        if other is None or self.court.attempt(sign.typed, f"mend {side}"):
            return None

        def in_doubt(tree: Node | None) -> int:
            names = filter(None, map(name_of, tree.walk() if tree else ()))
            return sum(key_of(name) in {entry.subject for entry in doubts} for name in names)

        def holds(tree: Node) -> bool:
            if in_doubt(tree) != in_doubt(self.chain.tree(side)):
                return False
            left, right = (other, tree) if neighbours[0] < side else (tree, other)
            return self.bench.holds(Equation(left, right, sign.comparison))

        others = [self.sides[k] for k in neighbours]
        return mend_of(self.sides[side], others, self.court.parser, holds, self.court.manuscript.sources)

    def _difference(self, ruling: Ruling) -> Text:
        if ruling.claim is None or self.bench.earlier:
            return ""
        return what_differs(ruling.claim, self.bench.trial.context) or ""

    def sentenced(self, position: int) -> Ruling:
        """The last word on a step that its neighbours have not convicted: a doubt that no mend dispels spares it."""
        ruling = self.rulings[position]
        if ruling.verdict != "refuted" or position in self.convicted:
            return ruling
        firm = [entry for entry in ruling.doubts if entry.value != "faint"]
        mend = (
            None
            if firm or self.signs[position].comparison != "="
            else self.mend(position + 1, [position], ruling.doubts)
        )
        left = self.chain.tree(position)
        if not (mend or firm) and self.bench.earlier and left and not is_simple(left):
            mend = self.mend(position, [position + 1], ruling.doubts)
        if ruling.doubts and mend is None:
            return replace(ruling, verdict="conditional", reason=explained((firm or ruling.doubts)[0]))
        reason = "this does not follow from the row before" if self.bench.earlier else "this step is false"
        blame = self.court.manuscript.sources.span(self.sides[position + 1])
        return replace(ruling, reason=reason, mend=mend, blame=blame, difference=self._difference(ruling), doubts=())
