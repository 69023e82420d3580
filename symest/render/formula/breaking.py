"""Breaking a formula that is too wide into lines."""

from collections.abc import Callable, Iterator

from symest.frozen import frozen
from symest.render.formula.boxes import (
    RELATIONS,
    TIMES,
    Box,
    Digits,
    Either,
    Fence,
    Fraction,
    Glyph,
    Level,
    Prose,
    Radical,
    Row,
    Scripts,
    Sign,
    Word,
    fenced,
    is_tall,
    slashed,
)


@frozen
class Measure:
    """How wide a box is. A `typeset` number is cut into pieces if need be; a terminal wraps one by itself."""

    width: Callable[[Box], float]
    typeset: bool


def broken(box: Box, room: float, measure: Measure) -> list[Box]:
    """Lines that fit the `room`, where the formula can be broken at all. A line starts with its operation."""
    if measure.width(box) <= room:
        return [box]
    lines: list[list[Box]] = [[]]
    used = 0.0
    for unit in _units(_pieces(box, room * 0.85, measure)):
        width = measure.width(Row(tuple(unit), Level.SUM))
        if lines[-1] and used + width > room:
            unit = [Sign("×"), *unit[1:]] if unit[0] in (TIMES, Sign("·")) else unit
            lines.append([])
            used = measure.width(Digits("0000"))
        lines[-1] += unit
        used += width
    return [Row(tuple(line), Level.SUM) for line in lines]


def cuts_number(lines: list[Box]) -> bool:
    return any(isinstance(line, Row) and Sign("⏎") in line.parts for line in lines)


def _units(pieces: Iterator[Box]) -> list[list[Box]]:
    """The pieces, grouped so that a line may start with any group."""
    units: list[list[Box]] = [[]]
    for piece in pieces:
        last = units[-1][-1] if units[-1] else None
        before = isinstance(piece, Prose) or (isinstance(piece, Sign) and piece.sign in f"+−·×/⏎{RELATIONS}")
        if last is not None and (last == Sign(",") or (before and not _awaits_operand(last))):
            units.append([])
        units[-1].append(piece)
    return units


def _awaits_operand(piece: Box) -> bool:
    while isinstance(piece, Either | Scripts):
        piece = piece.typeset if isinstance(piece, Either) else piece.base
    return piece.operator if isinstance(piece, Word) else isinstance(piece, Glyph) and piece.character in "∑∏∫"


def _pieces(box: Box, room: float, measure: Measure) -> Iterator[Box]:
    if measure.width(box) <= room:
        yield box
        return
    match box:
        case Either():
            yield from _pieces(box.typeset if measure.typeset else box.plain, room, measure)
        case Row():
            for position, part in enumerate(box.parts):
                among_factors = isinstance(part, Fraction) and TIMES in box.parts[position + 1 : position + 2]
                yield from _pieces(Fence(part) if among_factors and measure.width(part) > room else part, room, measure)
        case Fence():
            yield Glyph(box.pair[0], is_tall(box.inner))
            yield from _pieces(box.inner, room, measure)
            yield Glyph(box.pair[1], is_tall(box.inner))
        case Fraction() if measure.typeset and measure.width(box.bottom) <= room and not isinstance(box.top, Digits):
            yield from (Fraction(Digits("1"), box.bottom), TIMES)
            yield from _pieces(fenced(box.top, Level.OPEN), room, measure)
        case Fraction():
            yield from _pieces(slashed(box), room, measure)
        case Radical():
            yield from _pieces(Scripts(Fence(box.inner), None, Fraction(Digits("1"), Digits("2"))), room, measure)
        case Scripts(base=Fence()):
            *inside, closing = _pieces(box.base, room, measure)
            yield from (*inside, Scripts(closing, box.below, box.above))
        case Digits() if measure.typeset:
            for start in range(0, len(box.digits), 10):
                yield from (Sign("⏎"), Digits(box.digits[start : start + 10]))
        case _:
            yield box
