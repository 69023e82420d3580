"""How each type of quantity is checked. A new type needs one entry, in one of the two tables.

A *definition* computes the quantity's value at a point, so it serves wherever the quantity stands in a formula. A
*property* tests a value that is given, as a maximiser is tested against its rivals. A quantity with only a property
is replaced, where it stands inside another, by the engine's formula for it, once that formula has passed.
"""

from symest.checks import (
    conditional,
    distributions,
    estimators,
    intervals,
    least_squares,
    likelihood,
    limits,
    moments,
    optima,
    quantiles,
    sufficiency,
)
from symest.checks.cases import Properties
from symest.checks.points import Definitions

DEFINITIONS: Definitions = {
    **moments.DEFINITIONS,
    **likelihood.DEFINITIONS,
    **least_squares.DEFINITIONS,
}
PROPERTIES: Properties = {
    **conditional.PROPERTIES,
    **distributions.PROPERTIES,
    **estimators.PROPERTIES,
    **intervals.PROPERTIES,
    **limits.PROPERTIES,
    **optima.PROPERTIES,
    **quantiles.PROPERTIES,
    **sufficiency.PROPERTIES,
}
