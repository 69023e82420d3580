"""One step in full: how it was read, and what in the text that reading rests on."""

from collections.abc import Sequence
from dataclasses import replace

from symest.render.diagnostics import diagnostic
from symest.render.findings.selection import evidence_for, finding_of
from symest.render.formula.text import columns, text_of
from symest.results.findings import CheckedStep
from symest.results.steps import say

_WIDTH = 100
_SIGNS = {"<=": "≤", ">=": "≥", "!=": "≠", "approx": "≈", "propto": "∝"}


def explanation(step: CheckedStep, lines: Sequence[str], colour: bool = False) -> str:
    """The finding on `step`, a table of its names, and those of the file's `lines` that they cite."""
    finding, sign = finding_of(step), _SIGNS.get(step.relation, step.relation)
    reading = [("written", " ".join(f"{step.written[0]} {sign} {step.written[1]}".split()))]
    details = list(finding.details)
    if step.left is not None and step.right is not None:
        details.insert(0, ("read as", say("{} {} {}", step.left, sign, step.right)))
    if step.silenced:
        details.append(("note", f"it is silenced by {'a comment' if step.silenced == 'comment' else 'the baseline'}"))
    text = diagnostic(replace(finding, details=(*reading, *details)), colour)
    rows = [(text_of(name.name), text_of(name.reading), evidence_for(name)) for name in step.names]
    if rows:
        text += "\n" + _table([("name", "read as", "because"), *rows])
    cited = sorted({*step.uses, *(name.line for name in step.names if name.line)})
    if quoted := [(f"{number} |", _shortened(lines[number - 1])) for number in cited if 0 < number <= len(lines)]:
        text += "\n" + _table([(number.rjust(len(quoted[-1][0])), line) for number, line in quoted], " ")
    return text


def _shortened(line: str) -> str:
    text = text_of(line.strip())
    return text if len(text) <= _WIDTH else text[:_WIDTH] + " …"


def _table(rows: Sequence[Sequence[str]], between: str = "   ") -> str:
    widths = [max(map(columns, column)) for column in zip(*rows, strict=True)]
    padded = ((cell + " " * (width - columns(cell)) for cell, width in zip(row, widths, strict=True)) for row in rows)
    return "".join(f"  {between.join(row).rstrip()}\n" for row in padded)
