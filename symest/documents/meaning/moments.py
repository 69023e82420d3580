"""Calls of E, Var and P as authors write them: with a subscript, or with the target of an estimator left out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from sympy import Basic, Indexed

from symest.documents.context import letters
from symest.documents.context.statements import Target
from symest.documents.meaning import (
    conditional_laws,
    conditions,
    data_moments,
    histories,
    joint_densities,
    stationarity,
)
from symest.documents.meaning.laws_as_variables import with_law_as_variable
from symest.documents.meaning.subscripts_of_moments import held_fixed
from symest.documents.meaning.symbol_table import named_event
from symest.documents.trees import (
    applied,
    called,
    has_moment,
    is_indicator_mark,
    moment_call,
    names_in,
    parameter_name,
    squared_name,
    template,
    unsubscripted,
    without_accent,
)
from symest.model.quantities import is_random
from symest.notation import Builder, Call, Node, name_of
from symest.notation.syntax.tree import bare, joined, literal, mistake
from symest.sampling.rules import without_events

if TYPE_CHECKING:
    from symest.documents.meaning.scope import DocumentScope
    from symest.documents.meaning.symbol_table import SymbolTable


def value_of(node: Node, scope: DocumentScope, build: Builder) -> Basic:
    """The quantity that a call of E, Var, P or the like stands for."""
    call = moment_call(node)
    assert call is not None
    if (value := conditional_laws.moment(call, scope, build)) is not None:
        return value
    if statistic := data_moments.of_data(call, scope):
        return build(statistic)
    if fewer := conditions.without_irrelevant(call, scope):
        return build(fewer)
    if drawn := with_law_as_variable(call, scope, build):
        return build(drawn)
    if call.name.letter == "P" and (scope.symbols.reading.densities or _has_density_called_p(scope.symbols)):
        return joint_densities.density(call, scope, build)
    if call.name.letter == "E" and (integral := _against_density(call)):
        return build(integral)
    if not call.power and (given := _implied_conditions(call, scope, build)) is not None:
        plain = node.with_children(unsubscripted(call.name), node.children[1])
        return build(conditions.given_only(replace(call, node=plain), given))
    subscript = call.name.subscript
    if subscript is not None and subscript != measure_of(scope.symbols):
        raise mistake(node, "this is taken under another law than the moments beside it")
    of_estimator = any(map(scope.symbols.is_random, names_in(call.arguments[0]))) or scope.knowledge.problem
    if call.name.letter == "MSE" and call.arguments[1:] and (scope.knowledge.functions(call.name) or not of_estimator):
        raise mistake(node, "this is not the mean squared error of an estimator")
    node = _with_events_given(call, scope.symbols)
    if node is call.node and (usual := conditions.in_usual_form(call, scope, build)):
        return build(usual)
    before, scope.moments = scope.moments, (*scope.moments, node)
    try:
        return stationarity.by_its_lag(without_events(build(node)), scope)
    finally:
        scope.moments = before


def _implied_conditions(call: Call, scope: DocumentScope, build: Builder) -> Sequence[Node] | None:
    """All that a moment is given, where a subscript or dots stand for some of it. None for any other moment."""
    symbols = scope.symbols
    is_listed = call.given and not call.name.subscript
    if is_listed and (first := histories.first_of_whole_sample(joined("list", call.given), symbols)):
        sample = scope.sequence(first)
        if sample is not None and isinstance(sample.term, Indexed) and is_random(sample.term):
            return [literal(sample.term.base)]
    if (known := histories.known_from_past(call, symbols)) is not None:
        return known
    fixed = held_fixed(call, symbols)
    return None if fixed is None else [*call.given, *fixed]


def _probabilities(symbols: SymbolTable) -> list[Call]:
    trees = (*symbols.formulas, *(tree for premise in symbols.premises for tree in premise.trees))
    return [call for tree in trees for node in tree.walk() if (call := called(node)) and call.name.letter == "P"]


def _has_density_called_p(symbols: SymbolTable) -> bool:
    """Whether P is also applied to a value, as in P(x | D = 1), so that it stands for densities."""
    values = (part for call in _probabilities(symbols) if call.name.subscript is None for part in call.arguments)
    return any((name := name_of(part)) and name.letter[0].islower() for part in values)


def _with_events_given(call: Call, symbols: SymbolTable) -> Node:
    """The call with each event after its bar marked as one: a name is an event if P is applied to it."""
    named = [part for each in _probabilities(symbols) for part in each.arguments if is_named_event(part)]
    events = {name.stem for part in named for name in names_in(part)}
    of_event = call.name.letter == "P" and all(map(is_named_event, call.arguments))
    marked = [part for part in call.given if is_named_event(part) and (of_event or names_in(part)[0].stem in events)]
    marked = marked or [part for part in call.given if named_event(part, symbols)]
    if not marked or len(marked) < len(call.given):
        return call.node
    given = Node("group", (joined("list", call.given),), "set", call.node.start, call.node.end)
    bracket = call.node.children[1].with_children(Node("given", (joined("list", call.arguments), given), "|"))
    return call.node.with_children(call.node.children[0], bracket)


def is_named_event(node: Node) -> bool:
    """Whether it is made of names by intersection, union and complement."""
    node = bare(node)
    if node.kind in ("and", "or", "not", "prime", "juxtaposed") or (
        node.kind == "power" and node.children[1].is_name("c", "C")
    ):
        return is_named_event(node.children[0])
    return name_of(node) is not None


def indicated_event(node: Node, symbols: SymbolTable) -> Node | None:
    """The A of I_A, 1_A or I(A), if it is an event whose probability is taken."""
    base, event = node.children
    if not is_indicator_mark(base) or not is_named_event(event):
        return None
    if named_event(event, symbols):
        return event
    events = {
        name
        for each in _probabilities(symbols)
        for part in each.arguments
        if is_named_event(part)
        for name in names_in(part)
    }
    return event if events.issuperset(names_in(event) or [None]) else None


def whole_product(node: Node, symbols: SymbolTable) -> Node | None:
    """E (X - a)(Y - b) as the mean of the whole product. None unless a random factor follows such an E."""
    for place, factor in enumerate(node.children[:-1]):
        call, rest = moment_call(factor), node.children[place + 1 :]
        if not call or call.name.letter != "E" or call.given or not factor.children[1].is_group("()"):
            continue
        if not any(map(has_moment, rest)) and any(symbols.is_random(name) for part in rest for name in names_in(part)):
            product = Node("group", (joined("juxtaposed", [factor.children[1], *rest]),), "[]")
            return joined("juxtaposed", [*node.children[:place], factor.with_children(factor.children[0], product)])
    return None


def _against_density(call: Call) -> Node | None:
    """E_{x ~ q}[g(x)] as the sum of g(x) q(x)."""
    subscript = call.name.subscript
    if subscript is None or (subscript.kind, subscript.text) != ("relation", "~") or call.given or call.power:
        return None
    variable, law = subscript.children
    if name_of(variable) is None or not (name_of(law) or called(law)):
        return None
    density = law if called(law) else Node("call", (law, Node("group", (variable,), "()")))
    body = Node("product", (Node("group", (joined("list", call.arguments),), "{}"), density))
    return Node("operator", (variable, Node("empty"), body), "sum", call.node.start, call.node.end)


def measure_of(symbols: SymbolTable) -> Node | None:
    """The subscript of the derivation's first moment that has one. A moment with none is under the same law."""
    calls = (call for tree in symbols.formulas for node in tree.walk() if (call := moment_call(node)))
    return next((call.name.subscript for call in calls if call.name.subscript), None)


def true_parameter(symbols: SymbolTable, law: Node) -> dict[str, Node]:
    """The theta_0 of E_{theta_0}, by the spelling of the parameter of `law` that it is a value of."""
    measure = measure_of(symbols)
    name = name_of(measure) if measure else None
    own = [each for each in names_in(law) if name and each.letter == name.letter]
    return {own[0].spelling: name.node} if name and len(own) == 1 and own[0] != name else {}


def target_of(estimator: Node, scope: DocumentScope) -> Node:
    """What Bias(T) and MSE(T) measure from."""
    estimator, symbols = bare(estimator), scope.symbols
    name, spellings = parameter_name(estimator), symbols.usage.spellings | symbols.names.keys()
    if name and (stated := scope.knowledge.about(Target, name)):
        return stated.parameter
    if (measure := measure_of(symbols)) and parameter_name(measure) and not (name and name.accents):
        return _subtracted(estimator, symbols) or measure
    if name and name.accents[-1:] in (("hat",), ("tilde",), ("star",)):
        plain = without_accent(name)
        target = plain.node if plain.spelling in spellings else unsubscripted(plain)
        return template("s^2", s=target) if squared_name(estimator) else target
    if name and name.letter in ("s", "S") and squared_name(estimator):
        return template(r"\sigma^2")
    if (call := called(estimator)) and call.name.accents[-1:] == ("hat",):
        return estimator.with_children(without_accent(call.name).node, estimator.children[1])
    if subtracted := _subtracted(estimator, symbols):
        return subtracted
    return _only_parameter(estimator, scope)


def _only_parameter(estimator: Node, scope: DocumentScope) -> Node:
    parameters = [other for other in scope.symbols.names.values() if other.spelling in letters.TARGETS]
    if len(parameters) != 1:
        raise mistake(estimator, "the text does not say what this estimates")
    scope.suspect(names_in(estimator)[0], f"is taken to estimate {parameters[0].spelling}")
    return parameters[0].node


def _subtracted(estimator: Node, symbols: SymbolTable) -> Node | None:
    """The t of T - t or E(T) - t, if the derivation subtracts only one constant from the estimator."""
    found = set()
    for node in (node for tree in symbols.trees for node in tree.walk() if node.kind == "add"):
        first, last = node.children[0], node.children[-1]
        mean = moment_call(first)
        subject = mean.arguments[0] if mean and mean.name.letter == "E" else first
        is_difference = len(node.children) == 2 and estimator in _spellings(subject) and last.kind == "negative"
        functions = {call.name for part in last.walk() if (call := called(part)) and not call.name.accents}
        if is_difference and not has_moment(last) and not any(map(symbols.is_random, {*names_in(last)} - functions)):
            found.add(last.children[0])
    return found.pop() if len(found) == 1 else None


def _spellings(statistic: Node) -> tuple[Node, ...]:
    """δ(X) is also written δ."""
    return (statistic, statistic.children[0]) if called(statistic) else (statistic,)


def as_moment(call: Call) -> Node:
    """V(X) as Var(X), and the like."""
    return applied(letters.MOMENT_NAMES[call.name.spelling], call.node.children[1].children[0])
