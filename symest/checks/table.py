"""How each type of quantity is checked. A new type needs one entry, in one of the two tables.

A *definition* computes the quantity's value at a point, so it serves wherever the quantity stands in a formula. A
*property* tests a value that is given, as a maximiser is tested against its rivals. A quantity with only a property
is replaced, where it stands inside another, by the engine's formula for it, once that formula has passed.
"""

from collections.abc import Callable
from typing import Any

from symest.checks import (
    conditional,
    distributions,
    estimators,
    least_squares,
    likelihood,
    limits,
    moments,
    optima,
    sufficiency,
)
from symest.checks.cases import Case
from symest.checks.findings import Array, Finding
from symest.checks.points import Point

DEFINITIONS: dict[type, Callable[[Any, Point], Array]] = {
    **moments.DEFINITIONS,
    **likelihood.DEFINITIONS,
    **least_squares.DEFINITIONS,
}
PROPERTIES: dict[type, Callable[[Case], Finding]] = {
    **conditional.PROPERTIES,
    **distributions.PROPERTIES,
    **estimators.PROPERTIES,
    **limits.PROPERTIES,
    **optima.PROPERTIES,
    **sufficiency.PROPERTIES,
}
