"""symest check"""

import sys
from pathlib import Path

import click

import symest.progress as progress
from symest.cli.common import (
    BAD_INPUT,
    REFUTED,
    UNDECIDED,
    Refusal,
    chosen_format,
    deliver,
    guard_inputs,
    has_colour,
    jobs_option,
    output_option,
    progress_shown,
    timeout_option,
)
from symest.cli.solve import standard_input

FORMATS = ("text", "json", "github", "html", "markdown")


@click.command(short_help="Verify the derivations in a text.")
@click.argument("paths", nargs=-1, required=True, metavar="FILE_OR_FOLDER...")
@click.option("--format", type=click.Choice(FORMATS, case_sensitive=False), help="github gives workflow annotations.")
@output_option
@click.option("--given", multiple=True, metavar="STATEMENTS", help="What the text leaves out, in the problem notation.")
@click.option("--preamble", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="A file of macros.")
@click.option("--strict", is_flag=True, help="Exit with 3 if a step is neither proved nor assumed.")
@timeout_option
@jobs_option
def check(
    paths: tuple[str, ...],
    format: str | None,
    output: Path | None,
    given: tuple[str, ...],
    preamble: Path | None,
    strict: bool,
    timeout: float,
    jobs: int,
) -> int:
    """Judge each step of the derivations in LaTeX, Markdown, Quarto and notebook files (- is standard input)."""
    format = chosen_format(format, output, FORMATS)
    from symest.documents import check_files
    from symest.documents.reading.files import documents_in
    from symest.render.findings.reports import render_reports

    files = [file for path in map(Path, paths) for file in (documents_in(path) if path.is_dir() else [path])]
    if not files:
        raise Refusal(f"there is no document to check in {', '.join(paths)}")
    guard_inputs(output, [*files, *filter(None, [preamble])])
    reports = []
    with progress_shown():
        stdin = standard_input() if "-" in paths else None
        for report in check_files(paths, "\n".join(given), preamble, timeout, jobs, stdin):
            reports.append(report)
            progress.report("documents", len(reports), len(files))
    guard_inputs(output, (path for report in reports for path in report.inputs))
    deliver(render_reports(reports, format, colour=output is None and has_colour(sys.stdout)), output)
    statuses = {report.exit_status(strict) for report in reports}
    return next((status for status in (BAD_INPUT, REFUTED, UNDECIDED) if status in statuses), 0)
