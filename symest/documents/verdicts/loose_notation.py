"""What a step would say if its author has written it loosely. A step that then holds is not refuted."""

from collections.abc import Iterable, Iterator
from itertools import product

from symest.documents.context import letters
from symest.documents.meaning.interpretation import WrittenStep
from symest.documents.trees import called, free_index_letters, names_in, number, rewritten
from symest.notation import Node
from symest.notation.syntax.tree import bare, items_of, joined
from symest.proof.proportion import UNNAMED_CONSTANTS


def loose_readings(step: WrittenStep, formulas: Iterable[Node]) -> Iterator[tuple[WrittenStep, str]]:
    """Each other reading of the step, with what it takes for granted. `formulas` are those of its sentence.

    To drop the brackets of a sum on the way is a common mistake, unless the author has that habit.
    """
    rights = _reaches_of_sum(step.right) if any(map(_runs_on, formulas)) else [step.right]
    for left, right in [*product(_reaches_of_sum(step.left), rights)][1:]:
        yield WrittenStep(left, right, step.relation), "a sum that has no brackets runs on to the end of its side"
    rules = {
        _with_square_of_mean: "the square under a bar is that of the mean",
        _entry_by_entry: "the matrices are multiplied entry by entry",
    }
    if all(any(map(_is_indefinite, side.walk())) for side in step.sides):
        rules[_without_indefinite] = "a constant, or a term of lower order, may change from side to side"
    if (reflected := rewritten(step.right, _reflected)) != step.right:
        yield WrittenStep(step.left, reflected, step.relation), "the law of the variable in its event is symmetric"
    for rule, words in rules.items():
        left, right = (rewritten(side, rule) for side in step.sides)
        if (left, right) != step.sides:
            yield WrittenStep(left, right, step.relation), words


def _runs_on(side: Node) -> bool:
    """Whether a sum shows that its author leaves brackets out: it opens with a minus, or a later term has its index."""
    sums = [node for node in side.walk() if (node.kind, node.text) == ("operator", "sum")]
    bound = {name.spelling for total in sums for name in names_in(total.children[0])}
    return any(total.children[2].kind == "negative" for total in sums) or not bound.isdisjoint(free_index_letters(side))


def _reaches_of_sum(side: Node) -> list[Node]:
    """The side as it stands, and with its last sum over all the terms after it, if that sum has no brackets."""
    terms = items_of(side, "add")
    for place in reversed(range(len(terms) - 1)):
        total = terms[place]
        while total.kind in ("negative", "juxtaposed", "product"):
            total = total.children[-1]
        if (total.kind, total.text) == ("operator", "sum") and not total.children[2].is_group("()", "[]", "set"):
            body = joined("add", [total.children[2], *terms[place + 1 :]])
            longer = rewritten(terms[place], {total: total.with_children(*total.children[:2], body)}.get)
            return [side, joined("add", [*terms[:place], longer])]
    return [side]


def _reflected(node: Node) -> Node | None:
    """The inequality with a minus before the side that has only variables, as ε < a has."""
    if node.kind != "relation" or len(node.children) != 2 or node.text == "=":
        return None
    for place, side in enumerate(node.children):
        if names_in(side) and all(name.letter.isupper() or name.letter in letters.ERRORS for name in names_in(side)):
            negated = Node("negative", (Node("group", (side,), "()"),))
            return node.with_children(*node.children[:place], negated, *node.children[place + 1 :])
    return None


def _with_square_of_mean(node: Node) -> Node | None:
    power = bare(node.children[0]) if (node.kind, node.text) == ("accent", "bar") else None
    if power is None or power.kind != "power":
        return None
    return power.with_children(node.with_children(power.children[0]), power.children[1])


def _entry_by_entry(node: Node) -> Node | None:
    tables = [bare(child) for child in node.children] if node.kind in ("juxtaposed", "product") else []
    shapes = {tuple(len(row.children) for row in table.children) for table in tables}
    if len(shapes) != 1 or any(table.kind != "matrix" for table in tables):
        return None

    def of_row(*rows: Node) -> Node:
        cells = zip(*(row.children for row in rows), strict=True)
        return rows[0].with_children(*(joined("product", [Node("group", (c,), "()") for c in each]) for each in cells))

    return tables[0].with_children(*map(of_row, *(table.children for table in tables)))


def _is_indefinite(node: Node) -> bool:
    """Whether it is a sum with a term such as o(h) or C."""
    return node.kind == "add" and any(map(_is_indefinite_term, node.children))


def _is_indefinite_term(term: Node) -> bool:
    factors = items_of(items_of(term, "negative")[0], "juxtaposed")
    call = called(factors[-1])
    is_constant = factors[-1].is_name("C", *UNNAMED_CONSTANTS) and not any(map(names_in, factors[:-1]))
    return is_constant or (call is not None and call.name.letter in letters.ORDERS)


def _without_indefinite(node: Node) -> Node | None:
    if not _is_indefinite(node):
        return None
    terms = (number("0") if _is_indefinite_term(t) else rewritten(t, _without_indefinite) for t in node.children)
    return node.with_children(*terms)
