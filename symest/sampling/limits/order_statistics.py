"""Where the quantiles and the extremes of a large sample lie."""

from sympy import Dummy, Expr, Piecewise, S, Symbol, log

from symest.algebra.asymptotics.expansion import leading_term
from symest.algebra.asymptotics.series import Scale
from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.expr.conditions import Indicator
from symest.algebra.normal_form.normal import is_zero
from symest.errors import Undecided
from symest.model.families import Moments
from symest.model.law import Law
from symest.model.quantities import Distribution, Probability
from symest.model.quantities.quantiles import Quantile
from symest.model.variables import Variable, label_of, stated_law
from symest.sampling.limits.growth import Growth
from symest.sampling.limits.large_samples import median_of
from symest.sampling.limits.parts import Extreme, SampleQuantile


def law_of_term(term: Expr, growth: Growth) -> Law:
    """The law of a function of one draw."""
    law = stated_law(term) if label_of(term) is not None else growth.value_of(Distribution(term))
    if not isinstance(law, Law) or isinstance(law, Moments):
        raise Undecided("the limit of an order statistic needs the law of one term")
    return law


def population_quantile(part: SampleQuantile, growth: Growth) -> tuple[Expr, Expr]:
    """The quantile that a sample quantile tends to, and the density there, which is continuous and positive."""
    law = law_of_term(part.term, growth)
    if law.discrete or law.density(Dummy()).has(Piecewise, Indicator):
        raise Undecided("the limit of a sample quantile is found only where the density is continuous")
    is_median = part.share == S.Half
    centre = median_of(law, growth.case.domain) if is_median else growth.value_of(Quantile(part.term, part.share))
    density = growth.case.normal(law.density(centre))
    if density.has(S.ComplexInfinity, S.NaN):
        raise Undecided("the density is not finite at the quantile")
    growth.case.require(growth.case.positive(density))
    return centre, density


def end_of(law: Law, side: int, growth: Growth) -> Expr:
    """The upper end of the support if `side` is 1, and else the lower, once it is sure that draws come near it."""
    end, draw = law.support()[side > 0], Variable("X", law)
    if not law.discrete:
        _density_near(law, side, growth)
    elif end.is_infinite:
        growth.case.require(leading_term(law.density(side * growth.n), growth.n, growth.case)[2] > 0)
    else:
        growth.case.require(growth.case.positive(growth.moment(Probability(side * draw >= side * end))))
    return end


def _density_near(law: Law, side: int, growth: Growth) -> tuple[Scale, Expr] | None:
    """The leading term of the density at n, or at 1/n from a finite end; None if it falls too fast to have one."""
    end, n = law.support()[side > 0], growth.n
    density = law.density(x := Dummy("x"))
    near = substitute(density, {x: side * n if end.is_infinite else end - side / n})
    try:
        scale, coefficient, sign = leading_term(near, n, growth.case)
    except Undecided:
        if not growth.case.within(x, *law.support()).domain.is_positive(density):
            raise
        return None
    growth.case.require(sign > 0)
    return scale, coefficient


def is_exact_tail(part: Extreme, tail: Symbol, growth: Growth) -> bool:
    """Whether `tail_of` inverts the distribution function exactly, and not only to first order."""
    law = law_of_term(part.term, growth)
    if law.discrete or (below := law.cdf(tail_of(part, tail, growth))) is None:
        return False
    domain = growth.case.domain.given(tail > 0, tail < part.size)
    return is_zero(domain.refine(1 - below if part.side > 0 else below) - tail / part.size, domain)


def tail_of(part: Extreme, tail: Symbol, growth: Growth) -> Expr:
    """An extreme in terms of `tail`, which is to first order the expected number of draws beyond it."""
    law, side, case = law_of_term(part.term, growth), part.side, growth.case
    end, size = end_of(law, side, growth), part.size.diff(growth.n) * growth.n
    if law.discrete and not end.is_infinite:
        return end
    leading = None if law.discrete else _density_near(law, side, growth)
    if leading is not None:
        (fast, rate, power, logs), height = leading
        if fast == rate == logs == 0 and growth.n not in free_names(power):
            index = case.normal(-1 - power if end.is_infinite else 1 - power)
            ratio = case.normal(index / (height * size.diff(growth.n))) ** (1 / index) * tail ** (1 / index)
            distance = ratio * growth.n ** (-1 / index)
            return side / distance if end.is_infinite else end - side * distance
        if end.is_infinite and fast == power == logs == 0:
            return side * (log(tail) - log(growth.n) - log(case.normal(-height / rate * size.diff(growth.n)))) / rate
    raise Undecided("the limit law of an extreme is found only where the density has a power or an exponential tail")
