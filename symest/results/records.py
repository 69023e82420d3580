"""What the engine gives back: results, derivations and verdicts."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from sympy import Basic
from sympy.logic.boolalg import Boolean

from symest.algebra.signs.domain import Domain
from symest.model.context import Context, Fact
from symest.model.pickling import Explained
from symest.results.arithmetic import Arithmetic
from symest.results.check import CheckName
from symest.results.display import Displayed
from symest.results.steps import Relation, Step, Text

Explanation = Callable[[], Iterable[Step]]


@dataclass(frozen=True, eq=False)
class Result:
    """A value (an expression, a Tuple, a matrix, a Table or a Law) that is right wherever all its conditions hold.

    `conditions` go beyond the domain, as n >= 2 does. Where they fail nothing is claimed, and the question is put
    again with the values in it. `generic` conditions are on the draws, and fail only with probability 0 or where the
    value is the estimator's limit; so a moment of the value may ignore them, though data may not.
    `notes` are what the reader must be told even with no steps. `explain` runs only when the steps are read.
    """

    value: Any
    conditions: tuple[Boolean, ...] = ()
    explain: Explanation = tuple
    generic: tuple[Boolean, ...] = ()
    notes: tuple[Text, ...] = ()
    uses: frozenset[Fact] = frozenset()
    # The named parts of the formula, such as a standard error, whose values the steps give once data are put in.
    ingredients: tuple[tuple[Basic, Basic], ...] = ()
    # Those of the generic conditions that every possible sample meets. Data are tested on them, but they go unsaid.
    certain: tuple[Boolean, ...] = ()
    # The lines that work the value out in numbers, once values or data are put in.
    arithmetic: tuple[Callable[[Arithmetic], Iterable[Step]], ...] = ()

    @classmethod
    def resting_on(cls, parts: Iterable["Result"], value: Any, explain: Explanation) -> "Result":
        """A result with all the conditions, notes and facts of `parts`."""
        parts = tuple(parts)
        conditions, generic, notes, ingredients, certain, arithmetic = (
            tuple(dict.fromkeys(item for part in parts for item in getattr(part, name)))
            for name in ("conditions", "generic", "notes", "ingredients", "certain", "arithmetic")
        )
        uses = frozenset().union(*(part.uses for part in parts))
        return cls(value, conditions, explain, generic, notes, uses, ingredients, certain, arithmetic)


@dataclass(frozen=True, eq=False)
class Question:
    """What a method is asked. It returns a Result, or None if it does not apply, or raises a SymestError.

    After None or Undecided the next method is tried; any other error is the answer. The table of methods sees to it
    that the quantity is of a kind that the method takes.
    """

    quantity: Any  # names unfolded, and inner quantities replaced by their values
    written: Any  # as the reader wrote it, for the steps
    context: Context  # it has data only when the answer for these very data is wanted
    ask: Callable[[Basic], Result]  # evaluates any other expression under the same facts, with no data
    named: Any = None  # as written, but with the values of the inner quantities

    @cached_property
    def domain(self) -> Domain:
        return self.context.domain(self.quantity, self.written)


Method = Callable[[Question], Result | None]


@dataclass(frozen=True, eq=False, repr=False)
class Derivation(Displayed, Explained):
    """The worked solution of `subject`. Its steps are worked out when they are first read.

    >>> se.derive(se.Variance(se.Sample("X", se.Poisson(mu), size=n).mean())).value
    mu/n
    """

    subject: Basic
    value: Any
    conditions: tuple[Boolean, ...] = ()
    explain: Explanation = tuple
    notes: tuple[Text, ...] = ()
    context: Context = field(default_factory=Context)
    check: CheckName = "none"

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        return tuple(self.explain())

    __repr__ = Displayed.__str__


@dataclass(frozen=True)
class Claim:
    """`left relation right`, wherever both sides are defined.

    `defined_where` keeps the denominators and domains as they were written, since SymPy cancels (n - 1)/(n - 1).
    """

    left: Basic
    right: Basic
    relation: Relation = "="
    defined_where: tuple[Boolean, ...] = ()


@dataclass(frozen=True)
class Counterexample:
    """Exact values that satisfy every hypothesis, and what the two sides then are.

    A value is a number, a Tuple for a sequence, a matrix, or a Law for a variable whose law was left open.
    The sides would be the same with any other allowed values for the `incidental` names.
    """

    values: Mapping[Basic, Basic]
    left: Basic
    right: Basic
    incidental: frozenset[Basic] = frozenset()


@dataclass(frozen=True, eq=False, repr=False)
class Verdict(Displayed, Explained):
    """Only `symest.proof` makes one. A conditional verdict holds once the `missing` facts are added.

    >>> se.prove(se.Expectation(se.Sample("X", se.Poisson(mu))), mu).status
    'proved'
    """

    claim: Claim
    status: Literal["proved", "refuted", "conditional", "undecided"]
    reason: Text = ""
    conditions: tuple[Boolean, ...] = ()
    counterexample: Counterexample | None = None
    missing: tuple[Fact, ...] = ()
    uses: frozenset[Fact] = frozenset()
    explain: Explanation = field(default=tuple)
    check: CheckName = "none"

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        return tuple(self.explain())

    @cached_property
    def derivation(self) -> Derivation:
        return Derivation(self.claim.left, self.claim.right, self.conditions, self.explain, check=self.check)

    def __bool__(self) -> bool:
        """True only when proved, so false does not mean refuted."""
        return self.status == "proved"

    __repr__ = Displayed.__str__
