"""Findings that an author has chosen not to hear of: by a comment beside the step, or by recording a baseline."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from symest.errors import InputError
from symest.notation import read_text
from symest.results.findings import Caution, CheckedStep, Place, Report, Silence

Entry = tuple[str, str, str]  # the file, the verdict, and the step as it is written


def with_comments_heeded(steps: Sequence[CheckedStep], comments: Iterable[Place]) -> list[CheckedStep]:
    """The steps, with those silenced that stand on the line of a comment, or on the next line that has any."""
    silenced: set[int] = set()
    for comment in comments:
        near = [k for k, step in enumerate(steps) if (step.place.file, step.cell) == (comment.file, comment.cell)]
        lines = {k: {steps[k].line, (steps[k].blame or steps[k].place).line} for k in near}
        line = comment.line
        if not comment.source[: comment.column - 1].rpartition("symest:")[0].strip(" \t%<!->"):
            line = min((later for found in lines.values() for later in found if later >= comment.line), default=0)
        silenced |= {k for k in near if line in lines[k]}
    return _silenced(steps, silenced, "comment")


def _silenced(steps: Sequence[CheckedStep], places: set[int], how: Silence) -> list[CheckedStep]:
    """A finding and the steps that only echo it are silenced together."""
    result = list(steps)
    leaders: dict[tuple[int, str], int] = {}
    groups: dict[int, list[int]] = {}
    for place, step in enumerate(steps):
        if not step.echo or (step.chain, step.verdict) not in leaders:
            leaders[step.chain, step.verdict] = place
        groups.setdefault(leaders[step.chain, step.verdict], []).append(place)
    for group in groups.values():
        if places.intersection(group):
            for place in group:
                result[place] = replace(steps[place], silenced=how) if steps[place].is_open else steps[place]
    return result


class Baseline:
    """The findings that are known. An entry has no line number, so it outlasts edits elsewhere in its file."""

    def __init__(self, path: Path) -> None:
        self.path, self.folder = path, path.resolve().parent
        self.entries: list[Entry] = _entries_in(path) if path.exists() else []

    def applied(self, report: Report) -> Report:
        """`report` with its known findings silenced. Each entry silences one finding, so a new copy of it is heard."""
        known = Counter(map(_identity, self.entries))

        def is_known(finding: CheckedStep | Caution) -> bool:
            identity = _identity(self._entry(finding))
            known[identity] -= 1
            return known[identity] >= 0

        steps = [replace(s, silenced="baseline") if s.is_open and is_known(s) else s for s in report.steps]
        warnings = [caution for caution in report.warnings if caution.level == "note" or not is_known(caution)]
        return replace(report, steps=tuple(steps), warnings=tuple(warnings))

    def record(self, reports: Sequence[Report]) -> None:
        """Take the findings of `reports` in place of those known for their files, and forget files that are gone."""
        read = [report for report in reports if not report.error]
        checked = {self._name(str(file)) for report in read for file in (report.file, *report.parts)}
        kept = [entry for entry in self.entries if entry[0] not in checked and (self.folder / entry[0]).exists()]
        found: Counter[Entry] = Counter()
        for report in read:
            entries = [self._entry(step) for step in report.steps if step.is_open]
            entries += [self._entry(caution) for caution in report.warnings if caution.level != "note"]
            found |= Counter(entries)  # a part that two documents input counts once
        self.entries = sorted([*kept, *found.elements()])

    def as_json(self) -> str:
        """One finding to a line, so that a change to the file reads well in a diff."""
        fields = ("file", "verdict", "step")
        lines = [json.dumps(dict(zip(fields, entry, strict=True)), ensure_ascii=False) for entry in self.entries]
        return "[\n" + ",\n".join(lines) + "\n]\n"

    def _entry(self, finding: CheckedStep | Caution) -> Entry:
        if isinstance(finding, Caution):
            return self._name(finding.place.file), finding.code, " ".join(finding.place.source.split())
        step = f"{finding.written[0]} {finding.relation} {finding.written[1]}"
        return self._name(finding.place.file), finding.verdict, " ".join(step.split())

    def _name(self, file: str) -> str:
        path = Path(file).resolve()
        return (path.relative_to(self.folder) if path.is_relative_to(self.folder) else path).as_posix()


def _identity(entry: Entry) -> Entry:
    """An open step stays known while it is open for any reason. It is new if it comes to be refuted."""
    file, verdict, step = entry
    return file, "open" if verdict in ("conditional", "undecided", "unreadable") else verdict, "".join(step.split())


def _entries_in(path: Path) -> list[Entry]:
    try:
        return [(str(e["file"]), str(e["verdict"]), str(e["step"])) for e in json.loads(read_text(path))]
    except (json.JSONDecodeError, KeyError, TypeError, RecursionError):
        raise InputError(f"{path} is not a baseline; mend it, or delete it and record it again") from None
