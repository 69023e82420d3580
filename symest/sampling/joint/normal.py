"""Linear functions of jointly normal variables, which their means and covariances settle."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import Any

from sympy import (
    Add,
    And,
    Basic,
    Eq,
    Expr,
    Ge,
    Gt,
    Le,
    Lt,
    MatrixBase,
    Max,
    Min,
    Mul,
    Or,
    S,
    Sum,
    Symbol,
    Trace,
    Transpose,
    Tuple,
    asin,
    pi,
    sqrt,
)
from sympy.core.relational import Relational

from symest.algebra.calculus.branching import inequality
from symest.algebra.expr.binders import BINDERS, free_names, fresh_name, rebuild, substitute
from symest.algebra.expr.extended import extended
from symest.algebra.matrices.nodes import Column, Entry, Scalar
from symest.algebra.present.tidy import tidy
from symest.errors import NotCovered, Undecided
from symest.model.dependence import is_plain
from symest.model.families import MultivariateNormal, Normal
from symest.model.law import Law
from symest.model.quantities import (
    PDF,
    Covariance,
    Distribution,
    Expectation,
    Probability,
    Quantity,
    Variance,
    components,
    is_random,
)
from symest.model.variables import Variable, is_whole_sequence, label_of, subscripts_of, variables_in, with_ancestors
from symest.model.vectors import VectorNormal
from symest.results.records import Question, Result
from symest.results.steps import Equation, Remark, Step, Text, equations, listing, say
from symest.results.unevaluated import Factors, Over, Raised, Terms
from symest.sampling.as_written import as_written
from symest.sampling.joint.givens import Given, given_in, names_taken

MAX_FORMS = 6
_LINEAR = (Add, Tuple, Transpose, Trace, Scalar, Entry, Column, MatrixBase)


def degree_in_draws(expr: Basic) -> int | None:
    """The degree of a polynomial in the draws, which may hold sums and matrices; None for any other statistic."""
    if not is_random(expr):
        return 0
    if isinstance(label_of(expr), Variable):
        return None if is_random(Tuple(*subscripts_of(expr))) else 1
    if isinstance(expr, Sum):
        return None if is_random(Tuple(*expr.args[1:])) else degree_in_draws(expr.args[0])
    degrees: list[Any] = [degree_in_draws(arg) for arg in (expr if isinstance(expr, MatrixBase) else expr.args)]
    if None in degrees:
        return None
    if expr.is_Pow:
        return degrees[0] * int(expr.exp) if expr.exp.is_Integer and expr.exp > 0 else None
    return sum(degrees) if isinstance(expr, Mul) else max(degrees) if isinstance(expr, _LINEAR) else None


def is_jointly_normal(expr: Basic) -> bool:
    """Whether the draws in `expr` are jointly normal: each is normal, about a linear function of earlier ones."""

    def is_normal(variable: Variable) -> bool:
        law = variable.joint_law
        if not isinstance(law, Normal | MultivariateNormal | VectorNormal) or not variable.has_stated_dependence:
            return False
        return degree_in_draws(law.args[0]) in (0, 1) and not is_random(Tuple(law.args[1], *variable.shape))

    return all(map(is_normal, with_ancestors(variables_in(expr))))


class Regression:
    """The means and the covariances of some linear statistics, as more and more of them are given."""

    def __init__(self, question: Question, forms: list[Expr]) -> None:
        self.question, self.forms = question, forms
        self.asked: list[Result] = []
        self.conditions: list[Basic] = []
        self.moments: list[Quantity] = []
        self._given: list[tuple[Any, ...]] = []
        self.means = {form: self._moment(Expectation(form)) for form in forms}
        self.covariances = {(form, form): self._moment(Variance(form)) for form in forms}
        for first, second in combinations(forms, 2):
            self.covariances[first, second] = self.covariances[second, first] = self._moment(Covariance(first, second))

    def _moment(self, quantity: Quantity) -> Expr:
        self.asked.append(self.question.ask(quantity))
        self.moments.append(quantity)
        return self.asked[-1].value

    def tidy(self, expr: Expr) -> Expr:
        return tidy(expr, self.question.domain.given(*self.conditions))

    def spread(self, form: Expr) -> Expr:
        """The variance that is left, which is from now on taken not to be 0."""
        variance = self.covariances[form, form]
        if variance == 0:
            raise Undecided("a statistic is constant, or is fixed by the others, so there is no density")
        if not self.question.domain.is_positive(variance):
            self.conditions.append(inequality(variance, self.question.domain))
        return variance

    def give(self, known: Expr, value: Expr, shown: list[Expr]) -> None:
        """Condition on the value of one statistic. The steps say what that does to those that are `shown`."""
        variance, means, old = self.spread(known), dict(self.means), dict(self.covariances)
        for form in self.forms:
            slope = self.tidy(old[form, known] / variance)
            regression = means[form] + slope * (value - means[known])
            simpler = self.tidy(regression)
            self.means[form] = simpler if free_names(simpler) < free_names(regression) else regression
            for other in self.forms:
                self.covariances[form, other] = self.tidy(old[form, other] - slope * old[known, other])
            if form in shown:
                before = means[form], means[known], old[form, form], variance, old[form, known]
                self._given.append((form, known, value, before, self.covariances[form, form]))

    def steps(self) -> Iterator[Step]:
        """The moments, and then the law of each statistic that is shown, given each that is known."""
        for moment, result in zip(self.moments, self.asked, strict=True):
            written = moment.func(*as_written(Tuple(*moment.args), self.question))
            if self.forms[2:] or all(_is_stated(statistic) for statistic in moment.args):
                yield Equation(written, result.value, "from the model")
            else:
                yield from self.question.ask(written).explain()
        for form, known, value, before, left in self._given:
            y, x = as_written(form, self.question), as_written(known, self.question)
            given = x if value == known else say("{} = {}", x, value)
            point = x if value == known else value
            mean, variance = _regression(point, *before)
            if self.forms[2:]:
                yield Remark(
                    say("Given {}, {} is normal with mean {} and variance {} = {}.", given, y, mean, variance, left)
                )
                continue
            general = _regression(point, Expectation(y), Expectation(x), Variance(y), Variance(x), Covariance(x, y))
            event = Tuple(x) if value == known else Eq(x, value, evaluate=False)
            is_a_mean = isinstance(asked := self.question.quantity, Expectation) and asked.statistic == form
            yield Remark(
                say("Given {}, {} is normal, with this mean{}:", given, y, "" if is_a_mean else " and variance")
            )
            rule = "the regression formula for jointly normal variables"
            chains = equations(Expectation(y, event), (general[0], rule), (mean, "substituting"))
            if not is_a_mean:
                chains += equations(
                    Variance(y, event), (general[1], "likewise"), (variance, "substituting"), (left, "")
                )
            yield from (replace(line, role="supposition") for line in chains)

    def law_of(self, forms: tuple[Expr, ...]) -> Law:
        """The joint law of some of the statistics, which must have a density."""
        means, rows = [self.means[form] for form in forms], [[self.covariances[a, b] for b in forms] for a in forms]
        for form in forms:
            self.give(form, self.means[form], [])
        return MultivariateNormal(means, rows) if forms[1:] else Normal.of(means[0], rows[0][0])


def _is_stated(statistic: Expr) -> bool:
    """Whether it is one draw whose moments the model gives."""
    variable = label_of(statistic)
    return isinstance(variable, Variable) and not variable.parents


def _regression(x: Expr, mean_y: Expr, mean_x: Expr, var_y: Expr, var_x: Expr, cov: Expr) -> tuple[Expr, Expr]:
    """The mean and the variance of Y given X = x, as they are shown."""
    line = Factors(Over(cov, var_x), x if mean_x == 0 else Terms(x, -mean_x))
    return line if mean_y == 0 else Terms(mean_y, line), Terms(var_y, -Over(Raised(cov, 2), var_x))


def by_normal_regression(question: Question) -> Result | None:
    """A quantity of jointly normal linear statistics, given others, by the regression formulas."""
    quantity = question.quantity
    if not isinstance(quantity, Expectation | Probability | Distribution | PDF | Variance | Covariance):
        return None
    given = given_in(quantity)
    subject = Tuple(*quantity.args[: getattr(quantity, "arity", 1)])
    if not is_jointly_normal(quantity) or Tuple(*quantity.args).has(Quantity) or not _is_linear(given):
        return None
    if isinstance(quantity, Expectation) and _is_extreme_of_two(quantity.statistic) and not is_plain(quantity):
        return _through_the_difference(question)
    forms = list(dict.fromkeys(_linear_parts(subject)))
    finish = _way_to_finish(quantity, subject)
    if None in forms or not 0 < len(forms) <= MAX_FORMS or finish is None:
        return None
    regression = Regression(question, list(dict.fromkeys([*given.statistics, *forms])))
    for statistic, value in zip(given.statistics, given.values or given.statistics, strict=True):
        regression.give(statistic, value, forms)
    found = finish(regression, forms)
    if found is None:
        return None

    def explain() -> Iterator[Step]:
        many = (
            "are jointly normal, being linear functions"
            if regression.forms[1:]
            else "is normal, being a linear function"
        )
        if not all(label_of(form) for form in regression.forms):
            yield Remark(
                say(
                    "{} {} of jointly normal variables.",
                    listing(as_written(Tuple(*regression.forms), question), " and "),
                    many,
                )
            )
        yield from regression.steps()
        yield from found.explain()

    result = Result.resting_on([*regression.asked, found], found.value, explain)
    return replace(result, conditions=(*result.conditions, *regression.conditions))


def _is_extreme_of_two(statistic: Expr) -> bool:
    return isinstance(statistic, Max | Min) and [degree_in_draws(arg) for arg in statistic.args] == [1, 1]


def _through_the_difference(question: Question) -> Result:
    """The mean of the greater or the lesser of two, which needs the law of their difference alone."""
    extreme, *given = question.quantity.args
    first, second = extreme.args
    parts = Expectation(second, *given) + Expectation(extreme.func(first - second, 0), *given)
    found = question.ask(parts)
    return replace(found, explain=lambda: (*equations(question.written, (parts, "by linearity")), *found.explain()))


def _is_linear(given: Given) -> bool:
    terms = all(degree_in_draws(each) == 1 and not is_whole_sequence(each) for each in given.statistics)
    return given.event is S.true and terms


def _linear_parts(node: Basic) -> Iterator[Any]:
    """The largest linear parts of a statistic or an event, and None for a part that is no function of a few."""
    if isinstance(node, Relational):
        yield from _linear_parts(node.lhs - node.rhs)
    elif not isinstance(node, Tuple) and degree_in_draws(node) == 1:
        yield node
    elif is_random(node):
        if isinstance(node, BINDERS) or label_of(node) is not None:
            yield None
        for arg in () if isinstance(node, BINDERS) else node.args:
            yield from _linear_parts(arg)


def _way_to_finish(quantity: Quantity, subject: Tuple) -> Any:
    if all(degree_in_draws(part) == 1 for statistic in subject for part in components(statistic)):
        is_new = not is_plain(quantity) or isinstance(subject[0], Tuple) or getattr(quantity, "given", None) is not None
        return _of_linear_statistics if is_new else None
    if not isinstance(quantity, Expectation | Probability):
        return None
    return _orthant if is_plain(quantity) else lambda *args: _orthant(*args) or _in_new_variables(*args)


def _of_linear_statistics(regression: Regression, forms: list[Expr]) -> Result:
    question = regression.question
    quantity = question.quantity
    reason: Text
    if isinstance(quantity, Expectation):
        value, reason = regression.means[forms[0]], "the mean of that normal law"
    elif isinstance(quantity, Variance | Covariance):
        value, reason = regression.covariances[forms[0], forms[-1]], "by the regression formula"
    else:
        law = regression.law_of(components(quantity.statistic))
        if isinstance(quantity, Distribution):
            return Result(law, explain=lambda: [Remark(say("So the distribution is {}.", law))])
        value, reason = regression.tidy(law.density(quantity.point)), say("the density of {}", law)
    return Result(value, explain=lambda: equations(question.written, (value, reason)))


def _orthant(regression: Regression, forms: list[Expr]) -> Result | None:
    """The chance that two or three statistics of mean 0 have given signs, by Sheppard's formula."""
    question = regression.question
    event = question.quantity.statistic
    if not isinstance(event, And | Or) or not 2 <= len(event.args) == len(forms) <= 3:
        return None
    if not all(isinstance(clause, Gt | Ge | Lt | Le) and clause.lhs - clause.rhs in forms for clause in event.args):
        return None
    if any(regression.tidy(regression.means[form]) != 0 for form in forms):
        return None
    sides = {clause.lhs - clause.rhs: 1 if isinstance(clause, Gt | Ge) else -1 for clause in event.args}
    correlations = [
        regression.tidy(
            sides[a] * sides[b] * regression.covariances[a, b] / sqrt(regression.spread(a) * regression.spread(b))
        )
        for a, b in combinations(forms, 2)
    ]
    chance = S.Half ** len(forms) + Add(*map(asin, correlations)) / (2 ** (len(forms) - 1) * pi)
    value = chance if isinstance(event, And) else 1 - chance
    reason = say(
        "Sheppard's formula for the centred normal variables {}, with correlation {}, to be {} positive",
        listing((sides[form] * form for form in forms), " and "),
        listing(correlations),
        "all" if forms[2:] else "both",
    )
    return Result(value, explain=lambda: equations(question.written, (value, reason)))


def _in_new_variables(regression: Regression, forms: list[Expr]) -> Result:
    """The mean of any function of the statistics, with each as its regression on those before it, plus a new one."""
    question, taken = regression.question, names_taken(regression.question)
    images: dict[Basic, Expr] = {}
    constants: dict[Basic, Expr] = {}
    residuals: list[Expr] = []
    remarks = []

    def new(letters: str) -> str:
        taken.add(name := fresh_name(letters, taken))
        return name

    def by_name(value: Expr, letters: str) -> Expr:
        # The question that is put knows nothing of these parameters, so it would tell apart cases that cannot arise.
        if value.is_number:
            return value
        constants[name := Symbol(new(letters))] = value
        return name

    for form in forms:
        mean = regression.means[form]
        constant = substitute(mean, dict.fromkeys(residuals, S.Zero))
        earlier = Add(
            *(
                regression.tidy(substitute(mean, {each: S(int(each == residual)) for each in residuals}) - constant)
                * residual
                for residual in residuals
            )
        )
        if regression.covariances[form, form] == 0:
            images[form] = by_name(regression.tidy(constant), "mab") + earlier
            continue
        spread = regression.spread(form)
        law = Normal.of(by_name(regression.tidy(constant), "mab"), by_name(regression.tidy(sqrt(spread)), "scd") ** 2)
        residual = Variable(new("WVUZ"), law)
        residuals.append(residual)
        remarks.append(Remark(say("Write {} as {}, where {} has the law {}.", form, earlier + residual, residual, law)))
        images[form] = earlier + residual
        regression.give(form, images[form], [])
    found = question.ask(type(question.quantity)(_with_images(question.quantity.statistic, images)))
    conditions = tuple(substitute(condition, constants) for condition in found.conditions)
    if any(map(is_random, conditions)):
        raise NotCovered("the formula holds only for some values of what is given")
    domain = question.domain.given(*regression.conditions)
    value = tidy(extended(domain.refine(substitute(found.value, constants)), domain), domain)

    def explain() -> Iterator[Step]:
        yield from remarks
        meanings = listing(say("{} = {}", *pair) for pair in constants.items())
        yield from [Remark(say("Here {}.", meanings))] if constants else []
        yield from found.explain()
        yield from equations(question.written, (value, "in the original terms"))

    return replace(found, value=value, conditions=conditions, explain=explain)


def _with_images(node: Basic, images: dict[Basic, Expr]) -> Basic:
    if isinstance(node, Relational):
        return node.func(_with_images(node.lhs - node.rhs, images), 0)
    if node in images or not is_random(node):
        return images.get(node, node)
    return rebuild(node, [_with_images(arg, images) for arg in node.args])
