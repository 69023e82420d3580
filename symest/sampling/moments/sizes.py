"""From a formula with cases for small samples to one formula, with the least size for which it holds."""

from sympy import Basic, Eq, Expr, Ge, Integer, Symbol
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import free_names
from symest.algebra.expr.conditions import Indicator
from symest.algebra.normal_form.forms import Form, Undefined
from symest.algebra.normal_form.ring import Ring
from symest.model.variables import variables_in


def sizes_of(expr: Basic) -> set[Symbol]:
    return {name for variable in variables_in(expr) for size in variable.shape for name in free_names(size)}


def for_large_sizes(ring: Ring, form: Form, sizes: set[Symbol]) -> tuple[Form, list[Boolean]]:
    """Indicators such as [n = 1] and [n >= 3] take the value that they have for all large n."""
    images: dict[int, Form] = {}
    least: dict[Symbol, Expr] = {}
    for position in form.positions():
        atom = ring.atoms[position]
        if isinstance(atom, Indicator) and isinstance(atom.condition, Eq | Ge):
            shift, size = atom.condition.lhs.as_coeff_Add()
            if size in sizes and shift.is_Integer and not _is_capped(ring, size, 1 - shift):
                settled = isinstance(atom.condition, Ge)
                images[position] = ring.number(int(settled))
                least[size] = max(least.get(size, Integer(1)), -shift + (not settled))
    general = form.replace(images)
    for size in least:
        while least[size] > 1 and _agree(ring, form - general, size, least[size] - 1):
            least[size] -= 1
    return general, [size >= start for size, start in least.items()]


def _is_capped(ring: Ring, size: Symbol, needed: Expr) -> bool:
    return ring.domain.is_negative(size - needed)


def _agree(ring: Ring, difference: Form, size: Symbol, value: Expr) -> bool:
    try:
        return ring.put(difference, {size: value}).is_zero
    except Undefined:
        return False
