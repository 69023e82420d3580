"""Working by cases: a computation is run again for each answer that is possible, and its values are put together."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise, product
from typing import Any, NamedTuple

from sympy import (
    And,
    Basic,
    Dummy,
    Expr,
    Ge,
    Gt,
    Integral,
    Le,
    Lt,
    Mul,
    Ne,
    Not,
    Or,
    Piecewise,
    Pow,
    S,
    Sum,
    Symbol,
    Tuple,
    factorial,
    gamma,
    log,
)
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from symest.algebra.calculus.branching import Case, Convergent, Fork, NotReal, Unmet, inequality
from symest.algebra.expr.binders import free_names, nodes_of, readable_indices, substitute
from symest.algebra.expr.conditions import Predicate, Whole
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.normal_form.normal import is_zero
from symest.algebra.polynomials.coefficients import linear
from symest.algebra.present.tidy import length, tidy
from symest.algebra.signs.domain import Domain
from symest.errors import DoesNotExist, SymestError, Undecided

MAX_CASES = 48
IN_SOME_CASES = "for some values of the constants, "


class Total(NamedTuple):
    """A value that is right wherever its conditions hold. It may be infinite, or a Piecewise with infinite cases.

    `trails` are those of the cases with a value. The first is of the main case, which is `where`.
    """

    value: Any
    conditions: tuple[Boolean, ...] = ()
    trails: tuple[list[Any], ...] = ()
    where: Boolean = S.true


class _Leaf(NamedTuple):
    outcome: Any  # a value, or the error that says why there is none
    case: Case
    is_inner: bool = False  # the value is in normal form, which writes q^(k - 1) as q^k/q


class _Node(NamedTuple):
    condition: Boolean
    yes: "_Node | _Leaf"
    no: "_Node | _Leaf"


def by_cases(compute: Callable[[Case], Any], domain: Domain) -> Total:
    """The values of `compute` in every case that it tells apart, put together.

    >>> by_cases(lambda case: mu if case.positive(mu) else S.Zero, Domain()).value
    Piecewise((mu, mu > 0), (0, True))
    """
    return cases_of(compute, Case(domain))


def cases_of(compute: Callable[[Case], Any], case: Case, names: frozenset[Symbol] = frozenset()) -> Total:
    """The same within a case. With `names`, only the questions about them are taken, and the caller gets the rest."""
    tree = _explore(compute, case, names, iter(range(MAX_CASES)))
    leaves = list(_leaves(tree))
    good = [leaf for leaf in leaves if not isinstance(leaf.outcome, SymestError)]
    if not good:
        errors = [leaf.outcome for leaf in leaves]
        if len({type(error) for error in errors}) == 1:
            raise errors[0]
        raise Undecided("whether it exists depends on the values of the constants")
    good.sort(key=lambda leaf: -_weight(leaf.outcome))
    valid = _region(tree, lambda outcome: not isinstance(outcome, SymestError), case.domain)
    values = list(dict.fromkeys(leaf.outcome for leaf in good))
    if len(values) > 1 and not isinstance(values[0], Expr):
        # Only one can be given. A reader who writes c X has a positive c in mind.
        values = [min(good, key=lambda leaf: _negative_names(leaf.case.domain)).outcome]
        valid = _region(tree, lambda outcome: outcome == values[0], case.domain)
    rows = [(value, _region(tree, _picks(value, values[k + 1 :]), case.domain)) for k, value in enumerate(values)]
    rows = [(value, _as_interval(where, case.domain)) for value, where in rows]
    parts = (
        part
        for clause in And.make_args(_as_interval(valid, case.domain))
        for part in And.make_args(_as_interval(clause, case.domain))
    )
    conditions = [readable_indices(part) for part in parts if part is not S.true]
    rows = [(value, _without_excluded_end(where, conditions)) for value, where in rows]
    value = Piecewise(*rows) if len(rows) > 1 else values[0]
    return Total(value, tuple(sorted(conditions, key=str)), tuple(leaf.case.trail for leaf in good), rows[0][1])


def _without_excluded_end(where: Boolean, conditions: list[Boolean]) -> Boolean:
    """a < b for a <= b, if one of the conditions is that a and b differ: the formula is not claimed there."""
    if not isinstance(where, Ge | Le):
        return where
    for condition in conditions:
        if all(
            isinstance(part, Ne | Gt | Lt) and set(part.args) == set(where.args) for part in Or.make_args(condition)
        ):
            return (Gt if isinstance(where, Ge) else Lt)(*where.args, evaluate=False)
    return where


def _explore(
    compute: Callable[[Case], Any], case: Case, names: frozenset[Symbol], budget: Iterator[int]
) -> _Node | _Leaf:
    if next(budget, None) is None:
        raise Undecided("there are too many cases to tell apart")
    case = replace(case, trail=[])
    try:
        value = compute(case)
        return _Leaf(_finished(value, case, bool(names)) if isinstance(value, Expr) else value, case, bool(names))
    except (Unmet, DoesNotExist, NotReal) as error:
        return _Leaf(error, case)
    except Fork as fork:
        condition = fork.condition
        if names and not names & free_names(condition):
            raise
    try:
        yes, no = (
            _explore(compute, replace(case.given(side), answers={**case.answers, condition: truth}), names, budget)
            for side, truth in ((condition, True), (Not(condition), False))
        )
    except Convergent as error:
        # The other cases may diverge.
        raise Convergent(IN_SOME_CASES + error.message.removeprefix(IN_SOME_CASES)) from None
    no = _absorbed(no, yes)
    return _Node(_without_fixed_sizes(condition, case.domain), _absorbed(yes, no), no)


def _without_fixed_sizes(condition: Boolean, domain: Domain) -> Boolean:
    """A comparison without the names to which its case leaves one number, as n <= 1 does to a sample size."""
    if not isinstance(condition, Ge | Gt | Le | Lt):
        return condition
    left = {name: few_values(name, domain) for name in free_names(condition) if name.is_Symbol}
    fixed = {name: points[0] for name, points in left.items() if len(points) == 1 and points[0].is_Integer}
    gap = substitute(condition.gts - condition.lts, fixed)
    if not fixed or gap.is_number or gap.has(S.NaN, S.ComplexInfinity):
        return condition
    return inequality(gap, domain, isinstance(condition, Gt | Lt))


def _finished(value: Expr, case: Case, inner: bool) -> Expr:
    outside = value.xreplace({node: Dummy() for node in nodes_of(value, Sum, Integral)})
    if value.has(S.NaN, S.ComplexInfinity) or (value not in INFINITIES and outside.has(*INFINITIES)):
        raise Unmet("the formula has no value here")
    if inner:
        return case.factored(value)
    value = tidy(value, case.domain)
    for divisor in _divisors(value, case.domain):
        case.nonzero(divisor)
    return value


def _divisors(value: Expr, domain: Domain) -> Iterator[Expr]:
    """What must not be 0 for the value to be defined. What a case split in it asks about is its own affair."""
    splits = (condition for node in value.atoms(Piecewise) for _, condition in node.args)
    names = free_names(value).difference(*map(free_names, splits))
    for node in sorted(value.atoms(Pow, log), key=length):
        if node.args[0].is_number or not free_names(node) <= free_names(value):
            continue
        if isinstance(node, log) or not domain.is_nonnegative(node.exp):
            factors = (factor.base if factor.is_Pow else factor for factor in Mul.make_args(node.args[0]))
            yield from (f for f in factors if free_names(f) <= names and not isinstance(f, gamma | factorial))


@lru_cache(maxsize=1 << 10)
def _heaviest_first(formula: Expr) -> tuple[float, str]:
    return -_weight(formula), str(formula)


def _absorbed(side: _Node | _Leaf, other: _Node | _Leaf) -> _Node | _Leaf:
    """The side, with the formula of the other in each case where that gives the same, as at a few whole values."""
    if isinstance(side, _Node):
        return _Node(side.condition, _absorbed(side.yes, other), _absorbed(side.no, other))
    formulas = [leaf.outcome for leaf in _leaves(other) if isinstance(leaf.outcome, Expr)]
    if not isinstance(side.outcome, Expr) or side.outcome in (*INFINITIES, *formulas):
        return side
    names = free_names(Tuple(side.outcome, *formulas))
    few = {name: points for name in sorted(names, key=str) if (points := few_values(name, side.case.domain))}
    if not few and _weight(side.outcome) <= 1:
        return side
    for formula in sorted(set(formulas) - set(INFINITIES), key=_heaviest_first):
        if _agree(formula, side, few):
            return side._replace(outcome=formula)
    return side


def _agree(formula: Expr, leaf: _Leaf, few: dict[Symbol, list[Expr]]) -> bool:
    few = {name: points for name, points in few.items() if not any(free_names(point) & set(few) for point in points)}
    for point in product(*few.values()):
        values = dict(zip(few, point, strict=True))
        try:
            domain = Domain(substitute(c, values) for c in leaf.case.domain.conditions) if few else leaf.case.domain
        except TypeError:
            # SymPy refuses to compare 1/0.
            return False
        if S.false in domain.conditions:
            continue
        ours, theirs = substitute(formula, values), substitute(leaf.outcome, values)
        if Tuple(ours, theirs).has(S.NaN, S.ComplexInfinity, *INFINITIES) or not is_zero(ours - theirs, domain, 1):
            return False
        # A divisor may cancel once the values are in, though the formula as it stands is then 0/0.
        shown = tidy(formula, leaf.case.domain) if leaf.is_inner else formula
        divisors = [substitute(divisor, values) for divisor in _divisors(shown, leaf.case.domain)]
        if not all(map(domain.is_nonzero, (*divisors, *_divisors(substitute(shown, values), domain)))):
            return False
    return True


def at_fixed_values(expr: Expr, domain: Domain) -> Expr:
    """The expression with a number for each name that the domain leaves only that one, if it has a value there.

    >>> at_fixed_values(mu * n + p, Domain([mu >= 0, mu <= 0]))
    p
    """
    left = {name: few_values(name, domain) for name in free_names(expr) if type(name) is Symbol}
    fixed = {name: points[0] for name, points in left.items() if len(points) == 1 and points[0].is_Rational}
    simpler = substitute(expr, fixed)
    return expr if simpler.has(S.NaN, S.ComplexInfinity) else simpler


def few_values(name: Symbol, domain: Domain) -> list[Expr]:
    """The values of a name that its bounds leave, when they are at most three."""
    whole = domain.is_integer(name)
    lower, upper = domain.bounds(name)
    for low, high in ((low, high) for low in lower for high in upper):
        width = high.value - low.value
        if width == 0 or (whole and width.is_Integer and 0 < width <= 2 and domain.is_integer(low.value)):
            return [low.value + k for k in range(low.strict, width + 1 - high.strict)]
    return []


def _leaves(tree: _Node | _Leaf) -> Iterator[_Leaf]:
    if isinstance(tree, _Leaf):
        yield tree
    else:
        yield from _leaves(tree.yes)
        yield from _leaves(tree.no)


def _negative_names(domain: Domain) -> int:
    names = (name for name in free_names(Tuple(*domain.conditions)) if name.is_Symbol and not name.is_Dummy)
    return sum(1 for name in names if domain.is_nonpositive(name))


def _weight(value: Basic) -> int:
    return -2 if value in INFINITIES else -1 if value == 0 else length(value)


def _picks(value: Basic, later: list[Basic]) -> Callable[[Any], bool | None]:
    """A test for the value, which is None for what an earlier row or a condition has dealt with."""
    return lambda outcome: True if outcome == value else False if outcome in later else None


def _region(tree: _Node | _Leaf, wanted: Callable[[Any], bool | None], domain: Domain) -> Boolean | None:
    if isinstance(tree, _Leaf):
        truth = wanted(tree.outcome)
        return None if truth is None else S.true if truth else S.false
    yes, no = _region(tree.yes, wanted, domain), _region(tree.no, wanted, domain)
    if yes is None or no is None or yes == no:
        return no if yes is None else yes
    sides = [(tree.condition, yes), (Not(tree.condition), no)]
    for (condition, inside), (_, outside) in (sides, sides[::-1]):
        if outside is S.false:
            return condition if inside is S.true else _both(condition, inside, domain)
    for (condition, inside), (_, outside) in (sides, sides[::-1]):
        if inside is S.true:
            is_covered = not _needs_a_guard(outside) and domain.given(condition).holds(outside)
            return outside if is_covered else Or(condition, outside)
    return Or(*(_both(*side, domain) for side in sides))


def _both(condition: Boolean, inside: Boolean, domain: Domain) -> Boolean:
    """Both conditions, or the second if it implies the first and needs it for no logarithm or root to be real."""
    return inside if not _needs_a_guard(inside) and domain.given(inside).holds(condition) else And(condition, inside)


def _needs_a_guard(condition: Boolean) -> bool:
    """Whether it has a logarithm or a root, so that it may seem to hold where it has no meaning."""
    return condition.has(log) or any(not power.exp.is_Integer for power in condition.atoms(Pow))


def _as_interval(condition: Boolean, domain: Domain) -> Boolean:
    """Alternatives about one name as a single range, less any points, or as its whole numbers, if they come to that."""
    names = free_names(condition)
    if not condition.has(Or) or len(names) != 1 or not condition.atoms(Predicate) <= set(map(Whole, names)):
        return condition
    (x,) = names
    lines = [linear(relation.lhs - relation.rhs, x) for relation in condition.atoms(Relational)]
    if not all(line and line[0].is_Rational and line[1].is_Rational for line in lines):
        return condition
    roots = sorted({-line[0] / line[1] for line in lines if line})
    if_whole, if_not = (condition.xreplace({Whole(x): truth}) for truth in (S.true, S.false))
    fractions = (*_between(roots), *(root for root in roots if not root.is_Integer)) if roots else ()
    if not roots or (if_whole != if_not and any(substitute(if_not, {x: point}) for point in fractions)):
        return condition
    if (parts := _range_of(if_whole, x, roots)) is None:
        return condition
    return And(*(part for part in (*parts, *condition.atoms(Whole)) if not domain.holds(part)))


def _between(roots: list[Expr]) -> list[Expr]:
    """A point in each of the intervals into which the roots cut the line."""
    return [roots[0] - 1, *((a + b) / 2 for a, b in pairwise(roots)), roots[-1] + 1]


def _range_of(condition: Boolean, x: Symbol, roots: list[Expr]) -> list[Boolean] | None:
    """The ends of the one range where the condition holds, and the points left out. It changes only at the roots."""
    inside = [k for k, point in enumerate(_between(roots)) if substitute(condition, {x: point})]
    met = [root for root in roots if substitute(condition, {x: root})]
    if not inside or inside != list(range(inside[0], inside[-1] + 1)):
        return None
    covered = roots[max(inside[0] - 1, 0) : inside[-1] + 1]
    if not set(met) <= set(covered):
        return None
    parts = [Ne(x, root) for root in roots[inside[0] : inside[-1]] if root not in met]
    if inside[0]:
        parts.append(x >= covered[0] if covered[0] in met else x > covered[0])
    if inside[-1] < len(roots):
        parts.append(x <= covered[-1] if covered[-1] in met else x < covered[-1])
    return parts
