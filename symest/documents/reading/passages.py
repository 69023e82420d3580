"""The words that lead in to each step, for a report that shows a finding in its text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from symest.documents.reading.clauses import Clause
from symest.documents.reading.located import Sources
from symest.documents.reading.outline import Block, Sentence
from symest.results.findings import CheckedStep, Passage

MAX_PASSAGE = 400  # characters


def with_passages(steps: Sequence[CheckedStep], blocks: Sequence[Block], sources: Sources) -> list[CheckedStep]:
    """The steps, each with its sentence up to its formula, after the sentence before if there is room."""
    passages = {}
    before: list[tuple[str, bool]] = []
    for block in blocks:
        if not isinstance(block, Sentence):
            continue
        parts = list(before)
        for piece in _pieces(block):
            if isinstance(piece, str):
                parts.append((piece, False))
                continue
            for sign in piece.signs:
                place = sources.place(sign.typed.origins[0])
                passages[place.file, place.cell, place.line, place.column] = _ending(parts)
            parts.append(("…", False) if piece.display else (_latex(piece), True))
        before = [*parts[len(before) :], (" ", False)]
    return [replace(s, passage=passages.get((s.place.file, s.cell, s.line, s.column), ())) for s in steps]


def _pieces(sentence: Sentence) -> Iterator[str | Clause]:
    for number, part in enumerate(re.split(r"§(\d+)", sentence.words)):
        yield sentence.clauses[int(part)] if number % 2 else re.sub(r" (?=[,.;:)])|(?<=\() ", "", part)


def _latex(clause: Clause) -> str:
    signs = [*(sign.typed.text for sign in clause.signs), ""]
    return " ".join(f"{side.text} {sign}" for side, sign in zip(clause.sides, signs, strict=False))


def _ending(parts: list[tuple[str, bool]]) -> Passage:
    size, first = 0, len(parts)
    while first and size < MAX_PASSAGE:
        first -= 1
        size += len(parts[first][0])
    return (("… ", False), *parts[first:]) if first else tuple(parts)
