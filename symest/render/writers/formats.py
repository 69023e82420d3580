"""The writer of each format."""

from collections.abc import Callable

from symest.errors import InvalidQuestion
from symest.render.document.blocks import Block
from symest.render.writers import html, markdown, office, pdf, terminal, tex
from symest.render.writers.images import embedded
from symest.results.figures import Figure

EXTENSIONS = {"text": ".txt", "latex": ".tex", "markdown": ".md", "html": ".html", "pdf": ".pdf", "docx": ".docx"}


def write(blocks: list[Block], format: str, image: Callable[[Figure], str] | None = None) -> str | bytes:
    """`image` gives the address of each picture in Markdown. By default the address holds the picture."""
    match format:
        case "text":
            return terminal.document(blocks)
        case "latex":
            return tex.document(blocks)
        case "fragment":
            return tex.fragment(blocks)
        case "markdown":
            return markdown.document(blocks, image or (lambda figure: embedded(figure, "png")))
        case "html":
            return html.document(blocks, embedded)
        case "pdf":
            return pdf.document(blocks)
        case "docx":
            return office.docx(blocks)
    raise InvalidQuestion(f"there is no format {format!r}: choose text, latex, fragment, markdown, html, pdf or docx")
