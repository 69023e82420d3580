"""Checking files: each in this process, or several in workers with a limit on the time of each step."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from symest import workers
from symest.documents.chains import ChainParser
from symest.documents.project.book import inputs_of, without_suffix
from symest.documents.project.cache import StepCache, document_key
from symest.documents.project.settings import Settings, settings_for
from symest.documents.project.silencing import with_comments_heeded
from symest.documents.reading.files import Manuscript, documents_in, read_manuscript
from symest.documents.reading.outline import Sentence, outline
from symest.documents.reading.passages import with_passages
from symest.documents.verdicts.chain import CheckRun
from symest.documents.verdicts.walk import Walk
from symest.errors import InputError
from symest.frozen import frozen
from symest.model.pickling import dumps
from symest.results.findings import Report

Preambles = Path | str | Iterable[Path | str] | None


@frozen
class _Task:
    path: Path
    given: str
    preambles: tuple[Path, ...]
    text: str | None
    settings: Settings | None = None
    cache: Path | None = None
    cache_is_temporary: bool = False


def check_file(path: Path | str, given: str = "", preamble: Preambles = None, *, text: str | None = None) -> Report:
    """The report on each step of one document. `text`, if given, stands for the content of the file."""
    return workers.with_room_for_frames(partial(_check, _Task(Path(path), given, _paths(preamble), text), None))


def check_files(
    paths: Iterable[Path | str],
    given: str = "",
    preamble: Preambles = None,
    timeout: float | None = None,
    jobs: int = 1,
    stdin: str | None = None,
    *,
    settings: Settings | None = None,
    cache: Path | None = None,
) -> Iterator[Report]:
    """A report for each document, in order. A folder stands for the documents in it, and "-" for the text `stdin`.

    `settings` take the place of those that lie nearest each document. Verdicts are kept in the folder `cache`.
    """
    files = [file for path in map(Path, paths) for file in documents_at(path, settings) or [path]]
    with ExitStack() as stack:
        # A worker that is stopped starts its document again, and finds there what it had already judged.
        is_temporary = cache is None
        cache = cache or Path(stack.enter_context(TemporaryDirectory(prefix="symest-", ignore_cleanup_errors=True)))
        with closing(StepCache(cache, is_temporary)) as store:
            store.prune()
        texts = {file: stdin for file in files if str(file) == "-"}
        tasks = [_Task(file, given, _paths(preamble), texts.get(file), settings, cache, is_temporary) for file in files]
        for task, outcome in zip(tasks, workers.run(_check, tasks, timeout, jobs, dumps), strict=True):
            yield outcome.result or Report(str(task.path), error=InputError(outcome.failure))


def documents_at(path: Path, settings: Settings | None = None) -> list[Path]:
    """The file at `path`, or the documents of that folder which no setting excludes and no other one inputs."""
    if not path.is_dir():
        return [path]
    files = [file for file in documents_in(path) if not (settings or settings_for(file)).excludes(file)]
    inputs = {file: inputs_of(file) for file in files}
    named = set().union(*inputs.values())
    wholes = [file for file in files if without_suffix(file.resolve()) not in named]
    # Only reading shows what is really input, since a line may be switched off or come after the end.
    parts = {part for file in wholes if inputs[file] for part in _parts_of(file)}
    return [file for file in files if file in wholes or file.resolve() not in parts]


def _parts_of(file: Path) -> set[Path]:
    try:
        return {Path(part).resolve() for part in read_manuscript(file).parts}
    except InputError:
        return set()


def _paths(preamble: Preambles) -> tuple[Path, ...]:
    named = [preamble] if isinstance(preamble, Path | str) else preamble or ()
    return tuple(Path(name) for name in named if name)


def _check(task: _Task, attempt: workers.Attempt | None) -> Report:
    if task.text is None and task.path.is_dir():
        return Report(str(task.path), error=InputError("this folder has no .tex, .md, .Rmd, .qmd or .ipynb file"))
    try:
        task = _with_settings(task)
        manuscript = read_manuscript(task.path, task.preambles, task.text)
        with closing(StepCache(task.cache, task.cache_is_temporary)) as cache:
            key = document_key(manuscript, task.given) if task.cache else None
            report = cache.get(key) if key else None
            if report is None:
                report = _judged(task, manuscript, attempt, cache)
                if key and _is_repeatable(attempt):
                    cache.put(key, report)
    except InputError as error:
        return Report(
            str(task.path), error=InputError(error.message, error.line, error.column, error.length, error.hint)
        )
    inputs = tuple(map(Path, manuscript.sources.files()))
    return replace(report, inputs=inputs, parts=tuple(map(Path, sorted(manuscript.parts))))


def _is_repeatable(attempt: workers.Attempt | None) -> bool:
    """Whether another run would end the same. A step that ran out of time or memory may do better then."""
    return attempt is None or all(reason.startswith("internal error") for reason in attempt.lost.values())


def _with_settings(task: _Task) -> _Task:
    settings = task.settings or (settings_for(task.path) if task.path.is_file() else None)
    if settings is None:
        return task
    given = "\n".join(filter(None, [task.given, *settings.given(task.path)]))
    return replace(task, given=given, preambles=(*settings.preambles(task.path), *task.preambles))


def _judged(task: _Task, manuscript: Manuscript, attempt: workers.Attempt | None, cache: StepCache) -> Report:
    blocks = outline(manuscript)
    parser = ChainParser(clause for block in blocks if isinstance(block, Sentence) for clause in block.clauses)
    run = CheckRun(manuscript, parser)
    run.cache = cache.remembered if task.cache else None
    if attempt:
        run.lost, run.begin = attempt.lost, attempt.begin
    steps = Walk(blocks, run, task.path.parent).checked_steps(task.given)
    steps = with_comments_heeded(with_passages(steps, blocks, manuscript.sources), manuscript.ignored)
    return Report(str(task.path), tuple(steps), tuple(manuscript.cautions))
