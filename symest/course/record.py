"""key.json: what each variant of a sheet asked, so that a class is marked against the sheets that it was given."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sympy import Rational

from symest.algebra.expr.values import Values
from symest.course.tolerance import Tolerance
from symest.course.variants import ProblemAsSet
from symest.errors import InputError
from symest.notation import read_text
from symest.results.problem import DataColumns

NAME = "key.json"


@dataclass(frozen=True)
class SheetRecord:
    """Each of the `variants` has its problems, in order. `digests` tell which files have been edited since."""

    variants: tuple[tuple[ProblemAsSet, ...], ...]
    tolerance: Tolerance | None = None
    digests: dict[str, str] = field(default_factory=dict)

    def to_json(self) -> str:
        """The record as text. A varied name's value is given by its position in the `vary` line."""
        problems = [
            {"text": posed.text, "data": {offset: _columns_to_json(read) for offset, read in posed.columns.items()}}
            for posed in self.variants[0]
        ]
        varied = [posed.read().varied for posed in self.variants[0]]
        places = [{name: {v: k for k, v in enumerate(values)} for name, values in names.items()} for names in varied]
        variants = [
            [
                {name.name: place[name][value] for name, value in posed.choice.items()}
                for posed, place in zip(row, places, strict=True)
            ]
            for row in self.variants
        ]
        tolerance = self.tolerance and [self.tolerance.amount.p, self.tolerance.amount.q, self.tolerance.relative]
        record = {"problems": problems, "variants": variants, "tolerance": tolerance, "files": self.digests}
        return json.dumps(record, ensure_ascii=False) + "\n"

    @classmethod
    def read(cls, folder: Path) -> "SheetRecord":
        """The record in a folder of sheets."""
        path = folder / NAME
        if not path.is_file():
            raise InputError(f"{folder} has no {NAME}", hint="give a folder that symest sheet wrote")
        try:
            return cls._from_json(json.loads(read_text(path)))
        except (AttributeError, LookupError, TypeError, ValueError):
            raise InputError(f"{path} is not as symest sheet wrote it", hint="make the sheets again") from None

    @classmethod
    def _from_json(cls, record: Any) -> "SheetRecord":
        problems = [
            ProblemAsSet(each["text"], {int(offset): _columns(read) for offset, read in each["data"].items()})
            for each in record["problems"]
        ]
        variants = tuple(
            tuple(_chosen(posed, places) for posed, places in zip(problems, row, strict=True))
            for row in record["variants"]
        )
        stated = record["tolerance"]
        tolerance = stated and Tolerance(Rational(int(stated[0]), int(stated[1])), bool(stated[2]))
        return cls(variants, tolerance, dict(record["files"]))


def _chosen(general: ProblemAsSet, places: dict[str, int]) -> ProblemAsSet:
    choice = {name: values[places[name.name]] for name, values in general.problem.varied.items()}
    return ProblemAsSet(general.text, general.columns, choice)


def _columns_to_json(read: DataColumns) -> list[Any]:
    values = [[column.numerators, column.denominator] for column in read.values]
    return [read.file, read.sheet, read.headings, values, read.skipped]


def _columns(entry: list[Any]) -> DataColumns:
    file, sheet, headings, values, skipped = entry
    columns = tuple(Values(map(int, tops), int(bottom)) for tops, bottom in values)
    return DataColumns(file, sheet, tuple(headings), columns, tuple(skipped))
