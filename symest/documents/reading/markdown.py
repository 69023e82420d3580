"""Markdown, R Markdown, Quarto and MyST, rewritten in the terms of LaTeX."""

import html
import re
from collections.abc import Callable

from symest.documents.reading.decorations import computed_value
from symest.documents.reading.dollars import MAX_FORMULA, has_run_on, inline_end, opens_lost_formula, with_unit_after
from symest.documents.reading.located import Located, closing_brace, joined
from symest.documents.reading.macro_tables import definitions_in_script
from symest.documents.reading.markdown_blocks import Warn, without_code

FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(?=(?:[ \t]*#.*\n)*[\w\"'-]+\s*:)((?:.*\n)*?)(?:---|\.\.\.)[ \t]*\n")
# A formula waits under this mark while the prose round it is rewritten.
HELD = "\ue000"

_SLIDES = re.compile(r"revealjs|beamer|slidy|ioslides|xaringan|marp|powerpoint|pptx")
_SPAN = re.compile(
    r"""(?P<comment><!--\s*(?:symest:(?P<note>.*?)|.*?)-->|^[ \t]*%[ \t]*symest:(?P<line>[^\n]*))
    |(?P<script><script(?P<attributes>[^>]*)>(?P<program>.*?)</script>)
    |(?P<inline>\$`(?!r\ )(?P<a>[^`]+)`\$|\{math\}`(?P<b>[^`]+)`|(?<![^\s(])\\\\\((?P<c>[^\n]+?)\\\\\)
        |\{%\s*m\s*%\}(?P<d>.*?)\{%\s*em\s*%\}|\{\$\$\}(?P<e>[^\n]*?)\{/\$\$\}|\\\((?P<f>(?:[^\n]|\n(?!\s*\n))*?)\\\))
    |(?P<display>(?<!\S)\\\\\[(?P<g>\s[^$]+?)\\\\\]|\{\$\$\}(?P<h>.*?)\{/\$\$\}
        |\{%\s*(?P<tag>math|katex|latex)\b[^%]*%\}(?P<i>[^$]*?)\{%\s*end(?P=tag)\s*%\}
        |\{\{<\s*(?P<short>math|katex)\b[^>]*>\}\}(?P<j>[^$]*?)\{\{<\s*/(?P=short)\s*>\}\})
    |(?P<reference>\\@ref\((?P<k>eq:[\w-]+)\)|(?<![\w@])@(?P<l>eq-[\w-]*\w)|\{eq\}`(?P<m>[\w:-]+)`)
    |(?P<code><(?P<element>pre|code|style)\b.*?</(?P=element)>
        |\{%-?\s*(?P<block>highlight|comment)\b.*?\{%-?\s*end(?P=block).*?%\}
        |(?<!`)(?P<ticks>`+)(?![`])(?:[^\n]|\n(?!\s*\n))+?(?<!`)(?P=ticks)(?!`)|(?<![~\w])~~(?=[^\s~])[^\n]*?[^\s~]~~(?!~)
        |\]\([^()\s]*\)|https?://[^\s<>]+)
    |(?P<include>\{\{<\s*include\s+["']?(?P<file>[^\n]*?)["']?\s*>\}\}|\{%\s*include_relative\s+(?P<near>\S+)\s*%\}
        |^--8<--\s+"(?P<snippet>[^"\n]+)")
    |(?P<tagged>\{%-?\s*(?P<liquid>\w+)|\{\{<\s*(?P<shortcode>\w+)|%\}|>\}\})
    |(?P<definition>\\(?:(?:re)?newcommand|providecommand|DeclareMathOperator|DeclarePairedDelimiter|def|let|input)
        (?![A-Za-z]))
    |(?P<escape>\\[\\$`])
    |(?P<opening>\$\$|\\\[|\\begin\{(?P<environment>[A-Za-z]+\*?)\})
    |(?P<dollar>\$)""",
    re.S | re.M | re.X,
)
_FORMULA_GROUPS = "abcdefghij"
_MATHEMATICAL = re.compile(r"equation|align|gather|multline|eqnarray|displaymath|math|split|matrix|array|cases|tabular")
_DIVISION = re.compile(r"(?m)^[ \t]*:::+[ \t]*(.*)$")
_ENVIRONMENT = re.compile(r"theorem|lemma|corollary|proposition|proof|example|exercise|solution|definition")
_SHORT_NAMES = {"thm": "theorem", "lem": "lemma", "cor": "corollary", "prp": "proposition", "def": "definition"}
_SHORT_NAMES |= {"exm": "example", "exr": "exercise", "sol": "solution"}
_TABLE = re.compile(r"(?m)^.*\|.*\n[ \t]*\|?[ \t:]*-+[ \t:]*\|[-|: \t]*\n(?:.*\|.*\n)+")
_HEADING = re.compile(
    r"(?m)^ {0,3}(#{1,6})[ \t]+(.*)$|(?<![^\n]\n)^([^\s\\].*)\n(=+|-{2,})[ \t]*$|<h([1-6])\b[^>]*>(.*?)</h\5>"
)
_RULE = re.compile(r"(?m)^ {0,3}(?:-{3,}|\*{3,}|_{3,})[ \t]*$")
_ITEM = re.compile(
    r"(?m)^(?P<indent>[ \t]*)(?:(?:[-+*]|\d{1,3}[.)]|#\.|\(@\w*\))"
    r"|(?P<part>\**(?:\(?(?:[a-h]|[ivx]{1,4})[.)]|\(\d\d?\))\**))[ \t]+"
    r"|(?<=\n\n)(?=[^\s\ue000])"
)
_PER_CENT = re.compile(r"(?<=\d)(?<![_^]\d)%(?=[ \t]*(?:\Z|[-+=)}]|\\(?:times|cdot|right)\b))")
_LABEL_AFTER = re.compile(r"[ \t]*\{#(eq-[\w-]+)")
_LABEL_WITHIN = re.compile(r"\(\\?#(eq:[^){}]*)\)|(?m:^\s*:label:[ \t]*([^{}\n]*))")
_MARKUP = re.compile(r"\{[#.][^}\n]*\}|</?[A-Za-z][^<>\ue000\n]*>|&\w+;|[*_\[\]%]")


class Markdown:
    r"""Rewrites the parts of one document. `annotation` records a `symest:` comment, and gives what stands for it."""

    def __init__(self, annotation: Callable[[Located], str], warn: Warn) -> None:
        self.annotation, self.warn = annotation, warn
        self.is_slides = self.has_single_dollars = False

    def as_latex(self, text: Located) -> Located:
        definitions = text[:0]
        if front := FRONT_MATTER.match(text.text):
            self.is_slides |= bool(_SLIDES.search(front[1]))
            lines = re.finditer(r"\\(?:(?:re)?newcommand|DeclareMathOperator|def)(?![a-z]).*\n", front[0])
            definitions, text = joined(text.group(line, 0) for line in lines), text[front.end() :]
        text = without_code(text, self.warn)
        self.has_single_dollars = len(re.findall(r"(?<![$\\\w])\$(?![$\d\s])", text.text)) > 1
        held: list[Located] = []
        prose = self._prose(self._holding(text, held))
        waiting = iter(held)
        return joined([definitions, prose.sub(re.compile(HELD), lambda mark: next(waiting))])

    def _holding(self, text: Located, held: list[Located]) -> Located:
        """The prose of `text`, with a mark for each part that is LaTeX already. Those are added to `held`."""
        parts, done = [], 0
        while match := _SPAN.search(text.text, done):
            latex, end = getattr(self, f"_{match.lastgroup}")(text, match)
            parts += [text[done : match.start()], text.inserted(HELD if latex else " ", match.start())]
            if latex:
                held.append(text.inserted(latex, match.start()) if isinstance(latex, str) else latex)
            done = end
        return joined([*parts, text[done:]])

    # Each of the methods for a group of _SPAN gives the LaTeX for what starts at the match, and where that ends.

    def _comment(self, text: Located, match: re.Match[str]) -> tuple[str, int]:
        group = next((group for group in ("note", "line") if match[group] is not None), None)
        return self.annotation(text.group(match, group)) if group else "", match.end()

    def _script(self, text: Located, match: re.Match[str]) -> tuple[Located | str, int]:
        if "math/tex" in match["attributes"]:
            return self._formula(text.group(match, "program"), "display" in match["attributes"]), match.end()
        return definitions_in_script(match["program"]), match.end()

    def _inline(self, text: Located, match: re.Match[str]) -> tuple[Located, int]:
        group = next(group for group in _FORMULA_GROUPS if match[group] is not None)
        return self._formula(text.group(match, group), match.lastgroup == "display"), match.end()

    _display = _inline

    def _reference(self, text: Located, match: re.Match[str]) -> tuple[str, int]:
        return rf"\ref{{{match['k'] or match['l'] or match['m']}}}", match.end()

    def _code(self, text: Located, match: re.Match[str]) -> tuple[Located | str, int]:
        """Hugo's blogdown wants backticks round a formula's own dollar signs."""
        if formula := re.fullmatch(r"`(\$\$?)([^$]*\\[^$]*)\1`", match[0]):
            return self._formula(text.group(match, 0).group(formula, 2), formula[1] == "$$"), match.end()
        return "", match.end()

    def _include(self, text: Located, match: re.Match[str]) -> tuple[str, int]:
        return rf"\input{{{match['file'] or match['near'] or match['snippet']}}}", match.end()

    def _tagged(self, text: Located, match: re.Match[str]) -> tuple[str, int]:
        """The words and formulas within a tag of a site's template are read as prose."""
        if match["liquid"] == "include" or match["shortcode"] == "embed":
            name = text.text[match.end() : match.end() + 200].split()[:1]
            if name and re.search(r"\.(md|markdown|qmd|ipynb)\b", name[0]):
                self.warn(text.origins[match.start()], "not-read", f"{name[0]} is not read from here: check it too")
        return "", match.end()

    def _definition(self, text: Located, match: re.Match[str]) -> tuple[Located, int]:
        end = match.end()
        while (stop := re.compile(r"\{|\n(?![ \t]*\{)|\$|\Z").search(text.text, end)) and stop[0] == "{":
            end = closing_brace(text.text, stop.start())
        end = stop.start() if stop else len(text)
        return text[match.start() : end], end

    def _escape(self, text: Located, match: re.Match[str]) -> tuple[str, int]:
        return "", match.end()

    def _opening(self, text: Located, match: re.Match[str]) -> tuple[Located | str, int]:
        name = match["environment"]
        if name and not _MATHEMATICAL.search(name):
            return text.group(match, 0), match.end()
        closer = rf"\end{{{name}}}" if name else {"$$": "$$", r"\[": r"\]"}[match[0]]
        end = text.text.find(closer, match.end(), match.end() + MAX_FORMULA)
        if end < 0 or (has_run_on(text.text[match.end() : end]) and "tabular" not in closer):
            if match[0] != r"\[" or opens_lost_formula(text.text, match.start()):
                self.warn(text.origins[match.start()], "unclosed", "this formula is never closed, so it is not read")
            return "", match.end()
        stop = end + len(closer)
        if name:
            whole = self._cleaned(text[match.start() : stop])
            is_display = re.match(r"split|\w*matrix|array|cases", name)
            return self._formula(whole, True) if is_display else whole, stop
        formula, label = text[match.end() : end], _LABEL_AFTER.match(text.text, stop)
        if label and formula:
            formula = joined([formula, formula.inserted(rf"\label{{{label[1]}}}", len(formula))])
        return self._formula(formula, not self._is_kramdown_inline(text.text, match.start(), stop)), stop

    def _is_kramdown_inline(self, text: str, start: int, stop: int) -> bool:
        """Jekyll's sites write every formula between double dollar signs, and display those that stand alone."""
        beside = text[text.rfind("\n", 0, start) + 1 : start] + text[stop : text.find("\n", stop)]
        is_short = not re.search(r"\n|\\\\|=.*=", text[start:stop]) and stop - start < 60
        return not self.has_single_dollars and is_short and text[start] == "$" and bool(re.search("[a-z]{2} ", beside))

    def _dollar(self, text: Located, match: re.Match[str]) -> tuple[Located | str, int]:
        end = inline_end(text.text, match.end())
        if end is not None:
            stands_alone = text.text[match.end()] == text.text[end - 1] == "\n"
            return self._formula(with_unit_after(text, match.end(), end), stands_alone), end + 1
        if opens_lost_formula(text.text, match.start()):
            self.warn(text.origins[match.start()], "unclosed", "this $ is never closed, so its formula is not read")
        return "", match.end()

    def _formula(self, formula: Located, displayed: bool) -> Located:
        if not formula:
            return formula
        opening, closing = (r"\begin{displaymath}", r" \end{displaymath}") if displayed else (r"\( ", r" \)")
        return joined([formula.inserted(opening, 0), self._cleaned(formula), formula.inserted(closing, len(formula))])

    def _cleaned(self, formula: Located) -> Located:
        """`formula` with its label as in LaTeX, and without comments and what Markdown made its author escape."""
        notes = re.compile(r"(?<!\\)%[ \t]*symest:(.*)|<!--\s*symest:(.*?)-->")
        text = formula.sub(notes, lambda note: self.annotation(formula.group(note, note.lastindex or 0)))
        text = text.sub(re.compile(r"`\{?(?:r|python)\}? ([^`]*)`|\{\{ ([\w.| ]+) \}\}"), computed_value)
        text = text.sub(_PER_CENT, r"\%").sub(re.compile(r"<br\s*/?>"), " ")
        text = _with_single_backslashes(text)
        text = text.sub(_LABEL_WITHIN, lambda label: rf"\label{{{label[1] or label[2]}}}")
        text = text.sub(re.compile(r"(?<!\\)%.*|<!--.*?-->|(?m:^\s*:nowrap:.*)"), " ")
        text = text.sub(re.compile(r"&(?:lt|gt|amp|nbsp|#\d+);"), lambda entity: html.unescape(entity[0]).strip(HELD))
        return text.sub(re.compile(r"(?<!\\)\\([_*^])"), lambda match: text.group(match, 1))

    def _prose(self, text: Located) -> Located:
        text = _with_environments(text)
        text = text.sub(_TABLE, lambda table: _tabular(text.group(table, 0)))
        text = text.sub(_HEADING, lambda heading: _heading(text, heading))
        text = text.sub(_RULE, r"\symest@slide " if self.is_slides else "\n")
        return _with_items(text).sub(_MARKUP, " ")


def _with_single_backslashes(formula: Located) -> Located:
    """`formula` without the backslashes that were doubled to get past Markdown: all of them, or those of its braces."""
    if re.search(r"\\\\[A-Za-z]{2}", formula.text) and not re.search(r"(?<!\\)\\[A-Za-z]|&", formula.text):
        return formula.sub(re.compile(r"\\\\"), "\\")
    has_doubled_braces = re.search(r"(?<!\\)\\\\\{.*(?<!\\)\\\\\}", formula.text, re.S)
    return formula.sub(re.compile(r"(?<!\\)\\\\(?=[{},;!])"), "\\") if has_doubled_braces else formula


def _with_environments(text: Located) -> Located:
    """A fenced division that holds a theorem, a proof or an example becomes that environment."""
    opened: list[str] = []

    def mark(match: re.Match[str]) -> str:
        held = HELD * match[0].count(HELD)
        if not match[1].strip():
            kind = opened.pop() if opened else ""
            return rf"\symest@close{{{kind}}}" if kind else "\n"
        named, short = _ENVIRONMENT.search(match[1].lower()), re.search(r"#(\w+)-", match[1])
        opened.append(named[0] if named else _SHORT_NAMES.get(short[1], "") if short else "")
        return (rf"\symest@open{{{opened[-1]}}}" if opened[-1] else "\n") + held

    return text.sub(_DIVISION, mark)


def _tabular(table: Located) -> Located:
    rows = [table.group(row, 1) for row in re.finditer(r"[ \t]*\|?(.*?)\|?[ \t]*\n", table.text)]
    body = [
        part for row in (rows[0], *rows[2:]) for part in (row.sub(re.compile(r"\|"), "&"), table.inserted(r"\\", 0))
    ]
    return joined([table.inserted(r"\begin{tabular}{}", 0), *body, table.inserted("\\end{tabular}\n", 0)])


def _heading(text: Located, match: re.Match[str]) -> Located:
    if match[1]:
        level, title = len(match[1]), text.group(match, 2)
    elif match[3]:
        level, title = 1 if "=" in match[4] else 2, text.group(match, 3)
    else:
        level, title = int(match[5]), text.group(match, 6)
    title = title.sub(re.compile(rf"\{{[^{{}}{HELD}]*\}}|[{{}}]"), " ")
    return joined(
        [text.inserted(rf"\symest@heading{{{level}}}{{", match.start()), title, text.inserted("}", match.start())]
    )


def _with_items(text: Located) -> Located:
    """Marks each item with its depth. A list ends at the next paragraph that is not indented, unless it is lettered."""
    indents: list[int] = []
    lettered = False

    def mark(match: re.Match[str]) -> str:
        nonlocal lettered
        if match["indent"] is None:
            if not indents or (lettered and not text.text.startswith("\\symest@", match.start())):
                return ""
            indents.clear()
            return r"\symest@item{0}"
        indent, lettered = len(match["indent"].expandtabs(4)), bool(match["part"])
        indents[:] = [*(other for other in indents if other < indent), indent]
        return rf"\symest@item{{{len(indents)}}}"

    return text.sub(_ITEM, mark)
