"""The evidence that a derivation is about matrices, and about which."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from symest.documents.context import letters
from symest.documents.context.conventions import readings_of_law
from symest.documents.context.knowledge import Knowledge
from symest.documents.context.statements import FunctionMeaning, Meaning, Premise, Property, Shape, StatedLaw
from symest.documents.context.usage import Usage
from symest.documents.meaning.functions import FunctionNames
from symest.documents.meaning.shapes import Shapes
from symest.documents.meaning.terms import key_of_terms, squared_names, terms_in
from symest.documents.trees import (
    applied,
    called,
    has_dots,
    is_kronecker_or_vec,
    is_term,
    is_transpose,
    key_of,
    moment_call,
    names_in,
    number,
    parameter_name,
    squared_name,
    subscript_parts,
    template,
)
from symest.notation import Name, Node, family_of, law_call, name_of
from symest.notation.statements.facts import OF_MATRICES
from symest.notation.syntax.spelling import LETTER_NAMES
from symest.notation.syntax.tree import bare, core_of, items_of, joined, with_core

if TYPE_CHECKING:
    from symest.documents.meaning.symbol_table import SymbolTable

# In a part that is not understood, these may make a matrix of matrices.
_MATRIX_OPERATION = re.compile(r"\\(?:odot|circ|dagger|perp|ast|star)|\^\{?\*|[⊗⊙∘]")


def shapes_in(
    trees: Sequence[Node],
    formulas: Sequence[Node],
    names: Mapping[str, Name],
    knowledge: Knowledge,
    usage: Usage,
    functions: FunctionNames,
) -> Shapes:
    """The shape of each name. With no evidence of a matrix among the formulas and the facts, all are scalars."""
    shapes = _stated_shapes(formulas, names, knowledge, usage, functions)
    laws = [law for law in knowledge.every(StatedLaw) if law.name.spelling in names]
    qualified = {
        tree: each.word for each in knowledge.every(Property) if each.word in OF_MATRICES for tree in each.members
    }
    transposed = usage.transposed & names.keys()
    written = [*formulas, *(premise.relation for premise in knowledge.every(Premise)), *(law.law for law in laws)]
    if not any([shapes.arrays, transposed, qualified]) and not any(shows_matrices(t, functions) for t in written):
        return shapes
    for name in names.values():
        if name.spelling in transposed or (name.font == "bold" and name.letter not in ("E", "P")):
            shapes.promote(name.node)
    for tree in (*qualified, *_beside_identity_or_inverse(formulas)):
        shapes.promote(tree, True)
    shapes.infer([*_alike_by_facts(knowledge, qualified, laws), trees])
    return shapes


def _stated_shapes(
    formulas: Sequence[Node], names: Mapping[str, Name], knowledge: Knowledge, usage: Usage, functions: FunctionNames
) -> Shapes:
    """The shapes that the text states, and those of the sequences of vectors."""
    stated = [shape for spelling in names if (shape := knowledge.get(Shape, spelling)) and not shape.of_terms]
    stated = [shape for shape in stated if shape.kind != "vector" or shape.subject not in squared_names(formulas)]
    declared = {shape.subject: shape.sizes or shape.kind for shape in stated if shape.kind != "scalar"}
    tables = {each.subject: _size_of_table(each.body) for each in knowledge.every(Meaning) if not each.general}
    declared |= {subject: size for subject, size in tables.items() if size}
    scalars = {shape.subject for shape in stated if shape.kind == "scalar"}
    sizes = [size for shape in stated for size in shape.sizes]
    scalars.update(_scalars(sizes), scalar_names(formulas))
    shown = {name.spelling for name in names.values() if name.font == "bold"} | usage.transposed
    counts = {name.spelling for name in names.values() if name.stem in ("n", "N")}
    scalars |= (letters.SCALARS | counts) - shown
    equations = (each.relation for each in knowledge.every(Premise) if each.is_equation)
    recursions = [equation for equation in equations if name_of(equation.children[0])]
    return Shapes(declared, scalars, functions, terms_in([*formulas, *recursions], knowledge))


def _size_of_table(body: Node) -> tuple[Node, Node] | None:
    """The rows and the columns of a matrix of numbers that is written out. None for any other formula."""
    if body.kind != "matrix" or names_in(body) or any(node.kind in ("dots", "accent") for node in body.walk()):
        return None
    rows, columns = len(body.children), len(body.children[0].children)
    return (number(str(rows)), number(str(columns))) if rows * columns > 1 else None


def _alike_by_facts(
    knowledge: Knowledge, qualified: Mapping[Node, str], laws: Sequence[StatedLaw]
) -> Iterator[Sequence[Node]]:
    """The groups of formulas that the facts give one shape. A lone formula must only be well formed."""
    yield from (meaning.trees for meaning in knowledge.every(Meaning))
    yield from ([premise.relation] for premise in knowledge.every(Premise))
    yield from ([function.body] for function in knowledge.every(FunctionMeaning))
    yield from ([template("A^2", A=tree)] for tree, word in qualified.items() if word != "full column rank")
    yield from (sides for law in laws for sides in _alike_by_law(law))


def shows_matrices(tree: Node, functions: FunctionNames | None = None) -> bool:
    """Whether the formula could not be about scalars. The prime of a function is a derivative."""
    depends_on_functions = functions is not None and _has_primed_call(tree)
    return _shows_matrices(tree, functions) if depends_on_functions else _always_shows_matrices(tree)


@lru_cache(maxsize=1 << 12)
def _has_primed_call(tree: Node) -> bool:
    return any(call.primes for call in map(called, tree.walk()) if call)


@lru_cache(maxsize=1 << 13)
def _always_shows_matrices(tree: Node) -> bool:
    return _shows_matrices(tree, None)


def _shows_matrices(tree: Node, functions: FunctionNames | None) -> bool:
    call = called(tree)
    if call and (call.name.letter in ("tr", "det", "rank") or (call.primes and functions and not functions(tree))):
        return True
    if has_dots(tree) and template("I_1") in tree.walk():  # indicators
        return False
    if _is_written_as_matrix(tree) or _needs_square_matrices(tree):
        return True
    parts = (
        tree.children[1:] if call and (call.primes or call.name.letter == "I" or moment_call(tree)) else tree.children
    )
    return any(shows_matrices(child, functions) for child in parts if child.children or child.kind == "matrix")


def _beside_identity_or_inverse(formulas: Sequence[Node]) -> Iterator[Node]:
    """The capitals that only an identity, an inverse or a determinant shows to be matrices."""
    for node in (node for tree in formulas for node in tree.walk()):
        if _needs_square_matrices(node) and not any(map(is_transpose, node.walk())):
            yield from (name.node for name in names_in(node) if _is_capital(name))


def _is_written_as_matrix(tree: Node) -> bool:
    identity = tree.kind == "subscript" and tree.children[0].is_name("I") and tree.children[1].is_name("n", "p", "d")
    bold = (tree.kind, tree.text) == ("accent", "bold")
    return (
        identity
        or bold
        or _is_entry_of_product(tree)
        or tree.kind == "matrix"
        or is_kronecker_or_vec(tree)
        or tree.is_group("norm", "angle")
        or is_transpose(tree)
    )


def _is_entry_of_product(tree: Node) -> bool:
    """Whether the tree is like (AB)_{ij}."""
    if tree.kind != "subscript" or not tree.children[0].is_group("()", "[]"):
        return False
    base, subscript = tree.children
    return len(subscript_parts(Name("", subscript=subscript))) == 2 and any(map(_is_capital, names_in(base)))


def is_square_table(tree: Node) -> bool:
    """Whether the tree is a square matrix that is written out."""
    rows = tree.children if tree.kind == "matrix" else ()
    return len(rows) > 1 and all(len(row.children) == len(rows) for row in rows)


def _has_identity_block(tree: Node) -> bool:
    return is_square_table(tree) and any(row.children[k].is_name("I") for k, row in enumerate(tree.children))


def _needs_square_matrices(tree: Node) -> bool:
    return _adds_identity(tree) or _has_identity_block(tree) or _multiplies_inverses(tree) or _is_determinant(tree)


def _is_determinant(tree: Node) -> bool:
    """Whether bars stand round a multiple or a power of a covariance matrix."""
    factors = items_of(tree.children[0], "juxtaposed") if tree.is_group("abs") else ()
    return any(core_of(factor).is_name("Sigma") for factor in factors[-1:])


def scales_identity(tree: Node) -> bool:
    """Whether the tree is like sigma^2 I."""
    factors = items_of(tree, "juxtaposed")
    scale = squared_name(factors[-2]) if factors[1:] and core_of(factors[-1]).is_name("I") else None
    return scale is not None and letters.is_greek(scale.letter) and factors[-1].kind != "power"


def _adds_identity(tree: Node) -> bool:
    """Whether the tree is like (I - H) or (A + kI). In S + I, the I may count the infected."""
    if not tree.is_group("()", "[]") or tree.children[0].kind != "add":
        return False
    first, second, *others = tree.children[0].children
    if others:
        return _is_identity(first) and first.kind == "subscript" and any(map(_is_capital, names_in(second)))
    factors = items_of(items_of(second, "negative")[0], "juxtaposed")
    if _is_identity(first):
        return any(map(_is_capital, names_in(second)))
    is_multiple = _is_identity(factors[-1]) and (second.kind == "negative" or len(factors) > 1)
    return is_multiple and any(map(_is_capital, names_in(first))) and not any(map(_is_capital, names_in(second)))


def _is_identity(node: Node) -> bool:
    """Whether it is an I, with no subscript or with one that may be a size."""
    name = name_of(node)
    return name is not None and name.stem == "I" and (name.subscript is None or name.subscript.is_name(*letters.SIZES))


def _multiplies_inverses(tree: Node) -> bool:
    """Whether a product has the inverse of a capital beside that capital, or beside another inverse."""
    if tree.kind != "juxtaposed":
        return False
    powers = [factor.children for factor in tree.children if factor.kind == "power"]
    bases = [name_of(base) for base, exponent in powers if exponent.kind == "negative"]
    inverted = [name for name in bases if name and _is_capital(name)]
    cores = [name_of(factor.children[0] if factor.kind == "power" else factor) for factor in tree.children]
    return len(inverted) > 1 or any(cores.count(name) > 1 for name in inverted)


def _is_capital(name: Name) -> bool:
    is_letter = len(name.letter) == 1 or name.letter in LETTER_NAMES
    return is_letter and name.letter[0].isupper() and name.letter not in (*letters.SCALARS, "I")


def scalar_names(trees: Sequence[Node]) -> Iterator[str]:
    """The spellings of the names that stand where only a scalar can."""
    return _scalars([*_scalar_places(trees)])


def factors_of(node: Node, functions: FunctionNames) -> list[Node]:
    """The factors of a product, in which a(b + c) counts as two."""
    if node.kind in ("product", "juxtaposed"):
        return [factor for child in node.children for factor in factors_of(child, functions)]
    core = core_of(node)
    if core.kind == "call" and not functions(core):
        return [core.children[0], *factors_of(with_core(node, core.children[1]), functions)]
    return [node]


def _scalar_places(trees: Sequence[Node]) -> Iterator[Node]:
    """Divisors, the upper limits of sums, and small letters that are squared."""
    for node in (node for tree in trees for node in tree.walk()):
        if node.kind in ("fraction", "over"):
            yield node.children[-1]
        elif node.kind == "operator":
            yield node.children[1]
        elif (name := squared_name(node)) and name.letter[0].islower():
            yield name.node


def _scalars(places: Sequence[Node]) -> Iterator[str]:
    factors = [part for place in places if not shows_matrices(place) for part in items_of(bare(place), "juxtaposed")]
    return (name.spelling for part in factors if (name := parameter_name(part)))


def _alike_by_law(law: StatedLaw) -> Iterator[list[Node]]:
    """A normal vector has the shape of its mean, and its variance is its covariance matrix."""
    readings = readings_of_law(law) if law.name.subscript is None else []
    call = law_call(readings[0]) if readings else None
    if call and family_of(call) == "Normal" and len(call.arguments) == 2:
        yield [law.name.node, call.arguments[0]]
        if any(inner.letter[0].isupper() for inner in names_in(call.arguments[1])):
            yield [applied("Var", law.name.node), call.arguments[1]]


class Arrays:
    """What may be a matrix in a derivation, whether or not its shapes can be told. What may be one does not commute."""

    def __init__(self, symbols: SymbolTable) -> None:
        self.symbols = symbols

    @cached_property
    def _stated(self) -> list[Shape]:
        squared = squared_names(self.symbols.formulas)
        shapes = self.symbols.knowledge.every(Shape)
        return [
            each for each in shapes if each.kind == "matrix" or (each.kind == "vector" and each.subject not in squared)
        ]

    @cached_property
    def _keys(self) -> set[str]:
        symbols = self.symbols
        stated = {shape.subject for shape in self._stated if not shape.of_terms}
        bold = {key_of(name) for name in symbols.names.values() if name.font == "bold" and not is_term(name)}
        return {*symbols.shapes.arrays, *symbols.local.transposed, *stated, *bold} - symbols.shapes.scalars

    @cached_property
    def _vector_terms(self) -> set[str]:
        """The sequences whose terms are vectors, rather than the entries of one."""
        terms = (name for tree in self.symbols.formulas for name in names_in(tree) if name.subscript)
        transposed = (name_of(bare(n.children[0])) for t in self.symbols.formulas for n in t.walk() if is_transpose(n))
        stated = {each.subject for each in self._stated if each.of_terms}
        found = {name.stem for name in terms if name.font == "bold" and name.letter != "I"} | {
            n.stem for n in transposed if n and n.subscript
        }
        shapes = self.symbols.shapes
        return found | stated | {stem for stem in shapes.terms.undecided if key_of_terms(stem) in shapes.arrays}

    def is_vector_term(self, name: Name) -> bool:
        return name.subscript is not None and key_of(name) != name.spelling and name.stem in self._vector_terms

    def may_be_matrix(self, node: Node) -> bool:
        if node in self.symbols.shapes.unshaped or is_kronecker_or_vec(node):
            return True
        if name := name_of(node):
            return (
                self.symbols.shapes.terms.key(name) in self._keys
                or name.spelling in self._keys
                or self.is_vector_term(name)
            )
        if (is_transpose(node) and not called(core_of(node))) or node.kind == "matrix" or self._is_exponential(node):
            return True
        factors = factors_of(node, self.symbols.functions)
        if len(factors) > 1:
            return any(map(self.may_be_matrix, self.with_inner_products(factors)))
        if call := called(node):
            averaged = moment_call(node) and call.name.letter != "P"
            return any(map(self.may_be_matrix, call.arguments)) if averaged else call.name.font == "bold"
        if node.kind == "opaque":
            return _MATRIX_OPERATION.search(node.text) is not None and any(map(self.may_be_matrix, node.children))
        if node.kind == "subscript" or node.is_group("abs", "norm", "angle"):
            return False
        if node.kind in ("operator", "integral"):
            return self.may_be_matrix(node.children[2])
        parts = node.children[:1] if node.kind in ("power", "fraction", "evaluated") else node.children
        return is_transpose(node) or any(map(self.may_be_matrix, parts))

    def _is_exponential(self, node: Node) -> bool:
        """Whether it is like the e^{Qt} of a matrix Q. With a vector in it, the exponent may be a scalar."""
        if node.kind not in ("power", "call") or not node.children[0].is_name("e", "exp"):
            return False
        exponent = node.children[1]
        matrices = [name for name in names_in(exponent) if self.may_be_matrix(name.node)]
        is_plain = not any(map(is_transpose, exponent.walk())) and all(map(_is_capital, matrices))
        return is_plain and self.may_be_matrix(bare(exponent))

    def with_inner_products(self, factors: list[Node]) -> list[Node]:
        """The factors with each run such as x^T A y, which is a scalar, as one opaque factor."""
        for start, factor in enumerate(factors):
            if not (is_transpose(factor) and _is_column(factor.children[0])):
                continue
            for stop in range(start + 1, len(factors)):
                if is_transpose(factors[stop]) and _is_column(factors[stop].children[0]):
                    break
                is_last = stop == len(factors) - 1
                if _is_column(factors[stop]) and (is_last or stop == start + 1 or self.may_be_matrix(factors[stop])):
                    inner = Node("opaque", tuple(factors[start : stop + 1]), "", factor.start, factors[stop].end)
                    return [*factors[:start], inner, *self.with_inner_products(factors[stop + 1 :])]
        return factors

    def commuting(self, node: Node) -> Node | None:
        """The product with its matrices made one atom, so that all its factors commute. None if they do already."""
        if node.kind == "matrix":
            has_blocks = any(self.may_be_matrix(cell) for row in node.children for cell in row.children)
            return Node("opaque", (node,), "", node.start, node.end) if has_blocks else None
        factors = factors_of(node, self.symbols.functions)
        if len(factors) == 1:
            power = node.kind == "power" and not is_transpose(node) and self.may_be_matrix(node.children[0])
            return (
                Node("opaque", (node,), "", node.start, node.end)
                if power or (is_transpose(node) and self.may_be_matrix(node))
                else None
            )
        parts = self.with_inner_products(factors)
        places = [k for k, part in enumerate(parts) if self.may_be_matrix(part)]
        capitals = [k for k, part in enumerate(parts) if (name := name_of(part)) and name.spelling in letters.MATRICES]
        places = sorted({*places, *capitals}) if places else places
        if places and (places[1:] or is_transpose(parts[places[0]]) or not _is_column(parts[places[0]])):
            run = [part for part in parts[places[0] :] if part.kind not in ("number", "over")]
            rest = [part for part in parts[places[0] :] if part.kind in ("number", "over")]
            if run[1:]:
                parts = [*parts[: places[0]], Node("opaque", tuple(run), "", run[0].start, run[-1].end), *rest]
        return None if len(parts) == len(factors) else joined("product", parts)


def _is_column(node: Node) -> bool:
    """Whether a factor is written as a vector is: it ends in a small letter, a term or the value of a function."""
    node = bare(node)
    if node.kind in ("add", "negative"):
        return _is_column(node.children[0])
    if node.kind in ("juxtaposed", "product"):
        return _is_column(node.children[-1])
    name = name_of(node)
    if name is None:
        return node.kind in ("call", "derivative", "operator") or (
            node.kind == "accent" and node.children[0].text == "1"
        )
    return not name.letter[0].isupper() or key_of(name) != name.spelling
