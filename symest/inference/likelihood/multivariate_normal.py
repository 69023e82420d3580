"""The MLE in a multivariate normal sample whose covariances are all free, and whose means are all free or all known."""

from collections.abc import Iterator
from itertools import combinations

from sympy import Dummy, Expr, ImmutableMatrix, Mul, Symbol, sqrt

from symest.algebra.expr.binders import free_names, fresh_index, mentions, substitute, sum_over
from symest.algebra.signs.domain import Domain
from symest.inference.linear.design import hat
from symest.model.families.multivariate import MultivariateNormal
from symest.model.quantities import MLE
from symest.model.variables import POSITION, Variable
from symest.results.records import Question, Result
from symest.results.steps import Equation, Remark, Step


def by_sample_covariances(question: Question) -> Result | None:
    """The sample means and covariances, with divisor n, carried over to the parameters by invariance."""
    quantity, unknowns = question.quantity, question.quantity.unknowns()
    first = quantity.samples[0]
    if not isinstance(quantity, MLE) or not isinstance(first, Variable) or len(first.shape) != 1:
        return None
    law, (n,) = first.joint_law, first.shape
    if not isinstance(law, MultivariateNormal) or set(quantity.samples) != set(first.components):
        return None
    is_restricted = any(mentions(fact.statement, unknowns) for fact in question.context.facts)
    free_means = len(unknowns.intersection(law.means)) == law.dimension
    if first.varies or first.parents or is_restricted or question.context.data:
        return None
    if (mentions(law.means, unknowns) and not free_means) or mentions(law.covariance, unknowns & free_names(law.means)):
        return None

    index = fresh_index(first.draw())
    sample_means = [sum_over(part.draw(index), index, 1, n) / n for part in first.components]
    centres = sample_means if free_means else law.means
    gaps = [part.draw() - centre for part, centre in zip(first.components, centres, strict=True)]
    # Names stand for the sums of products while the formulas are tidied, so that the sums stay whole.
    names = {frozenset([a, b]): Dummy(positive=a == b or None) for a in gaps for b in gaps}
    sums = {names[frozenset([a, b])]: sum_over(a * b, POSITION, 1, n) for a in gaps for b in gaps}
    products = ImmutableMatrix([[names[frozenset([a, b])] for b in gaps] for a in gaps])
    size = Dummy(positive=True)
    if (found := _from_covariances(law.covariance, products / size, unknowns, question.domain)) is None:
        return None
    found = dict(zip(law.means, sample_means, strict=True)) | found if free_means else found
    sums[size] = n

    def explain() -> Iterator[Step]:
        if free_means:
            yield Remark("Whatever the covariance matrix is, the sample means make the quadratic form least.")
        yield Remark(
            "The likelihood is greatest where the covariance matrix is the mean product of the deviations. "
            "The parameters follow by invariance."
        )
        yield from (Equation(hat(name), substitute(value, sums), role="definition") for name, value in found.items())

    least = law.dimension + 1 if free_means else law.dimension
    value = substitute(substitute(quantity.target, found), sums)
    return Result(value, (n >= least,), explain, generic=(substitute(products.det(), sums) > 0,))


def _from_covariances(
    stated: ImmutableMatrix, estimated: ImmutableMatrix, unknowns: frozenset[Symbol], domain: Domain
) -> dict[Symbol, Expr] | None:
    """Each unknown from the one entry that brings it in; None unless every entry brings in one of its own."""
    found: dict[Symbol, Expr] = {}
    places = range(stated.rows)
    for place in (*((k, k) for k in places), *combinations(places, 2)):
        entry = stated[place]
        if len(new := (free_names(entry) & unknowns) - found.keys()) != 1:
            return None
        (name,) = new
        scales = [factor for factor in Mul.make_args(entry) if factor != name]
        if entry == name**2 and place[0] == place[1] and domain.is_positive(name):
            found[name] = sqrt(estimated[place])
        elif all(not mentions(scale, new) and domain.is_positive(scale) for scale in scales):
            found[name] = estimated[place] / substitute(Mul(*scales), found)
        else:
            return None
    return found
