"""The blocks of a Markdown text that are no prose: code, and the fences that hold mathematics, a note or a file."""

import re
from collections.abc import Callable

from symest.documents.reading.located import Located, joined

MAX_NESTED_FENCES = 12

_MAY_HAVE_BLOCKS = re.compile(r"```|~~~|^ {0,3}>|^(?: {4}|\t)", re.M)
# knitr allows backticks in the options of a chunk, and CommonMark does not.
_CHUNK_HEADER = re.compile(r"(?m)(?<=```)[ \t]*\{.*`.*$")
_CODE = re.compile(
    r"(?i)r|python\d?|py|julia|bash|sh|zsh|shell|sql|stan|jags|c|cc|cpp|rcpp|fortran\d*|js|javascript|css|sass|scss|ojs|d3"
    r"|dot|graphviz|mermaid|tikz|asy|stata|sas|matlab|octave|scala|ruby|perl|haskell|go|webr(-r)?|pyodide(-python)?"
    r"|shinylive-\w+|code(-cell|-block)?|sourcecode|literalinclude|jupyter-execute|ipython\d?|cat|comment|verbatim|embed"
    r"|raw|toctree|tableofcontents|bibliography|image|output|text|md|markdown|yaml|json"
)
_CHILD = re.compile(r"""\bchild\s*[=:]\s*(?:c\(|\[)?((?:\s*["'][^"'\n]+["']\s*,?)+|[\w./-]+\.[Rq]?md)""")
_OPTION = re.compile(r"\s*(?::[\w-]+:|#\|)")
_LOOKS_TYPESET = re.compile(r"\\[A-Za-z]{2}|&\s*=|\$\$|(?<![\w)\]])\$[^$\n]*=[^$\n]*\$|```")

Warn = Callable[[int, str, str], None]


def without_code(text: Located, warn: Warn, depth: int = 0) -> Located:
    """`text` with no blocks of code and no marks of quotation. A fence that holds prose becomes a ::: division."""
    if depth > MAX_NESTED_FENCES or not _MAY_HAVE_BLOCKS.search(text.text):
        return text
    from markdown_it import MarkdownIt

    lines = [text.group(line, 0) for line in re.finditer(r".*\n|.+", text.text)]
    source = _CHUNK_HEADER.sub(lambda header: header[0].replace("`", "'"), text.text)
    for block in MarkdownIt("commonmark").disable(["inline", "html_block"]).parse(source):
        first, stop = block.map or (0, 0)
        if block.type == "blockquote_open" and not _is_within_display(lines, first):
            lines[first:stop] = _unquoted(lines[first:stop], block.level)
        elif block.type in ("fence", "code_block"):
            rewrite = _fence if block.type == "fence" else _indented
            new = rewrite(lines[first:stop], block.info.strip(), warn, depth)
            lines[first:stop] = [new, *[text[:0]] * (stop - first - 1)]
    return joined(lines)


def _is_within_display(lines: list[Located], number: int) -> bool:
    """A row of a formula may open with a greater-than sign."""
    paragraph = "".join(line.text for line in lines[max(0, number - 50) : number]).rpartition("\n\n")[2]
    opened = len(re.findall(r"\\begin\{|\\\[", paragraph)) > len(re.findall(r"\\end\{|\\\]", paragraph))
    return opened or paragraph.count("$$") % 2 == 1


def _unquoted(lines: list[Located], level: int) -> list[Located]:
    mark = re.compile(r"^[ \t]*>" if not level else r"^[ \t]*(?:(?:[-+*]|\d+[.)])[ \t]+)?>")
    return [line.sub(mark, "") for line in lines]


def _indented(lines: list[Located], info: str, warn: Warn, depth: int) -> Located:
    """Indented text is code, unless it holds mathematics: then it is the body of a note or of a loosely typed list."""
    whole = joined(lines)
    if not _LOOKS_TYPESET.search(whole.text):
        return whole.inserted("\n", 0)
    if "```" not in whole.text:
        return whole
    return without_code(whole.sub(re.compile(r"(?m)^(?: {4}|\t)"), ""), warn, depth + 1)


def _children(options: str) -> list[str]:
    """The files that the options of a knitr chunk bring in."""
    child = _CHILD.search(options)
    return (re.findall(r"""["']([^"']+)["']""", child[1]) or [child[1]]) if child else []


def _fence(lines: list[Located], info: str, warn: Warn, depth: int) -> Located:
    header = lines[0]
    is_closed = len(lines) > 1 and re.fullmatch(r"[\s>]*(```+|~~~+)\s*", lines[-1].text)
    body = lines[1:-1] if is_closed else lines[1:]
    kind, argument = re.match(r"\{?\s*[.=]?(?:prf:)?([\w-]*)[^}]*\}?(.*)", info).groups()  # type: ignore[union-attr]
    options = "".join(line.text for line in body if _OPTION.match(line.text))

    def framed(opening: str, content: Located, closing: str) -> Located:
        return joined([header.inserted(opening, 0), content, lines[-1].inserted(closing, 0)])

    content = joined(line for line in body if not _OPTION.match(line.text))
    if names := [argument.strip()] if kind == "include" else _children(f"{info}\n{options}"):
        return header.inserted("".join(f"\n{{{{< include {name} >}}}}\n" for name in names), 0)
    if kind == "math":
        start = header.text.rfind(argument) if argument.strip() else len(header)
        rows = joined([header[start:], content]).strip()
        return framed("$$", rows.sub(re.compile(r"\n\s*\n"), "$$\n$$"), "$$\n")
    if kind == "eval-rst" and "math::" in content.text:
        warn(header.origins[0], "not-read", "the mathematics in this block of reStructuredText is not read")
    elif re.match(r"\{(?!\.)", info) and not _CODE.fullmatch(kind):
        if kind in ("latex", "tex") and "=" in info:
            return framed("\n", content.sub(re.compile(r"(?<!\\)%(?!\s*symest:).*"), " "), "\n")
        indent = re.compile(rf"(?m)^ {{0,{len(header.text) - len(header.text.lstrip())}}}")
        return framed(f"::: {info}\n", without_code(content.sub(indent, ""), warn, depth + 1), "\n:::\n")
    elif not is_closed and _LOOKS_TYPESET.search(content.text):
        warn(header.origins[0], "unclosed", "this block of code is never closed, so the text after it is not read")
    return header.inserted("\n", 0)
