"""Numbers that have no closed form: the one solution of stated equations within a stated box."""

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any

from flint import arb, arb_mat, fmpz_mat
from sympy import Expr, Integer, Rational, Symbol, Tuple, log

from symest.algebra.calculus import differentiate
from symest.algebra.expr.binders import substitute
from symest.algebra.expr.exact import exact
from symest.algebra.expr.writing import write_out
from symest.algebra.normal_form.normal import is_zero
from symest.algebra.numeric.brackets import zero_between
from symest.algebra.numeric.enclosures import Enclosed, enclose, exactly
from symest.algebra.numeric.numbers import ball
from symest.algebra.numeric.precision import working_precision
from symest.algebra.signs.domain import Domain
from symest.algebra.univariate.polynomial_roots import quadratic_root

GUARD_BITS = 40
# A solution is recognised as a fraction when its denominator is at most this.
MAX_DENOMINATOR = 10**15
LOGARITHM_MULTIPLES = (1, 2, 3, 4, 5, 6, 10, Fraction(1, 2))
WORKING_BITS = 192


class Root(Enclosed):
    """Root(equations, unknowns, box, place): one coordinate of the only point in `box` where the equations are 0.

    A single equation changes sign between the ends of its interval. Whoever makes a Root has proved it unique.
    """

    @property
    def equations(self) -> Tuple:
        return self.content[0]

    @property
    def unknowns(self) -> Tuple:
        return self.content[1]

    @property
    def box(self) -> Tuple:
        """A rational (low, high) for each unknown."""
        return self.content[2]

    @property
    def unknown(self) -> Symbol:
        return self.unknowns[self.content[3]]

    def ball(self, bits: int) -> arb:
        return _solution(self.equations, self.unknowns, self.box, max(bits, WORKING_BITS))[self.content[3]]

    def _sympystr(self, printer: Any) -> str:
        if len(self.unknowns) == 1:
            parts = [self.equations[0], self.unknown, *self.box[0]]
        else:
            parts = [self.equations, self.unknowns, self.box, self.unknown]
        return f"Root({', '.join(map(printer._print, parts))})"

    def _latex(self, printer: Any) -> str:
        equations = r",\ ".join(f"{printer._print(equation)} = 0" for equation in self.equations)
        return rf"\left[{printer._print(self.unknown)} : {equations}\right]"


def root_between(equation: Expr, name: Symbol, low: Rational, high: Rational) -> Expr:
    """The only zero between two points where `equation` has opposite signs: a Root, unless a closed form is found.

    >>> root_between(p**2 - 2, p, Integer(1), Integer(2))
    sqrt(2)
    """
    equations, names = Tuple(equation), Tuple(name)
    (found,) = _solution(equations, names, Tuple((low, high)), WORKING_BITS)
    below, above = _decimals_around(found, 6)
    return _named(equations, names, Tuple((max(low, below), min(high, above))), [found])[0]


def roots_near(equations: Sequence[Expr], names: Sequence[Symbol], point: Sequence[arb]) -> list[Expr] | None:
    """The solution that `point` gives to 25 digits or so, if interval Newton proves that there is just one there.

    >>> roots_near([p + mu - 3, p - mu - 1], [p, mu], [arb(2), arb(1)])
    [2, 1]
    """
    system, unknowns = Tuple(*equations), Tuple(*names)
    for digits in (8, 20):
        box = Tuple(*(_decimals_around(coordinate, digits) for coordinate in point))
        with working_precision(WORKING_BITS):
            balls = _balls_of(box, WORKING_BITS)
            step = _newton(system, unknowns, balls, WORKING_BITS)
            # The step must land within the rational box itself, not only within the ball that holds it.
            if step and all(
                ball(a, WORKING_BITS) < x < ball(b, WORKING_BITS) for x, (a, b) in zip(step, box, strict=True)
            ):
                return _named(system, unknowns, box, _solution(system, unknowns, box, WORKING_BITS))
    return None


def fraction_in(value: arb) -> Rational | None:
    """The fraction with a small denominator that a narrow ball holds, if there is one. It is a guess.

    >>> fraction_in(arb(1) / 3)
    1/3
    """
    if not value.is_finite():
        return None
    middle = exactly(value)
    guess = exact(Fraction(middle.p, middle.q).limit_denominator(MAX_DENOMINATOR))
    return guess if value.overlaps(ball(guess, WORKING_BITS)) else None


def _guess(value: arb) -> Expr | None:
    """A fraction, a quadratic surd or a multiple of a logarithm that a narrow ball holds."""
    with working_precision(WORKING_BITS):
        if (fraction := fraction_in(value)) is not None:
            return fraction
        for times in map(exact, LOGARITHM_MULTIPLES) if abs(value) < 30 else ():
            power = (value * ball(times, WORKING_BITS)).exp()
            if 1e-9 < power < 1e9 and (fraction := fraction_in(power)) is not None:
                return log(fraction) / times
        scaled = (int(exactly(value**k * 2 ** (WORKING_BITS - 32))) for k in range(3))
        c, b, a, _ = map(
            int, fmpz_mat([[*(int(k == j) for j in range(3)), x] for k, x in enumerate(scaled)]).lll().tolist()[0]
        )
        if a and max(map(abs, (a, b, c))) < 10**12 and b * b > 4 * a * c:
            surds = (quadratic_root(a, b, b * b - 4 * a * c, side) for side in (1, -1))
            return next((surd for surd in surds if ball(surd, WORKING_BITS).overlaps(value)), None)
    return None


def _named(equations: Tuple, names: Tuple, box: Tuple, balls: Sequence[arb]) -> list[Expr]:
    """Guessed coordinates are kept if they make as many equations vanish, and the rest still have a solution."""
    guesses = zip(names, map(_guess, balls), box, strict=True)
    point = {name: guess for name, guess, (low, high) in guesses if guess is not None and low <= guess <= high}
    if point:
        left = [part for part in substitute(equations, point) if not is_zero(write_out(part), Domain())]
        others = {name: value for name, value in zip(names, balls, strict=True) if name not in point}
        if len(left) == len(others):
            rest = roots_near(left, list(others), list(others.values())) if left else []
            if rest is not None:
                point |= dict(zip(others, rest, strict=True))
                return [point[name] for name in names]
    return [Root(equations, names, box, Integer(place)) for place in range(len(names))]


def _decimals_around(value: arb, digits: int) -> tuple[Rational, Rational]:
    middle = exactly(value)
    magnitude = max((middle.p.bit_length() - middle.q.bit_length()) * 3 // 10, -10) if middle else 0
    unit = Rational(10) ** (magnitude - digits)
    return (exactly(value.lower()) // unit - 1) * unit, (exactly(value.upper()) // unit + 2) * unit


def _balls_of(box: Tuple, bits: int) -> list[arb]:
    return [ball(low, bits).union(ball(high, bits)) for low, high in box]


@lru_cache(maxsize=256)
def _solution(equations: Tuple, names: Tuple, box: Tuple, bits: int) -> list[arb]:
    """Balls that always hold the solution, and are narrow unless the equations lose much precision."""
    for working in (bits + GUARD_BITS, 2 * bits, 8 * bits):
        with working_precision(working):
            if len(names) == 1:
                balls = [_secant(equations[0], names[0], box[0], bits, working)]
            else:
                balls = _contracted(equations, names, _balls_of(box, working), working)
        if all(value.rel_accuracy_bits() >= bits - 8 or value.contains(0) for value in balls):
            break
    return balls


def _secant(equation: Expr, name: Symbol, ends: Tuple, bits: int, working: int) -> arb:
    low, high = (ball(end, working) for end in ends)
    return zero_between(lambda point: enclose([equation], {name: point}, working)[0], low, high, bits)


def _contracted(equations: Tuple, names: Tuple, balls: list[arb], bits: int) -> list[arb]:
    while (step := _newton(equations, names, balls, bits)) and any(
        2 * new.rad() < old.rad() for new, old in zip(step, balls, strict=True)
    ):
        balls = step
        if all(value.rel_one_accuracy_bits() >= bits for value in balls):
            break
    return balls


@lru_cache(maxsize=32)
def jacobian(equations: Tuple, names: Tuple) -> list[Expr]:
    """The partial derivatives of the equations, row by row.

    >>> jacobian(Tuple(p * mu), Tuple(p, mu))
    [mu, p]
    """
    return [differentiate(equation, name) for equation in equations for name in names]


def _newton(equations: Tuple, names: Tuple, balls: list[arb], bits: int) -> list[arb] | None:
    """The interval Newton step, which holds every solution that `balls` hold."""
    size, centre = len(names), [value.mid() for value in balls]
    slopes = arb_mat(size, size, enclose(jacobian(equations, names), dict(zip(names, balls, strict=True)), bits))
    misses = arb_mat(size, 1, enclose(equations, dict(zip(names, centre, strict=True)), bits))
    step = [x - shift for x, shift in zip(centre, slopes.solve(misses, nonstop=True).entries(), strict=True)]
    return step if all(value.is_finite() for value in step) else None
