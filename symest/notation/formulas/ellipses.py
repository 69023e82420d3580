"""Dots in lists, sums, products and unions. The general term is inferred, and checked against every term shown."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from collections.abc import Sequence as Items
from dataclasses import dataclass, replace
from itertools import pairwise
from itertools import product as product_of
from typing import TYPE_CHECKING, Any

from sympy import Add, And, Basic, Expr, Integer, Or, Product, S, Sum, Symbol, expand
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import substitute
from symest.algebra.expr.values import Values
from symest.algebra.matrices.nodes import is_matrix
from symest.errors import InputError, SymestError
from symest.frozen import frozen
from symest.model.sequences import Sequence
from symest.notation.formulas import events, operators
from symest.notation.syntax.tree import (
    Kind,
    Node,
    core_of,
    items_of,
    joined,
    literal,
    mistake,
    spanning,
    with_core,
)

if TYPE_CHECKING:
    from symest.notation.formulas.builder import Builder

MAX_LISTED = 10_000
_LONGEST_BLOCK = 4
_MAX_SHOWN = 12
_MAX_PROGRESSIONS = 3
Place = tuple[int, ...]


@frozen
class Pattern:
    """`template` with the name `index` = low, ..., high. It covers the shown items from `start` up to `stop`."""

    template: Node
    index: str
    low: Expr
    high: Expr
    start: int
    stop: int

    def at(self, position: Expr, build: Builder, read: Callable[[Node], Basic] | None = None) -> Basic:
        with build.binding({self.index: position}):
            return (read or build)(self.template)

    def limits(self) -> tuple[Symbol, Expr, Expr]:
        return Symbol(self.index), self.low, self.high


def _common_step(before: list[Expr], after: list[Expr]) -> Expr | None:
    """The one step that the values on each side of the dots go by, where they show it clearly enough."""
    steps = {expand(second - first) for part in (before, after) for first, second in pairwise(part)} or {S.One}
    step = steps.pop()
    if steps or step == 0 or (not step.is_number and len(before) < 3 and before[0] not in (0, step)):
        return None
    return None if after and step.is_number and abs(step) != 1 and not _is_count(expand(after[0])) else step


def run_of(items: Items[Node], build: Builder) -> tuple[Expr, Expr, Expr] | None:
    """The first value, the step and the last value of an arithmetic run such as 0, 0.1, ..., 1 or 1, 2, ..."""
    dots = [k for k, item in enumerate(items) if item.kind == "dots"]
    if len(dots) != 1 or dots == [0]:
        return None
    before, after = ([build.position(item) for item in part] for part in (items[: dots[0]], items[dots[0] + 1 :]))
    if len(before) == 1 and items[0].kind != "number" and any(part.kind == "subscript" for part in items[0].walk()):
        return None
    step = _common_step(before, after)
    if step is None:
        return None
    last = after[-1] if after else S.NegativeInfinity if step.is_negative else S.Infinity
    count = expand((after[0] - before[-1]) / step) if after else S.Infinity
    if count.is_number and not count.is_infinite and not (count.is_Integer and count >= 1):
        raise mistake(items[dots[0]], f"steps of {step} do not lead from {before[-1]} to {after[0]}")
    return before[0], step, last


def listed(node: Node, build: Builder) -> list[Basic]:
    """Every item of a list, with what its dots stand for."""
    if isinstance(node.value, Values):
        return list(node.value)
    items = items_of(node)
    if all(item.kind != "dots" for item in items):
        return [build(item) for item in items]
    pattern = _pattern(node, items, build)
    values = [pattern.at(position, build) for position in _positions(pattern, node)]
    return [*map(build, items[: pattern.start]), *values, *_listed_after(items[pattern.stop :], build)]


def _listed_after(items: Items[Node], build: Builder) -> list[Basic]:
    return listed(spanning("list", *items), build) if items else []


def _positions(pattern: Pattern, node: Node) -> list[Expr]:
    count = pattern.high - pattern.low + 1
    if not count.is_Integer:
        raise mistake(node, "the length of this list must be a number")
    if count > MAX_LISTED:
        raise mistake(node, f"dots may stand for at most {MAX_LISTED:,} items here")
    return [pattern.low + k for k in range(count)]


def sequence_of(node: Node, build: Builder) -> Sequence | None:
    """X_1, ..., X_n as a sequence, when the list is nothing more."""
    items = items_of(node)
    pattern = _pattern(node, items, build)
    if (pattern.start, pattern.stop) != (0, len(items)):
        return None
    index = Symbol(pattern.index)
    term = substitute(pattern.at(index, build, build.scalar), {index: index + pattern.low - 1})
    return Sequence(term, pattern.high - pattern.low + 1, index)


def series(node: Node, terms: Items[Node], build: Builder) -> list[Expr]:
    """The terms of a sum that has dots among them."""
    if all(term.kind != "dots" for term in terms):
        return [build.expr(term) for term in terms]
    if (found := _round_one_term(node, terms, build)) is not None:
        return found
    pattern = _best(node, terms, build, terms[-1].kind == "dots") or _in_blocks(node, terms, "add", build)
    before = [build.expr(term) for term in terms[: pattern.start]]
    return [*before, _total(Sum, pattern, build), *series(node, terms[pattern.stop :], build)]


def _round_one_term(node: Node, terms: Items[Node], build: Builder) -> list[Expr] | None:
    """The terms of a_1 + ... + b_j + ... + a_k, in which b_j takes the place of a_j. None for any other sum."""
    dots = next(k for k, term in enumerate(terms) if term.kind == "dots")
    if len(terms) < dots + 4 or terms[dots + 2].kind != "dots":
        return None
    middle, others = terms[dots + 1], [*terms[: dots + 1], *terms[dots + 3 :]]
    places = {part.children[1] for part in middle.walk() if part.kind == "subscript"}
    pattern = _best(node, others, build, endless=False)
    if pattern is None or len(places) != 1 or (place := places.pop()).kind != "name":
        return None
    subscripts = {part.children[1] for part in pattern.template.walk() if part.kind == "subscript"}
    if subscripts != {Node("name", (), pattern.index)}:
        return None
    return [*series(node, others, build), build.expr(middle), -pattern.at(build.position(place), build)]


def product(node: Node, runs: Items[Node], build: Builder) -> list[Expr]:
    """The factors of a product that has dots among them. The general term may be several factors long."""
    factors = [factor for run in runs for item in items_of(run, "juxtaposed") for factor in _split(item, build)]
    if all(factor.kind != "dots" for factor in factors):
        return [build.expr(factor) for factor in factors]
    pattern = _in_blocks(node, factors, "juxtaposed", build)
    before = [build.expr(factor) for factor in factors[: pattern.start]]
    return [*before, _total(Product, pattern, build), *product(node, factors[pattern.stop :], build)]


def _in_blocks(node: Node, items: Items[Node], kind: Kind, build: Builder) -> Pattern:
    """A pattern whose general term is several items long, joined as `kind`."""
    dots = next(k for k, item in enumerate(items) if item.kind == "dots")
    found = []
    for length in range(1, min(dots, _LONGEST_BLOCK) + 1):
        spare = dots % length
        cuts = [*range(spare, dots, length), *range(dots + 1, len(items) - length + 1, length)]
        blocks = [joined(kind, tuple(items[cut : cut + length])) for cut in cuts]
        blocks.insert(dots // length, items[dots])
        if pattern := _best(node, blocks, build, endless=dots == len(items) - 1):
            start = spare + pattern.start * length
            found.append(replace(pattern, start=start, stop=start + (pattern.stop - pattern.start - 1) * length + 1))
    if not found:
        raise _no_pattern(node)
    return max(found, key=lambda pattern: pattern.stop - pattern.start)


def _split(item: Node, build: Builder) -> list[Node]:
    """n(n - 1) is two factors, and f(x) is one."""
    call = core_of(item)
    if call.kind != "call" or len(build.factors(item)) == 1:
        return [item]
    return [call.children[0], with_core(item, call.children[1])]


def factorials(node: Node, build: Builder) -> list[Expr]:
    """The factors under a multinomial coefficient."""
    marked = [item if item.kind == "dots" else spanning("factorial", _held(item)) for item in node.children]
    return product(node, marked, build)


def _held(item: Node) -> Node:
    return spanning("group", item, text="{}")


def combined(node: Node, build: Builder) -> Boolean:
    """A union, an intersection or a list of events that has dots among them."""
    parts = node.children
    pattern = _pattern(node, parts, build, build.event)
    if (pattern.high - pattern.low).is_Integer:
        middle = [pattern.at(position, build, build.event) for position in _positions(pattern, node)]
    else:
        middle = [events.over_all(node.kind, pattern.at(Symbol(pattern.index), build, build.event), pattern.limits())]
    others = map(build.event, (*parts[: pattern.start], *parts[pattern.stop :]))
    return (Or if node.kind == "or" else And)(*middle, *others)


def _total(kind: type, pattern: Pattern, build: Builder) -> Expr:
    return operators.total(kind, pattern.template, *pattern.limits(), build)


def _no_pattern(node: Node) -> InputError:
    return mistake(node, "what the dots stand for cannot be told from the terms shown", "show a general term")


def _pattern(node: Node, items: Items[Node], build: Builder, read: Callable[[Node], Basic] | None = None) -> Pattern:
    if pattern := _best(node, items, build, items[-1].kind == "dots", read):
        return pattern
    raise _no_pattern(node)


def _best(
    node: Node, items: Items[Node], build: Builder, endless: bool, read: Callable[[Node], Basic] | None = None
) -> Pattern | None:
    """The pattern that covers most of the items round the first dots."""
    dots = next(k for k, item in enumerate(items) if item.kind == "dots")
    if dots == 0 or (dots == len(items) - 1) != endless or (not endless and items[dots + 1].kind == "dots"):
        return None
    index = operators.unused_index({part.text for part in node.walk()} | set(build.bound)).name
    # A guess reads the X of X_n by itself, which must not make the formula one in the whole sequence.
    with build.gathering(), build.spreading(build.spread and replace(build.spread, sizes=list(build.spread.sizes))):
        search = _TermSearch(items, dots, index, build, read or build)
        if not endless and items[dots - 1] == items[dots + 1]:
            return search.repeated(node)
        found = [pattern for guess in search.guesses(endless) if (pattern := search.checked(*guess))]
    return max(found, key=lambda pattern: pattern.stop - pattern.start, default=None)


@dataclass
class _TermSearch:
    items: Items[Node]
    dots: int
    index: str
    build: Builder
    read: Callable[[Node], Basic]

    def repeated(self, node: Node) -> Pattern:
        start, stop, item = self.dots - 1, self.dots + 2, self.items[self.dots - 1]
        while start and self.items[start - 1] == item:
            start -= 1
        while stop < len(self.items) and self.items[stop] == item:
            stop += 1
        return Pattern(item, self.index, S.One, self.build.scope.repeats(node, self.build), start, stop)

    def guesses(self, endless: bool) -> Iterator[tuple[Node, Expr, Expr]]:
        """A template, with the values of its index just before and just after the dots."""
        before, k = self.items[self.dots - 1], Node("name", (), self.index)
        if endless:
            numbers = {part.text for part in before.walk() if part.kind == "number" and part.text.isdigit()}
            for number in sorted(text for text in numbers if len(text) < 3):
                yield _replaced(before, Node("number", (), number), k), Integer(number), S.Infinity
            yield from self._by_progressions(before, k)
            return
        after = self.items[self.dots + 1]
        yield from self._by_differences(_with_first_powers(before, after), _with_first_powers(after, before), k)
        for letter in sorted({part.text for part in after.walk() if part.kind == "name"}):
            if len(letter) == 1 and isinstance(size := self._value(Node("name", (), letter), self.build), Symbol):
                for start in range(min(self.dots, _MAX_SHOWN) + 2):
                    yield _replaced(after, Node("name", (), letter), k), Integer(start), size

    def _by_progressions(self, last: Node, k: Node) -> Iterator[tuple[Node, Expr, Expr]]:
        """Guesses in which each number goes on by the same difference or ratio, as three terms must show."""
        if self.dots < 3:
            return
        second = _with_first_powers(self.items[self.dots - 2], last)
        places = list(_differences(second, last))
        pairs = [[_part(item, place) for item in (second, last)] for place in places]
        if not 0 < len(places) <= _MAX_PROGRESSIONS or not all(part.text.isdigit() for pair in pairs for part in pair):
            return
        position = Integer(self.dots)
        choices = [list(_progressions(Integer(a.text), Integer(b.text), position, k, b)) for a, b in pairs]
        for chosen in product_of(*choices):
            template = last
            for place, term in zip(places, chosen, strict=True):
                template = _put(template, place, spanning("group", term, text="{}"))
            if self._fits(Pattern(template, self.index, position, S.Infinity, 0, 0), position - 2, self.dots - 3):
                yield template, position, S.Infinity

    def _possible_steps(self, before: Node, place: tuple[int, ...], first: Expr, last: Expr) -> list[Expr]:
        """The step that earlier items show, and a step of 1 where the number plainly counts."""
        steps = self._shown_step(place, first)
        if first.is_number or last.is_number or (last - first).is_number or _in_subscript(before, place):
            falls = (last - first).is_negative or (last.is_number and not first.is_number)
            steps.append(S.NegativeOne if falls else S.One)
        return list(dict.fromkeys(steps))

    def _by_differences(self, before: Node, after: Node, k: Node) -> Iterator[tuple[Node, Expr, Expr]]:
        """Where the two neighbours of the dots differ, a number moves by equal steps."""
        places = list(_differences(before, after))
        ends = [[self._value(_part(item, place), self.build.position) for item in (before, after)] for place in places]
        if not places or not all(_is_count(value) for pair in ends for value in pair):
            return
        first, last = ends[0]
        for step in self._possible_steps(before, places[0], first, last):
            count = expand((last - first) / step)
            if not all(term.as_coeff_Mul()[0].is_Integer for term in Add.make_args(count)) or count.is_nonpositive:
                continue
            slopes = [(expand(b - a) / count).cancel() for a, b in ends]
            if all(slope.is_Rational for slope in slopes):
                origin = first if step == 1 and first.is_Integer else Integer(self.dots)
                template = before
                for place, (a, _), slope in zip(places, ends, slopes, strict=True):
                    template = _put(template, place, _linear(slope, k, a - slope * origin, _part(before, place)))
                yield template, origin, origin + count

    def _shown_step(self, place: Place, first: Expr) -> list[Expr]:
        if self.dots < 2:
            return []
        value = self._value(_part(self.items[self.dots - 2], place), self.build.position)
        step = expand(first - value) if _is_count(value) else S.Zero
        return [step] if step.is_Rational and step != 0 else []

    def checked(self, template: Node, before: Expr, after: Expr) -> Pattern | None:
        """The guess, stretched over the neighbours that it fits. One that looks alike and does not fit rules it out."""
        pattern = Pattern(
            template, self.index, before, after, self.dots - 1, self.dots + (1 if after.is_infinite else 2)
        )
        if not self._fits(pattern, before, pattern.start) or not (
            after.is_infinite or self._fits(pattern, after, self.dots + 1)
        ):
            return None
        while pattern.start and self._fits(pattern, pattern.low - 1, pattern.start - 1):
            pattern = replace(pattern, low=pattern.low - 1, start=pattern.start - 1)
        while pattern.stop < len(self.items) and self._fits(pattern, pattern.high + 1, pattern.stop):
            pattern = replace(pattern, high=pattern.high + 1, stop=pattern.stop + 1)
        if after.is_infinite and pattern.start == self.dots - 1:
            return None
        if pattern.start and _alike(self.items[pattern.start - 1], self.items[pattern.start]):
            return None
        return pattern

    def _fits(self, pattern: Pattern, position: Expr, shown: int) -> bool:
        with self.build.binding({self.index: position}):
            term = self._value(pattern.template, self.read)
        item = self._value(self.items[shown], self.read)
        if term is None or item is None or term == item:
            return term is not None and item is not None
        scalars = all(isinstance(side, Expr) and not is_matrix(side) for side in (term, item))
        return scalars and expand(term - item, multinomial=False) == 0

    def _value(self, node: Node, read: Callable[[Node], Basic]) -> Any:
        """None where the node has no value."""
        try:
            return read(node)
        except SymestError:
            return None


def _progressions(before: Expr, last: Expr, position: Expr, index: Node, place: Node) -> Iterator[Node]:
    """The arithmetic and the geometric progression that have `last` at `position`, and `before` just before it."""
    yield _linear(last - before, index, last - (last - before) * position, place)
    if before and (ratio := last / before).is_Integer and ratio > 1:
        power = spanning("power", literal(ratio, place), replace(index, start=place.start, end=place.end))
        yield spanning("product", literal(last / ratio**position, place), power)


def _with_first_powers(node: Node, model: Node) -> Node:
    """`node` with q written as q^1 wherever `model` has a power of q."""
    if model.kind == "power" and node == model.children[0]:
        return model.with_children(node, replace(model.children[1], kind="number", text="1", children=()))
    if node.kind != model.kind or len(node.children) != len(model.children):
        return node
    return node.with_children(*map(_with_first_powers, node.children, model.children))


def _is_count(value: Basic | None) -> bool:
    """Whether a value is linear in plain symbols, as an index is."""
    if not isinstance(value, Expr):
        return False
    parts = [term.as_coeff_Mul()[1] for term in Add.make_args(value)]
    return all(part is S.One or type(part) is Symbol for part in parts)


def _differences(left: Node, right: Node, place: Place = ()) -> Iterator[Place]:
    if left == right:
        return
    same_shape = (left.kind, left.text, len(left.children)) == (right.kind, right.text, len(right.children))
    if not same_shape or not left.children or (left.kind == "add" and _is_plain(left) and _is_plain(right)):
        yield place
        return
    for k, pair in enumerate(zip(left.children, right.children, strict=True)):
        yield from _differences(*pair, (*place, k))


def _in_subscript(node: Node, place: Place) -> bool:
    return any(_part(node, place[:k]).kind == "subscript" and place[k] == 1 for k in range(len(place)))


def _is_plain(node: Node) -> bool:
    return all(part.kind in ("add", "negative", "name", "number") for part in node.walk())


def _alike(left: Node, right: Node) -> bool:
    """Whether two terms differ only in their signs and their numbers."""
    left, right = (item.children[0] if item.kind == "negative" else item for item in (left, right))
    if all(part.kind != "name" for item in (left, right) for part in item.walk()):
        return True
    return all(_part(item, place).kind == "number" for place in _differences(left, right) for item in (left, right))


def _part(node: Node, place: Place) -> Node:
    """What stands at `place`, or as far down that way as there is."""
    for k in place:
        node = node.children[k] if k < len(node.children) else node
    return node


def _put(node: Node, place: Place, part: Node) -> Node:
    if not place:
        return part
    children = list(node.children)
    children[place[0]] = _put(children[place[0]], place[1:], part)
    return node.with_children(*children)


def _replaced(node: Node, old: Node, new: Node) -> Node:
    return new if node == old else node.with_children(*(_replaced(child, old, new) for child in node.children))


def _linear(slope: Expr, index: Node, offset: Expr, place: Node) -> Node:
    index = replace(index, start=place.start, end=place.end)
    moving = index if slope == 1 else spanning("product", literal(slope, place), index)
    return moving if offset == 0 else spanning("add", moving, literal(offset, place))
