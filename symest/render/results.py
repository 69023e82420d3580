"""How a result is stated: a formula with its decimal, a table, a law, a counterexample."""

from collections.abc import Iterable
from decimal import Context, Decimal
from typing import Any

from sympy import Basic, Symbol, Tuple

from symest.algebra.enclosures import Enclosed
from symest.model.law import Law
from symest.model.quantities import Distribution, Posterior
from symest.model.records import Counterexample
from symest.model.steps import Words, listing, say
from symest.model.table import Table
from symest.render.blocks import Block, Chain, Line, Listing
from symest.render.boxes import DOTS, Box, Fence, Glyph, Prose, call, joined
from symest.render.layout import lay_out
from symest.render.layout.conditions import conjuncts, related
from symest.render.layout.core import decimal_box
from symest.render.phrases import Phrase, phrase_of
from symest.render.working import role_of

MOST_ROWS = 120


def stated(subject: Any, value: Any, decimal: str | None, reason: Phrase, role: Any = "claim") -> Block:
    if isinstance(value, Table):
        return distribution_table(value, subject, reason)
    if isinstance(value, Law):
        return Chain((Line(_distributed(subject), "∼", lay_out(value), reason, "supposition"),))
    parts = list(value) if isinstance(value, Tuple) else [value]
    box = lay_out(value)
    if decimal and not all(part.is_Integer or isinstance(part, Enclosed) for part in parts):
        box = related(box, *_in_decimals(parts, decimal))
    return Chain((Line(lay_out(subject), "=", box, reason, role_of(role, value)),))


def statistic_of(subject: Any) -> Basic | None:
    """The statistic whose unconditional distribution is asked for."""
    return subject.statistic if isinstance(subject, Distribution) and subject.given is None else None


def _distributed(subject: Any) -> Box:
    if isinstance(subject, Posterior):
        return related(lay_out(subject.target), "|", Prose("data"))
    if not isinstance(subject, Distribution):
        return lay_out(subject)
    statistic, given = lay_out(subject.statistic), subject.given
    if given is None:
        return statistic
    return related(statistic, "|", joined(map(lay_out, given if isinstance(given, Tuple) else [given])))


def _in_decimals(parts: list[Basic], decimal: str) -> tuple[str, Box]:
    """Six digits, or up to ten where they are the number itself."""
    numbers = [Decimal(part) for part in decimal.strip("(,)").split(", ")]
    is_exact = all(map(_is_exactly, numbers, parts))
    context = Context(prec=10 if is_exact else 6, Emin=-(10**9), Emax=10**9)
    box = joined(decimal_box(str(context.plus(number))) for number in numbers)
    return "=" if is_exact else "≈", Fence(box) if len(parts) > 1 else box


def _is_exactly(number: Decimal, value: Basic) -> bool:
    short = len(number.as_tuple().digits) <= 10 and abs(number.adjusted()) < 30
    return short and value.is_Rational and number.as_integer_ratio() == (value.p, value.q)


def distribution_table(table: Table, subject: Any = None, caption: Phrase = ()) -> Listing:
    headings: tuple[Any, ...] = ("value", "probability")
    if (statistic := statistic_of(subject)) is not None:
        letter = Glyph("u" if Symbol("t") in subject.atoms(Symbol) else "t")
        headings = (letter, call("P", related(lay_out(statistic), "=", letter)))
    shown = range(len(table)) if len(table) <= MOST_ROWS else (*range(10), None, *range(len(table) - 10, len(table)))
    rows: list[Any] = [(DOTS, DOTS) if k is None else (table.value(k), table.probability(k)) for k in shown]
    if len(table) > MOST_ROWS:
        caption = phrase_of(caption, "; " if caption else "", f"the first and last of {len(table):,} values")
    across = len(table) <= 12 and all(p.is_Rational and p.q < 10**8 for _, p in rows)
    cells = [tuple(map(phrase_of, row)) for row in (headings, *rows)]
    return Listing(tuple(zip(*cells, strict=True)) if across else tuple(cells), not across, caption)


def counterexample_in_words(
    counterexample: Counterexample, sides: tuple[str, str] = ("the left side", "the right side")
) -> Words:
    values = counterexample.values.items()
    settings = listing(say("{} ~ {}" if isinstance(value, Law) else "{} = {}", name, value) for name, value in values)
    outcome = say("{} is {} and {} is {}", sides[0], counterexample.left, sides[1], counterexample.right)
    return say("with {}, {}", settings, outcome) if values else outcome


def all_of(conditions: Iterable[Any]) -> Box:
    return joined(conjuncts(conditions), Prose(" and "))


def proviso(conditions: tuple[Basic, ...]) -> Phrase:
    return phrase_of("provided that ", all_of(conditions)) if conditions else ()
