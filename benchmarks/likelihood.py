"""CPU time of maximum likelihood: six classic estimators with their arguments, constrained cells, and long data."""

import random
import time
from collections.abc import Callable

import sympy as sp
from sympy.core.cache import clear_cache

import symest as se
from symest.model.law import Law

n, p, rate, shape, mu, sigma = sp.symbols("n p lambda alpha mu sigma")
CLASSICS = [
    (se.Bernoulli(p), [p]),
    (se.Poisson(rate), [rate]),
    (se.Exponential(rate), [rate]),
    (se.Geometric(p), [p]),
    (se.Pareto(1, shape), [shape]),
    (se.Normal(mu, variance=sigma**2), [mu, sigma**2]),
]


def classics() -> None:
    for law, targets in CLASSICS:
        se.mle(se.Sample("X", law, size=n), *targets)


def by_hand_in_sympy() -> None:
    """The score equations of the same six, with a symbol for each sum and no argument that the root is the maximum."""
    x, total, squares, logs = sp.symbols("x s q l")
    names = {old: sp.Symbol(old.name, positive=True) for old in (p, rate, shape, sigma)}
    for law, targets in CLASSICS:
        term = sp.expand(sp.expand_log(law.log_density(x).subs(names)))
        log = sp.expand(
            n * term.subs(sp.factorial(x), 1).subs(sp.log(x), logs / n).subs(x**2, squares / n).subs(x, total / n)
        )
        unknowns = [names.get(name, name) for target in targets for name in target.free_symbols]
        sp.simplify(sp.Tuple(*sp.solve([log.diff(name) for name in unknowns], unknowns, dict=True)[-1].values()))


def poll(cells: int, restrictions: str) -> Callable[[], object]:
    rng = random.Random(cells)
    counts = tuple(rng.randrange(20, 200) for _ in range(cells))
    names = [f"p_{{{k + 1}}}" for k in range(cells)]
    listed = ", ".join(names)
    text = f"X_1, ..., X_{{{cells}}} ~ Multinomial({sum(counts)}, {listed}); observe X = {counts}\n"
    text += restrictions.format(all=listed, chain=" <= ".join(names)) + f"\nfind MLE({listed})"
    return lambda: se.solve(text).answers[0].at[0]


def fit(law: Law, targets: list[sp.Expr], values: list[int]) -> Callable[[], object]:
    sample = se.Sample("X", law, size=len(values))
    return lambda: sp.N(se.mle(sample, *targets, data={sample: values})[0], 30)


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


if __name__ == "__main__":
    se.mle(se.Sample("Y", se.Rayleigh(sp.Symbol("s")), size=sp.Symbol("m")), sp.Symbol("s"))
    sp.simplify(sp.solve(p**2 - 2)[0] + p)
    rng = random.Random(1)
    million = [int(rng.gammavariate(3, 1e5)) + 1 for _ in range(1_000_000)]
    rows = {
        "six classic MLEs, with proofs": classics,
        "the same by hand in SymPy, with none": by_hand_in_sympy,
        "40 ordered cells": poll(40, "assume {chain}"),
        "12 ordered cells on a grid of 0.001": poll(12, "assume {chain}; assume {all} in {{0, 0.001, ..., 1}}"),
        "normal, a million values": fit(se.Normal(mu, variance=sigma**2), [mu, sigma**2], million),
        "gamma, a million values": fit(se.Gamma(shape, rate=rate), [shape, rate], million),
        "Weibull, a thousand values": fit(se.Weibull(shape, rate), [shape, rate], million[:1000]),
        "logistic, a thousand values": fit(se.Logistic(mu, sigma), [mu, sigma], million[:1000]),
    }
    for name, work in rows.items():
        clear_cache()
        print(f"{name:40} {seconds(work) * 1000:8.0f} ms", flush=True)
