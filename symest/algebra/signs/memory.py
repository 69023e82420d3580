"""Remembering the signs that searches found, without remembering a search that was cut short.

A search is cut short when it comes back to a question that is still open, or runs out of effort. What it then fails
to prove depends on the question that started it, so that failure is forgotten as soon as that question is answered.
"""

import threading
from collections.abc import Callable, Hashable
from typing import Any

from symest.algebra.signs.sign_sets import ANY, NEGATIVE, POSITIVE, ZERO

SETTLED = (POSITIVE, NEGATIVE, ZERO)
# A condition on a sum is opened with a new index each time, so its questions never repeat, and would nest without end.
MAX_DEPTH = 48


class _OpenQuestion(threading.local):
    def __init__(self) -> None:
        # By the identity of a memory and a key. Each entry holds its memory, so that no other takes that identity.
        self.provisional: dict[tuple[int, Hashable], tuple[int, object]] = {}
        self.cuts = self.depth = 0


_open = _OpenQuestion()


def note_cut_short() -> None:
    """Mark the searches in progress as incomplete.

    >>> memory = {}
    >>> remembered(memory, "outer", lambda: remembered(memory, "inner", lambda: note_cut_short() or ANY))
    7
    >>> list(memory)
    ['outer']
    """
    _open.cuts += 1


def is_searching() -> bool:
    """Whether a question about a sign is open.

    >>> is_searching()
    False
    """
    return bool(_open.provisional)


def remembered(memory: dict[Any, int], key: Hashable, search: Callable[[], int]) -> int:
    """The signs that `search` finds, kept in `memory` if asking afresh would find no more.

    >>> memory = {}
    >>> remembered(memory, "x", lambda: POSITIVE), memory
    (4, {'x': 4})
    """
    if key in memory:
        return memory[key]
    provisional, slot = _open.provisional, (id(memory), key)
    if slot in provisional:
        note_cut_short()
        return provisional[slot][0]
    if _open.depth >= MAX_DEPTH:
        note_cut_short()
        return ANY
    outermost, cuts = not provisional, _open.cuts
    provisional[slot] = ANY, memory
    _open.depth += 1
    try:
        signs = search() or ANY
    finally:
        _open.depth -= 1
        del provisional[slot]
        if outermost:
            provisional.clear()
    if outermost or signs in SETTLED or cuts == _open.cuts:
        memory[key] = signs
    else:
        provisional[slot] = signs, memory
    return signs
