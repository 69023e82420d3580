"""Questions about samples that become ones about independent draws, once the rest is averaged out."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from sympy import Add, Basic, Expr, ImmutableMatrix, Indexed, S, Tuple, sqrt

from symest.algebra.calculus.branching import Case
from symest.algebra.expr.binders import free_names, fresh_name, rebuild, substitute
from symest.algebra.expr.extended import extended
from symest.algebra.present.tidy import tidy
from symest.errors import NotCovered
from symest.model.dependence import is_plain
from symest.model.families import JointMoments, MultivariateNormal, Normal
from symest.model.law import Law, Marginal
from symest.model.populations import MassTable
from symest.model.quantities import Distribution, is_random
from symest.model.variables import (
    POSITION,
    Variable,
    at_subscripts,
    draws_in,
    label_of,
    stated_joint_law,
    subscripts_of,
    variable_of,
    variables_in,
    with_ancestors,
)
from symest.results.records import Question, Result
from symest.results.steps import Remark, Step, equations, say
from symest.results.table import Table
from symest.sampling.joint.givens import given_in, names_taken
from symest.sampling.laws.atoms import canonical


def through_marginals(question: Question) -> Result | None:
    """A quantity of samples whose draws are independent once their fellow components and parents are ignored."""
    quantity = question.quantity
    joint = sorted((variable for variable in variables_in(quantity) if not variable.is_plain), key=str)
    if not joint or any(len(variable.shape) != 1 or is_random(variable.size) for variable in joint):
        return None
    if given_in(quantity).is_open or all(subscripts_of(draw) == (1,) for draw in draws_in(quantity)):
        return None
    images: dict[Variable, Expr] = {}
    found: list[Result] = []
    for variable in joint:
        if variable not in images:
            found.append(_as_independent(variable, question, images))

    simpler = _with_terms(quantity, images)
    if not is_plain(simpler):
        return None
    answer, domain = question.ask(simpler), question.domain
    value = answer.value
    value = tidy(extended(domain.refine(value), domain), domain) if isinstance(value, Expr) else value

    def explain() -> Iterator[Step]:
        for part in (*found, answer):
            yield from part.explain()
        yield from equations(question.written, (value, "")) if isinstance(value, Expr) and value != answer.value else ()

    return Result.resting_on([*found, answer], value, explain)


def _as_independent(variable: Variable, question: Question, images: dict[Variable, Expr]) -> Result:
    """The steps that justify the general terms which this adds to `images`."""
    others = with_ancestors(variables_in(question.quantity) - {variable})
    related = {each for ancestor in with_ancestors([variable]) for each in ancestor.components}
    if isinstance(normal := variable.joint_law, MultivariateNormal) and not variable.parents and related & others:
        return _by_one_combination(variable, normal, question, images) or _by_residuals(
            variable, normal, question, images
        )
    if related & others or not _has_independent_rows(variable):
        raise NotCovered("the draws are not independent")
    law, steps = variable.law, Result(None)
    if variable.parents or isinstance(law, Marginal):
        steps = question.ask(Distribution(variable.draw(1)))
        law = MassTable(dict(steps.value.items())) if isinstance(steps.value, Table) else steps.value
    images[variable] = Variable(variable.name, law, variable.shape, variable.replace_draws).draw()
    how = "are independent, each with" if variable.replace_draws else "are drawn from"
    remark = Remark(say("Taken by themselves, the {} {} the law {}.", variable.draw(), how, law))
    return replace(steps, explain=lambda: (*steps.explain(), remark))


def _has_independent_rows(variable: Variable) -> bool:
    """Whether each draw depends only on draws with its own subscript, and all have one marginal law."""
    law = stated_joint_law(variable)
    parents = draws_in(law)
    if not variable.has_stated_dependence or (isinstance(law, JointMoments) and not law.definite):
        return False
    if not parents:
        return not (variable.varies and isinstance(variable.law, Marginal))
    own_rows = all(subscripts_of(parent) == (POSITION,) for parent in parents) and variable.replace_draws
    if not own_rows or POSITION in free_names(_without(law, parents)):
        return False
    labels = map(variable_of, parents)
    return all(
        p.replace_draws and not stated_joint_law(p).joint and _is_alike(p) and _has_independent_rows(p) for p in labels
    )


def _is_alike(variable: Variable) -> bool:
    return bool(variable.parents) or not variable.varies


def _without(law: Law, parents: set[Expr]) -> Basic:
    return substitute(Tuple(*law.args), {parent: variable_of(parent) for parent in parents})


def _by_one_combination(
    variable: Variable, law: MultivariateNormal, question: Question, images: dict[Variable, Expr]
) -> Result | None:
    """A normal pair that enters only through X_i + c Y_i, as that one sample, with the other component 0."""
    if len(variable.components) != 2:
        return None
    (first, second), case = variable.components, Case(question.domain)
    for node in question.quantity.atoms(Add):
        weights = {draw: c for c, draw in (term.as_independent(Indexed, as_Add=False) for term in node.args)}
        for x in (draw for draw in weights if isinstance(draw, Indexed) and label_of(draw) == first):
            ratio = weights.get(second.draw(*x.indices), S.Zero) / weights[x]
            if ratio == 0 or not ratio.is_number:
                continue
            shifted = {first: first.draw() - ratio * second.draw()}
            statistics = _with_terms(Tuple(*question.quantity.args), shifted)
            if second in variables_in(canonical(statistics, case, together=True)):
                continue
            row = ImmutableMatrix([[1, ratio]])
            own = Normal.of(law.means[0] + ratio * law.means[1], (row * law.covariance * row.T)[0].expand())
            joined = Variable(fresh_name("DWV", names_taken(question)), own, variable.shape).draw()
            images.update({first: joined, second: S.Zero})
            meaning = first.draw() + ratio * second.draw()
            remark = say(
                "It depends only on the {} = {}, which are independent, with the law {}.", joined, meaning, own
            )
            return Result(None, explain=partial(list, [Remark(remark)]))
    return None


def _with_terms(expr: Basic, images: dict[Variable, Expr]) -> Basic:
    """The expression with each term of these samples replaced by the same term of its image."""
    if isinstance(expr, Indexed) and label_of(expr) in images:
        return at_subscripts(images[variable_of(expr)], expr.indices)
    return rebuild(expr, [_with_terms(arg, images) for arg in expr.args])


def through_its_law(question: Question) -> Result | None:
    """A quantile, as that of one variable with the law of the statistic."""
    found = question.ask(Distribution(question.quantity.statistic))
    law = MassTable(dict(found.value.items())) if isinstance(found.value, Table) else found.value
    alone = Variable(fresh_name("TWV", names_taken(question)), law)
    answer = question.ask(question.quantity.func(alone, *question.quantity.args[1:]))

    def explain() -> Iterator[Step]:
        yield from found.explain()
        yield Remark(say("Let {} have that law.", alone))
        yield from answer.explain()
        yield from equations(question.written, (answer.value, ""))

    return Result.resting_on([found, answer], answer.value, explain)


def _by_residuals(
    variable: Variable, law: MultivariateNormal, question: Question, images: dict[Variable, Expr]
) -> Result:
    """Each component of a normal draw as its regression on those before it, plus a multiple of a new standard one."""
    taken = names_taken(question)
    terms: list[Expr] = []
    remarks = []
    for component in variable.components:
        mean, variance = _given_earlier(law, terms).args
        taken.add(name := fresh_name("ZWVU", taken))
        standard = Variable(name, Normal.of(S.Zero, S.One), variable.shape).draw()
        terms.append(mean + tidy(sqrt(variance), question.domain) * standard)
        images[component] = terms[-1]
        remarks.append(say("{} = {}", component.draw(), terms[-1]))
    template = "By regression, " + " and ".join(["{}"] * len(remarks)) + ", in independent standard normal variables."
    return Result(None, explain=lambda: [Remark(say(template, *remarks))])


def _given_earlier(law: MultivariateNormal, earlier: list[Expr]) -> Law:
    """The law of the next component, given the values of those before it."""
    first = law.marginal(*range(len(earlier) + 1))
    return first.conditional(dict(enumerate(earlier))) if isinstance(first, MultivariateNormal) else first
