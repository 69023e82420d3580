"""The search for a proof: work out both sides, compare them, and leave no case of the engine's own undecided."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from itertools import takewhile

from sympy import (
    And,
    Basic,
    Derivative,
    Eq,
    Expr,
    Function,
    Indexed,
    Integer,
    Integral,
    MatrixExpr,
    Max,
    Min,
    Ne,
    Not,
    Or,
    Piecewise,
    Pow,
    Product,
    S,
    Subs,
    Sum,
    Symbol,
    Tuple,
    default_sort_key,
)
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from symest import effort
from symest.algebra.expr.binders import free_names, nodes_of, rewrite, substitute
from symest.algebra.expr.conditions import Finite, Indicator
from symest.algebra.expr.reductions import Reduction
from symest.algebra.expr.values import Label
from symest.algebra.matrices.nodes import Invertible, is_matrix
from symest.algebra.normal_form.normal import is_zero
from symest.algebra.present.requirements import strongest
from symest.algebra.signs.domain import Domain
from symest.errors import SymestError, Undecided
from symest.frozen import frozen
from symest.model.context import Context, Fact, implied_conditions, shared_domain
from symest.model.definedness import counted_where, defined_where, is_short
from symest.model.families import Moments
from symest.model.quantities import (
    Argmin,
    Estimation,
    Expectation,
    Likelihood,
    LogLikelihood,
    OverSymbol,
    Probability,
    Quantity,
    is_random,
)
from symest.model.specialise import specialise
from symest.model.variables import Definition, label_of, unfold, variables_in
from symest.model.vectors import MatrixValued, shaped
from symest.proof import definitions, equality
from symest.proof.densities import against_law
from symest.proof.events import with_events_solved
from symest.proof.inequalities import Order, bounds_on_moments, by_orthogonality, by_the_terms, ordered, pointwise
from symest.proof.linearity import is_analytic
from symest.proof.quadratics import minimiser_of
from symest.proof.relevance import is_about_laws, is_equation, names_in
from symest.proof.sides import WorkedSide, Worker, work
from symest.results.records import Claim

MAX_SMALL_SIZES, DEEPEST_CASE = 6, 3
MAX_EFFORT_OF_WORDING = 1_500


@frozen
class Proof:
    """Both sides as worked out, and what else shows the claim. `small` has the sizes that were proved apart."""

    left: WorkedSide
    right: WorkedSide
    domain: Domain
    conditions: tuple[Boolean, ...] = ()
    uses: frozenset[Fact] = frozenset()
    equations: tuple[Fact, ...] = ()
    order: Order | None = None
    small: tuple[Boolean, ...] = ()


@dataclass
class ProofSearch:
    """One claim under some facts. `unmet` gathers conditions under which it was proved, but that nothing states.

    With `is_silent`, nobody will read the proof, so it need not have the fewest facts or the plainest conditions.
    """

    claim: Claim
    facts: tuple[Fact, ...]
    depth: int = 0
    unmet: list[tuple[Boolean, ...]] = field(default_factory=list)
    obstacle: str = ""
    is_silent: bool = False

    @cached_property
    def sides(self) -> Tuple:
        return Tuple(unfold(self.claim.left), unfold(self.claim.right))

    @cached_property
    def where(self) -> tuple[Boolean, ...]:
        written = (*map(unfold, self.claim.defined_where), *defined_where(self.sides), *counted_where(self.sides))
        return tuple(dict.fromkeys(condition for condition in written if condition is not S.true))

    def proof(self) -> Proof | None:
        """Raises the error that shows a side to have no value."""
        routes = [
            self._with_names_kept,
            self._by_stated_moments,
            self._by_law,
            self._as_one_event,
            self._directly,
            self._by_events,
            self._by_definitions,
            self._by_conditioning,
            self._by_minimiser,
            self._by_listed_values,
        ]
        if definitions.moves_names(self.sides, self.facts):
            routes = [self._by_definitions]
        for route in routes:
            try:
                if (found := route()) is not None:
                    return found
            except Undecided as error:
                self.obstacle = self.obstacle or error.message
        return None

    def by_form(self) -> Proof | None:
        """The proof where the sides are one formula in the same quantities, which then need not be worked out."""
        left, right = self.sides
        if self.claim.relation != "=" or left != right or not left.has(Quantity) or left.has(S.NaN, S.ComplexInfinity):
            return None
        return Proof(WorkedSide(left), WorkedSide(right), Domain(), self._shown(self.where))

    def _with_names_kept(self) -> Proof | None:
        """Many steps hold whatever their defined names stand for, and are far quicker to prove that way."""
        written = Tuple(self.claim.left, self.claim.right)
        names = nodes_of(written, Definition)
        if self.claim.relation != "=" or not names or self.sides.has(Quantity, Derivative, Integral, Subs, MatrixExpr):
            return None
        bound = {
            limits[0]
            for node in written.atoms(Sum, Product, Reduction)
            for limits in node.args[1:]
            if isinstance(limits, Tuple)
        }
        if any(bound & free_names(unfold(name.body)) for name in names):
            return None
        domain = Context().domain(written)
        if not is_zero(written[0] - written[1], domain, splits=0):
            return None
        return Proof(WorkedSide(written[0]), WorkedSide(written[1]), domain, self._shown(self.where))

    def _by_law(self) -> Proof | None:
        """A proof that an expectation is written out by its definition, with nothing integrated or added up."""
        totals = [node for node in nodes_of(self.sides, Integral, Sum) if node.has(AppliedUndef) or is_analytic(node)]
        if self.claim.relation != "=" or not totals or not self.sides.has(Expectation):
            return None
        worker = Worker(Context(self.facts), (), closed=False)
        left, right = opened = rewrite(self.sides, partial(against_law, law_of=worker.law_of))
        domain = Context(self.facts).domain(self.sides).given(*filter(is_short, self.where))
        if opened.has(Quantity) or (conditions := equality.equal(left, right, domain)) is None:
            return None
        first, second = (WorkedSide(side, rules=("the definition of expectation",)) for side in opened)
        uses = worker.found.uses.union(fact for fact in self.facts if not is_about_laws(fact))
        return Proof(first, second, domain, self._shown((*self.where, *conditions)), uses)

    def _by_stated_moments(self) -> Proof | None:
        """A proof that only puts in the numbers that the facts give to moments, which needs no algebra of ratios."""
        (left, right), used = definitions.with_stated_moments(self.sides, self.facts)
        if not any(fact.statement.has(Probability) for fact in used):
            return None
        found = ProofSearch(Claim(left, right, self.claim.relation), self.facts, self.depth)._directly()
        return found and replace(found, uses=found.uses.union(used), equations=(*found.equations, *used))

    def _directly(self) -> Proof | None:
        can_close = self.sides.has(Integral, Sum)
        of_events = any(isinstance(chance.statistic, And) for chance in nodes_of(self.sides, Probability))
        compared = None
        orders = (True, False) if self.is_silent and self.sides.has(Integral) else (False, True)
        for closed in orders if can_close else (False,):
            where = (*filter(is_short, self.where), *implied_conditions(self.sides)) if closed or of_events else ()
            left, right = (work(side, self.facts, where, closed) for side in (self.claim.left, self.claim.right))
            self.obstacle = self.obstacle or left.obstacle or right.obstacle
            if (left.value, right.value) != compared and (found := self._compare(left, right)) is not None:
                return found
            compared = left.value, right.value
        return None

    def _by_events(self) -> Proof | None:
        """A proof once equivalent events are spelt alike."""
        if not self.sides.has(Probability, Indicator):
            return None
        (left, right), used = self._with_events_solved
        if (left, right) == self.sides:
            return None
        found = ProofSearch(Claim(left, right, self.claim.relation, self.where), self.facts, self.depth)._directly()
        return found and replace(found, uses=found.uses | used)

    def _as_one_event(self) -> Proof | None:
        """A proof that two probabilities or indicators are those of one event, so that neither is worked out."""
        if self.claim.relation != "=" or not all(isinstance(side, Probability | Indicator) for side in self.sides):
            return None
        (left, right), used = self._with_events_solved
        if left != right or left.has(S.NaN, S.ComplexInfinity):
            return None
        return Proof(WorkedSide(left), WorkedSide(right), Domain(), self._shown(self.where), used)

    @cached_property
    def _with_events_solved(self) -> tuple[Tuple, frozenset[Fact]]:
        """The sides with equivalent events spelt alike, and the bounds that this may rest on."""
        bounds = tuple(fact for fact in self.facts if not is_about_laws(fact) and not is_equation(fact))
        domain = self._domain(bounds, self.sides, tuple(filter(is_short, self.where)))
        names = names_in(self.sides, sizes=True)
        used = frozenset(fact for fact in bounds if names & names_in(fact.statement, sizes=True))
        return with_events_solved(self.sides, domain), used

    def _by_definitions(self) -> Proof | None:
        (left, right, *where), facts, used = definitions.eliminate([*self.sides, *self.where], self.facts)
        if not used:
            return None
        inner = ProofSearch(Claim(left, right, self.claim.relation, tuple(where)), facts, self.depth)
        found = inner._directly()
        if found is None:
            return None
        lines = {fact.line for fact in found.uses}
        uses = {
            fact for fact in self.facts if fact in found.uses or (fact not in facts and fact.line in lines - {None})
        }
        return replace(
            found, uses=frozenset({*uses, *used}), equations=tuple(used), conditions=self._shown(found.conditions)
        )

    def _by_conditioning(self) -> Proof | None:
        """A proof that two means are equal since they are so given what a mean inside one of them is given."""
        means = [side.args[0] if isinstance(side, MatrixValued) else side for side in self.sides]
        if self.claim.relation != "=" or not all(isinstance(m, Expectation) and m.given is None for m in means):
            return None
        conditions = {inner.given for inner in nodes_of(self.sides, Expectation)} - {None}
        if len(conditions) != 1 or not isinstance(given := conditions.pop(), Tuple):
            return None
        if not all(label_of(part) is not None and free_names(part) <= free_names(self.sides) for part in given):
            return None
        left, right = (shaped(Expectation(mean.statistic, given=given)) for mean in means)
        found = ProofSearch(Claim(left, right, "=", self.where), self.facts, self.depth)._directly()
        return found and replace(found, left=replace(found.left, rules=(*found.left.rules, "the tower rule")))

    def _by_minimiser(self) -> Proof | None:
        """A proof once the vector that minimises a convex quadratic is written out."""
        nodes = [node for node in nodes_of(self.sides, MatrixValued) if isinstance(node.args[0], Argmin)]
        if len(nodes) != 1 or self.claim.relation != "=":
            return None
        restrictions = tuple(fact for fact in self.facts if not is_about_laws(fact))
        best = minimiser_of(nodes[0].args[0], self._domain(restrictions, self.sides, ()))
        if best is None:
            return None
        left, right = self.sides.xreplace({nodes[0]: best.point})
        found = ProofSearch(Claim(left, right, "=", self.where), self.facts, self.depth)._directly()
        if found and best.signs:
            self.unmet.append(best.signs)
            return None
        return found and replace(found, uses=found.uses.union(restrictions))

    def _by_listed_values(self) -> Proof | None:
        """A proof at each of the few values that a fact allows a name, as y in {0, 1} does."""
        for fact in self.facts if self.depth == 0 else ():
            name, values = _listed_values(fact.statement)
            if name in free_names(self.sides):
                cases = [self._specialised({name: value}) for value in values]
                proofs = list(takewhile(bool, (case and case.proof() for case in cases)))
                if len(proofs) < len(cases):
                    return None
                conditions = self._shown((*self.where, *(c for each in proofs if each for c in each.conditions)))
                left, right = map(WorkedSide, self.sides)
                small = tuple(Eq(name, value, evaluate=False) for value in values)
                return Proof(left, right, Domain(), conditions, frozenset(self.facts), small=small)
        return None

    def _compare(self, left: WorkedSide, right: WorkedSide) -> Proof | None:
        """With as few of the facts as will do, so that a verdict names only those that it relies on."""
        values = Tuple(left.value, right.value)
        presupposed = (*self.where, *left.presupposed, *right.presupposed)
        # A long condition seldom helps, and would slow every question about a sign.
        helpful = (*filter(is_short, self.where), *left.presupposed, *right.presupposed, *bounds_on_moments(values))
        restrictions = tuple(fact for fact in self.facts if not is_about_laws(fact))
        equations = tuple(fact for fact in self.facts if is_equation(fact))

        def under(stated: tuple[Fact, ...]) -> Proof | None:
            proof = Proof(left, right, self._domain(stated, values, helpful), presupposed)
            return self._in_each_case(proof, equations if stated == restrictions else ())

        # Most searches fail, and what all the facts do not prove, fewer do not.
        found = under(restrictions)
        if found is None or self.is_silent:
            return found
        choices = dict.fromkeys([(), tuple(f for f in restrictions if not is_equation(f))])
        for stated in choices if self.claim.relation == "=" else ():
            if stated != restrictions and (plainer := under(stated)) is not None:
                return self._with_uses(plainer, stated, restrictions)
        return self._with_uses(found, restrictions, restrictions)

    def _with_uses(self, found: Proof, stated: tuple[Fact, ...], restrictions: tuple[Fact, ...]) -> Proof:
        """The proof, with the facts that it relies on. It was found under the `stated` ones of the `restrictions`."""
        left, right = found.left, found.right
        values, equations = Tuple(left.value, right.value), tuple(filter(is_equation, self.facts))
        names = names_in(values, sizes=True)
        bounds = {fact for fact in stated if names & names_in(fact.statement, sizes=True)}
        bounds = bounds - {*equations} if found.equations else bounds
        found = replace(found, equations=found.equations or tuple(f for f in equations if f in bounds))
        delicate = _delicate_names(self.sides) if left.results or right.results or left.rules or right.rules else ()
        bounds |= {fact for fact in restrictions if not names_in(fact.statement, sizes=False).isdisjoint(delicate)}
        uses = found.uses | left.uses | right.uses | bounds
        return replace(found, uses=uses, conditions=self._shown(found.conditions))

    def _domain(self, facts: tuple[Fact, ...], values: Tuple, conditions: tuple[Boolean, ...]) -> Domain:
        """A likelihood is also a function of the parameters that the draws rule out."""
        domain = Context(facts).domain(self.sides, values).given(*conditions)
        unknowns = {name for node in nodes_of(self.sides, Likelihood, LogLikelihood) for name in node.unknowns()}
        if not unknowns:
            return domain
        return Domain(c for c in domain.conditions if not (is_random(c) and unknowns & free_names(c)))

    def _in_each_case(self, proof: Proof, equations: tuple[Fact, ...]) -> Proof | None:
        """Prove it where the derived formulas hold and are finite, and then wherever else the claim has a meaning."""
        left, right = (
            proof.domain.refine(side.value) if side.value.has(Piecewise) else side.value
            for side in (proof.left, proof.right)
        )
        finite = () if left == right else (*finite_where(left), *finite_where(right))
        derived = [
            part for c in (*proof.left.conditions, *proof.right.conditions, *finite) for part in And.make_args(c)
        ]
        extra = [condition for condition in dict.fromkeys(derived) if not proof.domain.holds(condition)]
        domain = proof.domain.given(*extra)
        if finite:
            left, right = domain.refine(left), domain.refine(right)
        found = self._relate(left, right, replace(proof, domain=domain), equations)
        if found is None:
            return None
        defined = proof.domain.given(*defined_where(Tuple(left, right)))
        for condition in extra:
            if isinstance(condition, Finite | Invertible):
                found = replace(found, conditions=(*found.conditions, condition))
            elif (sizes := _exceptions(condition, proof.domain)) is not None:
                found = self._at_each(found, *sizes)
            else:
                found = replace(found, conditions=(*found.conditions, condition)) if defined.holds(condition) else None
            if found is None:
                self.unmet.append(tuple(extra))
                return None
        return found

    def _at_each(self, proof: Proof, name: Expr, sizes: list[Expr]) -> Proof | None:
        for size in sizes:
            case = Eq(name, size, evaluate=False)
            try:
                inner = self._specialised({name: size})
                found = inner.proof() if inner is not None and self.depth < DEEPEST_CASE else None
                if found is None and inner is not None and not inner._is_nowhere_defined():
                    return None
            except Undecided:
                return None
            except SymestError:
                found = None
            if found is None:
                proof = replace(proof, conditions=(*proof.conditions, Ne(name, size, evaluate=False)))
            else:
                proof = replace(proof, small=(*proof.small, case), uses=proof.uses | found.uses & {*self.facts})
        return proof

    def _specialised(self, values: dict[Expr, Expr]) -> "ProofSearch | None":
        """None where the values leave a side undefined, or break a fact."""
        try:
            left, right, *where = (specialise(part, values) for part in (*self.sides, *self.where))
            facts = tuple(replace(fact, statement=specialise(fact.statement, values)) for fact in self.facts)
        except TypeError:
            # SymPy refuses to compare 1/0.
            return None
        stated = (*where, *(fact.statement for fact in facts), *implied_conditions(Tuple(left, right)))
        if S.false in stated or Tuple(left, right).has(S.NaN, S.ComplexInfinity):
            return None
        facts = tuple(fact for fact in facts if fact.statement is not S.true)
        return ProofSearch(Claim(left, right, self.claim.relation, tuple(where)), facts, self.depth + 1)

    def _is_nowhere_defined(self) -> bool:
        domain = Context(self.facts).domain(self.sides)
        zeros = [condition.lhs - condition.rhs for condition in self.where if isinstance(condition, Ne)]
        senseless = any(work(side, self.facts).value is S.NaN for side in self.sides)
        return senseless or any(equality.equal(zero, S.Zero, domain) is not None for zero in zeros)

    def _relate(self, left: Basic, right: Basic, proof: Proof, equations: tuple[Fact, ...]) -> Proof | None:
        relation = self.claim.relation
        left, right = (equality.symmetrised(side, equations) for side in (left, right))
        if relation in ("=", "<=", ">=") and (conditions := equality.equal(left, right, proof.domain)) is not None:
            return replace(proof, conditions=(*proof.conditions, *conditions))
        if relation != "=":
            order = (
                by_orthogonality(self.claim, proof.domain, self.facts)
                or pointwise(self.sides, relation, proof.domain, self.facts)
                or ordered(left, relation, right, proof.domain, self.facts)
                or by_the_terms(self.claim, proof.domain, self.facts)
            )
            if order is None:
                return None
            return replace(proof, order=order, uses=order.uses, conditions=(*proof.conditions, *order.conditions))
        zeros = {fact: self._zeros(fact, Tuple(left, right), proof.domain) for fact in equations}
        needed = [fact for fact in zeros if zeros[fact]]

        def suffice(facts: list[Fact]) -> bool:
            return bool(facts) and equality.equal_given(left, right, [z for f in facts for z in zeros[f]], proof.domain)

        if not suffice(needed):
            return None
        for fact in list(needed):
            if suffice(others := [other for other in needed if other != fact]):
                needed = others
        return replace(proof, equations=tuple(needed), uses=frozenset(needed))

    def _zeros(self, fact: Fact, about: Basic, domain: Domain) -> list[Expr]:
        """What the fact says is 0, in the same atoms as the worked sides."""
        if not isinstance(fact.statement, Eq):
            return []
        plain = replace(fact, statement=Eq(*map(unfold, fact.statement.args), evaluate=False))
        zeros: list[Expr] = []
        for equation in (*equality.instances(plain, about, domain), *equality.summed(plain, about)):
            left, right = (work(side, self.facts) for side in equation.args)
            covered = all(domain.holds(condition) for condition in (*left.conditions, *right.conditions))
            if covered and left.value != right.value and not is_matrix(left.value):
                zeros += equality.consequences(left.value, right.value, domain)
        return zeros

    def _shown(self, conditions: tuple[Boolean, ...]) -> tuple[Boolean, ...]:
        if self.is_silent:
            return conditions
        if not is_random(self.sides):
            # Under a known law, the engine has already seen to it that the statistic is defined.
            conditions = tuple(c for c in conditions if not is_random(c) or any(v.law is None for v in variables_in(c)))
        names = free_names(Tuple(*conditions))
        known = Context(self.facts).domain(self.sides).conditions if conditions else ()
        plainly = partial(_plainly, frozenset(conditions), frozenset(c for c in known if names & free_names(c)))
        # A proof that has been found is not lost for the wording of its conditions.
        return effort.apart(MAX_EFFORT_OF_WORDING, plainly, lambda: tuple(dict.fromkeys(conditions)))


@lru_cache(maxsize=1 << 10)
def _plainly(conditions: frozenset[Boolean], known: frozenset[Boolean]) -> tuple[Boolean, ...]:
    """The steps of one derivation mostly share their denominators."""
    long = {condition for condition in conditions if not is_short(condition)}
    short = strongest(
        sorted(conditions - long, key=default_sort_key), shared_domain((*sorted(known, key=default_sort_key),))
    )
    return (*short, *sorted(long, key=default_sort_key))


def _listed_values(statement: Basic) -> tuple[Symbol | None, list[Expr]]:
    """The constant that a statement allows only a few numbers, with those."""
    options = statement.args if isinstance(statement, Or) and len(statement.args) <= MAX_SMALL_SIZES else ()
    if not options or not all(isinstance(each, Eq) and each.rhs.is_Rational for each in options):
        return None, []
    name, *others = {each.lhs for each in options}
    return (name, [each.rhs for each in options]) if type(name) is Symbol and not others else (None, [])


def _delicate_names(sides: Tuple) -> frozenset[Symbol]:
    """The names whose range may have mattered while the sides were worked out."""
    parts = sides.atoms(Function, Pow, Indicator, Max, Min, Integral, Estimation, OverSymbol, MatrixExpr)
    places = [part for part in parts if not (isinstance(part, Pow) and part.exp.is_Integer)]
    places += [variable.law for variable in variables_in(sides) if not isinstance(variable.law, Moments | None)]
    return names_in(Tuple(*places, *(node for node in sides.atoms(Sum) if node.has(S.Infinity))), sizes=True)


def finite_where(value: Basic) -> Iterator[Boolean]:
    """The conditions that keep each case split away from its infinite and undefined branches."""
    for cases in nodes_of(value, Piecewise):
        wild = [
            piece.has(S.Infinity, S.NegativeInfinity, S.NaN) and not piece.has(Integral, Sum) for piece, _ in cases.args
        ]
        if any(wild) and wild.count(False) == 1:
            tame = wild.index(False)
            yield from (Not(condition) for _, condition in cases.args[:tame])
            yield cases.args[tame][1]


def _exceptions(condition: Boolean, domain: Domain) -> tuple[Expr, list[Expr]] | None:
    """The few values in the domain at which a condition such as p != 1, or n >= 3 on a whole number, fails."""
    names = free_names(condition)
    if isinstance(condition, Ne) and len(names) == 1 and not condition.has(Indexed, Label):
        constant, slope = (condition.lhs - condition.rhs).as_independent(*names, as_Add=True)
        scale, name = slope.as_coeff_Mul()
        if name in names:
            return name, [-constant / scale]
    if len(names) != 1 or not isinstance(condition, Relational) or not domain.is_integer(*names):
        return None
    (name,) = names
    lows = [bound.value for bound in domain.bounds(name)[0] if bound.value.is_Rational]
    if not lows:
        return None
    start = max(lows).floor()
    for end in range(start, start + MAX_SMALL_SIZES + 1):
        if domain.given(name > end).holds(condition):
            sizes = map(Integer, range(start, end + 1))
            return name, [k for k in sizes if substitute(condition, {name: k}) is not S.true]
    return None
