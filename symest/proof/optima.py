"""Proving that two objectives have the same minimiser, though it is not found."""

from sympy import Abs, Basic, Dummy, Expr, Gt, Indexed, Mul, Ne, Pow, S, Symbol, Tuple, exp, log
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import free_names
from symest.algebra.matrices.nodes import has_matrices
from symest.algebra.matrices.normal import matrix_normalise
from symest.algebra.normal_form.forms import Form
from symest.algebra.normal_form.normal import Ring, Undefined
from symest.algebra.signs.domain import Domain
from symest.errors import Undecided
from symest.model.quantities import Argmin
from symest.model.vectors import MatrixValued


def have_one_minimiser(left: Basic, right: Basic, domain: Domain) -> bool:
    """Whether both are minimisers, of objectives that differ by a constant, a positive factor or a logarithm.

    >>> have_one_minimiser(Argmin(2 * mu**2 + 1, mu), Argmin(mu**2, mu), Domain())
    True
    """
    left, right = (side.args[0] if isinstance(side, MatrixValued) else side for side in (left, right))
    if not (isinstance(left, Argmin) and isinstance(right, Argmin) and left.variable == right.variable):
        return False
    domain = domain.given(*_under_logarithms(Tuple(left.subject, right.subject)))
    ring, unknowns = Ring(domain), _unknowns(left.variable)
    try:
        firsts, seconds = ([ring.form(each) for each in _alike(side.subject, domain)] for side in (left, right))
        pairs = [(first, second) for first in firsts for second in seconds]
        for one, other in ((left.subject, right.subject), (right.subject, left.subject)):
            # A likelihood may be 0 where its logarithm has no value, but it is not greatest there.
            if other.has(log) and domain.is_nonpositive(one) and not has_matrices(one + other):
                pairs.append((ring.form(one), ring.form(-exp(-other))))
        return any(_is_rescaled(ring, first, second, unknowns) for first, second in pairs)
    except (Undefined, Undecided):
        return False


def _under_logarithms(objectives: Tuple) -> list[Boolean]:
    """That each weight or unknown function is positive whose logarithm is taken. One that is 0 loses to all others."""
    arguments = (factor for node in objectives.atoms(log) for factor in Mul.make_args(node.args[0]))
    plain = (each for each in arguments if isinstance(each, Indexed | AppliedUndef) and not has_matrices(each))
    unsigned = Tuple(
        *(node.args[0] for node in objectives.atoms(Pow, Abs) if isinstance(node, Abs) or node.exp.is_even)
    )
    plain = (each for each in plain if not unsigned.has(each))
    return [Gt(each, 0, evaluate=False) for each in plain if free_names(each) <= free_names(Tuple(*objectives))]


def _unknowns(variable: Basic) -> frozenset[Symbol]:
    """The names that move. The size of a vector does not."""
    if variable.is_Matrix:
        return free_names(variable.args[0])
    return frozenset().union(*map(_unknowns, variable.args)) if not isinstance(variable, Expr) else free_names(variable)


def _alike(objective: Expr, domain: Domain) -> list[Expr]:
    """The objective, with its square if it is a root, or its logarithm if it keeps one sign. They rank alike."""
    if has_matrices(objective):
        objective = matrix_normalise(objective, domain).value
    if objective.is_Pow and objective.exp == S.Half:
        return [objective, objective.base]
    if domain.is_positive(objective):
        return [objective, log(objective)]
    return [objective, -log(-objective)] if domain.is_negative(objective) else [objective]


def _is_rescaled(ring: Ring, first: Form, second: Form, unknowns: frozenset[Symbol]) -> bool:
    """Whether `first` is a positive multiple of `second`, plus a constant."""
    domain = ring.domain.given(*(Ne(ring.expr(form.denominator), 0) for form in (first, second)))

    def moving(form: Form) -> list[int]:
        return [k for k in form.positions() if free_names(ring.atoms[k]) & unknowns]

    positions = sorted({*moving(first), *moving(second)})
    common = ring.product(f**k for form in (first, second) for f, k in form.denominator.factors()[1] if moving(f))
    ones, others = ((form * common).collect(positions) for form in (first, second))
    for powers in (powers for powers in others if any(powers) and powers in ones):
        factor = ones[powers] / others[powers]
        dropped = first - second * factor
        if not moving(dropped) and domain.is_positive(ring.expr(factor)):
            kept = Tuple(
                *(ring.expr(others[each]) for each in others if any(each)), *(ring.atoms[k] for k in positions)
            )
            return _is_fixed(Tuple(ring.expr(dropped), ring.expr(factor)), kept, domain)
    return False


def _is_fixed(constants: Basic, kept: Basic, domain: Domain) -> bool:
    """Whether no name in `constants` may be short for a function of the unknowns, as a loss L may."""
    shown = constants.replace(lambda part: isinstance(part, AppliedUndef), lambda _: Dummy())
    names = (name for name in free_names(shown) - free_names(kept) if not isinstance(name, Dummy))
    return all(domain.is_positive(name) or domain.is_integer(name) for name in names)
