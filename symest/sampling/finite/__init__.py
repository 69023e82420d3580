"""Exact tables for statistics of finitely many draws, each with finitely many values.

The work is done on NumPy arrays, so the modules that do it are imported only when a question needs them.
"""

from sympy import Basic, Function, Piecewise

from symest.algebra.expr.binders import free_names
from symest.model.quantities import CDF, MSE, PDF, Covariance, Distribution, Expectation, Probability, Variance
from symest.model.variables import variables_in
from symest.results.records import Method, Question, Result
from symest.sampling.finite.reach import kinds_of, within_reach
from symest.sampling.finite.sizes import FEW, are_few

_FROM_A_TABLE = (Distribution, Probability, Expectation, Variance, Covariance, MSE, PDF, CDF)


def by_listing(question: Question) -> Result | None:
    """The result from a table, for samples so few that the solution shows them all, or a statistic with cases."""
    quantity = question.quantity
    if not (isinstance(quantity, _FROM_A_TABLE) and within_reach(*quantity.args)):
        return None
    has_cases = any(variables_in(cases) for cases in quantity.atoms(Piecewise))
    if not (has_cases or are_few(*quantity.args) or _is_function_of_one_count(quantity)):
        return None
    from symest.sampling.finite.quantities import from_a_table

    return from_a_table(question)


def _is_function_of_one_count(quantity: Basic) -> bool:
    """Whether it takes a logarithm or the like of one variable with many values, which no rule of moments shortens."""
    (variable, *others) = variables_in(quantity)
    if others or variable.shape or variable.law is None or (kinds_of(variable.law) or 0) <= FEW:
        return False
    return any(variables_in(call) for call in quantity.atoms(Function)) and not free_names(variable.law)


def by_table(question: Question) -> Result | None:
    """The result at any size: from the table, or from sums of powers where no table is needed."""
    quantity = question.quantity
    if not (isinstance(quantity, _FROM_A_TABLE) and within_reach(*quantity.args)):
        return None
    from symest.sampling.finite.quantities import at_any_size

    return at_any_size(question)


METHODS: tuple[Method, ...] = (by_table,)

__all__ = ["METHODS", "by_listing"]
