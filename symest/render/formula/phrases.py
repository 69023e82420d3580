"""Prose with formulas in it, as a run of strings and boxes."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from symest.render.formula.boxes import Box, Level, Prose, Row
from symest.render.formula.layout import lay_out
from symest.results.steps import Words

Phrase = tuple[str | Box, ...]


def phrase_of(*texts: Any) -> Phrase:
    """Strings, Words, formulas, boxes and other phrases, one after another. The words of a condition become strings."""
    merged: list[str | Box] = []
    for part in (part for text in texts for part in _parts(text)):
        if isinstance(part, str) and merged and isinstance(merged[-1], str):
            merged[-1] += part
        elif part != "":
            merged.append(part)
    return tuple(merged)


def _parts(text: Any) -> Iterator[str | Box]:
    if isinstance(text, str):
        # Control characters would steer a terminal, and are not allowed in XML.
        yield (
            str(text)
            if text.isprintable()
            else "".join(c if c.isprintable() or c == "\N{NO-BREAK SPACE}" else " " for c in text)
        )
    elif isinstance(text, Words) or type(text) is tuple:
        for part in text.parts if isinstance(text, Words) else text:
            yield from _parts(part)
    else:
        yield from _spelled(text if isinstance(text, Box) else lay_out(text))


def _spelled(box: Box) -> Iterator[str | Box]:
    if isinstance(box, Prose):
        yield box.words
    elif isinstance(box, Row) and _has_words(box):
        run: list[Box] = []
        for part in (*box.parts, Prose("")):
            if not _has_words(part):
                run.append(part)
                continue
            if run:
                yield Row(tuple(run), box.level) if len(run) > 1 else run[0]
            run = []
            yield from _spelled(part)
    else:
        yield box


def _has_words(box: Box) -> bool:
    return isinstance(box, Prose) or (
        isinstance(box, Row) and box.level == Level.RELATION and any(map(_has_words, box.parts))
    )


def sentence(text: Any, stop: str = ".") -> Phrase:
    """With a capital letter, and a stop unless it has one."""
    parts = list(phrase_of(text))
    if parts and isinstance(parts[0], str) and re.match(r"(a|[a-z]{2,})[ ,:]", parts[0]):
        parts[0] = parts[0][0].upper() + parts[0][1:]
    closed = not parts or (isinstance(parts[-1], str) and parts[-1].rstrip().endswith((".", ":", "?", "!", ",")))
    return tuple(parts) if closed else phrase_of(*parts, stop)


def wrapped(text: Phrase, room: float, width: Callable[[str | Box], float]) -> list[Phrase]:
    """Lines that fit the `room`. A line ends at a space between words, never inside a formula."""
    words: list[list[str | Box]] = [[]]
    for part in text:
        for piece in re.split(r"(?<=[^=] )(?!=)|(?<=^ )(?!=)", part) if isinstance(part, str) else [part]:
            words[-1].append(piece)
            if isinstance(piece, str) and piece.endswith(" ") and not piece.endswith("= "):
                words.append([])
    lines: list[list[str | Box]] = [[]]
    used = 0.0
    for word in words:
        needs = sum(map(width, word))
        if used and used + needs > room:
            lines.append([])
            used = 0
        lines[-1] += word
        used += needs
    return [phrase_of(*line) for line in lines if used or len(lines) > 1]
