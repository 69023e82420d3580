"""What the commands share: their options, their output, and a sign of life on long runs."""

import errno
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from glob import glob
from pathlib import Path
from typing import Any

import click

import symest.progress as progress

REFUTED, BAD_INPUT, UNDECIDED = 1, 2, 3
CLOSED_PIPE = 141  # as a shell reports SIGPIPE
EXPANDS_PATTERNS = os.name == "nt"
_FORMATS = {
    ".txt": "text", ".json": "json", ".jsonl": "json", ".tex": "latex", ".md": "markdown", ".qmd": "markdown",
    ".html": "html", ".htm": "html", ".pdf": "pdf", ".docx": "docx",
}  # fmt: skip
_PATIENCE = 1.5  # seconds before progress is shown

output_option = click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Write here; the extension sets the format."
)
timeout_option = click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    default=30,
    show_default=True,
    metavar="S",
    help="Seconds for each answer or step. One that runs out is undecided, and the rest go on.",
)


def _processors() -> int:
    from symest.workers import available_processors

    return available_processors()


jobs_option = click.option(
    "--jobs",
    type=click.IntRange(1),
    default=_processors,
    metavar="N",
    help="Processes to use.  [default: one for each core]",
)


class Refusal(click.ClickException):
    def show(self, file: Any = None) -> None:
        click.echo(f"error: {self.message}", err=True)


def chosen_format(format: str | None, output: Path | None, formats: tuple[str, ...]) -> str:
    if format or output is None:
        return format or "text"
    extensions = {extension: name for extension, name in _FORMATS.items() if name in formats}
    if output.suffix.lower() not in extensions:
        raise Refusal(f"cannot tell the format of {output}: give --format, or end the name in {', '.join(extensions)}")
    return extensions[output.suffix.lower()]


def require_extras(format: str) -> None:
    """Before any work is done."""
    from symest.render.writers.extras import require

    for module in {"pdf": ("typst",), "docx": ("pypandoc",)}.get(format, ()):
        require(module, "documents")


def guard_inputs(output: Path | None, inputs: Iterable[str | Path]) -> None:
    if output is None:
        return
    if not output.parent.is_dir():
        raise Refusal(f"cannot write {output}: there is no folder {output.parent}")
    if output.exists() and any(os.path.exists(path) and output.samefile(path) for path in inputs):
        raise Refusal(f"the output {output} would replace an input")


def write_whole(path: Path, content: str | bytes) -> None:
    """Write a file that appears complete or not at all."""
    if path.exists() and not path.is_file():
        with _writing(path):
            path.write_bytes(encoded(content))  # a device or a pipe
    else:
        write_together({path: content})


def write_together(contents: Mapping[Path, str | bytes]) -> None:
    """Write all the files, or leave every one as it was. A file that is replaced keeps its permissions."""
    with ExitStack() as drafts, ExitStack() as undo:
        targets = {path: path.resolve() for path in contents}
        for path, target in targets.items():
            with _writing(path):
                drafts.callback(_beside(target, "new").unlink, missing_ok=True)
                _draft(target, encoded(contents[path]))
        for path, target in targets.items():
            with _writing(path):
                if len(targets) > 1 and target.exists():
                    drafts.callback(_beside(target, "old").unlink, missing_ok=True)
                    undo.callback(target.replace(_beside(target, "old")).replace, target)
                elif len(targets) > 1:
                    undo.callback(target.unlink, missing_ok=True)
                _beside(target, "new").replace(target)
        undo.pop_all()


def encoded(content: str | bytes) -> bytes:
    """The bytes that a file of this content holds."""
    return content.encode(errors="replace") if isinstance(content, str) else content


def _beside(target: Path, kind: str) -> Path:
    return target.with_name(f".{target.name:.100}.{os.getpid()}.{kind}")


def _draft(target: Path, data: bytes) -> None:
    if target.is_dir():
        raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
    if target.exists() and not os.access(target, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    draft = _beside(target, "new")
    draft.touch(0o600 if target.exists() else 0o666)
    draft.write_bytes(data)
    if target.exists():
        shutil.copymode(target, draft)


@contextmanager
def _writing(name: Path | str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Refusal(f"cannot write {name}: {error.strerror}") from None


def deliver(content: str | bytes, output: Path | None) -> None:
    """Write to the file, or to standard output if there is none."""
    if output is not None:
        write_whole(output, content)
        return
    with _writing("the output"):
        try:
            click.echo(content, nl=False, color=True)
        except BrokenPipeError:
            raise click.exceptions.Exit(CLOSED_PIPE) from None  # the reader, such as head, has all that it wants


def expanded(context: click.Context, parameter: click.Parameter, names: tuple[str, ...]) -> tuple[str, ...]:
    """File arguments with their patterns expanded, which on Windows no shell does."""
    if not EXPANDS_PATTERNS:
        return names
    return tuple(found for name in names for found in ([] if os.path.exists(name) else sorted(glob(name))) or [name])


def show(blocks: list[Any]) -> None:
    deliver(for_the_terminal()(blocks), None)


def for_the_terminal() -> Callable[[list[Any]], str]:
    """What writes a document as wide as this process's terminal, and in its colours."""
    from symest.render.writers import terminal

    width = min(max(shutil.get_terminal_size((terminal.WIDTH, 0)).columns, 60), 120)
    return partial(terminal.document, width=width, colour=has_colour(sys.stdout))


def has_colour(stream: Any) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


@contextmanager
def progress_shown() -> Iterator[Callable[[], None]]:
    """Show what `progress.report` is told, once a run has gone on for a while. Yields a call that clears the bar."""
    start = time.monotonic()
    bars: list[Any] = []
    stack = ExitStack()

    def show(task: str, done: int, total: int) -> None:
        if time.monotonic() - start < _PATIENCE:
            return
        if not bars:
            from rich.console import Console
            from rich.progress import Progress

            bar = Progress(console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False)
            bars.extend([stack.enter_context(bar), bar.add_task("")])
        bars[0].update(bars[1], description=task.replace("[", r"\["), completed=done, total=total or None, refresh=True)

    def clear() -> None:
        stack.close()
        bars.clear()

    token = progress.listener.set(show if sys.stderr.isatty() else None)
    try:
        yield clear
    finally:
        clear()
        progress.listener.reset(token)
