"""Standard bounds on one atom in terms of simpler ones: Jensen's, those between the means, and a few more."""

from collections.abc import Iterator
from typing import NamedTuple

from sympy import Abs, Add, Expr, Indexed, Mul, Pow, Product, S, Sum, Tuple, exp, log

from symest.algebra.expr.binders import free_names, substitute, sum_over
from symest.algebra.expr.reductions import Maximum, Median, Minimum, OrderStatistic, Reduction
from symest.algebra.inequalities.averages import Average, PartialSum
from symest.algebra.normal_form.indices import Index
from symest.algebra.normal_form.ring import Ring

BELOW, ABOVE = 1, -1
MAX_LAG = 4


class OneSidedBound(NamedTuple):
    """`value` lies on this `side` of the atom."""

    value: Expr
    side: int
    reason: str


def estimates(ring: Ring, atom: Expr, averages: list[Average], others: list[Expr]) -> Iterator[OneSidedBound]:
    """The standard bounds on an atom. `others` are the atoms beside it, which a useful bound is made of.

    >>> from symest.algebra.signs.domain import Domain
    >>> [bound[:2] for bound in estimates(Ring(Domain()), exp(p), [], [])]
    [(p + 1, 1)]
    """
    for average in averages:
        if (term := average.term(atom)) is not None and average.value(ring, term).as_atom() == atom:
            yield from _by_convexity(ring, average, term)
            yield from _by_range(ring, average, term, others)
    if isinstance(atom, Reduction):
        yield from _of_order(ring, atom, others)
    elif isinstance(atom, Sum) and len(atom.args) == 2 and not atom.args[1].has(S.Infinity):
        yield from _of_neighbours(ring, atom)
        yield from _of_distances(ring, atom, others)
    elif isinstance(atom, exp):
        yield OneSidedBound(1 + atom.args[0], BELOW, "the exponential lies above its tangent")
    elif isinstance(atom, log):
        yield OneSidedBound(atom.args[0] - 1, ABOVE, "the logarithm lies below its tangent")
        yield OneSidedBound(1 - 1 / atom.args[0], BELOW, "the logarithm of the reciprocal lies below its tangent")
    elif isinstance(atom, Product):
        yield from _of_product(ring, atom, S.One)
    elif isinstance(atom, Pow) and isinstance(atom.base, Product):
        yield from _of_product(ring, atom.base, atom.exp)
    elif isinstance(atom, Pow) and ring.domain.is_nonnegative(atom.base) and ring.domain.is_nonnegative(atom.exp - 1):
        yield OneSidedBound(1 + atom.exp * (atom.base - 1), BELOW, "Bernoulli's inequality")
    elif isinstance(atom, Pow) and ring.domain.is_positive(atom.base) and ring.domain.is_nonnegative(atom.exp):
        yield OneSidedBound(1 + atom.exp * (1 - 1 / atom.base), BELOW, "Bernoulli's inequality")


def _by_convexity(ring: Ring, average: Average, term: Expr) -> Iterator[OneSidedBound]:
    size = average.of(S.One)
    if (shape := _curvature(ring, term)) is None or not ring.domain.is_positive(size):
        return
    inside, side = shape
    value = size * substitute(term, {inside: average.of(inside) / size})
    reason = f"Jensen's inequality for a {'convex' if side == BELOW else 'concave'} function"
    yield OneSidedBound(value, side, "the triangle inequality" if isinstance(term, Abs) else reason)


def _curvature(ring: Ring, term: Expr) -> tuple[Expr, int] | None:
    """The argument of a function that is convex or concave over its range, and the side that a tangent is on."""
    domain = ring.domain
    if isinstance(term, Abs | exp | log):
        return term.args[0], ABOVE if isinstance(term, log) else BELOW
    if isinstance(term, Pow) and (domain.is_nonnegative(term.base) or (term.exp.is_even and term.exp > 0)):
        bend = domain.sign(term.exp * (term.exp - 1))
        return (term.base, bend) if bend and term.exp.is_number else None
    factors = Mul.make_args(term)
    inside = next((factor for factor in factors if term == factor * log(factor)), None)
    return None if inside is None else (inside, BELOW)


def _by_range(ring: Ring, average: Average, term: Expr, others: list[Expr]) -> Iterator[OneSidedBound]:
    """What follows from where the terms lie."""
    base, power = term.as_base_exp()
    lows, highs = _ends(ring, average, base, others) if power == 2 else ([], [])
    if lows and highs:
        value = (lows[-1] + highs[-1]) * average.of(base) - lows[-1] * highs[-1] * average.of(S.One)
        yield OneSidedBound(
            value, ABOVE, "a term's distances from the two ends of its range have a product of at least 0"
        )
    first = 1 if ring.domain.is_nonnegative(base) else 2
    factors = [base**first, base ** (power - first)] if power.is_Integer and power > first else Mul.make_args(term)
    if isinstance(average, PartialSum) and len(factors) > 1 and all(map(ring.domain.is_nonnegative, factors)):
        yield OneSidedBound(
            Mul(*map(average.of, factors)), ABOVE, "the product has these terms and more, none negative"
        )


def _ends(ring: Ring, average: Average, term: Expr, others: list[Expr]) -> tuple[list[Expr], list[Expr]]:
    """Constants below all the terms, and constants above them."""
    lows, highs = ([b.value for b in side if not average.varies(b.value)] for side in ring.domain.bounds(term))
    if isinstance(average, PartialSum) and average.index.low == 1:
        index = average.index
        same = [a for a in others if isinstance(a, Reduction) and (_term_at(a, index), a.size) == (term, index.high)]
        lows += [atom for atom in same if isinstance(atom, Minimum)]
        highs += [atom for atom in same if isinstance(atom, Maximum)]
    return lows, highs


def _of_neighbours(ring: Ring, total: Sum) -> Iterator[OneSidedBound]:
    """A sum of products of terms a few places apart. Those that reach past the last term are left as they are."""
    term, (index, low, high) = total.args
    factors = Mul.make_args(term)
    lag = (
        Abs(factors[0].indices[0] - factors[1].indices[0]) if [f.is_Indexed for f in factors] == [True] * 2 else S.Zero
    )
    if lag.is_Integer and 0 < lag <= MAX_LAG and ring.domain.is_nonnegative(high - low + 1 - lag):
        squares = sum_over(factors[0] ** 2 + factors[1] ** 2, index, low, high - lag) / 2
        rest = Add(*(substitute(term, {index: high - k}) for k in range(lag)))
        for side in (ABOVE, BELOW):
            yield OneSidedBound(
                rest - side * squares, side, "the size of a product is at most the mean of the two squares"
            )


def _of_distances(ring: Ring, total: Sum, others: list[Expr]) -> Iterator[OneSidedBound]:
    """The distances of the terms from any point add up to no less than those from their median."""
    term, (index, low, high) = total.args
    if not isinstance(term, Abs):
        return
    medians = {median for other in others for median in other.atoms(Median)} - total.atoms(Median)
    for median in medians:
        own = _term_at(median, index)
        scale = ring.normal(substitute(term.args[0], {own: own + 1}) - term.args[0])
        point = ring.normal(term.args[0] - scale * own)
        if (low, high) == (1, median.size) and index not in free_names(Tuple(scale, point)):
            least = Abs(scale) * sum_over(Abs(own - median), index, low, high)
            yield OneSidedBound(least, BELOW, "a median minimises the sum of the distances")


def _of_order(ring: Ring, atom: Reduction, others: list[Expr]) -> Iterator[OneSidedBound]:
    limits = atom.args[1]
    if isinstance(atom, Median | OrderStatistic):
        yield OneSidedBound(Minimum(atom.term, limits), BELOW, "no term is less than the least")
        yield OneSidedBound(Maximum(atom.term, limits), ABOVE, "no term is more than the greatest")
    elif isinstance(atom, Maximum | Minimum):
        side = BELOW if isinstance(atom, Maximum) else ABOVE
        yield OneSidedBound(sum_over(atom.term, *limits) / atom.size, side, "a mean lies between the extremes")
        for place in dict.fromkeys(other.indices[0] for other in others if isinstance(other, Indexed)):
            if ring.domain.is_integer(place) and ring.domain.holds((place >= 1) & (place <= atom.size)):
                yield OneSidedBound(_term_at(atom, place), side, "each term lies between the extremes")


def _term_at(reduction: Reduction, place: Expr) -> Expr:
    return substitute(reduction.term, {reduction.index: place})


def _of_product(ring: Ring, product: Product, exponent: Expr) -> Iterator[OneSidedBound]:
    if len(product.args) != 2:
        return
    term, (index, low, high) = product.args
    size, general = high - low + 1, substitute(term, {index: Index.over(low, high, product)})
    if not all(map(ring.domain.is_positive, (size, exponent))) or size.is_infinite:
        return
    if ring.domain.is_nonnegative(general):
        mean = sum_over(term, index, low, high) / size
        yield OneSidedBound(mean ** (size * exponent), ABOVE, "the geometric mean is at most the arithmetic mean")
    if ring.domain.is_positive(general):
        mean = size / sum_over(1 / term, index, low, high)
        yield OneSidedBound(mean ** (size * exponent), BELOW, "the geometric mean is at least the harmonic mean")
