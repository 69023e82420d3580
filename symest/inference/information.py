"""Fisher information, the Cramér-Rao bound, and the normal limit of a maximum likelihood estimator."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations_with_replacement

from sympy import (
    Abs,
    Basic,
    Dummy,
    Expr,
    ImmutableMatrix,
    Matrix,
    Max,
    Min,
    Ne,
    Piecewise,
    S,
    Symbol,
    Tuple,
    polygamma,
)

from symest.algebra.calculus import differentiate
from symest.algebra.calculus.derivatives import without_a_kink
from symest.algebra.expr.binders import free_names
from symest.algebra.expr.conditions import Indicator
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.normal_form.elimination import echelon, keeping_rank
from symest.algebra.normal_form.forms import Form
from symest.algebra.normal_form.normal import Ring, is_zero
from symest.algebra.present.requirements import strongest
from symest.algebra.present.tidy import length, textbook, tidy
from symest.algebra.signs.domain import Domain
from symest.errors import DoesNotExist, InvalidQuestion, Undecided
from symest.inference.likelihood.model.likelihood import LikelihoodRecord
from symest.inference.parameters import free_parameters, own_samples
from symest.model.context import Context, Fact
from symest.model.definedness import defined_where
from symest.model.families import Density, Mass
from symest.model.quantities import CRLB, MLE, AsymptoticVar, Covariance, Expectation, Fisher, Information, is_random
from symest.model.variables import Variable, stated_law, unfold
from symest.results.finite import where_finite
from symest.results.records import Explanation, Question, Result
from symest.results.steps import Equation, Remark, Step, equations, listing, say
from symest.results.unevaluated import Factors, Over, Raised
from symest.sampling.routes.route import added

MAX_INVERSE_SHOWN = 250


def information(question: Question) -> Result | None:
    """The Fisher information or the Cramér-Rao bound, once the family is known to be regular."""
    quantity = question.quantity
    if not isinstance(quantity, Information):
        return None
    working = _Information(question)
    return working.fisher() if isinstance(quantity, Fisher) else working.bound()


def efficient_limit(question: Question) -> Result | None:
    """The variance of the normal limit of an MLE, which needs no closed form: it is the bound for one draw."""
    quantity = question.quantity
    if not isinstance(quantity, AsymptoticVar) or not isinstance(estimator := unfold(question.written.statistic), MLE):
        return None
    estimator = own_samples(estimator, question.context)
    if not free_names(estimator.target) & estimator.unknowns():
        return None
    (sample, *others) = estimator.samples
    if others or not isinstance(sample, Variable):
        return None
    # The named families are identified, and smooth enough, inside their own parameter spaces.
    named = sample.iid and not isinstance(sample.law, Density | Mass)
    unknowns = estimator.unknowns()
    plain = named and all(
        arg in unknowns or not free_names(arg) & unknowns or _is_scaled(arg, question.domain)
        for arg in stated_law(sample).args
    )
    restricted = any(
        free_names(fact.statement) & unknowns for fact in question.context.facts if not _implied(fact, sample)
    )
    if not plain or restricted or not isinstance(sample.size, Symbol) or isinstance(estimator.target, Tuple):
        return None
    if any(len(free_names(arg) & unknowns) > 1 for arg in stated_law(sample).args):
        return None
    try:
        bound = question.ask(CRLB(*estimator.args))
    except DoesNotExist:
        return None
    value = tidy(sample.size * bound.value, question.domain)
    why = "in a regular family the MLE is asymptotically normal, and attains the bound in the limit"
    lines = (sample.size * CRLB(*estimator.args), why), (value, "")
    return replace(bound, value=value, explain=lambda: (*bound.explain(), *equations(question.written, *lines)))


def quadratic_form(row: Matrix, matrix: Matrix) -> Expr:
    """row × matrix × its transpose, as a sum with one term for each entry on or above the diagonal."""

    def weights(j: int, k: int) -> list[Expr]:
        return [S(2), row[j], row[k]] if j != k else [] if row[j] == 1 else [Raised(row[j], 2)]

    pairs = combinations_with_replacement(range(len(row)), 2)
    terms = ((j, k) for j, k in pairs if row[j] * row[k] * matrix[j, k] != 0)
    return added(*(Factors(*weights(j, k), matrix[j, k]) for j, k in terms))


def _is_scaled(arg: Basic, domain: Domain) -> bool:
    """Whether it is a one-to-one power of one name, as a rate is of a scale."""
    if not isinstance(arg, Expr):
        return False
    base, exponent = arg.as_coeff_Mul()[1].as_base_exp()
    return base.is_Symbol and exponent.is_Rational and (exponent.is_odd or domain.is_nonnegative(base))


def _implied(fact: Fact, sample: Variable) -> bool:
    return bool(Context().domain(sample).holds(fact.statement))


class _Information:
    def __init__(self, question: Question) -> None:
        self.question, self.quantity, self.domain = question, question.quantity, question.domain
        self.record = LikelihoodRecord(self.quantity, question.context)
        target = self.quantity.target
        self.needed: list[Basic] = []
        self.free = free_parameters(self.record, target)
        self.targets = [self.free.put(part) for part in (target if isinstance(target, Tuple) else [target])]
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
            why = (
                "The proof of the bound differentiates the total probability in {} term by term, or under the "
                "integral sign, which needs a support that does not move."
            )
            raise DoesNotExist(
                f"the support moves with {name}, so the family is not regular", lambda: [Remark(say(why, name))]
            )
        if not self.free.continuous:
            raise Undecided("information needs a derivative, and a parameter here takes separate values")

    def fisher(self) -> Result:
        """The information, in the parametrisation that the targets give."""
        names = [name for name in self.free.names if name in free_names(Tuple(*self.targets))]
        if len(names) != len(self.targets):
            raise Undecided("the information in a function of several parameters depends on what else is held fixed")
        self.free.require_one_direction(frozenset(names), "information")
        if all(target.is_Symbol for target in self.targets):
            return self._in_parameters(self.targets)
        plain, matrix = self._plain(names)
        slopes = [[differentiate(target, name) for name in names] for target in self.targets]
        inverse = self._inverse(slopes)
        value = self._tidied(inverse.T * matrix * inverse)

        def explain() -> Iterator[Step]:
            yield from plain.explain()
            written, new, old = self.question.written, listing(self.targets), listing(names)
            if len(names) == 1:
                why = say("by the chain rule, dividing by the squared derivative of {} in {}", new, old)
                changed = Over(plain.value, Raised(self._tidied(Matrix(slopes)), 2))
                yield from equations(written, (changed, why), (value, ""))
                return
            jacobian = Symbol("J")
            why = say("the derivatives of {} with respect to {}", old, new)
            yield Equation(jacobian, self._tidied(inverse), why, role="supposition")
            product = Factors(Raised(jacobian, Symbol("T")), Symbol("I"), jacobian)
            yield Equation(written, value, say("by the chain rule, it is {}", product))

        return self._result(value, [plain], explain)

    def bound(self) -> Result:
        names, written = self.free.names, self.question.written
        plain, matrix = self._plain(names)
        gradient = Matrix([[differentiate(target, name) for name in names] for target in self.targets])
        self.needed += [condition for slope in gradient for condition in without_a_kink(slope)]
        value = self._tidied(gradient * self._inverse(matrix.tolist()) * gradient.T)

        def explain() -> Iterator[Step]:
            yield from plain.explain()
            slopes = self._tidied(gradient)
            if gradient.shape != (1, 1):
                g, information = Symbol("g"), Symbol("I")
                inverse = self._tidied(self._inverse(matrix.tolist()))
                if length(inverse) <= MAX_INVERSE_SHOWN:
                    yield Equation(Raised(information, -1), inverse, "inverting the matrix", role="supposition")
                if len(self.targets) == 1 and self.targets[0] in names:
                    yield Equation(written, value, say("the diagonal entry of the inverse for {}", self.targets[0]))
                    return
                reason = say("the derivatives of {} with respect to {}", listing(self.targets), listing(names))
                yield Equation(g, slopes, reason, role="supposition")
                why = say("the bound is {}", Factors(g, Raised(information, -1), Raised(g, Symbol("T"))))
                is_short = len(self.targets) == 1 and length(inverse) <= MAX_INVERSE_SHOWN
                yield from equations(
                    written, (quadratic_form(slopes, inverse) if is_short else value, why), (value, "")
                )
            elif slopes == 1:
                yield from equations(written, (Over(1, plain.value), "the reciprocal of the information"), (value, ""))
            else:
                how = "the squared derivative of the target, over the information"
                yield from equations(written, (Over(Raised(slopes, 2), plain.value), how), (value, ""))

        return self._result(value, [plain], explain)

    def _plain(self, names: Sequence[Symbol]) -> tuple[Result, Matrix]:
        """The information in the parameters themselves."""
        result = self.question.ask(Fisher(self.quantity.samples, *names, known=self.quantity.args[2].args))
        return result, Matrix(result.value if len(names) > 1 else [result.value])

    def _in_parameters(self, names: Sequence[Symbol]) -> Result:
        log = self.free.put(self.record.log)
        kinks = self._kinks(log, names)
        scores = {name: differentiate(log, name) for name in names}
        # Where an outcome loses its probability, as 1 does at h = 0 in Bernoulli(h^2), the formula is only a limit.
        self.needed += [c for c in defined_where(Tuple(*scores.values())) if not is_random(c)]
        if any(isinstance(share.law, Density | Mass) for share in self.record.contributions):
            means = (self.free.put(self.question.ask(Expectation(score)).value) for score in scores.values())
            if not all(is_zero(mean, self.domain) for mean in means):
                raise Undecided("the score could not be shown to have mean 0, so regularity is not known")

        def moment(a: Symbol, b: Symbol) -> Expr:
            if kinks:
                return Covariance(*(tidy(scores[name], self.record.domain) for name in (a, b))).canonical()
            return Expectation(tidy(-differentiate(scores[a], b), self.record.domain))

        moments = {pair: moment(*pair) for pair in combinations_with_replacement(names, 2)}
        results = {pair: where_finite(self.question.ask(moment)) for pair, moment in moments.items()}
        if any(result.value.has(*INFINITIES) for result in results.values()):
            raise Undecided("the information may be infinite")
        entries = {frozenset(pair): self.free.put(result.value) for pair, result in results.items()}
        value = self._tidied(Matrix([[entries[frozenset((a, b))] for b in names] for a in names]))

        def explain() -> Iterator[Step]:
            yield Remark(say("The support does not depend on {}, and the log-likelihood is {}.", listing(names), log))
            for name, score in scores.items():
                yield Remark(say("Its derivative in {}, the score, is {}.", name, tidy(score, self.record.domain)))
            how = "the covariance of the scores for {}" if kinks else "the mean of minus the second derivative in {}"
            for pair, result in results.items():
                which = listing(dict.fromkeys(pair), " and ")
                why = say(how, which)
                if len(names) == 1:
                    shown = moments[pair] if is_random(moments[pair].args[0]) else result.value
                    yield from equations(self.question.written, (shown, why), (value, ""))
                else:
                    yield (
                        Equation(moments[pair], result.value, why)
                        if is_random(moments[pair].args[0])
                        else Remark(say("Minus the second derivative in {} is the constant {}.", which, result.value))
                    )
            if len(names) > 1:
                yield Equation(self.question.written, value, "these are its entries")

        return self._result(value, results.values(), explain)

    def _kinks(self, log: Expr, names: Sequence[Symbol]) -> list[Expr]:
        """The absolute values in the log-likelihood that hold one of the names. Any other switch is refused."""
        kinks = [node for node in log.atoms(Abs, Indicator, Piecewise, Max, Min) if free_names(node) & set(names)]
        if not all(isinstance(node, Abs) for node in kinks):
            raise Undecided("the log-likelihood has a jump or a change of formula, so its regularity is not known")
        # A kink at a draw is met with probability 0, but one in the parameters alone must be kept away from.
        fixed = [node.args[0] for node in kinks if not is_random(node)]
        if not free_names(Tuple(*fixed)) <= free_names(log):
            raise Undecided("the log-likelihood has a kink at a known constant, so its regularity is not known")
        self.needed += [Ne(inside, 0) for inside in fixed]
        return kinks

    def _tidied(self, matrix: Matrix) -> Expr:
        value = tidy(ImmutableMatrix(matrix), self.domain)
        return value[0, 0] if value.shape == (1, 1) else value

    def _inverse(self, rows: list[list[Expr]]) -> Matrix:
        ring, size = Ring(self.domain), len(rows)
        pivots: list[Form] = []
        beside = (
            [*map(ring.form, row), *(ring.number(int(j == k)) for j in range(size))] for k, row in enumerate(rows)
        )
        reduced = echelon(beside, pivots)
        self.needed += keeping_rank(pivots) if size > 1 else ()
        if [pivot for pivot, _ in reduced] != list(range(size)):
            raise Undecided("the information matrix is singular, so some parameters are not identified")
        return Matrix([[textbook(ring, entry) for entry in row[size:]] for _, row in reduced])

    def _result(self, value: Expr, parts: Iterable[Result], explain: Explanation) -> Result:
        result = Result.resting_on(parts, value, explain)
        needed = (*result.conditions, *defined_where(value), *self.needed)
        return replace(result, conditions=strongest([c for c in needed if not self._holds_by_trigamma(c)], self.domain))

    def _holds_by_trigamma(self, condition: Basic) -> bool:
        """Whether it follows from ψ′(x) > 1/x for x > 0, as the rank of a gamma law's information does."""
        calls = (call for call in condition.atoms(polygamma) if call.args[0] == 1)
        excesses = {call: Dummy() for call in calls if self.domain.is_positive(call.args[1])}
        bounded = condition.xreplace({call: 1 / call.args[1] + excess for call, excess in excesses.items()})
        return bool(excesses and self.domain.given(*(excess > 0 for excess in excesses.values())).holds(bounded))
