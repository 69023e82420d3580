"""What the checker finds in a document."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from sympy import Basic
from sympy.logic.boolalg import Boolean

from symest.errors import InputError
from symest.results.display import Displayed
from symest.results.records import Counterexample
from symest.results.steps import Relation, Text

Outcome = Literal["proved", "assumed", "conditional", "undecided", "unreadable", "refuted"]
Level = Literal["error", "warning", "note"]
Silence = Literal["", "comment", "baseline"]
Passage = tuple[tuple[str, bool], ...]  # pieces of text, each with whether it is a formula in LaTeX
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
_UNREAD = ("input", "unclosed", "not-read")  # the codes of the cautions about text that was passed over


@dataclass(frozen=True)
class Place:
    """`length` characters of the line `source`. Lines, columns and a notebook's cells count from 1."""

    file: str
    line: int
    column: int
    cell: int | None = None
    length: int = 1
    source: str = ""


@dataclass(frozen=True)
class Fix:
    """One small edit that makes a step true: `old`, at `place`, becomes `new`."""

    place: Place
    old: str
    new: str


@dataclass(frozen=True)
class NameReading:
    """How a `name` of a step was read. The `evidence` for that stands on `line`, if on any."""

    name: str
    reading: Text
    evidence: Literal["stated", "usage", "convention"]
    line: int | None = None


@dataclass(frozen=True, repr=False)
class CheckedStep(Displayed):
    """One relation sign of a derivation, at `place`. `written` has the LaTeX of its two sides.

    `blame` is the part of the text at fault. One fault often costs two steps, and the second is an `echo`, which a
    report does not show again. `missing` has the statements that would settle a conditional step, and
    `hypothesis` says the same in words. The steps of one derivation have the same `chain`.

    Steps that are left open for one reason have the same `cause`, and `remedy` says what would settle them.
    `passage` is the prose that leads in to the step. One that is `silenced` keeps its verdict, but fails no check.
    """

    place: Place
    written: tuple[str, str]
    verdict: Outcome
    reason: Text = ""
    relation: Relation = "="
    left: Basic | None = None
    right: Basic | None = None
    conditions: tuple[Boolean, ...] = ()
    uses: tuple[int, ...] = ()
    counterexample: Counterexample | None = None
    difference: Text = ""
    mend: Fix | None = None
    missing: tuple[str, ...] = ()
    blame: Place | None = None
    echo: bool = False
    displayed: bool = True
    chain: int = 0
    hypothesis: Text = ""
    cause: str = ""
    remedy: str = ""
    names: tuple[NameReading, ...] = ()
    passage: Passage = ()
    silenced: Silence = ""

    @property
    def is_open(self) -> bool:
        """Whether it needs the author's attention."""
        return self.verdict not in ("proved", "assumed") and not self.silenced

    @property
    def line(self) -> int:
        return self.place.line

    @property
    def column(self) -> int:
        return self.place.column

    @property
    def cell(self) -> int | None:
        return self.place.cell

    def __repr__(self) -> str:
        return f"<line {self.line}: {self.verdict}: {self.written[0]} {self.relation} {self.written[1]}>"


@dataclass(frozen=True)
class Caution:
    """Something that a reader should know, though it changes no value.

    An error is a part of the document that is missing. A note is not the author's fault.
    """

    place: Place
    code: str
    message: Text
    level: Level = "warning"


@dataclass(frozen=True, eq=False, repr=False)
class Report(Displayed):
    """The steps of one document in the order of the text, or the `error` that kept it from being read."""

    file: str
    steps: tuple[CheckedStep, ...] = ()
    warnings: tuple[Caution, ...] = ()
    error: InputError | None = None
    inputs: tuple[Path, ...] = ()  # every file that was read
    parts: tuple[Path, ...] = ()  # those of them that were read for more than their macros

    def tally(self) -> Counter[Outcome]:
        return Counter(step.verdict for step in self.steps)

    def exit_status(self, strict: bool = False) -> int:
        """2 for bad input, 1 for a refuted step, and 3 if the check is `strict` and something is open or unread."""
        if self.error or any(caution.level == "error" for caution in self.warnings):
            return 2
        verdicts = {step.verdict for step in self.steps if step.is_open}
        if "refuted" in verdicts:
            return 1
        has_unread_text = any(caution.code in _UNREAD and caution.level != "note" for caution in self.warnings)
        return 3 if strict and (verdicts or has_unread_text) else 0

    __repr__ = Displayed.__str__
