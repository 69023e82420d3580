"""One spelling for the signs, numbers and operators that authors type in several ways."""

import re
from collections.abc import Callable

from symest.documents.reading.located import Located

_DOUBLED = r"I\s*(?:(?:\\!)+|\\kern\s*-[\d.]+\w\w)\s*([EPRN])"
# Braces round a single term hold an argument, since a factor would need none.
_ONE_TERM = r"(?=\s*(?:\\left)?\\\{(?:(?!\\frac|\\sum)[^-+/^]){1,30}?\\\})"
_OPENS = r"(?=\s*(?:\\left|\\[bB]igg?l?)?(?:[(\[]|\\\{))"
_UNITS = (
    "[ck]?m|mm|kg|mg|ml|ft|lbs?|oz|mph|inch(?:es)?|feet|met(?:er|re)s|miles|grams|pounds|seconds|min(?:ute)?s|hours|days"
    "|weeks|months|years|dollars|points|units|degrees"
)
_UNIT = re.compile(
    rf"(?<=\d)(?<![_^]\d)(?:\s*(?:\\[ ;]|~)\s*(?!m\b)({_UNITS})|(?:\s|\\[ ;,]|~)*\\mathrm\{{(?:\\[ ,]|~)?({_UNITS})\}}"
    rf"|\s*\\text\{{ ({_UNITS})\}}(?=\^)|\s*\^\{{?\\circ(?:\}}|\b)(?:\s*[CF]|\\text\{{[CF]\}}))"
    r"(?:\^\{?[23]\}?)?(?=[\s.,]*(?:\Z|\\\\))"
)
_DOTS = r"(?:\\[lc]?dots\b|\.\.\.)"
_NUMBER = r"-?\d*\.?\d+"
_UNDERSCORE = r"\\?_"
_CELL = r"(?:-?[\d.]+|-?\\?[A-Za-z]+(?:_\w|_\{\w+\})?|\\frac\{\d+\}\{\d+\})"
_CELL_GAP = r"\s*(?:(?:\\[ ;:]|~|\\q?quad\b)\s*)+"
_SPACED_ROW = re.compile(rf"(?:\\left)?([(\[])\s*({_CELL}(?:{_CELL_GAP}{_CELL})+)\s*(?:\\right)?[)\]]")
# Outside the words of a formula these are brackets, which a preamble has defined or Markdown wants escaped.
_ESCAPED_BRACKET = re.compile(r"(\\\\|\\(?:text\w*|mbox)\s*\{(?:[^{}]|\{[^{}]*\})*\})|\\([()\[\]])")
_WORD = r"(?!(?:log|exp|max|min|det|[vV]ar|[cC]o[vr]r?|arg|sin|cos|tan)\b)(?=[A-Za-z]?[a-z]*[aeiou])[A-Za-z][a-z]{2,}"
_BARE_PHRASE = re.compile(
    rf"(\\(?:text\w*|mbox|math\w+|operatorname)\s*\{{[^{{}}]*\}})"
    rf"|(?<![\w\\]){_WORD}(?:\s*(?:\\[ ;:]|~)\s*(?:{_WORD}|of|in|to)\b)+(?![_^(])"
)
_STACKED_LIMITS = re.compile(
    r"\\(over|under)set\s*\{((?:[^{}]|\{[^{}]*\})*)\}\s*\{\s*(\\(?:sum|prod|int)(?![A-Za-z])(?:[_^]\{(?:[^{}]|\{[^{}]*\})*\})?)\s*\}"
    r"|\\stackrel\[([^\[\]]*)\]\{((?:[^{}]|\{[^{}]*\})*)\}\{\s*(\\(?:sum|prod|int))\s*\}"
)
_SET_APART = r"\\(?:mathsf\s*\{t\}|(?:textbf|mathbf)\s*\{T\}|(?:boldsymbol|bm)\s*(?:\\top\b|\{\\top\}))"
_OTHER_TRANSPOSE = re.compile(rf"\^\s*(?:{_SET_APART}|\{{\s*(?:{_SET_APART}|\^T|\\operatorname\{{tr\}})\s*\}})")
_RESPELLED: list[tuple[re.Pattern[str], "str | Callable[[re.Match[str]], str]"]] = [
    # A macro for the transpose may or may not hold its own caret.
    (re.compile(r"\^\s*(?=\^\{\\top\})|(?<=\^\{)\s*\^(?=\{\\top\}\s*\})"), ""),
    (_OTHER_TRANSPOSE, r"^{\top} "),
    (re.compile(r"\^\s*\{\s*(?:'|\\text\{'\})\s*\}"), "'"),
    (re.compile(r"\\(left|[bB]igg?l?)\s*<"), lambda bracket: rf"\{bracket[1]}\langle "),
    (re.compile(r"\\(right|[bB]igg?r?)\s*>"), lambda bracket: rf"\{bracket[1]}\rangle "),
    (
        re.compile(rf"\{{\\rm\s+{_DOUBLED}\}}|\\mathrm\{{{_DOUBLED}\}}|{_DOUBLED}"),
        lambda sign: rf"\mathbb{{{sign[sign.lastindex or 0]}}}",
    ),
    (re.compile(r"\\mathbb\{(Var|VAR|Cov|COV|Corr|Pr|KL)\}"), lambda word: rf"\operatorname{{{word[1]}}}"),
    (
        re.compile(r"(?:\{\}|(?<![\w})\]]))[_^](\w|\{[^{}]*\})\s*(?:C|\\(?:mathrm|text)\{C\})_(\w|\{[^{}]*\})"),
        lambda c: rf"\binom{{{c[1]}}}{{{c[2]}}}",
    ),
    (
        re.compile(r"(?<![\w\\])([A-Za-z])\s*\\(?:text|mbox|textrm)\{-(\w+)\}"),
        lambda word: rf"\text{{{word[1]}-{word[2]}}}",
    ),
    (
        re.compile(r"(?<![\w.^_])(1|\d\.\d+|\d(?=[eE](?:\d|[-+]0\d)))[eE]([-+]?\d+)(?![\w.])"),
        lambda n: rf"({n[1]} \times 10^{{{int(n[2][:9])}}})",
    ),
    (
        re.compile(r"(?<![\d.])(\d{0,9})\.(\d{0,9})\\(?:overline|bar)\s*\{(\d{1,9})\}"),
        lambda n: _recurring(*n.groups()),
    ),
    (
        re.compile(r"(?<=\.\d\d)(\d*)\s*(?:\\[lc]?dots|\.\.\.)(?=\s*(?:$|[.,=]|\\\\|\\approx))"),
        lambda digits: digits[1],
    ),
    (
        re.compile(
            rf"(?:\\(?:math\w\w|text|operatorname)\{{Va\}}|(?<![A-Z])\\?VAR|\\sigma\^\{{?2\}}?{_ONE_TERM}){_OPENS}"
        ),
        r"\operatorname{Var}",
    ),
    (
        re.compile(r"(?:\\(?:math\w\w|text|operatorname)\{Co\}|(?<![A-Z])\\?COV|\\mathbb\{C\})" + _OPENS),
        r"\operatorname{Cov}",
    ),
    (re.compile(r"\\exp\s*(?=\^\s*\{(?!-1\}|2\}))"), "e"),
    (re.compile(r"(?<=\|_)\{\s*(?:\\ell|[lL])_?\{?2\}?\s*\}"), "2"),
    (re.compile(r"(?:\A|(?<=[=+(&]))\s*<([^<>=,]{1,40},[^<>=,]{1,40})>"), lambda pair: rf"\langle {pair[1]}\rangle "),
    (re.compile(r"\\(?:text|mbox)\s*\{\s*\\(?:rm|sf|bf|it)\s+([A-Za-z]+)\}"), lambda word: rf"\text{{{word[1]}}}"),
    (
        re.compile(r"\\(?:text|mbox)\{\$(\\math\w+\{\w+\})\$\}|\\operatorname\{(\\mathbb\{[VC]\}(?:ar|ov))\}"),
        lambda word: word[1] or word[2],
    ),
    (re.compile(r"\\perp\s*(?:\\!\s*|\\mkern\s*-[\d.]+mu\s*)*\\perp\b"), r"\perp "),
    (re.compile(r"(?<=hat\{)[A-Za-z]{2}(?=\}\s*(?:\\left)?\()"), lambda word: rf"\operatorname{{{word[0]}}}"),
    (re.compile(r"(?<=\{[a-z]\})\s*\\bullet\s*(?=\\(?:mathbf|boldsymbol|bm|vec)\b)"), r" \cdot "),
    (re.compile(r"\\xRightarrow(?:\[[^\]]*\])?\s*\{(?:[^{}]|\{[^{}]*\})*\}|\\Downarrow\b"), r"\implies "),
    (re.compile(r"\\xLeftrightarrow(?:\[[^\]]*\])?\s*\{(?:[^{}]|\{[^{}]*\})*\}|\\Updownarrow\b"), r"\iff "),
    # A number tends to nothing, so an arrow from it to an equation says "implies".
    (
        re.compile(r"(=\s*-?[\d.]+\s*)\\(?:to|(?:long)?rightarrow|leadsto)\b(?=[^=]{1,80}=)"),
        lambda row: rf"{row[1]}\implies ",
    ),
    (re.compile(r"\\(?:mathrm|text|operatorname)\{Id\}|\\mathbb\{I\}(?=_\{?[dkmnpqN]\}?(?![\w\s]*[(\[<>=\\]))"), "I"),
    (_BARE_PHRASE, lambda words: words[1] or rf"\text{{{re.sub(_CELL_GAP, ' ', words[0])}}}"),
    (
        re.compile(r"\A\s*(\d+\\%)(?:\s|\\[ ,;]|~)*(?:\\text\{\s*([A-Za-z. ]+)\}|(C\.?I\.?))(?=[\s&]*=)"),
        lambda name: rf"\text{{{name[1]} {name[2] or name[3]}}}",
    ),
    (re.compile(r"(?<![\w\\{])d\.f\.?(?=[\s&]*=)"), r"\text{df}"),
    (re.compile(r"\\unicode\{x2AEB\}"), r"\perp "),
    (re.compile(r"\\text\{\s*(?:~|\\textasciitilde)\s*\}"), r"\sim "),
    (re.compile(r"(?<![\w{.])(?<!not \\ )(?<!not\\ )(?:i\.i\.d\.?|iid\b)(?![^{}]*\})"), r"\text{ iid }"),
    (re.compile(r"\A(\s*\(?\s*[kmnpNKT\d]\s*)x(?=\s*[kmnpNKT\d]\s*\)?\s*\Z)"), lambda rows: rf"{rows[1]} \times "),
    (re.compile(r"<==?>|<->"), r"\iff "),
    (re.compile(r"==?>(?=\s|\\|[A-Za-z])"), r"\implies "),
    (re.compile(r"(?<=\s)--?>"), r"\to "),
    (re.compile(r"(?<=\s)!=(?=\s)|=/="), r"\neq "),
    (re.compile(r"<<|>>"), lambda sign: r"\ll " if sign[0] == "<<" else r"\gg "),
    (re.compile(r"=\s*\\(?:sim|approx)\b"), r"\approx "),
    (re.compile(r"\+\s*/\s*-"), r"\pm "),
    (re.compile("=="), "="),
    (
        re.compile(r"(\d+)\s*(\\[dt]?frac\s*(?:\{\d\}|\d)(?:\{\d\}|\d))\s*\\%"),
        lambda mixed: rf"({mixed[1]} + {mixed[2]})\%",
    ),
    # Nobody writes an exponent of 1, or the root of 1, before another digit.
    (re.compile(r"(?:(?<=[\d)]\^)(?<!_\d\^)|(?<=\\sqrt ))(?:1\d+|-\d{2,})"), lambda digits: f"{{{digits[0]}}}"),
    (
        re.compile(
            r"(?<=\()[1-9]\d{0,2},(?:00\d|0\d0)(?=\))|(?<=(?<![\w}])\()[1-9]\d{0,2},\d\d0(?=\s*(?:[-+]|\\times))"
        ),
        lambda number: number[0].replace(",", "{,}"),
    ),
    (re.compile(r"\.{4,}|(?:\\cdot\b\s*){3,}(?!\s*(?:\}|\\cdot\b))|(?:\\[lc]?dots\b\s*){2,}"), r"\dots "),
    (re.compile(rf"(?<=\+)\s*,?\s*{_DOTS}(?:\s*,\s*\+|\s*,?\s*(?=\\?[A-Za-z]+_))"), r" \dots + "),
    (
        re.compile(rf"(?<=\+)([^-+=,()]*_(?:\d|\{{\d\}}))\s*,?\s*{_DOTS}\s*,?\s*(?=\+)"),
        lambda run: rf"{run[1]} + \dots ",
    ),
    (re.compile(r"(?<=[\d)])\s*\\bullet\s*(?=[\d(.])"), r" \cdot "),
    (
        re.compile(
            rf"(?<=[(\[])(\s*{_NUMBER})\s*(?:;|\\text\{{\s*to\s*\}})(?=(?:\s|\\[ ,;])*{_NUMBER}\s*(?:\\right)?[)\]])"
        ),
        lambda low: f"{low[1]}, ",
    ),
    (re.compile(r"\\([pb]matrix)\s*\{((?:[^{}]|\{[^{}]*\})*)\}"), lambda m: rf"\begin{{{m[1]}}}{m[2]}\end{{{m[1]}}}"),
    (_SPACED_ROW, lambda row: _as_row(row)),
    (re.compile(r"(?<![\w\\])s\.([ed])\.?(?=\s*(?:\\left)?\()"), lambda word: rf"\operatorname{{s{word[1]}}}"),
    (
        re.compile(r"(?<![\w\\])(?<!text\{)([pPtzF])\s*(?:-|\\text\{-\})\s*(value|score|stat(?:istic)?)\b"),
        lambda word: rf"\text{{{word[1]}-{word[2]}}}",
    ),
    (
        re.compile(r"\\(?:text|mathrm|mbox|textit|mathit)\{([A-Za-z]+(?:\\?_[A-Za-z]{2,})+)\}"),
        lambda name: _one_word(name),
    ),
    (
        re.compile(r"(?<=_\{)\s*\\forall\s*(?=[a-z]\s*\})|(?<=\^\{)\s*\+?\\inf(?=\s*\})"),
        lambda s: "" if "all" in s[0] else r"\infty",
    ),
    (re.compile(r"(?<=\d)\\(?:text|mathrm)\{[eE]([-+])\}(\d{1,3})"), lambda n: rf"\times 10^{{{n[1]}{int(n[2])}}}"),
    (re.compile(r"\\mid(?=\s*[_^])"), r"\big|"),
    (re.compile(r"\\unicode\{x1D7D9\}"), r"\mathbb{1}"),
    (
        re.compile(r"(?:\\left)?\(\s*\{([^{}]+)\\atop([^{}]+)\}\s*(?:\\right)?\)"),
        lambda c: rf"\binom{{{c[1]}}}{{{c[2]}}}",
    ),
    (re.compile(r"(?<=[\d)])(?:\s+x\s+|\s*\\text\{\s*x\s*\}\s*|x(?=\d*\.\d))(?=[\d.])"), r" \times "),
    (re.compile(r"(?<![\d.])[1-9]\d{0,2}(?:(?:\\[ ;]|~)\d{3})+(?![\d])"), lambda n: re.sub(r"\\.|~", "{,}", n[0])),
    (_UNIT, lambda unit: rf"\text{{ {unit[1] or unit[2] or unit[3] or 'degrees'}}}"),
    (re.compile(r"\\buildrel(.{1,40}?)\\over\s*(=|\\[A-Za-z]+)"), lambda sign: rf"\overset{{{sign[1]}}}{{{sign[2]}}}"),
    (re.compile(r"\\not(?=\s*\{\s*[^=<>\\\s])"), ""),  # a factor that is struck out
    (re.compile(r"\\vcentcolon\s*=|:\s+=|\{:\}\s*="), ":="),
    (
        re.compile(
            r"(?<![\d,.(\[_])(?<!_\{)[1-9]\d{0,2}(?:,\d{3}|(?:,\d{3})*,0\d\d(?:,\d{3})*|(?:,\d{3}){2,}(?=\s*(?:\Z|[.=}]|\\\\)))(?![\d)\]]|,\S)"
        ),
        lambda number: number[0].replace(",", "{,}"),
    ),
]


def respelled(text: Located) -> Located:
    """`text` in the spellings that the grammar knows."""
    text = text.sub(_STACKED_LIMITS, _with_scripts).sub(_STACKED_LIMITS, _with_scripts)
    text = text.sub(_ESCAPED_BRACKET, lambda sign: text.group(sign, sign.lastindex or 0))
    for pattern, new in _RESPELLED:
        text = text.sub(pattern, new)
    return text


def _as_row(row: re.Match[str]) -> str:
    """A matrix of one row, for cells that are parted by spaces. Unless they are numbers, a matrix must follow."""
    cells = re.split(_CELL_GAP, row[2])
    before_matrix = re.match(r"\s*(?:\\left.\s*)?\\begin\{(?:\w?matrix|array)", row.string[row.end() :])
    are_numbers = all(re.fullmatch(_NUMBER, cell) for cell in cells)
    return rf"\begin{{pmatrix}}{' & '.join(cells)}\end{{pmatrix}}" if before_matrix or are_numbers else row[0]


def _one_word(name: re.Match[str]) -> str:
    """A name such as log_income with hyphens, which the words of a name may have. A plain _ makes a subscript."""
    is_subscript = r"\_" not in name[1] and name[0].startswith(r"\math")
    return name[0] if is_subscript else rf"\text{{{re.sub(_UNDERSCORE, '-', name[1])}}}"


def _with_scripts(stack: re.Match[str]) -> str:
    """A big operator with scripts for the limits that are stacked on it."""
    if stack[1]:
        return f"{stack[3]}{'^' if stack[1] == 'over' else '_'}{{{stack[2]}}}"
    return f"{stack[6]}_{{{stack[4]}}}^{{{stack[5]}}}"


def _recurring(whole: str, places: str, period: str) -> str:
    """The fraction that a decimal is whose last digits repeat."""
    numerator = int(whole + places + period) - int(whole + places or "0")
    return rf"\frac{{{numerator}}}{{{'9' * len(period)}{'0' * len(places)}}}"
