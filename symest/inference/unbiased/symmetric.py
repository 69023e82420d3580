"""Symmetric unbiased estimators of polynomials in moments: h-statistics, k-statistics and polykays."""

from collections.abc import Iterator
from functools import cache
from math import comb, prod
from typing import Any

from flint import fmpq_mpoly_ctx
from sympy import Add, Dummy, Expr, Mul, Poly, Pow, S, Symbol, Tuple, factor, fraction, sqrt, together

from symest.algebra.expr.binders import free_names, fresh_index, fresh_name, mentions, substitute, sum_over
from symest.algebra.expr.exact import from_fmpq
from symest.errors import DoesNotExist, TooLarge, Undecided
from symest.model.context import Context
from symest.model.families import Bernoulli, Cumulants, Moments
from symest.model.families.family import falling
from symest.model.variables import Variable, names_within
from symest.results.records import Question, Result
from symest.results.steps import Equation, Remark, Step, Tabulation, say

MAX_WEIGHT = 16


def under_any_law(question: Question) -> Result | None:
    """The UMVUE where only the existence of moments is assumed; None for a parametric family."""
    quantity = question.quantity
    (sample, *others) = quantity.samples
    if others or not isinstance(sample, Variable) or not isinstance(sample.law, Moments) or not sample.iid:
        return None
    names = _free_moments(question, sample, sample.law)
    target = _as_polynomial(quantity.target, names)
    cumulants = isinstance(sample.law, Cumulants)
    weight = max(sum(order * power for order, power in enumerate(powers, 1)) for powers in target.monoms())
    if weight > MAX_WEIGHT:
        raise TooLarge(f"symmetric estimators are worked out for moments of total order up to {MAX_WEIGHT}")
    algebra, n = _SymmetricFunctions(weight), sample.size or S.One
    products = [(c, algebra.in_raw_moments(powers, cumulants)) for powers, c in target.terms()]
    degree = _degree(products, question)
    if question.domain.holds(n >= degree) is False:
        why = f"an unbiased estimator needs at least {degree} draws"
        raise DoesNotExist(why, lambda: _too_few(question, algebra, products, n, degree))
    mean, index = sample.at() if sample.size is None else None, fresh_index(sample, quantity.target)
    inner = fresh_index(sample, quantity.target, index)
    mean = mean or sum_over(sample.at(inner), inner, 1, n) / n
    deviation = S.Zero if sample.size is None else sample.at(index) - mean
    sums = [sum_over(Pow(deviation, r), index, 1, n) if sample.size else S.Zero for r in range(2, weight + 1)]
    letters = [Dummy(f"S_{r}") for r in range(2, weight + 1)]
    short = algebra.estimator(products, degree, n, [mean, *letters])
    value = short.xreplace(dict(zip(letters, sums, strict=True)))

    def explain() -> Iterator[Step]:
        yield Remark(
            "The law is otherwise unknown, so the order statistics are complete and sufficient, and the one symmetric"
            " unbiased estimator is best (Halmos)."
        )
        raw = [Dummy(f"m_{r}") for r in range(1, weight + 1)]
        expanded = Add(*(c * algebra.written(polynomial, raw) for c, polynomial in products))
        yield Remark(say("In the raw moments {} the target is {}.", say("{} = E({})", Dummy("m_r"), power), expanded))
        yield Remark(
            say(
                "Different draws are independent, so a product of k raw moments is estimated without bias by the mean"
                " of the product of those powers over all ordered choices of k different draws. That needs {} draws.",
                degree,
            )
        )
        table = _by_products(algebra, expanded, raw, n, letters) if not short.has(mean) else None
        for letter, total in zip(letters, sums, strict=True):
            if short.has(letter):
                yield Equation(letter, total, role="definition")
        yield from table or ()
        how = (
            "adding these with their coefficients in the target"
            if table
            else "writing those means through sums of powers"
        )
        yield Equation(question.written, short, how)

    power = sample.at(*[index][: len(sample.shape)]) ** Symbol("r")
    conditions = () if question.domain.holds(n >= degree) else (n >= degree,)
    return Result(value, conditions, explain)


def _too_few(
    question: Question, algebra: "_SymmetricFunctions", products: list[tuple[Expr, Any]], n: Expr, degree: int
) -> Iterator[Step]:
    """Why no statistic is unbiased: on a family of laws, its mean is a polynomial of too low a degree."""
    target, p = question.quantity.target, Symbol(fresh_name("pqw", {s.name for s in names_within(question.quantity)}))
    on_trials = Add(*(c * algebra.written(each, [p] * len(algebra.x)) for c, each in products)).expand()
    if Poly(on_trials, p).degree() == degree and free_names(on_trials) == {p}:
        yield Remark(say("An unbiased estimator must be so for every law. Take draws from {}.", Bernoulli(p)))
        why = say("every raw moment of that law is {}", p)
        yield Equation(target, on_trials, why, role="supposition")
    else:
        words = "An unbiased estimator must be so for every law. Take the mixtures of two laws with weights {} and {}."
        yield Remark(say(words, p, 1 - p))
        words = "Each raw moment is linear in {}, and {} has a term that multiplies {} of them."
        yield Remark(say(words, p, target, degree))
    words = (
        "The probability of each sample is a product of {} factors that are linear in {}. So the mean of any statistic"
        " is a polynomial in {} of degree {} at most, and cannot equal one of degree {}."
    )
    yield Remark(say(words, n, p, p, n, degree))


def _by_products(
    algebra: "_SymmetricFunctions", target: Expr, raw: list[Symbol], n: Expr, sums: list[Symbol]
) -> list[Step]:
    """The table of the estimate of each product of raw moments, for a target that does not move with the draws."""
    rows = []
    for powers, _ in Poly(target, *raw).terms():
        product = prod((x**power for x, power in zip(algebra.x, powers, strict=True)), start=algebra.one)
        estimate = algebra.estimator([(S.One, product)], sum(powers), n, [S.Zero, *sums])
        rows.append((Mul(*map(Pow, raw, powers)), factor(estimate)))
    how = (
        "The estimator does not change when the draws are shifted, so measure them from their mean, which makes their"
        " total 0. A sum over different draws is the sum over all, less the terms in which two are the same. That gives"
    )
    return [Remark(how), Tabulation(("product", "mean over different draws"), tuple(rows))]


def _free_moments(question: Question, sample: Variable, law: Moments) -> list[Expr]:
    """The law's parameters in order, where each is an unknown of its own and nothing else restricts the law."""
    stated = list(law.parameter_values if isinstance(law, Cumulants) else law.stated)
    bases = [
        each.base if order == 2 and each.is_Pow and each.exp == 2 else each for order, each in enumerate(stated, 1)
    ]
    free = len(set(bases)) == len(bases) and set(bases) == question.quantity.unknowns()
    natural = Context().domain(sample)
    about = (fact for fact in question.context.facts if mentions(fact.statement, [*bases, sample]))
    if not free or not all(fact.is_restriction and natural.holds(fact.statement) for fact in about):
        raise Undecided("where a moment is known or restricted, the order statistics may not be complete")
    return stated


def _as_polynomial(target: Expr, moments: list[Expr]) -> Poly:
    """The target as a polynomial in the moments. Raises DoesNotExist if it is another algebraic function of them."""
    symbols = [Dummy(positive=order == 2 or None) for order in range(1, len(moments) + 1)]
    images = {next(iter(free_names(m))): sqrt(s) if m.is_Pow else s for m, s in zip(moments, symbols, strict=True)}
    plain = substitute(target, images)
    top, bottom = fraction(factor(together(plain)))
    if not mentions(bottom, symbols) and (polynomial := (top / bottom).as_poly(*symbols)) is not None:
        return polynomial
    root = Dummy(positive=True)
    in_roots = Tuple(top, bottom).xreplace(dict.fromkeys(symbols[1:2], root**2))
    if free_names(plain) <= set(symbols) and all(part.is_polynomial(root, *symbols) for part in in_roots):
        raise DoesNotExist(
            "no unbiased estimator exists: the mean of a statistic is a polynomial in the chances of a finite law,"
            f" and {target} is not"
        )
    raise Undecided("the target is not a polynomial in the moments")


def _degree(products: list[tuple[Expr, Any]], question: Question) -> int:
    """The most raw moments that are multiplied in one term of the target."""
    terms: dict[tuple[int, ...], Expr] = {}
    for coefficient, polynomial in products:
        for powers, number in polynomial.terms():
            terms[powers] = terms.get(powers, S.Zero) + coefficient * from_fmpq(number)
    terms = {powers: c for powers, c in terms.items() if c.expand() != 0}
    degree = int(max(map(sum, terms), default=0))
    if not any(question.domain.is_nonzero(c) for powers, c in terms.items() if sum(powers) == degree):
        raise Undecided("the degree of the target depends on its constants")
    return degree


class _SymmetricFunctions:
    """Polynomials in n and in x_1, ..., x_w: the raw moments, or else the mean and the sums of powers of deviations."""

    def __init__(self, weight: int) -> None:
        self.ring = fmpq_mpoly_ctx.get(("x", weight + 1), "lex")
        self.n, *self.x = self.ring.gens()
        self.one = self.ring.constant(1)
        central = [self.n, 0 * self.one, *self.x[1:]]
        self._power_sums = [
            sum(comb(r, j) * central[j] * self.x[0] ** (r - j) for j in range(r + 1)) for r in range(weight + 1)
        ]
        self._over_distinct = cache(self._over_distinct_draws)

    def in_raw_moments(self, powers: tuple[int, ...], cumulants: bool) -> Any:
        """A product of powers of the mean and the central moments, or of the cumulants."""
        raw = [self.one, *self.x]
        found: list[Any] = [self.x[0]]
        for r in range(2, min(len(powers), len(self.x)) + 1):
            if cumulants:
                found.append(raw[r] - sum(comb(r - 1, j - 1) * found[j - 1] * raw[r - j] for j in range(1, r)))
            else:
                found.append(sum(comb(r, j) * raw[j] * (-raw[1]) ** (r - j) for j in range(r + 1)))
        product = self.one
        for moment, power in zip(found, powers, strict=False):
            product *= moment**power
        return product

    def _over_distinct_draws(self, orders: tuple[int, ...]) -> Any:
        """The sum of X_i^a X_j^b ... over different subscripts: the last runs freely, less where it meets another."""
        if not orders:
            return self.one
        *rest, last = orders
        met = (tuple(sorted([*rest[:k], order + last, *rest[k + 1 :]])) for k, order in enumerate(rest))
        return self._power_sums[last] * self._over_distinct(tuple(rest)) - sum(map(self._over_distinct, met))

    def estimator(self, products: list[tuple[Expr, Any]], degree: int, n: Expr, statistics: list[Expr]) -> Expr:
        """The symmetric unbiased estimator of a combination of polynomials in the raw moments."""
        size = Dummy("n")
        terms: dict[tuple[int, ...], list[Expr]] = {}
        for coefficient, polynomial in products:
            total = 0 * self.one
            for powers, number in polynomial.terms():
                orders = tuple(r for r, power in enumerate(powers) for _ in range(power))
                if len(orders) <= degree:
                    term = number * self._over_distinct(orders)
                    for k in range(len(orders), degree):
                        term *= self.n - k
                    total += term
            for (of_n, *powers), number in total.terms():
                terms.setdefault(tuple(powers), []).append(coefficient * from_fmpq(number) * size ** int(of_n))
        bottom = falling(size, degree)
        return Add(
            *(
                (factor(Add(*parts)) / bottom).xreplace({size: n}) * Mul(*map(Pow, statistics, map(int, powers)))
                for powers, parts in terms.items()
            )
        )

    def written(self, polynomial: Any, names: list[Symbol]) -> Expr:
        """The polynomial in these names."""
        return Add(*(from_fmpq(c) * Mul(*map(Pow, names, map(int, powers[1:]))) for powers, c in polynomial.terms()))
