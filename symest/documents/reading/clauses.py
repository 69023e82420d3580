"""Splitting a formula into its clauses, and each clause into sides and the signs between them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from symest.documents.reading.braces import labelled_parts, reasons_over_signs, with_usual_labels
from symest.documents.reading.decorations import undecorated
from symest.documents.reading.layout import DOUBTFUL_GAP, environment_end
from symest.documents.reading.located import Located, argument, closing_brace, joined

_SIGNS = {
    spelling: relation
    for relation, spellings in {
        "=": r"= \xlongequal",
        ":=": r":= \coloneqq \coloneq \triangleq \equiv \Coloneqq ≡ ≔ ≜",
        "=:": r"=: \eqqcolon",
        "<": r"< \lt",
        ">": r"> \gt",
        "<=": r"<= \le \leq \leqslant \leqq \preceq ≤",
        ">=": r">= \ge \geq \geqslant \geqq \succeq ≥",
        "!=": r"\ne \neq ≠",
        "~": r"\sim \thicksim \backsim ∼",
        "in": r"\in ∈",
        "approx": r"\approx \simeq \cong \approxeq \doteq \fallingdotseq \thickapprox ≈ ≃",
        "other": r"""\asymp \lesssim \gtrsim \ll \gg \subset \subseteq \supset \supseteq \subsetneq \notin \ni
            \nleq \ngeq \nless \ngtr \nsim \prec \succ \lessgtr \gtrless
            \lessapprox \gtrapprox ⊂ ⊆ ∉""",
        "propto": r"\propto ∝",
        "->": r"\to \rightarrow \longrightarrow \xrightarrow \leadsto \rightsquigarrow \mapsto \leftarrow"
        r" \gets \nearrow \searrow →",
        "perp": r"\perp \Perp \bot \amalg \Vbar \upmodels ⊥ ⫫",
    }.items()
    for spelling in spellings.split()
}
_ARROWS = re.compile(r"\\((Long|)(Right|right|Leftright|leftright)arrow|implies|iff|therefore)|[⇒⇔⟹⟺∴]")
_ALIGNED_EQUATION = re.compile(r"(?:(?!\\\\)[^&=]){1,80}&\s*=")
_LEXEME = re.compile(r"\\[A-Za-z]+|\\.|:=|=:|<=|>=|\.\.+|\S", re.S)
_SPACE = r"(?:\s|~|\\[,;:!\s]|\\(?:q?quad|enspace|enskip|thinspace)(?![A-Za-z]))"
# The dots of X_1, X_2, ... and of 1, 2, ... are kept: without them there would be two terms only.
_OPEN_END = rf"(?<!_\d)(?<!_{{\d}})(?<!,\d)(?<!, \d),{_SPACE}*(?:\\[lc]?dots|\.\.+|…)"
_TRAILING = re.compile(rf"(?:{_SPACE}|[,;:]|(?<!\\right)(?<!\.)\.(?!\.)|{_OPEN_END})+\Z")
_LEADING = re.compile(rf"{_SPACE}*(?:(?:\\[lc]?dots|\.\.+|…){_SPACE}*,{_SPACE}*)?")
OPERATORS = ("+", "-", "−", r"\times", r"\cdot", "/", "*", r"\pm")
_DOTS = re.compile(r"\\[lc]?dots[a-z]?|\.\.+|…")
_TEXT = (r"\text", r"\textrm", r"\mbox", r"\textit", r"\textbf", r"\textnormal", r"\hbox", r"\textsf", r"\emph")
_CONNECTIVE = re.compile(
    r"(?i)and|or|where|with|if|iff|for|so|since|by|as|then|thus|hence|when|otherwise|else|because|given|gives|while"
    r"|therefore|similarly|finally|now|but|also|let|recall|vs\.?|versus|against|implies|yields|whence|whereas"
    r"|i\.?i\.?d\.?|i\.e\.,?|ind\.?|indep\w*\.?|constants?|say"
)
_INTERTEXT = (r"\intertext", r"\shortintertext", r"\noalign")
_LAYOUT = {r"\\": "row", "&": "column", r"\quad": "gap", r"\qquad": "gap", DOUBTFUL_GAP: "gap"}
_LAYOUT |= {",": "comma", ";": "comma"}
_UNIT = re.compile(
    r"(?<![_^])\d(?:\s|~|\\[,;: ])*\\(?:text|mbox|textrm)\{\s+([A-Za-z/]{2,}(?: [a-z]+)?)\.?\s*\}(?!\s*[(\[])"
)
_TAKES_WORDS = re.compile(
    r"(?:(?:[PEIpf#]|Pr|Prob|Var|\{1)\s*\}*\s*|(?<!quad)[A-Za-z]\}?)(?:\\[,!]|\\left|\\[bB]igg?l?)*$"
)
_SCALE = re.compile(
    r"(?i)hundred|thousand|[mb]illion|trillion|dozen|per ?cent|times|plus|minus|mod|choose|out of|squared"
)
_TYPED_AS_TEXT = re.compile(r"\s*(?:[-+/!*]|\\%|\d[\d.]*(?:\\%)?|\$[^$=<>]*\$)\s*")
_COEFFICIENT = re.compile(
    r"\+\s*(?:\\(?:wide)?hat\s*\{?)?(?:\\beta|\\gamma|\\delta|b)\}?_\{?\d\}*\s*(?:\\[ ,;]|~)?\s*\Z"
)
_CLOSES_REMARK = re.compile(r"(?:\\right\s*)?([)\]])\Z")
_STATES_FACT = re.compile(r"[^()=<>]{1,30}(?:\\perp\b|\\equiv\b|:=)")
_AFTER_GAP = re.compile(r"(?:quad|&)\s*\Z")
_TWO_SPACES = re.compile(r"[\w})\]]\s*(?:(?:\\[ ;:]|~)\s*){2}(?!d|\\(?:mathrm\{d|times|cdot))[\w\\(]")
_SIDE_ENDS = re.compile(r"[\s.,;]*(?:$|\\\\|&|\\q?quad)")
_WORD_SYMBOLS = {r"\forall": " for all ", r"\because": " since ", "∀": " for all "}


@dataclass
class RelationSign:
    """`remark` is what stands over the sign, and the words at the end of its row.

    A sign `in_prose` stands between two formulas, where it often only reads as "is".
    """

    relation: str
    typed: Located
    remark: str = ""
    in_prose: bool = False

    @property
    def comparison(self) -> Any:
        """The relation, with the signs of a definition as plain equality."""
        return "=" if self.relation in (":=", "=:") else self.relation


@dataclass(eq=False)
class Clause:
    """A chain of sides, or a lone term.

    An `aside` is a remark on a row, and no part of the derivation. A clause that opens with a sign takes its first side
    from the clause that it `resumes`. One that is `cut` may go on in a row that could not be joined to it. The
    sides at the `doubtful` positions may each be the end of one equation and the start of another.
    """

    sides: list[Located]
    signs: list[RelationSign] = field(default_factory=list)
    display: int | None = None
    after_arrow: bool = False
    both_ways: bool = False  # that arrow says "if and only if"
    aside: bool = False
    is_label: bool = False  # it is what a brace says of the part that it holds
    shares_row: bool = False  # a wide gap parts it from the clause before it in its row
    skipped: bool = False
    cut: bool = False
    doubtful: set[int] = field(default_factory=set)
    resumes: "Clause | None" = None


@dataclass(eq=False)
class _Lexeme:
    kind: str  # sign, arrow, row, column, gap, comma, words, paragraph or term
    text: Located
    relation: str = ""
    remark: str = ""
    nested: bool = False  # within round or square brackets


def split_formula(formula: Located) -> list[Clause | Located]:
    """The clauses, and the words between them, in the order of the text."""
    formula = with_usual_labels(formula)
    lexemes = _without_repeated_signs(list(_lexemes(undecorated(formula))))
    pieces = [piece for derivation in _side_by_side(lexemes) for piece in _Splitter(derivation).split()]
    for clause in pieces:
        if isinstance(clause, Clause):
            _drop_omitted_working(clause)
    after = max((place + 1 for place, piece in enumerate(pieces) if isinstance(piece, Clause)), default=0)
    labels = [
        Clause([left, right], [RelationSign("=", right.inserted("=", 0))], aside=True, is_label=True)
        for left, right in labelled_parts(formula)
    ]
    for reason in reasons_over_signs(formula):
        facts = (piece for piece in split_formula(reason) if isinstance(piece, Clause) and len(piece.signs) == 1)
        labels += [replace(fact, aside=True, is_label=True) for fact in facts if all(fact.sides)]
    return [*pieces[:after], *labels, *pieces[after:]]


def _drop_omitted_working(clause: Clause) -> None:
    """Make one step of a = ... = b. In x_1 = ... = x_n the dots stand for terms, and stay."""
    for place in reversed(range(1, len(clause.sides) - 1)):
        before, side, after = (each.text.strip() for each in clause.sides[place - 1 : place + 2])
        is_run = before.partition("_")[0] == after.partition("_")[0]
        if _DOTS.fullmatch(side) and not is_run and {s.relation for s in clause.signs[place - 1 : place + 1]} == {"="}:
            del clause.sides[place], clause.signs[place - 1]


def _without_repeated_signs(lexemes: list[_Lexeme]) -> list[_Lexeme]:
    """A sign that ends one row and opens the next is one sign."""
    written = [lexeme for lexeme in lexemes if not _is_blank(lexeme)]
    repeated = {
        first
        for first, row, second in zip(written, written[1:], written[2:], strict=False)
        if (first.kind, row.kind, second.kind) == ("sign", "row", "sign")
    }
    return [lexeme for lexeme in lexemes if lexeme not in repeated]


def _side_by_side(lexemes: list[_Lexeme]) -> list[list[_Lexeme]]:
    """The lexemes of each pair of columns, where a derivation runs down a pair other than the first."""
    pairs: dict[int, list[_Lexeme]] = {}
    columns, last = 0, "row"
    heads: set[int] = set()  # the pairs in which some row has its own left side
    continued: set[int] = set()  # and those in which some row has none
    for lexeme in lexemes:
        if lexeme.kind == "row":
            columns = 0
            for pair in pairs.values():
                pair.append(lexeme)
        else:
            columns += lexeme.kind == "column"
            if lexeme.kind != "column" or columns % 2:
                pairs.setdefault(columns // 2, []).append(lexeme)
        if lexeme.kind == "sign" and columns % 2:
            (heads if last == "term" else continued).add(columns // 2)
        if lexeme.kind == "column" and not columns % 2:
            last = "row"
        elif not _is_blank(lexeme):
            last = lexeme.kind
    return list(pairs.values()) if 0 in heads and (heads & continued) - {0} else [lexemes]


def _lexemes(text: Located) -> Iterator[_Lexeme]:
    position, depth, after_column, complete = 0, 0, False, False
    while match := _LEXEME.search(text.text, position):
        lexeme, end = _lexeme(text, match, complete)
        if lexeme.kind == "sign" and after_column:
            depth = 0  # a bracket that was left open costs only its own row
        lexeme.nested = depth > 0
        if lexeme.kind == "term" or (depth and lexeme.kind not in ("row", "column", "paragraph")):
            lexeme.kind, lexeme.text = "term", text[position:end]
            depth += match[0] in ("(", "[", r"\{", r"\lbrace", r"\langle", r"\lbrack")
            depth -= depth > 0 and match[0] in (")", "]", r"\}", r"\rbrace", r"\rangle", r"\rbrack")
        if not re.fullmatch(_SPACE, match[0]):
            after_column = lexeme.kind in ("row", "column")
            complete = (lexeme.kind == "term" and match[0] not in OPERATORS) or (lexeme.kind == "column" and complete)
        yield lexeme
        position = end


def _lexeme(text: Located, match: re.Match[str], complete: bool) -> tuple[_Lexeme, int]:
    """What starts at `match`, and where it ends. It is `complete` if what went before could end a side."""
    word, end, typed = match[0], match.end(), text.group(match, 0)
    if found := _sign(text, match, complete) or _words(text, match, complete):
        return found
    if word in ("(", "[") and complete and _opens_remark(text.text, end):
        return _Lexeme("gap", typed), end
    if word == "(" and _STATES_FACT.match(text.text, end) and _AFTER_GAP.search(text.text[: match.start()][-20:]):
        return _Lexeme("gap", typed), end
    if word == "," and re.fullmatch(r"\d,\d", text.text[max(0, end - 2) : end + 1]):
        return _Lexeme("term", typed), end  # it may be a decimal comma
    if word == "{":
        end = closing_brace(text.text, match.start()) + 1
    elif word == r"\begin":
        end = environment_end(text.text, match.start())
    return _Lexeme("arrow" if _ARROWS.fullmatch(word) else _LAYOUT.get(word, "term"), typed), end


def _opens_remark(text: str, start: int) -> bool:
    """Whether the bracket before `start` holds words about the row, and not the argument of P or of a function."""
    has_words = re.match(r"\s*\\(text\w*\{\s*\w+ |because)", text[start : start + 30])
    return bool(has_words) and not _TAKES_WORDS.search(text[max(0, start - 30) : start - 1])


def _sign(text: Located, match: re.Match[str], complete: bool) -> tuple[_Lexeme, int] | None:
    """The relation sign that starts at `match`, with whatever is set over it."""
    word, end, typed = match[0], match.end(), text.group(match, 0)
    if word in (r"\overset", r"\stackrel", r"\underset"):
        above, end = argument(text, end)
        below, end = argument(text, end)
        sign = below.strip()
        if sign.text in _SIGNS:
            is_dotted = above.text.strip() in (".", r"\cdot") and sign.text == "="
            return _Lexeme("sign", sign, "approx" if is_dotted else _SIGNS[sign.text], above.text), end
        return _Lexeme("arrow" if _ARROWS.fullmatch(sign.text) else "term", sign), end
    if word in (r"\xlongequal", r"\xrightarrow"):
        option = re.compile(r"\[[^\]]*\]").match(text.text, end)
        above, end = argument(text, option.end() if option else end)
        return _Lexeme("sign", typed, _SIGNS[word], above.text), end
    if word in (r"\not", r"\centernot", r"\dot", r"\tilde"):
        sign, end = argument(text, end)
        relation = "!=" if word.endswith("not") and sign.text == "=" else "other"
        return (_Lexeme("sign", text[match.start() : end], relation), end) if sign.text.strip() in _SIGNS else None
    if word not in _SIGNS or re.search(r"[_^]\s*$", text.text[max(0, match.start() - 3) : match.start()]):
        return None
    spaced = re.match(r"\s*\\(?:q?quad|[ ;])", text.text[end : end + 12]) or not complete
    remark = text[:0]
    if word in ("=", r"\sim") and (script := re.compile(r"\s*[_^]").match(text.text, end)):
        remark, end = argument(text, script.end())
    opens_equation = _SIGNS[word] == "->" and not complete and _ALIGNED_EQUATION.match(text.text, end)
    is_arrow = opens_equation or (_ARROWS.fullmatch(word) and spaced)
    return _Lexeme("arrow" if is_arrow else "sign", typed, _SIGNS[word], remark.text), end


def _words(text: Located, match: re.Match[str], complete: bool) -> tuple[_Lexeme, int] | None:
    """The words that start at `match`. They are a term where they name a quantity, or a unit that matters."""
    word = match[0]
    if word in _WORD_SYMBOLS:
        return _Lexeme("words", text.inserted(_WORD_SYMBOLS[word], match.start())), match.end()
    if word not in (*_TEXT, *_INTERTEXT, r"\mathrm", r"\eqref"):
        return None
    words, end = argument(text, match.end())
    if word in _INTERTEXT:
        return _Lexeme("paragraph", words), end
    units = {unit.end(): unit[1] for unit in _UNIT.finditer(text.text) if not _CONNECTIVE.fullmatch(unit[1].split()[0])}
    if end in units:
        # A unit after the last number alone says nothing about the step.
        is_remark = len(units) == 1 and _SIDE_ENDS.match(text.text, end) and not _SCALE.match(units[end])
        return _Lexeme("words" if is_remark else "term", words), end
    complete = complete and not _is_factor(text.text[max(0, match.start() - 30) : match.start()], words.text)
    return _Lexeme("words" if _is_prose(word, words.text, text.text[end:][:20], complete) else "term", words), end


def _is_factor(before: str, words: str) -> bool:
    """Whether one word is a variable: it follows a coefficient, or has no space to part it from what it follows."""
    if not re.fullmatch(r"\s*[A-Za-z][-\w]*\s*", words):
        return False
    touches = re.search(r"[\w})](?<!quad)(?<!skip)\s*(?:\\,\s*)?\Z", before) and not words[0].isspace()
    return bool(touches or _COEFFICIENT.search(before))


def _is_prose(command: str, words: str, following: str, complete: bool) -> bool:
    """Upright letters are words when they connect or remark, and a name when they stand for a quantity."""
    if _CONNECTIVE.fullmatch(re.sub(_SPACE, "", words)):
        return complete or not words.strip().lower().startswith("const")
    if words.rstrip().endswith(":"):
        return True
    if command == r"\mathrm" or _TYPED_AS_TEXT.fullmatch(words):
        return False
    if not re.search(r"[A-Za-z]", words) or command == r"\eqref":
        return True
    if re.fullmatch(r"\s*[A-Za-z][-\w]*\s*", words):
        return complete and len(words.strip()) > 4 and not re.match(r"\s*(\(|\[|\\left|\\big|[_^])", following)
    if words.endswith(" ") and (re.match(r"\s*\d", following) or words.split()[-1] in ("using", "use", "that")):
        return True
    is_whole_side = re.match(r"[\s&]*=", following) and not _has_connective(words)
    return complete or not (is_whole_side or re.match(r"\s*[(\[_^]", following))


def _has_connective(words: str) -> bool:
    """Whether the words lead to another formula, as in "for -1 < x"."""
    return any(map(_CONNECTIVE.fullmatch, words.split())) or words.rstrip().endswith((":", ",", " on", " in", " to"))


def _is_blank(lexeme: _Lexeme) -> bool:
    return lexeme.kind in ("gap", "column") or (lexeme.kind == "term" and bool(_LEADING.fullmatch(lexeme.text.text)))


def _may_be_factor(rest: list[_Lexeme], first: _Lexeme) -> bool:
    """Whether the `rest` of a row after a wide space is a bare term, and so may belong to the side before it."""
    is_bare = all(later.kind in ("term", "gap", "comma") for later in rest)
    return is_bare and not re.match(r"\s*(?:[(\[.]|\\\W|$)", first.text.text)


def _continues_side(row: list[_Lexeme], first: _Lexeme, has_signs: bool) -> bool:
    """Whether a row, which opens with `first`, goes on with the last side of the row before."""
    start, in_column = first.text.text.strip(), row[0].kind == "column"
    if start in OPERATORS and _is_aligned_head(row, first):
        return False
    if start in OPERATORS and (start not in "-−" or not has_signs or in_column):
        return True
    is_indented = in_column and any(later.kind == "gap" for later in row[: row.index(first)])
    return first.kind == "term" and not has_signs and (first.nested or is_indented)


def _is_aligned_head(row: list[_Lexeme], first: _Lexeme) -> bool:
    """Whether the terms from `first` on are a left side: they end at a column, and a sign comes next."""
    kinds = [lexeme.kind for lexeme in row[row.index(first) :] if lexeme.kind == "column" or not _is_blank(lexeme)]
    return "sign" in kinds and kinds[kinds.index("sign") - 1] == "column"


class _Splitter:
    """`side` gathers the terms of the last side of `clause`. `main` is the clause that a later row may continue.

    The row is `parted` once a wide gap has closed a clause in it.
    """

    def __init__(self, lexemes: list[_Lexeme]) -> None:
        self.lexemes = lexemes
        self.found: list[Clause | Located] = []
        self.clause: Clause | None = None
        self.main: Clause | None = None
        self.side: list[Located] = []
        self.arrow = self.both_ways = self.aside = self.parted = False
        self.columns = 0
        self.continuation: _Lexeme | None = None  # the first term of a row that goes on with a side

    def split(self) -> list[Clause | Located]:
        for position, lexeme in enumerate(self.lexemes):
            getattr(self, f"_{lexeme.kind}")(lexeme, position)
        self._close()
        return self.found

    def _ahead(self, position: int, *stops: str) -> list[_Lexeme]:
        """What follows `position` in its row, as far as the first lexeme of a kind in `stops`."""
        found = []
        for index in range(position + 1, len(self.lexemes)):
            if self.lexemes[index].kind in ("row", "paragraph", *stops):
                break
            found.append(self.lexemes[index])
        return found

    def _next(self, position: int) -> _Lexeme | None:
        return next((lexeme for lexeme in self._ahead(position) if not _is_blank(lexeme)), None)

    def _wants_more(self) -> bool:
        """Whether the clause so far ends in a sign or an operator."""
        last = next((term.text.strip() for term in reversed(self.side) if not _LEADING.fullmatch(term.text)), "")
        return self.clause is not None and (not last or last in OPERATORS)

    def _open(self) -> Clause:
        if self.clause is None:
            self.clause = Clause([], after_arrow=self.arrow, both_ways=self.arrow and self.both_ways, aside=self.aside)
            self.clause.shares_row = self.parted
            self.found.append(self.clause)
            self.arrow = False
            self.main = self.main if self.aside else self.clause
        return self.clause

    def _close(self) -> None:
        if self.clause is not None:
            ending = self._end_side()
            self.clause = None
            if ending.text.strip():
                self.found.append(ending)

    def _end_side(self) -> Located:
        """Returns the punctuation that closed it."""
        assert self.clause is not None
        side, self.side = joined(self.side), []
        leading, trailing = _LEADING.match(side.text), _TRAILING.search(side.text, max(0, len(side) - 200))
        start, end = leading.end() if leading else 0, trailing.start() if trailing else len(side)
        closing = _CLOSES_REMARK.search(side.text[:end]) if self.aside else None
        if closing and side.text.count(closing[1]) > side.text.count("(" if closing[1] == ")" else "["):
            end = closing.start()
        if self.clause.signs and _TWO_SPACES.search(side.text, start, end):
            self.clause.doubtful.add(len(self.clause.sides))
        self.clause.sides.append(side[start:end])
        return side[end:].sub(re.compile(r"\\.[a-z]*|\.\.+"), " ")

    def _term(self, lexeme: _Lexeme, position: int) -> None:
        if self.clause is None and re.fullmatch(rf"{_SPACE}*[.:)\]]?", lexeme.text.text):
            self.found.append(lexeme.text.sub(re.compile(r"\\.[a-z]*"), " "))
        else:
            self._open()
            self.side.append(lexeme.text)

    def _sign(self, lexeme: _Lexeme, position: int) -> None:
        if self.clause is None and self.main and self.main.sides and not self.aside:
            self.clause = self.main
        else:
            self._open()
            self._end_side()
        assert self.clause is not None
        self.clause.signs.append(RelationSign(lexeme.relation, lexeme.text, lexeme.remark))

    def _arrow(self, lexeme: _Lexeme, position: int) -> None:
        self._close()
        self.found.append(lexeme.text.inserted(" ⇒ ", 0))
        self.arrow, self.aside = True, False
        self.both_ways = re.search("eftright|iff|[⇔⟺]", lexeme.text.text) is not None

    def _words(self, lexeme: _Lexeme, position: int) -> None:
        following = self._next(position)
        goes_on = self.clause is not None and following is not None and following.text.text.strip() in OPERATORS
        is_within_side = self._wants_more() or (goes_on and not _has_connective(lexeme.text.text))
        if is_within_side and re.search("[A-Za-z]", lexeme.text.text) and not self.aside:
            self.side += [lexeme.text.inserted(r"\text{", 0), lexeme.text, lexeme.text.inserted("}", 0)]
            return
        follows_clause = self.clause is not None or self.aside or self.parted
        self._close()
        if follows_clause and self.main and self.main.signs:
            self.main.signs[-1].remark += f" {lexeme.text.text}"
        self.aside = follows_clause and not re.fullmatch(r"\W*(and|or|so|thus|hence)?\W*", lexeme.text.text)
        self.found += [lexeme.text.inserted(" ", 0), lexeme.text, lexeme.text.inserted(" ", 0)] if lexeme.text else []

    def _paragraph(self, lexeme: _Lexeme, position: int) -> None:
        self._close()
        self.main, self.aside, self.columns = None, False, 0
        if lexeme.text:
            self.found += [lexeme.text.inserted("\n\n", 0), lexeme.text, lexeme.text.inserted("\n\n", 0)]

    def _gap(self, lexeme: _Lexeme, position: int) -> None:
        following = self._next(position)
        if self.clause is None or self._wants_more() or following is None or following is self.continuation:
            return
        rest = self._ahead(position, "arrow")
        if following.kind in ("sign", "arrow"):
            return
        if following.text.text.strip() in OPERATORS and not (
            self._opens_range(rest) or _is_aligned_head(rest, following)
        ):
            self._doubt_side(rest)
            return
        parts_equation = self._ends_in_comma() and lexeme.kind == "gap" and any(each.relation == "=" for each in rest)
        if self.clause.signs or parts_equation or any(lexeme.kind == "words" for lexeme in rest):
            is_doubtful = lexeme.text.text == DOUBTFUL_GAP and not self._ends_in_comma()
            self.clause.cut |= is_doubtful or (lexeme.kind == "gap" and _may_be_factor(rest, following))
            self._close()
            self.parted = True
            last_column = lexeme.kind == "column" and all(
                later.kind != "column" for later in rest[rest.index(following) :]
            )
            remark = last_column or lexeme.text.text in ("(", "[") or following.text.text.strip() in ("(", "[")
            self.aside |= remark or not any(lexeme.kind == "sign" for lexeme in rest) or self._goes_on_below(position)

    def _goes_on_below(self, position: int) -> bool:
        """Whether the next row opens with a sign under that of this row, which has only the one derivation."""
        row = self._ahead(position)
        following = self._next(position + len(row) + 1)
        is_plain = not any(later.kind in ("arrow", "words", "column") for later in row)
        return is_plain and self.columns in (1, 2) and following is not None and following.kind == "sign"

    def _doubt_side(self, rest: list[_Lexeme]) -> None:
        """Note that the side goes on past a break with a + or a -, which may be the sign of another equation."""
        if self.clause and self.clause.signs and any(later.relation == "=" for later in rest):
            self.clause.doubtful.add(len(self.clause.sides))

    def _ends_in_comma(self) -> bool:
        return joined(self.side[-5:]).text.rstrip().endswith((",", ";"))

    def _opens_range(self, rest: list[_Lexeme]) -> bool:
        """Whether a minus after a gap is that of a lower bound, as in -1 < x < 1."""
        relations = [later.relation for later in rest if later.kind == "sign"]
        return self._ends_in_comma() or relations[:2] in (["<", "<"], ["<", "<="], ["<=", "<"], ["<=", "<="])

    def _column(self, lexeme: _Lexeme, position: int) -> None:
        self.columns += 1
        if self.columns > 1:
            self._gap(lexeme, position)

    def _comma(self, lexeme: _Lexeme, position: int) -> None:
        """A comma parts two clauses when a sign stands on each side of it, unless it lies within a range."""
        if self.clause is None:
            self.found.append(lexeme.text)
            return
        rest = self._ahead(position, "arrow", "words", "gap", "column")
        before_sign = rest[: next((k for k, later in enumerate(rest) if later.kind == "sign"), 0)]
        items = "".join(later.text.text for later in before_sign).split(",")
        listing = (
            len(items) > 1
            and lexeme.text.text != ";"
            and (self.clause.signs and len(joined(self.side).text.split(",")[0].strip()) == 1)
        )
        self.side.append(lexeme.text)
        is_before_semicolon = any(later.text.text.strip() == ";" for later in before_sign)
        in_run = any(map(_DOTS.search, items[:1])) or (lexeme.text.text == "," and is_before_semicolon)
        if self.clause.signs and before_sign and not listing and not in_run:
            self._close()

    def _row(self, lexeme: _Lexeme, position: int) -> None:
        following, row = self._next(position), self._ahead(position)
        was_aside, self.aside, self.parted, self.columns = self.aside, False, False, 0
        if following is None or following.kind == "sign":
            if was_aside:
                self._close()
            return
        has_signs = any(later.kind == "sign" for later in row)
        start, continues = following.text.text.strip(), _continues_side(row, following, has_signs)
        self.continuation = following if continues else None
        if was_aside:
            self._close()
            if continues and self.main:
                self.clause, self.side = self.main, [self.main.sides.pop()]
        elif self._wants_more():
            if start in OPERATORS and self.side and self.side[-1].text.strip() == start:
                self.side.pop()  # an operator that is repeated after the break
        elif continues:
            self._doubt_side(row)
        else:
            is_lone_term = following.kind == "term" and not has_signs
            if self.clause and is_lone_term and not self._heads_chain(position + len(row) + 1):
                self.clause.cut = True
            self._close()

    def _heads_chain(self, row_end: int) -> bool:
        following = self._next(row_end)
        return following is not None and following.kind == "sign" and self.clause is not None
