"""The distribution functions and quantiles of the standard laws, as exact symbols that have certified digits."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, ClassVar

from flint import arb, ctx
from sympy import Expr, Float, S, beta, erf, exp, gamma, log, pi, sqrt
from sympy.core.function import ArgumentIndexError

from symest.algebra.expr import bases
from symest.algebra.expr.binders import free_names
from symest.algebra.numeric import tails
from symest.algebra.numeric.brackets import zero_of_increasing
from symest.algebra.numeric.enclosures import exactly
from symest.algebra.numeric.numbers import ball
from symest.algebra.numeric.precision import working_precision

GUARD_BITS = 48


class Tabulated(bases.Function):
    """A function that books give in tables. `on_balls` is the same function of balls."""

    is_real = True

    @classmethod
    def on_balls(cls, *args: arb) -> arb:
        raise NotImplementedError

    def ball(self, bits: int) -> arb:
        return _value(self, bits)

    def _eval_evalf(self, bits: int) -> Float | None:
        if not self.is_number or not (value := self.ball(bits + 16)).is_finite():
            return None
        return Float(exactly(value), precision=bits)


@lru_cache(maxsize=512)
def _value(call: Tabulated, bits: int) -> arb:
    # An order such as 1 - 10^-30 needs more bits than its quantile does.
    longest = max(arg.q.bit_length() if arg.is_Rational else 0 for arg in call.args)
    args = [ball(arg, bits + GUARD_BITS + longest) for arg in call.args]
    with working_precision(bits):
        return call.on_balls(*args)


class StandardCDF(Tabulated):
    """P(X <= x). The args are x and then the parameters of the law."""

    never_negative = True
    both_tails: ClassVar[Callable[..., tails.TailProbabilities]]

    @classmethod
    def on_balls(cls, *args: arb) -> arb:
        with working_precision(ctx.prec + GUARD_BITS):
            return cls.both_tails(*args).lower

    @classmethod
    def eval(cls, x: Expr, *parameters: Expr) -> Expr | None:
        if x in (S.Infinity, S.NegativeInfinity):
            return S.One if x is S.Infinity else S.Zero
        if isinstance(x, StandardQuantile) and x.cdf is cls and x.args[1:] == parameters:
            return x.args[0]
        return cls.special_value(x, *parameters)

    @classmethod
    def special_value(cls, x: Expr, *parameters: Expr) -> Expr | None:
        return None

    def complement(self) -> Expr:
        """1 minus this, with digits of its own however small it is."""
        return UpperTail(self)

    def density(self) -> Expr | None:
        """The derivative in x, where it is elementary."""
        return None

    def fdiff(self, argindex: int = 1) -> Expr:
        if argindex != 1 or (density := self.density()) is None:
            raise ArgumentIndexError(self, argindex)
        return density


class UpperTail(bases.Function):
    """UpperTail(cdf): 1 - cdf, for working out digits."""

    def ball(self, bits: int) -> arb:
        (cdf,) = self.args
        with working_precision(bits + GUARD_BITS):
            return type(cdf).both_tails(*(ball(arg, bits + GUARD_BITS) for arg in cdf.args)).upper


class StudentCDF(StandardCDF):
    """StudentCDF(x, degrees), or StudentCDF(x, degrees, noncentrality).

    >>> StudentCDF(2, 10).evalf(10)
    0.9633059826
    """

    both_tails = tails.student_tails

    @classmethod
    def special_value(cls, x: Expr, *parameters: Expr) -> Expr | None:
        if parameters[1:] == (0,):
            return cls(x, parameters[0])
        if len(parameters) == 1 and x.could_extract_minus_sign():
            return 1 - cls(-x, *parameters)
        return S.Half if len(parameters) == 1 and x == 0 else None

    def density(self) -> Expr | None:
        x, k, *shift = self.args
        return None if shift else (1 + x**2 / k) ** (-(k + 1) / 2) * gamma((k + 1) / 2) / (sqrt(k * pi) * gamma(k / 2))


def _is_nonpositive(x: Expr) -> bool:
    """SymPy is slow to find that it does not know the sign of a statistic, so only a number is asked about."""
    return not free_names(x) and bool(x.is_nonpositive)


class ChiSquaredCDF(StandardCDF):
    """ChiSquaredCDF(x, degrees), or ChiSquaredCDF(x, degrees, noncentrality). It serves every gamma law."""

    both_tails = tails.chi_squared_tails

    @classmethod
    def special_value(cls, x: Expr, *parameters: Expr) -> Expr | None:
        return S.Zero if _is_nonpositive(x) else cls(x, parameters[0]) if parameters[1:] == (0,) else None

    def density(self) -> Expr | None:
        x, k, *shift = self.args
        return None if shift else (x / 2) ** (k / 2 - 1) * exp(-x / 2) / (2 * gamma(k / 2))


class FisherCDF(StandardCDF):
    """FisherCDF(x, top, bottom), or FisherCDF(x, top, bottom, noncentrality)."""

    both_tails = tails.fisher_tails

    @classmethod
    def special_value(cls, x: Expr, *parameters: Expr) -> Expr | None:
        return S.Zero if _is_nonpositive(x) else cls(x, *parameters[:2]) if parameters[2:] == (0,) else None


class BetaCDF(StandardCDF):
    """BetaCDF(x, a, b)."""

    both_tails = tails.beta_tails

    @classmethod
    def special_value(cls, x: Expr, *parameters: Expr) -> Expr | None:
        return S.Zero if x.is_nonpositive else S.One if (x - 1).is_nonnegative else None

    def density(self) -> Expr:
        x, a, b = self.args
        return x ** (a - 1) * (1 - x) ** (b - 1) / beta(a, b)


class BinomialCDF(StandardCDF):
    """BinomialCDF(x, trials, chance)."""

    both_tails = tails.binomial_tails


class PoissonCDF(StandardCDF):
    """PoissonCDF(x, mean)."""

    both_tails = tails.poisson_tails


def normal_cdf(x: Expr) -> Expr:
    """P(Z <= x) for a standard normal Z, which undoes a normal quantile.

    >>> normal_cdf(NormalQuantile(S(1) / 20))
    1/20
    """
    side, point = x.as_coeff_Mul()
    if isinstance(point, NormalQuantile) and abs(side) == 1:
        return point.args[0] if side == 1 else 1 - point.args[0]
    return (1 + erf(x / sqrt(2))) / 2


class StandardQuantile(Tabulated):
    """The x with P(X <= x) = order. The args are the order, within (0, 1), and then the parameters of the law."""

    cdf: ClassVar[Any] = None

    @classmethod
    def on_balls(cls, *args: arb) -> arb:
        order, *parameters = args
        if not 0 < order < 1:
            return arb.nan()
        bits = ctx.prec
        with working_precision(bits + GUARD_BITS):
            is_low = order < 0.5
            wanted = (order if is_low else 1 - order).log()

            below: list[arb] = []
            above: list[arb] = []

            def excess(position: arb) -> arb:
                """On a logarithmic scale the smaller tail is nearly straight, so secant steps soon settle."""
                # The tails at an exact point cost half as much as at the two ends of a ball.
                point = cls.point_at(position).mid()
                found = cls.cdf.both_tails(point, *parameters)
                gap = found.lower.log() - wanted if is_low else wanted - found.upper.log()
                if gap < 0 or gap > 0:
                    (below if gap < 0 else above).append(point)
                return gap

            zero_of_increasing(excess, *cls.centre_and_spread(*parameters), bits + 8)
            return max(below).union(min(above)) if below and above else arb.nan()

    @staticmethod
    def point_at(position: arb) -> arb:
        """An increasing map of the whole line onto the support."""
        return position.exp()

    @staticmethod
    def centre_and_spread(*parameters: arb) -> tuple[arb, arb]:
        """Roughly, on the scale of `point_at`. They only guide the search."""
        return arb(0), arb(1)


class NormalQuantile(StandardQuantile):
    """NormalQuantile(order), which is shown as z with the order as its subscript.

    >>> NormalQuantile(S(1) / 40)
    -NormalQuantile(39/40)
    >>> NormalQuantile(S(39) / 40).evalf(10)
    1.959963985
    """

    @classmethod
    def eval(cls, order: Expr) -> Expr | None:
        return _by_symmetry(cls, order)

    @classmethod
    def on_balls(cls, *args: arb) -> arb:
        (order,) = args
        with working_precision(ctx.prec + GUARD_BITS):
            return arb(2).sqrt() * ((2 * (1 - order)).erfcinv() if order > 0.5 else -(2 * order).erfcinv())

    def fdiff(self, argindex: int = 1) -> Expr:
        return sqrt(2 * pi) * exp(self**2 / 2)


class StudentQuantile(StandardQuantile):
    """StudentQuantile(order, degrees), and then any noncentrality."""

    cdf = StudentCDF

    @staticmethod
    def point_at(position: arb) -> arb:
        return position.sinh()

    @classmethod
    def eval(cls, order: Expr, *parameters: Expr) -> Expr | None:
        return _by_symmetry(cls, order, *parameters) if len(parameters) == 1 else None


class ChiSquaredQuantile(StandardQuantile):
    """ChiSquaredQuantile(order, degrees), and then any noncentrality."""

    cdf = ChiSquaredCDF
    never_negative = True

    @classmethod
    def eval(cls, order: Expr, *parameters: Expr) -> Expr | None:
        return 2 * log(1 / (1 - order)) if parameters == (2,) else S.Zero if parameters == (0,) else None

    @staticmethod
    def centre_and_spread(*parameters: arb) -> tuple[arb, arb]:
        mean = sum(parameters, arb(1))
        return mean.log(), 2 / mean.sqrt()


class FisherQuantile(StandardQuantile):
    """FisherQuantile(order, top, bottom), and then any noncentrality."""

    cdf = FisherCDF
    never_negative = True

    @classmethod
    def eval(cls, order: Expr, *parameters: Expr) -> Expr | None:
        return S.One if order == S.Half and parameters == parameters[:1] * 2 else None

    @staticmethod
    def centre_and_spread(*parameters: arb) -> tuple[arb, arb]:
        return arb(0), 2 * (1 / (parameters[0] + 1) + 1 / (parameters[1] + 1)).sqrt()


class BetaQuantile(StandardQuantile):
    """BetaQuantile(order, a, b). With a = 0 it is 0, and with b = 0 it is 1, as the limits are."""

    cdf = BetaCDF
    never_negative = True

    @classmethod
    def eval(cls, order: Expr, a: Expr, b: Expr) -> Expr | None:
        if a == 0 or b == 0:
            return S.Zero if a == 0 else S.One
        if (b == 1 or a == 1) and (a * b).is_number:
            return order ** (1 / a) if b == 1 else 1 - (1 - order) ** (1 / b)
        return S.Half if order == S.Half and a == b else None

    @staticmethod
    def point_at(position: arb) -> arb:
        return 1 / (1 + (-position).exp())

    @staticmethod
    def centre_and_spread(*parameters: arb) -> tuple[arb, arb]:
        a, b = (shape + 0.5 for shape in parameters)
        return (a / b).log(), 2 * (1 / a + 1 / b).sqrt()


def _by_symmetry(quantile: type, order: Expr, *parameters: Expr) -> Expr | None:
    """Tables of a symmetric law hold only its upper half."""
    if not order.is_Rational or order > S.Half:
        return None
    return S.Zero if order == S.Half else -quantile(1 - order, *parameters)
