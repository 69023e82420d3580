"""A moment of an array in the form that a textbook gives: one sum over the strata, and the statistic's own divisor."""

from sympy import Add, Basic, Expr, Pow, Sum

from symest.algebra.expr.binders import fresh_index, rebuild, substitute, sum_over
from symest.algebra.normal_form.normal import is_zero, normalise
from symest.algebra.present.tidy import length, tidy
from symest.algebra.signs.domain import Domain
from symest.model.quantities import Expectation, is_random


def in_the_readers_sums(value: Expr, quantity: Basic, domain: Domain) -> Expr:
    """The shortest of the value, the value with its sums gathered, and the value over a sum that the statistic has."""
    if not value.has(Sum):
        return value
    forms = [value, _gathered(value, domain)]
    divisors = {power.base for power in quantity.atoms(Pow) if power.exp.is_negative and isinstance(power.base, Sum)}
    for divisor in sorted(divisors, key=str):
        if not is_random(divisor) and not (top := normalise(value * divisor, domain)).has(Sum):
            return tidy(top, domain) / divisor
    if divisors and isinstance(quantity, Expectation):
        forms += _part_by_part(quantity.statistic, value, domain)
    return min(forms, key=length)


def _part_by_part(statistic: Expr, value: Expr, domain: Domain) -> list[Expr]:
    """The mean of a weighted sum of responses, as that sum of each constant part of a response; or nothing."""
    responses = [total for total in statistic.atoms(Add) if is_random(total)]
    if len(responses) != 1:
        return []
    parts = (statistic.xreplace({responses[0]: term}) for term in responses[0].args if not is_random(term))
    mean = Add(*(min(part, tidy(part, domain), key=length) for part in parts))
    return [mean] if not is_random(mean) and is_zero(mean - value, domain) else []


def _gathered(node: Basic, domain: Domain) -> Basic:
    """The formula with each total of three or more single sums over one range as one sum."""
    if not node.has(Sum) or isinstance(node, Sum):
        return node
    parts = [term.as_independent(Sum, as_Add=False) for term in Add.make_args(node)] if node.is_Add else []
    sums = [total for _, total in parts if isinstance(total, Sum) and len(total.args) == 2]
    if len(sums) < max(3, len(parts)) or len({total.args[1][1:] for total in sums}) > 1:
        return rebuild(node, [_gathered(arg, domain) for arg in node.args])
    index = fresh_index(*node.free_symbols)
    term = Add(*(factor * substitute(total.args[0], {total.args[1][0]: index}) for factor, total in parts))
    return sum_over(tidy(term, domain), index, *sums[0].args[1][1:])
