"""CPU time of linear models: derivations at symbolic n, proofs, and exact least squares on data."""

import random
import time
from collections.abc import Callable
from functools import partial

from symest.inference.linear.data import least_squares
from symest.problems import solve_text

LINE = "u_1, ..., u_n ~ Moments(0, sigma^2); Y_i = a + b x_i + u_i; "
MATRIX = "X in R^{n x p}; beta in R^p; u in R^n ~ Normal(0, sigma^2 I); Y = X beta + u; R = Y - X OLS(beta); "
PROBLEMS = {
    "Var(B_0) and Var(B_1)": LINE + "find Var(OLS(a)), Var(OLS(b))",
    "two regressors": LINE.replace("+ u_i", "+ c z_i + u_i") + "find Var(OLS(b))",
    "Var(RSS) in matrix form": MATRIX + "find Var(R' R)",
    "Gauss-Markov": MATRIX + "C in R^{p x n}; assume C X = I; prove Var(OLS(beta)) <= Var(C Y)",
    "Cauchy-Schwarz": "prove (sum_{i=1}^n x_i y_i)^2 <= (sum_{i=1}^n x_i^2) (sum_{i=1}^n y_i^2)",
}


def solve(text: str) -> None:
    assert {answer.status for answer in solve_text(text).answers} in ({"exact"}, {"proved"})


def report(name: str, work: Callable[[], object]) -> None:
    start = time.process_time()
    work()
    print(f"{name:32} {1000 * (time.process_time() - start):6.0f} ms")


def main() -> None:
    # The imports are paid for on problems that share no result with the timed ones.
    solve("e_1, ..., e_m ~ Moments(0, tau^2); Z_i = k t_i + e_i; prove E(OLS(k)) = k")
    least_squares([1, 2], [3, 4])
    for name, text in PROBLEMS.items():
        report(name, partial(solve, text))
    rng = random.Random(1)
    rows = [[rng.randrange(-999, 1000) for _ in range(10)] for _ in range(100_000)]
    y = [rng.randrange(-999, 1000) for _ in rows]
    report("100,000 x 10 integers", partial(least_squares, rows, y))
    report("100,000 x 10 decimals", partial(least_squares, [[value / 100 for value in row] for row in rows], y))


if __name__ == "__main__":
    main()
