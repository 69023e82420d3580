"""The rules of expectation, conditional ones included. `find`, `prove` and the checker all use them."""

from symest.sampling.rules.conditioning import given_as_constants, over_the_design
from symest.sampling.rules.derivatives import under_moments
from symest.sampling.rules.expectation import Rules, needs_rules, null_event, outside_quantities, without_events
from symest.sampling.rules.methods import by_rules, left_open

__all__ = [
    "Rules",
    "by_rules",
    "given_as_constants",
    "left_open",
    "needs_rules",
    "null_event",
    "outside_quantities",
    "over_the_design",
    "under_moments",
    "without_events",
]
