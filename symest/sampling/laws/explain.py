"""The worked steps of a result, from the trail that its computation left."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from sympy import (
    Add,
    And,
    Basic,
    Expr,
    Ge,
    Integral,
    Le,
    Mul,
    Ne,
    Piecewise,
    S,
    Sum,
    Symbol,
    Tuple,
    binomial,
    exp,
    factor_terms,
    factorial,
    gamma,
    sqrt,
)
from sympy.core.relational import Relational

from symest.algebra.calculus.branching import Case
from symest.algebra.calculus.splitting import Total
from symest.algebra.expr.binders import bind, free_names, readable_indices, rewrite, substitute
from symest.algebra.expr.conditions import Indicator, Whole
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.expr.reductions import Reduction
from symest.algebra.normal_form.normal import is_zero
from symest.algebra.polynomials.coefficients import coefficients, linear
from symest.algebra.present.requirements import strongest
from symest.algebra.present.tidy import length, tidy
from symest.algebra.signs.domain import Domain
from symest.errors import SymestError
from symest.model import families as f
from symest.model.families.formulas import LawByFormula
from symest.model.law import Law
from symest.model.quantities import Distribution, Expectation, Probability, is_random
from symest.model.sequences import Sequence
from symest.model.variables import draws_in, label_of, stated_law, variable_of, variables_in
from symest.results.records import Question
from symest.results.steps import Equation, Remark, Step, Words, equations, listing, say
from symest.results.unevaluated import Between, Factors, Over, Terms, Unevaluated, plain
from symest.sampling.laws.counting import ByDistribution
from symest.sampling.laws.identify_family import tidied
from symest.sampling.laws.means import WHOLE, Rewritten, WorkedMean
from symest.sampling.laws.parts import InnerMean, Introduced, Told
from symest.sampling.worked_cases import other_cases
from symest.sampling.worked_integrals import to_its_value, why_it_diverges
from symest.sampling.worked_kernels import Lines
from symest.sampling.worked_ranks import law_of_a_rank
from symest.sampling.worked_sums import with_factorials_cancelled

Trail = list[Any]


def steps_of(question: Question, total: Total, value: Basic) -> Iterator[Step]:
    """The worked steps. Only what is true in every case is claimed; the rest is told for the main case."""
    trail = total.trails[0]
    case = Case(question.domain.given(total.where, *total.conditions))
    integrals = [[entry.written for entry in own if isinstance(entry, WorkedMean)] for own in total.trails]
    direct = len(integrals[0]) == 1 and all(own == integrals[0] for own in integrals) and _is_plain(question, trail)
    if total.where is not S.true and not direct:
        bounds, needed = (strongest(own, question.domain) for own in ([total.where], total.conditions))
        strict = (c.strict if isinstance(c, Ge | Le) and Ne(*c.args, evaluate=False) in needed else c for c in bounds)
        yield Remark(say("Suppose that {}.", readable_indices(And(*strict))))
    yield from laws_of_terms(trail, question)
    steps = _with_the_tower_rule(list(told(_with_subject(trail, question), case, direct)), trail, question, value, case)
    yield from steps
    start = next((step.left for step in reversed(steps) if isinstance(step, Equation) and step.left is not None), None)
    if start in (question.quantity, question.written) and isinstance(steps[-1], Equation) and steps[-1].right == value:
        return
    if isinstance(value, Law):
        if not (steps and _ends_with(trail, value, case)):
            yield Remark(say("So {} has {}.", question.written.args[0], _law_in_words(value)))
    elif direct and isinstance(value, Piecewise) and len(value.args) == 2 and value.args[1][0] is S.Infinity:
        finite, where = value.args[0]
        inside = replace(question, context=question.context.assuming(where))
        yield Remark(say("For {},", where))
        yield from (replace(line, role="supposition") for line in _as_one_integral(inside, total, finite))
        yield Equation(question.written, value, other_cases(question, value))
    elif direct:
        yield from _as_one_integral(question, total, value)
    elif steps and total.where is S.true:
        yield from equations(question.written, *_as_a_product(trail, value, case), (value, ""))
    elif steps:
        yield Equation(question.written, value, other_cases(question, value))


def laws_of_terms(trail: Trail, question: Question) -> Iterator[Step]:
    """The law of one term, for each total of a function of continuous draws that the trail gives a gamma law."""
    for entry in dict.fromkeys(entry for entry in trail if isinstance(entry, Introduced)):
        shift, scaled = entry.meaning.as_independent(*entry.meaning.atoms(Sum), as_Add=True)
        factor, total = scaled.as_independent(*scaled.atoms(Sum), as_Add=False)
        if not (isinstance(entry.law, f.Gamma) and isinstance(total, Sum) and len(total.args) == 2):
            continue
        term = substitute(total.args[0], {total.args[1][0]: S.One})
        if shift != 0 and (abs(factor) != 1 or not (shift / total.args[1][2]).is_number):
            continue
        if len(draws := draws_in(term)) != 1 or term.has(Sum) or linear(term, *draws):
            continue
        if not isinstance(stated_law(*draws), f.Normal) and variable_of(*draws).iid:
            with suppress(SymestError):
                signed = -term if factor.could_extract_minus_sign() else term
                yield from question.ask(Distribution(signed + shift / total.args[1][2])).explain()


def _with_the_tower_rule(steps: list[Step], trail: Trail, question: Question, value: Basic, case: Case) -> list[Step]:
    """The steps, with the last chain led from the quantity, where it averages a mean that was given one part."""
    means = [entry for entry in dict.fromkeys(trail) if isinstance(entry, WorkedMean)]
    starts = [place for place, step in enumerate(steps) if isinstance(step, Equation) and step.left is not None]
    is_a_mean = isinstance(question.quantity, Expectation | Probability) and question.quantity.given is None
    if not (is_a_mean and len(means) == 1 and starts and any(isinstance(entry, InnerMean) for entry in trail)):
        return steps
    first, (mean,) = steps[starts[-1]], means
    assert isinstance(first, Equation) and first.left is not None
    if mean.value is None or mean.weighted or not is_zero(mean.value - case.domain.refine(value), case.domain):
        return steps
    tower = Equation(question.written, first.left, "averaging that, by the tower rule", role=first.role)
    return [*steps[: starts[-1]], tower, replace(first, left=None), *steps[starts[-1] + 1 :]]


def _as_a_product(trail: Trail, value: Basic, case: Case) -> Lines:
    """The line that multiplies the means of the factors of a statistic, if that is how its own was found."""
    means = [entry for entry in dict.fromkeys(trail) if isinstance(entry, WorkedMean)]
    wholes = [entry.function for entry in trail if isinstance(entry, Rewritten)]
    if len(means) < 2 or not wholes or any(entry.value is None or entry.stand_in or entry.weighted for entry in means):
        return []
    constant = tidy(wholes[0] / Mul(*(entry.function for entry in means)), case.domain)
    product = Factors(*([] if constant == 1 else [constant]), *(tidy(entry.value, case.domain) for entry in means))
    is_right = not product.has(*INFINITIES) and is_zero(plain(product) - value, case.domain)
    symbols = {entry.symbol for entry in trail if isinstance(entry, Introduced)}
    return [(product, "the means of independent factors multiply")] if is_right and not constant.has(*symbols) else []


def _with_subject(trail: Trail, question: Question) -> Trail:
    """The trail with the statistic as the reader wrote it, where it is put in terms of the parts as a whole."""
    told = [entry for entry in trail if isinstance(entry, Rewritten) or _is_a_step(entry)]
    is_a_mean = isinstance(question.quantity, Expectation) and question.quantity.given is None
    if not (is_a_mean and told and isinstance(told[0], Rewritten) and told[0].statistic is not None):
        return trail
    return [entry._replace(statistic=question.written.args[0]) if entry is told[0] else entry for entry in trail]


def _ends_with(trail: Trail, law: Law, case: Case) -> bool:
    """Whether the last thing told was that a part has this very law."""
    return isinstance(last := trail[-1], Introduced) and bool(last.reason) and tidied(last.law, case) == law


def _as_one_integral(question: Question, total: Total, value: Basic) -> Iterator[Equation]:
    """The steps for a quantity that is one integral or sum."""
    worked = next(entry for entry in total.trails[0] if isinstance(entry, WorkedMean))
    written = _neat(worked.written, Case(question.domain.given(*total.conditions)))
    lines: Lines = [(written, _why_it_is_that(question.quantity, written))]
    case = Case(question.domain.given(*total.conditions))
    if isinstance(question.quantity, Expectation):
        x, density = written.args[1][0], _without_factors(worked.written.args[0], worked.function)
        is_a_product_of_powers = not density.has(exp) and density.as_numer_denom()[1] == 1
        if x in free_names(density) and not worked.function.has(Indicator) and not is_a_product_of_powers:
            function, density = (
                _neat(bind(type(written), part, written.args[1]), case).args[0] for part in (worked.function, density)
            )
            if set(Mul.make_args(function)) < set(Mul.make_args(written.args[0])):
                density = _without_factors(written.args[0], function)
            lines = [(bind(type(written), Factors(function, density), written.args[1]), lines[0][1]), (written, "")]
    rest = with_factorials_cancelled(value, case.domain) or to_its_value(written, value, worked.rules, case.domain)
    if isinstance(value, Sum) and value.has(binomial) and not lines[0][0].has(binomial) and rest[0][0] != value:
        # The first line has cancelled the factorials already.
        rest = [(rest[0][0], "taking constants out")]
    yield from equations(
        question.written,
        *(lines if worked.rules and not rest[0][0].has(Between) and plain(lines[0][0]) != written else lines[:1]),
        *rest,
    )


def _without_factors(product: Expr, part: Expr) -> Expr:
    """The quotient. SymPy would not cancel exponentials whose exponents are not single terms."""
    own, factors = Mul.make_args(part), Mul.make_args(product)
    return Mul(*(each for each in factors if each not in own)) if set(own) <= set(factors) else product / part


def _is_a_step(entry: Any) -> bool:
    return isinstance(entry, InnerMean) or (isinstance(entry, Told) and not entry.is_aside)


def _is_plain(question: Question, trail: Trail) -> bool:
    """Whether the quantity is the one integral or sum in the trail."""
    is_mean = isinstance(question.quantity, Expectation | Probability) and question.quantity.given is None
    worked = next(entry for entry in trail if isinstance(entry, WorkedMean))
    alone = WHOLE in trail and not any(_is_a_step(entry) for entry in trail)
    return is_mean and alone and isinstance(worked.written, Sum | Integral)


def told(trail: Trail, case: Case, direct: bool = False) -> Iterator[Step]:
    """A part is a capital letter where it is random, and its own small letter under an integral sign.

    With `direct`, one integral follows, which needs no reminder of a law that the solution has given before.
    """
    capitals: dict[Basic, Basic] = {}
    meanings: dict[Basic, Basic] = {}
    cdfs = {entry.symbol for entry in trail if isinstance(entry, ByDistribution)}
    idle, laws = _idle(trail), {entry.symbol: entry.law for entry in trail if isinstance(entry, Introduced)}
    is_discrete = any(isinstance(entry, Told) and "mass" in entry.template for entry in trail)
    for entry in dict.fromkeys(trail):
        if isinstance(entry, Introduced):
            meanings[entry.symbol] = in_draws = substitute(entry.meaning, meanings)
            ways = [in_draws] if entry.meaning.has(*idle) else [in_draws, substitute(entry.meaning, capitals)]
            named = entry.reason and not isinstance(in_draws, Reduction)
            capitals[entry.symbol] = name = Symbol(entry.symbol.name.capitalize()) if named else in_draws
            if entry.reason and entry.symbol not in idle:
                shown = _standardised_mean(in_draws) or min((tidy(way, case.domain) for way in ways), key=length)
                yield from _introduction(entry, name, shown, entry.symbol in cdfs, direct, case)
        elif not (direct and isinstance(entry, WorkedMean)) and not _is_about(entry, idle):
            yield from _in_words(entry, capitals, laws, case, is_discrete)


def _is_about(entry: Any, idle: set[Basic]) -> bool:
    return isinstance(entry, Told) and entry.is_aside and Tuple(*entry.fillers).has(*idle)


def _in_words(
    entry: Any, capitals: dict[Basic, Basic], laws: dict[Basic, Law], case: Case, is_discrete: bool
) -> Iterator[Step]:
    """The sentence for an entry of the trail that introduces no part."""
    if isinstance(entry, WorkedMean) and (not entry.stand_in or isinstance(entry.written, Sum | Integral)):
        yield from _quoted(entry, capitals, laws, case) or _worked(entry, capitals, case)
    elif isinstance(entry, InnerMean):
        yield Remark(_inner_in_words(entry, capitals, laws.get(entry.symbol), case))
    elif isinstance(entry, Rewritten):
        yield from _rewriting(entry, capitals, case)
    elif isinstance(entry, Told):
        fillers = [_shown(filler, capitals if entry.random else {}, case, set(capitals)) for filler in entry.fillers]
        words = say(entry.template, *(map(_with_factorials, fillers) if is_discrete else fillers))
        yield Remark(words, "" if entry.is_aside else None)


def _standardised_mean(meaning: Expr) -> Expr | None:
    """√n(X̄ − μ)/σ, for the standardised total of a sample from one normal law; else None."""
    variables = variables_in(meaning)
    if len(variables) != 1 or not isinstance(total := meaning.as_independent(Sum, as_Add=False)[1], Sum):
        return None
    (sample,) = variables
    if not (isinstance(sample.law, f.Normal) and sample.iid):
        return None
    average, spread = Sequence.of(sample).mean(), sqrt(sample.law.variance)
    domain = Domain().given(*sample.law.conditions(), sample.shape[0] >= 1)
    shown = Over(
        Terms(average, -sample.law.mean) if sample.law.mean != 0 else average,
        tidy(spread, domain) / sqrt(sample.shape[0]),
    )
    is_whole = total.args[1][1:] == (1, sample.shape[0])
    return shown if is_whole and is_zero(plain(shown) - meaning, domain) else None


def _rewriting(entry: Rewritten, capitals: dict[Basic, Basic], case: Case) -> Iterator[Step]:
    """The statistic or the event in terms of the parts, unless those are the draws themselves."""
    if all(label_of(name) is not None and is_random(name) for name in capitals.values()):
        return
    function = _shown(entry.function, capitals, case, set(capitals))
    factors = Mul.make_args(function)
    if all(isinstance(factor, Indicator) for factor in factors):
        yield Remark(say("In these terms the event is {}.", And(*(factor.condition for factor in factors))))
    elif entry.statistic is not None:
        yield Remark(say("In these terms {} = {}, a function of independent variables.", entry.statistic, function))
    else:
        yield Remark(say("It remains to average {} over these independent variables.", function))


def with_sides(expr: Basic, symbols: set[Basic]) -> Basic:
    """The formula with X ≥ 4 for each X − 4 ≥ 0, and X > Y for each X − Y > 0. The `symbols` are the random ones."""

    def rule(node: Basic) -> Basic:
        if not isinstance(node, Relational) or node.rhs != 0 or not node.lhs.is_Add:
            return node
        right = [term for term in node.lhs.args if not term.has(*symbols)]
        right = right or [term for term in node.lhs.args if term.could_extract_minus_sign()]
        if len(right) == len(node.lhs.args):
            return node
        return node.func(factor_terms(node.lhs - Add(*right)), -Add(*right), evaluate=False)

    return rewrite(expr, rule)


def _with_factorials(filler: Any) -> Any:
    """A mass function with k! for Γ(k + 1)."""

    def rule(node: Basic) -> Basic:
        is_shifted = isinstance(node, gamma) and node.args[0].as_coeff_Add()[0] == 1
        return factorial(node.args[0] - 1) if is_shifted else node

    return rewrite(filler, rule) if isinstance(filler, Expr) else filler


def _idle(trail: Trail) -> set[Basic]:
    """The parts before the last that nothing goes on to use, as Cochran's theorem may leave a mean unused."""
    parts = [entry for entry in trail if isinstance(entry, Introduced)]
    used = _fillers(trail, is_aside=False)
    used += [entry.function for entry in trail if isinstance(entry, WorkedMean | Rewritten | InnerMean)]
    ranks = {part.symbol: S.One for part in parts if part.rank is not None}
    # The law of a total of excesses over an order statistic does not rest on the law of that.
    meanings = (part.meaning for part in parts if not isinstance(part.law, f.ChiSquared))
    used += [meaning.xreplace(ranks) if meaning.has(Sum) else meaning for meaning in meanings]
    unused = {part.symbol for part in parts[:-1] if not Tuple(*used).has(part.symbol)}
    if any(isinstance(entry, WorkedMean) for entry in trail):
        return unused
    # The trail does not say which parts a law is of, so only those that came with a sum of squares can be dropped.
    normal = {part.symbol for part in parts if isinstance(part.law, f.Normal)}
    return unused & normal & free_names(Tuple(*_fillers(trail, is_aside=True)))


def _fillers(trail: Trail, is_aside: bool) -> list[Basic]:
    sentences = (entry for entry in trail if isinstance(entry, Told) and entry.is_aside == is_aside)
    return [filler for entry in sentences for filler in entry.fillers if isinstance(filler, Basic)]


def _introduction(
    entry: Introduced, name: Basic, meaning: Basic, by_cdf: bool, direct: bool, case: Case
) -> Iterator[Remark]:
    """The law of a part, with the reason. With `by_cdf`, an order statistic's density is not needed."""
    x, law = entry.symbol, tidied(entry.law, case)
    if entry.rank is not None:
        own = None if by_cdf else _law_in_words(law, x)
        yield from (Remark(words, again="") for words in law_of_a_rank(name, x, entry.rank, own, case))
        return
    subject = say("{} = {}", name, meaning) if name.is_Symbol else say("{}", name)
    again = say("As above, {}.", subject) if name.is_Symbol and not direct else ""
    yield Remark(say("{} has {}, since {}.", subject, _law_in_words(law, x), entry.reason), again)


def _shown(filler: Any, names: dict[Basic, Basic], case: Case, symbols: set[Basic]) -> Any:
    if isinstance(filler, Law):
        return _law_in_words(tidied(filler, case))
    if not isinstance(filler, Basic) or filler.has(Unevaluated):
        return filler
    return substitute(with_sides(_neat(filler, case), symbols), names)


def _neat(expr: Basic, case: Case) -> Basic:
    """The expression tidied, but with its indicators as they were written."""
    if isinstance(expr, Sum | Integral):
        x, low, high = expr.args[1]
        inside = case.within(x, low, high) if isinstance(expr, Integral) else case.given(Whole(x), x >= low, x <= high)
        return bind(type(expr), _neat(expr.args[0], inside), expr.args[1])
    if not isinstance(expr, Expr):
        return expr
    events = Mul(*(factor for factor in Mul.make_args(expr) if factor.has(Indicator)))
    # Tidying would take a constant factor into the Γ of a density, which then is hard to recognise.
    events *= Mul(*(factor for factor in Mul.make_args(expr) if factor.is_Pow and isinstance(factor.base, gamma)))
    return tidy(expr / events, case.domain) * events


def _law_in_words(law: Law, x: Symbol | None = None) -> Words:
    if not isinstance(law, f.Density | f.Mass):
        return say("the law {}", law)
    x = x or law.letter()
    words = say("the {} {}", "mass function" if law.discrete else "density", law.density(x))
    return words if law.contains(x) is S.true else say("{} where {}", words, law.contains(x))


def _inner_in_words(entry: InnerMean, capitals: dict[Basic, Basic], law: Law | None, case: Case) -> Words:
    x, names = entry.symbol, free_names(entry.function)
    function = substitute(with_sides(_neat(entry.function, case), set(capitals)), {x: capitals.get(x, x)})
    events = [factor.condition for factor in Mul.make_args(function) if isinstance(factor, Indicator)]
    mean = Probability(And(*events)) if len(events) == len(Mul.make_args(function)) else Expectation(function)
    held = listing((say("{} = {}", name, y) for y, name in capitals.items() if y != x and y in names), " and ")
    value: Basic | Words = tidy(entry.value, case.domain)
    if (
        isinstance(law, f.Family)
        and not law.discrete
        and not isinstance(law, f.Moments)
        and not function.has(Indicator)
    ):
        integral = bind(Integral, _neat(entry.function, case) * law.density(x), (x, *law.support()))
        value = say("{} = {}", integral, value)
    elif law is not None and isinstance(mean, Probability):
        value = say("{}, from the distribution function of {}", value, capitals.get(x, x))
    return say("Given {}, {} = {}.", held if held.parts else "the others", mean, value)


def _quoted(entry: WorkedMean, capitals: dict[Basic, Basic], laws: dict[Basic, Law], case: Case) -> list[Step]:
    """The mean of a line or a quadratic in a part, from its family, or a chance from tables; else no steps."""
    parts = free_names(entry.function) & laws.keys()
    if len(parts) != 1 or entry.value is None or entry.stand_in or entry.weighted or entry.value.has(*INFINITIES):
        return []
    (x,) = parts
    if isinstance(entry.function, Indicator) and isinstance(laws[x], f.StudentT | f.FisherF) and entry.value.is_number:
        event = substitute(with_sides(entry.function, set(capitals)), capitals).condition
        why = say("from the distribution function of {}", tidied(laws[x], case))
        return [Equation(Probability(event), tidy(entry.value, case.domain), why, role="supposition")]
    degree = len(coefficients(entry.function, x) or ()) - 1
    if degree not in (1, 2) or not isinstance(laws[x], f.Family) or isinstance(laws[x], LawByFormula):
        return []
    why = say("from the {} of {}", "mean" if degree == 1 else "mean and the variance", tidied(laws[x], case))
    mean = Expectation(substitute(entry.function, capitals))
    return [Equation(mean, tidy(entry.value, case.domain), why, role="supposition")]


def _worked(entry: WorkedMean, capitals: dict[Basic, Basic], case: Case) -> Iterator[Step]:
    """The chain for one mean on the way. Its letters are those of the trail, so a checker is to take it as given."""
    function = substitute(with_sides(entry.function, set(capitals)), capitals)
    written = with_sides(_neat(entry.written, case), set(capitals))
    mean = Probability(function.condition) if isinstance(function, Indicator) else Expectation(function)
    is_total = isinstance(written, Sum | Integral)
    left = written if entry.stand_in or (is_total and function.has(Piecewise)) else mean
    lines: Lines = [(written, _why_it_is_that(mean, written))] if is_total else []
    if entry.value is None:
        shown = say("{} = {}", left, written) if is_total and left != written else left
        why = why_it_diverges(written, case.domain) if is_total else ""
        yield Remark(say("Consider {}{}.", shown, say(": {}", why) if why else ", which diverges"))
        return
    value = tidy(entry.value, case.domain)
    lines += to_its_value(written, value, entry.rules, case.domain) if is_total else [(value, "from its mass function")]
    yield from [Remark("Under that law,")] if entry.weighted else []
    yield from (replace(line, role="supposition") for line in equations(left, *lines))


def _why_it_is_that(mean: Basic, total: Basic) -> str:
    kind = "sum" if isinstance(total, Sum) else "integral"
    return f"the {kind} over the event" if isinstance(mean, Probability) else "the definition of expectation"
