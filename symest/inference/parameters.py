"""The unknowns that vary freely, once equations such as p_1 + p_2 + p_3 = 1 have removed the others."""

from collections.abc import Iterable
from dataclasses import dataclass

from sympy import And, Basic, Contains, Eq, Expr, Or, Symbol, Tuple

from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.expr.conditions import OnGrid, Whole
from symest.algebra.normal_form.normal import Ring, solved_for
from symest.errors import Undecided
from symest.inference.likelihood.model.likelihood import LikelihoodRecord
from symest.model.context import Context
from symest.model.populations import Among
from symest.model.quantities import Estimation
from symest.model.variables import Definition, Variable


@dataclass(frozen=True)
class FreeParameters:
    names: tuple[Symbol, ...]
    others: dict[Symbol, Expr]
    # Whether they range over a set with an interior, rather than over a grid or the integers.
    continuous: bool

    def put(self, expr: Basic) -> Basic:
        return substitute(expr, self.others)


def tied_samples(quantity: Estimation, also: Iterable[Basic] = ()) -> list[Variable | Definition]:
    """The samples that the target's parameters tie together, through their laws or through a part of `also`."""
    unknowns = quantity.unknowns()
    parameters = {s: quantity.func(s, *quantity.args[1:]).unknowns() & unknowns for s in quantity.samples}
    links = [*parameters.values(), *(free_names(part) & unknowns for part in also)]
    wanted = free_names(quantity.target) & unknowns
    for _ in links:
        wanted = wanted.union(*(names for names in links if names & wanted))
    return [sample for sample, names in parameters.items() if names & wanted]


def own_samples(quantity: Estimation, context: Context) -> Estimation:
    """Without the independent samples that say nothing of the target."""
    if len(quantity.samples) < 2 or not all(isinstance(s, Variable) and s.independent for s in quantity.samples):
        return quantity
    priors = (Tuple(*prior) for prior in quantity.priors.items())
    tied = tied_samples(quantity, (*context.domain(quantity).conditions, *priors))
    return quantity.func(tied, *quantity.args[1:]) if tied else quantity


def free_parameters(record: LikelihoodRecord, target: Basic) -> FreeParameters:
    """The parameters of the target stay, where there is a choice."""
    ring = Ring(record.domain)
    others: dict[Symbol, Expr] = {}
    for equation in (condition for condition in record.space if isinstance(condition, Eq)):
        equation = Eq(*(substitute(side, others) for side in equation.args), evaluate=False)
        names = record.names - set(others)
        solved = solved_for(ring, equation, names - free_names(target)) or solved_for(ring, equation, names)
        if solved is not None:
            others = {name: substitute(value, solved) for name, value in others.items()} | solved
        elif not ring.form(equation.lhs - equation.rhs).is_zero:
            raise Undecided("the parameters are tied by an equation that is not linear in any of them")
    discrete = any(
        isinstance(c, Whole | OnGrid | Contains | Among) or (isinstance(c, And | Or) and c.has(Eq))
        for c in record.space
    )
    return FreeParameters(tuple(name for name in record.unknowns if name not in others), others, not discrete)
