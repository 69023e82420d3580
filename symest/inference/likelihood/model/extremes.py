"""An inequality that holds for every term of a sequence is one inequality in its extreme."""

from sympy import Abs, Add, Expr, Ge, Gt, Indexed, Le, Lt, Symbol
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import free_names, mentions, substitute
from symest.algebra.expr.reductions import Maximum, Minimum
from symest.algebra.signs.domain import Domain
from symest.inference.likelihood.model.terms import Names, joined, separate
from symest.model.variables import POSITION


def through_extremes(conditions: list[Boolean], size: Expr, names: Names, domain: Domain) -> list[Boolean]:
    """Conditions on the term at POSITION. Those in which `names` and the term cannot be put apart stay as they are."""
    found = []
    below: dict[tuple[Expr, type], list[Expr]] = {}
    for condition in conditions:
        sides = _apart(condition, names, domain) if POSITION in free_names(condition) else None
        if sides is None:
            found.append(condition)
        else:
            below.setdefault((sides[0], Gt if isinstance(condition, Gt | Lt) else Ge), []).append(sides[1])
    for (ceiling, relation), terms in below.items():
        for term in [Abs(terms[0], evaluate=True)] if len(terms) == 2 and Add(*terms) == 0 else terms:
            greatest = _greatest(term, size, domain)
            if ceiling.could_extract_minus_sign() or (ceiling == 0 and greatest.could_extract_minus_sign()):
                found.append(relation(-greatest, -ceiling, evaluate=False))
            else:
                found.append(relation(ceiling, greatest, evaluate=False))
    return found


def _apart(condition: Boolean, names: Names, domain: Domain) -> tuple[Expr, Expr] | None:
    """The inequality as (what is free of the position) >= (what is free of `names`)."""
    if not isinstance(condition, Ge | Gt | Le | Lt):
        return None
    terms = separate(condition.gts - condition.lts, names, domain)
    rest = terms.pop(1, 0)
    if not mentions(joined(terms), (POSITION,)):
        varying = Add(*(term for term in Add.make_args(rest) if POSITION in free_names(term)))
        return joined(terms) + rest - varying, -varying
    if len(terms) == 1:
        ((factor, slope),) = terms.items()
        if POSITION not in free_names(factor) and (sign := domain.sign(slope)):
            return sign * factor, -sign * rest / slope
    return None


def _greatest(term: Expr, size: Expr, domain: Domain) -> Expr:
    """The greatest term over the sample, through the extremes of its sequence: that of 3 - 2 X is 3 - 2 min(X)."""
    limits, sequences = (POSITION, 1, size), term.atoms(Indexed)
    if POSITION not in free_names(term):
        return term
    if len(sequences) == 1:
        (entry,), x = sequences, Symbol("the term")
        line = separate(substitute(term, {entry: x}), frozenset([x]), domain)
        if line.keys() <= {1, x} and POSITION not in free_names(joined(line)) and (sign := domain.sign(line[x])):
            return substitute(term, {entry: (Maximum if sign > 0 else Minimum)(entry, limits)})
    if term.could_extract_minus_sign():
        return -Minimum(-term, limits)
    return Maximum(term, limits)
