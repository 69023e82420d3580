"""The normal form, the tidy form and the signs of random expressions, against plain evaluation."""

import os
import random

import mpmath as mp
import pytest
import sympy as sp
from sympy import Abs, Eq, IndexedBase, Max, Min, Ne, Piecewise, Product, Rational, Sum, exp, log, sqrt, symbols

from symest.algebra.expr.binders import bind, outermost
from symest.algebra.expr.conditions import EVERY, Indicator, Whole
from symest.algebra.expr.reductions import Maximum, Median, Minimum
from symest.algebra.normal_form.normal import is_zero, normalise
from symest.algebra.present.tidy import tidy
from symest.algebra.signs import sign_sets
from symest.algebra.signs.domain import Domain
from symest.errors import Undecided

n, m, k, a, b, p, t, u = symbols("n m k a b p t u")
x, y, w = map(IndexedBase, "xyw")
CONDITIONS = [Whole(n), n >= 1, Whole(m), m >= 1, m <= n, Whole(k), a > 0, b >= a, p >= 0, p <= 1, w[EVERY] > 0]
ROUNDS = int(os.environ.get("SYMEST_ROUNDS", "1"))


def expression(rng, depth, indices=()):
    def inner():
        return expression(rng, depth - 1, indices)

    if depth == 0 or rng.random() < 0.12:
        terms = [rng.choice([x, x, y, w])[i + rng.choice([0, 0, 0, 0, 1, -1])] for i in indices * 5]
        numbers = [sp.S(rng.randint(-2, 3)), Rational(rng.randint(1, 3), 2)]
        return rng.choice([n, m, k, a, b, p, t, u, x[1], w[n], *numbers, *terms, *indices])
    kind = rng.choice("+++--***/^^SSSSPRalerIMgw")
    if kind in "SPR":
        index = sp.Symbol(rng.choice("ijl"))
        body = expression(rng, depth - 1, (*indices, index))
        if kind == "R":
            return rng.choice([Maximum, Minimum, Median])(body, (index, 1, n))
        outer = [i for i in indices if i != index]
        low = rng.choice([1, 1, 1, 1, 0, 2, 3, m + 1, *(i + 1 for i in outer)])
        return bind(Sum if kind == "S" else Product, body, (index, low, rng.choice([n, n, n, n - 1, m, 3, *outer])))
    if kind in "Iw":
        sides = [rng.choice([n, m, k, sp.S(2), *indices * 3]) if rng.random() < 0.7 else inner() for _ in "lr"]
        condition = rng.choice([Eq, Ne, sp.Lt, sp.Le, sp.Ge])(*sides)
        return Indicator(condition) * inner() if kind == "I" else Piecewise((inner(), condition), (inner(), True))
    first = inner()
    return {
        "+": lambda: first + inner(),
        "-": lambda: first - inner(),
        "*": lambda: first * inner(),
        "/": lambda: first / inner(),
        "^": lambda: first ** rng.choice([2, 2, 2, 3, -1, n, k, n - 1, a, t, Rational(3, 2)]),
        "a": lambda: Abs(first, evaluate=False),
        "l": lambda: log(first),
        "e": lambda: exp(first),
        "r": lambda: sqrt(first),
        "M": lambda: rng.choice([Max, Min])(first, inner(), evaluate=False),
        "g": lambda: rng.choice([sp.gamma(a + 2), sp.factorial(n - 1), sp.binomial(n, m), sp.binomial(n, k)]) * first,
    }[kind]()


def point(rng):
    def real():
        return mp.mpf(rng.choice([0, 1, -1, 2, -2, 3, 0.5, -0.75, 0.25]))

    def positive():
        return abs(real()) or mp.mpf(0.125)

    size, least = rng.randint(1, 4), positive()
    values = {n: size, m: rng.randint(1, size), k: rng.randint(-1, 4), a: least, b: least + abs(real())}
    values |= {p: rng.choice([0, 1, 0.5, 0.25, 0.875]), t: real(), u: real()}
    return values | {base[i]: positive() if base is w else real() for base in (x, y, w) for i in range(-9, 15)}


class NoValue(Exception):
    pass


def value(expr, at):
    if isinstance(expr, Sum | Product | Maximum | Minimum | Median):
        body, (index, low, high) = outermost(expr)
        terms = [value(body, at | {index: i}) for i in range(int(value(low, at)), int(value(high, at)) + 1)]
        if isinstance(expr, Median):
            return (sorted(terms)[len(terms) // 2] + sorted(terms)[(len(terms) - 1) // 2]) / 2
        return {Sum: mp.fsum, Product: mp.fprod, Maximum: max, Minimum: min}[type(expr)](terms)
    if isinstance(expr, Piecewise):
        return next(value(branch, at) for branch, condition in expr.args if value(condition, at))
    if expr.is_Indexed:
        return at[expr.base[int(value(expr.indices[0], at))]]
    if expr.is_Symbol:
        return mp.mpf(at[expr])
    if expr in (sp.true, sp.false):
        return bool(expr)
    if not expr.args:
        if not expr.is_real:
            raise NoValue
        return mp.mpf(expr.evalf(mp.mp.dps))
    args = [value(arg, at) for arg in expr.args]
    if expr.is_Relational:
        gap = args[0] - args[1]
        return bool(sign_sets.OF_RELATION[expr.rel_op] & sign_sets.of_number(0 if abs(gap) < 1e-40 else gap))
    return applied(expr, [0 if abs(arg) < 1e-45 else arg for arg in args])


def applied(expr, args):
    operations = {
        sp.Add: lambda *terms: mp.fsum(terms),
        sp.Mul: lambda *factors: mp.fprod(factors),
        sp.Pow: mp.power,
        sp.And: lambda *truths: all(truths),
        sp.Or: lambda *truths: any(truths),
        sp.Not: lambda truth: not truth,
        sp.ITE: lambda truth, yes, no: yes if truth else no,
        sp.binomial: lambda top, bottom: mp.binomial(top, bottom) if bottom >= 0 else 0,
        Abs: abs,
        Max: max,
        Min: min,
        Indicator: int,
        sp.re: mp.re,
    }
    if any(abs(arg) > 1e12 for arg in args) or (expr.is_Pow and abs(args[1]) > 60):
        raise NoValue
    try:
        result = (operations.get(expr.func) or getattr(mp, expr.func.__name__))(*args)
    except (ZeroDivisionError, ValueError, AttributeError):
        raise NoValue from None
    if isinstance(result, mp.mpc) or not mp.isfinite(result) or (0 < abs(result) < 1e-12 and not expr.is_Add):
        raise NoValue
    return result


def instances(seed):
    """An expression, and its value at each of some points where it has one."""
    rng = random.Random(seed)
    try:
        expr = expression(rng, rng.choice([2, 3, 3, 4]))
    except (TypeError, ValueError):
        return None, []
    found = []
    for at in (point(rng) for _ in range(10)):
        try:
            found.append((at, value(expr, at)))
        except NoValue:
            continue
    return expr, found


@pytest.mark.parametrize("batch", range(4 * ROUNDS))
def test_forms_keep_the_value_and_signs_hold(batch):
    compared = 0
    with mp.workdps(80):
        for seed in range(60 * batch, 60 * batch + 60):
            expr, found = instances(seed)
            if not found:
                continue
            domain = Domain(CONDITIONS)
            try:
                forms, possible = (normalise(expr, domain), tidy(expr, domain)), domain.signs(expr)
                zero = is_zero(expr, domain)
            except Undecided:
                continue
            for at, wanted in found:
                shown = {name: str(v) for name, v in at.items() if name.is_Symbol}
                sign = sign_sets.of_number(0 if abs(wanted) < 1e-40 else wanted)
                assert sign & possible and (sign == sign_sets.ZERO or not zero), (seed, expr, shown)
                for form in forms:
                    try:
                        got = value(form, at)
                    except NoValue:
                        continue
                    assert abs(got - wanted) < 1e-25 * (1 + abs(wanted)), (seed, expr, form, shown)
                    compared += 1
    assert compared > 300
