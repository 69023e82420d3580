"""The usual tree for what authors also write in other ways, such as a gradient, an indicator or a range."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

from symest.documents.trees import (
    BUILT_IN,
    applied,
    called,
    has_dots,
    is_index,
    is_indicator_mark,
    is_transpose,
    letter,
    listed_terms,
    names_in,
    number,
    relation,
    rewritten,
    subscripted,
)
from symest.notation.syntax.tree import Node, bare, core_of, items_of, joined, name_of, spanning, with_core

_MEASURES = ("mu", "nu", "P", "Q", "F", "G")


def usual_form(node: Node) -> Node | None:
    """The node as it is more usually written. None if there is no other way."""
    return next(filter(None, (rule(node) for rule in _RULES.get(node.kind, ()))), None)


def binomial_of_column(node: Node) -> Node | None:
    """The binomial coefficient that a column of two would be. None for any other node."""
    cells = tuple(cell for row in node.children for cell in row.children) if node.kind == "matrix" else ()
    return Node("binomial", cells, "", node.start, node.end) if len(cells) == len(node.children) == 2 else None


def _with_indicators(node: Node) -> Node | None:
    """The sum or the product with an indicator for each condition in square brackets."""
    places = [part.is_group("[]") and part.children[0].kind == "relation" for part in node.children]
    if not any(places) or any(core_of(part).kind == "name" for part in node.children[:1] if node.kind != "add"):
        return None
    pairs = zip(node.children, places, strict=True)
    return node.with_children(*(applied("indicator", part.children[0]) if is_one else part for part, is_one in pairs))


def _with_operator_applied(node: Node) -> Node | None:
    """The product with one atom for each (Tf)(x) or [Q(f + g)](x), which multiplies nothing."""
    for place, (function, point) in enumerate(pairwise(node.children)):
        if not (function.is_group("()", "[]") and point.is_group("()")):
            continue
        inner = function.children[0]
        heads = {part.children[0] for part in inner.walk() if part.kind in ("call", "subscript")}
        has_function = any(part.is_name("f", "g") and part not in heads for part in inner.walk())
        # No factor needs brackets round one letter, or round a product.
        needless = name_of(point.children[0]) or inner.kind in ("juxtaposed", "call")
        of_functions = all(name.letter in "fgh" for name in names_in(inner))
        is_applied = needless or (of_functions and not any(part.is_name("f", "g") for part in point.walk()))
        if has_function and is_applied and all(part.kind != "number" for part in inner.walk()):
            value = Node("opaque", (function, point), "", function.start, point.end)
            return joined("juxtaposed", [*node.children[:place], value, *node.children[place + 2 :]])
    return None


def _indicator_of_subscript(node: Node) -> Node | None:
    """The indicator that 1 or I is with a condition for its subscript, in any typeface."""
    base, subscript = node.children
    condition = condition_in(subscript)
    if condition is None or not (is_indicator_mark(base) or base.is_name("chi")):
        return None
    return replace(applied("indicator", condition), start=node.start, end=node.end)


def condition_in(node: Node) -> Node | None:
    """What the brackets or the braces hold, if it is a condition. One on x_1, ..., x_n is said of each."""
    content = bare(node.children[0] if node.is_group("set") else node)
    *firsts, last = items_of(content) or (content,)
    if last.kind not in ("relation", "and", "or"):
        return None
    if all(item.kind in ("relation", "dots") for item in firsts):
        return content
    if last.kind != "relation" or not listed_terms(Node("list", (*firsts, last.children[0]))):
        return None
    each = (item if item.kind == "dots" else last.with_children(item, *last.children[1:]) for item in firsts)
    return content.with_children(*each, last)


def _positive_part(node: Node) -> Node | None:
    base, subscript = node.children
    is_positive_part = subscript.is_name("plus") and base.is_group("()", "[]")
    return applied("max", base.children[0], number("0")) if is_positive_part else None


def _mean_in_angles(node: Node) -> Node | None:
    is_mean = node.text == "angle" and node.children[0].kind not in ("list", "given")
    return applied("E", node.children[0]) if is_mean else None


def _over_first_integers(node: Node) -> Node | None:
    """A sum over i in [n] as one from 1 to n."""
    lower, upper, body = node.children
    if (lower.kind, lower.text, upper.kind) != ("relation", "in", "empty") or not lower.children[1].is_group("[]"):
        return None
    index, last = lower.children[0], lower.children[1].children[0]
    return node.with_children(relation(index, "=", number("1")), last, body) if last.kind != "list" else None


def _with_plain_limits(node: Node) -> Node | None:
    """A sum from i = 1 to n, for one over i = 1..n or i = 1:n, or with i = n on top."""
    lower, upper, body = node.children
    start, last = lower.children if lower.kind == "pair" else (lower, upper)
    if (start.kind, start.text) != ("relation", "="):
        return None
    index, first = start.children
    run = items_of(first, "juxtaposed")
    if upper.kind == "empty" and len(run) == 3 and run[1].kind == "dots":
        first, last = run[0], run[2]
    elif (upper.kind, upper.text) == ("relation", "=") and upper.children[0] == index:
        last = upper.children[1]
    return None if last is upper else node.with_children(start.with_children(index, first), last, body)


def _over_index(node: Node) -> Node | None:
    """A sum over an index, for one over the pairs (x, y) in D, or over {i | y_i = 1}."""
    lower, upper, body = node.children
    if node.text not in ("sum", "prod") or upper.kind != "empty":
        return None
    if lower.is_group("set") and lower.children[0].kind in ("given", "pair") and len(lower.children[0].children) == 2:
        return node.with_children(Node("pair", lower.children[0].children), upper, body)
    if lower.kind != "relation":
        return None
    members = [name_of(item) for item in items_of(bare(lower.children[0]))]
    indices = {name.subscript for name in members if name}
    if not all(members) or len(indices) > 1:
        return None
    index = indices.pop()
    if lower.text != "in" or not members[1:] or any(map(is_index, items_of(bare(lower.children[0])))):
        return None
    is_datum = [name.letter for name in members if name] == ["x", "y"] and name_of(lower.children[1]) is not None
    if index is None and is_datum and not any(part.is_name("i") for part in node.walk()):
        index, terms = letter("i"), {name.node for name in members if name}
        body = rewritten(body, lambda part: subscripted(part, letter("i")) if part in terms else None)
    return node.with_children(lower.with_children(index, lower.children[1]), upper, body) if index else None


def _over_listed_integers(node: Node) -> Node | None:
    """A sum from 0 to 1, for one over y in {0, 1} or over y = 0, 1."""
    lower, upper, body = node.children
    start, *values = items_of(lower) or (lower,)
    if start.kind != "relation" or upper.kind != "empty" or node.text not in ("sum", "prod"):
        return None
    if start.text == "in" and start.children[1].is_group("set") and not values:
        values = list(items_of(start.children[1].children[0]))
    elif start.text == "=" and values:
        values.insert(0, start.children[1])
    else:
        return None
    if not all(value.text.isdigit() for value in values) or any(
        int(b.text) - int(a.text) != 1 for a, b in pairwise(values)
    ):
        return None
    return node.with_children(relation(start.children[0], "=", values[0]), values[-1], body)


def _over_one_set(node: Node) -> Node | None:
    """A sum over i, j in C as one over i in C of one over j in C."""
    lower, upper, body = node.children
    *firsts, last = items_of(lower) or (lower,)
    if not firsts or (last.kind, last.text) != ("relation", "in") or node.text not in ("sum", "prod"):
        return None
    if not all(map(name_of, (*firsts, last.children[0]))):
        return None
    inner = node.with_children(joined("list", [*firsts[1:], last]), upper, body)
    return node.with_children(last.with_children(firsts[0], last.children[1]), upper, inner)


def _over_condition(node: Node) -> Node | None:
    """A sum over y_i = k as one over the i for which that holds."""
    lower, upper, body = node.children
    if (node.text, lower.kind, upper.kind) not in (("sum", "relation", "empty"), ("prod", "relation", "empty")):
        return None
    subject = lower.children[0]
    indices = {part for part in subject.walk() if part.is_name("i", "j")}
    if lower.text == "in" or subject.kind != "subscript" or len(indices) != 1:
        return None
    return node.with_children(Node("pair", (*indices, lower), "", lower.start, lower.end), upper, body)


def _subtracted_run(node: Node) -> Node | None:
    """The sum with plain dots between two terms that are subtracted, as in a - b_1 - ... - b_n."""
    terms, run = [*node.children], Node("negative", (Node("dots"),))
    inner = (k for k in range(1, len(terms) - 1) if terms[k] == run)
    places = [k for k in inner if terms[k - 1].kind == terms[k + 1].kind == "negative"]
    return node.with_children(*(t.children[0] if k in places else t for k, t in enumerate(terms))) if places else None


def _is_explicit(formula: Node) -> bool:
    return all(call.name.letter in BUILT_IN for part in formula.walk() if (call := called(part)))


def _over_interval(node: Node) -> Node | None:
    """An integral over [a, b], over x > a, the positive numbers or the whole line, with its two limits."""
    region, upper, body, variable = node.children
    ends: tuple[Node, ...] = ()
    if region.kind == "group" and region.text in ("()", "[]", "(]", "[)") and region.children[0].kind == "list":
        ends = region.children[0].children
    elif region.kind == "relation" and region.text in (">", ">=") and region.children[0] == variable:
        ends = region.children[1], letter("oo")
    elif core_of(region) == Node("accent", (letter("R"),), "blackboard") and region.children[-1].is_name("plus"):
        ends = number("0"), letter("oo")
    elif region == Node("accent", (letter("R"),), "blackboard") and _is_explicit(body):
        ends = Node("negative", (letter("oo"),)), letter("oo")
    if len(ends) != 2 or upper.kind != "empty" or any(end.kind == "dots" or variable in end.walk() for end in ends):
        return None
    return node.with_children(*ends, body, variable)


def _with_point_of_measure(node: Node) -> Node | None:
    """The integral of f(ω) against dμ(ω), for that of f against dμ. Any letter but a, b or c may be a function."""
    region, upper, body, differential = node.children
    measure, names = name_of(differential), names_in(body)
    if measure is None or measure.letter not in _MEASURES or upper.kind != "empty" or measure in names:
        return None
    if not names or not _is_explicit(body) or any(name.letter == "omega" for name in names):
        return None
    point = Node("group", (letter("omega"),), "()")

    def at_point(part: Node) -> Node | None:
        name = name_of(part)
        if name is None:
            return None
        return part if name.letter in (*"abce", *BUILT_IN) else Node("call", (part, point), "", part.start, part.end)

    return node.with_children(region, upper, rewritten(body, at_point), at_point(differential) or differential)


def _gradient(node: Node) -> Node | None:
    """The derivative that a nabla spells. With no subscript, it is by the arguments of the function after it."""
    place = next((k for k, item in enumerate(node.children[:-1]) if core_of(item).is_name("nabla")), None)
    if place is None:
        return None
    sign, rest = node.children[place], node.children[place + 1 :]
    order = 2 if sign.kind == "power" and sign.children[1].text == "2" else 1
    plain = sign.children[0] if order == 2 else sign
    if plain.kind == "subscript":
        found = Node("derivative", (joined("juxtaposed", rest), *plain.children[1:] * order), "", sign.start, node.end)
        return joined("juxtaposed", [*node.children[:place], found])
    call = called(core_of(rest[0]))
    if call is None or plain.kind != "name" or (order == 2 and call.arguments[1:]):
        return None
    slopes = [Node("derivative", (call.node, *[by] * order), "", sign.start, call.node.end) for by in call.arguments]
    whole = Node("matrix", tuple(Node("row", (slope,)) for slope in slopes), "", sign.start, call.node.end)
    gradient = with_core(rest[0], whole if slopes[1:] else slopes[0])
    return joined("juxtaposed", [*node.children[:place], gradient, *rest[1:]])


def primed_derivative(node: Node, of_y: bool) -> Node | None:
    """The derivative that (x^2 + 1)' or y'' is."""
    base, names = node.children[0], names_in(node)
    if of_y and core_of(node).is_name("y") and all(part.kind in ("prime", "name") for part in node.walk()):
        primes = [letter("x") for part in node.walk() if part.kind == "prime"]
        return Node("derivative", (core_of(node), *primes), "d", node.start, node.end)
    variable = next((name for text in "xt" for name in names if name.spelling == text), None)
    if variable is None or not base.is_group("()", "[]") or base.children[0].kind == "list":
        return None
    return (
        None
        if any(name.font for name in names)
        else Node("derivative", (base, variable.node), "d", node.start, node.end)
    )


def _with_point(product: Node) -> Node | None:
    """The product with the bracket after df/dx as the arguments of f, if it holds a list or one name."""
    for place, (slope, bracket) in enumerate(pairwise(product.children)):
        function = name_of(slope.children[0]) if slope.kind == "derivative" else None
        if function and bracket.is_group("()") and (bracket.children[0].kind == "list" or name_of(bracket.children[0])):
            whole = slope.with_children(spanning("call", function.node, bracket), *slope.children[1:])
            return joined("juxtaposed", [*product.children[:place], whole, *product.children[place + 2 :]])
    return None


def _with_binomial(product: Node) -> Node | None:
    """The product with a binomial coefficient for a column of two that is laid out before a probability's power."""
    tables = [node for node in product.walk() if node.kind == "matrix"]
    if len(tables) != 1 or tables[0] not in product.children[:-1]:
        return None
    place = product.children.index(tables[0])
    coefficient, after = binomial_of_column(tables[0]), product.children[place + 1]
    is_power = after.kind == "power" and any(name.letter != "T" for name in names_in(after.children[1]))
    if coefficient is None or not is_power:
        return None
    return product.with_children(*product.children[:place], coefficient, *product.children[place + 1 :])


def _transposed_list(node: Node) -> Node | None:
    """The transpose of a matrix of one row, for that of a list in brackets which is written in full."""
    bracket = node.children[0]
    if not (is_transpose(node) and bracket.is_group("()", "[]")):
        return None
    listing = bracket.children[0]
    row = Node("matrix", (Node("row", listing.children),), "", bracket.start, bracket.end)
    return node.with_children(row, *node.children[1:]) if listing.kind == "list" and not has_dots(listing) else None


_RULES: dict[str, tuple[Callable[[Node], Node | None], ...]] = {
    "juxtaposed": (_gradient, _with_binomial, _with_point, _with_indicators, _with_operator_applied),
    "call": (_gradient,),
    "add": (_with_indicators, _subtracted_run),
    "integral": (_over_interval, _with_point_of_measure),
    "power": (_transposed_list,),
    "prime": (_transposed_list,),
    "subscript": (_positive_part, _indicator_of_subscript),
    "group": (_mean_in_angles,),
    "operator": (
        _over_first_integers,
        _over_condition,
        _over_one_set,
        _with_plain_limits,
        _over_listed_integers,
        _over_index,
    ),
}
