"""What happens as the sample grows: limits, and the variance of the normal limit."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from sympy import (
    Add,
    And,
    Basic,
    Dummy,
    Expr,
    Function,
    Or,
    Piecewise,
    Pow,
    Product,
    Rational,
    S,
    Sum,
    Symbol,
    Tuple,
    exp,
    gamma,
    log,
    loggamma,
    postorder_traversal,
    sqrt,
)
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from symest.algebra.asymptotics import BOUNDED, eventual_sign, eventually, expansion, limit_of
from symest.algebra.calculus import differentiate
from symest.algebra.calculus.branching import Case
from symest.algebra.calculus.regions import SWITCHES, switch_of
from symest.algebra.calculus.splitting import by_cases
from symest.algebra.expr.binders import BINDERS, bind, free_names, fresh_index, rebuild, rewrite, substitute
from symest.algebra.expr.conditions import Indicator, Whole
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.expr.reductions import Median
from symest.algebra.expr.writing import write_out
from symest.algebra.normal_form.normal import is_zero
from symest.algebra.normal_form.ring import Ring
from symest.algebra.present.products import without_a_leading_minus
from symest.algebra.present.tidy import tidy
from symest.algebra.signs.domain import Domain
from symest.algebra.univariate.equations import solutions
from symest.errors import DoesNotExist, Undecided
from symest.frozen import frozen
from symest.model.families import Binomial, Multinomial
from symest.model.law import Law
from symest.model.quantities import (
    CDF,
    AsymptoticVar,
    Expectation,
    Limit,
    Probability,
    Variance,
    has_quantity,
    is_random,
)
from symest.model.variables import Variable, draws_in, stated_law, variables_in
from symest.results.records import Question, Result
from symest.results.steps import Equation, Remark, Step, equations, listing, say
from symest.results.unevaluated import Factors, Over, Raised
from symest.sampling.limits.growth import must_grow

NOT_SMOOTH = "the statistic may not be a smooth function of the sample means"
UNSETTLED = "the statistic does not settle down at the rate of the central limit theorem"
SMOOTH_EVERYWHERE = (exp, *expansion.ENTIRE, *BOUNDED)
# Each function, with what is positive at the arguments where it is smooth.
SMOOTH_WHERE_POSITIVE = {
    **expansion.SMOOTH_WHERE_POSITIVE,
    **dict.fromkeys((gamma, loggamma), lambda x: x),
}


def limit(question: Question) -> Result | None:
    """The limit of a formula as a size grows."""
    if not isinstance(question.quantity, Limit):
        return None
    expr, n = question.quantity.args
    if is_random(expr) or question.quantity.defers_inner:
        return None
    if has_quantity(expr):
        return _of_a_combination(question)

    def compute(case: Case) -> Expr:
        must_grow(question, n, case)
        return limit_of(expr, n, case.given(Whole(n), n >= 1))

    total = by_cases(compute, question.domain)
    why = say("the leading terms as {} grows", n)
    if total.value == 0 and expr.is_rational_function(n):
        why = say("the denominator has the higher power of {}", n)
    elif total.value.has(exp, S.Exp1) and any(
        n in free_names(power.base) & free_names(power.exp) for power in expr.atoms(Pow)
    ):
        c = Symbol("c" if n.name != "c" else "a")
        why = say("since {} tends to {}", (1 + c / n) ** n, exp(c))
    elif any(n in free_names(power.exp) - free_names(power.base) for power in expr.atoms(Pow)):
        why = (
            say("the powers of a number between {} and 1 tend to 0", -1) if total.value.is_finite is not False else why
        )
    shown = rebuild(
        question.quantity, (without_a_leading_minus(question.quantity.args[0]), *question.quantity.args[1:])
    )
    lines = (shown, "from the formula above"), (total.value, why)
    return Result(total.value, total.conditions, lambda: equations(question.written, *lines))


def _of_a_combination(question: Question) -> Result:
    """The limit of a polynomial in probabilities that have no formula, from the limit of each."""
    expr, n = question.quantity.args
    inner = sorted(expr.atoms(Probability, CDF), key=str)
    names = {part: Dummy() for part in inner}
    outer = expr.xreplace(names)
    if not inner or has_quantity(outer) or n in free_names(outer) or not outer.is_polynomial(*names.values()):
        # The reason is that of the part with no formula.
        question.ask(expr)
        raise Undecided("a part of it has no formula for large samples")
    parts = [question.ask(Limit(part, n)) for part in inner]
    value = tidy(expr.xreplace({part: own.value for part, own in zip(inner, parts, strict=True)}), question.domain)
    closing = Equation(question.written, value, "from the limits above")
    return Result.resting_on(parts, value, lambda: (*(step for part in parts for step in part.explain()), closing))


def holds_eventually(condition: Boolean, n: Symbol, domain: Domain) -> tuple[Boolean, ...]:
    """What the other names must satisfy for the condition to hold for all large n."""

    if is_random(condition):
        raise Undecided("the estimator has its formula only for some samples")

    def compute(case: Case) -> Expr:
        case.require(eventually(condition, n, case))
        return S.One

    return by_cases(compute, domain).conditions


def delta_method(question: Question) -> Result | None:
    """The variance of the normal limit of a smooth function of sample means, or of a median."""
    if not isinstance(question.quantity, AsymptoticVar):
        return None
    n, counted = _growing_size(variables_in(question.quantity))
    function, parts = _of_counts(question, n) if counted else _of_averages(question, n)
    if any(isinstance(atom, Median) for atom in parts.values()):
        return _of_a_median(question, function, parts, n)
    try:
        asked = {mean: question.ask(Expectation(term)) for mean, term in parts.items()}
    except DoesNotExist:
        if function in parts:
            raise
        # A function of the mean may settle down though the mean does not.
        raise Undecided("the central limit theorem needs finite moments") from None
    if any(result.value.has(*INFINITIES) for result in asked.values()):
        raise Undecided("the central limit theorem needs finite moments")
    centres = {mean: result.value for mean, result in asked.items()}

    def gradient(case: Case) -> Tuple:
        must_grow(question, n, case)
        return _gradient(function, centres, n, case)

    slopes = by_cases(gradient, question.domain)
    linear = Add(*(slope * term for slope, term in zip(slopes.value, parts.values(), strict=True)))
    # A share of n trials has 1/n of the variance of one trial.
    variance = Variance(linear) * (n if counted else 1)
    spread = question.ask(variance)
    # A heavy tail that drops out of the linear part may still swamp it through the higher terms.
    only_linear = len(parts) == 1 and question.domain.is_nonzero(slopes.value[0])
    tails = [] if only_linear or counted else [question.ask(Variance(term)) for term in _heavy_tailed(parts.values())]
    if any(result.value.has(*INFINITIES) for result in (spread, *tails)):
        raise Undecided("the central limit theorem needs a finite variance")

    def explain() -> Iterator[Step]:
        for result in asked.values():
            yield from result.explain()
        means = parts if counted else {mean: _mean_of(term, n) for mean, term in parts.items()}
        yield from _without_switches(question, function, means, centres, n, slopes.conditions)
        words = (
            "Near their limits, {} is a smooth function of sample means. To first order it is a constant plus {} {}."
        )
        kind = "the linear statistic" if counted else "the mean of terms like"
        yield Remark(say(words, question.written.statistic, kind, linear))
        yield from spread.explain()
        how = "the central limit theorem and the delta method"
        yield from equations(question.written, (variance, how), (spread.value, ""))

    result = Result.resting_on([*asked.values(), spread, *tails], spread.value, explain)
    return replace(result, conditions=(*result.conditions, *slopes.conditions))


def _mean_of(term: Expr, n: Symbol) -> Expr:
    """The sample mean of the terms like this one, which is at the first draw."""
    index = fresh_index(term, n)
    return bind(Sum, substitute(term, {draw: draw.base[index] for draw in draws_in(term)}), (index, S.One, n)) / n


def _without_switches(
    question: Question,
    function: Expr,
    means: dict[Symbol, Expr],
    centres: dict[Symbol, Expr],
    n: Symbol,
    conditions: tuple[Boolean, ...],
) -> Iterator[Step]:
    """Why a truncation, an absolute value or a case split has no bearing on the limit law."""
    if not any(free_names(switch) & set(means) for switch in function.atoms(*SWITCHES)):
        return
    plain = by_cases(lambda case: _NearTheCentres(centres, n, case).plain(function), question.domain.given(*conditions))
    # A condition on the means only says that the formula is defined, as it is near their limits.
    needed = [c for c in dict.fromkeys((*conditions, *plain.conditions)) if free_names(c).isdisjoint(means)]
    limits = listing((say("{} tends in probability to {}", means[mean], centres[mean]) for mean in means), " and ")
    provided = say(", provided that {},", listing(needed, " and ")) if needed else ""
    words = (
        "By the law of large numbers, {}. So{} the probability that {} equals {} tends to 1, and the two have the same "
        "limit law."
    )
    yield Remark(say(words, limits, provided, question.written.statistic, substitute(plain.value, means)))


def _heavy_tailed(terms: Iterable[Expr]) -> Iterator[Expr]:
    """The terms whose variance may be infinite: all but polynomials in draws that have the moments for it."""
    for term in terms:
        draws = {draw: Dummy() for draw in draws_in(term)}
        polynomial = substitute(term, draws).as_poly(*draws.values())
        if polynomial is None or any(
            stated_law(d).has_moment(2 * polynomial.total_degree()) is not S.true for d in draws
        ):
            yield term


def _growing_size(variables: frozenset[Variable]) -> tuple[Symbol, bool]:
    """The one size that grows, and whether it is a number of trials behind counts rather than a number of draws."""
    counted = all(variable.independent and _trials(variable) is not None for variable in variables)
    (n, *other_sizes) = {_trials(variable) if counted else variable.size for variable in variables} or {None}
    if other_sizes or not isinstance(n, Symbol) or not (counted or all(variable.iid for variable in variables)):
        raise Undecided("the central limit theorem is used here for independent, identical draws of one symbolic size")
    for law in map(stated_law, variables):
        if n in free_names(Tuple(*(law.args[1:] if counted else law.args))):
            raise Undecided(f"the distribution of one draw changes with {n}")
    return n, counted


def _of_a_median(question: Question, function: Expr, parts: dict[Symbol, Expr], n: Symbol) -> Result:
    if len(parts) > 1:
        raise Undecided("the joint limit of a median and another statistic is not covered")
    ((name, median),) = parts.items()
    law = stated_law(*draws_in(median.term))
    centre = median_of(law, question.domain)
    slopes = by_cases(lambda case: _gradient(function, {name: centre}, n, case), question.domain)
    value = tidy(slopes.value[0] ** 2 / (4 * law.density(centre) ** 2), question.domain)

    def explain() -> Iterator[Step]:
        yield Remark(say("The population median is {}, where the density is {}.", centre, law.density(centre)))
        f = Symbol("f")
        told = "A sample median is asymptotically normal with variance {}, where {} is the density at the median."
        yield Remark(say(told, Over(1, Factors(4, n, f**2)), f))
        top, how = (1, "") if slopes.value[0] == 1 else (Raised(slopes.value[0], 2), ", by the delta method")
        scaled = Over(top, Factors(4, Raised(law.density(centre), 2)))
        yield from equations(question.written, (scaled, say("multiplying by {}{}", n, how)), (value, ""))

    return Result(value, slopes.conditions, explain)


def _trials(variable: Variable) -> Expr | None:
    """The number of trials behind one binomial count, or the counts of one multinomial."""
    law = stated_law(variable)
    return (
        law.args[0] if isinstance(law, Multinomial) or (isinstance(law, Binomial) and variable.size is None) else None
    )


def _of_counts(question: Question, n: Symbol) -> tuple[Expr, dict[Symbol, Expr]]:
    """The statistic as a function of new symbols, and for each the share of the trials that it stands for."""
    statistic = write_out(question.quantity.statistic)
    shares = {count: Dummy("m") for count in sorted(draws_in(statistic), key=str)}
    if statistic.has(*BINDERS):
        raise Undecided("the statistic is not a smooth function of the counts")
    function = substitute(statistic, {count: n * share for count, share in shares.items()})
    return tidy(function, question.domain), {share: count / n for count, share in shares.items()}


def _of_averages(question: Question, n: Symbol) -> tuple[Expr, dict[Symbol, Expr]]:
    """The statistic as a function of new symbols, and for each the term at the first draw that it is the mean of."""
    parts: dict[Symbol, Expr] = {}
    names: dict[Expr, Symbol] = {}
    ring = Ring(question.domain)

    def named(node: Basic) -> Basic:
        if isinstance(node, Product) and question.domain.is_nonnegative(node.args[0]):
            return exp(named(bind(Sum, log(node.args[0]), *node.args[1:])))
        if not isinstance(node, Sum | Median) or not is_random(node):
            return node
        term, (index, *ends) = node.args[0], node.args[1]
        first = substitute(term, {index: S.One})
        draws = draws_in(term)
        local = all(getattr(draw, "indices", ()) == (index,) for draw in draws) and len(node.args) == 2
        identical = substitute(term, {draw: draw.base[1] for draw in draws if local}) == first
        if ends != [1, n] or not local or not identical or free_names(term) & {n, *parts}:
            raise Undecided("the statistic is not a smooth function of sample means")
        if isinstance(node, Median) and term not in draws:
            raise Undecided("only the median of the draws themselves is covered")
        part = node if isinstance(node, Median) else first
        mean = names.setdefault(part, Dummy("m"))
        parts[mean] = part
        return mean if isinstance(node, Median) else n * mean

    function = rewrite(ring.normal(question.quantity.statistic), named)
    if is_random(function):
        raise Undecided("the statistic is not a smooth function of sample means")
    return tidy(function, question.domain), parts


def _gradient(function: Expr, centres: dict[Symbol, Expr], n: Symbol, case: Case) -> Tuple:
    """The limit of the gradient at the centres, once it is sure that nothing else matters at the rate 1/sqrt(n)."""
    near = _NearTheCentres(centres, n, case)
    function = near.plain(function)
    for node in function.atoms(Pow, Function):
        if near.varies(node):
            near.require_smooth(node)
    derivatives = [[function]]
    for _ in range(3):
        derivatives.append(list(dict.fromkeys(differentiate(d, mean) for d in derivatives[-1] for mean in centres)))
    if any(near.limit(derivative) in INFINITIES for order in derivatives for derivative in order):
        raise Undecided(UNSETTLED)
    if n in free_names(function) and near.limit(sqrt(n) * (function - near.limit(function))) in INFINITIES:
        gap = tidy(substitute(function, centres) - near.limit(function), case.domain)
        words = (
            "Even with each sample mean replaced by its expectation, the statistic differs from its limit by {}. The "
            "asymptotic variance is that of {} times the error, and this part of that tends to infinity in size."
        )
        message = f"the statistic nears its limit more slowly than 1/sqrt({n}), so it has no normal limit"
        raise DoesNotExist(message, lambda: (Remark(say(words, gap, sqrt(n))),))
    return Tuple(*(tidy(near.limit(differentiate(function, mean)), case.domain) for mean in centres))


@frozen
class _NearTheCentres:
    """Functions of some sample means and of n, where n is large and each mean is near its centre."""

    centres: dict[Symbol, Expr]
    n: Symbol
    case: Case

    def varies(self, expr: Basic) -> bool:
        return bool(free_names(expr) & set(self.centres))

    def limit(self, expr: Expr) -> Expr:
        at_centres = substitute(expr, self.centres)
        return limit_of(at_centres, self.n, self.case) if self.n in free_names(at_centres) else at_centres

    def sign(self, expr: Expr) -> int:
        """The sign that the function keeps throughout a neighbourhood of the centres, which does not shrink with n."""
        sign = eventual_sign(substitute(expr, self.centres), self.n, self.case)
        self.case.require(sign != 0)
        self.require_bounded_slope(log(sign * expr))
        return sign

    def require_bounded_slope(self, expr: Expr) -> None:
        if self.n in free_names(expr):
            slopes = (self.limit(differentiate(expr, mean)) for mean in self.centres)
            self.case.require(not any(slope in INFINITIES for slope in slopes))

    def plain(self, expr: Expr) -> Expr:
        """The function with each absolute value, extreme, indicator and case split as it is near the centres."""
        node = next(
            (node for node in postorder_traversal(expr) if isinstance(node, SWITCHES) and self.varies(node)), None
        )
        if node is None:
            return expr
        condition, yes, no = switch_of(node)
        return self.plain(substitute(expr, {node: yes if self._holds(condition) else no}))

    def _holds(self, condition: Boolean) -> bool:
        if isinstance(condition, And | Or):
            return (all if isinstance(condition, And) else any)(map(self._holds, condition.args))
        if not isinstance(condition, Relational):
            raise Undecided(NOT_SMOOTH)
        return bool(condition.func(self.sign(condition.lhs - condition.rhs), 0))

    def require_smooth(self, node: Expr) -> None:
        """Leave out the cases in which a power or a function is singular at the centres, or ever closer to them."""
        inner = node.args[0]
        if node.is_Pow:
            if self.varies(inner) and not (node.exp.is_Integer and node.exp > 0):
                self.case.require(self.sign(inner) > 0 or node.exp.is_Integer)
            if not node.exp.is_number:
                self.require_bounded_slope(log(node))
        elif isinstance(node, log):
            self.case.require(self.sign(inner) > 0)
        elif isinstance(node, SMOOTH_EVERYWHERE):
            self.require_bounded_slope(inner)
        elif type(node) in SMOOTH_WHERE_POSITIVE:
            self.require_bounded_slope(node.args[-1])
            self.case.require(self.sign(SMOOTH_WHERE_POSITIVE[type(node)](node.args[-1])) > 0)
        else:
            raise Undecided(NOT_SMOOTH)


def _centre_of_symmetry(law: Law, domain: Domain) -> Expr | None:
    """A point about which the density is symmetric, and at which it is continuous and positive."""
    x, (low, high) = Dummy("x"), law.support()
    if low.is_infinite != high.is_infinite or law.density(x).has(Piecewise, Indicator):
        return None
    for point in (S.Zero, *sorted(free_names(law), key=str)) if low.is_infinite else [(low + high) / 2]:
        inside, height = domain.given(x > 0, point + x < high), law.density(point)
        positive = not height.has(S.ComplexInfinity, S.NaN) and domain.is_positive(height)
        if positive and is_zero(law.density(point + x) - law.density(point - x), inside):
            return point
    return None


def median_of(law: Law, domain: Domain) -> Expr:
    """The point where the distribution function is 1/2 and the density is positive."""
    x, half = Dummy("x"), Rational(1, 2)
    if not law.discrete and (centre := _centre_of_symmetry(law, domain)) is not None:
        return centre
    if law.discrete or law.cdf(x) is None:
        raise Undecided("the median's normal limit needs a density, and a distribution function to find the median by")
    candidates = [*(arg for arg in law.args if isinstance(arg, Expr)), S.Zero, law.moment(1)]
    with suppress(Undecided):
        candidates += by_cases(
            lambda case: Tuple(*solutions(law.cdf(x) - half, x, case)), domain.given(law.contains(x))
        ).value
    for point in (point for point in candidates if point is not None):
        inside = domain.holds(law.contains(point)) and not law.density(x).has(Piecewise, Indicator)
        if inside and is_zero(law.cdf(point) - half, domain) and domain.is_positive(law.density(point)):
            return point
    raise Undecided("the population median has no closed form here")
