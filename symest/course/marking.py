"""Is a student's formula the answer? If not, where does it differ, and which slip gives it?"""

import re
from dataclasses import replace
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any

from sympy import Basic, Expr, Indexed, IndexedBase, Rational, S, Symbol, Tuple

import symest.workers as workers
from symest.algebra.expr.binders import free_names, rewrite
from symest.course.slips import Slip, slips_in
from symest.errors import InputError, InvalidQuestion, SymestError
from symest.model.context import Context
from symest.model.law import Law
from symest.model.pickling import dumps
from symest.model.quantities import Quantity
from symest.model.variables import unfold
from symest.notation import read_problem
from symest.problems import answers
from symest.problems.batch import ProblemSource, as_source
from symest.proof import decide, survives
from symest.results.marking import Marking
from symest.results.problem import Mistake, Problem, Request
from symest.results.records import Claim, Counterexample
from symest.results.solution import Answer
from symest.results.steps import say
from symest.results.table import Table

_WORDS = {
    "true": "proved", "proved": "proved", "false": "refuted", "refuted": "refuted", "none": "none",
    "does not exist": "none", "it does not exist": "none", "not unique": "not-unique", "it is not unique": "not-unique",
}  # fmt: skip


class UnreadableAnswer(InputError):
    """The mistake is in the student's formula, and its position counts from the start of that."""


def mark(problem: str | Path | ProblemSource, answer: str, part: int = 1, timeout: float | None = None) -> Marking:
    """Mark a formula in the notation against the `part`-th quantity that the problem, a file or a text, asks for."""
    (outcome,) = workers.perform(partial(_work, text=answer, part=part), [as_source(problem)], timeout, 1, dumps)
    if isinstance(outcome.result, SymestError):
        raise outcome.result
    return outcome.kept.get("marking", Marking("", "undecided", answer, message=outcome.failure))


def _work(source: ProblemSource, attempt: workers.Attempt, text: str, part: int) -> SymestError | None:
    try:
        statement = source.read()
        problem = read_problem(statement, source.folder)
        request = _request(problem, part)
        (ours,) = answers(replace(problem, requests=(request,)))
        if ours.status == "error":
            raise InvalidQuestion(f"{ours.query} has no answer to mark against: {ours.message}")
        marking = _in_words(text, ours)
        if marking is not None:
            attempt.keep("marking", marking)
            return None
        given = _read_answer(text, statement, source.folder, problem, isinstance(ours.final, Table | Law))
        _Marker(problem, request, ours).mark(given, attempt)
    except SymestError as error:
        error.explain = tuple
        return error
    return None


def _request(problem: Problem, part: int) -> Request:
    if not 1 <= part <= len(problem.requests):
        raise InvalidQuestion(f"there is no part {part}: the problem has {len(problem.requests)}")
    request = problem.requests[part - 1]
    if isinstance(request, Mistake):
        raise request.error
    return request


def _in_words(text: str, ours: Answer) -> Marking | None:
    """The marking where either answer is no formula."""
    if ours.status == "undecided":
        return Marking(ours.query, "undecided", text, message=say("the answer is not known: {}", ours.message))
    said = _WORDS.get(" ".join(text.lower().strip(" .").split()))
    if said is None and ours.status in ("exact", "root"):
        return None
    if said is None and ours.status in ("proved", "refuted"):
        raise UnreadableAnswer("the answer to a prove line is true or false", 1, 1, len(text))
    expected = next((words for words, status in reversed(_WORDS.items()) if status == ours.status), ours.final)
    return Marking(ours.query, "correct" if said == ours.status else "incorrect", text, expected, ours.message)


def _read_answer(text: str, statement: str, folder: Path | None, problem: Problem, is_law: bool) -> Any:
    """The formula is read as one more line of the problem, so that its names mean what they do there."""
    formula = re.sub(r"\s", " ", text).replace("$", " ")
    if stray := re.search('[;#"]', formula):
        raise UnreadableAnswer(f"an answer is one formula, with no {stray[0]}", 1, stray.start() + 1)
    lead = "find "
    if is_law:
        lead = "Z_{999} ~ "
        formula = re.sub(r"^\s*\{(.*)\}\s*$", r"Mass(\1)", formula)
    line = len(statement.splitlines()) + 1
    try:
        extended = read_problem("\n".join([*statement.splitlines(), lead + formula]), folder)
        added = [request for request in extended.requests if request.line == line]
        for request in added:
            if isinstance(request, Mistake):
                raise request.error
            if request.values or request.data:
                raise InputError("an answer is one formula, with no values after it")
    except InputError as error:
        column = max(error.column - len(lead), 1) if error.column and error.line == line else None
        raise UnreadableAnswer(error.message, 1, column, error.length, error.hint) from None
    if is_law:
        return extended.variables[-1].law
    parts = [_with_capitals(request.subject, problem) for request in added if isinstance(request, Request)]
    return parts[0] if len(parts) == 1 else Tuple(*parts)


def _with_capitals(formula: Any, problem: Problem) -> Basic:
    """Students write x̄ for the X̄ of the sample."""
    own = {
        name.name
        for request in problem.requests
        if isinstance(request, Request) and isinstance(request.subject, Basic)
        for name in free_names(unfold(request.subject))
    }
    own |= {name.name for label in problem.variables if label.law is not None for name in free_names(label.law)}
    samples = {label.name.lower(): label for label in problem.variables if label.name.lower() not in own}

    def capital(node: Basic) -> Basic:
        label = node.base.label if isinstance(node, Indexed) else node
        if type(label) is not Symbol or label.name not in samples:
            return node
        sample = samples[label.name]
        if isinstance(node, Indexed):
            return node if sample.size is None else IndexedBase(sample)[node.indices]
        return sample if sample.size is None else node

    return rewrite(formula, capital)


class _Marker:
    def __init__(self, problem: Problem, request: Request, ours: Answer) -> None:
        self.problem, self.request, self.ours = problem, request, ours
        self.context = Context(problem.context.facts).assuming(*ours.conditions)

    def mark(self, given: Any, attempt: workers.Attempt) -> None:
        """The verdict is kept before a slip is looked for, in case the search runs out of time."""
        expected = self._expected(given)
        marking = self._compare(given, expected)
        attempt.keep("marking", marking)
        if (
            marking.status == "incorrect"
            and not marking.slip
            and isinstance(given, Expr)
            and "slips" not in attempt.lost
        ):
            attempt.begin("slips")
            attempt.keep("marking", self._explained(marking))

    def _expected(self, given: Any) -> Any:
        """The general formula where the student gave one, and else the final value."""
        ours = self.ours
        if ours.value is None or ours.at is None:
            return ours.final
        fixed = {*(name.name for name in self.request.values), *self.request.data, *self.problem.context.data}
        return ours.value if any(name.name in fixed for name in free_names(unfold(given))) else ours.at

    def _compare(self, given: Any, expected: Any) -> Marking:
        marking = Marking(self.ours.query, "incorrect", given, expected)
        allowed = expected.atoms(Quantity) if isinstance(expected, Basic) else set()
        if unworked := next(
            (q for q in unfold(given).atoms(Quantity) if not allowed or q == unfold(self.request.subject)), None
        ):
            return replace(marking, message=say("{} is not worked out", unworked), slip="not-worked-out")
        pairs = _pairs(given, expected)
        if pairs is None:
            laws = isinstance(expected, Law) and isinstance(given, Law)
            return replace(
                marking, status="undecided" if laws else "incorrect", message="the two are not of the same form"
            )
        for left, right in pairs:
            if left == right:
                continue
            verdict = decide(Claim(left, right), self._context_for(expected))
            if verdict.status == "refuted" or (verdict.status == "conditional" and verdict.counterexample):
                return replace(marking, counterexample=verdict.counterexample or Counterexample({}, left, right))
            if verdict.status != "proved":
                marking = replace(marking, status="undecided", message=verdict.reason)
        if marking.status == "undecided":
            return marking
        general = self.ours.at is not None and expected is self.ours.value and expected != self.ours.at
        return replace(
            marking, status="correct", message=say("with the values put in, it is {}", self.ours.at) if general else ""
        )

    def _context_for(self, expected: Any) -> Context:
        """The names keep the ranges that the problem's laws give them, though no draw is left in the formulas."""
        implied = self.context.domain(self.request.subject, *self.problem.variables).conditions
        return self.context.assuming(*(c for c in implied if all(type(name) is Symbol for name in free_names(c))))

    def _explained(self, marking: Marking) -> Marking:
        given, expected = marking.given, marking.expected
        if not isinstance(expected, Expr):
            return marking
        if self.ours.decimal and _is_rounding(given, Decimal(self.ours.decimal)):
            return replace(marking, slip="rounded", message="this is the answer rounded, not its exact value")
        context = self._context_for(expected)
        for slip in slips_in(self.request.subject, expected):
            claim = Claim(given, self._value_of(slip, expected is self.ours.value))
            if (
                isinstance(claim.right, Expr)
                and not claim.right.has(S.NaN, S.ComplexInfinity)
                and survives(claim, context)
                and decide(claim, context)
            ):
                return replace(marking, slip=slip.name, message=slip.words)
        return marking

    def _value_of(self, slip: Slip, general: bool) -> Any:
        if not slip.gives.has(Quantity):
            return slip.gives
        (answer,) = answers(replace(self.problem, requests=(replace(self.request, subject=slip.gives),)))
        return None if answer.status != "exact" else answer.value if general else answer.final


def _pairs(given: Any, expected: Any) -> list[tuple[Basic, Basic]] | None:
    """What must be equal, part by part. None where the two have different forms."""
    if isinstance(given, Law):
        rows: list[Any] = [law if isinstance(law, Table) else law.outcomes() for law in (given, expected)]
        if all(rows):
            tables = list(map(Table.of, rows))
            return [
                (tables[0].get(value, S.Zero), tables[1].get(value, S.Zero)) for value in {**tables[0], **tables[1]}
            ]
        alike = type(given) is type(expected) and len(given.args) == len(expected.args)
    elif isinstance(expected, Tuple) or isinstance(given, Tuple):
        alike = isinstance(expected, Tuple) and isinstance(given, Tuple) and len(given) == len(expected)
    else:
        return [(given, expected)]
    return list(zip(given.args, expected.args, strict=True)) if alike else None


def _is_rounding(given: Expr, value: Decimal) -> bool:
    """Whether `given` is `value` to two or more significant digits."""
    exact = Rational(*value.as_integer_ratio())
    units = (Rational(10) ** (value.adjusted() - digits) for digits in range(1, 16))
    return given.is_Rational and any((given / unit).is_Integer and 2 * abs(given - exact) <= unit for unit in units)
