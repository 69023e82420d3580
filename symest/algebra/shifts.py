"""Undoing the normal form's shifts where that is shorter: gamma(n + 1)/n is gamma(n), and q^n/q is q^(n - 1)."""

from sympy import Expr, Pow, gamma, harmonic, polygamma

from symest.algebra.forms import Form, Undefined
from symest.algebra.ring import Ring

MAX_TERMS = 60
MAX_SHIFT = 24


def with_best_shifts(ring: Ring, form: Form) -> Form:
    """The same value over atoms that are not canonical, and so only for display."""
    for position in form.positions() if len(form.top) + len(form.bottom) <= MAX_TERMS else ():
        if _shifted(ring.atoms[position], 1) is None:
            continue
        best = form
        for direction in (1, -1):
            for step in range(direction, direction * MAX_SHIFT, direction):
                candidate = _over_shifted(ring, form, position, step)
                if candidate is None or _size(candidate) >= _size(best) + (abs(step) == 1):
                    break
                best = min(best, candidate, key=_size)
        form = best
    return form


def _shifted(atom: Expr, step: int) -> Expr | None:
    if atom.is_number:
        return None
    if isinstance(atom, gamma | harmonic):
        return atom.func(atom.args[0] + step, *atom.args[1:])
    if isinstance(atom, polygamma):
        return polygamma(atom.args[0], atom.args[1] + step)
    if isinstance(atom, Pow) and not atom.exp.is_number and not atom.base.is_number:
        return Pow(atom.base, atom.exp + step)
    return None


def _over_shifted(ring: Ring, form: Form, position: int, step: int) -> Form | None:
    new = _shifted(ring.atoms[position], step)
    assert new is not None
    if step < 0 and not new.is_Pow:
        argument = new.args[0] + 1 if isinstance(new, harmonic) else new.args[-1]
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
