"""Taking out the braces, arrays and spaces that only lay out the equations of a formula."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import pairwise

from symest.documents.reading.located import Located, argument, closing_brace, joined

MAX_WRAPPERS = 50

_LENGTH = r"\s*[-+]?(?:[\d.]+\s*(?:pt|em|ex|mu|[cm]m|in|px)|[\d.]*\s*\\(?:jot|baselineskip|\w*skipamount))\s*"
_ROW_END = re.compile(rf"\\\\\\\\|\\\\\*?(?:\s*\[{_LENGTH}\]|\[[-\d.\s]+[a-z]{{2}}\])?|\\(?:cr|newline)(?![A-Za-z])")
_KERN = re.compile(
    r"\\(?:(?:display|(?:no)?page|(?:no)?line)break(?:\[\d\])?|allowdisplaybreaks|(?:small|med|big)skip|nobreak|noindent"
    rf"|newpage|centering|hfil)(?![A-Za-z])|\\(?:m?kern|[mv]skip){_LENGTH}"
    r"|\\rule(?:\[[^\]]*\])?\{0\w\w\}\{[^{}]*\}"
)
_SKIP = re.compile(rf"\\hskip({_LENGTH})")
_OTHER_SPACE = re.compile(r"\\(?:space|nobreakspace|enskip)(?![A-Za-z])|\u00a0")
_STOP = re.compile(r"(?:\\mathrm|(?<=\s)|(?<=\\[,;]))\{\s*([.,])\s*\}(?=\s*(?:\Z|\\\\))|([。，])")

_NARROW = r"(?:(?<!\\)\\[ ;:]|~|\\enspace\b)\s*+"
_ROW_ENDS = r"(?=[\s.,]*(?:\Z|\\\\|\\end\b))"
_ORDER = r"(?:[<>]|\\(?:[lg]eq?|in|neq?)\b)"
_NAME = r"\\?[A-Za-z]+(?:_\w|_\{[^{}]*\})?(?:\^\{?2\}?)?"
_NUMBER = r"\(\s*(?:[\d.]+|[ivx]+|\*+)\s*\)"
# Authors part two formulas by repeating a narrow space. Two are enough before a range, a remark or a number.
_WIDE_SPACE = re.compile(
    rf"\\hspace\*?\{{\s*(?:(?:[1-9]|0?\.[3-9])[\d.]*\s*(?:cm|in|em)|(?:[4-9]|\d\d+)\s*mm|\d\d+\s*pt)\s*\}}"
    rf"|(?:{_NARROW}){{3,}}+(?!d[a-z]\b|\\mathrm\{{d)"
    rf"|(?:{_NARROW}){{2}}(?=\\text|\(\s*[\d.]+\s*\)|-?\\?\w+\s*{_ORDER})"
    rf"|(?<=[\w}})\]])(?:\s|\\,|{_NARROW})++(?=[i-nt]\s*=\s*[01]\s*,\s*(?:\d\s*,|[12](?![\d.])|\\[lc]?dots|\.\.))"
    rf"|(?<=\.)\s*(?:{_NARROW}){{2}}|(?:{_NARROW})++(?=\(\s*(?:\\(?:eq)?ref\b|{_NAME}\s*(?:{_ORDER}|=)[^()]*\){_ROW_ENDS}))"
)
# What follows these narrow spaces may be a formula of its own, or one more factor.
DOUBTFUL_GAP = r"\enskip"
_DOUBTFUL_GAP = re.compile(
    rf"(?:{_NARROW}){{2}}(?={_NAME}(?:\([^()=]*\)|\[[^\[\]=]*\])?\s*=)"
    rf"|(?:{_NARROW})++(?=\(\s*\d\d?\s*\){_ROW_ENDS}|(?:-?\d+\s*{_ORDER}\s*)?{_NAME}\s*{_ORDER}\s*-?\\?\w+{_ROW_ENDS})"
)
_EQUATION_NUMBER = re.compile(
    rf"(?:\\l?eqno\s*(?:\([^()]*\)|\{{[^{{}}]*\}}|[\d.]+)|(?:\\[lc]?dots\s*|\.{{3,}}+\s*){{2,}}{_NUMBER}"
    rf"|\\[lc]?dots\s*\(\*+\)|(?:\\q?quad\s*-|--)-*\s*{_NUMBER}){_ROW_ENDS}"
)
_ITEM_NUMBER = re.compile(
    rf"(?:\A|(?<=\\\\))[\s&]*(?:(?:{_NUMBER}|\([a-e]\))\s*(?:\\q?quad\b|&|(?:{_NARROW}){{2}})"
    rf"|(?:\d\d?[.)]|\\bullet)\s*(?:\\q?quad\b|{_NARROW}))(?!(?:[\s&]|{_NARROW})*(?:[-+=<>/*]|\\(?:[lg]eq?|times|cdot|approx)\b))"
)
_QUANTIFIER = re.compile(r"(?<=\\forall)((?:[^:=(){}]|\\\w+\{\w\}){1,40}):(?!=)")

_SPACE = rf"(?:{_NARROW}|\\,\s*|\\q?quad\b\s*)"
_CONNECTIVE = r"(?:and|where|for|since|with|then|when|otherwise|because|thus|hence|therefore|given)"
_MORE_WORDS = rf"(?:\s*{_SPACE}+(?:all|any|each|every|some|the|is|are|of|[a-z]{{4,}})(?![A-Za-z_^(]))*"
# Words that are typed as mathematics, with spaces put in by hand.
_BARE_WORDS = re.compile(
    rf"{_SPACE}(?P<spaced>{_CONNECTIVE}(?![A-Za-z_^]){_MORE_WORDS}|(?:or|if|so|by)(?=\s*{_SPACE}){_MORE_WORDS})"
    rf"|(?<![\\A-Za-z_^])(?P<leading>(?:{_CONNECTIVE}|(?<=\()by)(?=\s*{_SPACE}){_MORE_WORDS})"
)
_BRACED_WORDS = re.compile(
    rf"(?:(?<=[\s&])|(?<=\\[ ;,]))(?:\{{\s*\\(?:text|mbox)\s*\{{(?P<text>[^{{}}]* [^{{}}]*)\}}\s*\}}"
    rf"|(?:\{{\\rm\s|\\mathrm\{{){_SPACE}*(?P<upright>(?:{_CONNECTIVE}|or|if|so|by)\b[a-z\\ ~;,]*)\}})"
)
_AFTER_COMMAND = re.compile(r"(?:\\(?!q?quad\b)[A-Za-z]+|[_^]|\\[dt]?frac\s*\{.*\})\s*\Z", re.S)
_TAG = re.compile(r"\\tag\*?\s*\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}")
_ROW_END_NEXT = re.compile(r"\s*(?:\\label\{[^{}]*\}\s*)?(?:\Z|\\\\|\\end\b)")
_STRUCK_OUT = re.compile(r"\\[bx]?cancel\s*\{\s*(=)\s*\}|\A\s*\\[bx]?cancel\s*\{[^{}]*=[^{}]*\}\s*\Z")
_SLASHES = re.compile(r"(?<=quad)\s*//")

_STRUCTURE = re.compile(r"\\(?:begin|end)\{[^{}]*\}|\\[A-Za-z]+|\\.|[<>]=|\S", re.S)
_SIGN = re.compile(r"[=<>]|[<>]=|\\(?:[lg]eq?|neq?|approx|propto|sim|equiv)")
_OPENS, _CLOSES = ("(", "[", r"\{"), (")", "]", r"\}")
_FONT = r"mathbf|boldsymbol|bm|pmb"
_WRAPPER = re.compile(
    rf"\\(?:(?P<font>{_FONT})|mathrm|mathit|mathsf|underline|displaylines|eqalign(?:no)?|textbf)\s*\Z"
)
_OF_SCALARS = re.compile(r"(?!.*(?:'|\^\{?(?:T|-1|\\))).*(?:\\d?frac|\\sqrt|[^|]\^\{?2)", re.S)
_TAKES_ARGUMENT = re.compile(r"(?:[_^}\]]|\\(?!q?quad|\w*arrow|implies|iff|therefore)[A-Za-z]+\*?)\s*\Z")
_TABLE = re.compile(r"\\begin\{(?:(array)|d?cases|rcases|matrix)\}(?:\[[tbc]\])?")
_BEFORE_TABLE = re.compile(r"\s*\\begin")
_BRACE_BEFORE = re.compile(r"\\left\s*(?:\\\{|\\lbrace|\.)\s*\Z")
_BRACE_AFTER = re.compile(r"[\s.,]*\\right\s*(?:\\\}|\\rbrace|\.)")
_BRACED_ROWS = re.compile(
    r"\\left\s*(?:\\\{|\\lbrace|(\.))\s*\\begin\{(aligned|gathered|split)\}(.*?)\\end\{\2\}[\s.,]*\\right\s*(?(1)\\\}|\.)",
    re.S,
)
_APART = r"\\\\|\\q?quad|\\\w*arrow|\\implies|\\iff|\\therefore|\\text\{[^{}]* [^{}]*\}"
_STARTS_APART = re.compile(rf"(?:\A|{_APART}|:)(?:[\s&]|{_NARROW})*\Z")
_ENDS_APART = re.compile(rf"(?:[\s&.,]|{_NARROW})*(?:\Z|{_APART})")
_ROW_OF_DOTS = re.compile(rf"\\\\(?:[\s&]|{_SPACE})*\\(?:vdots|[lc]?dots)(?:[\s&]|{_SPACE})*(?=\\\\\s*&\s*=)")
_DITTO = re.compile(r"""(?:\A|(?<=\\\\))\s*(?:\\[lc]?dots|\.\.\.|"|'')(?=[\s&]*=(?!\s*\\?\w+_\S+\s*(?:=|\Z)))""")
_REMARK_FIRST = re.compile(
    rf"(?<=\\\\)\s*(?P<remark>\\text\{{\s*\([^{{}}]*\)\s*\}}|\(\s*\\text\{{[^&=]*(?:=[^&=]*)?\))(?:\s|{_SPACE})*&\s*="
)


def with_plain_spaces(text: Located) -> Located:
    """`text` with one spelling for a row's end, for words and for a gap, and with no numbers of equations."""
    text = text.sub(_ROW_END, r"\\").sub(_KERN, " ").sub(_SKIP, lambda skip: rf"\hspace{{{skip[1].strip()}}}")
    text = text.sub(_OTHER_SPACE, lambda space: " " if space[0] == "\u00a0" else r"\ ")
    text = text.sub(_STOP, lambda stop: {"。": ".", "，": ","}.get(stop[2], stop[1]))
    text = text.sub(_STRUCK_OUT, lambda struck: r"\neq " if struck[1] else " ")
    text = text.sub(_TAG, lambda tag: _as_remark(text, tag))
    text = text.sub(_BRACED_WORDS, _as_text).sub(_BARE_WORDS, _as_text)
    text = text.sub(_QUANTIFIER, lambda names: rf"{names[1]},\quad ")
    text = text.sub(_WIDE_SPACE, r"\quad ").sub(_EQUATION_NUMBER, " ").sub(_SLASHES, " ")
    text = text.sub(_DOUBTFUL_GAP, f"{DOUBTFUL_GAP} ")
    return text.sub(_BRACED_ROWS, partial(_rows_in_brace, text))


def as_rows(text: Located) -> Located:
    """`text` without the braces and the arrays that hold whole equations, nor what only numbers or parts its rows."""
    for _ in range(MAX_WRAPPERS):
        unwrapped = next(filter(None, (_unwrapped(text, *span) for span in _outermost(text.text))), None)
        if unwrapped is None:
            break
        text = unwrapped
    text = text.sub(_DITTO, " ").sub(_ITEM_NUMBER, " ").sub(_ROW_OF_DOTS, " ")
    return text.sub(_REMARK_FIRST, partial(_remark_over_sign, text))


def _as_remark(text: Located, tag: re.Match[str]) -> Located:
    """A tag that gives a reason for its row, as the words at the end of the row."""
    if not re.search(r"\$.*(?:=|\\perp)|[a-z]{3}", tag[1]) or not _ROW_END_NEXT.match(text.text, tag.end()):
        return text.group(tag, 0)
    words = text.group(tag, 1)
    return joined([words.inserted(r"\quad\text{ ", 0), words, words.inserted(" }", len(words))])


def _as_text(words: re.Match[str]) -> str:
    if words.lastgroup == "text":
        return words[0] if _AFTER_COMMAND.search(words.string[: words.start()]) else rf"\text{{{words['text']}}}"
    return rf"\text{{ {re.sub(_SPACE, ' ', words[words.lastgroup or 0])} }}"


def _rows_in_brace(text: Located, brace: re.Match[str]) -> Located:
    """The rows as cases, if a formula is equal to them, and else as they are."""
    rows = text.group(brace, 3)
    if _starts_apart(text.text[: brace.start()]) or brace[1]:
        return rows
    return joined([rows.inserted(r"\begin{cases}", 0), rows, rows.inserted(r"\end{cases}", len(rows))])


def _remark_over_sign(text: Located, row: re.Match[str]) -> Located:
    put = partial(text.inserted, position=row.end() - 1)
    return joined([put(r"&\overset{"), text.group(row, "remark"), put("}{=}")])


def _outermost(text: str) -> Iterator[tuple[int, int]]:
    """The span of each token, braced group and environment that lies in no bracket."""
    position = depth = 0
    while token := _STRUCTURE.search(text, position):
        position = token.end()
        if token[0] == "{":
            position = closing_brace(text, token.start()) + 1
        elif token[0].startswith(r"\begin"):
            position = environment_end(text, token.start())
        if not depth:
            yield token.start(), position
        if not (token[0] == r"\{" and _BEFORE_TABLE.match(text, position)):
            depth = max(0, depth + (token[0] in _OPENS) - (token[0] in _CLOSES))


def environment_end(text: str, start: int) -> int:
    """Where the environment that begins at `start` ends."""
    depth = 0
    for match in re.compile(r"\\(begin|end)\{[^}]*\}").finditer(text, start):
        depth += 1 if match[1] == "begin" else -1
        if not depth:
            return match.end()
    return len(text)


def _signs(text: str) -> list[tuple[int, int]]:
    """The spans of the relation signs that lie in no bracket."""
    return [(start, end) for start, end in _outermost(text) if _SIGN.fullmatch(text, start, end)]


def _holds_equation(text: str) -> bool:
    """Whether it has a sign in no bracket, or is nothing but a group that has."""
    text = text.strip()
    if text.startswith("{") and closing_brace(text, 0) == len(text) - 1:
        return bool(_signs(text.lstrip("{ \n")))
    return bool(_signs(text))


def _unwrapped(text: Located, start: int, end: int) -> Located | None:
    """`text` without the wrapping of the part from `start` to `end`, if that holds equations."""
    if text.text[start] == "{":
        return _without_braces(text, start, end)
    table = _TABLE.match(text.text, start)
    closing = text.text.rfind(r"\end", start, end)
    if table is None or closing < 0:
        return None
    rows = text[argument(text, table.end())[1] if table[1] else table.end() : closing]
    before, after = _BRACE_BEFORE.search(text.text[:start]), _BRACE_AFTER.match(text.text, end)
    if before and after:
        start, end = before.start(), after.end()
    goes_on = re.match(r"[\s&]*=", rows.text)
    is_apart = (goes_on or _starts_apart(text.text[:start])) and _ENDS_APART.match(text.text, end)
    signs = _signs(rows.text)
    has_equations = signs and not re.search(r"[^\s&]\s*&+\s*[^\s&]", rows.text[: signs[0][0]])
    return joined([text[:start], rows, text[end:]]) if is_apart and has_equations else None


def _starts_apart(before: str) -> bool:
    """Whether what follows this text is no part of a side."""
    return _STARTS_APART.search(before) is not None and not re.search(r"=[\s&\\]*\Z", before)


def _without_braces(text: Located, start: int, end: int) -> Located | None:
    """A font that covers a whole equation goes to each of its sides."""
    before, inner = text.text[max(0, start - 30) : start], text[start + 1 : end - 1]
    wrapper = _WRAPPER.search(before)
    if (_TAKES_ARGUMENT.search(before) and not wrapper) or not _holds_equation(inner.text):
        return None
    put = partial(text.inserted, position=start)
    if wrapper and wrapper["font"] and not re.search(r"&|\\\\", inner.text) and not _OF_SCALARS.match(inner.text):
        ends = [0, *(place for span in _signs(inner.text) for place in span), len(inner)]
        parts = [inner[first:stop] for first, stop in pairwise(ends)]
        for k in range(0, len(parts), 2):
            if re.search(r"[A-Za-z]", parts[k].text):
                parts[k] = joined([put(wrapper[0] + "{"), parts[k], parts[k].inserted("}", len(parts[k]))])
        inner = joined(parts)
    return joined([text[: start - len(wrapper[0]) if wrapper else start], put(" "), inner, put(" "), text[end:]])
