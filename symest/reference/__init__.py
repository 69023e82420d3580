"""The second opinion: any expression by definition, on a small instance that satisfies every hypothesis.

It shares nothing with the normal form or the moment algebra.
"""

from symest.reference.arithmetic import NoValue, OutOfReach
from symest.reference.description import describe
from symest.reference.instance import Instance, InstancePlan
from symest.reference.search import InstanceSearch, Schedule
from symest.reference.setting import Requirements

__all__ = [
    "Instance",
    "InstancePlan",
    "InstanceSearch",
    "NoValue",
    "OutOfReach",
    "Requirements",
    "Schedule",
    "describe",
]
