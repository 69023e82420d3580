"""A step about matrices with a plain name for each part that has no shape, such as W(x), a gradient or a sum.

What holds for any matrices in those places holds for these.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import product
from math import prod

from symest.documents.context.knowledge import Knowledge
from symest.documents.context.statements import Meaning, Nature, Premise, Property, Statement
from symest.documents.meaning.arrays import factors_of, shows_matrices
from symest.documents.meaning.dotted_matrices import is_dotted
from symest.documents.meaning.functions import FunctionNames
from symest.documents.meaning.interpretation import Interpretation, WrittenStep
from symest.documents.meaning.opaque import MAX_LABEL, label_of
from symest.documents.meaning.resolution import Background
from symest.documents.trees import (
    BUILT_IN,
    called,
    has_dots,
    is_term,
    letter,
    moment_call,
    names_in,
    nodes_in,
    rewritten,
    subscript_letters,
    subscripted,
)
from symest.documents.verdicts.earlier_equations import Revision
from symest.documents.verdicts.parts import variables_of
from symest.notation import Node, free_indices, name_of
from symest.notation.syntax.tree import bare, joined, spell

MAX_TERMS = 16
_BY_ANY_MATRICES = "by algebra, whatever matrices its other parts are"


def with_parts_named(step: WrittenStep, widest: Interpretation, background: Background) -> Iterator[Revision]:
    """The step with those names: first inside its sums and its moments, and then for those as a whole."""
    if not any(shows_matrices(side, widest.symbols.functions) for side in step.sides):
        return
    seen = [step]
    for whole in (False, True):
        naming = _Naming(widest, whole)
        revised = WrittenStep(naming.applied(step.left), naming.applied(step.right), step.relation)
        if revised in seen:
            continue
        seen.append(revised)
        marks, knowledge = {*naming.random}, naming.within(background)
        trees = [*revised.sides, *(tree for each in knowledge for tree in each.trees)]
        # A name that stands in only one place could prove nothing.
        if max(Counter(node.text for node in nodes_in(trees) if node.text in marks).values(), default=0) > 1:
            yield Revision(revised, replace(background, knowledge=knowledge), (), whole, _BY_ANY_MATRICES)


@dataclass
class _Naming:
    """Names the parts of formulas, with sums and moments taken `whole` or not. `random` has the mark of each name."""

    reading: Interpretation
    whole: bool
    random: dict[str, bool] = field(default_factory=dict)
    _marks: dict[str, str] = field(default_factory=dict)

    def applied(self, node: Node, indices: frozenset[str] = frozenset()) -> Node:
        """The formula with its parts named. Those that hold one of the summed `indices` become terms."""
        if self.whole and (split := _split_sum(node, self.reading.symbols.functions)):
            return self.applied(split)
        if self._is_unknown(node, indices):
            return self._name_for(node, indices) or node
        if name_of(node) or not node.children:
            return node
        if index := _index_of_sum(node):
            indices |= {index}
        first = 2 if node.kind == "operator" else 1 if self.reading.symbols.functions(node) else 0
        inner = (self.applied(child, indices) for child in node.children[first:])
        return node.with_children(*node.children[:first], *inner)

    def within(self, background: Background) -> Knowledge:
        """What is known, in the same names. What was said of all variables was not said of these."""
        marks = {*self.random}
        kept = [each for each in background.knowledge if not isinstance(each, Property) or each.members]
        renamed = [self._in_statement(each, marks) for each in kept]
        roles = product("Mv", self.random.items())
        natures = [Nature(stem + mark, random, source=background.here) for stem, (mark, random) in roles]
        return Knowledge([*renamed, *natures])

    def _in_statement(self, statement: Statement, marks: set[str]) -> Statement:
        """The statement with its parts named, if it has one of those with the `marks`."""
        if isinstance(statement, Meaning) and not statement.general:
            renamed: Statement = replace(statement, body=self.applied(statement.body))
        elif isinstance(statement, Premise) and statement.is_equation and not statement.where:
            renamed = replace(statement, relation=self.applied(statement.relation))
        elif isinstance(statement, Property):
            renamed = replace(statement, members=tuple(map(self.applied, statement.members)))
        else:
            return statement
        return renamed if any(node.text in marks for node in nodes_in(renamed.trees)) else statement

    def _is_unknown(self, node: Node, indices: frozenset[str]) -> bool:
        if name := name_of(node):
            if name.subscript is None or name.letter == "I" or self.reading.symbols.meaning(name):
                return False
            is_plain = name.subscript.kind in ("name", "number", "juxtaposed", "list")
            return not is_plain or (self.whole and is_term(name) and indices.isdisjoint(subscript_letters(name)))
        if call := moment_call(node):
            return self.whole or call.name.subscript is not None
        if call := called(node):
            return call.name.letter not in BUILT_IN and bool(self.reading.symbols.functions(node))
        if node.kind == "operator":
            return self.whole or _index_of_sum(node) is None
        if has_dots(node) or is_dotted(node):
            return node.kind == "matrix" or (self.whole and node.kind == "add")
        return node.kind in ("opaque", "derivative", "integral", "evaluated")

    def _name_for(self, part: Node, indices: frozenset[str]) -> Node | None:
        """A name of the same kind: a capital for a matrix, and bold if it is no scalar. None with two indices."""
        held = {node for node in part.walk() if node.is_name(*indices)}
        if len(held) > 1:
            return None
        blanks = {node.text: "_" for node in held} | {index: f"_{k}" for k, index in enumerate(_own_indices(part))}
        mark = self._mark(rewritten(part, lambda node: letter(blanks[node.text]) if node.is_name(*blanks) else None))
        self.random[mark] = self._may_be_random(part)
        is_capital = self._is_like_capital(part)
        name = Node("accent", (letter("M" if is_capital else "v"),), mark, part.start, part.end)
        if is_capital or self.reading.scope.arrays.may_be_matrix(part):
            name = Node("accent", (name,), "bold", part.start, part.end)
        return subscripted(name, held.pop()) if held else name

    def _mark(self, form: Node) -> str:
        """What tells the name of a part from the others: the start of its formula, and a number if that is taken."""
        start = spell(form)[:MAX_LABEL].replace("_", "·")
        unused = f"⟨{start}⟩" if f"⟨{start}⟩" not in self.random else f"⟨{start} {len(self.random)}⟩"
        return self._marks.setdefault(label_of(form), unused)

    def _is_like_capital(self, part: Node) -> bool:
        """Whether a part may have several rows and several columns."""
        call = called(part)
        if own := call.name if call and call.name.letter != "E" else name_of(part):
            return own.letter[0].isupper() and not (moment_call(part) and own.letter == "P")
        of_capitals = shows_matrices(part) and any(name.letter[0].isupper() for name in names_in(part))
        return of_capitals or part.kind in ("derivative", "opaque") or self.reading.scope.arrays.may_be_matrix(part)

    def _may_be_random(self, part: Node) -> bool:
        call, symbols = moment_call(part), self.reading.symbols
        if call and not call.given and not call.name.subscript:
            return False
        in_words = any(node.kind == "opaque" for node in part.walk())
        return in_words or not symbols.chance or any(map(symbols.is_random, names_in(part)))


def _index_of_sum(node: Node) -> str | None:
    """The one letter that a sum runs over. None for any other formula."""
    places = variables_of(node) if (node.kind, node.text) == ("operator", "sum") else ()
    return places[0].text if len(places) == 1 and places[0].kind == "name" else None


def _own_indices(tree: Node) -> list[str]:
    """The indices that only the sums within the tree use, and that could as well be other letters."""
    indices = [*dict.fromkeys(filter(None, map(_index_of_sum, tree.walk())))]
    outside = rewritten(tree, lambda node: Node("list", node.children[1:2]) if _index_of_sum(node) else None)
    free = {*free_indices(tree, {*indices}), *(node.text for node in outside.walk())}
    return [index for index in indices if index not in free]


def _split_sum(node: Node, functions: FunctionNames) -> Node | None:
    """A sum as several, with the factors that lack its index outside them. None if it is so already."""
    if (index := _index_of_sum(node)) is None:
        return None
    terms = []
    for is_negative, factors in _expanded(node.children[2], functions):
        moving = [k for k, factor in enumerate(factors) if any(part.is_name(index) for part in factor.walk())]
        if not moving:
            return None
        first, stop = moving[0], moving[-1] + 1
        body = joined("juxtaposed", factors[first:stop])
        total = node.with_children(*node.children[:2], bare(body) if _index_of_sum(bare(body)) else body)
        term = joined("juxtaposed", [*factors[:first], Node("group", (total,), "()"), *factors[stop:]])
        terms.append(Node("negative", (term,)) if is_negative else term)
    split = joined("add", terms)
    return None if bare(split) == node else Node("group", (split,), "()")


def _expanded(node: Node, functions: FunctionNames) -> list[tuple[bool, list[Node]]]:
    """The formula as a sum of products, each with whether it is subtracted. No factor passes another."""
    inner = bare(node)
    inner = bare(_split_sum(inner, functions) or inner)
    if inner.kind == "add":
        return [term for part in inner.children for term in _expanded(part, functions)]
    if inner.kind == "negative":
        return [(not is_negative, factors) for is_negative, factors in _expanded(inner.children[0], functions)]
    factors = factors_of(inner, functions)
    choices = [_expanded(factor, functions) for factor in factors] if factors[1:] else []
    if not choices or prod(map(len, choices)) > MAX_TERMS or any(factor.kind == "over" for factor in factors):
        return [(False, [inner if name_of(inner) or inner is node else Node("group", (inner,), "()")])]
    return [
        (sum(is_negative for is_negative, _ in chosen) % 2 == 1, [part for _, parts in chosen for part in parts])
        for chosen in product(*choices)
    ]
