"""Formulas as floating-point heights, which are good enough to draw and for nothing else."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from math import isfinite, nan

from sympy import Basic, Expr, Rational, Symbol
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import substitute
from symest.algebra.numeric.numbers import ball, decimal_of
from symest.algebra.signs.domain import Domain
from symest.errors import Undecided
from symest.evaluate import Evaluation, evaluate_at
from symest.results.figures import Point
from symest.results.problem import Problem, Request
from symest.results.steps import Text, say

STEPS = 120


def evaluated(
    expr: Basic, request: Request, problem: Problem, values: Mapping[Symbol, Expr] | None = None
) -> Evaluation:
    """`expr` with the data of a request, and its values unless others are given."""
    data, summaries = {**problem.context.data, **request.data}, {**problem.context.summaries, **request.summaries}
    context = replace(problem.context, data=data, summaries=summaries)
    return evaluate_at(expr, context, request.values if values is None else values)


def number(expr: Expr) -> float:
    """The value as a float, which is NaN where `expr` has no finite real value."""
    try:
        value = ball(expr, 64)
    except Undecided:
        return nan
    return float(value) if value.is_finite() else nan


def holds(conditions: Iterable[Boolean], values: Mapping[Symbol, Expr]) -> bool:
    """Whether no condition is seen to fail."""
    try:
        return not any(Domain().holds(substitute(condition, values)) is False for condition in conditions)
    except TypeError:  # SymPy refuses to compare what is not real
        return False


def function_of(expr: Expr, name: Symbol, conditions: Iterable[Boolean] = ()) -> Callable[[float], float]:
    conditions = tuple(conditions)

    def height(x: float) -> float:
        values = {name: rational(x)}
        return number(substitute(expr, values)) if holds(conditions, values) else nan

    return height


def rational(x: float) -> Rational:
    return Rational(f"{x:.12g}")


def spaced(low: float, high: float) -> list[float]:
    return [low + (high - low) * k / STEPS for k in range(STEPS + 1)]


def graph(height: Callable[[float], float], xs: Iterable[float]) -> tuple[Point, ...]:
    return tuple((x, y) for x in xs if isfinite(y := height(x)))


def last_where(is_inside: Callable[[float], bool], inside: float, outside: float, halvings: int = 24) -> float:
    """The end of an interval, by bisection."""
    for _ in range(halvings):
        middle = (inside + outside) / 2
        inside, outside = (middle, outside) if is_inside(middle) else (inside, middle)
    return inside


def reach(is_inside: Callable[[float], bool], start: float, step: float, halvings: int = 24) -> float:
    """How far an interval goes from `start` in the direction of `step`, or a long way if it never ends."""
    for _ in range(14):
        if not is_inside(start + step):
            return last_where(is_inside, start, start + step, halvings)
        step *= 2
    return start + step


def labelled(words: str, value: Basic) -> Text:
    """A legend's entry, with the value exact where that is short."""
    parts = value.args if isinstance(value, Basic) and not isinstance(value, Expr) else (value,)
    if all(part.is_Rational and max(abs(part.p), part.q) < 10**4 for part in parts):
        return say("{} {}", words, value)
    return f"{words} about {decimal_of(value, 4)}"
