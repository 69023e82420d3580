"""Claims that two functions are proportional, or differ by a constant."""

from collections.abc import Collection

from sympy import Add, Expr, MatrixSymbol, Mul, Symbol, Tuple

from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.matrices.nodes import is_matrix
from symest.model.context import Context, Fact
from symest.model.variables import label_of, unfold
from symest.results.records import Claim

UNNAMED_CONSTANTS = ("const", "Const", "constant", "constants")


def holds_up_to_constant(claim: Claim) -> bool:
    """Whether it is an equation with the word "const" as a term."""
    terms = (term for side in (claim.left, claim.right) if isinstance(side, Add) for term in side.args)
    return claim.relation == "=" and any(term.is_Symbol and term.name in UNNAMED_CONSTANTS for term in terms)


def has_unknown_variable(claim: Claim, variables: Collection[str]) -> bool:
    """Whether the sides are said to be proportional, and any of several names could be what they move with."""
    if claim.relation != "propto":
        return False
    names = {name.name for name in free_names(unfold(Tuple(claim.left, claim.right)))}
    return len(names) > 1 and names.isdisjoint(variables)


def as_equation(claim: Claim, context: Context, variables: Collection[str]) -> tuple[Claim, Context] | None:
    """f ∝ g in the `variables` as f(x) g(x') = f(x') g(x), with the facts about x said of x' too.

    An equation f = g + const is read in the same way, as f(x) + g(x') = f(x') + g(x).
    None unless both sides are scalars that move with the variables.
    """
    left, right = unfold(claim.left), unfold(claim.right)
    if not all(isinstance(side, Expr) and not is_matrix(side) for side in (left, right)):
        return None
    join = Mul if claim.relation == "propto" else Add
    sides = Tuple(left, right)
    names = [name for name in free_names(sides) if type(name) is Symbol]
    # With none of the variables in sight, the ratio must be the same for all values of every name.
    moving = [name for name in names if name.name in variables] or names
    if not all(free_names(side) & set(moving) for side in sides) or any(
        label_of(term) in moving and not isinstance(term, MatrixSymbol) for term in sides.atoms(Expr) if term.is_Indexed
    ):
        return None
    other = {name: Symbol(f"{name.name}prime") for name in moving}
    where = tuple(map(unfold, claim.defined_where))
    copies = [Fact(substitute(unfold(f.statement), other), f.indices, f.where, f.line) for f in context.facts]
    equation = Claim(
        join(left, substitute(right, other)),
        join(substitute(left, other), right),
        "=",
        tuple(dict.fromkeys((*where, *(substitute(condition, other) for condition in where)))),
    )
    return equation, Context(tuple(dict.fromkeys((*context.facts, *copies))))
