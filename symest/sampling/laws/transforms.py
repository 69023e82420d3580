"""Change of variable: the law of a function of one variable."""

from sympy import (
    Add,
    Dummy,
    Expr,
    S,
    Symbol,
    ceiling,
    floor,
)

from symest.algebra.calculus import differentiate
from symest.algebra.calculus.branching import Case, NoClosedForm
from symest.algebra.calculus.integrals import integral
from symest.algebra.calculus.regions import plain_pieces
from symest.algebra.calculus.series import series, settled, term_at
from symest.algebra.calculus.splitting import cases_of
from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.expr.conditions import Indicator
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.polynomials.coefficients import linear
from symest.algebra.univariate.inverses import VALUE, branches
from symest.algebra.univariate.span import Span
from symest.model import families as f
from symest.model.law import Law
from symest.model.populations import MassTable
from symest.sampling.laws.identify_family import Placed, named_density, named_mass, piecewise_density


def law_of_function(expr: Expr, x: Symbol, law: Law, case: Case) -> Placed:
    """The law of `expr`, where x has `law`."""
    if expr == x and not isinstance(law, f.Density) and not law.discrete:
        return Placed(law)
    if isinstance(law, f.Normal) and (line := linear(expr, x)) is not None:
        return Placed(f.Normal.of(*map(case.factored, (line[0] + line[1] * law.mean, line[1] ** 2 * law.variance))))
    if law.discrete or expr.has(floor, ceiling):
        return _of_counts(expr, x, law, case)
    y = Dummy("y")
    rows: dict[tuple[Expr, ...], Expr] = {}
    for span, density in plain_pieces(law.density(x), Span(x, *law.support()), case):
        if density == 0:
            continue
        for branch in branches(expr, span, case):
            part = substitute(density, {x: branch.inverse}) * branch.direction * differentiate(branch.inverse, VALUE)
            ends = next((ends for ends in rows if all(map(case.same, ends, branch[:2]))), branch[:2])
            rows[ends] = rows.get(ends, S.Zero) + substitute(part, {VALUE: y})
    if len(rows) == 1:
        ((ends, density),) = rows.items()
        return named_density(density, Span(y, *ends), case)
    line = Span(y, -S.Infinity, S.Infinity)
    density = Add(*(part * Indicator(line.between(*ends).condition) for ends, part in rows.items()))
    return piecewise_density(list(plain_pieces(density, line, case)), case)


def _of_counts(expr: Expr, x: Symbol, law: Law, case: Case) -> Placed:
    if not law.discrete:
        node = next(iter(expr.atoms(floor, ceiling)))
        k = Dummy("k")
        if x in free_names(counted := substitute(expr, {node: k})):
            raise NoClosedForm("its law is not known")
        return _of_counts(counted, k, _rounded(node, x, law, case), case)
    line = linear(case.normal(expr), x)
    if (line is None and not isinstance(law, f.Family)) or (line is None and law.support()[1] == 1):
        values: dict[Expr, Expr] = {}
        for point, chance in law.outcomes() or ():
            value = term_at(expr, x, point)
            values[value] = values.get(value, S.Zero) + chance
        if len(values) == 2:
            return named_mass(MassTable(values), x, case)
    if line is None:
        raise NoClosedForm("its values do not lie on a lattice")
    placed = named_mass(law, x, case)
    return Placed(placed.law, line[0] + line[1] * placed.shift, line[1] * placed.scale)


def _rounded(node: Expr, x: Symbol, law: Law, case: Case) -> Law:
    """The mass of floor(X) at k is F(k + 1) - F(k), where the support starts and ends at whole numbers."""
    inner = law_of_function(node.args[0], x, law, case).as_law(x, case)
    low, high = inner.support()
    if not all(end in INFINITIES or case.domain.is_integer(end) for end in (low, high)):
        raise NoClosedForm("its support does not end at whole numbers")
    up, cdf = 1 if isinstance(node, ceiling) else 0, cdf_of(inner, x, case)
    mass = substitute(cdf, {x: x + 1 - up}) - substitute(cdf, {x: x - up})
    return f.Mass.on(case.factored(mass), x, low + up, high - 1 + up)


def cdf_of(law: Law, x: Symbol, case: Case) -> Expr:
    """P(X <= x) for an x within the support."""
    if (known := law.cdf(x)) is not None:
        return known
    t = Dummy("t")
    low, high = (settled(end, case) for end in law.support())

    def accumulated(inner: Case) -> Expr:
        if law.discrete:
            return series(law.density(t), t, low, x, inner)
        return integral(law.density(t), Span(t, low, x), inner)

    total = cases_of(
        accumulated, case.given(law.contains(x)) if law.discrete else case.within(x, low, high), frozenset([x])
    )
    if total.conditions:
        raise NoClosedForm("the distribution function has no closed form")
    return total.value
