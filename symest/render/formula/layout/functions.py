"""Named functions, derivatives and formulas by cases."""

from sympy import (
    Abs,
    Basic,
    Derivative,
    Function,
    Lambda,
    Limit,
    Max,
    Min,
    Piecewise,
    S,
    Subs,
    Sum,
    Symbol,
    binomial,
    ceiling,
    exp,
    factorial,
    floor,
    log,
    loggamma,
    polygamma,
)
from sympy.core.function import AppliedUndef

from symest.algebra.expr.binders import free_names
from symest.algebra.expr.conditions import Indicator
from symest.algebra.present.tidy import length
from symest.render.formula.boxes import (
    TIMES,
    BinomialBox,
    Box,
    Either,
    Fence,
    Fraction,
    Glyph,
    Grid,
    Level,
    Prose,
    Row,
    Scripts,
    Sign,
    Word,
    call,
    fenced,
    joined,
    level_of,
    phrase,
    raised,
)
from symest.render.formula.conventions import current
from symest.render.formula.layout.core import box_of, named, subscripted
from symest.render.formula.layout.order import terms_first
from symest.results.unevaluated import Between, StandardNormalCDF

MAX_EXPONENT = 12  # a longer one is written exp(...)
_NAMES = {"gamma": "Γ", "beta": "B", "lowergamma": "γ", "uppergamma": "Γ", "zeta": "ζ", "LambertW": "W", "Mod": "mod"}
_INVERSES = {"asin": "arcsin", "acos": "arccos", "atan": "arctan"}


@box_of.register
def _function(node: Function | Max | Min) -> Box:
    name = type(node).__name__
    name = name.lower() if isinstance(node, Max | Min) else (_NAMES | _INVERSES).get(name, name)
    return call(name, *map(box_of, node.args))


@box_of.register
def _own_function(node: AppliedUndef) -> Box:
    return call(named(node.name), *map(box_of, node.args))


@box_of.register
def _log(node: log) -> Box:
    inner = box_of(node.args[0])
    if level_of(inner) < Level.ATOM and not isinstance(node.args[0], binomial):
        return call("ln", inner)
    return Row((Word("ln", operator=True), TIMES, inner), Level.OPEN)


@box_of.register
def _log_gamma(node: loggamma) -> Box:
    return Row((Word("ln", operator=True), TIMES, call("Γ", box_of(node.args[0]))), Level.OPEN)


@box_of.register
def _exp(node: exp) -> Box:
    inner = box_of(node.args[0])
    short = length(node.args[0]) <= MAX_EXPONENT and not node.args[0].has(Sum, exp)
    if short and not any(name.name == "e" for name in node.atoms(Symbol)):
        return Either(Scripts(Glyph("e"), None, inner), call("exp", inner))
    return call("exp", inner)


@box_of.register
def _fenced(node: Abs | floor | ceiling) -> Box:
    inner = terms_first(node.args[0]) if isinstance(node, Abs) and node.args[0].is_Add else node.args[0]
    return Fence(box_of(inner), {Abs: "||", floor: "⌊⌋", ceiling: "⌈⌉"}[type(node)])


@box_of.register
def _factorial(node: factorial) -> Box:
    return Row((fenced(box_of(node.args[0]), Level.ATOM), Glyph("!")), Level.POWER)


@box_of.register
def _binomial(node: binomial) -> Box:
    top, bottom = map(box_of, node.args)
    return Either(BinomialBox(top, bottom), call("C", top, bottom))


@box_of.register
def _polygamma(node: polygamma) -> Box:
    order, argument = node.args
    return call(Glyph("ψ") if order == 0 else _differentiated(Glyph("ψ"), order), box_of(argument))


@box_of.register
def _indicator(node: Indicator) -> Box:
    return call("I", box_of(node.condition))


@box_of.register
def _cases(node: Piecewise) -> Box:
    rows = (
        (box_of(value), Prose("otherwise") if condition is S.true else phrase("if ", box_of(condition)))
        for value, condition in node.args
    )
    return Grid(tuple(rows), "cases")


@box_of.register
def _lambda(node: Lambda) -> Box:
    return Row((joined(map(box_of, node.variables)), Sign("↦"), box_of(node.expr)), Level.RELATION)


@box_of.register
def _derivative(node: Derivative) -> Box:
    return derivative_box(node.expr, [variable for variable, count in node.variable_count for _ in range(count)])


def derivative_box(function: Basic, variables: list[Basic]) -> Box:
    """ℓ′(λ) for a named function of one variable, and else Leibniz's notation."""
    order = len(variables)
    if isinstance(function, AppliedUndef) and len(function.args) == 1 and {*function.args} == {*variables}:
        return call(_differentiated(named(function.name), S(order)), box_of(variables[0]))
    is_ordinary = current().is_worked and not function.atoms(AppliedUndef) and free_names(function) == {variables[0]}
    partial = Glyph("d" if is_ordinary else "∂")
    below = []
    for variable in dict.fromkeys(variables):
        count = variables.count(variable)
        name = box_of(variable) if count == 1 else raised(box_of(variable), box_of(count))
        below.append(Row((partial, name), Level.ATOM))
    above = partial if order == 1 else raised(partial, box_of(order))
    operator = Fraction(above, Row(tuple(below), Level.ATOM))
    return Row((operator, Sign(" "), fenced(box_of(function), Level.CALL)), Level.OPEN)


def _differentiated(name: Box, order: Basic) -> Box:
    return raised(name, Glyph("′″"[order - 1]) if order in (1, 2) else Fence(box_of(order)))


@box_of.register
def _at_point(node: Subs) -> Box:
    point = joined(Row((box_of(a), Sign("="), box_of(b)), Level.RELATION) for a, b in zip(*node.args[1:], strict=True))
    return Scripts(Fence(box_of(node.expr), "[]"), point)


@box_of.register
def _between(node: Between) -> Box:
    antiderivative, _, low, high = map(box_of, node.args)
    return Scripts(Fence(antiderivative, "[]"), low, high)


@box_of.register
def _normal_cdf(node: StandardNormalCDF) -> Box:
    return call(Glyph("Φ"), box_of(node.args[0]))


@box_of.register
def _limit(node: Limit) -> Box:
    return limit_box(*node.args[:3])


def limit_box(body: Basic, variable: Basic, point: Basic) -> Box:
    approach = Row((box_of(variable), Sign("→"), box_of(point)), Level.RELATION)
    return operated("lim", approach, body)


def operated(name: str, below: Box, body: Basic) -> Box:
    """An operator such as lim or argmin, with something written under it."""
    head = subscripted(Word(name, operator=True), below)
    return Row((head, Sign(" "), fenced(box_of(body), Level.OPEN)), Level.OPEN)
