"""What a route is given, and what it gives back."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property

from sympy import Add, And, Basic, Expr, Mul, Not, Piecewise, S, Symbol, Tuple
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import BINDERS, fresh_name, rebuild
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.normal_form.normal import is_zero
from symest.algebra.present.requirements import strongest
from symest.algebra.present.tidy import length
from symest.algebra.signs.domain import Domain
from symest.frozen import frozen_by_identity
from symest.model.families import Family, Moments
from symest.model.quantities import Expectation, Quantity, Variance, is_random
from symest.model.variables import Variable, draws_in, label_of, law_of, names_within, unfold, variables_in
from symest.results.records import Question, Result
from symest.results.steps import Equation, Remark, Step, Text, equations, say
from symest.results.unevaluated import Factors, Terms, plain
from symest.sampling.worked_cases import other_cases

# A Result stands for its own steps, which are written only if the route is taken.
Working = list[Step | Result]


@frozen_by_identity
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

    def assembled(self, formula: Expr, reason: Text) -> Working | None:
        """The steps of the quantities in a formula, and then the chain through it to the result; None if it differs."""
        if isinstance(self.question.quantity, Expectation) and formula.has(Variance) and self.is_tabulated():
            return None  # there a variance is itself found from the mean of a square
        parts: dict[Basic, Result] = {}

        def put(node: Basic) -> Basic:
            if not isinstance(node, Quantity):
                return rebuild(node, map(put, node.args))
            if node not in parts:
                parts[node] = self.question.ask(node)
            return parts[node].value

        numbers = put(formula)
        if numbers.has(*INFINITIES) or not self.agrees(numbers, self.result.value):
            return None
        if not all(self.domain.holds(condition) for part in parts.values() for condition in part.conditions):
            return None
        lines = (formula, reason), (numbers, "substituting"), (self.result.value, "")
        return [*parts.values(), *equations(self.question.written, *lines)]

    def only_where(self, where: Boolean, lines: list[Equation]) -> Working:
        """Lines that hold in the main case of the result, between its condition and a word on the other cases."""
        value = self.result.value
        return [
            Remark(say("For {},", And(*strongest([where], self.domain)))),
            *(replace(line, role="supposition") for line in lines),
            Equation(self.question.written, value, other_cases(self.question, value)),
        ]

    def in_the_main_case(self, steps: Working, lines: list[tuple[Expr, Text]], where: Boolean) -> Working | None:
        """The steps with the chain of `lines`, which holds `where`. Elsewhere the probability must be 0 or 1."""
        value, chain = self.result.value, equations(self.question.written, *lines)
        if not isinstance(value, Piecewise):
            return [*steps, *chain]
        if sum(formula not in (0, 1) for formula, _ in cases(value)) > 1:
            return None
        return [*steps, *self.only_where(where, chain)]

    def is_tabulated(self) -> bool:
        """Whether some draws are made without replacement from a listed population."""
        laws = (variable.law for variable in variables_in(self.question.quantity) if not variable.replace_draws)
        return any(law is not None and law.outcomes() is not None for law in laws)

    def letter(self, candidates: str | list[str], *beside: Basic) -> Symbol:
        """The first of the candidates that means nothing else in the question."""
        facts = (fact.statement for fact in self.question.context.facts)
        about = Tuple(self.question.written, self.question.quantity, *facts, *beside)
        return Symbol(fresh_name(candidates, {name.name for name in names_within(about) | about.atoms(Symbol)}))


Route = Callable[[Goal], Working | None]


def scaled(statistic: Expr) -> tuple[Expr, Expr]:
    """The constant factor of a statistic, and the rest."""
    random = Mul(*filter(is_random, Mul.make_args(statistic)))
    return Mul(*(factor for factor in Mul.make_args(statistic) if not is_random(factor))), random


def times(factor: Expr, term: Expr) -> Expr:
    """The product as it is shown in a line of working, with its sign in front."""
    if factor.could_extract_minus_sign() and not factor.is_Add:
        return -times(-factor, term)
    return term if factor == 1 else Factors(factor, term)


def bracketed(value: Expr) -> Expr:
    """The value as one term or factor of a line of working, which a sign or a factor is not spread over."""
    return Terms(*value.as_ordered_terms()) if value.is_Add else value


def added(*terms: Expr) -> Expr:
    """The sum as it is shown in a line of working, without the terms that are 0."""
    kept = [term for term in terms if term != 0]
    return Terms(*kept) if kept[1:] else Add(*kept)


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
