"""The blanks that a student fills in on a quiz, for any system. A standard slip is a wrong answer with feedback."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from sympy import Basic, Expr, Piecewise, Rational, S, Tuple, piecewise_fold

from symest.algebra.matrices.nodes import has_matrices
from symest.algebra.numeric.numbers import decimal_of
from symest.course.comparison import compare
from symest.course.decisions import DECISIONS
from symest.course.marker import IN_WORDS, Marker
from symest.course.responses import StudentAnswer
from symest.course.tolerance import Tolerance, approximately, last_place
from symest.course.variants import ProblemAsSet
from symest.errors import SymestError
from symest.model.context import Context
from symest.model.law import Law
from symest.model.quantities import Estimation, components
from symest.render.formula.source import source_of
from symest.results.solution import Answer, Solution
from symest.results.steps import Text, say
from symest.results.table import Table
from symest.results.testing import Compound, TestOutcome

DIGITS = 3
_MOST_DIGITS = 10
_ENDS = ("Lower end", "Upper end")
MAX_DISTRACTORS = 4
MAX_NUMBERS = 12  # in one answer


@dataclass(frozen=True)
class Accepted:
    """The numbers within `error` of `value`, and what a student who gives one is told."""

    value: Rational
    error: Rational
    feedback: Text = ""

    def overlaps(self, other: "Accepted") -> bool:
        return bool(abs(self.value - other.value) <= self.error + other.error)


@dataclass(frozen=True)
class NumberBlank:
    """A number to type. `label` tells it from the other blanks of its answer."""

    label: Text
    right: Accepted
    wrong: tuple[Accepted, ...] = ()


@dataclass(frozen=True)
class ChoiceBlank:
    """A choice among formulas or words. Each of the `wrong` ones has its feedback."""

    right: Any
    wrong: tuple[tuple[Any, Text], ...]


Blank = NumberBlank | ChoiceBlank


@dataclass(frozen=True)
class Variant:
    """One problem with one choice of values. It has the blanks of each answer, or none where a person must mark it."""

    posed: ProblemAsSet
    solution: Solution
    blanks: tuple[tuple[Blank, ...], ...]


def blanks_for(marker: Marker, with_slips: bool = True) -> tuple[Blank, ...]:
    """The blanks in which the answer that `marker` marks can be given, and marked by a quiz."""
    ours = marker.ours
    if ours.status in ("proved", "refuted"):
        right, wrong = ("True", "False") if ours.status == "proved" else ("False", "True")
        return (ChoiceBlank(right, ((wrong, ""),)),)
    if ours.status in IN_WORDS:
        said = {"none": "It does not exist", "not-unique": "It exists, but is not unique"}
        others = ("It exists, and is unique", *(words for status, words in said.items() if status != ours.status))
        return (ChoiceBlank(said[ours.status], tuple((words, "") for words in others)),)
    if isinstance(ours.final, TestOutcome) and (rejects := ours.final.rejects) is not None:
        return (ChoiceBlank(DECISIONS[rejects].capitalize(), ((DECISIONS[not rejects].capitalize(), ""),)),)
    if isinstance(ours.final, Compound):
        return ()
    slips = [(worked.final, worked.slip.words) for worked in marker.slips()] if with_slips else []
    numbers = _numbers_in(ours)
    if 0 < len(numbers) <= MAX_NUMBERS and all(approximately(value) is not None for _, value in numbers):
        digits = _digits_for([value for _, value in numbers]) if numbers[0][0] == _ENDS[0] else DIGITS
        return tuple(_number_blank(label, value, slips, marker.tolerance, digits) for label, value in numbers)
    distractors = tuple(islice(_distractors(marker, slips), MAX_DISTRACTORS)) if with_slips else ()
    return (ChoiceBlank(ours.final, distractors),) if len(distractors) >= 2 else ()


def written(number: Rational) -> str:
    """A decimal of at most 15 digits, as a quiz's file holds it."""
    return str(decimal_of(number, 15))


def advice(tolerance: Tolerance | None) -> str:
    """The sentence that tells a student how exact a number must be."""
    if tolerance is None:
        return f"Give each number as a decimal, to at least {DIGITS} significant digits."
    within = f"{written(100 * tolerance.amount)}%" if tolerance.relative else written(tolerance.amount)
    return f"Give each number as a decimal, to within {within}."


def _numbers_in(answer: Answer) -> list[tuple[Text, Basic]]:
    """The parts of an answer that may be numbers, each with its label. An interval is a Tuple of its ends."""
    final, subject = answer.final, answer.subject
    if isinstance(final, Table):
        rows = final.items() if len(final) <= MAX_NUMBERS else ()
        return [(say("The probability of {}", value), chance) for value, chance in rows]
    if not isinstance(final, Tuple):
        return [("", final)] if isinstance(final, Expr) and not final.is_Matrix else []
    if any(isinstance(part, Tuple) for part in final):
        return _in_rows(answer)
    targets = components(subject.target) if isinstance(subject, Estimation) else ()
    labels: list[Text] = [f"Value {k + 1}" for k in range(len(final))]
    if len(targets) == len(final):
        labels = [say("For {}", target) for target in targets]
    elif len(targets) == 1 and len(final) == 2:
        labels = [*_ENDS]
    return [(label, value) for label, value in zip(labels, final, strict=True) if not value.is_infinite]


def _in_rows(answer: Answer) -> list[tuple[Text, Basic]]:
    return [
        (f"Row {row}, value {column}", value)
        for row, values in enumerate(answer.final, 1)
        for column, value in enumerate(components(values), 1)
    ]


def _digits_for(ends: list[Basic]) -> int:
    """The significant digits in which the ends of an interval show two of its width."""
    near = [end for end in map(approximately, ends) if end is not None]
    if not (width := max(near) - min(near)):
        return DIGITS
    largest, unit = max(map(abs, near)), last_place(width, 2)
    return next((k for k in range(DIGITS, _MOST_DIGITS) if last_place(largest, k) <= unit), _MOST_DIGITS)


def _number_blank(
    label: Text, value: Basic, slips: list[tuple[Expr, Text]], tolerance: Tolerance | None, digits: int
) -> NumberBlank:
    """A slip is listed only where no number could be taken both for it and for an answer before it."""
    if tolerance is None and digits > DIGITS:
        label = f"{label}, to {digits} significant digits"
    listed = [_accepted(value, tolerance, digits)]
    for wrong, feedback in slips:
        if approximately(wrong) is not None:
            candidate = _accepted(wrong, tolerance, digits, feedback)
            if not any(map(candidate.overlaps, listed)):
                listed.append(candidate)
    return NumberBlank(label, listed[0], tuple(listed[1:]))


def _accepted(value: Basic, tolerance: Tolerance | None, digits: int, feedback: Text = "") -> Accepted:
    """By default, within half a unit in the last digit that is asked for; a short whole number is met exactly."""
    near = approximately(value)
    assert near is not None
    if tolerance is not None:
        return Accepted(near, tolerance.around(near), feedback)
    if value.is_Integer and abs(value) < 10**digits:
        return Accepted(near, S.Zero, feedback)
    return Accepted(near, Rational(5001, 10000) * last_place(near, digits), feedback)


def _distractors(marker: Marker, slips: list[tuple[Expr, Text]]) -> Iterator[tuple[Any, Text]]:
    """Answers that are shown to be wrong and to differ from each other: the slips, and then small changes."""
    final = marker.ours.final
    # The negative or the reciprocal of a formula is seldom tempting, so those come last.
    ranked = sorted(slips, key=lambda slip: slip[0] == -final or slip[0] * final == 1)
    chosen: list[Any] = []
    for wrong, feedback in (*ranked, *((changed, "") for changed in _changes(final))):
        wrong = piecewise_fold(wrong) if isinstance(wrong, Expr) and wrong.has(Piecewise) else wrong
        if _is_wrong(marker, wrong) and all(_differ(wrong, other) for other in chosen):
            chosen.append(wrong)
            yield wrong, feedback


def _is_wrong(marker: Marker, value: Any) -> bool:
    return marker.mark_response(StudentAnswer(value)).status == "incorrect"


def _differ(one: Any, other: Any) -> bool:
    return source_of(one) != source_of(other) and compare(one, other, Context()).status == "incorrect"


def _changes(value: Any) -> Iterable[Any]:
    """The value with one small change: to itself, to one of its components, or to one parameter of a law."""
    if isinstance(value, Tuple | Law):
        for k, part in enumerate(value.args):
            for changed in islice(_changes(part), 2):
                try:
                    yield value.func(*value.args[:k], changed, *value.args[k + 1 :])
                except SymestError:
                    continue
    elif value in (S.Infinity, S.NegativeInfinity):
        yield from (S.Zero, S.One, -value)
    elif isinstance(value, Expr) and not has_matrices(value):
        yield from (2 * value, value + 1, value / 2, value**2)
