"""A manuscript as a stream of sentences, tables, annotations and the boundaries between its parts."""

import re
from dataclasses import dataclass, field

from symest.documents.reading.clauses import Clause, split_formula
from symest.documents.reading.files import Manuscript
from symest.documents.reading.located import Located, argument

MAX_FORMULA = 100_000

_DISPLAYS = (
    r"(?:equation|align|alignat|flalign|gather|multline|eqnarray|IEEEeqnarray|displaymath|dmath|aligned|math)\*?"
)
_EVENT = re.compile(r"\$\$?|\\\\|\\[\[(]|\\(?:begin|end)\{([^}]*)\}|\\[A-Za-z@]+\*?|\\.|\n[ \t]*\n\s*")
_CLOSERS = {"$$": r"\$\$", r"\[": r"\\\]", r"\(": r"\\\)"}
_INLINE_END = re.compile(r"\\.|[{}$]|\n[ \t]*\n", re.S)
_HEADINGS = ("part", "chapter", "section", "subsection", "subsubsection", "paragraph")
_KINDS = {
    "theorem": "theorem|thm|lemma|lem|proposition|prop|corollary|cor|claim|fact|result",
    "proof": "proof|pf|solution|soln|sol|answer",
    "example": "example|examp|exmp|exm|ex|eg|exercise|exer|problem|prob|question",
    "definition": "definition|defn|defi|def|dfn|assumption|notation",
}
_RUN_IN = re.compile(
    r"\s*(Theorem|Lemma|Proposition|Corollary|Claim|Proof|Solution|Answer|Example|Exercise|Problem|Question|Definition)"
    r"\s*(?:[A-Z]?[\d.]*\d)?\s*(?:\([^()§]*\))?\s*(?:[.:](?!\d)|$)"
)
_SENTENCE_END = re.compile(r"[.?!](?=\s|$)")
_ABBREVIATION = re.compile(r"(?i)(?:\b[a-z]\.[a-z]|\b(?:cf|eqs?|eqn|resp|vs|fig|sec|thm|ind|indep|const|al|etc)|\.)\.$")
_SILENT_ARGUMENT = ("index", "vspace", "hspace", "includegraphics", "pagestyle", "thispagestyle", "color", "textcolor")
_CHAIN = re.compile(
    r"&\s*=|=\s*&|\\boxed|^[^$]*\\(?:frac|sum|hat|widehat|mathcal|cdot|left)[^$]*=|=[^$]*\\(?:frac|sum|cdot|left)"
)


@dataclass(eq=False)
class Sentence:
    """`words` has §k in place of the k-th clause. `cited` has the labels that it refers to."""

    words: str = ""
    clauses: list[Clause] = field(default_factory=list)
    cited: list[str] = field(default_factory=list)
    origin: int = 0
    opens_paragraph: bool = False


@dataclass(frozen=True)
class Boundary:
    """The `kind` is section, slide, item, theorem, proof, example or definition where one starts, and end where one of
    the last four ends. `level` is the depth of a section (1 for a chapter) or of an item."""

    kind: str
    level: int = 0


@dataclass(frozen=True)
class CrossReference:
    name: str


@dataclass(frozen=True)
class Annotation:
    statements: Located


@dataclass(frozen=True)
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
        self.displays = 0
        # After a display or a blank line, the sentence goes on only with another display or a small letter.
        self.paused = self.broken = self.skip = False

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
        words = re.sub(r"[{}~\s]+", " ", text.text)
        if not words.strip():
            self.sentence.words += words
            return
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
            self.blocks.append(Boundary(self._kind(heading[1]) or "example"))

    def _inline(self, text: Located, start: int) -> int:
        depth = 0
        for match in _INLINE_END.finditer(text.text, start):
            depth += {"{": 1, "}": -1}.get(match[0], 0)
            if match[0] == "$" and depth <= 0:
                self._formula(text[start : match.start()], False)
                return match.end()
            if match[0][0] == "\n":
                break
        return start

    def _delimited(self, text: Located, start: int, closer: str, displayed: bool) -> int:
        closing = re.compile(rf"(?<!\\)(?:\\\\)*({closer})").search(text.text, start, start + MAX_FORMULA)
        if closing is None:
            self.manuscript.warn(text.origins[start - 1], "unclosed", "this formula is never closed, so it is not read")
            return start
        self._formula(text[start : closing.start(1)], displayed)
        return closing.end()

    def _environment(self, text: Located, match: re.Match[str]) -> int:
        name, opens, end = match[1], match[0].startswith(r"\begin"), match.end()
        closer = re.escape(rf"\end{{{name}}}")
        if opens and re.fullmatch(_DISPLAYS, name):
            start = argument(text, end)[1] if re.match("alignat|IEEE", name) else end
            return self._delimited(text, start, closer, name != "math")
        if opens and name.startswith("tabular") and (closing := re.compile(closer).search(text.text, end)):
            self._grid(text[argument(text, end)[1] : closing.start()])
            return closing.end()
        self._part(name, opens)
        return end

    def _part(self, name: str, opens: bool) -> None:
        if kind := self._kind(self.manuscript.theorems.get(name, "")) or self._kind(name):
            self.end_sentence(True)
            self.blocks.append(Boundary(kind if opens else "end"))
        else:
            self.paused = True

    @staticmethod
    def _kind(title: str) -> str | None:
        return next((kind for kind, names in _KINDS.items() if re.search(rf"(?i)\b(my)?({names})s?\b", title)), None)

    def _command(self, text: Located, name: str, end: int) -> int:
        content, after = argument(text, end)
        if name in _HEADINGS:
            self.end_sentence(True)
            heading = _RUN_IN.match(content.text)
            self.blocks.append(Boundary((heading and self._kind(heading[1])) or "section"))
        elif name in ("open", "close"):
            self._part(content.text, name == "open")
        elif name == "annotation":
            self._annotation(content.text)
        elif name == "label":
            self.blocks.append(CrossReference(content.text))
        elif name.lower().endswith("ref"):
            self.sentence.cited += content.text.split(",")
            self.sentence.words += " (ref) "
        elif name.startswith("cite"):
            self.sentence.words += " (citation) "
        elif text.text[end : end + 1] == "{" and "$" not in content.text and _CHAIN.search(content.text):
            self.manuscript.warn(text.origins[end - 1], "undefined-macro", rf"\{name} is read as a display", "note")
            self._formula(content, True)
        elif name not in _SILENT_ARGUMENT:
            self.paused |= name == "item" and not self.sentence.words.rstrip().endswith(":")
            self.sentence.words += " ... " if "dots" in name else " "
            return end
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
        self.end_sentence()
        body = body.sub(re.compile(r"\\(hline|\w+rule)|\$|\\[()]"), " ")
        rows = [body.group(row, 1) for row in re.finditer(r"(?s)(.*?)(?:\\\\(?:\[\w*\])?|\Z)", body.text)]
        cells = [[row.group(cell, 1).strip() for cell in re.finditer(r"(?:^|&)([^&]*)", row.text)] for row in rows]
        self.blocks.append(TableBlock([row for row in cells if any(row)]))

    def _formula(self, formula: Located, displayed: bool) -> None:
        notes = re.compile(r"\\annotation\{(\d+)\}")
        for number in notes.findall(formula.text):
            self._annotation(number)
        if self.paused and not displayed:
            self.end_sentence(self.broken)
        self.displays += displayed
        display, skipped = (self.displays, self.skip) if displayed else (None, False)
        for piece in split_formula(formula.sub(notes, " ")):
            if isinstance(piece, Clause):
                piece.display, piece.skipped = display, skipped
                self._clause(piece)
            else:
                self.read(piece)
        if displayed:
            self.paused, self.broken, self.skip = True, False, False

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
