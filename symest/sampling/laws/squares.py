"""Sums of squares of a normal sample of any size: noncentral laws, and ratios to the sample variance."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from sympy import Add, Basic, Dummy, Expr, Ge, Gt, Indexed, Le, Lt, Mul, Pow, S, Sum, Tuple, preorder_traversal

from symest.algebra.calculus.branching import Case, NoClosedForm
from symest.algebra.calculus.splitting import by_cases
from symest.algebra.expr.binders import rebuild
from symest.algebra.polynomials.coefficients import coefficients
from symest.algebra.present.tidy import tidy
from symest.model import families as f
from symest.model.quantities import Distribution, Expectation, Probability, Quantity, is_random
from symest.model.sequences import Sequence
from symest.model.variables import Variable, label_of, unfold, variables_in
from symest.results.records import Question, Result
from symest.results.steps import Remark, Step, equations, say
from symest.results.unevaluated import Factors, Over
from symest.sampling.laws.explain import steps_of
from symest.sampling.laws.methods import setting_for
from symest.sampling.laws.parts import Parts
from symest.sampling.laws.recognition import represented

NOT_NONCENTRAL = "it is not a noncentral sum of squares"


class ScaledChiSquared(NamedTuple):
    """`scale` times `form`, which is a chi-squared variable with these degrees of freedom and this noncentrality."""

    scale: Expr
    form: Expr
    degrees: Expr
    noncentrality: Expr


def by_noncentral_laws(question: Question) -> Result | None:
    """The law of a noncentral sum of squares, or the chance that one exceeds a constant or a central one."""
    quantity = question.quantity
    if not isinstance(quantity, Probability | Distribution) or quantity.given is not None:
        return None
    subject = quantity.statistic
    is_normal = all(isinstance(variable.law, f.Normal) for variable in variables_in(subject))
    if not is_normal or not isinstance(subject, Gt | Ge | Lt | Le | Expr) or subject.has(Quantity):
        return None
    powers = [power.exp for power in subject.atoms(Pow) if is_random(power)]
    if 2 not in powers or not set(powers) <= {2, -1}:
        return None

    def compute(case: Case) -> Basic:
        statistic = subject if isinstance(subject, Expr) else subject.gts - subject.lts
        expr, parts = represented(statistic, setting_for(question, case))
        return (_law if isinstance(subject, Expr) else _chance_of_positive)(expr, parts)

    try:
        total = by_cases(compute, question.domain)
    except NoClosedForm:
        return None
    if any(condition.func is Le or condition.func is Lt for condition in total.conditions):
        # Only the smallest samples were covered.
        return None
    return Result(total.value, total.conditions, lambda: steps_of(question, total, total.value))


def _completed(expr: Expr, parts: Parts) -> tuple[Expr, list[ScaledChiSquared]]:
    """A polynomial as a constant plus multiples of independent sums of squares, by completing each square."""
    case, groups = parts.case, dict[Expr, list[ScaledChiSquared]]()
    if parts.weight != 1:
        raise NoClosedForm(NOT_NONCENTRAL)
    for x in parts.among(expr):
        law, terms = parts.laws[x], coefficients(case.normal(expr), x) or ()
        if parts.among(Tuple(*terms[1:])):
            raise NoClosedForm(NOT_NONCENTRAL)
        if isinstance(law, f.Normal) and len(terms) == 3:
            shift = case.factored(terms[1] / (2 * terms[2]))
            form, centre = (x + shift) ** 2 / law.variance, (law.mean + shift) ** 2 / law.variance
            square = ScaledChiSquared(case.factored(terms[2] * law.variance), form, S.One, centre)
            expr = terms[0] - terms[2] * shift**2
        elif isinstance(law, f.GammaKind) and len(terms) == 2:
            square, expr = (
                ScaledChiSquared(case.factored(terms[1] / (2 * law.rate)), 2 * law.rate * x, 2 * law.shape, S.Zero),
                terms[0],
            )
        else:
            raise NoClosedForm(NOT_NONCENTRAL)
        groups.setdefault(square.scale, []).append(square)
    added = [
        ScaledChiSquared(scale, *(Add(*column) for column in list(zip(*group, strict=True))[1:]))
        for scale, group in groups.items()
    ]
    found = [each._replace(noncentrality=case.factored(each.noncentrality)) for each in added]
    if sum(each.noncentrality != 0 for each in found) != 1 or [each.degrees for each in found] == [1]:
        raise NoClosedForm(NOT_NONCENTRAL)
    found = [each for each in found if each.noncentrality != 0 or case.sign(each.scale)]
    for each in found:
        case.nonzero(each.scale)
    return case.normal(expr), sorted(found, key=lambda each: each.noncentrality == 0)


def _told(squares: ScaledChiSquared, parts: Parts) -> f.Family:
    law = f.NoncentralChiSquared.of(squares.degrees, squares.noncentrality)
    parts.setting.remark(
        "Being made of squares of independent normal variables with variance 1, {} has {}.",
        squares.form,
        law,
        random=True,
    )
    return law


def _law(expr: Expr, parts: Parts) -> f.Family:
    constant, (squares, *others) = _completed(expr, parts)
    if constant != 0 or others or squares.scale != 1:
        raise NoClosedForm(NOT_NONCENTRAL)
    return _told(squares, parts)


def _chance_of_positive(expr: Expr, parts: Parts) -> Expr:
    case, (top, bottom) = parts.case, expr.as_numer_denom()
    side = parts.inside(parts.among(bottom)).domain.sign(bottom)
    constant, (first, *others) = _completed(side * top if side else expr, parts)
    if others[1:] or (others and constant != 0):
        raise NoClosedForm(NOT_NONCENTRAL)
    rest = Add(*(-case.factored(each.scale / first.scale) * each.form for each in others))
    kind = Gt if case.sign(first.scale) > 0 else Lt
    event = kind(first.form, rest + case.factored(-constant / first.scale), evaluate=False)
    parts.setting.remark("In these terms the event is {}.", event, random=True)
    law, point, shown = _told(first, parts), -constant / first.scale, first.form
    for second in others:
        law = f.NoncentralF.of(first.degrees, second.degrees, first.noncentrality)
        point = -second.scale * second.degrees / (first.scale * first.degrees)
        shown = Over(first.form / first.degrees, second.form / second.degrees)
        parts.setting.remark("By independence, {} has {}.", shown.value(), law, random=True)
    point, is_above = case.factored(point), case.sign(first.scale) > 0
    if others:
        parts.setting.remark("The event is that this ratio is {} {}.", "above" if is_above else "below", point)
    below = S(law.cdf(point)) if case.positive(point) else S.Zero
    return 1 - below if is_above else below


def over_the_sample_variance(question: Question) -> Result | None:
    """The mean of a polynomial over a power of a normal sample variance, if that is free of location and scale."""
    quantity, variables = question.quantity, variables_in(question.quantity)
    if not isinstance(quantity, Expectation) or quantity.given is not None or len(variables) != 1:
        return None
    (variable,), statistic = variables, quantity.statistic
    if not isinstance(variable.law, f.Normal) or not variable.iid or not variable.shape or statistic.has(Quantity):
        return None
    below = [factor for factor in Mul.make_args(statistic) if is_random(factor) and factor.as_base_exp()[1].is_negative]
    if len(below) != 1 or not below[0].exp.is_Integer or variable.size == 1:
        return None
    case, top = Case(question.domain.given(variable.shape[0] >= 2)), statistic / below[0]
    if not _is_polynomial(top) or not _is_ancillary(statistic, below[0].base, variable, case):
        return None
    asked = Expectation(top), Expectation(1 / below[0])
    above, under = question.written.statistic.as_numer_denom()
    if is_random(under) and not is_random(case.normal(unfold(under) * below[0])):
        spread = Sequence.of(variable).var(ddof=1) ** -below[0].exp
        asked = Expectation(above * case.normal(spread / unfold(under))), Expectation(spread)
    means = list(map(question.ask, asked))
    value = tidy(means[0].value / means[1].value, case.domain)

    def explain() -> Iterator[Step]:
        words = (
            "{} does not change when the draws are shifted or rescaled, so its law is free of the parameters. By Basu's"
            " theorem it is independent of the complete sufficient statistic {}. Hence {} = {}."
        )
        ratio, draws = question.written.statistic, Sequence.of(variable)
        product = Factors(question.written, asked[1])
        yield Remark(say(words, ratio, Tuple(draws.mean(), draws.var(ddof=1)), asked[0], product))
        for mean in means:
            yield from mean.explain()
        reason = "by that independence"
        yield from equations(
            question.written, (Over(*asked), reason), (Over(*(m.value for m in means)), "substituting"), (value, "")
        )

    found = Result.resting_on(means, value, explain)
    return replace(found, conditions=(*found.conditions, variable.shape[0] >= 2))


def _is_polynomial(statistic: Expr) -> bool:
    powers = (power.exp for power in statistic.atoms(Pow) if is_random(power))
    nodes = (node for node in preorder_traversal(statistic) if is_random(node) and label_of(node) is None)
    return all(p.is_Integer and p > 0 for p in powers) and all(isinstance(n, Add | Mul | Pow | Sum) for n in nodes)


def _is_ancillary(statistic: Expr, spread: Expr, variable: Variable, case: Case) -> bool:
    """Whether `spread` is a multiple of the sample variance, and the statistic is the same for the draws a + c X."""
    a, c = Dummy("a"), Dummy("c")

    def moved(node: Basic) -> Basic:
        return (
            a + c * node
            if isinstance(node, Indexed) and label_of(node) == variable
            else rebuild(node, map(moved, node.args))
        )

    multiple = case.normal(spread / Sequence.of(variable).var())
    return not is_random(multiple) and multiple != 0 and case.given(c > 0).same(moved(statistic), statistic)
