"""Worked steps that follow the way a statistic is put together: from named parts, or from overlapping terms."""

from collections.abc import Iterator
from itertools import combinations

from sympy import Add, Basic, Expr, Indexed, Mul, S, Sum

from symest.algebra.expr.binders import free_names, outermost, substitute
from symest.algebra.present.indices import with_first_indices
from symest.model.quantities import Covariance, Expectation, Quantity, Variance, has_quantity, is_random
from symest.model.variables import Definition, draws_in, meaning, variable_of, variables_in
from symest.results.records import Question, Result
from symest.results.steps import Step, equations
from symest.results.unevaluated import Factors, Terms

MAX_PARTS = 3
MAX_LAG = 3
Weighted = list[tuple[Expr, Quantity]]


def through_named_parts(question: Question, value: Expr, any_parts: bool = False) -> list[Step] | None:
    """Var(B_0) from the moments of the mean and of B_1. Unless `any_parts`, some part must have a name."""
    quantity = question.named if any_parts else question.written
    if not isinstance(quantity, Expectation | Variance):
        return None
    statistic = quantity.statistic
    statistic = meaning(statistic) if isinstance(statistic, Definition) else statistic
    constant = Add(*(term for term in Add.make_args(statistic) if not is_random(term)))
    parts = [_scaled(term) for term in Add.make_args(statistic) if is_random(term)]
    parts.sort(key=lambda part: part[0].could_extract_minus_sign())
    named = any(isinstance(part, Definition | Quantity) for _, part in parts)
    if not 0 < len(parts) <= MAX_PARTS or not (named or (any_parts and len(parts) > 1)):
        return None
    if any(has_quantity(factor) for factor, _ in parts) or (len(parts) == 1 and parts[0][1] == quantity.statistic):
        return None
    if isinstance(quantity, Expectation):
        terms = [(factor, Expectation(part)) for factor, part in parts]
        return list(_assembled(question, value, constant, terms, "expectation is linear"))
    return _variance_of_parts(question, value, parts)


def _variance_of_parts(question: Question, value: Expr, parts: list[tuple[Expr, Expr]]) -> list[Step]:
    terms = [(factor**2, Variance(part)) for factor, part in parts]
    terms += [(2 * a * b, Covariance(first, second)) for (a, first), (b, second) in combinations(parts, 2)]
    reason = "the variance of a sum" if len(parts) > 1 else "a constant factor comes out squared"
    return list(_assembled(question, value, S.Zero, terms, reason))


def through_neighbours(question: Question, value: Expr) -> list[Step] | None:
    """A sum of one function of a few neighbouring draws, in which terms that share no draw are independent."""
    quantity = question.quantity
    if not isinstance(quantity, Expectation | Variance) or not all(v.iid for v in variables_in(quantity)):
        return None
    factor, total = _scaled(quantity.statistic, means=False)
    if not isinstance(total, Sum) or len(total.args) > 2:
        return None
    term, (index, low, high) = outermost(total)
    lag, count = _lag(term, index, isinstance(quantity, Expectation)), high - low + 1
    if lag is None or not low.is_Integer:
        return None
    first, *later = (substitute(term, {index: low + shift}) for shift in range(min(lag, MAX_LAG) + 1))
    if isinstance(quantity, Expectation):
        reason = "by symmetry the terms all have the same mean"
        return list(_assembled(question, value, S.Zero, [(factor * count, Expectation(first))], reason))
    if lag > MAX_LAG or (lag > 1 and not question.domain.is_nonnegative(count - lag)):
        return None
    terms = [(factor**2 * count, Variance(first))]
    terms += [(2 * factor**2 * (count - shift), Covariance(first, other)) for shift, other in enumerate(later, 1)]
    reason = "the variance of a sum, in which terms that share no draw are independent"
    return list(_assembled(question, value, S.Zero, terms, reason))


def _lag(term: Expr, index: Expr, is_of_a_mean: bool) -> int | None:
    """How far apart the draws of a term lie, if it is one function of neighbouring draws; else None."""
    # A total over the whole sample does not change when the draws are reordered, so the terms still have one mean.
    wholes = filter(_is_a_whole_total, term.atoms(Sum)) if is_of_a_mean else ()
    local = term.xreplace(dict.fromkeys(wholes, S.Exp1))
    offsets = [draw.indices[0] - index if isinstance(draw, Indexed) else S.NaN for draw in draws_in(local)]
    without_draws = substitute(local, dict.fromkeys(draws_in(local), S.Pi))
    if not offsets or not all(offset.is_Integer for offset in offsets) or index in free_names(without_draws):
        return None
    return int(max(offsets) - min(offsets))


def _is_a_whole_total(total: Sum) -> bool:
    term, (index, *ends) = total.args[0], total.args[1]
    return term.is_Indexed and term.indices == (index,) and is_random(term) and ends == [1, variable_of(term).size]


def _scaled(term: Expr, means: bool = True) -> tuple[Expr, Expr]:
    """A constant factor and the random part. A sum that is divided by its size stays a mean."""
    random = Mul(*filter(is_random, Mul.make_args(term)))
    base, power = random.as_base_exp()
    if (
        means
        and power != 1
        and isinstance(base, Sum)
        and base.args[0].is_Indexed
        and term.as_powers_dict()[base.args[1][2]] < 0
    ):
        random /= base.args[1][2] ** power
    if means and isinstance(random, Sum):
        whole = [
            factor
            for factor in Mul.make_args(term)
            if factor.is_Pow and factor.exp.is_negative and factor.base != random.args[-1][2]
        ]
        random *= Mul(*whole) if whole else 1 / random.args[-1][2]
    return term / random, with_first_indices(random) if means else random


def _assembled(question: Question, value: Expr, constant: Expr, terms: Weighted, reason: str) -> Iterator[Step]:
    results: list[Result] = [question.ask(moment) for _, moment in terms]
    for result in results:
        yield from result.explain()

    def total(moments: list[Basic]) -> Expr:
        parts = [
            moment if factor == 1 else Factors(factor, moment)
            for (factor, _), moment in zip(terms, moments, strict=True)
        ]
        parts += [constant] * (constant != 0)
        return Terms(*parts) if len(parts) > 1 else parts[0]

    lines = (
        (total([moment for _, moment in terms]), reason),
        (total([r.value for r in results]), "substituting"),
    )
    yield from equations(question.written, *lines, (value, ""))
