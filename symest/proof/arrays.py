"""Moments of the cells of an array that has no law, but whose cells are said to be independent."""

from collections.abc import Callable, Collection

from sympy import Basic, Eq, Expr, Indexed, Mul

from symest.algebra.expr.binders import rewrite
from symest.algebra.expr.conditions import Indicator
from symest.model.context import Fact, Independent
from symest.model.quantities import Covariance, Expectation, Variance
from symest.model.variables import Variable, label_of


def independent_arrays(facts: Collection[Fact]) -> dict[Basic, Fact]:
    """Each such array, with the fact that makes its cells independent."""
    stated = (fact for fact in facts if isinstance(fact.statement, Independent) and len(fact.statement.args) == 1)
    labelled = ((fact.statement.args[0], fact) for fact in stated)
    return {each: fact for each, fact in labelled if isinstance(each, Variable) and each.shape[1:] and not each.law}


def with_cells_apart(expr: Basic, arrays: Collection[Basic], worked: Callable[[Expr], Basic]) -> Basic:
    """`expr` with the covariance of two cells, and the mean of their product, in moments of one, which are `worked`."""

    def apart(node: Basic) -> Basic:
        if not isinstance(node, Expectation | Covariance) or node.given is not None:
            return node
        cells = node.args[:2] if isinstance(node, Covariance) else Mul.make_args(node.statistic)
        if len(cells) != 2 or not all(isinstance(cell, Indexed) and label_of(cell) in arrays for cell in cells):
            return node
        first, second = cells
        if first.base != second.base:
            return node
        same = Mul(*(Indicator(Eq(a, b)) for a, b in zip(first.indices, second.indices, strict=True)))
        covariance = same * worked(Variance(first))
        if isinstance(node, Covariance):
            return covariance
        return covariance + worked(Expectation(first)) * worked(Expectation(second))

    return rewrite(expr, apart)
