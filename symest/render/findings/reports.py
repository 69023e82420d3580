"""The checker's reports: for a terminal, as JSON, as GitHub annotations and in Markdown."""

import json
from collections.abc import Sequence
from typing import Any

from symest.errors import InvalidQuestion
from symest.render.diagnostics import Diagnostic, address, diagnostic, painted
from symest.render.findings.selection import (
    Cause,
    brief_addresses,
    causes_of,
    counted,
    finding_of,
    findings_of,
    notes_of,
    summary,
)
from symest.render.formula.source import source_of
from symest.render.formula.text import text_of
from symest.render.writers.json import counterexample_fields, error_fields
from symest.results.findings import CheckedStep, Place, Report

MAX_CAUSES = 25
MAX_PLACES = 3

_GITHUB_LEVELS = {"refuted": "error", "error": "error", "undecided": "notice", "note": "notice"}


def render_reports(reports: Sequence[Report], format: str = "text", colour: bool = False, in_full: bool = False) -> str:
    """The reports as one text. Undecided and unreadable steps get a line for each cause, unless it is `in_full`."""
    if format == "json":
        return "".join(json.dumps(_report_fields(report)) + "\n" for report in reports)
    if format == "html":
        from symest.render.findings.html import page_of

        return page_of(reports)
    findings = findings_of(reports, in_full)
    causes, notes = ([], []) if in_full else (causes_of(reports), notes_of(reports))
    if format == "github":
        findings += [Diagnostic(cause.verdict, _about(cause), cause.places[0]) for cause in causes]
        return "".join(map(_annotation, [*findings, *notes])) + summary(reports) + "\n"
    if format not in ("text", "markdown"):
        raise InvalidQuestion(f"a check is reported as text, json, github, html or markdown, not as {format}")
    blocks = [*(diagnostic(finding, colour) for finding in findings), _brief_lines(causes, notes, colour)]
    text = "\n".join([*filter(None, blocks), summary(reports) + "\n"])
    return text if format == "text" else "".join(f"    {line}" for line in text.splitlines(keepends=True))


def render_step(step: CheckedStep, format: str = "text") -> str:
    text = diagnostic(finding_of(step), False)
    return text if format == "text" else render_reports([Report(step.place.file, (step,))], format, in_full=True)


def _brief_lines(causes: list[Cause], notes: list[Diagnostic], colour: bool) -> str:
    lines = [f"{painted(c.verdict, colour)}: {text_of(_about(c))} ({_where(c.places)})" for c in causes[:MAX_CAUSES]]
    if rest := causes[MAX_CAUSES:]:
        steps = counted(sum(len(cause.steps) for cause in rest), "step")
        lines.append(f"… and {steps} with {counted(len(rest), 'other cause')}, which --all shows")
    lines += [f"{painted('note', colour)}: {text_of(note.message)} ({_where([note.place])})" for note in notes]
    return "".join(f"{line}\n" for line in lines)


def _about(cause: Cause) -> str:
    return "; ".join(filter(None, [f"{counted(len(cause.steps), 'step')}: {cause.message}", cause.remedy]))


def _where(places: list[Place]) -> str:
    parts = brief_addresses(places[:MAX_PLACES])
    return ", ".join([*parts, "…"] if places[MAX_PLACES:] else parts)


def _annotation(finding: Diagnostic) -> str:
    def escaped(text: str, special: str = "%\r\n") -> str:
        return "".join(f"%{ord(character):02X}" if character in special else character for character in text)

    place = finding.place
    fields = {"file": place.file, "title": f"symest: {finding.level}"}
    if place.line and not place.cell:
        fields |= {"line": str(place.line), "col": str(place.column), "endColumn": str(place.column + place.length)}
    lines = [text_of(finding.message), *(f"{label}: {text_of(text)}" for label, text in finding.details)]
    properties = ",".join(name + "=" + escaped(value, "%\r\n:,") for name, value in fields.items())
    message = escaped("\n".join([address(place), *lines] if place.cell else lines))
    return f"::{_GITHUB_LEVELS.get(finding.level, 'warning')} {properties}::{message}\n"


def _report_fields(report: Report) -> dict[str, Any]:
    warnings = [
        {
            **_place_fields(caution.place),
            "level": caution.level,
            "code": caution.code,
            "message": text_of(caution.message),
        }
        for caution in report.warnings
    ]
    steps = list(map(_step_fields, report.steps))
    return {"file": report.file, "error": error_fields(report.error), "steps": steps, "warnings": warnings}


def _place_fields(place: Place) -> dict[str, Any]:
    return {"file": place.file, "line": place.line, "column": place.column, "cell": place.cell}


def _step_fields(step: CheckedStep) -> dict[str, Any]:
    mend = step.mend
    return {
        **_place_fields(step.place),
        "left": None if step.left is None else source_of(step.left),
        "relation": step.relation,
        "right": None if step.right is None else source_of(step.right),
        "written": list(step.written),
        "verdict": step.verdict,
        "reason": text_of(step.reason),
        "conditions": list(map(source_of, step.conditions)),
        "uses": list(step.uses),
        "counterexample": counterexample_fields(step.counterexample),
        "difference": text_of(step.difference) or None,
        "mend": mend and {**_place_fields(mend.place), "old": mend.old, "new": mend.new},
        "missing": list(step.missing),
        "chain": step.chain,
        "hypothesis": text_of(step.hypothesis) or None,
        "cause": step.cause or None,
        "remedy": step.remedy or None,
        "names": [
            {"name": name.name, "reading": text_of(name.reading), "evidence": name.evidence, "line": name.line}
            for name in step.names
        ],
        "silenced": step.silenced or None,
    }
