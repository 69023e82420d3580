"""The law of iterated expectations, for a statistic that divides by a function of a random design."""

from collections.abc import Iterator
from dataclasses import replace

from sympy import Expr, IndexedBase, Or, Piecewise, Pow, S, Tuple
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.extended import INFINITIES
from symest.algebra.signs.domain import Domain
from symest.errors import Undecided
from symest.model.quantities import Expectation
from symest.model.variables import variables_in
from symest.results.records import Question, Result
from symest.results.steps import Remark, Step, equations, say


def over_the_design(question: Question) -> Result | None:
    quantity = question.quantity
    if not isinstance(quantity, Expectation) or quantity.given is not None:
        return None
    statistic = quantity.statistic
    design = variables_in(Tuple(*(node.base for node in statistic.atoms(Pow) if node.exp.is_negative)))
    if not design or design == variables_in(statistic) or any(variable.size is None for variable in design):
        return None
    given = Tuple(*(IndexedBase(variable) for variable in sorted(design, key=str)))

    def iterated(function: Expr) -> tuple[Result, Result]:
        inner = question.ask(Expectation(function, given))
        outer = question.ask(Expectation(inner.value))
        # The other variables restrict their parameters, which the outer question no longer knows.
        return inner, replace(outer, value=question.domain.refine(outer.value))

    inner, outer = iterated(statistic)
    # Averaging in turn needs one sign, or absolute convergence.
    square = () if question.domain.is_nonnegative(statistic) else iterated(statistic**2)
    finite = _where_finite(square[1].value, question.domain) if square else S.true

    def explain() -> Iterator[Step]:
        for part in (inner, outer):
            yield from part.explain()
        if square:
            yield Remark(say("In the same way its mean square is {}, so its mean exists.", square[1].value))
        yield from equations(question.written, (outer.value, "the law of iterated expectations"))

    found = Result.resting_on([inner, outer, *square], outer.value, explain)
    return replace(found, conditions=(*found.conditions, finite))


def _where_finite(value: Expr, domain: Domain) -> Boolean:
    first, where = value.args[0] if isinstance(value, Piecewise) else (value, S.true)
    if first.has(*INFINITIES):
        raise Undecided("the expectation may not converge absolutely")
    return Or(*(part for part in Or.make_args(where) if domain.holds(part) is not False))
