"""The methods, in the order in which they are tried."""

from symest.algebra.matrices.nodes import has_matrices
from symest.inference import intervals, likelihood, linear
from symest.inference.bayes import bayes
from symest.inference.information import efficient_limit, information
from symest.inference.method_of_moments import method_of_moments
from symest.inference.sufficiency import sufficient
from symest.inference.unbiased import umvue
from symest.model import quantities as q
from symest.model.dependence import has_joint_law, is_plain
from symest.model.quantities import Quantity, has_quantity
from symest.model.quantities.intervals import CI, Prediction
from symest.model.quantities.quantiles import Least, Quantile
from symest.results.records import Method
from symest.sampling import finite, laws, limits, moments, numerical, optimise, quantiles, rules, vectors
from symest.sampling.comparison import compare
from symest.sampling.definitions import by_definition

SAMPLING: tuple[Method, ...] = (
    compare,
    rules.given_as_constants,
    numerical.of_a_large_count,
    finite.by_listing,
    moments.by_algebra,
    *finite.METHODS,
    numerical.of_a_high_order_statistic,
    *laws.METHODS,
    rules.over_the_design,
    by_definition,
    moments.by_linearity,
    numerical.by_quadrature,
)
# Where the joint law is not known, only the rules of expectation hold.
WITHOUT_A_JOINT_LAW: tuple[Method, ...] = (
    compare,
    rules.given_as_constants,
    rules.by_rules,
    moments.by_algebra,
    rules.left_open,
    by_definition,
    moments.by_linearity,
)
# For arrays, components of a joint law and conditional laws. The other methods would take them for independent draws.
NOT_PLAIN: tuple[Method, ...] = (
    compare,
    rules.given_as_constants,
    moments.by_algebra,
    by_definition,
)
VECTORS: tuple[Method, ...] = (
    *vectors.METHODS,
    by_definition,
)
# The methods of each kind of quantity. One that is not listed is a property of a sampling distribution.
METHODS: dict[type[Quantity], tuple[Method, ...]] = {
    q.Argmin: (optimise.argmin,),
    q.AsymptoticVar: (limits.delta_method, efficient_limit),
    q.Bayes: (bayes,),
    CI: (intervals.confidence_interval,),
    q.CRLB: (information,),
    q.Fisher: (information,),
    Least: (quantiles.least,),
    q.Likelihood: likelihood.METHODS,
    q.Limit: (limits.limit,),
    q.LogLikelihood: likelihood.METHODS,
    q.MLE: (*linear.METHODS, *likelihood.METHODS),
    q.MoM: (method_of_moments,),
    q.OLS: linear.METHODS,
    q.Posterior: (bayes,),
    Prediction: (intervals.prediction_interval,),
    Quantile: (quantiles.quantile,),
    q.Score: likelihood.METHODS,
    q.Solve: (quantiles.solve_by_tables, optimise.solve, quantiles.solve_numerically),
    q.Sufficient: (sufficient,),
    q.UMVUE: (umvue,),
    q.WLS: linear.METHODS,
}


def methods_for(quantity: Quantity) -> tuple[Method, ...]:
    """The methods that may answer `quantity`, in the order in which to try them."""
    if not is_plain(quantity):
        of_a_statistic = isinstance(quantity, q.SamplingQuantity) and type(quantity) not in METHODS
        return NOT_PLAIN if of_a_statistic and not has_matrices(quantity) else ()
    if isinstance(quantity, q.AsymptoticVar) and has_quantity(quantity.statistic):
        return (efficient_limit,)
    if type(quantity) in METHODS or not isinstance(quantity, q.SamplingQuantity):
        return METHODS.get(type(quantity), ())
    if has_matrices(quantity):
        return VECTORS
    return SAMPLING if has_joint_law(quantity) else WITHOUT_A_JOINT_LAW
