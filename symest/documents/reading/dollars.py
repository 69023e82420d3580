"""Where a formula between dollar signs ends in Markdown, and when a dollar sign is only that."""

import re

from symest.documents.reading.located import Located, joined

MAX_FORMULA = 100_000

_INLINE_END = re.compile(r"\\(?:text\w*|mbox)\s*\{[^{}]*\}|\\.|`r [^`\n]*`|\$|\n[ \t]*\n", re.S)
_NOT_PROSE = re.compile(
    r"\\(?:\w*text\w*|mbox|math\w+|operatorname|label|tag|begin|end)\*?\s*\{[^{}]*\}|\\[A-Za-z]+|%.*"
)
_UNIT = re.compile(r"(?:\s|~|\\,)?(?:\\?%|per ?cent\b|(thousand|[mb]illion)\b)")
_WORD = re.compile(r"(?<![^\s(])[A-Za-z][a-z]{2,}(?![^\s.,:;)])")
_SENTENCE = re.compile(r"(?m)(?:(?<!\S)[A-Za-z][a-z]+[,.:]?\s+){3}|^#+ |^\s*[A-Z][a-z]{2,}(?: [a-z]+)*[,.:]?\s*$")


def inline_end(text: str, start: int) -> int | None:
    """The place of the dollar sign that closes the one before `start`, or None if that opens no formula.

    Pandoc wants no space inside either sign, and no digit after the second. MathJax allows both, so these are read as
    well where no words stand between the signs.
    """
    closing = next((m for m in _INLINE_END.finditer(text, start, start + MAX_FORMULA) if m[0][0] in "$\n"), None)
    if closing is None or closing[0] != "$":
        return None
    formula = text[start : closing.start()]
    before_digit = text[closing.end() : closing.end() + 1].isdigit()
    if formula and formula == formula.strip() and not before_digit:
        return closing.start()
    if formula.startswith("\n") and formula.endswith("\n"):
        return closing.start()
    is_money = before_digit and re.match(r"\s*\d", formula)
    has_words = _WORD.search(_NOT_PROSE.sub(" ", formula))
    has_signs = re.search(r"[\\^_=<>]|^[^A-Za-z]*[A-Za-z][^A-Za-z]*$|\w[(\[]|\w\s*[-+/]\s*\w|^\s*[\d.]+\s*$", formula)
    return closing.start() if has_signs and not has_words and not is_money else None


def with_unit_after(text: Located, start: int, end: int) -> Located:
    """The formula from `start` to its closing dollar sign at `end`, with any per cent or million that follows that."""
    unit = _UNIT.match(text.text, end + 1)
    if unit is None or not text.text[start:end].rstrip()[-1:].isdigit():
        return text[start:end]
    return joined([text[start:end], text.inserted(rf"\text{{ {unit[1]}}}" if unit[1] else r"\%", end)])


def has_run_on(display: str) -> bool:
    """Whether a display has taken in a paragraph of prose, as one does whose closing sign is missing."""
    return bool(re.search(r"\n[ \t]*\n", display) and _SENTENCE.search(_NOT_PROSE.sub(" ", display)))


def opens_lost_formula(text: str, position: int) -> bool:
    """Whether the unpaired dollar sign at `position` stands before mathematics, and is no price or column name."""
    if re.match(r"\w\$\w|.?\$ ?\d[\d,.]*(?![\d,.]*\s*[\\^=(a-z+-]\W)", text[max(0, position - 1) : position + 20]):
        return False
    paragraph = re.match(r"(?:[^$\n]|\n(?!\s*\n))*", text[position + 1 : position + 300])
    return bool(paragraph and re.search(r"=|\\[lg]eq?\b", paragraph[0]))
