"""Quantities that are defined through simpler ones, as bias is through expectation."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from math import comb

from sympy import Add, And, Basic, Expr, Le, Ne, Piecewise, S, sqrt

from symest.algebra.calculus.branching import Case, unequal
from symest.algebra.calculus.regions import resolved
from symest.algebra.calculus.splitting import by_cases
from symest.algebra.expr.binders import rebuild
from symest.algebra.expr.conditions import Indicator
from symest.algebra.expr.extended import INFINITIES, extended
from symest.algebra.matrices.nodes import is_matrix
from symest.algebra.normal_form.forms import Undefined
from symest.algebra.present.tidy import tidy
from symest.errors import DoesNotExist, InvalidQuestion, Undecided
from symest.model.quantities import (
    CDF,
    MSE,
    SD,
    Bias,
    Conditionable,
    Correlation,
    Covariance,
    Cumulant,
    Expectation,
    Probability,
    Quantity,
    Variance,
    is_event,
    is_random,
)
from symest.model.variables import unfold
from symest.results.records import Question, Result
from symest.results.steps import Step, equations
from symest.results.unevaluated import Factors, Over, Raised, Terms, plain


def by_definition(question: Question) -> Result | None:
    quantity = question.named or question.quantity
    if any(isinstance(arg, Expr) and is_matrix(arg) for arg in quantity.args):
        return None
    expansions = list(_expansions(quantity))
    for expansion in expansions[:-1]:
        try:
            return _through(question, *expansion)
        except (DoesNotExist, Undefined):
            continue
    return _through(question, *expansions[-1]) if expansions else None


def _expansions(quantity: Quantity) -> Iterator[tuple[Expr, str]]:
    """Each equal expression, with its reason. A later one serves where a part of an earlier one does not exist."""
    first = quantity.args[0]
    given = quantity.args[quantity.arity :] if isinstance(quantity, Conditionable) else ()
    if isinstance(quantity, Bias):
        yield _bias(*quantity.args), "the definition of bias"
    elif isinstance(quantity, MSE):
        if not is_random(quantity.args[1]):
            yield Terms(Variance(first), Raised(Bias(*quantity.args), 2)), "the bias-variance decomposition"
        yield Expectation((first - quantity.args[1]) ** 2), "the definition of mean squared error"
    elif isinstance(quantity, SD):
        yield sqrt(Variance(*quantity.args)), "the definition of standard deviation"
    elif isinstance(quantity, Correlation):
        spreads = Factors(*(Variance(side, *given) for side in quantity.args[:2]))
        yield Over(Covariance(*quantity.args), sqrt(spreads)), "the definition of correlation"
    elif isinstance(quantity, Variance):
        yield Terms(Expectation(first**2, *given), -Raised(Expectation(first, *given), 2)), "the shortcut formula"
    elif isinstance(quantity, Covariance):
        means = Factors(*(Expectation(side, *given) for side in quantity.args[:2]))
        yield Terms(Expectation(first * quantity.args[1], *given), -means), "the shortcut formula"
    elif isinstance(quantity, Cumulant) and quantity.args[1].is_Integer and quantity.args[1] > 0:
        yield _cumulant(first, int(quantity.args[1])), "the cumulant in terms of moments"
    elif isinstance(quantity, CDF):
        yield Probability(Le(first, quantity.args[1])), "definition"
    elif isinstance(quantity, Probability | Expectation) and given and is_event(given[0]):
        joint = Probability(And(first, *given)) if is_event(first) else Expectation(first * Indicator(*given))
        kind = "probability" if is_event(first) else "expectation given an event"
        yield Over(joint, Probability(*given)), f"the definition of conditional {kind}"


def _bias(statistic: Expr, target: Expr) -> Expr:
    shown = Terms(*target.as_ordered_terms()) if target.is_Add else target
    return Terms(Expectation(statistic), -shown) if target != 0 else Expectation(statistic)


def _cumulant(statistic: Expr, order: int) -> Expr:
    moments = [S.One, *(Expectation(statistic**k) for k in range(1, order + 1))]
    cumulants = [S.Zero]
    for r in range(1, order + 1):
        lower = Add(*(comb(r - 1, k - 1) * cumulants[k] * moments[r - k] for k in range(1, r)))
        cumulants.append((moments[r] - lower).expand(deep=False))
    return cumulants[-1]


def _through(question: Question, expansion: Expr, reason: str) -> Result:
    parts: list[Result] = []

    def put(node: Basic) -> Basic:
        if not isinstance(node, Quantity):
            return rebuild(node, map(put, node.args))
        parts.append(question.ask(node))
        return parts[-1].value

    shown = put(expansion)
    if isinstance(shown, Over) and _is_zero_in_a_case(plain(shown.args[1])):
        value, conditions, *_ = by_cases(partial(_quotient, *map(plain, shown.args)), question.domain)
    else:
        conditions = _nonzero_denominator(question, shown)
        value = tidy(_value(question, shown, parts), question.domain)

    def explain() -> Iterator[Step]:
        is_decomposed = isinstance(question.quantity, MSE) and len(parts) == 2
        for part in parts[::-1] if is_decomposed else parts:
            yield from part.explain()
        if is_decomposed and parts[1].value == 0:
            spread = Variance(question.written.args[0])
            yield from equations(question.written, (spread, "it is unbiased"), (value, ""))
            return
        if isinstance(question.quantity, CDF) and value == parts[0].value:
            # It is written as the probability that has just been shown.
            return
        cases = any(part.value.has(Piecewise, *INFINITIES) for part in parts)
        middle = [] if cases else [(shown, "substituting")]
        written = next((form for form, why in _expansions(question.written) if why == reason), expansion)
        yield from equations(question.written, (written, reason), *middle, (value, ""))

    result = Result.resting_on(parts, value, explain)
    return replace(result, conditions=(*result.conditions, *conditions))


def _is_zero_in_a_case(bottom: Expr) -> bool:
    is_finite = not bottom.has(*INFINITIES)
    return isinstance(bottom, Piecewise) and is_finite and any(value == 0 for value, _ in bottom.args)


def _quotient(top: Expr, bottom: Expr, case: Case) -> Expr:
    """The quotient in one case of the constants. A case in which the denominator is 0 is left out by a condition."""
    top, bottom = resolved(top, case), resolved(bottom, case)
    case.require(bottom != 0 and case.holds(unequal(bottom, case.domain)))
    return case.factored(top / bottom) if top not in INFINITIES else top


def _nonzero_denominator(question: Question, shown: Expr) -> tuple[Basic, ...]:
    if not isinstance(shown, Over):
        return ()
    bottom = plain(shown.args[1])
    correlation = isinstance(question.quantity, Correlation)
    if bottom.has(*INFINITIES):
        raise Undecided("a variance may be infinite")
    if bottom == 0 and correlation:
        raise InvalidQuestion("a constant has no correlation with anything")
    if bottom == 0:
        raise Undecided("the event that is given has probability 0")
    square = tidy(bottom**2, question.domain) if correlation else bottom
    return () if question.domain.is_nonzero(square) else (Ne(square, 0),)


def _value(question: Question, shown: Expr, parts: list[Result]) -> Expr:
    if isinstance(question.quantity, Variance) and parts[0].value.has(S.Infinity):
        # An infinite mean square makes the variance infinite, whatever the mean is.
        cases = parts[0].value.args if isinstance(parts[0].value, Piecewise) else [(parts[0].value, True)]
        spread = Piecewise(*((v if v is S.Infinity else v - parts[1].value ** 2, holds) for v, holds in cases))
        return extended(spread, question.domain)
    return extended(unfold(plain(shown)), question.domain)
