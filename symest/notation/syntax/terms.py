"""Arranging a flat row of factors: what a function, a sum, an integral or a derivative applies to.

The row has factors, `join` nodes (*, x, /), `plus` nodes (+, -), and the `sign` of each big operator with its limits.
"""

from dataclasses import replace
from itertools import pairwise

from symest.notation.syntax.spelling import FUNCTIONS, PREFIX_FUNCTIONS
from symest.notation.syntax.tokens import Token
from symest.notation.syntax.tree import (
    Kind,
    Node,
    bare,
    core_of,
    items_of,
    joined,
    mistake,
    name_of,
    spanning,
    with_core,
)

EMPTY = Node("empty")
Row = list[Node]
_KNOWN = frozenset(FUNCTIONS.values())
_RAISED_HEADS = _KNOWN | {"chi", "Phi", "Gamma", "psi"}
_SIGNED: dict[str, Kind] = {"-": "negative", "/": "over", "+-": "plusminus", "-+": "minusplus"}
_EXTREMES = {"max": "max", "min": "min", "sup": "max", "inf": "min", "argmin": "argmin", "argmax": "argmax"}


def added(parts: Row, tex: bool) -> Node:
    """`parts` are signs and terms. An integral reaches past a sign when its differential comes later."""
    terms: Row = []
    signs: Row = []
    while parts:
        count = 1
        if parts[0].kind == "plus":
            signs.append(parts[0])
        elif len(parts) > 2 and parts[2].kind == "term" and _awaits_operand(parts[0].children[-1]):
            # In d/dx -f and min_x -f the minus is no subtraction.
            operand = spanning("group", added(parts[1:3], tex), text="{}")
            parts[:3] = [spanning("term", *parts[0].children, operand)]
            continue
        elif tex and parts[1:] and (whole := _with_whole_objective(parts)):
            parts[:] = [whole]
            continue
        else:
            row, count = _whole_integral(parts, tex)
            term = _term(row, tex)
            for sign in reversed(signs):
                term = signed(sign, term)
            terms.append(term)
            signs = []
        del parts[:count]
    return joined("add", terms)


def _with_whole_objective(parts: Row) -> Node | None:
    """The one term that `parts` make, if the first has an argmin: in a text, that reaches over all the later terms."""
    row = parts[0].children
    for place, item in enumerate(row[:-1]):
        if item.kind == "subscript" and item.children[0].is_name("argmin", "argmax"):
            objective = added([spanning("term", *row[place + 1 :]), *parts[1:]], tex=True)
            return spanning("term", *row[: place + 1], spanning("group", objective, text="{}"))
    return None


def _awaits_operand(item: Node) -> bool:
    return is_bare_derivative(item) or (item.kind == "subscript" and item.children[0].is_name(*_EXTREMES))


def signed(sign: Node | Token, operand: Node) -> Node:
    """`operand` under a minus, a plus-or-minus or a division sign. Any other sign leaves it as it is."""
    kind = _SIGNED.get(sign.text)
    return Node(kind, (operand,), "", sign.start, operand.end) if kind else operand


def _whole_integral(parts: Row, tex: bool) -> tuple[Row, int]:
    row = list(parts[0].children)
    integrals = [k for k, item in enumerate(row) if _is_integral(item)]
    if not integrals or _differentials(row):
        return row, 1
    for count, part in enumerate(parts[1:], 1):
        later = list(part.children)
        if any(map(_is_integral, later)):
            break
        if found := _differentials(later):
            first, last = row[integrals[-1] + 1 :], later[: found[0]]
            if last:
                body = added([spanning("term", *first), *parts[1:count], spanning("term", *last)], tex)
                return [*row[: integrals[-1] + 1], spanning("group", body, text="{}"), *later[found[0] :]], count + 1
    return row, 1


def _is_integral(item: Node) -> bool:
    return item.kind == "sign" and item.text == "integral"


def _differentials(row: Row) -> list[int]:
    """The places of each d that has a variable after it."""
    return [
        k
        for k, (item, after) in enumerate(pairwise(row))
        if item.is_name("d") and (name_of(core_of(after)) or after.is_group("()"))
    ]


def _term(row: Row, tex: bool) -> Node:
    """The first operator takes all that follows it, or for an integral all up to its differential."""
    if len(row) == 1 and row[0].kind in ("name", "number", "dots"):
        return row[0]
    row = _without_slashed_derivatives(row, ("partial", "d") if tex else ("partial",))
    for k, item in enumerate(row):
        if item.kind == "evaluation":
            return _term([spanning("evaluated", _term(row[:k], tex), *_placed(item)), *row[k + 1 :]], tex)
    for k, item in enumerate(row):
        rest = row[k + 1 :]
        if _is_integral(item):
            return _term([*row[:k], *_integral(item, rest, tex)], tex)
        if item.kind == "sign" and item.children == (EMPTY, EMPTY) and rest and _has_two_indices(rest[0]):
            return _term([*row[:k], *rest], tex)
        if item.kind == "sign":
            body, rest = _body(item, rest)
            whole = Node("operator", (*item.children, _term(body, tex)), item.text, item.start, body[-1].end)
            return _term([*row[:k], whole, *rest], tex)
        if rest and rest[0].kind != "join" and (whole_rest := _operator_like(item, rest, tex)):
            return _term([*row[:k], whole_rest], tex)
    return _product(row, tex)


def _without_slashed_derivatives(row: Row, signs: tuple[str, ...]) -> Row:
    """∂f/∂x is the fraction. It is spelled with one of the `signs`."""
    for k in range(1, len(row) - 2):
        if row[k].text == "/" and row[k].kind == "join" and row[k + 1].is_name(*signs):
            start = max((j for j in range(k) if core_of(row[j]).is_name(row[k + 1].text)), default=None)
            if start is not None and all(
                item.kind not in ("join", "plus", "sign", "evaluation") for item in row[start:k]
            ):
                top = joined("juxtaposed", _applied(row[start:k], tex=True))
                fraction = spanning("fraction", top, spanning("juxtaposed", *row[k + 1 : k + 3]))
                return [*row[:start], fraction, *_without_slashed_derivatives(row[k + 3 :], signs)]
    return row


def _has_two_indices(sign: Node) -> bool:
    """Two sum signs may share the one condition i != j."""
    sides = items_of(sign.children[0], "relation") if sign.kind == "sign" else ()
    return [side.text for side in sides] == ["i", "j"] and sign.children[0].text != "="


def _placed(sign: Node) -> list[Node]:
    return [replace(limit, start=sign.start, end=sign.end) if limit == EMPTY else limit for limit in sign.children]


def _body(sign: Node, rest: Row) -> tuple[Row, Row]:
    """A sum ends where another starts on the same index, so that Σ x_i / Σ y_i is a ratio of sums."""
    for k, item in enumerate(rest):
        if k and item.kind == "sign" and item.text != "integral" and _index_of(item) == _index_of(sign):
            while k and rest[k - 1].kind in ("join", "plus"):
                k -= 1
            if k and rest[k - 1].kind != "sign":
                return rest[:k], rest[k:]
    return rest, []


def _index_of(sign: Node) -> Node | None:
    return next((node for node in sign.children[0].walk() if node.kind == "name"), None)


def _operator_like(item: Node, rest: Row, tex: bool) -> Node | None:
    """max_i and d/dx are written as factors, but apply to the rest of their term."""
    if item.kind == "subscript" and item.children[0].is_name(*_EXTREMES):
        body = _term(rest, tex)
        return Node("operator", (item.children[1], EMPTY, body), _EXTREMES[item.children[0].text], item.start, body.end)
    if item.kind == "subscript" and item.children[0].is_name("partial", "nabla"):
        body = _term(rest, tex)
        return Node("derivative", (body, item.children[1]), "", item.start, body.end)
    derivative = _derivative(item)
    if derivative and derivative.children[0] == EMPTY:
        body = _term(rest, tex)
        return Node("derivative", (body, *derivative.children[1:]), derivative.text, item.start, body.end)
    return None


def _integral(sign: Node, rest: Row, tex: bool) -> Row:
    """The integral that `sign` opens, then the factors after its differential."""
    inner = next((k for k, item in enumerate(rest) if _is_integral(item)), None)
    found = _differentials(rest)
    if inner is not None and (not found or inner < found[0]):
        return _integral(sign, [*rest[:inner], *_integral(rest[inner], rest[inner + 1 :], tex)], tex)
    if not found:
        return _integral(sign, _differential_out(sign, rest), tex)
    body, variable, after = rest[: found[0]], rest[found[0] + 1], rest[found[0] + 2 :]
    if after and _is_measure(variable, after[0], body):
        variable, after = spanning("call", variable, after[0]), after[1:]
    if not body and after and not any(item.kind == "join" or item.is_name("d") for item in after):
        body, after = after, []
    body = body[:-1] if body and body[-1].kind == "join" and body[-1].text != "/" else body
    if body and body[-1].kind in ("join", "plus", "sign"):
        raise mistake(body[-1], "something is missing before the differential")
    integrand = _term(body, tex) if body else Node("number", (), "1", sign.start, sign.end)
    return [
        Node("integral", (*sign.children, integrand, variable), "", sign.start, max(variable.end, integrand.end)),
        *after,
    ]


def _is_measure(head: Node, bracket: Node, integrand: Row) -> bool:
    """Whether the differential is like dF(x): the integrand has the x, and not the F."""
    if not bracket.is_group("()") or not all(map(name_of, items_of(bracket.children[0]))):
        return False
    written = {node for item in integrand for node in item.walk()}
    return head not in written and (bracket.children[0] in written or _letter(head) in ("F", "P", "mu", "nu"))


def _differential_out(sign: Node, rest: Row) -> Row:
    """Move the dx of an integral of dx/x out of its fraction."""
    for k, item in enumerate(rest):
        top = list(items_of(item.children[0], "juxtaposed")) if item.kind == "fraction" else []
        if _differentials(top) == [len(top) - 2]:
            numerator = joined("juxtaposed", top[:-2] or [replace(top[0], kind="number", text="1")])
            return [*rest[:k], item.with_children(numerator, item.children[1]), *top[-2:], *rest[k + 1 :]]
    raise mistake(sign, "this integral has no differential", "end it with dx")


def _derivative(item: Node) -> Node | None:
    """The derivative that a fraction spells. Its body is empty in d/dx."""
    if item.kind != "fraction":
        return None
    top, bottom = (list(items_of(part, "juxtaposed")) for part in item.children)
    mark = core_of(top[0])
    bottom = _usual_denominator(top[0], bottom)
    if len(bottom) % 2 or not all(part.is_name("d", "partial") for part in (mark, *bottom[::2])):
        return None
    order = top[0].children[1].text if top[0].kind == "power" else "1" if top[0] == mark else ""
    if order not in ("1", "2", "3", "4"):
        return None
    variables = bottom[1::2]
    if len(variables) < int(order):
        variables = [repeated for variable in variables for repeated in _repeated(variable, int(order), len(variables))]
    if len(variables) != int(order):
        return None
    body = joined("juxtaposed", top[1:]) if top[1:] else EMPTY
    return Node("derivative", (body, *map(bare, variables)), mark.text, item.start, item.end)


def _usual_denominator(sign: Node, bottom: Row) -> Row:
    """The denominator of a derivative with this `sign` on top, where it is left out below or has the order on it."""
    if sign.is_name("partial") and len(bottom) == 1 and name_of(bottom[0]):
        return [sign, *bottom]
    if sign.kind == "power" and bottom[0] == sign and len(bottom) == 2 and name_of(bottom[1]):
        return [sign.children[0], sign.with_children(bottom[1], sign.children[1])]
    if sign.kind == "power" and bottom[0].is_name("partial") and len(bottom) == 3 and all(map(name_of, bottom[1:])):
        return [*bottom[:2], bottom[0], bottom[2]]
    return bottom


def is_bare_derivative(item: Node) -> bool:
    """Whether `item` is the fraction d/dx, with nothing to differentiate."""
    derivative = _derivative(item)
    return derivative is not None and derivative.children[0] == EMPTY


def _repeated(variable: Node, order: int, count: int) -> Row:
    """dx^2 is x twice. In a second derivative, d sigma^4 is sigma^2 twice."""
    if variable.kind != "power" or variable.children[1].text not in ("2", "3", "4"):
        return [variable]
    base, exponent = variable.children
    if (order, count, exponent.text) == (2, 1, "4"):
        return [variable.with_children(base, replace(exponent, text="2"))] * 2
    return [base] * int(exponent.text)


def _product(row: Row, tex: bool) -> Node:
    """Runs of juxtaposed factors, joined by explicit signs."""
    runs: list[Row] = [[]]
    marks: list[Row] = [[]]
    for item in row:
        if item.kind == "join":
            runs.append([])
            marks.append([])
        (marks if item.kind in ("join", "plus") else runs)[-1].append(item)
    factors = []
    for run, signs in zip(runs, marks, strict=True):
        factor = joined("juxtaposed", _applied([_completed(item) for item in run], tex))
        for sign in reversed(signs):
            factor = signed(sign, factor)
        factors.append(factor)
    return joined("product", factors)


def _completed(item: Node) -> Node:
    """A derivative in place of its fraction, and an evaluation in place of brackets with limits."""
    core = core_of(item)
    derivative = _derivative(core)
    if derivative and derivative.children[0] != EMPTY:
        return with_core(item, derivative)
    inner, upper = item.children if item.kind == "power" else (item, replace(EMPTY, start=item.end, end=item.end))
    if inner.kind == "subscript" and inner.children[0] == core and core.kind == "group":
        lower = inner.children[1]
        is_infinite = any(part.is_name("oo") for end in (lower, upper) for part in end.walk())
        is_no_position = core.text in ("()", "set") and (lower.text == "0" or is_infinite) and upper.text != "2"
        both_ends = item.kind == "power" and (core.text == "[]" or is_no_position) and not upper.is_name("T")
        if both_ends or core.text == "evaluated" or (lower.kind == "relation" and core.text != "set"):
            return Node("evaluated", (core.children[0], lower, upper), "", item.start, item.end)
    return item


def _applied(run: Row, tex: bool) -> Row:
    """Join each name to the bracket after it, and each function to the factors that it applies to."""
    after: Row = []  # the factors to the right, nearest last
    for item in reversed(run):
        if after and item.kind == after[-1].kind == "number" and item.end != after[-1].start:
            raise mistake(
                spanning("juxtaposed", item, after[-1]),
                "two numbers stand side by side",
                "put a comma or * between them",
            )
        if after and _takes_bracket(item, after[-1], tex):
            following = after.pop()
            item = with_core(following, spanning("call", item, core_of(following)))
        elif after and not tex and (raised := _call_in_exponent(item, after[-1])):
            item, _ = raised, after.pop()
        elif after and _is_prefix(item, after[-1]):
            argument = [after.pop()]
            while after and _goes_on(item, argument[-1], after[-1]):
                argument.append(after.pop())
            item = spanning("call", item, joined("juxtaposed", argument))
        after.append(item)
    return after[::-1]


def _letter(item: Node) -> str:
    name = name_of(core_of(item))
    return name.letter if name else ""


def _takes_bracket(item: Node, following: Node, tex: bool) -> bool:
    letter, bracket = _letter(item), core_of(following)
    if item.kind == "factorial" or letter in ("partial", "oo") or bracket.kind != "group":
        return False
    if (item.kind, item.text, bracket.text) == ("number", "1", "set"):
        return bracket.children[0].kind == "relation"
    if _is_indicator(item):
        return bracket.text in ("()", "[]", "set", "{}")
    if letter in _KNOWN and bracket.text in ("set", "{}"):
        return True
    if (
        not letter
        or bracket.text not in ("()", "[]")
        or (letter == "d" and bracket.children[0].kind not in ("list", "given"))
    ):
        return False
    return item.kind != "power" or letter in _RAISED_HEADS or bracket.children[0].kind in ("list", "given")


def _is_indicator(item: Node) -> bool:
    core = core_of(item)
    return (core.kind == "accent" and core.children[0].text == "1") or (item.kind != "power" and _letter(item) == "I")


def _call_in_exponent(item: Node, following: Node) -> Node | None:
    """Typed plainly, 2^sum(X) has the whole call as its exponent."""
    if item.kind != "power" or not core_of(following).is_group("()"):
        return None
    base, exponent = item.children
    head = exponent.children[0] if exponent.kind == "negative" else exponent
    if not head.is_name(*_KNOWN):
        return None
    call = with_core(following, spanning("call", head, core_of(following)))
    return spanning("power", base, call if head is exponent else spanning("negative", call))


def _is_prefix(item: Node, following: Node) -> bool:
    name = name_of(core_of(item))
    if name is None:
        return False
    if name.letter == "E":
        return name.font == "blackboard" or (item.is_name("E") and following.kind in ("operator", "integral"))
    return name.letter in PREFIX_FUNCTIONS | {"Var", "Cov"}


def _goes_on(function: Node, last: Node, following: Node) -> bool:
    """Whether the argument of a function without brackets takes in the factor that follows its `last` one.

    A trace is taken of a whole product of matrices, up to the next trace or determinant.
    """
    if _letter(function) == "tr":
        core = core_of(following)
        is_moment = core.kind == "call" and _letter(core.children[0]) in ("E", "Var", "Cov")
        return is_moment or core.is_group("()", "[]") or not _ends_argument(following)
    return not _ends_argument(last, first=True) and not _ends_argument(following)


def _ends_argument(item: Node, first: bool = False) -> bool:
    """log x takes in plain letters and numbers, and stops at a bracket, a fraction, a function or a sum."""
    core = core_of(item)
    if core.kind == "call":
        return first or _letter(core.children[0]) in _KNOWN | {"E", "P", "Gamma"}
    return core.kind not in ("name", "number", "accent", "root")
