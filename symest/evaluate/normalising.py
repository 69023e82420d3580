"""The constants that a total fixes: c = 3 in Density(c x^2, 0 < x < 1), and the trials of observed counts."""

from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from sympy import Add, Basic, Eq, Expr, Integral, S, Sum, Symbol, Tuple
from sympy.logic.boolalg import Boolean

from symest.algebra.calculus.branching import Case, Fork
from symest.algebra.expr.binders import bind, free_names
from symest.algebra.expr.conditions import EVERY_AXIS
from symest.algebra.present.tidy import tidy
from symest.algebra.signs.domain import Domain
from symest.errors import SymestError, Undecided
from symest.model.context import Context, implied_conditions
from symest.model.families import JointDensity, Multinomial
from symest.model.families.formulas import LawByFormula
from symest.model.quantities import Estimation, OverSymbol, is_random
from symest.model.variables import has_constants, unfold, variables_in, with_ancestors
from symest.results.steps import Words, listing, say


class FixedConstant(NamedTuple):
    """`name` has `value`, for the `reason` that the steps begin with, wherever the `conditions` hold."""

    name: Symbol
    value: Expr
    reason: Words
    conditions: tuple[Boolean, ...] = ()


def fixed_constant(expr: Basic, context: Context, values: Mapping[Symbol, Expr]) -> FixedConstant | None:
    """A constant that a total fixes, unless the question gives it a value, estimates it or solves for it."""
    if variables_in(expr) and not has_constants(expr):
        return None
    domain = context.domain(expr)
    # A question with no variable in it has the laws' conditions among its facts.
    conditions = implied_conditions(expr) if variables_in(expr) else domain.conditions
    laws = _stated_laws(expr, context)
    for total in (condition.lhs for condition in conditions if _is_a_total(condition, laws)):
        names = free_names(total)
        if len(names) > 1:
            names = frozenset(name for name in names if name == expr or _is_a_factor(name, expr))
        if len(names) != 1 or names & {*values, *_asked_about(unfold(expr))}:
            continue
        # Few problems have such a constant, and the module is slow to import.
        from symest.inference.parameters import eliminated

        with suppress(Undecided):
            for name, value in eliminated([Eq(total, 1, evaluate=False)], names, S.Zero, domain).items():
                value, worked = tidy(value, domain), say("{}", total)
                with suppress(SymestError, Fork):
                    worked = _worked_total(total, {law for law in laws if Eq(total, 1) in law.conditions()})
                reason = say("The total probability is {}, which must be 1. So {} = {}.", worked, name, value)
                return FixedConstant(name, value, reason)
    return None


def _worked_total(total: Expr, laws: set[Basic]) -> Words:
    """The integral or the sum that gives the total, with its working, if it is that of just one of the laws."""
    # Few problems have such a constant.
    from symest.algebra.calculus.multiple import Region, over_region
    from symest.sampling.worked_integrals import to_its_value

    if len(laws) != 1 or getattr(law := next(iter(laws)), "step", 1) != 1:
        return say("{}", total)
    if isinstance(law, JointDensity):
        region = Region(tuple(law.letters), ()).meeting(law.contains(law.letters))
        return listing([*over_region(law.density(law.letters), region, Case(Domain())).stages, total], " = ")
    whole = bind(Sum if law.discrete else Integral, law.density(x := law.letter()), (x, *law.support()))
    lines = [line for line, _ in to_its_value(whole, total, (), Domain())]
    return listing(dict.fromkeys([whole, *lines]), " = ")


def _stated_laws(expr: Basic, context: Context) -> set[Basic]:
    """The densities and mass functions that are stated by a formula, for the question or for its constants."""
    laws = (*(v.joint_law for v in with_ancestors(variables_in(expr))), *(fact.law for fact in context.facts))
    return {law for law in laws if isinstance(law, LawByFormula | JointDensity)}


def counted_totals(expr: Basic, context: Context, values: Mapping[Symbol, Expr]) -> dict[Symbol, Expr]:
    """The number of trials of each observed multinomial, where it is a letter that has been given no value."""
    laws = {variable.name: variable.law for variable in variables_in(expr) if variable.name in context.data}
    trials = {name: law.args[0] for name, law in laws.items() if isinstance(law, Multinomial)}
    return {size: Add(*context.data[name]) for name, size in trials.items() if size.is_Symbol and size not in values}


def _is_a_total(condition: Basic, laws: set[Basic]) -> bool:
    if not isinstance(condition, Eq) or condition.rhs != 1 or is_random(condition):
        return False
    if condition.lhs.is_Symbol:
        return any(condition in law.conditions() for law in laws)
    return not condition.has(Sum, Integral, *EVERY_AXIS)


def _asked_about(expr: Basic) -> frozenset[Symbol]:
    searches = (node.variable for node in expr.atoms(OverSymbol))
    targets = (part for node in expr.atoms(Estimation) for part in node.args[1:])
    return free_names(Tuple(*searches, *targets))


def _is_a_factor(name: Symbol, expr: Basic) -> bool:
    """Whether a stated density or mass function is the name times a formula that is free of it."""
    laws = (variable.joint_law for variable in with_ancestors(variables_in(expr)))
    formulas = (law.args[0] for law in laws if isinstance(law, LawByFormula | JointDensity))
    return any(formula.has(name) and not (formula / name).has(name) for formula in formulas)
