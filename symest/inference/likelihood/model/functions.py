"""The likelihood, its logarithm and the score, as functions of the parameters."""

from collections.abc import Iterator
from dataclasses import replace

from sympy import (
    Abs,
    Add,
    And,
    Basic,
    Derivative,
    Eq,
    Expr,
    Ge,
    Gt,
    Le,
    Mul,
    Ne,
    Or,
    Piecewise,
    Pow,
    Product,
    S,
    Symbol,
    Tuple,
    exp,
    log,
)
from sympy.logic.boolalg import Boolean

from symest.algebra.calculus import differentiate
from symest.algebra.expr.binders import bind, free_names, mentions, substitute
from symest.algebra.expr.conditions import EVERY
from symest.algebra.present.requirements import strongest
from symest.algebra.present.tidy import length
from symest.errors import InvalidQuestion, Undecided
from symest.inference import parameters
from symest.inference.likelihood.model.contribution import Contribution
from symest.inference.likelihood.model.likelihood import LikelihoodRecord
from symest.inference.likelihood.model.terms import added_up, joined, spread
from symest.model.quantities import Likelihood, LogLikelihood, Score
from symest.model.variables import POSITION
from symest.results.records import Explanation, Question, Result
from symest.results.steps import Equation, Remark, Step, equations, listing, say


def likelihood_function(question: Question) -> Result | None:
    way = {Likelihood: _likelihood, LogLikelihood: _log_likelihood, Score: _score}.get(type(question.quantity))
    return way(question, LikelihoodRecord(question.quantity, question.context)) if way else None


def _likelihood(question: Question, record: LikelihoodRecord) -> Result:
    if record.is_observed and not record.is_admissible():
        return Result(S.Zero, explain=lambda: [Remark("The data lie outside the support, so the likelihood is 0.")])
    product = with_powers_collected(record)

    def explain() -> Iterator[Step]:
        written = record.product
        yield from record.support_remark()
        yield Equation(question.written, written, record.why_a_product, role="definition")
        if written != product:
            yield Equation(None, product, "collecting the powers")

    return _on_support(product, S.Zero, record, explain)


def _on_support(
    formula: Basic,
    otherwise: Expr | None,
    record: LikelihoodRecord,
    explain: Explanation,
    finite: tuple[Boolean, ...] = (),
) -> Result:
    """The formula where the support allows the parameters and `finite` holds. With no data, `finite` is a condition."""
    inside = (*record.support_on_data(), *finite) if record.is_observed else record.support
    if any(EVERY in free_names(condition) for condition in inside):
        raise Undecided("the support has no form that is free of the single draws")
    cases = [] if otherwise is None else [(otherwise, True)]
    parts = [Piecewise((part, And(*inside)), *cases) for part in (formula if isinstance(formula, Tuple) else [formula])]
    value = Tuple(*parts) if isinstance(formula, Tuple) else parts[0]
    if record.is_observed:
        return Result(value, explain=explain)
    return Result(value, finite, explain, (*record.support, *record.further_conditions()))


def with_powers_collected(record: LikelihoodRecord) -> Expr:
    """The likelihood where it is positive, with the powers of each constant base collected."""
    return record.domain.refine(Mul(*map(_multiplied_out, record.contributions)))


def _multiplied_out(contribution: Contribution) -> Expr:
    """The product of the densities, with the powers of each constant base collected."""
    if not contribution.independent or contribution.size is None:
        return contribution.density()
    powers, varying = [], []
    for factor in Mul.make_args(contribution.density()):
        base, exponent = factor.as_base_exp() if isinstance(factor, Pow | exp) else (factor, S.One)
        if POSITION in free_names(base):
            varying.append(factor)
        else:
            powers.append(base ** added_up(exponent, POSITION, contribution.size))
    return Mul(*powers) * (bind(Product, Mul(*varying), (POSITION, 1, contribution.size)) if varying else 1)


def _positive_where(record: LikelihoodRecord, formula: Expr) -> tuple[Boolean, ...]:
    """Where the logarithms that stand outside the sums are finite."""
    logs = (factor for term in Add.make_args(formula) for factor in Mul.make_args(term) if isinstance(factor, log))
    inside = (node.args[0] for node in logs if mentions(node, record.names))
    return strongest((Gt(part, 0, evaluate=False) for part in inside), record.domain)


def _log_likelihood(question: Question, record: LikelihoodRecord) -> Result:
    def explain() -> Iterator[Step]:
        yield from record.definition(question.written)

    if record.is_observed and not record.is_admissible():
        return Result(S.NegativeInfinity, explain=explain)
    formula = _formula(record)
    return _on_support(formula, S.NegativeInfinity, record, explain, _positive_where(record, formula))


def _formula(record: LikelihoodRecord) -> Expr:
    """The log-likelihood. With data, a logarithm whose coefficient is 0 is gone."""
    collected = joined(record.terms)
    return spread(record.observed(collected)) if record.is_observed else min(record.log, collected, key=length)


def _score(question: Question, record: LikelihoodRecord) -> Result:
    target = question.quantity.target
    parts = list(target) if isinstance(target, Tuple) else [target]
    if not parts or not all(mentions(part, record.names) for part in parts):
        raise InvalidQuestion(f"the likelihood does not depend on {target}")
    if any(record.is_whole(name) for name in record.names & free_names(target)):
        raise Undecided("a whole-number parameter has no score")
    tied = _tied_parameters(record, target)
    formula = substitute(_formula(record), tied)
    forms = (formula, formula if record.is_observed else substitute(joined(record.terms), tied))
    scores = [min((spread(differentiate(form, part)) for form in forms), key=length) for part in parts]
    value = Tuple(*scores) if isinstance(target, Tuple) else scores[0]

    def explain() -> Iterator[Step]:
        ell = record.function()
        yield from record.definition(ell)
        if tied:
            ell = ell.func(*(name for name in record.unknowns if name not in tied))
            ties = listing(say("{} = {}", *pair) for pair in tied.items())
            yield Equation(ell, formula, say("putting in {}", ties), role="definition")
        for part, score in zip(parts, scores, strict=True):
            reason = say("differentiating with respect to {}", part)
            yield from (
                equations(Derivative(ell, part), (score, reason))
                if part.is_Symbol
                else [Remark(say("By {}, {}.", reason, score))]
            )

    finite, smooth = _positive_where(record, formula), _off_the_kinks(record, target)
    if record.is_observed:
        return _on_support(value, None, record, explain, (*finite, *record.on_data(smooth)))
    result = _on_support(value, None, record, explain, finite)
    return replace(result, generic=(*result.generic, *smooth))


def _off_the_kinks(record: LikelihoodRecord, target: Basic) -> list[Boolean]:
    """The conditions for no absolute value in the log-likelihood to be at 0, where it has no derivative."""
    raised = {power.base for power in record.written.atoms(Pow) if (power.exp - 1).is_positive}
    kinks = (node.args[0] for node in record.written.atoms(Abs) - raised if mentions(node, free_names(target)))
    inside = (substitute(kink, {POSITION: EVERY}) for kink in kinks if not record.domain.is_nonzero(kink))
    return [Ne(kink, 0, evaluate=False) for kink in sorted(inside, key=str)]


def _tied_parameters(record: LikelihoodRecord, target: Basic) -> dict[Symbol, Expr]:
    """The parameters that equations give in terms of the rest. They move with the target, so they are put in first."""
    wanted = record.names & free_names(target)
    if any(isinstance(c, Or) and c.has(Eq) and mentions(c, wanted) and len(free_names(c)) > 1 for c in record.space):
        raise Undecided("the parameters are tied in one of several ways, and the score differs among them")
    bounds = (c.lhs - c.rhs for c in record.space if isinstance(c, Ge | Le) and mentions(c, wanted))
    if any(record.domain.sign(gap) == 0 for gap in bounds):
        raise Undecided("the inequalities among the parameters amount to an equation: state it as one")
    free = parameters.free_parameters(record, target)
    tied = free.others
    if fixed := sorted(wanted & tied.keys(), key=str):
        raise Undecided(f"{fixed[0]} cannot vary by itself, since it is {tied[fixed[0]]}, so it has no score")
    free.require_one_direction(wanted, "score")
    return tied
