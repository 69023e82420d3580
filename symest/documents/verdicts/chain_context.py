"""One chain in its setting, and what is at hand to rule on it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from symest.documents.chains import Chain
from symest.documents.context.fact_scopes import FactScopes
from symest.documents.context.knowledge import Knowledge, TextEntry
from symest.documents.context.sentence_role import SentenceRole
from symest.documents.meaning.interpretation import Unbuilt, WrittenStep
from symest.documents.verdicts.chain import CheckRun, equation_at
from symest.documents.verdicts.solving import EquationRow, Solving
from symest.documents.verdicts.step import Background, StepChecker
from symest.documents.verdicts.step_result import StepResult
from symest.notation import Node
from symest.results.records import Claim


def background_of(scopes: FactScopes, solving: Solving) -> Background:
    return Background(scopes.knowledge, scopes.usage, scopes.forthcoming(), tuple(scopes.lapsed), solving.premises())


@dataclass(frozen=True)
class ChainContext:
    """`text` has the words of the chain's sentence, `fellows` all its formulas, and `sentence` its number.

    A chain that `concludes` is what a theorem or an exercise sets out to show, so it is never taken on trust.
    """

    chain: Chain
    role: SentenceRole
    text: str
    fellows: Sequence[Chain]
    sentence: int
    line: int
    concludes: bool
    run: CheckRun
    scopes: FactScopes
    solving: Solving

    @property
    def lone(self) -> bool:
        return len(self.chain.relations) == 1 and not self.chain.clause.resumes

    @property
    def inline(self) -> bool:
        return self.chain.clause.display is None or self.chain.clause.aside

    @property
    def knowledge(self) -> Knowledge:
        return self.scopes.knowledge

    @property
    def background(self) -> Background:
        return background_of(self.scopes, self.solving)

    def says(self, pattern: str) -> bool:
        return re.search(pattern, self.text) is not None

    def checker(self, first: int = 0, ignoring: Callable[[TextEntry], bool] | None = None) -> StepChecker:
        """For the sides from `first` on."""
        background = self.background
        if ignoring:
            background = replace(background, knowledge=self.knowledge.without(ignoring))
        return StepChecker([tree for tree in self.chain.parsed[first:] if isinstance(tree, Node)], background)

    def as_claim(self, position: int) -> Claim | None:
        """The two sides of a step, for the report, where they can be built."""
        equation = equation_at(self.chain, position)
        try:
            return self.checker().interpretation.claim(equation) if equation else None
        except Unbuilt:
            return None

    def learn(self, *entries: TextEntry) -> None:
        for entry in entries:
            # "For t > 0, f(t) = ..." gives the domain of a lasting definition.
            lasting = entry.kind == "doubt" or (entry.kind == "function" and not self.says(r"\b(if|when|case)\b"))
            self.scopes.learn(entry, self.line, for_sentence=self.role.mood == "if" and not lasting)

    def row(self, equation: WrittenStep, origin: str) -> None:
        self.solving.add(EquationRow(equation, self.line, self.chain.clause.display, self.sentence, origin))

    def suppose(self, equation: WrittenStep) -> StepResult:
        self.row(equation, "set up")
        return StepResult("assumed", "it sets up an equation to solve")
