"""One spelling for events that are the same, as when an inequality is standardised or solved for its variable."""

from sympy import (
    Abs,
    Add,
    And,
    Basic,
    Eq,
    Expr,
    Ge,
    Gt,
    Indexed,
    Integral,
    Lt,
    Max,
    Min,
    Mul,
    Ne,
    Not,
    Or,
    Pow,
    Product,
    S,
    Sum,
    default_sort_key,
    exp,
    log,
    sqrt,
)
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import bind, free_names, rewrite, substitute
from symest.algebra.expr.conditions import Indicator
from symest.algebra.expr.reductions import Maximum, Minimum, OrderStatistic, Reduction
from symest.algebra.matrices.nodes import has_matrices
from symest.algebra.normal_form.normal import Ring, Undefined, normalise
from symest.algebra.signs.domain import Domain
from symest.frozen import frozen
from symest.model.quantities import Conditionable, Limit, Probability, Quantity, is_random
from symest.model.variables import Variable, label_of

MAX_LISTED_VALUES = 6
_EXTREMES = Reduction, Abs, Max, Min


def with_events_solved(expr: Basic, domain: Domain) -> Basic:
    """`expr` with each comparison in its events freed of signed factors, monotone functions and extremes.

    >>> sorted(with_events_solved(Indicator(Abs(mu) / p <= 1), Domain([p > 0])).condition.args, key=str)
    [-mu + p >= 0, mu + p >= 0]
    """
    bound = {limits[0] for node in expr.atoms(Sum, Product, Integral, Reduction) for limits in node.args[1:2]}
    bound |= {limits[0] for node in expr.atoms(Sum, Product, Integral) for limits in node.args[1:]}
    bound |= {node.variable for node in expr.atoms(Limit)}
    solver = _EventSolver(Domain(each for each in domain.conditions if bound.isdisjoint(free_names(each))))

    def solved(node: Basic) -> Basic:
        if isinstance(node, Indicator):
            return _indicator(solver.event(node.condition))
        if not isinstance(node, Conditionable) or not (
            isinstance(node, Probability) or isinstance(node.given, Boolean)
        ):
            return node
        return node.func(*(solver.event(arg) if _is_event(arg) else arg for arg in node.args))

    return rewrite(expr, solved)


def _is_event(part: Basic) -> bool:
    return isinstance(part, Boolean) and not part.is_Symbol


def _indicator(event: Boolean) -> Expr:
    if _is_about_all_terms(event):
        return event.lhs if event.rhs == 1 else 1 - event.lhs
    return Indicator(event)


def _is_about_all_terms(event: Boolean) -> bool:
    """Whether it says that a product of indicators is 1, or that it is 0."""
    is_product = isinstance(event, Eq) and isinstance(event.lhs, Product) and event.rhs in (0, 1)
    return is_product and isinstance(event.lhs.args[0], Indicator)


def _with_values_put_in(event: And) -> Boolean:
    """X = k and X + Y = n as X = k and k + Y = n."""
    for part in event.args:
        if isinstance(part, Eq) and isinstance(label_of(part.lhs), Variable) and not is_random(part.rhs):
            others = [other for other in event.args if other != part and not other.has(Quantity)]
            if len(others) == len(event.args) - 1 and any(other.has(part.lhs) for other in others):
                return And(part, *(substitute(other, {part.lhs: part.rhs}) for other in others))
    return event


def _complement(event: Boolean) -> Boolean:
    return Eq(event.lhs, 1 - event.rhs, evaluate=False) if _is_about_all_terms(event) else Not(event)


@frozen
class _EventSolver:
    domain: Domain

    def event(self, event: Boolean) -> Boolean:
        if isinstance(event, And):
            event = _with_values_put_in(event)
        if isinstance(event, And | Or):
            return event.func(*map(self.event, event.args))
        if isinstance(event, Not):
            return _complement(self.event(event.args[0]))
        if not event.is_Relational or has_matrices(event) or event.has(S.Infinity, S.NegativeInfinity):
            return event
        if _is_about_all_terms(event):
            return rewrite(
                event, lambda node: Indicator(self.event(node.condition)) if isinstance(node, Indicator) else node
            )
        gap = event.lhs - event.rhs
        if isinstance(event, Eq | Ne):
            return event.func(self._without_signed_factors(gap), 0, evaluate=False)
        reached = self._nonnegative(gap if isinstance(event, Ge | Lt) else -gap)
        return _complement(reached) if isinstance(event, Gt | Lt) else reached

    def _nonnegative(self, gap: Expr) -> Boolean:
        """The event that `gap` is at least 0."""
        varying = [term for term in Add.make_args(gap) if _varies(term, gap)]
        if varying[1:]:
            # A size can be opened whatever it is compared with.
            varying = [term for term in varying if any(isinstance(factor, Abs) for factor in Mul.make_args(term))]
        if len(varying) == 1:
            factors = [factor for factor in Mul.make_args(varying[0]) if _varies(factor, gap)]
            sizes = [factor for factor in factors if isinstance(factor, Abs)]
            core = Mul(*(sizes if len(sizes) == 1 else factors))
            scale = varying[0] / core
            if sign := self._sign(scale):
                level = (varying[0] - gap) / scale
                if (undone := self._undone(core, level, sign)) is not None:
                    return undone
        if (ratio := self._exponential(gap)) is not None:
            gap = ratio - 1
        gap = self._without_signed_factors(gap)
        if (listed := self._by_values(gap)) is not None:
            return listed
        return Ge(gap, 0) if gap.is_Rational else Ge(gap, 0, evaluate=False)

    def _exponential(self, gap: Expr) -> Expr | None:
        """The exponential of a sum of whole multiples of logarithms of positive numbers. None for any other."""
        terms = [term.as_coeff_Mul() for term in Add.make_args(gap)]
        if all(k.is_Integer and isinstance(part, log) and self.domain.is_positive(part.args[0]) for k, part in terms):
            return Mul(*(part.args[0] ** k for k, part in terms))
        return None

    def _by_values(self, gap: Expr) -> Boolean | None:
        """A bound on a count, by the few values that lie below it."""
        constant, signed = gap.as_coeff_Add()
        sign, count = signed.as_coeff_Mul()
        if sign not in (1, -1) or not (
            is_random(count) and self.domain.is_integer(count) and self.domain.is_nonnegative(count)
        ):
            return None
        below = (-constant).ceiling() if sign > 0 else constant.floor() + 1
        if below > MAX_LISTED_VALUES:
            return None
        event = Or(*(Eq(count - value, 0, evaluate=False) for value in range(max(below, 0))))
        return Not(event) if sign > 0 else event

    def _sign(self, factor: Expr) -> int | None:
        """A denominator is not 0, so it is enough that it has one sign."""
        denominators = [Ne(power.base, 0) for power in Mul.make_args(factor) if power.is_Pow and power.exp.is_negative]
        return self.domain.given(*denominators).sign(factor)

    def _undone(self, core: Expr, level: Expr, sign: int) -> Boolean | None:
        """The event sign (core - level) >= 0 in terms of the arguments of `core`. None if it cannot be undone."""
        if isinstance(core, OrderStatistic):
            core = normalise(core, self.domain)
        if isinstance(core, Maximum | Minimum):
            return self._of_extreme(core, level, sign)
        if isinstance(core, Abs | Max | Min):
            members = (core.args[0], -core.args[0]) if isinstance(core, Abs) else core.args
            needs_all = isinstance(core, Min) == (sign > 0)
            return (And if needs_all else Or)(*(self._nonnegative(sign * (member - level)) for member in members))
        if isinstance(core, log):
            return self._nonnegative(sign * (core.args[0] - exp(level)))
        if isinstance(core, exp) and self.domain.is_positive(level):
            return self._nonnegative(sign * (core.args[0] - log(level)))
        return self._of_power(core, level, sign) if isinstance(core, Pow) and core.exp.is_Rational else None

    def _of_power(self, core: Pow, level: Expr, sign: int) -> Boolean | None:
        base, power = core.args
        if power == 2 and self.domain.is_nonnegative(level):
            return self._undone(Abs(base, evaluate=False), sqrt(level), sign)
        is_monotone = power.q > 1 or self.domain.is_nonnegative(base)
        if is_monotone and (self.domain.is_positive(level) or (power > 0 and self.domain.is_nonnegative(level))):
            return self._nonnegative((sign if power > 0 else -sign) * (base - level ** (1 / power)))
        return None

    def _of_extreme(self, core: Reduction, level: Expr, sign: int) -> Boolean | None:
        """A maximum is at most a level if each term is, and reaches it unless each term falls short."""
        if core.index in free_names(level):
            return None
        each, needs_all = self._nonnegative(sign * (core.term - level)), isinstance(core, Minimum) == (sign > 0)
        every = bind(Product, Indicator(each if needs_all else _complement(each)), core.args[1])
        return Eq(every, int(needs_all), evaluate=False)

    def _without_signed_factors(self, gap: Expr) -> Expr:
        """An expression with the sign of `gap`."""
        ring = Ring(self.domain)
        try:
            form = ring.form(gap)
        except Undefined:
            return gap
        if form.constant is not None:
            return ring.expr(form)
        content, factors = form.factors()
        kept = ring.number(1 if content > 0 else -1)
        for factor, power in factors:
            sign = self._sign(ring.expr(factor) ** power)
            kept *= sign or factor**power
        # Roots hide common factors, so the first random term with a signed coefficient is given 1 or -1 for it.
        parts = kept.numerator.split(is_random if is_random(gap) else lambda atom: not self.domain.sign(atom))
        terms = {ring.expr(monomial): scale for scale, monomial in parts if monomial != 1}
        for monomial in sorted(terms if kept.is_polynomial else (), key=default_sort_key):
            if sign := self.domain.sign(ring.expr(terms[monomial])):
                return ring.expr(kept / terms[monomial] * sign)
        return ring.expr(kept)


def _varies(part: Expr, gap: Expr) -> bool:
    """Whether a part is what the comparison is solved for: it is random, or else holds an extreme, or else data."""
    if is_random(gap):
        return is_random(part)
    return part.has(*_EXTREMES) if gap.has(*_EXTREMES) else part.has(Indexed)
