"""Finite populations, and laws that are given by a table of probabilities."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from sympy import (
    Add,
    And,
    Basic,
    Eq,
    Expr,
    Ge,
    Integer,
    Le,
    Max,
    Min,
    Mul,
    Or,
    Rational,
    S,
    Sum,
    Symbol,
    Tuple,
    bernoulli,
    binomial,
    cancel,
    expand,
    factor,
    floor,
    log,
)
from sympy.core.symbol import Str
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import fresh_index, substitute, sum_over
from symest.algebra.expr.conditions import Finite, Indicator, Predicate, Whole, bounded
from symest.algebra.expr.exact import exact
from symest.algebra.expr.values import Values
from symest.errors import InvalidQuestion
from symest.model.law import Law, MultivariateLaw

# The most values that `outcomes` lists, and that a formula for a density has a term for.
MAX_OUTCOMES, MAX_TERMS = 100_000, 200


class Among(Predicate):
    """Among(x, values): x is one of the listed values."""

    @classmethod
    def eval(cls, *args: Basic) -> bool | None:
        x, values = args
        if x.is_Rational and isinstance(values, Values):
            return x * values.denominator in (values.numerators or ())
        return True if isinstance(values, Tuple) and x in values else None


class Weighted(Law):
    """A law whose args are `values` and their `weights`: each a Values when all are rational, and else a Tuple.

    Rational values are distinct and in increasing order. Symbolic ones may coincide.
    """

    discrete = True

    @property
    def values(self) -> Values | Tuple:
        return self.args[0]

    @property
    def weights(self) -> Values | Tuple:
        return self.args[1]

    def total(self) -> Expr:
        return S.One

    def support(self) -> tuple[Expr, Expr]:
        if isinstance(self.values, Values):
            return self.values[0], self.values[-1]
        return Min(*self.values), Max(*self.values)

    def contains(self, x: Expr) -> Boolean:
        if not isinstance(self.values, Values):
            return Among(x, self.values)
        (low, high), whole = self.support(), self.values.denominator == 1
        gapless = whole and high - low + 1 == len(self.values)
        return And(
            bounded(Ge, x, low), bounded(Le, x, high), Whole(x) if whole else True, gapless or Among(x, self.values)
        )

    def outcomes(self) -> tuple[tuple[Expr, Expr], ...] | None:
        return self._rows() if len(self.values) <= MAX_OUTCOMES else None

    def density(self, x: Expr) -> Expr:
        if len(self.values) > MAX_TERMS and not x.is_Rational:
            return super().density(x)
        if self._factorises():
            return Mul(*(probability ** Indicator(Eq(x, value)) for value, probability in self._rows()))
        return Add(*(probability * Indicator(Eq(x, value)) for value, probability in self._rows()))

    def log_density(self, x: Expr) -> Expr:
        if x.is_number or not self._factorises():
            return super().log_density(x)
        return Add(*(Indicator(Eq(x, value)) * log(probability) for value, probability in self._rows()))

    def cdf(self, x: Expr) -> Expr | None:
        if len(self.values) > MAX_TERMS and not x.is_Rational:
            return None
        return Add(*(probability * Indicator(value <= x) for value, probability in self._rows()))

    def moment(self, order: int) -> Expr:
        values, weights = self.args
        if isinstance(values, Values) and isinstance(weights, Values):
            total = sum(w * x**order for x, w in zip(values.numerators or (), weights.numerators or (), strict=True))
            return Rational(total, weights.denominator * values.denominator**order) / self.total()
        return expand(Add(*(w * x**order for x, w in zip(values, weights, strict=True)))) / self.total()

    def _rows(self) -> tuple[tuple[Expr, Expr], ...]:
        total = self.total()
        return tuple((value, weight / total) for value, weight in zip(self.values, self.weights, strict=True))

    def _factorises(self) -> bool:
        """Whether the mass is a product of powers, which is the form that a likelihood needs."""
        return isinstance(self.values, Values) and not isinstance(self.weights, Values)

    def _sympystr(self, printer: Any) -> str:
        rows = [(self.values[k], self.weights[k]) for k in range(min(len(self.values), 12))]
        counted = self.population_size() is not None
        bare = counted and self.total() == len(self.values)
        shown = [printer._print(x) if bare else f"{printer._print(x)}: {printer._print(w)}" for x, w in rows]
        name = "Population" if counted else "Mass"
        return f"{name}({', '.join(shown)}{', ...' * (len(self.values) > 12)})"


class MassTable(Weighted):
    """MassTable({0: 1 - p, 1: p}), or MassTable(values, probabilities). With tuples as values, it is a JointTable."""

    def __new__(cls, values: Any, probabilities: Any = None) -> Any:
        if _is_row(next(iter(values), None)):
            return JointTable(values, probabilities)
        self = Basic.__new__(cls, *_merged(values, probabilities, "probability"))
        if (total := expand(Add(*self.weights))).is_number and total.equals(1) is False:
            raise InvalidQuestion(f"the probabilities total {total}, not 1")
        return self

    def conditions(self) -> tuple[Boolean, ...]:
        symbolic = [probability for probability in self.weights if not probability.is_number]
        total = expand(Add(*self.weights))
        bounds = [bound for probability in symbolic for bound in (probability >= 0, probability <= 1)]
        return (*bounds, *([] if total.is_number else [Eq(total, 1)]))


class Population(Law):
    """Finitely many individuals, each as likely to be drawn as any other.

    `members` is a list, a range, an array or a column of values, or a mapping from value to count. A member with
    several measurements is a tuple. A population that is not listed has a `size`, a `mean`, a `variance` with divisor
    `size`, and higher central `moments`.

    >>> se.variance(se.Sample("X", se.Population([1, 2, 3, 4]), size=2, replace=False).mean())
    5/12
    """

    discrete = True

    def __new__(
        cls, members: Any = None, *, size: Any = None, mean: Any = None, variance: Any = None, moments: Any = ()
    ) -> Any:
        described = [part is not None for part in (size, mean, variance)]
        if any(described) if members is not None else not all(described):
            raise InvalidQuestion("a population needs either its members, or its size, mean and variance")
        if members is None:
            return UnlistedPopulation(size, mean, variance, *moments)
        if isinstance(members, range) and members:
            return Run(members[0], members[-1], members.step)
        if hasattr(members, "general_term"):
            return _of_sequence(members)
        if isinstance(members, Mapping):
            return (JointPopulation if any(map(_is_row, members)) else ListedPopulation)(members)
        if isinstance(members, list | tuple) and members and _is_row(members[0]):
            return JointPopulation(members, [1] * len(members))
        if isinstance(members, str) or not isinstance(members, Iterable):
            raise InvalidQuestion("the members of a population are given in a list, as in Population([1, 2, 3])")
        return ListedPopulation(*_tally(members))


class ListedPopulation(Weighted, Population):
    """ListedPopulation(values, counts)."""

    def __new__(cls, values: Any, counts: Any = None) -> "ListedPopulation":
        self = Basic.__new__(cls, *_merged(values, counts, "count"))
        counts = self.weights
        if counts.denominator != 1 if isinstance(counts, Values) else S.false in map(Whole, counts):
            raise InvalidQuestion("the counts of a population must be whole numbers")
        return self

    def total(self) -> Expr:
        return Integer(sum(self.weights.numerators or ())) if isinstance(self.weights, Values) else Add(*self.weights)

    def population_size(self) -> Expr:
        return self.total()

    def conditions(self) -> tuple[Boolean, ...]:
        if isinstance(self.weights, Values):
            return ()
        symbolic = [count for count in self.weights if not count.is_number]
        return (*map(Whole, symbolic), *(count >= 0 for count in symbolic), self.total() >= 1)


class Run(Population):
    """Run(first, last, step): the population first, first + step, ..., last. It is never listed without need."""

    def __new__(cls, first: Any, last: Any, step: Any = 1) -> "Run":
        first, last, step = map(exact, (first, last, step))
        if step.is_negative:
            first, last, step = last, first, -step
        self = Basic.__new__(cls, first, last, step)
        if step == 0 or S.false in self.conditions() or S.Infinity in (last, -first):
            raise InvalidQuestion(f"steps of {step} do not lead from {first} to {last}")
        return self

    def population_size(self) -> Expr:
        first, last, step = self.args
        return expand((last - first) / step + 1)

    def conditions(self) -> tuple[Boolean, ...]:
        size = self.population_size()
        constant, rest = size.as_coeff_Add()
        whole = Whole(rest if constant.is_Integer else size)
        return tuple(condition for condition in (whole, size >= 1, self.args[2] > 0) if condition is not S.true)

    def support(self) -> tuple[Expr, Expr]:
        return self.args[0], self.args[1]

    def contains(self, x: Expr) -> Boolean:
        first, last, step = self.args
        ends = bounded(Ge, x, first), bounded(Le, x, last)
        return And(*ends, Whole(x if step == 1 and first.is_Integer else (x - first) / step))

    def density(self, x: Expr) -> Expr:
        return 1 / self.population_size()

    def cdf(self, x: Expr) -> Expr:
        first, _, step = self.args
        return (floor((x - first) / step) + 1) / self.population_size()

    def moment(self, order: int) -> Expr:
        (first, _, step), size = self.args, self.population_size()
        # Faulhaber's formula gives the mean of k^r over k = 0, ..., size - 1.
        means = [(bernoulli(r + 1, size) - bernoulli(r + 1, 0)) / ((r + 1) * size) for r in range(order + 1)]
        return factor(Add(*(binomial(order, r) * first ** (order - r) * step**r * m for r, m in enumerate(means))))

    def outcomes(self) -> tuple[tuple[Expr, Expr], ...] | None:
        (first, _, step), size = self.args, self.population_size()
        if not size.is_Integer or size > MAX_OUTCOMES:
            return None
        probability = 1 / size
        return tuple((first + k * step, probability) for k in range(size))

    def _sympystr(self, printer: Any) -> str:
        first, last, step = self.args
        start = (first,) if step == 1 else (first, first + step)
        return f"Population({', '.join(map(printer._print, start))}, ..., {printer._print(last)})"


class UnlistedPopulation(Population):
    """UnlistedPopulation(size, mean, variance, mu_3, mu_4, ...). A last arg may name the sample drawn from it."""

    def __new__(cls, *parameters: Any) -> Any:
        self = Law.__new__(cls, *parameters)
        if S.false in self.conditions():
            raise InvalidQuestion("a population has a whole, positive size and no negative even moment")
        return self

    @property
    def stated(self) -> tuple[Expr, ...]:
        return tuple(arg for arg in self.args if not isinstance(arg, Str))

    def of_sample(self, name: str) -> Law:
        return self if self.stated != self.args else UnlistedPopulation(*self.args, Str(name))

    def population_size(self) -> Expr:
        return self.args[0]

    def counts(self) -> tuple[Expr, ...]:
        return (self.args[0],)

    def conditions(self) -> tuple[Boolean, ...]:
        size, _, variance = self.args[:3]
        spread = variance.base > 0 if variance.is_Pow and variance.exp == 2 and variance.base.is_Symbol else True
        return (Whole(size), size >= 1, *(moment >= 0 for moment in self.stated[2::2]), exact(spread))

    def contains(self, x: Expr) -> Boolean:
        return S.true

    def central_moment(self, order: int) -> Expr:
        if order < 2:
            return Integer(1 - order)
        if order < len(self.stated):
            return self.stated[order]
        return Symbol("_".join(["mu", str(order), *(arg.name for arg in self.args[len(self.stated) :])]))

    def moment(self, order: int) -> Expr:
        mean = self.args[1]
        return Add(*(binomial(order, r) * self.central_moment(r) * mean ** (order - r) for r in range(order + 1)))

    def has_moment(self, order: int) -> Boolean:
        return S.true if order < len(self.stated) else Finite(self.central_moment(order))


class PopulationOfTerms(Population):
    """The terms of a sequence, such as the constants y_1, ..., y_N or a sample. The one arg is their Sum.

    >>> se.Population(se.Constants("y", size=n)).moment(2)
    Sum(y[j]**2, (j, 1, n))/n
    """

    def __new__(cls, total: Sum) -> "PopulationOfTerms":
        return Basic.__new__(cls, total)

    def member(self, number: Expr) -> Expr:
        term, (index, _, _) = self.args[0].args
        return substitute(term, {index: number})

    def population_size(self) -> Expr:
        return self.args[0].args[1][2]

    def counts(self) -> tuple[Expr, ...]:
        return (self.population_size(),)

    def conditions(self) -> tuple[Boolean, ...]:
        return tuple(c for c in (Whole(self.population_size()), self.population_size() >= 1) if c is not S.true)

    def contains(self, x: Expr) -> Boolean:
        return S.true

    def moment(self, order: int) -> Expr:
        term, limits = self.args[0].args
        return sum_over(term**order, *limits) / self.population_size()

    def outcomes(self) -> tuple[tuple[Expr, Expr], ...] | None:
        size = self.population_size()
        if not size.is_Integer or size > MAX_OUTCOMES:
            return None
        return tuple((self.member(Integer(k + 1)), 1 / size) for k in range(size))

    def _sympystr(self, printer: Any) -> str:
        return f"Population({printer._print(self.member(S.One))}, ..., {self.member(self.population_size())})"


def _of_sequence(members: Any) -> Population:
    """The population of the terms of a Sequence: listed where they are numbers."""
    index = fresh_index(members.term, members.size, Symbol("i"))
    law = PopulationOfTerms(sum_over(members.on([index]).term, index, 1, members.size))
    values = [value for value, _ in law.outcomes() or ()]
    return Population(values) if values and all(value.is_number for value in values) else law


class JointTable(MultivariateLaw, Weighted):
    """JointTable({(0, 0): 1/4, (0, 1): 3/4}), or JointTable(rows, probabilities). A row has each component's value.

    >>> law = JointTable({(0, 0): 0.25, (0, 1): 0.25, (1, 1): 0.5})
    >>> law.marginal(1), law.conditional({0: S.Zero}), law.mixed_moment((1, 1))
    (Mass(0: 1/4, 1: 3/4), Mass(0: 1/2, 1: 1/2), 1/2)
    """

    def __new__(cls, rows: Any, probabilities: Any = None) -> "JointTable":
        self = Basic.__new__(cls, *_merged_rows(rows, probabilities))
        # The same weights on the numbers of the rows: making that law checks them.
        self._of_one(range(len(self.values)), self.weights)
        return self

    @staticmethod
    def _of_one(values: Any, weights: Any) -> Law:
        return MassTable(values, weights)

    @property
    def dimension(self) -> int:
        return len(self.values[0])

    def conditions(self) -> tuple[Boolean, ...]:
        return self._of_one(range(len(self.values)), self.weights).conditions()

    def contains(self, x: Tuple) -> Boolean:
        return Or(*(_coincide(x, row) for row in self.values))

    def density(self, x: Tuple) -> Expr:
        return Add(*(probability * Indicator(_coincide(x, row)) for row, probability in self._rows()))

    def log_density(self, x: Tuple) -> Expr:
        return log(self.density(x))

    def marginal(self, *components: int) -> Law:
        if len(components) == 1:
            return self._of_one([row[components[0]] for row in self.values], self.weights)
        return type(self)([[row[k] for k in components] for row in self.values], self.weights)

    def conditional(self, given: Mapping[int, Expr]) -> Law | None:
        point = Tuple(*given.values())
        matches = [_coincide(point, Tuple(*(row[k] for k in given))) for row in self.values]
        if not all(match in (S.true, S.false) for match in matches):
            return None
        kept = {row: probability for (row, probability), match in zip(self._rows(), matches, strict=True) if match}
        if not kept:
            raise InvalidQuestion("the values that are given have probability 0")
        chance = Add(*kept.values())
        table = JointTable(kept, [cancel(probability / chance) for probability in kept.values()])
        return table.marginal(*(k for k in range(self.dimension) if k not in given))

    def mixed_moment(self, orders: tuple[int, ...]) -> Expr:
        terms = (p * Mul(*(x**order for x, order in zip(row, orders, strict=True))) for row, p in self._rows())
        return expand(Add(*terms))


class JointPopulation(JointTable):
    """JointPopulation(rows, counts): finitely many individuals, each with several measurements.

    >>> JointPopulation([(4, 1), (5, 2), (5, 2)], [1, 1, 1]).marginal(0)
    Population(4: 1, 5: 2)
    """

    @staticmethod
    def _of_one(values: Any, weights: Any) -> Law:
        return ListedPopulation(values, weights)

    def total(self) -> Expr:
        return Add(*self.weights)

    def population_size(self) -> Expr:
        return self.total()


def _is_row(value: Any) -> bool:
    return isinstance(value, tuple | list | Tuple)


def _coincide(point: Tuple, row: Tuple) -> Boolean:
    return And(*(Eq(x, value) for x, value in zip(point, row, strict=True)))


def _merged_rows(rows: Any, weights: Any) -> tuple[Tuple, Tuple]:
    """The args of a JointTable, with each row once."""
    if weights is None:
        rows, weights = rows.keys(), rows.values()
    merged: dict[Tuple, Expr] = {}
    for row, weight in zip(map(exact, rows), map(exact, weights), strict=True):
        if not isinstance(row, Tuple) or len(row) != len(next(iter(merged), row)):
            raise InvalidQuestion("each row of a joint table has one value for each component")
        if not all(isinstance(x, Expr) and (x.is_real or not x.is_number) for x in row):
            raise InvalidQuestion(f"the row {row} is not one of real numbers")
        if weight.is_negative:
            raise InvalidQuestion(f"the row {row} cannot have the weight {weight}")
        merged[row] = merged.get(row, S.Zero) + weight
    kept = {row: weight for row, weight in merged.items() if weight != 0}
    return Tuple(*kept), Tuple(*kept.values())


def _tally(members: Any) -> tuple[Any, Any]:
    """The different values among the members, and how often each occurs."""
    if not isinstance(members, Values):
        # An array's own integers are slow to convert one by one. Its floats keep their type, for their digits.
        whole = getattr(getattr(members, "dtype", None), "kind", "") in ("i", "u") and members.ndim == 1
        members = Values(members.tolist() if whole else members)
    if members.numerators is None:
        return list(members), [1] * len(members)
    counts = Counter(members.numerators)
    points = sorted(counts)
    return Values(points, members.denominator), Values(map(counts.__getitem__, points))


def _merged(values: Any, weights: Any, weight_is: str) -> tuple[Basic, Basic]:
    """The args of a Weighted law, with one row for each value that can occur."""
    if weights is None:
        values, weights = values.keys(), values.values()
    if not (isinstance(values, Values) and isinstance(weights, Values) and _in_final_form(values, weights)):
        merged: dict[Expr, Expr] = {}
        for value, weight in zip(map(exact, values), map(exact, weights), strict=True):
            if not isinstance(value, Expr) or (value.is_number and not value.is_real):
                raise InvalidQuestion(f"the value {value} is not a real number")
            if weight.is_number and not weight.is_nonnegative:
                raise InvalidQuestion(f"a {weight_is} cannot be {weight}")
            merged[value] = merged.get(value, S.Zero) + weight
        kept = [value for value, weight in merged.items() if weight != 0]
        kept = sorted(kept) if all(value.is_Rational for value in kept) else kept
        values, weights = _packed(kept), _packed([merged[value] for value in kept])
    if not len(values):
        raise InvalidQuestion("there is no value to draw")
    return values, weights


def _in_final_form(values: Values, weights: Values) -> bool:
    points, counts = values.numerators, weights.numerators
    return bool(points and counts and min(counts) > 0 and all(map(int.__lt__, points, points[1:])))


def _packed(items: list[Expr]) -> Basic:
    return Values(items) if all(item.is_Rational for item in items) else Tuple(*items)
