"""Telling a family from the form of its density or mass function. Constant factors follow, so they are ignored."""

from typing import NamedTuple

from sympy import Dummy, Expr, Piecewise, S, Symbol, binomial, gamma, log, sqrt

from symest.algebra.calculus.branching import Case, NoClosedForm, Unmet
from symest.algebra.calculus.products import Term
from symest.algebra.calculus.regions import first_switch, plain_pieces
from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.polynomials.coefficients import coefficients, is_rational, linear
from symest.algebra.present.tidy import tidy
from symest.algebra.univariate.span import Span
from symest.model import families as f
from symest.model.law import Law

# One name for every law, so that what was worked out for a law is found in the caches. No result holds it.
_VALUE = Dummy("x")


class Placed(NamedTuple):
    """The law of shift + scale * W, where W has `law`."""

    law: Law
    shift: Expr = S.Zero
    scale: Expr = S.One

    def of(self, w: Expr) -> Expr:
        return self.shift + self.scale * w

    def as_law(self, x: Symbol, case: Case) -> Law:
        if isinstance(self.law, f.Normal):
            case.nonzero(self.law.variance)
        if (self.shift, self.scale) == (0, 1):
            return self.law
        direction = case.sign(self.scale)
        case.require(direction != 0)
        ends = [direction * end if end in INFINITIES else self.of(end) for end in self.law.support()][::direction]
        formula, size = self.law.density((x - self.shift) / self.scale), direction * self.scale
        if self.law.discrete:
            return f.Mass.on(formula, x, ends[0], ends[1], size)
        if formula.has(Piecewise):
            return piecewise_density(list(plain_pieces(formula / size, Span(x, *ends), case)), case).as_law(x, case)
        return f.Density.on(formula / size, x, *ends)


def tidied(law: Law, case: Case) -> Law:
    """The law with its parameters as a textbook would write them."""
    if not isinstance(law, f.Density | f.Mass):
        return law.func(*(tidy(arg, case.domain) for arg in law.args)) if isinstance(law, f.Family) else law
    x = _VALUE
    inside = case.given(law.contains(x)) if law.discrete else case.within(x, *law.support())
    return law.on(tidy(law.density(x), inside.domain), x, *(tidy(arg, case.domain) for arg in law.args[1:]))


def named_density(formula: Expr, span: Span, case: Case) -> Placed:
    """The law with this density on the span, by its family's name where it has one."""
    x, low, high = span
    found = None
    if first_switch(formula, x) is None:
        try:
            term = Term.of(case.within(*span).factored(formula) if formula.is_Add else formula, span, case)
            if fractions := {base: case.factored(base) for base in term.others if is_rational(base, x)}:
                term = Term.of(substitute(term.varying(), fractions), span, case)
        except (NoClosedForm, Unmet):
            term = None
        if term is not None and not term.logs and len(term.polynomial) == 1:
            infinite = [end for end in (low, high) if end in INFINITIES]
            found = (_on_an_interval, _on_a_half_line, _on_the_line)[len(infinite)](term)
    if found is None:
        return Placed(f.Density.on(formula, *span))
    return found._replace(law=found.law.func(*map(case.factored, found.law.args)))


def _on_an_interval(term: Term) -> Placed | None:
    _, low, high = term.span
    if term.exponent != 0 or term.others or not set(term.powers) <= {low, high}:
        return None
    if not term.powers:
        return Placed(f.Uniform.of(low, high))
    return Placed(
        f.Beta.of(*(term.powers.get(end, S.Zero) + 1 for end in (low, high))), low, term.case.normal(high - low)
    )


def _on_a_half_line(term: Term) -> Placed | None:
    x, low, high = term.span
    end, side = (low, S.One) if high is S.Infinity else (high, S.NegativeOne)
    shape = term.powers.get(end, S.Zero) + 1
    far = {root: power for root, power in term.powers.items() if root != end}
    if term.others or len(far) > 1 or (far and term.exponent != 0):
        return None
    if far:
        ((root, power),) = far.items()
        gap = side * (end - root)
        if (shape == 1 and root == 0) or (shape == 1 and not term.case.same(gap, -power - 1)):
            return Placed(f.Pareto.of(gap, -power - 1), root, side)
        j, k = 2 * shape, -2 * (power + shape)
        return Placed(f.FisherF.of(j, k), end, term.case.factored(side * gap * j / k))
    law = _with_exponent(shape, substitute(term.exponent, {x: end + side * x}), term)
    return None if law is None else Placed(law, end, side)


def _with_exponent(shape: Expr, exponent: Expr, term: Term) -> Law | None:
    """The law whose density is proportional to x^(shape - 1) exp(exponent) on x > 0, if it has a name."""
    x, case = term.span.x, term.case
    if (line := linear(exponent, x)) is not None:
        return gamma_law(shape, case.factored(-line[1]))
    rate, rest = case.within(x, S.Zero, S.Infinity).factored(-exponent).as_independent(x, as_Add=False)
    if rest.is_Pow and rest.base == x and case.same(rest.exp, shape) and case.domain.is_positive(shape):
        return f.Rayleigh.of(1 / sqrt(2 * rate)) if shape == 2 else f.Weibull.of(shape, rate ** (-1 / shape))
    if shape == -S.Half and (inverse := coefficients(case.normal(exponent * x), x)) and len(inverse) == 3:
        return f.InverseGaussian.of(sqrt(case.factored(inverse[0] / inverse[2])), -2 * inverse[0])
    quadratic = coefficients(substitute(exponent, {log(x): x}), x) if exponent.has(log(x)) else None
    if quadratic is None or len(quadratic) != 3 or x in free_names(substitute(exponent, {log(x): S.One})):
        return None
    return f.LogNormal.of(-(quadratic[1] + shape) / (2 * quadratic[2]), -1 / (2 * quadratic[2]))


def gamma_law(shape: Expr, rate: Expr) -> Law:
    """The gamma law, under the name of its special case where it is one."""
    if rate == S.Half and shape != 1:
        return f.ChiSquared.of(2 * shape)
    return f.Exponential.of(rate) if shape == 1 else f.Gamma.of(shape, rate)


def _on_the_line(term: Term) -> Placed | None:
    if term.powers or len(term.others) + (term.exponent != 0) != 1:
        return None
    base, power = next(iter(term.others.items()), (term.exponent, None))
    quadratic = coefficients(base, term.span.x)
    if quadratic is None or len(quadratic) != 3:
        return None
    centre = term.case.factored(-quadratic[1] / (2 * quadratic[2]))
    if power is None:
        return Placed(f.Normal.of(centre, -1 / (2 * quadratic[2])))
    freedom = -2 * power - 1
    scale = term.case.factored(sqrt(term.case.factored((quadratic[0] / quadratic[2] - centre**2) / freedom)))
    return Placed(f.Cauchy.of(centre, scale)) if freedom == 1 else Placed(f.StudentT.of(freedom), centre, scale)


def named_mass(law: Law, k: Symbol, case: Case) -> Placed:
    """The law by its family's name. (k + 1) f(k + 1)/f(k) is linear for Poisson and (negative) binomial masses."""
    low, high = law.support()
    outcomes = law.outcomes() if not isinstance(law, f.Family) or case.same(high, low + 1) else None
    if outcomes is not None and len(outcomes) == 2 and not isinstance(law, f.Bernoulli):
        (first, _), (second, chance) = outcomes
        return Placed(f.Bernoulli.of(case.factored(with_gammas(chance))), first, second - first)
    if not isinstance(law, f.Mass):
        return Placed(law)
    origin, counts = law.lattice()
    start = counts.support()[0]
    if start in INFINITIES or first_switch(counts.density(k), k) is not None:
        return Placed(counts, origin, law.step)
    inside = case.given(counts.contains(k + start))
    # The gamma functions cancel at a real argument, which steers clear of their poles beyond the last value.
    z = Symbol("real argument")
    ratio = case.normal(with_gammas((z + 1) * counts.density(z + start + 1) / counts.density(z + start)))
    ratio = inside.normal(substitute(ratio, {z: k}))
    last = counts.support()[1] - start
    found = _by_ratio(coefficients(ratio, k), last, case) or _hypergeometric(case.factored(ratio), k, last, case)
    if found is None:
        return Placed(counts, origin, law.step)
    if isinstance(found, f.NegativeBinomial) and found.args[0] == 1 and origin + law.step * start == law.step:
        return Placed(f.Geometric.of(found.args[1]), S.Zero, law.step)
    return Placed(found, origin + law.step * start, law.step)


def _by_ratio(line: tuple[Expr, ...] | None, last: Expr, case: Case) -> Law | None:
    if line is None or len(line) > 2:
        return None
    constant, slope = (*map(case.factored, line), S.Zero)[:2]
    endless = last.has(S.Infinity)
    if slope == 0:
        return f.Poisson.of(constant) if endless else None
    trials = case.factored(-constant / slope)
    if case.domain.is_nonnegative(trials) and case.domain.is_integer(trials) and (endless or case.same(trials, last)):
        return f.Binomial.of(trials, case.factored(slope / (slope - 1)))
    if endless and case.domain.is_negative(trials):
        return f.NegativeBinomial.of(-trials, case.factored(1 - slope))
    return None


def _hypergeometric(ratio: Expr, k: Symbol, last: Expr, case: Case) -> Law | None:
    """The hypergeometric law whose ratio, (K - k) (m - k)/(N - K - m + 1 + k), this is."""
    top, bottom = ratio.as_numer_denom()
    above = [
        linear(base, k)
        for base, times in top.as_powers_dict().items()
        if base.has(k)
        for _ in range(times if times.is_Integer else 3)
    ]
    below = linear(bottom, k)
    if len(above) != 2 or None in (*above, below) or not case.same(coefficients(top, k)[2], below[1]):  # type: ignore[index]
        return None
    marked, drawn = sorted((-a / b for a, b in above), key=lambda root: not case.same(root, last))  # type: ignore[misc]
    size = case.normal(below[0] / below[1] + marked + drawn - 1)  # type: ignore[index]
    whole = all(
        case.domain.is_integer(count) and case.domain.is_nonnegative(count)
        for count in (marked, drawn, size - marked, size - drawn)
    )
    return f.Hypergeometric.of(size, marked, drawn) if whole and case.same(marked, last) else None


def piecewise_density(rows: list[tuple[Span, Expr]], case: Case) -> Placed:
    """The law with these formulas on adjoining intervals."""
    while rows and 0 in (rows[0][1], rows[-1][1]):
        rows.pop(0 if rows[0][1] == 0 else -1)
    (x, low, _), (last, formula) = rows[0][0], rows[-1]
    density = Piecewise(*((part, x < span.high) for span, part in rows[:-1]), (formula, True))
    return named_density(density, Span(x, low, last.high), case)


def with_gammas(expr: Expr) -> Expr:
    """The expression with binomial coefficients as quotients, which cancel even where a coefficient is 0."""
    return expr.replace(binomial, lambda top, k: gamma(top + 1) / (gamma(k + 1) * gamma(top - k + 1)))
