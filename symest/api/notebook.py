"""The cell magic `%%symest`, for Jupyter and Quarto."""

import argparse
from typing import Any

from symest.problems.batch import ProblemSource, solve_all
from symest.render import render

DEFAULT_SECONDS = 60

_OPTIONS = argparse.ArgumentParser(prog="%%symest", add_help=False, exit_on_error=False)
_OPTIONS.add_argument("--brief", action="store_true")
_OPTIONS.add_argument("--plots", action="store_true")
_OPTIONS.add_argument("--timeout", type=float, default=DEFAULT_SECONDS)


def solve_cell(line: str, cell: str) -> None:
    """Show the worked solution of the problem in the cell.

    %%symest [--brief] [--plots] [--timeout SECONDS]
    """
    from IPython.core.error import UsageError
    from IPython.display import display

    try:
        options, unknown = _OPTIONS.parse_known_args(line.split())
    except argparse.ArgumentError as error:
        raise UsageError(str(error)) from None
    if unknown:
        raise UsageError(f"%%symest takes --brief, --plots and --timeout, not {unknown[0]}")
    (solution,) = solve_all([ProblemSource("", cell)], options.timeout, brief=options.brief, pictures=options.plots)
    formats = {"text/plain": "text", "text/markdown": "markdown"}
    display({mime: render(solution, format, options.brief) for mime, format in formats.items()}, raw=True)


def register(shell: Any) -> None:
    """Give an IPython shell the magic."""
    shell.register_magic_function(solve_cell, "cell", "symest")
