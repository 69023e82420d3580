"""What it means that a series is stationary: its mean is constant, and its covariances depend on the lag alone."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from sympy import Basic, Eq, Indexed, Symbol, expand

from symest.documents.context import letters
from symest.documents.context.statements import Premise, Property
from symest.documents.trees import general_term, is_term, key_of, moment_call, names_in
from symest.model.context import Fact
from symest.model.quantities import Covariance, Expectation, Variance, is_random
from symest.notation import Name, name_of

if TYPE_CHECKING:
    from symest.documents.meaning.scope import DocumentScope

# The covariances at these lags are named by facts, and so are known within any moment.
SHORT_LAGS = (1, 2, 3)
_I, _J, _TIME = Symbol("i"), Symbol("j"), Symbol("t")


def facts_of(said: Property, scope: DocumentScope) -> Iterator[Fact]:
    """That the mean, the variance and the first covariances are the same at all times."""
    for name in _series(said, scope):
        build = scope.builder()
        with build.binding({"i": _I}):
            term = build.expr(name.node)
        if not (isinstance(term, Indexed) and is_random(term)):
            continue
        stated = _stated_moments(name, scope)
        for word, moment in (("E", Expectation(term)), ("Var", Variance(term))):
            if word not in stated:
                yield Fact(Eq(moment, Symbol(f"⟨{word} of {name.stem}⟩"), evaluate=False), (_I,))
        for lag in SHORT_LAGS if "Cov" not in stated else ():
            covariance = Eq(Covariance(term, term.base[_J]), Symbol(f"⟨Cov {lag} of {name.stem}⟩"), evaluate=False)
            yield Fact(covariance, (_I, _J), Eq(_J, _I + lag))


def by_its_lag(moment: Basic, scope: DocumentScope) -> Basic:
    """A covariance of two terms of a stationary series as that from the time t. Any other moment is left as it is."""
    if not isinstance(moment, Covariance) or moment.given is not None:
        return moment
    first, second = moment.args[:2]
    if not (isinstance(first, Indexed) and isinstance(second, Indexed) and first.base == second.base):
        return moment
    lag = expand(second.indices[-1] - first.indices[-1])
    if lag.is_number or first.indices[1:]:
        return moment
    for said in (each for each in scope.symbols.premises if isinstance(each, Property) and each.word == "stationary"):
        if first.base.name in {name.stem for name in _series(said, scope)}:
            scope.use(said)
            return Covariance(first.base[_TIME], first.base[_TIME + (-lag if lag.could_extract_minus_sign() else lag)])
    return moment


def _series(said: Property, scope: DocumentScope) -> list[Name]:
    """The series that it is said of. With no name, that is the only one in sight, apart from the errors."""
    symbols = scope.symbols
    written = (name for tree in symbols.formulas for name in names_in(tree) if name.letter not in letters.ERRORS)
    in_sight = {general_term(name) for name in written if is_term(name) and symbols.is_random(name)}
    names = [name for tree in said.members for name in names_in(tree)] or ([*in_sight] if len(in_sight) == 1 else [])
    return [name for name in names if not symbols.meaning(name) and said.given is None]


def _stated_moments(series: Name, scope: DocumentScope) -> set[str]:
    """Which of E, Var and Cov the text gives for the terms of the series."""
    calls = (moment_call(each.relation.children[0]) for each in scope.knowledge.every(Premise) if each.is_equation)
    terms = ((call, [*map(name_of, call.arguments)]) for call in calls if call and not call.given)
    return {call.name.letter for call, names in terms if all(name and key_of(name) == series.stem for name in names)}
