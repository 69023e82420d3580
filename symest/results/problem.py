"""A problem as the notation states it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from sympy import Basic, Expr, Symbol, Tuple
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.values import Values
from symest.errors import InputError
from symest.model.context import Context
from symest.model.quantities import Prior
from symest.model.variables import Definition, Variable
from symest.results.records import Claim
from symest.results.steps import Text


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
