"""The law of a statistic from the laws of its draws: closure under sums, change of variable, order statistics."""

from symest.results.records import Method
from symest.sampling.laws.combinations import of_combination
from symest.sampling.laws.methods import by_laws, given_values_and_an_event, of_a_certain_event, with_heavy_tails
from symest.sampling.laws.spacings import by_spacings
from symest.sampling.laws.squares import by_noncentral_laws, over_the_sample_variance

METHODS: tuple[Method, ...] = (
    of_a_certain_event,
    by_spacings,
    of_combination,
    by_noncentral_laws,
    over_the_sample_variance,
    by_laws,
    given_values_and_an_event,
    with_heavy_tails,
)

__all__ = ["METHODS"]
