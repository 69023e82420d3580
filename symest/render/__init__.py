"""Records as terminal text, LaTeX, Markdown, HTML, JSON, PDF and Word."""

from typing import Any

from symest.errors import InvalidQuestion


def render(record: Any, format: str = "text", brief: bool = False) -> Any:
    """A Derivation, Verdict, Answer, Solution or Table as a string; as bytes for "pdf" and "docx".

    The formats are "text", "latex" (a whole document), "fragment" (LaTeX to include), "markdown" and "html".
    """
    from symest.render.compose import blocks_of
    from symest.render.writers import WRITERS

    if format not in WRITERS:
        raise InvalidQuestion(f"there is no format {format!r}; choose from {', '.join(WRITERS)}")
    written = WRITERS[format](blocks_of(record, brief))
    return written.rstrip("\n") if format == "text" else written
