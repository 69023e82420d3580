"""Moments of linear statistics of arrays and of joint laws, which the engine finds in one stroke."""

from itertools import product
from typing import Any

from sympy import Add, Basic, Expr, S, Sum

from symest.algebra.expr.binders import bind, free_names, outermost, rebuild, rewrite, substitute, sum_over
from symest.algebra.normal_form.normal import normalise
from symest.algebra.present.indices import with_first_indices
from symest.algebra.present.tidy import tidy
from symest.model import families as f
from symest.model.dependence import is_plain
from symest.model.families.formulas import LawByFormula
from symest.model.populations import JointTable
from symest.model.quantities import Covariance, Expectation, Variance, is_random
from symest.model.variables import (
    Definition,
    Variable,
    at_subscripts,
    draws_in,
    label_of,
    names_within,
    stated_law,
    subscripts_of,
    unfold,
    variable_of,
    variables_in,
)
from symest.results.steps import Equation, Text, equations, listing, say
from symest.results.unevaluated import Factors, Over, plain
from symest.sampling.routes.route import Goal, Working, added, bracketed, scaled, times

MAX_COMPONENTS = 3


def is_of_arrays(goal: Goal, *kinds: type) -> bool:
    """Whether it asks for one of these moments, of draws that are not plain and have no random parameters."""
    quantity = goal.question.quantity
    if not isinstance(quantity, kinds) or getattr(quantity, "given", None) is not None or is_plain(quantity):
        return False
    return all(v.has_stated_dependence and not v.parents for v in variables_in(quantity))


def with_responses(statistic: Expr) -> Expr:
    """The statistic with no names left but those of sequences and arrays."""
    return unfold(
        statistic, frozenset(n.name for n in names_within(statistic) if isinstance(n, Definition) and n.shape)
    )


def in_responses(goal: Goal) -> Expr:
    """The statistic of the question, in terms of the reader's own responses."""
    return with_responses((goal.question.named or goal.question.quantity).statistic)


def is_a_term(node: Basic) -> bool:
    """Whether it is one draw, or one response."""
    label = label_of(node)
    return label is not None and is_random(node) and (node.is_Indexed or (node.is_Symbol and not label.shape))


def is_linear(statistic: Expr) -> bool:
    """Whether it is built from draws and responses by sums and constant factors."""
    if not is_random(statistic) or (is_a_term(statistic) and isinstance(label_of(statistic), Variable)):
        return True
    if is_a_term(statistic):
        return is_linear(unfold(statistic))
    if statistic.is_Mul:
        random = scaled(statistic)[1]
        return not random.is_Mul and is_linear(random)
    return (statistic.is_Add and all(map(is_linear, statistic.args))) or (
        isinstance(statistic, Sum) and is_linear(statistic.args[0])
    )


def at_the_means(statistic: Expr, goal: Goal) -> tuple[Expr, Text]:
    """The statistic with its mean in place of each term, and those means in words."""
    means: dict[Basic, Expr] = {}

    def put(node: Basic) -> Basic:
        if not is_a_term(node):
            return _without_idle_sums(rebuild(node, map(put, node.args))) if is_random(node) else node
        name: Any = label_of(node)
        general = name.at()
        means[general] = goal.question.ask(Expectation(general)).value
        return at_subscripts(means[general], subscripts_of(node))

    return put(statistic), listing((say("{} = {}", Expectation(term), mean) for term, mean in means.items()), " and ")


def _without_idle_sums(node: Basic) -> Basic:
    """A sum of equal terms as a product."""
    if not isinstance(node, Sum):
        return node
    body, (index, low, high) = node.args[0], node.args[1]
    if index in free_names(body):
        return node
    total = body * (high - low + 1)
    return _without_idle_sums(bind(Sum, total, *node.args[2:])) if node.args[2:] else total


def mean_by_linearity(goal: Goal) -> Working | None:
    """The mean of a linear statistic, from the mean of each term."""
    if not is_of_arrays(goal, Expectation) or not is_linear(statistic := in_responses(goal)):
        return None
    if is_a_term(statistic):
        return None
    (numbers, means), value = at_the_means(statistic, goal), goal.result.value
    if not goal.agrees(numbers, value):
        return None
    return [*equations(goal.question.written, (numbers, say("expectation is linear, and {}", means)), (value, ""))]


def of_one_term(goal: Goal) -> Working | None:
    """The mean or the variance of one draw of an array, which its law states."""
    quantity = goal.question.quantity
    if not is_of_arrays(goal, Expectation, Variance) or not is_a_term(draw := quantity.statistic):
        return None
    law = stated_law(draw)
    if variable_of(draw).components[1:] and law.outcomes() is not None:
        return None
    if isinstance(law, LawByFormula) or isinstance(variable_of(draw).joint_law, f.JointDensity):
        return None
    name = "mean" if isinstance(quantity, Expectation) else "variance"
    is_named = isinstance(law, f.Family) and not isinstance(law, f.Moments)
    return [
        Equation(goal.question.written, goal.result.value, say("the {} of {}", name, law) if is_named else "as stated")
    ]


def as_a_mean(statistic: Expr) -> tuple[Expr, Expr] | None:
    """The general term and the number of terms, if the statistic is a plain mean of draws or responses."""
    factor, term = scaled(statistic)
    count, ranges = S.One, []
    while isinstance(term, Sum):
        term, limits = outermost(term)
        ranges.append(limits)
    for index, low, high in reversed(ranges):
        count = sum_over(count, index, low, high) if index in free_names(count) else count * (high - low + 1)
    is_whole = is_a_term(term) and all(index in subscripts_of(term) for index, *_ in ranges)
    return (
        (term, count) if ranges and is_whole and with_first_indices(1 / factor) == with_first_indices(count) else None
    )


def _variance_of_a_mean(statistic: Expr, goal: Goal) -> tuple[Expr, Text] | None:
    """The variance of one draw, or of a mean of draws that have one variance, with the reason; else None."""
    term, count = (statistic, S.One) if is_a_term(statistic) else as_a_mean(statistic) or (None, None)
    if term is None or len(draws := draws_in(unfold(term))) != 1:
        return None
    (draw,), bound = draws, free_names(term) - free_names(statistic)
    variance = goal.question.ask(Variance(term)).value
    if bound & free_names(variance) or not bound <= set(subscripts_of(draw)):
        return None
    if count == 1:
        return variance, ""
    if variable_of(draw).replace_draws:
        return Over(variance, count), say(
            "{} is a mean of {} independent terms, each with variance {}", statistic, count, variance
        )
    if bound != {subscripts_of(draw)[-1]}:
        return None
    if (size := stated_law(draw).population_size()) is None:
        return None
    correction = Over(size - count, size - 1)
    return Factors(Over(variance, count), correction), "the variance of a mean without replacement"


def of_a_mean_in_an_array(goal: Goal) -> Working | None:
    """The variance of a mean of draws: that of one, over their number."""
    if not is_of_arrays(goal, Variance) or is_a_term(goal.question.quantity.statistic):
        return None
    line = _variance_of_a_mean(statistic, goal) if is_linear(statistic := in_responses(goal)) else None
    if line is None or not goal.agrees(line[0], goal.result.value):
        return None
    if is_a_term(statistic):
        line = line[0], say("only {} in it is random", *draws_in(unfold(statistic)))
    return [*equations(goal.question.written, line, (goal.result.value, ""))]


def over_independent_terms(goal: Goal) -> Working | None:
    """The variance of a weighted sum whose terms share no draw, as the weighted sum of their variances."""
    if not is_of_arrays(goal, Variance) or not is_linear(statistic := in_responses(goal)):
        return None
    if (formula := _termwise_variance(statistic, is_whole=True)) is None:
        return None
    (one,) = formula.atoms(Variance)
    each = goal.question.ask(one)
    numbers = formula.xreplace({one: each.value})
    if not goal.agrees(numbers, goal.result.value):
        return None
    rule = say("the {} are independent, and constant factors come out squared", one.statistic)
    return [
        each,
        *equations(goal.question.written, (formula, rule), (numbers, "substituting"), (goal.result.value, "")),
    ]


def _termwise_variance(statistic: Expr, is_whole: bool = False) -> Expr | None:
    """Σ c² Var(T) for Σ c T, where T is a term or a mean. None if the statistic is itself no such sum."""
    factor, core = scaled(statistic)
    if not isinstance(core, Sum):
        return None if is_whole or not is_a_term(core) else factor**2 * Variance(core)
    body, limits = outermost(core)
    size = limits[2] - limits[1] + 1
    if not is_whole and factor.as_powers_dict()[size] < 0 and as_a_mean(core / size):
        return (factor * size) ** 2 * Variance(core / size)
    for draw in draws_in(unfold(body)):
        subscripts = subscripts_of(draw)
        if limits[0] not in (subscripts if variable_of(draw).replace_draws else subscripts[:-1]):
            return None
    inner = _termwise_variance(body)
    return None if inner is None else factor**2 * sum_over(inner, *limits)


def by_independent_sources(goal: Goal) -> Working | None:
    """A variance or a covariance in an array, as the sum of what each independent variable adds."""
    quantity, written = goal.question.quantity, goal.question.written
    if not is_of_arrays(goal, Variance, Covariance) or not all(map(is_linear, quantity.args)):
        return None
    variables = sorted(variables_in(quantity), key=str)
    if any(len(variable.components) > 1 for variable in variables):
        return None
    splits = [_by_source(statistic, variables, goal) for statistic in quantity.args]
    if splits[0] == (0, list(quantity.args[:1])):
        return None
    steps: Working = []
    for statistic, (constant, parts) in zip(written.args, splits, strict=True):
        steps += equations(statistic, (added(constant, *parts), "putting in the model"))
    moments = [
        quantity.func(*sides).canonical()
        for sides in zip(*(parts for _, parts in splits), strict=True)
        if 0 not in sides
    ]
    values, reasons = [], []
    for moment in moments:
        value, reason = _of_one_source(moment, goal, steps)
        values.append(value)
        reasons += [reason] if reason else []
    if not goal.agrees(Add(*map(plain, values)), goal.result.value):
        return None
    rule = (
        say("{} and {} are independent", listing(variables[:-1]), variables[-1])
        if moments[1:]
        else "only one variable contributes"
    )
    reason = (
        listing(reasons, "; ")
        if len(reasons) == 1
        else "a mean of independent draws has their variance over their number"
    )
    lines = (added(*moments), rule), (added(*values), reason if reasons else "substituting"), (goal.result.value, "")
    return [*steps, *equations(written, *lines)]


def _of_one_source(moment: Expr, goal: Goal, steps: Working) -> tuple[Expr, Text]:
    """The value of a moment of one variable's part, with the reason. If it needs more, that is added to `steps`."""
    first, second = moment.args[0], moment.args[-1]
    if first == second and (line := _variance_of_a_mean(first, goal)):
        return line
    result = goal.question.ask(moment)
    if not (is_a_term(first) and is_a_term(second)):
        steps.append(result)
        return result.value, ""
    is_independent = result.value == 0 and first != second and variable_of(first).replace_draws
    return result.value, say("{} and {} are independent", first, second) if is_independent else ""


def _by_source(statistic: Expr, variables: list[Variable], goal: Goal) -> tuple[Expr, list[Expr]]:
    """The constant in a linear statistic, and the part that each variable adds."""

    def only(kept: Variable | None) -> Expr:
        others = set(variables) - {kept}
        return rewrite(statistic, lambda node: S.Zero if is_a_term(node) and label_of(node) in others else node)

    constant = tidy(normalise(only(None), goal.domain), goal.domain)
    return constant, [tidy(normalise(only(v) - constant, goal.domain), goal.domain) for v in variables]


def of_a_mean_of_pairs(goal: Goal) -> Working | None:
    """The mean or the variance of a total over independent draws of a joint law, from what one draw adds."""
    quantity = goal.question.quantity
    if not is_of_arrays(goal, Expectation, Variance):
        return None
    variables, totals = variables_in(quantity), quantity.statistic.atoms(Sum)
    if not totals or any(len(v.shape) != 1 or not v.replace_draws or v.varies for v in variables):
        return None
    size = next(iter(variables)).size
    if any(len(total.args) != 2 or total.args[1][1:] != (1, size) or total.args[0].has(Sum) for total in totals):
        return None
    firsts = {total: size * substitute(total.args[0], {total.args[1][0]: S.One}) for total in totals}
    term = tidy(substitute(quantity.statistic, firsts), goal.domain)
    index = goal.letter("ijk")
    general = rewrite(term, lambda node: node.base[index] if node.is_Indexed and is_random(node) else node)
    if not goal.agrees(sum_over(general, index, 1, size) / size, quantity.statistic):
        return None
    one = Expectation(term) if isinstance(quantity, Expectation) else Over(Variance(term), size)
    return goal.assembled(one, say("it is the mean of {} independent terms like {}", size, term))


def of_a_combination_of_components(goal: Goal) -> Working | None:
    """A variance or a covariance of linear functions of a few components, by their variances and covariances."""
    quantity, written = goal.question.quantity, goal.question.written
    if not isinstance(quantity, Variance | Covariance) or quantity.given is not None or is_plain(quantity):
        return None
    if quantity.has(Sum) or len(draws_in(quantity)) > MAX_COMPONENTS or all(map(is_a_term, quantity.args)):
        return None
    sides = [[(side.expand().coeff(draw), draw) for draw in sorted(draws_in(side), key=str)] for side in quantity.args]
    if not all(map(is_linear, quantity.args)):
        return None
    weights: dict[Expr, Expr] = {}
    for (a, x), (b, y) in sorted(product(sides[0], sides[-1]), key=lambda pair: pair[0][1] != pair[1][1]):
        moment = Variance(x) if x == y else Covariance(*sorted((x, y), key=str))
        weights[moment] = weights.get(moment, S.Zero) + a * b
    numbers = added(*(times(weight, bracketed(goal.question.ask(moment).value)) for moment, weight in weights.items()))
    if not goal.agrees(numbers, goal.result.value):
        return None
    name = "the variance of a sum" if isinstance(quantity, Variance) else "covariance is linear in each argument"
    rule = added(*(times(weight, moment) for moment, weight in weights.items()))
    lines = (rule, name if len(weights) > 1 else "constants drop out"), (numbers, "from their joint law")
    is_stated = not any(isinstance(v.joint_law, f.JointDensity | JointTable) for v in variables_in(quantity))
    steps: Working = [] if is_stated else [goal.question.ask(moment) for moment in weights]
    return [*steps, *equations(written, *lines, (goal.result.value, ""))]


def _are_of_different_groups(means: list[Expr]) -> bool:
    """Whether each mean draws on one numbered row, which no other does."""
    draws = [draw for mean in means for draw in draws_in(unfold(mean))]
    rows = [{subscripts_of(draw)[:1] for draw in draws_in(unfold(mean))} for mean in means]
    return (
        all(len(own) == 1 for own in rows)
        and len(set().union(*rows)) == len(means)
        and all(draw.is_Indexed and draw.indices[0].is_Integer for draw in draws)
        and all(variable_of(draw).replace_draws or draw.indices[1:] for draw in draws)
    )


def of_a_contrast(goal: Goal) -> Working | None:
    """The variance of a combination of the means of different groups."""
    if not is_of_arrays(goal, Variance) or not is_linear(statistic := in_responses(goal)) or not statistic.is_Add:
        return None
    parts = []
    for factor, core in (scaled(term) for term in statistic.args if is_random(term)):
        size = core.args[1][2] if isinstance(core, Sum) else S.One
        parts.append((factor * size, core / size))
    if not _are_of_different_groups([mean for _, mean in parts]):
        return None
    formula = added(
        *(times(weight**2, Variance(mean)) for weight, mean in sorted(parts, key=lambda part: str(part[1])))
    )
    return goal.assembled(formula, "different groups are independent")
