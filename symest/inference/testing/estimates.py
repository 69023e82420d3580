"""The MLE in a normal linear model that is an array, or that has a sequence of unknown means."""

from collections.abc import Iterator
from functools import partial

from sympy import Basic, Expr, S, Symbol, Tuple, log, pi, sqrt

from symest.algebra.calculus import differentiate
from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.expr.data_sums import worked_out_on_data
from symest.errors import DoesNotExist, InvalidQuestion, NotCovered, NotUnique
from symest.inference.intervals.fitting import residual_in_numbers
from symest.inference.intervals.normal_model import NormalLinearModel
from symest.inference.linear.design import hat
from symest.inference.testing.layouts import Layout
from symest.model.quantities import components
from symest.results.arithmetic import Arithmetic, shown_line
from symest.results.records import Question, Result
from symest.results.steps import Equation, Remark, Step, say
from symest.results.unevaluated import Factors, Over, Terms

UNBOUNDED = "the means fit every observation exactly, so the likelihood grows without bound as the variance falls to 0"


def least_squares_fit(question: Question) -> Result:
    """Least squares for the means, and the mean squared residual for the scale. A sequence gives each of its terms."""
    quantity = question.quantity
    layout = Layout(question)
    model = layout.model()
    _require_a_free_maximum(layout, model)
    total = None if model.scale == 1 else model.residual_sum
    if total is not None and (model.degrees == 0 or worked_out_on_data(total) == 0):
        raise DoesNotExist(UNBOUNDED, partial(_without_bound, model))
    targets = [term for part in components(quantity.target) for term in layout.terms_of(part)]
    for target in targets:
        if free_names(layout.put(target)).isdisjoint(layout.names) and layout.put(target) == target:
            raise InvalidQuestion(f"{target} is not a function of the unknown parameters of the samples")
    values = [_estimate(layout.put(target), model) for target in targets]

    def explain() -> Iterator[Step]:
        yield Remark(
            "The draws are normal, so the means enter the log-likelihood only through the sum of squared deviations "
            "from them. Whatever the variance is, the likelihood is greatest at the least squares estimates."
        )
        for target, value in zip(targets, values, strict=True):
            if (name := layout.put(target)).is_Symbol:
                yield Equation(hat(name), value, role="supposition")
        if total is not None:
            squares, scale = Symbol("RSS"), model.scale
            profile = Terms(-Factors(model.size / 2, log(scale, evaluate=False)), -Over(squares, 2 * scale))
            words = "With the residual sum of squares {} that those leave, the log-likelihood is {} plus a constant."
            yield Remark(say(words, squares, profile))
            turn = "Its derivative in {} turns from positive to negative at {}, which is the maximum."
            yield Remark(say(turn, scale, Over(squares, model.size)))

    def in_numbers(numbers: Arithmetic) -> Iterator[Step]:
        if total is not None and numbers.knows(total):
            yield from residual_in_numbers(model, numbers, squares := Symbol("RSS"), hat)
            yield from numbers.lines(
                substitute(model.scale, {x: hat(x) for x in free_names(model.scale)}),
                Over(squares, numbers.value(model.size)),
            )

    enough = () if total is None or model.domain.is_positive(model.degrees) else (model.size >= model.rank + 1,)
    generic = () if total is None else (total > 0,)
    value = values[0] if len(values) == 1 else Tuple(*values)
    is_asked = model.scale in map(layout.put, targets)
    return Result(value, (*model.conditions, *enough), explain, generic, arithmetic=(in_numbers,) if is_asked else ())


def _without_bound(model: NormalLinearModel) -> Iterator[Step]:
    """The log-likelihood where the means fit exactly."""
    squares, scale, ell = Symbol("RSS"), model.scale, Symbol("ell")
    height = -Factors(model.size / 2, log(2 * pi * scale, evaluate=False))
    yield Remark(say("Let {} be the sum of the squared deviations of the observations from their means.", squares))
    yield shown_line(ell, Terms(height, -Over(squares, 2 * scale)), "the log-likelihood of independent normal draws")
    yield Remark(say("The means can be chosen to equal the observations, which makes {} = 0, so", squares))
    yield shown_line(ell, height)
    yield shown_line(None, S.Infinity, say("as {} tends to 0", scale), "->")


def _require_a_free_maximum(layout: Layout, model: NormalLinearModel) -> None:
    """Raises NotCovered if an assumption confines the means, or the scale is not a free name or its square."""
    base, power = model.scale.as_base_exp()
    limits = [c for c in layout.domain.conditions if {n.name for n in free_names(c)} & layout.spellings]
    usual = [] if model.scale == 1 else [base > 0, model.scale > 0, base >= 0]
    if (model.scale != 1 and not (base.is_Symbol and power in (1, 2))) or any(c not in usual for c in limits):
        raise NotCovered("the parameters of this array must be free, but for a positive variance")


def _estimate(target: Expr, model: NormalLinearModel) -> Basic:
    names = [name for name in model.coefficients if name in free_names(target)]
    is_linear = not any(free_names(differentiate(target, name)) & {*names, *free_names(model.scale)} for name in names)
    try:
        if names and is_linear:
            target = model.estimate(target)
        else:
            target = substitute(target, {name: model.estimate(name) for name in names})
    except InvalidQuestion as error:
        raise (NotUnique if is_linear else NotCovered)(error.message) from error
    if model.scale == 1:
        return target
    (base, power), variance = model.scale.as_base_exp(), model.residual_sum / model.size
    target = target.xreplace({model.scale: variance})
    if isinstance(base, Symbol) and base in free_names(target) and not model.domain.is_positive(base):
        raise NotUnique(f"the likelihood does not tell {base} from {-base}")
    return substitute(target, {base: variance if power == 1 else sqrt(variance)})
