"""Seeded problems on joint and conditional laws, judged by enumeration or by SciPy's quadrature.

The engine's own check is off, so that it hides no wrong answer. SYMEST_ROUNDS=50 makes fifty times as many.
"""

import os
import random
from fractions import Fraction
from itertools import pairwise, product
from math import factorial, inf, sqrt

import numpy as np
import pytest
from scipy import integrate, stats

import symest as se

PER_KIND = 6 * int(os.environ.get("SYMEST_ROUNDS", "1"))


def quad(function, low, high, points=()):
    ends = sorted({low, high, *(point for point in points if low < point < high)})
    parts = (integrate.quad(function, a, b, epsabs=1e-11, epsrel=1e-10)[0] for a, b in pairwise(ends))
    return sum(parts) if low < high else 0.0


def tenths(rng, low, high):
    return rng.randint(round(10 * low), round(10 * high)) / 10


def table(rng):
    cells = rng.sample(list(product(range(3), range(-1, 3))), rng.randint(3, 7))
    weights = [rng.randint(1, 4) for _ in cells]
    if rng.random() < 0.2:
        cells, weights = list(product((0, 1), (1, 2))), [a * b for a in (1, rng.randint(1, 3)) for b in (2, 3)]
    law = {cell: Fraction(weight, sum(weights)) for cell, weight in zip(cells, weights, strict=True)}

    def mean(function, given=lambda x, y: True):
        kept = {cell: p for cell, p in law.items() if given(*cell)}
        return sum(p * function(*cell) for cell, p in kept.items()) / sum(kept.values())

    def given_x(value):
        return mean(lambda x, y: y, lambda x, y: x == value)

    def is_a_product(a, b):
        return law.get((a, b), 0) == mean(lambda x, y: x == a) * mean(lambda x, y: y == b)

    a, b = rng.choice(cells)
    question, value = rng.choice([
        (f"find E(X Y^2 | X + Y >= {a + b})", mean(lambda x, y: x * y**2, lambda x, y: x + y >= a + b)),
        (f"find P(Y <= {b} | X = {a})", mean(lambda x, y: y <= b, lambda x, y: x == a)),
        ("find Var(E(Y | X))", mean(lambda x, y: given_x(x) ** 2) - mean(lambda x, y: y) ** 2),
        ("find E(max(X, Y))", mean(max)),
        ("prove X, Y independent", all(is_a_product(x, y) for x, _ in cells for _, y in cells)),
    ])  # fmt: skip
    return f"(X, Y) ~ Mass({', '.join(f'{cell}: {p}' for cell, p in law.items())})\n{question}", value


# Each region, with the limits of y at x in (0, 1), and the integral of x^a y^b over it.
REGIONS = [
    ("0 < x < 1, 0 < y < 1", lambda x: (0, 1), lambda a, b: Fraction(1, (a + 1) * (b + 1))),
    ("0 < x < y < 1", lambda x: (x, 1), lambda a, b: Fraction(1, (a + 1) * (a + b + 2))),
    ("0 < y < 2 x < 2", lambda x: (0, 2 * x), lambda a, b: Fraction(2 ** (b + 1), (b + 1) * (a + b + 2))),
    ("0 < x < 1, 0 < y < x^2", lambda x: (0, x**2), lambda a, b: Fraction(1, (b + 1) * (a + 2 * b + 3))),
    (
        "x > 0, y > 0, x + y < 1",
        lambda x: (0, 1 - x),
        lambda a, b: Fraction(factorial(a) * factorial(b), factorial(a + b + 2)),
    ),
]


def density(rng):
    region, limits, total = rng.choice(REGIONS)
    powers = [(rng.randint(0, 2), rng.randint(0, 2)) for _ in range(rng.randint(1, 2))]
    constant = 1 / sum(total(*pair) for pair in powers)

    def f(x, y):
        return float(constant) * sum(x**a * y**b for a, b in powers)

    def over_y(function, x, below=inf):
        return quad(lambda y: function(x, y) * f(x, y), limits(x)[0], min(limits(x)[1], below))

    def mean(function, below=lambda x: inf):
        return quad(lambda x: over_y(function, x, below(x)), 0, 1, np.arange(1, 4) / 4)

    def on_the_line(x):
        return f(x, t - c * x) * (limits(x)[0] < t - c * x < limits(x)[1])

    def one(x, y):
        return 1

    s, t, c = tenths(rng, 0.1, 0.9), tenths(rng, 0.1, 1.4) + 1 / 16, rng.choice([1, 2, -1, 3])
    grid = np.linspace(0, 1, 201)
    question, value = rng.choice([
        ("Cov(X, Y)", lambda: mean(lambda x, y: x * y) - mean(lambda x, y: x) * mean(lambda x, y: y)),
        (f"P(Y + ({c}) X < {t:.4f})", lambda: mean(one, lambda x: t - c * x)),
        (f"CDF(X Y, t) at t = {s}", lambda: mean(one, lambda x: s / x)),
        (f"P(Y < {s} X)", lambda: mean(one, lambda x: s * x)),
        (f"E(Y^2 | X = s) at s = {s}", lambda: over_y(lambda x, y: y**2, s) / over_y(one, s)),
        (f"E(X | Y < {s})", lambda: mean(lambda x, y: x, lambda x: s) / mean(one, lambda x: s)),
        (f"PDF(Y + ({c}) X, t) at t = {t:.4f}", lambda: quad(on_the_line, 0, 1, grid)),
        ("E(Y E(Y | X))", lambda: quad(lambda x: over_y(lambda x, y: y, x) ** 2 / over_y(one, x), 0, 1)),
    ])  # fmt: skip
    formula = " + ".join(f"x^{a} y^{b}" for a, b in powers)
    return f"(X, Y) ~ Density(({constant}) * ({formula}), {region})\nfind {question}", value()


def hierarchy(rng):
    a, b, m = rng.randint(1, 4), rng.randint(1, 4), rng.randint(1, 5)
    chances = [("Beta(a, b)", stats.beta(a, b)), ("Uniform(0, 1/b)", stats.uniform(0, 1 / b))]
    rates = [("Gamma(a, rate=b)", stats.gamma(a, scale=1 / b)), ("Uniform(a, a + b)", stats.uniform(a, b))]
    counts = [("Poisson(a)", stats.poisson(a)), ("Binomial(a, 1/(b + 1))", stats.binom(a, 1 / (b + 1)))]
    priors, law, family, arguments = rng.choice([
        (chances, f"Binomial({m}, Q)", stats.binom, lambda q: (m, q)),
        (chances, "Geometric(Q)", stats.geom, lambda q: (q,)),
        (rates, f"Poisson({m} Q)", stats.poisson, lambda q: (m * q,)),
        (rates, "Exponential(rate=Q)", stats.expon, lambda q: (0, 1 / q)),
        (counts, f"Binomial(Q, 1/{m + 1})", stats.binom, lambda q: (q, 1 / (m + 1))),
        (counts, "Poisson(Q)", stats.poisson, lambda q: (q,)),
        (counts, "DiscreteUniform(0, Q)", stats.randint, lambda q: (0, q + 1)),
    ])  # fmt: skip
    written, prior = rng.choice(priors)

    def mean(function):
        if hasattr(prior, "pmf"):
            return np.sum(prior.pmf(np.arange(60)) * function(np.arange(60)))
        q, weights = (part / 2 for part in np.polynomial.legendre.leggauss(200))
        low, high = prior.support()[0], min(prior.support()[1], 60)
        q = low + (high - low) * (q + 0.5)
        return (high - low) * np.sum(weights * prior.pdf(q) * function(q))

    def likelihood(q):
        return getattr(family, "pmf", getattr(family, "pdf", None))(k, *arguments(q))

    k = rng.randint(0, 1) if priors is counts else 1
    question, value = rng.choice([
        ("P(Y <= k)", lambda: mean(lambda q: family.cdf(k, *arguments(q)))),
        ("PDF(Y, k)", lambda: mean(likelihood)),
        ("E(Q | Y = k)", lambda: mean(lambda q: q * likelihood(q)) / mean(likelihood)),
    ])  # fmt: skip
    model = f"Q ~ {written}; Y | Q ~ {law}; Z ~ Beta(a, b)"
    return f"{model}\nfind {question} at a = {a}, b = {b}, k = {k}", value()


def composite(rng):
    def component():
        a, b = rng.randint(1, 3), rng.randint(1, 3)
        if is_count:
            return rng.choice([
                (f"Poisson({a})", stats.poisson(a)),
                (f"Binomial({a + 3}, 1/{b + 1})", stats.binom(a + 3, 1 / (b + 1))),
                (f"Geometric(1/{b + 1})", stats.geom(1 / (b + 1))),
            ])  # fmt: skip
        return rng.choice([
            (f"N({a}, {b})", stats.norm(a, sqrt(b))),
            (f"Gamma({a}, rate={b})", stats.gamma(a, scale=1 / b)),
            (f"Uniform({-a}, {b + 2})", stats.uniform(-a, a + b + 2)),
        ])  # fmt: skip

    is_count, w = rng.random() < 0.5, tenths(rng, 0.1, 0.9)
    (first, f), (second, g) = component(), component()
    low, high = rng.choice([(1, inf), (1, 3), (-inf, 3), (-inf, inf)])
    law = first if low > -inf and rng.random() < 0.6 else f"Mixture({w}: {first}, 1 - {w}: {second})"
    w = 1 if law == first else w
    law = law if (low, high) == (-inf, inf) else f"Truncated({law}, {low}, {high})".replace("inf", "oo")

    def total(function):
        if is_count:
            x = np.arange(max(low, 0), min(high, 200) + 1)
            return np.sum(function(x) * (w * f.pmf(x) + (1 - w) * g.pmf(x)))
        nodes, weights = np.polynomial.legendre.leggauss(20)
        x = np.arange(max(low, -30), min(high, 60))[:, None] + (nodes + 1) / 2
        return np.sum(weights / 2 * function(x) * (w * f.pdf(x) + (1 - w) * g.pdf(x)))

    question, function = rng.choice(
        [("E(X)", lambda x: x), ("E(X^2)", lambda x: x**2), ("P(X <= 2)", lambda x: x <= 2)]
    )
    return f"X ~ {law}\nfind {question}", total(function) / total(np.ones_like)


def normal_pair(rng):
    m, v, s, t, r = rng.randint(-2, 2), rng.randint(-2, 2), rng.randint(1, 3), rng.randint(1, 3), tenths(rng, -0.9, 0.9)
    c, k = rng.randint(-2, 2), rng.randint(-2, 2)
    nodes, weights = np.polynomial.legendre.leggauss(120)

    def joint(x, y):
        return stats.multivariate_normal([m, v], [[s * s, r * s * t], [r * s * t, t * t]]).pdf(np.stack([x, y], -1))

    def over_y(function, x, above):
        low, high = np.clip(above, v - 12 * t, v + 12 * t)[..., None], v + 12 * t
        y = low + (high - low) * (nodes + 1) / 2
        return np.sum((high - low) / 2 * weights * function(y) * joint(x[..., None] + 0 * y, y), axis=-1)

    def over_both(function, start, above):
        x = start + (m + 9 * s - start) * (nodes + 1) / 2
        return (m + 9 * s - start) / 2 * weights @ over_y(function, x, above(x))

    def given_x(function, above=-inf):
        return over_y(function, np.array(m + k / 2), np.array(above))

    one = np.ones_like
    question, value = rng.choice([
        (f"P(Y > {c} + X)", lambda: over_both(one, m - 9 * s, lambda x: c + x)),
        ("P(X > m and Y > v)", lambda: over_both(one, m, lambda x: v + 0 * x)),
        (f"E(Y^2 | X = m + ({k})/2)", lambda: given_x(np.square) / given_x(one)),
        (f"P(Y > {c} | X = m + ({k})/2)", lambda: given_x(one, c) / given_x(one)),
    ])  # fmt: skip
    model = "(X, Y) ~ Normal((m, v), ((s^2, r s t), (r s t, t^2)))"
    return f"{model}\nfind {question} at m = {m}, v = {v}, s = {s}, t = {t}, r = {r}", value()


def random_sum(rng):
    m, p, q, k = rng.randint(1, 4), tenths(rng, 0.2, 0.8), tenths(rng, 0.2, 0.8), rng.randint(0, 2)
    count, sizes = rng.choice([
        (f"Binomial({m + 1}, {p})", stats.binom(m + 1, p)),
        (f"Poisson({m})", stats.poisson(m)),
        (f"Geometric({p})", stats.geom(p)),
    ])  # fmt: skip
    n, s = np.arange(200)[:, None], np.arange(200)
    term, totals = rng.choice([(f"Bernoulli({q})", stats.binom(n, q)), (f"Binomial(2, {q})", stats.binom(2 * n, q))])
    joint = sizes.pmf(n) * totals.pmf(s)
    question, value = rng.choice([
        (f"P(sum(X) = {k})", joint[:, k].sum()),
        (f"E(N | sum(X) = {k})", (n * joint)[:, k].sum() / joint[:, k].sum()),
        ("Cov(N, sum(X))", (n * s * joint).sum() - (n * joint).sum() * (s * joint).sum()),
    ])  # fmt: skip
    return f"N ~ {count}; X_1, ..., X_N ~ {term}\nfind {question}", value


def recursion(rng):
    n, r, d, start = rng.randint(1, 6), rng.choice([0, 1, -1, 2, 0.5, -0.4]), rng.randint(-1, 2), rng.randint(0, 2)
    # Each term as its constant, followed by its weight on each error.
    terms = [np.eye(n + 1)[0] * start]
    for step in np.eye(n + 1)[1:]:
        terms.append(r * terms[-1] + d * np.eye(n + 1)[0] + step)
    total = sum(terms[1:])
    question, value = rng.choice([
        ("E(Y_n^2)", terms[-1][0] ** 2 + 3 * terms[-1][1:] @ terms[-1][1:]),
        ("Cov(Y_1, Y_n)", 3 * terms[1][1:] @ terms[-1][1:]),
        ("Var(sum(Y))", 3 * total[1:] @ total[1:]),
        ("E(mean(Y))", total[0] / n),
    ])  # fmt: skip
    model = f"u_1, ..., u_n ~ Moments(0, 3); Y_0 = {start}; Y_t = r Y_{{t-1}} + ({d}) + u_t for t = 1, ..., n"
    return f"{model}\nfind {question} at n = {n}, r = {r}", value


def bootstrap(rng):
    data, m = [rng.randint(0, 6) for _ in range(rng.randint(2, 4))], rng.randint(2, 4)
    resamples = np.array(list(product(data, repeat=m)))
    question, value = rng.choice([
        ("E(median(B) | X)", np.median(resamples, axis=1).mean()),
        ("Var(max(B) | X)", resamples.max(axis=1).var()),
        ("E(svar(B) | X)", resamples.var(axis=1, ddof=1).mean()),
        ("P(mean(B) > 3 | X)", np.mean(resamples.mean(axis=1) > 3)),
    ])  # fmt: skip
    model = f"X_1, ..., X_{len(data)} ~ Moments(mu, v); B_1, ..., B_{m} ~ Population(X); observe X = {tuple(data)}"
    return f"{model}\nfind {question}", value


KINDS = [table, density, hierarchy, composite, normal_pair, random_sum, recursion, bootstrap]


def outcome(kind, seed):
    """Whether the answer to one problem is "right", "wrong" or "undecided", and the problem with its answer."""
    text, value = kind(random.Random(f"{kind.__name__} {seed}"))
    solution = se.solve(text, check=False)
    if solution.error or (answer := solution.answers[0]).status == "undecided":
        return "wrong" if solution.error else "undecided", (text, solution.error or answer.message)
    if isinstance(value, bool):
        is_right = answer.status == ("proved" if value else "refuted")
    else:
        found = answer.decimal or answer.final
        is_right = found is not None and float(found) == pytest.approx(float(value), rel=1e-6, abs=1e-7)
    return "right" if is_right else "wrong", (text, answer.status, answer.final, answer.message, value)


@pytest.mark.parametrize("kind", KINDS)
def test_generated_problems(kind):
    outcomes = [outcome(kind, seed) for seed in range(PER_KIND)]
    assert [details for verdict, details in outcomes if verdict == "wrong"] == []
    assert sum(verdict == "right" for verdict, _ in outcomes) >= 0.8 * PER_KIND


@pytest.mark.parametrize(
    ("event", "chance"),
    [("sum(X^2) <= 15", stats.ncx2.cdf(15 / 4, 6, 1.5)), ("n Xbar^2/svar(X) > 4", stats.ncf.sf(4, 1, 5, 1.5))],
)
def test_noncentral_squares_have_a_formula_at_any_size(event, chance):
    (answer,) = se.solve(f"X_1, ..., X_n ~ N(mu, s^2); find P({event}) at n = 6, mu = 1, s = 2").answers
    assert not answer.direct
    assert float(answer.decimal) == pytest.approx(chance)
