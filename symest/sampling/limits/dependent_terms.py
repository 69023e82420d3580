"""The limit of a mean of dependent terms, such as the squares of an autoregression, from the moments of its terms."""

from dataclasses import replace

from sympy import Add, Expr, Piecewise, S, Sum, Symbol, Tuple, powsimp

from symest.algebra.asymptotics import limit_of
from symest.algebra.expr.binders import free_names, fresh_name, mentions, outermost, substitute
from symest.algebra.expr.conditions import Whole
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.normal_form.normal import is_zero
from symest.algebra.present.tidy import tidy
from symest.algebra.signs.domain import Domain
from symest.errors import DoesNotExist, InvalidQuestion, Undecided
from symest.model.families import Normal
from symest.model.quantities import Covariance, Expectation, Variance, is_random
from symest.model.variables import draws_in, names_within, unfold, variable_of
from symest.results.steps import Equation, Remark, say
from symest.results.unevaluated import Factors, Over, Raised, Terms
from symest.sampling.limits.growth import Growth

NO_DECAY = "the covariances of the terms of the sum are not seen to fall geometrically with their distance"


def has_running_totals(total: Sum) -> bool:
    """Whether each term holds a sum of draws that runs up to its own index, as the terms of a recursion do."""
    term, (index, _, _) = outermost(total)
    return any(is_random(inner) and Tuple(*inner.args[1:]).has(index) for inner in term.atoms(Sum))


def limit_by_covariances(total: Sum, growth: Growth) -> Expr:
    """The limit in probability of total/n. Raises Undecided unless its terms are soon nearly uncorrelated."""
    n, question = growth.n, growth.question
    written = next((node for node in question.written.atoms(Sum) if unfold(node) == total), total)
    body, (index, low, high) = outermost(written)
    if high != n or not (low.is_Integer and low > 0) or n in free_names(outermost(total)[0]):
        raise Undecided(NO_DECAY)
    taken = {name.name for name in names_within(question.written)} - {index.name}
    t, h = (Symbol(fresh_name(letters, taken)) for letters in ("tsj", "hkl"))
    case = growth.case.given(Whole(t), Whole(h), t >= low, h >= 1)
    term, later = (substitute(body, {index: at}) for at in (t, t + h))
    moments = Expectation(term), Variance(term), Covariance(term, later)
    mean, variance, covariance = (_moment(moment, (t, h), growth, case.domain) for moment in moments)
    weights = _geometric_weights(covariance, t, h, growth.case.domain)
    limit, *others = (limit_of(part, t, case) for part in (mean, variance, *weights))
    if Tuple(limit, *others).has(*INFINITIES):
        raise Undecided(NO_DECAY)
    limit = tidy(limit.factor(), case.domain)
    bound, ratio = (Symbol(fresh_name(letters, taken | {t.name, h.name})) for letters in ("KCM", "rqc"))
    greatest = Over(Factors(bound, Terms(1, ratio)), Factors(n, Terms(1, -ratio)))
    why = "multiplying out, with independent errors, and summing the geometric series"
    lines = _as_normal_squares(term, later, (t, h), growth, case.domain) or [
        Equation(moments[0], mean, why),
        Equation(moments[1], variance, "likewise"),
        Equation(moments[2], covariance, say("likewise, for {}", h >= 1)),
    ]
    growth.tell(
        Remark("The terms are dependent, so we find the mean and the variance of their average."),
        *(replace(line, role="supposition") for line in lines),
        Remark(say("So {} tends to {}, and so does the average of these means.", moments[0], limit)),
        Remark(
            say(
                "Terms that are {} apart have a covariance of at most {}, for some constants {} and {}. Adding over "
                "all pairs, the variance of the average is at most {}, which tends to 0.",
                *(h, Factors(bound, ratio**h), bound, ratio < 1, greatest),
            )
        ),
    )
    return limit


def _as_normal_squares(
    term: Expr, later: Expr, indices: tuple[Symbol, Symbol], growth: Growth, domain: Domain
) -> list[Equation]:
    """The moments of the squares of centred normal terms, from the covariances of those; none for any other terms."""
    if not (term.is_Pow and term.exp == 2 and term.base.is_Indexed):
        return []
    first, second, h = term.base, later.base, indices[1]
    draws = draws_in(unfold(first))
    if not all(isinstance(variable_of(draw).law, Normal) and variable_of(draw).iid for draw in draws):
        return []
    moments = Expectation(first), Variance(first), Covariance(first, second)
    mean, variance, covariance = (_moment(moment, indices, growth, domain) for moment in moments)
    squares = Factors(2, Raised(moments[2], 2))
    if mean != 0 or not is_zero(2 * covariance**2 - _moment(Covariance(term, later), indices, growth, domain), domain):
        return []
    return [
        Equation(moments[1], variance, "adding the variances of its independent terms, a geometric series"),
        Equation(moments[2], covariance, say("likewise, over the errors that they share, for {}", h >= 0)),
        Equation(Expectation(term), moments[1], say("since {} has mean 0", first)),
        Equation(Covariance(term, later), squares, "they are jointly normal, with mean 0"),
    ]


def _moment(moment: Expr, indices: tuple[Symbol, ...], growth: Growth, domain: Domain) -> Expr:
    """The one formula that a moment has at all values of the indices."""
    # The evaluator learns the ranges of the indices from the symbols themselves.
    whole = {name: Symbol(name.name, integer=True, positive=True) for name in indices}
    try:
        result = growth.question.ask(substitute(moment, whole))
    except (DoesNotExist, InvalidQuestion):
        raise Undecided("the terms of the sum have no variance") from None
    value, *conditions = substitute(Tuple(result.value, *result.conditions), {v: k for k, v in whole.items()})
    for condition in conditions:
        if not mentions(condition, indices):
            growth.require(condition)
        elif not domain.holds(condition):
            raise Undecided(NO_DECAY)
    if value.has(Piecewise, Sum, *INFINITIES) or growth.n in free_names(value):
        raise Undecided(NO_DECAY)
    return tidy(value, domain)


def _geometric_weights(covariance: Expr, start: Symbol, lag: Symbol, domain: Domain) -> list[Expr]:
    """The weights of the powers r^lag that a covariance is the sum of. Raises Undecided unless each |r| < 1."""
    weights: dict[Expr, Expr] = {}
    for term in Add.make_args(covariance.expand()):
        weight, power = term.as_independent(lag, as_Add=False)
        weights[power] = weights.get(power, S.Zero) + weight
    for power in weights if covariance != 0 else ():
        ratio = powsimp(substitute(power, {lag: lag + 1}) / power)
        if mentions(ratio, (start, lag)) or not (domain.is_positive(1 - ratio) and domain.is_positive(1 + ratio)):
            raise Undecided(NO_DECAY)
    return list(weights.values())
