"""Joining independent parts into one whose law is known: sums, products, extremes, and the t, F and Cauchy ratios."""

from collections.abc import Iterator
from itertools import combinations, permutations
from math import comb
from typing import NamedTuple

from sympy import (
    Abs,
    Add,
    Basic,
    Dummy,
    Expr,
    Max,
    Min,
    Mul,
    Piecewise,
    S,
    Symbol,
    exp,
    factorial,
    log,
    postorder_traversal,
    sqrt,
)

from symest.algebra.calculus.branching import Case, NoClosedForm
from symest.algebra.expr.binders import substitute
from symest.algebra.polynomials.coefficients import linear
from symest.algebra.univariate.span import Span
from symest.model import families as f
from symest.model.law import Law
from symest.results.steps import Text, say
from symest.sampling.laws.identify_family import Placed, named_density
from symest.sampling.laws.parts import Parts, simplified
from symest.sampling.laws.transforms import cdf_of, law_of_function

# The most uniform draws whose sum has its density written out piece by piece.
MAX_UNIFORMS = 12
NEW = Dummy("w")


class Change(NamedTuple):
    """A new part NEW = `meaning`, with `law`. Putting in the `images` may free the statistic of the old parts."""

    law: Law
    meaning: Expr
    images: dict[Basic, Expr]
    reason: Text


def total_of(law: Law, count: Expr) -> Placed | None:
    """The law of the sum of independent draws."""
    if count != 1 and isinstance(law, f.Geometric):
        return Placed(f.NegativeBinomial.of(count, *law.args), count)
    if isinstance(law, f.Uniform) and count.is_Integer and 1 < count <= MAX_UNIFORMS:
        x, n = Dummy("x"), int(count)
        terms = [(-1) ** k * comb(n, k) * (x - k) ** (n - 1) / factorial(n - 1) for k in range(n)]
        density = Piecewise(*((Add(*terms[: k + 1]).expand(), x < k + 1 if k + 1 < n else True) for k in range(n)))
        return Placed(f.Density.on(density, x, S.Zero, count), count * law.args[0], law.width)
    total = law.sum_of(count)
    return None if total is None else Placed(total)


def merged(expr: Basic, parts: Parts) -> Basic:
    """The same statistic in as few parts as the rules reach."""
    while len(old := parts.among(expr)) > 1:
        for change in _changes(expr, parts):
            law, inside = change.law, parts.inside(old)
            inside = inside.given(law.contains(NEW)) if law.discrete else inside.within(NEW, *law.support())
            changed = simplified(substitute(expr, change.images), inside)
            joined = set(parts.among(change.meaning))
            if not joined & {*parts.among(changed), *parts.among(parts.weight)}:
                expr = substitute(changed, {NEW: parts.add(law, change.meaning, change.reason)})
                break
        else:
            break
    return expr


def _changes(expr: Basic, parts: Parts) -> Iterator[Change]:
    for pair in permutations(parts.among(expr), 2):
        yield from _ratios(*pair, parts)
    for node in dict.fromkeys(postorder_traversal(expr)):
        if isinstance(node, Add | Mul | Max | Min) and len(parts.among(node)) > 1:
            groups: dict[Symbol, list[Expr]] = {}
            for arg in node.args:
                if len(names := parts.among(arg)) == 1:
                    groups.setdefault(names[0], []).append(arg)
            for first, second in combinations(groups, 2):
                try:
                    yield from _joined(node, {name: groups[name] for name in (first, second)}, parts)
                except NoClosedForm:
                    continue


def _ratios(x: Symbol, y: Symbol, parts: Parts) -> Iterator[Change]:
    first, second = parts.laws[x], parts.laws[y]
    if isinstance(first, f.Normal) and isinstance(second, f.GammaKind):
        spread = sqrt(first.variance * second.rate * y / second.shape)
        reason = (
            "it is a standard normal variable over the root of an independent chi-squared one per degree of freedom"
        )
        yield Change(f.StudentT.of(2 * second.shape), (x - first.mean) / spread, {x: first.mean + NEW * spread}, reason)
    if isinstance(first, f.Normal) and isinstance(second, f.Normal):
        signed = (y - second.mean) * sqrt(first.variance / second.variance)
        reason = "it is a ratio of independent standard normal variables"
        for unit in (signed, Abs(signed)):
            yield Change(f.Cauchy.of(0, 1), (x - first.mean) / unit, {x: first.mean + NEW * unit}, reason)
    if isinstance(first, f.GammaKind) and isinstance(second, f.GammaKind):
        unit = y * second.rate * first.shape / (first.rate * second.shape)
        reason = "it is a ratio of independent gamma variables, each over its mean"
        if isinstance(first, f.ChiSquared) and isinstance(second, f.ChiSquared):
            reason = "it is a ratio of independent chi-squared variables, each over its degrees of freedom"
        yield Change(f.FisherF.of(2 * first.shape, 2 * second.shape), x / unit, {x: NEW * unit}, reason)
    if isinstance(first, f.Beta) and isinstance(second, f.Beta):
        for (a, b), factor, image in ((first.args, x, NEW), (first.args[::-1], 1 - x, 1 - NEW)):
            for (c, d), other in ((second.args, y), (second.args[::-1], 1 - y)):
                if parts.case.same(a + b, c):
                    images = {x: substitute(image, {NEW: NEW / other})}
                    yield Change(
                        f.Beta.of(a, b + d), factor * other, images, "it is a product of independent beta variables"
                    )


def _joined(node: Expr, groups: dict[Symbol, list[Expr]], parts: Parts) -> Iterator[Change]:
    """Two of the terms of a sum, the factors of a product, or the candidates for an extreme, as one."""
    case = parts.case
    functions = {name: node.func(*args) for name, args in groups.items()}
    rest = [arg for arg in node.args if not any(arg in args for args in groups.values())]
    if node.is_Mul and not all(parts.inside([name]).domain.is_positive(g) for name, g in functions.items()):
        return
    first, second = (
        law_of_function(log(g) if node.is_Mul else g, name, parts.laws[name], case) for name, g in functions.items()
    )
    whole = node.func(*functions.values())
    reason: Text
    if isinstance(node, Max | Min):
        placed, reason = (
            _extreme(node.func, first, second, case),
            "the distribution functions of independent variables multiply",
        )
    else:
        placed = _sum(first, second, case)
        kind = "the sum" if first.scale == second.scale else "a linear combination"
        extra = 0 if placed is None or placed.scale != 1 else placed.shift - first.shift - second.shift
        less = "" if extra == 0 else say("{} less than ", extra)
        words = "it is {}{} of independent variables with the laws {} and {}"
        reason = say(words, less, kind, first.law, second.law)
    if placed is not None:
        value = exp(placed.of(NEW)) if node.is_Mul else placed.of(NEW)
        meaning = ((log(whole) if node.is_Mul else whole) - placed.shift) / placed.scale
        yield Change(placed.law, meaning, {node: node.func(value, *rest)}, reason)
        name, function = next(iter(functions.items()))
        if node.is_Add and (line := linear(function, name)) is not None:
            # The sum may also occur with another constant or factor.
            yield Change(placed.law, meaning, {name: (value - whole + function - line[0]) / line[1]}, reason)


def _sum(first: Placed, second: Placed, case: Case) -> Placed | None:
    first, second = (_addable(placed) for placed in (first, second))
    if first.law == second.law and isinstance(first.law, f.Uniform):
        total = total_of(first.law, S(2))
    else:
        law = first.law.plus(second.law)
        total = None if law is None else Placed(law)
    if total is None or not case.same(first.scale, second.scale):
        return _difference(first, second)
    return Placed(total.law, first.shift + second.shift + first.scale * total.shift, first.scale * total.scale)


def _addable(placed: Placed) -> Placed:
    if isinstance(placed.law, f.Geometric):
        return Placed(f.NegativeBinomial.of(1, *placed.law.args), placed.shift + placed.scale, placed.scale)
    return placed


def _difference(first: Placed, second: Placed) -> Placed | None:
    if isinstance(first.law, f.Exponential) and first.law == second.law and first.scale == -second.scale:
        return Placed(f.Laplace.of(first.shift + second.shift, 1 / first.law.rate))
    return None


def _extreme(kind: type, first: Placed, second: Placed, case: Case) -> Placed | None:
    """The law of the greater or the lesser of two continuous variables on one interval."""
    x = Dummy("x")
    laws = [placed.as_law(x, case) for placed in (first, second)]
    if any(law.discrete for law in laws) or not all(map(case.same, *(law.support() for law in laws))):
        return None
    tails = [cdf if kind is Max else 1 - cdf for cdf in (cdf_of(law, x, case) for law in laws)]
    density = laws[0].density(x) * tails[1] + laws[1].density(x) * tails[0]
    return named_density(density, Span(x, *laws[0].support()), case)
