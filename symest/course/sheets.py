"""A question sheet in variants, with its keys and its quiz."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

import symest.progress as progress
import symest.workers as workers
from symest.course.canvas import canvas_package
from symest.course.handout import Handout, marks_in_words
from symest.course.marker import Marker
from symest.course.moodle import moodle_xml
from symest.course.quiz import Blank, Variant, blanks_for
from symest.course.record import SheetRecord
from symest.course.tolerance import Tolerance
from symest.course.variants import ProblemAsSet, variants_of
from symest.errors import InputError, InvalidQuestion, SymestError
from symest.model.pickling import dumps
from symest.notation import read_problem
from symest.problems.batch import ProblemSource, as_source
from symest.render.document.blocks import Block, Heading
from symest.render.formula.phrases import phrase_of
from symest.render.writers.formats import EXTENSIONS, write
from symest.results.problem import Mistake
from symest.results.solution import Solution

MAX_SLIP_SECONDS = 10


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
    """Each of the `rows` is one variant of the sheet, with its problems in order. Documents count them from 1."""

    rows: tuple[tuple[Variant, ...], ...]
    title: str = "Problem sheet"
    tolerance: Tolerance | None = None

    @property
    def variants(self) -> tuple[tuple[Solution, ...], ...]:
        """The solved problems of each variant."""
        return tuple(tuple(variant.solution for variant in row) for row in self.rows)

    def questions(self, variant: int = 1, format: str = "latex") -> str | bytes:
        """The sheet that a student is given, with all its data printed."""
        return write(list(self._questions(variant, self._handouts(variant))), format)

    def key(self, variant: int = 1, format: str = "latex", brief: bool = False) -> str | bytes:
        """The worked solutions, or with `brief` the answers alone."""
        blocks: list[Block] = [self._title(variant, ": answers" if brief else ": solutions")]
        for number, handout in enumerate(self._handouts(variant), 1):
            blocks += [_heading(number, handout), *(handout.brief_key() if brief else handout.key())]
        return write(blocks, format)

    def moodle(self) -> str:
        """Moodle XML, with a category of variants for each problem, and the worked solution as feedback."""
        different = [list({id(variant): variant for variant in column}.values()) for column in self._columns()]
        return moodle_xml(self.title, different, self.tolerance)

    def canvas(self) -> bytes:
        """A QTI package for Canvas, with one quiz for each variant."""
        return canvas_package(self.title, self._columns(), self.tolerance)

    def files(self, format: str = "latex", brief: bool = False, quiz: str = "moodle") -> dict[str, str | bytes]:
        """The contents of each file, by its name. Long data go in files beside the sheets.

        `quiz` is "moodle", "canvas", "both" or "none".
        """
        files: dict[str, str | bytes] = {}
        count = len(self.rows)
        for variant in range(1, count + 1):
            number = f"{variant:0{max(len(str(count)), 2)}}"
            handouts = self._handouts(variant, f"data-{number}-problem-")
            files[f"sheet-{number}{EXTENSIONS[format]}"] = write(list(self._questions(variant, handouts)), format)
            files[f"key-{number}{EXTENSIONS[format]}"] = self.key(variant, format, brief)
            files |= {name: content for handout in handouts for name, content in handout.files.items()}
            progress.report("writing the variants", variant, count)
        if quiz in ("moodle", "both"):
            files["moodle.xml"] = self.moodle()
        if quiz in ("canvas", "both"):
            files["canvas.zip"] = self.canvas()
        return files

    def record(self) -> SheetRecord:
        """What marking a class needs to know of the variants."""
        return SheetRecord(tuple(tuple(variant.posed for variant in row) for row in self.rows), self.tolerance)

    def _columns(self) -> list[tuple[Variant, ...]]:
        return list(zip(*self.rows, strict=True))

    def _handouts(self, variant: int, file_stem: str = "") -> list[Handout]:
        if not 1 <= variant <= len(self.rows):
            raise InvalidQuestion(f"the variants are numbered 1 to {len(self.rows)}")
        problems = enumerate(self.rows[variant - 1], 1)
        return [Handout(each.solution, file_stem and f"{file_stem}{number}") for number, each in problems]

    def _title(self, variant: int, ending: str = "") -> Heading:
        return Heading(phrase_of(self.title, f", variant {variant}" if len(self.rows) > 1 else "", ending), 0)

    def _questions(self, variant: int, handouts: list[Handout]) -> Iterator[Block]:
        yield self._title(variant)
        for number, handout in enumerate(handouts, 1):
            yield from (_heading(number, handout), *handout.questions())


def _heading(number: int, handout: Handout) -> Heading:
    """The problem's number and title, with its total where every one of several parts has its marks."""
    title, parts = handout.problem.title, handout.parts
    has_total = len(parts) > 1 and all(part.wording and part.wording.marks for part in parts)
    total = f" ({marks_in_words(sum(part.marks for part in parts))})" if has_total else ""
    return Heading(phrase_of(f"Problem {number}", ". " if title else "", title, total))


def sheet(
    problems: Iterable[str | Path | ProblemSource] | str | Path,
    variants: int = 1,
    seed: int | str = 0,
    title: str = "Problem sheet",
    timeout: float | None = None,
    jobs: int = 1,
    tolerance: str | float | None = None,
) -> Sheet:
    """Different variants of a sheet of `problems`, which are files or texts. The same seed gives the same sheet.

    A quiz accepts a number within the `tolerance`, such as 0.005 or "1%"; by default, to three significant digits.

    >>> made = se.sheet("vary n in {2, 3, 4}; X ~ Binomial(n, 1/2); find E(X)", variants=2)
    >>> list(made.files("markdown"))
    ['sheet-01.md', 'key-01.md', 'sheet-02.md', 'key-02.md', 'moodle.xml']
    """
    if variants < 1:
        raise InvalidQuestion("a sheet has at least one variant")
    allowed = None if tolerance is None else Tolerance.of(tolerance)
    sources = list(map(as_source, [problems] if isinstance(problems, str | Path) else problems))
    if not sources:
        raise InvalidQuestion("a sheet has at least one problem")
    work = partial(_work, wanted=variants, seed=seed, tolerance=allowed)
    found: list[Any] = []
    for source, outcome in zip(sources, workers.perform(work, enumerate(sources), timeout, jobs, dumps), strict=True):
        found.append(outcome.result or Solution(source.file, error=InputError(outcome.failure)))
        progress.report("drawing the variants", len(found), len(sources))
    if faults := [result for result in found if isinstance(result, Solution)]:
        raise FaultyProblems(faults)
    choices = _different_choices(list(map(len, found)), variants)
    return Sheet(tuple(tuple(map(list.__getitem__, found, choice)) for choice in choices), title, allowed)


def _work(
    task: tuple[int, ProblemSource], attempt: workers.Attempt, wanted: int, seed: int | str, tolerance: Tolerance | None
) -> list[Variant] | Solution:
    """The variants of one problem, or a Solution that holds only its error."""
    (position, source), text = task, ""
    try:
        text = source.read()
        problem = read_problem(text, source.folder)
        if not problem.requests:
            raise InputError("nothing is asked", hint="add a line that starts with find or prove")
        for request in problem.requests:
            if isinstance(request, Mistake):
                raise request.error
        variants = []
        for number, (choice, solution) in enumerate(variants_of(problem, wanted, f"{seed}/{position}", attempt)):
            posed = ProblemAsSet(text, problem.columns, choice)
            variants.append(Variant(posed, solution, tuple(_blanks(posed, solution, tolerance, attempt, number))))
        return variants
    except InputError as error:
        return Solution(source.file, error=error, source=text)
    except SymestError as error:
        return Solution(source.file, error=InputError(f"no variant can be set: {error.message}"))


def _blanks(
    posed: ProblemAsSet, solution: Solution, tolerance: Tolerance | None, attempt: workers.Attempt, number: int
) -> Iterator[tuple[Blank, ...]]:
    """The blanks of each answer. Once the slips of an answer have overrun, it goes without them in every variant."""
    for position, answer in enumerate(solution.answers):
        with_slips = ("slips", position) not in attempt.lost
        if with_slips:
            attempt.begin(("slips", position), MAX_SLIP_SECONDS)
        else:
            attempt.begin(("blanks", number, position))
        yield blanks_for(Marker(posed, position, tolerance, answer), with_slips)


def _different_choices(counts: list[int], wanted: int) -> list[tuple[int, ...]]:
    """One variant of each problem for each sheet. A problem repeats itself only once all its variants are used."""
    if prod(counts) < wanted:
        raise InvalidQuestion(
            f"only {prod(counts)} different {'variants' if prod(counts) > 1 else 'variant'} can be made, not {wanted}: "
            "add a vary line, or more values to one"
        )
    spare = product(*map(range, counts))
    choices: dict[tuple[int, ...], None] = {}
    for variant in range(wanted):
        # Shifting a problem on each round keeps two with equally many variants from moving in step.
        choice = tuple((variant + variant // count * position) % count for position, count in enumerate(counts))
        choices[next(other for other in spare if other not in choices) if choice in choices else choice] = None
    return list(choices)
