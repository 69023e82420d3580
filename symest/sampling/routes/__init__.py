"""The textbook's route to a result that the engine found in its own way.

A route is tried only when the steps are read. It gives them if it ends at the engine's value, and else None.
"""

from symest.sampling.routes.arrays import (
    by_independent_sources,
    mean_by_linearity,
    of_a_combination_of_components,
    of_a_mean_in_an_array,
    of_a_mean_of_pairs,
    of_one_term,
    over_independent_terms,
)
from symest.sampling.routes.conditioning import (
    by_symmetry,
    conditional_family,
    given_the_total,
    through_a_conditional_law,
    through_the_parent,
)
from symest.sampling.routes.counts import by_the_table, count_of_distinct_values, of_some_cells, through_the_binomial
from symest.sampling.routes.distributions import (
    change_of_variable,
    density_of_an_order_statistic,
    normal_combination,
    sum_by_generating_function,
)
from symest.sampling.routes.events import (
    between_the_extremes,
    mean_over_an_interval,
    of_an_extreme,
    of_one_statistic,
    outside_an_interval,
)
from symest.sampling.routes.families import (
    by_factorial_moments,
    of_a_listed_draw,
    of_a_truncated_normal,
    of_an_exponential,
)
from symest.sampling.routes.indicators import by_orderings, of_indicators, over_an_event
from symest.sampling.routes.joint_laws import (
    by_listing_outcomes,
    by_stated_conditional_moments,
    of_a_sample_covariance,
    of_two_components,
)
from symest.sampling.routes.large_samples import delta_method, law_of_large_numbers, limiting_law_of_an_extreme
from symest.sampling.routes.mean_squares import expected_mean_square, variance_of_mean_squares
from symest.sampling.routes.moments import (
    law_of_a_sum_of_squares,
    left_open,
    of_a_mixture,
    of_one_draw,
    of_sums_of_squares,
    of_the_mean_and_the_squares,
)
from symest.sampling.routes.optima import vertex_of_a_quadratic
from symest.sampling.routes.quantiles import (
    quantile_from_tables,
    quantile_of_a_count,
    quantile_of_a_draw,
    quantile_of_an_extreme,
)
from symest.sampling.routes.route import Goal, Route, Working
from symest.sampling.routes.totals import (
    cumulant_of_a_total,
    of_a_product_of_draws,
    of_a_quadratic_in_a_total,
    of_a_run,
    of_a_simple_random_sample,
    of_a_squared_estimator,
    of_independent_factors,
    of_separate_strata,
    of_squared_contrasts,
    of_two_deviations,
    of_two_members,
)
from symest.sampling.routes.two_draws import by_conditioning_on_one, by_convolution, of_the_greater_or_lesser
from symest.sampling.routes.uniform_ranks import (
    law_of_a_uniform_range,
    of_a_uniform_median,
    of_one_uniform_rank,
    of_two_uniform_ranks,
)

ROUTES: tuple[Route, ...] = (
    left_open,
    by_orderings,
    of_an_extreme,
    of_a_mixture,
    of_a_listed_draw,
    of_a_run,
    of_a_truncated_normal,
    through_the_parent,
    by_factorial_moments,
    of_an_exponential,
    by_conditioning_on_one,
    by_convolution,
    of_the_greater_or_lesser,
    of_one_draw,
    by_the_table,
    of_some_cells,
    of_sums_of_squares,
    between_the_extremes,
    outside_an_interval,
    of_one_statistic,
    quantile_from_tables,
    quantile_of_an_extreme,
    quantile_of_a_draw,
    quantile_of_a_count,
    of_the_mean_and_the_squares,
    of_a_quadratic_in_a_total,
    of_independent_factors,
    of_two_members,
    of_a_simple_random_sample,
    of_a_product_of_draws,
    of_two_deviations,
    of_a_squared_estimator,
    of_separate_strata,
    cumulant_of_a_total,
    of_squared_contrasts,
    by_listing_outcomes,
    of_a_sample_covariance,
    of_two_components,
    by_stated_conditional_moments,
    of_one_term,
    mean_by_linearity,
    expected_mean_square,
    variance_of_mean_squares,
    of_a_mean_in_an_array,
    over_independent_terms,
    by_independent_sources,
    of_a_mean_of_pairs,
    of_a_combination_of_components,
    of_indicators,
    mean_over_an_interval,
    over_an_event,
    vertex_of_a_quadratic,
    delta_method,
    law_of_large_numbers,
    limiting_law_of_an_extreme,
    of_one_uniform_rank,
    of_two_uniform_ranks,
    of_a_uniform_median,
    law_of_a_uniform_range,
    normal_combination,
    law_of_a_sum_of_squares,
    change_of_variable,
    sum_by_generating_function,
    density_of_an_order_statistic,
    count_of_distinct_values,
    by_symmetry,
    given_the_total,
    through_a_conditional_law,
    conditional_family,
    through_the_binomial,
)

__all__ = ["ROUTES", "Goal", "Route", "Working"]
