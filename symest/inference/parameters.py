"""The unknowns that vary freely, once equations such as p_1 + p_2 + p_3 = 1 have removed the others."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from sympy import And, Basic, Contains, Eq, Expr, Ge, Le, Mod, Or, S, Symbol, Tuple, ceiling, floor
from sympy.logic.boolalg import Boolean

from symest.algebra.calculus.branching import Case, Fork
from symest.algebra.expr.binders import free_names, mentions, substitute
from symest.algebra.expr.conditions import OnGrid, Whole
from symest.algebra.normal_form.normal import Ring, is_zero, solved_for
from symest.algebra.present.tidy import length, presentable
from symest.algebra.signs.domain import Domain
from symest.algebra.univariate.equations import solutions
from symest.errors import NotUnique, Undecided
from symest.frozen import frozen
from symest.inference.likelihood.model.likelihood import LikelihoodRecord
from symest.model.context import Context
from symest.model.populations import Among
from symest.model.quantities import Estimation, Known, is_random
from symest.model.specialise import specialise
from symest.model.variables import Definition, Variable
from symest.results.records import Question, Result
from symest.results.steps import Equation, Remark, Step, listing, say


@frozen
class FreeParameters:
    names: tuple[Symbol, ...]
    others: dict[Symbol, Expr]
    # Whether they range over a set with an interior, rather than over a grid or the integers.
    continuous: bool

    def put(self, expr: Basic) -> Basic:
        return substitute(expr, self.others)

    def require_one_direction(self, moved: frozenset[Symbol], what: str) -> None:
        """Raises Undecided if, as the names are `moved`, one or another of the rest could keep an equation true."""
        for name, value in self.others.items():
            if mentions(value, moved) and (rest := sorted(free_names(value).intersection(self.names) - moved, key=str)):
                raise Undecided(
                    f"the {what} depends on whether {rest[0]} or {name} is held fixed: ask for that of all the free "
                    "parameters together, or name the known ones after a bar"
                )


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
    """The quantity without the independent samples that say nothing of the target."""
    if len(quantity.samples) < 2 or not all(isinstance(s, Variable) and s.independent for s in quantity.samples):
        return quantity
    priors = (Tuple(*prior) for prior in quantity.priors.items())
    tied = tied_samples(quantity, (*context.domain(quantity).conditions, *priors))
    return quantity.func(tied, *quantity.args[1:]) if tied else quantity


def is_observable(value: Basic, quantity: Estimation) -> bool:
    """Whether a formula holds no unknown parameter, and no random variable but the samples themselves."""
    names = free_names(value)
    errors = {name for name in names if isinstance(name, Variable)} - set(quantity.samples)
    return not errors and not names & quantity.unknowns()


def eliminated(
    conditions: Iterable[Boolean], names: frozenset[Symbol], target: Basic, domain: Domain
) -> dict[Symbol, Expr]:
    """One of `names` for each equation among them, in terms of the rest. Those of the target stay if they can."""
    ring = Ring(domain)
    others: dict[Symbol, Expr] = {}
    for equation in conditions:
        if not isinstance(equation, Eq) or is_random(equation) or not free_names(equation) & names:
            continue
        equation = Eq(*(substitute(side, others) for side in equation.args), evaluate=False)
        left = names - set(others)
        solved = solved_for(ring, equation, left - free_names(target)) or solved_for(ring, equation, left)
        solved = solved or _only_allowed_root(equation, left, domain)
        if solved is not None:
            others = {name: substitute(value, solved) for name, value in others.items()} | solved
        elif not ring.form(equation.lhs - equation.rhs).is_zero:
            raise Undecided("the parameters are tied by an equation that is not linear in any of them")
    return others


def _only_allowed_root(equation: Eq, names: frozenset[Symbol], domain: Domain) -> dict[Symbol, Expr] | None:
    """The value of the one name in an equation such as sigma^2 = 4, where the domain rules out its other roots."""
    if len(free_names(equation)) != 1 or not free_names(equation) <= names:
        return None
    (name,) = free_names(equation)
    try:
        roots = solutions(equation.lhs - equation.rhs, name, Case(Domain()))
    except (Fork, NotUnique, Undecided):
        return None
    limits = [c for c in domain.conditions if free_names(c) == {name}]
    allowed = [root for root in roots if all(Domain().holds(substitute(c, {name: root})) is not False for c in limits)]
    return {name: allowed[0]} if len(allowed) == 1 else None


def with_fixed_as_known(question: Question) -> Result | None:
    """The result with the parameters that equations fix taken as known. None where there are none."""
    quantity, unknowns = question.quantity, question.quantity.unknowns()
    solved = eliminated(question.domain.conditions, unknowns, quantity.target, question.domain)
    fixed = {name: value for name, value in solved.items() if not free_names(value) & unknowns}
    target = substitute(quantity.target, fixed)
    if not fixed or not free_names(target) & unknowns:
        return None
    known = Known(*quantity.args[2].args, *sorted(fixed, key=str))
    result = question.ask(quantity.func(quantity.args[0], target, known, *quantity.args[3:]))
    conditions, generic = (tuple(substitute(c, fixed) for c in part) for part in (result.conditions, result.generic))
    value = substitute(result.value, fixed)
    if isinstance(value, Expr) and value != result.value:
        value = min(value, presentable(value, question.domain), key=length)
    if S.false in (*conditions, *generic) or value.has(S.NaN, S.ComplexInfinity):
        return None

    def explain() -> Iterator[Step]:
        values = listing(say("{} = {}", *pair) for pair in fixed.items())
        if steps := _with_the_values_put_in(question, fixed, value):
            yield from (Remark(say("Put {} throughout.", values)), *steps)
            return
        yield from result.explain()
        if value != result.value:
            yield Equation(question.written, value, say("since {}", values))

    return replace(result, value=value, conditions=conditions, generic=generic, explain=explain)


def _with_the_values_put_in(question: Question, fixed: dict[Symbol, Expr], value: Basic) -> list[Step]:
    """The steps for the laws with the fixed numbers in them; nothing unless those end at this value."""
    if not isinstance(value, Expr) or not all(number.is_number for number in fixed.values()):
        return []
    with suppress(Undecided):
        found = question.ask(plain := specialise(question.quantity, fixed))
        if is_zero(found.value - specialise(value, fixed), question.domain):
            *steps, last = found.explain()
            if isinstance(last, Equation) and last.left == plain:
                last = Equation(question.written, value, last.reason)
            return [*steps, last]
    return []


def free_parameters(record: LikelihoodRecord, target: Basic) -> FreeParameters:
    """The parameters that vary freely. Those of the target are among them, where there is a choice."""
    others = eliminated(record.space, record.names, target, record.domain)
    names = tuple(name for name in record.unknowns if name not in others)
    space = Domain(substitute(c, others) for c in record.space)
    return FreeParameters(names, others, not any(_leaves_no_interior(c, others, record, space) for c in record.space))


def _leaves_no_interior(
    condition: Boolean, others: dict[Symbol, Expr], record: LikelihoodRecord, space: Domain
) -> bool:
    """Whether a condition may confine the free parameters to separate values, as a <= b does together with b <= a."""
    if isinstance(condition, Whole | OnGrid | Contains | Among) or condition.has(floor, ceiling, Mod):
        return True
    if isinstance(condition, And | Or):
        return condition.has(Eq)
    if not isinstance(condition, Ge | Le):
        return False
    gap = substitute(condition.gts - condition.lts, others)
    if not mentions(gap, record.names):
        return False
    return space.is_nonpositive(gap)
