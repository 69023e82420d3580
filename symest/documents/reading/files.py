"""The files of a document, as one text with no comments, code or macros left in it."""

import json
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from symest.documents.reading.located import Located, Sources, joined
from symest.documents.reading.macros import Expander
from symest.documents.reading.markdown import as_latex
from symest.errors import InputError
from symest.notation import confined, read_text
from symest.results.findings import Caution
from symest.results.steps import Text

MAX_CHARACTERS = 5_000_000
LATEX = (".tex", ".ltx", ".rnw")
MARKDOWN = (".md", ".markdown", ".rmd", ".qmd")

_HIDDEN = re.compile(
    r"\\begin\{(verbatim\*?|Verbatim|lstlisting|minted|comment|tikzpicture|thebibliography)\}.*?\\end\{\1\}"
    r"|\\verb\*?([^A-Za-z\s]).*?\2|\\(?:url|href)\{[^}]*\}|\\iffalse\b.*?\\(?:fi|else)\b|(?m:^<<[^\n]*>>=.*?^@)"
    r"|\\[\\%]|%[ \t%]*symest:(?P<note>[^\n]*)|%[^\n]*(?:\n[ \t]*(?![ \t]*\n))?",
    re.S,
)
_MARKDOWN_NOTE = re.compile(r"<!--\s*(?:symest:(?P<note>.*?)|.*?)-->|(?m:^)[ \t]*%[ \t]*symest:(?P<line>[^\n]*)", re.S)
_SPACES = dict.fromkeys(map(ord, "\u00a0\u202f\u2009\u200b\ufeff\r\f\0§"), " ")


@dataclass
class Manuscript:
    r"""`text` has \annotation{k} where the k-th of the `annotations` stood. `theorems` has the environments' titles."""

    sources: Sources = field(default_factory=Sources)
    text: Located = field(default_factory=lambda: joined([]))
    annotations: list[Located] = field(default_factory=list)
    theorems: dict[str, str] = field(default_factory=dict)
    cautions: list[Caution] = field(default_factory=list)

    def warn(self, origin: int, code: str, message: Text, level: Literal["warning", "note"] = "warning") -> None:
        """A note is given once, where it first applies."""
        if level == "warning" or all(caution.message != message for caution in self.cautions):
            self.cautions.append(Caution(self.sources.place(origin), code, message, level))


def documents_in(folder: Path) -> list[Path]:
    """The documents under `folder`, leaving out hidden folders."""
    suffixes = (*LATEX, *MARKDOWN, ".ipynb")
    found = (path for path in folder.rglob("*") if path.suffix.lower() in suffixes and path.is_file())
    return sorted(path for path in found if not any(part[0] == "." for part in path.relative_to(folder).parts))


def read_manuscript(path: Path, preamble: Path | None = None, text: str | None = None) -> Manuscript:
    """`text`, if given, stands for the content of `path`."""
    return _Collator(path).collate(preamble, text)


class _Collator:
    def __init__(self, path: Path) -> None:
        self.path, self.manuscript = path, Manuscript()
        self.sources = self.manuscript.sources
        self.parents: dict[str, str] = {}

    def collate(self, preamble: Path | None, text: str | None) -> Manuscript:
        expander = Expander(self.sources, self._include)
        body = self._body(read_text(self.path) if text is None else text)
        if preamble:
            expander.expand(self._latex(self._added(preamble, read_text(preamble))))
        whole = expander.expand(body)
        if match := re.search(r"\\begin\{document\}(.*?)(?:\\end\{document\}|\Z)", whole.text, re.S):
            early = re.finditer(r"\\annotation\{\d+\}", whole.text[: match.start()])
            whole = joined([*(whole.group(note, 0) for note in early), whole.group(match, 1)])
        for name, (meaning, origin) in expander.customs.items():
            message = f"{name} is not defined here, and is read as {meaning}"
            self.manuscript.warn(origin, "undefined-macro", message, "note")
        self.manuscript.text, self.manuscript.theorems = whole, expander.theorems
        return self.manuscript

    def _body(self, text: str) -> Located:
        suffix = self.path.suffix.lower()
        if suffix == ".ipynb":
            return joined(self._markdown(self._added(self.path, cell + "\n", number)) for number, cell in _cells(text))
        if suffix in LATEX or (suffix not in MARKDOWN and re.search(r"(?m)^%|\\(documentclass|\w*section)\b", text)):
            return self._latex(self._added(self.path, text))
        return self._markdown(self._added(self.path, text))

    def _added(self, path: Path, text: str, cell: int | None = None) -> Located:
        if self.sources.size + len(text) > MAX_CHARACTERS:
            raise InputError(f"the document is longer than the limit of {MAX_CHARACTERS:,} characters")
        return self.sources.add(str(path), text.replace("\r\n", "\n").translate(_SPACES), cell)

    def _latex(self, text: Located) -> Located:
        def replace(match: re.Match[str]) -> str | Located:
            if match["note"] is not None:
                return self._annotation(text.group(match, "note"))
            return text.group(match, 0) if match[0] in (r"\\", r"\%") else " "

        return text.sub(_HIDDEN, replace)

    def _markdown(self, text: Located) -> Located:
        def replace(match: re.Match[str]) -> str:
            return self._annotation(text.group(match, match.lastgroup)) if match.lastgroup else " "

        return as_latex(text.sub(_MARKDOWN_NOTE, replace))

    def _annotation(self, statements: Located) -> str:
        self.manuscript.annotations.append(statements)
        return rf"\annotation{{{len(self.manuscript.annotations) - 1}}}"

    def _found(self, name: str, reader: Path) -> Path:
        """The path as the user would write it. It is sought beside its reader, the document, and where we run."""
        beside = os.path.relpath(reader.parent / name, self.path.parent)
        try:
            path = confined(beside, self.path.parent)
        except InputError:
            path = confined(name, self.path.parent)
        return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path

    def _include(self, name: str, origin: int) -> Located | None:
        place = self.sources.place(origin)
        try:
            path = self._found(
                name if Path(name).suffix.lower() in (*LATEX, ".sty") else f"{name}.tex", Path(place.file)
            )
        except InputError as error:
            if not name.endswith(".sty"):
                self.manuscript.warn(origin, "input", error.message)
            return None
        reader: str | None = place.file
        while reader is not None:
            if Path(reader).resolve() == path.resolve():
                message = f"{path.name} inputs itself, directly or through other files"
                raise InputError(message, place.line, place.column)
            reader = self.parents.get(reader)
        self.parents[str(path)] = place.file
        return self._latex(self._added(path, read_text(path)))


def _cells(notebook: str) -> list[tuple[int, str]]:
    """The Markdown cells, numbered among all the cells."""
    try:
        cells = enumerate(json.loads(notebook)["cells"], 1)
        return [(number, "".join(cell["source"])) for number, cell in cells if cell["cell_type"] == "markdown"]
    except json.JSONDecodeError as error:
        raise InputError(f"the notebook is not valid JSON: {error.msg}", error.lineno, error.colno) from None
    except (KeyError, TypeError, RecursionError):
        raise InputError("the file has no list of cells, so it is not a Jupyter notebook") from None
