"""Moments of the terms of a linear recursion, which are sums of draws with geometric weights."""

from collections.abc import Iterator
from dataclasses import replace

from sympy import Add, Basic, Eq, Expr, Indexed, Pow, S, Sum, Tuple, expand_mul

from symest.algebra.calculus import add_up
from symest.algebra.expr.binders import mentions, outermost, readable_indices, rewrite, sum_over
from symest.algebra.expr.conditions import Indicator, Whole
from symest.algebra.present.tidy import tidy
from symest.algebra.signs.domain import Domain
from symest.errors import Undecided
from symest.model.quantities import Covariance, Expectation, Variance, is_random
from symest.results.records import Question, Result
from symest.results.steps import Remark, Step, equations, listing, say
from symest.sampling.moments import by_algebra


def with_geometric_weights(question: Question) -> Result | None:
    """A moment from the moment algebra, with running totals interchanged and geometric series summed."""
    quantity = question.quantity
    if not isinstance(quantity, Expectation | Variance | Covariance) or quantity.given is not None:
        return None
    if not any(_is_geometric(node) or _running_totals(node) for node in quantity.atoms(Sum) if is_random(node)):
        return None
    conditions: list[Basic] = []

    def closed(node: Basic, domain: Domain = question.domain) -> Basic:
        if not isinstance(node, Sum) or node.has(Indexed):
            return node
        term, (index, low, high) = outermost(node)
        total = add_up(term, index, low, high, domain.given(high >= low - 1))
        conditions.extend(total.conditions)
        return total.value

    def interchanged(node: Basic) -> Basic:
        if not (totals := _running_totals(node)):
            return node
        body, (t, first, last) = outermost(node)
        terms = [
            sum_over(
                Add(*(each for each in Add.make_args(expand_mul(body, deep=False)) if each not in totals)),
                t,
                first,
                last,
            )
        ]
        for each in totals:
            factor, inner = each.as_independent(*filter(is_random, each.atoms(Sum)), as_Add=False)
            term, (s, _, _) = outermost(inner)
            draws, weight = term.as_independent(t, as_Add=False)
            inside = question.domain.given(Whole(s), s >= 1, s <= last)
            terms.append(sum_over(closed(sum_over(factor * weight, t, s, last), inside) * draws, s, first, last))
        return Add(*(term for term in terms if term.args[0] != 0))

    has_no_memory = any(power.base in (0, S.ComplexInfinity) for power in quantity.atoms(Pow))
    simpler = rewrite(quantity, _as_indicator if has_no_memory else interchanged)
    if not Tuple(*conditions).free_symbols <= quantity.free_symbols:
        raise Undecided("the weights have no one formula")
    found = by_algebra(
        replace(question, quantity=simpler, written=question.written if simpler == quantity else simpler)
    )
    if found is None:
        return None
    value = tidy(rewrite(found.value, closed), question.domain)

    def explain() -> Iterator[Step]:
        if simpler != quantity:
            pairs = (say("{} = {}", a, b) for a, b in zip(question.written.args, simpler.args, strict=True) if a != b)
            yield Remark(say("Collecting the weight of each draw, {}.", listing(dict.fromkeys(pairs), " and ")))
        yield from found.explain()
        if (value, simpler) != (found.value, quantity):
            yield from equations(question.written, (readable_indices(value), "summing the geometric series"))

    return replace(found, value=value, conditions=(*found.conditions, *conditions), explain=explain)


def _as_indicator(node: Basic) -> Basic:
    """A weight 0^k, which SymPy may write as zoo^-k, is 1 at k = 0 and else 0."""
    return Indicator(Eq(node.exp, 0)) if node.is_Pow and node.base in (0, S.ComplexInfinity) else node


def _is_geometric(total: Expr) -> bool:
    index = outermost(total)[1][0]
    return any(mentions(power.exp, [index]) and not is_random(power) for power in total.atoms(Pow))


def _running_totals(node: Basic) -> list[Expr]:
    """The terms of a sum over t = 1, ..., n that are constant multiples of a sum of draws up to t."""
    if not isinstance(node, Sum) or outermost(node)[1][1] != 1 or not outermost(node)[0].has(Sum):
        return []
    body, (t, _, _) = outermost(node)

    def is_running(term: Expr) -> bool:
        factor, inner = term.as_independent(*filter(is_random, term.atoms(Sum)), as_Add=False)
        if is_random(factor) or not isinstance(inner, Sum) or outermost(inner)[1][1:] != (1, t):
            return False
        return not is_random(outermost(inner)[0].as_independent(t, as_Add=False)[1])

    return [term for term in Add.make_args(expand_mul(body, deep=False)) if is_running(term)]
