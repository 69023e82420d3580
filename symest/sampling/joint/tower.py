"""The mean and the variance in a hierarchy, shown by the laws of total expectation and total variance."""

from collections.abc import Iterator
from dataclasses import replace

from sympy import Basic, Dummy, Expr, Indexed, IndexedBase, Mul, Sum, Tuple

from symest.algebra.expr.binders import free_names, mentions, substitute
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.normal_form.normal import is_zero
from symest.algebra.present.tidy import tidy
from symest.algebra.signs.domain import Domain
from symest.errors import SymestError
from symest.model.quantities import Covariance, Expectation, Quantity, Variance, is_random
from symest.model.specialise import specialise
from symest.model.variables import Variable, draws_in, label_of, stated_law, variable_of, variables_in, with_ancestors
from symest.results.records import Question, Result
from symest.results.steps import Equation, Step, Text, Words, equations, listing, say
from symest.results.unevaluated import Terms, plain
from symest.sampling.joint.normal import degree_in_draws
from symest.sampling.moments import by_algebra


def by_tower_rule(question: Question) -> Result | None:
    """A mean, a variance or a covariance from the moment algebra, with steps that condition on the parents."""
    quantity = question.quantity
    if not isinstance(quantity, Expectation | Variance | Covariance) or quantity.given is not None:
        return None
    variables = variables_in(quantity)
    parents = with_ancestors(parent for variable in variables for parent in variable.parents)
    if not parents or (result := by_algebra(question)) is None:
        return None

    def explain() -> Iterator[Step]:
        try:
            yield from list(_steps(question, sorted(parents, key=str), result.value))
        except SymestError:
            yield from result.explain()

    return replace(result, explain=explain)


def _steps(question: Question, parents: list[Variable], value: Expr) -> Iterator[Step]:
    kind, statistics, written = type(question.quantity), question.quantity.args, question.written.args
    given = Tuple(*(IndexedBase(parent) if parent.shape else parent for parent in parents))
    blanks = {parent: Dummy(parent.name) for parent in parents}
    reason = say("treating {} as constant", listing(parents, " and "))

    def with_parents_fixed(moment: type[Quantity], *args: Basic) -> Expr:
        found = question.ask(moment(*specialise(Tuple(*args), blanks))).value
        return specialise(found, {blank: parent for parent, blank in blanks.items()})

    means = [with_parents_fixed(Expectation, statistic) for statistic in statistics]
    inner = [
        statistic if mean == statistic else Expectation(statistic, given)
        for statistic, mean in zip(written, means, strict=True)
    ]
    laws = [stated_law(each) if isinstance(label_of(each), Variable) else None for each in statistics]
    own = laws[0] if kind is not Covariance else None
    reasons = (
        (say("the mean of {}", own), say("the variance of {}", own))
        if own
        else _of_independent_terms(statistics, reason, listing(parents, " and "))
    )
    for moment, mean, stated in zip(inner, means, laws, strict=True):
        yield from equations(moment, (mean, say("the mean of {}", stated) if stated else reasons[0]))
    if kind is Expectation:
        law, general, parts = "expectation", Expectation(*inner), [Expectation(*means)]
    else:
        spread = with_parents_fixed(kind, *statistics)
        yield Equation(kind(*written, given), spread, reasons[1])
        law = "variance" if kind is Variance else "covariance"
        general, parts = Terms(Expectation(kind(*written, given)), kind(*inner)), [Expectation(spread), kind(*means)]
        parts = parts[1:] if spread == 0 else parts
    for part in parts:
        if isinstance(part, Expectation) and degree_in_draws(part.statistic) not in (0, 1):
            yield from question.ask(part).explain()
    values = Terms(*(question.ask(part).value for part in parts))
    if is_random(values) or not is_zero(plain(values) - value, question.domain):
        raise SymestError("the two routes give different forms")
    lines = (Terms(*parts), "substituting"), *_by_the_parent(parents, parts, values, question), (value, "")
    yield from equations(question.written, (general, f"the law of total {law}"), *lines)


def _of_independent_terms(statistics: tuple[Expr, ...], reason: Words, given: Words) -> tuple[Text, Text]:
    """The reasons for the conditional mean and variance of a multiple of a total of draws; else the `reason` twice."""
    terms = [factor for factor in Mul.make_args(statistics[0]) if is_random(factor)]
    draw = terms[0]
    while isinstance(draw, Sum):
        draw = draw.args[0]
    if statistics[1:] or terms[1:] or not isinstance(terms[0], Sum) or not isinstance(draw, Indexed):
        return reason, reason
    law = stated_law(draw)
    if not variable_of(draw).replace_draws or law.joint:
        return reason, reason
    if (first := law.moment(1)) is None or (second := law.moment(2)) is None:
        return reason, reason
    mean, variance = (tidy(moment, Domain()) for moment in (first, second - first**2))
    return (
        say("{}, each {} has the mean {}", reason, draw, mean),
        say("given {}, the {} are independent, each with the variance {}", given, draw, variance),
    )


def _by_the_parent(
    parents: list[Variable], parts: list[Quantity], values: Expr, question: Question
) -> list[tuple[Expr, Text]]:
    """The lines to the `values` of the parts, through the mean and the variance of a parent where those give them."""
    by_its_law: list[tuple[Expr, Text]] = [(values, say("from the law of {}", listing(parents, " and ")))]
    if parents[1:] or parents[0].varies or parents[0].shape[1:]:
        return by_its_law
    draw = parents[0].draw(*(1,) * len(parents[0].shape))
    known = {kind(draw): question.ask(kind(draw)).value for kind in (Expectation, Variance)}
    shown: list[Expr] = []
    for part in parts:
        value, degrees = question.ask(part).value, set(map(degree_in_draws, part.args))
        own = Expectation(draw) if isinstance(part, Expectation) else Variance(draw)
        # A weighted total of the parents has a multiple of the moment of one of them.
        weight = tidy(value / known[own], question.domain) if degrees == {1} and known[own] != 0 else None
        if isinstance(part, Expectation) and degrees == {1} and not part.has(Sum):
            shown.append(substitute(part.statistic, {draw: own}))
        elif weight is not None and not (isinstance(part, Expectation) and mentions(weight, free_names(known[own]))):
            shown.append(weight * own)
        elif isinstance(part, Expectation) or degrees == {0}:
            shown.append(value)
        else:
            return by_its_law
    formula = Terms(*shown)
    used = [say("{} = {}", *pair) for pair in known.items() if formula.has(pair[0])]
    if not used or is_random(formula) or Tuple(*known.values()).has(*INFINITIES):
        return by_its_law
    is_itself = any(isinstance(part, Covariance) and part.args[0] == part.args[1] for part in parts)
    reason: Text = "a covariance with itself is a variance" if is_itself else "taking constants out"
    if any(part.has(Sum) or set(draws_in(part)) - {draw} for part in parts):
        if not parents[0].iid:
            return by_its_law
        spreads = any(not isinstance(part, Expectation) for part in parts)
        alike = "are independent and identically distributed" if spreads else "have one mean, and expectation is linear"
        reason = say("the {} {}", parents[0].at(), alike)
    return [(formula, reason), (values, say("since {}", listing(used, " and ")))]
