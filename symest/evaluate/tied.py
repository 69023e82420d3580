"""A constant that an assumed equation ties to what is sought, as q is tied to p by q = 1 - p. It moves with it."""

from collections.abc import Iterator, Mapping

from sympy import Basic, Eq, Expr, Indexed, Symbol, Tuple

from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.normal_form.normal import Ring, solved_for
from symest.algebra.present.tidy import tidy
from symest.algebra.signs.domain import Domain
from symest.errors import Undecided
from symest.evaluate.dispatcher import evaluate
from symest.evaluate.normalising import FixedConstant
from symest.model.consistency import consistent
from symest.model.context import Context, implied_conditions
from symest.model.quantities import Estimation, Limit, OverSymbol, Quantity
from symest.model.quantities.quantiles import Least
from symest.model.variables import names_within, unfold
from symest.results.steps import say


def tied_constant(expr: Basic, context: Context, values: Mapping[Symbol, Expr]) -> FixedConstant | None:
    """Such a constant with its formula. Raises Undecided if one of several could move."""
    quantities = (q for q in unfold(expr).atoms(Estimation, OverSymbol, Least) if not isinstance(q, Limit))
    for quantity in sorted(quantities, key=str):
        for equation in _equations(quantity, context, values):
            if moving := _moving_names(equation, quantity, values):
                return _solved(equation, moving, context.domain(expr), values)
    return None


def _equations(quantity: Quantity, context: Context, values: Mapping[Symbol, Expr]) -> Iterator[Eq]:
    """The equations among constants with no subscript. An estimator sees to those of its own laws."""
    statements = [] if isinstance(quantity, Estimation) else list(implied_conditions(quantity))
    if any(isinstance(fact.statement, Eq) for fact in context.facts):
        statements += [unfold(fact.statement) for fact in consistent(context, quantity, values, evaluate).facts]
    for statement in statements:
        is_plain = not statement.has(Indexed, Quantity) and all(type(name) is Symbol for name in free_names(statement))
        if isinstance(statement, Eq) and is_plain:
            yield statement


def _moving_names(equation: Eq, quantity: Quantity, values: Mapping[Symbol, Expr]) -> frozenset[Symbol]:
    """The names in the equation of which one must move as the unknowns of the quantity do."""
    sought = free_names(equation) & quantity.unknowns()
    others = free_names(equation) - sought
    if not sought:
        return frozenset()
    if not isinstance(quantity, Estimation):
        others -= values.keys()
        return others & {equation.lhs} or others
    others -= names_within(Tuple(quantity.args[0], *quantity.args[2:]))
    # In mu = mu_0, or in a + b = c, the constant is given, unless it is what is estimated.
    is_given = len(sought) > 1 or free_names(equation.lhs) == sought
    return others & free_names(quantity.target) or (frozenset() if is_given else others & {equation.lhs} or others)


def _solved(equation: Eq, moving: frozenset[Symbol], domain: Domain, values: Mapping[Symbol, Expr]) -> FixedConstant:
    solutions = (solved_for(Ring(domain), equation, frozenset([name])) for name in sorted(moving, key=str))
    found = [pair for solution in solutions for pair in (solution or {}).items()]
    if len(found) != 1:
        raise Undecided(f"it is not clear what moves under {equation}; define one name in terms of the others")
    ((name, value),) = found
    if name in values and substitute(value, values) != values[name]:
        raise Undecided(f"{name} moves with what is estimated, so give the values of the other names in {equation}")
    value = tidy(value, domain)
    return FixedConstant(name, value, say("As {} must hold, {} = {} throughout.", equation, name, value))
