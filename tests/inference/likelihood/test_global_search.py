"""A numeric global search, on SciPy's densities, never finds a higher likelihood than the engine's maximiser has."""

import itertools
import random
from fractions import Fraction
from math import prod

import numpy as np
import pytest
from scipy import optimize, stats

import symest
from symest.inference.likelihood.multinomial.grid import best_on_grid
from symest.inference.likelihood.multinomial.multipliers import CellConstraint

REAL, POSITIVE, UNIT = (-30, 30), (0.01, 60), (0, 1)
FAMILIES = {
    "N(a, b^2)": (lambda a, b: stats.norm(a, b), [REAL, POSITIVE]),
    "N(a, a^2); assume a > 0": (lambda a: stats.norm(a, a), [POSITIVE]),
    "Laplace(a, b)": (stats.laplace, [REAL, POSITIVE]),
    "Logistic(a, 1)": (stats.logistic, [REAL]),
    "Cauchy(a, 1/2)": (lambda a: stats.cauchy(a, 0.5), [REAL]),
    "Cauchy(1, a)": (lambda a: stats.cauchy(1, a), [POSITIVE]),
    "Exponential(a)": (lambda a: stats.expon(scale=1 / a), [POSITIVE]),
    "Gamma(a, scale=b)": (lambda a, b: stats.gamma(a, scale=b), [POSITIVE, POSITIVE]),
    "Weibull(a, 3)": (lambda a: stats.weibull_min(a, scale=3), [POSITIVE]),
    "InverseGaussian(a, b)": (lambda a, b: stats.invgauss(a / b, scale=b), [POSITIVE, POSITIVE]),
    "Pareto(a, b)": (lambda a, b: stats.pareto(b, scale=a), [POSITIVE, POSITIVE]),
    "Uniform(0, a)": (lambda a: stats.uniform(0, a), [POSITIVE]),
    "Poisson(a)": (stats.poisson, [POSITIVE]),
    "Geometric(a)": (stats.geom, [UNIT]),
    "Binomial(6, a)": (lambda a: stats.binom(6, a), [UNIT]),
    "NegativeBinomial(3, a)": (lambda a: stats.nbinom(3, a), [UNIT]),
}


def restriction(rng, truth, whole):
    """The text of a restriction on the first parameter, and the points of it that the search tries."""
    low, high = sorted(round(truth * rng.uniform(0.2, 1.9), 2) for _ in range(2))
    line = np.linspace(*whole, 301)
    points = np.unique([*line, *np.linspace(low, high, 41), *np.linspace(0, 2 * truth, 81)])
    points = points[(points >= whole[0]) & (points <= whole[1])]
    return rng.choice(
        [
            ("", points),
            (f"assume {low} <= a <= {high}", points[(points >= low) & (points <= high)]),
            (f"assume a <= {low} or a >= {high}", points[(points <= low) | (points >= high)]),
            (f"assume a in {{{whole[1] / 20}, {whole[1] / 10}, ..., {whole[1]}}}", np.arange(1, 21) * whole[1] / 20),
        ]
    )


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("law", FAMILIES)
def test_families_under_restrictions(law, seed):
    rng = random.Random(f"{law} {seed}")
    family, ranges = FAMILIES[law]
    truth = [rng.uniform(0.3, 0.5) if span == UNIT else rng.uniform(1, 4) for span in ranges]
    data = np.round(family(*truth).rvs(rng.choice([3, 5, 7]), random_state=rng.randrange(2**32)), 3)
    stated, firsts = restriction(rng, truth[0], ranges[0])
    names = ", ".join("ab"[: len(ranges)])
    text = f"X_1, ..., X_n ~ {law}\n{stated}\nfind MLE({names}) at X = ({', '.join(map(str, data))})"
    (answer,) = symest.solve(text).answers

    def log_likelihood(*point):
        drawn = family(*(np.asarray(x)[..., None] for x in point))
        return np.nan_to_num((drawn.logpmf if data.dtype.kind == "i" else drawn.logpdf)(data).sum(-1), nan=-1e308)

    with np.errstate(all="ignore"):
        best = log_likelihood(*np.meshgrid(firsts, *(np.geomspace(*span, 300) for span in ranges[1:]))).max()
        if answer.status == "error":
            assert best < -1e300, text
            return
        assert answer.status in ("exact", "root"), f"{text}\n{answer.message}"
        point = [float(x) for x in (answer.at if len(ranges) > 1 else [answer.at])]
        assert firsts.min() - 1e-9 <= point[0] or not stated, text
        assert log_likelihood(*point) >= best - 1e-9, text


def poll(counts, restrictions):
    names = ", ".join(f"p_{k + 1}" for k in range(len(counts)))
    text = f"X_1, ..., X_{len(counts)} ~ Multinomial({sum(counts)}, {names}); observe X = {tuple(counts)}\n"
    return symest.solve(f"{text}{restrictions}\nfind MLE({names})").answers[0]


@pytest.mark.parametrize("seed", range(24))
def test_cells_under_linear_constraints(seed):
    rng = random.Random(seed)
    cells = rng.randint(3, 6)
    counts = [rng.randint(seed % 2, 30) for _ in range(cells)]
    rows = np.zeros((rng.randint(1, 4), cells), dtype=int)
    for row in rows:
        row[rng.sample(range(cells), 2)] = (1, -1) if seed % 2 == 0 else (rng.randint(2, 3), -rng.randint(1, 2))
    stated = (" + ".join(f"({w}) p_{k + 1}" for k, w in enumerate(row) if w) for row in rows)
    answer = poll(counts, "\n".join(f"assume {left} >= 0" for left in stated))

    def loss(p):
        return -np.dot(counts, np.log(np.maximum(p, 1e-300)))

    limits = [optimize.LinearConstraint(rows, 0), optimize.LinearConstraint(np.ones(cells), 1, 1)]
    found = optimize.minimize(
        loss, np.full(cells, 1 / cells), method="SLSQP", bounds=[(1e-9, 1)] * cells, constraints=limits
    )
    shares = np.array([float(p) for p in answer.at])
    assert abs(shares.sum() - 1) < 1e-12 and (rows @ shares).min() > -1e-12
    assert loss(shares) <= found.fun + 1e-4


@pytest.mark.parametrize("seed", range(60))
def test_a_grid_against_visiting_every_point(seed):
    rng = random.Random(seed)
    cells, steps = rng.randint(2, 5), rng.randint(3, 11)
    counts = [rng.choice([0, 1, 4, 4, 9, 30]) for _ in range(cells)]
    branches = [
        [
            CellConstraint(tuple(rng.randint(-2, 2) for _ in range(cells)), rng.randint(0, 1))
            for _ in range(rng.randint(0, 3))
        ]
        for _ in range(rng.randint(1, 3))
    ]
    points = (x for x in itertools.product(range(steps + 1), repeat=cells - 1) if sum(x) <= steps)
    allowed = [
        point
        for point in ((*x, steps - sum(x)) for x in points)
        if any(all(np.dot(row.weights, point) >= row.least for row in rows) for rows in branches)
    ]
    heights = {point: prod(map(pow, point, counts)) for point in allowed}
    best = sorted(point for point in allowed if heights[point] == max(heights.values()) > 0)
    assert best_on_grid(counts, branches, steps)[0] == best


def test_a_fine_grid_is_not_visited_point_by_point():
    order = [CellConstraint(tuple((j == k + 1) - (j == k) for j in range(8))) for k in range(7)]
    (point,), visits = best_on_grid([30, 10, 50, 20, 90, 70, 60, 95], [order], 10_000)
    assert visits < 20_000
    assert abs(Fraction(point[0], 10_000) - Fraction(20, 425)) < Fraction(1, 5000)
