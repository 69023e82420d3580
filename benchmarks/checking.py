"""Time `symest check`, start-up included, and count what it makes of slips planted in steps that it proves.

python benchmarks/checking.py [times | slips [ROUNDS]]. It needs the shared texts, beside the repository.
"""

import os
import random
import re
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from resource import RUSAGE_CHILDREN, getrusage
from tempfile import TemporaryDirectory

SHARED = Path(__file__).parents[2] / "shared"
SLIPS = [
    (r"(?<=[\w})\]] )\+(?= )", "-"),
    (r"(?<=[\w})\]] )-(?= )", "+"),
    (r"(?<=[\w})\]])\^2", " "),
    (r"(?<=[-+(] )2(?= )", ""),
    (r"(?<=\\frac\{1\}\{)n(?=\})", "n-1"),
    (r"(?<=[xy]_)i\b", "j"),
    (r"\^\{-1\}", ""),
]


def timed(*command: object) -> tuple[float, float]:
    """The seconds on the clock and of the processors, in the best of three runs of a quick command."""
    runs: list[tuple[float, float]] = []
    while len(runs) < 3 and sum(clock for clock, _ in runs) < 6:
        before, start = getrusage(RUSAGE_CHILDREN), time.perf_counter()
        subprocess.run([sys.executable, *map(str, command)], stdin=subprocess.DEVNULL, capture_output=True, check=False)
        after = getrusage(RUSAGE_CHILDREN)
        runs.append((time.perf_counter() - start, sum(after[:2]) - sum(before[:2])))
    return min(runs, key=lambda run: run[1])


def times() -> None:
    check = ("-c", "from symest.cli import main; main()", "check")
    notes = SHARED / "texts" / "least-squares.tex"
    opening, body = re.split(
        r"(?<=\\begin\{document\})", notes.read_text(encoding="utf-8").replace(r"\end{document}", "")
    )
    with TemporaryDirectory() as folder:
        # Each copy has its own parameters, so that no result can be reused.
        long = Path(folder, "long.tex")
        names = product(("beta", "alpha"), "xt")
        copies = (re.sub(r"(?<![A-Za-z\\])x(?=[_}x])|(?<=\{x)x", x, body.replace("beta", beta)) for beta, x in names)
        long.write_text(opening + "".join(copies), encoding="utf-8")
        _, unit = timed("-c", "import sympy")
        print(f"{'':24}{'clock':>8}{'cpu':>8}{'cpu / import':>14}    import sympy takes {unit:.2f} s")
        texts = {
            notes.name: notes,
            "four times as long": long,
            f"61 proofs, {os.cpu_count()} cores": SHARED / "proofbook",
        }
        for name, path in texts.items():
            clock, cpu = timed(*check, path)
            print(f"{name:24}{clock:8.2f}{cpu:8.2f}{cpu / unit:14.1f}", flush=True)


def mutants(path: Path, rounds: int) -> Iterator[tuple[str, int, int]]:
    """The text with one slip in the right side of a proved step, and the line and the column of that step."""
    from symest.documents import check_file

    lines, choices = path.read_text(encoding="utf-8").split("\n"), []
    for step in check_file(path).steps:
        line = lines[step.line - 1]
        start = line.find(step.written[1], step.column)
        if step.verdict == "proved" and step.displayed and step.relation == "=" and start >= 0:
            for pattern, new in SLIPS:
                found = re.compile(pattern).finditer(line, start, start + len(step.written[1]))
                choices += [(step, line[: match.start()] + new + line[match.end() :]) for match in found]
    for step, line in random.Random(path.name).sample(choices, min(rounds, len(choices))):
        yield "\n".join([*lines[: step.line - 1], line, *lines[step.line :]]), step.line, step.column


def slips(rounds: int = 2) -> None:
    """A slip may leave a step true. Those that are proved are listed, to be read."""
    from symest.documents import check_file

    tally: Counter[str] = Counter()
    for path in sorted((SHARED / "proofbook").glob("*.md")):
        for text, line, column in mutants(path, rounds):
            steps = [step for step in check_file(path, text=text).steps if (step.line, step.column) == (line, column)]
            verdict = steps[0].verdict if steps else "not found"
            tally[verdict] += 1
            if verdict != "refuted":
                print(f"{verdict}: {path.name}:{line}: {text.splitlines()[line - 1][:150]}", flush=True)
    print(f"{tally.total()} mutants:", ", ".join(f"{count} {verdict}" for verdict, count in tally.most_common()))


if __name__ == "__main__":
    slips(*map(int, sys.argv[2:])) if sys.argv[1:2] == ["slips"] else times()
