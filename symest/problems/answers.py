"""Answering each request of a problem."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from sympy import Basic
from sympy.logic.boolalg import Boolean

from symest.algebra.numeric.status import status_of
from symest.algebra.present.requirements import strongest
from symest.errors import InputError, SymestError, Undecided
from symest.evaluate import citing
from symest.evaluate.checked import evaluate_checked
from symest.model.context import Context
from symest.model.quantities import Quantity, is_random
from symest.model.variables import unfold
from symest.notation import read_problem
from symest.problems.checking import checked_steps
from symest.problems.claims import decide_at
from symest.problems.declared import declared_facts
from symest.problems.opening import Opening
from symest.results.problem import Mistake, Problem, Request
from symest.results.records import Claim, Explanation, Result
from symest.results.solution import Answer, Solution
from symest.results.steps import Equation, Step, listing


def solve_text(text: str, file: str = "", folder: Path | None = None, check: bool = True) -> Solution:
    """The solution of a problem in the notation. Its data files are looked for in `folder`."""
    try:
        problem = read_problem(text, folder)
    except InputError as error:
        return Solution(file, error=error, source=text)
    mistakes = (request.error for request in problem.requests if isinstance(request, Mistake))
    return Solution(file, tuple(answers(problem, check=check)), next(mistakes, None), problem, Opening(problem), text)


def answers(problem: Problem, start: int = 0, check: bool = True) -> Iterator[Answer]:
    """The answers from request number `start` on. The steps of each cite those before it."""
    derived: set[Hashable] = set()
    earlier: list[Answer] = []
    for request in problem.requests[start:]:
        answer = _answer(problem, request, check)
        earlier.append(replace(answer, explain=partial(_steps_after, tuple(earlier), answer.explain, derived)))
        yield earlier[-1]


def _steps_after(earlier: tuple[Answer, ...], explain: Explanation, derived: set[Hashable]) -> tuple[Step, ...]:
    for answer in earlier:
        _ = answer.steps
    return citing(explain, derived)


def _answer(problem: Problem, request: Request | Mistake, check: bool) -> Answer:
    if isinstance(request, Mistake):
        hint = f" ({request.error.hint})" if request.error.hint else ""
        return Answer(request.line, request.query, "error", message=request.error.message + hint)
    facts = (*problem.context.facts, *declared_facts(problem.variables, request.mentioned))
    context = Context(
        facts, {**problem.context.data, **request.data}, {**problem.context.summaries, **request.summaries}
    )
    asked = Answer(request.line, request.query, "undecided", request.subject)
    try:
        answer = (_proved if isinstance(request.subject, Claim) else _found)(asked, request, context, check)
        return replace(answer, explain=partial(_after_derivatives, request, answer)) if request.derivatives else answer
    except SymestError as error:
        return replace(asked, status=error.status, message=error.message, explain=error.explain)  # type: ignore[arg-type]


def _after_derivatives(request: Request, answer: Answer) -> list[Step]:
    from symest.sampling.worked_derivatives import worked_derivative  # loaded only when steps are read

    steps = [step for pair in request.derivatives for step in worked_derivative(*pair)]
    subject = request.subject
    if isinstance(subject, Claim):
        return steps if subject.left == subject.right else [*steps, *answer.steps]
    for step in answer.steps:
        if isinstance(step, Equation) and step.left == subject:
            steps.append(replace(step, left=request.as_asked(subject)))
        else:
            steps.append(step)
    return steps


def _found(asked: Answer, request: Request, context: Context, check: bool) -> Answer:
    evaluation = evaluate_checked(request.subject, context, request.values, request.defined_where, check)
    general, final = evaluation.general, evaluation.final
    if isinstance(final.value, Quantity) and final.value == unfold(request.subject):
        raise Undecided("nothing that is stated determines it")
    notes = (*final.notes, *_unused_data(final.value, context))
    return replace(
        asked,
        status=status_of(final.value),
        value=general and general.value,
        direct=evaluation.direct,
        check=evaluation.check,
        at=evaluation.particular and evaluation.particular.value,
        conditions=tuple(dict.fromkeys((*_of_formula(general, request, context), *final.conditions))),
        message=listing(notes, " ") if notes else "",
        explain=partial(checked_steps, request.subject, evaluation, context),
    )


def _unused_data(value: object, context: Context) -> tuple[str, ...]:
    if not context.data or not isinstance(value, Basic) or not is_random(value):
        return ()
    return (f"This is still a formula in the draws: observing {', '.join(context.data)} does not give their values.",)


def _of_formula(general: Result | None, request: Request, context: Context) -> tuple[Boolean, ...]:
    """The conditions of the general formula. Those of an estimator also state the samples that it leaves out."""
    if general is None:
        return ()
    if not (left_out := [condition for condition in general.generic if condition not in general.certain]):
        return general.conditions
    return (*general.conditions, *strongest(left_out, context.domain(request.subject).given(*general.certain)))


def _proved(asked: Answer, request: Request, context: Context, check: bool) -> Answer:
    verdict = decide_at(request.subject, context, request.values, check)
    return replace(
        asked,
        status=verdict.status,  # type: ignore[arg-type]
        conditions=verdict.conditions,
        message=verdict.reason,
        counterexample=verdict.counterexample,
        explain=verdict.explain,
        check=verdict.check,
    )
