"""What a question is about, and what it is conditioned on."""

from typing import NamedTuple

from sympy import And, Basic, Eq, Expr, S, Symbol, Tuple
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.conditions import Indicator, clauses_of
from symest.model.dependence import has_joint_law
from symest.model.quantities import (
    PDF,
    Distribution,
    Expectation,
    Probability,
    Quantity,
    SamplingQuantity,
    is_event,
    is_random,
)
from symest.model.variables import names_within
from symest.results.records import Question


class Given(NamedTuple):
    """The `statistics` have the `values`, and the `event` happens. With no values, the statistics are given as such."""

    statistics: tuple[Expr, ...] = ()
    values: tuple[Expr, ...] = ()
    event: Boolean = S.true

    @property
    def is_open(self) -> bool:
        return bool(self.statistics) and not self.values


def given_in(quantity: Quantity) -> Given:
    """What follows the bar."""
    condition = getattr(quantity, "given", None)
    if condition is None:
        return Given()
    if isinstance(condition, Tuple):
        return Given(tuple(filter(is_random, condition)))
    equations = [clause for clause in clauses_of(condition) if _gives_a_value(clause)]
    pairs = [sorted(equation.args, key=is_random, reverse=True) for equation in equations]
    others = (clause for clause in clauses_of(condition) if clause not in equations)
    return Given(tuple(pair[0] for pair in pairs), tuple(pair[1] for pair in pairs), And(*others))


def _gives_a_value(clause: Boolean) -> bool:
    """X = Y does not: to be given X - Y = 0 and to be given X/Y = 1 lead to different laws."""
    return isinstance(clause, Eq) and is_random(clause.lhs) != is_random(clause.rhs)


def subject_of(quantity: SamplingQuantity) -> Basic:
    """The statistic of a quantity, with an event as its indicator."""
    return Indicator(quantity.statistic) if is_event(quantity.statistic) else quantity.statistic


def is_from_a_law(quantity: Quantity) -> bool:
    """Whether it is a mean, a probability, a law or a density, of statistics whose joint law is stated."""
    if not isinstance(quantity, Expectation | Probability | Distribution | PDF):
        return False
    return has_joint_law(quantity) and not Tuple(*quantity.args).has(Quantity, S.ImaginaryUnit)


def names_taken(question: Question) -> set[str]:
    """The names that a new letter in the steps cannot have."""
    about = Tuple(question.quantity, question.written, *question.domain.conditions)
    return {name.name for name in about.atoms(Symbol) | names_within(about)}
