"""Proving that two worked sides are equal, with the equations among the facts where they are needed."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import product

from sympy import (
    Add,
    And,
    Basic,
    Eq,
    Expr,
    Indexed,
    Integral,
    Piecewise,
    Product,
    S,
    Sum,
    Symbol,
    Tuple,
    binomial,
    exp,
    gamma,
    log,
)

from symest.algebra.expr.binders import bind, free_names, rewrite, substitute
from symest.algebra.expr.conditions import EVERY, Indicator
from symest.algebra.matrices.nodes import has_matrices, is_matrix
from symest.algebra.matrices.normal import matrix_normalise, same
from symest.algebra.normal_form.normal import Ring, Undefined, is_zero
from symest.algebra.numeric.quadrature import Quadrature
from symest.algebra.signs.domain import Domain
from symest.model.context import Fact
from symest.model.quantities import Covariance, Quantity
from symest.model.variables import label_of
from symest.proof.ideals import follows_from
from symest.proof.linearity import reindexed, split_up
from symest.proof.optima import have_one_minimiser
from symest.proof.substitution import vanishes_by_substitution

MAX_CASES = 16


@lru_cache(maxsize=1 << 9)
def equal(left: Basic, right: Basic, domain: Domain) -> tuple[Basic, ...] | None:
    """The conditions under which both sides are defined, if they are proved equal there."""
    if (left == right and not left.has(S.NaN, S.ComplexInfinity)) or have_one_minimiser(left, right, domain):
        return ()
    if isinstance(left, Tuple) and isinstance(right, Tuple) and len(left) == len(right):
        parts = [equal(a, b, domain) for a, b in zip(left, right, strict=True)]
        return None if None in parts else tuple(condition for part in parts for condition in part or ())
    if has_matrices(left) or has_matrices(right):
        found = same(left, right, domain)
        return None if found is None else tuple(found)
    if not isinstance(left, Expr) or not isinstance(right, Expr):
        return None
    return () if _vanishes(left - right, domain) else _through_gammas(left - right, domain)


def _through_gammas(gap: Expr, domain: Domain) -> tuple[Basic, ...] | None:
    """The conditions under which `gap` is 0 once its binomial coefficients are quotients of gamma functions.

    Those hold for any lower number, since the reciprocal of the gamma function is continuous.
    """
    coefficients = sorted(gap.atoms(binomial), key=str)
    if not coefficients or gap.has(Sum, Product, Integral, Quantity, Indicator, Piecewise, log):
        return None

    def reciprocal(point: Expr) -> Expr:
        """1/Γ at the point, with no pole if that may be 0."""
        return 1 / gamma(point) if domain.is_positive(point) else point / gamma(point + 1)

    quotients = {
        each: gamma(each.args[0] + 1) * reciprocal(each.args[1] + 1) * reciprocal(each.args[0] - each.args[1] + 1)
        for each in coefficients
    }
    needs = tuple(each.args[0] >= 0 for each in coefficients if not domain.is_nonnegative(each.args[0]))
    opened = gap.xreplace(quotients)
    return needs if S.false not in needs and is_zero(opened, domain.given(*needs), splits=0) else None


def _vanishes(gap: Expr, domain: Domain) -> bool:
    if is_zero(gap, domain):
        return True
    if any(isinstance(term.as_coeff_Mul()[1], Quadrature) for term in Add.make_args(gap)):
        # A certified number has no parts, so no splitting or substitution in the other terms can cancel it.
        return False
    other = _as_indicators(split_up(reindexed(gap, domain), domain), domain)
    return (other != gap and is_zero(other, domain)) or vanishes_by_substitution(gap, domain)


def equal_given(left: Basic, right: Basic, zeros: Sequence[Expr], domain: Domain) -> bool:
    """Whether the sides are equal wherever each of `zeros` is 0."""
    if is_matrix(left) or not isinstance(left, Expr) or not isinstance(right, Expr):
        return False
    ring = Ring(domain)
    try:
        forms = [ring.form(_scalar(expr, domain)) for expr in (left - right, *zeros)]
        return follows_from(ring, forms[0], forms[1:])
    except Undefined:
        return False


def symmetrised(value: Basic, facts: Iterable[Fact]) -> Basic:
    """Once Cov(X_i, X_j) is called c_ij, that is the same as c_ji."""
    for fact in facts:
        moment, name = fact.statement.args
        if isinstance(moment, Covariance) and isinstance(name, Indexed) and set(name.indices) == set(fact.indices):
            swap = dict(zip(fact.indices, reversed(fact.indices), strict=True))
            if len(swap) == 2 and fact.where is S.true and substitute(moment.args[0], swap) == moment.args[1]:
                terms = (term for term in value.atoms(Indexed) if term.base == name.base)
                value = value.xreplace({term: (term + term.base[term.indices[::-1]]) / 2 for term in terms})
    return value


def consequences(left: Expr, right: Expr, domain: Domain) -> Iterator[Expr]:
    """What an equation says is 0. Its logarithm and its exponential say the same of other atoms."""
    yield left - right
    if (left - right).has(log):
        yield exp(left) - exp(right)
    powers = any(power.exp.free_symbols for power in (left - right).atoms(exp))
    if powers and (domain.is_positive(left) or domain.is_positive(right)):
        yield log(left) - log(right)


def instances(fact: Fact, about: Basic, domain: Domain) -> Iterator[Eq]:
    """An equation at each choice of its indices among those that `about` uses."""
    free = free_names(about)
    labels = {label_of(term) for term in fact.statement.atoms(Indexed)}
    used = {
        k for term in about.atoms(Indexed) if label_of(term) in labels for k in term.indices if free_names(k) <= free
    }
    choices = list(product(sorted(used, key=str), repeat=len(fact.indices)))
    for chosen in choices[:MAX_CASES]:
        values = dict(zip(fact.indices, chosen, strict=True))
        if domain.holds(substitute(fact.where, values)):
            yield Eq(*(substitute(side, values) for side in fact.statement.args), evaluate=False)


def summed(fact: Fact, about: Basic) -> Iterator[Eq]:
    """An equation that holds for each index holds summed over each range that `about` sums over."""
    if len(fact.indices) == 1 and fact.where is S.true:
        ranges = {limits[1:] for node in about.atoms(Sum) for limits in node.args[1:] if limits[1] == 1}
        for ends in sorted(ranges, key=str):
            if free_names(ends[1]) <= free_names(about):
                yield Eq(*(bind(Sum, side, (*fact.indices, *ends)) for side in fact.statement.args), evaluate=False)


def _as_indicators(expr: Expr, domain: Domain) -> Expr:
    """What can only be 0 or 1 is its own square."""

    def binary(node: Basic) -> Basic:
        general = node.base[EVERY] if isinstance(node, Indexed) and len(node.indices) == 1 else node
        named = isinstance(node, Indexed) or (isinstance(node, Symbol) and node in scalars)
        zero_or_one = named and domain.is_integer(general) and domain.holds(_from_0_to_1(general))
        return Indicator(Eq(node, 1, evaluate=False)) if zero_or_one else node

    scalars = free_names(expr) - {label_of(term) for term in expr.atoms(Indexed)}
    return rewrite(expr, binary)


def _scalar(expr: Expr, domain: Domain) -> Expr:
    return split_up(matrix_normalise(expr, domain).value if has_matrices(expr) else expr, domain)


@lru_cache(maxsize=1 << 10)
def _from_0_to_1(name: Basic) -> Basic:
    return And(name >= 0, name <= 1)
