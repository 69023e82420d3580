"""The steps of a result by the textbook's route, where one reaches the same value."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from sympy import Basic, Piecewise, Sum, preorder_traversal

import symest.effort as effort
from symest.algebra.calculus.branching import Fork
from symest.algebra.normal_form.forms import Undefined
from symest.algebra.present.indices import with_first_indices
from symest.errors import FAULTS, SymestError
from symest.evaluate.citing import is_asked
from symest.model.quantities import SamplingQuantity, has_quantity
from symest.model.variables import Definition, names_within, variables_in
from symest.results.records import Question, Result
from symest.results.steps import Equation, Remark, Step, Tabulation, Words, say
from symest.results.table import Table
from symest.results.unevaluated import Factors, Terms, plain
from symest.sampling.worked_cases import OtherCases

# About a third of a second. A route that arrives takes far less; one that seeks a law with no closed form, far more.
MAX_EFFORT_OF_ROUTE = 6_000


def by_the_textbook(question: Question, result: Result) -> Iterable[Step]:
    """The steps of the first route that applies, or else those of the method that found the result."""
    from symest.evaluate.routes.multiples import from_an_earlier_multiple
    from symest.sampling import routes as of_sampling

    goal = of_sampling.Goal(question, result, is_asked(question.written))
    for route in (from_an_earlier_multiple, *of_sampling.ROUTES, *_of_inference(question)):
        try:
            working = effort.within(MAX_EFFORT_OF_ROUTE, partial(route, goal), lambda: None)
        except (SymestError, Fork, Undefined, *FAULTS):
            # The method has steps of its own, so no fault in a route need cost them.
            continue
        if working is not None:
            steps = (s for part in working for s in (part.explain() if isinstance(part, Result) else [part]))
            return _closed(_compact(steps), goal.is_asked)
    own = _closed(_compact(result.explain()), goal.is_asked)
    last = own[-1] if goal.is_asked and own[1:] else None
    if isinstance(last, Tabulation) and isinstance(result.value, Table) and _is_the_table_of(last, result.value):
        return [*own[:-1], Remark(say("The distribution comes from {}.", last.reason))]
    return own


def _is_the_table_of(step: Tabulation, table: Table) -> bool:
    """Whether the step only lists the values and the probabilities that the answer is about to show."""
    if step.headings_across or len(step.headings) != 2:
        return False
    return step.rows[0] == tuple(table)


def _closed(steps: list[Step], is_answered: bool) -> list[Step]:
    """The steps, with a sentence before each line that collects cases. A last such line is left to the answer."""
    kept: list[Step] = []
    for step in steps:
        if not (kept and isinstance(step, Equation) and isinstance(step.reason, OtherCases)):
            kept.append(step)
        elif step.left is None:
            kept.append(replace(step, reason="with the other cases"))
        else:
            first, *rest = step.reason.parts
            kept.append(Remark(Words((str(first).capitalize(), *rest, "."))))
            kept += [] if is_answered and step is steps[-1] else [replace(step, reason="")]
    return kept


def _compact(steps: Iterable[Step]) -> list[Step]:
    """The steps, less each line that only reorders the terms of the one before, or renames its indices."""
    kept: list[Step] = []
    for step in steps:
        last = kept[-1] if kept else None
        if isinstance(last, Equation) and isinstance(step, Equation) and _repeats(step, last):
            kept[-1] = replace(last, right=step.right)
        elif isinstance(last, Equation) and isinstance(step, Equation) and _only_collects(last, step):
            kept[-1] = step
        else:
            kept.append(step)
    return kept


def _only_collects(line: Equation, after: Equation) -> bool:
    """Whether the line does no more than collect cases that the next one shows again."""
    stand_alone = line.left is not None and after.left is not None
    return stand_alone and not line.reason and isinstance(line.right, Piecewise) and line.right == after.right


def _repeats(line: Equation, last: Equation) -> bool:
    first, second = last.right, line.right
    if line.left is not None or line.reason or (last.relation, last.role) != (line.relation, line.role):
        return False
    if isinstance(first, Terms) and second.is_Add:
        return len(first.args) == len(second.args) and set(first.args) == set(second.args)
    if first.has(Factors) and not first.has(Sum) and _ink(first) == _ink(second):
        return plain(first) == second
    return first.has(Sum) and with_first_indices(first) == with_first_indices(second)


def _ink(formula: Basic) -> Counter[Basic]:
    """How often each letter and number stands in a formula, without signs."""
    leaves = (abs(node) if node.is_Number else node for node in preorder_traversal(formula) if node.is_Atom)
    return Counter(leaf for leaf in leaves if leaf != 1)


def _of_inference(question: Question) -> tuple[Any, ...]:
    """The routes of inference, unless it is a question about draws alone, with no estimator and no response in it."""
    written = question.written
    has_responses = any(isinstance(name, Definition) and name.shape for name in names_within(question.named or written))
    has_responses = has_responses or any(variable.varies for variable in variables_in(written))
    is_of_an_estimator = any(map(has_quantity, written.args))
    if isinstance(written, SamplingQuantity) and not (has_responses or is_of_an_estimator):
        return ()
    from symest.inference.routes import ROUTES

    return ROUTES
