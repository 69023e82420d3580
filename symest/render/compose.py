"""From a record to the blocks of a document."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from decimal import Context, Decimal
from itertools import groupby
from pathlib import Path
from typing import Any

from sympy import Basic, Symbol, Tuple

from symest.algebra.numbers import decimal_of
from symest.model.law import Law
from symest.model.marking import Marking
from symest.model.problem import Problem, Request
from symest.model.quantities import Distribution, Posterior
from symest.model.records import Claim, Counterexample, Derivation, Verdict
from symest.model.solution import Answer, Solution
from symest.model.steps import Equation, Remark, Step, Tabulation, Text
from symest.model.table import Table
from symest.render.blocks import Block, Chain, Heading, Line, Listing, Paragraph, Statements
from symest.render.boxes import DOTS, Box, Fence, Glyph, Prose, call, joined, phrase
from symest.render.layout import lay_out
from symest.render.layout.conditions import SIGNS, conjuncts, related
from symest.render.layout.core import decimal_box, named
from symest.render.phrases import Phrase, phrase_of, sentence

MOST_ROWS = 120
_LABELS = {
    "none": "It does not exist.", "not-unique": "It is not unique.", "undecided": "Undecided.", "error": "Error.",
    "proved": "Proved.", "refuted": "Refuted.", "conditional": "True only with a further hypothesis.",
}  # fmt: skip


def blocks_of(record: Any, brief: bool = False) -> list[Block]:
    """With `brief`, the answers have no steps."""
    match record:
        case Solution():
            return [*_opening(record, brief), *answered(record, brief)]
        case Answer():
            return list(answer_blocks(record, None, brief))
        case Derivation():
            steps = () if brief else worked(record.steps)
            notes = (Paragraph(sentence(note)) for note in record.notes)
            result = _result(record.subject, record.value, decimal_of(record.value), _where(record.conditions))
            return [*steps, *([] if brief else [Paragraph((), "Answer.")]), *result, *notes]
        case Verdict():
            missing = [Paragraph(phrase_of("It holds if ", _all_of(record.missing), "."))] if record.missing else []
            steps = () if brief else worked(record.derivation.steps)
            return [*steps, *_verdict(record.claim, record, record.reason), *missing]
        case Marking():
            return list(_marking(record))
        case Table():
            return list(_distribution(record, None))
    raise TypeError(f"a {type(record).__name__} cannot be rendered")


def posed(problem: Problem) -> Iterator[Block]:
    return (Paragraph(phrase_of(text)) for text in problem.story)


def asked(subject: Any, query: str, request: Any = None) -> Phrase:
    """What a `find` or `prove` line asks for."""
    if subject is None:
        return phrase_of(query)
    values = _values(request)
    if isinstance(subject, Claim):
        return phrase_of("Prove or refute ", subject, *([" for ", values] if values else []))
    what = ("the distribution of ", subject.statistic) if _is_plain_distribution(subject) else subject
    return phrase_of("Find ", what, *([" for ", values] if values else []))


def _is_plain_distribution(subject: Any) -> bool:
    return isinstance(subject, Distribution) and subject.given is None


def _opening(solution: Solution, brief: bool) -> Iterator[Block]:
    problem = solution.problem
    if problem is None:
        return
    if title := problem.title or Path(solution.file).stem.strip("-"):
        yield Heading(phrase_of(title))
    yield Statements(problem.statements)
    if not brief:
        yield from posed(problem)


def answered(solution: Solution, brief: bool = False) -> Iterator[Block]:
    """The setting and the answers of a solution, with its pictures."""
    if solution.error and not solution.answers:
        place = f"Line {solution.error.line}: " if solution.error.line else ""
        yield Paragraph(phrase_of(place, solution.error.message), "Error.")
    if not brief:
        yield from worked(solution.setting)
    requests = solution.problem.requests if solution.problem else ()
    for position, answer in enumerate(solution.answers):
        request = requests[position] if len(requests) == len(solution.answers) else None
        if not brief:
            part = f"({part_name(position)}) " if len(solution.answers) > 1 else ""
            yield Heading(phrase_of(part, asked(answer.subject, answer.query, request)), 2)
        yield from answer_blocks(answer, request, brief)
        yield from (figure for figure in solution.figures if figure.after == position)


def part_name(position: int) -> str:
    return chr(ord("a") + position % 26) * (position // 26 + 1)


def answer_blocks(answer: Answer, request: Any, brief: bool) -> Iterator[Block]:
    if not brief:
        yield from worked(answer.steps)
    if isinstance(answer.subject, Claim):
        yield from _verdict(answer.subject, answer, answer.message)
        return
    found = answer.status in ("exact", "root")
    if not brief and (found or answer.value is not None):
        yield Paragraph((), "Answer.")
    if answer.value is not None:
        decimal = answer.decimal if answer.at is None else None
        yield from _result(answer.subject, answer.value, decimal, _where(answer.conditions))
    values = _values(request)
    if answer.at is not None and (answer.value is None or answer.at != answer.value):
        occasion = (
            phrase_of("for ", values)
            if values
            else phrase_of("for the values given" if request is None else "for the data")
        )
        yield from _result(answer.subject, answer.at, answer.decimal, occasion, "supposition")
    if not found:
        about = (asked(answer.subject, answer.query, request), ": ") if brief else ()
        yield Paragraph(phrase_of(about, sentence(answer.message)), _LABELS[answer.status])
    elif answer.message:
        yield Paragraph(sentence(answer.message))


def _verdict(claim: Claim, verdict: Verdict | Answer, reason: Text) -> Iterator[Block]:
    yield Paragraph(sentence(reason), _LABELS[verdict.status])
    role: Any = "claim" if verdict.status == "proved" else "supposition"
    note = (
        _where(verdict.conditions)
        if role == "claim"
        else phrase_of("false" if verdict.status == "refuted" else "the claim")
    )
    yield Chain((Line(lay_out(claim.left), SIGNS[claim.relation], lay_out(claim.right), note, role),))
    if verdict.counterexample:
        yield Paragraph(counterexample_in_words(verdict.counterexample), "Counterexample.")


def _marking(marking: Marking) -> Iterator[Block]:
    yield Paragraph(
        phrase_of(marking.query, ": " if marking.query else "", marking.given), f"{marking.status.title()}."
    )
    if marking.message:
        yield Paragraph(sentence(marking.message))
    if marking.counterexample and marking.counterexample.values:
        yield Paragraph(counterexample_in_words(marking.counterexample, ("this answer", "the right one")))
    if marking.status != "correct" and marking.expected is not None:
        yield Paragraph(phrase_of("The answer is ", marking.expected, "."))


def counterexample_in_words(
    counterexample: Counterexample, sides: tuple[str, str] = ("the left side", "the right side")
) -> Phrase:
    values = [
        related(lay_out(name), "∼" if isinstance(value, Law) else "=", lay_out(value))
        for name, value in counterexample.values.items()
    ]
    where = ("for ", joined(values, Prose(", ")), ", ") if values else ()
    return sentence((*where, sides[0], " is ", counterexample.left, " and ", sides[1], " is ", counterexample.right))


def _result(subject: Any, value: Any, decimal: str | None, reason: Phrase, role: Any = "claim") -> Iterator[Block]:
    if isinstance(value, Table):
        yield from _distribution(value, subject, reason)
    elif isinstance(value, Law):
        yield Chain((Line(_distributed(subject), "∼", lay_out(value), reason, "supposition"),))
    else:
        lines = [Line(lay_out(subject), "=", lay_out(value), reason, role)]
        if decimal and not all(part.is_Integer for part in (value if isinstance(value, Tuple) else [value])):
            lines.append(_decimal_line(value, decimal))
        yield Chain(tuple(lines))


def _distributed(subject: Any) -> Box:
    if isinstance(subject, Posterior):
        return phrase(related(lay_out(subject.target), "|", Prose("data")))
    return lay_out(subject.statistic if _is_plain_distribution(subject) else subject)


def _decimal_line(value: Basic, decimal: str) -> Line:
    """Ten digits at most; a decimal that ends sooner is the number itself."""
    numbers = [Decimal(part) for part in decimal.strip("()").split(", ")]
    parts = list(value) if isinstance(value, Tuple) else [value]
    is_exact = all(
        part.is_Rational
        and len(number.as_tuple().digits) <= 10
        and abs(number.adjusted()) < 30
        and number.as_integer_ratio() == (part.p, part.q)
        for number, part in zip(numbers, parts, strict=True)
    )
    context = Context(prec=10 if is_exact else 6, Emin=-(10**9), Emax=10**9)
    box = joined(decimal_box(str(context.plus(number))) for number in numbers)
    return Line(None, "=" if is_exact else "≈", Fence(box) if isinstance(value, Tuple) else box, (), "supposition")


def _distribution(table: Table, subject: Any, caption: Phrase = ()) -> Iterator[Block]:
    statistic = subject.statistic if _is_plain_distribution(subject) else None
    letter = Glyph("u" if subject is not None and Symbol("t") in subject.atoms(Symbol) else "t")
    headings = (
        (letter, call("P", related(lay_out(statistic), "=", letter)))
        if statistic is not None
        else ("value", "probability")
    )
    shown = range(len(table)) if len(table) <= MOST_ROWS else (*range(10), None, *range(len(table) - 10, len(table)))
    rows: list[Any] = [(DOTS, DOTS) if k is None else (table.value(k), table.probability(k)) for k in shown]
    if len(table) > MOST_ROWS:
        caption = phrase_of(caption, "; " if caption else "", f"the first and last of {len(table):,} values")
    across = len(table) <= 12 and all(p.is_Rational and p.q < 10**8 for _, p in rows)
    cells = [tuple(map(phrase_of, row)) for row in (headings, *rows)]
    yield Listing(tuple(zip(*cells, strict=True)) if across else tuple(cells), not across, caption)


def worked(steps: Iterable[Step]) -> Iterator[Block]:
    """The steps as blocks. A line that reads the same as the one before is left out."""
    last: Box | None = None
    for kind, run in groupby(steps, type):
        if kind is Equation:
            lines: list[Line] = []
            for step in run:
                assert isinstance(step, Equation)
                line = Line(None, SIGNS[step.relation], lay_out(step.right), phrase_of(step.reason), step.role)
                before = last if step.left is None else lay_out(step.left)
                if step.left is not None or not lines:
                    line = replace(line, left=before)
                if line.right != before or line.sign != "=":
                    lines.append(line)
                elif line.left is not None and lines:
                    yield Chain(tuple(lines))
                    lines = []
                last = line.right
            yield from [Chain(tuple(lines))] if lines else ()
        else:
            yield from (Paragraph(sentence(s.text)) if isinstance(s, Remark) else tabulated(s) for s in run)


def tabulated(table: Any) -> Listing:
    assert isinstance(table, Tabulation)
    if table.headings_across:
        rows = [table.headings, *table.rows]
    else:
        rows = [(heading, *row) for heading, row in zip(table.headings, table.rows, strict=True)]
    return Listing(tuple(tuple(map(phrase_of, row)) for row in rows), table.headings_across, phrase_of(table.reason))


def _values(request: Any) -> Box | None:
    if not isinstance(request, Request) or not (request.values or request.data):
        return None
    return joined(_equalities(request.values, request.data), Prose(", "))


def _equalities(values: Mapping[Symbol, Any], data: Mapping[str, Any]) -> Iterator[Box]:
    yield from (related(lay_out(name), "=", lay_out(value)) for name, value in values.items())
    yield from (
        related(named(name), "=", lay_out(items[0] if len(items) == 1 else items)) for name, items in data.items()
    )


def _all_of(conditions: Iterable[Any]) -> Box:
    return joined(conjuncts(conditions), Prose(" and "))


def _where(conditions: tuple[Basic, ...]) -> Phrase:
    return phrase_of("provided that ", _all_of(conditions)) if conditions else ()
