"""The constants that a problem leaves open, and the conditions that they must meet."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache

import numpy as np
from sympy import And, Basic, Contains, Eq, Expr, Indexed, S, Symbol, Tuple

from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.expr.conditions import EVERY, EVERY_AXIS, OnGrid, Whole
from symest.algebra.expr.values import Listed
from symest.checks.constants import Constant, Extent, constants_in, key_of, parts_of
from symest.checks.findings import Array, Uncheckable
from symest.checks.formulas import truth, value
from symest.checks.laws import open_moments
from symest.checks.matrices import as_matrix
from symest.checks.points import Point
from symest.checks.unknowns import unpacked
from symest.model.context import Context, Fact, Identical, Independent, implied_conditions
from symest.model.populations import Among
from symest.model.quantities import has_quantity, is_random
from symest.model.variables import (
    Definition,
    Variable,
    has_constants,
    label_of,
    names_within,
    variables_in,
    with_ancestors,
)


class Space:
    """Where the constants of `about` may lie, under a context and at the `values` given, if the `conditions` hold.

    The `idle` constants need not meet their conditions, as the parameters of an estimate at given data need not.
    Raises Uncheckable where a fact is about the law of a variable, since the variables are drawn from their laws alone.
    """

    def __init__(
        self,
        about: Basic,
        context: Context,
        values: Mapping[Symbol, Expr],
        conditions: tuple[Basic, ...],
        idle: frozenset[Symbol] = frozenset(),
    ) -> None:
        self.about, self.data, self.values, self.idle = about, context.data, values, idle
        self.facts = [_as_condition(fact) for fact in _facts_about(context, Tuple(about, *conditions))]
        self._stated = _conjuncts((*conditions, *self.facts))
        self.everything = Tuple(about, *self._stated, *values.values())
        self.variables = sorted(with_ancestors(variables_in(self.everything)), key=lambda variable: variable.name)
        identities = {(variable.name, variable.content[-1]) for variable in self.variables}
        if len(identities) > len(dict(identities)):
            raise Uncheckable("two samples have one name")

    @cached_property
    def derived(self) -> dict[Symbol, tuple[Variable, int]]:
        """The central moments that are read off a law, each with its variable and its order."""
        return {name: (v, order) for v in self.variables for name, order in open_moments(v, self.values).items()}

    @cached_property
    def open(self) -> list[Constant]:
        """The constants that are to be chosen."""
        given = {*map(key_of_given, self.values.items()), *self.data, *self.derived}
        return sorted((c for c in constants_in(self.everything) if key_of(c) not in given), key=str)

    @cached_property
    def scalars(self) -> list[Symbol]:
        return [name for name in self.open if isinstance(name, Symbol)]

    @cached_property
    def _implied(self) -> list[Basic]:
        if not has_constants(self.everything):
            return []
        mentioned = constants_in(self.everything)
        return [c for c in _conjuncts(implied_conditions(self.everything)) if constants_in(c) <= mentioned]

    @cached_property
    def _all(self) -> list[Basic]:
        return list(dict.fromkeys([*self._stated, *(c for c in self._implied if not is_random(c))]))

    @cached_property
    def conditions(self) -> list[Basic]:
        """The conditions on the constants alone."""
        return [c for c in self._all if not is_random(c) and constants_in(c).isdisjoint(self.derived)]

    @cached_property
    def needed(self) -> list[Basic]:
        """Those of them that an instance must meet."""
        return [condition for condition in self.conditions if self.idle.isdisjoint(constants_in(condition))]

    @cached_property
    def supports(self) -> list[Basic]:
        """That the given data are possible, where that limits the parameters. Simulated draws always are."""
        observed = (c for c in self._implied if is_random(c) and not unobserved(c, frozenset(self.data)))
        return [c for c in observed if free_names(c) & {*self.scalars} and self.idle.isdisjoint(free_names(c))]

    @cached_property
    def late(self) -> list[Basic]:
        """The conditions that can be tested only once the laws are settled and the sample is drawn."""
        return [*(condition for condition in self._all if condition not in self.conditions), *self.supports]

    @cached_property
    def tied(self) -> frozenset[Symbol]:
        """The names that an equation or a grid keeps from moving freely."""
        return free_names(Tuple(*(c for c in self.conditions if c.has(Eq, OnGrid, Contains, Among, Whole))))

    def allows(self, point: Point) -> Array:
        """The rows in which the constants meet their conditions."""
        return self.meets(self.conditions, point)

    def meets(self, conditions: Iterable[Basic], point: Point) -> Array:
        """The rows in which all the conditions hold, each for every term of its sequences."""
        met: Array = np.array([True])
        for condition in conditions:
            holds = truth(condition, self._for_every_term(condition, point))
            met = met & holds.reshape(-1, holds.shape[-1]).all(axis=0)
        return met

    def _for_every_term(self, condition: Basic, point: Point) -> Point:
        names = free_names(condition)
        for index in EVERY_AXIS:
            if index in names:
                terms = [term for term in condition.atoms(Indexed) if index is EVERY and term.indices[0].has(index)]
                length = min(_length(term, point) for term in terms) if terms else self.extent(point)
                point = point.along(index, np.arange(1, length + 1))
        return point

    def extent(self, point: Point) -> int:
        """How long an open sequence must be."""
        extents = [part.length for part in parts_of(self.everything) if isinstance(part, Extent)]
        lengths = [value(length, point).max() for length in extents if free_names(length) <= point.constants.keys()]
        return round(max([1, *filter(np.isfinite, lengths)]))

    def excess(self, equations: list[Basic], names: Sequence[Constant], point: Point) -> Callable[[Array], Array]:
        """The left sides less the right, as a function of columns of values for the names."""

        def of_columns(columns: Array) -> Array:
            at = unpacked(names, columns, point)
            return np.concatenate([self._gaps(equation, at, columns.shape[1]) for equation in equations])

        return of_columns

    def _gaps(self, equation: Basic, point: Point, rows: int) -> Array:
        left, right = (as_matrix(side, value(side, self._for_every_term(equation, point))) for side in equation.args)
        gaps = np.moveaxis(left - right, -3, -1)
        return np.broadcast_to(gaps, (*gaps.shape[:-1], rows)).reshape(-1, rows)


def key_of_given(pair: tuple[Symbol, Expr]) -> Symbol | str:
    """What a point keeps a given value under. That of a matrix goes by its name."""
    name, given = pair
    return name.name if given.is_Matrix or name.is_Matrix else name


def _conjuncts(conditions: Iterable[Basic]) -> list[Basic]:
    return [part for condition in conditions for part in And.make_args(condition)]


def _length(term: Indexed, point: Point) -> int:
    label = term.base.label
    terms = (point.draws if isinstance(label, Variable | Definition) else point.constants).get(label.name)
    if terms is not None:
        return len(terms)
    return len(label.values) if isinstance(label, Listed) else round(value(label.shape[0], point).max())


def _facts_about(context: Context, about: Basic) -> list[Fact]:
    """The facts that share a name with `about`, or with another such fact."""
    if not context.facts:
        return []
    names = names_within(about)
    about_each = [(fact, names_within(fact.statement) - set(fact.indices)) for fact in context.facts]
    for _ in about_each:
        names = names.union(*(own for _, own in about_each if own & names))
    return [fact for fact, own in about_each if own & names]


def _is_on_constants(fact: Fact) -> bool:
    of_laws = has_quantity(fact.statement) or fact.statement.has(Independent, Identical) or is_random(fact.statement)
    return not of_laws and fact.where is S.true and len(fact.indices) <= 1


def _as_condition(fact: Fact) -> Basic:
    if not _is_on_constants(fact):
        raise Uncheckable("a fact limits the laws")
    return substitute(fact.statement, dict.fromkeys(fact.indices, EVERY))


def limits_the_laws(context: Context, about: Basic) -> bool:
    """Whether facts, and not their own laws alone, say how the variables are distributed."""
    unstated = [variable for variable in with_ancestors(variables_in(about)) if not variable.has_stated_dependence]
    if any(variable.name not in context.data for variable in unstated):
        return True
    return not all(map(_is_on_constants, _facts_about(context, about)))


@lru_cache(maxsize=256)
def unobserved(node: Basic, observed: frozenset[str]) -> frozenset[Variable]:
    """The variables that `node` depends on other than through the names that are `observed`."""
    label = label_of(node)
    if not is_random(node) or (label is not None and label.name in observed):
        return frozenset()
    if isinstance(label, Variable):
        return frozenset([label])
    parts = [label.body] if isinstance(label, Definition) else node.args
    return frozenset().union(*(unobserved(part, observed) for part in parts))
