"""Rival estimators side by side, and where each has the least mean squared error."""

from collections.abc import Iterator
from dataclasses import replace

from sympy import And, Expr, Gt, Indexed, Or, Piecewise, S, Symbol, Tuple, ceiling, floor
from sympy.logic.boolalg import Boolean

from symest.algebra.calculus.branching import inequality
from symest.algebra.expr.binders import free_names
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.normal_form.normal import is_zero
from symest.algebra.polynomials.coefficients import coefficients
from symest.algebra.present.requirements import strongest
from symest.algebra.signs.domain import Domain
from symest.algebra.univariate.sign_chart import solve_inequality
from symest.algebra.univariate.span import Span
from symest.errors import InvalidQuestion
from symest.model.quantities import MSE, Bias, Compare, Variance
from symest.results.records import Question, Result
from symest.results.steps import Step, Tabulation, Words, say


def compare(question: Question) -> Result | None:
    if not isinstance(question.quantity, Compare):
        return None
    *estimators, target = (question.named or question.quantity).args
    if len(estimators) < 2:
        raise InvalidQuestion("a comparison needs two or more estimators, and then their target")
    names = question.written.args[:-1]
    rows = [[question.ask(q) for q in (Bias(t, target), Variance(t), MSE(t, target))] for t in estimators]
    table = Tuple(*(Tuple(*(result.value for result in row)) for row in rows))

    def explain() -> Iterator[Step]:
        yield from (step for row in rows for result in row for step in result.explain())
        cells = tuple((name, *row) for name, row in zip(names, table, strict=True))
        yield Tabulation(("estimator", "bias", "variance", "MSE"), cells)

    result = Result.resting_on((result for row in rows for result in row), table, explain)
    domain, risks = question.domain.given(*result.conditions), [row[2] for row in table]
    wins = (_standing(name, risks[k], risks[:k] + risks[k + 1 :], domain) for k, name in enumerate(names))
    return replace(result, notes=(*result.notes, *wins))


def _standing(name: Expr, risk: Expr, others: list[Expr], domain: Domain) -> Words:
    region = And(*strongest((where_smaller(risk, other, domain) for other in others), domain))
    if region is S.true:
        return say("{} always has the least MSE.", name)
    if domain.holds(region) is False:
        return say("{} never has the least MSE alone.", name)
    return say("{} has the least MSE where {}.", name, region)


def where_smaller(first: Expr, second: Expr, domain: Domain) -> Boolean:
    """The condition first < second, as simply as it can be put."""
    for side, other, order in ((first, second, 1), (second, first, -1)):
        if isinstance(side, Piecewise):
            regions, remaining = [], S.true
            for value, condition in side.args:
                here = And(remaining, condition)
                smaller, larger = (value, other)[::order]
                regions.append(And(here, where_smaller(smaller, larger, domain.given(here))))
                remaining = And(remaining, ~condition)
            return Or(*regions)
    if first in INFINITIES or second in INFINITIES:
        return S(first not in INFINITIES)
    gap = second - first
    if domain.is_positive(gap) or domain.is_nonpositive(gap) or is_zero(gap, domain):
        return S(domain.is_positive(gap))
    condition = inequality(gap, domain)
    difference = condition.gts - condition.lts
    if len(free_names(difference)) != 1 or difference.has(Indexed) or not difference.is_polynomial():
        return condition
    (name,) = free_names(difference)
    polynomial = coefficients(difference, name)
    rational = polynomial is not None and all(c.is_Rational for c in polynomial)
    return _where_positive(difference, name, domain) if rational else condition


def _where_positive(polynomial: Expr, name: Symbol, domain: Domain) -> Boolean:
    regions = []
    for (low, _), (high, _) in solve_inequality(Gt(polynomial, 0, evaluate=False), Span(name, -S.Infinity, S.Infinity)):
        if domain.is_integer(name):
            ends = [low.is_infinite or name >= floor(low) + 1, high.is_infinite or name <= ceiling(high) - 1]
        else:
            ends = [low.is_infinite or name > low, high.is_infinite or name < high]
        regions.append(And(*strongest(map(S, ends), domain)))
    return Or(*(region for region in regions if domain.holds(region) is not False))
