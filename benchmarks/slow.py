"""Time ordinary coursework through the command line, with steps.

    python benchmarks/slow.py [--seed S] [NAME ...]

Each workload is built from the seed. Its CPU time, workers included, is given as a multiple of
`python -c "import sympy"`, so that machines can be compared. The exit status is 1 if a workload passes
a limit, is killed, or gives a wrong result.

| workload                        | times the import | output |
| one problem                     | 6                | 50 kB  |
| a document of 100 refuted steps | 20               | 100 kB |
| 300 small problem files         | 50               | 1 MB   |
"""

import argparse
import math
import os
import random
import re
import resource
import signal
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

KILL_AFTER = 20  # seconds on the clock


@dataclass
class Workload:
    files: dict[str, str]
    values: list[float] = field(default_factory=list)  # decimals that the output must show
    command: str = "solve"
    status: int = 0
    most_imports: float = 6
    most_kb: float = 50


def problem(text, *values, **columns):
    """One problem, with the columns of its data.csv."""
    files = {"problem.est": text}
    if columns:
        rows = [columns, *zip(*columns.values(), strict=True)]
        files["data.csv"] = "".join(",".join(map(str, row)) + "\n" for row in rows)
    return Workload(files, list(values))


def line(rng, rows):
    x = [round(rng.uniform(1, 20), 2) for _ in range(rows)]
    return x, [round(3 + 2 * value + rng.gauss(0, 2), 2) for value in x]


def binomial(size, p):
    def mass(k):
        return math.exp(math.log(math.comb(size, k)) + k * math.log(p) + (size - k) * math.log(1 - p))

    return mass


def ols(rng, rows):
    x, y = line(rng, rows)
    text = f"""x = "data.csv" column "x"; u_1, ..., u_{rows} ~ N(0, sigma^2); Y_i = a + b x_i + u_i
        observe Y from "data.csv" column "y"; find OLS(b), Var(OLS(b))"""
    return problem(text, np.polyfit(x, y, 1)[0], x=x, y=y)


def wls(rng):
    x, y = line(rng, 300)
    text = """x = "data.csv" column "x"; Y_1, ..., Y_300 ~ N(a + b x_i, sigma^2 x_i)
        observe Y from "data.csv" column "y"; find WLS(b)"""
    return problem(text, np.polyfit(x, y, 1, w=np.power(x, -0.5))[0], x=x, y=y)


def lognormal(rng):
    x = [round(rng.lognormvariate(1.6, 0.6), 2) for _ in range(200)]
    text = 'X_1, ..., X_n ~ LogNormal(mu, sigma^2); observe X from "data.csv" column "x"; find MLE(mu, sigma^2)'
    return problem(text, np.log(x).mean(), np.log(x).var(), x=x)


def pareto(rng):
    x = [rng.paretovariate(3) for _ in range(1000)]  # with all their digits, as a simulation saves them
    text = 'X_1, ..., X_n ~ Pareto(1, a); observe X from "data.csv" column "x"; find MLE(a)'
    return problem(text, 1 / np.log(x).mean(), x=x)


def tail(rng, size, p):
    cut = round(size * p - rng.uniform(0.5, 2) * math.sqrt(size * p * (1 - p)))
    return problem(f"X ~ Binomial({size}, {p}); find P(X <= {cut})", sum(map(binomial(size, p), range(cut + 1))))


def empirical_logit(rng):
    p = rng.choice([0.3, 0.4, 0.6, 0.7])
    k = np.arange(101)
    mass, logit = np.array([*map(binomial(100, p), range(101))]), np.log((k + 0.5) / (100.5 - k))
    text = f"X ~ Binomial(100, {p}); find Var(log((X + 1/2)/(100 - X + 1/2)))"
    return problem(text, mass @ logit**2 - (mass @ logit) ** 2)


def umvue(rng):
    p = rng.choice("pqr")
    return problem(f"X_1, ..., X_n ~ Bernoulli({p}); assume n >= 20; find Var(UMVUE({p}^20))")


def matrix(rng):
    rows = tuple(tuple(rng.randint(1, 19) for _ in range(30)) for _ in range(30))
    text = f"A = {rows}; Z in R^30 ~ Normal(0, I); find Var(Z' A Z), tr(A^-1)"
    a = np.array(rows)
    return problem(text, np.trace(a @ a + a @ a.T), np.trace(np.linalg.inv(a)))


def grid_prior(rng):
    seen, p = rng.randint(4, 16), np.arange(1, 100) / 100
    weights = p**seen * (1 - p) ** (20 - seen)
    grid = ", ".join(f"{k}/100" for k in range(1, 100))
    text = f"X ~ Binomial(20, p); prior p ~ Population({grid}); observe X = {seen}; find Bayes(p)"
    return problem(text, weights @ p / weights.sum())


def slopes(rng):
    terms = " + ".join(f"b_{k} {letter}_i" for k, letter in enumerate(rng.sample("xzwvts", 5), 1))
    return problem(f"u_1, ..., u_n ~ Moments(0, sigma^2); Y_i = b_0 + {terms} + u_i; find Var(OLS(b_1))")


def refuted_steps(rng):
    text = "Let $X_1, \\ldots, X_n$ be i.i.d. with mean $\\mu$ and variance $\\sigma^2$.\n"
    for a in rng.sample(range(2, 400), 100):
        b = rng.randint(2, 9)
        text += f"\n\\[ E[({a} \\bar X + {b})^2] = {a} \\sigma^2 / n + ({a} \\mu + {b})^2 \\]\n"
    return Workload({"notes.tex": text}, command="check", status=1, most_imports=20, most_kb=100)


def problem_files(rng):
    kinds = [
        "X_1, ..., X_n ~ Normal(mu, {k} sigma^2); find Var(svar(X))",
        "X_1, ..., X_n ~ Binomial({k}, p); find CRLB(p), Var(MLE(p))",
        "X_1, ..., X_n ~ Uniform(0, {k} theta); find MSE(max(X), theta), UMVUE(theta)",
        "X_1, ..., X_3 ~ Population(1, 2, {k}); find MSE(max(X), {k})",
        "X_1, ..., X_n ~ Gamma({k}, rate=l); assume n > 2; find MLE(l), Bias(MLE(l), l)",
    ]
    files = {f"{number:03}.est": kinds[number % 5].format(k=rng.randint(3, 99)) for number in range(300)}
    return Workload(files, most_imports=50, most_kb=1000)


WORKLOADS = {
    "ols-300-rows": lambda rng: ols(rng, 300),
    "ols-1000-rows": lambda rng: ols(rng, 1000),
    "wls-300-rows": wls,
    "lognormal-200": lognormal,
    "pareto-1000": pareto,
    "binomial-2000": lambda rng: tail(rng, 2000, 0.45),
    "binomial-10000": lambda rng: tail(rng, 10000, 0.37),
    "empirical-logit": empirical_logit,
    "umvue-p^20": umvue,
    "matrix-30x30": matrix,
    "grid-prior-99": grid_prior,
    "five-slopes": slopes,
    "100-refuted-steps": refuted_steps,
    "300-files": problem_files,
}


def timed(arguments, folder=None):
    """Run Python, and give its exit status (None if it was killed), its CPU seconds and its output."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            [sys.executable, *arguments], cwd=folder, stdout=output, stderr=output, start_new_session=True
        )
        try:
            status = process.wait(KILL_AFTER)
        except subprocess.TimeoutExpired:
            status = None
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        output.seek(0)
        return status, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, output.read()


def shows(output, value):
    text = output.decode(errors="replace").replace("−", "-")
    numbers = re.findall(r"-?\d+(?:\.\d+)?", re.sub(r"(?<=\d),(?=\d{3}\b)", "", text))
    return any(math.isclose(float(number), value, rel_tol=2e-5) for number in numbers)


def measure(workload, unit):
    """The figures of one workload, and what is wrong with it."""
    with tempfile.TemporaryDirectory() as folder:
        for name, text in workload.files.items():
            Path(folder, name).write_text(text, encoding="utf-8")
        inputs = [name for name in workload.files if not name.endswith(".csv")]
        status, seconds, output = timed(["-m", "symest", workload.command, *inputs], folder)
    if status is None:
        return f"{'':>18}", [f"killed at {KILL_AFTER} s"]
    faults = {
        f"over {workload.most_imports} x": seconds > workload.most_imports * unit,
        f"over {workload.most_kb} kB": len(output) > workload.most_kb * 1000,
        f"exit status {status}": status != workload.status,
        "wrong or missing value": not all(shows(output, value) for value in workload.values),
    }
    return f"{seconds / unit:5.1f} x {len(output) / 1000:7.1f} kB", [fault for fault, found in faults.items() if found]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"only these: {', '.join(WORKLOADS)}")
    options = parser.parse_args()
    if unknown := set(options.names) - set(WORKLOADS):
        parser.error(f"there is no workload {min(unknown)}")
    unit = statistics.median(timed(["-c", "import sympy"])[1] for _ in range(5))
    print(f"import sympy: {unit:.2f} s of CPU")
    failed = False
    for name in options.names or WORKLOADS:
        figures, faults = measure(WORKLOADS[name](random.Random(f"{options.seed} {name}")), unit)
        print(f"{name:18} {figures}  {', '.join(faults) or 'ok'}", flush=True)
        failed |= bool(faults)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
