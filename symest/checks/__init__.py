"""An independent check of each answer, by enumeration, quadrature or seeded simulation of the problem as stated.

It uses none of the engine's methods. Floating point may stop an answer here, and never supplies one.
"""

from symest.checks.answers import Check
from symest.checks.findings import Finding

__all__ = ["Check", "Finding"]
