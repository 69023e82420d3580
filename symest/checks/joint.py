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
BATCH, BINS, ROUNDS_OF_ADAPTATION = 20_000, 48, 3


def sampled_components(
    variable: Variable, point: Point, rows: int, rng: np.random.Generator
) -> Iterator[tuple[str, Array]]:
    """All the draws of a variable and of its fellow components, each under its name."""
    law, count = variable.joint_law, len(cells_of(variable, point))
    if isinstance(law, JointMoments):
        draws = _with_covariances(law, positions_of(variable, np.arange(1, count + 1), point), (count, rows), rng)
    elif variable.varies or variable.parents:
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
    """By importance resampling. A proposal is Cauchy in each component, bent towards the marginal law by bins."""
    region = law.region()
    formula, inside = law.density(Tuple(*region.names)), law.contains(Tuple(*region.names))

    def proposed(edges: Array) -> tuple[Array, Array, Array]:
        """Angles, the points that are their tangents, and the weight of each point."""
        bins, widths = rng.integers(BINS, size=(law.dimension, BATCH)), np.diff(edges)
        width = np.take_along_axis(widths, bins, axis=1)
        angles = np.take_along_axis(edges, bins, axis=1) + width * rng.random(bins.shape)
        points = np.tan(angles)
        at = point.with_constants(dict(zip(region.names, points, strict=True)))
        weights = np.where(truth(inside, at), value(formula, at), 0.0) * np.prod(BINS * width * (1 + points**2), axis=0)
        return angles, points, np.nan_to_num(weights, posinf=0.0)

    edges = np.tile(np.linspace(-np.pi / 2, np.pi / 2, BINS + 1), (law.dimension, 1))
    for _ in range(ROUNDS_OF_ADAPTATION):
        angles, _, weights = proposed(edges)
        if weights.min() < 0 or not weights.any():
            raise UnsuitableInstance("the proposals find no density")
        edges = np.array([_adapted(own, column, weights) for own, column in zip(edges, angles, strict=True)])
    batches = [proposed(edges)[1:]]
    weights = batches[0][1]
    needed = OVERSAMPLING * count * BATCH * (weights**2).sum() / weights.sum() ** 2
    if not needed <= MAX_PROPOSALS:
        raise Uncheckable("the density needs too many proposals")
    batches += [proposed(edges)[1:] for _ in range(int(needed // BATCH))]
    points, weights = (np.concatenate(parts, axis=-1) for parts in zip(*batches, strict=True))
    if abs(weights.mean() - 1) > 0.1:
        raise UnsuitableInstance("the proposals miss a part of the law")
    # Evenly spaced levels add less noise than independent ones.
    levels = rng.permutation((np.arange(count) + rng.random()) / count)
    return points[:, np.searchsorted(np.cumsum(weights)[:-1] / weights.sum(), levels)]


def _adapted(edges: Array, angles: Array, weights: Array) -> Array:
    """Bins of equal weight, of which a fifth is spread over the old bins so that no part of the line is dropped."""
    shares = 0.8 * np.histogram(angles, edges, weights=weights)[0] / weights.sum() + 0.2 / BINS
    return np.interp(np.linspace(0, 1, BINS + 1), np.append(0.0, np.cumsum(shares)), edges)
