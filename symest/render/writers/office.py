"""A document as PDF or Word, by way of its Markdown. Neither needs TeX."""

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
_TYPST = """#set page(paper: "a4", margin: 2.2cm, numbering: "1")
#set document(date: none)
#set text(size: 10.5pt)
#show math.equation.where(block: true): it => align(left, pad(left: 1.2em, it))
#show math.equation: set block(breakable: true)
#show figure.where(kind: table): set block(breakable: true)
#set table(stroke: none, inset: 6pt)
#show heading: set block(above: 1.7em, below: 1em)
#set figure(numbering: none)
#set image(width: 80%)
#show figure.caption: set text(size: 9pt)
"""
_NEW_PAGE = {
    "typst": "```{=typst}\n#pagebreak()\n```",
    "docx": '```{=openxml}\n<w:p><w:r><w:br w:type="page"/></w:r></w:p>\n```',
}


def pdf(blocks: Iterable[Block]) -> bytes:
    typst = imported("typst", "documents")
    with _converted(blocks, "typst") as path:
        # pandoc writes the name of a function as text, after which typst leaves a gap.
        source = re.sub(r'(?<![\\\w(])("[A-Za-z]+")(?= ?\\?\()', r"op(\1)", path.read_text(encoding="utf-8"))
        source = re.sub(r'upright\("([^"\\]*)"\)', _trimmed, source)
        # A relation between two formulas of a sentence is set as part of them.
        source = re.sub(r"\$ (=|≈) \$", r" \1 ", source)
        # A label stays on the page of what it labels.
        source = re.sub(r"(?m)^(#strong\[\w+\.\];?)$", r"#block(sticky: true)[\1]", source)
        path.write_text(_TYPST + source, encoding="utf-8")
        return typst.compile(str(path), ignore_system_fonts=True)


def _trimmed(words: re.Match[str]) -> str:
    """Words within a formula without their outer spaces, since typst adds its own."""
    text = words[1].strip()
    if not text:
        return words[0]
    if len(text) == 1:
        # A lone character gets no spaces.
        return f'upright("{text}") #h(0.33em)' if text in ",;:" else words[0]
    return ("#h(-0.22em) " if text[0] in ",;:.)" else "") + f'upright("{text}")'


def docx(blocks: Iterable[Block]) -> bytes:
    with _converted(blocks, "docx") as path, ZipFile(path) as made:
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
def _converted(blocks: Iterable[Block], target: str) -> Iterator[Path]:
    pandoc = imported("pypandoc", "documents")
    numbers = count(1)
    with TemporaryDirectory() as folder:

        def saved(figure: Figure) -> str:
            name = f"figure-{next(numbers)}.png"
            Path(folder, name).write_bytes(image(figure, "png"))
            return name

        path = Path(folder, f"document.{target}")
        text = markdown.document(blocks, saved, _NEW_PAGE[target], markdown.for_print)
        options = [f"--resource-path={folder}", "--columns=100000"]
        pandoc.convert_text(text, target, _READER, options, outputfile=str(path), verify_format=False)
        yield path
