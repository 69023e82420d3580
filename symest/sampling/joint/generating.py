"""The moment generating function."""

from collections.abc import Iterator
from dataclasses import replace

from sympy import Add, Piecewise, exp

from symest.model.quantities import Expectation, components
from symest.results.records import Question, Result
from symest.results.steps import Equation, Step, equations


def generating_function(question: Question) -> Result:
    """E(exp(t T)), which is infinite where the mean is. For several statistics the exponents add."""

    def as_mean(quantity: Expectation) -> Expectation:
        return Expectation(exp(Add(*(t * T for T, t in zip(*map(components, quantity.args), strict=True)))))

    found = question.ask(as_mean(question.named or question.quantity))

    def explain() -> Iterator[Step]:
        steps, mean = list(found.explain()), as_mean(question.written)
        starts = [place for place, step in enumerate(steps) if getattr(step, "left", step) is not None]
        first = steps[starts[-1]] if starts else None
        is_of_the_mean = isinstance(first, Equation) and first.left == mean
        if is_of_the_mean and first is steps[-1] and steps[1:] and isinstance(found.value, Piecewise):
            # That line only collects the cases, as the answer does.
            yield from (Equation(question.written, mean, "by definition"), *steps[:-1])
        elif isinstance(first, Equation) and is_of_the_mean and first.role == "claim":
            # The last chain is about this very mean, so the definition can open it.
            opening = Equation(question.written, mean, "by definition")
            yield from (*steps[: starts[-1]], opening, replace(first, left=None), *steps[starts[-1] + 1 :])
        else:
            yield from (*steps, *equations(question.written, (mean, "by definition"), (found.value, "")))

    return replace(found, explain=explain)
