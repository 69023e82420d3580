"""The steps of a result by the textbook's route, where one reaches the same value."""

from collections.abc import Iterable

from symest.algebra.calculus.branching import Fork
from symest.algebra.normal_form.forms import Undefined
from symest.errors import FAULTS, SymestError
from symest.evaluate.citing import is_asked
from symest.results.records import Question, Result
from symest.results.steps import Step


def by_the_textbook(question: Question, result: Result) -> Iterable[Step]:
    """The steps of the first route that applies, or else those of the method that found the result."""
    from symest.inference import routes as of_inference
    from symest.sampling import routes as of_sampling

    goal = of_sampling.Goal(question, result, is_asked(question.written))
    for route in (*of_sampling.ROUTES, *of_inference.ROUTES):
        try:
            working = route(goal)
        except (SymestError, Fork, Undefined, *FAULTS):
            # The method has steps of its own, so no fault in a route need cost them.
            continue
        if working is not None:
            return [step for part in working for step in (part.explain() if isinstance(part, Result) else [part])]
    return result.explain()
