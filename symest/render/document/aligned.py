"""A chain of equations as the rows of an alignment, for the formats that typeset."""

from collections.abc import Iterator
from dataclasses import replace

from symest.frozen import frozen
from symest.render.document.blocks import EquationChain, EquationLine, margin_of
from symest.render.formula.boxes import Box, Sign
from symest.render.formula.breaking import broken, cuts_number
from symest.render.formula.latex import MEASURE, width, written
from symest.render.formula.phrases import Phrase

ROOM = 34.0  # ems: the line of LaTeX's plain article


@frozen
class AlignedRow:
    """The LaTeX on either side of the point of alignment, and how wide the right one is."""

    left: str
    right: str
    width: float
    reason: Phrase = ()


@frozen
class Display:
    """`margin` is the width left of the alignment. A checker can read a `checked` display, and should judge it."""

    rows: tuple[AlignedRow, ...]
    margin: float
    checked: bool


def displays(chain: EquationChain, room: float = ROOM) -> Iterator[Display]:
    """One display for each run of claims, and one for each run of lines that claim nothing."""
    runs: list[list[EquationLine]] = []
    supposed = False
    for position, line in enumerate(chain.lines):
        was, supposed = supposed, line.role == "supposition" or (supposed and line.left is None)
        if not runs or supposed != was:
            runs.append([])
            line = replace(line, left=line.left or _resumed(chain.lines[:position]))
        runs[-1].append(replace(line, role="supposition") if supposed else line)
    return (_display(run, room) for run in runs)


def _resumed(before: tuple[EquationLine, ...]) -> Box | None:
    """What a chain that goes on in a new display starts from."""
    for line in reversed(before):
        if line.sign != "=":
            break
        if line.left is not None:
            return line.left
    return before[-1].right if before else None


def _display(lines: list[EquationLine], room: float) -> Display:
    margin = margin_of(lines, room, width)
    rows: list[AlignedRow] = []
    readable = True
    for line in lines:
        lefts = broken(line.left, room - margin, MEASURE) if line.left is not None and width(line.left) > margin else []
        rights = broken(line.right, room - margin - 1.5, MEASURE)
        readable &= not cuts_number([*lefts, *rights])
        sign = written(
            Sign("≔" if line.role == "definition" and line.sign == "=" and line.left is not None else line.sign)
        )
        left = "" if lefts or line.left is None else written(line.left)
        rows += _continued(lefts, "", "")
        rows += _continued(rights, left, sign.lstrip())
        rows[-1] = replace(rows[-1], reason=line.reason)
    return Display(tuple(rows), margin, readable and lines[0].role != "supposition")


def _continued(parts: list[Box], left: str, sign: str) -> Iterator[AlignedRow]:
    for position, part in enumerate(parts):
        lead = r"\qquad " if position else sign
        yield AlignedRow("" if position else left, lead + written(part).strip(), width(part) + (2 if position else 1.4))
