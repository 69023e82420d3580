"""Which names are functions: whether a bracket holds arguments or a factor, and the members of a family f_k."""

from dataclasses import replace
from functools import lru_cache

from symest.documents.context import letters
from symest.documents.context.knowledge import Knowledge
from symest.documents.context.statements import FunctionMeaning
from symest.documents.trees import (
    BUILT_IN,
    called,
    free_index_letters,
    is_index,
    is_term,
    is_transpose,
    moment_call,
    names_in,
    parameter_name,
    rewritten,
)
from symest.frozen import frozen
from symest.notation import Call, Name, Node
from symest.notation.syntax.spelling import LETTER_NAMES
from symest.notation.syntax.tree import bare


def of_family(name: Name, knowledge: Knowledge) -> list[FunctionMeaning]:
    """The definition of f_l or f_1 that follows from the latest one of f_k, where k is an index of its formula."""
    place = name.subscript
    if place is None or not (is_index(place) or (place.text.isdigit() and place.text != "0")):
        return []
    members = (each for each in reversed(knowledge.every(FunctionMeaning)) if each.name.stem == name.stem)
    general = next(members, None)
    member = general and _at_index(general, place)
    return [member] if member else []


@lru_cache(maxsize=1 << 8)
def _at_index(function: FunctionMeaning, place: Node) -> FunctionMeaning | None:
    index = function.name.subscript
    if index is None or not is_index(index) or index.text not in free_index_letters(function.body):
        return None
    nodes = [node for tree in (function.body, *function.parameters) for node in tree.walk()]
    bound = [part.text for node in nodes if node.kind == "operator" for part in node.children[0].walk()]
    pairs = (node for node in nodes if node.kind == "subscript" and node.children[1].kind == "juxtaposed")
    if index.text in bound or (any(node.is_name(place.text) for node in nodes) if is_index(place) else any(pairs)):
        return None
    if function.support or any(node.kind == "opaque" for node in nodes):
        return None
    head, body = (rewritten(tree, lambda node: place if node.is_name(index.text) else None) for tree in function.trees)
    return replace(function, head=head, body=body)


@frozen
class FunctionNames:
    """To be a function is the more general reading, so a name is a factor only where the text shows it to be a value.

    `values` are the spellings that the derivation calculates with or that the text calls values, and `elsewhere` those
    that only the passage round it calculates with. `applied` are written with a lone name in their bracket.
    """

    knowledge: Knowledge
    values: frozenset[str]
    elsewhere: frozenset[str]
    applied: frozenset[str]
    prefer_products: bool = False

    def __call__(self, node: Node) -> Node | bool:
        """Whether a call is that of a function; its body, if the text gives one."""
        call = called(node)
        if call is None or not self._is_function(call):
            return False
        return next((function.body for function in self.knowledge.functions(call.name)), True)

    def is_value(self, name: Name) -> bool:
        return name.font != "blackboard" and name.spelling in self.values

    def may_multiply(self, node: Node) -> bool:
        """Whether a call that is read as a function's could be a product."""
        call = called(node)
        return call is not None and self._is_open(call) and call.name.spelling in self.values | self.elsewhere

    def _is_open(self, call: Call) -> bool:
        """Whether the form of the call leaves it open."""
        name = call.name
        if moment_call(call.node):
            return name.letter == "E" and not name.font and self.is_value(name) and call.arguments[0].kind == "add"
        word = len(name.letter) > 1 and name.letter not in LETTER_NAMES and name.spelling not in self.values
        of_number = (
            name.letter.isupper() and call.arguments[0].kind == "number" and name.spelling not in letters.SCALARS
        )
        word = word or of_number or name.letter in (letters.DIFFERENCE, *letters.ORDERS)
        is_gradient = name.letter == "nabla" and not any(map(is_term, names_in(call.node)))
        fixed = is_gradient or name.letter in BUILT_IN or call.given or len(call.arguments) > 1
        return not (word or fixed or bare(call.arguments[0]).kind in ("relation", "and", "or"))

    def _is_one_of_values(self, name: Name) -> bool:
        """Whether it is the a_j of a_i a_j (x), whose fellow term is calculated with."""
        fellows = {f"{name.stem}_{index}" for index in letters.INDICES} - {name.spelling}
        is_plain = is_term(name) and name.letter not in letters.FUNCTIONS | letters.GENERIC_DENSITIES
        return is_plain and not self.knowledge.functions(name) and not (fellows & self.values) <= self.applied

    def _is_function(self, call: Call) -> bool:
        if not self._is_open(call):
            return True
        name, argument = call.name, bare(call.arguments[0])
        if self.prefer_products and self.may_multiply(call.node):
            return False
        if self._is_one_of_values(name):
            return False
        if parameter_name(argument) and not (call.primes and self.is_value(name)):
            return True
        defined = bool(self.knowledge.functions(name))
        if argument.kind != "add" and (defined or name.spelling in self.applied):
            return True
        if self.is_value(name) or name.spelling == letters.SIZE:
            return False
        if name.letter in letters.MATRICES and any(map(is_transpose, argument.walk())) and not defined:
            return False
        if defined or name.spelling in self.applied or name.letter in (*letters.FUNCTIONS, "P"):
            return True
        is_coefficient = name.letter in ("beta", "b") and name.subscript is not None and name.subscript.text.isdigit()
        if is_coefficient and argument.kind == "number":
            return False  # a regressor's value has been put in
        return argument.kind != "add" and name.spelling not in self.elsewhere
