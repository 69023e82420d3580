"""Formulas about vectors and matrices, read entry by entry as sums of scalars.

This needs no sizes, so it reaches what matrices with shapes do not: the values of unknown functions, terms with any
subscripts, and sums over sets. Every axis has one length. An identity that holds for all such square matrices holds
for oblong ones too, since they can be padded with zeros.

Outside a product, a name stands for a number that encodes its whole value, of which each entry is an unknown function.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING

from sympy import Basic, Derivative, Expr, Function, Indexed, IndexedBase, KroneckerDelta, Mul, S, Sum, Symbol, sqrt
from sympy.core.function import AppliedUndef

from symest.algebra.expr.binders import bind, free_names, substitute
from symest.algebra.expr.conditions import Whole
from symest.documents.context.statements import Property
from symest.documents.meaning import derivatives
from symest.documents.meaning.axes import MATRIX, ROW, SCALAR, axes_in
from symest.documents.meaning.opaque import Misfit, atom
from symest.documents.meaning.written_entries import WrittenEntries
from symest.documents.trees import (
    called,
    is_mean,
    is_term,
    is_transpose,
    is_zero,
    letter,
    moment_call,
    name_in,
    names_in,
    subscript_letters,
    subscript_parts,
    subscripted,
    template,
    unsubscripted,
    without_accent,
)
from symest.errors import InputError
from symest.model.context import Fact
from symest.model.variables import unfold
from symest.notation import Builder, Node, name_of
from symest.notation.syntax.tree import bare, items_of, joined, literal

if TYPE_CHECKING:
    from symest.documents.meaning.axes import AxesOfParts
    from symest.documents.meaning.scope import DocumentScope

MAX_POWER = 4
# The row and the column of the entries that a step compares, and the length of every axis.
GENERAL_PLACE = Symbol("row"), Symbol("column")
LENGTH = Symbol("length")
_SYMMETRIC = ("symmetric", "covariance", "positive definite", "positive semidefinite")
_MARK = "entry"

# An index for each axis that a value has.
Indices = tuple[Expr, ...]


class Entries:
    """Builds the entries of the formulas of one scope."""

    def __init__(self, scope: DocumentScope) -> None:
        self.scope, self.symbols = scope, scope.symbols
        self._fresh = (Symbol(f"k·{k}") for k in count())
        self._encoding: list[Node] = []

    @cached_property
    def _axes(self) -> AxesOfParts | None:
        return axes_in(self.symbols)

    @property
    def axes(self) -> AxesOfParts:
        if self._axes is None:
            raise Misfit("these matrices do not fit together", 1, 1)
        return self._axes

    def facts(self) -> list[Fact]:
        """That the entries which are compared lie within their matrices."""
        try:
            first, last = self._limits
        except InputError:
            return []  # a side that needs the limits is not built either
        return [Fact(bound) for index in GENERAL_PLACE for bound in (Whole(index), index >= first, index <= last)]

    @cached_property
    def _written(self) -> WrittenEntries:
        return WrittenEntries(self.symbols, self.axes)

    @cached_property
    def _limits(self) -> tuple[Expr, Expr]:
        """The first and the last place of every axis."""
        limits = self._written.limits() if self._axes else None
        return (S.One, LENGTH) if limits is None else tuple(map(self.scope.builder().position, limits))

    def general(self, tree: Node, indices: Indices = GENERAL_PLACE) -> Node:
        """The tree of the general entry of a formula."""
        return self._at(tree, indices[: sum(self.axes.of(tree))])

    def value_of(self, node: Node, build: Builder) -> Basic | None:
        """The value of an entry, of a scalar that is made of matrices, or the code of a matrix. None for the rest."""
        if node.kind == "opaque" and node.text == _MARK:
            return self._entry(node.children[0], tuple(part.value for part in node.children[1:]), build)
        if node in self._encoding or any(part.text == _MARK for part in node.walk()):
            return None
        try:
            axes = self.axes.of(node)
        except InputError as error:
            raise Misfit(error.message, 1, error.column) from None
        if axes == SCALAR:
            return self._scalar(node, build)
        return None if self._is_whole(node) else self._code(node, build)

    def _is_whole(self, node: Node) -> bool:
        """Whether the entries of the formula cannot be told from those of its parts."""
        is_call = called(node) is not None and not moment_call(node) and not self.axes.factors(node)[1:]
        return is_call or name_of(node) is not None or node.kind in ("opaque", "matrix")

    def _at(self, node: Node, indices: Indices) -> Node:
        """The tree of one entry. It keeps the sums, the integrals and the moments, for the scope to read."""
        children, call = node.children, moment_call(node) if self.symbols.functions(node) else None
        if not indices or node.kind == "dots":
            return node
        if is_zero(node):
            return literal(S.Zero, node)
        if node.kind in ("add", "negative", "group"):
            return node.with_children(*(self._at(child, indices) for child in children))
        if node.kind in ("operator", "integral", "fraction"):
            place = 0 if node.kind == "fraction" else 2
            return node.with_children(*children[:place], self._at(children[place], indices), *children[place + 1 :])
        if call is None:
            return Node("opaque", (node, *map(literal, indices)), _MARK, node.start, node.end)
        return self._of_moment(node, indices)

    def _of_moment(self, node: Node, indices: Indices) -> Node:
        call = moment_call(node)
        assert call is not None
        head, first, last = node.children[0], call.arguments[0], call.arguments[-1]
        inside = self._at(first, indices)
        if call.name.letter != "E":
            count = sum(self.axes.of(first))
            inside = Node("list", (self._at(first, indices[:count]), self._at(last, indices[count:])))
            head = subscripted(letter("Cov"), call.name.subscript) if call.name.subscript else letter("Cov")
        if call.power is not None:
            raise Misfit("this power of a moment is not read", 1, node.start + 1)
        inside = Node("given", (inside, Node("list", call.given)), "|") if call.given else inside
        return node.with_children(head, Node("group", (inside,), "[]"))

    def _built(self, node: Node, indices: Indices, build: Builder) -> Expr:
        return build.scalar(self._at(node, indices))

    def _summed(self, term: Expr, indices: Sequence[Expr]) -> Expr:
        """The sum over each of the indices. They are renamed by their depth, so that equal sums are written alike."""
        for index in indices:
            inner = {variable for total in term.atoms(Sum) for variable in total.variables}
            named = Symbol(f"m·{len(inner)}")
            term = bind(Sum, substitute(term, {index: named}), (named, *self._limits))
        return term

    def _new_indices(self, node: Node) -> Indices:
        return tuple(next(self._fresh) for _ in range(sum(self.axes.of(node))))

    def _scalar(self, node: Node, build: Builder) -> Expr | None:
        factors, call = self.axes.factors(node), called(node)
        if (name := name_of(node)) and (whole := self._written.whole_of(name)):
            places = subscript_parts(name)[len(subscript_parts(name_in(whole))) :]
            return self._built(whole, tuple(map(build.position, places)), build)
        if factors[1:]:
            return self._product(factors, (), build) if any(self.axes.of(f) != SCALAR for f in factors) else None
        if is_transpose(node):
            return build.scalar(node.children[0])
        if node.kind == "power" and self.axes.of(node.children[0]) != SCALAR:
            return self._norm(node.children[0], None, build) ** 2
        if node.kind == "subscript" and node.children[0].is_group("norm"):
            return self._norm(node.children[0].children[0], node.children[1], build)
        if node.kind == "group":
            return self._bracketed(node, build)
        if call and call.name.letter in ("tr", "det") and self.axes.of(call.arguments[0]) == MATRIX:
            if call.name.letter == "det":
                return self._function_of("det", call.arguments[0], build)
            index = next(self._fresh)
            return self._summed(self._built(_without_size(call.arguments[0]), (index, index), build), [index])
        is_derivative = node.kind == "derivative" and any(self._moves(name.node) for name in names_in(node))
        return self._derivative(node, (), build) if is_derivative else None

    def _bracketed(self, node: Node, build: Builder) -> Expr | None:
        content = node.children[0]
        if node.text == "norm":
            return self._norm(content, None, build)
        if node.text == "angle":
            index = next(self._fresh)
            return self._summed(Mul(*(self._built(part, (index,), build) for part in items_of(content))), [index])
        is_determinant = node.text == "abs" and self.axes.of(content) == MATRIX
        return self._function_of("det", content, build) if is_determinant else None

    def _norm(self, content: Node, kind: Node | None, build: Builder) -> Expr:
        """The root of the sum of the squares, if that is the norm that is named; or else an unknown function."""
        named = "" if kind is None else kind.text or repr(kind)
        if named not in (("F",) if self.axes.of(content) == MATRIX else ("", "2")):
            scale = [build.scalar(kind)] if kind and kind.text in build.bound else []
            return self._function_of(f"norm {named}", content, build, *scale)
        indices = self._new_indices(content)
        return sqrt(self._summed(self._built(_without_size(content), indices, build) ** 2, indices))

    def _function_of(self, label: str, node: Node, build: Builder, *others: Expr) -> Expr:
        return self.scope.unknown_function(label, [self._code(node, build), *others])

    def _code(self, node: Node, build: Builder) -> Expr:
        """A number that encodes a whole matrix: a function of its general entry, on indices that no inner code has."""
        indices = self._new_indices(node)
        general = self._built(node, indices, build)
        depth = 1 + max((int(code.args[0]) for code in general.atoms(AppliedUndef) if code.name == "code"), default=0)
        return Function("code")(S(depth), substitute(general, dict(zip(indices, _blanks(depth), strict=False))))

    def _entry(self, node: Node, indices: Indices, build: Builder) -> Expr:
        name = name_of(node)
        if len(indices) != sum(self.axes.of(node)):
            raise Misfit("these matrices do not fit together", 1, node.start + 1)
        if (factors := self.axes.factors(node))[1:]:
            return self._product(factors, indices, build)
        if is_transpose(node):
            base = node.children[0]
            is_inverse = node.kind == "power" and node.children[1].kind == "negative"
            return self._built(template("A^{-1}", A=base) if is_inverse else base, indices[::-1], build)
        if node.kind == "power":
            return self._power(node, indices, build)
        if node.kind == "derivative":
            return self._derivative(node, indices, build)
        if name and (term := self._written.term_of(name)):
            with build.binding(dict(zip(subscript_letters(term), indices, strict=True))):
                return build.scalar(term.node)
        if name and name.letter == "I" and not name.accents:
            return KroneckerDelta(*indices)
        if name and is_mean(name) and not is_term(name) and not self.symbols.meaning(name):
            return self._built(self._mean(node), indices, build)
        return self._decoded(self._encoded(node, build), indices, self._is_symmetric(node))

    def _mean(self, node: Node) -> Node:
        name = name_in(node)
        plain = without_accent(name_in(unsubscripted(name)))
        size = name.subscript or self.symbols.size(plain.stem)
        return template(r"\frac{\sum_{i=1}^n x}{n}", x=subscripted(plain.node, letter("i")), n=size)

    def _encoded(self, node: Node, build: Builder) -> Expr:
        if not self._is_whole(node) or node.kind == "matrix":
            return atom(node, self.scope, build)
        self._encoding.append(node)
        try:
            return unfold(build.scalar(node))
        finally:
            self._encoding.pop()

    def _decoded(self, code: Expr, indices: Indices, is_symmetric: bool = False) -> Expr:
        """An entry of the matrix that `code` encodes. Those of a variable of differentiation are variables."""
        if isinstance(code, AppliedUndef) and code.name == "code":
            return substitute(code.args[1], dict(zip(_blanks(int(code.args[0])), indices, strict=False)))
        label, own = (code.base.label, code.indices) if isinstance(code, Indexed) else (code, ())
        if type(label) is Symbol and any(label.name.strip() in (v.stem, v.spelling) for v in self.symbols.variables):
            return IndexedBase(Symbol(f"{label.name}[]"))[(*own, *indices)]
        entry = Function(_MARK, nargs=1 + len(indices))
        return (entry(code, *indices) + entry(code, *indices[::-1])) / 2 if is_symmetric else entry(code, *indices)

    def _is_symmetric(self, node: Node) -> bool:
        stated = [each for each in self.scope.knowledge.every(Property) if each.word in _SYMMETRIC]
        found = next((each for each in stated if bare(node) in each.members), None)
        if found:
            self.scope.use(found)
        return found is not None

    def _power(self, node: Node, indices: Indices, build: Builder) -> Expr:
        base, exponent = node.children
        if exponent.text.isdigit() and 0 < int(exponent.text) <= MAX_POWER:
            return self._product([base] * int(exponent.text), indices, build)
        code = self._function_of("power", base, build, build.scalar(exponent))
        return self._decoded(code, indices, self._is_symmetric(base))

    def _product(self, factors: Sequence[Node], indices: Indices, build: Builder) -> Expr:
        """Each open column is summed against the next row. What is left open takes the `indices`."""
        free, places = list(indices), []
        opened: list[Expr] = []
        inner = []
        factors = self._without_inverse_pairs(factors)
        for axes in map(self.axes.of, factors):
            inner += opened[-1:] if axes.rows else []
            row = [opened.pop() if opened else free.pop(0)] if axes.rows else []
            column = [next(self._fresh)] if axes.columns else []
            opened += column
            places.append((*row, *column))
        last = dict(zip(opened, free, strict=True))
        parts = [self._at(part, tuple(last.get(k, k) for k in at)) for part, at in zip(factors, places, strict=True)]
        return self._summed(Mul(*map(build.scalar, parts)), inner)

    def _without_inverse_pairs(self, factors: Sequence[Node]) -> list[Node]:
        """The factors, with the identity in place of each matrix that stands beside its inverse."""
        kept: list[Node] = []
        for factor in factors:
            if kept and self.axes.of(factor) == MATRIX and (_inverts(kept[-1], factor) or _inverts(factor, kept[-1])):
                kept[-1] = letter("I")
            else:
                kept.append(factor)
        return kept

    def _moves(self, node: Node) -> bool:
        """Whether a name is a vector or a matrix that is differentiated by."""
        stems = {name.stem for name in self.symbols.variables if self.axes.of(name.node) != SCALAR}
        return name_in(node).stem in stems

    def _is_unknown_call(self, term: Node) -> bool:
        """Whether a term, without its sign, is the value of a function that has no formula."""
        call = term.children[0] if term.kind == "negative" else term
        return called(call) is not None and self.symbols.functions(call) is True and not _is_known(call)

    def _derivative(self, node: Node, indices: Indices, build: Builder) -> Expr:
        """A derivative by entries. Texts differ on whether the rows of a Jacobian are those of its function."""
        body, *variables = node.children
        if called(body) and self._is_unknown_call(body):
            return self._decoded(atom(node, self.scope, build), indices) if indices else atom(node, self.scope, build)
        terms = items_of(bare(body), "add")
        if terms[1:] and (unknown := next(filter(self._is_unknown_call, terms), None)):
            known = joined("add", [term for term in terms if term is not unknown])
            slope = self._derivative(node.with_children(items_of(unknown, "negative")[0], *variables), indices, build)
            others = self._derivative(node.with_children(known, *variables), indices, build)
            return others - slope if unknown.kind == "negative" else others + slope
        is_open = len(variables) == 1 and self.axes.of(body).rows and self.axes.of(variables[0]).rows
        if (is_open and build.choose(node, node, body) is body) or self.axes.of(body) == ROW:
            indices = indices[::-1]
        count = sum(self.axes.of(body))
        function, rest = unfold(self._built(body, indices[:count], build)), indices[count:]
        value = function
        for variable in variables:
            count = sum(self.axes.of(variable))
            by, rest = self._built(variable, rest[:count], build), rest[count:]
            if not isinstance(by, Indexed) or not by.base.name.endswith("[]") or _hides(function, by):
                raise Misfit("this derivative cannot be taken entry by entry", 1, node.start + 1)
            value = Derivative(value, by, evaluate=False)
        return derivatives.inside_moments(value, body, [*map(name_in, variables)], self.scope)


def _hides(value: Expr, by: Indexed) -> bool:
    """Whether `value` may depend on the variable other than through its entries, or does not show it at all."""
    stem = by.base.name.removesuffix("[]").strip().partition("_")[0]
    codes = [code for code in value.atoms(AppliedUndef) if code.name == "code"]
    whole = any(name.name.strip().partition("_")[0] == stem for name in free_names(value))
    return whole or any(code.has(by.base) for code in codes) or not value.has(by.base)


def _blanks(depth: int) -> tuple[Symbol, Symbol]:
    return Symbol(f"row·{depth}"), Symbol(f"column·{depth}")


def _is_known(node: Node) -> bool:
    call = called(node)
    return moment_call(node) is not None or (call is not None and call.name.letter in ("tr", "det", "log", "ln", "exp"))


def _without_size(node: Node) -> Node:
    """The formula, unless the sum of its entries may count the rows of an identity matrix."""
    if any(part.is_name("I") or part.kind == "derivative" for part in node.walk()):
        raise Misfit("the size of this matrix cannot be told", 1, node.start + 1)
    return node


def _inverts(first: Node, second: Node) -> bool:
    is_inverse = first.kind == "power" and first.children[1] == template("-1")
    return is_inverse and bare(first.children[0]) == bare(second)
