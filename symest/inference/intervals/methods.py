"""The methods for `CI` and `Prediction`."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from sympy import Add, Basic, Expr, Function, Max, Min, Piecewise, S, Symbol, Tuple, exp, log

from symest.algebra.calculus import differentiate
from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.normal_form.ring import Ring
from symest.algebra.numeric.searches import ValueAt
from symest.algebra.signs.domain import Domain
from symest.errors import InvalidQuestion, NotCovered, Undecided
from symest.inference.intervals.large_samples import LargeSample, TestInversion, wald_interval
from symest.inference.intervals.normal_model import NormalLinearModel, normal_model, split_variance
from symest.inference.intervals.pivots import ESTIMAND, Inversion, Pivot, Tails, letter, ratio_of, with_ends_in_numbers
from symest.inference.intervals.sufficient import sufficient_law
from symest.inference.intervals.targets import MonotoneImage, image_of, range_of, range_of_function
from symest.inference.likelihood.model.likelihood import LikelihoodRecord
from symest.inference.parameters import FreeParameters, free_parameters, own_samples
from symest.model import families as f
from symest.model.dependence import connected
from symest.model.quantities import Distribution, Estimation, Probability, is_random
from symest.model.quantities.intervals import CI, Prediction
from symest.results.arithmetic import INTERVAL, Arithmetic, figure, shown_line
from symest.results.records import Question, Result
from symest.results.steps import Remark, Step, say
from symest.sampling.quantiles.laws import check_chance

APPROXIMATE = "method=Wald, method=score or method=LR gives a large-sample interval"


class Model:
    """The samples that bear on a target, with their likelihood and their free parameters."""

    def __init__(self, question: Question, quantity: Estimation, target: Expr) -> None:
        self.question = replace(question, quantity=quantity)
        self.record = LikelihoodRecord(quantity, question.context)
        self.free: FreeParameters = free_parameters(self.record, target)
        self.target = self.free.put(target)

    def normal(self) -> NormalLinearModel | None:
        """The model as a normal linear one, if it is one."""
        return normal_model(self.record, self.free)

    def parts(self) -> list["Model"]:
        """The independent groups of samples that share no parameter."""
        quantity = self.question.quantity

        def alone(samples: object) -> Estimation:
            return quantity.func(samples, *quantity.args[1:])

        groups = connected(quantity.samples, lambda sample: alone(sample).unknowns() & self.record.names)
        groups.sort(key=lambda group: quantity.samples.index(group[0]))
        return [Model(self.question, alone(group), S.Zero) for group in groups] if len(groups) > 1 else [self]

    def inversions(self, about: Basic) -> Iterator[Inversion]:
        """Each exact way to bound a function of the parameters that the target may depend on."""
        if (normal := self.normal()) is not None:
            if (combination := combination_in(self.target, normal)) is not None:
                yield normal.mean_pivot(combination, about)
            elif normal.scale != 1:
                yield normal.scale_pivot(about)
        elif len(self.parts()) == 2 and not self.free.others:
            if (ratio := self.ratio_pivot(about)) is not None:
                yield ratio
            return
        if normal is None or len(self.free.names) == 1:
            yield sufficient_law(self.question, self.record, self.free).inversion(about)

    def ratio_pivot(self, about: Basic) -> Pivot | None:
        """The F pivot, if the samples fall in two groups that each have a chi-squared one."""
        if len(parts := self.parts()) != 2 or self.free.others:
            return None
        first = next(parts[0].inversions(about))
        second = next(parts[1].inversions(Tuple(about, *_letters(first))))
        are_pivots = isinstance(first, Pivot) and isinstance(second, Pivot)
        return ratio_of(first, second, letter("FR", about)) if are_pivots else None  # type: ignore[arg-type]


def _letters(inversion: Inversion) -> Iterator[Basic]:
    if isinstance(inversion, Pivot):
        yield inversion.name
        yield from (name for name, _ in inversion.basis.ingredients if not is_random(name))


def combination_in(target: Expr, model: NormalLinearModel) -> Expr | None:
    """The linear function of the coefficients through which the target depends on them, if there is one."""
    names = [name for name in model.coefficients if name in free_names(target)]
    if not names:
        return None
    slopes = [differentiate(target, name) for name in names]
    unknown = {*model.coefficients, *free_names(model.scale)}
    if not free_names(Tuple(*slopes)) & unknown and not free_names(target) & free_names(model.scale):
        return target
    ring = Ring(model.domain)
    weights = [S.One, *(ring.normal(slope / slopes[0]) for slope in slopes[1:])]
    if free_names(Tuple(*weights)) & unknown:
        return None
    return Add(*(weight * name for weight, name in zip(weights, names, strict=True)))


def confidence_interval(question: Question) -> Result | None:
    quantity = question.quantity
    if not isinstance(quantity, CI):
        return None
    if not isinstance(quantity.target, Expr):
        raise InvalidQuestion("CI takes one function of the parameters; ask for each in turn")
    if not free_names(quantity.target) & quantity.unknowns():
        raise InvalidQuestion(f"{quantity.target} is not a function of the unknown parameters of the samples")
    conditions = check_chance(quantity.level, "a confidence level", question.domain)
    tails, domain = Tails.of(quantity.level, quantity.side), question.domain.given(*conditions)
    model = Model(question, own_samples(quantity, question.context), quantity.target)
    _require_continuous(model)
    if not free_names(model.target) & set(model.free.names):
        raise InvalidQuestion(f"what is assumed fixes {quantity.target}")
    if quantity.method == "exact":
        found = _exact(model, tails, domain)
    else:
        found = _large_sample(model, quantity.method, tails, domain)
    return _concluded(found, conditions)


def _require_continuous(model: Model) -> None:
    if not model.free.continuous:
        raise Undecided("an interval is found only where the parameters vary continuously")


def _concluded(found: Result, conditions: tuple[Basic, ...]) -> Result:
    return replace(found, conditions=(*conditions, *found.conditions))


def _exact(model: Model, tails: Tails, domain: Domain) -> Result:
    written = model.question.written
    # The steps of a normal probability in the target have a Z of their own.
    about = Tuple(written, Symbol("Z")) if written.target.has(Probability) else written
    try:
        for inversion in model.inversions(about):
            known = domain.given(*inversion.ends(tails, domain).conditions)
            if (
                image := image_of(model.target, inversion.estimand, inversion.reach, model.free.names, known)
            ) is not None:
                return _carried_over(inversion, image, model, tails, known)
    except Undecided as error:
        raise Undecided(f"no exact interval is known: {error.message}; {APPROXIMATE}") from error
    raise Undecided(f"no exact interval is known: no pivot depends on {model.target} alone; {APPROXIMATE}")


def _carried_over(inversion: Inversion, image: MonotoneImage, model: Model, tails: Tails, domain: Domain) -> Result:
    """The image of the interval for the estimand, once that is cut to the estimand's range."""
    own = tails if image.direction > 0 else tails.mirrored()
    found, target = inversion.ends(own, domain), model.question.written.target
    is_cut = (image.low, image.high) != inversion.reach
    value = _image(inversion, image, found.value, own)

    def explain() -> Iterator[Step]:
        subject, first = _solved_for(inversion, image, model, domain) if not is_cut else (inversion.estimand, None)
        ends = found.value if first is None else _image(inversion, first, found.value, own)
        wanted = own if first is None or first.direction > 0 else own.mirrored()
        yield from inversion.steps(
            own,
            subject,
            Tuple(*(S.Infinity if tail == 0 else end for end, tail in zip(ends, wanted, strict=True))),
            domain,
        )
        if is_cut:
            yield Remark(say("Values outside the range of {} are left out, which keeps the level.", inversion.estimand))
        if subject != model.target:
            how = "increases" if image.direction == (1 if first is None else first.direction) else "decreases"
            yield Remark(say("Since {} {} with {}, its ends follow from those for {}.", target, how, subject, subject))

    result = replace(found, value=value, conditions=(*found.conditions, *image.conditions), explain=explain)
    if isinstance(inversion, TestInversion):
        return result
    in_letters = inversion.ends_in_letters(own, domain) if isinstance(inversion, Pivot) else None
    is_elementary = all(isinstance(call, exp | log) for call in image.function.atoms(Function))
    if is_cut or not is_elementary or value.has(ValueAt, Piecewise):
        result = with_ends_in_numbers(result, in_letters or found.value, of=inversion.estimand)
        if is_cut or 0 in own or image.function == ESTIMAND:
            return result
        return replace(result, arithmetic=(*result.arithmetic, partial(_carried_in_numbers, found.value, image)))
    return with_ends_in_numbers(result, _carried_in_letters(in_letters, own, image, value) if in_letters else value)


def _carried_in_letters(ends: Tuple, tails: Tails, image: MonotoneImage, value: Tuple) -> Tuple:
    """The images of the ends, with no arithmetic done. One that is not wanted is as in `value`."""
    triples = zip(ends, tails, value[:: image.direction], strict=True)
    images = [edge if tail == 0 else image.function.xreplace({ESTIMAND: end}) for end, tail, edge in triples]
    return Tuple(*images[:: image.direction])


def _carried_in_numbers(ends: Tuple, image: MonotoneImage, numbers: Arithmetic) -> Iterator[Step]:
    """The target at each end of the interval for the estimand, where those are numbers at which it is finite."""
    if numbers.knows(*ends, *(substitute(image.function, {ESTIMAND: end}) for end in ends)):
        points = [figure(numbers.value(end)) for end in ends][:: image.direction]
        function = numbers.value(image.function)
        yield shown_line(INTERVAL, Tuple(*(function.xreplace({ESTIMAND: x}) for x in points)), "", "approx")


def _image(inversion: Inversion, image: MonotoneImage, ends: Tuple, tails: Tails) -> Tuple:
    images = []
    for end, tail, edge in zip(ends, tails, (image.low, image.high), strict=True):
        cut = end if image.low == inversion.reach[0] else Max(end, image.low)
        cut = cut if image.high == inversion.reach[1] else Min(cut, image.high)
        images.append(image.of(edge if tail == 0 else cut, inversion.may_touch or cut != end))
    return Tuple(*images[:: image.direction])


def _solved_for(
    inversion: Inversion, image: MonotoneImage, model: Model, domain: Domain
) -> tuple[Expr, MonotoneImage | None]:
    """What the steps solve a pivot for: the target where that is plain, or else the pivot's one parameter."""
    if not isinstance(inversion, Pivot) or inversion.in_letters is not None:
        return inversion.estimand, None
    if model.target.is_Symbol or image.function == ESTIMAND:
        return model.target, image
    name, *others = (name for name in model.free.names if name in free_names(inversion.estimand))
    with suppress(Undecided):
        if not others and (first := image_of(name, inversion.estimand, inversion.reach, model.free.names, domain)):
            return name, first
    return inversion.estimand, None


def _large_sample(model: Model, method: str, tails: Tails, domain: Domain) -> Result:
    statistics, names = LargeSample(model.question, model.record, model.free), model.free.names
    if method == "Wald":
        found = wald_interval(statistics, model.target, tails, model.question.written)
        if 0 not in tails:
            return replace(
                found, arithmetic=(*found.arithmetic, partial(_beyond_the_range, model, found.value, domain))
            )
        edges = range_of_function(model.target, names, domain)
        ends = (edge if tail == 0 else end for end, tail, edge in zip(found.value, tails, edges, strict=True))
        return replace(found, value=Tuple(*ends))
    own = [name for name in names if name in free_names(model.target)]
    if len(own) > 1:
        raise Undecided(f"method={method} needs a function of one parameter; method=Wald takes any function")
    if any(len(free_names(c) & set(names)) > 1 for c in model.record.space):
        raise Undecided(f"method={method} needs each parameter to have a range of its own")
    inversion = TestInversion(statistics, own[0], method)
    image = image_of(model.target, own[0], inversion.reach, names, domain)
    assert image is not None
    return _carried_over(inversion, image, model, tails, domain)


def _beyond_the_range(model: Model, ends: Tuple, domain: Domain, numbers: Arithmetic) -> Iterator[Step]:
    """A caution, where an end of a Wald interval is a value that the parameter cannot take."""
    if model.target.is_Symbol and numbers.knows(*ends):
        (low, high), (first, last) = range_of(model.target, domain), map(numbers.value, ends)
        if any(Domain().is_positive(gap) for gap in (low - first, last - high) if not gap.is_infinite):
            words = "The interval passes beyond the range of {}, a sign that the normal approximation is poor here."
            yield Remark(say(words, model.target))


def prediction_interval(question: Question) -> Result | None:
    quantity = question.quantity
    if not isinstance(quantity, Prediction):
        return None
    conditions = check_chance(quantity.level, "the level of a prediction", question.domain)
    tails, domain = Tails.of(quantity.level, quantity.side), question.domain.given(*conditions)
    future = question.ask(Distribution(quantity.target))
    if not isinstance(future.value, f.Normal):
        raise NotCovered("a prediction interval is found only in a normal model")
    wanted = CI(quantity.samples, Add(*free_names(future.value) & quantity.unknowns()), known=tuple(quantity.args[2]))
    model = Model(question, own_samples(wanted, question.context), future.value.mean)
    _require_continuous(model)
    normal, names = model.normal(), model.free.names
    split = split_variance(model.free.put(future.value.variance), names, domain)
    if normal is None or split is None or split[1] != normal.scale or _is_not_linear(model.target, normal, names):
        raise NotCovered("a prediction needs a linear mean, and a variance that is a known multiple of the samples'")
    pivot = normal.mean_pivot(model.target, question.written, (question.written.target, split[0]))
    found = pivot.ends(tails, domain)
    found = replace(found, explain=lambda: pivot.steps(tails, pivot.estimand, found.value, domain))
    found = with_ends_in_numbers(found, pivot.ends_in_letters(tails, domain) or found.value)
    return _concluded(found, (*conditions, *future.conditions))


def _is_not_linear(mean: Expr, model: NormalLinearModel, names: tuple[Basic, ...]) -> bool:
    slopes = Tuple(*(differentiate(mean, name) for name in model.coefficients))
    return bool((free_names(slopes) | (free_names(mean) - set(model.coefficients))) & set(names))
