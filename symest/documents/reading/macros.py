"""Expanding a document's own macros, and bringing in the files that it inputs."""

import re
from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import NamedTuple

from symest.documents.reading.default_macros import default_meaning
from symest.documents.reading.located import Located, Sources, joined
from symest.errors import InputError
from symest.frozen import frozen

MAX_DEPTH = 100
MAX_TOKENS = 1_000_000

_TOKEN = re.compile(r"\\[A-Za-z@]+|\\.|#+\d?|\s+|[{}\[\]]|[^\\{}\[\]#\s]+|\\", re.S)
# The structure of the text rests on these, whatever a preamble makes them look like.
_STRUCTURAL = re.compile(
    r"\\(begin|end|label|(eq|c|C|auto)?ref|item|par|(sub)*section|chapter|paragraph|left|right|\W|symest@\w+)"
)
# A macro that programs TeX is not followed. It is left to its customary meaning.
_PROGRAM = re.compile(
    r"\\(if(?!(?:f|mmode|thenelse|strempty|blank)$)\w*|\w*@[\w@]*|expandafter|csname|mathpalette|setbox|Ifx)"
)
_EMPTINESS = re.compile(r"\\(?:isempty\s*\{(.*)\}|equal\s*\{(.*)\}\s*\{\s*\})", re.S)
_OTHER_TEST = re.compile(r"\\ifthenelse(?!\s*\{\s*\\(?:isempty|equal\s*\{#\d\}\s*\{\s*\}))")
# The sign of independence is drawn by hand: as two overlapping signs, or as another that is turned.
_INDEPENDENCE = re.compile(
    r"(?s)(?!.*(?:not|cancel|slash|/)).*(?:\\(?:mathpalette|scalebox).*\\perp|\\rotatebox.*\\models)"
)
_NO_VALUE = "-NoValue-"
_PACKAGE_SUFFIXES = {"usepackage": ".sty", "RequirePackage": ".sty", "documentclass": ".cls"}
_HOLDS_MATHEMATICS = re.compile(r"\\\[|\$|equation|align|eqnarray|gather|multline|split|matrix|array")


class TexToken(NamedTuple):
    text: str
    origins: range | list[int]
    depth: int = 0
    final: bool = False  # it is not looked up again


@frozen
class Macro:
    body: list[TexToken]
    parameters: int = 0
    default: list[TexToken] | None = None
    starred: bool = False
    closer: str = ""  # the command that ends the last argument, as in \def\ba#1\ea


def tokens_of(text: Located, depth: int = 0) -> list[TexToken]:
    origins = text.origins if isinstance(text.origins, range) else list(text.origins)
    return [TexToken(match[0], origins[match.start() : match.end()], depth) for match in _TOKEN.finditer(text.text)]


def _typed(text: str) -> list[TexToken]:
    return tokens_of(Located(text, [0] * len(text)))


def _text(tokens: list[TexToken]) -> str:
    return "".join(token.text for token in tokens).strip()


def _without_first(body: list[TexToken]) -> list[TexToken]:
    """The body with its parameters numbered from the second. The first has become #0, which stands for nothing."""
    return [t._replace(text=f"#{int(t.text[1]) - 1}") if re.fullmatch(r"#[1-9]", t.text) else t for t in body]


class Expander:
    """`include(name, origin, is_required)` gives the text of an input file.

    `customs` lists the undefined macros that were met. `in_preamble` is cleared where the document begins.
    """

    def __init__(self, sources: Sources, include: Callable[[str, int, bool], Located | None]) -> None:
        self.sources, self.include = sources, include
        self.macros: dict[str, Macro] = {}
        self.environments: dict[str, tuple[Macro, Macro]] = {}
        self.theorems: dict[str, str] = {}
        self.customs: dict[str, tuple[str, int]] = {}
        self.in_preamble = False
        self._guessed: dict[str, Macro | None] = {}
        self._ahead: list[TexToken] = []
        self._made = 0
        self._whole = ""

    def expand(self, text: Located) -> Located:
        self._ahead, self._whole = tokens_of(text)[::-1], text.text
        return joined(Located(token.text, token.origins) for token in self._spaced(self._expanded()))

    def define_from(self, text: Located) -> None:
        """Take in the definitions of `text`, and none of the meanings that its undefined macros were given."""
        try:
            self.expand(text)
        finally:
            self.customs, self._guessed, self._made = {}, {}, 0

    def _expanded(self) -> Iterator[TexToken]:
        while self._ahead:
            token = self._ahead.pop()
            if token.final or token.text[0] != "\\":
                yield token
            elif handle := _COMMANDS.get(token.text[1:]):
                handle(self, token)
            elif macro := self.macros.get(token.text) or self._customary(token):
                self._call(macro, token)
            else:
                yield token

    @staticmethod
    def _spaced(tokens: Iterator[TexToken]) -> Iterator[TexToken]:
        """A letter that lands just after a control word must not lengthen it."""
        after_word = False
        for token in tokens:
            if after_word and token.text[0].isalpha():
                yield TexToken(" ", token.origins[:1])
            after_word = token.text[0] == "\\" and token.text[-1].isalpha()
            yield token

    def _customary(self, token: TexToken) -> Macro | None:
        if token.text not in self._guessed:
            self._guessed[token.text] = None
            if meaning := default_meaning(token.text[1:], self._whole):
                body, standard = meaning
                if not standard:
                    self.customs[token.text] = body, token.origins[0]
                parameters = len(set(re.findall(r"#\d", body)))
                self._guessed[token.text] = Macro(_typed(body), parameters, starred=bool(parameters))
        return self._guessed[token.text]

    def _call(self, macro: Macro, call: TexToken) -> None:
        if macro.starred:
            self._take("*")
        arguments = []
        if macro.default is not None:
            given = self._optional()
            arguments.append(self._moved(macro.default, call) if given is None else given)
        arguments += [self._argument() for _ in range(macro.parameters - len(arguments) - bool(macro.closer))]
        arguments += [self._until(macro.closer)] if macro.closer else []
        result: list[TexToken] = []
        for token in self._moved(macro.body, call):
            if token.text[0] != "#":
                result.append(token)
            elif token.text.startswith("##"):
                result.append(token._replace(text=token.text[1:], origins=token.origins[1:]))
            elif token.text[1:].isdigit() and 0 < int(token.text[1:]) <= len(arguments):
                result += arguments[int(token.text[1:]) - 1]
        self._made += len(result) + 1
        if call.depth > MAX_DEPTH or self._made > MAX_TOKENS:
            place = self.sources.place(call.origins[0])
            why = "is defined in terms of itself" if call.depth > MAX_DEPTH else f"expands past {MAX_TOKENS:,} tokens"
            raise InputError(f"the macro {call.text} {why}", place.line, place.column)
        self._ahead += reversed(result)

    @staticmethod
    def _moved(body: list[TexToken], call: TexToken) -> list[TexToken]:
        return [
            TexToken(token.text, [call.origins[0]] * len(token.text), call.depth + 1, token.final) for token in body
        ]

    def _peek(self) -> str:
        """The next token that is not a space."""
        return next((token.text for token in reversed(self._ahead) if not token.text.isspace()), "")

    def _next(self) -> TexToken | None:
        while self._ahead and self._ahead[-1].text.isspace():
            self._ahead.pop()
        if not self._ahead:
            return None
        token = self._ahead.pop()
        if token.text[0] not in "\\#" and len(token.text) > 1:
            self._ahead.append(token._replace(text=token.text[1:], origins=token.origins[1:]))
            return token._replace(text=token.text[0], origins=token.origins[:1])
        return token

    def _take(self, character: str) -> bool:
        return self._peek().startswith(character) and self._next() is not None

    def _until(self, closer: str) -> list[TexToken]:
        taken, depth = [], 0
        while self._ahead:
            token = self._ahead.pop()
            if token.text == closer and depth <= 0:
                break
            depth += {"{": 1, "}": -1}.get(token.text, 0)
            taken.append(token)
        return taken

    def _argument(self) -> list[TexToken]:
        token = self._next()
        return [] if token is None else self._until("}") if token.text == "{" else [token]

    def _optional(self) -> list[TexToken] | None:
        return self._until("]") if self._take("[") else None

    def _signature(self) -> tuple[int, list[TexToken] | None]:
        count = _text(self._optional() or [])
        return int(count) if count in set("123456789") else 0, self._optional()

    def _define(self, name: str, macro: Macro) -> None:
        if _INDEPENDENCE.match(_text(macro.body)) and not macro.parameters and not _STRUCTURAL.fullmatch(name):
            macro = Macro(_typed(r"\perp"))
        is_program = any(_PROGRAM.fullmatch(token.text) for token in macro.body) or _OTHER_TEST.search(
            _text(macro.body)
        )
        if not (_STRUCTURAL.fullmatch(name) or is_program):
            self.macros[name] = macro

    def _new_command(self, command: TexToken) -> None:
        self._take("*")
        name, signature = _text(self._argument()), self._signature()
        macro = Macro(self._argument(), *signature)
        if command.text != r"\providecommand" or name not in self.macros:
            self._define(name, macro)

    def _document_command(self, command: TexToken) -> None:
        name, signature, body = _text(self._argument()), _text(self._argument()), self._argument()
        if match := re.fullmatch(r"(s)?\s*(O\{(.*)\}|o)?([\sm]*)", signature):
            count = match[4].count("m") + (1 if match[2] else 0)
            default = _typed(_NO_VALUE if match[3] is None else match[3]) if match[2] else None
            self._define(name, Macro(_without_first(body) if match[1] else body, count, default, bool(match[1])))

    def _plain_definition(self, command: TexToken) -> None:
        name, signature = _text(self._argument()), _text(self._until("{"))
        body = self._until("}")
        if match := re.fullmatch(r"(?:(?:#\d)*#\d(\\[A-Za-z]+)?)?", signature):
            self._define(name, Macro(body, signature.count("#"), closer=match[1] or ""))

    def _conditional(self, command: TexToken) -> None:
        """Keep the branch of a test for a missing or an empty argument. A star only changes how a formula looks."""
        name, written = command.text[1:], self._argument()
        subject = _text(written)
        test = _EMPTINESS.fullmatch(subject)
        if name == "ifthenelse" and test is None:
            self._ahead += reversed([command._replace(final=True), *written])
            return
        branches = {which: self._argument() for which in re.findall(r"[TF](?=F?$)", name) or "TF"}
        is_missing = subject == _NO_VALUE
        if test:
            subject = (test[1] or test[2] or "").strip()
        holds = is_missing if "NoValue" in name else not is_missing if "Value" in name else not subject
        self._ahead += reversed(branches.get("T" if holds and "Boolean" not in name else "F", []))

    def _in_mathematics(self, command: TexToken) -> None:
        """Keep the branch for mathematics, or for a display."""
        if command.text == r"\mathchoice":
            displayed, *_ = (self._argument() for _ in range(4))
            self._ahead += reversed(displayed)
        else:
            self._ahead += reversed([*takewhile(lambda token: token.text != r"\else", self._until(r"\fi"))])

    def _let(self, command: TexToken) -> None:
        name = _text(self._argument())
        self._take("=")
        meaning = self._argument()
        if _text(meaning) in (r"\relax", r"\undefined"):
            self.macros.pop(name, None)
        else:
            self._define(name, self.macros.get(_text(meaning)) or Macro([t._replace(final=True) for t in meaning]))

    def _operator(self, command: TexToken) -> None:
        self._take("*")
        name, body = _text(self._argument()), self._argument()
        upright = re.fullmatch(r"[A-Za-z\s.]+|arg.*", _text(body))
        self._define(name, Macro([*_typed(r"\operatorname{"), *body, *_typed("}")] if upright else body))

    def _paired_delimiter(self, command: TexToken) -> None:
        name, left, right = (_text(self._argument()) for _ in range(3))
        self._define(name, Macro(_typed(rf"\left{left} #2 \right{right}"), 2, [], starred=True))

    def _paired_delimiter_with_body(self, command: TexToken) -> None:
        """mathtools' X form has a body. Its XPP form also has text before and after the brackets."""
        name, (count, _) = _text(self._argument()), self._signature()
        parts = [_text(self._argument()) for _ in range(5 if command.text.endswith("PP") else 3)]
        before, left, right, after, body = parts if len(parts) == 5 else ("", *parts[:2], "", parts[2])
        body = re.sub(r"#(\d)", lambda number: f"#{int(number[1]) + 1}", body.replace(r"\delimsize", ""))
        body = re.sub(r"\\renewcommand\s*\{?\\given\}?\s*\{.*\}(?=\s*#)", "", body, flags=re.S)
        self._define(name, Macro(_typed(rf"{before}\left{left} {body} \right{right}{after}"), count + 1, [], True))

    def _new_environment(self, command: TexToken) -> None:
        self._take("*")
        name, signature = _text(self._argument()), self._signature()
        begin = self._argument()
        if command.text == r"\NewEnviron":
            place = next((k for k, token in enumerate(begin) if token.text == r"\BODY"), len(begin))
            begin, end = begin[:place], begin[place + 1 :]
        else:
            end = self._argument()
        is_spelled_out = any(token.text in (r"\begin", r"\[") or "$" in token.text for token in begin)
        if is_spelled_out and _HOLDS_MATHEMATICS.search(_text(begin)) and not _HOLDS_MATHEMATICS.match(name):
            self.environments[name] = Macro(begin, *signature), Macro(end)
        else:
            self.theorems[name] = _text(begin)

    def _new_theorem(self, command: TexToken) -> None:
        self._take("*")
        name = _text(self._argument())
        self._optional()
        self.theorems[name] = _text(self._argument())

    def _environment(self, command: TexToken) -> None:
        name = self._argument()
        if _text(name) == "document":
            self.in_preamble = False
        if macros := self.environments.get(_text(name)):
            self._call(macros[command.text == r"\end"], command)
        else:
            opening, closing = self._moved(_typed("{}"), command)
            self._ahead += reversed([command._replace(final=True), opening, *name, closing])

    def _input(self, command: TexToken) -> None:
        braced = self._peek() == "{" or self._optional() is not None
        name = self._plain(self._argument()) if braced else self._file_name()
        if command.text.endswith("import"):
            name = f"{name}/{self._plain(self._argument())}"
        suffix = _PACKAGE_SUFFIXES.get(command.text[1:])
        names = [part.strip() + suffix for part in name.split(",")] if suffix else [name.strip('"')]
        for name in reversed(names):
            is_required = not suffix and command.text != r"\InputIfFileExists"
            if (text := self.include(name, command.origins[0], is_required)) is not None:
                self._ahead += reversed(tokens_of(text))

    def _plain(self, tokens: list[TexToken]) -> str:
        """The name of a file, in which a macro may stand for a folder."""
        return "".join(_text(self.macros[t.text].body) if t.text in self.macros else t.text for t in tokens).strip()

    def _file_name(self) -> str:
        while self._ahead and self._ahead[-1].text.isspace():
            self._ahead.pop()
        return self._ahead.pop().text if self._ahead else ""


_COMMANDS: dict[str, Callable[[Expander, TexToken], None]] = {
    name: handle
    for names, handle in {
        "newcommand renewcommand providecommand DeclareRobustCommand": Expander._new_command,
        "NewDocumentCommand RenewDocumentCommand DeclareDocumentCommand": Expander._document_command,
        "def gdef edef xdef": Expander._plain_definition,
        "let": Expander._let,
        "DeclareMathOperator": Expander._operator,
        "DeclarePairedDelimiter": Expander._paired_delimiter,
        "DeclarePairedDelimiterX DeclarePairedDelimiterXPP": Expander._paired_delimiter_with_body,
        "newenvironment renewenvironment NewEnviron": Expander._new_environment,
        "IfNoValueTF IfNoValueT IfNoValueF IfValueTF IfValueT IfValueF": Expander._conditional,
        "IfBooleanTF IfBooleanT IfBooleanF ifthenelse ifstrempty ifblank": Expander._conditional,
        "ifmmode mathchoice": Expander._in_mathematics,
        "newtheorem": Expander._new_theorem,
        "begin end": Expander._environment,
        "input include subfile import subimport InputIfFileExists SweaveInput": Expander._input,
        "usepackage RequirePackage documentclass": Expander._input,
    }.items()
    for name in names.split()
}
