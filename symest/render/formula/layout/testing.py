"""Tests of hypotheses, and the tails and critical values of discrete laws."""

from sympy import Basic, Symbol
from sympy.core.symbol import Str

from symest.algebra.numeric.numbers import as_typed
from symest.model.quantities.testing import ANOVA, Power, PValue, Test, Testing
from symest.model.tails import CriticalValue, RatioTail, Smallest, TailChance
from symest.render.formula.boxes import Box, Fence, Glyph, Level, Prose, Row, Scripts, Sign, Word, call, joined
from symest.render.formula.conventions import current
from symest.render.formula.layout.conditions import related
from symest.render.formula.layout.core import box_of, decimal_box
from symest.results.unevaluated import Bracketed, InDecimals


def name_of_p_value(node: Basic) -> str | None:
    """The letter that the solution has given to a p-value within a formula, if it has given one."""
    return dict(current().estimators).get(node) if isinstance(node, PValue) else None


@box_of.register
def _testing(node: Testing) -> Box:
    """The level is always shown, and as a decimal."""
    if name := name_of_p_value(node):
        return box_of(Symbol(name))
    if current().is_worked and isinstance(node, PValue) and not node.args[2]:
        against = () if node.alternative is None else (Prose(" against "), box_of(node.alternative))
        method = () if node.method == "exact" else (Prose(f"; {node.method} test"),)
        return call(Prose("p-value"), Row((box_of(node.target), *against, *method), Level.RELATION))
    parts = [box_of(hypothesis) for hypothesis in (node.target, node.alternative) if hypothesis is not None]
    if isinstance(node, Test | Power):
        parts.append(related(Word("level"), "=", box_of(as_typed(node.level))))
    if node.method != "exact":
        parts.append(related(Word("method"), "=", Word(node.method)))
    inner = joined(parts)
    if node.args[2]:
        inner = Row((inner, Sign("|"), joined(map(box_of, node.args[2]))), Level.RELATION)
    return call(type(node).__name__, inner)


@box_of.register
def _in_words(node: Str) -> Box:
    """A result that a step names in words, such as the p-value."""
    return Prose(node.name)


@box_of.register
def _in_decimals(node: InDecimals) -> Box:
    return decimal_box(node.digits)


@box_of.register
def _bracketed(node: Bracketed) -> Box:
    return Fence(box_of(node.args[0]))


@box_of.register
def _anova(node: ANOVA) -> Box:
    return call("ANOVA", *(box_of(Symbol(sample.name)) for sample in node.samples))


@box_of.register
def _tail(node: TailChance) -> Box:
    law, point, side = node.args
    return _chance(box_of(law), box_of(point), side)


def _chance(law: Box, point: Box, side: int) -> Box:
    return call("P", related(law, "≥" if side > 0 else "≤", point))


@box_of.register
def _critical_value(node: CriticalValue) -> Box:
    law, level, side = node.args
    count = Glyph("j" if Symbol("k") in law.free_symbols else "k")
    small = related(_chance(box_of(law), count, side), "≤", box_of(as_typed(level)))
    return call("min" if side > 0 else "max", Row((count, Sign("|"), small), Level.RELATION), pair="{}")


@box_of.register
def _smallest(node: Smallest) -> Box:
    return call("min", *map(box_of, node.args))


@box_of.register
def _ratio_tail(node: RatioTail) -> Box:
    ratio = Glyph("Λ")
    return call(Scripts(Glyph("P"), box_of(Symbol("H_0"))), related(ratio, "≥", call(ratio, box_of(node.args[2]))))
