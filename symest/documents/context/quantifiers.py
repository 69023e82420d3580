"""What is said of X_n "for all n", or of the w_t of a white noise, is said of every term."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from symest.documents.chains import Chain
from symest.documents.context import letters
from symest.documents.context.statements import Nature, Premise, Property, StatedLaw, Statement
from symest.documents.trees import has_dots, is_index, letter, name_in, names_in, rewritten, subscript_letters
from symest.notation import Node
from symest.notation.syntax.tree import core_of, items_of

_FOR_ALL = re.compile(
    r"\bfor (?:all|each|every|any) (?:(?:positive )?integers? |times? )?§(\d+)"
    r"(?= ?[,.;:)]| ?$| (?:and|we|then|the|§))"
)
_OF_PROCESS = re.compile(r"\b(?:white[- ]noise|i\.?i\.?d|stationary)\b")
_TIME = "t"


def quantified_letters(text: str, chains: Sequence[Chain]) -> frozenset[str]:
    """The letters, other than i and its like, for each of whose values the sentence is meant."""
    found = {name for match in _FOR_ALL.finditer(text) for name in _unrestricted(chains[int(match[1])])}
    has_own_range = any(tree.is_name(_TIME) for chain in chains if chain.relations for tree in chain.trees)
    if (_OF_PROCESS.search(text) or any(map(_states_process, chains))) and not has_own_range:
        found.add(_TIME)
    return frozenset(found & letters.POSITIONS - letters.INDICES)


def _unrestricted(chain: Chain) -> list[str]:
    """The letters of "s, t", "s != t" or "n >= 1". There are none in "n >= 5", which leaves some terms out."""
    if len(chain.trees) != len(chain.relations) + 1 or chain.relations[1:]:
        return []
    first, last, sign = chain.trees[0], chain.trees[-1], "".join(chain.relations)
    from_start = (sign, last.text) in ((">=", "0"), (">=", "1"), (">", "0")) and last.kind == "number"
    if not sign or from_start or (sign == "in" and core_of(last).text in ("N", "Z")):
        return [item.text for item in items_of(first) if item.kind == "name"]
    return [first.text, last.text] if sign == "!=" and first.kind == last.kind == "name" else []


def _states_process(chain: Chain) -> bool:
    """Whether it is like w_t ~ WN(0, 1), or has iid over its sign."""
    sides = zip(chain.clause.signs, chain.clause.sides[1:], strict=True)
    laws = (sign.remark + side.text[:20] for sign, side in sides if sign.relation == "~")
    return any(re.search(r"i\.?i\.?d|wn", law, re.I) for law in laws)


def of_every_term(statement: Statement, quantified: Collection[str]) -> Statement:
    """The statement with an index in place of each of the `quantified` letters that numbers its terms."""
    if isinstance(statement, Nature):
        stem, _, position = statement.subject.partition("_")
        return replace(statement, subject=stem) if position in quantified else statement
    indices = _indices_for(statement.trees, quantified)

    def renamed(tree: Node) -> Node:
        return rewritten(tree, lambda node: indices.get(node.text) if node.kind == "name" else None)

    if not indices:
        return statement
    if isinstance(statement, StatedLaw):
        return replace(statement, name=name_in(renamed(statement.name.node)), law=renamed(statement.law))
    if isinstance(statement, Property) and statement.given is None and len(statement.members) == 1:
        return replace(statement, members=tuple(map(renamed, statement.members)))
    if isinstance(statement, Premise) and len(indices) == 1 + bool(statement.where):
        return replace(statement, relation=renamed(statement.relation), where=tuple(map(renamed, statement.where)))
    return statement


def _indices_for(trees: Sequence[Node], quantified: Collection[str]) -> dict[str, Node]:
    """A spare index for each letter. There is none if a letter is the size of a sum, a list or a statistic."""
    nodes = [node for tree in trees for node in tree.walk()]
    terms = [name for tree in trees for name in names_in(tree) if set(subscript_letters(name)) & set(quantified)]
    if any(node.kind == "operator" or has_dots(node) for node in nodes) or any(name.accents for name in terms):
        return {}
    subscripts = (node for name in terms if name.subscript for node in name.subscript.walk())
    unmarked = sorted({node.text for node in subscripts if node.text in quantified and not is_index(node)})
    spare = sorted(letters.INDICES - {node.text for node in nodes})
    return dict(zip(unmarked, map(letter, spare), strict=False)) if len(unmarked) <= len(spare) else {}
