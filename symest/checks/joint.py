"""Seeded draws from the joint laws that are not tables."""

from collections.abc import Iterator

import numpy as np
from sympy import Tuple

from symest.checks.arrays import cells_of, laid_out, positions_of
from symest.checks.findings import Array, Uncheckable, UnsuitableInstance
from symest.checks.formulas import truth, value
from symest.checks.points import Point
from symest.model.families import JointDensity, JointMoments
from symest.model.variables import Variable

# Proposals are resampled by their weights, once they are worth this many independent draws for each that is wanted.
OVERSAMPLING = 4
MAX_PROPOSALS = 3_000_000
BATCH, ROUNDS_OF_ADAPTATION = 10_000, 3
# The bins are in proportion to their distance from 0, so that they suit any scale.
EDGES = 1e-3 * np.sinh(np.linspace(-20, 20, 201))


def sampled_components(
    variable: Variable, point: Point, rows: int, rng: np.random.Generator
) -> Iterator[tuple[str, Array]]:
    """All the draws of a variable and of its fellow components, each under its name."""
    law, count = variable.joint_law, len(cells_of(variable, point))
    if isinstance(law, JointMoments):
        draws = _with_covariances(law, positions_of(variable, np.arange(1, count + 1), point), (count, rows), rng)
    elif not isinstance(law, JointDensity) or variable.varies or variable.parents:
        raise Uncheckable("a joint density differs from draw to draw")
    else:
        draws = _from_density(law, point, count * rows, rng).reshape(-1, count, rows)
    for component, terms in zip(variable.components, draws, strict=True):
        yield component.name, laid_out(variable, terms, point)


def _with_covariances(law: JointMoments, point: Point, shape: tuple[int, int], rng: np.random.Generator) -> Array:
    """Normal draws, or for a law that may be any, skewed ones."""
    entries = np.broadcast_arrays(*(value(entry, point) for row in law.args[1] for entry in row))
    covariance = np.stack(entries, axis=-1).reshape(*entries[0].shape, law.dimension, law.dimension)
    variances, directions = np.linalg.eigh(covariance)
    if variances.min() < -1e-12:
        raise UnsuitableInstance("it is no covariance matrix")
    size = (*shape, law.dimension, 1)
    standard = rng.standard_normal(size) if law.definite else np.where(rng.random(size) < 0.2, 2.0, -0.5)
    deviations = ((directions * np.sqrt(np.abs(variances))[..., None, :]) @ standard)[..., 0]
    return np.stack([value(mean, point) + deviations[..., k] for k, mean in enumerate(law.means)])


def _from_density(law: JointDensity, point: Point, count: int, rng: np.random.Generator) -> Array:
    """By importance resampling. Each component is proposed from bins, whose chances are bent towards its law."""
    region = law.region()
    formula, inside = law.density(Tuple(*region.names)), law.contains(Tuple(*region.names))
    widths = np.diff(EDGES)

    def proposed(chances: Array) -> tuple[Array, Array, Array]:
        """The bins, the points in them, and the weight of each point."""
        bins = np.array([rng.permutation(np.repeat(np.arange(len(p)), rng.multinomial(BATCH, p))) for p in chances])
        points = EDGES[bins] + widths[bins] * rng.random(bins.shape)
        at = point.with_constants(dict(zip(region.names, points, strict=True)))
        volumes = np.prod(widths[bins] / np.take_along_axis(chances, bins, axis=1), axis=0)
        return bins, points, np.nan_to_num(np.where(truth(inside, at), value(formula, at), 0.0) * volumes, posinf=0.0)

    broad = np.diff(np.arctan(EDGES)) / np.pi + 0.3 / len(widths)
    chances = np.tile(broad / broad.sum(), (law.dimension, 1))
    for _ in range(ROUNDS_OF_ADAPTATION):
        bins, _, weights = proposed(chances)
        if weights.min() < 0 or not weights.any():
            raise UnsuitableInstance("the proposals find no density")
        found = (np.bincount(row, weights, len(widths)) / weights.sum() for row in bins)
        chances = np.array([np.convolve(shares, [0.25, 0.5, 0.25], "same") for shares in found]) + 0.15 * chances
        chances /= chances.sum(axis=1, keepdims=True)
    batches = [proposed(chances)[1:]]
    weights = batches[0][1]
    needed = OVERSAMPLING * count * BATCH * (weights**2).sum() / weights.sum() ** 2
    if not needed <= MAX_PROPOSALS:
        raise Uncheckable("the density needs too many proposals")
    batches += [proposed(chances)[1:] for _ in range(int(needed // BATCH))]
    points, weights = (np.concatenate(parts, axis=-1) for parts in zip(*batches, strict=True))
    if abs(weights.mean() - 1) > 0.05:
        raise UnsuitableInstance("the proposals miss a part of the law")
    # Evenly spaced levels add less noise than independent ones.
    levels = rng.permutation((np.arange(count) + rng.random()) / count)
    return points[:, np.searchsorted(np.cumsum(weights)[:-1] / weights.sum(), levels)]
