"""The mean of a sum of squares in a regression, from the variances and the means of its linear parts."""

from sympy import Basic, Expr, Indexed, Sum, Symbol, Tuple

from symest.algebra.expr.binders import free_names, readable_indices, sum_over
from symest.algebra.normal_form.forms import Form
from symest.algebra.normal_form.ring import Ring
from symest.algebra.present.tidy import textbook
from symest.inference.linear.design import is_vector
from symest.inference.linear.fits import with_estimators
from symest.model.quantities import OLS, WLS, Expectation, Variance, is_random
from symest.model.variables import POSITION, Definition, draws_in, unfold, variables_in
from symest.results.steps import Equation, equations, say
from symest.results.unevaluated import Raised, Terms
from symest.sampling.routes import Goal, Working
from symest.sampling.routes.route import added, times


def mean_of_fitted_squares(goal: Goal) -> Working | None:
    """The mean of a multiple of ΣY², less or plus multiples of the squares of Ȳ and of one other linear statistic."""
    quantity, written = goal.question.quantity, goal.question.written
    if not isinstance(quantity, Expectation) or quantity.given is not None or goal.question.named is None:
        return None
    response = _only_response(goal.question.named)
    if response is None or (parts := _as_squares(goal, response)) is None:
        return None
    weight, squares = parts
    term = readable_indices(sum_over(Indexed(response, POSITION) ** 2, POSITION, 1, response.size))
    steps: Working = []
    shown = [times(weight, term)] if weight != 0 else []
    shown += [times(factor, Raised(statistic, 2)) for statistic, factor in squares.items()]
    if len(shown) > 1:
        steps += equations(written.statistic, (added(*shown), "expanding the squares, and collecting terms"))
    means = [times(weight, _of_the_total(goal, term, steps))] if weight != 0 else []
    means += [times(factor, _of_a_square(goal, statistic, steps)) for statistic, factor in squares.items()]
    if not goal.agrees(added(*means), goal.result.value):
        return None
    return [*steps, *equations(written, (added(*means), "expectation is linear"), (goal.result.value, "simplifying"))]


def _only_response(named: Basic) -> Definition | None:
    """The one sequence of responses in a formula, if each of its terms has an independent error of its own."""
    found = {name for name in free_names(unfold(named, _sequences_in(named))) if is_random(name)}
    (response,) = found if len(found) == 1 else (None,)
    if not isinstance(response, Definition) or len(response.shape) != 1 or is_vector(response):
        return None
    return response if all(v.has_independent_draws and len(v.shape) == 1 for v in variables_in(response)) else None


def _sequences_in(formula: Basic) -> frozenset[str]:
    """The names of the sequences that are made from draws at their own position alone."""
    names: set[str] = set()
    for name in free_names(formula):
        if isinstance(name, Definition):
            body = unfold(name.body)
            is_local = {getattr(draw, "indices", ()) for draw in draws_in(body)} == {(POSITION,)}
            is_response = is_local and not any(map(is_random, body.atoms(Sum)))
            names |= {name.name} if is_response else _sequences_in(name.body)
    return frozenset(names)


def _as_squares(goal: Goal, response: Definition) -> tuple[Expr, dict[Expr, Expr]] | None:
    """What multiplies ΣY² in the statistic, and what multiplies the square of each linear statistic."""
    ring, kept, size = Ring(goal.domain), frozenset([response.name]), response.shape[0]
    term = Indexed(response, POSITION)
    whole = ring.form(unfold(goal.question.named.statistic, kept))
    total, mean = ring.form(sum_over(term**2, POSITION, 1, size)), sum_over(term, POSITION, 1, size) / size
    by_power = whole.collect(total.positions())
    weight = by_power.get((1,), ring.number(0))
    if set(by_power) - {(0,), (1,)} or is_random(ring.expr(weight)):
        return None
    ways: list[tuple[Form, dict[Expr, Expr]]] = [(whole - weight * total, {})]
    if not weight.is_zero:
        ways.append((whole - weight * (total - ring.form(size * mean**2)), {mean: -size}))
    for rest, squares in ways:
        found = {readable_indices(each): factor * textbook(ring, weight) for each, factor in squares.items()}
        last = {} if rest.is_zero else _as_one_square(goal, ring, rest)
        if last is not None and (found or last):
            return textbook(ring, weight), found | last
    return None


def _as_one_square(goal: Goal, ring: Ring, rest: Form) -> dict[Expr, Expr] | None:
    """The estimator or the named statistic of whose square this is a constant multiple, with that constant."""
    written = goal.question.written
    candidates = [*with_estimators(written).atoms(OLS, WLS), *_named_statistics(written)]
    for statistic in sorted(candidates, key=str):
        value = goal.question.ask(statistic).value if isinstance(statistic, OLS | WLS) else statistic
        if isinstance(value, Tuple) or (form := ring.form(unfold(value))).is_zero:
            continue
        if not is_random(ring.expr(factor := ring.form(unfold(ring.expr(rest))) / form**2)):
            return {statistic: textbook(ring, factor)}
    return None


def _named_statistics(formula: Basic) -> list[Symbol]:
    names = (name for name in free_names(formula) if isinstance(name, Definition) and not name.shape)
    return [name for name in names if is_random(name) and not unfold(name).has(OLS, WLS)]


def _of_a_square(goal: Goal, statistic: Expr, steps: Working) -> Expr:
    """The mean of the square of a linear statistic. Its working is added to `steps`."""
    variance, mean = (goal.question.ask(kind(statistic)) for kind in (Variance, Expectation))
    value = added(variance.value, Raised(mean.value, 2))
    rule = Terms(Variance(statistic), Raised(Expectation(statistic), 2))
    lines = (rule, "the mean of a square is the variance plus the squared mean"), (value, "substituting")
    steps += [mean, variance, *equations(Expectation(Raised(statistic, 2)), *lines)]
    return value


def _of_the_total(goal: Goal, total: Sum, steps: Working) -> Expr:
    """The mean of the sum of the squared responses. Its working is added to `steps`."""
    term, limits = total.args[0].base, total.args[1]
    variance, mean = (goal.question.ask(kind(term)).value for kind in (Variance, Expectation))
    value = sum_over(variance + mean**2, *limits)
    reason = say("{} = {} + {}", Expectation(term**2), Variance(term), Raised(Expectation(term), 2))
    steps.append(Equation(Expectation(total), value, reason))
    return value
