"""Solve a bank of problems, write each solution as LaTeX, and check that LaTeX as if somebody else had written it.

    python benchmarks/round_trip.py [BANK...] [-k NAME] [--keep FOLDER] [--compile]

A bank is a run of problems, each under `## name`. Every step that is not proved or assumed is printed.
"""

import argparse
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from symest.documents import check_files
from symest.problems.batch import ProblemSource, solve_all
from symest.render.formula.text import text_of

BANKS = Path(__file__).parents[1] / "tests" / "banks"
SECONDS = 20


def problems(banks: list[Path], names: str) -> Iterator[ProblemSource]:
    for bank in banks:
        for problem in re.split(r"(?m)^## ", bank.read_text(encoding="utf-8"))[1:]:
            name, _, text = problem.partition("\n")
            if re.search(names, name := f"{bank.stem}--{name.strip()}"):
                yield ProblemSource(name, text)


def written(sources: list[ProblemSource], folder: Path, pictures: bool) -> Iterator[Path]:
    for solution in solve_all(sources, SECONDS, pictures=pictures):
        if any(answer.status not in ("undecided", "error") for answer in solution.answers):
            path = folder / f"{solution.file}.tex"
            path.write_text(solution.render("latex"), encoding="utf-8")
            yield path


def checked(files: list[Path]) -> Counter[str]:
    tally: Counter[str] = Counter()
    for file, report in zip(files, check_files(list(map(str, files)), timeout=SECONDS), strict=True):
        if report.error:
            tally["documents refused"] += 1
            print(f"{file.name}:{report.error.line}: refused: {report.error.message}", flush=True)
        tally.update(step.verdict for step in report.steps)
        for step in report.steps:
            if step.verdict not in ("proved", "assumed"):
                print(f"{file.name}:{step.line}: {step.verdict}: {text_of(step.reason)}", flush=True)
    return tally


def compiles(file: Path) -> bool:
    command = ["pdflatex", "-interaction=batchmode", "-halt-on-error", "-draftmode", file.name]
    failed = subprocess.run(command, cwd=file.parent, capture_output=True).returncode
    if failed:
        print(f"{file.name}: pdflatex fails", flush=True)
    return not failed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("banks", nargs="*", type=Path, default=sorted(BANKS.glob("*.txt")), metavar="BANK")
    parser.add_argument("-k", default="", metavar="NAME", help="only the problems whose names match")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the solutions here")
    parser.add_argument("--compile", action="store_true", help="draw the pictures too, and run pdflatex")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        files = list(written(list(problems(options.banks, options.k)), folder, options.compile))
        tally = checked(files)
        claims = tally.total() - tally["assumed"] - tally["documents refused"]
        rows = {"solutions": len(files), **dict(tally.most_common())}
        if options.compile:
            rows["compiled"] = sum(map(compiles, files))
    for name, count in rows.items():
        print(f"{name:20}{count:6}")
    print(f"{'claims proved':20}{tally['proved'] / max(claims, 1):6.1%}")


if __name__ == "__main__":
    main()
