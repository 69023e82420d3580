"""The files of a document, as one text with no comments, code or macros left in it."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from symest.documents.project.book import Book, book_of
from symest.documents.reading.decorations import computed_value
from symest.documents.reading.located import Located, Sources, joined
from symest.documents.reading.macro_tables import definitions_in_script
from symest.documents.reading.macros import Expander
from symest.documents.reading.markdown import HELD, Markdown
from symest.errors import InputError
from symest.notation import read_text
from symest.results.findings import Caution, Level, Place
from symest.results.steps import Text

MAX_CHARACTERS = 5_000_000
LATEX = (".tex", ".ltx", ".latex", ".rnw", ".snw", ".rtex")
MARKDOWN = (".md", ".markdown", ".rmd", ".rmarkdown", ".qmd", ".mdx", ".jmd")
NOTE = re.compile(r"\\symest@note\{(\d+)\}")

_PANDOC_READS = (".docx", ".odt", ".rtf", ".rst", ".org", ".typ", ".html", ".htm", ".epub", ".adoc")
_NO_SOURCES = (".pdf", ".doc", ".pptx", ".ppt", ".pages", ".lyx", ".dvi", ".ps", ".xlsx", ".py", ".r", ".jl")
_FIGURES = (".pdf_tex", ".pgf", ".tikz", ".pstex_t", ".pdf_t", ".eps_tex", ".bbl")
_BUILT_FOLDERS = frozenset(["_build", "_book", "_site", "_freeze", "_extensions", "node_modules", "renv", "venv"])
_HIDDEN = re.compile(
    r"\\begin\{(verbatim\*?|[BL]?Verbatim|semiverbatim|lstlisting|minted|comment|thebibliography|alltt|kframe|Schunk"
    r"|Highlighting|filecontents\*?|pycode|sagesilent)\}.*?\\end\{\1\}"
    r"|\\begin\{tikzpicture\}(?P<picture>.*?)\\end\{tikzpicture\}"
    r"|\\(?:verb\*?|lstinline)(?P<bar>[^A-Za-z\s{\[])[^\n]*?(?P=bar)|\\(?:url|href|lstinline)\{[^}]*\}"
    r"|\\iffalse\b(?>\\if(?!f\b)[a-z]+\b(?:(?!\\if).)*?\\fi\b|.)*?\\(?:fi|else)\b|(?m:^[ \t]*\\endinput\b).*"
    r"|(?m:^[ \t]*<<(?P<chunk>[^\n]*)>>=.*?^[ \t]*@)|\\Sexpr\{(?P<code>[^{}]*)\}"
    r"|\\[\\%]|%[ \t%]*symest:(?P<note>[^\n]*)|%[^\n]*(?:\n[ \t]*(?![ \t]*\n))?",
    re.S,
)
_DEFINES = re.compile(r"newcommand|providecommand|\\g?def|\\let|Declare|Document|newenv|newtheorem|\\input|[mM]acros")
_SPACES = dict.fromkeys(map(ord, f"\u00a0\u202f\u2009\u200b\ufeff\r\f\0§{HELD}"), " ")


@dataclass
class Manuscript:
    r"""`text` has \symest@note{k} where the k-th of the `annotations` stood. `theorems` has the environments' titles.

    `ignored` has the place of each comment that silences a step, and `parts` the files that the text comes from.
    """

    sources: Sources = field(default_factory=Sources)
    text: Located = field(default_factory=lambda: joined([]))
    annotations: list[Located] = field(default_factory=list)
    theorems: dict[str, str] = field(default_factory=dict)
    cautions: list[Caution] = field(default_factory=list)
    ignored: list[Place] = field(default_factory=list)
    parts: set[str] = field(default_factory=set)

    def warn(self, origin: int, code: str, message: Text, level: Level = "warning") -> None:
        """A note is given once, where it first applies."""
        if level != "note" or all(caution.message != message for caution in self.cautions):
            self.cautions.append(Caution(self.sources.place(origin), code, message, level))


def documents_in(folder: Path) -> list[Path]:
    """The documents under `folder`, leaving out hidden folders and those that a book or a site is built into."""
    suffixes = (*LATEX, *MARKDOWN, ".ipynb")

    def is_wanted(path: Path) -> bool:
        parts = path.relative_to(folder).parts
        return not any(part.startswith(".") or part in _BUILT_FOLDERS for part in parts) and path.is_file()

    return sorted(path for path in folder.rglob("*") if path.suffix.lower() in suffixes and is_wanted(path))


def read_manuscript(path: Path, preamble: Path | Iterable[Path] | None = None, text: str | None = None) -> Manuscript:
    """The document at `path`, after the macros of its book and of `preamble`. `text` stands for its content."""
    _refuse_other_kinds(path)
    preambles = [preamble] if isinstance(preamble, Path) else list(preamble or ())
    return _Collator(path).collate(preambles, read_text(path) if text is None else text)


def _refuse_other_kinds(path: Path) -> None:
    suffix = path.suffix.lower()
    if suffix in _PANDOC_READS:
        hint = f"convert it, with its equations: pandoc {path.name} -o {path.stem}.md"
    elif suffix in _NO_SOURCES:
        hint = "check its source, or export it, as LaTeX or Markdown"
    else:
        return
    raise InputError(f"a {suffix} file cannot be checked: only LaTeX, Markdown and notebooks can", hint=hint)


class _ChapterReached(Exception):
    """The main file has been read as far as the chapter that is being checked."""


class _Collator:
    """While `for_macros` is set, a file is read for its definitions only, and its faults are not the document's."""

    def __init__(self, path: Path) -> None:
        self.path, self.manuscript, self.book = path, Manuscript(), Book()
        self.sources = self.manuscript.sources
        self.markdown = Markdown(self._annotation, self._warn)
        self.expander = Expander(self.sources, self._include)
        self.parents: dict[str, str] = {}
        self.for_macros = False

    def collate(self, preambles: list[Path], text: str) -> Manuscript:
        is_latex = _is_latex(self.path, text)
        if self.path.is_file():
            self.book = book_of(self.path, text, is_latex)
        body = self._converted(self.path, text)
        self.book.folders += [preamble.resolve().parent for preamble in preambles]
        self._read_preambles(preambles)
        self.expander.in_preamble = bool(re.search(r"\\begin\s*\{document\}", body.text))
        whole = self.expander.expand(body)
        if match := re.search(r"\\begin\{document\}(.*?)(?:\\end\{document\}|\Z)", whole.text, re.S):
            early = NOTE.finditer(whole.text[: match.start()])
            whole = joined([*(whole.group(note, 0) for note in early), whole.group(match, 1)])
        for name, (meaning, origin) in self.expander.customs.items():
            message = f"{name} is not defined here, and is read as {meaning}"
            self.manuscript.warn(origin, "undefined-macro", message, "note")
        self.manuscript.text, self.manuscript.theorems = whole, self.expander.theorems
        return self.manuscript

    def _read_preambles(self, given: list[Path]) -> None:
        """The book's come first, so that those that the user names prevail."""
        self.for_macros = True
        for path, text in self.book.preambles:
            try:
                self._read_macros(path, read_text(path) if text is None else text)
            except InputError as error:
                self.book.faults.append(f"the macros of {path.name} are not all read: {error.message}")
        for path in given:
            self._read_macros(path, read_text(path))
        self.for_macros = False
        for fault in self.book.faults:
            self.manuscript.warn(0, "preamble", fault, "note")

    def _read_macros(self, path: Path, text: str) -> None:
        if path.suffix.lower() in (".js", ".py"):
            path, text = path.with_suffix(".tex"), definitions_in_script(text)
        try:
            if _DEFINES.search(text) or r"\documentclass" in text:
                self.expander.define_from(self._converted(path, text))
        except _ChapterReached:
            pass

    def _converted(self, path: Path, text: str) -> Located:
        """The LaTeX for a file of any kind."""
        if not self.for_macros:
            self.manuscript.parts.add(str(path))
        if path.suffix.lower() == ".ipynb":
            cells = [self._added(path, cell + "\n", number) for number, cell in _cells(text)]
            return joined(map(self.markdown.as_latex, cells))
        added = self._added(path, text)
        return self._latex(added) if _is_latex(path, text) else self.markdown.as_latex(added)

    def _added(self, path: Path, text: str, cell: int | None = None) -> Located:
        if self.sources.size + len(text) > MAX_CHARACTERS:
            raise InputError(f"the document is longer than the limit of {MAX_CHARACTERS:,} characters")
        return self.sources.add(str(path), text.replace("\r\n", "\n").translate(_SPACES), cell)

    def _latex(self, text: Located) -> Located:
        def replace(match: re.Match[str]) -> str | Located:
            if match["note"] is not None:
                return self._annotation(text.group(match, "note"))
            if match["code"] is not None:
                return computed_value(match)
            if child := re.search(r"""child\s*=\s*["']([^"']+)""", match["chunk"] or ""):
                return rf"\input{{{child[1]}}}"
            if re.search(r"\\begin\{(align|equation)|\$[^$\n]*=[^$\n]*=[^$\n]*\$", match["picture"] or ""):
                self._warn(text.origins[match.start()], "not-read", "the formulas in a picture are not read", "note")
            return text.group(match, 0) if match[0] in (r"\\", r"\%") else " "

        return text.sub(_HIDDEN, replace)

    def _warn(self, origin: int, code: str, message: str, level: Level = "warning") -> None:
        if not self.for_macros:
            self.manuscript.warn(origin, code, message, level)

    def _annotation(self, statements: Located) -> str:
        if self.for_macros:
            return " "
        if re.match(r"\s*ignore\b", statements.text):
            self.manuscript.ignored.append(self.sources.place(statements.origins[0]))
            return " "
        self.manuscript.annotations.append(statements)
        return rf"\symest@note{{{len(self.manuscript.annotations) - 1}}}"

    def _found(self, name: str, reader: Path) -> Path:
        """The path as the user would write it. It is sought beside its reader, the document, the book and the user."""
        try:
            here = Path.cwd().resolve()
            roots = [self.path.resolve().parent, *self.book.folders, here]
            relative = name.lstrip("/") if reader.suffix.lower() in MARKDOWN else name
            names = [relative] if Path(name).suffix.lower() in (".sty", ".cls") else _spellings(relative)
            paths = [(base / each).resolve() for base in (reader.resolve().parent, *roots) for each in names]
            allowed = [path for path in paths if any(map(path.is_relative_to, roots))]
            path = next(filter(Path.is_file, allowed), None)
        except (OSError, ValueError, RuntimeError):
            raise InputError(f"{name!r:.80} cannot be the name of a file") from None
        if path is None and paths[0] not in allowed:
            hint = "run symest in a folder above both, or name it with --preamble"
            raise InputError(f"{name} is outside the working folder and the folder of the book; {hint}")
        if path is None:
            raise InputError(f"there is no file {names[0]}")
        return path.relative_to(here) if path.is_relative_to(here) else path

    def _include(self, name: str, origin: int, is_required: bool) -> Located | None:
        place = self.sources.place(origin)
        try:
            path = self._found(name, Path(place.file))
        except InputError as error:
            if is_required:
                # A preamble may input what only TeX's own folders have. Its loss costs macros, and no steps.
                has_no_steps = self.expander.in_preamble or name.lower().endswith(_FIGURES)
                self._warn(origin, "input", error.message, "warning" if has_no_steps else "error")
            return None
        if self.for_macros and path.resolve() == self.path.resolve():
            raise _ChapterReached
        self._refuse_loop(path, place)
        text = read_text(path)
        return None if self.for_macros and not _DEFINES.search(text) else self._converted(path, text)

    def _refuse_loop(self, path: Path, place: Place) -> None:
        reader: str | None = place.file
        while reader is not None:
            if Path(reader).resolve() == path.resolve():
                message = f"{path.name} inputs itself, directly or through other files"
                raise InputError(message, place.line, place.column)
            reader = self.parents.get(reader)
        self.parents[str(path)] = place.file


def _spellings(name: str) -> list[str]:
    """The files that an input may mean. knitr makes a missing .tex file from the .Rnw file of that name."""
    suffix = Path(name).suffix.lower()
    if suffix in (*LATEX, *MARKDOWN, *_FIGURES, ".ipynb"):
        return [name, f"{name[:-4]}.Rnw"] if suffix == ".tex" else [name]
    return [f"{name}.tex", f"{name}.Rnw", *([name] if suffix in ("", ".txt", ".inc", ".def", ".cfg") else [])]


def _is_latex(path: Path, text: str) -> bool:
    suffix = path.suffix.lower()
    if suffix in (*MARKDOWN, ".ipynb", ".html"):
        return False
    return suffix in (*LATEX, *_FIGURES, ".sty", ".cls") or bool(
        re.search(r"(?m)^%|\\(documentclass|\w*section)\b", text)
    )


def _cells(notebook: str) -> list[tuple[int, str]]:
    """The cells that are typeset, numbered among all the cells."""
    try:
        content = json.loads(notebook)
        cells = (
            content["cells"] if "cells" in content else [c for sheet in content["worksheets"] for c in sheet["cells"]]
        )
        sources = [(number, _typeset_source(cell)) for number, cell in enumerate(cells, 1)]
    except json.JSONDecodeError as error:
        raise InputError(f"the notebook is not valid JSON: {error.msg}", error.lineno, error.colno) from None
    except (KeyError, TypeError, AttributeError, RecursionError):
        raise InputError("the file has no list of cells, so it is not a Jupyter notebook") from None
    return [(number, source) for number, source in sources if source]


def _typeset_source(cell: dict[str, Any]) -> str:
    source = "".join(cell.get("source") or "")
    if cell["cell_type"] != "code":
        return source
    magic = re.match(r"%%(latex|markdown)\b", source)
    return source[magic.end() :] if magic else ""
