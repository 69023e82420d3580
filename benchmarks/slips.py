"""Plant slips in the steps that `symest check` proves, and count what it makes of them.

python benchmarks/slips.py FOLDER [--rounds N] [--seed S] [--only WORD] [--totals]

Each round plants one slip in each derivation of each document. A slip may leave a step true, so those that are not
refuted are listed, to be read. A truth.json in the folder may name the documents and their preambles, and then
only the lines that it labels as steps of a derivation get slips: to change a definition is no mistake.
"""

import argparse
import json
import random
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import chdir
from dataclasses import dataclass, replace
from pathlib import Path
from shutil import copytree
from tempfile import TemporaryDirectory

from symest.documents import check_files
from symest.documents.reading.files import documents_in, read_manuscript
from symest.documents.reading.located import Located, Sources
from symest.documents.reading.outline import Sentence, outline
from symest.notation import read_text
from symest.results.findings import CheckedStep, Place, Report

SECONDS = 20
# The commonest real mistakes: a sign, a square, a factor, an index, a symbol, and arithmetic.
SLIPS = [
    ("sign", r"(?<=[\w})\]!'])\s*\+", "-"),
    ("sign", r"(?<=[\w})\]!'])\s*-", "+"),
    ("square", r"(?<=[\w})\]])\^(?:2|\{2\})(?![\d.])", " "),
    ("square", r"(?<=\\mu|\\pi)(?![\w^(|,]|\s*[_^])|(?<=\\lambda)(?![\w^(|,]|\s*[_^])", "^2"),
    ("factor", r"(?<![\d.^_{])(?<!\^\{-)2(?=\s*[\\a-zA-Z(])(?!\s*\\(?:right|times|cdot|[bB]ig))", " "),
    ("factor", r"(?<=\}\{)[nN](?=\})", "n-1"),
    ("factor", r"\^\{-1\}", " "),
    ("index", r"(?<=[a-zA-Z]_)i\b", "j"),
    ("symbol", r"\\(?:hat|bar|widehat|overline)(?![a-z])", " "),
    ("arithmetic", r"(?<![\d.^_=])(?<![_^]\{)[3-8](?=\d*(?![\d.]))|(?<=\d\.)[0-7](?=\d)", None),
]


@dataclass(frozen=True)
class Document:
    """`lines` has those that may get a slip, as "cell:line" in a notebook. With None, all may."""

    path: Path
    preamble: Path | None = None
    lines: list[int | str] | None = None


@dataclass(frozen=True)
class Slip:
    """`new` takes the place of the text at `place`, on the right of the `step`, the `rank`-th of its line."""

    kind: str
    step: CheckedStep
    rank: int
    place: Place
    new: str


def ranked(report: Report) -> dict[tuple[int | None, int, int], CheckedStep]:
    """The steps of the document's own file, by cell, line and order on the line. A slip changes their columns."""
    counts: Counter[tuple[int | None, int]] = Counter()
    steps = {}
    for step in sorted((step for step in report.steps if step.place.file == report.file), key=lambda step: step.column):
        steps[step.cell, step.line, counts[step.cell, step.line]] = step
        counts[step.cell, step.line] += 1
    return steps


def possible_slips(report: Report, document: Document) -> Iterator[list[Slip]]:
    """For each derivation, the slips that can be typed into the right side of an equation that is proved."""
    manuscript = read_manuscript(document.path, document.preamble)
    sources = manuscript.sources
    steps = {(step.cell, step.line, step.column): (step, key[2]) for key, step in ranked(report).items()}
    for clause in (c for block in outline(manuscript) if isinstance(block, Sentence) for c in block.clauses):
        slips = []
        for sign, side in zip(clause.signs, clause.sides[1:], strict=True):
            at = sources.place(sign.typed.origins[0])
            step, rank = steps.get((at.cell, at.line, at.column), (None, 0))
            if step is None or (step.verdict, step.relation, at.file) != ("proved", "=", report.file):
                continue
            if document.lines is not None and (f"{at.cell}:{at.line}" if at.cell else at.line) not in document.lines:
                continue
            slips += [Slip(kind, step, rank, place, new) for kind, place, new in _edits(side, sources)]
        if slips:
            yield slips


def _edits(side: Located, sources: Sources) -> Iterator[tuple[str, Place, str]]:
    """The kind, place and new text of each slip in a part of `side` that was typed, and comes from no macro."""
    for kind, pattern, new in SLIPS:
        for match in re.finditer(pattern, side.text):
            first = max(0, match.start() - 1)
            place = sources.place(side.origins[first])
            if place.source.startswith(side.text[first : match.end()], place.column - 1):
                typed = replace(place, column=place.column + match.start() - first, length=len(match[0]))
                in_subscript = re.search(r"_\{[^{}]*$", side.text[: match.start()])
                yield "index" if in_subscript else kind, typed, new or str(int(match[0]) + 2 if match[0] < "8" else 1)


def planted(path: Path, slips: list[Slip]) -> str:
    """The text of the file with the slips in it."""
    text = read_text(path)
    notebook = json.loads(text) if path.suffix == ".ipynb" else None
    for slip in sorted(slips, key=lambda slip: -slip.place.column):
        place = slip.place
        cell = notebook["cells"][place.cell - 1] if notebook and place.cell else None
        lines = ("".join(cell["source"]) if cell else text).split("\n")
        line = lines[place.line - 1]
        lines[place.line - 1] = line[: place.column - 1] + slip.new + line[place.column - 1 + place.length :]
        if cell:
            cell["source"] = "\n".join(lines)
        else:
            text = "\n".join(lines)
    return json.dumps(notebook) if notebook else text


def chosen(slips: list[Slip], chance: random.Random) -> Slip:
    """Each kind of slip that the derivation allows is as likely as any other."""
    kind = chance.choice(sorted({slip.kind for slip in slips}))
    return chance.choice([slip for slip in slips if slip.kind == kind])


def outcomes(document: Document, rounds: int, seed: int) -> Iterator[tuple[Slip, CheckedStep | None]]:
    """Each slip that was planted in the document, with its step as it was then judged."""
    path, preamble = document.path, document.preamble

    def checked() -> Report:
        (report,) = check_files([path], preamble=preamble, timeout=SECONDS, cache=Path(".cache"))
        return report

    original, chance, tried = path.read_bytes(), random.Random(f"{seed} {path.as_posix()}"), set()
    derivations = list(possible_slips(checked(), document))
    for _ in range(rounds):
        fresh = ([slip for slip in slips if (slip.place, slip.new) not in tried] for slips in derivations)
        slips = [chosen(slips, chance) for slips in fresh if slips]
        if not slips:
            return
        tried |= {(slip.place, slip.new) for slip in slips}
        path.write_text(planted(path, slips), encoding="utf-8")
        steps = ranked(checked())
        path.write_bytes(original)
        yield from ((slip, steps.get((slip.step.cell, slip.step.line, slip.rank))) for slip in slips)


def documents(folder: Path) -> Iterator[Document]:
    if not (folder / "truth.json").is_file():
        yield from map(Document, documents_in(folder))
        return
    for name, labels in json.loads(read_text(folder / "truth.json")).items():
        preamble = Path(labels["preamble"]) if "preamble" in labels else None
        yield Document(Path(name), preamble, [*labels.get("true", ()), *labels.get("unaudited", ())])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="the documents whose path has this in it")
    parser.add_argument("--totals", action="store_true", help="list no step")
    options = parser.parse_args()
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    with TemporaryDirectory() as scratch, chdir(copytree(options.folder, Path(scratch, "texts"))):
        for document in documents(Path()):
            path = document.path
            if options.only not in path.as_posix():
                continue
            for slip, step in outcomes(document, options.rounds, options.seed):
                verdict = step.verdict if step else "not found"
                tallies[slip.kind][verdict] += 1
                if verdict != "refuted" and not options.totals:
                    now = " ".join(" = ".join(step.written).split()) if step else ""
                    was = " ".join(slip.step.written[1].split())
                    print(f"{verdict}: {path}:{slip.step.line}: {slip.kind}: {now}\n    was {was}", flush=True)
            so_far = sum(tallies.values(), Counter())
            print(f"{so_far['refuted']} of {so_far.total()} refuted so far", file=sys.stderr, flush=True)
    for kind, tally in [*sorted(tallies.items()), ("all", sum(tallies.values(), Counter()))]:
        counts = ", ".join(f"{count} {verdict}" for verdict, count in tally.most_common())
        print(f"{kind}: {tally.total()} slips, {tally['refuted'] / max(1, tally.total()):.0%} refuted: {counts}")


if __name__ == "__main__":
    main()
