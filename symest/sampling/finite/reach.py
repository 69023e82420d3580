"""Which variables have outcomes that can be listed. It needs no arrays."""

from sympy import Basic, Symbol, Tuple

from symest.algebra.expr.binders import BINDERS, free_names, outermost
from symest.algebra.expr.values import Values
from symest.model.dependence import has_joint_law, is_plain
from symest.model.families import DiscreteUniform
from symest.model.law import Law
from symest.model.populations import Run, UnlistedPopulation, Weighted
from symest.model.quantities import Quantity
from symest.model.variables import Variable, variables_in

MAX_DRAWS = 10**6


def as_run(law: Law | None) -> Run | None:
    return Run(*law.args) if isinstance(law, DiscreteUniform) else law if isinstance(law, Run) else None


def kinds_of(law: Law) -> int | None:
    """How many values the law has, if that is a fixed number."""
    if isinstance(law, Weighted):
        return len(law.values)
    if isinstance(law, UnlistedPopulation) or not law.discrete:
        return None
    low, high = law.support()
    count = law.population_size() or high - low + 1
    return int(count) if count.is_Integer else None


def is_listable(variable: Variable) -> bool:
    """Whether the values of each draw can be listed with their probabilities."""
    law = variable.law
    if law is None or not law.discrete or variables_in(law):
        return False
    if not variable.replace_draws:
        counted = not isinstance(law, Weighted) or isinstance(law.weights, Values)
        return counted and not variable.varies and kinds_of(law) is not None
    return variable.varies or kinds_of(law) is not None


def within_reach(*statistics: Basic) -> bool:
    """Whether these depend on a fixed number of draws, each with finitely many values."""
    variables = frozenset().union(*map(variables_in, statistics))
    if not variables or not all(map(is_listable, variables)) or any(part.has(Quantity) for part in statistics):
        return False
    together = Tuple(*statistics)
    return is_plain(together) and has_joint_law(together) and not any(map(_has_open_length, statistics))


def _has_open_length(expr: Basic, bound: frozenset[Symbol] = frozenset()) -> bool:
    """Whether draws occur in a sum or a reduction whose length is symbolic."""
    if not variables_in(expr):
        return False
    if not isinstance(expr, BINDERS):
        return any(_has_open_length(arg, bound) for arg in expr.args)
    body, (index, *ends) = outermost(expr)
    return any(not free_names(end) <= bound for end in ends) or _has_open_length(body, bound | {index})
