"""The rules of expectation that hold for any joint law: conditioning, the tower rule, and the algebra of events.

Every moment and probability is written through expectations of products. What no rule reaches stays as such an atom.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import combinations
from typing import TYPE_CHECKING

from sympy import Add, And, Basic, Eq, Expr, Indexed, IndexedBase, Mul, Product, S, Sum, Symbol, Tuple, default_sort_key

from symest.algebra.expr.binders import bind, free_names, fresh_index, outermost, readable_indices, rewrite, substitute
from symest.algebra.expr.conditions import Indicator
from symest.algebra.expr.values import Label
from symest.algebra.matrices.nodes import has_matrices
from symest.algebra.normal_form.normal import Ring, Undefined
from symest.model import quantities as q
from symest.model.context import Context, Fact, Identical, Independent
from symest.model.dependence import Dependence
from symest.model.quantities import Conditionable, Expectation, is_random
from symest.model.variables import Variable, draws_in, is_whole_sequence, label_of, unfold, variables_in

if TYPE_CHECKING:
    from symest.proof.sides import Worker

NOTHING = Tuple()


def needs_rules(expr: Basic, facts: Iterable[Fact]) -> bool:
    """Whether `expr`, or a fact about its variables, conditions on something or counts events of an open law."""
    if any(isinstance(mean.statistic, Product) and mean.has(Indicator) for mean in expr.atoms(Expectation)):
        return True
    if has_matrices(expr) or all(variable.independent for variable in variables_in(expr)):
        return False
    written = [expr, *(fact.statement for fact in facts if variables_in(fact.statement) & variables_in(expr))]
    conditional = any(part.given is not None for each in written for part in each.atoms(Conditionable))
    return conditional or expr.has(q.Probability, q.CDF, Product)


def by_rules(node: q.SamplingQuantity, worker: "Worker") -> Basic:
    """`node` has its arguments worked out."""
    given = node.given if isinstance(node, Conditionable) else None
    if isinstance(given, Tuple):
        given = Tuple(*sorted({part for part in given if is_random(part)}, key=default_sort_key))
    if has_matrices(node):
        return node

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


def outside_quantities(expr: Basic, values: dict[Basic, Basic]) -> dict[Basic, Basic]:
    """Values that hold at one outcome must not be put into a mean over all of them."""
    return {**values, **{atom: atom for atom in expr.atoms(q.Quantity)}}


def without_events(expr: Basic) -> Basic:
    """A union or an intersection of n events comes as an equation for a product of indicators."""

    def averaged(node: Basic) -> Basic:
        event = node.statistic if isinstance(node, q.Probability) else None
        if not (isinstance(event, Eq) and isinstance(event.lhs, Product) and event.rhs in (0, 1)):
            return node
        term = event.lhs.args[0]
        if not isinstance(term, Indicator) and not isinstance(1 - term, Indicator):
            return node
        every = Expectation(event.lhs, given=node.given)
        return every if event.rhs == 1 else 1 - every

    return rewrite(expr, averaged) if expr.has(Product) and expr.has(q.Probability) else expr


def _given_event(statistic: Expr, event: Basic, worker: "Worker") -> Expr:
    """Given X = x, X is x. With an open law, E(T | A) is E(T 1_A)/P(A)."""
    equations = [part for part in And.make_args(event) if isinstance(part, Eq) and not is_random(part.rhs)]
    values = {part.lhs: part.rhs for part in equations if isinstance(label_of(part.lhs), Variable)}
    worker.note("the definition of conditional probability")
    if len(values) == len(And.make_args(event)):
        general = _expectation(statistic, Tuple(*sorted(values, key=default_sort_key)), worker)
        if not any(atom.given is not None for atom in general.atoms(Conditionable)):
            return substitute(general, outside_quantities(general, values))
    statistic = substitute(statistic, outside_quantities(statistic, values))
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
        if product != 1 and is_random(ring.expr(coefficient) * outside):
            worker.note("taking out what is known")
        terms.append(ring.expr(coefficient) * (_of_product(product, given, worker) if product != 1 else 1))
    if len(terms) > 1 and not statistic.has(Indicator):
        worker.note("linearity of expectation")
    return readable_indices(outside * Add(*terms))


def _of_product(product: Expr, given: Tuple, worker: "Worker") -> Expr:
    factors = product.as_powers_dict()
    for base, power in factors.items():
        if isinstance(base, Sum) and power.is_Integer and power > 0 and not base.args[-1][2].is_infinite:
            body, (index, low, high) = outermost(base)
            new = fresh_index(product, given)
            term = substitute(body, {index: new}) * (product / base)
            return bind(Sum, _expectation(term, given, worker), (new, low, high))
    for rule in (_by_tower, _by_facts, _by_independence, _by_independent_draws):
        if (found := rule(product, given, worker)) is not None:
            return found
    if any(atom.given is not None for atom in product.atoms(Conditionable)):
        return _atom(product, given)
    whole = _atom(product, given)
    if not (product.has(Indicator) and _is_open(whole)):
        found = worker.ask(whole)
        return whole if found is None else found
    # The moment algebra knows which draws are independent or alike, but writes joint probabilities as covariances.
    related = any(isinstance(fact.statement, Independent | Identical) for fact in worker.context.facts)
    found = worker.ask(whole) if related else None
    return whole if found is None or found.has(q.Covariance, q.Variance, q.Cumulant) else found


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
    if product.has(q.Quantity):
        return None
    for finer, stated in _conditions_of(worker.context.facts, product):
        if not all(_is_known(part, finer) for part in given):
            continue
        known = Mul(*(factor for factor in Mul.make_args(product) if _is_known(factor, finer)))
        if known == product:
            continue
        found = _as_if_constant(Expectation(product / known), finer, stated, worker)
        if found is not None:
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


def _by_independent_draws(product: Expr, given: Tuple, worker: "Worker") -> Expr | None:
    """The mean of a product over independent draws is the product of the means."""
    if given or not isinstance(product, Product) or len(variables_in(product)) != 1:
        return None
    (variable,), (term, limits) = variables_in(product), outermost(product)
    stated = [fact for fact in worker.context.facts if fact.statement == Independent(variable)]
    if draws_in(term) != {variable.draw(limits[0])} or term.has(q.Quantity) or not (variable.iid or stated):
        return None
    worker.note("independence", stated)
    return bind(Product, _expectation(term, NOTHING, worker), limits)


def _independent(first: Basic, second: Basic, worker: "Worker") -> bool:
    uses = Dependence(worker.context.facts).independent(first, second)
    if uses:
        worker.note("independence", uses)
    return uses is not None


def _as_if_constant(node: Expectation, given: Tuple, stated: dict[Fact, Fact], worker: "Worker") -> Basic | None:
    """Given whole variables, they are constants, and the facts that are given the same are plain facts."""
    if not all(isinstance(label_of(part), Variable) for part in given):
        return None
    held = {label_of(part): Label.holding(str(label_of(part))) for part in given if not isinstance(part, Indexed)}
    held |= {part: Label.holding(str(part)) for part in given if isinstance(part, Indexed)}
    if any(variable.law is not None and not variable.independent for variable in variables_in(node) - held.keys()):
        return None
    facts = [replace(f, statement=_frozen(unfold(f.statement), held)) for f in stated]
    kept = [fact for fact in worker.context.facts if not variables_in(fact.statement)]
    plain = _frozen(node, held)
    if any(isinstance(part, Indexed) and label_of(part) in variables_in(plain) for part in given):
        return None
    found = worker.ask(plain, Context((*kept, *facts)))
    if found is None or found.has(q.Quantity):
        return None
    worker.note("the stated conditional moments", stated.values())
    return substitute(found, {constant: variable for variable, constant in held.items()})


def _frozen(expr: Basic, held: dict[Basic, Symbol]) -> Basic:
    def unconditional(node: Basic) -> Basic:
        return node.func(*node.args[: node.arity]) if isinstance(node, Conditionable) else node

    if isinstance(expr, Eq):
        return Eq(*(_frozen(side, held) for side in expr.args), evaluate=False)
    return substitute(rewrite(expr, unconditional), held)


def _condition(node: Basic) -> Basic | None:
    given = node.given if isinstance(node, Conditionable) else None
    if isinstance(given, Tuple):
        return Tuple(*sorted({part for part in given if is_random(part)}, key=default_sort_key))
    return NOTHING if given is None else given


def _conditions_of(facts: Iterable[Fact], product: Expr) -> Iterator[tuple[Tuple, dict[Fact, Fact]]]:
    """What the facts condition on, each with the facts that are given just that, and the stated fact behind each.

    A fact such as E(U_i | X_i) = 0 is taken at each subscript of the product.
    """
    subscripts = sorted({k for term in product.atoms(Indexed) for k in term.indices}, key=default_sort_key)
    found: dict[Tuple, dict[Fact, Fact]] = {}
    for fact in facts:
        given, *others = {_condition(atom) for atom in unfold(fact.statement).atoms(q.SamplingQuantity)} or {None}
        if others or not isinstance(given, Tuple) or not given or not isinstance(fact.statement, Eq):
            continue
        if free_names(given).isdisjoint(fact.indices):
            found.setdefault(given, {})[fact] = fact
        elif len(fact.indices) == 1 and fact.where is S.true:
            for values in ({fact.indices[0]: k} for k in subscripts):
                statement = Eq(*(substitute(unfold(side), values) for side in fact.statement.args), evaluate=False)
                found.setdefault(substitute(given, values), {})[Fact(statement)] = fact
    return iter(found.items())


def _is_known(expr: Basic, given: Tuple) -> bool:
    """Whether the given statistics determine `expr`."""
    if not is_random(expr) or expr in given:
        return True
    if isinstance(expr, Indexed | IndexedBase):
        return any(label_of(part) == label_of(expr) and is_whole_sequence(part) for part in given)
    if isinstance(expr, Conditionable):
        return all(_is_known(part, given) for part in expr.args[-1])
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
