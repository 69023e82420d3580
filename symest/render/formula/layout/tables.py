"""Quantiles and distribution functions of the standard laws, and the values that a search finds."""

from sympy import S, Symbol, betainc_regularized

from symest.algebra.numeric import distributions as d
from symest.algebra.numeric.numbers import as_typed
from symest.algebra.numeric.searches import LeastWhole, SolutionEnd, Sought, ValueAt
from symest.model.quantities.intervals import CI, Prediction
from symest.model.quantities.quantiles import Quantile
from symest.render.formula.boxes import Box, Fence, Glyph, Level, Row, Scripts, Sign, Word, call, joined, raised
from symest.render.formula.conventions import current
from symest.render.formula.layout.conditions import related
from symest.render.formula.layout.core import box_of

_LETTERS = {d.NormalQuantile: "z", d.StudentQuantile: "t", d.ChiSquaredQuantile: "χ", d.FisherQuantile: "F"}
SAMPLING_LAWS = {"StudentT": Glyph("t"), "ChiSquared": raised(Glyph("χ"), box_of(S(2))), "FisherF": Glyph("F")}
_LAWS: dict[type, Box] = {
    d.StudentCDF: SAMPLING_LAWS["StudentT"],
    d.ChiSquaredCDF: SAMPLING_LAWS["ChiSquared"],
    d.FisherCDF: SAMPLING_LAWS["FisherF"],
    d.BetaCDF: Word("Beta", operator=True),
    d.BinomialCDF: Word("Binomial", operator=True),
    d.PoissonCDF: Word("Poisson", operator=True),
}


@box_of.register
def _quantile(node: d.StandardQuantile) -> Box:
    """z₀.₉₇₅ and t₀.₉₇₅(n − 1): the subscript is the probability to the left."""
    order, *parameters = node.args
    letter = Glyph(_LETTERS[type(node)]) if type(node) in _LETTERS else Word("Beta", operator=True)
    head = Scripts(letter, box_of(as_typed(order)), box_of(S(2)) if isinstance(node, d.ChiSquaredQuantile) else None)
    return call(head, *map(box_of, parameters)) if parameters else head


@box_of.register
def _interval(node: CI | Prediction) -> Box:
    """The level is always shown, and as a decimal."""
    words = (related(Word(name), "=", Word(value.name)) for name, value in node.options.items() if name != "level")
    inner = joined([box_of(node.target), box_of(as_typed(node.level)), *words])
    if node.args[2]:
        inner = Row((inner, Sign("|"), joined(map(box_of, node.args[2]))), Level.RELATION)
    return call(type(node).__name__, inner)


@box_of.register
def _statistic_quantile(node: Quantile) -> Box:
    statistic, order = box_of(node.statistic), box_of(as_typed(node.order))
    if current().is_worked:
        return call(Scripts(Glyph("F"), statistic, box_of(S.NegativeOne)), order)
    return call("Quantile", statistic, order)


@box_of.register
def _distribution_function(node: d.StandardCDF) -> Box:
    point, *parameters = map(box_of, node.args)
    return call("P", related(call(_LAWS[type(node)], *parameters), "≤", point))


@box_of.register
def _incomplete_beta(node: betainc_regularized) -> Box:
    """As the chance that a beta variable lies between the limits."""
    a, b, low, high = node.args
    law = call(_LAWS[d.BetaCDF], box_of(a), box_of(b))
    if high == 1:
        return call("P", related(law, ">", box_of(low)))
    below = related(law, "≤", box_of(high))
    return call("P", below if low == 0 else Row((box_of(low), Sign("<"), *below.parts), Level.RELATION))


@box_of.register
def _sought(node: Sought) -> Box:
    return box_of(Symbol(node.name))


@box_of.register
def _least_whole(node: LeastWhole) -> Box:
    condition, name, low, _ = map(box_of, node.args)
    return _of_set("min", related(name, "≥", low), condition)


@box_of.register
def _solution_end(node: SolutionEnd) -> Box:
    gap, name, *_, side = node.args
    return _of_set("sup" if side > 0 else "inf", box_of(name), related(box_of(gap), "≤", box_of(S.Zero)))


@box_of.register
def _value_at(node: ValueAt) -> Box:
    formula, name, point, _ = map(box_of, node.args)
    return Scripts(Fence(formula, "[]"), related(name, "=", point))


def _of_set(operator: str, member: Box, condition: Box) -> Box:
    return call(operator, Row((member, Sign("|"), condition), Level.RELATION), pair="{}")
