"""Values of the open constants that satisfy the equations among the facts.

It only guesses. The facts are checked afterwards, so a poor guess costs an instance and never a wrong verdict.
"""

from collections import Counter
from collections.abc import Hashable
from typing import TYPE_CHECKING

from sympy import Eq, Expr, ImmutableMatrix, MatMul, MatrixSymbol, Mul, S, Sum, Symbol, preorder_traversal, sqrt

from symest.algebra.matrices.nodes import Idempotent, Orthogonal
from symest.model.context import Fact
from symest.model.quantities import Quantity, is_random
from symest.model.variables import label_of
from symest.reference.arithmetic import real, sign, total
from symest.reference.constants import SIGNED, SMALL, Open, open_in
from symest.reference.hypotheses import residuals
from symest.reference.polynomials import CONSTANT, Polynomial, polynomial, substituted

if TYPE_CHECKING:
    from symest.reference.instance import Instance


def solve(instance: "Instance", facts: list[Fact]) -> None:
    """Equations between constant matrices are met one at a time, and all the others together."""
    _solve_together(instance, [fact for fact in facts if _gives_a_number(fact)])
    alone = [fact for fact in facts if fact.statement.has(MatrixSymbol) and not fact.statement.has(Quantity)]
    for fact in sorted(alone, key=lambda fact: len(_matrices(fact))):
        if _leave_one_matrix_open(instance, fact):
            _solve_together(instance, [fact])
    # The moments of compound statistics mostly follow from those of the draws, and are dear while those are open.
    later = [fact for fact in facts if not all(map(_is_basic, fact.statement.atoms(Quantity)))]
    for fact in facts:
        _choose_matrices_in_moments(instance, fact)
    _solve_together(instance, [fact for fact in facts if fact not in alone and fact not in later])
    _solve_together(instance, later)


def _is_basic(quantity: Quantity) -> bool:
    return not any(part.has(Sum, MatMul) for part in quantity.args)


def _choose_matrices_in_moments(instance: "Instance", fact: Fact) -> None:
    """All but a matrix that only names the moment."""
    if fact.statement.has(Quantity):
        for matrix in sorted(_matrices(fact), key=str):
            if not is_random(matrix) and (matrix not in fact.statement.args or not instance.plan.solve_for_names):
                instance.root.smooth(matrix, {})


def _gives_a_number(fact: Fact) -> bool:
    return isinstance(fact.statement, Eq) and fact.statement.lhs.is_Symbol and fact.statement.rhs.is_number


def _matrices(fact: Fact) -> Counter[MatrixSymbol]:
    """How often each matrix is a factor."""
    times = 2 if isinstance(fact.statement, Idempotent | Orthogonal) else 1
    return Counter([part for part in preorder_traversal(fact.statement) if isinstance(part, MatrixSymbol)] * times)


def _leave_one_matrix_open(instance: "Instance", fact: Fact) -> bool:
    """Choose all but the matrix that occurs least. Whether there is anything left to solve for."""
    counts = _matrices(fact)
    undecided = [matrix for matrix in counts if open_in(instance.constants.resolve(instance.root.value(matrix, {})))]
    if not undecided:
        return True
    kept = min(instance.random.sample(undecided, len(undecided)), key=counts.__getitem__)
    special = len(counts) == 1 and kept.rows == kept.cols and (counts[kept] > 2 or instance.random.random() < 0.5)
    special |= isinstance(fact.statement, Idempotent | Orthogonal) and fact.statement.args == (kept,)
    if special:
        _special_matrix(instance, label_of(kept), fact)
    for matrix in undecided:
        if (special or matrix != kept) and not is_random(matrix):
            instance.root.smooth(matrix, {})
    return not special


def _solve_together(instance: "Instance", facts: list[Fact]) -> None:
    """Eliminate what occurs linearly. When nothing does, choose some constants, and go on."""
    if not facts:
        return
    constants = instance.constants
    instance.forget()
    gaps = dict.fromkeys(gap for fact in facts for gap in residuals(instance, fact, fact in instance.setting.here))
    pending = [_terms(instance, real(constants.resolve(gap)).as_numer_denom()[0]) for gap in gaps]
    _choose_shared_names(instance, pending)
    while True:
        pending = [_resolved(instance, terms) for terms in pending]
        pending = sorted((terms for terms in pending if terms.keys() - {CONSTANT}), key=_difficulty)
        if not pending:
            return
        if not any(_eliminate(instance, terms) for terms in pending):
            _choose_some(instance, pending[0])


def _terms(instance: "Instance", expr: Expr) -> Polynomial:
    return polynomial(expr, open_in(expr), instance.spend)


def _resolved(instance: "Instance", terms: Polynomial) -> Polynomial:
    for name in _unknowns(terms):
        if name in instance.constants.solved:
            terms = substituted(terms, name, _terms(instance, instance.constants.resolve(name)), instance.spend)
    return terms


def _difficulty(terms: Polynomial) -> tuple[int, int]:
    return max(sum(power for _, power in monomial) for monomial in terms), len(terms)


def _unknowns(terms: Polynomial) -> list[Open]:
    return sorted({name for monomial in terms for name, _ in monomial}, key=lambda name: name.dummy_index)


def _is_named(name: Open) -> bool:
    """Whether it is one of the text's own constants, and no parameter of the joint law."""
    return isinstance(name.key[0], Symbol)


def _linear(terms: Polynomial) -> list[Open]:
    counts = Counter(name for monomial in terms for name, _ in monomial)
    return [name for name in _unknowns(terms) if counts[name] == 1 and frozenset([(name, 1)]) in terms]


def _choose_shared_names(instance: "Instance", equations: list[Polynomial]) -> None:
    """A law can be fitted to a constant that several of its moments share, but not the other way round."""
    about_laws = [terms for terms in equations if not all(map(_is_named, _unknowns(terms)))]
    counts = Counter(name for terms in about_laws for name in _unknowns(terms))
    for terms in about_laws:
        for name in filter(_is_named, _unknowns(terms)):
            squared = counts[name] == 1 and instance.plan.outcomes
            if not squared and (counts[name] > 1 or name not in _linear(terms)):
                instance.constants.settle(name)


def _eliminate(instance: "Instance", terms: Polynomial) -> bool:
    linear = _linear(terms)
    if not linear:
        return False
    # The text's own constants are solved for in some plans, and the parameters of the joint law in the others.
    name = instance.random.choice([x for x in linear if _is_named(x) == instance.plan.solve_for_names] or linear)
    own = frozenset([(name, 1)])
    rest = [Mul(-c / terms[own], *(x**r for x, r in monomial)) for monomial, c in terms.items() if monomial != own]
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
    label = instance.random.choice([label for label in labels if not isinstance(label, Symbol)] or labels)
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
    return root if root.is_Rational or _is_named(name) else None


def _special_matrix(instance: "Instance", label: Hashable, fact: Fact) -> None:
    """A square matrix that satisfies an equation of its own is likely to be a projection or orthogonal."""
    random, constants, size = instance.random, instance.constants, instance.shape(label)[0]
    u, v = (ImmutableMatrix([random.choice(SMALL if k == 0 else SIGNED) for k in range(size)]) for _ in range(2))
    identity = ImmutableMatrix.eye(size)
    along_u, along_v = u * u.T / u.dot(u), v * v.T / v.dot(v)
    projections, rotations = [along_u, identity - along_u], [identity - 2 * along_u]
    if not constants.is_symmetric(label):
        projections.append(u * v.T / (v.dot(u) or 1))
        rotations.append(rotations[0] * (identity - 2 * along_v))
    kinds = {Idempotent: projections, Orthogonal: rotations}
    matrix = random.choice(kinds.get(type(fact.statement), projections + rotations))
    for row in range(size):
        for column in range(size):
            if isinstance(name := constants.get(label, (row + 1, column + 1)), Open):
                constants.solved[name] = matrix[row, column]
