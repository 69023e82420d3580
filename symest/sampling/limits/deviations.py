"""The joint limiting law of the scaled deviations of some parts, and what holds of them with probability 1."""

from collections.abc import Iterator
from dataclasses import field
from itertools import product

from sympy import Abs, Add, Basic, Dummy, Expr, S, Symbol, preorder_traversal, sign, sqrt
from sympy.logic.boolalg import Boolean

from symest.algebra.calculus import differentiate
from symest.algebra.calculus.branching import Case
from symest.algebra.expr.binders import free_names, mentions, rewrite, substitute
from symest.algebra.expr.conditions import Indicator
from symest.algebra.normal_form.normal import is_zero
from symest.algebra.present.tidy import tidy
from symest.errors import Undecided
from symest.frozen import frozen
from symest.model.families import Normal
from symest.model.law import Law
from symest.model.quantities import Covariance, Variance, is_random
from symest.model.variables import Variable
from symest.sampling.limits.parts import LimitParts

MAX_SWITCHES = 4


class UnknownSign(Undecided):
    """A leading coefficient is random, and may have either sign."""


class Deviations:
    """The `normal` deviations tend to a joint normal law, whose covariances are those of their terms.

    The `others` tend to continuous laws, and are in the limit independent of each other and of the normal ones.
    A deviation is `inexact` if it is the scaled mean of its term only in the limit.
    """

    def __init__(self, parts: LimitParts) -> None:
        self.parts, self.growth, self.case = parts, parts.growth, parts.growth.case
        self.normal: dict[Symbol, Expr] = {}
        self.others: dict[Symbol, Law] = {}
        self.inexact: set[Symbol] = set()

    def varies(self, expr: Basic) -> bool:
        """Whether the expression holds a deviation."""
        return mentions(expr, self.parts.deviations.values())

    def with_variables(self, expr: Basic) -> Basic:
        """The expression with independent variables of the limiting laws in place of the deviations."""
        expr, laws = self._independent(expr)
        names = sorted(laws.keys() & free_names(expr), key=lambda name: name.dummy_index)
        letters = {
            name: name.name if name in self.parts.deviations.values() else self.parts.name("W") for name in names
        }
        return substitute(expr, {name: Variable(letters[name], laws[name]) for name in names})

    def vanishes(self, expr: Expr) -> bool:
        """True if the expression is 0 with probability 1, and False if it is 0 with probability 0."""
        expr, laws = self._independent(expr)
        answers = {self._is_identically_zero(piece, list(laws)) for piece in _smooth_pieces(expr)}
        if len(answers) > 1:
            raise Undecided("the leading term of the statistic is 0 for some samples and not for others")
        return answers.pop()

    def is_constant(self, expr: Expr) -> bool:
        """Whether a continuous function of the deviations has one value."""
        expr, laws = self._independent(expr)
        names = list(laws.keys() & free_names(expr))
        slopes = ((differentiate(piece, name) for piece in _smooth_pieces(expr)) for name in names)
        if any(not any(self._is_identically_zero(slope, names) for slope in own) for own in slopes):
            return False
        if names:
            raise Undecided("it is not known whether the limit is random")
        return True

    def _is_identically_zero(self, expr: Expr, names: list[Symbol]) -> bool:
        domain = self.case.domain
        top = self.case.normal(expr).as_numer_denom()[0]
        if is_zero(top, domain):
            return True
        names = [name for name in names if name in free_names(top)]
        polynomial = top.as_poly(*names) if names else None
        if polynomial is not None or not names:
            candidates = [top] if polynomial is None else polynomial.coeffs()
        else:
            candidates = [expr, *(differentiate(expr, name) for name in names)]
        if not any(map(domain.is_nonzero, candidates)):
            if mentions(candidates[0], names):
                raise Undecided("the leading term of the statistic may be 0")
            self.case.nonzero(candidates[0])
        return False

    def _independent(self, expr: Basic) -> tuple[Basic, dict[Symbol, Law]]:
        """The expression in symbols that are independent in the limit, with their laws. None of them is constant."""
        names = [name for name in self.normal if name in free_names(expr)]
        if len(names) > 1 and (single := self._through_one_form(expr, names)) is not None:
            return single
        return self._orthogonalised(expr, names)

    def _through_one_form(self, expr: Basic, names: list[Symbol]) -> tuple[Basic, dict[Symbol, Law]] | None:
        """The same, for an expression that depends on the normal deviations through one linear combination."""
        factored = rewrite(expr, lambda node: self.case.factored(node) if node.is_Add else node)
        for node in (*preorder_traversal(expr), *preorder_traversal(factored)):
            slopes = [self.case.normal(node.diff(name)) for name in names] if node.is_Add else [S.Zero]
            if not any(slopes) or any(map(self.varies, slopes)) or node.has(Abs, Indicator, sign):
                continue
            w, pivot = Dummy("W"), next(k for k, slope in enumerate(slopes) if slope != 0)
            form = Add(*(slope * name for slope, name in zip(slopes, names, strict=True)))
            solved = names[pivot] + (w - form) / slopes[pivot]
            found = rewrite(substitute(expr, {names[pivot]: solved}), lambda e: self.case.normal(e) if e.is_Add else e)
            if not mentions(found, names):
                variance = self.growth.moment(Variance(substitute(form, self.normal)))
                if self._is_degenerate(variance, names):
                    return substitute(found, {w: S.Zero}), self.others
                return found, {**self.others, w: Normal.of(S.Zero, variance)}
        return None

    def _orthogonalised(self, expr: Basic, names: list[Symbol]) -> tuple[Basic, dict[Symbol, Law]]:
        """The same, by regressing each normal deviation on those before it."""
        laws, images = dict(self.others), {}
        residuals: list[tuple[Symbol, Expr, Expr]] = []
        for name in names:
            term = self.normal[name]
            slopes = [self.growth.moment(Covariance(term, earlier)) / spread for _, earlier, spread in residuals]
            rest = term - Add(*(slope * each[1] for slope, each in zip(slopes, residuals, strict=True)))
            images[name] = Add(*(slope * each[0] for slope, each in zip(slopes, residuals, strict=True)))
            variance = tidy(self.growth.moment(Variance(rest)), self.case.domain)
            if not self._is_degenerate(variance, names):
                own = name if images[name] == 0 else Dummy("W")
                residuals.append((own, rest, variance))
                images[name], laws[own] = images[name] + own, Normal.of(S.Zero, variance)
        return substitute(expr, images), laws

    def _is_degenerate(self, variance: Expr, names: list[Symbol]) -> bool:
        """Whether the variance is 0. Values of the constants at which only some of them make it 0 are left out."""
        if not is_zero(variance, self.case.domain):
            self.case.require(self.case.positive(variance))
            return False
        if self.inexact.intersection(names):
            raise Undecided("the first-order terms of the statistic cancel")
        return True


def _smooth_pieces(expr: Expr) -> Iterator[Expr]:
    """The expression for each way of settling its absolute values, signs and indicators."""
    expr = rewrite(expr, lambda e: Abs(e.base.base) if e.is_Pow and e == sqrt(e.base) and _is_square(e.base) else e)
    switches = list(expr.atoms(Abs, sign, Indicator))
    if len(switches) > MAX_SWITCHES:
        raise Undecided("the statistic has too many cases")
    for signs in product((1, -1), repeat=len(switches)):
        chosen = dict(zip(switches, signs, strict=True))
        yield _settled(expr, chosen)


def _is_square(expr: Expr) -> bool:
    return bool(expr.is_Pow and expr.exp == 2)


def _settled(expr: Basic, signs: dict[Basic, int]) -> Basic:
    if expr not in signs:
        return expr.func(*(_settled(arg, signs) for arg in expr.args)) if expr.has(*signs) and signs else expr
    if isinstance(expr, Abs):
        return signs[expr] * _settled(expr.args[0], signs)
    return S(max(signs[expr], 0) if isinstance(expr, Indicator) else signs[expr])


@frozen
class AlmostSurely(Case):
    """A case in which the sign of something random is the one that it has with probability 1. It never forks on it."""

    deviations: Deviations = field(kw_only=True)

    def is_random(self, expr: Basic) -> bool:
        return is_random(expr) or self.deviations.varies(expr)

    def holds(self, condition: Boolean) -> bool:
        if self.is_random(condition) and self.domain.holds(condition) is None:
            raise Undecided("the limit depends on a condition on the sample")
        return super().holds(condition)

    def is_zero(self, expr: Expr) -> bool:
        if not self.is_random(expr):
            return not self.sign(expr)
        if self.domain.is_nonzero(expr):
            return False
        if is_random(expr):
            raise Undecided("the limit depends on whether a function of single draws is 0")
        return self.deviations.vanishes(expr)

    def sign(self, expr: Expr) -> int:
        if not self.is_random(expr):
            return super().sign(expr)
        if self.is_zero(expr):
            return 0
        if self.domain.is_nonnegative(expr) or self.domain.is_nonpositive(expr):
            return 1 if self.domain.is_nonnegative(expr) else -1
        raise UnknownSign("the leading term of the statistic may have either sign")
