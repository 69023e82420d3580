"""The joint table of several sums of the draws, from a generating function.

The sums of one draw form a point of a lattice. In a reduced basis of that lattice the points fill a small box, which
is packed into one exponent. The generating function is then a polynomial in one variable, dense or sparse.
"""

from collections.abc import Hashable, Sequence
from functools import reduce
from math import comb, gcd, log2, prod
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq_mat, fmpz, fmpz_mat, fmpz_mpoly_ctx, fmpz_poly
from sympy import Add, Expr, S

from symest.progress import report
from symest.sampling.finite.budget import MAX_BYTES, SYMBOLIC_SECONDS, Budget, capped, choices
from symest.sampling.finite.columns import Column, Ratios, column_of, joined, masked, unmasked
from symest.sampling.finite.integers import (
    Groups,
    Ints,
    array,
    floor_divide,
    from_bytes,
    narrowed,
    plus,
    times,
    widened,
)
from symest.sampling.finite.powers import dense_polynomial, dense_power, over_multisets
from symest.sampling.finite.urns import Urn


class UrnDraws(NamedTuple):
    """`size` draws from one urn."""

    urn: Urn
    size: int


class ExponentDraws(NamedTuple):
    """`size` draws of the different, increasing `exponents`."""

    exponents: list[int]
    weights: list[int]
    size: int


def table_of_sums(draws: Sequence[UrnDraws], replace: bool, budget: Budget) -> Urn:
    """The total of each column over all the draws; an urn that lacks one adds 0.

    Without replacement they come from a single urn.
    """
    keys = dict.fromkeys(key for urn, _ in draws for key in urn.columns)
    parts = {key: _Parts(joined([urn.columns.get(key) or _zeros(urn) for urn, _ in draws])) for key in keys}
    points = [coordinate for part in parts.values() for coordinate in part.coordinates]
    sums, weights, total = _sums_of_points(points, draws, replace, budget)
    remaining = iter(sums)
    columns: dict[Hashable, Column] = {
        key: part.rebuilt([next(remaining) for _ in part.coordinates], budget) for key, part in parts.items()
    }
    return Urn(columns, weights, total)


def _zeros(urn: Urn) -> Ratios:
    return Ratios(np.zeros(len(urn), np.int64))


class _Parts:
    """A column as whole multiples of a few `units`, such as 1/2, sqrt(2) and a, with a count of undefined terms."""

    def __init__(self, column: Column) -> None:
        column, undefined = unmasked(column)
        multiples: dict[Expr, Any] = {S.One: column}
        if not isinstance(column, Ratios):
            terms = [value.as_coefficients_dict() for value in column.values()]
            units = dict.fromkeys(unit for term in terms for unit in term)
            multiples = {unit: column_of([S(term.get(unit, 0)) for term in terms]) for unit in units}
        whole = {unit: ratios.over_one_bottom() for unit, ratios in multiples.items()}
        self.units = [unit / ratios.bottom for unit, ratios in whole.items()]
        self.coordinates = [ratios.top for ratios in whole.values()]
        if np.any(undefined):
            self.coordinates.append(undefined.astype(np.int64))

    def rebuilt(self, sums: list[Ints], budget: Budget) -> Column:
        sums, undefined = sums[: len(self.units)], sums[-1] > 0 if len(sums) > len(self.units) else False
        if len(sums) == 1 and self.units[0].is_Rational:
            return masked(Ratios(sums[0], self.units[0].q), undefined)
        groups = Groups(sums, len(sums[0]))
        budget.spend(groups.count * len(sums) * SYMBOLIC_SECONDS / 2, groups.count)
        rows = zip(*(total[groups.examples()].tolist() for total in sums), strict=True)
        values = [Add(*(count * unit for count, unit in zip(row, self.units, strict=True) if count)) for row in rows]
        return masked(column_of(values).take(groups.number), undefined)


def _sums_of_points(
    points: list[Ints], draws: Sequence[UrnDraws], replace: bool, budget: Budget
) -> tuple[list[Ints], Ints, int]:
    sizes = [len(urn) for urn, _ in draws]
    starts = np.cumsum([0, *sizes[:-1]])
    steps, basis = _reduced([plus(point, -np.repeat(point[starts], sizes)) for point in points])
    ends = [_extreme_totals(np.split(step, starts[1:]), draws, replace) for step in steps]
    widths = [high - low + 1 for low, high in ends]
    places = [prod(widths[:k]) for k in range(len(widths))]
    packed = reduce(plus, map(times, steps, places), np.zeros(sum(sizes), np.int64))
    powers = [
        _powers(keys, urn.weights, count)
        for keys, (urn, count) in zip(np.split(packed, starts[1:]), draws, strict=True)
    ]
    exponents, weights, total = _independent(powers, draws, budget) if replace else _dealt(powers[0], budget)
    exponents = plus(exponents, -sum(low * place for (low, _), place in zip(ends, places, strict=True)))
    origins = [
        sum(int(point[start]) * count for start, (_, count) in zip(starts, draws, strict=True)) for point in points
    ]
    sums = [np.repeat(array([origin]), len(weights)) for origin in origins]
    for axis, ((low, _), width, vector) in enumerate(zip(ends, widths, basis, strict=True), 1):
        step = exponents
        if axis < len(widths):
            exponents = floor_divide(step, width)
            step = plus(step, times(exponents, -width))
        step = plus(narrowed(step), low)
        sums = [plus(total, times(step, entry)) if entry else total for total, entry in zip(sums, vector, strict=True)]
    return sums, weights, total


def _reduced(points: list[Ints]) -> tuple[list[Ints], list[list[int]]]:
    """Short whole coordinates for the points, and the basis of their lattice that they refer to."""
    if len(points) == 1:
        divisor = gcd(*points[0].tolist())
        return ([narrowed(floor_divide(points[0], divisor))], [[divisor]]) if divisor else ([], [])
    rest = np.stack(list(map(widened, points)), axis=1)
    basis: list[list[Any]] = []
    for start in range(0, len(rest), 50):
        basis = [row for row in fmpz_mat(basis + rest[start : start + 50].tolist()).hnf().tolist() if any(row)]
    if not basis:
        return [], []
    steps = []
    for vector in _objects(fmpz_mat(basis)):
        pivot = np.flatnonzero(vector)[0]
        steps.append(rest[:, pivot] // vector[pivot])
        rest = rest - np.outer(steps[-1], vector)
    change = fmpz_mat([(step * len(step) - step.sum()).tolist() for step in steps]).lll(True)[1]
    inverse = fmpq_mat(change).inv().numer_denom()[0]
    return list(map(narrowed, _objects(change).dot(steps))), _objects(inverse.transpose() * fmpz_mat(basis)).tolist()


def _objects(matrix: fmpz_mat) -> Ints:
    return np.array([list(map(int, row)) for row in matrix.tolist()], object)


def _extreme_totals(steps: list[Ints], draws: Sequence[UrnDraws], replace: bool) -> tuple[int, int]:
    if replace:
        ends = [
            (int(step.min()) * count, int(step.max()) * count) for step, (_, count) in zip(steps, draws, strict=True)
        ]
        return sum(low for low, _ in ends), sum(high for _, high in ends)
    urn, count = draws[0]
    return _least_totals(_powers(steps[0], urn.weights, count))[-1], -_least_totals(
        _powers(-steps[0], urn.weights, count)
    )[-1]


def _powers(exponents: Ints, weights: Ints, count: int) -> ExponentDraws:
    groups = Groups([exponents], len(exponents))
    return ExponentDraws(exponents[groups.examples()].tolist(), list(map(int, groups.totals(weights))), count)


def _least_totals(powers: ExponentDraws) -> list[int]:
    """The totals of the 0, 1, ..., count smallest members."""
    totals = [0]
    for exponent, members in zip(powers.exponents, powers.weights, strict=True):
        for _ in range(min(members, powers.size + 1 - len(totals))):
            totals.append(totals[-1] + exponent)
    return totals


def _independent(powers: list[ExponentDraws], draws: Sequence[UrnDraws], budget: Budget) -> tuple[Ints, Ints, int]:
    """The product of the powers of each urn's generating function."""
    span = capped(1 + sum((exponents[-1] - exponents[0]) * count for exponents, _, count in powers))
    multisets = (choices(len(exponents) + count - 1, count) for exponents, _, count in powers)
    terms = min(span, reduce(lambda left, right: capped(left * right), multisets))
    bits = sum(log2(sum(weights)) * count for _, weights, count in powers)
    kinds = sum(len(exponents) for exponents, _, _ in powers)
    dense = span * (1.5e-7 + bits * 4e-9 * log2(len(powers) + 1)), span * (60 + bits)
    sparse = terms * (5e-7 + kinds * (4e-8 + bits * 2e-10)), terms * (250 + bits / 2)
    if len(powers) > 1:  # products of long polynomials cost far more than the recurrence for a power
        sparse = sparse[0] * min(terms, max(count for _, _, count in powers)), sparse[1]
    seconds, memory = min(dense, sparse, key=lambda cost: (cost[1] > MAX_BYTES, cost[0]))
    budget.spend(seconds, terms, memory)
    if (seconds, memory) == dense and len(powers) == 1 and (power := dense_power(*powers[0])):
        exponents, weights = power
    elif (seconds, memory) == dense:
        # Long weights stay FLINT's until the rows have merged, since converting them costs more than finding them.
        coefficients = _product([dense_polynomial(*part[:2]) ** part.size for part in powers]).coeffs()
        weights = np.fromiter(map(int, coefficients), np.int64) if bits < 61 else np.fromiter(coefficients, object)
        exponents = np.flatnonzero(weights)
        weights = weights[exponents]
    elif len(powers) == 1 and terms < span < 2**61 and bits < 61:
        exponents, weights = over_multisets(*powers[0])
    else:
        ring = fmpz_mpoly_ctx.get(("z",))
        shifted = ({(e - part.exponents[0],): w for e, w in zip(*part[:2], strict=True)} for part in powers)
        factors = [
            ring.from_dict(dict(terms.items())) ** part.size for terms, part in zip(shifted, powers, strict=True)
        ]
        exponents, weights = _terms(reduce(lambda left, right: left * right, factors))
    least = sum(part.exponents[0] * part.size for part in powers)
    return plus(exponents, least), weights, prod(urn.total**count for urn, count in draws)


def _product(factors: list[fmpz_poly]) -> fmpz_poly:
    half = len(factors) // 2
    return _product(factors[:half]) * _product(factors[half:]) if half else factors[0]


def _terms(polynomial: Any) -> tuple[Ints, Ints]:
    return array(int(exponent) for (exponent,) in polynomial.monoms()), array(map(int, polynomial.coeffs()))


def _dealt(powers: ExponentDraws, budget: Budget) -> tuple[Ints, Ints, int]:
    """The counts of the subsets of each size by their total, found by taking in one value at a time."""
    exponents, members, count = powers
    size, least = sum(members), _least_totals(powers)
    span = capped(
        1 - _least_totals(ExponentDraws([-e for e in reversed(exponents)], members[::-1], count))[-1] - least[-1]
    )
    terms = min(span, choices(size, count), choices(len(members) + count - 1, count))
    window = min(count, size - count) + 1
    additions = sum(min(many, count) for many in members) * window
    budget.spend(additions * 1e-6, additions)
    total = comb(size, count)
    width = total.bit_length() // 8 + 1
    dense = additions * span * width * 2e-10 + span * 1e-7, span * (width * (window / 2 + 4) + 20)
    sparse = terms * (5e-7 + additions / window * 1.5e-7), terms * (250 + width * 8)
    seconds, memory = min(dense, sparse, key=lambda cost: (cost[1] > MAX_BYTES, cost[0]))
    budget.spend(seconds, terms, memory)
    if (seconds, memory) == dense:
        # A polynomial is one long integer, with `width` bytes to a coefficient.
        packed = _subsets(powers, least, fmpz(1), lambda value, places: value << places * width * 8)
        found, weights = _unpacked(int(packed), width)
    else:
        ring = fmpz_mpoly_ctx.get(("z",))
        found, weights = _terms(
            _subsets(powers, least, ring.constant(1), lambda value, places: value * ring.gen(0) ** places)
        )
    return plus(found, least[-1]), weights, total


def _subsets(powers: ExponentDraws, least: list[int], one: Any, shifted: Any) -> Any:
    """`ways[k]` is the generating function of the subsets of size k so far, by their excess over `least[k]`."""
    exponents, members, count = powers
    ways, left = {0: one}, sum(members)
    for done, (exponent, many) in enumerate(zip(exponents, members, strict=True)):
        report("counting samples", done, len(members))
        left -= many
        fewest, most = min(ways), max(ways)
        for size in range(min(most + many, count), max(count - left, fewest + 1) - 1, -1):
            for before in range(max(size - many, fewest), min(size - 1, most) + 1):
                more = ways[before] if many == 1 else ways[before] * comb(many, size - before)
                more = shifted(more, least[before] + (size - before) * exponent - least[size])
                ways[size] = ways[size] + more if size in ways else more
        for size in range(fewest, count - left):
            ways.pop(size, None)
    return ways[count]


def _unpacked(packed: int, width: int) -> tuple[Ints, Ints]:
    rows = -(-packed.bit_length() // (8 * width))
    digits = np.frombuffer(packed.to_bytes(rows * width, "little"), np.uint8).reshape(rows, width)
    found = np.flatnonzero(digits.view(f"S{width}") != b"")
    if width >= 8:
        return found, from_bytes(digits[found, ::-1])
    words = np.zeros((len(found), 8), np.uint8)
    words[:, :width] = digits[found]
    return found, words.view("<i8")[:, 0]
