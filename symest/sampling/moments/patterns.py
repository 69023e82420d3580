"""Products of sums in general: multiply out, and sort the terms by which subscripts coincide."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from itertools import combinations, product
from math import factorial, prod
from typing import TYPE_CHECKING

from sympy import Expr, Indexed, Mul, S, Sum, default_sort_key
from sympy.utilities.iterables import multiset_partitions

from symest.algebra.expr.binders import outermost, substitute
from symest.algebra.expr.writing import write_out
from symest.algebra.normal_form import cases
from symest.algebra.normal_form.forms import Form
from symest.algebra.normal_form.indices import Index
from symest.algebra.normal_form.sums import summed
from symest.errors import TooLarge
from symest.model.quantities import is_random
from symest.model.variables import draws_in, variables_in

if TYPE_CHECKING:
    from symest.sampling.moments.cumulants import Monomial
    from symest.sampling.moments.ring import MomentRing

MAX_SUBSCRIPTS = 8
Pattern = tuple[tuple[int, ...], ...]  # blocks of subscripts that are equal


def by_coincidences(ring: "MomentRing", monomial: "Monomial") -> Form:
    statistic = ring.expr(ring.monomial(monomial))
    if statistic.has(Sum) and any(v.law is not None and v.law.joint for v in variables_in(statistic)):
        written = write_out(statistic)
        if written != statistic:
            return ring.expectation(ring.form(written))
    term, indices = opened(ring, monomial)
    return summed_over(ring, _mean_of_term(ring, term), indices)


@cache
def patterns(count: int) -> tuple[Pattern, ...]:
    return tuple(tuple(map(tuple, blocks)) for blocks in multiset_partitions(count)) if count else ((),)


def moebius(merged: int) -> int:
    """The weight, in inclusion and exclusion, of letting this many distinct subscripts fall together."""
    return (-1) ** (merged - 1) * factorial(merged - 1)


def opened(ring: "MomentRing", monomial: "Monomial") -> tuple[Expr, list[Index]]:
    """The general term of a product of random sums, and an index of its own for each sum, outermost first."""
    atoms = [ring.atoms[position] for position, _ in monomial]
    indices: list[Index] = []

    def general_term(base: Expr, power: Expr) -> Expr:
        if not (isinstance(base, Sum) and is_random(base) and power.is_Integer and power > 0):
            return base**power
        factors = []
        for _ in range(power):
            body, (name, low, high) = outermost(base)
            indices.append(Index.over(low, high, *atoms, *indices))
            term = substitute(body, {name: indices[-1]})
            factors += [general_term(*factor.as_base_exp()) for factor in Mul.make_args(term)]
        return Mul(*factors)

    return Mul(*(general_term(atom, S(power)) for atom, (_, power) in zip(atoms, monomial, strict=True))), indices


def summed_over(ring: "MomentRing", term: Form, indices: list[Index]) -> Form:
    """The sum of `term` over the whole range of each index."""
    for index in reversed(indices):
        term = summed(ring, term, index, ring.form(index.low), ring.form(index.high))
    return term


def over_patterns(
    ring: "MomentRing",
    equal: Mapping[tuple[int, int], Form],
    count: int,
    when_exactly: Callable[[Pattern], Form],
    is_a_product: bool = False,
) -> Iterator[tuple[Pattern, Form, Form]]:
    """Each way in which `count` things may coincide, the indicator that they do, and what that adds to a value.

    `equal` has the indicator for each pair, and `when_exactly` the value where no other things coincide. If that value
    `is_a_product` with one factor for each block, so is what a pattern adds: the factors are the blocks' cumulants.
    """
    if count > MAX_SUBSCRIPTS:
        raise TooLarge(f"a product of {count} draws has too many ways to coincide; the limit is {MAX_SUBSCRIPTS}")
    when_exactly = cache(when_exactly)

    def added_by(pattern: Pattern) -> Form:
        return ring.total(when_exactly(finer) * weight for finer, weight in _refinements(pattern))

    @cache
    def cumulant(block: tuple[int, ...]) -> Form:
        first, *rest = block
        smaller = (with_first for size in range(len(rest)) for with_first in combinations(rest, size))
        lower = ((cumulant((first, *part)), tuple(k for k in rest if k not in part)) for part in smaller)
        products = [own * when_exactly((others,)) for own, others in lower if not own.is_zero]
        return when_exactly((block,)) - ring.total(products)

    for pattern in patterns(count):
        if any(equal[pair].is_zero for block in pattern for pair in combinations(block, 2)):
            continue
        parts = list(map(cumulant, pattern)) if is_a_product else [added_by(pattern)]
        if not any(part.is_zero for part in parts):
            indicator = ring.product(equal[block[0], k] for block in pattern for k in block[1:])
            yield pattern, indicator, ring.product(parts)


def _mean_of_term(ring: "MomentRing", term: Expr) -> Form:
    """The sum, over patterns, of [the subscripts of each block are equal] times what that adds to the mean."""
    draws = [draw for draw in draws_in(term) if isinstance(draw, Indexed)]
    # A block is named by its first subscript, so the fixed ones come first.
    subscripts = sorted(
        {draw.indices[0] for draw in draws}, key=lambda k: (k.is_Symbol, isinstance(k, Index), default_sort_key(k))
    )
    equal = {
        (a, b): cases.vanishes(ring, ring.form(subscripts[a] - subscripts[b]))
        for a, b in combinations(range(len(subscripts)), 2)
    }
    if all(chance.is_zero for chance in equal.values()):
        return ring.draws.expectation(ring.form(term))

    def when_exactly(pattern: Pattern) -> Form:
        first = {subscripts[k]: subscripts[block[0]] for block in pattern for k in block}
        return ring.draws.expectation(ring.form(substitute(term, {d: d.base[first[d.indices[0]]] for d in draws})))

    terms = []
    for pattern, indicator, addition in over_patterns(ring, equal, len(subscripts), when_exactly):
        moved = {subscripts[k]: subscripts[block[0]] for block in pattern for k in block[1:] if subscripts[k].is_Symbol}
        terms.append(indicator * ring.put(addition, {k: to for k, to in moved.items() if not _is_size(k, draws)}))
    return ring.total(terms)


def _is_size(name: Expr, draws: list[Indexed]) -> bool:
    return any(draw.base.label.size == name for draw in draws)


def _refinements(pattern: Pattern) -> Iterator[tuple[Pattern, int]]:
    for splits in product(*(patterns(len(block)) for block in pattern)):
        blocks = (tuple(block[k] for k in part) for block, split in zip(pattern, splits, strict=True) for part in split)
        yield tuple(sorted(blocks)), prod(moebius(len(split)) for split in splits)
