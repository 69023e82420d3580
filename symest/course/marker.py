"""Marking the answers to one quantity of one problem. What they share is worked out once."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from sympy import Basic, Expr, Ne, S, Symbol, Tuple
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import free_names
from symest.algebra.expr.values import Values
from symest.algebra.expr.writing import write_out
from symest.course.comparison import Agreement, compare, is_reordering, where_undefined
from symest.course.decisions import marked_decision
from symest.course.one_to_one import is_one_to_one
from symest.course.responses import StudentAnswer, UnreadableAnswer, read_response
from symest.course.slips import Slip, slips_in
from symest.course.tolerance import Tolerance, is_rounding
from symest.course.variants import ProblemAsSet
from symest.errors import FAULTS, InvalidQuestion, SymestError, Undecided
from symest.model.context import Context
from symest.model.definedness import defined_where
from symest.model.law import Law
from symest.model.quantities import Estimation, Quantity, Sufficient, components, has_quantity, is_random
from symest.model.specialise import specialise
from symest.model.variables import names_within, unfold
from symest.problems import answers
from symest.proof import proves
from symest.results.marking import Marking
from symest.results.problem import Mistake, Problem, Request
from symest.results.records import Claim
from symest.results.solution import Answer
from symest.results.steps import say
from symest.results.table import Table
from symest.results.testing import AnovaTable, TestOutcome

# The answers that are words, by the status that each asserts. The first of each is how we say it.
IN_WORDS = {
    "proved": ("true", "proved", "yes"),
    "refuted": ("false", "refuted", "no"),
    "none": ("it does not exist", "does not exist", "doesn't exist", "none", "undefined", "not defined", "dne"),
    "not-unique": ("it is not unique", "not unique"),
}


@dataclass(frozen=True)
class WorkedSlip:
    """What a slip gives: its `general` formula, if it has one, and its `final` value with the problem's own put in."""

    slip: Slip
    general: Expr | None
    final: Expr


class Marker:
    """Marks answers to the request at `position`, which counts from 0. `ours` is its answer, if that is at hand."""

    def __init__(
        self, posed: ProblemAsSet, position: int, tolerance: Tolerance | None = None, ours: Answer | None = None
    ) -> None:
        self.posed, self.tolerance = posed, tolerance
        self.problem = posed.problem
        self.request = _request(self.problem, position)
        self.ours = ours or self._answer_to(self.request.subject)
        if self.ours.status == "error":
            raise InvalidQuestion(f"{self.ours.query} has no answer to mark against: {self.ours.message}")
        self._data = {**self.problem.context.data, **self.request.data}
        self._summaries = {**self.problem.context.summaries, **self.request.summaries}
        self._slips: list[WorkedSlip] = []
        self._unworked_slips = self._worked_slips()

    def mark(self, text: str) -> Marking:
        """The mark, with no search for a slip. Raises UnreadableAnswer."""
        if (marking := self._in_words(text)) is not None:
            return marking
        final = self.ours.final
        response = read_response(text, self.posed, isinstance(final, Table | Law), isinstance(final, Expr))
        return self.mark_response(response)

    def mark_response(self, response: StudentAnswer) -> Marking:
        """The mark of an answer that has been read."""
        response = replace(response, value=self._with_other_end(response.value))
        given, ours = response.value, self.ours
        is_general = self._is_general(given)
        marking = Marking(ours.query, "incorrect", given, ours.value if is_general else ours.final)
        if (unworked := self._unworked(given)) is not None:
            message = say("{} is not worked out", unworked)
            return replace(marking, expected=ours.final, message=message, slip="not-worked-out")
        try:
            found = self._agreement(response, is_general)
        except InvalidQuestion as error:
            found = Agreement("incorrect", error.message)
        except SymestError as error:
            found = Agreement("undecided", error.message)
        found = self._doubt(given, found) or found
        if found.status == "correct" and is_general and ours.value != ours.at:
            found = replace(found, message=say("with the values put in, it is {}", ours.at))
        return replace(marking, status=found.status, message=found.message, counterexample=found.counterexample)

    def explained(self, marking: Marking) -> Marking:
        """The marking with the slip that gives exactly the student's formula, if there is one."""
        given = marking.given
        if marking.status != "incorrect" or marking.message or not isinstance(given, Expr | Tuple):
            return marking
        if _is_rounded(given, self.ours.final):
            reason = "too roughly" if self.tolerance else "and not its exact value"
            return replace(marking, slip="rounded", message=f"this is the answer rounded, {reason}")
        is_general = self._is_general(given)
        for worked in self.slips():
            if isinstance(given, Expr) and self._is_same(given, worked, is_general):
                return replace(marking, slip=worked.slip.name, message=worked.slip.words)
        return marking

    def slips(self) -> Iterator[WorkedSlip]:
        """The standard slips that can be made here, likeliest first. Each is worked out when it is first needed."""
        yield from list(self._slips)
        for worked in self._unworked_slips:
            self._slips.append(worked)
            yield worked

    def _answer_to(self, subject: Any, check: bool = True) -> Answer:
        (answer,) = answers(replace(self.problem, requests=(replace(self.request, subject=subject),)), check=check)
        return answer

    def _in_words(self, text: str) -> Marking | None:
        """The marking where either answer is no formula."""
        ours = self.ours
        if ours.status == "undecided":
            return Marking(ours.query, "undecided", text, message=say("the answer is not known: {}", ours.message))
        if isinstance(ours.final, TestOutcome):
            return marked_decision(ours.query, text, ours.final)
        if isinstance(ours.final, AnovaTable):
            return Marking(
                ours.query, "undecided", text, message="a person must mark a table of the analysis of variance"
            )
        words = " ".join(text.lower().replace("’", "'").strip(" .\n").split())
        said = next((status for status, spellings in IN_WORDS.items() if words in spellings), None)
        if said is None and ours.status not in IN_WORDS:
            return None
        if said is None and ours.status in ("proved", "refuted"):
            raise UnreadableAnswer("the answer to a prove line is true or false", 1, 1, len(text))
        if said is None:
            read_response(text, self.posed)  # other words for the same thing must not be marked wrong
        if said is None and ours.status == "not-unique":
            return Marking(ours.query, "undecided", text, IN_WORDS[ours.status][0], ours.message)
        if said == "none" and ours.final in (S.Infinity, S.NegativeInfinity):
            return Marking(ours.query, "undecided", text, ours.final, "it is infinite, which some call not existing")
        expected = IN_WORDS[ours.status][0] if ours.status in IN_WORDS else ours.final
        return Marking(ours.query, "correct" if said == ours.status else "incorrect", text, expected, ours.message)

    def _with_other_end(self, given: Any) -> Any:
        """A confidence bound that is given as one value, as the pair that ours is."""
        side, final = getattr(self.request.subject, "side", None), self.ours.final
        if side not in ("lower", "upper") or not isinstance(given, Expr) or not isinstance(final, Tuple):
            return given
        return Tuple(given, final[1]) if side == "lower" else Tuple(final[0], given)

    def _doubt(self, given: Basic, found: Agreement) -> Agreement | None:
        """Why the names in an answer leave its mark to the teacher, if they do."""
        subject, problem = self.request.subject, self.problem
        ours = Tuple(*(value for value in (self.ours.value, self.ours.at) if isinstance(value, Basic)))
        if found.status == "incorrect" and not isinstance(self.ours.final, Table):
            known = names_within(Tuple(subject, ours, *problem.variables, *problem.definitions, *problem.priors))
            strange = {name.name for name in free_names(given)} - {name.name for name in (*known, *self.request.values)}
            if strange:
                return Agreement("undecided", say("the problem gives no meaning to {}", Symbol(min(strange))))
        if found.status != "correct" or not isinstance(subject, Estimation) or self.ours.value is None:
            return None
        if subject.is_statistic() and (free_names(given) - free_names(ours)) & subject.unknowns():
            return Agreement("undecided", "this equals the estimator, but it is written with an unknown parameter")
        return None

    def _fixed_in(self, value: Any) -> set[str]:
        """The names in a value that the problem gives values or data for."""
        fixed = {*(name.name for name in self.request.values), *self._data}
        return {name.name for name in free_names(unfold(value))} & fixed if isinstance(value, Basic) else set()

    def _is_general(self, given: Any) -> bool:
        """Whether there is a general formula, and the student has put none of the problem's values into it."""
        if self.ours.at is None or not isinstance(self.ours.value, Basic):
            return False
        left_in = self._fixed_in(given)
        return bool(left_in) and left_in >= self._fixed_in(self.ours.value)

    def _unworked(self, given: Basic) -> Basic | None:
        """A part of the answer that only repeats a question."""
        subject, final = self.request.subject, self.ours.final
        if isinstance(given, Law):
            return next(iter(unfold(given).atoms(Quantity)), None)
        is_computation = not has_quantity(subject) and unfold(subject) != final
        if is_computation and (unfold(given) == unfold(subject) or self._fixed_in(given) & self._data.keys()):
            return given
        allowed = isinstance(final, Basic) and final.has(Quantity)
        found = sorted(unfold(given).atoms(Quantity), key=str)
        return next((quantity for quantity in found if not allowed or quantity == unfold(subject)), None)

    def _agreement(self, response: StudentAnswer, is_general: bool) -> Agreement:
        given = response.value
        fault = where_undefined(self._conditions_of(response, is_general), self._context)
        if fault and fault.status == "incorrect":
            return fault
        is_formula = is_general or (self.ours.at is not None and self.ours.value is not None and is_random(given))
        found = self._compare_in_general(given) if is_formula else self._compare_at_values(given)
        if found.status != "correct" and isinstance(unfold(self.request.subject), Sufficient):
            found = self._as_sufficient(given)
        if found.status == "incorrect" and response.named and self._is_reordering(given):
            found = Agreement("undecided", "these are the right values, but in another order")
        return fault if fault and found.status == "correct" else found

    def _conditions_of(self, response: StudentAnswer, is_general: bool) -> list[Boolean]:
        """What must hold for the answer to have a value."""
        needed = [*response.defined_where, *defined_where(unfold(response.value))]
        if is_random(response.value):
            # A statistic may leave out the smallest samples, as the sample variance does.
            sizes = {size for variable in self.problem.variables for size in variable.shape}
            needed = [c for c in needed if not (isinstance(c, Ne) and free_names(c) <= sizes)]
        return [unfold(condition if is_general else self._with_values(condition)) for condition in needed]

    def _compare_at_values(self, given: Any) -> Agreement:
        return compare(self._with_values(given), self.ours.final, self._context, self.tolerance)

    def _compare_in_general(self, given: Basic) -> Agreement:
        """The comparison with our general formula. One in the draws may have constants put in, as sum(X)/4 has."""
        found = compare(given, self.ours.value, self._context)
        if found.status == "correct":
            return found
        at_values = self._compare_at_values(given)
        if at_values.status != "correct":
            return found if self._is_general(given) else at_values
        theirs, ours = map(self._with_constants, (given, self.ours.value))
        if is_random(given) and compare(theirs, ours, self._context).status == "correct":
            return Agreement("correct")
        if at_values.message:  # it has a rounded constant in it, such as 1.96
            return at_values
        return Agreement("undecided", "this has the right value here, but it is not the general formula")

    def _is_reordering(self, given: Any) -> bool:
        return is_reordering(self._with_values(given), self.ours.final, self._context, self.tolerance)

    def _as_sufficient(self, given: Basic) -> Agreement:
        """Any one-to-one function of a minimal sufficient statistic is another."""
        subject, ours = unfold(self.request.subject), self.ours
        if ours.at is None and not is_random(given):
            return Agreement("incorrect", "this does not depend on the sample")
        domain = self._context.domain(subject, given)
        if ours.value is not None and is_one_to_one(given, ours.value, subject.unknowns(), domain):
            return Agreement("correct", say("this is a one-to-one function of {}", ours.value))
        return Agreement("undecided", "this was not shown to be a one-to-one function of the minimal statistic")

    def _with_values(self, value: Any) -> Any:
        """The value with the problem's own values and data put in, if ours has them."""
        if self.ours.at is None:
            return value
        if not is_random(self.request.subject):
            return self._with_constants(value)
        if self._summaries and is_random(value):
            return self._from_summaries(value)
        return self._put_in(value, self._data)

    def _from_summaries(self, statistic: Basic) -> Basic:
        """The value that the observed summaries give a statistic or a condition."""
        if not isinstance(statistic, Expr | Tuple):
            return self._with_constants(statistic)
        parts = [self._answer_to(part, check=False).final for part in components(statistic)]
        if any(part is None or is_random(part) for part in parts):
            raise Undecided("the summaries that are given do not settle its value")
        return Tuple(*parts) if isinstance(statistic, Tuple) else parts[0]

    def _with_constants(self, value: Any) -> Any:
        """The value with all that the problem gives put in, apart from the observations."""
        constants = {name.name for name in free_names(unfold(value)) if not is_random(name)}
        return self._put_in(value, {name: column for name, column in self._data.items() if name in constants})

    def _put_in(self, value: Any, data: dict[str, Values]) -> Any:
        try:
            return write_out(specialise(unfold(value, frozenset(data)), self.request.values, data))
        except (TypeError, ZeroDivisionError):
            raise InvalidQuestion("this has no value for the values given") from None

    @cached_property
    def _context(self) -> Context:
        """Where our answer holds. Names keep the ranges that their laws give them, though no draw is left."""
        ours = self.ours
        formulas = [unfold(value) for value in (ours.value, ours.at) if isinstance(value, Expr | Tuple)]
        context = Context(self.problem.context.facts).assuming(*ours.conditions)
        implied = context.domain(self.request.subject, *self.problem.variables).conditions
        constant = (c for c in implied if all(type(name) is Symbol for name in free_names(c)))
        return context.assuming(*constant, *(c for formula in formulas for c in defined_where(formula)))

    def _worked_slips(self) -> Iterator[WorkedSlip]:
        right = self.ours.final if self.ours.value is None else self.ours.value
        if not isinstance(self.ours.final, Expr):
            return
        slips: list[Slip] = []
        # A slip only words the feedback, so one that has no meaning here must not cost the mark.
        with suppress(SymestError, *FAULTS):
            slips.extend(slips_in(self.request.subject, right))
        for slip in slips:
            try:
                general, final = self._values_of(slip.gives)
            except (SymestError, *FAULTS):
                continue
            if isinstance(final, Expr) and not final.has(S.NaN, S.ComplexInfinity, S.ImaginaryUnit):
                yield WorkedSlip(slip, general, final)

    def _values_of(self, formula: Basic) -> tuple[Any, Any]:
        """The general and the final value of a formula that may hold quantities."""
        if not formula.has(Quantity):
            return formula, self._with_values(formula)
        answer = self._answer_to(formula, check=False)  # it only words the feedback
        return answer.value, answer.final

    def _is_same(self, given: Expr, worked: WorkedSlip, is_general: bool) -> bool:
        """Whether the answer is what the slip gives; a decimal need only be that within the tolerance."""
        try:
            left, right = (given, worked.general) if is_general else (self._with_values(given), worked.final)
        except SymestError:
            return False
        if not isinstance(right, Expr):
            return False
        if left == right or (self.tolerance and self.tolerance.admits(left, right)):
            return True
        if left.is_Rational and right.is_Rational:
            return False
        return bool(proves(Claim(left, right), self._context))


def _is_rounded(given: Basic, final: Any) -> bool:
    """Whether each number of the answer is ours, exactly or rounded."""
    if not isinstance(final, Expr | Tuple) or len(components(given)) != len(components(final)):
        return False
    return all(a == b or is_rounding(a, b) for a, b in zip(components(given), components(final), strict=True))


def _request(problem: Problem, position: int) -> Request:
    if not 0 <= position < len(problem.requests):
        raise InvalidQuestion(f"there is no part {position + 1}: the problem has {len(problem.requests)}")
    request = problem.requests[position]
    if isinstance(request, Mistake):
        raise request.error
    return request
