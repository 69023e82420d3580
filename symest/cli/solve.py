"""symest solve"""

import sys
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import quote

import click

import symest.progress as progress
from symest.cli.common import (
    BAD_INPUT,
    REFUTED,
    UNDECIDED,
    Refusal,
    chosen_format,
    deliver,
    expanded,
    for_the_terminal,
    guard_inputs,
    has_colour,
    jobs_option,
    output_option,
    progress_shown,
    require_extras,
    timeout_option,
    write_together,
)

if TYPE_CHECKING:
    from symest.problems.batch import ProblemSource
    from symest.results.figures import Figure
    from symest.results.solution import Solution

FORMATS = ("text", "json", "latex", "fragment", "markdown", "html", "pdf", "docx")


@click.command(short_help="Answer problems, with worked solutions.")
@click.argument("files", nargs=-1, metavar="FILE...", callback=expanded)
@click.option("-e", "statements", multiple=True, metavar="STATEMENTS", help="The problem itself, in place of a file.")
@click.option("--format", type=click.Choice(FORMATS, case_sensitive=False), help="A fragment is LaTeX to include.")
@output_option
@click.option("--brief", is_flag=True, help="Answers with no steps.")
@click.option("--no-pictures", is_flag=True, help="Leave the pictures out of a document.")
@click.option("--no-check", is_flag=True, help="Skip the independent check of each answer.")
@timeout_option
@jobs_option
def solve(
    files: tuple[str, ...],
    statements: tuple[str, ...],
    format: str | None,
    output: Path | None,
    brief: bool,
    no_pictures: bool,
    no_check: bool,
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
    format = chosen_format(format, output, FORMATS)
    guard_inputs(output, files)
    require_extras(format)
    if format in ("pdf", "docx") and output is None and sys.stdout.isatty():
        raise Refusal(f"a {format} file cannot be shown here: give -o FILE")
    from symest.problems.batch import solve_all

    sources = sources_of(files, statements)
    if output is None and format in ("text", "json"):
        return _stream(sources, format, brief, timeout, jobs, not no_check)
    pictures = not (brief or no_pictures) and _can_draw(format, output)
    solutions: list[Solution] = []
    solved = solve_all(sources, timeout, jobs, brief, pictures, check=not no_check, meanwhile=_load_the_layout)
    with progress_shown() as clear, closing(solved):
        for solution in solved:
            if solution.error:
                clear()
            report_mistakes(solution)
            solutions.append(solution)
            progress.report("problems", len(solutions), len(sources))
    if format == "json" or any(solution.answers or solution.problem for solution in solutions):
        inputs: list[str | Path] = [*files, *named_files(sources)]
        guard_inputs(output, inputs)
        _write(solutions, format, brief, output, inputs)
    return exit_status(solutions)


def _load_the_layout() -> None:
    """Import what writes the solutions, while the workers find them."""
    import_module("symest.render.document.compose")


def sources_of(files: tuple[str, ...], statements: tuple[str, ...] = ()) -> "list[ProblemSource]":
    from symest.problems.batch import ProblemSource

    typed = [ProblemSource("", "\n".join(statements))] if statements else []
    return [*(ProblemSource(file, standard_input()) if file == "-" else ProblemSource(file) for file in files), *typed]


def named_files(sources: "list[ProblemSource]") -> list[Path]:
    """Every file that the problems name in quotes, whether or not a mistake kept it from being read."""
    from symest.errors import InputError
    from symest.notation.syntax.tokens import tokenise

    paths = []
    for source in sources:
        with suppress(InputError):
            text = source.read()
            names = [token.text for token in tokenise(text, tex=False) if token.type == "STRING"]
            paths += [folder / name for name in names for folder in (source.folder or Path(), Path())]
    return paths


def standard_input() -> str:
    from symest.errors import InputError
    from symest.notation import read_text

    try:
        return read_text(sys.stdin.buffer.read())
    except InputError as error:
        raise Refusal(f"standard input: {error.message}") from None


def report_mistakes(solution: "Solution") -> None:
    click.echo(_mistakes_in(solution, has_colour(sys.stderr)), nl=False, err=True, color=True)


def _mistakes_in(solution: "Solution", colour: bool) -> str:
    from symest.results.problem import Mistake

    requests = solution.problem.requests if solution.problem else ()
    errors = [request.error for request in requests if isinstance(request, Mistake)]
    if not (errors := errors or list(filter(None, [solution.error]))):
        return ""
    from symest.render.diagnostics import diagnostic, mistake

    found = (mistake(error, solution.file, solution.source) for error in dict.fromkeys(errors))
    return "".join(f"{diagnostic(each, colour)}\n" for each in found)


def exit_status(solutions: "list[Solution]") -> int:
    statuses = {answer.status for solution in solutions for answer in solution.answers}
    if "error" in statuses or any(solution.error for solution in solutions):
        return BAD_INPUT
    return REFUTED if "refuted" in statuses else UNDECIDED if "undecided" in statuses else 0


def _can_draw(format: str, output: Path | None) -> bool:
    if format in ("text", "json") or (format == "markdown" and output is None):
        return False
    if format not in ("latex", "fragment") and find_spec("matplotlib") is None:
        click.echo("note: pictures are left out; they need: pip install 'symest[plots]'", err=True)
        return False
    return True


class _Written(NamedTuple):
    """One solution, for standard output and standard error."""

    text: str
    mistakes: str
    status: int


def _stream(sources: "list[ProblemSource]", format: str, brief: bool, timeout: float, jobs: int, check: bool) -> int:
    """Print each solution as soon as those before it are done, and return the exit status."""
    statuses: list[int] = []
    with progress_shown() as clear, closing(_written(sources, format, brief, timeout, jobs, check)) as solutions:
        for text, mistakes, status in solutions:
            clear()
            deliver(f"\n{text}" if text and statuses and format == "text" else text, None)
            click.echo(mistakes, nl=False, err=True, color=True)
            statuses.append(status)
            progress.report("problems", len(statuses), len(sources))
    return next((status for status in (BAD_INPUT, REFUTED, UNDECIDED) if status in statuses), 0)


def _written(
    sources: "list[ProblemSource]", format: str, brief: bool, timeout: float, jobs: int, check: bool
) -> Generator[_Written, None, None]:
    from symest.problems.batch import solve_all, write_all

    if len(sources) > 1:
        yield from write_all(sources, _writer(format, brief), timeout, jobs, brief, check)
        return
    (solution,) = solve_all(sources, timeout, jobs, brief, check=check, meanwhile=_load_the_layout)
    yield _writer(format, brief)(solution)


def _writer(format: str, brief: bool) -> "Callable[[Solution], _Written]":
    _load_the_layout()
    return _as_json if format == "json" else partial(_as_text, for_the_terminal(), has_colour(sys.stderr), brief)


def _as_json(solution: "Solution") -> _Written:
    from symest.render.writers.json import solution_json

    return _Written(solution_json(solution), "", exit_status([solution]))


def _as_text(document: Callable[[list[Any]], str], colour: bool, brief: bool, solution: "Solution") -> _Written:
    from symest.render.document.compose import blocks_of

    # A mistake in the text is described once, on standard error.
    answers = tuple(
        replace(a, message=f"line {a.line} has a mistake") if a.subject is None and a.status == "error" else a
        for a in solution.answers
    )
    text = document(blocks_of(replace(solution, answers=answers), brief)) if answers else ""
    return _Written(text, _mistakes_in(solution, colour), exit_status([solution]))


def _write(
    solutions: "list[Solution]", format: str, brief: bool, output: Path | None, inputs: list[str | Path]
) -> None:
    from symest.render.document.compose import blocks_of
    from symest.render.writers.formats import write
    from symest.render.writers.images import image
    from symest.render.writers.json import solution_json

    files: dict[Path, str | bytes] = {}

    def beside_output(figure: "Figure") -> str:
        """The address of the figure's own file. GitHub shows no picture that is held in its address."""
        assert output is not None
        path = output.with_name(f"{output.stem}-figure-{len(files) + 1}.png")
        guard_inputs(path, inputs)
        files[path] = image(figure, "png")
        return quote(path.name)

    if format == "json":
        deliver("".join(map(solution_json, solutions)), output)
    else:
        blocks = [block for solution in solutions if solution.answers for block in blocks_of(solution, brief)]
        document = write(blocks, format, beside_output)
        if output and files:
            write_together(files | {output: document})
        else:
            deliver(document, output)
