"""symest sheet and symest mark"""

import sys
from pathlib import Path

import click

from symest.cli.common import (
    BAD_INPUT,
    REFUTED,
    UNDECIDED,
    Refusal,
    guard_inputs,
    has_colour,
    jobs_option,
    progress_shown,
    require_extras,
    show,
    timeout_option,
    write_whole,
)
from symest.cli.solve import report_mistakes, sources_of
from symest.errors import InputError


@click.command(short_help="Make a question sheet in variants, with keys.")
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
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
@timeout_option
@jobs_option
def sheet(
    files: tuple[str, ...], variants: int, seed: str, folder: Path, format: str, title: str, timeout: float, jobs: int
) -> int:
    """Write sheet-01, key-01, sheet-02, ... and moodle.xml into FOLDER, with one problem from each FILE.

    Each variant has its own values for the problems' `vary` lines.
    """
    require_extras(format)
    from symest.course import sheets

    with progress_shown() as clear:
        try:
            contents = sheets.sheet(sources_of(files), variants, seed, title, timeout, jobs).files(format)
        except sheets.FaultyProblems as error:
            clear()
            for solution in error.faults:
                report_mistakes(solution)
            return BAD_INPUT
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise Refusal(f"cannot make the folder {folder}: {error.strerror}") from None
    for name in contents:
        guard_inputs(folder / name, files)
    for name, content in contents.items():
        write_whole(folder / name, content)
    click.echo(f"Wrote {variants} variant{'s' * (variants > 1)}, with keys and moodle.xml, to {folder}")
    return 0


@click.command(short_help="Mark a student's formula.")
@click.argument("file")
@click.option(
    "--answer", "formulas", multiple=True, required=True, metavar="FORMULA", help="Repeat it for the parts that follow."
)
@click.option(
    "--part", default="a", show_default=True, metavar="PART", help="Which quantity is answered: a, b, ... or 1, 2, ..."
)
@click.option("--format", type=click.Choice(["text", "json"], case_sensitive=False), default="text")
@timeout_option
def mark(file: str, formulas: tuple[str, ...], part: str, format: str, timeout: float) -> int:
    """Is FORMULA equivalent to the answer of the problem in FILE? If not, show where they differ, and name the slip.

    Exit status: 0 correct, 1 incorrect, 2 bad input, 3 undecided.
    """
    from symest.course import marking
    from symest.render.diagnostics import diagnostic, mistake
    from symest.render.document.compose import blocks_of
    from symest.render.writers.json import marking_json

    (source,) = sources_of((file,))
    statuses = set()
    for number, formula in enumerate(formulas, _part_number(part)):
        try:
            result = marking.mark(source, formula, number, timeout)
        except InputError as error:
            theirs = isinstance(error, marking.UnreadableAnswer)
            name, text = ("--answer", formula) if theirs else (file, source.read() if error.line else "")
            click.echo(diagnostic(mistake(error, name, text), has_colour(sys.stderr)), err=True, color=True)
            return BAD_INPUT
        statuses.add(result.status)
        if format == "json":
            click.echo(marking_json(result), nl=False)
        else:
            show(blocks_of(result))
    return REFUTED if "incorrect" in statuses else UNDECIDED if "undecided" in statuses else 0


def _part_number(part: str) -> int:
    part = part.strip("()").lower()
    if part.isdecimal():
        return int(part)
    if len(part) == 1 and "a" <= part <= "z":
        return ord(part) - ord("a") + 1
    raise click.BadParameter("give a letter or a number", param_hint="--part")
