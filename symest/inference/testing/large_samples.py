"""The Wald, score, likelihood-ratio and Pearson tests, against chi-squared or, for one side, against the normal.

Each statistic is a Result. Where it is `signed`, it is the root that has the sign of the estimated gap.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

from sympy import Add, Basic, Dummy, Expr, Function, Matrix, S, Symbol, Tuple, log, sign, sqrt

from symest.algebra.calculus import differentiate
from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.normal_form.normal import is_zero
from symest.algebra.present.tidy import length, tidy
from symest.algebra.signs.domain import Domain
from symest.errors import InvalidQuestion, SymestError, Undecided
from symest.inference.intervals.methods import Model
from symest.inference.intervals.normal_model import STANDARD_NORMAL
from symest.inference.intervals.pivots import letter
from symest.inference.linear.design import hat
from symest.inference.testing.counts import NO_POWER, cells_of, chance_of_rejecting
from symest.inference.testing.fits import Fits, tilde
from symest.inference.testing.hypotheses import Hypotheses
from symest.inference.testing.procedures import TailTest
from symest.model import families as f
from symest.model.quantities import Probability, is_random
from symest.model.variables import unfold
from symest.results.arithmetic import Arithmetic, as_one_root, figure, shown_line
from symest.results.records import Result
from symest.results.steps import Equation, Remark, Step, Tabulation, say
from symest.results.testing import NULL, region_of
from symest.results.unevaluated import Factors, Over, Raised, Terms

MAX_CELLS_SHOWN = 12
# A statistic that is longer than this is not brought to a simpler form.
MAX_TIDIED = 250
MAX_SHOWN = 60


def large_sample_test(model: Model, hypotheses: Hypotheses, method: str, about: Basic) -> TailTest:
    """The test by the named statistic, whose level is reached only in the limit."""
    fits, side = Fits(model, hypotheses), hypotheses.side()
    degrees, (letters, statistic) = len(fits.gaps), _STATISTICS[method]
    name = letter("ZT" if side else letters, about)
    found = statistic(fits, name, side != 0)
    law = STANDARD_NORMAL if side else f.ChiSquared.of(degrees)
    counted = "" if side else f", which imposes {degrees} constraint{'s' if degrees > 1 else ''}"

    def explain() -> Iterator[Step]:
        yield from found.explain()
        reason = say("approximately, in large samples under {}{}", NULL, counted)
        yield Equation(name, law, reason, relation="~", role="supposition")

    basis, power = replace(found, explain=explain), partial(_power, model)
    return TailTest(name, found.value, law, side or 1, basis, hypotheses.domain, power, estimates=fits.used())


def _letter(fits: Fits, letters: str | list[str]) -> Symbol:
    return letter(letters, fits.model.question.written)


def _with_hats(formula: Expr, fits: Fits) -> Expr:
    return substitute(formula, {name: hat(name) for name in fits.names})


def _rooted(fits: Fits, statistic: Expr) -> Expr:
    return sign(substitute(fits.gaps[0], fits.unrestricted.value)) * sqrt(statistic)


def _wald(fits: Fits, name: Symbol, signed: bool) -> Result:
    if len(fits.gaps) > 1:
        return _wald_of_several(fits, name)
    (gap,), fit, error = fits.gaps, fits.unrestricted, _letter(fits, ["SE"])
    variance = fits.pieces.delta_variance(gap)
    found = fits.at(replace(variance, value=Tuple(gap, variance.value)), fit)
    (centre, spread), shown = found.value, Over(_with_hats(gap, fits), error)

    def explain() -> Iterator[Step]:
        yield from fit.explain()
        yield shown_line(
            error, as_one_root(sqrt(_with_hats(variance.value, fits))), "from the expected information at the estimate"
        )
        yield shown_line(name, shown if signed else Raised(shown, 2), "Wald's statistic")

    value = centre / sqrt(spread) if signed else centre**2 / spread
    return replace(found, value=value, explain=explain, ingredients=(*fit.ingredients, (error, sqrt(spread))))


def _wald_of_several(fits: Fits, name: Symbol) -> Result:
    variance, gaps = fits.pieces.variance(Tuple(*fits.gaps)), Matrix(fits.gaps)
    formula = Add(*(gaps.T * variance.value.adjugate() * gaps)) / variance.value.det(method="berkowitz")
    found = fits.at(replace(variance, value=formula), fits.unrestricted)
    g, v = _letter(fits, "gdh"), _letter(fits, "VC")
    template = "Let {} be the column {}, and {} its covariance matrix {}, both at the estimates. Then {} = {}ᵀ{}⁻¹{}."
    told = Remark(say(template, g, Tuple(*fits.gaps), v, variance.value, name, g, v, g))
    return replace(found, explain=lambda: (*found.explain(), told))


def _score(fits: Fits, name: Symbol, signed: bool) -> Result:
    fit, variance = fits.restricted, fits.pieces.variance(Tuple(*fits.names))
    inverse = Matrix(variance.value if len(fits.names) > 1 else [variance.value])
    scores, slopes = fits.gradients([fits.pieces.log_likelihood]), fits.gradients(fits.gaps[:1])
    if signed:
        formula = Add(*(slopes * inverse * scores.T)) / sqrt(Add(*(slopes * inverse * slopes.T)))
    else:
        formula = Add(*(scores * inverse * scores.T))
    found = fits.at(replace(variance, value=fits.on_data(formula)), fit)
    value = tidy(found.value, fits.domain) if length(found.value) <= MAX_TIDIED else found.value
    u, i = _letter(fits, "UV"), _letter(fits, "IJ")

    as_a_gap = cache(partial(_as_a_standardised_gap, fits, value, signed))

    def in_numbers(numbers: Arithmetic) -> Iterator[Step]:
        if (parts := as_a_gap()) and numbers.knows(value):
            yield from numbers.named_parts(only=[each for each, _ in fit.ingredients])
            yield from (line for part in parts for line in numbers.define(part.left, part.right))

    def explain() -> Iterator[Step]:
        yield from fit.explain()
        if parts := as_a_gap():
            yield from parts
            shown = Over(_with_hats(fits.gaps[0], fits), parts[-1].left)
            yield shown_line(name, shown if signed else Raised(shown, 2), "the score statistic, in this model")
            return
        if len(fits.names) > 1:
            template = (
                "With the score {} = {} and the expected information {}, both at that estimate, {} is {}{}ᵀ{}⁻¹{}."
            )
            yield Remark(say(template, u, Tuple(*scores), i, name, "the signed root of " if signed else "", u, i, u))
            if length(value) <= MAX_SHOWN:
                yield shown_line(Raised(i, -1), variance.value, "inverting the information")
                yield shown_line(name, value, "multiplying out")
            return
        (theta,), score, information = fits.names, Function(u.name), Function(i.name)
        yield shown_line(score(theta), scores[0], "the score")
        yield shown_line(information(theta), tidy(1 / inverse[0], fits.domain), "the information")
        top, bottom = score(fit.value[theta]), information(fit.value[theta])
        if fits.domain.is_negative(substitute(differentiate(fits.gaps[0], theta), fit.value)) and signed:
            top = -top
        yield shown_line(name, Over(top, sqrt(bottom)) if signed else Over(top**2, bottom), "the score statistic")
        yield shown_line(None, value, "")

    return replace(found, value=value, explain=explain, arithmetic=(*found.arithmetic, in_numbers))


def _as_a_standardised_gap(fits: Fits, statistic: Expr, signed: bool) -> list[Equation]:
    """The estimates and the standard error under the null, if the score statistic is the gap over that error.

    So it is for two proportions or two rates, whose test a textbook gives in that pooled form. Otherwise nothing.
    """
    if len(fits.names) == 1 or len(fits.gaps) > 1 or not fits.restricted.ingredients:
        return []
    try:
        estimates, variance = fits.pieces.estimates().value, fits.pieces.delta_variance(fits.gaps[0]).value
    except SymestError:
        return []
    centre, spread = substitute(fits.gaps[0], estimates), substitute(variance, fits.restricted.value)
    if not is_zero(statistic - (centre / sqrt(spread) if signed else centre**2 / spread), fits.domain):
        return []
    error = as_one_root(sqrt(substitute(variance, {each: tilde(each) for each in fits.names})))
    used = [each for each in fits.names if each in free_names(fits.gaps[0])]
    return [
        *(shown_line(hat(each), estimates[each], "the maximum likelihood estimate") for each in used),
        shown_line(
            _letter(fits, ["SE"]), error, say("the standard error of {} under {}", _with_hats(fits.gaps[0], fits), NULL)
        ),
    ]


def _likelihood_ratio(fits: Fits, name: Symbol, signed: bool) -> Result:
    fits.pieces.variance(Tuple(*fits.names))  # it raises Undecided where the model is not regular
    both, ell, height = (fits.unrestricted, fits.restricted), Function("ell"), fits.pieces.log_likelihood
    high, low = (substitute(fits.on_data(height), fit.value) for fit in both)
    is_fixed = not fits.restricted.ingredients and not is_random(Tuple(*fits.restricted.value.values()))
    under_the_null = (fits.restricted.value[each] if is_fixed else tilde(each) for each in fits.names)
    shown = Factors(2, Terms(ell(*map(hat, fits.names)), -ell(*under_the_null)))
    meaning = "twice the logarithm of the likelihood ratio"

    def explain() -> Iterator[Step]:
        yield shown_line(ell(*fits.names), height, "the log-likelihood, but for a constant")
        yield from (step for fit in both for step in fit.explain())
        if signed:
            yield shown_line(
                name, Factors(sign(_with_hats(fits.gaps[0], fits)), sqrt(shown)), f"the signed root of {meaning}"
            )
        else:
            yield shown_line(name, shown, meaning)
            if is_simplified and length(statistic) <= MAX_SHOWN:
                yield shown_line(None, statistic, "putting in the estimates, and collecting terms")

    statistic = 2 * (high - low)
    if is_simplified := not fits.model.question.context.data and length(statistic) <= MAX_TIDIED:
        statistic = _with_logs_of_ratios(
            statistic, fits.domain.given(*(c for fit in both for c in (*fit.conditions, *fit.generic)))
        )
    return Result.resting_on(both, _rooted(fits, statistic) if signed else statistic, explain)


def _with_logs_of_ratios(statistic: Expr, domain: Domain) -> Expr:
    """The statistic tidied, with c log(a) - c log(b) as c log(a/b). The normal form would split each logarithm."""
    blanks = {
        node: Dummy() for node in sorted(statistic.atoms(log), key=str) if free_names(node) <= free_names(statistic)
    }
    masked, arguments = statistic.xreplace(blanks), dict[Expr, Expr]()
    for node, blank in blanks.items():
        base, power = node.args[0].as_base_exp() if node.args[0].is_Pow else (node.args[0], S.One)
        weight = tidy(differentiate(masked, blank) * power, domain)
        if weight.has(*blanks.values()) or not (power == 1 or domain.is_nonnegative(base)):
            return statistic
        if (opposite := next((each for each in arguments if is_zero(each + weight, domain)), None)) is None:
            arguments[weight] = arguments.get(weight, S.One) * base
        else:
            arguments[opposite] /= base
    # A logarithm that is subtracted reads better inverted, if that brings its statistic up from the denominator.
    inverted = {w for w, a in arguments.items() if w.could_extract_minus_sign() and is_random(a.as_numer_denom()[1])}
    terms = (-w * log(1 / a) if w in inverted else w * log(a) for w, a in arguments.items())
    return Add(*terms, tidy(masked.xreplace(dict.fromkeys(blanks.values(), S.Zero)), domain))


def _pearson(fits: Fits, name: Symbol, signed: bool) -> Result:
    parts = fits.model.record.contributions
    cells = [cell for part in parts for cell in cells_of(part)]
    fixed_totals = [part for part in parts if not isinstance(part.law, f.Poisson)]
    if len(cells) - len(fixed_totals) != len(fits.names):
        raise Undecided(
            "Pearson's test compares the null with a model that leaves every cell free; give each cell a "
            "parameter of its own, or use method=score"
        )
    used = (fits.restricted, fits.unrestricted) if signed else (fits.restricted,)
    rows = [(seen, substitute(fits.model.free.put(mean), fits.restricted.value)) for seen, mean in cells]
    total = Add(*((seen - expected) ** 2 / expected for seen, expected in rows))
    o, e, shown = _letter(fits, "OK"), _letter(fits, "EM"), rows if len(rows) <= MAX_CELLS_SHOWN else []

    def explain() -> Iterator[Step]:
        yield from (step for fit in used for step in fit.explain())
        root, term = "the signed root of " if signed else "", Over(Raised(Terms(o, -e), 2), e)
        template = "Pearson's statistic {} is {}the sum over the cells of {}, where {} is the observed count and {} is"
        yield Remark(say(template + " the count expected under {}.", name, root, term, o, e, NULL), again="")

    def tabulated(numbers: Arithmetic) -> Iterator[Step]:
        if not shown or not numbers.knows(total):
            return
        estimates = [each for fit in used for each, _ in fit.ingredients]
        yield from numbers.named_parts(only=estimates)
        values = [tuple(map(numbers.value, (seen, mean, (seen - mean) ** 2 / mean))) for seen, mean in shown]
        columns = (tuple(map(figure, column)) for column in zip(*values, strict=True))
        if all(isinstance(part.law, f.Multinomial) for part in parts):
            size = numbers.value(parts[0].total_count())
            told = "Each {} is the size of its sample times the cell's probability under {}, so the first is {}."
            yield Remark(say(told, e, NULL, Factors(size, values[0][1] / size)), again="")
        yield Tabulation((o, e, Over(Raised(Terms(o, -e), 2), e)), tuple(columns), headings_across=False)
        terms = Terms(*(numbers.exactly(row[2]) for row in values))
        yield from numbers.lines(name**2 if signed else name, terms)

    found = Result.resting_on(used, _rooted(fits, total) if signed else total, explain)
    return replace(found, arithmetic=(tabulated,))


def _power(model: Model, test: TailTest, level: Expr) -> Result:
    """The exact chance that the statistic falls in the region, whose size is only near the level."""
    intervals = test.region(level).value
    told = Remark("The power is the exact chance of that region at the true parameters.")
    if not model.record.is_continuous:
        found = chance_of_rejecting(model, test.statistic, intervals)
        return replace(found, explain=lambda: (*found.explain(), told))
    try:
        found = model.question.ask(Probability(region_of(unfold(test.statistic), intervals, test.law)))
    except (Undecided, InvalidQuestion) as error:
        raise Undecided(NO_POWER) from error
    return replace(found, explain=lambda: [told])


# The letters that may stand for each statistic, and how it is made.
_STATISTICS = {
    "Wald": ("WQ", _wald),
    "score": ("QR", _score),
    "LR": ("GD", _likelihood_ratio),
    "Pearson": ("QD", _pearson),
}
