"""The moment of a multiple of a statistic whose own moment an earlier part has found."""

from sympy import Sum

from symest.algebra.present.indices import with_first_indices
from symest.algebra.present.tidy import tidy
from symest.evaluate.citing import found_earlier
from symest.model.quantities import Expectation, Variance, has_quantity
from symest.sampling.routes.route import Goal, Working, scaled, times


def from_an_earlier_multiple(goal: Goal) -> Working | None:
    """A mean or a variance that would need an integral or a series, by rescaling the earlier one."""
    quantity = goal.question.quantity
    if not isinstance(quantity, Expectation | Variance) or quantity.given is not None:
        return None
    factor, core = scaled(quantity.statistic)
    if not core.has(Sum) or not core.is_Pow or (core.exp.is_Integer and core.exp > 0):
        return None
    for earlier in found_earlier():
        if type(earlier) is not type(quantity) or earlier.given is not None or has_quantity(earlier.statistic):
            continue
        own, rest = scaled(earlier.statistic)
        if with_first_indices(rest) == with_first_indices(core) and own != factor and goal.domain.is_nonzero(own):
            is_mean, ratio = isinstance(quantity, Expectation), tidy(factor / own, goal.domain)
            reason = "a constant factor comes out" + ("" if is_mean else " squared")
            return goal.assembled(times(ratio if is_mean else ratio**2, earlier), reason)
    return None
