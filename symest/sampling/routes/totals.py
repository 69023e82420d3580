"""Moments of totals, products and squares, from the means and variances of what they are made of."""

from sympy import Add, Dummy, Expr, Mul, S, Sum, Tuple

from symest.algebra.expr.binders import outermost, readable_indices, substitute
from symest.algebra.polynomials.coefficients import coefficients
from symest.algebra.present.tidy import tidy
from symest.model import families as f
from symest.model.dependence import connected, is_plain
from symest.model.quantities import Covariance, Cumulant, Expectation, Variance, is_random
from symest.model.variables import draws_in, label_of, stated_law, variable_of, variables_in
from symest.results.steps import Equation, Remark, equations, say
from symest.results.unevaluated import Factors, Over, Raised, Terms
from symest.sampling.routes.route import Goal, Working, added, scaled, times

SQUARE = "the mean of a square is the variance plus the square of the mean"


def _is_a_plain(goal: Goal, *kinds: type) -> bool:
    quantity = goal.question.quantity
    return isinstance(quantity, kinds) and getattr(quantity, "given", None) is None and is_plain(quantity)


def of_a_quadratic_in_a_total(goal: Goal) -> Working | None:
    """The mean of a quadratic in a sample's total or mean, from the mean and the variance of that."""
    if not _is_a_plain(goal, Expectation):
        return None
    statistic, x = goal.question.quantity.statistic, Dummy("x")
    totals = [total for total in statistic.atoms(Sum) if is_random(total)]
    if not totals or any(total.args[0].has(Sum) or len(total.args) != 2 for total in totals):
        return None
    total = readable_indices(totals[0])
    if not all(goal.agrees(other, total) for other in totals[1:]):
        return None
    size = total.args[1][2]
    in_total, in_mean = (substitute(statistic, dict.fromkeys(totals, unit * x)) for unit in (1, size))
    is_of_the_mean = total.args[0].is_Indexed and tidy(in_mean, goal.domain).count_ops() < in_total.count_ops()
    terms = coefficients(in_mean if is_of_the_mean else in_total, x)
    if terms is None or len(terms) != 3 or is_random(Tuple(*terms)):
        return None
    base = total / size if is_of_the_mean else total
    constant, slope, curvature = (tidy(term, goal.domain) for term in terms)
    square = Terms(Variance(base), Raised(Expectation(base), 2))
    line = times(slope, Expectation(base)) if slope != 0 else S.Zero
    return goal.assembled(added(constant, line, times(curvature, square)), SQUARE)


def of_independent_factors(goal: Goal) -> Working | None:
    """The mean or the variance of a product of statistics of different samples."""
    if not _is_a_plain(goal, Expectation, Variance) or not all(
        v.independent for v in variables_in(goal.question.quantity)
    ):
        return None
    constant, random = scaled(goal.question.quantity.statistic)
    factors = []
    for group in connected(list(Mul.make_args(random)), variables_in):
        factor = Mul(*group)
        if isinstance(factor, Sum) and constant.as_powers_dict()[factor.args[1][2]] < 0:
            constant, factor = constant * factor.args[1][2], factor / factor.args[1][2]
        factors.append(factor)
    if len(factors) < 2:
        return None
    means = [Expectation(factor) for factor in factors]
    if isinstance(goal.question.quantity, Expectation):
        return goal.assembled(times(constant, Factors(*means)), "the means of independent factors multiply")
    squares = (Terms(Variance(factor), Raised(Expectation(factor), 2)) for factor in factors)
    formula = Terms(Factors(*squares), -Factors(*(Raised(mean, 2) for mean in means)))
    return goal.assembled(
        times(constant**2, formula), "the shortcut formula; the means of independent factors multiply"
    )


def of_two_members(goal: Goal) -> Working | None:
    """The covariance of two draws without replacement, from the total of the whole population."""
    quantity, written = goal.question.quantity, goal.question.written
    if (
        not _is_a_plain(goal, Covariance)
        or len(variables_in(quantity)) != 1
        or set(quantity.args) != draws_in(quantity)
    ):
        return None
    sample = variable_of(first := quantity.args[0])
    if sample.replace_draws or (size := stated_law(first).population_size()) is None:
        return None
    variance = goal.question.ask(Variance(first))
    if not goal.agrees(-variance.value / (size - 1), goal.result.value):
        return None
    whole = Terms(Factors(size, Variance(first)), Factors(size, size - 1, written))
    story = "If all {} members were drawn, their total would be fixed. So its variance, {}, is 0."
    return [
        *([] if stated_law(first).outcomes() is None else [variance]),
        Remark(say(story, size, whole), again=""),
        *equations(written, (-Over(Variance(first), size - 1), "solving for the covariance"), (goal.result.value, "")),
    ]


def cumulant_of_a_total(goal: Goal) -> Working | None:
    """A cumulant of a multiple of a total of independent draws, from that of one draw."""
    quantity, written = goal.question.quantity, goal.question.written
    if not _is_a_plain(goal, Cumulant) or not all(variable.iid for variable in variables_in(quantity)):
        return None
    (factor, total), order = scaled(quantity.args[0]), quantity.args[1]
    if not isinstance(total, Sum) or total.args[0].has(Sum):
        return None
    term, (index, low, high) = outermost(total)
    one = Cumulant(first := substitute(term, {index: low}), order)
    value, count = goal.question.ask(one).value, high - low + 1
    if not goal.agrees(factor**order * count * value, goal.result.value):
        return None
    law = stated_law(first) if label_of(first) is not None else None
    is_named = isinstance(law, f.Family) and not isinstance(law, f.Moments)
    return [
        Equation(one, value, say("from the cumulant generating function of {}", law) if is_named else "of one term"),
        *equations(
            written,
            (times(factor**order, Cumulant(total, order)), say("a constant factor comes out to the power {}", order)),
            (times(factor**order, Factors(count, one)), "the cumulants of independent terms add"),
            (times(factor**order, Factors(count, value)), "substituting"),
            (goal.result.value, ""),
        ),
    ]


def of_squared_contrasts(goal: Goal) -> Working | None:
    """Moments of the squares of linear functions of a few draws: the mean, and for centred normal ones the spread."""
    quantity = goal.question.quantity
    if not _is_a_plain(goal, Expectation, Variance, Covariance) or quantity.has(Sum):
        return None
    bases = [side.base for side in quantity.args if side.is_Pow and side.exp == 2 and _is_a_contrast(side.base)]
    if len(bases) != len(quantity.args):
        return None
    if isinstance(quantity, Expectation):
        return goal.assembled(Terms(Variance(*bases), Raised(Expectation(*bases), 2)), SQUARE)
    if not all(isinstance(variable.law, f.Normal) for variable in variables_in(quantity)):
        return None
    if any(goal.question.ask(Expectation(base)).value != 0 for base in bases):
        return None
    reason = "jointly normal with mean 0 (Isserlis' theorem)" if bases[1:] else "normal with mean 0"
    subject = say("{} and {} are", *bases) if bases[1:] else say("{} is", *bases)
    return goal.assembled(Factors(2, Raised(quantity.func(*bases), 2)), say("{} {}", subject, reason))


def _is_a_contrast(statistic: Expr) -> bool:
    terms = [scaled(term)[1] for term in Add.make_args(statistic) if is_random(term)]
    return len(terms) > 1 and all(draws_in(term) == {term} for term in terms)
