"""Expectations, variances, estimators and the other quantities."""

from sympy import Basic, S, Tuple

from symest.model.quantities import (
    CDF,
    PDF,
    Argmin,
    Argument,
    Conditionable,
    Estimation,
    Limit,
    Prior,
    Quantity,
)
from symest.render.formula.boxes import (
    Box,
    Either,
    Fence,
    Fraction,
    Glyph,
    Level,
    Row,
    Scripts,
    Sign,
    Word,
    call,
    joined,
)
from symest.render.formula.conventions import current
from symest.render.formula.layout.conditions import SIGNS, related
from symest.render.formula.layout.core import box_of
from symest.render.formula.layout.functions import limit_box, operated
from symest.results.records import Claim


@box_of.register
def _quantity(node: Quantity) -> Box:
    return _applied(type(node).__name__, joined(map(box_of, node.args)))


@box_of.register
def _conditionable(node: Conditionable) -> Box:
    inner = joined(map(box_of, node.args[: node.arity]))
    if node.given is not None:
        inner = Row((inner, Sign("|"), _unbracketed(node.given)), Level.RELATION)
    return _applied(node.written, inner)


@box_of.register
def _estimation(node: Estimation) -> Box:
    name = type(node).__name__
    if node.target == Tuple():
        return Word(name, operator=True)
    inner = _unbracketed(node.target)
    options = [_option(argument, node.options) for argument in node.arguments if argument.name in node.options]
    inner = joined([inner, *options]) if options else inner
    if node.args[2]:
        inner = Row((inner, Sign("|"), _unbracketed(node.args[2])), Level.RELATION)
    return call(name, inner)


@box_of.register
def _distribution_function(node: CDF | PDF) -> Box:
    statistic, point = map(_unbracketed if current().is_worked else box_of, node.args)
    if isinstance(node, CDF):
        return _applied("P", related(statistic, "≤", point))
    return (
        call(Scripts(Glyph("f"), statistic), point)
        if node.args[0].is_Symbol or current().is_worked
        else call("PDF", statistic, point)
    )


@box_of.register
def _limit(node: Limit) -> Box:
    return limit_box(node.args[0], node.args[1], S.Infinity)


@box_of.register
def _argmin(node: Argmin) -> Box:
    return operated("argmin", _unbracketed(node.args[1]), node.args[0])


@box_of.register
def _prior(node: Prior) -> Box:
    return related(box_of(node.args[0]), "∼", box_of(node.args[1]))


@box_of.register
def _claim(node: Claim) -> Box:
    if node.right is S.true:
        return box_of(node.left)
    return related(box_of(node.left), SIGNS[node.relation], box_of(node.right))


def _option(argument: Argument, options: dict[str, Basic]) -> Box:
    value = options[argument.name]
    shown = Word(value.name) if argument.kind == "word" else box_of(value)
    return related(Word(argument.name), "=", shown) if argument.keyword else shown


def _unbracketed(node: Basic) -> Box:
    return joined(map(box_of, node)) if isinstance(node, Tuple) else box_of(node)


def _applied(name: str, inner: Box) -> Box:
    """E[(T − 4)²]: square brackets go round round ones."""
    return call(name, inner, pair="[]" if name == "E" and _has_brackets(inner) else "()")


def _has_brackets(box: Box) -> bool:
    if isinstance(box, Row):
        return any(map(_has_brackets, box.parts))
    if isinstance(box, Fraction):
        return _has_brackets(box.top) or _has_brackets(box.bottom)
    if isinstance(box, Either):
        return _has_brackets(box.typeset)
    return _has_brackets(box.base) if isinstance(box, Scripts) else isinstance(box, Fence)
