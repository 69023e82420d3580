"""Comparing an answer with its definition at one instance, with the errors of floating point and of chance allowed for.

Agreement is the usual case, and is settled quickly. A disagreement must survive a more precise computation, with room
for twice its estimated error and a hundred times its rounding, before it counts.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from sympy import Basic, Tuple

from symest.checks.findings import IN_DOUBT, NOT_CHECKED, Array, Finding, Uncheckable, in_digits, least_exact
from symest.checks.formulas import value
from symest.checks.matrices import transposed
from symest.checks.points import BY_RULES, QUICK, THOROUGH, Computation, Point
from symest.results.check import CheckName

Sides = Callable[[Point], tuple[Any, Any]]
RELATIVE_ERROR = 1e-9
# No number below this is taken to differ from 0.
NEARLY_ZERO = 1e-8
# An agreement counts only if an answer off by this share of itself would not have agreed.
MAX_RELATIVE_ERROR = 0.45
MAX_ERROR_OF_RULES = 1e-3


def flat(node: Basic, point: Point) -> Array:
    """The numbers in the value of a scalar, a matrix or a tuple, in one row."""
    if isinstance(node, Tuple):
        return np.concatenate([flat(part, point) for part in node])
    return value(node, point).ravel()


def compare_formulas(left: Basic, right: Basic, point: Point, relation: str = "=") -> Finding:
    """The finding on `left relation right` at the point. Matrices are ordered by their difference."""
    if relation in ("=", "!=") or not (left.is_Matrix or right.is_Matrix):
        return compare(lambda at: (flat(left, at), flat(right, at)), point, relation)

    def eigenvalues(at: Point) -> tuple[Array, Array]:
        first, second = value(left, at), value(right, at)
        size = np.abs(first).max() + np.abs(second).max()
        return size + np.linalg.eigvalsh((first - second + transposed(first - second)) / 2), size

    return compare(eigenvalues, point, relation)


def compare(sides: Sides, point: Point, relation: str = "=", method: CheckName = "enumeration") -> Finding:
    """The finding on two arrays that `sides` computes: what the definition gives, and what the answer does.

    `method` is the name of the check, unless a less exact one is needed for a part of it.
    """
    for precision in (QUICK, THOROUGH):
        computation = point.computation.afresh(precision, method)
        left, right = _computed(sides, point, computation)
        if np.isnan(left).any() or np.isnan(right).any():
            return NOT_CHECKED
        methods = {estimate.method for estimate in computation.estimates.values()}
        used = least_exact([*computation.methods, *methods])
        if np.isinf(left).any() or np.isinf(right).any():
            return _compare_infinite(left, right, relation, computation, used)
        agreement = Finding(used, trivial=not left.any() or not right.any())
        size = np.maximum(np.abs(left), np.abs(right))
        error = RELATIVE_ERROR * (size + 1e-3 * size.max())
        # Only a simulation can agree to many digits by accident, as when it finds an event certain.
        if relation == "=" and np.all(np.abs(left - right) <= error) and "simulation" not in methods:
            return agreement
        error += _carried_error(sides, point, computation, left - right)
        if relation == "!=":
            return Finding(used) if np.any(np.abs(left - right) > error) else NOT_CHECKED
        excess = {"=": np.abs(left - right), "<": left - right, ">": right - left}[relation[0]]
        if np.all(excess <= error) and _is_telling(left, right, error, computation):
            return agreement
        if methods <= {"enumeration"}:
            break
        if precision is QUICK and relation == "=" and "simulation" in methods and _agrees_by_rules(sides, point):
            return Finding(least_exact([method, "quadrature"]))
    if not np.any(excess > 2 * error):
        return NOT_CHECKED
    if not all(estimate.reliable for estimate in computation.estimates.values()):
        return IN_DOUBT
    return _after_rounding(
        left, right, excess - 2 * error, _rounding(sides, point, computation, left - right), agreement
    )


def _agrees_by_rules(sides: Sides, point: Point) -> bool:
    """Whether Gauss rules show the sides equal more closely than a long simulation could, which spares that."""
    computation = point.computation.afresh(BY_RULES, "quadrature")
    try:
        left, right = _computed(sides, point, computation)
        error = _carried_error(sides, point, computation, left - right)
    except Uncheckable:
        return False
    is_settled = all(each.reliable and each.method != "simulation" for each in computation.estimates.values())
    is_close = (np.abs(left - right) <= error) & (error < MAX_ERROR_OF_RULES * np.abs(right))
    return is_settled and "simulation" not in computation.methods and bool(is_close.all())


def _after_rounding(left: Array, right: Array, excess: Array, rounding: Array, agreement: Finding) -> Finding:
    """The finding on sides that differ by `excess` more than their errors allow, once rounding is allowed for."""
    rounding = rounding + np.where((left == 0) | (right == 0), NEARLY_ZERO / 100, 0.0)
    if np.any(excess > 100 * rounding):
        worst, method = np.argmax(excess - 100 * rounding), agreement.method
        return Finding(method, f"{method} gives {in_digits(left[worst])} against {in_digits(right[worst])}")
    # Terms that cancel leave a trace of rounding in place of 0.
    cancelled = agreement.trivial and np.all(excess <= 10 * rounding) and rounding.max() < NEARLY_ZERO
    return agreement if cancelled else NOT_CHECKED


def _computed(sides: Sides, point: Point, computation: Computation) -> tuple[Array, Array]:
    left, right = (np.ravel(side).astype(float) for side in sides(point.with_computation(computation)))
    if left.size != right.size and min(left.size, right.size) != 1:
        raise Uncheckable("the sides have different shapes")
    left, right = np.broadcast_arrays(left, right)
    return left, right


def _carried_error(sides: Sides, point: Point, computation: Computation, gap: Array) -> Array:
    """How far the gap between the sides may be off, through the errors of the estimates in them."""
    error = np.zeros_like(gap)
    for key in list(computation.estimates):
        left, right = _computed(sides, point, replace(computation, moved=key))
        error += np.nan_to_num(np.abs(left - right - gap), nan=np.inf)
    return error


def _rounding(sides: Sides, point: Point, computation: Computation, gap: Array) -> Array:
    """How far the gap moves when each operation is disturbed in its last digits."""
    moves = []
    for seed in range(2):
        disturbed = replace(computation, estimates={}, rounding=np.random.default_rng(seed))
        try:
            with np.errstate(over="raise", under="raise"):
                left, right = _computed(sides, point, disturbed)
        except FloatingPointError:
            raise Uncheckable("a number is beyond floating point") from None
        moves.append(np.nan_to_num(np.abs(left - right - gap), nan=np.inf))
    return np.max(moves, axis=0)


def _is_telling(left: Array, right: Array, error: Array, computation: Computation) -> bool:
    """Whether the error is small enough for an agreement to mean something."""
    if not right.any() or not left.any():
        return bool(np.isfinite(error).all()) and all(each.reliable for each in computation.estimates.values())
    size = np.maximum(np.abs(left), np.abs(right))
    return bool(np.any(error < MAX_RELATIVE_ERROR * size))


def _compare_infinite(left: Array, right: Array, relation: str, computation: Computation, used: CheckName) -> Finding:
    estimates = computation.estimates.values()
    if relation != "=" or left.size != 1:
        return NOT_CHECKED
    if left == right:
        return Finding(used, trivial=True)
    if np.isfinite(left) and used == "enumeration" and estimates:
        return Finding(used, f"{used} gives {in_digits(left)} against an infinite value")
    diverges = any(each.method == "quadrature" and not each.reliable for each in estimates)
    return Finding("quadrature", trivial=True) if diverges and left * right > 0 and np.isinf(right) else NOT_CHECKED
