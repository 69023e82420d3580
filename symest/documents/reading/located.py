"""Text that remembers where each of its characters was typed."""

import re
from array import array
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import lru_cache

from symest.frozen import frozen, frozen_by_identity
from symest.results.findings import Place


@frozen_by_identity
class Located:
    """`origins` has an offset into the Sources for each character. A macro's text has the offset of its call."""

    text: str
    origins: Sequence[int]

    def __len__(self) -> int:
        return len(self.text)

    def __getitem__(self, part: slice) -> "Located":
        return Located(self.text[part], self.origins[part])

    def strip(self) -> "Located":
        return self[len(self.text) - len(self.text.lstrip()) : len(self.text.rstrip())]

    def inserted(self, text: str, position: int) -> "Located":
        """New text that counts as typed at `position`."""
        origin = self.origins[min(position, len(self) - 1)] if self.text else 0
        return Located(text, [origin] * len(text))

    def sub(self, pattern: re.Pattern[str], new: "str | Callable[[re.Match[str]], str | Located]") -> "Located":
        parts, done = [], 0
        for match in pattern.finditer(self.text):
            put = new if isinstance(new, str) else new(match)
            parts += [self[done : match.start()], self.inserted(put, match.start()) if isinstance(put, str) else put]
            done = match.end()
        return joined([*parts, self[done:]]) if parts else self

    def group(self, match: re.Match[str], name: int | str) -> "Located":
        return self[match.start(name) : match.end(name)]


def joined(parts: Iterable[Located]) -> Located:
    texts, origins = [], array("l")
    for part in parts:
        texts.append(part.text)
        origins.extend(part.origins)
    return Located("".join(texts), origins)


_LONG_TEXT = 5000  # characters
_BRACE = re.compile(r"\\.|[{}]", re.S)
_TOKEN = re.compile(r"\s*(\\[A-Za-z]+|\\.|.|$)", re.S)


def closing_brace(text: str, opening: int) -> int:
    """The position of the brace that matches the one at `opening`, or the end of the text."""
    if len(text) > _LONG_TEXT:
        return _closing_braces(text).get(opening, len(text))
    depth = 0
    for match in _BRACE.finditer(text, opening):
        depth += {"{": 1, "}": -1}.get(match[0], 0)
        if not depth:
            return match.start()
    return len(text)


@lru_cache(maxsize=2)
def _closing_braces(text: str) -> dict[int, int]:
    """The match of every opening brace, so that those which are never closed do not each cost the whole text."""
    closing, opened = {}, []
    for match in _BRACE.finditer(text):
        if match[0] == "{":
            opened.append(match.start())
        elif match[0] == "}" and opened:
            closing[opened.pop()] = match.start()
    return closing


def argument(text: Located, position: int) -> tuple[Located, int]:
    """The braced group or the single token that follows `position`, and where it ends."""
    token = _TOKEN.match(text.text, min(position, len(text)))
    assert token
    if token[1] != "{":
        return text.group(token, 1), token.end()
    end = closing_brace(text.text, token.start(1))
    return text[token.end() : end], end + 1


@frozen
class _SourceFile:
    file: str
    cell: int | None
    text: str
    line_starts: list[int]


class Sources:
    """Every file and notebook cell of one document, laid end to end."""

    def __init__(self) -> None:
        self._starts: list[int] = []
        self._sources: list[_SourceFile] = []
        self.size = 0

    def add(self, file: str, text: str, cell: int | None = None) -> Located:
        text += "\n"
        line_starts = [0, *(match.end() for match in re.finditer("\n", text))]
        self._starts.append(self.size)
        self._sources.append(_SourceFile(file, cell, text, line_starts))
        self.size += len(text)
        return Located(text, range(self._starts[-1], self.size))

    def files(self) -> list[str]:
        return list(dict.fromkeys(source.file for source in self._sources))

    def contents(self, files: Collection[str]) -> list[tuple[int, str, int | None, str]]:
        """The offset, name, cell and text of each source that comes from one of `files`."""
        placed = zip(self._starts, self._sources, strict=True)
        return [(start, source.file, source.cell, source.text) for start, source in placed if source.file in files]

    def place(self, origin: int, length: int = 1) -> Place:
        number = bisect_right(self._starts, origin) - 1
        source, offset = self._sources[number], origin - self._starts[number]
        line = bisect_right(source.line_starts, offset)
        start, end = source.line_starts[line - 1], source.line_starts[line] - 1
        length = max(1, min(length, end - offset))
        return Place(source.file, line, offset - start + 1, source.cell, length, source.text[start:end])

    def typed(self, first: int, stop: int) -> str:
        """What the author typed from one origin up to another, within the source of the second."""
        number = bisect_right(self._starts, stop) - 1
        start = self._starts[number]
        return self._sources[number].text[max(0, first - start) : stop - start]

    def between(self, first: int, stop: int) -> str:
        """All the text from one origin up to another, through as many cells as lie between."""
        placed = zip(self._starts, self._sources, strict=True)
        return "".join(source.text[max(0, first - start) : max(0, stop - start)] for start, source in placed)

    def span(self, text: Located) -> Place:
        """As much of `text` as stands on its first line."""
        first = min(text.origins)
        return self.place(first, max(text.origins) - first + 1)
