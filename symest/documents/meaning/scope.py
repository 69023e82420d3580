"""What each name of a derivation stands for, by its symbol table."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

from sympy import Basic, Eq, Expr, Function, IndexedBase, S, Symbol, Tuple, sqrt

from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.expr.conditions import Indicator
from symest.algebra.matrices import build as matrices
from symest.algebra.matrices.nodes import Unit, is_matrix
from symest.documents.context import letters
from symest.documents.context.statements import Declared, Meaning, Premise, StatedLaw, Statement
from symest.documents.meaning import (
    calls,
    complex_numbers,
    derivatives,
    dimensions,
    draws,
    lags,
    matrix_forms,
    means,
    moments,
    ranges,
    regular_model,
    stated_laws,
    vectors,
)
from symest.documents.meaning.arrays import Arrays, factors_of, is_square_table, scales_identity
from symest.documents.meaning.dotted_matrices import DottedMatrices
from symest.documents.meaning.entries import Entries
from symest.documents.meaning.joint_model import JointModel
from symest.documents.meaning.joint_variables import JointVariables
from symest.documents.meaning.opaque import DocumentBuilder, Misfit, atom
from symest.documents.meaning.shapes import ONE
from symest.documents.meaning.symbol_table import SymbolTable, stands_apart
from symest.documents.meaning.trace import Trace
from symest.documents.trees import (
    called,
    free_index_letters,
    general_term,
    has_moment,
    index_letters,
    is_index,
    is_mean,
    is_numbered,
    is_term,
    key_of,
    letter,
    moment_call,
    name_in,
    names_in,
    nodes_in,
    squared_name,
    subscript_letters,
    subscript_parts,
    unsubscripted,
)
from symest.errors import InputError
from symest.model.law import Law
from symest.model.quantities import is_random
from symest.model.sequences import Constants, Sequence
from symest.model.variables import POSITION, Definition, Variable, unfold
from symest.model.vectors import as_matrix, named
from symest.notation import Builder, Call, Name, Node, Scope
from symest.notation.formulas import ellipses
from symest.notation.formulas.names import CONSTANTS
from symest.notation.syntax.tree import POSTFIX, bare, core_of, joined, mistake

MAX_NESTED_MEANINGS = 30
# Either 1 or -1, and the same throughout a step.
PLUS_OR_MINUS = Symbol("±1")
_PRODUCTS = ("product", "juxtaposed", "call", "power", "prime")


def _mixed_number(node: Node) -> Node | None:
    """2 1/2 as a sum."""
    whole, part = node.children[0], node.children[-1]
    is_mixed = len(node.children) == 2 and part.kind == "fraction"
    digits = is_mixed and all(each.text.isdigit() for each in (whole, *part.children))
    return Node("add", node.children, "", node.start, node.end) if digits else None


def _as_scalar(argument: Basic) -> Basic:
    """A scalar that stands for a matrix among the arguments of an unknown function, and is random if that is."""
    if not is_matrix(argument):
        return argument
    return Variable(f"⟨{argument}⟩") if is_random(argument) else Symbol(f"⟨{argument}⟩")


class DocumentScope(Scope):
    """`values` are the arguments of the functions being called. `brackets` picks among ambiguous bracketings.

    `trace` gathers what the formula being built rests on, and `moments` has the calls of E and the like round the
    part being built. `supports` has the numbers that were drawn from each law.
    """

    loose = True

    def __init__(self, symbols: SymbolTable) -> None:
        self.symbols, self.knowledge, self.arrays = symbols, symbols.knowledge, Arrays(symbols)
        self.shapes = symbols.shapes.arrays if symbols.reading.matrices else {}
        self.entries = Entries(self) if symbols.reading.entries else None
        self.in_place_of_matrices = DottedMatrices(self) if symbols.reading.dotted else self.entries
        self.values: Mapping[str, Basic] = {}
        self.trace = Trace()
        self.brackets = 0
        self.moments: tuple[Node, ...] = ()
        self.bound_names: frozenset[str] = frozenset()
        self.supports: dict[StatedLaw, list[Expr]] = {}
        self._kept: dict[Any, tuple[Any, Trace]] = {}
        self._open: list[Any] = []
        self._joint = JointModel(self, JointVariables(symbols)) if symbols.reading.joint else None

    def builder(self) -> Builder:
        return DocumentBuilder(self)

    @property
    def is_averaging(self) -> bool:
        return bool(self.moments)

    def use(self, statement: Statement) -> None:
        self.trace.statements[statement] = None

    def suspect(self, name: Name, reason: str) -> None:
        """Note that the meaning of a name is not known, so that a counterexample may not be one."""
        self.trace.unknown[name.spelling] = reason

    def unknown_function(self, label: str, arguments: list[Basic], positive: bool = False) -> Expr:
        """The function with this label at the arguments. One with another number of arguments is another function."""
        matrices_in = [argument for argument in arguments if is_matrix(argument)]
        if matrices_in and self.symbols.variables:
            raise Misfit("a function of a matrix with no formula has no derivative", 1, 1)
        positions = [unit.args[1] for argument in matrices_in for unit in sorted(argument.atoms(Unit), key=str)]
        arguments = [*map(_as_scalar, arguments), *dict.fromkeys(positions)]
        return _function(label, len(arguments), positive)(*arguments)

    @contextmanager
    def calling(self, values: Mapping[str, Basic]) -> Iterator[None]:
        before, self.values = self.values, values
        try:
            yield
        finally:
            self.values = before

    def once(self, key: Any, place: Node, work: Callable[[Builder], Any]) -> tuple[Any, Trace]:
        """`work(build)` and its trace, done apart from the formula that needs it, and once for the same arguments."""
        key = key, tuple(self.values.items())
        if key not in self._kept:
            if key in self._open or len(self._open) > MAX_NESTED_MEANINGS:
                raise mistake(place, "this name is defined in terms of itself, or through too many others")
            before, build = (self.trace, self.brackets, self.moments), self.builder()
            self.trace, self.brackets, self.moments = Trace(), 0, ()
            self._open.append(key)
            try:
                self._kept[key] = work(build), self.trace
                self.trace.where = build.defined_where
            except InputError as error:
                raise mistake(place, error.message) from None
            finally:
                self._open.pop()
                self.trace, self.brackets, self.moments = before
        self.trace.absorb(self._kept[key][1])
        return self._kept[key]

    def special(self, node: Node, build: Builder) -> Basic | None:
        kind = node.kind
        if self.in_place_of_matrices and (entry := self.in_place_of_matrices.value_of(node, build)) is not None:
            return entry
        is_unshaped = kind == "opaque" or node in self.symbols.shapes.unshaped
        if is_unshaped and self.symbols.reading.matrices and self.arrays.may_be_matrix(node):
            raise Misfit("the shape of this matrix cannot be told", 1, node.start + 1)
        if kind == "opaque":
            self.trace.opaque.setdefault(
                node, "this is not understood" if node.text else "these matrices have no shapes"
            )
            return atom(node, self, build)
        if kind in ("plusminus", "minusplus"):
            return matrices.times(
                PLUS_OR_MINUS if kind == "plusminus" else -PLUS_OR_MINUS, build.expr(node.children[0])
            )
        as_atoms = not (self.symbols.reading.matrices or self.in_place_of_matrices)
        if kind in (*_PRODUCTS, "matrix") and as_atoms and (product := self.arrays.commuting(node)):
            return build(product)
        if self._joint and (value := self._joint.value_of(node, build)) is not None:
            return value
        if self.symbols.reading.regular and (value := regular_model.value_of(node, self, build)) is not None:
            return value
        if self.symbols.reading.matrices and (value := matrix_forms.value_of(node, self, build)) is not None:
            return value
        return self._construct(node, build)

    def _construct(self, node: Node, build: Builder) -> Basic | None:
        """The value of a product, a derivative, a sum or a moment that documents write in a way of their own."""
        kind = node.kind
        if kind in ("juxtaposed", "call") and (lagged := lags.value_of(node, self, build)) is not None:
            return lagged
        if kind == "juxtaposed" and (operated := calls.with_differences(node, self.symbols)):
            return build(operated)
        if kind in ("juxtaposed", "product", "add") and (other := self._other_bracketing(node)):
            return None if build.choose(node, node, other) is node else build(other)
        if kind in POSTFIX and (call := called(core_of(node))) and call.name.letter in ("E", "P"):
            factors = factors_of(node, self.symbols.functions)
            return build(joined("juxtaposed", factors)) if factors[1:] else None
        if kind == "derivative":
            return derivatives.value_of(node, self, build)
        if kind in ("subscript", "call") and (event := moments.indicated_event(node, self.symbols)):
            return Indicator(build.event(event))
        if kind in ("operator", "integral"):
            self.bound_names = frozenset(build.bound)
            known = stated_laws.value_of(node, self, build)
            return ranges.over_unknown_range(node, self, build) if known is None else known
        if node.is_group("abs") and self.symbols.imaginary_unit:
            return complex_numbers.modulus(build.scalar(node.children[0]))
        if node.is_group("abs") and (count := ranges.size_of_set(node, self, build)) is not None:
            return count
        if kind == "call" and moment_call(node) and node not in self.moments and self.symbols.functions(node):
            return moments.value_of(node, self, build)
        return None

    def _other_bracketing(self, node: Node) -> Node | None:
        if node.kind == "add":
            return derivatives.of_all_terms(node)
        if node.kind == "product":
            mixed = [_mixed_number(part) if part.kind == "juxtaposed" else None for part in node.children]
            factors = (number or part for number, part in zip(mixed, node.children, strict=True))
            return node.with_children(*factors) if any(mixed) else calls.whole_logarithm(node)
        return _mixed_number(node) or moments.whole_product(node, self.symbols) or calls.whole_logarithm(node)

    def name(self, name: Name, build: Builder) -> Basic | None:
        if name.spelling in self.values:
            return self.values[name.spelling]
        self.trace.names[name] = None
        if self.shapes and (vector := vectors.value_of(name, self, build)) is not None:
            return vector
        if self.symbols.reading.matrices and self.arrays.is_vector_term(name):
            raise Misfit("a sequence of vectors has no shape here", 1, name.node.start + 1)
        if (declared := self.symbols.declared(name)) is not None:
            self.use(declared)
            if declared.subject == name.spelling and isinstance(declared.value, Basic):
                return declared.value
        if (term := means.term_of_annotated_array(name, self, build)) is not None:
            return term
        for meaning in (self._defined, self._as_function, self._in_matrices, self._as_term):
            if (value := meaning(name, build)) is not None:
                return value
        return self._plain(name, build)

    def _defined(self, name: Name, build: Builder) -> Basic | None:
        meaning = self.symbols.meaning(name)
        if meaning is None or self._is_listed(meaning) or (meaning.general and is_term(meaning.name)):
            return None
        if self.symbols.reading.any_size and meaning in self.symbols.large_sizes():
            return None
        try:
            value = self.meant(meaning, name, build)
        except InputError:
            self.suspect(name, "has a definition that could not be read")
            return None
        if name.stem in self.symbols.sizes and name.subscript and not meaning.general and name.subscript.text != "0":
            self.suspect(name, "is defined apart from the other terms of its sequence")
        return value

    def meant(self, meaning: Meaning, name: Name, build: Builder) -> Basic:
        """The value of a defined name, at the subscript that `name` has."""
        value, trace = self.once(meaning, name.node, lambda inner: self._body(meaning, inner))
        blanks = [Symbol(part.text) for part in subscript_parts(meaning.name)] if meaning.general else []
        places = dict(zip(blanks, build.indices(name.subscript) if name.subscript and blanks else blanks, strict=True))
        for condition in trace.where:
            build.require(substitute(condition, places))
        if squared_name(meaning.head):
            return sqrt(substitute(value, places))
        if any(blank != place for blank, place in places.items()):
            return substitute(unfold(value), places)
        if self.values or self.symbols.variables or not isinstance(value, Expr) or value.is_Atom:
            return value
        return value if set(build.bound) & {each.name for each in free_names(value)} else named(name.spelling, value)

    def _body(self, meaning: Meaning, build: Builder) -> Basic:
        self.use(meaning)
        if meaning.name.spelling in self.shapes and self._is_elementwise(meaning):
            return as_matrix(self._terms(meaning.name))
        with build.binding({index: Symbol(index) for index in index_letters(meaning.name)}):
            value = build(meaning.body)
        if isinstance(value, Tuple) and meaning.name.spelling in self.shapes:
            return matrices.written_out([entry] for entry in value)
        if self._has_entries(meaning.name) and not is_matrix(value):
            raise mistake(meaning.body, "a matrix is needed here")
        if not isinstance(value, Expr) and not is_matrix(value):
            raise mistake(meaning.body, "a single value is needed here")
        return value

    def _has_entries(self, name: Name) -> bool:
        """Whether the name has more than one entry."""
        return any(size != ONE for size in self.shapes.get(name.spelling, ()))

    def _is_elementwise(self, meaning: Meaning) -> bool:
        """Whether it is like y = a + b x + e with vectors x, y and e, which is said of each term."""
        body = meaning.body
        names = names_in(body)
        if body.kind != "add" or any(name.letter[0].isupper() or is_term(name) for name in names):
            return False
        if any(node.kind in ("operator", "matrix", "call", "power", "prime") for node in body.walk()):
            return False
        scalars = [term for term in body.children if not any(name.spelling in self.shapes for name in names_in(term))]
        return bool(scalars) and any(name.stem in self.symbols.sizes or name.spelling in self.shapes for name in names)

    def _is_listed(self, meaning: Meaning) -> bool:
        body = meaning.body
        listing = body.kind == "literal" or (body.kind == "group" and body.children[0].kind in ("list", "literal"))
        return listing and meaning.subject not in self.shapes

    def _as_function(self, name: Name, build: Builder) -> Basic | None:
        if (value := calls.without_arguments(name, self, build)) is not None:
            return value
        variables = self.symbols.dependents.get(key_of(name))
        if variables and name not in map(name_in, variables):
            self.suspect(name, "is differentiated, but is not defined by a formula")
            indices = build.indices(name.subscript) if is_term(name) and name.subscript else ()
            return self.unknown_function(key_of(name), [*indices, *(build.scalar(name_in(v).node) for v in variables)])
        return None

    def dimension(self, size: str) -> Expr:
        """The number of rows or columns that the shapes call `size`."""
        return dimensions.dimension(size, self)

    def size(self, stem: str) -> Expr:
        tree = self.symbols.size(stem)
        return self.once(tree, tree, lambda build: build.position(tree))[0]

    def _in_matrices(self, name: Name, build: Builder) -> Basic | None:
        if shape := self.shapes.get(name.spelling):
            if self._is_stacked(name):
                return as_matrix(self._terms(name))
            return draws.matrix(name, self.dimension(shape[0]), self.dimension(shape[1]), self)
        whole = self._array_of(name)
        if whole is None or name.subscript is None or self._is_stacked(whole):
            return None
        value = build.expr(whole.node)
        return matrices.entry(value, *build.indices(name.subscript)) if is_matrix(value) else None

    def _array_of(self, name: Name) -> Name | None:
        """The vector or the matrix that this name is an entry of. a_ij may be an entry of A."""
        is_short = self.shapes.get(name.stem, ("",))[0] not in ("", ONE) and self.shapes[name.stem][0].isdigit()
        if not is_term(name) and not (is_numbered(name) and (name.stem in self.symbols.sizes or is_short)):
            return None
        several = len(subscript_parts(name)) > 1
        candidates = [name_in(unsubscripted(name))]
        if several and not name.accents:
            candidates.append(name_in(letter(name.letter.upper())))
        shaped = (each for each in candidates if each.spelling in self.shapes)
        return next((each for each in shaped if (ONE in self.shapes[each.spelling]) != several), None)

    def _is_stacked(self, name: Name) -> bool:
        """Whether the vector is known through its terms, rather than its terms through it."""
        if name.subscript or self.shapes[name.spelling][1] != ONE:
            return False
        if self.knowledge.general_meaning(name):
            return True
        if meaning := self.knowledge.get(Meaning, name.spelling):
            return self._is_elementwise(meaning)
        law = self.knowledge.get(StatedLaw, name.stem)
        is_sequence = name.stem in self.symbols.sizes and not dimensions.varies_by_entry(name.stem, self)
        return is_sequence and (law is None or law.name != name)

    def _as_kronecker(self, name: Name, build: Builder) -> Expr | None:
        """δ_ij where a derivative is taken by one term of another sequence."""
        places, variables = subscript_parts(name), self.symbols.variables
        if name.stem != "delta" or len(places) != 2 or not all(map(is_index, places)) or self.symbols.meaning(name):
            return None
        if not any(map(is_term, variables)) or any(variable.stem == name.stem for variable in variables):
            return None
        bodies = (n.children[0] for tree in self.symbols.formulas for n in tree.walk() if n.kind == "derivative")
        if any(other.stem == name.stem for body in bodies for other in names_in(body)):
            return None
        self.suspect(name, "is read as the Kronecker delta")
        return Indicator(Eq(*map(build.position, places)))

    def _as_term(self, name: Name, build: Builder) -> Basic | None:
        if (delta := self._as_kronecker(name, build)) is not None:
            return delta
        if (mean := means.mean_over_dots(name, self, build)) is not None:
            return mean
        if is_mean(name) and not is_term(name):
            is_other = self.knowledge.get(StatedLaw, name.spelling) or self.knowledge.chosen(name.spelling)
            return None if is_other else means.mean_of_terms(name, self, build)
        if name.stem not in self.symbols.sizes and not self.knowledge.general_meaning(name):
            return None
        if name.subscript is None:
            return None if name.spelling in self.symbols.numbers else self._any_term(name, build)
        is_running = not set(subscript_letters(name)).isdisjoint(build.bound)
        general = self.knowledge.general_meaning(name)
        is_at_lag_zero = general is not None and has_moment(general.body)
        if (name.subscript.text == "0" and not is_at_lag_zero) or not (is_numbered(name) or is_running):
            return None
        if len(subscript_parts(name)) > 1 and not name.subscript.is_group("()"):
            return self._doubly_indexed(name, build)
        self._doubt_axis(name)
        sequence = self._terms(name)
        position = build.position(name.subscript)
        if name.subscript.is_group("()"):
            return sequence.order(position)
        return substitute(sequence.term, {sequence.index: position}) if position.is_number else sequence[position]

    def _doubt_axis(self, name: Name) -> None:
        """The Ybar_j of an annotated array is read as the mean of row j, and the text may mean column j."""
        meaning = self.knowledge.general_meaning(name) if is_mean(name) else None
        if meaning and meaning.source.pinned and name.subscript != meaning.name.subscript:
            self.suspect(name, "is read as the mean of a row")

    def _doubly_indexed(self, name: Name, build: Builder) -> Expr:
        assert name.subscript is not None
        if meaning := self.knowledge.general_meaning(name):
            return self.meant(meaning, name, build)
        if self.symbols.is_random(name):
            return draws.array_term(name, self, build)
        return IndexedBase(Symbol(name.stem))[build.indices(name.subscript)]

    def _any_term(self, name: Name, build: Builder) -> Expr | None:
        """Under E or Var, the bare letter of a sample is any one of its draws. Elsewhere it is a name of its own."""
        if name.stem not in self.symbols.sizes:
            return None
        alike = self.symbols.law(name) or self._are_alike(name.stem)
        if not (self.is_averaging and alike and self.symbols.is_random(name)) or stands_apart(
            name.stem, self.knowledge
        ):
            return draws.variable(name, None, self) if self.symbols.is_random(name) else Symbol(f"{name.stem} ")
        free = [index for tree in self.symbols.trees for index in free_index_letters(tree)]
        self.suspect(name, "is read as any one of its terms")
        return self._terms(name)[build.bound.get("i", Symbol(free[0] if free else "i"))]

    def _are_alike(self, stem: str) -> bool:
        """Whether the terms are identically distributed, or their moments are stated for all of them at once."""
        averaged = (each.relation.children[0] for each in self.knowledge.every(Premise) if each.is_equation)
        terms = (name for side in averaged if moment_call(side) for name in names_in(side) if is_term(name))
        is_identical = any(each.word == "identical" for each in draws.properties(self))
        return is_identical or any(term.stem == stem for term in terms) or self._is_of_one_unit(stem)

    def _is_of_one_unit(self, stem: str) -> bool:
        """Whether a model gives the term, or has it, and the derivation is about one unit: it has no sum or mean."""
        symbols = self.symbols
        nodes = [node for tree in symbols.formulas for node in tree.walk()]
        if self.shapes or any(node.kind in ("operator", "dots") for node in nodes):
            return False
        models = [each for each in self.knowledge.every(Meaning) if each.general and each.origin == "text"]
        terms = [name for name in symbols.names.values() if name.stem in symbols.sizes and name.subscript]
        is_one = {name.subscript for name in terms} == {letter("i")} and not any(map(is_mean, symbols.names.values()))
        return is_one and any(stem in each.mentions for each in models)

    def _plain(self, name: Name, build: Builder) -> Basic | None:
        if name.spelling in ("oo", *self.symbols.numbers):
            return CONSTANTS[name.spelling]  # even beside a sequence of the same letter
        if name.spelling == "gamma_E" and not {"ln", "log"}.isdisjoint(n.text for n in nodes_in(self.symbols.trees)):
            return S.EulerGamma
        if name.spelling == self.symbols.imaginary_unit:
            self.trace.opaque.setdefault(name.node, "complex numbers are read only in plain algebra")
            return complex_numbers.UNIT
        if name.letter in ("Likelihood", "LogLikelihood"):
            return None
        if name.stem == "I" and self._is_identity_or_indicator(name):
            return None
        if name.subscript and not set(subscript_letters(name)).isdisjoint(build.bound):
            return atom(name.node.with_children(Node("opaque", name.node.children[:1]), name.subscript), self, build)
        if self.symbols.is_random(name):
            regular = self.symbols.reading.regular
            return regular_model.statistic(name, self) if regular else draws.variable(name, None, self)
        draws.note_support(name, Symbol(name.spelling), self)
        return Symbol(name.spelling)

    def _is_identity_or_indicator(self, name: Name) -> bool:
        if self.shapes or (name.subscript and name.subscript.kind not in ("name", "number")):
            return True
        nodes = (node for tree in self.symbols.formulas for node in tree.walk())
        is_shown = any(scales_identity(node) or is_square_table(node) for node in nodes) or name.font == "bold"
        return self.symbols.reading.matrices and not is_term(name) and is_shown

    def _terms(self, name: Name) -> Sequence:
        sequence = self.sequence(name)
        if sequence is None:
            raise mistake(name.node, "the terms of this sequence cannot be told")
        return sequence

    def sequence(self, name: Name) -> Sequence | None:
        key = "terms", name.stem
        if (key, tuple(self.values.items())) in self._open:
            return self._sequence(name)
        return self.once(key, name.node, lambda _: self._sequence(name))[0]

    def _sequence(self, name: Name) -> Sequence | None:
        stem, term = name.stem, general_term(name)
        declared = self.knowledge.get(Declared, stem)
        if declared and isinstance(declared.value, Sequence):
            self.use(declared)
            return declared.value
        general, whole = self.knowledge.general_meaning(term), self.knowledge.get(Meaning, stem)
        if stem not in self.symbols.sizes and not general and not (whole and stem in self.shapes):
            return None
        self.trace.names[term] = None
        meaning = general or (whole if whole and (self._is_listed(whole) or self._is_elementwise(whole)) else None)
        if meaning:
            with suppress(InputError):
                return self.once((stem, meaning), name.node, lambda build: self._defined_terms(meaning, term, build))[0]
            self.suspect(term, "has a definition that could not be read")
        if self.symbols.is_random(term):
            variable = draws.variable(term, stem, self)
            return Sequence(variable.draw(), variable.size)
        constants = Constants(stem, size=self.size(stem))
        draws.note_support(term, constants.term, self)
        return constants

    def _defined_terms(self, meaning: Meaning, term: Name, build: Builder) -> Sequence:
        self.use(meaning)
        if self._is_listed(meaning):
            return Constants(term.stem, ellipses.listed(bare(meaning.body.children[0]), build))
        if not meaning.general:
            whole = {*self.symbols.sizes, *self.shapes, *letters.DATA, *letters.ERRORS}
            meaning = replace(meaning, head=term.node, body=draws.termwise(meaning.body, whole), general=True)
        with build.binding({"i": POSITION}), build.gathering():
            body = self.meant(meaning, term, build)
        body, size = body.body if isinstance(body, Definition) else body, self.size(term.stem)
        if is_matrix(body):
            raise mistake(meaning.body, "a sequence of matrices is not read")
        if self.values or (self.symbols.variables and not self.symbols.chance):
            return Sequence(body, size)
        return Sequence(IndexedBase(Definition(term.stem, body, size))[POSITION], size)

    def is_value(self, name: Name) -> bool:
        return name.spelling == "T" and "T" in self.symbols.usage.valued and not self.shapes

    def call(self, call: Call, build: Builder) -> Basic | None:
        return calls.value_of(call, self, build)

    def target(self, estimator: Node, build: Builder) -> Basic:
        return build.expr(moments.target_of(estimator, self))

    def limits(self, node: Node, index: Symbol | None, build: Builder) -> tuple[Symbol, Expr, Expr] | None:
        self.bound_names = frozenset(build.bound)
        return ranges.unstated_limits(node, index, self)

    def repeats(self, node: Node, build: Builder) -> Expr:
        return self.size(min(self.symbols.sizes)) if self.symbols.sizes else build.position(letter(letters.SIZE))

    def choose(self, node: Node, readings: tuple[Node, ...]) -> Node:
        return readings[min(self.brackets, len(readings) - 1)]

    def samples(self, call: Call, target: Basic, build: Builder) -> tuple[Basic, ...]:
        problem = self.knowledge.problem
        return problem.reader.scope.samples(call, target, build) if problem else super().samples(call, target, build)

    def priors(self) -> dict[Symbol, Law]:
        return self.knowledge.problem.reader.scope.priors() if self.knowledge.problem else {}


@lru_cache(maxsize=1 << 10)
def _function(label: str, arity: int, positive: bool) -> Any:
    """An undefined function. SymPy would work out its key anew, and slowly, each time that it hashes or sorts it."""
    function = Function(label, nargs=arity, **({"positive": True} if positive else {}))
    key = function.class_key()
    function.class_key = staticmethod(lambda: key)
    return function
