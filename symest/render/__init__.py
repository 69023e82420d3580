"""Records as terminal text, LaTeX, Markdown, HTML, JSON, PDF and Word."""

from typing import Any


def render(record: Any, format: str = "text", brief: bool = False) -> Any:
    """A Derivation, Verdict, Answer, Solution or Table as a string; as bytes for "pdf" and "docx".

    The formats are "text", "latex" (a whole document), "fragment" (LaTeX to include), "markdown" and "html".
    """
    from symest.render.compose import blocks_of
    from symest.render.writers import write

    written = write(blocks_of(record, brief), format)
    return written.rstrip("\n") if format == "text" and isinstance(written, str) else written
