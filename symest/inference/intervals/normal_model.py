"""Normal linear models: one sample or several, regression, and log-normal data, as one case."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from sympy import Add, Basic, Expr, ImmutableMatrix, Indexed, Pow, S, Sum, Symbol, Tuple, log, sqrt

from symest.algebra.calculus import differentiate
from symest.algebra.expr.binders import free_names, substitute, sum_over
from symest.algebra.expr.data_sums import settled
from symest.algebra.normal_form.elimination import echelon, keeping_rank
from symest.algebra.normal_form.forms import Form
from symest.algebra.normal_form.ring import Ring
from symest.algebra.present.tidy import length, textbook
from symest.algebra.signs.domain import Domain
from symest.errors import InvalidQuestion, Undecided
from symest.frozen import frozen
from symest.inference.intervals.fitting import residual_in_numbers
from symest.inference.intervals.pivots import ESTIMAND, PIVOT, Pivot, law_line, letter, ordered_terms
from symest.inference.likelihood.model.contribution import Contribution
from symest.inference.likelihood.model.likelihood import LikelihoodRecord
from symest.inference.linear.design import hat
from symest.inference.parameters import FreeParameters
from symest.model import families as f
from symest.model.variables import POSITION, Definition
from symest.results.arithmetic import Arithmetic, shown_line
from symest.results.records import Explanation, Result
from symest.results.steps import Equation, Remark, Step, listing, say
from symest.results.unevaluated import Factors, Over, Raised, Terms

MAX_INVERTED = 4
STANDARD_NORMAL = f.Normal.of(0, 1)


@frozen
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

    def __init__(
        self,
        samples: tuple[NormalSample, ...],
        coefficients: tuple[Symbol, ...],
        domain: Domain,
        in_numbers: bool = False,
    ) -> None:
        self.samples, self.coefficients, self.domain = samples, coefficients, domain
        self.scale = samples[0].scale
        self._ring = Ring(domain)
        self._pivots: list[Form] = []
        # A formula in the sums of several regressors is too long to read, so known ones are added up at once.
        self._slopes = sum(map(self._is_slope, coefficients))
        self._has_numbers = in_numbers or self._slopes > 1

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
        needed = keeping_rank(self._pivots) if self._inverse else ()
        return tuple(condition for condition in needed if not self.domain.holds(condition))

    @cached_property
    def residual_sum(self) -> Expr:
        """The weighted sum of the squared residuals. Over the scale, it is chi-squared with `degrees`."""
        if (slope := self._last_slope) is not None:
            return slope.others.residual_sum - slope.products**2 / slope.squares
        if not self.coefficients:
            return Add(*(sample.total(sample.term**2) for sample in self.samples))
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
        weights = self.weights_of(combination)
        if (slope := self._last_slope) is not None:
            rest, lever = slope.apart(combination)
            return slope.others.estimate(rest) + lever * slope.products / slope.squares
        constant = substitute(combination, dict.fromkeys(self.coefficients, S.Zero))
        return self._term_by_term(weights, self._moments) + constant

    def covariance(self, first: Expr, second: Expr) -> Expr:
        """The covariance of the estimates of two linear functions, over the scale."""
        weights = self.weights_of(first), self.weights_of(second)
        if (slope := self._last_slope) is not None:
            (rest, lever), (other_rest, other_lever) = slope.apart(first), slope.apart(second)
            return slope.others.covariance(rest, other_rest) + lever * other_lever / slope.squares
        return self._term_by_term(*weights)

    def mean_pivot(self, combination: Expr, about: Basic, future: tuple[Expr, Expr] | None = None) -> Pivot:
        """The z or t pivot for a linear function of the coefficients.

        With `future`, a new variable and its variance over the scale, it is for that variable, whose mean this is.
        """
        estimate, factor = self.estimate(combination), self.covariance(combination, combination)
        subject, spread = (combination, factor) if future is None else (future[0], factor + future[1])
        known = self.scale == 1
        law = STANDARD_NORMAL if known else f.StudentT.of(self._degrees_left())
        variance = S.One if known else self.residual_sum / self.degrees
        error = sqrt(variance) * self.root(spread)
        name, deviation = letter("Z" if known else "TUV", about), letter("SR", about)
        hats = {} if self.has_only_means else {coefficient: hat(coefficient) for coefficient in self.coefficients}
        centre = substitute(combination, hats) if hats else estimate
        in_full = _times_the_root(S.One if known else deviation, spread, self.domain)
        if shares := self._shares_of_the_means(combination, spread - factor):
            in_full = _times_the_root_of_shares(S.One if known else deviation, shares) or in_full
        if hats and spread != factor and not known:
            in_full = Factors(
                deviation, Raised(Terms(spread - factor, *sorted(Add.make_args(factor), key=length)), S.Half)
            )
        shown_error = letter(["SE"], about) if hats else in_full

        def explain() -> Iterator[Step]:
            yield from self._fit_steps(hats)
            less = [Factors(-1, Terms(*ordered_terms(subject)))] if subject.is_Add else ordered_terms(-subject)
            gap = Terms(*ordered_terms(centre), *less)
            reason = say("{} is normal, with mean 0 and variance {}", gap, self.scale * spread)
            if not known:
                yield from self._variance_steps(deviation, hats)
                scaled = Over(self.degrees * deviation**2, self.scale)
                reason = say("{}, and is independent of {} ~ {}", reason, scaled, f.ChiSquared.of(self.degrees))
            if hats:
                source = "" if self._slopes < 2 else ", with the inverse of the matrix of the normal equations"
                yield Equation(shown_error, in_full, f"the standard error{source}", role="definition")
            yield from law_line(name, gap if shown_error == 1 else Over(gap, shown_error), law, reason)

        ingredients = self._estimates(hats) | {centre: estimate}
        ingredients |= {} if known else {deviation: sqrt(variance)}
        basis = self._basis(explain, ingredients | ({shown_error: error} if hats else {}), deviation)
        formula, reach = (estimate - ESTIMAND) / error, (S.NegativeInfinity, S.Infinity)
        return Pivot(subject, formula, estimate - PIVOT * error, law, reach, name, basis, (centre, shown_error))

    def _shares_of_the_means(self, combination: Expr, of_a_new_draw: Expr) -> list[tuple[Expr, Expr]]:
        """Each term of the variance of a combination of sample means, as a numerator and a sample size.

        There are none unless each sample has a mean of its own.
        """
        own = [[*sample.regressors.items()] for sample in self.samples]
        if self.rank != len(own) or any(len(pairs) != 1 or pairs[0][1] != 1 for pairs in own):
            return []
        if any(POSITION in free_names(sample.weight) for sample in self.samples):
            return []
        shares = [(of_a_new_draw, S.One)] + [
            (differentiate(combination, pairs[0][0]) ** 2 / sample.weight, sample.size or S.One)
            for pairs, sample in zip(own, self.samples, strict=True)
        ]
        return [share for share in shares if share[0] != 0]

    def scale_pivot(self, about: Basic) -> Pivot:
        """The chi-squared pivot for the unknown factor of the variances."""
        law, total = f.ChiSquared.of(self._degrees_left()), self.residual_sum
        name, deviation = letter("VUW", about), letter("SR", about)

        hats = {} if self.has_only_means else {coefficient: hat(coefficient) for coefficient in self.coefficients}

        def explain() -> Iterator[Step]:
            yield from self._fit_steps(hats)
            yield from self._variance_steps(deviation, hats)
            reason = "by Cochran's theorem" if self.rank else "it is a sum of squares of independent standard normals"
            yield from law_line(name, Over(self.degrees * deviation**2, self.scale), law, reason)

        basis = self._basis(explain, {deviation**2: total / self.degrees}, deviation)
        reach, numerator = (S.Zero, S.Infinity), self.degrees * deviation**2
        return Pivot(self.scale, total / ESTIMAND, total / PIVOT, law, reach, name, basis, numerator=numerator)

    def _estimates(self, hats: dict[Symbol, Symbol]) -> dict[Expr, Expr]:
        return {hats[name]: self.estimate(name) for name in hats} if self.rank == len(hats) else {}

    def _basis(self, explain: Explanation, ingredients: dict[Expr, Expr], deviation: Symbol) -> Result:
        def several_regressors(numbers: Arithmetic) -> Iterator[Step]:
            if self._slopes > 1 and numbers.knows(self.residual_sum):
                yield from residual_in_numbers(self, numbers, residual := Symbol("RSS"), hat)
                if self.scale != 1:
                    yield from numbers.define(deviation**2, Over(residual, self.degrees))
                yield from self._inverse_in_numbers(numbers) if Symbol("SE") in ingredients else ()

        enough = () if self.scale == 1 or self.domain.is_positive(self.degrees) else (self.size >= self.rank + 1,)
        conditions, parts = (*self.conditions, *enough), tuple(ingredients.items())
        return Result(None, conditions, explain, ingredients=parts, arithmetic=(several_regressors,))

    def _inverse_in_numbers(self, numbers: Arithmetic) -> Iterator[Step]:
        if self.rank == len(self.coefficients) <= MAX_INVERTED:
            rows = [[numbers.value(self._ring.expr(entry)) for entry in self._inverse[k]] for k in range(self.rank)]
            told = "The covariance matrix of {} is {} times the inverse of the matrix of those equations, which is"
            yield Remark(say(told, listing(map(hat, self.coefficients)), self.scale))
            yield shown_line(Symbol("C"), ImmutableMatrix(rows))

    def _degrees_left(self) -> Expr:
        if self.domain.is_nonpositive(self.degrees):
            raise InvalidQuestion("there are too few observations to estimate the variance as well as the mean")
        return self.degrees

    @cached_property
    def has_only_means(self) -> bool:
        """Whether every regressor is the same for all the draws of its sample, so the estimates are in sample means."""
        return not any(map(self._is_slope, self.coefficients))

    def _is_slope(self, name: Symbol) -> bool:
        return any(POSITION in free_names(sample.regressors.get(name, S.One)) for sample in self.samples)

    def _fit_steps(self, hats: dict[Symbol, Symbol]) -> Iterator[Step]:
        slopes = [name for name in hats if self._is_slope(name)]
        if len(slopes) != 1 or self.rank < len(hats):
            if hats:
                yield Remark(
                    say("Let {} be the least-squares estimates, from the normal equations.", listing(hats.values()))
                )
            return
        yield from self.named_sums()
        for name in sorted(hats, key=lambda name: name not in slopes):
            fitted = self.estimate(name)
            if name not in slopes and (slope := self._last_slope) is not None:
                rest, lever = slope.apart(name)
                fitted = slope.others.estimate(rest) + lever * hats[slopes[0]]
            yield Equation(hats[name], fitted, "least squares", role="definition")

    def _variance_steps(self, deviation: Symbol, hats: dict[Symbol, Symbol]) -> Iterator[Step]:
        total, meaning = self.residual_sum, "the residual sum of squares, over its degrees of freedom"
        meaning = meaning if self.rank else "the mean square about the known mean"
        if hats:
            fitted = [(s, (hats[b] * x for b, x in s.regressors.items())) for s in self.samples]
            total = Add(
                *(s.total(Raised(Terms(*ordered_terms(s.term), *(-t for t in terms)), 2)) for s, terms in fitted)
            )
        elif self.rank == len(self.samples) and all(sample.weight == 1 for sample in self.samples):
            meaning = "the sample variance" if self.rank == 1 else "the pooled variance"
        yield Equation(deviation**2, Over(total, self.degrees), meaning, role="definition")
        if self.is_a_line:
            yield shown_line(None, Over(self.residual_sum, self.degrees), "putting in the estimates")

    @property
    def is_a_line(self) -> bool:
        """Whether one regressor varies, and the formulas are in its sums of squares and of products."""
        return self._slopes == 1 and not self._has_numbers and self._last_slope is not None

    def explained_by_the_slope(self) -> Expr:
        """What the last regressor that varies takes from the residual sum of squares."""
        assert self._last_slope is not None
        return self._last_slope.products**2 / self._last_slope.squares

    def named_sums(self) -> Iterator[Step]:
        """The definitions of S_xx, S_xY and S_YY, for a straight line through one sample."""
        slope, (sample, *others) = self._last_slope if self.is_a_line else None, self.samples
        if slope is None or others or [*slope.others.samples[0].regressors.values()].count(1) != 1:
            return
        x, y = sample.regressors[slope.name], sample.term
        totals = (slope.squares, slope.products, slope.others.residual_sum)
        if isinstance(x, Indexed) and isinstance(y, Indexed) and all(isinstance(total, Sum) for total in totals):
            for (a, b), total in zip(((x, x), (x, y), (y, y)), totals, strict=True):
                name = letter([f"S_{a.base.name}{b.base.name}"], *totals).name
                if name.count("_") == 1:
                    yield Equation(Definition(name, total), total, role="definition")

    def normal_equations(self) -> list[tuple[list[Expr], Expr]]:
        """For each equation, what multiplies each estimate, and the right side."""
        pairs = zip(self._gram, self._moments, strict=True)
        return [([*map(self._ring.expr, row)], self._ring.expr(moment)) for row, moment in pairs]

    def restricted(self, solved: Mapping[Symbol, Expr]) -> "NormalLinearModel":
        """The model in which some coefficients are these linear functions of the others."""
        free = tuple(name for name in self.coefficients if name not in solved)

        def within(sample: NormalSample) -> NormalSample:
            mean = Add(*(solved.get(name, name) * x for name, x in sample.regressors.items()))
            regressors = {name: differentiate(mean, name) for name in free if name in free_names(mean)}
            offset = substitute(mean, dict.fromkeys(free, S.Zero))
            return replace(sample, term=sample.term - offset, regressors=regressors)

        return NormalLinearModel(tuple(map(within, self.samples)), free, self.domain)

    @cached_property
    def _last_slope(self) -> "_Slope | None":
        """The last regressor that varies, with the others partialled out. That gives the forms of a textbook."""
        slopes = list(filter(self._is_slope, self.coefficients))
        if not slopes or self.rank < len(self.coefficients):
            return None
        place = self.coefficients.index(slopes[-1])
        others = NormalLinearModel(
            self.samples, tuple(name for name in self.coefficients if name != slopes[-1]), self.domain
        )
        others._ring, others._has_numbers = self._ring, self._has_numbers
        column = [entry for k, entry in enumerate(self._gram[place]) if k != place]
        squares = self._shown(self._gram[place][place] - others._product(column, column))
        products = self._shown(self._moments[place] - others._product(column, others._moments))
        return _Slope(slopes[-1], others, column, squares, products)

    def root(self, factor: Expr) -> Expr:
        """The square root of a variance, with that of a plain denominator apart."""
        top, bottom = factor.as_numer_denom()
        plain = not factor.is_Add and self.domain.is_positive(bottom) and not bottom.is_number
        return self.domain.refine(sqrt(top) / sqrt(bottom) if plain else sqrt(factor))

    def _shown(self, form: Form) -> Expr:
        return self._ring.expr(form) if self._has_numbers else textbook(self._ring, form)

    def _total(self, terms: Iterator[tuple[NormalSample, Expr]]) -> Form:
        totals = (sample.total(term) for sample, term in terms)
        return self._ring.total(self._ring.form(settled(total) if self._has_numbers else total) for total in totals)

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
        sequences = _sequences(self) if len(rows) < size else set()
        if sequences and any(free_names(ring.expr(entry)) & sequences for row in self._gram for entry in row):
            raise Undecided("the regressors are dependent, and have no values")
        self._pivots = pivots if len(rows) == size else []
        return rows

    def _term_by_term(self, left: list[Form], right: list[Form]) -> Expr:
        """The same product, with a term for each coefficient, as in 1/m + 1/n."""
        zero = self._ring.number(0)
        alone = ([weight if j == k else zero for j in range(len(left))] for k, weight in enumerate(left))
        return Add(*(self._shown(self._product(one, right)) for one in alone))

    def _product(self, left: list[Form], right: list[Form]) -> Form:
        ring = self._ring
        rows = ((left[j], row) for j, row in self._inverse.items() if not left[j].is_zero)
        return ring.total(a * ring.total(h * b for h, b in zip(row, right, strict=True)) for a, row in rows)


class _Slope(NamedTuple):
    """A coefficient, with the sums of squares and of products of its regressor once the `others` are partialled out."""

    name: Symbol
    others: NormalLinearModel
    column: list[Form]  # the sums of products of its regressor with theirs
    squares: Expr
    products: Expr

    def apart(self, combination: Expr) -> tuple[Expr, Expr]:
        """The combination without this coefficient, and what multiplies the slope in its estimate, as x - xbar does."""
        rest, others = substitute(combination, {self.name: S.Zero}), self.others
        carried = others._shown(others._product(others.weights_of(rest), self.column))
        return rest, differentiate(combination, self.name) - carried


def _times_the_root(factor: Expr, square: Expr, domain: Domain) -> Expr:
    """As a textbook writes it: S/sqrt(n), or S sqrt(1/m + 1/n)."""
    top, bottom = square.as_numer_denom()
    if not square.is_Add and not (root := domain.refine(sqrt(top))).is_Pow and not (root.is_Mul and root.has(Pow)):
        plain = sqrt(bottom).is_Integer or not bottom.is_number
        under = sqrt(bottom) if plain else Pow(bottom, S.Half, evaluate=False)
        return factor * root if bottom == 1 else Over(factor * root, under)
    radical = Pow(square, S.Half, evaluate=False)
    return radical if factor == 1 else Factors(factor, radical)


def _times_the_root_of_shares(factor: Expr, shares: list[tuple[Expr, Expr]]) -> Expr | None:
    """4/√49 or S √(1/6 + 1/5), with the sample sizes in sight. None for one share whose numerator has no plain root."""
    if len(shares) == 1:
        root, size = sqrt(shares[0][0]), shares[0][1]
        return Over(factor * root, Raised(size, S.Half)) if root.is_Rational and size != 1 else None
    radical = Raised(Terms(*(top if size == 1 else Over(top, size) for top, size in shares)), S.Half)
    return radical if factor == 1 else Factors(factor, radical)


def _sequences(model: NormalLinearModel) -> set[Symbol]:
    """The names in the regressors and the weights, on whose values the rank may depend."""
    return set(free_names(Tuple(*(Tuple(s.weight, *s.regressors.values()) for s in model.samples))))
