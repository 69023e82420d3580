"""The reader's own names for the parts of a statistic, which methods work on with the names unfolded."""

from sympy import Basic, Expr, Mul, Tuple, preorder_traversal

from symest.algebra.expr.binders import rebuild
from symest.algebra.present.indices import with_first_indices
from symest.model.quantities import has_quantity, is_random
from symest.model.variables import Definition, label_of, meaning, unfold
from symest.results.records import Question


def as_written(expr: Basic, question: Question) -> Basic:
    """The formula with each part that the question has in terms of a defined name as it stands there."""
    names: dict[Basic, Basic] = {}
    pending = [Tuple(*(question.named or question.written).args)]
    while pending:
        for node in preorder_traversal(pending.pop()):
            if not (isinstance(node, Expr) and node.atoms(Definition) and is_random(node)) or has_quantity(node):
                continue
            if isinstance(node, Definition) and node.shape:
                continue
            if isinstance(node, Definition):
                pending.append(meaning(node))
            factors = Mul.make_args(unfold(node))
            known = Mul(*(factor for factor in factors if not is_random(factor)))
            names.setdefault(with_first_indices(Mul(*filter(is_random, factors))), node / known)

    def named(node: Basic) -> Basic:
        if not is_random(node) or label_of(node) is not None:
            return node
        factors = Mul.make_args(node) if node.is_Mul else (node,)
        name = names.get(with_first_indices(Mul(*filter(is_random, factors)) if node.is_Mul else node))
        if name is None:
            return rebuild(node, map(named, node.args))
        return Mul(*(factor for factor in factors if not is_random(factor)), name)

    return named(expr) if names else expr
