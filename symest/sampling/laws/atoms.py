"""The draws, sums and order statistics that a statistic is a function of, however it is spelt."""

from sympy import (
    Basic,
    Dummy,
    Eq,
    Expr,
    Indexed,
    Max,
    Min,
    Mod,
    Product,
    S,
    Sum,
    Tuple,
    ceiling,
    default_sort_key,
    exp,
    floor,
    log,
)
from sympy.core.relational import Relational

from symest.algebra.calculus.branching import Case, NoClosedForm
from symest.algebra.expr.binders import bind, free_names, rebuild, substitute
from symest.algebra.expr.conditions import Whole
from symest.algebra.expr.reductions import Maximum, Median, Minimum, OrderStatistic, Reduction
from symest.model.law import Law
from symest.model.variables import POSITION, Variable, label_of, variables_in

# The same few stand-ins each time keep the ring small.
_BLANKS = tuple(Dummy() for _ in range(12))


def random_atoms(expr: Basic) -> list[Expr]:
    """The outermost draws, sums, products and reductions, in a fixed order."""
    return sorted(_atoms(expr), key=default_sort_key)


def _atoms(expr: Basic) -> set[Expr]:
    if not variables_in(expr):
        return set()
    if isinstance(expr, Variable | Indexed | Sum | Product | Reduction):
        return {expr}
    return set().union(*map(_atoms, expr.args))


def canonical(expr: Basic, case: Case, together: bool = False) -> Basic:
    """The statistic with its atoms in normal form. Where there are several, or with `together`, they may cancel."""
    expr = _each_atom(expr, case)
    return _cancelled(expr, case) if together or len(_atoms(expr)) > 1 else expr


def _cancelled(expr: Basic, case: Case) -> Basic:
    """Each rational function of atoms in lowest terms. What lies between them is left, since its signs are costly."""
    if not variables_in(expr) or expr in _atoms(expr):
        return expr
    if isinstance(expr, Relational):
        return expr.func(_cancelled(expr.lhs - expr.rhs, case), 0, evaluate=False)
    if not _is_arithmetic(expr):
        return rebuild(expr, [_cancelled(arg, case) for arg in expr.args])
    blanks: dict[Basic, Dummy] = {}

    def blanked(node: Basic) -> Basic:
        if not variables_in(node):
            return node
        if _is_arithmetic(node):
            return rebuild(node, map(blanked, node.args))
        return blanks.setdefault(
            _cancelled(node, case), _BLANKS[len(blanks)] if len(blanks) < len(_BLANKS) else Dummy()
        )

    skeleton = blanked(expr)
    return case.factored(skeleton).xreplace({blank: node for node, blank in blanks.items()})


def _is_arithmetic(expr: Basic) -> bool:
    return expr.is_Add or expr.is_Mul or (expr.is_Pow and expr.exp.is_Integer)


def _each_atom(node: Basic, case: Case) -> Basic:
    if not variables_in(node) or isinstance(node, Variable):
        return node
    if isinstance(node, Indexed | Sum | Product | Reduction):
        return case.normal(_unsorted(node))
    node = rebuild(node, [_each_atom(arg, case) for arg in node.args])
    if isinstance(node, floor | ceiling) and case.domain.is_integer(node.args[0]):
        return node.args[0]
    variable = label_of(node.args[0]) if isinstance(node, Max | Min) else None
    if (
        isinstance(variable, Variable)
        and variable.size == len(node.args)
        and all(label_of(a) == variable and a.indices[0].is_Integer for a in node.args)
    ):
        kind = Maximum if isinstance(node, Max) else Minimum
        return case.normal(kind(variable.draw(), (POSITION, 1, variable.size)))
    return node


def _unsorted(atom: Expr) -> Expr:
    """A sum or a product of one function of all the order statistics, as that of the terms in their own order."""
    if not isinstance(atom, Sum | Product) or len(atom.args) > 2 or len(inner := _atoms(atom.args[0])) != 1:
        return atom
    (ranked,), (index, low, high) = inner, atom.args[1]
    if not isinstance(ranked, OrderStatistic) or (ranked.rank, low, high) != (index, 1, ranked.size):
        return atom
    term = substitute(ranked.term, {ranked.index: index})
    if index in free_names(Tuple(substitute(atom.args[0], {ranked: Dummy()}), Maximum(*ranked.args[:2]))):
        return atom
    return bind(type(atom), substitute(atom.args[0], {ranked: term}), atom.args[1])


def without_medians(expr: Basic, case: Case) -> tuple[Basic, Case]:
    """Each median as order statistics, by the parity of its size, and the case with what that says of the size."""
    for node in sorted(expr.atoms(Median), key=default_sort_key):
        size = node.size
        odd = case.holds(Eq(Mod(size, 2), 1))
        ranks = [(size + 1) / 2] if odd else [size / 2, size / 2 + 1]
        case = case.given(*map(Whole, ranks), size >= (1 if odd else 2))
        middle = sum(OrderStatistic(*node.args, rank) for rank in ranks) / len(ranks)
        expr = substitute(expr, {node: middle})
    return expr, case


def without_products(expr: Basic, case: Case) -> Basic:
    """The statistic with each product of positive terms as the exponential of a sum."""
    images = {}
    for atom in random_atoms(expr):
        if isinstance(atom, Product):
            if not case.domain.is_nonnegative(atom.args[0]) or (
                any(law.discrete for law in laws_in(atom)) and not case.domain.is_positive(atom.args[0])
            ):
                raise NoClosedForm("the terms of the product may be 0 or negative")
            images[atom] = exp(case.normal(bind(Sum, log(atom.args[0]), *atom.args[1:])))
    return substitute(expr, images) if images else expr


def monomials(statistic: Expr, case: Case) -> list[tuple[Expr, Expr]] | None:
    """A polynomial in functions of single atoms, as coefficients and monomials."""
    ring = case.ring
    form = ring.form(statistic)
    positions = [k for k in form.positions() if variables_in(ring.atoms[k])]
    if variables_in(ring.expr(form.denominator)) or any(len(_atoms(ring.atoms[k])) > 1 for k in positions):
        return None
    terms = form.split(lambda atom: bool(variables_in(atom)))
    return [(ring.expr(coefficient), ring.expr(monomial)) for coefficient, monomial in terms]


def as_first_draw(atom: Expr) -> Expr | None:
    """What has the same expectation as a sum over exchangeable draws: their number times the first term."""
    if not isinstance(atom, Sum) or len(atom.args) > 2 or atom.args[1][1] != 1 or not _is_exchangeable(atom):
        return None
    term, (index, _, last) = atom.args
    return last * substitute(term, {index: S.One})


def _is_exchangeable(atom: Expr) -> bool:
    """Whether the term of a sum or a reduction depends on its index only through draws that are all alike."""
    term, index = atom.args[0], atom.args[1][0]
    inner = _atoms(term)
    own = {draw for draw in inner if isinstance(draw, Indexed) and draw.indices == (index,)}
    if index in free_names(substitute(term, {draw: Dummy() for draw in own})):
        return False
    alike = not any(v.varies for v in variables_in(atom)) and not any(law.joint for law in laws_in(atom))
    return alike and all(map(is_symmetric, inner - own))


def is_symmetric(atom: Expr) -> bool:
    """Whether an atom treats all the draws of its samples alike."""
    if not isinstance(atom, Sum | Product | Reduction) or (len(atom.args) > 2 and not isinstance(atom, Reduction)):
        return False
    return all(atom.args[1][1:] == (1, variable.size) for variable in variables_in(atom)) and _is_exchangeable(atom)


def laws_in(expr: Basic) -> list[Law]:
    return [variable.law for variable in variables_in(expr) if variable.law is not None]


def has_random_limits(expr: Basic) -> bool:
    """Whether a sum, a product or a reduction in it runs up to, or from, a random index."""
    return any(variables_in(Tuple(*node.args[1:])) for node in expr.atoms(Sum, Product, Reduction))
