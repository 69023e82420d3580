"""The one small edit that makes a line true, where there is one."""

import re
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import chain, islice
from typing import NamedTuple

from symest.documents.chains import ChainParser
from symest.documents.reading.default_macros import GREEK
from symest.documents.reading.located import Located, Sources, closing_brace
from symest.notation import Node
from symest.results.findings import Fix

MAX_EDITS = 160

_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|\d+|\S")
_LETTER = rf"(?:\\(?:{GREEK})(?![A-Za-z])|(?<![\\A-Za-z])[A-Za-z](?![A-Za-z]{{2}}))"
_SCRIPT = r"(?:\{[^{}]*\}|\\[A-Za-z]+|\w)"
_ATOM = re.compile(rf"(?:\\(?:bar|hat|overline|widehat|tilde)\s*(?:\{{\\?\w+\}}|\\?\w+)|{_LETTER})(?:_{_SCRIPT})?")
_POWER = re.compile(r"\^\s*(?:\{\s*(-?\d)\s*\}|(\d))")
_WORDS = re.compile(r"\\(?:math\w+|operatorname|text\w*|begin|end)\s*\{[^{}]{2,}\}|Var|Cov")


class Edit(NamedTuple):
    start: int
    end: int
    new: str


def fix_of(
    side: Located, others: Sequence[Located], parser: ChainParser, holds: Callable[[Node], bool], sources: Sources
) -> Fix | None:
    """`holds` tells whether a tree in place of `side` makes its steps true. To copy a neighbour is no mend."""
    seen = {parser.side(other) for other in (side, *others)}
    texts = [other.text for other in others]
    for edit in islice(dict.fromkeys(_edits(side.text, texts)), MAX_EDITS):
        tree = parser.parse(f"{side.text[: edit.start]}{edit.new} {side.text[edit.end :]}")
        if isinstance(tree, Node) and tree not in seen:
            seen.add(tree)
            if holds(tree):
                return _placed(side, edit, sources)
    return None


def _edits(text: str, others: list[str]) -> Iterator[Edit]:
    """The commonest slips first."""
    hidden = _WORDS.sub(lambda match: " " * len(match[0]), text)
    atoms = list(_ATOM.finditer(hidden))
    yield from _signs(text)
    yield from _powers(text, atoms)
    yield from chain.from_iterable(_borrowed(text, other) for other in others)
    for match in re.finditer(r"(?<![\w^_{])\d+(?![\w.])|(?<=\{)\d+|(?<![\w^_])\d+(?=[A-Za-z])", hidden):
        yield from (Edit(*match.span(), new) for new in ("", "2", "1") if new != match[0])
    for match in re.finditer(r"(?<=[_{])[ijk](?![A-Za-z=])", hidden):
        yield from (Edit(*match.span(), index) for index in "ij" if index != match[0])
    for match in re.finditer(
        r"\(\s*n\s*[-+]\s*1\s*\)|(?<=\{)n\s*[-+]\s*1(?=\})|(?<![\\A-Za-z^_])n(?![A-Za-z])", hidden
    ):
        lone = text[match.start() - 1 : match.start()] == "{" and text[match.end() : match.end() + 1] == "}"
        yield Edit(*match.span(), "n" if len(match[0]) > 1 else "n-1" if lone else "(n-1)")
    yield from _inverted(text)
    yield from _factors(text, atoms, others)


def _signs(text: str) -> Iterator[Edit]:
    for match in re.finditer(r"[-+]", text):
        opens = not text[: match.start()].rstrip() or text[: match.start()].rstrip()[-1] in "([{"
        yield from [] if opens else [Edit(*match.span(), "+" if match[0] == "-" else "-")]
        yield from [Edit(*match.span(), "")] if match[0] == "-" else []
    yield from [] if text.startswith("-") else [Edit(0, 0, "-")]


def _powers(text: str, atoms: list[re.Match[str]]) -> Iterator[Edit]:
    for match in _POWER.finditer(text):
        exponent = int(match[1] or match[2])
        yield from (Edit(*match.span(), new) for new in ("", f"^{abs(exponent) + 1}", "^2") if exponent > 0 or not new)
    for end in sorted([*(atom.end() for atom in atoms), *(match.end() for match in re.finditer(r"[)\]]", text))]):
        if not re.match(r"\s*[\^=]", text[end:]) and not re.search(r"\^\{?\w$", text[:end]):
            yield Edit(end, end, "^2")


def _borrowed(text: str, other: str) -> Iterator[Edit]:
    """Each short run of tokens in which a neighbouring line differs."""
    own, theirs = list(_TOKEN.finditer(text)), list(_TOKEN.finditer(other))
    matcher = SequenceMatcher(None, [token[0] for token in own], [token[0] for token in theirs], autojunk=False)
    for kind, first, stop, their_first, their_stop in matcher.get_opcodes():
        if kind != "equal" and max(stop - first, their_stop - their_first) <= 6:
            start = own[first].start() if first < len(own) else len(text)
            new = other[theirs[their_first].start() : theirs[their_stop - 1].end()] if their_stop > their_first else ""
            yield Edit(start, own[stop - 1].end() if stop > first else start, new)


def _inverted(text: str) -> Iterator[Edit]:
    for match in re.finditer(r"\\[dt]?frac\s*(?=\{)", text):
        middle = closing_brace(text, match.end()) + 1
        end = closing_brace(text, middle) + 1
        if text[middle : middle + 1] == "{" and end - match.end() < 40:
            yield Edit(match.end(), end, text[middle:end] + text[match.end() : middle])


def _factors(text: str, atoms: list[re.Match[str]], others: list[str]) -> Iterator[Edit]:
    """A factor put in, taken out, or taken for another."""
    hidden = [_WORDS.sub(" ", re.sub(r"\\(sum|prod)_\S+", " ", other)) for other in others]
    names = list(dict.fromkeys(atom[0] for other in hidden for atom in _ATOM.finditer(other) if atom[0] not in "EPd"))
    starts = [0, *(match.end() for match in re.finditer(r"[-+]\s*", text))]
    yield from (Edit(start, start, f"{factor} ") for factor in ("2", "n") for start in starts)
    yield from (Edit(*atom.span(), "") for atom in atoms)
    yield from (Edit(start, start, f"{name} ") for name in names if name not in text for start in starts)
    yield from (Edit(*atom.span(), name) for name in names for atom in atoms if atom[0] not in (name, "E"))


def _placed(side: Located, edit: Edit, sources: Sources) -> Fix:
    """The edit with a token on either side, so that it can be found in the line."""
    tokens = list(_TOKEN.finditer(side.text))
    before = [token.start() for token in tokens if token.end() <= edit.start][-1:]
    after = [token.end() for token in tokens if token.start() >= edit.end][:1]
    start, end = (*before, edit.start)[0], (*after, edit.end)[0]
    glue = " " * bool(re.search(r"\\[A-Za-z]+$", edit.new) and side.text[edit.end : edit.end + 1].isalpha())
    new = side.text[start : edit.start] + edit.new + glue + side.text[edit.end : end]
    return Fix(sources.span(side[start:end]), " ".join(side.text[start:end].split()), " ".join(new.split()))
