"""A quantile of a statistic."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate

from sympy import Abs, Add, Expr, Ge, Le, Mul, Pow, S, Symbol, Tuple, exp, log

from symest.algebra.calculus.branching import Case
from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.expr.reductions import Maximum, Median, Minimum, OrderStatistic, Reduction
from symest.algebra.normal_form.normal import is_zero
from symest.algebra.present.tidy import tidy
from symest.algebra.signs.domain import Domain
from symest.errors import Undecided
from symest.model import families as f
from symest.model.families.discrete import Counts
from symest.model.quantities import Distribution, Probability, is_random
from symest.model.quantities.quantiles import Quantile
from symest.model.variables import names_within, stated_law, variables_in
from symest.results.records import Question, Result
from symest.results.steps import Equation, Remark, Step, say
from symest.results.table import Table
from symest.sampling.laws.identify_family import Placed
from symest.sampling.quantiles.laws import (
    check_chance,
    compared_with_order,
    have_stated_laws,
    law_of_statistic,
    of_outcomes,
    quantile_of,
)


def quantile(question: Question) -> Result | None:
    quantity = question.quantity
    if not isinstance(quantity, Quantile):
        return None
    statistic, order = quantity.args
    conditions = check_chance(order, "the order of a quantile", question.domain)
    domain = question.domain.given(*conditions)
    if not is_random(statistic):
        return Result(statistic, conditions)
    found = _of_statistic(statistic, order, question, domain)
    value = tidy(found.value, domain)

    def explain() -> Iterator[Step]:
        yield from found.explain()
        t = Symbol("c" if Symbol("t") in names_within(question.written) else "t")
        reaches = Ge(Probability(Le(question.written.args[0], t)), order, evaluate=False)
        yield Equation(question.written, value, say("the least {} with {}", t, reaches))

    return replace(found, value=value, conditions=(*conditions, *found.conditions), explain=explain)


def _of_statistic(statistic: Expr, order: Expr, question: Question, domain: Domain) -> Result:
    """An increasing function of a statistic has that function of its quantile. So has an order statistic."""
    if (rank := _rank(statistic, domain)) is not None:
        draw = substitute(statistic.term, {statistic.index: S.One})
        law = f.Beta.of(rank, statistic.size + 1 - rank)
        uniform = quantile_of(law, order, domain)
        first = say("For uniform draws this order statistic has the law {}, whose quantile is {}.", law, uniform)
        told = Remark(say("{} The quantile function of {} carries that over.", first, draw))
        inner = _of_statistic(draw, uniform, question, domain)
        return replace(inner, explain=lambda: (told, *inner.explain()))
    if (inside := _under_an_increasing_function(statistic, domain)) is not None:
        inner = _of_statistic(inside, order, question, domain)
        told = Remark(say("{} increases with {}, so their quantiles correspond.", statistic, inside))
        value = statistic.xreplace({inside: inner.value})
        return replace(inner, value=value, explain=lambda: (told, *inner.explain()))
    if isinstance(statistic, Abs) and _is_symmetric(inside := statistic.args[0], question):
        inner = _of_statistic(inside, (1 + order) / 2, question, domain)
        told = Remark(say("The law of {} is symmetric about 0, so each tail has half of the rest.", inside))
        return replace(inner, explain=lambda: (*inner.explain(), told))
    found = _law(statistic, question)
    return replace(found, value=_of_placed(found.value, order, domain.given(*found.conditions)))


def _is_symmetric(statistic: Expr, question: Question) -> bool:
    """Whether it has a named continuous law that is symmetric about 0."""
    try:
        placed = law_of_statistic(statistic, question).value
    except Undecided:
        return False
    centre = placed.law.centre() if isinstance(placed.law, f.Family) and not placed.law.discrete else None
    return centre is not None and is_zero(placed.of(centre), question.domain)


def _rank(statistic: Expr, domain: Domain) -> Expr | None:
    """Which order statistic of a whole sample it is, where the draws are independent with one continuous law."""
    if not isinstance(statistic, Maximum | Minimum | OrderStatistic | Median) or not have_stated_laws(statistic):
        return None
    (variable, *others), size = variables_in(statistic), statistic.size
    if others or not variable.iid or stated_law(variable).discrete or statistic.term != variable.draw(statistic.index):
        return None
    if isinstance(statistic, Median):
        return (size + 1) / 2 if domain.is_integer((size + 1) / 2) else None
    return size if isinstance(statistic, Maximum) else S.One if isinstance(statistic, Minimum) else statistic.rank


def _under_an_increasing_function(statistic: Expr, domain: Domain) -> Expr | None:
    random = [arg for arg in statistic.args if is_random(arg)]
    if len(random) != 1 or not isinstance(statistic, Add | Mul | Pow | exp | log):
        return None
    (inside,) = random
    if statistic.is_Pow:
        rises = inside == statistic.base and domain.is_positive(statistic.exp) and domain.is_nonnegative(inside)
    else:
        rises = domain.is_positive(statistic / inside if statistic.is_Mul else inside) or statistic.func in (Add, exp)
    # A sum or a product of draws may have a named law that its parts lack.
    worthwhile = statistic.func not in (Add, Mul) or inside.has(Reduction) or isinstance(inside, Pow | exp | log)
    return inside if rises and worthwhile else None


def _law(statistic: Expr, question: Question) -> Result:
    """A Result whose value is a Table or a Placed law."""
    listed = all(v.law is not None and not isinstance(v.law, f.Family) for v in variables_in(statistic))
    if not listed:
        with suppress(Undecided):
            return law_of_statistic(statistic, question)
    found = question.ask(Distribution(statistic))
    return found if isinstance(found.value, Table) else replace(found, value=Placed(found.value))


def _of_placed(placed: Placed | Table, order: Expr, domain: Domain) -> Expr:
    if isinstance(placed, Table):
        return _of_table(placed, order)
    direction = domain.sign(placed.scale)
    if not direction:
        raise Undecided(f"the quantile depends on the sign of {placed.scale}")
    if direction > 0:
        return placed.of(quantile_of(placed.law, order, domain))
    if not placed.law.discrete and not isinstance(placed.law, f.Density):
        return placed.of(quantile_of(placed.law, 1 - order, domain))
    # A flat part of the distribution function makes the least value differ from the mirrored one.
    if not placed.law.discrete:
        return quantile_of(placed.as_law(Symbol("x"), Case(domain)), order, domain)
    point = quantile_of(placed.law, 1 - order, domain)
    is_tie = compared_with_order(placed.law, point, 1 - order) == 0
    if is_tie and not isinstance(placed.law, Counts):
        raise Undecided("the distribution function is flat at this order, and the next value is not known")
    return placed.of(point + 1 if is_tie else point)


def _of_table(table: Table, order: Expr) -> Expr:
    has_numbers = not any(isinstance(weight, Expr) and not weight.is_Rational for weight in table.weights)
    if table.rational and has_numbers and order.is_Rational:
        totals = accumulate(table.weights)
        return table.value(next(k for k, total in enumerate(totals) if total * order.q >= order.p * table.total))
    if free_names(Tuple(order, *table.keys(), *table.values())):
        raise Undecided("a quantile of a discrete law needs a value for each constant")
    return of_outcomes(iter(sorted(table.items(), key=lambda row: row[0])), order)
