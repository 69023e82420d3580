"""An event as bounds on one statistic."""

from sympy import (
    Abs,
    Add,
    And,
    Eq,
    Expr,
    Ge,
    Gt,
    Le,
    Lt,
    S,
)
from sympy.logic.boolalg import Boolean

from symest.algebra.signs.domain import Domain
from symest.frozen import frozen
from symest.model.quantities import is_random


@frozen
class Interval:
    """The event that a statistic lies between two ends, which are `strict` where they are left out."""

    statistic: Expr
    low: Expr = S.NegativeInfinity
    high: Expr = S.Infinity
    strict: tuple[bool, bool] = (True, True)

    def about(self, statistic: Expr, low: Expr, high: Expr) -> Boolean:
        """The same event for another statistic and its ends."""
        above, below = (Gt if self.strict[0] else Ge), (Lt if self.strict[1] else Le)
        bounds = ((above, low, self.low), (below, high, self.high))
        return And(*(kind(statistic, end, evaluate=False) for kind, end, own in bounds if not own.is_infinite))


def interval_of(event: Boolean, domain: Domain) -> Interval | None:
    """The event as bounds on one statistic; None if it is not of that kind."""
    if isinstance(event, And):
        bounds = [bound for clause in event.args if (bound := interval_of(clause, domain))]
        if len(bounds) < len(event.args) or len({bound.statistic for bound in bounds}) > 1:
            return None
        lower, upper = (_tightest(bounds, side, domain) for side in (0, 1))
        return lower and upper and Interval(lower.statistic, lower.low, upper.high, (lower.strict[0], upper.strict[1]))
    if not isinstance(event, Eq | Gt | Ge | Lt | Le):
        return None
    event = event if is_random(event.lhs) else event.reversed
    statistic, end = event.args
    if is_random(end):
        end = Add(*(term for term in Add.make_args(end - statistic) if not is_random(term)))
        statistic = event.lhs - event.rhs + end
    strict = (isinstance(event, Gt | Lt),) * 2
    if isinstance(statistic, Abs) and isinstance(event, Lt | Le):
        return around(statistic.args[0], end, strict)
    if isinstance(event, Eq):
        return Interval(statistic, end, end, strict)
    return (
        Interval(statistic, high=end, strict=strict)
        if isinstance(event, Lt | Le)
        else Interval(statistic, end, strict=strict)
    )


def around(deviation: Expr, reach: Expr, strict: tuple[bool, bool]) -> Interval:
    """The event that a deviation is within `reach` of 0, as bounds on its random part."""
    if all(term.could_extract_minus_sign() for term in Add.make_args(deviation) if is_random(term)):
        deviation = -deviation
    centre = -Add(*(term for term in Add.make_args(deviation) if not is_random(term)))
    return Interval(deviation + centre, centre - reach, centre + reach, strict)


def _tightest(bounds: list[Interval], side: int, domain: Domain) -> Interval | None:
    """The bound with the greatest lower end, or for `side` 1 the least upper one; None if that is not known."""

    def end(bound: Interval) -> Expr:
        return -bound.high if side else bound.low

    finite = sorted((bound for bound in bounds if not end(bound).is_infinite), key=lambda b: not b.strict[side])
    fits = (a for a in finite if all(a is b or domain.is_nonnegative(end(a) - end(b)) for b in finite))
    return next(fits, None) if finite else bounds[0]
