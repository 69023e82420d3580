"""Polynomial statistics of a law whose tails are too heavy for the moments that they need."""

from collections.abc import Iterator
from dataclasses import replace

from sympy import Dummy, Expr, Not, Piecewise, S, Sum
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.extended import INFINITIES
from symest.algebra.normal_form.ring import Ring
from symest.errors import DoesNotExist
from symest.model.quantities import Expectation, Variance, is_random
from symest.model.variables import draws_in, variables_in
from symest.results.records import Question, Result
from symest.results.steps import Equation, Remark, Step, say


def by_tails(question: Question, light: Result | None = None) -> Result | None:
    """With the other draws held fixed, the statistic grows as a power of the first, and has that power's tails.

    `light` is the result where the tails are light enough, if for some values of the parameters they are.
    """
    quantity, variables = question.quantity, variables_in(question.quantity)
    if not isinstance(quantity, Expectation | Variance) or len(variables) != 1:
        return None
    (variable,) = variables
    growth = _growth(question, quantity.statistic) if variable.iid else None
    if growth is None:
        return None
    degree, sign, linear = growth
    power = variable.draw(1) ** degree

    def explain(moment: Result, value: Expr | None) -> Iterator[Step]:
        words = (
            "{} is a multiple of {} plus terms that are independent of it. So it has a finite moment only if {} has."
            if linear
            else "Whatever the other draws are, {} grows like {}. So it has a finite moment only if {} has."
        )
        yield Remark(say(words, question.written.statistic, power, power))
        yield from moment.explain()
        if value is not None:
            yield Equation(question.written, value, say("since that moment of {} is infinite", power))

    try:
        mean = question.ask(Expectation(power))
    except DoesNotExist as error:
        if not linear:
            return None
        raise DoesNotExist(f"the mean of each draw does not exist: {error.message}", error.explain) from error
    moment = question.ask(Expectation(power**2)) if isinstance(quantity, Variance) else mean
    one_sided = linear or question.domain.is_nonnegative(sign * quantity.statistic)
    heavy = _infinite_case(moment.value)
    if heavy is None or (mean.value.has(*INFINITIES) and not one_sided) or (heavy[1] is not S.true and light is None):
        return None
    value = S.Infinity if isinstance(quantity, Variance) else sign * heavy[0]
    if light is None:
        return Result.resting_on([mean, moment], value, lambda: explain(moment, value))
    finite = question.domain.given(Not(heavy[1]))
    cases = Piecewise((light.value, Not(heavy[1])), (value, True))
    rest = replace(light, conditions=tuple(c for c in light.conditions if not finite.holds(c)))

    def both() -> Iterator[Step]:
        yield Remark(say("Where {}, the moments that are needed are finite.", Not(heavy[1])))
        yield from (
            replace(s, role="supposition") if isinstance(s, Equation) and s.role == "claim" else s
            for s in light.explain()
        )
        yield from explain(moment, cases)

    return Result.resting_on([mean, moment, rest], cases, both)


def _infinite_case(moment: Expr) -> tuple[Expr, Boolean] | None:
    """The infinite value that a moment takes, and where."""
    if moment in INFINITIES:
        return moment, S.true
    if (
        isinstance(moment, Piecewise)
        and len(moment.args) == 2
        and moment.args[1][0] in INFINITIES
        and moment.args[1][1] is S.true
    ):
        return moment.args[1][0], Not(moment.args[0][1])
    return None


def _growth(question: Question, statistic: Expr) -> tuple[int, int, bool] | None:
    """The degree in one draw, the sign of that term, and whether all the draws enter as a plain sum of that power."""
    ring = Ring(question.domain)
    form, first = ring.form(statistic), ring.atom(Dummy())
    random = [position for position in form.positions() if is_random(ring.atoms[position])]
    images = {}
    for position in random:
        atom = ring.atoms[position]
        if not isinstance(atom, Sum) or len(atom.args) > 2 or position in form.denominator.positions():
            return None
        (draw, *others), (base, order) = draws_in(atom), atom.args[0].as_base_exp()
        whole = atom.args[1][1:] == (1, draw.base.label.size) and draw.indices == atom.args[1][:1]
        if others or not whole or base != draw or not (order.is_Integer and order > 0):
            return None
        images[position] = ring.generator(position) + first ** int(order)
    coefficients = form.replace(images).coefficients(first.positions()[0])
    leading = ring.expr(coefficients[-1])
    sign = None if is_random(leading) else question.domain.sign(leading)
    linear = len(random) == 1 and form.degree(random[0]) == 1
    return (len(coefficients) - 1, sign, linear) if sign and len(coefficients) > 1 else None
