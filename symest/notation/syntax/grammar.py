"""The one grammar, parsed by recursive descent. It leaves a term as a flat row of factors, which `terms` arranges.

formula   = given [INFIX given]
given     = list {GIVEN list}
list      = pair {COMMA pair}
pair      = either [COLON either]
either    = both {OR both}
both      = denial {AND denial}
denial    = {NOT} add {RELATION add}
add       = {SIGN} term {SIGN {SIGN} term}
term      = piece {[JOIN [SIGN]] piece | EVALUATE script {script}}
piece     = {OPERATOR {script} [SIGN]} atom {script | MARK}
script    = SCRIPT [SIGN] atom
atom      = NAME | NUMBER | DOTS | LITERAL | OPEN formula CLOSE | BEGIN row {ROW row} END
          | ACCENT atom | ROOT atom | FRACTION atom atom | RADICAL atom atom
row       = list {CELL list}
"""

from collections.abc import Collection

from symest.errors import InputError
from symest.notation.syntax import nodes
from symest.notation.syntax.brackets import prepare
from symest.notation.syntax.nodes import CLOSERS
from symest.notation.syntax.terms import added
from symest.notation.syntax.tokens import Token, tokenise
from symest.notation.syntax.tree import Node, mistake, spanning

MAX_HEIGHT, MAX_FACTORS, MAX_TOKENS = 150, 500, 50_000

# The signs that part a formula, from the loosest to the tightest.
_RANKS = {"INFIX": 0, "GIVEN": 1, "COMMA": 2, "COLON": 3, "OR": 4, "AND": 5, "RELATION": 6}
_TAKE_TWO = ("INFIX", "COLON")
_LEAVES = frozenset(["NAME", "NUMBER", "DOTS", "LITERAL"])
_STARTS_PIECE = _LEAVES | {"OPEN", "BEGIN", "ACCENT", "ROOT", "FRACTION", "RADICAL", "OPERATOR"}


def parse_formula(text: str, words: Collection[str] = ()) -> Node:
    """The tree of a formula in a document. `words` are the runs of letters that are one name, such as RSS."""
    return parse_tokens(tokenise(text, True, words), text, tex=True)


def parse_tokens(tokens: list[Token], text: str, tex: bool = False) -> Node:
    """The tree of the `tokens` that were cut from `text`. Unless it is `tex`, p^x_i is p^(x_i)."""
    if len(tokens) > MAX_TOKENS:
        raise mistake(tokens[MAX_TOKENS], f"a formula may have at most {MAX_TOKENS:,} names, numbers and signs")
    tokens = prepare(tokens, tex)
    if not tokens:
        raise InputError("a formula is missing", 1, 1)
    try:
        tree = _Parser(tokens, text, tex).whole()
    except RecursionError:
        raise mistake(tokens[0], "the formula is nested too deeply") from None
    level = [tree]
    for _ in range(MAX_HEIGHT):
        if not (level := [child for node in level for child in node.children]):
            return tree
    raise mistake(tokens[0], "the formula is nested too deeply")


class _Parser:
    """`ahead` is the type of the token at `place`, and is empty at the end."""

    def __init__(self, tokens: list[Token], text: str, tex: bool) -> None:
        self.tokens, self.text, self.tex = tokens, text, tex
        self.types = [*(token.type for token in tokens), ""]
        self.place, self.ahead = 0, self.types[0]

    def whole(self) -> Node:
        tree = self._formula(0)
        if self.ahead:
            raise self._unexpected()
        return tree

    def _unexpected(self) -> InputError:
        return _unexpected(self.tokens, self.place, self.text)

    def _take(self, wanted: str = "") -> Token:
        if wanted and self.ahead != wanted:
            raise self._unexpected()
        self.place += 1
        self.ahead = self.types[self.place]
        return self.tokens[self.place - 1]

    def _formula(self, loosest: int) -> Node:
        """As much as is joined by signs of the rank `loosest` or tighter."""
        if self.ahead == "NOT" and loosest <= _RANKS["RELATION"]:
            sign, operand = self._take(), self._formula(_RANKS["RELATION"])
            tree = Node("not", (operand,), "", sign.start, operand.end)
        else:
            tree = self._add()
        while (rank := _RANKS.get(self.ahead, -1)) >= loosest:
            parts, signs = [tree], [self._take()]
            parts.append(self._formula(rank + 1))
            while self.ahead == signs[0].type:
                if self.ahead in _TAKE_TWO:
                    raise self._unexpected()
                signs.append(self._take())
                parts.append(self._formula(rank + 1))
            tree = nodes.parted(parts, signs)
        return tree

    def _add(self) -> Node:
        parts: list[Node] = []
        while not parts or self.ahead == "SIGN":
            while self.ahead == "SIGN":
                parts.append(nodes.leaf(self._take()))
            parts.append(self._term())
        return added(parts, self.tex)

    def _term(self) -> Node:
        row = self._piece()
        while True:
            if self.ahead == "JOIN":
                row += [nodes.leaf(self._take()), *self._sign(), *self._piece()]
            elif self.ahead in _STARTS_PIECE:
                row += self._piece()
            elif self.ahead == "EVALUATE":
                row.append(nodes.operator(self._take(), [self._script(), *self._scripts()]))
            else:
                return spanning("term", *row)
            if len(row) > MAX_FACTORS:
                message = f"a product may be written with at most {MAX_FACTORS} factors and signs"
                raise mistake(row[MAX_FACTORS], message)

    def _sign(self) -> list[Node]:
        return [nodes.leaf(self._take())] if self.ahead == "SIGN" else []

    def _piece(self) -> list[Node]:
        row = []
        while self.ahead == "OPERATOR":
            row += [nodes.operator(self._take(), self._scripts()), *self._sign()]
        base, marks = self._atom(), []
        while self.ahead in ("SCRIPT", "MARK"):
            marks.append(self._script() if self.ahead == "SCRIPT" else nodes.leaf(self._take()))
        return [*row, nodes.factor(base, tuple(marks), self.tex) if marks else base]

    def _scripts(self) -> list[Node]:
        scripts = []
        while self.ahead == "SCRIPT":
            scripts.append(self._script())
        return scripts

    def _script(self) -> Node:
        return nodes.script(self._take("SCRIPT"), self._sign(), self._atom())

    def _atom(self) -> Node:
        if self.ahead in _LEAVES:
            return nodes.leaf(self._take())
        match self.ahead:
            case "OPEN":
                return nodes.group(self._take(), self._formula(0), self._take("CLOSE"), self.tex)
            case "ACCENT":
                return nodes.accent(self._take(), self._atom(), self.tex)
            case "FRACTION":
                return nodes.fraction(self._take(), self._atom(), self._atom())
            case "ROOT":
                return nodes.root(self._take(), self._atom())
            case "RADICAL":
                return nodes.root(self._take(), self._atom(), self._atom())
            case "BEGIN":
                return nodes.table(self._take(), self._rows(), self._take("END"))
        raise self._unexpected()

    def _rows(self) -> list[Node]:
        rows = [[self._formula(_RANKS["COMMA"])]]
        while self.ahead in ("ROW", "CELL"):
            if self._take().type == "ROW":
                rows.append([])
            rows[-1].append(self._formula(_RANKS["COMMA"]))
        return [spanning("row", *cells) for cells in rows]


def _unexpected(tokens: list[Token], count: int, text: str) -> InputError:
    """The error for the token after the first `count`, which the grammar has no place for."""
    unclosed: list[Token] = []
    for token in tokens[:count]:
        if token.type in ("OPEN", "BEGIN"):
            unclosed.append(token)
        elif token.type in ("CLOSE", "END"):
            unclosed.pop()
    token = tokens[min(count, len(tokens) - 1)]
    written = text[token.start : token.end]
    if count == len(tokens) and unclosed:
        closing = CLOSERS.get(unclosed[-1].text)
        return mistake(unclosed[-1], "this bracket is never closed", f"add {closing}" if closing else "")
    if count == len(tokens):
        return mistake(token, f"something is missing after {written}")
    if token.type == "CLOSE" and not unclosed:
        return mistake(token, f"this {written} closes no bracket")
    if token.type == "CLOSE":
        return mistake(token, f"something is missing before {written}")
    if count > 2 and tokens[count - 3].type == "OPERATOR" and token.is_a("RELATION", "="):
        return mistake(token, "this sum has no index" if tokens[count - 3].text == "sum" else "the index is missing")
    if token.type == "STRING":
        return mistake(token, "text in quotes cannot stand in a formula")
    return mistake(token, f"{written} cannot stand here")
