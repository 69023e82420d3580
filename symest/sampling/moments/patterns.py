"""Products of sums in general: multiply out, and sort the terms by which subscripts coincide."""

from collections.abc import Iterator
from functools import cache
from itertools import combinations, product
from math import factorial, prod
from typing import TYPE_CHECKING

from sympy import Expr, Indexed, Mul, Sum, default_sort_key
from sympy.utilities.iterables import multiset_partitions

from symest.algebra.expr.binders import substitute
from symest.algebra.expr.writing import write_out
from symest.algebra.normal_form import cases
from symest.algebra.normal_form.forms import Form
from symest.algebra.normal_form.indices import Index
from symest.algebra.normal_form.sums import summed
from symest.errors import TooLarge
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
    term, indices = _opened(ring, monomial)
    mean = _mean_of_term(ring, term)
    for index in reversed(indices):
        mean = summed(ring, mean, index, ring.form(index.low), ring.form(index.high))
    return mean


@cache
def patterns(count: int) -> tuple[Pattern, ...]:
    return tuple(tuple(map(tuple, blocks)) for blocks in multiset_partitions(count)) if count else ((),)


def moebius(merged: int) -> int:
    """The weight, in inclusion and exclusion, of letting this many distinct subscripts fall together."""
    return (-1) ** (merged - 1) * factorial(merged - 1)


def _opened(ring: "MomentRing", monomial: "Monomial") -> tuple[Expr, list[Index]]:
    """The general term of the product, with an index of its own for each sum."""
    atoms = [ring.atoms[position] for position, _ in monomial]
    factors: list[Expr] = []
    indices: list[Index] = []
    for atom, (_, power) in zip(atoms, monomial, strict=True):
        if not isinstance(atom, Sum):
            factors.append(atom**power)
            continue
        for _ in range(power):
            renamed: dict[Expr, Expr] = {}
            for name, *ends in reversed(atom.args[1:]):
                renamed[name] = Index.over(*(substitute(end, renamed) for end in ends), *atoms, *indices)
                indices.append(renamed[name])
            factors.append(substitute(atom.args[0], renamed))
    return Mul(*factors), indices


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
    if len(subscripts) > MAX_SUBSCRIPTS:
        raise TooLarge(
            f"a product of {len(subscripts)} draws has too many ways to coincide; the limit is {MAX_SUBSCRIPTS}"
        )

    @cache
    def when_exactly(pattern: Pattern) -> Form:
        first = {subscripts[k]: subscripts[block[0]] for block in pattern for k in block}
        return ring.draws.expectation(ring.form(substitute(term, {d: d.base[first[d.indices[0]]] for d in draws})))

    terms = []
    for pattern in patterns(len(subscripts)):
        if any(equal[pair].is_zero for block in pattern for pair in combinations(block, 2)):
            continue
        addition = ring.total(when_exactly(finer) * weight for finer, weight in _refinements(pattern))
        moved = {subscripts[k]: subscripts[block[0]] for block in pattern for k in block[1:] if subscripts[k].is_Symbol}
        addition = ring.put(addition, {name: to for name, to in moved.items() if not _is_size(name, draws)})
        terms.append(addition * ring.product(equal[block[0], k] for block in pattern for k in block[1:]))
    return ring.total(terms)


def _is_size(name: Expr, draws: list[Indexed]) -> bool:
    return any(draw.base.label.size == name for draw in draws)


def _refinements(pattern: Pattern) -> Iterator[tuple[Pattern, int]]:
    for splits in product(*(patterns(len(block)) for block in pattern)):
        blocks = (tuple(block[k] for k in part) for block, split in zip(pattern, splits, strict=True) for part in split)
        yield tuple(sorted(blocks)), prod(moebius(len(split)) for split in splits)
