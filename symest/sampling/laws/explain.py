"""The worked steps of a result, from the trail that its computation left."""

from collections.abc import Iterator, Sequence
from typing import Any

from sympy import And, Basic, Expr, Integral, Mul, S, Sum, Symbol, factorial, gamma

from symest.algebra.calculus.branching import Case
from symest.algebra.calculus.splitting import Total
from symest.algebra.expr.binders import bind, readable_indices, rewrite, substitute
from symest.algebra.expr.conditions import Indicator, Whole
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.expr.reductions import Reduction
from symest.algebra.present.requirements import strongest
from symest.algebra.present.tidy import length, tidy
from symest.model import families as f
from symest.model.law import Law
from symest.model.quantities import Expectation, Probability
from symest.results.records import Question
from symest.results.steps import Equation, Remark, Step, Words, equations, say
from symest.results.unevaluated import Unevaluated
from symest.sampling.laws.counting import ByDistribution
from symest.sampling.laws.identify_family import tidied
from symest.sampling.laws.means import WHOLE, WorkedMean
from symest.sampling.laws.parts import Introduced, Told


def steps_of(question: Question, total: Total, value: Basic) -> Iterator[Step]:
    """The worked steps. Only what is true in every case is claimed; the rest is told for the main case."""
    trail = total.trails[0]
    case = Case(question.domain.given(total.where, *total.conditions))
    integrals = [[entry.written for entry in own if isinstance(entry, WorkedMean)] for own in total.trails]
    direct = len(integrals[0]) == 1 and all(own == integrals[0] for own in integrals) and _is_plain(question, trail)
    if total.where is not S.true and not direct:
        yield Remark(say("Take the case where {}.", readable_indices(And(*strongest([total.where], question.domain)))))
    steps = list(told([entry for entry in trail if not (direct and isinstance(entry, WorkedMean))], case, direct))
    yield from steps
    if isinstance(value, Law):
        if not (steps and _ends_with(trail, value, case)):
            yield Remark(say("So {} has {}.", question.written.args[0], _law_in_words(value)))
    elif direct:
        yield from _as_one_integral(question, total, value)
    elif steps:
        yield Equation(question.written, value, "" if total.where is S.true else "the other cases go the same way")


def _ends_with(trail: Sequence[Any], law: Law, case: Case) -> bool:
    """Whether the last thing told was that a part has this very law."""
    return isinstance(last := trail[-1], Introduced) and bool(last.reason) and tidied(last.law, case) == law


def _as_one_integral(question: Question, total: Total, value: Basic) -> Iterator[Step]:
    """The steps for a quantity that is one integral or sum."""
    worked = next(entry for entry in total.trails[0] if isinstance(entry, WorkedMean))
    written = _neat(worked.written, Case(question.domain.given(*total.conditions)))
    kind = "sum" if isinstance(written, Sum) else "integral"
    reason = f"by {' and '.join(worked.rules)}" if worked.rules else f"working out the {kind}"
    if value in INFINITIES:
        reason = f"the {kind} diverges"
    elif value.has(*INFINITIES):
        reason += ", where it converges"
    how = (
        "the definition of expectation" if isinstance(question.quantity, Expectation) else f"the {kind} over the event"
    )
    yield from equations(question.written, (written, how), (value, reason))


def _is_plain(question: Question, trail: Sequence[Any]) -> bool:
    """Whether the quantity is the one integral or sum in the trail."""
    plain = isinstance(question.quantity, Expectation | Probability) and question.quantity.given is None
    worked = next(entry for entry in trail if isinstance(entry, WorkedMean))
    alone = WHOLE in trail and not any(isinstance(entry, Told) for entry in trail)
    return plain and alone and isinstance(worked.written, Sum | Integral)


def told(trail: Sequence[Any], case: Case, direct: bool = False) -> Iterator[Step]:
    """A part is a capital letter where it is random, and its own small letter under an integral sign.

    With `direct`, one integral follows, which needs no reminder of a law that the solution has given before.
    """
    capitals: dict[Basic, Basic] = {}
    meanings: dict[Basic, Basic] = {}
    cdfs = {entry.symbol: entry.cdf for entry in trail if isinstance(entry, ByDistribution)}
    idle = _idle(trail)
    is_discrete = any(isinstance(entry, Told) and "mass" in entry.template for entry in trail)
    for entry in dict.fromkeys(trail):
        if isinstance(entry, Introduced):
            meanings[entry.symbol] = in_draws = substitute(entry.meaning, meanings)
            in_parts = substitute(entry.meaning, capitals)
            named = entry.reason and not isinstance(in_draws, Reduction)
            capitals[entry.symbol] = name = Symbol(entry.symbol.name.capitalize()) if named else in_draws
            if entry.reason and entry.symbol not in idle:
                shown = min((tidy(way, case.domain) for way in dict.fromkeys((in_draws, in_parts))), key=length)
                yield _introduction(entry, name, shown, cdfs.get(entry.symbol), direct, case)
        elif isinstance(entry, WorkedMean):
            if not entry.stand_in or isinstance(entry.written, Sum | Integral):
                yield Remark(_worked_in_words(entry, capitals, case))
        elif isinstance(entry, Told):
            names = capitals if entry.random else {}
            fillers = [_shown(filler, names, case) for filler in entry.fillers]
            yield Remark(say(entry.template, *(map(_with_factorials, fillers) if is_discrete else fillers)))


def _with_factorials(filler: Any) -> Any:
    """A mass function with k! for Γ(k + 1)."""

    def rule(node: Basic) -> Basic:
        is_shifted = isinstance(node, gamma) and node.args[0].as_coeff_Add()[0] == 1
        return factorial(node.args[0] - 1) if is_shifted else node

    return rewrite(filler, rule) if isinstance(filler, Expr) else filler


def _idle(trail: Sequence[Any]) -> set[Basic]:
    """The parts before the last that nothing goes on to use, as Cochran's theorem may leave a mean unused."""
    parts = [entry for entry in trail if isinstance(entry, Introduced)]
    fillers = [filler for entry in trail if isinstance(entry, Told) for filler in entry.fillers]
    used = [entry.function for entry in trail if isinstance(entry, WorkedMean)] + [part.meaning for part in parts]
    if not any(isinstance(entry, WorkedMean) for entry in trail):
        return set()
    formulas = [formula for formula in (*used, *fillers) if isinstance(formula, Basic)]
    return {part.symbol for part in parts[:-1] if not any(formula.has(part.symbol) for formula in formulas)}


def _introduction(entry: Introduced, name: Basic, meaning: Basic, cdf: Expr | None, direct: bool, case: Case) -> Remark:
    x, law = entry.symbol, tidied(entry.law, case)
    words, reason = _law_in_words(law, x), entry.reason
    if cdf is not None and entry.cdf_reason:
        formula = say("the distribution function {}", _neat(cdf, case.given(law.contains(x))))
        words = formula if law.contains(x) is S.true else say("{} where {}", formula, law.contains(x))
        reason = entry.cdf_reason
    subject = say("{} = {}", name, meaning) if name.is_Symbol else say("{}", name)
    again = say("As above, {}.", subject) if name.is_Symbol and not direct else ""
    return Remark(say("{} has {}, since {}.", subject, words, reason), again)


def _shown(filler: Any, names: dict[Basic, Basic], case: Case) -> Any:
    if isinstance(filler, Law):
        return _law_in_words(tidied(filler, case))
    return (
        substitute(_neat(filler, case), names) if isinstance(filler, Basic) and not filler.has(Unevaluated) else filler
    )


def _neat(expr: Basic, case: Case) -> Basic:
    """The expression tidied, but with its indicators as they were written."""
    if isinstance(expr, Sum | Integral):
        x, low, high = expr.args[1]
        inside = case.within(x, low, high) if isinstance(expr, Integral) else case.given(Whole(x), x >= low, x <= high)
        return bind(type(expr), _neat(expr.args[0], inside), expr.args[1])
    if not isinstance(expr, Expr):
        return expr
    events = Mul(*(factor for factor in Mul.make_args(expr) if factor.has(Indicator)))
    return tidy(expr / events, case.domain) * events


def _law_in_words(law: Law, x: Symbol | None = None) -> Words:
    if not isinstance(law, f.Density | f.Mass):
        return say("the law {}", law)
    x = x or law.letter()
    words = say("the {} {}", "mass function" if law.discrete else "density", law.density(x))
    return words if law.contains(x) is S.true else say("{} where {}", words, law.contains(x))


def _worked_in_words(entry: WorkedMean, capitals: dict[Basic, Basic], case: Case) -> Words:
    function = substitute(entry.function, capitals)
    start = say("{}", Probability(function.condition) if isinstance(function, Indicator) else Expectation(function))
    if entry.weighted:
        start = say("Under that law, {}", start)
    if entry.stand_in:
        start = say("{}", _neat(entry.written, case))
    elif isinstance(entry.written, Sum | Integral):
        start = say("{} = {}", start, _neat(entry.written, case))
    if entry.value is None:
        return say("{} diverges to both {} and {}.", start, *INFINITIES)
    return say("{} = {}.", start, tidy(entry.value, case.domain))
