"""Taking out of a formula what changes its look but not its meaning."""

import re

from symest.documents.reading.located import Located, argument, closing_brace, joined

# For each command, how many arguments it takes and which of them is kept.
_COMMANDS: dict[str, tuple[int, int | None]] = {
    name: shape
    for names, shape in {
        "label tag index color phantom hphantom vphantom hspace vspace mspace footnote marginnote": (1, None),
        "boxed fbox Aboxed underbrace overbrace underbracket overbracket cancel bcancel xcancel smash alert": (1, 0),
        "mathclap mathllap mathrlap lefteqn shoveleft shoveright mathop mathrel mathbin only onslide uncover": (1, 0),
        "visible bbox": (1, 0),
        "textcolor colorbox cancelto class": (2, 1),
    }.items()
    for name in names.split()
}
_COMMAND = re.compile(rf"\\\\|(\{{\s*)?\\({'|'.join(_COMMANDS)})(?![A-Za-z])\*?(?:<[^>]*>|\[[^\]]*\])?")
_BRACE_LABEL = re.compile(r"\s*[_^]")
_SILENT = re.compile(
    r"\\(?:nonumber|notag|pause|displaystyle|textstyle|scriptstyle|limits|nolimits|qedhere|qed|square|blacksquare|Box"
    r"|checkmark|allowbreak|displaybreak|MoveEqLeft|hfill|small|footnotesize|large|Large|normalsize|numberthis|strut)"
    r"(?![A-Za-z])|(?<![_^}\\A-Za-z])\{\s*\}(?![_^])"
    r"|\\(?:begin|end)\{(?:aligned|split|gathered|multlined|align\*?|equation\*?|eqnarray\*?|gather\*?)\}(?:\[[tbc]\])?"
    r"|\\begin\{align(?:ed)?at\*?\}\{\d\}|\\end\{align(?:ed)?at\*?\}"
)
_ROW_END = re.compile(r"\\\\\\\\|\\\\\*?(?:\[[-\d.\s]+[a-z]{2}\])?|\\(?:cr|newline)(?![A-Za-z])")
_BROKEN_BRACKET = re.compile(r"\\right\s*\.(\s*\\\\[^=]{0,80}?)\\left\s*\.")
_BRACED_ARRAY = re.compile(
    r"\\left\s*\\(?:\{|lbrace)\s*\\begin\{(?:array\}\s*\{[^}]*|matrix)\}(.*?)\\end\{(?:array|matrix)\}\s*\\right\s*\.",
    re.S,
)
# An array or a brace that holds the whole formula only lays out its rows.
_LAYOUT = re.compile(r"\A\s*\\begin\{(?:cases|array\}\s*\{[^}]*)\}((?:(?!\\begin).)*=.*)\\end\{\w+\}[\s.,]*\Z", re.S)


def undecorated(text: Located) -> Located:
    text = _without_commands(text)
    text = text.sub(_ROW_END, r"\\").sub(_SILENT, " ")
    for pattern, before, after in (
        (_BROKEN_BRACKET, "", ""),
        (_BRACED_ARRAY, r"\begin{cases}", r"\end{cases}"),
        (_LAYOUT, "", ""),
    ):
        text = _rewrapped(text, pattern, before, after)
    return text


def _rewrapped(text: Located, pattern: re.Pattern[str], before: str, after: str) -> Located:
    def rewrap(match: re.Match[str]) -> Located:
        return joined([text.inserted(before, match.start()), text.group(match, 1), text.inserted(after, match.end())])

    return text.sub(pattern, rewrap)


def _without_commands(text: Located) -> Located:
    position = 0
    while match := _COMMAND.search(text.text, position):
        if not match[2]:
            position = match.end()
            continue
        count, kept = _COMMANDS[match[2]]
        start, end, arguments = match.end(1) if match[1] else match.start(), match.end(), []
        for _ in range(count):
            found, end = argument(text, end)
            arguments.append(found)
        if "brac" in match[2] and (label := _BRACE_LABEL.match(text.text, end)):
            end = argument(text, label.end())[1]
        rest = [text[end:]]
        if match[1] and match[2] == "color" and not re.search(r"([}_^]|\\[A-Za-z]+)\s*$", text.text[: match.start()]):
            start, closing = match.start(), closing_brace(text.text, match.start())
            rest = [text[end:closing], text[closing + 1 :]]
        space = text.inserted(" ", start)
        text, position = (
            joined([text[:start], space, *([] if kept is None else [arguments[kept]]), space, *rest]),
            start,
        )
    return text
