"""symest solve"""

import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from symest import progress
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

if TYPE_CHECKING:
    from symest.model.solution import Solution
    from symest.problems.batch import Source

FORMATS = ("text", "json", "latex", "fragment", "markdown", "html", "pdf", "docx")
_EXTENSIONS = {
    ".txt": "text", ".json": "json", ".jsonl": "json", ".tex": "latex", ".md": "markdown", ".qmd": "markdown",
    ".html": "html", ".htm": "html", ".pdf": "pdf", ".docx": "docx",
}  # fmt: skip


@click.command(short_help="Answer problems, with worked solutions.")
@click.argument("files", nargs=-1, metavar="FILE...")
@click.option("-e", "statements", multiple=True, metavar="STATEMENTS", help="The problem itself, in place of a file.")
@click.option("--format", type=click.Choice(FORMATS, case_sensitive=False), help="latex is a whole document.")
@output_option
@click.option("--brief", is_flag=True, help="Answers with no steps.")
@timeout_option
@jobs_option
def solve(
    files: tuple[str, ...],
    statements: tuple[str, ...],
    format: str | None,
    output: Path | None,
    brief: bool,
    timeout: float,
    jobs: int,
) -> int:
    """Answer the problems in each FILE (- is standard input).

    \b
    symest solve -e "X_1, X_2 ~ Population(1, 2, 3, 4); find MSE(max(X), 4)"
    symest solve week3.est -o week3.pdf
    """
    if not files and not statements:
        raise click.UsageError("give a problem file, or the problem itself after -e")
    format = chosen_format(format, output, _EXTENSIONS)
    guard_inputs(output, files)
    from symest.problems.batch import solve_all

    sources = sources_of(files, statements)
    streams = output is None and format in ("text", "json")
    solutions = []
    with progress_shown() as clear:
        for solution in solve_all(sources, timeout, jobs, brief):
            solutions.append(solution)
            if streams or solution.error:
                clear()
            if format != "json" or output:
                report_mistakes(solution)
            if streams:
                deliver(_written([solution], format, brief, None), None)
                click.echo("\n" * (format == "text" and len(solutions) < len(sources)), nl=False)
            progress.report("problems", len(solutions), len(sources))
    if not streams and (format == "json" or any(solution.answers for solution in solutions)):
        deliver(_written(solutions, format, brief, output), output)
    return exit_status(solutions)


def sources_of(files: tuple[str, ...], statements: tuple[str, ...] = ()) -> "list[Source]":
    from symest.problems.batch import Source

    typed = [Source("", "\n".join(statements))] if statements else []
    return [*(Source(file, standard_input()) if file == "-" else Source(file) for file in files), *typed]


def standard_input() -> str:
    from symest.errors import InputError
    from symest.notation import decode

    try:
        return decode(sys.stdin.buffer.read())
    except InputError as error:
        raise Refusal(f"standard input: {error.message}") from None


def report_mistakes(solution: "Solution") -> None:
    from symest.model.problem import Mistake
    from symest.render.diagnostics import diagnostic

    requests = solution.problem.requests if solution.problem else ()
    errors = [request.error for request in requests if isinstance(request, Mistake)] or [solution.error]
    for error in dict.fromkeys(filter(None, errors)):
        click.echo(diagnostic(error, solution.file, solution.source, has_colour(sys.stderr)), err=True, color=True)


def exit_status(solutions: "list[Solution]") -> int:
    statuses = {answer.status for solution in solutions for answer in solution.answers}
    if "error" in statuses or any(solution.error for solution in solutions):
        return BAD_INPUT
    return REFUTED if "refuted" in statuses else UNDECIDED if "undecided" in statuses else 0


def _written(solutions: "list[Solution]", format: str, brief: bool, output: Path | None) -> str | bytes:
    if format == "json":
        from symest.render.json import solution_json

        return "".join(map(solution_json, solutions))
    from symest.render import terminal
    from symest.render.compose import blocks_of

    blocks = [block for solution in solutions if solution.answers for block in blocks_of(solution, brief)]
    if format == "text" and output is None:
        width = min(max(shutil.get_terminal_size((terminal.WIDTH, 0)).columns, 60), 120)
        return terminal.document(blocks, width, has_colour(sys.stdout)) if blocks else ""
    from symest.render.writers import write

    return write(blocks, format)
