"""Marking answers to a problem, each within a limit on its time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import symest.workers as workers
from symest.course.marker import Marker
from symest.course.responses import UnreadableAnswer
from symest.course.tolerance import Tolerance
from symest.course.variants import ProblemAsSet
from symest.errors import SymestError
from symest.model.pickling import dumps
from symest.problems.batch import ProblemSource, as_source
from symest.results.marking import Marking

__all__ = ["Submissions", "UnreadableAnswer", "mark", "mark_all"]


@dataclass(frozen=True)
class Submissions:
    """Different answers to the request at `position` of one problem."""

    posed: ProblemAsSet | ProblemSource
    position: int
    texts: tuple[str, ...]


def mark(
    problem: str | Path | ProblemSource,
    answer: str,
    part: int = 1,
    timeout: float | None = None,
    tolerance: str | float | None = None,
) -> Marking:
    """The mark of a formula, against the `part`-th quantity that the problem, a file or a text, asks for.

    A number within the `tolerance`, such as 0.005 or "1%", is correct.

    >>> se.mark("X_1, ..., X_n ~ Normal(mu, sigma^2); find Var(svar(X))", "2 sigma^4 / n").slip
    'n-for-n-minus-1'
    >>> se.mark("X ~ Binomial(3, 1/3); find P(X = 1)", "0.444", tolerance="1%").status
    'correct'
    """
    allowed = None if tolerance is None else Tolerance.of(tolerance)
    ((result,),) = mark_all([Submissions(as_source(problem), part - 1, (answer,))], allowed, timeout)
    if isinstance(result, SymestError):
        raise result
    return result


def mark_all(
    batches: Sequence[Submissions], tolerance: Tolerance | None, timeout: float | None, jobs: int = 1
) -> Iterator[list[Marking | UnreadableAnswer]]:
    """For each batch, the marking of each answer, or why it cannot be read. A fault in a problem is raised."""
    outcomes = workers.perform(partial(_work, tolerance=tolerance), batches, timeout, jobs, dumps)
    for batch, outcome in zip(batches, outcomes, strict=True):
        if isinstance(outcome.result, SymestError):
            raise outcome.result
        yield [
            outcome.kept.get(("mark", k), Marking("", "undecided", text, message=_why_lost(outcome, k)))
            for k, text in enumerate(batch.texts)
        ]


def _why_lost(outcome: workers.Outcome, k: int) -> str:
    return outcome.lost.get(("mark", k), outcome.failure)


def _work(batch: Submissions, attempt: workers.Attempt, tolerance: Tolerance | None) -> SymestError | None:
    try:
        posed = batch.posed if isinstance(batch.posed, ProblemAsSet) else ProblemAsSet.of(batch.posed)
        marker = Marker(posed, batch.position, tolerance)
    except SymestError as error:
        error.explain = tuple
        return error
    slips_are_slow = any(kind == "slips" for kind, _ in attempt.lost)
    for k, text in enumerate(batch.texts):
        if ("mark", k) in attempt.kept or ("mark", k) in attempt.lost:
            continue
        attempt.begin(("mark", k))
        try:
            marking = marker.mark(text)
        except UnreadableAnswer as error:
            attempt.keep(("mark", k), error)
            continue
        # The mark is kept before a slip is looked for, in case the search runs out of time.
        attempt.keep(("mark", k), marking)
        if marking.status == "incorrect" and not slips_are_slow:
            attempt.begin(("slips", k))
            attempt.keep(("mark", k), marker.explained(marking))
    return None
