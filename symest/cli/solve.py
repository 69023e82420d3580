"""symest solve"""

import sys
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any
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
    from symest.problems.batch import solve_all, write_all

    sources = sources_of(files, statements)
    streams = output is None and format in ("text", "json")
    pictures = not (brief or no_pictures) and _can_draw(format, output)
    solutions: list[Solution] = []

    def with_their_texts() -> "Generator[tuple[Solution, str], None, None]":
        if streams and len(sources) > 1:
            yield from write_all(sources, _writer(format, brief), timeout, jobs, brief, not no_check)
            return
        with closing(solve_all(sources, timeout, jobs, brief, pictures, not no_check, _load_the_layout)) as found:
            yield from ((solution, _writer(format, brief)(solution) if streams else "") for solution in found)

    with progress_shown() as clear, closing(with_their_texts()) as solved:
        for solution, text in solved:
            if streams or solution.error:
                clear()
            if text:
                deliver(f"\n{text}" if solutions and format == "text" else text, None)
            if format != "json" or output:
                report_mistakes(solution)
            solutions.append(solution)
            progress.report("problems", len(solutions), len(sources))
    if not streams and (format == "json" or any(solution.answers or solution.problem for solution in solutions)):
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
    from symest.results.problem import Mistake

    requests = solution.problem.requests if solution.problem else ()
    errors = [request.error for request in requests if isinstance(request, Mistake)]
    for error in dict.fromkeys(errors or filter(None, [solution.error])):
        from symest.render.diagnostics import diagnostic, mistake

        click.echo(
            diagnostic(mistake(error, solution.file, solution.source), has_colour(sys.stderr)), err=True, color=True
        )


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


def _writer(format: str, brief: bool) -> "Callable[[Solution], str]":
    """What writes one solution for standard output."""
    if format == "json":
        from symest.render.writers.json import solution_json

        return solution_json
    _load_the_layout()
    return partial(_as_text, for_the_terminal(), brief)


def _as_text(document: Callable[[list[Any]], str], brief: bool, solution: "Solution") -> str:
    from symest.render.document.compose import blocks_of

    # A mistake in the text is described once, on standard error.
    answers = tuple(
        replace(a, message=f"line {a.line} has a mistake") if a.subject is None and a.status == "error" else a
        for a in solution.answers
    )
    return document(blocks_of(replace(solution, answers=answers), brief)) if answers else ""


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
