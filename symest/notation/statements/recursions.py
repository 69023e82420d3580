"""A linear recursion, such as Y_t = rho Y_{t-1} + u_t, as a formula for its general term."""

from sympy import Dummy, Expr, Symbol

from symest.algebra.expr.binders import mentions
from symest.algebra.polynomials.coefficients import linear
from symest.model.sequences import solved_recursion
from symest.model.variables import unfold
from symest.notation.formulas.builder import Builder
from symest.notation.statements.names import ProblemScope
from symest.notation.statements.survey import names_in
from symest.notation.syntax.tree import Name, Node, literal, mistake, name_of


def is_recursion(head: Name, body: Node) -> bool:
    """Whether the general term is defined by other terms of its own sequence, apart from the starting value."""
    return any(_is_own_term(name, head) for name in names_in(body))


def _is_own_term(name: Name, head: Name) -> bool:
    return name.stem == head.stem and name.subscript is not None and name.subscript.text != "0"


def general_term_of(head: Name, body: Node, index: Symbol, scope: ProblemScope, build: Builder) -> tuple[Expr, Expr]:
    """The general term, and what each step adds to a multiple of the term before. `build` has the index bound."""
    previous, example = Dummy("previous"), f"write: {head.stem}_{index} = a {head.stem}_{{{index}-1}} + u_{index}"

    def with_previous(node: Node) -> Node:
        name = name_of(node)
        if name is None or name.subscript is None or not _is_own_term(name, head):
            return node.with_children(*map(with_previous, node.children))
        if build.position(name.subscript) != index - 1:
            raise mistake(node, "a recursion may use only the term just before", example)
        return literal(previous, node)

    step = build.scalar(with_previous(body))
    line = linear(step, previous)
    if line is None or mentions(line[1], [index]):
        raise mistake(body, "a recursion must be linear, with a constant coefficient", example)
    first = f"{head.stem}_0"
    scope.settle(first, head.node)
    if first not in scope.values:
        raise mistake(head.node, "the recursion needs its starting value", f"add: {first} = 0, or give {first} a law")
    return solved_recursion(line[0], index, line[1], unfold(scope.values[first])), line[0]
