"""That nothing which was said is ignored: each fact must be able to hold beside the laws, the values and the data."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, product
from math import prod

from sympy import And, Basic, Dummy, Eq, Expr, Ge, Gt, Indexed, Integer, Le, Lt, Ne, Not, Piecewise, S, Symbol, Tuple
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.expr.conditions import EVERY_AXIS, Finite, Whole
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.expr.values import Listed, OutOfRange
from symest.algebra.expr.writing import write_out
from symest.algebra.matrices.nodes import has_matrices
from symest.algebra.signs.domain import Domain
from symest.errors import InvalidQuestion, SymestError, TooLarge, Undecided
from symest.model.context import Context, Fact, Identical, Independent, implied_conditions
from symest.model.contradictions import Evaluate, contradiction, require_possible_constants, require_possible_moments
from symest.model.dependence import Dependence, has_joint_law
from symest.model.families import Moments, Truncated
from symest.model.law import Law, Marginal
from symest.model.populations import UnlistedPopulation
from symest.model.quantities import (
    SD,
    Argmin,
    Correlation,
    Covariance,
    Estimation,
    Information,
    Limit,
    Probability,
    Quantity,
    SamplingQuantity,
    Solve,
    has_quantity,
    is_random,
)
from symest.model.sequences import lengths_of
from symest.model.specialise import specialise
from symest.model.variables import (
    POSITIONS,
    Shaped,
    Variable,
    is_whole_sequence,
    label_of,
    law_of,
    names_within,
    stated_law,
    unfold,
    variables_in,
    with_ancestors,
)

# The most choices of subscripts at which one fact is tested on known values.
MAX_TESTS = 50_000
# The last subscript at which a fact is compared with the laws.
MAX_SUBSCRIPT = 6


def consistent(context: Context, about: Basic, values: Mapping[Symbol, Expr], evaluate: Evaluate) -> Context:
    """The context of a question about `about`, with what its facts about stated laws say of their parameters.

    It raises InvalidQuestion for a fact that contradicts the laws, the values or the data, and Undecided for one that
    would change the answer but cannot be used.

    >>> from symest.evaluate import evaluate
    >>> X = se.Sample("X", se.Poisson(mu))
    >>> consistent(Context().assuming(se.Expectation(X) > 2), X, {}, evaluate).facts[-1].statement
    mu - 2 > 0
    """
    about = unfold(about)
    for variable in with_ancestors(variables_in(about)):
        check_random_parameters(variable, context)
    _check_terms(context, about, values)
    if not context.facts:
        return context
    _check_restrictions_are_usable(context.facts, about)
    plain = Context(tuple(fact for fact in context.facts if fact.is_restriction and not is_random(fact.statement)))
    averaged = with_ancestors(variables_in(Tuple(*about.atoms(SamplingQuantity, Information))))
    sought = frozenset().union(*(quantity.unknowns() for quantity in about.atoms(Estimation, Argmin, Solve)))
    implied: list[Fact] = []
    for fact in context.facts:
        _check_it_is_about_variables(fact)
        implied += _signs_of_deviations(fact)
        stated = {variable for variable in variables_in(fact.statement) if variable.has_stated_dependence}
        if not stated or has_matrices(fact.statement):
            continue
        _check_it_ties_no_independent_variables(fact, stated, about)
        if not fact.is_restriction:
            implied += _on_parameters(fact, sought, plain, evaluate)
        elif stated & averaged:
            implied += _check_support(fact, plain, evaluate)
    facts = tuple(dict.fromkeys((*context.facts, *implied)))
    require_possible_constants(facts, about, values)
    require_possible_moments(context.facts, evaluate)
    return replace(context, facts=facts)


def _check_it_is_about_variables(fact: Fact) -> None:
    """Refuse Var(Z) = 4 of a constant Z, which would otherwise go unused."""
    for quantity in unfold(fact.statement).atoms(SamplingQuantity):
        if free_names(quantity.args[0]) and not variables_in(quantity.args[0]):
            raise contradiction(fact, f"is about {quantity.args[0]}, which is not declared to be random")


def _check_it_ties_no_independent_variables(fact: Fact, stated: set[Variable], about: Basic) -> None:
    """Raises Undecided for a fact such as E(Y | X) = X, where the declarations make Y independent of X."""
    statement, asked = unfold(fact.statement), variables_in(about)
    if not isinstance(statement, Relational) or all(variable.law is not None for variable in variables_in(statement)):
        return
    outside = statement.xreplace({quantity: Dummy() for quantity in statement.atoms(SamplingQuantity)})
    if stated & variables_in(outside) and any(variable.law is None for variable in asked):
        reason = "relates a variable with no law to draws that are declared independent of it"
        raise Undecided(contradiction(fact, f"{reason}; declare them with random too").message)


def _signs_of_deviations(fact: Fact) -> list[Fact]:
    """That the s of SD(X) = s is not negative."""
    is_stated = isinstance(fact.statement, Eq) and isinstance(fact.statement.lhs, SD) and not fact.indices
    return [Fact(fact.statement.rhs >= 0, line=fact.line)] if is_stated and type(fact.statement.rhs) is Symbol else []


def check_random_parameters(variable: Variable, context: Context) -> None:
    """Refuse a random parameter or size that may leave its range. It may reach the edge, as a count does at 0.

    >>> check_random_parameters(se.Sample("Y", se.Poisson(se.Sample("M", se.Normal(0, variance=1)))), Context())
    Traceback (most recent call last):
    symest.errors.InvalidQuestion: the law of Y needs M >= 0, which the law of M does not ensure
    """
    if not variable.parents:
        return
    domain, law = context.domain(variable), variable.joint_law
    for condition in _needed_of_parents(variable):
        weak = condition.weak if isinstance(condition, Gt | Lt) else condition
        if isinstance(weak, Ne) or domain.holds(weak):
            continue
        parents = " and ".join(sorted(parent.name for parent in variables_in(weak)))
        needs = f"{weak.args[0]} to be whole" if isinstance(weak, Whole) else weak
        message = f"the law of {variable.name} needs {needs}, which the law of {parents} does not ensure"
        # A variance written Z^2 is read with Z positive, but has a meaning for any Z.
        squared = law is not None and law.has(weak.args[0] ** 2)
        raise (InvalidQuestion if not squared and _surely_fails(weak, domain) else Undecided)(message)


def _needed_of_parents(variable: Variable) -> list[Boolean]:
    """What the size and the law of a variable need of the random variables in them."""
    law = Law() if variable.joint_law is None else variable.joint_law
    counts = [count for count in (*variable.shape, *law.counts()) if is_random(count)]
    needed = [condition for count in counts for condition in (Whole(count), count >= 0)]
    needed += [condition for condition in law.conditions() if is_random(condition) and condition.args[0] not in counts]
    return needed + [c for each in law.atoms(Truncated) for c in each.ends_within_support() if is_random(c)]


def _surely_fails(condition: Boolean, domain: Domain) -> bool:
    """Whether one draw, with a stated support, breaks the condition with positive probability."""
    draw = condition.args[0]
    law = law_of(draw) if isinstance(label_of(draw), Variable) else None
    if law is None or isinstance(law, Moments | UnlistedPopulation | Marginal):
        return False
    if isinstance(condition, Whole):
        return not law.discrete
    if not isinstance(condition, Ge | Le):
        return False
    end = law.support()[isinstance(condition, Le)]
    return end.is_infinite or domain.holds(condition.func(end, condition.rhs)) is False


def _examples(fact: Fact) -> Iterator[Boolean]:
    """The statement at each choice that it covers of the subscripts 1 and 2, or else of the first that serve."""
    for last in range(2, MAX_SUBSCRIPT + 1):
        choices = product(map(Integer, range(1, last + 1)), repeat=len(fact.indices))
        places = (dict(zip(fact.indices, chosen, strict=True)) for chosen in choices)
        if covered := [values for values in places if substitute(fact.where, values) is S.true]:
            yield from (substitute(unfold(fact.statement), values) for values in covered)
            return


def _check_support(fact: Fact, plain: Context, evaluate: Evaluate) -> list[Fact]:
    """What a condition on draws says of the parameters. It holds surely, so it cannot cut off a part of a support."""
    implied = []
    for statement in _examples(fact):
        domain = plain.domain(statement)
        if not has_joint_law(statement) or domain.holds(statement):
            continue
        try:
            failure = evaluate(Probability(Not(statement)), plain).value
        except SymestError:
            continue
        ends = Tuple(*(end for variable in variables_in(statement) for end in stated_law(variable).support()))
        # Where a support or a bound moves with a constant, the fact may be a condition on that constant.
        sizes = Tuple(*(size for variable in variables_in(statement) for size in variable.shape))
        constants = free_names(Tuple(ends, statement)) - variables_in(statement) - free_names(sizes)
        if failure != 0 and not has_quantity(failure) and (not constants or domain.is_positive(failure)):
            reason = "contradicts the law of its draws; to condition on it, write it after a bar, as in E(T | X > 0)"
            raise contradiction(fact, reason)
        if isinstance(failure, Piecewise) and len(failure.args) == 2 and failure.args[1][0] == 0:
            chance, where = failure.args[0]
            if domain.given(where).is_positive(chance) and not where.has(Indexed):
                implied.append(Fact(Not(where), line=fact.line))
    return implied


def _on_parameters(fact: Fact, sought: frozenset[Symbol], plain: Context, evaluate: Evaluate) -> Iterator[Fact]:
    """What a fact about moments, probabilities or dependence says of the parameters, where the laws settle it.

    Raises Undecided where they do not, if it bears on a name that is `sought`.
    """
    if isinstance(fact.statement, Identical):
        _check_identical(fact)
        return
    statements = _uncorrelated(fact) if isinstance(fact.statement, Independent) else _examples(fact)
    for statement in statements:
        condition, conditions = _as_a_condition(statement, plain, evaluate)
        if condition is not None and is_random(condition):
            _check_support(replace(fact, statement=condition, indices=(), where=S.true), plain, evaluate)
            continue
        domain = plain.domain(statement)
        truth = None if condition is None else domain.holds(condition)
        if condition is not None and not truth and _is_about_independent_variables(statement):
            raise contradiction(fact, "contradicts the independence of separate draws; give them a joint law")
        if truth is False:
            raise contradiction(fact, "contradicts the laws that are stated")
        if truth:
            continue
        if condition is not None and all(isinstance(each, Finite) or domain.holds(each) for each in conditions):
            yield from (Fact(part, line=fact.line) for part in And.make_args(condition))
        elif has_joint_law(statement) and sought & names_within(statement):
            place = f" on line {fact.line}" if fact.line else ""
            raise Undecided(f"the assumption{place} limits what is sought; state it in terms of the parameters")


def _as_a_condition(statement: Boolean, plain: Context, evaluate: Evaluate) -> tuple[Boolean | None, tuple]:
    """A relation between quantities with their values put in, and what those need. None where they have no formula."""
    if isinstance(statement, Finite):
        statement = Lt(statement.args[0], S.Infinity, evaluate=False)
    if not isinstance(statement, Relational):
        return None, ()
    try:
        left, right = (evaluate(side, plain) for side in statement.args)
        sides = Tuple(left.value, right.value) if all(isinstance(s.value, Expr) for s in (left, right)) else None
        if sides is None or has_quantity(sides):
            return None, ()
        if sides.has(*INFINITIES):
            return _by_cases(statement.func, *sides), (*left.conditions, *right.conditions)
        gap = evaluate(statement.lhs - statement.rhs, plain)
    except SymestError:
        return None, ()
    return statement.func(gap.value, 0, evaluate=False), gap.conditions


def _by_cases(relation: type[Relational], left: Expr, right: Expr) -> Boolean | None:
    """Where the relation holds between sides that have cases, or are infinite; None for an infinity within a side."""
    for place, side in enumerate((left, right)):
        if isinstance(side, Piecewise):
            (value, where), *rest = side.args
            pairs = ((part, right) if place == 0 else (left, part) for part in (value, Piecewise(*rest)))
            inside, outside = (_by_cases(relation, *pair) for pair in pairs)
            return None if inside is None or outside is None else (where & inside) | (Not(where) & outside)
    infinite = [side if side in INFINITIES else S.Zero for side in (left, right)]
    if any(side.has(*INFINITIES, S.NaN) for side in (left, right) if side not in INFINITIES):
        return None
    return relation(left - right, 0) if infinite == [0, 0] else relation(*infinite)


def _uncorrelated(fact: Fact) -> Iterator[Boolean]:
    """That the first terms of the things which are said to be independent are uncorrelated."""
    args = fact.statement.args
    if fact.indices or not all(isinstance(arg, Expr) for arg in args):
        return
    rows = (1, 2) if len(args) == 1 else (1,)
    terms = [_term(arg, row) for arg in args for row in rows]
    for pair in combinations(map(unfold, terms), 2):
        if Dependence().independent(*pair) is None:
            yield Eq(Covariance(*pair), 0, evaluate=False)


def _term(arg: Expr, last: int) -> Expr:
    label = label_of(arg)
    return (
        label.at(*[1] * (len(label.shape) - 1), last) if isinstance(label, Shaped) and is_whole_sequence(arg) else arg
    )


def _is_about_independent_variables(statement: Boolean) -> bool:
    moments = statement.atoms(Covariance, Correlation)
    return any(moment.given is None and Dependence().independent(*moment.args[:2]) is not None for moment in moments)


def _check_identical(fact: Fact) -> None:
    args = fact.statement.args
    if not all(isinstance(label := label_of(arg), Variable) and label.is_plain for arg in args):
        return
    laws = {law_of(_term(arg, row)) for arg in args for row in (1, 2)}
    if any(law is None or law.joint or isinstance(law, Moments | UnlistedPopulation) for law in laws):
        return
    if len(laws) > 1:
        raise contradiction(fact, "gives one law to draws whose stated laws differ; declare them with that law")


def _check_restrictions_are_usable(facts: tuple[Fact, ...], about: Basic) -> None:
    """A domain holds a fact with a `where` only for the terms that are named, which does not do to optimise over."""
    partial = [fact for fact in facts if fact.is_restriction and not fact.holds_for_every_term]
    for quantity in about.atoms(Quantity) if partial else ():
        for fact in partial:
            if not isinstance(quantity, Limit) and quantity.unknowns() & free_names(unfold(fact.statement)):
                place = f" on line {fact.line}" if fact.line else ""
                raise Undecided(f"the assumption{place} limits what is sought only for some subscripts")


def _check_terms(context: Context, about: Basic, values: Mapping[Symbol, Expr]) -> None:
    """Test on known values the facts with a `where` or several indices, and the conditions on an array."""
    facts = [fact for fact in context.facts if fact.is_restriction and (fact.where is not S.true or fact.indices[1:])]
    of_arrays = (c for c in implied_conditions(about) if EVERY_AXIS[1] in free_names(c)) if context.data else ()
    facts += [Fact(c, tuple(index for index in EVERY_AXIS if index in free_names(c))) for c in of_arrays]
    for fact in facts:
        with suppress(TypeError):
            statement, where = (specialise(unfold(part), values, context.data) for part in (fact.statement, fact.where))
            if _is_broken(statement, where, fact.indices):
                if fact in context.facts:
                    raise contradiction(fact, "does not hold at these values")
                shown = substitute(fact.statement, dict(zip(EVERY_AXIS, POSITIONS, strict=True)))
                raise InvalidQuestion(f"the values are impossible: they break the condition {shown}")


def _is_broken(statement: Boolean, where: Boolean, indices: tuple[Symbol, ...]) -> bool:
    reach = dict.fromkeys(indices, 0)
    for term in Tuple(statement, where).atoms(Indexed):
        if isinstance(label := label_of(term), Listed):
            for subscript, lengths in zip(term.indices, lengths_of(label.values), strict=False):
                reach.update({k: max(reach[k], *lengths) for k in free_names(subscript) & reach.keys()})
    if prod(reach.values()) > MAX_TESTS:
        raise TooLarge(f"an assumption would have to be tested at more than {MAX_TESTS:,} choices of its subscripts")
    for chosen in product(*(map(Integer, range(1, last + 1)) for last in reach.values())):
        here = dict(zip(indices, chosen, strict=True))
        with suppress(OutOfRange):
            if write_out(substitute(where, here)) is S.true and write_out(substitute(statement, here)) is S.false:
                return True
    return False
