"""Narrowing a bracket round the zero of a function of balls."""

from collections.abc import Callable

from flint import arb

MAX_DOUBLINGS = 40


def zero_between(function: Callable[[arb], arb], low: arb, high: arb, bits: int) -> arb:
    """A ball that holds the one zero between two points where the function has opposite signs.

    Secant steps, with bisection when they stray. The bracket moves only to a point whose sign is certain.

    >>> zero_between(lambda x: x * x - 2, arb(1), arb(2), 40).str(10, radius=False)
    '1.414213562'
    """
    bracket = [low, high]
    last, values = list(bracket), [function(end) for end in bracket]
    rising, strides = values[0] < values[1], [high - low] * 2
    if not rising and not values[0] > values[1]:
        return low.union(high)

    def visit(point: arb) -> arb:
        value = function(point)
        if (value > 0 or value < 0) and bracket[0] < point < bracket[1]:
            bracket[(value > 0) == rising] = point
        return value

    for _ in range(3 * bits):
        point = (last[1] - values[1].mid() * (last[1] - last[0]) / (values[1].mid() - values[0].mid())).mid()
        tolerance = abs(last[1]) / arb(2) ** (bits + 2)
        settled = abs(point - last[1]) < tolerance
        if not (settled or (bracket[0] < point < bracket[1] and abs(point - last[1]) < strides[0] / 2)):
            point = ((bracket[0] + bracket[1]) / 2).mid()
        strides = [strides[1], abs(point - last[1])]
        last, values = [last[1], point], [values[1], visit(point)]
        if settled or values[1].contains(0):
            margin = (abs(point) or arb(1)) / arb(2) ** bits
            sides = [visit((point + side * margin).mid()) for side in (-1, 1)]
            if bracket[1] - bracket[0] < 4 * margin or any(side.contains(0) for side in sides):
                break
    return bracket[0].union(bracket[1])


def zero_of_increasing(function: Callable[[arb], arb], start: arb, stride: arb, bits: int) -> arb:
    """A ball that holds the zero of a function that increases on the whole line; not finite if none is bracketed.

    >>> round(float(zero_of_increasing(lambda x: x.exp() - 100, arb(0), arb(1), 40)), 4)
    4.6052
    """
    ends = []
    for side in (-1, 1):
        points = ((start + side * stride * 2**k).mid() for k in range(MAX_DOUBLINGS))
        end = next((point for point in points if side * function(point) > 0), None)
        if end is None:
            return arb.nan()
        ends.append(end)
    return zero_between(function, ends[0], ends[1], bits)
