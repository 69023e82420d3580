"""The standard slips. Each answers a neighbouring question, or changes the right answer in one small way."""

from collections.abc import Iterator
from dataclasses import dataclass

from sympy import Basic, Expr, Mul, Rational, S, Symbol, Tuple, sqrt

from symest.algebra.expr.binders import free_names, rewrite, substitute
from symest.model.families import Exponential, Gamma
from symest.model.quantities import (
    CRLB,
    MSE,
    SD,
    Bias,
    Conditionable,
    Correlation,
    Covariance,
    Expectation,
    Fisher,
    Probability,
    Variance,
)
from symest.model.variables import Variable, unfold, variables_in
from symest.results.steps import Text, say


@dataclass(frozen=True)
class Slip:
    """`gives` is what a student who makes the slip writes. It may still hold quantities to evaluate."""

    name: str
    words: Text
    gives: Basic


def slips_in(subject: Basic, right: Basic) -> Iterator[Slip]:
    """The slips that can be made on `subject`, whose answer is `right`, with the likeliest first."""
    yield from _other_models(unfold(subject))
    if not (isinstance(subject, Conditionable) and subject.given is not None):
        yield from _other_quantities(subject)
    if isinstance(right, Expr) and not right.is_Matrix:
        yield from _other_sizes(subject, right)
        yield from _other_arithmetic(right)


def _other_quantities(subject: Basic) -> Iterator[Slip]:
    match subject:
        case MSE(args=(statistic, target)):
            variance, bias = Variance(statistic), Bias(statistic, target)
            yield Slip("variance-for-mse", "this is the variance; the MSE adds the squared bias to it", variance)
            yield Slip("variance-left-out", "this is the squared bias; the MSE adds the variance to it", bias**2)
            yield Slip("bias-not-squared", "the bias was added to the variance without being squared", variance + bias)
            yield Slip("bias-subtracted", "the squared bias was taken from the variance, not added", variance - bias**2)
        case Bias(args=(statistic, target)):
            mean = Expectation(statistic)
            yield Slip(
                "mean-for-bias", say("this is the mean of the estimator; the bias takes {} from it", target), mean
            )
            yield Slip("sign", "the bias is the mean less the target, not the other way round", -subject)
        case Variance(args=(statistic,)):
            yield Slip("sd-for-variance", "this is the standard deviation, not the variance", SD(statistic))
            second = Expectation(statistic**2)
            yield Slip("mean-left-in", "this is the second moment; the variance takes the squared mean from it", second)
            yield Slip(
                "mean-not-squared",
                "the mean was taken from the second moment without being squared",
                second - Expectation(statistic),
            )
            factor, rest = unfold(statistic).as_independent(*variables_in(statistic), as_Add=False)
            yield Slip(
                "factor-not-squared", "a constant factor comes out of a variance squared", factor * Variance(rest)
            )
        case SD(args=(statistic,)):
            yield Slip("variance-for-sd", "this is the variance; the standard deviation is its square root", subject**2)
        case Correlation(args=pair):
            yield Slip("covariance-for-correlation", "this is the covariance, not the correlation", Covariance(*pair))
        case Covariance(args=(one, other)):
            yield Slip("means-left-in", "the product of the means was not taken away", Expectation(one * other))
        case Probability():
            yield Slip("complement", "this is the probability of the opposite event", 1 - subject)
        case Fisher() | CRLB():
            yield Slip("reciprocal", "the bound is the reciprocal of the information; these are swapped", 1 / subject)


def _other_models(subject: Basic) -> Iterator[Slip]:
    for variable in sorted(variables_in(subject), key=str):
        law = variable.law
        if not variable.replace_draws:
            words = "this is the answer for draws with replacement: there is no finite-population correction"
            yield Slip("no-finite-population-correction", words, _redrawn(subject, variable, law, True))
        elif law is not None and _could_be_distinct(variable.size, law.population_size()):
            words = "this is the answer for draws without replacement; here they are independent"
            yield Slip("needless-finite-population-correction", words, _redrawn(subject, variable, law, False))
        if isinstance(law, Exponential | Gamma):
            other = law.func(*law.args[:-1], 1 / law.args[-1])
            yield Slip(
                "rate-for-scale",
                "the rate and its reciprocal, the scale, are swapped",
                _redrawn(subject, variable, other, True),
            )


def _could_be_distinct(size: Expr | None, population: Expr | None) -> bool:
    """Whether a sample of this size might be drawn from the population without replacement."""
    return size is not None and population is not None and not (size - population).is_positive


def _redrawn(subject: Basic, variable: Variable, law: Basic, replace: bool) -> Basic:
    other = Variable(variable.name, law, variable.size, replace, variable.independent)
    return rewrite(subject, lambda node: other if node == variable else node)


def _other_sizes(subject: Basic, right: Expr) -> Iterator[Slip]:
    variables = sorted(variables_in(subject), key=str)
    populations = [v.law.population_size() for v in variables if v.law is not None and not v.replace_draws]
    sizes: list[Expr] = [*(v.size for v in variables if v.size not in (None, 1)), *populations]
    for size in dict.fromkeys(sizes):
        for used, meant in ((size, size - 1), (size - 1, size), (size, size + 1), (size + 1, size)):
            name = "n-for-n-minus-1" if meant == size - 1 else "n-minus-1-for-n" if used == size - 1 else "off-by-one"
            words = say("{} was used in place of {}", used, meant)
            if _takes_part(meant, subject, right):
                yield from (Slip(name, words, changed) for changed in _with_one_swap(right, meant, used))
        if _takes_part(size, subject, right):
            yield Slip("size-left-out", say("a division by {} is missing", size), right * size)
            yield Slip("size-too-often", say("there is one division by {} too many", size), right / size)


def _takes_part(size: Expr, subject: Basic, right: Expr) -> bool:
    """Whether the question or its answer has this size in it, as a name or as a divisor."""
    if not size.is_Integer:
        return right.has(size) or unfold(subject).has(size)
    divisors = (number.q for number in Tuple(right, unfold(subject)).atoms(Rational))
    return size > 1 and any(divisor % size == 0 for divisor in divisors)


def _with_one_swap(right: Expr, meant: Expr, used: Expr) -> Iterator[Expr]:
    """`used` in place of `meant`: as a divisor, as a multiplier, or wherever it stands."""
    yield right * meant / used
    if meant in Mul.make_args(right):
        yield right * used / meant
    if not meant.is_number:
        yield rewrite(right, lambda node: used if node == meant else node)


def _other_arithmetic(right: Expr) -> Iterator[Slip]:
    for name in sorted(free_names(right), key=str):
        if type(name) is Symbol and right.has(name**2):
            yield Slip(
                "square-dropped",
                say("{} was used in place of {}", name, name**2),
                substitute(right, {name: sqrt(name)}),
            )
    yield Slip("sign", "the sign is wrong", -right)
    if right is not S.Zero and not isinstance(right, Tuple):
        yield Slip("reciprocal", "this is the reciprocal of the answer", 1 / right)
