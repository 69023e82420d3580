"""The equations that an author states with a labelled brace, or by cancelling a term to a value."""

import re
from collections.abc import Iterator
from functools import partial

from symest.documents.reading.decorations import label_end, undecorated
from symest.documents.reading.default_macros import GREEK
from symest.documents.reading.located import Located, argument, joined

_BRACE = re.compile(r"\\(?:(?:under|over)brac(?:e|ket)|(cancelto))(?![A-Za-z])")
_OTHER_LABEL = re.compile(r"\\(?:(overset|underset|stackrel)|[bx]?cancel)(?![A-Za-z])")
_VALUE_ABOVE = re.compile(r"\s*\^\s*(?:\{\s*(0|=[^{}]*)\s*\}|(0))")
_LIMITS_OF_BRACE = re.compile(r"(?<=\})\s*\\limits(?=\s*[_^])")
_WRAPPED_LABEL = re.compile(r"\\substack\s*\{(.*)\}|\\text\{\s*(=\s*[\d.]+)\s*\}", re.S)
_REMARK = re.compile(r"(?<=[\w})])(?:,|\s|\\[ ,;]|~)*(?:\\\\|\(?\\text\{(?: |\()|(?<=\\[ ;])\(?\\text|\\quad).*", re.S)
_SCRIPT = re.compile(r"\s*[_^]")
_SECOND = re.compile(r"\}\s*_\s*(?:\{\s*2\s*\}|2)")
_SIGN = re.compile(r"\s*(?:\\[,;: ]\s*)?(:?=:?|\\equiv|\\triangleq)")
_NAME = re.compile(rf"\s*(?:\\\w+\s*\{{)?(?:[A-Za-z]|\\(?:{GREEK}))\}}?(?:_\w|_\{{\w+\}})?(?:\^2|\^\{{2\}})?\s*")
_ACRONYM = re.compile(r"(?:SS|MS)[A-Z]{1,3}|[RTE]SS")
_NO_VALUE = re.compile(r"\\text|\\mbox|dots|\.\.|[=<>,]|\\(?:to|sim|approx|[lg]eq?|in|\w*arrow)\b")
_AVERAGED = re.compile(r"(?:\bE|Var|Cov|\\mathbb\{[EV]\})")


def with_usual_labels(formula: Located) -> Located:
    r"""`formula` with \underbrace{part}_{label} for the other ways of setting a value beside a part."""
    formula = formula.sub(_LIMITS_OF_BRACE, " ")
    for match in reversed(list(_OTHER_LABEL.finditer(formula.text))):
        first, end = argument(formula, match.end())
        script = _VALUE_ABOVE.match(formula.text, end)
        if match[1]:
            label, (part, end) = first, argument(formula, end)
        elif script:
            label, part, end = formula.group(script, script.lastindex or 0), first, script.end()
        else:
            continue
        brace = _BRACE.match(part.text.strip())
        if brace or not match[1] or label.text.strip().startswith("="):
            put = partial(formula.inserted, position=match.start())
            part = argument(part.strip(), brace.end())[0] if brace else part
            whole = [put(r"\underbrace{"), part, put("}_{"), label, put("}")]
            formula = joined([formula[: match.start()], *whole, formula[end:]])
    return formula


def reasons_over_signs(formula: Located) -> Iterator[Located]:
    """The equations and the independences that are set over or under an equals sign."""
    for match in _OTHER_LABEL.finditer(formula.text):
        reason, end = argument(formula, match.end())
        if match[1] and argument(formula, end)[0].text.strip() == "=" and re.search(r"=|\\perp", reason.text):
            yield reason


def _without_remark(label: Located) -> Located:
    """What a label has before its words, or its second row."""
    label = undecorated(label).strip()
    if wrapped := _WRAPPED_LABEL.fullmatch(label.text):
        label = label.group(wrapped, wrapped.lastindex or 0)
    if re.fullmatch(r"\\text\{\s*zero\s*\}", label.text):
        return label.inserted("0", 0)
    return label.sub(_REMARK, "") if _SIGN.match(label.text) else label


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
        label = _without_remark(label)
        sign = _SIGN.match(label.text)
        value, part = undecorated(label[sign.end() if sign else 0 :]).strip(), undecorated(part).strip()
        is_name = _NAME.fullmatch(value.text) is not None
        # A bare label may only number the terms or count the factors, unless it is 0 or is used afterwards.
        is_used = is_name and value.text in formula.text[end:] and "dots" not in part.text
        is_total = value.text == "1" and re.match(r"\\(int|sum)", part.text) and not _SECOND.search(formula.text, end)
        if _ACRONYM.fullmatch(value.text) and part:
            yield value, part
        elif value and part and not _NO_VALUE.search(value.text) and (sign or value.text == "0" or is_used or is_total):
            yield (value, part) if is_name and not _AVERAGED.search(part.text) else (part, value)
