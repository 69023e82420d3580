"""Polynomials in the lag operator and in the difference operator, applied to the terms of a time series."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sympy import Add, Dummy, Expr, S, Symbol, expand

from symest.algebra.expr.binders import free_names, substitute
from symest.documents.context import letters
from symest.documents.context.statements import Meaning, Theme
from symest.documents.meaning.arrays import factors_of
from symest.documents.trees import called, has_moment, letter, name_in, names_in, subscript_letters
from symest.model.variables import unfold
from symest.notation import Builder, Node
from symest.notation.syntax.tree import joined

if TYPE_CHECKING:
    from symest.documents.meaning.scope import DocumentScope

_TIME = letter("t")
_LAG = Dummy("L")


def value_of(node: Node, scope: DocumentScope, build: Builder) -> Expr | None:
    """The value of a product such as (1 - φL) y_t or Δ² y_t. None for any other."""
    if scope.shapes or not _has_time(node) or not (operators := _operators_in(node, scope, build)):
        return None
    factors = [part for factor in factors_of(node, scope.symbols.functions) for part in _opened(factor, operators)]
    first = next(k for k, factor in enumerate(factors) if any(part.is_name(*operators) for part in factor.walk()))
    start = next((k for k in range(first, len(factors)) if _has_time(factors[k])), first)
    acting, operands = factors[:start], factors[start:]
    if start == first or any(map(_has_time, operands[1:])):  # in Δx_t y_t, the operator does not reach y_t
        return None
    if any((call := called(part)) and call.arguments[0].is_name(*operators) for part in node.walk()):
        return None  # φ(B) is a polynomial, and no product
    operand, time = joined("juxtaposed", operands), build.position(_TIME)
    if not isinstance(time, Symbol) or not _shows_time(operand, time, build):
        return None
    with build.binding(operators), scope.calling({**scope.values, **operators}):
        polynomial = expand(unfold(build.scalar(joined("juxtaposed", acting))))
    terms = [term.as_coeff_exponent(_LAG) for term in Add.make_args(polynomial)]
    if any(scale.has(_LAG) for scale, _ in terms):
        return None
    for text in operators.keys() - {"nabla"}:
        scope.suspect(name_in(letter(text)), "is read as an operator")
    series = unfold(build.scalar(operand))
    return Add(*(scale * substitute(series, {time: time - lag}) for scale, lag in terms))


def _opened(factor: Node, operators: dict[str, Expr]) -> tuple[Node, ...]:
    """L(x_t) as two factors."""
    return factor.children if factor.kind == "call" and factor.children[0].is_name(*operators) else (factor,)


def _has_time(node: Node) -> bool:
    return any(part.is_name(_TIME.text) for part in node.walk())


def _operators_in(node: Node, scope: DocumentScope, build: Builder) -> dict[str, Expr]:
    """Each letter of the formula that is an operator, as a polynomial in the lag."""
    is_backward = not scope.knowledge.get(Theme, "other difference")
    operators = dict.fromkeys([letters.DIFFERENCE] if is_backward else [], S.One - _LAG)
    if scope.knowledge.get(Theme, "lag operator") and not letters.LAGS.issubset(scope.symbols.usage.spellings):
        operators |= dict.fromkeys(letters.LAGS, _LAG) | {"nabla": 1 - _LAG}
    labelled = {part.children[0].text for part in node.walk() if part.kind == "subscript"}
    written = {part.text for part in node.walk() if part.kind == "name"} - labelled - build.bound.keys()
    found = {text: operators[text] for text in sorted(written & operators.keys())}
    if found.keys() >= letters.LAGS or any(scope.knowledge.get(Meaning, text) for text in found):
        return {}  # one of L and B is then a coefficient
    return found


def _shows_time(operand: Node, time: Symbol, build: Builder) -> bool:
    """Whether the formula has terms of a series, and the time is a free variable of the value of each."""
    terms = [name for name in names_in(operand) if _TIME.text in subscript_letters(name)]
    if not terms or has_moment(operand) or any(part.kind == "opaque" for part in operand.walk()):
        return False
    return all(time in free_names(unfold(build.expr(term.node))) for term in terms)
