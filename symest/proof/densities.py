"""Expectations that a text writes as sums against a mass function, or as integrals against a density."""

from collections.abc import Callable

from sympy import Add, Basic, Dummy, Eq, Expr, Integral, Mul, S, Sum, Tuple, expand_mul
from sympy.core.function import AppliedUndef

from symest.algebra.expr.binders import bind, free_names, fresh_index, has_nodes, nodes_of, outermost, substitute
from symest.algebra.expr.conditions import Indicator
from symest.algebra.normal_form.normal import normalise
from symest.algebra.signs.domain import Domain
from symest.model.law import Law
from symest.model.quantities import PDF, Expectation, Probability, Quantity, is_random
from symest.model.variables import Variable, draws_in, variables_in

_ALL_VALUES, _FROM_ZERO = (S.NegativeInfinity, S.Infinity), (S.Zero, S.Infinity)


def sums_over_all(expr: Basic) -> bool:
    return any(
        limits[1:] in (_ALL_VALUES, _FROM_ZERO)
        for node in nodes_of(expr, Sum)
        if has_nodes(node, Quantity)
        for limits in node.args[1:]
    )


def as_average(node: Sum | Integral, worked: Callable[[Basic], Basic], domain: Domain) -> Expr | None:
    """The sum of g(x) P(X = x), or the integral of g(x) f_X(x), over all x is E(g(X))."""
    body, (x, *ends) = outermost(node)
    discrete = isinstance(node, Sum)
    if not body.has(PDF, Probability, Expectation) or not _covers_support(body, x, tuple(ends), discrete, domain):
        return None
    found = _term_by_term(expand_mul(body, deep=False), x, discrete)
    if found is None and discrete:
        found = _term_by_term(normalise(worked(body), Domain()), x, discrete)
    return found


def _covers_support(body: Expr, x: Expr, ends: tuple[Expr, ...], discrete: bool, domain: Domain) -> bool:
    """Whether the range is all numbers, or starts at 0 where the statistics with no stated law are never below it."""
    if ends != _FROM_ZERO:
        return ends == _ALL_VALUES
    weights = (_weight(quantity, x, discrete) for quantity in body.atoms(Quantity))
    statistics = [weight[0] for weight in weights if weight]
    fit = (domain.is_nonnegative(each) and (domain.is_integer(each) or not discrete) for each in statistics)
    return bool(statistics) and all(fit) and all(variable.law is None for variable in variables_in(body))


def _term_by_term(body: Expr, x: Expr, discrete: bool) -> Expr | None:
    averages = [_average(term, x, discrete) for term in Add.make_args(body)]
    return None if None in averages else Add(*averages)


def _average(term: Expr, x: Expr, discrete: bool) -> Expr | None:
    for factor in Mul.make_args(term):
        weight = _weight(factor, x, discrete)
        rest = term / factor
        if weight is None or any(x in free_names(atom) for atom in rest.atoms(Quantity)):
            continue
        statistic, others, given = weight
        laws = [variable.law for variable in variables_in(statistic) if variable.law is not None]
        if (
            all(law.discrete == discrete for law in laws)
            and not is_random(rest)
            and not others.has(Quantity)
            and (discrete or not statistic.args or statistic.is_Indexed)
        ):
            return Expectation(substitute(rest * others, {x: statistic}), given=given)
    return None


def _weight(factor: Expr, x: Expr, discrete: bool) -> tuple[Expr, Expr, Basic | None] | None:
    """The statistic whose mass or density at x the factor is, what else it averages, and what it is given."""
    if isinstance(factor, PDF):
        return (
            (factor.statistic, S.One, None) if factor.args[1] == x and x not in free_names(factor.statistic) else None
        )
    if not discrete or not isinstance(factor, Probability | Expectation) or x in free_names(Tuple(*factor.args[1:])):
        return None
    inside = Indicator(factor.statistic) if isinstance(factor, Probability) else factor.statistic
    for part in Mul.make_args(inside):
        if isinstance(part, Indicator) and isinstance(part.condition, Eq):
            gap = part.condition.lhs - part.condition.rhs
            for statistic in (gap + x, x - gap):
                if x not in free_names(statistic):
                    return statistic, inside / part, factor.given
    return None


def against_law(mean: Basic, law_of: Callable[[Expr], Law | None]) -> Basic:
    """E(g(X)) as the sum or the integral of g against the density of X. Any other node comes back as it is.

    X is one draw, or else the statistic that an unknown function is taken of, whose law `law_of` finds.
    """
    if not isinstance(mean, Expectation) or mean.given is not None:
        return mean
    (draw, *others) = draws_in(mean.statistic) or [None]
    law = draw.law if isinstance(draw, Variable) and not others and not mean.statistic.has(Quantity) else None
    if law is None and (statistic := _only_argument(mean.statistic)) is not None:
        draw, law = statistic, law_of(statistic)
    if law is None or law.dimension != 1 or law.outcomes() is not None or is_random(Tuple(*law.args)):
        return mean
    x = fresh_index(mean, *law.args)
    return bind(
        Sum if law.discrete else Integral, substitute(mean.statistic, {draw: x}) * law.density(x), (x, *law.support())
    )


def _only_argument(formula: Expr) -> Expr | None:
    """The argument of an unknown function through which alone the formula is random, if every draw has a law."""
    arguments = {part for call in formula.atoms(AppliedUndef) for part in call.args if is_random(part)}
    if len(arguments) != 1 or formula.has(Quantity) or any(each.law is None for each in variables_in(formula)):
        return None
    (statistic,) = arguments
    is_closed = free_names(statistic) <= free_names(formula)
    return statistic if is_closed and not is_random(substitute(formula, {statistic: Dummy()})) else None
