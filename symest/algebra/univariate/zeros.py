"""Every zero of a smooth function of one unknown on an open interval, with the proof that there is no other."""

from collections.abc import Iterator
from itertools import pairwise

from flint import arb, fmpq_poly
from sympy import Add, Expr, Ge, Le, Rational, S, Sum, Symbol, exp, log, polygamma

from symest.algebra.calculus import differentiate
from symest.algebra.expr.binders import free_names
from symest.algebra.normal_form.forms import Form
from symest.algebra.numeric.enclosures import enclose, exactly
from symest.algebra.numeric.numbers import ball
from symest.algebra.numeric.roots import root_between
from symest.algebra.polynomials.coefficients import linear
from symest.algebra.polynomials.power_ring import PowerRing
from symest.algebra.signs import sign_sets as s
from symest.algebra.signs.domain import Domain
from symest.algebra.univariate.comparison import between, compare, ordered, sign_at
from symest.algebra.univariate.ends import value_at
from symest.algebra.univariate.inverses import inverse
from symest.algebra.univariate.polynomial_roots import quadratic_root, real_root_balls
from symest.errors import Undecided

MAX_DERIVATIVES = 6
MAX_SUBDIVISIONS = 3000
MAX_PROBES = 48
MAX_TERMS = 400


def signs_between(function: Expr, name: Symbol, points: list[Expr]) -> list[int]:
    """The sign on each interval between neighbouring points, within which the function has no zero.

    >>> signs_between(p**2 - 1, p, [S.Zero, S.One, S.Infinity])
    [-1, 1]
    """
    signs = [sign_at(function, name, between(low, high)) for low, high in pairwise(points)]
    if not all(signs):
        raise Undecided(f"the sign of {function} is not known")
    return signs  # type: ignore[return-value]


def interval(name: Symbol, low: Expr, high: Expr) -> Domain:
    """The domain low < name < high, where an end may be infinite.

    >>> interval(p, S.Zero, S.Infinity).conditions
    (p > 0,)
    """
    return Domain([*([] if low.is_infinite else [name > low]), *([] if high.is_infinite else [name < high])])


def zeros(function: Expr, name: Symbol, low: Expr, high: Expr, depth: int = 0) -> list[Expr]:
    """The zeros, in order and strictly between the ends, of the numerator of a function of `name` alone.

    The function must be real there, smooth but for its poles, and free of sums. `sign_chart` sees to that.

    >>> zeros((p**2 - 2) * (exp(p) - 3), p, S.Zero, S.Infinity)
    [log(3), sqrt(2)]
    """
    ring = PowerRing(function, name)
    factors = [factor for factor, _ in ring.whole.numerator.factors()[1] if factor.depending_on(name)]
    return ordered([x for factor in factors for x in _factor_zeros(ring, factor, low, high, depth)], low, high)


def poles(function: Expr, name: Symbol, low: Expr, high: Expr) -> list[Expr]:
    """The zeros of the denominator, in order and strictly between the ends.

    >>> poles(1 / p + 1 / (1 - p), p, S.Zero, S(2))
    [1]
    """
    ring = PowerRing(function, name)
    return zeros(ring.expr(ring.whole.denominator), name, low, high)


def _factor_zeros(ring: PowerRing, factor: Form, low: Expr, high: Expr, depth: int) -> list[Expr]:
    name, function, polynomial = ring.name, ring.expr(factor), ring.in_one_atom(factor)
    if polynomial and (values := _polynomial_roots(ring, polynomial[1], False)) is not None:
        points = [_preimages(polynomial[0], name, value) for value in values]
        if None not in points:
            return [x for found in points for x in found or ()]
    if factor.atoms() == [name]:
        return _polynomial_roots(ring, factor.coefficients(factor.positions()[0]), True) or []
    if not interval(name, low, high).signs(function) & s.ZERO:
        return []
    return _by_rolle(ring, factor, low, high, depth)


def _polynomial_roots(ring: PowerRing, coefficients: list[Form], any_degree: bool) -> list[Expr] | None:
    """The real roots of an irreducible polynomial, in closed form up to degree 2."""
    if len(coefficients) == 2:
        return [ring.expr(-coefficients[0] / coefficients[1])]
    if len(coefficients) == 3:
        c, b, a = map(ring.expr, coefficients)
        real = compare(b**2, 4 * a * c) >= 0
        return [quadratic_root(a, b, b**2 - 4 * a * c, side) for side in (-1, 1)] if real else []
    if not any_degree or any(part.constant is None for part in coefficients):
        return None
    polynomial = fmpq_poly([part.constant_term for part in coefficients]).numer()
    equation = Add(*(int(c) * ring.name**k for k, c in enumerate(polynomial.coeffs())))
    balls = real_root_balls(polynomial)
    ends = [(exactly(x) - exactly(x.rad()), exactly(x) + exactly(x.rad())) for x in balls]
    return [root_between(equation, ring.name, *_widened(pair, ends)) for pair in ends]


def _widened(pair: tuple[Rational, Rational], pairs: list[tuple[Rational, Rational]]) -> tuple[Rational, Rational]:
    """An isolating interval, stretched part of the way to its neighbours so that it has short ends."""
    below = max((high for _, high in pairs if high < pair[0]), default=pair[0] - 1)
    above = min((low for low, _ in pairs if low > pair[1]), default=pair[1] + 1)
    return (below + pair[0]) / 2, (above + pair[1]) / 2


def _preimages(atom: Expr, name: Symbol, value: Expr) -> list[Expr] | None:
    """Where a power, an exponential or a logarithm takes `value`."""
    if atom.is_Pow and atom.exp.is_Integer:
        sign, size = compare(value, S.Zero), abs(value) ** (1 / atom.exp)
        bases = [sign * size] if atom.exp % 2 else [-size, size] if sign >= 0 else []
        points = [_preimages(atom.base, name, base) for base in bases]
        return None if None in points else [x for found in points for x in found or ()]
    if (atom.is_Pow or isinstance(atom, exp)) and compare(value, S.Zero) <= 0:
        # The zeros of a base are already ends of the interval.
        return []
    point = inverse(atom, name, value)
    return None if point is None else [point]


def _by_rolle(ring: PowerRing, factor: Form, low: Expr, high: Expr, depth: int) -> list[Expr]:
    """The zeros of a factor, one at most between neighbouring zeros of its derivative.

    A logarithm is first freed of its multiplier, so that differentiating removes it.
    """
    if depth >= MAX_DERIVATIVES or len(factor.top) > MAX_TERMS:
        raise Undecided(f"the solutions of the equation for {ring.name} cannot be counted")
    name, cuts = ring.name, []
    freed = (
        k for k in factor.depending_on(name) if isinstance(ring.atoms[k], log | polygamma) and factor.degree(k) == 1
    )
    if (position := next(freed, None)) is not None:
        multiplier = factor.coefficients(position)[1]
        cuts = zeros(ring.expr(multiplier), name, low, high, depth + 1)
        if not all(sign_at(ring.expr(factor), name, cut) for cut in cuts):
            raise Undecided(f"the solutions of the equation for {ring.name} cannot be counted")
        rest = factor / multiplier - ring.generator(position)
        function = ring.atoms[position] + ring.factored(rest)
    else:
        function = ring.expr(factor)
    slope = differentiate(function, name)
    turns = zeros(slope, name, low, high, depth + 1)
    points = [low, *ordered(cuts + turns, low, high), high]
    pieces = zip(pairwise(points), signs_between(slope, name, points), strict=True)
    found = [zero for (start, end), rate in pieces if (zero := lone_zero(function, name, start, end, rate)) is not None]
    touching = [sign_at(function, name, turn) for turn in turns]
    if None in touching:
        raise Undecided(f"the equation for {name} may have a double root")
    return found + [turn for turn, sign in zip(turns, touching, strict=True) if not sign]


def lone_zero(function: Expr, name: Symbol, low: Expr, high: Expr, rate: int, monotone: bool = True) -> Expr | None:
    """The zero, if it has one, of a continuous function that can change sign only once, and only to the sign `rate`.

    A strictly `monotone` function that tends to 0 at an end has no zero before it; any other may have one.

    >>> lone_zero(3 / p - 2, p, S.Zero, S.Infinity, -1)
    3/2
    """
    start = between(low, high)
    sign = sign_at(function, name, start)
    if not sign:
        if sign is None:
            raise Undecided(f"the sign of {function} is not known")
        return start
    end, side = (low, 1) if sign == rate else (high, -1)
    if not end.is_infinite and enclose([function], {name: ball(end)}, 128)[0] * sign > 0:
        return None
    for probe in _towards(start, end):
        found = sign_at(function, name, probe)
        if found != sign:
            if found is None:
                break
            return root_between(function, name, min(start, probe), max(start, probe)) if found else probe
        start = probe
    limit = compare(value_at(function, name, end, side), S.Zero)
    if limit == sign or (monotone and not limit):
        return None
    raise Undecided(f"a solution of the equation for {name} is too near the end of its range")


def _towards(start: Rational, end: Expr) -> Iterator[Rational]:
    for power in range(MAX_PROBES):
        if end.is_infinite:
            start += (4**power if end > 0 else -(4**power)) * max(1, abs(start) // 2**60)
        else:
            for _ in range(2):
                start = between(start, end) if compare(start, end) < 0 else between(end, start)
        yield start


def zeros_by_subdivision(function: Expr, name: Symbol, low: Expr, high: Expr) -> list[Expr]:
    """The zeros of a smooth function, in order, which may hold sums over data. Each zero must be simple.

    Near each end the sign is read from the terms. The rest is halved until the function or its slope is not 0.

    >>> zeros_by_subdivision(exp(p) - 2, p, S.Zero, S(5))
    [log(2)]
    """
    middle, slope = between(low, high), differentiate(function, name)
    found: list[Expr] = []
    pending = [(_tail(function, name, middle, low, high, low), _tail(function, name, middle, low, high, high))]
    for _ in range(MAX_SUBDIVISIONS):
        if not pending:
            return ordered(found, low, high)
        start, end = pending.pop()
        box, cut = ball(start).union(ball(end)), start + (end - start) * Rational(63, 128)
        value, rate = enclose([function, slope], {name: box}, 128)
        if _has_sign(value) or _has_sign(enclose([function], {name: box.mid()}, 128)[0] + rate * (box - box.mid())):
            continue
        if not _has_sign(rate):
            pending += [(start, cut), (cut, end)]
            continue
        signs = [sign_at(function, name, x) for x in (start, end)]
        if None in signs:
            break
        found += [x for x, sign in zip((start, end), signs, strict=True) if not sign]
        if set(signs) == {-1, 1}:
            found.append(root_between(function, name, start, end))
    raise Undecided(f"the solutions of the equation for {name} cannot be told apart")


def _has_sign(value: arb) -> bool:
    return bool(value > 0 or value < 0)


def _tail(function: Expr, name: Symbol, start: Rational, low: Expr, high: Expr, end: Expr) -> Rational:
    """A point beyond which, as far as `end`, the function is not 0."""
    if end.is_Rational and enclose([function], {name: ball(end)}, 128)[0].is_finite():
        return end
    for _, probe in zip(range(14), _towards(start, end), strict=False):
        beyond = interval(name, low, high).given((Le if end == low else Ge)(name, probe))
        if not beyond.signs(function) & s.ZERO:
            return probe
    raise Undecided(f"a solution of the equation for {name} cannot be ruled out as {name} approaches {end}")


def is_rational_in(expr: Expr, name: Symbol, exponential: bool = False) -> bool:
    """Whether `expr` is a quotient of polynomials in `name`, and with `exponential`, in exp(a name + b) too.

    >>> is_rational_in(log(n) / (1 + p), p), is_rational_in(exp(p), p), is_rational_in(exp(p), p, exponential=True)
    (True, False, True)
    """
    if expr == name or name not in free_names(expr):
        return True
    if isinstance(expr, Sum) or (expr.is_Pow and expr.exp.is_Integer):
        return is_rational_in(expr.args[0], name, exponential)
    if isinstance(expr, exp):
        return exponential and linear(expr.args[0], name) is not None
    return (expr.is_Add or expr.is_Mul) and all(is_rational_in(arg, name, exponential) for arg in expr.args)
