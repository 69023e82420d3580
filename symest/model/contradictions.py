"""Assumptions that cannot all hold. Anything would follow from them, so they are refused."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import combinations
from typing import Any

from sympy import Basic, Eq, Expr, Ge, Gt, Indexed, Le, Lt, S, Symbol, Tuple, default_sort_key
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import free_names, readable_indices, substitute
from symest.algebra.expr.conditions import EVERY_AXIS, OnGrid, Whole
from symest.algebra.matrices.nodes import has_matrices
from symest.algebra.signs.domain import Domain, shared_domain
from symest.errors import InvalidQuestion, SymestError
from symest.model.context import Context, Fact, for_every_term, implied_conditions
from symest.model.quantities import Correlation, Covariance, Expectation, Probability, Variance, has_quantity, is_random
from symest.model.variables import draws_in, unfold, variables_in

# The general Result of an expression in a context.
Evaluate = Callable[[Basic, Context], Any]
# With more facts than this about one set of moments, they are not compared.
MAX_FACTS = 12


def contradiction(fact: Fact, reason: str) -> InvalidQuestion:
    """The error that names the assumption by its line, or else by its statement."""
    if not fact.line and fact.statement is S.false:
        return InvalidQuestion("the laws that are stated need different values of one constant")
    place = f"on line {fact.line}" if fact.line else f"that {readable_indices(fact.statement)}"
    return InvalidQuestion(f"the assumption {place} {reason}")


def require_possible_constants(facts: tuple[Fact, ...], about: Basic, values: Mapping[Symbol, Expr]) -> None:
    """Raises InvalidQuestion if a restriction is shown to fail wherever the laws and the earlier restrictions hold."""
    laws = Tuple(*sorted(variables_in(about), key=default_sort_key))
    known = [condition for condition in implied_conditions(laws) if not is_random(condition)]
    numbers = {name: value for name, value in values.items() if value.is_Rational}
    plain = (fact for fact in facts if fact.is_restriction and fact.holds_for_every_term)
    statements = {
        fact: for_every_term(unfold(fact.statement), fact.indices)
        for fact in plain
        if not has_matrices(unfold(fact.statement))
    }
    is_met = len(statements) > 1 and _have_a_point((*known, *statements.values()))
    for fact, statement in statements.items():
        if _is_off_its_grid(statement, known) or (not is_met and _is_ruled_out(statement, tuple(known))):
            raise contradiction(fact, "cannot hold beside the other assumptions and the ranges of the parameters")
        if numbers and _is_ruled_out_at(numbers, statement, known):
            raise contradiction(fact, "cannot hold at these values")
        known.append(statement)


@lru_cache(maxsize=256)
def _have_a_point(conditions: tuple[Boolean, ...]) -> bool:
    """Whether they are seen to hold together, grids apart. A search for a contradiction is longest if they do."""
    from symest.algebra.signs.witnesses import Witnesses  # NumPy is slow to load

    return Witnesses(tuple(c for c in Domain(conditions).conditions if not isinstance(c, OnGrid))).exist


def _is_off_its_grid(statement: Boolean, known: Iterable[Boolean]) -> bool:
    if not (isinstance(statement, Eq) and statement.lhs.is_Symbol and statement.rhs.is_Rational):
        return False
    on_it = (condition for condition in known if isinstance(condition, Whole | OnGrid))
    return S.false in (substitute(condition, {statement.lhs: statement.rhs}) for condition in on_it)


@lru_cache(maxsize=256)
def _is_ruled_out(statement: Boolean, known: tuple[Boolean, ...]) -> bool:
    if _is_off_its_grid(statement, known):
        return True
    parts = () if _have_a_point((*known, statement)) else Domain([statement]).conditions
    return any(shared_domain(known).holds(part) is False for part in parts)


def _is_ruled_out_at(numbers: Mapping[Symbol, Expr], statement: Boolean, known: list[Boolean]) -> bool:
    """Whether the values leave no room for the names that have none."""
    if free_names(statement) <= numbers.keys():
        return False  # the values are tested on it later, with a plainer message
    try:
        *others, statement = (substitute(condition, numbers) for condition in (*known, statement))
    except TypeError:
        return False  # SymPy refuses to compare 1/0
    return S.false not in others and _is_ruled_out(statement, tuple(others))


@lru_cache(maxsize=64)
def require_possible_moments(facts: tuple[Fact, ...], evaluate: Evaluate) -> None:
    """Raises InvalidQuestion if the facts about variables with no law are shown to fit no joint law."""
    stated = [fact for fact in facts if _is_on_open_moments(fact)]
    if len(stated) > MAX_FACTS:
        return
    context = Context(facts)
    examples = {fact: statement for fact in stated if (statement := _first_case(fact)) is not None}
    for fact, statement in examples.items():
        others = Context(tuple(other for other in facts if other != fact))
        if _fails(statement, others, evaluate) or _is_out_of_range(statement, context):
            raise contradiction(fact, "cannot hold beside the other assumptions")
    draws = sorted(draws_in(Tuple(*examples.values())), key=default_sort_key)[:4]
    for law in _true_of_any_variables([draw for draw in draws if not draw.is_Matrix], context):
        if _fails(law, context, evaluate):
            raise InvalidQuestion(f"no random variables meet the assumptions, which break {readable_indices(law)}")


def _is_on_open_moments(fact: Fact) -> bool:
    statement = unfold(fact.statement)
    if not isinstance(statement, Relational) or not has_quantity(statement) or has_matrices(statement):
        return False
    return not is_random(statement) and not all(v.has_stated_dependence for v in variables_in(statement))


def _first_case(fact: Fact) -> Boolean | None:
    """The statement with 1, 2, ... for its indices; None if it does not cover those."""
    places = {index: S(place) for place, index in enumerate(fact.indices, 1)}
    return substitute(unfold(fact.statement), places) if substitute(fact.where, places) is S.true else None


def _is_out_of_range(statement: Relational, context: Context) -> bool:
    """Whether it puts a probability or a correlation where none can be."""
    low = {Probability: 0, Correlation: -1}.get(type(statement.lhs))
    if low is None or has_quantity(statement.rhs):
        return False
    x = Symbol("x ")
    return context.domain().given(x >= low, x <= 1).holds(statement.func(x, statement.rhs)) is False


def _true_of_any_variables(draws: list[Expr], context: Context) -> Iterator[Relational]:
    """That a variance is not negative, the Cauchy-Schwarz inequality, and that a mean keeps the bounds of a draw."""
    for draw in draws:
        yield Ge(Variance(draw), 0, evaluate=False)
        general = draw.base[EVERY_AXIS[: len(draw.indices)]] if isinstance(draw, Indexed) else draw
        for bound in context.domain().conditions:
            if isinstance(bound, Ge | Gt | Le | Lt | Eq) and bound.lhs == general and bound.rhs.is_number:
                yield bound.func(Expectation(draw), bound.rhs, evaluate=False)
    for first, second in combinations(draws, 2):
        yield Le(Covariance(first, second) ** 2, Variance(first) * Variance(second), evaluate=False)


def _fails(relation: Relational, context: Context, evaluate: Evaluate) -> bool:
    """Whether the facts give its sides values at which it is false."""
    try:
        gap = evaluate(relation.lhs - relation.rhs, context).value
    except SymestError:
        return False
    if not isinstance(gap, Expr) or has_quantity(gap):
        return False
    return context.domain().holds(relation.func(gap, 0, evaluate=False)) is False
