"""The words by which a problem names its data: "file" [sheet "name"] column "heading" [skipping missing]."""

from collections.abc import Mapping
from pathlib import Path

from sympy import Tuple

from symest.errors import InputError
from symest.frozen import frozen
from symest.notation.files import confined
from symest.notation.syntax.tokens import Token
from symest.notation.syntax.tree import mistake
from symest.results.problem import DataColumns

_FORM = 'data is read by "file" column "name"'
_END = Token("", "", 0, 0)


@frozen
class _Reference:
    file: str
    sheet: str | None
    headings: tuple[str, ...]
    skipping: bool
    length: int  # in tokens


class DataFiles:
    """The data of a problem that has been read before, by the offset of each reference in its text.

    It has no means to open a file, so whatever is added to that text, such as a student's answer, reads nothing.
    """

    def __init__(self, columns: Mapping[int, DataColumns]) -> None:
        self.columns = dict(columns)
        self.paths: list[Path] = []

    def put_in(self, tokens: list[Token]) -> list[Token]:
        """The tokens with a literal for each reference: the Values of a column, or a Tuple of them for `columns`."""
        done: list[Token] = []
        position = 0
        while position < len(tokens):
            token = tokens[position]
            if token.type != "STRING":
                done.append(token)
                position += 1
                continue
            reference = _reference(tokens[position:])
            position += reference.length
            place = Token("LITERAL", "", token.start, tokens[position - 1].end)
            try:
                values = self._columns_at(token.start, reference).values
            except InputError as error:
                raise mistake(place, error.message, error.hint) from None
            done.append(place._replace(value=values[0] if len(values) == 1 else Tuple(*values)))
        return done

    def _columns_at(self, offset: int, reference: _Reference) -> DataColumns:
        if offset not in self.columns:
            raise InputError("no file can be read here")
        return self.columns[offset]


class DataOnDisk(DataFiles):
    """The files in a problem's folder and in the working one. `paths` are those that were opened."""

    def __init__(self, folder: Path | None) -> None:
        super().__init__({})
        self.folder = folder
        self._read: dict[_Reference, DataColumns] = {}

    def _columns_at(self, offset: int, reference: _Reference) -> DataColumns:
        if reference not in self._read:
            self.paths.append(confined(reference.file, self.folder))
            from symest.notation.data.columns import read_columns  # most problems name no file

            found = read_columns(reference.file, reference.headings, self.folder, reference.sheet, reference.skipping)
            self._check_aligned(found)
            self._read[reference] = found
        self.columns[offset] = self._read[reference]
        return self.columns[offset]

    def _check_aligned(self, new: DataColumns) -> None:
        """Raise where two columns of one table would pass for pairs, though they skip different rows."""
        for old in self._read.values():
            alike = (old.file, old.sheet, len(old.values[0])) == (new.file, new.sheet, len(new.values[0]))
            if alike and (apart := set(old.skipped) ^ set(new.skipped)):
                raise InputError(
                    f"{new.file}: row {min(apart)} is skipped in only one of the columns {old.headings[0]} and "
                    f"{new.headings[0]}, so their values would be paired wrongly",
                    hint="delete the incomplete rows, or put unrelated samples in files of their own",
                )


def _reference(tokens: list[Token]) -> _Reference:
    """The reference that the tokens begin with."""
    padded = [*tokens, _END, _END, _END, _END]
    has_sheet = padded[1].is_word("sheet") and padded[2].type == "STRING"
    k = 3 if has_sheet else 1
    if not padded[k].is_word("column", "columns") or padded[k + 1].type != "STRING":
        raise mistake(tokens[0], "text in quotes cannot stand in a formula", _FORM)
    several, headings = padded[k].is_word("columns"), [padded[k + 1].text]
    k += 2
    while several and padded[k].type == "COMMA" and padded[k + 1].type == "STRING":
        headings.append(padded[k + 1].text)
        k += 2
    skipping = padded[k].is_word("skipping")
    if skipping and not padded[k + 1].is_word("missing"):
        raise mistake(padded[k], "this cannot be read", "write: skipping missing")
    sheet = padded[2].text if has_sheet else None
    return _Reference(tokens[0].text, sheet, tuple(headings), skipping, k + 2 if skipping else k)
