"""A chain that its author has spread over several formulas, or over a formula and the prose beside it."""

import re

from symest.documents.reading.clauses import OPERATORS, Clause, RelationSign
from symest.documents.reading.located import Located, joined

_GOES_ON = re.compile(r"\s*(?:[+*/×]\s*[\d(.]|[-x]\s*[\d(.]+(?![\w-])|[-+*/×]\s*\Z)")
_HAS_BEGUN = re.compile(r"[\d)]\s*[-+*/×]\s*\Z")
_FUNCTION = re.compile(r"\b(?:E|P|Pr|[Vv]ar|[Cc]ov|[Cc]orr?|SD|SE|MSE|[Bb]ias|tr|log|ln|exp|logit)\Z")
# The formula after these words is not the whole left side, as in "the variance of $X$ = $4$".
_ARGUMENT = re.compile(rf"(?:\b(?:of|for|in|on|to|by|per)|{_FUNCTION.pattern[:-2]}) +§\d+ *=")


def function_before(words: str, formula: Located) -> str:
    """The name that ends the `words`, if the formula opens with its bracket, as in Var$(X)$."""
    function = _FUNCTION.search(words[-10:])
    return function[0] if function and re.match(r"\s*(?:\\left|\\big+l?)?[(\[]", formula.text) else ""


def ends_in_argument(words: str) -> bool:
    """Whether the words end with a formula that they apply to, and an equals sign."""
    return _ARGUMENT.search(words[-20:]) is not None


def goes_on_in(words: str) -> bool:
    """Whether the words after a formula go on with its arithmetic."""
    return _GOES_ON.match(words) is not None


def with_lost_start(side: Located, words: str) -> Located:
    """The first side of a formula, with an unknown for the arithmetic that the `words` before it have begun."""
    if not (_HAS_BEGUN.search(words[-20:]) and re.match(r"\s*(?:[\d(]|\\d?frac)", side.text)):
        return side
    return joined([side.inserted(r"\text{its start} ", 0), side])


def join(first: Clause, between: Located | None, second: Clause) -> bool:
    """Add `second` to `first` if it is the rest of it, and say whether it is. A sign may stand `between` them."""
    last, start = first.sides[-1].text.strip(), second.sides[0].text.strip()
    if first.aside or first.skipped or not (last or first.signs) or not (last or second.sides[-1]):
        return False
    if between and between.text in ("x", "×", "-by-"):
        return _join_sizes(first, between, second)
    if between and between.text == "=" and last and start:
        first.signs.append(RelationSign("=", between, in_prose=True))
        first.sides += second.sides
    elif not (last or start):
        first.signs.pop()
        first.sides[-1:] = second.sides[1:]
    elif start and (first.signs or second.signs) and (between or _is_open(last) or _goes_on(second)):
        if first.signs and second.signs and not _is_open(last):
            first.doubtful.add(len(first.signs))
        first.sides[-1:] = [_one_side(first.sides[-1], between, second.sides[0].strip()), *second.sides[1:]]
    else:
        return False
    first.signs += second.signs
    first.cut = second.cut
    return True


def _join_sizes(rows: Clause, between: Located, columns: Clause) -> bool:
    """Make one shape of $n$ x $p$."""
    if any(each.signs or not re.fullmatch(r"\s*(?:[A-Za-z]|\d+)\s*", each.sides[0].text) for each in (rows, columns)):
        return False
    rows.sides[0] = joined([rows.sides[0], between.inserted(r" \times ", 0), columns.sides[0]])
    return True


def _is_open(side: str) -> bool:
    return not side or (side.endswith(OPERATORS) and not re.search(r"[_^].\Z", side))


def _goes_on(clause: Clause) -> bool:
    """Whether it opens with an operator. A minus may also open an equation of its own."""
    return (
        re.match(r"\s*(?:\+|\\times|\\cdot\b)" + ("" if clause.signs else r"|\s*-"), clause.sides[0].text) is not None
    )


def _one_side(start: Located, between: Located | None, rest: Located) -> Located:
    """The two parts, with an operator that is repeated after the break written once."""
    repeated = next((sign for sign in OPERATORS if start.text.endswith(sign) and rest.text.startswith(sign)), "")
    return joined([start, *filter(None, [between]), rest.inserted(" ", 0), rest[len(repeated) :]]) if start else rest
