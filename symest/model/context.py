"""Everything that is assumed or observed, beside the laws that the variables carry."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import islice, product, zip_longest
from typing import Any

from sympy import (
    Abs,
    And,
    Basic,
    Expr,
    Ge,
    Gt,
    Indexed,
    Le,
    Lt,
    MatrixSymbol,
    Ne,
    Piecewise,
    Product,
    S,
    Sum,
    Symbol,
    Tuple,
    ceiling,
    default_sort_key,
    floor,
)
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.expr.conditions import EVERY, EVERY_AXIS, Predicate, Whole, bounded
from symest.algebra.expr.reductions import OrderStatistic, Reduction
from symest.algebra.expr.values import Values
from symest.algebra.signs.domain import Domain, shared_domain
from symest.errors import InvalidQuestion
from symest.model.families.formulas import ARGUMENT, LawByFormula
from symest.model.law import Marginal
from symest.model.quantities import Prior, Quantity, is_random
from symest.model.sequences import Sequence
from symest.model.variables import Definition, Sealed, Shaped, Variable, label_of, unfold, variables_in

# The most choices of subscripts at which one fact is put into a domain.
MAX_CASES = 64


class OfVariables(Predicate):
    def __new__(cls, *args: Any) -> Boolean:
        return super().__new__(cls, *(arg.label or arg if isinstance(arg, Sequence) else arg for arg in args))


class Independent(OfVariables):
    """The args are mutually independent. A sequence's label alone says that its draws are.

    >>> X, Y = se.Random("X"), se.Random("Y")
    >>> se.covariance(X, Y, assume=se.Independent(X, Y))
    0
    """


class Identical(OfVariables):
    """The args have one law. A sequence's label alone says that its draws do.

    >>> X, Y = se.Random("X"), se.Random("Y")
    >>> se.expectation(X - Y, assume=se.Identical(X, Y))
    0
    """


class Occurs(Predicate):
    """Occurs(Variable("A")): the event called A. And, Or and Not give intersections, unions and complements."""


@dataclass(frozen=True)
class Fact:
    """A restriction such as theta > 1, or a fact about moments such as Cov(X[i], X[j]) = 0 where i != j.

    It holds for all values of `indices` that satisfy `where`. Build an equation with `Eq(..., evaluate=False)`.
    """

    statement: Boolean
    indices: tuple[Symbol, ...] = ()
    where: Boolean = S.true
    line: int | None = None
    law: Basic | None = field(default=None, compare=False)  # the law that needs it, if it was not stated

    @property
    def is_restriction(self) -> bool:
        """Whether it limits the values of constants or draws, as against speaking of moments or dependence."""
        return not unfold(self.statement).has(Quantity, Independent, Identical)

    @property
    def holds_for_every_term(self) -> bool:
        """Whether it has no `where`, and its indices are one letter or the subscripts of one array."""
        if self.where is not S.true:
            return False
        subscripts = {term.indices for term in unfold(self.statement).atoms(Indexed)} if self.indices[1:] else ()
        return len(self.indices) <= 1 or (len(subscripts) == 1 and set(*subscripts) == set(self.indices))


@dataclass(frozen=True)
class Context:
    """`data` holds observations by the name of their sequence; a single variable has one value."""

    facts: tuple[Fact, ...] = ()
    data: Mapping[str, Values] = field(default_factory=dict)
    # The values of statistics of samples that are not observed in full, such as a mean and a variance.
    summaries: Mapping[Expr, Expr] = field(default_factory=dict)

    def assuming(self, *statements: Boolean) -> "Context":
        """The same context, with these facts too."""
        return replace(self, facts=self.facts + tuple(map(Fact, statements)))

    def domain(self, *about: Basic) -> Domain:
        """What the facts, and the laws and sums in `about`, say of the constants and of the values of the draws."""
        return _domain(self.facts, about)


@lru_cache(maxsize=256)
def _domain(facts: tuple[Fact, ...], about: tuple[Basic, ...]) -> Domain:
    conditions = list(implied_conditions(Tuple(*about)))
    restrictions = [fact for fact in facts if fact.is_restriction]
    for fact in restrictions:
        if fact.holds_for_every_term:
            conditions.append(for_every_term(unfold(fact.statement), fact.indices))
            conditions += _both_sides(conditions[-1])
    domain = shared_domain(tuple(dict.fromkeys(conditions)))
    partial = [fact for fact in restrictions if not fact.holds_for_every_term]
    return domain.given(*(case for fact in partial for case in _cases(fact, Tuple(*about), domain)))


def _both_sides(condition: Boolean) -> list[Boolean]:
    """What |u| < c says of u itself, which is the form in which bounds are used."""
    bounds = (c for c in And.make_args(condition) if isinstance(c, Ge | Gt | Le | Lt) and isinstance(c.lts, Abs))
    ends = ((c.lts.args[0], c.gts, Lt if isinstance(c, Gt | Lt) else Le) for c in bounds)
    return [side for u, c, below in ends for side in (below(u, c, evaluate=False), below(-c, u, evaluate=False))]


def _cases(fact: Fact, about: Basic, domain: Domain) -> Iterator[Boolean]:
    """What a fact with a `where`, or with several indices, says of the terms that `about` names."""
    statement, about = unfold(fact.statement), unfold(about)
    names, free = free_names(statement), free_names(about)
    terms = (term for term in about.atoms(Indexed) if label_of(term) in names)
    subscripts = sorted({k for term in terms for k in term.indices if free_names(k) <= free}, key=default_sort_key)
    for chosen in islice(product(subscripts, repeat=len(fact.indices)), MAX_CASES):
        values = dict(zip(fact.indices, chosen, strict=True))
        if domain.holds(substitute(fact.where, values)):
            yield substitute(statement, values)


def for_every_term(condition: Boolean, indices: Iterable[Symbol]) -> Boolean:
    """A condition on a general term, in the form in which a Domain holds it for all values of the `indices`.

    >>> i, x = symbols("i"), se.Constants("x", size=n)
    >>> for_every_term(x[i] > 0, [i])
    x[_i] > 0
    """
    present = [index for index in indices if index in free_names(condition)]
    if not present:
        return condition
    widest = max((term.indices for term in condition.atoms(Indexed)), key=len, default=())
    present.sort(key=lambda index: widest.index(index) if index in widest else len(widest))
    return substitute(condition, dict(zip(present, EVERY_AXIS, strict=False)))


@lru_cache(maxsize=1 << 12)
def implied_conditions(expr: Basic) -> tuple[Boolean, ...]:
    """What must hold for `expr` to mean anything: sizes are whole, parameters are in range, draws in the support.

    >>> implied_conditions(se.Sample("X", se.Exponential(rate=theta)))
    (theta > 0, X >= 0)
    """
    inner = expr.content if isinstance(expr, Shaped) else expr.args
    found = [*_implied_here(expr), *(condition for part in inner for condition in implied_conditions(part))]
    if isinstance(expr, Sum | Product | Reduction | Shaped):
        bound = _bound_indices(expr)
        found = [condition for condition in found if bound.isdisjoint(free_names(condition))]
    elif isinstance(expr, LawByFormula):
        found = [condition for condition in found if not condition.has(ARGUMENT)]
    elif isinstance(expr, Piecewise):
        # One case may need n/2 to be whole, and another (n + 1)/2.
        found = [condition for condition in found if not isinstance(condition, Whole) or _is_name(condition.args[0])]
    return tuple(dict.fromkeys(condition for condition in found if condition is not S.true))


def _is_name(expr: Basic) -> bool:
    return bool(expr.is_Symbol or expr.is_Indexed)


def _implied_here(expr: Basic) -> Iterator[Boolean]:
    if type(expr) is Symbol:
        yield from _assumptions_of(expr)
    elif isinstance(expr, Variable):
        yield from _implied_by_variable(expr)
    elif isinstance(expr, Sealed):
        # An observed sequence is a sample too, so a name for its length counts at least one term.
        sizes = (size for label in expr if isinstance(label, Definition) for size in label.shape if size.is_Symbol)
        yield from (condition for size in sizes for condition in (Whole(size), size >= 1))
    elif isinstance(expr, Prior):
        yield from expr.args[1].conditions()
    elif isinstance(expr, Indexed):
        yield from _implied_by_subscripts(expr)
    elif isinstance(expr, MatrixSymbol):
        yield from (condition for size in expr.shape for condition in (Whole(size), size >= 1))
    elif isinstance(expr, OrderStatistic):
        yield from (Whole(expr.rank), expr.rank >= 1, expr.rank <= expr.size)
    elif isinstance(expr, Sum | Product):
        for _, low, high in expr.args[1:]:
            yield from _implied_by_range(low, high)


def _assumptions_of(name: Symbol) -> Iterator[Boolean]:
    """What a SymPy symbol was made with, as in Symbol("n", integer=True)."""
    if len(name.assumptions0) == 1:  # only that it commutes
        return
    if name.is_real is False or name.is_prime or name.is_composite or name.is_integer is False:
        raise InvalidQuestion(f"of the assumptions of {name}, only a sign and being whole, even or odd can be used")
    signs = {Gt: name.is_positive, Lt: name.is_negative, Ge: name.is_nonnegative, Le: name.is_nonpositive}
    relation = next((relation for relation, holds in (signs | {Ne: name.is_nonzero}).items() if holds), None)
    if relation is not None:
        yield relation(name, 0, evaluate=False)
    if name.is_integer:
        yield Whole(name)
    if name.is_even or name.is_odd:
        yield Whole((name + 1) / 2 if name.is_odd else name / 2)


def _implied_by_subscripts(term: Indexed) -> Iterator[Boolean]:
    label = label_of(term)
    shape = label.shape_at(*term.indices) if isinstance(label, Shaped) else ()
    for subscript, size in zip_longest(term.indices, shape[: len(term.indices)]):
        yield from _wholeness(subscript)
        if size is not None and subscript.is_Symbol and subscript != size and not is_random(size):
            yield from (bounded(Ge, subscript, 1), bounded(Le, subscript, size))


def _implied_by_range(low: Expr, high: Expr) -> Iterator[Boolean]:
    yield from (*_wholeness(low), *_wholeness(high))
    size = high.as_coeff_Add()[1]
    if size.is_Symbol and low.is_Integer and low >= 0 and not is_random(size):
        yield bounded(Ge, size, min(low, 1))


def _wholeness(count: Expr) -> Iterator[Boolean]:
    """That a subscript or a limit is whole. Of n + 1 it says that n is."""
    shift, rest = count.as_coeff_Add()
    count = rest if shift.is_Integer else count
    if not (count.is_number or is_random(count) or isinstance(count, floor | ceiling)):
        yield Whole(count)


def _implied_by_variable(variable: Variable) -> Iterator[Boolean]:
    """A random size or parameter has a law of its own, so nothing is assumed of it here."""
    shape, law = variable.shape, variable.joint_law
    conditions = [condition for size in shape for condition in (Whole(size), bounded(Ge, size, 1))]
    if law is not None:
        conditions += law.conditions()
        if shape and not variable.replace_draws:
            conditions.append(shape[-1] <= law.population_size())
    conditions = [_of_constants(condition) if variables_in(condition) else condition for condition in conditions]
    if variable.law is not None:
        # Renaming the subscript afterwards would build each condition twice.
        conditions.append(variable.law.contains(variable.draw(EVERY) if len(shape) == 1 else variable.draw()))
    if law is not None and isinstance(variable.law, Marginal):
        conditions.append(law.contains(Tuple(*(each.draw() for each in variable.components))))
    for condition in conditions:
        yield for_every_term(condition, variable.positions)


def _of_constants(condition: Boolean) -> Boolean:
    """What a condition on a random parameter says of constants: in L t > 0, with L never negative, t is positive."""
    if isinstance(condition, Ge | Le) and isinstance(parent := label_of(condition.lhs), Variable):
        end = parent.law.support()[isinstance(condition, Le)] if parent.law and not parent.shape else S.Infinity
        if not end.is_number and not is_random(Tuple(end, condition.rhs)):
            return condition.func(end, condition.rhs)
    if not isinstance(condition, Gt | Ge) or condition.rhs != 0:
        return S.true
    constant, random = condition.lhs.as_independent(*variables_in(condition), as_Add=False)
    if constant.is_number or not Domain(implied_conditions(random)).is_nonnegative(random):
        return S.true
    return condition.func(constant, 0)


def _bound_indices(expr: Expr) -> set[Symbol]:
    if isinstance(expr, Shaped):
        return set(expr.positions)
    return {expr.index} if isinstance(expr, Reduction) else {limits[0] for limits in expr.args[1:]}
