"""The one place where bytes become text."""

from contextlib import suppress
from pathlib import Path

from symest.errors import InputError

MAX_BYTES = 100_000_000
# In order of preference. The library's own ranking is made for prose, and takes σ² in UTF-8 for two Windows letters.
_ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252", "utf_16_le"]


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return _limited(file.read(MAX_BYTES + 1))
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None


def _limited(data: bytes) -> bytes:
    if len(data) > MAX_BYTES:
        raise InputError(f"the file is too large: the limit is {MAX_BYTES // 10**6} MB")
    return data


def read_text(source: Path | str | bytes) -> str:
    """The text of a file, or of bytes, with plain newlines."""
    data = _limited(source) if isinstance(source, bytes) else read_bytes(Path(source))
    return _decoded(data).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _decoded(data: bytes) -> str:
    if b"\0" not in data:
        with suppress(UnicodeDecodeError):
            return data.decode()
    from charset_normalizer import from_bytes

    readings = [match for match in from_bytes(data, cp_isolation=_ENCODINGS, threshold=10.0) if "\0" not in str(match)]
    # A stray NUL can pass for UTF-16, which then swallows every newline.
    readings = [match for match in readings if "\n" in str(match) or data.count(b"\n") < 2]
    if not readings:
        raise InputError("this is not a text file", hint="save it as UTF-8 text")
    return str(min(readings, key=lambda match: min(map(_ENCODINGS.index, match.could_be_from_charset))))


def confined(name: str, folder: Path | None) -> Path:
    """The file that a text names. It must lie within the text's own folder or the working one."""
    try:
        roots = [root.resolve() for root in (folder, Path.cwd()) if root is not None]
        paths = [(root / name).resolve() for root in roots]
        allowed = [path for path in paths if any(path.is_relative_to(root) for root in roots)]
        found = [path for path in allowed if path.is_file()]
    except (OSError, ValueError, RuntimeError):
        raise InputError(f"{name!r:.80} cannot be the name of a file") from None
    if not found and paths[0] not in allowed:
        raise InputError(f"{name} is outside the working folder and the folder of the file that names it")
    if not found:
        raise InputError(f"there is no file {name}")
    return found[0]
