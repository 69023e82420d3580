"""Time and peak memory of finite tables, from the problem's text, at a usual size and at ten times that size.

    python benchmarks/finite.py [NAME ...]

Each run is a fresh process, so no cache helps. Memory is the growth of its peak resident size.
"""

import multiprocessing
import random
import resource
import sys
import time

import symest

DEALT = " without replacement"


def scattered(count, below):
    return ", ".join(map(str, random.Random(1).sample(range(below), count)))


def table(statistic, size, members, manner=""):
    return f"X_1, ..., X_{{{size}}} ~ Population({members}){manner}; find Distribution({statistic})"


def deviations(size, members):
    return table(f"sum_{{i=1}}^{{{size}}} abs(X_i - mean(X))", size, f"1, ..., {members}")


# Each has what is multiplied by ten, and the problem at a scale of 1 or 10.
WORKLOADS = {
    "sum": ("draws", lambda k: table("sum(X)", 200 * k, "1, ..., 20")),
    "mean-irregular": ("draws", lambda k: table("mean(X)", 25 * k, scattered(30, 500))),
    "sum-sparse": ("rows", lambda k: table("sum(X)", {1: 15, 10: 22}[k], scattered(8, 10**9))),
    "weighted-sum": ("draws", lambda k: table(f"sum_{{i=1}}^{{{50 * k}}} i X_i", 50 * k, "0, 1")),
    "max": ("values", lambda k: table("max(X)", 50, f"1, ..., {100_000 * k}")),
    "median": ("values", lambda k: table("median(X)", 201, f"1, ..., {1000 * k}")),
    "range": ("values", lambda k: table("range(X)", 30, f"1, ..., {100 * k}")),
    "svar": ("joint rows", lambda k: table("svar(X)", {1: 30, 10: 90}[k], "1, ..., 10")),
    "distinct": ("draws", lambda k: table("distinct(X)", 30 * k, "1, ..., 365")),
    "dealt-sum": ("values", lambda k: table("sum(X)", 30, f"1, ..., {100 * k}", DEALT)),
    "dealt-median": ("values", lambda k: table("median(X)", 21, f"1, ..., {500 * k}", DEALT)),
    "dealt-svar": ("joint rows", lambda k: table("svar(X)", 10, f"1, ..., { ({1: 30, 10: 60}[k]) }", DEALT)),
    "symmetric": ("multisets", lambda k: deviations(10, {1: 12, 10: 16}[k])),
    "chain": ("draws", lambda k: table(f"sum_{{i=1}}^{{{20 * k - 1}}} abs(X_{{i+1}} - X_i)", 20 * k, "1, ..., 6")),
    "mse-only": ("values", lambda k: f"X_1, ..., X_{{50}} ~ Uniform({10**5 * k}); find MSE(max(X), {10**5 * k})"),
    "refusal": ("draws", lambda k: deviations(50 * k, 20)),
}


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def finish_imports():
    symest.solve("Y_1, ..., Y_9 ~ Uniform(3); find MSE(max(Y), 3)")


def measure(text):
    finish_imports()
    memory, start = peak_megabytes(), time.process_time()
    (answer,) = symest.solve(text).answers
    seconds = time.process_time() - start
    rows = f"{len(answer.value):,}" if isinstance(answer.value, symest.Table) else answer.status
    return f"{rows:>11} {seconds * 1000:8.0f} {peak_megabytes() - memory:6.0f}"


if __name__ == "__main__":
    finish_imports()
    print(f"{'':15}{'rows':>11} {'CPU ms':>8} {'MB':>6}   {'ten times the':14}{'rows':>11} {'CPU ms':>8} {'MB':>6}")
    with multiprocessing.Pool(1, maxtasksperchild=1) as pool:
        for name in sys.argv[1:] or WORKLOADS:
            scaled, problem = WORKLOADS[name]
            usual, larger = (pool.apply(measure, (problem(scale),)) for scale in (1, 10))
            print(f"{name:15}{usual}   {scaled:14}{larger}", flush=True)
