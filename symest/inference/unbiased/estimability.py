"""Targets that no statistic estimates without bias."""

from sympy import Dummy, Expr, Rational, S, Symbol

from symest.algebra.asymptotics import limit_of
from symest.algebra.calculus import differentiate
from symest.algebra.calculus.splitting import by_cases
from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.normal_form.ring import Ring
from symest.algebra.numeric.numbers import sign_of
from symest.algebra.polynomials.coefficients import is_rational, linear
from symest.algebra.signs.domain import Domain
from symest.errors import DoesNotExist, Undecided
from symest.inference.sufficiency import Factorisation
from symest.model.families import Bernoulli, Binomial, Poisson
from symest.results.records import Question
from symest.results.steps import Remark, Words, say

MAX_DEGREE = 40


def check_estimable(question: Question, found: Factorisation) -> None:
    """Raises DoesNotExist where the means of all statistics have a form that the target lacks."""
    laws, target = [share.law for share in found.record.contributions], found.free.put(question.quantity.target)
    if len(found.free.names) != 1 or len(laws) != 1 or found.record.contributions[0].variable.varies:
        return
    (name,), (law,) = found.free.names, laws
    if found.free.continuous and (pole := _inner_pole(target, name, found)) is not None:
        _refuse(target, say("A mean that is finite for every {} is continuous at {}", name, pole))
    if isinstance(law, Bernoulli | Binomial) and law.args[-1] == name and name not in free_names(law.support()[1]):
        degree = law.support()[1] * (found.record.contributions[0].size or 1)
        if _exceeds(target, name, degree, question):
            words = "The probability of each sample is a polynomial in {} of degree at most {}. So the mean of any "
            _refuse(target, say(words + "statistic is such a polynomial", name, degree))
    if isinstance(law, Poisson) and law.args[0] == name and _is_unbounded_near_zero(target, name, question):
        _refuse(target, say("The mean of any statistic is a power series in {}, and so is bounded near 0", name))


def _refuse(target: Expr, because: Words) -> None:
    steps = [Remark(say("{}, but {} is not.", because, target))]
    raise DoesNotExist(f"no statistic is unbiased for {target}, since none has a mean of that form", lambda: steps)


def _inner_pole(target: Expr, name: Symbol, found: Factorisation) -> Expr | None:
    """A number inside the parameter space at which a rational target is infinite."""
    ring, space = Ring(Domain()), found.record.space
    if free_names(target) != {name} or not is_rational(target, name) or not all(hasattr(c, "gts") for c in space):
        return None
    for factor, _ in ring.form(target).denominator.factors()[1]:
        if line := linear(ring.expr(factor), name):
            pole = -line[0] / line[1]
            gaps = (substitute(found.free.put(c.gts - c.lts), {name: pole}) for c in space)
            if all(gap.is_Rational and gap > 0 for gap in gaps):
                return pole
    return None


def _exceeds(target: Expr, name: Symbol, degree: Expr, question: Question) -> bool:
    """Whether the target is surely not a polynomial of that degree."""
    ring = Ring(question.domain)
    form = ring.form(target)
    if form.atoms() == [name] and form.denominator.depending_on(name):
        return True
    if not degree.is_Integer or degree > MAX_DEGREE or free_names(target) != {name}:
        return False
    for _ in range(degree + 1):
        target = ring.normal(differentiate(target, name))
    points = (Rational(k, 7) for k in range(1, 7))
    inside = (
        x
        for x in points
        if all(substitute(c, {name: x}) is S.true for c in question.domain.conditions if free_names(c) == {name})
    )
    return any(sign_of(substitute(target, {name: x})) for x in inside)


def _is_unbounded_near_zero(target: Expr, name: Symbol, question: Question) -> bool:
    if any(free_names(bound.value) or bound.value > 0 for bound in question.domain.bounds(name)[0]):
        return False
    far = Dummy("k")
    try:
        total = by_cases(
            lambda case: limit_of(substitute(target, {name: 1 / far}), far, case), question.domain.given(far > 0)
        )
    except Undecided:
        return False
    return total.value in INFINITIES and not total.conditions
