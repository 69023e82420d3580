"""Distribution functions, generating functions and densities that a text uses without a formula."""

from symest.documents.context import letters
from symest.documents.context.statements import FunctionMeaning, FunctionOfVariable, Property, Theme
from symest.documents.meaning.symbol_table import SymbolTable
from symest.documents.trees import (
    called,
    is_numbered,
    letter,
    moment_call,
    number,
    subscripted,
    template,
    unsubscripted,
)
from symest.notation import Call, Node, name_of

_FORMULAS = {letters.GENERATING_FUNCTION: r"E(\exp(t X))", letters.DISTRIBUTION_FUNCTION: r"\Pr(X \le t)"}
_NORMAL_DENSITY = r"\frac{\exp(-t^2 / 2)}{\sqrt{2 \pi}}"


def formula_of(call: Call, symbols: SymbolTable) -> Node | None:
    """What M_X(t), F_X(x) or F(x) stands for; and φ(x) beside Φ."""
    name = call.name
    if name.accents or call.given:
        return None
    if limit := at_infinity(call, call.arguments[0], symbols):
        return limit
    is_normal = symbols.knowledge.get(Theme, "normal density") or any(c.name.spelling == "Phi" for c in _calls(symbols))
    if name.spelling in ("phi", "varphi") and is_normal:
        return template(_NORMAL_DENSITY, t=call.arguments[0])
    variable = _variable(call, symbols) if name.letter in _FORMULAS else None
    return variable and template(_FORMULAS[name.letter], t=call.arguments[0], X=variable)


def at_infinity(call: Call, point: Node, symbols: SymbolTable) -> Node | None:
    """The 0 or the 1 that a distribution function with no formula tends to, if the `point` is infinite."""
    name = call.name
    if name.letter != letters.DISTRIBUTION_FUNCTION or name.accents or call.given or call.arguments[1:] or call.primes:
        return None
    label = name_of(name.subscript) if name.subscript else None
    functions = symbols.knowledge.functions(name)
    is_defined_so = bool(functions) and _is_cumulative(functions[0])
    is_called_so = symbols.knowledge.get(Theme, "distribution function") or (label and label.letter in ("X", "Y", "Z"))
    if call.power or not (is_defined_so or (is_called_so and not functions)):
        return None
    return {letter("oo"): number("1"), Node("negative", (letter("oo"),)): number("0")}.get(point)


def _is_cumulative(function: FunctionMeaning) -> bool:
    """Whether it is defined as P(X <= x)."""
    call = moment_call(function.body)
    event = call.arguments[0] if call and call.name.letter == "P" and not call.arguments[1:] else None
    return event is not None and event.text in ("<=", "<") and event.children[1:] == function.parameters


def _variable(call: Call, symbols: SymbolTable) -> Node | None:
    """The variable in the subscript. With none, the function is that of the variable that the text says."""
    if call.name.subscript:
        name = name_of(call.name.subscript)
        return name.node if name and name.letter.isupper() and symbols.is_random(name) else None
    said = symbols.knowledge.get(FunctionOfVariable, call.name.letter)
    functions = {each.name for each in _calls(symbols)}
    random = [name for name in symbols.names.values() if symbols.is_random(name) and name not in functions]
    if said is None or {name.stem for name in random} != {said.variable} or any(map(symbols.meaning, random)):
        return None
    if not any(name.subscript for name in random):
        return random[0].node
    are_alike = any(said.word == "identical" for said in symbols.knowledge.every(Property))
    return subscripted(unsubscripted(random[0]), number("1")) if are_alike and all(map(is_numbered, random)) else None


def as_derivative(call: Call, symbols: SymbolTable) -> Node | None:
    """f(x) as F'(x), in a derivation that differentiates F."""
    name = call.name
    if name.letter != "f" or name.accents or call.given or call.arguments[1:] or symbols.chance:
        return None
    head = letter(letters.DISTRIBUTION_FUNCTION)
    head = subscripted(head, name.subscript) if name.subscript else head
    primed = any(each.primes and each.name.node == head for each in _calls(symbols))
    if not primed and name_of(head) not in symbols.differentiated:
        return None
    return call.node.with_children(Node("prime", (head,)), call.node.children[1])


def _calls(symbols: SymbolTable) -> list[Call]:
    return [call for tree in symbols.formulas for node in tree.walk() if (call := called(node))]
