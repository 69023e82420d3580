"""A maximisation in progress: what is left to maximise, what was chosen so far, and why."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import field, replace
from functools import cached_property
from typing import Any, NamedTuple

from sympy import Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import free_names, mentions, substitute
from symest.algebra.expr.values import Listed
from symest.algebra.signs.constraints import Constraint, KnownSigns
from symest.algebra.signs.domain import Domain
from symest.algebra.signs.sign_sets import ZERO
from symest.frozen import frozen_by_identity
from symest.inference.likelihood.maximise.region import Lattice, Range
from symest.inference.likelihood.model.terms import Names
from symest.model.quantities import is_random
from symest.model.variables import Definition
from symest.results.steps import Step


class Choice(NamedTuple):
    """The best `value` of a parameter, given those chosen after it. A Range says that all its points are as good.

    Where `unique_if` fails, other values may be as good.
    """

    name: Symbol
    value: Expr | Range
    unique_if: Boolean = S.true
    # The name under which the value stands in what is maximised later.
    label: Definition | None = None


class Stage(NamedTuple):
    """Part of the argument. `tell` is given the name under which the reader knows `objective`."""

    tell: Callable[[Expr], Iterable[Step]]
    objective: Expr | None = None
    unknowns: tuple[Symbol, ...] = ()
    deferred: Callable[[], Expr] | None = None  # gives the objective, where only the steps need it

    def written_out(self) -> "Stage":
        return self._replace(objective=self.deferred(), deferred=None) if self.deferred else self


@frozen_by_identity
class Maximisation:
    """Maximise `objective` over `unknowns`. With none left, it is the supremum over one part of the region."""

    objective: Expr
    unknowns: tuple[Symbol, ...]
    constraints: tuple[Constraint, ...]
    lattices: Mapping[Symbol, Lattice] = field(default_factory=dict)
    facts: tuple[Boolean, ...] = ()
    meanings: Mapping[Expr, Expr] = field(default_factory=dict)
    observed: bool = False
    # What the constraints from a moving support say of every draw.
    support: tuple[Boolean, ...] = ()
    # Gives the natural parameters, if one to one, while the objective is an exponential family's or its profile.
    natural: Callable[[], list[Expr] | None] | None = None

    # The log-likelihood itself, for as long as every choice has been linear in the other unknowns.
    original: Expr | None = None
    # Gives the log-density of each different observation, until a parameter is chosen.
    by_draw: Callable[[], Iterable[Expr]] | None = None

    choices: tuple[Choice, ...] = ()
    stages: tuple[Stage, ...] = ()
    # The argument rests on `needs`. The supremum is attained only where `edges` hold.
    needs: tuple[Constraint, ...] = ()
    edges: tuple[Constraint, ...] = ()
    attained: bool = True
    # The supremum, once `objective` no longer stands for it.
    deferred: Callable[[], Expr] | None = None

    @cached_property
    def names(self) -> Names:
        return frozenset(self.unknowns)

    @property
    def is_numeric(self) -> bool:
        """Whether only inequalities confine the unknowns, and nothing else has a name."""
        parts = (self.objective, *(constraint.gap for constraint in self.constraints))
        others = (name for part in parts for name in free_names(part) - self.names)
        free = self.names.isdisjoint(self.lattices) and all(signs != ZERO for _, signs in self.constraints)
        return free and all(isinstance(name, Listed) for name in others)

    @cached_property
    def known(self) -> KnownSigns:
        return self.knowing(self.constraints, self.support)

    def knowing(self, constraints: Iterable[Constraint], support: Iterable[Boolean] = ()) -> KnownSigns:
        stated = (constraint.condition for constraint in constraints)
        return KnownSigns(Domain([*self.facts, *stated, *support]), self.meanings, is_random)

    @cached_property
    def height(self) -> Expr:
        return self.deferred() if self.deferred else self.objective

    def but(self, **changes: Any) -> "Maximisation":
        return replace(self, **changes)

    def telling(self, tell: Callable[[Expr], Iterable[Step]]) -> tuple[Stage, ...]:
        """The stages so far, and one more about the present objective."""
        return (*self.stages, Stage(tell, self.objective, self.unknowns))

    def choosing(self, *choices: Choice, **changes: Any) -> "Maximisation":
        """These parameters are settled, and the constraints on them are met unless `changes` keep them."""
        chosen = {choice.name for choice in choices}
        defaults = {
            "constraints": tuple(constraint for constraint in self.constraints if not mentions(constraint.gap, chosen)),
            "unknowns": tuple(name for name in self.unknowns if name not in chosen),
            "choices": (*self.choices, *choices),
            "natural": None,
            "original": None,
            "by_draw": None,
        }
        return replace(self, **{**defaults, **changes})

    def at(self, point: Mapping[Symbol, Expr], **changes: Any) -> "Maximisation":
        """Finished at a point of the region."""
        height = self.deferred or (lambda: substitute(self.objective, point))
        return self.choosing(*(Choice(*pair) for pair in point.items()), **{"deferred": height, **changes})


def put(constraints: Iterable[Constraint], values: Mapping[Symbol, Expr]) -> tuple[Constraint, ...]:
    return tuple(Constraint(substitute(gap, values), signs) for gap, signs in constraints)
