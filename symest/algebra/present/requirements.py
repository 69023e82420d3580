"""Conditions in the words that a reader expects: n >= 2 rather than n - 1 != 0."""

from collections.abc import Iterable, Iterator

from sympy import Expr, Ge, Gt, Lt, Ne, Or, Pow, S, Sum, exp
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import outermost
from symest.algebra.expr.conditions import Whole, clauses_of
from symest.algebra.matrices.nodes import has_matrices
from symest.algebra.normal_form.forms import Undefined
from symest.algebra.normal_form.ring import Ring
from symest.algebra.present.tidy import textbook
from symest.algebra.signs.domain import Domain


def strongest(conditions: Iterable[Boolean], domain: Domain) -> tuple[Boolean, ...]:
    """The same requirement, plainly put, without what the domain or the other conditions imply.

    >>> from symest.algebra.expr.conditions import Whole
    >>> strongest([Ne(n - 1, 0), n > 0], Domain([Whole(n), n >= 1]))
    (n >= 2,)
    """
    parts = (part for condition in conditions for part in clauses_of(condition))
    kept = list(dict.fromkeys(c for part in parts if not domain.holds(part) for c in _plainly(part, domain)))
    for place, condition in enumerate(kept):
        # Where r must be a whole number that is at least -1, r != -1 is r >= 0.
        is_an_end = isinstance(condition, Ne) and Ge(*condition.args, evaluate=False) in kept
        if is_an_end and condition.rhs.is_Integer and Whole(condition.lhs) in kept:
            kept[place] = Ge(condition.lhs, condition.rhs + 1, evaluate=False)
    kept.sort(key=lambda condition: not isinstance(condition, Ne))
    for condition in list(kept) if len(kept) > 1 else ():
        if domain.given(*(other for other in kept if other != condition)).holds(condition):
            kept.remove(condition)
    return tuple(kept)


def _plainly(condition: Boolean, domain: Domain) -> Iterator[Boolean]:
    if isinstance(condition, Or) and len(condition.args) == 2 and all(isinstance(c, Gt | Lt) for c in condition.args):
        first, second = (part.gts - part.lts for part in condition.args)
        if not has_matrices(condition) and first + second == 0:
            yield Ne(*condition.args[0].canonical.args, evaluate=False)
            return
    if isinstance(condition, Whole) and condition.args[0].as_coeff_Add()[0].is_Integer:
        condition = Whole(condition.args[0].as_coeff_Add()[1])
    if isinstance(condition, Ge | Gt) and condition.lhs.is_Add and condition.rhs.is_Rational:
        shift, rest = condition.lhs.as_coeff_Add()
        condition = condition.func(rest, condition.rhs - shift, evaluate=False)
    if isinstance(condition, Gt) and condition.rhs.is_Integer and condition.rhs and domain.is_integer(condition.lhs):
        condition = Ge(condition.lhs, condition.rhs + 1, evaluate=False)
    if isinstance(condition, Gt) and isinstance(condition.lhs, exp) and condition.rhs == 1:
        is_signed = domain.is_nonnegative(exponent := condition.lhs.args[0])
        condition = Ne(exponent, 0, evaluate=False) if is_signed else exponent > 0
    if isinstance(condition, Gt) and not (condition.rhs.is_number or has_matrices(condition)):
        # p > p² says that a product of factors, none of which can be negative, is not 0.
        gap = condition.lhs - condition.rhs
        condition = (
            Ne(gap, 0, evaluate=False) if len(gap.free_symbols) == 1 and domain.is_nonnegative(gap) else condition
        )
    if not isinstance(condition, Ne) or has_matrices(condition):
        yield condition
        return
    ring = Ring(domain)
    try:
        form = ring.form(condition.lhs - condition.rhs)
    except Undefined:
        yield condition
        return
    if form.is_zero:
        yield S.false
        return
    if isinstance(total := condition.lhs, Sum) and condition.rhs == 0 and _is_nested(total):
        # Multiplied out, a sum of squared deviations over an array is far longer.
        yield Gt(total, 0, evaluate=False) if domain.is_nonnegative(total) else condition
        return
    for factor in (textbook(ring, factor) for factor, times in form.factors()[1] if times > 0):
        if not domain.is_nonzero(factor):
            yield from _nonzero(factor, domain)


def _is_nested(total: Sum) -> bool:
    return (len(total.args) > 2 or isinstance(total.args[0], Sum)) and outermost(total)[0].has(Pow)


def _nonzero(factor: Expr, domain: Domain) -> Iterator[Boolean]:
    if factor.is_Mul:
        yield from (c for part in factor.args if not domain.is_nonzero(part) for c in _nonzero(part, domain))
        return
    shift, rest = factor.as_coeff_Add()
    if rest.could_extract_minus_sign():
        shift, rest = -shift, -rest
    if isinstance(rest, exp) and shift == -1:
        yield from _nonzero(rest.args[0], domain)
    elif shift == -1 and rest.is_Symbol and domain.is_nonpositive(rest + shift) and domain.is_nonnegative(rest):
        yield Lt(rest, 1, evaluate=False)
    elif not domain.is_nonnegative(rest + shift):
        yield Ne(rest, -shift, evaluate=False)
    elif domain.is_integer(rest + shift):
        yield Ge(rest, 1 - shift, evaluate=False)
    else:
        yield Gt(rest, -shift, evaluate=False)
