"""The checker's reports: for a terminal, as JSON, as GitHub annotations and in Markdown."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from symest.errors import InvalidQuestion
from symest.render.diagnostics import Finding, address, diagnostic, mistake
from symest.render.document.results import counterexample_in_words
from symest.render.formula.source import source_of
from symest.render.formula.text import text_of
from symest.render.writers.json import counterexample_fields, error_fields
from symest.results.findings import OUTCOMES, CheckedStep, Place, Report
from symest.results.steps import Text, listing

_GITHUB_LEVELS = {"refuted": "error", "error": "error", "undecided": "notice", "note": "notice"}


def render_reports(reports: Sequence[Report], format: str = "text", colour: bool = False) -> str:
    if format == "json":
        return "".join(json.dumps(_report_fields(report)) + "\n" for report in reports)
    if format == "html":
        from symest.render.findings.html import page_of

        return page_of(reports)
    findings = [finding for report in reports for finding in findings_of(report)]
    if format == "github":
        return "".join(map(_annotation, findings)) + summary(reports) + "\n"
    if format not in ("text", "markdown"):
        raise InvalidQuestion(f"a check is reported as text, json, github, html or markdown, not as {format}")
    text = "".join(diagnostic(finding, colour) + "\n" for finding in findings) + summary(reports) + "\n"
    return text if format == "text" else "".join(f"    {line}" for line in text.splitlines(keepends=True))


def render_step(step: CheckedStep, format: str = "text") -> str:
    text = diagnostic(finding_of(step), False)
    return text if format == "text" else render_reports([Report(step.place.file, (step,))], format)


def findings_of(report: Report) -> list[Finding]:
    """What needs the author's attention, in the order of the text."""
    if report.error:
        return [mistake(report.error, report.file)]
    wanting = [step for step in report.steps if step.verdict not in ("proved", "assumed") and not step.echo]
    findings = list(map(finding_of, wanting))
    findings += [Finding(caution.level, caution.message, caution.place) for caution in report.warnings]
    return sorted(findings, key=lambda found: (found.place.file, found.place.cell or 0, found.place.line))


def finding_of(step: CheckedStep) -> Finding:
    return Finding(step.verdict, step.reason or step.verdict, step.blame or step.place, tuple(_details(step)))


def _details(step: CheckedStep) -> Iterator[tuple[str, Text]]:
    if step.difference:
        yield "note", step.difference
    if step.counterexample:
        yield "counterexample", counterexample_in_words(step.counterexample)
    if step.conditions:
        yield "where", listing(step.conditions)
    if step.uses:
        yield "note", f"relies on line{'s' * (len(step.uses) > 1)} {', '.join(map(str, step.uses))}"
    if mend := step.mend:
        yield "help", f"write `{mend.new}` in place of `{mend.old}`" if mend.new else f"leave out `{mend.old}`"
    if step.missing:
        statements = "; ".join(step.missing)
        in_latex = step.place.file.lower().endswith((".tex", ".ltx", ".rnw"))
        line = f"% symest: {statements}" if in_latex else f"<!-- symest: {statements} -->"
        yield "help", f"if that is meant, add this line before the formula: {line}"


def summary(reports: Sequence[Report]) -> str:
    tally = sum((report.tally() for report in reports), Counter())
    warnings = sum(caution.level == "warning" for report in reports for caution in report.warnings)
    failed = sum(report.error is not None for report in reports)
    counts = ", ".join(f"{tally[outcome]} {outcome}" for outcome in OUTCOMES if tally[outcome])
    subject = text_of(reports[0].file) if len(reports) == 1 else _counted(len(reports), "file")
    parts = [f"{subject}: {_counted(tally.total(), 'step')}{': ' * bool(counts)}{counts}"]
    parts += [_counted(warnings, "warning")] * bool(warnings) + [f"{_counted(failed, 'file')} not read"] * bool(failed)
    return "; ".join(parts)


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def _annotation(finding: Finding) -> str:
    def escaped(text: str, special: str = "%\r\n") -> str:
        return "".join(f"%{ord(character):02X}" if character in special else character for character in text)

    place = finding.place
    fields = {"file": place.file, "title": f"symest: {finding.level}"}
    if place.line and not place.cell:
        fields |= {"line": str(place.line), "col": str(place.column), "endColumn": str(place.column + place.length)}
    lines = [text_of(finding.message), *(f"{label}: {text_of(text)}" for label, text in finding.details)]
    properties = ",".join(name + "=" + escaped(value, "%\r\n:,") for name, value in fields.items())
    message = escaped("\n".join([address(place)] * bool(place.cell) + lines))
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
    }
