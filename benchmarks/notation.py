"""CPU time to build the parser, and to read formulas, problems and data."""

import random
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from symest.notation import parse_formula, read_problem
from symest.notation.data import read_column

FORMULA = r"\frac{\sum_{i=1}^n (x_i - \bar{x}) Y_i}{\sum_{i=1}^n (x_i - \bar{x})^2}"
TANKS = "X_1, X_2 ~ Population(1, 2, 3, 4); T = max(X); find Bias(T, 4), MSE(T, 4), Var(T)"


def report(name: str, work: Callable[[], object], repeats: int = 1) -> None:
    start = time.process_time()
    for _ in range(repeats):
        work()
    print(f"{name:<40}{1000 * (time.process_time() - start) / repeats:>10.2f} ms")


def main() -> None:
    report("building the parser", lambda: parse_formula("x"))
    report("parsing a formula of a document", lambda: parse_formula(FORMULA), 200)
    report("reading the four-tank problem", lambda: read_problem(TANKS), 100)
    rng = random.Random(1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for count in (100_000, 1_000_000):
            values = [f"{rng.gauss(0, 10):.3f}" for _ in range(count)]
            text = f"X_1, ..., X_n ~ N(mu, 1); observe X = ({', '.join(values)})"
            (folder / "data.csv").write_text("id,x\n" + "".join(f"{k},{x}\n" for k, x in enumerate(values)))
            report(f"a list of {count:,} decimals", lambda text=text: read_problem(text))
            report(f"a CSV column of {count:,} decimals", lambda: read_column("data.csv", "x", folder))


if __name__ == "__main__":
    main()
