"""Fisher information, the Cramér-Rao bound, and the normal limit of a maximum likelihood estimator."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from sympy import Abs, Expr, ImmutableMatrix, Matrix, Max, Min, Piecewise, Symbol, Tuple

from symest.algebra.binders import free_names
from symest.algebra.calculus import differentiate
from symest.algebra.conditions import Indicator
from symest.algebra.elimination import echelon
from symest.algebra.extended import INFINITIES
from symest.algebra.normal import Ring, is_zero
from symest.algebra.requirements import strongest
from symest.algebra.tidy import textbook, tidy
from symest.errors import DoesNotExist, InvalidQuestion, Undecided
from symest.inference.likelihood.record import LikelihoodRecord
from symest.inference.parameters import free_parameters
from symest.model.context import Context, Fact
from symest.model.definedness import defined_where
from symest.model.display import Over, Raised
from symest.model.families import Density, Mass
from symest.model.quantities import CRLB, MLE, AsymptoticVar, Covariance, Expectation, Fisher, Information
from symest.model.records import Question, Result
from symest.model.steps import Equation, Remark, Step, equations, listing, say
from symest.model.variables import Variable


def information(question: Question) -> Result | None:
    quantity = question.quantity
    if not isinstance(quantity, Information):
        return None
    working = _Information(question)
    return working.fisher() if isinstance(quantity, Fisher) else working.bound()


def efficient_limit(question: Question) -> Result | None:
    """An MLE with no closed form still has a normal limit, whose variance is the bound for one draw."""
    quantity = question.quantity
    if not isinstance(quantity, AsymptoticVar) or not isinstance(estimator := quantity.statistic, MLE):
        return None
    (sample, *others) = estimator.samples
    # The named families are identified, and smooth enough, inside their own parameter spaces.
    named = not others and getattr(sample, "iid", False) and not isinstance(sample.law, Density | Mass)
    unknowns = estimator.unknowns()
    plain = named and all(
        arg in unknowns or not free_names(arg) & unknowns or _is_scaled(arg) for arg in sample.law.args
    )
    restricted = any(
        free_names(fact.statement) & unknowns for fact in question.context.facts if not _implied(fact, sample)
    )
    if not plain or restricted or not isinstance(sample.size, Symbol) or isinstance(estimator.target, Tuple):
        return None
    if sum(bool(free_names(arg) & unknowns) for arg in sample.law.args) != len(unknowns):
        return None
    try:
        bound = question.ask(CRLB(*estimator.args))
    except DoesNotExist:
        return None
    value = tidy(sample.size * bound.value, question.domain)
    why = "in a regular family the MLE is asymptotically normal, and attains the bound in the limit"
    lines = (sample.size * CRLB(*estimator.args), why), (value, "")
    return replace(bound, value=value, explain=lambda: (*bound.explain(), *equations(question.written, *lines)))


def _is_scaled(arg: Expr) -> bool:
    """A power of one name, as a rate is of a scale."""
    return arg.as_coeff_Mul()[1].as_base_exp()[0].is_Symbol and len(free_names(arg)) == 1


def _implied(fact: Fact, sample: Variable) -> bool:
    return bool(Context().domain(sample).holds(fact.statement))


class _Information:
    def __init__(self, question: Question) -> None:
        self.question, self.quantity, self.domain = question, question.quantity, question.domain
        self.record = LikelihoodRecord(self.quantity, question.context)
        target = self.quantity.target
        self.free = free_parameters(self.record, target)
        self.targets = [self.free.put(part) for part in (target if isinstance(target, Tuple) else [target])]
        self.asked: list[Result] = []
        self.shown: list[tuple[Expr, Expr, Result]] = []
        self._check_regularity()

    def _check_regularity(self) -> None:
        asked = free_names(Tuple(*self.targets))
        if not asked & self.record.names:
            raise InvalidQuestion(f"{self.quantity.target} is not a function of the unknown parameters")
        moving = free_names(Tuple(*self.record.support)) & self.record.names
        if moving and isinstance(self.quantity, Fisher) and not moving & asked:
            raise Undecided(f"the support moves with {min(moving, key=str)}; name it after a bar to take it as known")
        if moving:
            name = min(moving, key=str)
            why = "The support moves with {}, so the derivative cannot be taken under the integral sign, and the bound fails."
            raise DoesNotExist(
                f"the support moves with {name}, so the family is not regular", lambda: [Remark(say(why, name))]
            )
        if not self.free.continuous:
            raise Undecided("information needs a derivative, and a parameter here takes separate values")

    def fisher(self) -> Result:
        """In the parametrisation that the targets give."""
        names = [name for name in self.free.names if name in free_names(Tuple(*self.targets))]
        if len(names) != len(self.targets):
            raise Undecided("the information in a function of several parameters depends on what else is held fixed")
        jacobian = [[differentiate(target, name) for name in names] for target in self.targets]
        inverse, matrix = self._inverse(jacobian), self._matrix(names)
        value = tidy(ImmutableMatrix(inverse.T * matrix * inverse), self.domain)
        value = value[0, 0] if len(names) == 1 else value
        plain = self.targets == names
        why = "the information in the whole sample" if plain else "the chain rule, for the change of parameter"
        return self._result(value, [Equation(self.question.written, value, why)])

    def bound(self) -> Result:
        names = self.free.names
        gradient = Matrix([[differentiate(target, name) for name in names] for target in self.targets])
        matrix = self._matrix(names)
        value = tidy(ImmutableMatrix(gradient * self._inverse(matrix.tolist()) * gradient.T), self.domain)
        value = value[0, 0] if len(self.targets) == 1 else value
        if len(names) == 1 == len(self.targets):
            slope = tidy(gradient[0], self.domain)
            quotient = Over(1 if slope == 1 else Raised(slope, 2), matrix[0, 0])
            why = (
                "the reciprocal of the information"
                if slope == 1
                else "the squared derivative of the target, over the information"
            )
            return self._result(value, equations(self.question.written, (quotient, why), (value, "")))
        steps = [
            Remark(say("The information matrix for {} is {}.", Tuple(*names), ImmutableMatrix(matrix))),
            Remark(say("The gradient of the target is {}.", tidy(ImmutableMatrix(gradient), self.domain))),
            Equation(
                self.question.written, value, "the gradient, times the inverse matrix, times the gradient transposed"
            ),
        ]
        return self._result(value, steps)

    @cached_property
    def _log(self) -> Expr:
        return self.free.put(self.record.log)

    def _matrix(self, names: list[Symbol] | tuple[Symbol, ...]) -> Matrix:
        scores = [differentiate(self._log, name) for name in names]
        kinks = self._log.atoms(Abs, Indicator, Piecewise, Max, Min)
        if any(free_names(node) & set(names) for node in kinks if not isinstance(node, Abs)):
            raise Undecided("the log-likelihood has a jump or a change of formula, so its regularity is not known")
        smooth = not any(free_names(node) & set(names) for node in kinks)
        for score in scores if any(isinstance(share.law, Density | Mass) for share in self.record.shares) else ():
            if not is_zero(self.free.put(self._ask(Expectation(score)).value), self.domain):
                raise Undecided("the score could not be shown to have mean 0, so regularity is not known")
        matrix = Matrix.zeros(len(names))
        for a, b in ((a, b) for a in range(len(names)) for b in range(a + 1)):
            if smooth:
                moment = Expectation(tidy(-differentiate(scores[a], names[b]), self.record.domain))
            else:
                moment = Covariance(*(tidy(scores[k], self.record.domain) for k in (a, b))).canonical()
            result = self._ask(moment)
            self.shown.append((Tuple(names[b], names[a]), moment, result))
            matrix[a, b] = matrix[b, a] = tidy(self.free.put(result.value), self.domain)
        return matrix

    def _ask(self, moment: Expr) -> Result:
        result = self.question.ask(moment)
        if result.value.has(*INFINITIES):
            raise Undecided("the information may be infinite")
        self.asked.append(result)
        return result

    def _inverse(self, rows: list[list[Expr]]) -> Matrix:
        ring, size = Ring(self.domain), len(rows)
        reduced = echelon(
            [*map(ring.form, row), *(ring.number(int(j == k)) for j in range(size))] for k, row in enumerate(rows)
        )
        if [pivot for pivot, _ in reduced] != list(range(size)):
            raise Undecided("the information matrix is singular, so some parameters are not identified")
        return Matrix([[textbook(ring, entry) for entry in row[size:]] for _, row in reduced])

    def _result(self, value: Expr, closing: list[Equation] | list[Step]) -> Result:
        def explain() -> Iterator[Step]:
            names = listing(self.free.names)
            yield Remark(say("The support does not depend on {}, and the log-likelihood is {}.", names, self._log))
            for (first, second), moment, result in self.shown:
                by = say("{}", first) if first == second else say("{} and {}", first, second)
                how = (
                    "The mean of minus its second derivative in {} is"
                    if isinstance(moment, Expectation)
                    else "For {}, the covariance of the scores is"
                )
                yield Remark(say(how, by))
                yield from equations(moment, (result.value, "the information")) or [Remark(say("{}.", result.value))]
            yield from closing

        result = Result.resting_on(self.asked, value, explain)
        entries = Tuple(value, *(result.value for _, _, result in self.shown))
        return replace(result, conditions=strongest((*result.conditions, *defined_where(entries)), self.domain))
