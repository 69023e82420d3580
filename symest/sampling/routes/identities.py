"""The steps for an identity between conditional moments, such as the law of total variance: expand, and collect."""

from sympy import Add, Basic, Expr, Tuple

from symest.algebra.expr.binders import rewrite
from symest.model.quantities import Conditionable, Covariance, Expectation, Variance
from symest.results.records import Claim
from symest.results.steps import Step, Text, equations
from symest.results.unevaluated import Terms


def by_conditioning(claim: Claim) -> list[Step]:
    """The steps that take the conditional side to the other by the shortcut formula and the tower rule; else none."""
    for side, other in ((claim.right, claim.left), (claim.left, claim.right)):
        if not isinstance(side, Expr) or not _is_conditional(side) or _is_conditional(other):
            continue
        chains = {term: _lines(term) for term in Add.make_args(side)}
        ends = [lines[-1][0] for lines in chains.values()]
        if Add(*ends) != rewrite(other, _shortcut):
            continue
        steps: list[Step] = [step for term, lines in chains.items() for step in equations(term, *lines)]
        added = [(Terms(*ends), "adding these"), (Add(*ends), "collecting terms")] if ends[1:] else []
        closing = equations(side if added else ends[0], *added, (other, "the shortcut formula"))
        return [*steps, *closing]
    return []


def _is_conditional(expr: Basic) -> bool:
    return any(isinstance(node.given, Tuple) for node in expr.atoms(Conditionable))


def _lines(term: Expr) -> list[tuple[Expr, Text]]:
    lines: list[tuple[Expr, Text]] = []
    for rule, reason in (
        (_shortcut, "the shortcut formula"),
        (_linear, "expectation is linear"),
        (_tower, "the tower rule"),
    ):
        term = rewrite(term, rule)
        lines.append((term, reason))
    return lines


def _shortcut(node: Basic) -> Basic:
    if not isinstance(node, Variance | Covariance):
        return node
    first, second = node.args[0], node.args[node.arity - 1]
    return Expectation(first * second, node.given) - Expectation(first, node.given) * Expectation(second, node.given)


def _linear(node: Basic) -> Basic:
    if not isinstance(node, Expectation) or not node.statistic.is_Add:
        return node
    terms = (term.as_coeff_Mul() for term in node.statistic.args)
    return Add(*(number * Expectation(rest, node.given) for number, rest in terms))


def _tower(node: Basic) -> Basic:
    inner = node.statistic if isinstance(node, Expectation) and node.given is None else None
    return Expectation(inner.statistic) if isinstance(inner, Expectation) and isinstance(inner.given, Tuple) else node
