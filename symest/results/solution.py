"""A problem with its answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from sympy import Basic
from sympy.logic.boolalg import Boolean

from symest.algebra.numeric.numbers import decimal_of
from symest.errors import InputError
from symest.model.pickling import Explained
from symest.results.check import CheckName
from symest.results.display import Displayed
from symest.results.figures import Figure
from symest.results.problem import Problem
from symest.results.records import Claim, Counterexample, Explanation
from symest.results.steps import Step, Text

Status = Literal["exact", "root", "numeric", "none", "not-unique", "proved", "refuted", "undecided", "error"]


@dataclass(frozen=True, eq=False, repr=False)
class Answer(Displayed, Explained):
    """`value` is the general formula, and `at` the result with values and data put in. Either may be None."""

    line: int
    query: str
    status: Status
    subject: Basic | Claim | None = None
    value: Any = None
    at: Any = None
    conditions: tuple[Boolean, ...] = ()
    message: Text = ""
    counterexample: Counterexample | None = None
    explain: Explanation = tuple
    direct: bool = False  # `at` was solved for with the values in place, not found from `value`
    check: CheckName = "none"

    @property
    def final(self) -> Any:
        return self.value if self.at is None else self.at

    @cached_property
    def decimal(self) -> str | None:
        """The final result to 30 certified digits, when it is a number or a tuple of numbers."""
        return decimal_of(self.final)

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        return tuple(self.explain())

    __repr__ = Displayed.__str__


@dataclass(frozen=True, eq=False, repr=False)
class Solution(Displayed, Explained):
    """`error` is the first mistake in the text. `setting` opens the solution: the laws, names and assumptions."""

    file: str
    answers: tuple[Answer, ...] = ()
    error: InputError | None = None
    problem: Problem | None = None
    setting: Sequence[Step] = ()
    source: str = ""
    figures: tuple[Figure, ...] = ()

    def read_steps(self) -> None:
        for answer in self.answers:
            answer.read_steps()

    __repr__ = Displayed.__str__
