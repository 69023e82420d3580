"""Moments given a random design: whole samples that are independent of the rest are then constants."""

from collections.abc import Iterator
from dataclasses import replace

from sympy import Basic, Dummy, Indexed, IndexedBase, Tuple

from symest.algebra.expr.binders import rewrite, substitute
from symest.model.quantities import Conditionable, Covariance, Expectation, Variance, is_random
from symest.model.variables import POSITION, Variable, label_of, variables_in
from symest.results.records import Question, Result
from symest.results.steps import Equation, Remark, Step, listing, say


def given_the_design(question: Question) -> Result | None:
    quantity = question.quantity
    if not isinstance(quantity, Expectation | Variance | Covariance) or not isinstance(quantity.given, Tuple):
        return None
    labels = [label_of(part) for part in quantity.given if not isinstance(part, Indexed)]
    design = [label for label in labels if isinstance(label, Variable) and label.size is not None]
    others = variables_in(quantity) - set(design)
    apart = all(one.independent or other.independent for one in design for other in others)
    if len(design) < len(quantity.given) or not apart or any(variables_in(v.law or Tuple()) for v in others):
        return None
    constants = {label: Dummy(label.name) for label in design}
    fixed = question.ask(type(quantity)(*(substitute(side, constants) for side in quantity.args[: quantity.arity])))

    def restored(expr: Basic) -> Basic:
        def conditioned(node: Basic) -> Basic:
            return (
                node.func(*node.args, quantity.given)
                if isinstance(node, Conditionable) and node.given is None
                else node
            )

        return substitute(rewrite(expr, conditioned), {blank: label for label, blank in constants.items()})

    def explain() -> Iterator[Step]:
        terms = listing(IndexedBase(label)[POSITION] for label in design)
        yield Remark(say("The {} are independent of the rest, so once given they are constants.", terms))
        for step in fixed.explain():
            if isinstance(step, Equation):
                step = replace(
                    step, left=None if step.left is None else restored(step.left), right=restored(step.right)
                )
            yield step

    conditions = tuple(map(restored, fixed.conditions))
    if any(map(is_random, conditions)):
        return None
    return replace(fixed, value=restored(fixed.value), conditions=conditions, explain=explain)
