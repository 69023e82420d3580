"""Formulas that declare rather than claim: laws, sizes, shapes, sets and bounds."""

import re
from collections.abc import Iterator, Sequence

from symest.documents.chains import Chain
from symest.documents.context import vocabulary as words
from symest.documents.context.knowledge import TextEntry, doubt, indexed_subject, premise, quality
from symest.documents.context.mentions import subjects
from symest.documents.trees import (
    COUNTERS,
    INDICES,
    applied,
    called,
    has_dots,
    is_estimate,
    is_term,
    key_of,
    letter,
    listed_terms,
    moment_call,
    names_in,
    parameter_name,
    relation,
    squared_name,
    subscript_letters,
    subscript_parts,
    subscripted,
    template,
    unsubscripted,
    without_accent,
)
from symest.notation import Name, Node, name_of
from symest.notation.formulas.laws import FAMILY_NAMES
from symest.notation.syntax.tree import bare, core_of, items_of, joined, spell

ORDERS = ("<", "<=", ">", ">=", "!=")
_SQUARES = ("s", "S", "sigma", "tau", "omega", "R")


def range_of(chain: Chain) -> tuple[str, Node] | None:
    """The index and its last value, for i = 1, ..., n or 1 <= i <= n."""
    trees, signs = chain.trees, chain.relations
    if len(trees) != len(signs) + 1:
        return None
    if signs in (["="], ["in"]) and all(item.is_name(*INDICES, "t") for item in items_of(trees[0])):
        listing = trees[1].children[0] if trees[1].kind == "group" else trees[1]
        return (items_of(trees[0])[0].text, listing.children[-1]) if listing.kind == "list" else None
    if signs == ["<=", "<="] and trees[1].is_name(*INDICES) and trees[0].text == "1":
        return trees[1].text, trees[2]
    return None


def declared_by(chain: Chain, fellows: Sequence[Chain], text: str) -> Iterator[TextEntry]:
    """`fellows` are all the formulas of the sentence, whose words are `text`."""
    names, size = subjects(chain)
    if span := range_of(chain):
        terms = [
            name
            for other in fellows
            for tree in other.trees[:1]
            for name in names_in(tree)
            if subscript_letters(name) == [span[0]]
        ]
        yield from (
            TextEntry("size", name.stem, (span[1],))
            for name in terms
            if span[1].kind != "dots" and span[1].text != "oo"
        )
        return
    for position, sign in enumerate(chain.clause.signs):
        left, right = chain.tree(position), chain.tree(position + 1)
        if sign.relation == "~" and "~" not in chain.relations[:position]:
            yield from _law(names, size, chain.tree(0), right, sign.remark.lower(), text)
        elif sign.relation == "in" and left and right:
            yield from _member(names, left, right)
        elif sign.relation == "perp" or (sign.relation == "in" and left):
            yield from _perpendicular(chain)
        elif sign.relation == "=" and position == 0 and names and right and (listed := listed_terms(right)):
            yield TextEntry("size", listed[0].stem, (listed[1],))


def _law(
    names: list[Name], size: Node | None, head: Node | None, law: Node | None, remark: str, text: str
) -> Iterator[TextEntry]:
    if not names or (head and squared_name(head)):
        yield from (
            doubt(key_of(name), "is part of a statistic whose law is stated", "moments")
            for name in (names_in(head) if head else ())
            if name.accents or name.letter.isupper()
        )
        return
    factors = items_of(law, "juxtaposed") if law else ()
    if len(factors) > 1 and spell(factors[0]).lower() == "iid":
        law, remark = joined("juxtaposed", factors[1:]), "iid"
    law = law and _with_family(law)
    hints = " ".join(re.findall(r"\b(rate|scale|discrete|with mean)\b", text))
    for name in names:
        yield TextEntry("nature", key_of(name), detail="random")
        if law is None:
            yield doubt(key_of(name), "has a law that could not be read")
        elif law.kind == "group" and len(items_of(bare(law))) == 2:
            yield from (
                premise(template(words.STATEMENTS[word], X=name.node, Y=value))
                for word, value in zip(("mean", "variance"), bare(law).children, strict=True)
            )
        else:
            yield TextEntry("law", key_of(name), (name.node, law), hints)
        if law and (call := called(law)) and FAMILY_NAMES.get(call.name.letter.lower()) == "Multinomial":
            yield premise(template(r"\sum_j X_j = N", X=unsubscripted(name), N=call.arguments[0]))
        if law and (call := called(law)) and call.name.letter in ("N", "MN", "Normal"):
            spread = [other for part in call.arguments[1:] for other in names_in(part)]
            last = [other for other in spread if other.letter in ("V", "Sigma", "Omega") and len(spread) < 3]
            yield from (quality("covariance", other.node) for other in last)
        if size and is_term(name):
            yield TextEntry("size", name.stem, (size,))
    remark = re.sub(r"\\[a-z]+|[{}\s]", "", remark)
    for word in ("independent", "identical")[: 2 if re.search(r"i\.?i\.?d", remark) else int("ind" in remark)]:
        yield quality(word, *(name.node for name in names))


def _with_family(law: Node) -> Node:
    """A family's name that is typed in italics comes as a run of letters."""
    factors = items_of(law, "juxtaposed")
    call = called(factors[-1])
    if len(factors) < 2 or call is None or any(factor.kind != "name" for factor in factors[:-1]):
        return law
    word = "".join(factor.text for factor in factors[:-1]) + call.name.letter
    return Node("call", (letter(word), factors[-1].children[1]), "", law.start, law.end)


def _member(names: list[Name], left: Node, collection: Node) -> Iterator[TextEntry]:
    space = name_of(core_of(collection))
    for name in names:
        if name.spelling in INDICES:
            continue
        if space is None:
            yield premise(relation(name.node, "in", collection))
        elif space.spelling == "N" or (space.letter == "R" and spell(collection).endswith("+")):
            yield premise(template("x > 0", x=name.node))
        elif space.letter == "R" and collection.kind == "power":
            sizes = items_of(bare(collection.children[1]), "product")
            yield TextEntry("shape", key_of(name), sizes, "matrix" if sizes[1:] else "vector")
        elif space.letter == "R":
            yield TextEntry("shape", key_of(name), detail="scalar")
        if space and space.letter in "NZ":
            yield premise(template(r"x \in \mathbb{Z}", x=name.node))


def _perpendicular(chain: Chain) -> Iterator[TextEntry]:
    names = [name for tree in chain.trees for name in names_in(tree)]
    if "perp" in chain.relations and len(names) == 2 and all(name.letter.isupper() for name in names):
        yield quality("independent of", *(name.node for name in names))
    elif "perp" in chain.relations and len(names) == 2 and all(name.letter in ("x", "v", "w") for name in names):
        yield premise(template("x^T y = 0", x=names[0].node, y=names[1].node))
    else:
        yield from (doubt(key_of(name), "is in a relation that could not be read") for name in names)


def bounds(chain: Chain) -> Iterator[TextEntry]:
    """Each link of 0 < p < 1, for each name of a, b > 0."""
    for position, sign in enumerate(chain.relations):
        left, right = chain.tree(position), chain.tree(position + 1)
        if left and right and sign in (*ORDERS, "="):
            yield from (premise(relation(first, sign, second)) for first in _each(left) for second in _each(right))


def _each(tree: Node) -> Sequence[Node]:
    listed = listed_terms(tree)
    return [subscripted(unsubscripted(listed[0]), letter("i"))] if listed and has_dots(tree) else items_of(tree)


def is_simple(tree: Node) -> bool:
    """A number or a name, or a list of them."""
    if tree.kind in ("negative", "fraction", "list"):
        return all(child.kind == "dots" or is_simple(child) for child in tree.children)
    return tree.kind == "number" or parameter_name(tree) is not None


def definition(head: Node, body: Node) -> TextEntry | None:
    """The entry for `head = body`, if `head` is something that can be defined."""
    name = name_of(head)
    if name is None and (root := squared_name(head)) and root.letter in _SQUARES:
        name = root
    if name is not None:
        parts = subscript_parts(name)
        letters = {node.text for node in body.walk() if node.kind == "name"} | INDICES
        general = bool(parts) and all(part.is_name(*COUNTERS) and part.text in letters for part in parts)
        circular = any(
            inner.spelling == name.spelling or (general and inner.stem == name.stem and inner.subscript)
            for inner in names_in(body)
        )
        circular |= is_estimate(name) and name_of(body) == without_accent(name)
        if circular or name.spelling == "oo" or (not general and (is_term(name) or name.letter == "I")):
            return None
        return TextEntry("meaning", indexed_subject(name) if general else name.spelling, (head, body))
    call = called(head)
    if call is None or call.primes or call.power or not names_in(head) or names_in(head)[0] != call.name:
        return None
    if (
        call.given
        and call.name.letter.lower() in FAMILY_NAMES
        and (len(call.name.letter) > 1 or call.name.letter == "N")
    ):
        return None
    parameters = [part for part in (*call.arguments, *call.given) if part.kind != "dots"]
    if not all(map(parameter_name, parameters)) or any(name.accents[-1:] == ("hat",) for name in names_in(head)[1:]):
        return None
    first = names_in(parameters[0])[0]
    kind = first.stem + "_" * bool(first.subscript) if call.name.letter in "pP" or first.subscript else ""
    return TextEntry(
        "function", f"{call.name.spelling}({kind}{'...' * has_dots(joined('list', call.arguments))})", (head, body)
    )


def density_law(
    entry: TextEntry, fellows: Sequence[Chain], text: str, variables: Sequence[Name]
) -> Iterator[TextEntry]:
    """ "X has density f(x) = ..., 0 < x < 1" gives X that law."""
    call, kind = called(entry.trees[0]), re.search(r"\b(?:(densit|p\.?d\.?f)|mass function|p\.?m\.?f)", text)
    point = name_of(call.arguments[0]) if call and len(call.arguments) == 1 else None
    if not (call and kind and point) or call.name.letter not in "fp" or point.subscript:
        return
    owner = (call.name.subscript and name_of(call.name.subscript)) or next(
        (v for v in variables if v.letter.lower() == point.letter), None
    )
    formula, support = entry.trees[1], [_condition(chain) for chain in fellows if _is_support(chain, point)]
    if formula.kind == "cases" and len(formula.children[0].children) == 2:
        rest = [row.children[0].text for row in formula.children[1:]]
        formula, *support = formula.children[0].children if set(rest) <= {"0"} else (formula,)
    if owner and support:
        yield _own_law(owner, "Density" if kind[1] else "Mass", formula, support)
    elif owner:
        yield doubt(key_of(owner), "has a density whose support was not read", "moments")


def mass_law(head: Node, formula: Node, fellows: Sequence[Chain]) -> TextEntry | None:
    """P(X = k) = ... for k = 1, ..., m gives X that law."""
    call = moment_call(head)
    event = call.arguments[0] if call and call.name.letter == "P" and not call.given else None
    if event is None or (event.kind, event.text) != ("relation", "="):
        return None
    owner, point = map(name_of, event.children)
    support = [_condition(chain) for chain in fellows if point and _is_support(chain, point)]
    listed = any(has_dots(node) for condition in support for node in condition.walk())
    return _own_law(owner, "Mass", formula, support) if owner and listed else None


def _own_law(owner: Name, kind: str, formula: Node, support: Sequence[Node]) -> TextEntry:
    parts = (part for condition in support for part in items_of(condition))
    return TextEntry("law", key_of(owner), (owner.node, applied(kind, formula, *parts)))


def _is_support(chain: Chain, point: Name) -> bool:
    whole = len(chain.trees) == len(chain.relations) + 1
    return (
        whole and point.node in chain.trees and bool(chain.relations) and set(chain.relations) <= {*ORDERS, "in", "="}
    )


def _condition(chain: Chain) -> Node:
    first, *rest = items_of(chain.trees[-1])
    stated = Node("relation", (*chain.trees[:-1], first), " ".join(chain.relations))
    return Node("list", (stated, *rest)) if rest else stated
