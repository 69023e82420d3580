"""Inverting a function of one variable: one step at a time, as a whole, and on each of its monotone branches."""

from typing import NamedTuple

from sympy import Abs, Add, Dummy, Expr, Mul, S, Symbol, atan, exp, log, pi, tan

from symest.algebra.calculus.branching import Case, NoClosedForm, NotReal
from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.polynomials.coefficients import coefficients, is_rational
from symest.algebra.univariate.span import Span

# Stands for the value of the function in an inverse.
VALUE = Dummy("y")


def undo(node: Expr, name: Symbol, value: Expr) -> tuple[Expr, Expr] | None:
    """The equation node = value with its outermost operation undone, as (left, right). None if no rule undoes it.

    The caller has proved that `node` can take the value. The base of a power is taken to be positive.

    >>> undo(exp(2 * p), p, n), undo((p - 1) ** 2, p, n), undo(2**p, p, n)
    ((2*p, log(n)), (p - 1, sqrt(n)), (p*log(2), log(n)))
    """
    moving = [arg for arg in node.args if name in free_names(arg)]
    if len(moving) != 1:
        return None
    (inner,) = moving
    if node.is_Add or node.is_Mul:
        rest = node.func(*(arg for arg in node.args if arg != inner))
        return inner, value - rest if node.is_Add else value / rest
    if node.is_Pow:
        return (inner * log(node.base), log(value)) if inner == node.exp else (inner, value ** (1 / node.exp))
    opposite = {exp: log, log: exp, atan: tan}.get(node.func)
    return None if opposite is None else (inner, opposite(value))


def inverse(function: Expr, name: Symbol, value: Expr) -> Expr | None:
    """The value of `name` at which `function` is `value`, for a function that holds it once and takes that value.

    The base of an outermost power is taken to be positive. None for any inner power but a reciprocal, and for atan.

    >>> inverse(log(1 / (1 - p)), p, theta)
    1 - exp(-theta)
    """
    node = function
    while node != name:
        inner_power = node is not function and node.is_Pow and name in free_names(node.base) and node.exp != -1
        step = None if inner_power or isinstance(node, atan) else undo(node, name, value)
        if step is None:
            return None
        node, value = step
    return value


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
    """The monotone branches of `expr` on the span, each with its range and its inverse in terms of VALUE.

    >>> from symest.algebra.signs.domain import Domain
    >>> [branch[:3] for branch in branches(p**2, Span(p, S(-1), S(2)), Case(Domain()))]
    [(0, 1, -sqrt(_y)), (0, 4, sqrt(_y))]
    """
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
    if isinstance(expr, tan):
        return [_tangent(branch, case) for branch in found]
    if not (expr.is_Pow or isinstance(expr, Abs | log)):
        raise NoClosedForm(f"the function {expr.func.__name__} has no rule for a change of variable")
    return [_of_half(expr, half, side, case) for branch in found for half, side in branch.halves(case)]


def _exponential(branch: MonotoneBranch) -> MonotoneBranch:
    return branch.mapped((exp(branch.low), exp(branch.high)), log(VALUE), 1)


def _tangent(branch: MonotoneBranch, case: Case) -> MonotoneBranch:
    if case.less(branch.low, -pi / 2) or case.less(pi / 2, branch.high):
        raise NoClosedForm("the tangent is inverted only between -pi/2 and pi/2")
    low = S.NegativeInfinity if case.same(branch.low, -pi / 2) else tan(branch.low)
    high = S.Infinity if case.same(branch.high, pi / 2) else tan(branch.high)
    return branch.mapped((low, high), atan(VALUE), 1)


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
    form = inside.ring.form(expr)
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
    scale, rest = inside.factored(expr).as_independent(x, as_Add=False)
    constant, terms = rest.as_independent(x, as_Add=True)
    if terms.is_Add and (joined := _as_one_logarithm(terms, x)) is not None:
        return scale * constant + scale * joined
    if rest.is_Mul and (joined := _as_one_power(rest, span, case)) is not None:
        return scale * joined
    raise NoClosedForm("the function cannot be inverted in closed form")


def _as_one_logarithm(total: Expr, x: Symbol) -> Expr | None:
    pairs = [term.as_independent(x, as_Add=False) for term in total.args]
    if not all(isinstance(call, log) for _, call in pairs):
        return None
    unit = pairs[0][0]
    return unit * log(Mul(*(call.args[0] ** (c / unit) for c, call in pairs)))


def _as_one_power(product: Expr, span: Span, case: Case) -> Expr | None:
    """Powers of one base, or of a quotient that can be written with x once."""
    inside, powers = case.within(*span), [factor.as_base_exp() for factor in product.args]
    if len({base for base, _ in powers}) == 1:
        return powers[0][0] ** inside.factored(Add(*(power for _, power in powers)))
    unit = powers[0][1]
    quotient = Mul(*(base ** inside.normal(power / unit) for base, power in powers))
    if unit not in (1, -1) and is_rational(quotient, span.x) and all(inside.domain.is_positive(b) for b, _ in powers):
        return _with_one_occurrence(quotient, span, case) ** unit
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
