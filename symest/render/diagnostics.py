"""A mistake in the input, shown with its line and a caret."""

from symest.errors import InputError
from symest.render.text import columns, text_of

_CONTEXT = 60


def diagnostic(error: InputError, file: str, source: str = "", colour: bool = False) -> str:
    def styled(text: str, code: str) -> str:
        return f"\x1b[{code}m{text}\x1b[0m" if colour else text

    place = ":".join(str(part) for part in (text_of(file), error.line, error.column) if part)
    lines = [f"{styled('error', '1;31')}: {text_of(error.message)}"]
    gutter = " " * len(str(error.line or ""))
    if place:
        lines.append(f"{gutter}--> {place}")
    rows = source.splitlines()
    if error.line and error.line <= len(rows):
        row, start = text_of(rows[error.line - 1]), (error.column or 1) - 1
        before = ("…" if start > _CONTEXT else "") + row[max(start - _CONTEXT, 0) : start]
        after = row[start : start + _CONTEXT] + ("…" if len(row) > start + _CONTEXT else "")
        lines.append(f"{error.line} | {before}{after}")
        if error.column:
            carets = "^" * max(columns(after[: error.length]), 1)
            lines.append(f"{gutter} | {' ' * columns(before)}{styled(carets, '1;31')}")
    if error.hint:
        lines.append(f"{gutter} = {styled('help', '1')}: {text_of(error.hint)}")
    return "\n".join(lines) + "\n"
