"""Laws that are made from other laws: truncations and mixtures."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from sympy import Add, And, Basic, Dummy, Eq, Expr, Max, Min, Or, S, Tuple, ceiling, expand, floor, log
from sympy.logic.boolalg import Boolean

from symest.algebra.calculus.branching import Case
from symest.algebra.calculus.multiple import Region, over_region
from symest.algebra.calculus.splitting import by_cases
from symest.algebra.expr.binders import free_names
from symest.algebra.expr.conditions import Indicator, Whole
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.signs.domain import Domain
from symest.errors import InvalidQuestion, Undecided
from symest.model.families.family import Conditions, Family, parameter, probability
from symest.model.families.formulas import Density, LawByFormula, Mass, moment_of_formula
from symest.model.law import Law
from symest.model.populations import MassTable


class Composite(Family):
    """A law with laws among its args. It is discrete if they are."""

    @property
    def laws(self) -> tuple[Law, ...]:
        return tuple(arg for arg in self.args if isinstance(arg, Law))

    @property
    def discrete(self) -> bool:  # type: ignore[override]
        return self.laws[0].discrete

    def _check(self) -> None:
        if not all(isinstance(arg, Expr | Law) for arg in self.args) or S.false in self.space():
            raise InvalidQuestion(f"{self} is impossible: it needs {self.needs}")

    def as_formula(self) -> LawByFormula:
        """The same law, as its density or its mass function."""
        x = Dummy("x")
        return (Mass if self.discrete else Density).on(self.density(x), x, *self.support())

    def outcomes(self) -> tuple[tuple[Expr, Expr], ...] | None:
        return self.as_formula().outcomes()


class Truncated(Composite):
    """A law given that low <= X <= high. An end may be infinite.

    >>> se.expectation(se.Sample("X", se.Truncated(se.Exponential(rate=1), 2, S.Infinity)))
    3
    """

    needs = "ends between which the law has a positive probability"

    def __new__(cls, law: Any, low: Any, high: Any) -> Any:
        truncated = cls.of(_with_a_density(law, "truncated"), low, high)
        if isinstance(law, Mixture) and not free_names(truncated) and _chance_kept(truncated) == 0:
            raise InvalidQuestion(f"the law has no value from {low} to {high}")
        return truncated

    @classmethod
    def of(cls, *args: Any) -> Any:
        law, (low, high) = args[0], map(parameter, args[1:])
        if not isinstance(low, Expr) or not isinstance(high, Expr):
            raise InvalidQuestion("write Truncated(F, a, b), for a law F and two ends")
        if isinstance(law, Family):
            return super().of(law, low, high)
        rows = law.outcomes() or ()
        if not rows or free_names(Tuple(low, high, *(value for value, _ in rows))):
            raise Undecided("a table is truncated only where its values and the ends are numbers")
        kept = {value: chance for value, chance in rows if low <= value <= high}
        if not kept:
            raise InvalidQuestion(f"the law has no value from {low} to {high}")
        return MassTable({value: chance / Add(*kept.values()) for value, chance in kept.items()})

    def support(self) -> tuple[Expr, Expr]:
        law, *ends = self.args
        low, high = (
            own if end in INFINITIES and end == side else tighter(own, end) if (own - end).is_number else end
            for own, end, side, tighter in zip(law.support(), ends, (-S.Infinity, S.Infinity), (Max, Min), strict=True)
        )
        if not self.discrete:
            return low, high
        return ceiling(low) if low.is_number else low, floor(high) if high.is_number else high

    def space(self) -> Conditions:
        law, (low, high) = self.args[0], self.support()
        if low is S.Infinity or high is S.NegativeInfinity:
            return (S.false,)
        conditions = []
        if not {low, high} & set(INFINITIES):
            conditions.append(high >= low if self.discrete else high > low)
        if self.discrete:
            conditions += [Whole(end) for end in (low, high) if end not in INFINITIES]
            # At the edge of its range a parameter may leave a count no chance of these values.
            conditions += [c.strict for c in law.conditions() if _is_an_edge(c, law)]
        return *law.conditions(), *conditions

    def ends_within_support(self) -> Conditions:
        """What its formulas need beyond the parameter space, and what an answer therefore states."""
        (low, high), (least, greatest) = self.support(), self.args[0].support()
        pairs = (pair for pair in ((low, least), (greatest, high)) if not set(pair) & set(INFINITIES))
        return tuple(condition for upper, lower in pairs if (condition := upper >= lower) is not S.true)

    def counts(self) -> tuple[Expr, ...]:
        return self.args[0].counts()

    def contains(self, x: Expr) -> Boolean:
        low, high = self.support()
        own = And.make_args(self.args[0].contains(x))
        inside = And(*(bound for end, bound in ((low, x >= low), (high, x <= high)) if end not in INFINITIES))
        return And(inside, *(c for c in own if not Domain([inside, *self.ends_within_support()]).holds(c)))

    def density(self, x: Expr) -> Expr:
        return self.args[0].density(x) / _chance_kept(self)

    def log_density(self, x: Expr) -> Expr:
        return self.args[0].log_density(x) - log(_chance_kept(self))

    def cdf(self, x: Expr) -> Expr | None:
        law, low = self.args[0], self.support()[0]
        if self.discrete or (known := law.cdf(x)) is None:
            return None
        return (known - (S.Zero if low == law.support()[0] else law.cdf(low))) / _chance_kept(self)

    def moment(self, order: int) -> Expr | None:
        return moment_of_formula(self.as_formula(), order, (*self.conditions(), *self.ends_within_support()))[0]

    def has_moment(self, order: int) -> Boolean:
        if self.args[0].has_moment(order) is S.true or not set(self.support()) & set(INFINITIES):
            return S.true
        return moment_of_formula(self.as_formula(), order, (*self.conditions(), *self.ends_within_support()))[1]


def _is_an_edge(condition: Boolean, law: Law) -> bool:
    return getattr(condition, "rel_op", "") in (">=", "<=") and free_names(condition).isdisjoint(law.counts())


@lru_cache(maxsize=128)
def _chance_kept(truncated: Truncated) -> Expr:
    """The probability, before truncation, of the values that are kept."""
    law, (low, high), x = truncated.args[0], truncated.support(), Dummy("x")
    least, greatest = law.support()
    if not law.discrete and law.cdf(x) is not None:
        return (S.One if high == greatest else law.cdf(high)) - (S.Zero if low == least else law.cdf(low))
    # Where only the first values of a count are cut off, they are the fewer.
    outside = law.discrete and high == greatest and least not in INFINITIES
    ends = (least, low - 1) if outside else (low, high)
    bounds = tuple(
        bound for end, bound in zip(ends, (x >= ends[0], x <= ends[1]), strict=True) if end not in INFINITIES
    )
    region = Region((x,), bounds, frozenset([x] if law.discrete else []))

    def chance(case: Case) -> Expr:
        return over_region(law.density(x), region, case).value

    total = by_cases(chance, Domain((*truncated.conditions(), *truncated.ends_within_support())))
    if total.conditions:
        raise Undecided("the probability that the truncation keeps has no closed form")
    return 1 - total.value if outside else total.value


class Mixture(Composite):
    """Mixture([(w, F), (1 - w, G)]): a draw from F with probability w, and else from G. A number is a point mass.

    >>> se.expectation(se.Sample("X", se.Mixture([(p, 0), (1 - p, se.Poisson(4))])))
    4 - 4*p
    """

    needs = "weights that are not negative and total 1"

    def __new__(cls, components: Iterable[tuple[Any, Any]] | Mapping[Any, Any]) -> Any:
        pairs = components.items() if isinstance(components, Mapping) else components
        return cls.of(*(part for weight, law in pairs for part in (weight, _component(law))))

    @classmethod
    def of(cls, *args: Any) -> Any:
        pairs = [(w, law) for w, law in zip(map(parameter, args[::2]), args[1::2], strict=True) if w != 0]
        if (total := expand(Add(*(weight for weight, _ in pairs)))).is_number and total != 1:
            raise InvalidQuestion(f"the weights of the mixture total {total}, not 1")
        if len({law.discrete for _, law in pairs}) > 1:
            raise Undecided("a mixture of discrete and continuous laws has no density: write it as B X + (1 - B) Y")
        if len(pairs) == 1 and total == 1:
            return pairs[0][1]
        if pairs[0][1].discrete and not all(_is_of_whole_numbers(law) for _, law in pairs):
            return _as_table(pairs)
        return super().of(*(part for pair in pairs for part in pair))

    @property
    def components(self) -> tuple[tuple[Expr, Law], ...]:
        """Each weight with its law."""
        return tuple(zip(self.args[::2], self.args[1::2], strict=True))

    def space(self) -> Conditions:
        total = expand(Add(*self.args[::2]))
        own = (c for weight, law in self.components for c in (*probability(weight), *law.conditions()))
        return *own, Eq(total, 1)

    def counts(self) -> tuple[Expr, ...]:
        return tuple(count for law in self.laws for count in law.counts())

    def support(self) -> tuple[Expr, Expr]:
        lows, highs = zip(*(law.support() for law in self.laws), strict=True)
        known = Domain(self.conditions())
        return known.refine(Min(*lows)), known.refine(Max(*highs))

    def contains(self, x: Expr) -> Boolean:
        each = {law.contains(x) for law in self.laws}
        return each.pop() if len(each) == 1 else Law.contains(self, x)

    def density(self, x: Expr) -> Expr:
        return Add(*(weight * law.density(x) * Indicator(self._within(law, x)) for weight, law in self.components))

    def cdf(self, x: Expr) -> Expr | None:
        if any(law.support() != self.support() or law.cdf(x) is None for law in self.laws):
            return None
        return Add(*(weight * law.cdf(x) for weight, law in self.components))

    def moment(self, order: int) -> Expr | None:
        moments = [law.moment(order) for law in self.laws]
        return None if None in moments else Add(*(w * m for w, m in zip(self.args[::2], moments, strict=True)))

    def has_moment(self, order: int) -> Boolean:
        # A weight of 0 would remove its law, but then the formula of the moment need not have a value.
        exists = And(*(law.has_moment(order) for law in self.laws))
        if exists is not S.true and not all(weight.is_number for weight in self.args[::2]):
            return Or(exists, And(*(Eq(w, 0) for w, law in self.components if law.has_moment(order) is not S.true)))
        return exists

    def _within(self, law: Law, x: Expr) -> Boolean:
        """That a value of the mixture is within the support of one of its laws, where its formula does not say so."""
        if not isinstance(law, Family):
            return S.true
        (low, high), (least, greatest) = law.support(), self.support()
        return And(True if low == least else x >= low, True if high == greatest else x <= high)

    def _sympystr(self, printer: Any) -> str:
        return f"Mixture({', '.join(f'{printer._print(w)}: {printer._print(law)}' for w, law in self.components)})"


def _component(law: Any) -> Law:
    if isinstance(law, int | float | Expr):
        return MassTable({parameter(law): 1})
    return _with_a_density(law, "mixed")


def _with_a_density(law: Basic, verb: str) -> Law:
    if not isinstance(law, Law) or law.joint or law.dimension > 1:
        raise InvalidQuestion(f"only the law of one variable can be {verb}")
    if law.outcomes() is None:
        law.density(Dummy("x"))
    if isinstance(law, Family) and law.discrete and not _is_of_whole_numbers(law):
        raise Undecided(f"a mass function can be {verb} only where its values are whole numbers")
    return law


def _is_of_whole_numbers(law: Law) -> bool:
    x = Dummy("x")
    return Whole(x) in And.make_args(law.contains(x)) or all(v.is_Integer for v, _ in law.outcomes() or [(x, 1)])


def _as_table(pairs: list[tuple[Expr, Law]]) -> MassTable:
    if any(law.outcomes() is None for _, law in pairs):
        raise Undecided("the values of a discrete mixture must be whole numbers, or few enough to list")
    rows = [(value, weight * chance) for weight, law in pairs for value, chance in law.outcomes() or ()]
    return MassTable(*zip(*rows, strict=True))
