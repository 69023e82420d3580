"""One case of a question about a growing size, and the results that it draws on."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from sympy import Basic, Eq, Expr, Ge, Le, Piecewise, S, Symbol, Tuple, piecewise_fold
from sympy.logic.boolalg import Boolean

from symest.algebra.asymptotics import eventually, limit_of
from symest.algebra.calculus.branching import Case, Unmet
from symest.algebra.calculus.splitting import by_cases
from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.expr.conditions import EVERY_AXIS, Finite, Whole
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.present.requirements import strongest
from symest.algebra.present.tidy import tidy
from symest.algebra.signs.domain import Domain
from symest.errors import DoesNotExist, InvalidQuestion, Undecided
from symest.frozen import frozen
from symest.model.quantities import is_random
from symest.model.specialise import specialise
from symest.model.variables import names_within
from symest.results.records import Question, Result
from symest.results.steps import Step
from symest.results.table import Table


@frozen
class Growth:
    """The size `n` grows, in one `case` of the constants. Its trail gathers steps, results and moments needed."""

    question: Question
    n: Symbol
    case: Case

    def tell(self, *steps: Step | Result) -> None:
        self.case.trail.extend(steps)

    def require(self, condition: Boolean) -> None:
        """Leave out the cases in which a condition on the constants fails for large n."""
        if isinstance(condition, Finite):
            self.case.trail.append(condition)
        elif is_random(condition):
            raise Undecided("a part of it has its formula only for some samples")
        else:
            self.case.require(eventually(condition, self.n, self.case))

    def value_of(self, quantity: Basic, shown: bool = False) -> Any:
        """The value of a quantity in this case, for large n. Its own steps are told if it is `shown`."""
        return self.settled(self.question.ask(quantity), shown)

    def settled(self, result: Result, shown: bool = False) -> Any:
        """The value of a result in this case, for large n."""
        for condition in result.conditions:
            self.require(condition)
        self.tell(result if shown else replace(result, explain=tuple))
        value = piecewise_fold(result.value) if isinstance(result.value, Expr) else result.value
        while isinstance(value, Piecewise):
            value = next((part for part, where in value.args if eventually(where, self.n, self.case)), None)
            self.case.require(value is not None)
        return value

    def moment(self, quantity: Basic) -> Expr:
        """The value of a moment that a limit theorem needs to be finite."""
        try:
            value = self.value_of(quantity)
        except (DoesNotExist, InvalidQuestion):
            value = S.Infinity
        if value.has(*INFINITIES):
            raise Undecided("the limit theorems need a moment that is not finite here")
        return value

    def limit(self, expr: Expr) -> Expr:
        return limit_of(expr, self.n, self.case)


def ask_with_signs(quantity: Basic, question: Question, domain: Domain) -> Result:
    """The result for a function of limiting variables, whose constants keep their signs."""
    constants = (name for name in names_within(quantity) if type(name) is Symbol and domain.is_positive(name))
    signed = {name: Symbol(name.name, positive=True) for name in constants}
    result, back = question.ask(specialise(quantity, signed)), {new: old for old, new in signed.items()}
    needed, value = tuple(substitute(condition, back) for condition in result.conditions), result.value
    if any(domain.holds(condition) is False for condition in needed):
        raise Undecided("the law of the limit has no formula for these constants")
    value = value.map(lambda part: substitute(part, back)) if isinstance(value, Table) else substitute(value, back)
    return replace(result, value=value, conditions=needed)


def as_it_grows(question: Question, n: Symbol, compute: Callable[[Growth], Any]) -> Result:
    """The values of `compute` in each case of the constants, with the steps of the main case."""

    reasons: list[Undecided] = []

    def in_case(case: Case) -> Any:
        must_grow(question, n, case)
        try:
            value = compute(Growth(question, n, case.given(Whole(n), n >= 1)))
        except Undecided as reason:
            reasons.append(reason)
            # One case that is beyond the theorems leaves the others their answer.
            raise (Unmet(reason.message) if case.answers else reason) from None
        if not isinstance(value, Expr) or value.has(*INFINITIES):
            return value
        # Factoring turns -1/(r^2 - 1) into 1/(1 - r^2).
        has_a_false_sign = value.could_extract_minus_sign() and case.domain.is_nonnegative(value)
        return tidy(value.factor() if has_a_false_sign else value, case.domain)

    total = by_cases(in_case, question.domain)
    cases = [where for _, where in total.value.args] if isinstance(total.value, Piecewise) else []
    if n in free_names(Tuple(*total.conditions, *cases)):
        raise reasons[0] if reasons else Undecided(f"its formula has cases that depend on {n}")
    left = question.domain.given(*total.conditions)
    if reasons and any(isinstance(c, Ge | Le | Eq) and left.sign(c.lhs - c.rhs) == 0 for c in total.conditions):
        # Only a degenerate law has an answer.
        raise reasons[0]
    met = [item for trail in total.trails for item in trail]
    finite = [item for item in met if isinstance(item, Finite)]

    def explain() -> Iterator[Step]:
        for item in dict.fromkeys(total.trails[0]):
            if not isinstance(item, Finite):
                yield from item.explain() if isinstance(item, Result) else [item]

    used = Result.resting_on((item for item in met if isinstance(item, Result)), total.value, explain)
    conditions = strongest((*total.conditions, *finite), question.domain)
    return Result(total.value, conditions, explain, notes=used.notes, uses=used.uses)


def must_grow(question: Question, n: Symbol, case: Case) -> None:
    """Raises InvalidQuestion if an assumption keeps n bounded, and Undecided if another constant must move with it."""
    for condition in question.domain.conditions:
        names = free_names(condition)
        limiting = n in names and not is_random(condition) and names.isdisjoint(EVERY_AXIS)
        if limiting and not eventually(condition, n, case.given(Whole(n))):
            if names == {n}:
                raise InvalidQuestion(f"{n} cannot grow without bound, since {condition}")
            other = min(names - {n}, key=str)
            raise Undecided(f"{other} cannot stay fixed as {n} grows, since {condition}; define it as a formula in {n}")
