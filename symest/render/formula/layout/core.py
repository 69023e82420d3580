"""The layout of names, numbers and lists, and the one function that dispatches to all the others."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from decimal import MAX_EMAX, MIN_EMIN, ROUND_DOWN, Context, Decimal
from functools import lru_cache, singledispatch
from typing import Any

from sympy import Basic, Float, Indexed, IndexedBase, Rational, S, Symbol, Tuple
from sympy.core.numbers import ImaginaryUnit, Infinity, NegativeInfinity, NumberSymbol

from symest.algebra.expr.exact import exact
from symest.algebra.expr.values import Rows, Values
from symest.algebra.numeric.enclosures import Enclosed
from symest.algebra.numeric.numbers import decimal_of
from symest.render.formula.boxes import (
    COMMA,
    DOTS,
    TIMES,
    Accent,
    Box,
    Digits,
    Fence,
    Fraction,
    Glyph,
    Level,
    Prose,
    Row,
    Scripts,
    Sign,
    Word,
    call,
    joined,
    negated,
)
from symest.render.formula.conventions import MAX_PLACES, current
from symest.render.formula.source import digits_of

_LOWER = """alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi
    pi rho sigma tau upsilon phi chi psi omega"""
_UPPER = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
GREEK = {
    name: unicodedata.lookup(f"GREEK {case} LETTER {name.upper().replace('LAMBDA', 'LAMDA')}")
    for names, case in ((_LOWER, "SMALL"), (_UPPER, "CAPITAL"))
    for name in names.split()
} | {"ell": "ℓ"}
_ACCENTED = re.compile(r"(.+)(hat|bar|tilde|dot|check|breve|vec|prime|star)")
MAX_LISTED = 12


@singledispatch
def box_of(node: Any) -> Box:
    """A node with no layout of its own is shown as a call."""
    if not isinstance(node, Basic):
        return box_of(exact(node))
    name = type(node).__name__
    return call(name, *map(box_of, node.args)) if node.args else Word(name)


@lru_cache(maxsize=1 << 10)
def named(name: str) -> Box:
    """The box of a name such as thetahat_1 or S_xx."""
    head, _, subscript = name.partition("_")
    stem = head.rstrip("'*")
    box = _stem(stem) if stem else Word(name)
    marks = [Glyph("′" if mark == "'" else "∗") for mark in head[len(stem) :]]
    if subscript and stem:
        box = subscripted(box, joined(map(_subscript, re.split("[_,]", subscript.strip("{}"))), COMMA))
    return Scripts(*_base_and_below(box), Row(tuple(marks), Level.ATOM)) if marks else box


def subscripted(box: Box, below: Box) -> Box:
    if not isinstance(box, Scripts):
        return Scripts(box, below)
    return Scripts(box.base, below if box.below is None else joined([box.below, below]), box.above)


def listing(count: int, item: Callable[[int], Box]) -> Box:
    """`count` items between commas. The middle of a long list is left out."""
    positions = range(count) if count <= MAX_LISTED else (*range(MAX_LISTED - 4), None, count - 2, count - 1)
    return joined(DOTS if position is None else item(position) for position in positions)


def _base_and_below(box: Box) -> tuple[Box, Box | None]:
    return (box.base, box.below) if isinstance(box, Scripts) else (box, None)


def _is_letter(stem: str) -> bool:
    accented = _ACCENTED.fullmatch(stem)
    return (
        len(stem) == 1
        or stem in GREEK
        or stem.removeprefix("var") in GREEK
        or bool(accented and _is_letter(accented[1]))
    )


def _stem(stem: str) -> Box:
    if not _is_letter(stem):
        return Word(stem)
    if accented := _ACCENTED.fullmatch(stem):
        base, accent = _stem(accented[1]), accented[2]
        mark = {"prime": "′", "star": "∗"}.get(accent)
        return Scripts(base, None, Glyph(mark)) if mark else Accent(accent, base)
    return Glyph(GREEK.get(stem.removeprefix("var"), stem))


def _subscript(text: str) -> Box:
    if text.isdigit():
        return Digits(text)
    if _is_letter(text):
        return _stem(text)
    if len(text) > 2 and text.isalpha():
        return Word(text)
    parts = (Digits(c) if c.isdigit() else Sign(c.replace("-", "−")) if c in "+-" else Glyph(c) for c in text)
    return Row(tuple(parts), Level.ATOM)


@box_of.register
def _symbol(node: Symbol) -> Box:
    return named(node.name)


@box_of.register
def _sequence(node: IndexedBase) -> Box:
    return box_of(node.label)


@box_of.register
def _term(node: Indexed) -> Box:
    return subscripted(box_of(node.base), indices(*node.indices))


def indices(*positions: Basic) -> Box:
    if len(positions) == 1:
        return box_of(positions[0])
    single = all(len(str(position)) == 1 for position in positions if position.is_Atom)
    if single and all(position.is_Integer for position in positions):
        return Digits("".join(map(str, positions)))
    return joined(map(box_of, positions), TIMES if single and all(p.is_Symbol for p in positions) else COMMA)


@box_of.register
def _rational(node: Rational) -> Box:
    if node.q == node.p + 1 > 10**MAX_PLACES and node.q == 10 ** (order := len(digits_of(node.q)) - 1):
        return Row((Digits("1"), Sign("−"), Scripts(Digits("10"), None, box_of(-order))), Level.SUM)
    places = current().places(node) if node.q > 1 else None
    return fraction_box(node) if places is None else places_box(node, places)


def places_box(value: Rational, places: int) -> Box:
    """A fraction as the decimal that it is, which has this many places."""
    digits = digits_of(abs(value.p) * 10**places // value.q).rjust(places + 1, "0")
    box = Digits(f"{digits[:-places]}.{digits[-places:]}" if places else digits)
    return negated(box) if value < 0 else box


def fraction_box(node: Rational) -> Box:
    """A fraction as one, whatever the conventions are."""
    top = Digits(digits_of(abs(node.p)))
    box = top if node.q == 1 else Fraction(top, Digits(digits_of(node.q)))
    return negated(box) if node.p < 0 else box


@box_of.register
def _decimal(node: Float) -> Box:
    return decimal_box(str(node))


@box_of.register
def _enclosed(node: Enclosed) -> Box:
    return first_digits(node)


def first_digits(node: Basic) -> Box:
    """A number by its first digits and three dots."""
    decimal = decimal_of(node)
    if decimal is None:
        return Prose("a root")
    context = Context(prec=10, rounding=ROUND_DOWN, Emin=MIN_EMIN, Emax=MAX_EMAX)
    digits, _, exponent = f"{context.plus(Decimal(decimal)):g}".lstrip("-").partition("e")
    box = _scaled(Row((Digits(digits), DOTS), Level.POWER), exponent)
    return negated(box) if decimal.startswith("-") else box


def decimal_box(decimal: str) -> Box:
    """A decimal such as -1.25e-7."""
    if decimal.startswith("-"):
        return negated(decimal_box(decimal[1:]))
    digits, _, exponent = decimal.lower().partition("e")
    return _scaled(Digits(digits.rstrip("0").rstrip(".") if "." in digits else digits), exponent)


def _scaled(box: Box, exponent: str) -> Box:
    return Row((box, Sign("×"), Scripts(Digits("10"), None, box_of(int(exponent)))), Level.PRODUCT) if exponent else box


@box_of.register
def _infinity(node: Infinity | NegativeInfinity) -> Box:
    return Glyph("∞") if node is S.Infinity else negated(Glyph("∞"))


@box_of.register
def _constant(node: NumberSymbol | ImaginaryUnit) -> Box:
    known = {S.Pi: "π", S.Exp1: "e", S.ImaginaryUnit: "i"}
    if node is S.EulerGamma:
        return subscripted(Glyph("γ"), Word("E"))  # a bare γ may be one of the problem's names
    return Glyph(known[node]) if node in known else Word(str(node))


@box_of.register
def _tuple(node: Tuple) -> Box:
    return Fence(joined(map(box_of, node)))


@box_of.register
def _values(node: Values) -> Box:
    return Fence(listing(len(node), lambda position: box_of(node[position])))


@box_of.register
def _rows(node: Rows) -> Box:
    return Fence(listing(len(node.rows), lambda position: box_of(node.rows[position])))


@box_of.register
def _table(node: Mapping) -> Box:
    values = list(node)
    return Fence(listing(len(values), lambda position: entry(values[position], node[values[position]])), "{}")


def entry(key: Basic, value: Basic) -> Box:
    return Row((box_of(key), Sign(":"), box_of(value)), Level.RELATION)
