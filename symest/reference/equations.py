"""Values of the open constants that satisfy the equations among the facts. It only guesses: the facts are checked after."""

from collections.abc import Hashable
from typing import TYPE_CHECKING

from sympy import Expr, ImmutableMatrix, Mul, S, Symbol, sqrt

from symest.reference.arithmetic import sign, total
from symest.reference.constants import SIGNED, SMALL, Open, open_in
from symest.reference.polynomials import CONSTANT, Polynomial, polynomial

if TYPE_CHECKING:
    from symest.reference.instance import Instance


def solve(instance: "Instance", residuals: list[Expr]) -> None:
    """Eliminate what occurs linearly. When nothing does, choose some constants, and go on."""
    constants = instance.constants
    pending = [(residual, _terms(residual)) for residual in dict.fromkeys(residuals)]
    while True:
        resolved = [(constants.resolve(residual), residual, terms) for residual, terms in pending]
        pending = [(new, terms if new is old else _terms(new)) for new, old, terms in resolved]
        pending = [(residual, terms) for residual, terms in pending if terms.keys() - {CONSTANT}]
        if not pending:
            return
        instance.spend(len(pending))
        equations = sorted((terms for _, terms in pending), key=len)
        if not any(_eliminate(instance, terms) for terms in equations):
            _choose_some(instance, equations[0])


def _terms(residual: Expr) -> Polynomial:
    return polynomial(residual, open_in(residual))


def _unknowns(terms: Polynomial) -> list[Open]:
    return sorted({name for monomial in terms for name, _ in monomial}, key=lambda name: name.dummy_index)


def _eliminate(instance: "Instance", terms: Polynomial) -> bool:
    linear = [
        name
        for name in _unknowns(terms)
        if [monomial for monomial in terms if name in dict(monomial)] == [frozenset([(name, 1)])]
    ]
    if not linear:
        return False
    # The text's own constants are solved for in some plans, and the parameters of the joint law in the others.
    preferred = [name for name in linear if isinstance(name.key[0], Symbol) == instance.plan.solve_for_names]
    name = instance.random.choice(preferred or linear)
    own = frozenset([(name, 1)])
    rest = [Mul(c, *(x**r for x, r in monomial)) / -terms[own] for monomial, c in terms.items() if monomial != own]
    instance.constants.solved[name] = total(rest)
    return True


def _choose_some(instance: "Instance", terms: Polynomial) -> None:
    """Choose all the terms of one name, which often leaves the equation linear in the others."""
    constants, unknowns = instance.constants, _unknowns(terms)
    if len(unknowns) == 1:
        root = _root(instance, terms, unknowns[0])
        constants.solved[unknowns[0]] = unknowns[0].choose() if root is None else root
        return
    labels = list(dict.fromkeys(name.key[0] for name in unknowns))
    label = instance.random.choice(labels)
    if len(labels) == 1 and len(shape := instance.shape(label)) == 2 and shape[0] == shape[1]:
        _special_matrix(instance, label, shape[0])
        return
    for name in [name for name in unknowns if name.key[0] == label][len(labels) == 1 :]:
        constants.settle(name)


def _root(instance: "Instance", terms: Polynomial, name: Open) -> Expr | None:
    by_power = {dict(monomial).get(name, 0): coefficient for monomial, coefficient in terms.items()}
    if max(by_power) != 2:
        return None
    a, b, c = (by_power.get(power, S.Zero) for power in (2, 1, 0))
    discriminant = b**2 - 4 * a * c
    if sign(discriminant) < 0:
        return None
    side = sign(a) if b == 0 or instance.random.random() < 0.5 else -sign(a)
    root = (side * sqrt(discriminant) - b) / (2 * a)
    return root if root.is_Rational or isinstance(name.key[0], Symbol) else None


def _special_matrix(instance: "Instance", label: Hashable, size: int) -> None:
    """A square matrix that satisfies an equation of its own is likely to be a projection or orthogonal."""
    random, constants = instance.random, instance.constants
    u, v = (ImmutableMatrix([random.choice(SMALL if k == 0 else SIGNED) for k in range(size)]) for _ in range(2))
    identity = ImmutableMatrix.eye(size)
    along_u, along_v = u * u.T / u.dot(u), v * v.T / v.dot(v)
    choices = [along_u, identity - along_u, identity - 2 * along_u]
    if not constants.is_symmetric(label):
        choices += [u * v.T / (v.dot(u) or 1), (identity - 2 * along_u) * (identity - 2 * along_v)]
    matrix = random.choice(choices)
    for row in range(size):
        for column in range(size):
            if isinstance(name := constants.get(label, (row + 1, column + 1)), Open):
                constants.solved[name] = matrix[row, column]
    for (name, _), value in list(constants.values.items()):
        if name == label:
            constants.settle(value)
