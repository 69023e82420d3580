"""The second opinion: any expression by definition, on a small instance that satisfies every hypothesis.

It shares nothing with the normal form or the moment algebra.
"""

from symest.reference.arithmetic import OutOfReach, Undefined
from symest.reference.description import describe
from symest.reference.instance import Instance, Plan
from symest.reference.search import Schedule, Search
from symest.reference.setting import Setting

__all__ = ["Instance", "OutOfReach", "Plan", "Schedule", "Search", "Setting", "Undefined", "describe"]
