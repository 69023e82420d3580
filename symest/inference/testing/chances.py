"""The working of a p-value or a power: the chance of some tails of a law, as a sum, an integral or a tabled value."""

from collections.abc import Mapping
from typing import NamedTuple

from sympy import Basic, Expr, Ge, Integral, Le, S, Sum, Symbol, binomial, ceiling, floor, sign
from sympy.core.symbol import Str

from symest.algebra.expr.binders import bind
from symest.inference.intervals.normal_model import STANDARD_NORMAL
from symest.inference.intervals.pivots import letter
from symest.model import families as f
from symest.model.law import Law
from symest.model.quantities import Probability
from symest.model.tails import outcomes_of
from symest.results.arithmetic import figure, relation_to, shown_line
from symest.results.steps import Equation, Text, say
from symest.results.unevaluated import Factors, Raised, StandardNormalCDF, Terms, plain

P_VALUE, POWER = Str("p-value"), Str("power")
MAX_TERMS = 6
_COUNTS = (f.Binomial, f.Poisson, f.NegativeBinomial)
_TABLED = (f.StudentT, f.ChiSquared, f.FisherF)


class TailEvent(NamedTuple):
    """The event that `variable`, which has `law`, is in a tail. `starts` has where each begins, by its side."""

    variable: Expr
    law: Law
    starts: Mapping[int, Expr]

    def chance(self) -> Expr:
        """P(X >= a) + P(X <= b)."""
        events = ((Ge if side > 0 else Le)(self.variable, at, evaluate=False) for side, at in self._ordered())
        return total_of([Probability(event) for event in events])

    def _ordered(self) -> list[tuple[int, Expr]]:
        return sorted(self.starts.items(), key=lambda pair: -pair[0])

    def written_out(self) -> tuple[Expr, Text] | None:
        """The chance by Φ, as a sum or as an integral, with the reason; None where it is read from tables."""
        tails = [_written_out(self.law, at, side) for side, at in self._ordered()]
        if None in tails:
            return None
        if self.law == STANDARD_NORMAL:
            return total_of(tails), ""
        return total_of(tails), "adding the masses" if self.law.discrete else "integrating the density"

    def masses(self) -> list[Expr]:
        """The chance of each value in the tails, where those are few; otherwise nothing."""
        if not self.law.discrete or not all(at.is_number for at in self.starts.values()):
            return []
        found: list[Expr] = []
        for side, at in self._ordered():
            if not isinstance(self.law, _COUNTS):
                found += [mass for value, mass in outcomes_of(self.law) if (side * (value - at)).is_nonnegative]
                continue
            low, high = _counts_in(self.law, at, side)
            if not (high - low).is_Integer or high - low >= MAX_TERMS:
                return []
            found += [self.law.density(S(k)) for k in range(low, high + 1)]
        return found if len(found) <= MAX_TERMS else []

    def in_numbers(self, left: Basic, reason: Text, chances: list[Expr], times: int = 1) -> list[Equation]:
        """The lines from the event to its chance, where all is numbers. `chances` has each tail's, upper first."""
        shown = self if self.law.discrete else self._replace(starts={s: figure(x) for s, x in self.starts.items()})
        is_exact = self.law.discrete or all(relation_to(at) == "=" for at in self.starts.values())

        def multiple(formula: Expr) -> Expr:
            return formula if times == 1 else Factors(times, formula)

        lines = [shown_line(left, multiple(shown.chance()), reason, "=" if is_exact else "approx")]
        if (written := shown.written_out()) is not None:
            lines.append(shown_line(None, multiple(written[0]), written[1]))
        terms, value = self.masses() or chances, times * sum(chances)
        source = say("from the distribution function of {}", self.law) if isinstance(self.law, _TABLED) else ""
        if len(terms) > 1 or times > 1:
            is_exact = is_exact and all(relation_to(term) == "=" for term in terms)
            numbers = multiple(total_of([figure(term) for term in terms]))
            lines.append(shown_line(None, numbers, source, "=" if is_exact else "approx"))
            source = ""
        return [*lines, shown_line(None, figure(value), source, relation_to(value) if is_exact else "approx")]


def total_of(terms: list) -> Expr:
    """The sum of the terms in this order."""
    flat = [part for term in terms for part in (term.args if isinstance(term, Terms) else [term])]
    return flat[0] if len(flat) == 1 else Terms(*flat)


def _counts_in(law: Law, at: Expr, side: int) -> tuple[Expr, Expr]:
    low, high = law.support()
    return (ceiling(at), high) if side > 0 else (low, floor(at))


def _written_out(law: Law, at: Expr, side: int) -> Expr | None:
    if law == STANDARD_NORMAL:
        return Terms(1, -StandardNormalCDF(at)) if side > 0 else StandardNormalCDF(at)
    if isinstance(law, _TABLED) or not plain(at).is_number or (law.discrete and not isinstance(law, _COUNTS)):
        return None
    first, last = law.support()
    if not law.discrete:
        signs = [sign(gap) for gap in (plain(at) - first, last - plain(at)) if gap.is_number]
        x = letter("xtu", law)
        limits = (x, at, last) if side > 0 else (x, first, at)
        return Integral(law.density(x), limits) if signs == [1, 1] else None
    k, (low, high) = letter("kjx", law), _counts_in(law, at, side)
    if (high - low).is_negative or (low - first).is_negative or (last - high).is_negative:
        return None
    if high is S.Infinity and low > first:
        return Terms(1, -_added(law, k, first, low - 1))
    return _added(law, k, low, high)


def _added(law: Law, k: Symbol, low: Expr, high: Expr) -> Expr:
    if isinstance(law, f.NegativeBinomial) and law.args[0] == 1:
        return bind(Sum, Factors(law.args[1], Raised(1 - law.args[1], k)), (k, low, high))
    if not isinstance(law, f.Binomial):
        return bind(Sum, law.density(k), (k, low, high))
    trials, p = law.args
    # A fraction keeps its power whole, as (1/3)^k.
    return bind(Sum, Factors(binomial(trials, k), Raised(p, k), Raised(1 - p, trials - k)), (k, low, high))
