"""Building the expression that a tree stands for."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from sympy import Abs, Add, Basic, Dummy, Expr, Max, Mul, Piecewise, S, Symbol, Tuple, ceiling, floor
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.values import Values
from symest.algebra.matrices import build as matrices
from symest.algebra.matrices.nodes import has_matrices, is_matrix
from symest.errors import InputError, SymestError
from symest.model.definedness import finite_where
from symest.model.quantities import has_quantity, is_event
from symest.model.sequences import Sequence
from symest.model.variables import at_subscripts, unfold
from symest.notation.formulas import arithmetic, calculus, ellipses, events, functions, names, operators
from symest.notation.formulas.scope import ReadingCaution, Scope
from symest.notation.numerals import MAX_DIGITS, decimal
from symest.notation.syntax.tree import (
    Name,
    Node,
    core_of,
    items_of,
    joined,
    literal,
    meaningless,
    mistake,
    spanning,
    with_core,
)


@dataclass
class Spread:
    """While a formula is read term by term, a sequence's bare name stands for its term at `index`.

    `sizes` has the size of each sequence that was met, or for an array the tuple of its sizes.
    """

    index: Symbol
    sizes: list[Any] = field(default_factory=list)

    @cached_property
    def indices(self) -> tuple[Symbol, ...]:
        """The indices of an array's general term."""
        return self.index, Dummy("j"), Dummy("k")

    def term_of(self, sequence: Sequence) -> Expr:
        """The general term of a sequence that the formula names."""
        if len(sequence.shape) == 1:
            self.sizes.append(sequence.size)
            return sequence[self.index]
        self.sizes.append(tuple(at_subscripts(size, self.indices) for size in sequence.general_shape))
        return at_subscripts(sequence.general_term, self.indices)

    def sequence(self, term: Expr) -> Sequence:
        """The sequence whose general term was built."""
        size = self.sizes[0]
        return Sequence(term, size, self.indices[: len(size)] if isinstance(size, tuple) else self.index)


class Builder:
    """`build(node)` is the node's meaning. `defined_where` gathers the domains that SymPy would cancel away."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.bound: dict[str, Basic] = {}
        self.defined_where: list[Boolean] = []
        self.derivatives: list[tuple[Expr, Expr]] = []  # each as it was asked, with its value
        # That each clause of an event has a value wherever the clauses before it leave the event open.
        self.clauses_defined: list[Boolean] = []
        self.warnings: list[ReadingCaution] = []
        self.spread: Spread | None = None

    def __call__(self, node: Node) -> Basic:
        try:  # as `placed` does, which is too slow for every node
            value = self.scope.special(node, self)
            if value is None:
                value = _MEANINGS.get(node.kind, _misplaced)(node, self)
        except InputError:
            raise
        except SymestError as error:
            raise meaningless(node, error.message) from None
        if value is S.NaN or value is S.ComplexInfinity:
            raise mistake(node, "this has no value")
        return value

    def expr(self, node: Node) -> Expr:
        """A scalar or a matrix."""
        value = self(node)
        if is_event(value):
            raise mistake(node, "a condition cannot stand for a number", "its indicator is I(condition)")
        if not isinstance(value, Expr) and not is_matrix(value):
            raise mistake(node, "a single value is needed here")
        return value

    def scalar(self, node: Node) -> Expr:
        value = matrices.collapse(self.expr(node))
        if is_matrix(value):
            raise mistake(node, "a scalar is needed here, not a matrix")
        return value

    def position(self, node: Node) -> Expr:
        """An index, a limit or a size. A defined name in it gives way to its value."""
        with self.spreading(None):
            return unfold(self.scalar(node))

    def event(self, node: Node) -> Boolean:
        with placed(node):
            return events.event(node, self)

    def indices(self, subscript: Node) -> tuple[Expr, ...]:
        """The positions in a subscript: x_{ij} and x_{i,j} have two, and x_{2i} has one."""
        parts = items_of(subscript, "list")
        if subscript.kind == "juxtaposed" and subscript.children[0].kind != "number":
            parts = subscript.children
        return tuple(map(self.position, parts))

    def sequence(self, node: Node) -> Sequence:
        """A formula in whole sequences, taken term by term."""
        term, spread = self.termwise(node)
        if not spread.sizes:
            raise mistake(node, "a sample or a sequence is needed here")
        return spread.sequence(term)

    def termwise(self, node: Node) -> tuple[Basic, Spread]:
        """The general term of `node`. The spread has no sizes when there is no whole sequence in it."""
        taken = {part.text for part in node.walk()} | set(self.bound) | {self.spread and self.spread.index.name}
        spread = Spread(operators.unused_index(taken))
        with self.spreading(spread), self.gathering() as conditions:
            term = self(node)
        if len(set(spread.sizes)) > 1:
            raise mistake(node, f"sequences of sizes {spread.sizes[0]} and {spread.sizes[-1]} cannot be combined")
        self.defined_where += operators.for_every(conditions, spread.index, whole=True)
        return term, spread

    def require(self, condition: Boolean) -> None:
        if condition not in self.defined_where:
            self.defined_where.append(condition)

    def require_finite(self, operation: type, operands: list[Expr]) -> None:
        """Keep the condition that a quantity is finite, where this sum or product cancels it. A text takes it to be."""
        if not self.scope.loose and not any(map(is_matrix, operands)):
            self.defined_where += finite_where(operation, operands)

    def warn(self, code: str, message: str, node: Node) -> None:
        self.warnings.append(ReadingCaution(code, message, node))

    def choose(self, node: Node, *readings: Node) -> Node:
        reading = self.scope.choose(node, readings)
        self.warn("ambiguous", "this can be bracketed in two ways", node)
        return reading

    @contextmanager
    def binding(self, values: Mapping[str, Basic]) -> Iterator[None]:
        before, self.bound = self.bound, {**self.bound, **values}
        try:
            yield
        finally:
            self.bound = before

    @contextmanager
    def spreading(self, spread: Spread | None) -> Iterator[None]:
        before, self.spread = self.spread, spread
        try:
            yield
        finally:
            self.spread = before

    @contextmanager
    def gathering(self) -> Iterator[list[Boolean]]:
        """Keep apart the conditions that arise meanwhile."""
        before, self.defined_where = self.defined_where, []
        try:
            yield self.defined_where
        finally:
            self.defined_where = before

    def factors(self, node: Node) -> list[Node]:
        """The factors of a juxtaposed run. A call is its value, or two factors where its head is no function."""
        self.scope.check_run(items_of(node, "juxtaposed"))
        found: list[Node] = []
        for item in items_of(node, "juxtaposed"):
            call = core_of(item)
            if call.kind != "call":
                found.append(item)
            elif item is not call and (value := self.scope.special(item, self)) is not None:
                found.append(literal(value, item))
            else:
                found += self._call_factors(item, call)
        return found

    def _call_factors(self, item: Node, call: Node) -> list[Node]:
        if (reading := functions.rescripted(item, self)) is not item:
            return self.factors(reading)
        with placed(call):
            value = self.scope.special(call, self)
            value = functions.applied(call, self) if value is None else value
        if value is None:
            return [call.children[0], *self.factors(with_core(item, call.children[1]))]
        return [with_core(item, literal(value, call))]


@contextmanager
def placed(node: Node) -> Iterator[None]:
    """The model's complaints, at the place that caused them."""
    try:
        yield
    except InputError:
        raise
    except SymestError as error:
        raise meaningless(node, error.message) from None


def _misplaced(node: Node, build: Builder) -> Basic:
    what = {"dots": "these dots", "given": "this bar", "pair": "this colon"}.get(node.kind, "this")
    raise mistake(node, f"{what} cannot be read here")


def _number(node: Node, build: Builder) -> Expr:
    value = decimal(node.text)
    if value is None:
        raise mistake(node, f"a number may be written with at most {MAX_DIGITS:,} digits")
    if node.text[0] == "0" and node.text[1:2].isdigit():
        raise mistake(node, f"the number {node.text} starts with 0", "use a point for decimals, and no thousands mark")
    return value


def _add(node: Node, build: Builder) -> Expr:
    terms = operators.with_long_sums(node.children, build) if build.scope.loose else node.children
    if any(term.kind == "dots" for term in terms):
        return matrices.plus(*ellipses.series(node, terms, build))
    values = [build.expr(term) for term in terms]
    build.require_finite(Add, values)
    return matrices.plus(*values) if any(map(is_matrix, values)) else Add(*values)


def _times(values: list[Expr]) -> Expr:
    return matrices.times(*values) if any(map(is_matrix, values)) else Mul(*values)


def _product(node: Node, build: Builder) -> Expr:
    runs = [run for factor in items_of(node, "product") for run in _divided(factor, build)]
    if any(item.kind == "dots" for run in runs for item in items_of(run, "juxtaposed")):
        return _times(ellipses.product(node, runs, build))
    values = [build.expr(factor) for run in runs for factor in build.factors(run)]
    build.require_finite(Mul, values)
    return _times(values)


def _divided(factor: Node, build: Builder) -> list[Node]:
    """a/b c has two readings."""
    if factor.kind != "over":
        return [factor]
    sign, divisor = (
        (factor.children[0], factor.children[0].children[0]) if _is_negated(factor) else (None, factor.children[0])
    )
    first, *rest = build.factors(divisor)
    whole = spanning("group", joined("juxtaposed", [first, *rest]), text="{}") if rest else first
    whole, first = (replace(sign, children=(part,), end=part.end) if sign else part for part in (whole, first))
    if not rest:
        return [factor.with_children(first)]
    readings = factor.with_children(whole), spanning("product", factor.with_children(first), *rest)
    if rest[0].kind in ("operator", "integral"):
        readings = readings[::-1]
    return list(items_of(build.choose(factor, *readings), "product"))


def _is_negated(factor: Node) -> bool:
    return factor.children[0].kind == "negative"


def _over(node: Node, build: Builder) -> Expr:
    return _quotient(S.One, node.children[0], build)


def _quotient(numerator: Expr, divisor: Node, build: Builder) -> Expr:
    denominator = matrices.collapse(build.expr(divisor))
    with placed(divisor):
        arithmetic.nonzero(denominator, build.require)
    if has_quantity(denominator) and not is_matrix(denominator):
        build.require_finite(Mul, [numerator, 1 / denominator])
    return matrices.divide(numerator, denominator)


def _power(node: Node, build: Builder) -> Expr:
    if core_of(node).kind == "call":
        return _product(node, build)
    base, exponent = build.expr(node.children[0]), node.children[1]
    if exponent.is_name("plus", "minus") and not build.scope.loose and not is_matrix(base):
        return Max(base if exponent.text == "plus" else -base, 0, evaluate=False)
    transposes = exponent.is_name("T") or (exponent.is_name("t") and is_matrix(base))
    if transposes and has_matrices(base):
        return matrices.transpose(base)
    if transposes and build.scope.loose and not base.is_number and not build.scope.is_value(Name("T")):
        raise mistake(node, "this is transposed, but is not known to be a matrix")
    if is_matrix(base) and exponent.kind == "negative" and exponent.children[0].is_name("T"):
        return matrices.inverse(matrices.transpose(base))
    return arithmetic.power(base, build.expr(exponent), build.require)


def _prime(node: Node, build: Builder) -> Expr:
    if core_of(node).kind == "call":
        return _product(node, build)
    base = build.expr(node.children[0])
    if not has_matrices(base):
        raise mistake(node, "a prime transposes, and this is not a matrix")
    return matrices.transpose(base)


def _factorial(node: Node, build: Builder) -> Expr:
    if core_of(node).kind == "call":
        return _product(node, build)
    if node.children[0].kind == "factorial":
        raise mistake(node, "a double factorial cannot be read", "write the factorial of a factorial as (n!)!")
    return arithmetic.factorial(build.scalar(node.children[0]))


def _subscript(node: Node, build: Builder) -> Basic:
    return _product(node, build) if core_of(node).kind == "call" else names.meaning(node, build)


def _root(node: Node, build: Builder) -> Expr:
    degree = build.scalar(node.children[1]) if node.children[1:] else S(2)
    arithmetic.nonzero(degree, build.require)
    return arithmetic.power(build.expr(node.children[0]), 1 / degree, build.require)


def _binomial(node: Node, build: Builder) -> Expr:
    top, bottom = node.children
    if bottom.kind == "list":
        return arithmetic.factorial(build.scalar(top)) / Mul(*ellipses.factorials(bottom, build))
    return arithmetic.binomial(build.scalar(top), build.scalar(bottom))


def _group(node: Node, build: Builder) -> Basic:
    content = node.children[0]
    if node.text in ("()", "[]", "{}", "set"):
        return build(content)
    if node.text == "angle" and len(items_of(content)) == 2:
        left, right = map(build.expr, content.children)
        return matrices.times(matrices.transpose(left), right)
    if node.text in ("floor", "ceiling"):
        return arithmetic.exactly(floor if node.text == "floor" else ceiling)(build.scalar(content))
    if node.text not in ("abs", "norm"):
        return _misplaced(node, build)
    value = matrices.collapse(build.expr(content))
    if not is_matrix(value):
        return arithmetic.exactly(Abs)(value)
    return matrices.determinant(value) if node.text == "abs" and value.rows == value.cols else matrices.norm(value)


def _list(node: Node, build: Builder) -> Tuple:
    return Tuple(*ellipses.listed(node, build))


def _matrix(node: Node, build: Builder) -> Expr:
    return matrices.written_out([build.expr(cell) for cell in row.children] for row in node.children)


def _cases(node: Node, build: Builder) -> Expr:
    pieces = []
    for row in node.children:
        if len(row.children) != 2:
            raise mistake(row, "a case needs a value and a condition")
        value, condition = row.children
        otherwise = condition.is_name("otherwise", "else", "elsewhere", "ow")
        with build.gathering():
            pieces.append((build.scalar(value), S.true if otherwise else build.event(condition)))
    return Piecewise(*pieces)


def _literal(node: Node, build: Builder) -> Basic:
    return Tuple(*node.value) if isinstance(node.value, Values) else node.value


_MEANINGS = {
    "number": _number,
    "literal": _literal,
    "name": names.meaning,
    "accent": names.meaning,
    "subscript": _subscript,
    "power": _power,
    "prime": _prime,
    "factorial": _factorial,
    "add": _add,
    "negative": lambda node, build: _times([S.NegativeOne, build.expr(node.children[0])]),
    "product": _product,
    "juxtaposed": _product,
    "call": _product,
    "over": _over,
    "fraction": lambda node, build: _quotient(build.expr(node.children[0]), node.children[1], build),
    "root": _root,
    "binomial": _binomial,
    "group": _group,
    "list": _list,
    "matrix": _matrix,
    "cases": _cases,
    "operator": operators.meaning,
    "integral": calculus.integral,
    "derivative": calculus.derivative,
    "evaluated": calculus.evaluated,
    "relation": events.event,
    "and": events.event,
    "or": events.event,
    "not": events.event,
}
