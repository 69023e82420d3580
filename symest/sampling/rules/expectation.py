"""The rules of expectation that hold for any joint law: conditioning, the tower rule, and the algebra of events.

Every moment and probability is written through expectations of products. What no rule reaches stays as such an atom.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import combinations
from itertools import product as product_of

from sympy import (
    Add,
    And,
    Basic,
    Eq,
    Expr,
    Ge,
    Gt,
    Indexed,
    IndexedBase,
    Le,
    Lt,
    Mul,
    Not,
    Or,
    Product,
    S,
    Sum,
    Symbol,
    Tuple,
    default_sort_key,
    exp,
)
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import (
    bind,
    free_names,
    fresh_index,
    has_nodes,
    nodes_of,
    outermost,
    readable_indices,
    rewrite,
    substitute,
)
from symest.algebra.expr.conditions import Indicator, clauses_of
from symest.algebra.expr.values import Label
from symest.algebra.matrices.nodes import has_matrices
from symest.algebra.normal_form.normal import Ring, Undefined
from symest.algebra.signs.domain import Domain
from symest.errors import Undecided
from symest.model import quantities as q
from symest.model.context import Context, Fact, Identical, Independent
from symest.model.dependence import Dependence
from symest.model.quantities import Conditionable, Expectation, is_random
from symest.model.variables import Variable, draws_in, is_whole_sequence, label_of, unfold, variables_in
from symest.results.records import Question, Result
from symest.sampling import moments

NOTHING = Tuple()


def needs_rules(expr: Basic, facts: Iterable[Fact]) -> bool:
    """Whether `expr`, or a fact about its variables, conditions on something or counts events of an open law."""
    if any(isinstance(mean.statistic, Product) and has_nodes(mean, Indicator) for mean in nodes_of(expr, Expectation)):
        return True
    if has_matrices(expr) or all(variable.has_stated_dependence for variable in variables_in(expr)):
        return False
    has_listed_values = any(
        isinstance(f.statement, Or) and variables_in(f.statement) & variables_in(expr) for f in facts
    )
    generates = any(has_nodes(power, Sum) for mean in nodes_of(expr, Expectation) for power in nodes_of(mean, exp))
    return is_conditional(expr, facts) or expr.has(q.Probability, q.CDF, Product) or generates or has_listed_values


def is_conditional(expr: Basic, facts: Iterable[Fact]) -> bool:
    """Whether `expr`, or a fact about its variables, conditions on something."""
    written = [expr, *(fact.statement for fact in facts if variables_in(fact.statement) & variables_in(expr))]
    return any(part.given is not None for each in written for part in nodes_of(each, Conditionable))


def outside_quantities(expr: Basic, values: dict[Basic, Basic]) -> dict[Basic, Basic]:
    """`values` for `substitute`, so that what holds at one outcome is not put into a mean over all of them."""
    return {**values, **{atom: atom for atom in expr.atoms(q.Quantity)}}


def null_event(fact: Fact) -> Boolean | None:
    """The event that a fact gives probability 0, as it does the intersection of disjoint events."""
    statement = fact.statement
    is_null = isinstance(statement, Eq) and isinstance(statement.lhs, q.Probability) and statement.rhs == 0
    return statement.lhs.statistic if is_null and statement.lhs.given is None and not fact.indices else None


def without_events(expr: Basic) -> Basic:
    """`expr` with the chance of a union or an intersection of n events as the mean of a product of indicators."""

    def averaged(node: Basic) -> Basic:
        event = node.statistic if isinstance(node, q.Probability) else None
        if not (isinstance(event, Eq) and isinstance(event.lhs, Product) and event.rhs in (0, 1)):
            return node
        term = event.lhs.args[0]
        if not isinstance(term, Indicator) and not isinstance(1 - term, Indicator):
            return node
        every = Expectation(event.lhs, given=node.given)
        return every if event.rhs == 1 else 1 - every

    return rewrite(expr, averaged) if has_nodes(expr, Product) and expr.has(q.Probability) else expr


class Rules:
    """Reduces quantities under some facts. `ask` gives the engine's value of an expectation, or None.

    Afterwards `names` lists the rules that were applied, `uses` the facts, and `conditions` what they needed.
    """

    def __init__(self, facts: tuple[Fact, ...], domain: Domain, ask: Callable[[Basic], Basic | None]) -> None:
        self.facts, self.domain, self.ask = facts, domain, ask
        self.dependence = Dependence(facts)
        self.names: list[str] = []
        self.uses: set[Fact] = set()
        self.conditions: list[Boolean] = []

    def reduced(self, node: q.SamplingQuantity) -> Basic:
        """`node` in terms of expectations that no rule reaches. Its arguments are already reduced."""
        if has_matrices(node):
            return node
        given = _condition(node)

        def mean(statistic: Expr) -> Expr:
            if isinstance(given, Tuple):
                return self._expectation(statistic, given)
            return self._given_event(statistic, given)

        def covariance(x: Expr, y: Expr) -> Expr:
            return mean(x * y) - mean(x) * mean(y)

        first, second = node.args[0], node.args[min(1, len(node.args) - 1)]
        match node:
            case Expectation():
                return mean(first)
            case q.Probability() | q.CDF():
                self._note("the rules of probability")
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

    def _note(self, rule: str, uses: Iterable[Fact] = ()) -> None:
        if rule not in self.names:
            self.names.append(rule)
        self.uses.update(uses)

    def _given_event(self, statistic: Expr, event: Basic) -> Expr:
        """E(T | A). Given X = x, X is x; with an open law, it is E(T 1_A)/P(A)."""
        equations = [part for part in clauses_of(event) if isinstance(part, Eq) and not is_random(part.rhs)]
        values = {part.lhs: part.rhs for part in equations if isinstance(label_of(part.lhs), Variable)}
        self._note("the definition of conditional probability")
        if len(values) == len(clauses_of(event)):
            general = self._expectation(statistic, Tuple(*sorted(values, key=default_sort_key)))
            if not any(atom.given is not None for atom in general.atoms(Conditionable)):
                return substitute(general, outside_quantities(general, values))
        statistic = substitute(statistic, outside_quantities(statistic, values))
        if any(variable.law is not None and not variable.law.discrete for variable in variables_in(event)):
            return Expectation(statistic, given=event)
        return self._expectation(statistic * Indicator(event)) / self._expectation(Indicator(event))

    def _expectation(self, statistic: Expr, given: Tuple = NOTHING) -> Expr:
        """E(T | given), by linearity and by taking out what is known."""
        if _is_known(statistic, given):
            return statistic
        ring = Ring(self.domain)
        try:
            form = ring.form(self._with_binary_draws(statistic))
        except Undefined:
            return _atom(statistic, given)
        bottom = ring.expr(form.denominator)
        outside, inside = (1 / bottom, S.One) if _is_known(bottom, given) else (S.One, 1 / bottom)
        terms = []
        for coefficient, monomial in form.numerator.split(lambda atom: not _is_known(atom, given)):
            known, product = ring.expr(coefficient), inside * ring.expr(monomial)
            if product != 1 and is_random(known * outside):
                self._note("taking out what is known")
            terms.append(known if product == 1 else known * self._of_product(product, given))
        if len(terms) > 1 and not statistic.has(Indicator):
            self._note("linearity of expectation")
        return readable_indices(outside * Add(*terms))

    def _with_binary_draws(self, statistic: Expr) -> Expr:
        """The statistic with D for the indicator of D = 1, and 1 - D for that of D = 0, where D is 0 or 1."""
        values = {}
        for indicator in statistic.atoms(Indicator):
            for part in clauses_of(indicator.condition):
                level, draw = (part.lhs - part.rhs if isinstance(part, Eq) else S.Zero).as_coeff_Add()
                if -level in (0, 1) and self._is_binary(draw):
                    rest = Indicator(And(*(other for other in clauses_of(indicator.condition) if other != part)))
                    values[indicator] = (draw if level else 1 - draw) * self._with_binary_draws(rest)
        return substitute(statistic, outside_quantities(statistic, values)) if values else statistic

    def _is_binary(self, draw: Expr) -> bool:
        label = label_of(draw)
        is_open = isinstance(label, Variable) and label.law is None
        return is_open and self.domain.is_integer(draw) and bool(self.domain.holds(And(draw >= 0, draw <= 1)))

    def _by_binary_draws(self, product: Expr, given: Tuple) -> Expr | None:
        """What is 0 or 1 is its own square."""
        for base, power in product.as_powers_dict().items():
            if power.is_Integer and power > 1 and self._is_binary(base):
                return self._expectation(product / base ** (power - 1), given)
        return None

    def _of_product(self, product: Expr, given: Tuple) -> Expr:
        rules = self._by_terms, self._by_binary_draws, self._by_related_events, self._by_tower, self._by_facts
        for rule in (*rules, self._by_independence, self._by_independent_draws):
            if (found := rule(product, given)) is not None:
                return found
        whole = _atom(product, given)
        if any(atom.given is not None for atom in product.atoms(Conditionable)):
            return whole
        if not (product.has(Indicator) and any(variable.law is None for variable in variables_in(whole))):
            found = self.ask(whole)
            return whole if found is None else found
        # The moment algebra knows which draws are independent or alike, but writes joint probabilities as covariances.
        related = any(isinstance(fact.statement, Independent | Identical) for fact in self.facts)
        found = self.ask(whole) if related else None
        return whole if found is None or found.has(q.Covariance, q.Variance, q.Cumulant) else found

    def _by_terms(self, product: Expr, given: Tuple) -> Expr | None:
        """The expectation of a product with a finite sum in it, as the sum of those of its terms."""
        for base, power in product.as_powers_dict().items():
            if not (isinstance(base, Sum) and power.is_Integer and power > 0):
                continue
            body, (index, low, high) = outermost(base)
            if not high.is_infinite and _is_known(Tuple(low, high), given):
                new = fresh_index(product, given)
                term = substitute(body, {index: new}) * (product / base)
                return bind(Sum, self._expectation(term, given), (new, low, high))
        return None

    def _by_related_events(self, product: Expr, given: Tuple) -> Expr | None:
        """The mean with two indicators made into fewer, where their events are nested, disjoint or exhaustive."""
        indicators = [factor for factor in Mul.make_args(product) if isinstance(factor, Indicator)]
        for first, second in combinations(indicators, 2):
            a, b = first.condition, second.condition
            cases = [(a, b, S.Zero), (a, Not(b), first), (Not(a), b, second), (Not(a), Not(b), first + second - 1)]
            for one, other, both in cases:
                if self._cannot_both_occur(one, other):
                    return self._expectation(product / (first * second) * both, given)
        return None

    def _cannot_both_occur(self, one: Boolean, other: Boolean) -> bool:
        for fact in self.facts:
            if null_event(fact) == And(one, other):
                self._note("the rules of probability", [fact])
                return True
        for first, second in product_of(_gaps(one), _gaps(other)):
            terms = [term for term in Add.make_args(first) if is_random(term)]
            scale = terms and -terms[0].as_coeff_Mul()[0] / (second.coeff(terms[0].as_coeff_Mul()[1]) or S.One)
            if scale and scale.is_positive and not is_random(total := first + scale * second):
                is_strict = isinstance(one, Lt | Gt) or isinstance(other, Lt | Gt)
                if self.domain.is_nonpositive(total) if is_strict else self.domain.is_negative(total):
                    return True
        return False

    def _by_tower(self, product: Expr, given: Tuple) -> Expr | None:
        """E(K E(T | G)) as E(K T), where G determines K. With several such factors, the rest is conditioned on G."""
        factors = product.as_powers_dict()
        inner = [base for base in factors if isinstance(base, Expectation) and isinstance(base.given, Tuple)]
        for atom in inner:
            if not _is_known(given, atom.given):
                continue
            known = Mul(*(base**power for base, power in factors.items() if _is_known(base, atom.given)))
            rest = product / known
            self._note("the tower rule")
            if rest == 1 and len(inner) == 1 and factors[atom] == 1:
                return self._expectation(product / atom * atom.statistic, given)
            if rest != 1 and not rest.has(Expectation):
                return self._expectation(known * self._expectation(rest, atom.given), given)
        return None

    def _by_facts(self, product: Expr, given: Tuple) -> Expr | None:
        """The average of what a fact says of the product, where that fact is given at least as much."""
        if product.has(q.Quantity):
            return None
        for finer, stated in _conditions_of(self.facts, product):
            known = Mul(*(factor for factor in Mul.make_args(product) if _is_known(factor, finer)))
            if not _is_known(given, finer) or known == product:
                continue
            found = self._as_if_constant(Expectation(product / known), finer, stated)
            if found is not None:
                return self._expectation(known * found, given)
        return None

    def _by_independence(self, product: Expr, given: Tuple) -> Expr | None:
        if given:
            return self._expectation(product) if self._are_independent(product, given) else None
        factors = Mul.make_args(product)
        for size in range(1, min(len(factors) // 2, 2) + 1):
            for some in (Mul(*chosen) for chosen in combinations(factors, size)):
                if self._are_independent(some, product / some):
                    return self._expectation(some) * self._expectation(product / some)
        return None

    def _by_independent_draws(self, product: Expr, given: Tuple) -> Expr | None:
        """The mean of a product over independent draws, as the product of their means."""
        product = _as_product(product)
        if given or not isinstance(product, Product) or len(variables_in(product)) != 1:
            return None
        (variable,), (term, limits) = variables_in(product), outermost(product)
        uses = self.dependence.independent_draws(variable)
        if draws_in(term) != {variable.draw(limits[0])} or term.has(q.Quantity) or is_random(limits) or uses is None:
            return None
        self._note("independence", uses)
        return bind(Product, self._expectation(term), limits)

    def _are_independent(self, first: Basic, second: Basic) -> bool:
        uses = self.dependence.independent(first, second)
        if uses:
            self._note("independence", uses)
        return uses is not None

    def _as_if_constant(self, node: Expectation, given: Tuple, stated: dict[Fact, Fact]) -> Basic | None:
        """The value of `node` when the given draws are constants, and the facts that are given them are plain facts."""
        if not all(isinstance(label_of(part), Variable) for part in given):
            return None
        held = {label_of(part): Label.holding(str(label_of(part))) for part in given if not isinstance(part, Indexed)}
        held |= {part: Label.holding(str(part)) for part in given if isinstance(part, Indexed)}
        with_laws = [variable for variable in variables_in(node) - held.keys() if variable.law is not None]
        if Dependence().independent(Tuple(*with_laws), given) is None:
            return None
        plain = _frozen(node, held)
        if any(isinstance(part, Indexed) and label_of(part) in variables_in(plain) for part in given):
            return None
        kept = [fact for fact in self.facts if not variables_in(fact.statement)]
        facts = [replace(fact, statement=_frozen(unfold(fact.statement), held)) for fact in stated]
        found = self._by_moment_algebra(plain, Context((*kept, *facts)))
        if found is None or found.value.has(q.Quantity):
            return None
        self._note("the stated conditional moments", stated.values())
        restored = {constant: variable for variable, constant in held.items()}
        self.conditions += [substitute(condition, restored) for condition in found.conditions]
        return substitute(found.value, restored)

    def _by_moment_algebra(self, mean: Expectation, context: Context) -> Result | None:
        def ask(quantity: Basic) -> Result:
            if (value := self.ask(quantity)) is None:
                raise Undecided("the rules of expectation do not settle it")
            return Result(value)

        for method in (moments.by_algebra, moments.by_linearity):
            with suppress(Undecided):
                if (found := method(Question(mean, mean, context, ask))) is not None:
                    return found
        return None


def _gaps(event: Boolean) -> tuple[Expr, ...]:
    """What is not negative when the event occurs."""
    if isinstance(event, Eq):
        return event.lhs - event.rhs, event.rhs - event.lhs
    return (event.gts - event.lts,) if isinstance(event, Ge | Gt | Le | Lt) else ()


def _as_product(statistic: Expr) -> Expr:
    """The exponential of a sum as a product. The normal form has it the other way round."""
    scale, total = statistic.args[0].as_independent(Sum, as_Add=False) if isinstance(statistic, exp) else (1, statistic)
    if not isinstance(statistic, exp) or not isinstance(total, Sum) or is_random(scale):
        return statistic
    term, (index, low, high) = outermost(total)
    new = fresh_index(statistic)
    return bind(Product, exp(scale * substitute(term, {index: new})), (new, low, high))


def _frozen(expr: Basic, held: dict[Basic, Symbol]) -> Basic:
    def unconditional(node: Basic) -> Basic:
        return node.func(*node.args[: node.arity]) if isinstance(node, Conditionable) else node

    if isinstance(expr, Eq):
        return Eq(*(_frozen(side, held) for side in expr.args), evaluate=False)
    return substitute(rewrite(expr, unconditional), held)


def _condition(node: Basic) -> Basic:
    """What a quantity is given: an event, or its random statistics in one order."""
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
        return _is_known(expr.args[-1], given)
    captured = isinstance(expr, Sum) and free_names(given) & {limits[0] for limits in expr.args[1:]}
    if captured or not expr.args or isinstance(expr, q.Quantity):
        return False
    return all(_is_known(arg, given) for arg in expr.args)


def _atom(product: Expr, given: Tuple) -> Expr:
    return Expectation(product, given=given or None)
