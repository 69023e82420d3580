"""Keeping verdicts between runs, so that what has not changed is not judged again."""

import hashlib
import os
import pickle
import sqlite3
import sys
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from symest.documents.reading.files import Manuscript
from symest.errors import FAULTS
from symest.model.pickling import dumps

MAX_DAYS_UNUSED = 30
MAX_ENTRIES = 200_000
MAX_SECONDS_LOCKED = 2

_LIBRARIES = ("sympy", "flint", "mpmath")
T = TypeVar("T")


def user_cache_folder() -> Path:
    """The folder that SYMEST_CACHE_DIR names, or else the one that the system sets aside for the user's caches."""
    if named := os.environ.get("SYMEST_CACHE_DIR"):
        return Path(named)
    from platformdirs import user_cache_path

    return user_cache_path("symest", appauthor=False)


@cache
def code_digest() -> bytes:
    """A digest of all that decides a verdict besides the document: this package's source, and its libraries."""
    package = Path(__file__).parents[2]
    versions = [getattr(__import__(name), "__version__", "") for name in _LIBRARIES]
    digest = hashlib.sha256(repr((sys.version, versions, os.environ.get("SYMPY_GROUND_TYPES"))).encode())
    for path in sorted(package.rglob("*.py")):
        digest.update(repr((path.relative_to(package).as_posix(), path.read_bytes())).encode())
    return digest.digest()


def document_key(manuscript: Manuscript, given: str) -> str | None:
    """A key for the whole report, or None if it depends on a data file as well.

    It is made from the text as it was read, so it changes with any macro or input, wherever that was found.
    """
    statements = [given, *(annotation.text for annotation in manuscript.annotations)]
    if any(mark in text for text in statements for mark in '"“„«'):
        return None
    origins = [list(text.origins) for text in (manuscript.text, *manuscript.annotations)]
    read = manuscript.text.text, origins, manuscript.theorems, manuscript.cautions, manuscript.ignored
    whole = repr(("document", statements, read, manuscript.sources.contents(manuscript.parts)))
    return hashlib.sha256(whole.encode(errors="backslashreplace")).hexdigest()


class StepCache:
    """Results by key, in one SQLite file in `folder`. A cache that cannot be read or written only costs time.

    One that `is_temporary` ends with the run, so that no other version of the code can meet its results.
    """

    def __init__(self, folder: Path | None, is_temporary: bool = False) -> None:
        self._version = b"" if folder is None or is_temporary else code_digest()
        self._store: sqlite3.Connection | None = None
        self._today = date.today().toordinal()
        if folder is not None:
            with suppress(OSError, sqlite3.Error):
                self._store = _opened(folder)

    def remembered(self, key: str, compute: Callable[[], T]) -> T:
        """What `compute` gave for this key before, or else what it gives now."""
        found = self.get(key)
        if found is None:
            found = (compute(),)
            self.put(key, found)
        return found[0]

    def get(self, key: str) -> Any:
        """The value that was put under `key` by this same code, or None."""
        if self._store is None:
            return None
        with suppress(sqlite3.Error, pickle.UnpicklingError, EOFError, ImportError, *FAULTS):
            digest = self._versioned(key)
            row = self._store.execute("SELECT value, used FROM results WHERE key = ?", (digest,)).fetchone()
            if row and row[1] != self._today:
                self._store.execute("UPDATE results SET used = ? WHERE key = ?", (self._today, digest))
            return pickle.loads(row[0]) if row else None
        return None

    def put(self, key: str, value: Any) -> None:
        if self._store is not None:
            with suppress(sqlite3.Error, pickle.PicklingError, *FAULTS):
                self._store.execute(
                    "REPLACE INTO results VALUES (?, ?, ?)", (self._versioned(key), dumps(value), self._today)
                )

    def prune(self) -> None:
        """Forget what has gone unused for long, and the oldest entries past the limit."""
        if self._store is not None:
            with suppress(sqlite3.Error):
                self._store.execute("DELETE FROM results WHERE used < ?", (self._today - MAX_DAYS_UNUSED,))
                oldest = "SELECT rowid FROM results ORDER BY used DESC LIMIT -1 OFFSET ?"
                self._store.execute(f"DELETE FROM results WHERE rowid IN ({oldest})", (MAX_ENTRIES,))

    def close(self) -> None:
        if self._store is not None:
            self._store.close()

    def _versioned(self, key: str) -> bytes:
        return hashlib.sha256(self._version + key.encode(errors="backslashreplace")).digest()


def _opened(folder: Path) -> sqlite3.Connection:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = folder / "verdicts.sqlite"
    store = sqlite3.connect(path, timeout=MAX_SECONDS_LOCKED, isolation_level=None)
    try:
        store.executescript(
            """PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
            CREATE TABLE IF NOT EXISTS results (key BLOB PRIMARY KEY, value BLOB, used INTEGER);
            CREATE INDEX IF NOT EXISTS by_use ON results (used);"""
        )
    except sqlite3.DatabaseError as error:
        store.close()
        if error.sqlite_errorname in ("SQLITE_NOTADB", "SQLITE_CORRUPT"):
            path.unlink()  # the next run starts afresh
        raise
    return store
