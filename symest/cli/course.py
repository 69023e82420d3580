"""symest sheet and symest mark"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from symest.cli.common import (
    BAD_INPUT,
    REFUTED,
    UNDECIDED,
    deliver,
    expanded,
    guard_inputs,
    has_colour,
    jobs_option,
    progress_shown,
    require_extras,
    show,
    timeout_option,
)
from symest.cli.solve import named_files, report_mistakes, sources_of
from symest.errors import InputError

if TYPE_CHECKING:
    from symest.problems.batch import ProblemSource

tolerance_option = click.option(
    "--tolerance", metavar="T", help="Accept a number this near the answer: 0.005, or a share such as 1%."
)


@click.command(short_help="Make a question sheet in variants, with keys.")
@click.argument("files", nargs=-1, required=True, metavar="FILE...", callback=expanded)
@click.option("--variants", type=click.IntRange(1, 10_000), default=1, metavar="N", help="How many different sheets.")
@click.option("--seed", default="0", metavar="S", help="The same seed gives the same sheets.")
@click.option(
    "-o", "--output", "folder", required=True, type=click.Path(file_okay=False, path_type=Path), metavar="FOLDER"
)
@click.option(
    "--format",
    type=click.Choice(["latex", "markdown", "html", "text", "pdf", "docx"], case_sensitive=False),
    default="latex",
    show_default=True,
)
@click.option("--title", default="Problem sheet", show_default=True)
@click.option("--brief", is_flag=True, help="Keys with the answers alone.")
@click.option(
    "--quiz",
    type=click.Choice(["moodle", "canvas", "both", "none"], case_sensitive=False),
    default="moodle",
    show_default=True,
)
@tolerance_option
@click.option("--force", is_flag=True, help="Replace sheets that have been edited.")
@timeout_option
@jobs_option
def sheet(
    files: tuple[str, ...],
    variants: int,
    seed: str,
    folder: Path,
    format: str,
    title: str,
    brief: bool,
    quiz: str,
    tolerance: str | None,
    force: bool,
    timeout: float,
    jobs: int,
) -> int:
    """Write sheet-01, key-01, sheet-02, ... and a quiz into FOLDER, with one problem from each FILE.

    Each variant has its own values for the problems' `vary` lines.
    """
    require_extras(format)
    from symest.cli.folder import write_folder
    from symest.course import record, sheets

    sources = sources_of(files)
    with progress_shown() as clear:
        try:
            made = sheets.sheet(sources, variants, seed, title, timeout, jobs, tolerance)
        except sheets.FaultyProblems as error:
            clear()
            for solution in error.faults:
                report_mistakes(solution)
            return BAD_INPUT
        contents = made.files(format, brief, quiz)
    inputs: list[str | Path] = [*files, *named_files(sources)]
    for name in (*contents, record.NAME):
        if (folder / name).exists():
            guard_inputs(folder / name, inputs)
    write_folder(folder, contents, made.record(), force)
    written = " and ".join(["keys", *(name for name in ("moodle.xml", "canvas.zip") if name in contents)])
    deliver(f"Wrote {variants} {'variants' if variants > 1 else 'variant'}, with {written}, to {folder}\n", None)
    return 0


@click.command(short_help="Mark a student's formula, or a class.")
@click.argument("file", metavar="FILE_OR_FOLDER")
@click.option("--answer", "formulas", multiple=True, metavar="FORMULA", help="Repeat it for the parts that follow.")
@click.option(
    "--answers",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="TABLE",
    help="A class's answers: a CSV file or a spreadsheet, with columns such as student, variant, 1a, 1b and 2.",
)
@click.option("--part", metavar="PART", help="Which part FORMULA answers: a, b, ... or 1, 2, ...  [default: a]")
@tolerance_option
@click.option("--format", type=click.Choice(["text", "json"], case_sensitive=False), help="Of the marks of formulas.")
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="The CSV file of a class's marks."
)
@timeout_option
@jobs_option
def mark(
    file: str,
    formulas: tuple[str, ...],
    answers: Path | None,
    part: str | None,
    tolerance: str | None,
    format: str | None,
    output: Path | None,
    timeout: float,
    jobs: int,
) -> int:
    """Is FORMULA equivalent to the answer of the problem in FILE? If not, show where they differ, and name the slip.

    With --answers, mark a class against the FOLDER of its sheets, each student on their own variant.

    Exit status: 0 correct, or a class wholly marked; 1 incorrect; 2 bad input; 3 undecided, or some left to review.
    """
    if bool(formulas) == bool(answers):
        raise click.UsageError("give either --answer FORMULA or --answers TABLE")
    if answers and (part or format):
        raise click.UsageError("--part and --format go with --answer")
    if formulas and output:
        raise click.UsageError("-o goes with --answers")
    (source,) = sources_of((file,))
    if answers:
        return _mark_class(source, answers, tolerance, output, timeout, jobs)
    return _mark_formulas(source, formulas, part or "a", tolerance, format, timeout)


def _mark_formulas(
    source: "ProblemSource",
    formulas: tuple[str, ...],
    part: str,
    tolerance: str | None,
    format: str | None,
    timeout: float,
) -> int:
    from symest.course import marking
    from symest.render.document.compose import blocks_of
    from symest.render.writers.json import marking_json

    statuses = set()
    for offset, formula in enumerate(formulas):
        try:
            result = marking.mark(source, formula, _first_quantity(source, part) + offset, timeout, tolerance)
        except marking.UnreadableAnswer as error:
            return _reported(error, "--answer", formula)
        except InputError as error:
            return _reported(error, source.file, source.read() if error.line else "")
        statuses.add(result.status)
        if format == "json":
            deliver(marking_json(result), None)
        else:
            show(blocks_of(result))
    return REFUTED if "incorrect" in statuses else UNDECIDED if "undecided" in statuses else 0


def _first_quantity(source: "ProblemSource", part: str) -> int:
    """The number of the quantity that --part names. A letter is a part of the sheet, which may ask for several."""
    from symest.course.variants import ProblemAsSet
    from symest.render.wording import parts_of

    part = part.strip("()").lower()
    if part.isdecimal():
        return int(part)
    if part == "a":
        return 1
    firsts = {each.label or "a": each.positions[0] + 1 for each in parts_of(ProblemAsSet.of(source).problem)}
    if part not in firsts:
        raise click.BadParameter(f"the parts are {', '.join(firsts)}", param_hint="--part")
    return firsts[part]


def _mark_class(
    source: "ProblemSource", answers: Path, tolerance: str | None, output: Path | None, timeout: float, jobs: int
) -> int:
    from symest.course.gradebook import mark_class
    from symest.course.record import NAME

    path = Path(source.file)
    guard_inputs(output, [answers, path, path / NAME, *named_files([source])])
    if output and output.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise click.BadParameter("the marks are a CSV file, so end its name in .csv", param_hint="-o")
    try:
        with progress_shown():
            marks = mark_class(path if path.is_dir() else source, answers, tolerance, timeout, jobs)
    except InputError as error:
        is_in_problem = bool(error.line) and not path.is_dir()
        return _reported(error, source.file if is_in_problem else "", source.read() if is_in_problem else "")
    # Excel reads a CSV file as UTF-8 only if it starts with a byte-order mark.
    deliver(marks.to_csv().encode("utf-8-sig" if output else "utf-8", errors="replace"), output)
    if marks.unanswered:
        click.echo(f"note: no column answers {', '.join(marks.unanswered)}, so the totals leave that out", err=True)
    to_review = sum(len(student.to_review) for student in marks.students)
    click.echo(f"Students marked: {len(marks.students)}. Answers left to review: {to_review}.", err=True)
    return UNDECIDED if to_review else 0


def _reported(error: InputError, name: str, text: str) -> int:
    """The exit status for bad input, once the mistake has been shown."""
    from symest.render.diagnostics import diagnostic, mistake

    click.echo(diagnostic(mistake(error, name, text), has_colour(sys.stderr)), err=True, color=True)
    return BAD_INPUT
