"""The model at small sizes and simple constants, with samples on which a witness may be found."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice, product
from math import prod

from sympy import Basic, Expr, IndexedBase, Integer, Matrix, Rational, S, Symbol, Tuple, default_sort_key, exp
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import free_names, mentions, substitute
from symest.algebra.expr.conditions import EVERY
from symest.algebra.expr.values import Values
from symest.algebra.expr.writing import write_out
from symest.algebra.signs.domain import Domain
from symest.inference.qualities.statistic import GivenStatistic
from symest.model.definedness import defined_where, draws_exist
from symest.model.quantities import is_random
from symest.model.specialise import specialise
from symest.model.variables import POSITION, names_within
from symest.results.steps import Words, listing, say

Sample = tuple[Expr, ...]
Parameters = Mapping[Symbol, Expr]

MAX_DRAWS = 30
MAX_SAMPLES = 520
MAX_CASES = 3
MAX_PARAMETERS = 14
MAX_TRIED = 3_000
_WHOLES = tuple(map(Integer, (2, 3, 1, 4, 5, 6, 8, 10, 12, 20, 30)))
_REALS = tuple(
    map(
        Rational,
        [
            "1",
            "2",
            "1/2",
            "1/3",
            "1/4",
            "3",
            "5",
            "10",
            "3/4",
            "3/2",
            "0",
            "-1",
            "5/2",
            "7/2",
            "1/10",
            "9/10",
            "-5",
            "25",
        ],
    )
)
_COUNTS = (tuple(map(Integer, range(12))), tuple(map(Integer, (0, 1, -1, 2, -2, 3, -3))))
_MEASUREMENTS = (
    tuple(map(Integer, range(1, 13))),
    tuple(Integer(sign * k) for k in range(1, 7) for sign in (1, -1)),
    tuple(Rational(k, 10) for k in range(1, 10)),
)
# The step of the differences that show a statistic to be smooth.
_STEP = Rational(1, 10**12)


def _assignments(
    names: Sequence[Symbol], conditions: Sequence[Boolean], domain: Domain
) -> Iterator[dict[Symbol, Expr]]:
    """Simple values of the names that meet all the conditions, the simplest first."""
    pools = []
    for name in names:
        own = [c for c in conditions if free_names(c) == {name}]
        pool = _WHOLES if domain.is_integer(name) else _REALS
        pools.append([x for x in pool if all(_truth(c, {name: x}) for c in own)])
    places = sorted(
        islice(product(*(range(min(len(pool), 18 if len(pools) < 3 else 5)) for pool in pools)), MAX_TRIED), key=sum
    )
    for place in places:
        values = {name: pool[k] for name, pool, k in zip(names, pools, place, strict=True)}
        if all(_truth(condition, values) for condition in conditions):
            yield values


def _truth(condition: Boolean, values: Mapping[Expr, Expr]) -> bool | None:
    try:
        found = condition.xreplace(values)
    except TypeError:
        # SymPy refuses to compare 1/0 or a complex number.
        return False
    return bool(found) if found in (S.true, S.false) else Domain().holds(found)


def small_cases(given: GivenStatistic) -> Iterator["SmallCase"]:
    """A few choices of the sizes and the known constants, under which the statistic is defined."""
    model, unknowns = given.question.quantity, given.record.names
    stated = given.question.context.domain(model, given.formula).conditions
    needed = (*stated, *defined_where(Tuple(*given.parts)), *draws_exist(Tuple(*given.parts)))
    conditions = [c for c in needed if not is_random(c) and not mentions(c, unknowns)]
    names = names_within(Tuple(model, given.formula, *conditions)) - unknowns - {POSITION, EVERY}
    constants = sorted((name for name in names if type(name) is Symbol), key=str)
    if any(len(sample.shape) > 1 for sample in model.samples):
        return
    for values in islice(_assignments(constants, conditions, given.domain), MAX_CASES):
        case = SmallCase(given, values)
        if 0 < sum(case.sizes) <= MAX_DRAWS:
            yield case


class SmallCase:
    """The model with `values` for all its known constants. A sample is a tuple with a value for each of `draws`."""

    def __init__(self, given: GivenStatistic, values: Mapping[Symbol, Expr]) -> None:
        self.given, self.values = given, values
        self.labels = specialise(given.question.quantity, values).samples
        self.sizes = [1 if label.size is None else int(label.size) for label in self.labels]
        self._written: dict[Basic, Basic] = {}

    @cached_property
    def draws(self) -> list[Expr]:
        return [
            label if label.size is None else IndexedBase(label)[k + 1]
            for label, size in zip(self.labels, self.sizes, strict=True)
            for k in range(size)
        ]

    def written(self, expr: Basic) -> Basic:
        if expr not in self._written:
            self._written[expr] = write_out(specialise(expr, self.values), MAX_DRAWS)
        return self._written[expr]

    def at(self, expr: Basic, sample: Sample, parameters: Parameters | None = None) -> Basic | None:
        """The value of a formula, or of a Tuple of them; None unless it is made of real numbers."""
        try:
            found = self.written(expr).xreplace(dict(zip(self.draws, sample, strict=True))).xreplace(parameters or {})
        except (TypeError, ValueError):
            return None
        parts = found if isinstance(found, Tuple) else [found]
        return found if all(part.is_number and part.is_real for part in parts) else None

    @cached_property
    def parameters(self) -> list[Parameters]:
        """Some points of the parameter space."""
        free = self.given.free
        space = [self.written(free.put(condition)) for condition in self.given.record.space]
        points = islice(_assignments(free.names, space, self.given.domain), MAX_PARAMETERS)
        tied = {name: self.written(value) for name, value in free.others.items()}
        return [point | {name: value.xreplace(point) for name, value in tied.items()} for point in points]

    def _for_each_draw(self, conditions: Sequence[Boolean]) -> list[Boolean]:
        found = []
        for condition in map(self.written, conditions):
            sizes = [size for label, size in zip(self.labels, self.sizes, strict=True) if mentions(condition, [label])]
            positions = range(1, min(sizes, default=1) + 1) if mentions(condition, [EVERY]) else [1]
            found += [substitute(condition, {EVERY: Integer(k)}) for k in positions]
        return found

    @cached_property
    def _admissible(self) -> list[Boolean]:
        conditions = self._for_each_draw(self.given.record.admissible)
        return [getattr(c, "strict", c) for c in conditions] if self.is_continuous else conditions

    @cached_property
    def _support(self) -> list[Boolean]:
        return self._for_each_draw(self.given.record.support)

    @property
    def is_continuous(self) -> bool:
        return not all(share.law.discrete for share in self.given.record.contributions)

    def likelihood(self, sample: Sample, parameters: Parameters) -> Expr | None:
        """None where it is not found, and on the edge of a continuous support, where it is a matter of convention."""
        values = {**dict(zip(self.draws, sample, strict=True)), **parameters}
        truths = [_truth(condition, values) for condition in self._support]
        if False in truths:
            return S.Zero
        edges = (_truth(getattr(c, "strict", c), values) for c in self._support)
        if None in truths or (self.is_continuous and not all(edges)):
            return None
        logarithm = self.at(self.given.record.log, sample, parameters)
        return None if logarithm is None else exp(logarithm).expand()

    def allowing(self, sample: Sample) -> Iterator[Parameters]:
        """The parameter points at which the sample is possible."""
        return (point for point in self.parameters if self.likelihood(sample, point) not in (None, 0))

    @cached_property
    def every_sample(self) -> list[Sample] | None:
        """A list that holds every possible sample, where there are few."""
        pools = []
        for label, size in zip(self.labels, self.sizes, strict=True):
            law = getattr(label, "law", None)
            outcomes = law.outcomes() if law is not None and not law.joint and not label.varies else None
            if outcomes is None or not all(value.is_Rational for value, _ in outcomes):
                return None
            pools += [[value for value, _ in outcomes]] * size
        return list(product(*pools)) if prod(map(len, pools)) <= MAX_SAMPLES else None

    def samples(self) -> Iterator[Sample]:
        """Simple samples that the fixed part of the support allows. In a long one only a few draws vary."""
        for sample in self.every_sample or self._simple_samples():
            values = dict(zip(self.draws, sample, strict=True))
            if all(_truth(condition, values) for condition in self._admissible):
                yield sample

    def _simple_samples(self) -> Iterator[Sample]:
        count = len(self.draws)
        varied = sorted({0, 1, count - 1} & set(range(count))) if count > 4 else list(range(count))
        for pool in _MEASUREMENTS if self.is_continuous else _COUNTS:
            pool = pool[: round(MAX_SAMPLES ** (1 / len(varied)))]
            held = (pool[1] + pool[2]) / 2 if self.is_continuous else pool[1]
            for places in sorted(product(range(len(pool)), repeat=len(varied)), key=max):
                chosen = dict(zip(varied, places, strict=True))
                yield tuple(pool[chosen[k]] if k in chosen else held for k in range(count))

    def is_typical(self, statistic: Tuple, sample: Sample, onto: bool = False) -> bool:
        """Whether the statistic is smooth at the sample, and with `onto`, takes all the values near its own.

        One continuous sample has probability 0, so it is a witness only if the samples near it are witnesses too.
        """
        if not self.is_continuous:
            return True
        if not self.given.record.is_continuous:
            return False
        here, slopes = self.at(statistic, sample), []
        for k, x in enumerate(sample):
            near = (self.at(statistic, (*sample[:k], x + step, *sample[k + 1 :])) for step in (_STEP, -_STEP))
            moved = [value for value in near if value is not None]
            if here is None or len(moved) < 2:
                return False
            up, down = ([((a - b) / _STEP).evalf(30) for a, b in zip(side, here, strict=True)] for side in moved)
            if any(abs(a + b) > 1e-8 * (1 + abs(a)) for a, b in zip(up, down, strict=True)):
                return False
            slopes.append(up)
        return not onto or bool((Matrix(slopes).T * Matrix(slopes)).det() > 1e-9)

    def data(self, sample: Sample) -> dict[str, Values]:
        rest = iter(sample)
        return {
            label.name: Values(list(islice(rest, size))) for label, size in zip(self.labels, self.sizes, strict=True)
        }

    def in_words(self, sample: Sample) -> Words:
        columns = ((Symbol(name), Tuple(*x) if len(x) > 1 else x[0]) for name, x in self.data(sample).items())
        return listing(say("{} = {}", *pair) for pair in columns)

    @property
    def opening(self) -> Words:
        """The start of a sentence that fixes the constants."""
        return say("with {}, ", stated(self.values)) if self.values else say("")


def stated(values: Parameters) -> Words:
    """name = value, for each."""
    return listing(say("{} = {}", name, values[name]) for name in sorted(values, key=default_sort_key))
