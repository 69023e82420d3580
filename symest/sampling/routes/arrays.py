"""Moments of statistics of arrays and of joint laws, which the engine finds in one stroke."""

from itertools import combinations

from sympy import Add, Expr, Mul, S, Sum

from symest.algebra.expr.binders import outermost, rewrite, substitute, sum_over
from symest.algebra.normal_form.normal import normalise
from symest.algebra.present.tidy import tidy
from symest.model.dependence import is_plain
from symest.model.quantities import Covariance, Expectation, Variance, is_random
from symest.model.variables import Definition, Variable, draws_in, label_of, meaning, variables_in
from symest.results.steps import Equation, equations, say
from symest.results.unevaluated import Over, Terms
from symest.sampling.routes.route import Goal, Working

MAX_COMPONENTS = 3


def of_squares_in_an_array(goal: Goal) -> Working | None:
    """The mean of a sum of squares over an array, from the variance and the mean of what is squared."""
    quantity, written = goal.question.quantity, goal.question.written
    if not isinstance(quantity, Expectation) or quantity.given is not None or is_plain(quantity):
        return None
    statistic = written.statistic
    statistic = meaning(statistic) if isinstance(statistic, Definition) else statistic
    if not statistic.has(Sum) or (rewritten := _by_variances(statistic)) is None:
        return None
    parts = goal.question.ask(rewritten)
    if parts.conditions != goal.result.conditions and not all(map(goal.domain.holds, parts.conditions)):
        return None
    if not goal.agrees(parts.value, goal.result.value):
        return None
    rule = "the mean of a square is the variance plus the square of the mean"
    return [Equation(written, rewritten, rule), parts, Equation(written, goal.result.value, "adding up the terms")]


def _by_variances(statistic: Expr) -> Expr | None:
    """The mean of constants times sums of one square, with Var(D) + E(D)² in place of D²; else None."""
    random = [factor for factor in Mul.make_args(statistic) if is_random(factor)]
    if len(random) != 1:
        return None
    (core,) = random
    if core.is_Pow and core.exp == 2:
        return statistic / core * (Variance(core.base) + Expectation(core.base) ** 2)
    if not isinstance(core, Sum):
        return None
    body, limits = outermost(core)
    inner = _by_variances(body)
    return None if inner is None else statistic / core * sum_over(inner, *limits)


def by_independent_sources(goal: Goal) -> Working | None:
    """The variance of a statistic of an array, as the sum of the variances of what each independent variable adds."""
    quantity, written = goal.question.quantity, goal.question.written
    if not isinstance(quantity, Variance) or quantity.given is not None or is_plain(quantity):
        return None
    statistic, variables = quantity.statistic, sorted(variables_in(quantity), key=str)
    if len(variables) < 2 or any(v.parents or not v.independent or len(v.components) > 1 for v in variables):
        return None

    def only(kept: Variable | None) -> Expr:
        others = set(variables) - {kept}
        return rewrite(statistic, lambda node: S.Zero if isinstance(node, Expr) and _is_a_draw(node, others) else node)

    constant = tidy(only(None), goal.domain)
    parts = [part for v in variables if (part := tidy(normalise(only(v) - constant, goal.domain), goal.domain)) != 0]
    if not goal.agrees(Add(constant, *parts), statistic):
        return None
    results = [goal.question.ask(Variance(part)) for part in parts]
    numbers = Terms(*(result.value for result in results))
    if not goal.agrees(numbers, goal.result.value):
        return None
    rule = "the variances of independent terms add" if parts[1:] else "a constant drops out"
    lines = (Terms(*map(Variance, parts)), rule), (numbers, "substituting"), (goal.result.value, "")
    split = Terms(*(term for term in (constant, *parts) if term != 0))
    return [Equation(written.statistic, split, "putting in the model"), *results, *equations(written, *lines)]


def _is_a_draw(node: Expr, variables: set[Variable]) -> bool:
    return label_of(node) in variables and (node.is_Indexed or (node.is_Symbol and not node.shape))


def of_a_mean_of_pairs(goal: Goal) -> Working | None:
    """The variance of a total over independent draws of a joint law, from the variance of what one draw adds."""
    quantity, written = goal.question.quantity, goal.question.written
    if not isinstance(quantity, Variance) or quantity.given is not None or is_plain(quantity):
        return None
    variables, totals = variables_in(quantity), quantity.statistic.atoms(Sum)
    if not totals or any(len(v.shape) != 1 or v.parents or not v.replace_draws or v.varies for v in variables):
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
    one = goal.question.ask(Variance(term))
    if not goal.agrees(one.value / size, goal.result.value):
        return None
    rule = say("it is the mean of {} independent terms like {}", size, term)
    lines = (Over(Variance(term), size), rule), (Over(one.value, size), "substituting"), (goal.result.value, "")
    return [one, *equations(written, *lines)]


def of_a_combination_of_components(goal: Goal) -> Working | None:
    """The variance of a linear function of a few components, by their variances and covariances."""
    quantity, written = goal.question.quantity, goal.question.written
    if not isinstance(quantity, Variance) or quantity.given is not None or is_plain(quantity):
        return None
    draws = sorted(draws_in(quantity), key=str)
    weights = [quantity.statistic.coeff(draw) for draw in draws]
    if quantity.has(Sum) or not 1 < len(draws) <= MAX_COMPONENTS or any(w == 0 or is_random(w) for w in weights):
        return None
    pairs = list(zip(weights, draws, strict=True))
    terms = [(a**2, Variance(x)) for a, x in pairs]
    terms += [(2 * a * b, Covariance(x, y)) for (a, x), (b, y) in combinations(pairs, 2)]
    results = [goal.question.ask(moment) for _, moment in terms]
    numbers = Terms(*(weight * result.value for (weight, _), result in zip(terms, results, strict=True)))
    if not goal.agrees(numbers, goal.result.value):
        return None
    rule = Terms(*(weight * moment for weight, moment in terms)), "the variance of a sum"
    return [*equations(written, rule, (numbers, "from their joint law"), (goal.result.value, ""))]
