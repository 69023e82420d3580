"""Whether a given statistic is sufficient, minimal, complete or ancillary."""

from symest.inference.qualities.ancillarity import ancillarity
from symest.inference.qualities.completeness import completeness
from symest.inference.qualities.statistic import GivenStatistic, Reasoning, SupportingValue
from symest.inference.qualities.sufficiency import minimality, sufficiency

__all__ = ["GivenStatistic", "Reasoning", "SupportingValue", "ancillarity", "completeness", "minimality", "sufficiency"]
