"""A sample of random size, by conditioning on that size."""

from collections.abc import Iterator
from dataclasses import replace

from sympy import Basic, Eq, Expr, Mul, Piecewise, S, Symbol, Tuple

from symest.algebra.expr.binders import fresh_name, mentions, rewrite, substitute
from symest.algebra.expr.conditions import Indicator, Whole
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.expr.reductions import Reduction
from symest.errors import NotCovered, Undecided
from symest.model.dependence import is_plain
from symest.model.quantities import Expectation, Probability, is_random
from symest.model.specialise import specialise
from symest.model.variables import Variable, variables_in
from symest.results.records import Question, Result
from symest.results.steps import Remark, Step, equations, say
from symest.sampling.joint.densities import without_empty_range
from symest.sampling.joint.givens import is_from_a_law, names_taken, subject_of


def given_the_size(question: Question) -> Result | None:
    """A mean as the mean, over a random size, of the formula for each fixed size."""
    quantity = question.quantity
    if not isinstance(quantity, Expectation | Probability) or quantity.given is not None or not is_from_a_law(quantity):
        return None
    sizes = {size for variable in variables_in(quantity) for size in variable.shape if is_random(size)}
    if len(sizes) != 1 or not isinstance(size := sizes.pop(), Variable):
        return None
    statistic, n = subject_of(quantity), Symbol(fresh_name("nmk", names_taken(question)))
    if not is_plain(specialise(statistic, {size: n})) or variables_in(statistic) & size.parents:
        return None
    inner, by_size = _at_each_size(statistic, size, n, question)
    outer = question.ask(Expectation(by_size))
    # Averaging in turn needs one sign, or absolute convergence.
    if not question.domain.given(size >= 1).is_nonnegative(statistic):
        square = question.ask(Expectation(_at_each_size(statistic**2, size, n, question)[1]))
        if square.conditions or square.value.has(*INFINITIES):
            raise Undecided("the expectation may not converge absolutely")

    def explain() -> Iterator[Step]:
        yield Remark(say("Given {} = {} >= 1, the sample has a fixed size, and its draws keep their law.", size, n))
        yield from (*inner.explain(), *outer.explain())
        yield from equations(
            question.written, (Expectation(by_size), "the law of total expectation"), (outer.value, "")
        )

    return Result.resting_on([inner, outer], outer.value, explain)


def _at_each_size(statistic: Expr, size: Variable, n: Symbol, question: Question) -> tuple[Result, Expr]:
    """The mean at a fixed size n >= 1, and the mean given the size as a function of that variable."""
    nonempty = question.domain.given(Whole(n), n >= 1)
    inner = question.ask(Expectation(nonempty.refine(specialise(statistic, {size: n}))))
    if isinstance(inner.value, Piecewise) and inner.value.has(*INFINITIES):
        finite, where = inner.value.args[0]
        inner = replace(inner, value=finite, conditions=(*inner.conditions, where))
    conditions = tuple(condition for condition in inner.conditions if not nonempty.holds(condition))
    if mentions(Tuple(*conditions), [n]) or inner.value.has(*INFINITIES):
        raise NotCovered("the mean has no one formula for all sizes")
    formula = substitute(inner.value, {n: size})
    if not question.domain.holds(size >= 1):
        formula = Piecewise((_with_no_draws(statistic, size), Eq(size, 0)), (formula, True))
    return replace(inner, conditions=conditions), formula


def _with_no_draws(statistic: Expr, size: Variable) -> Basic:
    events = (
        substitute(factor, {size: S.Zero})
        for factor in Mul.make_args(statistic)
        if isinstance(factor, Indicator) and variables_in(factor) == {size}
    )
    if S.Zero in events:
        return S.Zero
    try:
        empty = rewrite(substitute(statistic, {size: S.Zero}), without_empty_range)
    except TypeError:
        # SymPy refuses to compare 0/0.
        empty = S.NaN
    if is_random(empty) or empty.has(Reduction, S.NaN, S.ComplexInfinity):
        raise NotCovered("the statistic has no plain value for an empty sample")
    return empty
