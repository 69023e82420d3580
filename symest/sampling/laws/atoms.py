"""The draws, sums and order statistics that a statistic is a function of, however it is spelt."""

from sympy import Basic, Eq, Expr, Indexed, Max, Min, Mod, Product, Sum, default_sort_key, exp, log

from symest.algebra.binders import bind, rebuild, substitute
from symest.algebra.calculus.branching import Case, NoClosedForm
from symest.algebra.conditions import Whole
from symest.algebra.reductions import Maximum, Median, Minimum, OrderStatistic, Reduction
from symest.model.variables import POSITION, Variable, label_of, variables_in
from symest.sampling.laws.parts import simplified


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
    """With its atoms in normal form. Where there are several, or with `together`, what cancels between them is gone."""
    expr = _each_atom(expr, case)
    return simplified(expr, case) if together or len(_atoms(expr)) > 1 else expr


def _each_atom(node: Basic, case: Case) -> Basic:
    if not variables_in(node) or isinstance(node, Variable):
        return node
    if isinstance(node, Indexed | Sum | Product | Reduction):
        return case.normal(node)
    node = rebuild(node, [_each_atom(arg, case) for arg in node.args])
    variable = label_of(node.args[0]) if isinstance(node, Max | Min) else None
    if (
        isinstance(variable, Variable)
        and variable.size == len(node.args)
        and all(label_of(a) == variable and a.indices[0].is_Integer for a in node.args)
    ):
        kind = Maximum if isinstance(node, Max) else Minimum
        return case.normal(kind(variable.draw(), (POSITION, 1, variable.size)))
    return node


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
    """A product of positive terms is the exponential of a sum."""
    images = {}
    for atom in random_atoms(expr):
        if isinstance(atom, Product):
            if not case.domain.is_nonnegative(atom.args[0]) or (
                any(v.law.discrete for v in variables_in(atom)) and not case.domain.is_positive(atom.args[0])
            ):
                raise NoClosedForm("the terms of the product may be 0 or negative")
            images[atom] = exp(case.normal(bind(Sum, log(atom.args[0]), *atom.args[1:])))
    return substitute(expr, images) if images else expr
