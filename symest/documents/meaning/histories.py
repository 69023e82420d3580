"""Moments given the past of a series: E_t[y], or E[y | x_t, x_{t-1}, ...], or E[y | x_1, ..., x_n].

The past is one unknown variable, beside those of its terms that the derivation names.
"""

from collections.abc import Iterator
from typing import NamedTuple

from symest.documents.context import letters
from symest.documents.context.statements import Meaning
from symest.documents.meaning.symbol_table import SymbolTable
from symest.documents.times import Time, time_of
from symest.documents.trees import has_dots, is_numbered, moment_call, names_in
from symest.model.variables import Variable
from symest.notation import Call, Name, Node, name_of
from symest.notation.syntax.tree import joined, literal


class History(NamedTuple):
    """The terms of the series with this `stem`, or of every series, up to the time `end`."""

    stem: str | None
    end: Time

    def holds(self, other: "History") -> bool:
        is_earlier = other.end.base == self.end.base and other.end.offset <= self.end.offset
        return self.stem in (None, other.stem) and is_earlier


def known_from_past(call: Call, symbols: SymbolTable) -> list[Node] | None:
    """All that a moment is given, if that is the past of a series. None for any other moment."""
    history = _history(call, symbols)
    if history is None:
        return None
    terms = [name for name in symbols.names.values() if is_numbered(name) and history.stem in (None, name.stem)]
    times = {name: time for name in terms if symbols.is_random(name) and (time := time_of(name))}
    is_unsure = any(time.base != history.end.base for time in times.values()) or symbols.knowledge.every(Meaning)
    if is_unsure and symbols.has_laws:
        return None  # a term of the past that is not listed would be taken for independent of it
    known = [name.node for name, time in times.items() if history.holds(History(name.stem, time))]
    earlier = dict.fromkeys(each for each in _histories(symbols) if history.holds(each))
    return [*(literal(Variable(f"past of {each.stem or 'all'} to {each.end.node!r}")) for each in earlier), *known]


def _histories(symbols: SymbolTable) -> Iterator[History]:
    calls = (call for tree in symbols.formulas for node in tree.walk() if (call := moment_call(node)))
    return filter(None, (_history(call, symbols) for call in calls))


def _history(call: Call, symbols: SymbolTable) -> History | None:
    if call.name.subscript is not None:
        end = time_of(call.name)
        dated = (time.base[:1] for name in symbols.names.values() if (time := time_of(name)))
        is_time = end and len(end.base) == 1 and end.base[0].is_name(*letters.TIMES) and end.base in dated
        return History(None, end) if end and is_time and not (call.given or end.units) else None
    return _listed_past(joined("list", call.given)) if call.given[1:] else None


def _listed_past(listing: Node) -> History | None:
    """The history that x_t, x_{t-1}, ... or x_1, ..., x_t is."""
    terms = [name_of(item) for item in listing.children if item.kind != "dots"]
    times = [time for term in terms if term and (time := time_of(term)) and not time.units]
    if not has_dots(listing) or len(times) < len(terms) or len({name.stem for name in names_in(listing)}) != 1:
        return None
    late, early = [time for time in times if time.base], [time.offset for time in times if not time.base]
    offsets = sorted(time.offset for time in late)
    is_run = len({time.base for time in late}) == 1 and offsets == [*range(offsets[0], offsets[-1] + 1)]
    goes_back = listing.children[-1].kind == "dots" and late[1:] and late[0].offset > late[1].offset
    if not is_run or not (min(early) <= 1 if early else goes_back):
        return None
    return History(names_in(listing)[0].stem, max(late, key=lambda time: time.offset))


def first_of_whole_sample(listing: Node, symbols: SymbolTable) -> Name | None:
    """The first term of x_1, ..., x_n, if the derivation has no term after those."""
    history = _listed_past(listing) if listing.kind == "list" else None
    first = names_in(listing)[0] if history else None
    if history is None or first is None or first.spelling != f"{first.stem}_1":
        return None
    times = (time_of(name) for name in symbols.names.values() if name.stem == first.stem)
    has_later = any(time and time.base[:1] == history.end.base and time != history.end for time in times)
    return first if history.end.node.text == symbols.size(first.stem).text != "" and not has_later else None
