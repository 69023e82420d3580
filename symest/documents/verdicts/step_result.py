"""A result on a step, before it is given its place in the report."""

from dataclasses import dataclass

from sympy import Basic

from symest.documents.context.knowledge import TextEntry
from symest.documents.meaning.interpretation import Unbuilt
from symest.documents.reading.clauses import Clause
from symest.documents.reading.located import Sources
from symest.model.context import Fact, Identical, Independent
from symest.render.formula.text import text_of
from symest.results.findings import CheckedStep, Fix, Outcome, Place
from symest.results.records import Claim, Counterexample
from symest.results.steps import Text


@dataclass(frozen=True)
class StepResult:
    """A result with `doubts` has a counterexample, but one that may break something that the text says in words.

    `settles` are the choices among conventions that the step has made plain. A `misfit` is a fault of shape.
    """

    verdict: Outcome
    reason: Text = ""
    claim: Claim | None = None
    conditions: tuple[Basic, ...] = ()
    uses: tuple[int, ...] = ()
    counterexample: Counterexample | None = None
    missing: tuple[Fact, ...] = ()
    doubts: tuple[TextEntry, ...] = ()
    settles: tuple[TextEntry, ...] = ()
    error: Unbuilt | None = None
    misfit: bool = False
    difference: Text = ""
    mend: Fix | None = None
    blame: Place | None = None
    echo: bool = False

    def as_step(self, clause: Clause, position: int, sources: Sources) -> CheckedStep:
        sign = clause.signs[position]
        place = sources.place(sign.typed.origins[0], len(sign.typed))
        left, right = (" ".join(side.text.split()) for side in clause.sides[position : position + 2])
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
            counterexample=self.counterexample if self.verdict == "refuted" else None,
            difference=self.difference,
            mend=self.mend,
            missing=tuple(map(_statement, self.missing)),
            blame=self.blame,
            echo=self.echo,
            displayed=clause.display is not None and not clause.aside,
        )


def _statement(fact: Fact) -> str:
    """A missing fact in the problem notation."""
    statement = fact.statement
    if isinstance(statement, Independent | Identical):
        names = ", ".join(label.name + "_i" * (getattr(label, "size", None) is not None) for label in statement.args)
        return f"assume {names} {'independent' if isinstance(statement, Independent) else 'identically distributed'}"
    return f"assume {text_of(statement)}"
