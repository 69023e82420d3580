"""The rules of expectation as a method, for questions or facts that condition on something."""

from collections.abc import Iterator
from dataclasses import replace

from sympy import Basic, Piecewise, Tuple

from symest.algebra.expr.binders import rewrite
from symest.algebra.expr.conditions import Indicator
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.present.tidy import tidy
from symest.errors import DoesNotExist, InvalidQuestion, Undecided
from symest.model.quantities import Conditionable, Covariance, Expectation, Probability, Variance, is_random
from symest.model.variables import variables_in
from symest.results.records import Question, Result
from symest.results.steps import Step, equations, listing
from symest.sampling.rules.expectation import Rules, is_conditional

_REDUCED = (Expectation, Variance, Covariance, Probability)
# These only rewrite a quantity. An answer needs some other rule.
_DEFINITIONS = {"the rules of probability", "the definition of conditional probability"}


def by_rules(question: Question) -> Result | None:
    """A moment or a probability by the tower rule, independence, and the stated conditional moments."""
    quantity, facts = question.quantity, question.context.facts
    if not isinstance(quantity, _REDUCED) or not is_conditional(quantity, facts):
        return None
    parts: list[Result] = []

    def ask(part: Basic) -> Basic | None:
        try:
            parts.append(question.ask(part))
        except (Undecided, DoesNotExist, InvalidQuestion):
            if any(variable.law is not None for variable in variables_in(part)):
                raise Undecided("a part of it has no known expectation") from None
            return None
        if parts[-1].value.has(Piecewise, *INFINITIES):
            raise Undecided("a part of it may have no finite expectation")
        return parts[-1].value

    def reduced(node: Basic) -> Basic:
        return rules.reduced(node) if node == quantity or (isinstance(node, _REDUCED) and is_random(node)) else node

    rules = Rules(facts, question.domain, ask)
    inner = quantity.func(*(rewrite(arg, reduced) for arg in quantity.args))
    value = rules.reduced(inner) if isinstance(inner, _REDUCED) else inner
    if not _is_an_answer(value, quantity, rules) or any(map(is_random, rules.conditions)):
        return None
    if isinstance(quantity, Variance | Covariance):
        value = rewrite(value, _through_covariance)
    value = tidy(value, question.domain)

    def explain() -> Iterator[Step]:
        for part in parts:
            yield from part.explain()
        yield from equations(question.written, (value, listing(rules.names, " and ") or "what is given determines it"))

    found = Result.resting_on(parts, value, explain)
    return replace(found, conditions=(*found.conditions, *rules.conditions), uses=found.uses | rules.uses)


def _through_covariance(node: Basic) -> Basic:
    """The conditional mean of a product of two factors, as their covariance plus the product of their means."""
    if not isinstance(node, Expectation) or node.given is None:
        return node
    powers = node.statistic.as_powers_dict()
    if sorted(powers.values(), key=str) not in ([2], [1, 1]):
        return node
    first, second = (base for base, power in powers.items() for _ in range(power))
    means = Expectation(first, node.given) * Expectation(second, node.given)
    return Covariance(first, second, node.given).canonical() + means


def _is_an_answer(value: Basic, quantity: Conditionable, rules: Rules) -> bool:
    """Whether `value` says more than the definition of the quantity does, with no chance of an event left open."""
    left = value.atoms(Conditionable)
    if value == quantity or any(atom.has(Indicator) for atom in left):
        return False
    return not any(atom.given is not None for atom in left) or not _DEFINITIONS.issuperset(rules.names)


def left_open(question: Question) -> Result | None:
    """A conditional moment of variables with no law, as itself: a statistic that an outer quantity may average."""
    quantity = question.quantity
    if not isinstance(quantity, _REDUCED) or not isinstance(quantity.given, Tuple):
        return None
    return Result(quantity) if any(variable.law is None for variable in variables_in(quantity)) else None
