"""Normal linear models: one sample or several, regression, and log-normal data, as one case."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from sympy import Add, Basic, Expr, Indexed, S, Symbol, Tuple, log, sqrt

from symest.algebra.calculus import differentiate
from symest.algebra.expr.binders import free_names, substitute, sum_over
from symest.algebra.expr.data_sums import settled
from symest.algebra.expr.values import Listed
from symest.algebra.normal_form.elimination import echelon, keeping_rank
from symest.algebra.normal_form.forms import Form
from symest.algebra.normal_form.ring import Ring
from symest.algebra.present.tidy import textbook
from symest.algebra.signs.domain import Domain
from symest.errors import InvalidQuestion, Undecided
from symest.inference.intervals.pivots import ESTIMAND, PIVOT, Pivot, law_line, letter
from symest.inference.likelihood.model.contribution import Contribution
from symest.inference.likelihood.model.likelihood import LikelihoodRecord
from symest.inference.linear.design import hat
from symest.inference.parameters import FreeParameters
from symest.model import families as f
from symest.model.variables import POSITION
from symest.results.records import Result
from symest.results.steps import Equation, Step, say
from symest.results.unevaluated import Over, Terms

STANDARD_NORMAL = f.Normal.of(0, 1)


@dataclass(frozen=True)
class NormalSample:
    """Each term has the mean sum(coefficient * regressor), and the variance `scale`/`weight`.

    The term is a draw less the known part of its mean. The scale is 1 where the variance is known.
    """

    term: Expr
    size: Expr | None
    regressors: dict[Symbol, Expr]
    scale: Expr
    weight: Expr

    def total(self, term: Expr) -> Expr:
        return self.weight * term if self.size is None else sum_over(self.weight * term, POSITION, 1, self.size)


def normal_model(record: LikelihoodRecord, free: FreeParameters) -> "NormalLinearModel | None":
    """The model, if every sample is normal with a linear mean, and their variances are known multiples of one scale."""
    samples = [sample for part in record.contributions if (sample := _normal_sample(part, free, record.domain))]
    if len(samples) < len(record.contributions) or len({sample.scale for sample in samples}) > 1:
        return None
    coefficients = tuple(name for name in free.names if any(name in sample.regressors for sample in samples))
    if free_names(samples[0].scale) & set(coefficients):
        return None
    return NormalLinearModel(tuple(samples), coefficients, record.domain)


def split_variance(variance: Expr, names: tuple[Symbol, ...], domain: Domain) -> tuple[Expr, Expr] | None:
    """The variance as (known factor, function of the parameters that is the same for every draw)."""
    known, scale = variance.factor().as_independent(*names, as_Add=False) if variance.has(*names) else (variance, S.One)
    return None if POSITION in free_names(scale) or domain.is_negative(known) else (known, scale)


def _normal_sample(part: Contribution, free: FreeParameters, domain: Domain) -> NormalSample | None:
    logarithmic = isinstance(part.law, f.LogNormal) and (part.offset, part.scale) == (0, 1)
    if not (isinstance(part.law, f.Normal) or logarithmic) or not part.independent:
        return None
    if not isinstance(part.draw, Symbol | Indexed) or len(getattr(part.label, "shape", ())) > 1:
        return None
    mean, variance = free.put(part.offset + part.scale * part.law.args[0]), free.put(part.scale**2 * part.law.args[1])
    regressors = {name: differentiate(mean, name) for name in free.names if name in free_names(mean)}
    split = split_variance(variance, free.names, domain)
    if split is None or free_names(Tuple(*regressors.values())) & set(free.names):
        return None
    offset = substitute(mean, dict.fromkeys(regressors, S.Zero))
    return NormalSample(
        (log(part.draw) if logarithmic else part.draw) - offset, part.size, regressors, split[1], 1 / split[0]
    )


class NormalLinearModel:
    """Weighted least squares, as formulas in sums over the draws. Dependent regressors are allowed."""

    def __init__(self, samples: tuple[NormalSample, ...], coefficients: tuple[Symbol, ...], domain: Domain) -> None:
        self.samples, self.coefficients, self.domain = samples, coefficients, domain
        self.scale = samples[0].scale
        self._ring = Ring(domain)
        self._pivots: list[Form] = []

    @property
    def has_listed_constants(self) -> bool:
        """Whether a regressor, an offset or a weight has its values given."""
        parts = Tuple(*(Tuple(s.term, s.weight, *s.regressors.values()) for s in self.samples))
        return any(isinstance(name, Listed) for name in free_names(parts))

    @cached_property
    def size(self) -> Expr:
        return Add(*(S.One if sample.size is None else sample.size for sample in self.samples))

    @property
    def rank(self) -> int:
        return len(self._inverse)

    @property
    def degrees(self) -> Expr:
        """The degrees of freedom of the residuals."""
        return self.size - self.rank

    @property
    def conditions(self) -> tuple[Basic, ...]:
        """What the constants must satisfy for the regressors to have their full rank."""
        return keeping_rank(self._pivots) if self._inverse else ()

    @cached_property
    def residual_sum(self) -> Expr:
        """The weighted sum of the squared residuals. Over the scale, it is chi-squared with `degrees`."""
        ring = self._ring
        squares = ring.total(ring.form(sample.total(sample.term**2)) for sample in self.samples)
        return self._shown(squares - self._product(self._moments, self._moments))

    def weights_of(self, combination: Expr) -> list[Form]:
        """The weight of each coefficient in a combination. Raises InvalidQuestion if that has no estimate."""
        weights = [self._ring.form(differentiate(combination, name)) for name in self.coefficients]
        for column, wanted in zip(self._gram, weights, strict=True):
            if not (self._product(weights, column) - wanted).is_zero:
                raise InvalidQuestion(f"{combination} cannot be estimated: other values of it fit every sample as well")
        return weights

    def estimate(self, combination: Expr) -> Expr:
        """The least-squares estimate of a linear function of the coefficients."""
        constant = substitute(combination, dict.fromkeys(self.coefficients, S.Zero))
        return self._shown(self._product(self.weights_of(combination), self._moments)) + constant

    def covariance(self, first: Expr, second: Expr) -> Expr:
        """The covariance of the estimates of two linear functions, over the scale."""
        return self._shown(self._product(self.weights_of(first), self.weights_of(second)))

    def mean_pivot(self, combination: Expr, about: Basic, future: tuple[Expr, Expr] | None = None) -> Pivot:
        """The z or t pivot for a linear function of the coefficients.

        With `future`, a new variable and its variance over the scale, it is for that variable, whose mean this is.
        """
        estimate, factor = self.estimate(combination), self.covariance(combination, combination)
        subject, spread = (combination, factor) if future is None else (future[0], factor + future[1])
        known = self.scale == 1
        law = STANDARD_NORMAL if known else f.StudentT.of(self._degrees_left())
        error = self._root(spread) if known else sqrt(self.residual_sum / self.degrees) * self._root(spread)
        name, deviation = letter("Z" if known else "TUV", about), letter("SR", about)
        fitted = hat(combination) if combination.is_Symbol else letter("LMK", about)

        def explain() -> Iterator[Step]:
            if self.coefficients:
                yield from self._estimate_steps(fitted, combination, estimate, factor)
            reason = say("{} is normal, with mean 0 and variance {}", fitted - subject, self.scale * spread)
            if not known:
                yield from self._residual_steps(deviation)
                reason = say("{}, and is independent of {}", reason, deviation)
            bottom = self._root(spread) * (S.One if known else deviation)
            yield from law_line(
                name, Over(Terms(fitted if self.coefficients else estimate, -subject), bottom), law, reason
            )

        ingredients = [(fitted, estimate)] if self.coefficients else []
        if not known:
            ingredients += [
                (deviation, sqrt(self.residual_sum / self.degrees)),
                (deviation * self._root(spread), error),
            ]
        basis = self._basis(explain, ingredients, known)
        reach = (S.NegativeInfinity, S.Infinity)
        return Pivot(subject, (estimate - ESTIMAND) / error, estimate - PIVOT * error, law, reach, name, basis)

    def scale_pivot(self, about: Basic) -> Pivot:
        """The chi-squared pivot for the unknown factor of the variances."""
        law, total = f.ChiSquared.of(self._degrees_left()), self.residual_sum
        name, deviation = letter("VUW", about), letter("SR", about)

        def explain() -> Iterator[Step]:
            yield Equation(deviation**2, total / self.degrees, self._what_residuals_are(), role="definition")
            reason = "by Cochran's theorem" if self.rank else "it is a sum of squares of independent standard normals"
            yield from law_line(name, Over(self.degrees * deviation**2, self.scale), law, reason)

        basis = self._basis(explain, [(deviation**2, total / self.degrees)], known=False)
        return Pivot(
            self.scale,
            total / ESTIMAND,
            total / PIVOT,
            law,
            (S.Zero, S.Infinity),
            name,
            replace(basis, value=deviation),
        )

    def _basis(self, explain: object, ingredients: list[tuple[Expr, Expr]], known: bool) -> Result:
        enough = () if known or self.domain.is_positive(self.degrees) else (self.size >= self.rank + 1,)
        return Result(None, (*self.conditions, *enough), explain, ingredients=tuple(ingredients))  # type: ignore[arg-type]

    def _degrees_left(self) -> Expr:
        if self.domain.is_nonpositive(self.degrees):
            raise InvalidQuestion("there are too few observations to estimate the variance as well as the mean")
        return self.degrees

    def _estimate_steps(self, fitted: Symbol, combination: Expr, estimate: Expr, factor: Expr) -> Iterator[Step]:
        reason = say("the least-squares estimate of {}, with variance {}", combination, self.scale * factor)
        yield Equation(fitted, estimate, reason, role="definition")

    def _residual_steps(self, deviation: Symbol) -> Iterator[Step]:
        scaled = Over(self.degrees * deviation**2, self.scale)
        reason = say("{}; {} ~ {}", self._what_residuals_are(), scaled, f.ChiSquared.of(self.degrees))
        yield Equation(deviation**2, self.residual_sum / self.degrees, reason, role="definition")

    def _what_residuals_are(self) -> str:
        means_only = all(x == 1 for sample in self.samples for x in sample.regressors.values())
        if means_only and self.rank == len(self.samples) and all(sample.weight == 1 for sample in self.samples):
            return "the sample variance" if self.rank == 1 else "the pooled variance"
        return "the residual sum of squares, over its degrees of freedom"

    def _root(self, factor: Expr) -> Expr:
        top, bottom = factor.as_numer_denom()
        plain = not factor.is_Add and self.domain.is_positive(bottom) and not bottom.is_number
        return self.domain.refine(sqrt(top) / sqrt(bottom) if plain else sqrt(factor))

    def _shown(self, form: Form) -> Expr:
        return self._ring.expr(form) if self.has_listed_constants else textbook(self._ring, form)

    def _total(self, terms: Iterator[tuple[NormalSample, Expr]]) -> Form:
        return self._ring.total(self._ring.form(settled(sample.total(term))) for sample, term in terms)

    @cached_property
    def _gram(self) -> list[list[Form]]:
        def entry(a: Symbol, b: Symbol) -> Form:
            return self._total(
                (s, s.regressors[a] * s.regressors[b]) for s in self.samples if {a, b} <= set(s.regressors)
            )

        return [[entry(a, b) for b in self.coefficients] for a in self.coefficients]

    @cached_property
    def _moments(self) -> list[Form]:
        """The weighted sum of each regressor times the response."""
        samples = self.samples
        return [
            self._total((s, s.regressors[a] * s.term) for s in samples if a in s.regressors) for a in self.coefficients
        ]

    @cached_property
    def _inverse(self) -> dict[int, list[Form]]:
        """The rows that are not zero of a generalised inverse of the Gram matrix."""
        size, ring = len(self.coefficients), self._ring
        beside = ([*row, *(ring.number(int(j == k)) for j in range(size))] for k, row in enumerate(self._gram))
        pivots: list[Form] = []
        rows = {column: row[size:] for column, row in echelon(beside, pivots) if column < size}
        if len(rows) < size and any(
            free_names(ring.expr(entry)) & _sequences(self) for row in self._gram for entry in row
        ):
            raise Undecided("the regressors are dependent, and have no values")
        self._pivots = pivots if len(rows) == size else []
        return rows

    def _product(self, left: list[Form], right: list[Form]) -> Form:
        ring = self._ring
        rows = ((left[j], row) for j, row in self._inverse.items() if not left[j].is_zero)
        return ring.total(a * ring.total(h * b for h, b in zip(row, right, strict=True)) for a, row in rows)


def _sequences(model: NormalLinearModel) -> set[Symbol]:
    """The names in the regressors and the weights, on whose values the rank may depend."""
    return set(free_names(Tuple(*(Tuple(s.weight, *s.regressors.values()) for s in model.samples))))
