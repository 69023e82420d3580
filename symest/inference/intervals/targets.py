"""A target as a monotone function of one estimand, which carries an interval for the estimand over to it."""

from sympy import (
    Expr,
    Function,
    Max,
    Min,
    Piecewise,
    S,
    Symbol,
    Tuple,
    atan,
    erf,
    erfc,
    exp,
    gamma,
    log,
    sinh,
    tanh,
)

from symest.algebra.asymptotics.expansion import limit_of
from symest.algebra.calculus import differentiate
from symest.algebra.calculus.branching import Case, Fork
from symest.algebra.calculus.splitting import by_cases
from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.numeric.distributions import Tabulated
from symest.algebra.numeric.searches import Sought, ValueAt
from symest.algebra.present.tidy import tidy
from symest.algebra.signs.domain import Domain
from symest.algebra.univariate.ends import is_singular
from symest.algebra.univariate.equations import solutions
from symest.algebra.univariate.sign_chart import sign_chart
from symest.algebra.univariate.span import Span
from symest.errors import Undecided
from symest.frozen import frozen
from symest.inference.intervals.pivots import ESTIMAND
from symest.model.definedness import defined_where
from symest.model.quantities import is_random

# These are smooth wherever their arguments meet the conditions of `defined_where`.
_SMOOTH = (exp, log, erf, erfc, atan, tanh, sinh, Tabulated)


def range_of(name: Symbol, domain: Domain) -> tuple[Expr, Expr]:
    """The ends of a parameter's range, from the bounds on it that hold no draw."""
    lows, highs = ([bound.value for bound in side if bound.value.is_number] for side in domain.bounds(name))
    if not lows and domain.is_nonnegative(name):
        lows = [S.Zero]
    return max(lows, default=S.NegativeInfinity), min(highs, default=S.Infinity)


def limit_at(formula: Expr, name: Symbol, point: Expr, side: int, domain: Domain) -> Expr:
    """The value at an end of the range of `name`, which is approached from above (side 1) or from below (-1)."""
    if not point.is_infinite and not is_singular(value := substitute(formula, {name: point})):
        return value
    known, varying = formula.as_independent(name, as_Add=False)
    if known != 1 and (sign := domain.sign(known)):
        limit = limit_at(varying, name, point, side, domain)
        return sign * limit if limit.is_infinite else known * limit
    far = Symbol("the far end")
    moved = substitute(formula, {name: -side * far if point.is_infinite else point + side / far})
    others = Domain([*(c for c in domain.conditions if name not in free_names(c)), far > 0])
    try:
        return limit_of(moved, far, Case(others))
    except Fork:
        raise Undecided(f"the range of {formula} depends on the other constants") from None


def direction_in(formula: Expr, name: Symbol, ends: tuple[Expr, Expr], domain: Domain) -> int | None:
    """1 or -1 if the formula is shown to be smooth and monotone between the ends; else None."""
    inside = Case(domain).within(name, *ends).domain
    formula = inside.refine(formula)
    calls = (call for call in formula.atoms(Function, Max, Min) if name in free_names(call))
    if not all(
        isinstance(call, _SMOOTH) or (isinstance(call, gamma) and inside.is_positive(call.args[0])) for call in calls
    ):
        return None
    if not all(inside.holds(c) for c in defined_where(formula) if name in free_names(c)):
        return None
    slope = differentiate(formula, name)
    if inside.is_nonnegative(slope) != inside.is_nonpositive(slope):
        return 1 if inside.is_nonnegative(slope) else -1
    if free_names(Tuple(slope, *ends)) != {name}:
        return None
    signs = {sign for low, high, sign in sign_chart(slope, Span(name, *ends)) if low != high}
    return signs.pop() if signs in ({1}, {-1}) else None


def range_of_function(formula: Expr, names: tuple[Symbol, ...], domain: Domain) -> tuple[Expr, Expr]:
    """The ends of the range of a function that is monotone in each parameter, each of which has a range of its own."""
    ends = [formula, formula]
    for name in (name for name in names if name in free_names(formula)):
        own = range_of(name, domain)
        direction = direction_in(formula, name, own, _inside(names, domain))
        if direction is None:
            raise Undecided(f"the range of {formula} is not known, and a bound needs its end")
        for place, side in enumerate((1, -1)):
            if not ends[place].is_infinite:
                point = own[place] if direction > 0 else own[1 - place]
                ends[place] = limit_at(ends[place], name, point, side * direction, _inside(names, domain))
    return ends[0], ends[1]


def _inside(names: tuple[Symbol, ...], domain: Domain) -> Domain:
    case = Case(domain)
    for name in names:
        case = case.within(name, *range_of(name, domain))
    return case.domain


@frozen
class MonotoneImage:
    """The target is `function` of ESTIMAND, which lies between `low` and `high`. Its slope has sign `direction`."""

    function: Expr
    low: Expr
    high: Expr
    direction: int
    conditions: tuple[Expr, ...]
    domain: Domain

    def of(self, end: Expr, may_touch: bool) -> Expr:
        """The target where the estimand is `end`, which is on the edge of its range only if it `may_touch` that."""
        if end in (self.low, self.high):
            return limit_at(self.function, ESTIMAND, end, 1 if end == self.low else -1, self.domain)
        edges = (edge for edge in (self.low, self.high) if not edge.is_infinite)
        if may_touch and any(is_singular(substitute(self.function, {ESTIMAND: edge})) for edge in edges):
            sought = Sought("x")
            return ValueAt(substitute(self.function, {ESTIMAND: sought}), sought, end, self.high)
        return substitute(self.function, {ESTIMAND: end})


def image_of(
    target: Expr, estimand: Expr, reach: tuple[Expr, Expr], names: tuple[Symbol, ...], domain: Domain
) -> MonotoneImage | None:
    """None if the target is no function of the estimand alone. Raises Undecided if it is not a monotone one."""
    if not free_names(target) & set(names) <= free_names(estimand):
        return None
    low, high = _narrowed(reach, _range_of_estimand(estimand, names, domain), domain)
    found = _in_terms_of(target, estimand, (low, high), names, _inside(names, domain))
    if found is None:
        return None
    function, conditions = found
    known = Domain(c for c in (*domain.conditions, *conditions) if not free_names(c) & set(names) and not is_random(c))
    direction = direction_in(function, ESTIMAND, (low, high), known)
    if direction is None:
        raise Undecided(
            f"{target} is not shown to be a monotone function of {estimand}, so the interval does not carry over"
        )
    return MonotoneImage(function, low, high, direction, conditions, known)


def _range_of_estimand(estimand: Expr, names: tuple[Symbol, ...], domain: Domain) -> tuple[Expr, Expr]:
    """Exactly for a function of one parameter. For several, or for a power of a free one, it is known by its sign."""
    own = [name for name in names if name in free_names(estimand)]
    whole_line = (S.NegativeInfinity, S.Infinity)
    is_power = estimand.as_independent(*own, as_Add=False)[1].as_base_exp()[0] in own
    if len(own) == 1 and not (is_power and range_of(own[0], domain) == whole_line):
        return range_of_function(estimand, names, domain)
    return (
        S.Zero if domain.is_nonnegative(estimand) else whole_line[0],
        S.Zero if domain.is_nonpositive(estimand) else whole_line[1],
    )


def _narrowed(reach: tuple[Expr, Expr], own: tuple[Expr, Expr], domain: Domain) -> tuple[Expr, Expr]:
    low = (
        reach[0] if own[0].is_infinite or (reach[0].is_finite and domain.is_nonpositive(own[0] - reach[0])) else own[0]
    )
    high = (
        reach[1] if own[1].is_infinite or (reach[1].is_finite and domain.is_nonnegative(own[1] - reach[1])) else own[1]
    )
    return low, high


def _in_terms_of(
    target: Expr, estimand: Expr, reach: tuple[Expr, Expr], names: tuple[Symbol, ...], domain: Domain
) -> tuple[Expr, tuple[Expr, ...]] | None:
    """The target with the estimand solved for one of its parameters, if no parameter is left then."""
    if not free_names(whole := substitute(target, {estimand: ESTIMAND})) & set(names):
        return whole, ()
    own = [name for name in names if name in free_names(estimand) and name in free_names(target)]
    if not own:
        return None
    name = own[0]
    known = Case(domain).within(ESTIMAND, *reach).domain

    def solved(case: Case) -> Expr:
        roots = solutions(estimand - ESTIMAND, name, case)
        low, high = range_of(name, domain)
        roots = [
            r
            for r in roots
            if len(roots) == 1
            or not any(e.is_finite and case.domain.is_nonpositive(s * (e - r)) for e, s in ((low, -1), (high, 1)))
        ]
        if len(roots) != 1:
            raise Undecided(f"{estimand} does not determine {name}")
        return tidy(case.domain.refine(substitute(target, {name: roots[0]})), case.domain)

    total = by_cases(solved, known)
    if free_names(total.value) & set(names) or total.value.has(Piecewise):
        return None
    if free_names(Tuple(*total.conditions)) & {ESTIMAND, *names}:
        # The estimand takes only the values that its formula gives, so a condition on it alone says nothing more.
        if any(free_names(c) & set(names) for c in total.conditions):
            return None
        return total.value, tuple(c for c in total.conditions if ESTIMAND not in free_names(c))
    return total.value, total.conditions
