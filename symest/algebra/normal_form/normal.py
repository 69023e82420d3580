"""Deciding that an expression is zero, by the normal form and then by cases."""

from math import lcm

from sympy import Abs, Derivative, Eq, Expr, Max, Min, Not, Piecewise, Product, S, Sum, Symbol, Tuple
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import free_names, has_nodes, substitute
from symest.algebra.expr.conditions import EVERY, Indicator
from symest.algebra.expr.reductions import Reduction
from symest.algebra.expr.values import Listed, OutOfRange
from symest.algebra.expr.writing import write_out
from symest.algebra.normal_form.forms import Form, Undefined
from symest.algebra.normal_form.ring import Ring
from symest.algebra.normal_form.sums import opened
from symest.algebra.signs.domain import Domain

__all__ = ["Form", "Ring", "Undefined", "is_zero", "normalise"]

MAX_SPLITS = 4
MAX_ROOT_ORDER = 120
MAX_WRITTEN = 64


def normalise(expr: Expr, domain: Domain) -> Expr:
    """`expr` expanded over canonical atoms. What is infinite or undefined comes back as it is.

    >>> normalise((p + 1) ** 2 - 1, Domain())
    p**2 + 2*p
    """
    try:
        return Ring(domain).normal(expr)
    except Undefined:
        return expr


def is_zero(expr: Expr, domain: Domain, splits: int = MAX_SPLITS) -> bool:
    """Whether `expr` is proved to be 0 wherever it is defined on the domain.

    >>> is_zero(Abs(p) - p, Domain([p > 0])), is_zero(Abs(p) - p, Domain())
    (True, False)
    """
    ring = Ring(domain, splits_powers=True)
    try:
        form = ring.form(expr)
        if form.is_zero or _summands_cancel(ring, form) or _over_common_roots(ring, form).is_zero:
            return True
    except Undefined:
        return False
    if form.constant is not None or not splits:
        return False
    if any(isinstance(atom, Sum | Product | Reduction) or has_nodes(atom, Listed, Sum) for atom in form.atoms()):
        try:
            written = write_out(expr, MAX_WRITTEN)
        except OutOfRange:
            return False
        if written != expr:
            return is_zero(written, domain, splits)
    # An equation holds at a point, so it cannot be put in under a derivative.
    solvable = free_names(expr) - free_names(Tuple(*Tuple(expr, *domain.conditions).atoms(Derivative)))
    for equation in domain.conditions:
        if (solved := solved_for(ring, equation, solvable)) is not None:
            try:
                others = [substitute(condition, solved) for condition in domain.conditions if condition != equation]
            except (TypeError, ValueError):
                # SymPy refuses to compare with a pole, as in x < min(1, 1/y) at y = 0.
                return False
            return is_zero(substitute(expr, solved), Domain(others), splits)
    case = next((case for case in map(_case_of, form.atoms()) if case is not None), None)
    return case is not None and all(is_zero(expr, domain.given(side), splits - 1) for side in (case, Not(case)))


def _over_common_roots(ring: Ring, form: Form) -> Form:
    """The form with the roots of one base as powers of one root: x^(1/2) and x^(1/3) through x^(1/6)."""
    roots: dict[tuple[Expr, Expr], dict[int, int]] = {}
    for position in ring.relations.keys() & set(form.positions()):
        (base, exponent), order = ring.atoms[position].as_base_exp(), ring.relations[position][0]
        if exponent.as_coeff_Mul()[0] == S.One / order:
            roots.setdefault((base, exponent * order), {})[position] = order
    images: dict[int, Form] = {}
    for (base, exponent), orders in roots.items():
        if len(orders) > 1 and (common := lcm(*orders.values())) <= MAX_ROOT_ORDER:
            finest = ring.form(base ** (exponent / common))
            images |= {position: finest ** (common // order) for position, order in orders.items()}
    return form.replace(images)


def _summands_cancel(ring: Ring, form: Form) -> bool:
    """Whether the sums over one range cancel when put together. Sums of quotients have no canonical split."""
    positions = [k for k in form.positions() if isinstance(ring.atoms[k], Sum) and len(ring.atoms[k].args) == 2]
    bodies = {k: opened(ring, ring.atoms[k], *form.atoms()) for k in positions}
    index = next((index for body, index in bodies.values() if not body.is_polynomial), None)
    if index is None:
        return False
    images = {k: body for k, (body, other) in bodies.items() if other == index}
    if index.high.is_infinite or any(sum(powers) > 1 for powers in form.numerator.collect(list(images))):
        return False
    if not ring.domain.is_nonnegative(index.high - index.low):
        return False
    count = ring.form(index.high - index.low + 1)
    return form.numerator.replace({k: body * count for k, body in images.items()}).is_zero


def solved_for(ring: Ring, equation: Boolean, names: frozenset[Symbol]) -> dict[Symbol, Expr] | None:
    """One of `names` in terms of the others, from an equation that is linear in it.

    >>> solved_for(Ring(Domain()), Eq(2 * p + mu, 1), frozenset([p]))
    {p: 1/2 - mu/2}
    """
    if not isinstance(equation, Eq) or EVERY in free_names(equation):
        return None
    try:
        form = (ring.form(equation.lhs) - ring.form(equation.rhs)).numerator
    except Undefined:
        return None
    for name in sorted(names & free_names(equation), key=str, reverse=True):
        position = ring.positions.get(name)
        if position is None or form.depending_on(name) != [position]:
            continue
        if (value := form.solved_for(position, ring.domain.is_nonzero)) is not None:
            return {name: ring.expr(value)}
    return None


def _case_of(atom: Expr) -> Boolean | None:
    """A condition whose truth resolves the atom, or some of it."""
    if isinstance(atom, Indicator):
        return atom.condition
    if isinstance(atom, Piecewise):
        return atom.args[0][1]
    if isinstance(atom, Abs | Max | Min):
        return atom.args[0] >= (S.Zero if isinstance(atom, Abs) else atom.args[1])
    return None
