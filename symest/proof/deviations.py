"""Sums of squares of deviations: the identity that splits one in two, and their independence under normality."""

from collections.abc import Iterator
from typing import NamedTuple

from sympy import Add, Basic, Expr, MatrixSymbol, Mul, Sum, Tuple

from symest.algebra.expr.binders import bind, free_names, fresh_index, outermost, substitute
from symest.algebra.matrices.nodes import has_matrices
from symest.algebra.normal_form.normal import is_zero
from symest.algebra.present.indices import with_first_indices
from symest.algebra.signs.domain import Domain
from symest.model.quantities import is_random
from symest.model.variables import Definition, label_of, meaning, unfold
from symest.results.steps import Text, say
from symest.results.unevaluated import Bracketed, Factors, Raised, Terms

Limits = tuple[Expr, ...]


class SquaredDeviations(NamedTuple):
    """The sum of the squares of `deviation` over the `ranges`, outermost first."""

    deviation: Expr
    ranges: tuple[Limits, ...]

    @classmethod
    def of(cls, statistic: Basic) -> "SquaredDeviations | None":
        """The sum of squares that a statistic is, or is the name of."""
        body, ranges = _meant(statistic), []
        while isinstance(body, Sum):
            body, limits = outermost(body)
            ranges.append(tuple(limits))
        return cls(body.base, tuple(ranges)) if ranges and body.is_Pow and body.exp == 2 else None

    def total(self, term: Expr) -> Expr:
        for limits in reversed(self.ranges):
            term = bind(Sum, term, limits)
        return term

    def over(self, indices: list[Expr]) -> "SquaredDeviations":
        """The same sum, with these as its indices."""
        names = {limits[0]: index for limits, index in zip(self.ranges, indices, strict=True)}
        return SquaredDeviations(
            substitute(self.deviation, names), tuple(tuple(substitute(Tuple(*r), names)) for r in self.ranges)
        )


def _meant(statistic: Basic) -> Basic:
    while isinstance(statistic, Definition) and not statistic.shape:
        statistic = meaning(statistic)
    return statistic


class Split(NamedTuple):
    """A sum of squares whose deviation is `first` plus `second`."""

    whole: SquaredDeviations
    first: Expr
    second: Expr

    @property
    def cross(self) -> Expr:
        """The sum of the products of the two parts."""
        return self.whole.total(self.first * self.second)

    def lines(self, other_side: Expr, why_zero: Text) -> list[tuple[Expr, Text]]:
        """The chain from the whole to the other side of the identity, where the cross term is 0."""
        total, parts = self.whole.total, [Terms(*_ordered(part)) for part in (self.first, self.second)]
        squares = [total(Raised(part, 2)) for part in parts]
        lines: list[tuple[Expr, Text]] = [
            (total(Raised(Terms(*map(Bracketed, parts)), 2)), "subtracting and adding the same term"),
            (Terms(squares[0], Factors(2, total(Factors(*parts))), squares[1]), "expanding the square"),
            (other_side, why_zero),
        ]
        return lines

    def why_zero(self, domain: Domain) -> Text | None:
        """Why the cross term is 0, if the second part is a constant of the inner sum and the first adds up to 0."""
        limits = self.whole.ranges[-1]
        inner = bind(Sum, self.first, limits)
        if limits[0] in free_names(self.second) or not is_zero(unfold(inner), domain):
            return None
        return say("the cross term is 0, since {} = 0", inner)


def _ordered(deviation: Expr) -> list[Expr]:
    return sorted(Add.make_args(deviation), key=lambda term: term.could_extract_minus_sign())


def splits_of(side: Basic, other_side: Basic) -> Iterator[Split]:
    """Each way to split one side, a sum of squares, by a sum of squares that is a term of the other."""
    whole = SquaredDeviations.of(side)
    if whole is None or not isinstance(other_side, Expr) or len(terms := Add.make_args(other_side)) != 2:
        return
    indices = [limits[0] for limits in whole.ranges]
    for part in filter(None, map(SquaredDeviations.of, terms)):
        if len(part.ranges) != len(indices) or (part := part.over(indices)).ranges != whole.ranges:
            continue
        for first in (part.deviation, -part.deviation):
            second = _without_copies(whole.deviation - first)
            if len(Add.make_args(second)) <= len(Add.make_args(whole.deviation)):
                yield Split(whole, first, second)


def _without_copies(total: Expr) -> Expr:
    """The sum, in which terms that differ only in the names of their indices are collected."""
    return Add(*map(with_first_indices, Add.make_args(total)))


def linear_part(statistic: Expr, *beside: Basic) -> tuple[Expr, tuple[Limits, ...]] | None:
    """The general term that a multiple of a sum of squares is a function of, with the ranges of its subscripts.

    For a function of one named vector it is that vector. The subscripts occur nowhere in `beside`.
    """
    statistic = _meant(statistic)
    if has_matrices(statistic):
        vectors = [name for name in statistic.atoms(MatrixSymbol) if is_random(name)]
        return (vectors[0], ()) if len(vectors) == 1 and isinstance(label_of(vectors[0]), Definition) else None
    squares = SquaredDeviations.of(Mul(*filter(is_random, Mul.make_args(statistic))))
    if squares is None:
        return None
    indices: list[Expr] = []
    for _ in squares.ranges:
        indices.append(fresh_index(*free_names(Tuple(*beside)), *indices))
    squares = squares.over(indices)
    return squares.deviation, squares.ranges
