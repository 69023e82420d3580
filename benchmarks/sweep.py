"""CPU time of each kind of question, with the check on: for the answers, and then for their printed steps.

    python benchmarks/sweep.py [NAME ...]            each kind at a usual size, and at ten times that
    python benchmarks/sweep.py --banks [FILE ...]    the slowest problems of the banks (by default tests/banks)

Each problem runs in a fresh process with the imports done. The exit status is 1 if any takes over two seconds.
"""

import argparse
import random
import re
import sys
from collections.abc import Callable, Iterable
from functools import partial
from math import inf
from pathlib import Path
from time import process_time
from typing import NamedTuple

import symest as se
from symest import workers
from symest.render.document.compose import blocks_of
from symest.render.writers import terminal

MAX_SECONDS = 2
KILL_AFTER = 60  # seconds on the clock
SLOWEST = 25


def listed(values: Iterable[object]) -> str:
    return f"({', '.join(map(str, values))})"


def measured(size: int, seed: int = 0) -> str:
    """Positive data with two decimals."""
    rng = random.Random(seed)
    return listed(round(rng.gammavariate(4, 2.5) + 0.1, 2) for _ in range(size))


def counts(size: int, most: int = 9, least: int = 0) -> list[int]:
    rng = random.Random(size)
    return [rng.randint(least, most) for _ in range(size)]


def observed(law: str, question: str, data: Callable[[int], str] = measured) -> Callable[[int], str]:
    return lambda n: f"X_1, ..., X_n ~ {law}; observe X = {data(n)}; {question}"


def drawn(law: str, question: str) -> Callable[[int], str]:
    return lambda n: f"X_1, ..., X_{{{n}}} ~ {law}; find {question}"


def whole(size: int) -> str:
    return listed(counts(size))


def binary(size: int) -> str:
    return listed(counts(size, 1))


def regression(regressors: str, question: str) -> Callable[[int], str]:
    def problem(n: int) -> str:
        columns = "; ".join(f"{name} = {measured(n, seed)}" for seed, name in enumerate(regressors, 1))
        terms = " + ".join(f"b_{k} {name}_i" for k, name in enumerate(regressors, 1))
        model = f"u_1, ..., u_{{{n}}} ~ N(0, sigma^2); Y_i = b_0 + {terms} + u_i"
        return f"{columns}; {model}; observe Y = {measured(n)}; find {question}"

    return problem


def two_samples(n: int) -> str:
    samples = f"X_1, ..., X_{{{n}}} ~ N(a, sigma^2); Y_1, ..., Y_{{{n}}} ~ N(b, sigma^2)"
    return f"{samples}; observe X = {measured(n)}; observe Y = {measured(n, 1)}; find PValue(a = b), CI(a - b, 0.95)"


def one_way(n: int) -> str:
    rows = listed(measured(n, seed) for seed in range(4))
    return f"Y_{{ij}} ~ N(mu_i, sigma^2) for i = 1, ..., 4, j = 1, ..., {n}; observe Y = {rows}; find ANOVA(Y)"


def cells(k: int) -> str:
    seen = counts(k, 30, 5)
    names = ", ".join(f"p_{{{j}}}" for j in range(1, k + 1))
    return f"X_1, ..., X_{{{k}}} ~ Multinomial({sum(seen)}, {names}); observe X = {listed(seen)}; find MLE({names})"


def logistic(n: int) -> str:
    law = f"Y_1, ..., Y_{{{n}}} ~ Bernoulli(1/(1 + exp(-a - b x_i)))"
    return f"x = {measured(n)}; {law}; observe Y = {binary(n)}; find MLE(a, b)"


def matrix(n: int) -> str:
    rng = random.Random(n)
    rows = listed(listed(rng.randint(1, 19) for _ in range(n)) for _ in range(n))
    return f"A = {rows}; Z in R^{{{n}}} ~ Normal(0, I); find Var(Z' A Z), tr(A^-1)"


DIE = "Population(1, ..., 6)"
# For each kind of question, its usual size and the problem at any size.
KINDS: dict[str, tuple[int, Callable[[int], str]]] = {
    "table-of-a-sum": (10, drawn(DIE, "Distribution(sum(X))")),
    "table-of-a-variance": (4, drawn(DIE, "Distribution(svar(X))")),
    "finite-moments": (5, drawn(DIE, "MSE(max(X), 6), Var(median(X))")),
    "without-replacement": (5, drawn("Population(1, ..., 200) without replacement", "Var(mean(X)), E(max(X))")),
    "listed-population": (20, lambda n: f"X_1, X_2 ~ Population{measured(n)}; find Var(mean(X)), E(max(X))"),
    "moments": (10, drawn("Gamma(a, rate=b)", "Var(svar(X)), Cov(mean(X), svar(X))")),
    "order-statistics": (5, drawn("Uniform(0, theta)", "Cov(X_(2), X_(4)), PDF(max(X), t), E(range(X))")),
    "normal-maximum": (10, drawn("N(0, 1)", "E(max(X))")),
    "binomial-tail": (200, lambda n: f"X ~ Binomial({n}, 0.3); find P(X <= {n // 4}), Quantile(X, 0.9)"),
    "poisson-tail": (20, lambda n: f"X ~ Poisson({n}); find P(X > {n + 5}), Quantile(X, 0.9)"),
    "hypergeometric": (20, lambda n: f"X ~ Hypergeometric({5 * n}, {2 * n}, {n}); find P(X <= {n // 3}), Var(X)"),
    "gamma-tail": (10, lambda n: f"X_1, ..., X_{{{n}}} ~ Exponential(2); find P(mean(X) > 0.6)"),
    "sum-of-uniforms": (3, lambda n: f"X_1, ..., X_{{{n}}} ~ Uniform(0, 1); find P(sum(X) < {n}/3)"),
    "generating-function": (10, drawn("Poisson(r)", "MGF(sum(X), t), Distribution(sum(X))")),
    "conditioning": (5, drawn("Bernoulli(p)", "E(X_1 X_2 | sum(X) = 3)")),
    "likelihood": (30, observed("Exponential(r)", "find LogLikelihood, Score(r), MLE(r), Fisher(r)")),
    "mle-normal": (30, observed("N(mu, sigma^2)", "find MLE(mu, sigma^2)")),
    "mle-gamma": (30, observed("Gamma(a, rate=b)", "find MLE(a, b)")),
    "mle-weibull": (30, observed("Weibull(k, s)", "find MLE(k, s)")),
    "mle-laplace": (31, lambda n: observed("Laplace(m, b)", "find MLE(m, b)")(n | 1)),
    "mle-cauchy": (8, observed("Cauchy(m, 1)", "find MLE(m)")),
    "mle-uniform": (30, observed("Uniform(a, b)", "find MLE(a, b)")),
    "mle-poisson": (30, observed("Poisson(r)", "find MLE(r), UMVUE(exp(-r))", whole)),
    "mle-cells": (4, cells),
    "mle-logistic": (20, logistic),
    "method-of-moments": (30, observed("Gamma(a, rate=b)", "find MoM(a, b)")),
    "information": (10, drawn("Beta(a, 1)", "CRLB(a), Sufficient(a), UMVUE(a)")),
    "line": (30, regression("x", "OLS(b_0, b_1), Var(OLS(b_1))")),
    "line-inference": (30, regression("x", "CI(b_1, 0.95), PValue(b_1 = 0), ANOVA(Y)")),
    "three-regressors": (30, regression("xzw", "OLS(b_1), Var(OLS(b_1)), CI(b_1, 0.95)")),
    "matrix": (5, matrix),
    "t-test": (30, observed("N(mu, sigma^2)", "find Test(mu = 9, mu != 9, level=0.05)")),
    "normal-intervals": (30, observed("N(mu, sigma^2)", "find CI(mu, 0.95), CI(sigma^2, 0.95)")),
    "two-samples": (30, two_samples),
    "one-way-anova": (6, one_way),
    "proportion": (50, observed("Bernoulli(p)", "find CI(p, 0.95), PValue(p = 0.4, p > 0.4)", binary)),
    "rate": (20, observed("Poisson(r)", "find CI(r, 0.95), PValue(r = 4, r > 4)", whole)),
    "lifetimes": (20, observed("Exponential(r)", "find CI(r, 0.95), PValue(r = 0.1, r > 0.1)")),
    "power": (20, lambda n: f"X_1, ..., X_{{{n}}} ~ N(mu, s^2); find Power(mu = 0, mu != 0) at mu = 0.3, s = 1"),
    "least-size": (1, lambda k: f"X_1, ..., X_n ~ N(m, {k}); find Least(n, Power(m = 0, m > 0) >= 0.9) at m = 0.5"),
    "bayes-beta": (30, observed("Bernoulli(p)", "prior p ~ Beta(2, 3); find Posterior(p), Credible(p, 0.9)", binary)),
    "bayes-gamma": (30, observed("Poisson(r)", "prior r ~ Gamma(2, rate=1); find Bayes(r), MAP(r)", whole)),
    "bayes-normal": (30, observed("N(m, 4)", "prior m ~ N(10, 9); find Posterior(m), Credible(m, 0.95)")),
}


class Timing(NamedTuple):
    answers: float
    steps: float
    kilobytes: float
    statuses: str

    def __str__(self) -> str:
        return f"{self.answers:5.2f} + {self.steps:5.2f} s {self.kilobytes:6.1f} kB {self.statuses:9}"

    @property
    def total(self) -> float:
        return self.answers + self.steps


def _timing(problem: str) -> Timing:
    start = process_time()
    solution = se.solve(problem)
    answered = process_time()
    text = terminal.document(blocks_of(solution, False), terminal.WIDTH, False)
    failures = {answer.status for answer in solution.answers} & {"undecided", "error"}
    statuses = "error" if solution.error else " ".join(sorted(failures))
    return Timing(answered - start, process_time() - answered, len(text.encode()) / 1000, statuses)


def timing(problem: str) -> Timing:
    """The times of one problem, in a process of its own so that no cache is warm."""
    try:
        return workers.call(partial(_timing, problem), KILL_AFTER)
    except se.Undecided as error:
        return Timing(inf, 0, 0, error.message)


def by_size(names: list[str]) -> list[Timing]:
    timings = []
    for name in names:
        size, problem = KINDS[name]
        usual, large = timing(problem(size)), timing(problem(10 * size))
        print(f"{name:20} {size:4} {usual}   x10 {large}", flush=True)
        timings += [usual, large]
    return timings


def of_banks(files: Iterable[Path]) -> list[Timing]:
    timings = {}
    for file in files:
        for block in re.split(r"(?m)^## ", file.read_text(encoding="utf-8"))[1:]:
            name, _, problem = block.partition("\n")
            timings[f"{file.stem}: {name}"] = timing(problem)
    for name in sorted(timings, key=lambda name: -timings[name].total)[:SLOWEST]:
        print(timings[name], name)
    return list(timings.values())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"only these kinds: {', '.join(KINDS)}")
    parser.add_argument("--banks", nargs="*", type=Path, metavar="FILE")
    options = parser.parse_args()
    if unknown := set(options.names) - set(KINDS):
        parser.error(f"there is no kind {min(unknown)}")
    sys.set_int_max_str_digits(0)
    _timing("Y_1, ..., Y_m ~ Bernoulli(q); find Var(MLE(q))")  # which finishes the imports
    if options.banks is None:
        timings = by_size(options.names or list(KINDS))
    else:
        timings = of_banks(options.banks or sorted((Path(__file__).parents[1] / "tests" / "banks").glob("*.txt")))
    totals, over = sorted(each.total for each in timings), sum(each.total > MAX_SECONDS for each in timings)
    print(f"{len(totals)} problems, median {totals[len(totals) // 2]:.2f} s, {over} over {MAX_SECONDS} s")
    return 1 if over else 0


if __name__ == "__main__":
    sys.exit(main())
