"""The steps of a result by the textbook's route, where one reaches the same value."""

from collections.abc import Iterable
from typing import Any

from symest.algebra.calculus.branching import Fork
from symest.algebra.normal_form.forms import Undefined
from symest.errors import FAULTS, SymestError
from symest.evaluate.citing import is_asked
from symest.model.quantities import SamplingQuantity, has_quantity
from symest.model.variables import Definition, names_within
from symest.results.records import Question, Result
from symest.results.steps import Step


def by_the_textbook(question: Question, result: Result) -> Iterable[Step]:
    """The steps of the first route that applies, or else those of the method that found the result."""
    from symest.sampling import routes as of_sampling

    goal = of_sampling.Goal(question, result, is_asked(question.written))
    for route in (*of_sampling.ROUTES, *_of_inference(question)):
        try:
            working = route(goal)
        except (SymestError, Fork, Undefined, *FAULTS):
            # The method has steps of its own, so no fault in a route need cost them.
            continue
        if working is not None:
            return [step for part in working for step in (part.explain() if isinstance(part, Result) else [part])]
    return result.explain()


def _of_inference(question: Question) -> tuple[Any, ...]:
    """The routes of inference, unless it is a question about draws alone, with no estimator and no response in it."""
    written = question.written
    has_responses = any(isinstance(name, Definition) and name.shape for name in names_within(question.named or written))
    is_of_an_estimator = any(map(has_quantity, written.args))
    if isinstance(written, SamplingQuantity) and not (has_responses or is_of_an_estimator):
        return ()
    from symest.inference.routes import ROUTES

    return ROUTES
