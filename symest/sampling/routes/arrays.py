"""Moments of statistics of arrays: a sum of squares by variances, and a variance source by source."""

from sympy import Add, Expr, Mul, S, Sum

from symest.algebra.expr.binders import outermost, rewrite, sum_over
from symest.algebra.normal_form.normal import normalise
from symest.algebra.present.tidy import tidy
from symest.model.dependence import is_plain
from symest.model.quantities import Expectation, Variance, is_random
from symest.model.variables import Definition, Variable, label_of, meaning, variables_in
from symest.results.steps import Equation, equations
from symest.results.unevaluated import Terms
from symest.sampling.routes.route import Goal, Working


def of_squares_in_an_array(goal: Goal) -> Working | None:
    """The mean of a sum of squares over an array, from the variance and the mean of what is squared."""
    quantity, written = goal.question.quantity, goal.question.written
    if not isinstance(quantity, Expectation) or quantity.given is not None or is_plain(quantity):
        return None
    statistic = written.statistic
    statistic = meaning(statistic) if isinstance(statistic, Definition) else statistic
    if (rewritten := _by_variances(statistic)) is None:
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
