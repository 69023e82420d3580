"""Markdown, R Markdown and Quarto, rewritten in the terms of LaTeX."""

import re
from functools import partial

from symest.documents.reading.located import Located, joined

_MATHEMATICS = re.compile(
    r"\\\$|\$\$.*?\$\$|\\begin\{([A-Za-z]+\*?)\}.*?\\end\{\1\}|\\\[.*?\\\]|\\\(.*?\\\)"
    # A sum of money opens with a digit, and has a space before the next dollar sign or a digit after it.
    r"|\$(?!\d[^$]*(?:\s\$|\$\d))(?:[^$\n\\]|\\.|\n(?!\s*\n))+\$|\$",
    re.S,
)
_FRONT_MATTER = re.compile(r"\A---[ \t]*\n.*?\n(?:---|\.\.\.)[ \t]*\n", re.S)
_CODE = re.compile(r"(?<![$`])(`+)(?!`)(?:[^\n]|\n(?!\s*\n))+?(?<!`)\1(?![`$])")
_DIVISION = re.compile(r"(?m)^[ \t]*:::+[ \t]*(.*)$")
_ENVIRONMENT = re.compile(r"theorem|lemma|corollary|proposition|proof|example|exercise|solution|definition")
_SHORT_NAMES = {"thm": "theorem", "lem": "lemma", "cor": "corollary", "prp": "proposition", "def": "definition"}
_SHORT_NAMES |= {"exm": "example", "exr": "exercise", "sol": "solution"}
_TABLE = re.compile(r"(?m)^.*\|.*\n[ \t]*\|?[ \t:]*-+[ \t:]*\|[-|: \t]*\n(?:.*\|.*\n)+")
_PROSE = [
    (re.compile(r"\]\([^()\s]*\)|\{#[^}]*\}|</?[A-Za-z][^<>$\n]*>|[*_\[\]%]"), " "),
    (re.compile(r"(?m)^[ \t]*(?:[-+]|\d+[.)])[ \t]"), r"\item "),
]
_HEADING = re.compile(r"(?m)^ {0,3}(#{1,6})[ \t]+(.*)$")


def as_latex(text: Located) -> Located:
    text = text.sub(_FRONT_MATTER, lambda match: _macros_in(text.group(match, 0)))
    text = _without_code(text).sub(_CODE, " ")
    for pattern, rewrite in _STRUCTURE:
        text = text.sub(pattern, partial(rewrite, text))
    text = _with_environments(text)
    parts, done = [], 0
    for match in _MATHEMATICS.finditer(text.text):
        parts += [_prose(text[done : match.start()]), _mathematics(text.group(match, 0))]
        done = match.end()
    return joined([*parts, _prose(text[done:])])


def _macros_in(front_matter: Located) -> Located:
    lines = re.finditer(r"\\(?:(?:re)?newcommand|DeclareMathOperator|def|input).*\n", front_matter.text)
    return joined(front_matter.group(line, 0) for line in lines)


def _without_code(text: Located) -> Located:
    """Drop the blocks of code and the marks of quotation. A fence may also hold mathematics or a theorem."""
    if not re.search(r"```|~~~|^ {0,3}>|\n\s*\n(?: {4}|\t)", text.text, re.M):
        return text
    from markdown_it import MarkdownIt

    lines = [text.group(line, 0) for line in re.finditer(r".*\n|.+", text.text)]
    for block in MarkdownIt("commonmark").disable(["inline", "html_block"]).parse(text.text):
        first, stop = block.map or (0, 0)
        if block.type == "blockquote_open":
            lines[first:stop] = [line.sub(re.compile(r"^[ >]*>"), " ") for line in lines[first:stop]]
        elif block.type == "fence" and (ends := _fence_ends(block.info)):
            lines[first], lines[stop - 1] = lines[first].inserted(ends[0], 0), lines[stop - 1].inserted(ends[1], 0)
        elif block.type == "fence" or (block.type == "code_block" and not re.search(r"\\[A-Za-z]|&=", block.content)):
            lines[first:stop] = [line.inserted("\n", 0) for line in lines[first:stop]]
    return joined(lines)


def _fence_ends(info: str) -> tuple[str, str] | None:
    kind = re.sub(r"^\W*(prf:)?|\W.*", "", info.strip())
    if kind == "math":
        return "$$\n", "$$\n"
    if kind in ("latex", "tex") and "=" in info:
        return "\n", "\n"
    return (f"::: {kind}\n", ":::\n") if _ENVIRONMENT.fullmatch(kind) else None


def _with_environments(text: Located) -> Located:
    """A fenced division that holds a theorem, a proof or an example becomes that environment."""
    opened: list[str] = []

    def mark(match: re.Match[str]) -> str:
        if not match[1].strip():
            kind = opened.pop() if opened else ""
            return rf"\close{{{kind}}}" if kind else "\n"
        named, short = _ENVIRONMENT.search(match[1]), re.search(r"#(\w+)-", match[1])
        opened.append(named[0] if named else _SHORT_NAMES.get(short[1], "") if short else "")
        return rf"\open{{{opened[-1]}}}" if opened[-1] else "\n"

    return text.sub(_DIVISION, mark)


def _tabular(text: Located, match: re.Match[str]) -> Located:
    table = text.group(match, 0)
    rows = [table.group(row, 1) for row in re.finditer(r"[ \t]*\|?(.*?)\|?[ \t]*\n", table.text)]
    body = [
        part for row in (rows[0], *rows[2:]) for part in (row.sub(re.compile(r"\|"), "&"), table.inserted(r"\\", 0))
    ]
    return joined([table.inserted(r"\begin{tabular}{}", 0), *body, table.inserted("\\end{tabular}\n", 0)])


def _heading(text: Located, match: re.Match[str]) -> Located:
    opening = text.inserted("\\" + "sub" * min(len(match[1]) - 1, 2) + "section{", match.start())
    return joined([opening, text.group(match, 2), text.inserted("}", match.start())])


def _unescaped(text: Located, match: re.Match[str]) -> Located:
    r"""Some sites want \\( and \\), or $` and `$, round a formula."""
    dollars = text.inserted("$$" if match[0].startswith(r"\\[") else "$", match.start())
    return joined([dollars, text.group(match, match.lastindex or 0), dollars])


_STRUCTURE = [
    (_TABLE, _tabular),
    (_HEADING, _heading),
    (re.compile(r"\$`([^`]+)`\$|(?<!\S)\\\\\((.+?)\\\\\)|(?<!\S)\\\\\[(\s[^$]+?)\\\\\]"), _unescaped),
]


def _prose(text: Located) -> Located:
    if re.search(r"\\(?:(?:re)?newcommand|def)\b", text.text):
        return text
    for pattern, new in _PROSE:
        text = text.sub(pattern, new)
    return text


def _mathematics(text: Located) -> Located:
    if text.text == "$":
        return text.inserted(r"\$", 0)
    text = text.sub(re.compile(r"(?<!\\)%.*|\(\\#eq:[^)]*\)|(?m:^\s*:(?:label|nowrap):.*)"), " ")
    return text.sub(re.compile(r"(?<!\\)\\([_*])"), lambda match: text.group(match, 1))
