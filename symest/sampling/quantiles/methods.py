"""A quantile of a statistic, and the constant at which a probability has a stated value."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate

from sympy import Add, Eq, Expr, Ge, Gt, Le, Lt, Mul, Pow, S, Symbol, Tuple, exp, log

from symest.algebra.calculus.branching import Case
from symest.algebra.calculus.regions import plain_pieces
from symest.algebra.calculus.splitting import by_cases
from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.expr.reductions import Maximum, Median, Minimum, OrderStatistic, Reduction
from symest.algebra.expr.writing import write_out
from symest.algebra.numeric.distributions import StandardQuantile
from symest.algebra.polynomials.coefficients import linear
from symest.algebra.present.tidy import tidy
from symest.algebra.signs.domain import Domain
from symest.algebra.univariate.equations import admissible, solutions
from symest.algebra.univariate.sign_chart import sign_chart
from symest.algebra.univariate.span import Span
from symest.errors import DoesNotExist, NotUnique, Undecided
from symest.model import families as f
from symest.model.families.discrete import Counts
from symest.model.quantities import CDF, Distribution, Probability, Solve, has_quantity, is_random
from symest.model.quantities.quantiles import Quantile
from symest.model.variables import names_within, stated_law, unfold, variables_in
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
    without_erf,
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
    found = _law(statistic, question)
    return replace(found, value=_of_placed(found.value, order, domain.given(*found.conditions)))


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
    if table.rational and order.is_Rational:
        totals = accumulate(table.weights)
        return table.value(next(k for k, total in enumerate(totals) if total * order.q >= order.p * table.total))
    if free_names(Tuple(order, *table.keys(), *table.values())):
        raise Undecided("a quantile of a discrete law needs a value for each constant")
    return of_outcomes(iter(sorted(table.items(), key=lambda row: row[0])), order)


def solve_probability(question: Question) -> Result | None:
    """An equation with no elementary solution: through a quantile, or as a certified root."""
    quantity = question.quantity
    if not isinstance(quantity, Solve) or not isinstance(quantity.args[0], Eq) or not quantity.args[1].is_Symbol:
        return None
    equation, unknown = quantity.args
    limits = tuple(c for c in question.domain.conditions if not is_random(c))
    gap = equation.lhs - equation.rhs
    found = _as_a_quantile(question, unknown) or _through_normal_quantile(gap, unknown, question.domain)
    if found is None:
        found = Result(_only_root(gap, unknown, question.domain))

    def is_allowed(case: Case) -> Expr:
        if not admissible(found.value, unknown, limits, case):
            raise DoesNotExist(f"no admissible {unknown} solves the equation")
        return found.value

    def explain() -> Iterator[Step]:
        steps = tuple(found.explain())
        yield from steps or [Equation(equation.lhs, equation.rhs, "the equation to solve", role="supposition")]
        yield Equation(unknown, found.value, "its only solution", role="supposition")

    allowed = by_cases(is_allowed, question.domain.given(*found.conditions))
    return replace(found, conditions=(*found.conditions, *allowed.conditions), explain=explain)


def _as_a_quantile(question: Question, unknown: Symbol) -> Result | None:
    """P(T <= a + b c) = q, for a T whose law is continuous, named and free of c."""
    event, chance = sorted(
        unfold(question.written.args[0]).args, key=lambda side: not isinstance(side, Probability | CDF)
    )
    if not isinstance(event, Probability | CDF) or has_quantity(chance) or unknown in free_names(chance):
        return None
    relation = Le(*event.args) if isinstance(event, CDF) else event.statistic
    if (
        not isinstance(relation, Ge | Gt | Le | Lt)
        or getattr(event, "given", None) is not None
        or has_quantity(relation)
    ):
        return None
    below = is_random(relation.lts)
    statistic, threshold = (relation.lts, relation.gts) if below else (relation.gts, relation.lts)
    line = linear(threshold, unknown)
    if (
        is_random(threshold)
        or unknown in names_within(statistic)
        or not line
        or not question.domain.is_nonzero(line[1])
    ):
        return None
    try:
        law = law_of_statistic(statistic, question).value.law
    except Undecided:
        return None
    if law.discrete or isinstance(law, f.Density) or any(map(question.domain.is_nonpositive, (chance, 1 - chance))):
        return None
    point = Quantile(statistic, chance if below else 1 - chance)
    result = question.ask(point)

    def explain() -> Iterator[Step]:
        yield Remark(
            say("The equation says that {} is the quantile of order {} of {}.", threshold, point.args[1], statistic)
        )
        yield from result.explain()

    return replace(result, value=tidy((result.value - line[0]) / line[1], question.domain), explain=explain)


def _through_normal_quantile(gap: Expr, unknown: Symbol, domain: Domain) -> Result | None:
    """Where one piece of the formula holds the unknown, and only within one normal distribution function."""

    def compute(case: Case) -> Expr:
        roots = []
        for span, formula in plain_pieces(gap, Span(unknown, S.NegativeInfinity, S.Infinity), case):
            if unknown not in free_names(formula):
                case.require(case.sign(formula) != 0)
            elif (sides := without_erf(formula, unknown, S.Zero)) is None:
                raise Undecided("the unknown is not within one normal distribution function")
            elif all(
                case.positive(part) for z in sides[1].atoms(StandardQuantile) for part in (z.args[0], 1 - z.args[0])
            ):
                found = solutions(sides[0] - sides[1], unknown, case)
                limits = (*(c for c in domain.conditions if not is_random(c)), span.condition)
                roots += [root for root in found if admissible(root, unknown, limits, case)]
        case.require(len(roots) == 1)
        return roots[0]

    try:
        total = by_cases(compute, domain)
    except Undecided:
        return None
    return Result(tidy(total.value, domain), total.conditions)


def _only_root(gap: Expr, unknown: Symbol, domain: Domain) -> Expr:
    gap = write_out(gap)
    if free_names(gap) != {unknown}:
        raise Undecided(f"the equation for {unknown} has no closed-form solution, so its other constants need values")
    lows, highs = ([bound.value for bound in side if bound.value.is_number] for side in domain.bounds(unknown))
    whole = Span(unknown, max(lows, default=S.NegativeInfinity), min(highs, default=S.Infinity))
    roots: list[Expr] = []
    for span, formula in plain_pieces(gap, whole, Case(Domain())):
        for low, high, sign in sign_chart(formula, span):
            if sign == 0 and low != high:
                raise NotUnique(f"it holds for every {unknown} between {low} and {high}")
            on_an_end = low == high and low in span[1:]
            if Domain().holds(Eq(substitute(gap, {unknown: low}), 0)) if on_an_end else sign == 0:
                roots.append(low)
    limits = [c for c in domain.conditions if free_names(c) == {unknown}]
    roots = [root for root in dict.fromkeys(roots) if admissible(root, unknown, tuple(limits), Case(Domain()))]
    if not roots:
        raise DoesNotExist(f"no admissible {unknown} solves the equation")
    if len(roots) > 1:
        raise NotUnique(f"the solutions are about {', '.join(str(root.evalf(6)) for root in roots)}")
    return roots[0]
