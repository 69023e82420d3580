"""The tokens of a document's formula, with what authors write and problems do not: marks, words and unknown macros."""

import re
from collections.abc import Collection, Iterator

from symest.documents.reading.habits import Habits
from symest.documents.reading.located import closing_brace
from symest.documents.reading.opaque import (
    CLOSES,
    ENDS_OPERAND,
    OPENS,
    STARTS_OPERAND,
    at_top,
    brackets_round,
    opaque_token,
    operand_end,
    unknown,
)
from symest.notation.syntax.spelling import FUNCTIONS, PROSE, token_table
from symest.notation.syntax.tokens import Token, braced, tokenise

_SIGNS = (
    token_table("SIGN", {"+-": r"\pm ±", "-+": r"\mp ∓"})
    | token_table("BAR", {"norm": r"\parallel"})
    | token_table("JOIN", {"*": r"\centerdot \cdotp \vdot"})
    | token_table("NAME", {"i": r"\imath", "j": r"\jmath", "epsilon": "ϵ", "kappa": r"\varkappa", "hbar": r"\hbar"})
    | token_table(
        "NAME", {name: rf"\var{name}" for name in ("Gamma", "Delta", "Theta", "Lambda", "Sigma", "Phi", "Omega")}
    )
    | token_table("NAME", {"varsigma": r"\varsigma", "varpi": r"\varpi"})
    | token_table("RELATION", {"<=": r"\ngtr", ">=": r"\nless", "<": r"\ngeq", ">": r"\nleq"})
    | token_table("ACCENT", {name: f"\\{name}" for name in ("ddot", "dddot", "breve", "acute", "grave", "mathring")})
    | token_table(
        "ACCENT", {"check": r"\widecheck", "bold": r"\overrightarrow \utilde \undertilde \mathbold \boldmath"}
    )
    | token_table(
        "UNKNOWN", {"term": r"\otimes ⊗ \odot ⊙ \oslash \circ ∘ \bullet • \diamond \# \sharp \dagger \oint \iiint"}
    )
    | token_table("UNKNOWN", {"term": r"\bigotimes \bigoplus \coprod \limsup \liminf \bigwedge \bigvee"})
    | token_table(
        "UNKNOWN",
        {
            "brackets": r"""\mod \bmod \pmod \oplus \ominus \setminus \backslash \smallsetminus \triangle \bigtriangleup
                \sqcup \uplus \subset \subseteq \supset \supseteq \subsetneq \ni \not \forall \exists \mapsto
                \Rightarrow \implies \iff \leftarrow \gets \ll \gg \cong \atop \Perp \bot \nmid \&"""
        },
    )
)
# What a superscript may hold that marks its base, and is no exponent.
_MARKS = {
    spelling: mark
    for mark, spellings in {
        "star": r"* \ast \star ∗ ⋆",
        "dagger": r"\dagger \dag †",
        "ddagger": r"\ddagger \ddag ‡",
        "circ": r"\circ ∘",
        "bullet": r"\bullet",
        "diamond": r"\diamond",
        "perp": r"\perp \bot ⊥",
        "parallel": r"\parallel",
        "sharp": r"\sharp \#",
        "flat": r"\flat",
        "natural": r"\natural",
        "prime": r"\prime '",
    }.items()
    for spelling in spellings.split()
}
MARKS = frozenset(_MARKS.values()) - {"prime"}
_QUANTIFIERS = {"all": "intersection", "every": "intersection", "each": "intersection", "some": "union"}
_OF_EVENTS = {r"\&": "AND", r"\bigcap": "AND", r"\bigcup": "OR", r"\sim": "NOT", r"\text{ given }": "GIVEN"}
_SHORT_FUNCTIONS = ("sd", "sgn", "trace", "var", "cov", "cor", "Cor", "corr")
_CURRENCIES = (r"\$", "€", "£", r"\pounds", r"\euro")
_DIFFERENCES = (r"\setminus", r"\backslash", r"\smallsetminus")
_FONTS = {r"\mathsf": "sans", r"\textsf": "sans", r"\mathtt": "mono", r"\mathfrak": "frak", r"\mathscr": "scr"}
_TEXT_COMMANDS = "|".join(map(re.escape, [*PROSE, r"\textbf", r"\mathrm", r"\operatorname"]))
_TEXT = re.compile(rf"({_TEXT_COMMANDS})\*?\s*\{{")
_SEVERAL_WORDS = re.compile(r"(?<![\\A-Za-z])[A-Za-z]+[.,:]?(?:\s|\\[ ,;]|~)+[A-Za-z\d$#]|[$#\d](?:\s|\\ )+[A-Za-z]{2}")
_PARSED_WORDS = re.compile(r"\s*(?:arg(?:\s|\\[,; ])*m(?:ax|in)|(?:(?:and|or|not|[A-Z])(?:\s+|$))+|is (?:even|odd))\s*")


def document_tokens(text: str, habits: Habits) -> list[Token]:
    """The tokens of `text`, which is a formula of a text with these `habits`."""
    tokens = _with_phrases(tokenise(text, True, habits.words), text)
    if habits.sigma_sums:
        tokens = [token.becomes("OPERATOR", "sum") if token.is_a("NAME", "Sigma") else token for token in tokens]
    tokens = _with_marks(_without_emphasis(tokens, habits), text)
    tokens = _of_events(tokens, text)
    tokens = [new for place in range(len(tokens)) for new in _respelled(tokens, place, text)]
    for rewrite in (_by_neighbours, _with_bars, _without_idle_braces, _with_set_differences):
        tokens = rewrite(tokens, text)
    return _with_macros(tokens, text, habits.values)


def _source(token: Token, text: str) -> str:
    return text[token.start : token.end]


def _type_at(tokens: list[Token], place: int) -> str:
    return tokens[place].type if 0 <= place < len(tokens) else ""


def _phrases(text: str) -> Iterator[tuple[int, int, bool]]:
    """The span of each text command that holds words, code or a unit, and whether it can only be an operand."""
    cases = [match.span() for match in re.finditer(r"(?s)\\begin\{\w*cases.*?\\end\{\w*cases", text)]
    done = 0
    for match in _TEXT.finditer(text):
        end = closing_brace(text, match.end() - 1)
        words = text[match.end() : end]
        if match.start() < done or _PARSED_WORDS.fullmatch(words) or any(a < end < b for a, b in cases):
            continue
        after_number = re.search(r"(?<![_^\d])\d+(?:\s|~|\\[,;: ])*$", text[max(0, match.start() - 12) : match.start()])
        is_unit = after_number and match[1] in PROSE and re.fullmatch(r"\s+[A-Za-z][A-Za-z/ .]*", words)
        is_code = match[1] == r"\texttt" and not words.isalpha()
        if is_code or _SEVERAL_WORDS.search(words) or (is_unit and not re.match(r"\s*[(\[\\]", text[end + 1 :])):
            done = end + 1
            yield match.start(), done, bool(is_code or (is_unit and not re.match(r"\s*(for|if|at|in|is)\b", words)))


def _with_phrases(tokens: list[Token], text: str) -> list[Token]:
    """Words are one opaque atom. With a formula next to them, as in an event, they are one atom with it."""
    for start, end, is_operand in _phrases(text):
        before = [token for token in tokens if token.start < start]
        after = [token for token in tokens if token.start >= end]
        if quantified := _quantified(before, tokens[len(before) : len(tokens) - len(after)], after):
            tokens = quantified
            continue
        is_code = text.startswith(r"\texttt", start)
        phrase = opaque_token([] if is_code else tokens[len(before) : len(tokens) - len(after)], text, (start, end))
        if _type_at(after, 0) == "OPEN" and after[0].text in "([":
            name = re.fullmatch(r"\\\w+\{([A-Za-z\s-]+)\}", text[start:end])
            phrase = phrase.becomes("NAME", "".join(name[1].split())) if name else unknown(phrase, "term")
        elif not is_operand and (
            _type_at(before, len(before) - 1) in ENDS_OPERAND or _type_at(after, 0) in STARTS_OPERAND
        ):
            phrase = unknown(phrase, "part")
        tokens = [*before, phrase, *after]
    return tokens


def _quantified(before: list[Token], words: list[Token], after: list[Token]) -> list[Token] | None:
    """The tokens with an intersection in place of (event for all i), or a union for (event for some i)."""
    rest = [*words, *after]
    if [token.type for token in rest[:4]] != ["IF", "NAME", "NAME", "CLOSE"] or rest[1].text not in _QUANTIFIERS:
        return None
    first, _ = brackets_round([*before, rest[0]], len(before))
    event = before[first : -1 if before and before[-1].type == "COMMA" else None]
    if not first or not event or any(token.type in ("BAR", "GIVEN") for token in event) or len(rest[2].text) > 1:
        return None
    sign = [event[0].becomes("OPERATOR", _QUANTIFIERS[rest[1].text]), event[0].becomes("SCRIPT", "subscript"), rest[2]]
    return [*before[:first], *sign, event[0].becomes("OPEN", "("), *event, rest[2].becomes("CLOSE", ")"), *rest[3:]]


def _without_emphasis(tokens: list[Token], habits: Habits) -> list[Token]:
    """Bold type makes no vector of the operator E, nor of a whole side that holds an operator."""
    result = list(tokens)
    for place, token in enumerate(tokens[:-3]):
        is_letter = tokens[place + 1].is_a("OPEN", "{") and tokens[place + 3].is_a("CLOSE", "{")
        if token.is_a("ACCENT", "bold") and is_letter and tokens[place + 2].is_a("NAME", *habits.bold_operators):
            result[place] = token.becomes("ACCENT", "blackboard")
    is_all_bold = len(tokens) > 4 and result[0].is_a("ACCENT", "bold") and operand_end(tokens, 1) == len(tokens)
    has_operator = any(
        token.is_a("NAME", "Var", "Cov", "Corr") or token.is_a("ACCENT", "blackboard") for token in result
    )
    return result[2:-1] if is_all_bold and has_operator else result


def _with_marks(tokens: list[Token], text: str) -> list[Token]:
    """A star or a dagger above a letter is a superscript of its own, also where it shares one with a T or a 2."""
    result: list[Token] = []
    place = 0
    while place < len(tokens):
        sign = tokens[place]
        result.append(sign)
        place += 1
        if sign.type != "SCRIPT" or place == len(tokens):
            continue
        end = operand_end(tokens, place)
        script = tokens[place + 1 : end - 1] if tokens[place].is_a("OPEN", "{") else tokens[place:end]
        is_mark = [_source(token, text) in _MARKS for token in script]
        leading = is_mark.index(False) if False in is_mark else len(script)
        trailing = len(script) - is_mark[::-1].index(False) if False in is_mark else len(script)
        marks = [
            token.becomes("NAME", _MARKS[_source(token, text)]) for token in (*script[:leading], *script[trailing:])
        ]
        rest = script[leading:trailing]
        if not marks or (rest and (sign.text == "subscript" or len(rest) > 2)) or _is_primed_exponent(marks, rest):
            continue
        whole = sign._replace(start=tokens[place].start, end=tokens[end - 1].end)
        result.pop()
        for part in ([[mark] for mark in marks] if sign.text == "power" else [marks]) + ([rest] if rest else []):
            result += [sign, *braced(part, whole)]
        place = end
    return result


def _is_primed_exponent(marks: list[Token], rest: list[Token]) -> bool:
    """In x^{n'} and x^{k*} the mark belongs to the exponent."""
    return (
        bool(rest) and rest[0].start < marks[-1].start and not (rest[-1].is_a("NAME", "T") or rest[-1].text.isdigit())
    )


def _unspelled(token: Token, source: str) -> list[Token]:
    """The tokens for what a problem's notation has no meaning for."""
    if source in _CURRENCIES:
        return []
    if source in _SIGNS:
        return [token.becomes(*_SIGNS[source])]
    return [token.becomes("MACRO", source) if re.fullmatch(r"\\[A-Za-z]+", source) else unknown(token, "brackets")]


def _with_typeface(token: Token, source: str) -> list[Token]:
    """A name or an accent, with the typeface that a problem's notation does not tell apart."""
    if token.type == "ACCENT":
        return [token.becomes("ACCENT", "underline" if source == r"\underline" else _FONTS.get(source, token.text))]
    font = _FONTS.get(re.split(r"[{ ]", source)[0])
    if font and len(token.text) == 1 and token.text not in "EPVNTd":
        return braced([token.becomes("ACCENT", font), token], token)
    return [token.becomes("NAME", FUNCTIONS[source.lower()]) if source in _SHORT_FUNCTIONS else token]


def _respelled(tokens: list[Token], place: int, text: str) -> list[Token]:
    """The tokens that stand for the one at `place` in a document."""
    token = tokens[place]
    source = _source(token, text)
    if token.type == "ERROR":
        return _unspelled(token, source)
    if token.type in ("ACCENT", "NAME"):
        return _with_typeface(token, source)
    if token.is_a("MARK", "percent") and _type_at(tokens, place + 1) in ("NUMBER", "NAME"):
        return [unknown(token, "brackets")]
    if token.type == "NUMBER" and source.startswith(".") and _is_after_digit(token, text):
        return [unknown(token, "term")]  # a point for times, as in 5.4.3
    if token.type == "BAR" and _is_double_bar(tokens, place):
        return [unknown(token, "brackets")]
    if token.type in ("AND", "OR") and _type_at(tokens, place + 1) == "SCRIPT":
        return [token.becomes("OPERATOR", "union" if token.type == "OR" else "intersection")]
    return [token]


def _of_events(tokens: list[Token], text: str) -> list[Token]:
    """The tokens with the usual signs for "and", "or", "not" and "given" between the events of a probability."""
    result: list[Token] = []
    for place, token in enumerate(tokens):
        before, after = _type_at(tokens, place - 1), _type_at(tokens, place + 1)
        other = _OF_EVENTS.get(" ".join(_source(token, text).split()), "")
        is_label = token.is_a("SIGN", "+", "-") and after in ("CLOSE", "BAR", "GIVEN", "AND", "OR", "COMMA")
        if not (other or is_label) or not _is_in_probability(tokens, place):
            result.append(token)
        elif is_label:
            sign = token.becomes("NAME", "plus" if token.text == "+" else "minus")
            result += (
                [sign]
                if before == "SCRIPT"
                else [token.becomes("SCRIPT", "power"), sign]
                if before == "NAME"
                else [token]
            )
        else:
            is_in_place = (before in ENDS_OPERAND) != (other == "NOT") and after != "SCRIPT"
            result.append(token.becomes(other, "|" if other == "GIVEN" else "") if is_in_place else token)
    return result


def _is_in_probability(tokens: list[Token], place: int) -> bool:
    """Whether the place lies just within the brackets of a P that hold no relation of values."""
    first, stop = brackets_round(tokens, place)
    of_values = any(token.type == "RELATION" and token.text != "~" for token in tokens[first:stop])
    return first > 1 and tokens[first - 2].is_a("NAME", "P") and not of_values


def _is_after_digit(token: Token, text: str) -> bool:
    return text[token.start - 1 : token.start].isdigit()


def _is_double_bar(tokens: list[Token], place: int) -> bool:
    """Whether the bar is the first of the two in KL(p || q), or the same as one sign."""
    if tokens[place].text != "norm" and _type_at(tokens, place + 1) != "BAR":
        return False
    bars = [k for k in at_top(tokens, *brackets_round(tokens, place)) if tokens[k].type == "BAR"]
    return (
        bars == ([place] if tokens[place].text == "norm" else [place, place + 1])
        and _type_at(tokens, bars[-1] + 1) != "SCRIPT"
    )


def _by_neighbours(tokens: list[Token], text: str) -> list[Token]:
    """What a token is by its neighbours: a prime with no caret, a pair of \\mid, and a word that is an operator."""
    result = list(tokens)
    for place, token in enumerate(tokens):
        after_operand, source = _type_at(tokens, place - 1) in ENDS_OPERAND, _source(token, text)
        if token.is_a("NAME", "prime") and after_operand and not tokens[place - 1].is_a("NAME", "prime"):
            result[place] = token.becomes("MARK", "prime")
        elif _is_outcome(tokens, place):
            result[place] = token.becomes("NAME", "Positive" if token.text == "+" else "Negative")
        elif source == r"\mid" and not after_operand and result[place].type == "GIVEN":
            for bar in at_top(tokens, *brackets_round(tokens, place)):
                result[bar] = tokens[bar].becomes("BAR", "abs") if tokens[bar].is_a("GIVEN", "|") else result[bar]
        elif _is_unknown_operator(token, source) and _type_at(tokens, place + 1) in (*STARTS_OPERAND, "SCRIPT"):
            operand = _after_scripts(tokens, place + 1)
            if _type_at(tokens, operand) in STARTS_OPERAND and not tokens[operand].is_a("OPEN", "(", "[", "set"):
                result[place] = unknown(token, "term")
    return result


def _is_outcome(tokens: list[Token], place: int) -> bool:
    """Whether a sign stands alone for the result of a test, as in P(+ | D)."""
    parting = ("GIVEN", "BAR", "AND", "COMMA")
    if not tokens[place].is_a("SIGN", "+", "-") or _type_at(tokens, place + 1) not in ("CLOSE", *parting):
        return False
    first, _ = brackets_round(tokens, place)
    return first > 1 and tokens[first - 2].is_a("NAME", "P") and tokens[place - 1].type in ("OPEN", *parting)


def _is_unknown_operator(token: Token, source: str) -> bool:
    is_operator = token.text == "plim" or source.startswith(r"\operatorname")
    if not (is_operator and token.type == "NAME" and len(token.text) > 1):
        return False
    return token.text not in (*FUNCTIONS.values(), "argmin", "argmax", "arg", "sup", "inf")


def _with_bars(tokens: list[Token], text: str) -> list[Token]:
    """Sized bars that pair with no other bar: those of a condition, and those that carry limits."""
    result = list(tokens)
    opened: list[int] = []
    dropped: set[int] = set()
    for place, token in enumerate(tokens):
        if token.type in OPENS:
            opened.append(place)
        if token.type not in CLOSES:
            continue
        has_limits = _type_at(tokens, place + 1) == "SCRIPT"
        opening = tokens[opened[-1]].text if opened else ""
        if token.text == "abs" and opening not in ("abs", "."):
            result[place] = token.becomes("BAR", "abs")
        elif token.text == "]" and not opened and has_limits:
            result[place] = token.becomes("EVALUATE", "abs")
        elif opened:
            first = opened.pop()
            if (opening, token.text) == (".", "abs") and not has_limits:
                result[place] = token.becomes("GIVEN", "|")
                dropped.add(first)
            elif (opening, token.text) == ("abs", "."):
                result[first] = tokens[first].becomes("GIVEN", "|")
                dropped.add(place)
            elif opening == "abs" and token.text != "abs" and opened:
                result[first] = tokens[first].becomes("BAR", "abs")
                opened.pop()
    return _without(_as_plain_bars(result, opened), dropped)


def _as_plain_bars(tokens: list[Token], unclosed: list[int]) -> list[Token]:
    bars = {place for place in unclosed if tokens[place].text == "abs"}
    return [token.becomes("BAR", "abs") if place in bars else token for place, token in enumerate(tokens)]


def _without(tokens: list[Token], places: set[int]) -> list[Token]:
    return [token for place, token in enumerate(tokens) if place not in places]


def _after_scripts(tokens: list[Token], place: int) -> int:
    while _type_at(tokens, place) == "SCRIPT" and place + 1 < len(tokens):
        place = operand_end(tokens, place + 1)
    return place


def _without_idle_braces(tokens: list[Token], text: str) -> list[Token]:
    """Braces that print as nothing group nothing in a {- b}, nor round an integrand and its differential."""
    dropped: set[int] = set()
    arguments = set(_places_of_arguments(tokens))
    integrands = {_after_scripts(tokens, k + 1) for k, token in enumerate(tokens) if token.is_a("OPERATOR", "integral")}
    for place, token in enumerate(tokens[:-1]):
        if not token.is_a("OPEN", "{") or place in arguments:
            continue
        end = operand_end(tokens, place)
        goes_on = tokens[place + 1].type == "SIGN" and _type_at(tokens, place - 1) in ENDS_OPERAND
        goes_on = goes_on and not tokens[place - 1].is_a("NAME", *FUNCTIONS.values())
        inside = at_top(tokens, place + 1, end - 1) if place in integrands else []
        has_differential = any(tokens[k].is_a("NAME", "d") for k in inside)
        is_idle = (goes_on or has_differential) and _type_at(tokens, end) != "SCRIPT"
        if (is_idle or _has_no_operand(tokens, place + 1, end - 1)) and tokens[end - 1].is_a("CLOSE", "{"):
            dropped |= {place, end - 1}
    return _without(tokens, dropped)


def _has_no_operand(tokens: list[Token], first: int, stop: int) -> bool:
    """Whether the span holds only big operators with their limits, or only the scripts of what stands before it."""
    place = _after_scripts(tokens, first) if _type_at(tokens, first - 2) in ENDS_OPERAND else first
    while place < stop and tokens[place].type == "OPERATOR":
        place = _after_scripts(tokens, place + 1)
    return first < stop == place


def _places_of_arguments(tokens: list[Token]) -> Iterator[int]:
    """Where each argument of a command or a script starts."""
    for place, token in enumerate(tokens[:-1]):
        if token.type in ("SCRIPT", "ACCENT", "ROOT", "FRACTION", "MACRO"):
            yield place + 1
        if token.type in ("FRACTION", "MACRO") or (token.type == "ROOT" and tokens[place + 1].text == "["):
            yield operand_end(tokens, place + 1)


def _with_set_differences(tokens: list[Token], text: str) -> list[Token]:
    """The event A less B is A and not B, where no other sign of sets shares its brackets."""
    result = []
    for place, token in enumerate(tokens):
        if token.type == "UNKNOWN" and _source(token, text) in _DIFFERENCES:
            level = at_top(tokens, *brackets_round(tokens, place))
            if all(tokens[k].type not in ("AND", "OR", "UNKNOWN", "RELATION") for k in level if k != place):
                result += [token.becomes("AND", ""), token.becomes("NOT", "")]
                continue
        result.append(token)
    return result


def _with_macros(tokens: list[Token], text: str, values: Collection[str]) -> list[Token]:
    """An undefined macro is a name where it cannot be an operator. Its braced arguments make it a call."""
    result: list[Token] = []
    pending = tokens[::-1]
    while pending:
        token = pending.pop()
        if token.type != "MACRO":
            result.append(token)
            continue
        rest = pending[::-1]
        after_operand = _type_at(result, len(result) - 1) in ENDS_OPERAND
        is_argument = _type_at(result, len(result) - 1) in ("SCRIPT", "ACCENT")
        if token.text not in values and not is_argument and rest and rest[0].is_a("OPEN", "{"):
            result.append(token.becomes("NAME", token.text))
            pending = _as_arguments(rest)[::-1]
        elif token.text in values or is_argument or (rest and rest[0].is_a("OPEN", "(", "[")):
            result.append(token.becomes("NAME", token.text))
        elif after_operand or _type_at(rest, 0) in (*STARTS_OPERAND, "MACRO", "SCRIPT"):
            between = after_operand and _type_at(rest, 0) in (*STARTS_OPERAND, "MACRO")
            result.append(unknown(token, "brackets" if between else "term"))
        else:
            result.append(token.becomes("NAME", token.text))
    return result


def _as_arguments(tokens: list[Token]) -> list[Token]:
    """The braced groups that open `tokens`, as one list in round brackets, and then the rest."""
    result, place = [tokens[0].becomes("OPEN", "(")], 0
    while place < len(tokens) and tokens[place].is_a("OPEN", "{"):
        end = operand_end(tokens, place)
        if not tokens[end - 1].is_a("CLOSE", "{"):
            return tokens
        result += [*tokens[place + 1 : end - 1], tokens[end - 1].becomes("COMMA", ",")] if end > place + 2 else []
        place = end
    if len(result) == 1:
        return tokens[place:]
    return [*result[:-1], result[-1].becomes("CLOSE", ")"), *tokens[place:]]
