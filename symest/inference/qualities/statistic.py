"""A statistic with the model that it belongs to, and the form of an argument about it."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import field
from functools import cached_property

from sympy import Basic, Expr, Symbol, Tuple
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.values import Values
from symest.algebra.signs.domain import Domain
from symest.errors import Undecided
from symest.frozen import frozen
from symest.inference.likelihood.model.likelihood import LikelihoodRecord
from symest.inference.parameters import FreeParameters, free_parameters
from symest.inference.sufficiency import Factorisation, factorise
from symest.model.definedness import defined_where
from symest.model.quantities import components, is_random
from symest.results.records import Question
from symest.results.steps import Step, Text


@frozen
class SupportingValue:
    """A value that an argument rests on, in a form that the independent check can test."""

    subject: Basic
    value: Basic
    values: Mapping[Symbol, Expr] = field(default_factory=dict)
    data: Mapping[str, Values] = field(default_factory=dict)


@frozen
class Reasoning:
    """Why a claim holds wherever the `conditions` do, or why it fails."""

    holds: bool
    reason: Text
    steps: tuple[Step, ...] = ()
    conditions: tuple[Boolean, ...] = ()
    evidence: tuple[SupportingValue, ...] = ()


@frozen
class GivenStatistic:
    """`formula` is the statistic in the draws. The quantity of `question` is the Sufficient that names the model."""

    formula: Basic
    written: Basic
    question: Question

    @property
    def parts(self) -> tuple[Expr, ...]:
        return components(self.formula)

    @cached_property
    def record(self) -> LikelihoodRecord:
        return LikelihoodRecord(self.question.quantity, self.question.context)

    @cached_property
    def free(self) -> FreeParameters:
        return free_parameters(self.record, self.question.quantity.target)

    @cached_property
    def domain(self) -> Domain:
        """The parameters and the draws, for the constants at which the statistic is defined."""
        return self.record.domain.given(*(c for c in defined_where(Tuple(*self.parts)) if not is_random(c)))

    @cached_property
    def factorisation(self) -> Factorisation | None:
        with suppress(Undecided):
            return factorise(self.question)
        return None

    def factorising(self) -> Iterator[Step]:
        assert self.factorisation is not None
        return self.factorisation.steps()
