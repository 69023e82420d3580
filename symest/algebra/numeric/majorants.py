"""Rigorous bounds on a function of u for all large u, which bound the tail of its integral or series."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import sympy as sp
from flint import acb, arb
from sympy import Add, Basic, Expr, S, Symbol, exp, log

from symest.algebra.calculus.derivatives import differentiate
from symest.algebra.calculus.regions import switch_of
from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.expr.conditions import Indicator
from symest.algebra.numeric.analytic import Magnitude
from symest.algebra.numeric.enclosures import exactly
from symest.algebra.numeric.numbers import ball, on_balls, sign_of
from symest.algebra.signs.domain import Domain
from symest.errors import Undecided

BITS = 128
MAX_DERIVATIVES = 3
# (p, q) stands for u^p log(u)^q, except that (0, 0) stands for log(log(u)).
Monomial: TypeAlias = tuple[Expr, Expr]
# A positive function of u, as the coefficient of each growing monomial in its logarithm.
Scale: TypeAlias = dict[Monomial, Expr]
LINEAR, LOG, LOG_LOG = (S.One, S.Zero), (S.Zero, S.One), (S.Zero, S.Zero)
UP_TO_ONE, EITHER_SIGN = arb(0.5, 0.5), arb(0, 1)
# The limits at -oo and oo of functions that are monotone in their last argument.
_MONOTONE = {sp.erf: (-1, 1), sp.erfc: (2, 0), sp.tanh: (-1, 1), sp.atan: (-sp.pi / 2, sp.pi / 2)}


class Unbounded(Undecided):
    """No bound was found from this point on. One may be found further out."""

    def __init__(self) -> None:
        super().__init__("its tail could not be bounded")


class Envelope(NamedTuple):
    """The function lies in `coefficient` times the scale."""

    coefficient: acb
    scale: Scale

    def times(self, other: "Envelope") -> "Envelope":
        return Envelope(self.coefficient * other.coefficient, _product(self.scale, other.scale))


class Beyond:
    """Envelopes that hold for every u >= `start`, where start >= 4.

    With `sector` they hold for complex u too, with |u| >= `start` and an argument within 30 degrees of 0, and show
    that the function is analytic there. Where terms cancel, up to so many `derivatives` are taken.

    >>> u = Symbol("u", positive=True)
    >>> Beyond(u, 64).exponential_tail(u**2 * exp(-u)) < 1e-21
    True
    """

    def __init__(self, u: Symbol, start: int, sector: bool = False, derivatives: int = MAX_DERIVATIVES) -> None:
        self.u, self.start, self.sector = u, arb(start), sector
        self._log = self.start.log()
        self._derivatives_left = derivatives

    def exponential_tail(self, expr: Expr) -> arb | None:
        """An upper bound on the integral of |expr| from `start`, and on its sum over the whole numbers after that.

        None unless it falls faster than every power of u.
        """
        coefficient, scale = self.envelope(expr)
        if coefficient.is_zero():
            return arb(0)
        if _trend(scale) >= 0 or _leading(scale) in (LOG, LOG_LOG):
            return None
        # It is at most a constant over u^2.
        return (abs(coefficient) * self.supremum(_product(scale, {LOG: S(2)})) / self.start).upper()

    def divergence(self, expr: Expr) -> int:
        """The sign of its integral or series, if that is shown to be infinite; else 0."""
        coefficient, scale = self.envelope(expr)
        if coefficient.real.contains(0) or _trend(_product(scale, {LOG: S.One, LOG_LOG: S.One})) < 0:
            return 0
        return 1 if coefficient.real > 0 else -1

    def range_of(self, envelope: Envelope) -> acb:
        """A ball that holds every value of a bounded function."""
        coefficient, scale = envelope
        if not scale or coefficient.is_zero():
            return coefficient
        top = self.supremum(scale)
        if not self.sector:
            return coefficient * top * UP_TO_ONE
        if not set(scale) <= {LOG, LOG_LOG}:
            raise Unbounded
        # The modulus of log(u) is from once to twice log|u|.
        top *= arb(2) ** abs(_ball(scale.get(LOG_LOG, S.Zero)))
        return coefficient * top * acb(EITHER_SIGN, EITHER_SIGN)

    def supremum(self, scale: Scale) -> arb:
        """The value of a scale at `start`, once it is shown to fall from there on."""
        if scale and not self._is_falling(scale):
            raise Unbounded
        at_start = (self._log.log() if key == LOG_LOG else self._monomial(key) for key in scale)
        return sum((_ball(c) * value for c, value in zip(scale.values(), at_start, strict=True)), arb(0)).exp()

    def envelope(self, expr: Expr) -> Envelope:
        if self.u not in free_names(expr):
            return Envelope(acb(_ball(expr)), {})
        if expr == self.u:
            return Envelope(acb(1), {LOG: S.One})
        if expr.is_Mul:
            return _all_times(map(self.envelope, expr.args))
        if isinstance(expr, exp) or (expr.is_Pow and self.u in free_names(expr.exp)):
            return self._of_variable_power(expr.base, expr.exp)
        if expr.is_Pow:
            return self._of_power(expr.base, expr.exp)
        if expr.is_Add:
            found = self._sum([self.envelope(term) for term in expr.args])
        else:
            found = self._of_logarithm(expr.args[0]) if isinstance(expr, log) else self._of_function(expr)
        if not found.coefficient.is_finite():
            raise Unbounded
        vague = not found.scale and found.coefficient.contains(0) and not self.sector
        return (self._vanishing(expr) if vague else None) or found

    def _monomial(self, key: Monomial) -> arb:
        return self.start ** _ball(key[0]) * self._log ** _ball(key[1])

    def _is_falling(self, scale: Scale) -> bool:
        """The leading term of the derivative in log(u) must outweigh the positive ones, each of which falls behind."""
        slope: Scale = {}
        for (p, q), c in scale.items():
            slope = _product(slope, {(p, q): c * p, (p, q - 1): c if (p, q) == LOG_LOG else c * q})
        lead = _leading(slope)
        total = _ball(slope[lead])
        for key, c in slope.items():
            p, q = key[0] - lead[0], key[1] - lead[1]
            if key != lead and _sign(c) > 0:
                if not (_ball(p) * self._log + _ball(q) < 0):
                    return False
                total += _ball(c) * self._monomial((p, q))
        return bool(total < 0)

    def _margin(self, scale: Scale) -> Expr:
        """A positive d for which the scale falls faster than 1/u^(1 + d)."""
        if _trend(scale) >= 0 or (lead := _leading(scale)) == LOG_LOG:
            raise Unbounded
        if lead != LOG:
            return S.One
        if _sign(gap := -1 - scale[LOG]) <= 0:
            raise Unbounded
        return gap / 2

    def _sum(self, terms: list[Envelope]) -> Envelope:
        largest = terms[0].scale
        for term in terms[1:]:
            if _trend(_product(term.scale, largest, -1)) > 0:
                largest = term.scale
        shares = (self.range_of(Envelope(c, _product(scale, largest, -1))) for c, scale in terms)
        return Envelope(sum(shares, acb(0)), largest)

    def _of_power(self, base: Expr, exponent: Expr) -> Envelope:
        coefficient, scale = self.envelope(base)
        if exponent.is_Integer:
            coefficient **= int(exponent)
        elif coefficient.real > 0:
            coefficient **= _ball(exponent)
        elif _sign(exponent) > 0 and not self.sector and Domain([self.u >= 4]).is_nonnegative(base):
            coefficient = acb(abs(coefficient).upper() ** _ball(exponent) * UP_TO_ONE)
        else:
            raise Unbounded
        if not coefficient.is_finite():
            raise Unbounded
        return Envelope(coefficient, _product({}, scale, exponent))

    def _of_variable_power(self, base: Expr, exponent: Expr) -> Envelope:
        if base.is_number and _sign(base) < 0 and not self.sector:
            return self._of_variable_power(-base, exponent).times(Envelope(acb(EITHER_SIGN), {}))
        factors, rest = [], []
        for term in _terms(exponent * log(base)):
            c, varying = term.as_independent(self.u, as_Add=False)
            if isinstance(varying, log):
                factors.append(self._of_power(varying.args[0], c))
            elif (key := self._growing_monomial(varying)) is not None and not self.sector:
                factors.append(Envelope(acb(1), {key: c}))
            else:
                rest.append(term)
        return _all_times([*factors, self._exponential(self.envelope(Add(*rest)))])

    def _growing_monomial(self, product: Expr) -> Monomial | None:
        powers = product.as_powers_dict()
        key = S(powers.get(self.u, 0)), S(powers.get(log(self.u), 0))
        exact = set(powers) <= {self.u, log(self.u)} and all(power.is_number for power in key)
        return key if exact and _compared(key, LOG_LOG) > 0 else None

    def _exponential(self, exponent: Envelope) -> Envelope:
        coefficient, scale = exponent
        if _trend(scale) <= 0:
            return Envelope(self.range_of(exponent).exp(), {})
        if self.sector:
            raise Unbounded
        if set(scale) <= {LOG, LOG_LOG}:
            key, most = (scale.get(LOG, S.Zero), scale.get(LOG_LOG, S.Zero)), coefficient.real.upper()
        elif coefficient.real < 0:
            # An exponent that falls faster than every power is below a multiple of -u^3.
            key = S(3), S.Zero
            most = (
                (coefficient.real.upper() / self.supremum(_product({LOG: S(3)}, scale, -1))).upper().max(arb(-(2**64)))
            )
        else:
            raise Unbounded
        if not arb(2) ** -4096 < abs(most) < arb(2) ** 4096:
            raise Unbounded
        return Envelope(acb(UP_TO_ONE), {key: exactly(most.upper())})

    def _of_logarithm(self, inner: Expr) -> Envelope:
        coefficient, scale = self.envelope(inner)
        if not coefficient.real > 0 or (self.sector and LOG_LOG in scale):
            raise Unbounded
        terms = [Envelope(coefficient.log(), {})]
        for (p, q), c in scale.items():
            # log(log(u)) lies between 0 and the square root of log(u).
            size, q = (UP_TO_ONE, S.Half) if (p, q) == LOG_LOG else (arb(1), q)
            terms.append(Envelope(acb(size * _ball(c)), _product({}, {LOG: p, LOG_LOG: q})))
        return self._sum(terms)

    def _of_function(self, call: Expr) -> Envelope:
        if self.sector:
            raise Unbounded
        if isinstance(call, sp.factorial | sp.binomial | sp.RisingFactorial | sp.beta):
            return self.envelope(_through_gamma(call))
        if isinstance(call, Indicator | sp.Piecewise | sp.Max | sp.Min):
            return self._of_switch(call)
        if not isinstance(call, sp.Function) or self.u in free_names(sp.Tuple(*call.args[:-1])):
            raise Unbounded
        if isinstance(call, sp.sin | sp.cos | sp.sign):
            return Envelope(acb(EITHER_SIGN), {})
        inner = self.envelope(call.args[-1])
        if isinstance(call, sp.Abs | Magnitude):
            return Envelope(acb(abs(inner.coefficient)), inner.scale)
        if isinstance(call, sp.floor | sp.ceiling):
            return self._sum([inner, Envelope(acb(EITHER_SIGN), {})])
        if _trend(inner.scale) > 0:
            return self._at_infinity(call, inner)
        return Envelope(acb(on_balls(call)(*map(_ball, call.args[:-1]), self.range_of(inner).real)), {})

    def _at_infinity(self, call: Expr, inner: Envelope) -> Envelope:
        """Of a function whose last argument grows without bound."""
        if isinstance(call, sp.gamma):
            return self._by_stirling(call.args[0])
        if isinstance(call, sp.sinh | sp.cosh):
            return self.envelope(call.rewrite(exp))
        size, limits = inner.coefficient.real, _MONOTONE.get(call.func)
        if isinstance(call, sp.lowergamma | sp.uppergamma) and size > 0:
            limits = (0, sp.gamma(call.args[0]) if isinstance(call, sp.lowergamma) else 0)
        if limits is None or size.contains(0):
            raise Unbounded
        # By monotony any nearer point will do, and one that is not huge is quick.
        least = (abs(size).lower() / self.supremum(_product({}, inner.scale, -1))).lower().min(arb(2**20))
        nearest = on_balls(call)(*map(_ball, call.args[:-1]), least * size.sgn())
        return Envelope(acb(nearest.union(_ball(S(limits[1] if size > 0 else limits[0])))), {})

    def _by_stirling(self, argument: Expr) -> Envelope:
        """Stirling's formula for gamma(a u + b), whose error in the logarithm is from 0 to 1/(12 (a u + b))."""
        b, multiple = argument.expand().as_independent(self.u, as_Add=True)
        if not (a := multiple / self.u).is_number:
            raise Unbounded
        slope, shift, inverse = _ball(a), _ball(b), UP_TO_ONE / self.start
        if not (slope > 0 and slope * self.start + shift > 1):
            raise Unbounded
        # (a u + b - 1/2) log(1 + b/(a u)), by the mean value theorem.
        drift = (slope + (shift - 0.5) * inverse) * shift / (slope + shift * inverse)
        error = UP_TO_ONE / (12 * (slope * self.start + shift))
        constant = (shift - 0.5) * slope.log() - shift + (2 * arb.pi()).log() / 2 + drift + error
        scale = {(S.One, S.One): a, LINEAR: a * log(a) - a, LOG: b - S.Half}
        return Envelope(acb(constant.exp()), _product({}, scale))

    def _of_switch(self, call: Expr) -> Envelope:
        condition, yes, no = switch_of(call)
        truth = self._holds(condition)
        if truth is not None:
            return self.envelope(yes if truth else no)
        either = Envelope(acb(UP_TO_ONE), {})
        return self._sum([self.envelope(value).times(either) for value in (yes, no)])

    def _holds(self, condition: Basic) -> bool | None:
        if isinstance(condition, sp.And | sp.Or):
            truths, decisive = set(map(self._holds, condition.args)), isinstance(condition, sp.Or)
            return decisive if decisive in truths else None if None in truths else not decisive
        if not condition.is_Relational or (gap := self.envelope(condition.lhs - condition.rhs)[0].real).contains(0):
            return None
        return bool(condition.func(1 if gap > 0 else -1, 0))

    def _vanishing(self, expr: Expr) -> Envelope | None:
        """What tends to 0 is the integral of its derivative from infinity, in which nothing need cancel."""
        if self._derivatives_left <= 0 or (slope := _slope_if_vanishing(expr, self.u)) is None:
            return None
        self._derivatives_left -= 1
        try:
            coefficient, scale = self.envelope(slope)
            if set(scale) == {LINEAR} and _trend(scale) < 0:
                return Envelope(coefficient / _ball(scale[LINEAR]), scale)
            margin, longer = self._margin(scale), _product(scale, {LOG: S.One})
            if set(scale) == {LOG}:
                return Envelope(coefficient / _ball(longer[LOG]), longer)
            self.supremum(_product(longer, {LOG: margin}))
            return Envelope(-coefficient * UP_TO_ONE / _ball(margin), longer)
        except Undecided:
            return None
        finally:
            self._derivatives_left += 1


@lru_cache(maxsize=256)
def _slope_if_vanishing(expr: Expr, u: Symbol) -> Expr | None:
    smooth = (exp, log, sp.erf, sp.erfc, sp.atan, sp.tanh, sp.sin, sp.cos, sp.lowergamma, sp.uppergamma)
    if not all(isinstance(call, smooth) for call in expr.atoms(sp.Function) if call.has(u)):
        return None
    return differentiate(expr, u) if substitute(expr, {u: S.Infinity}) == 0 else None


@lru_cache(maxsize=256)
def _terms(exponent: Expr) -> tuple[Expr, ...]:
    return Add.make_args(exponent.expand(power_exp=False))


def _through_gamma(call: Expr) -> Expr:
    if isinstance(call, sp.factorial):
        return sp.gamma(call.args[0] + 1)
    a, b = call.args
    if isinstance(call, sp.binomial):
        return sp.gamma(a + 1) / (sp.gamma(b + 1) * sp.gamma(a - b + 1))
    return sp.gamma(a) * sp.gamma(b) / sp.gamma(a + b) if isinstance(call, sp.beta) else sp.gamma(a + b) / sp.gamma(a)


@lru_cache(maxsize=1024)
def _ball(number: Expr) -> arb:
    return ball(number, BITS)


def _sign(number: Expr) -> int:
    if (found := sign_of(number)) is None:
        raise Unbounded
    return found


def _compared(first: Monomial, second: Monomial) -> int:
    return _sign(first[0] - second[0]) or _sign(first[1] - second[1])


def _leading(scale: Scale) -> Monomial:
    lead, *others = scale
    for key in others:
        if _compared(key, lead) > 0:
            lead = key
    return lead


def _trend(scale: Scale) -> int:
    """1 for a scale that grows, -1 for one that tends to 0, and 0 for the constant."""
    return _sign(scale[_leading(scale)]) if scale else 0


def _product(first: Scale, second: Scale, power: Expr | int = 1) -> Scale:
    """The first scale times a power of the second."""
    merged = dict(first)
    for key, c in second.items():
        merged[key] = merged.get(key, S.Zero) + (c if power == 1 else sp.expand_mul(c * power))
    return {key: c for key, c in merged.items() if c != 0}


def _all_times(factors: Iterable[Envelope]) -> Envelope:
    product = Envelope(acb(1), {})
    for factor in factors:
        product = product.times(factor)
    return product
