"""The lines of a worked solution. They are data: renderers only walk them."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Any, Literal

from sympy import Basic, Expr, Rational, Symbol

from symest.algebra.expr.exact import exact
from symest.algebra.numeric.numbers import rounded

Relation = Literal["=", "<", "<=", ">", ">=", "!=", "~", "->", "propto", "approx"]


@dataclass(frozen=True)
class Words:
    """Prose with formulas in it. Its strings are always text, never markup."""

    parts: tuple[str | Basic, ...]


class OfOtherData(Words):
    """A note on the samples that a formula leaves out. It lapses once the formula has been applied to data."""


@dataclass(frozen=True)
class ValuesGiven(Words):
    """A sentence that gives some values. Those `items` that a solution has given already are left out."""

    items: tuple[Words, ...]

    @classmethod
    def of(cls, items: Iterable[Words]) -> "ValuesGiven":
        items = tuple(items)
        return cls(say("Here {}.", listing(items)).parts, items)


def say(template: str, *fillers: Any) -> Words:
    """say("the {} are independent", X[i]). A filler is a formula, a string or more Words."""
    pieces = template.split("{}")
    assert len(pieces) == len(fillers) + 1, template
    filled = (f.parts if isinstance(f, Words) else (f if isinstance(f, str | Basic) else exact(f),) for f in fillers)
    parts = chain.from_iterable((piece, *filler) for piece, filler in zip_longest(pieces, filled, fillvalue=()))
    return Words(tuple(part for part in parts if not isinstance(part, str) or part))


Text = str | Words


def has_role(step: "Step", *roles: str) -> bool:
    """Whether the step is a remark with one of these roles."""
    return isinstance(step, Remark) and step.role in roles


def approximately(name: Basic, number: Expr) -> Words:
    """name = 12.2 where five digits are exact, and else name ≈ 0.55857."""
    shown = rounded(number, 5)
    is_exact = number.is_Integer or (number.is_Rational and Rational(str(shown)) == number)
    return say("{} = {}" if is_exact else "{} ≈ {}", name, Words((shown,)))


def valued(name: Basic, number: Expr) -> Words:
    """name = 35/2 for a short fraction, and else as `approximately` has it."""
    is_short = number.is_Rational and abs(number.p) * number.q < 10**12
    return say("{} = {}", name, number) if is_short else approximately(name, number)


def listing(items: Iterable[Any], between: str = ", ") -> Words:
    items = list(items)
    if between == " and " and len(items) > 2 and all(isinstance(item, Symbol) for item in items):
        return say("{} and {}", listing(items[:-1]), items[-1])
    return say(between.join(["{}"] * len(items)), *items)


@dataclass(frozen=True)
class Equation:
    """`left relation right`, for `reason`. With no `left` it continues the chain from the line before.

    A claim must follow from the problem and the definitions before it. A definition introduces the name on its left,
    such as l(theta) or S_xx. A supposition is an equation that is being solved, or a value that is put in.
    """

    left: Basic | None
    right: Basic
    reason: Text = ""
    relation: Relation = "="
    role: Literal["claim", "definition", "supposition"] = "claim"


# In the setting: the data, their summaries, and the rows left out. After the steps: how the sides differ; the check.
RemarkRole = Literal["argument", "data", "summaries", "missing", "difference", "check"]


@dataclass(frozen=True)
class Remark:
    """A sentence of a solution. Where the solution has already said it, `again` stands in its place.

    It then stands for the steps that the sentence `introduces` too.
    """

    text: Text
    again: Text | None = None
    role: RemarkRole = "argument"
    introduces: tuple["Step", ...] = ()


@dataclass(frozen=True)
class Tabulation:
    """A table whose cells are formulas or text. With `headings_across`, `headings` head its columns, else its rows."""

    headings: tuple[Basic | Text, ...]
    rows: tuple[tuple[Basic | Text, ...], ...]
    reason: Text = ""
    headings_across: bool = True


Step = Equation | Remark | Tabulation


def told_once(opening: Text, steps: Iterable[Step], again: Text = "") -> list[Step]:
    """A sentence and the steps that it introduces. Where a solution has had them, `again` stands for them all."""
    steps = tuple(steps)
    return [Remark(opening, again, introduces=steps), *steps]


def equations(left: Basic, *lines: tuple[Basic, Text]) -> list[Equation]:
    """A chain from `left` through each (right side, reason), without the lines that change nothing."""
    steps: list[Equation] = []
    last = left
    for right, reason in lines:
        if right != last:
            steps.append(Equation(None if steps else left, right, reason))
            last = right
    return steps
