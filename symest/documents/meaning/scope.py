"""What each name of a derivation stands for."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from sympy import Basic, Dummy, Expr, Function, IndexedBase, S, Symbol, sqrt

from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.matrices import build as matrices
from symest.algebra.matrices.nodes import is_matrix
from symest.documents.context.knowledge import TextEntry, doubt, indexed_subject
from symest.documents.meaning import calls, draws
from symest.documents.meaning.reach import BeyondReach, beyond_reach, check_reach
from symest.documents.meaning.shapes import ONE
from symest.documents.meaning.symbol_table import SymbolTable
from symest.documents.meaning.trace import Trace
from symest.documents.trees import (
    INDICES,
    is_mean,
    is_numbered,
    is_term,
    key_of,
    letter,
    moment_call,
    names_in,
    squared_name,
    subscript_letters,
    subscript_parts,
    subscripted,
    unsubscripted,
    without_accent,
)
from symest.errors import InputError
from symest.model.law import Law
from symest.model.sequences import Constants, Sequence
from symest.model.variables import POSITION, Definition, unfold
from symest.model.vectors import as_matrix, named
from symest.notation import Builder, Call, Name, Node, Scope, free_indices, name_of
from symest.notation.formulas import ellipses
from symest.notation.syntax.tree import bare, mistake
from symest.sampling.rules import without_events

MAX_NESTED_MEANINGS = 30
# Where no shape is stated, a letter may be the rows (0) or the columns (1) of these.
_USUAL_SIZES = (("n", 0, ("y", "Y", "X", "epsilon", "V")), ("p", 1, ("X",)), ("k", 1, ("X",)))


class DocumentScope(Scope):
    """`values` are the arguments of the functions being called. `reading` picks among ambiguous bracketings."""

    loose = True

    def __init__(self, symbols: SymbolTable) -> None:
        self.symbols, self.knowledge = symbols, symbols.knowledge
        self.values: Mapping[str, Basic] = {}
        self.trace = Trace()
        self.reading = 0
        self.supports: dict[TextEntry, list[Expr]] = {}
        self._kept: dict[Any, tuple[Any, Trace]] = {}
        self._open: list[Any] = []
        self._under_moment: list[Node] = []

    def use(self, entry: TextEntry) -> None:
        self.trace.entries[entry] = None

    def suspect(self, name: Name, reason: str, reach: Any = "values") -> None:
        self.use(doubt(name.spelling, reason, reach))

    @contextmanager
    def calling(self, values: Mapping[str, Basic]) -> Iterator[None]:
        before, self.values = self.values, values
        try:
            yield
        finally:
            self.values = before

    def once(self, key: Any, place: Node, work: Any) -> tuple[Any, Trace]:
        """`work(build)`, done apart from the formula that needs it, and only once for the same arguments."""
        key = key, tuple(self.values.items())
        if key not in self._kept:
            if key in self._open or len(self._open) > MAX_NESTED_MEANINGS:
                raise mistake(place, "this name is defined in terms of itself, or through too many others")
            before, self.trace, build = (self.trace, self.reading, self._under_moment), Trace(), Builder(self)
            self._open.append(key)
            self.reading, self._under_moment = 0, []
            try:
                self._kept[key] = work(build), self.trace
                self.trace.where = build.defined_where
            except InputError as error:
                raise error if isinstance(error, BeyondReach) else mistake(place, error.message) from None
            finally:
                self._open.pop()
                self.trace, self.reading, self._under_moment = before
        self.trace.absorb(self._kept[key][1])
        return self._kept[key]

    def special(self, node: Node, build: Builder) -> Basic | None:
        check_reach(node)
        if node.kind == "derivative":
            return calls.derivative(node, self, build)
        if node.kind == "accent" and node.children[0].text == "1" and "1" in self.symbols.shapes.arrays:
            return matrices.ones(self.dimension(self.symbols.shapes.arrays["1"][0]))
        if node.kind == "call" and moment_call(node) and node not in self._under_moment and self.symbols.function(node):
            self._under_moment = [*self._under_moment, node]
            try:
                return without_events(build(node))
            finally:
                self._under_moment = self._under_moment[:-1]
        return None

    def name(self, name: Name, build: Builder) -> Basic | None:
        if name.spelling in self.values:
            return self.values[name.spelling]
        self.trace.names[name] = None
        if (declared := self.symbols.declared(name)) is not None:
            self.use(declared)
            if declared.subject == name.spelling and isinstance(declared.value, Basic):
                return declared.value
        for meaning in (self._defined, self._as_function, self._in_matrices, self._as_term):
            if (value := meaning(name, build)) is not None:
                return value
        return self._plain(name)

    def _defined(self, name: Name, build: Builder) -> Basic | None:
        entry = self.symbols.meaning(name)
        if (
            entry is None
            or self._listed(entry)
            or (entry.subject.endswith("_#") and is_term(names_in(entry.trees[0])[0]))
        ):
            return None
        try:
            value = self.meant(entry, name, build)
        except InputError:
            self.suspect(name, f"has a definition on line {entry.line} that could not be read")
            return None
        if (
            name.stem in self.symbols.sequences
            and name.subscript
            and entry.subject == name.spelling
            and name.subscript.text != "0"
        ):
            self.suspect(name, "is defined apart from the other terms of its sequence")
        return value

    def meant(self, entry: TextEntry, name: Name, build: Builder) -> Basic:
        """The value of a defined name, at the subscript that `name` has."""
        value, trace = self.once(entry, name.node, lambda inner: self._body(entry, inner))
        head = names_in(entry.trees[0])[0]
        blanks = [Symbol(part.text) for part in subscript_parts(head)] if entry.subject.endswith("#") else []
        places = dict(zip(blanks, build.indices(name.subscript) if name.subscript and blanks else blanks, strict=True))
        for condition in trace.where:
            build.require(substitute(condition, places))
        if squared_name(entry.trees[0]):
            return sqrt(substitute(value, places))
        if any(blank != place for blank, place in places.items()):
            return substitute(unfold(value), places)
        opened = self.values or self.symbols.differentiates or not isinstance(value, Expr) or value.is_Atom
        return (
            value if opened or set(build.bound) & {s.name for s in free_names(value)} else named(name.spelling, value)
        )

    def _body(self, entry: TextEntry, build: Builder) -> Basic:
        self.use(entry)
        head, body = entry.trees
        name = names_in(head)[0]
        indices = [part.text for part in subscript_parts(name) if entry.subject.endswith("#") and part.text in INDICES]
        if name.spelling in self.symbols.shapes.arrays and self._is_elementwise(entry):
            sequence = self.sequence(name)
            assert sequence is not None
            return as_matrix(sequence)
        with build.binding({index: Symbol(index) for index in indices}):
            return build(body)

    def _is_elementwise(self, entry: TextEntry) -> bool:
        """y = a + b x + e, with vectors x, y and e, is said of each term."""
        arrays, body = self.symbols.shapes.arrays, entry.trees[1]
        names = names_in(body)
        if body.kind != "add" or any(name.letter[0].isupper() or is_term(name) for name in names):
            return False
        if any(node.kind in ("operator", "matrix", "call", "power", "prime") for node in body.walk()):
            return False
        scalars = [term for term in body.children if not any(name.spelling in arrays for name in names_in(term))]
        return bool(scalars) and any(name.stem in self.symbols.sequences or name.spelling in arrays for name in names)

    def _listed(self, entry: TextEntry) -> bool:
        body = entry.trees[1]
        listing = body.kind == "literal" or (body.kind == "group" and body.children[0].kind in ("list", "literal"))
        return listing and entry.subject not in self.symbols.shapes.arrays

    def _as_function(self, name: Name, build: Builder) -> Basic | None:
        if (value := calls.without_arguments(name, self, build)) is not None:
            return value
        if variables := self.symbols.dependents.get(key_of(name)):
            self.suspect(name, "is differentiated, but is not defined by a formula")
            indices = build.indices(name.subscript) if is_term(name) and name.subscript else ()
            return Function(key_of(name))(*indices, *(build.expr(names_in(tree)[0].node) for tree in variables))
        return None

    def dimension(self, size: str) -> Expr:
        shapes = self.symbols.shapes
        if size in shapes.sizes:
            return self.once(size, shapes.sizes[size], lambda build: build.position(shapes.sizes[size]))[0]
        if size == ONE:
            return S.One
        summed = [stem for stem in sorted(self.symbols.sequences) if shapes.arrays.get(stem, ("",))[0] == size]
        if summed:
            return self.size(summed[0])
        for text, axis, owners in _USUAL_SIZES:
            owned = any(shapes.arrays[owner][axis] == size for owner in owners if owner in shapes.arrays)
            if owned and text in self.symbols.names and text not in (*shapes.sizes, *shapes.arrays):
                self.suspect(self.symbols.names[text], "is taken for the size of a matrix")
                return Symbol(text)
        unknown = dict.fromkeys(part for shape in shapes.arrays.values() for part in shape if part.startswith("?"))
        taken = {*self.symbols.names, *shapes.sizes, *(self.symbols.size(stem).text for stem in self.symbols.sequences)}
        spare = [
            text for text in ("n", "p", "q", "m", "d", *(f"d_{k}" for k in range(len(unknown)))) if text not in taken
        ]
        return Symbol(spare[list(unknown).index(size)])

    def size(self, stem: str) -> Expr:
        tree = self.symbols.size(stem)
        return self.once(tree, tree, lambda build: build.position(tree))[0]

    def _in_matrices(self, name: Name, build: Builder) -> Basic | None:
        arrays = self.symbols.shapes.arrays
        if shape := arrays.get(name.spelling):
            if self._is_stacked(name):
                sequence = self.sequence(name)
                assert sequence is not None
                return as_matrix(sequence)
            return draws.matrix(name, self.dimension(shape[0]), self.dimension(shape[1]), self)
        whole = self._array_of(name)
        if whole is None or name.subscript is None or self._is_stacked(whole):
            return None
        value = build.expr(whole.node)
        return matrices.entry(value, *build.indices(name.subscript)) if is_matrix(value) else None

    def _array_of(self, name: Name) -> Name | None:
        """The vector or the matrix that this name is an entry of."""
        if not is_term(name) and not (is_numbered(name) and name.stem in self.symbols.sequences):
            return None
        whole = name_of(unsubscripted(name))
        assert whole is not None
        several = len(subscript_parts(name)) > 1
        for candidate in (whole, name_of(letter(name.letter.upper())))[: 1 + (several and not name.accents)]:
            shape = candidate and self.symbols.shapes.arrays.get(candidate.spelling)
            if shape and candidate and (ONE in shape) != several:
                return candidate
        return None

    def _is_stacked(self, name: Name) -> bool:
        """Whether the vector is known through its terms, rather than its terms through it."""
        if name.subscript or self.symbols.shapes.arrays[name.spelling][1] != ONE:
            return False
        if self.knowledge.get("meaning", indexed_subject(name)):
            return True
        if entry := self.knowledge.get("meaning", name.spelling):
            return self._is_elementwise(entry)
        law = self.knowledge.get("law", name.stem)
        return name.stem in self.symbols.sequences and (law is None or law.trees[0] != name.node)

    def _as_term(self, name: Name, build: Builder) -> Basic | None:
        if is_mean(name) and not is_term(name):
            return None if self.knowledge.get("law", name.spelling) else self._mean(name, build)
        if name.stem not in self.symbols.sequences and not self.knowledge.get("meaning", indexed_subject(name)):
            return None
        if name.subscript is None:
            return self._general_term(name, build)
        if name.subscript.text == "0" or not (is_numbered(name) or is_term(name, INDICES | set(build.bound))):
            return None
        if len(subscript_parts(name)) > 1 and not name.subscript.is_group("()"):
            return self._doubly_indexed(name, build)
        sequence = self.sequence(name)
        assert sequence is not None
        if name.subscript.is_group("()"):
            return sequence.order(build.position(name.subscript))
        position = build.position(name.subscript)
        return sequence[position] if not position.is_number else substitute(sequence.term, {sequence.index: position})

    def _doubly_indexed(self, name: Name, build: Builder) -> Expr:
        assert name.subscript is not None
        if entry := self.knowledge.get("meaning", indexed_subject(name)):
            return self.meant(entry, name, build)
        if self.symbols.is_random(name):
            raise beyond_reach("a random variable with two subscripts")
        return IndexedBase(Symbol(name.stem))[build.indices(name.subscript)]

    def _general_term(self, name: Name, build: Builder) -> Expr | None:
        """Under E or Var, the bare letter is any one of the draws."""
        if name.stem not in self.symbols.sequences:
            return None
        if not self._under_moment or self.symbols.stands_apart(name.stem):
            return (
                None if self.symbols.is_random(name) else self.once(name.stem, name.node, lambda _: Dummy(name.stem))[0]
            )
        free = dict.fromkeys(index for tree in self.symbols.trees for index in free_indices(tree))
        sequence = self.sequence(name)
        assert sequence is not None
        self.suspect(name, "is read as any one of its terms", "faint")
        return sequence[build.bound.get("i", Symbol(next(iter(free), "i")))]

    def _mean(self, name: Name, build: Builder) -> Expr | None:
        stem = without_accent(replace(name, subscript=None, node=unsubscripted(name)))
        if name.subscript and not (is_numbered(name) and subscript_letters(name)):
            return None
        index = next(Symbol(text) for text in ("i", "j", "k", "l", "r") if text not in build.bound)
        with build.binding({index.name: index}), build.gathering():
            term = build.scalar(subscripted(stem.node, letter(index.name)))
        size = build.position(name.subscript) if name.subscript else self.size(stem.stem)
        return Sequence(term, size, index).mean()

    def _plain(self, name: Name) -> Basic | None:
        if name.spelling == "oo" or name.letter in ("Likelihood", "LogLikelihood") or self.symbols.is_constant(name):
            return None
        if name.letter == "I" and (
            self.symbols.shapes.arrays or (name.subscript and not is_numbered(name) and name.subscript.kind != "name")
        ):
            return None
        if self.symbols.is_random(name):
            return draws.variable(name, None, self)
        draws.note_support(name, Symbol(name.spelling), self)
        return Symbol(name.spelling)

    def sequence(self, name: Name) -> Sequence | None:
        key = "terms", name.stem
        if (key, tuple(self.values.items())) in self._open:
            return self._sequence(name)
        return self.once(key, name.node, lambda _: self._sequence(name))[0]

    def _sequence(self, name: Name) -> Sequence | None:
        stem = name.stem
        declared = self.knowledge.get("declared", stem)
        if declared and isinstance(declared.value, Sequence):
            self.use(declared)
            return declared.value
        general = self.knowledge.get("meaning", f"{stem}_#")
        whole = self.knowledge.get("meaning", stem)
        if stem not in self.symbols.sequences and not general and not (whole and stem in self.symbols.shapes.arrays):
            return None
        term = name_of(subscripted(unsubscripted(name), letter("i")))
        assert term is not None
        self.trace.names[term] = None
        for entry in (general, whole):
            if entry and (entry is general or self._listed(entry) or self._is_elementwise(entry)):
                with suppress(InputError):
                    return self.once(
                        (stem, entry), name.node, lambda build, e=entry: self._defined_sequence(e, term, build)
                    )[0]
                self.suspect(term, f"has a definition on line {entry.line} that could not be read")
        if self.symbols.is_random(term):
            variable = draws.variable(term, stem, self)
            return Sequence(variable.draw(), variable.size)
        constants = Constants(stem, size=self.size(stem))
        draws.note_support(term, constants.term, self)
        return constants

    def _defined_sequence(self, entry: TextEntry, term: Name, build: Builder) -> Sequence:
        self.use(entry)
        if self._listed(entry):
            return Constants(term.stem, ellipses.listed(bare(entry.trees[1].children[0]), build))
        if not entry.subject.endswith("#"):
            vectors = self.symbols.sequences | self.symbols.shapes.arrays.keys() | {"x", "epsilon"}
            entry = replace(entry, subject=f"{term.stem}_#", trees=(term.node, draws.termwise(entry.trees[1], vectors)))
        with build.binding({"i": POSITION}), build.gathering():
            body = self.meant(entry, term, build)
        body = body.body if isinstance(body, Definition) else body
        size = self.size(term.stem)
        if is_matrix(body):
            raise beyond_reach("a sequence of matrices")
        if self.values or (self.symbols.differentiates and not self.symbols.chance):
            return Sequence(body, size)
        return Sequence(IndexedBase(Definition(term.stem, body, size))[POSITION], size)

    def is_value(self, name: Name) -> bool:
        return name.spelling == "T" and "T" in self.symbols.usage.valued and not self.symbols.shapes.arrays

    def call(self, call: Call, build: Builder) -> Basic | None:
        return calls.value_of(call, self, build)

    def target(self, estimator: Node, build: Builder) -> Basic:
        return build.expr(calls.target_of(estimator, self))

    def limits(self, node: Node, index: Symbol | None, build: Builder) -> tuple[Symbol, Expr, Expr] | None:
        return calls.unstated_limits(node, index, self)

    def repeats(self, node: Node, build: Builder) -> Expr:
        stems = sorted(self.symbols.sequences)
        return self.size(stems[0]) if stems else build.position(letter("n"))

    def choose(self, node: Node, readings: tuple[Node, ...]) -> Node:
        return readings[min(self.reading, len(readings) - 1)]

    def samples(self, call: Call, target: Basic, build: Builder) -> tuple[Basic, ...]:
        reader = self.knowledge.get("declared", "")
        return reader.value.scope.samples(call, target, build) if reader else super().samples(call, target, build)

    def priors(self) -> dict[Symbol, Law]:
        reader = self.knowledge.get("declared", "")
        return reader.value.scope.priors() if reader else {}
