"""A document for Word, by way of its Markdown."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from io import BytesIO
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from symest.render.document.blocks import Block
from symest.render.writers import markdown
from symest.render.writers.extras import imported
from symest.render.writers.images import image
from symest.results.figures import Figure

_READER = "markdown-smart-raw_tex-citations-fancy_lists-example_lists"
_NEW_PAGE = '```{=openxml}\n<w:p><w:r><w:br w:type="page"/></w:r></w:p>\n```'


def docx(blocks: Iterable[Block]) -> bytes:
    with _converted(blocks) as path, ZipFile(path) as made:
        parts = {name: made.read(name) for name in made.namelist()}
    # With no date in it, the same document is the same bytes.
    parts["docProps/core.xml"] = re.sub(
        rb"<dcterms:(created|modified)\b.*?</dcterms:\1>", b"", parts["docProps/core.xml"]
    )
    return zipped(parts)


def zipped(parts: Mapping[str, str | bytes]) -> bytes:
    """A zip archive of these contents by name, with no times in it."""
    stream = BytesIO()
    with ZipFile(stream, "w") as archive:
        for name, content in parts.items():
            archive.writestr(ZipInfo(name), content, ZIP_DEFLATED)
    return stream.getvalue()


@contextmanager
def _converted(blocks: Iterable[Block]) -> Iterator[Path]:
    pandoc = imported("pypandoc", "documents")
    numbers = count(1)
    with TemporaryDirectory() as folder:

        def saved(figure: Figure) -> str:
            name = f"figure-{next(numbers)}.png"
            Path(folder, name).write_bytes(image(figure, "png"))
            return name

        path = Path(folder, "document.docx")
        text = markdown.document(blocks, saved, _NEW_PAGE, markdown.for_print)
        options = [f"--resource-path={folder}", "--columns=100000"]
        pandoc.convert_text(text, "docx", _READER, options, outputfile=str(path), verify_format=False)
        yield path
