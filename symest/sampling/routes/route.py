"""What a route is given, and what it gives back."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from sympy import And, Basic, Expr, Not, Piecewise, S, Symbol, Tuple
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import BINDERS, fresh_name
from symest.algebra.normal_form.normal import is_zero
from symest.algebra.present.tidy import length
from symest.algebra.signs.domain import Domain
from symest.model.families import Family, Moments
from symest.model.variables import Variable, draws_in, label_of, law_of, names_within, unfold
from symest.results.records import Question, Result
from symest.results.steps import Step
from symest.results.unevaluated import plain

# A Result stands for its own steps, which are written only if the route is taken.
Working = list[Step | Result]


@dataclass(frozen=True, eq=False)
class Goal:
    """A question with the result that its steps must reach. It `is_asked` unless it only leads to something else."""

    question: Question
    result: Result
    is_asked: bool

    @cached_property
    def domain(self) -> Domain:
        return self.question.domain.given(*self.result.conditions)

    def agrees(self, first: Expr, second: Expr, domain: Domain | None = None) -> bool:
        """Whether two formulas are proved equal."""
        first, second = (unfold(plain(side)) for side in (first, second))
        return first == second or is_zero(first - second, domain or self.domain)

    def letter(self, candidates: str | list[str], *beside: Basic) -> Symbol:
        """The first of the candidates that means nothing else in the question."""
        facts = (fact.statement for fact in self.question.context.facts)
        about = Tuple(self.question.written, self.question.quantity, *facts, *beside)
        return Symbol(fresh_name(candidates, {name.name for name in names_within(about) | about.atoms(Symbol)}))


Route = Callable[[Goal], Working | None]


def only_draw(expr: Basic) -> tuple[Expr, Family] | None:
    """The one draw that a formula depends on, with its law, if that has a density or a mass function."""
    draws = draws_in(expr)
    if len(draws) != 1 or expr.has(*BINDERS):
        return None
    (draw,) = draws
    variable, law = label_of(draw), law_of(draw)
    if not (isinstance(variable, Variable) and variable.is_plain and isinstance(law, Family)):
        return None
    return None if isinstance(law, Moments) or law.joint else (draw, law)


def cases(value: Expr) -> Iterator[tuple[Expr, Boolean]]:
    """Each case of a formula, with the whole condition for it."""
    earlier: list[Boolean] = []
    for formula, condition in value.args if isinstance(value, Piecewise) else [(value, S.true)]:
        yield formula, And(condition, *map(Not, earlier))
        earlier.append(condition)


def main_case(value: Expr) -> tuple[Expr, Boolean]:
    """The case with the longest finite formula, with the condition for it."""
    return max(cases(value), key=lambda case: 0 if case[0].has(S.Infinity) else length(case[0]))
