"""A formula as it is laid out on a page. Terminal text and LaTeX are two ways to write these boxes down."""

from collections.abc import Iterable
from enum import IntEnum

from symest.frozen import frozen


class Level(IntEnum):
    """How tightly a box holds together. An OPEN one, such as ln x or a sum, would swallow a factor after it."""

    RELATION = 0
    SUM = 1
    OPEN = 2
    PRODUCT = 3
    CALL = 4
    POWER = 5
    ATOM = 6


@frozen
class Glyph:
    """One letter or mark, as its Unicode character."""

    character: str
    large: bool = False  # a bracket round tall things that is parted from its mate


@frozen
class Digits:
    digits: str


@frozen
class Word:
    """A name of several letters. An `operator` is a function's, such as Var or ln."""

    word: str
    operator: bool = False


@frozen
class Prose:
    """Words within a formula, with the spaces around them."""

    words: str


@frozen
class Sign:
    """What stands between two boxes: an operation, a relation or a comma. The empty sign is juxtaposition."""

    sign: str


@frozen
class Row:
    parts: tuple["Box", ...]
    level: Level


@frozen
class Fraction:
    top: "Box"
    bottom: "Box"


@frozen
class Scripts:
    base: "Box"
    below: "Box | None" = None
    above: "Box | None" = None


@frozen
class Accent:
    accent: str
    base: "Box"


@frozen
class Fence:
    inner: "Box"
    pair: str = "()"


@frozen
class Radical:
    inner: "Box"


@frozen
class Grid:
    """`kind` is the LaTeX environment: pmatrix or cases."""

    rows: tuple[tuple["Box", ...], ...]
    kind: str


@frozen
class BinomialBox:
    top: "Box"
    bottom: "Box"


@frozen
class Either:
    """One form where the formula is typeset, and another in plain text."""

    typeset: "Box"
    plain: "Box"


Box = (
    Glyph
    | Digits
    | Word
    | Prose
    | Sign
    | Row
    | Fraction
    | Scripts
    | Accent
    | Fence
    | Radical
    | Grid
    | BinomialBox
    | Either
)

MINUS, DOTS = Glyph("−"), Glyph("…")
TIMES, COMMA = Sign(""), Sign(",")
LARGE_OPERATORS = "∑∏∫"
RELATIONS = "=<≤>≥≠∼→∝≈∈∉≔⪰≻"


def level_of(box: Box) -> Level:
    match box:
        case Row():
            return box.level
        case Either():
            return min(level_of(box.typeset), level_of(box.plain))
        case Fraction():
            return Level.PRODUCT
        case Grid(kind="cases"):
            return Level.SUM
        case Scripts() if box.above is not None:
            return Level.POWER
        case Radical():
            return Level.POWER
    return Level.ATOM


def fenced(box: Box, needs: Level) -> Box:
    """`box`, in brackets unless it holds together as tightly as its place `needs`."""
    return box if level_of(box) >= needs else Fence(box)


def joined(boxes: Iterable[Box], between: Box = COMMA, level: Level = Level.RELATION) -> Box:
    parts = [part for box in boxes for part in (between, box)][1:]
    return parts[0] if len(parts) == 1 else Row(tuple(parts), level)


def phrase(*parts: Box | str) -> Row:
    return Row(tuple(Prose(part) if isinstance(part, str) else part for part in parts), Level.RELATION)


def call(head: Box | str, *arguments: Box, pair: str = "()") -> Row:
    if isinstance(head, str):
        head = Word(head, operator=True) if len(head) > 1 else Glyph(head)
    return Row((head, Fence(joined(arguments), pair)), Level.CALL)


def negated(box: Box) -> Row:
    return Row((MINUS, fenced(box, Level.OPEN)), Level.SUM)


def without_minus(box: Box) -> Box | None:
    """What follows the minus sign of a negated box."""
    return box.parts[1] if isinstance(box, Row) and len(box.parts) == 2 and box.parts[0] == MINUS else None


def raised(base: Box, exponent: Box) -> Box:
    if isinstance(base, Scripts) and base.above is None:
        return Scripts(base.base, base.below, exponent)
    if level_of(base) < Level.ATOM:
        base = Fence(base, "[]" if level_of(base) == Level.CALL and not _is_lower_case_call(base) else "()")
    return Scripts(base, None, exponent)


def _is_lower_case_call(box: Box) -> bool:
    """E[(max(Y))²] keeps the square brackets for the expectation."""
    head = box.parts[0] if isinstance(box, Row) else None
    return isinstance(head, Word) and head.word.islower()


def slashed(fraction: Fraction) -> Row:
    """The fraction on one line."""
    top = fenced(fraction.top, Level.OPEN)
    # ln x/n could be read as ln(x/n), while a sum over n is the same either way.
    last = top.parts[-1] if isinstance(top, Row) else top
    if isinstance(last, Fraction) or (level_of(top) == Level.OPEN and not _ends_in_sum(top)):
        top = Fence(top)
    bottom = fraction.bottom
    if not is_large_operator(bottom) or level_of(body_of(bottom)) < Level.CALL:
        bottom = fenced(bottom, Level.CALL)
    return Row((top, Sign("/"), bottom), Level.OPEN)


def fraction_among_factors(row: Row, part: Box) -> Fraction | None:
    """The part as it is typeset, if it is a fraction in a product. A slash would leave it unclear what is divided."""
    while isinstance(part, Either):
        part = part.typeset
    return part if isinstance(part, Fraction) and row.level > Level.SUM and len(row.parts) > 1 else None


def is_tall(box: Box) -> bool:
    match box:
        case Row():
            return any(map(is_tall, box.parts))
        case Scripts(base=inner) | Fence(inner=inner) | Radical(inner=inner) | Either(typeset=inner):
            return is_tall(inner)
        case Glyph():
            return box.character in LARGE_OPERATORS
    return isinstance(box, Fraction | Grid | BinomialBox)


def is_large_operator(box: Box) -> bool:
    """Whether `box` is a sum, a product or an integral, with its body."""
    if not isinstance(box, Row) or box.level != Level.OPEN:
        return False
    head = box.parts[0].typeset if isinstance(box.parts[0], Either) else box.parts[0]
    head = head.base if isinstance(head, Scripts) else head
    return isinstance(head, Glyph) and head.character in LARGE_OPERATORS


def body_of(operator: Box) -> Box:
    assert isinstance(operator, Row)
    return operator.parts[-1]


def _ends_in_sum(box: Box) -> bool:
    if is_large_operator(box):
        assert isinstance(box, Row)
        return isinstance(box.parts[0], Either) and box.parts[0].plain == Glyph("∑") and _is_closed(box.parts[-1])
    return isinstance(box, Row) and _ends_in_sum(box.parts[-1])


def _is_closed(box: Box) -> bool:
    return level_of(box) > Level.OPEN and not isinstance(box, Fraction)
