"""Numbers that are right to the digits shown."""

from sympy import Basic, Expr, Integral, Rational, Sum

from symest.algebra.expr.binders import free_names
from symest.algebra.matrices.nodes import has_matrices
from symest.algebra.matrices.normal import matrix_normalise
from symest.algebra.numeric.numbers import rational_enclosure
from symest.algebra.signs.domain import Domain
from symest.errors import SymestError
from symest.frozen import frozen
from symest.model.context import Context, Fact
from symest.model.quantities import Quantity
from symest.model.variables import unfold
from symest.proof.definitions import eliminate, with_stated_moments
from symest.proof.relevance import relevant
from symest.proof.sides import work
from symest.results.unevaluated import plain


@frozen
class Number:
    """The `exact` value of a side, which lies from `low` to `high`, and the facts that gave it."""

    exact: Expr
    low: Rational
    high: Rational
    uses: frozenset[Fact]

    def is_within(self, distance: Rational, other: "Number") -> bool:
        """Whether the two certainly differ by no more than `distance`."""
        return bool(max(self.high - other.low, other.high - self.low) <= distance)

    def is_beyond(self, distance: Rational, other: "Number") -> bool:
        """Whether the two certainly differ by more than `distance`."""
        return bool(max(self.low - other.high, other.low - self.high) > distance)


def number_of(side: Basic, context: Context) -> Number | None:
    """The number that the facts make of a side, with no condition. None if they leave it open."""
    try:
        facts = relevant(context.facts, plain(side))
        written, stated = with_stated_moments([unfold(plain(side))], facts)
        written, facts, used = eliminate(written, facts)
        worked = work(written[0], facts, (), closed=True)
        value = matrix_normalise(worked.value, Domain()).value if has_matrices(worked.value) else worked.value
        if not isinstance(value, Expr) or free_names(value) or value.has(Quantity, Integral, Sum) or worked.conditions:
            return None
        ends = (value, value) if value.is_Rational else rational_enclosure(value)
    except SymestError:
        return None
    if ends is None:
        return None
    low, high = (Rational(int(end.p), int(end.q)) for end in ends)
    return Number(value, low, high, worked.uses.union(stated, used))
