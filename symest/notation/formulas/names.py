"""The usual meaning of a name: a constant, a term of a sequence, an order statistic or a mean."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from sympy import Basic, Expr, Identity, IndexedBase, S, Symbol, ZeroMatrix

from symest.algebra.expr.conditions import Indicator
from symest.algebra.matrices import build as matrices
from symest.algebra.matrices.nodes import IDENTITY, is_matrix
from symest.model.quantities import is_random
from symest.model.sequences import Sequence
from symest.notation.formulas import functions, operators
from symest.notation.syntax.spelling import FUNCTIONS
from symest.notation.syntax.tree import Name, Node, bare, items_of, mistake, name_of

if TYPE_CHECKING:
    from symest.notation.formulas.builder import Builder

# The names that stand in the subscript of a mean for one dot, and for as many dots as are needed.
DOT, DOTS = "·", "…"
CONSTANTS = {"e": S.Exp1, "pi": S.Pi, "oo": S.Infinity}
_SIGNS = ("star", "plus", "minus", "prime", "partial", "nabla", "emptyset", "argmin", "argmax", "arg")
_CONDITIONS = ("relation", "and", "or", "not")


def meaning(node: Node, build: Builder) -> Basic:
    name = name_of(node)
    if name is None:
        return _unnamed(node, build)
    if name.spelling in build.bound:
        return build.bound[name.spelling]
    if build.spread and name.subscript is None and (sequence := build.scope.sequence(name)) is not None:
        return build.spread.term_of(sequence)
    value = build.scope.name(name, build)
    return usual(name, build) if value is None else value


def usual(name: Name, build: Builder) -> Basic:
    if (sequence := build.scope.sequence(name)) is not None:
        return term_of(sequence, name, build)
    if name.accents[-1:] == ("bar",) and (mean := _mean(name, build)) is not None:
        return mean
    if name.stem == "I" and name.subscript is not None and (condition := indicated(name.subscript)):
        return Indicator(build.event(condition))
    if name.letter in _SIGNS:
        raise mistake(name.node, "this sign has no value of its own")
    if name.stem == "I" and not _is_running(name, build) and name.spelling not in ("I_i", "I_j"):
        return IDENTITY if name.subscript is None else Identity(_shape(name.subscript, build)[0])
    return _constant(name, build)


def _constant(name: Name, build: Builder) -> Basic:
    """What a name stands for when it is no part of a declared sequence."""
    if name.spelling in CONSTANTS:
        return CONSTANTS[name.spelling]
    if name.spelling in functions.WITHOUT_ARGUMENTS:
        return functions.likelihood(name, build)
    if name.spelling in FUNCTIONS.values() and name.spelling != "P" and not build.scope.loose:
        raise mistake(name.node, f"{name.letter} needs an argument in brackets")
    if name.subscript is not None and name.subscript.kind == "relation":
        raise mistake(name.subscript, "this subscript cannot be read")
    if name.subscript is not None and _is_running(name, build):
        return IndexedBase(Symbol(name.stem))[build.indices(name.subscript)]
    return Symbol(name.spelling)


def _is_running(name: Name, build: Builder) -> bool:
    return name.subscript is not None and any(part.is_name(*build.bound) for part in name.subscript.walk())


def term_of(sequence: Sequence, name: Name, build: Builder) -> Expr:
    """X_k, or the order statistic X_(k)."""
    if name.subscript is None:
        hint = f"write {name.stem}_1 for one term, or a statistic such as mean({name.stem})"
        raise mistake(name.node, f"{name.stem} is a whole sequence", hint)
    if name.subscript.is_group("()"):
        return sequence.order(build.position(name.subscript))
    if sequence.shape[1:]:
        return sequence[_subscripts(items_of(name.subscript), sequence, name, build)]
    if len(items_of(name.subscript)) > 1:
        raise mistake(name.subscript, f"{name.stem} has only one subscript")
    position = build.position(name.subscript)
    if is_random(position):
        raise mistake(name.subscript, "a subscript cannot be random")
    beyond = position - sequence.size
    if not build.scope.loose and (beyond.p > 0 if beyond.is_Rational else beyond.is_positive):
        raise mistake(name.node, f"there is no term {position}: the terms are numbered 1 to {sequence.size}")
    if build.scope.loose and name.subscript.is_name("i", "j") and name.subscript.text not in build.bound:
        build.warn("free-index", f"no sum binds the index {position}", name.node)
    return sequence[position]


def _mean(name: Name, build: Builder) -> Expr | None:
    """The mean of X is written with a bar, and may have the sample size as its subscript."""
    sequence = build.scope.sequence(replace(name, accents=name.accents[:-1], subscript=None))
    if sequence is None:
        return None
    operators.require_terms(sequence, 1, build)
    written = items_of(name.subscript) if name.subscript else ()
    if sequence.shape[1:] or any(part.is_name(DOT, DOTS) for part in written):
        return dotted_mean(sequence, written, name, build)
    size = sequence.size if name.subscript is None else build.position(name.subscript)
    if size != sequence.size and (size.is_number or _is_running(name, build)) and not build.scope.loose:
        raise mistake(name.node, f"the subscript of a mean must be the size of the sample, {sequence.size}")
    return operators.reindexed(Sequence(sequence.term, size, sequence.index), build).mean()


def dotted_mean(sequence: Sequence, written: tuple[Node, ...], name: Name, build: Builder) -> Expr:
    """The mean over each subscript that is a dot; with no subscript, over all."""
    dot = Node("name", (), DOT)
    missing = len(sequence.shape) - sum(not part.is_name(DOTS) for part in written)
    parts = [each for part in written for each in ([dot] * missing if part.is_name(DOTS) else [part])]
    subscripts = _subscripts(parts or [dot] * missing, sequence, name, build)
    if not any(isinstance(subscript, slice) for subscript in subscripts):
        raise mistake(name.node, "a mean needs a dot for each subscript that it runs over")
    return operators.reindexed(sequence[subscripts], build).mean()


def _subscripts(written: Iterable[Node], sequence: Sequence, name: Name, build: Builder) -> tuple[Expr | slice, ...]:
    """A subscript for each axis of an array. A dot is the whole axis."""
    subscripts = tuple(slice(None) if part.is_name(DOT) else build.position(part) for part in written)
    if len(subscripts) != len(sequence.shape):
        hint = f"write a dot for each that the mean runs over, as in {name.stem}_{{i.}}" if name.accents else ""
        raise mistake(name.node, f"{name.letter} has {len(sequence.shape)} subscript(s)", hint)
    if any(isinstance(subscript, Expr) and is_random(subscript) for subscript in subscripts):
        raise mistake(name.node, "a subscript cannot be random")
    return subscripts


def indicated(subscript: Node) -> Node | None:
    """The condition in the subscript of an indicator."""
    content = bare(subscript.children[0] if subscript.is_group("set") else subscript)
    return content if content.kind in _CONDITIONS else None


def _unnamed(node: Node, build: Builder) -> Basic:
    base = node.children[0]
    if node.kind == "accent":
        if node.text == "bar":
            return build.sequence(base).mean()
        if node.text == "bold" and base.text == "0":
            return S.Zero
        raise mistake(node, "an accent or a font belongs on a name")
    subscript = node.children[1]
    digit = base.children[0] if base.kind == "accent" else base
    if digit.kind == "number" and digit.text == "1" and (condition := indicated(subscript)):
        return Indicator(build.event(condition))
    if digit.kind == "number" and digit.text in ("0", "1"):
        rows, columns = _shape(subscript, build)
        return matrices.ones(rows, columns) if digit.text == "1" else matrices.collapse(ZeroMatrix(rows, columns))
    if base.is_group("norm") and subscript.text == "2":
        return build(base)
    if not is_matrix(value := build.expr(base)):
        raise mistake(node, "only a name or a matrix can have a subscript")
    return matrices.entry(value, *build.indices(subscript))


def _shape(subscript: Node, build: Builder) -> tuple[Expr, Expr]:
    """The subscript of I_n, 1_n or 0_{n x p}."""
    parts = subscript.children if subscript.kind in ("list", "product", "juxtaposed") else (subscript,)
    doubled = subscript.kind == "juxtaposed" and parts[0].kind == "number"
    rows, columns = (*map(build.position, (subscript,) if doubled else parts), S.One)[:2]
    return matrices.shape_of(matrices.matrix("I", rows, columns))
