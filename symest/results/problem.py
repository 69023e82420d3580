"""A problem as the notation states it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from sympy import Basic, Expr, Symbol, Tuple
from sympy.logic.boolalg import Boolean

from symest.algebra.expr import bases
from symest.algebra.expr.values import Values
from symest.errors import InputError
from symest.model.context import Context
from symest.model.quantities import Prior
from symest.model.variables import Definition, Variable
from symest.results.records import Claim
from symest.results.steps import Text


class Typed(bases.Basic):
    """A formula within a story, as it was typed. Each arg is a token, as Str("TYPE text"), or a value to show."""


@dataclass(frozen=True)
class Wording:
    """What `ask` says of a find or prove line. `offset`, its place in the text, tells two alike apart."""

    text: Text
    marks: Basic | None
    offset: int


@dataclass(frozen=True)
class DataColumns:
    """The `values` under each of the `headings` of a file. `skipped` are the rows that were left out as missing."""

    file: str
    sheet: str | None
    headings: tuple[str, ...]
    values: tuple[Values, ...]
    skipped: tuple[int, ...] = ()


@dataclass(frozen=True)
class Request:
    """One quantity of a `find` line, or the claim of a `prove` line, with what follows `at`.

    `values` are for constants. `data` are for sequences, random or not, and single variables, by name.
    """

    line: int
    query: str
    subject: Basic | Claim
    values: Mapping[Symbol, Expr] = field(default_factory=dict)
    data: Mapping[str, Values] = field(default_factory=dict)
    defined_where: tuple[Boolean, ...] = ()
    wording: Wording | None = None
    summaries: Mapping[Expr, Expr] = field(default_factory=dict)
    typed: Typed | None = None  # the query, where reading has cancelled what it asks about
    derivatives: tuple[tuple[Expr, Expr], ...] = ()  # those that reading has taken, each with its value

    def as_asked(self, subject: "Basic | Claim") -> "Basic | Claim":
        """The subject, with a derivative in place of its value where that is the whole of a side."""
        asked = {value: derivative for derivative, value in self.derivatives}
        if not isinstance(subject, Claim):
            return asked.get(subject, subject)
        left, right = (asked.get(side, side) for side in (subject.left, subject.right))
        return replace(subject, left=left, right=subject.right if right == left else right)

    @property
    def mentioned(self) -> Basic:
        """The quantity, or the two sides of the claim."""
        return Tuple(self.subject.left, self.subject.right) if isinstance(self.subject, Claim) else self.subject


@dataclass(frozen=True)
class Mistake:
    """A `find` or `prove` line that cannot be read. The other lines are still answered."""

    line: int
    query: str
    error: InputError


@dataclass(frozen=True)
class Problem:
    """`statements` are the source of each statement that sets the problem up, in order, for a checker to read back."""

    requests: tuple[Request | Mistake, ...]
    context: Context = field(default_factory=Context)
    variables: tuple[Variable, ...] = ()
    definitions: tuple[Definition, ...] = ()
    priors: tuple[Prior, ...] = ()
    statements: tuple[str, ...] = ()
    title: Text = ""
    story: tuple[Text, ...] = ()
    varied: Mapping[Symbol, Values] = field(default_factory=dict)
    inputs: tuple[Path, ...] = ()  # the data files that were read
    columns: Mapping[int, DataColumns] = field(default_factory=dict)  # by the offset of the words that name them
    hides_model: bool = False  # on a question sheet
