"""The checker's report as one page. It opens on the findings, each in its derivation, and needs no script."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from html import escape
from typing import Any

from symest.render.diagnostics import Diagnostic, address
from symest.render.findings.selection import (
    Cause,
    brief_addresses,
    causes_of,
    counted,
    evidence_for,
    finding_of,
    findings_of,
    notes_of,
    summary,
)
from symest.render.writers.html import page, prose
from symest.results.findings import CheckedStep, Report

MAX_PLACES = 8

_SIGNS = {"<=": r"\le", ">=": r"\ge", "!=": r"\ne", "approx": r"\approx", "propto": r"\propto"}
_FILTERS = ("refuted", "conditional", "unreadable", "undecided", "silenced", "assumed", "proved")
_STYLE = """
body { max-width: 62rem }
nav, .verdict, .chain-card > header, .causes, details, .told { font-family: system-ui, sans-serif }
nav { position: sticky; top: 0; z-index: 1; background: Canvas; padding: .6rem 0; display: flex; flex-wrap: wrap;
  gap: .4rem; border-bottom: 1px solid var(--rule); font-size: .85rem }
nav label { border: 1px solid var(--hue); color: var(--hue); border-radius: 1rem; padding: .15rem .7rem .15rem .4rem;
  cursor: pointer; white-space: nowrap }
nav label:has(:checked) { background: color-mix(in srgb, var(--hue) 14%, transparent); font-weight: 600 }
nav input { accent-color: var(--hue); vertical-align: -.1em }
.chain-card { display: none; border: 1px solid var(--rule); border-radius: 6px; margin: 1.2rem 0; padding: .6rem .9rem }
.chain-card > header { color: var(--faint); font-size: .8rem }
.chain-card > p { margin: .4rem 0 .6rem }
.step { display: grid; grid-template-columns: minmax(0, 1fr) auto; gap: 0 1rem; align-items: baseline;
  border-left: .25rem solid var(--hue); margin: 2px 0; padding: .3rem .7rem; scroll-margin-top: 8rem }
.step.open, .told.alone { background: color-mix(in srgb, var(--hue) 8%, transparent) }
.step:target { outline: 2px solid var(--hue) }
.formula { overflow-x: auto; overflow-y: hidden; padding: .25rem 0; white-space: nowrap }
.formula math { math-style: normal } .side { padding: .2rem .95rem }
.verdict { color: var(--hue); font-size: .78rem; font-weight: 600; white-space: nowrap }
.verdict span { color: var(--faint); font-weight: normal }
.told, details { grid-column: 1 / -1; font-size: .88rem }
.told p, .told ul { margin: .25rem 0 } .told p { font-weight: 600 } .told ul { padding-left: 1.2rem }
.told.alone { border-left: .25rem solid var(--hue); margin: .6rem 0; padding: .3rem .7rem }
merror { border: 0; background: none; color: var(--faint) }
summary { color: var(--faint); cursor: pointer; font-size: .8rem }
details table, .causes { font-size: .85rem } .causes { width: 100% }
details td, .causes td { text-align: left; vertical-align: baseline; border-top: 1px solid var(--rule) }
.causes .where { color: var(--faint) } code { font-size: .92em }
.proved { --hue: light-dark(#1a7f37, #56d364) } .assumed, .note, .silenced { --hue: var(--faint) }
.conditional, .warning { --hue: light-dark(#9a5b00, #e3b341) } .undecided { --hue: light-dark(#0969da, #79c0ff) }
.unreadable { --hue: light-dark(#8250df, #d2a8ff) } .refuted, .error { --hue: light-dark(#cf222e, #ff7b72) }
.chain-card:has(:target) { display: block }
@media print { nav { position: static } .chain-card { break-inside: avoid } }
""" + "".join(f"body:has(#show-{name}:checked) .chain-card.has-{name} {{ display: block }}\n" for name in _FILTERS)


def page_of(reports: Sequence[Report]) -> str:
    steps = [step for report in reports for step in report.steps]
    anchors = {id(step): f"step-{number}" for number, step in enumerate(steps, 1)}
    chains = sorted((chain for report in reports for chain in _chains(report.steps)), key=_gravity)
    problems = [finding for finding in findings_of(reports) if finding.level in ("error", "warning")]
    body = [
        "<h1>Checked derivations</h1>",
        f"<p>{escape(summary(reports))}</p>",
        *(_alone(finding) for finding in problems if finding.level == "error"),
        _filters(Counter(map(_class_of, steps))),
        *(_card(chain, anchors) for chain in chains),
        *_rest(causes_of(reports), [*(f for f in problems if f.level == "warning"), *notes_of(reports)], anchors),
    ]
    return page("Checked derivations", "\n".join(body), _STYLE)


@cache
def _converter() -> Any:
    from math_core import LatexToMathML

    return LatexToMathML(continue_on_error=True, ignore_unknown_commands=True)


def _typeset(latex: str) -> str:
    """The MathML for an author's formula. An undefined macro is shown by its name."""
    return _converter().convert_with_local_state(latex, displaystyle=False)


def _class_of(step: CheckedStep) -> str:
    return "silenced" if step.silenced else step.verdict


def _chains(steps: Sequence[CheckedStep]) -> list[list[CheckedStep]]:
    chains: list[list[CheckedStep]] = []
    for step in steps:
        last = chains[-1][-1] if chains else None
        if last and last.chain == step.chain and (step.chain or last.written[1] == step.written[0]):
            chains[-1].append(step)
        else:
            chains.append([step])
    return chains


def _gravity(chain: list[CheckedStep]) -> int:
    """Mistakes come first, then conditional chains, and then the rest in the order of the text."""
    return min(2, *(_FILTERS.index(_class_of(step)) for step in chain))


def _filters(counts: Counter[str]) -> str:
    """A box for each verdict. Those of the findings are ticked, or of the next gravest steps if there is none."""
    groups = (("refuted", "conditional"), ("unreadable", "undecided"), _FILTERS)
    ticked = next((group for group in groups if any(counts[name] for name in group)), ())
    boxes = (
        f'<label class="{name}"><input type="checkbox" id="show-{name}"{" checked" if name in ticked else ""}> '
        f"{counts[name]} {name}</label>"
        for name in _FILTERS
        if counts[name]
    )
    return f'<nav aria-label="Show derivations by verdict">{"".join(boxes)}</nav>'


def _card(chain: list[CheckedStep], anchors: dict[int, str]) -> str:
    classes = " ".join(f"has-{name}" for name in sorted(set(map(_class_of, chain))))
    words = "".join(_typeset(text) if is_formula else prose(text) for text, is_formula in chain[0].passage)
    parts = [f"<header>{escape(address(chain[0].place))}</header>", f"<p>{words}</p>" if words.strip() else ""]
    last = None
    for step in chain:
        if step.written[0] != last:
            parts.append(f'<div class="formula side">{_typeset(step.written[0])}</div>')
        parts.append(_row(step, anchors[id(step)]))
        last = step.written[1]
    return f'<section class="chain-card {classes}">{"".join(parts)}</section>'


def _row(step: CheckedStep, anchor: str) -> str:
    formula = _typeset(rf"\quad {{}} {_SIGNS.get(step.relation, step.relation)} {{}}") + _typeset(step.written[1])
    verdict = f"{step.verdict}, silenced" if step.silenced else step.verdict
    told = _told(finding_of(step)) + _reading(step) if step.is_open and not step.echo else ""
    return (
        f'<div class="step {_class_of(step)}{" open" if step.is_open else ""}" id="{anchor}">'
        f'<div class="formula">{formula}</div><div class="verdict">{verdict} <span>line {step.line}</span></div>'
        f"{told}</div>"
    )


def _reading(step: CheckedStep) -> str:
    rows = "".join(
        f"<tr><td>{_marked_up(name.name)}</td><td>{prose(name.reading)}</td><td>because {evidence_for(name)}</td></tr>"
        for name in step.names
    )
    return f"<details><summary>how its names were read</summary><table>{rows}</table></details>" if rows else ""


def _marked_up(text: object) -> str:
    """Words and formulas, with what stands between backticks as code."""
    if not isinstance(text, str):
        return prose(text)
    parts = text.split("`")
    if len(parts) % 2 == 0:
        return prose(text)
    return "".join(f"<code>{prose(part)}</code>" if k % 2 else prose(part) for k, part in enumerate(parts))


def _told(finding: Diagnostic, classes: str = "", heading: str = "") -> str:
    message = "" if finding.message == finding.level else f"<p>{_marked_up(finding.message)}</p>"
    details = "".join(f"<li>{label}: {_marked_up(text)}</li>" for label, text in finding.details)
    return f'<div class="told {classes}">{heading}{message}{f"<ul>{details}</ul>" if details else ""}</div>'


def _alone(finding: Diagnostic) -> str:
    heading = f'<div class="verdict">{finding.level} <span>{escape(address(finding.place))}</span></div>'
    return _told(finding, f"alone {finding.level}", heading)


def _rest(causes: list[Cause], remarks: list[Diagnostic], anchors: dict[int, str]) -> Iterator[str]:
    if causes:
        yield '<h2>What was left open</h2><table class="causes">'
        yield from (_cause(cause, anchors) for cause in causes)
        yield "</table>"
    if remarks:
        yield "<h2>Warnings and notes</h2>"
        yield from map(_alone, remarks)


def _cause(cause: Cause, anchors: dict[int, str]) -> str:
    firsts = {(step.place.file, step.cell, step.line): step for step in reversed(cause.steps)}
    steps = [*reversed(firsts.values())]
    labels = brief_addresses([step.place for step in steps[:MAX_PLACES]])
    shown = [f'<a href="#{anchors[id(step)]}">{escape(label)}</a>' for step, label in zip(steps, labels, strict=False)]
    where = ", ".join([*shown, "…"] if steps[MAX_PLACES:] else shown)
    words = "; ".join(map(_marked_up, filter(None, [cause.message, cause.remedy])))
    return (
        f'<tr class="{cause.verdict}"><td class="verdict">{counted(len(cause.steps), "step")} {cause.verdict}</td>'
        f'<td>{words}<div class="where">{where}</div></td></tr>'
    )
