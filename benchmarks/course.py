"""Time the command line, start-up included: a short solution, and 30 variants of a five-problem sheet."""

import os
import subprocess
import sys
import time
from pathlib import Path
from resource import RUSAGE_CHILDREN, getrusage
from tempfile import TemporaryDirectory

TANKS = "X_1, X_2 ~ Population(1, 2, 3, 4); T = max(X); find Bias(T, 4), MSE(T, 4), Var(T)"
PROBLEMS = {
    "tanks": """
        title "Serial numbers"
        text "Of {m} tanks, {n} are sighted."
        vary m in {3, ..., 14}; vary n in {2, 3, 4}
        X_1, ..., X_n ~ Population(1, ..., m)
        find E(max(X)), MSE(max(X), m)""",
    "survey": """
        vary N in {20, 30, ..., 100}; vary n in {4, 5, 8, 10}
        X_1, ..., X_n ~ Population(size=N, mean=mu, variance=sigma^2) without replacement
        find Var(mean(X))""",
    "waits": """
        vary a in {1, ..., 6}; vary b in {2, ..., 9}
        X_1, ..., X_3 ~ Exponential(rate=lambda)
        observe X = (a, b, 4)
        find MLE(lambda)""",
    "shrinkage": """
        vary n in {3, ..., 12}; vary c in {1, 2, 3, 4}
        X_1, ..., X_n ~ Bernoulli(p)
        T = (sum(X) + c) / (n + 2 c)
        find Bias(T, p), MSE(T, p)""",
    "weights": """
        vary a in {1, ..., 6}; vary b in {1, ..., 7}
        X_1, X_2, X_3 ~ Moments(mu, sigma^2)
        T = (a X_1 + b X_2 + X_3) / (a + b + 1)
        find E(T), Var(T)""",
}


def timed(*arguments: str, runs: int) -> tuple[float, float]:
    """The least time on the clock, and the least processor time, with that of the workers."""
    times = []
    for _ in range(runs):
        start, used = time.perf_counter(), sum(getrusage(RUSAGE_CHILDREN)[:2])
        subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)
        times.append((time.perf_counter() - start, sum(getrusage(RUSAGE_CHILDREN)[:2]) - used))
    clock, processor = map(min, zip(*times, strict=True))
    return clock, processor


def main() -> None:
    with TemporaryDirectory() as folder:
        # An installed package has its bytecode, which a checkout may lack.
        os.environ.update(PYTHONDONTWRITEBYTECODE="", PYTHONPYCACHEPREFIX=f"{folder}/bytecode")
        files = [Path(folder, f"{name}.est") for name in PROBLEMS]
        for file, text in zip(files, PROBLEMS.values(), strict=True):
            file.write_text(text)
        sheet = ["sheet", *map(str, files), "--variants", "30", "--seed", "1", "-o", folder]
        rows = {
            "import sympy": timed("-c", "import sympy", runs=7),
            "symest --help": timed("-m", "symest", "--help", runs=7),
            "solve the four tanks, with steps": timed("-m", "symest", "solve", "-e", TANKS, runs=7),
            "30 variants of 5 problems, with keys": timed("-m", "symest", *sheet, runs=1),
        }
    print(f"{'':38}{'clock':>8}{'processor':>12}{'to import sympy':>18}")
    for name, (clock, processor) in rows.items():
        print(f"{name:38}{clock:7.2f}s{processor:11.2f}s{processor / rows['import sympy'][1]:17.1f}x")


if __name__ == "__main__":
    main()
