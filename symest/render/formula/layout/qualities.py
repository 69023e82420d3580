"""The claim that a statistic has a quality, and the priors that are no family."""

from sympy import Symbol

from symest.algebra.expr.binders import free_names, fresh_name
from symest.model.priors import Flat, Jeffreys, Proportional
from symest.model.qualities import HasQuality
from symest.render.formula.boxes import Box, Level, Prose, Row, Sign, Word, call
from symest.render.formula.layout.core import box_of


@box_of.register
def _has_quality(node: HasQuality) -> Box:
    return Row(tuple(Prose(part) if isinstance(part, str) else box_of(part) for part in node.in_words), Level.RELATION)


@box_of.register
def _by_name(node: Flat | Jeffreys) -> Box:
    return Word(type(node).__name__, operator=True)


@box_of.register
def _proportional(node: Proportional) -> Box:
    x, (low, high) = Symbol(fresh_name("xtyuvw", {name.name for name in free_names(node)})), node.support()
    ends = Row((box_of(low), Sign("<"), box_of(x), Sign("<"), box_of(high)), Level.RELATION)
    return call("Proportional", box_of(node.density(x)), ends)
