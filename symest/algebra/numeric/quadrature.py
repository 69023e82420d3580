"""Integrals and series that have no closed form, as numbers with certified digits."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import count, pairwise, product
from math import factorial
from typing import Any, NamedTuple

from flint import acb, arb, ctx, fmpq, fmpq_poly
from sympy import Dummy, Expr, Integer, Integral, S, Sum, Symbol

from symest.algebra.expr.binders import bind, free_names, outermost, substitute
from symest.algebra.numeric.analytic import NOT_FINITE, Analytic, Magnitude, analytic_function
from symest.algebra.numeric.enclosures import Enclosed
from symest.algebra.numeric.majorants import EITHER_SIGN, Beyond, Unbounded
from symest.algebra.numeric.numbers import PRECISIONS, ball
from symest.algebra.numeric.precision import working_precision
from symest.algebra.numeric.ranges import ALONG, FAR, Cover, MappedRange, cover_integers, cover_interval
from symest.algebra.numeric.separation import separated_bound
from symest.errors import TooLarge, Undecided

# The most bits that are sought, by the number of variables.
MAX_BITS = {1: 640, 2: 160}
# Of a single integral, and of all the inner integrals of a double one.
MAX_EVALUATIONS = {1: 40_000, 2: 400_000}
MAX_ATTEMPTS = 5
# The terms of a divergent series that are each shown to be defined. A bound covers the rest.
MAX_HEAD = 1024
# A ball is this many bits less accurate than its precision, which leaves 30 digits at the first of PRECISIONS.
SLACK_BITS = 16
# The strips into which an inner range is cut to bound its integral.
STRIPS = 12


class Quadrature(Enclosed):
    """Quadrature(formula): the value of an absolutely convergent Integral or Sum of numbers. `certified` makes one."""

    @property
    def formula(self) -> Expr:
        return self.content[0]

    def ball(self, bits: int) -> arb:
        bits = min(max(bits, PRECISIONS[0]), MAX_BITS[len(_axes(self.formula)[1])])
        try:
            return _value(self.formula, bits)
        except Undecided:
            return _value(self.formula, PRECISIONS[0])

    def _sympystr(self, printer: Any) -> str:
        return printer._print(self.formula)

    _latex = _sympystr


def certified(formula: Expr) -> Quadrature:
    """An Integral or a Sum in one or two variables, with numbers for limits, as a number whose digits are at hand.

    Raises Undecided unless its tails are bounded, which proves absolute convergence, and 30 digits are found.

    >>> from sympy import exp, oo
    >>> x = Symbol("x")
    >>> certified(Integral(exp(-x**3) / (1 + x), (x, 0, oo))).evalf(10)
    0.6231471888
    """
    axes = _axes(formula)[1]
    limits = [end for axis in axes for end in (axis.low, axis.high)]
    if free_names(formula) or len(axes) not in MAX_BITS or not all(end.is_number for end in limits):
        raise Undecided("it has no closed form, and a number needs a value for each constant")
    if not all(axis.low < axis.high for axis in axes):
        raise Undecided("its limits are not in increasing order")
    _value(formula, PRECISIONS[0])
    return Quadrature(formula)


def series_value(term: Expr, k: Symbol, low: Expr, high: Expr) -> Expr:
    """A series of numbers, certified; or oo or -oo where it is shown to diverge that way.

    >>> from sympy import log, oo
    >>> k = Symbol("k")
    >>> series_value(1 / (k * log(k)), k, S(2), oo)
    oo
    """
    if low.is_Integer and high is S.Infinity and free_names(term) == {k} and abs(low) < MAX_HEAD:
        with working_precision(PRECISIONS[0]), suppress(Undecided):
            if sign := Beyond(FAR, MAX_HEAD).divergence(substitute(term, {k: FAR})):
                function = analytic_function(term, [k])
                head = (function([acb(j)], False) for j in range(low, MAX_HEAD))
                if all(value.is_finite() and value.imag.is_zero() for value in head):
                    return sign * S.Infinity
    return certified(bind(Sum, term, (k, low, high)))


class _Axis(NamedTuple):
    name: Symbol
    low: Expr
    high: Expr
    discrete: bool

    def cover(self, expr: Expr, tolerance: arb) -> Cover:
        return (cover_integers if self.discrete else cover_interval)(expr, self.name, self.low, self.high, tolerance)


def _axes(formula: Expr) -> tuple[Expr, list[_Axis]]:
    """The body, and the variables from the outermost in."""
    axes = []
    while isinstance(formula, Integral | Sum):
        discrete = isinstance(formula, Sum)
        formula, (name, low, high) = outermost(formula)
        axes.append(_Axis(name, low, high, discrete))
    return formula, axes


@lru_cache(maxsize=256)
def _value(formula: Expr, bits: int) -> arb:
    """The first attempt takes the value to be about 1. Each later one knows its size better, and has more precision."""
    body, axes = _axes(formula)
    goal, size, extra = bits - SLACK_BITS, arb(1) / 64, 8
    budget = _Budget(MAX_EVALUATIONS[len(axes)] * bits // PRECISIONS[0])
    for _ in range(MAX_ATTEMPTS):
        with working_precision(bits + extra):
            tolerance = size / arb(2) ** (goal + 2)
            total = _Attempt(tolerance, goal + 6, budget).total(body, axes)
            value = total.real
            if total.is_finite() and not total.imag.contains(0):
                raise Undecided("it does not have a real value")
            if value.rel_accuracy_bits() >= goal and abs(total.imag) <= 8 * value.rad() + tolerance:
                return value
            if not value.rad() < tolerance * 2**20:
                extra = 4 * extra + bits
            if value.is_finite():
                size = (size * tolerance**2 if value.contains(0) else abs(value) / 64).min(size).mid()
    raise Undecided("it has no closed form, and its digits could not be certified")


class _Budget:
    """How many more times the integrand may be evaluated."""

    def __init__(self, evaluations: int) -> None:
        self.left = evaluations

    def check(self) -> None:
        if self.left <= 0:
            raise TooLarge("it has no closed form, and certifying its digits would take too long")


class _Attempt(NamedTuple):
    """Aims at an absolute error below `tolerance`, or else at `goal` correct bits."""

    tolerance: arb
    goal: int
    budget: _Budget

    def total(self, body: Expr, axes: list[_Axis]) -> acb:
        if len(axes) == 2:
            return self._double(body, *axes)
        (axis,) = axes
        try:
            stretches, left_out = axis.cover(body, self.tolerance / 4)
        except Unbounded:
            if not (axis.discrete and axis.low.is_Integer and axis.high is S.Infinity):
                raise
            return self._slow_series(body, axis)
        total = acb(left_out * EITHER_SIGN)
        for stretch in stretches:
            name = axis.name if stretch.point == FAR else ALONG
            function = analytic_function(stretch.integrand(body, axis.name, name), [name])
            total += self._along(self._counted(function), stretch, axis.discrete)
            self.budget.check()
        return total

    def _counted(self, function: Analytic, *fixed: acb) -> Callable[[acb, bool], acb]:
        budget = self.budget

        def value(z: acb, analytic: bool) -> acb:
            budget.left -= 1
            return function((*fixed, z), analytic)

        return value

    def _along(self, function: Callable[[acb, bool], acb], stretch: MappedRange, discrete: bool) -> acb:
        if discrete:
            # Terms are far cheaper than their count suggests, and `cover_integers` has its own limit.
            self.budget.left += min(int(stretch.high - stretch.low), 1024) // 2
            return sum((function(acb(k), False) for k in range(stretch.low, stretch.high + 1)), acb(0))
        if self.budget.left <= 0:
            return NOT_FINITE
        low, high = (ball(end, ctx.prec) for end in (stretch.low, stretch.high))
        tolerances = {"abs_tol": self.tolerance / 16, "rel_tol": arb(2) ** -self.goal}
        return _integral(function, low, high, **tolerances, eval_limit=self.budget.left, depth_limit=4 * ctx.prec)

    def _double(self, body: Expr, outer: _Axis, inner: _Axis) -> acb:
        """A bound that is a product of a function of each variable gives the tails of both."""
        axes = (outer, inner)
        bounds = separated_bound(body, {axis.name: (axis.low, axis.high) for axis in axes})
        sizes = [self._rough_total(Magnitude(bounds[axis.name]), axis) for axis in axes]
        pairs = list(zip(axes, sizes[::-1], strict=True))
        covers = [axis.cover(bounds[axis.name], self.tolerance / (8 * other)) for axis, other in pairs]
        total = acb((covers[0].left_out * sizes[1] + covers[1].left_out * sizes[0]) * EITHER_SIGN)
        first, second = Dummy("s", real=True), Dummy("t", real=True)
        for across, along in product(covers[0].stretches, covers[1].stretches):
            integrand = along.integrand(across.integrand(body, outer.name, first), inner.name, second)
            function = analytic_function(integrand, [first, second])
            total += self._along(self._inner_total(function, along, inner.discrete), across, outer.discrete)
            self.budget.check()
        return total

    def _rough_total(self, bound: Expr, axis: _Axis) -> arb:
        total = _Attempt(arb(2) ** -20, 10, self.budget).total(bound, [axis])
        if not total.is_finite():
            raise Unbounded
        return abs(total).upper()

    def _inner_total(self, function: Analytic, stretch: MappedRange, discrete: bool) -> Callable[[acb, bool], acb]:
        low, high = (ball(end, ctx.prec) for end in (stretch.low, stretch.high))
        cuts = [low + (high - low) * k / STRIPS for k in range(STRIPS + 1)]
        finer = self._replace(tolerance=self.tolerance / 64, goal=self.goal + 4)

        def strip(z: acb, a: arb, b: arb, analytic: bool, splits: int = 3) -> acb:
            self.budget.left -= 1
            value = function((z, acb(a.union(b))), analytic) * (b - a)
            if value.is_finite() or not splits:
                return value
            first = strip(z, a, (a + b) / 2, analytic, splits - 1)
            return first + strip(z, (a + b) / 2, b, analytic, splits - 1) if first.is_finite() else first

        def value(z: acb, analytic: bool) -> acb:
            if self.budget.left <= 0:
                return NOT_FINITE
            if discrete:
                counted = self._counted(function, z)
                return sum((counted(acb(k), analytic) for k in range(stretch.low, stretch.high + 1)), acb(0))
            if not analytic and z.rad() < arb(2) ** -self.goal * (1 + abs(z)):
                return finer._along(self._counted(function, z), stretch, discrete=False)
            # On a wide ball only a bound is wanted. The integral is analytic where the integrand is, on every strip.
            total = acb(0)
            for a, b in pairwise(cuts):
                if not (total := total + strip(z, a, b, analytic)).is_finite():
                    break
            return total

        return value

    def _slow_series(self, term: Expr, axis: _Axis) -> acb:
        """Gregory's formula: from some term on, the sum is the integral with corrections by forward differences."""
        order, far = self.goal // 3, substitute(term, {axis.name: FAR})
        for start in (2**k for k in count(9) if 2**k > axis.low):
            if start > 2**15:
                raise Unbounded
            try:
                beyond = Beyond(FAR, start // 2, sector=True)
                most = abs(beyond.range_of(beyond.envelope(far))).upper()
            except Unbounded:
                continue
            # Cauchy's estimate, on a disc of radius k/2, bounds the derivative in the error at each term k.
            error = most * factorial(order + 1) * (arb(2) / start) ** (order + 1) * (1 + start)
            if error < self.tolerance or start == 2**15:
                break
        integral = self.total(term, [axis._replace(low=Integer(start), discrete=False)])
        with working_precision(ctx.prec + order + 16):
            function = analytic_function(term, [axis.name])
            terms = [function([acb(k)], False) for k in range(axis.low, start + order)]
            head, corrections = terms[:-order], _gregory_corrections(terms[-order:])
            return sum(head, acb(0)) + integral + corrections + error * EITHER_SIGN


def _integral(function: Callable[[acb, bool], acb], low: arb, high: arb, **options: Any) -> acb:
    """FLINT's integral. It cannot pass on an exception, such as an interrupt, so one is held until it has returned."""
    raised: list[BaseException] = []

    def guarded(z: acb, analytic: bool) -> acb:
        try:
            # Zero makes FLINT finish at once, and the result is then thrown away.
            return acb(0) if raised else function(z, analytic)
        except BaseException as error:
            raised.append(error)
            return acb(0)

    total = acb.integral(guarded, low, high, **options)
    if raised:
        raise raised[0]
    return total


def _gregory_corrections(terms: Sequence[acb]) -> acb:
    """The sum of G_j times the difference of order j - 1, where G_j is the integral of C(s, j) from 0 to 1."""
    total, binomial = acb(0), fmpq_poly([1])
    for j in range(1, len(terms) + 1):
        binomial *= fmpq_poly([1 - j, 1]) * fmpq(1, j)
        total += terms[0] * binomial.integral()(1)
        terms = [after - before for before, after in pairwise(terms)]
    return total
