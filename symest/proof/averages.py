"""The rules of expectation that hold for any joint law: conditioning, the tower rule, and the algebra of events.

Every moment and probability is written through expectations of products. What no rule reaches stays as such an atom.
"""

from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import TYPE_CHECKING

from sympy import Add, And, Basic, Eq, Expr, Indexed, IndexedBase, Mul, S, Sum, Symbol, Tuple, default_sort_key

from symest.algebra.binders import (
    bind,
    free_names,
    fresh_index,
    outermost,
    readable_indices,
    rebuild,
    rewrite,
    substitute,
)
from symest.algebra.conditions import Indicator
from symest.algebra.matrices.nodes import has_matrices
from symest.algebra.normal import Ring, Undefined
from symest.algebra.values import Label
from symest.model import quantities as q
from symest.model.context import Context, Fact, Independent
from symest.model.quantities import Conditionable, Expectation, is_random
from symest.model.variables import Variable, label_of, unfold, variables_in
from symest.reference.setting import is_whole_sequence

if TYPE_CHECKING:
    from symest.proof.working import Worker

NOTHING = Tuple()


def needs_rules(expr: Basic, facts: Iterable[Fact]) -> bool:
    """Whether `expr`, or a fact about its variables, conditions on something or counts events of an open law."""
    if all(variable.independent for variable in variables_in(expr)):
        return False
    written = [expr, *(fact.statement for fact in facts if variables_in(fact.statement) & variables_in(expr))]
    conditional = any(part.given is not None for each in written for part in each.atoms(Conditionable))
    return conditional or expr.has(q.Probability, q.CDF)


def by_rules(node: q.SamplingQuantity, worker: "Worker") -> Basic:
    """`node` has its arguments worked out."""
    given = node.given if isinstance(node, Conditionable) else None
    if isinstance(given, Tuple):
        given = Tuple(*sorted({part for part in given if is_random(part)}, key=default_sort_key))
    if has_matrices(node):
        return _as_if_constant(node, given, worker) or node

    def mean(statistic: Expr) -> Expr:
        if given is None or isinstance(given, Tuple):
            return _expectation(statistic, given or NOTHING, worker)
        return _given_event(statistic, given, worker)

    def covariance(x: Expr, y: Expr) -> Expr:
        return mean(x * y) - mean(x) * mean(y)

    first, second = node.args[0], node.args[min(1, len(node.args) - 1)]
    match node:
        case Expectation():
            return mean(first)
        case q.Probability() | q.CDF():
            worker.note("the rules of probability")
            return mean(Indicator(first if isinstance(node, q.Probability) else first <= second))
        case q.Variance() | q.SD():
            return covariance(first, first) ** (S.Half if isinstance(node, q.SD) else 1)
        case q.Covariance():
            return covariance(first, second)
        case q.Correlation():
            return covariance(first, second) / (covariance(first, first) * covariance(second, second)) ** S.Half
        case q.Bias() | q.MSE():
            return mean((first - second) ** (1 if isinstance(node, q.Bias) else 2))
    return node


def _given_event(statistic: Expr, event: Basic, worker: "Worker") -> Expr:
    """Given X = x, X is x. With an open law, E(T | A) is E(T 1_A)/P(A)."""
    equations = [part for part in And.make_args(event) if isinstance(part, Eq) and not is_random(part.rhs)]
    values = {part.lhs: part.rhs for part in equations if isinstance(label_of(part.lhs), Variable)}
    worker.note("the definition of conditional probability")
    if len(values) == len(And.make_args(event)):
        general = _expectation(statistic, Tuple(*sorted(values, key=default_sort_key)), worker)
        if not any(atom.given is not None for atom in general.atoms(Conditionable)):
            return substitute(general, values)
    statistic = substitute(statistic, values)
    if any(variable.law is not None and not variable.law.discrete for variable in variables_in(event)):
        return Expectation(statistic, given=event)
    return _expectation(statistic * Indicator(event), NOTHING, worker) / _expectation(Indicator(event), NOTHING, worker)


def _expectation(statistic: Expr, given: Tuple, worker: "Worker") -> Expr:
    """By linearity, taking out what is known."""
    if _is_known(statistic, given):
        return statistic
    ring = Ring(worker.domain)
    try:
        form = ring.form(statistic)
    except Undefined:
        return _atom(statistic, given)
    bottom = ring.expr(form.denominator)
    outside, inside = (1 / bottom, S.One) if _is_known(bottom, given) else (S.One, 1 / bottom)
    unknown = [k for k in form.numerator.positions() if not _is_known(ring.atoms[k], given)]
    terms = []
    for powers, coefficient in form.numerator.collect(unknown).items():
        product = inside * ring.expr(ring.monomial(zip(unknown, powers, strict=True)))
        terms.append(ring.expr(coefficient) * (_of_product(product, given, worker) if product != 1 else 1))
    worker.note("linearity of expectation" + ", taking out what is known" * bool(given))
    return readable_indices(outside * Add(*terms))


def _of_product(product: Expr, given: Tuple, worker: "Worker") -> Expr:
    factors = product.as_powers_dict()
    for base, power in factors.items():
        if isinstance(base, Sum) and power.is_Integer and power > 0 and not base.args[-1][2].is_infinite:
            body, (index, low, high) = outermost(base)
            new = fresh_index(product, given)
            term = substitute(body, {index: new}) * (product / base)
            return bind(Sum, _expectation(term, given, worker), (new, low, high))
    for rule in (_by_tower, _by_facts, _by_independence):
        if (found := rule(product, given, worker)) is not None:
            return found
    if any(atom.given is not None for atom in product.atoms(Conditionable)):
        return _atom(product, given)
    whole = _atom(product, given)
    return whole if product.has(Indicator) and _is_open(whole) else worker.ask(whole) or whole


def _by_tower(product: Expr, given: Tuple, worker: "Worker") -> Expr | None:
    """E(K E(T | G)) is E(K T) where G determines K. With several such factors, the rest is conditioned on G too."""
    factors = product.as_powers_dict()
    inner = [base for base in factors if isinstance(base, Expectation) and isinstance(base.given, Tuple)]
    for atom in inner:
        if not all(_is_known(part, atom.given) for part in given):
            continue
        known = Mul(*(base**power for base, power in factors.items() if _is_known(base, atom.given)))
        rest = product / known
        worker.note("the tower rule")
        if rest == 1 and len(inner) == 1 and factors[atom] == 1:
            return _expectation(product / atom * atom.statistic, given, worker)
        if rest != 1 and not rest.has(Expectation):
            return _expectation(known * _expectation(rest, atom.given, worker), given, worker)
    return None


def _by_facts(product: Expr, given: Tuple, worker: "Worker") -> Expr | None:
    """A fact that holds given more than this is applied there, and averaged."""
    for finer in _conditions_of(worker.context.facts):
        if not all(_is_known(part, finer) for part in given):
            continue
        known = Mul(*(factor for factor in Mul.make_args(product) if _is_known(factor, finer)))
        if known == product:
            continue
        found = _as_if_constant(Expectation(product / known), finer, worker)
        if found is not None and not found.has(q.Quantity):
            return _expectation(known * found, given, worker)
    return None


def _by_independence(product: Expr, given: Tuple, worker: "Worker") -> Expr | None:
    if given:
        if not _independent(product, given, worker):
            return None
        return _expectation(product, NOTHING, worker)
    factors = Mul.make_args(product)
    for size in range(1, min(len(factors) // 2, 2) + 1):
        for some in (Mul(*chosen) for chosen in combinations(factors, size)):
            if _independent(some, product / some, worker):
                return _expectation(some, NOTHING, worker) * _expectation(product / some, NOTHING, worker)
    return None


def _independent(first: Basic, second: Basic, worker: "Worker") -> bool:
    ours, theirs = variables_in(first), variables_in(second)
    if ours & theirs:
        return False
    ours, theirs = (frozenset(v for v in side if not v.independent) for side in (ours, theirs))
    if not ours or not theirs:
        return True
    for fact in worker.context.facts:
        if isinstance(fact.statement, Independent):
            members = [variables_in(arg) for arg in fact.statement.args if _is_variable(arg)]
            if len(members) > 1 and ours | theirs <= frozenset().union(*members):
                worker.note("independence", [fact])
                return True
    return False


def _is_variable(arg: Basic) -> bool:
    """A variable, a whole sample, or the event that has its name."""
    named = arg.args[0] if type(arg).__name__ == "Occurs" else arg
    return isinstance(label_of(named), Variable) and not isinstance(named, Indexed)


def _as_if_constant(node: q.SamplingQuantity, given: Tuple | Basic | None, worker: "Worker") -> Basic | None:
    """Given whole variables, they are constants, and the facts that are given the same are plain facts."""
    if not isinstance(given, Tuple) or not all(isinstance(label_of(part), Variable) for part in given):
        return None
    held = {label_of(part): Label.holding(label_of(part).name) for part in given if not isinstance(part, Indexed)}
    held |= {part: Label.holding(str(part)) for part in given if isinstance(part, Indexed)}
    if any(variable.law is not None and not variable.independent for variable in variables_in(node) - held.keys()):
        return None
    facts = {_frozen_fact(fact, given, held): fact for fact in _facts_given(worker.context.facts, given)}
    kept = [fact for fact in worker.context.facts if not variables_in(fact.statement)]
    plain = _frozen(node, given, held)
    if any(isinstance(part, Indexed) and label_of(part) in variables_in(plain) for part in given):
        return None
    found = worker.ask(plain, Context((*kept, *facts)))
    if found is None or any(not isinstance(atom, Conditionable) for atom in found.atoms(q.Quantity)):
        return None
    worker.note("what is given is constant", facts.values())
    marked = rewrite(found, lambda n: n.func(*n.args, given=given) if isinstance(n, Conditionable) and given else n)
    return substitute(marked, {constant: variable for variable, constant in held.items()})


def _facts_given(facts: Iterable[Fact], given: Tuple) -> Iterator[Fact]:
    """The facts whose every quantity is given the same, with a fact's own indices set to those in `given`."""
    for fact in facts:
        conditions = {_condition(atom) for atom in unfold(fact.statement).atoms(q.SamplingQuantity)}
        if conditions == {given}:
            yield fact


def _frozen_fact(fact: Fact, given: Tuple, held: dict[Basic, Symbol]) -> Fact:
    return Fact(_frozen(unfold(fact.statement), given, held), fact.indices, fact.where)


def _frozen(expr: Basic, given: Tuple, held: dict[Basic, Symbol]) -> Basic:
    def plain(node: Basic) -> Basic:
        if isinstance(node, Conditionable) and node.given is not None and _condition(node) == given:
            return node.func(*node.args[: node.arity])
        return node if not node.args else rebuild(node, map(plain, node.args))

    def unconditional(node: Basic) -> Basic:
        return Eq(*map(unconditional, node.args), evaluate=False) if isinstance(node, Eq) else rewrite(node, plain)

    return substitute(unconditional(expr), held)


def _condition(node: Basic) -> Basic | None:
    given = node.given if isinstance(node, Conditionable) else None
    if isinstance(given, Tuple):
        return Tuple(*sorted({part for part in given if is_random(part)}, key=default_sort_key))
    return NOTHING if given is None else given


def _conditions_of(facts: Iterable[Fact]) -> list[Tuple]:
    found = (_condition(atom) for fact in facts for atom in unfold(fact.statement).atoms(Conditionable))
    return sorted({given for given in found if isinstance(given, Tuple) and given}, key=default_sort_key)


def _is_known(expr: Basic, given: Tuple) -> bool:
    """Whether the given statistics determine `expr`."""
    if not is_random(expr) or expr in given:
        return True
    if isinstance(expr, Indexed | IndexedBase):
        return any(label_of(part) == label_of(expr) and is_whole_sequence(part) for part in given)
    if isinstance(expr, Conditionable):
        return all(_is_known(part, given) for part in expr.given)
    bound = isinstance(expr, Sum) and free_names(given) & {limits[0] for limits in expr.args[1:]}
    return (
        bool(expr.args)
        and not bound
        and not isinstance(expr, q.Quantity)
        and all(_is_known(a, given) for a in expr.args)
    )


def _is_open(expr: Basic) -> bool:
    return any(variable.law is None for variable in variables_in(expr))


def _atom(product: Expr, given: Tuple) -> Expr:
    return Expectation(product, given=given or None)
