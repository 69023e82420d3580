"""Writing out sums, products and extremes of numeric size, and looking up the terms of known sequences."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache, partial, reduce
from operator import add, eq, ge, gt, le, lt, mul, ne

from flint import fmpq, fmpz
from sympy import Abs, Add, And, Basic, Expr, Indexed, Integer, Max, Min, Mul, Or, Product, Rational, Sum, Symbol

from symest.algebra.expr.binders import free_names, nodes_of, outermost, rebuild, substitute
from symest.algebra.expr.conditions import Indicator
from symest.algebra.expr.exact import from_fmpq, to_fmpq
from symest.algebra.expr.reductions import Distinct, Maximum, Minimum, Reduction
from symest.algebra.expr.values import Listed, OutOfRange, Rows, Values, listed_term
from symest.errors import TooLarge

MAX_WRITTEN = 200_000
MAX_POWER = 50
FEW_ROWS = 3
MAX_OPEN_ROW = 12
# Numerators, and the denominator that they share.
Column = tuple[list[int], int]
_JOINS: dict[type, Callable[[int, int], int]] = {Add: add, Max: max, Min: min}
_RELATIONS = {"==": eq, "!=": ne, "<": lt, "<=": le, ">": gt, ">=": ge}


def write_out(expr: Basic, most: int | None = None) -> Basic:
    """`expr` with its sums, products and extremes of numeric size written out, and known terms looked up.

    With `most`, longer sums stay as they are; without it, one past the limit on size is refused.

    >>> write_out(Sum(p**n, (n, 1, 3)))
    p**3 + p**2 + p
    """
    return _written_out(expr, most) if expr.args else expr


@lru_cache(maxsize=1 << 10)
def _written_out(expr: Basic, most: int | None) -> Basic:
    """A statistic, its tail and its interval hold the same few sums of the data."""
    node = rebuild(expr, [write_out(arg, most) for arg in expr.args])
    if isinstance(node, Indexed):
        return listed_term(node)
    if not isinstance(node, Sum | Product | Reduction):
        return node
    body, (index, low, high) = outermost(node)
    if not (low.is_Integer and high.is_Integer) or (most is not None and high - low >= most):
        return node
    positions = range(low, high + 1)
    if len(positions) > MAX_OPEN_ROW and _has_an_open_row(node):
        return node  # it is a number once the sum around it has chosen the row
    quick = _on_rationals(node, body, index, positions)
    if quick is not None:
        return quick
    terms = [(write_out(substitute(body, values), most), count) for values, count in _rows(body, index, positions)]
    if isinstance(node, Sum):
        return Add(*(term * count for term, count in terms))
    if isinstance(node, Product):
        return Mul(*(term**count for term, count in terms))
    return node.of([term for term, count in terms for _ in range(count)])


def holds_in_each_row(condition: Basic, index: Symbol, size: int) -> bool | None:
    """Whether a condition on known data holds at each position up to `size`; None unless integers can tell.

    >>> from sympy import IndexedBase
    >>> x = IndexedBase(Listed("x", Values([1, 4, 9])))
    >>> holds_in_each_row(x[n] >= n, n, 3), holds_in_each_row(x[n] > n, n, 3)
    (True, False)
    """
    columns = _columns(condition, index, range(1, size + 1))
    truths = columns and _truths_of(condition, columns)
    return None if not truths else all(truths)


def _columns(body: Basic, index: Symbol, positions: range) -> dict[Expr, Column] | None:
    """The numerators and the denominator of each term of a known sequence, and of the index if it stands elsewhere.

    None if there is no such term, or the index is in the subscript of any other.
    """
    columns = {}
    for term in nodes_of(body, Indexed):
        label = term.base.label
        if index not in free_names(term):
            continue
        values = _row_of(label.values, term.indices[:-1]) if isinstance(label, Listed) else None
        shift, subscript = term.indices[-1].as_coeff_Add()
        if values is None or values.numerators is None or subscript != index or not shift.is_Integer:
            return None
        start, stop = positions.start + shift.p, positions.stop + shift.p
        if positions and not 1 <= start < stop <= len(values) + 1:
            if shift:
                return None  # a term that is never reached, as under an indicator, need not exist
            raise OutOfRange(f"{label.name} has {len(values)} values, not {positions[-1]}")
        columns[term] = list(values.numerators[start - 1 : stop - 1]), values.denominator
    if not columns:
        return None
    return columns | {index: (list(positions), 1)} if _stands_outside(index, body) else columns


def _stands_outside(index: Symbol, expr: Basic) -> bool:
    """Whether the index occurs other than in a subscript."""
    if expr == index or isinstance(expr, Indexed) or index not in free_names(expr):
        return expr == index
    return any(_stands_outside(index, arg) for arg in expr.args)


def _row_of(values: Values, subscripts: tuple[Expr, ...]) -> Values | None:
    """The row of an array that these numbers choose. With no subscripts, all the values."""
    for k in subscripts:
        if not (isinstance(values, Rows) and k.is_Integer and 1 <= k.p <= len(values.rows)):
            return None
        values = values.rows[k.p - 1]
    return None if subscripts and isinstance(values, Rows) else values


def _has_an_open_row(total: Basic) -> bool:
    """Whether it runs over a row of a known array that a letter chooses."""
    terms = (term for term in nodes_of(total, Indexed) if isinstance(term.base.label, Listed))
    return any(free_names(k) & free_names(total) for term in terms for k in term.indices[:-1])


def _rows(body: Expr, index: Symbol, positions: range) -> Iterator[tuple[dict[Basic, Basic], int]]:
    """What to put in the body for each term, and how often that term occurs."""
    if index not in free_names(body):
        yield {}, len(positions)
        return
    columns = _columns(body, index, positions)
    if columns and index in columns:
        columns = None  # the index goes in first, since it may rule out a term that has no value
    rows = Counter(zip(*(column for column, _ in columns.values()), strict=True)) if columns else positions
    if len(rows) > MAX_WRITTEN:
        raise TooLarge(f"{len(rows):,} terms are too many to write out; the limit is {MAX_WRITTEN:,}")
    if isinstance(rows, range) or not columns:
        yield from (({index: Integer(position)}, 1) for position in positions)
        return
    for row, count in rows.items():
        yield (
            {term: Rational(top, bottom) for (term, (_, bottom)), top in zip(columns.items(), row, strict=True)},
            count,
        )


def _on_rationals(node: Expr, body: Expr, index: Symbol, positions: range) -> Expr | None:
    """A sum, product or order statistic of a polynomial in long data, by integer arithmetic; else None."""
    columns = _columns(body, index, positions) if len(positions) > FEW_ROWS else None
    column = columns and _column_of(body, columns)
    if not column:
        return _sum_of_fractions(body, columns) if columns and isinstance(node, Sum) else None
    numerators, denominator = column
    if isinstance(node, Sum):
        return Rational(sum(numerators), denominator)
    if isinstance(node, Product):
        return from_fmpq(fmpq(_product(numerators), fmpz(denominator) ** len(numerators)))
    if isinstance(node, Distinct):
        return Integer(len(set(numerators)))
    if isinstance(node, Maximum | Minimum):
        return Rational((max if isinstance(node, Maximum) else min)(numerators), denominator)
    size, ordered = len(numerators), sorted(numerators)
    ranks = node.args[2:] or (Integer((size + 1) // 2), Integer(size // 2 + 1))
    if not all(rank.is_Integer and 1 <= rank <= size for rank in ranks):
        return None
    return Rational(sum(ordered[rank - 1] for rank in ranks), denominator * len(ranks))


def _sum_of_fractions(body: Expr, columns: dict[Expr, Column]) -> Expr | None:
    """The sum of a quotient of polynomials in the data. None for any other term, or if it divides by zero."""
    size = len(next(iter(columns.values()))[0])

    def down_the_rows(expr: Expr) -> list[fmpq] | None:
        if expr in columns:
            return [fmpq(top, columns[expr][1]) for top in columns[expr][0]]
        if expr.is_Rational:
            return [to_fmpq(expr)] * size
        if expr.is_Pow and expr.exp.is_Integer and abs(expr.exp) < MAX_POWER:
            bases, power = down_the_rows(expr.base), int(expr.exp)
            return None if bases is None or (power < 0 and 0 in bases) else [base**power for base in bases]
        parts = [down_the_rows(arg) for arg in expr.args] if expr.is_Add or expr.is_Mul else [None]
        if None in parts:
            return None
        return [reduce(add if expr.is_Add else mul, row) for row in zip(*filter(None, parts), strict=True)]

    terms = down_the_rows(body)
    return None if terms is None else from_fmpq(sum(terms, fmpq(0)))


def _column_of(expr: Expr, columns: dict[Expr, Column]) -> Column | None:
    """The values of `expr` down the rows, over one denominator."""
    if expr in columns:
        return columns[expr]
    if expr.is_Rational:
        return [expr.p] * len(next(iter(columns.values()))[0]), expr.q
    if isinstance(expr, Indicator):
        truths = _truths_of(expr.condition, columns)
        return None if truths is None else (list(map(int, truths)), 1)
    powered = expr.is_Pow and expr.exp.is_Integer and 0 < expr.exp < MAX_POWER
    if not (expr.is_Add or expr.is_Mul or powered or isinstance(expr, Abs | Max | Min)):
        return None
    parts = [_column_of(arg, columns) for arg in (expr.args[:1] if powered else expr.args)]
    known = [part for part in parts if part is not None]
    if len(known) < len(parts):
        return None
    tops, bottom = known[0]
    if powered:
        power = int(expr.exp)
        return [top**power for top in tops], bottom**power
    if isinstance(expr, Abs):
        return list(map(abs, tops)), bottom
    return reduce(_multiplied if expr.is_Mul else partial(_over_one_denominator, _JOINS[expr.func]), known)


def _truths_of(condition: Basic, columns: dict[Expr, Column]) -> list[bool] | None:
    """Whether the condition holds, down the rows."""
    if isinstance(condition, And | Or):
        parts = [truths for part in condition.args if (truths := _truths_of(part, columns)) is not None]
        join = all if isinstance(condition, And) else any
        return list(map(join, zip(*parts, strict=True))) if len(parts) == len(condition.args) else None
    if not condition.is_Relational:
        return None
    left, right = (_column_of(side, columns) if isinstance(side, Expr) else None for side in condition.args)
    if left is None or right is None:
        return None
    return list(map(bool, _over_one_denominator(_RELATIONS[condition.rel_op], left, right)[0]))


def _over_one_denominator(join: Callable[[int, int], int], left: Column, right: Column) -> Column:
    """The two columns joined row by row, once their numerators are over the same denominator."""
    return [join(a * right[1], b * left[1]) for a, b in zip(left[0], right[0], strict=True)], left[1] * right[1]


def _multiplied(left: Column, right: Column) -> Column:
    return [a * b for a, b in zip(left[0], right[0], strict=True)], left[1] * right[1]


def _product(numbers: list[int]) -> fmpz:
    """The product, taken by halves so that the long multiplications are few."""
    if len(numbers) < 2:
        return fmpz(numbers[0])
    return _product(numbers[: len(numbers) // 2]) * _product(numbers[len(numbers) // 2 :])
