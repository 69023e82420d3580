"""What a declaration says of its constants, for a request that mentions them but not its variable."""

from collections.abc import Iterator

from sympy import Basic, Eq
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.expr.conditions import EVERY_AXIS
from symest.model.context import Fact, implied_conditions
from symest.model.families import Moments
from symest.model.populations import UnlistedPopulation
from symest.model.quantities import Expectation, is_random
from symest.model.variables import POSITIONS, Variable, names_within, variables_in


def declared_facts(variables: tuple[Variable, ...], subject: Basic) -> Iterator[Fact]:
    """After X ~ Bernoulli(p), p lies in [0, 1] wherever it is used."""
    names = names_within(subject)
    for variable in (variable for variable in variables if variable not in variables_in(subject)):
        conditions = [c for c in (*implied_conditions(variable), *_moments(variable)) if not is_random(c)]
        if any(free_names(condition) & names for condition in conditions):
            for condition in conditions:
                general = substitute(condition, dict(zip(EVERY_AXIS, POSITIONS, strict=True)))
                indices = tuple(position for position in POSITIONS if position in free_names(general))
                yield Fact(general, indices, law=variable.joint_law)


def _moments(variable: Variable) -> Iterator[Boolean]:
    """Higher moments are not free: some law must have them all."""
    law = variable.law
    if isinstance(law, Moments | UnlistedPopulation) and not variable.varies and not variable.parents:
        named = law.stated[law.population_size() is not None :]
        for order, moment in list(enumerate(named, 1))[2:]:
            yield Eq(
                Expectation((variable.draw(*(1 for _ in variable.shape)) - named[0]) ** order), moment, evaluate=False
            )
