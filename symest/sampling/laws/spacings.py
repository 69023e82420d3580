"""Linear combinations of exponential order statistics, by Rényi's representation as sums of independent spacings."""

from collections.abc import Iterator
from math import factorial

from flint import fmpq
from sympy import Add, Expr, Mul, S, Symbol, harmonic

from symest.algebra.expr.binders import fresh_index, sum_over
from symest.algebra.expr.exact import from_fmpq
from symest.algebra.expr.reductions import Maximum, Minimum, OrderStatistic
from symest.algebra.present.tidy import tidy
from symest.model import families as f
from symest.model.quantities import Covariance, Cumulant, Expectation, Variance
from symest.model.variables import variables_in
from symest.results.records import Question, Result
from symest.results.steps import Remark, Step, equations, say
from symest.sampling.laws.atoms import is_symmetric
from symest.sampling.laws.combinations import combination_of
from symest.sampling.laws.order_statistics import rank_of

# Up to this many terms, a sum of reciprocals is added up directly.
MAX_ADDED = 5000
# A constant, and the weight of each order statistic by its rank.
Combination = tuple[Expr, dict[Expr, Expr]]


def by_spacings(question: Question) -> Result | None:
    """A joint cumulant as a sum over the spacings. That of order r of one with mean m is (r - 1)! m^r."""
    statistics, (variable, *others) = _arguments(question), variables_in(question.quantity) or [None]
    if not statistics or others or variable is None or not (isinstance(variable.law, f.Exponential) and variable.iid):
        return None
    own_rate = variable.law.rate
    combinations = [_combination(statistic) for statistic in statistics]
    if None in combinations:
        return None
    ranks = _in_order({rank for _, weights in combinations for rank in weights}, question)  # type: ignore[misc]
    if ranks in ([], [1]):
        return None
    size, order, stretches = variable.size, len(statistics), []
    for place, (start, end) in enumerate(zip([S.Zero, *ranks], ranks, strict=False)):
        weight = Mul(*(Add(*(weights.get(rank, 0) for rank in ranks[place:])) for _, weights in combinations))  # type: ignore[misc]
        if weight != 0:
            stretches.append((factorial(order - 1) * weight / own_rate**order, start, end))
    constant = combinations[0][0] if order == 1 else S.Zero  # type: ignore[index]
    terms = (weight * _reciprocals(size - end + 1, size - start, order) for weight, start, end in stretches)
    value = tidy(constant + Add(*terms), question.domain)

    def explain() -> Iterator[Step]:
        j = fresh_index(question.quantity, size)
        spacing, left = Symbol(f"D_{j}"), size - j + 1
        mean, variance = (own_rate**-k / left**k for k in (1, 2))
        gaps = "Let {} be the smallest draw, and {} the gaps from each order statistic to the next."
        yield Remark(say(gaps, Symbol("D_1"), say("{}, {}, …", Symbol("D_2"), Symbol("D_3"))), again="")
        law = (
            "The exponential law has no memory, so {} is the least of {} new independent draws. "
            "So it is exponential, with mean {} and variance {}, and the gaps are independent."
        )
        yield Remark(say(law, spacing, left, mean, variance), again="")
        adding = "" if order == 1 else f", and {'variances' if order == 2 else 'cumulants'} of independent terms add"
        if isinstance(question.quantity, Covariance):
            adding = ", and the covariance is the variance of the gaps that the two share"
        added = (weight * sum_over((size - j + 1) ** -order, j, start + 1, end) for weight, start, end in stretches)
        yield from equations(
            question.written,
            (constant + Add(*added), f"an order statistic is the sum of the gaps below it{adding}"),
            (value, ""),
        )

    return Result(value, explain=explain)


def _arguments(question: Question) -> tuple[Expr, ...]:
    """The statistics of which the quantity is the joint cumulant."""
    quantity = question.quantity
    if isinstance(quantity, Cumulant):
        return quantity.args[:1] * int(quantity.args[1]) if quantity.args[1].is_Integer else ()
    if not isinstance(quantity, Expectation | Variance | Covariance) or quantity.given is not None:
        return ()
    return quantity.args * (2 if isinstance(quantity, Variance) else 1)


def _combination(statistic: Expr) -> Combination | None:
    if (found := combination_of(statistic)) is None:
        return None
    weights: dict[Expr, Expr] = {}
    for atom, weight in found[1].items():
        if not (isinstance(atom, Minimum | Maximum | OrderStatistic) and atom.term.is_Indexed and is_symmetric(atom)):
            return None
        weights[rank_of(atom)] = weights.get(rank_of(atom), S.Zero) + weight
    return found[0], weights


def _in_order(ranks: set[Expr], question: Question) -> list[Expr]:
    """The ranks in increasing order, or none where that is not known."""
    below = {a: len([b for b in ranks if a == b or question.domain.is_nonnegative(a - b)]) for a in ranks}
    return sorted(ranks, key=below.__getitem__) if sorted(below.values()) == list(range(1, len(ranks) + 1)) else []


def _reciprocals(first: Expr, last: Expr, power: int) -> Expr:
    """The sum of 1/k^power for k from first to last."""
    count = last - first + 1
    if first.is_Integer and count.is_Integer and count <= MAX_ADDED:
        return from_fmpq(sum((fmpq(1, k**power) for k in range(first, last + 1)), fmpq()))
    if count.is_Integer and count <= 2:
        return Add(*((first + k) ** -power for k in range(count)))
    return harmonic(last, power) - harmonic(first - 1, power)
