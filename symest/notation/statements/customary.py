"""Calls whose letters have a customary meaning in a problem that gives them no other: V(X), F_X(t) and Φ⁻¹(q)."""

from collections.abc import Callable
from dataclasses import replace

from symest.notation.formulas.scope import Call
from symest.notation.syntax.tree import Node, name_of, spanning

# With a random variable for its subscript, each letter is this function of that variable's law.
OF_A_LAW = {"F": "CDF", "f": "PDF", "p": "PDF", "M": "MGF", "m": "MGF"}
# Where one of these touches a bracket and has no other use, it is a function whatever the bracket holds.
FUNCTION_LETTERS = ("V", "D", "F", "f", "g")


def spelt_out(call: Call, is_random: Callable[[Node], bool]) -> Node | None:
    """The call with the name of the quantity that it stands for; None if it stands for none."""
    (head, argument), name = call.node.children, call.name
    if name_of(head) is None or name.accents or name.font or head.end != argument.start or argument.kind != "group":
        return None
    if name.spelling == "V":
        return call.node.with_children(replace(head, text="Var"), argument)
    if name.letter not in OF_A_LAW or (statistic := name.subscript) is None or call.given:
        return None
    if statistic.kind == "name" and statistic.text[1:] == "bar":
        # A word in a subscript is a label, and has not been read as an accent.
        statistic = spanning("accent", replace(statistic, text=statistic.text[0]), text="bar")
    if not is_random(statistic):
        return None
    word = replace(head, kind="name", children=(), text=OF_A_LAW[name.letter])
    return call.node.with_children(word, argument.with_children(spanning("list", statistic, *call.arguments)))
