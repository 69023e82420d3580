"""A pair of hypotheses as the equations at the edge of the null, and the side on which the alternative lies."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from sympy import Add, And, Basic, Eq, Expr, Not, Or, S, Symbol, Tuple
from sympy.logic.boolalg import Boolean

from symest.algebra.calculus import differentiate
from symest.algebra.calculus.branching import inequality
from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.normal_form.ring import Ring
from symest.algebra.signs.domain import Domain
from symest.algebra.univariate.span import Span
from symest.errors import InvalidQuestion, Undecided
from symest.frozen import frozen
from symest.inference.intervals.pivots import ESTIMAND
from symest.inference.intervals.targets import MonotoneImage, image_of, range_of
from symest.inference.parameters import eliminated
from symest.model.quantities import is_random
from symest.sampling.quantiles.laws import where_increasing_is

_SIGNS = {"==": {0}, "!=": {-1, 1}, "<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1}}
OVERLAP = "the hypotheses overlap: some values of the parameters satisfy both"


class Edge(NamedTuple):
    """A gap is 0 where an estimand equals `point`, and grows with the estimand if `direction` is 1."""

    point: Expr
    direction: int
    conditions: tuple[Boolean, ...] = ()


@frozen
class Hypotheses:
    """Two hypotheses on the free parameters `names`. No alternative means "not the null"."""

    null: Boolean
    alternative: Boolean | None
    names: tuple[Symbol, ...]
    domain: Domain

    def check(self) -> None:
        """Raises InvalidQuestion if either hypothesis is impossible, or one is seen to lie within the other."""
        stated = {"null": self.null, "alternative": self.alternative}
        for word, hypothesis in ((word, each) for word, each in stated.items() if each is not None):
            if self.domain.holds(hypothesis) is False or self._breaks_the_range(hypothesis):
                raise InvalidQuestion(f"the {word} hypothesis is impossible: no value of the parameters satisfies it")
            if not free_names(hypothesis) & set(self.names):
                raise InvalidQuestion(f"the {word} hypothesis says nothing of the unknown parameters of the samples")
        if self.domain.holds(self.null):
            raise InvalidQuestion("the null hypothesis always holds, so there is no alternative to it")
        if self.alternative is not None:
            pairs = ((self.null, self.alternative), (self.alternative, self.null))
            if any(self.domain.given(first).holds(second) for first, second in pairs):
                raise InvalidQuestion(OVERLAP)

    def _breaks_the_range(self, hypothesis: Boolean) -> bool:
        values = self.solved(hypothesis)
        limits = (c for c in self.domain.conditions if not is_random(c) and free_names(c) & (values or {}).keys())
        return any(self.domain.holds(substitute(limit, values or {})) is False for limit in limits)

    def solved(self, hypothesis: Boolean) -> dict[Symbol, Expr] | None:
        """Some parameters in terms of the others, where a hypothesis is made of equations that can be solved so."""
        values: dict[Symbol, Expr] = {}
        for equation in sorted(And.make_args(hypothesis), key=str):
            if not isinstance(equation, Eq):
                return None
            gap = substitute(equation.lhs - equation.rhs, values)
            if values and self.domain.is_nonzero(gap):
                raise InvalidQuestion("a hypothesis is impossible: its equations contradict each other")
            try:
                more = eliminated([Eq(gap, 0, evaluate=False)], frozenset(self.names), S.Zero, self.domain)
            except Undecided:
                return None
            values = {name: substitute(value, more) for name, value in values.items()} | more
        return values

    def points(self) -> tuple[dict[Symbol, Expr], dict[Symbol, Expr]] | None:
        """The value of every parameter under each hypothesis, if both are simple."""
        if self.alternative is None:
            return None
        first, second = self.solved(self.null), self.solved(self.alternative)
        return (first, second) if first and second and len(first) == len(second) == len(self.names) else None

    @property
    def gaps(self) -> tuple[Expr, ...]:
        """The left side less the right, of each relation of the null. They are all 0 at its edge."""
        parts = sorted(And.make_args(self.null), key=str)
        is_one_sided = len(parts) == 1 and self.null.is_Relational and self.null.rel_op != "!="
        if not is_one_sided and not all(isinstance(part, Eq) for part in parts):
            raise Undecided("a null hypothesis must be made of equations, or be one inequality")
        return tuple(part.lhs - part.rhs for part in parts)

    @property
    def edge(self) -> Boolean:
        """The null hypothesis, with equality in place of an inequality."""
        return And(*(Eq(*part.args, evaluate=False) for part in And.make_args(self.null)))

    def holds_at_its_edge(self) -> bool:
        """Whether the edge of the null is seen to be a part of it that the parameters can take."""
        is_closed = all(part.is_Relational and 0 in _SIGNS[part.rel_op] for part in And.make_args(self.null))
        return is_closed and self.solved(self.edge) is not None and not self._breaks_the_range(self.edge)

    def side(self) -> int:
        """The sign of the one gap under the alternative; 0 where it may have either, or there are several gaps."""
        gap, *others = self.gaps
        if others:
            if self.alternative is not None and self.alternative not in (Not(self.null), Not(self.null).to_nnf()):
                raise Undecided("against several equations, the alternative must be that not all of them hold")
            return 0
        own = _SIGNS[self.null.rel_op]
        wanted = {-1, 0, 1} - own if self.alternative is None else self._signs_of_the_alternative(gap)
        if wanted & own:
            raise InvalidQuestion(OVERLAP)
        if wanted == {0}:
            return -sum(own)
        possible = {sign for sign in wanted - {0} if not self.domain.is_nonpositive(sign * gap)}
        return sum(possible)

    def _signs_of_the_alternative(self, gap: Expr) -> set[int]:
        """The signs that the gap of the null has where the alternative holds."""
        found: set[int] = set()
        for part in Or.make_args(self.alternative):
            if not part.is_Relational:
                raise Undecided("the alternative must be one equation or inequality")
            position, direction = self._position(part.lhs - part.rhs, gap)
            signs = {direction * sign for sign in _SIGNS[part.rel_op]}
            found |= signs if position == 0 else {-1, 0, 1} if -position in signs else {position}
        return found

    def _position(self, other: Expr, gap: Expr) -> tuple[int, int]:
        """The sign of `gap` where `other` is 0, and whether `other` rises (1) or falls (-1) with it."""
        ring, names = Ring(self.domain), set(self.names)
        name = next(name for name in self.names if name in free_names(gap))
        slope = ring.normal(differentiate(other, name) / differentiate(gap, name))
        rest = ring.normal(other - slope * gap)
        if slope != 0 and not free_names(Tuple(slope, rest)) & names:
            offset, direction = -rest / slope, self.domain.sign(slope)
        else:
            first, second = (self.edge_in(name, range_of(name, self.domain), each) for each in (gap, other))
            if first is None or second is None:
                raise Undecided("the two hypotheses are not about one function of the parameters")
            offset, direction = first.direction * (second.point - first.point), first.direction * second.direction
        position = self.domain.sign(offset)
        if position is None or not direction:
            raise Undecided("the test depends on which side of the null the alternative lies; say so with assume")
        return position, direction

    def edge_in(self, estimand: Expr, reach: tuple[Expr, Expr], gap: Expr | None = None) -> Edge | None:
        """Where a gap, by default that of the null, is 0 in terms of an estimand; None unless that settles its sign."""
        gap = self.gaps[0] if gap is None else gap
        constant, varying = gap.as_independent(*self.names, as_Add=True)
        if varying in (estimand, -estimand):
            direction = 1 if varying == estimand else -1
            return self._inside(Edge(-direction * constant, direction), reach)
        for form in self._forms_of(gap):
            with suppress(Undecided):
                if (image := image_of(form, estimand, reach, self.names, self.domain)) is not None:
                    return _zero_of(image)
        return None

    def _inside(self, edge: Edge, reach: tuple[Expr, Expr]) -> Edge:
        margins = [side * (end - edge.point) for end, side in zip(reach, (-1, 1), strict=True) if end.is_finite]
        unsettled = (margin for margin in margins if not margin.is_number and not self.domain.is_positive(margin))
        if any(self.domain.is_negative(margin) for margin in margins):
            raise InvalidQuestion("the edge of the null hypothesis lies outside the range of the parameters")
        return edge._replace(conditions=tuple(inequality(margin, self.domain) for margin in unsettled))

    def _forms_of(self, gap: Expr) -> list[Expr]:
        """Formulas with the sign of the gap: a - b may be no function of a/b, where a/b - 1 is."""
        below = -Add(*(term for term in Add.make_args(gap) if term.could_extract_minus_sign()))
        is_ratio = free_names(below) & set(self.names) and self.domain.is_positive(below)
        return [gap, (gap + below) / below - 1] if is_ratio else [gap]


def _zero_of(image: MonotoneImage) -> Edge:
    rising, domain = image.direction * image.function, image.domain
    ends = [image.direction * image.of(end, False) for end in (image.low, image.high)]
    if 0 in ends and (point := (image.low, image.high)[ends.index(0)]).is_finite:
        return Edge(point, image.direction, image.conditions)
    margins = [margin for margin in (-ends[0], ends[1]) if margin is not S.Infinity]
    if any(domain.is_nonpositive(margin) for margin in margins):
        raise InvalidQuestion("the edge of the null hypothesis lies outside the range of the parameters")
    needed = tuple(inequality(margin, domain) for margin in margins if not domain.is_positive(margin))
    point = where_increasing_is(rising, Span(ESTIMAND, image.low, image.high), S.Zero, domain.given(*needed))
    return Edge(point, image.direction, (*image.conditions, *needed))


def hypotheses_of(
    null: Boolean,
    alternative: Boolean | None,
    put: Callable[[Basic], Basic],
    names: tuple[Symbol, ...],
    domain: Domain,
) -> Hypotheses:
    """The checked hypotheses, with `put` applied to leave only the free parameters in them."""
    found = Hypotheses(put(null), None if alternative is None else put(alternative), names, domain)
    found.check()
    return found
