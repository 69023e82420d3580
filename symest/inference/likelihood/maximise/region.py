"""The allowed region of the parameters, as a union of branches that are each cut out by constraints."""

from collections.abc import Iterable, Mapping
from dataclasses import field
from typing import NamedTuple

from sympy import (
    Abs,
    And,
    Contains,
    Eq,
    Expr,
    FiniteSet,
    Ge,
    Gt,
    Le,
    Lt,
    Max,
    Min,
    Ne,
    Not,
    Or,
    S,
    Symbol,
    ceiling,
    floor,
)
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import free_names, mentions, substitute
from symest.algebra.expr.conditions import OnGrid, Whole
from symest.algebra.signs import sign_sets as s
from symest.algebra.signs.constraints import Constraint, KnownSigns, at_least
from symest.algebra.signs.domain import Bound, Domain
from symest.algebra.univariate.comparison import between
from symest.errors import TooLarge, Undecided
from symest.frozen import frozen
from symest.inference.likelihood.model.terms import Names, separate
from symest.model.populations import Among

MAX_BRANCHES = 2000


class Lattice(NamedTuple):
    """The numbers start + k step, for whole k."""

    start: Expr = S.Zero
    step: Expr = S.One

    def rank(self, value: Expr) -> Expr:
        return (value - self.start) / self.step

    def holds(self, value: Expr, domain: Domain) -> bool:
        return domain.is_integer(self.rank(value))

    def rounded(self, value: Expr, side: int, domain: Domain) -> Expr:
        """The nearest point that is at least `value` (side 1) or at most `value` (side -1)."""
        if self.holds(value, domain):
            return value
        return self.start + self.step * (ceiling if side > 0 else floor)(self.rank(value))

    def within(self, bound: Bound, side: int, domain: Domain) -> Bound:
        """The same lower (side 1) or upper (side -1) bound, as a point of the lattice."""
        if bound.strict:
            return Bound(self.rounded(bound.value, -side, domain) + side * self.step, False)
        return Bound(self.rounded(bound.value, side, domain), False)


class Range(NamedTuple):
    """Where one parameter may lie. The bounds may hold other parameters."""

    lows: tuple[Bound, ...]
    highs: tuple[Bound, ...]
    lattice: Lattice | None = None

    def narrowed(self, values: Mapping[Symbol, Expr], known: KnownSigns) -> "Range":
        """With values put in, and only the bounds that may bind."""
        lows, highs = (
            tuple(tightest((Bound(substitute(value, values), strict) for value, strict in bounds), side, known))
            for bounds, side in ((self.lows, 1), (self.highs, -1))
        )
        return Range(lows, highs, self.lattice)

    def nonempty(self) -> list[Constraint]:
        return [at_least(high.value, low.value, low.strict or high.strict) for low in self.lows for high in self.highs]


@frozen
class RegionPart:
    constraints: tuple[Constraint, ...] = ()
    lattices: Mapping[Symbol, Lattice] = field(default_factory=dict)


def branches(conditions: Iterable[Boolean], names: Names, domain: Domain | None) -> list[RegionPart]:
    """The branches of all the conditions together. A `domain` prunes alternatives, so it must be satisfiable."""
    found: list[list[Constraint | Whole]] = [[]]
    for condition in conditions:
        ways = _alternatives(condition, names, domain)
        if len(found) * len(ways) > MAX_BRANCHES:
            raise TooLarge(f"the parameter space has more than {MAX_BRANCHES:,} separate parts")
        found = [[*parts, *way] for parts in found for way in ways]
    return [branch for parts in found if (branch := _branch(parts, names))]


def _alternatives(condition: Boolean, names: Names, domain: Domain | None) -> list[list[Constraint | Whole]]:
    """The ways in which the condition can hold, each a list of constraints that hold together."""
    match condition:
        case _ if condition in (S.true, S.false):
            return [[]] if condition else []
        case Relational() if kinks := [node for node in condition.atoms(Abs, Max, Min) if mentions(node, names)]:
            return _alternatives(_without(kinks[0], condition), names, domain)
        case Or():
            possible = (part for part in condition.args if not domain or domain.holds(part) is not False)
            return [way for part in possible for way in _alternatives(part, names, domain)]
        case And():
            ways: list[list[Constraint | Whole]] = [[]]
            for part in condition.args:
                ways = [[*way, *more] for way in ways for more in _alternatives(part, names, domain)]
            return ways
        case Not() if isinstance(condition.args[0], And | Or | Relational):
            return _alternatives(condition.to_nnf(simplify=False), names, domain)
        case Ne():
            return _alternatives(Or(Lt(*condition.args), Gt(*condition.args)), names, domain)
    return _plain_alternatives(condition)


def _plain_alternatives(condition: Boolean) -> list[list[Constraint | Whole]]:
    match condition:
        case Eq():
            return [[Constraint(condition.lhs - condition.rhs, s.ZERO)]]
        case Ge() | Gt() | Le() | Lt():
            return [[at_least(condition.gts, condition.lts, isinstance(condition, Gt | Lt))]]
        case Whole():
            return [[condition]]
        case OnGrid():
            value, start, step, stop = condition.args
            ends = [at_least(value, start), *([] if stop.is_infinite else [at_least(stop, value)])]
            return [[Whole((value - start) / step), *ends]]
        case Among() | Contains() if isinstance(condition, Among) or isinstance(condition.args[1], FiniteSet):
            return [[Constraint(condition.args[0] - member, s.ZERO)] for member in condition.args[1]]
    raise Undecided(f"the restriction {condition} is of a kind that cannot be maximised over")


def _without(kink: Expr, condition: Relational) -> Boolean:
    """The condition by cases of an absolute value or an extreme. |x| <= c needs no cases."""
    ways = (kink.args[0], -kink.args[0]) if isinstance(kink, Abs) else kink.args
    cases = [condition.xreplace({kink: way}) for way in ways]
    if isinstance(condition, Ge | Gt | Le | Lt):
        rising = (condition.gts - condition.lts).coeff(kink)
        if rising.is_number and rising and not (condition.gts - condition.lts - rising * kink).has(kink):
            return (And if bool(rising > 0) == isinstance(kink, Min) else Or)(*cases)
    order = Le if isinstance(kink, Min) else Ge
    return Or(*(And(case, *(order(way, other) for other in ways)) for case, way in zip(cases, ways, strict=True)))


def _branch(parts: list[Constraint | Whole], names: Names) -> RegionPart | None:
    """The part of the region that these cut out; None when it is plainly empty."""
    constraints = tuple(dict.fromkeys(part for part in parts if isinstance(part, Constraint)))
    if _bounds_cross(constraints):
        return None
    lattices: dict[Symbol, Lattice] = {}
    wholes = sorted((part.args[0] for part in parts if isinstance(part, Whole)), key=lambda e: len(free_names(e)))
    for whole in wholes:
        if len(free_names(whole)) > 1 and is_linear(whole, names):
            # Whole steps of an unknown change nothing.
            idle = (name for name, lattice in lattices.items() if (whole.coeff(name) * lattice.step).is_Integer)
            whole = substitute(whole, {name: lattices[name].start for name in idle})
        if whole.is_Integer:
            continue
        name, lattice = _lattice_of(whole, names)
        fine, coarse = sorted((lattice, lattices.get(name, lattice)), key=lambda each: each.step)
        if not (coarse.step / fine.step).is_Integer:
            raise Undecided(f"{name} is confined to two grids at once")
        if not fine.rank(coarse.start).is_Integer:
            return None
        lattices[name] = coarse
    return RegionPart(constraints, lattices)


def _bounds_cross(constraints: Iterable[Constraint]) -> bool:
    """Whether the rational bounds on some one unknown leave it no value."""
    ends: dict[tuple[Expr, bool], tuple[Expr, bool]] = {}
    for constraint in constraints:
        start, rest = constraint.gap.as_coeff_Add()
        slope, name = rest.as_coeff_Mul()
        if not name.is_Symbol:
            continue
        for side in (slope, -slope) if constraint.signs == s.ZERO else (slope,):
            key, end = (name, side.p > 0), (-start / slope if side.p > 0 else start / slope, constraint.strict)
            ends[key] = max(end, ends.get(key, end))
    pairs = ((low, ends[name, False]) for (name, is_low), low in ends.items() if is_low and (name, False) in ends)
    return any(low + high > 0 or (low + high == 0 and (strict or other)) for (low, strict), (high, other) in pairs)


def _lattice_of(whole: Expr, names: Names) -> tuple[Symbol, Lattice]:
    start, rest = whole.as_coeff_Add()
    slope, name = rest.as_coeff_Mul()
    if name not in names:
        raise Undecided(f"the restriction that {whole} is a whole number cannot be maximised over")
    return name, Lattice((-start / slope) % abs(1 / slope), abs(1 / slope))


def whole_numbers(lattices: Mapping[Symbol, Lattice], *facts: Boolean) -> Domain:
    integral = (name for name, lattice in lattices.items() if all(part.is_Integer for part in lattice))
    return Domain([*facts, *map(Whole, integral)])


def line_of(gap: Expr, name: Symbol, known: KnownSigns) -> tuple[Expr, Expr] | None:
    """The slope and the intercept of `gap`, if it is linear in `name` with a slope that is never 0."""
    terms = separate(gap, frozenset([name]), known.domain)
    if name in terms and terms.keys() <= {name, S.One} and not known.signs(terms[name]) & s.ZERO:
        return terms[name], terms.get(S.One, S.Zero)
    return None


def is_linear(gap: Expr, names: Iterable[Symbol]) -> bool:
    names = frozenset(names)
    return separate(gap, names, Domain()).keys() <= {*names, S.One}


def range_of(name: Symbol, constraints: Iterable[Constraint], known: KnownSigns) -> Range | None:
    """The bounds that inequalities put on `name`. None if one of them is not a bound."""
    lows: list[Bound] = []
    highs: list[Bound] = []
    for constraint in constraints:
        if mentions(constraint.gap, [name]):
            line = line_of(constraint.gap, name, known)
            if line is None or not (side := known.leaning(line[0])) or constraint.signs == s.ZERO:
                return None
            (lows if side > 0 else highs).append(Bound(-line[1] / line[0], constraint.strict))
    return Range(tuple(dict.fromkeys(lows)), tuple(dict.fromkeys(highs)))


def tightest(bounds: Iterable[Bound], side: int, known: KnownSigns) -> list[Bound]:
    """The lower (side 1) or upper (side -1) bounds that no other is known to reach. Of equals, a strict one stays."""
    kept = sorted(bounds, key=lambda bound: bound.strict)
    for bound in list(kept):
        if any(
            other is not bound and not known.signs(side * (other.value - bound.value)) & s.NEGATIVE for other in kept
        ):
            kept.remove(bound)
    return kept


def numeric_ends(span: Range) -> tuple[Bound, Bound]:
    """The two ends of a range whose bounds are numbers. An infinite end is strict."""
    known = KnownSigns(Domain())
    ends = [tightest(bounds, side, known) for bounds, side in ((span.lows, 1), (span.highs, -1))]
    if any(len(found) > 1 or not all(bound.value.is_number for bound in found) for found in ends):
        raise Undecided("the range of a parameter is not known in numbers")
    return (ends[0] or [Bound(-S.Infinity, True)])[0], (ends[1] or [Bound(S.Infinity, True)])[0]


def inner_point(constraints: Iterable[Constraint], names: tuple[Symbol, ...]) -> dict[Symbol, Expr]:
    """A point within the linear constraints, by Fourier-Motzkin elimination."""
    if not names:
        return {}
    constraints, known = [c for c in constraints if is_linear(c.gap, names)], KnownSigns(Domain())
    span = range_of(names[0], constraints, known) or Range((), ())
    point = inner_point([*(c for c in constraints if names[0] not in free_names(c.gap)), *span.nonempty()], names[1:])
    low, high = numeric_ends(span.narrowed(point, known))
    return {**point, names[0]: between(low.value, high.value)}
