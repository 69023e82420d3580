"""All the real solutions of one equation, where they have a closed form."""

from sympy import Expr, Pow, S, Symbol, exp, log

from symest.algebra.calculus.branching import Case
from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.normal_form.forms import Form, Undefined
from symest.algebra.univariate.inverses import undo
from symest.algebra.univariate.polynomial_roots import quadratic_root
from symest.errors import NotUnique, Undecided


def solutions(gap: Expr, unknown: Symbol, case: Case) -> list[Expr]:
    """Every value of `unknown` at which `gap` is defined and 0. Raises Undecided rather than miss one.

    >>> from symest.algebra.signs.domain import Domain
    >>> solutions(exp(2 * p) - n, p, Case(Domain([n > 0])))
    [log(n)/2]
    """
    ring = case.ring
    form = ring.form(gap)
    if form.is_zero:
        raise NotUnique(f"the equation holds for every {unknown}")
    found: list[Expr] = []
    for factor, times in form.factors()[1]:
        if times > 0 and factor.depending_on(unknown):
            found += _of_factor(factor, unknown, case)
        elif times > 0:
            case.nonzero(ring.expr(factor))
    distinct = dict.fromkeys(map(case.normal, found))
    return [root for root in distinct if _is_defined(gap, unknown, root, case)]


def admissible(root: Expr, unknown: Symbol, conditions: tuple[Expr, ...], case: Case) -> bool:
    """Whether a root meets those of the conditions that are on the unknown.

    >>> from symest.algebra.signs.domain import Domain
    >>> admissible(S(2), p, (p < 1, n > 0), Case(Domain()))
    False
    """
    return all(case.holds(substitute(c, {unknown: root})) for c in conditions if unknown in free_names(c))


def _of_factor(factor: Form, unknown: Symbol, case: Case) -> list[Expr]:
    ring = case.ring
    positions = factor.depending_on(unknown)
    if len(positions) == 2 and (root := next((k for k in positions if ring.relations.get(k, (0,))[0] == 2), None)):
        return _with_square_root(factor, root, unknown, case)
    if len(positions) > 1:
        raise Undecided(f"the equation for {unknown} has no closed-form solution here")
    atom = ring.atoms[positions[0]]
    values = _polynomial_roots([ring.expr(c) for c in factor.coefficients(positions[0])], case)
    if atom == unknown:
        return values
    return [root for value in values for root in _inverted(atom, value, unknown, case)]


def _polynomial_roots(coefficients: list[Expr], case: Case) -> list[Expr]:
    """The real roots of a polynomial that is linear or quadratic in some power of its variable."""
    degrees = [k for k, coefficient in enumerate(coefficients) if k and coefficient != 0]
    step = degrees[0]
    if degrees not in ([step], [step, 2 * step]):
        raise Undecided(f"an equation of degree {degrees[-1]} has no closed-form solution here")
    case.nonzero(coefficients[-1])
    if len(degrees) == 1:
        powers = [-coefficients[0] / coefficients[-1]]
    else:
        c, b, a = coefficients[::step]
        discriminant = case.normal(b**2 - 4 * a * c)
        real = case.positive(discriminant, strict=False)
        powers = [quadratic_root(a, b, discriminant, side) for side in (1, -1)] if real else []
    return [root for power in powers for root in _real_roots(case.normal(power), step, case)]


def _real_roots(power: Expr, order: int, case: Case) -> list[Expr]:
    if order == 1:
        return [power]
    if case.positive(power, strict=False):
        root = power ** (S.One / order)
        return [root] if order % 2 else [root, -root]
    return [-((-power) ** (S.One / order))] if order % 2 else []


def _inverted(atom: Expr, value: Expr, unknown: Symbol, case: Case) -> list[Expr]:
    """The solutions of atom = value, for a logarithm, an exponential or a power."""
    reached = _takes(atom, value, unknown, case)
    if reached is False:
        return []
    step = undo(atom, unknown, value) if reached else None
    if step is None:
        raise Undecided(f"the equation for {unknown} has no closed-form solution here")
    return solutions(step[0] - step[1], unknown, case)


def _takes(atom: Expr, value: Expr, unknown: Symbol, case: Case) -> bool | None:
    """Whether `value` is in the range of the atom's outermost function; None if that is not one to one."""
    if isinstance(atom, log):
        return True
    if isinstance(atom, Pow | exp):
        base, exponent = atom.as_base_exp()
        if unknown not in free_names(base) and case.positive(base):
            return case.positive(value)
        if unknown not in free_names(exponent) and (exponent.is_Rational or case.domain.is_nonnegative(base)):
            case.nonzero(exponent)
            return case.positive(value, strict=not case.positive(exponent))
    return None


def _with_square_root(factor: Form, position: int, unknown: Symbol, case: Case) -> list[Expr]:
    """The solutions of a + b r = 0, for a square root r: those of its square at which a and b differ in sign."""
    ring = case.ring
    first, second = factor.coefficients(position)
    squared = first * first - second * second * ring.relations[position][1]
    if position in squared.positions() or not case.domain.is_nonnegative(ring.atoms[position]):
        raise Undecided(f"the equation for {unknown} has no closed-form solution here")
    if squared.is_zero:
        raise Undecided(f"the equation may hold for a whole range of {unknown}")
    opposite = -ring.expr(first * second)
    return [
        root
        for root in solutions(ring.expr(squared), unknown, case)
        if case.positive(substitute(opposite, {unknown: root}), strict=False)
    ]


def _is_defined(gap: Expr, unknown: Symbol, root: Expr, case: Case) -> bool:
    for node in gap.atoms(Pow, log):
        if unknown not in free_names(node.args[0]) or not free_names(node) <= free_names(gap):
            continue
        try:
            inside = case.ring.normal(substitute(node.args[0], {unknown: root}))
        except Undefined:
            return False
        if isinstance(node, log) or not case.domain.is_integer(node.exp):
            if not case.positive(inside, strict=isinstance(node, log) or not case.domain.is_positive(node.exp)):
                return False
        elif not case.domain.is_nonnegative(node.exp):
            if inside == 0:
                return False
            case.nonzero(inside)
    return True
