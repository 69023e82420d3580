"""Questions that depend only on the order of identical, continuous draws, all of whose orders are equally likely."""

from collections.abc import Callable
from dataclasses import replace
from itertools import permutations
from math import factorial
from operator import eq, ge, gt, le, lt, ne

from sympy import And, Basic, Expr, Max, Min, Not, Or, Rational, S, Tuple
from sympy.core.relational import Relational

from symest.algebra.expr.binders import substitute
from symest.algebra.expr.reductions import Maximum, Minimum, OrderStatistic
from symest.model import families as f
from symest.model.quantities import Probability, is_event
from symest.model.variables import Variable, draws_in, stated_law, variables_in
from symest.results.records import Question, Result
from symest.results.steps import Equation, Remark, say
from symest.sampling.laws.order_statistics import rank_of

MAX_DRAWS = 8
_RELATIONS = {"==": eq, "!=": ne, "<": lt, "<=": le, ">": gt, ">=": ge}
_COMBINATIONS: dict[type, Callable] = {And: all, Or: any, Max: max, Min: min, Not: lambda values: not any(values)}
# The value of a part when the draws have these ranks.
_OnRanks = Callable[[tuple[int, ...]], int]


def by_counting_orders(question: Question) -> Result | None:
    """The probability of an event that only compares a few draws and their order statistics with each other."""
    quantity = question.quantity
    if not isinstance(quantity, Probability) or not (quantity.given is None or is_event(quantity.given)):
        return None
    if not _are_alike(variables_in(quantity)):
        return None
    draws: list[Expr] = []
    try:
        condition = S.true if quantity.given is None else quantity.given
        event, given = (_on_ranks(part, draws) for part in (quantity.statistic, condition))
    except NotImplementedError:
        return None
    orders = [ranks for ranks in permutations(range(len(draws))) if given(ranks)]
    if not orders:
        return None
    count = sum(map(event, orders))

    def explain() -> list[Remark | Equation]:
        words = "The {} draws are independent, with one continuous law, so their {} orders are equally likely."
        among = "" if quantity.given is None else f" of the {len(orders)} that meet the condition"
        return [
            Remark(say(words, len(draws), factorial(len(draws)))),
            Equation(
                question.written, Rational(count, len(orders)), f"the event holds in {count}{among or ' of them'}"
            ),
        ]

    return Result(Rational(count, len(orders)), explain=explain)


def as_if_uniform(question: Question) -> Result | None:
    """The same for any number of draws. Their distribution function keeps their order, and makes them uniform."""
    quantity, uniform = question.quantity, f.Uniform(0, 1)
    variables = variables_in(quantity)
    if not isinstance(quantity, Probability) or not _are_alike(variables):
        return None
    if uniform in map(stated_law, variables) or not all(map(_only_compares, quantity.args)):
        return None
    renamed = {variable: Variable(variable.name, uniform, Tuple(*variable.shape)) for variable in variables}
    found = question.ask(quantity.xreplace(renamed))
    why = Remark("The event depends only on the order of the draws, so they may be taken to be uniform on (0, 1).")
    return replace(found, explain=lambda: (why, *found.explain()))


def _only_compares(part: Basic) -> bool:
    if isinstance(part, Maximum | Minimum | OrderStatistic):
        return _only_compares(part.term)
    if isinstance(part, And | Or | Not | Max | Min | Relational):
        return all(map(_only_compares, part.args))
    return draws_in(part) == {part}


def _are_alike(variables: frozenset[Variable]) -> bool:
    if not variables or not all(variable.iid and not variable.parents for variable in variables):
        return False
    law, *others = {stated_law(variable) for variable in variables}
    return not others and isinstance(law, f.Family) and not law.discrete and not isinstance(law, f.Moments)


def _on_ranks(part: Basic, draws: list[Expr]) -> _OnRanks:
    """The part as a function of the ranks of `draws`, to which its own are added. Raises NotImplementedError."""
    if isinstance(part, Maximum | Minimum | OrderStatistic):
        index, low, high = part.args[1]
        if not (high - low).is_Integer or high - low >= MAX_DRAWS or not rank_of(part).is_Integer:
            raise NotImplementedError
        terms = [_on_ranks(substitute(part.term, {index: low + k}), draws) for k in range(high - low + 1)]
        place = int(rank_of(part)) - 1
        return lambda ranks: sorted(term(ranks) for term in terms)[place]
    if draws_in(part) == {part}:
        draws += [] if part in draws else [part]
        if len(draws) > MAX_DRAWS or not all(k.is_Integer for k in getattr(part, "indices", ())):
            raise NotImplementedError
        position = draws.index(part)
        return lambda ranks: ranks[position]
    if part is S.true:
        return lambda ranks: True
    combine = _COMBINATIONS.get(type(part))
    if combine is None and not isinstance(part, Relational):
        raise NotImplementedError
    parts = [_on_ranks(arg, draws) for arg in part.args]
    if combine is None:
        return lambda ranks: _RELATIONS[part.rel_op](parts[0](ranks), parts[1](ranks))
    return lambda ranks: combine(each(ranks) for each in parts)
