"""Exact tables for statistics of finitely many draws, each with finitely many values.

The work is done on NumPy arrays, so the modules that do it are imported only when a question needs them.
"""

from symest.algebra.reductions import Reduction
from symest.model.quantities import CDF, MSE, PDF, Covariance, Distribution, Expectation, Probability, Variance
from symest.model.records import Method, Question, Result
from symest.sampling.finite.reach import within_reach
from symest.sampling.finite.sizes import are_few

_FROM_A_TABLE = (Distribution, Probability, Expectation, Variance, Covariance, PDF, CDF)


def by_listing(question: Question) -> Result | None:
    """Samples that are so few that the solution shows them all."""
    quantity = question.quantity
    if not (isinstance(quantity, (*_FROM_A_TABLE, MSE)) and within_reach(*quantity.args) and are_few(*quantity.args)):
        return None
    from symest.sampling.finite.quantities import from_a_table

    return from_a_table(question)


def by_power_sums(question: Question) -> Result | None:
    """Moments of order statistics from a long run of values, with no table."""
    quantity = question.quantity
    if not (isinstance(quantity, Expectation | Variance | Covariance | MSE) and quantity.has(Reduction)):
        return None
    if not within_reach(*quantity.args):
        return None
    from symest.sampling.finite.runs import from_power_sums

    return from_power_sums(question)


def by_table(question: Question) -> Result | None:
    if not (isinstance(question.quantity, _FROM_A_TABLE) and within_reach(*question.quantity.args)):
        return None
    from symest.sampling.finite.quantities import from_a_table

    return from_a_table(question)


METHODS: tuple[Method, ...] = (by_power_sums, by_table)

__all__ = ["METHODS", "by_listing"]
