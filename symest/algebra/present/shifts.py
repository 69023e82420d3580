"""Undoing the normal form's shifts where that is shorter: gamma(n + 1)/n is gamma(n), and q^n/q is q^(n - 1)."""

from sympy import Expr, Pow, Sum, gamma, harmonic, polygamma

from symest.algebra.expr.binders import free_names, sum_over
from symest.algebra.expr.sympy_internals import raised
from symest.algebra.normal_form.forms import Form, Undefined
from symest.algebra.normal_form.ring import Ring

MAX_TERMS = 60
MAX_SHIFT = 24


def with_best_shifts(ring: Ring, form: Form) -> Form:
    """The same value over atoms that are not canonical, and so only for display.

    >>> from symest.algebra.signs.domain import Domain
    >>> ring = Ring(Domain([p > 0]))
    >>> with_best_shifts(ring, ring.form(p * gamma(p)))
    gamma(p + 1)
    """
    if len(form.top) + len(form.bottom) > MAX_TERMS:
        return form
    for position in form.positions():
        if _shifted(ring.atoms[position], 1) is None or not _may_gain(form, ring.atoms[position]):
            continue
        best = form
        for direction in (1, -1):
            for step in range(direction, direction * MAX_SHIFT, direction):
                candidate = _over_shifted(ring, form, position, step)
                # The first step may gain nothing, if a later one does.
                allowed = _size(best) if abs(step) == 1 else _size(best) - 1
                if candidate is None or _size(candidate) > allowed:
                    break
                best = min(best, candidate, key=_size)
        form = best
    return form


def _may_gain(form: Form, atom: Expr) -> bool:
    """Whether shifting the atom may shorten the form. A power needs its base beside it, and a sum an end term."""
    if isinstance(atom, Pow) and atom.base.is_Symbol:
        return atom.base in form.atoms()
    if not isinstance(atom, Sum):
        return True
    return any(
        other.is_Indexed and free_names(other.indices[0]) & free_names(atom.args[1][2]) for other in form.atoms()
    )


def _shifted(atom: Expr, step: int) -> Expr | None:
    if atom.is_Symbol or (not free_names(atom) and atom.is_number):
        return None
    if isinstance(atom, gamma | harmonic):
        return atom.func(atom.args[0] + step, *atom.args[1:])
    if isinstance(atom, Sum) and len(atom.args) == 2 and atom.args[1][1] == 1 and atom.args[1][2].is_Symbol:
        return sum_over(atom.args[0], atom.args[1][0], 1, atom.args[1][2] + step)
    if isinstance(atom, polygamma):
        return polygamma(atom.args[0], atom.args[1] + step)
    if isinstance(atom, Pow) and not atom.exp.is_number and not atom.base.is_number:
        return raised(atom.base, atom.exp + step)
    return None


def _over_shifted(ring: Ring, form: Form, position: int, step: int) -> Form | None:
    new = _shifted(ring.atoms[position], step)
    assert new is not None
    if step < 0 and not new.is_Pow:
        last = new.args[1][2] if isinstance(new, Sum) else new.args[0]
        argument = last + 1 if isinstance(new, harmonic | Sum) else new.args[-1]
        if not ring.domain.is_positive(argument):
            return None
    try:
        meaning = ring.form(new)
    except Undefined:
        return None
    if meaning.degree(position) != 1 or position in meaning.denominator.positions():
        return None
    rest, slope = meaning.coefficients(position)
    return form.replace({position: (ring.atom(new) - rest) / slope})


def _size(form: Form) -> int:
    return sum(len(factor.top) * abs(times) for factor, times in form.factors()[1])
