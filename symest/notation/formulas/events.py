"""Conditions and events."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

from sympy import And, Basic, Eq, Expr, Not, Or, Product, S
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import bind
from symest.algebra.expr.conditions import Indicator, OnGrid, Whole
from symest.algebra.matrices import build as matrices
from symest.model.context import Occurs
from symest.model.definedness import HoldsGiven
from symest.model.quantities import is_event, is_random
from symest.model.variables import Variable
from symest.notation.formulas import ellipses, regions
from symest.notation.syntax.tree import Node, bare, items_of, joined, mistake, name_of

if TYPE_CHECKING:
    from symest.notation.formulas.builder import Builder


def event(node: Node, build: Builder) -> Boolean:
    if node.is_group("()", "[]", "{}", "set"):
        return build.event(node.children[0])
    if node.kind in ("and", "or", "list"):
        if any(part.kind == "dots" for part in node.children):
            return ellipses.combined(node, build)
        if node.kind == "list" and not build.scope.loose:
            regions.require_one_reading(node.children)
        return (Or if node.kind == "or" else And)(*map(build.event, node.children))
    if node.kind == "not" or _is_complement(node):
        return Not(build.event(node.children[0]))
    if node.kind == "relation":
        return _chain(node, build)
    name = name_of(node)
    if name and build.scope.loose and name.letter in ("Omega", "emptyset"):
        return S.true if name.letter == "Omega" else S.false
    value = build(node)
    if is_event(value):
        return value
    if name and build.scope.loose:
        return Occurs(value if is_random(value) else Variable(name.spelling))
    raise mistake(node, "a condition is needed here, such as X > 0")


def clauses_defined(node: Node, reached: Boolean, build: Builder) -> Iterator[Boolean]:
    """What the draws must meet for each clause to have a value, in the outcomes that have `reached` it."""
    node = bare(node)
    if node.kind == "not":
        yield from clauses_defined(node.children[0], reached, build)
    elif node.kind in ("and", "or", "list") and all(part.kind != "dots" for part in node.children):
        for clause in node.children:
            yield from clauses_defined(clause, reached, build)
            with build.gathering():
                before = build.event(clause)
            reached = And(reached, Not(before) if node.kind == "or" else before)
    else:
        with build.gathering() as conditions:
            build.event(node)
        yield from (HoldsGiven(condition, reached) for condition in conditions if is_random(condition))


def _chain(node: Node, build: Builder) -> Boolean:
    """All the links of a < b <= c, or of p_1 = ... = p_6."""
    sign, *others = set(node.text.split())
    is_one_order = not others and (sign == "=" or (sign in ("<", "<=", ">", ">=") and not build.scope.loose))
    if is_one_order and any(part.kind == "dots" for part in node.children):
        members = ellipses.listed(joined("list", node.children), build)
        return And(*(related(left, sign, right) for left, right in pairwise(members)))
    links = zip(pairwise(node.children), node.text.split(), strict=True)
    return And(*(_link(left, sign, right, build) for (left, right), sign in links))


def _is_complement(node: Node) -> bool:
    if node.kind == "power":
        return node.children[1].is_name("c", "C")
    return node.kind == "prime" or (node.kind == "accent" and node.text == "bar")


def _link(left: Node, sign: str, right: Node, build: Builder) -> Boolean:
    if sign in ("in", "notin"):
        inside = member(build.scalar(left), right, build)
        return inside if sign == "in" else Not(inside)
    if sign not in ("=", "!=", "<", "<=", ">", ">="):
        raise mistake(right, f"the sign {sign} before this does not make a condition")
    return related(build.expr(left), sign, build.expr(right))


def related(left: Expr, sign: str, right: Expr) -> Boolean:
    """Only a comparison of two rationals, or with infinity, is decided at once."""
    condition = matrices.relate(left, sign, right)
    if isinstance(condition, Relational) and all(side.is_Rational for side in condition.args):
        return condition.func(*condition.args)
    below = (right is S.Infinity or left is S.NegativeInfinity) and "<" in sign
    above = (left is S.Infinity or right is S.NegativeInfinity) and ">" in sign
    return S.true if (below or above) and (left if right.is_infinite else right).is_Symbol else condition


def member(value: Expr, collection: Node, build: Builder) -> Boolean:
    """`value` lies in a listed set, on a grid, in an interval, or among the integers or the reals."""
    if collection.is_group("set", "{}"):
        run = ellipses.run_of(items_of(collection.children[0]), build)
        if run is not None:
            return _on_run(value, *run)
        return Or(*(related(value, "=", item) for item in ellipses.listed(collection.children[0], build)))
    if collection.is_group("()", "[]", "(]", "[)") and len(items_of(collection.children[0])) == 2:
        low, high = map(build.scalar, collection.children[0].children)
        signs = ["<" if bracket in "()" else "<=" for bracket in collection.text]
        return And(related(low, signs[0], value), related(value, signs[1], high))
    if collection.is_name("evens", "odds"):
        return Whole((value + int(collection.text == "odds")) / 2)
    name = name_of(collection)
    if name is None or name.subscript is not None or name.letter not in ("R", "Z", "integers", "reals"):
        raise mistake(collection, "this set cannot be read", "write {0, 1, ..., 5}, [0, 1], integers or reals")
    return S.true if name.letter in ("R", "reals") else Whole(value)


def _on_run(value: Expr, first: Expr, step: Expr, last: Expr) -> Boolean:
    if step.p < 0 if step.is_Rational else step.is_negative:
        first, step, last = last, -step, first
    if all(part.is_Rational for part in (first, step, last)) and not (step == 1 and first.is_Integer):
        return OnGrid(value, first, step, last)
    start = last if first.is_infinite else first
    whole = Whole(value if step == 1 and start.is_Integer else (value - start) / step)
    return And(whole, related(first, "<=", value), related(value, "<=", last))


def over_all(kind: str, condition: Boolean, limits: tuple[Basic, ...]) -> Boolean:
    """An intersection or a union of any number of events, said through their indicators."""
    if kind == "or":
        return Eq(bind(Product, 1 - Indicator(condition), limits), 0, evaluate=False)
    return Eq(bind(Product, Indicator(condition), limits), 1, evaluate=False)
