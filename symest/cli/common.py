"""What the commands share: their options, their output, and a sign of life on long runs."""

import os
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import click

import symest.progress as progress

REFUTED, BAD_INPUT, UNDECIDED = 1, 2, 3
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

    for module in {"pdf": ("pypandoc", "typst"), "docx": ("pypandoc",)}.get(format, ()):
        require(module, "documents")


def guard_inputs(output: Path | None, inputs: Iterable[str | Path]) -> None:
    if output is None:
        return
    if not output.parent.is_dir():
        raise Refusal(f"cannot write {output}: there is no folder {output.parent}")
    if output.exists() and any(os.path.exists(path) and output.samefile(path) for path in inputs):
        raise Refusal(f"the output {output} would replace an input")


def write_whole(path: Path, content: str | bytes) -> None:
    """The file appears complete or not at all."""
    data = content.encode(errors="replace") if isinstance(content, str) else content
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}.part")
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(data)  # a device or a pipe
            return
        try:
            draft.write_bytes(data)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise Refusal(f"cannot write {path}: {error.strerror}") from None


def deliver(content: str | bytes, output: Path | None) -> None:
    if output is None:
        click.echo(content, nl=False, color=True)
    else:
        write_whole(output, content)


def show(blocks: list[Any]) -> None:
    """A document, as wide as the terminal."""
    from symest.render.writers import terminal

    width = min(max(shutil.get_terminal_size((terminal.WIDTH, 0)).columns, 60), 120)
    deliver(terminal.document(blocks, width, has_colour(sys.stdout)), None)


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
