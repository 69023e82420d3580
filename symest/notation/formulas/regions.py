"""The support of a joint law, as texts write it: 0 < x, y < 1, or x = 1, 2, 3, y = 1, ..., x."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from sympy import Expr, S

from symest.model.variables import unfold
from symest.notation.formulas import ellipses
from symest.notation.syntax.tree import Node, items_of, joined, mistake, name_of

if TYPE_CHECKING:
    from symest.notation.formulas.builder import Builder

MAX_CELLS = 10_000
_UPWARDS = ("<", "<=")


def shared_bounds(items: Sequence[Node]) -> tuple[int, int] | None:
    """The first and the last place of items such as 0 < x, y < 1, which may put each name between both bounds."""
    for start, first in enumerate(items):
        if first.kind != "relation" or first.text not in _UPWARDS or not name_of(first.children[1]):
            continue
        end = next((k for k in range(start + 1, len(items)) if not name_of(items[k])), None)
        if end is None or (last := items[end]).kind != "relation" or last.text not in _UPWARDS:
            continue
        is_a_number = all(part.kind != "name" or part.is_name("oo") for part in first.children[0].walk())
        is_apart = first.children[1] not in last.walk() and first.children[0] != last.children[1]
        if is_a_number and is_apart and name_of(last.children[0]):
            return start, end
    return None


def require_one_reading(items: Sequence[Node]) -> None:
    """Refuse 0 < a, b < 1, which may be two conditions or four."""
    if shared_bounds(items) is not None:
        hint = "write 0 < a < 1, 0 < b < 1 for both bounds on each, or a > 0, b < 1 for one on each"
        raise mistake(joined("list", [*items]), "it is unclear which bounds apply to which name", hint)


def with_both_bounds(items: Sequence[Node]) -> list[Node]:
    """The items with 0 < x, y < 1 as a range for each name, which is what it means where ranges are stated."""
    if (places := shared_bounds(items)) is None:
        return list(items)
    first, *middle, last = items[places[0] : places[1] + 1]
    signs, names = f"{first.text} {last.text}", [first.children[1], *middle, last.children[0]]
    ranges = [replace(first.with_children(first.children[0], name, last.children[1]), text=signs) for name in names]
    return [*items[: places[0]], *ranges, *with_both_bounds(items[places[1] + 1 :])]


def conditions_on_each(items: Sequence[Node]) -> list[Node]:
    """The conditions of a region, where 0 < x, y < 1 and x, y > 0 are said of each letter."""
    conditions, waiting = [], []
    for item in with_both_bounds(items):
        if name_of(item):
            waiting.append(item)
            continue
        if item.kind == "relation":
            conditions += [item.with_children(name, *item.children[1:]) for name in waiting]
            waiting = []
        conditions.append(item)
    return [*conditions, *waiting]


def cells(support: Sequence[Node], names: Sequence[str], build: Builder) -> Iterator[tuple[Expr, ...]]:
    """Each combination of the listed values that meets the other conditions. The names are bound to it meanwhile."""
    lists, conditions = _lists_in(support, names)
    if lists.keys() != set(names):
        hint = "write: Mass((x + y)/21, x = 1, 2, 3, y = 1, 2), or Mass((0, 0): 1/4, (0, 1): 3/4)"
        raise mistake(joined("list", [*support]), "a joint mass function needs a list of values for each letter", hint)
    order = list(lists)
    for place, items in enumerate(lists.values()):
        if later := [part for item in items for part in item.walk() if part.is_name(*order[place:])]:
            raise mistake(later[0], f"{later[0].text} is used before its values are listed")
    for count, _ in enumerate(_bound_in_turn(list(lists.items()), build)):
        if count >= MAX_CELLS:
            raise mistake(joined("list", [*support]), f"a joint mass function may have at most {MAX_CELLS:,} cells")
        truths = [unfold(build.event(condition)) for condition in conditions]
        if not set(truths) <= {S.true, S.false}:
            raise mistake(joined("list", conditions), "which cells have a mass cannot depend on a parameter")
        if S.false not in truths:
            yield tuple(build.bound[name] for name in names)


def _lists_in(support: Sequence[Node], names: Sequence[str]) -> tuple[dict[str, list[Node]], list[Node]]:
    """The values that are listed for each name, in the order of the text, and the other conditions."""
    lists: dict[str, list[Node]] = {}
    conditions: list[Node] = []
    waiting: list[str] = []
    current: list[Node] | None = None
    for item in support:
        name = name_of(item.children[0] if item.kind == "relation" else item)
        is_new = name is not None and name.spelling in names and name.spelling not in lists
        if name and is_new and item.kind != "relation":
            waiting.append(name.spelling)
        elif name and is_new and item.text in ("=", "in"):
            first = item.children[1]
            current = list(items_of(first.children[0]) if first.is_group("set", "{}") else [first])
            lists |= dict.fromkeys([*waiting, name.spelling], current)
            waiting = []
        elif current is not None and item.kind not in ("relation", "and", "or", "not"):
            current.append(item)
        else:
            conditions.append(item)
            current = None
    return lists, conditions


def _bound_in_turn(lists: list[tuple[str, list[Node]]], build: Builder) -> Iterator[None]:
    if not lists:
        yield None
        return
    (name, items), *rest = lists
    for value in dict.fromkeys(_values(items, build)):
        with build.binding({name: value}):
            yield from _bound_in_turn(rest, build)


def _values(items: list[Node], build: Builder) -> list[Expr]:
    """The listed values. A run such as 1, 2, ..., x is read for what it is at each x, however few terms that leaves."""
    if len(items) < 3 or items[-2].kind != "dots":
        return [unfold(value) for value in ellipses.listed(joined("list", items), build)]
    *shown, last = (unfold(build.position(item)) for item in (*items[:-2], items[-1]))
    if not all(value.is_Integer for value in (*shown, last)) or shown != [shown[0] + k for k in range(len(shown))]:
        return [unfold(value) for value in ellipses.listed(joined("list", items), build)]
    return [S(k) for k in range(shown[0], min(last, shown[0] + MAX_CELLS) + 1)]
