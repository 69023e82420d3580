"""The coefficients of a power of a polynomial, which are the weights of the total of independent draws."""

from functools import reduce
from math import comb, log2

import numpy as np
from flint import fmpz_poly

from symest.sampling.finite.integers import Groups, Ints, from_bytes, is_increasing

# A long integer is held as digits of this many bits in machine words. The spare bits put off the carries.
_DIGIT = 48
_SPARE = 63 - _DIGIT
# The memory for so many rows stays in the cache, and is used again.
_BATCH = 1 << 12


def dense_polynomial(exponents: list[int], weights: list[int]) -> fmpz_poly:
    """The polynomial with these terms, divided by the lowest power."""
    coefficients = [0] * (exponents[-1] - exponents[0] + 1)
    for exponent, weight in zip(exponents, weights, strict=True):
        coefficients[exponent - exponents[0]] = weight
    return fmpz_poly(coefficients)


def dense_power(exponents: list[int], weights: list[int], size: int) -> tuple[Ints, Ints] | None:
    """The totals of `size` draws above the least, with their weights; None where FLINT's power is the quickest way.

    The costs are in nanoseconds for each total.
    """
    bits, span = size * log2(sum(weights)), size * (exponents[-1] - exponents[0]) + 1
    by_flint = 150 + 2.5 * bits
    if size < 3 or span == 1:
        return None
    if len(set(weights)) == 1 and exponents[-1] - exponents[0] == len(exponents) - 1 and by_flint > 400:
        return np.arange(span), np.array(of_equal_weights(len(exponents), weights[0], size), object)
    by_additions = size * len(exponents) * (0.12 * (1 + bits / _DIGIT) + 1500 / span)
    if by_additions < by_flint and sum(weights) < 1 << _SPARE - 1:
        return by_shifted_copies([exponent - exponents[0] for exponent in exponents], weights, size)
    return None


def of_equal_weights(kinds: int, weight: int, size: int) -> list[int]:
    """The coefficients of (weight (1 + z + ... + z^(kinds - 1)))^size, which read the same from either end.

    The power Q meets (1 - z) (1 - z^m) Q' = size (1 - m z^(m - 1) + (m - 1) z^m) Q for m kinds, so each coefficient
    comes from three earlier ones.

    >>> of_equal_weights(3, 1, 2)
    [1, 2, 3, 2, 1]
    """
    degree = size * (kinds - 1)
    found = [0] * kinds + [weight**size]
    for k in range(1, degree // 2 + 1):
        near, far = k - kinds - size * kinds, degree + kinds + 1 - k
        found.append(((size + k - 1) * found[-1] + near * found[k] + far * found[k - 1]) // k)
    half = found[kinds:]
    return half + half[: (degree + 1) // 2][::-1]


def by_shifted_copies(exponents: list[int], weights: list[int], size: int) -> tuple[Ints, Ints]:
    """The terms of the power that are not 0, found a draw at a time. Exponents start at 0, and weights are small.

    >>> [part.tolist() for part in by_shifted_copies([0, 3], [1, 2], 2)]
    [[0, 3, 6], [1, 4, 4]]
    """
    total, span = sum(weights), size * exponents[-1] + 1
    # A row holds the digits of one coefficient, lowest first. No digit is above `bound`.
    digits, bound = np.ones((1, 1), np.int64), 1
    rooms = np.empty((2, span * _digits_in(total**size)), np.int64)
    for drawn in range(size):
        if bound * total >= 1 << 62:
            digits, bound = _carried(digits, total**drawn), 1 << _DIGIT
        rows, width = digits.shape
        following = rooms[drawn % 2, : (rows + exponents[-1]) * width].reshape(-1, width)
        following.fill(0)
        for exponent, weight in zip(exponents, weights, strict=True):
            following[exponent : exponent + rows] += digits if weight == 1 else digits * weight
        digits, bound = following, bound * total
    if total**size < 1 << 62:
        found = np.flatnonzero(digits)
        return found, digits[found, 0]
    found = np.flatnonzero(reduce(np.logical_or, digits.T))
    coefficients = np.empty(len(found), object)
    for start in range(0, len(found), _BATCH):
        words = _carried(digits[found[start : start + _BATCH]], total**size)[:, ::-1].astype(">i8", order="C")
        in_bytes = words.view(np.uint8).reshape(len(words), -1, 8)[..., 8 - _DIGIT // 8 :]
        coefficients[start : start + _BATCH] = from_bytes(in_bytes)
    return found, coefficients


def _digits_in(number: int) -> int:
    return -(-number.bit_length() // _DIGIT)


def _carried(digits: Ints, greatest: int) -> Ints:
    """The same numbers, none above `greatest`, with every digit in range. This may overwrite `digits`."""
    if (more := _digits_in(greatest) - digits.shape[1]) > 0:
        shorter, digits = digits, np.zeros((len(digits), digits.shape[1] + more), np.int64)
        digits[:, :-more] = shorter
    for place in range(digits.shape[1] - 1):
        digits[:, place + 1] += digits[:, place] >> _DIGIT
        digits[:, place] &= (1 << _DIGIT) - 1
    return digits


def over_multisets(exponents: list[int], weights: list[int], size: int) -> tuple[Ints, Ints]:
    """The totals above the least, and their weights, by the multinomial theorem. All must fit in machine words.

    >>> [part.tolist() for part in over_multisets([1, 10], [1, 2], 2)]
    [[0, 9, 18], [1, 4, 4]]
    """
    totals, ways = _multisets([exponent - exponents[0] for exponent in exponents], weights, range(size, size + 1))[0]
    order = np.argsort(totals)
    totals, ways = totals[order], ways[order]
    if is_increasing(totals):
        return totals, ways
    groups = Groups([totals], len(totals))
    return totals[groups.examples()], groups.totals(ways)


def _multisets(exponents: list[int], weights: list[int], sizes: range) -> list[tuple[Ints, Ints]]:
    """For each size, the total and the weight of every multiset. Each is a part from either half of the kinds."""
    if len(exponents) == 1:
        return [(np.array([size * exponents[0]], np.int64), np.array([weights[0] ** size], np.int64)) for size in sizes]
    half = len(exponents) // 2
    first, second = (
        _multisets(exponents[part], weights[part], range(sizes.stop)) for part in (slice(half), slice(half, None))
    )
    found = []
    for size in sizes:
        pairs = list(zip(first[: size + 1], second[size::-1], strict=True))
        totals, ways = np.empty((2, sum(len(left[0]) * len(right[0]) for left, right in pairs)), np.int64)
        start = 0
        for k, (left, right) in enumerate(pairs):
            block = slice(start, start := start + len(left[0]) * len(right[0]))
            np.add(left[0][:, None], right[0], out=totals[block].reshape(len(left[0]), -1))
            np.multiply(left[1][:, None] * comb(size, k), right[1], out=ways[block].reshape(len(left[0]), -1))
        found.append((totals, ways))
    return found
