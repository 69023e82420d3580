"""Writing a folder of sheets: whole or not at all, never over an edit, and never beside stale sheets in silence."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

import click

from symest.cli.common import Refusal, encoded, write_together
from symest.course.record import NAME, SheetRecord
from symest.errors import InputError

_OURS = re.compile(r"(sheet|key)-\d+\.(tex|md|html|txt|pdf|docx)|data-\d+-problem-[\d-]+\.csv|moodle\.xml|canvas\.zip")


def write_folder(folder: Path, contents: Mapping[str, str | bytes], record: SheetRecord, force: bool) -> None:
    """Write the files and their record. With `force`, edited files are replaced too."""
    earlier = _earlier_record(folder)
    digests = {name: _digest(encoded(content)) for name, content in contents.items()}
    there = {path.name: _digest(path.read_bytes()) for path in _files_in(folder) if _OURS.fullmatch(path.name)}
    unedited = {name for name, digest in there.items() if earlier and earlier.digests.get(name) == digest}
    edited = [name for name in digests if there.get(name, digests[name]) != digests[name] and name not in unedited]
    if earlier is None and (folder / NAME).exists():
        edited.append(NAME)
    if edited and not force:
        raise Refusal(
            f"{folder} has {_listed(edited)}, changed or not written by symest sheet; "
            "choose another folder, or give --force to replace them"
        )
    others = sorted(there.keys() - digests.keys())
    is_same_sheet = earlier is not None and earlier.variants == record.variants
    if is_same_sheet:
        digests |= {name: there[name] for name in others if name in unedited}
    files = {**contents, NAME: replace(record, digests=digests).to_json()}
    _write(folder, files)
    if not is_same_sheet:
        _clear_stale(folder, others, unedited)
        if earlier is not None:
            click.echo(f"note: these replace the different variants that {folder} had", err=True)


def _earlier_record(folder: Path) -> SheetRecord | None:
    try:
        return SheetRecord.read(folder)
    except InputError:
        return None


def _files_in(folder: Path) -> list[Path]:
    return [path for path in folder.iterdir() if path.is_file()] if folder.is_dir() else []


def _write(folder: Path, files: Mapping[str, str | bytes]) -> None:
    missing = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise Refusal(f"cannot make the folder {folder}: {error.strerror}") from None
    try:
        write_together({folder / name: content for name, content in files.items()})
    except BaseException:
        with suppress(OSError):
            for path in missing:
                path.rmdir()
        raise


def _clear_stale(folder: Path, stale: list[str], unedited: set[str]) -> None:
    """Remove the files of an earlier sheet that are still as they were written, and name the rest."""
    if removed := [name for name in stale if name in unedited]:
        for name in removed:
            (folder / name).unlink()
        click.echo(f"note: removed {_listed(removed)}, of an earlier run", err=True)
    if left := [name for name in stale if name not in unedited]:
        click.echo(f"warning: {folder} still has {_listed(left)}, which may be of an earlier run", err=True)


def _digest(data: bytes) -> str:
    # Git may change the ends of lines, which is no edit.
    return sha256(data.replace(b"\r\n", b"\n")).hexdigest()[:20]


def _listed(names: list[str]) -> str:
    return ", ".join(names[:4]) + (f" and {len(names) - 4} more" if len(names) > 4 else "")
