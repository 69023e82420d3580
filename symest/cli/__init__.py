"""The command line: arguments and exit status. Each command imports its work, so that `--help` is quick."""

import gc
import io
import os
import signal
import sys
from contextlib import suppress

import click

from symest import __version__
from symest.cli.check import check
from symest.cli.common import BAD_INPUT, UNDECIDED
from symest.cli.course import mark, sheet
from symest.cli.explain import explain
from symest.cli.solve import solve
from symest.errors import SymestError, Undecided


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="symest")
def commands() -> None:
    """Exact answers and worked solutions in estimation theory, and a checker for derivations.

    Exit status: 0 all well, 1 something is refuted, 2 bad input, 3 something is undecided.
    """


for command in (solve, check, explain, sheet, mark):
    commands.add_command(command)


def _tune_the_process() -> None:
    """Settings that shorten a run. They must be made before SymPy and NumPy are imported."""
    # The imports make a great many objects and no garbage, and the algebra makes little.
    gc.set_threshold(2_000_000)
    # The workers already use every core, and NumPy's idle threads would spin on them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("SYMPY_CACHE_SIZE", "10000")


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    sys.set_int_max_str_digits(0)
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    _tune_the_process()
    try:
        status = commands.main(prog_name="symest", standalone_mode=False, windows_expand_args=False)
    except click.ClickException as error:
        error.show()
        status = BAD_INPUT
    except SymestError as error:
        click.echo(f"error: {error.message}", err=True)
        status = UNDECIDED if isinstance(error, Undecided) else BAD_INPUT
    except click.Abort:
        status = 128 + signal.SIGINT
    except OSError as error:
        click.echo(
            f"error: cannot write the output: {error.strerror}" if error.filename is None else f"error: {error}",
            err=True,
        )
        status = BAD_INPUT
    with suppress(OSError):  # every write was flushed, and a failure has been reported
        sys.stdout.flush()
    # Taking SymPy apart object by object would cost a tenth of a short run.
    os._exit(status or 0)
