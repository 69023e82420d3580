"""The equations that an author states with a labelled brace, or by cancelling a term to a value."""

import re
from collections.abc import Iterator

from symest.documents.reading.decorations import label_end, undecorated
from symest.documents.reading.default_macros import GREEK
from symest.documents.reading.located import Located, argument

_BRACE = re.compile(r"\\(?:(?:under|over)brac(?:e|ket)|(cancelto))(?![A-Za-z])")
_SCRIPT = re.compile(r"\s*[_^]")
_SECOND = re.compile(r"\}\s*_\s*(?:\{\s*2\s*\}|2)")
_SIGN = re.compile(r"\s*(?:\\[,;: ]\s*)?(:?=:?|\\equiv|\\triangleq)")
_NAME = re.compile(rf"\s*(?:\\\w+\s*\{{)?(?:[A-Za-z]|\\(?:{GREEK}))\}}?(?:_\w|_\{{\w+\}})?(?:\^2|\^\{{2\}})?\s*")
_NO_VALUE = re.compile(r"\\text|\\mbox|dots|\.\.|[=<>,]|\\(?:to|sim|approx|[lg]eq?|in|\w*arrow)\b")
_AVERAGED = re.compile(r"(?:\bE|Var|Cov|\\mathbb\{[EV]\})")


def labelled_parts(formula: Located) -> Iterator[tuple[Located, Located]]:
    """The two sides of each equation that a label states. A name that the label introduces is the first."""
    for brace in _BRACE.finditer(formula.text):
        part, end = argument(formula, brace.end())
        if brace[1]:
            label, part = part, argument(formula, end)[0]
        elif script := _SCRIPT.match(formula.text, end):
            label = argument(formula, script.end())[0]
            end = label_end(formula, script.end())
        else:
            continue
        sign = _SIGN.match(label.text)
        value, part = undecorated(label[sign.end() if sign else 0 :]).strip(), undecorated(part).strip()
        is_name = _NAME.fullmatch(value.text) is not None
        # A bare label may only number the terms or count the factors, unless it is 0 or is used afterwards.
        is_used = is_name and value.text in formula.text[end:] and "dots" not in part.text
        is_total = value.text == "1" and re.match(r"\\(int|sum)", part.text) and not _SECOND.search(formula.text, end)
        if value and part and not _NO_VALUE.search(value.text) and (sign or value.text == "0" or is_used or is_total):
            yield (value, part) if is_name and not _AVERAGED.search(part.text) else (part, value)
