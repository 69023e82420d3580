"""How statistics use their draws: which by name, which through sums and reductions, and whether order matters."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache
from math import inf
from typing import Any

from sympy import Basic, Dummy, Expr, Indexed, S, Sum, Symbol

from symest.algebra.expr.binders import BINDERS, free_names, outermost, readable_indices, rebuild, substitute
from symest.algebra.expr.writing import write_out
from symest.algebra.normal_form.normal import normalise
from symest.algebra.signs.domain import Domain
from symest.errors import Undecided
from symest.model.variables import POSITION, Variable, draws_in, label_of, variables_in

MAX_DEGREE = 8


@dataclass(eq=False)
class Binder:
    """A sum, product or reduction whose index runs over the draws of `variables`.

    It is `simple` when no other one is inside it and it uses no outer index, and `flat` when moreover each term is a
    function of the draws at its own position. It is `symmetric` when it treats all the draws alike.
    """

    node: Expr
    simple: bool
    symmetric: bool
    variables: set[Variable] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.body, (self.index, self.low, self.high) = outermost(self.node)
        self.flat = self.simple and all(_is_at(draw, self.index) for draw in draws_in(self.body))

    @property
    def uses_position(self) -> bool:
        return _counts(self.body, self.index)

    @property
    def term(self) -> Expr:
        return substitute(self.body, {self.index: POSITION})


@dataclass(eq=False)
class Tied:
    """Variables whose draws are taken side by side, as in a sum of X_i Y_i. Most stand alone."""

    variables: list[Variable]
    binders: list[Binder]
    named: list[Any]  # the positions that are mentioned outright

    @property
    def size(self) -> int:
        return max(int(variable.size or 1) for variable in self.variables)

    @property
    def replace(self) -> bool:
        return all(variable.replace_draws for variable in self.variables)

    @property
    def exchangeable(self) -> bool:
        """Whether the draws that are not named may be put in any order."""
        if not self.binders or any(variable.varies or variable.law.joint for variable in self.variables):  # type: ignore[union-attr]
            return False
        alike = len(self.variables) == 1 or (self.replace and len({v.size for v in self.variables}) == 1)
        return alike and all(binder.symmetric for binder in self.binders)

    def count(self, variable: Variable) -> int:
        """How many of the variable's draws are used."""
        if not self.binders:
            return len(self.named)
        ends = [binder.high for binder in self.binders if binder.high.is_Integer]
        return int(variable.size if variable.size and variable.size.is_Integer else max(ends, default=1))


@lru_cache(maxsize=64)
def survey(statistics: tuple[Basic, ...]) -> tuple[Tied, ...]:
    """The groups of variables that are drawn side by side. Single draws come first, since a sum may use them."""
    found = _Survey()
    for statistic in statistics:
        found.walk(statistic, {})
    groups = [{variable} for variable in frozenset().union(*map(variables_in, statistics))]
    for binder in found.binders.values():
        linked = [group for group in groups if group & binder.variables]
        groups = [group for group in groups if group not in linked] + ([set().union(*linked)] if linked else [])
    return tuple(sorted(map(found.tied, groups), key=lambda tied: (bool(tied.binders), tied.variables[0].name)))


class _Survey:
    def __init__(self) -> None:
        self.binders: dict[Expr, Binder] = {}
        self.named: dict[Variable, set[Expr]] = defaultdict(set)

    def walk(self, expr: Basic, bound: dict[Symbol, Binder], paired: bool = False) -> None:
        if not variables_in(expr):
            return
        if isinstance(variable := label_of(expr), Variable):
            position = expr.indices[0] if isinstance(expr, Indexed) else S.One
            if not (indices := free_names(position) & bound.keys()):
                self.named[variable].add(write_out(position))
            for index in indices:
                bound[index].variables.add(variable)
        elif isinstance(expr, BINDERS):
            body, (index, *ends) = outermost(expr)
            closed = not (free_names(body) - {index}).union(*map(free_names, ends)) & bound.keys()
            pairs = _is_over_pairs(expr)
            binder = Binder(expr, closed and not _has_binder(body), paired or pairs or _is_over_all(expr))
            known = self.binders.setdefault(expr, binder)
            known.symmetric &= binder.symmetric
            known.simple &= binder.simple
            known.flat &= binder.flat
            self.walk(body, {**bound, index: known}, pairs)
        else:
            for arg in expr.args:
                self.walk(arg, bound)

    def tied(self, variables: set[Variable]) -> Tied:
        binders = [binder for binder in self.binders.values() if binder.variables & variables]
        named = set().union(*(self.named[variable] for variable in variables))
        if (binders or len(named) > 1) and not all(position.is_number for position in named):
            raise Undecided("cannot tell which of the draws are the same")
        positions = sorted(position.p if position.is_Integer else position for position in named)
        return Tied(sorted(variables, key=lambda variable: variable.name), binders, positions)


def _is_at(draw: Expr, index: Symbol) -> bool:
    return isinstance(draw, Indexed) and draw.indices == (index,)


def _has_binder(expr: Basic) -> bool:
    return bool(variables_in(expr)) and (isinstance(expr, BINDERS) or any(map(_has_binder, expr.args)))


def _counts(expr: Basic, index: Symbol) -> bool:
    """Whether the index does anything but subscript draws."""
    if index not in free_names(expr) or (_is_at(expr, index) and isinstance(label_of(expr), Variable)):
        return False
    return expr == index or any(_counts(arg, index) for arg in expr.args)


def _sizes_at(body: Expr, index: Symbol) -> set[Expr] | None:
    """The sizes of the samples that the index subscripts, if it does nothing else."""
    if _counts(body, index):
        return None
    return {variable.size for draw in draws_in(body) if _is_at(draw, index) for variable in variables_in(draw)}


def _is_over_all(node: Expr) -> bool:
    body, (index, low, high) = outermost(node)
    sizes = _sizes_at(body, index)
    return low == 1 and sizes is not None and sizes <= {high}


def _is_over_pairs(node: Expr) -> bool:
    """Whether it sums a symmetric function over all the pairs i < j."""
    inner, (i, low, high) = outermost(node)
    if not (isinstance(node, Sum) and isinstance(inner, Sum)):
        return False
    body, (j, first, last) = outermost(inner)
    sizes = _sizes_at(body, i)
    if not sizes or len(sizes) > 1 or sizes != _sizes_at(body, j):
        return False
    (size,) = sizes
    above = low == 1 and high in (size, size - 1) and (first, last) == (i + 1, size)
    below = low in (1, 2) and high == size and (first, last) == (1, i - 1)
    return (above or below) and not _has_binder(body) and (body - substitute(body, {i: j, j: i})).expand() == 0


@lru_cache(maxsize=256)
def in_plain_sums(expr: Basic) -> Basic:
    """The statistic with each sum of polynomials in other statistics multiplied out, as a variance into two sums."""
    if not _has_binder(expr):
        return expr
    expr = rebuild(expr, map(in_plain_sums, expr.args))
    if not isinstance(expr, Sum) or len(expr.args) != 2:
        return expr
    body, (index, low, high) = outermost(expr)
    stand_ins: dict[Basic, Dummy] = {}
    if _degree(body, index) > MAX_DEGREE:
        return expr
    masked = _with_stand_ins(body, index, stand_ins)
    draws = draws_in(masked)
    plain = draws and all(_is_at(draw, index) for draw in draws) and not _has_binder(masked)
    if not (stand_ins and plain and low.is_Integer and high.is_Integer):
        return expr
    normal = normalise(rebuild(expr, [masked, expr.args[1]]), Domain())
    # A part that cancelled might have been undefined.
    if not set(stand_ins.values()) <= free_names(normal):
        return expr
    return substitute(readable_indices(normal), {dummy: part for part, dummy in stand_ins.items()})


def _with_stand_ins(expr: Basic, index: Symbol, stand_ins: dict[Basic, Dummy]) -> Basic:
    if not variables_in(expr) or (isinstance(expr, BINDERS) and index in free_names(expr)) or _is_at(expr, index):
        return expr
    if index not in free_names(expr) and isinstance(expr, Expr):
        return stand_ins.setdefault(expr, Dummy())
    return (
        expr if isinstance(expr, Indexed) else rebuild(expr, [_with_stand_ins(a, index, stand_ins) for a in expr.args])
    )


def _degree(expr: Basic, index: Symbol) -> float:
    """Its degree in the statistics that are free of the index; infinite if it is not a polynomial in them."""
    if not variables_in(expr) or _is_at(expr, index):
        return 0
    if index not in free_names(expr):
        return 1
    degrees = [_degree(arg, index) for arg in expr.args]
    if expr.is_Add or expr.is_Mul:
        return max(degrees) if expr.is_Add else sum(degrees)
    if expr.is_Pow and expr.exp.is_Integer and expr.exp > 0:
        return degrees[0] * int(expr.exp)
    return inf if any(degrees) else 0
