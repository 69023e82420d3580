"""Finding a chapter's macros where its book finds them: in the main .tex file, the settings and earlier chapters."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice, takewhile
from pathlib import Path
from typing import Any

from symest.documents.reading.macro_tables import definitions_in_table
from symest.documents.reading.markdown import FRONT_MATTER
from symest.errors import InputError
from symest.notation import read_text

MAX_LEVELS_UP = 6
MAX_SETTINGS = 20_000  # the values looked at in one YAML file, whose aliases can multiply them

_SETTINGS = ["_quarto.yml", "_quarto.yaml", "_metadata.yml", "_output.yml", "_bookdown.yml", "_config.yml", "myst.yml"]
_SETTINGS += ["mkdocs.yml", "_site.yml"]
_ROOT_MARKS = (".git", "symest.toml", "_quarto.yml", "_bookdown.yml", "_config.yml", "myst.yml", "mkdocs.yml")
_HEADER_KEY = re.compile(
    r"include-(in-header|before-body|before)|header-includes|in_header|before_body|extra_javascript"
)
_SITE_FILES = ("conf.py", "_includes/*math*.html", "_includes/head*.html", "_layouts/*.html")
_NAMES_ROOT = re.compile(r"(?i)%\s*!\s*(?:TeX|Rnw)\s+root\s*=\s*(\S.*?)\s*\n|\\documentclass\[([^\]]+)\]\{subfiles\}")
_INPUT = re.compile(
    r"\\(?:input|include|subfile|(?:sub)?import\{([^}]*)\})\s*\{([^}]*)\}"
    r"|\{\{<\s*include\s+(\S+)\s*>\}\}|\bchild\s*[=:]\s*[\"']([^\"']+)"
)


@dataclass
class Book:
    """`preambles` has the files that are read for their macros before the chapter, each with the text to read in its
    place, if any. The chapter may input what lies within `folders`."""

    preambles: list[tuple[Path, str | None]] = field(default_factory=list)
    folders: list[Path] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)


def book_of(chapter: Path, text: str, is_latex: bool) -> Book:
    """What surrounds `chapter`, whose content is `text`. A file that stands alone has an empty book."""
    chapter = chapter.resolve()
    folders = _folders_above(chapter)
    book = Book(folders=[folder for folder in folders if any((folder / mark).exists() for mark in _ROOT_MARKS)])
    if is_latex:
        if main := _main_file(chapter, text, folders):
            book.preambles.append((main, None))
            book.folders.insert(0, main.parent)
        return book
    for folder in reversed(folders):
        for settings in filter(Path.is_file, (folder / name for name in _SETTINGS)):
            _add_settings(book, settings, None, chapter)
        if folder in book.folders or folder == chapter.parent:
            book.preambles += [(path, None) for pattern in _SITE_FILES for path in sorted(folder.glob(pattern))]
    if (chapter.parent / "_output.yml").is_file() or (chapter.parent / "_bookdown.yml").is_file():
        _add_bookdown_chapters(book, chapter)
    _add_front_matter(book, chapter, text)
    return book


def inputs_of(path: Path) -> set[Path]:
    """The files that `path` seems to input, each without its suffix. It is a quick look, which expands no macro."""
    try:
        text = re.sub(r"(?<!\\)%.*", "", read_text(path))
        names = [match[3] or match[4] or str(Path(match[1] or "", match[2])) for match in _INPUT.finditer(text)]
        return {without_suffix((path.parent / name.strip()).resolve()) for name in names}
    except (InputError, OSError, ValueError):
        return set()


def without_suffix(path: Path) -> Path:
    return path.with_suffix("") if path.suffix[1:].isalpha() else path


def _folders_above(chapter: Path) -> list[Path]:
    """The chapter's folder and those above it, as far as the top of its repository."""
    folders = []
    for folder in islice(chapter.parents, MAX_LEVELS_UP):
        folders.append(folder)
        if (folder / ".git").exists():
            break
    return folders


def _main_file(chapter: Path, text: str, folders: list[Path]) -> Path | None:
    if named := _NAMES_ROOT.search(text[:2000]):
        main = chapter.parent / (named[1] or named[2])
        candidates = (path for path in (main, Path(f"{main}.tex")) if path.suffix.lower() in (".tex", ".rnw"))
        with suppress(OSError, ValueError):
            return next((path.resolve() for path in candidates if path.is_file() and path.resolve() != chapter), None)
    if re.search(r"(?m)^[^%\n]*\\documentclass", text):
        return None
    for folder in folders:
        for candidate in sorted([*folder.glob("*.tex"), *folder.glob("*.Rnw")]):
            if candidate != chapter and _is_main(candidate) and _leads_to(candidate, chapter):
                return candidate
    return None


def _is_main(path: Path) -> bool:
    try:
        return bool(re.search(r"\\documentclass|\\begin\{document\}", read_text(path)))
    except InputError:
        return False


def _leads_to(main: Path, chapter: Path) -> bool:
    """Whether `main` inputs the chapter, itself or through a part. LaTeX seeks each name from the main folder."""
    direct = inputs_of(main)
    wanted = without_suffix(chapter)
    if wanted in direct:
        return True
    for part in (Path(f"{stem}.tex") for stem in direct):
        named = inputs_of(part)
        beside = {main.parent / path.relative_to(part.parent) for path in named if path.is_relative_to(part.parent)}
        if wanted in named | beside:
            return True
    return False


def _settings_in(book: Book, path: Path, text: str | None) -> Any:
    import yaml

    try:
        return yaml.safe_load(read_text(path) if text is None else text)
    except (InputError, yaml.YAMLError, RecursionError, ValueError):
        book.faults.append(f"the settings in {path.name} are not valid YAML, so no macros are taken from them")
        return None


def _values(settings: Any) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Each value in `settings` at any depth, with the keys that lead to it."""
    stack: list[tuple[tuple[str, ...], Any]] = [((), settings)]
    for _ in range(MAX_SETTINGS):
        if not stack:
            return
        keys, value = stack.pop()
        yield keys, value
        if isinstance(value, dict):
            stack += [((*keys, str(key)), inner) for key, inner in reversed(value.items())]
        elif isinstance(value, list):
            stack += [(keys, inner) for inner in reversed(value)]


def _add_settings(book: Book, path: Path, text: str | None, chapter: Path) -> None:
    values = list(_values(_settings_in(book, path, text)))
    for keys, value in values:
        if isinstance(value, dict) and keys and keys[-1].lower() in ("macros", "math"):
            book.preambles.append((path.with_suffix(".tex"), definitions_in_table(value)))
        elif isinstance(value, str) and (any(map(_HEADER_KEY.fullmatch, keys)) or keys[-1:] == ("preamble",)):
            if "\\" in value or "<" in value:
                book.preambles.append((path.with_suffix(".html"), value))
            else:
                _add_file(book, path.parent, value)
    chapters = [value for keys, value in values if isinstance(value, str) and {"chapters", "rmd_files"} & set(keys)]
    if any(path.parent / name == chapter for name in chapters):
        for name in takewhile(lambda name: path.parent / name != chapter, chapters):
            _add_file(book, path.parent, name)


def _add_file(book: Book, folder: Path, name: str) -> None:
    """MkDocs names its scripts from its docs folder. A setting cannot name a file outside the book."""
    with suppress(OSError, ValueError):
        paths = ((base / name).resolve() for base in (folder, folder / "docs"))
        allowed = (path for path in paths if any(map(path.is_relative_to, [folder, *book.folders])))
        book.preambles += [(path, None) for path in allowed if path.is_file()]


def _add_front_matter(book: Book, chapter: Path, text: str) -> None:
    front = FRONT_MATTER.match(text)
    if front and (_HEADER_KEY.search(front[1]) or re.search(r"(?im)^\s*(math|macros):\s*$", front[1])):
        _add_settings(book, chapter, front[1], chapter)


def _add_bookdown_chapters(book: Book, chapter: Path) -> None:
    """bookdown joins index.Rmd and then the other chapters, in the order of their names."""
    chapters = sorted(chapter.parent.glob("[!_]*.[Rr]md"), key=lambda path: (path.stem != "index", path.name))
    for earlier in takewhile(lambda path: path != chapter, chapters):
        if earlier.stem == "index":
            with suppress(InputError):
                _add_front_matter(book, earlier, read_text(earlier))
        book.preambles.append((earlier, None))
