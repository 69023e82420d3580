"""The checker's report as one page, with each step typeset and coloured by its verdict."""

from collections.abc import Iterator, Sequence
from html import escape

from symest.render.findings.reports import Finding, address, finding_of, findings_of, summary
from symest.render.writers.html import mathml, page, prose
from symest.results.findings import CheckedStep, Report

_SIGNS = {"<=": r"\le", ">=": r"\ge", "!=": r"\ne", "approx": r"\approx", "propto": r"\propto"}
_STYLE = """
.step { border-left: .3rem solid var(--hue); background: color-mix(in srgb, var(--hue) 7%, transparent);
  margin: .15rem 0; padding: .3rem .7rem; overflow-x: auto }
.step.first { margin-top: 1rem }
.step header { color: var(--hue); font: 600 .8rem system-ui, sans-serif }
.step math { math-style: normal }
.step p, .step ul { margin: .25rem 0; font-size: .9rem }
.proved { --hue: #1a7f37 } .assumed, .note { --hue: #6e7781 } .conditional, .warning { --hue: #b26a00 }
.undecided { --hue: #0969da } .unreadable { --hue: #8250df } .refuted, .error { --hue: #cf222e }
"""


def page_of(reports: Sequence[Report]) -> str:
    body = [f"<p>{escape(summary(reports))}</p>", *(part for report in reports for part in _document(report))]
    return page("Checked derivations", "\n".join(body), _STYLE)


def _document(report: Report) -> Iterator[str]:
    yield f"<h2>{escape(report.file)}</h2>"
    for finding in findings_of(report):
        if finding.level in ("error", "warning", "note"):
            yield _box(finding, finding.level, "")
    last = None
    for step in report.steps:
        continues = step.written[0] == last
        yield _box(finding_of(step), step.verdict + " first" * (not continues), _typeset(step, continues))
        last = step.written[1]


def _typeset(step: CheckedStep, continues: bool) -> str:
    left, right = step.written
    return mathml(f"{'{}' if continues else left} {_SIGNS.get(step.relation, step.relation)} {right}")


def _box(finding: Finding, classes: str, formula: str) -> str:
    reason = "" if finding.message == finding.level else f"<p>{prose(finding.message)}</p>"
    details = "".join(f"<li>{label}: {prose(text)}</li>" for label, text in finding.details)
    heading = f"<header>{finding.level} · {escape(address(finding.place))}</header>"
    return f'<div class="step {classes}">{heading}{formula}{reason}{f"<ul>{details}</ul>" * bool(details)}</div>'
