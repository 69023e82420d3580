"""Sums, products, extremes, unions and limits, with every way of writing their range."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from sympy import Basic, Expr, Indexed, Product, S, Sum, Symbol, Tuple
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import BINDERS, bind, free_names, fresh_name, nodes_of, substitute
from symest.algebra.expr.conditions import EVERY, Indicator
from symest.algebra.expr.values import Listed
from symest.algebra.matrices.nodes import is_matrix
from symest.algebra.matrices.sums import matrix_sum
from symest.errors import InvalidQuestion
from symest.model.quantities import Argmin, Limit, has_quantity, is_random
from symest.model.sequences import Sequence, lengths_of
from symest.model.variables import Definition, Shaped, label_of, unfold
from symest.model.vectors import shaped
from symest.notation.formulas import ellipses, events
from symest.notation.syntax.tree import Node, bare, items_of, joined, meaningless, mistake, name_of, spanning

if TYPE_CHECKING:
    from symest.notation.formulas.builder import Builder

Range = tuple[Symbol, Expr, Expr]
MAX_WRITTEN_OUT = 1000
_INDEX_LETTERS = "ijklrs"


def unused_index(taken: Collection[Any]) -> Symbol:
    """The first of i, j, k, ... that is not among the names `taken`."""
    return Symbol(fresh_name(_INDEX_LETTERS, taken))


def reindexed(sequence: Sequence, build: Builder) -> Sequence:
    """The sequence on indices that no sum round it uses."""
    free = sequence.free_names | free_names(Tuple(*sequence.shape)).difference(sequence.indices)
    taken = {*build.bound, *(name.name for name in free), build.spread and build.spread.index.name}
    indices: list[Symbol] = []
    for _ in sequence.shape:
        indices.append(unused_index({*taken, *(index.name for index in indices)}))
    return sequence.on(indices)


def require_terms(sequence: Sequence, least: int, build: Builder) -> None:
    """Keep the condition that a random size is at least `least`, as a mean needs: N Xbar would cancel it."""
    for size in sequence.shape:
        if is_random(size) and free_names(size).isdisjoint(sequence.indices):
            build.require(size >= least)


def for_every(conditions: Iterable[Boolean], index: Symbol, whole: bool) -> list[Boolean]:
    """What conditions on a general term say outside its sum. Those on a part of a sequence cannot be said."""
    kept = []
    for condition in conditions:
        terms = {term: term.base[EVERY] for term in condition.atoms(Indexed) if term.indices == (index,)}
        general = substitute(condition, terms) if whole and terms else condition
        if index not in free_names(general):
            kept.append(general)
    return kept


def meaning(node: Node, build: Builder) -> Basic:
    lower, _, body = node.children
    if node.text == "lim":
        return _limit(lower, body, build)
    if node.text in ("argmin", "argmax"):
        unknown = build(lower)
        if isinstance(unknown, Expr) and unknown.is_number:
            raise mistake(lower, "this has a value, so it cannot be chosen")
        with build.gathering():
            return shaped(Argmin(build.scalar(body) * (1 if node.text == "argmin" else -1), unknown))
    ranges, restrictions = _ranges(node, build)
    if node.text in ("sum", "prod"):
        return _nested(Sum if node.text == "sum" else Product, body, ranges, restrictions, build)
    if len(ranges) > 1 or restrictions:
        raise mistake(lower, "one index with its range is needed here")
    index, low, high = ranges[0]
    with build.binding({index.name: index}), build.gathering():
        if node.text in ("union", "intersection"):
            return events.over_all("or" if node.text == "union" else "and", build.event(body), ranges[0])
        terms = Sequence(substitute(build.scalar(body), {index: index + low - 1}), high - low + 1, index)
    if not any(index in free_names(term) for term in terms.term.atoms(Indexed)):
        raise mistake(node, f"{node.text} can run only over the terms of a sequence")
    return terms.max() if node.text == "max" else terms.min()


def _limit(lower: Node, body: Node, build: Builder) -> Expr:
    if lower.kind != "relation" or lower.text != "->":
        raise mistake(lower if lower.end else body, "a limit needs its variable, as in lim_{n -> oo}")
    written, side = lower.children[1], 0
    if written.kind == "power" and written.children[1].is_name("plus", "minus"):
        written, side = written.children[0], 1 if written.children[1].text == "plus" else -1
    variable, point = build.scalar(lower.children[0]), build.scalar(written)
    if type(variable) is not Symbol or not (point.is_infinite or side or build.scope.loose):
        raise mistake(lower, "only a limit at infinity, or from one side, can be read")
    with build.gathering() as conditions:
        value = build.scalar(body)
    build.defined_where += for_every(conditions, variable, whole=False)
    if not (point.is_infinite or side):
        # This has a value free of the unknown only if the two sides agree.
        above, below = (Limit(substitute(value, {variable: point + sign / variable}), variable) for sign in (1, -1))
        return above + (above - below) * Symbol("⟨jump⟩")
    path = (variable if point is S.Infinity else -variable) if point.is_infinite else point + side / variable
    return Limit(substitute(value, {variable: path}), variable)


def _nested(kind: type, body: Node, ranges: list[Range], restrictions: list[Node], build: Builder) -> Expr:
    for index, _, _ in ranges:
        if index.name in build.bound:
            build.warn("shadowed-index", f"this sum uses the index {index} of the sum round it", body)
    if restrictions:
        condition = spanning("group", joined("and", restrictions), text="()")
        indicator = spanning("call", Node("name", (), "indicator", body.start, body.start), condition)
        body = spanning("product" if kind is Sum else "power", spanning("group", body, text="{}"), indicator)
    for index, low, high in reversed(ranges[1:]):
        ends = [Node("literal", start=body.start, end=body.start, value=end) for end in (low, high)]
        start = spanning("relation", Node("name", (), index.name, body.start, body.start), ends[0], text="=")
        body = spanning("operator", start, ends[1], body, text="sum" if kind is Sum else "prod")
    return total(kind, body, *ranges[0], build)


def total(kind: type, body: Node, index: Symbol, low: Expr, high: Expr, build: Builder) -> Expr:
    """The Sum or the Product of `body`, in which the name of `index` is bound."""
    _check_limits(low, high)
    if build.scope.writes_out(body):
        return _written_out(kind, body, index, low, high, build)
    term, conditions = _general_term(body, index.name, index, build)
    hidden = set().union(*(label.hidden_names for label in nodes_of(term, Shaped)))
    if index in hidden or (build.spread and build.spread.index == index):
        taken = {symbol.name for symbol in hidden | term.atoms(Symbol)}
        name, index = index.name, unused_index(taken | set(build.bound))
        term, conditions = _general_term(body, name, index, build)
        if not build.scope.loose and has_quantity(term) and index not in free_names(term) and Symbol(name) in hidden:
            raise meaningless(body, f"{name} is a parameter of the model, so it cannot be the index here")
    if is_matrix(term) and kind is Sum and low == 1 and not high.is_number:
        build.defined_where += for_every(conditions, index, high.is_Symbol)
        return matrix_sum(term, index, high)
    if is_matrix(term):
        return _written_out(kind, body, index, low, high, build)
    if not build.scope.loose:
        check_range(term, (index, low, high), build)
    whole = low == 1 and all(size_of(draw) in (None, high) for draw in nodes_of(term, Indexed))
    build.defined_where += for_every(conditions, index, whole and (high.is_Symbol or high.is_Integer))
    return bind(kind, term, (index, low, high))


def _general_term(body: Node, name: str, index: Expr, build: Builder) -> tuple[Expr, list[Boolean]]:
    with build.binding({name: index}), build.gathering() as conditions:
        return build.expr(body), conditions


def _written_out(kind: type, body: Node, index: Symbol, low: Expr, high: Expr, build: Builder) -> Expr:
    if not (low.is_Integer and high.is_Integer and low <= high < low + MAX_WRITTEN_OUT):
        raise mistake(body, "a sum of matrices or of separately named terms needs small numbers as its limits")
    terms = []
    for position in range(low, high + 1):
        with build.binding({index.name: S(position)}):
            terms.append(Node("literal", start=body.start, end=body.end, value=build.expr(body)))
    return build.expr(joined("add" if kind is Sum else "product", terms))


def _check_limits(low: Expr, high: Expr) -> None:
    if any(end.is_number and not (end.is_Integer or end.is_infinite) for end in (low, high)):
        raise InvalidQuestion("the limits of a sum or a product must be integers")
    if (low - high - 1).is_positive or low is S.Infinity or high is S.NegativeInfinity:
        raise InvalidQuestion(f"the limits run backwards, from {low} to {high}")


def shape_of(term: Indexed) -> tuple[Expr, ...]:
    """The size of each axis at this term, where its sequence is declared or listed; otherwise none."""
    label = label_of(term)
    if isinstance(label, Listed):
        return tuple(S(max(lengths)) for lengths in lengths_of(label.values))
    return label.shape_at(*term.indices) if isinstance(label, Shaped) else ()


def size_of(term: Indexed) -> Expr | None:
    """The size of the sequence of a term with one subscript, where it is known."""
    shape = shape_of(term)
    return shape[0] if len(shape) == 1 else None


def check_range(term: Expr, limits: Range, build: Builder) -> None:
    """Refuse a sum that runs off the end of a sequence. One that may do so is defined only where it does not."""
    index, low, high = limits
    if term.has(Indicator) and any(not flag.has(Indexed) for flag in term.atoms(Indicator)):
        return
    opened = unfold(term) if term.atoms(Definition) else term
    draws = term.atoms(Indexed) | opened.atoms(Indexed)
    for draw, subscript, size in ((d, *axis) for d in draws for axis in zip(d.indices, shape_of(d), strict=False)):
        if index not in free_names(subscript):
            continue
        first, last = (substitute(subscript, {index: end}) for end in (low, high))
        for position in (first, last):
            if _is_outside(position, size):
                raise InvalidQuestion(f"there is no {draw.base}_{{{position}}}: the terms are numbered 1 to {size}")
        running = free_names(last) & {*build.bound.values(), *term.atoms(Symbol) - free_names(term)}
        if free_names(last) and free_names(last - size) and not running and not (last - first).is_negative:
            build.require(last <= size)


def _is_outside(position: Expr, size: Expr) -> bool:
    if position.is_Integer and size.is_Integer:
        return not 1 <= position.p <= size.p
    return bool(position.is_infinite or (position - 1).is_negative or (position - size).is_positive)


def _ranges(node: Node, build: Builder) -> tuple[list[Range], list[Node]]:
    """The range of each index, outermost first, and the conditions that restrict them."""
    lower, upper, _ = node.children
    parts = [item for part in items_of(bare(lower), "pair") for item in items_of(bare(part))]
    top = None if upper.kind == "empty" else build.position(upper)
    if (listed := _listed_range(parts, build)) is not None:
        return [listed], []
    if len(parts) == 1 and parts[0].kind != "relation" and name_of(parts[0]) is None and top is not None:
        return [(_unstated(node, None, build)[0], build.position(parts[0]), top)], []
    ranges: dict[Symbol, Range | None] = {}
    restrictions: list[Node] = []
    for part in parts:
        _read_range(part, top, ranges, restrictions, build)
    stated = [limits or _unstated(node, index, build) for index, limits in ranges.items()]
    stated = stated or [_unstated(node, None, build)]
    return [
        (index, low, high if top is None or ranges.get(index) else top) for index, low, high in stated
    ], restrictions


def _listed_range(parts: list[Node], build: Builder) -> Range | None:
    """The range that is written i = 1, ..., n."""
    if len(parts) < 3 or parts[0].text != "=" or not any(part.kind == "dots" for part in parts):
        return None
    run = ellipses.run_of([parts[0].children[1], *parts[1:]], build)
    return (_index(parts[0].children[0]), run[0], run[2]) if run and run[1] == 1 else None


def _read_start(part: Node, top: Expr | None, ranges: dict[Symbol, Range | None], build: Builder) -> None:
    """Give the range from i = a to `top` to i, and to the indices listed before it."""
    first, start = _index(part.children[0]), part.children[1]
    if top is None and build.scope.loose and start.text == "1":
        ranges[first] = None
        return
    if top is None:
        raise mistake(part, "the upper limit is missing", "write both limits, as in sum_{i=1}^n")
    low = build.position(start)
    ranges |= {index: (index, low, top) for index in [*(k for k in ranges if not ranges[k]), first]}


def _range_in_set(index: Symbol, members: Node, build: Builder) -> Range | None:
    """The range of i in {1, ..., n}; None for a named set, which only a document may use."""
    run = ellipses.run_of(items_of(members.children[0]), build) if members.is_group("set", "{}") else None
    if members.kind == "group" and (run is None or run[1] != 1):
        raise mistake(members, "a sum can run only over consecutive integers")
    if run is None and not build.scope.loose:
        raise mistake(members, "this set cannot be read")
    return run and (index, run[0], run[2])


def _read_range(
    part: Node, top: Expr | None, ranges: dict[Symbol, Range | None], restrictions: list[Node], build: Builder
) -> None:
    if part.kind != "relation":
        ranges |= dict.fromkeys(map(_index, items_of(part, "juxtaposed")))
        return
    first, signs = part.children[0], part.text.split()
    if ranges and any(index.name in free_indices(first, [index.name]) for index in ranges):
        restrictions.append(part)
    elif signs == ["="] and _index(first) not in ranges:
        _read_start(part, top, ranges, build)
    elif signs == ["in"]:
        ranges[_index(first)] = _range_in_set(_index(first), part.children[1], build)
    elif len(signs) > 1 and set(signs) <= {"<", "<=", "!="} and signs[0] != "!=" != signs[-1]:
        low, high = build.position(first), build.position(part.children[-1])
        for index in map(_index, part.children[1:-1]):
            ranges[index] = index, low + int(signs[0] == "<"), high - int(signs[-1] == "<")
        if len(signs) > 2:
            restrictions.append(spanning("relation", *part.children[1:-1], text=" ".join(signs[1:-1])))
    elif signs in ([">="], [">"]) and part.children[1].kind == "number" and not ranges and name_of(first):
        ranges[_index(first)] = _index(first), build.position(part.children[1]) + int(signs == [">"]), top or S.Infinity
    else:
        if not ranges:
            ranges |= dict.fromkeys(_new_indices(part, build))
        restrictions.append(part)


def _new_indices(condition: Node, build: Builder) -> list[Symbol]:
    """Under a sum, i != j runs over whichever of the two is not running already."""
    first = condition.children[0]
    if condition.text == "!=" and first.kind == "name" and first.text not in (*_INDEX_LETTERS, *build.bound):
        return [Symbol(first.text)]
    letters = [side.text for side in condition.children if side.is_name(*_INDEX_LETTERS)]
    fresh = [letter for letter in letters if letter not in build.bound] or letters[:1]
    if not fresh:
        raise mistake(condition, "the index of this sum cannot be told", "write it first, as in sum_{i: x_i > 0}")
    # With j != i the author holds i fixed; with i != j or i < j, both run.
    return list(map(Symbol, fresh if fresh == sorted(fresh) else fresh[:1]))


def _index(node: Node) -> Symbol:
    name = name_of(node)
    if name is None:
        raise mistake(node, "an index is needed here, such as i")
    return Symbol(name.spelling)


def _unstated(node: Node, index: Symbol | None, build: Builder) -> Range:
    if limits := build.scope.limits(node, index, build):
        return limits
    body = node.children[2]
    if index is None:
        free = [letter for letter in dict.fromkeys(free_indices(body)) if letter not in build.bound]
        if len(free) != 1 and not (free and bare(body).kind == "operator"):
            raise mistake(node, "this sum has no index", "write its limits, as in sum_{i=1}^n")
        index = Symbol(free[0])
    elif (
        not build.scope.loose and index.name not in _INDEX_LETTERS and index.name not in free_indices(body, index.name)
    ):
        raise mistake(node, f"the range of {index} cannot be told", "write its limits")
    return index, S.One, build.scope.size_near(body, index)


def free_indices(node: Node, letters: Iterable[str] = "ijk") -> Iterator[str]:
    """The index letters in subscripts that no sum within `node` binds."""
    if node.kind == "operator":
        bound = {part.text for part in node.children[0].walk() if part.kind == "name"}
        inner = list(free_indices(node.children[2], letters))
        yield from (letter for letter in inner if letter not in (bound or inner[-1:]))
    elif node.kind == "subscript":
        yield from free_indices(node.children[0], letters)
        yield from (part.text for part in node.children[1].walk() if part.is_name(*letters))
    else:
        for child in node.children:
            yield from free_indices(child, letters)


def with_long_sums(terms: tuple[Node, ...], build: Builder) -> tuple[Node, ...]:
    """An author's sum goes on past a + or a - when the next term uses its index, also after a factor or a d/dx."""
    kept = [terms[0]]
    for term in terms[1:]:
        longer = _with_longer_sum(kept[-1], term, build)
        if longer and build.scope.choose(longer, (longer, spanning("add", kept[-1], term))) is longer:
            kept[-1] = longer
        else:
            kept.append(term)
    return tuple(kept)


def _with_longer_sum(node: Node, term: Node, build: Builder) -> Node | None:
    """`node` with `term` under the sum that ends it. None unless the term uses the index of such a sum."""
    if node.kind in ("negative", "juxtaposed", "product", "derivative"):
        place = 0 if node.kind == "derivative" else len(node.children) - 1
        if inner := _with_longer_sum(node.children[place], term, build):
            return node.with_children(*node.children[:place], inner, *node.children[place + 1 :])
    index = next((part.text for part in node.children[0].walk() if part.kind == "name"), "") if _is_sum(node) else ""
    if not index or index in build.bound or not _uses_variable(term, index):
        return None
    return spanning(
        "operator", *node.children[:2], spanning("add", *items_of(node.children[2], "add"), term), text="sum"
    )


def _uses_variable(node: Node, letter: str) -> bool:
    """Whether the letter is written in `node`, other than under a sum or an integral over it."""
    place = {"operator": node.children[:1], "integral": node.children[3:]}.get(node.kind, ())
    if any(part.kind == "empty" for part in place):
        return letter in free_indices(node, [letter])
    if any(name.is_name(letter) for part in place for name in part.walk()):
        return False
    return node.is_name(letter) or any(_uses_variable(child, letter) for child in node.children)


def _is_sum(node: Node) -> bool:
    return node.kind == "operator" and node.text == "sum"


def free_terms(expr: Basic) -> set[Indexed]:
    """The terms of sequences that stand outside every sum."""
    if isinstance(expr, Indexed):
        return {expr}
    return set() if isinstance(expr, BINDERS) else set().union(*map(free_terms, expr.args))
