"""Estimation from observed functions of the draws, each taken as a sample from its own law."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any

from sympy import Add, Basic, Expr, Matrix, S, Symbol, Tuple
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import free_names, fresh_name, mentions, substitute
from symest.algebra.expr.conditions import EVERY, clauses_of
from symest.errors import NotCovered, Undecided
from symest.evaluate.dispatcher import evaluate
from symest.evaluate.methods import methods_for
from symest.model.families import Bernoulli, Normal
from symest.model.families.multivariate import MultivariateNormal
from symest.model.law import Law
from symest.model.quantities import Distribution, Estimation, Known, is_random
from symest.model.variables import (
    POSITION,
    Definition,
    Sealed,
    Shaped,
    Variable,
    draws_in,
    law_of,
    names_within,
    stated_law,
    subscripts_of,
    unfold,
    variable_of,
)
from symest.results.arithmetic import MAX_LISTED, Arithmetic, figure
from symest.results.records import Question, Result
from symest.results.steps import Equation, Remark, Step, listing, say
from symest.results.table import Table


def by_own_laws(question: Question) -> Result | None:
    """The answer with each observed name as an independent variable, where no two of them share a draw."""
    quantity = question.quantity
    if not isinstance(quantity, Estimation) or not _are_independent(quantity.samples):
        return None
    laws = {sample: _law_of(sample, question) for sample in quantity.samples if not _is_stated(sample)}
    if not laws:
        return None
    variables: dict[Shaped, Shaped] = {name: Variable(name.name, law.value, name.size) for name, law in laws.items()}
    samples = Sealed(*(variables.get(s, s) for s in quantity.samples))
    # The size of a sample may stand in the law of its statistic, and is no parameter of that.
    sizes = quantity.func(samples, *quantity.args[1:]).unknowns() - quantity.unknowns()
    known = Known(*quantity.args[2], *sorted(sizes, key=str))
    restated = quantity.func(samples, quantity.args[1], known, *quantity.args[3:])
    lost = quantity.unknowns() - restated.unknowns()
    if lost & free_names(quantity.target):
        raise NotCovered("the law of what is observed has other unknowns")
    # The parameters keep the range that the draws behind the observations give them.
    space = (c for c in question.domain.conditions if free_names(c) and free_names(c) <= quantity.unknowns() - lost)
    context = question.context.assuming(*(c for c in space if not question.context.domain(restated).holds(c)))
    result = _first_result(Question(restated, restated, context, partial(evaluate, context=context), restated))
    steps = [Equation(name.at(), law.value, "the law of what is observed", "~") for name, law in laws.items()]
    result = _restored(result, {variable: name for name, variable in variables.items()}, steps)
    conditions = (*result.conditions, *(c for law in laws.values() for c in law.conditions))
    return replace(result, conditions=conditions, generic=(*result.generic, *_in_their_supports(laws, result)))


def by_differences(question: Question) -> Result | None:
    """The paired test or interval for a contrast of the means of normal rows, from that contrast of each row."""
    quantity, first = question.quantity, question.quantity.samples[0]
    if not isinstance(first, Variable) or not isinstance(law := first.joint_law, MultivariateNormal):
        return None
    if set(quantity.samples) != set(first.components) or len(first.shape) != 1 or first.varies or first.parents:
        return None
    if (weights := _contrast(question, law)) is None:
        return None
    row = Add(*(weight * part.draw() for weight, part in zip(weights, first.components, strict=True)))
    name = Definition(fresh_name("DWV", {name.name for name in names_within(quantity)}), row, first.size)
    variance = (weights.T * law.covariance * weights)[0]
    variance = Symbol(f"sigma_{name.name}") ** 2 if mentions(variance, quantity.unknowns()) else variance
    differences = Variable(name.name, Normal.of(weights.dot(Matrix(law.means)), variance), first.size)
    result = question.ask(quantity.func(Sealed(differences), *quantity.args[1:]))
    steps = [
        Equation(name.at(), row, "one value for each row", role="definition"),
        Equation(None, stated_law(differences), "independently, since the rows are normal", "~", "supposition"),
    ]
    return _restored(result, {differences: name}, steps)


def _contrast(question: Question, law: MultivariateNormal) -> Matrix | None:
    """The weight of each mean in the target or the null; None unless the means are free, and it is linear in them."""
    unknowns, target = question.quantity.unknowns(), question.quantity.target
    are_free = len(unknowns.intersection(law.means)) == law.dimension and not mentions(law.covariance, law.means)
    if not are_free or any(mentions(fact.statement, unknowns) for fact in question.context.facts):
        return None
    # With the covariances partly known, a better test than the paired one may exist.
    if len(free_names(law.covariance) & unknowns) not in (0, law.dimension * (law.dimension + 1) // 2):
        return None
    contrast = target.lhs - target.rhs if target.is_Relational else target
    if not isinstance(contrast, Expr) or mentions(contrast, free_names(law.covariance) & unknowns):
        return None
    weights = [contrast.diff(mean) for mean in law.means]
    return Matrix(weights) if all(weight.is_Rational for weight in weights) and any(weights) else None


def _restored(result: Result, names: dict[Shaped, Shaped], first_steps: list[Equation]) -> Result:
    """The result in terms of the `names` that its variables stood for."""

    def restored(part: Basic) -> Basic:
        return substitute(part, names) if isinstance(part, Basic) else part

    def in_the_names(numbers: Arithmetic) -> Iterator[Step]:
        numbers.translating(restored)
        for name in names.values():
            if isinstance(name, Definition) and name.shape and (count := numbers.value(name.size)).is_Integer:
                terms = [name.at(k + 1) for k in range(count)] if count <= MAX_LISTED else []
                if terms and numbers.knows(*terms):
                    yield Remark(say("The {} are {}.", name.at(), listing(figure(numbers.value(t)) for t in terms)))

    return replace(
        result,
        value=restored(result.value),
        conditions=tuple(map(restored, result.conditions)),
        generic=tuple(map(restored, result.generic)),
        certain=tuple(map(restored, result.certain)),
        ingredients=tuple((restored(name), restored(part)) for name, part in result.ingredients),
        explain=lambda: (*first_steps, *result.explain()),
        arithmetic=(in_the_names, *result.arithmetic) if result.arithmetic else (),
    )


def _in_their_supports(laws: dict[Any, Result], result: Result) -> Iterator[Boolean]:
    """What the values of each name must meet, whatever the parameters are, for an estimate to hold."""
    if not isinstance(result.value, Basic) or not is_random(result.value):
        return
    for name, law in laws.items():
        possible = clauses_of(law.value.contains(name.at(*(EVERY for _ in name.shape))))
        yield from (c for c in possible if c is not S.true and free_names(c) <= {name, EVERY})


def _is_stated(sample: Variable | Definition) -> bool:
    return isinstance(sample, Variable) and sample.is_plain


def _first_result(question: Question) -> Result:
    reason = Undecided("no method here covers it")
    for method in methods_for(question.quantity):
        try:
            if (result := method(question)) is not None:
                return result
        except Undecided as error:
            reason = error
    raise reason


def _are_independent(samples: tuple[Variable | Definition, ...]) -> bool:
    """Whether the terms of all the samples are functions of different independent draws."""
    used = []
    for sample in samples:
        term = unfold(sample.at())
        draws = draws_in(term) if isinstance(term, Expr) and not term.is_Matrix and len(sample.shape) <= 1 else set()
        draws = _with_all_behind(draws)
        if not draws or not all(_has_independent_rows(variable_of(draw)) for draw in draws):
            return False
        if sample.shape and any(subscripts_of(draw) != (POSITION,) for draw in draws):
            return False
        used.append(draws)
    return not any(_may_coincide(a, b) for first, second in combinations(used, 2) for a in first for b in second)


def _with_all_behind(draws: set[Expr]) -> set[Expr]:
    """The draws, with those that their laws mention, and so on."""
    laws = (law for draw in draws if (law := law_of(draw)) is not None)
    return draws.union(*(_with_all_behind(draws_in(law)) for law in laws))


def _has_independent_rows(variable: Variable) -> bool:
    """Whether its draws are independent, given any that its law mentions."""
    law, is_fixed = variable.joint_law, len(variable.shape) <= 1 and not draws_in(Tuple(*variable.shape))
    return law is not None and not law.joint and variable.has_stated_dependence and variable.replace_draws and is_fixed


def _may_coincide(first: Expr, second: Expr) -> bool:
    places = Tuple(*subscripts_of(first), *subscripts_of(second))
    same_place = subscripts_of(first) == subscripts_of(second) or bool(free_names(places))
    return variable_of(first).block == variable_of(second).block and same_place


def _law_of(sample: Shaped, question: Question) -> Result:
    found = question.ask(Distribution(unfold(sample.at())))
    if isinstance(found.value, Table) and set(found.value) == {0, 1}:
        return replace(found, value=Bernoulli(found.value[S.One]))
    if not isinstance(found.value, Law):
        raise NotCovered(f"the law of {sample.name} has no formula")
    return found
