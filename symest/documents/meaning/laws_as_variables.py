"""A law that is written in place of a variable, as in P(Bin(10, 1/2) > 7) or E(χ²_n)."""

from __future__ import annotations

from typing import TYPE_CHECKING

from symest.documents.context.conventions import readings_of_law
from symest.documents.context.statements import StatedLaw
from symest.documents.trees import called, name_in, names_in, rewritten, subscript_parts
from symest.model.variables import Variable
from symest.notation import Builder, Call, Node, name_of
from symest.notation.formulas.laws import FAMILY_NAMES, law_of_node
from symest.notation.syntax.tree import bare, core_of, literal, mistake, spell

if TYPE_CHECKING:
    from symest.documents.meaning.scope import DocumentScope

# These are functions too, with so many arguments.
_FUNCTIONS = {("exp", 1), ("gamma", 1), ("ln", 1)}


def with_law_as_variable(call: Call, scope: DocumentScope, build: Builder) -> Node | None:
    """The moment with a variable in place of the law in it. None if it has no law."""
    laws = [law for part in call.arguments for law in _laws_in(part, scope)] or [*_statistic_by_its_law(call, scope)]
    if not laws and _may_be_law_or_function(call, scope):
        raise mistake(call.node, "this may be taken of a law or of a function's value")
    if not laws:
        return None
    law, name = laws[0], name_in(laws[0])
    stated = StatedLaw(name, law)
    readings = readings_of_law(stated)
    others = [each for each in names_in(call.node) if each not in names_in(law)]
    if laws[1:] or not readings or any(map(scope.symbols.is_random, others)):
        raise mistake(call.node, "the joint law of what is written here is not known")
    value = law_of_node(readings[0], build)
    # Other families have rival parameters, and a law that is set against a function may be approximated by it.
    sides = (side for side in scope.symbols.trees if call.node not in side.walk())
    is_compared = any(called(node) for side in sides for node in side.walk())
    if is_compared or type(value).__name__ not in ("Bernoulli", "Binomial", "Poisson"):
        scope.suspect(name, "is taken for a variable with that law")
    variable = literal(Variable(spell(law), value, independent=True), law)
    return call.node.with_children(call.node.children[0], rewritten(call.node.children[1], {law: variable}.get))


def _may_be_law_or_function(call: Call, scope: DocumentScope) -> bool:
    """Whether it is a moment of something like Exp(2), with nothing random in it if that is a function."""
    inner = filter(None, map(called, call.node.children[1].walk()))
    has_both = any(
        (each.name.letter.lower(), len(each.arguments)) in _FUNCTIONS and not names_in(each.arguments[0])
        for each in inner
    )
    return has_both and not any(map(scope.symbols.is_random, names_in(call.node)))


def _laws_in(node: Node, scope: DocumentScope) -> list[Node]:
    if _is_law(node, scope):
        return [node]
    return [] if name_of(node) else [law for child in node.children for law in _laws_in(child, scope)]


def _is_law(node: Node, scope: DocumentScope) -> bool:
    call = called(node)
    if call is None:
        is_squared = node.kind == "power" and node.children[1].text == "2" and node.children[0].kind == "subscript"
        return is_squared and core_of(node).is_name("chi") and not scope.symbols.meaning(name_in(node))
    name, count = call.name, len(call.arguments)
    if call.given or call.primes or name.subscript or name.accents or scope.knowledge.functions(name):
        return False
    if name.letter == "chi":
        return call.power is not None and call.power.text == "2"
    is_word = len(name.letter) > 2 and (name.letter[0].isupper() or not call.node.children[0].is_name("beta", "gamma"))
    is_family = name.letter.lower() in FAMILY_NAMES and (name.letter.lower(), count) not in _FUNCTIONS
    return call.power is None and is_family and (is_word or (name.letter, count) == ("N", 2))


def _statistic_by_its_law(call: Call, scope: DocumentScope) -> list[Node]:
    """The t_9 or the F_{2,10} of an event that compares it with numbers alone."""
    event = bare(call.arguments[0])
    names = names_in(event)
    if event.kind != "relation" or len(names) != 1 or scope.symbols.meaning(names[0]) or scope.symbols.law(names[0]):
        return []
    degrees = subscript_parts(names[0])
    is_law = (names[0].stem, len(degrees)) in (("t", 1), ("F", 2)) and all(part.kind == "number" for part in degrees)
    is_term = [part.text for part in degrees] in (["0"], ["1"], ["2"])  # t_1 is more often a first time
    return [names[0].node] if is_law and not is_term else []
