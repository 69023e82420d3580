"""An author's settings, from symest.toml or from [tool.symest] in pyproject.toml."""

import re
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from symest.errors import InputError
from symest.notation import read_text
from symest.notation.syntax.tokens import nearest

DEFAULT_BASELINE = "symest-baseline.json"

_TEXTS, _FLAG = "a string or a list of strings", "true or false"
_KINDS = {"paths": _TEXTS, "exclude": _TEXTS, "given": _TEXTS, "preamble": _TEXTS, "strict": _FLAG, "cache": _FLAG}
_KINDS |= {"baseline": "a string", "timeout": "a positive number", "files": "a table for each pattern"}
_FOR_SOME_FILES = ("given", "preamble", "strict")


@dataclass(frozen=True)
class Settings:
    """The `values` of the settings `file`. Its paths and patterns start from the `folder` that holds it."""

    folder: Path
    values: dict[str, Any] = field(default_factory=dict)
    file: Path | None = None

    @property
    def paths(self) -> list[Path]:
        """The documents to check when none is named."""
        return [_as_typed(self.folder / name) for name in _listed(self.values, "paths")]

    @property
    def baseline(self) -> Path:
        return _as_typed(self.folder / self.values.get("baseline", DEFAULT_BASELINE))

    def excludes(self, document: Path) -> bool:
        return any(self._matches(document, pattern) for pattern in _listed(self.values, "exclude"))

    def given(self, document: Path) -> list[str]:
        return [statement for table in self._tables(document) for statement in _listed(table, "given")]

    def preambles(self, document: Path) -> list[Path]:
        return [
            _as_typed(self.folder / name) for table in self._tables(document) for name in _listed(table, "preamble")
        ]

    def is_strict(self, document: Path) -> bool:
        return next((table["strict"] for table in reversed(self._tables(document)) if "strict" in table), False)

    def _tables(self, document: Path) -> list[dict[str, Any]]:
        """The settings for all the files, and then those for each pattern that `document` matches."""
        files = self.values.get("files", {})
        return [self.values, *(table for pattern, table in files.items() if self._matches(document, pattern))]

    def _matches(self, document: Path, pattern: str) -> bool:
        """Whether the pattern fits the document or a folder that holds it. One with no slash fits at any depth."""
        path, pattern = document.resolve(), pattern.removeprefix("./").rstrip("/")
        if not path.is_relative_to(self.folder):
            return False
        relative = path.relative_to(self.folder)
        names = [each.as_posix() if "/" in pattern else each.name for each in (relative, *relative.parents[:-1])]
        return any(fnmatchcase(name, pattern) or fnmatchcase(name, pattern.replace("**/", "")) for name in names)


def settings_for(document: Path) -> Settings:
    """The settings nearest above `document`, within its repository. With none, they are empty and lie at its top."""
    path = document.resolve()
    for folder in (path, *path.parents):
        for file in (folder / "symest.toml", folder / "pyproject.toml"):
            if file.is_file() and (file.name == "symest.toml" or re.search(r"\btool\.symest\b", read_text(file))):
                return read_settings(file)
        if (folder / ".git").exists() or (folder / DEFAULT_BASELINE).is_file():
            return Settings(folder)
    return Settings(Path.cwd().resolve())


def read_settings(file: Path) -> Settings:
    """The settings in `file`. A key that is unknown, or a value of the wrong kind, raises an InputError."""
    import tomllib

    name = _as_typed(file)
    try:
        values = tomllib.loads(read_text(file))
    except tomllib.TOMLDecodeError as error:
        advice = "; put a string with backslashes in single quotes" if "\\" in str(error) else ""
        raise InputError(f"{name} is not valid TOML: {error}{advice}") from None
    tools = values.get("tool")
    if file.name == "pyproject.toml" or tools is not None:
        values = tools.get("symest", {}) if isinstance(tools, dict) else {}
    _validate(values, tuple(_KINDS), name)
    for table in values.get("files", {}).values():
        _validate(table, _FOR_SOME_FILES, name)
    return Settings(file.resolve().parent, values, name)


def _validate(table: Any, keys: tuple[str, ...], file: Path) -> None:
    if not isinstance(table, dict):
        raise InputError(f"{file} must have a table of settings in place of {table!r:.60}")
    for key, value in table.items():
        if key not in keys:
            hint = nearest(key, keys) or f"the settings here are {', '.join(keys)}"
            raise InputError(f"{file} has an unknown setting, {key}; {hint}")
        if not _is_of_kind(value, key):
            raise InputError(f"in {file}, {key} must be {_KINDS[key]}")


def _is_of_kind(value: Any, key: str) -> bool:
    if _KINDS[key] == _TEXTS:
        return all(isinstance(item, str) and "\0" not in item for item in _listed({key: value}, key))
    if key == "timeout":
        return type(value) in (int, float) and value > 0
    return isinstance(value, {"baseline": str, "files": dict}.get(key, bool))


def _listed(table: dict[str, Any], key: str) -> list[Any]:
    value = table.get(key, [])
    return value if isinstance(value, list) else [value]


def _as_typed(path: Path) -> Path:
    """`path` from the working folder, where it lies within that."""
    here = Path.cwd().resolve()
    return path.relative_to(here) if path.is_relative_to(here) else path
