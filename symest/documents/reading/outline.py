"""A manuscript as a stream of sentences, tables, annotations and the boundaries between its parts."""

import re
from dataclasses import dataclass, field, replace
from typing import Literal

from symest.documents.reading.clauses import Clause, split_formula
from symest.documents.reading.continuations import ends_in_argument, function_before, goes_on_in, join, with_lost_start
from symest.documents.reading.dollars import MAX_FORMULA, has_run_on, with_unit_after
from symest.documents.reading.files import NOTE, Manuscript
from symest.documents.reading.located import Located, argument, joined
from symest.documents.reading.prose_letters import names_in_prose
from symest.frozen import frozen

_DISPLAYS = (
    r"(?:equation|align|x*alignat|flalign|gather|multline|eqnarray|IEEEeqnarray|displaymath|dmath|aligned|gathered"
    r"|empheq|mathpar|math)\*?"
)
_EVENT = re.compile(r"\$\$?|\\\\|\\[\[(]|\\(?:begin|end)\{([^}]*)\}|\\[A-Za-z@]+\*?|\\.|\n[ \t]*\n\s*")
_CLOSERS = {"$$": r"\$\$", r"\[": r"\\\]", r"\(": r"\\\)"}
_INLINE_END = re.compile(r"\\.|[{}$]|\n[ \t]*\n", re.S)
_HEADINGS = {"part": 1, "chapter": 1, "section": 2, "subsection": 3, "subsubsection": 4, "paragraph": 5}
_LISTS = re.compile(
    r"(?:compact|inpara|aspara)?(?:item(?:ize)?|enum(?:erate)?|description|list|(?:sub)*parts|tasks)\*?"
)
_TABLES = re.compile(r"(?:tabular[xy*]?|longtable|tabu|tblr)")
_CELL_END = re.compile(r"\\\\(?:\[[^\]]*\])?|\\(?:begin|end)\b|\\.|[{}&]", re.S)
Part = Literal["theorem", "proof", "example", "definition"]
_KINDS: dict[Part, str] = {
    "theorem": "theorem|thm|lemma|lem|proposition|prop|corollary|cor|claim|fact|result",
    "proof": r"\w*proof|pf|solution|soln|sol|answer",
    "example": "example|examp|exmp|exm|ex|eg|exercise|exer|problem|prob|question",
    "definition": "definition|defn|defi|def|dfn|assumption|notation",
}
_RUN_IN = re.compile(
    r"\s*(Theorem|Lemma|Proposition|Corollary|Claim|Proof|Solution|Answer|Example|Exercise|Problem|Question|Definition)"
    r"\s*(?:[A-Z]?[\d.]*\d)?\s*(?:\([^()§]*\))?\s*(?:[.:](?!\d)|$)"
)
_NUMBERED_EXERCISE = re.compile(r"\s*(Example|Exercise|Problem|Question|Ex)\b")
_SENTENCE_END = re.compile(r"[.?!](?=\s|$)")
_ABBREVIATION = re.compile(r"(?i)(?:\b[a-z]\.[a-z]|\b(?:cf|eqs?|eqn|resp|vs|fig|sec|thm|ind|indep|const|al|etc)|\.)\.$")
_SILENT_ARGUMENT = ("index", "vspace", "hspace", "includegraphics", "pagestyle", "thispagestyle", "color", "textcolor")
# Three words in a row, or a display, show that a dollar sign has paired with the opening of the next formula.
_RUNS_ON = re.compile(
    r"(?:[^{}]|\{[^{}]*\})*?(?:(?:(?<!\S)[A-Za-z][a-z]+[,.:]?\s+){3}|\. +[A-Z][a-z]+,? "
    r"|\\\[|\\begin\{(?:align|eq)(?!ed))"
)
_DELIMITER = re.compile(r"(?<!\\)\$|\\[()\[\]]|\\(?:begin|end)\{(?:equation|align|displaymath)\*?\}")
_LEFT_OUT = re.compile(r"\\\w*dots\w*|\\(?:text)?ellipsis(?:\{\})?|\.\.+|[…⋯⋮]")
_LEADS_ON = frozenset(["which", "this", "that", "it", "is", "so", "and", "or", "then", "thus", "hence", "get", "have"])
_LABEL = re.compile(r"\\label\s*\{([^{}]*)\}")
# The words before a reference to an equation that is used, and not just compared with.
_AS_GROUND = re.compile(
    r"(?i)\b(?:by|(?<!differs )(?<!differ )(?<!different )(?<!apart )from"
    r"|us(?:e|ing)|substitut\w+|plug\w*(?: in)?|insert\w*|apply\w*|combin\w+|view of)"
    r"(?: +(?:the|equations?|eqs?\.?|eqn\.?|(?:[\w-]+ )?formula|identity|definition|assumption|result|in|and|with"
    r"|\(ref\)))*[ (]*$"
)
_SETS_A_TASK = re.compile(r"(?i)\b(find|prove|refute|show|test|compute|derive|solve|decide|check|why|whether)\b|\?")
# The sign in a heading such as P(X = x) makes no equation.
_BRACKETED = re.compile(r"(?<!\\)(?:\([^()]*\)|\[[^\[\]]*\])")
_BETWEEN = re.compile(r"§(\d+)\s*([=+x×]?|-by-)\s*\Z")
_HAS_STEP = re.compile(r"[^\s$(]\s*(?:[=<>]|\\(?:[lg]eq?|approx)\b)\s*[^\s$]")
_CHAIN = re.compile(
    r"&\s*=|=\s*&|\\boxed|^[^$]*\\(?:frac|sum|hat|widehat|mathcal|cdot|left)[^$]*=|=[^$]*\\(?:frac|sum|cdot|left)"
)


@dataclass(eq=False)
class Sentence:
    """`words` has §k in place of the k-th clause. `cited` has the labels that it refers to.

    `labels` are those of its own equations, and `grounds` those that it gives as a reason.
    """

    words: str = ""
    clauses: list[Clause] = field(default_factory=list)
    cited: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    grounds: list[str] = field(default_factory=list)
    origin: int = 0
    opens_paragraph: bool = False


@frozen
class Boundary:
    """The `kind` is section, slide, item, theorem, proof, example or definition where one starts, and end where one of
    the last four ends. `level` is the depth of a section (1 for a chapter) or of an item, and 0 after a list.

    `title` has the words of a heading, or those that lead in to an item's list. `depth` counts the theorems, proofs
    and examples that lie round it.
    """

    kind: Part | Literal["section", "slide", "item", "end"]
    level: int = 0
    title: str = ""
    depth: int = 0


@frozen
class CrossReference:
    name: str


@frozen
class Annotation:
    statements: Located


@frozen
class TableBlock:
    rows: list[list[Located]]


Block = Sentence | Boundary | CrossReference | Annotation | TableBlock


def outline(manuscript: Manuscript) -> list[Block]:
    reader = _Outliner(manuscript)
    reader.read(manuscript.text)
    reader.end_sentence()
    return reader.blocks


class _Outliner:
    def __init__(self, manuscript: Manuscript) -> None:
        self.manuscript = manuscript
        self.blocks: list[Block] = []
        self.sentence = Sentence(opens_paragraph=True)
        self.last_chain: Clause | None = None
        self.last_words = manuscript.text[:0]
        self.displays = self.depth = 0
        self.lists: list[str] = []  # the words that lead in to each open list
        # After a display or a blank line, the sentence goes on only with another display or a small letter.
        self.paused = self.broken = self.skip = self.within_skipped = False

    def read(self, text: Located) -> None:
        position = 0
        while match := _EVENT.search(text.text, position):
            self._words(text[position : match.start()])
            position = self._event(text, match)
        self._words(text[position:])

    def end_sentence(self, paragraph: bool = False) -> None:
        if self.sentence.words.strip(" .,;:"):
            self.sentence.words = " ".join(self.sentence.words.split())
            self.blocks.append(self.sentence)
            self.sentence = Sentence()
        self.sentence.words = ""
        self.sentence.opens_paragraph |= paragraph
        self.paused = self.broken = False

    def _event(self, text: Located, match: re.Match[str]) -> int:
        """Deal with what starts at `match`, and say where to read on."""
        found, end = match[0], match.end()
        if found[0] == "\n" or found == r"\par":
            self.paused = self.broken = True
        elif found == "$":
            return self._inline(text, end)
        elif found in _CLOSERS:
            return self._delimited(text, end, _CLOSERS[found], found != r"\(")
        elif match[1] is not None:
            return self._environment(text, match)
        elif found[1].isalpha():
            return self._command(text, found[1:].rstrip("*"), end)
        else:
            self.sentence.words += " "
        return end

    def _words(self, text: Located) -> None:
        done = 0
        for start, end in names_in_prose(text.text):
            self._plain_words(text[done:start])
            self._formula(text[start:end], False)
            done = end
        self._plain_words(text[done:])

    def _plain_words(self, text: Located) -> None:
        words = re.sub(r"[{}~\s]+", " ", text.text)
        if not words.strip():
            self.sentence.words += words
            return
        self.last_words = text
        if self.sentence.clauses and self.sentence.words.rstrip().endswith(f"§{len(self.sentence.clauses) - 1}"):
            self.sentence.clauses[-1].cut |= not self.paused and goes_on_in(words)
        if self.paused and not re.match(r"\s*[a-z,;.⇒]", words):
            self.end_sentence(self.broken)
        self.paused = self.broken = False
        done = 0
        for stop in [*_SENTENCE_END.finditer(words), None]:
            end = stop.end() if stop else len(words)
            self._append(words[done:end], text.origins[min(len(text) - len(text.text.lstrip()) + done, len(text) - 1)])
            done = end
            if stop and not _ABBREVIATION.search(self.sentence.words):
                self.end_sentence()

    def _append(self, words: str, origin: int) -> None:
        if not self.sentence.words.strip():
            self.sentence.origin = origin
        self.sentence.words += words
        heading = _RUN_IN.match(self.sentence.words) if self.sentence.opens_paragraph else None
        if heading and heading[0].strip()[-1] in ".:":
            self.sentence.words = self.sentence.words[heading.end() :]
            self.blocks.append(Boundary(self._kind(heading[1]) or "example", depth=self.depth))

    def _inline(self, text: Located, start: int) -> int:
        depth = 0
        for match in _INLINE_END.finditer(text.text, start):
            depth += {"{": 1, "}": -1}.get(match[0], 0)
            if match[0] == "$" and depth <= 0:
                if _RUNS_ON.match(text.text, start, match.start()):
                    break
                self._formula(with_unit_after(text, start, match.start()), False)
                return match.end()
            if match[0][0] == "\n":
                break
        self.manuscript.warn(text.origins[start - 1], "unclosed", "this $ is never closed, so its formula is not read")
        return start

    def _delimited(self, text: Located, start: int, closer: str, displayed: bool) -> int:
        closing = re.compile(rf"(?<!\\)(?:\\\\)*({closer})").search(text.text, start, start + MAX_FORMULA)
        if closing is None or (closer == _CLOSERS["$$"] and has_run_on(text.text[start : closing.start()])):
            self.manuscript.warn(text.origins[start - 1], "unclosed", "this formula is never closed, so it is not read")
            return start
        self._formula(text[start : closing.start(1)], displayed)
        return closing.end()

    def _environment(self, text: Located, match: re.Match[str]) -> int:
        name, opens, end = match[1], match[0].startswith(r"\begin"), match.end()
        closer = re.escape(rf"\end{{{name}}}")
        if opens and (re.fullmatch(_DISPLAYS, name) or _has_aligned_rows(name, text.text, end)):
            start = _after_option(text, end) if re.match("x*alignat|IEEE|empheq|dmath|Disp", name) else end
            start = argument(text, start)[1] if re.match("x*alignat|IEEE|empheq", name) else start
            return self._delimited(text, start, closer, name != "math")
        if opens and _TABLES.fullmatch(name) and (closing := re.compile(closer).search(text.text, end)):
            if name[-1] in "xy*":
                end = argument(text, end)[1]  # its width
            self._grid(text[argument(text, _after_option(text, end))[1] : closing.start()])
            return closing.end()
        if name == "frame":
            return self._slide(text, end) if opens else end
        if _LISTS.fullmatch(name):
            self._list(opens)
            return _after_option(text, end) if opens else end
        self._part(name, opens)
        return end

    def _slide(self, text: Located, end: int) -> int:
        self._boundary(Boundary("slide"))
        end = _after_option(text, end)
        if not text.text.startswith("{", end):
            return end
        title, end = argument(text, end)
        self._title(title)
        return end

    def _title(self, title: Located) -> None:
        """The title of a slide or a section. It is read as a sentence if it has an equation and sets no task."""
        if self.blocks and self.blocks[-1] == Boundary("slide", depth=self.depth):
            self.blocks[-1] = Boundary("slide", title=" ".join(title.text.split()))
        if "=" in title.text and not _SETS_A_TASK.search(title.text):
            self.read(title)
            self.end_sentence(True)

    def _boundary(self, boundary: Boundary) -> None:
        self.end_sentence(True)
        self.blocks.append(replace(boundary, depth=self.depth))

    def _lead_in(self) -> str:
        self.end_sentence(True)
        return self.blocks[-1].words if self.blocks and isinstance(self.blocks[-1], Sentence) else ""

    def _list(self, opens: bool) -> None:
        if opens:
            self.lists.append(self._lead_in())
        elif self.lists:
            self.lists.pop()
            if not self.lists:
                self._boundary(Boundary("item"))

    def _item(self, depth: int) -> None:
        self.lists[depth:] = []
        self.lists += [self._lead_in()] * (depth - len(self.lists))
        self._boundary(Boundary("item", depth, self.lists[-1] if depth else ""))

    def _heading(self, level: int, title: Located) -> None:
        heading = _RUN_IN.match(title.text) or _NUMBERED_EXERCISE.match(title.text)
        self.lists = []
        self._boundary(Boundary((heading and self._kind(heading[1])) or "section", level, " ".join(title.text.split())))
        self._title(title)

    def _part(self, name: str, opens: bool) -> None:
        if kind := self._kind(self.manuscript.theorems.get(name, "")) or self._kind(name):
            self.depth = self.depth if opens else max(0, self.depth - 1)
            self._boundary(Boundary(kind if opens else "end"))
            self.depth += opens
        else:
            self.paused = True

    @staticmethod
    def _kind(title: str) -> Part | None:
        return next((kind for kind, names in _KINDS.items() if re.search(rf"(?i)\b(my)?({names})s?\b", title)), None)

    def _command(self, text: Located, name: str, end: int) -> int:
        """Deal with the command that ends at `end`, and say where to read on."""
        if (after := self._structure(text, name, end)) is not None:
            return after
        content, after = argument(text, end)
        if name == "symest@note":
            self._annotation(content.text)
        elif name == "label":
            self.blocks.append(CrossReference(content.text))
        elif name.lower().endswith("ref"):
            self.sentence.cited += content.text.split(",")
            self.sentence.grounds += content.text.split(",") if _AS_GROUND.search(self.sentence.words) else []
            self.sentence.words += " (ref) "
        elif name.startswith("cite"):
            self.sentence.words += " (citation) "
        elif name == "ensuremath":
            self._formula(content, False)
        elif text.text[end : end + 1] == "{" and not _DELIMITER.search(content.text) and _CHAIN.search(content.text):
            self.manuscript.warn(text.origins[end - 1], "undefined-macro", rf"\{name} is read as a display", "note")
            self._formula(content, True)
        elif name not in _SILENT_ARGUMENT:
            self.sentence.words += " ... " if "dots" in name else " "
            return end
        return after

    def _structure(self, text: Located, name: str, end: int) -> int | None:
        """As `_command`, for a command that parts the text. The answer is None for any other."""
        content, after = argument(text, end)
        if name in ("item", "task", "subpart") or (name == "part" and self.lists):
            self._item(max(1, len(self.lists)))
            return _after_option(text, end) if "$" not in text.text[end : _after_option(text, end)] else end
        if name in _HEADINGS:
            title, after = argument(text, _after_option(text, end))
            self._heading(_HEADINGS[name], title)
        elif name == "question":
            self._boundary(Boundary("example", _HEADINGS["paragraph"]))
            return _after_option(text, end)
        elif name in ("frame", "symest@slide"):
            self._boundary(Boundary("slide"))
            return end
        elif name == "frametitle":
            self._title(content)
        elif name == "symest@heading" and content.text.isdigit():
            title, after = argument(text, after)
            self._heading(int(content.text[:1]), title)
        elif name == "symest@item" and content.text.isdigit():
            self._item(int(content.text[:2]))
        elif name in ("symest@open", "symest@close"):
            self._part(content.text, name == "symest@open")
        else:
            return None
        return after

    def _annotation(self, number: str) -> None:
        if not number.isdigit() or int(number) >= len(self.manuscript.annotations):
            return
        statements = self.manuscript.annotations[int(number)]
        if statements.text.strip().lower() == "skip":
            self.skip = True
        else:
            self.end_sentence()
            self.blocks.append(Annotation(statements))

    def _grid(self, body: Located) -> None:
        """A table, and then each of its rows that has an equation, as an example of its own.

        A table with dots in a cell leaves values out, so nothing is learned from it.
        """
        self.end_sentence()
        rows = _cells(body.sub(re.compile(r"\\(hline|\w+rule)"), " "))
        bare = [[cell.sub(_DELIMITER, " ").strip() for cell in row] for row in rows]
        if not any(_LEFT_OUT.fullmatch(cell.text) for row in bare for cell in row):
            self.blocks.append(TableBlock([row for row in bare if any(row)]))
        for row in rows:
            if any(_DELIMITER.search(cell.text) and _HAS_STEP.search(_BRACKETED.sub("x", cell.text)) for cell in row):
                self._boundary(Boundary("example"))
                for cell in row:
                    self.read(cell)
                    self.end_sentence()
                self._boundary(Boundary("end"))

    def _formula(self, formula: Located, displayed: bool) -> None:
        for number in NOTE.findall(formula.text):
            self._annotation(number)
        self.displays += displayed
        display, skipped = (self.displays, self.skip) if displayed else (None, self.within_skipped)
        function = "" if displayed else function_before(self.sentence.words, formula)
        if function:
            self.sentence.words = self.sentence.words.removesuffix(function)
            formula = joined([formula.inserted(rf"\operatorname{{{function}}}", 0), formula])
        is_factor = bool(function) and self.last_words.text.strip() == function
        pieces = split_formula(formula.sub(NOTE, " "))
        if pieces and isinstance(pieces[0], Clause) and self._goes_on_with(pieces[0], display, is_factor):
            del pieces[0]
        elif self.paused and not displayed:
            self.end_sentence(self.broken)
        follows_words, self.within_skipped = not displayed, skipped
        for piece in pieces:
            if isinstance(piece, Clause):
                piece.display, piece.skipped = display, skipped
                if follows_words and piece.signs and not piece.sides[0]:
                    piece.sides[0] = self._subject(piece.signs[0].typed)
                elif not displayed and piece.signs:
                    piece.sides[0] = with_lost_start(piece.sides[0], self.sentence.words)
                self._clause(piece)
            else:
                self.read(piece)
                follows_words = not piece.text.endswith("\n\n")
        self.sentence.labels += _LABEL.findall(formula.text)
        if displayed:
            self.paused, self.broken, self.skip, self.within_skipped = True, False, False, False

    def _goes_on_with(self, clause: Clause, display: int | None, is_factor: bool) -> bool:
        """Whether the clause is the rest of the one just before it, which then takes it in."""
        between = _BETWEEN.search(self.sentence.words[-20:])
        if between is None or int(between[1]) != len(self.sentence.clauses) - 1:
            return False
        last = self.sentence.clauses[-1]
        sign = self.last_words.strip() if between[2] else None
        if sign and (sign.text != between[2] or ends_in_argument(self.sentence.words)):
            return False
        if not join(last, self.last_words.inserted(" ", 0) if is_factor else sign, clause):
            return False
        last.display = last.display or display
        self.sentence.words = self.sentence.words.rstrip().removesuffix(between[2]) + " "
        if last.display or last.signs[1:]:
            self.last_chain = last
        return True

    def _subject(self, sign: Located) -> Located:
        """The words that stand for a left side, as in "the mean $= 3$". After "which is" there are none."""
        words = re.search(r"(?:[A-Za-z]+ +)?([A-Za-z]+) *$", self.sentence.words)
        if words is None or words[1].lower() in _LEADS_ON:
            return sign[:0]
        return sign.inserted(rf"\text{{{words[0].strip() if words[0].split()[1:] else f'the {words[1]}'}}}", 0)

    def _clause(self, clause: Clause) -> None:
        if not any(clause.sides):
            return
        if not clause.sides[0] and self.last_chain and self.last_chain.sides[-1]:
            clause.resumes, clause.sides[0] = self.last_chain, self.last_chain.sides[-1]
        if not clause.aside and (clause.display or len(clause.signs) > 1 or not self.last_chain):
            self.last_chain = clause
        self.paused = self.broken = False
        self._append(
            f" §{len(self.sentence.clauses)} ", next(side for side in reversed(clause.sides) if side).origins[0]
        )
        self.sentence.clauses.append(clause)


def _has_aligned_rows(name: str, text: str, start: int) -> bool:
    """Whether an environment that is not known holds the rows of a display, with nothing round them."""
    end = text.find(rf"\end{{{name}}}", start, start + MAX_FORMULA)
    rows = re.compile(r"&\s*=|=\s*&").search(text, start, max(start, end))
    if rows is None or _TABLES.fullmatch(name) or _LISTS.fullmatch(name):
        return False
    before = text[start : rows.start()]
    return before.count("{") == before.count("}") and not re.search(r"\$|\\[\[(]|\\begin|\n\s*\n", before)


def _after_option(text: Located, position: int) -> int:
    """Where the overlay in angle brackets and the option in square ones end, if they stand at `position`."""
    options = re.compile(r"(?:[ \t]*(?:<[^<>\n]*>|\[[^\[\]\n]*\]))*").match(text.text, position)
    return options.end() if options else position


def _cells(body: Located) -> list[list[Located]]:
    """The rows of a table. A matrix within a cell has its own rows and cells."""
    rows: list[list[Located]] = [[]]
    start = depth = 0
    for match in _CELL_END.finditer(body.text):
        depth += {"{": 1, "}": -1, r"\begin": 1, r"\end": -1}.get(match[0], 0)
        if depth <= 0 and (match[0] == "&" or match[0].startswith("\\\\")):
            rows[-1].append(body[start : match.start()])
            start = match.end()
            if match[0] != "&":
                rows.append([])
    rows[-1].append(body[start:])
    return rows
