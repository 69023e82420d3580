"""Exact tables for statistics of finitely many draws, each with finitely many values.

The work is done on NumPy arrays, so the modules that do it are imported only when a question needs them.
"""

from sympy import Piecewise

from symest.model.quantities import CDF, MSE, PDF, Covariance, Distribution, Expectation, Probability, Variance
from symest.model.variables import variables_in
from symest.results.records import Method, Question, Result
from symest.sampling.finite.reach import within_reach
from symest.sampling.finite.sizes import are_few

_FROM_A_TABLE = (Distribution, Probability, Expectation, Variance, Covariance, MSE, PDF, CDF)


def by_listing(question: Question) -> Result | None:
    """The result from a table, for samples so few that the solution shows them all, or a statistic with cases."""
    quantity = question.quantity
    if not (isinstance(quantity, _FROM_A_TABLE) and within_reach(*quantity.args)):
        return None
    if not (any(variables_in(cases) for cases in quantity.atoms(Piecewise)) or are_few(*quantity.args)):
        return None
    from symest.sampling.finite.quantities import from_a_table

    return from_a_table(question)


def by_table(question: Question) -> Result | None:
    """The result at any size: from the table, or from sums of powers where no table is needed."""
    quantity = question.quantity
    if not (isinstance(quantity, _FROM_A_TABLE) and within_reach(*quantity.args)):
        return None
    from symest.sampling.finite.quantities import at_any_size

    return at_any_size(question)


METHODS: tuple[Method, ...] = (by_table,)

__all__ = ["METHODS", "by_listing"]
