"""The law of one order statistic, worked from the distribution function of one draw."""

from collections.abc import Iterator
from typing import NamedTuple

from sympy import Basic, Derivative, Expr, Function, Gt, Le, S, Sum, Symbol, binomial, factorial

from symest.algebra.calculus.branching import Case
from symest.algebra.expr.binders import bind, fresh_index
from symest.algebra.present.tidy import tidy
from symest.model.law import Law
from symest.model.quantities import Probability
from symest.results.steps import Words, say
from symest.results.unevaluated import Factors, Over, Raised, Terms

# In a larger sample the constant of the density is too long to read.
MAX_MULTIPLIED = 30


class RankedPart(NamedTuple):
    """For the steps: a part is order statistic `place` of `size` independent terms with this `law`."""

    place: Expr
    size: Expr
    law: Law
    cdf: Expr  # of one term, at the part's symbol


def law_of_a_rank(statistic: Basic, t: Symbol, rank: RankedPart, own: Words | None, case: Case) -> Iterator[Words]:
    """The law of an order statistic from the distribution function F of one draw. `own` is its density, in words."""
    k, n, law, _ = rank
    inside = case.given(law.contains(t)) if law.discrete else case.within(t, *law.support())
    cdf, below = tidy(rank.cdf, inside.domain), Function("F")(t)
    where = "" if law.contains(t) is S.true else say(" for {}", law.contains(t))
    yield say("One draw has the distribution function {} = {}{}.", below, cdf, where)
    if k == n:
        template = "{} exactly when all {} draws are at most {}, so by independence {} = {} = {}{}."
        event = Le(statistic, t, evaluate=False)
        yield say(template, event, n, t, Probability(event), Raised(below, n), Raised(cdf, n), where)
    elif k == 1:
        template = "{} exactly when all {} draws exceed {}, so by independence {} = {} = {}{}."
        event, above = Gt(statistic, t, evaluate=False), tidy(1 - rank.cdf, inside.domain)
        yield say(template, event, n, t, Probability(event), Raised(Terms(1, -below), n), Raised(above, n), where)
    elif own is None or law.discrete:
        j, event = fresh_index(t, k, n), Le(statistic, t, evaluate=False)
        tail = bind(Sum, Factors(binomial(n, j), Raised(below, j), Raised(Terms(1, -below), n - j)), (j, k, n))
        template = "{} exactly when at least {} of the {} draws are at most {}, so by independence {} = {}."
        yield say(template, event, k, n, t, Probability(event), tail)
    else:
        template = "For {} to be at {}, one draw must lie there, with {} below it and {} above, so its density is {}."
        yield say(template, statistic, t, k - 1, n - k, density_of_a_rank(k, n, below, Derivative(below, t)))
        if not n.is_Integer or n <= MAX_MULTIPLIED:
            yield say("That is, {} has {}.", statistic, own)
        return
    if own is not None:
        yield say("{}, {} has {}.", "Taking differences" if law.discrete else "Differentiating", statistic, own)


def _factorial(count: Expr) -> Expr:
    return factorial(count, evaluate=False)


def density_of_a_rank(k: Expr, n: Expr, below: Expr, at: Expr) -> Expr:
    """The density of order statistic k of n, where one draw has the distribution function `below` and density `at`."""
    ways = n if k in (1, n) else Over(_factorial(n), Factors(_factorial(k - 1), _factorial(n - k)))
    powers = ((below, k - 1), (Terms(1, -below), n - k))
    return Factors(ways, *(base if power == 1 else Raised(base, power) for base, power in powers if power != 0), at)
