"""The moment generating function."""

from collections.abc import Iterator
from dataclasses import replace

from sympy import Add, exp

from symest.model.quantities import Expectation, components
from symest.results.records import Question, Result
from symest.results.steps import Step, equations


def generating_function(question: Question) -> Result:
    """E(exp(t T)), which is infinite where the mean is. For several statistics the exponents add."""

    def as_mean(quantity: Expectation) -> Expectation:
        return Expectation(exp(Add(*(t * T for T, t in zip(*map(components, quantity.args), strict=True)))))

    found = question.ask(as_mean(question.named or question.quantity))

    def explain() -> Iterator[Step]:
        yield from found.explain()
        yield from equations(question.written, (as_mean(question.written), "definition"), (found.value, ""))

    return replace(found, explain=explain)
