"""Records as terminal text, LaTeX, Markdown, HTML, JSON, PDF and Word."""

from typing import Any


def render(record: Any, format: str = "text", brief: bool = False) -> Any:
    """A Derivation, Verdict, Answer, Solution or Table as a string; as bytes for "pdf" and "docx".

    The formats are "text", "latex" (a whole document), "fragment" (LaTeX to include), "markdown" and "html".
    """
    from symest.render.document.compose import blocks_of
    from symest.render.writers.formats import write
    from symest.results.findings import CheckedStep, Report

    if isinstance(record, Report | CheckedStep):
        from symest.render.findings.reports import render_reports, render_step

        return render_reports([record], format) if isinstance(record, Report) else render_step(record, format)
    written = write(blocks_of(record, brief), format)
    return written.rstrip("\n") if format == "text" and isinstance(written, str) else written
