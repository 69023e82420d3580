"""The most likely cell probabilities when two products of them are tied, as by independence or an odds ratio."""

from collections.abc import Sequence
from typing import NamedTuple

from sympy import Add, Expr, Mul, Rational, S, Symbol

from symest.algebra.expr.binders import substitute
from symest.algebra.univariate.zeros import zeros

MULTIPLIER = Symbol("eta")


class Odds(NamedTuple):
    """`times` the product of each p[j]^powers[j]. The powers total 0, so counts serve as well as probabilities."""

    times: Rational
    powers: tuple[int, ...]

    def at(self, counts: Sequence[Expr]) -> Expr:
        return self.times * Mul(*(count**power for count, power in zip(counts, self.powers, strict=True)))

    def shifted(self, counts: Sequence[Expr]) -> list[Expr]:
        return [count + power * MULTIPLIER for count, power in zip(counts, self.powers, strict=True)]

    def fitted(self, counts: Sequence[Expr]) -> list[Expr]:
        """The shifted counts at which the odds are 1. While all are positive, the odds rise from 0 to infinity."""
        pairs = list(zip(counts, self.powers, strict=True))
        low, high = (
            max(-x / power for x, power in pairs if power > 0),
            min(-x / power for x, power in pairs if power < 0),
        )
        (shift,) = zeros(self.at(self.shifted(counts)) - 1, MULTIPLIER, low, high)
        return [substitute(count, {MULTIPLIER: shift}) for count in self.shifted(counts)]


def find_odds(gap: Expr, probabilities: Sequence[Expr]) -> Odds | None:
    """Odds that are above, at or below 1 as `gap` is above, at or below 0, where the probabilities are positive."""
    sides = {}
    for term in Add.make_args(gap):
        times, product = term.as_coeff_Mul()
        sides[times > 0] = times, product.as_powers_dict() if product is not S.One else {}
    if len(sides) != 2 or len(gap.args) != 2:
        return None
    if not all(p in probabilities and k.is_Integer for _, powers in sides.values() for p, k in powers.items()):
        return None
    (top, above), (bottom, below) = sides[S.true], sides[S.false]
    powers = tuple(int(above.get(p, 0) - below.get(p, 0)) for p in probabilities)
    return Odds(-top / bottom, powers) if any(powers) and not sum(powers) else None
