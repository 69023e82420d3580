"""Answer many problems, with a limit on each answer."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import symest.workers as workers
from symest.errors import InputError
from symest.frozen import frozen
from symest.model.pickling import dumps
from symest.notation import read_problem, read_text
from symest.problems import answers, setting, solve_text
from symest.results.problem import Mistake, Problem, Request
from symest.results.solution import Answer, Solution
from symest.results.steps import Remark

_PICTURE_SECONDS = 5
_QUICK_SECONDS = 1
T = TypeVar("T")


@frozen
class ProblemSource:
    """A problem's file, or its `text`, in which case `file` only names it."""

    file: str
    text: str | None = None

    @property
    def folder(self) -> Path | None:
        return Path(self.file).parent if self.text is None else None

    def read(self) -> str:
        return read_text(Path(self.file)) if self.text is None else self.text


def as_source(problem: str | Path | ProblemSource) -> ProblemSource:
    """A Path, or a string that ends in .est, names a file. Any other string is the problem itself."""
    if isinstance(problem, ProblemSource):
        return problem
    if isinstance(problem, str) and ("\n" in problem or not problem.lower().endswith(".est")):
        return ProblemSource("", problem)
    return ProblemSource(str(problem))


def solve(problem: str | Path, timeout: float | None = None, check: bool = True) -> Solution:
    """Answer a problem in the notation, or the file that holds one. `timeout` is in seconds, for each answer.

    >>> se.solve("X_1, X_2 ~ Population(1, 2, 3, 4); find E(max(X))").answers[0].value
    25/8
    """
    source = as_source(problem)
    if timeout is not None:
        (solution,) = solve_all([source], timeout, check=check)
        return solution
    try:
        solved = partial(solve_text, source.read(), source.file, source.folder, check)
        return _asking(workers.with_room_for_frames(solved))
    except InputError as error:
        return Solution(source.file, error=error)


def solve_all(
    sources: Iterable[ProblemSource],
    timeout: float | None = None,
    jobs: int = 1,
    brief: bool = False,
    pictures: bool = False,
    check: bool = True,
    meanwhile: Callable[[], object] = tuple,
) -> Generator[Solution, None, None]:
    """The solutions in order, worked out in `jobs` processes. With `brief` they have no steps."""
    sources = list(sources)
    work = partial(_work, brief=brief, pictures=pictures, check=check)
    outcomes = workers.run(work, sources, timeout, jobs, dumps, meanwhile=meanwhile)
    for source, outcome in zip(sources, outcomes, strict=True):
        yield _assemble(source, outcome)


def write_all(
    sources: Sequence[ProblemSource],
    write: Callable[[Solution], T],
    timeout: float,
    jobs: int,
    brief: bool,
    check: bool,
) -> Generator[T, None, None]:
    """What `write` makes of each solution, in order.

    The workers write them too: they have the formulas at hand, and one process could not keep up with many.
    """
    work = partial(_work_and_write, write=write, brief=brief, check=check)
    for source, outcome in zip(sources, workers.run(work, sources, timeout, jobs, dumps), strict=True):
        yield write(_assemble(source, outcome)) if outcome.result is None else outcome.result


def _work_and_write(
    source: ProblemSource, attempt: workers.Attempt, write: Callable[[Solution], T], brief: bool, check: bool
) -> T | None:
    """What is written of the solution. None after a lost part, since only the parent then has all the others."""
    if attempt.lost:
        _work(source, attempt, brief, False, check)
        return None
    attempt.hold_back(_QUICK_SECONDS)
    _work(source, attempt, brief, False, check)
    attempt.begin("text")
    return write(_assemble(source, workers.Outcome(kept=attempt.parts)))


def _answer_in_parts(problem: Problem, attempt: workers.Attempt, brief: bool, check: bool) -> None:
    """Each value is handed over before its steps are tried, so that slow steps never cost an answer."""
    settled = attempt.kept | attempt.lost.keys()
    found: Iterator[Answer] | None = None
    for position in range(len(problem.requests)):
        if ("answer", position) in settled:
            found = None
            continue
        found = found or answers(problem, position, check)
        attempt.begin(("answer", position))
        answer = next(found)
        _ = answer.decimal  # cached, so that it comes under this limit
        attempt.keep(("answer", position), answer)
        if ("steps", position) in attempt.lost:
            found = None  # the next answer's steps would cite these
        elif not brief:
            attempt.begin(("steps", position))
            attempt.keep(("steps", position), answer.steps)
    if not brief and "setting" not in settled:
        attempt.begin("setting")
        attempt.keep("setting", setting(problem))


def _with_answers(solution: Solution, outcome: workers.Outcome) -> Solution:
    """`solution` with what `_answer_in_parts` made of its problem."""
    assert solution.problem is not None
    requests = solution.problem.requests
    found = tuple(_answer(request, position, outcome) for position, request in enumerate(requests))
    mistake = next((request.error for request in requests if isinstance(request, Mistake)), None)
    opening = outcome.kept.get("setting", ()) or _left_out(outcome, "setting")
    figures = tuple(figure for k in range(len(requests)) for figure in outcome.kept.get(("figures", k), ()))
    return replace(solution, answers=found, error=mistake, setting=opening, figures=figures)


def _work(source: ProblemSource, attempt: workers.Attempt, brief: bool, pictures: bool, check: bool) -> None:
    text = ""
    try:
        text = source.read()
        problem = read_problem(text, source.folder)
    except InputError as error:
        attempt.keep("read", Solution(source.file, error=error, source=text))
        return
    attempt.keep("read", Solution(source.file, problem=problem, source=text))
    _answer_in_parts(problem, attempt, brief, check)
    if pictures:
        _draw_in_parts(problem, attempt)


def _draw_in_parts(problem: Problem, attempt: workers.Attempt) -> None:
    from symest.problems.figures import figures_for

    for position in range(len(problem.requests)):
        key = ("figures", position)
        if key not in attempt.kept and not {key, ("answer", position)} & attempt.lost.keys():
            attempt.begin(key, _PICTURE_SECONDS)
            attempt.keep(key, figures_for(problem, position))


def _assemble(source: ProblemSource, outcome: workers.Outcome) -> Solution:
    solution = outcome.kept.get("read")
    if solution is None:
        # A limit that is reached says nothing against the text.
        return Solution(
            source.file, (Answer(1, "the problem", "undecided", message=f"{outcome.failure}, while reading"),)
        )
    return solution if solution.problem is None else _asking(_with_answers(solution, outcome))


def _asking(solution: Solution) -> Solution:
    if solution.answers or solution.error:
        return solution
    return replace(solution, error=InputError("nothing is asked", hint="add a line that starts with find or prove"))


def _answer(request: Request | Mistake, position: int, outcome: workers.Outcome) -> Answer:
    answer = outcome.kept.get(("answer", position))
    if answer is None:
        reason = outcome.lost.get(("answer", position), outcome.failure)
        return Answer(request.line, request.query, "undecided", getattr(request, "subject", None), message=reason)
    # Setting the cached property keeps the decimal, which `replace` would drop.
    answer.__dict__["steps"] = outcome.kept.get(("steps", position)) or _left_out(outcome, ("steps", position))
    return answer


def _left_out(outcome: workers.Outcome, part: object) -> tuple[Remark, ...]:
    return (Remark(f"The steps are left out: {outcome.lost[part]}."),) if part in outcome.lost else ()
