"""Marking a class: a table of answers in, and one of marks and feedback out."""

import csv
import io
import os
import re
from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sympy import Rational, S

import symest.progress as progress
from symest.course.marking import Submissions, UnreadableAnswer, mark_all
from symest.course.record import SheetRecord
from symest.course.tolerance import Tolerance
from symest.course.variants import ProblemAsSet
from symest.errors import InputError, InvalidQuestion
from symest.notation.data.tables import DataSheet, NoSuchColumn, filled, folded, read_sheet
from symest.problems.batch import ProblemSource, as_source
from symest.render.document.results import counterexample_in_words, right_answer
from symest.render.formula.phrases import sentence
from symest.render.formula.text import text_of
from symest.render.wording import parts_of
from symest.results.marking import Marking

MAX_BATCH = 100  # answers that one process takes at a time
_KNOWN_HEADINGS = ("variant", "student", "name", "id", "email")
_QUESTION = re.compile(r"(?:q|question|problem)? ?(\d*) ?[.(]? ?([a-z]?)\)?(?: ?[._ ] ?(\d+))?")


@dataclass(frozen=True)
class MarkedQuestion:
    """One column of answers: the request at `position` of problem number `problem`. Both count from 0."""

    label: str
    problem: int
    position: int
    marks: Rational


@dataclass(frozen=True)
class MarkedAnswer:
    """`marks` is None where the teacher must decide: the answer is unreadable, or the comparison is undecided."""

    text: str
    marks: Rational | None
    feedback: str
    marking: Marking | None = None


@dataclass(frozen=True)
class MarkedStudent:
    """`details` are the student's cells that are no answers, and `answers` are by the label of their question."""

    details: tuple[str, ...]
    answers: dict[str, MarkedAnswer]

    @property
    def total(self) -> Rational:
        return sum((answer.marks for answer in self.answers.values() if answer.marks is not None), S.Zero)

    @property
    def to_review(self) -> list[str]:
        """The labels of the answers that have no mark yet."""
        return [label for label, answer in self.answers.items() if answer.marks is None]


@dataclass(frozen=True)
class Gradebook:
    """The marks of a class. `headings` name the details, and `unanswered` the questions that had no column."""

    headings: tuple[str, ...]
    questions: tuple[MarkedQuestion, ...]
    students: tuple[MarkedStudent, ...]
    unanswered: tuple[str, ...] = ()

    def to_csv(self) -> str:
        """A row for each student. No cell of it is a formula to a spreadsheet."""
        stream = io.StringIO()
        writer = csv.writer(stream)
        by_question = (f"{each.label} {kind}" for each in self.questions for kind in ("mark", "feedback"))
        writer.writerow(map(_as_text, (*self.headings, "total", "out of", "to review", *by_question)))
        possible = _in_decimals(sum(question.marks for question in self.questions))
        for student in self.students:
            marks = (cell for each in student.answers.values() for cell in (_in_decimals(each.marks), each.feedback))
            summary = (_in_decimals(student.total), possible, " ".join(student.to_review))
            writer.writerow(map(_as_text, (*student.details, *summary, *marks)))
        return stream.getvalue()


def mark_class(
    sheets: str | Path | ProblemSource | SheetRecord,
    answers: str | Path,
    tolerance: str | float | None = None,
    timeout: float | None = None,
    jobs: int = 1,
) -> Gradebook:
    r"""The marks of a CSV file or a spreadsheet of `answers`, each against the student's own variant.

    `sheets` is a folder that `symest sheet` wrote, a sheet's `.record()`, or one problem.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "answers.csv")
    ...     _ = path.write_text("student,a,b\nAda,3/2,0.75\nBo,1.5,3/2\n")
    ...     marks = mark_class("X ~ Binomial(3, 1/2); find E(X), Var(X)", path)
    >>> [student.total for student in marks.students]
    [2, 1]
    """
    record = _record_of(sheets)
    allowed = record.tolerance if tolerance is None else Tolerance.of(tolerance)
    questions = list(_questions(record))
    try:
        table = _read_answers(Path(answers))
        places = _places(table, questions, len(record.variants[0]))
        rows = [(_variant(table, k, len(record.variants)), row) for k, row in _filled_rows(table)]
    except InputError as error:
        raise InputError(f"{answers}: {error.message}", hint=error.hint) from None
    given = [(variant, question, row[place].strip()) for variant, row in rows for question, place in places.items()]
    marked = _marked(record, given, allowed, timeout, jobs)
    others = [k for k in range(len(table.headings)) if k not in places.values()]
    students = (
        MarkedStudent(
            tuple(row[k] for k in others),
            {question.label: marked[variant, question, row[place].strip()] for question, place in places.items()},
        )
        for variant, row in rows
    )
    unanswered = tuple(question.label for question in questions if question not in places)
    return Gradebook(tuple(table.headings[k] for k in others), tuple(places), tuple(students), unanswered)


def _record_of(sheets: str | Path | ProblemSource | SheetRecord) -> SheetRecord:
    if isinstance(sheets, SheetRecord):
        return sheets
    if not isinstance(sheets, ProblemSource) and os.path.isdir(sheets):
        return SheetRecord.read(Path(sheets))
    posed = ProblemAsSet.of(as_source(sheets))
    if posed.problem.varied:
        raise InvalidQuestion(
            "this problem has variants: give the folder of its sheets, which says what each one asked"
        )
    return SheetRecord(((posed,),))


def _questions(record: SheetRecord) -> Iterator[MarkedQuestion]:
    """Every question, labelled 1a, 1b, 2, ...; the quantities that one `ask` words are 1a.1, 1a.2, ..."""
    for number, posed in enumerate(record.variants[0]):
        for part in parts_of(posed.problem):
            for k, position in enumerate(part.positions, 1):
                label = f"{number + 1}{part.label}" + (f".{k}" if len(part.positions) > 1 else "")
                yield MarkedQuestion(label, number, position, part.marks / len(part.positions))


def _read_answers(path: Path) -> DataSheet:
    for heading in _KNOWN_HEADINGS:
        with suppress(NoSuchColumn):
            return read_sheet(path, heading)
    raise InputError(f"no column is called {', '.join(_KNOWN_HEADINGS[:-1])} or {_KNOWN_HEADINGS[-1]}")


def _filled_rows(table: DataSheet) -> Iterator[tuple[int, list[str]]]:
    """The position and the cells of each row that is not blank, as wide as the headings."""
    for position, row in enumerate(table.rows):
        if filled(row):
            yield position, row + [""] * (len(table.headings) - len(row))


def _places(table: DataSheet, questions: list[MarkedQuestion], problems: int) -> dict[MarkedQuestion, int]:
    """The column of each question that has one. A heading that names a question that was not set is refused."""
    by_label = {question.label: question for question in questions}
    expected = f"the questions are {', '.join(by_label)}"
    places: dict[str, int] = {}
    for place, heading in enumerate(table.headings):
        label = _label_in(folded(heading), by_label, problems)
        if label in places:
            raise InputError(f"two columns answer the question {label}")
        if label in by_label:
            places[label] = place
        elif label:
            raise InputError(f"the column {heading} answers no question", hint=expected)
    if not places:
        raise InputError("no column has answers", hint=f"head each with its question; {expected}")
    return {question: places[label] for label, question in by_label.items() if label in places}


def _label_in(heading: str, labels: Container[str], problems: int) -> str:
    """The label that a heading such as Q1(a) stands for; nothing for one such as "surname"."""
    found = _QUESTION.fullmatch("1" if heading == "answer" and problems == 1 else heading)
    if not found or not (found[1] or (found[2] and problems == 1)):
        return ""
    number, ending = found[1] or "1", f".{found[3]}" if found[3] else ""
    is_only_part = found[2] == "a" and number + ending in labels
    return number + ("" if is_only_part else found[2]) + ending


def _variant(table: DataSheet, position: int, count: int) -> int:
    """Which variant the student in this row had, counting from 0."""
    try:
        place = table.place_of("variant")
    except NoSuchColumn:
        if count == 1:
            return 0
        raise
    row = table.rows[position]
    cell = row[place].strip() if place < len(row) else ""
    found = re.fullmatch(r"(?:variant |sheet-)?0*(\d{1,6})(?:[.,]0+)?", folded(cell))
    if not found or not 1 <= int(found[1]) <= count:
        raise InputError(f"row {table.start + position} has the variant {cell!r:.40}", hint=f"they are 1 to {count}")
    return int(found[1]) - 1


def _marked(
    record: SheetRecord,
    given: list[tuple[int, MarkedQuestion, str]],
    tolerance: Tolerance | None,
    timeout: float | None,
    jobs: int,
) -> dict[tuple[int, MarkedQuestion, str], MarkedAnswer]:
    """The mark of each (variant, question, text). One answer to one problem is marked once, whoever gives it."""

    def group_of(variant: int, question: MarkedQuestion) -> tuple[MarkedQuestion, frozenset[object]]:
        return question, frozenset(record.variants[variant][question.problem].choice.items())

    texts: dict[object, dict[str, None]] = {}
    firsts: dict[object, tuple[int, MarkedQuestion]] = {}
    for variant, question, text in given:
        if text:
            texts.setdefault(group_of(variant, question), {})[text] = None
            firsts.setdefault(group_of(variant, question), (variant, question))
    batches = [
        (group, Submissions(record.variants[variant][question.problem], question.position, some))
        for group, (variant, question) in firsts.items()
        for some in _in_batches(tuple(texts[group]))
    ]
    found = {}
    results = mark_all([batch for _, batch in batches], tolerance, timeout, jobs)
    for done, ((group, batch), markings) in enumerate(zip(batches, results, strict=True), 1):
        found.update({(group, text): marking for text, marking in zip(batch.texts, markings, strict=True)})
        progress.report("marking", done, len(batches))
    return {
        (variant, question, text): _graded(text, question, found.get((group_of(variant, question), text)))
        for variant, question, text in given
    }


def _in_batches(texts: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    return (texts[start : start + MAX_BATCH] for start in range(0, len(texts), MAX_BATCH))


def _graded(text: str, question: MarkedQuestion, result: Marking | UnreadableAnswer | None) -> MarkedAnswer:
    if result is None:
        return MarkedAnswer(text, S.Zero, "No answer was given.")
    if isinstance(result, UnreadableAnswer):
        hint = f" ({result.hint})" if result.hint else ""
        return MarkedAnswer(text, None, text_of(f"Unreadable: {text:.200}: {result.message}{hint}."))
    marks = {"correct": question.marks, "incorrect": S.Zero, "undecided": None}[result.status]
    return MarkedAnswer(text, marks, _feedback(text, result), result)


def _feedback(text: str, marking: Marking) -> str:
    sentences = [sentence(f"{marking.status.title()}: {text:.200}"), sentence(marking.message)]
    if marking.counterexample and marking.counterexample.values and not marking.slip:
        sentences.append(sentence(counterexample_in_words(marking.counterexample, ("this answer", "the right one"))))
    if marking.status != "correct" and marking.expected is not None:
        sentences.append(right_answer(marking.expected))
    return " ".join(text_of(words) for words in sentences if words)


def _in_decimals(marks: Rational | None) -> str:
    return "" if marks is None else f"{round(float(marks), 2):g}"


def _as_text(cell: str) -> str:
    """The cell with a quote before it where a spreadsheet would take it for a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r")) else cell
