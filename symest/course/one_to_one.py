"""Whether one statistic is a one-to-one function of another, and so is minimal sufficient whenever that one is."""

from itertools import permutations

from sympy import Basic, Dummy, Expr, Product, Symbol, log

from symest.algebra.calculus.derivatives import differentiate
from symest.algebra.expr.binders import free_names, outermost, sum_over
from symest.algebra.normal_form.normal import normalise
from symest.algebra.signs.domain import Domain
from symest.model.quantities import components, is_random
from symest.model.variables import unfold

MAX_COMPONENTS = 4


def is_one_to_one(given: Basic, ours: Basic, unknowns: frozenset[Symbol], domain: Domain) -> bool:
    """True if each component of `given` is, in some order, strictly monotone in one more component of `ours`.

    False proves nothing.
    """
    theirs, known = components(unfold(given)), components(unfold(ours))
    if len(theirs) != len(known) or len(known) > MAX_COMPONENTS or free_names(unfold(given)) & unknowns:
        return False
    atoms = [_random_atom(_in_sums(part, domain), domain) for part in known]
    if None in atoms:
        return False
    stand_ins = {atom: Dummy() for atom in atoms}
    domain = domain.given(*(name > 0 for atom, name in stand_ins.items() if domain.is_positive(atom)))
    functions = [_in_sums(part, domain).xreplace(stand_ins) for part in theirs]
    if any(map(is_random, functions)):
        return False
    names = list(stand_ins.values())
    return any(
        _is_triangular(functions_in_order, names_in_order, domain)
        for functions_in_order in permutations(functions)
        for names_in_order in permutations(names)
    )


def _in_sums(statistic: Expr, domain: Domain) -> Expr:
    """The normal form. A product of positive terms gives way to its logarithm, which is one-to-one with it."""
    if isinstance(statistic, Product):
        term, limits = outermost(statistic)
        if domain.is_positive(statistic):
            statistic = sum_over(log(term), *limits)
    return normalise(statistic, domain)


def _random_atom(form: Expr, domain: Domain) -> Expr | None:
    """The atom A of a normal form a + b A, where a and b are constants and b is not 0; else None."""
    terms = [term for term in form.as_ordered_terms() if is_random(term)]
    if len(terms) != 1:
        return None
    atoms = [factor for factor in terms[0].as_ordered_factors() if is_random(factor)]
    return atoms[0] if len(atoms) == 1 and domain.is_nonzero(terms[0] / atoms[0]) else None


def _is_triangular(functions: tuple[Expr, ...], names: tuple[Symbol, ...], domain: Domain) -> bool:
    return all(
        not function.has(*names[k + 1 :]) and _is_monotone(function, names[k], domain)
        for k, function in enumerate(functions)
    )


def _is_monotone(function: Expr, name: Symbol, domain: Domain) -> bool:
    """Whether the slope is a constant, not 0 wherever it is defined, or has one strict sign throughout."""
    if any(part.is_Function and part.func.__name__ not in ("exp", "log") for part in function.atoms(Expr)):
        return False
    slope = normalise(differentiate(function, name), domain)
    if not slope.has(name):
        return domain.is_nonzero(slope.as_numer_denom()[0])
    return domain.is_positive(slope) or domain.is_negative(slope)
