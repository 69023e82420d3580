"""The one small edit that makes a line true, where there is one."""

import re
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import chain, islice, pairwise, product
from typing import Literal, NamedTuple

from symest.documents.reading.default_macros import GREEK
from symest.documents.reading.located import Located, Sources, closing_brace
from symest.errors import InputError
from symest.notation import Node
from symest.results.findings import Fix

MAX_EDITS = 400
MAX_CONTEXT = 14  # characters
MIN_RUN = 2  # tokens on either side of an edit, which show that a part was being copied

_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|\d+|\S")
_LAYOUT = re.compile(r"[{}]|\\(?:left|right|[bB]igg?[lr]?|cdot|times|[,;! ])")
_ACCENTS = {r"\hat": "hat", r"\widehat": "hat", r"\bar": "bar", r"\overline": "bar", r"\tilde": "tilde"}
_LATIN = r"(?<![\\A-Za-z])[A-Za-z](?![A-Za-z]{2})|(?<=[^\\A-Za-z][A-Za-z])[A-Za-z](?![A-Za-z])"  # alone or in a pair
_LETTER = rf"(?:\\(?:{GREEK})(?![A-Za-z])|{_LATIN})"
_SCRIPT = r"(?:\{[^{}]*\}|\\[A-Za-z]+|\w)"
_ATOM = re.compile(rf"(?:\\(?:bar|hat|overline|widehat|tilde)\s*(?:\{{\\?\w+\}}|\\?\w+)|{_LETTER})(?:_{_SCRIPT})?")
_OPPOSITES = {"<": ">", ">": "<", r"\le": r"\ge", r"\ge": r"\le", r"\leq": r"\geq", r"\geq": r"\leq"}
_TRANSPOSE = r"(?:\\top|\\intercal|\\math(?:rm|sf)\{T\}|T)"
_MARK = rf"(?:'|\^(?:{_TRANSPOSE}|\*|\{{(?:{_TRANSPOSE}|-1|\*)\}}))"
# A name with a transpose, an inverse or a star, before or after its subscript.
_MARKED = re.compile(rf"(?:\\\w+\{{\\?\w+\}}|{_LETTER})(?:_{_SCRIPT}{_MARK}|{_MARK}(?:_{_SCRIPT})?)")
_POWER = re.compile(r"\^\s*(?:\{\s*(-?\d)\s*\}|(\d))")
_WORDS = re.compile(r"\\(?:math\w+|operatorname|text\w*|begin|end)\s*\{[^{}]{2,}\}|Var|Cov")


# What an edit changes. Only a change of a `name` may put a name in or take one out.
EditKind = Literal["sign", "number", "name"]


class Edit(NamedTuple):
    start: int
    end: int
    new: str


def fix_of(
    side: Located,
    others: Sequence[Located],
    parse: Callable[[str], Node | InputError],
    holds: Callable[[Node, EditKind], bool],
    sources: Sources,
    limit: int = MAX_EDITS,
    edits: Callable[[str, list[str]], Iterator[tuple[Edit, EditKind]]] | None = None,
) -> Fix | None:
    """The first of the `edits` of `side`, or of all, whose tree `holds`. To copy one of the `others` is no mend."""
    texts = [other.text for other in others]
    seen = {parse(text) for text in (side.text, *texts)}
    oddities = _oddities(tree) if isinstance(tree := parse(side.text), Node) else 0
    for edit, kind in islice((edits or all_edits)(side.text, texts), limit):
        tree = parse(side.text[: edit.start] + _glued(edit, side.text) + side.text[edit.end :])
        if isinstance(tree, Node) and tree not in seen and _oddities(tree) <= oddities:
            seen.add(tree)
            if holds(tree, kind):
                return _placed(side, edit, sources)
    return None


def _oddities(tree: Node) -> int:
    """How many of its parts no author would write: n/n, a factor 1, or a number just after another factor."""
    ratios = [node for node in tree.walk() if node.kind == "fraction" and node.children[0] == node.children[1]]
    runs = [node.children for node in tree.walk() if node.kind == "juxtaposed"]
    ones = [run for run in runs if run[0].kind == "number" and run[0].text == "1"]
    return len(ratios) + len(ones) + sum(factor.kind == "number" for run in runs for factor in run[1:])


def _glued(edit: Edit, text: str) -> str:
    """The new text, with a space where it would otherwise lengthen a command."""
    before = (
        " " if re.search(r"\\[A-Za-z]+$", text[: edit.start]) and (edit.new or text[edit.end :])[:1].isalpha() else ""
    )
    after = " " if re.search(r"\\[A-Za-z]+$", edit.new) and text[edit.end : edit.end + 1].isalpha() else ""
    return before + edit.new + after


def likely_edits(text: str, others: list[str]) -> Iterator[tuple[Edit, EditKind]]:
    """The few edits that are worth a proof each: accents, signs, and those that restore a neighbour's run."""
    lines = [_spelt(other) for other in others]

    def is_copied(start: int, end: int, middle: str) -> bool:
        before, after = _spelt(text[:start]).split()[-MIN_RUN:], _spelt(text[end:]).split()[:MIN_RUN]
        run = " ".join([*before, *_spelt(middle).split(), *after])
        return len(run.split()) > MIN_RUN and any(f" {run} " in line for line in lines)

    for edit, kind in all_edits(text, others, of_names=False):
        if kind == "name" or (is_copied(*edit) and not is_copied(edit.start, edit.end, text[edit.start : edit.end])):
            yield edit, kind
    yield from ((edit, "sign") for edit in _turned_signs(text))
    yield from ((edit, "number") for edit in _unmatched_squares(text, lines))


def _unmatched_squares(text: str, lines: list[str]) -> Iterator[Edit]:
    """A square for a name that the other `lines` always square, and none for one that they never do."""
    for atom in _ATOM.finditer(_hidden(text)):
        name, power = _spelt(atom[0]), _POWER.match(text, atom.end())
        plain, squared = (sum(line.count(each) for line in lines) for each in (name, f"{name}^ 2 "))
        if power and plain and not squared:
            yield Edit(*power.span(), "")
        elif not power and plain == squared and (squared or atom[0].startswith(r"\sigma")):
            yield Edit(atom.end(), atom.end(), "^2")


def index_edits(text: str, others: list[str]) -> Iterator[tuple[Edit, EditKind]]:
    return ((edit, "number") for edit in _indices(_hidden(text), others))


@lru_cache(maxsize=256)
def _spelt(text: str) -> str:
    """The tokens that matter, with a space on either side of each."""
    return f" {' '.join(token for token in _TOKEN.findall(text) if not _LAYOUT.fullmatch(token))} "


def _hidden(text: str) -> str:
    """The text with blanks for its words, whose letters are no names."""
    return _WORDS.sub(lambda match: " " * len(match[0]), text)


def all_edits(text: str, others: list[str], of_names: bool = True) -> Iterator[tuple[Edit, EditKind]]:
    """The commonest slips first. Only with `of_names` is a factor put in or taken out."""
    hidden = _hidden(text)
    atoms = list(_ATOM.finditer(hidden))
    yield from ((edit, "sign") for edit in _signs(text))
    yield from ((edit, "number") for edit in chain(_squares(hidden), _numbers(text, hidden), _powers(text, atoms)))
    yield from ((edit, "name") for edit in _accents(text, atoms, others))
    yield from ((edit, "name") for other in others if of_names for edit in _borrowed(text, other))
    yield from ((edit, "number") for edit in chain(_indices(hidden, others), _sizes(text, hidden), _inverted(text)))
    yield from ((edit, "number") for edit in chain(_scales(text), _inverses(text, atoms, others)))
    yield from ((edit, "name") for edit in (_factors(text, atoms, others) if of_names else ()))
    yield from ((edit, "number") for edit in _digits(hidden))


def _squares(hidden: str) -> Iterator[Edit]:
    """The square that a coefficient gets as it leaves a variance."""
    for match in re.finditer(r"(?<![\d.^_=])(?<![_^]\{)(?!1(?![\d.]))\d+(?:\.\d+)?(?=\s*[\\A-Za-z(]|\s{3})", hidden):
        yield Edit(match.end(), match.end(), "^2")


def _numbers(text: str, hidden: str) -> Iterator[Edit]:
    """A whole number changed or dropped, and a factor 2 or 1/2 put in."""
    for match in re.finditer(r"(?<![\d.^_])(?<![_^]\{)(?<!=)\d+(?![\d.])", hidden):
        value = int(match[0][:9])
        near = (value - 1, value + 1, 2 * value, *([value // 2] if value % 2 == 0 else []), 1, 2)
        yield from (Edit(*match.span(), new) for new in dict.fromkeys(["", *(str(k) for k in near if k > 0)]))
    for match in re.finditer(r"(?<![_^]\{[a-z])=\s*([01])\s*(?=[)\]|,])", hidden):
        yield Edit(*match.span(1), str(1 - int(match[1])))  # the other outcome of a binary variable
    starts = [0, *(match.end() for match in re.finditer(r"[-+]\s*", text))]
    for start in (*starts, *(match.end() for match in re.finditer(r"[(\[]\s*", text))):
        yield Edit(start, start, "2" if not text[start : start + 1].isdigit() else r"2 \cdot ")
    yield from (Edit(start, start, r"\frac{1}{2} ") for start in starts)
    yield from (Edit(match.end(), match.end(), "2") for match in re.finditer(r"\}\s*\{(?!\d)", text))


def _indices(hidden: str, others: list[str]) -> Iterator[Edit]:
    """One index for another, and a fixed position for an index."""
    for first, second in pairwise(re.finditer(r"[A-Za-z]_\{?(\d)", hidden)):
        if first[0] == second[0] and "dots" in hidden:  # a term is repeated
            yield from (Edit(*term.span(1), str(int(term[1]) + shift)) for term, shift in ((first, -1), (second, 1)))
    for match in re.finditer(r"(?<=_\{)\s*[a-z]\s*=\s*([a-z])\s*(?=\})", hidden):
        yield Edit(*match.span(), f"{match[1]}=1")
    bound = re.findall(r"_\{?\s*([a-z])\s*=", hidden)
    indices = dict.fromkeys([*bound, *re.findall(r"(?<=_)[ijk](?![A-Za-z])", " ".join([hidden, *others]))])
    for match in re.finditer(r"(?<=[_{=])[a-z](?![A-Za-z=])|(?<=_)1|(?<=_\{)1(?=\})", hidden):
        if match[0] in indices or match[0] == "1":
            yield from (Edit(*match.span(), index) for index in (*indices, "1") if index != match[0])


def _scales(text: str) -> Iterator[Edit]:
    """A factor 1/n or 2 lost before a sum, or a fraction too many."""
    sizes = dict.fromkeys(re.findall(r"\\sum\s*_\{[^{}]*\}\s*\^\s*\{?([A-Za-z])\b", text)) or ["n"]
    for match in re.finditer(r"\\sum", text):
        for factor in (*(rf"\frac{{1}}{{{size}}}" for size in sizes), *sizes, "2"):
            yield Edit(match.start(), match.start(), f" {factor} ")
    yield from (
        Edit(*match.span(), "") for match in re.finditer(r"\\[dt]?frac\s*(?:\{1\}|1)\s*(?:\{[^{}]*\}|\w)", text)
    )


def _inverses(text: str, atoms: list[re.Match[str]], others: list[str]) -> Iterator[Edit]:
    """An inverse or a transpose that was left out, where the lines have one."""
    lines = " ".join([text, *others])
    transposes = re.findall(rf"\^\s*\{{?\s*({_TRANSPOSE})", lines)[:1]
    scripts = [*(["-1"] if "-1}" in lines or transposes else []), *transposes]
    for inverse in re.finditer(r"(?:\\left)?\(([^()]+?)(?:\\right)?\)\s*\^\s*\{-1\}", lines):
        yield from (Edit(*match.span(), inverse[0]) for match in re.finditer(re.escape(inverse[1].strip()), text))
    closers = re.finditer(r"\)|\\(?:mathbf|boldsymbol|bm)\s*\{[^{}]*\}", text)
    for end in sorted({match.end() for match in (*atoms, *closers)}):
        if not re.match(r"\s*[\^_']", text[end:]):
            yield from (Edit(end, end, f"^{{{script}}}") for script in scripts)


def _accents(text: str, atoms: list[re.Match[str]], others: list[str]) -> Iterator[Edit]:
    """A hat or a bar that was left out, where the lines have one. A sum of the terms is as good as their bar."""
    lines = " ".join([text, *others])
    accents = {_ACCENTS[accent]: accent for accent in re.findall(r"\\[a-z]+", lines) if accent in _ACCENTS}
    if r"\sum" in lines:
        accents.setdefault("bar", r"\bar")
    for atom in atoms:
        # The accent takes in the font of its letter, and braces that hold only the letter.
        wrapped = re.search(r"(?:\\(?:mathbf|boldsymbol|bm)\s*|(?<![\w^}]))\{\s*$", text[: atom.start()])
        start = wrapped.start() if wrapped and re.match(r"\s*\}", text[atom.end() :]) else atom.start()
        is_script = re.search(r"_\s*(?:\{[^{}]*)?$", text[:start])
        if not is_script and not atom[0].startswith(tuple(_ACCENTS)):
            yield from (Edit(start, start, f"{accent} ") for accent in accents.values())


def _digits(hidden: str) -> Iterator[Edit]:
    """Any other digit in place of the first of a number."""
    for match in re.finditer(r"(?<![\d.^_=])(?<![_^]\{)\d", hidden):
        yield from (Edit(*match.span(), digit) for digit in "123456789" if digit != match[0])


def _sizes(text: str, hidden: str) -> Iterator[Edit]:
    """n for n - 1, or the like."""
    yield from (Edit(*match.span(), "") for match in re.finditer(r"[-+]\s*1(?![\d.])", hidden))
    for match in re.finditer(
        r"\(\s*[nN]\s*[-+]\s*1\s*\)|(?<=\{)[nN]\s*[-+]\s*1(?=\})|(?<![\\A-Za-z^_])[nN](?![A-Za-z(])", hidden
    ):
        lone = text[match.start() - 1 : match.start()] == "{" and text[match.end() : match.end() + 1] == "}"
        size = "n" if "n" in match[0] else "N"
        yield Edit(*match.span(), size if len(match[0]) > 1 else f"{size}-1" if lone else f"({size}-1)")
        yield Edit(*match.span(), f"{size}+1" if lone else f"({size}+1)")
        yield Edit(*match.span(), size.swapcase())
    yield from (Edit(*match.span(), match[0].swapcase()) for match in re.finditer(r"(?<=\^)[nN]", hidden))
    for match in re.finditer(r"\^\{[^{}]*[-+][^{}]*\}", hidden):
        yield from (Edit(match.end() - 1, match.end() - 1, shift) for shift in ("+1", "-1"))
    yield from (Edit(0, 0, factor) for factor in ("n ", r"\frac{1}{n} "))


def _signs(text: str) -> Iterator[Edit]:
    yield from _turned_signs(text)
    if not text.startswith("-"):
        yield Edit(0, 0, "-")
    yield from (
        Edit(match.end(), match.end(), "-") for match in re.finditer(r"e\^\{(?!-)|\\exp\s*(?:\\left)?\((?!-)", text)
    )


def _turned_signs(text: str) -> Iterator[Edit]:
    for match in re.finditer(r"[-+]", text):
        opens = not text[: match.start()].rstrip() or text[: match.start()].rstrip()[-1] in "([{"
        if not opens:
            yield Edit(*match.span(), "+" if match[0] == "-" else "-")
        after_bracket = text[: match.start()].rstrip().endswith(")") and not text[match.end() :].lstrip()[:1].isdigit()
        if match[0] == "-" and (opens or after_bracket):
            yield Edit(*match.span(), "")
    orders = [match for match in _TOKEN.finditer(text) if match[0] in _OPPOSITES]
    yield from (Edit(*match.span(), _OPPOSITES[match[0]]) for match in orders if len(orders) == 1)


def _powers(text: str, atoms: list[re.Match[str]]) -> Iterator[Edit]:
    for match in _POWER.finditer(text):
        exponent = int(match[1] or match[2])
        others = [f"^{{{k}}}" for k in (exponent + 1, exponent - 1, 2 * exponent, 2) if k > 1]
        yield from (Edit(*match.span(), new) for new in dict.fromkeys(["", *others]) if exponent > 0 or not new)
    for end in sorted([*(atom.end() for atom in atoms), *(match.end() for match in re.finditer(r"[)\]]", text))]):
        if not re.match(r"\s*[\^=]", text[end:]) and not re.search(r"\^\{?\w$", text[:end]):
            yield Edit(end, end, "^2")
    for start, end in _parts_of_fractions(text):
        yield Edit(start, end, f"{{({text[start + 1 : end - 1]})^2}}")


def _parts_of_fractions(text: str) -> Iterator[tuple[int, int]]:
    """Where each numerator and each denominator starts and ends, with its braces."""
    for match in re.finditer(r"\\[dt]?frac\s*(?=\{)", text):
        middle = closing_brace(text, match.end()) + 1
        if text[middle : middle + 1] == "{":
            yield from ((match.end(), middle), (middle, closing_brace(text, middle) + 1))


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
    """A fraction turned over, and a transpose taken for an inverse or left out."""
    for match in re.finditer(r"\^\s*(?:\{\s*)?(?:\\top|\\intercal|T|\\math(?:rm|sf)\{T\})(?![A-Za-z])\s*\}?", text):
        end = match.end() - (match[0].count("}") > match[0].count("{"))
        yield from (Edit(match.start(), end, new) for new in ("^{-1}", ""))
    for match in re.finditer(r"\\[dt]?frac\s*(?=\{)", text):
        middle = closing_brace(text, match.end()) + 1
        end = closing_brace(text, middle) + 1
        if text[middle : middle + 1] == "{" and end - match.end() < 40:
            yield Edit(match.end(), end, text[middle:end] + text[match.end() : middle])


def _factors(text: str, atoms: list[re.Match[str]], others: list[str]) -> Iterator[Edit]:
    """A factor put in, taken out, or taken for another."""
    hidden = [_WORDS.sub(" ", re.sub(r"\\(sum|prod)_\S+", " ", other)) for other in others]
    names = list(dict.fromkeys(atom[0] for other in hidden for atom in _ATOM.finditer(other) if atom[0] not in "EPd"))
    marked = [match[0] for other in (*others, text) for match in _MARKED.finditer(other)]
    names = list(dict.fromkeys([*marked, *names]))
    starts = [0, *(match.end() for match in re.finditer(r"[-+]\s*", text))]
    starts += [start + 1 for start, _ in _parts_of_fractions(text)]
    starts = [start + len(text[start:]) - len(text[start:].lstrip("0123456789")) for start in starts]
    yield from (Edit(start, start, "n ") for start in starts)
    yield from (Edit(*atom.span(), "") for atom in atoms)
    ones = [match.span() for match in re.finditer(r"(?<=frac\{)1(?=\})", text)]
    # A plain name that becomes 1 may have been given that value in words.
    yield from (Edit(*span, name) for span in ones for name in names if "_" in name)
    yield from _weights(names, atoms)
    yield from (Edit(start, start, f"{name} ") for name in names for start in starts)
    yield from (Edit(*atom.span(), name) for name in names for atom in atoms if atom[0] not in (name, "E"))


def _weights(names: list[str], atoms: list[re.Match[str]]) -> Iterator[Edit]:
    """A weight that was lost from beside a term with the same index."""
    for name, atom in product(names, atoms):
        if "_" in name and name != atom[0] and name.partition("_")[2] == atom[0].partition("_")[2]:
            yield Edit(atom.start(), atom.start(), f"{name} ")


def _placed(side: Located, edit: Edit, sources: Sources) -> Fix:
    """The edit with a little of the text on either side, so that it can be found in the line."""
    before = re.search(rf"(?:(?<!\S)\S{{1,{MAX_CONTEXT}}}|{_TOKEN.pattern})?\s*\Z", side.text[: edit.start])
    after = re.compile(rf"\s*(?:\S{{1,{MAX_CONTEXT}}}(?!\S)|{_TOKEN.pattern})?").match(side.text, edit.end)
    assert before and after
    start, end = before.start(), after.end()
    new = side.text[start : edit.start] + _glued(edit, side.text) + side.text[edit.end : end]
    return Fix(sources.span(side[start:end]), " ".join(side.text[start:end].split()), " ".join(new.split()))
