"""From a record to the blocks of a document."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from sympy import And, Basic, Eq, Expr, Mod, Piecewise, Rational, S
from sympy.core.relational import Relational

from symest.algebra.expr.binders import free_names
from symest.algebra.expr.conditions import Whole
from symest.algebra.expr.reductions import OrderStatistic
from symest.algebra.numeric.distributions import StandardCDF
from symest.algebra.numeric.numbers import decimal_of
from symest.algebra.numeric.searches import Search
from symest.algebra.present.tidy import length
from symest.errors import FAULTS
from symest.model.quantities import is_random
from symest.model.tails import TailChance
from symest.model.variables import names_within, unfold, variables_in
from symest.render.document.blocks import Block, EquationChain, EquationLine, Heading, Paragraph, Statements
from symest.render.document.closing import apart_from_the_values, by_parameter, decimal_part, exact_part, said_once
from symest.render.document.readers_forms import ReadersForms
from symest.render.document.results import (
    all_of,
    counterexample_in_words,
    distribution_table,
    proviso,
    right_answer,
    stated,
    statistic_of,
)
from symest.render.document.special_functions import SpecialFunctions
from symest.render.document.testing import conclusion
from symest.render.document.working import is_unwieldy, worked
from symest.render.formula.boxes import Prose, joined
from symest.render.formula.conventions import current, following
from symest.render.formula.latex import latex_of
from symest.render.formula.layout import lay_out
from symest.render.formula.layout.conditions import SIGNS, related
from symest.render.formula.layout.core import named
from symest.render.formula.messages import typeset
from symest.render.formula.naming import Abbreviations, Naming, formulas_in
from symest.render.formula.phrases import Phrase, phrase_of, sentence
from symest.render.wording import headings_of, parts_of
from symest.results.arithmetic import is_in_parts
from symest.results.figures import Figure
from symest.results.marking import Marking
from symest.results.problem import Problem, Request
from symest.results.records import Claim, Derivation, Verdict
from symest.results.solution import Answer, Solution
from symest.results.steps import Equation, Remark, Text, has_role
from symest.results.table import Table
from symest.results.testing import Compound
from symest.results.unevaluated import InDecimals

# Where there are values to put in, a longer general formula is left to the steps, which give it in parts.
MAX_RESTATED = 60
MAX_LISTED_VALUES = 3
_LABELS = {
    "none": "It does not exist.", "not-unique": "It is not unique.", "undecided": "Undecided.", "error": "Error.",
    "proved": "Proved.", "refuted": "Refuted.", "conditional": "True only with a further hypothesis.",
}  # fmt: skip


def blocks_of(record: Any, brief: bool = False) -> list[Block]:
    """The blocks of a record's document. With `brief`, the answers have no steps."""
    match record:
        case Solution():
            return [*_opening(record, brief), *answered(record, brief)]
        case Answer():
            return list(answer_blocks(record, None, brief))
        case Derivation():
            return list(_derivation(record, brief))
        case Verdict():
            missing = [Paragraph(phrase_of("It holds if ", all_of(record.missing), "."))] if record.missing else []
            steps = () if brief else worked(record.derivation.steps)
            return [*steps, *_verdict(record.claim, record, record.reason), *missing]
        case Marking():
            return list(_marking(record))
        case Table():
            return [distribution_table(record)]
    raise TypeError(f"a {type(record).__name__} cannot be rendered")


def posed(problem: Problem) -> Iterator[Block]:
    return (Paragraph(phrase_of(text)) for text in problem.story)


def asked(answer: Answer, request: Any) -> Phrase:
    """What a `find` or `prove` line asks for."""
    subject, values = answer.subject, _values(request)
    if subject is None or isinstance(subject, Rational):
        return phrase_of("" if subject is None else "Find ", answer.query)
    what = subject if (statistic := statistic_of(subject)) is None else ("the distribution of ", statistic)
    return phrase_of("Prove or refute " if isinstance(subject, Claim) else "Find ", what, " " if values else "", values)


def answered(solution: Solution, brief: bool = False, with_checks: bool = True) -> Iterator[Block]:
    """The setting and the answers of a solution, with its pictures."""
    if solution.error and not solution.answers:
        hint = f" ({solution.error.hint})" if solution.error.hint else ""
        place = f"Line {solution.error.line}: " if solution.error.line else ""
        yield Paragraph(sentence((place, solution.error.message, hint)), "Error.")
    if solution.problem is None:
        yield from _parts(solution, brief)
        return
    # A brief answer stands alone, so it has no name that the steps would have introduced.
    steps = () if brief else (solution.setting[:], *((answer.subject, answer.steps) for answer in solution.answers))
    forms = ReadersForms(solution.problem, solution.source, steps)
    if statements := forms.statements():
        yield Statements(statements)
    with following(forms.conventions):
        blocks = list(_parts(solution, brief, forms))
    yield from blocks
    if with_checks and not brief:
        yield from _checks(solution.problem, solution.answers)


def _parts(solution: Solution, brief: bool, forms: ReadersForms | None = None) -> Iterator[Block]:
    answers = solution.answers
    if not brief:
        steps = [*solution.setting, *(answer.steps for answer in answers)]
        naming = Naming(
            [answer.subject for answer in answers], steps, solution.problem.definitions if solution.problem else ()
        )
        yield from worked((*solution.setting, *naming.definitions()))
        yield from (Paragraph(sentence(words)) for words in (forms.introductions() if forms else ()))
        answers = tuple(map(naming.answer, map(_without_idle_conditions, answers)))
        answers = tuple(_with_special_functions_named(map(Abbreviations().answer, answers)))
    requests = solution.problem.requests if solution.problem else [None] * len(answers)
    answers = tuple(map(_as_asked, answers if brief else _with_notes_said_once(answers), requests))
    headings = headings_of(solution.problem, answers) if solution.problem and answers and not brief else {}
    for position, (answer, request) in enumerate(zip(answers, requests, strict=True)):
        if not brief:
            if position in headings:
                yield Heading(headings[position], 2)
            yield Statements(tuple(f"suppose {statement}" for statement in _supposed(answer, request)))
        yield from _sparing_the_rest(answer_blocks(answer, request, brief))
        yield from (_in_words(figure) for figure in solution.figures if figure.after == position)


def _with_special_functions_named(answers: Iterable[Answer]) -> Iterator[Answer]:
    functions = SpecialFunctions()
    for answer in answers:
        kept = copy(answer)
        vars(kept).update(steps=tuple(functions.named_in(answer.steps, answer.value)))
        yield kept


def _with_notes_said_once(answers: Sequence[Answer]) -> Iterator[Answer]:
    """A note on a result that was found is not repeated from the part before."""
    yield from answers[:1]
    for before, answer in pairwise(answers):
        kept = copy(answer)
        if answer.status == before.status == "exact" and answer.message == before.message:
            vars(kept).update(message="")
        yield kept


def _as_asked(answer: Answer, request: Any) -> Answer:
    if not isinstance(request, Request) or not request.derivatives:
        return answer
    kept = copy(answer)
    vars(kept).update(subject=request.as_asked(answer.subject))
    return kept


def _in_words(figure: Figure) -> Figure:
    """The figure with its caption and its axes laid out now, while the solution's own names are in force."""
    texts: dict[str, Any] = {name: phrase_of(getattr(figure, name)) for name in ("caption", "across", "up")}
    return replace(figure, **texts)


def _checks(problem: Problem, answers: Sequence[Answer]) -> Iterator[Block]:
    """How the answers were checked, said once at the end, with the parts where they differ."""
    labels = {position: part.label for part in parts_of(problem) for position in part.positions}
    checked: dict[Text, list[int]] = {}
    for position, answer in enumerate(answers):
        for step in answer.steps:
            if isinstance(step, Remark) and step.role == "check":
                checked.setdefault(step.text, []).append(position)
    for text, positions in checked.items():
        whole = (label for label in dict.fromkeys(labels.values()) if label)
        named_parts = [label for label in whole if all(k in positions for k in labels if labels[k] == label)]
        if len(positions) == len(answers):
            yield Paragraph(phrase_of(text), role="note")
        elif named_parts:
            yield Paragraph(phrase_of(", ".join(f"({label})" for label in named_parts), ": ", text), role="note")


def _sparing_the_rest(blocks: Iterator[Block]) -> Iterator[Block]:
    try:
        yield from blocks
    except FAULTS as error:
        yield Paragraph(phrase_of(f"Some lines could not be printed ({type(error).__name__})."), "Error.")


def answer_blocks(answer: Answer, request: Any, brief: bool) -> Iterator[Block]:
    arithmetic, working = None, []
    if not brief:
        steps, arithmetic = apart_from_the_values(answer)
        # A whole solution names its checks at its end.
        working = list(_sparing_the_rest(worked(s for s in steps if request is None or not has_role(s, "check"))))
    if isinstance(answer.subject, Claim):
        yield from working
        stated_above = request is not None and not brief
        yield from _verdict(answer.subject, answer, answer.message, _values(request), stated_above)
        return
    results: list[Block] = []
    parts = [answer] if brief else by_parameter(answer)
    for position, part in reversed(list(enumerate(parts))):
        own = _component(arithmetic, position) if arithmetic and parts[1:] else arithmetic
        working, shown = said_once(working, _with_arithmetic(_results(part, request, brief), own))
        results[:0] = shown
    yield from working
    found = answer.status in ("exact", "root", "numeric")
    if not brief and (found or answer.value is not None):
        shared = sentence(proviso(answer.conditions), ":") if parts[1:] else ()
        yield Paragraph(shared, "Answer.", "result")
    yield from results
    if not found:
        # An error quotes what was typed, or what to type.
        names = frozenset(name.name for formula in formulas_in(answer.subject) for name in names_within(formula))
        message = answer.message if answer.status == "error" else typeset(answer.message, names)
        about = (asked(answer, request), ": ", message) if brief else message
        yield Paragraph(sentence(about), _LABELS[answer.status], "result")
    elif answer.message:
        yield Paragraph(sentence(answer.message))
    if not brief and (said := conclusion(answer.subject, answer.final)):
        yield Paragraph(said, role="conclusion")


def _component(line: Equation, position: int) -> Equation:
    """The line for one of the values that it lists. That is exact unless it holds a rounded number."""
    right = line.right[position]
    return replace(line, right=right, relation=line.relation if right.has(InDecimals) else "=")


def _opening(solution: Solution, brief: bool) -> Iterator[Block]:
    if problem := solution.problem:
        if title := problem.title or Path(solution.file).stem.strip("-"):
            yield Heading(phrase_of(title))
        yield Statements(problem.statements)
        yield from () if brief else posed(problem)


def _supposed(answer: Answer, request: Any) -> Iterator[str]:
    """What the steps of one part take for granted: conditions such as n >= 2, or the values that it is solved at."""
    ranks = answer.subject.atoms(OrderStatistic) if isinstance(answer.subject, Basic) else ()
    ranges = (condition for rank in sorted(ranks, key=str) for condition in (rank.rank >= 1, rank.rank <= rank.size))
    conditions = (part for each in (*answer.conditions, *ranges) for part in sorted(And.make_args(each), key=str))
    for condition in (condition for condition in dict.fromkeys(conditions) if not is_random(condition)):
        if isinstance(condition, Whole) and condition.args[0].is_Symbol:
            yield f"{latex_of(condition.args[0])} in integers"
        elif isinstance(condition, Relational) and not condition.has(Mod):
            yield latex_of(condition)
    if isinstance(request, Request) and (answer.value is None or answer.direct):
        yield from (f"{latex_of(name)} = {latex_of(value)}" for name, value in request.values.items())


def _occasion(request: Any, brief: bool) -> Phrase:
    """What a particular result is for. The heading of a worked answer has listed the values already."""
    values = _values(request)
    if not isinstance(request, Request):
        return phrase_of("for the values given")
    if brief and values:
        return values
    sizes = {size for _, size in current().sizes}
    if is_random(request.mentioned) and all(value in sizes for value in request.values.values()):
        return phrase_of("for the data")
    if request.data or len(request.values) > MAX_LISTED_VALUES:
        return phrase_of("for the values given")
    return values or phrase_of("for the data")


def _with_arithmetic(results: list[Block], arithmetic: Equation | None) -> list[Block]:
    """The results with the formula in numbers just before the last line, which is its value."""
    if arithmetic is None or not results or not isinstance(chain := results[-1], EquationChain):
        return results
    *general, last = chain.lines
    if lay_out(arithmetic.right) in (last.right, exact_part(last.right)):
        return results
    numbers = EquationLine(last.left, SIGNS[arithmetic.relation], lay_out(arithmetic.right), last.reason, "supposition")
    if numbers.sign == "≈" and arithmetic.right.has(InDecimals):
        # Rounded numbers lead to the decimal, and not to the exact value.
        last = replace(last, sign="≈", right=decimal_part(last.right))
    lines = () if isinstance(arithmetic.right, InDecimals) else (numbers,)
    ending = replace(last, left=None, reason=()) if lines else last
    return [*results[:-1], EquationChain((*general, *lines, ending))]


def _still_open(answer: Answer, request: Any) -> tuple[Basic, ...]:
    """The conditions that the values and the data of a request do not settle."""
    if not isinstance(request, Request):
        return answer.conditions
    given = {name.name for name in request.values} | {name for name, _ in current().sizes}
    return tuple(
        c
        for c in answer.conditions
        if not all(name.name in given for name in free_names(unfold(c, frozenset(given))))
        and not _is_met_by_the_data(c, answer)
    )


def _is_met_by_the_data(condition: Basic, answer: Answer) -> bool:
    """Whether it is a condition on the sample alone, and the answer is a number that was found from the sample."""
    is_found = answer.decimal is not None or (isinstance(answer.at, Compound) and not is_random(answer.at.numbers()))
    is_of_the_sample = any(
        isinstance(formula, Basic) and is_random(formula) for formula in (answer.subject, answer.value)
    )
    return is_found and is_of_the_sample and is_random(condition)


def _without_idle_conditions(answer: Answer) -> Answer:
    """The answer without the conditions that go without saying."""
    kept = copy(answer)  # `replace` would drop the decimal that has been worked out
    vars(kept).update(conditions=tuple(c for c in answer.conditions if not _goes_without_saying(c, answer)))
    return kept


def _goes_without_saying(condition: Basic, answer: Answer) -> bool:
    """Whether the data meet a condition that is too long to read, or only rules out degenerate or impossible data."""
    is_continuous = all(variable.law and not variable.law.discrete for variable in variables_in(condition))
    is_idle = is_continuous or isinstance(condition, Eq) or length(condition) > MAX_RESTATED / 3
    return is_idle and _is_met_by_the_data(condition, answer)


def _is_left_to_the_steps(subject: Any, value: Any) -> bool:
    """Whether a general formula is long, or only names a tail of a law, so that the steps have given it better."""
    if not isinstance(value, Basic):
        return False
    kind = getattr(subject, "written", "")
    if kind in ("CI", "Prediction", "Credible", "PValue") or (kind == "Power" and not value.is_polynomial()):
        return True
    if kind == "Least" and value.has(StandardCDF, TailChance, Piecewise, Search):
        return True
    return length(value) > MAX_RESTATED or (isinstance(subject, Expr) and is_random(subject) and is_in_parts(subject))


def _results(answer: Answer, request: Any, brief: bool) -> list[Block]:
    occasion = _occasion(request, brief)
    subject, conditions = answer.subject, proviso(answer.conditions)
    if answer.at is None or (answer.value is not None and answer.at == answer.value):
        return [] if answer.value is None else [stated(subject, answer.value, answer.decimal, conditions)]
    is_long = isinstance(answer.value, Compound) or (not brief and _is_left_to_the_steps(subject, answer.value))
    # A general formula that does not cover the values must not lead to their result.
    is_beside_the_point = answer.direct and not brief
    if answer.value is None or is_long or is_beside_the_point or lay_out(answer.value) == lay_out(subject):
        conditions = proviso(() if is_beside_the_point and answer.decimal else _still_open(answer, request))
        follows_a_formula = is_long and not answer.direct and not hasattr(subject, "samples") and _is_at_values(request)
        if not brief and (isinstance(answer.at, Compound) or (answer.decimal and not follows_a_formula)):
            # No general formula goes before it, and the heading has said what it is for.
            occasion = ()
        return [
            stated(
                subject,
                answer.at,
                answer.decimal,
                phrase_of(occasion, ", " if occasion and conditions else "", conditions),
                "supposition",
            )
        ]
    general = stated(subject, answer.value, None, conditions)
    particular = stated(subject, answer.at, answer.decimal, occasion, "supposition")
    if isinstance(general, EquationChain) and isinstance(particular, EquationChain) and particular.lines[0].sign != "∼":
        # An expansion is only near its subject, but its value is exactly that of its formula.
        sign = (
            "="
            if answer.at.is_Rational and not is_unwieldy(answer.at) and general.lines[0].sign == "≈"
            else particular.lines[0].sign
        )
        return [EquationChain((*general.lines, replace(particular.lines[0], left=None, sign=sign)))]
    return [general, particular]


def _is_at_values(request: Any) -> bool:
    return isinstance(request, Request) and not request.data and 0 < len(request.values) <= MAX_LISTED_VALUES


def _derivation(derivation: Derivation, brief: bool) -> Iterator[Block]:
    subject, value = derivation.subject, derivation.value
    if not brief:
        naming = Naming([subject], [derivation.steps])
        subject = naming(subject)
        steps = SpecialFunctions().named_in((*naming.definitions(), *naming(derivation.steps)), value)
        yield from (*worked(steps), Paragraph((), "Answer.", "result"))
    yield stated(subject, value, decimal_of(value), proviso(derivation.conditions))
    yield from (Paragraph(sentence(note)) for note in derivation.notes)


def _verdict(
    claim: Claim, verdict: Verdict | Answer, reason: Text, values: Phrase = (), stated_above: bool = False
) -> Iterator[Block]:
    proved, example = verdict.status == "proved", verdict.counterexample
    if claim.right is S.true:
        # A claim in words, such as independence, has its witness in the reason.
        stated = () if stated_above else ("The claim is that ", lay_out(claim), ". ")
        where = phrase_of(" This is ", proviso(verdict.conditions), ".") if verdict.conditions else ()
        yield Paragraph(phrase_of(*stated, sentence(reason), where), _LABELS[verdict.status], "result")
        return
    said = counterexample_in_words(example) if example else "" if proved and stated_above else reason
    yield Paragraph(sentence(said), _LABELS[verdict.status], "result")
    if proved or not stated_above:
        note = proviso(verdict.conditions) if proved else "false" if verdict.status == "refuted" else "the claim"
        role: Any = "claim" if proved and not values else "supposition"
        beside = phrase_of(note, " " if note and values else "", values)
        yield EquationChain(
            (EquationLine(lay_out(claim.left), SIGNS[claim.relation], lay_out(claim.right), beside, role),)
        )


def _marking(marking: Marking) -> Iterator[Block]:
    yield Paragraph(phrase_of(marking.query and f"{marking.query}: ", marking.given), f"{marking.status.title()}.")
    if marking.message:
        yield Paragraph(sentence(marking.message))
    if marking.counterexample and marking.counterexample.values:
        yield Paragraph(sentence(counterexample_in_words(marking.counterexample, ("this answer", "the right one"))))
    if marking.status != "correct" and marking.expected is not None:
        yield Paragraph(right_answer(marking.expected))


def _values(request: Any) -> Phrase:
    """What follows `at`."""
    if not isinstance(request, Request) or not (request.values or request.data):
        return ()
    pairs = [(lay_out(name), value) for name, value in request.values.items()]
    pairs += [(named(name), items[0] if len(items) == 1 else items) for name, items in request.data.items()]
    return phrase_of("for ", joined((related(name, "=", lay_out(value)) for name, value in pairs), Prose(", ")))
