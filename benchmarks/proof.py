"""CPU time to decide a claim, the first time that it is seen. Run: python benchmarks/proof.py"""

import time

from symest.notation import read_problem
from symest.proof import decide

SAMPLE = "X_1, ..., X_n ~ Moments(mu, sigma^2)"
FACTS = "random X_1, ..., X_n; assume Var(X_i) = sigma^2; assume Cov(X_i, X_j) = 0 for i != j"
DESIGN = "X in R^{n x p}; H = X (X' X)^-1 X'"
CLAIMS = (
    ("", "sum_{i=1}^n (x_i - mean(x))^2 = sum_{i=1}^n x_i^2 - n mean(x)^2"),
    ("", "sum_{i=1}^n (x_i - mean(x))^2 = sum_{i=1}^n x_i^2 - mean(x)^2"),
    ("", "log(prod_{i=1}^n (a exp(-a x_i))) = n log(a) - a sum_{i=1}^n x_i"),
    ("", "(sum_{i=1}^n x_i y_i)^2 <= (sum_{i=1}^n x_i^2) (sum_{i=1}^n y_i^2)"),
    ("random X, Y", "Var(X + Y) = Var(X) + Var(Y) + 2 Cov(X, Y)"),
    ("random X, Y", "Var(X - Y) = Var(X) - Var(Y)"),
    ("random X, Y", "Var(X) = E(Var(X | Y)) + Var(E(X | Y))"),
    (SAMPLE, "E(svar(X)) = sigma^2"),
    (SAMPLE, "Var(svar(X)) = 2 sigma^4 / (n - 1)"),
    (FACTS, "Var(mean(X)) = sigma^2 / n"),
    (FACTS, "Var(mean(X)) = sigma^2 / n^2"),
    (DESIGN, "tr(I - H) = n - p"),
    (DESIGN, "H = I"),
)


def timed(setting: str, claim: str) -> tuple[str, float]:
    problem = read_problem(f"{setting}\nprove {claim}")
    start = time.process_time()
    status = decide(problem.requests[0].subject, problem.context).status
    return status, 1000 * (time.process_time() - start)


if __name__ == "__main__":
    # The methods are imported when they are first needed.
    timed("random Z", "E(2 Z) = E(Z)")
    for setting, claim in CLAIMS:
        status, milliseconds = timed(setting, claim)
        print(f"{milliseconds:6.0f} ms  {status:8}  {claim}")
