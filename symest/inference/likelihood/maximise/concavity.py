"""Reasons why a stationary point of the log-likelihood must be its global maximum."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from sympy import Abs, Add, Dummy, Expr, Mul, S, Sum, Symbol, Tuple, erf, exp, log, loggamma, polygamma

from symest.algebra.calculus import differentiate
from symest.algebra.expr.binders import mentions, rewrite, substitute
from symest.algebra.polynomials.power_ring import PowerRing
from symest.algebra.signs import sign_sets as s
from symest.algebra.signs.domain import Domain
from symest.algebra.univariate.crossing import find_crossing
from symest.inference.likelihood.maximise.problem import Maximisation
from symest.inference.likelihood.maximise.region import is_linear
from symest.inference.likelihood.model.terms import Names, expand_logs, separate
from symest.results.steps import Words, say


class Concavity(NamedTuple):
    """`why` there is no stationary point but the maximum. In one unknown, `weight` times the score is monotone."""

    why: Words
    weight: Expr | None = None
    # Whether it is concave in the unknowns themselves.
    straight: bool = False


def find_concavity(problem: Maximisation) -> Concavity | None:
    for changed, new, weight in _coordinates(problem):
        domain = Domain([*problem.facts, *(name > 0 for name, value in changed.items() if value == 1 / name)])
        objective = expand_logs(substitute(problem.objective, changed), problem.names, domain)
        if _is_concave(objective, problem.names, domain):
            return Concavity(say("each of its terms is concave in {}", _listed(new)), weight, not changed)
    if len(problem.unknowns) == 1 and _bends_down(problem):
        return Concavity(say("its second derivative is negative"), S.One)
    if problem.natural and (natural := problem.natural()):
        why = "the samples form an exponential family, whose log-likelihood is concave in the natural {} {}"
        straight = not problem.choices and all(is_linear(parameter, problem.names) for parameter in natural)
        plural = "parameters" if len(natural) > 1 else "parameter"
        return Concavity(say(why, plural, _listed(natural)), S.One if straight else None, straight)
    if len(problem.unknowns) == 2 and any(
        _is_hyperbolic(problem, *pair) for pair in (problem.unknowns, problem.unknowns[::-1])
    ):
        return Concavity(
            say("it is concave along every geodesic of the hyperbolic half-plane of {}", Tuple(*problem.unknowns))
        )
    return None


def _listed(parts: list[Expr]) -> Expr:
    return parts[0] if len(parts) == 1 else Tuple(*parts)


def _coordinates(problem: Maximisation) -> Iterator[tuple[Mapping[Symbol, Expr], list[Expr], Expr]]:
    """The old unknowns in new ones that bear the same names, the new ones in the old, and |d old / d new|."""
    unknowns = list(problem.unknowns)
    yield {}, unknowns, S.One
    for scale in filter(problem.known.domain.is_positive, unknowns):
        others = [name for name in unknowns if name != scale]
        standard = {scale: 1 / scale, **{name: name / scale for name in others}}
        yield standard, [standard[name] for name in unknowns], scale**2
        yield {scale: exp(scale)}, [log(name) if name == scale else name for name in unknowns], scale


def _is_concave(expr: Expr, names: Names, domain: Domain, sign: int = 1) -> bool:
    """Whether `expr` is concave, or with sign -1 convex, by the rules of composition, on the convex set of its logs."""
    if not mentions(expr, names) or is_linear(expr, names):
        return True
    if expr.is_Add:
        return all(_is_concave(term, names, domain, sign) for term in expr.args)
    if expr.is_Mul:
        return _is_concave_product(expr, names, domain, sign)
    if isinstance(expr, Sum):
        return _is_concave(expr.args[0], names, domain, sign)
    if isinstance(expr, log):
        return _is_log_concave(expr.args[0], names, domain) if sign > 0 else _is_log_convex(expr.args[0], names, domain)
    squared = expr.is_Pow and expr.exp.is_even and expr.exp.is_positive
    if isinstance(expr, Abs | loggamma) or squared:
        return sign < 0 and is_linear(expr.args[0], names)
    return sign < 0 and _is_log_convex(expr, names, domain)


def _is_concave_product(expr: Mul, names: Names, domain: Domain, sign: int) -> bool:
    moving = [factor for factor in expr.args if mentions(factor, names)]
    signs = domain.signs(Mul(*(factor for factor in expr.args if factor not in moving)))
    if signs & s.NONZERO == s.NONZERO:
        return False
    sign *= -1 if signs & s.NEGATIVE else 1
    if len(moving) == 1:
        return _is_concave(moving[0], names, domain, sign)
    return sign < 0 and _is_log_convex(Mul(*moving), names, domain)


def _is_log_convex(expr: Expr, names: Names, domain: Domain) -> bool:
    """Whether `expr` is made of sums and products of exponentials of convex functions."""
    if not mentions(expr, names):
        return domain.is_nonnegative(expr)
    if expr.is_Add or expr.is_Mul or isinstance(expr, Sum):
        return all(
            _is_log_convex(part, names, domain) for part in (expr.args[:1] if isinstance(expr, Sum) else expr.args)
        )
    base, exponent = expr.as_base_exp()
    return (
        not mentions(base, names) and domain.is_positive(base) and _is_concave(exponent * log(base), names, domain, -1)
    )


def _is_log_concave(expr: Expr, names: Names, domain: Domain) -> bool:
    """Whether `expr` is concave, or is the normal distribution function or its complement."""
    if len(errors := expr.atoms(erf)) == 1:
        (error,) = errors
        plain = expr.xreplace({error: (x := Dummy())})
        if is_linear(error.args[0], names) and any((plain / (1 + side * x)).cancel().is_number for side in (1, -1)):
            return True
    return _is_concave(expr, names, domain)


def _bends_down(problem: Maximisation) -> bool:
    (name,), excess = problem.unknowns, Dummy("excess")

    def bounded(node: Expr) -> Expr:
        """The trigamma function exceeds 1/x."""
        return 1 / node.args[1] + excess if isinstance(node, polygamma) and node.args[0] == 1 else node

    curvature = differentiate(differentiate(problem.objective, name), name)
    return len(curvature.atoms(polygamma)) < 2 and problem.known.domain.given(excess > 0).is_negative(
        rewrite(curvature, bounded)
    )


def is_one_to_one(natural: list[Expr], problem: Maximisation) -> bool:
    """Whether each natural parameter in turn is monotone in one more unknown, and there are as many of each."""
    left = set(problem.unknowns)
    if len(natural) != len(left):
        return False
    for parameter in sorted(natural, key=lambda each: sum(mentions(each, [name]) for name in left)):
        new = [name for name in left if mentions(parameter, [name])]
        if len(new) != 1 or not _is_steady(differentiate(parameter, new[0]), new[0], problem):
            return False
        left.remove(new[0])
    return True


def _is_steady(rate: Expr, name: Symbol, problem: Maximisation) -> bool:
    """Whether the rate keeps its sign and is never 0. Where it is 0 so is the score, at what need be no maximum."""
    crossing, ring = find_crossing(rate, name, problem.known), PowerRing(rate, name)
    if not crossing or crossing.root is not None or not crossing.sign:
        return False
    return not any(problem.known.signs(ring.expr(factor)) & s.ZERO for factor, _ in ring.whole.numerator.factors()[1])


def _is_hyperbolic(problem: Maximisation, centre: Symbol, scale: Symbol) -> bool:
    """Whether the objective is a negative combination of functions that are convex in the hyperbolic plane.

    Those are log(((x - centre)^2 + c scale^2) / scale) and -log(scale), which are Busemann functions.
    """
    domain = problem.known.domain
    terms = separate(problem.objective, problem.names, domain)
    spare = terms.pop(log(scale), S.Zero)
    terms.pop(S.One, None)
    if len(terms) != 1 or not domain.is_positive(scale):
        return False
    ((total, times),) = terms.items()
    if not (isinstance(total, Sum) and isinstance(total.args[0], log) and times.is_negative):
        return False
    parts = separate(total.args[0].args[0], problem.names, domain)
    if parts.keys() != {S.One, centre, centre**2, scale**2} or not (parts[scale**2] / parts[centre**2]).is_positive:
        return False
    square = Add(parts[centre] ** 2, -4 * parts[S.One] * parts[centre**2]).expand() == 0
    return square and (spare + times * total.args[1][2]).is_nonnegative
