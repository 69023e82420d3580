"""The moment algebra as a method."""

from dataclasses import replace
from functools import lru_cache

from sympy import Basic, Ne, Sum, Tuple
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import free_names
from symest.algebra.expr.conditions import EVERY_AXIS, Finite
from symest.algebra.expr.reductions import Reduction
from symest.algebra.normal_form.forms import Form
from symest.algebra.present.requirements import strongest
from symest.algebra.present.tidy import textbook
from symest.errors import DoesNotExist, InvalidQuestion, NotCovered, Undecided
from symest.model.context import Context, Fact
from symest.model.definedness import defined_where
from symest.model.dependence import is_plain
from symest.model.quantities import MSE, Bias, Covariance, Cumulant, Expectation, Quantity, Variance, is_random
from symest.model.variables import stated_law, variables_in
from symest.results.records import Question, Result
from symest.results.steps import equations
from symest.sampling.definitions import by_definition
from symest.sampling.moments.centring import centred, centred_variables
from symest.sampling.moments.draws import InfiniteMoment
from symest.sampling.moments.explain import MomentWorking
from symest.sampling.moments.facts import MomentFacts
from symest.sampling.moments.gathering import in_the_readers_sums
from symest.sampling.moments.ring import MomentRing
from symest.sampling.moments.sizes import for_large_sizes, sizes_of
from symest.sampling.moments.tails import by_tails


def by_algebra(question: Question) -> Result | None:
    """Moments of a polynomial in sums of functions of a few draws."""
    quantity = question.quantity
    if not is_plain(quantity):
        return _of_blocks(question)
    if isinstance(quantity.args[0], Reduction) and all(variable.independent for variable in variables_in(quantity)):
        return None
    if isinstance(quantity, Bias | MSE):
        ring = _ring(question, False)
        return by_definition(question) if ring.is_polynomial(ring.form(quantity.statistic)) else None
    try:
        result = _moment(question, False)
    except InfiniteMoment:
        return by_tails(question)
    if result is None or not _needs_light_tails(question, result):
        return result
    # For one draw, the methods of laws tell the cases apart.
    return by_tails(question, result) or result if quantity.has(Sum) else None


def _of_blocks(question: Question) -> Result | None:
    """A moment of a polynomial in arrays, components of joint laws, and draws from conditional laws."""
    needed = (condition for arg in question.quantity.args for condition in defined_where(arg) if is_random(condition))
    if not all(map(question.domain.holds, needed)):
        # The algebra would cancel a denominator that may be 0, as a random size may.
        return None
    result = _moment(question, False)
    if result is None:
        return None
    reason = "multiplying out, and averaging each term according to which draws coincide"
    value = in_the_readers_sums(result.value, question.quantity, question.domain)
    return replace(result, value=value, explain=lambda: equations(question.written, (value, reason)))


def _needs_light_tails(question: Question, result: Result) -> bool:
    laws = (stated_law(variable) for variable in variables_in(question.quantity) if variable.independent)
    divides = any(map(is_random, defined_where(question.quantity.args[0])))
    unbounded = (law for law in laws if divides or any(end.is_infinite for end in law.support()))
    parameters = free_names(Tuple(*unbounded))
    return any(c.is_Relational and not isinstance(c, Ne) and free_names(c) & parameters for c in result.conditions)


def by_linearity(question: Question) -> Result | None:
    """Any statistic, split into terms and independent factors whose expectations the other methods know."""
    quantity = question.quantity
    return _moment(question, True) if isinstance(quantity, Expectation) and is_plain(quantity) else None


def _moment(question: Question, outsourcing: bool) -> Result | None:
    quantity = question.quantity
    if isinstance(quantity, Cumulant):
        if not (quantity.args[1].is_Integer and quantity.args[1] > 0):
            return None
    elif not isinstance(quantity, Expectation | Variance | Covariance) or quantity.given is not None:
        return None
    ring = _ring(question, outsourcing)
    statistics = quantity.args[: 1 + isinstance(quantity, Covariance)]
    deviations = centred_variables(Tuple(*statistics))
    forms = [ring.form(centred(statistic, deviations)) for statistic in statistics]
    try:
        exact = _of_forms(ring, quantity, forms)
    except (DoesNotExist, InvalidQuestion) as error:
        raise NotCovered("it cannot be split into terms that each have an expectation") from error
    general, least = for_large_sizes(ring, exact, sizes_of(quantity))
    result = Result.resting_on(ring.asked, textbook(ring, general), tuple)
    conditions = strongest((*least, *result.conditions, *ring.conditions, *_finite_moments(ring)), question.domain)
    if any(question.domain.holds(condition) is False for condition in conditions):
        raise Undecided("the formula needs a larger sample or population")
    working = MomentWorking(question, ring, forms, deviations, result.value, conditions)
    return replace(result, conditions=conditions, explain=working.steps, uses=result.uses | ring.uses)


def _of_forms(ring: MomentRing, quantity: Quantity, forms: list[Form]) -> Form:
    if isinstance(quantity, Cumulant):
        return ring.cumulant(forms[0], int(quantity.args[1]))
    return ring.expectation(forms[0]) if isinstance(quantity, Expectation) else ring.covariance(forms[0], forms[-1])


def _ring(question: Question, outsourcing: bool) -> MomentRing:
    return MomentRing(question.domain, _learnt(question.context.facts), question.ask, outsourcing)


@lru_cache(maxsize=32)
def _learnt(stated: tuple[Fact, ...]) -> MomentFacts:
    def refuse(quantity: Basic) -> Result:
        raise Undecided("a fact is read by the rules of expectation alone")

    facts = MomentFacts(stated)
    for equation, fact in facts.equations:
        facts.learn(MomentRing(Context(stated).domain(equation), facts, refuse), equation, fact)
    return facts


def _finite_moments(ring: MomentRing) -> list[Boolean]:
    """The highest moment that was needed implies those below it."""
    exists = (
        stated_law(variable.draw(*EVERY_AXIS[: len(variable.shape)])).has_moment(order)
        for variable, order in ring.draws.orders.items()
    )
    return [condition for condition in exists if isinstance(condition, Finite)]
