"""Change of variable: a function cut into monotone branches, and the law of that function of a variable."""

from typing import NamedTuple

from sympy import (
    Abs,
    Add,
    Dummy,
    Expr,
    Mul,
    S,
    Symbol,
    atan,
    ceiling,
    exp,
    floor,
    log,
    tan,
)

from symest.algebra.calculus import differentiate
from symest.algebra.calculus.branching import Case, NoClosedForm, NotReal
from symest.algebra.calculus.integrals import integral
from symest.algebra.calculus.polynomials import coefficients, is_rational, linear
from symest.algebra.calculus.regions import Span, plain_pieces
from symest.algebra.calculus.series import series, settled, term_at
from symest.algebra.calculus.splitting import cases_of
from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.expr.conditions import Indicator
from symest.algebra.expr.extended import INFINITIES
from symest.model import families as f
from symest.model.law import Law
from symest.model.populations import MassTable
from symest.sampling.laws.identify_family import Placed, named_density, named_mass, piecewise_density

# Stands for the value of the function in an inverse.
VALUE = Dummy("y")


class MonotoneBranch(NamedTuple):
    """It takes each value from `low` to `high` once, at x = `inverse`. Its slope has sign `direction`."""

    low: Expr
    high: Expr
    inverse: Expr
    direction: int = 1

    def mapped(self, ends: tuple[Expr, Expr], inverse: Expr, direction: int) -> "MonotoneBranch":
        """Followed by a monotone function, with this inverse, that takes low and high to `ends`."""
        low, high = ends[::direction]
        return MonotoneBranch(low, high, substitute(self.inverse, {VALUE: inverse}), self.direction * direction)

    def affine(self, shift: Expr, scale: Expr, case: Case) -> "MonotoneBranch":
        direction = case.sign(scale)
        case.require(direction != 0)
        low, high = (direction * end if end in INFINITIES else case.normal(shift + scale * end) for end in self[:2])
        return self.mapped((low, high), (VALUE - shift) / scale, direction)

    def halves(self, case: Case) -> list[tuple["MonotoneBranch", int]]:
        """The absolute value on each side of 0, with the sign there."""
        found = []
        if case.less(self.low, S.Zero):
            negative = self._replace(high=self.high if case.less(self.high, S.Zero) else S.Zero)
            found.append((negative.affine(S.Zero, S.NegativeOne, case), -1))
        if case.less(S.Zero, self.high):
            found.append((self._replace(low=self.low if case.less(S.Zero, self.low) else S.Zero), 1))
        return found


def branches(expr: Expr, span: Span, case: Case) -> list[MonotoneBranch]:
    if expr == span.x:
        return [MonotoneBranch(span.low, span.high, VALUE)]
    inner = [arg for arg in expr.args if span.varies(arg)]
    if len(inner) != 1:
        once = _with_one_occurrence(expr, span, case)
        if once.count(span.x) >= expr.count(span.x):
            raise NoClosedForm("the function cannot be inverted in closed form")
        return branches(once, span, case)
    found = branches(inner[0], span, case)
    if expr.is_Add or expr.is_Mul:
        shift, scale = (expr - inner[0], S.One) if expr.is_Add else (S.Zero, expr.as_independent(span.x)[0])
        return [branch.affine(shift, scale, case) for branch in found]
    if isinstance(expr, exp) or (expr.is_Pow and span.varies(expr.exp)):
        case.require(case.positive(expr.base))
        return [_exponential(branch.affine(S.Zero, log(expr.base), case)) for branch in found]
    if isinstance(expr, atan):
        return [branch.mapped((atan(branch.low), atan(branch.high)), tan(VALUE), 1) for branch in found]
    if not (expr.is_Pow or isinstance(expr, Abs | log)):
        raise NoClosedForm(f"the function {expr.func.__name__} has no rule for a change of variable")
    return [_of_half(expr, half, side, case) for branch in found for half, side in branch.halves(case)]


def _exponential(branch: MonotoneBranch) -> MonotoneBranch:
    return branch.mapped((exp(branch.low), exp(branch.high)), log(VALUE), 1)


def _of_half(expr: Expr, half: MonotoneBranch, side: int, case: Case) -> MonotoneBranch:
    if isinstance(expr, Abs):
        return half
    if side < 0 and not (expr.is_Pow and expr.exp.is_Integer):
        case.require(isinstance(expr, log) or expr.exp.is_number)
        raise NotReal("it is undefined on part of its range")
    if isinstance(expr, log):
        return half.mapped((-S.Infinity if half.low == 0 else log(half.low), log(half.high)), exp(VALUE), 1)
    direction = case.sign(expr.exp)
    case.require(direction != 0)
    low, high = (
        end**direction if end is S.Infinity else end**expr.exp if end != 0 else S.Infinity**-direction
        for end in half[:2]
    )
    raised = half.mapped((low, high), VALUE ** (1 / expr.exp), direction)
    return raised.affine(S.Zero, S.NegativeOne, case) if side < 0 and expr.exp.is_odd else raised


def _with_one_occurrence(expr: Expr, span: Span, case: Case) -> Expr:
    """The same function with x written once: a completed square, a proper fraction, one power or one logarithm."""
    x, inside = span.x, case.within(*span)
    if (fraction := _in_one_atom(expr, span, inside)) is not None:
        return fraction
    scale, rest = inside.factored(expr).as_independent(x, as_Add=False)
    constant, terms = rest.as_independent(x, as_Add=True)
    if terms.is_Add:
        pairs = [term.as_independent(x, as_Add=False) for term in terms.args]
        if all(isinstance(call, log) for _, call in pairs):
            unit = pairs[0][0]
            return scale * constant + scale * unit * log(Mul(*(call.args[0] ** (c / unit) for c, call in pairs)))
    elif rest.is_Mul:
        powers = [factor.as_base_exp() for factor in rest.args]
        if len({base for base, _ in powers}) == 1:
            return scale * powers[0][0] ** inside.factored(Add(*(power for _, power in powers)))
        unit = powers[0][1]
        quotient = Mul(*(base ** inside.normal(power / unit) for base, power in powers))
        if unit not in (1, -1) and is_rational(quotient, x) and all(inside.domain.is_positive(b) for b, _ in powers):
            return scale * _with_one_occurrence(quotient, span, case) ** unit
    raise NoClosedForm("the function cannot be inverted in closed form")


def _in_one_atom(expr: Expr, span: Span, inside: Case) -> Expr | None:
    """A rational function of x, or of one function of x, with that written once. None where it cannot be."""
    x, form = span.x, inside.ring.form(expr)
    atoms = [atom for atom in form.atoms() if span.varies(atom)]
    blanks = {atom: Dummy() for atom in atoms}
    top, bottom = (
        inside.ring.expr(part).xreplace(blanks) if x not in atoms else inside.ring.expr(part)
        for part in (form.numerator, form.denominator)
    )
    if (
        len(atoms) == 1
        and (found := _as_simple_fraction(top, bottom, x if x in atoms else blanks[atoms[0]])) is not None
    ):
        return found.xreplace({blanks[atoms[0]]: atoms[0]})
    return None


def _as_simple_fraction(top: Expr, bottom: Expr, x: Symbol) -> Expr | None:
    above, below = coefficients(top, x), coefficients(bottom, x)
    if above is None or below is None:
        return None
    degree = max(len(above), len(below)) - 1
    if all(c == 0 for side in (above, below) for c in side[1:degree]):
        (b, a), (d, c) = ((side[0], side[degree] if len(side) > degree else S.Zero) for side in (above, below))
        return b / d + a / d * x**degree if c == 0 else a / c + (b - a * d / c) / (c * x**degree + d)
    if len(above) == 3 and len(below) == 1:
        c, b, a = (coefficient / below[0] for coefficient in above)
        return a * (x + b / (2 * a)) ** 2 + c - b**2 / (4 * a)
    return None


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
        for branch in branches(expr, span, case) if density != 0 else ():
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
    up, cdf = int(isinstance(node, ceiling)), cdf_of(inner, x, case)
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
