"""What an author is told, and in which order: the mistakes, the conditional chains, and the causes of the rest."""

from collections import Counter
from collections.abc import Iterator, Sequence

from sympy import Rational

from symest.frozen import frozen
from symest.render.diagnostics import Diagnostic, address, mistake
from symest.render.document.results import counterexample_in_words
from symest.render.formula.text import text_of
from symest.results.findings import OUTCOMES, CheckedStep, NameReading, Place, Report
from symest.results.records import Counterexample
from symest.results.steps import Text, listing, say

MAX_PLAIN_DENOMINATOR = 12

_ORDER = ("error", "refuted", "conditional", "warning", "unreadable", "undecided", "note")
_EVIDENCE = {"stated": "the text says so", "usage": "of how it is used", "convention": "that is the convention"}


@frozen
class Cause:
    """The undecided or unreadable `steps` that one `remedy` would settle."""

    verdict: str
    message: str
    remedy: str
    steps: tuple[CheckedStep, ...]

    @property
    def places(self) -> list[Place]:
        """One for each line."""
        places = (step.blame or step.place for step in self.steps)
        return list({(place.file, place.cell, place.line): place for place in reversed(list(places))}.values())[::-1]


def findings_of(reports: Sequence[Report], in_full: bool = False) -> list[Diagnostic]:
    """What needs the author's attention, gravest first. Only `in_full` has the steps that `causes_of` groups."""
    findings = [finding for report in reports for finding in _findings(report)]
    shown = _ORDER if in_full else _ORDER[: _ORDER.index("unreadable")]
    # A part that two documents input is reported once.
    unique = {(found.level, found.place, text_of(found.message)): found for found in findings if found.level in shown}
    return sorted(unique.values(), key=lambda finding: _ORDER.index(finding.level))


def _findings(report: Report) -> list[Diagnostic]:
    if report.error:
        return [mistake(report.error, report.file)]
    resting = Counter(step.chain for step in report.steps if step.verdict == "conditional" and step.echo)
    findings = [
        finding_of(step, resting[step.chain] if step.chain and step.verdict == "conditional" else 0)
        for step in _heard(report)
    ]
    findings += [Diagnostic(caution.level, caution.message, caution.place) for caution in report.warnings]
    return sorted(findings, key=lambda found: (found.place.file, found.place.cell or 0, found.place.line))


def _heard(report: Report) -> Iterator[CheckedStep]:
    """The open steps but for echoes. An echo is heard if the step that it echoes is not, as when that is known."""
    told = set()
    for step in report.steps:
        if step.is_open and not (step.echo and (step.chain, step.verdict) in told):
            told.add((step.chain, step.verdict))
            yield step


def causes_of(reports: Sequence[Report]) -> list[Cause]:
    """The undecided and unreadable steps by cause, commonest first."""
    groups: dict[tuple[str, str], list[CheckedStep]] = {}
    for step in (step for report in reports for step in report.steps):
        if step.is_open and step.verdict in ("undecided", "unreadable"):
            groups.setdefault((step.verdict, step.cause or text_of(step.reason)), []).append(step)
    causes = [Cause(verdict, message, steps[0].remedy, tuple(steps)) for (verdict, message), steps in groups.items()]
    return sorted(causes, key=lambda cause: -len(cause.steps))


def notes_of(reports: Sequence[Report]) -> list[Diagnostic]:
    """Each note once, where it first applies."""
    notes: dict[str, Diagnostic] = {}
    for caution in (caution for report in reports for caution in report.warnings if caution.level == "note"):
        notes.setdefault(text_of(caution.message), Diagnostic("note", caution.message, caution.place))
    return list(notes.values())


def finding_of(step: CheckedStep, others: int = 0) -> Diagnostic:
    """The finding on one step. `others` is the number of later steps that rest on the same hypothesis."""
    message = step.reason or (say("it holds if {}", step.hypothesis) if step.hypothesis else step.verdict)
    details = list(_details(step))
    if others:
        details.insert(0, ("note", f"the same goes for {counted(others, 'more step')} of this derivation"))
    return Diagnostic(step.verdict, message, step.blame or step.place, tuple(details))


def _details(step: CheckedStep) -> Iterator[tuple[str, Text]]:
    if step.difference:
        yield "note", step.difference
    if step.counterexample:
        yield "counterexample", _in_decimals(step.counterexample) or counterexample_in_words(step.counterexample)
    if step.conditions:
        yield "where", listing(step.conditions)
    if step.uses:
        yield "note", f"relies on {'lines' if step.uses[1:] else 'line'} {', '.join(map(str, step.uses))}"
    if mend := step.mend:
        yield "help", f"write `{mend.new}` in place of `{mend.old}`" if mend.new else f"leave out `{mend.old}`"
    if step.missing:
        statements = "; ".join(step.missing)
        in_markdown = step.cell or step.place.file.lower().endswith(("md", "markdown", "mdx"))
        line = f"<!-- symest: {statements} -->" if in_markdown else f"% symest: {statements}"
        yield "help", f"if that is meant, add this line before the formula: {line}"
    elif step.remedy:
        yield "help", step.remedy


def _in_decimals(counterexample: Counterexample) -> str:
    """The two values of a calculation in decimals, where an exact one is hard to compare. Otherwise nothing."""
    values = counterexample.left, counterexample.right
    if counterexample.values or not all(getattr(value, "is_real", False) and value.is_number for value in values):
        return ""
    if all(value.is_Rational and value.q <= MAX_PLAIN_DENOMINATOR for value in values):
        return ""
    left, right = (format(value.evalf(15), ".6g") for value in values)
    left, right = (
        text if value == Rational(text) else f"about {text}" for text, value in zip((left, right), values, strict=True)
    )
    return f"the left side is {left} and the right side is {right}" if left != right else ""


def evidence_for(name: NameReading) -> str:
    """Why the name was read so, as words that follow "because"."""
    return _EVIDENCE[name.evidence] + (f", on line {name.line}" if name.line else "")


def summary(reports: Sequence[Report]) -> str:
    """The line that ends a report, with the count of each verdict."""
    steps = [step for report in reports for step in report.steps]
    tally = Counter(step.verdict for step in steps if not step.silenced)
    silenced = Counter(step.silenced for step in steps)
    cautions = Counter(caution.level for report in reports for caution in report.warnings)
    counts = [f"{tally[outcome]} {outcome}" for outcome in OUTCOMES if tally[outcome]]
    if silenced["comment"]:
        counts.append(f"{silenced['comment']} ignored")
    if silenced["baseline"]:
        counts.append(f"{silenced['baseline']} in the baseline")
    subject = text_of(reports[0].file) if len(reports) == 1 else counted(len(reports), "file")
    parts = [": ".join(filter(None, [subject, counted(len(steps), "step"), ", ".join(counts)]))]
    if cautions["warning"]:
        parts.append(counted(cautions["warning"], "warning"))
    if failed := cautions["error"] + sum(report.error is not None for report in reports):
        parts.append(f"{counted(failed, 'file')} not read")
    return "; ".join(parts)


def brief_addresses(places: Sequence[Place]) -> list[str]:
    """The address of each line. A file or a cell is named once for the lines that follow."""
    parts, last = [], None
    for place in places:
        whole = address(Place(place.file, place.line, 0, place.cell))
        parts.append(str(place.line) if (place.file, place.cell) == last else whole)
        last = place.file, place.cell
    return parts


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
