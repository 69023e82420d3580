"""The usual meaning of a call: a function, a statistic of a sequence, or a quantity."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import sympy
from sympy import Abs, Add, Basic, Expr, Max, Min, Mul, S, Symbol, Tuple

from symest.algebra.expr.binders import is_a_sum_of_numbers
from symest.algebra.expr.conditions import Indicator
from symest.algebra.expr.reductions import CountDistinct, Median
from symest.algebra.matrices import build as matrices
from symest.algebra.matrices.nodes import is_matrix
from symest.model.sequences import Sequence
from symest.model.variables import POSITION
from symest.model.vectors import as_matrix
from symest.notation.formulas import arithmetic, ellipses, events, operators, quantities
from symest.notation.formulas.scope import Call
from symest.notation.syntax.tree import Name, Node, bare, items_of, joined, mistake, name_of, spanning

if TYPE_CHECKING:
    from symest.notation.formulas.builder import Builder

WITHOUT_ARGUMENTS = ("Likelihood", "LogLikelihood")
MAX_COMPARED = 30

_SCALAR: dict[str, Callable[..., Expr]] = {
    "exp": arithmetic.exponential,
    "factorial": arithmetic.factorial,
    "gamma": arithmetic.gamma,
    "Gamma": arithmetic.gamma,
    "digamma": lambda x: arithmetic.polygamma(0, x),
    "trigamma": lambda x: arithmetic.polygamma(1, x),
    "Phi": lambda x: (1 + sympy.erf(x / sympy.sqrt(2))) / 2,
    "abs": arithmetic.exactly(Abs),
    "floor": arithmetic.exactly(sympy.floor),
    "ceiling": arithmetic.exactly(sympy.ceiling),
    "sign": arithmetic.exactly(sympy.sign),
    "arcsin": sympy.asin,
    "arccos": sympy.acos,
    "arctan": sympy.atan,
    **{name: getattr(sympy, name) for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "erf")},
}
_OF_MATRIX = {"tr": matrices.trace, "det": matrices.determinant, "rank": matrices.rank}
_OF_SEQUENCE: dict[str, Callable[[Sequence], Expr]] = {
    "svar": lambda sequence: sequence.var(1),
    **{name: getattr(Sequence, name) for name in ("sum", "prod", "mean", "max", "min", "median", "range", "distinct")},
}
_OF_ITEMS: dict[str, Callable[..., Expr]] = {
    "sum": Add,
    "prod": Mul,
    "mean": lambda *items: Add(*items) / len(items),
    "max": Max,
    "min": Min,
    "median": lambda *items: Median(POSITION, (POSITION, 1, len(items))).of(list(items)),
    "range": lambda *items: Max(*items) - Min(*items),
    "distinct": CountDistinct,
    "svar": lambda *items: Add(*((item - Add(*items) / len(items)) ** 2 for item in items)) / (len(items) - 1),
}


def call_of(node: Node) -> Call | None:
    """The parts of a call node, unless its head is no name."""
    head, argument = node.children
    primes, power = 0, None
    while head.kind == "prime" or (head.kind == "power" and power is None):
        primes, power = (primes + 1, power) if head.kind == "prime" else (primes, head.children[1])
        head = head.children[0]
    name = name_of(head)
    content = argument.children[0] if argument.is_group("()", "[]", "{}", "set") else argument
    first, *given = items_of(content, "given")
    conditions = tuple(item for part in given for item in items_of(part))
    return Call(name, primes, power, items_of(first), conditions, node) if name else None


def applied(node: Node, build: Builder) -> Basic | None:
    """The value of a call, or None where it is a product."""
    head, argument = node.children
    call = call_of(node)
    if call is None:
        return Indicator(build.event(argument)) if head.kind in ("accent", "number") else None
    if call.name.spelling in build.bound:
        return None
    if argument.kind != "group" and (reading := _shortened(node, build)) is not None:
        return build(reading)
    value = build.scope.call(call, build)
    if value is not None or build.scope.is_value(call.name):
        return value
    value = None if call.primes or call.name.accents else _known(call, build)
    if value is None and (call.given or len(call.arguments) > 1):
        raise mistake(head, f"{call.name.spelling} is not a known function")
    if value is None or call.power is None:
        return value
    exponent = build.scalar(call.power)
    if not (exponent.is_Integer and exponent > 0):
        raise mistake(call.power, "an inverse function cannot be read", "for a reciprocal, write 1/f(x)")
    return arithmetic.power(value, exponent, build.require)


def _shortened(node: Node, build: Builder) -> Node | None:
    """log x y may be log(x y) or (log x) y. With a number first, as in log 2 pi, an author means the whole."""
    head, argument = node.children
    first, *rest = build.factors(argument)
    if not rest:
        return None
    whole = node.with_children(head, spanning("group", joined("juxtaposed", [first, *rest]), text="()"))
    if first.kind == "number" and build.scope.loose:
        return whole
    short = spanning("juxtaposed", spanning("call", head, spanning("group", first, text="()")), *rest)
    return build.choose(node, *((short, whole) if rest[0].kind == "group" else (whole, short)))


def rescripted(item: Node, build: Builder) -> Node:
    """An author's E(X - mu)^2 and log (1 - p)^k have the power inside. E[X - mu]^2 may have."""
    if not build.scope.loose or item.kind not in ("power", "factorial") or item.children[0].kind != "call":
        return item
    head, argument = item.children[0].children
    call = call_of(item.children[0])
    if call is None or call.given or len(call.arguments) > 1:
        return item
    is_round = argument.is_group("()")
    if not is_round and not (call.name.letter == "E" and argument.is_group("[]")):
        return item
    exponent = item.children[-1]
    if call.name.letter in ("log", "ln"):
        inside = item.kind == "factorial" or exponent.text != "2"
    elif call.name.letter == "exp":
        inside = False
    elif call.name.letter == "E" and call.arguments[0].kind == "add" and not exponent.is_name("T"):
        inside = is_round and not build.scope.is_value(call.name)
    else:
        return item
    inner = spanning("call", head, spanning("group", item.with_children(argument, *item.children[1:]), text="[]"))
    outer = item.with_children(spanning("group", item.children[0], text="{}"), *item.children[1:])
    return build.choose(item, *((inner, outer) if inside else (outer, inner)))


def _known(call: Call, build: Builder) -> Basic | None:
    letter, subscript = call.name.letter, call.name.subscript
    if letter in ("I", "indicator"):
        return _indicator(call, build)
    if letter in quantities.NAMES or (letter, call.name.font) == ("V", "blackboard"):
        return quantities.quantity(call, build)
    if letter in ("log", "ln"):
        return _logarithm(call, build)
    if subscript is not None:
        return None
    if letter in _OF_SEQUENCE:
        return _statistic(call, build)
    if letter == "scov":
        first, second = map(build.sequence, arguments(call, 2))
        return first.cov(second, ddof=1)
    if letter == "diag":
        return _diagonal(call, build)
    if letter in _OF_MATRIX:
        return _OF_MATRIX[letter](*map(build.expr, arguments(call, 1)))
    return _of_scalars(call, build)


def _of_scalars(call: Call, build: Builder) -> Expr | None:
    letter = call.name.letter
    if letter in _SCALAR and (letter != "gamma" or not build.scope.loose):
        return _SCALAR[letter](*map(build.scalar, arguments(call, 1)))
    if letter == "sqrt":
        return arithmetic.power(build.expr(*arguments(call, 1)), S.Half, build.require)
    if letter == "logit":
        (p,) = map(build.scalar, arguments(call, 1))
        return arithmetic.logarithm(p / (1 - p), build.require)
    if letter == "binomial":
        return arithmetic.binomial(*map(build.scalar, arguments(call, 2)))
    if letter == "Beta" or (letter in ("B", "beta") and len(call.arguments) == 2):
        a, b = map(build.scalar, arguments(call, 2))
        return arithmetic.gamma(a) * arithmetic.gamma(b) / arithmetic.gamma(a + b)
    return None


def arguments(call: Call, count: int, conditional: bool = False) -> tuple[Node, ...]:
    if len(call.arguments) != count:
        wanted = "one argument" if count == 1 else f"{count} arguments"
        raise mistake(call.node, f"{call.name.letter} takes {wanted}, not {len(call.arguments)}")
    if call.given and not conditional:
        raise mistake(call.given[0], f"{call.name.letter} takes nothing after a bar")
    return call.arguments


def likelihood(name: Name, build: Builder) -> Basic:
    return quantities.quantity(Call(name, 0, None, (), (), name.node), build)


def _logarithm(call: Call, build: Builder) -> Expr:
    bases = [call.name.subscript] if call.name.subscript else call.arguments[1:2]
    written = arguments(call, 1 if call.name.subscript else 1 + len(bases))[0]
    value = arithmetic.logarithm(build.scalar(written), build.require)
    for base in bases:
        scale = arithmetic.logarithm(build.scalar(base), build.require)
        arithmetic.nonzero(scale, build.require)
        value /= scale
    return value


def _indicator(call: Call, build: Builder) -> Expr | None:
    """I(X > 0), or I_{(0, 1)}(x). With no condition in its bracket, I is the identity matrix."""
    subscript = call.name.subscript
    if subscript is not None and subscript.kind == "group" and subscript.children[0].kind == "list":
        return Indicator(events.member(build.scalar(*arguments(call, 1)), subscript, build))
    if subscript is None and not call.given and bare(call.arguments[0]).kind in ("relation", "and", "or", "not"):
        return Indicator(build.event(joined("list", call.arguments)))
    return None


def _diagonal(call: Call, build: Builder) -> Expr:
    sequence = _as_sequence(call, build)
    if sequence is not None:
        return matrices.diagonal(as_matrix(sequence))
    entries = ellipses.listed(joined("list", call.arguments), build)
    if not all(isinstance(entry, Expr) for entry in entries) or (entries[1:] and any(map(is_matrix, entries))):
        raise mistake(call.node, "diag needs a column, or a list of scalars")
    if len(entries) == 1:
        return matrices.diagonal(entries[0])
    return matrices.written_out(
        [entry if j == k else 0 for j in range(len(entries))] for k, entry in enumerate(entries)
    )


def _statistic(call: Call, build: Builder) -> Expr:
    letter = call.name.letter
    arguments(call, len(call.arguments))
    sequence = _as_sequence(call, build)
    if sequence is not None:
        if not build.scope.loose and len(sequence.shape) == 1:
            operators.check_range(sequence.term, (sequence.index, S.One, sequence.size), build)
        if letter not in ("sum", "prod", "distinct"):
            operators.require_terms(sequence, 2 if letter == "svar" else 1, build)
        return _OF_SEQUENCE[letter](sequence)
    listing = joined("list", call.arguments)
    items = ellipses.listed(listing, build)
    if len(items) == 1 and isinstance(items[0], Tuple):
        items = list(items[0])
    if len(items) < 2:
        raise mistake(listing, f"{letter} needs a sample, a sequence or a list")
    if not all(isinstance(item, Expr) and not is_matrix(item) for item in items):
        raise mistake(listing, f"{letter} needs scalars")
    if (whole := _whole_sample(items, call, build)) is not None:
        return _OF_SEQUENCE[letter](whole)
    if letter in ("max", "min", "range") and sum(not item.is_Rational for item in items) > MAX_COMPARED:
        raise mistake(listing, f"at most {MAX_COMPARED} formulas can be compared", "use a sequence")
    if letter in ("max", "min", "range") and any(map(is_a_sum_of_numbers, items)):
        greatest, least = (kind(*items, evaluate=False) for kind in (Max, Min))
        return {"max": greatest, "min": least, "range": greatest - least}[letter]
    return _OF_ITEMS[letter](*items)


def _as_sequence(call: Call, build: Builder) -> Sequence | None:
    """The sequence in mean(X^2), in sum(X_i^2) or in max(X_1, ..., X_n)."""
    if any(argument.kind == "dots" for argument in call.arguments):
        listing = joined("list", call.arguments)
        return None if build.scope.writes_out(listing) else ellipses.sequence_of(listing, build)
    if len(call.arguments) > 1:
        return None
    (argument,) = call.arguments
    term, spread = build.termwise(argument)
    if isinstance(term, Expr) and spread.sizes:
        return spread.sequence(term)
    if is_matrix(term) and 1 in term.shape and call.name.letter != "diag":
        return Sequence(matrices.entry(term, spread.index), Mul(*term.shape), spread.index)
    free = set(operators.free_indices(argument)) - set(build.bound)
    if len(free) != 1 or not isinstance(term, Expr) or is_matrix(term):
        return None
    index = Symbol(free.pop())
    with build.binding({index.name: index}), build.gathering():
        return Sequence(build.scalar(argument), build.scope.size_near(argument, index), index)


def _whole_sample(items: list[Basic], call: Call, build: Builder) -> Sequence | None:
    """max(X_1, X_2) is max(X) when that is the whole sample."""
    name = name_of(call.arguments[0])
    sequence = build.scope.sequence(replace(name, subscript=None)) if name else None
    if sequence is None or sequence.shape != (len(items),) or set(sequence) != set(items):
        return None
    return operators.reindexed(sequence, build)
