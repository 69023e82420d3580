"""Moments under a joint law: from a list of its outcomes, for a sample covariance, and by conditioning."""

from dataclasses import replace

from sympy import Add, Basic, Expr, S, Sum, Tuple, default_sort_key

from symest.algebra.expr.binders import readable_indices, substitute, sum_over
from symest.algebra.expr.writing import write_out
from symest.algebra.matrices.nodes import has_matrices
from symest.algebra.polynomials.coefficients import linear
from symest.algebra.present.tidy import tidy
from symest.model import families as f
from symest.model.populations import JointTable
from symest.model.quantities import Conditionable, Covariance, Expectation, Probability, Variance
from symest.model.sequences import Sequence
from symest.model.variables import (
    POSITION,
    draws_in,
    label_of,
    stated_joint_law,
    subscripts_of,
    variable_of,
    variables_in,
)
from symest.results.steps import Equation, Remark, Tabulation, equations, listing, say
from symest.results.unevaluated import Factors, Over, Raised, Terms
from symest.sampling.routes.arrays import is_of_arrays
from symest.sampling.routes.route import Goal, Working, scaled, times

MAX_ROWS, MAX_LISTED = 16, 4


def by_listing_outcomes(goal: Goal) -> Working | None:
    """The mean or the variance of a statistic of a few draws from a joint table, from its value at each outcome."""
    quantity, written = goal.question.quantity, goal.question.written
    variables = variables_in(quantity)
    if not is_of_arrays(goal, Expectation, Variance) or len({variable.block for variable in variables}) != 1:
        return None
    if not isinstance(next(iter(variables)).joint_law, JointTable) or (rows := _outcomes(quantity.statistic)) is None:
        return None
    headings, outcomes = rows
    power = 1 if isinstance(quantity, Expectation) else 2
    terms = Terms(*(Factors(x if power == 1 else Raised(x, 2), chance) for *_, x, chance in outcomes))
    total = tidy(Add(*(x**power * chance for *_, x, chance in outcomes)), goal.domain)
    steps: Working = [
        *equations(
            Expectation(written.statistic**power),
            (terms, say("each value times its {}probability", "marginal " if label_of(quantity.statistic) else "")),
            (total, ""),
        )
    ]
    if power == 1:
        table = Tabulation((*headings, written.statistic, "probability"), tuple(outcomes))
        return (
            [*([] if label_of(quantity.statistic) else [table]), *steps]
            if goal.agrees(total, goal.result.value)
            else None
        )
    mean = goal.question.ask(Expectation(written.statistic))
    shortcut = Terms(total, -Raised(mean.value, 2))
    if not goal.agrees(shortcut, goal.result.value):
        return None
    return [mean, *steps, *equations(written, (shortcut, "the shortcut formula"), (goal.result.value, ""))]


def by_adding_outcomes(goal: Goal) -> Working | None:
    """The chance of an event about one draw from a joint table, as the sum over the outcomes in it."""
    quantity, variables = goal.question.quantity, variables_in(goal.question.quantity)
    if not is_of_arrays(goal, Probability) or len({variable.block for variable in variables}) != 1:
        return None
    variable = next(iter(variables))
    if not isinstance(variable.joint_law, JointTable) or variable.shape:
        return None
    rows = [
        (outcome, chance)
        for outcome, chance in variable.joint_law.outcomes() or ()
        if substitute(quantity.statistic, dict(zip(variable.components, outcome, strict=True))) is S.true
    ]
    total = Terms(*(chance for _, chance in rows))
    if not 0 < len(rows) <= MAX_ROWS or not goal.agrees(total, goal.result.value):
        return None
    reason = say("the event is that {} is {}", Tuple(*variable.components), listing((row for row, _ in rows), " or "))
    return [*equations(goal.question.written, (total, reason), (goal.result.value, ""))]


def _outcomes(statistic: Expr) -> tuple[tuple, list[tuple]] | None:
    """The headings for the draws, and a row for each outcome: the draws, the statistic and the probability."""
    from symest.sampling.joint.enumeration import joint_masses  # few questions need the joint laws

    listed = write_out(statistic, MAX_LISTED)
    draws = sorted(draws_in(listed), key=lambda draw: (str(subscripts_of(draw)), variable_of(draw).component))
    places = list(dict.fromkeys(map(subscripts_of, draws)))
    law = stated_joint_law(variable_of(draws[0]))
    if listed.has(Sum) or len(law.outcomes() or ()) ** len(places) > MAX_ROWS**2:
        return None
    members = Tuple(*(Tuple(*(draw for draw in draws if subscripts_of(draw) == place)) for place in places))
    masses = joint_masses(Tuple(members, listed))
    rows: dict[tuple[Basic, ...], Expr] = {}
    for (sample, value), mass in sorted(masses.items(), key=lambda row: default_sort_key(row[0])):
        # A sample stands for all its orderings, where they give one value.
        unordered = Tuple(*sorted(sample, key=default_sort_key))
        key = (unordered if Tuple(unordered, value) in masses else sample, value)
        rows[key] = rows.get(key, S.Zero) + mass
    if len(rows) > MAX_ROWS:
        return None
    if places[1:]:
        return ("sample",), [(listing(sample), value, mass) for (sample, value), mass in rows.items()]
    return tuple(draws), [(*sample[0], value, mass) for (sample, value), mass in rows.items()]


def of_a_sample_covariance(goal: Goal) -> Working | None:
    """The mean of a multiple of Σ(Xᵢ − X̄)(Yᵢ − Ȳ) for independent pairs, and for normal pairs its variance."""
    quantity, variables = goal.question.quantity, sorted(variables_in(goal.question.quantity), key=str)
    if not is_of_arrays(goal, Expectation, Variance) or len(variables) != 2 or len({v.block for v in variables}) != 1:
        return None
    (factor, total), (x, y) = scaled(quantity.statistic), variables
    if not isinstance(total, Sum) or len(x.shape) != 1 or not x.replace_draws or x.varies:
        return None
    n, means = x.shape[0], [Sequence.of(variable).mean() for variable in variables]
    if not goal.agrees(total, sum_over((x.draw() - means[0]) * (y.draw() - means[1]), POSITION, 1, n)):
        return None
    one = Covariance(x.draw(1), y.draw(1))
    if isinstance(quantity, Variance):
        if not isinstance(x.joint_law, f.MultivariateNormal):
            return None
        story = (
            "For normal pairs, an orthogonal change of coordinates turns {} into a sum of {} independent products {}, "
            "of pairs with mean 0 and the same covariance matrix. By Isserlis' theorem each has the variance {}."
        )
        each = Terms(Factors(Variance(x.draw(1)), Variance(y.draw(1))), Raised(one, 2))
        steps = goal.assembled(times(factor**2, Factors(n - 1, each)), "the variances of independent terms add")
        return steps and [Remark(say(story, total, n - 1, goal.letter("UW") * goal.letter("VZ"), each)), *steps]
    steps = goal.assembled(
        times(factor, Terms(Factors(n, one), -Factors(n, Over(one, n)))), "the products of the means cancel"
    )
    raw = readable_indices(sum_over(x.draw() * y.draw(), POSITION, 1, n))
    return steps and [
        Equation(total, Terms(raw, -Factors(n, *means)), "multiplying out"),
        Equation(Covariance(*means), Over(one, n), "different pairs are independent"),
        Remark("The mean of a product is the covariance plus the product of the means."),
        *steps,
    ]


def of_two_components(goal: Goal) -> Working | None:
    """The covariance of two components of one draw, where their joint law states it."""
    quantity = goal.question.quantity
    if not is_of_arrays(goal, Covariance) or None in map(label_of, quantity.args):
        return None
    labels = set(map(variable_of, quantity.args))
    if len({label.block for label in labels}) != 1 or len(set(map(subscripts_of, quantity.args))) != 1:
        return None
    if isinstance(next(iter(labels)).joint_law, JointTable | f.JointDensity):
        product, means = Expectation(quantity.args[0] * quantity.args[1]), map(Expectation, quantity.args)
        return goal.assembled(Terms(product, -Factors(*means)), "the shortcut formula")
    return [Equation(goal.question.written, goal.result.value, "as stated")]


def of_a_line_in_one_variable(goal: Goal) -> Working | None:
    """The covariance of two linear functions of one variable that has no law, as a multiple of its variance."""
    quantity = goal.question.quantity
    if not isinstance(quantity, Covariance) or quantity.given is not None or len(draws := draws_in(quantity)) != 1:
        return None
    (draw,) = draws
    if variable_of(draw).law is not None or quantity.has(Sum) or has_matrices(quantity):
        return None
    first, second = (linear(side, draw) for side in quantity.args)
    if first is None or second is None:
        return None
    return goal.assembled(times(first[1] * second[1], Variance(draw)), "a shift drops out, and a factor comes out")


def _stated_conditional_mean(goal: Goal) -> Expectation | None:
    """An assumed mean of one statistic of the question, given variables that fix the other."""
    statistics = goal.question.quantity.args
    stated = (moment for fact in goal.question.context.facts for moment in fact.statement.atoms(Expectation))
    mean = next((m for m in stated if isinstance(m.given, Tuple) and m.statistic in statistics), None)
    if mean is None or not variables_in(Tuple(*(set(statistics) - {mean.statistic}))) <= variables_in(mean.given):
        return None
    return mean


def by_stated_conditional_moments(goal: Goal) -> Working | None:
    """A mean, a variance or a covariance by the tower rule, where the conditional moments are assumed."""
    quantity, written = goal.question.quantity, goal.question.written
    if not isinstance(quantity, Expectation | Variance | Covariance) or quantity.given is not None:
        return None
    if (mean := _stated_conditional_mean(goal)) is None:
        return None
    inner = [mean if statistic == mean.statistic else statistic for statistic in quantity.args]
    outer = [quantity.func(*inner)]
    if isinstance(quantity, Variance):
        outer.insert(0, Expectation(Variance(*mean.args)))
    known = {
        node: goal.question.ask(node).value for node in Tuple(*outer).atoms(Conditionable) if node.given is not None
    }
    if any(value.has(Conditionable) for value in known.values()):
        return None
    steps = goal.assembled(Terms(*(moment.xreplace(known) for moment in outer)), "by what is assumed")
    if steps is None:
        return None
    name = {Expectation: "expectation", Variance: "variance", Covariance: "covariance"}[type(quantity)]
    first, line = next((place, step) for place, step in enumerate(steps) if isinstance(step, Equation))
    rule = Equation(written, Terms(*outer), f"the law of total {name}")
    return [*steps[:first], rule, replace(line, left=None), *steps[first + 1 :]]
