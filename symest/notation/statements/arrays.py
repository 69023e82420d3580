"""Arrays in a problem: which names have several subscripts, and what the ranges after "for" say."""

from collections.abc import Iterator
from dataclasses import replace

from symest.notation.formulas.names import DOT, DOTS
from symest.notation.formulas.operators import free_indices
from symest.notation.statements.forms import Define, Draw, ProblemStatement
from symest.notation.syntax.spelling import LETTER_NAMES
from symest.notation.syntax.tree import Name, Node, bare, items_of, joined, mistake, name_of, spanning


class ArrayNames:
    """`ranks` has the number of subscripts of each array, by its stem. `letters` are those that their heads use."""

    def __init__(self) -> None:
        self.ranks: dict[str, int] = {}
        self.letters: set[str] = set()

    def add(self, statements: list[ProblemStatement]) -> None:
        """Note the arrays that these declare, and the constants that have several of their subscripts."""
        for statement in statements:
            for head in _heads(statement):
                letters = letters_of(head)
                if len(letters) > 1 and _declares_array(statement, letters) and not _is_one_name(head, statements):
                    self.ranks[head.stem] = len(letters)
                    self.letters.update(letters)
                    self._add_constants(statement, letters)

    def _add_constants(self, statement: ProblemStatement, letters: list[str]) -> None:
        for name in (name for tree in statement.trees() for part in tree.walk() if (name := name_of(part))):
            own = letters_of(name)
            if len(own) > 1 and set(own) <= set(letters):
                self.ranks.setdefault(name.stem, len(own))

    def parted(self, node: Node) -> Node:
        """The tree with commas between the subscripts of each array, so that Y_{12} is Y_{1,2}."""
        node = node.with_children(*map(self.parted, node.children))
        name = name_of(node)
        if name is None or name.subscript is None or name.subscript.kind == "list":
            return node
        rank = self.ranks.get(name.stem.removesuffix("bar"), 0)
        parts = list(_characters(name.subscript))
        return node.with_children(node.children[0], spanning("list", *parts)) if 1 < len(parts) == rank else node


def _characters(subscript: Node) -> Iterator[Node]:
    """Each letter or digit of a subscript that has them run together."""
    for part in items_of(subscript, "juxtaposed"):
        word = part.kind == "name" and part.text not in (*LETTER_NAMES, DOT, DOTS)
        if word or (part.kind == "number" and part.text.isdigit()):
            yield from (replace(part, text=character) for character in part.text)
        else:
            yield part


def letters_of(name: Name) -> list[str]:
    """The letters that a subscript consists of; none where it holds anything else."""
    if name.subscript is None:
        return []
    parts = name.subscript.children if name.subscript.kind == "list" else tuple(_characters(name.subscript))
    return [part.text for part in parts] if all(part.kind == "name" for part in parts) else []


def _heads(statement: ProblemStatement) -> Iterator[Name]:
    if isinstance(statement, Draw):
        items = (part for item in items_of(statement.heads) for part in items_of(bare(item)))
        yield from filter(None, map(name_of, items))
    elif isinstance(statement, Define) and (name := name_of(statement.head)):
        yield name


def _declares_array(statement: ProblemStatement, letters: list[str]) -> bool:
    """Y_{ij} = ... is an array where i and j run in its body or have ranges. S_xy = ... is one name."""
    if len(set(letters)) < len(letters):
        return False
    over = getattr(statement, "over", None)
    if over is not None:
        return set(letters) <= {part.text for part in over.walk() if part.kind == "name"}
    if isinstance(statement, Define):
        # Three letters that are run together are read as one word.
        spelt = any(
            part.kind == "subscript" and part.children[1].is_name("".join(letters)) for part in statement.body.walk()
        )
        return spelt or set(letters) <= set(free_indices(statement.body, letters))
    return set(letters) <= set("ijk")


def _is_one_name(head: Name, statements: list[ProblemStatement]) -> bool:
    """Whether the stem and the letters of its subscript occur only together, so that no index ever runs."""
    parts = {head.letter, *letters_of(head)}

    def has_a_part(node: Node) -> bool:
        if (name := name_of(node)) and name.spelling == head.spelling:
            return False
        is_word = node.kind == "name" and (node.text in parts or set(node.text) <= parts)
        return is_word or any(map(has_a_part, node.children))

    return not any(has_a_part(tree) for statement in statements for tree in statement.trees())


def ranges_in(over: Node) -> list[Node]:
    """The range of each index in "for i = 1, ..., a, j = 1, ..., m"."""
    ranges: list[list[Node]] = []
    for item in (part for clause in items_of(over, "and") for part in items_of(clause)):
        if item.kind == "relation" or not ranges or ranges[-1][0].kind != "relation":
            ranges.append([])
        ranges[-1].append(item)
    return [joined("list", items) for items in ranges]


def sizes_over(over: Node, letters: list[str]) -> list[Node]:
    """The written size for each of the letters. Every range must be that of one of them."""
    ranges = ranges_in(over)
    sizes = [next(filter(None, (_size_in(each, letter) for each in ranges)), None) for letter in letters]
    if len(ranges) != len(letters) or None in sizes:
        wanted = ", ".join(f"{letter or 'i'} = 1, ..., {size}" for letter, size in zip(letters, "nmr", strict=False))
        raise mistake(over, "this range cannot be read", f"write: for {wanted}")
    return [size for size in sizes if size is not None]


def _size_in(written: Node, index: str) -> Node | None:
    """The n of "i = 1, ..., n", "i in {1, ..., n}" or "1 <= i <= n"."""
    first, *rest = items_of(written)
    sides = first.children if first.kind == "relation" else ()
    if first.text == "<= <=" and sides[0].text == "1" and sides[1].is_name(index):
        return None if rest else sides[2]
    if first.text not in ("=", "in") or not sides or not sides[0].is_name(index):
        return None
    start, *rest = items_of(sides[1].children[0]) if sides[1].is_group("{}", "set") else (sides[1], *rest)
    if start.text != "1" or not rest or rest[-1].kind == "dots":
        return None
    shown = [item.text for item in rest[:-1] if item.kind != "dots"]
    dotted = len(shown) < len(rest) - 1 or rest[-1].text == str(len(rest) + 1)
    return rest[-1] if dotted and shown == [str(k + 2) for k in range(len(shown))] else None
