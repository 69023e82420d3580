"""What must be settled before a row of tokens has a single parse: TeX's arguments, and which bars pair up."""

from symest.notation.syntax.tokens import Token
from symest.notation.syntax.tree import mistake

MAX_DEPTH = 60
_OPENS, _CLOSES = ("OPEN", "BEGIN"), ("CLOSE", "END")
_ENDS_OPERAND = ("NAME", "NUMBER", "CLOSE", "END", "MARK", "DOTS", "LITERAL")
_LONE_SIGNS = ("RELATION", "SIGN", "JOIN", "COMMA")
_SCRIPT_SIGNS = {"+": "plus", "-": "minus", "*": "star", "+-": "pm", "-+": "mp"}
_ENDS_CELL = ("CELL", "ROW", "END", "IF")


def prepare(tokens: list[Token], tex: bool) -> list[Token]:
    """The tokens as the grammar takes them. The first error among them is raised."""
    for token in tokens:
        if token.type == "ERROR":
            raise mistake(token, token.text, token.value)
    return _pair_bars(_split_arguments(_tidied(tokens), tex))


def _tidied(tokens: list[Token]) -> list[Token]:
    """The tokens without what only typesetting needs: a final stop, needless braces, the commas and "if" of cases."""
    kept: list[Token] = []
    for token in tokens:
        if token.type in _ENDS_CELL:
            _end_cell(kept, token)
        elif token.is_a("CLOSE", "{") and kept:
            _close_brace(kept, token)
        elif token.is_a("RELATION", "=") and _is_capital_sign(kept[-4:]):
            kept[-4] = kept[-4].becomes("OPERATOR", "sum" if kept[-4].text == "Sigma" else "prod")
            kept.append(token)
        elif token.is_a("NAME", "max", "min") and kept and kept[-1].is_a("NAME", "arg"):
            kept[-1] = kept[-1]._replace(text=f"arg{token.text}", end=token.end)
        else:
            kept.append(token)
    return kept[:-1] if kept and kept[-1].type == "STOP" else kept


def _end_cell(kept: list[Token], token: Token) -> None:
    """Add a token that ends a cell, in place of the punctuation and any empty cell or row before it."""
    while kept and (kept[-1].type in ("COMMA", "STOP") or kept[-1].is_a("GIVEN", ";")):
        kept.pop()
    if token.type in ("ROW", "END") and [each.type for each in kept[-2:]] == ["DOTS", "CELL"]:
        kept.pop()
    last = kept[-1].type if kept else token.type
    if token.type == "END" and last == "ROW":
        kept[-1] = token
    elif not (token.type in ("IF", "CELL") and last == "CELL"):
        kept.append(token.becomes("CELL", "") if token.type == "IF" else token)


def _close_brace(kept: list[Token], brace: Token) -> None:
    """Add a closing brace, or take out its opening one if they hold nothing, a lone sign or only sum signs."""
    last = kept[-1]
    if last.is_a("OPEN", "{"):
        kept.pop()
        if kept and kept[-1].type == "SCRIPT":
            kept.pop()
    elif len(kept) > 1 and kept[-2].is_a("OPEN", "{") and last.type in _LONE_SIGNS:
        if len(kept) > 2 and kept[-3].type == "SCRIPT":
            kept[-1:] = [last.becomes("NAME", _SCRIPT_SIGNS.get(last.text, "star")), brace]
        else:
            del kept[-2]
    elif last.type == "OPERATOR" and (opening := _before_operators(kept)) is not None:
        del kept[opening]
    else:
        kept.append(brace)


def _before_operators(tokens: list[Token]) -> int | None:
    """The place of a brace that holds only a sum sign or two."""
    place = len(tokens) - 2 - (len(tokens) > 2 and tokens[-2].type == "OPERATOR")
    return place if place >= 0 and tokens[place].is_a("OPEN", "{") else None


def _is_capital_sign(tokens: list[Token]) -> bool:
    """A capital sigma or pi before the limits i = 1 is a sum or a product."""
    return [token.type for token in tokens] == ["NAME", "SCRIPT", "OPEN", "NAME"] and tokens[0].text in ("Sigma", "Pi")


def _split_arguments(tokens: list[Token], tex: bool) -> list[Token]:
    """TeX takes one digit as an argument: \\frac12 is a half, and in a document x^12 is x^1 times 2."""
    result: list[Token] = []
    wanted = [0]
    pending = tokens[::-1]
    while pending:
        token = pending.pop()
        if wanted[-1] and token.type == "NUMBER" and len(token.text) > 1 and token.text[:2].isdigit():
            pending.append(Token("NUMBER", token.text[1:], token.start + 1, token.end))
            token = Token("NUMBER", token.text[0], token.start, token.start + 1)
        token = _by_its_place(token, result[-1] if result else None, pending[-1] if pending else None)
        wanted[-1] = max(0, wanted[-1] - 1)
        if token.type in _OPENS:
            wanted.append(0)
            if len(wanted) > MAX_DEPTH:
                raise mistake(token, f"brackets may be at most {MAX_DEPTH} deep")
        elif token.type in _CLOSES and len(wanted) > 1:
            wanted.pop()
        elif token.type == "FRACTION":
            wanted[-1] = 2
        elif tex and token.type in ("SCRIPT", "ROOT"):
            wanted[-1] = 1
        result.append(token)
    return result


def _by_its_place(token: Token, before: Token | None, after: Token | None) -> Token:
    """A sign that is a whole script is a name, and a root before a square bracket has a degree."""
    is_last = after is None or after.type in ("CLOSE", "RELATION", "SIGN", "JOIN", "COMMA")
    is_whole = is_last or (token.text == "+" and after is not None and after.type != "NUMBER")
    if before and before.type == "SCRIPT" and (token.is_a("JOIN", "*") or (token.type == "SIGN" and is_whole)):
        return token.becomes("NAME", _SCRIPT_SIGNS[token.text])
    if token.type == "ROOT" and after and after.is_a("OPEN", "["):
        return token.becomes("RADICAL", "")
    return token


def _pair_bars(tokens: list[Token]) -> list[Token]:
    levels: list[list[int]] = [[]]
    for position, token in enumerate(tokens):
        if token.type in _OPENS:
            levels.append([])
        elif token.type in _CLOSES and len(levels) > 1:
            _settle(tokens, levels.pop())
        elif token.type == "BAR":
            levels[-1].append(position)
    for bars in levels:
        _settle(tokens, bars)
    return tokens


def _settle(tokens: list[Token], bars: list[int]) -> None:
    """Say of each bar within one pair of brackets whether it opens, closes, conditions or evaluates."""
    depth = 0
    for count, position in enumerate(bars):
        bar = tokens[position]
        after_operand = position > 0 and tokens[position - 1].type in _ENDS_OPERAND
        left = len(bars) - count - 1
        if after_operand and depth:
            role = "CLOSE"
        elif after_operand and position + 1 < len(tokens) and tokens[position + 1].type == "SCRIPT":
            role = "EVALUATE"
        elif after_operand and left % 2 == 0 and not _conditions_later(tokens, bars[count:]):
            role = "GIVEN"
        else:
            role = "OPEN"
        depth += {"OPEN": 1, "CLOSE": -1}.get(role, 0)
        if depth > MAX_DEPTH:
            raise mistake(bar, f"brackets may be at most {MAX_DEPTH} deep")
        tokens[position] = bar.becomes(role, "|" if role == "GIVEN" else bar.text)


def _conditions_later(tokens: list[Token], bars: list[int]) -> bool:
    """In P(X > 2|Y| | Z) the bar with room on both sides is the one that conditions."""

    def spaced(k: int) -> bool:
        return k + 1 < len(tokens) and tokens[k - 1].end < tokens[k].start and tokens[k].end < tokens[k + 1].start

    return not spaced(bars[0]) and any(map(spaced, bars[2::2]))
