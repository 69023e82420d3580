"""Probabilities that turn on one draw with a few values: its table, total probability, and Bayes' rule."""

from dataclasses import replace

from sympy import Add, And, Basic, Eq, Expr, S

from symest.algebra.expr.binders import BINDERS, substitute
from symest.algebra.present.tidy import tidy
from symest.model.families import Family
from symest.model.quantities import Probability, is_event
from symest.model.specialise import specialise
from symest.model.variables import Variable, draws_in, stated_law, variable_of, variables_in
from symest.results.steps import equations, listing, say
from symest.results.unevaluated import Factors, Over, Terms
from symest.sampling.routes.route import Goal, Working, added

MAX_VALUES, MAX_CAUSES = 12, 5


def of_a_listed_draw(goal: Goal) -> Working | None:
    """The chance of an event about one draw whose few values the model lists, or given another such event."""
    quantity, written = goal.question.quantity, goal.question.written
    if not isinstance(quantity, Probability) or quantity.has(*BINDERS) or len(draws := draws_in(quantity)) != 1:
        return None
    (draw,) = draws
    if not (variable_of(draw).is_plain and variable_of(draw).independent):
        return None
    is_a_family = isinstance(law := stated_law(draw), Family)
    if is_a_family and not (law.discrete and quantity.given is not None and law.support()[1].is_Integer):
        return None
    if (given := quantity.given) is not None:
        ratio = Over(Probability(And(written.statistic, written.given)), Probability(written.given))
        return goal.assembled(ratio, "the definition of conditional probability") if is_event(given) else None
    outcomes = law.outcomes() or ()
    rows = [(x, chance) for x, chance in outcomes if substitute(quantity.statistic, {draw: x}) is S.true]
    total = added(*(chance for _, chance in rows))
    if not 0 < len(rows) <= MAX_VALUES or not goal.agrees(total, goal.result.value):
        return None
    reason = say("the event is that {} is {}", draw, listing((x for x, _ in rows), " or "))
    is_stated = isinstance(quantity.statistic, Eq) and set(quantity.statistic.args) == {draw, rows[0][0]}
    return [
        *equations(
            written, (total, "from the distribution of one draw" if is_stated else reason), (goal.result.value, "")
        )
    ]


def by_total_probability(goal: Goal) -> Working | None:
    """The chance of an event in a hierarchy whose parent has a few values, or of a value of the parent given it."""
    quantity, written = goal.question.quantity, goal.question.written
    parents = {parent for variable in variables_in(quantity) for parent in variable.parents}
    if not isinstance(quantity, Probability) or len(parents) != 1:
        return None
    (parent,), event = parents, quantity.statistic if quantity.given is None else quantity.given
    if parent.shape or parent.parents or not is_event(event) or parent in draws_in(event) or not parent.is_plain:
        return None
    outcomes = stated_law(parent).outcomes() or ()
    if not 1 < len(outcomes) <= MAX_CAUSES:
        return None
    if quantity.given is None:
        general, numbers = _through_each_value(goal, event, parent, outcomes)
        lines = (general, "the law of total probability"), (numbers, "from the model")
        steps: Working = []
    else:
        own = [row for row in outcomes if substitute(quantity.statistic, {parent: row[0]}) is S.true]
        if draws_in(quantity.statistic) != {parent} or not own:
            return None
        steps = [whole := goal.question.ask(Probability(written.given))]
        general, numbers = _through_each_value(goal, event, parent, own)
        numbers = Over(numbers, whole.value)
        lines = (Over(general, Probability(written.given)), "Bayes' rule"), (numbers, "substituting")
    if not goal.agrees(numbers, goal.result.value):
        return None
    chain = equations(written, *lines, (goal.result.value, ""))
    return [*steps, *(replace(line, role="supposition") for line in chain[:2]), *chain[2:]]


def _through_each_value(goal: Goal, event: Basic, parent: Variable, rows: tuple | list) -> tuple[Expr, Expr]:
    """The sum of the chance of each value times that of the event given it, in words and in numbers."""
    causes = [Eq(parent, x, evaluate=False) for x, _ in rows]
    chances = [goal.question.ask(Probability(specialise(event, {parent: x}))).value for x, _ in rows]
    general = [Factors(Probability(cause), Probability(event, cause)) for cause in causes]
    numbers = [Factors(prior, tidy(chance, goal.domain)) for (_, prior), chance in zip(rows, chances, strict=True)]
    return (Terms(*general), Terms(*numbers)) if rows[1:] else (Add(*general), Add(*numbers))
