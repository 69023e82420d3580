"""Taking out of a formula what changes its look but not its meaning."""

import re
from functools import partial

from symest.documents.reading.default_macros import GREEK
from symest.documents.reading.layout import as_rows, with_plain_spaces
from symest.documents.reading.located import Located, argument, closing_brace, joined
from symest.documents.reading.physics import without_physics
from symest.documents.reading.respellings import respelled

# For each command, how many arguments it takes and which of them is kept.
_COMMANDS: dict[str, tuple[int, int | None]] = {
    name: shape
    for names, shape in {
        "label tag index color phantom hphantom vphantom hspace vspace mspace footnote marginnote": (1, None),
        "marginpar tikzmark require invisible stepcounter refstepcounter rlap llap Arrow": (1, None),
        "boxed fbox Aboxed underbrace overbrace underbracket overbracket cancel bcancel xcancel smash alert": (1, 0),
        "mathclap mathllap mathrlap lefteqn shoveleft shoveright mathop mathrel mathbin only onslide uncover": (1, 0),
        "visible bbox ensuremath cramped smashoperator mathord mathpunct mathinner structure action hl": (1, 0),
        "ovalbox framebox highlight uline vcenter red blue green orange purple cyan magenta gray": (1, 0),
        "textcolor colorbox cancelto class mathcolor htmlClass htmlId cssId style href enclose": (2, 1),
        "scalebox raisebox tikzmarknode eqnmarkbox eqnmark": (2, 1),
        "mathlarger mathsmaller tcboxmath tcbhighmath mathopen mathclose": (1, 0),
        "fcolorbox temporal resizebox": (3, 2),
    }.items()
    for name in names.split()
}
_COMMAND = re.compile(rf"\\\\|(\{{\s*)?\\({'|'.join(_COMMANDS)})(?![A-Za-z])\*?(?:<[^>]*>|\[[^\]]*\])?")
_BRACE_LABEL = re.compile(r"\s*[_^]")
_BRACE = re.compile(r"\\(?:under|over)brac(?:e|ket)(?![A-Za-z])")
_VALUE_LABEL = re.compile(r"\s*[_^]\s*\{?\s*(?:\\[,;: ]\s*|\\\w+\s*\{?\s*)?(?:=|\d)")
_SILENT = re.compile(
    r"\\(?:nonumber|notag|pause|displaystyle|textstyle|scriptstyle|limits|nolimits|qedhere|qed|square|blacksquare|Box"
    r"|checkmark|scriptsize|tiny|LARGE|huge|Huge|adjustlimits|blacktriangle|lozenge|hline"
    r"|allowbreak|MoveEqLeft|hfill|small|footnotesize|large|Large|normalsize|numberthis|strut"
    r"|IEEE(?:yes|no)(?:sub)?number|nonscript|delimsize|(?:mathclose\s*\\)?bgroup|aftergroup\s*\\egroup|egroup)"
    r"(?![A-Za-z])|(?<![_^}\\A-Za-z])\{\s*\}(?![_^])"
    r"|\\(?:begin|end)\{(?:aligned|split|gathered|multlined|align\*?|equation\*?|eqnarray\*?|gather\*?)\}(?:\[[tbc]\])?"
    r"|\\begin\{align(?:ed)?at\*?\}\{\d\}|\\end\{align(?:ed)?at\*?\}"
)
_BROKEN_BRACKET = re.compile(r"\\right\s*\.(\s*\\\\[^=]{0,80}?)\\left\s*\.")
_BRACED_ARRAY = re.compile(
    r"\\left\s*\\(?:\{|lbrace)\s*\\begin\{(?:array\}\s*\{(?:[^{}]|\{[^{}]*\})*|matrix)\}"
    r"(.*?)\\end\{(?:array|matrix)\}[\s.,]*\\right\s*\.",
    re.S,
)
_SWITCH = re.compile(r"\{\s*\\(bf|cal|frak|Bbb|sf|tt|boldmath)(?![A-Za-z])\s*")
_SWITCHED = {"Bbb": r"\mathbb", "boldmath": r"\boldsymbol"}
_STACKED = re.compile(r"\\(overset|stackrel|underset|accentset)(?![A-Za-z])")
_ONE_LETTER = re.compile(rf"\s*(?:[A-Za-z]|\\(?:{GREEK}))(?:_\w|_\{{\w+\}})?\s*")
_ACCENTS = {r"\wedge": "hat", r"\land": "hat", "^": "hat", r"\frown": "hat", r"\sim": "tilde", "-": "bar", r"\_": "bar"}
_ACCENTS |= {r"\to": "vec", r"\rightarrow": "vec", r"\rightharpoonup": "vec", r"\circ": "mathring", r"\vee": "check"}
_ACCENTS |= {".": "dot", r"\cdot": "dot", r"\bullet": "dot"}
_OVERLAY = re.compile(r"\\(only|alt|uncover|visible|onslide|alert)\s*<([\d,\s-]+)>")
_UNDER_OPERATOR = re.compile(r"\s*(?:\\\w+\s*\{?\s*)?(?:E|P|V|Pr|Var|Cov|plim)\}?\s*|\s*\\Pr\s*")
_DELTAS = re.compile(
    r"(?<=frac\{)\s*(\\delta)(?![A-Za-z])(?:\^\{?2\}?)?(?:[^{}]|\{[^{}]*\})*\}\s*\{\s*\\delta\s*[\\A-Za-z{][^}+-]*\}"
)


def undecorated(text: Located) -> Located:
    """`text` without its colours, boxes, labels and overlays, and with one spelling for each font and accent."""
    text = _without_commands(_on_last_overlay(without_physics(with_plain_spaces(text)))).sub(_SILENT, " ")
    text = _with_switches_as_commands(_with_stacked_accents(text))
    text = text.sub(_DELTAS, lambda fraction: text.group(fraction, 0).sub(re.compile(r"\\delta"), r"\partial"))
    text = _rewrapped(respelled(text), _BROKEN_BRACKET, "", "")
    return as_rows(_rewrapped(text, _BRACED_ARRAY, r"\begin{cases}", r"\end{cases}"))


def gives_value(typed: str) -> bool:
    """Whether a brace in a formula, as it was typed, is labelled with the value of what it holds."""
    text = Located(typed, range(len(typed)))
    return any(_VALUE_LABEL.match(typed, argument(text, brace.end())[1]) for brace in _BRACE.finditer(typed))


def computed_value(match: re.Match[str]) -> str:
    """The LaTeX of an opaque atom, for the number that the code in the last group of `match` would put in."""
    code = match[match.lastindex or 0].strip()
    # These would be markup, so they give way to their full-width forms.
    safe = re.sub(r"[\\{}$%&#^_~]", lambda sign: chr(ord(sign[0]) + 0xFEE0), code)
    return rf"\texttt{{`{safe}`}}"


def _on_last_overlay(text: Located) -> Located:
    """What a slide shows in the end. The parts that it shows only on the way would otherwise run together."""
    last = max((int(n) for match in _OVERLAY.finditer(text.text) for n in re.findall(r"\d{1,4}", match[2])), default=0)
    for match in reversed(list(_OVERLAY.finditer(text.text))):
        if match[1] not in ("only", "alt"):
            continue
        is_shown = any(
            part.strip().endswith("-") or str(last) in re.findall(r"\d+", part) for part in match[2].split(",")
        )
        shown, end = argument(text, match.end())
        other, end = argument(text, end) if match[1] == "alt" else (shown[:0], end)
        text = joined(
            [text[: match.start()], text.inserted(" ", match.start()), shown if is_shown else other, text[end:]]
        )
    return text


def _with_stacked_accents(text: Located) -> Located:
    """A sign that is set over or under one letter is an accent. A size or a remark in that place is left."""
    for match in reversed(list(_STACKED.finditer(text.text))):
        sign, end = argument(text, match.end())
        letter, end = argument(text, end)
        put = partial(text.inserted, position=match.start())
        if match[1] == "underset" and _UNDER_OPERATOR.fullmatch(letter.text) and r"\times" not in sign.text:
            text = joined([text[: match.start()], letter, put("_{"), sign, put("}"), text[end:]])
            continue
        if not _ONE_LETTER.fullmatch(letter.text) or not re.fullmatch(r"\s*(\\[A-Za-z]+|\\?\S)\s*", sign.text):
            continue
        accent = _ACCENTS.get(sign.text.strip())
        if match[1] == "underset":
            accent = "underline" if accent in ("tilde", "bar", "vec") else None
        opening = [put(rf"\{accent}{{")] if accent else [put(r"\accentset{"), sign, put("}{")]
        text = joined([text[: match.start()], *opening, letter, put("}"), text[end:]])
    return text


def _with_switches_as_commands(text: Located) -> Located:
    r"""{\bf x} becomes {\mathbf{x}}, and so does the same in a box with its own dollar signs."""
    for match in reversed(list(_SWITCH.finditer(text.text))):
        end = closing_brace(text.text, match.start())
        box = re.search(r"\\(?:[mh]box|text)\s*$", text.text[: match.start()])
        inner = text[match.end() : end]
        if box and "$" not in inner.text:
            continue
        put = partial(text.inserted, position=match.start())
        command = _SWITCHED.get(match[1], rf"\math{match[1]}")
        start = box.start() if box else match.start()
        text = joined([text[:start], put(f"{{{command}{{"), inner.sub(re.compile(r"\$"), ""), put("}"), text[end:]])
    return text


def _rewrapped(text: Located, pattern: re.Pattern[str], before: str, after: str) -> Located:
    def rewrap(match: re.Match[str]) -> Located:
        return joined([text.inserted(before, match.start()), text.group(match, 1), text.inserted(after, match.end())])

    return text.sub(pattern, rewrap)


def _is_bracketed_factor(text: str, start: int, end: int, content: str) -> bool:
    """Whether a brace under or over a sum, which runs from `start` to `end`, has a factor beside it."""
    after_factor = re.search(
        r"(?:(?<![\\A-Za-z])[A-Za-z]+|[\d)\]}]|\\cdot|\\times)\s*$", text[max(0, start - 20) : start]
    )
    before_factor = re.compile(r"\s*(?:[A-Za-z\d(]|\\cdot\b|\\times)").match(text, end)
    is_sum = re.match(r"\s*[^-+=\s]", content) and re.search(r"[-+]", re.sub(r"\{.*\}|\(.*\)|\[.*\]", "", content))
    return bool(is_sum and (after_factor or before_factor))


def label_end(text: Located, start: int) -> int:
    r"""Where the label of a brace ends. TeX takes \text{words} for one without further braces."""
    label, end = argument(text, start)
    is_bare = re.fullmatch(r"\\(text\w*|math\w+|mbox|substack)", label.text) and text.text[end - 1] != "}"
    return argument(text, end)[1] if is_bare else end


def _without_commands(text: Located) -> Located:
    position = 0
    while match := _COMMAND.search(text.text, position):
        if not match[2] or text.text.startswith(r"\bgroup", match.end()):
            position = match.end()
            continue
        count, kept = _COMMANDS[match[2]]
        start, end, arguments = match.end(1) if match[1] else match.start(), match.end(), []
        for _ in range(count):
            found, end = argument(text, end)
            arguments.append(found)
        if "brac" in match[2] and (label := _BRACE_LABEL.match(text.text, end)):
            end = label_end(text, label.end())
        if "brac" in match[2] and _is_bracketed_factor(text.text, start, end, arguments[0].text):
            arguments[0] = joined([text.inserted("{", start), arguments[0], text.inserted("}", end - 1)])
        if match[2].endswith("box") and kept is not None:
            arguments[kept] = arguments[kept].sub(re.compile(r"(?<!\\)\$"), " ")
        rest = [text[end:]]
        if match[1] and match[2] == "color" and not re.search(r"([}_^]|\\[A-Za-z]+)\s*$", text.text[: match.start()]):
            start, closing = match.start(), closing_brace(text.text, match.start())
            coloured = text[end:closing].strip()
            if coloured.text.startswith("{") and closing_brace(coloured.text, 0) == len(coloured) - 1:
                coloured = coloured[1:-1]
            is_base = _BRACE_LABEL.match(text.text, closing + 1)
            rest = [text[start : start + 1], coloured, text[closing:]] if is_base else [coloured, text[closing + 1 :]]
        space = text.inserted(" ", start)
        text, position = (
            joined([text[:start], space, *([] if kept is None else [arguments[kept]]), space, *rest]),
            start,
        )
    return text
