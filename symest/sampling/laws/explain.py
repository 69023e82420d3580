"""The worked steps of a result, from the trail that its computation left."""

from collections.abc import Iterator, Sequence
from typing import Any

from sympy import And, Basic, Integral, S, Sum, Symbol

from symest.algebra.binders import readable_indices, substitute
from symest.algebra.calculus.branching import Case, Total
from symest.algebra.conditions import Indicator
from symest.algebra.tidy import tidy
from symest.model import families as f
from symest.model.law import Law
from symest.model.quantities import Expectation, Probability
from symest.model.records import Question
from symest.model.steps import Equation, Remark, Step, Words, equations, say
from symest.sampling.laws.means import WHOLE, Worked
from symest.sampling.laws.naming import tidied
from symest.sampling.laws.parts import Introduced, Told


def steps_of(question: Question, total: Total, value: Basic) -> Iterator[Step]:
    """Only what is true in every case is claimed; the rest is told for the main case."""
    trail, where = total.trails[0], And(total.where, *total.conditions)
    integrals = [[entry.written for entry in own if isinstance(entry, Worked)] for own in total.trails]
    direct = len(integrals[0]) == 1 and all(own == integrals[0] for own in integrals) and _is_plain(question, trail)
    if where is not S.true and not direct:
        yield Remark(say("Take the case {}.", readable_indices(where)))
    case = Case(question.domain.given(where))
    yield from told([entry for entry in trail if not (direct and isinstance(entry, Worked))], case)
    if isinstance(value, Law):
        yield Remark(say("So {} has {}.", question.written.args[0], _law_in_words(value, case)))
    elif direct:
        written = integrals[0][0]
        kind = "sum" if isinstance(written, Sum) else "integral"
        reason = f"working out the {kind}" + ", where it converges" * value.has(S.Infinity, S.NegativeInfinity)
        yield from equations(
            question.written,
            (readable_indices(written), f"as {'a sum' if kind == 'sum' else 'an integral'} over that law"),
            (value, reason),
        )
    else:
        yield Equation(
            question.written, value, "putting these together" + " in each case" * (total.where is not S.true)
        )


def _is_plain(question: Question, trail: Sequence[Any]) -> bool:
    """Whether the quantity is the one integral or sum in the trail."""
    plain = isinstance(question.quantity, Expectation | Probability) and question.quantity.given is None
    worked = next(entry for entry in trail if isinstance(entry, Worked))
    return (
        plain
        and WHOLE in trail
        and isinstance(worked.written, Sum | Integral)
        and not any(isinstance(entry, Told) for entry in trail)
    )


def told(trail: Sequence[Any], case: Case) -> Iterator[Step]:
    capitals: dict[Basic, Basic] = {}
    for entry in dict.fromkeys(trail):
        if isinstance(entry, Introduced):
            meaning = readable_indices(substitute(entry.meaning, capitals))
            if entry.reason is None:
                capitals[entry.symbol] = meaning
                continue
            capitals[entry.symbol] = name = Symbol(entry.symbol.name.capitalize())
            law = _law_in_words(tidied(entry.law, case), case, entry.symbol)
            yield Remark(say("{} = {} has {}: {}.", name, tidy(meaning, case.domain), law, entry.reason))
        elif isinstance(entry, Worked):
            yield Remark(_worked_in_words(entry, capitals, case))
        elif isinstance(entry, Told):
            yield Remark(say(entry.template, *(_shown(filler, case) for filler in entry.fillers)))


def _shown(filler: Basic, case: Case) -> Basic | Words:
    return _law_in_words(tidied(filler, case), case) if isinstance(filler, Law) else tidy(filler, case.domain)


def _law_in_words(law: Law, case: Case, x: Symbol | None = None) -> Words:
    if not isinstance(law, f.Density | f.Mass):
        return say("the law {}", law)
    x = x or law.letter()
    formula, support = law.density(x), law.contains(x)
    words = say("the {} {}", "mass function" if law.discrete else "density", formula)
    return words if support is S.true else say("{} for {}", words, support)


def _worked_in_words(entry: Worked, capitals: dict[Basic, Basic], case: Case) -> Words:
    function = substitute(entry.function, capitals)
    subject = Probability(function.condition) if isinstance(function, Indicator) else Expectation(function)
    start = say("{} = {}", subject, entry.written) if isinstance(entry.written, Sum | Integral) else say("{}", subject)
    if entry.value is None:
        return say("{} diverges to both {} and {}.", start, S.Infinity, S.NegativeInfinity)
    return say("{} = {}.", start, tidy(entry.value, case.domain))
