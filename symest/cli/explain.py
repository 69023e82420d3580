"""symest explain"""

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from symest.cli.check import Judging, judging_options
from symest.cli.common import BAD_INPUT, Refusal, deliver, has_colour

if TYPE_CHECKING:
    from symest.results.findings import CheckedStep, Report

_ADDRESS = re.compile(r"(?P<file>.+?):(?P<line>\d{1,9})(?::\d+)?")
_IN_NOTEBOOK = re.compile(r"(?i)(?P<file>.+\.ipynb):(?:cell ?)?(?P<cell>\d{1,9}):(?P<line>\d{1,9})(?::\d+)?")


@click.command(short_help="Show how a step of a text was read and judged.")
@click.argument("address", nargs=-1, required=True, metavar="FILE:LINE")
@click.option(
    "--within",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The main file, if FILE is a part of it that was checked through it.",
)
@judging_options
def explain(address: tuple[str, ...], within: Path | None, **options: Any) -> int:
    """Show each step on a line: its verdict, how each of its names was read, and from which line.

    The address is as a report prints it. In a notebook it is FILE:CELL:LINE.
    """
    file, cell, line = _parsed(" ".join(address))
    from symest.render.findings.explanation import explanation
    from symest.render.findings.reports import render_reports

    (report,) = Judging(**options).reports([within or file])
    if report.error:
        click.echo(render_reports([report]), err=True, nl=False)
        return BAD_INPUT
    steps = _steps_at(report, file, cell, line)
    deliver("\n".join(explanation(step, _lines_of(step), has_colour(sys.stdout)) for step in steps), None)
    return 0


def _parsed(address: str) -> tuple[Path, int | None, int]:
    if match := _IN_NOTEBOOK.fullmatch(address):
        return Path(match["file"]), int(match["cell"]), int(match["line"])
    match = _ADDRESS.fullmatch(address)
    if match is None or match["file"].lower().endswith(".ipynb"):
        raise Refusal(f"{address} names no line: write notes.tex:12, or notes.ipynb:3:12 for line 12 of cell 3")
    return Path(match["file"]), None, int(match["line"])


def _steps_at(report: "Report", file: Path, cell: int | None, line: int) -> list["CheckedStep"]:
    steps = [step for step in report.steps if Path(step.place.file).resolve() == file.resolve() and step.cell == cell]
    blamed = [step for step in steps if step.blame and step.blame.line == line]
    if found := [step for step in steps if step.line == line] or blamed:
        return found
    nearest = min(steps, key=lambda step: abs(step.line - line), default=None)
    advice = f"the nearest is on line {nearest.line}" if nearest else f"the {'cell' if cell else 'file'} has none"
    raise Refusal(f"there is no step on line {line} of {file}; {advice}")


def _lines_of(step: "CheckedStep") -> list[str]:
    """The lines of the step's file. A notebook's are numbered within each cell, so a number alone names none."""
    from symest.notation import read_text

    return [] if step.cell or step.place.file == "-" else read_text(step.place.file).split("\n")
