"""What a declaration says of its constants, for a request that mentions them but not its variable."""

from collections.abc import Iterator

from sympy import Basic, Eq, Expr
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.expr.conditions import EVERY
from symest.model.context import Fact, implied_conditions
from symest.model.families import Moments
from symest.model.populations import UnlistedPopulation
from symest.model.quantities import Expectation, is_random
from symest.model.variables import POSITION, Variable, names_within, variables_in


def declared_facts(variables: tuple[Variable, ...], subject: Basic) -> Iterator[Fact]:
    """After X ~ Bernoulli(p), p lies in [0, 1] wherever it is used."""
    names = names_within(subject)
    for variable in (variable for variable in variables if variable not in variables_in(subject)):
        conditions = [c for c in (*implied_conditions(variable), *_moments(variable)) if not is_random(c)]
        tied = any(free_names(condition) & names - {POSITION} for condition in conditions)
        for condition in conditions if tied else ():
            each = EVERY in free_names(condition)
            yield Fact(substitute(condition, {EVERY: POSITION}), (POSITION,) * each)


def _moments(variable: Variable) -> Iterator[Boolean]:
    """Higher moments are not free: some law must have them all."""
    law = variable.law
    if isinstance(law, Moments | UnlistedPopulation) and not variable.varies:
        named = [arg for arg in law.args[law.population_size() is not None :] if isinstance(arg, Expr)]
        for order, moment in list(enumerate(named, 1))[2:]:
            yield Eq(Expectation((variable.draw(1) - named[0]) ** order), moment, evaluate=False)
