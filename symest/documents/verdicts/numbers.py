"""Steps between numbers, of which one may be rounded."""

from typing import Literal

from sympy import Expr, Rational, S

from symest.documents.meaning.interpretation import Interpretation, WrittenStep
from symest.documents.trees import called, moment_call, names_in, number, rewritten, subscripted
from symest.frozen import frozen
from symest.notation import Node
from symest.notation.syntax.tree import bare, items_of, joined
from symest.proof.rounding import Number

# How far off a value may be that comes from a printed table, and one that is only said to be near.
TABLE_ERROR, APPROXIMATION_ERROR = Rational(1, 100), Rational(1, 8)
# How far off a probability may be that comes from a rule such as "95% lie within two standard deviations".
RULE_OF_THUMB_ERROR = Rational(1, 200)

_OPERATIONS = ("add", "negative", "plusminus", "over", "fraction", "root", "power", "list")

Agreement = Literal["rounded", "close", "apart"]


@frozen
class Shown:
    """A number as it is written: its size, the `unit` of its last digit, and how many of its digits count."""

    size: Rational
    unit: Rational
    digits: int


def shown_number(tree: Node) -> Shown | None:
    """The tree as one number, which may have a sign, a per cent sign or a power of ten."""
    tree = bare(tree)
    if tree.kind == "negative":
        return shown_number(tree.children[0])
    scale = S.One
    if tree.kind == "fraction" and tree.children[1].text == "100" and tree.children[1].start > tree.children[0].start:
        is_percent = tree.children[1].end - tree.children[1].start < len("100")
        tree, scale = (tree.children[0], Rational(1, 100)) if is_percent else (tree, scale)
    elif tree.kind == "product" and len(tree.children) == 2 and (exponent := _power_of_ten(tree.children[1])):
        tree, scale = tree.children[0], Rational(10) ** exponent
    if tree.kind != "number" or not tree.text.replace(".", "", 1).isdigit() or len(tree.text) > 50:
        return None
    whole, _, places = tree.text.partition(".")
    unit = scale / 10 ** len(places)
    return Shown(int(whole + places) * unit, unit, len((whole + places).lstrip("0")))


def _power_of_ten(node: Node) -> int | None:
    if node.kind != "power" or node.children[0].text != "10":
        return None
    exponent = bare(node.children[1])
    digits = exponent.children[0] if exponent.kind == "negative" else exponent
    if not digits.text.isdigit() or len(digits.text) > 3:
        return None
    return -int(digits.text) if exponent.kind == "negative" else int(digits.text)


def decimals_in(tree: Node) -> list[Shown]:
    return [shown for node in tree.walk() if "." in node.text and (shown := shown_number(node))]


def differing_numbers(step: WrittenStep) -> WrittenStep | None:
    """The step between the only two parts in which the sides differ, if both are numbers and one is a calculation."""
    left, right = step.sides
    while any(names_in(side) or any(node.kind == "plusminus" for node in side.walk()) for side in (left, right)):
        pairs = [pair for pair in zip(left.children, right.children, strict=False) if pair[0] != pair[1]]
        alike = (left.kind, left.text, len(left.children)) == (right.kind, right.text, len(right.children))
        if not alike or len(pairs) != 1 or left.kind in ("subscript", "call", "operator", "integral", "opaque"):
            return None
        left, right = pairs[0]
    calculates = any(not shown_number(side) for side in (left, right))
    has_words = any(node.kind in ("opaque", "dots") for side in (left, right) for node in side.walk())
    return WrittenStep(left, right, step.relation) if calculates and not has_words else None


def operands_of(node: Node, like: Node | None = None) -> tuple[Node, ...]:
    """What an arithmetical operation or a known function works on. Nothing unless it is the same one as in `like`."""
    node = bare(node)
    if like is not None:
        own, other = operands_of(node), operands_of(like)
        return own if len(own) == len(other) and _operation(node) == _operation(bare(like)) else ()
    if _operation(node) == "product":
        parts = [(part,) if _operation(part) != "product" else operands_of(part) for part in node.children]
        return tuple(factor for part in parts for factor in part)
    if node.kind == "call":
        return node.children[1:] if names_in(node) == names_in(node.children[1]) and not moment_call(node) else ()
    return node.children if node.kind in _OPERATIONS else ()


def _operation(node: Node) -> object:
    call = called(node)
    if call and bare(call.arguments[0]).kind == "add" and call.name in names_in(node.children[1]):
        return "product"  # as in p(1 - p)
    return call.name if call else "product" if node.kind == "juxtaposed" else node.kind


def parts_compared(step: WrittenStep) -> list[WrittenStep]:
    """The steps between parts that make up a step: the ends of an interval, entries, or terms that are rounded."""
    left, right = map(bare, step.sides)
    if step.relation not in ("=", "approx"):
        return []
    if pairs := _ends(left, right) or _ends(right, left):
        return [WrittenStep(*pair, step.relation) for pair in pairs]
    if not decimals_in(right):
        return []
    pairs = list(zip(operands_of(left, like=right), operands_of(right), strict=False)) or _entries(left, right)
    pairs = pairs or _levels(left, right)
    return [WrittenStep(*pair, step.relation) for pair in pairs if pair[0] != pair[1]]


def _ends(centred: Node, interval: Node) -> list[tuple[Node, Node]]:
    """a - b and a + b, or their exponentials, each with its end of an interval."""
    signs = [node for node in centred.walk() if node.kind == "plusminus"]
    call = called(centred)
    is_exponential = (call and call.name.letter == "exp") or (
        centred.kind == "power" and centred.children[0].is_name("e")
    )
    inner = bare(centred.children[1]) if is_exponential else centred
    if len(signs) != 1 or inner.kind != "add" or inner.children[-1] != signs[0] or len(items_of(interval)) != 2:
        return []
    margins = (Node("negative", signs[0].children), signs[0].children[0])
    ends = [rewritten(centred, {signs[0]: margin}.get) for margin in margins]
    return list(zip(ends, interval.children, strict=True))


def _levels(left: Node, right: Node) -> list[tuple[Node, Node]]:
    """The sides of two events of one form, as in P(Z > 2/3) and P(Z > 0.67)."""
    first, second = map(moment_call, (left, right))
    if not (first and second) or (first.name, first.given) != (second.name, second.given) or first.name.letter != "P":
        return []
    one, other = (joined("list", call.arguments) for call in (first, second))
    is_alike = one.kind == other.kind == "relation" and one.text == other.text
    return list(zip(one.children, other.children, strict=True)) if is_alike else []


def _entries(left: Node, right: Node) -> list[tuple[Node, Node]]:
    """Each entry of a matrix that is written out, with that entry of `left`."""
    if right.kind != "matrix":
        return []
    whole = Node("group", (left,), "()")
    return [
        (subscripted(whole, Node("list", (number(str(r)), number(str(c))))), cell)
        for r, row in enumerate(right.children, 1)
        for c, cell in enumerate(row.children, 1)
    ]


def is_shorthand(step: WrittenStep, interpretation: Interpretation) -> bool:
    """Whether an equation between numbers is false only as it is written.

    Two bare numbers are one amount in two units. In 3 + 5 = 8 / 2, the right side goes on from the value of the left.
    """
    if _is_range(*step.sides) or all(map(_is_of_shapes, step.sides)) or _may_be_power_of_ten(step):
        return True
    if any(map(names_in, step.sides)):
        return False
    if all(map(shown_number, step.sides)):
        return True
    first = next((node for node in step.right.walk() if node.kind == "number"), None)
    if first is None or shown_number(step.right) or shown_number(step.left) or first in step.left.walk():
        return False
    return bool(interpretation.side(first).value == interpretation.side(step.left).value)


def _is_range(centred: Node, ends: Node) -> bool:
    """Whether the sides are such as 10 ± 2 and 8 - 12, or just its first end."""
    has_margin = any(node.kind == "plusminus" for node in centred.walk())
    is_pair = ends.kind == "add" and len(ends.children) == 2 and all(map(shown_number, ends.children))
    return has_margin and (shown_number(ends) is not None or (is_pair and ends.children[1].kind == "negative"))


def _is_of_shapes(side: Node) -> bool:
    """Whether a side is such as (2 × 3)(3 × 4), which may give the shapes of matrices."""
    factors = side.children if side.kind in ("juxtaposed", "product") else (side,)
    sizes = [bare(factor) for factor in factors if factor.is_group("()", "[]")]
    is_pair = [size.kind == "product" and len(size.children) == 2 for size in sizes]
    return len(sizes) == len(factors) and all(is_pair) and not decimals_in(side)


def _may_be_power_of_ten(step: WrittenStep) -> bool:
    """Whether the only e of a step is that of 9.8e^{-4}, as authors copy it from a program."""
    decimal, power = step.right.children if len(step.right.children) == 2 else (step.right, step.right)
    is_scaled = step.right.kind == "juxtaposed" and "." in decimal.text and power.kind == "power"
    is_scaled = is_scaled and power.children[0].is_name("e") and shown_number(power.children[1]) is not None
    return is_scaled and not any(node.is_name("e", "exp") for node in step.left.walk())


def may_be_rounded(step: WrittenStep) -> bool:
    """Whether a side is one number other than 0, or has decimals and no names."""
    return any(
        ((shown := shown_number(side)) and shown.size) or (decimals_in(side) and not names_in(side))
        for side in step.sides
    )


def agreement(step: WrittenStep, left: Number, right: Number) -> Agreement:
    """Whether one side is the other to the digits shown; or else whether any rounding could account for the gap."""
    approximate = step.relation == "approx"
    shown, value = (shown_number(step.right), left) if shown_number(step.right) else (shown_number(step.left), right)
    decimals = _decimals_put_in(step)
    inexact = not value.exact.is_Rational
    is_rounded = shown is not None and _is_rounded(shown, value, approximate)
    if shown and is_rounded and left.is_within(shown.unit / 2, right) and (approximate or inexact or shown.digits > 1):
        return "rounded" if shown.size else "close"
    size = max(abs(left.high), abs(right.high))
    slack = _slack_of_inputs(step, decimals, size, _has_hidden_digits(shown, value, decimals))
    slack += _slack_of_count(shown, value)
    if shown and (is_rounded or inexact or decimals):
        slack += _slack_of_shown(shown, value)
    if approximate or (inexact and (shown or decimals)):
        slack += size * (APPROXIMATION_ERROR if approximate else TABLE_ERROR)
    if inexact and shown and any((call := moment_call(side)) and call.name.letter == "P" for side in step.sides):
        slack = max(slack, min(RULE_OF_THUMB_ERROR, size / 5))
    return _beyond(left, right, slack)


def _decimals_put_in(step: WrittenStep) -> list:
    return [each for side in step.sides if not shown_number(side) for each in decimals_in(side)]


def _is_rounded(shown: Shown, value: Number, approximate: bool) -> bool:
    return bool(approximate or shown.unit < 1) and not (value.exact / shown.unit).is_Integer


def _slack_of_shown(shown: Shown, value: Number) -> Expr:
    return S.Zero if (value.exact / shown.unit).is_Integer else shown.unit * 10 ** _zeros_at_end(shown)


def _beyond(left: Number, right: Number, slack: Expr) -> Agreement:
    """Whether the gap is more than the `slack`. A per cent sign, or a change of unit, is often left unwritten."""
    rescaled = any(
        b.high and abs(a.high * scale - b.high) <= slack + abs(b.high) * TABLE_ERROR
        for a, b in ((left, right), (right, left))
        for scale in (60, 100, 1000, 10**6)
    )
    return "apart" if left.is_beyond(slack, right) and not rescaled else "close"


def _slack_of_count(shown: Shown | None, value: Number) -> Expr:
    """1 where a fraction is given as a whole number, since a count is rounded up or down."""
    return S.One if shown and shown.unit == 1 and not value.exact.is_Integer else S.Zero


def _has_hidden_digits(shown: Shown | None, value: Number, decimals: list[Shown]) -> bool:
    """Whether the result seems to come from more digits than were put in, as a program's does."""
    if shown is None:
        return False
    is_overprecise = (value.exact / shown.unit / 10).is_Integer and not (shown.size / shown.unit / 10).is_Integer
    is_small = not (value.exact / shown.unit).is_Integer and any(each.size < Rational(1, 10) for each in decimals)
    return bool(is_overprecise or is_small)


def _slack_of_inputs(step: WrittenStep, decimals: list[Shown], size: Rational, hidden_digits: bool) -> Rational:
    """How far the value may move if the decimals are rounded. One of a single digit is exact, if none are hidden."""
    rounded = [each for each in decimals if each.digits > 1 or (hidden_digits and each.digits)]
    nodes = [node for side in step.sides for node in side.walk()]
    powers = [int(node.children[1].text) for node in nodes if node.kind == "power" and node.children[1].text.isdigit()]
    subtracts = any(node.kind == "negative" for node in nodes)
    scale = max([size, *(each.size for each in rounded if subtracts)])
    return sum((each.unit / each.size / 2 for each in rounded), S.Zero) * scale * max(powers, default=1)


def _zeros_at_end(shown: Shown) -> int:
    digits = str(shown.size / shown.unit)
    return len(digits) - len(digits.rstrip("0")) if shown.unit >= 1 and shown.size else 0
