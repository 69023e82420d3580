"""Sums over the pairs of a sample, whose moments need only three draws (Hoeffding)."""

from collections.abc import Iterator
from itertools import combinations

from sympy import Add, Dummy, Expr, Mul, Sum, Symbol, binomial

from symest.algebra.expr.binders import mentions, outermost, substitute, sum_over
from symest.algebra.expr.conditions import Indicator
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.polynomials.coefficients import linear
from symest.algebra.present.tidy import tidy
from symest.model.quantities import Covariance, Expectation, Variance
from symest.model.variables import Variable, draws_in, variables_in
from symest.results.records import Question, Result
from symest.results.steps import Remark, Step, equations, say
from symest.results.unevaluated import Factors, Terms
from symest.sampling.laws.atoms import random_atoms

_COUNTED = (
    "The variance of a sum is that of each term, plus twice the covariance of each two terms. There are {} terms, one "
    "for each pair of draws. Two terms that share no draw are independent. Two that share one involve three draws, "
    "and each of the {} sets of three draws gives the three covariances above."
)


def over_pairs(question: Question) -> Result | None:
    """The mean or the variance of a multiple of the sum of h(X_i, X_j) over i < j."""
    quantity = question.quantity
    if not isinstance(quantity, Expectation | Variance) or quantity.given is not None:
        return None
    atoms, variables = random_atoms(quantity.statistic), variables_in(quantity)
    if len(atoms) != 1 or len(variables) != 1 or (line := linear(quantity.statistic, atoms[0])) is None:
        return None
    (variable,), (shift, scale) = variables, line
    if not variable.iid or (found := _kernel(atoms[0], variable)) is None:
        return None
    (kernel, first, second), n = found, variable.shape[0]
    three = Variable(variable.name, variable.law, 3) if n != 3 else variable

    def term(a: int, b: int) -> Expr:
        return substitute(kernel, {variable.draw(first): three.draw(a), variable.draw(second): three.draw(b)})

    pairs, triples = n * (n - 1) / 2, n * (n - 1) * (n - 2) / 6
    if isinstance(quantity, Expectation):
        terms, reason = [(scale * pairs, Expectation(term(1, 2)))], "each pair has the same mean"
    else:
        overlapping = combinations([term(1, 2), term(1, 3), term(2, 3)], 2)
        terms = [(scale**2 * pairs, Variance(term(1, 2)))]
        terms += [(2 * scale**2 * triples, Covariance(*two)) for two in overlapping]
        shift, reason = 0, "the variance of a sum"
    results = [question.ask(moment) for _, moment in terms]
    if any(result.value.has(*INFINITIES) for result in results):
        return None
    filled = [(count, result.value) for (count, _), result in zip(terms, results, strict=True)]
    value = tidy(Add(shift, *(count * moment for count, moment in filled)), question.domain)

    def total(rows: list[tuple[Expr, Expr]]) -> Terms:
        return Terms(*(Factors(*row) for row in rows), *([shift] if shift != 0 else []))

    def explain() -> Iterator[Step]:
        for result in results:
            yield from result.explain()
        if isinstance(quantity, Expectation):
            yield from equations(question.written, (total(terms), reason), (total(filled), ""), (value, ""))
            return
        counts = scale**2 * binomial(n, 2, evaluate=False), 2 * scale**2 * binomial(n, 3, evaluate=False)
        yield Remark(say(_COUNTED, binomial(n, 2, evaluate=False), binomial(n, 3, evaluate=False)))
        general, numbers = (
            Terms(Factors(own[0], rows[0][1]), Factors(own[1], Terms(*(moment for _, moment in rows[1:]))))
            for own, rows in ((counts, terms), ((terms[0][0], terms[1][0]), filled))
        )
        yield from equations(question.written, (general, reason), (numbers, "substituting"), (value, ""))

    return Result.resting_on(results, value, explain)


def _kernel(atom: Expr, variable: Variable) -> tuple[Expr, Symbol, Symbol] | None:
    """The term of a sum over all pairs, with its smaller and its larger subscript."""
    if not isinstance(atom, Sum) or variable.size is None or not isinstance(inner := outermost(atom)[0], Sum):
        return None
    (outer, start, stop), (term, (index, low, high)), n = outermost(atom)[1], outermost(inner), variable.size
    for smaller, larger in ((index, outer), (outer, index)):
        in_order = Indicator(smaller < larger)
        if (low, high, start, stop) == (1, n, 1, n) and in_order in Mul.make_args(term):
            return _kernel(sum_over(sum_over(term / in_order, smaller, 1, larger - 1), larger, 1, n), variable)
    draws = {variable.draw(index), variable.draw(outer)}
    if draws_in(term) != draws or mentions(substitute(term, dict.fromkeys(draws, Dummy())), [index, outer]):
        return None
    if (low, high, stop) == (1, outer - 1, n) and start in (1, 2):
        return term, index, outer
    return (term, outer, index) if (low, high, start) == (outer + 1, n, 1) and stop in (n, n - 1) else None
