"""One chain in its setting, and what is at hand to rule on it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from symest.documents.chains import Chain
from symest.documents.context.knowledge import Entry, Knowledge
from symest.documents.context.ledger import Ledger
from symest.documents.context.voice import Voice
from symest.documents.judging.bench import Background, Bench
from symest.documents.judging.derivation import Court, equation_at
from symest.documents.judging.rulings import Ruling
from symest.documents.judging.solving import Row, Solving
from symest.documents.judging.trial import Equation, Unbuilt
from symest.model.records import Claim
from symest.notation import Node


def background_of(ledger: Ledger, solving: Solving) -> Background:
    return Background(ledger.knowledge, ledger.usage, ledger.forthcoming(), tuple(ledger.lapsed), solving.premises())


@dataclass(frozen=True)
class Hearing:
    """`text` has the words of the chain's sentence, `fellows` all its formulas, and `sentence` its number.

    A chain that `concludes` is what a theorem or an exercise sets out to show, so it is never taken on trust.
    """

    chain: Chain
    voice: Voice
    text: str
    fellows: Sequence[Chain]
    sentence: int
    line: int
    concludes: bool
    court: Court
    ledger: Ledger
    solving: Solving

    @property
    def lone(self) -> bool:
        return len(self.chain.relations) == 1 and not self.chain.clause.resumes

    @property
    def inline(self) -> bool:
        return self.chain.clause.display is None or self.chain.clause.aside

    @property
    def knowledge(self) -> Knowledge:
        return self.ledger.knowledge

    @property
    def background(self) -> Background:
        return background_of(self.ledger, self.solving)

    def says(self, pattern: str) -> bool:
        return re.search(pattern, self.text) is not None

    def bench(self, first: int = 0, ignoring: Callable[[Entry], bool] | None = None) -> Bench:
        """For the sides from `first` on."""
        background = self.background
        if ignoring:
            background = replace(background, knowledge=self.knowledge.without(ignoring))
        return Bench([tree for tree in self.chain.parsed[first:] if isinstance(tree, Node)], background)

    def as_claim(self, position: int) -> Claim | None:
        """The two sides of a step, for the report, where they can be built."""
        equation = equation_at(self.chain, position)
        try:
            return self.bench().trial.claim(equation) if equation else None
        except Unbuilt:
            return None

    def learn(self, *entries: Entry) -> None:
        for entry in entries:
            # "For t > 0, f(t) = ..." gives the domain of a lasting definition.
            lasting = entry.kind == "doubt" or (entry.kind == "function" and not self.says(r"\b(if|when|case)\b"))
            self.ledger.learn(entry, self.line, for_sentence=self.voice.mood == "if" and not lasting)

    def row(self, equation: Equation, origin: str) -> None:
        self.solving.add(Row(equation, self.line, self.chain.clause.display, self.sentence, origin))

    def suppose(self, equation: Equation) -> Ruling:
        self.row(equation, "set up")
        return Ruling("assumed", "it sets up an equation to solve")
