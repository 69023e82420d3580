"""Linear algebra over forms, for the small systems that arise from matching coefficients."""

from collections.abc import Iterable, Sequence

from sympy import Ne, Symbol
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import free_names
from symest.algebra.normal_form.forms import Form
from symest.algebra.normal_form.ring import Ring

Row = list[Form]


def echelon(rows: Iterable[Row], pivots: list[Form] | None = None, semidefinite: bool = False) -> list[tuple[int, Row]]:
    """The reduced rows that are not zero, each after its pivot's column. What is divided by is added to `pivots`.

    In a `semidefinite` matrix a diagonal entry that vanishes takes its row with it, whether or not the forms show it.

    >>> from symest.algebra.signs.domain import Domain
    >>> ring = Ring(Domain())
    >>> echelon([[ring.number(2), ring.atom(p)], [ring.number(4), 2 * ring.atom(p)]])
    [(0, [1, p/2])]
    """
    reduced: list[tuple[int, Row]] = []
    for place, row in enumerate(rows):
        for column, other in reduced:
            row = _less(row, other, column)
        if semidefinite and row[place].is_zero:
            continue
        pivot = place if semidefinite else next((k for k, entry in enumerate(row) if not entry.is_zero), None)
        if pivot is not None:
            if pivots is not None:
                pivots.append(row[pivot])
            row = [entry / row[pivot] for entry in row]
            reduced = [(column, _less(other, row, pivot)) for column, other in reduced] + [(pivot, row)]
    return sorted(reduced, key=lambda pair: pair[0])


def keeping_rank(pivots: Sequence[Form], generic: frozenset[Symbol] = frozenset()) -> tuple[Boolean, ...]:
    """The conditions for the minor of these pivots not to vanish, at all but a few values of the `generic` names.

    >>> from symest.algebra.signs.domain import Domain
    >>> ring = Ring(Domain([n > 0]))
    >>> keeping_rank([ring.form(n), ring.form(p - 1)])
    (Ne(p - 1, 0),)
    """
    if not pivots:
        return ()
    ring = pivots[0].ring
    assert isinstance(ring, Ring)
    factors = (ring.expr(f) for f, times in ring.product(pivots).factors()[1] if times > 0 and not holding(f, generic))
    return tuple(Ne(factor, 0) for factor in factors if not ring.domain.is_nonzero(factor))


def combination(target: Form, parts: Sequence[Form], names: frozenset[Symbol]) -> list[Form] | None:
    """Weights free of `names` with which the parts add up to the target.

    >>> from symest.algebra.signs.domain import Domain
    >>> ring = Ring(Domain())
    >>> x = ring.atom(p)
    >>> combination(x * ring.atom(n), [x + 1, ring.number(1)], frozenset([p]))
    [n, -n]
    """
    return solution(coefficient_rows([*parts, target], names))


def solution(rows: list[Row]) -> list[Form] | None:
    """A solution of the equations whose right sides are the last column, with 0 where there is a choice; or None.

    >>> from symest.algebra.signs.domain import Domain
    >>> ring = Ring(Domain())
    >>> solution([[ring.atom(n), ring.atom(p)]])
    [p/n]
    """
    solved, count = {column: row[-1] for column, row in echelon(rows)}, len(rows[0]) - 1
    return None if count in solved else [solved.get(column, rows[0][0].ring.number(0)) for column in range(count)]


def null_space(rows: list[Row]) -> list[Row]:
    """A basis of the vectors that every row takes to 0, one for each column without a pivot.

    >>> from symest.algebra.signs.domain import Domain
    >>> ring = Ring(Domain())
    >>> null_space([[ring.number(2), ring.atom(p)]])
    [[-p/2, 1]]
    """
    reduced, columns, ring = dict(echelon(rows)), range(len(rows[0])), rows[0][0].ring
    free = [column for column in columns if column not in reduced]
    return [[-reduced[k][j] if k in reduced else ring.number(1 if k == j else 0) for k in columns] for j in free]


def coefficient_rows(forms: Sequence[Form], names: frozenset[Symbol]) -> list[Row]:
    """Over a common denominator, one row for each monomial in the atoms that hold `names`, one column for each form.

    >>> from symest.algebra.signs.domain import Domain
    >>> ring = Ring(Domain())
    >>> coefficient_rows([ring.atom(p) + 2, ring.atom(n)], frozenset([p]))
    [[2, n], [1, 0]]
    """
    ring = forms[0].ring
    common = ring.number(1)
    for form in forms:
        bottom = (form * common).denominator
        common *= ring.product(factor**times for factor, times in bottom.factors()[1] if holding(factor, names))
    cleared = [form * common for form in forms]
    positions = sorted({position for form in cleared for position in holding(form, names)})
    columns = [form.collect(positions) for form in cleared]
    monomials = sorted({powers for column in columns for powers in column})
    return [[column.get(powers, ring.number(0)) for column in columns] for powers in monomials]


def holding(form: Form, names: frozenset[Symbol]) -> list[int]:
    """The positions of the form's atoms that mention any of the names.

    >>> from symest.algebra.signs.domain import Domain
    >>> ring = Ring(Domain())
    >>> holding(ring.atom(n) * ring.atom(p), frozenset([p]))
    [1]
    """
    return [position for position in form.positions() if names & free_names(form.ring.atoms[position])]


def _less(row: Row, other: Row, column: int) -> Row:
    scale = row[column]
    return row if scale.is_zero else [a - scale * b for a, b in zip(row, other, strict=True)]
