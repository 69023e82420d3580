"""Time `symest check`, uncached and with its start-up.

python benchmarks/checking.py [FILE_OR_FOLDER]...

With no argument it times the folders of benchmarks/texts. Internal errors that the reports note are counted too.
"""

import json
import subprocess
import sys
import time
from pathlib import Path
from resource import RUSAGE_CHILDREN, getrusage

TEXTS = Path(__file__).parent / "texts"


def timed(*command: object) -> tuple[float, float, str]:
    """The seconds of the processors and on the clock, and the output, in the best of three runs of a quick command."""
    runs: list[tuple[float, float, str]] = []
    while len(runs) < 3 and sum(clock for _, clock, _ in runs) < 6:
        before, start = getrusage(RUSAGE_CHILDREN), time.perf_counter()
        arguments = [sys.executable, *map(str, command)]
        done = subprocess.run(arguments, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
        after = getrusage(RUSAGE_CHILDREN)
        runs.append((sum(after[:2]) - sum(before[:2]), time.perf_counter() - start, done.stdout))
    return min(runs)


def main(paths: list[Path]) -> None:
    unit, _, _ = timed("-c", "import sympy")
    print(f"import sympy takes {unit:.2f} s")
    print(f"{'':24}{'steps':>8}{'clock':>8}{'cpu':>8}{'cpu / import':>14}{'internal errors':>17}")
    for path in paths:
        cpu, clock, output = timed("-m", "symest", "check", path, "--no-cache", "--format", "json")
        reports = [json.loads(line) for line in output.splitlines()]
        steps = [step for report in reports for step in report["steps"]]
        remarks = [step["reason"] for step in steps] + [w["message"] for report in reports for w in report["warnings"]]
        faults = {remark for remark in remarks if remark.startswith(("internal error", "it is nested too deeply"))}
        print(f"{path.name:24}{len(steps):8}{clock:8.2f}{cpu:8.2f}{cpu / unit:14.1f}{len(faults):17}", flush=True)
        for fault in sorted(faults):
            print(f"    {fault}")


if __name__ == "__main__":
    main([*map(Path, sys.argv[1:])] or sorted(path for path in TEXTS.iterdir() if path.is_dir()))
