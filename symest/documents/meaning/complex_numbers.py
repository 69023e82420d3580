"""The imaginary unit, as in a characteristic function or a spectrum. The engine's numbers are real."""

from collections.abc import Sequence

from sympy import Basic, Dummy, Expr, Function, I, Symbol, cos, exp, expand, im, powsimp, re, sin, sqrt

from symest.algebra.expr.binders import BINDERS
from symest.documents.context import letters
from symest.documents.trees import called, moment_call, nodes_in
from symest.model.quantities import Quantity
from symest.notation import Node

UNIT = Symbol("i")


def imaginary_unit(formulas: Sequence[Node]) -> str | None:
    """The i or the j that stands in an exponential, and is nowhere an index, a count or the value of a variable."""
    nodes = nodes_in(formulas)
    exponents = [node.children[1] for node in nodes if node.kind == "power" and node.children[0].is_name("e")]
    exponents += [node.children[1] for node in nodes if (call := called(node)) and call.name.letter == "exp"]
    counts = [node.children[1] for node in nodes if node.kind == "subscript"]
    counts += [limit for node in nodes if node.kind in ("operator", "integral") for limit in node.children[:2]]
    counts += [node for node in nodes if node.kind in ("factorial", "binomial", "relation")]
    raised, counted = ({node.text for node in nodes_in(trees) if node.kind == "name"} for trees in (exponents, counts))
    return next((text for text in letters.IMAGINARY_UNITS if text in raised - counted), None)


def modulus(number: Expr) -> Expr:
    """The modulus of a complex number. It is an unknown function where the parts cannot be told."""
    parts = _parts(number * number.xreplace({UNIT: -UNIT}))
    return sqrt(parts[0]) if parts and parts[1] == 0 else Function("modulus")(number)


def is_plain_algebra(formulas: Sequence[Node]) -> bool:
    """Whether the formulas have no sum, integral or moment, so that each has a real and an imaginary part."""
    return not any(node.kind in ("operator", "integral", "dots") or moment_call(node) for node in nodes_in(formulas))


def in_parts(value: Basic) -> Basic:
    """The value as a + b i with real a and b, where those can be told."""
    parts = _parts(value) if isinstance(value, Expr) and value.has(UNIT) else None
    return parts[0] + UNIT * parts[1] if parts else value


def _parts(number: Expr) -> tuple[Expr, Expr] | None:
    if number.has(Quantity, *BINDERS):
        return None
    real = {part: Dummy(real=True) for part in _real_parts(number)}
    parts = powsimp(expand(number.xreplace(real).xreplace({UNIT: I}))).as_real_imag()
    if any(part.has(re, im, I) or part.atoms(Function) - part.atoms(sin, cos, exp) for part in parts):
        return None
    back = {blank: part for part, blank in real.items()}
    return parts[0].xreplace(back), parts[1].xreplace(back)


def _real_parts(number: Basic) -> list[Basic]:
    """The largest parts that have no i, other than the numbers."""
    if not number.has(UNIT):
        return [] if number.is_Rational else [number]
    return [part for argument in number.args for part in _real_parts(argument)]
