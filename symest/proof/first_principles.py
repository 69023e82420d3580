"""The standard rules for moments, proved from their definitions. Quoting a rule is no proof of that rule."""

from itertools import combinations, product

from sympy import Add, Expr, Mul, Sum

from symest.algebra.expr.binders import bind, fresh_index, outermost, rewrite, substitute
from symest.algebra.matrices.nodes import has_matrices
from symest.algebra.present.indices import with_first_indices
from symest.model.quantities import MSE, Bias, Covariance, Expectation, Variance, has_quantity, is_random
from symest.model.variables import label_of
from symest.results.records import Claim
from symest.results.steps import Step, Text, equations, say
from symest.results.unevaluated import Bracketed, Factors, Raised, Terms, plain

Line = tuple[Expr, Text]
MAX_TERMS = 3
LINEAR = "expectation is linear"


def from_the_definitions(claim: Claim) -> list[Step]:
    """The chain from a variance, a covariance or a mean squared error to the other side; nothing if none reaches it."""
    for moment, other in ((claim.left, claim.right), (claim.right, claim.left)):
        if claim.relation != "=" or not isinstance(moment, Variance | Covariance | MSE) or moment == other:
            continue
        if getattr(moment, "given", None) is not None or has_matrices(moment) or not has_quantity(other):
            continue
        for route in (_bias_and_variance,) if isinstance(moment, MSE) else (_shortcut, _by_deviations, _of_two_sums):
            lines = route(moment)
            if lines and with_first_indices(_spelled(lines[-1][0])) == with_first_indices(_spelled(other)):
                return list(equations(moment, *lines[:-1], (other, lines[-1][1])))
    return []


def _spelled(formula: Expr) -> Expr:
    def standard(node: Expr) -> Expr:
        if isinstance(node, Bias):
            return Expectation(node.args[0]) - node.args[1]
        return node.canonical() if isinstance(node, Covariance) else node

    return rewrite(plain(formula), standard).expand(deep=False, mul=True)


def _deviation(statistic: Expr) -> Expr:
    return Terms(statistic, -Expectation(statistic))


def _product(first: Expr, second: Expr) -> Expr:
    return Raised(first, 2) if first == second else Factors(first, second)


def _times(weight: Expr, term: Expr) -> Expr:
    if weight.could_extract_minus_sign():
        return -_times(-weight, term)
    return term if weight == 1 else Factors(weight, term)


def _total(terms: list[Expr]) -> Expr:
    kept_whole = (Bracketed(term) if isinstance(term, Terms) else term for term in terms)
    return Terms(*kept_whole) if terms[1:] else terms[0]


def _definition(moment: Expr) -> Line:
    name = "variance" if isinstance(moment, Variance) else "covariance"
    return Expectation(_product(_deviation(moment.args[0]), _deviation(moment.args[-1]))), f"the definition of {name}"


def _bias_and_variance(error: Expr) -> list[Line]:
    statistic, target = error.args
    deviation, bias = _deviation(statistic), Terms(Expectation(statistic), -target)
    expanded = Terms(Expectation(Raised(deviation, 2)), Factors(2, bias, Expectation(deviation)), Raised(bias, 2))
    return [
        (Expectation(Raised(Terms(statistic, -target), 2)), "the definition of mean squared error"),
        (
            Expectation(Raised(Terms(Bracketed(deviation), Bracketed(bias)), 2)),
            say("subtracting and adding {}", Expectation(statistic)),
        ),
        (expanded, say("expanding, where {} is a constant", bias)),
        (Terms(Variance(statistic), Raised(bias, 2)), say("since {} = 0", Expectation(deviation))),
        (Variance(statistic) + Bias(statistic, target) ** 2, "the definition of bias"),
    ]


def _shortcut(moment: Expr) -> list[Line]:
    x, y = moment.args[0], moment.args[-1]
    means = _product(Expectation(x), Expectation(y))
    crossed = [Factors(2, Expectation(x), x)] if x == y else [Factors(Expectation(y), x), Factors(Expectation(x), y)]
    return [
        _definition(moment),
        (Expectation(Terms(x * y, *(-term for term in crossed), means)), "multiplying out"),
        (Terms(Expectation(x * y), -Factors(2, means), means), f"{LINEAR}, and a mean is a constant"),
        (Expectation(x * y) - plain(means), "collecting terms"),
    ]


def _linear_terms(statistic: Expr) -> list[tuple[Expr, Expr]]:
    """Each variable of a short linear combination with its weight; nothing for any other statistic."""
    terms = []
    for term in filter(is_random, statistic.as_ordered_terms()):
        variable = Mul(*filter(is_random, Mul.make_args(term)))
        if label_of(variable) is None:
            return []
        terms.append((term / variable, variable))
    return terms if len(terms) <= MAX_TERMS else []


def _of_two_sums(moment: Expr) -> list[Line]:
    sides = (moment.args[0], moment.args[-1])
    if not all(isinstance(side, Sum) and label_of(side.args[0]) is not None for side in sides):
        return []
    (x, first), (y, (index, *ends)) = map(outermost, sides)
    second = (fresh_index(first[0], *sides), *ends)
    y = substitute(y, {index: second[0]})
    totals = Factors(bind(Sum, _deviation(x), first), bind(Sum, _deviation(y), second))
    crossed = Expectation(Factors(_deviation(x), _deviation(y)))
    return [
        _definition(moment),
        (Expectation(totals), LINEAR),
        (bind(Sum, bind(Sum, crossed, second), first), "multiplying out, and using linearity again"),
        (bind(Sum, bind(Sum, Covariance(x, y), second), first), "the definition of covariance"),
    ]


def _by_deviations(moment: Expr) -> list[Line]:
    first, second = (_linear_terms(side) for side in (moment.args[0], moment.args[-1]))
    if not first or not second:
        return []
    if isinstance(moment, Variance):
        pairs = [(a * a, x, x) for a, x in first] + [(2 * a * b, x, y) for (a, x), (b, y) in combinations(first, 2)]
    else:
        pairs = [(a * b, x, y) for (a, x), (b, y) in product(first, second)]
    sides = (_total([_times(weight, _deviation(x)) for weight, x in side]) for side in (first, second))
    averaged = [_times(weight, Expectation(_product(_deviation(x), _deviation(y)))) for weight, x, y in pairs]
    return [
        _definition(moment),
        (Expectation(_product(*sides)), LINEAR),
        (_total(averaged), "multiplying out, and using linearity again" if pairs[1:] else "constant factors come out"),
        (Add(*(weight * Covariance(x, y).canonical() for weight, x, y in pairs)), "by the definitions"),
    ]
