"""The methods, in the order in which they are tried.

Each is named as `module:attribute`, and the attribute is one method or a tuple of them. A module is imported when its
turn first comes, so that a question does not pay for the subjects that it never reaches.
"""

from collections.abc import Iterator
from functools import cache
from pkgutil import resolve_name

from sympy import Indexed, IndexedBase, Tuple

from symest.algebra.expr.binders import free_names
from symest.algebra.matrices.nodes import has_matrices
from symest.model import quantities as q
from symest.model.dependence import has_joint_law, is_plain
from symest.model.quantities import Quantity, has_quantity
from symest.model.quantities.decisions import MAP, BayesRisk, Credible, Sup
from symest.model.quantities.expansions import Series
from symest.model.quantities.generating import MGF
from symest.model.quantities.intervals import CI, Prediction
from symest.model.quantities.quantiles import Least, Quantile
from symest.model.quantities.testing import ANOVA, Power, PValue, Test
from symest.model.variables import Definition
from symest.results.records import Method

SAMPLING = (
    "sampling.comparison:compare",
    "sampling.rules:given_as_constants",
    "sampling.numerical.counts:of_a_large_count",
    "sampling.finite:by_listing",
    "sampling.recursions:with_geometric_weights",
    "sampling.moments:by_algebra",
    "sampling.finite:METHODS",
    "sampling.numerical.expectations:of_a_high_order_statistic",
    "sampling.laws:METHODS",
    "sampling.joint:FOR_PLAIN",
    "sampling.laws.orderings:by_counting_orders",
    "sampling.laws.orderings:as_if_uniform",
    "sampling.rules:over_the_design",
    "sampling.definitions:by_definition",
    "sampling.moments:by_linearity",
    "sampling.numerical.expectations:by_quadrature",
)
# Those of them that know what a bias is. The others have their turn at the expectation in it.
OF_A_BIAS = (
    "sampling.rules:given_as_constants",
    "sampling.moments:by_algebra",
    "sampling.rules:over_the_design",
    "sampling.definitions:by_definition",
)
# Where the joint law is not known, only the rules of expectation hold.
WITHOUT_A_JOINT_LAW = (
    "sampling.comparison:compare",
    "sampling.rules:given_as_constants",
    "sampling.rules:by_rules",
    "sampling.recursions:with_geometric_weights",
    "sampling.moments:by_algebra",
    "sampling.rules:left_open",
    "sampling.definitions:by_definition",
    "sampling.moments:by_linearity",
)
# For arrays, components of a joint law and conditional laws. The other methods would take them for independent draws.
NOT_PLAIN = (
    "sampling.comparison:compare",
    "sampling.rules:given_as_constants",
    "sampling.joint:FIRST",
    "sampling.moments:by_algebra",
    "sampling.quadratic_forms:of_quadratic_forms",
    "sampling.joint:METHODS",
    "sampling.definitions:by_definition",
)
VECTORS = (
    "sampling.vectors:METHODS",
    "sampling.definitions:by_definition",
)
# The methods of each kind of quantity. One that is not listed is a property of a sampling distribution.
METHODS: dict[type[Quantity], tuple[str, ...]] = {
    ANOVA: ("inference.testing.anova:analysis_of_variance",),
    q.Argmin: (
        "sampling.optimise.suprema:least_of_a_maximum",
        "sampling.optimise:argmin",
        "sampling.optimise.suprema:at_its_only_turning_point",
        "sampling.optimise.pieces:best_of_the_candidates",
    ),
    q.AsymptoticVar: (
        "sampling.limits:delta_method",
        "inference.information:efficient_limit",
        "sampling.limits:normal_limit",
    ),
    q.Bayes: ("inference.bayes:bayes",),
    BayesRisk: ("inference.bayes:bayes_risk",),
    Credible: ("inference.bayes:credible_interval",),
    MAP: ("inference.bayes:posterior_mode",),
    Sup: ("sampling.optimise.suprema:supremum", "sampling.optimise.pieces:best_of_the_candidates"),
    CI: ("inference.intervals:confidence_interval",),
    q.CRLB: ("inference.information:information",),
    q.Fisher: ("inference.information:information",),
    Least: ("sampling.quantiles:least",),
    q.Likelihood: ("inference.likelihood:METHODS",),
    q.Limit: ("sampling.limits:limit", "sampling.limits:limit_in_probability", "sampling.limits:limiting_law"),
    q.LogLikelihood: ("inference.likelihood:METHODS",),
    MGF: ("sampling.joint:generating_function",),
    q.MLE: ("inference.linear:METHODS", "inference.likelihood:METHODS"),
    q.MoM: ("inference.method_of_moments:method_of_moments",),
    q.OLS: ("inference.linear:METHODS",),
    q.Posterior: ("inference.bayes:posterior_law",),
    Prediction: ("inference.intervals:prediction_interval",),
    Quantile: ("sampling.quantiles:quantile",),
    q.Score: ("inference.likelihood:METHODS",),
    Series: ("sampling.limits.expansions:series",),
    q.Solve: ("sampling.quantiles:solve_by_tables", "sampling.optimise:solve", "sampling.quantiles:solve_numerically"),
    q.Sufficient: ("inference.sufficiency:sufficient",),
    **dict.fromkeys((Test, PValue, Power), ("inference.testing.methods:hypothesis_test",)),
    q.UMVUE: ("inference.unbiased:umvue",),
    q.WLS: ("inference.linear:METHODS",),
}
# The same, where the draws are not plain. Any other estimator, interval or bound has no method there.
METHODS_WHERE_NOT_PLAIN: dict[type[Quantity], tuple[str, ...]] = {
    **{kind: METHODS[kind] for kind in (ANOVA, Least, q.Limit, MGF, Power, Series)},
    **{kind: ("evaluate.own_laws:by_differences", *METHODS[kind]) for kind in (PValue, Test)},
    CI: ("evaluate.own_laws:by_differences",),
    **{kind: METHODS[kind] for kind in (q.CRLB, q.Fisher, q.Likelihood, q.LogLikelihood, q.Score, q.Sufficient)},
    q.AsymptoticVar: ("sampling.limits:normal_limit",),
    q.MLE: (
        "inference.testing.estimates:least_squares_fit",
        "inference.likelihood.multivariate_normal:by_sample_covariances",
        "inference.likelihood:METHODS",
    ),
    Quantile: ("sampling.joint:through_its_law",),
}
OF_AN_ESTIMATOR = ("inference.information:efficient_limit", "sampling.limits:normal_limit")
OF_A_FIT = ("inference.linear.covariance:by_the_inverse",)
OF_A_SEQUENCE = ("sampling.optimise.weights:best_terms",)
OF_A_JOINT_DENSITY = ("sampling.joint:AT_A_POINT",)
# The last resort for an estimator from observed functions of the draws.
OF_OBSERVED_NAMES = ("evaluate.own_laws:by_own_laws",)


def methods_for(quantity: Quantity) -> Iterator[Method]:
    """The methods that may answer `quantity`, in the order in which to try them."""
    names = _names_for(quantity)
    if isinstance(quantity, q.Estimation) and (quantity.atoms(Definition) or not is_plain(quantity)):
        names = (*names, *OF_OBSERVED_NAMES)
    return (method for name in names for method in methods_named(name))


@cache
def methods_named(name: str) -> tuple[Method, ...]:
    """The method or methods that an entry of the tables stands for."""
    found = resolve_name(f"symest.{name}")
    return found if isinstance(found, tuple) else (found,)


def every_method() -> list[Method]:
    """The methods of all the tables, whose modules this imports."""
    tables: list[tuple[str, ...]] = [
        SAMPLING,
        WITHOUT_A_JOINT_LAW,
        NOT_PLAIN,
        VECTORS,
        OF_A_JOINT_DENSITY,
        OF_OBSERVED_NAMES,
    ]
    tables += [OF_A_SEQUENCE, OF_A_FIT, *METHODS.values(), *METHODS_WHERE_NOT_PLAIN.values()]
    return list(dict.fromkeys(method for table in tables for name in table for method in methods_named(name)))


def is_spread_of_a_fit(quantity: Quantity) -> bool:
    """Whether it is a variance or a covariance of least squares estimators, which may not need their formulas."""
    if not isinstance(quantity, q.Variance | q.Covariance) or quantity.given is not None:
        return False
    return all(type(arg) is q.OLS for arg in quantity.args)


def _asks_for_a_sequence(quantity: Quantity) -> bool:
    """Whether the target is a whole sequence, or a function of its terms and of no other unknown."""
    target = quantity.args[1]
    if any(isinstance(part, IndexedBase) for part in q.components(target)):
        return True
    return target.has(Indexed) and quantity.unknowns().isdisjoint(free_names(target))


def _names_for(quantity: Quantity) -> tuple[str, ...]:
    kind = type(quantity)
    if is_spread_of_a_fit(quantity):
        return OF_A_FIT if is_plain(quantity) else ()
    if kind is q.PDF and isinstance(quantity.args[0], Tuple):
        return OF_A_JOINT_DENSITY
    if kind is q.Argmin and isinstance(quantity.args[1], IndexedBase):
        return OF_A_SEQUENCE
    if kind in METHODS or not isinstance(quantity, q.SamplingQuantity):
        if not is_plain(quantity) or (kind is q.MLE and _asks_for_a_sequence(quantity)):
            return METHODS_WHERE_NOT_PLAIN.get(kind, ())
        is_of_an_estimator = kind is q.AsymptoticVar and has_quantity(quantity.args[0])
        return OF_AN_ESTIMATOR if is_of_an_estimator else METHODS.get(kind, ())
    if not is_plain(quantity):
        return () if has_matrices(quantity) else NOT_PLAIN
    if has_matrices(quantity):
        return VECTORS
    if not has_joint_law(quantity):
        return WITHOUT_A_JOINT_LAW
    return OF_A_BIAS if kind is q.Bias else SAMPLING
