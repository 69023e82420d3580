"""Sums and integrals whose range the engine has no way to say."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sympy import Basic, Expr, Indexed, Integral, Mul, Product, S, Sum, Symbol
from sympy.core.function import AppliedUndef

from symest.algebra.expr.binders import bind
from symest.algebra.expr.values import Label
from symest.documents.context import letters
from symest.documents.meaning import extremes, joint_densities
from symest.documents.meaning.functions_of_point import functions_of_point
from symest.documents.meaning.opaque import atom
from symest.documents.meaning.regular_model import is_whole_line
from symest.documents.trees import (
    called,
    free_index_letters,
    letter,
    name_in,
    names_in,
    nodes_in,
    number,
    rewritten,
    subscript_letters,
)
from symest.model.quantities import Quantity
from symest.notation import Builder, Node, name_of
from symest.notation.syntax.tree import bare, core_of, items_of, joined, mistake

if TYPE_CHECKING:
    from symest.documents.meaning.scope import DocumentScope

_EXTREMES = ("max", "min", "sup", "inf", "argmax", "argmin")
_ALL = (S.NegativeInfinity, S.Infinity)


def over_unknown_range(node: Node, scope: DocumentScope, build: Builder) -> Basic | None:
    """The value of an operator or an integral over a set, or over all the values of a variable. None for any other."""
    if node.kind == "operator" and node.text in _EXTREMES:
        return extremes.value_of(node, scope, build)
    if (node.kind, node.text) == ("operator", "lim"):
        return _limit(node, scope, build) if scope.symbols.reading.any_sets else None
    if (
        node.text == "prod"
        and (shorter := _without_last_factors(node))
        and build.choose(node, node, shorter) is shorter
    ):
        return build(shorter)
    if node.text == "sum" and (shorter := _as_printed(node)) and build.choose(node, node, shorter) is shorter:
        return build(shorter)
    if (both := _over_both_indices(node, build)) and build.choose(node, node, both) is both:
        return build(both)
    if node.kind == "integral" and is_whole_line(node) and (name := name_of(bare(node.children[3]))):
        has_density = _has_density(node.children[2], name.spelling)
        return joint_densities.marginal(node, name.spelling, scope, build) if has_density else None
    found = _variable_and_set(node) if node.kind == "integral" or node.text in ("sum", "prod") else None
    return None if found is None else _over_set(node, *found, scope, build)


def _without_last_factors(node: Node) -> Node | None:
    """A product over i that ends where its factors stop having an i, as a likelihood does before its prior."""
    lower, upper, body = node.children
    factors = [factor for run in items_of(body, "product") for factor in items_of(run, "juxtaposed")]
    index = next((part for part in lower.walk() if part.kind == "name"), None)
    count = max((k + 1 for k, factor in enumerate(factors) if index in [*factor.walk()]), default=0)
    if count in (0, len(factors)) or factors[count].kind in ("over", "name", "number"):
        return None
    return joined("product", [node.with_children(lower, upper, joined("product", factors[:count])), *factors[count:]])


def _over_both_indices(node: Node, build: Builder) -> Node | None:
    """A sum over s != t or j < i as one over both letters. None if one of them runs already, or it is read so."""
    lower, upper, body = node.children[:3]
    if node.text != "sum" or lower.text not in ("!=", "<", ">", "<=", ">=") or upper.kind != "empty":
        return None
    indices = [name.spelling for side in lower.children if (name := name_of(side))]
    if len(indices) != 2 or not set(indices) <= _subscripts_in(body) - build.bound.keys():
        return None
    if set(indices) <= letters.INDICES and indices == sorted(indices):
        return None
    first, second = lower.children
    return node.with_children(first, upper, node.with_children(Node("pair", (second, lower)), upper, body))


def _as_printed(node: Node) -> Node | None:
    """A sum whose terms stand in braces, as a reader sees it: it ends where they stop having its index."""
    lower, upper, body = node.children
    terms = items_of(body.children[0], "add") if body.is_group("{}") else ()
    index = next((part for part in lower.walk() if part.kind == "name"), letter("i"))
    count = max((k + 1 for k, term in enumerate(terms) if index in [*term.walk()]), default=0)
    if count in (0, len(terms)):
        return None
    return joined("add", [node.with_children(lower, upper, joined("add", terms[:count])), *terms[count:]])


def _limit(node: Node, scope: DocumentScope, build: Builder) -> Expr | None:
    """A limit that is not worked out, as an unknown function of its formula. Plain constant factors come out."""
    lower, _, body = node.children
    name = name_of(lower.children[0]) if lower.kind == "relation" else None
    if name is None or scope.symbols.variables:
        return None
    with build.gathering():
        value, kind = build.scalar(body), atom(Node("opaque", (lower,)), scope, build, moving=False)
    moving = Symbol(name.spelling), AppliedUndef, Quantity, Indexed, Label
    constant = Mul(*(factor for factor in Mul.make_args(value) if not factor.has(*moving)))
    scope.trace.opaque.setdefault(lower, "this limit is not worked out")
    return constant * scope.unknown_function(f"limit{kind.name}", [value / constant, *kind.args])


def _over_set(node: Node, variable: str, collection: Node | None, scope: DocumentScope, build: Builder) -> Basic | None:
    whole = collection is None or is_support(collection, node, scope)
    if whole and node.text != "prod" and _has_density(node.children[2], variable):
        if (marginal := joint_densities.marginal(node, variable, scope, build)) is not None:
            return marginal
        if scope.symbols.chance and not _has_measure(node):
            symbol = Symbol(variable)
            scope.suspect(name_in(letter(variable)), "is taken to run over all numbers")
            with build.binding({variable: symbol}), build.gathering():
                body = build.scalar(node.children[2])
            return bind(Integral if node.kind == "integral" else Sum, body, (symbol, *_ALL))
    if node.kind == "integral" and collection is None and not _has_measure(node) and _is_antiderivative(node, scope):
        return None
    return _weighted(node, variable, collection, scope, build)


def _variable_and_set(node: Node) -> tuple[str, Node | None] | None:
    """The variable and, unless it takes all its values, the set. None where the limits are ordinary ones."""
    lower, upper, body = node.children[:3]
    if node.kind == "integral":
        return _of_integral(node)
    first = bare(lower)
    if upper.kind != "empty" or first.kind == "empty":
        return None
    if first.kind == "relation" and first.text == "in" and (name := name_of(first.children[0])):
        members = first.children[1]
        is_run = members.is_group("set", "{}") and any(item.kind == "dots" for item in items_of(members.children[0]))
        return None if is_run else (name.spelling, members)
    name = name_of(first)
    if name is None or name.spelling in _subscripts_in(body):
        return None
    return (name.spelling, None) if name in names_in(body) and name.spelling not in letters.INDICES else None


def _subscripts_in(body: Node) -> set[str]:
    """The spellings of the letters in the subscripts, with and without their primes."""
    terms = [name for name in names_in(body) if name.subscript]
    primed = {inner.spelling for name in terms if name.subscript for inner in names_in(name.subscript)}
    return primed.union(*map(subscript_letters, terms))


def size_of_set(node: Node, scope: DocumentScope, build: Builder) -> Expr | None:
    """The value of |C| as the sum of 1 over C. None unless the formulas sum over that set."""
    members = node.children[0]
    for total in (each for tree in scope.symbols.formulas for each in tree.walk() if each.text == "sum"):
        lower = bare(total.children[0]) if total.kind == "operator" else total
        if (lower.kind, lower.text) == ("relation", "in") and lower.children[1] == members and names_in(members):
            return _weighted(total.with_children(*total.children[:2], number("1")), "", members, scope, build)
    return None


def _of_integral(node: Node) -> tuple[str, Node | None] | None:
    lower, upper = node.children[:2]
    variables = [name for name in names_in(node.children[3]) if not _is_applied(name.node, node.children[3])]
    if upper.kind != "empty" or not variables:
        return None
    return variables[0].spelling, None if lower.kind == "empty" or core_of(lower).text == "R" else lower


def _is_applied(name: Node, differential: Node) -> bool:
    return any((call := called(part)) and call.name.node == name for part in differential.walk())


def _has_measure(node: Node) -> bool:
    """Whether it is an integral against dF(x), or the like."""
    return node.kind == "integral" and name_of(bare(node.children[3])) is None


def _is_antiderivative(node: Node, scope: DocumentScope) -> bool:
    """Whether an integral with no limits leaves its variable free, or else has an integrand that is written out."""
    calls = [call for part in node.children[2].walk() if (call := called(part))]
    unknown = [call for call in calls if scope.symbols.functions(call.node) is True and len(call.name.letter) == 1]
    return not unknown and not scope.symbols.chance


def _has_density(body: Node, variable: str) -> bool:
    calls = [call for part in body.walk() if (call := called(part))]
    densities = [call for call in calls if call.name.letter in (*letters.DENSITIES, *letters.GENERIC_DENSITIES, "PDF")]
    defined = (name.spelling for call in densities for part in call.arguments for name in names_in(part))
    return variable in set(defined)


def is_support(collection: Node, node: Node, scope: DocumentScope) -> bool:
    """Whether a set is taken for all the values: it is a name, or a name's range, that stands only under sums."""
    if scope.symbols.reading.any_sets or collection.kind == "relation":
        return False
    head = called(items_of(collection, "juxtaposed")[-1])
    if not (head or name_of(collection)) or node.children[2].kind == "empty":
        return False
    if head and not all(name.letter.isupper() for part in head.arguments for name in names_in(part)):
        return False
    elsewhere = (tree for tree in scope.symbols.trees for tree in _outside_ranges(tree))
    moving = {other.spelling for other in names_in(collection)} & {*scope.bound_names}
    return not moving and collection not in elsewhere and not _has_other_set(node, collection, scope)


def _has_other_set(node: Node, collection: Node, scope: DocumentScope) -> bool:
    """Whether the same variable also runs over another named set, as it does over A and then over B."""
    totals = [each for each in nodes_in(scope.symbols.trees) if each.kind == "integral" or each.text == "sum"]
    ranges = [found for each in (node, *totals) if each.children[2:] and (found := _variable_and_set(each))]
    return any(over == ranges[0][0] and other not in (None, collection) and names_in(other) for over, other in ranges)


def _outside_ranges(tree: Node) -> list[Node]:
    parts = tree.children[1:] if tree.kind in ("operator", "integral") else tree.children
    return [tree, *(node for part in parts for node in _outside_ranges(part))]


def _weighted(node: Node, variable: str, collection: Node | None, scope: DocumentScope, build: Builder) -> Expr:
    """A finite sum over unknown points with unknown weights. What holds for every such sum holds for this one."""
    index, placeholder = Symbol(f"k_{len(build.bound) + 1}"), Symbol("point")
    place = Node("opaque", (collection or Node("empty"),), "")
    if node.kind == "integral":
        place = place.with_children(*place.children, node.children[3])
    is_index = variable in _subscripts_in(node.children[2])
    with build.binding({variable: placeholder}):
        unknown = atom(place, scope, build, moving=False)
    label, moving = unknown.name, [part for part in unknown.args if part != placeholder]
    scope.trace.opaque.setdefault(place, "the range of this sum or integral is not known")
    point = index if is_index else scope.unknown_function(f"point{label}", [index, *moving])
    weight = scope.unknown_function(f"weight{label}", [index, *moving])
    values = {variable: point}
    if not is_index:
        values |= functions_of_point(node.children[2], variable, point, scope, build)
    with build.binding(values), scope.calling({**scope.values, variable: point}), build.gathering():
        body = build.scalar(node.children[2])
    limits = (index, S.One, Symbol("terms"))
    if node.text == "prod":
        return bind(Product, body**weight, limits)
    return bind(Sum, weight * body, limits)


def unstated_limits(node: Node, index: Symbol | None, scope: DocumentScope) -> tuple[Symbol, Expr, Expr] | None:
    """The variable of an evaluation bracket, or the index of a sum that names none."""
    symbols = scope.symbols
    if node.kind == "evaluated":
        written = {name.spelling for name in names_in(node.children[0])}
        integrated = (*reversed(symbols.local.integrated), *reversed(symbols.usage.integrated))
        return next(((Symbol(text), S.Zero, S.Zero) for text in integrated if text in written), None)
    if node.kind != "operator":
        return None
    free = [text for text in free_index_letters(node.children[2]) if text not in scope.bound_names]
    free = free or free_index_letters(node.children[2])  # within a formula for the i-th term, a sum may use i again
    if index is None and len(free) == 1:
        return Symbol(free[0]), S.One, scope.size_near(node.children[2], Symbol(free[0]))
    subscripts, lower = _subscripts_in(node.children[2]), node.children[0]
    bound = lower.children[0] if lower.kind == "pair" else lower
    if index is not None and index.name in subscripts and (primed := name_of(bound)) and primed.accents:
        plain = rewritten(node.children[2], lambda part: letter(primed.letter) if name_of(part) == primed else None)
        return index, S.One, scope.size_near(plain, Symbol(primed.letter))
    if index is not None and index.name not in (*letters.INDICES, *subscripts) and node.children[1].kind == "empty":
        raise mistake(node, f"the range of {index} cannot be told")
    return None
