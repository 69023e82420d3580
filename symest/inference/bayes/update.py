"""Bayes' theorem: the posterior as a law for each parameter, given those after it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice, permutations, zip_longest

from sympy import Add, Basic, Expr, Gt, Integral, Max, Mul, Piecewise, S, Symbol, Tuple, log, sqrt
from sympy.logic.boolalg import Boolean

from symest.algebra.calculus import differentiate, integrate
from symest.algebra.expr.binders import free_names, mentions, substitute
from symest.algebra.expr.extended import INFINITIES, extended
from symest.algebra.expr.writing import write_out
from symest.algebra.normal_form.elimination import combination
from symest.algebra.normal_form.ring import Ring
from symest.algebra.numeric.enclosures import Enclosed
from symest.algebra.numeric.quadrature import certified
from symest.algebra.polynomials.coefficients import coefficients
from symest.algebra.present.tidy import tidy
from symest.algebra.signs.domain import Domain
from symest.algebra.univariate.span import Span
from symest.errors import DoesNotExist, InvalidQuestion, NotCovered, Undecided
from symest.frozen import frozen
from symest.inference.bayes.kernels import ParameterLaw, Recognition, Unnormalised, recognise
from symest.inference.bayes.priors import JointPrior, tightest
from symest.inference.intervals.pivots import letter
from symest.inference.likelihood.model.kernel import kernel_of
from symest.inference.likelihood.model.likelihood import LikelihoodRecord
from symest.model.families import Beta, Density, Gamma, Normal, StudentT
from symest.model.populations import MassTable
from symest.model.priors import Dirichlet
from symest.model.quantities import Likelihood, is_random
from symest.results.arithmetic import Arithmetic, figure, shown_line
from symest.results.records import Question, Result
from symest.results.steps import Equation, Remark, Step, Tabulation, Text, listing, say
from symest.results.unevaluated import Factors, Over, Raised, Terms

# The most observations whose likelihood is integrated term by term.
MAX_WRITTEN = 30
# The most values of a discrete prior for which the posterior is given as a formula in the draws.
MAX_GENERAL = 24
# The most orders in which the parameters are tried.
MAX_ORDERS = 24


@frozen
class FactoredLaw:
    """A joint law: each of `laws` is that of one parameter given the later ones, so the last is a marginal law."""

    laws: tuple[ParameterLaw, ...] = ()
    conditions: tuple[Boolean, ...] = ()
    generic: tuple[Boolean, ...] = ()
    steps: tuple[Step, ...] = ()
    # For a last law of no family, its density without the constant; for a table, its weights.
    kernel: Expr | tuple[tuple[Expr, Expr], ...] | None = None
    arithmetic: tuple[Callable[[Arithmetic], Iterable[Step]], ...] = ()


def _tabulated(
    name: Symbol, prior: Sequence[tuple[Expr, Expr]], likelihood: Expr, numbers: Arithmetic
) -> Iterator[Step]:
    """Bayes' theorem as a table, with a row for each value of the parameter."""
    if len(prior) > MAX_GENERAL:
        return
    rows = [tuple(map(numbers.value, (x, chance, substitute(likelihood, {name: x})))) for x, chance in prior]
    if not numbers.knows(*(number for row in rows for number in row)):
        return
    total = Add(*(chance * height for _, chance, height in rows))
    cells = [
        (x, chance, *map(figure, (height, chance * height, chance * height / total))) for x, chance, height in rows
    ]
    yield Tabulation(
        (name, "prior", "likelihood", "product", "posterior"), (*cells, ("total", S.One, "", figure(total), S.One))
    )


def _completed_square(kernel: Expr, name: Symbol, domain: Domain) -> Iterator[Step]:
    """The quadratic in the parameter that a kernel holds, as a square and a rest."""
    for quadratic in sorted(kernel.atoms(Add), key=str):
        if len(terms := coefficients(quadratic, name) or ()) == 3 and terms[1] != 0:
            c, b, a = terms
            top, bottom = (centre := tidy(-b / (2 * a), domain)).as_numer_denom()
            square = Raised(Terms(name, -(Over(top, bottom) if top.is_Add and bottom != 1 else centre)), 2)
            completed = Terms(square if a == 1 else Factors(a, square), tidy(c - b**2 / (4 * a), domain))
            yield Equation(quadratic, completed, say("completing the square in {}", name))


def _factor_from(own: ParameterLaw, later: tuple[Symbol, ...]) -> Text:
    """The factor in the later parameters that the integral of a normal or a gamma kernel brings."""
    if isinstance(own.law, Normal):
        factor = sqrt(own.law.variance, evaluate=False)
    elif isinstance(own.law, Gamma):
        factor = Raised(own.law.rate, -own.law.shape)
    else:
        return ""
    return say(" brings a factor proportional to {}, and", factor) if mentions(factor, later) else ""


class Update:
    """The prior times the likelihood, and times a `weight` if a loss brings one."""

    def __init__(self, question: Question, weight: Expr = S.One) -> None:
        self.question, self.weight = question, weight
        self.record = LikelihoodRecord(question.quantity, question.context)
        self.prior = JointPrior(question, self.record)
        self.names = self.prior.names
        self.domain = Domain(self.prior.fixed)
        self.generic: list[Boolean] = list(self.record.admissible)

    def finished(self, value: Basic) -> Basic:
        return tidy(extended(self.domain.refine(value), self.domain), self.domain)

    def on_data(self, expr: Basic) -> Basic:
        """`expr` with the data put in, where the question is about these very data."""
        return write_out(self.record.observed(expr), MAX_WRITTEN) if self.record.is_observed else expr

    @cached_property
    def spans(self) -> dict[Symbol, Span]:
        """The ranges of the prior, narrowed by what the draws rule out."""
        ends = {name: ([span.low], [span.high]) for name, span in self.prior.spans.items()}
        for condition in self.record.support:
            name, *others = free_names(condition) & set(self.names)
            gap = condition.gts - condition.lts if hasattr(condition, "gts") else S.NaN
            slope = differentiate(gap, name)
            if others or name in free_names(slope) or not (sign := self.domain.sign(slope)):
                raise Undecided("the support is not linear in one parameter")
            ends[name][0 if sign > 0 else 1].append(-substitute(gap, {name: S.Zero}) / slope)
        spans = {name: tightest(name, *sides, self.domain) for name, sides in ends.items()}
        for name, (_, low, high) in spans.items():
            # A continuous statistic is 0 with probability 0, but the greater of it and a constant may not be.
            continuous = self.record.is_continuous and all(map(is_random, low.args if isinstance(low, Max) else [low]))
            if continuous and self.domain.is_nonnegative(low):
                self.generic.append(low > 0)
            if mentions(Tuple(*self.record.support), [name]) and not (low.is_infinite or high.is_infinite):
                self.generic.append(low < high)
                if self.record.is_observed and Domain().holds(self.on_data(low) < self.on_data(high)) is False:
                    raise InvalidQuestion("the data are impossible at every value that the prior allows")
        return spans

    @cached_property
    def inside(self) -> Domain:
        """The parameters and the draws, where the posterior has weight."""
        ranges = (span.condition for span in self.spans.values())
        return self.record.domain.given(*self.prior.fixed, *self.prior.inside, *ranges)

    @cached_property
    def log(self) -> Expr:
        return self.record.log + self.prior.log + log(self.weight)

    def chains(self, last: frozenset[Symbol]) -> Iterator[FactoredLaw]:
        """The posterior, in each order that can be worked out and that ends with the parameters in `last`."""
        wanted, others = ([name for name in self.names if (name in last) is side] for side in (True, False))
        if any(law.discrete for law in self.prior.laws.values()):
            yield self._table()
            return
        if any(isinstance(law, Dirichlet) for law in self.prior.laws.values()):
            yield self._dirichlet([*wanted, *others])
            return
        orders = ((*first, *then) for first in permutations(others) for then in permutations(wanted))
        for order in islice(orders, MAX_ORDERS):
            try:
                chain = self._in_order(order)
            except NotCovered:
                continue
            yield chain
        # Another order may show that there is no posterior at all.
        for order in islice(permutations(self.names), MAX_ORDERS if others else 0):
            with suppress(Undecided):
                self._in_order(order)

    def marginal(self, name: Symbol) -> FactoredLaw:
        """A chain whose last law is that of `name` alone."""
        for chain in self.chains(frozenset([name])):
            return chain
        raise Undecided(f"the other parameters could not be integrated out, to leave the posterior of {name}")

    def _opening(self, kernel: Expr) -> tuple[Step, ...]:
        names = listing(self.names, " and ")
        product = say("Without the factors that are free of {}, that product is {}", names, kernel)
        if kernel == 1:
            product = say("Within the range of the prior, that product is constant in {}", names)
        text = say("By Bayes' theorem the posterior is proportional to the prior times the likelihood. {}", product)
        if self.weight != 1:
            text = say("Multiplied by the weight in the loss, the posterior is proportional to {}", kernel)
        limits = self.record.support
        where = say(" where {}, and 0 elsewhere", listing(limits, " and ")) if limits else ""
        return (*self.prior.steps(), Remark(say("{}{}.", text, where), again="We use the posterior found above."))

    def _in_order(self, order: tuple[Symbol, ...]) -> FactoredLaw:
        ring, logarithm = Ring(self.inside), self.log
        chain = FactoredLaw(generic=tuple(self.generic), steps=self._opening(kernel_of(logarithm, order, ring)))
        for position, name in enumerate(order):
            later = order[position + 1 :]
            if position:
                left = kernel_of(logarithm, order[position:], ring)
                told = Remark(
                    say(
                        "Integrating {} out{} leaves {}.",
                        order[position - 1],
                        _factor_from(chain.laws[-1], order[position:]),
                        left,
                    )
                )
                chain = replace(chain, steps=(*chain.steps, told))
            recognition = recognise(logarithm, self.spans[name], ring)
            if recognition is None and later:
                raise NotCovered(f"the kernel in {name} is that of no family")
            if recognition is None:
                return self._normalised(chain, kernel_of(logarithm, (name,), ring), self.spans[name])
            chain = self._with_proper(chain, recognition, later)
            law = recognition.build(lambda part: tidy(part, self.domain))
            if isinstance(law.law, Normal | StudentT):
                square = _completed_square(kernel_of(logarithm, order[position:], ring), name, self.domain)
                chain = replace(chain, steps=(*chain.steps, *square, *self._as_student(law)))
            given = [other for other in later if mentions(law.law, [other])]
            lead = say("Given {}, as", listing(given)) if given else "As"
            words = self.in_letters(law).in_words()
            told = Remark(
                say("{} a function of {} that is a standard kernel: {}.", lead, name, words),
                say("{}.", words),
            )
            chain = replace(chain, laws=(*chain.laws, law), steps=(*chain.steps, told))
            logarithm = law.log_total(logarithm) if later else logarithm
        return chain

    def in_letters(self, own: ParameterLaw) -> ParameterLaw:
        """A shifted t or normal law with a letter for its centre and one for its scale. Any other law as it is."""
        if not isinstance(own.law, StudentT) and (own.shift == 0 or not isinstance(own.law, Normal)):
            return own
        centre, scale = (letter(letters, self.question.written, *self.names) for letters in ("mca", "srb"))
        return replace(own, shift=centre, scale=scale)

    def _as_student(self, own: ParameterLaw) -> Iterator[Step]:
        if isinstance(own.law, StudentT):
            (freedom,), named = own.law.args, self.in_letters(own)
            yield shown_line(named.shift, own.shift, "the centre")
            yield shown_line(
                named.scale**2,
                own.scale**2,
                say("the term free of {}, over {} times the coefficient of the square", own.span.x, freedom),
            )
            ratio = Over(Raised(Terms(own.span.x, -named.shift), 2), Factors(freedom, named.scale**2))
            yield Remark(say("So the posterior is proportional to {}.", Raised(Terms(1, ratio), -(freedom + 1) / 2)))

    def _with_proper(self, chain: FactoredLaw, recognition: Recognition, later: tuple[Symbol, ...]) -> FactoredLaw:
        """The chain with the conditions for this kernel to have a finite integral. A proper prior needs none."""
        if self.prior.is_proper and self.weight == 1:
            return chain
        for part, near in zip_longest(recognition.positives, recognition.near_the_ends):
            if self.inside.is_positive(part) or self.domain.given(*chain.generic).is_positive(part):
                continue
            if self.inside.is_nonpositive(self.on_data(part)):
                raise self._improper(chain, near and (near[0], tidy(self.on_data(near[1]), self.domain)))
            if mentions(part, later):
                part = self._least(part, later)
                if self.inside.is_nonpositive(self.on_data(part)):
                    raise NotCovered("the kernel may have no finite integral")
            condition = tidy(part, self.domain).as_content_primitive()[1] > 0
            if is_random(part) and self.record.is_continuous and self.inside.is_nonnegative(part):
                chain = replace(chain, generic=(*chain.generic, condition))
            else:
                chain = replace(chain, conditions=(*chain.conditions, condition))
        return chain

    def _least(self, part: Expr, names: tuple[Symbol, ...]) -> Expr:
        """A formula free of the names, which is positive only if `part` is positive for all their values."""
        ring = Ring(self.inside)
        for name in names:
            if not mentions(part, [name]):
                continue
            slope = ring.expr(ring.form(differentiate(part, name)))
            curvature = ring.expr(ring.form(differentiate(slope, name)))
            ratio = ring.expr(ring.form(name * slope / part))
            if ratio.is_Rational and self.inside.is_positive(name):
                part = substitute(part, {name: S.One})
            elif not mentions(curvature, [name]) and self.inside.is_positive(self.on_data(curvature)):
                part = substitute(part, {name: -substitute(slope, {name: S.Zero}) / curvature})
            else:
                raise NotCovered("the kernel may have no finite integral")
        return ring.expr(ring.form(part))

    def _improper(self, chain: FactoredLaw, near: tuple[Expr, Expr] | None = None) -> Exception:
        """`near` is an end of the range, and the power that the kernel is like there."""
        if self.weight != 1:
            return Undecided("the weight in the loss has no finite posterior mean")
        why = "" if near is None else say("Here it behaves like {} towards the end {} of the range. ", near[1], near[0])
        steps = (*chain.steps, Remark(say("{}Its integral is infinite, so no constant makes it a density.", why)))
        return DoesNotExist("the posterior is improper", lambda: steps)

    def _normalised(self, chain: FactoredLaw, kernel: Expr, span: Span) -> FactoredLaw:
        total = self.integral(kernel, span)
        value, conditions = total.value, total.conditions
        if value is S.Infinity and not conditions:
            raise self._improper(chain)
        if isinstance(value, Piecewise) and len(value.args) == 2 and value.args[1][0] is S.Infinity:
            value, conditions = value.args[0][0], (*conditions, value.args[0][1])
        if value.has(*INFINITIES) and not value.is_number:
            raise Undecided("the posterior could not be normalised")
        law = ParameterLaw(span, Density.on(kernel / value, *span))
        how = ", so we integrate numerically" if value.has(Enclosed) else ""
        told = Remark(
            say(
                "That is the kernel of no standard family{}. Its integral, {}, is the normalising constant.", how, value
            )
        )
        if kernel == 1:
            told = Remark(say("So the posterior is uniform between {} and {}.", span.low, span.high))
        return FactoredLaw(
            (*chain.laws, law), (*chain.conditions, *conditions), chain.generic, (*chain.steps, told), kernel
        )

    def integral(self, integrand: Expr, span: Span) -> Result:
        """The integral over the span: in closed form, or else as a certified number."""
        domain = self.domain.given(*self.generic)
        integrand, low, high = map(self.on_data, (integrand, *span[1:]))
        if self.record.is_observed:
            domain = Domain(c for c in domain.conditions if not is_random(c))
        try:
            total = integrate(integrand, span.x, low, high, domain)
        except Undecided:
            if free_names(Tuple(integrand, low, high)) != {span.x}:
                raise
            return Result(certified(Integral(integrand, (span.x, low, high))))
        return Result(total.value, total.conditions)

    def _table(self) -> FactoredLaw:
        (name, prior), *others = self.prior.laws.items()
        if others or (outcomes := prior.outcomes()) is None:
            raise Undecided("a discrete prior must be for the one unknown, and have values that can be listed")
        if len(outcomes) > MAX_GENERAL and not self.record.is_observed:
            raise Undecided(f"a prior with more than {MAX_GENERAL} values needs the values of the data")
        quantity = self.question.quantity
        likelihood = self.question.ask(Likelihood(quantity.args[0], Tuple(), quantity.args[2])).value * self.weight
        likelihood = self.on_data(likelihood) if len(outcomes) > MAX_GENERAL else likelihood
        weights = tuple((value, chance * substitute(likelihood, {name: value})) for value, chance in outcomes)
        total = Add(*(weight for _, weight in weights))
        table = Unnormalised(*(Tuple(*column) for column in zip(*weights, strict=True)))
        text = "By Bayes' theorem each prior probability is multiplied by the likelihood {}, and divided by the total."
        told = Remark(say(text, likelihood), again="We use the posterior found above.")
        law = ParameterLaw(self.prior.spans[name], table)
        generic = (*self.generic, Gt(total, 0, evaluate=False))
        in_numbers = partial(_tabulated, name, outcomes, likelihood) if self.weight == 1 else None
        return FactoredLaw((law,), (), generic, (told,), weights, (in_numbers,) if in_numbers else ())

    def dirichlet_weights(self) -> dict[Symbol, Expr]:
        """The parameters of the posterior, under a Dirichlet prior that it is conjugate to."""
        # The shares are differentiated as if they were free, so their total must not be used.
        ring = Ring(self.domain.given(*(name > 0 for name in self.names)))
        weights = {}
        for name in self.names:
            slope = ring.form(differentiate(self.log, name))
            power = combination(slope, [ring.form(1 / name)], frozenset(self.names))
            if power is None or len(self.prior.laws) > 1 or self.record.support:
                raise Undecided("the likelihood is not a product of powers of the Dirichlet's parameters")
            weights[name] = tidy(ring.expr(power[0]) + 1, self.domain)
        return weights

    def _dirichlet(self, order: list[Symbol]) -> FactoredLaw:
        """Each share is a beta part of what the earlier ones leave."""
        weights = self.dirichlet_weights()
        if self.weight != 1:
            raise Undecided("a weighted loss needs a prior for each parameter")
        laws = []
        for position, name in enumerate(order):
            rest = tidy(Add(*(weights[other] for other in order[position + 1 :])), self.domain)
            law = MassTable([S.One], [S.One]) if rest == 0 else Beta.of(weights[name], rest)
            laws.append(ParameterLaw(self.prior.spans[name], law, scale=1 - Add(*order[:position])))
        kernel = Mul(*(name ** (weight - 1) for name, weight in weights.items()))
        told = Remark(say("That is the kernel of {}.", Dirichlet(*weights.values())), again="")
        marginal = "The marginals of a Dirichlet distribution are beta: {}."
        steps = (*self._opening(kernel), told, Remark(say(marginal, laws[0].in_words())))
        return FactoredLaw(tuple(reversed(laws)), (), tuple(self.generic), steps)
