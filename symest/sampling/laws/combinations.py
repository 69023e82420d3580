"""The mean and the variance of a linear combination of order statistics, from the moments of each."""

from collections.abc import Iterator
from itertools import combinations

from sympy import Add, Expr, Integral, S, Sum

from symest.algebra.expr.extended import INFINITIES, extended
from symest.algebra.expr.reductions import Reduction
from symest.algebra.present.tidy import tidy
from symest.errors import DoesNotExist
from symest.model.quantities import Covariance, Expectation, Variance
from symest.model.variables import variables_in
from symest.results.records import Question, Result
from symest.results.steps import Step, equations
from symest.results.unevaluated import Factors, Terms


def combination_of(statistic: Expr) -> tuple[Expr, dict[Reduction, Expr]] | None:
    """The constant term, and the weight of each order statistic."""
    constant = S.Zero
    weights: dict[Reduction, Expr] = {}
    for term in Add.make_args(statistic):
        weight, rest = term.as_independent(Reduction, as_Add=False)
        if not variables_in(term):
            constant += term
            continue
        inner = combination_of(rest) if rest.is_Add else (S.Zero, {rest: S.One})
        if variables_in(weight) or inner is None or not all(isinstance(atom, Reduction) for atom in inner[1]):
            return None
        constant += weight * inner[0]
        for atom, own in inner[1].items():
            weights[atom] = weights.get(atom, S.Zero) + weight * own
    return constant, weights


def of_combination(question: Question) -> Result | None:
    """The mean or the variance, where each moment is finite and in closed form. Otherwise the whole may be simpler."""
    quantity = question.quantity
    if not isinstance(quantity, Expectation | Variance) or quantity.given is not None:
        return None
    constant, weights = combination_of(quantity.statistic) or (S.Zero, {})
    if not weights or quantity.statistic in weights:
        return None
    weights = dict(sorted(weights.items(), key=lambda row: row[1].could_extract_minus_sign()))
    if isinstance(quantity, Expectation):
        terms, reason = [(weight, Expectation(atom)) for atom, weight in weights.items()], "expectation is linear"
    else:
        terms = [(weight**2, Variance(atom)) for atom, weight in weights.items()]
        terms += [(2 * weights[a] * weights[b], Covariance(a, b)) for a, b in combinations(weights, 2)]
        used = {"a constant factor comes out squared": terms[0][0] != 1, "a shift drops out": constant != 0}
        rules = [rule for rule, applies in used.items() if applies]
        constant, reason = S.Zero, "the variance of a sum" if len(terms) > 1 else ", and ".join(rules)
    results = []
    for _, moment in terms:
        try:
            results.append(question.ask(moment))
        except DoesNotExist:
            return None
        if results[-1].conditions or results[-1].value.has(Integral, Sum, *INFINITIES):
            return None

    def total(moments: list[Expr]) -> Terms:
        scaled = (m if weight == 1 else Factors(weight, m) for (weight, _), m in zip(terms, moments, strict=True))
        return Terms(*scaled) if constant == 0 else Terms(*scaled, constant)

    added = Add(constant, *(weight * result.value for (weight, _), result in zip(terms, results, strict=True)))
    value = tidy(extended(added, question.domain), question.domain)

    def explain() -> Iterator[Step]:
        for result in results:
            yield from result.explain()
        filled = total([result.value for result in results])
        lines = (total([moment for _, moment in terms]), reason), (filled, "substituting"), (value, "")
        yield from equations(question.written, *lines)

    return Result.resting_on(results, value, explain)
