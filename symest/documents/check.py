"""Checking files: each in this process, or several in workers with a limit on the time of each step."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from symest import workers
from symest.documents.chains import ChainParser
from symest.documents.reading.files import documents_in, read_manuscript
from symest.documents.reading.outline import Sentence, outline
from symest.documents.verdicts.chain import CheckRun
from symest.documents.verdicts.walk import Walk
from symest.errors import InputError
from symest.model.pickling import dumps
from symest.results.findings import Report


@dataclass(frozen=True)
class _Task:
    path: Path
    given: str
    preamble: Path | None
    text: str | None


def check_file(
    path: Path | str, given: str = "", preamble: Path | str | None = None, *, text: str | None = None
) -> Report:
    """Judge each step of one document. `text`, if given, stands for the content of the file."""
    return _check(_Task(Path(path), given, Path(preamble) if preamble else None, text), None)


def check_files(
    paths: Iterable[Path | str],
    given: str = "",
    preamble: Path | str | None = None,
    timeout: float | None = None,
    jobs: int = 1,
    stdin: str | None = None,
) -> Iterator[Report]:
    """A report for each document, in order. A folder stands for the documents in it, and "-" for the text `stdin`."""
    files = [
        file for path in map(Path, paths) for file in ((documents_in(path) or [path]) if path.is_dir() else [path])
    ]
    tasks = [
        _Task(file, given, Path(preamble) if preamble else None, stdin if str(file) == "-" else None) for file in files
    ]
    for task, outcome in zip(tasks, workers.run(_check, tasks, timeout, jobs, dumps), strict=True):
        yield outcome.result or Report(str(task.path), error=InputError(outcome.failure))


def _check(task: _Task, attempt: workers.Attempt | None) -> Report:
    if task.text is None and task.path.is_dir():
        return Report(str(task.path), error=InputError("this folder has no .tex, .md, .Rmd, .qmd or .ipynb file"))
    try:
        manuscript = read_manuscript(task.path, task.preamble, task.text)
        blocks = outline(manuscript)
        court = CheckRun(
            manuscript,
            ChainParser(clause for block in blocks if isinstance(block, Sentence) for clause in block.clauses),
        )
        if attempt:
            court = replace(court, lost=attempt.lost, begin=attempt.begin)
        steps = Walk(blocks, court, task.path.parent).checked_steps(task.given)
    except InputError as error:
        return Report(
            str(task.path), error=InputError(error.message, error.line, error.column, error.length, error.hint)
        )
    inputs = tuple(map(Path, manuscript.sources.files()))
    return Report(str(task.path), tuple(steps), tuple(manuscript.cautions), inputs=inputs)
