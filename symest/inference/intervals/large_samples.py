"""The Wald, score and likelihood-ratio statistics of a regular model, and the values that they do not reject."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property, partial
from itertools import combinations_with_replacement

from sympy import Add, Basic, Dummy, Expr, Function, Le, Matrix, Max, Min, Mul, Ne, S, Symbol, Tuple, sqrt

from symest.algebra.calculus import differentiate
from symest.algebra.calculus.branching import Case
from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.numeric.distributions import NormalQuantile
from symest.algebra.numeric.searches import SolutionEnd, Sought, ValueAt
from symest.algebra.polynomials.coefficients import coefficients
from symest.algebra.present.requirements import strongest
from symest.algebra.present.tidy import length, tidy
from symest.algebra.signs.domain import Domain
from symest.errors import DoesNotExist, NotUnique, Undecided
from symest.frozen import frozen
from symest.inference.information import quadratic_form
from symest.inference.intervals.pivots import Tails, letter, with_ends_in_numbers
from symest.inference.intervals.targets import range_of
from symest.inference.likelihood.estimate import maximum_likelihood
from symest.inference.likelihood.model.likelihood import LikelihoodRecord
from symest.inference.linear.design import hat
from symest.inference.parameters import FreeParameters
from symest.model.quantities import CRLB, MLE, components, is_random
from symest.results.arithmetic import Arithmetic, as_one_root, figure, shown_line
from symest.results.records import Question, Result
from symest.results.steps import Equation, Remark, Step, listing, say
from symest.results.unevaluated import Factors, Terms

MAX_SHOWN = 60


class LargeSample:
    """The pieces of the three statistics. Each is a Result whose value is a formula in the draws.

    Where the question has data, the estimates are found for those data, so they need no closed form.
    """

    def __init__(self, question: Question, record: LikelihoodRecord, free: FreeParameters) -> None:
        self.question, self.record, self.free = question, record, free
        self._samples, self._known = question.quantity.samples, tuple(question.quantity.args[2])

    def estimates(self, held: tuple[Symbol, ...] = ()) -> Result:
        """The MLE of each parameter, as a dict. With some `held`, it is of the others, as formulas in those."""
        names = [name for name in self.free.names if name not in held]
        if not names:
            return Result({})
        quantity = MLE(self._samples, *names, known=(*self._known, *held))
        try:
            if self.question.context.data and not held:
                found = maximum_likelihood(replace(self.question, quantity=quantity, written=quantity, named=quantity))
            else:
                found = self.question.ask(quantity)
        except NotUnique as error:
            raise Undecided(f"the MLE is not unique: {error.message}") from error
        assert found is not None
        return replace(found, value=dict(zip(names, components(found.value), strict=True)))

    def variance(self, target: Expr | Tuple) -> Result:
        """The large-sample variance of a target's MLE, or the matrix of several, in terms of the parameters."""
        try:
            return self.question.ask(CRLB(self._samples, *components(target), known=self._known))
        except DoesNotExist as error:
            raise Undecided(f"a large-sample method does not apply: {error.message}") from error

    def delta_variance(self, target: Expr) -> Result:
        """The same variance, with a term for each parameter and each correlated pair, as the delta method has it."""
        names = [name for name in self.free.names if name in free_names(target)]
        if len(names) < 2:
            return self.variance(target)
        found, domain = self.variance(Tuple(*names)), self.record.domain
        slopes = [differentiate(target, name) for name in names]
        pairs = combinations_with_replacement(range(len(names)), 2)
        terms = (tidy((1 if j == k else 2) * slopes[j] * slopes[k] * found.value[j, k], domain) for j, k in pairs)
        return replace(found, value=Add(*terms))

    def normal_limit(self, target: Expr, variance: Expr) -> Iterator[Step]:
        """The steps to the large-sample `variance` of a target's MLE: those of the estimates, and the delta method."""
        names = [name for name in self.free.names if name in free_names(target)]
        found = self.variance(Tuple(*names) if names[1:] else names[0]).value
        matrix, hats = Matrix(found if names[1:] else [found]), {name: hat(name) for name in names}
        if not names[1:]:
            told = "In large samples {} is nearly normal, with mean {} and variance {}, the inverse of the information."
            yield Remark(say(told, hat(names[0]), names[0], found), again="")
        elif matrix.is_diagonal():
            told = (
                "In large samples {} are nearly normal and independent, with variances {} from the inverse of the "
                "information."
            )
            yield Remark(say(told, listing(hats.values(), " and "), listing(matrix.diagonal(), " and ")), again="")
        else:
            told = "In large samples {} are nearly normal. Their covariance matrix is the inverse information, {}."
            yield Remark(say(told, listing(hats.values(), " and "), found), again="")
        slopes = Matrix([tidy(differentiate(target, name), self.record.domain) for name in names])
        fitted = Function("Var")(substitute(target, hats))
        if names[1:] and {*slopes} <= {1, -1} and matrix.is_diagonal():
            yield shown_line(fitted, variance, "the variances add", "approx")
        elif not target.is_Symbol:
            why = (
                "the delta method: each variance times a squared derivative"
                if matrix.is_diagonal()
                else "the delta method"
            )
            yield shown_line(fitted, quadratic_form(slopes, matrix), why, "approx")
            yield shown_line(None, variance)

    @cached_property
    def log_likelihood(self) -> Expr:
        """Without the terms that hold no parameter."""
        return self.free.put(Add(*(part * statistic for part, statistic in self.record.terms.items() if part != 1)))

    def put(self, result: Result, estimates: Mapping[Symbol, Expr]) -> Result:
        """A formula at the estimates. A condition that only keeps them off the edge of their range is dropped."""
        inside = Case(self.record.domain)
        for name in estimates:
            inside = inside.within(name, *range_of(name, self.record.domain))
        needed = (c for c in result.conditions if not inside.domain.holds(c))
        conditions = tuple(substitute(condition, estimates) for condition in needed)
        return replace(result, value=substitute(result.value, estimates), conditions=conditions)

    def score_statistic(self, name: Symbol) -> Result:
        """The squared score for `name` over its efficient information, with the others at their MLE given it."""
        others, variance = self.estimates((name,)), self.variance(name)
        found = self.put(
            replace(variance, value=differentiate(self.log_likelihood, name) ** 2 * variance.value), others.value
        )
        return self._free_of(name, Result.resting_on([others, found], found.value, variance.explain))

    def profile(self, name: Symbol) -> Result:
        """The log-likelihood, maximised over every parameter but `name`."""
        others = self.estimates((name,))
        self.variance(name)
        return self._free_of(name, replace(others, value=substitute(self.log_likelihood, others.value), explain=tuple))

    def _free_of(self, name: Symbol, result: Result) -> Result:
        inside = Case(self.record.domain).within(name, *range_of(name, self.record.domain)).domain
        if any(name in free_names(c) and not inside.holds(c) for c in result.conditions):
            raise Undecided(f"the statistic has its formula only for some values of {name}")
        conditions, generic = (
            [c for c in some if name not in free_names(c)] for some in (result.conditions, result.generic)
        )
        return replace(result, conditions=tuple(conditions), generic=tuple(generic))


def _critical(tails: Tails) -> Expr:
    return NormalQuantile(1 - (tails.lower if tails.lower != 0 else tails.upper))


def wald_interval(model: LargeSample, target: Expr, tails: Tails, about: Basic) -> Result:
    """The estimate, less and plus z standard errors. Both ends are given, whichever is wanted."""
    variance, estimates, z = model.delta_variance(target), model.estimates(), _critical(tails)
    at_estimate = model.put(variance, estimates.value)
    centre, error = substitute(target, estimates.value), sqrt(at_estimate.value)
    if any(power.exp in (2, -2) for power in Mul.make_args(at_estimate.value) if power.is_Pow and is_random(power)):
        error = tidy(error, model.record.domain.given(*estimates.conditions, *estimates.generic))
    hats = {name: hat(name) for name in estimates.value}
    fitted, name = substitute(target, hats), letter(["SE"], about)

    def explain() -> Iterator[Step]:
        for parameter, value in estimates.value.items():
            yield Equation(hats[parameter], as_one_root(value), "the maximum likelihood estimate", role="definition")
        yield from model.normal_limit(target, variance.value)
        yield Equation(
            name,
            as_one_root(sqrt(substitute(variance.value, hats))),
            "its standard error, at the estimate",
            role="definition",
        )
        yield Remark(say("The ends are {} ± {}, and the level is approximate.", fitted, z * name))

    result = Result.resting_on([estimates, at_estimate], Tuple(centre - z * error, centre + z * error), explain)
    shown = {hats[parameter]: value for parameter, value in estimates.value.items()} | {
        fitted: centre,
        name: error,
        z: z,
    }
    result = replace(result, ingredients=tuple(shown.items()))
    ends = Tuple(*(Terms(fitted, side * Factors(z, name)) for side in (-1, 1)))
    return result if 0 in tails else with_ends_in_numbers(result, ends)


@frozen
class TestInversion:
    """The values of one parameter that the score test, or the likelihood-ratio test, does not reject."""

    model: LargeSample
    estimand: Symbol
    method: str
    may_touch = True

    @property
    def reach(self) -> tuple[Expr, Expr]:
        return range_of(self.estimand, self.model.record.domain)

    @cached_property
    def _statistic(self) -> Result:
        """The score statistic, or the profile log-likelihood."""
        return (self.model.score_statistic if self.method == "score" else self.model.profile)(self.estimand)

    def ends(self, tails: Tails, domain: Domain) -> Result:
        if tails.lower != tails.upper and not domain.is_positive(tails.level - S.Half):
            raise Undecided("a bound by this method needs a level above 1/2")
        z, parts, sought = _critical(tails), [self._statistic], Sought(self.estimand.name)
        formula, ends = substitute(self._statistic.value, {self.estimand: sought}), None
        if self.method == "score":
            roots = self._by_the_quadratic_formula(z)
            ends, parts = (roots.value, [*parts, roots]) if roots else (None, parts)
        else:
            parts.append(self.model.estimates())
            formula = 2 * (ValueAt(formula, sought, parts[1].value[self.estimand], self.reach[1]) - formula)
        wanted = zip(tails, (-1, 1), self.reach, ends or (None, None), strict=True)
        value = Tuple(
            *(
                edge if tail == 0 else SolutionEnd(formula - z**2, sought, *self.reach, side) if end is None else end
                for tail, side, edge, end in wanted
            )
        )
        shown = [(hat(self.estimand), part.value[self.estimand]) for part in parts[1:] if self.method != "score"]
        working = partial(self._quadratic_in_numbers, z) if ends else partial(self._equation_in_numbers, z)
        return replace(Result.resting_on(parts, value, tuple), ingredients=(*shown, (z, z)), arithmetic=(working,))

    def _on_data(self, numbers: Arithmetic) -> Expr | None:
        """The statistic as a function of the parameter alone; None without data, or where it is too long to show."""
        formula = tidy(numbers.value(self._statistic.value), self.model.record.domain)
        return formula if free_names(formula) == {self.estimand} and length(formula) <= MAX_SHOWN else None

    def _quadratic_in_numbers(self, z: Expr, numbers: Arithmetic) -> Iterator[Step]:
        if (formula := self._on_data(numbers)) is None or not numbers.knows(z):
            return
        yield from numbers.named_parts()
        name, square = self.estimand, Dummy("c")
        top, bottom = formula.as_numer_denom()
        polynomial = coefficients((top - square * bottom).expand(), name)
        if polynomial is not None and len(polynomial) == 3:
            c, b = (numbers.value(substitute(entry / polynomial[2], {square: z**2})) for entry in polynomial[:2])
            quadratic = Terms(name**2, Factors(figure(b), name), figure(c))
            told = "For the data, the ends solve {} = {}. That is a quadratic: to five figures, {} = 0."
            yield Remark(say(told, formula, z**2, quadratic))

    def _equation_in_numbers(self, z: Expr, numbers: Arithmetic) -> Iterator[Step]:
        if (formula := self._on_data(numbers)) is None or not numbers.knows(z):
            return
        estimate, top = hat(self.estimand), Function("ell")(hat(self.estimand))
        bound = z**2 if self.method == "score" else top - z**2 / 2
        yield from numbers.given(estimate, top, z)
        if numbers.knows(bound):
            told = "For the data, each end solves {} = {} ≈ {}, and is found numerically."
            yield Remark(say(told, formula, bound, figure(numbers.value(bound))))

    def _by_the_quadratic_formula(self, z: Expr) -> Result | None:
        """Where in the range the statistic is at most z^2, if that is a quadratic inequality."""
        name, square = self.estimand, Dummy("c")
        case = Case(self.model.record.domain.given(square > 0)).within(name, *self.reach)
        gap = case.ring.form(self._statistic.value - square)
        side = case.domain.sign(case.ring.expr(gap.denominator))
        polynomial = coefficients(case.ring.expr(gap.numerator) * side, name) if side else None
        if polynomial is None or len(polynomial) != 3:
            return None
        (c, b, a), domain = polynomial, case.domain
        if not domain.is_positive(a) and (
            self.model.question.context.data or a.has(square) or not domain.is_nonnegative(a)
        ):
            return None
        # The score is 0 at one value, where the quadratic is negative, so its roots are real.
        needed = strongest([Ne(a, 0)], domain)
        domain = domain.given(*needed)
        centre = substitute(tidy(-b / (2 * a), domain), {square: z**2})
        width = sqrt(tidy((b**2 - 4 * a * c) / (4 * square), domain)) / tidy(a, domain)
        width, ends = z * substitute(domain.refine(width) if needed else width, {square: z**2}), []
        for edge, outward, nearer in zip(self.reach, (-1, 1), (Max, Min), strict=True):
            height, slope = (a * edge**2 + b * edge + c, outward * (2 * a * edge + b)) if edge.is_finite else (1, 1)
            if domain.is_nonnegative(height) and domain.is_nonnegative(slope):
                ends.append(centre + outward * width)
            elif domain.is_nonnegative(substitute(slope, {square: S.Zero})):
                # The root may be beyond the edge, but the value at which the score is 0 is not.
                ends.append(nearer(edge, centre + outward * width, evaluate=False))
            else:
                return None
        return Result(tuple(ends), needed)

    def steps(self, tails: Tails, subject: Expr, ends: Tuple, domain: Domain) -> Iterator[Step]:
        name, z = self.estimand, _critical(tails)
        profiled = ", with the other parameters at their best values" if len(self.model.free.names) > 1 else ""
        shown = tidy(self._statistic.value, self.model.record.domain)
        if self.method == "score":
            statistic = Function(letter("QR", subject, shown).name)(name)
            if not profiled:
                score = differentiate(self.model.log_likelihood, name)
                information = tidy(1 / self.model.variance(name).value, self.model.record.domain)
                yield shown_line(Function(letter("UV", subject, shown).name)(name), score, "the score")
                yield shown_line(Function("I")(name), information, "the information")
            yield Equation(statistic, shown, f"the squared score over the information{profiled}", role="definition")
        else:
            log = Function("ell")
            yield Equation(log(name), shown, f"the log-likelihood, but for a constant{profiled}", role="definition")
            estimate = as_one_root(self.model.estimates().value[name])
            yield Equation(
                hat(name), estimate, "the maximum likelihood estimate, where that is greatest", role="supposition"
            )
            statistic = Factors(2, Terms(log(hat(name)), -log(name)))
        kept = Le(statistic, z**2, evaluate=False)
        yield Remark(
            say(
                "In large samples {} is nearly the square of a standard normal{}. Keep each {} with {}.",
                statistic,
                "" if self.method == "score" else " (Wilks' theorem)",
                name,
                kept,
            )
        )
