"""The writer of each format."""

from collections.abc import Callable, Mapping
from types import MappingProxyType

from symest.render import html, markdown, terminal, tex
from symest.render.blocks import Block

WRITERS: Mapping[str, Callable[[list[Block]], str | bytes]] = MappingProxyType(
    {
        "text": terminal.document,
        "latex": tex.document,
        "fragment": tex.fragment,
        "markdown": markdown.document,
        "html": html.document,
    }
)
