"""Recognising a law from its kernel, by the derivative of the logarithm. So any conjugate pair works."""

from collections.abc import Callable, Iterator
from functools import partial

from sympy import Abs, Add, Expr, Piecewise, Rational, S, ceiling, default_sort_key, exp, floor, log, sqrt

from symest.algebra.calculus import differentiate
from symest.algebra.expr.binders import mentions, substitute
from symest.algebra.expr.conditions import Indicator
from symest.algebra.normal_form.elimination import combination
from symest.algebra.normal_form.ring import Ring
from symest.algebra.univariate.span import Span
from symest.frozen import frozen
from symest.model.families import Beta, Density, Gamma, Normal, Pareto, StudentT
from symest.model.law import Law
from symest.model.populations import MassTable
from symest.results.steps import Words, say

HALF_LINE, LINE = (S.Zero, S.Infinity), (S.NegativeInfinity, S.Infinity)


class Unnormalised(Law):
    """Unnormalised(values, weights): a table whose weights are not yet divided by their total, which is slow."""

    discrete = True

    def table(self) -> MassTable:
        values, weights = self.args
        total = Add(*weights)
        return MassTable(list(values), [weight / total for weight in weights])


@frozen
class ParameterLaw:
    """The parameter `span.x` is shift + scale * W^power, where W has `law`, and the scale is positive."""

    span: Span
    law: Law
    power: Expr = S.One
    shift: Expr = S.Zero
    scale: Expr = S.One

    def of(self, w: Expr) -> Expr:
        """The parameter where W is w."""
        return self.shift + self.scale * w**self.power

    @property
    def standardised(self) -> Expr:
        """W in terms of the parameter."""
        return ((self.span.x - self.shift) / self.scale) ** (1 / self.power)

    def as_law(self) -> Law:
        """The law of the parameter itself."""
        x, w = self.span.x, self.standardised
        if w == x:
            return self.law.table() if isinstance(self.law, Unnormalised) else self.law
        if isinstance(self.law, Gamma):
            (shape, rate), k = self.law.args, 1 / self.power
            constant = Abs(k) * self.law.density(S.One) * exp(rate)
            return Density.on(constant * x ** (k * shape - 1) * exp(-rate * w), *self.span)
        return Density.on(self.law.density(w) / self.scale, *self.span)

    def log_total(self, log_kernel: Expr) -> Expr:
        """The logarithm of the integral of its kernel, up to a number: the kernel over the density at one point."""
        low, high = self.law.support()
        w = S.Zero if low.is_infinite else S.Half if high == 1 else low + 1
        return substitute(log_kernel, {self.span.x: self.of(w)}) - self.law.log_density(w) + log(self.scale)

    def in_words(self) -> Words:
        if self.standardised == self.span.x:
            return say("{} has the distribution {}", self.span.x, self.law)
        return say("{} has the distribution {}", self.standardised, self.law)


@frozen
class Recognition:
    """The kernel has a finite integral exactly where the `positives` are positive, and then `build` gives its law."""

    positives: tuple[Expr, ...]
    build: Callable[[Callable[[Expr], Expr]], ParameterLaw]  # it takes the function that tidies each parameter
    # For each of the first `positives`, the end at which it matters and the power that the kernel is like there.
    near_the_ends: tuple[tuple[Expr, Expr], ...] = ()


def recognise(logarithm: Expr, span: Span, ring: Ring) -> Recognition | None:
    """The family whose kernel has this logarithm on the span; None if there is none."""
    x, logarithm = span.x, ring.expr(ring.form(logarithm))
    if any(mentions(node, [x]) for node in logarithm.atoms(Indicator, Piecewise, floor, ceiling)):
        # A derivative does not see a jump.
        return None
    slope = ring.form(differentiate(logarithm, x))
    for basis, recognition in _candidates(logarithm, span, ring):
        weights = combination(slope, list(map(ring.form, basis)), frozenset([x]))
        if weights is not None:
            return recognition(span, *map(ring.expr, weights))
    return None


def _candidates(
    logarithm: Expr, span: Span, ring: Ring
) -> Iterator[tuple[tuple[Expr, ...], Callable[..., Recognition]]]:
    """For each family on the span, a basis for the derivative of its log-density, and what reads the weights."""
    x, ends = span.x, span[1:]
    if ends == (0, 1):
        yield (1 / x, 1 / (x - 1)), _beta
    elif ends == HALF_LINE:
        yield from (((1 / x, -k * x ** (k - 1)), partial(_power_of_gamma, k)) for k in (1, -1, 2, -2))
    elif ends == LINE:
        yield (S.One, -x), _normal
        for inside in sorted({node.args[0] for node in logarithm.atoms(log)}, key=default_sort_key):
            slope = differentiate(inside, x)
            curvature = ring.expr(ring.form(differentiate(slope, x)))
            if curvature != 0 and not mentions(curvature, [x]):
                centre = -substitute(slope, {x: S.Zero}) / curvature
                yield (-slope / inside,), partial(_student, centre, 2 * substitute(inside, {x: centre}) / curvature)
    elif span.high.is_infinite:
        yield (-1 / x,), _pareto


def _beta(span: Span, a: Expr, b: Expr) -> Recognition:
    near = (S.Zero, span.x**a), (S.One, (1 - span.x) ** b)
    return Recognition((a + 1, b + 1), lambda tidied: ParameterLaw(span, Beta.of(tidied(a + 1), tidied(b + 1))), near)


def _power_of_gamma(k: int, span: Span, a: Expr, rate: Expr) -> Recognition:
    """x^a exp(-rate x^k)."""
    shape = (a + 1) / k
    return Recognition(
        (shape, rate),
        lambda tidied: ParameterLaw(span, Gamma.of(tidied(shape), tidied(rate)), Rational(1, k)),
        ((S.Zero if k > 0 else S.Infinity, span.x**a),),
    )


def _normal(span: Span, slope: Expr, precision: Expr) -> Recognition:
    return Recognition(
        (precision,), lambda tidied: ParameterLaw(span, Normal.of(tidied(slope / precision), tidied(1 / precision)))
    )


def _student(centre: Expr, spread: Expr, span: Span, exponent: Expr) -> Recognition:
    """((x - centre)^2 + spread)^(-exponent)."""
    freedom = 2 * exponent - 1

    def build(tidied: Callable[[Expr], Expr]) -> ParameterLaw:
        return ParameterLaw(span, StudentT.of(tidied(freedom)), S.One, tidied(centre), sqrt(tidied(spread / freedom)))

    return Recognition((freedom, spread), build)


def _pareto(span: Span, a: Expr) -> Recognition:
    return Recognition((a - 1, span.low), lambda tidied: ParameterLaw(span, Pareto.of(tidied(span.low), tidied(a - 1))))
