"""The methods, in the order in which they are tried."""

from symest.algebra.expr.binders import BINDERS
from symest.algebra.matrices.nodes import has_matrices
from symest.inference import likelihood, linear
from symest.inference.bayes import bayes
from symest.inference.information import efficient_limit, information
from symest.inference.method_of_moments import method_of_moments
from symest.inference.sufficiency import sufficient
from symest.inference.unbiased import umvue
from symest.model.quantities import AsymptoticVar, Estimation, Quantity, SamplingQuantity, has_quantity
from symest.model.variables import draws_in, variables_in
from symest.results.records import Method
from symest.sampling import finite, laws, limits, moments, optimise, vectors
from symest.sampling.comparison import compare
from symest.sampling.definitions import by_definition

SAMPLING: tuple[Method, ...] = (
    compare,
    vectors.given_the_design,
    finite.by_listing,
    moments.by_algebra,
    *finite.METHODS,
    *laws.METHODS,
    by_definition,
    moments.by_linearity,
)
# Where the joint law is not known, only the rules of expectation hold.
WITHOUT_A_JOINT_LAW: tuple[Method, ...] = (
    compare,
    vectors.given_the_design,
    moments.by_algebra,
    by_definition,
    moments.by_linearity,
)
VECTORS: tuple[Method, ...] = (
    *vectors.METHODS,
    by_definition,
)
ESTIMATION: tuple[Method, ...] = (
    *linear.METHODS,
    *likelihood.METHODS,
    information,
    method_of_moments,
    sufficient,
    umvue,
    bayes,
)
OVER_A_SYMBOL: tuple[Method, ...] = (limits.limit, optimise.argmin, optimise.solve)


def methods_for(quantity: Quantity) -> tuple[Method, ...]:
    if isinstance(quantity, Estimation):
        return ESTIMATION
    if not isinstance(quantity, SamplingQuantity):
        return OVER_A_SYMBOL
    if isinstance(quantity, AsymptoticVar):
        return (efficient_limit,) if has_quantity(quantity.statistic) else (limits.delta_method, efficient_limit)
    if has_matrices(quantity):
        return VECTORS
    return SAMPLING if _has_joint_law(quantity) else WITHOUT_A_JOINT_LAW


def _has_joint_law(quantity: Quantity) -> bool:
    variables = variables_in(quantity)
    if all(variable.independent for variable in variables):
        return True
    known = all(variable.law is not None for variable in variables)
    return known and len(draws_in(quantity)) == 1 and not quantity.has(*BINDERS)
