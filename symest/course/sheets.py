"""A question sheet in variants, with its keys."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from math import prod
from pathlib import Path

import symest.progress as progress
import symest.workers as workers
from symest.course.moodle import quiz
from symest.course.variants import variants_of
from symest.errors import InputError, InvalidQuestion, SymestError
from symest.model.pickling import dumps
from symest.notation import read_problem
from symest.problems.batch import ProblemSource, as_source
from symest.render.document.blocks import Block, Heading, Paragraph, Statements
from symest.render.document.compose import answered, asked, part_label, posed
from symest.render.document.working import worked
from symest.render.formula.phrases import phrase_of
from symest.render.writers.formats import EXTENSIONS, write
from symest.results.problem import Mistake
from symest.results.solution import Solution


class FaultyProblems(InputError):
    """Some of a sheet's problems cannot be set. Each of the `faults` is a Solution that holds only its error."""

    def __init__(self, faults: list[Solution]) -> None:
        first = faults[0].error
        assert first is not None
        place = f"{faults[0].file}: " if faults[0].file else ""
        super().__init__(place + first.message, first.line, first.column, first.length, first.hint)
        self.faults = faults


@dataclass(frozen=True)
class Sheet:
    """Each of the `variants` has one solved problem for each file, in order. They count from 1 in the documents."""

    variants: tuple[tuple[Solution, ...], ...]
    title: str = "Problem sheet"

    def questions(self, variant: int = 1, format: str = "latex") -> str | bytes:
        return write(list(self._blocks(variant, key=False)), format)

    def key(self, variant: int = 1, format: str = "latex") -> str | bytes:
        return write(list(self._blocks(variant, key=True)), format)

    def moodle(self) -> str:
        """Moodle XML, with a category of variants for each question, and the worked solution as feedback."""
        return quiz(self.title, self.variants)

    def files(self, format: str = "latex") -> dict[str, str | bytes]:
        """The contents of each file, by its name."""
        files: dict[str, str | bytes] = {}
        count = len(self.variants)
        for variant in range(1, count + 1):
            name = f"{variant:0{max(len(str(count)), 2)}}{EXTENSIONS[format]}"
            files |= {f"sheet-{name}": self.questions(variant, format), f"key-{name}": self.key(variant, format)}
            progress.report("writing the variants", variant, count)
        return files | {"moodle.xml": self.moodle()}

    def _blocks(self, variant: int, key: bool) -> Iterator[Block]:
        if not 1 <= variant <= len(self.variants):
            raise InvalidQuestion(f"the variants are numbered 1 to {len(self.variants)}")
        which = f", variant {variant}" if len(self.variants) > 1 else ""
        yield Heading(phrase_of(self.title, which, ": solutions" if key else ""), 0)
        for number, solution in enumerate(self.variants[variant - 1], 1):
            problem = solution.problem
            assert problem is not None
            yield Heading(phrase_of(f"Problem {number}", ". " if problem.title else "", problem.title))
            yield from (*posed(problem), Statements(problem.statements)) if key else posed(problem)
            yield from answered(solution) if key else _questions(solution)


def sheet(
    problems: Iterable[str | Path | ProblemSource] | str | Path,
    variants: int = 1,
    seed: int | str = 0,
    title: str = "Problem sheet",
    timeout: float | None = None,
    jobs: int = 1,
) -> Sheet:
    """Different variants of a sheet of `problems`, which are files or texts. The same seed gives the same sheet."""
    if variants < 1:
        raise InvalidQuestion("a sheet has at least one variant")
    sources = list(map(as_source, [problems] if isinstance(problems, str | Path) else problems))
    work = partial(_work, wanted=variants, seed=seed)
    found = []
    for source, outcome in zip(sources, workers.perform(work, enumerate(sources), timeout, jobs, dumps), strict=True):
        found.append(outcome.result or [Solution(source.file, error=InputError(outcome.failure))])
        progress.report("drawing the variants", len(found), len(sources))
    if faults := [solutions[0] for solutions in found if solutions[0].error]:
        raise FaultyProblems(faults)
    choices = _different_choices([len(solutions) for solutions in found], variants)
    return Sheet(tuple(tuple(map(list.__getitem__, found, choice)) for choice in choices), title)


def _work(task: tuple[int, ProblemSource], attempt: workers.Attempt, wanted: int, seed: int | str) -> list[Solution]:
    (position, source), text = task, ""
    try:
        text = source.read()
        problem = read_problem(text, source.folder)
        for request in problem.requests:
            if isinstance(request, Mistake):
                raise request.error
        return variants_of(problem, wanted, f"{seed}/{position}", attempt)
    except InputError as error:
        return [Solution(source.file, error=error, source=text)]
    except SymestError as error:
        return [Solution(source.file, error=InputError(f"no variant can be set: {error.message}"))]


def _different_choices(counts: list[int], wanted: int) -> list[tuple[int, ...]]:
    """One variant of each problem for each sheet. A problem repeats itself only once all its variants are used."""
    if prod(counts) < wanted:
        raise InvalidQuestion(
            f"only {prod(counts)} different variant{'s' * (prod(counts) > 1)} can be made, not {wanted}: "
            "add a vary line, or more values to one"
        )
    spare = product(*map(range, counts))
    choices: dict[tuple[int, ...], None] = {}
    for variant in range(wanted):
        # Shifting a problem on each round keeps two with equally many variants from moving in step.
        choice = tuple((variant + variant // count * position) % count for position, count in enumerate(counts))
        choices[next(other for other in spare if other not in choices) if choice in choices else choice] = None
    return list(choices)


def _questions(solution: Solution) -> Iterator[Block]:
    assert solution.problem is not None
    yield from worked(solution.setting)
    for position, (answer, request) in enumerate(zip(solution.answers, solution.problem.requests, strict=True)):
        yield Paragraph(phrase_of(asked(answer, request), "."), part_label(position, len(solution.answers)))
