"""What marking says of a student's answer."""

from dataclasses import dataclass
from typing import Any, Literal

from symest.results.display import Displayed
from symest.results.records import Counterexample
from symest.results.steps import Text


@dataclass(frozen=True, eq=False, repr=False)
class Marking(Displayed):
    """`given` is the student's answer to `query`, and `expected` is ours.

    `slip` is the stable name of a standard mistake that gives exactly the student's answer, and `message` says it
    in words. In the `counterexample`, the left side is the student's and the right side ours.
    """

    query: str
    status: Literal["correct", "incorrect", "undecided"]
    given: Any = None
    expected: Any = None
    message: Text = ""
    slip: str | None = None
    counterexample: Counterexample | None = None

    def __bool__(self) -> bool:
        """True only when correct, so false does not mean incorrect."""
        return self.status == "correct"

    __repr__ = Displayed.__str__
