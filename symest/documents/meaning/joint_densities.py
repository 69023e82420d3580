"""One letter for every density, as in p(x | y) = p(x, y) / p(y).

Each joint density is an unknown function, named by its variables, and a conditional one is a quotient of two.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from sympy import Expr, Function, Gt, Mul, S, Symbol
from sympy.core.function import AppliedUndef

from symest.algebra.expr.binders import free_names
from symest.documents.context import letters
from symest.documents.meaning.opaque import atom
from symest.documents.trees import called, has_dots, listed_terms, name_in, names_in
from symest.notation import Builder, Call, Node, name_of
from symest.notation.syntax.tree import bare, items_of, joined, spell

if TYPE_CHECKING:
    from symest.documents.meaning.scope import DocumentScope

# A variable's label, and the value that it takes.
Item = tuple[str, Expr]


def is_generic(call: Call, scope: DocumentScope) -> bool:
    """Whether the call's letter stands for any density in this derivation: it is used with a bar or several values."""
    name = call.name
    if name.letter not in letters.GENERIC_DENSITIES | letters.DENSITIES:
        return False
    calls = (called(node) for tree in scope.symbols.trees for node in tree.walk())
    fellows = [each for each in calls if each and each.name.stem == name.stem]
    if any(each.given and "|" in each.node.children[1].children[0].text for each in fellows):
        return True
    several = any(len(each.arguments) > 1 or each.arguments[0].kind == "relation" for each in fellows)
    return several and (name.letter in letters.GENERIC_DENSITIES or name.subscript is not None)


def density(call: Call, scope: DocumentScope, build: Builder) -> Expr:
    """p(x | y) as p(x, y) / p(y)."""
    labels = _labels_in_subscript(call)
    parts = [*_whole(call.arguments), *_whole(call.given)]
    items = [_item(part, scope, build) for part in parts]
    family = "p" if call.name.stem in letters.DENSITIES else call.name.stem
    if labels and len(labels) <= len(items):
        items = [*zip(labels, (value for _, value in items), strict=False), *items[len(labels) :]]
    elif call.name.subscript is not None:
        label = atom(Node("opaque", (call.name.node,)), scope, build, moving=False)
        family = label.name
        items += [(f"#{k}", position) for k, position in enumerate(label.args)]
    scope.trace.unknown[call.name.spelling] = "is a density with no formula"
    given = items[len(_whole(call.arguments)) :]
    joint, marginal_of_given = _joint(family, items), _joint(family, given)
    for value in (joint, marginal_of_given):
        if value is not S.One:
            build.require(Gt(value, 0, evaluate=False))
    return joint / marginal_of_given


def _labels_in_subscript(call: Call) -> list[str]:
    """The variables of f_{X|Y}, in order. There are none in a subscript such as that of p_theta."""
    subscript = call.name.subscript
    parts = [part for side in items_of(subscript, "given") for part in items_of(side)] if subscript else []
    names = [name_of(factor) for part in parts for factor in items_of(part, "juxtaposed")]
    is_variable = [name is not None and name.letter[0].isupper() for name in names]
    return [name.stem.lower() for name in names if name] if names and all(is_variable) else []


def _whole(parts: Sequence[Node]) -> list[Node]:
    """The items, with a list such as x_1, ..., x_n as one."""
    if parts and has_dots(listing := joined("list", [*parts])):
        return [listing]
    return [item for part in parts for item in items_of(bare(part), "and")]


def _item(part: Node, scope: DocumentScope, build: Builder) -> Item:
    """The variable that an item speaks of, and its value. In X = x both are written, and x alone names its own."""
    variable, value = part.children if (part.kind, part.text) == ("relation", "=") else (part, part)
    name = name_of(variable) or (listed[0] if (listed := listed_terms(variable)) else None)
    if name is None:
        label = (
            name_in(variable).stem.lower() if names_in(variable) and variable.kind != "relation" else spell(variable)
        )
        label = label if called(variable) is None else spell(variable).lower()
    else:
        label = name.stem.lower().replace("prime", "").replace("star", "")
    point = value_at(value, scope, build)
    if variable is not value and name_of(variable) and name and name.subscript:
        point = Function("at")(atom(variable, scope, build, moving=False), point)
    return label, point


def value_at(node: Node, scope: DocumentScope, build: Builder) -> Expr:
    """The value that a density is taken at. A whole sample, a vector or an event is an atom."""
    name = name_of(node)
    whole = name is not None and name.subscript is None and name.stem in scope.symbols.sizes.keys() - build.bound.keys()
    if whole or node.kind in ("list", "relation", "or", "not") or scope.arrays.may_be_matrix(node):
        return atom(node, scope, build)
    return build.scalar(node)


def _joint(family: str, items: Sequence[Item]) -> Expr:
    ordered = sorted(set(items), key=lambda item: (item[0], item[1].sort_key()))
    if all(label.startswith("#") for label, _ in ordered):
        return S.One
    variables = tuple(label for label, _ in ordered)
    function = Function(f"{family}[{' '.join(variables)}]", family=family, variables=variables, positive=True)
    return function(*(value for _, value in ordered))


def marginal(node: Node, variable: str, scope: DocumentScope, build: Builder) -> Expr | None:
    """The sum or the integral of a joint density over one of its variables. None if the body is anything else."""
    if node.kind == "integral" and name_of(bare(node.children[3])) is None:
        return None
    symbol = Symbol(f"{variable} ")
    with build.binding({variable: symbol}), build.gathering():
        body = build.scalar(node.children[2])
    moving = [factor for factor in Mul.make_args(body) if symbol in free_names(factor)]
    if len(moving) != 1 or not isinstance(moving[0], AppliedUndef) or not hasattr(moving[0].func, "variables"):
        return None
    (joint,) = moving
    items = list(zip(joint.func.variables, joint.args, strict=True))
    kept = [(label, value) for label, value in items if symbol not in free_names(value)]
    (value, *others) = [value for _, value in items if symbol in free_names(value)]
    is_whole = value == symbol or (isinstance(value, AppliedUndef) and value.name == "at" and value.args[1] == symbol)
    return body / joint * _joint(joint.func.family, kept) if is_whole and not others else None
