"""Expanding an expression for large n."""

from collections.abc import Callable
from functools import reduce
from typing import TypeVar

import sympy as sp
from sympy import (
    And,
    Dummy,
    Expr,
    Mul,
    Not,
    Or,
    Piecewise,
    Rational,
    S,
    Sum,
    Symbol,
    bernoulli,
    binomial,
    exp,
    factorial,
    gamma,
    log,
    pi,
)
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from symest.algebra.asymptotics.series import ONE, SMALL, Imprecise, Scale, SeriesArithmetic, TruncatedSeries
from symest.algebra.calculus.branching import Case
from symest.algebra.calculus.series import series as summed
from symest.algebra.calculus.splitting import cases_of
from symest.algebra.expr.binders import free_names, outermost, substitute, sum_over
from symest.algebra.expr.conditions import Indicator, Whole
from symest.algebra.signs import sign_sets
from symest.errors import Undecided

LENGTHS = (2, 4, 8)
# Smooth on the whole line, with limits at both ends.
BOUNDED = (sp.erf, sp.erfc, sp.atan, sp.tanh)
ENTIRE = (sp.sin, sp.cos, sp.sinh, sp.cosh, sp.asinh)
# Each function, with what is positive at the arguments where it is smooth.
SMOOTH_WHERE_POSITIVE = {
    **dict.fromkeys((sp.asin, sp.acos, sp.atanh), lambda x: 1 - x**2),
    sp.tan: lambda x: sp.cos(x) ** 2,
}
Value = TypeVar("Value")


def limit_of(expr: Expr, n: Symbol, case: Case) -> Expr:
    """The limit as the whole number n grows, which may be infinite.

    >>> from symest.algebra.signs.domain import Domain
    >>> limit_of((1 + p / n) ** n, n, Case(Domain()))
    exp(p)
    """
    return _with_enough_terms(lambda expansion: expansion.limit_of(expr), n, case)


def eventually(condition: Boolean, n: Symbol, case: Case) -> bool:
    """Whether the condition holds for all large n.

    >>> from symest.algebra.signs.domain import Domain
    >>> eventually(n**2 > 100 * n, n, Case(Domain()))
    True
    """
    return _with_enough_terms(lambda expansion: expansion.holds(condition), n, case)


def eventual_sign(expr: Expr, n: Symbol, case: Case) -> int:
    """The sign of `expr` for all large n.

    >>> from symest.algebra.signs.domain import Domain
    >>> eventual_sign(log(n) - n, n, Case(Domain()))
    -1
    """
    return _with_enough_terms(lambda expansion: expansion.sign(expr), n, case)


def leading_term(expr: Expr, n: Symbol, case: Case) -> tuple[Scale, Expr, int]:
    """The scale of the first term of `expr` that is not 0, its coefficient, and the sign of that.

    >>> from symest.algebra.signs.domain import Domain
    >>> leading_term(3 / (n + 1), n, Case(Domain()))
    (Scale(fast=0, rate=0, power=-1, logs=0), 3, 1)
    """
    return _with_enough_terms(lambda expansion: expansion.do.leading(expansion.of(expr))[:3], n, case)


def _with_enough_terms(work: Callable[["Expansion"], Value], n: Symbol, case: Case) -> Value:
    for length in LENGTHS[:-1]:
        try:
            return work(Expansion(SeriesArithmetic(case, length), n))
        except Imprecise:
            continue
    return work(Expansion(SeriesArithmetic(case, LENGTHS[-1]), n))


class Expansion:
    def __init__(self, arithmetic: SeriesArithmetic, n: Symbol) -> None:
        self.do, self.case, self.n = arithmetic, arithmetic.case, n
        self.orders = range(arithmetic.length + 1)

    def limit_of(self, expr: Expr) -> Expr:
        while isinstance(expr, Piecewise):
            expr = self._branch(expr)
        return expr if self.n not in free_names(expr) else self.do.limit(self.of(expr))

    def holds(self, condition: Boolean) -> bool:
        if self.n not in free_names(condition):
            return self.case.holds(condition)
        if isinstance(condition, And | Or):
            return (all if isinstance(condition, And) else any)(map(self.holds, condition.args))
        if isinstance(condition, Not):
            return not self.holds(condition.args[0])
        if isinstance(condition, Relational):
            return bool(
                sign_sets.OF_SIGN[self.sign(condition.lhs - condition.rhs)] & sign_sets.OF_RELATION[condition.rel_op]
            )
        if isinstance(condition, Whole) and self.case.domain.holds(condition):
            return True
        raise Undecided(f"it is not known whether {condition} holds for large {self.n}")

    def sign(self, expr: Expr) -> int:
        return self.do.leading(self.of(expr))[2]

    def of(self, expr: Expr) -> TruncatedSeries:
        if expr.has(S.Infinity, S.NegativeInfinity) and not expr.has(Piecewise):
            raise Undecided("a part of it is infinite")
        if self.n not in free_names(expr):
            return self.do.constant(expr)
        if expr == self.n:
            return TruncatedSeries(((Scale(power=S.One), S.One),))
        if expr.is_Add:
            return self.do.plus(*map(self.of, expr.args))
        if isinstance(expr, Sum) or (expr.is_Mul and sum(isinstance(arg, Sum) for arg in expr.args) == 1):
            return self._termwise(expr)
        if expr.is_Mul or expr.is_Pow or isinstance(expr, exp | gamma):
            return self._product(expr)
        if isinstance(expr, log):
            return self._logarithm(expr.args[0])
        if isinstance(expr, BOUNDED):
            return self._bounded(expr)
        if isinstance(expr, sp.floor | sp.ceiling) and self.limit_of(expr.args[0]).is_infinite:
            return self.do.plus(self.of(expr.args[0]), TruncatedSeries((), ONE))
        if isinstance(expr, ENTIRE):
            return self._smooth(expr.func, expr.args[0])
        if type(expr) in SMOOTH_WHERE_POSITIVE:
            centre = self.do.split(self.of(expr.args[0]))[1]
            self.case.require(self.case.positive(SMOOTH_WHERE_POSITIVE[type(expr)](centre)))
            return self._smooth(expr.func, expr.args[0])
        return self.of(self._rewritten(expr)) if not isinstance(expr, sp.polygamma) else self._polygamma(*expr.args)

    def _rewritten(self, expr: Expr) -> Expr:
        """In terms of simpler functions, for all large n."""
        if isinstance(expr, Piecewise):
            return self._branch(expr)
        if isinstance(expr, Indicator):
            return S(int(self.holds(expr.condition)))
        if isinstance(expr, sp.Abs):
            return self.sign(expr.args[0]) * expr.args[0]
        if isinstance(expr, sp.Max | sp.Min):
            wanted = 1 if isinstance(expr, sp.Max) else -1
            return reduce(lambda best, other: other if self.sign(other - best) == wanted else best, expr.args)
        if isinstance(expr, factorial | binomial | sp.beta):
            return expr.rewrite(gamma, deep=False)
        if isinstance(expr, sp.loggamma):
            return log(gamma(*expr.args))
        if isinstance(expr, sp.harmonic) and (order := (*expr.args, S.One)[1]).is_Integer and order > 0:
            tail = sp.polygamma(order - 1, expr.args[0] + 1) - sp.polygamma(order - 1, 1)
            return tail * (-1) ** (order - 1) / factorial(order - 1)
        raise Undecided(f"the behaviour of {type(expr).__name__} for large {self.n} is not known here")

    def _branch(self, expr: Piecewise) -> Expr:
        for value, condition in expr.args:
            if self.holds(condition):
                return value
        raise Undecided(f"it is undefined for large {self.n}")

    def _product(self, expr: Expr) -> TruncatedSeries:
        """Varying powers and gamma functions go through their logarithms, where their growth can cancel."""
        plain, exponents, ratio = [], [], S.One
        for factor in Mul.make_args(expr):
            base, exponent = factor.as_base_exp()
            if self.n not in free_names(factor) or (exponent == 1 and not isinstance(base, gamma)):
                plain.append(self.of(factor))
            elif self.n not in free_names(exponent) and not isinstance(base, gamma):
                plain.append(self._power(self.of(base), exponent))
            elif self.n in free_names(base) or base is S.Exp1:
                exponents.append(self.do.times(self.of(exponent), self._logarithm(base)))
            elif (slope := self.case.normal(exponent.diff(self.n))).is_Integer:
                ratio *= base**slope
                plain.append(self.do.constant(base ** self.case.normal(exponent - slope * self.n)))
            else:
                exponents.append(self.do.times(self.of(exponent), self._logarithm(base)))
        if ratio != 1 and not self.case.domain.is_positive(ratio) and self.case.positive(1 - ratio**2):
            # Some power of n bounds it, whether or not the ratio is 0.
            plain.append(TruncatedSeries((), Scale(power=S(-50 * self.do.length))))
        elif ratio != 1:
            exponents.append(self.do.times(self.of(self.n), self._logarithm(ratio)))
        return reduce(self.do.times, plain, self._exponential(self.do.plus(*exponents)))

    def _power(self, series: TruncatedSeries, exponent: Expr) -> TruncatedSeries:
        if exponent.is_Integer and 0 < exponent < 10:
            return reduce(self.do.times, [series] * int(exponent))
        if not series.terms and series.rest is not None and exponent.is_positive and series.rest.logs == 0:
            return TruncatedSeries((), self.do.product(ONE, series.rest, exponent))
        scale, coefficient, sign, small = self.do.leading(series)
        self.case.require(sign > 0 or (sign < 0 and exponent.is_Integer))
        if scale.logs != 0 and not exponent.is_Integer:
            raise Undecided("a fractional power of a logarithm is not expanded")
        first = TruncatedSeries(((self.do.product(ONE, scale, exponent), coefficient**exponent),))
        return self.do.times(first, self.do.taylor([sp.ff(exponent, k) / factorial(k) for k in self.orders], small))

    def _logarithm(self, expr: Expr) -> TruncatedSeries:
        if isinstance(expr, gamma) and self.limit_of(expr.args[0]) is S.Infinity:
            x = expr.args[0]
            terms = (bernoulli(2 * k) / (2 * k * (2 * k - 1) * x ** (2 * k - 1)) for k in self.orders[1:])
            return self._with_rest(
                (x - S.Half) * log(x) - x + log(2 * pi) / 2 + sum(terms), x, 2 * len(self.orders) - 1
            )
        if isinstance(expr, gamma):
            return self._smooth(lambda x: log(gamma(x)), expr.args[0], positive=True)
        scale, coefficient, sign, small = self.do.leading(self.of(expr))
        self.case.require(sign > 0)
        if scale.logs != 0:
            raise Undecided("an iterated logarithm is not expanded")
        growing = (Scale(power=S.One, logs=S.One), Scale(power=S.One), Scale(logs=S.One))
        first = self.do.tidied([*zip(growing, scale[:3], strict=True), (ONE, log(coefficient))], [])
        return self.do.plus(
            first, self.do.taylor([Rational(-((-1) ** k), k) if k else S.Zero for k in self.orders], small)
        )

    def _exponential(self, series: TruncatedSeries) -> TruncatedSeries:
        growing, constant, small = self.do.split(series)
        fields = {Scale(power=S.One, logs=S.One): "fast", Scale(power=S.One): "rate", Scale(logs=S.One): "power"}
        if any(scale not in fields for scale, _ in growing):
            scale, coefficient = growing[0]
            if self.do.compare(scale, Scale(logs=S.One)) > 0 and self.case.sign(coefficient) < 0:
                return TruncatedSeries((), Scale(power=S(-50 * self.do.length)))
            raise Undecided("it grows at a rate that is not expanded here")
        first = TruncatedSeries(((Scale(**{fields[scale]: c for scale, c in growing}), exp(constant)),))
        return self.do.times(first, self.do.taylor([1 / factorial(k) for k in self.orders], small))

    def _polygamma(self, order: Expr, x: Expr) -> TruncatedSeries:
        if not order.is_Integer:
            raise Undecided("a polygamma function of symbolic order is not expanded")
        if self.limit_of(x) is not S.Infinity:
            return self._smooth(lambda at: sp.polygamma(order, at), x, positive=True)
        at = Dummy()
        digamma = log(at) - 1 / (2 * at) - sum(bernoulli(2 * k) / (2 * k * at ** (2 * k)) for k in self.orders[1:])
        return self._with_rest(digamma.diff(at, order).xreplace({at: x}), x, 2 * len(self.orders) + order)

    def _with_rest(self, first_terms: Expr, x: Expr, order: int) -> TruncatedSeries:
        return self.do.plus(self.of(first_terms), TruncatedSeries((), self.do.size(self.of(x**-order))))

    def _bounded(self, expr: Expr) -> TruncatedSeries:
        end = self.limit_of(expr.args[0])
        if end.is_infinite and isinstance(expr, sp.atan):
            return self.do.plus(self.of(expr.func(end)), self._smooth(sp.atan, -1 / expr.args[0]))
        if end.is_infinite:
            return self.do.tidied([(ONE, expr.func(end))], [SMALL])
        return self._smooth(expr.func, expr.args[0])

    def _smooth(self, function: Callable[[Expr], Expr], argument: Expr, positive: bool = False) -> TruncatedSeries:
        growing, centre, small = self.do.split(self.of(argument))
        if growing or (positive and not self.case.positive(centre)):
            raise Undecided("a function is not expanded near its pole")
        at = Dummy()
        derivatives = [function(at).diff(at, k).xreplace({at: centre}) / factorial(k) for k in self.orders]
        return self.do.taylor(derivatives, small)

    def _long_sum(self, total: Sum) -> TruncatedSeries:
        body, (written, low, high) = outermost(total)
        k = Dummy("k")
        term = substitute(body, {written: k})
        factor, power = term.as_independent(k, as_Add=False)
        base, exponent = power.as_base_exp()
        if base == k and low == 1 and (high - self.n).is_Integer and not free_names(exponent) & {k, self.n}:
            if exponent.is_Integer and exponent < 0:
                return self.of(factor * sp.harmonic(high, -exponent))
            rising = self.case.domain.is_nonnegative(exponent)
            if not exponent.is_Integer and (rising or (exponent.is_Rational and exponent > -1)):
                # A monotone sum differs from its integral by at most its largest term.
                integral = self._with_rest(high ** (exponent + 1) / (exponent + 1), high, -exponent if rising else 0)
                return self.do.times(self.of(factor), integral)
        closed = total if term.has(Sum) else summed(term, k, low, high, self.case)
        if closed.has(Sum):
            raise Undecided(f"a sum with more terms as {self.n} grows has no closed form here")
        return self.of(closed)

    def _termwise(self, expr: Expr) -> TruncatedSeries:
        """A sum of a fixed number of terms tends to the sum of their limits."""
        (total,) = (factor for factor in Mul.make_args(expr) if isinstance(factor, Sum))
        body, (written, low, high) = outermost(total)
        if self.n in free_names(low) | free_names(high) or high.is_infinite or low.is_infinite:
            return self.do.times(self.of(expr / total), self._long_sum(total))
        k = Dummy("k")
        term = expr / total * substitute(body, {written: k})
        limits = cases_of(
            lambda case: limit_of(term, self.n, case), self.case.given(Whole(k), k >= low, k <= high), frozenset([k])
        )
        if limits.conditions or limits.value.has(S.Infinity, S.NegativeInfinity):
            raise Undecided("some terms of a sum have no finite limit")
        return self.do.tidied([(ONE, sum_over(limits.value, k, low, high))], [SMALL])
