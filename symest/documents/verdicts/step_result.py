"""A result on a step, before it is given its place in the report."""

from typing import Literal

from sympy import Basic

from symest.documents.context.statements import ChosenConvention
from symest.documents.meaning.interpretation import Unbuilt
from symest.documents.reading.clauses import Clause
from symest.documents.reading.located import Sources
from symest.frozen import frozen
from symest.model.context import Fact, Identical, Independent
from symest.render.formula.text import text_of
from symest.results.findings import CheckedStep, Fix, NameReading, Outcome, Place
from symest.results.records import Claim, Counterexample
from symest.results.steps import Text

SignOfMistake = Literal["calculation", "meaning", "neighbours", "edit"]


@frozen
class StepResult:
    """An undecided result with a `counterexample` is false in general. Only `evidence` turns it into a refutation.

    A conditional one holds if each of `hypotheses` does, and `missing` has those that can be said as facts. `settles`
    are the choices among conventions that the step has made plain. An `error` of shape makes it a `misfit`.
    """

    verdict: Outcome
    reason: Text = ""
    claim: Claim | None = None
    conditions: tuple[Basic, ...] = ()
    uses: tuple[int, ...] = ()
    counterexample: Counterexample | None = None
    missing: tuple[Fact, ...] = ()
    hypotheses: tuple[Text, ...] = ()
    hypothesis: Text = ""
    settles: tuple[ChosenConvention, ...] = ()
    error: Unbuilt | None = None
    misfit: bool = False
    cause: str = ""
    remedy: str = ""
    names: tuple[NameReading, ...] = ()
    difference: Text = ""
    mend: Fix | None = None
    blame: Place | None = None
    echo: bool = False
    evidence: SignOfMistake | None = None

    def as_step(self, clause: Clause, position: int, sources: Sources, chain: int) -> CheckedStep:
        sign = clause.signs[position]
        place = sources.place(sign.typed.origins[0], len(sign.typed))
        left, right = (" ".join(side.text.split()) for side in clause.sides[position : position + 2])
        is_open = self.verdict in ("undecided", "unreadable")
        return CheckedStep(
            place,
            (left, right),
            self.verdict,
            self.reason,
            relation=self.claim.relation if self.claim else sign.comparison,
            left=self.claim and self.claim.left,
            right=self.claim and self.claim.right,
            conditions=self.conditions,
            uses=tuple(line for line in self.uses if line != place.line),
            counterexample=self.counterexample if self.verdict in ("refuted", "undecided") else None,
            difference=self.difference,
            mend=self.mend,
            missing=tuple(map(_statement, self.missing)),
            blame=self.blame,
            echo=self.echo,
            displayed=clause.display is not None and not clause.aside,
            chain=chain,
            hypothesis=self.hypothesis,
            cause=(self.cause or (self.reason if isinstance(self.reason, str) else "")) if is_open else "",
            remedy=self.remedy if is_open else "",
            names=self.names,
        )


def _statement(fact: Fact) -> str:
    """A missing fact in the problem notation."""
    statement = fact.statement
    if isinstance(statement, Independent | Identical):
        names = ", ".join(f"{label.name}_i" if getattr(label, "shape", ()) else label.name for label in statement.args)
        return f"assume {names} {'independent' if isinstance(statement, Independent) else 'identically distributed'}"
    return f"assume {text_of(statement)}"
