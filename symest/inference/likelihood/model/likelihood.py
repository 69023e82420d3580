"""The likelihood of the samples in a question: its unknowns, where they may lie, and its statistics."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, partial

from sympy import (
    Add,
    And,
    Basic,
    Eq,
    Expr,
    Function,
    Gt,
    Mul,
    Ne,
    Not,
    Or,
    S,
    Sum,
    Symbol,
    Tuple,
    default_sort_key,
    log,
    preorder_traversal,
)
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import free_names, fresh_name, has_nodes, mentions, nodes_of, rewrite, substitute
from symest.algebra.expr.conditions import EVERY, Indicator, Whole
from symest.algebra.expr.data_sums import by_row, settled
from symest.algebra.expr.values import Listed, Values
from symest.algebra.present.tidy import length
from symest.algebra.signs.domain import Domain
from symest.errors import InvalidQuestion, Undecided
from symest.inference.likelihood.model.contribution import Contribution, of_one_sample
from symest.inference.likelihood.model.dependent import dependent_rows
from symest.inference.likelihood.model.extremes import through_extremes
from symest.inference.likelihood.model.records import Recorded, recorded
from symest.inference.likelihood.model.terms import Terms, expand_logs, joined, separate, spread
from symest.model.context import Context
from symest.model.dependence import connected
from symest.model.families import Density, Mass
from symest.model.populations import Weighted
from symest.model.quantities import Estimation, is_random
from symest.model.specialise import specialise
from symest.model.variables import POSITION, Definition, Variable, label_of, names_within, variables_in, with_ancestors
from symest.results.steps import Equation, Remark, Step, listing, say
from symest.results.unevaluated import Factors, Raised

MAX_PRODUCT_SHOWN = 70
MAX_NAMED_COUNTS = 8


def contributions_of(samples: tuple[Variable | Definition, ...], domain: Domain) -> tuple[Contribution, ...]:
    """What each sample brings, or each group of samples that depend on each other."""
    if not samples:
        raise InvalidQuestion("a likelihood needs a sample")
    groups = connected(samples, lambda sample: {each.block for each in with_ancestors(variables_in(sample))})
    found = [_of_a_group(group, domain) for group in groups]
    return tuple(sorted(found, key=lambda contribution: samples.index(contribution.label)))


def _of_a_group(group: list[Variable | Definition], domain: Domain) -> Contribution:
    variables = [label for label in group if isinstance(label, Variable)]
    if len(variables) == len(group) and not all(variable.is_plain for variable in variables):
        return dependent_rows(variables)
    if len(group) == 1 and (direct := of_one_sample(group[0])):
        return direct
    if variables:
        raise Undecided("the samples share their errors, so they are not independent")
    return recorded(tuple(label for label in group if isinstance(label, Definition)), domain)


class LikelihoodRecord:
    """Everything here is a formula in the draws. `observed` puts the data of the context in.

    The likelihood is exp(`log`) where `support` and `admissible` hold, and 0 elsewhere.
    """

    def __init__(self, quantity: Estimation, context: Context) -> None:
        self.contributions = contributions_of(quantity.samples, context.domain(quantity))
        self.samples = quantity.samples
        self.names = quantity.unknowns()
        self.data: Mapping[str, Values] = context.data
        self._stated = context.domain(quantity).conditions

    @cached_property
    def unknowns(self) -> tuple[Symbol, ...]:
        """The parameters that are estimated, in the order in which the laws mention them."""
        described = Tuple(*(Tuple(contribution.offset, contribution.law) for contribution in self.contributions))
        met = [node for node in preorder_traversal(described) if node in self.names]
        return tuple(dict.fromkeys([*met, *sorted(self.names, key=default_sort_key)]))

    @cached_property
    def given(self) -> tuple[Boolean, ...]:
        """What is known whatever the parameters are: sizes, known constants, the fixed part of the support."""
        fixed = [_for_every(condition) for _, condition in self._on_draws if not mentions(condition, self.names)]
        return tuple(
            dict.fromkeys([*(c for c in self._stated if not mentions(c, self.names)), *fixed, *self._positions])
        )

    @cached_property
    def _positions(self) -> list[Boolean]:
        varying = any(
            contribution.variable.varies or isinstance(contribution.label, Definition)
            for contribution in self.contributions
        )
        return [POSITION >= 1] if varying else []

    @cached_property
    def space(self) -> tuple[Boolean, ...]:
        """The parameter space. A condition may hold a term x[EVERY] of known constants."""
        return tuple(c for c in self._stated if mentions(c, self.names) and not is_random(c))

    @cached_property
    def moving(self) -> tuple[Boolean, ...]:
        """The conditions of the support that hold a parameter, on every draw."""
        return tuple(_for_every(condition) for _, condition in self._on_draws if mentions(condition, self.names))

    @cached_property
    def support(self) -> tuple[Boolean, ...]:
        """How the draws confine the parameters, through their extremes where that can be done: theta >= max(X)."""
        return self._reduced([pair for pair in self._on_draws if mentions(pair[1], self.names)])

    @cached_property
    def admissible(self) -> tuple[Boolean, ...]:
        """What the draws must satisfy whatever the parameters are."""
        fixed = [pair for pair in self._on_draws if not mentions(pair[1], self.names)]
        return (*self._reduced(fixed), *self._holes())

    def _holes(self) -> Iterator[Boolean]:
        """The conditions that keep the draws off points where the density is 0 whatever the parameters are."""
        for node in (node for node in self.written.atoms(log) if not node.is_number and not is_random(node)):
            if not mentions(node, self.names) and not self.domain.is_nonzero(node.args[0]):
                bodies = (part.args[0] if isinstance(part, Sum) else part for part in Add.make_args(self.written))
                for power in (body.xreplace({node: node + 1}) - body for body in bodies):
                    if is_random(power := power.expand()) and not mentions(power, self.names):
                        yield _for_every(Or(Gt(node.args[0], 0), Eq(power, 0)))
        if any(isinstance(contribution.law, Density | Mass) for contribution in self.contributions):
            for inside in (node.args[0] for node in self.written.atoms(log) if is_random(node)):
                if not mentions(inside, self.names) and not self.domain.is_nonzero(inside):
                    yield _for_every(Ne(inside, 0, evaluate=False))

    @cached_property
    def domain(self) -> Domain:
        """The parameters and the draws together, where the likelihood can be positive."""
        return Domain([*self.given, *self.space, *self.moving])

    @property
    def product(self) -> Expr:
        """The likelihood as the product of the draws' densities, where it is positive."""
        return Mul(*(contribution.likelihood() for contribution in self.contributions))

    @cached_property
    def written(self) -> Expr:
        """The log-likelihood as the sum of the draws' log-densities."""
        return self._expanded[0]

    @cached_property
    def log(self) -> Expr:
        """The log-likelihood, constants included, with each sum taken apart."""
        return spread(self.written)

    @cached_property
    def terms(self) -> Terms:
        """The log-likelihood as {function of the parameters: statistic}. The key 1 has the constants.

        A key holds a sum only where parameters and draws cannot be separated, as in the Cauchy family.
        """
        return separate(self.written, self.names, self.domain)

    @cached_property
    def totals(self) -> dict[Expr, Expr]:
        """The last count of each sample in terms of the others, since the counts have a fixed total."""
        counted = ((contribution.counts(), contribution.total_count()) for contribution in self.contributions)
        return {counts[-1]: total - Add(*counts[:-1]) for counts, total in counted if len(counts) > 1}

    @cached_property
    def natural_parameters(self) -> Terms | None:
        """For an exponential family, {statistic: the function of the parameters that multiplies it}; else None."""
        if self.support or any(map(is_random, self.terms)):
            return None
        found: Terms = {}
        for factor, coefficient in self.terms.items():
            for term in Add.make_args(substitute(coefficient, self.totals).expand(deep=False)) if factor != 1 else ():
                statistic = Mul(*filter(is_random, Mul.make_args(term)))
                if statistic != 1:
                    found[statistic] = found.get(statistic, S.Zero) + factor * term / statistic
        return {statistic: natural for statistic, natural in found.items() if natural != 0}

    @property
    def is_observed(self) -> bool:
        return all(sample.name in self.data for sample in self.samples)

    def observed(self, expr: Basic) -> Basic:
        """`expr` on the data, with the statistics that hold no parameter worked out."""
        return settled(specialise(expr, {}, self.data))

    def on_data(self, conditions: Iterable[Boolean]) -> Iterator[Boolean]:
        """The conditions with the data put in; one on every term becomes one for each different row."""
        for condition in conditions:
            condition = specialise(condition, {}, self.data)
            sizes = [len(name.values) for name in free_names(condition) if isinstance(name, Listed)]
            if EVERY not in free_names(condition) or not sizes:
                yield settled(condition)
            elif not (isinstance(condition, Whole) and Domain().is_integer(condition.args[0])):
                yield from dict.fromkeys(map(settled, by_row(condition, EVERY, sizes[0])))

    def by_draw(self) -> Iterator[Expr]:
        """The log-density of each different observation."""
        for term in Add.make_args(specialise(self.written, {}, self.data)):
            yield from by_row(term.args[0], POSITION, int(term.args[1][2])) if isinstance(term, Sum) else [term]

    def support_on_data(self) -> tuple[Boolean, ...]:
        return tuple(self.on_data(self.support))

    def is_admissible(self) -> bool:
        """False when the data lie outside the part of the support that no parameter moves."""
        return all(Domain().holds(condition) is not False for condition in self.on_data(self.admissible))

    def further_conditions(self) -> tuple[Boolean, ...]:
        """What the draws must satisfy beyond lying in their range, such as the total of a multinomial's counts."""
        if any(isinstance(contribution, Recorded) for contribution in self.contributions):
            return self.admissible
        return tuple(c for c in self.admissible if isinstance(c, Eq | Ne | Or))

    @property
    def is_continuous(self) -> bool:
        return not any(contribution.law.discrete for contribution in self.contributions)

    def is_whole(self, name: Symbol) -> bool:
        return self.domain.is_integer(name)

    @property
    def why_a_product(self) -> str:
        if reasons := [each.why for each in self.contributions if isinstance(each, Recorded)]:
            return reasons[0]
        if not all(contribution.independent for contribution in self.contributions):
            return "from the joint mass function"
        single = len(self.contributions) == 1 and self.contributions[0].size is None
        return "from the distribution of the observation" if single else "the draws are independent"

    def function(self, name: str = "ell") -> Expr:
        """The name of the log-likelihood in worked steps."""
        return Function(name)(*self.unknowns)

    def support_remark(self) -> Iterator[Step]:
        if self.support:
            each = (substitute(condition, {EVERY: POSITION}) for condition in self.support)
            yield Remark(say("The likelihood is 0 unless {}.", listing(each, " and ")))

    def definition(self, name: Expr) -> Iterator[Step]:
        """The steps that introduce the log-likelihood under `name`."""
        yield from self.support_remark()
        if any(isinstance(contribution, Recorded) for contribution in self.contributions):
            yield Remark(say("In the likelihood, {}.", self.why_a_product), again="")
            yield Equation(self.function("L"), self.product, role="definition")
            yield Equation(name, min(self.log, joined(self.terms), key=length), "taking logarithms", role="definition")
            return
        if counts := self._named_counts():
            yield Remark("Count how often each value is drawn:", again="")
            yield from (Equation(count, count.body, role="definition") for count, _ in counts)
            product = Factors(*(Raised(chance, count) for count, chance in counts))
            yield Equation(self.function("L"), product, self.why_a_product, role="definition")
            yield Equation(name, self.log, "taking logarithms", role="definition")
            return
        if name.func == self.function().func and length(self.product) <= MAX_PRODUCT_SHOWN:
            yield Equation(self.function("L"), self.product, self.why_a_product, role="definition")
            yield Equation(name, self.written, "taking logarithms", role="definition")
        else:
            link = "," if self.why_a_product.startswith("from ") else ":"
            yield Equation(name, self.written, f"the log-likelihood{link} {self.why_a_product}", role="definition")
        if self.log != self.written:
            yield Equation(None, self.log, "adding up term by term")
        if length(collected := joined(self.terms)) < length(self.log):
            yield Equation(None, collected, "collecting terms")

    def _named_counts(self) -> list[tuple[Definition, Expr]]:
        """For one sample from a short table: a name for the count of each, with its probability."""
        sample, *others = self.contributions
        law = sample.law
        if others or not isinstance(law, Weighted) or not (sample.independent and sample.size and sample.counts()):
            return []
        if len(law.values) > MAX_NAMED_COUNTS:
            return []
        taken = {name.name for name in names_within(Tuple(*self.samples))}
        stem = fresh_name("NCK", {name.partition("_")[0] for name in taken})
        are_subscripts = all(value.is_Integer and value >= 0 for value in law.values)
        marks = law.values if are_subscripts else range(1, len(law.values) + 1)
        rows = zip(marks, law.values, sample.counts(), strict=True)
        return [(Definition(f"{stem}_{mark}", count), law.density(value)) for mark, value, count in rows]

    @cached_property
    def _expanded(self) -> tuple[Expr, list[tuple[Contribution, Boolean]]]:
        """The log-likelihood, and the conditions of the indicators that multiply a density, which are its support."""
        logs, indicated = [], []
        for contribution in self.contributions:
            written = self._plain_domain.refine(contribution.log_likelihood())
            if contribution.independent and has_nodes(written, Indicator):
                holes: list[Boolean] = []
                written = rewrite(written, partial(self._by_cases, holes=holes))
                indicated += [(contribution, condition) for condition in holes]
            for node in nodes_of(written, log):
                if indicators := _indicator_factors(node.args[0]):
                    parts = (part for f in indicators for part in sorted(And.make_args(f.condition), key=str))
                    indicated += [(contribution, part) for part in parts]
                    written = written.xreplace({node: log(node.args[0] / Mul(*indicators))})
            logs.append(expand_logs(written, self.names, self._plain_domain))
        return Add(*logs), indicated

    def _by_cases(self, node: Basic, holes: list[Boolean], inside_of: tuple[Boolean, ...] = ()) -> Basic:
        """The logarithm of a density that has one formula for each set of values, as a sum over those sets.

        `holes` gains the conditions that keep a draw out of the sets where the density is 0.
        """
        inside = node.args[0] if isinstance(node, log) else S.One
        cases = sorted((c for c in inside.atoms(Indicator) if not mentions(c, self.names)), key=default_sort_key)
        if not cases:
            return node
        case, parts = cases[0].condition, []
        for condition, truth in ((case, S.One), (Not(case), S.Zero)):
            within = self._plain_domain.given(*inside_of, condition)
            formula = within.refine(inside.xreplace({cases[0]: truth}))
            if isinstance(condition, Eq) and label_of(condition.lhs) is not None:
                formula = substitute(formula, {condition.lhs: condition.rhs})
            # An indicator that multiplies one case alone is no part of the support of every draw.
            alone = set(_indicator_factors(formula)) - set(_indicator_factors(inside))
            if formula == 0 or any(mentions(f, self.names) for f in alone):
                return node
            holes += [Or(*map(Not, inside_of), Not(condition), factor.condition) for factor in alone]
            rest = self._by_cases(log(formula / Mul(*alone)), holes, (*inside_of, condition))
            parts.append((cases[0] if truth else 1 - cases[0]) * rest)
        return Add(*parts)

    @cached_property
    def _plain_domain(self) -> Domain:
        return Domain(
            [
                *self._stated,
                *self._positions,
                *(_for_every(c) for contribution in self.contributions for c in contribution.support()),
            ]
        )

    @cached_property
    def _on_draws(self) -> list[tuple[Contribution, Boolean]]:
        """Each sample's conditions of support, with moving ends closed: a likelihood takes the density there too."""
        found = [
            (contribution, condition) for contribution in self.contributions for condition in contribution.support()
        ] + self._expanded[1]
        return [
            (contribution, condition.weak if self._is_moving_end(contribution, condition) else condition)
            for contribution, condition in found
            if condition is not S.true
        ]

    def _is_moving_end(self, contribution: Contribution, condition: Boolean) -> bool:
        return not contribution.law.discrete and hasattr(condition, "weak") and mentions(condition, self.names)

    def _reduced(self, pairs: list[tuple[Contribution, Boolean]]) -> tuple[Boolean, ...]:
        found: list[Boolean] = []
        for contribution in self.contributions:
            own = [condition for owner, condition in pairs if owner is contribution]
            fixed = isinstance(contribution, Recorded) and not mentions(Tuple(*own), self.names)
            found += (
                own
                if contribution.size is None or fixed
                else through_extremes(own, contribution.size, self.names, self._plain_domain)
            )
        return tuple(map(_for_every, found))


def _indicator_factors(density: Expr) -> list[Indicator]:
    return [factor for factor in Mul.make_args(density) if isinstance(factor, Indicator)]


def _for_every(condition: Boolean) -> Boolean:
    if condition.is_Relational:
        # Renaming an index decides nothing, and SymPy is slow to find that out.
        return condition.func(*(substitute(side, {POSITION: EVERY}) for side in condition.args), evaluate=False)
    return substitute(condition, {POSITION: EVERY})
