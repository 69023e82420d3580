"""What an interval is made from: a pivot, or some other way to bound one function of the parameters."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple, Protocol

from sympy import And, Basic, Dummy, Expr, Le, S, Symbol, Tuple

from symest.algebra.calculus.branching import Case
from symest.algebra.expr.binders import substitute
from symest.algebra.numeric.distributions import Tabulated
from symest.algebra.numeric.numbers import as_typed
from symest.algebra.present.tidy import tidy
from symest.algebra.signs.domain import Domain
from symest.frozen import frozen
from symest.model import families as f
from symest.model.law import Law
from symest.model.quantities import Probability
from symest.model.variables import names_within
from symest.results.arithmetic import INTERVAL, Arithmetic
from symest.results.records import Result
from symest.results.steps import Equation, Remark, Step, listing, say
from symest.results.unevaluated import Factors, Over, Terms
from symest.sampling.quantiles.laws import cdf_of, quantile_of

# A value of what a pivot is about, and a value of the pivot itself.
ESTIMAND, PIVOT = Dummy("psi"), Dummy("w")


class Tails(NamedTuple):
    """The chance that the lower end is too high, and that the upper end is too low. An end that is not wanted has 0."""

    lower: Expr
    upper: Expr

    @classmethod
    def of(cls, level: Expr, side: str) -> "Tails":
        miss = 1 - level
        return {"both": cls(miss / 2, miss / 2), "lower": cls(miss, S.Zero), "upper": cls(S.Zero, miss)}[side]

    def mirrored(self) -> "Tails":
        return Tails(self.upper, self.lower)

    @property
    def level(self) -> Expr:
        return 1 - self.lower - self.upper


class Inversion(Protocol):
    """A way to bound `estimand`, a function of the parameters, by ends that lie within `reach`."""

    @property
    def estimand(self) -> Expr: ...

    @property
    def reach(self) -> tuple[Expr, Expr]: ...

    @property
    def may_touch(self) -> bool:
        """Whether an end can be on the edge of `reach`."""

    def ends(self, tails: Tails, domain: Domain) -> Result:
        """A Result whose value is the Tuple of the two ends. One that is not wanted is the end of `reach`."""

    def steps(self, tails: Tails, subject: Expr, ends: Tuple, domain: Domain) -> Iterator[Step]:
        """The argument, which closes with `ends` as bounds on `subject`, a monotone function of the estimand."""


@frozen
class Pivot:
    """`formula`, in the draws and ESTIMAND, has `law` whatever the parameters are. It falls as ESTIMAND grows.

    `solution` is the ESTIMAND at which it equals PIVOT. `basis` holds its conditions, the steps that give its law,
    and the ingredients of the formula. `name` is its letter in those steps. Where they give the solution as a centre
    less PIVOT times an error, `in_letters` has those two. Where it is a statistic over PIVOT, `numerator` is that
    statistic in their letters.
    """

    estimand: Expr
    formula: Expr
    solution: Expr
    law: Law
    reach: tuple[Expr, Expr]
    name: Symbol
    basis: Result
    in_letters: tuple[Expr, Expr] | None = None
    numerator: Expr | None = None
    may_touch = False

    def at(self, value: Expr) -> Expr:
        """The pivot where the estimand has this value: under a null hypothesis, the test statistic."""
        return substitute(self.formula, {ESTIMAND: value})

    def critical_values(self, tails: Tails, domain: Domain) -> tuple[Expr | None, Expr | None]:
        """The values of the pivot at the lower and at the upper end of the estimand. The first is the greater."""
        high = None if tails.lower == 0 else quantile_of(self.law, 1 - tails.lower, domain)
        if tails.upper == 0:
            return high, None
        if isinstance(self.law, f.Family) and self.law.centre() == 0:
            return high, -quantile_of(self.law, 1 - tails.upper, domain)
        return high, quantile_of(self.law, tails.upper, domain)

    def ends(self, tails: Tails, domain: Domain) -> Result:
        critical, basis = self.critical_values(tails, domain), self.basis
        pairs = zip(critical, self.reach, strict=True)
        ends = Tuple(*(edge if point is None else substitute(self.solution, {PIVOT: point}) for point, edge in pairs))
        points = (
            -point if point.could_extract_minus_sign() else point for point in critical[::-1] if point is not None
        )
        shown = tuple((point, point) for point in dict.fromkeys(points) if point.has(Tabulated))
        return Result(
            ends,
            basis.conditions,
            generic=basis.generic,
            ingredients=basis.ingredients + shown,
            arithmetic=basis.arithmetic,
        )

    def ends_in_letters(self, tails: Tails, domain: Domain) -> Tuple | None:
        """The ends in the letters of the steps, where there are such."""
        pairs = list(zip(self.critical_values(tails, domain), self.reach, strict=True))
        if self.in_letters is not None:
            return Tuple(
                *(edge if point is None else _less_a_multiple(*self.in_letters, point) for point, edge in pairs)
            )
        if self.numerator is not None:
            return Tuple(*(edge if point is None else Over(self.numerator, point) for point, edge in pairs))
        return None

    def steps(self, tails: Tails, subject: Expr, ends: Tuple, domain: Domain) -> Iterator[Step]:
        yield from self.basis.explain()
        high, low = self.critical_values(tails, domain)
        points = [(order, point) for order, point in ((tails.upper, low), (1 - tails.lower, high)) if point is not None]
        if not any(point.has(Tabulated) for _, point in points):
            cdf = distribution_function(self.law, self.name, domain)
            values = listing((say("{} at {}", as_typed(order), point) for order, point in points), " and ")
            yield Remark(say("Its distribution function, {}, is {}.", cdf, values))
        reason = say("{} is a pivot: its distribution is known", self.name)
        yield Equation(as_typed(tails.level), Probability(between(low, self.name, high)), reason, role="supposition")
        if (in_letters := self.ends_in_letters(tails, domain)) is not None and subject == self.estimand:
            low, high = (None if tail == 0 else end for end, tail in zip(in_letters, tails, strict=True))
        else:
            low, high = (None if end.is_infinite else end for end in ends)
        reason = say("solving for {}", subject)
        yield Equation(None, Probability(between(low, subject, high)), reason, role="supposition")


def distribution_function(law: Law, name: Symbol, domain: Domain) -> Expr:
    """The distribution function of a continuous law within its support, in the small letter of its variable."""
    x = letter([name.name.lower(), "x", "t"], law)
    inside = Case(domain).within(x, *law.support()).domain
    return tidy(
        inside.refine(cdf_of(f.Exponential(rate=S.Half) if law == f.ChiSquared.of(2) else law, x, domain)), inside
    )


def _less_a_multiple(centre: Expr, error: Expr, times: Expr) -> Expr:
    negative = times.could_extract_minus_sign()
    margin = Factors(-times if negative else times, error)
    return Terms(*ordered_terms(centre), margin if negative else -margin)


def ordered_terms(expr: Expr) -> list[Expr]:
    """The terms of a sum, with those that are subtracted last."""
    return sorted(filter(None, expr.as_ordered_terms()), key=lambda term: term.could_extract_minus_sign())


def between(low: Expr | None, middle: Expr, high: Expr | None) -> Basic:
    """low <= middle <= high as it is written, without the sides that are None."""
    pairs = [pair for pair in ((low, middle), (middle, high)) if None not in pair]
    return (
        And(*(Le(*pair, evaluate=False) for pair in pairs), evaluate=False)
        if len(pairs) > 1
        else Le(*pairs[0], evaluate=False)
    )


def letter(letters: Iterable[str], *about: Basic) -> Symbol:
    """The first of the letters that no name in `about` has, or else the first with a number."""
    taken, choices = {name.name for name in names_within(Tuple(*about))}, list(letters)
    numbered = (f"{choices[0]}_{k}" for k in range(len(taken) + 1))
    return Symbol(next(name for name in (*choices, *numbered) if name not in taken))


def ratio_of(first: Pivot, second: Pivot, name: Symbol) -> Pivot | None:
    """The F pivot for the ratio of the estimands of two independent chi-squared pivots; None for other pivots."""
    pair = (first, second)
    if not all(isinstance(pivot.law, f.ChiSquared) and pivot.reach == (0, S.Infinity) for pivot in pair):
        return None
    degrees = [pivot.law.args[0] for pivot in pair]
    ratio = first.at(S.One) / degrees[0] / (second.at(S.One) / degrees[1])
    law = f.FisherF.of(*degrees)

    def explain() -> Iterator[Step]:
        for pivot in pair:
            yield from pivot.basis.explain()
        shown = Over(*(Over(pivot.name, k) for pivot, k in zip(pair, degrees, strict=True)))
        yield Equation(name, shown, role="definition")
        yield Equation(None, law, "the samples are independent", relation="~", role="supposition")

    basis = Result.resting_on([pivot.basis for pivot in pair], None, explain)
    tops = [pivot.numerator / k for pivot, k in zip(pair, degrees, strict=True) if pivot.numerator is not None]
    estimand, numerator = first.estimand / second.estimand, tops[0] / tops[1] if len(tops) == 2 else None
    return Pivot(estimand, ratio / ESTIMAND, ratio / PIVOT, law, first.reach, name, basis, numerator=numerator)


def with_ends_in_numbers(found: Result, ends: Tuple, of: Expr | None = None) -> Result:
    """An interval whose arithmetic closes with these ends, which are in the letters of its steps.

    They are those of the answer, unless they are `of` something else, from which the answer is carried over.
    """

    def in_numbers(numbers: Arithmetic) -> Iterator[Step]:
        finite = [end for end in ends if not end.is_infinite]
        if numbers.has_said(INTERVAL) or not numbers.knows(*finite):
            return
        yield from numbers.named_parts(beside=finite)
        lines = numbers.lines(INTERVAL, ends)
        if of is None:
            yield from lines[:-1]
        else:
            yield Remark(
                say(
                    "For the data, the interval for {} is about {}.",
                    of,
                    listing((line.right for line in lines), " ≈ "),
                )
            )

    return replace(found, arithmetic=(*found.arithmetic, in_numbers))


def law_line(name: Symbol, formula: Expr, law: Law, reason: object) -> Iterator[Step]:
    """name = formula ~ law."""
    yield Equation(name, formula, role="definition")
    yield Equation(None, law, say("{}", reason), relation="~", role="supposition")
