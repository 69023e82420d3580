"""A stated law with numbers for its parameters: its density, its sampler, and nodes that stand for it."""

import math
from collections.abc import Container
from functools import cached_property, lru_cache, reduce
from itertools import accumulate, takewhile
from typing import Any

import numpy as np
from sympy import Basic, Dummy, Integer, Piecewise, Symbol, Tuple

from symest.algebra.expr.binders import substitute
from symest.algebra.expr.conditions import Indicator
from symest.checks import rules
from symest.checks.families import FAMILIES, NumericFamily
from symest.checks.findings import Array, Uncheckable, UnsuitableInstance
from symest.checks.formulas import listed, number, value
from symest.checks.functions import NOT_SMOOTH, is_whole, related, snapped, tied, ties_of
from symest.checks.points import Point
from symest.checks.unknowns import zero_near
from symest.frozen import frozen
from symest.model.families import Mixture, Moments, Truncated
from symest.model.families.formulas import ARGUMENT, LawByFormula
from symest.model.law import Law
from symest.model.populations import JointTable, PopulationOfTerms, Run, UnlistedPopulation, Weighted
from symest.model.variables import Variable

MAX_VALUES = 5_000
# A law of which only some moments are stated is played by one on this many points, or more if they need it.
POINTS_OF_AN_OPEN_LAW = 3
_NEGLIGIBLE = 1e-45
_X = Dummy("x")


@frozen
class Nodes:
    """Values with their probabilities. `cut` marks the last ones of a list that leaves a tail out."""

    values: Array
    weights: Array
    cut: Array | None = None


class NumericLaw:
    """The base of the laws here. The parameters may be arrays, but for `nodes`."""

    discrete = False
    smooth = True  # whether the density has no jump within the support

    def support(self) -> tuple[Any, Any]:
        raise NotImplementedError

    def spread(self) -> tuple[Any, Any]:
        return 0.0, 1.0

    def log_density_within(self, x: Array) -> Array:
        raise NotImplementedError

    def on_lattice(self, x: Array) -> Array:
        return is_whole(x)

    def step(self) -> float:
        return 1.0

    def log_density(self, x: Array) -> Array:
        """At any x. The ends belong to the support."""
        low, high = self.support()
        inside = related(x, ">=", low) & related(x, "<=", high)
        if self.discrete:
            inside, x = inside & self.on_lattice(x), snapped(x)
        return np.where(inside, self.log_density_within(x), -np.inf)

    def nodes(self, count: int) -> Nodes:
        """The values of a discrete law, or about `count` nodes of a quadrature rule for a continuous one."""
        low, high, centre, scale = map(_one_number, (*self.support(), *self.spread()))
        if self.discrete:
            values, widths = self._lattice(low, high, centre, scale), np.ones(1)
        else:
            values, widths = rules.double_exponential(low, high, count, centre, scale)
        weights = widths * np.exp(self.log_density_within(values) + np.zeros_like(values))
        if not self.discrete or len(values) > 100:
            # Far out, the parts of a formula overflow.
            weights = np.nan_to_num(weights, posinf=0.0)
        kept = weights > (0 if self.discrete and high - low < 100 else _NEGLIGIBLE)
        if not abs(weights[kept].sum() - 1) < (1e-4 if self.smooth or self.discrete else 2e-2):
            raise UnsuitableInstance("the nodes miss a part of the law")
        values, weights = values[kept], weights[kept]
        cut = np.zeros(len(values), bool)
        cut[0] = values[0] > low and (not self.discrete or weights[0] < 1e-12)
        cut[-1] |= (
            values[-1] < high and (not self.discrete or high == np.inf or weights[-1] < 1e-12) and len(values) > 1
        )
        return Nodes(values, weights, cut if cut.any() else None)

    def _lattice(self, low: float, high: float, centre: float, scale: float) -> Array:
        step = self.step()
        origin = next((end for end in (low, high) if math.isfinite(end)), 0.0)
        reach = min(40 + 22 * scale, MAX_VALUES * step)
        middle = min(max(centre, low), high)
        if not math.isfinite(middle + reach):
            raise UnsuitableInstance("the law has no finite centre")
        first, last = (round((end - origin) / step) for end in (max(low, middle - reach), min(high, middle + reach)))
        return origin + step * np.arange(first, last + 1)

    def sample(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        """By inverting the distribution function, as the nodes give it."""
        nodes = self.nodes(4000)
        cumulative = np.cumsum(nodes.weights) / nodes.weights.sum()
        if self.discrete and np.all(nodes.weights == nodes.weights[0]):
            return nodes.values[rng.integers(len(nodes.values), size=shape)]
        if self.discrete:
            return nodes.values[np.searchsorted(cumulative[:-1], rng.random(shape))]
        return np.interp(rng.random(shape), cumulative - nodes.weights / 2, nodes.values)


def _one_number(found: Any) -> float:
    if np.size(found) != 1:
        raise Uncheckable("a law has several values for a parameter")
    if math.isnan(single := float(np.ravel(found)[0])):
        raise UnsuitableInstance("a parameter is undefined")
    return single


class NamedLaw(NumericLaw):
    def __init__(self, family: NumericFamily, args: list[Array]) -> None:
        self.family, self.args, self.discrete = family, args, family.discrete

    def support(self) -> tuple[Any, Any]:
        return self.family.support(*self.args)

    def spread(self) -> tuple[Any, Any]:
        return self.family.spread(*self.args)

    def log_density_within(self, x: Array) -> Array:
        return self.family.log_density(x, *self.args)

    def sample(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        # NumPy is several times faster with plain numbers.
        args = [arg.item() if arg.size == 1 else arg for arg in self.args]
        draws = np.asarray(self.family.sample(rng, shape, *args), float)
        ends = [] if self.discrete else [end for end in self.support() if np.all(np.isfinite(end))]
        if any(_count_tied(draws, end) > 1 for end in ends):
            raise UnsuitableInstance("the draws cannot be told from an end of the support")
        return draws


def _count_tied(draws: Array, end: Any) -> int:
    least, greatest = ties_of(end)
    if not draws.size or draws.min() > np.max(greatest) or draws.max() < np.min(least):
        return 0
    return int(np.count_nonzero((draws >= least) & (draws <= greatest)))


class FormulaLaw(NumericLaw):
    """A density or a mass function as it was written."""

    def __init__(self, law: LawByFormula, point: Point) -> None:
        self.law, self.point, self.discrete = law, point, law.discrete
        self.formula = _in_a_symbol(law.args[0])
        self.smooth = not self.formula.has(Indicator, Piecewise, *NOT_SMOOTH)

    def support(self) -> tuple[Any, Any]:
        return value(self.law.args[1], self.point), value(self.law.args[2], self.point)

    def spread(self) -> tuple[Any, Any]:
        return 0.0, 40.0 if self.discrete else 1.0

    def step(self) -> float:
        return number(self.law.args[3], self.point) if len(self.law.args) > 3 else 1.0

    def on_lattice(self, x: Array) -> Array:
        low, high = self.support()
        origin = np.where(np.isfinite(low), low, np.where(np.isfinite(high), high, 0.0))
        return is_whole((x - origin) / self.step())

    def log_density_within(self, x: Array) -> Array:
        return np.log(value(self.formula, self.point.with_bound({**self.point.bound, _X: x})))


@lru_cache(maxsize=64)
def _in_a_symbol(formula: Basic) -> Basic:
    return substitute(formula, {ARGUMENT: _X})


class ListedLaw(NumericLaw):
    """`values` and `weights` have an axis for the entries first. The weights of a population are its counts."""

    discrete = True

    def __init__(self, values: Array, weights: Array) -> None:
        self.values, self.weights = values, weights

    def log_density(self, x: Array) -> Array:
        if len(self.values) > MAX_VALUES:
            raise Uncheckable("a law has too many values")
        mass = sum(weight * tied(x, entry) for entry, weight in zip(self.values, self.weights, strict=True))
        return np.log(mass / self.weights.sum(axis=0))

    def nodes(self, count: int) -> Nodes:
        if self.values[0].size != 1 or self.weights[0].size != 1:
            raise Uncheckable("a law has several values for a parameter")
        values, weights = self.values.ravel(), self.weights.ravel()
        return Nodes(values[weights > 0], weights[weights > 0] / weights.sum())

    def size(self) -> int:
        return round(_one_number(self.weights.sum(axis=0)))

    def members(self, places: Array) -> Array:
        """The values of the individuals of a population with these numbers, counted from 0."""
        return self.values.ravel()[np.searchsorted(np.cumsum(self.weights.ravel()), places + 0.5)]


class RunLaw(NumericLaw):
    """The population first, first + step, ..., last."""

    discrete = True

    def __init__(self, first: Array, last: Array, step: Array) -> None:
        self.first, self.last, self.gap = first, last, step

    def support(self) -> tuple[Any, Any]:
        return self.first, self.last

    def spread(self) -> tuple[Any, Any]:
        return self.first, self.last - self.first

    def step(self) -> float:
        return _one_number(self.gap)

    def on_lattice(self, x: Array) -> Array:
        return is_whole((x - self.first) / self.gap)

    def log_density_within(self, x: Array) -> Array:
        return -np.log((self.last - self.first) / self.gap + 1)

    def sample(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        places = rng.random(shape)
        places *= (self.last - self.first) / self.gap + 1
        np.floor(places, out=places)
        places *= self.gap
        places += self.first
        return places

    def size(self) -> int:
        return round(_one_number((self.last - self.first) / self.gap)) + 1

    def members(self, places: Array) -> Array:
        members = self.gap * places
        members += self.first
        return members


class StandIn(ListedLaw):
    """One of the many laws with the stated moments. Its masses are no part of the problem."""

    def log_density(self, x: Array) -> Array:
        raise Uncheckable("the law has no stated density")


class TruncatedLaw(NumericLaw):
    """A law between two ends. What it is divided by is found from its own nodes."""

    def __init__(self, law: NumericLaw, low: Array, high: Array) -> None:
        self.law, self.discrete, self.smooth = law, law.discrete, law.smooth
        least, greatest = law.support()
        low, high = np.maximum(low, least), np.minimum(high, greatest)
        self.ends = (np.ceil(low - 1e-9), np.floor(high + 1e-9)) if law.discrete else (low, high)

    def support(self) -> tuple[Any, Any]:
        return self.ends

    def spread(self) -> tuple[Any, Any]:
        return self.law.spread()

    @cached_property
    def _log_total(self) -> Array:
        """For each value of the parameters."""
        low, high = map(_one_number, self.ends)
        centre, scale = (float(np.max(part)) for part in self.spread())
        if self.discrete:
            values, widths = self._lattice(low, high, centre, scale), np.ones(1)
        else:
            values, widths = rules.double_exponential(low, high, 600, centre, scale)
        rank = np.ndim(self.law.log_density_within(values[:1]))
        axes = (-1, *(1,) * rank)
        terms = widths.reshape(axes) * np.exp(self.law.log_density_within(values.reshape(axes)))
        return np.log(np.nan_to_num(terms, posinf=0.0).sum(axis=0))

    def log_density_within(self, x: Array) -> Array:
        return self.law.log_density_within(x) - self._log_total


class MixtureLaw(NumericLaw):
    def __init__(self, weights: list[Array], laws: list[NumericLaw]) -> None:
        self.weights, self.laws, self.discrete = weights, laws, laws[0].discrete

    def log_density(self, x: Array) -> Array:
        terms = (np.log(weight) + law.log_density(x) for weight, law in zip(self.weights, self.laws, strict=True))
        return reduce(np.logaddexp, terms)

    def nodes(self, count: int) -> Nodes:
        """Those of each law, side by side."""
        each = [law.nodes(count // len(self.laws)) for law in self.laws]
        weights = [_one_number(weight) * part.weights for weight, part in zip(self.weights, each, strict=True)]
        cuts = [np.zeros(len(part.values), bool) if part.cut is None else part.cut for part in each]
        values, chances, cut = map(np.concatenate, ([part.values for part in each], weights, cuts))
        return Nodes(values[chances > 0], chances[chances > 0], cut[chances > 0] if cut.any() else None)

    def sample(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        uniform = rng.random(shape)
        chosen = [uniform < bound for bound in accumulate(self.weights)]
        draws = [law.sample(rng, shape) for law in self.laws]
        return np.select(chosen, draws, draws[-1])


class TermsLaw(ListedLaw):
    """The terms of a sequence, which may differ from row to row, as those of a sample that is drawn from again do."""

    def __init__(self, law: PopulationOfTerms, point: Point) -> None:
        size = round(number(law.population_size(), point))
        if size > MAX_VALUES:
            raise Uncheckable("a law has too many values")
        values = listed([law.member(Integer(k + 1)) for k in range(size)], point.with_bound({}))
        super().__init__(values.reshape(size, values.shape[-1]), np.ones((size, 1)))

    def sample(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        members = np.broadcast_to(self.values, (len(self.values), shape[-1]))
        return members[rng.integers(len(members), size=shape), np.arange(shape[-1])]

    def members(self, places: Array) -> Array:
        if self.values[0].size != 1:
            raise Uncheckable("a population is random")
        return super().members(places)


def _composite_at(law: Mixture | Truncated, point: Point) -> NumericLaw:
    if isinstance(law, Truncated):
        return TruncatedLaw(law_at(law.args[0], point), *(value(end, point) for end in law.args[1:]))
    return MixtureLaw(
        [value(weight, point) for weight, _ in law.components], [law_at(each, point) for each in law.laws]
    )


def _open_at(law: Moments | UnlistedPopulation, point: Point) -> NumericLaw:
    if isinstance(law, Moments):
        mean, *central = (number(arg, point) for arg in law.stated)
        values, weights = _with_moments(tuple(central or [1.5]))
        return StandIn((mean + values)[:, None], weights[:, None])
    # The higher moments that have no value yet are to be those of this population.
    known = takewhile(lambda arg: not arg.is_Symbol or arg in point.constants, law.stated[3:])
    size, mean, *central = (number(arg, point) for arg in (*law.stated[:3], *known))
    return StandIn((mean + _members(round(size), tuple(central)))[:, None], np.ones((round(size), 1)))


def law_at(law: Law | None, point: Point) -> NumericLaw:
    """The law with the values that its parameters have at `point`. A law that is not stated may be any.

    That of a joint table is the law of the number of its row, from 0.
    """
    family = FAMILIES.get(type(law).__name__)
    if law is None:
        return StandIn(np.array([[0.4], [1.3], [2.9]]), np.array([[0.5], [0.3], [0.2]]))
    if isinstance(law, JointTable):
        return ListedLaw(np.arange(len(law.values))[:, None] * 1.0, listed(law.weights, point))
    if law.joint:
        raise Uncheckable("the law of one draw is not stated")
    if family is not None:
        if len(law.args) != family.log_density.__code__.co_argcount - 1:
            raise Uncheckable(f"{type(law).__name__} has another parameter")
        return NamedLaw(family, [value(arg, point) for arg in law.args])
    if isinstance(law, LawByFormula):
        return FormulaLaw(law, point)
    if isinstance(law, Weighted):
        return ListedLaw(listed(law.values, point), listed(law.weights, point))
    if isinstance(law, Run):
        return RunLaw(*(value(arg, point) for arg in law.args))
    if isinstance(law, Moments | UnlistedPopulation):
        return _open_at(law, point)
    if isinstance(law, Mixture | Truncated):
        return _composite_at(law, point)
    if isinstance(law, PopulationOfTerms):
        return TermsLaw(law, point)
    raise Uncheckable(f"no definition of {type(law).__name__}")


@lru_cache(maxsize=64)
def _with_moments(central: tuple[float, ...]) -> tuple[Array, Array]:
    if not central[0] >= 0:
        raise UnsuitableInstance("a variance is negative")
    return rules.with_moments(list(central), POINTS_OF_AN_OPEN_LAW)


@lru_cache(maxsize=64)
def _members(size: int, central: tuple[float, ...]) -> Array:
    """A population with mean 0 and these central moments, by Newton's method from a skewed one."""
    if central[0] == 0:
        return np.zeros(size)
    if size > (100 * MAX_VALUES if len(central) == 1 else 300):
        raise Uncheckable("a population is too large")
    scale, orders = math.sqrt(central[0]), np.arange(1, len(central) + 2)[:, None]
    wanted = np.array([0.0, *central]) / scale ** orders.ravel()

    def excess(columns: Array) -> Array:
        return (columns ** orders[..., None]).mean(axis=1) - wanted[:, None]

    members = np.linspace(0.3, 1, size) ** 3
    members = (members - members.mean()) / members.std()
    return scale * (members if len(central) == 1 else zero_near(excess, members, 1e-13))


def open_moments(variable: Variable, given: Container[Basic]) -> dict[Symbol, int]:
    """The names of the central moments that are to be read off the law's stand-in, with their orders.

    They are those that the law does not state, and the higher ones of a population that are not `given`, since few
    choices of those belong to any small population.
    """
    law = variable.law
    if not isinstance(law, Moments | UnlistedPopulation):
        return {}
    first = len(law.stated) + isinstance(law, Moments)
    while isinstance(law, UnlistedPopulation) and first > 3 and _is_a_name_apart(law.stated, first - 1, given):
        first -= 1
    return {law.central_moment(order): order for order in range(first, 13)}


def _is_a_name_apart(args: tuple[Basic, ...], place: int, given: Container[Basic]) -> bool:
    return args[place].is_Symbol and args[place] not in given and not Tuple(*args[:place]).has(args[place])
