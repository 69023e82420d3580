"""Time symest's public interface beside the fastest peer for each workload, and compare the answers.

    python benchmarks/race.py [NAME_PREFIX ...] [--seed S] [--runs N] [--mean RATIO] [--peers-only]

Each run is a fresh fork with cold caches and imports done; the best wall time counts. A seed changes
the sizes and the data. symest runs with its default settings. Exits 1 if an answer differs, a ratio is
below 2, or their geometric mean is below --mean. Needs icepool, dyce, numpy and scipy beside symest.
"""

import argparse
import itertools
import math
import multiprocessing
import random
import statistics
import sys
import time
import warnings
from collections import Counter, defaultdict
from fractions import Fraction

import dyce
import icepool
import mpmath
import numpy as np
import scipy.stats
import sympy as sp
from sympy.polys.matrices import DomainMatrix


def scatter(packed, n, base):
    """The table of n * sum(x^2) - sum(x)^2, from that of sum(x^2) * base + sum(x)."""
    table = defaultdict(int)
    for key, weight in packed.items():
        squares, total = divmod(key, base)
        table[n * squares - total * total] += weight
    return table


def variance_table(values, n, replace):
    base = n * max(values) + 1
    packed = [x * x * base + x for x in values]
    return scatter(n @ icepool.Die(packed) if replace else icepool.Deck(packed).deal(n).sum(), n, base)


def deviation_table(values, n):
    factorial, table = [math.factorial(k) for k in range(n + 1)], defaultdict(int)
    for xs in itertools.combinations_with_replacement(values, n):
        weight, total = factorial[n], sum(xs)
        for x in set(xs):
            weight //= factorial[xs.count(x)]
        table[sum([abs(n * x - total) for x in xs])] += weight
    return table


def path_table(values, n):
    samples = itertools.product(values, repeat=n)
    return Counter(xs[0] * sum([abs(a - b) for a, b in itertools.pairwise(xs)]) for xs in samples)


def mse_of_maximum(m, n):
    die = icepool.Die(range(1, m + 1)).highest(n)
    return [die.variance() + (die.mean() - m) ** 2]


def fourth_moment_variance(n):
    _, *xs = sp.ring([f"x{i}" for i in range(n)], sp.ZZ)
    total, central = sum(xs), [int(sp.subfactorial(k)) for k in range(9)]
    statistic = sum((n * x - total) ** 4 for x in xs)

    def mean(polynomial):
        return sum(int(c) * math.prod([central[k] for k in powers]) for powers, c in polynomial.items())

    return [Fraction(mean(statistic**2) - mean(statistic) ** 2, n**10)]


def order_variance(n, k):
    x = sp.Symbol("x", positive=True)
    cdf = 1 - sp.exp(-x)
    density = k * math.comb(n, k) * cdf ** (k - 1) * (1 - cdf) ** (n - k) * cdf.diff(x)
    first, second = (sp.integrate(sp.expand(x**r * density), (x, 0, sp.oo)) for r in (1, 2))
    return [second - first**2]


def election_grid(votes, steps):
    a, b = np.mgrid[: steps // 2 + 1, : steps + 1]
    c = steps - a - b
    keep = (c >= 0) & ((a <= b) | (a <= c))
    grid = np.c_[a[keep], b[keep], c[keep]]
    best = grid[np.argmax(scipy.stats.multinomial.logpmf(votes, sum(votes), grid / steps))]
    return [Fraction(int(part), steps) for part in best]


def election_exact(votes):
    *p, a, b = sp.symbols("p0:3 a b")
    loglik, found = sum(v * sp.log(q) for v, q in zip(votes, p, strict=False)), []
    for tie in (0, p[0] - p[1], p[0] - p[2]):
        lagrangian, unknowns = loglik - a * (sum(p) - 1) - b * tie, [*p, a] + [b] * (tie != 0)
        found += sp.solve([lagrangian.diff(u) for u in unknowns], unknowns, dict=True)
    best = max((s for s in found if s[p[0]] <= max(s[p[1]], s[p[2]])), key=loglik.subs)
    return [best[q] for q in p]


def normal_equations(rows, y):
    k, data = len(rows[0]), DomainMatrix.from_list([[*row, v] for row, v in zip(rows, y, strict=False)], sp.ZZ)
    gram = (data.transpose() * data).to_field()
    return list(gram[:k, :k].lu_solve(gram[:k, k:]).to_Matrix())


def binomial_tail(m, top):
    term, total = 63**m, 0
    for k in range(top + 1):
        total += term
        term = term * (m - k) * 37 // ((k + 1) * 63)
    return [Fraction(total, 100**m)]


def to_20_places(value):
    return [Fraction(round(Fraction(str(value)) * 10**20))]


def mean_of_largest_normal(n):
    with mpmath.workdps(30):

        def integrand(x):
            return x * n * mpmath.npdf(x) * mpmath.ncdf(x) ** (n - 1)

        return to_20_places(mpmath.quad(integrand, [-mpmath.inf, 0, 2, 4, mpmath.inf]))


def joint_covariance(a, b):
    x, y = sp.symbols("x y", positive=True)
    total, mean_x, mean_y, cross = (
        sp.integrate(g * x**a * (y - x) ** b * sp.exp(-y), (x, 0, y), (y, 0, sp.oo)) for g in (1, x, y, x * y)
    )
    return [cross / total - mean_x * mean_y / total**2]


def solved(text):
    answer = symest.solve(text).answers[0]
    return answer.value if answer.at is None else answer.at


def workloads(seed):
    """Yield (name, the peer's name, the peer's call, symest's call)."""
    rng = random.Random(seed)

    def about(size):
        return round(size * rng.uniform(0.9, 1.1))

    def table(name, peer_name, peer, values, n, statistic, replace=True):
        listed = f"1, ..., {len(values)}" if isinstance(values, range) else ", ".join(map(str, values))
        text = f"X_1, ..., X_{{{n}}} ~ Population({listed}){'' if replace else ' without replacement'}\n"
        text += f"find Distribution({statistic})"
        return name, peer_name, lambda: peer(values, n), lambda: list(solved(text).weights)

    def upto(m):
        return range(1, about(m) + 1)

    def scattered(size, below):
        return sorted(rng.sample(range(below), size))

    die, deck = icepool.Die, icepool.Deck
    yield table("finite-sum", "icepool", lambda v, n: n @ die(v), upto(20), about(200), "sum(X)")
    yield table("finite-mean-irregular", "icepool", lambda v, n: n @ die(v), scattered(30, 500), 25, "mean(X)")
    yield table("finite-sum-sparse", "icepool", lambda v, n: die(v).pool(n).sum(), scattered(8, 10**9), 15, "sum(X)")
    yield table("finite-max", "icepool", lambda v, n: die(v).highest(n), upto(100_000), 50, "max(X)")

    def median(v, n):
        return dyce.H(Counter(v)).order_stat_for_n_at_pos(n, n // 2)

    yield table("finite-median", "dyce", median, upto(1000), 201, "median(X)")

    def spread(v, n):
        return die(v).pool(n)[-1, ..., 1].sum()

    yield table("finite-range", "icepool", spread, upto(100), about(30), "range(X)")
    yield table("finite-svar", "icepool", lambda v, n: variance_table(v, n, True), upto(10), 30, "svar(X)")

    def dealt(v, n):
        return deck(v).deal(n).sum()

    yield table("finite-dealt-sum", "icepool", dealt, upto(100), about(30), "sum(X)", False)

    def middle(v, n):
        return deck(v).deal(n)[n // 2]

    yield table("finite-dealt-median", "icepool", middle, upto(500), 21, "median(X)", False)
    yield table(
        "finite-dealt-svar", "icepool", lambda v, n: variance_table(v, n, False), upto(30), 10, "svar(X)", False
    )
    deviations = "sum_{i=1}^{10} abs(X_i - mean(X))"
    yield table("finite-symmetric", "itertools", deviation_table, upto(12), 10, deviations)
    path = "X_1 sum_{i=1}^6 abs(X_{i+1} - X_i)"
    yield table("finite-unstructured", "itertools", path_table, scattered(7, 20), 7, path)

    m = about(100_000)
    mse = f"X_1, ..., X_{{50}} ~ Uniform({m}); find MSE(max(X), {m})"
    yield "finite-mse-only", "icepool", lambda: mse_of_maximum(m, 50), lambda: [solved(mse)]
    n = about(10)
    fourth = f"X_1, ..., X_{{{n}}} ~ Exponential(1); find Var((sum_{{i=1}}^{{{n}}} (X_i - mean(X))^4) / {n})"
    yield "moments-fourth", "sympy.ring", lambda: fourth_moment_variance(n), lambda: [solved(fourth)]
    k = about(10)
    order = f"X_1, ..., X_{{20}} ~ Exponential(1); find Var(X_({k}))"
    yield "moments-order", "sympy.integrate", lambda: order_variance(20, k), lambda: [solved(order)]

    votes = (about(290), about(225), about(180))
    poll = f"X_1, ..., X_3 ~ Multinomial({sum(votes)}, p_1, p_2, p_3); observe X = {votes}\n"
    poll += "assume p_1 <= p_2 or p_1 <= p_3\n"
    on_grid, ask = "assume p_1, p_2, p_3 in {0, 0.001, ..., 1}\n", "find MLE(p_1, p_2, p_3)"
    yield "mle-grid", "scipy", lambda: election_grid(votes, 1000), lambda: list(solved(poll + on_grid + ask))
    yield "mle-constrained", "sympy.solve", lambda: election_exact(votes), lambda: list(solved(poll + ask))

    rows = [[1] + [rng.randrange(-999, 1000) for _ in range(9)] for _ in range(about(100_000))]
    y = [rng.randrange(-999, 1000) for _ in rows]

    def fit():
        return list(symest.least_squares(rows, y).coefficients)

    yield "ols-data", "DomainMatrix", lambda: normal_equations(rows, y), fit

    trials = about(20_000)
    top = trials * 36 // 100
    tail = f"X ~ Binomial({trials}, 0.37); find P(X <= {top})"
    yield "laws-binomial-tail", "integers", lambda: binomial_tail(trials, top), lambda: [solved(tail)]
    draws = about(30)
    largest = f"X_1, ..., X_{{{draws}}} ~ N(0, 1); find E(max(X))"

    def certified():
        return to_20_places(symest.solve(largest).answers[0].decimal)

    yield "laws-quadrature", "mpmath.quad", lambda: mean_of_largest_normal(draws), certified
    a, b = rng.randrange(2, 5), rng.randrange(2, 5)
    density = f"x^{a} (y - x)^{b} exp(-y) / {math.factorial(a) * math.factorial(b)}"
    joint = f"(X, Y) ~ Density({density}, 0 < x < y); find Cov(X, Y)"
    yield "laws-joint-density", "sympy.integrate", lambda: joint_covariance(a, b), lambda: [solved(joint)]


def fingerprint(result):
    """A table's weights in order, or a list of rationals, as integers that can be compared."""
    if hasattr(result, "items"):
        result = [weight for _, weight in sorted(result.items()) if weight]
    parts = [(int(q.numerator), int(q.denominator)) for q in result]
    weights = len(parts) > 1 and all(bottom == 1 for _, bottom in parts)
    common = math.gcd(*(top for top, _ in parts)) if weights else 1
    return hash(tuple((top // common, bottom) for top, bottom in parts))


def timed(call, runs):
    """Return the best time and the result's fingerprint, or no time and the reason."""

    def child(pipe):
        try:
            start = time.perf_counter()
            result = call()
            pipe.send((time.perf_counter() - start, fingerprint(result)))
        except Exception as error:
            pipe.send((math.inf, f"{type(error).__name__}: {error}"[:100]))

    outcomes = []
    for _ in range(runs):
        reader, writer = multiprocessing.Pipe(duplex=False)
        process = multiprocessing.get_context("fork").Process(target=child, args=(writer,))
        process.start()
        outcomes.append(reader.recv() if reader.poll(30) else (math.inf, "no answer in 30 s"))
        process.kill()
        process.join()
    return min(outcomes, key=lambda outcome: outcome[0])


def warm_up(peers_only):
    """Pay for lazy imports on both sides, with problems unlike the timed ones."""
    x = sp.Symbol("x")
    sp.simplify(sp.solve(x * x + 1)[0] + sp.integrate(x * sp.exp(-x), (x, 0, sp.oo)))
    if not peers_only:
        solved("Y_1, Y_2 ~ Population(0, 3); find Var(Y_1 abs(Y_1 - Y_2))")
        solved("Y_1, ..., Y_m ~ Bernoulli(q); find Var(MLE(q))")
    sp.core.cache.clear_cache()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", default=[""])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--runs", type=int, default=2)
    parser.add_argument("--mean", type=float, default=0)
    parser.add_argument("--peers-only", action="store_true")
    args = parser.parse_args()
    warnings.filterwarnings("ignore", message=".*order_stat_for_n_at_pos")
    if not args.peers_only:
        import symest
    warm_up(args.peers_only)
    ratios, short, mean = [], [], math.inf
    for name, peer_name, peer, ours in workloads(args.seed):
        if not name.startswith(tuple(args.names)):
            continue
        peer_time, expected = timed(peer, args.runs)
        row = f"{name:22} {peer_name:16} {peer_time * 1000:7.0f} ms"
        if args.peers_only:
            print(row, expected if isinstance(expected, str) else "", flush=True)
            continue
        our_time, got = timed(ours, args.runs + 1)
        problem = "" if got == expected else got if isinstance(got, str) else "THE ANSWERS DIFFER"
        ratios.append(peer_time / our_time)
        print(f"{row}   symest {our_time * 1000:7.1f} ms {ratios[-1]:7.1f}x {problem}", flush=True)
        if problem or ratios[-1] < 2:
            short.append(name)
    if ratios:
        mean = statistics.geometric_mean(ratios) if all(ratios) else 0
        passed, named = len(ratios) - len(short), " ".join(short) or "none"
        print(f"{passed}/{len(ratios)} at least 2x, geometric mean {mean:.1f}x; short: {named}")
    sys.exit(bool(short) or mean < args.mean)
