"""Claims that two functions are proportional."""

from collections.abc import Collection

from sympy import Expr, MatrixSymbol, Symbol, Tuple

from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.matrices.nodes import is_matrix
from symest.model.context import Context, Fact
from symest.model.variables import label_of, unfold
from symest.results.records import Claim


def as_equation(claim: Claim, context: Context, variables: Collection[str]) -> tuple[Claim, Context] | None:
    """f ∝ g in the `variables` as f(x) g(x') = f(x') g(x), with the facts about x said of x' too.

    None unless both sides are scalars that move with the variables.
    """
    left, right = unfold(claim.left), unfold(claim.right)
    if not all(isinstance(side, Expr) and not is_matrix(side) for side in (left, right)):
        return None
    sides = Tuple(left, right)
    moving = [name for name in free_names(sides) if name.name in variables and type(name) is Symbol]
    if not all(free_names(side) & set(moving) for side in sides) or any(
        label_of(term) in moving and not isinstance(term, MatrixSymbol) for term in sides.atoms(Expr) if term.is_Indexed
    ):
        return None
    other = {name: Symbol(f"{name.name}prime") for name in moving}
    where = tuple(map(unfold, claim.defined_where))
    copies = [Fact(substitute(unfold(f.statement), other), f.indices, f.where, f.line) for f in context.facts]
    equation = Claim(
        left * substitute(right, other),
        substitute(left, other) * right,
        "=",
        tuple(dict.fromkeys((*where, *(substitute(condition, other) for condition in where)))),
    )
    return equation, Context(tuple(dict.fromkeys((*context.facts, *copies))))
