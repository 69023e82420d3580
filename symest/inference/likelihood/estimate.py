"""The maximum likelihood estimator of a function of the parameters, or the reason why there is not exactly one."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Literal

from sympy import Add, Basic, Expr, Indexed, Piecewise, Pow, S, Sum, Symbol, Tuple

from symest.algebra.calculus import differentiate
from symest.algebra.expr.binders import free_names, mentions, substitute
from symest.algebra.expr.data_sums import settled
from symest.algebra.expr.values import Listed, Values
from symest.algebra.normal_form.normal import is_zero, normalise
from symest.algebra.numeric.roots import Root
from symest.algebra.present.tidy import presentable, tidy
from symest.algebra.signs import sign_sets as s
from symest.algebra.signs.constraints import KnownSigns
from symest.algebra.signs.domain import Domain
from symest.algebra.univariate.ends import is_singular
from symest.errors import DoesNotExist, InvalidQuestion, NotCovered, NotUnique, Undecided
from symest.frozen import frozen
from symest.inference.likelihood.explain import MaximumExplanation
from symest.inference.likelihood.maximise.conditions import with_conditions
from symest.inference.likelihood.maximise.maximisers import Maximisers, as_root, closed_form, resolved
from symest.inference.likelihood.maximise.maximum import IMPOSSIBLE, find_peaks, highest
from symest.inference.likelihood.maximise.reasons import why_not_unique, why_unattained
from symest.inference.likelihood.maximise.search import NoFormula
from symest.inference.likelihood.model.likelihood import LikelihoodRecord
from symest.model.context import Context, Fact
from symest.model.quantities import MLE, components, is_random
from symest.results.finite import has_an_infinite_case
from symest.results.records import Question, Result
from symest.results.steps import Equation, Remark, Step, Tabulation, Text, equations, say
from symest.results.unevaluated import Factors, Terms


@frozen
class MaximumFit:
    """Of the `candidates`, the `best` reach the supremum of the likelihood, and the `attained` among them have it."""

    record: LikelihoodRecord
    candidates: list[Maximisers]
    best: list[Maximisers]
    attained: list[Maximisers]

    def argue(self) -> Iterator[Step]:
        return MaximumExplanation(self.record).argument(self.candidates, self.best)

    @property
    def is_one_formula(self) -> bool:
        first = self.best[0]
        return not self.record.is_observed and not first.free and not any(first.unique_if.values())


def maximum_likelihood(question: Question) -> Result | None:
    if not isinstance(question.quantity, MLE):
        return None
    quantity, target, names = question.quantity, question.quantity.target, question.quantity.unknowns()
    for part in components(target):
        if part.has(Indexed) and not mentions(part, names):
            raise NotCovered("the terms of a sequence are estimated only as the free means of a normal model")
        if not mentions(part, names):
            raise InvalidQuestion(f"{part} is not a function of the unknown parameters of the samples")
    known = tuple(quantity.args[2])
    samples = _observed_part(quantity, question.context)
    joint = MLE(samples, *sorted(names & MLE(samples, target, known=known).unknowns(), key=str), known=known)
    fit = _fit(joint, question.context.facts, tuple(question.context.data.items()))
    if not fit.attained:
        if not fit.record.is_observed and any(is_random(gap) for gap, _ in fit.best[0].needs) and _has_constants(fit):
            raise Undecided("with these constants, whether there is a maximum depends on the data")
        raise DoesNotExist(why_unattained(fit.best[0]), fit.argue)
    value = _one_value(target, fit)
    result = with_conditions(value, fit.attained[0], target, fit.record, fit.argue)
    return replace(result, explain=lambda: _explain(question, fit, value))


def _has_constants(fit: MaximumFit) -> bool:
    """Whether known constants are in the likelihood. They may make certain what is otherwise an exception."""
    return any(isinstance(name, Listed) for name in free_names(fit.record.written))


def _observed_part(quantity: MLE, context: Context) -> tuple[Basic, ...]:
    """The samples with data. The others are set aside, provided that they bear on nothing that is asked."""
    unseen = [sample for sample in quantity.samples if sample.name not in context.data]
    if len(unseen) in (0, len(quantity.samples)):
        return quantity.samples
    seen = tuple(sample for sample in quantity.samples if sample not in unseen)
    theirs, ours = (quantity.unknowns() & MLE(some, quantity.target).unknowns() for some in (unseen, seen))
    linked = any(mentions(fact.statement, theirs) and mentions(fact.statement, ours) for fact in context.facts)
    if linked or theirs & ours or mentions(quantity.target, theirs):
        raise Undecided(f"no general formula covers these data, and {unseen[0].name} is not observed")
    return seen


@lru_cache(maxsize=16)
def _fit(joint: MLE, facts: tuple[Fact, ...], data: tuple[tuple[str, Values], ...]) -> MaximumFit:
    """The maximisation, cached since it serves every function of the parameters."""
    record = LikelihoodRecord(joint, Context(facts, dict(data)))
    try:
        candidates = _distinct([resolved(peak) for peak in find_peaks(record)])
    except NoFormula as stuck:
        problem = stuck.problem
        raise Undecided(stuck.message, lambda: MaximumExplanation(record).equations(problem)) from None
    attained = [candidate for candidate in candidates if candidate.is_attained()]
    if len(candidates) == 1 or not attained:
        return MaximumFit(record, candidates, candidates, attained)
    top = highest([candidate.peak for candidate in candidates])
    if not top:
        raise InvalidQuestion(IMPOSSIBLE)
    return MaximumFit(
        record, candidates, *([each for each in some if each.peak in top] for some in (candidates, attained))
    )


def _distinct(candidates: list[Maximisers]) -> list[Maximisers]:
    """The candidates without repeats: neighbouring parts of the region may share their best point."""
    seen: dict[tuple[object, ...], Maximisers] = {}
    for candidate in candidates:
        key = (
            frozenset(candidate.values.items()),
            frozenset(candidate.free.items()),
            candidate.peak.attained,
            candidate.edges,
        )
        seen.setdefault(key, candidate)
    return list(seen.values())


def _explain(question: Question, fit: MaximumFit, value: Basic) -> Iterator[Step]:
    """The steps. The maximisation is asked for as a quantity of its own where it can be, for later parts to cite."""
    quantity, record, best = question.quantity, fit.record, fit.best[0]
    joint = MLE(quantity.samples, *record.unknowns, known=tuple(quantity.args[2]))
    steps = list(question.ask(joint).explain() if fit.is_one_formula and joint != quantity else fit.argue())
    plain = all(part in record.names for part in components(quantity.target))
    reason: Text = "" if plain else "by the invariance of maximum likelihood"
    if fit.is_one_formula and any(choice.label is not None for choice in best.peak.choices):
        named = substitute(quantity.target, {choice.name: choice.label or choice.value for choice in best.peak.choices})
        value = value if mentions(named, record.names) else named
    last = steps[-1] if steps else None
    if isinstance(last, Equation) and last.left == quantity.target and is_zero(last.right - value, record.domain):
        # The argument has just named this value, so its line is the conclusion.
        reason, steps = last.reason, steps[:-1]
    yield from steps
    # A line or a row of a table has already given each of these estimates.
    is_one_of_several = fit.is_one_formula and set(components(quantity.target)) < record.names
    if plain and (isinstance(last, Tabulation) or is_one_of_several):
        return
    role: Literal["supposition", "claim"] = "supposition" if record.is_observed else "claim"
    is_one_point = fit.is_one_formula or (record.is_observed and len(fit.best) == 1 and not best.free)
    if is_one_point and not isinstance(quantity.target, Tuple) and not quantity.target.as_base_exp()[0].is_Symbol:
        hats = {name: MLE(quantity.samples, name, known=tuple(quantity.args[2])) for name in record.unknowns}
        if not quantity.target.has(Sum, Piecewise):
            score = _score_in_terms_of(quantity.target, value, fit)
            yield from score
            how = "since the derivative is 0 at the maximum" if score else ""
            lines = equations(question.written, (quantity.target.xreplace(hats), reason), (value, how))
            yield from (replace(line, role=role) for line in lines)
            return
    yield Equation(question.written, value, reason, role=role)


def _score_in_terms_of(target: Expr, value: Expr, fit: MaximumFit) -> list[Step]:
    """The score as a multiple of target − value, where that gives the value and the estimate itself is unwieldy."""
    record, (name, *others) = fit.record, fit.record.unknowns
    estimate = fit.best[0].values.get(name, S.Zero)
    if others or record.support or not _has_a_root(estimate) or _has_a_root(value):
        return []
    score = differentiate(record.observed(record.log) if record.is_observed else record.log, name)
    factor = tidy(normalise(score / (target - value), record.domain), record.domain)
    if factor.has(Add, Sum):
        return []
    product = Factors(factor, Terms(target, -value))
    return [Remark(say("The derivative of the log-likelihood can be written as {}.", product))]


def _has_a_root(value: Expr) -> bool:
    return value.has(Root) or any(power.exp == S.Half and power.base.is_Add for power in value.atoms(Pow))


def _one_value(target: Basic, fit: MaximumFit) -> Basic:
    """The value that the target has at every maximiser."""
    domain = fit.attained[0].peak.known.domain
    formulas, values = [_evaluated(target, each.values, fit) for each in fit.attained], []
    for formula, each in zip(formulas, fit.attained, strict=True):
        values += [_evaluated(formula, x, fit) for x in each.probes()] if mentions(formula, each.free) else [formula]
    gaps = [a - b for value in values[1:] for a, b in zip(components(value), components(values[0]), strict=True)]
    if any(_is_nonzero(gap, domain, fit.record) for gap in gaps):
        raise NotUnique(why_not_unique(target, formulas, fit.attained), fit.argue)
    if any(mentions(formula, fit.record.names) for formula in formulas) or not all(is_zero(g, domain) for g in gaps):
        raise Undecided(f"the likelihood has several maximisers, and whether {target} differs among them is not known")
    return values[0]


def _evaluated(target: Basic, point: Mapping[Symbol, Expr], fit: MaximumFit) -> Basic:
    if isinstance(target, Tuple):
        return Tuple(*(_evaluated(part, point, fit) for part in target))
    value, domain = substitute(target, point), fit.attained[0].peak.known.domain
    if fit.record.is_observed:
        value = closed_form(settled(value))
    elif mentions(value, fit.record.names):
        # Known constants decide whether a parameter that is left free drops out.
        value = settled(value)
    if isinstance(value, Piecewise) and has_an_infinite_case(value):
        # A target such as a Pareto mean is infinite at some parameters, and so is its estimate for some samples.
        return value
    roots_of = (power.base for power in value.atoms(Pow) if power.exp.is_number and not power.exp.is_Integer)
    if is_singular(value) or value.has(S.ImaginaryUnit) or any(base.is_negative for base in roots_of):
        raise DoesNotExist(f"{target} has no value at the maximum of the likelihood", fit.argue)
    if value.has(Root):
        return as_root(value, target) if target.is_Symbol else value
    if not fit.record.is_observed and not target.as_base_exp()[0].is_Symbol and _keeps_its_form(target, fit.record):
        # The reader's function of the estimates, such as μ̂ + 2σ̂, reads better than one fraction.
        plugged = substitute(target, {name: presentable(each, domain) for name, each in point.items()})
        if not mentions(plugged, fit.record.names):
            return plugged
    simple = target.is_Symbol or (target.is_Pow and target.base.is_Symbol and target.exp.is_Integer)
    return presentable(value, domain) if simple and not fit.record.is_observed else tidy(value, domain)


def _keeps_its_form(target: Basic, record: LikelihoodRecord) -> bool:
    """Whether it is a polynomial with several terms or factors in the parameters, or the square root of one."""
    inner = target.args[0] if target.is_Pow and target.args[1] == S.Half else target
    parts = [part for part in inner.args if mentions(part, record.names)]
    return len(parts) > 1 and (inner.is_Add or inner.is_Mul) and inner.is_polynomial(*record.names) is True


def _is_nonzero(gap: Expr, domain: Domain, record: LikelihoodRecord) -> bool:
    """Whether the gap is not 0, at least with probability 1, as for a polynomial in continuous statistics."""
    if not KnownSigns(domain).signs(gap) & s.ZERO:
        return True
    return is_random(gap) and record.is_continuous and gap.expand().as_coeff_Add()[0] != 0 and not is_zero(gap, domain)
