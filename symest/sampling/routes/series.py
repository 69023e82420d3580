"""Moments of an autoregression, whose terms are sums of the errors with geometric weights."""

from sympy import Add, Basic, Expr, Pow, Sum, powsimp, sqrt

from symest.algebra.expr.binders import free_names, outermost, rewrite, sum_over
from symest.algebra.expr.writing import write_out
from symest.algebra.present.tidy import tidy
from symest.model.quantities import Correlation, Covariance, Variance, is_random
from symest.model.variables import draws_in, variables_in
from symest.results.steps import equations
from symest.results.unevaluated import Factors, Over, Raised, plain
from symest.sampling.routes.route import Goal, Working, added, scaled, times


def _has_geometric_weights(goal: Goal) -> bool:
    quantity = goal.question.quantity
    totals = [total for total in quantity.atoms(Sum) if is_random(total)]
    is_geometric = any(s.args[1][0] in free_names(p.exp) and not is_random(p) for s in totals for p in s.atoms(Pow))
    return is_geometric and quantity.given is None and all(variable.iid for variable in variables_in(quantity))


def correlation_of_two_terms(goal: Goal) -> Working | None:
    """The definition of a correlation, with the terms under their own names."""
    if not isinstance(goal.question.quantity, Correlation) or not _has_geometric_weights(goal):
        return None
    first, second = goal.question.written.args
    formula = Over(Covariance(first, second), sqrt(Factors(Variance(first), Variance(second))))
    return goal.assembled(formula, "the definition of correlation")


def by_a_geometric_series(goal: Goal) -> Working | None:
    """The variance of a term or of a total of terms, as the sum of the squared weights of the errors."""
    from symest.sampling.recursions import MAX_WRITTEN, GeometricSeries  # few solutions need it

    quantity, written = goal.question.quantity, goal.question.written
    if not isinstance(quantity, Variance) or not _has_geometric_weights(goal):
        return None
    if write_out(quantity, MAX_WRITTEN) != quantity or any(power.base == 0 for power in quantity.atoms(Pow)):
        return None
    series = GeometricSeries(goal.domain)
    statistic = rewrite(quantity.statistic, series.interchanged)
    parts = [part for term in Add.make_args(statistic) if is_random(term) if (part := _weighted(term, goal))]
    if len(parts) != len(list(filter(is_random, Add.make_args(statistic)))):
        return None
    rule = added(*(times(squares, Variance(draw)) for _, squares, draw in parts))
    numbers = added(*(times(squares, goal.question.ask(Variance(draw)).value) for _, squares, draw in parts))
    if not goal.agrees(rewrite(plain(numbers), series.closed), goal.result.value):
        return None
    lines = [(rule, "the terms are independent, and the errors have one variance"), (numbers, "substituting")]
    if (apart := rewrite(numbers, _multiplied_out)) != numbers:
        closed = rewrite(apart, lambda node: tidy(series.closed(node), goal.domain) if isinstance(node, Sum) else node)
        lines += [(apart, "multiplying out the square"), (closed, "summing the geometric series")]
    steps = equations(written, *lines, (goal.result.value, "" if lines[2:] else "summing the geometric series"))
    if statistic == quantity.statistic:
        return [*steps]
    collected = added(*(term for term, _, _ in parts), *(t for t in Add.make_args(statistic) if not is_random(t)))
    return [*equations(written.statistic, (collected, "collecting the weight of each error")), *steps]


def _multiplied_out(node: Basic) -> Basic:
    """A sum of squares c²(a + b)² as c² times three sums. Any other node is returned as it is."""
    if not isinstance(node, Sum) or not isinstance(node.args[0], Raised):
        return node
    square, limits = outermost(node)
    constant, varying = square.args[0].as_independent(limits[0], as_Add=False)
    if not varying.is_Add or len(varying.args) != 2:
        return node
    a, b = sorted(varying.args, key=lambda term: limits[0] in free_names(term))
    terms = (powsimp(term).as_independent(limits[0], as_Add=False) for term in (a**2, 2 * a * b, b**2))
    sums = (c * (limits[2] - limits[1] + 1) if own == 1 else times(c, sum_over(own, *limits)) for c, own in terms)
    return times(constant**2, added(*sums))


def _weighted(term: Expr, goal: Goal) -> tuple[Expr, Expr, Expr] | None:
    """A multiple of one draw or a weighted sum of draws, tidied; the sum of its squared weights; and a first draw."""
    factor, core = scaled(term)
    if draws_in(core) == {core}:
        return term, factor**2, core
    if not isinstance(core, Sum):
        return None
    body, limits = outermost(core)
    weight, draw = scaled(body)
    if not draw.is_Indexed or draw.indices != (limits[0],):
        return None
    top, bottom = (factor * weight).as_numer_denom()
    constant, varying = bottom.as_independent(limits[0], as_Add=False)
    weight = Add(*(powsimp(each / varying) for each in Add.make_args(top.expand()))) / constant
    return sum_over(weight * draw, *limits), sum_over(Raised(weight, 2), *limits), draw.base[1]
