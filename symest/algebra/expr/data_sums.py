"""Sums over known data: how many different terms they have, and their values."""

from collections.abc import Iterator

from sympy import (
    Abs,
    Add,
    Basic,
    Expr,
    Indexed,
    Pow,
    Product,
    Rational,
    Sum,
    Symbol,
    exp,
    log,
    loggamma,
)
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import free_names, nodes_of, outermost, rewrite, substitute
from symest.algebra.expr.reductions import Reduction
from symest.algebra.expr.values import Listed
from symest.algebra.expr.writing import write_out
from symest.algebra.numeric.distributions import StandardQuantile
from symest.algebra.numeric.enclosures import Tally, columns_of, denominator_of, distinct_rows
from symest.errors import Undecided

# A sum of more different logarithms, powers or quotients than this is not written out.
MAX_WRITTEN = 60
# The same for a sum that may stand in each term of another, as a mean does in a sum of squared deviations.
MAX_WRITTEN_IN_EACH_TERM = 20
# The same in a condition or a formula in unknown terms, which the algebra would go on to multiply out.
MAX_WRITTEN_IN_A_FORMULA = 4
# The same where only digits are wanted. A formula with a quantile has no more to give, however its sums are written.
MAX_WRITTEN_FOR_DIGITS = 12


def settled(expr: Basic) -> Basic:
    """`expr` with the statistics whose terms are all known worked out. The sums that hold a parameter stay.

    >>> settled(Sum(n**2, (n, 1, 3)) + Sum(p**n, (n, 1, 3)))
    Sum(p**n, (n, 1, 3)) + 14
    """
    most = MAX_WRITTEN_IN_A_FORMULA if _has_unknown_terms(expr) else MAX_WRITTEN_IN_EACH_TERM

    def worked_out(node: Basic) -> Basic:
        if not isinstance(node, Sum | Reduction) and not node.is_Indexed:
            return node
        if not all(isinstance(name, Listed) for name in free_names(node)):
            return node
        if isinstance(node, Sum) and not _stays_short(node.args[0]) and count_rows(node) > most:
            return _if_it_collapses(node, Tally(node))
        return write_out(node)

    return rewrite(expr, worked_out)


def worked_out_on_data(expr: Basic, for_digits: bool = False) -> Basic:
    """`expr` written out as by `write_out`, but with no term for each row of long data where the terms do not add up.

    A long sum of logarithms or roots becomes one certified number, and one that also holds unknown terms stays a sum.
    A sum counts as long much sooner if the value is wanted only `for_digits`.

    >>> worked_out_on_data(Sum(p**n, (n, 1, 3)))
    p**3 + p**2 + p
    """
    longest = _most_written(expr)
    most = min(MAX_WRITTEN_FOR_DIGITS, longest) if for_digits or nodes_of(expr, StandardQuantile) else longest
    if not any(isinstance(name, Listed) and len(name.values) > most for name in free_names(expr)):
        return write_out(expr)

    def worked_out(node: Basic) -> Basic:
        if isinstance(node, Sum) and (size := outermost(node)[1][2]).is_Integer and size > most:
            if size > longest and _has_unknown_terms(node):
                return node
            if is_irrational(node.args[0]) and (number := _as_tally(node, most)) is not None:
                return _if_it_collapses(node, number)
        return write_out(node) if isinstance(node, Sum | Product | Reduction | Indexed) else node

    found = rewrite(expr, worked_out)
    return found if longest == MAX_WRITTEN or found.has(Tally) else write_out(found, MAX_WRITTEN)


def _most_written(expr: Basic) -> int:
    """How many terms a sum may have and be written out. Irrational numbers in each term make that far dearer."""
    inner = (total for outer in nodes_of(expr, Sum) for total in nodes_of(outer.args[0], Sum))
    if not any(is_irrational(total.args[0]) for total in inner):
        return MAX_WRITTEN
    is_formula = isinstance(expr, Boolean) or _has_unknown_terms(expr)
    return MAX_WRITTEN_IN_A_FORMULA if is_formula else MAX_WRITTEN_IN_EACH_TERM


def _has_unknown_terms(expr: Basic) -> bool:
    return not all(isinstance(term.base.label, Listed) for term in nodes_of(expr, Indexed))


def _if_it_collapses(total: Sum, otherwise: Expr) -> Basic:
    """The sum written out, if its few terms add up to fewer still, as the roots of squares do; else `otherwise`."""
    if total.args[0].has(Tally, Sum) or count_rows(total) > MAX_WRITTEN_IN_EACH_TERM:
        return otherwise
    written = write_out(total)
    return written if len(Add.make_args(written)) <= MAX_WRITTEN_IN_A_FORMULA else otherwise


def is_irrational(term: Expr) -> bool:
    """Whether it takes a logarithm, an exponential or a root, so that its values at the data do not add up.

    >>> is_irrational(log(p)), is_irrational(p**2)
    (True, False)
    """
    return term.has(log, exp, loggamma, Tally) or any(not power.exp.is_Integer for power in term.atoms(Pow))


def _as_tally(total: Sum, most: int) -> Tally | None:
    """The sum as one number, if it has many different terms and balls can evaluate it."""
    try:
        known = all(isinstance(name, Listed) for name in free_names(total))
        return Tally(total) if known and count_rows(total) > most and Tally(total).ball(128).is_finite() else None
    except Undecided:
        return None


def _stays_short(term: Basic) -> bool:
    if term.is_Pow:
        return term.exp.is_Integer and term.exp > 0 and _stays_short(term.base)
    if term.is_Add or term.is_Mul or isinstance(term, Abs):
        return all(map(_stays_short, term.args))
    return not term.is_Function


def count_rows(expr: Expr) -> int:
    """How many different terms the longest sum in `expr` has. Raises Undecided for a sum of unknown length.

    >>> count_rows(Sum(p**n, (n, 1, 7)))
    7
    """
    sums = [(body, index, size) for body, (index, _, size) in map(outermost, expr.atoms(Sum))]
    if not all(size.is_Integer for _, _, size in sums):
        raise Undecided("no formula was found for a sample of unknown size; with observed data it may be found")
    return max((len(distinct_rows(columns_of(body, index), int(size))) for body, index, size in sums), default=0)


def by_row(expr: Basic, index: Symbol, size: int) -> Iterator[Basic]:
    """`expr` at each different row of the known sequences that it mentions.

    >>> list(by_row(p**n, n, 3))
    [p, p**2, p**3]
    """
    columns = columns_of(expr, index)
    for row in distinct_rows(columns, size) if columns else [()]:
        entries = (
            Rational(top, denominator_of(c)) if type(top) is int else top for top, c in zip(row, columns, strict=True)
        )
        yield substitute(expr, dict(zip(columns, entries, strict=True)))
