"""A constant that the assumed equations leave one value, as E(X) = 6 and Var(X) = 2.4 do a binomial's n and p."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from sympy import Basic, Eq, Expr, Ge, Indexed, Le, S, Symbol, Tuple, erf, erfc
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.normal_form.normal import Ring, solved_for
from symest.algebra.present.tidy import tidy
from symest.algebra.signs.domain import Domain
from symest.errors import NotUnique, SymestError
from symest.evaluate.dispatcher import evaluate
from symest.evaluate.normalising import FixedConstant
from symest.model.consistency import consistent
from symest.model.context import Context, Fact, implied_conditions
from symest.model.dependence import has_joint_law
from symest.model.quantities import Quantity, Solve, has_quantity
from symest.model.variables import names_within, unfold
from symest.results.steps import listing, say

MAX_EQUATIONS = 4
Conditions = tuple[Boolean, ...]


def determined_constant(expr: Basic, context: Context, values: Mapping[Symbol, Expr]) -> FixedConstant | None:
    """Such a constant with its value. One that the question estimates, solves for or gives a value is left alone."""
    if not any(isinstance(fact.statement, Eq) for fact in context.facts):
        return None
    return next(_determined(expr, *_conditions(expr, context, values), frozenset(values)), None)


def determined_values(expr: Basic, context: Context, values: Mapping[Symbol, Expr]) -> dict[Symbol, Expr]:
    """The values that follow from those given, as b = 3/4 does from a = 1/4 under a + b = 1."""
    numbers = {name: value for name, value in values.items() if type(name) is Symbol and value.is_number}
    if not numbers or not any(isinstance(fact.statement, Eq) for fact in context.facts):
        return {}
    conditions, of_laws = _conditions(expr, context, values)
    try:
        conditions = [substitute(condition, numbers) for condition in conditions]
    except TypeError:
        return {}  # SymPy refuses to compare 1/0, which the values are tested for later
    found = _determined(expr, conditions, of_laws, frozenset(values))
    return {fixed.name: fixed.value for fixed in found if not fixed.conditions}


def _conditions(expr: Basic, context: Context, values: Mapping[Symbol, Expr]) -> tuple[list[Boolean], Conditions]:
    """All that is known of the constants, and the part of it that the laws need."""
    facts = consistent(context, expr, values, evaluate).facts
    stated = Tuple(unfold(expr), *(unfold(fact.statement) for fact in facts))
    return [c for c in Context(facts).domain(stated).conditions if _is_on_constants(c)], implied_conditions(stated)


def _determined(
    expr: Basic, conditions: list[Boolean], of_laws: Conditions, given: frozenset[Symbol]
) -> Iterator[FixedConstant]:
    question = unfold(expr)
    taken = given.union(*(quantity.unknowns() for quantity in question.atoms(Quantity)))
    for name in sorted(filter(_is_on_constants, names_within(question) - taken), key=str):
        equations = _linked([c for c in conditions if isinstance(c, Eq)], name)
        names = free_names(Tuple(*equations))
        if not equations or not len(names) <= len(equations) <= MAX_EQUATIONS or names & taken:
            continue
        ranges = [c for c in conditions if c not in equations and free_names(c) and free_names(c) <= names]
        # P(X = 1) = P(X = 2) holds for a Poisson mean of 0 as well as of 2. The answer then says that it is not 0.
        for inside in ((), tuple(c.strict for c in ranges if isinstance(c, Ge | Le) and c in of_laws)):
            try:
                value = _only_solution(equations, [*ranges, *inside], names)[name]
            except NotUnique:
                continue
            except (SymestError, TypeError):  # SymPy refuses to compare 1/0
                break
            said = listing([*equations, *inside], " and ")
            yield FixedConstant(name, value, say("The assumptions give {}. So {} = {}.", said, name, value), inside)
            break


def without_settled_facts(context: Context) -> Context:
    """The context less the equations that its laws now prove. The check would look for instances that meet them."""

    def is_settled(fact: Fact) -> bool:
        statement = unfold(fact.statement)
        if not isinstance(statement, Eq) or not has_quantity(statement) or not has_joint_law(statement):
            return False
        with suppress(SymestError):
            gap = evaluate(statement.lhs - statement.rhs, Context())
            return gap.value == 0 and not gap.conditions
        return False

    return replace(context, facts=tuple(fact for fact in context.facts if not is_settled(fact)))


def _is_on_constants(expr: Basic) -> bool:
    return not expr.has(Indexed, Quantity) and all(type(name) is Symbol for name in free_names(expr))


def _linked(equations: list[Eq], name: Symbol) -> list[Eq]:
    """The equations that hold the name, or share a name with one that is taken."""
    names, found = {name}, []
    while more := [each for each in equations if each not in found and names & free_names(each)]:
        found += more
        names |= free_names(Tuple(*more))
    return found


def _only_solution(equations: list[Boolean], ranges: list[Boolean], names: frozenset[Symbol]) -> dict[Symbol, Expr]:
    """The value of each name, by taking them out one at a time. Raises a SymestError unless there is exactly one."""
    if not names:
        if S.false in (*equations, *ranges):
            raise SymestError("the equations have no solution")
        return {}
    name, value = next(_steps(equations, ranges))
    left, limits = ([substitute(c, {name: value}) for c in each] for each in (equations, ranges))
    domain = Domain(limits)
    others = _only_solution([c for c in left if not domain.holds(c)], limits, names - {name})
    return {**others, name: tidy(substitute(value, others), Domain())}


def _steps(equations: list[Boolean], ranges: list[Boolean]) -> Iterator[tuple[Symbol, Expr]]:
    """A name, with the one formula for it that an equation gives. Raises a SymestError where there is no more."""
    ring = Ring(Domain(ranges))
    for equation in equations:
        with suppress(SymestError):
            yield from (solved_for(ring, _without_phi(equation), free_names(equation)) or {}).items()
    for equation in (each for each in equations if len(free_names(each)) == 1):
        (name,) = free_names(equation)
        own = (c for c in (*ranges, *equations) if c != equation and free_names(c) == {name})
        yield name, evaluate(Solve(equation, name), Context().assuming(*own)).value
    raise SymestError("the equations cannot be solved one at a time")


def _without_phi(equation: Boolean) -> Boolean:
    """Φ(u) = q as u = z, where q is a number between 0 and 1; any other equation as it is."""
    if not isinstance(equation, Eq) or len(calls := equation.atoms(erf, erfc)) != 1:
        return equation
    # Few problems have such an equation, and the module is slow to import.
    from symest.sampling.quantiles.laws import without_erf

    name = min(free_names(calls.pop()), key=str, default=None)
    sides = without_erf(equation.lhs - equation.rhs, name, S.Zero) if name else None
    return Eq(*sides, evaluate=False) if sides and sides[1].is_number else equation
