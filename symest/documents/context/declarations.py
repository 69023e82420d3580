"""Formulas that declare rather than claim: laws, sizes, shapes, sets and bounds."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

from symest.documents.chains import Chain
from symest.documents.context import finite_laws, letters
from symest.documents.context import vocabulary as words
from symest.documents.context.law_spellings import law_of_iid_draws, usual_law
from symest.documents.context.mentions import subjects
from symest.documents.context.statements import (
    Formula,
    FunctionMeaning,
    Meaning,
    Nature,
    Premise,
    Property,
    Shape,
    Size,
    StatedLaw,
    Statement,
    Unread,
)
from symest.documents.trees import (
    COUNTERS,
    INDICES,
    applied,
    called,
    has_dots,
    is_estimate,
    is_index,
    is_term,
    key_of,
    letter,
    listed_terms,
    moment_call,
    names_in,
    number,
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


def range_of(chain: Chain) -> tuple[str, Node] | None:
    """The index and its last value, for i = 1, ..., n or 1 <= i <= n."""
    trees, signs = chain.trees, chain.relations
    if len(trees) != len(signs) + 1:
        return None
    if signs in (["="], ["in"]) and all(item.kind == "name" for item in items_of(trees[0])):
        listing = trees[1].children[0] if trees[1].kind == "group" else trees[1]
        counted = trees[1].kind == "list" or items_of(trees[0])[0].is_name(*COUNTERS)
        if listing.kind == "list" and counted and listing.children[0].kind != "subscript":
            return items_of(trees[0])[0].text, listing.children[-1]
    if signs == ["<=", "<="] and trees[1].kind == "name" and trees[0].text == "1":
        return trees[1].text, trees[2]
    return None


def declared_by(chain: Chain, fellows: Sequence[Chain], text: str) -> Iterator[Statement]:
    """What a formula declares. `fellows` are all the formulas of its sentence, whose words are `text`."""
    if span := range_of(chain):
        yield from _sizes(*span, fellows)
        yield from _values_in_range(span[0], chain, fellows)
        return
    names = subjects(chain)[0]
    for position, sign in enumerate(chain.relations):
        left, right = chain.tree(position), chain.tree(position + 1)
        if sign == "~" and "~" not in chain.relations[:position]:
            yield from _laws(chain, position, fellows, text)
        elif sign == "in" and left and right:
            yield from () if squared_name(left) and right.kind == "group" else _member(names, right)
        elif left and right and (null := _null_event(left, chain.clause.signs[position].typed.text, right)):
            yield Premise(template(r"\Pr(A) = 0", A=null))
        elif sign == "perp":
            yield from _perpendicular(chain)
        elif sign == "=" and position == 0 and names and right and (listed := listed_terms(right)):
            yield from () if _as_blocks(names[0], right) else [Size(listed[0].stem, listed[1])]


def _null_event(left: Node, sign: str, right: Node) -> Node | None:
    """The event that cannot occur, by A ∩ B = ∅ or A ⊂ B."""
    if sign == "=" and left.kind == "and" and right.is_name("emptyset"):
        return left if not any(map(is_term, names_in(left))) else None
    inner, outer = (right, left) if "sup" in sign else (left, right)
    are_events = all((name := name_of(side)) and name.letter.isupper() and not name.font for side in (left, right))
    is_inclusion = re.fullmatch(r"\\su[bp]set(eq|neq)?\s*", sign) is not None
    return Node("and", (inner, Node("not", (outer,)))) if is_inclusion and are_events else None


def white_noise(name: Name) -> Iterator[Statement]:
    """That the terms of a sequence are uncorrelated, and have mean 0."""
    yield Nature(key_of(name), random=True)
    yield Property("uncorrelated", (name.node,))
    yield Premise(template("E(X) = 0", X=name.node))


def _sizes(index: str, last: Node, fellows: Sequence[Chain]) -> Iterator[Size]:
    """The size that "i = 1, ..., n" gives to each sequence in its sentence."""
    names = [name for other in fellows for tree in other.trees[:1] for name in names_in(tree)]
    if last.kind != "dots" and last.text != "oo":
        yield from (Size(name.stem, last) for name in names if subscript_letters(name) == [index])


def _values_in_range(index: str, chain: Chain, fellows: Sequence[Chain]) -> Iterator[Premise]:
    """What "t = 1, ..., m" or "y = 0, 1" says of a letter that its sentence has in no subscript."""
    names = [name for other in fellows if other is not chain for tree in other.trees for name in names_in(tree)]
    is_value = index not in INDICES or any(name.spelling == index for name in names)
    if not is_value or any(index in subscript_letters(name) for name in names):
        return
    values = items_of(chain.trees[1].children[0] if chain.trees[1].kind == "group" else chain.trees[1])
    if len(chain.relations) > 1:
        yield from bounds(chain)
    elif chain.relations == ["="] and all(value.kind == "number" for value in values):
        yield Premise(relation(letter(index), "in", Node("group", (chain.trees[1],), "set")))
    elif re.match(r"(?:0 1 2|0 1|1 2 3|1 2|0|1) dots", " ".join(value.text or value.kind for value in values)):
        said = [r"t \in \mathbb{Z}", "t >= a", *(["t <= b"] if values[-1].kind != "dots" else [])]
        yield from (Premise(template(each, t=letter(index), a=values[0], b=values[-1])) for each in said)


def _ranges_in(fellows: Sequence[Chain], head: Node) -> tuple[Node, ...]:
    """The conditions that a sentence puts on the letters of Y_t | X = x. The i = 1, ..., n of a sample is none."""
    points = filter(None, (name_of(node) for node in head.walk() if node.kind == "name"))
    conditions = (each for point in points for each in support_in(fellows, point) if each not in head.walk())
    # The Y | X = x before the comma of Y | X = x, Z = z is a part of the head too.
    conditions = (each for each in conditions if all(node.kind != "given" for node in each.walk()))
    indices = {node.children[1] for node in head.walk() if node.kind == "subscript" and is_index(node.children[1])}
    return tuple(dict.fromkeys(each for each in conditions if not _is_whole_sample(each, indices)))


def _is_whole_sample(condition: Node, indices: set[Node]) -> bool:
    first = items_of(condition)[0]
    is_from_one = first.text == "=" and first.children[0] in indices and first.children[1].text == "1"
    return is_from_one and has_dots(condition)


def _laws(chain: Chain, position: int, fellows: Sequence[Chain], text: str) -> Iterator[Statement]:
    """What X ~ F says."""
    opening = _with_earlier_conditions(chain, fellows)
    (names, size), head, law = subjects(opening[0]), _head_of_law(opening, position), chain.tree(position + 1)
    if not names or head is None or squared_name(head):
        written = names_in(head) if head else ()
        yield from (Unread(key_of(name), "is part of a statistic whose law is stated") for name in written)
        return
    remark = re.sub(r"\\[a-z]+|[{}\s]", "", chain.clause.signs[position].remark.lower())
    if law and (drawn := law_of_iid_draws(law)):
        law, remark = drawn, "iid"
    approximate = re.search("app|asy|^a$|^\\.$|^d$", remark) is not None
    given = head.children[1] if head.kind == "given" else None
    for name in names:
        yield Nature(key_of(name), random=True)
        if law is None or approximate:
            yield Unread(key_of(name), "has a law that could not be read")
        elif given is None or _depends_on(law, given, name):
            yield from _law_of(name, usual_law(law), frozenset(words.LAW_HINTS.findall(text)))
        else:
            stated = relation(head.with_children(name.node, given), "~", usual_law(law))
            yield Premise(stated, _ranges_in(fellows, head))
            yield Unread(key_of(name), "has only a conditional law")
        if size and is_term(name):
            yield Size(name.stem, size)
    members = tuple(name.node for name in names)
    if re.search("no[tn]", remark):
        return
    if re.search(r"i\.?i\.?d|ind", remark):
        yield Property("independent", members)
    if re.search(r"i\.?i\.?d", remark):
        yield Property("identical", members)


def _with_earlier_conditions(chain: Chain, fellows: Sequence[Chain]) -> Sequence[Chain]:
    """The chains that Y | X = x, Z = z ~ F was split into at its commas, of which `chain` is the last."""
    end = fellows.index(chain)
    for start in reversed(range(end if chain.relations[0] == "=" else 0)):
        first = fellows[start].tree(0)
        if first is None or fellows[start].relations != ["="] or (first.kind != "given" and not name_of(first)):
            break
        if first.kind == "given":
            return fellows[start : end + 1]
    return [chain]


def _head_of_law(opening: Sequence[Chain], position: int) -> Node | None:
    """What has the law. The Y | X = x of Y | X = x ~ F was split at its equals sign."""
    head = opening[0].tree(0)
    head = bare(head) if head and bare(head).kind == "given" else head
    if head is None or head.kind != "given" or position == 0:
        return head
    if opening[-1].relations[:position] != ["="] or not all(chain.tree(0) and chain.tree(1) for chain in opening):
        return None
    *others, last = items_of(head.children[1])
    variables = [last, *(chain.trees[0] for chain in opening[1:])]
    events = [relation(variable, "=", chain.trees[1]) for variable, chain in zip(variables, opening, strict=True)]
    return head.with_children(head.children[0], joined("list", [*others, *events]))


def _depends_on(law: Node, given: Node, name: Name) -> bool:
    """Whether a law names what it is given, so that it is the law of the variable wherever that is fixed.

    That of X_t given X_{t-1} is not, since no law of a sequence can be written in its own terms.
    """
    variables = (part.children[0] if part.kind == "relation" else part for part in items_of(given))
    stems = {other.stem for variable in variables for other in names_in(variable)}
    return name.stem not in stems and not stems.isdisjoint(other.stem for other in names_in(law))


def _law_of(name: Name, law: Node, hints: frozenset[str]) -> Iterator[Statement]:
    if (noise := called(law)) and noise.name.letter.lower() in ("wn", "iid"):
        yield Property("uncorrelated", (name.node,))
        law = law.children[1]
    if law.kind == "group" and len(items_of(bare(law))) == 2:
        for word, value in zip(("mean", "variance"), bare(law).children, strict=True):
            yield Premise(template(words.STATEMENTS[word], X=name.node, Y=value))
        return
    yield StatedLaw(name, law, hints)
    yield from _said_by_family(name, law)


def _said_by_family(name: Name, law: Node) -> Iterator[Statement]:
    """What a law says of its parameters, where the engine has no family for it."""
    call = called(law)
    family = call and FAMILY_NAMES.get(call.name.letter.lower())
    if call and family == "InverseGaussian":  # under each of its parametrisations
        yield from (Premise(template("a > 0", a=part)) for part in call.arguments if name_of(part))
    if call and family == "Multinomial":
        yield Premise(template(r"\sum_j X_j = N", X=unsubscripted(name), N=call.arguments[0]))
    if call and (family == "Normal" or call.name.letter == "MN"):
        spread = [other for part in call.arguments[1:] for other in names_in(part)]
        matrices = [other for other in spread if other.letter in letters.COVARIANCE_MATRICES and len(spread) < 3]
        yield from (Property("covariance", (other.node,)) for other in matrices)


def _member(names: list[Name], collection: Node) -> Iterator[Statement]:
    space = name_of(core_of(collection))
    for name in (name for name in names if name.spelling not in INDICES):
        if space is None:
            yield Premise(relation(name.node, "in", collection))
        elif space.letter == "R" and spell(collection).endswith(("+", "plus")):
            yield Premise(template("x >= 0", x=name.node))
        elif space.letter == "R" and collection.kind == "power":
            sizes = items_of(bare(collection.children[1]), "product")
            yield Shape(key_of(name), "matrix" if sizes[1:] else "vector", sizes, key_of(name) != name.spelling)
        elif space.letter == "R":
            yield Shape(key_of(name), "scalar", (), key_of(name) != name.spelling)
        elif space.letter in ("N", "Z"):
            yield Premise(template(r"x \in \mathbb{Z}", x=name.node))
            if space.letter == "N":
                yield Premise(template("x > 0" if space.subscript is None else "x >= 0", x=name.node))


def _perpendicular(chain: Chain) -> Iterator[Statement]:
    """Independence of two variables, perhaps given a third; or the orthogonality of two vectors."""
    sides, given = list(chain.trees), None
    if sides and sides[-1].kind == "given":
        sides[-1], given = sides[-1].children[:2]
    names = [name for side in sides if (name := name_of(side))]
    lists = [items_of(side.children[0] if side.kind == "group" else side) for side in sides]
    if len(sides) == 2 and all(
        (name := name_of(part)) and (name.letter.isupper() or given) for each in lists for part in each
    ):
        yield from (Property("independent of", pair, given) for pair in product(*lists))
    elif len(names) == len(sides) == 2 and all(name.letter in ("x", "v", "w") for name in names):
        yield Premise(template("x^T y = 0", x=sides[0], y=sides[1]))
    else:
        for name in (name for side in sides for name in names_in(side)):
            yield Unread(key_of(name), "is in a relation that could not be read")


def bounds(chain: Chain) -> Iterator[Premise]:
    """Each link of 0 < p < 1, for each name of a, b > 0."""
    for position, sign in enumerate(chain.relations):
        left, right = chain.tree(position), chain.tree(position + 1)
        if left and right and sign in (*ORDERS, "="):
            yield from (Premise(relation(first, sign, second)) for first in _each(left) for second in _each(right))


def _each(tree: Node) -> Sequence[Node]:
    listed = listed_terms(tree)
    return [subscripted(unsubscripted(listed[0]), letter("i"))] if listed and has_dots(tree) else items_of(tree)


def is_simple(tree: Node) -> bool:
    """A number or a name, or a list of them."""
    if tree.kind in ("negative", "fraction", "list"):
        return all(child.kind == "dots" or is_simple(child) for child in tree.children)
    return tree.kind == "number" or parameter_name(tree) is not None


def definition(head: Node, body: Node) -> Formula | None:
    """What `head = body` defines, if `head` is something that can be defined."""
    name = name_of(head)
    if name is None and (root := squared_name(head)) and root.letter in letters.SQUARED:
        name = root
    return _function(head, body) if name is None else _meaning(name, head, body)


def _as_blocks(head: Name, body: Node) -> Node | None:
    """The row of blocks that [X_1, X_2] is, where those are written as matrices. None for any other formula."""
    parts = [name_of(item) for item in items_of(body.children[0])] if body.is_group("()", "[]") else []
    are_matrices = all(name and name.font == head.font == "bold" and name.letter.isupper() for name in parts)
    return Node("matrix", (Node("row", body.children[0].children),)) if parts[1:] and are_matrices else None


def _meaning(name: Name, head: Node, body: Node) -> Meaning | None:
    body = _as_blocks(name, body) or body
    inner, general = names_in(body), _is_general(name, body)
    circular = any(
        other.spelling == name.spelling or (general and other.stem == name.stem and other.subscript) for other in inner
    )
    if circular or (is_estimate(name) and name_of(body) == without_accent(name)) or name.spelling == "oo":
        return None
    return None if not general and (is_term(name) or name.letter == "I") else Meaning(head, body, general=general)


def _is_general(name: Name, body: Node) -> bool:
    """Whether a formula defines every term of a sequence, and not one name with a label."""
    parts = subscript_parts(name)
    written = {text for other in names_in(body) for text in subscript_letters(other) or [other.letter]}
    written |= {node.text for operator in body.walk() if operator.kind == "operator" for node in operator.walk()}
    written -= {other.letter for other in names_in(body) if other.subscript}  # the t of S_tt names the sequence t_i
    return bool(parts) and all(is_index(part) or (part.is_name(*COUNTERS) and part.text in written) for part in parts)


def _function(head: Node, body: Node) -> FunctionMeaning | None:
    call = called(head)
    if call is None or call.primes or call.power or not names_in(head) or names_in(head)[0] != call.name:
        return None
    family = call.name.letter.lower() in FAMILY_NAMES and (len(call.name.letter) > 1 or call.name.letter == "N")
    written = [part for part in (*call.arguments, *call.given) if part.kind != "dots"]
    parameters = [parameter_name(part.children[1] if part.text == "=" else part) for part in written]
    if (call.given and family) or not parameters or None in parameters or (first := parameters[0]) is None:
        return None
    if is_estimate(first) and first not in names_in(body):
        return None  # S(θ̂) = 0 holds at that point alone
    signature = _signature(call.name, first)
    listed = has_dots(joined("list", call.arguments))
    return FunctionMeaning(head, body, signature=f"{signature}..." if listed else signature)


def _signature(function: Name, first: Name) -> str:
    """What tells p(x) from p(y), and f(x_i) from f(x)."""
    if first.subscript:
        return f"{first.stem}_"
    return first.stem if function.letter in letters.GENERIC_DENSITIES else ""


def meant_by(formula: Formula, fellows: Sequence[Chain], text: str, variables: Sequence[Name]) -> list[Statement]:
    """What a definition lays down. A density also gives a law to one of the `variables`, and cases may be a law."""
    if isinstance(formula, FunctionMeaning):
        function = _with_support(formula, fellows, text)
        return [*filter(None, [_density_law(function, text, variables)]), _zero_elsewhere(function, text)]
    law = finite_laws.law_of_cases(formula.body) if formula.body.kind == "cases" else None
    return [StatedLaw(formula.name, law) if law and formula.head == formula.name.node else formula]


def _with_support(function: FunctionMeaning, fellows: Sequence[Chain], text: str) -> FunctionMeaning:
    point = name_of(function.parameters[0])
    if point is None:
        return function
    interval = finite_laws.interval_in(text, fellows, function.head, point)
    label = name_of(function.name.subscript) if function.name.subscript else None
    is_density = bool(re.search(r"\b(?:densit|p\.?d\.?f)", text) or (label and label.letter.isupper()))
    return replace(
        function,
        support=(interval,) if interval else tuple(support_in(fellows, point)),
        vanishes_outside=is_density and not re.search(r"\b(?:even|symmetr\w+)\b", text),
    )


def _density_law(function: FunctionMeaning, text: str, variables: Sequence[Name]) -> Statement | None:
    """The law that "X has density f(x) = ..., 0 < x < 1" gives X. That f_X is a density goes without saying."""
    call, kind = called(function.head), re.search(r"\b(?:(densit|p\.?d\.?f)|mass function|p\.?m\.?f)", text)
    point = name_of(call.arguments[0]) if call and len(call.arguments) == 1 else None
    if not (call and point) or call.name.letter not in letters.DENSITIES or point.subscript:
        return None
    label = name_of(call.name.subscript) if call.name.subscript else None
    is_variable = label is not None and not letters.is_greek(label.letter)  # the theta of p_theta is a parameter
    owner = label if is_variable else next((each for each in variables if each.letter.lower() == point.letter), None)
    if owner is None or not (kind or (is_variable and owner.letter.isupper() and _are_parameters(call.given))):
        return None
    if function.body.kind == "cases" and (table := finite_laws.table_of_cases(function.body, point)):
        return StatedLaw(owner, table)
    formula, support = _formula_and_support(function)
    is_listed = any(node.text == "=" or node.is_group("set") for part in support for node in part.walk())
    if not kind and (call.name.letter != "f" or "discrete" in text or not support) and not is_listed:
        return None
    if not support and formula.kind != "cases":
        return Unread(key_of(owner), "has a density whose support was not read")
    return _own_law(owner, "Mass" if is_listed or (kind and not kind[1]) else "Density", formula, support)


def _are_parameters(given: Sequence[Node]) -> bool:
    return all((name := parameter_name(part)) and letters.is_greek(name.letter) for part in given)


def _formula_and_support(function: FunctionMeaning) -> tuple[Node, Sequence[Node]]:
    """The formula of a density where it is not zero, and the conditions that say where that is."""
    rows = (
        [row for row in function.body.children if row.children[0].text != "0"] if function.body.kind == "cases" else []
    )
    if len(rows) == 1 and len(rows[0].children) == 2:
        return rows[0].children[0], rows[0].children[1:]
    return function.body, function.support


def _zero_elsewhere(function: FunctionMeaning, text: str) -> FunctionMeaning:
    """The function as cases, if the text gives it on a range and says that it is zero otherwise."""
    is_zero_elsewhere = re.search(r"(zero|0|§\d+) (otherwise|elsewhere)", text)
    if len(function.support) != 1 or function.body.kind == "cases" or not is_zero_elsewhere:
        return function
    rows = Node("row", (function.body, *function.support)), Node("row", (number("0"), letter("otherwise")))
    return replace(function, body=Node("cases", rows))


def mass_law(head: Node, formula: Node, fellows: Sequence[Chain]) -> StatedLaw | None:
    """The law that P(X = k) = ... for k = 1, ..., m gives X, or that a list of such probabilities does."""
    if listed_law := finite_laws.law_of_probabilities(head, fellows):
        return listed_law
    call = moment_call(head)
    event = call.arguments[0] if call and call.name.letter == "P" and not call.given else None
    if event is None or (event.kind, event.text) != ("relation", "="):
        return None
    owner, point = map(name_of, event.children)
    support = support_in(fellows, point) if point else []
    listed = any(has_dots(node) for condition in support for node in condition.walk())
    return _own_law(owner, "Mass", formula, support) if owner and listed else None


def _own_law(owner: Name, kind: str, formula: Node, support: Sequence[Node]) -> StatedLaw:
    parts = (part for condition in support for part in items_of(condition))
    return StatedLaw(owner, applied(kind, formula, *parts))


def support_in(fellows: Sequence[Chain], point: Name) -> list[Node]:
    """The conditions that the formulas of a sentence put on `point`."""
    return [_condition(chain) for chain in fellows if _is_support(chain, point)]


def _is_support(chain: Chain, point: Name) -> bool:
    whole = len(chain.trees) == len(chain.relations) + 1
    return (
        whole and point.node in chain.trees and bool(chain.relations) and set(chain.relations) <= {*ORDERS, "in", "="}
    )


def _condition(chain: Chain) -> Node:
    first, *rest = items_of(chain.trees[-1])
    stated = Node("relation", (*chain.trees[:-1], first), " ".join(chain.relations))
    return Node("list", (stated, *rest)) if rest else stated
