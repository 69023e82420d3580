"""Whether each part of a formula is a scalar, a column, a row or a matrix, when no sizes are asked for."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Literal, NamedTuple

from symest.documents.context import letters
from symest.documents.context.statements import Meaning, Shape
from symest.documents.meaning.arrays import factors_of, scalar_names
from symest.documents.trees import (
    BUILT_IN,
    called,
    is_mean,
    is_numbered,
    is_term,
    is_transpose,
    is_zero,
    key_of,
    listed_terms,
    moment_call,
    names_in,
    nodes_in,
    subscript_parts,
)
from symest.errors import InputError
from symest.notation import Call, Name, Node, name_of
from symest.notation.syntax.tree import bare, items_of

if TYPE_CHECKING:
    from symest.documents.meaning.symbol_table import SymbolTable

MAX_ASSIGNMENTS = 300
# Texts differ on whether a gradient is a column or a row.
_GRADIENT = "∇"


class Axes(NamedTuple):
    """Whether a value has more than one row, and more than one column."""

    rows: bool = False
    columns: bool = False

    @property
    def flipped(self) -> Axes:
        return Axes(self.columns, self.rows)


SCALAR, COLUMN, ROW, MATRIX = Axes(), Axes(rows=True), Axes(columns=True), Axes(rows=True, columns=True)


class Unconformable(InputError):
    """The parts of the `formulas` do not fit together."""

    def __init__(self, *formulas: Node) -> None:
        super().__init__("these matrices do not fit together", 1, formulas[0].start + 1)
        self.formulas = formulas


def axes_in(symbols: SymbolTable) -> AxesOfParts | None:
    """The likeliest axes of the names under which the derivation is well formed. None if there are none."""
    options = _Options(symbols)
    sides = [side for tree in symbols.trees for side in items_of(tree, "relation")]
    meanings = (meaning for meaning in symbols.knowledge.every(Meaning) if not listed_terms(meaning.body))
    equations = [sides, *(meaning.trees for meaning in meanings)]
    waiting: deque[dict[str, int]] = deque([{}])
    tried: set[frozenset[tuple[str, int]]] = set()
    while waiting and len(tried) < MAX_ASSIGNMENTS:
        chosen = waiting.popleft()
        if frozenset(chosen.items()) in tried:
            continue
        tried.add(frozenset(chosen.items()))
        axes = AxesOfParts(symbols, options, chosen)
        try:
            for equation in equations:
                axes.alike(equation)
        except Unconformable as error:
            waiting += ({**chosen, key: chosen.get(key, 0) + 1} for key in options.open_in(error.formulas, chosen))
        else:
            return axes
    return None


def shapes_by_axes(symbols: SymbolTable) -> list[Shape]:
    """The kind of each name, by its axes. Nothing if those cannot be told, or if some name is a row."""
    axes = axes_in(symbols)
    if axes is None:
        return []
    kinds: dict[Axes, Literal["scalar", "vector", "matrix"]] = {SCALAR: "scalar", COLUMN: "vector", MATRIX: "matrix"}
    names = [name for tree in symbols.formulas for name in names_in(tree) if name.letter != "I"]
    heads = {call.name for node in nodes_in(symbols.formulas) if symbols.functions(node) and (call := called(node))}
    plain = (name for name in names if name not in heads and not (is_term(name) and subscript_parts(name)[1:]))
    found = {name: axes.of(name.node) for name in plain}
    if ROW in found.values():
        return []
    return [Shape(key_of(name), kinds[own], of_terms=is_term(name)) for name, own in found.items()]


class _Options:
    """The axes that each name may have, the likeliest first. None is offered that would let a matrix commute."""

    def __init__(self, symbols: SymbolTable) -> None:
        self.symbols = symbols
        self.nodes = [node for tree in symbols.formulas for node in tree.walk()]
        self.scalars = {*scalar_names(symbols.formulas), *letters.SCALARS}
        self.products = [factors for node in self.nodes if (factors := factors_of(node, symbols.functions))[1:]]
        self.by_key: dict[str, tuple[Axes, ...]] = {_GRADIENT: (COLUMN, ROW)}

    def key(self, node: Node) -> str | None:
        """What the axes of a name, a function's value or a part that is not understood are kept under."""
        call = called(node)
        if name := name_of(node):
            return _key_of(name)
        if call and self.symbols.functions(node) is True and not _is_standard(call):
            return _key_of(call.name) + "'" * call.primes + "()"
        return node.text if node.kind == "opaque" else None

    def of(self, node: Node, key: str) -> tuple[Axes, ...]:
        if key not in self.by_key:
            self.by_key[key] = self._options(node, key)
        return self.by_key[key]

    def open_in(self, formulas: Sequence[Node], chosen: Mapping[str, int]) -> list[str]:
        """The keys in the formulas, and in the functions that they call, that have another option left."""
        bodies = [body for tree in formulas for node in tree.walk() if (body := self.symbols.functions(node))]
        trees = [*formulas, *(body for body in bodies if isinstance(body, Node))]
        nodes = (node for tree in trees for node in tree.walk())
        keys = dict.fromkeys(_GRADIENT if node.kind == "derivative" else self.key(node) for node in nodes)
        return [key for key in keys if key and chosen.get(key, 0) + 1 < len(self.by_key.get(key, ()))]

    def _options(self, node: Node, key: str) -> tuple[Axes, ...]:
        call = called(node)
        name = call.name if call else name_of(node)
        if name is None:
            of_matrices = any(each.font == "bold" or each.letter[0].isupper() for each in names_in(node))
            return (MATRIX, COLUMN) if of_matrices else (SCALAR, COLUMN)
        if call is None and (stated := self._stated(name)):
            return (stated,)
        if not name.letter[0].isupper():
            if name.font != "bold" and any(name.node in each.children[1:] for each in self.nodes if _is_gradient(each)):
                return COLUMN, SCALAR
            return (COLUMN, ROW) if name.font == "bold" else (SCALAR, COLUMN)
        if name.letter == "I" and call is None:
            return (MATRIX,)
        is_factor = any(self.key(bare(part)) == key for factors in self.products for part in _bases(factors))
        if not is_factor:
            return (MATRIX, COLUMN) if name.font == "bold" else (SCALAR, COLUMN, MATRIX)
        vector = [COLUMN] if call or self._is_column(key, name) else []
        is_entry = is_term(name) and name.font != "bold" and name.stem in self.symbols.names
        return (MATRIX, *vector, *([SCALAR] if is_entry or self._is_response(key) else []))

    def _stated(self, name: Name) -> Axes | None:
        shape = self.symbols.knowledge.get(Shape, name.stem if is_term(name) else name.spelling)
        if shape is None or shape.of_terms != is_term(name) or len(subscript_parts(name)) > 1:
            return SCALAR if name.spelling in self.scalars and name.font != "bold" else None
        if shape.sizes[1:]:
            return Axes(*(size.text != "1" for size in shape.sizes[:2]))
        return {"scalar": SCALAR, "vector": COLUMN, "matrix": MATRIX}[shape.kind]

    def _is_column(self, key: str, name: Name) -> bool:
        """Whether a capital makes an inner product with coefficients, as in X'b, or its terms an outer one."""
        for first, second in (pair for factors in self.products for pair in pairwise(factors)):
            if is_transpose(first) and name.letter not in letters.MATRICES:
                pair = bare(first.children[0]), second
                if any(self.key(one) == key and _is_coefficients(other) for one, other in (pair, pair[::-1])):
                    return True
            elif is_term(name) and is_transpose(second) and self.key(bare(second.children[0])) == key:
                return True
        return False

    def _is_response(self, key: str) -> bool:
        """Whether a capital is added to an inner product, as in Y - X'b."""
        for total in (node for node in self.nodes if node.kind == "add"):
            terms = [items_of(term, "negative")[0] for term in total.children]
            is_inner = any(term.kind == "juxtaposed" and is_transpose(term.children[0]) for term in terms)
            if is_inner and key in map(self.key, terms):
                return True
        return False


def _is_gradient(node: Node) -> bool:
    return node.kind == "derivative" and not node.text


def _key_of(name: Name) -> str:
    """All the terms of a sequence, and their mean, have the same axes."""
    if is_mean(name) and not is_term(name):
        return f"{name.stem.removesuffix('bar')}_1"
    return f"{name.stem}_{len(subscript_parts(name))}" if is_numbered(name) else name.spelling


def _bases(factors: Sequence[Node]) -> Iterator[Node]:
    """What a product multiplies, inside its powers and its brackets. A multiple of one name is no such product."""
    named = [factor for factor in factors if names_in(factor) and not factor.is_name(*letters.SCALARS)]
    waiting = named if named[1:] else []
    while waiting:
        part = bare(waiting.pop())
        if part.kind in ("add", "negative", "juxtaposed"):
            waiting += part.children
        elif part.kind in ("power", "prime"):
            waiting.append(part.children[0])
        else:
            yield part


def _is_coefficients(node: Node) -> bool:
    name = name_of(node)
    return name is not None and name.letter in letters.COEFFICIENTS


def _is_standard(call: Call) -> bool:
    return moment_call(call.node) is not None or call.name.letter in BUILT_IN


class AxesOfParts:
    """The axes of any formula, with those of its names `chosen` among the `options`."""

    def __init__(self, symbols: SymbolTable, options: _Options, chosen: Mapping[str, int]) -> None:
        self.symbols, self.options, self.chosen = symbols, options, chosen
        self._known: dict[Node, Axes] = {}
        self._inside: list[Node] = []

    def of(self, node: Node) -> Axes:
        """The axes of a formula. Raises Unconformable."""
        if node not in self._known:
            self._known[node] = self._of(node)
        return self._known[node]

    def alike(self, terms: Sequence[Node]) -> Axes:
        """The axes that the terms share. A zero fits any."""
        found = {self.of(term) for term in terms if term.kind != "dots" and not is_zero(term)}
        if len(found) > 1:
            raise Unconformable(*terms)
        return found.pop() if found else SCALAR

    def factors(self, node: Node) -> list[Node]:
        """The factors of a product. In 1/2 x'x only the number divides."""
        found = []
        for factor in factors_of(node, self.symbols.functions):
            first, *rest = items_of(factor.children[0], "juxtaposed") if factor.kind == "over" else (factor,)
            found += [factor.with_children(first), *rest] if rest and first.kind == "number" else [factor]
        return found

    def _of(self, node: Node) -> Axes:
        if (factors := self.factors(node))[1:]:
            return self._product(node, factors)
        if key := self.options.key(node):
            self._arguments(node)
            return self.options.of(node, key)[self.chosen.get(key, 0)]
        return getattr(self, f"_{node.kind}", self._scalars)(node)

    def _arguments(self, node: Node) -> list[Axes]:
        call = called(node)
        return [*map(self.of, (*call.arguments, *call.given))] if call else []

    def _scalars(self, node: Node) -> Axes:
        if any(self.of(child) != SCALAR for child in node.children):
            raise Unconformable(node)
        return SCALAR

    def _add(self, node: Node) -> Axes:
        return self.alike(node.children)

    def _negative(self, node: Node) -> Axes:
        return self.of(node.children[0])

    def _relation(self, node: Node) -> Axes:
        if node.text != "=":
            return self._scalars(node)
        self.alike(node.children)
        return SCALAR

    def _fraction(self, node: Node) -> Axes:
        if self.of(node.children[1]) != SCALAR:
            raise Unconformable(node.children[1])
        return self.of(node.children[0])

    def _operator(self, node: Node) -> Axes:
        axes = self.of(node.children[2])
        if axes != SCALAR and node.kind == "operator" and node.text != "sum":
            raise Unconformable(node)
        return axes

    _integral = _operator

    def _accent(self, node: Node) -> Axes:
        return COLUMN if node.children[0].text == "1" else self._scalars(node)

    def _subscript(self, node: Node) -> Axes:
        base = node.children[0]
        return self.of(base) if base.is_group("norm") or base.kind == "accent" else self._scalars(node)

    def _matrix(self, node: Node) -> Axes:
        if any(self.of(cell) != SCALAR for row in node.children for cell in row.children):
            return MATRIX
        return Axes(len(node.children) > 1, len(node.children[0].children) > 1)

    def _group(self, node: Node) -> Axes:
        content = node.children[0]
        if node.text in ("()", "[]", "{}", "set"):
            return self.of(content)
        allowed = {"norm": (COLUMN, ROW, MATRIX), "angle": (COLUMN,), "abs": (SCALAR, MATRIX)}.get(node.text, (SCALAR,))
        if self.alike(items_of(content)) not in allowed:
            raise Unconformable(node)
        return SCALAR

    def _power(self, node: Node) -> Axes:
        base, axes = node.children[0], self.of(node.children[0])
        if is_transpose(node):
            if not self.has_arrays(base):
                raise Unconformable(node)
            return axes.flipped
        if axes == COLUMN and node.children[1].text == "2" and any(name.font == "bold" for name in names_in(base)):
            return SCALAR
        if axes not in (SCALAR, MATRIX) or self.of(node.children[1]) != SCALAR:
            raise Unconformable(node)
        return axes

    _prime = _power

    def has_arrays(self, node: Node) -> bool:
        """Whether the formula is no scalar, or is a product or a sum of parts that are none."""
        parts = self.factors(node)
        parts = parts if parts[1:] else [*node.children] if node.kind in ("group", "add", "negative") else []
        return self.of(node) != SCALAR or any(map(self.has_arrays, parts))

    def _product(self, node: Node, factors: Sequence[Node]) -> Axes:
        rows = columns = 0
        for factor in factors:
            axes = self.of(factor)
            if columns and axes == SCALAR and self._may_be_column(factor):
                raise Unconformable(factor)
            if axes.rows and columns:
                columns -= 1
            elif axes.rows:
                rows += 1
            if axes.columns:
                columns += 1
        if rows > 1 or columns > 1 or any(factor.kind == "dots" for factor in factors):
            raise Unconformable(node)
        return Axes(rows > 0, columns > 0)

    def _may_be_column(self, factor: Node) -> bool:
        """Whether a factor after a row or a matrix could be what that multiplies, so that it is no safe scalar."""
        factor = bare(factor)
        if factor.kind in ("add", "negative"):
            return all(map(self._may_be_column, factor.children))
        key = self.options.key(factor)
        return key is not None and COLUMN in self.options.of(factor, key)

    def _call(self, node: Node) -> Axes:
        call, body = called(node), self.symbols.functions(node)
        if call is None:
            return SCALAR
        arguments = self._arguments(node)
        if isinstance(body, Node):
            return self._of_defined(call, body, arguments)
        own, letter = set(arguments[: len(call.arguments)]), call.name.letter
        if letter == "E" or own == {SCALAR}:
            return arguments[0]
        if letter in ("Var", "V", "Cov") and own <= {SCALAR, COLUMN}:
            return Axes(arguments[0].rows, arguments[len(call.arguments) - 1].rows)
        if letter in ("tr", "det") and own == {MATRIX}:
            return SCALAR
        raise Unconformable(node)

    def _of_defined(self, call: Call, body: Node, arguments: list[Axes]) -> Axes:
        function = next(each for each in self.symbols.knowledge.functions(call.name) if each.body is body)
        if body in self._inside or any(map(Axes.__ne__, map(self.of, function.parameters), arguments)):
            raise Unconformable(call.node, function.head)
        self._inside.append(body)
        axes = self.of(body)
        self._inside.pop()
        return axes

    def _derivative(self, node: Node) -> Axes:
        found = [axes for child in node.children if (axes := self.of(child)) != SCALAR]
        if len(found) > 2 or (found[1:] and MATRIX in found):
            raise Unconformable(node)
        if found == [COLUMN] and self.of(node.children[0]) == SCALAR:
            return self.options.by_key[_GRADIENT][self.chosen.get(_GRADIENT, 0)]
        return MATRIX if found[1:] else found[0] if found else SCALAR
