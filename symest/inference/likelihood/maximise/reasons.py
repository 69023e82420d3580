"""Why there is no maximum likelihood estimate, or more than one, in words."""

from sympy import Basic, S, Tuple

from symest.algebra.expr.binders import mentions
from symest.algebra.numeric.numbers import decimal_of
from symest.algebra.numeric.roots import Root
from symest.inference.likelihood.maximise.maximisers import Maximisers
from symest.inference.likelihood.maximise.region import Range

MAX_NAMED = 6


def why_unattained(candidate: Maximisers) -> str:
    peak, values = (
        candidate.peak,
        {choice.name: candidate.values.get(choice.name, S.NaN) for choice in candidate.peak.choices},
    )
    far = {name: value for name, value in values.items() if value in (S.Infinity, S.NegativeInfinity)}
    ends = far or {name: value for name, value in values.items() if value.is_finite is not False and value is not S.NaN}
    approach = " and ".join(f"{name} approaches {_spelt(value)}" for name, value in ends.items())
    if not far and not peak.attained and peak.height is S.Infinity:
        return f"the likelihood is unbounded as {approach}"
    return f"the likelihood has no maximum: it rises as {approach}" + ("" if far else ", which is not allowed")


def why_not_unique(target: Basic, formulas: list[Basic], maximisers: list[Maximisers]) -> str:
    ways = list(dict.fromkeys(_described(target, *pair) for pair in zip(formulas, maximisers, strict=True)))
    more = f", and at {len(ways) - MAX_NAMED} more" if len(ways) > MAX_NAMED else ""
    return f"the likelihood is greatest at {' and at '.join(ways[:MAX_NAMED])}{more}"


def _spelt(value: Basic) -> str:
    if isinstance(value, Tuple):
        return f"({', '.join(map(_spelt, value))})"
    if value.is_infinite:
        return "infinity" if value > 0 else "minus infinity"
    return f"about {decimal_of(value, 12)}" if value.has(Root) else str(value)


def _described(target: Basic, formula: Basic, maximisers: Maximisers) -> str:
    ranges = [_in_words(name, span) for name, span in maximisers.free.items() if mentions(formula, [name])]
    if formula in maximisers.free:
        return ranges[0] if formula == target else f"{target} = {formula}, for {ranges[0]}"
    return f"{target} = {_spelt(formula)}" + (f", for {' and '.join(ranges)}" if ranges else "")


def _in_words(name: Basic, span: Range) -> str:
    if len(span.lows) == len(span.highs) == 1:
        (low, above), (high, below) = *span.lows, *span.highs
        if span.lattice and high - low == span.lattice.step:
            return f"{name} = {_spelt(low)} and {name} = {_spelt(high)}"
        limits = [f"{_spelt(low)} {'<' if above else '<='} {name} {'<' if below else '<='} {_spelt(high)}"]
    else:
        limits = [f"{name} {'>' if strict else '>='} {_spelt(value)}" for value, strict in span.lows]
        limits += [f"{name} {'<' if strict else '<='} {_spelt(value)}" for value, strict in span.highs]
    kind = "every" if span.lattice is None else "every whole" if span.lattice.step == 1 else "every allowed"
    return f"{kind} {name}" + (f" with {' and '.join(limits)}" if limits else "")
