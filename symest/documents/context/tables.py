"""A table of values and their probabilities is a law."""

from collections.abc import Iterator

from symest.documents.chains import ChainParser
from symest.documents.context import letters
from symest.documents.context.statements import StatedLaw
from symest.documents.reading.outline import TableBlock
from symest.documents.trees import called, letter
from symest.notation import Name, Node, name_of


def laws_in(grid: TableBlock, parser: ChainParser) -> Iterator[StatedLaw]:
    """The law that the table gives, if any. The values and the probabilities may run across it or down it."""
    if len({len(row) for row in grid.rows}) != 1:
        return
    for lines in (grid.rows, list(zip(*grid.rows, strict=True))):
        if len(lines) != 2 or len(lines[0]) < 3 or not all(cell for line in lines for cell in line):
            continue
        values, weights = ([parser.side(cell) for cell in line] for line in lines)
        trees = [tree for tree in (*values, *weights) if isinstance(tree, Node)]
        if len(trees) == 2 * len(values) and (name := _variable(trees[0], trees[len(values)])):
            pairs = tuple(
                Node("pair", pair) for pair in zip(trees[1 : len(values)], trees[len(values) + 1 :], strict=True)
            )
            law = Node("call", (letter("Mass"), Node("group", (Node("list", pairs),), "()")))
            yield StatedLaw(name, law, frozenset(["table"]))
            return


def _variable(value: Node, weight: Node) -> Name | None:
    """The X of the headings x and P(X = x), or x and p(x)."""
    call, point = called(weight), name_of(value)
    if (
        call is None
        or point is None
        or call.name.letter not in letters.DENSITIES
        or len(call.arguments) > 1
        or call.given
    ):
        return None
    (argument,) = call.arguments
    if argument.kind == "relation":
        return name_of(argument.children[0]) if argument.text == "=" and argument.children[1] == value else None
    return name_of(call.name.subscript or letter(point.letter.upper())) if argument == value else None
