"""Decimals to exact numbers, one at a time or by the million."""

import re
from collections.abc import Sequence
from functools import lru_cache

from flint import fmpz
from sympy import Integer, Rational

from symest.algebra.expr.values import Values

MAX_DIGITS = 100_000
_DECIMAL = re.compile(r"([-+]?)(?=\.?[0-9])([0-9]*)\.?([0-9]*)(?:[eE]([-+]?[0-9]{1,9}))?")
_SHORT_DECIMALS = re.compile(r"(?:[-+]?+(?:[0-9]{1,40}+(?:\.[0-9]{0,40}+)?+|\.[0-9]{1,40}+)\n)*+")


@lru_cache(maxsize=256)
def decimal(text: str) -> Rational | None:
    """The exact value of a decimal such as -1.5e-3. None if it is not one, or has too many digits."""
    match = _DECIMAL.fullmatch(text)
    if match is None:
        return None
    sign, whole, fraction, exponent = match.groups("0")
    shift = int(exponent) - len(fraction)
    if len(whole) + len(fraction) > MAX_DIGITS or abs(shift) > MAX_DIGITS:
        return None
    # Python's own int refuses more than 4,300 digits.
    digits = int(fmpz((whole + fraction).lstrip("0") or "0")) * (-1 if sign == "-" else 1)
    return Integer(digits * 10**shift) if shift >= 0 else Rational(digits, 10**-shift)


def decimals(texts: Sequence[str]) -> Values | None:
    """The values of many decimals, or None if one of them is not a decimal."""
    if _SHORT_DECIMALS.fullmatch(joined := "\n".join(texts) + "\n") is None or joined.count("\n") != len(texts):
        distinct = {text: decimal(text) for text in set(texts)}
        return None if None in distinct.values() else Values(map(distinct.__getitem__, texts))
    if "." not in joined:
        return Values(map(int, texts))
    parts = [text.partition(".") for text in texts]
    places = max(len(fraction) for _, _, fraction in parts)
    return Values([int(whole + fraction.ljust(places, "0")) for whole, _, fraction in parts], 10**places)


def number_list(text: str) -> Values | None:
    """Decimals between commas, or between semicolons, where a comma is the decimal mark."""
    text = text.replace("−", "-")
    if re.search(r"(?<![\d.,])0\d|,0\d", text.replace(",", ".") if ";" in text else text):
        return None
    if "/" in text:
        return _fractions([item.partition("/") for item in text.split(",")])
    if ";" not in text:
        return decimals([item.strip() for item in text.split(",")])
    return (
        None if "," in text and "." in text else decimals([item.strip() for item in text.replace(",", ".").split(";")])
    )


def _fractions(parts: list[tuple[str, str, str]]) -> Values | None:
    tops = decimals([top.strip() for top, _, _ in parts])
    bottoms = decimals([bottom.strip() if bar else "1" for _, bar, bottom in parts])
    if tops is None or bottoms is None or 0 in (bottoms.numerators or ()):
        return None
    return Values(top / bottom for top, bottom in zip(tops, bottoms, strict=True))
