"""Joint and conditional laws: marginals, conditioning, changes of variable, hierarchies and random sums."""

from symest.results.records import Method
from symest.sampling.joint.enumeration import by_joint_outcomes
from symest.sampling.joint.exchangeability import by_equal_shares
from symest.sampling.joint.generating import generating_function
from symest.sampling.joint.marginals import through_its_law, through_marginals
from symest.sampling.joint.methods import by_joint_density, of_components
from symest.sampling.joint.normal import by_normal_regression
from symest.sampling.joint.pairs import over_pairs
from symest.sampling.joint.resampling import by_resampled_ranks
from symest.sampling.joint.sizes import given_the_size
from symest.sampling.joint.tower import by_tower_rule
from symest.sampling.laws.methods import given_values_and_an_event

# These come before the moment algebra, whose steps would show less.
FIRST: tuple[Method, ...] = (of_components, by_tower_rule)
METHODS: tuple[Method, ...] = (
    by_equal_shares,
    by_normal_regression,
    by_resampled_ranks,
    by_joint_outcomes,
    through_marginals,
    by_joint_density,
    given_the_size,
    given_values_and_an_event,
)
# What these add for independent draws: laws of several statistics, laws given a statistic, and equal shares.
FOR_PLAIN: tuple[Method, ...] = (by_equal_shares, over_pairs, by_normal_regression, by_joint_density)
# For the joint density or mass of several statistics at a point.
AT_A_POINT: tuple[Method, ...] = (by_normal_regression, by_joint_outcomes, by_joint_density)

__all__ = ["AT_A_POINT", "FIRST", "FOR_PLAIN", "METHODS", "generating_function", "through_its_law"]
